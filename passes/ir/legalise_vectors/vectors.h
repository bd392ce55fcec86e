/* What the files that legalise vectors share. They are rewrites of the one sweep (legaliser.h).
 *
 * A vector whose type is not legal stands for one of two things:
 * - Its *parts*: legal vectors of one type, or scalars, laid end to end. The lanes that the last
 *   has to spare are padding, and hold garbage.
 * - Its *proxy*: a vector of as many lanes, but wider ones. A mask's are 0 or -1; any other's have
 *   garbage in their upper bits.
 * Its type decides which, unless it is a mask: that keeps the form in which it was made.
 *
 * Within a rewrite, an EXTRACT_VECTOR may run past its operand's end, and a CONCAT_VECTORS may have
 * any number of operands and drop their last lanes. */
#ifndef ISEL_PASSES_VECTORS_H
#define ISEL_PASSES_VECTORS_H

#include "passes/ir/legalise/legaliser.h"
#include "passes/ir/place.h"

#include <limits.h>

enum { NARROWEST_LANE = 8, WIDEST_LANE = 64, OPERAND_LIMIT = 5 };

static inline bool is_mask(TypeRef type)
{
    return type_is_vector(type) && type_lane(type) == TYPE_I1;
}

/* With no lanes, it is the scalar. */
static inline TypeRef with_lanes(TypeRef type, unsigned lanes)
{
    return type_vector(type_lane(type), lanes, lanes && type_is_scalable(type));
}

static inline TypeRef with_width(TypeRef type, unsigned width)
{
    return type_with_lane(type, type_integer(width));
}

static inline TypeRef as_integers(TypeRef type)
{
    return with_width(type, type_width(type));
}

static inline unsigned lanes_in(TypeRef type)
{
    return MAXIMUM(type_lanes(type), 1U);
}

static inline unsigned total_bits(TypeRef type)
{
    return lanes_in(type) * type_width(type);
}

/* The same bits as lanes of another type; TYPE_VOID if they make no such vector. */
static inline TypeRef viewed_as(TypeRef type, TypeRef lane)
{
    unsigned lanes = total_bits(type) / type_width(lane);
    if (total_bits(type) % type_width(lane) || lanes > TYPE_LANE_LIMIT)
        return TYPE_VOID;
    return type_vector(lane, lanes, type_is_scalable(type));
}

static inline uint32_t piece_count(TypeRef type, TypeRef piece)
{
    return (type_lanes(type) + lanes_in(piece) - 1) / lanes_in(piece);
}

static inline TypeRef root_operand_type(const Legaliser *legaliser, uint32_t index)
{
    return type_of(legaliser, root_operand(legaliser, index));
}

static inline ValueRef *new_values(Legaliser *legaliser, size_t count)
{
    return ARENA_NEW(legaliser->scratch, ValueRef, count);
}

static inline ValueRef index_constant(Legaliser *legaliser, int64_t index)
{
    return constant_signed(legaliser->function, legaliser->address_type, index);
}

static inline ValueRef cast(Legaliser *legaliser, ValueRef value, TypeRef type)
{
    return build_conversion(&legaliser->builder, OP_BITCAST, value, type);
}

/* forms.c */
/* The type of the parts of a vector that has no proxy. Fails for a scalable one with none. */
TypeRef part_type(const Legaliser *legaliser, TypeRef type);
bool has_vector_parts(const Legaliser *legaliser, TypeRef type);
/* The type of the proxy of any vector of the type, or else the type itself. */
TypeRef promoted_type(const Legaliser *legaliser, TypeRef type);
bool is_promoted(const Legaliser *legaliser, TypeRef type);
/* These three ask about a value that the sweep has visited. */
bool has_form(const Legaliser *legaliser, ValueRef value);
TypeRef part_type_of(const Legaliser *legaliser, ValueRef value);
ValueRef proxy_of(const Legaliser *legaliser, ValueRef value); /* NO_VALUE if it has none */
/* These take any value. A piece is a scalar or any vector of the same lanes. */
ValueRef piece_of(Legaliser *legaliser, ValueRef value, TypeRef piece, uint32_t index);
ValueRef lane_of(Legaliser *legaliser, ValueRef value, uint32_t index);
ValueRef lanes_from(Legaliser *legaliser, ValueRef value, TypeRef type, uint32_t first);
/* The scalar in a lane, if that takes no work; else NO_VALUE. */
ValueRef known_lane(Legaliser *legaliser, ValueRef value, uint32_t index);
ValueRef join_pieces(Legaliser *legaliser, TypeRef type, const ValueRef *pieces);
/* A value in no block that has these parts. */
ValueRef value_of_parts(Legaliser *legaliser, TypeRef type, const ValueRef *parts);
void define_pieces(Legaliser *legaliser, const ValueRef *pieces);
void define_proxy(Legaliser *legaliser, ValueRef proxy);
/* Sets the lanes of a piece from `used` on. */
ValueRef fill_padding(Legaliser *legaliser, ValueRef piece, unsigned used, ValueRef filler);
/* How many lanes there are when the program runs, as a scalar of `count_type`. */
ValueRef count_lanes(Legaliser *legaliser, TypeRef type, TypeRef count_type);

