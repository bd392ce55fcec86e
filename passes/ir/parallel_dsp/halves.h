/* Signed halfwords, and the words that pairs of them make. */
#ifndef ISEL_PARALLEL_DSP_HALVES_H
#define ISEL_PARALLEL_DSP_HALVES_H

#include "runtime/target/coverage.h"

enum { HALF_BITS = 16, HALF_BYTES = 2 };

/* Halves of one source whose offsets are HALF_BYTES apart may make a word. */
typedef struct Half {
    ValueRef source; /* the base of its address, or the word that it is taken from */
    ValueRef load;   /* if it is in memory */
    int64_t offset;
} Half;

typedef struct Merge {
    ValueRef load;
    ValueRef word;
    bool is_high;
} Merge;

/* Zero but for the first three fields is ready. */
typedef struct Halves {
    Function *function;
    Subtarget *subtarget;
    Arena *scratch;
    Map words;  /* by the loads of the two halves */
    Map merged; /* the loads that are in `merges` */
    ARRAY(Merge) merges;
} Halves;

/* Whether the value is a sign-extended halfword. */
bool half_of(Function *function, ValueRef value, Half *half);

/* From the furthest from making a word to the nearest. */
typedef enum Hindrance {
    HINDRANCE_APART,
    HINDRANCE_MISALIGNED,
    HINDRANCE_IN_THE_WAY,
    HINDRANCE_NONE
} Hindrance;

Hindrance halves_hindrance(const Halves *halves, Half low, Half high);
ValueRef halves_word(Halves *halves, Half low, Half high);

/* Last of all: the other users of each merged load take their half from the word. */
void halves_retire_loads(Halves *halves);

#endif
