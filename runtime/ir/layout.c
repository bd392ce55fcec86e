/* Each aggregate is laid out once, and remembered. The recursion into its members stops at the
 * nesting limit, which is also how a structure that contains itself is found. */
#include "runtime/ir/layout.h"

#include "runtime/support/bits.h"

/* Leaves room to add and align two sizes without overflow. */
#define SIZE_LIMIT (INT64_C(1) << 61)

enum { FIELD_LIMIT = 1 << 24, ALIGNMENT_BITS_LIMIT = 1 << 16, SPECIFICATION_FIELDS = 5 };

static const char too_deep[] = "contains itself, or is nested more than 256 deep";
static const char too_large[] = "is too large";
static const char unsized[] = "has no size";

typedef struct CompositeLayout {
    Size size;
    uint32_t alignment;
    uint32_t depth;      /* 0 for a scalar or vector */
    const Size *offsets; /* of a structure's fields */
} TypeLayout;

static const AlignmentRule default_rules[] = {
    {'i', 1, 1},  {'i', 8, 1},  {'i', 16, 2},   {'i', 32, 4}, {'i', 64, 4},   {'f', 16, 2},
    {'f', 32, 4}, {'f', 64, 8}, {'f', 128, 16}, {'v', 64, 8}, {'v', 128, 16}, {'a', 0, 1},
};

static AlignmentRule *find_rule(const DataLayout *layout, char kind, uint64_t width)
{
    ARRAY_EACH(AlignmentRule, rule, &layout->rules)
        if (rule->kind == kind && rule->width == width)
            return rule;
    return NULL;
}

static void set_rule(DataLayout *layout, AlignmentRule rule)
{
    AlignmentRule *existing = find_rule(layout, rule.kind, rule.width);
    if (existing)
        *existing = rule;
    else
        ARRAY_PUSH(layout->types->arena, &layout->rules, rule);
}

/* Reads the numbers that follow a specification's letter, and returns how many; 0 if malformed. */
static unsigned parse_fields(String specification, uint32_t fields[SPECIFICATION_FIELDS])
{
    unsigned last = 0;
    for (size_t index = 1; index < specification.length; index++) {
        char character = specification.bytes[index];
        if (character == ':' && last + 1 < SPECIFICATION_FIELDS)
            last++;
        else if (character >= '0' && character <= '9' && fields[last] < FIELD_LIMIT)
            fields[last] = fields[last] * 10 + (uint32_t)(character - '0');
        else
            return 0;
    }
    return last + 1;
}

static bool is_alignment_in_bits(uint32_t bits)
{
    return is_power_of_two(bits) && bits >= 8 && bits <= ALIGNMENT_BITS_LIMIT;
}

static bool parse_specification(DataLayout *layout, String specification)
{
    if (!specification.length)
        return false;
    char kind = specification.bytes[0];
    uint32_t fields[SPECIFICATION_FIELDS] = {0};
    unsigned count = parse_fields(specification, fields);
    switch (kind) {
    case 'e':
    case 'E':
        layout->is_big_endian = kind == 'E';
        return specification.length == 1;
    case 'p':
        if (count < 3 || !fields[1] || !is_alignment_in_bits(fields[2]))
            return false;
        if (fields[0])
            return true;
        layout->pointer_width = fields[1];
        layout->pointer_alignment = fields[2] / 8;
        return fields[1] <= WORD_BITS && fields[1] % 8 == 0;
    case 'a':
    case 'i':
    case 'f':
    case 'v':
        if (kind == 'a' && !fields[1])
            fields[1] = 8;
        if (count < 2 || !is_alignment_in_bits(fields[1]))
            return false;
        set_rule(layout, (AlignmentRule){kind, fields[0], fields[1] / 8});
        return true;
    default:
        /* Mangling, native widths and the rest say nothing about a type's layout. */
        return kind && strchr("mnsSFAPG", kind);
    }
}

