/* Writes initialisers, little-endian. Recursion follows the type, whose nesting is limited. */
#include "passes/machine/emit/emitter.h"
#include "passes/machine/emit/relocation.h"
#include "runtime/ir/wide.h"
#include "runtime/machine/syntax.h"

#include <limits.h>

enum {
    NUMBERS_PER_LINE = 8,
    CHARACTERS_PER_LINE = 256,
    SHORTEST_ZERO_RUN = 16, /* in a string; a shorter one is spelt out */
    SMALLEST_ADDRESS = 4,
};

typedef struct DataWriter {
    Emitter *emitter;
    Module *module;
    const Function *constants;
    Location location;
    uint64_t position;    /* the bytes so far, */
    uint64_t zeros;       /* of which these last have yet to be written */
    unsigned number_size; /* of those on the open line */
    unsigned number_count;
} DataWriter;

typedef struct Findings {
    bool has_non_zero;
    bool has_address;
} Findings;

static bool bytes_are_zero(const char *bytes, uint64_t count)
{
    return !count || (!bytes[0] && memcmp(bytes, bytes + 1, count - 1) == 0);
}

static void examine(Module *module, ValueRef value, Location location, Findings *findings)
{
    const Node *node = node_at(module->constants, value);
    switch (node->op) {
    case OP_ZERO:
    case OP_UNDEF:
    case OP_POISON:
        break;
    case OP_BYTES:
        findings->has_non_zero |=
            !bytes_are_zero(node->bytes, type_member_count(&module->types, node->type));
        break;
    case OP_COMPOSE:
    case OP_SPLAT:
        for (uint32_t i = 0; i < node->operand_count && !findings->has_address; i++)
            examine(module, node_operand(module->constants, node, i), location, findings);
        break;
    default: {
        Relocation scalar = relocation_of(module, value, location);
        findings->has_address |= scalar.added && !scalar.subtracted;
        findings->has_non_zero |= !relocation_is_absolute(&scalar) ||
                                  !wide_is_zero(scalar.words, scalar_width(module, node->type));
    }
    }
}

static bool is_mergeable_string(const Module *module, const Symbol *symbol)
{
    const Node *node = node_at(module->constants, symbol->initialiser);
    if (node->op != OP_BYTES || symbol->linkage != LINKAGE_PRIVATE ||
        !symbol->has_unnamed_address || symbol->alignment > 1)
        return false;
    uint64_t length = type_member_count(&module->types, node->type);
    return length && memchr(node->bytes, 0, length) == node->bytes + length - 1;
}

static Findings examine_variable(Module *module, const Symbol *symbol)
{
    Findings findings = {0};
    examine(module, symbol->initialiser, symbol->location, &findings);
    return findings;
}

bool initialiser_is_zero(Emitter *emitter, SymbolRef variable)
{
    return !examine_variable(emitter->module, symbol_at(emitter->module, variable)).has_non_zero;
}

Contents variable_contents(Emitter *emitter, SymbolRef variable)
{
    Module *module = emitter->module;
    const Symbol *symbol = symbol_at(module, variable);
    Findings findings = examine_variable(module, symbol);
    if (symbol->thread_model)
        return findings.has_non_zero ? CONTENTS_THREAD_DATA : CONTENTS_THREAD_ZEROS;
    if (!symbol->is_constant)
        return findings.has_non_zero ? CONTENTS_DATA : CONTENTS_ZEROS;
    if (findings.has_address && module->is_position_independent)
        return CONTENTS_RELOCATED;
    return is_mergeable_string(module, symbol) ? CONTENTS_STRING : CONTENTS_CONSTANT;
}

void put_data_directive(Emitter *emitter, uint64_t size)
{
    text_put_char(emitter->out, '\t');
    text_put(emitter->out, emitter->data_directives[trailing_zeros(size)]);
    text_put_char(emitter->out, '\t');
}

