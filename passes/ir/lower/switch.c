/* A switch becomes a search tree, balanced by weight, over the clusters of its cases. Each step
 * knows the bounds that the steps above it have established, and tests only what they leave open.
 * Phis are mended once, after every switch, so that many switches into one block stay linear. */
#include "passes/ir/lower/lowering.h"

#include "passes/ir/lower/clusters.h"
#include "runtime/support/bits.h"

#include <limits.h>
#include <stdlib.h>

enum { CHAIN_LIMIT = 3, TABLE_DENSITY = 10, SMALL_CODE_TABLE_DENSITY = 40 };

/* One of the new blocks that stand for a switch's block as a predecessor of some destination. */
typedef struct Edge {
    BlockRef from;
    uint32_t next; /* an index into `edges`, plus one */
} Edge;

typedef struct Rewiring {
    bool *had_switch; /* by block */
    bool *is_listed;  /* by block */
    IndexArray destinations;
    ARRAY(Edge) edges;
    Map first_edges; /* by edge_key */
} Rewiring;

typedef struct Switch {
    Lowering *lowering;
    Rewiring *rewiring;
    Builder builder;
    BlockRef origin;
    BlockRef fallback; /* NO_BLOCK if the default is unreachable */
    bool has_profile;
    uint64_t fallback_weight;
    ValueRef value; /* in a legal type, if one is wide enough */
    TypeRef type;
    uint64_t bias; /* a key is a value plus this: not zero if the values are ordered as signed */
    ClusterArray clusters;
    uint64_t *weight_before; /* of the clusters before each */
} Switch;

typedef struct Bounds {
    uint64_t low;
    uint64_t high;
} Bounds;

typedef struct Way {
    BlockRef block;
    uint64_t weight;
} Way;

static uint64_t edge_key(BlockRef origin, BlockRef destination)
{
    return (uint64_t)origin << (sizeof destination * CHAR_BIT) | destination;
}

static void note_edge(Switch *lowered, BlockRef destination)
{
    Rewiring *rewiring = lowered->rewiring;
    const Function *function = lowered->builder.function;
    if (node_at(function, block_at(function, destination)->first)->op != OP_PHI)
        return;
    uint64_t key = edge_key(lowered->origin, destination);
    uint32_t first = map_get(&rewiring->first_edges, key);
    if (first && rewiring->edges.items[first - 1].from == lowered->builder.block)
        return;
    Arena *scratch = lowered->lowering->scratch;
    ARRAY_PUSH(scratch, &rewiring->edges, (Edge){lowered->builder.block, first});
    map_set(scratch, &rewiring->first_edges, key, rewiring->edges.count);
}

static uint32_t clamp_weight(uint64_t weight)
{
    return (uint32_t)MINIMUM(weight, UINT32_MAX);
}

static void jump(Switch *lowered, BlockRef destination)
{
    build_jump(&lowered->builder, destination);
    note_edge(lowered, destination);
}

static void branch(Switch *lowered, ValueRef condition, Way if_true, Way if_false)
{
    Function *function = lowered->builder.function;
    if (if_true.block == if_false.block) {
        jump(lowered, if_true.block);
        return;
    }
    ValueRef value = build_branch(&lowered->builder, condition, if_true.block, if_false.block);
    note_edge(lowered, if_true.block);
    note_edge(lowered, if_false.block);
    if (lowered->has_profile) {
        uint32_t weights[] = {clamp_weight(if_true.weight), clamp_weight(if_false.weight)};
        node_at(function, value)->blocks->weights =
            arena_copy(function->arena, weights, sizeof weights);
    }
}

static ValueRef constant_of_key(const Switch *lowered, uint64_t key)
{
    return constant_bits(lowered->builder.function, lowered->type, key - lowered->bias);
}

static ValueRef compare_key(Switch *lowered, bool is_less, uint64_t key)
{
    Opcode less = lowered->bias ? OP_SLT : OP_ULT;
    return compute(&lowered->builder, is_less ? less : opcode_swapped(less), lowered->value,
                   constant_of_key(lowered, key));
}

static ValueRef distance_from(Switch *lowered, uint64_t key)
{
    return compute(&lowered->builder, OP_SUB, lowered->value, constant_of_key(lowered, key));
}

