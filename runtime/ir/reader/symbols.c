/* Variables, aliases, functions and the addresses of blocks. Until a symbol is declared, its
 * location is its first mention. */
#include "runtime/ir/reader/state.h"

SymbolRef read_symbol(Reader *reader, Literal name, Location location)
{
    SymbolRef symbol = NO_SYMBOL;
    if (name.kind == LITERAL_GLOBAL_NAME) {
        symbol = module_symbol(reader->module, reader_intern(reader, name));
    } else {
        symbol = map_get(&reader->symbols_by_number, name.bits);
        if (!symbol) {
            symbol = module_symbol(reader->module, NO_NAME);
            map_add(&reader->arena, &reader->symbols_by_number, name.bits, symbol);
        }
    }
    if (!symbol_at(reader->module, symbol)->location)
        symbol_at(reader->module, symbol)->location = location;
    return symbol;
}

SymbolFacts *symbol_facts(Reader *reader, SymbolRef symbol)
{
    while (reader->symbol_facts.count <= symbol)
        ARRAY_PUSH(&reader->arena, &reader->symbol_facts, (SymbolFacts){0});
    return &reader->symbol_facts.items[symbol];
}

/* Takes the header, and the attributes after it. */
static SymbolRef declare(Reader *reader, Literal name, SymbolKind kind, Location location)
{
    SymbolRef declared = read_symbol(reader, name, location);
    Symbol *symbol = symbol_at(reader->module, declared);
    if (symbol->kind != SYMBOL_UNDECLARED)
        reader_fail(reader, location, "%s is declared twice", reader_name_text(reader, name));
    Header *header = &reader->header;
    header->symbol.name = symbol->name;
    header->symbol.kind = kind;
    header->symbol.location = location;
    if (header->is_own_comdat)
        header->symbol.comdat = symbol->name;
    *symbol = header->symbol;
    *header = (Header){0};
    attributes_take_with_groups(reader, &symbol->signature.function);
    return declared;
}

static bool is_declaration_linkage(Linkage linkage)
{
    return linkage == LINKAGE_EXTERNAL || linkage == LINKAGE_EXTERN_WEAK;
}

void read_variable(Reader *reader, Literal name, Location location)
{
    const Header *header = &reader->header;
    bool is_external = header->states_linkage && is_declaration_linkage(header->symbol.linkage);
    if (is_external == (header->symbol.initialiser != NO_VALUE))
        reader_fail(reader, location, "%s needs either an initialiser or 'external'",
                    reader_name_text(reader, name));
    declare(reader, name, SYMBOL_VARIABLE, location);
}

void read_alias(Reader *reader, Literal name, Location location)
{
    require_address(reader, reader->header.symbol.initialiser, location);
    declare(reader, name, SYMBOL_ALIAS, location);
}

void read_parameter(Reader *reader, TypeRef type, Literal name, Location location)
{
    reader_push(reader, &reader->types, type);
    ARRAY_PUSH(&reader->arena, &reader->parameters,
               (Parameter){.name = name, .location = location});
}

void read_function(Reader *reader, TypeRef result, Literal name, Location body, Location location)
{
    bool has_body = body != NO_LOCATION;
    Symbol *stated = &reader->header.symbol;
    if (has_body ? stated->linkage == LINKAGE_EXTERN_WEAK
                 : !is_declaration_linkage(stated->linkage))
        reader_fail(reader, location, "a function %s a body cannot have this linkage",
                    has_body ? "with" : "without");
    uint32_t count = reader->parameters.count;
    stated->type = read_function_type(reader, result, count, reader->header.is_variadic, location);
    stated->signature.type = stated->type;
    stated->signature.parameters = attributes_take_parameters(reader, count);
    SymbolRef symbol = declare(reader, name, SYMBOL_FUNCTION, location);
    if (has_body && !postpone_body(reader, symbol, body))
        body_begin(reader, symbol, reader->parameters.items, &reader->module->arena);
    reader->parameters.count = 0;
}

static uint64_t label_key(SymbolRef function, bool is_named, uint32_t name_or_number)
{
    return ((uint64_t)function << 1 | is_named) << 32 | name_or_number;
}

Literal read_block_address(Reader *reader, Literal function, Literal block, Location location)
{
    SymbolRef owner = read_symbol(reader, function, location);
    symbol_facts(reader, owner)->has_labels = true;
    bool is_named = block.kind == LITERAL_LOCAL_NAME;
    uint64_t key =
        label_key(owner, is_named, is_named ? reader_intern(reader, block) : (uint32_t)block.bits);
    SymbolRef label = map_get(&reader->labels, key);
    if (!label) {
        label = module_private_symbol(reader->module, SYMBOL_LABEL);
        symbol_at(reader->module, label)->location = location;
        map_add(&reader->arena, &reader->labels, key, label);
    }
    ValueRef address =
        constant_symbol(reader->function, TYPE_POINTER, (SymbolAddress){.symbol = label});
    return (Literal){.kind = LITERAL_EXPRESSION, .node = address};
}

static void attach_labels(Reader *reader, Function *body, const uint32_t *numbers)
{
    EACH_BLOCK(block, body) {
        Name name = block_at(body, block)->name;
        uint64_t key = label_key(body->symbol, name, name ? name : numbers[block - ENTRY_BLOCK]);
        SymbolRef label = map_get(&reader->labels, key);
        if (!label)
            continue;
        Symbol *symbol = symbol_at(reader->module, label);
        if (block == ENTRY_BLOCK)
            reader_fail(reader, symbol->location, "the entry block's address cannot be taken");
        symbol->body = body;
        symbol->block = block;
        block_at(body, block)->label = label;
    }
}

static void declare_implicitly(Reader *reader, Symbol *symbol)
{
    String name = name_string(&reader->module->names, symbol->name);
    if (!symbol->type || !intrinsic_name_is_reserved(name))
        reader_fail(reader, symbol->location, "%s%s is never declared",
                    name.length ? "@" : "this global", name.bytes);
    symbol->kind = SYMBOL_FUNCTION;
    symbol->is_implicit = true;
    symbol->signature.type = symbol->type;
}

void symbols_finish(Reader *reader)
{
    Module *module = reader->module;
    for (SymbolRef each = reader->settled_symbol_count + 1; each < module->symbols.count; each++) {
        Symbol *symbol = symbol_at(module, each);
        const SymbolFacts *facts = symbol_facts(reader, each);
        if (symbol->kind == SYMBOL_UNDECLARED)
            declare_implicitly(reader, symbol);
        if (facts->has_labels && symbol->body)
            attach_labels(reader, symbol->body,
                          reader->block_numbers.items + facts->first_block_number);
        /* A label's symbol always comes after its function's. */
        if (symbol->kind == SYMBOL_LABEL && !symbol->body)
            reader_fail(reader, symbol->location, "this function has no such block");
    }
    reader->settled_symbol_count = module->symbols.count - 1;
}
