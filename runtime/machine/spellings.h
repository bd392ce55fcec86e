/* The syntax of instructions and the names of registers, in a shape that is quick to write out.
 * Each is prepared when a subtarget first needs it. */
#ifndef ISEL_MACHINE_SPELLINGS_H
#define ISEL_MACHINE_SPELLINGS_H

#include "runtime/target/subtarget.h"

enum { CHUNK_SIZE = 16 };

/* A short text, which is copied whole however much of it counts. */
typedef struct Chunk {
    char bytes[CHUNK_SIZE - 1];
    uint8_t length;
} Chunk;

typedef enum Sequel {
    SEQUEL_END,
    SEQUEL_OPERAND, /* as it is usually written */
    SEQUEL_HOLE,    /* any other */
    SEQUEL_LINE_BREAK,
    SEQUEL_TEXT, /* only the next step */
} Sequel;

/* Text, and what follows it. */
typedef struct SpellingStep {
    Chunk text;
    uint8_t sequel;
    uint8_t
        start; /* the operand is `skips` on from the one at this index, which no form precedes */
    uint8_t skips;
    uint8_t width;  /* of its type, up to a word's */
    uint32_t piece; /* the row of `syntax` */
} SpellingStep;

typedef struct Spellings {
    const Subtarget *subtarget;
    Chunk *registers;          /* empty if it is too long, or has not been prepared */
    const SpellingStep **rows; /* by instruction or form; NULL if it has not been */
} Spellings;

Spellings *spellings_of(Subtarget *subtarget);
const SpellingStep *spellings_prepare_row(Spellings *spellings, uint32_t row);
void spellings_prepare_register(Spellings *spellings, Register reg);

/* Empty if the text is too long. */
Chunk chunk_of(String text);

static inline void text_put_chunk(Text *text, const Chunk *chunk)
{
    if (text->capacity - text->length <= sizeof *chunk)
        text_grow(text, sizeof *chunk);
    size_t length = text->length;
    text->length = length + chunk->length;
    memcpy(text->bytes + length, chunk, sizeof *chunk);
}

#endif
