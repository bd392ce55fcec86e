/* Whether each node's operands and result have types that its operation allows. */
#include "runtime/ir/builder.h"
#include "runtime/ir/printer.h"
#include "runtime/ir/verifier.h"
#include "runtime/ir/verifier/state.h"

enum { LISTED_OPERAND_LIMIT = 8 };

static TypeRef operand_type(const Verifier *verifier, const Node *node, uint32_t index)
{
    return operand_node(verifier->function, node, index)->type;
}

static inline bool operands_have_type(const Verifier *verifier, const Node *node, uint32_t first,
                                      TypeRef type)
{
    for (uint32_t i = first; i < node->operand_count; i++)
        if (operand_type(verifier, node, i) != type)
            return false;
    return true;
}

bool verifier_is_address(const Verifier *verifier, TypeRef type)
{
    return (type_is_pointer(type) && !type_is_vector(type)) ||
           type == layout_address_type(&verifier->module->layout);
}

static bool has_address(const Verifier *verifier, const Node *node, uint32_t index)
{
    return index < node->operand_count &&
           verifier_is_address(verifier, operand_type(verifier, node, index));
}

static bool is_pair_of(const Verifier *verifier, TypeRef type, TypeRef member)
{
    return type == type_pair(&verifier->module->types, member, member);
}

static unsigned total_bits(TypeRef type)
{
    return type_width(type) * (type_is_vector(type) ? type_lanes(type) : 1);
}

static bool is_number(TypeRef type)
{
    return type_is_integer(type) || type_is_float(type);
}

static bool can_reinterpret(TypeRef from, TypeRef to)
{
    if (type_is_pointer(from))
        return type_lane(from) == type_lane(to) && type_lanes(from) <= 1 && type_lanes(to) <= 1;
    /* Legalised, the integers that match a scalable vector of floats may have wider lanes. */
    if (type_is_scalable(from) && have_same_lanes(from, to) && is_number(to) &&
        type_is_float(from) != type_is_float(to) &&
        type_width(type_is_float(from) ? from : to) < type_width(type_is_float(from) ? to : from))
        return true;
    return is_number(from) && is_number(to) && total_bits(from) == total_bits(to) &&
           type_is_scalable(from) == type_is_scalable(to);
}

bool conversion_is_valid(Opcode op, TypeRef from, TypeRef to)
{
    if (op == OP_BITCAST)
        return from == to || can_reinterpret(from, to);
    if (!have_same_lanes(from, to))
        return false;
    bool are_integers = type_is_integer(from) && type_is_integer(to);
    bool are_floats = type_is_float(from) && type_is_float(to);
    switch (op) {
    case OP_TRUNC:
    case OP_TRUNC_SSAT:
    case OP_TRUNC_USAT:
    case OP_TRUNC_SUSAT:
        return are_integers && type_width(to) < type_width(from);
    case OP_ZEXT:
    case OP_SEXT:
    case OP_ANYEXT:
        return are_integers && type_width(to) > type_width(from);
    case OP_FPTRUNC:
        return are_floats && type_width(to) < type_width(from);
    case OP_FPEXT:
        return are_floats && type_width(to) > type_width(from);
    case OP_SITOFP:
    case OP_UITOFP:
        return type_is_integer(from) && type_is_float(to);
    case OP_PTRTOINT:
        return type_is_pointer(from) && type_is_integer(to);
    case OP_INTTOPTR:
        return type_is_integer(from) && type_is_pointer(to);
    case OP_ADDRSPACECAST:
        return type_is_pointer(from) && type_is_pointer(to);
    case OP_SMUL_LONG:
        return from == TYPE_I32 && to == TYPE_I64;
    case OP_DUAL_ADD:
    case OP_DUAL_SUB:
        return from == TYPE_I32 && (to == TYPE_I32 || to == TYPE_I64);
    case OP_SCMP:
    case OP_UCMP:
        return are_integers && type_width(to) > 1;
    case OP_CONCAT:
        return are_integers && type_width(to) == 2 * type_width(from);
    case OP_FLOAT_OF_WORDS:
        return type_is_integer(from) && type_is_float(to) && type_width(to) == 2 * type_width(from);
    default:
        return type_is_float(from) && type_is_integer(to);
    }
}

