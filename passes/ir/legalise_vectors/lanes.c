/* Moves between scalars and lanes. What no rule can do goes through the stack. */
#include "passes/ir/legalise_vectors/vectors.h"

/* Past this many lanes, a vector is put together in memory. */
enum { INSERTION_LIMIT = 16 };

TypeRef lane_register_type(const Legaliser *legaliser, TypeRef vector)
{
    TypeRef lane = type_lane(vector);
    return type_is_float(lane) || is_legal_type(legaliser, lane)
               ? lane
               : integer_holding(legaliser->subtarget, type_width(lane));
}

static ValueRef in_register(Legaliser *legaliser, ValueRef scalar, TypeRef vector)
{
    return compute_resize(&legaliser->builder, OP_ANYEXT, scalar,
                          lane_register_type(legaliser, vector));
}

/* Undoes in_register, which an expansion may already have done. */
static ValueRef scalar_operand(Legaliser *legaliser, uint32_t index)
{
    return compute_resize(&legaliser->builder, OP_ANYEXT, root_operand(legaliser, index),
                          type_lane(legaliser->node->type));
}

static bool covers_insertion(Legaliser *legaliser, TypeRef type, ValueRef index)
{
    ValueRef operands[] = {constant_undef(legaliser->function, type),
                           constant_undef(legaliser->function, lane_register_type(legaliser, type)),
                           index};
    return covers_node(legaliser, OP_INSERT_LANE, type, operands, COUNT_OF(operands));
}

static ValueRef insert_lane(Legaliser *legaliser, ValueRef vector, ValueRef lane, ValueRef index)
{
    return build_node(&legaliser->builder, OP_INSERT_LANE, type_of(legaliser, vector),
                      (ValueRef[]){vector, lane, index}, 3);
}

static ValueRef extract_lane(Legaliser *legaliser, ValueRef vector, ValueRef index)
{
    return build_node(&legaliser->builder, OP_EXTRACT_LANE, type_lane(type_of(legaliser, vector)),
                      (ValueRef[]){vector, index}, 2);
}

/* The view of a legal vector in which each lane is two words; TYPE_VOID if a lane fits one. */
static TypeRef view_as_words(const Legaliser *legaliser, TypeRef type)
{
    TypeRef view = viewed_as(type, legaliser->widest_integer);
    return type_is_integer(type) && type_width(type) == 2 * type_width(view) &&
                   covers(legaliser, OP_BITCAST, view, type)
               ? view
               : TYPE_VOID;
}

static bool is_undefined(const Node *node)
{
    return node->op == OP_UNDEF || node->op == OP_POISON;
}

static ValueRef compose_in_memory(Legaliser *legaliser, TypeRef type, const ValueRef *lanes)
{
    MemoryPlace slot = new_vector_slot(legaliser, type, 1);
    for (uint32_t i = 0; i < type_lanes(type); i++)
        if (!is_undefined(node_at(legaliser->function, lanes[i])))
            store_at(legaliser, place_after(legaliser, slot, type, i), lanes[i]);
    return load_at(legaliser, slot, type);
}

/* Inserts what is not constant into what is. */
static ValueRef compose_part(Legaliser *legaliser, TypeRef type, const ValueRef *lanes)
{
    Function *function = legaliser->function;
    uint32_t count = type_lanes(type);
    ValueRef *constants = new_values(legaliser, count);
    uint32_t insertions = 0;
    for (uint32_t i = 0; i < count; i++) {
        const Node *lane = node_at(function, lanes[i]);
        constants[i] = lane->op == OP_CONSTANT ? lanes[i] : constant_undef(function, lane->type);
        insertions += lane->op != OP_CONSTANT && !is_undefined(lane);
    }
    bool can_insert = covers_insertion(legaliser, type, index_constant(legaliser, 0)) ||
                      view_as_words(legaliser, type);
    if (insertions > (can_insert ? INSERTION_LIMIT : 1))
        return compose_in_memory(legaliser, type, lanes);
    ValueRef vector = constant_of_lanes(function, type, constants, count);
    for (uint32_t i = 0; i < count; i++)
        if (constants[i] != lanes[i] && !is_undefined(node_at(function, lanes[i])))
            vector = insert_lane(legaliser, vector, lanes[i], index_constant(legaliser, i));
    return vector;
}

