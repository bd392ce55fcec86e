#include "runtime/machine/assembly.h"

#include <strings.h>

bool assembly_name_is(const char *name, String spelling)
{
    return name && strlen(name) == spelling.length &&
           strncasecmp(name, spelling.bytes, spelling.length) == 0;
}

Register register_named(const TargetTables *tables, String name)
{
    EACH_RECORD(AliasInfo, alias, tables->aliases, ALL_ROWS(tables->aliases)) {
        if (assembly_name_is(alias->name, name))
            return alias->reg;
    }
    for (Register reg = 1; reg < tables->registers.count; reg++) {
        if (assembly_name_is(tables->registers.items[reg].name, name))
            return reg;
    }
    return NO_REGISTER;
}

bool register_is_within(const TargetTables *tables, Register inner, Register outer)
{
    Range units = tables->registers.items[inner].units;
    for (uint32_t i = 0; i < units.count; i++) {
        if (!list_contains(tables, tables->registers.items[outer].units,
                           list_item(tables, units, i)))
            return false;
    }
    return true;
}

const ModifierInfo *modifier_find(const Subtarget *subtarget, const char *name, ModifierKind kind,
                                  Register reg)
{
    const TargetTables *tables = subtarget->tables;
    EACH_RECORD(ModifierInfo, modifier, tables->modifiers, ALL_ROWS(tables->modifiers)) {
        if (modifier->kind == kind && strcmp(modifier->name, name) == 0 &&
            subtarget_enables(subtarget, modifier->predicate) &&
            (kind != MODIFIER_REGISTER || register_is_within(tables, reg, modifier->reg)))
            return modifier;
    }
    return NULL;
}

const char *modifier_spell_register(const Subtarget *subtarget, const char *name, Register reg)
{
    const ModifierInfo *modifier = modifier_find(subtarget, name, MODIFIER_REGISTER, reg);
    if (modifier)
        return modifier->text ? modifier->text : "";
    return *name ? NULL : subtarget->tables->registers.items[reg].name;
}
