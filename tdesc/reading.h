/* The ways in which a term of a rule's right side can be read, and how well each fits a place.
 * Names are overloaded, and plain values stand for operands, so there may be several. */
#ifndef ISEL_TDESC_READING_H
#define ISEL_TDESC_READING_H

#include "tdesc/rule.h"

/* Smaller is better. */
typedef uint32_t Misfit;
enum { MISFIT_NEVER = 1 << 24 };

typedef struct Reading {
    ActionKind action;
    uint32_t subject;            /* the action's */
    const struct Reading *inner; /* of the term that a result, part or opposite is taken from */
    OperandInfo yield;           /* with no type if it yields nothing */
    Misfit misfit;               /* of its arguments */
} Reading;

typedef ARRAY(Reading) ReadingArray;

/* Zero but for `scope` is ready. */
typedef struct Readings {
    Scope *scope;
    Map by_term;
    ARRAY(ReadingArray) lists;
} Readings;

/* Whether the term is arithmetic on constants, which has no reading of its own. */
bool term_is_constant(Scope *scope, const Term *term);

/* Fails if there is none. */
ReadingArray readings_of(Readings *readings, const Term *term);

Misfit yield_misfit(const Checker *checker, const OperandInfo *yield, const OperandInfo *wanted);

/* The least, however the term is read, but without putting it in a form. */
Misfit direct_misfit(Readings *readings, const Term *term, const OperandInfo *wanted);

/* For putting the term in that form, to stand for `wanted`. */
Misfit wrapped_misfit(Readings *readings, const Term *term, uint32_t form,
                      const OperandInfo *wanted);

/* What `join` wants for an argument, which names a part of the class. */
OperandInfo part_operand(Checker *checker, ClassRef class_ref, const Term *name, PartRef *part);

#endif
