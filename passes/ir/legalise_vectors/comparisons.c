/* Comparisons. They yield predicates where a rule does, and otherwise lanes of 0 or -1 that are as
 * wide as the operands'. */
#include "passes/ir/legalise_vectors/vectors.h"

static bool can_compare(const Legaliser *legaliser, Opcode op, TypeRef part)
{
    return target_compares(legaliser->subtarget, op, part);
}

static bool can_compare_somehow(const Legaliser *legaliser, Opcode op, TypeRef part)
{
    Opcode negated = opcode_negated(op);
    return can_compare(legaliser, op, part) || can_compare(legaliser, opcode_swapped(op), part) ||
           can_compare(legaliser, negated, part) ||
           can_compare(legaliser, opcode_swapped(negated), part);
}

static ValueRef compare(Legaliser *legaliser, Opcode op)
{
    return build_binary(&legaliser->builder, op, root_operand(legaliser, 0),
                        root_operand(legaliser, 1));
}

static ValueRef complement(Legaliser *legaliser, ValueRef mask)
{
    return compute_with(&legaliser->builder, OP_XOR, mask, -1);
}

static ValueRef compare_once(Legaliser *legaliser, TypeRef part)
{
    Opcode op = legaliser->node->op;
    if (can_compare(legaliser, opcode_swapped(op), part))
        return build_binary(&legaliser->builder, opcode_swapped(op), root_operand(legaliser, 1),
                            root_operand(legaliser, 0));
    return can_compare_somehow(legaliser, op, part)
               ? complement(legaliser, compare(legaliser, opcode_negated(op)))
               : NO_VALUE;
}

static ValueRef compare_with_other_sign(Legaliser *legaliser, TypeRef part)
{
    Builder *builder = &legaliser->builder;
    Opcode op = legaliser->node->op;
    Opcode other = op >= OP_ULT ? op - (OP_ULT - OP_SLT) : op + (OP_ULT - OP_SLT);
    if (op < OP_SLT || !can_compare_somehow(legaliser, other, part))
        return NO_VALUE;
    TypeRef type = legaliser->operation.operand_type;
    ValueRef sign = constant_shifted(legaliser->function, type, 1, type_width(type) - 1);
    ValueRef left = compute(builder, OP_XOR, root_operand(legaliser, 0), sign);
    return build_binary(builder, other, left,
                        compute(builder, OP_XOR, root_operand(legaliser, 1), sign));
}

static ValueRef compare_twice(Legaliser *legaliser, TypeRef part)
{
    static const Opcode unions[][3] = {{OP_FONE, OP_FOLT, OP_FOGT},
                                       {OP_FORD, OP_FOLT, OP_FOGE},
                                       {OP_FOGE, OP_FOGT, OP_FOEQ},
                                       {OP_FOLE, OP_FOLT, OP_FOEQ}};
    Opcode op = legaliser->node->op;
    if (!can_compare_somehow(legaliser, OP_FOGT, part) ||
        !can_compare_somehow(legaliser, OP_FOEQ, part))
        return NO_VALUE;
    for (size_t i = 0; i < COUNT_OF(unions); i++) {
        if (unions[i][0] != op)
            continue;
        ValueRef first = compare(legaliser, unions[i][1]);
        return build_binary(&legaliser->builder, OP_OR, first, compare(legaliser, unions[i][2]));
    }
    return complement(legaliser, compare(legaliser, opcode_negated(op)));
}

static bool compare_in_wider_lanes(Legaliser *legaliser)
{
    TypeRef type = legaliser->operation.operand_type;
    if (type_is_float(type))
        return compute_in_single_precision(legaliser);
    TypeRef wide = with_width(type, 2 * type_width(type));
    return type_width(wide) <= WIDEST_LANE && has_vector_parts(legaliser, wide) &&
           can_compare_somehow(legaliser, legaliser->node->op, part_type(legaliser, wide)) &&
           promote_operation(legaliser, wide);
}

static bool compare_parts(Legaliser *legaliser, TypeRef part)
{
    unsigned lanes = covered_lanes(legaliser, legaliser->node->type, type_lanes(part));
    if (lanes) {
        split_root(legaliser, lanes);
        return true;
    }
    TypeRef integers = as_integers(legaliser->operation.operand_type);
    lanes = covered_lanes(legaliser, integers, type_lanes(part));
    if (lanes) {
        define_mask(legaliser,
                    join_pieces(legaliser, integers, compute_pieces(legaliser, integers, lanes)));
        return true;
    }
    ValueRef mask = compare_once(legaliser, part);
    if (!mask)
        mask = (type_is_float(part) ? compare_twice : compare_with_other_sign)(legaliser, part);
    if (mask)
        replace_root(legaliser, mask);
    return mask || compare_in_wider_lanes(legaliser);
}

void legalise_vector_comparison(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    TypeRef type = legaliser->operation.operand_type;
    if (!is_mask(node->type))
        replace_root(legaliser, compute_resize(&legaliser->builder, OP_SEXT,
                                               compare(legaliser, node->op), node->type));
    else if (is_mask(type) || is_promoted(legaliser, type))
        legalise_lanewise(legaliser);
    else if (!has_vector_parts(legaliser, type) ||
             !compare_parts(legaliser, part_type(legaliser, type)))
        scalarise_root(legaliser);
}