void legalise_compose(Legaliser *legaliser)
{
    Function *function = legaliser->function;
    TypeRef type = legaliser->node->type;
    TypeRef part = part_type(legaliser, type);
    uint32_t count = type_lanes(type);
    ValueRef *lanes = new_values(legaliser, count + lanes_in(part));
    bool is_constant = true;
    bool is_uniform = count > 1;
    for (uint32_t i = 0; i < count + lanes_in(part); i++) {
        lanes[i] =
            i < count ? root_operand(legaliser, i) : constant_undef(function, type_lane(type));
        is_constant &= node_at(function, lanes[i])->op == OP_CONSTANT ||
                       is_undefined(node_at(function, lanes[i]));
        is_uniform &= i >= count || lanes[i] == lanes[0];
    }
    if (is_constant) {
        replace_root(legaliser, constant_of_lanes(function, type, lanes, count));
    } else if (is_uniform) {
        replace_root(legaliser, compute_splat(&legaliser->builder, lanes[0], type));
    } else if (!type_is_vector(part) || (is_mask(type) && !is_legal_type(legaliser, type))) {
        define_pieces(legaliser, lanes);
    } else if (!move_mask_lanes(legaliser)) {
        ValueRef *parts = new_values(legaliser, piece_count(type, part));
        for (uint32_t i = 0; i < piece_count(type, part); i++)
            parts[i] = compose_part(legaliser, part, &lanes[(size_t)i * type_lanes(part)]);
        define_pieces(legaliser, parts);
    }
}

static ValueRef *repeated(Legaliser *legaliser, ValueRef value, uint32_t count)
{
    ValueRef *values = new_values(legaliser, count);
    for (uint32_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

/* A product copies a narrow lane across a word. */
static ValueRef splat_by_words(Legaliser *legaliser, ValueRef lane)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    TypeRef view = viewed_as(type, TYPE_I32);
    if (!type_is_integer(type) || type_width(type) >= type_width(view) ||
        !covers(legaliser, OP_SPLAT, view, TYPE_I32))
        return NO_VALUE;
    ValueRef word = compute_with(builder, OP_MUL, compute_resize(builder, OP_ZEXT, lane, TYPE_I32),
                                 (int64_t)(UINT32_MAX / low_mask(type_width(type))));
    return cast(legaliser, compute_splat(builder, word, view), type);
}

void legalise_splat(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    ValueRef lane = scalar_operand(legaliser, 0);
    if (move_promoted_lanes(legaliser))
        return;
    TypeRef part = part_type(legaliser, type);
    if (is_mask(type) && !covers(legaliser, OP_SPLAT, part, TYPE_I1) && move_mask_lanes(legaliser))
        return;
    if (part != type) {
        ValueRef splat = compute_splat(&legaliser->builder, lane, part);
        define_pieces(legaliser, repeated(legaliser, splat, piece_count(type, part)));
        return;
    }
    ValueRef wide = in_register(legaliser, lane, type);
    ValueRef splat = build_if_covered(legaliser, OP_SPLAT, type, &wide, 1);
    if (!splat && move_as_integers(legaliser))
        return;
    if (!splat)
        splat = splat_by_words(legaliser, lane);
    if (!splat && type_is_scalable(type))
        refuse_root(legaliser);
    replace_root(
        legaliser,
        splat ? splat : compose_part(legaliser, type, repeated(legaliser, lane, type_lanes(type))));
}

/* Memory holds lanes one after another only if their size is a power of two of bytes. */
static TypeRef addressable_type(TypeRef type)
{
    unsigned width = CHAR_BIT;
    while (width < type_width(type))
        width *= 2;
    return width == type_width(type) ? type : with_width(type, width);
}

/* An index past the end yields poison, but must not reach outside the slot. */
static MemoryPlace place_of_lane(Legaliser *legaliser, MemoryPlace slot, TypeRef type,
                                 ValueRef index)
{
    Builder *builder = &legaliser->builder;
    unsigned size = type_width(type) / CHAR_BIT;
    index = compute_with(builder, is_power_of_two(type_lanes(type)) ? OP_AND : OP_UMIN, index,
                         type_lanes(type) - 1);
    ValueRef offset = compute_with(builder, OP_SHL, index, trailing_zeros(size));
    return (MemoryPlace){.address = compute(builder, OP_ADD, slot.address, offset),
                         .alignment = MINIMUM(slot.alignment, size)};
}

/* One copy serves every lane that a block takes. */
static ValueRef extract_through_memory(Legaliser *legaliser, ValueRef vector, ValueRef index)
{
    Function *function = legaliser->function;
    TypeRef type = addressable_type(type_of(legaliser, vector));
    uint64_t key = (uint64_t)legaliser->builder.block << 32 | vector;
    ValueRef address = map_get(&legaliser->vectors.copies, key);
    if (!address) {
        MemoryPlace slot = new_vector_slot(legaliser, type, 1);
        store_at(legaliser, slot, compute_resize(&legaliser->builder, OP_ANYEXT, vector, type));
        address = slot.address;
        map_set(legaliser->scratch, &legaliser->vectors.copies, key, address);
    }
    MemoryPlace copy = {.address = address,
                        .alignment =
                            function->slots.items[node_at(function, address)->index].alignment};
    return load_at(legaliser, place_of_lane(legaliser, copy, type, index), type_lane(type));
}

static ValueRef extract_from_register(Legaliser *legaliser, ValueRef vector, ValueRef index)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = type_of(legaliser, vector);
    TypeRef scalar = lane_register_type(legaliser, type);
    ValueRef lane =
        build_if_covered(legaliser, OP_EXTRACT_LANE, scalar, (ValueRef[]){vector, index}, 2);
    if (lane)
        return lane;
    if (type_is_scalable(type) && covers(legaliser, OP_LAST_ACTIVE, scalar, type)) {
        ValueRef range[] = {index_constant(legaliser, 0), compute_with(builder, OP_ADD, index, 1)};
        ValueRef up_to = build_node(builder, OP_ACTIVE_LANES, with_width(type, 1), range, 2);
        return build_node(builder, OP_LAST_ACTIVE, scalar, (ValueRef[]){vector, up_to}, 2);
    }
    uint64_t position = 0;
    if (!view_as_words(legaliser, type) ||
        !value_is_constant(legaliser->function, index, &position))
        return NO_VALUE;
    ValueRef words = cast(legaliser, vector, view_as_words(legaliser, type));
    ValueRef low = lane_of(legaliser, words, 2 * (uint32_t)position);
    return build_binary(builder, OP_CONCAT, low,
                        lane_of(legaliser, words, 2 * (uint32_t)position + 1));
}

