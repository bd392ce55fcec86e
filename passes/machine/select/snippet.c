/* One backward scan: a value takes a register at its last use, and frees it where it is made. */
#include "passes/machine/select/snippet.h"

#include "runtime/support/bits.h"

enum { LIVE_MOST = 4 * OPERAND_LIMIT, VALUES_MOST = 4 * ACTION_LIMIT };

typedef struct Scan {
    Snippet *snippet;
    const TargetTables *tables;
    Register live[LIVE_MOST];
    uint32_t live_count;
    Register sources[LIVE_MOST];
    uint32_t source_count;
    uint16_t assigned[VALUES_MOST];
} Scan;

/* Notes the registers whose values come from before the snippet. False if there are too many. */
static bool find_sources(Scan *scan)
{
    scan->source_count = 0;
    ARRAY_EACH(MachineInstruction, instruction, &scan->snippet->instructions) {
        EACH_OPERAND(operand, instruction) {
            if (operand->kind != MACHINE_REGISTER || !(operand->access & ACCESS_READ) ||
                register_is_virtual(operand->reg))
                continue;
            if (scan->source_count == LIVE_MOST)
                return false;
            scan->sources[scan->source_count++] = operand->reg;
        }
    }
    return true;
}

static bool holds_source(const Scan *scan, Register reg)
{
    for (uint32_t i = 0; i < scan->source_count; i++) {
        if (registers_overlap(scan->tables, scan->sources[i], reg))
            return true;
    }
    return false;
}

static bool is_free(const Scan *scan, Register reg)
{
    for (uint32_t i = 0; i < scan->live_count; i++) {
        if (registers_overlap(scan->tables, scan->live[i], reg))
            return false;
    }
    return !holds_source(scan, reg);
}

/* The register, or a part of it, if that is of the class and free. */
static Register offer(const Scan *scan, Register reg, ClassRef class_ref)
{
    const Subtarget *subtarget = scan->snippet->machine->subtarget;
    if (class_has(subtarget, class_ref, reg))
        return is_free(scan, reg) ? reg : NO_REGISTER;
    EACH_RECORD(PartInfo, part, scan->tables->parts, scan->tables->registers.items[reg].parts) {
        if (class_has(subtarget, class_ref, part->reg) && is_free(scan, part->reg))
            return part->reg;
    }
    return NO_REGISTER;
}

static Register choose(const Scan *scan, ClassRef class_ref, Register preferred)
{
    const MachineFunction *machine = scan->snippet->machine;
    Register reg = NO_REGISTER;
    if (preferred && !units_touch_register(scan->tables, machine->reserved_units, preferred))
        reg = offer(scan, preferred, class_ref);
    for (uint32_t i = 0; i < scan->snippet->result_count && !reg; i++) {
        if (!units_touch_register(scan->tables, machine->reserved_units,
                                  scan->snippet->destinations[i]))
            reg = offer(scan, scan->snippet->destinations[i], class_ref);
    }
    Range scratch = subtarget_setting(machine->subtarget, SETTING_SCRATCH)->list;
    for (uint32_t i = 0; i < scratch.count && !reg; i++)
        reg = offer(scan, list_item(scan->tables, scratch, i), class_ref);
    return reg;
}

static void end_life(Scan *scan, Register reg)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < scan->live_count; i++) {
        if (!registers_overlap(scan->tables, scan->live[i], reg))
            scan->live[kept++] = scan->live[i];
    }
    scan->live_count = kept;
}

static bool assign_operands(Scan *scan, uint32_t index, RegisterAccess access)
{
    const MachineFunction *machine = scan->snippet->machine;
    MachineInstruction *instruction = &scan->snippet->instructions.items[index];
    Register preferred = instruction->opcode == MACHINE_COPY && access == ACCESS_READ
                             ? instruction->operands->reg
                             : NO_REGISTER;
    EACH_OPERAND(operand, instruction) {
        if (operand->kind != MACHINE_REGISTER || !(operand->access & access) ||
            !register_is_virtual(operand->reg))
            continue;
        uint16_t *assigned = &scan->assigned[operand->reg - FIRST_VIRTUAL_REGISTER];
        if (!*assigned)
            *assigned = (uint16_t)choose(scan, virtual_class(machine, operand->reg), preferred);
        if (!*assigned || scan->live_count == LIVE_MOST)
            return false;
        if (access == ACCESS_READ)
            scan->live[scan->live_count++] = *assigned;
        else if (!(operand->access & (ACCESS_KEEP | ACCESS_EARLY)))
            end_life(scan, *assigned);
    }
    return true;
}

static void use_assigned(Scan *scan, MachineInstruction *instruction, RegisterAccess access)
{
    EACH_OPERAND(operand, instruction) {
        if (operand->kind == MACHINE_REGISTER && operand->access & access &&
            register_is_virtual(operand->reg)) {
            Register whole = scan->assigned[operand->reg - FIRST_VIRTUAL_REGISTER];
            *operand = register_operand(register_part(scan->tables, whole, operand->part),
                                        operand->access);
        }
    }
}

static void aim_result(Scan *scan, Home result, Register destination)
{
    Snippet *snippet = scan->snippet;
    MachineFunction *machine = snippet->machine;
    bool can_be_there = register_is_virtual(result.reg) && !result.part &&
                        (class_has(machine->subtarget, result.class_ref, destination) ||
                         !subtarget_class_of(machine->subtarget, destination));
    if (can_be_there) {
        scan->assigned[result.reg - FIRST_VIRTUAL_REGISTER] = (uint16_t)destination;
        scan->live[scan->live_count++] = destination;
        return;
    }
    MachineOperand operands[] = {register_operand(destination, ACCESS_WRITE),
                                 home_operand(result, ACCESS_READ)};
    ARRAY_PUSH(machine->arena, &snippet->instructions,
               machine_instruction(machine, MACHINE_COPY, operands, COUNT_OF(operands)));
}

bool snippet_assign(Snippet *snippet)
{
    Scan scan;
    scan.snippet = snippet;
    scan.tables = snippet->machine->tables;
    scan.live_count = 0;
    if (snippet->machine->virtual_classes.count > VALUES_MOST || !find_sources(&scan))
        return false;
    memset(scan.assigned, 0, snippet->machine->virtual_classes.count * sizeof *scan.assigned);
    for (uint32_t i = 0; i < snippet->result_count; i++)
        aim_result(&scan, snippet->results[i], snippet->destinations[i]);
    for (uint32_t i = snippet->instructions.count; i--;) {
        MachineInstruction *instruction = &snippet->instructions.items[i];
        if (!assign_operands(&scan, i, ACCESS_WRITE))
            return false;
        use_assigned(&scan, instruction, ACCESS_WRITE);
        if (!assign_operands(&scan, i, ACCESS_READ))
            return false;
        use_assigned(&scan, instruction, ACCESS_READ);
    }
    return true;
}
