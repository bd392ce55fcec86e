/* What the parts of the emitter share. */
#ifndef ISEL_PASSES_EMITTER_H
#define ISEL_PASSES_EMITTER_H

#include "passes/machine/emit/emit.h"
#include "runtime/ir/module.h"

typedef enum SectionFlag {
    SECTION_WRITABLE = 1 << 0,
    SECTION_EXECUTABLE = 1 << 1,
    SECTION_THREAD_LOCAL = 1 << 2,
    SECTION_STRINGS = 1 << 3, /* the linker may merge them */
    SECTION_RETAINED = 1 << 4,
    SECTION_ALLOCATED = 1 << 5,
} SectionFlag;

typedef struct Section {
    Name name;
    Name group;
    unsigned flags;
} Section;

typedef enum Contents {
    CONTENTS_CODE,
    CONTENTS_STRING,
    CONTENTS_CONSTANT,
    CONTENTS_RELOCATED, /* constant once the loader has filled in its addresses */
    CONTENTS_DATA,
    CONTENTS_ZEROS,
    CONTENTS_THREAD_DATA,
    CONTENTS_THREAD_ZEROS,
} Contents;

typedef struct SymbolState {
    String spelling; /* empty until the file mentions it */
    bool is_defined; /* of a label */
    bool is_retained;
    bool is_marked;  /* with its convention's directive */
    Section section; /* of a variable, once it has been chosen */
} SymbolState;

enum { DATA_DIRECTIVE_COUNT = 4 };

typedef struct LineWriter LineWriter;

struct Emitter {
    Module *module;
    Arena *arena;
    const Subtarget *subtarget;
    EmitOptions options;
    Text *out;
    const char *private_prefix;
    const char *type_prefix;
    const char *data_directives[DATA_DIRECTIVE_COUNT]; /* by the logarithm of the size */
    ARRAY(SymbolState) symbols;
    Map reserved_words; /* their hashes, in lower case */
    Map section_flags;  /* by name: what the symbols that ask for it need */
    Section section;
    const Subtarget *declared; /* by the last CPU directives */
    uint32_t assembly_count;
    uint32_t *dwarf_numbers; /* as in an UnwindWriter */
    LineWriter *lines;       /* once a function has had any */
};

/* symbols.c */

void collect_reserved_words(Emitter *emitter);
/* Moves when a symbol is added to the module. */
SymbolState *symbol_state(Emitter *emitter, SymbolRef symbol);
/* Fails if the linker must see a name that no assembler can spell. */
String symbol_spelling(Emitter *emitter, SymbolRef symbol);
void put_symbol(Emitter *emitter, SymbolRef symbol);
void put_quoted_name(Text *text, String name);
bool name_is_plain(String name);
bool name_is_printable(String name);
/* "\tDIRECTIVE\tSYMBOL", with the line left open. */
void put_symbol_directive(Emitter *emitter, const char *directive, SymbolRef symbol);
void put_label(Emitter *emitter, SymbolRef symbol);
void put_visibility(Emitter *emitter, SymbolRef symbol);
/* The binding, visibility and `type` (or NULL) of a symbol that is defined here. */
void put_definition_attributes(Emitter *emitter, SymbolRef symbol, const char *type);

/* sections.c */

void collect_section_flags(Emitter *emitter);
/* Where a symbol goes. */
Section section_for(Emitter *emitter, SymbolRef ref, Contents contents);
/* For what belongs to a function and is discarded with it. */
Section section_beside(Emitter *emitter, SymbolRef function, Contents contents);
Section section_named(Emitter *emitter, const char *name, Name group);
bool section_equals(Section first, Section second);
bool section_holds_only_zeros(const Emitter *emitter, Section section);
void enter_section(Emitter *emitter, Section section);
void put_alignment(Emitter *emitter, uint64_t alignment);

/* data.c */

/* Starts a line for a number of 1, 2, 4 or 8 bytes. */
void put_data_directive(Emitter *emitter, uint64_t size);
bool initialiser_is_zero(Emitter *emitter, SymbolRef variable);
Contents variable_contents(Emitter *emitter, SymbolRef variable);
/* A constant that is part of `owner`, in the current section, padded to the size of its type. */
void put_constant(Emitter *emitter, SymbolRef owner, ValueRef value);

/* module.c */

/* A line for each setting of that key. */
void put_directives(Emitter *emitter, const Subtarget *subtarget, SettingKey key);
/* Repeats the CPU directives if the subtarget's differ from the last. */
void declare_subtarget(Emitter *emitter, const Subtarget *subtarget);

#define EACH_SYMBOL(symbol, module) \
    for (SymbolRef symbol = 1; symbol < (module)->symbols.count; symbol++)

#endif
