/* Splits aggregates. Each aggregate value stands for a flat list of scalars; the node that made it
 * is retired, and erased once its users have gone. Recursion follows the nesting of types, which
 * is limited. */
#include "passes/ir/lower/lowering.h"

#include "passes/ir/place.h"
#include "runtime/support/bits.h"

/* Past this many scalars, a stored zeroinitializer is a memset. */
enum { ZERO_STORE_SCALAR_LIMIT = 16 };

static TypeTable *types_of(const Lowering *lowering)
{
    return &lowering->module->types;
}

/* Saturates just past the limit. */
static uint32_t scalar_count(Lowering *lowering, TypeRef type)
{
    if (!type_is_aggregate(type))
        return 1;
    uint32_t known = map_get(&lowering->aggregates.scalar_counts, type);
    if (known)
        return known - 1;
    const CompositeType *composite = type_composite(types_of(lowering), type);
    uint64_t count = 0;
    for (uint32_t i = 0; i < composite->member_count; i++)
        count += scalar_count(lowering, composite->members[i]);
    if (type_kind(type) == KIND_ARRAY)
        count *= MINIMUM(composite->length, AGGREGATE_SCALAR_LIMIT + 1);
    count = MINIMUM(count, AGGREGATE_SCALAR_LIMIT + 1);
    map_set(lowering->scratch, &lowering->aggregates.scalar_counts, type, (uint32_t)count + 1);
    return (uint32_t)count;
}

/* None of an aggregate with no scalars, which may be an array of any length. */
static uint32_t members_to_visit(Lowering *lowering, TypeRef type)
{
    return scalar_count(lowering, type) ? (uint32_t)type_member_count(types_of(lowering), type) : 0;
}

static uint32_t first_scalar_of(Lowering *lowering, TypeRef type, uint32_t index)
{
    const CompositeType *composite = type_composite(types_of(lowering), type);
    if (type_kind(type) == KIND_ARRAY)
        return index * scalar_count(lowering, composite->members[0]);
    uint32_t first = 0;
    for (uint32_t i = 0; i < index; i++)
        first += scalar_count(lowering, composite->members[i]);
    return first;
}

static TypeRef without_pointers(Lowering *lowering, TypeRef type)
{
    if (!type_is_aggregate(type))
        return without_pointer(lowering, type);
    TypeRef lowered = map_get(&lowering->aggregates.lowered_types, type);
    if (lowered)
        return lowered;
    const CompositeType *composite = type_composite(types_of(lowering), type);
    TypeRef *members = ARENA_NEW(lowering->scratch, TypeRef, composite->member_count);
    bool differs = false;
    for (uint32_t i = 0; i < composite->member_count; i++) {
        members[i] = without_pointers(lowering, composite->members[i]);
        differs |= members[i] != composite->members[i];
    }
    if (!differs)
        lowered = type;
    else if (type_kind(type) == KIND_ARRAY)
        lowered = type_array(types_of(lowering), members[0], composite->length);
    else
        lowered =
            type_struct(types_of(lowering), members, composite->member_count, composite->packed);
    map_set(lowering->scratch, &lowering->aggregates.lowered_types, type, lowered);
    return lowered;
}

TypeRef lower_aggregate_type(Lowering *lowering, TypeRef type, Location location)
{
    if (scalar_count(lowering, type) > AGGREGATE_SCALAR_LIMIT)
        diagnostics_fail(lowering->module->diagnostics, location,
                         "an aggregate value may have at most %d scalars; keep this one in memory "
                         "and copy it with llvm.memcpy",
                         AGGREGATE_SCALAR_LIMIT);
    return without_pointers(lowering, type);
}

typedef struct Field {
    TypeRef type;
    Size offset;
} Field;

/* Yields the end of what it wrote. */
static Field *list_fields(Lowering *lowering, TypeRef type, Size offset, Field *fields)
{
    if (!type_is_aggregate(type)) {
        *fields = (Field){without_pointer(lowering, type), offset};
        return fields + 1;
    }
    uint32_t count = members_to_visit(lowering, type);
    for (uint32_t i = 0; i < count; i++) {
        Size start = layout_member_offset(&lowering->module->layout, type, i);
        start = (Size){offset.fixed + start.fixed, offset.scalable + start.scalable};
        fields = list_fields(lowering, type_member(types_of(lowering), type, i), start, fields);
    }
    return fields;
}

