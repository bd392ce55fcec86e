/* Chooses the types that a target is probed at, and spells a probe at one of them. */
#include "gen/check/probes.h"

#include "runtime/ir/printer.h"
#include "runtime/support/bits.h"

#include <stdlib.h>

/* Scalars, fixed vectors and then scalable ones; within each, by kind and width of lane. */
static uint64_t place_of(TypeRef type)
{
    uint64_t group = (uint64_t)type_is_vector(type) + type_is_scalable(type);
    return group << 48 | (uint64_t)type_is_float(type) << 44 | (uint64_t)type_lane(type) << 16 |
           type_lanes(type);
}

static int compare_types(const void *left, const void *right)
{
    uint64_t first = place_of(*(const TypeRef *)left);
    uint64_t second = place_of(*(const TypeRef *)right);
    return (first > second) - (first < second);
}

static void add_type(Arena *arena, TypeArray *types, TypeRef type)
{
    ARRAY_EACH(TypeRef, known, types) {
        if (*known == type)
            return;
    }
    ARRAY_PUSH(arena, types, type);
}

TypeArray probed_types(const Subtarget *subtarget, Arena *arena)
{
    const TypeRef usual[] = {TYPE_I1,
                             TYPE_I8,
                             TYPE_I16,
                             TYPE_I32,
                             TYPE_I64,
                             TYPE_I128,
                             TYPE_F16,
                             TYPE_BF16,
                             TYPE_F32,
                             TYPE_F64,
                             TYPE_F128,
                             type_vector(TYPE_I16, 3, false),
                             type_vector(TYPE_F32, 2, false)};
    const TargetTables *tables = subtarget->tables;
    TypeArray types = {0};
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        add_type(arena, &types, usual[i]);
    EACH_RECORD(ClassInfo, info, tables->classes, ALL_ROWS(tables->classes)) {
        for (uint32_t i = 0; i < info->types.count; i++) {
            if (target_holds(subtarget, list_item(tables, info->types, i)))
                add_type(arena, &types, list_item(tables, info->types, i));
        }
    }
    qsort(types.items, types.count, sizeof *types.items, compare_types);
    return types;
}

static unsigned domain_of(TypeRef type)
{
    if (type_is_float(type))
        return ON_FLOATS;
    return type_is_vector(type) && type_lane(type) == TYPE_I1 ? ON_MASKS : ON_INTEGERS;
}

/* Conversions of vectors are probed only between the lanes that vector units have. */
static bool is_usual_lane(TypeRef lane)
{
    return type_width(lane) <= WORD_BITS && lane != TYPE_BF16;
}

bool probe_applies(const Probe *probe, TypeRef type)
{
    unsigned barred = type_is_vector(type) ? ONLY_SCALARS : ONLY_VECTORS;
    barred |= type_is_scalable(type) ? ONLY_FIXED : ONLY_SCALABLE;
    barred |= type_width(probe->other) > type_width(type) ? 0 : ONLY_WIDENING;
    barred |= type_width(probe->other) < type_width(type) ? 0 : ONLY_NARROWING;
    barred |= type_width(type) % type_width(TYPE_I8) ? ONLY_WHOLE_BYTES : 0;
    barred |= type_width(type) % type_width(TYPE_I16) ? ONLY_WHOLE_HALFWORDS : 0;
    return probe->domain & domain_of(type) && !(probe->domain & barred) &&
           (!type_is_vector(type) || is_usual_lane(probe->other));
}

bool probe_is_optional(const Probe *probe, TypeRef type)
{
    unsigned if_scalable = type_lane(type) == TYPE_BF16
                               ? OPTIONAL_IF_SCALABLE | OPTIONAL_IF_SCALABLE_BFLOATS
                               : OPTIONAL_IF_SCALABLE;
    return probe->domain & (OPTIONAL | (type_is_scalable(type) ? if_scalable : 0));
}

/* One that no instruction is likely to take as it is. */
static void put_constant(Text *text, TypeRef type)
{
    const uint64_t awkward = UINT64_C(0x1b3d5f7924c6e8ab);
    TypeRef lane = type_lane(type);
    if (type_is_vector(type)) {
        text_put(text, "splat (");
        type_print(NULL, lane, text);
        text_put_char(text, ' ');
    }
    if (lane == TYPE_F128)
        text_put(text, "0xL00000000000000004005EC0000000000");
    else if (type_is_float(lane))
        text_put(text, "123.0");
    else
        text_put_unsigned(text, awkward & low_mask(MINIMUM(type_width(lane), (unsigned)WORD_BITS)));
    text_put(text, type_is_vector(type) ? ")" : "");
}

/* Takes lanes of both operands, in no order that an instruction is likely to have. */
static void put_scrambling_mask(Text *text, uint32_t lanes)
{
    for (uint32_t i = 0; i < lanes; i++)
        text_format(text, "%si32 %u", i ? ", " : "<",
                    (i * i * 3 + i * 2 + 1 + i / 2) % (2 * lanes));
    text_put_char(text, '>');
}

static TypeRef lane_named(const Probe *probe, TypeRef type, char letter)
{
    switch (letter) {
    case 'U':
        return probe->other;
    case 'M':
        return TYPE_I1;
    case 'I':
        return type_integer(MAXIMUM(type_width(type), type_width(TYPE_I8)));
    case 'X':
        return TYPE_I32;
    case 'P':
        return TYPE_POINTER;
    default:
        return type_lane(type);
    }
}

Range probe_write(Text *text, const Probe *probe, TypeRef type)
{
    Range work = {0};
    for (const char *rest = probe->text; *rest; rest++) {
        if (*rest != '$') {
            text_put_char(text, *rest);
            continue;
        }
        char letter = *++rest;
        TypeRef lane = lane_named(probe, type, letter);
        if (letter == '(')
            work.first = (uint32_t)text->length;
        else if (letter == ')')
            work.count = (uint32_t)text->length - work.first;
        else if (letter == 'O')
            text_put(text, probe->spelling);
        else if (letter == 'C')
            put_constant(text, type);
        else if (letter == 'R')
            put_scrambling_mask(text, type_lanes(type));
        else
            type_print(NULL, letter == 'L' ? lane : type_with_lane(type, lane), text);
    }
    return work;
}
