/* Instructions that replace others once registers are known: shorter ones, and guarded ones. */
#ifndef ISEL_PASSES_TWINS_H
#define ISEL_PASSES_TWINS_H

#include "runtime/machine/machine.h"

typedef struct TwinMatch {
    const MachineInstruction *original;
    const MachineInstruction *previous;     /* which the twin may replace too; or NULL */
    Register passed;                        /* if it does, the register that joined the two */
    MachineOperand operands[OPERAND_LIMIT]; /* the twin's, but for its guard */
} TwinMatch;

/* Whether the twin is enabled and its registers and constants fit. The caller judges its clobbers,
 * its labels, and whether `passed` is read again. */
bool twin_matches(const MachineFunction *machine, const TwinInfo *twin, TwinMatch *match);

/* `guard` is a form and its operands, for a twin that has one. */
MachineInstruction twin_instruction(MachineFunction *machine, const TwinInfo *twin,
                                    const TwinMatch *match, const MachineOperand *guard);

/* After scheduling, which its clobbers would hinder: takes every twin without a guard that fits. No
 * distance grows. */
void shorten_instructions(MachineFunction *machine, Arena *scratch);

#endif
