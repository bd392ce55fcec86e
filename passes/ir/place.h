/* A place in memory, for passes that turn one access into several. */
#ifndef ISEL_PASSES_PLACE_H
#define ISEL_PASSES_PLACE_H

#include "runtime/ir/builder.h"

typedef struct MemoryPlace {
    ValueRef address;
    uint64_t alignment;
    bool is_volatile;
    uint8_t object;
} MemoryPlace;

/* What a load or store accesses. */
MemoryPlace place_of(const Function *function, const Node *access);

MemoryPlace place_at(Builder *builder, MemoryPlace base, uint64_t offset);

MemoryPlace place_at_size(Builder *builder, MemoryPlace base, Size offset);

/* What `offset` bytes past a multiple of `alignment` is sure to be a multiple of. */
uint64_t alignment_at(uint64_t alignment, uint64_t offset);

/* `op` is LOAD_ZEXT or LOAD_SEXT; either is a plain load if memory holds `type` itself. */
ValueRef place_load(Builder *builder, MemoryPlace place, Opcode op, TypeRef type,
                    TypeRef memory_type);

/* Truncates the value if memory holds a narrower type. */
ValueRef place_store(Builder *builder, MemoryPlace place, ValueRef value, TypeRef memory_type);

#endif
