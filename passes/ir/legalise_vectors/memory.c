/* Loads and stores of vectors. Their pieces touch exactly the bytes that they did: a part with
 * padding moves under a mask, as a shorter vector, or a few lanes at a time. */
#include "passes/ir/legalise_vectors/vectors.h"

/* Past this many words, a vector that cannot move whole goes by way of the stack. */
enum { WORD_LIMIT = 4 };

MemoryPlace new_vector_slot(Legaliser *legaliser, TypeRef type, unsigned count)
{
    Function *function = legaliser->function;
    TypeRef part = part_type(legaliser, promoted_type(legaliser, type));
    uint32_t alignment = CHAR_BIT;
    while (!target_allows_access(legaliser->subtarget, part, alignment))
        alignment *= 2;
    StackSlot slot = {.kind = SLOT_LOCAL, .alignment = alignment};
    *(type_is_scalable(type) ? &slot.size.scalable : &slot.size.fixed) =
        (int64_t)align_up(total_bits(type), CHAR_BIT) / CHAR_BIT * count;
    return (MemoryPlace){
        .address = constant_slot(function, legaliser->address_type, slot_create(function, slot)),
        .alignment = alignment};
}

MemoryPlace place_after(Legaliser *legaliser, MemoryPlace base, TypeRef type, uint64_t lanes)
{
    int64_t bytes = (int64_t)(lanes * type_width(type) / CHAR_BIT);
    return place_at_size(&legaliser->builder, base,
                         type_is_scalable(type) ? (Size){.scalable = bytes}
                                                : (Size){.fixed = bytes});
}

ValueRef load_at(Legaliser *legaliser, MemoryPlace place, TypeRef type)
{
    return place_load(&legaliser->builder, place, OP_LOAD, type, type);
}

void store_at(Legaliser *legaliser, MemoryPlace place, ValueRef value)
{
    place_store(&legaliser->builder, place, value, type_of(legaliser, value));
}

ValueRef build_access(Legaliser *legaliser, Operation operation, const ValueRef *operands,
                      MemoryPlace place)
{
    ValueRef value = build_node(&legaliser->builder, operation.op, operation.type, operands,
                                opcode_info[operation.op].arity);
    Node *node = node_at(legaliser->function, value);
    node->memory = (MemoryAccess){.type = operation.detail_type,
                                  .alignment_log2 = (uint8_t)trailing_zeros(place.alignment)};
    node->flags = place.is_volatile ? FLAG_VOLATILE : 0;
    return value;
}

static Operation load_of(const Legaliser *legaliser, Opcode op, TypeRef type, TypeRef stored)
{
    return (Operation){op, type, legaliser->address_type, stored};
}

static Operation store_of(Opcode op, TypeRef type, TypeRef stored)
{
    return (Operation){op, TYPE_VOID, type, stored};
}

static bool can_move_whole(const Legaliser *legaliser, TypeRef type, MemoryPlace place)
{
    Operation operation = opcode_is_store(legaliser->node->op)
                              ? store_of(OP_STORE, type, type)
                              : load_of(legaliser, OP_LOAD, type, type);
    return type_is_vector(type) && target_covers(legaliser->subtarget, operation) &&
           target_allows_access(legaliser->subtarget, type, place.alignment);
}

/* A type of the same size that can move whole; TYPE_VOID if there is none. */
static TypeRef movable_view(const Legaliser *legaliser, TypeRef type, MemoryPlace place)
{
    if (can_move_whole(legaliser, type, place))
        return type;
    for (unsigned width = NARROWEST_LANE; width <= WIDEST_LANE; width *= 2) {
        TypeRef view = viewed_as(type, type_integer(width));
        if (can_move_whole(legaliser, view, place) && covers(legaliser, OP_BITCAST, view, type))
            return view;
    }
    return TYPE_VOID;
}

/* The view of a part with the widest lanes that are no more than `bits`. */
static TypeRef view_within(const Legaliser *legaliser, TypeRef part, unsigned bits)
{
    for (unsigned width = type_width(legaliser->widest_integer); width > type_width(part);
         width /= 2) {
        TypeRef view = viewed_as(part, type_integer(width));
        if (width <= bits && view && covers(legaliser, OP_BITCAST, view, part))
            return view;
    }
    return part;
}

static bool has_many_words(const Legaliser *legaliser, unsigned bits)
{
    return bits > WORD_LIMIT * type_width(legaliser->widest_integer);
}

static void copy_bits(Legaliser *legaliser, MemoryPlace to, MemoryPlace from, unsigned bits)
{
    Builder *builder = &legaliser->builder;
    unsigned word = type_width(legaliser->widest_integer);
    for (unsigned done = 0; done < bits; done += word) {
        ValueRef piece = load_at(legaliser, place_at(builder, from, done / CHAR_BIT),
                                 type_integer(MINIMUM(word, bits - done)));
        store_at(legaliser, place_at(builder, to, done / CHAR_BIT), piece);
    }
}

