/* Priority-based colouring, after Chow and Hennessy. The intervals that save most for the room that
 * they take choose first. One that finds no register evicts lesser ones, or else is split. */
#include "passes/machine/allocate/choices.h"
#include "passes/machine/allocate/occupancy.h"
#include "passes/machine/schedule.h"
#include "runtime/ir/module.h"
#include "runtime/support/bits.h"

#include <float.h>

enum {
    BUCKET_COUNT = 256,
    REGION_SIZE = 128,       /* positions */
    EVICTOR_SPAN_MOST = 512, /* a longer interval would take too long to find its rivals */
    HINT_MOST = 8,
    LENGTH_BIAS = 24,
};

/* A saving smaller than this does not pay for saving and restoring one more register. */
static const float PRESERVING_COST = 0.9F;

typedef struct Bucket {
    uint32_t first; /* 1 + an interval */
    uint32_t last;
} Bucket;

typedef struct Assigner {
    Allocator *allocator;
    Occupancy occupancy;
    ClassChoices *choices;
    IndexArray *regions; /* the intervals that have had a register in each; made on first need */
    IndexArray rivals;
    float *prices; /* by unit */
    Bucket buckets[BUCKET_COUNT];
    uint64_t filled[BUCKET_COUNT / WORD_BITS]; /* the set of buckets that are not empty */
} Assigner;

typedef struct Hint {
    Register reg;
    float weight;
} Hint;

static ClassRef class_of(const Assigner *assigner, IntervalRef ref)
{
    return assigner->allocator->machine->virtual_classes.items[ref];
}

static inline const Choices *choices_for(Assigner *assigner, ClassRef class_ref)
{
    const Choices *choices = &assigner->choices->by_class[class_ref];
    return choices->items ? choices
                          : choices_find(assigner->allocator->machine->subtarget, assigner->choices,
                                         class_ref);
}

static const MachineInstruction *constant_definition(const Allocator *allocator,
                                                     const Interval *whole)
{
    MachineInstruction *first = allocator->sites[whole->references->instruction].instruction;
    if (first->opcode != MACHINE_CONSTANT)
        return NULL;
    for (uint32_t i = 1; i < whole->reference_count; i++) {
        if (whole->references[i].access & ACCESS_WRITE)
            return NULL;
    }
    return first;
}

static void weigh(const Allocator *allocator, Interval *interval)
{
    uint32_t length = 0;
    ARRAY_EACH(Segment, segment, &interval->segments)
        length += segment->to - segment->from;
    bool is_constant = interval_at(allocator, interval->whole)->constant;
    interval->cost = 0;
    for (uint32_t i = 0; i < interval->reference_count; i++) {
        float frequency = block_of_site(allocator, interval->references[i].instruction)->frequency;
        interval->cost +=
            is_constant && interval->references[i].access & ACCESS_WRITE ? -frequency : frequency;
    }
    /* Splitting what lasts from one instruction to the next would free nothing. */
    bool is_brief = interval->extent == EXTENT_INSTRUCTION || (length <= 2 && !is_constant);
    interval->priority =
        is_brief ? FLT_MAX : MAXIMUM(interval->cost, FLT_MIN) / (float)(length + LENGTH_BIAS);
}

/* A float's bits rise with its logarithm: a bucket is a quarter of a doubling. */
static uint32_t bucket_for(float priority)
{
    enum { FRACTION_DROPPED = 21, LOWEST = (127 - 32) * 4 };
    uint32_t bits;
    memcpy(&bits, &priority, sizeof bits);
    return MINIMUM(MAXIMUM(bits >> FRACTION_DROPPED, (uint32_t)LOWEST) - LOWEST, BUCKET_COUNT - 1U);
}

static void enqueue(Assigner *assigner, IntervalRef ref)
{
    Interval *interval = interval_at(assigner->allocator, ref);
    uint32_t index = bucket_for(interval->priority);
    Bucket *bucket = &assigner->buckets[index];
    interval->next = 0;
    if (bucket->first)
        interval_at(assigner->allocator, bucket->last - 1)->next = ref + 1;
    else
        bucket->first = ref + 1;
    bucket->last = ref + 1;
    bitset_add(assigner->filled, index);
}

