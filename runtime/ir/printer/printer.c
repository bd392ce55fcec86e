/* A module's header, types and symbols. Symbols come in the order of their declarations. */
#include "runtime/ir/intrinsic.h"
#include "runtime/ir/printer/state.h"
#include "runtime/ir/spelling.h"

#include <stdlib.h>

typedef struct PlacedSymbol {
    Location location;
    SymbolRef symbol;
} PlacedSymbol;

typedef struct NamedStruct {
    String name;
    const CompositeType *type;
} NamedStruct;

static String string_of_name(const Printer *printer, Name name)
{
    return name_string(&printer->module->names, name);
}

static void print_setting(Printer *printer, const char *before, Name value, const char *after)
{
    if (!value)
        return;
    print_text(printer, before);
    print_quoted(printer->line, string_of_name(printer, value));
    print_text(printer, after);
}

static void print_header(Printer *printer)
{
    const Module *module = printer->module;
    print_setting(printer, "source_filename = ", module->source_filename, "\n");
    print_setting(printer, "target datalayout = ", module->layout_text, "\n");
    print_setting(printer, "target triple = ", module->triple, "\n");
    String assembly = string_of_name(printer, module->assembly);
    for (size_t start = 0, end = 0; end < assembly.length; end++) {
        if (assembly.bytes[end] != '\n')
            continue;
        print_text(printer, "module asm ");
        print_quoted(printer->line, (String){assembly.bytes + start, end - start});
        print_text(printer, "\n");
        start = end + 1;
    }
}

static int compare_type_names(const void *left, const void *right)
{
    return strcmp(((const NamedStruct *)left)->name.bytes,
                  ((const NamedStruct *)right)->name.bytes);
}

/* By name, which unlike the order of first mention survives reading the text back. */
static void print_type_definitions(Printer *printer)
{
    TypeTable *types = &printer->module->types;
    ARRAY(NamedStruct) structs = {0};
    ARRAY_EACH(CompositeType *, type, &types->composites)
        if ((*type)->name)
            ARRAY_PUSH(printer->scratch, &structs,
                       (NamedStruct){string_of_name(printer, (*type)->name), *type});
    if (structs.count)
        qsort(structs.items, structs.count, sizeof *structs.items, compare_type_names);
    ARRAY_EACH(const NamedStruct, named, &structs) {
        const CompositeType *type = named->type;
        print_name(printer->line, "%", named->name);
        print_text(printer, type->opaque ? " = type opaque" : " = type ");
        if (!type->opaque)
            print_type(printer,
                       type_struct(types, type->members, type->member_count, type->packed));
        print_text(printer, "\n");
    }
}

static void print_linkage(Printer *printer, const Symbol *symbol)
{
    if (symbol->linkage || (symbol->kind == SYMBOL_VARIABLE && !symbol->initialiser))
        text_format(printer->line, " %s", spelling_of(linkage_spellings, symbol->linkage));
    if (symbol->is_dso_local)
        print_text(printer, " dso_local");
    if (symbol->visibility)
        text_format(printer->line, " %s", spelling_of(visibility_spellings, symbol->visibility));
}

static void print_address_qualifiers(Printer *printer, const Symbol *symbol)
{
    if (symbol->thread_model)
        print_text(printer, " thread_local");
    if (symbol->thread_model > THREAD_GENERAL_DYNAMIC)
        text_format(printer->line, "(%s)",
                    spelling_of(thread_model_spellings, symbol->thread_model));
    if (symbol->has_unnamed_address)
        print_text(printer, " unnamed_addr");
    if (symbol->address_space)
        text_format(printer->line, " addrspace(%u)", symbol->address_space);
}

static void print_placement(Printer *printer, const Symbol *symbol, const char *separator)
{
    print_setting(printer, string_format(printer->scratch, "%ssection ", separator),
                  symbol->section, "");
    if (symbol->comdat) {
        text_format(printer->line, "%scomdat(", separator);
        print_name(printer->line, "$", string_of_name(printer, symbol->comdat));
        print_text(printer, ")");
    }
    if (symbol->alignment)
        text_format(printer->line, "%salign %llu", separator,
                    (unsigned long long)symbol->alignment);
}

static void print_variable(Printer *printer, SymbolRef variable)
{
    const Symbol *symbol = symbol_at(printer->module, variable);
    printer->function = printer->module->constants;
    print_symbol(printer, variable);
    print_text(printer, " =");
    print_linkage(printer, symbol);
    print_address_qualifiers(printer, symbol);
    if (symbol->kind == SYMBOL_ALIAS) {
        text_format(printer->line, " %s %s, ", symbol->is_ifunc ? "ifunc" : "alias",
                    type_text(printer->module, symbol->type, printer->scratch));
        /* LLVM wants no type before an expression here. */
        const Node *aliasee = node_at(printer->function, symbol->initialiser);
        (aliasee->operand_count ? print_value : print_typed)(printer, symbol->initialiser);
    } else {
        print_text(printer, symbol->is_constant ? " constant " : " global ");
        if (symbol->initialiser)
            print_typed(printer, symbol->initialiser);
        else
            print_type(printer, symbol->type);
    }
    print_placement(printer, symbol, ", ");
    print_attributes(printer, &symbol->signature.function);
    print_text(printer, "\n");
}

