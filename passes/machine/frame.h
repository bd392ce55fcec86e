/* The stack frame: which registers it needs, where its slots lie, and the code that makes it. */
#ifndef ISEL_PASSES_FRAME_H
#define ISEL_PASSES_FRAME_H

#include "passes/machine/expand.h"

/* When a function keeps a frame pointer though it could do without. */
typedef enum FramePointerPolicy {
    FRAME_POINTER_NONE,
    FRAME_POINTER_NON_LEAF,
    FRAME_POINTER_ALL,
} FramePointerPolicy;

typedef struct Frame Frame;

/* Before allocation: adds the registers that this frame needs to `reserved_units`. The policy
 * serves a function that has no "frame-pointer" attribute. */
Frame *frame_reserve_registers(MachineFunction *machine, FramePointerPolicy policy);

/* After allocation: fills `slot_addresses`, and inserts the prologue and the epilogues. It may add
 * blocks. expand_pseudo_instructions comes next. */
void frame_build(Frame *frame, Expander *expander);

#endif
