#include "passes/ir/lower/clusters.h"

enum { TABLE_RANGE_MINIMUM = 5, PERCENT = 100 };

/* Neighbouring ranges that are dense enough for a table. */
typedef struct Run {
    Cluster cluster;
    uint64_t case_count;
} Run;

/* How many of the first ranges are better tested as bits than compared; possibly none. */
static uint32_t count_bit_tests(const CaseRange *ranges, uint32_t count, unsigned mask_width)
{
    static const unsigned comparisons_to_beat[BIT_TEST_TARGET_LIMIT + 1] = {0, 3, 5, 6};
    BlockRef targets[BIT_TEST_TARGET_LIMIT];
    unsigned target_count = 0;
    unsigned comparisons = 0;
    uint32_t best = 0;
    for (uint32_t i = 0; i < count && ranges[i].high - ranges[0].low < mask_width; i++) {
        unsigned target = 0;
        while (target < target_count && targets[target] != ranges[i].target)
            target++;
        if (target == BIT_TEST_TARGET_LIMIT)
            break;
        if (target == target_count)
            targets[target_count++] = ranges[i].target;
        comparisons += ranges[i].low == ranges[i].high ? 1 : 2;
        if (comparisons >= comparisons_to_beat[target_count])
            best = i + 1;
    }
    return best;
}

static void add_without_tables(ClusterArray *clusters, const CaseRange *ranges,
                               const CaseRange *end, unsigned mask_width, Arena *arena)
{
    while (ranges < end) {
        uint32_t count = count_bit_tests(ranges, (uint32_t)(end - ranges), mask_width);
        ARRAY_PUSH(arena, clusters,
                   count ? (Cluster){CLUSTER_BIT_TESTS, ranges, count}
                         : (Cluster){CLUSTER_RANGE, ranges, 1});
        ranges += ARRAY_LAST(clusters).count;
    }
}

/* Each new range swallows the runs before it for as long as the whole stays dense. */
static uint32_t find_runs(const CaseRange *ranges, uint32_t count, unsigned density, Run *runs)
{
    uint32_t run_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        Run run = {{CLUSTER_TABLE, &ranges[i], 1}, ranges[i].high - ranges[i].low + 1};
        for (; run_count; run_count--) {
            Run before = runs[run_count - 1];
            before.cluster.count += run.cluster.count;
            before.case_count += run.case_count;
            uint64_t span = ranges[i].high - cluster_low(before.cluster);
            if (span >= before.case_count * PERCENT / density)
                break;
            run = before;
        }
        runs[run_count++] = run;
    }
    return run_count;
}

ClusterArray find_clusters(const CaseRange *ranges, uint32_t count, ClusterOptions options,
                           Arena *arena)
{
    ClusterArray clusters = {0};
    Run *runs = ARENA_NEW(arena, Run, count);
    uint32_t run_count =
        options.table_density ? find_runs(ranges, count, options.table_density, runs) : 0;
    const CaseRange *rest = ranges;
    for (uint32_t i = 0; i < run_count; i++) {
        Cluster table = runs[i].cluster;
        if (table.count < TABLE_RANGE_MINIMUM ||
            count_bit_tests(table.ranges, table.count, options.mask_width) == table.count)
            continue;
        add_without_tables(&clusters, rest, table.ranges, options.mask_width, arena);
        ARRAY_PUSH(arena, &clusters, table);
        rest = table.ranges + table.count;
    }
    add_without_tables(&clusters, rest, ranges + count, options.mask_width, arena);
    return clusters;
}
