/* What the parts of call lowering share. */
#ifndef ISEL_PASSES_CALL_LOWERING_H
#define ISEL_PASSES_CALL_LOWERING_H

#include "passes/ir/calls/transfer.h"
#include "passes/ir/lower_calls.h"

/* Where everything goes for one signature. Must not move once assigned. */
typedef struct Interface {
    const Signature *signature;
    Convention convention;
    Assignment arguments; /* with the result's address first, if that is in memory */
    Assignment result;
    bool returns_in_memory;
} Interface;

struct CallLowering {
    Function *function;
    Subtarget *subtarget;
    Arena *scratch;
    bool optimise;
    TypeRef address_type;
    uint64_t stack_alignment;
    Interface own;
    ValueRef result_address; /* the hidden or `sret` argument, if returns need it */
    SlotRef incoming;
    SlotRef outgoing;
    Memory save_areas; /* of a variadic function, but for the home area */
};

static inline ValueRef address_constant(const CallLowering *lowering, int64_t value)
{
    return constant_signed(lowering->function, lowering->address_type, value);
}

/* Assigns the result, and the hidden argument if there is one. The other arguments come next. */
void interface_start(const CallLowering *lowering, Interface *interface, const Signature *signature,
                     Location location);

/* Assigns the result and all the arguments. The assignments may be shared, and must not change. */
void interface_assign(const CallLowering *lowering, Interface *interface,
                      const Signature *signature, Location location, const ValueRef *arguments,
                      uint32_t count);

/* The function's own stack arguments from `offset` on. Below 0 is the home area, which grows. */
Memory incoming_memory(CallLowering *lowering, Builder *builder, int64_t offset);

/* What the register held on entry. */
ValueRef build_incoming(CallLowering *lowering, Register reg, TypeRef type);

void receive_parameters(CallLowering *lowering, Builder *builder);
void lower_return(CallLowering *lowering, ValueRef value);
void lower_call(CallLowering *lowering, ValueRef value);

/* Gives a call that may become a jump its own copy of the return that its block jumps to. */
void duplicate_return_after(CallLowering *lowering, ValueRef call);
/* Fails on a `musttail` call that cannot. */
bool becomes_tail_call(const CallLowering *lowering, ValueRef call, const Interface *callee);

void save_unnamed_registers(CallLowering *lowering, Builder *builder);
void send_register_counts(Sender *sender);
void lower_va_start(CallLowering *lowering, ValueRef value);
void lower_va_copy(CallLowering *lowering, ValueRef value);
void lower_va_arg(CallLowering *lowering, ValueRef value);

ValueRef get_stack_pointer(const CallLowering *lowering, Builder *builder);
void set_stack_pointer(const CallLowering *lowering, Builder *builder, ValueRef address);
/* Lowers the stack pointer from `top`, where it is, and yields it. `size` keeps it aligned. */
ValueRef lower_stack_pointer(const CallLowering *lowering, Builder *builder, ValueRef top,
                             ValueRef size, uint64_t alignment);
void lower_dynamic_alloca(CallLowering *lowering, ValueRef value);
/* False for a call of anything but llvm.frameaddress and llvm.returnaddress. */
bool lower_frame_intrinsic(CallLowering *lowering, ValueRef value);

#endif
