/* Removes what cannot run, and what nothing needs. */
#ifndef ISEL_PASSES_DEAD_CODE_H
#define ISEL_PASSES_DEAD_CODE_H

#include "runtime/ir/cfg.h"

/* `cfg` needs its order, and stays true. A block whose address is taken keeps its label, and holds
 * only an UNREACHABLE. */
void remove_unreachable_blocks(Function *function, const Cfg *cfg);

/* Erases each node that no effect depends on, cycles of phis included. */
void erase_dead_nodes(Function *function, Arena *scratch);

/* Erases each of the values that is pure and unused, and likewise their operands in turn. Leaves
 * the list empty. */
void erase_unused_operations(Function *function, IndexArray *values, Arena *scratch);

#endif