static ValueRef is_within(Switch *lowered, ValueRef distance, Bounds range)
{
    ValueRef span = constant_bits(lowered->builder.function, lowered->type, range.high - range.low);
    return compute(&lowered->builder, OP_ULE, distance, span);
}

static bool encloses(Bounds outer, Bounds inner)
{
    return outer.low <= inner.low && inner.high <= outer.high;
}

static void test_range(Switch *lowered, const CaseRange *range, Bounds known, Way otherwise)
{
    Bounds wanted = {range->low, range->high};
    if (!otherwise.block || encloses(wanted, known)) {
        jump(lowered, range->target);
        return;
    }
    ValueRef condition = NO_VALUE;
    if (wanted.low == wanted.high)
        condition =
            compute(&lowered->builder, OP_EQ, lowered->value, constant_of_key(lowered, wanted.low));
    else if (wanted.low == known.low)
        condition = compare_key(lowered, true, wanted.high + 1);
    else if (wanted.high == known.high)
        condition = compare_key(lowered, false, wanted.low - 1);
    else
        condition = is_within(lowered, distance_from(lowered, wanted.low), wanted);
    branch(lowered, condition, (Way){range->target, range->weight}, otherwise);
}

static uint64_t cluster_weight(Cluster cluster)
{
    uint64_t weight = 0;
    for (uint32_t i = 0; i < cluster.count; i++)
        weight += cluster.ranges[i].weight;
    return weight;
}

/* Leaves for `otherwise` unless the value is in `range`, and yields its distance into that. */
static ValueRef enter_range(Switch *lowered, Cluster cluster, Bounds range, Bounds known,
                            Way otherwise)
{
    ValueRef distance = distance_from(lowered, range.low);
    if (otherwise.block && !encloses(range, known)) {
        Way inside = {block_create(lowered->builder.function), cluster_weight(cluster)};
        branch(lowered, is_within(lowered, distance, range), inside, otherwise);
        lowered->builder.block = inside.block;
    }
    return distance;
}

typedef struct BitTest {
    Way way;
    uint64_t mask;
} BitTest;

static unsigned collect_bit_tests(Cluster cluster, uint64_t first_key, BitTest *tests)
{
    unsigned count = 0;
    for (const CaseRange *range = cluster.ranges; range < cluster.ranges + cluster.count; range++) {
        unsigned test = 0;
        while (test < count && tests[test].way.block != range->target)
            test++;
        if (test == count)
            tests[count++] = (BitTest){.way = {range->target}};
        tests[test].way.weight += range->weight;
        tests[test].mask |= low_mask((unsigned)(range->high - range->low) + 1)
                            << (range->low - first_key);
    }
    return count;
}

static void test_bits(Switch *lowered, Cluster cluster, Bounds known, Way otherwise)
{
    Builder *builder = &lowered->builder;
    const Lowering *lowering = lowered->lowering;
    Bounds range = {cluster_low(cluster), cluster_high(cluster)};
    /* Counting from zero saves the subtraction. */
    if (range.low >= lowered->bias &&
        range.high - lowered->bias < type_width(lowering->address_type))
        range.low = lowered->bias;
    TypeRef type = integer_holding(lowering->subtarget, (unsigned)(range.high - range.low) + 1);
    ValueRef distance = enter_range(lowered, cluster, range, known, otherwise);
    ValueRef bit = compute(builder, OP_SHL, constant_bits(builder->function, type, 1),
                           compute_resize(builder, OP_ZEXT, distance, type));

    BitTest tests[BIT_TEST_TARGET_LIMIT] = {0};
    unsigned count = collect_bit_tests(cluster, range.low, tests);
    uint64_t weight = cluster_weight(cluster) + otherwise.weight;
    for (unsigned i = 0; i < count; i++) {
        bool is_last = i + 1 == count;
        if (is_last && !otherwise.block) {
            jump(lowered, tests[i].way.block);
            return;
        }
        weight -= tests[i].way.weight;
        Way next = {is_last ? otherwise.block : block_create(builder->function), weight};
        ValueRef selected = compute_with(builder, OP_AND, bit, (int64_t)tests[i].mask);
        branch(lowered, compute_with(builder, OP_NE, selected, 0), tests[i].way, next);
        builder->block = next.block;
    }
}

