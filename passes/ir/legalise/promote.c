/* Computes an integer operation in a wider type. Each operand is extended only as far as the
 * operation needs, and the result's upper bits are garbage. No flag such as `nsw` carries over. */
#include "passes/ir/legalise/legaliser.h"

typedef struct Promotion {
    Legaliser *legaliser;
    Builder *builder;
    Opcode op;
    TypeRef wide;
    unsigned width;   /* of the original type */
    unsigned padding; /* the bits that the wide type adds */
} Promotion;

static ValueRef operand(const Promotion *promotion, uint32_t index, Opcode extension)
{
    Legaliser *legaliser = promotion->legaliser;
    return extend_value(legaliser, root_operand(legaliser, index), extension, promotion->wide);
}

/* A small negative constant is likelier to fit an instruction than a large positive one. */
static ValueRef arithmetic_operand(const Promotion *promotion, uint32_t index)
{
    const Legaliser *legaliser = promotion->legaliser;
    bool is_constant = operand_node(legaliser->function, legaliser->node, index)->op == OP_CONSTANT;
    return operand(promotion, index, is_constant ? OP_SEXT : OP_ANYEXT);
}

static ValueRef operand_at_top(const Promotion *promotion, uint32_t index)
{
    return compute_with(promotion->builder, OP_SHL, operand(promotion, index, OP_ANYEXT),
                        promotion->padding);
}

static ValueRef apply(const Promotion *promotion, Opcode op, Opcode left, Opcode right)
{
    ValueRef first = operand(promotion, 0, left);
    return compute(promotion->builder, op, first, operand(promotion, 1, right));
}

static unsigned count_extended_operands(const Promotion *promotion, Opcode extension)
{
    Legaliser *legaliser = promotion->legaliser;
    unsigned count = 0;
    for (uint32_t i = 0; i < 2; i++) {
        ValueRef value = root_operand(legaliser, i);
        count += map_get(&legaliser->words_by_value, value) &&
                 word_is_extended(legaliser, words_of(legaliser, value).items[0], promotion->width,
                                  extension);
    }
    return count;
}

/* Equality and unsigned order survive either extension, so take the one that has been done. */
static ValueRef apply_with_either_extension(const Promotion *promotion)
{
    bool is_signed =
        promotion->wide <= promotion->legaliser->widest_integer &&
        count_extended_operands(promotion, OP_SEXT) > count_extended_operands(promotion, OP_ZEXT);
    Opcode extension = is_signed ? OP_SEXT : OP_ZEXT;
    return apply(promotion, promotion->op, extension, extension);
}

/* Whether the wide value is outside the range of the original type. */
static ValueRef is_out_of_range(const Promotion *promotion, ValueRef value, Opcode extension)
{
    Builder *builder = promotion->builder;
    if (extension == OP_ZEXT)
        return compute(builder, OP_UGT, value,
                       constant_low_mask(builder->function, promotion->wide, promotion->width));
    ValueRef low = compute_resize(builder, OP_SEXT, value,
                                  type_with_lane(promotion->wide, type_integer(promotion->width)));
    return compute(builder, OP_NE, value, compute_resize(builder, OP_SEXT, low, promotion->wide));
}

static ValueRef overflows(const Promotion *promotion, Opcode op, Opcode extension)
{
    return is_out_of_range(promotion, apply(promotion, op, extension, extension), extension);
}

/* For the high half of a product, or its overflow. */
static ValueRef multiply(const Promotion *promotion, Opcode extension)
{
    if (promotion->padding < promotion->width) {
        ValueRef left = operand_at_top(promotion, 0);
        return compute(promotion->builder, promotion->op, left, operand(promotion, 1, extension));
    }
    if (opcode_info[promotion->op].shape == SHAPE_TEST)
        return overflows(promotion, OP_MUL, extension);
    return compute_with(promotion->builder, extension == OP_SEXT ? OP_ASHR : OP_LSHR,
                        apply(promotion, OP_MUL, extension, extension), promotion->width);
}

static ValueRef clamp_signed(const Promotion *promotion, Opcode op)
{
    Builder *builder = promotion->builder;
    unsigned sign = promotion->width - 1;
    ValueRef value = apply(promotion, op, OP_SEXT, OP_SEXT);
    value = compute(builder, OP_SMAX, value,
                    constant_shifted(builder->function, promotion->wide, -1, sign));
    return compute(builder, OP_SMIN, value,
                   constant_low_mask(builder->function, promotion->wide, sign));
}

static ValueRef shift_saturating(const Promotion *promotion, Opcode shift_back)
{
    ValueRef value = operand_at_top(promotion, 0);
    value = compute(promotion->builder, promotion->op, value, operand(promotion, 1, OP_ZEXT));
    return compute_with(promotion->builder, shift_back, value, promotion->padding);
}

static ValueRef funnel_shift(const Promotion *promotion)
{
    Builder *builder = promotion->builder;
    uint32_t last = promotion->legaliser->node->operand_count - 1;
    ValueRef amount =
        is_power_of_two(promotion->width)
            ? compute_with(builder, OP_AND, operand(promotion, last, OP_ANYEXT),
                           promotion->width - 1)
            : compute_with(builder, OP_UREM, operand(promotion, last, OP_ZEXT), promotion->width);
    if (promotion->op != OP_FSHL)
        amount = compute_with(builder, OP_ADD, amount, promotion->padding);
    ValueRef high = operand(promotion, 0, OP_ANYEXT);
    ValueRef operands[] = {high, operand_at_top(promotion, last - 1), amount};
    return build_node(builder, promotion->op == OP_FSHL ? OP_FSHL : OP_FSHR, promotion->wide,
                      operands, COUNT_OF(operands));
}

