/* Fills the holes of an instruction's syntax. Forms nest only as deeply as the rules built them. */
#include "runtime/machine/syntax.h"

#include "runtime/support/bits.h"

#include <stdio.h>

enum { LONGEST_FLOAT = 32 };

static void put_syntax(const SyntaxWriter *writer, uint32_t row, MachineOperand *operands);

static inline void put_physical_register(const SyntaxWriter *writer, Register reg)
{
    const Chunk *name = &writer->spellings->registers[reg];
    if (name->length) {
        text_put_chunk(writer->text, name);
    } else if (reg) {
        spellings_prepare_register(writer->spellings, reg);
        text_put(writer->text, writer->machine->tables->registers.items[reg].name);
    } else {
        text_put(writer->text, "<none>");
    }
}

static void put_register(const SyntaxWriter *writer, Register reg, PartRef part)
{
    const TargetTables *tables = writer->machine->tables;
    if (!register_is_virtual(reg)) {
        put_physical_register(writer, register_part(tables, reg, part));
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

static inline void put_signed(Text *text, uint64_t bits, unsigned width)
{
    text_put_signed(text, width == 1 ? (int64_t)(bits & 1) : sign_extend(bits, width));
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
        put_signed(text, bits, width);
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
        put_syntax(writer, operand->form, operand + 1);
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

static inline MachineOperand *operand_of_step(const SpellingStep *step, MachineOperand *operands)
{
    MachineOperand *operand = operands + step->start;
    for (uint32_t i = step->skips; i; i--)
        operand += 1 + operand->span;
    return operand;
}

static OUT_OF_LINE void put_hole(const SyntaxWriter *writer, uint32_t row, MachineOperand *operands,
                                 const SpellingStep *step)
{
    const TargetTables *tables = writer->machine->tables;
    const InstructionInfo *info = &tables->instructions.items[row];
    const SyntaxPiece *piece = &tables->syntax.items[step->piece];
    if (piece->expression) {
        uint64_t values[OPERAND_LIMIT];
        machine_operand_values(writer->machine, info, operands, values);
        put_number(writer->text, piece->format,
                   expression_evaluate(tables, piece->expression, values),
                   expression_type(tables, piece->expression));
        return;
    }
    MachineOperand *operand = operand_of_step(step, operands);
    if (operand->kind == MACHINE_IMMEDIATE)
        put_number(writer->text, piece->format, (uint64_t)operand->immediate,
                   tables->operands.items[info->operands.first + piece->operand].type);
    else if (piece->inner_part && !register_is_virtual(operand->reg))
        put_register(writer, register_part(tables, operand->reg, piece->part), piece->inner_part);
    else if (piece->part && operand->kind == MACHINE_REGISTER)
        put_register(writer, operand->reg, piece->part);
    else
        syntax_put_operand(writer, operand);
    if (piece->operand + 1 == info->forwarded &&
        operand[operand->kind == MACHINE_FORM].access & ACCESS_FORWARDED)
        text_put(writer->text, info->forwarded_suffix);
}

static inline void put_usual_operand(const SyntaxWriter *writer, const SpellingStep *step,
                                     MachineOperand *operand)
{
    if (operand->kind == MACHINE_REGISTER && !operand->part && !register_is_virtual(operand->reg))
        put_physical_register(writer, operand->reg);
    else if (operand->kind == MACHINE_FORM && operand->form)
        put_syntax(writer, operand->form, operand + 1);
    else if (operand->kind == MACHINE_IMMEDIATE)
        put_signed(writer->text, (uint64_t)operand->immediate, step->width);
    else
        syntax_put_operand(writer, operand);
}

static void put_syntax(const SyntaxWriter *writer, uint32_t row, MachineOperand *operands)
{
    const SpellingStep *step = writer->spellings->rows[row];
    if (!step)
        step = spellings_prepare_row(writer->spellings, row);
    for (;; step++) {
        text_put_chunk(writer->text, &step->text);
        if (step->sequel == SEQUEL_OPERAND)
            put_usual_operand(writer, step, operand_of_step(step, operands));
        else if (step->sequel == SEQUEL_END)
            return;
        else if (step->sequel == SEQUEL_HOLE)
            put_hole(writer, row, operands, step);
        else if (step->sequel == SEQUEL_LINE_BREAK)
            text_append(writer->text, writer->line_break);
    }
}

/* The guard follows the mnemonic, which ends at a space or a dot. */
static OUT_OF_LINE void put_guarded(const SyntaxWriter *writer,
                                    const MachineInstruction *instruction)
{
    Text *text = writer->text;
    size_t end = text->length;
    put_syntax(writer, instruction->instruction, instruction->operands);
    while (end < text->length && text->bytes[end] != ' ' && text->bytes[end] != '.')
        end++;
    String rest = {.bytes =
                       arena_copy(writer->machine->arena, text->bytes + end, text->length - end),
                   .length = text->length - end};
    text->length = end;
    put_form(writer, machine_guard(writer->machine, instruction));
    text_append(text, rest);
}

void syntax_put_instruction(const SyntaxWriter *writer, const MachineInstruction *instruction)
{
    if (instruction->guard)
        put_guarded(writer, instruction);
    else
        put_syntax(writer, instruction->instruction, instruction->operands);
}
