/* Gives one register to the two sides of a copy wherever their lives do not overlap, the most
 * frequent copies first. A value may also become a part of a wider register, if that part is all
 * that the wider one occupies. */
#include "passes/machine/allocate/allocator.h"

#include <stdlib.h>

typedef struct Copy {
    float frequency;
    uint32_t site;
} Copy;

typedef struct Side {
    IntervalRef whole;
    PartRef part;
} Side;

static inline Side side_of(Allocator *allocator, const MachineOperand *operand)
{
    Interval *start = interval_at(allocator, operand->reg - FIRST_VIRTUAL_REGISTER);
    Side side = {start->whole, start->part};
    while (interval_at(allocator, side.whole)->whole != side.whole) {
        const Interval *link = interval_at(allocator, side.whole);
        side = (Side){link->whole, side.part ? side.part : link->part};
    }
    start->whole = side.whole;
    start->part = side.part;
    return (Side){side.whole, operand->part ? operand->part : side.part};
}

static ClassRef *class_of(const Allocator *allocator, Side side)
{
    return &allocator->machine->virtual_classes.items[side.whole];
}

static bool parts_are_in(const Allocator *allocator, ClassRef outer, PartRef part, ClassRef inner)
{
    const TargetTables *tables = allocator->tables;
    Range registers = tables->classes.items[outer].registers;
    for (uint32_t i = 0; i < registers.count; i++) {
        Register reg = list_item(tables, registers, i);
        if (!class_has(allocator->machine->subtarget, inner, register_part(tables, reg, part)) &&
            !units_touch_register(tables, allocator->machine->reserved_units, reg))
            return false;
    }
    return true;
}

/* Whether that part occupies all that any register of the class does. */
static bool part_fills(const Allocator *allocator, ClassRef outer, PartRef part)
{
    const TargetTables *tables = allocator->tables;
    Range registers = tables->classes.items[outer].registers;
    for (uint32_t i = 0; i < registers.count; i++) {
        Register reg = list_item(tables, registers, i);
        if (tables->registers.items[register_part(tables, reg, part)].units.count !=
            tables->registers.items[reg].units.count)
            return false;
    }
    return true;
}

/* The class that the two could share, with `kept` as the whole. */
static ClassRef shared_class(const Allocator *allocator, Side kept, Side merged)
{
    const Subtarget *subtarget = allocator->machine->subtarget;
    ClassRef outer = *class_of(allocator, kept);
    ClassRef inner = *class_of(allocator, merged);
    if (kept.part != merged.part)
        return !merged.part && part_fills(allocator, outer, kept.part) &&
                       parts_are_in(allocator, outer, kept.part, inner)
                   ? outer
                   : NO_CLASS;
    if (kept.part && !part_fills(allocator, outer, kept.part))
        return NO_CLASS;
    if (class_is_within(subtarget, outer, inner))
        return outer;
    return class_is_within(subtarget, inner, outer) ? inner : NO_CLASS;
}

/* `is_same_value` says that the two are equal wherever both are live. */
static void try_to_merge(Allocator *allocator, const MachineInstruction *copy, bool is_same_value)
{
    Side kept = side_of(allocator, &copy->operands[0]);
    Side merged = side_of(allocator, &copy->operands[1]);
    bool is_merged_larger = interval_at(allocator, merged.whole)->segments.count >
                            interval_at(allocator, kept.whole)->segments.count;
    if (kept.part == merged.part ? is_merged_larger : !kept.part) {
        Side other = kept;
        kept = merged;
        merged = other;
    }
    Interval *into = interval_at(allocator, kept.whole);
    Interval *from = interval_at(allocator, merged.whole);
    ClassRef class_ref = into == from ? NO_CLASS : shared_class(allocator, kept, merged);
    if (!class_ref || (!is_same_value && segments_overlap(&into->segments, &from->segments)))
        return;
    segments_merge(allocator->arena, &into->segments, &from->segments);
    *class_of(allocator, kept) = class_ref;
    into->has_members |= from->has_members;
    from->whole = kept.whole;
    from->part = merged.part ? NO_PART : kept.part;
}

/* A register that is only ever given one part, by this copy, is that part with garbage around it.
 */
static bool only_widens(const Allocator *allocator, const MachineInstruction *copy)
{
    const Interval *to = interval_at(allocator, copy->operands->reg - FIRST_VIRTUAL_REGISTER);
    uint32_t writes = 0;
    for (uint32_t i = 0; i < to->reference_count; i++)
        writes += (to->references[i].access & ACCESS_WRITE) != 0;
    return writes == 1;
}

