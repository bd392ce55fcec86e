/* `.cfi` directives follow the instructions that they describe. A target with an unwind table of
 * its own has that too, in one piece, and then `.cfi` directives only for a debugger. */
#include "passes/machine/emit/unwind.h"

#include "runtime/machine/frame_note.h"

enum {
    DW_CFA_DEF_CFA_EXPRESSION = 0x0f,
    DW_CFA_EXPRESSION = 0x10,
    DW_OP_CONSTS = 0x11,
    DW_OP_DIV = 0x1b,
    DW_OP_MUL = 0x1e,
    DW_OP_PLUS = 0x22,
    DW_OP_BREGX = 0x92,
};

enum { LEB_BITS = 7, LEB_MORE = 1 << LEB_BITS, LEB_SIGN = LEB_MORE / 2, ESCAPE_MOST = 64 };

/* Call frame instructions for which there is no directive. */
typedef struct Escape {
    uint8_t bytes[ESCAPE_MOST];
    uint32_t count;
} Escape;

static const char *setting_text(const Subtarget *subtarget, SettingKey key)
{
    return subtarget_setting(subtarget, key)->text;
}

static bool has_own_table(const Subtarget *subtarget)
{
    return setting_text(subtarget, SETTING_UNWIND_START);
}

static bool any_function_may_be_unwound(const Module *module)
{
    EACH_SYMBOL(ref, module) {
        const Symbol *symbol = symbol_at(module, ref);
        if (symbol->kind == SYMBOL_FUNCTION && symbol->body && function_may_be_unwound(symbol))
            return true;
    }
    return false;
}

void unwind_start_file(Emitter *emitter)
{
    const Subtarget *subtarget = emitter->subtarget;
    const TargetTables *tables = subtarget->tables;
    bool is_debugged = emitter->module->debug_info;
    if (!subtarget_setting(subtarget, SETTING_DWARF_NUMBERS)->list.count ||
        (has_own_table(subtarget) && !is_debugged))
        return;
    emitter->dwarf_numbers = ARENA_NEW(emitter->arena, uint32_t, tables->registers.count);
    const SettingInfo *run = NULL;
    while ((run = subtarget_next_setting(subtarget, SETTING_DWARF_NUMBERS, run))) {
        for (uint32_t i = 0; i < run->list.count; i++)
            emitter->dwarf_numbers[list_item(tables, run->list, i)] = 1 + (uint32_t)run->number + i;
    }
    if (is_debugged && (has_own_table(subtarget) || !any_function_may_be_unwound(emitter->module)))
        text_put(emitter->out, "\t.cfi_sections .debug_frame\n");
}

static const Symbol *function_symbol(const UnwindWriter *writer)
{
    return symbol_at(writer->machine->source->module, writer->machine->source->symbol);
}

static _Noreturn void fail_to_describe(const UnwindWriter *writer, const char *lacking)
{
    diagnostics_fail(writer->machine->source->module->diagnostics,
                     function_symbol(writer)->location,
                     "to unwind this function needs %s, which the target lacks", lacking);
}

/* The target's own table */

static void start_line(const UnwindWriter *writer, const char *directive, const char *lacking)
{
    if (!directive)
        fail_to_describe(writer, lacking);
    text_put_char(writer->out, '\t');
    text_put(writer->out, directive);
}

static void put_table_step(const UnwindWriter *writer, const FrameNote *note, int64_t last_depth)
{
    const Subtarget *subtarget = writer->machine->subtarget;
    Text *out = writer->out;
    if (note->count || note->depth.scalable) {
        start_line(writer, note->group ? note->group->unwind : NULL, "a 'save' with an 'unwind'");
        for (uint32_t i = 0; i < note->count; i++) {
            text_put(out, i ? ", " : " {");
            text_put(out, subtarget->tables->registers.items[note->registers[i]].name);
        }
        text_put_char(out, '}');
    } else if (note->depth.fixed != last_depth) {
        start_line(writer, setting_text(subtarget, SETTING_UNWIND_STEP), "'unwind_step'");
        text_put_signed(out, note->depth.fixed - last_depth);
    } else {
        start_line(writer, setting_text(subtarget, SETTING_UNWIND_POINTER), "'unwind_pointer'");
        text_put_signed(out, note->depth.fixed - note->distance.fixed);
    }
    text_put_char(out, '\n');
}

