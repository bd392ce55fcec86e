/* Decides where each of a function's values is held, and computes its constants once. */
#ifndef ISEL_IR_INTERPRETER_PLAN_H
#define ISEL_IR_INTERPRETER_PLAN_H

#include "runtime/ir/interpreter/state.h"

Plan *plan_function(Interpreter *interpreter, const Function *function);

/* The value of a node that is in no block, and is no parameter or slot. */
const Cell *plan_constant(Interpreter *interpreter, Plan *plan, ValueRef value);

static inline Cell *frame_value(const Frame *frame, ValueRef value)
{
    const Place *place = &frame->plan->places[value];
    return place->constant ? place->constant : frame->cells + place->offset;
}

static inline const Cell *frame_operand(const Frame *frame, const Node *node, uint32_t index)
{
    return frame_value(frame, node_operand(frame->plan->function, node, index));
}

static inline TypeRef frame_operand_type(const Frame *frame, const Node *node, uint32_t index)
{
    return operand_node(frame->plan->function, node, index)->type;
}

static inline void cells_copy(Cell *destination, const Cell *source, size_t count)
{
    if (count)
        memcpy(destination, source, count * sizeof *source);
}

#endif
