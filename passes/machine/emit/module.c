/* The start and end of an assembly file: directives, variables, aliases and declarations. */
#include "passes/machine/emit/emitter.h"
#include "passes/machine/emit/lines.h"
#include "passes/machine/emit/relocation.h"
#include "passes/machine/emit/unwind.h"
#include "runtime/machine/syntax.h"
#include "runtime/support/bits.h"

enum { DEFAULT_PRIORITY = 65535 };

/* The members of an entry of llvm.global_ctors. */
enum { STRUCTOR_PRIORITY, STRUCTOR_FUNCTION, STRUCTOR_KEY };

static const char *text_setting(const Subtarget *subtarget, SettingKey key, const char *otherwise)
{
    const char *text = subtarget_setting(subtarget, key)->text;
    return text ? text : otherwise;
}

void put_directives(Emitter *emitter, const Subtarget *subtarget, SettingKey key)
{
    if (!subtarget_setting(subtarget, key)->text)
        return;
    for (const SettingInfo *setting = subtarget_next_setting(subtarget, key, NULL); setting;
         setting = subtarget_next_setting(subtarget, key, setting)) {
        text_put_char(emitter->out, '\t');
        text_put(emitter->out, setting->text);
        text_put_char(emitter->out, '\n');
    }
}

static bool have_same_cpu_directives(const Subtarget *first, const Subtarget *second)
{
    const SettingInfo *left = NULL;
    const SettingInfo *right = NULL;
    do {
        left = subtarget_next_setting(first, SETTING_CPU_DIRECTIVE, left);
        right = subtarget_next_setting(second, SETTING_CPU_DIRECTIVE, right);
    } while (left && left == right);
    return left == right;
}

void declare_subtarget(Emitter *emitter, const Subtarget *subtarget)
{
    const Subtarget *declared = emitter->declared;
    if (!declared || (declared != subtarget && !have_same_cpu_directives(declared, subtarget)))
        put_directives(emitter, subtarget, SETTING_CPU_DIRECTIVE);
    emitter->declared = subtarget;
}

/* The variable of that name, if the module defines one with members. */
static SymbolRef find_list(Module *module, const char *name)
{
    SymbolRef ref = map_get(&module->symbols_by_name, module_name(module, name));
    ValueRef list = ref ? symbol_at(module, ref)->initialiser : NO_VALUE;
    return list && node_at(module->constants, list)->op == OP_COMPOSE ? ref : NO_SYMBOL;
}

static Relocation member_of(Module *module, SymbolRef list, const Node *aggregate, uint32_t index)
{
    return relocation_of(module, node_operand(module->constants, aggregate, index),
                         symbol_at(module, list)->location);
}

static void mark_retained_symbols(Emitter *emitter)
{
    Module *module = emitter->module;
    SymbolRef used = find_list(module, "llvm.used");
    if (!used)
        return;
    const Node *list = node_at(module->constants, symbol_at(module, used)->initialiser);
    for (uint32_t i = 0; i < list->operand_count; i++)
        symbol_state(emitter, member_of(module, used, list, i).added)->is_retained = true;
}

Emitter *emit_file_start(Module *module, const Subtarget *subtarget, EmitOptions options, Text *out)
{
    Emitter *emitter = ARENA_NEW(&module->arena, Emitter, 1);
    *emitter = (Emitter){.module = module,
                         .arena = &module->arena,
                         .subtarget = subtarget,
                         .options = options,
                         .out = out,
                         .private_prefix =
                             string_format(&module->arena, "%s%s",
                                           text_setting(subtarget, SETTING_PRIVATE_PREFIX, ".L"),
                                           options.label_tag ? options.label_tag : ""),
                         .type_prefix = text_setting(subtarget, SETTING_TYPE_PREFIX, "@"),
                         .data_directives = {text_setting(subtarget, SETTING_DATA8, ".byte"),
                                             text_setting(subtarget, SETTING_DATA16, ".2byte"),
                                             text_setting(subtarget, SETTING_DATA32, ".4byte"),
                                             text_setting(subtarget, SETTING_DATA64, ".8byte")}};
    collect_reserved_words(emitter);
    mark_retained_symbols(emitter);
    collect_section_flags(emitter);

    if (module->source_filename) {
        text_put(out, "\t.file\t");
        text_put_quoted(out, name_string(&module->names, module->source_filename));
        text_put_char(out, '\n');
    }
    declare_subtarget(emitter, subtarget);
    put_directives(emitter, subtarget, SETTING_FILE_DIRECTIVE);
    unwind_start_file(emitter);
    if (module->assembly) {
        text_append(out, name_string(&module->names, module->assembly));
        text_put_char(out, '\n');
    }
    return emitter;
}

