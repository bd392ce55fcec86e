/* Orders the vector loop. It follows the scalar one, except that a recurrence's lanes are known
 * only once its next values are, and its users wait for that. The dependence test judges the
 * result. */
#include "passes/ir/vectorise/candidate.h"

static bool is_ready(const Candidate *loop, ValueRef value)
{
    const Item *item = item_of(loop, value);
    return !item || item->is_scheduled;
}

static bool can_schedule(const Candidate *loop, const Item *item, bool masks_are_ready)
{
    const Node *node = item->node;
    if (is_header_phi(loop, node))
        return item->carried->kind != CARRIED_RECURRENCE || is_ready(loop, item->carried->next);
    bool is_harmless =
        opcode_has(node->op, PROPERTY_PURE) && !opcode_has(node->op, PROPERTY_MAY_TRAP);
    if (!masks_are_ready && (node->op == OP_PHI || (item->is_conditional && !is_harmless)))
        return false;
    for (uint32_t i = 0; i < node->operand_count; i++)
        if (!is_ready(loop, node_operand(loop->function, node, i)))
            return false;
    return true;
}

bool schedule_items(Candidate *loop)
{
    while (loop->schedule.count < loop->items.count) {
        uint32_t count = loop->schedule.count;
        const Item *waiting = NULL;
        bool masks_are_ready = true;
        ARRAY_EACH(Item, item, &loop->items) {
            if (item->is_scheduled)
                continue;
            item->is_scheduled = can_schedule(loop, item, masks_are_ready);
            if (item->is_scheduled)
                ARRAY_PUSH(loop->scratch, &loop->schedule, item);
            else if (opcode_has(item->node->op, PROPERTY_TERMINATOR))
                masks_are_ready = false;
            if (!item->is_scheduled && !waiting)
                waiting = item;
        }
        if (waiting && count == loop->schedule.count)
            return DECLINE(loop, waiting->node, "this value depends on its own earlier values");
    }
    return true;
}