static bool is_valid_composition(const Verifier *verifier, const Node *node)
{
    const TypeTable *types = &verifier->module->types;
    if (type_is_vector(node->type))
        return !type_is_scalable(node->type) && node->operand_count == type_lanes(node->type) &&
               operands_have_type(verifier, node, 0, type_lane(node->type));
    if (!type_is_aggregate(node->type) ||
        node->operand_count != type_member_count(types, node->type))
        return false;
    for (uint32_t i = 0; i < node->operand_count; i++)
        if (operand_type(verifier, node, i) != type_member(types, node->type, i))
            return false;
    return true;
}

static bool has_member(const Verifier *verifier, TypeRef type, uint32_t index, TypeRef member)
{
    const TypeTable *types = &verifier->module->types;
    return type_is_aggregate(type) && index < type_member_count(types, type) &&
           type_member(types, type, index) == member;
}

static bool is_mask_below(const Function *function, const Node *mask, uint64_t limit)
{
    if (mask->op == OP_CONSTANT)
        return mask->bits < limit;
    if (mask->block)
        return false;
    if (mask->op != OP_COMPOSE && mask->op != OP_SPLAT)
        return mask->op == OP_ZERO || mask->op == OP_UNDEF || mask->op == OP_POISON;
    for (uint32_t i = 0; i < mask->operand_count; i++)
        if (!is_mask_below(function, operand_node(function, mask, i), limit))
            return false;
    return true;
}

static bool is_valid_shuffle(Verifier *verifier, const Node *node)
{
    TypeRef source = operand_type(verifier, node, 0);
    const Node *mask = operand_node(verifier->function, node, 2);
    if (!type_is_vector(source) || operand_type(verifier, node, 1) != source ||
        !type_is_vector(node->type) || type_lane(node->type) != type_lane(source) ||
        type_is_scalable(node->type) != type_is_scalable(source) ||
        mask->type != type_with_lane(node->type, TYPE_I32))
        return false;
    uint64_t limit = type_is_scalable(source) ? 1 : 2 * (uint64_t)type_lanes(source);
    if (!is_mask_below(verifier->function, mask, limit))
        verifier_fail(verifier, "a mask must be a constant whose lanes are below %u",
                      (unsigned)limit);
    return true;
}

/* A constant, or a vector that repeats one; UINT64_MAX for anything else. */
static uint64_t field_index(const Function *function, const Node *index)
{
    if (index->op == OP_ZERO)
        return 0;
    if (index->op == OP_SPLAT || index->op == OP_COMPOSE) {
        for (uint32_t i = 1; i < index->operand_count; i++)
            if (node_operand(function, index, i) != node_operand(function, index, 0))
                return UINT64_MAX;
        index = operand_node(function, index, 0);
    }
    return index->op == OP_CONSTANT && index->type == TYPE_I32 ? index->bits : UINT64_MAX;
}

static TypeRef indexed_type(Verifier *verifier, TypeRef type, const Node *index)
{
    const TypeTable *types = &verifier->module->types;
    if (type_is_vector(type))
        return type_lane(type);
    if (!type_is_aggregate(type))
        verifier_fail(verifier, "type %s cannot be indexed",
                      type_text(verifier->module, type, verifier->scratch));
    uint64_t field = type_kind(type) == KIND_STRUCT ? field_index(verifier->function, index) : 0;
    if (type_kind(type) == KIND_STRUCT && field >= type_member_count(types, type))
        verifier_fail(verifier, "an index into %s must be the constant i32 number of a field",
                      type_text(verifier->module, type, verifier->scratch));
    return type_member(types, type, field);
}

static bool is_valid_element_address(Verifier *verifier, const Node *node)
{
    TypeRef type = node->detail_type;
    if (node->operand_count > 1)
        verify_sized(verifier, type);
    for (uint32_t i = 0; i < node->operand_count; i++) {
        const Node *operand = operand_node(verifier->function, node, i);
        if (i ? !type_is_integer(operand->type)
              : !verifier_is_address(verifier, type_lane(operand->type)))
            return false;
        if (type_is_vector(operand->type) && !have_same_lanes(operand->type, node->type))
            return false;
        if (i > 1)
            type = indexed_type(verifier, type, operand);
    }
    return true;
}

static bool is_valid_switch(Verifier *verifier, const Node *node, TypeRef type)
{
    if (!type_is_scalar_integer(type) || !operands_have_type(verifier, node, 1, type))
        return false;
    Map cases = {0};
    map_reserve(verifier->scratch, &cases, node->operand_count);
    for (uint32_t i = 1; i < node->operand_count; i++) {
        ValueRef value = node_operand(verifier->function, node, i);
        if (node_at(verifier->function, value)->op != OP_CONSTANT || map_get(&cases, value))
            verifier_fail(verifier, "the cases of a switch must be different constants");
        map_add(verifier->scratch, &cases, value, 1);
    }
    return true;
}

