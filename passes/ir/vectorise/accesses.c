/* Finds how each load and store moves through memory, and which of them interleave. */
#include "passes/ir/vectorise/candidate.h"

/* Keeps the arithmetic on distances far from overflow. */
enum { STRIDE_LIMIT = 1 << 16, OFFSET_LIMIT = 1 << 29 };

static bool is_within(int64_t number, int64_t limit)
{
    return number > -limit && number < limit;
}

static Access describe(const Candidate *loop, const Item *item)
{
    const Node *node = item->node;
    Access access = {.value = item->value,
                     .node = node,
                     .is_store = node->op == OP_STORE,
                     .is_conditional = item->is_conditional,
                     .size = type_width(arithmetic_type(loop, node->memory.type)) / CHAR_BIT};
    ValueRef address = node_operand(loop->function, node, access.is_store);
    access.is_linear = linear_of_address(loop, address, &access.address) &&
                       is_within(access.address.step, STRIDE_LIMIT) &&
                       is_within(access.address.offset, OFFSET_LIMIT);
    if (!access.is_linear && is_invariant(loop, address)) {
        access.is_linear = true;
        access.address = (Linear){.base = address};
    }
    return access;
}

/* Whether every iteration touches the same bytes anyway, so that loading them needs no mask. */
static bool is_always_reached(const Candidate *loop, const Access *load)
{
    ARRAY_EACH(const Access, other, &loop->accesses)
        if (other->is_linear && !item_of(loop, other->value)->is_conditional &&
            other->size >= load->size && other->address.offset == load->address.offset &&
            other->node->memory.alignment_log2 >= load->node->memory.alignment_log2 &&
            linears_differ_by_constant(&other->address, &load->address))
            return true;
    return false;
}

static AccessKind kind_of(const Access *access)
{
    if (!access->is_linear)
        return ACCESS_SCATTERED;
    if (access->address.step == access->size || access->address.step == -access->size)
        return ACCESS_CONSECUTIVE;
    return access->address.step || access->is_conditional ? ACCESS_SCATTERED : ACCESS_INVARIANT;
}

/* 0 if it cannot be a field. */
static uint32_t factor_of(const Access *access)
{
    int64_t distance = access->address.step < 0 ? -access->address.step : access->address.step;
    if (access->kind != ACCESS_SCATTERED || !access->is_linear || access->is_conditional ||
        distance % access->size || distance / access->size > FIELD_LIMIT)
        return 0;
    return (uint32_t)(distance / access->size);
}

static bool are_alike(const Access *first, const Access *second)
{
    return factor_of(second) && first->is_store == second->is_store &&
           first->node->memory.type == second->node->memory.type &&
           linears_differ_by_constant(&first->address, &second->address) &&
           (first->address.offset - second->address.offset) % first->size == 0;
}

/* The group starts at the field that comes first in the direction of travel, so that a gap lies
 * before the next iteration's first field. */
static FieldGroup gather_fields(const Candidate *loop, const Access *first)
{
    FieldGroup group = {.factor = factor_of(first)};
    int64_t span = (group.factor - 1) * first->size;
    int64_t direction = first->address.step < 0 ? -1 : 1;
    int64_t lead = 0;
    ARRAY_EACH(const Access, other, &loop->accesses) {
        int64_t behind = direction * (first->address.offset - other->address.offset);
        if (are_alike(first, other) && behind <= span)
            lead = MAXIMUM(lead, behind);
    }
    group.offset = first->address.offset - direction * lead - (direction < 0 ? span : 0);
    ARRAY_EACH(Access, other, &loop->accesses) {
        int64_t place = other->address.offset - group.offset;
        if (are_alike(first, other) && place >= 0 && place <= span &&
            !group.fields[place / first->size])
            group.fields[place / first->size] = other;
    }
    return group;
}

/* Loads are made at the first of their group and stores at the last. A store may have no gap. */
static void form_group(Candidate *loop, const Access *first)
{
    FieldGroup found = gather_fields(loop, first);
    uint32_t position = first->position;
    for (uint32_t i = 0; i < found.factor; i++) {
        const Access *field = found.fields[i];
        if (!field && first->is_store)
            return;
        if (field)
            position = first->is_store ? MAXIMUM(position, field->position)
                                       : MINIMUM(position, field->position);
    }
    FieldGroup *group = arena_copy(loop->scratch, &found, sizeof found);
    for (uint32_t i = 0; i < group->factor; i++) {
        Access *field = group->fields[i];
        if (!field)
            continue;
        field->kind = ACCESS_FIELD;
        field->group = group;
        field->position = position;
    }
    /* A gap at the end lies inside the array only if another iteration reaches past it. */
    if (!group->fields[first->address.step < 0 ? 0 : group->factor - 1])
        loop->held_back = loop->exiting == loop->latch ? 1 : 2;
}

void classify_accesses(Candidate *loop)
{
    ARRAY_EACH(Item, item, &loop->items)
        if (item->node->op == OP_LOAD || item->node->op == OP_STORE)
            ARRAY_PUSH(loop->scratch, &loop->accesses, describe(loop, item));
    ARRAY_EACH(Access, access, &loop->accesses) {
        item_of(loop, access->value)->access = access;
        if (access->is_conditional && access->is_linear && !access->is_store)
            access->is_conditional = !is_always_reached(loop, access);
        access->kind = kind_of(access);
    }
    for (uint32_t i = 0; i < loop->schedule.count; i++)
        if (loop->schedule.items[i]->access)
            loop->schedule.items[i]->access->position = i;
    ARRAY_EACH(Access, access, &loop->accesses)
        if (factor_of(access))
            form_group(loop, access);
}
