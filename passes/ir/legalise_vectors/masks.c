/* What combines and uses masks, in whichever form they were made. */
#include "passes/ir/legalise_vectors/vectors.h"

unsigned natural_mask_width(const Legaliser *legaliser, TypeRef type)
{
    if (type_lanes(type) == 1 && !type_is_scalable(type))
        return 0;
    unsigned best = 0;
    unsigned least_padding = UINT_MAX;
    for (unsigned width = NARROWEST_LANE; width <= WIDEST_LANE; width *= 2) {
        if (!has_vector_parts(legaliser, with_width(type, width)))
            continue;
        unsigned lanes = type_lanes(part_type(legaliser, with_width(type, width)));
        unsigned padding = lanes > type_lanes(type) ? lanes - type_lanes(type) : 0;
        if (padding < least_padding) {
            least_padding = padding;
            best = width;
        }
    }
    return best;
}

/* The type of a mask's predicates, or TYPE_VOID if it is held another way. */
static TypeRef predicates_of(const Legaliser *legaliser, ValueRef mask)
{
    TypeRef part = part_type_of(legaliser, mask);
    return is_mask(part) ? part : TYPE_VOID;
}

unsigned mask_width_of(const Legaliser *legaliser, ValueRef mask)
{
    ValueRef proxy = proxy_of(legaliser, mask);
    if (proxy)
        return type_width(type_of(legaliser, proxy));
    TypeRef predicate = predicates_of(legaliser, mask);
    return natural_mask_width(legaliser, predicate ? predicate : type_of(legaliser, mask));
}

void define_mask(Legaliser *legaliser, ValueRef lanes)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    if (!is_legal_type(legaliser, type) && !type_is_scalable(type)) {
        define_proxy(legaliser, lanes);
        return;
    }
    unsigned width = MAXIMUM(natural_mask_width(legaliser, type), CHAR_BIT);
    lanes = compute_resize(builder, OP_SEXT, lanes, with_width(type, width));
    replace_root(legaliser, build_with_constant(builder, OP_NE, lanes, 0));
}

/* Whether the mask's predicates can be had with that many lanes, and no detour through integers. */
static bool has_predicates_of(Legaliser *legaliser, ValueRef mask, unsigned lanes)
{
    TypeRef wanted = with_lanes(type_of(legaliser, mask), lanes);
    TypeRef held = predicates_of(legaliser, mask);
    if (!held || !lanes || !is_legal_type(legaliser, wanted))
        return false;
    if (held == wanted || type_of(legaliser, mask) == wanted || type_is_scalable(wanted) ||
        is_constant_vector(legaliser, mask))
        return true;
    if (lanes < type_lanes(held))
        return covers(legaliser, OP_ZEXT_LOWER, wanted, with_lanes(held, 2 * lanes));
    return covers(legaliser, OP_TRUNC_PAIR, wanted, with_lanes(held, lanes / 2));
}

void legalise_mask_logic(Legaliser *legaliser)
{
    TypeRef part = TYPE_VOID;
    bool has_proxy = false;
    for (uint32_t i = 0; i < legaliser->node->operand_count; i++) {
        ValueRef operand = root_operand(legaliser, i);
        if (proxy_of(legaliser, operand))
            has_proxy = true;
        else if (!is_constant_vector(legaliser, operand))
            part = MAXIMUM(part, part_type_of(legaliser, operand));
    }
    if (!part)
        part = part_type(legaliser, legaliser->node->type);
    bool is_covered = legaliser->node->op == OP_FREEZE || !type_is_vector(part) ||
                      covers(legaliser, legaliser->node->op, part, part);
    if (!has_proxy && is_covered)
        split_root(legaliser, type_lanes(part));
    else if (!move_mask_lanes(legaliser))
        scalarise_root(legaliser);
}

static ValueRef extend_lanes(Legaliser *legaliser, ValueRef lanes)
{
    Builder *builder = &legaliser->builder;
    lanes = compute_resize(builder, OP_SEXT, lanes, legaliser->node->type);
    return legaliser->node->op == OP_ZEXT ? compute_with(builder, OP_AND, lanes, 1) : lanes;
}

static ValueRef extend_predicates(Legaliser *legaliser, ValueRef mask, TypeRef part)
{
    Function *function = legaliser->function;
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    TypeRef predicate = with_width(part, 1);
    if (has_predicates_of(legaliser, mask, type_lanes(part))) {
        if (covers(legaliser, node->op, part, predicate))
            return join_pieces(legaliser, node->type,
                               compute_pieces(legaliser, node->type, type_lanes(part)));
        if (covers(legaliser, OP_SEXT, part, predicate))
            return extend_lanes(legaliser, compute_resize(builder, OP_SEXT, mask, node->type));
        if (covers(legaliser, OP_SELECT, part, predicate))
            return build_select(builder, mask,
                                constant_signed(function, node->type, node->op == OP_ZEXT ? 1 : -1),
                                constant_bits(function, node->type, 0));
    }
    TypeRef natural = with_width(node->type, mask_width_of(legaliser, mask));
    if (!type_width(natural) || !has_vector_parts(legaliser, natural) || natural == node->type)
        return NO_VALUE;
    return extend_lanes(legaliser, compute_resize(builder, OP_SEXT, mask, natural));
}