static OUT_OF_LINE bool is_valid_call(Verifier *verifier, const Node *node)
{
    bool has_callee = node->op != OP_INLINE_ASM;
    if (has_callee && !has_address(verifier, node, 0))
        return false;
    if (node->call->signature.parameters && !node->call->placement)
        verify_signature(verifier, &node->call->signature, node->operand_count - has_callee);
    return true;
}

static OUT_OF_LINE bool is_valid_special(Verifier *verifier, const Node *node, TypeRef first)
{
    TypeRef type = node->type;
    TypeRef second = node->operand_count > 1 ? operand_type(verifier, node, 1) : TYPE_VOID;
    TypeRef third = node->operand_count > 2 ? operand_type(verifier, node, 2) : TYPE_VOID;
    switch (node->op) {
    case OP_PHI:
    case OP_FREEZE:
        return operands_have_type(verifier, node, 0, type);
    case OP_COMPOSE:
        return is_valid_composition(verifier, node);
    case OP_IS_FPCLASS:
        return type_is_float(first) && type == type_with_lane(first, TYPE_I1) &&
               second == TYPE_I32 && operand_node(verifier->function, node, 1)->op == OP_CONSTANT;
    case OP_EXTRACT_VALUE:
        return has_member(verifier, first, node->index, type);
    case OP_INSERT_VALUE:
        return first == type && has_member(verifier, type, node->index, second);
    case OP_SHUFFLE:
        return is_valid_shuffle(verifier, node);
    case OP_ALLOCA:
        verify_sized(verifier, node->memory.type);
        return type_is_scalar_integer(first);
    case OP_MEMCPY:
    case OP_MEMMOVE:
    case OP_MEMSET:
        return type == TYPE_VOID && verifier_is_address(verifier, first) &&
               type_is_scalar_integer(third) &&
               (node->op == OP_MEMSET ? second == TYPE_I8 : verifier_is_address(verifier, second));
    case OP_ATOMIC_UPDATE:
    case OP_COMPARE_SWAP:
        return verifier_is_address(verifier, first) &&
               operands_have_type(verifier, node, 1, second) &&
               (is_number(second) || type_is_pointer(second));
    case OP_VA_COPY:
        return type == TYPE_VOID && verifier_is_address(verifier, first) &&
               verifier_is_address(verifier, second);
    case OP_VA_START:
    case OP_STACK_RESTORE:
        return type == TYPE_VOID && verifier_is_address(verifier, first);
    case OP_VA_ARG:
        verify_sized(verifier, type);
        return verifier_is_address(verifier, first);
    case OP_STACK_SAVE:
        return verifier_is_address(verifier, type);
    case OP_SWITCH:
        return is_valid_switch(verifier, node, first);
    case OP_INLINE_ASM:
    case OP_INVOKE:
        return is_valid_call(verifier, node);
    default:
        return true;
    }
}

static bool is_narrower_integer(TypeRef narrow, TypeRef wide)
{
    return type_is_integer(narrow) && type_is_integer(wide) &&
           type_width(narrow) <= type_width(wide);
}

static bool is_valid_access(Verifier *verifier, const Node *node, TypeRef first)
{
    TypeRef held = node->memory.type;
    verify_sized(verifier, held);
    if (!has_address(verifier, node, node->operand_count - 1))
        return false;
    switch (node->op) {
    case OP_LOAD_ZEXT:
    case OP_LOAD_SEXT:
        return is_narrower_integer(held, node->type) && have_same_lanes(held, node->type);
    case OP_LOAD_PAIR:
        return type_kind(node->type) == KIND_STRUCT;
    case OP_STORE_TRUNC:
        return node->type == TYPE_VOID && is_narrower_integer(held, first) &&
               have_same_lanes(held, first);
    case OP_STORE_PAIR:
        return node->type == TYPE_VOID && operand_type(verifier, node, 1) == first;
    default:
        return true;
    }
}

/* Once legal, a mask may be integers as wide as the lanes that were compared. */
static bool is_mask_for(TypeRef mask, TypeRef compared)
{
    return mask == type_with_lane(compared, TYPE_I1) ||
           (type_is_vector(compared) &&
            mask == type_with_lane(compared, type_integer(type_width(compared))));
}

