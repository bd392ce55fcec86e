/* `callbr` becomes inline assembly with one more output, which says by which label it left, and a
 * switch on that. So no later stage knows of assembly that ends a block. */
#include "runtime/ir/reader/state.h"

static void add_exit_constraint(Reader *reader, uint32_t label_count, Location location)
{
    InlineAssembly *assembly = &reader->header.assembly;
    const char *constraints = module_string(reader->module, assembly->constraints);
    uint32_t stated = 0;
    for (const char *at = constraints; (at = strstr(at, "!i")); at++)
        stated++;
    if (stated != label_count)
        reader_fail(reader, location,
                    "'callbr' needs a '!i' constraint for each label, as from LLVM 15 on");
    assembly->constraints =
        module_name(reader->module,
                    string_format(&reader->arena, "%s%s=r", constraints, *constraints ? "," : ""));
}

/* The outputs of the statement itself, as the type that it states. */
static ValueRef own_outputs(Builder *builder, ValueRef all, TypeRef type, uint32_t count)
{
    if (type_kind(type) != KIND_STRUCT)
        return count ? build_extract_value(builder, all, 0) : NO_VALUE;
    ValueRef *members = ARENA_NEW(builder->function->arena, ValueRef, count);
    for (uint32_t i = 0; i < count; i++)
        members[i] = build_extract_value(builder, all, i);
    return build_node(builder, OP_COMPOSE, type, members, count);
}

ValueRef append_assembly_goto(Reader *reader, CallSite site)
{
    TypeTable *types = &reader->module->types;
    if (site.callee.kind != LITERAL_ASSEMBLY)
        reader_fail(reader, site.callee_location, "'callbr' is supported only for inline assembly");
    uint32_t block_count = reader->indices.count;
    BlockList *blocks = take_block_list(reader);
    add_exit_constraint(reader, block_count - 1, site.location);

    TypeRef result = type_kind(site.type) == KIND_FUNCTION
                         ? type_composite(types, site.type)->members[0]
                         : site.type;
    bool has_several = type_kind(result) == KIND_STRUCT;
    uint32_t count = has_several ? (uint32_t)type_member_count(types, result) : result != TYPE_VOID;
    TypeRef *members = ARENA_NEW(&reader->arena, TypeRef, count + 1);
    for (uint32_t i = 0; i < count; i++)
        members[i] = has_several ? type_member(types, result, i) : result;
    members[count] = TYPE_I32;
    site.type = count ? type_struct(types, members, count + 1, false) : TYPE_I32;
    ValueRef all = append_call(reader, &site);

    Builder builder = {
        .function = reader->function, .block = reader->block, .location = site.location};
    ValueRef outputs = own_outputs(&builder, all, result, count);
    ValueRef *cases = ARENA_NEW(&reader->arena, ValueRef, block_count);
    cases[0] = count ? build_extract_value(&builder, all, count) : all;
    for (uint32_t i = 1; i < block_count; i++)
        cases[i] = constant_bits(reader->function, TYPE_I32, i);
    ValueRef leave = append_node(reader, OP_SWITCH, TYPE_VOID, cases, block_count, site.location);
    node_at(reader->function, leave)->blocks = blocks;
    return outputs ? outputs : leave;
}
