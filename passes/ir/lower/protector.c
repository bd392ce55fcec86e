/* The stack protector: a copy of `__stack_chk_guard` lies above the locals, and is compared with
 * the original before the function leaves. Arrays lie next to it, so that one that overflows
 * reaches the copy without passing over any other local. */
#include "passes/ir/lower/lowering.h"

#include <limits.h>
#include <stdlib.h>

enum { DEFAULT_BUFFER_SIZE = 8, PASSING_WEIGHT = 1 << 20 };

enum { STRONG_FLAGS = ATTRIBUTE_SSPSTRONG | ATTRIBUTE_SSPREQ };

static const Attributes *own_attributes(const Lowering *lowering)
{
    return &symbol_at(lowering->module, lowering->function->symbol)->signature.function;
}

static bool asks_for_protector(const Lowering *lowering)
{
    uint32_t flags = own_attributes(lowering)->flags;
    return flags & (ATTRIBUTE_SSP | STRONG_FLAGS) && !(flags & ATTRIBUTE_NAKED);
}

/* `ssp` heeds only long arrays of bytes. */
static bool is_buffer(const Lowering *lowering, TypeRef element, uint64_t length)
{
    const Attributes *attributes = own_attributes(lowering);
    const char *size = attributes_find(lowering->module, attributes, "stack-protector-buffer-size");
    return attributes->flags & STRONG_FLAGS ||
           (element == TYPE_I8 &&
            length >= (size ? strtoull(size, NULL, 10) : DEFAULT_BUFFER_SIZE));
}

/* Recursion follows the nesting of types, which is limited. */
static bool has_buffer(Lowering *lowering, TypeRef type)
{
    if (!type_is_aggregate(type) || map_get(&lowering->types_without_buffers, type))
        return false;
    const CompositeType *composite = type_composite(&lowering->module->types, type);
    if (type_kind(type) == KIND_ARRAY &&
        is_buffer(lowering, composite->members[0], composite->length))
        return true;
    for (uint32_t i = 0; i < composite->member_count; i++)
        if (has_buffer(lowering, composite->members[i]))
            return true;
    map_set(lowering->scratch, &lowering->types_without_buffers, type, true);
    return false;
}

SlotRank rank_of_local(Lowering *lowering, TypeRef type, uint64_t count)
{
    bool may_overflow = asks_for_protector(lowering) && (count > 1 || has_buffer(lowering, type));
    return may_overflow ? RANK_BUFFER : RANK_ORDINARY;
}

/* The slot of which `value` is the address, plus a constant; or NO_SLOT. */
static SlotRef slot_addressed(const Function *function, ValueRef value, uint64_t *offset)
{
    const Node *node = node_at(function, value);
    *offset = 0;
    if (node->op == OP_ADD && value_is_constant(function, node_operand(function, node, 1), offset))
        node = operand_node(function, node, 0);
    return node->op == OP_SLOT ? node->index : NO_SLOT;
}

static bool accesses_within(const Function *function, const Node *node, uint32_t operand,
                            const StackSlot *slot, uint64_t offset)
{
    if ((node->op != OP_LOAD && node->op != OP_STORE) || operand + 1 != node->operand_count)
        return false;
    Size size = layout_store_size(&function->module->layout, node->memory.type);
    return !size.scalable && size.fixed <= slot->size.fixed &&
           offset <= (uint64_t)(slot->size.fixed - size.fixed);
}

/* Ranks the locals whose addresses the node lets out of sight. */
static void find_exposed_locals(Function *function, ValueRef value)
{
    const Node *node = node_at(function, value);
    uint64_t offset;
    if (slot_addressed(function, value, &offset))
        return;
    for (uint32_t i = 0; i < node->operand_count; i++) {
        SlotRef ref = slot_addressed(function, node_operand(function, node, i), &offset);
        StackSlot *slot = ref ? &function->slots.items[ref] : NULL;
        if (slot && !slot->rank && !accesses_within(function, node, i, slot, offset))
            slot->rank = RANK_EXPOSED;
    }
}

static bool needs_protector(const Lowering *lowering)
{
    Function *function = lowering->function;
    uint32_t flags = own_attributes(lowering)->flags;
    bool is_needed = flags & ATTRIBUTE_SSPREQ;
    EACH_BLOCK(block, function) {
        EACH_NODE(value, function, block) {
            is_needed |= node_at(function, value)->op == OP_ALLOCA;
            if (flags & STRONG_FLAGS)
                find_exposed_locals(function, value);
        }
    }
    for (SlotRef ref = 1; ref < function->slots.count; ref++)
        is_needed |= function->slots.items[ref].rank != RANK_ORDINARY;
    return is_needed;
}

