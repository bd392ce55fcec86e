/* Spells symbols for the assembler. Two symbols never get one spelling: those that isel invents
 * start with the private prefix and a digit, and no other may. */
#include "passes/machine/emit/emitter.h"

/* LLVM's mark for a name that is to be used as it is. */
enum { VERBATIM_MARK = 1, DELETE_CHARACTER = 0x7f };

/* These mean the current address, or a section. */
static const char *const taken_names[] = {".", ".text", ".data", ".bss", ".rodata"};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

bool name_is_plain(String name)
{
    for (size_t i = 0; i < name.length; i++) {
        char character = name.bytes[i];
        bool is_letter =
            (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
        if (!is_letter && character != '_' && character != '.' && !(i && is_digit(character)))
            return false;
    }
    return name.length && !(name.bytes[0] == '.' && name.length > 1 && is_digit(name.bytes[1]));
}

bool name_is_printable(String name)
{
    for (size_t i = 0; i < name.length; i++) {
        if ((unsigned char)name.bytes[i] < ' ' || name.bytes[i] == DELETE_CHARACTER)
            return false;
    }
    return name.length > 0;
}

/* Assemblers read no escapes in a name but these two. */
void put_quoted_name(Text *text, String name)
{
    text_put_char(text, '"');
    for (size_t i = 0; i < name.length; i++) {
        if (name.bytes[i] == '"' || name.bytes[i] == '\\')
            text_put_char(text, '\\');
        text_put_char(text, name.bytes[i]);
    }
    text_put_char(text, '"');
}

/* GNU's assembler would take what follows a line break for a statement. */
static String with_line_breaks_escaped(Arena *arena, String name)
{
    if (name_is_printable(name))
        return name;
    Text escaped = {.arena = arena};
    for (size_t i = 0; i < name.length; i++) {
        if (name.bytes[i] == '\n' || name.bytes[i] == '\r')
            text_put(&escaped, name.bytes[i] == '\n' ? "\\n" : "\\r");
        else
            text_put_char(&escaped, name.bytes[i]);
    }
    return text_string(&escaped);
}

/* Ignores case, and what follows a dot, since that may be read as a register's suffix. */
static uint64_t word_key(String word)
{
    uint64_t key = 0;
    for (size_t i = 0; i < word.length && word.bytes[i] != '.'; i++)
        key = hash_combine(key, (unsigned char)word.bytes[i] | ('a' - 'A'));
    return key;
}

static void reserve_word(Emitter *emitter, const char *word)
{
    map_set(emitter->arena, &emitter->reserved_words, word_key(string_of(word)), 1);
}

void collect_reserved_words(Emitter *emitter)
{
    const TargetTables *tables = emitter->subtarget->tables;
    if (subtarget_setting(emitter->subtarget, SETTING_BARE_SYMBOLS)->number)
        return;
    EACH_RECORD(RegisterInfo, reg, tables->registers, ALL_ROWS(tables->registers))
        reserve_word(emitter, reg->name);
    EACH_RECORD(AliasInfo, alias, tables->aliases, ALL_ROWS(tables->aliases))
        reserve_word(emitter, alias->name);
    EACH_RECORD(SettingInfo, setting, tables->settings, ALL_ROWS(tables->settings)) {
        if (setting->key == SETTING_RESERVED_WORDS)
            reserve_word(emitter, setting->text);
    }
}

SymbolState *symbol_state(Emitter *emitter, SymbolRef symbol)
{
    while (emitter->symbols.count < emitter->module->symbols.count)
        ARRAY_PUSH(emitter->arena, &emitter->symbols, (SymbolState){0});
    return &emitter->symbols.items[symbol];
}

static bool module_has_symbol(Module *module, String name)
{
    return map_get(&module->symbols_by_name, name_intern(&module->names, name));
}

/* Why the assembler cannot be given the name, or NULL. */
static const char *name_problem(const Emitter *emitter, String name)
{
    if (!name.length || memchr(name.bytes, 0, name.length))
        return "is empty or has a NUL";
    String escaped = with_line_breaks_escaped(emitter->arena, name);
    if (escaped.length != name.length && module_has_symbol(emitter->module, escaped))
        return "is another symbol's, once its line breaks are escaped";
    if (name.bytes[0] != '.' && name.bytes[0] != emitter->private_prefix[0])
        return NULL;
    for (size_t i = 0; i < COUNT_OF(taken_names); i++) {
        if (string_equals(name, string_of(taken_names[i])))
            return "means something else to the assembler";
    }
    if (string_starts_with(name, emitter->private_prefix) &&
        is_digit(name.bytes[strlen(emitter->private_prefix)]))
        return "is of the kind that is kept for the compiler's own labels";
    return NULL;
}

static String numbered_name(Emitter *emitter, const char *prefix, SymbolRef symbol)
{
    return string_of(string_format(emitter->arena, "%s%u", prefix, symbol));
}

/* Followed by a NUL. */
static String symbol_name(Emitter *emitter, SymbolRef ref)
{
    Module *module = emitter->module;
    const Symbol *symbol = symbol_at(module, ref);
    bool is_private = symbol->linkage == LINKAGE_PRIVATE;
    bool may_rename = is_private || symbol->linkage == LINKAGE_INTERNAL;
    if (!symbol->name)
        return numbered_name(emitter, may_rename ? emitter->private_prefix : "__unnamed_", ref);

    String name = name_string(&module->names, symbol->name);
    if (name.bytes[0] == VERBATIM_MARK) {
        name = (String){.bytes = name.bytes + 1, .length = name.length - 1};
    } else if (is_private && name_is_printable(name)) {
        name =
            string_of(string_format(emitter->arena, "%s%s", emitter->private_prefix, name.bytes));
        if (module_has_symbol(module, name))
            return numbered_name(emitter, emitter->private_prefix, ref);
    }

    const char *problem = name_problem(emitter, name);
    if (problem && !may_rename)
        diagnostics_fail(module->diagnostics, symbol->location,
                         "this name cannot be written in assembly: it %s", problem);
    return problem ? numbered_name(emitter, emitter->private_prefix, ref)
                   : with_line_breaks_escaped(emitter->arena, name);
}

String symbol_spelling(Emitter *emitter, SymbolRef symbol)
{
    SymbolState *state = symbol_state(emitter, symbol);
    if (state->spelling.length)
        return state->spelling;

    state->spelling = symbol_name(emitter, symbol);
    if (!name_is_plain(state->spelling) ||
        map_get(&emitter->reserved_words, word_key(state->spelling))) {
        Text quoted = {.arena = emitter->arena};
        put_quoted_name(&quoted, state->spelling);
        state->spelling = text_string(&quoted);
    }
    return state->spelling;
}

void put_symbol(Emitter *emitter, SymbolRef symbol)
{
    text_append(emitter->out, symbol_spelling(emitter, symbol));
}

void put_symbol_directive(Emitter *emitter, const char *directive, SymbolRef symbol)
{
    text_put_char(emitter->out, '\t');
    text_put(emitter->out, directive);
    text_put_char(emitter->out, '\t');
    put_symbol(emitter, symbol);
}

void put_label(Emitter *emitter, SymbolRef symbol)
{
    symbol_state(emitter, symbol)->is_defined = true;
    put_symbol(emitter, symbol);
    text_put(emitter->out, ":\n");
}

void put_visibility(Emitter *emitter, SymbolRef symbol)
{
    Visibility visibility = symbol_at(emitter->module, symbol)->visibility;
    if (visibility == VISIBILITY_DEFAULT)
        return;
    put_symbol_directive(emitter, visibility == VISIBILITY_HIDDEN ? ".hidden" : ".protected",
                         symbol);
    text_put_char(emitter->out, '\n');
}

void put_definition_attributes(Emitter *emitter, SymbolRef symbol, const char *type)
{
    Linkage linkage = symbol_at(emitter->module, symbol)->linkage;
    if (linkage != LINKAGE_PRIVATE && linkage != LINKAGE_INTERNAL) {
        put_symbol_directive(emitter, linkage == LINKAGE_EXTERNAL ? ".globl" : ".weak", symbol);
        text_put_char(emitter->out, '\n');
        put_visibility(emitter, symbol);
    }
    if (!type)
        return;
    put_symbol_directive(emitter, ".type", symbol);
    text_put_char(emitter->out, ',');
    text_put(emitter->out, emitter->type_prefix);
    text_put(emitter->out, type);
    text_put_char(emitter->out, '\n');
}
