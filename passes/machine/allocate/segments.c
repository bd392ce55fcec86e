/* Sorted lists of disjoint segments. */
#include "passes/machine/allocate/allocator.h"
#include "runtime/support/bits.h"

uint32_t segments_first_after(const SegmentArray *segments, Position position)
{
    uint32_t low = 0;
    for (uint32_t high = segments->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (segments->items[middle].to <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool segments_cover(const SegmentArray *segments, Position position)
{
    uint32_t index = segments_first_after(segments, position);
    return index < segments->count && segments->items[index].from <= position;
}

bool segments_overlap(const SegmentArray *first, const SegmentArray *second)
{
    const SegmentArray *few = first->count < second->count ? first : second;
    const SegmentArray *many = few == first ? second : first;
    ARRAY_EACH(Segment, segment, few) {
        uint32_t index = segments_first_after(many, segment->from);
        if (index < many->count && many->items[index].from < segment->to)
            return true;
    }
    return false;
}

SegmentArray segments_in_both(Arena *arena, const SegmentArray *first, const SegmentArray *second)
{
    SegmentArray both = {0};
    uint32_t i = 0;
    uint32_t j = first->count ? segments_first_after(second, first->items->from) : 0;
    while (i < first->count && j < second->count) {
        Segment common = {MAXIMUM(first->items[i].from, second->items[j].from),
                          MINIMUM(first->items[i].to, second->items[j].to)};
        if (common.from < common.to)
            segments_add(arena, &both, common);
        if (first->items[i].to == common.to)
            i++;
        else
            j++;
    }
    return both;
}

/* Lengthens the one segment that it touches, if there is just one. */
static bool extend_in_place(SegmentArray *into, Segment segment)
{
    uint32_t index = segment.from ? segments_first_after(into, segment.from - 1) : 0;
    if (index == into->count || into->items[index].from > segment.to ||
        (index + 1 < into->count && into->items[index + 1].from <= segment.to))
        return false;
    Segment *own = &into->items[index];
    *own = (Segment){.from = MINIMUM(own->from, segment.from), .to = MAXIMUM(own->to, segment.to)};
    return true;
}

/* From the end, so that only what lies after the first new segment is touched. A large phi's inputs
 * move nothing. */
void segments_merge(Arena *arena, SegmentArray *into, const SegmentArray *other)
{
    if (other->count == 1 && extend_in_place(into, other->items[0]))
        return;
    uint32_t total = into->count + other->count;
    ARRAY_RESERVE(arena, into, total);
    uint32_t own = into->count;
    for (uint32_t theirs = other->count, place = total; theirs;) {
        bool takes_own = own && into->items[own - 1].from > other->items[theirs - 1].from;
        into->items[--place] = takes_own ? into->items[--own] : other->items[--theirs];
    }
    into->count = own;
    for (uint32_t i = own; i < total; i++)
        segments_add(arena, into, into->items[i]);
}
