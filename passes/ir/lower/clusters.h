/* Groups the cases of a switch into ranges, bit tests and jump tables, in linear time. */
#ifndef ISEL_PASSES_CLUSTERS_H
#define ISEL_PASSES_CLUSTERS_H

#include "runtime/ir/function.h"

/* Consecutive keys with one destination. Keys are case values, biased to order as unsigned. */
typedef struct CaseRange {
    uint64_t low;
    uint64_t high;
    uint64_t weight;
    BlockRef target;
} CaseRange;

typedef enum ClusterKind { CLUSTER_RANGE, CLUSTER_BIT_TESTS, CLUSTER_TABLE } ClusterKind;

typedef struct Cluster {
    ClusterKind kind;
    const CaseRange *ranges;
    uint32_t count;
} Cluster;

typedef ARRAY(Cluster) ClusterArray;

enum { BIT_TEST_TARGET_LIMIT = 3 };

typedef struct ClusterOptions {
    unsigned mask_width;    /* the most keys that bit tests may span */
    unsigned table_density; /* the least percentage of entries that are cases; 0 for no tables */
} ClusterOptions;

/* The ranges are sorted, and so is the result. */
ClusterArray find_clusters(const CaseRange *ranges, uint32_t count, ClusterOptions options,
                           Arena *arena);

static inline uint64_t cluster_low(Cluster cluster)
{
    return cluster.ranges[0].low;
}

static inline uint64_t cluster_high(Cluster cluster)
{
    return cluster.ranges[cluster.count - 1].high;
}

#endif
