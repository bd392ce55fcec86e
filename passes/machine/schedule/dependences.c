/* A packet reads all its operands before it writes any result, and loads before it stores. */
#include "passes/machine/schedule/dependences.h"

#include "runtime/support/bits.h"

static void add_register(const TargetTables *tables, UnitSet *set, Register reg)
{
    Range units = tables->registers.items[reg].units;
    for (uint32_t i = 0; i < units.count; i++)
        bitset_add(set->words, list_item(tables, units, i) % (UNIT_SET_WORDS * WORD_BITS));
}

static UnitSet set_of(const TargetTables *tables, Register reg)
{
    UnitSet set = {{0}};
    add_register(tables, &set, reg);
    return set;
}

static bool sets_meet(UnitSet first, UnitSet second)
{
    uint64_t common = 0;
    for (uint32_t i = 0; i < UNIT_SET_WORDS; i++)
        common |= first.words[i] & second.words[i];
    return common;
}

static void study_form(const TargetTables *tables, Task *task, MachineOperand *form)
{
    const InstructionInfo *info = &tables->instructions.items[form->form];
    const OperandInfo *first = &tables->operands.items[info->operands.first];
    task->size += info->size;
    if (info->operands.count == 2 && !info->stepping && first->offset == 2 &&
        form[1].kind == MACHINE_REGISTER) {
        task->base = form[1].reg;
        task->offset = form[2].immediate;
    }
}

static void study_operands(const TargetTables *tables, Task *task)
{
    const InstructionInfo *info = task->info;
    MachineOperand *implicit = machine_operand(task->instruction.operands, info->operands.count);
    if (info->forwarded) {
        task->forwarded = machine_operand(task->instruction.operands, info->forwarded - 1U);
        task->forwarded += task->forwarded->kind == MACHINE_FORM;
    }
    bool is_transfer =
        opcode_info[info->effect].shape == SHAPE_TRANSFER || info->effect == OP_RETURN;
    EACH_OPERAND(operand, &task->instruction) {
        if (operand->kind == MACHINE_FORM)
            study_form(tables, task, operand);
        if (operand->kind != MACHINE_REGISTER || operand == task->forwarded)
            continue;
        /* What a call or return passes is read, and written, only once its packet is over. */
        if (is_transfer && operand >= implicit)
            break;
        if (operand->access & ACCESS_READ)
            add_register(tables, &task->reads, operand->reg);
        if (operand->access & ACCESS_WRITE)
            add_register(tables, &task->writes, operand->reg);
    }
    for (uint32_t i = 0; i < info->uses.count; i++)
        add_register(tables, &task->reads, list_item(tables, info->uses, i));
    for (uint32_t i = 0; i < info->clobbers.count; i++)
        add_register(tables, &task->writes, list_item(tables, info->clobbers, i));
}

static bool may_overlap(const Task *first, const Task *second)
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

static void order_by_memory(const Task *earlier, Task *task, Members bit)
{
    if (!(earlier->loads || earlier->stores) || !(task->loads || task->stores))
        return;
    if ((earlier->instruction.memory.is_volatile && task->instruction.memory.is_volatile) ||
        (earlier->stores && task->loads && may_overlap(earlier, task)))
        task->after |= bit;
    else if (task->stores && may_overlap(earlier, task))
        task->not_before |= bit;
}

void task_add(const MachineFunction *machine, Task *tasks, uint32_t index,
              const MachineInstruction *instruction)
{
    const TargetTables *tables = machine->tables;
    const InstructionInfo *info = &tables->instructions.items[instruction->instruction];
    Task *task = &tasks[index];
    bool is_unknown = info->is_opaque && !(info->operands.count &&
                                           tables->operands.items[info->operands.first].is_result);
    *task = (Task){.instruction = *instruction,
                   .info = info,
                   .size = info->packet_suffix ? 0 : info->size,
                   .loads = info->reads_memory,
                   .stores = is_unknown || info->has_hidden_state || opcode_is_store(info->effect)};
    study_operands(tables, task);
    /* Memory below the stack pointer is not the function's, so accesses stay on their side of a
     * move. */
    bool moves_stack = sets_meet(
        task->writes,
        set_of(tables,
               (Register)subtarget_setting(machine->subtarget, SETTING_STACK_POINTER)->number));
    task->stores |= moves_stack && !info->effect;

    UnitSet forwarded = set_of(tables, task->forwarded ? task->forwarded->reg : NO_REGISTER);
    UnitSet base = set_of(tables, task->base);
    for (uint32_t i = 0; i < index; i++)
        task->base_writers |= (Members)sets_meet(tasks[i].writes, base) << i;
    bool comes_last = effect_ends_region(info->effect);
    for (uint32_t i = 0; i < index; i++) {
        const Task *earlier = &tasks[i];
        Members bit = (Members)1 << i;
        if (sets_meet(earlier->writes, task->reads) || sets_meet(earlier->writes, task->writes))
            task->after |= bit;
        if (sets_meet(earlier->writes, forwarded)) {
            task->after |= task->feeder;
            task->feeder = can_feed(machine, earlier, task->forwarded->reg) ? bit : 0;
            task->after |= bit & ~task->feeder;
        }
        if (comes_last || sets_meet(earlier->reads, task->writes) ||
            (earlier->forwarded &&
             sets_meet(set_of(tables, earlier->forwarded->reg), task->writes)))
            task->not_before |= bit;
        order_by_memory(earlier, task, bit);
    }
    task->not_before |= task->feeder;
}
