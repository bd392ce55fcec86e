/* What the passes over loops share. */
#ifndef ISEL_PASSES_OPTIMISE_LOOPS_H
#define ISEL_PASSES_OPTIMISE_LOOPS_H

#include "runtime/ir/cfg.h"

/* Gives each cycle's first block one predecessor from outside, which only jumps to it, unless an
 * indirect jump enters it. `cfg` needs its order, and is stale if this returns true. */
bool insert_preheaders(Function *function, const Cfg *cfg, Arena *scratch);

/* NO_BLOCK if the loop has none. */
BlockRef loop_preheader(const Function *function, const Cfg *cfg, LoopRef loop);

/* The one block that goes back to the header; NO_BLOCK if there are several. */
BlockRef loop_latch(const Cfg *cfg, LoopRef loop);

static inline bool loop_is_innermost(const Cfg *cfg, LoopRef loop)
{
    return cfg->loops.items[loop].tree_exit == cfg->loops.items[loop].tree_entry + 1;
}

static inline bool loop_defines(const Cfg *cfg, LoopRef loop, const Node *node)
{
    return node->block && cfg_loop_contains(cfg, loop, node->block);
}

/* What a header's phi gains each time round, if `next`, its value from the latch, is the sum of it
 * and something that the loop does not change; or else NO_VALUE. */
ValueRef induction_step(const Function *function, const Cfg *cfg, ValueRef phi, ValueRef next);

#endif
