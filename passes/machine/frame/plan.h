/* The plan of one frame. A depth is a distance down from the caller's stack pointer at the call,
 * which is aligned; what lies at a depth has its lowest address there. */
#ifndef ISEL_PASSES_FRAME_PLAN_H
#define ISEL_PASSES_FRAME_PLAN_H

#include "passes/machine/frame.h"
#include "runtime/ir/module.h"
#include "runtime/support/bits.h"

typedef ARRAY(Register) RegisterArray;

/* Registers that one instruction pushes as a list. */
typedef struct ListSave {
    const SaveGroup *group;
    RegisterArray registers;
    int64_t register_size;
    int64_t depth;
} ListSave;

/* One register, or two adjacent ones, stored by the target's ordinary rules. */
typedef struct Save {
    Register registers[2];
    uint32_t count;
    ClassRef class_ref;
    int64_t depth;
} Save;

typedef struct ScalableSave {
    Register reg;
    ClassRef class_ref;
    int64_t offset; /* from the lowest address of the scalable area, in multiples of vscale */
} ScalableSave;

struct Frame {
    MachineFunction *machine;
    const Symbol *symbol;
    Register stack_pointer;
    Register frame_pointer;
    Register base_pointer;
    Register return_address;
    Register scratch;
    int64_t word_size;
    int64_t stack_alignment;

    /* Known before allocation. */
    bool has_calls;
    bool has_record; /* also set later, if the stack turns out to need realigning */
    bool is_dynamic;
    bool may_realign;

    /* Found after it. */
    uint64_t *written_units;
    bool *slot_is_used;
    int64_t alignment; /* the most that any slot needs */

    /* The steps of the prologue, each with the depth of the stack pointer after it. */
    int64_t entry_depth;
    int64_t home_depth;
    bool enters;
    ARRAY(ListSave) lists;
    int64_t pushed_depth;
    ARRAY(Save) saves;       /* the deepest last */
    const SaveGroup *opener; /* whose push stores that last one as it lowers the stack */
    int64_t saved_depth;
    int64_t depth;
    int64_t pointer_depth; /* where the frame pointer points */

    /* The scalable area lies at `saved_depth`. No depth counts it. */
    int64_t scalable_size;
    ARRAY(ScalableSave) scalable_saves;
};

#define FRAME_FAIL(frame, ...)                                                                 \
    diagnostics_fail((frame)->machine->source->module->diagnostics, (frame)->symbol->location, \
                     __VA_ARGS__)

static inline const SettingInfo *frame_setting(const Frame *frame, SettingKey key)
{
    return subtarget_setting(frame->machine->subtarget, key);
}

static inline bool frame_realigns(const Frame *frame)
{
    /* `alignstack` says that the stack may arrive unaligned, as in an interrupt. */
    return frame->alignment > frame->stack_alignment ||
           frame->symbol->signature.function.stack_alignment;
}

int64_t class_size(const Frame *frame, ClassRef class_ref);

/* Takes its registers from `unsaved`, and gives its slots their offsets within it. */
void plan_scalable_area(Frame *frame, RegisterArray *unsaved);

/* Decides every step, and fills the function's `slot_addresses`. */
void frame_plan(Frame *frame);

/* The operands of one of the frame's own instructions, which it takes by their kinds. */
typedef struct FrameOperands {
    const Register *registers;
    uint32_t count;
    RegisterAccess access; /* to those registers */
    int64_t constant;
    Opcode effect; /* OP_RETURN for one that must return; any other must not */
} FrameOperands;

/* Makes the first of the candidates that takes the operands; false if none does. */
bool frame_instruction(const Frame *frame, Range candidates, FrameOperands operands,
                       MachineInstruction *instruction);

#endif
