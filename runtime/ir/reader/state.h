/* What the reader's files share. The lexer and parser call the functions here, which build the
 * module directly. Whatever may be defined after its use is settled when the text ends. */
#ifndef ISEL_IR_READER_STATE_H
#define ISEL_IR_READER_STATE_H

#include "runtime/ir/builder.h"
#include "runtime/ir/intrinsic.h"
#include "runtime/ir/module.h"
#include "runtime/ir/reader.h"

typedef enum LiteralKind {
    LITERAL_ABSENT,
    LITERAL_LOCAL_NUMBER, /* these four have `bits` */
    LITERAL_GLOBAL_NUMBER,
    LITERAL_INTEGER,
    LITERAL_BOOLEAN,
    LITERAL_LOCAL_NAME, /* these have `bytes` and `length` */
    LITERAL_GLOBAL_NAME,
    LITERAL_LONG_INTEGER,
    LITERAL_FLOAT,
    LITERAL_STRING,
    LITERAL_METADATA,
    LITERAL_NULL,
    LITERAL_NONE,
    LITERAL_ZERO,
    LITERAL_UNDEF,
    LITERAL_POISON,
    LITERAL_STRUCT, /* these have a `node`, which lacks only its type */
    LITERAL_PACKED_STRUCT,
    LITERAL_ARRAY,
    LITERAL_VECTOR,
    LITERAL_SPLAT,
    LITERAL_EXPRESSION, /* a whole `node` */
    LITERAL_ASSEMBLY,   /* the reader's `assembly` */
} LiteralKind;

/* A name or value as written, before a type gives it a meaning. */
typedef struct Literal {
    LiteralKind kind;
    uint32_t length;
    union {
        uint64_t bits;
        const char *bytes;
        ValueRef node;
    };
} Literal;

static inline String literal_text(Literal literal)
{
    return (String){.bytes = literal.bytes, .length = literal.length};
}

typedef struct Word {
    String spelling;
    int token;
    uint32_t value;
} Word;

/* A value or block of the function being read. */
typedef struct Local {
    Literal name;
    Location first_mention;
    ValueRef value; /* an OP_NONE node stands in until it is defined */
    BlockRef block;
    uint32_t phi_entry; /* where the latest phi lists this block */
    bool is_block;
    bool is_defined;
} Local;

typedef uint32_t LocalRef;

typedef struct Parameter {
    Literal name;
    Location location;
} Parameter;

typedef struct Recipe Recipe;

typedef struct SymbolFacts {
    const Recipe *recipe; /* which comes before `intrinsic` */
    Intrinsic intrinsic;
    bool is_classified;
    bool has_labels;
    uint32_t first_block_number; /* an index into `block_numbers` */
    const char *postponed_body;  /* its opening brace */
    const Parameter *parameters; /* of that body */
} SymbolFacts;

typedef struct NamedType {
    Name name;
    TypeRef type;
    Location location;
    bool is_defined;
} NamedType;

typedef struct GroupUse {
    Attributes *attributes;
    uint32_t group;
} GroupUse;

typedef struct DirectCall {
    Call *call;
    SymbolRef callee;
    uint32_t argument_count;
} DirectCall;

typedef struct MetadataUse {
    Node *node; /* a terminator with branch weights, or an argument */
    Literal metadata;
    bool is_of_loop;
} MetadataUse;

/* The definition, declaration or call being read. */
typedef struct Header {
    Symbol symbol;
    bool states_linkage;
    bool is_own_comdat;
    bool is_variadic;
    unsigned flags;
    InlineAssembly assembly;
} Header;

/* The instruction on memory that is being read. */
typedef struct Access {
    uint16_t flags;
    bool is_atomic;
    bool is_aligned;
    MemoryAccess memory;
    ValueRef count;  /* of an alloca, if stated */
    TypeRef pointer; /* likewise */
} Access;

struct Reader {
    Module *module;
    Source source;
    void *scanner;
    unsigned bracket_depth;
    Arena arena;          /* lasts as long as the reader */
    Arena function_arena; /* lasts for one body */
    ARRAY(Word) words;    /* entry 0 is no word */
    Map word_index; /* the key of a word of up to 8 bytes is those bytes, the last one lowest */

