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

void remove_unreachable_blocks(Function *function, const Cfg *cfg)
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

typedef struct Marker {
    const Function *function;
    bool *is_live;
    ValueRef *pending;
} Marker;

static void mark_live(Marker *marker, ValueRef root)
{
    uint32_t count = 0;
    marker->is_live[root] = true;
    marker->pending[count++] = root;
    while (count) {
        const Node *node = node_at(marker->function, marker->pending[--count]);
        for (uint32_t i = 0; i < node->operand_count; i++) {
            /* Storing it saves every later reader from following the forwarding. */
            ValueRef operand = node->operands[i] = node_operand(marker->function, node, i);
            if (!marker->is_live[operand]) {
                marker->is_live[operand] = true;
                marker->pending[count++] = operand;
            }
        }
    }
}

void erase_dead_nodes(Function *function, Arena *scratch)
{
    Marker marker = {.function = function,
                     .is_live = ARENA_NEW(scratch, bool, function->node_count),
                     .pending = arena_allocate(scratch, function->node_count * sizeof(ValueRef))};
    marker.is_live[NO_VALUE] = true;
    IndexArray doubtful = {.items =
                               arena_allocate(scratch, function->node_count * sizeof(ValueRef))};
    EACH_BLOCK(block, function) {
        EACH_NODE(value, function, block) {
            const Node *node = node_at(function, value);
            if (opcode_has(node->op, PROPERTY_PURE) || !node_has_effect(node))
                doubtful.items[doubtful.count++] = value;
            else if (!marker.is_live[value])
                mark_live(&marker, value);
        }
    }
    uint32_t dead_count = 0;
    ARRAY_EACH(ValueRef, value, &doubtful) {
        if (!marker.is_live[*value]) {
            release_operands(function, node_at(function, *value));
            doubtful.items[dead_count++] = *value;
        }
    }
    for (uint32_t i = 0; i < dead_count; i++)
        node_erase(function, doubtful.items[i]);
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