static bool dequeue(Assigner *assigner, IntervalRef *ref)
{
    for (uint32_t word = COUNT_OF(assigner->filled); word--;) {
        if (!assigner->filled[word])
            continue;
        uint32_t index = (word + 1) * WORD_BITS - 1 - leading_zeros(assigner->filled[word]);
        Bucket *bucket = &assigner->buckets[index];
        *ref = bucket->first - 1;
        bucket->first = interval_at(assigner->allocator, *ref)->next;
        if (!bucket->first)
            bitset_remove(assigner->filled, index);
        return true;
    }
    return false;
}

static void add_to_regions(Assigner *assigner, IntervalRef ref)
{
    ARRAY_EACH(Segment, segment, &interval_at(assigner->allocator, ref)->segments) {
        for (uint32_t index = segment->from / REGION_SIZE; index <= (segment->to - 1) / REGION_SIZE;
             index++) {
            IndexArray *region = &assigner->regions[index];
            if (!region->count || ARRAY_LAST(region) != ref)
                ARRAY_PUSH(assigner->allocator->arena, region, ref);
        }
    }
}

static void assign(Assigner *assigner, IntervalRef ref, Register reg)
{
    Interval *interval = interval_at(assigner->allocator, ref);
    interval->assigned = (uint16_t)reg;
    occupancy_toggle(&assigner->occupancy, reg, &interval->segments);
    if (assigner->regions)
        add_to_regions(assigner, ref);
}

static bool is_free(const Assigner *assigner, const Interval *interval, Register reg)
{
    return !occupancy_conflicts(&assigner->occupancy, assigner->occupancy.taken, reg,
                                &interval->segments, &(Glance){0});
}

/* The register that would make a copy to or from `own` needless. */
static Register suggestion(Assigner *assigner, const MachineOperand *own,
                           const MachineOperand *other)
{
    const Allocator *allocator = assigner->allocator;
    Register reg = other->reg;
    if (register_is_virtual(reg))
        reg = register_part(allocator->tables,
                            interval_at(allocator, reg - FIRST_VIRTUAL_REGISTER)->assigned,
                            other->part);
    ClassRef class_ref = virtual_class(allocator->machine, own->reg);
    if (!reg || units_touch_register(allocator->tables, allocator->machine->reserved_units, reg))
        return NO_REGISTER;
    if (!own->part)
        return class_has(allocator->machine->subtarget, class_ref, reg) ? reg : NO_REGISTER;
    const Choices *choices = choices_for(assigner, class_ref);
    for (uint32_t i = 0; i < choices->count; i++) {
        if (register_part(allocator->tables, choices->items[i].reg, own->part) == reg)
            return choices->items[i].reg;
    }
    return NO_REGISTER;
}

static Register best_free_hint(Assigner *assigner, IntervalRef ref)
{
    const Allocator *allocator = assigner->allocator;
    const Interval *interval = interval_at(allocator, ref);
    Hint hints[HINT_MOST];
    uint32_t count = 0;
    for (uint32_t i = 0; i < interval->reference_count; i++) {
        uint32_t site = interval->references[i].instruction;
        if (!(interval->references[i].access & ACCESS_BY_COPY))
            continue;
        const MachineInstruction *copy = allocator->sites[site].instruction;
        bool is_source = copy->operands[0].reg != FIRST_VIRTUAL_REGISTER + ref;
        Register reg =
            suggestion(assigner, &copy->operands[is_source], &copy->operands[!is_source]);
        uint32_t index = 0;
        while (index < count && hints[index].reg != reg)
            index++;
        if (!reg || index == HINT_MOST)
            continue;
        if (index == count)
            hints[count++] = (Hint){.reg = reg};
        hints[index].weight += block_of_site(allocator, site)->frequency;
    }
    Hint best = {.weight = -1};
    for (uint32_t i = 0; i < count; i++) {
        if (hints[i].weight > best.weight && is_free(assigner, interval, hints[i].reg))
            best = hints[i];
    }
    return best.reg;
}

static bool is_worth_preserving(const Interval *interval)
{
    return interval->cost >= PRESERVING_COST || interval->priority == FLT_MAX;
}

/* One that the function has yet to save is taken only if `may_preserve`. */
static Register first_free(const Assigner *assigner, const Choices *choices,
                           const SegmentArray *segments, bool may_preserve)
{
    const Occupancy *occupancy = &assigner->occupancy;
    Glance glance = glance_at(*segments->items);
    for (uint32_t i = 0; i < choices->count; i++) {
        Choice choice = choices->items[i];
        if (!glance_finds_taken(occupancy, glance, choice.first_unit) &&
            (i < choices->free_count || may_preserve ||
             units_cover_register(occupancy->tables, occupancy->used_units, choice.reg)) &&
            !occupancy_conflicts(occupancy, occupancy->taken, choice.reg, segments, &glance))
            return choice.reg;
    }
    return NO_REGISTER;
}

