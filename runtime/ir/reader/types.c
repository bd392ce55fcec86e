/* Types as the text writes them. A pointer forgets what it points to. */
#include "runtime/ir/reader/state.h"

enum { ALIAS_PART_LIMIT = TYPE_NESTING_LIMIT };

static NamedType *named_type(Reader *reader, Literal literal, Location location)
{
    Name name = literal.kind == LITERAL_LOCAL_NUMBER
                    ? module_name(reader->module, reader_name_text(reader, literal) + 1)
                    : reader_intern(reader, literal);
    if (!name)
        reader_fail(reader, location, "a type's name cannot be empty");
    uint32_t found = map_get(&reader->named_type_index, name);
    if (found)
        return &reader->named_types.items[found - 1];
    ARRAY_PUSH(&reader->arena, &reader->named_types,
               (NamedType){.name = name, .location = location});
    map_add(&reader->arena, &reader->named_type_index, name, reader->named_types.count);
    return &ARRAY_LAST(&reader->named_types);
}

/* One that is not yet defined is taken to be a structure. */
static TypeRef type_of_name(Reader *reader, NamedType *named)
{
    if (!named->type)
        named->type = type_identified_struct(&reader->module->types, named->name);
    return named->type;
}

TypeRef read_named_type(Reader *reader, Literal name, Location location)
{
    return type_of_name(reader, named_type(reader, name, location));
}

/* Whether spelling the type out takes no more than `*room` composites. Without this, names for
 * arrays could build a type far deeper and larger than its text. */
static bool is_small(const TypeTable *types, TypeRef type, unsigned *room)
{
    if (type_kind(type) < KIND_STRUCT || type_composite(types, type)->name)
        return true;
    if (!*room)
        return false;
    --*room;
    const CompositeType *composite = type_composite(types, type);
    for (uint32_t i = 0; i < composite->member_count; i++)
        if (!is_small(types, composite->members[i], room))
            return false;
    return true;
}

void read_type_definition(Reader *reader, Literal name, TypeRef body, Location location)
{
    TypeTable *types = &reader->module->types;
    NamedType *named = named_type(reader, name, location);
    if (named->is_defined)
        reader_fail(reader, location, "type %s is defined twice", reader_name_text(reader, name));
    named->is_defined = true;
    if (body == TYPE_VOID) {
        type_of_name(reader, named);
    } else if (type_kind(body) == KIND_STRUCT && !type_composite(types, body)->name) {
        const CompositeType *fields = type_composite(types, body);
        type_set_body(types, type_of_name(reader, named), fields->members, fields->member_count,
                      fields->packed);
    } else {
        if (named->type)
            reader_fail(reader, named->location,
                        "type %s is no structure, so it must be defined before it is used",
                        reader_name_text(reader, name));
        if (!is_small(types, body, &(unsigned){ALIAS_PART_LIMIT}))
            reader_fail(reader, location, "type %s has more than %d nested parts",
                        reader_name_text(reader, name), ALIAS_PART_LIMIT);
        named->type = body;
    }
}

TypeRef read_pointer_type(Reader *reader, Literal address_space, Location location)
{
    uint64_t space = literal_count(reader, address_space, TYPE_INTEGER_WIDTH_LIMIT,
                                   "an address space", location);
    return SCALAR_TYPE(KIND_POINTER, (TypeRef)space);
}

static _Noreturn void fail_member(Reader *reader, TypeRef member, const char *role,
                                  Location location)
{
    reader_fail(reader, location, "%s cannot have type %s", role, reader_type_text(reader, member));
}

static void require_storable(Reader *reader, TypeRef member, const char *role, Location location)
{
    if (type_kind(member) == KIND_MARKER || type_kind(member) == KIND_FUNCTION)
        fail_member(reader, member, role, location);
}

TypeRef read_vector_type(Reader *reader, Literal lanes, TypeRef lane, bool scalable,
                         Location location)
{
    if (lanes.kind != LITERAL_INTEGER || !lanes.bits || lanes.bits > TYPE_LANE_LIMIT)
        reader_fail(reader, location, "a vector must have 1 to %d lanes", TYPE_LANE_LIMIT);
    require_storable(reader, lane, "a lane", location);
    if (type_is_aggregate(lane) || type_is_vector(lane))
        fail_member(reader, lane, "a lane", location);
    return type_vector(lane, (unsigned)lanes.bits, scalable);
}

TypeRef read_array_type(Reader *reader, Literal length, TypeRef element, Location location)
{
    require_storable(reader, element, "an element", location);
    return type_array(&reader->module->types, element,
                      literal_count(reader, length, UINT64_MAX, "a length", location));
}

TypeRef read_struct_type(Reader *reader, uint32_t count, bool packed, Location location)
{
    const TypeRef *fields = reader_pop(&reader->types, count);
    for (uint32_t i = 0; i < count; i++)
        require_storable(reader, fields[i], "a field", location);
    return type_struct(&reader->module->types, fields, count, packed);
}

TypeRef read_function_type(Reader *reader, TypeRef result, uint32_t count, bool variadic,
                           Location location)
{
    const TypeRef *parameters = reader_pop(&reader->types, count);
    if (type_kind(result) == KIND_FUNCTION)
        fail_member(reader, result, "a result", location);
    for (uint32_t i = 0; i < count; i++)
        if (type_kind(parameters[i]) == KIND_FUNCTION)
            fail_member(reader, parameters[i], "a parameter", location);
    return type_function(&reader->module->types, result, parameters, count, variadic);
}

void types_finish(Reader *reader)
{
    while (reader->settled_type_count < reader->named_types.count) {
        const NamedType *named = &reader->named_types.items[reader->settled_type_count++];
        if (!named->is_defined)
            reader_fail(reader, named->location, "type %%%s is never defined",
                        module_string(reader->module, named->name));
    }
}
