/* Chooses how to compute an integer operation that is not legal. */
#include "passes/ir/legalise/legaliser.h"

static bool is_division(Opcode op)
{
    return op == OP_SDIV || op == OP_UDIV || op == OP_SREM || op == OP_UREM;
}

static void compare_three_ways(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    Opcode less = legaliser->node->op == OP_SCMP ? OP_SLT : OP_ULT;
    ValueRef left = root_operand(legaliser, 0);
    ValueRef right = root_operand(legaliser, 1);
    ValueRef is_greater = compute(builder, opcode_swapped(less), left, right);
    ValueRef above = compute_resize(builder, OP_ZEXT, is_greater, type);
    ValueRef is_less = compute(builder, less, left, right);
    replace_root(legaliser, compute_select(builder, is_less,
                                           constant_signed(legaliser->function, type, -1), above));
}

static void extend_low_bits(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    ValueRef operand = root_operand(legaliser, 0);
    if (is_legal_type(legaliser, node->type)) {
        replace_root(legaliser,
                     extend_word(legaliser, operand, type_width(node->detail_type), OP_SEXT));
        return;
    }
    ValueRef low = compute_resize(builder, OP_SEXT, operand, node->detail_type);
    replace_root(legaliser, compute_resize(builder, OP_SEXT, low, node->type));
}

/* A description's expansion cannot say this, as it has no way to pick one result of two. */
static bool take_high_word_of_product(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    Operation operation = legaliser->operation;
    Opcode wide = operation.op == OP_SMUL_HIGH ? OP_SMUL_WIDE : OP_UMUL_WIDE;
    if ((operation.op != OP_SMUL_HIGH && operation.op != OP_UMUL_HIGH) ||
        !covers(legaliser, wide, operation.type, operation.type))
        return false;
    ValueRef product =
        build_binary(builder, wide, root_operand(legaliser, 0), root_operand(legaliser, 1));
    replace_root(legaliser, build_extract_value(builder, product, 1));
    return true;
}

static bool legalise_on_legal_type(Legaliser *legaliser, TypeRef type)
{
    if (take_high_word_of_product(legaliser) || apply_description(legaliser))
        return true;
    return type < legaliser->widest_integer &&
           promote_operation(legaliser,
                             integer_holding(legaliser->subtarget, type_width(type) + 1));
}

static bool legalise_on_words(Legaliser *legaliser, TypeRef type)
{
    unsigned whole = word_count_of(legaliser, type) * type_width(word_type_of(legaliser, type));
    if (whole != type_width(type))
        return promote_operation(legaliser, type_integer(whole));
    return split_operation(legaliser) || apply_description(legaliser);
}

void legalise_integer_operation(Legaliser *legaliser)
{
    Opcode op = legaliser->node->op;
    TypeRef type = legaliser->operation.operand_type;
    if (op == OP_SEXT_LOW) {
        extend_low_bits(legaliser);
    } else if ((op >= OP_SAVG && op <= OP_BIT_SELECT &&
                (is_legal_type(legaliser, type) || type > legaliser->widest_integer)) ||
               (op >= OP_TRUNC_SSAT && op <= OP_TRUNC_SUSAT)) {
        if (!apply_description(legaliser))
            derive_root(legaliser);
    } else if (op == OP_SCMP || op == OP_UCMP) {
        if (!apply_description(legaliser))
            compare_three_ways(legaliser);
    } else if (!(is_legal_type(legaliser, type) ? legalise_on_legal_type(legaliser, type)
                                                : legalise_on_words(legaliser, type))) {
        if (!is_division(op))
            refuse_root(legaliser);
        legalise_division(legaliser);
    }
}
