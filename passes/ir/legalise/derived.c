/* Integer operations written with the basic ones, for types of any width. A description's
 * expansions name their types, and so serve only the legal ones. */
#include "passes/ir/legalise/legaliser.h"

static ValueRef choose(Builder *builder, Opcode comparison, ValueRef left, ValueRef right)
{
    return compute_select(builder, compute(builder, comparison, left, right), left, right);
}

static ValueRef high_half_of_signed_product(Builder *builder, ValueRef left, ValueRef right)
{
    ValueRef high = compute(builder, OP_UMUL_HIGH, left, right);
    high = compute(builder, OP_SUB, high,
                   compute(builder, OP_AND, compute_sign(builder, left), right));
    return compute(builder, OP_SUB, high,
                   compute(builder, OP_AND, compute_sign(builder, right), left));
}

/* `op` is ADD or SUB, and `result` is `left op right`. */
static ValueRef overflows_signed(Builder *builder, Opcode op, ValueRef left, ValueRef right,
                                 ValueRef result)
{
    ValueRef changed = compute(builder, OP_XOR, result, left);
    ValueRef could = compute(builder, OP_XOR, op == OP_ADD ? result : left, right);
    return compute_with(builder, OP_SLT, compute(builder, OP_AND, changed, could), 0);
}

/* The least or greatest signed integer, whichever has the value's sign. */
static ValueRef signed_limit(Builder *builder, ValueRef value)
{
    TypeRef type = value_type(builder->function, value);
    ValueRef greatest = constant_low_mask(builder->function, type, type_width(type) - 1);
    return compute(builder, OP_XOR, compute_sign(builder, value), greatest);
}

static ValueRef add_saturating(Builder *builder, Opcode op, ValueRef left, ValueRef right)
{
    ValueRef result = compute(builder, op, left, right);
    ValueRef overflows = overflows_signed(builder, op, left, right, result);
    return compute_select(builder, overflows, signed_limit(builder, left), result);
}

static ValueRef shift_saturating(Builder *builder, Opcode shift_back, ValueRef value,
                                 ValueRef amount, ValueRef limit)
{
    ValueRef result = compute(builder, OP_SHL, value, amount);
    ValueRef restored = compute(builder, shift_back, result, amount);
    return compute_select(builder, compute(builder, OP_EQ, restored, value), result, limit);
}

ValueRef derive_operation(Builder *builder, Opcode op, ValueRef left, ValueRef right)
{
    Function *function = builder->function;
    TypeRef type = value_type(function, left);
    switch (op) {
    case OP_SMIN:
        return choose(builder, OP_SLT, left, right);
    case OP_SMAX:
        return choose(builder, OP_SGT, left, right);
    case OP_UMIN:
        return choose(builder, OP_ULT, left, right);
    case OP_UMAX:
        return choose(builder, OP_UGT, left, right);
    case OP_ABS:
        return compute_negation_if(builder, compute_sign(builder, left), left);
    case OP_SMUL_HIGH:
        return high_half_of_signed_product(builder, left, right);
    case OP_UADD_OVERFLOWS:
        return compute(builder, OP_ULT, compute(builder, OP_ADD, left, right), left);
    case OP_SADD_OVERFLOWS:
        return overflows_signed(builder, OP_ADD, left, right,
                                compute(builder, OP_ADD, left, right));
    case OP_SSUB_OVERFLOWS:
        return overflows_signed(builder, OP_SUB, left, right,
                                compute(builder, OP_SUB, left, right));
    case OP_UMUL_OVERFLOWS:
        return compute_with(builder, OP_NE, compute(builder, OP_UMUL_HIGH, left, right), 0);
    case OP_SMUL_OVERFLOWS: {
        ValueRef sign = compute_sign(builder, compute(builder, OP_MUL, left, right));
        return compute(builder, OP_NE, compute(builder, OP_SMUL_HIGH, left, right), sign);
    }
    case OP_SADD_SAT:
        return add_saturating(builder, OP_ADD, left, right);
    case OP_SSUB_SAT:
        return add_saturating(builder, OP_SUB, left, right);
    case OP_UADD_SAT: {
        ValueRef sum = compute(builder, OP_ADD, left, right);
        ValueRef wraps = compute(builder, OP_ULT, sum, left);
        return compute_select(builder, wraps, constant_signed(function, type, -1), sum);
    }
    case OP_USUB_SAT: {
        ValueRef difference = compute(builder, OP_SUB, left, right);
        ValueRef wraps = compute(builder, OP_ULT, left, right);
        return compute_select(builder, wraps, constant_zero(function, type), difference);
    }
    case OP_SSHL_SAT:
        return shift_saturating(builder, OP_ASHR, left, right, signed_limit(builder, left));
    case OP_USHL_SAT:
        return shift_saturating(builder, OP_LSHR, left, right, constant_signed(function, type, -1));
    default:
        return NO_VALUE;
    }
}
