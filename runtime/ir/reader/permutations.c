/* The intrinsics that move lanes. On fixed vectors they all become shuffles. */
#include "runtime/ir/reader/expansion.h"
#include "runtime/support/bits.h"

enum { FACTOR_LIMIT = 8, BYTE_BITS = 8, NO_LANE = -1 };

static TypeRef type_of(const Expansion *expansion, ValueRef value)
{
    return reader_type_of(expansion->reader, value);
}

static TypeRef with_lanes(TypeRef type, uint32_t lanes)
{
    return type_vector(type_lane(type), lanes, type_is_scalable(type));
}

static int32_t *new_lanes(const Expansion *expansion, uint32_t count)
{
    return ARENA_NEW(&expansion->reader->function_arena, int32_t, count);
}

static ValueRef list_constant(const Expansion *expansion, TypeRef type, const int32_t *lanes)
{
    Function *function = expansion->reader->function;
    ValueRef list = node_create(function, OP_COMPOSE, type, NULL, type_lanes(type));
    for (uint32_t i = 0; i < type_lanes(type); i++)
        node_set_operand(function, node_at(function, list), i,
                         lanes[i] == NO_LANE
                             ? constant_poison(function, type_lane(type))
                             : constant_signed(function, type_lane(type), lanes[i]));
    return list;
}

/* `right` may be NO_VALUE. */
static ValueRef shuffle(const Expansion *expansion, ValueRef left, ValueRef right,
                        const int32_t *lanes, uint32_t count)
{
    TypeRef source = type_of(expansion, left);
    ValueRef operands[] = {left,
                           right ? right : constant_poison(expansion->reader->function, source),
                           list_constant(expansion, type_vector(TYPE_I32, count, false), lanes)};
    return build_node(expansion->builder, OP_SHUFFLE, with_lanes(source, count), operands, 3);
}

static int32_t *strided_lanes(const Expansion *expansion, uint32_t count, uint32_t first,
                              uint32_t stride)
{
    int32_t *lanes = new_lanes(expansion, count);
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = (int32_t)(first + i * stride);
    return lanes;
}

ValueRef expansion_stride(const Expansion *expansion, ValueRef left, ValueRef right, uint32_t count,
                          uint32_t first, uint32_t stride)
{
    return shuffle(expansion, left, right, strided_lanes(expansion, count, first, stride), count);
}

ValueRef expansion_steps(const Expansion *expansion, TypeRef type)
{
    if (type_is_scalable(type))
        return build_node(expansion->builder, OP_STEP_VECTOR, type, NULL, 0);
    return list_constant(expansion, type, strided_lanes(expansion, type_lanes(type), 0, 1));
}

ValueRef expansion_piece(const Expansion *expansion, ValueRef vector, TypeRef type, uint32_t first)
{
    if (type_of(expansion, vector) == type)
        return vector;
    if (!type_is_scalable(type_of(expansion, vector)))
        return expansion_stride(expansion, vector, NO_VALUE, type_lanes(type), first, 1);
    ValueRef operands[] = {vector, expansion_number(expansion, TYPE_I64, first)};
    return build_node(expansion->builder, OP_EXTRACT_VECTOR, type, operands, 2);
}

static ValueRef insert_scalable(const Expansion *expansion, ValueRef vector, ValueRef piece,
                                uint32_t first)
{
    ValueRef operands[] = {vector, piece, expansion_number(expansion, TYPE_I64, first)};
    return build_node(expansion->builder, OP_INSERT_VECTOR, type_of(expansion, vector), operands,
                      3);
}

/* The last argument, which says where `piece` lies in `whole`. */
static uint32_t piece_index(const Expansion *expansion, TypeRef whole, TypeRef piece)
{
    uint64_t first = constant_argument(expansion, expansion->count - 1);
    bool is_known_to_fit = first + type_lanes(piece) <= type_lanes(whole);
    expansion_require(expansion, type_is_vector(piece) && type_lane(piece) == type_lane(whole) &&
                                     first <= INT32_MAX &&
                                     (type_is_scalable(piece) == type_is_scalable(whole)
                                          ? is_known_to_fit
                                          : type_is_scalable(whole)));
    return (uint32_t)first;
}

