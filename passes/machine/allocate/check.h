/* Proves an allocation right, knowing nothing of how it was made. */
#ifndef ISEL_ALLOCATE_CHECK_H
#define ISEL_ALLOCATE_CHECK_H

#include "runtime/machine/machine.h"

typedef struct Original Original;

/* Before allocation. */
const Original *remember_original(MachineFunction *machine);

/* Fails unless, on every path, each instruction reads the values that it did. The allocator may add
 * and remove moves, but must leave every other instruction with its own array of operands. */
void check_allocation(const Original *original, MachineFunction *machine);

#endif