/* The linker orders the sections by the priority in their names. */
static void put_structors(Emitter *emitter, const char *list_name, const char *section_name)
{
    Module *module = emitter->module;
    SymbolRef owner = find_list(module, list_name);
    if (!owner)
        return;
    const Node *list = node_at(module->constants, symbol_at(module, owner)->initialiser);
    for (uint32_t i = 0; i < list->operand_count; i++) {
        const Node *entry = operand_node(module->constants, list, i);
        if (entry->op == OP_ZERO)
            continue;
        if (entry->op != OP_COMPOSE || entry->operand_count <= STRUCTOR_FUNCTION)
            diagnostics_fail(module->diagnostics, symbol_at(module, owner)->location,
                             "each entry of %s must be a priority and a function", list_name);
        if (!member_of(module, owner, entry, STRUCTOR_FUNCTION).added)
            continue;

        SymbolRef key = entry->operand_count > STRUCTOR_KEY
                            ? member_of(module, owner, entry, STRUCTOR_KEY).added
                            : NO_SYMBOL;
        uint64_t priority = member_of(module, owner, entry, STRUCTOR_PRIORITY).words[0];
        const char *name =
            priority >= DEFAULT_PRIORITY
                ? section_name
                : string_format(emitter->arena, "%s.%05u", section_name, (unsigned)priority);
        enter_section(emitter, section_named(emitter, name, symbol_at(module, key)->comdat));
        put_alignment(emitter, module->layout.pointer_alignment);
        put_constant(emitter, owner, node_operand(module->constants, entry, STRUCTOR_FUNCTION));
    }
}

static bool is_defined_variable(const Module *module, const Symbol *symbol)
{
    return symbol->kind == SYMBOL_VARIABLE && symbol->initialiser &&
           symbol->linkage != LINKAGE_AVAILABLE_EXTERNALLY &&
           !string_starts_with(name_string(&module->names, symbol->name), "llvm.") &&
           strcmp(module_string(module, symbol->section), "llvm.metadata") != 0;
}

static bool is_common(const Symbol *symbol)
{
    return symbol->linkage == LINKAGE_COMMON && !symbol->section && !symbol->thread_model;
}

/* All are chosen first, since an initialiser may hold the distance between two variables. */
static void choose_section(Emitter *emitter, SymbolRef ref)
{
    Module *module = emitter->module;
    const Symbol *symbol = symbol_at(module, ref);
    if (symbol->linkage == LINKAGE_APPENDING)
        diagnostics_fail(module->diagnostics, symbol->location,
                         "ELF has no appending linkage, other than for llvm.global_ctors and its "
                         "like");
    if (layout_problem(&module->layout, symbol->type) ||
        layout_size(&module->layout, symbol->type).scalable)
        diagnostics_fail(module->diagnostics, symbol->location,
                         "a global variable must have a fixed size");
    if (is_common(symbol))
        return;

    Contents contents = variable_contents(emitter, ref);
    Section section = section_for(emitter, ref, contents);
    if (symbol->section && section_holds_only_zeros(emitter, section) &&
        !initialiser_is_zero(emitter, ref))
        diagnostics_fail(module->diagnostics, symbol->location, "section '%s' can hold only zeros",
                         module_string(module, symbol->section));
    symbol_state(emitter, ref)->section = section;
}

static void put_size(Emitter *emitter, const char *directive, SymbolRef ref)
{
    const Module *module = emitter->module;
    put_symbol_directive(emitter, directive, ref);
    text_put(emitter->out, ", ");
    text_put_signed(emitter->out, layout_size(&module->layout, symbol_at(module, ref)->type).fixed);
}

