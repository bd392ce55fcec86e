#include "runtime/ir/interpreter/plan.h"

#include "runtime/ir/interpreter/evaluate.h"
#include "runtime/ir/interpreter/value.h"

static bool is_in_frame(const Node *node)
{
    return node->block != NO_BLOCK || node->op == OP_PARAMETER || node->op == OP_SLOT;
}

/* Queues those that have no value yet, and yields whether there are any. */
static bool queue_operands(Interpreter *interpreter, const Plan *plan, const Node *node)
{
    uint32_t count = interpreter->pending_constants.count;
    for (uint32_t i = 0; i < node->operand_count; i++) {
        ValueRef operand = node_operand(plan->function, node, i);
        if (!plan->places[operand].constant)
            ARRAY_PUSH(interpreter->arena, &interpreter->pending_constants, operand);
    }
    return interpreter->pending_constants.count > count;
}

const Cell *plan_constant(Interpreter *interpreter, Plan *plan, ValueRef value)
{
    /* An alias in the expression brings this function in again, above these entries. */
    IndexArray *pending = &interpreter->pending_constants;
    uint32_t base = pending->count;
    ARRAY_PUSH(interpreter->arena, pending, value);
    while (pending->count > base) {
        const Node *node = node_at(plan->function, ARRAY_LAST(pending));
        Place *place = &plan->places[ARRAY_LAST(pending)];
        if (queue_operands(interpreter, plan, node))
            continue;
        pending->count--;
        if (place->constant)
            continue;
        place->cell_count = value_cell_count(interpreter, node->type);
        Cell *cells = ARENA_NEW(interpreter->arena, Cell, place->cell_count + 1);
        evaluate_node(interpreter, &(Frame){.plan = plan}, node, cells);
        place->constant = cells;
    }
    return plan->places[value].constant;
}

static void place_in_frame(Interpreter *interpreter, Plan *plan, ValueRef value)
{
    const Node *node = node_at(plan->function, value);
    Place *place = &plan->places[value];
    /* An offset that does not fit is never used: such a frame is over the stack's limit. */
    place->offset = (uint32_t)plan->frame_cell_count;
    place->cell_count = value_cell_count(interpreter, node->type);
    plan->frame_cell_count += place->cell_count;
    if (node->op == OP_SLOT)
        ARRAY_PUSH(interpreter->arena, &plan->slot_addresses, value);
    for (uint32_t i = 0; i < node->operand_count; i++) {
        ValueRef operand = node_operand(plan->function, node, i);
        if (!is_in_frame(node_at(plan->function, operand)))
            plan_constant(interpreter, plan, operand);
    }
}

Plan *plan_function(Interpreter *interpreter, const Function *function)
{
    Plan *plan = ARENA_NEW(interpreter->arena, Plan, 1);
    plan->function = function;
    plan->places = ARENA_NEW(interpreter->arena, Place, function->node_count);
    Location location = interpreter->location;
    for (ValueRef value = 1; value < function->node_count; value++) {
        const Node *node = node_at(function, value);
        if (node->op == OP_NONE || node->op == OP_FORWARD || !is_in_frame(node))
            continue;
        interpreter->location = node->location ? node->location : location;
        place_in_frame(interpreter, plan, value);
    }
    interpreter->location = location;
    return plan;
}
