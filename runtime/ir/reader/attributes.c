/* Attributes and their groups. A group that is never defined is empty, as it is for LLVM. */
#include "runtime/ir/reader/state.h"
#include "runtime/ir/spelling.h"
#include "runtime/support/bits.h"

#define ALIGNMENT_LIMIT (UINT64_C(1) << 32)

/* What a call takes from the function that it calls. */
enum { INHERITED_FLAGS = ATTRIBUTE_NORETURN | ATTRIBUTE_RETURNS_TWICE | ATTRIBUTE_COLD };

uint64_t read_alignment(Reader *reader, Literal alignment, Location location)
{
    if (alignment.kind != LITERAL_INTEGER || !is_power_of_two(alignment.bits) ||
        alignment.bits > ALIGNMENT_LIMIT)
        reader_fail(reader, location, "an alignment must be a power of two, up to 2^32");
    return alignment.bits;
}

uint32_t read_attribute_alignment(Reader *reader, Literal alignment, Location location)
{
    return (uint32_t)MINIMUM(read_alignment(reader, alignment, location), UINT32_C(1) << 31);
}

void read_string_attribute(Reader *reader, Literal key, Literal value)
{
    Name text = value.kind == LITERAL_ABSENT ? NO_NAME : reader_intern(reader, value);
    if (string_equals(literal_text(key), string_of(UNSUPPORTED_ATTRIBUTE_KEY)))
        reader->attributes.unsupported = text;
    else
        ARRAY_PUSH(&reader->arena, &reader->strings,
                   (StringAttribute){.key = reader_intern(reader, key), .value = text});
}

/* A copy in the module, the same one for equal contents. */
static const void *share(Reader *reader, const void *items, size_t size)
{
    String wanted = {.bytes = items, .length = size};
    uint64_t hash = hash_bytes(items, size);
    MapSearch search = map_search(&reader->shared_index, hash);
    for (uint32_t found = map_next(&search); found; found = map_next(&search))
        if (string_equals(reader->shared.items[found - 1], wanted))
            return reader->shared.items[found - 1].bytes;
    wanted.bytes = arena_copy(&reader->module->arena, items, size);
    ARRAY_PUSH(&reader->arena, &reader->shared, wanted);
    map_add(&reader->arena, &reader->shared_index, hash, reader->shared.count);
    return wanted.bytes;
}

static void take_strings(Reader *reader, Attributes *attributes)
{
    attributes->string_count = reader->strings.count;
    attributes->strings =
        share(reader, reader->strings.items, reader->strings.count * sizeof(StringAttribute));
    reader->strings.count = 0;
}

Attributes attributes_take(Reader *reader)
{
    Attributes attributes = reader->attributes;
    reader->attributes = (Attributes){0};
    if (reader->strings.count)
        take_strings(reader, &attributes);
    return attributes;
}

void read_group_definition(Reader *reader, uint32_t group)
{
    reader->groups.count = 0;
    Attributes attributes = attributes_take(reader);
    ARRAY_PUSH(&reader->arena, &reader->group_definitions, attributes);
    map_set(&reader->arena, &reader->group_index, group, reader->group_definitions.count);
}

void attributes_take_with_groups(Reader *reader, Attributes *attributes)
{
    *attributes = attributes_take(reader);
    ARRAY_EACH(const uint32_t, group, &reader->groups)
        ARRAY_PUSH(&reader->arena, &reader->group_uses,
                   (GroupUse){.attributes = attributes, .group = *group});
    reader->groups.count = 0;
}

static void pad_parameters(Reader *reader, uint32_t count)
{
    while (reader->parameter_attributes.count < count)
        ARRAY_PUSH(&reader->arena, &reader->parameter_attributes, (Attributes){0});
}

void attributes_take_for_parameter(Reader *reader, uint32_t index)
{
    pad_parameters(reader, index + 1);
    reader->parameter_attributes.items[index] = attributes_take(reader);
}

const Attributes *attributes_take_parameters(Reader *reader, uint32_t count)
{
    if (!reader->parameter_attributes.count)
        return NULL;
    pad_parameters(reader, count);
    reader->parameter_attributes.count = 0;
    return share(reader, reader->parameter_attributes.items, count * sizeof(Attributes));
}

/* All but the strings. */
static void merge(Attributes *attributes, const Attributes *more)
{
    attributes->flags |= more->flags;
    if (!attributes->pointee)
        attributes->pointee = more->pointee;
    if (!attributes->alignment)
        attributes->alignment = more->alignment;
    if (!attributes->stack_alignment)
        attributes->stack_alignment = more->stack_alignment;
    if (!attributes->unsupported)
        attributes->unsupported = more->unsupported;
}

static void push_strings(Reader *reader, const Attributes *attributes)
{
    for (uint32_t i = 0; i < attributes->string_count; i++)
        ARRAY_PUSH(&reader->arena, &reader->strings, attributes->strings[i]);
}

static void add_group(Reader *reader, Attributes *attributes, const Attributes *group)
{
    merge(attributes, group);
    if (!attributes->string_count) {
        attributes->string_count = group->string_count;
        attributes->strings = group->strings;
    } else if (group->string_count) {
        push_strings(reader, attributes);
        push_strings(reader, group);
        take_strings(reader, attributes);
    }
}

static void inherit_from_callee(Reader *reader, const DirectCall *direct)
{
    Signature *call = &direct->call->signature;
    const Signature *callee = &symbol_at(reader->module, direct->callee)->signature;
    call->function.flags |= callee->function.flags & INHERITED_FLAGS;
    if (call->type != callee->type)
        return;
    merge(&call->result, &callee->result);
    if (!callee->parameters || callee->parameters == call->parameters)
        return;
    uint32_t declared = type_composite(&reader->module->types, callee->type)->member_count - 1;
    pad_parameters(reader, direct->argument_count);
    for (uint32_t i = 0; i < direct->argument_count; i++) {
        reader->parameter_attributes.items[i] = *signature_parameter(call, i);
        if (i < declared)
            merge(&reader->parameter_attributes.items[i], &callee->parameters[i]);
    }
    call->parameters = attributes_take_parameters(reader, direct->argument_count);
}

void attributes_finish(Reader *reader)
{
    ARRAY_EACH(const GroupUse, use, &reader->group_uses) {
        uint32_t defined = map_get(&reader->group_index, use->group);
        if (defined)
            add_group(reader, use->attributes, &reader->group_definitions.items[defined - 1]);
    }
    ARRAY_EACH(const DirectCall, direct, &reader->direct_calls)
        inherit_from_callee(reader, direct);
    reader->group_uses.count = reader->direct_calls.count = 0;
}
