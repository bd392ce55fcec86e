/* List scheduling: each packet takes the ready instructions that have the longest chains behind
 * them, for as long as some choice of resources fits them all. Within a packet they keep their
 * order. */
#include "passes/machine/schedule.h"

#include "passes/machine/schedule/dependences.h"
#include "runtime/support/bits.h"

enum { PACKET_MOST = 8 };

/* A state stands for a packet's units, so that whether they fit is worked out only once. */
enum { STATE_EMPTY, STATE_OVERFULL, FIRST_STATE };

typedef struct Region {
    MachineFunction *machine;
    Dependences dependences;
    const Task *tasks;
    uint32_t count;
    bool has_packets;
    uint32_t heights[REGION_MOST];    /* the cycles that must still follow each */
    Members followers[REGION_MOST];   /* those that have it in their `after` */
    uint32_t priorities[REGION_MOST]; /* all different, and none 0 */
    Members sizeless;
    uint32_t cycle;                  /* without packets, the next; */
    uint32_t issued_at[REGION_MOST]; /* and that of each that has gone */
} Region;

typedef struct Packet {
    Members members;
    uint16_t units[PACKET_MOST];
    uint32_t count;
    uint32_t size;
    uint32_t state;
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

/* The packet's state once it has the unit that is just past its own. */
static uint32_t next_state(Subtarget *subtarget, const Packet *packet)
{
    uint64_t key = (uint64_t)packet->state << 32 | packet->units[packet->count];
    uint32_t state = map_get(&subtarget->packet_states, key);
    if (state)
        return state;
    bool fits =
        !packet->count || resources_fit(subtarget->tables, packet->units, packet->count + 1, 0);
    state = fits ? FIRST_STATE + subtarget->packet_states.count : STATE_OVERFULL;
    map_add(subtarget->arena, &subtarget->packet_states, key, state);
    return state;
}

static void try_to_add(const Region *region, Packet *packet, uint32_t index, int64_t room)
{
    const Task *task = &region->tasks[index];
    bool is_fed = task->feeder & packet->members;
    if (packet->count == PACKET_MOST || (packet->count && packet->size + task->size > room))
        return;
    packet->units[packet->count] =
        is_fed && task->info->forwarded_unit ? task->info->forwarded_unit : task->info->unit;
    uint32_t state = next_state(region->machine->subtarget, packet);
    if (state == STATE_OVERFULL)
        return;
    packet->state = state;
    packet->count++;
    packet->size += task->size;
    packet->members |= (Members)1 << index;
    if (is_fed)
        task->forwarded->access |= ACCESS_FORWARDED;
}

static uint32_t latency(const Region *region, uint32_t index)
{
    return region->has_packets ? 1 : region->tasks[index].info->cost;
}

/* Between equal heights, the one with fewer ways to issue; and then the earlier. */
static uint32_t priority(const Region *region, uint32_t index)
{
    const Task *task = &region->tasks[index];
    uint32_t ways = region->machine->tables->issue_units.items[task->info->unit].ways.count;
    uint32_t urgency = region->heights[index] * 2 + (task->loads | task->stores | (ways <= 2));
    return (urgency + 1) * REGION_MOST + (REGION_MOST - 1 - index);
}

/* Yields the instructions that follow none. */
static Members measure_heights(Region *region)
{
    Members ready = 0;
    region->sizeless = 0;
    for (uint32_t i = 0; i < region->count; i++)
        region->followers[i] = region->heights[i] = 0;
    for (uint32_t i = region->count; i--;) {
        const Task *task = &region->tasks[i];
        uint32_t height = region->heights[i];
        for (Members rest = task->after; rest; rest &= rest - 1) {
            uint32_t earlier = trailing_zeros(rest);
            region->heights[earlier] =
                MAXIMUM(region->heights[earlier], height + latency(region, earlier));
            region->followers[earlier] |= (Members)1 << i;
        }
        for (Members rest = height ? task->not_before : 0; rest; rest &= rest - 1) {
            uint32_t earlier = trailing_zeros(rest);
            region->heights[earlier] = MAXIMUM(region->heights[earlier], height);
        }
        region->priorities[i] = priority(region, i);
        region->sizeless |= (Members)!task->size << i;
        ready |= (Members)!task->after << i;
    }
    return ready;
}

/* `ready` are those that follow none that is waiting. */
static Members fill_packet(const Region *region, Members waiting, Members ready)
{
    int64_t room = subtarget_setting(region->machine->subtarget, SETTING_PACKET_SIZE)->number;
    Packet packet = {0};
    for (Members untried = ready; untried;) {
        uint32_t best = 0;
        for (Members rest = untried; rest; rest &= rest - 1) {
            uint32_t index = trailing_zeros(rest);
            uint32_t is_free = !(region->tasks[index].not_before & waiting & ~packet.members);
            best = MAXIMUM(best, region->priorities[index] * is_free);
        }
        if (!best)
            break;
        uint32_t index = REGION_MOST - 1 - best % REGION_MOST;
        untried &= ~((Members)1 << index);
        try_to_add(region, &packet, index, room);
        if (packet.size >= room)
            untried &= region->sizeless;
    }
    return packet.members;
}

/* The ready instruction that would stall least, and of those the most urgent. */
static Members issue_one(Region *region, Members waiting, Members ready)
{
    uint32_t best = REGION_MOST;
    uint32_t best_start = UINT32_MAX;
    for (Members rest = ready; rest; rest &= rest - 1) {
        uint32_t index = trailing_zeros(rest);
        const Task *task = &region->tasks[index];
        if (task->not_before & waiting)
            continue;
        uint32_t start = region->cycle;
        for (Members before = task->after; before; before &= before - 1)
            start = MAXIMUM(start, region->issued_at[trailing_zeros(before)] +
                                       latency(region, trailing_zeros(before)));
        if (start < best_start ||
            (start == best_start && region->heights[index] > region->heights[best])) {
            best = index;
            best_start = start;
        }
    }
    region->issued_at[best % REGION_MOST] = best_start;
    region->cycle = best_start + 1;
    return (Members)1 << best % REGION_MOST;
}

static void schedule_region(Region *region, MachineInstruction *out, const MachineInstruction *end)
{
    region->count = (uint32_t)(end - out);
    if (region->count < 2)
        return;
    dependences_find(&region->dependences, out, region->count);
    Members ready = measure_heights(region);
    region->cycle = 0;
    for (Members waiting = low_mask(region->count); waiting;) {
        Members members = region->has_packets ? fill_packet(region, waiting, ready)
                                              : issue_one(region, waiting, ready);
        waiting &= ~members;
        ready &= ~members;
        Members followers = 0;
        for (Members rest = members; rest; rest &= rest - 1, out++) {
            *out = region->tasks[trailing_zeros(rest)].instruction;
            out->joins_packet = rest != members;
            followers |= region->followers[trailing_zeros(rest)];
        }
        for (; followers; followers &= followers - 1)
            ready |= region->tasks[trailing_zeros(followers)].after & waiting
                         ? 0
                         : followers & -followers;
    }
}

static bool issues_alone(const Region *region, const MachineInstruction *instruction)
{
    const InstructionInfo *info =
        &region->machine->tables->instructions.items[instruction->instruction];
    if (instruction->opcode != MACHINE_TARGET ||
        (region->has_packets
             ? !info->unit
             : info->is_opaque || instruction->guard || effect_ends_region(info->effect)))
        return true;
    if (instruction->has_plain_operands)
        return false;
    EACH_OPERAND(operand, instruction) {
        if (operand->kind == MACHINE_LITERAL)
            return true;
    }
    return false;
}

static void schedule_block(Region *region, const InstructionArray *instructions)
{
    MachineInstruction *first = instructions->items;
    Opcode previous = OP_NONE;
    ARRAY_EACH(MachineInstruction, instruction, instructions) {
        Opcode effect = machine_effect(region->machine, instruction);
        bool follows_transfer =
            effect_ends_region(previous) && !(previous == OP_BRANCH && effect == OP_JUMP);
        bool is_alone = issues_alone(region, instruction);
        if (follows_transfer || instruction - first == REGION_MOST || is_alone) {
            schedule_region(region, first, instruction);
            first = instruction + is_alone;
        }
        previous = effect;
    }
    if (instructions->count)
        schedule_region(region, first, instructions->items + instructions->count);
}

void schedule_instructions(MachineFunction *machine, Arena *scratch)
{
    if (!machine_is_scheduled(machine))
        return;
    Task *tasks = arena_allocate(scratch, REGION_MOST * sizeof *tasks);
    UnitHistory *units = arena_allocate(scratch, machine->tables->unit_count * sizeof *units);
    Region region = {.machine = machine,
                     .dependences = {.machine = machine, .tasks = tasks, .units = units},
                     .tasks = tasks,
                     .has_packets = machine_has_packets(machine)};
    ARRAY_EACH(BlockRef, block, &machine->order)
        schedule_block(&region, &machine_block(machine, *block)->instructions);
}