void layout_parse(DataLayout *layout, TypeTable *types, String text, Location location)
{
    *layout = (DataLayout){.types = types, .pointer_width = 64, .pointer_alignment = 8};
    for (size_t index = 0; index < COUNT_OF(default_rules); index++)
        ARRAY_PUSH(types->arena, &layout->rules, default_rules[index]);
    for (uint32_t index = 0; index < types->composites.count; index++)
        types->composites.items[index]->layout = NULL;

    for (size_t start = 0; start < text.length;) {
        const char *dash = memchr(text.bytes + start, '-', text.length - start);
        size_t end = dash ? (size_t)(dash - text.bytes) : text.length;
        String specification = {.bytes = text.bytes + start, .length = end - start};
        if (!parse_specification(layout, specification))
            diagnostics_fail(types->arena->diagnostics, location,
                             "'%.*s' is not valid in a data layout",
                             STRING_ARGUMENTS(specification));
        start = end + 1;
    }
}

/* That of the next wider integer with a rule, or else of the widest. */
static uint32_t integer_alignment(const DataLayout *layout, unsigned width)
{
    AlignmentRule best = {.alignment = 1};
    ARRAY_EACH(const AlignmentRule, rule, &layout->rules) {
        bool is_better = best.width < width ? rule->width > best.width
                                            : rule->width >= width && rule->width < best.width;
        if (rule->kind == 'i' && is_better)
            best = *rule;
    }
    return best.alignment;
}

/* These three are for scalars and vectors; a scalable one is measured at a vscale of 1. */
static uint64_t primitive_bits(const DataLayout *layout, TypeRef type)
{
    uint64_t lane_bits = type_is_pointer(type) ? layout->pointer_width : type_width(type);
    return lane_bits * MAXIMUM(type_lanes(type), 1);
}

static uint32_t primitive_alignment(const DataLayout *layout, TypeRef type)
{
    if (!type_is_vector(type) && type_is_pointer(type))
        return layout->pointer_alignment;
    if (!type_is_vector(type) && type_is_integer(type))
        return integer_alignment(layout, type_width(type));

    uint64_t bits = primitive_bits(layout, type);
    const AlignmentRule *rule = find_rule(layout, type_is_vector(type) ? 'v' : 'f', bits);
    return rule ? rule->alignment : 1U << (WORD_BITS - leading_zeros((bits - 1) / 8));
}

static Size primitive_store_size(const DataLayout *layout, TypeRef type)
{
    int64_t bytes = (int64_t)(primitive_bits(layout, type) + 7) / 8;
    return type_is_scalable(type) ? (Size){.scalable = bytes} : (Size){.fixed = bytes};
}

static Size align_size(Size size, uint32_t alignment)
{
    return (Size){.fixed = (int64_t)align_up((uint64_t)size.fixed, alignment),
                  .scalable = (int64_t)align_up((uint64_t)size.scalable, alignment)};
}

/* An index may be negative or out of range, in which case the product wraps as addresses do. */
static Size scale_size(Size size, uint64_t factor)
{
    return (Size){.fixed = (int64_t)((uint64_t)size.fixed * factor),
                  .scalable = (int64_t)((uint64_t)size.scalable * factor)};
}

/* These three return the problem, or NULL and the layout. `depth` counts enclosing aggregates. */
static const char *lay_out(const DataLayout *layout, TypeRef type, uint32_t depth,
                           TypeLayout *result);

static const char *lay_out_array(const DataLayout *layout, const CompositeType *array,
                                 uint32_t depth, TypeLayout *result)
{
    TypeLayout element;
    const char *problem = lay_out(layout, array->members[0], depth + 1, &element);
    if (problem)
        return problem;
    int64_t stride = MAXIMUM(element.size.fixed, element.size.scalable);
    if (stride && array->length > (uint64_t)(SIZE_LIMIT / stride))
        return too_large;
    *result = (TypeLayout){.size = scale_size(element.size, array->length),
                           .alignment = element.alignment,
                           .depth = element.depth + 1};
    return NULL;
}

