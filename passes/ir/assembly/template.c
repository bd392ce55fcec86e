/* Takes the text of inline assembly apart at its operands, and writes in those that are known. */
#include "passes/ir/assembly/statement.h"

#include <stdlib.h>

typedef struct TemplateReader {
    const AssemblyStatement *statement;
    const char *next; /* a NUL follows the text */
    Text text;        /* since the last hole */
    AssemblyTemplate *template;
} TemplateReader;

static void end_piece(TemplateReader *reader, AssemblyPiece piece)
{
    Arena *arena = reader->statement->arena;
    piece.text = text_string(&reader->text);
    ARRAY_PUSH(arena, &reader->template->pieces, piece);
    reader->text = (Text){.arena = arena};
}

static void put_optional(TemplateReader *reader, const char *text)
{
    text_put(&reader->text, text ? text : "");
}

static bool put_constant(TemplateReader *reader, int64_t constant, const char *modifier)
{
    const Subtarget *subtarget = reader->statement->subtarget;
    const ModifierInfo *line =
        constant ? NULL : modifier_find(subtarget, modifier, MODIFIER_ZERO, NO_REGISTER);
    if (!line)
        line = modifier_find(subtarget, modifier, MODIFIER_CONSTANT, NO_REGISTER);
    if (!line) {
        text_put_signed(&reader->text, constant);
        return !*modifier;
    }
    uint64_t bits = (uint64_t)constant;
    put_optional(reader, line->text);
    if (line->expression)
        text_put_signed(&reader->text,
                        (int64_t)expression_evaluate(subtarget->tables, line->expression, &bits));
    put_optional(reader, line->after);
    return true;
}

static bool put_register(TemplateReader *reader, const AssemblyOperand *operand,
                         const char *modifier)
{
    const ModifierInfo *word =
        modifier_find(reader->statement->subtarget, modifier, MODIFIER_WORD, NO_REGISTER);
    end_piece(reader, (AssemblyPiece){.hole = HOLE_REGISTER,
                                      .operand = operand->first + (word ? word->word : 0),
                                      .modifier = word ? "" : modifier});
    return !word || word->word < operand->word_count;
}

/* A symbol takes the modifiers that leave a constant's value as it is. */
static bool spells_plainly(const Subtarget *subtarget, const char *modifier)
{
    const ModifierInfo *line = modifier_find(subtarget, modifier, MODIFIER_CONSTANT, NO_REGISTER);
    const uint64_t sample = INT64_MAX;
    return !*modifier ||
           (line && line->expression &&
            expression_evaluate(subtarget->tables, line->expression, &sample) == sample);
}

/* The statement ends at label 0. No name of the program's has a digit after the private prefix. */
static void put_goto_label(TemplateReader *reader, int64_t number)
{
    const char *prefix =
        subtarget_setting(reader->statement->subtarget, SETTING_PRIVATE_PREFIX)->text;
    text_format(&reader->text, "%s%lldgoto", prefix ? prefix : ".L", (long long)number);
    end_piece(reader, (AssemblyPiece){.hole = HOLE_UNIQUE_NUMBER});
}

/* False if the modifier does not apply. */
static bool put_operand(TemplateReader *reader, const AssemblyOperand *operand,
                        const char *modifier)
{
    const Subtarget *subtarget = reader->statement->subtarget;
    if (operand->condition && !operand->is_output) {
        text_put(&reader->text, operand->condition);
        return !*modifier;
    }
    if (operand->is_label) {
        put_goto_label(reader, operand->constant);
        return strcmp(modifier, "l") == 0 || spells_plainly(subtarget, modifier);
    }
    switch (operand->kind) {
    case CONSTRAINT_CONSTANT:
        return put_constant(reader, operand->constant, modifier);
    case CONSTRAINT_SYMBOL:
        end_piece(reader, (AssemblyPiece){.hole = HOLE_SYMBOL, .address = operand->address});
        return spells_plainly(subtarget, modifier);
    case CONSTRAINT_MEMORY:
        put_optional(reader, operand->memory->before);
        put_register(reader, operand, "");
        put_optional(reader, operand->memory->after);
        return !*modifier;
    default:
        return put_register(reader, operand, modifier);
    }
}

static void put_special(TemplateReader *reader, const char *name)
{
    const Subtarget *subtarget = reader->statement->subtarget;
    const char *comment = subtarget_setting(subtarget, SETTING_COMMENT)->text;
    const char *prefix = subtarget_setting(subtarget, SETTING_PRIVATE_PREFIX)->text;
    if (strcmp(name, "uid") == 0)
        end_piece(reader, (AssemblyPiece){.hole = HOLE_UNIQUE_NUMBER});
    else if (strcmp(name, "comment") == 0)
        text_put(&reader->text, comment ? comment : "#");
    else if (strcmp(name, "private") == 0)
        text_put(&reader->text, prefix ? prefix : ".L");
    else
        ASSEMBLY_FAIL(reader->statement, "inline assembly has no '${:%s}'", name);
}