static void print_parameters(Printer *printer, const Symbol *symbol)
{
    const CompositeType *type = type_composite(&printer->module->types, symbol->type);
    print_text(printer, "(");
    for (uint32_t i = 0; i + 1 < type->member_count; i++) {
        print_text(printer, i ? ", " : "");
        print_type(printer, type->members[i + 1]);
        print_attributes(printer, signature_parameter(&symbol->signature, i));
        if (symbol->body)
            text_format(printer->line, " %%%u", i);
    }
    if (type->variadic)
        print_text(printer, type->member_count > 1 ? ", ..." : "...");
    print_text(printer, ")");
}

static void print_function(Printer *printer, SymbolRef function, const Function *body)
{
    const Symbol *symbol = symbol_at(printer->module, function);
    print_text(printer, body ? "define" : "declare");
    print_linkage(printer, symbol);
    print_convention_and_result(printer, &symbol->signature,
                                type_composite(&printer->module->types, symbol->type)->members[0]);
    print_text(printer, " ");
    print_symbol(printer, function);
    print_parameters(printer, symbol);
    print_address_qualifiers(printer, symbol);
    print_attributes(printer, &symbol->signature.function);
    print_placement(printer, symbol, " ");
    if (symbol->personality) {
        printer->function = printer->module->constants;
        print_text(printer, " personality ");
        print_typed(printer, symbol->personality);
    }
    if (body) {
        print_text(printer, " {\n");
        number_body(printer, body);
        print_body(printer, body);
        print_text(printer, "}\n");
        print_jump_tables(printer, body);
    } else {
        print_text(printer, "\n");
    }
}

static Printer printer_for(Module *module, Text *text, Arena *scratch)
{
    return (Printer){.module = module,
                     .scratch = scratch,
                     .out = text,
                     .line = text,
                     .declarations.arena = scratch,
                     .declared.arena = scratch};
}

void function_print(Function *function, Text *text, Arena *scratch)
{
    Printer printer = printer_for(function->module, text, scratch);
    print_function(&printer, function->symbol, function);
}

static int compare_places(const void *left, const void *right)
{
    const PlacedSymbol *first = left;
    const PlacedSymbol *second = right;
    if (first->location != second->location)
        return first->location < second->location ? -1 : 1;
    return (first->symbol > second->symbol) - (first->symbol < second->symbol);
}

static PlacedSymbol *symbols_in_order(const Module *module, Arena *scratch)
{
    PlacedSymbol *symbols = ARENA_NEW(scratch, PlacedSymbol, module->symbols.count);
    for (SymbolRef each = 0; each < module->symbols.count; each++)
        symbols[each] = (PlacedSymbol){symbol_at(module, each)->location, each};
    qsort(symbols, module->symbols.count, sizeof *symbols, compare_places);
    return symbols;
}

static void print_comdats(Printer *printer, const PlacedSymbol *symbols)
{
    Map printed = {0};
    for (uint32_t i = 0; i < printer->module->symbols.count; i++) {
        Name comdat = symbol_at(printer->module, symbols[i].symbol)->comdat;
        if (!comdat || map_get(&printed, comdat))
            continue;
        map_add(printer->scratch, &printed, comdat, 1);
        print_name(printer->line, "$", string_of_name(printer, comdat));
        print_text(printer, " = comdat any\n");
    }
}

static bool is_printed_among(Printer *printer, const Symbol *symbol, bool intrinsics)
{
    if (symbol->kind != SYMBOL_FUNCTION || symbol->is_implicit)
        return false;
    String name = string_of_name(printer, symbol->name);
    if (symbol->body || !intrinsic_name_is_reserved(name))
        return !intrinsics;
    uint32_t known = printer->declared.strings.count;
    return intrinsics && intrinsic_find(name).kind == INTRINSIC_NONE &&
           name_intern(&printer->declared, name) > known;
}

void module_print(Module *module, Text *text, Arena *scratch)
{
    Printer printer = printer_for(module, text, scratch);
    const PlacedSymbol *symbols = symbols_in_order(module, scratch);
    print_header(&printer);
    print_type_definitions(&printer);
    print_comdats(&printer, symbols);
    for (uint32_t i = 0; i < module->symbols.count; i++) {
        SymbolKind kind = symbol_at(module, symbols[i].symbol)->kind;
        if (kind == SYMBOL_VARIABLE || kind == SYMBOL_ALIAS)
            print_variable(&printer, symbols[i].symbol);
    }
    /* Intrinsics come last, when it is known which of them the operations have declared. */
    for (int of_intrinsics = 0; of_intrinsics < 2; of_intrinsics++)
        for (uint32_t i = 0; i < module->symbols.count; i++) {
            const Symbol *symbol = symbol_at(module, symbols[i].symbol);
            if (!is_printed_among(&printer, symbol, of_intrinsics))
                continue;
            text_put_char(text, '\n');
            print_function(&printer, symbols[i].symbol, symbol->body);
        }
    if (printer.declarations.length)
        text_put_char(text, '\n');
    text_append(text, text_string(&printer.declarations));
    if (module->is_position_independent)
        text_format(text, "\n!llvm.module.flags = !{!0%s}\n!0 = !{i32 8, !\"PIC Level\", i32 2}\n",
                    module->is_executable ? ", !1" : "");
    if (module->is_position_independent && module->is_executable)
        text_put(text, "!1 = !{i32 7, !\"PIE Level\", i32 2}\n");
}
