/* Conversions to and from floats that have no instruction, expansion or routine. Each rounds as if
 * only once. */
#include "passes/ir/legalise/legaliser.h"

static bool is_half(TypeRef type)
{
    return type_width(type) < type_width(TYPE_F32);
}

static ValueRef widen_float(Builder *builder, ValueRef number, TypeRef type)
{
    TypeRef from = value_type(builder->function, number);
    if (from == TYPE_BF16)
        return build_conversion(builder, OP_FPEXT, widen_brain_float(builder, number), type);
    TypeRef next = SCALAR_TYPE(KIND_FLOAT, 2 * type_width(from));
    if (next == type)
        return from == TYPE_F16 ? widen_half(builder, number) : NO_VALUE;
    return build_conversion(builder, OP_FPEXT, build_conversion(builder, OP_FPEXT, number, next),
                            type);
}

static ValueRef narrow_float(Builder *builder, ValueRef number, TypeRef type)
{
    if (!is_half(type))
        return NO_VALUE;
    if (value_type(builder->function, number) == TYPE_F32)
        return type == TYPE_BF16 ? round_to_brain_float(builder, number)
                                 : round_to_half(builder, number);
    return build_conversion(builder, OP_FPTRUNC, round_to_odd_float(builder, number), type);
}

static Opcode signed_twin(Opcode op)
{
    if (op == OP_FPTOUI)
        return OP_FPTOSI;
    return op == OP_UITOFP ? OP_SITOFP : op;
}

/* The root's conversion with a wider integer: an instruction if there is one, else a routine. Its
 * `op` is OP_NONE if there is neither. */
static Operation find_wider_conversion(const Legaliser *legaliser)
{
    Operation wider = legaliser->operation;
    TypeRef *integer = type_is_integer(wider.type) ? &wider.type : &wider.operand_type;
    TypeRef original = *integer;
    const Opcode candidates[] = {wider.op, signed_twin(wider.op)};
    for (int may_call = 0; may_call <= 1; may_call++) {
        for (unsigned width = type_width(TYPE_I16); width <= type_width(TYPE_I128); width *= 2) {
            *integer = type_integer(width);
            for (size_t i = 0; *integer > original && i < COUNT_OF(candidates); i++) {
                wider.op = candidates[i];
                if (may_call ? has_routine(legaliser, wider)
                             : target_covers(legaliser->subtarget, wider))
                    return wider;
            }
        }
    }
    return (Operation){.op = OP_NONE};
}

static ValueRef convert_to_float(Legaliser *legaliser, ValueRef integer)
{
    Builder *builder = &legaliser->builder;
    Operation operation = legaliser->operation;
    bool is_signed = operation.op == OP_SITOFP;
    Operation wider = find_wider_conversion(legaliser);
    if (wider.op != OP_NONE) {
        integer =
            extend_value(legaliser, integer, is_signed ? OP_SEXT : OP_ZEXT, wider.operand_type);
        return build_conversion(builder, wider.op, integer, operation.type);
    }
    /* An integer that a float must round is too great for a half anyway. */
    if (operation.type == TYPE_F16)
        return build_conversion(builder, OP_FPTRUNC,
                                build_conversion(builder, operation.op, integer, TYPE_F32),
                                TYPE_F16);
    return assemble_float(builder, integer, is_signed, operation.type);
}

static ValueRef convert_to_integer(Legaliser *legaliser, ValueRef number)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    Operation wider = find_wider_conversion(legaliser);
    if (wider.op == OP_NONE)
        return integer_part_of_float(builder, number, type);
    return compute_resize(builder, OP_ZEXT, build_conversion(builder, wider.op, number, wider.type),
                          type);
}

static ValueRef convert_saturating(Legaliser *legaliser, ValueRef number)
{
    Builder *builder = &legaliser->builder;
    Function *function = legaliser->function;
    Operation operation = legaliser->operation;
    bool is_signed = operation.op == OP_FPTOSI_SAT;
    unsigned digits = type_width(operation.type) - is_signed;
    Operation wider = find_wider_conversion(legaliser);
    if (wider.op != OP_NONE) {
        ValueRef result = build_conversion(builder, wider.op, number, wider.type);
        if (is_signed)
            result = compute(builder, OP_SMAX, result,
                             constant_shifted(function, wider.type, -1, digits));
        result = compute(builder, is_signed ? OP_SMIN : OP_UMIN, result,
                         constant_low_mask(function, wider.type, digits));
        return compute_resize(builder, OP_ZEXT, result, operation.type);
    }

    TypeRef from = operation.operand_type;
    ValueRef result =
        build_conversion(builder, is_signed ? OP_FPTOSI : OP_FPTOUI, number, operation.type);
    ValueRef is_above = build_binary(builder, OP_FOGE, number,
                                     constant_power_of_two(function, from, digits, false));
    result = compute_select(builder, is_above, constant_low_mask(function, operation.type, digits),
                            result);
    if (is_signed) {
        ValueRef is_below = build_binary(builder, OP_FOLE, number,
                                         constant_power_of_two(function, from, digits, true));
        result = compute_select(builder, is_below,
                                constant_shifted(function, operation.type, -1, digits), result);
    }
    ValueRef is_zero = is_signed
                           ? build_binary(builder, OP_FUNO, number, number)
                           : build_binary(builder, OP_FULE, number, constant_zero(function, from));
    return compute_select(builder, is_zero, constant_zero(function, operation.type), result);
}

static ValueRef rewrite(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    Operation operation = legaliser->operation;
    ValueRef operand = root_operand(legaliser, 0);
    if (type_is_integer(operation.type) && is_half(operation.operand_type))
        return build_conversion(builder, operation.op,
                                build_conversion(builder, OP_FPEXT, operand, TYPE_F32),
                                operation.type);
    switch (operation.op) {
    case OP_FPEXT:
        return widen_float(builder, operand, operation.type);
    case OP_FPTRUNC:
        return narrow_float(builder, operand, operation.type);
    case OP_SITOFP:
    case OP_UITOFP:
        return convert_to_float(legaliser, operand);
    case OP_FPTOSI:
    case OP_FPTOUI:
        return convert_to_integer(legaliser, operand);
    case OP_FPTOSI_SAT:
    case OP_FPTOUI_SAT:
        return convert_saturating(legaliser, operand);
    case OP_LROUND:
    case OP_LRINT:
        operand = build_unary(builder, operation.op == OP_LROUND ? OP_ROUND : OP_RINT, operand);
        return build_conversion(builder, OP_FPTOSI, operand, operation.type);
    default:
        return NO_VALUE;
    }
}

void legalise_conversion(Legaliser *legaliser)
{
    ValueRef result = rewrite(legaliser);
    if (!result)
        refuse_root(legaliser);
    replace_root(legaliser, result);
}
