/* Forms packets, from the description's resource model. */
#ifndef ISEL_PASSES_SCHEDULE_H
#define ISEL_PASSES_SCHEDULE_H

#include "runtime/machine/machine.h"

static inline bool machine_has_packets(const MachineFunction *machine)
{
    return machine->optimise && subtarget_setting(machine->subtarget, SETTING_PACKET_SIZE)->number;
}

/* After the ranges are settled: it changes no block's size, and moves nothing that has a literal. A
 * branch's packet may start up to a packet's size before where the branch stood. */
void form_packets(MachineFunction *machine, Arena *scratch);

#endif
