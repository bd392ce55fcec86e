/* Prints a machine function at any stage, for people. */
#include "runtime/ir/module.h"
#include "runtime/machine/syntax.h"

static const char *const pseudo_names[] = {
    [MACHINE_INLINE_ASM] = "ASM",    [MACHINE_JUMP] = "JUMP",   [MACHINE_POOL_ENTRY] = "POOL_ENTRY",
    [MACHINE_ENTRY] = "ENTRY",       [MACHINE_COPY] = "COPY",   [MACHINE_UNDEFINED] = "UNDEFINED",
    [MACHINE_CONSTANT] = "CONSTANT", [MACHINE_SPILL] = "SPILL", [MACHINE_RELOAD] = "RELOAD",
};

static void put_symbol(void *module, Text *text, SymbolRef symbol)
{
    Name name = symbol_at(module, symbol)->name;
    text_put_char(text, '@');
    if (name)
        text_put(text, module_string(module, name));
    else
        text_put_unsigned(text, symbol);
}

static void put_constant(const SyntaxWriter *writer, ValueRef value)
{
    const Function *function = writer->machine->source;
    const Node *node = node_at(function, value);
    if (node->op == OP_SYMBOL) {
        put_symbol(function->module, writer->text, node->address.symbol);
        syntax_put_offset(writer->text, node->address.offset);
    } else if (node->op == OP_SLOT) {
        text_format(writer->text, "%%slot%u", node->index);
    } else if (node->op == OP_CONSTANT) {
        text_put(writer->text, "0x");
        text_put_hexadecimal(writer->text, constant_words_of(node)[0]);
    } else if (node->operand_count == 2) {
        put_constant(writer, node_operand(function, node, 0));
        text_put(writer->text, " + ");
        put_constant(writer, node_operand(function, node, 1));
    } else {
        text_put(writer->text, opcode_info[node->op].enumerator);
    }
}

/* Those from `first` on. With `show_access`, a register that is written is marked so. */
static void put_operands(const SyntaxWriter *writer, const MachineInstruction *instruction,
                         MachineOperand *first, bool show_access)
{
    const MachineOperand *end = instruction->operands + instruction->operand_count;
    for (MachineOperand *operand = first; operand < end; operand += 1 + operand->span) {
        text_put(writer->text, operand == first ? " " : ", ");
        if (show_access && operand->kind == MACHINE_REGISTER && operand->access & ACCESS_WRITE)
            text_put(writer->text, operand->access & ACCESS_READ ? "+" : "=");
        syntax_put_operand(writer, operand);
    }
}

static void put_target_instruction(const SyntaxWriter *writer,
                                   const MachineInstruction *instruction)
{
    syntax_put_instruction(writer, instruction);
    if (!instruction->operand_count)
        return;
    const TargetTables *tables = writer->machine->tables;
    uint32_t declared = tables->instructions.items[instruction->instruction].operands.count;
    MachineOperand *implicit = machine_operand(instruction->operands, declared);
    if (implicit < instruction->operands + instruction->operand_count) {
        text_put(writer->text, "  ; also");
        put_operands(writer, instruction, implicit, true);
    }
}

static void put_instruction(const SyntaxWriter *writer, const MachineInstruction *instruction)
{
    text_put(writer->text, instruction->joins_packet ? "  | " : "    ");
    if (instruction->opcode == MACHINE_TARGET) {
        put_target_instruction(writer, instruction);
    } else {
        text_put(writer->text, pseudo_names[instruction->opcode]);
        if (instruction->operand_count)
            put_operands(writer, instruction, instruction->operands,
                         instruction->opcode == MACHINE_INLINE_ASM);
    }
    if (instruction->opcode == MACHINE_CONSTANT) {
        text_put(writer->text, ", ");
        put_constant(writer, instruction->constant);
    }
    text_put_char(writer->text, '\n');
}

static void put_block(const SyntaxWriter *writer, BlockRef ref)
{
    const MachineBlock *block = machine_block(writer->machine, ref);
    syntax_put_block(writer, ref);
    text_format(writer->text, ":  ; frequency %.3g", (double)block->frequency);
    ARRAY_EACH(MachineEdge, edge, &block->successors) {
        text_put(writer->text, edge == block->successors.items ? "; to " : ", ");
        syntax_put_block(writer, edge->block);
        text_format(writer->text, " (%.2g)", (double)edge->probability);
    }
    text_put_char(writer->text, '\n');
    ARRAY_EACH(MachineInstruction, instruction, &block->instructions)
        put_instruction(writer, instruction);
}

static SyntaxWriter writer_for(const MachineFunction *machine, Text *text)
{
    return (SyntaxWriter){.text = text,
                          .machine = machine,
                          .spellings = spellings_of(machine->subtarget),
                          .label_prefix = string_of("."),
                          .line_break = string_of("\n    "),
                          .put_symbol = put_symbol,
                          .owner = machine->source->module};
}

void machine_print_instruction(const MachineFunction *machine,
                               const MachineInstruction *instruction, Text *text)
{
    SyntaxWriter writer = writer_for(machine, text);
    put_instruction(&writer, instruction);
}

void machine_print(const MachineFunction *machine, Text *text)
{
    SyntaxWriter writer = writer_for(machine, text);
    text_put(text, "function ");
    put_symbol(machine->source->module, text, machine->source->symbol);
    text_put(text, " {\n");
    ARRAY_EACH(BlockRef, block, &machine->order)
        put_block(&writer, *block);
    text_put(text, "}\n");
}
