/* The intrinsics that take a mask: accesses to memory, and searches of its lanes. */
#include "runtime/ir/reader/expansion.h"

static ValueRef mask_argument(const Expansion *expansion, uint32_t index, TypeRef vector)
{
    expansion_require(expansion, type_is_vector(vector) && argument_type(expansion, index) ==
                                                               type_with_lane(vector, TYPE_I1));
    return expansion->arguments[index];
}

/* A masked load leaves zeros, which do for undefined lanes too. */
static ValueRef pass_through(const Expansion *expansion, ValueRef loaded, ValueRef mask)
{
    ValueRef other = expansion->arguments[expansion->count - 1];
    expansion_require(expansion,
                      argument_type(expansion, expansion->count - 1) == expansion->result);
    Opcode op = node_at(expansion->reader->function, other)->op;
    if (op == OP_ZERO || op == OP_UNDEF || op == OP_POISON)
        return loaded;
    return build_select(expansion->builder, mask, loaded, other);
}

/* Until LLVM 22, the alignment is an argument that follows the address. */
static uint64_t access_alignment(const Expansion *expansion, uint32_t address)
{
    expansion_require(expansion, (expansion->count == 3 || expansion->count == 4) &&
                                     type_is_pointer(argument_type(expansion, address)));
    return expansion->count == 4 ? constant_argument(expansion, address + 1)
                                 : stated_alignment(expansion, address);
}

static ValueRef expand_load(const Expansion *expansion)
{
    uint64_t alignment = access_alignment(expansion, 0);
    ValueRef mask = mask_argument(expansion, expansion->count - 2, expansion->result);
    ValueRef loaded = expansion_access(expansion, expansion->recipe->op, expansion->result,
                                       (ValueRef[]){expansion->arguments[0], mask}, alignment);
    return pass_through(expansion, loaded, mask);
}

static ValueRef expand_store(const Expansion *expansion)
{
    uint64_t alignment = access_alignment(expansion, 1);
    TypeRef type = vector_argument_type(expansion, 0);
    ValueRef operands[] = {expansion->arguments[0], expansion->arguments[1],
                           mask_argument(expansion, expansion->count - 1, type)};
    return expansion_access(expansion, expansion->recipe->op, type, operands, alignment);
}

/* For each lane of a fixed vector, its address if those that `mask` selects are packed together. */
static ValueRef packed_addresses(const Expansion *expansion, TypeRef type, ValueRef base,
                                 ValueRef mask)
{
    Builder *builder = expansion->builder;
    uint32_t count = type_lanes(type);
    TypeRef counts = type_with_lane(type, TYPE_I16);
    ValueRef zeros = constant_zero(builder->function, counts);
    ValueRef ones = build_conversion(builder, OP_ZEXT, mask, counts);
    ValueRef sums = ones;
    for (uint32_t distance = 1; distance < count; distance *= 2)
        sums = build_binary(builder, OP_ADD, sums,
                            expansion_stride(expansion, zeros, sums, count, count - distance, 1));
    expansion_require(expansion, type_is_pointer(reader_type_of(expansion->reader, base)));
    return expansion_element(expansion, type_lane(type), base,
                             build_binary(builder, OP_SUB, sums, ones));
}

static ValueRef expand_expanding_load(const Expansion *expansion)
{
    TypeRef type = expansion->result;
    expansion_require(expansion, expansion->count == 3);
    ValueRef mask = mask_argument(expansion, 1, type);
    if (type_is_scalable(type))
        return NO_VALUE;
    ValueRef operands[] = {packed_addresses(expansion, type, expansion->arguments[0], mask), mask};
    return pass_through(expansion, expansion_access(expansion, OP_GATHER, type, operands, 1), mask);
}

static ValueRef store_packed(const Expansion *expansion, ValueRef vector, ValueRef base,
                             ValueRef mask)
{
    TypeRef type = reader_type_of(expansion->reader, vector);
    ValueRef operands[] = {vector, packed_addresses(expansion, type, base, mask), mask};
    return expansion_access(expansion, OP_SCATTER, type, operands, 1);
}

static ValueRef compressed(const Expansion *expansion, ValueRef mask)
{
    return build_node(expansion->builder, OP_COMPRESS, argument_type(expansion, 0),
                      (ValueRef[]){expansion->arguments[0], mask}, 2);
}