static const Field *fields_of(Lowering *lowering, TypeRef type)
{
    Field *fields = ARENA_NEW(lowering->scratch, Field, scalar_count(lowering, type));
    list_fields(lowering, type, (Size){0}, fields);
    return fields;
}

static ValueRef *new_scalars(Lowering *lowering, TypeRef type)
{
    return ARENA_NEW(lowering->scratch, ValueRef, scalar_count(lowering, type));
}

static void set_scalars(Lowering *lowering, ValueRef value, ValueRef *scalars)
{
    Aggregates *aggregates = &lowering->aggregates;
    ARRAY_PUSH(lowering->scratch, &aggregates->scalars, scalars);
    map_set(lowering->scratch, &aggregates->scalars_by_value, value, aggregates->scalars.count);
}

static ValueRef *constant_scalars(Lowering *lowering, const Node *constant, Location location)
{
    Function *function = lowering->function;
    TypeRef type = lower_aggregate_type(lowering, constant->type, location);
    const Field *fields = fields_of(lowering, type);
    ValueRef *scalars = new_scalars(lowering, type);
    uint32_t count = scalar_count(lowering, type);
    for (uint32_t i = 0; i < count; i++) {
        if (constant->op == OP_BYTES)
            scalars[i] = constant_bits(function, TYPE_I8, (uint8_t)constant->bytes[i]);
        else if (constant->op == OP_ZERO)
            scalars[i] = constant_bits(function, fields[i].type, 0);
        else
            scalars[i] = constant_undef(function, fields[i].type);
    }
    return scalars;
}

static ValueRef *extract_scalars(Lowering *lowering, Builder *builder, ValueRef value,
                                 ValueRef *scalars)
{
    TypeRef type = value_type(lowering->function, value);
    if (!type_is_aggregate(type)) {
        *scalars = value;
        return scalars + 1;
    }
    uint32_t count = members_to_visit(lowering, type);
    for (uint32_t i = 0; i < count; i++)
        scalars =
            extract_scalars(lowering, builder, build_extract_value(builder, value, i), scalars);
    return scalars;
}

static bool comes_whole(const Node *node)
{
    return node->block || node->op == OP_PARAMETER;
}

/* What comes whole is taken apart only on demand, so that a tail call stays next to its return. */
static ValueRef *scalars_of(Lowering *lowering, ValueRef value, Location location)
{
    Function *function = lowering->function;
    uint32_t known = map_get(&lowering->aggregates.scalars_by_value, value);
    if (known)
        return lowering->aggregates.scalars.items[known - 1];
    const Node *node = node_at(function, value);
    if (!comes_whole(node))
        return constant_scalars(lowering, node, location);
    Builder builder =
        builder_before(function, node->block ? node->next : block_at(function, ENTRY_BLOCK)->first);
    ValueRef *scalars = new_scalars(lowering, node->type);
    extract_scalars(lowering, &builder, value, scalars);
    set_scalars(lowering, value, scalars);
    return scalars;
}

static ValueRef *operand_scalars(Lowering *lowering, const Node *node, uint32_t index)
{
    return scalars_of(lowering, node_operand(lowering->function, node, index), node->location);
}

/* For an operand that may itself be a scalar. Yields the end of what it wrote. */
static ValueRef *copy_operand(Lowering *lowering, const Node *node, uint32_t index, ValueRef *to)
{
    TypeRef type = operand_node(lowering->function, node, index)->type;
    uint32_t count = scalar_count(lowering, type);
    if (type_is_aggregate(type))
        memcpy(to, operand_scalars(lowering, node, index), count * sizeof *to);
    else
        *to = node_operand(lowering->function, node, index);
    return to + count;
}

