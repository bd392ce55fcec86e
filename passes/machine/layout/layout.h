/* Where each block, and each literal, stands in the function. */
#ifndef ISEL_PASSES_LAYOUT_H
#define ISEL_PASSES_LAYOUT_H

#include "passes/machine/expand.h"

/* After expand_pseudo_instructions: orders the blocks so that few jumps execute, and expands those
 * that remain. From here on a block may fall through, and its lists of edges are out of date. */
void lay_out_blocks(MachineFunction *machine, Expander *expander);

/* Once no branch will change its target: has each hardware loop start where its end goes back to.
 */
void aim_loop_starts(MachineFunction *machine);

/* Last before emission: puts each literal in a pool that its user reaches, and lengthens branches
 * that might not reach. Fails if even a jump does not. */
void settle_ranges(MachineFunction *machine, Expander *expander);

#endif
