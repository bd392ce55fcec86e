/* Element addresses become integer arithmetic, and allocas of a fixed size become stack slots. */
#include "passes/ir/lower/lowering.h"

#include "runtime/support/bits.h"
#include "runtime/target/subtarget.h"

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

/* An address as its scalar terms, the terms that differ by lane, and its constant. */
typedef struct AddressSum {
    Builder builder;
    TypeRef address_type;
    uint16_t scale_flags;
    uint16_t sum_flags;
    ValueRef scalar;
    ValueRef vector;
    uint64_t offset;
    uint64_t scalable_offset;
} AddressSum;

static void add_term(AddressSum *sum, ValueRef term)
{
    ValueRef *total =
        type_is_vector(value_type(sum->builder.function, term)) ? &sum->vector : &sum->scalar;
    *total = *total ? build_flagged(&sum->builder, OP_ADD, *total, term, sum->sum_flags) : term;
}

static void add_constant(AddressSum *sum, Size stride, uint64_t count)
{
    sum->offset += (uint64_t)stride.fixed * count;
    sum->scalable_offset += (uint64_t)stride.scalable * count;
}

static void add_index(AddressSum *sum, ValueRef index, Size stride)
{
    Builder *builder = &sum->builder;
    TypeRef type = value_type(builder->function, index);
    uint64_t bits = 0;
    if (value_is_constant(builder->function, index, &bits)) {
        add_constant(sum, stride, (uint64_t)sign_extend(bits, type_width(type)));
        return;
    }
    if (!stride.fixed && !stride.scalable)
        return;
    type = type_with_lane(type, sum->address_type);
    index = compute_resize(builder, OP_SEXT, index, type);
    if (stride.fixed) {
        add_term(sum, scale_index(builder, index, (uint64_t)stride.fixed, sum->scale_flags));
        return;
    }
    ValueRef size = compute_scaled(builder, sum->address_type, stride.scalable);
    add_term(sum, build_binary(builder, OP_MUL, index, compute_splat(builder, size, type)));
}

static ValueRef scalar_if_uniform(const Function *function, ValueRef value)
{
    const Node *node = node_at(function, value);
    return node->op == OP_SPLAT ? node_operand(function, node, 0) : value;
}

/* The sums are reordered to put the constant last. Only `nuw` survives that: `nusw` speaks of an
 * unsigned base and signed offsets, which is `nuw` only for one offset that is not negative. */
void lower_element_address(Lowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const DataLayout *layout = &lowering->module->layout;
    const Node *node = node_at(function, value);
    AddressSum sum = {.builder = builder_before(function, value),
                      .address_type = lowering->address_type,
                      .scale_flags = (node->flags & (FLAG_NUW | FLAG_NSW)) |
                                     (node->flags & FLAG_INBOUNDS ? FLAG_NSW : 0),
                      .sum_flags = node->flags & FLAG_NUW};
    ValueRef base = scalar_if_uniform(function, node_operand(function, node, 0));
    add_term(&sum, base);
    TypeRef type = node->detail_type;
    for (uint32_t i = 1; i < node->operand_count; i++) {
        ValueRef index = scalar_if_uniform(function, node_operand(function, node, i));
        if (i > 1 && type_kind(type) == KIND_STRUCT) {
            uint64_t member = 0;
            value_is_constant(function, index, &member);
            add_constant(&sum, layout_member_offset(layout, type, member), 1);
            type = type_member(layout->types, type, member);
            continue;
        }
        if (i > 1)
            type = type_is_vector(type) ? type_lane(type) : type_member(layout->types, type, 0);
        add_index(&sum, index, layout_size(layout, type));
    }
    if (sum.scalable_offset)
        add_term(&sum,
                 compute_scaled(&sum.builder, sum.address_type, (int64_t)sum.scalable_offset));
    int64_t distance = sign_extend(sum.offset, layout->pointer_width);
    if (sum.scalar == base && !sum.vector && distance > 0 && sum.scale_flags & FLAG_NSW)
        sum.sum_flags = FLAG_NUW;
    if (distance)
        add_term(&sum, constant_signed(function, sum.address_type, distance));
    if (type_is_vector(node->type) && sum.scalar)
        add_term(&sum, compute_splat(&sum.builder, sum.scalar, node->type));
    node_replace(function, value, sum.vector ? sum.vector : sum.scalar);
}

/* A dynamic allocation of scalable things becomes one of bytes. */
static void count_scalable_bytes(Lowering *lowering, ValueRef value, int64_t size)
{
    Function *function = lowering->function;
    Node *node = node_at(function, value);
    Builder builder = builder_before(function, value);
    ValueRef count =
        compute_resize(&builder, OP_ZEXT, node_operand(function, node, 0), lowering->address_type);
    ValueRef each = compute_scaled(&builder, lowering->address_type, size);
    node_set_operand(function, node, 0, compute(&builder, OP_MUL, each, count));
    node->memory.type = TYPE_I8;
}

/* The frame reaches a scalable offset in short steps, and cannot round one up. */
static bool suits_scalable_area(const Lowering *lowering, uint64_t size, uint64_t count,
                                uint64_t alignment)
{
    enum { LARGEST_SLOT = 1024 };
    int64_t most = subtarget_setting(lowering->subtarget, SETTING_STACK_ALIGNMENT)->number;
    return count && count <= LARGEST_SLOT / size && alignment <= (uint64_t)most;
}

void lower_alloca(Lowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const DataLayout *layout = &lowering->module->layout;
    const Node *node = node_at(function, value);
    Size each = layout_size(layout, node->memory.type);
    uint64_t size = (uint64_t)(each.fixed + each.scalable);
    uint64_t count = 0;
    uint64_t alignment = UINT64_C(1) << node->memory.alignment_log2;
    if (node->block != ENTRY_BLOCK ||
        !value_is_constant(function, node_operand(function, node, 0), &count) ||
        (each.scalable && !suits_scalable_area(lowering, size, count, alignment))) {
        if (each.scalable)
            count_scalable_bytes(lowering, value, each.scalable);
        return;
    }
    if ((size && count > low_mask(layout->pointer_width - 1) / size) || alignment > INT32_MAX)
        diagnostics_fail(lowering->module->diagnostics, node->location,
                         "this allocation is too large for the stack");
    StackSlot slot = {.kind = SLOT_LOCAL,
                      .rank = rank_of_local(lowering, node->memory.type, count),
                      .alignment = (uint32_t)alignment};
    *(each.scalable ? &slot.size.scalable : &slot.size.fixed) = (int64_t)MAXIMUM(size * count, 1);
    node_replace(function, value,
                 constant_slot(function, lowering->address_type, slot_create(function, slot)));
}
