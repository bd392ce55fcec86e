/* Integer operations written with the basic ones, for types of any width and for vectors. A
 * description's expansions name their types, and so serve only the legal ones. */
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

/* The bits that the two share count twice in their sum, and the others once. */
static ValueRef average(Builder *builder, Opcode op, ValueRef left, ValueRef right)
{
    bool rounds = op == OP_SAVG_ROUND || op == OP_UAVG_ROUND;
    Opcode shift = op == OP_SAVG || op == OP_SAVG_ROUND ? OP_ASHR : OP_LSHR;
    ValueRef half = compute_with(builder, shift, compute(builder, OP_XOR, left, right), 1);
    return compute(builder, rounds ? OP_SUB : OP_ADD,
                   compute(builder, rounds ? OP_OR : OP_AND, left, right), half);
}

static ValueRef distance(Builder *builder, Opcode greater, Opcode lesser, ValueRef left,
                         ValueRef right)
{
    ValueRef high = compute(builder, greater, left, right);
    return compute(builder, OP_SUB, high, compute(builder, lesser, left, right));
}

/* Adds the last bit that is shifted out. */
static ValueRef shift_rounding(Builder *builder, Opcode shift, ValueRef value, ValueRef amount)
{
    ValueRef last = compute(builder, OP_LSHR, compute_with(builder, OP_SHL, value, 1), amount);
    return compute(builder, OP_ADD, compute(builder, shift, value, amount),
                   compute_with(builder, OP_AND, last, 1));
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
    case OP_SAVG:
    case OP_UAVG:
    case OP_SAVG_ROUND:
    case OP_UAVG_ROUND:
        return average(builder, op, left, right);
    case OP_SABD:
        return distance(builder, OP_SMAX, OP_SMIN, left, right);
    case OP_UABD:
        return distance(builder, OP_UMAX, OP_UMIN, left, right);
    case OP_ASHR_ROUND:
        return shift_rounding(builder, OP_ASHR, left, right);
    case OP_LSHR_ROUND:
        return shift_rounding(builder, OP_LSHR, left, right);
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
        return compute_select(builder, wraps, constant_bits(function, type, 0), difference);
    }
    case OP_SSHL_SAT:
        return shift_saturating(builder, OP_ASHR, left, right, signed_limit(builder, left));
    case OP_USHL_SAT:
        return shift_saturating(builder, OP_LSHR, left, right, constant_signed(function, type, -1));
    default:
        return NO_VALUE;
    }
}

static ValueRef truncate_saturating(Builder *builder, Opcode op, ValueRef value, TypeRef type)
{
    Function *function = builder->function;
    TypeRef wide = value_type(function, value);
    bool is_signed = op == OP_TRUNC_SSAT;
    unsigned magnitude = type_width(type) - is_signed;
    if (op != OP_TRUNC_USAT)
        value = compute(builder, OP_SMAX, value,
                        constant_shifted(function, wide, is_signed ? -1 : 0, magnitude));
    value = compute(builder, op == OP_TRUNC_USAT ? OP_UMIN : OP_SMIN, value,
                    constant_low_mask(function, wide, magnitude));
    return compute_resize(builder, OP_ANYEXT, value, type);
}

bool derive_root(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    ValueRef first = root_operand(legaliser, 0);
    ValueRef last = root_operand(legaliser, node->operand_count - 1);
    ValueRef result;
    if (node->op >= OP_TRUNC_SSAT && node->op <= OP_TRUNC_SUSAT) {
        result = truncate_saturating(builder, node->op, first, node->type);
    } else if (node->op == OP_BIT_SELECT) {
        ValueRef changes = compute(builder, OP_XOR, root_operand(legaliser, 1), last);
        result = compute(builder, OP_XOR, compute(builder, OP_AND, changes, first), last);
    } else {
        result = derive_operation(builder, node->op, first, last);
    }
    if (result)
        replace_root(legaliser, result);
    return result != NO_VALUE;
}
