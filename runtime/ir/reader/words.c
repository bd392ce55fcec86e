/* The bare words of the text, and the token that each is. */
#include "runtime/ir/reader/parser.h"
#include "runtime/ir/spelling.h"
#include "runtime/support/bits.h"

#include <limits.h>

#define PREDICATE_PREFIX_LENGTH strlen("icmp ")

/* Each entry lists words, with a space after each. */
static const struct {
    const char *words;
    int token;
    uint32_t value;
} keywords[] = {
    {"addrspace ", TOKEN_ADDRSPACE, 0},
    {"alias ", TOKEN_ALIAS, false},
    {"align ", TOKEN_ALIGN, 0},
    {"alignstack ", TOKEN_ALIGNSTACK, 0},
    {"alloca ", TOKEN_ALLOCA, 0},
    {"any exactmatch largest samesize ", TOKEN_ANY, 0},
    {"asm ", TOKEN_ASM, 0},
    {"atomic ", TOKEN_ATOMIC, 0},
    {"atomicrmw ", TOKEN_ATOMICRMW, 0},
    {"attributes ", TOKEN_ATTRIBUTES, 0},
    {"blockaddress ", TOKEN_BLOCKADDRESS, 0},
    {"byval ", TOKEN_TYPED_ATTRIBUTE, ATTRIBUTE_BYVAL},
    {"callbr ", TOKEN_CALLBR, 0},
    {"catch filter ", TOKEN_CLAUSE, 0},
    {"cc ", TOKEN_CC, 0},
    {"ccc ", TOKEN_CONVENTION, NO_NAME},
    {"cleanup ", TOKEN_CLEANUP, 0},
    {"cmpxchg ", TOKEN_CMPXCHG, 0},
    {"comdat ", TOKEN_COMDAT, 0},
    {"constant ", TOKEN_VARIABLE, true},
    {"datalayout ", TOKEN_DATALAYOUT, 0},
    {"declare ", TOKEN_DECLARE, 0},
    {"define ", TOKEN_DEFINE, 0},
    {"dso_local ", TOKEN_DSO_LOCAL, 0},
    {"dso_local_equivalent no_cfi ", TOKEN_EQUIVALENT, 0},
    {"elementtype ", TOKEN_TYPED_ATTRIBUTE, 0},
    {"extractelement ", TOKEN_LISTED, OP_EXTRACT_LANE},
    {"extractvalue ", TOKEN_EXTRACTVALUE, 0},
    {"false ", TOKEN_BOOLEAN, false},
    {"fcmp ", TOKEN_FCMP, 0},
    {"fence ", TOKEN_FENCE, 0},
    {"fneg ", TOKEN_UNARY, OP_FNEG},
    {"freeze ", TOKEN_UNARY, OP_FREEZE},
    {"gc ", TOKEN_GC, 0},
    {"global ", TOKEN_VARIABLE, false},
    {"ifunc ", TOKEN_ALIAS, true},
    {"indirectbr ", TOKEN_INDIRECTBR, 0},
    {"insertelement ", TOKEN_LISTED, OP_INSERT_LANE},
    {"insertvalue ", TOKEN_INSERTVALUE, 0},
    {"invoke ", TOKEN_INVOKE, 0},
    {"landingpad ", TOKEN_LANDINGPAD, 0},
    {"local_unnamed_addr ", TOKEN_UNNAMED_ADDR, false},
    {"metadata ", TOKEN_METADATA, 0},
    {"module ", TOKEN_MODULE, 0},
    {"no_sanitize_address no_sanitize_hwaddress sanitize_address_dyninit ", TOKEN_SANITIZER, 0},
    {"none ", TOKEN_NAMED_CONSTANT, LITERAL_NONE},
    {"null ", TOKEN_NAMED_CONSTANT, LITERAL_NULL},
    {"opaque ", TOKEN_OPAQUE, 0},
    {"partition code_model ", TOKEN_PLACEMENT, 0},
    {"personality ", TOKEN_PERSONALITY, 0},
    {"poison ", TOKEN_NAMED_CONSTANT, LITERAL_POISON},
    {"ptrtoaddr ", TOKEN_CAST, OP_PTRTOINT},
    {"resume ", TOKEN_RESUME, 0},
    {"ret ", TOKEN_RET, 0},
    {"section ", TOKEN_SECTION, 0},
    {"select ", TOKEN_LISTED, OP_SELECT},
    {"shufflevector ", TOKEN_LISTED, OP_SHUFFLE},
    {"sideeffect ", TOKEN_SIDEEFFECT, 0},
    {"source_filename ", TOKEN_SOURCE_FILENAME, 0},
    {"splat ", TOKEN_SPLAT, 0},
    {"sret ", TOKEN_TYPED_ATTRIBUTE, ATTRIBUTE_SRET},
    {"switch ", TOKEN_SWITCH, 0},
    {"target ", TOKEN_TARGET, 0},
    {"thread_local ", TOKEN_THREAD_LOCAL, 0},
    {"triple ", TOKEN_TRIPLE, 0},
    {"true ", TOKEN_BOOLEAN, true},
    {"type ", TOKEN_TYPE, 0},
    {"undef ", TOKEN_NAMED_CONSTANT, LITERAL_UNDEF},
    {"unnamed_addr ", TOKEN_UNNAMED_ADDR, true},
    {"unreachable ", TOKEN_UNREACHABLE, 0},
    {"unwind ", TOKEN_UNWIND, 0},
    {"uselistorder uselistorder_bb ", TOKEN_USELISTORDER, 0},
    {"va_arg ", TOKEN_VA_ARG, 0},
    {"vscale ", TOKEN_VSCALE, 0},
    {"zeroinitializer ", TOKEN_NAMED_CONSTANT, LITERAL_ZERO},

    /* The value of these is their own Name. */
    {"prefix prologue ", TOKEN_FUNCTION_DATA, 0},
    {"inalloca preallocated swiftasync swifterror swiftself ", TOKEN_UNSUPPORTED_ATTRIBUTE, 0},
    {"safestack sanitize_memtag shadowcallstack speculative_load_hardening ",
     TOKEN_UNSUPPORTED_ATTRIBUTE, 0},

    {"catchpad catchret catchswitch cleanuppad cleanupret inteldialect nodeduplicate "
     "noduplicates ppc_fp128 ptrauth x86_amx x86_fp80 x86_mmx ",
     WORD_REFUSED, 0},

    /* The lexer drops these, with any parentheses after them. */
    {"allocalign allockind allocptr allocsize alwaysinline argmemonly builtin byref captures "
     "convergent coro_elide_safe coro_only_destroy_when_complete dead_on_return dead_on_unwind "
     "dereferenceable dereferenceable_or_null disable_sanitizer_instrumentation dllexport "
     "dllimport dso_preemptable externally_initialized fn_ret_thunk_extern hot hybrid_patchable "
     "immarg inaccessiblemem_or_argmemonly inaccessiblememonly initializes inlinehint inrange "
     "jumptable memory mustprogress nobuiltin nocallback nocapture nocf_check "
     "nocreateundeforpoison nodivergencesource noduplicate noext nofpclass nofree noimplicitfloat "
     "noinline nomerge nonlazybind nonnull noprofile norecurse noredzone nosanitize_bounds "
     "nosanitize_coverage nosync null_pointer_is_valid optdebug optforfuzzing "
     "presplitcoroutine range readnone readonly sanitize_address sanitize_alloc_token "
     "sanitize_hwaddress sanitize_memory sanitize_numerical_stability "
     "sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type "
     "skipprofile speculatable strictfp syncscope "
     "vscale_range willreturn writable writeonly ",
     WORD_IGNORED, 0},
};

