/* The operations of the IR and what is known about each. */
#ifndef ISEL_IR_OPCODE_H
#define ISEL_IR_OPCODE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum Opcode {
#define OPCODE(enumerator, name, spelling, arity, shape, properties) OP_##enumerator,
#include "runtime/ir/opcode.def"
    OPCODE_COUNT
} Opcode;

/* How the types of an operation's operands and result relate. */
typedef enum Shape {
    SHAPE_INTEGER,    /* all one integer type */
    SHAPE_FLOAT,      /* all one floating-point type */
    SHAPE_SCALING,    /* a float and an i32, to that float */
    SHAPE_TEST,       /* one integer or pointer type, to i1 */
    SHAPE_FLOAT_TEST, /* one floating-point type, to i1 */
    SHAPE_CONVERSION, /* one type, to another that is stated */
    SHAPE_PAIR,       /* one integer type, to a structure of two of it */
    SHAPE_SPLIT,      /* a value, to a structure of two integers of half its width */
    SHAPE_SELECT,
    SHAPE_LOAD,
    SHAPE_STORE,    /* values, then the address */
    SHAPE_JUMP,     /* goes to a block, on an i1 if it has an operand */
    SHAPE_TRANSFER, /* goes to the address that is its first operand */
    SHAPE_EFFECT,   /* has no operand that a pattern can see */
    SHAPE_VECTOR,   /* as its `vector_signatures` entry says */
    SHAPE_SPECIAL,
} Shape;

typedef enum OpcodeProperty {
    PROPERTY_PURE = 1 << 0,        /* depends on its operands alone, and has no effect */
    PROPERTY_MAY_TRAP = 1 << 1,    /* but must not run where the program would not run it */
    PROPERTY_COMMUTATIVE = 1 << 2, /* in its first two operands */
    PROPERTY_READS = 1 << 3,
    PROPERTY_WRITES = 1 << 4,
    PROPERTY_TERMINATOR = 1 << 5,
    PROPERTY_DETAILED = 1 << 6, /* the node has a `detail_type` */
} OpcodeProperty;

enum { ARITY_MANY = UINT8_MAX };

typedef struct OpcodeInfo {
    const char *enumerator;
    const char *name;
    const char *spelling;
    uint8_t arity;
    uint8_t shape;
    uint8_t properties;
} OpcodeInfo;

extern const OpcodeInfo opcode_info[OPCODE_COUNT];

/* For SHAPE_VECTOR: a letter for the result, then one for each operand.
 *
 * r  the result's type                  o  the first operand's type
 * i  an index or an address             l  a lane of the vector, or an integer wider than one
 * m  an i1 for each lane                a  an address for each lane
 * x  any vector of the same lanes       k  integers, in the shape of the result
 * w  half as many lanes, twice as wide  n  twice as many lanes, half as wide
 * c  twice as many lanes                -  nothing */
extern const char *const vector_signatures[OPCODE_COUNT];

/* Whether it has any of the properties. */
static inline bool opcode_has(Opcode op, unsigned properties)
{
    return opcode_info[op].properties & properties;
}

static inline bool opcode_is_integer_comparison(Opcode op)
{
    return op >= OP_EQ && op <= OP_UGE;
}

static inline bool opcode_is_float_comparison(Opcode op)
{
    return op >= OP_FOEQ && op <= OP_FUNO;
}

enum { RESULT_LIMIT = 4 };

/* An operation with several yields a structure of that many values of one type. */
static inline uint32_t opcode_result_count(Opcode op)
{
    if (op >= OP_LOAD_FIELDS2 && op <= OP_LOAD_FIELDS4)
        return 2 + (uint32_t)(op - OP_LOAD_FIELDS2);
    return 1 + (op == OP_LOAD_PAIR || opcode_info[op].shape == SHAPE_PAIR ||
                opcode_info[op].shape == SHAPE_SPLIT);
}

static inline bool opcode_yields_pair(Opcode op)
{
    return opcode_result_count(op) == 2;
}

/* Whether its `index` is a row of the target's tables, which says the rest. */
static inline bool opcode_has_row(Opcode op)
{
    return op == OP_PERMUTE || op == OP_INTRINSIC || op == OP_INTRINSIC_EFFECT;
}

/* Whether it has a `memory`, and writes its first operand there. */
static inline bool opcode_is_store(Opcode op)
{
    return opcode_has(op, PROPERTY_WRITES) && opcode_has(op, PROPERTY_DETAILED);
}

/* What computes the same with the first two operands exchanged, or OP_NONE. */
Opcode opcode_swapped(Opcode op);

/* What picks the left operand of a comparison of integers exactly when it holds, or OP_NONE. */
Opcode opcode_extreme(Opcode comparison);

/* The comparison that holds exactly when this one does not, or OP_NONE. */
Opcode opcode_negated(Opcode op);

/* What a reduction combines its lanes with, or OP_NONE. */
Opcode opcode_of_reduction(Opcode op);

#endif
