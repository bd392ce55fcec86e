/* Interns composite types, and spells scalar and vector types. A composite's TypeRef is its kind
 * and, where a scalar has its width, its index in the table. */
#include "runtime/ir/type.h"

enum { COMPOSITE_LIMIT = 1 << (TYPE_SCALABLE_SHIFT - TYPE_WIDTH_SHIFT) };

/* The composite's members must already be in the table's arena. */
static TypeRef add_composite(TypeTable *types, TypeKind kind, CompositeType composite)
{
    uint32_t index = types->composites.count;
    if (index == COMPOSITE_LIMIT)
        diagnostics_fail_out_of_memory(types->arena->diagnostics);
    CompositeType *stored = arena_copy(types->arena, &composite, sizeof composite);
    ARRAY_PUSH(types->arena, &types->composites, stored);
    return SCALAR_TYPE(kind, index);
}

static String member_bytes(const CompositeType *composite)
{
    return (String){.bytes = (const char *)composite->members,
                    .length = composite->member_count * sizeof(TypeRef)};
}

static TypeRef intern(TypeTable *types, TypeKind kind, CompositeType wanted)
{
    String members = member_bytes(&wanted);
    uint64_t hash = hash_combine(hash_bytes(members.bytes, members.length), wanted.length);
    MapSearch search = map_search(&types->index, hash);
    for (TypeRef type = map_next(&search); type; type = map_next(&search)) {
        const CompositeType *found = type_composite(types, type);
        if (type_kind(type) == kind && found->length == wanted.length &&
            found->packed == wanted.packed && found->variadic == wanted.variadic &&
            string_equals(member_bytes(found), members))
            return type;
    }
    wanted.members = arena_copy(types->arena, members.bytes, members.length);
    TypeRef type = add_composite(types, kind, wanted);
    map_add(types->arena, &types->index, hash, type);
    return type;
}

TypeRef type_array(TypeTable *types, TypeRef element, uint64_t length)
{
    return intern(types, KIND_ARRAY,
                  (CompositeType){.members = &element, .member_count = 1, .length = length});
}

TypeRef type_struct(TypeTable *types, const TypeRef *fields, uint32_t count, bool packed)
{
    return intern(types, KIND_STRUCT,
                  (CompositeType){.members = fields, .member_count = count, .packed = packed});
}

TypeRef type_pair(TypeTable *types, TypeRef first, TypeRef second)
{
    return type_struct(types, (TypeRef[]){first, second}, 2, false);
}

TypeRef type_function(TypeTable *types, TypeRef result, const TypeRef *parameters, uint32_t count,
                      bool variadic)
{
    enum { FEW_MEMBERS = 32 };
    TypeRef few[FEW_MEMBERS];
    TypeRef *members = count < FEW_MEMBERS ? few : ARENA_NEW(types->arena, TypeRef, count + 1);
    members[0] = result;
    for (uint32_t index = 0; index < count; index++)
        members[index + 1] = parameters[index];
    return intern(
        types, KIND_FUNCTION,
        (CompositeType){.members = members, .member_count = count + 1, .variadic = variadic});
}

TypeRef type_identified_struct(TypeTable *types, Name name)
{
    return add_composite(types, KIND_STRUCT, (CompositeType){.name = name, .opaque = true});
}

void type_set_body(TypeTable *types, TypeRef type, const TypeRef *fields, uint32_t count,
                   bool packed)
{
    CompositeType *composite = type_composite(types, type);
    composite->members = arena_copy(types->arena, fields, count * sizeof *fields);
    composite->member_count = count;
    composite->packed = packed;
    composite->opaque = false;
}

uint64_t type_member_count(const TypeTable *types, TypeRef type)
{
    const CompositeType *composite = type_composite(types, type);
    return type_kind(type) == KIND_ARRAY ? composite->length : composite->member_count;
}

TypeRef type_member(const TypeTable *types, TypeRef type, uint64_t index)
{
    return type_composite(types, type)->members[type_kind(type) == KIND_ARRAY ? 0 : index];
}

static const char *const kind_prefixes[] = {
    [KIND_INTEGER] = "i",        [KIND_FLOAT] = "f",       [KIND_BRAIN_FLOAT] = "bf",
    [KIND_POINTER] = "p",        [KIND_STRUCT] = "struct", [KIND_ARRAY] = "array",
    [KIND_FUNCTION] = "function"};

void type_put_short_name(Text *text, TypeRef type)
{
    static const char *const markers[] = {"void", "label", "metadata", "token"};
    if (type_kind(type) == KIND_MARKER) {
        text_put(text, markers[type_width(type) % COUNT_OF(markers)]);
        return;
    }
    if (type_is_vector(type)) {
        text_put(text, type_is_scalable(type) ? "nxv" : "v");
        text_put_unsigned(text, type_lanes(type));
    }
    text_put(text, kind_prefixes[type_kind(type)]);
    if (type_kind(type) < KIND_STRUCT)
        text_put_unsigned(text, type_width(type));
}

const char *type_short_name(Arena *arena, TypeRef type)
{
    Text text = {.arena = arena};
    type_put_short_name(&text, type);
    return text_string(&text).bytes;
}

/* Takes `prefix` and a number of at most `limit` from the front of `name`, if both are there. */
static bool take_numbered(String *name, const char *prefix, unsigned limit, unsigned *number)
{
    if (!string_starts_with(*name, prefix))
        return false;
    size_t start = strlen(prefix);
    size_t end = start;
    unsigned value = 0;
    while (end < name->length && name->bytes[end] >= '0' && name->bytes[end] <= '9' &&
           value <= limit)
        value = value * 10 + (unsigned)(name->bytes[end++] - '0');
    if (end == start || value > limit || (name->bytes[start] == '0' && end > start + 1))
        return false;
    *name = (String){.bytes = name->bytes + end, .length = name->length - end};
    *number = value;
    return true;
}

static bool is_scalar_type(TypeRef type)
{
    if (type_is_float(type))
        return type == TYPE_F16 || type == TYPE_F32 || type == TYPE_F64 || type == TYPE_F128 ||
               type == TYPE_BF16;
    return type_is_pointer(type) || type_width(type);
}

TypeRef type_from_short_name(String name)
{
    unsigned lanes = 0;
    bool scalable = take_numbered(&name, "nxv", TYPE_LANE_LIMIT, &lanes);
    if ((scalable || take_numbered(&name, "v", TYPE_LANE_LIMIT, &lanes)) && !lanes)
        return TYPE_VOID;

    for (unsigned kind = KIND_INTEGER; kind <= KIND_POINTER; kind++) {
        unsigned width = 0;
        if (take_numbered(&name, kind_prefixes[kind], TYPE_INTEGER_WIDTH_LIMIT, &width)) {
            TypeRef lane = SCALAR_TYPE(kind, width);
            return !name.length && is_scalar_type(lane) ? type_vector(lane, lanes, scalable)
                                                        : TYPE_VOID;
        }
    }
    return TYPE_VOID;
}