static ValueRef extract_from_scalable_parts(Legaliser *legaliser, ValueRef vector, ValueRef index)
{
    Builder *builder = &legaliser->builder;
    TypeRef part = part_type_of(legaliser, vector);
    ValueRef lane = extract_lane(legaliser, piece_of(legaliser, vector, part, 0), index);
    for (uint32_t i = 1; i < piece_count(type_of(legaliser, vector), part); i++) {
        ValueRef first =
            compute_scaled(builder, legaliser->address_type, (int64_t)i * type_lanes(part));
        ValueRef own = extract_lane(legaliser, piece_of(legaliser, vector, part, i),
                                    compute(builder, OP_SUB, index, first));
        lane = build_select(builder, compute(builder, OP_ULT, index, first), lane, own);
    }
    return lane;
}

/* Whether the index is a constant that says which part holds the lane. */
static bool find_position(Legaliser *legaliser, ValueRef index, TypeRef part, uint64_t *position)
{
    return value_is_constant(legaliser->function, index, position) &&
           (!type_is_scalable(part) || *position < type_lanes(part));
}

static bool is_past_the_end(Legaliser *legaliser, ValueRef index, TypeRef type)
{
    uint64_t position = 0;
    return !type_is_scalable(type) && value_is_constant(legaliser->function, index, &position) &&
           position >= type_lanes(type);
}

static ValueRef extract_from_parts(Legaliser *legaliser, ValueRef vector, ValueRef index)
{
    TypeRef type = type_of(legaliser, vector);
    TypeRef part = part_type_of(legaliser, vector);
    uint64_t position = 0;
    bool is_known = find_position(legaliser, index, part, &position);
    ValueRef lane = is_known ? known_lane(legaliser, vector, (uint32_t)position) : NO_VALUE;
    if (lane)
        return lane;
    if (part == type)
        return extract_from_register(legaliser, vector, index);
    if (is_known)
        return lane_of(legaliser,
                       piece_of(legaliser, vector, part, (uint32_t)position / lanes_in(part)),
                       (uint32_t)position % lanes_in(part));
    return type_is_scalable(type) ? extract_from_scalable_parts(legaliser, vector, index)
                                  : NO_VALUE;
}

void legalise_extract_lane(Legaliser *legaliser)
{
    ValueRef vector = root_operand(legaliser, 0);
    ValueRef index = root_operand(legaliser, 1);
    TypeRef type = type_of(legaliser, vector);
    TypeRef result = legaliser->node->type;
    if (is_past_the_end(legaliser, index, type)) {
        replace_root(legaliser, constant_undef(legaliser->function, result));
        return;
    }
    if (move_promoted_lanes(legaliser) ||
        (proxy_of(legaliser, vector) && move_mask_lanes(legaliser)))
        return;
    ValueRef lane = extract_from_parts(legaliser, vector, index);
    bool is_constant = node_at(legaliser->function, index)->op == OP_CONSTANT;
    if (!lane && (move_mask_lanes(legaliser) ||
                  ((is_constant || type_is_scalable(type)) && move_as_integers(legaliser))))
        return;
    if (!lane && type_is_scalable(type))
        refuse_root(legaliser);
    if (!lane)
        lane = extract_through_memory(legaliser, vector, index);
    replace_root(legaliser, compute_resize(&legaliser->builder, OP_ANYEXT, lane, result));
}