static ValueRef expand_extract(const Expansion *expansion)
{
    expansion_require(expansion, expansion->count == 2);
    uint32_t first = piece_index(expansion, vector_argument_type(expansion, 0), expansion->result);
    return expansion_piece(expansion, expansion->arguments[0], expansion->result, first);
}

static ValueRef expand_insert(const Expansion *expansion)
{
    TypeRef type = vector_argument_type(expansion, 0);
    TypeRef piece = vector_argument_type(expansion, 1);
    expansion_require(expansion, expansion->count == 3);
    uint32_t first = piece_index(expansion, type, piece);
    if (type == piece)
        return expansion->arguments[1];
    if (type_is_scalable(type))
        return insert_scalable(expansion, expansion->arguments[0], expansion->arguments[1], first);
    uint32_t count = type_lanes(type);
    int32_t *widening = new_lanes(expansion, count);
    int32_t *merging = new_lanes(expansion, count);
    for (uint32_t i = 0; i < count; i++) {
        widening[i] = i < type_lanes(piece) ? (int32_t)i : NO_LANE;
        merging[i] = (int32_t)(i - first < type_lanes(piece) ? count + i - first : i);
    }
    ValueRef widened = shuffle(expansion, expansion->arguments[1], NO_VALUE, widening, count);
    return shuffle(expansion, expansion->arguments[0], widened, merging, count);
}

static ValueRef expand_reverse(const Expansion *expansion)
{
    TypeRef type = vector_argument_type(expansion, 0);
    expansion_require(expansion, expansion->count == 1);
    if (type_is_scalable(type))
        return build_unary(expansion->builder, OP_REVERSE, expansion->arguments[0]);
    return expansion_stride(expansion, expansion->arguments[0], NO_VALUE, type_lanes(type),
                            type_lanes(type) - 1, UINT32_MAX);
}

/* The recipe's variant says that the offset counts back from the second vector. */
static ValueRef expand_splice(const Expansion *expansion)
{
    TypeRef type = vector_argument_type(expansion, 0);
    const ValueRef *arguments = expansion->arguments;
    expansion_require(expansion, expansion->count == 3 && argument_type(expansion, 1) == type &&
                                     argument_type(expansion, 2) == TYPE_I32);
    int64_t offset = sign_extend(constant_argument(expansion, 2), type_width(TYPE_I32));
    if (!offset)
        return arguments[expansion->recipe->variant];
    if (expansion->recipe->variant)
        offset = -offset;
    if (type_is_scalable(type)) {
        ValueRef index = expansion_number(expansion, TYPE_I64, offset);
        return build_node(expansion->builder, OP_SPLICE, type,
                          (ValueRef[]){arguments[0], arguments[1], index}, 3);
    }
    int64_t count = type_lanes(type);
    expansion_require(expansion, offset >= -count && offset <= count);
    return expansion_stride(expansion, arguments[0], arguments[1], (uint32_t)count,
                            (uint32_t)(offset < 0 ? count + offset : offset), 1);
}

static ValueRef expand_steps(const Expansion *expansion)
{
    expansion_require(expansion, !expansion->count && type_is_vector(expansion->result) &&
                                     type_is_integer(expansion->result));
    return expansion_steps(expansion, expansion->result);
}

/* `room` is a power of two; what `pieces` leave of it is poison. */
static ValueRef concatenate(const Expansion *expansion, const ValueRef *pieces, uint32_t count,
                            uint32_t room)
{
    if (room == 1)
        return pieces[0];
    uint32_t half = room / 2;
    ValueRef left = concatenate(expansion, pieces, MINIMUM(count, half), half);
    ValueRef right =
        count > half ? concatenate(expansion, pieces + half, count - half, half) : NO_VALUE;
    TypeRef type = type_of(expansion, left);
    if (!type_is_scalable(type))
        return expansion_stride(expansion, left, right, 2 * type_lanes(type), 0, 1);
    return build_node(expansion->builder, OP_CONCAT_VECTORS, with_lanes(type, 2 * type_lanes(type)),
                      (ValueRef[]){left, right}, 2);
}