    /* Lists being read. Those of types and values nest, and so are stacks. */
    IndexArray types;
    IndexArray values;
    IndexArray indices; /* LocalRefs of blocks */
    IndexArray path;    /* of an extractvalue or insertvalue */
    IndexArray groups;
    Header header;
    Attributes attributes;
    ARRAY(StringAttribute) strings;
    ARRAY(Attributes) parameter_attributes; /* as far as the last parameter that has any */
    ARRAY(Parameter) parameters;
    Access access;

    Function *function; /* the module's `constants`, outside a body */
    BlockRef block;     /* NO_BLOCK after a terminator */
    uint64_t next_number;
    uint32_t undefined_count;
    ARRAY(Local) locals;
    IndexArray locals_by_number; /* zero from its count to its capacity */
    Map locals_by_hash;
    bool hashes_numbers;            /* some were too far ahead for the array */
    ARRAY(BlockList *) block_lists; /* which hold LocalRefs until the body ends */

    Map symbols_by_number;
    ARRAY(SymbolFacts) symbol_facts;
    IndexArray block_numbers; /* of every block of every body, for `blockaddress` */
    Map labels;
    ARRAY(NamedType) named_types;
    Map named_type_index;
    ARRAY(Attributes) group_definitions;
    Map group_index;
    ARRAY(GroupUse) group_uses;
    ARRAY(DirectCall) direct_calls;
    ARRAY(String) shared; /* arrays of attributes, so that equal ones are stored once */
    Map shared_index;
    ARRAY(Node *) unaligned;
    Map metadata_by_number; /* offsets into the source */
    ARRAY(MetadataUse) metadata_uses;
    IndexArray weights;
    Map weights_by_number; /* indices into `weights` */
    const char *module_flags;
    const char *debug_units;
    Text module_assembly;

    bool postpones_bodies;
    uint32_t settled_symbol_count;
    uint32_t settled_type_count;
};

/* reader.c */
_Noreturn void reader_fail(Reader *reader, Location location, const char *format, ...)
    PRINTF_LIKE(3);
/* Says what stands at `at`, and what should (unless `expected` is NULL). */
_Noreturn void reader_fail_unexpected(Reader *reader, const char *at, const char *expected);
const char *reader_type_text(Reader *reader, TypeRef type);
/* With its sigil. */
const char *reader_name_text(Reader *reader, Literal name);
Name reader_intern(Reader *reader, Literal text);
/* Completes all that has been read since the last call, from what is defined now. */
void settle_uses(Reader *reader);

static inline Location reader_location(const Reader *reader, const char *at)
{
    return reader->source.start + (Location)(at - reader->source.text.bytes);
}

static inline const char *reader_text_at(const Reader *reader, Location location)
{
    return reader->source.text.bytes + (location - reader->source.start);
}

static inline void reader_push(Reader *reader, IndexArray *list, uint32_t item)
{
    ARRAY_PUSH(&reader->arena, list, item);
}

/* The items stay valid until the next push. */
static inline uint32_t *reader_pop(IndexArray *list, uint32_t count)
{
    list->count -= count;
    return count ? list->items + list->count : NULL;
}

/* lexer.l and parser.y */
void lexer_start(Reader *reader);
/* Puts back the byte of the source that flex has replaced by a NUL. */
void lexer_restore_source(Reader *reader);
const char *lexer_position(const Reader *reader);
void lexer_move_to(Reader *reader, const char *at);
void parser_run(Reader *reader);

/* lines.c */
/* Between statements of a body. If it reads any, it leaves the lexer after them. */
bool read_plain_lines(Reader *reader, const char *start);

/* words.c */
/* A predicate's word holds its integer opcode, and above that its floating-point one. */
enum { PREDICATE_SHIFT = 16, WORD_IGNORED = -1, WORD_REFUSED = -2 };
void words_initialise(Reader *reader);
/* Its index in `words`. */
uint32_t words_number(const Reader *reader, String spelling);
/* Fails if there is no such word. The result is valid until the next call. */
const Word *words_find(Reader *reader, String spelling);

