/* What self-checking programs share. */
#ifndef CHECK_H
#define CHECK_H

#include "libc.h"

/* Visible, so that clang keeps the function's signature and convention too. */
#define NOINLINE __attribute__((noinline))

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline void check(bool holds, int line)
{
    if (!holds) {
        printf("the check on line %d failed\n", line);
        exit(1);
    }
}

#define CHECK(condition) check(condition, __LINE__)

/* The same value, which no compiler can know. */
#define HIDDEN(Type, value) (*(Type volatile *)&(Type volatile){value})

/* Whatever it is given has to be in memory, and may have changed afterwards. */
static NOINLINE __attribute__((unused)) void escape(const void *address)
{
    static const void *volatile escaped;
    escaped = address;
    escaped = escaped ? NULL : address;
}

static inline uint64_t next_random(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return *state;
}

/* Of any magnitude and either sign. */
static inline uint64_t next_operand(uint64_t *state)
{
    uint64_t choice = next_random(state);
    uint64_t value = next_random(state) >> (choice & 63);
    return choice & 64 ? ~value : value;
}

#endif