static void find_rivals(Assigner *assigner, const Interval *interval)
{
    Allocator *allocator = assigner->allocator;
    if (!assigner->regions) {
        assigner->prices = ARENA_NEW(allocator->arena, float, allocator->tables->unit_count);
        assigner->regions =
            ARENA_NEW(allocator->arena, IndexArray, 2 * allocator->site_count / REGION_SIZE + 1);
        for (IntervalRef ref = 0; ref < allocator->intervals.count; ref++) {
            if (interval_at(allocator, ref)->assigned)
                add_to_regions(assigner, ref);
        }
    }
    assigner->rivals.count = 0;
    Segment span = {interval->segments.items->from, ARRAY_LAST(&interval->segments).to};
    for (uint32_t index = span.from / REGION_SIZE; index <= (span.to - 1) / REGION_SIZE; index++) {
        ARRAY_EACH(IntervalRef, ref, &assigner->regions[index]) {
            const Interval *other = interval_at(allocator, *ref);
            if (other->assigned && other->segments.items->from < span.to &&
                ARRAY_LAST(&other->segments).to > span.from &&
                segments_overlap(&other->segments, &interval->segments))
                ARRAY_PUSH(allocator->arena, &assigner->rivals, *ref);
        }
    }
}

/* For each unit, the highest priority among the rivals that have it. */
static void price_units(Assigner *assigner, const Interval *interval)
{
    const Allocator *allocator = assigner->allocator;
    memset(assigner->prices, 0, allocator->tables->unit_count * sizeof *assigner->prices);
    ARRAY_EACH(IntervalRef, ref, &assigner->rivals) {
        const Interval *rival = interval_at(allocator, *ref);
        /* A brief one can still be split, for the sake of one that cannot. */
        bool yields = rival->priority == FLT_MAX && rival->extent != EXTENT_INSTRUCTION &&
                      interval->extent == EXTENT_INSTRUCTION;
        float priority = yields ? FLT_MAX / 2 : MAXIMUM(rival->priority, FLT_MIN);
        Range units = allocator->tables->registers.items[rival->assigned].units;
        for (uint32_t i = 0; i < units.count; i++) {
            float *price = &assigner->prices[list_item(allocator->tables, units, i)];
            *price = MAXIMUM(*price, priority);
        }
    }
}

/* 0 if nothing would have to go. */
static float price_of_evicting(const Assigner *assigner, Register reg)
{
    const TargetTables *tables = assigner->allocator->tables;
    Range units = tables->registers.items[reg].units;
    float price = 0;
    for (uint32_t i = 0; i < units.count; i++)
        price = MAXIMUM(price, assigner->prices[list_item(tables, units, i)]);
    return price;
}

static Register evict(Assigner *assigner, IntervalRef ref)
{
    Allocator *allocator = assigner->allocator;
    const Interval *interval = interval_at(allocator, ref);
    if (ARRAY_LAST(&interval->segments).to - interval->segments.items->from > EVICTOR_SPAN_MOST &&
        interval->extent != EXTENT_INSTRUCTION)
        return NO_REGISTER;
    find_rivals(assigner, interval);
    price_units(assigner, interval);
    const Choices *choices = choices_for(assigner, class_of(assigner, ref));
    Hint best = {.weight = interval->priority == FLT_MAX ? FLT_MAX : interval->priority / 2};
    for (uint32_t i = 0; i < choices->count; i++) {
        float price = price_of_evicting(assigner, choices->items[i].reg);
        if (price > 0 && price < best.weight &&
            !occupancy_conflicts(&assigner->occupancy, assigner->occupancy.fixed,
                                 choices->items[i].reg, &interval->segments, &(Glance){0}))
            best = (Hint){choices->items[i].reg, price};
    }
    for (uint32_t i = 0; best.reg && i < assigner->rivals.count; i++) {
        Interval *rival = interval_at(allocator, assigner->rivals.items[i]);
        if (!rival->assigned || !registers_overlap(allocator->tables, rival->assigned, best.reg))
            continue;
        occupancy_toggle(&assigner->occupancy, rival->assigned, &rival->segments);
        rival->assigned = NO_REGISTER;
        enqueue(assigner, assigner->rivals.items[i]);
    }
    return best.reg;
}

