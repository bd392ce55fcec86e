/* Runs one node that is not a call, a phi or a terminator. */
#ifndef ISEL_IR_INTERPRETER_EVALUATE_H
#define ISEL_IR_INTERPRETER_EVALUATE_H

#include "runtime/ir/interpreter/state.h"

/* For pure nodes. */
void evaluate_node(Interpreter *interpreter, const Frame *frame, const Node *node, Cell *result);
void evaluate_element_address(Interpreter *interpreter, const Frame *frame, const Node *node,
                              Cell *result);
void evaluate_vector(Interpreter *interpreter, const Frame *frame, const Node *node, Cell *result);

/* For the others. */
void perform_vector(Interpreter *interpreter, const Frame *frame, const Node *node, Cell *result);
void perform(Interpreter *interpreter, const Frame *frame, const Node *node, Cell *result);

/* Stops the program unless the operand is defined. */
uint64_t defined_operand(Interpreter *interpreter, const Frame *frame, const Node *node,
                         uint32_t index, const char *role);

/* One lane of an operand; a scalar is the same in every lane. */
const Cell *operand_lane(const Interpreter *interpreter, const Frame *frame, const Node *node,
                         uint32_t index, size_t lane);

/* Applies `nnan` and `ninf` to a value that a node only passes on. */
void apply_float_flags(Interpreter *interpreter, const Node *node, Cell *value);

/* Where a variadic argument lies, given where the one before it ends. */
uint64_t extra_argument_start(const Interpreter *interpreter, uint64_t address, TypeRef type);

_Noreturn void refuse_node(Interpreter *interpreter, const Node *node);

#endif
