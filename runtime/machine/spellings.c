#include "runtime/machine/spellings.h"

#include "runtime/support/bits.h"

typedef ARRAY(SpellingStep) StepArray;

Spellings *spellings_of(Subtarget *subtarget)
{
    const TargetTables *tables = subtarget->tables;
    if (!subtarget->spellings) {
        Spellings fresh = {
            .subtarget = subtarget,
            .registers = ARENA_NEW(subtarget->arena, Chunk, tables->registers.count),
            .rows = ARENA_NEW(subtarget->arena, const SpellingStep *, tables->instructions.count)};
        subtarget->spellings = arena_copy(subtarget->arena, &fresh, sizeof fresh);
    }
    return subtarget->spellings;
}

Chunk chunk_of(String text)
{
    Chunk chunk = {0};
    if (text.length <= sizeof chunk.bytes) {
        memcpy(chunk.bytes, text.bytes, text.length);
        chunk.length = (uint8_t)text.length;
    }
    return chunk;
}

void spellings_prepare_register(Spellings *spellings, Register reg)
{
    spellings->registers[reg] =
        chunk_of(string_of(spellings->subtarget->tables->registers.items[reg].name));
}

/* Gives the last step its sequel, and starts another. */
static void close_step(Arena *arena, StepArray *steps, Sequel sequel)
{
    ARRAY_LAST(steps).sequel = (uint8_t)sequel;
    ARRAY_PUSH(arena, steps, (SpellingStep){.sequel = SEQUEL_END});
}

static void add_text(Arena *arena, StepArray *steps, const char *text)
{
    for (; *text; text++) {
        if (*text == '\n') {
            close_step(arena, steps, SEQUEL_LINE_BREAK);
            continue;
        }
        if (ARRAY_LAST(steps).text.length == sizeof ARRAY_LAST(steps).text.bytes)
            close_step(arena, steps, SEQUEL_TEXT);
        Chunk *chunk = &ARRAY_LAST(steps).text;
        chunk->bytes[chunk->length++] = *text;
    }
}

static void locate_operand(const OperandInfo *operands, uint32_t number, SpellingStep *step)
{
    while (step->start < number && operands[step->start].kind != OPERAND_NONTERMINAL &&
           operands[step->start].kind != OPERAND_LIST)
        step->start++;
    step->skips = (uint8_t)(number - step->start);
    step->width = (uint8_t)MINIMUM(type_width(operands[number].type), (unsigned)WORD_BITS);
}

const SpellingStep *spellings_prepare_row(Spellings *spellings, uint32_t row)
{
    const TargetTables *tables = spellings->subtarget->tables;
    const InstructionInfo *info = &tables->instructions.items[row];
    Arena *arena = spellings->subtarget->arena;
    StepArray steps = {0};
    ARRAY_PUSH(arena, &steps, (SpellingStep){.sequel = SEQUEL_END});
    EACH_RECORD(SyntaxPiece, piece, tables->syntax, info->syntax) {
        if (piece->text)
            add_text(arena, &steps, piece->text);
        if (piece->format == FORMAT_NONE)
            continue;
        ARRAY_LAST(&steps).piece = (uint32_t)(piece - tables->syntax.items);
        if (!piece->expression)
            locate_operand(&tables->operands.items[info->operands.first], piece->operand,
                           &ARRAY_LAST(&steps));
        bool is_usual = piece->format == FORMAT_PLAIN && !piece->expression && !piece->part &&
                        !piece->inner_part && piece->operand + 1 != info->forwarded;
        close_step(arena, &steps, is_usual ? SEQUEL_OPERAND : SEQUEL_HOLE);
    }
    return spellings->rows[row] = steps.items;
}
