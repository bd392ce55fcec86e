/* The program's address space: objects, with gaps between them, whose every bit is known to be
 * defined, undefined or poison. A dead object's address is not used again for as long as the
 * address space allows, so that a stale pointer points at nothing. */
#ifndef ISEL_IR_INTERPRETER_MEMORY_H
#define ISEL_IR_INTERPRETER_MEMORY_H

#include "runtime/ir/interpreter/state.h"

typedef enum Plane { PLANE_BITS, PLANE_UNDEFINED, PLANE_POISON, PLANE_COUNT } Plane;

/* Some bytes of an object. */
typedef struct Span {
    uint8_t *planes[PLANE_COUNT];
} Span;

typedef enum Intent { INTENT_READ, INTENT_WRITE } Intent;

static inline uint64_t size_in_bytes(const Interpreter *interpreter, Size size)
{
    return (uint64_t)size.fixed + (uint64_t)size.scalable * interpreter->vscale;
}

/* Memory of the host's, which can be given back. It is not initialised. */
void *storage_take(Interpreter *interpreter, uint64_t size);
void storage_give_back(Interpreter *interpreter, void *storage, uint64_t size);

/* Counts bytes towards the stack's limit. */
void stack_reserve(Interpreter *interpreter, uint64_t size);

bool memory_has_room(const Interpreter *interpreter, uint64_t size);

/* A variable whose bytes are undefined. The pointer is valid until the next object is made. */
Object *object_create(Interpreter *interpreter, RegionKind kind, uint64_t size, uint64_t alignment);
/* The object that contains the address, or ends there; or NULL. */
Object *object_find(Interpreter *interpreter, uint64_t address);
Span object_span(const Object *object, uint64_t offset);

/* Ends the stack's objects but for the oldest `count`. */
void stack_release(Interpreter *interpreter, uint32_t count);

/* What malloc returned, or else stops the program. */
Object *heap_object(Interpreter *interpreter, uint64_t address);
void heap_release(Interpreter *interpreter, Object *object);

/* Stops the program unless it may access these bytes. */
Span memory_access(Interpreter *interpreter, uint64_t address, uint64_t size, uint64_t alignment,
                   Intent intent);

Span span_advance(Span span, uint64_t offset);
void span_copy(Span destination, Span source, uint64_t size);
/* With copies of an i8. */
void span_fill(Span span, const Cell *byte, uint64_t size);
void span_zero(Span span, uint64_t size);
void span_undefine(Span span, uint64_t size);

/* As memmove, or as memcpy. The alignments are of the destination and the source. */
void memory_copy(Interpreter *interpreter, uint64_t destination, uint64_t source, uint64_t size,
                 const uint64_t alignments[2], bool may_overlap);

#endif