static const char *lay_out_struct(const DataLayout *layout, const CompositeType *structure,
                                  uint32_t depth, TypeLayout *result)
{
    if (structure->opaque)
        return unsized;
    Size *offsets = ARENA_NEW(layout->types->arena, Size, structure->member_count);
    TypeLayout whole = {.alignment = 1, .depth = 1, .offsets = offsets};
    for (uint32_t index = 0; index < structure->member_count; index++) {
        TypeLayout field;
        const char *problem = lay_out(layout, structure->members[index], depth + 1, &field);
        if (problem)
            return problem;
        uint32_t alignment = structure->packed ? 1 : field.alignment;
        offsets[index] = align_size(whole.size, alignment);
        whole.size.fixed = offsets[index].fixed + field.size.fixed;
        whole.size.scalable = offsets[index].scalable + field.size.scalable;
        whole.alignment = MAXIMUM(whole.alignment, alignment);
        whole.depth = MAXIMUM(whole.depth, field.depth + 1);
        if (MAXIMUM(whole.size.fixed, whole.size.scalable) > SIZE_LIMIT)
            return too_large;
    }
    const AlignmentRule *least = find_rule(layout, 'a', 0);
    if (least && !structure->packed)
        whole.alignment = MAXIMUM(whole.alignment, least->alignment);
    whole.size = align_size(whole.size, whole.alignment);
    *result = whole;
    return NULL;
}

static const char *lay_out(const DataLayout *layout, TypeRef type, uint32_t depth,
                           TypeLayout *result)
{
    if (type_kind(type) == KIND_MARKER || type_kind(type) == KIND_FUNCTION)
        return unsized;
    if (!type_is_aggregate(type)) {
        uint32_t alignment = primitive_alignment(layout, type);
        *result = (TypeLayout){.size = align_size(primitive_store_size(layout, type), alignment),
                               .alignment = alignment};
        return NULL;
    }

    CompositeType *composite = type_composite(layout->types, type);
    if (depth + (composite->layout ? composite->layout->depth : 1) > TYPE_NESTING_LIMIT)
        return too_deep;
    if (composite->layout) {
        *result = *composite->layout;
        return NULL;
    }
    const char *problem = type_kind(type) == KIND_ARRAY
                              ? lay_out_array(layout, composite, depth, result)
                              : lay_out_struct(layout, composite, depth, result);
    if (!problem)
        composite->layout = arena_copy(layout->types->arena, result, sizeof *result);
    return problem;
}

const char *layout_problem(const DataLayout *layout, TypeRef type)
{
    TypeLayout unused;
    return lay_out(layout, type, 0, &unused);
}

static TypeLayout layout_of(const DataLayout *layout, TypeRef type)
{
    TypeLayout result;
    const char *problem = lay_out(layout, type, 0, &result);
    if (problem)
        diagnostics_fail(layout->types->arena->diagnostics, NO_LOCATION, "a type in memory %s",
                         problem);
    return result;
}

Size layout_store_size(const DataLayout *layout, TypeRef type)
{
    bool is_primitive = type_is_integer(type) || type_is_float(type) || type_is_pointer(type);
    return is_primitive ? primitive_store_size(layout, type) : layout_size(layout, type);
}

Size layout_size(const DataLayout *layout, TypeRef type)
{
    return layout_of(layout, type).size;
}

uint32_t layout_alignment(const DataLayout *layout, TypeRef type)
{
    return layout_of(layout, type).alignment;
}

Size layout_member_offset(const DataLayout *layout, TypeRef aggregate, uint64_t index)
{
    if (type_kind(aggregate) == KIND_ARRAY)
        return scale_size(layout_size(layout, type_member(layout->types, aggregate, 0)), index);
    const Size *offsets = layout_of(layout, aggregate).offsets;
    return offsets ? offsets[index] : (Size){0};
}
