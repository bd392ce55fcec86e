/* The numbers that tests use: mostly those at which behaviour changes. */
#ifndef ISEL_GEN_EXERCISE_VALUES_H
#define ISEL_GEN_EXERCISE_VALUES_H

#include "gen/exercise/subjects.h"

typedef struct Random {
    uint64_t state;
} Random;

uint64_t random_word(Random *random);

static inline uint32_t random_below(Random *random, uint32_t limit)
{
    return (uint32_t)(random_word(random) % limit);
}

typedef enum FloatRange {
    FLOATS_ANY,    /* but no signalling NaN */
    FLOATS_NORMAL, /* nor any subnormal */
    FLOATS_EXACT,  /* small integers, whose sums and products do not depend on their order */
} FloatRange;

/* The low 64 bits of an integer of that width. */
uint64_t boundary_integer(Random *random, unsigned width);
enum { CORNER_COUNT = 6 };
/* One limit, in each lane of one size that the integer may be seen to have. */
uint64_t corner_integer(uint32_t corner, unsigned width);
void boundary_float(Random *random, TypeRef type, FloatRange range, uint64_t words[2]);

typedef enum Extreme { EXTREME_GREATEST, EXTREME_LEAST, EXTREME_NONE } Extreme;

enum { SYMBOL_ALIGNMENT = 16 }; /* the least that a test's symbol has */

/* Gives the subject's constants values that meet its condition, or returns false. */
bool choose_constants(const TargetTables *tables, const Subject *subject, Extreme extreme,
                      Random *random, uint64_t values[OPERAND_LIMIT]);

#endif
