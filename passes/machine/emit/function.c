/* Writes a function: its instructions, packets, literals, inline assembly and jump tables. */
#include "passes/machine/emit/emitter.h"
#include "passes/machine/emit/lines.h"
#include "passes/machine/emit/unwind.h"
#include "passes/machine/predication.h"
#include "runtime/machine/assembly.h"
#include "runtime/machine/syntax.h"
#include "runtime/support/bits.h"

#include <limits.h>

enum { RELATIVE_ENTRY_SIZE = 4 };

/* What opens a packet, goes between its instructions, and closes it. */
typedef enum GapKind { GAP_START, GAP_JOIN, GAP_END, GAP_COUNT } GapKind;

typedef struct Gap {
    String text;
    Chunk chunk; /* the same, if it is short */
} Gap;

typedef struct FunctionWriter {
    Emitter *emitter;
    const MachineFunction *machine;
    Text *out;
    SyntaxWriter syntax;
    Gap gaps[GAP_COUNT];
    bool *needs_label;    /* by block */
    bool marks_callees;   /* some call has a convention with a directive */
    UnwindWriter *unwind; /* NULL if no directive goes between instructions */
    LineWriter *lines;    /* likewise */
} FunctionWriter;

static void put_operand_symbol(void *emitter, Text *text, SymbolRef symbol)
{
    text_append(text, symbol_spelling(emitter, symbol));
}

static Gap gap_of(String text)
{
    return (Gap){text, chunk_of(text)};
}

static inline void put_gap(const FunctionWriter *writer, GapKind kind)
{
    const Gap *gap = &writer->gaps[kind];
    if (gap->chunk.length)
        text_put_chunk(writer->out, &gap->chunk);
    else
        text_append(writer->out, gap->text);
}

static String framed(Arena *arena, const char *before, const char *middle, const char *after)
{
    Text text = {.arena = arena};
    text_put(&text, before);
    text_put(&text, middle);
    text_put(&text, after);
    return text_string(&text);
}

static void set_up_packets(FunctionWriter *writer)
{
    const Subtarget *subtarget = writer->machine->subtarget;
    const char *start = subtarget_setting(subtarget, SETTING_PACKET_START)->text;
    const char *end = subtarget_setting(subtarget, SETTING_PACKET_END)->text;
    Arena *arena = writer->machine->arena;
    bool is_marked = start && end;
    String opening = is_marked ? framed(arena, "\t", start, " ") : string_of("\t");
    String closing = is_marked ? framed(arena, " ", end, "\n") : string_of("\n");
    writer->syntax.line_break = framed(arena, closing.bytes, opening.bytes, "");
    writer->gaps[GAP_START] = gap_of(opening);
    writer->gaps[GAP_END] = gap_of(closing);
    writer->gaps[GAP_JOIN] = gap_of(string_of(is_marked ? "\n\t  " : "\n\t"));
}

static void find_labels(FunctionWriter *writer)
{
    const MachineFunction *machine = writer->machine;
    writer->needs_label = ARENA_NEW(machine->arena, bool, machine->blocks.count);
    ARRAY_EACH(BlockRef, ref, &machine->order) {
        const MachineBlock *block = machine_block(machine, *ref);
        for (uint32_t i = 0; block->table && i < block->table->count; i++)
            writer->needs_label[block->table->items[i]] = true;
        ARRAY_EACH(MachineInstruction, instruction, &block->instructions) {
            if (instruction->has_plain_operands)
                continue;
            EACH_OPERAND(operand, instruction) {
                if (operand->kind == MACHINE_BLOCK)
                    writer->needs_label[operand->block] = true;
            }
        }
    }
}

static void put_assembly_register(const FunctionWriter *writer,
                                  const MachineInstruction *instruction, const AssemblyPiece *piece)
{
    const MachineFunction *machine = writer->machine;
    Register reg = instruction->operands[piece->operand].reg;
    const char *spelling = modifier_spell_register(machine->subtarget, piece->modifier, reg);
    if (!spelling)
        diagnostics_fail(writer->emitter->module->diagnostics, instruction->location,
                         "the modifier '%s' does not apply to register %s", piece->modifier,
                         machine->tables->registers.items[reg].name);
    text_put(writer->out, spelling);
}

