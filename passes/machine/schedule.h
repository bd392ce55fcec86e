/* Forms packets from the description's resource model, or orders an in-order core's instructions.
 */
#ifndef ISEL_PASSES_SCHEDULE_H
#define ISEL_PASSES_SCHEDULE_H

#include "runtime/machine/machine.h"

static inline bool machine_has_packets(const MachineFunction *machine)
{
    return machine->optimise && subtarget_setting(machine->subtarget, SETTING_PACKET_SIZE)->number;
}

static inline bool machine_is_scheduled(const MachineFunction *machine)
{
    return machine_has_packets(machine) ||
           (machine->optimise && subtarget_setting(machine->subtarget, SETTING_IN_ORDER)->number);
}

/* After the ranges are settled: it changes no block's size, and moves nothing that has a literal. A
 * branch's packet may start up to a packet's size before where the branch stood. */
void schedule_instructions(MachineFunction *machine, Arena *scratch);

#endif
