/* Tells an unwinder what each instruction of a prologue or epilogue has done. */
#ifndef ISEL_PASSES_FRAME_NOTES_H
#define ISEL_PASSES_FRAME_NOTES_H

#include "passes/machine/frame/plan.h"
#include "runtime/machine/frame_note.h"

/* Of one prologue or epilogue. */
typedef struct Writer {
    const Frame *frame;
    Expander *expander;
    InstructionArray out;

    /* For an unwinder. */
    bool takes_notes;
    bool is_in_epilogue;
    Size depth;
    bool uses_frame_pointer;
    FrameNote *last_note;
} Writer;

bool instruction_touches(const MachineInstruction *instruction, const TargetTables *tables,
                         Register reg, RegisterAccess access);

/* Which registers lie where. */
FrameNote save_note(const Frame *frame, const Save *save);
FrameNote scalable_note(const Frame *frame, const ScalableSave *save);
FrameNote list_note(const ListSave *list);
FrameNote record_note(const Frame *frame);

/* The last instruction has saved or restored those, and moved the stack pointer to `depth`. */
void note_step(Writer *writer, int64_t depth, FrameNote note);

/* It has saved those, and set the frame pointer. */
void note_frame_pointer(Writer *writer, FrameNote note);

/* The instructions from `first` on have only stored or loaded those. */
void note_transfer(Writer *writer, uint32_t first, FrameNote note);

#endif
