/* A packet reads all its operands before it writes any result, and loads before it stores. */
#include "passes/machine/schedule/dependences.h"

#include "runtime/support/bits.h"

static inline Members writers_of(const Dependences *dependences, Register reg)
{
    const TargetTables *tables = dependences->machine->tables;
    Range units = tables->registers.items[reg].units;
    Members writers = 0;
    for (uint32_t i = 0; i < units.count; i++)
        writers |= dependences->units[list_item(tables, units, i)].writer;
    return writers;
}

/* `bit` stands for the task, which may thus come to follow itself. */
static inline void note_access(const Dependences *dependences, Task *task, Members bit,
                               Register reg, bool writes)
{
    const TargetTables *tables = dependences->machine->tables;
    Range units = tables->registers.items[reg].units;
    for (uint32_t i = 0; i < units.count; i++) {
        UnitHistory *unit = &dependences->units[list_item(tables, units, i)];
        task->after |= unit->writer;
        if (writes) {
            task->not_before |= unit->readers;
            *unit = (UnitHistory){.writer = bit};
        } else {
            unit->readers |= bit;
        }
    }
}

static void study_address(const Dependences *dependences, Task *task)
{
    const TargetTables *tables = dependences->machine->tables;
    EACH_OPERAND(form, &task->instruction) {
        if (form->kind != MACHINE_FORM)
            continue;
        const InstructionInfo *info = &tables->instructions.items[form->form];
        if (info->operands.count == 2 && !info->stepping &&
            tables->operands.items[info->operands.first].offset == 2 &&
            form[1].kind == MACHINE_REGISTER) {
            task->base = form[1].reg;
            task->offset = form[2].immediate;
        }
    }
    task->base_writers = writers_of(dependences, task->base);
}

static void order_by_registers(const Dependences *dependences, Task *task, Members bit)
{
    const TargetTables *tables = dependences->machine->tables;
    const InstructionInfo *info = task->info;
    MachineOperand *operand = task->instruction.operands;
    const MachineOperand *end = operand + task->instruction.operand_count;
    /* What a call or return passes is read, and written, only once its packet is over. */
    const MachineOperand *passed =
        opcode_info[info->effect].shape == SHAPE_TRANSFER || info->effect == OP_RETURN
            ? machine_operand(operand, info->operands.count)
            : end;
    for (; operand < end; operand++) {
        if (operand->kind == MACHINE_FORM)
            task->size += tables->instructions.items[operand->form].size;
        if (operand->kind != MACHINE_REGISTER || operand == task->forwarded)
            continue;
        if (operand >= passed)
            break;
        if (operand->access & (ACCESS_READ | ACCESS_WRITE))
            note_access(dependences, task, bit, operand->reg, operand->access & ACCESS_WRITE);
    }
    for (uint32_t i = 0; i < info->uses.count; i++)
        note_access(dependences, task, bit, list_item(tables, info->uses, i), false);
    for (uint32_t i = 0; i < info->clobbers.count; i++)
        note_access(dependences, task, bit, list_item(tables, info->clobbers, i), true);
}

static inline bool may_overlap(const Task *first, const Task *second)
{
    int64_t first_size = first->instruction.memory.size;
    int64_t second_size = second->instruction.memory.size;
    if (objects_are_apart(first->instruction.memory.object, second->instruction.memory.object))
        return false;
    if (!first->base || first->base != second->base ||
        first->base_writers != second->base_writers || !first_size || !second_size)
        return true;
    return first->offset < second->offset + second_size &&
           second->offset < first->offset + first_size;
}

static bool can_feed(const MachineFunction *machine, const Task *producer, Register reg)
{
    const TargetTables *tables = machine->tables;
    const OperandInfo *first = &tables->operands.items[producer->info->operands.first];
    if (!producer->info->operands.count || !first->is_result ||
        producer->instruction.operands->reg != reg)
        return false;
    return list_contains(tables, tables->issue_units.items[producer->info->unit].feeds,
                         first->source);
}

/* Comes before any other register of the task is noted. */
static void find_feeder(const Dependences *dependences, Task *task, Members bit)
{
    task->forwarded = machine_operand(task->instruction.operands, task->info->forwarded - 1U);
    task->forwarded += task->forwarded->kind == MACHINE_FORM;
    Register reg = task->forwarded->reg;
    note_access(dependences, task, bit, reg, false);
    if (!task->after)
        return;
    uint32_t last = WORD_BITS - 1 - leading_zeros(task->after);
    if (can_feed(dependences->machine, &dependences->tasks[last], reg))
        task->feeder = task->not_before = (Members)1 << last;
    task->after &= ~task->feeder;
}

static void order_by_memory(Dependences *dependences, Task *task, Members bit)
{
    bool is_volatile = task->instruction.memory.is_volatile;
    for (Members rest = task->stores || is_volatile ? dependences->accesses : dependences->stores;
         rest; rest &= rest - 1) {
        const Task *earlier = &dependences->tasks[trailing_zeros(rest)];
        if ((is_volatile && earlier->instruction.memory.is_volatile) ||
            (earlier->stores && task->loads && may_overlap(earlier, task)))
            task->after |= rest & -rest;
        else if (task->stores && may_overlap(earlier, task))
            task->not_before |= rest & -rest;
    }
    dependences->accesses |= bit;
    dependences->stores |= task->stores ? bit : 0;
}

static void add_task(Dependences *dependences, uint32_t index,
                     const MachineInstruction *instruction)
{
    const MachineFunction *machine = dependences->machine;
    const TargetTables *tables = machine->tables;
    const InstructionInfo *info = &tables->instructions.items[instruction->instruction];
    Task *task = &dependences->tasks[index];
    Members bit = (Members)1 << index;
    bool is_unknown = info->is_opaque && !(info->operands.count &&
                                           tables->operands.items[info->operands.first].is_result);
    task->instruction = *instruction;
    task->info = info;
    task->after = task->not_before = task->feeder = 0;
    task->forwarded = NULL;
    task->base = NO_REGISTER;
    task->size = info->packet_suffix ? 0 : info->size;
    task->loads = info->reads_memory;
    task->stores = is_unknown || info->has_hidden_state || opcode_is_store(info->effect);
    if (instruction->memory.size)
        study_address(dependences, task);
    if (info->forwarded)
        find_feeder(dependences, task, bit);
    order_by_registers(dependences, task, bit);
    task->after &= ~bit;
    task->not_before = effect_ends_region(info->effect) ? bit - 1 : task->not_before & ~bit;

    /* Memory below the stack pointer is not the function's, so accesses stay on their side of a
     * move. */
    Register stack_pointer =
        (Register)subtarget_setting(machine->subtarget, SETTING_STACK_POINTER)->number;
    task->stores |= writers_of(dependences, stack_pointer) & bit && !info->effect;
    if (task->loads || task->stores)
        order_by_memory(dependences, task, bit);
}

void dependences_find(Dependences *dependences, const MachineInstruction *instructions,
                      uint32_t count)
{
    memset(dependences->units, 0, dependences->machine->tables->unit_count * sizeof(UnitHistory));
    dependences->accesses = dependences->stores = 0;
    for (uint32_t i = 0; i < count; i++)
        add_task(dependences, i, &instructions[i]);
}
