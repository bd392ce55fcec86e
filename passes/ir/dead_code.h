/* Removes what cannot run, and what nothing needs. */
#ifndef ISEL_PASSES_DEAD_CODE_H
#define ISEL_PASSES_DEAD_CODE_H

#include "runtime/ir/cfg.h"

/* Removes the others, and returns the function's Cfg, with its order. A block whose address is
 * taken keeps its label, and holds only an UNREACHABLE. */
const Cfg *keep_reachable_blocks(Function *function);

/* Erases each node that no effect depends on, cycles of phis included. */
void erase_dead_nodes(Function *function, Arena *scratch);

/* Erases each of the values that is pure and unused, and likewise their operands in turn. Leaves
 * the list empty. */
void erase_unused_operations(Function *function, IndexArray *values, Arena *scratch);

#endif
