/* Conversions of each lane. One that no rule does at once goes in steps that double or halve the
 * lanes' width, or through an integer as wide as the float. */
#include "passes/ir/legalise_vectors/vectors.h"

static ValueRef convert(Legaliser *legaliser, Opcode op, ValueRef value, TypeRef type)
{
    return build_conversion(&legaliser->builder, op, value, type);
}

/* Makes the root `second` of `first` of its operand. */
static void convert_through(Legaliser *legaliser, Opcode first, TypeRef middle, Opcode second)
{
    ValueRef step = convert(legaliser, first, root_operand(legaliser, 0), middle);
    replace_root(legaliser, convert(legaliser, second, step, legaliser->node->type));
}

static bool convert_parts(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    TypeRef from = legaliser->operation.operand_type;
    TypeRef wider = type_width(type) > type_width(from) ? type : from;
    if (is_promoted(legaliser, type) || is_promoted(legaliser, from) || is_mask(from))
        return false;
    unsigned lanes = covered_lanes(legaliser, type, type_lanes(part_type(legaliser, wider)));
    if (lanes)
        split_root(legaliser, lanes);
    return lanes != 0;
}

static bool expand_conversion(Legaliser *legaliser)
{
    ValueRef expansion = target_expand(legaliser->subtarget, &legaliser->builder, legaliser->node);
    if (expansion)
        replace_root(legaliser, expansion);
    return expansion != NO_VALUE;
}

static bool extend_halves(Legaliser *legaliser, Opcode lower, bool even_if_regrouped)
{
    TypeRef type = legaliser->node->type;
    TypeRef from = legaliser->operation.operand_type;
    TypeRef piece = part_type(legaliser, type);
    TypeRef source = with_lanes(from, 2 * type_lanes(piece));
    Opcode upper = lower + (OP_SEXT_UPPER - OP_SEXT_LOWER);
    if (type_width(type) != 2 * type_width(from) ||
        (source != part_type(legaliser, from) && !even_if_regrouped) ||
        !covers(legaliser, lower, piece, source) || !covers(legaliser, upper, piece, source))
        return false;
    ValueRef *pieces = new_values(legaliser, piece_count(type, piece));
    for (uint32_t i = 0; i < piece_count(type, piece); i++)
        pieces[i] = convert(legaliser, i % 2 ? upper : lower,
                            piece_of(legaliser, root_operand(legaliser, 0), source, i / 2), piece);
    define_pieces(legaliser, pieces);
    return true;
}

/* With one part there is no pair, and the plain form is better if there is one. */
static bool narrow_pairs(Legaliser *legaliser, Opcode op, bool even_if_single)
{
    TypeRef type = legaliser->node->type;
    TypeRef from = legaliser->operation.operand_type;
    TypeRef source = part_type(legaliser, from);
    TypeRef piece = with_lanes(type, 2 * type_lanes(source));
    uint32_t count = piece_count(from, source);
    if (2 * type_width(type) != type_width(from) || (count == 1 && !even_if_single) ||
        !covers(legaliser, op, piece, source))
        return false;
    ValueRef *pieces = new_values(legaliser, piece_count(type, piece));
    for (uint32_t i = 0; i < piece_count(type, piece); i++) {
        ValueRef pair[2];
        for (uint32_t side = 0; side < 2; side++)
            pair[side] = piece_of(legaliser, root_operand(legaliser, 0), source,
                                  MINIMUM(2 * i + side, count - 1));
        pieces[i] = build_node(&legaliser->builder, op, piece, pair, 2);
    }
    define_pieces(legaliser, pieces);
    return true;
}

static bool can_shuffle_halves(const Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    return !type_is_scalable(type) && 2 * type_lanes(type) <= TYPE_LANE_LIMIT;
}

