/* Makes the nodes of instructions and constant expressions. It checks only what it needs to work
 * out a result's type, and what lowered IR may do but text may not; the verifier does the rest. */
#include "runtime/ir/reader/state.h"
#include "runtime/ir/spelling.h"
#include "runtime/support/bits.h"

static _Noreturn void fail_operand(Reader *reader, const char *wanted, TypeRef type,
                                   Location location)
{
    reader_fail(reader, location, "expected %s, not %s", wanted, reader_type_text(reader, type));
}

ValueRef make_node(Reader *reader, Opcode op, unsigned flags, TypeRef type,
                   const ValueRef *operands, uint32_t count, Location location)
{
    unsigned stray = flags ? flags & ~spelling_allowed_flags(op) : 0;
    if (stray)
        reader_fail(reader, location, "'%s' cannot be '%s'", opcode_info[op].spelling,
                    spelling_of(node_flag_spellings, 1U << trailing_zeros(stray)));
    ValueRef value = node_create(reader->function, op, type, operands, count);
    Node *node = node_at(reader->function, value);
    node->flags = (uint16_t)flags;
    node->location = location;
    return value;
}

ValueRef make_comparison(Reader *reader, uint32_t predicate, ValueRef left, ValueRef right,
                         Location location)
{
    TypeRef compared = reader_type_of(reader, left);
    if (type_kind(compared) >= KIND_STRUCT)
        fail_operand(reader, "a scalar or a vector", compared, location);
    TypeRef type = type_with_lane(compared, TYPE_I1);
    if (predicate == PREDICATE_FALSE || predicate == PREDICATE_TRUE)
        return boolean_constant(reader, type, predicate == PREDICATE_TRUE);
    return make_node(reader, (uint16_t)predicate, predicate >> PREDICATE_SHIFT, type,
                     (ValueRef[]){left, right}, 2, location);
}

ValueRef make_conversion(Reader *reader, Opcode op, unsigned flags, ValueRef operand, TypeRef type,
                         Location location)
{
    TypeRef from = reader_type_of(reader, operand);
    if (op == OP_BITCAST && !flags && from == type)
        return operand;
    if (op == OP_BITCAST && type_is_scalable(from) && type_lanes(from) == type_lanes(type) &&
        type_width(from) != type_width(type))
        fail_operand(reader, "a type of the same size", type, location);
    return make_node(reader, op, flags, type, &operand, 1, location);
}

ValueRef make_element_address(Reader *reader, unsigned flags, TypeRef element, uint32_t count,
                              Location location)
{
    const ValueRef *operands = reader_pop(&reader->values, count);
    TypeRef type = reader_type_of(reader, operands[0]);
    if (!type_is_pointer(type))
        fail_operand(reader, "a pointer", type, location);
    for (uint32_t i = 1; i < count && !type_is_vector(type); i++)
        if (type_is_vector(reader_type_of(reader, operands[i])))
            type = type_with_lane(reader_type_of(reader, operands[i]), type);
    ValueRef value = make_node(reader, OP_ELEMENT_ADDRESS, flags, type, operands, count, location);
    node_at(reader->function, value)->detail_type = element;
    return value;
}

static TypeRef vector_type_of(Reader *reader, ValueRef value, Location location)
{
    TypeRef type = reader_type_of(reader, value);
    if (!type_is_vector(type))
        fail_operand(reader, "a vector", type, location);
    return type;
}

ValueRef make_listed(Reader *reader, Opcode op, unsigned flags, uint32_t count, Location location)
{
    const ValueRef *operands = reader_pop(&reader->values, count);
    if (count != opcode_info[op].arity)
        reader_fail(reader, location, "'%s' takes %d operands", opcode_info[op].spelling,
                    opcode_info[op].arity);
    TypeRef type = op == OP_SELECT ? reader_type_of(reader, operands[1])
                                   : vector_type_of(reader, operands[0], location);
    if (op == OP_INSERT_LANE && reader_type_of(reader, operands[1]) != type_lane(type))
        fail_operand(reader, reader_type_text(reader, type_lane(type)),
                     reader_type_of(reader, operands[1]), location);
    if (op == OP_EXTRACT_LANE)
        type = type_lane(type);
    else if (op == OP_SHUFFLE)
        type = type_with_lane(vector_type_of(reader, operands[2], location), type_lane(type));
    return make_node(reader, op, flags, type, operands, count, location);
}

static TypeRef member_type(Reader *reader, ValueRef aggregate, uint32_t index, Location location)
{
    const TypeTable *types = &reader->module->types;
    TypeRef type = reader_type_of(reader, aggregate);
    if (!type_is_aggregate(type) || index >= type_member_count(types, type))
        reader_fail(reader, location, "type %s has no member %u", reader_type_text(reader, type),
                    index);
    return type_member(types, type, index);
}

ValueRef make_member_access(Reader *reader, ValueRef aggregate, ValueRef member,
                            ValueRef (*place)(Reader *, ValueRef), Location location)
{
    uint32_t depth = reader->path.count;
    const uint32_t *path = reader_pop(&reader->path, depth);
    if (depth > TYPE_NESTING_LIMIT)
        reader_fail(reader, location, "there are more than %d indices", TYPE_NESTING_LIMIT);

    ValueRef levels[TYPE_NESTING_LIMIT + 1];
    levels[0] = aggregate;
    for (uint32_t i = 0; i < depth; i++) {
        TypeRef type = member_type(reader, levels[i], path[i], location);
        if (member && i + 1 == depth)
            break;
        ValueRef inner = make_node(reader, OP_EXTRACT_VALUE, 0, type, &levels[i], 1, location);
        node_at(reader->function, inner)->index = path[i];
        levels[i + 1] = place(reader, inner);
    }
    if (!member)
        return levels[depth];
    for (uint32_t i = depth; i--;) {
        member = make_node(reader, OP_INSERT_VALUE, 0, reader_type_of(reader, levels[i]),
                           (ValueRef[]){levels[i], member}, 2, location);
        node_at(reader->function, member)->index = path[i];
        member = place(reader, member);
    }
    return member;
}

