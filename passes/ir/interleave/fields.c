/* Asks the target about a group of fields, and builds its access. */
#include "passes/ir/interleave/fields.h"
#include "runtime/support/bits.h"
#include "runtime/target/subtarget.h"

bool is_plain_access(const Node *node, Opcode op)
{
    return node->op == op && type_is_vector(node->memory.type) && !(node->flags & FLAG_VOLATILE) &&
           node->memory.ordering == ORDERING_NONE;
}

static Opcode group_opcode(const Function *function, const Group *group)
{
    bool is_load = node_at(function, group->access)->op == OP_LOAD;
    return (is_load ? OP_LOAD_FIELDS2 : OP_STORE_FIELDS2) + group->factor - LEAST_FACTOR;
}

/* Whether the type is one that the access is covered at, or several of one. */
static bool covers_piece(const Interleaver *interleaver, const Group *group, TypeRef type)
{
    Subtarget *subtarget = interleaver->subtarget;
    Opcode op = group_opcode(interleaver->function, group);
    const Node *access = node_at(interleaver->function, group->access);
    uint64_t alignment = UINT64_C(1) << access->memory.alignment_log2;
    for (unsigned lanes = 2; type_lanes(type) % lanes == 0; lanes *= 2) {
        TypeRef piece = type_vector(type_lane(type), lanes, type_is_scalable(type));
        Operation operation = access->op == OP_LOAD
                                  ? (Operation){op, piece, subtarget->address_type, piece}
                                  : (Operation){op, TYPE_VOID, piece, piece};
        if (target_holds(subtarget, piece) && target_covers(subtarget, operation) &&
            (8 * alignment >= type_width(piece) ||
             target_allows_access(subtarget, piece, alignment)))
            return true;
    }
    return false;
}

/* The fields' own type, or else integers as wide; TYPE_VOID if neither is covered. */
static TypeRef accessed_type(const Interleaver *interleaver, const Group *group)
{
    TypeRef type = group->field_type;
    if (!type_is_pointer(type) && covers_piece(interleaver, group, type))
        return type;
    type = type_with_lane(type, type_is_pointer(type) ? interleaver->subtarget->address_type
                                                      : type_integer(type_width(type)));
    return covers_piece(interleaver, group, type) ? type : TYPE_VOID;
}

bool group_is_covered(const Interleaver *interleaver, const Group *group)
{
    return accessed_type(interleaver, group) != TYPE_VOID;
}

static const char *describe(const Interleaver *interleaver, const Group *group)
{
    const Function *function = interleaver->function;
    if (!function->explanation)
        return "";
    return string_format(interleaver->scratch, "%s on %s",
                         opcode_info[group_opcode(function, group)].name,
                         type_short_name(interleaver->scratch, group->field_type));
}

bool refuse_uncovered(const Interleaver *interleaver, const Group *group)
{
    const Node *access = node_at(interleaver->function, group->access);
    return explain_refusal(interleaver->function, PASS_NAME, access->location,
                           "no enabled rule covers %s at this alignment",
                           describe(interleaver, group));
}

static ValueRef build_access(Builder *builder, const Group *group, TypeRef type,
                             const ValueRef *operands, TypeRef field_type)
{
    Opcode op = group_opcode(builder->function, group);
    ValueRef access = build_node(builder, op, type, operands, opcode_info[op].arity);
    Node *node = node_at(builder->function, access);
    node->memory = node_at(builder->function, group->access)->memory;
    node->memory.type = field_type;
    return access;
}

static ValueRef offset_address(Builder *builder, ValueRef address, uint32_t offset)
{
    Function *function = builder->function;
    TypeRef type = value_type(function, address);
    if (!offset || !type_is_pointer(type))
        return build_offset(builder, address, offset);
    ValueRef operands[] = {address, constant_bits(function, TYPE_I32, offset)};
    address = build_node(builder, OP_ELEMENT_ADDRESS, type, operands, COUNT_OF(operands));
    node_at(function, address)->detail_type = TYPE_I8;
    return address;
}

void group_load(const Interleaver *interleaver, Group *group, uint32_t first_lane)
{
    Function *function = interleaver->function;
    Builder builder = builder_before(function, group->access);
    explain_change(function, PASS_NAME, builder.location, "made %s", describe(interleaver, group));
    TypeRef type = accessed_type(interleaver, group);
    const TypeRef members[GREATEST_FACTOR] = {type, type, type, type};
    ValueRef address = node_operand(function, node_at(function, group->access), 0);
    uint32_t offset = first_lane * type_width(type) / 8;
    address = offset_address(&builder, address, offset);
    ValueRef load = build_access(
        &builder, group, type_struct(&function->module->types, members, group->factor, false),
        &address, type);
    MemoryAccess *memory = &node_at(function, load)->memory;
    memory->alignment_log2 = (uint8_t)MINIMUM(memory->alignment_log2, trailing_zeros(offset));
    Opcode cast = type_is_pointer(group->field_type) ? OP_INTTOPTR : OP_BITCAST;
    for (uint32_t i = 0; i < group->factor; i++)
        group->fields[i] = build_conversion(&builder, cast, build_extract_value(&builder, load, i),
                                            group->field_type);
}

void group_store(const Interleaver *interleaver, const Group *group)
{
    Function *function = interleaver->function;
    Builder builder = builder_before(function, group->access);
    explain_change(function, PASS_NAME, builder.location, "made %s", describe(interleaver, group));
    TypeRef type = accessed_type(interleaver, group);
    Opcode cast = type_is_pointer(group->field_type) ? OP_PTRTOINT : OP_BITCAST;
    ValueRef operands[GREATEST_FACTOR + 1];
    for (uint32_t i = 0; i < group->factor; i++)
        operands[i] = build_conversion(&builder, cast, group->fields[i], type);
    operands[group->factor] = node_operand(function, node_at(function, group->access), 1);
    build_access(&builder, group, TYPE_VOID, operands, type);
    node_erase(function, group->access);
}
