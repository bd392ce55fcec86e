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
    uint32_t *added;    /* how many, by place */
} Rewriter;

static void insert_at(Rewriter *rewriter, Position position, MachineInstruction instruction)
{
    Allocator *allocator = rewriter->allocator;
    if (!rewriter->first_at) {
        rewriter->first_at =
            ARENA_NEW(allocator->arena, uint32_t, 2 * (size_t)allocator->site_count);
        rewriter->added = ARENA_NEW(allocator->arena, uint32_t, allocator->machine->order.count);
    }
    rewriter->added[allocator->sites[position / 2].block]++;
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

static void put_registers(const Allocator *allocator)
{
    const MentionArray mentions = allocator->virtuals;
    ARRAY_EACH(Mention, mention, &mentions) {
        MachineOperand *operand = mention->operand;
        const Interval *interval = interval_at(allocator, operand->reg - FIRST_VIRTUAL_REGISTER);
        if (interval->is_split) /* a constant's definition, which its pieces have replaced */
            *allocator->sites[mention->reference.instruction].instruction =
                (MachineInstruction){.opcode = MACHINE_COPY};
        operand->reg = operand->part
                           ? register_part(allocator->tables, interval->assigned, operand->part)
                           : interval->assigned;
        operand->part = NO_PART;
    }
}

static inline bool does_anything(const MachineInstruction *instruction)
{
    return instruction->opcode != MACHINE_COPY ||
           (instruction->operand_count &&
            instruction->operands[0].reg != instruction->operands[1].reg);
}

static inline MachineInstruction *add_insertions(const Rewriter *rewriter, Position position,
                                                 MachineInstruction *out)
{
    for (uint32_t next = rewriter->first_at[position]; next;) {
        const Insertion *insertion = &rewriter->insertions.items[next - 1];
        *out++ = insertion->instruction;
        next = insertion->next;
    }
    return out;
}

static void rewrite_block(const Rewriter *rewriter, uint32_t place)
{
    const Allocator *allocator = rewriter->allocator;
    InstructionArray *own = &block_at_place(allocator, place)->instructions;
    const InstructionArray old = *own;
    uint32_t added = rewriter->added ? rewriter->added[place] : 0;
    if (added) {
        own->capacity = old.count + added;
        own->items = arena_allocate(allocator->machine->arena, own->capacity * sizeof *own->items);
    }
    MachineInstruction *out = own->items;
    Position position = 2 * (allocator->first_sites[place] + 1);
    for (uint32_t i = 0; i < old.count; i++, position += 2) {
        if (added)
            out = add_insertions(rewriter, position, out);
        if (does_anything(&old.items[i]))
            *out++ = old.items[i];
        if (added)
            out = add_insertions(rewriter, position + 1, out);
    }
    own->count = old.count ? (uint32_t)(out - own->items) : 0;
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
    put_registers(allocator);
    for (uint32_t place = 0; place < allocator->machine->order.count; place++)
        rewrite_block(&rewriter, place);
}