static BlockList *table_entries(Switch *lowered, Cluster cluster, BlockRef hole)
{
    Function *function = lowered->builder.function;
    uint64_t low = cluster_low(cluster);
    BlockList *entries =
        block_list_create(function, NULL, (uint32_t)(cluster_high(cluster) - low) + 1);
    if (lowered->has_profile)
        entries->weights = ARENA_NEW(function->arena, uint32_t, entries->count);
    uint32_t index = 0;
    for (const CaseRange *range = cluster.ranges; range < cluster.ranges + cluster.count; range++) {
        if (hole && index < range->low - low)
            note_edge(lowered, hole);
        while (index < range->low - low)
            entries->items[index++] = hole ? hole : range->target;
        if (entries->weights)
            entries->weights[index] = clamp_weight(range->weight);
        while (index <= range->high - low)
            entries->items[index++] = range->target;
        note_edge(lowered, range->target);
    }
    return entries;
}

static void jump_through_table(Switch *lowered, Cluster cluster, Bounds known, Way otherwise)
{
    Builder *builder = &lowered->builder;
    Function *function = builder->function;
    TypeRef address_type = lowered->lowering->address_type;
    Bounds range = {cluster_low(cluster), cluster_high(cluster)};
    ValueRef distance = enter_range(lowered, cluster, range, known, otherwise);

    BlockList *entries = table_entries(lowered, cluster, lowered->fallback);
    entries->table = module_private_symbol(function->module, SYMBOL_LABEL);
    entries->table_is_relative = function->module->is_position_independent;
    TypeRef entry_type = entries->table_is_relative ? TYPE_I32 : address_type;
    uint64_t entry_size = type_width(entry_type) / CHAR_BIT;
    Symbol *symbol = symbol_at(function->module, entries->table);
    symbol->body = function;
    symbol->alignment = entry_size;

    ValueRef table = constant_symbol(function, address_type, (SymbolAddress){entries->table, 0});
    ValueRef index = compute_resize(builder, OP_ZEXT, distance, address_type);
    ValueRef offset = compute_with(builder, OP_SHL, index, trailing_zeros(entry_size));
    ValueRef address =
        build_load(builder, entry_type, compute(builder, OP_ADD, table, offset), entry_size);
    if (entries->table_is_relative)
        address = compute(builder, OP_ADD, table,
                          compute_resize(builder, OP_SEXT, address, address_type));
    node_at(function, build_node(builder, OP_JUMP_INDIRECT, TYPE_VOID, &address, 1))->blocks =
        entries;
}

static uint64_t weight_between(const Switch *lowered, uint32_t first, uint32_t end)
{
    return lowered->weight_before[end] - lowered->weight_before[first];
}

static void test_in_turn(Switch *lowered, uint32_t first, uint32_t end, Bounds known)
{
    uint64_t fallback_weight = lowered->fallback_weight * (end - first) / lowered->clusters.count;
    for (uint32_t i = first; i < end; i++) {
        Cluster cluster = lowered->clusters.items[i];
        Way otherwise = {i + 1 < end ? block_create(lowered->builder.function) : lowered->fallback,
                         weight_between(lowered, i + 1, end) + fallback_weight};
        if (cluster.kind == CLUSTER_RANGE)
            test_range(lowered, cluster.ranges, known, otherwise);
        else if (cluster.kind == CLUSTER_BIT_TESTS)
            test_bits(lowered, cluster, known, otherwise);
        else
            jump_through_table(lowered, cluster, known, otherwise);
        /* What fails bit tests may still lie between their bounds. */
        if (cluster.kind != CLUSTER_BIT_TESTS && cluster_low(cluster) == known.low)
            known.low = cluster_high(cluster) + 1;
        lowered->builder.block = otherwise.block;
    }
}

