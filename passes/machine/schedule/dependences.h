/* What orders the instructions of a region: a run of one block that ends at any call. */
#ifndef ISEL_SCHEDULE_DEPENDENCES_H
#define ISEL_SCHEDULE_DEPENDENCES_H

#include "runtime/machine/machine.h"

enum { REGION_MOST = 64 };

/* A set of a region's instructions, by their places in it. */
typedef uint64_t Members;

/* Its sets may leave out what follows from those of the tasks that they name. */
typedef struct Task {
    MachineInstruction instruction;
    const InstructionInfo *info;
    Members after;      /* these issue in earlier packets */
    Members not_before; /* and these in the same one at the latest */
    Members feeder;     /* the one of them whose result it can take within a packet */
    MachineOperand *forwarded;
    int64_t offset;
    Members base_writers;
    Register base; /* if its address is `base + offset` */
    uint32_t size;
    bool loads;
    bool stores;
} Task;

typedef struct UnitHistory {
    Members writer;  /* the last */
    Members readers; /* since then */
} UnitHistory;

/* Room to work in, for one region after another. */
typedef struct Dependences {
    const MachineFunction *machine;
    Task *tasks;        /* REGION_MOST */
    UnitHistory *units; /* by register unit */
    Members accesses;   /* to memory */
    Members stores;
} Dependences;

static inline bool effect_ends_region(Opcode effect)
{
    return effect && !opcode_is_store(effect) && effect != OP_START_LOOP;
}

/* Makes a task of each instruction. */
void dependences_find(Dependences *dependences, const MachineInstruction *instructions,
                      uint32_t count);

#endif
