/* A text buffer that has any storage has room for a NUL after its contents. */
#include "runtime/support/text.h"

#include "runtime/support/bits.h"
#include "runtime/support/diagnostic.h"

#include <stdio.h>

enum { FIRST_CAPACITY = 64 };

static const char DIGITS[] = "0123456789abcdef";

char *string_copy(Arena *arena, String string)
{
    char *copy = arena_allocate(arena, string.length + 1);
    if (string.length)
        memcpy(copy, string.bytes, string.length);
    copy[string.length] = '\0';
    return copy;
}

char *string_format(Arena *arena, const char *format, ...)
{
    Text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    return text.bytes;
}

Name name_intern(NameTable *names, String string)
{
    if (!string.length)
        return NO_NAME;
    uint64_t hash = hash_bytes(string.bytes, string.length);
    MapSearch search = map_search(&names->index, hash);
    for (Name name = map_next(&search); name; name = map_next(&search))
        if (string_equals(name_string(names, name), string))
            return name;

    string.bytes = string_copy(names->arena, string);
    ARRAY_PUSH(names->arena, &names->strings, string);
    map_add(names->arena, &names->index, hash, names->strings.count);
    return names->strings.count;
}

String name_string(const NameTable *names, Name name)
{
    return name ? names->strings.items[name - 1] : string_of("");
}

void text_grow(Text *text, size_t more)
{
    if (more >= PTRDIFF_MAX - text->length)
        diagnostics_fail_out_of_memory(text->arena->diagnostics);
    size_t doubled = text->capacity ? 2 * text->capacity : FIRST_CAPACITY;
    size_t capacity = MAXIMUM(doubled, text->length + more + 1);
    char *bytes = arena_allocate(text->arena, capacity);
    if (text->length)
        memcpy(bytes, text->bytes, text->length);
    text->bytes = bytes;
    text->capacity = capacity;
}

static inline void put_digits(Text *text, uint64_t value, unsigned base)
{
    size_t count = 1 + (value >= base);
    for (uint64_t rest = value; rest >= (uint64_t)base * base; rest /= base)
        count++;
    if (count >= text->capacity - text->length)
        text_grow(text, count);
    char *first = text->bytes + text->length;
    text->length += count;
    for (; count > 2; value /= base)
        first[--count] = DIGITS[value % base];
    /* A lone digit takes the place of the zero before it. */
    first[0] = DIGITS[(unsigned)value / base];
    first[count - 1] = DIGITS[(unsigned)value % base];
}

void text_put_signed(Text *text, int64_t value)
{
    if (value < 0)
        text_put_char(text, '-');
    text_put_unsigned(text, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void text_put_unsigned(Text *text, uint64_t value)
{
    put_digits(text, value, 10);
}

void text_put_hexadecimal(Text *text, uint64_t value)
{
    put_digits(text, value, 16);
}

/* Always three digits, so that a digit after the escape is not read as part of it. */
static void put_octal_escape(Text *text, unsigned char byte)
{
    text_put_char(text, '\\');
    for (int shift = 6; shift >= 0; shift -= 3)
        text_put_char(text, (char)('0' + (byte >> shift & 7)));
}

void text_put_quoted(Text *text, String string)
{
    text_put_char(text, '"');
    for (size_t index = 0; index < string.length; index++) {
        unsigned char byte = (unsigned char)string.bytes[index];
        bool may_make_trigraph = byte == '?' && index && string.bytes[index - 1] == '?';
        if (byte == '\n') {
            text_put(text, "\\n");
        } else if (byte == '\t') {
            text_put(text, "\\t");
        } else if (byte < ' ' || byte > '~' || may_make_trigraph) {
            put_octal_escape(text, byte);
        } else {
            if (byte == '"' || byte == '\\')
                text_put_char(text, '\\');
            text_put_char(text, (char)byte);
        }
    }
    text_put_char(text, '"');
}

void text_format(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_format_list(text, format, arguments);
    va_end(arguments);
}

void text_format_list(Text *text, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (length < 0)
        diagnostics_fail_out_of_memory(text->arena->diagnostics);

    if ((size_t)length >= text->capacity - text->length)
        text_grow(text, (size_t)length);
    text->length +=
        (size_t)vsnprintf(text->bytes + text->length, (size_t)length + 1, format, arguments);
}

String text_string(Text *text)
{
    if (!text->capacity)
        return string_of("");
    text->bytes[text->length] = '\0';
    return (String){.bytes = text->bytes, .length = text->length};
}