/* pieces.c: the root, done on smaller or larger vectors, or on other lanes. */
bool covers_node(Legaliser *legaliser, Opcode op, TypeRef type, const ValueRef *operands,
                 uint32_t count);
/* NO_VALUE, having built nothing, unless a rule covers it. */
ValueRef build_if_covered(Legaliser *legaliser, Opcode op, TypeRef type, const ValueRef *operands,
                          uint32_t count);
/* A number of lanes near `natural` at which the root is covered, given that it yields lanes like
 * those of `result`; or 0. */
unsigned covered_lanes(Legaliser *legaliser, TypeRef result, unsigned natural);
ValueRef *compute_pieces(Legaliser *legaliser, TypeRef result, unsigned lanes);
void split_root(Legaliser *legaliser, unsigned lanes);
void scalarise_root(Legaliser *legaliser);
/* For a root that only moves lanes. Each yields false if it does not apply. */
bool move_promoted_lanes(Legaliser *legaliser);
bool move_mask_lanes(Legaliser *legaliser);
bool move_as_integers(Legaliser *legaliser);

/* constants.c */
bool is_constant_vector(const Legaliser *legaliser, ValueRef value);
ValueRef constant_lane(Legaliser *legaliser, const Node *constant, uint32_t index);
/* The mask of the first `count` lanes, or `count` times vscale. */
ValueRef first_lanes(Legaliser *legaliser, TypeRef type, unsigned count);
/* Does an operation of one operand on a constant; false if the operand is none. */
bool fold_root(Legaliser *legaliser);

/* lanewise.c */
void legalise_lanewise(Legaliser *legaliser);
bool compute_in_single_precision(Legaliser *legaliser);

/* masks.c */
/* The width of the integers that a mask is best turned into; 0 if no vector holds them. */
unsigned natural_mask_width(const Legaliser *legaliser, TypeRef type);
unsigned mask_width_of(const Legaliser *legaliser, ValueRef mask);
/* Makes the root the mask whose lanes these are, as 0 or -1. */
void define_mask(Legaliser *legaliser, ValueRef lanes);
void legalise_mask_logic(Legaliser *legaliser);
void legalise_mask_extension(Legaliser *legaliser);
void legalise_vector_select(Legaliser *legaliser);
void legalise_active_lanes(Legaliser *legaliser);

/* comparisons.c */
void legalise_vector_comparison(Legaliser *legaliser);

/* conversions.c */
void legalise_vector_conversion(Legaliser *legaliser);
void legalise_half_conversion(Legaliser *legaliser);

/* brain_floats.c */
void convert_brain_floats(Legaliser *legaliser);

/* casts.c */
void legalise_vector_cast(Legaliser *legaliser);

/* lanes.c */
void legalise_splat(Legaliser *legaliser);
void legalise_compose(Legaliser *legaliser);
void legalise_extract_lane(Legaliser *legaliser);
void legalise_insert_lane(Legaliser *legaliser);
void legalise_step_vector(Legaliser *legaliser);
/* The type of the scalar that a legal node takes or yields for a lane. */
TypeRef lane_register_type(const Legaliser *legaliser, TypeRef vector);

/* permute.c, for fixed vectors, and subvectors.c and scalable.c */
void legalise_fixed_permutation(Legaliser *legaliser);
void legalise_subvector(Legaliser *legaliser);
void legalise_scalable_permutation(Legaliser *legaliser);

/* compress.c */
void legalise_compress(Legaliser *legaliser);

/* memory.c and masked.c */
MemoryPlace new_vector_slot(Legaliser *legaliser, TypeRef type, unsigned count);
/* The place `lanes` lanes of `type` further on, times vscale if that is scalable. */
MemoryPlace place_after(Legaliser *legaliser, MemoryPlace base, TypeRef type, uint64_t lanes);
ValueRef load_at(Legaliser *legaliser, MemoryPlace place, TypeRef type);
void store_at(Legaliser *legaliser, MemoryPlace place, ValueRef value);
/* An access of any kind, aligned and volatile as the place is. */
ValueRef build_access(Legaliser *legaliser, Operation operation, const ValueRef *operands,
                      MemoryPlace place);
void legalise_vector_load(Legaliser *legaliser);
void legalise_vector_store(Legaliser *legaliser);
void legalise_masked_access(Legaliser *legaliser);
/* The address of lane `indices[i]` of an array of `type`'s lanes. */
ValueRef lane_addresses(Legaliser *legaliser, ValueRef base, TypeRef type, ValueRef indices);

/* tuples.c */
bool touches_tuple(const Legaliser *legaliser, ValueRef value);

/* fields.c */
void legalise_load_fields(Legaliser *legaliser);
void legalise_store_fields(Legaliser *legaliser);

/* reductions.c */
void legalise_reduction(Legaliser *legaliser);
void legalise_ordered_reduction(Legaliser *legaliser);
void legalise_last_active(Legaliser *legaliser);

#endif