static void put_inline_assembly(const FunctionWriter *writer, const MachineInstruction *instruction)
{
    Emitter *emitter = writer->emitter;
    text_put_char(writer->out, '\t');
    ARRAY_EACH(AssemblyPiece, piece, &instruction->placement->assembly->pieces) {
        text_append(writer->out, piece->text);
        if (piece->hole == HOLE_REGISTER) {
            put_assembly_register(writer, instruction, piece);
        } else if (piece->hole == HOLE_SYMBOL) {
            put_symbol(emitter, piece->address.symbol);
            syntax_put_offset(writer->out, piece->address.offset);
        } else if (piece->hole == HOLE_UNIQUE_NUMBER) {
            text_put_unsigned(writer->out, emitter->assembly_count);
        }
    }
    text_put_char(writer->out, '\n');
    emitter->assembly_count++;
}

static void put_pool(const FunctionWriter *writer, const MachineBlock *pool)
{
    const MachineFunction *machine = writer->machine;
    uint64_t size = 0;
    ARRAY_EACH(MachineInstruction, entry, &pool->instructions) {
        const Literal *literal = &machine->literals.items[entry->operands->literal];
        if (!size)
            put_alignment(writer->emitter, literal->size);
        size = literal->size;
        syntax_put_operand(&writer->syntax, entry->operands);
        text_put_char(writer->out, ':');
        put_data_directive(writer->emitter, size);
        text_put(writer->out, "0x");
        text_put_hexadecimal(writer->out, literal->bits & low_mask(literal->size * CHAR_BIT));
        text_put_char(writer->out, '\n');
    }
    uint64_t step =
        (uint64_t)subtarget_setting(machine->subtarget, SETTING_INSTRUCTION_SIZE)->number;
    if (size < step)
        put_alignment(writer->emitter, step);
}

static void mark_convention(const FunctionWriter *writer, SymbolRef symbol, uint32_t convention)
{
    const char *directive = writer->machine->tables->conventions.items[convention].directive;
    if (!directive || symbol_state(writer->emitter, symbol)->is_marked)
        return;
    symbol_state(writer->emitter, symbol)->is_marked = true;
    put_symbol_directive(writer->emitter, directive, symbol);
    text_put_char(writer->out, '\n');
}

static void mark_callees(const FunctionWriter *writer, const MachineBlock *block)
{
    ARRAY_EACH(MachineInstruction, instruction, &block->instructions) {
        Opcode effect = machine_effect(writer->machine, instruction);
        if ((effect != OP_CALL && effect != OP_TAIL_CALL) || !instruction->placement)
            continue;
        EACH_OPERAND(operand, instruction) {
            if (operand->kind == MACHINE_SYMBOL)
                mark_convention(writer, operand->address.symbol,
                                instruction->placement->convention);
        }
    }
}

static void close_with_suffix(const FunctionWriter *writer, const MachineInstruction *instruction,
                              bool joins, const char *suffix)
{
    if (!joins) {
        put_gap(writer, GAP_START);
        syntax_put_instruction(&writer->syntax, instruction);
    }
    put_gap(writer, GAP_END);
    writer->out->length--; /* the suffix comes before its newline */
    text_put(writer->out, suffix);
    text_put_char(writer->out, '\n');
}

/* Announces the guarded instructions from `first` on that share a test; yields their end. */
static const MachineInstruction *put_guard_block(const FunctionWriter *writer,
                                                 const MachineInstruction *first,
                                                 const MachineInstruction *end)
{
    const MachineFunction *machine = writer->machine;
    const Subtarget *subtarget = machine->subtarget;
    const MachineInstruction *next = first + 1;
    MachineOperand *guard = machine_guard(machine, first);
    if (!guard)
        return next;
    text_put_char(writer->out, '\t');
    text_put(writer->out, subtarget_setting(subtarget, SETTING_GUARD_BLOCK)->text);
    for (; next < end && guard_block_goes_on(machine, first, next); next++) {
        bool is_same = machine_guard(machine, next)->form == guard->form;
        const char *mark = subtarget_setting(subtarget, is_same ? SETTING_GUARD_BLOCK_SAME
                                                                : SETTING_GUARD_BLOCK_ELSE)
                               ->text;
        if (!mark)
            break;
        text_put(writer->out, mark);
    }
    text_put_char(writer->out, ' ');
    syntax_put_operand(&writer->syntax, guard);
    text_put_char(writer->out, '\n');
    return next;
}

