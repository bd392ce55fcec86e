/* Edits a function's graph, keeping use counts and the blocks' lists exact. A FORWARD node holds
 * its replacement in `index`, and has handed its use count on to it. */
#include "runtime/ir/function.h"

#include "runtime/ir/module.h"

enum { FIRST_NODE_CAPACITY = 128 };

static void create_parameters(Function *function, TypeRef function_type)
{
    const CompositeType *signature = type_composite(&function->module->types, function_type);
    for (uint32_t member = 1; member < signature->member_count; member++) {
        ValueRef parameter =
            node_create(function, OP_PARAMETER, signature->members[member], NULL, 0);
        node_at(function, parameter)->index = member - 1;
        ARRAY_PUSH(function->arena, &function->parameters, parameter);
    }
}

Function *function_create(Module *module, Arena *arena, SymbolRef symbol)
{
    Function *function = ARENA_NEW(arena, Function, 1);
    *function = (Function){.module = module, .arena = arena, .symbol = symbol};
    node_create(function, OP_NONE, TYPE_VOID, NULL, 0);
    block_create(function);
    slot_create(function, (StackSlot){0});
    if (symbol) {
        const Symbol *defined = symbol_at(module, symbol);
        TypeRef type = defined->signature.type ? defined->signature.type : defined->type;
        if (type_kind(type) == KIND_FUNCTION)
            create_parameters(function, type);
    }
    return function;
}

/* Shortens the chain as it goes, as union-find does. */
ValueRef value_follow_forwarding(const Function *function, ValueRef value)
{
    ValueRef end = value;
    while (node_at(function, end)->op == OP_FORWARD)
        end = node_at(function, end)->index;
    while (value != end) {
        Node *link = node_at(function, value);
        value = link->index;
        link->index = end;
    }
    return end;
}

static inline ValueRef acquire(Function *function, ValueRef operand)
{
    operand = value_resolve(function, operand);
    node_at(function, operand)->use_count += operand != NO_VALUE;
    return operand;
}

static inline void release(Function *function, ValueRef operand)
{
    node_at(function, value_resolve(function, operand))->use_count -= operand != NO_VALUE;
}

static void release_operands(Function *function, Node *node)
{
    for (uint32_t index = 0; index < node->operand_count; index++)
        release(function, node->operands[index]);
    node->operand_count = 0;
}

/* Its operands lie just after it. */
ValueRef node_create(Function *function, Opcode op, TypeRef type, const ValueRef *operands,
                     uint32_t operand_count)
{
    if (function->node_count == function->node_capacity)
        function->nodes = array_grow(function->arena, function->nodes, function->node_count,
                                     &function->node_capacity, FIRST_NODE_CAPACITY, sizeof(Node *));
    Node *node = arena_allocate(function->arena, sizeof *node + operand_count * sizeof(ValueRef));
    ValueRef *own = (ValueRef *)(node + 1);
    *node =
        (Node){.op = (uint16_t)op, .type = type, .operand_count = operand_count, .operands = own};
    ValueRef value = function->node_count++;
    function->nodes[value] = node;
    for (uint32_t index = 0; index < operand_count; index++)
        own[index] = operands ? acquire(function, operands[index]) : NO_VALUE;
    return value;
}

void node_set_operand(Function *function, Node *node, uint32_t index, ValueRef operand)
{
    release(function, node->operands[index]);
    node->operands[index] = acquire(function, operand);
}

void node_set_operands(Function *function, Node *node, const ValueRef *operands, uint32_t count)
{
    bool fits = count <= node->operand_count;
    release_operands(function, node);
    if (!fits)
        node->operands = arena_allocate(function->arena, count * sizeof(ValueRef));
    for (uint32_t index = 0; index < count; index++)
        node->operands[index] = operands ? acquire(function, operands[index]) : NO_VALUE;
    node->operand_count = count;
}

/* Makes two nodes of a block neighbours; NO_VALUE stands for the block's start or end. */
static inline void join(Function *function, BlockRef block, ValueRef first, ValueRef second)
{
    *(first ? &node_at(function, first)->next : &block_at(function, block)->first) = second;
    *(second ? &node_at(function, second)->previous : &block_at(function, block)->last) = first;
}

void node_insert(Function *function, ValueRef value, BlockRef block, ValueRef before)
{
    ValueRef after = before ? node_at(function, before)->previous : block_at(function, block)->last;
    node_at(function, value)->block = block;
    join(function, block, after, value);
    join(function, block, value, before);
}