static bool is_valid(Verifier *verifier, const Node *node)
{
    TypeRef type = node->type;
    TypeRef first = node->operand_count ? operand_type(verifier, node, 0) : TYPE_VOID;
    switch (opcode_info[node->op].shape) {
    case SHAPE_INTEGER:
        return type_is_integer(type) && first == type &&
               operands_have_type(verifier, node, 1, type) &&
               (node->op != OP_BSWAP || type_width(type) % 16 == 0) &&
               (!opcode_has(node->op, PROPERTY_DETAILED) ||
                is_narrower_integer(node->detail_type, type));
    case SHAPE_FLOAT:
        return type_is_float(type) && operands_have_type(verifier, node, 0, type);
    case SHAPE_SCALING:
        return type_is_float(type) && first == type &&
               type_lane(operand_type(verifier, node, 1)) == TYPE_I32;
    case SHAPE_TEST:
        return (type_is_integer(first) || type_is_pointer(first)) && is_mask_for(type, first) &&
               operands_have_type(verifier, node, 1, first);
    case SHAPE_FLOAT_TEST:
        return type_is_float(first) && is_mask_for(type, first) &&
               operands_have_type(verifier, node, 1, first);
    case SHAPE_CONVERSION:
        return conversion_is_valid(node->op, first, type) &&
               operands_have_type(verifier, node, 1, first);
    case SHAPE_PAIR:
        return type_is_integer(first) && operands_have_type(verifier, node, 1, first) &&
               is_pair_of(verifier, type, first);
    case SHAPE_SPLIT:
        return is_number(first) && is_pair_of(verifier, type, type_integer(type_width(first) / 2));
    case SHAPE_SELECT:
        return (first == TYPE_I1 ||
                (type_is_vector(type) && first == type_with_lane(type, TYPE_I1))) &&
               operands_have_type(verifier, node, 1, type);
    case SHAPE_LOAD:
    case SHAPE_STORE:
        return is_valid_access(verifier, node, first);
    case SHAPE_JUMP:
        return operands_have_type(verifier, node, 0, TYPE_I1);
    case SHAPE_TRANSFER:
        return node->op == OP_JUMP_INDIRECT ? verifier_is_address(verifier, first)
                                            : is_valid_call(verifier, node);
    case SHAPE_VECTOR:
        return is_valid_vector_operation(verifier, node);
    case SHAPE_EFFECT:
        return type == TYPE_VOID;
    default:
        return node->op == OP_ELEMENT_ADDRESS ? is_valid_element_address(verifier, node)
                                              : is_valid_special(verifier, node, first);
    }
}

static OUT_OF_LINE _Noreturn void fail_types(Verifier *verifier, const Node *node)
{
    Text operands = {.arena = verifier->scratch};
    for (uint32_t i = 0; i < node->operand_count && i < LISTED_OPERAND_LIMIT; i++) {
        text_put(&operands, i ? ", " : "");
        type_print(verifier->module, operand_type(verifier, node, i), &operands);
    }
    if (node->operand_count > LISTED_OPERAND_LIMIT)
        text_format(&operands, ", and %u more", node->operand_count - LISTED_OPERAND_LIMIT);
    const char *listed = text_string(&operands).bytes;
    const char *result = type_text(verifier->module, node->type, verifier->scratch);
    if (node->op == OP_COMPOSE || node->op == OP_SPLAT)
        verifier_fail(verifier, "a value of type %s cannot be made of (%s)", result, listed);
    const char *name = verifier_operation_name(node->op);
    if (node->type == TYPE_VOID)
        verifier_fail(verifier, "'%s' cannot take (%s)", name, listed);
    verifier_fail(verifier, "'%s' cannot take (%s) and yield %s", name, listed, result);
}

void verify_sized(Verifier *verifier, TypeRef type)
{
    if (is_number(type) || type_is_pointer(type))
        return;
    const char *problem = layout_problem(&verifier->module->layout, type);
    if (problem)
        verifier_fail(verifier, "type %s %s", type_text(verifier->module, type, verifier->scratch),
                      problem);
}

void verify_signature(Verifier *verifier, const Signature *signature, uint32_t parameter_count)
{
    for (uint32_t i = 0; signature->parameters && i < parameter_count; i++)
        if (signature->parameters[i].flags & ATTRIBUTE_BYVAL)
            verify_sized(verifier, signature->parameters[i].pointee);
}

void verify_types(Verifier *verifier, const Node *node)
{
    if (type_kind(node->type) >= KIND_STRUCT)
        verify_sized(verifier, node->type);
    uint32_t arity = opcode_info[node->op].arity;
    if ((arity != ARITY_MANY && node->operand_count != arity) || !is_valid(verifier, node))
        fail_types(verifier, node);
}
