/* Numbers the instructions, and lists where each register is mentioned, in one look at the code. */
#include "passes/machine/allocate/allocator.h"

static inline void list_mentions(Allocator *allocator, const MachineInstruction *instruction,
                                 uint32_t site)
{
    MentionArray *virtuals = &allocator->virtuals;
    MentionArray *physicals = &allocator->physicals;
    ARRAY_RESERVE(allocator->arena, virtuals, (size_t)virtuals->count + instruction->operand_count);
    ARRAY_RESERVE(allocator->arena, physicals,
                  (size_t)physicals->count + instruction->operand_count);
    uint32_t by_copy = instruction->opcode == MACHINE_COPY ? ACCESS_BY_COPY : 0;
    Mention *virtual = virtuals->items + virtuals->count;
    Mention *physical = physicals->items + physicals->count;
    /* The kinds follow no pattern, so a branch on them would cost more than the spare store. */
    EACH_OPERAND(operand, instruction) {
        uint32_t kept = operand->access & ACCESS_KEEP ? ACCESS_READ : 0;
        uint32_t access = operand->access | kept | by_copy;
        *virtual = (Mention){operand, {site, access}};
        *physical = (Mention){operand, {site, access}};
        bool is_register = operand->kind == MACHINE_REGISTER;
        virtual += is_register & register_is_virtual(operand->reg);
        physical += is_register & !register_is_virtual(operand->reg);
    }
    if (by_copy && virtual == virtuals->items + virtuals->count + 2)
        ARRAY_PUSH(allocator->arena, &allocator->copies, site);
    virtuals->count = (uint32_t)(virtual - virtuals->items);
    physicals->count = (uint32_t)(physical - physicals->items);
}

void number_instructions(Allocator *allocator)
{
    MachineFunction *machine = allocator->machine;
    Arena *arena = allocator->arena;
    allocator->first_sites = ARENA_NEW(arena, uint32_t, machine->order.count + 1);
    allocator->places = ARENA_NEW(arena, uint32_t, machine->blocks.count);
    ARRAY_EACH(BlockRef, block, &machine->order)
        allocator->site_count += 1 + machine_block(machine, *block)->instructions.count;
    Site *sites = allocator->sites = arena_allocate(arena, allocator->site_count * sizeof(Site));
    ARRAY_RESERVE(arena, &allocator->virtuals, 2 * (size_t)allocator->site_count);
    ARRAY_RESERVE(arena, &allocator->physicals, allocator->site_count);
    uint32_t count = 0;
    for (uint32_t place = 0; place < machine->order.count; place++) {
        allocator->places[machine->order.items[place]] = place;
        allocator->first_sites[place] = count;
        sites[count++] = (Site){NULL, place, allocator->calls.count};
        InstructionArray instructions = block_at_place(allocator, place)->instructions;
        ARRAY_EACH(MachineInstruction, instruction, &instructions) {
            sites[count] = (Site){instruction, place, allocator->calls.count};
            list_mentions(allocator, instruction, count);
            if (machine_effect(machine, instruction) == OP_CALL)
                ARRAY_PUSH(arena, &allocator->calls, count);
            count++;
        }
    }
    allocator->first_sites[machine->order.count] = count;
}

/* Gives each interval its references, from the mentions as they now are. */
void collect_references(Allocator *allocator)
{
    Interval *intervals = allocator->intervals.items;
    const MentionArray mentions = allocator->virtuals;
    ARRAY_EACH(Mention, mention, &mentions)
        intervals[mention->operand->reg - FIRST_VIRTUAL_REGISTER].next++;
    Reference *space = arena_allocate(allocator->arena, (mentions.count + 1) * sizeof *space);
    for (Interval *interval = intervals, *end = intervals + allocator->intervals.count;
         interval < end; interval++) {
        interval->references = space;
        interval->reference_count = 0;
        interval->is_copied = false;
        space += interval->next;
        interval->next = 0;
    }
    /* `next` is meanwhile the site of the latest reference. None has the number 0. */
    ARRAY_EACH(Mention, mention, &mentions) {
        Interval *interval = &intervals[mention->operand->reg - FIRST_VIRTUAL_REGISTER];
        if (interval->next == mention->reference.instruction)
            interval->references[interval->reference_count - 1].access |= mention->reference.access;
        else
            interval->references[interval->reference_count++] = mention->reference;
        interval->next = mention->reference.instruction;
        interval->is_copied |= (mention->reference.access & ACCESS_BY_COPY) != 0;
    }
    ARRAY_EACH(Interval, interval, &allocator->intervals)
        interval->next = 0;
}