void legalise_mask_extension(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    ValueRef mask = root_operand(legaliser, 0);
    ValueRef result = NO_VALUE;
    if (node_at(legaliser->function, mask)->op == OP_SPLAT) {
        ValueRef lane = lane_of(legaliser, mask, 0);
        result = compute_splat(
            builder, compute_resize(builder, node->op, lane, type_lane(node->type)), node->type);
    } else if (proxy_of(legaliser, mask)) {
        result = extend_lanes(legaliser, proxy_of(legaliser, mask));
    } else if (predicates_of(legaliser, mask) && has_vector_parts(legaliser, node->type)) {
        result = extend_predicates(legaliser, mask, part_type(legaliser, node->type));
    }
    if (result)
        replace_root(legaliser, result);
    else
        scalarise_root(legaliser);
}

static void select_masks(Legaliser *legaliser, ValueRef condition)
{
    Builder *builder = &legaliser->builder;
    ValueRef if_true = compute(builder, OP_AND, condition, root_operand(legaliser, 1));
    ValueRef otherwise = compute_with(builder, OP_XOR, condition, -1);
    ValueRef if_false = compute(builder, OP_AND, otherwise, root_operand(legaliser, 2));
    replace_root(legaliser, compute(builder, OP_OR, if_true, if_false));
}

static void select_bits(Legaliser *legaliser, ValueRef condition)
{
    TypeRef type = legaliser->node->type;
    TypeRef integers = as_integers(type);
    ValueRef operands[3] = {compute_resize(&legaliser->builder, OP_SEXT, condition, integers)};
    for (uint32_t i = 1; i < COUNT_OF(operands); i++)
        operands[i] = cast(legaliser, root_operand(legaliser, i), integers);
    ValueRef bits = build_node(&legaliser->builder, OP_BIT_SELECT, integers, operands, 3);
    replace_root(legaliser, cast(legaliser, bits, type));
}

void legalise_vector_select(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    ValueRef condition = root_operand(legaliser, 0);
    bool is_uniform = type_of(legaliser, condition) == TYPE_I1;
    if (is_mask(type)) {
        select_masks(legaliser, is_uniform ? compute_splat(builder, condition, type) : condition);
        return;
    }
    if (move_promoted_lanes(legaliser))
        return;
    unsigned natural = type_lanes(part_type(legaliser, type));
    unsigned lanes = covered_lanes(legaliser, type, natural);
    if (lanes && (is_uniform || has_predicates_of(legaliser, condition, lanes))) {
        split_root(legaliser, lanes);
    } else if (!natural || !has_vector_parts(legaliser, as_integers(type))) {
        scalarise_root(legaliser);
    } else if (is_uniform) {
        node_set_operand(legaliser->function, legaliser->node, 0,
                         compute_splat(builder, condition, with_width(type, 1)));
    } else {
        select_bits(legaliser, condition);
    }
}

/* The count of active lanes fits narrow lanes where the bounds themselves would not. */
static ValueRef compare_with_steps(Legaliser *legaliser, ValueRef start, ValueRef end)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    unsigned width = MAXIMUM(natural_mask_width(legaliser, type), CHAR_BIT);
    if (type_is_scalable(type) || type_lanes(type) > UINT8_MAX)
        width = MAXIMUM(width, type_width(TYPE_I32));
    TypeRef lanes = with_width(type, width);
    ValueRef count = compute(builder, OP_USUB_SAT, end, start);
    if (type_width(type_of(legaliser, count)) > width)
        count = compute_with(builder, OP_UMIN, count, (int64_t)low_mask(width));
    count =
        compute_splat(builder, compute_resize(builder, OP_ZEXT, count, type_lane(lanes)), lanes);
    return build_binary(builder, OP_ULT, build_node(builder, OP_STEP_VECTOR, lanes, NULL, 0),
                        count);
}

void legalise_active_lanes(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    TypeRef part = part_type(legaliser, type);
    TypeRef index = MAXIMUM(legaliser->operation.operand_type, legaliser->address_type);
    ValueRef start = root_operand(legaliser, 0);
    ValueRef end = root_operand(legaliser, 1);
    if (!covers(legaliser, OP_ACTIVE_LANES, part, index)) {
        replace_root(legaliser, compare_with_steps(legaliser, start, end));
        return;
    }
    ValueRef range[2] = {compute_resize(builder, OP_ZEXT, start, index)};
    range[1] = compute_resize(builder, OP_ZEXT, end, index);
    ValueRef *parts = new_values(legaliser, piece_count(type, part));
    for (uint32_t i = 0; i < piece_count(type, part); i++) {
        if (i)
            range[0] = compute(builder, OP_UADD_SAT, range[0], count_lanes(legaliser, part, index));
        parts[i] = build_node(builder, OP_ACTIVE_LANES, part, range, COUNT_OF(range));
    }
    define_pieces(legaliser, parts);
}
