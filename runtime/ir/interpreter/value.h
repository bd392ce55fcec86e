/* How the interpreter holds a value.
 *
 * A scalar is a cell that is non-zero if it is poison, then the words of its bits, then as many
 * words that mark the bits that are undefined. A pointer is an integer. A vector is its lanes in
 * order, and an aggregate its members. */
#ifndef ISEL_IR_INTERPRETER_VALUE_H
#define ISEL_IR_INTERPRETER_VALUE_H

#include "runtime/ir/interpreter/state.h"

enum {
    CELL_POISON, /* where the poison was made, plus one */
    CELL_BITS,
    WORD_CELL_COUNT = 3, /* of a scalar of at most 64 bits */
    SCALAR_CELL_LIMIT = 1 + WIDE_WORD_LIMIT,
};

static inline size_t undefined_cell(unsigned width)
{
    return CELL_BITS + words_for_bits(width);
}

static inline size_t scalar_cell_count(unsigned width)
{
    return CELL_BITS + 2 * words_for_bits(width);
}

static inline Cell poison_made_here(const Interpreter *interpreter)
{
    return (Cell)interpreter->location + 1;
}

/* The type of a scalar or of a vector's lanes, with an integer for a pointer. */
static inline TypeRef scalar_type(const Interpreter *interpreter, TypeRef type)
{
    return type_is_pointer(type) ? layout_address_type(interpreter->layout) : type_lane(type);
}

static inline unsigned scalar_width(const Interpreter *interpreter, TypeRef type)
{
    return type_width(scalar_type(interpreter, type));
}

/* A scalar has one. */
static inline unsigned lane_count(const Interpreter *interpreter, TypeRef type)
{
    return MAXIMUM(type_lanes(type), 1) * (type_is_scalable(type) ? interpreter->vscale : 1);
}

static inline bool scalar_has_undefined_bits(const Cell *scalar, unsigned width)
{
    return width <= WORD_BITS ? scalar[CELL_BITS + 1] != 0
                              : !wide_is_zero(scalar + undefined_cell(width), width);
}

static inline bool scalar_is_uncertain(const Cell *scalar, unsigned width)
{
    return scalar[CELL_POISON] || scalar_has_undefined_bits(scalar, width);
}

/* Refuses a type whose values would not fit on the stack. */
uint32_t value_cell_count(Interpreter *interpreter, TypeRef type);
uint32_t value_member_cell(Interpreter *interpreter, TypeRef aggregate, uint64_t index);

void scalar_set(Cell *scalar, uint64_t bits, unsigned width);
void scalar_set_poison(Cell *scalar, Cell poison, unsigned width);
/* Makes the bits from `start` up arbitrary, but in a program defined. */
void scalar_scramble(Interpreter *interpreter, Cell *scalar, unsigned start, unsigned width);

typedef void ScalarAction(Interpreter *interpreter, Cell *scalar, unsigned width);
ScalarAction make_zero, make_undefined, make_poison, make_frozen;
void value_each_scalar(Interpreter *interpreter, TypeRef type, Cell *value, ScalarAction *action);

/* Stops the program unless the scalar is wholly defined. `role` is like "the divisor". */
void require_defined(Interpreter *interpreter, const Cell *scalar, unsigned width,
                     const char *role);
/* The same, and yields the unsigned value, or UINT64_MAX if it is greater. */
uint64_t defined_bits(Interpreter *interpreter, const Cell *scalar, TypeRef type, const char *role);

#endif