static ValueRef insert_through_memory(Legaliser *legaliser, ValueRef lane, ValueRef index)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = addressable_type(legaliser->node->type);
    MemoryPlace slot = new_vector_slot(legaliser, type, 1);
    store_at(legaliser, slot, compute_resize(builder, OP_ANYEXT, root_operand(legaliser, 0), type));
    lane = compute_resize(builder, OP_ANYEXT, lane, type_lane(type));
    store_at(legaliser, place_of_lane(legaliser, slot, type, index), lane);
    return compute_resize(builder, OP_ANYEXT, load_at(legaliser, slot, type),
                          legaliser->node->type);
}

static ValueRef insert_by_select(Legaliser *legaliser, ValueRef lane, ValueRef index)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    TypeRef indices =
        promoted_type(legaliser, with_width(type, MAXIMUM(type_width(type), type_width(TYPE_I16))));
    ValueRef wanted = compute_splat(
        builder, compute_resize(builder, OP_ZEXT, index, type_lane(indices)), indices);
    ValueRef is_wanted =
        build_binary(builder, OP_EQ, build_node(builder, OP_STEP_VECTOR, indices, NULL, 0), wanted);
    return build_select(builder, is_wanted, compute_splat(builder, lane, type),
                        root_operand(legaliser, 0));
}

static ValueRef insert_two_words(Legaliser *legaliser, ValueRef lane, uint64_t position)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    TypeRef view = view_as_words(legaliser, type);
    ValueRef words = cast(legaliser, root_operand(legaliser, 0), view);
    for (uint32_t i = 0; i < 2; i++) {
        ValueRef word = compute_with(builder, OP_LSHR, lane, (int64_t)i * type_width(view));
        words =
            insert_lane(legaliser, words, compute_resize(builder, OP_ZEXT, word, type_lane(view)),
                        index_constant(legaliser, (int64_t)(2 * position + i)));
    }
    return cast(legaliser, words, type);
}

static void insert_into_part(Legaliser *legaliser, TypeRef part, ValueRef lane, uint64_t position)
{
    uint32_t count = piece_count(legaliser->node->type, part);
    ValueRef *parts = new_values(legaliser, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = piece_of(legaliser, root_operand(legaliser, 0), part, i);
    ValueRef *changed = &parts[position / lanes_in(part)];
    *changed = type_is_vector(part)
                   ? insert_lane(legaliser, *changed, lane,
                                 index_constant(legaliser, (int64_t)(position % lanes_in(part))))
                   : lane;
    define_pieces(legaliser, parts);
}

void legalise_insert_lane(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    ValueRef vector = root_operand(legaliser, 0);
    ValueRef index = root_operand(legaliser, 2);
    if (is_past_the_end(legaliser, index, type)) {
        replace_root(legaliser, vector);
        return;
    }
    if (move_promoted_lanes(legaliser) || move_mask_lanes(legaliser))
        return;
    ValueRef lane = scalar_operand(legaliser, 1);
    TypeRef part = part_type(legaliser, type);
    uint64_t position = 0;
    bool is_known = find_position(legaliser, index, part, &position);
    if (is_known && part != type)
        insert_into_part(legaliser, part, lane, position);
    else if (covers_insertion(legaliser, type, index))
        replace_root(legaliser,
                     insert_lane(legaliser, vector, in_register(legaliser, lane, type), index));
    else if (type_is_scalable(type))
        replace_root(legaliser, insert_by_select(legaliser, lane, index));
    else if (is_known && view_as_words(legaliser, type))
        replace_root(legaliser, insert_two_words(legaliser, lane, position));
    else if (!is_known || !move_as_integers(legaliser))
        replace_root(legaliser, insert_through_memory(legaliser, lane, index));
}

void legalise_step_vector(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    if (!type_is_scalable(type)) {
        ValueRef *lanes = new_values(legaliser, type_lanes(type));
        for (uint32_t i = 0; i < type_lanes(type); i++)
            lanes[i] = constant_bits(legaliser->function, type_lane(type), i);
        replace_root(legaliser,
                     constant_of_lanes(legaliser->function, type, lanes, type_lanes(type)));
        return;
    }
    if (move_promoted_lanes(legaliser))
        return;
    TypeRef part = part_type(legaliser, type);
    if (part == type)
        refuse_root(legaliser);
    ValueRef *parts = new_values(legaliser, piece_count(type, part));
    parts[0] = build_node(builder, OP_STEP_VECTOR, part, NULL, 0);
    ValueRef stride = compute_splat(builder, count_lanes(legaliser, part, type_lane(part)), part);
    for (uint32_t i = 1; i < piece_count(type, part); i++)
        parts[i] = build_binary(builder, OP_ADD, parts[i - 1], stride);
    define_pieces(legaliser, parts);
}