static ValueRef interleave_fixed(const Expansion *expansion)
{
    uint32_t factor = expansion->count;
    uint32_t half = 1;
    while (2 * half < factor)
        half *= 2;
    ValueRef left = concatenate(expansion, expansion->arguments, half, half);
    ValueRef right = concatenate(expansion, expansion->arguments + half, factor - half, half);
    uint32_t count = type_lanes(expansion->result);
    int32_t *lanes = new_lanes(expansion, count);
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = (int32_t)(i % factor * (count / factor) + i / factor);
    return shuffle(expansion, left, right, lanes, count);
}

/* Room on the stack for an odd number of scalable vectors, which no zip can interleave. */
typedef struct Group {
    const Expansion *expansion;
    TypeRef type; /* of each, with lanes that have addresses */
    uint32_t factor;
    ValueRef base;
} Group;

/* Loads a vector of the group if `stored` is NO_VALUE. */
static ValueRef access_piece(const Group *group, uint32_t index, ValueRef stored)
{
    const Expansion *expansion = group->expansion;
    ValueRef address = expansion_element(expansion, group->type, group->base,
                                         expansion_number(expansion, TYPE_I32, index));
    return stored ? build_store(expansion->builder, stored, address, 1)
                  : build_load(expansion->builder, group->type, address, 1);
}

/* Likewise for every `factor`th lane. */
static ValueRef access_field(const Group *group, uint32_t field, ValueRef stored)
{
    const Expansion *expansion = group->expansion;
    TypeRef indices = type_with_lane(group->type, TYPE_I32);
    ValueRef steps = build_binary(expansion->builder, OP_MUL, expansion_steps(expansion, indices),
                                  expansion_number(expansion, indices, group->factor));
    ValueRef first = expansion_element(expansion, type_lane(group->type), group->base,
                                       expansion_number(expansion, TYPE_I32, field));
    ValueRef operands[] = {stored,
                           expansion_element(expansion, type_lane(group->type), first, steps),
                           expansion_number(expansion, type_with_lane(indices, TYPE_I1), 1)};
    return expansion_access(expansion, stored ? OP_SCATTER : OP_GATHER, group->type,
                            operands + !stored, 1);
}

static void interleave_in_memory(const Group *group, ValueRef *vectors)
{
    if (group->factor == 3)
        expansion_access(group->expansion, OP_STORE_FIELDS3, group->type,
                         (ValueRef[]){vectors[0], vectors[1], vectors[2], group->base}, 1);
    else
        for (uint32_t i = 0; i < group->factor; i++)
            access_field(group, i, vectors[i]);
    for (uint32_t i = 0; i < group->factor; i++)
        vectors[i] = access_piece(group, i, NO_VALUE);
}

static void deinterleave_in_memory(const Group *group, ValueRef *vectors)
{
    const Expansion *expansion = group->expansion;
    for (uint32_t i = 0; i < group->factor; i++)
        access_piece(group, i, vectors[i]);
    ValueRef fields = group->factor == 3 ? expansion_access(expansion, OP_LOAD_FIELDS3, group->type,
                                                            &group->base, 1)
                                         : NO_VALUE;
    for (uint32_t i = 0; i < group->factor; i++)
        vectors[i] = fields ? build_extract_value(expansion->builder, fields, i)
                            : access_field(group, i, NO_VALUE);
}

static void permute_in_memory(const Expansion *expansion, ValueRef *vectors, uint32_t factor,
                              void (*permute)(const Group *, ValueRef *))
{
    if (factor == 1)
        return;
    TypeRef type = type_of(expansion, vectors[0]);
    Group group = {.expansion = expansion, .type = type, .factor = factor};
    if (type_is_integer(type)) {
        unsigned width = BYTE_BITS;
        while (width < type_width(type))
            width *= 2;
        group.type = type_with_lane(type, type_integer(width));
    }
    group.base = expansion_temporary(expansion, group.type, factor);
    for (uint32_t i = 0; i < factor; i++)
        vectors[i] = build_conversion(expansion->builder, OP_ZEXT, vectors[i], group.type);
    permute(&group, vectors);
    for (uint32_t i = 0; i < factor; i++)
        vectors[i] = build_conversion(expansion->builder, OP_TRUNC, vectors[i], type);
}

