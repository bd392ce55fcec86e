#include "runtime/ir/interpreter/memory.h"

#include "runtime/ir/interpreter/value.h"

#include <inttypes.h>

enum {
    OBJECT_GAP = 16,
    /* The address space is cut into four equal parts: an empty one, then the regions. */
    PART_BITS = 2,
    /* Addresses use no more bits than this, as on real machines. */
    ADDRESS_BITS_LIMIT = 47,
};

static unsigned size_class(uint64_t size)
{
    return WORD_BITS - leading_zeros(MAXIMUM(size, sizeof(Cell)) - 1);
}

void *storage_take(Interpreter *interpreter, uint64_t size)
{
    void **spare = &interpreter->spare_storage[size_class(size)];
    void *storage = *spare;
    if (!storage)
        return arena_allocate(interpreter->arena, (size_t)1 << size_class(size));
    memcpy(spare, storage, sizeof *spare);
    return storage;
}

void storage_give_back(Interpreter *interpreter, void *storage, uint64_t size)
{
    void **spare = &interpreter->spare_storage[size_class(size)];
    memcpy(storage, spare, sizeof *spare);
    *spare = storage;
}

void stack_reserve(Interpreter *interpreter, uint64_t size)
{
    if (size > (uint64_t)INTERPRETER_STACK_LIMIT_MIB * MIB - interpreter->stack_size)
        STOP(interpreter, "the stack has outgrown its limit of %d MiB",
             INTERPRETER_STACK_LIMIT_MIB);
    interpreter->stack_size += size;
}

/* What an object counts towards the limits: so that empty ones count too, more than its size. */
static uint64_t charge_for(uint64_t size)
{
    return MINIMUM(size, UINT64_MAX - sizeof(Object)) + sizeof(Object);
}

bool memory_has_room(const Interpreter *interpreter, uint64_t size)
{
    return charge_for(size) <=
           (uint64_t)INTERPRETER_MEMORY_LIMIT_MIB * MIB - interpreter->memory_size;
}

static unsigned region_size_log2(const Interpreter *interpreter)
{
    return MINIMUM(interpreter->layout->pointer_width, ADDRESS_BITS_LIMIT) - PART_BITS;
}

static uint64_t choose_address(Interpreter *interpreter, RegionKind kind, uint64_t size,
                               uint64_t alignment)
{
    Region *region = &interpreter->regions[kind];
    uint64_t region_size = UINT64_C(1) << region_size_log2(interpreter);
    uint64_t start = (kind + UINT64_C(1)) * region_size;
    if (!region->cursor || region->cursor > start + region_size / 2) {
        const Object *last = region->objects.count ? &ARRAY_LAST(&region->objects) : NULL;
        region->cursor = last ? last->address + last->size : start;
    }
    uint64_t address = align_up(region->cursor + OBJECT_GAP, alignment);
    region->cursor = address + size;
    if (region->cursor >= start + region_size)
        STOP(interpreter, "the program has run out of %u-bit addresses",
             interpreter->layout->pointer_width);
    return address;
}

Object *object_create(Interpreter *interpreter, RegionKind kind, uint64_t size, uint64_t alignment)
{
    if (kind == REGION_STACK)
        stack_reserve(interpreter, charge_for(size));
    if (!memory_has_room(interpreter, size))
        STOP(interpreter, "the program's memory has outgrown its limit of %d MiB",
             INTERPRETER_MEMORY_LIMIT_MIB);
    interpreter->memory_size += charge_for(size);
    Object object = {.address = choose_address(interpreter, kind, size, MAXIMUM(alignment, 1)),
                     .size = size,
                     .storage = storage_take(interpreter, size * PLANE_COUNT),
                     .kind = OBJECT_VARIABLE};
    span_undefine(object_span(&object, 0), size);
    Region *region = &interpreter->regions[kind];
    ARRAY_PUSH(interpreter->arena, &region->objects, object);
    return &ARRAY_LAST(&region->objects);
}

static void object_release(Interpreter *interpreter, Object *object)
{
    storage_give_back(interpreter, object->storage, object->size * PLANE_COUNT);
    interpreter->memory_size -= charge_for(object->size);
    object->kind = OBJECT_FREED;
}

/* REGION_COUNT or more if it is in none. */
static uint64_t region_of(const Interpreter *interpreter, uint64_t address)
{
    return (address >> region_size_log2(interpreter)) - 1;
}

