/* List scheduling: each packet takes the ready instructions that have the longest chains behind
 * them, for as long as some choice of resources fits them all. Within a packet they keep their
 * order. */
#include "passes/machine/schedule.h"

#include "passes/machine/schedule/dependences.h"
#include "runtime/support/bits.h"

enum { PACKET_MOST = 8 };

typedef struct Region {
    MachineFunction *machine;
    Task *tasks;
    uint32_t count;
    bool has_packets;
    uint32_t heights[REGION_MOST]; /* the cycles that must still follow each */
} Region;

typedef struct Packet {
    Members members;
    uint16_t units[PACKET_MOST];
    uint32_t count;
    uint32_t size;
} Packet;

static bool resources_fit(const TargetTables *tables, const uint16_t *units, uint32_t count,
                          uint32_t taken)
{
    if (!count)
        return true;
    Range ways = tables->issue_units.items[units[count - 1]].ways;
    for (uint32_t i = 0; i < ways.count; i++) {
        uint32_t way = list_item(tables, ways, i);
        if (!(way & taken) && resources_fit(tables, units, count - 1, taken | way))
            return true;
    }
    return false;
}

static bool try_to_add(const Region *region, Packet *packet, uint32_t index)
{
    const Task *task = &region->tasks[index];
    bool is_fed = task->feeder & packet->members;
    int64_t room = subtarget_setting(region->machine->subtarget, SETTING_PACKET_SIZE)->number;
    if (packet->count == PACKET_MOST)
        return false;
    packet->units[packet->count] =
        is_fed && task->info->forwarded_unit ? task->info->forwarded_unit : task->info->unit;
    if (packet->count &&
        (packet->size + task->size > room ||
         !resources_fit(region->machine->tables, packet->units, packet->count + 1, 0)))
        return false;
    packet->count++;
    packet->size += task->size;
    packet->members |= (Members)1 << index;
    if (is_fed)
        task->forwarded->access |= ACCESS_FORWARDED;
    return true;
}

static uint32_t latency(const Region *region, uint32_t index)
{
    return region->has_packets ? 1 : region->tasks[index].info->cost;
}

static void measure_heights(Region *region)
{
    memset(region->heights, 0, region->count * sizeof *region->heights);
    for (uint32_t i = region->count; i--;) {
        const Task *task = &region->tasks[i];
        for (Members rest = task->after | task->not_before; rest; rest &= rest - 1) {
            uint32_t earlier = trailing_zeros(rest);
            uint32_t height =
                region->heights[i] + (task->after >> earlier & 1 ? latency(region, earlier) : 0);
            region->heights[earlier] = MAXIMUM(region->heights[earlier], height);
        }
    }
}

/* Between equals, the one with fewer ways to issue. */
static uint32_t urgency(const Region *region, uint32_t index)
{
    uint32_t ways =
        region->machine->tables->issue_units.items[region->tasks[index].info->unit].ways.count;
    return region->heights[index] * 2 +
           (region->tasks[index].loads || region->tasks[index].stores || ways <= 2);
}

static Packet fill_packet(const Region *region, Members waiting)
{
    Packet packet = {0};
    for (Members untried = waiting;;) {
        uint32_t best = REGION_MOST;
        for (Members rest = untried; rest; rest &= rest - 1) {
            uint32_t index = trailing_zeros(rest);
            const Task *task = &region->tasks[index];
            if (!(task->after & waiting) && !(task->not_before & waiting & ~packet.members) &&
                (best == REGION_MOST || urgency(region, index) > urgency(region, best)))
                best = index;
        }
        if (best == REGION_MOST)
            return packet;
        untried &= ~((Members)1 << best);
        try_to_add(region, &packet, best);
    }
}

/* The ready instruction that would stall least, and of those the most urgent. `issued_at` has the
 * cycle of each that has gone, and gains this one's. */
static Members issue_one(const Region *region, Members waiting, uint32_t *issued_at,
                         uint32_t *cycle)
{
    uint32_t best = REGION_MOST;
    uint32_t best_start = UINT32_MAX;
    for (Members rest = waiting; rest; rest &= rest - 1) {
        uint32_t index = trailing_zeros(rest);
        const Task *task = &region->tasks[index];
        if ((task->after | task->not_before) & waiting)
            continue;
        uint32_t start = *cycle;
        for (Members before = task->after; before; before &= before - 1)
            start = MAXIMUM(start, issued_at[trailing_zeros(before)] +
                                       latency(region, trailing_zeros(before)));
        if (start < best_start ||
            (start == best_start && region->heights[index] > region->heights[best])) {
            best = index;
            best_start = start;
        }
    }
    issued_at[best % REGION_MOST] = best_start;
    *cycle = best_start + 1;
    return (Members)1 << best % REGION_MOST;
}

/* The region's instructions end at `end`. */
static void schedule_region(Region *region, MachineInstruction *end)
{
    MachineInstruction *out = end - region->count;
    measure_heights(region);
    uint32_t issued_at[REGION_MOST] = {0};
    uint32_t cycle = 0;
    for (Members waiting = low_mask(region->count); waiting;) {
        Members members = region->has_packets ? fill_packet(region, waiting).members
                                              : issue_one(region, waiting, issued_at, &cycle);
        waiting &= ~members;
        for (Members rest = members; rest; rest &= rest - 1, out++) {
            *out = region->tasks[trailing_zeros(rest)].instruction;
            out->joins_packet = rest != members;
        }
    }
    region->count = 0;
}

static bool issues_alone(const MachineFunction *machine, const MachineInstruction *instruction)
{
    const InstructionInfo *info = &machine->tables->instructions.items[instruction->instruction];
    if (instruction->opcode != MACHINE_TARGET ||
        (machine_has_packets(machine)
             ? !info->unit
             : info->is_opaque || instruction->guard || effect_ends_region(info->effect)))
        return true;
    EACH_OPERAND(operand, instruction) {
        if (operand->kind == MACHINE_LITERAL)
            return true;
    }
    return false;
}

static void schedule_block(Region *region, const InstructionArray *instructions)
{
    const MachineFunction *machine = region->machine;
    Opcode previous = OP_NONE;
    ARRAY_EACH(MachineInstruction, instruction, instructions) {
        Opcode effect = machine_effect(machine, instruction);
        bool follows_transfer =
            effect_ends_region(previous) && !(previous == OP_BRANCH && effect == OP_JUMP);
        if (follows_transfer || region->count == REGION_MOST || issues_alone(machine, instruction))
            schedule_region(region, instruction);
        if (!issues_alone(machine, instruction))
            task_add(machine, region->tasks, region->count++, instruction);
        previous = effect;
    }
    if (region->count)
        schedule_region(region, instructions->items + instructions->count);
}

void schedule_instructions(MachineFunction *machine, Arena *scratch)
{
    if (!machine_is_scheduled(machine))
        return;
    Region region = {.machine = machine,
                     .has_packets = machine_has_packets(machine),
                     .tasks = arena_allocate(scratch, REGION_MOST * sizeof(Task))};
    ARRAY_EACH(BlockRef, block, &machine->order)
        schedule_block(&region, &machine_block(machine, *block)->instructions);
}
