/* Chooses the convention that a signature is called by. */
#include "passes/ir/calls/assignment.h"

static void choose_convention(Convention *convention, const char *name)
{
    const TargetTables *tables = convention->subtarget->tables;
    convention->index = 0;
    EACH_RECORD(ConventionName, entry, tables->convention_names,
                ALL_ROWS(tables->convention_names)) {
        if (subtarget_enables(convention->subtarget, entry->predicate) &&
            strcmp(entry->name, name) == 0)
            convention->index = entry->convention;
    }
    if (!convention->index)
        CONVENTION_FAIL(convention, "the calling convention '%s' is not supported on this target",
                        name);
    convention->info = &tables->conventions.items[convention->index];
}

static void choose_variadic(Convention *convention)
{
    const TargetTables *tables = convention->subtarget->tables;
    convention->variadic = NULL;
    EACH_RECORD(VariadicInfo, variadic, tables->variadics, convention->info->variadic) {
        if (subtarget_enables(convention->subtarget, variadic->predicate))
            convention->variadic = variadic;
    }
}

/* Recursion is as deep as the type. */
static bool has_scalable_member(const TypeTable *types, TypeRef type)
{
    if (type_kind(type) < KIND_STRUCT)
        return type_is_scalable(type);
    const CompositeType *composite = type_composite(types, type);
    for (uint32_t i = 0; i < composite->member_count; i++) {
        if (has_scalable_member(types, composite->members[i]))
            return true;
    }
    return false;
}

Convention convention_for(Module *module, const Subtarget *subtarget, const Signature *signature,
                          Location location, Arena *arena)
{
    Convention convention = {
        .module = module, .subtarget = subtarget, .arena = arena, .location = location};
    const char *name = signature->convention ? module_string(module, signature->convention) : "ccc";
    choose_convention(&convention, name);
    if (convention.info->if_scalable && has_scalable_member(&module->types, signature->type))
        choose_convention(&convention, convention.info->if_scalable);
    if (type_composite(&module->types, signature->type)->variadic) {
        choose_variadic(&convention);
        if (convention.variadic && convention.variadic->like) {
            choose_convention(&convention, convention.variadic->like);
            choose_variadic(&convention);
        }
        if (!convention.variadic || convention.variadic->like)
            CONVENTION_FAIL(&convention, "the calling convention '%s' has no variadic functions",
                            name);
    }
    convention.stack_slot = convention.info->stack_slot
                                ? convention.info->stack_slot
                                : (uint32_t)bytes_in(subtarget->address_type);
    return convention;
}
