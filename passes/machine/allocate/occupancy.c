/* A physical register never stays live from one block to the next, so one backward sweep finds the
 * fixed ranges. */
#include "passes/machine/allocate/occupancy.h"

#include "runtime/support/bits.h"

static uint64_t first_word_mask(Segment segment)
{
    return UINT64_MAX << segment.from % WORD_BITS;
}

static uint64_t last_word_mask(Segment segment)
{
    return UINT64_MAX >> (WORD_BITS - 1 - (segment.to - 1) % WORD_BITS);
}

static inline bool row_has_any(const uint64_t *row, Segment segment)
{
    uint64_t mask = first_word_mask(segment);
    uint32_t word = segment.from / WORD_BITS;
    for (; word < (segment.to - 1) / WORD_BITS; word++, mask = UINT64_MAX) {
        if (row[word] & mask)
            return true;
    }
    return row[word] & mask & last_word_mask(segment);
}

static void row_change(uint64_t *row, Segment segment, bool toggles)
{
    uint32_t last = (segment.to - 1) / WORD_BITS;
    uint64_t mask = first_word_mask(segment);
    for (uint32_t word = segment.from / WORD_BITS; word <= last; word++, mask = UINT64_MAX) {
        mask &= word == last ? last_word_mask(segment) : UINT64_MAX;
        row[word] = toggles ? row[word] ^ mask : row[word] | mask;
    }
}

bool occupancy_conflicts(const Occupancy *occupancy, const uint64_t *rows, Register reg,
                         const SegmentArray *segments)
{
    Range units = occupancy->tables->registers.items[reg].units;
    for (uint32_t i = 0; i < units.count; i++) {
        const uint64_t *row = rows + list_item(occupancy->tables, units, i) * occupancy->row_size;
        for (uint32_t j = 0; j < segments->count; j++) {
            if (row_has_any(row, segments->items[j]))
                return true;
        }
    }
    return false;
}

void occupancy_toggle(Occupancy *occupancy, Register reg, const SegmentArray *segments)
{
    Range units = occupancy->tables->registers.items[reg].units;
    for (uint32_t i = 0; i < units.count; i++) {
        RegUnit unit = list_item(occupancy->tables, units, i);
        bitset_add(occupancy->used_units, unit);
        for (uint32_t j = 0; j < segments->count; j++)
            row_change(occupancy->taken + unit * occupancy->row_size, segments->items[j], true);
    }
}

/* `live_until` is, for each unit, where its next reader ends it, or 0. */
static void add_fixed_ranges(Occupancy *occupancy, const MachineInstruction *instruction,
                             uint32_t site, Position *live_until)
{
    const TargetTables *tables = occupancy->tables;
    bool reads = false;
    EACH_OPERAND(operand, instruction) {
        if (operand->kind != MACHINE_REGISTER || register_is_virtual(operand->reg))
            continue;
        reads |= operand->access & ACCESS_READ;
        Range units = tables->registers.items[operand->reg].units;
        for (uint32_t i = 0; operand->access & ACCESS_WRITE && i < units.count; i++) {
            RegUnit unit = list_item(tables, units, i);
            Segment segment = {write_position(site, operand->access),
                               MAXIMUM(live_until[unit], 2 * site + 2)};
            row_change(occupancy->fixed + unit * occupancy->row_size, segment, false);
            live_until[unit] = 0;
        }
    }
    if (!reads)
        return;
    EACH_OPERAND(operand, instruction) {
        if (operand->kind != MACHINE_REGISTER || register_is_virtual(operand->reg) ||
            !(operand->access & ACCESS_READ))
            continue;
        Range units = tables->registers.items[operand->reg].units;
        for (uint32_t i = 0; i < units.count; i++) {
            Position *until = &live_until[list_item(tables, units, i)];
            *until = MAXIMUM(*until, 2 * site + 1);
        }
    }
}

static void add_call_clobbers(Occupancy *occupancy, const Subtarget *subtarget, uint32_t convention,
                              const uint64_t *calls)
{
    for (RegUnit unit = 0; unit < occupancy->tables->unit_count; unit++) {
        uint64_t *row = occupancy->fixed + unit * occupancy->row_size;
        for (size_t word = 0; !bitset_has(subtarget->preserved_units[convention], unit) &&
                              word < occupancy->row_size;
             word++)
            row[word] |= calls[word];
    }
}

Occupancy occupancy_create(const Allocator *allocator)
{
    const TargetTables *tables = allocator->tables;
    Occupancy occupancy = {.tables = tables,
                           .row_size = words_for_bits(2 * (size_t)allocator->site_count)};
    size_t size = occupancy.row_size * tables->unit_count;
    occupancy.fixed = ARENA_NEW(allocator->arena, uint64_t, size);
    occupancy.used_units =
        ARENA_NEW(allocator->arena, uint64_t, words_for_bits(tables->unit_count));
    Position *live_until = ARENA_NEW(allocator->arena, Position, tables->unit_count);
    uint64_t **calls = ARENA_NEW(allocator->arena, uint64_t *, tables->conventions.count);
    for (uint32_t site = allocator->site_count; site--;) {
        const MachineInstruction *instruction = allocator->sites[site].instruction;
        if (!instruction)
            continue;
        add_fixed_ranges(&occupancy, instruction, site, live_until);
        if (machine_effect(allocator->machine, instruction) != OP_CALL)
            continue;
        uint64_t **row = &calls[instruction->placement->convention];
        *row = *row ? *row : ARENA_NEW(allocator->arena, uint64_t, occupancy.row_size);
        bitset_add(*row, 2 * (size_t)site + 1);
    }
    for (uint32_t convention = 0; convention < tables->conventions.count; convention++) {
        if (calls[convention])
            add_call_clobbers(&occupancy, allocator->machine->subtarget, convention,
                              calls[convention]);
    }
    occupancy.taken = arena_copy(allocator->arena, occupancy.fixed, size * sizeof(uint64_t));
    return occupancy;
}
