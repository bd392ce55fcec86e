/* The values of strings and numbers as they are written. */
#include "runtime/ir/reader/spelt.h"
#include "runtime/ir/soft_float.h"
#include "runtime/ir/spelling.h"

#include <stdlib.h>

enum { DIGITS_PER_WORD = 16, EXPONENT_LIMIT = 1000000000 };

/* -1 if it is no hexadecimal digit. */
static int digit_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    if (digit >= 'a' && digit <= 'f')
        return digit - 'a' + 10;
    return digit >= 'A' && digit <= 'F' ? digit - 'A' + 10 : -1;
}

uint32_t literal_unescape(const char *at, const char *end, char *bytes)
{
    uint32_t length = 0;
    while (at < end) {
        if (*at == '\\' && digit_value(at[1]) >= 0 && digit_value(at[2]) >= 0) {
            bytes[length++] = (char)(digit_value(at[1]) * 16 + digit_value(at[2]));
            at += 3;
        } else {
            bytes[length++] = *at;
            at += *at == '\\' && at[1] == '\\' ? 2 : 1;
        }
    }
    return length;
}

Literal literal_string(Reader *reader, LiteralKind kind, const char *opening_quote)
{
    const char *start = opening_quote + 1;
    const char *source_end = reader->source.text.bytes + reader->source.text.length;
    const char *end = memchr(start, '"', (size_t)(source_end - start));
    Literal literal = {.kind = kind, .length = (uint32_t)(end - start), .bytes = start};
    if (memchr(start, '\\', literal.length)) {
        char *bytes = arena_allocate(&reader->arena, literal.length);
        literal.length = literal_unescape(start, end, bytes);
        literal.bytes = bytes;
    }
    if (kind != LITERAL_STRING && memchr(literal.bytes, 0, literal.length))
        reader_fail(reader, reader_location(reader, opening_quote), "a name cannot hold a NUL");
    return literal;
}

static void read_digits(String text, size_t start, unsigned base, uint64_t *words, unsigned width)
{
    wide_set(words, 0, width);
    for (size_t i = start; i < text.length; i++)
        wide_multiply_add_small(words, base, (uint32_t)digit_value(text.bytes[i]), width);
}

/* Wraps to the width. In `s0x`, the highest set bit is the sign. */
static void read_long_integer(String text, uint64_t *words, unsigned width)
{
    char first = text.bytes[0];
    if (first == 'u' || first == 's')
        read_digits(text, strlen("u0x"), 16, words, width);
    else
        read_digits(text, first == '-', 10, words, width);
    if (first == '-')
        wide_negate(words, words, width);
    if (first == 's' && !wide_is_zero(words, width)) {
        unsigned spare = width - wide_bit_length(words, width);
        wide_shift_left(words, words, spare, width);
        wide_shift_right_signed(words, words, spare, width);
    }
}

uint64_t literal_count(Reader *reader, Literal integer, uint64_t limit, const char *what,
                       Location location)
{
    uint64_t words[2] = {integer.bits, (int64_t)integer.bits < 0};
    if (integer.kind == LITERAL_LONG_INTEGER) {
        read_long_integer(literal_text(integer), words, 2 * WORD_BITS);
        words[1] |= integer.length > 2 * SHORT_INTEGER_DIGITS;
    }
    if (words[1] || words[0] > limit)
        reader_fail(reader, location, "%s must be from 0 to %llu", what, (unsigned long long)limit);
    return words[0];
}

ValueRef literal_long_integer(Reader *reader, TypeRef type, String text)
{
    uint64_t words[WIDE_WORD_LIMIT];
    read_long_integer(text, words, type_width(type));
    return constant_words(reader->function, type, words);
}

/* strtod never sees the decimal point, whose spelling depends on the locale. */
static uint64_t read_decimal(Reader *reader, String text)
{
    Text plain = {.arena = &reader->function_arena};
    int64_t exponent = 0;
    bool is_fraction = false;
    size_t at = 0;
    for (; at < text.length && text.bytes[at] != 'e' && text.bytes[at] != 'E'; at++) {
        exponent -= is_fraction;
        if (text.bytes[at] == '.')
            is_fraction = true;
        else
            text_put_char(&plain, text.bytes[at]);
    }
    if (at < text.length) {
        long stated = strtol(text.bytes + at + 1, NULL, 10);
        exponent += MAXIMUM(MINIMUM(stated, EXPONENT_LIMIT), -EXPONENT_LIMIT);
    }
    text_put_char(&plain, 'e');
    text_put_signed(&plain, exponent);
    double value = strtod(text_string(&plain).bytes, NULL);
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* 0xH, 0xR and 0xL give the bits of one type each; the last has its low word first. As for LLVM,
 * surplus digits do not count. */
static ValueRef lettered_float(Reader *reader, TypeRef type, String text, Location location)
{
    size_t start = strlen("0xH");
    TypeRef spelt = TYPE_VOID;
    if (text.bytes[2] == 'H')
        spelt = TYPE_F16;
    else if (text.bytes[2] == 'R')
        spelt = TYPE_BF16;
    else if (text.bytes[2] == 'L')
        spelt = TYPE_F128;
    if (spelt != type)
        reader_fail(reader, location, "this is not a constant of type %s",
                    reader_type_text(reader, type));
    uint64_t words[2] = {0};
    size_t middle = MINIMUM(text.length, start + DIGITS_PER_WORD);
    read_digits((String){.bytes = text.bytes, .length = middle}, start, 16, &words[0], WORD_BITS);
    text.length = MINIMUM(text.length, middle + DIGITS_PER_WORD);
    read_digits(text, middle, 16, &words[1], WORD_BITS);
    return constant_words(reader->function, type, words);
}

ValueRef literal_float(Reader *reader, TypeRef type, String text, Location location)
{
    uint64_t bits = 0;
    if (!string_starts_with(text, "0x"))
        bits = read_decimal(reader, text);
    else if (digit_value(text.bytes[2]) < 0)
        return lettered_float(reader, type, text, location);
    else if (text.length > strlen("0x") + DIGITS_PER_WORD)
        reader_fail(reader, location, "this constant has more than 64 bits");
    else
        read_digits(text, strlen("0x"), 16, &bits, WORD_BITS);

    if (type == TYPE_F128) {
        uint64_t words[2];
        real_pack(real_unpack(TYPE_F64, &bits), type, words);
        return constant_words(reader->function, type, words);
    }
    uint64_t converted = spelling_convert_float(TYPE_F64, type, bits);
    if (spelling_convert_float(type, TYPE_F64, converted) != bits)
        reader_fail(reader, location, "type %s cannot hold this constant exactly",
                    reader_type_text(reader, type));
    return constant_bits(reader->function, type, converted);
}
