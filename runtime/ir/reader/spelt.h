/* The values of the numbers in a token whose form the scanner has checked. */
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

/* Each of these moves `*at` past what it reads. */

static inline uint32_t take_number(Reader *reader, const char **at)
{
    const char *next = *at;
    uint64_t number = (unsigned)(*next++ - '0');
    for (; is_digit(*next); next++) {
        number = number * 10 + (unsigned)(*next - '0');
        if (number > UINT32_MAX)
            reader_fail(reader, reader_location(reader, *at), "this number is too large");
    }
    *at = next;
    return (uint32_t)number;
}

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

static inline TypeRef take_integer_type(Reader *reader, const char **at)
{
    const char *start = (*at)++;
    uint32_t width = take_number(reader, at);
    if (!width || width > TYPE_INTEGER_WIDTH_LIMIT)
        reader_fail(reader, reader_location(reader, start), "an integer must have 1 to %d bits",
                    TYPE_INTEGER_WIDTH_LIMIT);
    return type_integer(width);
}

#endif
