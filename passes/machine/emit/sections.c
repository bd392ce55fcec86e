/* Chooses ELF sections. Every mention of one section states the same flags, as assemblers demand.
 */
#include "passes/machine/emit/emitter.h"
#include "runtime/support/bits.h"

/* A section whose name, or the start of it, has a meaning in ELF. */
typedef struct StandardSection {
    const char *name;
    unsigned flags;
    const char *type;
} StandardSection;

static const StandardSection standard_sections[] = {
    [CONTENTS_CODE] = {".text", SECTION_EXECUTABLE, "progbits"},
    [CONTENTS_STRING] = {".rodata.str1.1", SECTION_STRINGS, "progbits"},
    [CONTENTS_CONSTANT] = {".rodata", 0, "progbits"},
    [CONTENTS_RELOCATED] = {".data.rel.ro", SECTION_WRITABLE, "progbits"},
    [CONTENTS_DATA] = {".data", SECTION_WRITABLE, "progbits"},
    [CONTENTS_ZEROS] = {".bss", SECTION_WRITABLE, "nobits"},
    [CONTENTS_THREAD_DATA] = {".tdata", SECTION_WRITABLE | SECTION_THREAD_LOCAL, "progbits"},
    [CONTENTS_THREAD_ZEROS] = {".tbss", SECTION_WRITABLE | SECTION_THREAD_LOCAL, "nobits"},
    {".sbss", SECTION_WRITABLE, "nobits"},
    {".init_array", SECTION_WRITABLE, "init_array"},
    {".fini_array", SECTION_WRITABLE, "fini_array"},
    {".preinit_array", SECTION_WRITABLE, "preinit_array"},
    {".init", SECTION_EXECUTABLE, "progbits"},
    {".fini", SECTION_EXECUTABLE, "progbits"},
    {".note", 0, "note"},
};

static const StandardSection *standard_section(String name)
{
    static const StandardSection other = {.type = "progbits"};
    for (size_t i = 0; i < COUNT_OF(standard_sections); i++) {
        const StandardSection *standard = &standard_sections[i];
        if (!string_starts_with(name, standard->name))
            continue;
        char next = name.bytes[strlen(standard->name)];
        if (!next || (next == '.' && i != CONTENTS_STRING))
            return standard;
    }
    return &other;
}

static bool section_name_is_writable(String name)
{
    return name_is_printable(name) && !strpbrk(name.bytes, "\"\\");
}

void collect_section_flags(Emitter *emitter)
{
    Module *module = emitter->module;
    EACH_SYMBOL(ref, module) {
        const Symbol *symbol = symbol_at(module, ref);
        if (symbol->comdat && !name_is_printable(name_string(&module->names, symbol->comdat)))
            diagnostics_fail(module->diagnostics, symbol->location,
                             "a comdat's name cannot have a control character");
        bool is_variable = symbol->kind == SYMBOL_VARIABLE;
        if (!symbol->section || !(is_variable ? symbol->initialiser : symbol->body != NULL))
            continue;
        if (!section_name_is_writable(name_string(&module->names, symbol->section)))
            diagnostics_fail(module->diagnostics, symbol->location,
                             "a section's name cannot have a quote, a backslash or a control "
                             "character");

        Contents contents = is_variable ? variable_contents(emitter, ref) : CONTENTS_CODE;
        unsigned flags = SECTION_ALLOCATED | (standard_sections[contents].flags & ~SECTION_STRINGS);
        if (symbol_state(emitter, ref)->is_retained)
            flags |= SECTION_RETAINED;
        map_set(emitter->arena, &emitter->section_flags, symbol->section,
                flags | map_get(&emitter->section_flags, symbol->section));
    }
}

Section section_named(Emitter *emitter, const char *name, Name group)
{
    Section section = {.name = module_name(emitter->module, name), .group = group};
    section.flags =
        standard_section(string_of(name))->flags | map_get(&emitter->section_flags, section.name);
    return section;
}

static Section standard_section_for(Emitter *emitter, SymbolRef symbol, Contents contents,
                                    bool is_separate)
{
    const char *name = standard_sections[contents].name;
    Name group = symbol_at(emitter->module, symbol)->comdat;
    if (!is_separate && !group)
        return section_named(emitter, name, NO_NAME);

    if (contents == CONTENTS_STRING)
        name = standard_sections[CONTENTS_CONSTANT].name;
    String own = name_string(&emitter->module->names, symbol_at(emitter->module, symbol)->name);
    Arena *arena = emitter->arena;
    const char *separate = name_is_plain(own) ? string_format(arena, "%s.%s", name, own.bytes) : "";
    if (standard_section(string_of(separate)) != standard_section(string_of(name)))
        separate = string_format(arena, "%s.%u", name, symbol);
    return section_named(emitter, separate, group);
}

Section section_for(Emitter *emitter, SymbolRef ref, Contents contents)
{
    const Symbol *symbol = symbol_at(emitter->module, ref);
    if (symbol->section)
        return section_named(emitter, module_string(emitter->module, symbol->section),
                             symbol->comdat);

    bool is_retained = symbol_state(emitter, ref)->is_retained;
    bool is_separate = contents == CONTENTS_CODE
                           ? emitter->options.function_sections
                           : emitter->options.data_sections && contents != CONTENTS_STRING;
    Section section = standard_section_for(emitter, ref, contents, is_separate || is_retained);
    if (is_retained)
        section.flags |= SECTION_RETAINED;
    return section;
}

Section section_beside(Emitter *emitter, SymbolRef function, Contents contents)
{
    bool has_own_section =
        emitter->options.function_sections || symbol_at(emitter->module, function)->section;
    return standard_section_for(emitter, function, contents, has_own_section);
}

bool section_equals(Section first, Section second)
{
    return first.name == second.name && first.group == second.group;
}

static const char *section_type(const Emitter *emitter, Section section)
{
    return standard_section(name_string(&emitter->module->names, section.name))->type;
}

bool section_holds_only_zeros(const Emitter *emitter, Section section)
{
    return strcmp(section_type(emitter, section), "nobits") == 0;
}

static void put_name(Emitter *emitter, Name name)
{
    String string = name_string(&emitter->module->names, name);
    if (name_is_plain(string))
        text_append(emitter->out, string);
    else
        put_quoted_name(emitter->out, string);
}

void enter_section(Emitter *emitter, Section section)
{
    if (section_equals(section, emitter->section))
        return;
    emitter->section = section;

    unsigned flags = section.flags;
    text_put(emitter->out, "\t.section\t");
    put_name(emitter, section.name);
    text_format(emitter->out, ",\"a%s%s%s%s%s%s\",%s%s%s", flags & SECTION_WRITABLE ? "w" : "",
                flags & SECTION_EXECUTABLE ? "x" : "", flags & SECTION_THREAD_LOCAL ? "T" : "",
                flags & SECTION_STRINGS ? "MS" : "", flags & SECTION_RETAINED ? "R" : "",
                section.group ? "G" : "", emitter->type_prefix, section_type(emitter, section),
                flags & SECTION_STRINGS ? ",1" : "");
    if (section.group) {
        text_put_char(emitter->out, ',');
        put_name(emitter, section.group);
        text_put(emitter->out, ",comdat");
    }
    text_put_char(emitter->out, '\n');
}

void put_alignment(Emitter *emitter, uint64_t alignment)
{
    if (alignment <= 1)
        return;
    text_put(emitter->out, "\t.p2align\t");
    text_put_unsigned(emitter->out, trailing_zeros(alignment));
    text_put_char(emitter->out, '\n');
}