void node_unlink(Function *function, ValueRef value)
{
    Node *node = node_at(function, value);
    if (!node->block)
        return;
    join(function, node->block, node->previous, node->next);
    node->block = NO_BLOCK;
    node->previous = node->next = NO_VALUE;
}

void node_erase(Function *function, ValueRef value)
{
    Node *node = node_at(function, value);
    node_unlink(function, value);
    release_operands(function, node);
    node->op = OP_NONE;
}

void node_replace(Function *function, ValueRef value, ValueRef replacement)
{
    Node *node = node_at(function, value);
    replacement = value_resolve(function, replacement);
    if (replacement == value)
        return;
    node_erase(function, value);
    node_at(function, replacement)->use_count += node->use_count;
    node->use_count = 0;
    node->op = OP_FORWARD;
    node->index = replacement;
}

BlockRef block_create(Function *function)
{
    ARRAY_PUSH(function->arena, &function->blocks, (Block){0});
    return function->blocks.count - 1;
}

BlockList *block_list_create(Function *function, const BlockRef *blocks, uint32_t count)
{
    BlockList *list = arena_allocate(function->arena, sizeof *list + count * sizeof *blocks);
    *list = (BlockList){.count = count};
    for (uint32_t index = 0; index < count; index++)
        list->items[index] = blocks ? blocks[index] : NO_BLOCK;
    return list;
}

const BlockList *invoke_successors(const Node *invoke)
{
    return invoke->call->successors;
}

BlockRef block_split(Function *function, ValueRef first)
{
    BlockRef head = node_at(function, first)->block;
    BlockRef tail = block_create(function);
    block_at(function, tail)->last = block_at(function, head)->last;
    join(function, head, node_at(function, first)->previous, NO_VALUE);
    join(function, tail, NO_VALUE, first);
    EACH_NODE(value, function, tail)
        node_at(function, value)->block = tail;

    const BlockList *successors = block_successors(function, tail);
    for (uint32_t index = 0; index < successors->count; index++)
        if (!index || successors->items[index] != successors->items[index - 1])
            block_rename_predecessor(function, successors->items[index], head, tail);
    return tail;
}

/* The phi's operand count if it does not name the predecessor. Passes visit predecessors roughly
 * in order, so searching outwards from the last one found keeps a wide phi cheap. */
static uint32_t phi_index_of(const Node *phi, BlockRef predecessor)
{
    BlockList *list = phi->blocks;
    uint32_t count = phi->operand_count;
    uint32_t start = list->last_found < count ? list->last_found : count;
    for (uint32_t distance = 0; start + distance < count || distance < start; distance++) {
        if (start + distance < count && list->items[start + distance] == predecessor)
            return list->last_found = start + distance;
        if (distance < start && list->items[start - distance - 1] == predecessor)
            return list->last_found = start - distance - 1;
    }
    return count;
}

void block_rename_predecessor(Function *function, BlockRef block, BlockRef from, BlockRef to)
{
    for (Node *phi = node_at(function, block_at(function, block)->first); phi->op == OP_PHI;
         phi = node_at(function, phi->next)) {
        uint32_t index = phi_index_of(phi, from);
        if (index < phi->operand_count)
            phi->blocks->items[index] = to;
    }
}

void block_remove_predecessor(Function *function, BlockRef block, BlockRef predecessor)
{
    for (Node *phi = node_at(function, block_at(function, block)->first); phi->op == OP_PHI;
         phi = node_at(function, phi->next)) {
        uint32_t index = phi_index_of(phi, predecessor);
        if (index == phi->operand_count)
            continue;
        release(function, phi->operands[index]);
        uint32_t last = --phi->operand_count;
        phi->operands[index] = phi->operands[last];
        phi->blocks->items[index] = phi->blocks->items[last];
        phi->blocks->count = last;
    }
}

ValueRef phi_value_from(const Function *function, const Node *phi, BlockRef predecessor)
{
    uint32_t index = phi_index_of(phi, predecessor);
    return index < phi->operand_count ? node_operand(function, phi, index) : NO_VALUE;
}

SlotRef slot_create(Function *function, StackSlot slot)
{
    ARRAY_PUSH(function->arena, &function->slots, slot);
    return function->slots.count - 1;
}
