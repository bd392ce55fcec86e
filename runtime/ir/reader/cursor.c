/* The types and values that are too rare to be taken in line. */
#include "runtime/ir/reader/cursor.h"

enum { TYPE_DEPTH_LIMIT = 4 };

const char declined_text[SOURCE_PADDING] = "";

static const Taken DECLINED = {.end = declined_text};

// NOLINTNEXTLINE(misc-no-recursion): TYPE_DEPTH_LIMIT bounds it
static Taken take_sequence_type(Cursor cursor, unsigned depth)
{
    bool is_vector = *cursor.at++ == '<';
    Location location = here(&cursor);
    Literal count = {.kind = LITERAL_INTEGER, .bits = take_count(&cursor)};
    expect(&cursor, " x ");
    TypeRef member = take_type_within(&cursor, depth + 1);
    if (!accept(&cursor, is_vector ? ">" : "]"))
        return DECLINED;
    return (Taken){cursor.at, is_vector
                                  ? read_vector_type(cursor.reader, count, member, false, location)
                                  : read_array_type(cursor.reader, count, member, location)};
}

// NOLINTNEXTLINE(misc-no-recursion)
Taken take_rarer_type(Cursor cursor, unsigned depth)
{
    if ((*cursor.at == '<' || *cursor.at == '[') && depth < TYPE_DEPTH_LIMIT)
        return take_sequence_type(cursor, depth);
    Location location = here(&cursor);
    if (accept(&cursor, "%")) {
        Literal name = take_name(&cursor, LITERAL_LOCAL_NUMBER, LITERAL_LOCAL_NAME);
        if (is_declined(&cursor) || !(is_delimiter(*cursor.at) || *cursor.at == ']'))
            return DECLINED;
        return (Taken){cursor.at, read_named_type(cursor.reader, name, location)};
    }
    const Word *word = take_word(&cursor);
    return word->token == TOKEN_SCALAR ? (Taken){cursor.at, word->value} : DECLINED;
}

static Literal take_splat(Cursor *cursor, Location location)
{
    TypeRef lane = take_type(cursor);
    expect(cursor, " ");
    if (!is_digit(cursor->at[*cursor->at == '-']))
        decline(cursor);
    ValueRef value = take_value(cursor, lane);
    expect(cursor, ")");
    if (is_declined(cursor))
        return (Literal){.kind = LITERAL_ABSENT};
    reader_push(cursor->reader, &cursor->reader->values, value);
    return read_aggregate(cursor->reader, LITERAL_SPLAT, 1, location);
}

CURSOR_STEP Literal take_named_constant(Cursor *cursor)
{
    const Word *word = take_word(cursor);
    if (word->token == TOKEN_BOOLEAN)
        return (Literal){.kind = LITERAL_BOOLEAN, .bits = word->value};
    if (word->token == TOKEN_NAMED_CONSTANT)
        return (Literal){.kind = word->value};
    decline(cursor);
    return (Literal){.kind = LITERAL_ABSENT};
}

// NOLINTNEXTLINE(misc-no-recursion): a splat holds only a number
Taken take_rarer_value(Cursor cursor, TypeRef type)
{
    Reader *reader = cursor.reader;
    Location location = here(&cursor);
    Literal literal;
    if (is_digit(cursor.at[*cursor.at == '-'])) {
        const char *end = cursor.at;
        literal = take_integer(&end);
        cursor.at = end;
    } else if (accept(&cursor, "splat (")) {
        Cursor inner = cursor;
        literal = take_splat(&inner, location);
        cursor = inner;
    } else {
        literal = is_lower_case(*cursor.at) ? take_named_constant(&cursor) : take_symbolic(&cursor);
    }
    if (is_declined(&cursor) || !is_delimiter(*cursor.at))
        return DECLINED;
    if (literal.kind == LITERAL_INTEGER && type_is_scalar_integer(type))
        return (Taken){cursor.at, constant_signed(reader->function, type, (int64_t)literal.bits)};
    return (Taken){cursor.at, read_value(reader, type, literal, location)};
}
