/* Division with no instruction and no routine at its own width: a wider routine if there is one,
 * and otherwise a loop of restoring division, which finds one bit a round. */
#include "passes/ir/legalise/legaliser.h"

static ValueRef divide_magnitudes(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    bool is_remainder = legaliser->node->op == OP_SREM;
    ValueRef dividend = root_operand(legaliser, 0);
    ValueRef divisor = root_operand(legaliser, 1);
    ValueRef sign = compute_sign(builder, dividend);
    ValueRef divisor_sign = compute_sign(builder, divisor);
    dividend = compute_negation_if(builder, sign, dividend);
    divisor = compute_negation_if(builder, divisor_sign, divisor);
    ValueRef result = compute(builder, is_remainder ? OP_UREM : OP_UDIV, dividend, divisor);
    if (!is_remainder)
        sign = compute(builder, OP_XOR, sign, divisor_sign);
    return compute_negation_if(builder, sign, result);
}

/* A phi that starts as `initial`; its value for the next round is operand 1. */
static ValueRef loop_variable(Builder *builder, BlockRef entry, ValueRef initial)
{
    return build_phi(builder, value_type(builder->function, initial),
                     (ValueRef[]){initial, NO_VALUE}, (BlockRef[]){entry, builder->block}, 2);
}

static ValueRef advance(Function *function, ValueRef variable, ValueRef next)
{
    node_set_operand(function, node_at(function, variable), 1, next);
    return next;
}

/* The dividend's bits leave `bits` at the top as the quotient's enter at the bottom. */
static ValueRef divide_in_loop(Legaliser *legaliser)
{
    Function *function = legaliser->function;
    const Node *node = legaliser->node;
    TypeRef type = node->type;
    ValueRef divisor = root_operand(legaliser, 1);
    BlockRef entry = node->block;
    BlockRef body = block_create(function);
    BlockRef exit = block_split(function, legaliser->value);
    ARRAY_PUSH(legaliser->scratch, &legaliser->pending_blocks, exit);
    ARRAY_PUSH(legaliser->scratch, &legaliser->pending_blocks, body);
    Builder builder = {.function = function, .block = entry, .location = node->location};
    build_jump(&builder, body);

    builder.block = body;
    ValueRef bits = loop_variable(&builder, entry, root_operand(legaliser, 0));
    ValueRef rest = loop_variable(&builder, entry, constant_zero(function, type));
    ValueRef rounds = loop_variable(
        &builder, entry, constant_bits(function, legaliser->address_type, type_width(type)));

    ValueRef top = compute_with(&builder, OP_LSHR, bits, type_width(type) - 1);
    ValueRef trial = compute(&builder, OP_OR, compute_with(&builder, OP_SHL, rest, 1), top);
    ValueRef fits = compute(&builder, OP_UGE, trial, divisor);
    ValueRef reduced = compute(&builder, OP_SUB, trial, divisor);
    ValueRef remainder = advance(function, rest, compute_select(&builder, fits, reduced, trial));
    ValueRef digit = compute_resize(&builder, OP_ZEXT, fits, type);
    ValueRef quotient = advance(
        function, bits, compute(&builder, OP_OR, compute_with(&builder, OP_SHL, bits, 1), digit));
    ValueRef left = advance(function, rounds, compute_with(&builder, OP_ADD, rounds, -1));
    build_branch(&builder, compute_with(&builder, OP_NE, left, 0), body, exit);
    return node->op == OP_UREM ? remainder : quotient;
}

void legalise_division(Legaliser *legaliser)
{
    Opcode op = legaliser->node->op;
    for (unsigned width = type_width(TYPE_I32); width <= type_width(TYPE_I128); width *= 2) {
        TypeRef wide = type_integer(width);
        if (wide > legaliser->node->type && is_available(legaliser, op, wide, wide)) {
            promote_operation(legaliser, wide);
            return;
        }
    }
    bool is_signed = op == OP_SDIV || op == OP_SREM;
    replace_root(legaliser, is_signed ? divide_magnitudes(legaliser) : divide_in_loop(legaliser));
}