static ValueRef load_by_lanes(Legaliser *legaliser, MemoryPlace place, TypeRef part, unsigned bits)
{
    Builder *builder = &legaliser->builder;
    ValueRef vector = NO_VALUE;
    for (unsigned done = 0; done < bits;) {
        TypeRef view = view_within(legaliser, part, bits - done);
        ValueRef operands[] = {vector ? cast(legaliser, vector, view)
                                      : constant_undef(legaliser->function, view),
                               NO_VALUE, index_constant(legaliser, done / type_width(view))};
        operands[1] =
            load_at(legaliser, place_at(builder, place, done / CHAR_BIT), type_lane(view));
        vector = build_node(builder, OP_INSERT_LANE, view, operands, COUNT_OF(operands));
        done += type_width(view);
    }
    return cast(legaliser, vector, part);
}

static void store_by_lanes(Legaliser *legaliser, MemoryPlace place, ValueRef vector, unsigned bits)
{
    for (unsigned done = 0; done < bits;) {
        TypeRef view = view_within(legaliser, type_of(legaliser, vector), bits - done);
        ValueRef lane = lane_of(legaliser, cast(legaliser, vector, view), done / type_width(view));
        store_at(legaliser, place_at(&legaliser->builder, place, done / CHAR_BIT), lane);
        done += type_width(view);
    }
}

/* Whether to move the first lanes of a part under a mask. */
static bool prefers_mask(const Legaliser *legaliser, Operation masked, unsigned bits)
{
    return type_is_scalable(masked.detail_type) ||
           (has_many_words(legaliser, bits) && target_covers(legaliser->subtarget, masked));
}

/* Loads the first `used` lanes of a legal vector. */
static ValueRef load_part(Legaliser *legaliser, MemoryPlace place, TypeRef part, unsigned used)
{
    unsigned bits = used * type_width(part);
    TypeRef exact = with_lanes(part, used);
    TypeRef half = with_lanes(part, used / 2);
    TypeRef view = movable_view(legaliser, exact, place);
    Operation masked = load_of(legaliser, OP_MASKED_LOAD, part, part);
    if (view)
        return lanes_from(legaliser, cast(legaliser, load_at(legaliser, place, view), exact), part,
                          0);
    if (prefers_mask(legaliser, masked, bits))
        return build_access(legaliser, masked,
                            (ValueRef[]){place.address, first_lanes(legaliser, part, used)}, place);
    if (exact == part && can_move_whole(legaliser, half, place)) {
        ValueRef halves[2] = {load_at(legaliser, place, half)};
        halves[1] = load_at(legaliser, place_after(legaliser, place, half, used / 2), half);
        return join_pieces(legaliser, part, halves);
    }
    if (!has_many_words(legaliser, bits))
        return load_by_lanes(legaliser, place, part, bits);
    MemoryPlace slot = new_vector_slot(legaliser, part, 1);
    copy_bits(legaliser, slot, place, bits);
    return load_at(legaliser, slot, part);
}

static void store_part(Legaliser *legaliser, MemoryPlace place, ValueRef value, unsigned used)
{
    TypeRef part = type_of(legaliser, value);
    unsigned bits = used * type_width(part);
    TypeRef exact = with_lanes(part, used);
    TypeRef half = with_lanes(part, used / 2);
    TypeRef view = movable_view(legaliser, exact, place);
    Operation masked = store_of(OP_MASKED_STORE, part, part);
    if (view) {
        store_at(legaliser, place, cast(legaliser, lanes_from(legaliser, value, exact, 0), view));
    } else if (prefers_mask(legaliser, masked, bits)) {
        build_access(legaliser, masked,
                     (ValueRef[]){value, place.address, first_lanes(legaliser, part, used)}, place);
    } else if (exact == part && can_move_whole(legaliser, half, place)) {
        for (uint32_t i = 0; i < 2; i++) {
            ValueRef piece = piece_of(legaliser, value, half, i);
            store_at(legaliser, place_after(legaliser, place, half, i * used / 2), piece);
        }
    } else if (!has_many_words(legaliser, bits)) {
        store_by_lanes(legaliser, place, value, bits);
    } else {
        MemoryPlace slot = new_vector_slot(legaliser, part, 1);
        store_at(legaliser, slot, value);
        copy_bits(legaliser, place, slot, bits);
    }
}

/* Lanes that are not whole bytes are packed, as the bits of one integer are. A scalable mask is
 * made of whole predicates instead. */
static TypeRef packed_type(Legaliser *legaliser, TypeRef stored)
{
    if (type_width(stored) % CHAR_BIT == 0)
        return TYPE_VOID;
    if (type_is_scalable(stored) && is_mask(stored) && !is_legal_type(legaliser, stored) &&
        type_lanes(stored) % type_lanes(part_type(legaliser, stored)) == 0)
        return TYPE_VOID;
    if (type_is_scalable(stored) || total_bits(stored) > TYPE_INTEGER_WIDTH_LIMIT)
        refuse_root(legaliser);
    return type_integer(total_bits(stored));
}

