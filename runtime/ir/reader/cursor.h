/* Takes the words, types and values of a line that is laid out exactly as LLVM prints it.
 *
 * What does not fit declines the line: the cursor moves to an empty text, where nothing fits, so a
 * caller need only ask at the end. All that is done on the way, such as mentioning a name, is what
 * the grammar would do first, and may be done twice. */
#ifndef ISEL_IR_READER_CURSOR_H
#define ISEL_IR_READER_CURSOR_H

#include "runtime/ir/reader/parser.h"
#include "runtime/ir/reader/spelt.h"

#include <limits.h>

typedef struct Cursor {
    Reader *reader;
    const char *at;
} Cursor;

/* A cursor stays in registers only while no call takes its address. */
#define CURSOR_STEP static inline __attribute__((always_inline))

extern const char declined_text[SOURCE_PADDING];

CURSOR_STEP void decline(Cursor *cursor)
{
    cursor->at = declined_text;
}

CURSOR_STEP bool is_declined(const Cursor *cursor)
{
    return cursor->at == declined_text;
}

CURSOR_STEP Location here(const Cursor *cursor)
{
    return is_declined(cursor) ? NO_LOCATION : reader_location(cursor->reader, cursor->at);
}

/* `text` is at most SOURCE_PADDING long. */
CURSOR_STEP bool comes_next(const Cursor *cursor, const char *text)
{
    return memcmp(cursor->at, text, strlen(text)) == 0;
}

CURSOR_STEP bool accept(Cursor *cursor, const char *text)
{
    if (!comes_next(cursor, text))
        return false;
    cursor->at += strlen(text);
    return true;
}

CURSOR_STEP void expect(Cursor *cursor, const char *text)
{
    if (!accept(cursor, text))
        decline(cursor);
}

CURSOR_STEP bool is_lower_case(char character)
{
    return (unsigned char)(character - 'a') <= 'z' - 'a';
}

CURSOR_STEP bool is_in_name(char character)
{
    return is_lower_case((char)(character | ('a' - 'A'))) || character == '_' || character == '.' ||
           is_digit(character);
}

/* Whether a value may end before it. */
CURSOR_STEP bool is_delimiter(char character)
{
    return character == ',' || character == ')' || character == '(' ||
           (unsigned char)character <= ' ';
}

CURSOR_STEP uint32_t take_count(Cursor *cursor)
{
    enum { MOST_DIGITS = 9 };
    const char *start = cursor->at;
    uint32_t count = 0;
    for (; is_digit(*cursor->at); cursor->at++)
        count = count * 10 + (unsigned)(*cursor->at - '0');
    if ((size_t)(cursor->at - start - 1) >= MOST_DIGITS)
        decline(cursor);
    return count;
}

/* From after its sigil. */
CURSOR_STEP Literal take_name(Cursor *cursor, LiteralKind by_number, LiteralKind by_name)
{
    const char *start = cursor->at;
    if (is_digit(*start))
        return (Literal){.kind = by_number, .bits = take_count(cursor)};
    while (is_in_name(*cursor->at))
        cursor->at++;
    Literal name = spelt(by_name, start, cursor->at);
    if (!name.length)
        decline(cursor);
    return name;
}

CURSOR_STEP Literal take_symbolic(Cursor *cursor)
{
    Literal name = {.kind = LITERAL_ABSENT};
    if (accept(cursor, "%"))
        name = take_name(cursor, LITERAL_LOCAL_NUMBER, LITERAL_LOCAL_NAME);
    else if (accept(cursor, "@"))
        name = take_name(cursor, LITERAL_GLOBAL_NUMBER, LITERAL_GLOBAL_NAME);
    if (!name.kind || !is_delimiter(*cursor->at))
        decline(cursor);
    return name;
}

/* Its token is 0 if it is unknown. */
CURSOR_STEP const Word *take_word(Cursor *cursor)
{
    const char *start = cursor->at;
    uint64_t key = 0;
    for (; is_lower_case(*cursor->at); cursor->at++)
        key = key << CHAR_BIT | (unsigned char)*cursor->at;
    size_t length = (size_t)(cursor->at - start);
    const Reader *reader = cursor->reader;
    return &reader->words
                .items[length <= sizeof key ? map_get(&reader->word_index, key)
                                            : words_number(reader, (String){start, length})];
}

CURSOR_STEP unsigned take_flags(Cursor *cursor)
{
    unsigned flags = 0;
    while (is_lower_case(*cursor->at) && !is_digit(cursor->at[1]) && *cursor->at != 'p') {
        Cursor after = *cursor;
        const Word *word = take_word(&after);
        if (word->token != TOKEN_FLAG || !accept(&after, " "))
            break;
        flags |= word->value;
        *cursor = after;
    }
    return flags;
}

typedef struct Taken {
    const char *end;
    uint32_t item;
} Taken;

Taken take_rarer_type(Cursor cursor, unsigned depth);
Taken take_rarer_value(Cursor cursor, TypeRef type);

CURSOR_STEP TypeRef take_type_within(Cursor *cursor, unsigned depth)
{
    if (accept(cursor, "ptr"))
        return TYPE_POINTER;
    if (accept(cursor, "i")) {
        uint32_t width = take_count(cursor);
        if (width - 1 < TYPE_INTEGER_WIDTH_LIMIT)
            return type_integer(width);
        decline(cursor);
        return TYPE_VOID;
    }
    Taken taken = take_rarer_type(*cursor, depth);
    cursor->at = taken.end;
    return taken.item;
}

CURSOR_STEP TypeRef take_type(Cursor *cursor)
{
    return take_type_within(cursor, 0);
}

/* Most are numbered values that have been met before. */
CURSOR_STEP ValueRef take_value(Cursor *cursor, TypeRef type)
{
    Cursor after = *cursor;
    if (accept(&after, "%")) {
        ValueRef value = numbered_local(after.reader, take_count(&after))->value;
        if (value && reader_type_of(after.reader, value) == type && !is_declined(&after)) {
            *cursor = after;
            return value;
        }
    }
    Taken taken = take_rarer_value(*cursor, type);
    cursor->at = taken.end;
    return taken.item;
}

CURSOR_STEP ValueRef take_typed(Cursor *cursor)
{
    TypeRef type = take_type(cursor);
    expect(cursor, " ");
    return take_value(cursor, type);
}

/* Whether another item follows, rather than metadata or the line's end. */
CURSOR_STEP bool accept_comma(Cursor *cursor)
{
    return cursor->at[2] != '!' && accept(cursor, ", ");
}

#endif
