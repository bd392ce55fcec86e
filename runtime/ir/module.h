/* A module: its symbols, their attributes, and the bodies and initialisers that define them. */
#ifndef ISEL_IR_MODULE_H
#define ISEL_IR_MODULE_H

#include "runtime/ir/function.h"
#include "runtime/ir/layout.h"

/* Those that change the code. */
typedef enum AttributeFlag {
    ATTRIBUTE_ZEROEXT = 1 << 0,
    ATTRIBUTE_SIGNEXT = 1 << 1,
    ATTRIBUTE_INREG = 1 << 2,
    ATTRIBUTE_BYVAL = 1 << 3,
    ATTRIBUTE_SRET = 1 << 4,
    ATTRIBUTE_NEST = 1 << 5,
    ATTRIBUTE_NOALIAS = 1 << 6,
    ATTRIBUTE_RETURNED = 1 << 7,
    ATTRIBUTE_NORETURN = 1 << 8,
    ATTRIBUTE_RETURNS_TWICE = 1 << 9,
    ATTRIBUTE_OPTSIZE = 1 << 10,
    ATTRIBUTE_OPTNONE = 1 << 11,
    ATTRIBUTE_COLD = 1 << 12,
    ATTRIBUTE_NAKED = 1 << 13,
    ATTRIBUTE_SSP = 1 << 14,
    ATTRIBUTE_SSPSTRONG = 1 << 15,
    ATTRIBUTE_SSPREQ = 1 << 16,
    ATTRIBUTE_NOUNWIND = 1 << 17,
    ATTRIBUTE_UWTABLE = 1 << 18,
} AttributeFlag;

typedef struct StringAttribute {
    Name key;
    Name value;
} StringAttribute;

/* Of a function, a call, a parameter or a result. Zero is none. */
typedef struct Attributes {
    uint32_t flags;
    TypeRef pointee;          /* of byval, sret and elementtype */
    uint32_t alignment;       /* `align`, or 0 */
    uint32_t stack_alignment; /* `alignstack`, or 0 */
    Name unsupported;         /* one that changes the ABI in a way that isel does not implement */
    uint32_t string_count;
    const StringAttribute *strings;
} Attributes;

/* How a function is called, as its definition or one call site states it. */
typedef struct Signature {
    TypeRef type;    /* a function type; a call's arguments may outnumber a variadic one's */
    Name convention; /* as written ("fastcc"); NO_NAME is the C convention */
    Attributes function;
    Attributes result;
    const Attributes *parameters; /* one for each parameter or argument; NULL if none has any */
} Signature;

const Attributes *signature_parameter(const Signature *signature, uint32_t index);

typedef enum TailKind { TAIL_NO, TAIL_ALLOWED, TAIL_REQUIRED, TAIL_FORBIDDEN } TailKind;

typedef struct InlineAssembly {
    Name text;
    Name constraints;
    bool has_side_effects;
} InlineAssembly;

struct Call {
    Signature signature; /* a direct call has the callee's attributes too, but for strings */
    TailKind tail;
    InlineAssembly assembly;
    BlockList *successors;             /* of an invoke */
    const struct Placement *placement; /* once lowered: see runtime/machine/placement.h */
};

typedef enum SymbolKind {
    SYMBOL_UNDECLARED, /* only mentioned so far */
    SYMBOL_FUNCTION,
    SYMBOL_VARIABLE,
    SYMBOL_ALIAS,
    SYMBOL_LABEL, /* a block or jump table, which its function defines */
} SymbolKind;

typedef enum Linkage {
    LINKAGE_EXTERNAL,
    LINKAGE_PRIVATE,
    LINKAGE_INTERNAL,
    LINKAGE_AVAILABLE_EXTERNALLY,
    LINKAGE_LINKONCE,
    LINKAGE_LINKONCE_ODR,
    LINKAGE_WEAK,
    LINKAGE_WEAK_ODR,
    LINKAGE_COMMON,
    LINKAGE_APPENDING,
    LINKAGE_EXTERN_WEAK,
} Linkage;

typedef enum Visibility { VISIBILITY_DEFAULT, VISIBILITY_HIDDEN, VISIBILITY_PROTECTED } Visibility;

/* Each assumes more than the one before. */
typedef enum ThreadModel {
    THREAD_SHARED, /* not thread-local */
    THREAD_GENERAL_DYNAMIC,
    THREAD_LOCAL_DYNAMIC,
    THREAD_INITIAL_EXEC,
    THREAD_LOCAL_EXEC,
} ThreadModel;

typedef struct Symbol {
    Name name; /* NO_NAME for an unnamed one, which only its reference tells apart */
    SymbolKind kind;
    Linkage linkage;
    Visibility visibility;
    TypeRef type; /* of what it holds; a function's is its signature's */
    uint32_t address_space;
    uint64_t alignment; /* or 0 */
    Name section;
    Name comdat;
    ThreadModel thread_model;
    bool is_constant;
    bool is_ifunc; /* an alias for what the function that it names returns */
    bool is_dso_local;
    bool has_unnamed_address;
    bool is_implicit; /* an intrinsic that is never declared: each call may give it another type */
    Location location;
    Signature signature;  /* of a function */
    Function *body;       /* of a defined function; of a label, the function that it is in */
    ValueRef initialiser; /* of a defined variable or an alias, in the module's `constants` */
    ValueRef personality; /* of a function that has one, also there */
    BlockRef block;       /* of a label */
} Symbol;

typedef struct DebugInfo DebugInfo;

/* Must not move once initialised. */
struct Module {
    Arena arena;
    Diagnostics *diagnostics;
    NameTable names;
    TypeTable types;
    DataLayout layout;
    ARRAY(Symbol *) symbols; /* entry 0 is unused */
    Map symbols_by_name;
    struct Interfaces *interfaces; /* what call lowering has worked out for signatures */
    Function *constants;           /* has no blocks: it holds the initialisers' nodes */
    Name source_filename;
    Name triple;
    Name layout_text;      /* as the module states it, if it does */
    Name assembly;         /* module-level text */
    Name flag_features;    /* ",+NAME=VALUE" for each module flag that is a number */
    DebugInfo *debug_info; /* NULL if it has none */
    Location triple_location;
    Location layout_location;
    bool is_position_independent; /* the "PIC Level" flag, or what the options make of it */
    bool is_executable;           /* the "PIE Level" flag */
    bool moves_stack_guard;       /* a flag puts it elsewhere than in __stack_chk_guard */
};

void module_initialise(Module *module, Diagnostics *diagnostics);
void module_free(Module *module);

static inline Symbol *symbol_at(const Module *module, SymbolRef symbol)
{
    return module->symbols.items[symbol];
}

/* The symbol of that name, new and SYMBOL_UNDECLARED if there is none; always new for NO_NAME. */
SymbolRef module_symbol(Module *module, Name name);

/* A new, unnamed, private symbol. */
SymbolRef module_private_symbol(Module *module, SymbolKind kind);

Name module_name(Module *module, const char *terminated);
const char *module_string(const Module *module, Name name);

/* The value of a string attribute, or NULL. */
const char *attributes_find(const Module *module, const Attributes *attributes, const char *key);

/* Whether the code may be linked into a shared library. */
static inline bool module_may_be_shared(const Module *module)
{
    return module->is_position_independent && !module->is_executable;
}

/* Whether code may assume that the symbol is linked into the same image as itself. */
bool symbol_is_local(const Module *module, const Symbol *symbol);

/* What an address is sure to be a multiple of. */
uint64_t symbol_address_alignment(Module *module, SymbolAddress address);

#endif