ValueRef append(Reader *reader, ValueRef value)
{
    const Node *node = node_at(reader->function, value);
    if (!reader->block)
        open_block(reader, node->location);
    node_insert(reader->function, value, reader->block, NO_VALUE);
    if (opcode_has(node->op, PROPERTY_TERMINATOR))
        reader->block = NO_BLOCK;
    return value;
}

ValueRef append_if_new(Reader *reader, ValueRef value, Location location)
{
    if (node_at(reader->function, value)->location == location)
        return append(reader, value);
    open_block(reader, location);
    return value;
}

ValueRef append_node(Reader *reader, Opcode op, TypeRef type, const ValueRef *operands,
                     uint32_t count, Location location)
{
    return append(reader, make_node(reader, op, 0, type, operands, count, location));
}

void require_address(Reader *reader, ValueRef value, Location location)
{
    TypeRef type = reader_type_of(reader, value);
    if (!type_is_pointer(type) || type_is_vector(type))
        fail_operand(reader, "a pointer", type, location);
}

static TypeRef access_result(Reader *reader, Opcode op, TypeRef type)
{
    switch (op) {
    case OP_STORE:
        return TYPE_VOID;
    case OP_ALLOCA:
        return reader->access.pointer ? reader->access.pointer : TYPE_POINTER;
    case OP_COMPARE_SWAP:
        return type_pair(&reader->module->types, type, TYPE_I1);
    default:
        return type;
    }
}

ValueRef append_access(Reader *reader, Opcode op, TypeRef type, const ValueRef *operands,
                       Location location)
{
    Access *access = &reader->access;
    bool is_atomic = access->is_atomic || op == OP_ATOMIC_UPDATE || op == OP_COMPARE_SWAP;
    bool is_ordered = access->memory.ordering && (op != OP_COMPARE_SWAP || access->memory.variant);
    if (is_atomic != is_ordered)
        reader_fail(reader, location, "an atomic access, and no other, needs its ordering");
    ValueRef value = make_node(reader, op, access->flags, access_result(reader, op, type), operands,
                               opcode_info[op].arity, location);
    Node *node = node_at(reader->function, value);
    node->memory = access->memory;
    node->memory.type = type;
    if (!access->is_aligned)
        ARRAY_PUSH(&reader->arena, &reader->unaligned, node);
    *access = (Access){0};
    return append(reader, value);
}

void alignments_finish(Reader *reader)
{
    const DataLayout *layout = &reader->module->layout;
    ARRAY_EACH(Node *, node, &reader->unaligned) {
        MemoryAccess *memory = &(*node)->memory;
        if (layout_problem(layout, memory->type))
            continue;
        uint64_t alignment = memory->ordering ? (uint64_t)layout_size(layout, memory->type).fixed
                                              : layout_alignment(layout, memory->type);
        memory->alignment_log2 = (uint8_t)trailing_zeros(MAXIMUM(alignment, 1));
    }
    reader->unaligned.count = 0;
}

/* Equal constant expressions are not one node. */
static bool may_be_equal(const Function *function, ValueRef left, ValueRef right)
{
    const Node *first = node_at(function, value_resolve(function, left));
    const Node *second = node_at(function, value_resolve(function, right));
    return first == second || (first->op == second->op && !first->block && !second->block &&
                               (first->operand_count || first->op == OP_BYTES));
}

void read_phi_entry(Reader *reader, ValueRef value, Literal block, Location location)
{
    LocalRef predecessor = read_block_reference(reader, block, location);
    uint32_t *entry = &reader->locals.items[predecessor].phi_entry;
    if (*entry < reader->indices.count && reader->indices.items[*entry] == predecessor) {
        if (!may_be_equal(reader->function, reader->values.items[*entry], value))
            reader_fail(reader, location, "this phi has two different values for %s",
                        reader_name_text(reader, block));
        return;
    }
    *entry = reader->indices.count;
    reader_push(reader, &reader->indices, predecessor);
    reader_push(reader, &reader->values, value);
}

static ValueRef append_with_blocks(Reader *reader, ValueRef value)
{
    node_at(reader->function, value)->blocks = take_block_list(reader);
    return append(reader, value);
}

ValueRef append_phi(Reader *reader, unsigned flags, TypeRef type, Location location)
{
    uint32_t count = reader->values.count;
    const ValueRef *values = reader_pop(&reader->values, count);
    return append_with_blocks(reader,
                              make_node(reader, OP_PHI, flags, type, values, count, location));
}

ValueRef append_branch(Reader *reader, Opcode op, const ValueRef *operands, uint32_t count,
                       Location location)
{
    return append_with_blocks(reader,
                              make_node(reader, op, 0, TYPE_VOID, operands, count, location));
}

ValueRef append_return(Reader *reader, ValueRef value, Location location)
{
    Module *module = reader->module;
    TypeRef signature = symbol_at(module, reader->function->symbol)->type;
    TypeRef wanted = type_composite(&module->types, signature)->members[0];
    if (reader_type_of(reader, value) != wanted)
        reader_fail(reader, location, "this function returns %s, not %s",
                    reader_type_text(reader, wanted),
                    reader_type_text(reader, reader_type_of(reader, value)));
    return append_node(reader, OP_RETURN, TYPE_VOID, &value, value != NO_VALUE, location);
}