/* Whether the root's extension or truncation can be done as each part moves. */
static bool resizes_parts(Legaliser *legaliser, TypeRef type)
{
    Operation operation = legaliser->operation;
    TypeRef part = part_type(legaliser, type);
    if (!type_is_vector(part) || type_is_scalable(type))
        return true;
    *(operation.type ? &operation.type : &operation.operand_type) = part;
    operation.detail_type = with_lanes(operation.detail_type, type_lanes(part));
    return part != type && type_lanes(type) % type_lanes(part) == 0 &&
           target_covers(legaliser->subtarget, operation);
}

static void load_parts(Legaliser *legaliser, MemoryPlace base)
{
    const Node *node = legaliser->node;
    TypeRef part = part_type(legaliser, node->type);
    TypeRef stored = with_lanes(node->memory.type, type_lanes(part));
    ValueRef *parts = new_values(legaliser, piece_count(node->type, part));
    for (uint32_t i = 0; i < piece_count(node->type, part); i++) {
        MemoryPlace place = place_after(legaliser, base, stored, (uint64_t)i * lanes_in(part));
        unsigned used = MINIMUM(type_lanes(node->type) - i * lanes_in(part), lanes_in(part));
        Opcode masked = node->op == OP_LOAD_SEXT ? OP_MASKED_LOAD_SEXT : OP_MASKED_LOAD;
        if (type_is_vector(part) && stored == part)
            parts[i] = load_part(legaliser, place, part, used);
        else if (type_is_scalable(part) && (used < type_lanes(part) || part == node->type))
            parts[i] = build_access(legaliser, load_of(legaliser, masked, part, stored),
                                    (ValueRef[]){place.address, first_lanes(legaliser, part, used)},
                                    place);
        else
            parts[i] = place_load(&legaliser->builder, place, node->op, part, stored);
    }
    define_pieces(legaliser, parts);
}

void legalise_vector_load(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    TypeRef stored = node->memory.type;
    TypeRef packed = packed_type(legaliser, stored);
    MemoryPlace place = place_of(legaliser->function, node);
    bool is_signed = node->op == OP_LOAD_SEXT;
    if (is_promoted(legaliser, node->type)) {
        define_proxy(legaliser, place_load(builder, place, is_signed ? OP_LOAD_SEXT : OP_LOAD_ZEXT,
                                           promoted_type(legaliser, node->type), stored));
    } else if (packed || (stored != node->type && !resizes_parts(legaliser, node->type))) {
        ValueRef narrow =
            cast(legaliser, load_at(legaliser, place, packed ? packed : stored), stored);
        replace_root(legaliser,
                     compute_resize(builder, is_signed ? OP_SEXT : OP_ZEXT, narrow, node->type));
    } else {
        load_parts(legaliser, place);
    }
}

static void store_parts(Legaliser *legaliser, MemoryPlace base, ValueRef value)
{
    TypeRef type = type_of(legaliser, value);
    TypeRef part = part_type(legaliser, type);
    TypeRef stored = with_lanes(legaliser->node->memory.type, type_lanes(part));
    for (uint32_t i = 0; i < piece_count(type, part); i++) {
        ValueRef piece = piece_of(legaliser, value, part, i);
        MemoryPlace place = place_after(legaliser, base, stored, (uint64_t)i * lanes_in(part));
        unsigned used = MINIMUM(type_lanes(type) - i * lanes_in(part), lanes_in(part));
        if (type_is_vector(part) && stored == part)
            store_part(legaliser, place, piece, used);
        else if (type_is_scalable(part) && (used < type_lanes(part) || part == type))
            build_access(legaliser, store_of(OP_MASKED_STORE, part, stored),
                         (ValueRef[]){piece, place.address, first_lanes(legaliser, part, used)},
                         place);
        else
            place_store(&legaliser->builder, place, piece, stored);
    }
}

void legalise_vector_store(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    ValueRef value = root_operand(legaliser, 0);
    TypeRef type = type_of(legaliser, value);
    TypeRef stored = legaliser->node->memory.type;
    TypeRef packed = packed_type(legaliser, stored);
    MemoryPlace place = place_of(legaliser->function, legaliser->node);
    if (is_promoted(legaliser, type)) {
        place_store(builder, place,
                    compute_resize(builder, OP_ANYEXT, value, promoted_type(legaliser, type)),
                    stored);
    } else if (packed || (stored != type && !resizes_parts(legaliser, type))) {
        ValueRef narrow = compute_resize(builder, OP_ANYEXT, value, stored);
        store_at(legaliser, place, cast(legaliser, narrow, packed ? packed : stored));
    } else {
        store_parts(legaliser, place, value);
    }
    node_erase(legaliser->function, legaliser->value);
}