/* The mask of as many lanes as `mask` selects, from lane 0. */
static ValueRef compressed_mask(const Expansion *expansion, ValueRef mask)
{
    Builder *builder = expansion->builder;
    TypeRef type = reader_type_of(expansion->reader, mask);
    ValueRef ones = build_conversion(builder, OP_ZEXT, mask, type_with_lane(type, TYPE_I32));
    ValueRef bounds[] = {expansion_number(expansion, TYPE_I32, 0),
                         build_node(builder, OP_REDUCE_ADD, TYPE_I32, &ones, 1)};
    return build_node(builder, OP_ACTIVE_LANES, type, bounds, 2);
}

static ValueRef expand_compressing_store(const Expansion *expansion)
{
    TypeRef type = vector_argument_type(expansion, 0);
    ValueRef mask = mask_argument(expansion, 2, type);
    if (!type_is_scalable(type))
        return store_packed(expansion, expansion->arguments[0], expansion->arguments[1], mask);
    expansion_require(expansion, type_is_pointer(argument_type(expansion, 1)));
    ValueRef operands[] = {compressed(expansion, mask), expansion->arguments[1],
                           compressed_mask(expansion, mask)};
    return expansion_access(expansion, OP_MASKED_STORE, type, operands, 1);
}

static ValueRef lane_of(const Expansion *expansion, ValueRef vector, ValueRef index)
{
    return build_node(expansion->builder, OP_EXTRACT_LANE,
                      type_lane(reader_type_of(expansion->reader, vector)),
                      (ValueRef[]){vector, index}, 2);
}

static ValueRef lane_at(const Expansion *expansion, ValueRef vector, uint32_t index)
{
    return lane_of(expansion, vector, expansion_number(expansion, TYPE_I32, index));
}

static ValueRef expand_compress(const Expansion *expansion)
{
    Builder *builder = expansion->builder;
    TypeRef type = vector_argument_type(expansion, 0);
    ValueRef mask = mask_argument(expansion, 1, type);
    expansion_require(expansion, argument_type(expansion, 2) == type);
    mask = build_unary(builder, OP_FREEZE, mask);
    if (type_is_scalable(type))
        return pass_through(expansion, compressed(expansion, mask),
                            compressed_mask(expansion, mask));
    ValueRef packed = expansion->arguments[2];
    ValueRef next = expansion_number(expansion, TYPE_I32, 0);
    for (uint32_t i = 0; i < type_lanes(type); i++) {
        ValueRef is_kept = lane_at(expansion, mask, i);
        ValueRef lane = lane_at(expansion, expansion->arguments[0], i);
        lane = build_select(builder, is_kept, lane, lane_of(expansion, packed, next));
        packed = build_node(builder, OP_INSERT_LANE, type, (ValueRef[]){packed, lane, next}, 3);
        next = build_binary(builder, OP_ADD, next,
                            build_conversion(builder, OP_ZEXT, is_kept, TYPE_I32));
    }
    return packed;
}

/* Reduces the numbers of the lanes that `mask` selects, with `otherwise` for the rest. */
static ValueRef reduce_positions(const Expansion *expansion, Opcode op, ValueRef mask,
                                 int64_t otherwise)
{
    TypeRef shape = reader_type_of(expansion->reader, mask);
    bool is_short = !type_is_scalable(shape) && type_lanes(shape) <= UINT8_MAX;
    TypeRef type = type_with_lane(shape, is_short ? TYPE_I8 : TYPE_I32);
    ValueRef positions = build_select(expansion->builder, mask, expansion_steps(expansion, type),
                                      expansion_number(expansion, type, otherwise));
    ValueRef found = build_node(expansion->builder, op, type_lane(type), &positions, 1);
    return build_conversion(expansion->builder, OP_ZEXT, found, TYPE_I32);
}

static ValueRef lane_count(const Expansion *expansion, TypeRef type, uint64_t lanes, bool scalable)
{
    ValueRef count = expansion_number(expansion, type, (int64_t)lanes);
    return scalable ? build_unary(expansion->builder, OP_VSCALE, count) : count;
}