static ValueRef *split_compose(Lowering *lowering, const Node *node)
{
    ValueRef *scalars = new_scalars(lowering, node->type);
    ValueRef *end = scalars;
    for (uint32_t i = 0; i < node->operand_count; i++)
        end = copy_operand(lowering, node, i, end);
    return scalars;
}

/* A chain of insertions shares one list, or it would take quadratic time. */
static ValueRef *split_insert(Lowering *lowering, const Node *node)
{
    ValueRef *scalars = operand_scalars(lowering, node, 0);
    if (operand_node(lowering->function, node, 0)->use_count > 1)
        scalars = arena_copy(lowering->scratch, scalars,
                             scalar_count(lowering, node->type) * sizeof *scalars);
    copy_operand(lowering, node, 1, scalars + first_scalar_of(lowering, node->type, node->index));
    return scalars;
}

static const ValueRef *extracted_scalars(Lowering *lowering, const Node *node)
{
    const ValueRef *scalars = operand_scalars(lowering, node, 0);
    TypeRef whole = operand_node(lowering->function, node, 0)->type;
    return scalars + first_scalar_of(lowering, whole, node->index);
}

static ValueRef *split_load(Lowering *lowering, Builder *builder, const Node *node)
{
    const Field *fields = fields_of(lowering, node->memory.type);
    ValueRef *scalars = new_scalars(lowering, node->type);
    MemoryPlace place = place_of(lowering->function, node);
    uint32_t count = scalar_count(lowering, node->type);
    for (uint32_t i = 0; i < count; i++)
        scalars[i] = place_load(builder, place_at_size(builder, place, fields[i].offset), OP_LOAD,
                                fields[i].type, fields[i].type);
    return scalars;
}

static void clear_memory(Lowering *lowering, Builder *builder, const Node *store)
{
    Function *function = lowering->function;
    Size size = layout_store_size(&lowering->module->layout, store->memory.type);
    ValueRef operands[] = {node_operand(function, store, 1), constant_zero(function, TYPE_I8),
                           size.scalable
                               ? compute_scaled(builder, lowering->address_type, size.scalable)
                               : constant_signed(function, lowering->address_type, size.fixed)};
    ValueRef fill = build_node(builder, OP_MEMSET, TYPE_VOID, operands, COUNT_OF(operands));
    node_at(function, fill)->flags = store->flags;
    node_at(function, fill)->memory.alignment_log2 = store->memory.alignment_log2;
    lower_memory_intrinsic(function, lowering->subtarget, fill);
}

static void split_store(Lowering *lowering, Builder *builder, const Node *node)
{
    Function *function = lowering->function;
    uint32_t count = scalar_count(lowering, node->memory.type);
    if (operand_node(function, node, 0)->op == OP_ZERO && count > ZERO_STORE_SCALAR_LIMIT) {
        clear_memory(lowering, builder, node);
        return;
    }
    const ValueRef *scalars = operand_scalars(lowering, node, 0);
    const Field *fields = fields_of(lowering, node->memory.type);
    MemoryPlace place = place_of(function, node);
    for (uint32_t i = 0; i < count; i++)
        if (place.is_volatile || node_at(function, scalars[i])->op != OP_UNDEF)
            place_store(builder, place_at_size(builder, place, fields[i].offset), scalars[i],
                        fields[i].type);
}

static ValueRef *split_phi(Lowering *lowering, Builder *builder, const Node *node)
{
    const Field *fields = fields_of(lowering, node->type);
    ValueRef *scalars = new_scalars(lowering, node->type);
    uint32_t count = scalar_count(lowering, node->type);
    for (uint32_t i = 0; i < count; i++)
        scalars[i] =
            build_phi(builder, fields[i].type, NULL, node->blocks->items, node->operand_count);
    ARRAY_PUSH(lowering->scratch, &lowering->aggregates.phis,
               (SplitPhi){node, arena_copy(lowering->scratch, scalars, count * sizeof *scalars)});
    return scalars;
}

