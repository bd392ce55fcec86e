/* The frame's address is found from the stack pointer, except while the frame pointer is set. */
#include "passes/machine/frame/notes.h"

bool instruction_touches(const MachineInstruction *instruction, const TargetTables *tables,
                         Register reg, RegisterAccess access)
{
    EACH_OPERAND(operand, instruction) {
        if (operand->kind == MACHINE_REGISTER && operand->access & access &&
            registers_overlap(tables, operand->reg, reg))
            return true;
    }
    return false;
}

static void attach_note(Writer *writer, MachineInstruction *instruction, FrameNote note)
{
    if (!writer->takes_notes)
        return;
    MachineFunction *machine = writer->frame->machine;
    note.is_in_epilogue = writer->is_in_epilogue;
    note.depth = writer->depth;
    FrameNote *kept = arena_copy(machine->arena, &note, sizeof note);
    instruction->has_frame_note = true;
    instruction->frame_note = kept;
    if (writer->last_note)
        writer->last_note->next = kept;
    else if (!writer->is_in_epilogue)
        machine->prologue = kept;
    writer->last_note = kept;
}

static FrameNote saved_at(const Register *registers, uint32_t count, int64_t size, int64_t depth)
{
    return (FrameNote){
        .registers = registers, .count = count, .register_size = size, .offset.fixed = -depth};
}

/* Notes that the stack pointer has moved to `writer->depth`, or that the frame pointer is gone. */
static void note_stack(Writer *writer, MachineInstruction *instruction, FrameNote note)
{
    const Frame *frame = writer->frame;
    note.only_distance_changes = !writer->uses_frame_pointer && !frame->scalable_size;
    for (uint32_t i = 0; writer->is_in_epilogue && i < note.count; i++)
        writer->uses_frame_pointer &= note.registers[i] != frame->frame_pointer;
    if (!writer->uses_frame_pointer) {
        note.base = frame->stack_pointer;
        note.distance = writer->depth;
    }
    attach_note(writer, instruction, note);
}

void note_step(Writer *writer, int64_t depth, FrameNote note)
{
    writer->depth.fixed = depth;
    note_stack(writer, &ARRAY_LAST(&writer->out), note);
}

void note_frame_pointer(Writer *writer, FrameNote note)
{
    writer->uses_frame_pointer = true;
    note.base = writer->frame->frame_pointer;
    note.distance.fixed = writer->frame->pointer_depth;
    attach_note(writer, &ARRAY_LAST(&writer->out), note);
}

/* Of two instructions, either may be scheduled first, so each has its own note. */
void note_transfer(Writer *writer, uint32_t first, FrameNote note)
{
    const Frame *frame = writer->frame;
    uint32_t parts = note.count == 2 && writer->out.count == first + 2 &&
                             instruction_touches(&writer->out.items[first], frame->machine->tables,
                                                 note.registers[0], ACCESS_READ | ACCESS_WRITE)
                         ? 2
                         : 1;
    note.count /= parts;
    for (; parts; parts--, note.registers++, note.offset.fixed += note.register_size) {
        MachineInstruction *instruction = &writer->out.items[writer->out.count - parts];
        if (writer->is_in_epilogue && writer->uses_frame_pointer)
            note_stack(writer, instruction, note);
        else
            attach_note(writer, instruction, note);
    }
}

FrameNote save_note(const Frame *frame, const Save *save)
{
    return saved_at(save->registers, save->count, class_size(frame, save->class_ref), save->depth);
}

FrameNote scalable_note(const Frame *frame, const ScalableSave *save)
{
    FrameNote note = saved_at(&save->reg, 1, 0, frame->saved_depth);
    note.offset.scalable = save->offset - frame->scalable_size;
    return note;
}

FrameNote list_note(const ListSave *list)
{
    FrameNote note =
        saved_at(list->registers.items, list->registers.count, list->register_size, list->depth);
    note.group = list->group;
    return note;
}

FrameNote record_note(const Frame *frame)
{
    const Register record[] = {frame->frame_pointer, frame->return_address};
    return saved_at(arena_copy(frame->machine->arena, record, sizeof record),
                    frame->return_address ? 2 : 1, frame->word_size, frame->pushed_depth);
}
