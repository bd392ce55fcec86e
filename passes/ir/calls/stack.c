/* What moves the stack pointer after the prologue, and what walks the chain of frames. */
#include "passes/ir/calls/lowering.h"

enum { FRAME_LEVEL_LIMIT = 1000 };

static Register stack_pointer(const CallLowering *lowering)
{
    return (Register)subtarget_setting(lowering->subtarget, SETTING_STACK_POINTER)->number;
}

static ValueRef get_register(const CallLowering *lowering, Builder *builder, Register reg)
{
    ValueRef value = build_node(builder, OP_GET_REGISTER, lowering->address_type, NULL, 0);
    node_at(lowering->function, value)->index = reg;
    return value;
}

ValueRef get_stack_pointer(const CallLowering *lowering, Builder *builder)
{
    return get_register(lowering, builder, stack_pointer(lowering));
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

bool lower_frame_intrinsic(CallLowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    Module *module = function->module;
    const Node *node = node_at(function, value);
    const Node *callee = operand_node(function, node, 0);
    if (callee->op != OP_SYMBOL)
        return false;
    String name = name_string(&module->names, symbol_at(module, callee->address.symbol)->name);
    bool wants_return = string_starts_with(name, "llvm.returnaddress");
    if (!wants_return && !string_starts_with(name, "llvm.frameaddress"))
        return false;
    uint64_t level;
    if (node->operand_count != 2 || node->type != lowering->address_type ||
        !value_is_constant(function, node_operand(function, node, 1), &level) ||
        level > FRAME_LEVEL_LIMIT)
        diagnostics_fail(module->diagnostics, node->location,
                         "'%s' takes a constant level of at most %d, and yields a pointer",
                         name.bytes, FRAME_LEVEL_LIMIT);
    Register frame_pointer =
        (Register)subtarget_setting(lowering->subtarget, SETTING_FRAME_POINTER)->number;
    if (!frame_pointer)
        diagnostics_fail(module->diagnostics, node->location,
                         "'%s' needs a frame pointer, which the target lacks", name.bytes);

    function->frame.takes_frame_address = true;
    Builder builder = builder_before(function, value);
    int64_t record = -subtarget_setting(lowering->subtarget, SETTING_RECORD_OFFSET)->number;
    uint64_t word_size = bytes_in(node->type);
    Memory frame = {.address = get_register(lowering, &builder, frame_pointer),
                    .alignment = word_size};
    while (level--)
        frame.address = load_from(&builder, node->type, memory_at(&builder, frame, record));
    if (wants_return)
        frame.address = load_from(&builder, node->type,
                                  memory_at(&builder, frame, record + (int64_t)word_size));
    node_replace(function, value, frame.address);
    return true;
}
