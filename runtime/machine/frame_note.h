/* What the frame tells an unwinder. The frame's address is the caller's stack pointer at the call.
 */
#ifndef ISEL_MACHINE_FRAME_NOTE_H
#define ISEL_MACHINE_FRAME_NOTE_H

#include "runtime/ir/module.h"
#include "runtime/target/subtarget.h"

/* What one instruction of a prologue or epilogue has done. */
typedef struct FrameNote {
    bool is_in_epilogue;
    Size depth; /* of the stack pointer, below the frame's address */

    /* If the way to the frame's address has changed: it is now `base + distance`. */
    Register base;
    Size distance;
    bool only_distance_changes;

    /* The registers that it has saved or restored, which lie together from `offset` upwards. */
    const Register *registers;
    uint32_t count;
    int64_t register_size;
    Size offset;            /* from the frame's address */
    const SaveGroup *group; /* if it has pushed them as a list */

    const struct FrameNote *next; /* in the prologue, as it was before scheduling */
} FrameNote;

/* Whether the running program may need to unwind through the function, as a debugger always may. */
static inline bool function_may_be_unwound(const Symbol *symbol)
{
    uint32_t flags = symbol->signature.function.flags;
    return flags & ATTRIBUTE_UWTABLE || !(flags & ATTRIBUTE_NOUNWIND) || symbol->personality;
}

#endif
