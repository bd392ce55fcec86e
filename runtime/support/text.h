/* Strings that know their length, interned names, and a buffer to write text into. */
#ifndef ISEL_SUPPORT_TEXT_H
#define ISEL_SUPPORT_TEXT_H

#include "runtime/support/array.h"
#include "runtime/support/map.h"

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* For the rare path of a hot function, which then has no registers to save. */
#define OUT_OF_LINE __attribute__((noinline))

/* May hold any bytes, NUL among them. */
typedef struct String {
    const char *bytes;
    size_t length;
} String;

/* The arguments of "%.*s". */
#define STRING_ARGUMENTS(string) (int)(string).length, (string).bytes

static inline String string_of(const char *terminated)
{
    return (String){.bytes = terminated, .length = strlen(terminated)};
}

static inline bool string_equals(String left, String right)
{
    return left.length == right.length &&
           (!left.length || memcmp(left.bytes, right.bytes, left.length) == 0);
}

static inline bool string_starts_with(String string, const char *prefix)
{
    size_t length = strlen(prefix);
    return string.length >= length && (!length || memcmp(string.bytes, prefix, length) == 0);
}

/* NUL-terminated results. */
char *string_copy(Arena *arena, String string);
char *string_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);

/* Equal strings have equal names. The empty string is NO_NAME. */
typedef uint32_t Name;
enum { NO_NAME = 0 };

/* Zero but for `arena` is an empty table. */
typedef struct NameTable {
    Arena *arena;
    ARRAY(String) strings;
    Map index;
} NameTable;

Name name_intern(NameTable *names, String string);
/* A NUL follows the string's bytes. */
String name_string(const NameTable *names, Name name);

/* Zero but for `arena` is an empty buffer. */
typedef struct Text {
    Arena *arena;
    char *bytes;
    size_t length;
    size_t capacity;
} Text;

void text_grow(Text *text, size_t more);

static inline void text_append(Text *text, String string)
{
    if (string.length >= text->capacity - text->length)
        text_grow(text, string.length);
    if (string.length)
        memcpy(text->bytes + text->length, string.bytes, string.length);
    text->length += string.length;
}

static inline void text_put(Text *text, const char *terminated)
{
    text_append(text, string_of(terminated));
}

static inline void text_put_char(Text *text, char character)
{
    if (text->capacity - text->length <= 1)
        text_grow(text, 1);
    text->bytes[text->length++] = character;
}

void text_put_signed(Text *text, int64_t value);
void text_put_unsigned(Text *text, uint64_t value);
void text_put_hexadecimal(Text *text, uint64_t value); /* no prefix */
/* In double quotes, with escapes that C and assemblers both read back as the same bytes. */
void text_put_quoted(Text *text, String string);
/* Slow: not for each instruction or operand. */
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_format_list(Text *text, const char *format, va_list arguments);

/* The contents so far, followed by a NUL; valid until the next write. */
String text_string(Text *text);

#endif
