/* The arithmetic intrinsics that take several operations: reductions and fixed point. */
#include "runtime/ir/reader/expansion.h"
#include "runtime/ir/spelling.h"
#include "runtime/ir/wide.h"

static bool is_identity(const Expansion *expansion, Opcode op, ValueRef value)
{
    const Function *function = expansion->reader->function;
    TypeRef type = value_type(function, value);
    uint64_t bits = 0;
    if (!value_is_constant(function, value, &bits))
        return false;
    if (op == OP_FMUL)
        return bits == spelling_convert_float(TYPE_F32, type, SINGLE_ONE);
    return bits == UINT64_C(1) << (type_width(type) - 1) ||
           (!bits && expansion->reader->header.flags & FLAG_NSZ);
}

static ValueRef expand_float_reduction(const Expansion *expansion)
{
    Builder *builder = expansion->builder;
    Opcode op = expansion->recipe->op;
    TypeRef type = type_lane(vector_argument_type(expansion, 1));
    expansion_require(expansion, expansion->count == 2 && type_is_float(type) &&
                                     argument_type(expansion, 0) == type);
    ValueRef start = expansion->arguments[0];
    ValueRef vector = expansion->arguments[1];
    if (!(expansion->reader->header.flags & FLAG_REASSOC))
        return with_call_flags(
            expansion, build_node(builder, op == OP_FADD ? OP_FADD_IN_ORDER : OP_FMUL_IN_ORDER,
                                  type, (ValueRef[]){vector, start}, 2));
    ValueRef reduced = with_call_flags(
        expansion,
        build_node(builder, op == OP_FADD ? OP_REDUCE_FADD : OP_REDUCE_FMUL, type, &vector, 1));
    return is_identity(expansion, op, start)
               ? reduced
               : with_call_flags(expansion, build_binary(builder, op, start, reduced));
}

static ValueRef expand_partial_reduction(const Expansion *expansion)
{
    TypeRef type = vector_argument_type(expansion, 0);
    TypeRef input = vector_argument_type(expansion, 1);
    expansion_require(expansion, expansion->count == 2 && type_lane(input) == type_lane(type) &&
                                     type_is_scalable(input) == type_is_scalable(type) &&
                                     type_lanes(input) % type_lanes(type) == 0);
    ValueRef sum = expansion->arguments[0];
    for (uint32_t first = 0; first < type_lanes(input); first += type_lanes(type))
        sum = with_call_flags(
            expansion,
            build_binary(expansion->builder, expansion->recipe->op, sum,
                         expansion_piece(expansion, expansion->arguments[1], type, first)));
    return sum;
}

enum { SIGNED = 1 << 0, SATURATING = 1 << 1 };

static ValueRef wide_limit(const Expansion *expansion, TypeRef wide, bool greatest, bool is_signed)
{
    Function *function = expansion->reader->function;
    unsigned width = type_width(expansion->result);
    uint64_t words[WIDE_WORD_LIMIT];
    wide_set_limit(words, greatest, is_signed, width);
    wide_resize(words, type_width(wide), words, width, is_signed);
    ValueRef lane = constant_words(function, type_lane(wide), words);
    return type_is_vector(wide) ? constant_splat(function, wide, lane) : lane;
}

/* Rounds down, as LLVM's own expansion does. */
static ValueRef divide_down(const Expansion *expansion, ValueRef left, ValueRef right)
{
    Builder *builder = expansion->builder;
    TypeRef type = reader_type_of(expansion->reader, left);
    ValueRef zero = constant_zero(builder->function, type);
    ValueRef is_inexact =
        build_binary(builder, OP_NE, build_binary(builder, OP_SREM, left, right), zero);
    ValueRef is_negative =
        build_binary(builder, OP_SLT, build_binary(builder, OP_XOR, left, right), zero);
    ValueRef excess = build_binary(builder, OP_AND, is_inexact, is_negative);
    excess = build_conversion(builder, OP_ZEXT, excess, type);
    return build_binary(builder, OP_SUB, build_binary(builder, OP_SDIV, left, right), excess);
}

/* At twice the width, where nothing overflows. */
static ValueRef expand_fixed_point(const Expansion *expansion)
{
    Builder *builder = expansion->builder;
    TypeRef type = expansion->result;
    Opcode op = expansion->recipe->op;
    bool is_signed = expansion->recipe->variant & SIGNED;
    uint64_t scale = constant_argument(expansion, 2);
    expansion_require(expansion, type_is_integer(type) && argument_type(expansion, 0) == type &&
                                     argument_type(expansion, 1) == type &&
                                     scale + (op == OP_SDIV) <= type_width(type));
    if (2 * type_width(type) > TYPE_INTEGER_WIDTH_LIMIT)
        return NO_VALUE;
    TypeRef wide = type_with_lane(type, type_integer(2 * type_width(type)));
    Opcode extension = is_signed ? OP_SEXT : OP_ZEXT;
    ValueRef left = build_conversion(builder, extension, expansion->arguments[0], wide);
    ValueRef right = build_conversion(builder, extension, expansion->arguments[1], wide);
    ValueRef amount = expansion_number(expansion, wide, (int64_t)scale);
    ValueRef exact = NO_VALUE;
    if (op == OP_MUL) {
        exact = build_binary(builder, is_signed ? OP_ASHR : OP_LSHR,
                             build_binary(builder, OP_MUL, left, right), amount);
    } else {
        left = build_binary(builder, OP_SHL, left, amount);
        exact = is_signed ? divide_down(expansion, left, right)
                          : build_binary(builder, OP_UDIV, left, right);
    }
    if (expansion->recipe->variant & SATURATING) {
        exact = build_binary(builder, is_signed ? OP_SMIN : OP_UMIN, exact,
                             wide_limit(expansion, wide, true, is_signed));
        if (is_signed)
            exact = build_binary(builder, OP_SMAX, exact, wide_limit(expansion, wide, false, true));
    }
    return build_conversion(builder, OP_TRUNC, exact, type);
}

const Recipe arithmetic_recipes[] = {
    {.name = "vector.reduce.fadd", .expand = expand_float_reduction, .op = OP_FADD},
    {.name = "vector.reduce.fmul", .expand = expand_float_reduction, .op = OP_FMUL},
    {.name = "vector.partial.reduce.add", .expand = expand_partial_reduction, .op = OP_ADD},
    {.name = "vector.partial.reduce.fadd", .expand = expand_partial_reduction, .op = OP_FADD},
    {"smul.fix", expand_fixed_point, OP_MUL, SIGNED},
    {"umul.fix", expand_fixed_point, OP_MUL, 0},
    {"smul.fix.sat", expand_fixed_point, OP_MUL, SIGNED | SATURATING},
    {"umul.fix.sat", expand_fixed_point, OP_MUL, SATURATING},
    {"sdiv.fix", expand_fixed_point, OP_SDIV, SIGNED},
    {"udiv.fix", expand_fixed_point, OP_UDIV, 0},
    {"sdiv.fix.sat", expand_fixed_point, OP_SDIV, SIGNED | SATURATING},
    {"udiv.fix.sat", expand_fixed_point, OP_UDIV, SATURATING},
    {0},
};