/* Weights are at least 1 and halve at least every other level, which bounds the recursion. */
static void search(Switch *lowered, uint32_t first, uint32_t end, Bounds known)
{
    if (end - first <= CHAIN_LIMIT) {
        test_in_turn(lowered, first, end, known);
        return;
    }
    uint32_t middle = first + 1;
    while (middle + 1 < end &&
           weight_between(lowered, first, middle) < weight_between(lowered, middle + 1, end))
        middle++;
    uint64_t pivot = cluster_low(lowered->clusters.items[middle]);
    Way below = {block_create(lowered->builder.function), weight_between(lowered, first, middle)};
    Way above = {block_create(lowered->builder.function), weight_between(lowered, middle, end)};
    branch(lowered, compare_key(lowered, true, pivot), below, above);
    lowered->builder.block = below.block;
    search(lowered, first, middle, (Bounds){known.low, pivot - 1});
    lowered->builder.block = above.block;
    search(lowered, middle, end, (Bounds){pivot, known.high});
}

/* The bias that brings the cases closest together: -1 is next to 0 only as a signed value. */
static uint64_t choose_bias(const Function *function, const Node *node, unsigned width)
{
    uint64_t sign = UINT64_C(1) << (width - 1);
    Bounds plain = {UINT64_MAX, 0};
    Bounds biased = plain;
    for (uint32_t i = 1; i < node->operand_count; i++) {
        uint64_t bits = operand_node(function, node, i)->bits;
        plain = (Bounds){MINIMUM(plain.low, bits), MAXIMUM(plain.high, bits)};
        biased = (Bounds){MINIMUM(biased.low, bits ^ sign), MAXIMUM(biased.high, bits ^ sign)};
    }
    return biased.high - biased.low < plain.high - plain.low ? sign : 0;
}

static int compare_ranges(const void *left, const void *right)
{
    uint64_t first = ((const CaseRange *)left)->low;
    uint64_t second = ((const CaseRange *)right)->low;
    return (first > second) - (first < second);
}

static uint32_t collect_ranges(const Switch *lowered, const Node *node, CaseRange *ranges)
{
    uint32_t case_count = 0;
    for (uint32_t i = 1; i < node->operand_count; i++) {
        uint64_t key = operand_node(lowered->builder.function, node, i)->bits ^ lowered->bias;
        uint64_t weight = lowered->has_profile ? MAXIMUM(node->blocks->weights[i], 1) : 1;
        if (node->blocks->items[i] != lowered->fallback)
            ranges[case_count++] = (CaseRange){key, key, weight, node->blocks->items[i]};
    }
    qsort(ranges, case_count, sizeof *ranges, compare_ranges);
    uint32_t count = 0;
    for (uint32_t i = 0; i < case_count; i++) {
        CaseRange *last = &ranges[count ? count - 1 : 0];
        if (count && last->target == ranges[i].target && last->high + 1 == ranges[i].low) {
            last->high++;
            last->weight += ranges[i].weight;
        } else {
            ranges[count++] = ranges[i];
        }
    }
    return count;
}

static ClusterOptions cluster_options(const Lowering *lowering)
{
    const Symbol *symbol = symbol_at(lowering->module, lowering->function->symbol);
    const char *forbidden =
        attributes_find(lowering->module, &symbol->signature.function, "no-jump-tables");
    Operation indirect = {.op = OP_JUMP_INDIRECT, .operand_type = lowering->address_type};
    ClusterOptions options = {.mask_width = type_width(lowering->address_type)};
    if ((!forbidden || strcmp(forbidden, "true") != 0) &&
        target_covers(lowering->subtarget, indirect))
        options.table_density =
            function_prefers_size(lowering->function) ? SMALL_CODE_TABLE_DENSITY : TABLE_DENSITY;
    return options;
}

static void search_cases(Switch *lowered, const Node *node)
{
    Lowering *lowering = lowered->lowering;
    unsigned width = type_width(lowered->type);
    lowered->bias = choose_bias(lowering->function, node, width);
    CaseRange *ranges = ARENA_NEW(lowering->scratch, CaseRange, node->operand_count);
    uint32_t count = collect_ranges(lowered, node, ranges);
    if (!count) {
        jump(lowered, node->blocks->items[0]);
        return;
    }
    lowered->clusters = find_clusters(ranges, count, cluster_options(lowering), lowering->scratch);
    lowered->weight_before = ARENA_NEW(lowering->scratch, uint64_t, lowered->clusters.count + 1);
    for (uint32_t i = 0; i < lowered->clusters.count; i++)
        lowered->weight_before[i + 1] =
            lowered->weight_before[i] + cluster_weight(lowered->clusters.items[i]);

    lowered->type = integer_holding(lowering->subtarget, width);
    lowered->value = compute_resize(&lowered->builder, lowered->bias ? OP_SEXT : OP_ZEXT,
                                    lowered->value, lowered->type);
    search(lowered, 0, lowered->clusters.count, (Bounds){0, low_mask(width)});
}