static void finish_line(DataWriter *writer)
{
    Text *out = writer->emitter->out;
    if (writer->number_count)
        text_put_char(out, '\n');
    if (writer->zeros) {
        text_put(out, "\t.zero\t");
        text_put_unsigned(out, writer->zeros);
        text_put_char(out, '\n');
    }
    writer->number_count = 0;
    writer->zeros = 0;
}

static void pad_to(DataWriter *writer, uint64_t position)
{
    writer->zeros += position - writer->position;
    writer->position = position;
}

/* Leaves the text ready for a number of that size. */
static void start_number(DataWriter *writer, unsigned size)
{
    if (writer->zeros || size != writer->number_size || writer->number_count == NUMBERS_PER_LINE)
        finish_line(writer);
    if (writer->number_count++)
        text_put(writer->emitter->out, ", ");
    else
        put_data_directive(writer->emitter, size);
    writer->number_size = size;
    writer->position += size;
}

static void put_words(DataWriter *writer, const uint64_t *words, uint64_t size)
{
    for (uint64_t done = 0; done < size;) {
        unsigned piece = sizeof *words;
        while (piece > size - done)
            piece /= 2;
        uint64_t bits = words[done / sizeof *words] >> (done % sizeof *words * CHAR_BIT);
        bits &= low_mask(piece * CHAR_BIT);
        if (bits) {
            start_number(writer, piece);
            text_put_signed(writer->emitter->out, (int64_t)bits);
        } else {
            pad_to(writer, writer->position + piece);
        }
        done += piece;
    }
}

static void put_bytes(DataWriter *writer, const char *bytes, uint64_t count)
{
    const char *end = bytes + count;
    while (bytes < end) {
        const char *stop = bytes;
        while (stop < end && stop - bytes < CHARACTERS_PER_LINE &&
               !bytes_are_zero(stop, (uint64_t)MINIMUM(end - stop, SHORTEST_ZERO_RUN)))
            stop++;
        if (stop > bytes) {
            bool is_terminated = stop < end && !*stop;
            String text = {.bytes = bytes, .length = (size_t)(stop - bytes)};
            finish_line(writer);
            text_put(writer->emitter->out, is_terminated ? "\t.asciz\t" : "\t.ascii\t");
            text_put_quoted(writer->emitter->out, text);
            text_put_char(writer->emitter->out, '\n');
            writer->position += text.length + is_terminated;
            bytes = stop + is_terminated;
        }
        for (; bytes < end && !*bytes; bytes++)
            pad_to(writer, writer->position + 1);
    }
}

/* Whether the assembler itself can tell how far apart they are. */
static bool are_in_one_section(const DataWriter *writer, SymbolRef first, SymbolRef second)
{
    const Symbol *left = symbol_at(writer->module, first);
    const Symbol *right = symbol_at(writer->module, second);
    if (left->kind == SYMBOL_LABEL && right->kind == SYMBOL_LABEL && left->body == right->body)
        return true;
    Section section = symbol_state(writer->emitter, first)->section;
    bool is_weak = left->linkage >= LINKAGE_LINKONCE || right->linkage >= LINKAGE_LINKONCE;
    return section.name && !is_weak && !(section.flags & SECTION_STRINGS) &&
           section_equals(section, symbol_state(writer->emitter, second)->section);
}

static void check_relocation(const DataWriter *writer, const Relocation *relocation, unsigned width)
{
    const char *problem = NULL;
    unsigned size = relocation->exact_width / CHAR_BIT;
    SymbolRef base = relocation->subtracted;
    bool is_distance =
        relocation->added && base && are_in_one_section(writer, relocation->added, base);
    if (!relocation->added)
        problem = "a negated address";
    else if (base && !is_distance &&
             !section_equals(symbol_state(writer->emitter, base)->section,
                             writer->emitter->section))
        problem = "a distance from a symbol in another section";
    else if (relocation->exact_width < width && !relocation->rest_is_zero)
        problem = "arithmetic on an extended address";
    else if (relocation->exact_width % CHAR_BIT || !is_power_of_two(size) ||
             (!is_distance && size < SMALLEST_ADDRESS &&
              relocation->exact_width != writer->module->layout.pointer_width))
        problem = "a truncated address";
    if (problem)
        fail_not_relocatable(writer->module, writer->location, problem);
}