static void put_setting_line(const UnwindWriter *writer, SettingKey key)
{
    const char *directive = setting_text(writer->machine->subtarget, key);
    if (!directive)
        return;
    start_line(writer, directive, NULL);
    text_put_char(writer->out, '\n');
}

static void finish_table(const UnwindWriter *writer)
{
    if (function_may_be_unwound(function_symbol(writer))) {
        int64_t depth = subtarget_setting(writer->machine->subtarget, SETTING_CALL_PUSHES)->number;
        for (const FrameNote *note = writer->machine->prologue; note; note = note->next) {
            put_table_step(writer, note, depth);
            depth = note->depth.fixed;
        }
    } else {
        put_setting_line(writer, SETTING_UNWIND_NEVER);
    }
    put_setting_line(writer, SETTING_UNWIND_END);
}

/* DWARF's call frame information */

static void add_byte(Escape *escape, unsigned byte)
{
    escape->bytes[escape->count++] = (uint8_t)byte;
}

/* As LEB128. One that is not negative reads the same whether it is taken as signed or not. */
static void add_number(Escape *escape, int64_t number)
{
    for (; number < -LEB_SIGN || number >= LEB_SIGN; number >>= LEB_BITS)
        add_byte(escape, (unsigned)number | LEB_MORE);
    add_byte(escape, (unsigned)number & (LEB_MORE - 1));
}

static void add_operation(Escape *escape, unsigned operation, int64_t operand)
{
    add_byte(escape, operation);
    add_number(escape, operand);
}

/* Ends the expression, whose length is to go at `length_at`, by adding `multiple * vscale`. */
static void put_scalable_sum(const UnwindWriter *writer, Escape *escape, uint32_t length_at,
                             int64_t multiple)
{
    const Subtarget *subtarget = writer->machine->subtarget;
    int64_t factor = subtarget_setting(subtarget, SETTING_DWARF_VSCALE_FACTOR)->number;
    if (!factor)
        fail_to_describe(writer, "'dwarf_vscale_factor'");
    add_operation(escape, DW_OP_BREGX, subtarget_setting(subtarget, SETTING_DWARF_VSCALE)->number);
    add_number(escape, 0);
    add_operation(escape, DW_OP_CONSTS, multiple % factor ? multiple : multiple / factor);
    add_byte(escape, DW_OP_MUL);
    if (multiple % factor) {
        add_operation(escape, DW_OP_CONSTS, factor);
        add_byte(escape, DW_OP_DIV);
    }
    add_byte(escape, DW_OP_PLUS);
    escape->bytes[length_at] = (uint8_t)(escape->count - length_at - 1);
    for (uint32_t i = 0; i < escape->count; i++) {
        text_put(writer->out, i ? ", 0x" : "\t.cfi_escape 0x");
        text_put_hexadecimal(writer->out, escape->bytes[i]);
    }
    text_put_char(writer->out, '\n');
}

static void put_register_and_offset(Text *out, uint32_t number, int64_t offset)
{
    text_put_unsigned(out, number);
    text_put(out, ", ");
    text_put_signed(out, offset);
    text_put_char(out, '\n');
}

static void put_frame_address(const UnwindWriter *writer, const FrameNote *note)
{
    if (!writer->numbers[note->base])
        fail_to_describe(writer, "'dwarf_numbers' for its stack and frame pointers");
    uint32_t number = writer->numbers[note->base] - 1;
    if (note->distance.scalable) {
        Escape escape = {.bytes = {DW_CFA_DEF_CFA_EXPRESSION}, .count = 2};
        add_operation(&escape, DW_OP_BREGX, number);
        add_number(&escape, note->distance.fixed);
        put_scalable_sum(writer, &escape, 1, note->distance.scalable);
    } else if (note->only_distance_changes) {
        text_put(writer->out, "\t.cfi_def_cfa_offset ");
        text_put_signed(writer->out, note->distance.fixed);
        text_put_char(writer->out, '\n');
    } else {
        text_put(writer->out, "\t.cfi_def_cfa ");
        put_register_and_offset(writer->out, number, note->distance.fixed);
    }
}

