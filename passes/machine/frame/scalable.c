/* Lays out what has a scalable size: one area, between the other saved registers and the other
 * locals. Its offsets are multiples of vscale, so nothing in it is more aligned than the stack. */
#include "passes/machine/frame/plan.h"

static int64_t take_bytes(Frame *frame, int64_t size)
{
    int64_t alignment = MINIMUM(size & -size, frame->stack_alignment);
    int64_t offset = (int64_t)align_up((uint64_t)frame->scalable_size, (uint64_t)alignment);
    frame->scalable_size = offset + size;
    return offset;
}

static void place_saves(Frame *frame, RegisterArray *unsaved, bool wants_small)
{
    MachineFunction *machine = frame->machine;
    uint32_t kept = 0;
    ARRAY_EACH(Register, reg, unsaved) {
        ClassRef class_ref = subtarget_class_of(machine->subtarget, *reg);
        if (class_ref && type_is_scalable(class_type(machine->tables, class_ref)) &&
            (class_size(frame, class_ref) < frame->stack_alignment) == wants_small)
            ARRAY_PUSH(machine->arena, &frame->scalable_saves,
                       (ScalableSave){.reg = *reg,
                                      .class_ref = class_ref,
                                      .offset = take_bytes(frame, class_size(frame, class_ref))});
        else
            unsaved->items[kept++] = *reg;
    }
    unsaved->count = kept;
}

static void place_slots(Frame *frame, bool wants_small)
{
    const Function *source = frame->machine->source;
    for (SlotRef ref = 1; ref < source->slots.count; ref++) {
        const StackSlot *slot = &source->slots.items[ref];
        if (!frame->slot_is_used[ref] || !slot->size.scalable)
            continue;
        /* Since vscale is at least 1, this has room for the fixed part too. */
        int64_t size = (int64_t)align_up((uint64_t)(slot->size.scalable + slot->size.fixed),
                                         MAXIMUM(slot->alignment, 1U));
        if ((size < frame->stack_alignment) == wants_small)
            frame->machine->slot_addresses[ref].offset.scalable = take_bytes(frame, size);
    }
}

/* Small things come first, as an instruction's reach goes with the size of what it accesses. */
void plan_scalable_area(Frame *frame, RegisterArray *unsaved)
{
    place_saves(frame, unsaved, true);
    place_slots(frame, true);
    place_saves(frame, unsaved, false);
    place_slots(frame, false);
    frame->scalable_size =
        (int64_t)align_up((uint64_t)frame->scalable_size, (uint64_t)frame->stack_alignment);
}
