/* Values as they lie in memory: little-endian, with a vector's lanes packed bit by bit. */
#ifndef ISEL_IR_INTERPRETER_ENCODING_H
#define ISEL_IR_INTERPRETER_ENCODING_H

#include "runtime/ir/interpreter/memory.h"

static inline uint64_t stored_size(const Interpreter *interpreter, TypeRef type)
{
    return size_in_bytes(interpreter, layout_store_size(interpreter->layout, type));
}

static inline uint64_t allocated_size(const Interpreter *interpreter, TypeRef type)
{
    return size_in_bytes(interpreter, layout_size(interpreter->layout, type));
}

static inline uint64_t member_offset(const Interpreter *interpreter, TypeRef type, uint64_t index)
{
    return size_in_bytes(interpreter, layout_member_offset(interpreter->layout, type, index));
}

void value_encode(Interpreter *interpreter, Span span, TypeRef type, const Cell *value);
void value_decode(Interpreter *interpreter, Span span, TypeRef type, Cell *value);

/* The same, after checking the access. */
void value_store(Interpreter *interpreter, uint64_t address, uint64_t alignment, TypeRef type,
                 const Cell *value);
void value_load(Interpreter *interpreter, uint64_t address, uint64_t alignment, TypeRef type,
                Cell *value);

#endif
