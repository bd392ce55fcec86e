/* Moves values to and from the places that an assignment gave them. */
#ifndef ISEL_PASSES_TRANSFER_H
#define ISEL_PASSES_TRANSFER_H

#include "passes/ir/calls/assignment.h"
#include "runtime/machine/placement.h"

typedef struct Memory {
    ValueRef address;
    uint64_t alignment;
} Memory;

/* The operands of a call or return, as they are collected. */
typedef struct Sender {
    Builder *builder;
    const Assignment *assignment;
    Memory stack; /* where offset 0 of the assignment is */
    IndexArray operands;
    ARRAY(Place) places;
} Sender;

Memory memory_at(Builder *builder, Memory memory, int64_t offset);
Memory new_local(Function *function, uint64_t size, uint64_t alignment);
Memory new_local_for(const Convention *convention, Function *function, TypeRef type,
                     uint32_t count);
ValueRef load_from(Builder *builder, TypeRef type, Memory memory);
void store_to(Builder *builder, ValueRef value, Memory memory);

void sender_start(Sender *sender, Builder *builder, const Assignment *assignment);
void send_in_register(Sender *sender, ValueRef value, Register reg);
void send_argument(Sender *sender, const Argument *argument, ValueRef value);

/* Builds the node that has the sender's operands, and its Call. */
ValueRef build_placed(Sender *sender, Opcode op, TypeRef type, const Call *call,
                      Placement placement);

/* `held` has a value for each register of the assignment. */
ValueRef receive_argument(Builder *builder, const Assignment *assignment, const Argument *argument,
                          TypeRef type, const ValueRef *held, Memory stack);

/* For a result that is returned in memory; `assignment` is the one that did not fit. */
void store_result(Builder *builder, const Assignment *assignment, ValueRef value, Memory memory);
ValueRef load_result(Builder *builder, const Assignment *assignment, TypeRef type, Memory memory);

#endif
