/* Selection after allocation: the description's own rules, applied to physical registers. The
 * result's register, and then the frame's scratch registers, hold any intermediate values. */
#ifndef ISEL_PASSES_EXPAND_H
#define ISEL_PASSES_EXPAND_H

#include "runtime/machine/machine.h"

typedef struct Expander Expander;

Expander *expander_create(MachineFunction *machine);

/* Each appends to `out`, or fails if the description has no way to do it. */
void expand_copy(Expander *expander, InstructionArray *out, Register to, Register from);
void expand_jump(Expander *expander, InstructionArray *out, BlockRef target);

/* `to = op(from, constant)`, on addresses. */
void expand_with_constant(Expander *expander, InstructionArray *out, Opcode op, Register to,
                          Register from, int64_t constant);

/* `to = base + offset`. */
void expand_address(Expander *expander, InstructionArray *out, Register to, SlotAddress address);

/* A register of the class, to or from `base + offset`. */
void expand_store(Expander *expander, InstructionArray *out, ClassRef class_ref, Register from,
                  SlotAddress address);
void expand_load(Expander *expander, InstructionArray *out, ClassRef class_ref, Register to,
                 SlotAddress address);

/* The same for two adjacent registers: by a paired access if one fits, else by two. */
void expand_store_pair(Expander *expander, InstructionArray *out, ClassRef class_ref,
                       const Register from[2], SlotAddress address);
void expand_load_pair(Expander *expander, InstructionArray *out, ClassRef class_ref,
                      const Register to[2], SlotAddress address);

/* Once `slot_addresses` is known: expands every pseudo-instruction but jumps, and resolves slots.
 */
void expand_pseudo_instructions(Expander *expander);

#endif
