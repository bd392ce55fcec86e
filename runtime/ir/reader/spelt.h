/* Literals from the text that spells them, for both the scanner and the line reader. */
#ifndef ISEL_IR_READER_SPELT_H
#define ISEL_IR_READER_SPELT_H

#include "runtime/ir/reader/state.h"

enum { SHORT_INTEGER_DIGITS = 18 };

static inline bool is_digit(char character)
{
    return (unsigned char)(character - '0') < 10;
}

static inline Literal spelt(LiteralKind kind, const char *start, const char *end)
{
    return (Literal){.kind = kind, .length = (uint32_t)(end - start), .bytes = start};
}

/* Moves `*at` past it. */
static inline Literal take_integer(const char **at)
{
    const char *start = *at;
    const char *next = start + (*start == '-');
    uint64_t bits = 0;
    do
        bits = bits * 10 + (unsigned)(*next++ - '0');
    while (is_digit(*next));
    *at = next;
    if (next - start > SHORT_INTEGER_DIGITS)
        return spelt(LITERAL_LONG_INTEGER, start, next);
    return (Literal){.kind = LITERAL_INTEGER, .bits = *start == '-' ? -bits : bits};
}

#endif
