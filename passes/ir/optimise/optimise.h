/* The optional passes over lowered IR, in the order in which they run. Each takes time in
 * proportion to the function, and is for the back end, to which every value is some fixed bits. */
#ifndef ISEL_PASSES_OPTIMISE_H
#define ISEL_PASSES_OPTIMISE_H

#include "runtime/ir/cfg.h"
#include "runtime/target/coverage.h"

/* Before lowering: gives loads and stores their `object`, in a function with a noalias parameter.
 */
void mark_objects(Function *function, Arena *scratch);

/* Before normalising: keeps a narrow phi extended, if its users would each extend it. */
void widen_phis(Function *function, const Subtarget *subtarget, Arena *scratch);

/* Folds constant branches, steps over empty blocks, merges blocks, and puts a return straight
 * after each call that could then be a tail call. Leaves no unreachable block, and gives loops
 * preheaders. Afterwards the function's Cfg is current. */
void tidy_control_flow(Function *function, Arena *scratch);

/* Moves arithmetic that a loop does not change to its preheader. `cfg` needs its loops. */
void hoist_invariants(Function *function, const Cfg *cfg, Arena *scratch);

/* As far as the target's `unroll` says. `cfg` needs its loops, and is stale if this returns true.
 */
bool unroll_loops(Function *function, const Cfg *cfg, Subtarget *subtarget, Arena *scratch);

/* Makes addresses and exit tests in innermost loops cheaper. `cfg` needs its loops. */
void reduce_strength(Function *function, const Cfg *cfg, Subtarget *subtarget, Arena *scratch);

/* Makes a branch on AND or OR into two branches. Changes the control flow. */
void split_branches(Function *function);

/* The last three keep a function legal, and the normaliser must not follow them. */

/* Moves values down to the rarer blocks that use them. `cfg` needs its frequencies. */
void sink_values(Function *function, const Cfg *cfg, Arena *scratch);

/* Lets each induction variable share a register with its next value. `cfg` needs its loops. */
void place_increments(Function *function, const Cfg *cfg, Subtarget *subtarget, Arena *scratch);

/* Makes neighbouring loads, and stores, into pairs where the target has them. */
void pair_accesses(Function *function, const Cfg *cfg, Subtarget *subtarget);

#endif
