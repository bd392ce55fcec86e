/* The callee's side of a convention: parameters and returns. */
#include "passes/ir/calls/lowering.h"

Memory incoming_memory(CallLowering *lowering, Builder *builder, int64_t offset)
{
    Function *function = lowering->function;
    if (!lowering->incoming) {
        StackSlot slot = {.kind = SLOT_INCOMING,
                          .alignment = (uint32_t)lowering->stack_alignment,
                          .size = {.fixed = (int64_t)lowering->own.arguments.stack_size}};
        lowering->incoming = slot_create(function, slot);
    }
    if (offset < 0)
        function->frame.home_size = MAXIMUM(function->frame.home_size, (uint32_t)-offset);
    Memory stack = {.address = constant_slot(function, lowering->address_type, lowering->incoming),
                    .alignment = lowering->stack_alignment};
    return memory_at(builder, stack, offset);
}

/* These stand before everything else, in the order in which they were asked for. */
ValueRef build_incoming(CallLowering *lowering, Register reg, TypeRef type)
{
    Function *function = lowering->function;
    ValueRef before = block_at(function, ENTRY_BLOCK)->first;
    while (node_at(function, before)->op == OP_INCOMING)
        before = node_at(function, before)->next;
    Builder builder = builder_before(function, before);
    ValueRef value = build_node(&builder, OP_INCOMING, type, NULL, 0);
    node_at(function, value)->index = reg;
    return value;
}

/* What came in registers is stored to complete the copy, just below any part on the stack. */
static ValueRef receive_bytes(CallLowering *lowering, Builder *builder, const Argument *argument,
                              const ValueRef *held)
{
    const Piece *piece = &lowering->own.arguments.pieces.items[argument->pieces.first];
    uint32_t count = piece->registers.count;
    int64_t word_size = (int64_t)bytes_in(piece->carrier);
    Memory copy;
    if (count && !piece->stack_size) {
        uint64_t alignment = byval_alignment(&lowering->own.convention, argument->attributes);
        copy = new_local(lowering->function, (uint64_t)word_size * count,
                         MAXIMUM(alignment, (uint64_t)word_size));
    } else {
        copy = incoming_memory(lowering, builder, (int64_t)piece->stack_offset - word_size * count);
    }
    for (uint32_t i = 0; i < count; i++)
        store_to(builder, held[piece->registers.first + i],
                 memory_at(builder, copy, word_size * i));
    return copy.address;
}

static ValueRef receive_parameter(CallLowering *lowering, Builder *builder, uint32_t index,
                                  TypeRef type, ValueRef *held)
{
    const Assignment *assignment = &lowering->own.arguments;
    const Argument *argument = &assignment->arguments.items[index];
    Memory stack = {0};
    EACH_RECORD(Piece, piece, assignment->pieces, argument->pieces) {
        for (uint32_t i = piece->registers.first;
             i < piece->registers.first + piece->registers.count; i++)
            held[i] = build_incoming(lowering, assignment->registers.items[i], piece->carrier);
        if (piece->stack_size)
            stack = incoming_memory(lowering, builder, 0);
    }
    if (argument->attributes->flags & ATTRIBUTE_BYVAL)
        return receive_bytes(lowering, builder, argument, held);
    return receive_argument(builder, assignment, argument, type, held, stack);
}

void receive_parameters(CallLowering *lowering, Builder *builder)
{
    Function *function = lowering->function;
    Interface *own = &lowering->own;

    ValueRef *held = ARENA_NEW(lowering->scratch, ValueRef, own->arguments.registers.count);
    if (own->returns_in_memory)
        lowering->result_address =
            receive_parameter(lowering, builder, 0, lowering->address_type, held);
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        ValueRef parameter = function->parameters.items[i];
        const Node *node = node_at(function, parameter);
        bool is_returned = signature_parameter(own->signature, i)->flags & ATTRIBUTE_SRET &&
                           result_address_register(&own->convention);
        if (!node->use_count && !is_returned)
            continue;
        ValueRef value =
            receive_parameter(lowering, builder, own->returns_in_memory + i, node->type, held);
        node_replace(function, parameter, value);
        if (is_returned)
            lowering->result_address = value;
    }
}

void lower_return(CallLowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const Interface *own = &lowering->own;
    const Node *node = node_at(function, value);
    Builder builder = builder_before(function, value);
    Sender sender;
    sender_start(&sender, &builder, &own->result);
    ValueRef result = node->operand_count ? node_operand(function, node, 0) : NO_VALUE;
    ValueRef address = value_resolve(function, lowering->result_address);
    if (own->returns_in_memory) {
        uint64_t alignment = argument_alignment(&own->convention, value_type(function, result));
        store_result(&builder, &own->result, result, (Memory){address, alignment});
    } else if (result) {
        send_argument(&sender, own->result.arguments.items, result);
    }
    Register address_register = address ? result_address_register(&own->convention) : NO_REGISTER;
    if (address_register && !sender.operands.count)
        send_in_register(&sender, address, address_register);
    build_placed(&sender, OP_RETURN, TYPE_VOID, &(Call){0}, (Placement){0});
    node_erase(function, value);
}