/* For values too wide to be keys. */
static void compare_each_case(Switch *lowered, const Node *node)
{
    Function *function = lowered->builder.function;
    lowered->has_profile = false;
    for (uint32_t i = 1; i < node->operand_count; i++) {
        Way next = {block_create(function), 0};
        ValueRef matches =
            compute(&lowered->builder, OP_EQ, lowered->value, node_operand(function, node, i));
        branch(lowered, matches, (Way){node->blocks->items[i], 0}, next);
        lowered->builder.block = next.block;
    }
    jump(lowered, node->blocks->items[0]);
}

static void list_destinations(Lowering *lowering, Rewiring *rewiring, const BlockList *successors)
{
    for (uint32_t i = 0; i < successors->count; i++) {
        if (!rewiring->is_listed[successors->items[i]])
            ARRAY_PUSH(lowering->scratch, &rewiring->destinations, successors->items[i]);
        rewiring->is_listed[successors->items[i]] = true;
    }
}

static void lower_switch(Lowering *lowering, Rewiring *rewiring, ValueRef value)
{
    Function *function = lowering->function;
    const Node *node = node_at(function, value);
    const BlockList *successors = node->blocks;
    Opcode first = node_at(function, block_at(function, successors->items[0])->first)->op;
    Switch lowered = {.lowering = lowering,
                      .rewiring = rewiring,
                      .builder = {function, node->block, NO_VALUE, node->location},
                      .origin = node->block,
                      .fallback = first == OP_UNREACHABLE ? NO_BLOCK : successors->items[0],
                      .has_profile = successors->weights != NULL,
                      .fallback_weight = successors->weights ? successors->weights[0] : 0,
                      .value = node_operand(function, node, 0),
                      .type = operand_node(function, node, 0)->type};
    rewiring->had_switch[node->block] = true;
    list_destinations(lowering, rewiring, successors);
    node_unlink(function, value);
    if (type_width(lowered.type) > WORD_BITS)
        compare_each_case(&lowered, node);
    else
        search_cases(&lowered, node);
    node_erase(function, value);
}

static void rewire_phi(Lowering *lowering, const Rewiring *rewiring, Node *phi)
{
    Function *function = lowering->function;
    IndexArray values = {0};
    IndexArray sources = {0};
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        BlockRef source = phi->blocks->items[i];
        if (!rewiring->had_switch[source]) {
            ARRAY_PUSH(lowering->scratch, &values, phi->operands[i]);
            ARRAY_PUSH(lowering->scratch, &sources, source);
            continue;
        }
        for (uint32_t edge = map_get(&rewiring->first_edges, edge_key(source, phi->block)); edge;
             edge = rewiring->edges.items[edge - 1].next) {
            ARRAY_PUSH(lowering->scratch, &values, phi->operands[i]);
            ARRAY_PUSH(lowering->scratch, &sources, rewiring->edges.items[edge - 1].from);
        }
    }
    node_set_operands(function, phi, values.items, values.count);
    phi->blocks = block_list_create(function, sources.items, sources.count);
}

void lower_switches(Lowering *lowering, const IndexArray *switches)
{
    Function *function = lowering->function;
    Rewiring rewiring = {.had_switch = ARENA_NEW(lowering->scratch, bool, function->blocks.count),
                         .is_listed = ARENA_NEW(lowering->scratch, bool, function->blocks.count)};
    ARRAY_EACH(ValueRef, value, switches)
        lower_switch(lowering, &rewiring, *value);
    ARRAY_EACH(BlockRef, block, &rewiring.destinations) {
        Node *node = node_at(function, block_at(function, *block)->first);
        for (; node->op == OP_PHI; node = node_at(function, node->next))
            rewire_phi(lowering, &rewiring, node);
    }
}