/* Yields the first instruction of which the unwinder has not been told. */
static inline const MachineInstruction *put_frame_notes(const FunctionWriter *writer,
                                                        const MachineBlock *block,
                                                        const MachineInstruction *first,
                                                        const MachineInstruction *end)
{
    const MachineFunction *machine = writer->machine;
    if (writer->unwind && first < end &&
        (first->has_frame_note || first + 1 < end || writer->unwind->is_in_epilogue))
        unwind_after(writer->unwind, first, end,
                     block == machine_block(machine, ARRAY_LAST(&machine->order)));
    return end;
}

/* A packet has one source line. Backtraces show that of its call, if it has one. */
static const MachineInstruction *packet_leader(const FunctionWriter *writer,
                                               const MachineBlock *block,
                                               const MachineInstruction *first)
{
    for (const MachineInstruction *next = first + 1;
         next <= &ARRAY_LAST(&block->instructions) && next->joins_packet; next++) {
        if (machine_effect(writer->machine, next) == OP_CALL)
            return next;
    }
    return first;
}

/* Yields whether a packet is open afterwards. `gap` leads to the instruction. */
static inline bool put_instruction(const FunctionWriter *writer,
                                   const MachineInstruction *instruction, GapKind gap)
{
    Text *out = writer->out;
    size_t line_start = out->length;
    put_gap(writer, gap);
    size_t syntax_start = out->length;
    syntax_put_instruction(&writer->syntax, instruction);
    if (out->length != syntax_start)
        return true;
    out->length = line_start;
    return gap != GAP_START;
}

static void put_instructions(FunctionWriter *writer, const MachineBlock *block)
{
    const TargetTables *tables = writer->machine->tables;
    const MachineInstruction *end = block->instructions.items + block->instructions.count;
    const MachineInstruction *unnoted = block->instructions.items;
    const MachineInstruction *unannounced =
        machine_has_guard_blocks(writer->machine) ? unnoted : end;
    bool in_packet = false;
    for (const MachineInstruction *instruction = unnoted; instruction < end; instruction++) {
        bool joins = in_packet && instruction->joins_packet;
        if (!joins) {
            if (in_packet)
                put_gap(writer, GAP_END);
            unnoted = put_frame_notes(writer, block, unnoted, instruction);
            if (writer->lines)
                lines_before(writer->lines, packet_leader(writer, block, instruction));
        }
        if (instruction == unannounced)
            unannounced = put_guard_block(writer, instruction, end);
        const InstructionInfo *info = &tables->instructions.items[instruction->instruction];
        if (info->effect == OP_CALL || info->effect == OP_TAIL_CALL)
            writer->marks_callees |=
                instruction->placement &&
                tables->conventions.items[instruction->placement->convention].directive;
        if (instruction->opcode == MACHINE_INLINE_ASM) {
            put_inline_assembly(writer, instruction);
            in_packet = joins;
        } else if (info->packet_suffix) {
            close_with_suffix(writer, instruction, joins, info->packet_suffix);
            in_packet = false;
        } else {
            in_packet = put_instruction(writer, instruction, joins ? GAP_JOIN : GAP_START);
        }
    }
    if (in_packet)
        put_gap(writer, GAP_END);
    put_frame_notes(writer, block, unnoted, end);
}

static void put_block(FunctionWriter *writer, BlockRef ref)
{
    const MachineBlock *block = machine_block(writer->machine, ref);
    if (block->label)
        put_label(writer->emitter, block->label);
    if (writer->needs_label[ref]) {
        syntax_put_block(&writer->syntax, ref);
        text_put(writer->out, ":\n");
    }
    if (block->instructions.count && block->instructions.items->opcode == MACHINE_POOL_ENTRY)
        put_pool(writer, block);
    else if (block->instructions.count)
        put_instructions(writer, block);
}

