/* What moves the stack pointer after the prologue. */
#include "passes/ir/calls/lowering.h"

static Register stack_pointer(const CallLowering *lowering)
{
    return (Register)subtarget_setting(lowering->subtarget, SETTING_STACK_POINTER)->number;
}

ValueRef get_stack_pointer(const CallLowering *lowering, Builder *builder)
{
    ValueRef value = build_node(builder, OP_GET_REGISTER, lowering->address_type, NULL, 0);
    node_at(lowering->function, value)->index = stack_pointer(lowering);
    return value;
}

void set_stack_pointer(const CallLowering *lowering, Builder *builder, ValueRef address)
{
    ValueRef value = build_node(builder, OP_SET_REGISTER, TYPE_VOID, &address, 1);
    node_at(lowering->function, value)->index = stack_pointer(lowering);
}

ValueRef lower_stack_pointer(const CallLowering *lowering, Builder *builder, ValueRef top,
                             ValueRef size, uint64_t alignment)
{
    ValueRef bottom = build_binary(builder, OP_SUB, top, size);
    if (alignment > lowering->stack_alignment)
        bottom = build_with_constant(builder, OP_AND, bottom, -(int64_t)alignment);
    set_stack_pointer(lowering, builder, bottom);
    return bottom;
}

void lower_dynamic_alloca(CallLowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const Node *node = node_at(function, value);
    Builder builder = builder_before(function, value);
    int64_t step = (int64_t)lowering->stack_alignment;
    ValueRef size =
        build_resize(&builder, OP_ZEXT, node_operand(function, node, 0), lowering->address_type);
    int64_t stride = layout_size(&function->module->layout, node->memory.type).fixed;
    if (!is_power_of_two((uint64_t)stride))
        size = build_with_constant(&builder, OP_MUL, size, stride);
    else if (stride > 1)
        size = build_with_constant(&builder, OP_SHL, size, trailing_zeros((uint64_t)stride));
    size = build_with_constant(&builder, OP_AND, build_offset(&builder, size, step - 1), -step);
    ValueRef top = get_stack_pointer(lowering, &builder);
    uint64_t alignment = UINT64_C(1) << node->memory.alignment_log2;
    node_replace(function, value, lower_stack_pointer(lowering, &builder, top, size, alignment));
}