/* Whether the copy fills one part of a register with a value that is made, in the same block, only
 * to be there. That part holds nothing else until then, so the value can be made in it. */
static bool only_fills_part(Allocator *allocator, uint32_t site)
{
    const MachineOperand *operands = allocator->sites[site].instruction->operands;
    IntervalRef whole = operands[0].reg - FIRST_VIRTUAL_REGISTER;
    IntervalRef value = operands[1].reg - FIRST_VIRTUAL_REGISTER;
    const Interval *from = interval_at(allocator, value);
    const Site *made = &allocator->sites[from->references->instruction];
    if (operands[1].part || from->whole != value || from->has_members ||
        interval_at(allocator, whole)->whole != whole || from->segments.count != 1 ||
        from->segments.items->to != 2 * site + 1 || from->references->access & ACCESS_READ ||
        made->block != allocator->sites[site].block ||
        made->calls_before != allocator->sites[site].calls_before)
        return false;
    for (uint32_t i = 0; i < from->reference_count; i++) {
        EACH_OPERAND(operand, allocator->sites[from->references[i].instruction].instruction) {
            if (operand->kind == MACHINE_REGISTER && operand->reg == operands[1].reg &&
                operand->part)
                return false;
        }
    }
    return parts_are_in(allocator, virtual_class(allocator->machine, operands[0].reg),
                        operands[0].part, virtual_class(allocator->machine, operands[1].reg));
}

static void merge_into_part(Allocator *allocator, const MachineInstruction *copy)
{
    IntervalRef whole = copy->operands[0].reg - FIRST_VIRTUAL_REGISTER;
    Interval *into = interval_at(allocator, whole);
    Interval *from = interval_at(allocator, copy->operands[1].reg - FIRST_VIRTUAL_REGISTER);
    segments_merge(allocator->arena, &into->segments, &from->segments);
    into->has_members = true;
    from->whole = whole;
    from->part = copy->operands->part;
}

/* A write to a register that is already live must keep its other parts. */
static void mark_partial_writes(Interval *interval)
{
    for (uint32_t i = 0; interval->has_members && i < interval->reference_count; i++) {
        Reference *reference = &interval->references[i];
        if (segments_cover(&interval->segments, 2 * reference->instruction - 1) &&
            segments_cover(&interval->segments, 2 * reference->instruction))
            reference->access |= ACCESS_READ;
    }
}

static int compare_copies(const void *first, const void *second)
{
    const Copy *left = first;
    const Copy *right = second;
    if (left->frequency != right->frequency)
        return left->frequency > right->frequency ? -1 : 1;
    return left->site < right->site ? -1 : 1;
}

/* Then drops the copies that have become needless, and their mentions. */
static void rename_operands(Allocator *allocator)
{
    Mention *kept = allocator->virtuals.items;
    const MentionArray mentions = allocator->virtuals;
    ARRAY_EACH(Mention, mention, &mentions) {
        MachineOperand *operand = mention->operand;
        Side side = side_of(allocator, operand);
        operand->reg = FIRST_VIRTUAL_REGISTER + side.whole;
        operand->part = side.part;
        *kept++ = *mention;
        if (!(mention->reference.access & ACCESS_BY_COPY))
            continue;
        MachineInstruction *copy = allocator->sites[mention->reference.instruction].instruction;
        if (operand != copy->operands && operand->reg == copy->operands->reg &&
            operand->part == copy->operands->part) {
            copy->operand_count = 0;
            kept -= 2;
        }
    }
    allocator->virtuals.count = (uint32_t)(kept - mentions.items);
}

void coalesce_copies(Allocator *allocator)
{
    if (!allocator->copies.count)
        return;
    Copy *copies = arena_allocate(allocator->arena, allocator->copies.count * sizeof *copies);
    uint32_t count = 0;
    ARRAY_EACH(uint32_t, site, &allocator->copies) {
        const MachineInstruction *copy = allocator->sites[*site].instruction;
        if (copy->operands->part && only_fills_part(allocator, *site))
            merge_into_part(allocator, copy);
        else if (copy->operands->part && only_widens(allocator, copy))
            try_to_merge(allocator, copy, true);
        else
            copies[count++] = (Copy){block_of_site(allocator, *site)->frequency, *site};
    }
    qsort(copies, count, sizeof *copies, compare_copies);
    for (uint32_t i = 0; i < count; i++)
        try_to_merge(allocator, allocator->sites[copies[i].site].instruction, false);
    rename_operands(allocator);
    collect_references(allocator);
    ARRAY_EACH(Interval, interval, &allocator->intervals)
        mark_partial_writes(interval);
}