Object *object_find(Interpreter *interpreter, uint64_t address)
{
    uint64_t kind = region_of(interpreter, address);
    if (kind >= REGION_COUNT)
        return NULL;
    Region *region = &interpreter->regions[kind];
    uint32_t low = 0;
    uint32_t high = region->objects.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (region->objects.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    Object *object = low ? &region->objects.items[low - 1] : NULL;
    return object && address - object->address <= object->size ? object : NULL;
}

Span object_span(const Object *object, uint64_t offset)
{
    Span span;
    for (Plane plane = 0; plane < PLANE_COUNT; plane++)
        span.planes[plane] = object->storage + plane * object->size + offset;
    return span;
}

void stack_release(Interpreter *interpreter, uint32_t count)
{
    Region *stack = &interpreter->regions[REGION_STACK];
    while (stack->objects.count > count) {
        Object *object = &ARRAY_POP(&stack->objects);
        interpreter->stack_size -= charge_for(object->size);
        object_release(interpreter, object);
    }
}

Object *heap_object(Interpreter *interpreter, uint64_t address)
{
    Object *object = object_find(interpreter, address);
    if (!object || object->address != address || object->kind == OBJECT_FREED ||
        region_of(interpreter, address) != REGION_HEAP)
        STOP_UNDEFINED(interpreter, "this pointer did not come from malloc, or is already freed");
    return object;
}

void heap_release(Interpreter *interpreter, Object *object)
{
    /* Freed objects stay on record for a while, to be named as such in an error. */
    enum { FREED_RECORDS_KEPT = 1024 };
    Region *heap = &interpreter->regions[REGION_HEAP];
    object_release(interpreter, object);
    if (++heap->freed_count < heap->objects.count / 2 + FREED_RECORDS_KEPT)
        return;
    uint32_t count = 0;
    ARRAY_EACH(Object, kept, &heap->objects)
        if (kept->kind != OBJECT_FREED)
            heap->objects.items[count++] = *kept;
    heap->objects.count = count;
    heap->freed_count = 0;
}

static void check_object(Interpreter *interpreter, const Object *object, Intent intent)
{
    const char *access = intent == INTENT_WRITE ? "write to" : "read of";
    if (object->kind == OBJECT_FREED)
        STOP_UNDEFINED(interpreter, "%s freed memory", access);
    if (object->kind == OBJECT_CODE)
        STOP_UNDEFINED(interpreter, "%s the function @%s", access,
                       symbol_name(interpreter, object->symbol));
    if (object->kind == OBJECT_EXTERNAL)
        STOP(interpreter, "the variable @%s is not defined in this module",
             symbol_name(interpreter, object->symbol));
    if (object->kind == OBJECT_CONSTANT && intent == INTENT_WRITE)
        STOP_UNDEFINED(interpreter, "write to the constant @%s",
                       symbol_name(interpreter, object->symbol));
}

Span memory_access(Interpreter *interpreter, uint64_t address, uint64_t size, uint64_t alignment,
                   Intent intent)
{
    const char *access = intent == INTENT_WRITE ? "write" : "read";
    const Object *object = object_find(interpreter, address);
    if (!address)
        STOP_UNDEFINED(interpreter, "%s through a null pointer", access);
    if (!object)
        STOP_UNDEFINED(interpreter, "%s at 0x%" PRIx64 ", which is in no live object", access,
                       address);
    if (object->kind != OBJECT_VARIABLE)
        check_object(interpreter, object, intent);
    uint64_t offset = address - object->address;
    if (size > object->size - offset)
        STOP_UNDEFINED(interpreter,
                       "%" PRIu64 "-byte %s at offset %" PRIu64 " of a %" PRIu64 "-byte object",
                       size, access, offset, object->size);
    if (address & (alignment - 1))
        STOP_UNDEFINED(interpreter, "%s at an address that is not a multiple of %" PRIu64, access,
                       alignment);
    return object_span(object, offset);
}

Span span_advance(Span span, uint64_t offset)
{
    for (Plane plane = 0; plane < PLANE_COUNT; plane++)
        span.planes[plane] += offset;
    return span;
}

void span_copy(Span destination, Span source, uint64_t size)
{
    for (Plane plane = 0; plane < PLANE_COUNT; plane++)
        memmove(destination.planes[plane], source.planes[plane], size);
}

void span_fill(Span span, const Cell *byte, uint64_t size)
{
    memset(span.planes[PLANE_BITS], (int)byte[CELL_BITS], size);
    memset(span.planes[PLANE_UNDEFINED], (int)byte[undefined_cell(BYTE_BITS)], size);
    memset(span.planes[PLANE_POISON], byte[CELL_POISON] ? UINT8_MAX : 0, size);
}

void span_zero(Span span, uint64_t size)
{
    span_fill(span, (Cell[WORD_CELL_COUNT]){0}, size);
}

void span_undefine(Span span, uint64_t size)
{
    span_zero(span, size);
    memset(span.planes[PLANE_UNDEFINED], UINT8_MAX, size);
}

void memory_copy(Interpreter *interpreter, uint64_t destination, uint64_t source, uint64_t size,
                 const uint64_t alignments[2], bool may_overlap)
{
    if (!size)
        return;
    Span from = memory_access(interpreter, source, size, alignments[1], INTENT_READ);
    Span to = memory_access(interpreter, destination, size, alignments[0], INTENT_WRITE);
    uint64_t distance = MAXIMUM(destination, source) - MINIMUM(destination, source);
    if (!may_overlap && distance && distance < size)
        STOP_UNDEFINED(interpreter, "the source and the destination of memcpy overlap");
    span_copy(to, from, size);
}
