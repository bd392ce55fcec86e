/* printf. Each conversion is checked, and handed to the host's with an argument of a fixed type. */
#include "runtime/ir/interpreter/library.h"
#include "runtime/ir/interpreter/value.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIELD_LIMIT = 1 << 16, NO_PRECISION = -1, DECIMAL = 10 };

static const char flag_letters[] = "-+ #0";

typedef struct Formatter {
    Interpreter *interpreter;
    const LibraryCall *call;
    uint32_t next_argument;
    const char *cursor;
} Formatter;

typedef struct Conversion {
    char flags[sizeof flag_letters];
    int width;
    int precision;
    unsigned integer_width; /* 64, unless `h` narrows it */
    char letter;
} Conversion;

static uint64_t take_integer(Formatter *formatter)
{
    return library_integer(formatter->interpreter, formatter->call, formatter->next_argument++);
}

static int read_field(Formatter *formatter)
{
    long value = 0;
    if (*formatter->cursor == '*') {
        formatter->cursor++;
        value = (int32_t)take_integer(formatter);
    } else if (strspn(formatter->cursor, "0123456789")) {
        char *end = NULL;
        value = strtol(formatter->cursor, &end, DECIMAL);
        formatter->cursor = end;
    }
    if (value > FIELD_LIMIT || value < -FIELD_LIMIT)
        STOP(formatter->interpreter, "a printf width or precision is over the limit of %d",
             FIELD_LIMIT);
    return (int)value;
}

static Conversion read_conversion(Formatter *formatter)
{
    Conversion conversion = {.precision = NO_PRECISION, .integer_width = WORD_BITS};
    for (; *formatter->cursor && strchr(flag_letters, *formatter->cursor); formatter->cursor++)
        if (!strchr(conversion.flags, *formatter->cursor))
            conversion.flags[strlen(conversion.flags)] = *formatter->cursor;
    conversion.width = read_field(formatter);
    if (*formatter->cursor == '.') {
        formatter->cursor++;
        conversion.precision = read_field(formatter);
    }
    if (*formatter->cursor == 'h')
        conversion.integer_width = formatter->cursor[1] == 'h' ? BYTE_BITS : 2 * BYTE_BITS;
    /* An argument's own type tells the other lengths. */
    formatter->cursor += strspn(formatter->cursor, "hljztL");
    conversion.letter = *formatter->cursor;
    if (conversion.letter)
        formatter->cursor++;
    return conversion;
}

/* The arguments are the width, the precision and the value. */
static void put_with_host(Text *text, const Conversion *conversion, const char *length, ...)
{
    char format[sizeof "%" + sizeof flag_letters + sizeof "*.*lld"];
    (void)snprintf(format, sizeof format, "%%%s*.*%s%c", conversion->flags, length,
                   conversion->letter);
    va_list arguments;
    va_start(arguments, length);
    text_format_list(text, format, arguments);
    va_end(arguments);
}

static void put_integer(Formatter *formatter, const Conversion *conversion, Text *text)
{
    uint64_t bits = take_integer(formatter);
    TypeRef type = formatter->call->arguments[formatter->next_argument - 1].type;
    unsigned width = MINIMUM(conversion->integer_width, scalar_width(formatter->interpreter, type));
    if (strchr("di", conversion->letter))
        put_with_host(text, conversion, "ll", conversion->width, conversion->precision,
                      (long long)sign_extend(bits, width));
    else
        put_with_host(text, conversion, "ll", conversion->width, conversion->precision,
                      (unsigned long long)(bits & low_mask(width)));
}

static void put_characters(Formatter *formatter, const Conversion *conversion, Text *text)
{
    size_t start = text->length;
    uint64_t argument = take_integer(formatter);
    if (conversion->letter == 'c')
        text_put_char(text, (char)argument);
    else
        library_read_string(
            formatter->interpreter, argument,
            conversion->precision < 0 ? UINT64_MAX : (uint64_t)conversion->precision, text);
    size_t length = text->length - start;
    size_t width = (size_t)abs(conversion->width);
    if (length >= width)
        return;
    text_format(text, "%*s", (int)(width - length), "");
    if (conversion->width > 0 && !strchr(conversion->flags, '-')) {
        memmove(text->bytes + start + width - length, text->bytes + start, length);
        memset(text->bytes + start, ' ', width - length);
    }
}

static void put_conversion(Formatter *formatter, Text *text)
{
    const char *start = formatter->cursor;
    Conversion conversion = read_conversion(formatter);
    char letter = conversion.letter;
    if (!letter || !strchr("%pdiouxXcsaAeEfFgG", letter))
        STOP(formatter->interpreter, "the interpreter's printf has no conversion '%%%.*s'",
             (int)(formatter->cursor - start), start);
    if (letter == 'p')
        conversion = (Conversion){.flags = "#",
                                  .width = conversion.width,
                                  .precision = NO_PRECISION,
                                  .integer_width = WORD_BITS,
                                  .letter = 'x'};
    if (letter == '%')
        text_put_char(text, '%');
    else if (strchr("pdiouxX", letter))
        put_integer(formatter, &conversion, text);
    else if (strchr("cs", letter))
        put_characters(formatter, &conversion, text);
    else
        put_with_host(
            text, &conversion, "", conversion.width, conversion.precision,
            library_float(formatter->interpreter, formatter->call, formatter->next_argument++));
}

void library_format(Interpreter *interpreter, const LibraryCall *call, uint32_t index, Text *text)
{
    Formatter formatter = {.interpreter = interpreter, .call = call, .next_argument = index};
    interpreter->string.length = 0;
    library_read_string(interpreter, take_integer(&formatter), UINT64_MAX, &interpreter->string);
    formatter.cursor = text_string(&interpreter->string).bytes;
    while (*formatter.cursor) {
        char character = *formatter.cursor++;
        if (character == '%')
            put_conversion(&formatter, text);
        else
            text_put_char(text, character);
    }
}
