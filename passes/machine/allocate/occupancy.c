/* A physical register never stays live from one block to the next, so one backward sweep finds the
 * fixed ranges. */
#include "passes/machine/allocate/occupancy.h"

#include "runtime/support/bits.h"

static inline bool row_has_any(const uint64_t *row, Segment segment, Glance *found)
{
    uint64_t mask = first_word_mask(segment);
    uint32_t last = (segment.to - 1) / WORD_BITS;
    for (uint32_t word = segment.from / WORD_BITS; word <= last; word++, mask = UINT64_MAX) {
        mask &= word == last ? last_word_mask(segment) : UINT64_MAX;
        if (row[word] & mask) {
            *found = (Glance){word, mask};
            return true;
        }
    }
    return false;
}

static inline void row_change(uint64_t *row, Segment segment, bool toggles)
{
    uint32_t last = (segment.to - 1) / WORD_BITS;
    uint64_t mask = first_word_mask(segment);
    for (uint32_t word = segment.from / WORD_BITS; word <= last; word++, mask = UINT64_MAX) {
        mask &= word == last ? last_word_mask(segment) : UINT64_MAX;
        row[word] = toggles ? row[word] ^ mask : row[word] | mask;
    }
}

bool occupancy_conflicts(const Occupancy *occupancy, const uint64_t *rows, Register reg,
                         const SegmentArray *segments, Glance *where)
{
    Range units = occupancy->tables->registers.items[reg].units;
    for (uint32_t i = 0; i < units.count; i++) {
        const uint64_t *row = rows + list_item(occupancy->tables, units, i) * occupancy->row_size;
        for (uint32_t j = 0; j < segments->count; j++) {
            if (row_has_any(row, segments->items[j], where))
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
static void add_fixed_write(Occupancy *occupancy, const Mention *mention, Position *live_until)
{
    uint32_t site = mention->reference.instruction;
    Range units = occupancy->tables->registers.items[mention->operand->reg].units;
    for (uint32_t i = 0; i < units.count; i++) {
        RegUnit unit = list_item(occupancy->tables, units, i);
        Segment segment = {write_position(site, mention->reference.access),
                           MAXIMUM(live_until[unit], 2 * site + 2)};
        row_change(occupancy->fixed + unit * occupancy->row_size, segment, false);
        live_until[unit] = 0;
    }
}

static void add_fixed_read(const TargetTables *tables, const Mention *mention, Position *live_until)
{
    Range units = tables->registers.items[mention->operand->reg].units;
    for (uint32_t i = 0; i < units.count; i++) {
        Position *until = &live_until[list_item(tables, units, i)];
        *until = MAXIMUM(*until, 2 * mention->reference.instruction + 1);
    }
}

static void add_fixed_ranges(Occupancy *occupancy, const Allocator *allocator)
{
    const Mention *mentions = allocator->physicals.items;
    Position *live_until = ARENA_NEW(allocator->arena, Position, occupancy->tables->unit_count);
    for (uint32_t end = allocator->physicals.count, start = end; end; end = start) {
        uint32_t site = mentions[end - 1].reference.instruction;
        for (; start && mentions[start - 1].reference.instruction == site; start--) {
            if (mentions[start - 1].reference.access & ACCESS_WRITE)
                add_fixed_write(occupancy, &mentions[start - 1], live_until);
        }
        for (uint32_t i = start; i < end; i++) {
            if (mentions[i].operand->access & ACCESS_READ)
                add_fixed_read(occupancy->tables, &mentions[i], live_until);
        }
    }
}

static void add_clobbers(Occupancy *occupancy, const uint64_t *preserved, const uint64_t *calls)
{
    size_t row_size = occupancy->row_size;
    for (RegUnit unit = 0; unit < occupancy->tables->unit_count; unit++) {
        if (bitset_has(preserved, unit))
            continue;
        uint64_t *row = occupancy->fixed + unit * row_size;
        for (size_t word = 0; word < row_size; word++)
            row[word] |= calls[word];
    }
}

static void add_calls(Occupancy *occupancy, const Allocator *allocator)
{
    uint32_t convention_count = occupancy->tables->conventions.count;
    uint64_t **calls = ARENA_NEW(allocator->arena, uint64_t *, convention_count);
    ARRAY_EACH(uint32_t, site, &allocator->calls) {
        uint64_t **row = &calls[allocator->sites[*site].instruction->placement->convention];
        *row = *row ? *row : ARENA_NEW(allocator->arena, uint64_t, occupancy->row_size);
        bitset_add(*row, 2 * (size_t)*site + 1);
    }
    for (uint32_t convention = 0; convention < convention_count; convention++) {
        if (calls[convention])
            add_clobbers(occupancy, allocator->machine->subtarget->preserved_units[convention],
                         calls[convention]);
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
    add_fixed_ranges(&occupancy, allocator);
    add_calls(&occupancy, allocator);
    occupancy.taken = arena_copy(allocator->arena, occupancy.fixed, size * sizeof(uint64_t));
    return occupancy;
}