/* After the dollar sign: N, {N}, {N:modifier} or {:name}. */
static void read_reference(TemplateReader *reader)
{
    const AssemblyStatement *statement = reader->statement;
    bool has_braces = *reader->next == '{';
    const char *digits = reader->next + has_braces;
    size_t digit_count = strspn(digits, "0123456789");
    const char *modifier = "";
    reader->next = digits + digit_count;
    if (has_braces && *reader->next == ':') {
        String name = {.bytes = reader->next + 1, .length = strcspn(reader->next + 1, "}")};
        modifier = string_copy(statement->arena, name);
        reader->next = name.bytes + name.length;
    }
    if ((has_braces && *reader->next++ != '}') || (!digit_count && !*modifier))
        ASSEMBLY_FAIL(statement, "expected an operand after '$' in inline assembly");
    if (!digit_count) {
        put_special(reader, modifier);
        return;
    }
    unsigned long number = strtoul(digits, NULL, 10);
    if (number >= statement->operands.count)
        ASSEMBLY_FAIL(statement, "this inline assembly has no operand %.*s", (int)digit_count,
                      digits);
    if (!put_operand(reader, &statement->operands.items[number], modifier))
        ASSEMBLY_FAIL(statement, "the modifier '%s' does not apply to operand %lu", modifier,
                      number);
}

/* Of `$(first$|second$)`, the first dialect is written. */
static void read_escape(TemplateReader *reader)
{
    char character = *reader->next;
    if (!character || !strchr("$(|)", character)) {
        read_reference(reader);
        return;
    }
    reader->next++;
    if (character == '$')
        text_put_char(&reader->text, '$');
    if (character != '|')
        return;
    const char *end = strstr(reader->next, "$)");
    if (end)
        reader->next = end;
    else
        text_put_char(&reader->text, '|');
}

static void read_text(TemplateReader *reader)
{
    while (*reader->next) {
        char character = *reader->next++;
        if (character == '$')
            read_escape(reader);
        else
            text_put_char(&reader->text, character);
    }
}

/* Adds a line that the description wrote, with operands of its own. */
static void put_described(TemplateReader *reader, const char *text, AssemblyOperand *operands,
                          uint32_t count)
{
    const AssemblyStatement *statement = reader->statement;
    AssemblyStatement described = *statement;
    described.operands.items = operands;
    described.operands.count = count;
    reader->statement = &described;
    reader->next = text;
    text_put_char(&reader->text, '\n');
    read_text(reader);
    reader->statement = statement;
}

static void put_flag_outputs(TemplateReader *reader)
{
    const AssemblyStatement *statement = reader->statement;
    const char *text = subtarget_setting(statement->subtarget, SETTING_FLAG_OUTPUT)->text;
    ARRAY_EACH(AssemblyOperand, output, &statement->operands) {
        AssemblyOperand operands[] = {*output, {.condition = output->condition}};
        if (output->condition)
            put_described(reader, text, operands, COUNT_OF(operands));
    }
}

/* Each way out of an `asm goto` puts its number in the last operand, and goes to the end. */
static void put_exits(TemplateReader *reader)
{
    const AssemblyStatement *statement = reader->statement;
    const char *text = subtarget_setting(statement->subtarget, SETTING_GOTO_EXIT)->text;
    if (!text)
        ASSEMBLY_FAIL(statement, "'asm goto' is not supported by the target");
    AssemblyOperand operands[] = {
        ARRAY_LAST(&statement->operands), {.kind = CONSTRAINT_CONSTANT}, {.is_label = true}};
    if (!operands[0].is_output)
        ASSEMBLY_FAIL(statement, "only 'callbr' may have labels");
    for (uint32_t number = 0; number <= statement->label_count; number++) {
        operands[1].constant = number;
        put_flag_outputs(reader);
        put_described(reader, text, operands, COUNT_OF(operands));
        text_put_char(&reader->text, '\n');
        put_goto_label(reader, number < statement->label_count ? number + 1 : 0);
        text_put_char(&reader->text, ':');
    }
}

/* The bytes that a line asks the assembler to leave, if it says so plainly. */
static uint64_t space_in(const char *line)
{
    static const char *const directives[] = {".space", ".skip", ".zero"};
    for (size_t i = 0; i < COUNT_OF(directives); i++) {
        size_t length = strlen(directives[i]);
        if (strncmp(line, directives[i], length) == 0)
            return MINIMUM(strtoull(line + length, NULL, 0), UINT32_MAX);
    }
    return 0;
}

static uint64_t size_of(const Subtarget *subtarget, const char *text)
{
    uint64_t longest =
        (uint64_t)MAXIMUM(subtarget_setting(subtarget, SETTING_LONGEST_INSTRUCTION)->number,
                          subtarget_setting(subtarget, SETTING_INSTRUCTION_SIZE)->number);
    uint64_t size = 0;
    while (*(text += strspn(text, " \t\r\n;"))) {
        size += longest + space_in(text);
        text += strcspn(text, "\n;");
    }
    return size;
}

const AssemblyTemplate *parse_template(const AssemblyStatement *statement)
{
    String source =
        name_string(&statement->function->module->names, statement->node->call->assembly.text);
    TemplateReader reader = {.statement = statement,
                             .next = source.bytes,
                             .text = {.arena = statement->arena},
                             .template = ARENA_NEW(statement->arena, AssemblyTemplate, 1)};
    Text whole = {.arena = statement->arena};
    read_text(&reader);
    if (statement->label_count)
        put_exits(&reader);
    else
        put_flag_outputs(&reader);
    end_piece(&reader, (AssemblyPiece){.hole = HOLE_NONE});

    ARRAY_EACH(AssemblyPiece, piece, &reader.template->pieces) {
        text_append(&whole, piece->text);
        text_put(&whole, piece->hole ? "$" : "");
    }
    uint64_t size = size_of(statement->subtarget, text_string(&whole).bytes);
    reader.template->size = (uint32_t)MINIMUM(size, UINT32_MAX);
    return reader.template;
}
