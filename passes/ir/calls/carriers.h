/* How a value travels: an aggregate as its scalars, and a scalar as words of a register's type. */
#ifndef ISEL_PASSES_CARRIERS_H
#define ISEL_PASSES_CARRIERS_H

#include "runtime/ir/module.h"
#include "runtime/support/bits.h"
#include "runtime/target/subtarget.h"

#include <limits.h>

/* Of a scalar or vector; the least, if it is scalable. */
static inline uint64_t bits_in(TypeRef type)
{
    return (uint64_t)type_width(type) * MAXIMUM(type_lanes(type), 1U);
}

static inline uint64_t bytes_in(TypeRef type)
{
    return (bits_in(type) + CHAR_BIT - 1) / CHAR_BIT;
}

static inline uint32_t words_in(TypeRef type, TypeRef carrier)
{
    return (uint32_t)((bits_in(type) + bits_in(carrier) - 1) / bits_in(carrier));
}

/* The type in which a register of the class carries a value. */
TypeRef carrier_type(const Subtarget *subtarget, ClassRef class_ref, TypeRef type);

/* OP_ZEXT or OP_SEXT if the attributes ask for one, and otherwise OP_ANYEXT. */
Opcode extension_of(const Attributes *attributes);

/* To and from `count` words, low bits first. `extension` fills, or filled, the bits left over. */
void split_into_words(Builder *builder, ValueRef value, Opcode extension, TypeRef carrier,
                      ValueRef *words, uint32_t count);
ValueRef join_words(Builder *builder, TypeRef type, Opcode extension, const ValueRef *words,
                    uint32_t count);

/* Whether an aggregate has no scalars. */
bool is_empty_aggregate(const Module *module, TypeRef type);

/* Appends the scalars and vectors of a value. */
void take_apart(Builder *builder, ValueRef value, IndexArray *scalars, Arena *arena);

/* The reverse; it advances `scalars` past those that it used. */
ValueRef put_together(Builder *builder, TypeRef type, const ValueRef **scalars);

/* The type of a lowered node with these results, and the value of each. */
TypeRef type_of_results(Module *module, const TypeRef *types, uint32_t count);
void extract_results(Builder *builder, ValueRef node, ValueRef *results, uint32_t count);

#endif
