/* A module's symbol table, and what may be assumed about a symbol. */
#include "runtime/ir/module.h"

#include "runtime/support/bits.h"

const Attributes *signature_parameter(const Signature *signature, uint32_t index)
{
    static const Attributes none = {0};
    return signature->parameters ? &signature->parameters[index] : &none;
}

void module_initialise(Module *module, Diagnostics *diagnostics)
{
    *module = (Module){.arena.diagnostics = diagnostics,
                       .diagnostics = diagnostics,
                       .names.arena = &module->arena,
                       .types.arena = &module->arena};
    layout_parse(&module->layout, &module->types, string_of(""), NO_LOCATION);
    module_symbol(module, NO_NAME);
    module->constants = function_create(module, &module->arena, NO_SYMBOL);
}

void module_free(Module *module)
{
    arena_free(&module->arena);
}

SymbolRef module_symbol(Module *module, Name name)
{
    SymbolRef found = map_get(&module->symbols_by_name, name);
    if (found)
        return found;

    SymbolRef added = module->symbols.count;
    Symbol *symbol = ARENA_NEW(&module->arena, Symbol, 1);
    symbol->name = name;
    ARRAY_PUSH(&module->arena, &module->symbols, symbol);
    if (name)
        map_add(&module->arena, &module->symbols_by_name, name, added);
    return added;
}

SymbolRef module_private_symbol(Module *module, SymbolKind kind)
{
    SymbolRef added = module_symbol(module, NO_NAME);
    *symbol_at(module, added) = (Symbol){.kind = kind,
                                         .linkage = LINKAGE_PRIVATE,
                                         .is_dso_local = true,
                                         .has_unnamed_address = true};
    return added;
}

Name module_name(Module *module, const char *terminated)
{
    return name_intern(&module->names, string_of(terminated));
}

const char *module_string(const Module *module, Name name)
{
    return name_string(&module->names, name).bytes;
}

const char *attributes_find(const Module *module, const Attributes *attributes, const char *key)
{
    /* Of two with the same key, the later one holds. */
    for (uint32_t index = attributes->string_count; index--;)
        if (strcmp(module_string(module, attributes->strings[index].key), key) == 0)
            return module_string(module, attributes->strings[index].value);
    return NULL;
}

bool symbol_is_local(const Module *module, const Symbol *symbol)
{
    /* An undefined weak symbol is at address zero, which may be out of the code's reach. */
    if (symbol->linkage == LINKAGE_EXTERN_WEAK || symbol->is_ifunc)
        return false;
    /* In a shared library the linker takes an exported name as preemptible, even if dso_local. */
    return !module->is_position_independent || (symbol->is_dso_local && module->is_executable) ||
           symbol->kind == SYMBOL_LABEL || symbol->visibility != VISIBILITY_DEFAULT ||
           symbol->linkage == LINKAGE_PRIVATE || symbol->linkage == LINKAGE_INTERNAL;
}

uint64_t symbol_address_alignment(Module *module, SymbolAddress address)
{
    /* The low bits of a function's address may name its instruction set. */
    const Symbol *symbol = symbol_at(module, address.symbol);
    if (symbol->kind != SYMBOL_VARIABLE)
        return 1;

    uint64_t alignment = symbol->alignment;
    if (!alignment)
        alignment = layout_problem(&module->layout, symbol->type)
                        ? 1
                        : layout_alignment(&module->layout, symbol->type);
    return UINT64_C(1) << trailing_zeros(alignment | (uint64_t)(int64_t)address.offset);
}