static ValueRef count_zeros(const Promotion *promotion)
{
    Builder *builder = promotion->builder;
    bool is_nonzero = promotion->legaliser->node->flags & FLAG_EDGE_IS_POISON;
    if (promotion->op == OP_CTLZ && !is_nonzero)
        return compute_with(builder, OP_SUB,
                            compute_unary(builder, OP_CTLZ, operand(promotion, 0, OP_ZEXT)),
                            promotion->padding);
    if (promotion->op == OP_CTLZ)
        return compute_unary(builder, OP_CTLZ, operand_at_top(promotion, 0));
    ValueRef value = operand(promotion, 0, OP_ANYEXT);
    if (!is_nonzero)
        value = compute(builder, OP_OR, value,
                        constant_shifted(builder->function, promotion->wide, 1, promotion->width));
    return compute_unary(builder, OP_CTTZ, value);
}

static ValueRef promote(const Promotion *promotion)
{
    Builder *builder = promotion->builder;
    Opcode op = promotion->op;
    switch (op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL: {
        ValueRef left = arithmetic_operand(promotion, 0);
        return compute(builder, op, left, arithmetic_operand(promotion, 1));
    }
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return apply(promotion, op, OP_ANYEXT, OP_ANYEXT);
    case OP_SHL:
        return apply(promotion, op, OP_ANYEXT, OP_ZEXT);
    case OP_ASHR:
    case OP_ASHR_ROUND:
        return apply(promotion, op, OP_SEXT, OP_ZEXT);
    case OP_LSHR:
    case OP_UDIV:
    case OP_UREM:
    case OP_USUB_SAT:
    case OP_UAVG:
    case OP_UAVG_ROUND:
    case OP_UABD:
    case OP_LSHR_ROUND:
        return apply(promotion, op, OP_ZEXT, OP_ZEXT);
    case OP_SDIV:
    case OP_SREM:
    case OP_SMIN:
    case OP_SMAX:
    case OP_SAVG:
    case OP_SAVG_ROUND:
    case OP_SABD:
    case OP_SLT:
    case OP_SLE:
    case OP_SGT:
    case OP_SGE:
        return apply(promotion, op, OP_SEXT, OP_SEXT);
    case OP_EQ:
    case OP_NE:
    case OP_ULT:
    case OP_ULE:
    case OP_UGT:
    case OP_UGE:
    case OP_UMIN:
    case OP_UMAX:
        return apply_with_either_extension(promotion);
    case OP_BIT_SELECT: {
        ValueRef operands[3];
        for (uint32_t i = 0; i < COUNT_OF(operands); i++)
            operands[i] = operand(promotion, i, OP_ANYEXT);
        return build_node(builder, op, promotion->wide, operands, COUNT_OF(operands));
    }
    case OP_ROTR:
    case OP_FSHL:
    case OP_FSHR:
        return funnel_shift(promotion);
    case OP_SMUL_HIGH:
    case OP_SMUL_OVERFLOWS:
        return multiply(promotion, OP_SEXT);
    case OP_UMUL_HIGH:
    case OP_UMUL_OVERFLOWS:
        return multiply(promotion, OP_ZEXT);
    case OP_SADD_OVERFLOWS:
        return overflows(promotion, OP_ADD, OP_SEXT);
    case OP_UADD_OVERFLOWS:
        return overflows(promotion, OP_ADD, OP_ZEXT);
    case OP_SSUB_OVERFLOWS:
        return overflows(promotion, OP_SUB, OP_SEXT);
    case OP_SADD_SAT:
        return clamp_signed(promotion, OP_ADD);
    case OP_SSUB_SAT:
        return clamp_signed(promotion, OP_SUB);
    case OP_UADD_SAT: {
        ValueRef sum = apply(promotion, OP_ADD, OP_ZEXT, OP_ZEXT);
        return compute(builder, OP_UMIN, sum,
                       constant_low_mask(builder->function, promotion->wide, promotion->width));
    }
    case OP_SSHL_SAT:
        return shift_saturating(promotion, OP_ASHR);
    case OP_USHL_SAT:
        return shift_saturating(promotion, OP_LSHR);
    case OP_ABS:
        return compute_unary(builder, op, operand(promotion, 0, OP_SEXT));
    case OP_CTPOP:
        return compute_unary(builder, op, operand(promotion, 0, OP_ZEXT));
    case OP_CTLZ:
    case OP_CTTZ:
        return count_zeros(promotion);
    case OP_BSWAP:
    case OP_BITREVERSE:
        return compute_with(builder, OP_LSHR,
                            compute_unary(builder, op, operand(promotion, 0, OP_ANYEXT)),
                            promotion->padding);
    default:
        return NO_VALUE;
    }
}

bool promote_operation(Legaliser *legaliser, TypeRef wide)
{
    unsigned width = type_width(legaliser->operation.operand_type);
    Promotion promotion = {.legaliser = legaliser,
                           .builder = &legaliser->builder,
                           .op = legaliser->node->op,
                           .wide = wide,
                           .width = width,
                           .padding = type_width(wide) - width};
    ValueRef result = promote(&promotion);
    if (result)
        define_truncated(legaliser, result);
    return result != NO_VALUE;
}
