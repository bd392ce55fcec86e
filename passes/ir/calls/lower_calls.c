/* The entry points of call lowering, and what it must know of a function before it starts. */
#include "passes/ir/calls/lowering.h"
#include "passes/ir/lower_assembly.h"

/* Yields whether anything reads the unnamed arguments. */
static bool survey_function(CallLowering *lowering)
{
    Function *function = lowering->function;
    bool starts_list = false;
    for (ValueRef value = 1; value < function->node_count; value++) {
        const Node *node = node_at(function, value);
        if (!node->block)
            continue;
        starts_list |= node->op == OP_VA_START;
        if (node->op == OP_ALLOCA || node->op == OP_STACK_RESTORE)
            function->frame.has_dynamic_allocation = true;
        if (node->op != OP_CALL)
            continue;
        if (node->call->signature.function.flags & ATTRIBUTE_RETURNS_TWICE)
            function->frame.calls_returns_twice = true;
        if (node->call->tail == TAIL_ALLOWED && lowering->optimise)
            duplicate_return_after(lowering, value);
    }
    return starts_list;
}

void require_transfer_in_registers(const Function *function, const Subtarget *subtarget,
                                   const Node *node)
{
    for (uint32_t i = 0; i <= node->operand_count; i++) {
        TypeRef type = i < node->operand_count ? operand_node(function, node, i)->type : node->type;
        if (type && !subtarget_home_class(subtarget, type))
            diagnostics_fail(function->module->diagnostics, node->location,
                             "no register class holds %s, so passing it needs a convention",
                             type_short_name(function->arena, type));
    }
}

static void receive_without_convention(Function *function, const Subtarget *subtarget)
{
    Builder builder = builder_before(function, block_at(function, ENTRY_BLOCK)->first);
    builder.location = NO_LOCATION;
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        ValueRef parameter = function->parameters.items[i];
        if (!node_at(function, parameter)->use_count)
            continue;
        ValueRef value =
            build_node(&builder, OP_INCOMING, value_type(function, parameter), NULL, 0);
        node_at(function, value)->index = i;
        require_transfer_in_registers(function, subtarget, node_at(function, value));
        node_replace(function, parameter, value);
    }
}

CallLowering *lower_parameters(Function *function, Subtarget *subtarget, bool optimise,
                               Arena *scratch)
{
    if (function->has_no_convention) {
        receive_without_convention(function, subtarget);
        return NULL;
    }
    int64_t alignment = subtarget_setting(subtarget, SETTING_STACK_ALIGNMENT)->number;
    CallLowering *lowering = ARENA_NEW(scratch, CallLowering, 1);
    *lowering = (CallLowering){.function = function,
                               .subtarget = subtarget,
                               .scratch = scratch,
                               .optimise = optimise,
                               .address_type = subtarget->address_type,
                               .stack_alignment = (uint64_t)MAXIMUM(alignment, 1)};
    const Symbol *symbol = symbol_at(function->module, function->symbol);
    interface_assign(lowering, &lowering->own, &symbol->signature, symbol->location,
                     function->parameters.items, function->parameters.count);
    function->frame.convention = lowering->own.convention.index;

    bool starts_list = survey_function(lowering);
    Builder builder = builder_before(function, block_at(function, ENTRY_BLOCK)->first);
    builder.location = symbol->location;
    receive_parameters(lowering, &builder);
    if (starts_list && lowering->own.convention.variadic)
        save_unnamed_registers(lowering, &builder);
    return lowering;
}

bool needs_call_lowering(const Node *node)
{
    switch (node->op) {
    case OP_CALL:
    case OP_RETURN:
    case OP_INLINE_ASM:
        return !node->call || !node->call->placement;
    case OP_VA_START:
    case OP_VA_COPY:
    case OP_VA_ARG:
    case OP_STACK_SAVE:
    case OP_STACK_RESTORE:
    case OP_ALLOCA:
        return true;
    default:
        return false;
    }
}

void lower_call_node(CallLowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const Node *node = node_at(function, value);
    Builder builder = builder_before(function, value);
    switch (node->op) {
    case OP_CALL:
        if (!lower_frame_intrinsic(lowering, value))
            lower_call(lowering, value);
        break;
    case OP_RETURN:
        lower_return(lowering, value);
        break;
    case OP_INLINE_ASM:
        lower_inline_assembly(function, lowering->subtarget, value);
        break;
    case OP_VA_START:
        lower_va_start(lowering, value);
        break;
    case OP_VA_COPY:
        lower_va_copy(lowering, value);
        break;
    case OP_VA_ARG:
        lower_va_arg(lowering, value);
        break;
    case OP_STACK_SAVE:
        node_replace(function, value, get_stack_pointer(lowering, &builder));
        break;
    case OP_STACK_RESTORE:
        set_stack_pointer(lowering, &builder, node_operand(function, node, 0));
        node_erase(function, value);
        break;
    default:
        lower_dynamic_alloca(lowering, value);
    }
}