/* Nothing jumps to these blocks, but the program may hold their addresses. */
static void put_removed_labels(const FunctionWriter *writer)
{
    ARRAY_EACH(Block, block, &writer->machine->source->blocks) {
        if (block->label && !symbol_state(writer->emitter, block->label)->is_defined)
            put_label(writer->emitter, block->label);
    }
}

static void put_jump_table(const FunctionWriter *writer, const BlockList *table)
{
    Emitter *emitter = writer->emitter;
    bool is_relative = table->table_is_relative;
    unsigned size =
        is_relative ? RELATIVE_ENTRY_SIZE : emitter->module->layout.pointer_width / CHAR_BIT;
    Contents contents = !is_relative && emitter->module->is_position_independent
                            ? CONTENTS_RELOCATED
                            : CONTENTS_CONSTANT;
    enter_section(emitter, section_beside(emitter, writer->machine->source->symbol, contents));
    put_alignment(emitter, size);
    put_label(emitter, table->table);
    for (uint32_t i = 0; i < table->count; i++) {
        put_data_directive(emitter, size);
        syntax_put_block(&writer->syntax, table->items[i]);
        if (is_relative) {
            text_put_char(writer->out, '-');
            put_symbol(emitter, table->table);
        }
        text_put_char(writer->out, '\n');
    }
}

static void put_function_start(Emitter *emitter, const MachineFunction *machine)
{
    SymbolRef ref = machine->source->symbol;
    const Subtarget *subtarget = machine->subtarget;
    uint64_t least = (uint64_t)subtarget_setting(subtarget, SETTING_FUNCTION_ALIGNMENT)->number;
    Section section = section_for(emitter, ref, CONTENTS_CODE);
    symbol_state(emitter, ref)->section = section;

    text_put_char(emitter->out, '\n');
    enter_section(emitter, section);
    declare_subtarget(emitter, subtarget);
    put_definition_attributes(emitter, ref, "function");
    put_alignment(emitter, MAXIMUM(least, symbol_at(emitter->module, ref)->alignment));
    put_directives(emitter, subtarget, SETTING_FUNCTION_DIRECTIVE);
    put_label(emitter, ref);
}

void emit_function(Emitter *emitter, const MachineFunction *machine)
{
    SymbolRef symbol = machine->source->symbol;
    Text prefix = {.arena = machine->arena};
    text_put(&prefix, emitter->private_prefix);
    text_put_unsigned(&prefix, symbol);
    text_put_char(&prefix, '_');
    FunctionWriter writer = {.emitter = emitter,
                             .machine = machine,
                             .out = emitter->out,
                             .syntax = {.text = emitter->out,
                                        .machine = machine,
                                        .spellings = spellings_of(machine->subtarget),
                                        .label_prefix = text_string(&prefix),
                                        .put_symbol = put_operand_symbol,
                                        .owner = emitter}};
    set_up_packets(&writer);
    find_labels(&writer);

    put_function_start(emitter, machine);
    writer.lines = lines_start_function(emitter, machine);
    UnwindWriter unwind = unwind_start_function(emitter, machine);
    writer.unwind = unwind.numbers && machine->prologue ? &unwind : NULL;
    ARRAY_EACH(BlockRef, block, &machine->order)
        put_block(&writer, *block);
    put_removed_labels(&writer);
    if (writer.lines)
        lines_end_function(writer.lines);
    unwind_end_function(&unwind);
    put_symbol_directive(emitter, ".size", symbol);
    text_put(emitter->out, ", .-");
    put_symbol(emitter, symbol);
    text_put_char(emitter->out, '\n');
    mark_convention(&writer, symbol, machine->source->frame.convention);

    ARRAY_EACH(BlockRef, block, &machine->order) {
        if (writer.marks_callees)
            mark_callees(&writer, machine_block(machine, *block));
        const BlockList *table = machine_block(machine, *block)->table;
        if (table && !symbol_state(emitter, table->table)->is_defined)
            put_jump_table(&writer, table);
    }
}
