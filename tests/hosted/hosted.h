/* What the programs that link the C library share. */
#ifndef HOSTED_H
#define HOSTED_H

#include <stdbool.h>
#include <stdint.h>

#if __STDC_HOSTED__
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#else
#include "libc.h"
#endif

#define NOINLINE __attribute__((noinline))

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

#endif
