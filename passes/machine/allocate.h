/* Register allocation. */
#ifndef ISEL_PASSES_ALLOCATE_H
#define ISEL_PASSES_ALLOCATE_H

#include "runtime/machine/machine.h"

/* Replaces every virtual register by a physical one outside `reserved_units`, adding spill slots to
 * the source function, and perhaps blocks. With `check`, an independent checker then proves that
 * every instruction still reads the values that it did, or fails. */
void allocate_registers(MachineFunction *machine, bool check, Arena *scratch);

#endif