typedef struct Protector {
    Lowering *lowering;
    ValueRef original;
    ValueRef copy;
    uint32_t size;
    BlockRef failure;
} Protector;

static ValueRef guard_address(const Lowering *lowering, Location location)
{
    Module *module = lowering->module;
    if (module->moves_stack_guard)
        diagnostics_fail(module->diagnostics, location,
                         "a 'stack-protector-guard' other than the global __stack_chk_guard is not "
                         "supported");
    SymbolRef guard = module_symbol(module, module_name(module, "__stack_chk_guard"));
    Symbol *symbol = symbol_at(module, guard);
    if (symbol->kind == SYMBOL_UNDECLARED) {
        symbol->kind = SYMBOL_VARIABLE;
        symbol->type = TYPE_POINTER;
    }
    return constant_symbol(lowering->function, lowering->address_type,
                           (SymbolAddress){.symbol = guard});
}

/* Volatile, so that neither value is kept anywhere else in the frame. */
static ValueRef load_word(const Protector *protector, Builder *builder, ValueRef address)
{
    ValueRef word =
        build_load(builder, protector->lowering->address_type, address, protector->size);
    node_at(builder->function, word)->flags |= FLAG_VOLATILE;
    return word;
}

/* A call that may become a jump touches no local, so the check can come before it. */
static ValueRef start_of_exit(const Function *function, ValueRef leave)
{
    ValueRef previous = node_at(function, leave)->previous;
    const Node *call = previous ? node_at(function, previous) : NULL;
    bool is_tail = call && call->op == OP_CALL &&
                   (call->call->tail == TAIL_ALLOWED || call->call->tail == TAIL_REQUIRED);
    return is_tail ? previous : leave;
}

static void check_before(Protector *protector, ValueRef exit)
{
    Function *function = protector->lowering->function;
    Builder builder = builder_before(function, exit);
    ValueRef original = load_word(protector, &builder, protector->original);
    ValueRef is_intact =
        build_binary(&builder, OP_EQ, original, load_word(protector, &builder, protector->copy));
    BlockRef rest = block_split(function, exit);
    bool is_first = !protector->failure;
    if (is_first)
        protector->failure = block_create(function);
    builder.before = NO_VALUE;
    ValueRef branch = build_branch(&builder, is_intact, rest, protector->failure);
    static const uint32_t weights[] = {PASSING_WEIGHT, 1};
    node_at(function, branch)->blocks->weights =
        arena_copy(function->arena, weights, sizeof weights);
    if (!is_first)
        return;
    builder.block = protector->failure;
    ValueRef call = build_call_by_name(&builder, "__stack_chk_fail",
                                       protector->lowering->address_type, TYPE_VOID, NULL, 0);
    node_at(function, call)->call->signature.function.flags |= ATTRIBUTE_NORETURN;
    build_node(&builder, OP_UNREACHABLE, TYPE_VOID, NULL, 0);
}

void protect_stack(Lowering *lowering)
{
    Function *function = lowering->function;
    if (!asks_for_protector(lowering) || !needs_protector(lowering))
        return;
    Builder builder = builder_before(function, block_at(function, ENTRY_BLOCK)->first);
    builder.location = symbol_at(lowering->module, function->symbol)->location;
    uint32_t size = type_width(lowering->address_type) / CHAR_BIT;
    StackSlot slot = {
        .kind = SLOT_LOCAL, .rank = RANK_GUARD, .alignment = size, .size = {.fixed = size}};
    Protector protector = {
        .lowering = lowering,
        .original = guard_address(lowering, builder.location),
        .copy = constant_slot(function, lowering->address_type, slot_create(function, slot)),
        .size = size};
    ValueRef word = load_word(&protector, &builder, protector.original);
    node_at(function, build_store(&builder, word, protector.copy, size))->flags |= FLAG_VOLATILE;

    IndexArray exits = {0};
    EACH_BLOCK(block, function) {
        if (block_terminator(function, block)->op == OP_RETURN)
            ARRAY_PUSH(lowering->scratch, &exits,
                       start_of_exit(function, block_at(function, block)->last));
    }
    ARRAY_EACH(ValueRef, exit, &exits)
        check_before(&protector, *exit);
    /* Printed and read again, it would otherwise be protected twice. */
    symbol_at(lowering->module, function->symbol)->signature.function.flags &=
        ~(uint32_t)(ATTRIBUTE_SSP | STRONG_FLAGS);
}
