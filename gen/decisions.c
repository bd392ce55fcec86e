/* A tree tests the operation at one place at a time, the place that most rules care about first.
 * Rules that do not care wait under `otherwise`, so no rule is ever duplicated, and the trees are
 * no larger than the patterns. */
#include "gen/decisions.h"

#include "runtime/support/bits.h"

#include <stdlib.h>

typedef struct Test {
    uint64_t path;
    uint32_t depth;
    Opcode op;
} Test;

/* A rule, with the tests that it has yet to pass, shallowest first. */
typedef struct Entry {
    uint64_t key; /* what it is being sorted by */
    uint32_t rule;
    uint32_t cost;
    Test *tests;
    uint32_t test_count;
} Entry;

static int compare_entries(const void *first, const void *second)
{
    const Entry *left = first;
    const Entry *right = second;
    if (left->key != right->key)
        return left->key < right->key ? -1 : 1;
    if (left->cost != right->cost)
        return left->cost < right->cost ? -1 : 1;
    return left->rule < right->rule ? -1 : left->rule > right->rule;
}

static Entry entry_for(Description *description, uint32_t row)
{
    const RuleInfo *rule = &description->rows.rules.items[row];
    const PatternStep *steps = &description->rows.pattern_steps.items[rule->pattern.first];
    Entry entry = {.rule = row,
                   .cost = (uint32_t)rule->cost << 16 | rule->size,
                   .tests = ARENA_NEW(&description->scratch, Test, rule->pattern.count)};
    Test pending[PATTERN_SIZE_LIMIT] = {{0}};
    for (uint32_t i = 0, count = 1; count; i++) {
        Test test = pending[--count];
        test.op = steps[i].op;
        if (i && test.op)
            entry.tests[entry.test_count++] = test;
        for (uint32_t operand = steps[i].arity; operand; operand--)
            pending[count++] =
                (Test){.path = test.path | (uint64_t)operand << (test.depth * DECISION_PATH_BITS),
                       .depth = test.depth + 1};
    }
    TypeRef type = steps[opcode_is_store(steps->op)].type;
    entry.key = root_key(rule->nonterminal, steps->op,
                         opcode_has_row(steps->op) ? (TypeRef)steps->value : type);
    return entry;
}

static Test *test_at(const Entry *entry, uint64_t path)
{
    for (uint32_t i = 0; i < entry->test_count; i++) {
        if (entry->tests[i].path == path)
            return &entry->tests[i];
    }
    return NULL;
}

/* An entry's first test is safe to make, since those above it have been passed. */
static uint64_t most_wanted_path(const Entry *entries, uint32_t count)
{
    uint64_t tried[PATTERN_SIZE_LIMIT];
    uint32_t tried_count = 0;
    uint64_t best = 0;
    uint32_t best_votes = 0;
    for (uint32_t i = 0; i < count && tried_count < COUNT_OF(tried); i++) {
        uint64_t path = entries[i].test_count ? entries[i].tests->path : 0;
        for (uint32_t j = 0; j < tried_count; j++)
            path = tried[j] == path ? 0 : path;
        if (!path)
            continue;
        tried[tried_count++] = path;
        uint32_t votes = 0;
        for (uint32_t j = 0; j < count; j++)
            votes += test_at(&entries[j], path) != NULL;
        if (votes > best_votes) {
            best = path;
            best_votes = votes;
        }
    }
    return best;
}

enum { KEY_FINISHED = 0, KEY_INDIFFERENT = OPCODE_COUNT };

/* Sorts the entries by what they want at `path`, and takes that test from them. */
static void sort_by_test(Entry *entries, uint32_t count, uint64_t path)
{
    for (Entry *entry = entries; entry < entries + count; entry++) {
        Test *test = test_at(entry, path);
        entry->key = entry->test_count ? KEY_INDIFFERENT : KEY_FINISHED;
        if (!test)
            continue;
        entry->key = test->op;
        entry->test_count--;
        memmove(test, test + 1, (size_t)(entry->tests + entry->test_count - test) * sizeof *test);
    }
    qsort(entries, count, sizeof *entries, compare_entries);
}

static uint32_t run_length(const Entry *entries, uint32_t count)
{
    uint32_t length = 1;
    while (length < count && entries[length].key == entries->key)
        length++;
    return length;
}

static uint32_t build_tree(Description *description, Entry *entries, uint32_t count)
{
    TableRows *rows = &description->rows;
    DecisionInfo decision = {.path = most_wanted_path(entries, count)};
    sort_by_test(entries, count, decision.path);
    ARRAY(DecisionEdge) edges = {0};
    IndexArray finished = {0};
    for (uint32_t start = 0, length; start < count; start += length) {
        uint64_t key = entries[start].key;
        length = run_length(entries + start, count - start);
        for (uint32_t i = 0; key == KEY_FINISHED && i < length; i++)
            ARRAY_PUSH(&description->scratch, &finished, entries[start + i].rule);
        if (key == KEY_FINISHED)
            continue;
        uint32_t next = build_tree(description, entries + start, length);
        if (key == KEY_INDIFFERENT)
            decision.otherwise = next;
        else
            ARRAY_PUSH(&description->scratch, &edges, (DecisionEdge){(uint16_t)key, next});
    }
    decision.rules = description_add_list(description, finished.items, finished.count);
    decision.edges = (Range){edges.count ? rows->edges.count : 0, edges.count};
    ARRAY_EACH(DecisionEdge, edge, &edges)
        ARRAY_PUSH(&description->arena, &rows->edges, *edge);
    ARRAY_PUSH(&description->arena, &rows->decisions, decision);
    return rows->decisions.count - 1;
}

void build_decisions(Description *description, const IndexArray *rules)
{
    Entry *entries = ARENA_NEW(&description->scratch, Entry, rules->count + 1);
    for (uint32_t i = 0; i < rules->count; i++)
        entries[i] = entry_for(description, rules->items[i]);
    qsort(entries, rules->count, sizeof *entries, compare_entries);
    for (uint32_t start = 0, length; start < rules->count; start += length) {
        uint64_t key = entries[start].key;
        length = run_length(entries + start, rules->count - start);
        RootInfo root = {.nonterminal = (uint16_t)(key >> 48),
                         .op = (uint16_t)(key >> 32),
                         .type = (TypeRef)key,
                         .decision = build_tree(description, entries + start, length)};
        ARRAY_PUSH(&description->arena, &description->rows.roots, root);
    }
}
