/* Dead nodes are found by marking from the effects, as use counts would keep cycles alive. */
#include "passes/ir/dead_code.h"

#include "runtime/ir/builder.h"

static void release_operands(Function *function, Node *node)
{
    node_set_operands(function, node, NULL, 0);
}

/* One pass over the phi however many predecessors go, which block_remove_predecessor is not. */
static void drop_unreachable_inputs(Function *function, const Cfg *cfg, Node *phi)
{
    const BlockList *sources = phi->blocks;
    uint32_t kept = 0;
    while (kept < sources->count && cfg->blocks[sources->items[kept]].is_reachable)
        kept++;
    if (kept == sources->count)
        return;
    BlockList *reachable = block_list_create(function, sources->items, sources->count);
    ValueRef *values = arena_allocate(function->arena, sources->count * sizeof *values);
    reachable->count = 0;
    for (uint32_t i = 0; i < sources->count; i++) {
        if (!cfg->blocks[sources->items[i]].is_reachable)
            continue;
        values[reachable->count] = node_operand(function, phi, i);
        reachable->items[reachable->count++] = sources->items[i];
    }
    node_set_operands(function, phi, values, reachable->count);
    phi->blocks = reachable;
}

static void empty_block(Function *function, BlockRef block)
{
    EACH_NODE(value, function, block)
        node_erase(function, value);
    if (block_at(function, block)->label) {
        Builder builder = {.function = function, .block = block};
        build_node(&builder, OP_UNREACHABLE, TYPE_VOID, NULL, 0);
    }
}

static void remove_unreachable_blocks(Function *function, const Cfg *cfg)
{
    bool has_unreachable = false;
    EACH_BLOCK(block, function) {
        if (cfg->blocks[block].is_reachable)
            continue;
        has_unreachable = true;
        EACH_NODE(value, function, block)
            release_operands(function, node_at(function, value));
    }
    if (!has_unreachable)
        return;
    ARRAY_EACH(BlockRef, block, &cfg->order) {
        Node *node = node_at(function, block_at(function, *block)->first);
        for (; node->op == OP_PHI; node = node_at(function, node->next))
            drop_unreachable_inputs(function, cfg, node);
    }
    EACH_BLOCK(block, function)
        if (!cfg->blocks[block].is_reachable)
            empty_block(function, block);
}

const Cfg *keep_reachable_blocks(Function *function)
{
    const Cfg *cfg = function_cfg(function, ANALYSIS_ORDER);
    if (cfg->order.count + ENTRY_BLOCK < function->blocks.count)
        remove_unreachable_blocks(function, cfg);
    return cfg;
}

typedef enum Mark { MARK_NONE, MARK_LIVE, MARK_DOUBTFUL } Mark;

typedef struct Marker {
    const Function *function;
    uint8_t *marks;
    ValueRef *revived; /* the end of a stack of live nodes that the walk has passed as doubtful */
} Marker;

static inline void mark_operands(Marker *marker, const Node *node)
{
    for (ValueRef *at = node->operands, *end = at + node->operand_count; at < end; at++) {
        /* Storing it saves every later reader from following the forwarding. */
        ValueRef operand = *at = value_resolve(marker->function, *at);
        if (marker->marks[operand] == MARK_DOUBTFUL)
            *marker->revived++ = operand;
        marker->marks[operand] = MARK_LIVE;
    }
}

/* Walking backwards meets most users before their operands, so few nodes are ever in doubt. */
void erase_dead_nodes(Function *function, Arena *scratch)
{
    ValueRef *stack = arena_allocate(scratch, function->node_count * sizeof *stack);
    Marker marker = {.function = function,
                     .marks = ARENA_NEW(scratch, uint8_t, function->node_count),
                     .revived = stack};
    IndexArray doubtful = {0};
    for (BlockRef block = function->blocks.count - 1; block >= ENTRY_BLOCK; block--) {
        for (ValueRef value = block_at(function, block)->last; value;) {
            const Node *node = node_at(function, value);
            if (marker.marks[value] || node_has_effect(node)) {
                mark_operands(&marker, node);
            } else {
                marker.marks[value] = MARK_DOUBTFUL;
                ARRAY_PUSH(scratch, &doubtful, value);
            }
            value = node->previous;
        }
    }
    while (marker.revived != stack)
        mark_operands(&marker, node_at(function, *--marker.revived));
    ARRAY_EACH(ValueRef, value, &doubtful)
        if (marker.marks[*value] == MARK_DOUBTFUL)
            node_erase(function, *value);
}

void erase_unused_operations(Function *function, IndexArray *values, Arena *scratch)
{
    while (values->count) {
        ValueRef value = ARRAY_POP(values);
        const Node *node = node_at(function, value);
        if (node->use_count || !node->block || !opcode_has(node->op, PROPERTY_PURE))
            continue;
        for (uint32_t i = 0; i < node->operand_count; i++)
            ARRAY_PUSH(scratch, values, node_operand(function, node, i));
        node_erase(function, value);
    }
}
