/* Fills the holes of an instruction's syntax. Forms nest only as deeply as the rules built them. */
#include "runtime/machine/syntax.h"

#include "runtime/support/bits.h"

#include <stdio.h>

enum { LONGEST_FLOAT = 32 };

static void put_syntax(const SyntaxWriter *writer, const InstructionInfo *info,
                       MachineOperand *operands);

/* The pieces are so short that measuring and copying them would cost more. */
static inline void put_piece(const SyntaxWriter *writer, const char *piece)
{
    Text *text = writer->text;
    char *bytes = text->bytes;
    size_t length = text->length;
    for (size_t room = text->capacity; *piece > '\n' && length + 1 < room; piece++)
        bytes[length++] = *piece;
    text->length = length;
    for (; *piece; piece++) {
        if (*piece == '\n')
            text_append(text, writer->line_break);
        else
            text_put_char(text, *piece);
    }
}

static void put_register(const SyntaxWriter *writer, Register reg, PartRef part)
{
    const TargetTables *tables = writer->machine->tables;
    if (!register_is_virtual(reg)) {
        Register spelt = part ? register_part(tables, reg, part) : reg;
        put_piece(writer, spelt ? tables->registers.items[spelt].name : "<none>");
        return;
    }
    text_put_char(writer->text, '%');
    text_put_unsigned(writer->text, reg - FIRST_VIRTUAL_REGISTER);
    text_put_char(writer->text, ':');
    text_put(writer->text, tables->classes.items[virtual_class(writer->machine, reg)].name);
    if (part) {
        text_put_char(writer->text, '.');
        text_put(writer->text, tables->part_names.items[part].name);
    }
}

/* Exact, and with a point whatever the locale. */
static void put_float(Text *text, uint64_t bits, TypeRef type)
{
    TypeRef float_type = type_is_float(type) ? type : SCALAR_TYPE(KIND_FLOAT, type_width(type));
    Operation widen = {.op = OP_FPEXT, .type = TYPE_F64, .operand_type = float_type};
    const uint64_t *operands[] = {&bits};
    uint64_t wide_bits = bits;
    if (float_type == TYPE_F16 || float_type == TYPE_BF16 || float_type == TYPE_F32)
        fold_words(&widen, operands, &wide_bits);

    double value;
    memcpy(&value, &wide_bits, sizeof value);
    char digits[LONGEST_FLOAT];
    (void)snprintf(digits, sizeof digits, "%.17g", value);
    size_t whole = strspn(digits, "-0123456789");
    const char *rest = digits + whole + strcspn(digits + whole, "0123456789e");
    text_append(text, (String){.bytes = digits, .length = whole});
    text_put(text, *rest && *rest != 'e' ? "." : ".0");
    text_put(text, rest);
}

static void put_number(Text *text, HoleFormat format, uint64_t bits, TypeRef type)
{
    unsigned width = MINIMUM(type_width(type), (unsigned)WORD_BITS);
    bits &= low_mask(width);
    switch (format) {
    case FORMAT_UNSIGNED:
        text_put_unsigned(text, bits);
        break;
    case FORMAT_HEXADECIMAL:
        text_put(text, "0x");
        text_put_hexadecimal(text, bits);
        break;
    case FORMAT_FLOAT:
        put_float(text, bits, type);
        break;
    default:
        text_put_signed(text, width == 1 ? (int64_t)bits : sign_extend(bits, width));
    }
}

void syntax_put_offset(Text *text, int64_t offset)
{
    if (offset > 0)
        text_put_char(text, '+');
    if (offset)
        text_put_signed(text, offset);
}

void syntax_put_block(const SyntaxWriter *writer, BlockRef block)
{
    text_append(writer->text, writer->label_prefix);
    text_put_unsigned(writer->text, block);
}

static void put_form(const SyntaxWriter *writer, MachineOperand *operand)
{
    if (operand->form) {
        put_syntax(writer, &writer->machine->tables->instructions.items[operand->form],
                   operand + 1);
        return;
    }
    for (uint32_t i = 1; i <= operand->span; i++) {
        if (i > 1)
            text_put(writer->text, ", ");
        put_register(writer, operand[i].reg, operand[i].part);
    }
}