static uint64_t key_of(String spelling)
{
    uint64_t key = 0;
    if (spelling.length > sizeof key)
        return hash_bytes(spelling.bytes, spelling.length) | UINT64_C(1) << (WORD_BITS - 1);
    for (size_t i = 0; i < spelling.length; i++)
        key = key << CHAR_BIT | (unsigned char)spelling.bytes[i];
    return key;
}

uint32_t words_number(const Reader *reader, String spelling)
{
    MapSearch search = map_search(&reader->word_index, key_of(spelling));
    uint32_t found = map_next(&search);
    while (found && spelling.length > sizeof search.key &&
           !string_equals(reader->words.items[found].spelling, spelling))
        found = map_next(&search);
    return found;
}

static Word *find_word(Reader *reader, String spelling)
{
    uint32_t found = words_number(reader, spelling);
    return found ? &reader->words.items[found] : NULL;
}

/* The first meaning of a word holds, but a predicate may have one for each kind of comparison. */
static void add_word(Reader *reader, String spelling, int token, uint32_t value)
{
    Word *known = find_word(reader, spelling);
    if (known) {
        if (known->token == TOKEN_PREDICATE)
            known->value |= value;
        return;
    }
    ARRAY_PUSH(&reader->arena, &reader->words,
               (Word){.spelling = spelling, .token = token, .value = value});
    map_add(&reader->arena, &reader->word_index, key_of(spelling), reader->words.count - 1);
}

