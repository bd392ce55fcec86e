/* Decides which calls become jumps. */
#include "passes/ir/calls/lowering.h"

static bool allows_tail_calls(const CallLowering *lowering)
{
    const char *disabled = attributes_find(
        lowering->function->module, &lowering->own.signature->function, "disable-tail-calls");
    return lowering->optimise && !(disabled && strcmp(disabled, "true") == 0) &&
           target_covers(lowering->subtarget,
                         (Operation){.op = OP_TAIL_CALL, .operand_type = lowering->address_type});
}

void duplicate_return_after(CallLowering *lowering, ValueRef call)
{
    Function *function = lowering->function;
    BlockRef block = node_at(function, call)->block;
    ValueRef jump = node_at(function, call)->next;
    if (node_at(function, jump)->op != OP_JUMP ||
        lowering->own.signature->function.flags & ATTRIBUTE_OPTSIZE || !allows_tail_calls(lowering))
        return;
    BlockRef target = node_at(function, jump)->blocks->items[0];
    ValueRef first = block_at(function, target)->first;
    const Node *phi = node_at(function, first);
    const Node *shared = block_terminator(function, target);
    if (shared->op != OP_RETURN)
        return;
    bool is_wanted = shared->operand_count ? phi->op == OP_PHI && shared->previous == first &&
                                                 node_operand(function, shared, 0) == first &&
                                                 phi_value_from(function, phi, block) == call
                                           : !shared->previous;
    if (!is_wanted)
        return;

    Builder builder = builder_before(function, jump);
    build_node(&builder, OP_RETURN, TYPE_VOID, &call, shared->operand_count);
    node_erase(function, jump);
    block_remove_predecessor(function, target, block);
    if (phi->op == OP_PHI && !phi->operand_count)
        node_replace(function, first, constant_undef(function, phi->type));
}

static bool have_same_result(const Interface *own, const Interface *callee)
{
    Opcode promised = extension_of(&own->signature->result);
    const Assignment *ours = &own->result;
    const Assignment *theirs = &callee->result;
    if (own->returns_in_memory || callee->returns_in_memory)
        return own->returns_in_memory == callee->returns_in_memory;
    if ((promised != OP_ANYEXT && promised != extension_of(&callee->signature->result)) ||
        ours->registers.count != theirs->registers.count)
        return false;
    for (uint32_t i = 0; i < ours->registers.count; i++) {
        if (ours->registers.items[i] != theirs->registers.items[i])
            return false;
    }
    return true;
}

static bool returns_result(const CallLowering *lowering, ValueRef call, const Interface *callee)
{
    const Function *function = lowering->function;
    const Node *next = node_at(function, node_at(function, call)->next);
    if (next->op != OP_RETURN)
        return false;
    if (lowering->result_address && !lowering->own.returns_in_memory)
        return false;
    if (!next->operand_count)
        return !callee->returns_in_memory;
    return node_operand(function, next, 0) == call && have_same_result(&lowering->own, callee);
}

/* The epilogue restores what the caller preserves, so that cannot hold an argument either. */
static bool preserves_enough(const CallLowering *lowering, const Interface *callee)
{
    const TargetTables *tables = lowering->subtarget->tables;
    const uint64_t *owed = lowering->subtarget->preserved_units[lowering->own.convention.index];
    const uint64_t *kept = lowering->subtarget->preserved_units[callee->convention.index];
    for (size_t i = 0; i < words_for_bits(tables->unit_count); i++) {
        if (owed[i] & ~kept[i])
            return false;
    }
    ARRAY_EACH(Register, reg, &callee->arguments.registers) {
        if (units_touch_register(tables, owed, *reg))
            return false;
    }
    return true;
}

/* Why the call cannot be a jump, or NULL. */
static const char *obstacle(const CallLowering *lowering, ValueRef call, const Interface *callee)
{
    const Assignment *arguments = &callee->arguments;
    if (!returns_result(lowering, call, callee))
        return "its result is not returned as it is";
    if (arguments->stack_size > lowering->own.arguments.stack_size ||
        arguments->stack_alignment >
            MAXIMUM(lowering->own.arguments.stack_alignment, lowering->stack_alignment))
        return "its stack arguments do not fit where the caller's are";
    if (arguments->has_references)
        return "an argument is passed by reference";
    if (!preserves_enough(lowering, callee))
        return "it does not preserve the registers that the caller must";
    return NULL;
}

bool becomes_tail_call(const CallLowering *lowering, ValueRef call, const Interface *callee)
{
    const Function *function = lowering->function;
    const Node *node = node_at(function, call);
    if (node->call->tail == TAIL_ALLOWED)
        return !function->frame.calls_returns_twice && !callee->arguments.has_bytes &&
               !obstacle(lowering, call, callee) && allows_tail_calls(lowering);
    if (node->call->tail != TAIL_REQUIRED)
        return false;
    const char *reason = lowering->own.convention.variadic ? "it forwards variadic arguments"
                                                           : obstacle(lowering, call, callee);
    if (reason)
        diagnostics_fail(function->module->diagnostics, node->location,
                         "this 'musttail' call cannot be a jump: %s", reason);
    return true;
}