void syntax_put_operand(const SyntaxWriter *writer, MachineOperand *operand)
{
    switch ((MachineOperandKind)operand->kind) {
    case MACHINE_REGISTER:
        put_register(writer, operand->reg, operand->part);
        break;
    case MACHINE_IMMEDIATE:
        text_put_signed(writer->text, operand->immediate);
        break;
    case MACHINE_SYMBOL:
        writer->put_symbol(writer->owner, writer->text, operand->address.symbol);
        syntax_put_offset(writer->text, operand->address.offset);
        break;
    case MACHINE_BLOCK:
        syntax_put_block(writer, operand->block);
        break;
    case MACHINE_SLOT:
        text_put(writer->text, "%slot");
        text_put_unsigned(writer->text, operand->slot);
        break;
    case MACHINE_LITERAL:
        text_append(writer->text, writer->label_prefix);
        text_put(writer->text, "literal");
        text_put_unsigned(writer->text, operand->literal);
        break;
    case MACHINE_FORM:
        put_form(writer, operand);
        break;
    }
}

static void put_hole(const SyntaxWriter *writer, const InstructionInfo *info,
                     MachineOperand *operands, const SyntaxPiece *piece)
{
    const TargetTables *tables = writer->machine->tables;
    if (piece->expression) {
        uint64_t values[OPERAND_LIMIT];
        machine_operand_values(writer->machine, info, operands, values);
        put_number(writer->text, piece->format,
                   expression_evaluate(tables, piece->expression, values),
                   expression_type(tables, piece->expression));
        return;
    }
    MachineOperand *operand = machine_operand(operands, piece->operand);
    if (operand->kind == MACHINE_IMMEDIATE)
        put_number(writer->text, piece->format, (uint64_t)operand->immediate,
                   tables->operands.items[info->operands.first + piece->operand].type);
    else if (piece->inner_part && !register_is_virtual(operand->reg))
        put_register(writer, register_part(tables, operand->reg, piece->part), piece->inner_part);
    else if (piece->part && operand->kind == MACHINE_REGISTER)
        put_register(writer, operand->reg, piece->part);
    else
        syntax_put_operand(writer, operand);
}

static void put_syntax(const SyntaxWriter *writer, const InstructionInfo *info,
                       MachineOperand *operands)
{
    EACH_RECORD(SyntaxPiece, piece, writer->machine->tables->syntax, info->syntax) {
        if (piece->text)
            put_piece(writer, piece->text);
        if (piece->format != FORMAT_NONE)
            put_hole(writer, info, operands, piece);
        if (piece->format != FORMAT_NONE && !piece->expression &&
            piece->operand + 1 == info->forwarded) {
            const MachineOperand *operand = machine_operand(operands, piece->operand);
            if (operand[operand->kind == MACHINE_FORM].access & ACCESS_FORWARDED)
                put_piece(writer, info->forwarded_suffix);
        }
    }
}

/* The mnemonic, which begins at `start`, ends at a space or a dot. */
static void insert_guard(const SyntaxWriter *writer, size_t start, MachineOperand *guard)
{
    Text *text = writer->text;
    size_t end = start;
    while (end < text->length && text->bytes[end] != ' ' && text->bytes[end] != '.')
        end++;
    String rest = {.bytes =
                       arena_copy(writer->machine->arena, text->bytes + end, text->length - end),
                   .length = text->length - end};
    text->length = end;
    put_form(writer, guard);
    text_append(text, rest);
}

void syntax_put_instruction(const SyntaxWriter *writer, const MachineInstruction *instruction)
{
    size_t start = writer->text->length;
    put_syntax(writer, &writer->machine->tables->instructions.items[instruction->instruction],
               instruction->operands);
    if (instruction->guard)
        insert_guard(writer, start, machine_guard(writer->machine, instruction));
}
