/* Float operations that have no instruction, expansion or routine, written with others. These
 * serve soft floats too, whose types no expansion may use. */
#include "passes/ir/legalise/legaliser.h"

ValueRef change_sign(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    Function *function = legaliser->function;
    const Node *node = legaliser->node;
    unsigned width = type_width(node->type);
    ValueRef sign =
        constant_shifted(function, type_with_lane(node->type, type_integer(width)), 1, width - 1);
    ValueRef bits = compute_bits(builder, root_operand(legaliser, 0));
    if (node->op == OP_FNEG)
        bits = compute(builder, OP_XOR, bits, sign);
    else
        bits = compute(builder, OP_AND, bits, compute_with(builder, OP_XOR, sign, -1));
    if (node->op == OP_COPYSIGN) {
        ValueRef source = compute_bits(builder, root_operand(legaliser, 1));
        bits = compute(builder, OP_OR, bits, compute(builder, OP_AND, source, sign));
    }
    return build_conversion(builder, OP_BITCAST, bits, node->type);
}

/* The product is exact in a double, but the sum need not be: Knuth's two-sum gives its error. */
ValueRef fuse_brain_floats(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = type_with_lane(legaliser->node->type, TYPE_F64);
    ValueRef wide[3];
    for (uint32_t i = 0; i < COUNT_OF(wide); i++)
        wide[i] = build_conversion(builder, OP_FPEXT, root_operand(legaliser, i), type);
    ValueRef product = build_binary(builder, OP_FMUL, wide[0], wide[1]);
    ValueRef sum = build_binary(builder, OP_FADD, product, wide[2]);
    ValueRef share = build_binary(builder, OP_FSUB, sum, product);
    ValueRef lost =
        build_binary(builder, OP_FSUB, product, build_binary(builder, OP_FSUB, sum, share));
    ValueRef error =
        build_binary(builder, OP_FADD, lost, build_binary(builder, OP_FSUB, wide[2], share));
    ValueRef outwards = build_binary(builder, OP_FMUL, error, sum);
    ValueRef zero = constant_bits(legaliser->function, type, 0);
    ValueRef went_up = build_binary(builder, OP_FOLT, outwards, zero);
    sum = odd_neighbour(builder, sum, went_up, build_binary(builder, OP_FOGT, outwards, zero));
    return build_conversion(builder, OP_FPTRUNC, sum, legaliser->node->type);
}

/* Twice the precision and two more bits make rounding twice harmless for the basic operations. A
 * fused multiply-add needs more. */
static ValueRef compute_in_wider_type(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    TypeRef wide = node->op == OP_FMA ? TYPE_F64 : TYPE_F32;
    ValueRef operands[3];
    for (uint32_t i = 0; i < node->operand_count; i++) {
        operands[i] = root_operand(legaliser, i);
        if (type_is_float(type_of(legaliser, operands[i])))
            operands[i] = build_conversion(builder, OP_FPEXT, operands[i], wide);
    }
    ValueRef result = build_node(builder, node->op, node->type == TYPE_I1 ? TYPE_I1 : wide,
                                 operands, node->operand_count);
    return build_conversion(builder, OP_FPTRUNC, result, node->type);
}

static ValueRef complement(Builder *builder, ValueRef condition)
{
    return compute_with(builder, OP_XOR, condition, 1);
}

static ValueRef either(Builder *builder, Opcode first, Opcode second, ValueRef left, ValueRef right)
{
    ValueRef holds = build_binary(builder, first, left, right);
    return compute(builder, OP_OR, holds, build_binary(builder, second, left, right));
}

/* One comparison, with its operands exchanged or its result negated; NO_VALUE if none will do. */
static ValueRef compare_once(Legaliser *legaliser, ValueRef left, ValueRef right)
{
    Builder *builder = &legaliser->builder;
    Opcode op = legaliser->node->op;
    TypeRef type = legaliser->operation.operand_type;
    Opcode negated = opcode_negated(op);
    if (is_available(legaliser, opcode_swapped(op), TYPE_I1, type))
        return build_binary(builder, opcode_swapped(op), right, left);
    if (is_available(legaliser, negated, TYPE_I1, type))
        return complement(builder, build_binary(builder, negated, left, right));
    if (is_available(legaliser, opcode_swapped(negated), TYPE_I1, type))
        return complement(builder, build_binary(builder, opcode_swapped(negated), right, left));
    return NO_VALUE;
}

