/* What orders the instructions of a region: a run of one block that ends at any call. */
#ifndef ISEL_SCHEDULE_DEPENDENCES_H
#define ISEL_SCHEDULE_DEPENDENCES_H

#include "runtime/machine/machine.h"

enum { REGION_MOST = 64, UNIT_SET_WORDS = 2 };

/* A set of a region's instructions, by their places in it. */
typedef uint64_t Members;

/* Units beyond its size share bits, which only adds dependences. */
typedef struct UnitSet {
    uint64_t words[UNIT_SET_WORDS];
} UnitSet;

typedef struct Task {
    MachineInstruction instruction;
    const InstructionInfo *info;
    Members after;      /* these issue in earlier packets */
    Members not_before; /* and these in the same one at the latest */
    Members feeder;     /* the one of them whose result it can take within a packet */
    MachineOperand *forwarded;
    UnitSet reads;
    UnitSet writes;
    Register base; /* if its address is `base + offset` */
    int64_t offset;
    Members base_writers;
    bool loads;
    bool stores;
    uint32_t size;
} Task;

static inline bool effect_ends_region(Opcode effect)
{
    return effect && !opcode_is_store(effect) && effect != OP_START_LOOP;
}

/* Describes `tasks[index]`, given those before it. */
void task_add(const MachineFunction *machine, Task *tasks, uint32_t index,
              const MachineInstruction *instruction);

#endif