static void place(Assigner *assigner, IntervalRef ref)
{
    Allocator *allocator = assigner->allocator;
    const Interval *interval = interval_at(allocator, ref);
    Register reg = interval->is_copied ? best_free_hint(assigner, ref) : NO_REGISTER;
    if (!reg)
        reg = first_free(assigner, choices_for(assigner, class_of(assigner, ref)),
                         &interval->segments, is_worth_preserving(interval));
    if (!reg && is_worth_preserving(interval))
        reg = evict(assigner, ref);
    if (reg) {
        assign(assigner, ref, reg);
        return;
    }
    if (interval->extent == EXTENT_INSTRUCTION)
        diagnostics_fail(allocator->arena->diagnostics,
                         allocator->sites[interval->references->instruction].instruction->location,
                         "this needs more registers of the class '%s' than there are",
                         allocator->tables->classes.items[class_of(assigner, ref)].name);
    IntervalRef piece = allocator->intervals.count;
    split_interval(allocator, ref);
    for (; piece < allocator->intervals.count; piece++) {
        weigh(allocator, interval_at(allocator, piece));
        enqueue(assigner, piece);
    }
}

/* A register that is free for a while on each side. It must cost nothing more to use, unless the
 * block runs long enough for fuller packets to repay saving it. */
static Register find_roomy_register(Assigner *assigner, IntervalRef ref)
{
    enum { WIDEST_MARGIN = 32, NARROWEST_MARGIN = 4, LONG_BLOCK = 64, HOT_POSITIONS = 600 };
    const Allocator *allocator = assigner->allocator;
    const Interval *interval = interval_at(allocator, ref);
    const Choices *choices = choices_for(assigner, class_of(assigner, ref));
    uint32_t place = allocator->sites[interval->references->instruction].block;
    Segment block = {2 * allocator->first_sites[place], 2 * allocator->first_sites[place + 1]};
    Segment own = *interval->segments.items;
    uint32_t length = block.to - block.from;
    bool is_hot = machine_has_packets(allocator->machine) && length >= LONG_BLOCK &&
                  block_at_place(allocator, place)->frequency * (float)length >= HOT_POSITIONS;
    for (uint32_t margin = WIDEST_MARGIN;
         own.from > block.from && own.to < block.to && margin >= NARROWEST_MARGIN; margin /= 2) {
        Segment wide = {own.from - MINIMUM(margin, own.from - block.from),
                        MINIMUM(own.to + margin, block.to)};
        Register reg = first_free(assigner, choices, &(SegmentArray){&wide, 1, 1}, is_hot);
        if (reg)
            return reg;
    }
    return interval->assigned;
}

/* Reusing a register at once orders instructions that could otherwise overlap. */
static void spread_temporaries(Assigner *assigner)
{
    const Allocator *allocator = assigner->allocator;
    assigner->regions = NULL;
    for (IntervalRef ref = 0; ref < allocator->intervals.count; ref++) {
        const Interval *interval = interval_at(allocator, ref);
        if (!interval->assigned || interval->segments.count != 1 || interval->is_copied)
            continue;
        occupancy_toggle(&assigner->occupancy, interval->assigned, &interval->segments);
        assign(assigner, ref, find_roomy_register(assigner, ref));
    }
}

void assign_registers(Allocator *allocator)
{
    const MachineFunction *machine = allocator->machine;
    Assigner assigner = {.allocator = allocator,
                         .occupancy = occupancy_create(allocator),
                         .choices = class_choices_for(machine)};
    /* What arrives or leaves in a register claims it first, until something better needs it. */
    for (IntervalRef ref = 0; ref < allocator->intervals.count; ref++) {
        Interval *interval = interval_at(allocator, ref);
        if (!interval->reference_count)
            continue;
        interval->constant = constant_definition(allocator, interval);
        weigh(allocator, interval);
        Register reg = interval->is_copied ? best_free_hint(&assigner, ref) : NO_REGISTER;
        if (reg)
            assign(&assigner, ref, reg);
        else
            enqueue(&assigner, ref);
    }
    for (IntervalRef ref; dequeue(&assigner, &ref);)
        place(&assigner, ref);
    if (machine_is_scheduled(machine))
        spread_temporaries(&assigner);
}
