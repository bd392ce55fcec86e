/* Replaces the pseudo-instructions that allocation leaves, and gives stack slots their addresses.
 */
#include "passes/machine/select/expander.h"
#include "runtime/ir/module.h"
#include "runtime/support/bits.h"

static void expand_invariant(Expander *expander, InstructionArray *out, Register to, ValueRef value)
{

    const Function *function = expander->function;
    const Node *node = node_at(function, value);
    if (node->op != OP_SLOT && node->op != OP_ADD) {
        expand_constant(expander, out, to, value);
        return;
    }
    uint64_t offset = node->op == OP_ADD ? operand_node(function, node, 1)->bits : 0;
    SlotAddress address =
        expander->machine
            ->slot_addresses[(node->op == OP_ADD ? operand_node(function, node, 0) : node)->index];
    address.offset.fixed =
        sign_extend(offset + (uint64_t)address.offset.fixed, type_width(node->type));
    expand_address(expander, out, to, address);
}

/* Adds the slot's offset to the constant beside it; or, if that would not fit, to its base. */
static void resolve_slot(Expander *expander, InstructionArray *out, const InstructionInfo *info,
                         MachineOperand *operands, uint32_t number, uint32_t *scratch_used)
{
    const MachineFunction *machine = expander->machine;
    const OperandInfo *declared = &machine->tables->operands.items[info->operands.first + number];
    MachineOperand *base = machine_operand(operands, number);
    MachineOperand *offset = machine_operand(operands, declared->offset - 1U);
    SlotAddress address = machine->slot_addresses[base->slot];
    int64_t own_offset = offset->immediate;
    offset->immediate = sign_extend((uint64_t)own_offset + (uint64_t)address.offset.fixed,
                                    type_width(declared->type));
    *base = register_operand(address.base, ACCESS_READ);
    uint64_t values[OPERAND_LIMIT];
    machine_operand_values(machine, info, operands, values);
    if (!expression_evaluate(machine->tables, info->condition, values))
        offset->immediate = own_offset;
    else if (address.offset.scalable)
        address.offset.fixed = 0;
    else
        return;
    Range scratch = subtarget_setting(machine->subtarget, SETTING_SCRATCH)->list;
    if (*scratch_used == scratch.count)
        expander_fail(expander, "reach a distant stack slot");
    base->reg = list_item(machine->tables, scratch, (*scratch_used)++);
    expand_address(expander, out, base->reg, address);
}

static void resolve_slots(Expander *expander, InstructionArray *out, uint32_t row,
                          MachineOperand *operands, uint32_t *scratch_used)
{
    const InstructionInfo *info = &expander->machine->tables->instructions.items[row];
    MachineOperand *operand = operands;
    for (uint32_t i = 0; i < info->operands.count; i++, operand += 1 + operand->span) {
        if (operand->kind == MACHINE_SLOT)
            resolve_slot(expander, out, info, operands, i, scratch_used);
        else if (operand->kind == MACHINE_FORM && operand->form)
            resolve_slots(expander, out, operand->form, operand + 1, scratch_used);
    }
}

static void expand_instruction(Expander *expander, InstructionArray *out,
                               const MachineInstruction *instruction)
{
    const MachineFunction *machine = expander->machine;
    const MachineOperand *operands = instruction->operands;
    uint32_t scratch_used = 0;

    switch ((MachineOpcode)instruction->opcode) {
    case MACHINE_ENTRY:
    case MACHINE_UNDEFINED:
        break;
    case MACHINE_COPY:
        expand_copy(expander, out, operands[0].reg, operands[1].reg);
        break;
    case MACHINE_CONSTANT:
        expand_invariant(expander, out, operands[0].reg, instruction->constant);
        break;
    case MACHINE_SPILL:
        expand_store(expander, out, instruction->spilled_class, operands[0].reg,
                     machine->slot_addresses[operands[1].slot]);
        break;
    case MACHINE_RELOAD:
        expand_load(expander, out, instruction->spilled_class, operands[0].reg,
                    machine->slot_addresses[operands[1].slot]);
        break;
    default:
        resolve_slots(expander, out, instruction->instruction, instruction->operands,
                      &scratch_used);
        ARRAY_PUSH(machine->arena, out, *instruction);
    }
}

/* The instruction that may stand for a copy, because the next one is tied to what it writes. */
static uint16_t prefix_for(const MachineFunction *machine, const MachineInstruction *copy,
                           const MachineInstruction *next)
{
    const TargetTables *tables = machine->tables;
    if (next->opcode != MACHINE_TARGET)
        return 0;
    uint16_t prefix = tables->instructions.items[next->instruction].prefix;
    Register to = copy->operands[0].reg;
    Register from = copy->operands[1].reg;
    if (!prefix || to == from || next->operands->reg != to)
        return 0;
    const OperandInfo *declared =
        &tables->operands.items[tables->instructions.items[prefix].operands.first];
    uint32_t reads = 0;
    EACH_OPERAND(operand, next)
        reads += operand->kind == MACHINE_REGISTER && operand->access & ACCESS_READ &&
                 registers_overlap(tables, operand->reg, to);
    bool fits = class_has(machine->subtarget, declared[0].source, to) &&
                class_has(machine->subtarget, declared[1].source, from);
    return fits && reads == 1 ? prefix : 0;
}

/* `out` is only room to work in. */
static void expand_block(Expander *expander, InstructionArray *own, InstructionArray *out)
{
    MachineFunction *machine = expander->machine;
    Location location = expander->reducer.location;
    out->count = 0;
    for (uint32_t i = 0, count = own->count; i < count; i++) {
        MachineInstruction *instruction = &own->items[i];
        location = instruction->location ? instruction->location : location;
        if (instruction->opcode == MACHINE_COPY && i + 1 < count) {
            instruction->instruction = prefix_for(machine, instruction, instruction + 1);
            instruction->opcode = instruction->instruction ? MACHINE_TARGET : MACHINE_COPY;
        }
        if (instruction->opcode < MACHINE_ENTRY &&
            (instruction->has_plain_operands || instruction->opcode != MACHINE_TARGET)) {
            ARRAY_PUSH(machine->arena, out, *instruction);
            continue;
        }
        expander->reducer.location = location;
        expand_instruction(expander, out, instruction);
    }
    expander->reducer.location = location;
    own->count = 0;
    ARRAY_RESERVE(machine->arena, own, out->count);
    own->count = out->count;
    if (out->count)
        memcpy(own->items, out->items, out->count * sizeof *out->items);
}

void expand_pseudo_instructions(Expander *expander)
{
    MachineFunction *machine = expander->machine;
    InstructionArray out = {0};
    ARRAY_EACH(BlockRef, ref, &machine->order)
        expand_block(expander, &machine_block(machine, *ref)->instructions, &out);
}
