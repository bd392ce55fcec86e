#include "runtime/ir/interpreter/encoding.h"

#include "runtime/ir/interpreter/value.h"

/* Bits move in pieces that stay within a byte of memory and a word of the value. */
static unsigned piece_length(size_t position, unsigned done, unsigned width)
{
    unsigned room = BYTE_BITS - (unsigned)MAXIMUM(position % BYTE_BITS, done % BYTE_BITS);
    return MINIMUM(room, width - done);
}

/* The bits that it writes must be zero beforehand. */
static void encode_scalar(Span span, size_t start, const Cell *scalar, unsigned width)
{
    for (unsigned done = 0, length = 0; done < width; done += length) {
        size_t position = start + done;
        size_t word = done / WORD_BITS;
        length = piece_length(position, done, width);
        const uint64_t words[PLANE_COUNT] = {
            [PLANE_BITS] = scalar[CELL_BITS + word],
            [PLANE_UNDEFINED] = scalar[undefined_cell(width) + word],
            [PLANE_POISON] = scalar[CELL_POISON] ? UINT64_MAX : 0,
        };
        for (Plane plane = 0; plane < PLANE_COUNT; plane++)
            span.planes[plane][position / BYTE_BITS] |=
                (uint8_t)((words[plane] >> done % WORD_BITS & low_mask(length))
                          << position % BYTE_BITS);
    }
}

static void decode_scalar(Interpreter *interpreter, Span span, size_t start, Cell *scalar,
                          unsigned width)
{
    scalar_set(scalar, 0, width);
    for (unsigned done = 0, length = 0; done < width; done += length) {
        size_t position = start + done;
        size_t word = done / WORD_BITS;
        length = piece_length(position, done, width);
        uint64_t pieces[PLANE_COUNT];
        for (Plane plane = 0; plane < PLANE_COUNT; plane++)
            pieces[plane] = (span.planes[plane][position / BYTE_BITS] >> position % BYTE_BITS &
                             low_mask(length))
                            << done % WORD_BITS;
        scalar[CELL_BITS + word] |= pieces[PLANE_BITS];
        scalar[undefined_cell(width) + word] |= pieces[PLANE_UNDEFINED];
        if (pieces[PLANE_POISON])
            scalar[CELL_POISON] = poison_made_here(interpreter);
    }
}

void value_encode(Interpreter *interpreter, Span span, TypeRef type, const Cell *value)
{
    const TypeTable *types = &interpreter->module->types;
    uint64_t size = stored_size(interpreter, type);
    if (type_is_aggregate(type)) {
        span_undefine(span, size);
        for (uint64_t i = 0; size && i < type_member_count(types, type); i++)
            value_encode(interpreter, span_advance(span, member_offset(interpreter, type, i)),
                         type_member(types, type, i),
                         value + value_member_cell(interpreter, type, i));
        return;
    }
    /* Compiled code relies on the spare bits of an i1 in memory being zero. */
    span_zero(span, size);
    unsigned width = scalar_width(interpreter, type);
    for (size_t lane = 0; lane < lane_count(interpreter, type); lane++)
        encode_scalar(span, lane * width, value + lane * scalar_cell_count(width), width);
}

void value_decode(Interpreter *interpreter, Span span, TypeRef type, Cell *value)
{
    const TypeTable *types = &interpreter->module->types;
    if (type_is_aggregate(type)) {
        uint64_t count = value_cell_count(interpreter, type) ? type_member_count(types, type) : 0;
        for (uint64_t i = 0; i < count; i++)
            value_decode(interpreter, span_advance(span, member_offset(interpreter, type, i)),
                         type_member(types, type, i),
                         value + value_member_cell(interpreter, type, i));
        return;
    }
    unsigned width = scalar_width(interpreter, type);
    for (size_t lane = 0; lane < lane_count(interpreter, type); lane++)
        decode_scalar(interpreter, span, lane * width, value + lane * scalar_cell_count(width),
                      width);
}

void value_store(Interpreter *interpreter, uint64_t address, uint64_t alignment, TypeRef type,
                 const Cell *value)
{
    uint64_t size = stored_size(interpreter, type);
    if (size)
        value_encode(interpreter,
                     memory_access(interpreter, address, size, alignment, INTENT_WRITE), type,
                     value);
}

void value_load(Interpreter *interpreter, uint64_t address, uint64_t alignment, TypeRef type,
                Cell *value)
{
    uint64_t size = stored_size(interpreter, type);
    if (size)
        value_decode(interpreter, memory_access(interpreter, address, size, alignment, INTENT_READ),
                     type, value);
}