static ValueRef *split_select(Lowering *lowering, Builder *builder, const Node *node)
{
    ValueRef condition = node_operand(lowering->function, node, 0);
    const ValueRef *if_true = operand_scalars(lowering, node, 1);
    const ValueRef *if_false = operand_scalars(lowering, node, 2);
    ValueRef *scalars = new_scalars(lowering, node->type);
    uint32_t count = scalar_count(lowering, node->type);
    for (uint32_t i = 0; i < count; i++)
        scalars[i] = compute_select(builder, condition, if_true[i], if_false[i]);
    return scalars;
}

static ValueRef *split_freeze(Lowering *lowering, Builder *builder, const Node *node)
{
    const ValueRef *operand = operand_scalars(lowering, node, 0);
    ValueRef *scalars = new_scalars(lowering, node->type);
    uint32_t count = scalar_count(lowering, node->type);
    for (uint32_t i = 0; i < count; i++)
        scalars[i] = build_unary(builder, OP_FREEZE, operand[i]);
    return scalars;
}

static ValueRef *split_result(Lowering *lowering, Builder *builder, const Node *node)
{
    switch (node->op) {
    case OP_COMPOSE:
        return split_compose(lowering, node);
    case OP_INSERT_VALUE:
        return split_insert(lowering, node);
    case OP_EXTRACT_VALUE:
        return arena_copy(lowering->scratch, extracted_scalars(lowering, node),
                          scalar_count(lowering, node->type) * sizeof(ValueRef));
    case OP_LOAD:
        return split_load(lowering, builder, node);
    case OP_PHI:
        return split_phi(lowering, builder, node);
    case OP_SELECT:
        return split_select(lowering, builder, node);
    default:
        return split_freeze(lowering, builder, node);
    }
}

void lower_aggregate_node(Lowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const Node *node = node_at(function, value);
    Builder builder = builder_before(function, value);
    if (node->op == OP_STORE) {
        split_store(lowering, &builder, node);
        node_erase(function, value);
    } else if (!type_is_aggregate(node->type)) {
        node_replace(function, value, *extracted_scalars(lowering, node));
    } else {
        set_scalars(lowering, value, split_result(lowering, &builder, node));
        node_unlink(function, value);
        ARRAY_PUSH(lowering->scratch, &lowering->aggregates.retired, value);
    }
}

/* Takes what it needs from the front of `*scalars`. */
static ValueRef compose(Lowering *lowering, Builder *builder, TypeRef type,
                        const ValueRef **scalars)
{
    if (!type_is_aggregate(type))
        return *(*scalars)++;
    uint32_t count = members_to_visit(lowering, type);
    if (!count)
        return constant_undef(lowering->function, type);
    ValueRef *members = ARENA_NEW(lowering->scratch, ValueRef, count);
    for (uint32_t i = 0; i < count; i++)
        members[i] = compose(lowering, builder, type_member(types_of(lowering), type, i), scalars);
    return build_node(builder, OP_COMPOSE, type, members, count);
}

void lower_aggregate_operand(Lowering *lowering, ValueRef user, uint32_t index)
{
    Function *function = lowering->function;
    Node *node = node_at(function, user);
    const Node *operand = operand_node(function, node, index);
    if (comes_whole(operand))
        return;
    const ValueRef *scalars = operand_scalars(lowering, node, index);
    TypeRef type = lower_aggregate_type(lowering, operand->type, node->location);
    Builder builder = builder_before(function, user);
    node_set_operand(function, node, index, compose(lowering, &builder, type, &scalars));
}

void finish_aggregates(Lowering *lowering)
{
    Function *function = lowering->function;
    ARRAY_EACH(SplitPhi, phi, &lowering->aggregates.phis) {
        uint32_t count = scalar_count(lowering, phi->whole->type);
        for (uint32_t input = 0; input < phi->whole->operand_count; input++) {
            const ValueRef *scalars = operand_scalars(lowering, phi->whole, input);
            for (uint32_t i = 0; i < count; i++)
                node_set_operand(function, node_at(function, phi->parts[i]), input, scalars[i]);
        }
    }
    ARRAY_EACH(ValueRef, value, &lowering->aggregates.retired)
        node_erase(function, *value);
}
