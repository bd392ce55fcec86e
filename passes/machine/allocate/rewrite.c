/* Puts the assigned registers into the instructions, and adds the loads and stores that the pieces
 * of split intervals need. Between two instructions, the stores come before the loads. */
#include "passes/machine/allocate/allocator.h"
#include "runtime/ir/module.h"

typedef struct Insertion {
    MachineInstruction instruction;
    uint32_t next; /* 1 + the index of another at the same place */
} Insertion;

typedef struct Rewriter {
    Allocator *allocator;
    ARRAY(Insertion) insertions;
    uint32_t *first_at; /* by position: before an instruction's reads, or after its writes */
} Rewriter;

static void insert_at(Rewriter *rewriter, Position position, MachineInstruction instruction)
{
    Allocator *allocator = rewriter->allocator;
    if (!rewriter->first_at)
        rewriter->first_at =
            ARENA_NEW(allocator->arena, uint32_t, 2 * (size_t)allocator->site_count);
    instruction.location = allocator->sites[position / 2].instruction->location;
    ARRAY_PUSH(allocator->arena, &rewriter->insertions,
               (Insertion){instruction, rewriter->first_at[position]});
    rewriter->first_at[position] = rewriter->insertions.count;
}

static MachineInstruction slot_access(Allocator *allocator, const Interval *piece,
                                      MachineOpcode opcode)
{
    MachineFunction *machine = allocator->machine;
    Interval *whole = interval_at(allocator, piece->whole);
    ClassRef class_ref = machine->virtual_classes.items[piece->whole];
    if (!whole->slot) {
        const DataLayout *layout = &machine->source->module->layout;
        TypeRef type = class_spill_type(allocator->tables, class_ref);
        ClassRef member = allocator->tables->classes.items[class_ref].tuple_of;
        whole->slot = slot_create(
            machine->source,
            (StackSlot){
                .kind = SLOT_SPILL,
                .alignment =
                    layout_alignment(layout, member ? class_type(allocator->tables, member) : type),
                .size = member ? layout_store_size(layout, type) : layout_size(layout, type)});
    }
    MachineOperand operands[] = {
        register_operand(piece->assigned, opcode == MACHINE_SPILL ? ACCESS_READ : ACCESS_WRITE),
        {.kind = MACHINE_SLOT, .slot = whole->slot}};
    MachineInstruction access = machine_instruction(machine, opcode, operands, COUNT_OF(operands));
    access.spilled_class = class_ref;
    return access;
}

static void load_before(Rewriter *rewriter, const Interval *piece, uint32_t site)
{
    Allocator *allocator = rewriter->allocator;
    const MachineInstruction *definition = interval_at(allocator, piece->whole)->constant;
    if (!definition) {
        insert_at(rewriter, 2 * site, slot_access(allocator, piece, MACHINE_RELOAD));
        return;
    }
    MachineOperand to = register_operand(
        register_part(allocator->tables, piece->assigned, definition->operands->part),
        ACCESS_WRITE);
    MachineInstruction again = machine_instruction(allocator->machine, MACHINE_CONSTANT, &to, 1);
    again.constant = definition->constant;
    insert_at(rewriter, 2 * site, again);
}

static void add_loads(Rewriter *rewriter, const Interval *piece)
{
    const MachineFunction *machine = rewriter->allocator->machine;
    if (piece->extent != EXTENT_LOOP) {
        if (piece->references->access & ACCESS_READ)
            load_before(rewriter, piece, piece->references->instruction);
        return;
    }
    ARRAY_EACH(BlockRef, from,
               &machine_block(machine, machine->loops.items[piece->loop].header)->predecessors) {
        if (!machine_loop_contains(machine, piece->loop, machine_block(machine, *from)->loop))
            load_before(rewriter, piece, exit_site(rewriter->allocator, *from));
    }
}

/* After the piece's last write in each block, if the value is still wanted once the piece, or the
 * block, has ended. */
static void add_stores(Rewriter *rewriter, const Interval *piece)
{
    Allocator *allocator = rewriter->allocator;
    const Interval *whole = interval_at(allocator, piece->whole);
    const Reference *written = NULL;
    for (uint32_t i = 0; i < piece->reference_count; i++) {
        const Reference *reference = &piece->references[i];
        if (reference->access & ACCESS_WRITE &&
            allocator->sites[reference->instruction].instruction->opcode != MACHINE_UNDEFINED)
            written = reference;
        if (i + 1 < piece->reference_count && allocator->sites[reference[1].instruction].block ==
                                                  allocator->sites[reference->instruction].block)
            continue;
        if (written && segments_cover(&whole->segments,
                                      2 * reference->instruction + 1 + (written == reference)))
            insert_at(rewriter, 2 * written->instruction + 1,
                      slot_access(allocator, piece, MACHINE_SPILL));
        written = NULL;
    }
}

/* Returns whether the instruction still does anything. */
static bool put_registers(const Allocator *allocator, MachineInstruction *instruction)
{
    EACH_OPERAND(operand, instruction) {
        if (!is_virtual_operand(operand))
            continue;
        const Interval *interval = interval_at(allocator, operand->reg - FIRST_VIRTUAL_REGISTER);
        if (interval->is_split) /* a constant's definition, which its pieces have replaced */
            return false;
        operand->reg = register_part(allocator->tables, interval->assigned, operand->part);
        operand->part = NO_PART;
    }
    return instruction->opcode != MACHINE_COPY ||
           (instruction->operand_count &&
            instruction->operands[0].reg != instruction->operands[1].reg);
}

static void add_insertions(const Rewriter *rewriter, Position position, InstructionArray *out)
{
    for (uint32_t next = rewriter->first_at ? rewriter->first_at[position] : 0; next;) {
        const Insertion *insertion = &rewriter->insertions.items[next - 1];
        ARRAY_PUSH(rewriter->allocator->machine->arena, out, insertion->instruction);
        next = insertion->next;
    }
}

static void rewrite_block(const Rewriter *rewriter, uint32_t place)
{
    const Allocator *allocator = rewriter->allocator;
    InstructionArray *own = &block_at_place(allocator, place)->instructions;
    Segment sites = {allocator->first_sites[place] + 1, allocator->first_sites[place + 1]};
    InstructionArray out = {.items = own->items, .capacity = own->capacity};
    for (Position position = 2 * sites.from; rewriter->first_at && position < 2 * sites.to;
         position++) {
        if (rewriter->first_at[position])
            out = (InstructionArray){0};
    }
    for (uint32_t site = sites.from; site < sites.to; site++) {
        add_insertions(rewriter, 2 * site, &out);
        if (put_registers(allocator, allocator->sites[site].instruction))
            ARRAY_PUSH(allocator->machine->arena, &out, *allocator->sites[site].instruction);
        add_insertions(rewriter, 2 * site + 1, &out);
    }
    *own = out;
}

void rewrite_with_registers(Allocator *allocator)
{
    Rewriter rewriter = {.allocator = allocator};
    ARRAY_EACH(Interval, interval, &allocator->intervals) {
        if (interval->extent != EXTENT_WHOLE && !interval->is_split) {
            add_loads(&rewriter, interval);
            add_stores(&rewriter, interval);
        }
    }
    for (uint32_t place = 0; place < allocator->machine->order.count; place++)
        rewrite_block(&rewriter, place);
}