static ValueRef compare(Legaliser *legaliser, ValueRef left, ValueRef right)
{
    Builder *builder = &legaliser->builder;
    Opcode op = legaliser->node->op;
    ValueRef result = compare_once(legaliser, left, right);
    if (result)
        return result;
    switch (op) {
    case OP_FOEQ:
    case OP_FOLT:
    case OP_FOGT:
        return NO_VALUE;
    case OP_FOLE:
        return either(builder, OP_FOLT, OP_FOEQ, left, right);
    case OP_FOGE:
        return either(builder, OP_FOGT, OP_FOEQ, left, right);
    case OP_FONE:
        return either(builder, OP_FOLT, OP_FOGT, left, right);
    case OP_FORD:
        result = build_binary(builder, OP_FOEQ, left, left);
        return compute(builder, OP_AND, result, build_binary(builder, OP_FOEQ, right, right));
    default:
        return complement(builder, build_binary(builder, opcode_negated(op), left, right));
    }
}

static ValueRef choose_extreme(Legaliser *legaliser, bool is_minimum, ValueRef left, ValueRef right)
{
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    ValueRef wins = build_binary(builder, is_minimum ? OP_FOLT : OP_FOGT, left, right);
    ValueRef result = compute_select(builder, wins, left, right);
    if (!(node->flags & FLAG_NSZ)) {
        /* Of two that compare equal, the minimum is the one with a sign bit. */
        ValueRef bits = compute_bits(builder, left);
        ValueRef has_sign = compute_with(builder, is_minimum ? OP_SLT : OP_SGE, bits, 0);
        ValueRef ties = build_binary(builder, OP_FOEQ, left, right);
        result = compute_select(builder, compute(builder, OP_AND, ties, has_sign), left, result);
    }
    if (node->flags & FLAG_NNAN)
        return result;
    if (node->op != OP_MINIMUM && node->op != OP_MAXIMUM)
        return compute_select(builder, build_binary(builder, OP_FUNO, right, right), left, result);
    ValueRef is_unordered = build_binary(builder, OP_FUNO, left, right);
    return compute_select(builder, is_unordered, constant_quiet_nan(builder->function, node->type),
                          result);
}

static ValueRef rewrite(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    ValueRef left = root_operand(legaliser, 0);
    ValueRef right = root_operand(legaliser, node->operand_count > 1);
    if (node->op == OP_FNEG || node->op == OP_FABS || node->op == OP_COPYSIGN)
        return change_sign(legaliser);
    if (node->op == OP_FMULADD)
        return build_binary(builder, OP_FADD, build_binary(builder, OP_FMUL, left, right),
                            root_operand(legaliser, 2));
    if (node->op == OP_FMA && node->type == TYPE_BF16)
        return fuse_brain_floats(legaliser);
    if (type_width(legaliser->operation.operand_type) < type_width(TYPE_F32))
        return compute_in_wider_type(legaliser);
    switch (node->op) {
    case OP_MINNUM:
    case OP_MINIMUM:
    case OP_MINIMUMNUM:
        return choose_extreme(legaliser, true, left, right);
    case OP_MAXNUM:
    case OP_MAXIMUM:
    case OP_MAXIMUMNUM:
        return choose_extreme(legaliser, false, left, right);
    case OP_CANONICALIZE:
        return build_binary(builder, OP_FMUL, left,
                            constant_power_of_two(builder->function, node->type, 0, false));
    default:
        return opcode_is_float_comparison(node->op) ? compare(legaliser, left, right) : NO_VALUE;
    }
}

void legalise_float_operation(Legaliser *legaliser)
{
    ValueRef result = rewrite(legaliser);
    if (!result)
        refuse_root(legaliser);
    replace_root(legaliser, result);
}