static ValueRef expand_trailing_zero_lanes(const Expansion *expansion)
{
    Builder *builder = expansion->builder;
    TypeRef type = vector_argument_type(expansion, 0);
    ValueRef mask = expansion->arguments[0];
    expansion_require(expansion, type_is_scalar_integer(expansion->result));
    if (type_lane(type) != TYPE_I1)
        mask = build_binary(builder, OP_NE, mask, constant_zero(builder->function, type));
    ValueRef first = reduce_positions(expansion, OP_REDUCE_UMIN, mask, -1);
    if (!constant_argument(expansion, 1))
        first =
            build_binary(builder, OP_UMIN, first,
                         lane_count(expansion, TYPE_I32, type_lanes(type), type_is_scalable(type)));
    return build_resize(builder, OP_ZEXT, first, expansion->result);
}

static ValueRef expand_last_active(const Expansion *expansion)
{
    Builder *builder = expansion->builder;
    TypeRef type = vector_argument_type(expansion, 0);
    ValueRef vector = expansion->arguments[0];
    ValueRef mask = mask_argument(expansion, 1, type);
    expansion_require(expansion, argument_type(expansion, 2) == type_lane(type));
    ValueRef last =
        type_is_scalable(type)
            ? build_node(builder, OP_LAST_ACTIVE, type_lane(type), (ValueRef[]){vector, mask}, 2)
            : lane_of(expansion, vector, reduce_positions(expansion, OP_REDUCE_UMAX, mask, 0));
    if (node_at(builder->function, expansion->arguments[2])->op == OP_POISON)
        return last;
    return build_select(builder, build_node(builder, OP_REDUCE_OR, TYPE_I1, &mask, 1), last,
                        expansion->arguments[2]);
}

static ValueRef expand_match(const Expansion *expansion)
{
    Builder *builder = expansion->builder;
    TypeRef type = vector_argument_type(expansion, 0);
    TypeRef needles = vector_argument_type(expansion, 1);
    ValueRef mask = mask_argument(expansion, 2, type);
    expansion_require(expansion,
                      !type_is_scalable(needles) && type_lane(needles) == type_lane(type));
    ValueRef found = NO_VALUE;
    for (uint32_t i = 0; i < type_lanes(needles); i++) {
        ValueRef needle = lane_at(expansion, expansion->arguments[1], i);
        ValueRef equal = build_binary(builder, OP_EQ, expansion->arguments[0],
                                      build_node(builder, OP_SPLAT, type, &needle, 1));
        found = found ? build_binary(builder, OP_OR, found, equal) : equal;
    }
    return build_binary(builder, OP_AND, found, mask);
}

static ValueRef expand_vscale(const Expansion *expansion)
{
    expansion_require(expansion, !expansion->count && type_is_scalar_integer(expansion->result));
    return lane_count(expansion, expansion->result, 1, true);
}

static ValueRef expand_vector_length(const Expansion *expansion)
{
    Builder *builder = expansion->builder;
    TypeRef type = argument_type(expansion, 0);
    expansion_require(expansion, type_is_scalar_integer(type));
    if (type_width(type) < type_width(TYPE_I32))
        type = TYPE_I32;
    ValueRef wanted = build_conversion(builder, OP_ZEXT, expansion->arguments[0], type);
    ValueRef most = lane_count(expansion, type, constant_argument(expansion, 1),
                               constant_argument(expansion, 2));
    return build_conversion(builder, OP_TRUNC, build_binary(builder, OP_UMIN, wanted, most),
                            TYPE_I32);
}

const Recipe mask_recipes[] = {
    {.name = "masked.load", .expand = expand_load, .op = OP_MASKED_LOAD},
    {.name = "masked.gather", .expand = expand_load, .op = OP_GATHER},
    {.name = "masked.store", .expand = expand_store, .op = OP_MASKED_STORE},
    {.name = "masked.scatter", .expand = expand_store, .op = OP_SCATTER},
    {.name = "masked.expandload", .expand = expand_expanding_load},
    {.name = "masked.compressstore", .expand = expand_compressing_store},
    {.name = "vector.compress", .expand = expand_compress},
    {.name = "cttz.elts", .expand = expand_trailing_zero_lanes},
    {.name = "vector.extract.last.active", .expand = expand_last_active},
    {.name = "vector.match", .expand = expand_match},
    {.name = "vscale", .expand = expand_vscale},
    {.name = "get.vector.length", .expand = expand_vector_length},
    {0},
};