/* literals.c */
/* Yields the number of bytes. */
uint32_t literal_unescape(const char *at, const char *end, char *bytes);
Literal literal_string(Reader *reader, LiteralKind kind, const char *opening_quote);

/* Fails unless it is a whole number up to `limit`; `what` names it. */
uint64_t literal_count(Reader *reader, Literal integer, uint64_t limit, const char *what,
                       Location location);
ValueRef literal_long_integer(Reader *reader, TypeRef type, String text);
ValueRef literal_float(Reader *reader, TypeRef type, String text, Location location);

/* metadata.c; each of the first three returns the end of what it passes over. */
const char *metadata_skip_brackets(Reader *reader, const char *opening);
const char *metadata_skip_value(Reader *reader, const char *at);
const char *metadata_define(Reader *reader, const char *name, const char *after_equals);
void metadata_attach_profile(Reader *reader, Literal metadata);
void metadata_attach_hints(Reader *reader, Literal metadata);
/* An absent literal stands for a value wrapped as metadata. */
ValueRef metadata_argument(Reader *reader, Literal metadata);
void metadata_finish(Reader *reader);
void read_module_flags(Reader *reader);

/* debug_info.c: gives the module its `debug_info`, unless that unit asks for none. */
void debug_info_keep(Reader *reader, const char *first_unit);

/* types.c; lists are the top of `types`. */
TypeRef read_named_type(Reader *reader, Literal name, Location location);
void read_type_definition(Reader *reader, Literal name, TypeRef body, Location location);
TypeRef read_pointer_type(Reader *reader, Literal address_space, Location location);
TypeRef read_vector_type(Reader *reader, Literal lanes, TypeRef lane, bool scalable,
                         Location location);
TypeRef read_array_type(Reader *reader, Literal length, TypeRef element, Location location);
TypeRef read_struct_type(Reader *reader, uint32_t count, bool packed, Location location);
TypeRef read_function_type(Reader *reader, TypeRef result, uint32_t count, bool variadic,
                           Location location);
void types_finish(Reader *reader);

/* attributes.c: they gather in `attributes`, `strings` and `groups` until taken. */
uint64_t read_alignment(Reader *reader, Literal alignment, Location location);
uint32_t read_attribute_alignment(Reader *reader, Literal alignment, Location location);
void read_string_attribute(Reader *reader, Literal key, Literal value);
void read_group_definition(Reader *reader, uint32_t group);
Attributes attributes_take(Reader *reader);
/* Into a place that will not move, to which groups are added once they are known. */
void attributes_take_with_groups(Reader *reader, Attributes *attributes);
void attributes_take_for_parameter(Reader *reader, uint32_t index);
const Attributes *attributes_take_parameters(Reader *reader, uint32_t count);
void attributes_finish(Reader *reader);

/* symbols.c */
SymbolRef read_symbol(Reader *reader, Literal name, Location location);
SymbolFacts *symbol_facts(Reader *reader, SymbolRef symbol);
void read_variable(Reader *reader, Literal name, Location location);
void read_alias(Reader *reader, Literal name, Location location);
void read_parameter(Reader *reader, TypeRef type, Literal name, Location location);
/* `body` is where its opening brace is, if it has one. */
void read_function(Reader *reader, TypeRef result, Literal name, Location body, Location location);
Literal read_block_address(Reader *reader, Literal function, Literal block, Location location);
void symbols_finish(Reader *reader);

/* locals.c */
/* An empty record, unless the number has been met and is not far ahead of the others. */
static inline Local *numbered_local(const Reader *reader, uint64_t number)
{
    const IndexArray *by_number = &reader->locals_by_number;
    return &reader->locals.items[number < by_number->count ? by_number->items[number] : 0];
}

ValueRef read_local(Reader *reader, TypeRef type, Literal name, Location location);
LocalRef read_block_reference(Reader *reader, Literal name, Location location);
/* An absent name is the next number. */
void define_value(Reader *reader, Literal name, ValueRef value, Location location);
void define_block(Reader *reader, Literal name, Location location);
/* Starts an unnamed block, unless one is open. */
void open_block(Reader *reader, Location location);
/* Of the blocks in `indices`, which it empties. */
BlockList *take_block_list(Reader *reader);
void body_begin(Reader *reader, SymbolRef symbol, const Parameter *parameters, Arena *arena);
void body_end(Reader *reader, Location location);