static void put_saved(const UnwindWriter *writer, uint32_t number, Size offset)
{
    if (!offset.scalable) {
        text_put(writer->out, "\t.cfi_offset ");
        put_register_and_offset(writer->out, number, offset.fixed);
        return;
    }
    Escape escape = {0};
    add_operation(&escape, DW_CFA_EXPRESSION, number);
    uint32_t length_at = escape.count++;
    add_operation(&escape, DW_OP_CONSTS, offset.fixed);
    add_byte(&escape, DW_OP_PLUS);
    put_scalable_sum(writer, &escape, length_at, offset.scalable);
}

/* A register with no number is described by its parts, which share its bytes equally. */
static void put_register(const UnwindWriter *writer, const FrameNote *note, Register reg,
                         Size offset, int64_t size)
{
    const TargetTables *tables = writer->machine->tables;
    while (!writer->numbers[reg] && tables->registers.items[reg].own_part_count == 1)
        reg = tables->parts.items[tables->registers.items[reg].parts.first].reg;
    const RegisterInfo *info = &tables->registers.items[reg];
    if (!writer->numbers[reg]) {
        for (uint32_t i = 0; i < info->own_part_count; i++) {
            put_register(writer, note, tables->parts.items[info->parts.first + i].reg, offset,
                         size / info->own_part_count);
            offset.fixed += size / info->own_part_count;
        }
    } else if (note->is_in_epilogue) {
        text_put(writer->out, "\t.cfi_restore ");
        text_put_unsigned(writer->out, writer->numbers[reg] - 1);
        text_put_char(writer->out, '\n');
    } else {
        put_saved(writer, writer->numbers[reg] - 1, offset);
    }
}

static void put_note(const UnwindWriter *writer, const FrameNote *note)
{
    if (note->base)
        put_frame_address(writer, note);
    Size offset = note->offset;
    for (uint32_t i = 0; i < note->count; i++, offset.fixed += note->register_size)
        put_register(writer, note, note->registers[i], offset, note->register_size);
}

/* The code after an epilogue has the whole frame again. A guarded epilogue may not run at all. */
void unwind_after(UnwindWriter *writer, const MachineInstruction *first,
                  const MachineInstruction *end, bool is_last)
{
    const MachineFunction *machine = writer->machine;
    for (const MachineInstruction *instruction = first; instruction < end; instruction++) {
        if (instruction->has_frame_note && !machine_guard(machine, instruction)) {
            if (instruction->frame_note->is_in_epilogue && !writer->is_in_epilogue && !is_last) {
                text_put(writer->out, "\t.cfi_remember_state\n");
                writer->is_in_epilogue = true;
            }
            put_note(writer, instruction->frame_note);
        }
        Opcode effect = writer->is_in_epilogue ? machine_effect(machine, instruction) : OP_NONE;
        if (effect == OP_RETURN || effect == OP_TAIL_CALL) {
            text_put(writer->out, "\t.cfi_restore_state\n");
            writer->is_in_epilogue = false;
        }
    }
}

UnwindWriter unwind_start_function(Emitter *emitter, const MachineFunction *machine)
{
    UnwindWriter writer = {.out = emitter->out, .machine = machine};
    put_setting_line(&writer, SETTING_UNWIND_START);
    if (emitter->module->debug_info || function_may_be_unwound(function_symbol(&writer)))
        writer.numbers = emitter->dwarf_numbers;
    if (writer.numbers)
        text_put(writer.out, "\t.cfi_startproc\n");
    return writer;
}

void unwind_end_function(const UnwindWriter *writer)
{
    if (writer->numbers)
        text_put(writer->out, "\t.cfi_endproc\n");
    if (has_own_table(writer->machine->subtarget))
        finish_table(writer);
}
