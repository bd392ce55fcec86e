/* How often a loop's latch runs. */
#ifndef ISEL_PASSES_OPTIMISE_TRIP_COUNT_H
#define ISEL_PASSES_OPTIMISE_TRIP_COUNT_H

#include "runtime/ir/cfg.h"
#include "runtime/target/coverage.h"

/* Builds, at the end of the preheader and from legal operations, the number of times that the latch
 * runs unless another exit is taken: an address-sized integer that is never 0. Returns NO_VALUE,
 * having built nothing, where that cannot be proved. The loop has a preheader and one latch. */
ValueRef build_trip_count(Function *function, const Cfg *cfg, Subtarget *subtarget, LoopRef loop);

#endif
