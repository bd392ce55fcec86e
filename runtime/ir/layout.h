/* The sizes and alignments of types, as an LLVM data layout string gives them. */
#ifndef ISEL_IR_LAYOUT_H
#define ISEL_IR_LAYOUT_H

#include "runtime/ir/type.h"

typedef struct AlignmentRule {
    char kind; /* 'i', 'f', 'v' or 'a' */
    uint32_t width;
    uint32_t alignment;
} AlignmentRule;

typedef struct DataLayout {
    TypeTable *types;
    unsigned pointer_width;
    uint32_t pointer_alignment;
    ARRAY(AlignmentRule) rules;
    bool is_big_endian;
} DataLayout;

/* Starts from LLVM's defaults, and forgets layouts cached so far. Fails at `location`. */
void layout_parse(DataLayout *layout, TypeTable *types, String text, Location location);

/* The integer as wide as a pointer. */
static inline TypeRef layout_address_type(const DataLayout *layout)
{
    return type_integer(layout->pointer_width);
}

/* Why memory cannot hold the type ("has no size"), or NULL if it can. The functions below fail on
 * such a type with no location, so ask this first of one that the input wrote. */
const char *layout_problem(const DataLayout *layout, TypeRef type);

/* The bytes that a store writes, and the distance between the elements of an array. */
Size layout_store_size(const DataLayout *layout, TypeRef type);
Size layout_size(const DataLayout *layout, TypeRef type);
uint32_t layout_alignment(const DataLayout *layout, TypeRef type);
Size layout_member_offset(const DataLayout *layout, TypeRef aggregate, uint64_t index);

#endif