/* postpone.c */
bool bodies_can_wait(const Reader *reader);
/* If it does, the lexer is left at the closing brace. */
bool postpone_body(Reader *reader, SymbolRef symbol, Location opening);

/* constants.c */
ValueRef read_value(Reader *reader, TypeRef type, Literal literal, Location location);
/* Of the top `count` of `values`. */
Literal read_aggregate(Reader *reader, LiteralKind kind, uint32_t count, Location location);
Literal read_expression(Reader *reader, ValueRef value, Location location);
ValueRef boolean_constant(Reader *reader, TypeRef type, bool truth);

static inline TypeRef reader_type_of(const Reader *reader, ValueRef value)
{
    return value_type(reader->function, value);
}

/* instructions.c. The make_* functions leave their node in no block, so that it can be either an
 * instruction or a constant expression. */
ValueRef make_node(Reader *reader, Opcode op, unsigned flags, TypeRef type,
                   const ValueRef *operands, uint32_t count, Location location);
/* These two may yield an existing value instead. A predicate is an opcode with flags above it. */
enum { PREDICATE_FALSE = OPCODE_COUNT, PREDICATE_TRUE };
ValueRef make_comparison(Reader *reader, uint32_t predicate, ValueRef left, ValueRef right,
                         Location location);
ValueRef make_conversion(Reader *reader, Opcode op, unsigned flags, ValueRef operand, TypeRef type,
                         Location location);
ValueRef make_element_address(Reader *reader, unsigned flags, TypeRef element, uint32_t count,
                              Location location);
/* SELECT, or an operation on lanes, of the top `count` of `values`. */
ValueRef make_listed(Reader *reader, Opcode op, unsigned flags, uint32_t count, Location location);
/* Along `path`; an extraction if `member` is NO_VALUE. `place` finishes each node. */
ValueRef make_member_access(Reader *reader, ValueRef aggregate, ValueRef member,
                            ValueRef (*place)(Reader *, ValueRef), Location location);
ValueRef append(Reader *reader, ValueRef value);
/* For what may be an existing value rather than a node made for the instruction at `location`. */
ValueRef append_if_new(Reader *reader, ValueRef value, Location location);
ValueRef append_node(Reader *reader, Opcode op, TypeRef type, const ValueRef *operands,
                     uint32_t count, Location location);
void require_address(Reader *reader, ValueRef value, Location location);

static inline void set_alignment(Reader *reader, uint32_t alignment_log2)
{
    reader->access.is_aligned = true;
    reader->access.memory.alignment_log2 = (uint8_t)alignment_log2;
}

/* Takes the reader's `access`; `type` is what memory holds. */
ValueRef append_access(Reader *reader, Opcode op, TypeRef type, const ValueRef *operands,
                       Location location);
void read_phi_entry(Reader *reader, ValueRef value, Literal block, Location location);
ValueRef append_phi(Reader *reader, unsigned flags, TypeRef type, Location location);
/* To the blocks in `indices`. */
ValueRef append_branch(Reader *reader, Opcode op, const ValueRef *operands, uint32_t count,
                       Location location);
ValueRef append_return(Reader *reader, ValueRef value, Location location);
void alignments_finish(Reader *reader);

/* calls.c */
typedef struct CallSite {
    TypeRef type; /* of the function, or only of its result */
    Literal callee;
    TailKind tail;
    bool is_invoke;
    Location location;
    Location callee_location;
} CallSite;

/* The arguments are all of `values` but the first, which is kept for the callee. Returns NO_VALUE
 * if nothing is left of the call. */
ValueRef append_call(Reader *reader, const CallSite *site);
/* Drops what has been gathered for one. */
void forget_call(Reader *reader);
/* For `callbr`, whose labels have been read. */
ValueRef append_assembly_goto(Reader *reader, CallSite site);

/* intrinsics.c: false if it has to stay a call. It leaves the arguments in `values`. */
bool expand_intrinsic(Reader *reader, const CallSite *site, SymbolRef callee, TypeRef result,
                      ValueRef *value);

#endif
