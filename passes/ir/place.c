#include "passes/ir/place.h"

#include "passes/ir/compute.h"
#include "runtime/support/bits.h"

MemoryPlace place_of(const Function *function, const Node *access)
{
    return (MemoryPlace){.address = node_operand(function, access, access->operand_count - 1),
                         .alignment = UINT64_C(1) << access->memory.alignment_log2,
                         .is_volatile = access->flags & FLAG_VOLATILE,
                         .object = access->memory.object};
}

uint64_t alignment_at(uint64_t alignment, uint64_t offset)
{
    return UINT64_C(1) << trailing_zeros(alignment | offset);
}

MemoryPlace place_at(Builder *builder, MemoryPlace base, uint64_t offset)
{
    return (MemoryPlace){.address = build_offset(builder, base.address, (int64_t)offset),
                         .alignment = alignment_at(base.alignment, offset),
                         .is_volatile = base.is_volatile,
                         .object = base.object};
}

MemoryPlace place_at_size(Builder *builder, MemoryPlace base, Size offset)
{
    if (offset.scalable) {
        TypeRef type = value_type(builder->function, base.address);
        base.address = build_binary(builder, OP_ADD, base.address,
                                    compute_scaled(builder, type, offset.scalable));
        base.alignment = alignment_at(base.alignment, (uint64_t)offset.scalable);
    }
    return place_at(builder, base, (uint64_t)offset.fixed);
}

static void describe_access(Node *access, MemoryPlace place, Opcode resizing, TypeRef memory_type)
{
    if (access->memory.type != memory_type)
        access->op = (uint16_t)resizing;
    access->memory.type = memory_type;
    access->memory.object = place.object;
    access->flags = place.is_volatile ? FLAG_VOLATILE : 0;
}

ValueRef place_load(Builder *builder, MemoryPlace place, Opcode op, TypeRef type,
                    TypeRef memory_type)
{
    ValueRef load = build_load(builder, type, place.address, place.alignment);
    describe_access(node_at(builder->function, load), place, op, memory_type);
    return load;
}

ValueRef place_store(Builder *builder, MemoryPlace place, ValueRef value, TypeRef memory_type)
{
    ValueRef store = build_store(builder, value, place.address, place.alignment);
    describe_access(node_at(builder->function, store), place, OP_STORE_TRUNC, memory_type);
    return store;
}
