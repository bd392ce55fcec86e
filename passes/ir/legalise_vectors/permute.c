/* Whatever rearranges the lanes of fixed vectors. Each part of the result is one question for the
 * shuffle solver, about the parts that it draws on. */
#include "passes/ir/legalise_vectors/vectors.h"
#include "passes/ir/shuffle.h"

/* Where a lane of the result comes from; NO_VALUE if that does not matter. */
typedef struct Origin {
    ValueRef vector;
    uint32_t lane;
} Origin;

/* A lane of the root's operands, laid end to end. */
static Origin origin_at(const Legaliser *legaliser, uint64_t lane, uint32_t operand_count)
{
    unsigned lanes = type_lanes(legaliser->operation.operand_type);
    if (lane / lanes >= operand_count)
        return (Origin){0};
    return (Origin){root_operand(legaliser, (uint32_t)(lane / lanes)), (uint32_t)(lane % lanes)};
}

static Origin origin_of(Legaliser *legaliser, uint32_t lane)
{
    Function *function = legaliser->function;
    const Node *node = legaliser->node;
    unsigned count = type_lanes(node->type);
    uint64_t index = 0;
    ValueRef last = root_operand(legaliser, node->operand_count - 1);
    value_is_constant(function, last, &index);
    switch (node->op) {
    case OP_SHUFFLE:
        return value_is_constant(function, constant_lane(legaliser, node_at(function, last), lane),
                                 &index)
                   ? origin_at(legaliser, index, 2)
                   : (Origin){0};
    case OP_EXTRACT_VECTOR:
        return origin_at(legaliser, index + lane, 1);
    case OP_INSERT_VECTOR:
        if (lane - index < type_lanes(root_operand_type(legaliser, 1)))
            return (Origin){root_operand(legaliser, 1), (uint32_t)(lane - index)};
        return origin_at(legaliser, lane, 1);
    case OP_REVERSE:
        return origin_at(legaliser, count - 1 - lane, 1);
    case OP_SPLICE: {
        int64_t first = sign_extend(index, type_width(legaliser->address_type));
        return origin_at(legaliser, (uint64_t)(first < 0 ? count + first : first) + lane, 2);
    }
    case OP_ZIP_LOWER:
    case OP_ZIP_UPPER:
        lane += node->op == OP_ZIP_UPPER ? count : 0;
        return origin_at(legaliser, lane / 2 + lane % 2 * count, 2);
    case OP_UNZIP_EVEN:
    case OP_UNZIP_ODD:
        return origin_at(legaliser, 2 * lane + (node->op == OP_UNZIP_ODD), 2);
    default:
        return origin_at(legaliser, lane, node->operand_count);
    }
}

static ValueRef move_one_lane(Legaliser *legaliser, Origin origin)
{
    return origin.vector ? lane_of(legaliser, origin.vector, origin.lane)
                         : constant_undef(legaliser->function, type_lane(legaliser->node->type));
}

/* Starts from a source that has most lanes in place already, if there is one. */
static ValueRef move_lanes(Legaliser *legaliser, const Shuffle *shuffle, const Origin *origins)
{
    uint32_t count = type_lanes(shuffle->type);
    uint32_t *in_place = ARENA_NEW(legaliser->scratch, uint32_t, shuffle->source_count + 1);
    uint32_t base = 0;
    bool fits = shuffle->source_count && type_of(legaliser, shuffle->sources[0]) == shuffle->type;
    for (uint32_t i = 0; fits && i < count; i++) {
        uint32_t lane = (uint32_t)shuffle->lanes[i];
        if (origins[i].vector && lane % count == i && ++in_place[lane / count] > in_place[base])
            base = lane / count;
    }
    if (2 * in_place[base] < count) {
        ValueRef *lanes = new_values(legaliser, count);
        for (uint32_t i = 0; i < count; i++)
            lanes[i] = move_one_lane(legaliser, origins[i]);
        return join_pieces(legaliser, shuffle->type, lanes);
    }
    ValueRef vector = shuffle->sources[base];
    for (uint32_t i = 0; i < count; i++) {
        if (!origins[i].vector || (uint32_t)shuffle->lanes[i] == base * count + i)
            continue;
        ValueRef operands[] = {vector, move_one_lane(legaliser, origins[i]),
                               index_constant(legaliser, i)};
        vector = build_node(&legaliser->builder, OP_INSERT_LANE, shuffle->type, operands, 3);
    }
    return vector;
}

/* Whether the result's lanes come `group` at a time from aligned runs of the sources'. */
static bool moves_in_groups(const Shuffle *shuffle, uint32_t group)
{
    const int32_t *lanes = shuffle->lanes;
    for (uint32_t i = 0; i < type_lanes(shuffle->type); i++) {
        int32_t first = lanes[i - i % group];
        if (lanes[i] != ANY_LANE &&
            (first % (int32_t)group || lanes[i] != first + (int32_t)(i % group)))
            return false;
    }
    return true;
}

