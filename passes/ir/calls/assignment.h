/* Where a convention puts each argument and result. Caller and callee both work from this. */
#ifndef ISEL_PASSES_ASSIGNMENT_H
#define ISEL_PASSES_ASSIGNMENT_H

#include "passes/ir/calls/carriers.h"
#include "runtime/target/conventions.h"

/* A convention, as it applies to one signature. */
typedef struct Convention {
    Module *module;
    const Subtarget *subtarget;
    Arena *arena;
    Location location; /* for errors */
    uint32_t index;
    const ConventionInfo *info;
    const VariadicInfo *variadic; /* NULL unless the signature is variadic */
    uint32_t stack_slot;
} Convention;

/* A scalar, a vector, or the bytes of a byval argument. Its first words are in registers, and the
 * rest on the stack; with no registers, it lies there as it would in memory. */
typedef struct Piece {
    TypeRef type;  /* TYPE_VOID for bytes */
    TypeRef whole; /* the vector that it was cut from, or else `type` */
    TypeRef carrier;
    Range registers; /* of the assignment */
    uint32_t word_count;
    /* If not 0, what travels is the address of an array of this piece and those after it. */
    uint32_t referent_count;
    Size offset; /* in the value's own layout */
    uint64_t stack_offset;
    uint64_t stack_size; /* the bytes there that are its to write */
} Piece;

typedef struct Argument {
    const Attributes *attributes;
    Range pieces;
} Argument;

typedef struct Assignment {
    const Convention *convention;
    ARRAY(Argument) arguments;
    ARRAY(Piece) pieces;
    ARRAY(Register) registers;
    uint64_t *used_units;
    uint64_t stack_size;
    uint64_t stack_alignment; /* the most that any argument needs */
    bool is_past_leading;
    bool has_references;
    bool has_bytes;
} Assignment;

#define CONVENTION_FAIL(convention, ...) \
    diagnostics_fail((convention)->module->diagnostics, (convention)->location, __VA_ARGS__)

/* Fails if the target has no such convention. */
Convention convention_for(Module *module, const Subtarget *subtarget, const Signature *signature,
                          Location location, Arena *arena);

Assignment assignment_start(const Convention *convention);
void assign_argument(Assignment *assignment, TypeRef type, const Attributes *attributes,
                     bool is_named);

/* Makes the result the one argument of a new assignment. False if it goes in memory instead. */
bool assign_result(Assignment *assignment, TypeRef type, const Attributes *attributes);

/* The attributes of the hidden argument that holds the address of such a result. */
extern const Attributes hidden_result_attributes;

/* Where the callee returns that address, or NO_REGISTER. */
Register result_address_register(const Convention *convention);

/* Whether some rule matches a named argument of the type. */
bool convention_passes(const Convention *convention, TypeRef type);

/* vectors.c: the type of the pieces that a vector travels in, and how many there are. */
TypeRef vector_piece_type(const Convention *convention, TypeRef type);
uint32_t vector_piece_count(TypeRef type, TypeRef piece);

/* A value for each of the pieces, and the reverse, which overwrites `values`. */
ValueRef *cut_into_pieces(Builder *builder, const Assignment *assignment, Range pieces,
                          ValueRef value);
ValueRef join_from_pieces(Builder *builder, const Assignment *assignment, Range pieces,
                          TypeRef type, ValueRef *values);

/* The first rule for an unnamed argument of the type. Fails if there is none. */
const PassingRule *rule_for_unnamed(const Convention *convention, TypeRef type);

/* What a value of the type is aligned to, in registers that are `aligned` and on the stack. */
uint64_t argument_alignment(const Convention *convention, TypeRef type);

uint64_t byval_size(const Convention *convention, const Attributes *attributes);
uint64_t byval_alignment(const Convention *convention, const Attributes *attributes);

/* The first type of the register's class, or `type` itself if the class holds that. */
TypeRef register_carrier(const Convention *convention, Register reg, TypeRef type);

/* Whether the class in which the type lives is `sign_extended`. */
bool is_kept_sign_extended(const Convention *convention, TypeRef type);

/* Where the stack arguments end, and any further one could start. */
static inline uint64_t stack_end(const Assignment *assignment)
{
    return align_up(assignment->stack_size, assignment->convention->stack_slot);
}

/* The position in a list after the last register that is used up. */
uint32_t first_unused(const Assignment *assignment, Range registers);

#endif
