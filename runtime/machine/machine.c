/* Makes and inspects machine instructions and blocks. */
#include "runtime/machine/machine.h"

#include "runtime/ir/module.h"
#include "runtime/support/bits.h"
#include "runtime/target/expression.h"

MachineInstruction machine_jump(MachineFunction *machine, BlockRef target)
{
    MachineOperand operand = {.kind = MACHINE_BLOCK, .block = target};
    return machine_instruction(machine, MACHINE_JUMP, &operand, 1);
}

MachineOperand *machine_operand(MachineOperand *operands, uint32_t number)
{
    while (number--)
        operands += 1 + operands->span;
    return operands;
}

void machine_operand_values(const MachineFunction *machine, const InstructionInfo *info,
                            MachineOperand *operands, uint64_t values[OPERAND_LIMIT])
{
    Module *module = machine->source->module;
    for (uint32_t i = 0; i < info->operands.count; i++, operands += 1 + operands->span) {
        TypeRef type = machine->tables->operands.items[info->operands.first + i].type;
        values[i] = 0;
        if (operands->kind == MACHINE_IMMEDIATE)
            values[i] = (uint64_t)operands->immediate & low_mask(type_width(type));
        else if (operands->kind == MACHINE_SYMBOL)
            values[i] = symbol_variable(module, operands->address);
    }
}

bool machine_writes(const MachineFunction *machine, const MachineInstruction *instruction,
                    Register reg)
{
    const TargetTables *tables = machine->tables;
    EACH_OPERAND(operand, instruction) {
        if (operand->kind == MACHINE_REGISTER && operand->access & ACCESS_WRITE &&
            registers_overlap(tables, operand->reg, reg))
            return true;
    }
    Range clobbers = tables->instructions.items[instruction->instruction].clobbers;
    for (uint32_t i = 0; i < clobbers.count; i++) {
        if (registers_overlap(tables, list_item(tables, clobbers, i), reg))
            return true;
    }
    return false;
}

uint32_t machine_first_exit(const MachineFunction *machine, const MachineBlock *block)
{
    uint32_t first = block->instructions.count;
    while (first && opcode_has(machine_effect(machine, &block->instructions.items[first - 1]),
                               PROPERTY_TERMINATOR))
        first--;
    return first;
}

BlockRef machine_block_create(MachineFunction *machine)
{
    ARRAY_PUSH(machine->arena, &machine->blocks, (MachineBlock){0});
    return machine->blocks.count - 1;
}

bool machine_loop_contains(const MachineFunction *machine, LoopRef outer, LoopRef inner)
{
    const Loop *loops = machine->loops.items;
    return !outer || (loops[outer].tree_entry <= loops[inner].tree_entry &&
                      loops[inner].tree_entry < loops[outer].tree_exit);
}

static BlockRef add_block_on_edge(MachineFunction *machine, BlockRef from, MachineEdge edge)
{
    BlockRef ref = machine_block_create(machine);
    MachineBlock *between = machine_block(machine, ref);
    between->frequency = machine_block(machine, from)->frequency * edge.probability;
    between->loop = machine_block(machine, from)->loop;
    while (!machine_loop_contains(machine, between->loop, machine_block(machine, edge.block)->loop))
        between->loop = machine->loops.items[between->loop].parent;
    ARRAY_PUSH(machine->arena, &between->instructions, machine_jump(machine, edge.block));
    ARRAY_PUSH(machine->arena, &between->successors, (MachineEdge){edge.block, 1});
    ARRAY_PUSH(machine->arena, &machine->order, ref);
    return ref;
}

/* `detours` gives, for each old successor, the block that now stands for it. */
static void redirect_exits(MachineFunction *machine, MachineBlock *block, const BlockRef *detours)
{
    for (uint32_t i = 0; block->table && i < block->table->count; i++)
        block->table->items[i] = detours[block->table->items[i]];
    for (uint32_t i = machine_first_exit(machine, block); i < block->instructions.count; i++) {
        EACH_OPERAND(operand, &block->instructions.items[i]) {
            if (operand->kind == MACHINE_BLOCK)
                operand->block = detours[operand->block];
        }
    }
}

static void list_predecessors(MachineFunction *machine)
{
    size_t total = 0;
    ARRAY_EACH(BlockRef, block, &machine->order)
        machine_block(machine, *block)->predecessors = (IndexArray){0};
    ARRAY_EACH(BlockRef, block, &machine->order) {
        total += machine_block(machine, *block)->successors.count;
        ARRAY_EACH(MachineEdge, edge, &machine_block(machine, *block)->successors)
            machine_block(machine, edge->block)->predecessors.capacity++;
    }
    BlockRef *space = arena_allocate(machine->arena, total * sizeof *space);
    ARRAY_EACH(BlockRef, block, &machine->order) {
        machine_block(machine, *block)->predecessors.items = space;
        space += machine_block(machine, *block)->predecessors.capacity;
    }
    ARRAY_EACH(BlockRef, block, &machine->order) {
        ARRAY_EACH(MachineEdge, edge, &machine_block(machine, *block)->successors)
            ARRAY_PUSH(machine->arena, &machine_block(machine, edge->block)->predecessors, *block);
    }
}

void machine_split_edges(MachineFunction *machine,
                         bool (*wanted)(void *, BlockRef from, BlockRef to, BlockRef between),
                         void *argument)
{
    BlockRef *detours = ARENA_NEW(machine->arena, BlockRef, machine->blocks.count);
    for (uint32_t position = 0, count = machine->order.count; position < count; position++) {
        BlockRef from = machine->order.items[position];
        uint32_t earlier_blocks = machine->blocks.count;
        for (uint32_t i = 0; i < machine_block(machine, from)->successors.count; i++) {
            MachineEdge *edge = &machine_block(machine, from)->successors.items[i];
            BlockRef to = edge->block;
            if (wanted(argument, from, to, machine->blocks.count))
                edge->block = add_block_on_edge(machine, from, *edge);
            detours[to] = edge->block;
        }
        if (machine->blocks.count != earlier_blocks)
            redirect_exits(machine, machine_block(machine, from), detours);
    }
    list_predecessors(machine);
}