static void put_variable(Emitter *emitter, SymbolRef ref)
{
    const Symbol *symbol = symbol_at(emitter->module, ref);
    uint64_t alignment = symbol_address_alignment(emitter->module, (SymbolAddress){.symbol = ref});
    if (is_common(symbol)) {
        put_visibility(emitter, ref);
        put_size(emitter, ".comm", ref);
        text_put(emitter->out, ", ");
        text_put_unsigned(emitter->out, alignment);
        text_put_char(emitter->out, '\n');
        return;
    }

    bool is_private = symbol->linkage == LINKAGE_PRIVATE;
    enter_section(emitter, symbol_state(emitter, ref)->section);
    put_definition_attributes(emitter, ref, is_private ? NULL : "object");
    put_alignment(emitter, alignment);
    put_label(emitter, ref);
    put_constant(emitter, ref, symbol->initialiser);
    if (!is_private) {
        put_size(emitter, ".size", ref);
        text_put_char(emitter->out, '\n');
    }
}

static void put_alias(Emitter *emitter, SymbolRef ref)
{
    Module *module = emitter->module;
    const Symbol *alias = symbol_at(module, ref);
    Relocation address = relocation_of(module, alias->initialiser, alias->location);
    const Symbol *aliased = symbol_at(module, address.added);
    if (address.subtracted || !(aliased->body || aliased->initialiser) || is_common(aliased) ||
        aliased->linkage == LINKAGE_AVAILABLE_EXTERNALLY)
        diagnostics_fail(module->diagnostics, alias->location,
                         "an alias must point into something that this module defines");

    bool is_function = type_kind(alias->type) == KIND_FUNCTION || aliased->kind == SYMBOL_FUNCTION;
    const char *type = alias->is_ifunc ? "gnu_indirect_function" : "function";
    put_definition_attributes(emitter, ref, is_function ? type : NULL);
    put_symbol_directive(emitter, ".set", ref);
    text_put(emitter->out, ", ");
    put_symbol(emitter, address.added);
    syntax_put_offset(emitter->out, sign_extend(address.words[0], module->layout.pointer_width));
    text_put_char(emitter->out, '\n');
    if (!is_function && !layout_problem(&module->layout, alias->type)) {
        put_size(emitter, ".size", ref);
        text_put_char(emitter->out, '\n');
    }
}

/* For a symbol that the file mentions but has not defined. */
static void put_declaration(Emitter *emitter, SymbolRef ref)
{
    const Symbol *symbol = symbol_at(emitter->module, ref);
    if (symbol->kind == SYMBOL_LABEL) {
        /* Its function was not compiled, so any address will do. */
        enter_section(emitter, section_named(emitter, ".text", NO_NAME));
        put_label(emitter, ref);
        return;
    }
    if (symbol->linkage == LINKAGE_EXTERN_WEAK) {
        put_symbol_directive(emitter, ".weak", ref);
        text_put_char(emitter->out, '\n');
    }
    put_visibility(emitter, ref);
}

void emit_file_end(Emitter *emitter)
{
    Module *module = emitter->module;
    EACH_SYMBOL(ref, module) {
        if (is_defined_variable(module, symbol_at(module, ref)))
            choose_section(emitter, ref);
    }
    EACH_SYMBOL(ref, module) {
        if (is_defined_variable(module, symbol_at(module, ref)))
            put_variable(emitter, ref);
        else if (symbol_at(module, ref)->kind == SYMBOL_ALIAS)
            put_alias(emitter, ref);
    }
    put_structors(emitter, "llvm.global_ctors", ".init_array");
    put_structors(emitter, "llvm.global_dtors", ".fini_array");
    EACH_SYMBOL(ref, module) {
        const SymbolState *state = symbol_state(emitter, ref);
        if (state->spelling.length && !state->is_defined)
            put_declaration(emitter, ref);
    }
    lines_end_file(emitter);
    text_format(emitter->out, "\t.section\t\".note.GNU-stack\",\"\",%sprogbits\n",
                emitter->type_prefix);
}
