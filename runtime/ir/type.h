/* Types. A scalar or vector type is spelt out in the bits of its TypeRef, so constant tables can
 * hold one and equal types have equal references. Structures, arrays and function types are
 * interned in a TypeTable. */
#ifndef ISEL_IR_TYPE_H
#define ISEL_IR_TYPE_H

#include "runtime/support/diagnostic.h"

typedef uint32_t TypeRef;

typedef enum TypeKind {
    KIND_MARKER, /* void, label, metadata and token */
    KIND_INTEGER,
    KIND_FLOAT, /* IEEE 754 */
    KIND_BRAIN_FLOAT,
    KIND_POINTER, /* its width field is the address space */
    KIND_STRUCT,
    KIND_ARRAY,
    KIND_FUNCTION,
} TypeKind;

/* From the lowest bit: kind, width, lane count (0 for a scalar), and whether it is scalable. */
enum {
    TYPE_WIDTH_SHIFT = 3,
    TYPE_LANES_SHIFT = 18,
    TYPE_SCALABLE_SHIFT = 31,
    TYPE_INTEGER_WIDTH_LIMIT = 16384,
    TYPE_LANE_LIMIT = 4096,
    TYPE_NESTING_LIMIT = 256,
};

#define SCALAR_TYPE(kind, width) ((kind) | (width) << TYPE_WIDTH_SHIFT)

enum {
    TYPE_VOID = SCALAR_TYPE(KIND_MARKER, 0),
    TYPE_LABEL = SCALAR_TYPE(KIND_MARKER, 1),
    TYPE_METADATA = SCALAR_TYPE(KIND_MARKER, 2),
    TYPE_TOKEN = SCALAR_TYPE(KIND_MARKER, 3),
    TYPE_I1 = SCALAR_TYPE(KIND_INTEGER, 1),
    TYPE_I8 = SCALAR_TYPE(KIND_INTEGER, 8),
    TYPE_I16 = SCALAR_TYPE(KIND_INTEGER, 16),
    TYPE_I32 = SCALAR_TYPE(KIND_INTEGER, 32),
    TYPE_I64 = SCALAR_TYPE(KIND_INTEGER, 64),
    TYPE_I128 = SCALAR_TYPE(KIND_INTEGER, 128),
    TYPE_F16 = SCALAR_TYPE(KIND_FLOAT, 16),
    TYPE_F32 = SCALAR_TYPE(KIND_FLOAT, 32),
    TYPE_F64 = SCALAR_TYPE(KIND_FLOAT, 64),
    TYPE_F128 = SCALAR_TYPE(KIND_FLOAT, 128),
    TYPE_BF16 = SCALAR_TYPE(KIND_BRAIN_FLOAT, 16),
    TYPE_POINTER = SCALAR_TYPE(KIND_POINTER, 0),
};

/* Of a vector, these four describe the lanes. */
static inline TypeKind type_kind(TypeRef type)
{
    return (TypeKind)(type & ((1U << TYPE_WIDTH_SHIFT) - 1));
}

static inline bool type_is_integer(TypeRef type)
{
    return type_kind(type) == KIND_INTEGER;
}

static inline bool type_is_float(TypeRef type)
{
    return type_kind(type) == KIND_FLOAT || type_kind(type) == KIND_BRAIN_FLOAT;
}

static inline bool type_is_pointer(TypeRef type)
{
    return type_kind(type) == KIND_POINTER;
}

static inline bool type_is_aggregate(TypeRef type)
{
    return type_kind(type) == KIND_STRUCT || type_kind(type) == KIND_ARRAY;
}

static inline unsigned type_lanes(TypeRef type)
{
    return type_kind(type) >= KIND_STRUCT ? 0 : (type << 1) >> (TYPE_LANES_SHIFT + 1);
}

static inline bool type_is_vector(TypeRef type)
{
    return type_lanes(type) != 0;
}

static inline bool type_is_scalar_integer(TypeRef type)
{
    return type_is_integer(type) && !type_is_vector(type);
}

static inline bool type_is_scalable(TypeRef type)
{
    return type >> TYPE_SCALABLE_SHIFT;
}

/* A vector's lane type; a scalar is its own. */
static inline TypeRef type_lane(TypeRef type)
{
    return type & ((1U << TYPE_LANES_SHIFT) - 1);
}

/* The bits in an integer or float, or in each lane of a vector of them. */
static inline unsigned type_width(TypeRef type)
{
    return type_lane(type) >> TYPE_WIDTH_SHIFT;
}

static inline TypeRef type_integer(unsigned width)
{
    return SCALAR_TYPE(KIND_INTEGER, width);
}

static inline TypeRef type_vector(TypeRef lane, unsigned lanes, bool scalable)
{
    return lane | lanes << TYPE_LANES_SHIFT | (scalable ? 1U << TYPE_SCALABLE_SHIFT : 0);
}

/* `lane`, or a vector of it if `shape` is one. */
static inline TypeRef type_with_lane(TypeRef shape, TypeRef lane)
{
    return shape - type_lane(shape) + lane;
}

/* `fixed + scalable * vscale` bytes. */
typedef struct Size {
    int64_t fixed;
    int64_t scalable;
} Size;

typedef struct CompositeType {
    /* A structure's fields; an array's element; a function's result, then its parameters. */
    const TypeRef *members;
    uint32_t member_count;
    uint64_t length; /* of an array */
    Name name;       /* of an identified structure, which equals only itself */
    bool packed;
    bool opaque; /* identified, with no body so far */
    bool variadic;
    struct CompositeLayout *layout; /* cached by layout.c */
} CompositeType;

/* Zero but for `arena` is an empty table. */
typedef struct TypeTable {
    Arena *arena;
    ARRAY(CompositeType *) composites;
    Map index;
} TypeTable;

static inline CompositeType *type_composite(const TypeTable *types, TypeRef type)
{
    return types->composites.items[type >> TYPE_WIDTH_SHIFT];
}

TypeRef type_array(TypeTable *types, TypeRef element, uint64_t length);
TypeRef type_struct(TypeTable *types, const TypeRef *fields, uint32_t count, bool packed);
TypeRef type_pair(TypeTable *types, TypeRef first, TypeRef second);
TypeRef type_function(TypeTable *types, TypeRef result, const TypeRef *parameters, uint32_t count,
                      bool variadic);

/* A new opaque structure, to which type_set_body gives fields. */
TypeRef type_identified_struct(TypeTable *types, Name name);
void type_set_body(TypeTable *types, TypeRef type, const TypeRef *fields, uint32_t count,
                   bool packed);

/* Of an aggregate. */
uint64_t type_member_count(const TypeTable *types, TypeRef type);
TypeRef type_member(const TypeTable *types, TypeRef type, uint64_t index);

/* As descriptions and intrinsic names spell a scalar or vector: i32, f64, v4i32, nxv2f64, p0. */
void type_put_short_name(Text *text, TypeRef type);
const char *type_short_name(Arena *arena, TypeRef type);
/* The reverse; TYPE_VOID if it names no type. */
TypeRef type_from_short_name(String name);

#endif