/* Takes every other lane of `first`, or the lanes of `first` and `second` by turns. */
static ValueRef shuffle_halves(Legaliser *legaliser, TypeRef type, ValueRef first, ValueRef second)
{
    Function *function = legaliser->function;
    unsigned count = type_lanes(type);
    bool spreads = count > type_lanes(type_of(legaliser, first));
    ValueRef *order = new_values(legaliser, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = constant_bits(function, TYPE_I32, spreads ? i / 2 + i % 2 * count / 2 : 2 * i);
    ValueRef operands[] = {
        first, second, constant_of_lanes(function, type_with_lane(type, TYPE_I32), order, count)};
    return build_node(&legaliser->builder, OP_SHUFFLE, type, operands, COUNT_OF(operands));
}

static void extend(Legaliser *legaliser)
{
    Opcode op = legaliser->node->op;
    TypeRef type = legaliser->node->type;
    TypeRef from = legaliser->operation.operand_type;
    ValueRef operand = root_operand(legaliser, 0);
    Opcode lower = op == OP_SEXT ? OP_SEXT_LOWER : OP_ZEXT_LOWER;
    if (extend_halves(legaliser, lower, false) || convert_parts(legaliser) ||
        extend_halves(legaliser, lower, true))
        return;
    if (op == OP_ANYEXT) {
        replace_root(legaliser, convert(legaliser, OP_ZEXT, operand, type));
    } else if (type_width(type) > 2 * type_width(from)) {
        convert_through(legaliser, op, with_width(from, 2 * type_width(from)), op);
    } else if (can_shuffle_halves(legaliser)) {
        /* A lane's second copy brings its sign to the top. */
        ValueRef upper = op == OP_SEXT ? operand : constant_bits(legaliser->function, from, 0);
        ValueRef halves =
            shuffle_halves(legaliser, viewed_as(type, type_lane(from)), operand, upper);
        replace_root(legaliser,
                     compute_with(&legaliser->builder, OP_ASHR, cast(legaliser, halves, type),
                                  op == OP_SEXT ? type_width(from) : 0));
    } else {
        scalarise_root(legaliser);
    }
}

static void truncate_lanes(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    TypeRef from = legaliser->operation.operand_type;
    if (narrow_pairs(legaliser, OP_TRUNC_PAIR, false) || convert_parts(legaliser) ||
        narrow_pairs(legaliser, OP_TRUNC_PAIR, true))
        return;
    if (2 * type_width(type) < type_width(from)) {
        convert_through(legaliser, OP_TRUNC, with_width(from, type_width(from) / 2), OP_TRUNC);
    } else if (can_shuffle_halves(legaliser)) {
        TypeRef view = viewed_as(from, type_lane(type));
        replace_root(legaliser, shuffle_halves(legaliser, type,
                                               cast(legaliser, root_operand(legaliser, 0), view),
                                               constant_undef(legaliser->function, view)));
    } else {
        scalarise_root(legaliser);
    }
}

/* If only the root needs what a load of narrow lanes yields, the load may as well extend signs. */
static void make_load_signed(Legaliser *legaliser, ValueRef narrow, ValueRef proxy)
{
    Node *load = node_at(legaliser->function, proxy);
    Operation operation = operation_of(legaliser->function, load);
    if (load->op != OP_LOAD_ZEXT && load->op != OP_MASKED_LOAD && load->op != OP_GATHER)
        return;
    operation.op = load->op == OP_LOAD_ZEXT ? OP_LOAD_SEXT
                   : load->op == OP_GATHER  ? OP_GATHER_SEXT
                                            : OP_MASKED_LOAD_SEXT;
    if (load->block && load->use_count == 1 && load->detail_type == type_of(legaliser, narrow) &&
        node_at(legaliser->function, narrow)->use_count == 1 &&
        target_covers(legaliser->subtarget, operation))
        load->op = (uint16_t)operation.op;
}

static void resize_proxy(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    Opcode extension = node->op == OP_TRUNC ? OP_ANYEXT : node->op;
    ValueRef operand = root_operand(legaliser, 0);
    ValueRef proxy = is_mask(type_of(legaliser, operand)) ? NO_VALUE : proxy_of(legaliser, operand);
    if (proxy && extension == OP_SEXT)
        make_load_signed(legaliser, operand, proxy);
    if (proxy)
        operand = extend_word(legaliser, proxy, type_width(type_of(legaliser, operand)), extension);
    TypeRef type = promoted_type(legaliser, node->type);
    ValueRef resized = compute_resize(&legaliser->builder, extension, operand, type);
    (type == node->type ? replace_root : define_proxy)(legaliser, resized);
}

static void resize(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    TypeRef from = legaliser->operation.operand_type;
    if (fold_root(legaliser))
        return;
    if (is_mask(type) && has_vector_parts(legaliser, promoted_type(legaliser, from))) {
        ValueRef lowest = compute_with(builder, OP_AND, root_operand(legaliser, 0), 1);
        replace_root(legaliser, compute_with(builder, OP_NE, lowest, 0));
    } else if (is_promoted(legaliser, type) || is_promoted(legaliser, from)) {
        resize_proxy(legaliser);
    } else if (is_mask(from)) {
        legalise_mask_extension(legaliser);
    } else if (!has_vector_parts(legaliser, type) || !has_vector_parts(legaliser, from)) {
        scalarise_root(legaliser);
    } else {
        (legaliser->node->op == OP_TRUNC ? truncate_lanes : extend)(legaliser);
    }
}

static void truncate_saturating(Legaliser *legaliser)
{
    Opcode op = legaliser->node->op;
    TypeRef from = legaliser->operation.operand_type;
    TypeRef middle = with_width(from, type_width(from) / 2);
    if (convert_parts(legaliser))
        return;
    TypeRef part = part_type(legaliser, promoted_type(legaliser, from));
    if (type_width(middle) > type_width(legaliser->node->type) && type_is_vector(part) &&
        covers(legaliser, op, with_lanes(middle, type_lanes(part)), part))
        convert_through(legaliser, op, middle, op == OP_TRUNC_SUSAT ? OP_TRUNC_USAT : op);
    else
        derive_root(legaliser);
}

/* Rounding twice would be wrong, so a float is never narrowed in steps. */
static bool resize_floats(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    TypeRef from = legaliser->operation.operand_type;
    if (legaliser->node->op == OP_FPTRUNC)
        return narrow_pairs(legaliser, OP_FPTRUNC_PAIR, false) || convert_parts(legaliser) ||
               narrow_pairs(legaliser, OP_FPTRUNC_PAIR, true);
    if (extend_halves(legaliser, OP_FPEXT_LOWER, false) || convert_parts(legaliser))
        return true;
    if (type_width(from) >= type_width(TYPE_F32) || type_lane(type) == TYPE_F32)
        return false;
    convert_through(legaliser, OP_FPEXT, type_with_lane(from, TYPE_F32), OP_FPEXT);
    return true;
}

/* The integers that a rule for converting these floats is likely to have. */
static TypeRef integers_for(const Legaliser *legaliser, TypeRef floats, TypeRef integers)
{
    return promoted_type(legaliser,
                         with_width(floats, MAXIMUM(type_width(floats), type_width(integers))));
}

static bool convert_to_floats(Legaliser *legaliser)
{
    Opcode op = legaliser->node->op;
    TypeRef type = legaliser->node->type;
    TypeRef from = legaliser->operation.operand_type;
    TypeRef integers = integers_for(legaliser, type, from);
    if (convert_parts(legaliser))
        return true;
    if (integers != from)
        convert_through(legaliser, op == OP_SITOFP ? OP_SEXT : OP_ZEXT, integers, op);
    else if (type_lane(type) == TYPE_F16) /* `float` holds every integer in a half's range */
        convert_through(legaliser, op, type_with_lane(type, TYPE_F32), OP_FPTRUNC);
    else
        return false;
    return true;
}

static bool convert_to_integers(Legaliser *legaliser)
{
    Opcode op = legaliser->node->op;
    TypeRef type = legaliser->node->type;
    TypeRef from = legaliser->operation.operand_type;
    TypeRef integers = integers_for(legaliser, from, type);
    Opcode narrowing = op == OP_FPTOSI_SAT   ? OP_TRUNC_SSAT
                       : op == OP_FPTOUI_SAT ? OP_TRUNC_USAT
                                             : OP_TRUNC;
    if (convert_parts(legaliser))
        return true;
    if (integers != type)
        convert_through(legaliser, op, integers, narrowing);
    else if (type_width(from) < type_width(TYPE_F32))
        convert_through(legaliser, OP_FPEXT, type_with_lane(from, TYPE_F32), op);
    else if (type_width(from) < type_width(type) && type_width(type) == type_width(TYPE_F64))
        convert_through(legaliser, OP_FPEXT, type_with_lane(from, TYPE_F64), op);
    else
        return false;
    return true;
}

static bool round_to_integers(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    Opcode rounding = legaliser->node->op == OP_LROUND ? OP_ROUND : OP_RINT;
    TypeRef part = part_type(legaliser, legaliser->operation.operand_type);
    if (convert_parts(legaliser))
        return true;
    if (!covers(legaliser, rounding, part, part))
        return false;
    ValueRef rounded = build_unary(builder, rounding, root_operand(legaliser, 0));
    replace_root(legaliser, convert(legaliser, OP_FPTOSI, rounded, legaliser->node->type));
    return true;
}

static void compare_three_ways(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    Opcode less = legaliser->node->op == OP_SCMP ? OP_SLT : OP_ULT;
    ValueRef signs[2];
    for (uint32_t i = 0; i < 2; i++) {
        ValueRef holds =
            build_binary(builder, less, root_operand(legaliser, i), root_operand(legaliser, 1 - i));
        signs[i] = convert(legaliser, OP_SEXT, holds, legaliser->node->type);
    }
    replace_root(legaliser, build_binary(builder, OP_SUB, signs[0], signs[1]));
}

static bool convert_floats(Legaliser *legaliser)
{
    Operation operation = legaliser->operation;
    TypeRef floats = type_is_float(operation.type) ? operation.type : operation.operand_type;
    if (!has_vector_parts(legaliser, floats))
        return false;
    if (type_lane(operation.type) == TYPE_BF16 || type_lane(operation.operand_type) == TYPE_BF16) {
        if (!has_vector_parts(legaliser, type_with_lane(floats, TYPE_BF16)))
            return false;
        if (!convert_parts(legaliser))
            convert_brain_floats(legaliser);
        return true;
    }
    switch (operation.op) {
    case OP_FPEXT:
    case OP_FPTRUNC:
        return has_vector_parts(legaliser, operation.operand_type) && resize_floats(legaliser);
    case OP_SITOFP:
    case OP_UITOFP:
        return convert_to_floats(legaliser);
    case OP_LROUND:
    case OP_LRINT:
        return round_to_integers(legaliser);
    default:
        return convert_to_integers(legaliser);
    }
}

void legalise_vector_conversion(Legaliser *legaliser)
{
    switch (legaliser->node->op) {
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT:
    case OP_ANYEXT:
        resize(legaliser);
        break;
    case OP_TRUNC_SSAT:
    case OP_TRUNC_USAT:
    case OP_TRUNC_SUSAT:
        truncate_saturating(legaliser);
        break;
    case OP_SCMP:
    case OP_UCMP:
        compare_three_ways(legaliser);
        break;
    default:
        if (!expand_conversion(legaliser) && !convert_floats(legaliser))
            scalarise_root(legaliser);
    }
}

/* The operations on halves and pairs, where no rule covers them, are the plain ones. */
void legalise_half_conversion(Legaliser *legaliser)
{
    static const uint16_t plain[] = {OP_SEXT,  OP_SEXT,  OP_ZEXT,  OP_ZEXT,
                                     OP_FPEXT, OP_FPEXT, OP_TRUNC, OP_FPTRUNC};
    const Node *node = legaliser->node;
    unsigned position = node->op - OP_SEXT_LOWER;
    TypeRef type = with_lanes(legaliser->operation.operand_type, type_lanes(node->type));
    ValueRef lanes =
        node->operand_count == 1
            ? piece_of(legaliser, root_operand(legaliser, 0), type, position % 2)
            : join_pieces(legaliser, type,
                          (ValueRef[]){root_operand(legaliser, 0), root_operand(legaliser, 1)});
    replace_root(legaliser, convert(legaliser, plain[position], lanes, node->type));
}