/* Turns scalable fields into the successive pieces of their interleaving. */
static void zip(const Expansion *expansion, ValueRef *vectors, uint32_t factor)
{
    if (factor % 2) {
        permute_in_memory(expansion, vectors, factor, interleave_in_memory);
        return;
    }
    ValueRef halves[2][FACTOR_LIMIT / 2] = {0};
    for (uint32_t i = 0; i < factor; i++)
        halves[i % 2][i / 2] = vectors[i];
    zip(expansion, halves[0], factor / 2);
    zip(expansion, halves[1], factor / 2);
    for (uint32_t i = 0; i < factor; i++)
        vectors[i] = build_binary(expansion->builder, i % 2 ? OP_ZIP_UPPER : OP_ZIP_LOWER,
                                  halves[0][i / 2], halves[1][i / 2]);
}

static void unzip(const Expansion *expansion, ValueRef *vectors, uint32_t factor)
{
    if (factor % 2) {
        permute_in_memory(expansion, vectors, factor, deinterleave_in_memory);
        return;
    }
    ValueRef halves[2][FACTOR_LIMIT / 2] = {0};
    for (uint32_t i = 0; i < factor; i++)
        halves[i % 2][i / 2] =
            build_binary(expansion->builder, i % 2 ? OP_UNZIP_ODD : OP_UNZIP_EVEN, vectors[i & ~1U],
                         vectors[i | 1]);
    unzip(expansion, halves[0], factor / 2);
    unzip(expansion, halves[1], factor / 2);
    for (uint32_t i = 0; i < factor; i++)
        vectors[i] = halves[i % 2][i / 2];
}

static ValueRef expand_interleave(const Expansion *expansion)
{
    uint32_t factor = expansion->recipe->variant;
    TypeRef field = vector_argument_type(expansion, 0);
    expansion_require(expansion, expansion->count == factor &&
                                     type_lanes(expansion->result) == factor * type_lanes(field) &&
                                     with_lanes(expansion->result, type_lanes(field)) == field);
    ValueRef pieces[FACTOR_LIMIT] = {0};
    for (uint32_t i = 0; i < factor; i++) {
        expansion_require(expansion, argument_type(expansion, i) == field);
        pieces[i] = expansion->arguments[i];
    }
    if (!type_is_scalable(field))
        return interleave_fixed(expansion);
    zip(expansion, pieces, factor);
    if (is_power_of_two(factor))
        return concatenate(expansion, pieces, factor, factor);
    ValueRef whole = constant_poison(expansion->reader->function, expansion->result);
    for (uint32_t i = 0; i < factor; i++)
        whole = insert_scalable(expansion, whole, pieces[i], i * type_lanes(field));
    return whole;
}

static ValueRef expand_deinterleave(const Expansion *expansion)
{
    uint32_t factor = expansion->recipe->variant;
    TypeRef type = vector_argument_type(expansion, 0);
    ValueRef whole = expansion->arguments[0];
    expansion_require(expansion, expansion->count == 1 && type_lanes(type) % factor == 0);
    uint32_t count = type_lanes(type) / factor;
    ValueRef fields[FACTOR_LIMIT] = {0};
    for (uint32_t i = 0; i < factor; i++)
        fields[i] = type_is_scalable(type)
                        ? expansion_piece(expansion, whole, with_lanes(type, count), i * count)
                        : expansion_stride(expansion, whole, NO_VALUE, count, i, factor);
    if (type_is_scalable(type))
        unzip(expansion, fields, factor);
    return build_node(expansion->builder, OP_COMPOSE, expansion->result, fields, factor);
}

#define INTERLEAVINGS(factor)                                               \
    {"vector.interleave" #factor, expand_interleave, OP_NONE, factor},      \
    {                                                                       \
        "vector.deinterleave" #factor, expand_deinterleave, OP_NONE, factor \
    }

const Recipe permutation_recipes[] = {
    {.name = "stepvector", .expand = expand_steps},
    {.name = "vector.extract", .expand = expand_extract},
    {.name = "vector.insert", .expand = expand_insert},
    {.name = "vector.reverse", .expand = expand_reverse},
    {.name = "vector.splice", .expand = expand_splice},
    {.name = "vector.splice.left", .expand = expand_splice},
    {.name = "vector.splice.right", .expand = expand_splice, .variant = 1},
    INTERLEAVINGS(2),
    INTERLEAVINGS(3),
    INTERLEAVINGS(4),
    INTERLEAVINGS(5),
    INTERLEAVINGS(6),
    INTERLEAVINGS(7),
    INTERLEAVINGS(8),
    {0},
};