static void add_spellings(Reader *reader, const Spelling *spellings, int token)
{
    for (; spellings->word; spellings++)
        add_word(reader, string_of(spellings->word), token, spellings->value);
}

static void add_operation(Reader *reader, Opcode op)
{
    String spelling = string_of(opcode_info[op].spelling);
    Shape shape = opcode_info[op].shape;
    if (!spelling.length || intrinsic_name_is_reserved(spelling))
        return;
    if (shape == SHAPE_TEST || shape == SHAPE_FLOAT_TEST)
        add_word(reader, string_of(spelling.bytes + PREDICATE_PREFIX_LENGTH), TOKEN_PREDICATE,
                 shape == SHAPE_TEST ? op : op << PREDICATE_SHIFT);
    else if (shape == SHAPE_INTEGER || shape == SHAPE_FLOAT)
        add_word(reader, spelling, TOKEN_BINARY, op);
    else if (shape == SHAPE_CONVERSION)
        add_word(reader, spelling, TOKEN_CAST, op);
}

void words_initialise(Reader *reader)
{
    enum { ROOM = 320 };
    ARRAY_RESERVE(&reader->arena, &reader->words, ROOM);
    ARRAY_PUSH(&reader->arena, &reader->words, (Word){0});
    map_reserve(&reader->arena, &reader->word_index, ROOM);
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        for (const char *at = keywords[i].words; *at;) {
            String word = {.bytes = at, .length = strcspn(at, " ")};
            add_word(reader, word, keywords[i].token, keywords[i].value);
            at += word.length + 1;
        }
    }
    for (Opcode op = OP_NONE; op < OPCODE_COUNT; op++)
        add_operation(reader, op);
    add_spellings(reader, linkage_spellings, TOKEN_LINKAGE);
    add_spellings(reader, visibility_spellings, TOKEN_VISIBILITY);
    add_spellings(reader, thread_model_spellings, TOKEN_TLS_MODEL);
    add_spellings(reader, ordering_spellings, TOKEN_ORDERING);
    add_spellings(reader, atomic_operation_spellings, TOKEN_ATOMIC_OPERATION);
    add_spellings(reader, tail_spellings, TOKEN_TAIL);
    add_spellings(reader, node_flag_spellings, TOKEN_FLAG);
    add_spellings(reader, attribute_spellings, TOKEN_ATTRIBUTE);
    add_spellings(reader, named_type_spellings, TOKEN_SCALAR);
}

static bool ends_with(String string, const char *suffix)
{
    size_t length = strlen(suffix);
    return string.length >= length &&
           memcmp(string.bytes + string.length - length, suffix, length) == 0;
}

/* By its form: which ones exist is for the target to say. */
static bool names_convention(String word)
{
    return ends_with(word, "cc") || ends_with(word, "_pcs") || string_starts_with(word, "cc");
}

const Word *words_find(Reader *reader, String spelling)
{
    Word *word = find_word(reader, spelling);
    if (!word) {
        if (!names_convention(spelling))
            reader_fail(reader, reader_location(reader, spelling.bytes), "unknown word '%.*s'",
                        STRING_ARGUMENTS(spelling));
        add_word(reader, spelling, TOKEN_CONVENTION, name_intern(&reader->module->names, spelling));
        return &ARRAY_LAST(&reader->words);
    }
    if (word->token == WORD_REFUSED)
        reader_fail(reader, reader_location(reader, spelling.bytes), "'%.*s' is not supported",
                    STRING_ARGUMENTS(spelling));
    if (word->token == TOKEN_FUNCTION_DATA || word->token == TOKEN_UNSUPPORTED_ATTRIBUTE)
        word->value = name_intern(&reader->module->names, spelling);
    return word;
}