static void put_scalar(DataWriter *writer, ValueRef value)
{
    unsigned width = scalar_width(writer->module, value_type(writer->constants, value));
    Relocation scalar = relocation_of(writer->module, value, writer->location);
    if (relocation_is_absolute(&scalar)) {
        put_words(writer, scalar.words, align_up(width, CHAR_BIT) / CHAR_BIT);
        return;
    }
    check_relocation(writer, &scalar, width);
    start_number(writer, scalar.exact_width / CHAR_BIT);
    put_symbol(writer->emitter, scalar.added);
    if (scalar.subtracted) {
        text_put_char(writer->emitter->out, '-');
        put_symbol(writer->emitter, scalar.subtracted);
    }
    syntax_put_offset(writer->emitter->out, sign_extend(scalar.words[0], scalar.exact_width));
}

static ValueRef lane_of(const DataWriter *writer, const Node *vector, unsigned lane)
{
    return node_operand(writer->constants, vector, vector->op == OP_SPLAT ? 0 : lane);
}

/* Lanes are packed with no padding, even within a byte. */
static void put_vector(DataWriter *writer, const Node *vector)
{
    unsigned width = scalar_width(writer->module, vector->type);
    unsigned lanes = type_lanes(vector->type);
    uint64_t start = writer->position;
    if (width % CHAR_BIT == 0) {
        for (unsigned lane = 0; lane < lanes; lane++) {
            pad_to(writer, start + (uint64_t)lane * (width / CHAR_BIT));
            put_scalar(writer, lane_of(writer, vector, lane));
        }
        return;
    }
    uint64_t total = (uint64_t)lanes * width;
    uint64_t *words = ARENA_NEW(writer->emitter->arena, uint64_t, words_for_bits(total));
    for (unsigned lane = 0; lane < lanes; lane++) {
        Relocation scalar =
            relocation_of(writer->module, lane_of(writer, vector, lane), writer->location);
        if (!relocation_is_absolute(&scalar))
            fail_not_relocatable(writer->module, writer->location, "a truncated address");
        wide_insert(words, lane * width, scalar.words, width);
    }
    put_words(writer, words, align_up(total, CHAR_BIT) / CHAR_BIT);
}

/* May stop short of the value's size; the rest is zero. */
static void put_value(DataWriter *writer, ValueRef value)
{
    const Node *node = node_at(writer->constants, value);
    if (node->op == OP_ZERO || node->op == OP_UNDEF || node->op == OP_POISON)
        return;
    if (node->op == OP_BYTES) {
        put_bytes(writer, node->bytes, type_member_count(&writer->module->types, node->type));
    } else if (node->op != OP_COMPOSE && node->op != OP_SPLAT) {
        put_scalar(writer, value);
    } else if (type_is_vector(node->type)) {
        put_vector(writer, node);
    } else {
        uint64_t start = writer->position;
        for (uint32_t i = 0; i < node->operand_count; i++) {
            Size offset = layout_member_offset(&writer->module->layout, node->type, i);
            pad_to(writer, start + (uint64_t)offset.fixed);
            put_value(writer, node_operand(writer->constants, node, i));
        }
    }
}

void put_constant(Emitter *emitter, SymbolRef owner, ValueRef value)
{
    Module *module = emitter->module;
    DataWriter writer = {.emitter = emitter,
                         .module = module,
                         .constants = module->constants,
                         .location = symbol_at(module, owner)->location};
    put_value(&writer, value);
    pad_to(&writer,
           (uint64_t)layout_size(&module->layout, value_type(module->constants, value)).fixed);
    finish_line(&writer);
}