/* Moves narrow lanes a word at a time; NO_VALUE if they do not stay together. */
static ValueRef move_words(Legaliser *legaliser, const Shuffle *shuffle)
{
    TypeRef source = type_of(legaliser, shuffle->sources[0]);
    TypeRef view = viewed_as(shuffle->type, TYPE_I32);
    TypeRef source_view = viewed_as(source, TYPE_I32);
    uint32_t group = type_width(TYPE_I32) / type_width(source);
    if (total_bits(shuffle->type) == type_width(TYPE_I32))
        view = TYPE_I32;
    if (total_bits(source) == type_width(TYPE_I32))
        source_view = TYPE_I32;
    if (group < 2 || is_mask(source) || !moves_in_groups(shuffle, group) ||
        !covers(legaliser, OP_BITCAST, shuffle->type, view) ||
        !covers(legaliser, OP_BITCAST, source_view, source))
        return NO_VALUE;
    ValueRef *words = new_values(legaliser, lanes_in(view));
    for (uint32_t i = 0; i < lanes_in(view); i++) {
        int32_t lane = shuffle->lanes[(size_t)i * group];
        words[i] = constant_undef(legaliser->function, TYPE_I32);
        if (lane != ANY_LANE)
            words[i] =
                cast(legaliser, shuffle->sources[(uint32_t)lane / type_lanes(source)], source_view);
        if (lane != ANY_LANE && type_is_vector(source_view))
            words[i] = lane_of(legaliser, words[i], (uint32_t)lane % type_lanes(source) / group);
    }
    return cast(legaliser, join_pieces(legaliser, view, words), shuffle->type);
}

/* The widest part that a lane comes from; TYPE_VOID if any comes from a scalar. */
static TypeRef source_type(Legaliser *legaliser, TypeRef type, const Origin *origins)
{
    TypeRef widest = TYPE_VOID;
    for (uint32_t i = 0; i < type_lanes(type); i++) {
        if (!origins[i].vector || is_constant_vector(legaliser, origins[i].vector))
            continue;
        TypeRef part = part_type_of(legaliser, origins[i].vector);
        if (!type_is_vector(part))
            return TYPE_VOID;
        widest = MAXIMUM(widest, part);
    }
    return widest;
}

static Shuffle describe_shuffle(Legaliser *legaliser, TypeRef type, TypeRef source,
                                const Origin *origins)
{
    uint32_t count = type_lanes(type);
    Origin *starts = ARENA_NEW(legaliser->scratch, Origin, count);
    ValueRef *sources = new_values(legaliser, count);
    int32_t *lanes = ARENA_NEW(legaliser->scratch, int32_t, count);
    Shuffle shuffle = {.type = type, .sources = sources, .lanes = lanes};
    for (uint32_t i = 0; i < count; i++) {
        Origin origin = origins[i];
        lanes[i] = ANY_LANE;
        if (!origin.vector)
            continue;
        if (node_at(legaliser->function, origin.vector)->op == OP_SPLAT)
            origin.lane =
                i % MINIMUM(type_lanes(source), type_lanes(type_of(legaliser, origin.vector)));
        Origin start = {origin.vector, origin.lane - origin.lane % type_lanes(source)};
        uint32_t index = 0;
        while (index < shuffle.source_count && memcmp(&starts[index], &start, sizeof start) != 0)
            index++;
        if (index == shuffle.source_count) {
            starts[shuffle.source_count++] = start;
            sources[index] = lanes_from(legaliser, start.vector, source, start.lane);
        }
        lanes[i] = (int32_t)(index * type_lanes(source) + origin.lane - start.lane);
    }
    return shuffle;
}

static bool is_identity(const Shuffle *shuffle)
{
    for (uint32_t i = 0; i < type_lanes(shuffle->type); i++)
        if (shuffle->lanes[i] != ANY_LANE && shuffle->lanes[i] != (int32_t)i)
            return false;
    return true;
}

/* The scalar that every lane takes, if it is at hand. */
static ValueRef common_scalar(Legaliser *legaliser, TypeRef type, const Origin *origins)
{
    Origin common = {0};
    for (uint32_t i = 0; i < type_lanes(type); i++) {
        if (origins[i].vector && common.vector && memcmp(&origins[i], &common, sizeof common) != 0)
            return NO_VALUE;
        if (origins[i].vector)
            common = origins[i];
    }
    return common.vector ? known_lane(legaliser, common.vector, common.lane) : NO_VALUE;
}

static ValueRef permute_part(Legaliser *legaliser, TypeRef type, const Origin *origins)
{
    if (!type_is_vector(type))
        return move_one_lane(legaliser, *origins);
    TypeRef source = source_type(legaliser, type, origins);
    Shuffle shuffle =
        source ? describe_shuffle(legaliser, type, source, origins) : (Shuffle){.type = type};
    if (source && source == type && is_identity(&shuffle))
        return shuffle.sources[0];
    ValueRef scalar = common_scalar(legaliser, type, origins);
    if (scalar)
        return compute_splat(&legaliser->builder, scalar, type);
    ValueRef solved = source ? build_shuffle(legaliser->subtarget, &legaliser->builder, &shuffle,
                                             legaliser->scratch)
                             : NO_VALUE;
    if (source && !solved)
        solved = move_words(legaliser, &shuffle);
    return solved ? solved : move_lanes(legaliser, &shuffle, origins);
}

void legalise_fixed_permutation(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    if (legaliser->node->op == OP_SPLICE &&
        operand_node(legaliser->function, legaliser->node, 2)->op != OP_CONSTANT)
        refuse_root(legaliser);
    if (move_mask_lanes(legaliser))
        return;
    TypeRef part = part_type(legaliser, type);
    uint32_t count = piece_count(type, part);
    Origin *origins = ARENA_NEW(legaliser->scratch, Origin, (size_t)count * lanes_in(part));
    for (uint32_t i = 0; i < type_lanes(type); i++) {
        Origin origin = origin_of(legaliser, i);
        Opcode op = node_at(legaliser->function, origin.vector)->op;
        if (op != OP_UNDEF && op != OP_POISON)
            origins[i] = origin;
    }
    ValueRef *parts = new_values(legaliser, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = permute_part(legaliser, part, &origins[(size_t)i * lanes_in(part)]);
    define_pieces(legaliser, parts);
}
