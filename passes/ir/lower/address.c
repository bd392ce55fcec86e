/* Element addresses become integer arithmetic, and allocas of a fixed size become stack slots. */
#include "passes/ir/lower/lowering.h"

#include "runtime/support/bits.h"

static uint64_t fixed_bytes(const Lowering *lowering, Size size, Location location)
{
    if (size.scalable)
        lowering_refuse_vectors(lowering, location);
    return (uint64_t)size.fixed;
}

static ValueRef build_flagged(Builder *builder, Opcode op, ValueRef left, ValueRef right,
                              uint16_t flags)
{
    ValueRef value = build_binary(builder, op, left, right);
    node_at(builder->function, value)->flags = flags;
    return value;
}

static ValueRef scale_index(Builder *builder, ValueRef index, uint64_t stride, uint16_t flags)
{
    if (stride == 1)
        return index;
    bool shifts = is_power_of_two(stride);
    ValueRef factor = constant_bits(builder->function, value_type(builder->function, index),
                                    shifts ? trailing_zeros(stride) : stride);
    return build_flagged(builder, shifts ? OP_SHL : OP_MUL, index, factor, flags);
}

/* The sums are reordered to put the constant last. Only `nuw` survives that: `nusw` speaks of an
 * unsigned base and signed offsets, which is `nuw` only for one offset that is not negative. */
void lower_element_address(Lowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const DataLayout *layout = &lowering->module->layout;
    const Node *node = node_at(function, value);
    Builder builder = builder_before(function, value);
    uint16_t scale_flags =
        (node->flags & (FLAG_NUW | FLAG_NSW)) | (node->flags & FLAG_INBOUNDS ? FLAG_NSW : 0);
    uint16_t sum_flags = node->flags & FLAG_NUW;

    ValueRef base = node_operand(function, node, 0);
    ValueRef address = base;
    uint64_t offset = 0;
    TypeRef type = node->detail_type;
    for (uint32_t i = 1; i < node->operand_count; i++) {
        ValueRef index = node_operand(function, node, i);
        uint64_t bits = 0;
        if (i > 1 && type_kind(type) == KIND_STRUCT) {
            value_is_constant(function, index, &bits);
            offset +=
                fixed_bytes(lowering, layout_member_offset(layout, type, bits), node->location);
            type = type_member(layout->types, type, bits);
            continue;
        }
        if (i > 1)
            type = type_is_vector(type) ? type_lane(type) : type_member(layout->types, type, 0);
        uint64_t stride = fixed_bytes(lowering, layout_size(layout, type), node->location);
        if (value_is_constant(function, index, &bits)) {
            offset += stride * (uint64_t)sign_extend(bits, type_width(value_type(function, index)));
        } else if (stride) {
            index = compute_resize(&builder, OP_SEXT, index, lowering->address_type);
            ValueRef term = scale_index(&builder, index, stride, scale_flags);
            address = build_flagged(&builder, OP_ADD, address, term, sum_flags);
        }
    }
    int64_t distance = sign_extend(offset, layout->pointer_width);
    if (address == base && distance > 0 && scale_flags & FLAG_NSW)
        sum_flags = FLAG_NUW;
    if (distance) {
        ValueRef constant = constant_signed(function, lowering->address_type, distance);
        address = build_flagged(&builder, OP_ADD, address, constant, sum_flags);
    }
    node_replace(function, value, address);
}

void lower_alloca(Lowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const DataLayout *layout = &lowering->module->layout;
    const Node *node = node_at(function, value);
    uint64_t size = fixed_bytes(lowering, layout_size(layout, node->memory.type), node->location);
    uint64_t count = 0;
    if (node->block != ENTRY_BLOCK ||
        !value_is_constant(function, node_operand(function, node, 0), &count))
        return;
    uint64_t alignment = UINT64_C(1) << node->memory.alignment_log2;
    if ((size && count > low_mask(layout->pointer_width - 1) / size) || alignment > INT32_MAX)
        diagnostics_fail(lowering->module->diagnostics, node->location,
                         "this allocation is too large for the stack");
    StackSlot slot = {.kind = SLOT_LOCAL,
                      .alignment = (uint32_t)alignment,
                      .size = {.fixed = (int64_t)MAXIMUM(size * count, 1)}};
    node_replace(function, value,
                 constant_slot(function, lowering->address_type, slot_create(function, slot)));
}
