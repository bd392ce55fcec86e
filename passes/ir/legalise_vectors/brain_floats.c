/* Vectors of bfloats that a register holds, but no rule converts or fuses. Each operation is done
 * in wider floats, and rounds as if only once. */
#include "passes/ir/legalise/float_format.h"
#include "passes/ir/legalise_vectors/vectors.h"

enum { DOUBLE_DIGITS = 53, SPARE_BITS = 64 - DOUBLE_DIGITS };

static ValueRef convert_lanes(Builder *builder, Opcode op, ValueRef value, TypeRef lane)
{
    return build_conversion(builder, op, value,
                            type_with_lane(value_type(builder->function, value), lane));
}

static ValueRef narrow(Builder *builder, ValueRef number)
{
    bool is_single = type_lane(value_type(builder->function, number)) == TYPE_F32;
    return round_to_brain_float(builder, is_single ? number : round_to_odd_float(builder, number));
}

/* In an integer too great for a double, the lowest bits count only as being there. */
static ValueRef fit_in_double(Builder *builder, ValueRef integer, bool is_signed)
{
    int64_t spare = (int64_t)low_mask(SPARE_BITS);
    ValueRef carry =
        compute_with(builder, OP_ADD, compute_with(builder, OP_AND, integer, spare), spare);
    ValueRef cut = compute_with(builder, OP_AND, compute(builder, OP_OR, integer, carry), ~spare);
    ValueRef size = is_signed ? compute_unary(builder, OP_ABS, integer) : integer;
    return compute_select(builder, compute_with(builder, OP_ULT, size, INT64_C(1) << DOUBLE_DIGITS),
                          integer, cut);
}

static ValueRef convert_integer(Legaliser *legaliser, ValueRef integer)
{
    Builder *builder = &legaliser->builder;
    Opcode op = legaliser->node->op;
    TypeRef from = legaliser->operation.operand_type;
    if (type_width(from) > WIDEST_LANE)
        refuse_root(legaliser);
    if (type_width(from) > DOUBLE_DIGITS) {
        integer = compute_resize(builder, op == OP_SITOFP ? OP_SEXT : OP_ZEXT, integer,
                                 with_width(from, WIDEST_LANE));
        integer = fit_in_double(builder, integer, op == OP_SITOFP);
    }
    TypeRef exact = type_width(from) <= type_width(TYPE_I16) ? TYPE_F32 : TYPE_F64;
    return narrow(builder, convert_lanes(builder, op, integer, exact));
}

void convert_brain_floats(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    ValueRef operand = root_operand(legaliser, 0);
    if (type_lane(node->type) != TYPE_BF16)
        replace_root(legaliser, build_conversion(builder, node->op,
                                                 widen_brain_float(builder, operand), node->type));
    else
        replace_root(legaliser, node->op == OP_FPTRUNC ? narrow(builder, operand)
                                                       : convert_integer(legaliser, operand));
}
