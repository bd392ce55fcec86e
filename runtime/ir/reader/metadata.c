/* Metadata is passed over, not parsed. Only where each numbered node starts is kept, and the few
 * that matter (branch weights, hints, module flags, the names of registers) are read when the text
 * ends.
 */
#include "runtime/ir/reader/spelt.h"

#include <stdlib.h>

static const char *skip_blanks(const char *at)
{
    for (;;) {
        while (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n')
            at++;
        if (*at != ';')
            return at;
        at += strcspn(at, "\r\n");
    }
}

static const char *skip_string(Reader *reader, const char *opening)
{
    const char *closing = strchr(opening + 1, '"');
    if (!closing)
        reader_fail(reader, reader_location(reader, opening), "this string never ends");
    return closing + 1;
}

const char *metadata_skip_brackets(Reader *reader, const char *opening)
{
    const char *at = opening;
    size_t depth = 0;
    do {
        at += strcspn(at, "(){}\";");
        if (!*at)
            reader_fail(reader, reader_location(reader, opening), "this bracket is never closed");
        if (*at == '"') {
            at = skip_string(reader, at);
        } else if (*at == ';') {
            at = skip_blanks(at);
        } else {
            depth += *at == '(' || *at == '{' ? 1 : (size_t)-1;
            at++;
        }
    } while (depth);
    return at;
}

static bool is_letter(char character)
{
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
}

const char *metadata_skip_value(Reader *reader, const char *at)
{
    if (*at != '!')
        reader_fail_unexpected(reader, at, "metadata");
    at = skip_blanks(at + 1);
    if (*at == '"')
        return skip_string(reader, at);
    if (is_digit(*at))
        return at + strspn(at, "0123456789");
    while (is_letter(*at))
        at++;
    at = skip_blanks(at);
    if (*at != '(' && *at != '{')
        reader_fail_unexpected(reader, at, "metadata");
    return metadata_skip_brackets(reader, at);
}

static inline bool begins(const char *at, const char *prefix)
{
    return *at == *prefix && strncmp(at, prefix, strlen(prefix)) == 0;
}

const char *metadata_define(Reader *reader, const char *name, const char *after_equals)
{
    const char *value = skip_blanks(after_equals);
    if (begins(value, "distinct"))
        value = skip_blanks(value + strlen("distinct"));
    const char *end = metadata_skip_value(reader, value);
    if (begins(name, "llvm.module.flags"))
        reader->module_flags = value;
    else if (begins(name, "llvm.dbg.cu"))
        reader->debug_units = value;
    else if (is_digit(*name))
        map_set(&reader->arena, &reader->metadata_by_number, strtoull(name, NULL, 10),
                (uint32_t)(value - reader->source.text.bytes));
    return end;
}

void metadata_attach_profile(Reader *reader, Literal metadata)
{
    Function *function = reader->function;
    Node *last = block_terminator(function, function->blocks.count - 1);
    if (last->op == OP_BRANCH || last->op == OP_SWITCH)
        ARRAY_PUSH(&reader->arena, &reader->metadata_uses,
                   (MetadataUse){.node = last, .metadata = metadata});
}

void metadata_attach_hints(Reader *reader, Literal metadata)
{
    Function *function = reader->function;
    Node *last = block_terminator(function, function->blocks.count - 1);
    if (last->op == OP_BRANCH || last->op == OP_JUMP)
        ARRAY_PUSH(&reader->arena, &reader->metadata_uses,
                   (MetadataUse){.node = last, .metadata = metadata, .is_of_loop = true});
}

ValueRef metadata_argument(Reader *reader, Literal metadata)
{
    ValueRef value = node_create(reader->function, OP_METADATA, TYPE_METADATA, NULL, 0);
    if (metadata.kind != LITERAL_ABSENT)
        ARRAY_PUSH(&reader->arena, &reader->metadata_uses,
                   (MetadataUse){.node = node_at(reader->function, value), .metadata = metadata});
    return value;
}

/* The first element of the tuple at `at`, or of the one that it refers to; NULL if there is none.
 */
static const char *first_element(Reader *reader, const char *at)
{
    if (!at || *at != '!')
        return NULL;
    if (is_digit(at[1])) {
        uint32_t offset = map_get(&reader->metadata_by_number, strtoull(at + 1, NULL, 10));
        if (!offset)
            return NULL;
        at = reader->source.text.bytes + offset;
    }
    at = skip_blanks(at + 1);
    return *at == '{' ? skip_blanks(at + 1) : NULL;
}

static const char *next_element(Reader *reader, const char *at)
{
    if (!at)
        return NULL;
    at = skip_blanks(*at == '!' ? metadata_skip_value(reader, at) : at + strcspn(at, ",}"));
    return *at == ',' ? skip_blanks(at + 1) : NULL;
}

static bool is_string(const char *element, const char *spelling)
{
    return element && begins(element, spelling);
}

static uint32_t integer_of(const char *element)
{
    return element && *element == 'i'
               ? (uint32_t)strtoll(element + strspn(element, "i0123456789"), NULL, 10)
               : 0;
}

/* Appends their count and then the weights. */
static void list_weights(Reader *reader, const char *profile)
{
    uint32_t start = reader->weights.count;
    reader_push(reader, &reader->weights, 0);
    const char *element = first_element(reader, profile);
    if (!is_string(element, "!\"branch_weights\""))
        return;
    element = next_element(reader, element);
    if (is_string(element, "!\"expected\""))
        element = next_element(reader, element);
    for (; element; element = next_element(reader, element))
        reader_push(reader, &reader->weights, integer_of(element));
    reader->weights.items[start] = reader->weights.count - start - 1;
}

/* Many branches share a few numbered profiles, each of which is parsed once. */
static void read_weights(Reader *reader, BlockList *successors, const char *profile)
{
    const char *digit = profile + 1;
    uint64_t number = 0;
    for (; is_digit(*digit); digit++)
        number = number * 10 + (unsigned)(*digit - '0');
    bool is_numbered = digit > profile + 1;
    uint32_t first = is_numbered ? map_get(&reader->weights_by_number, number) : 0;
    if (!first) {
        first = reader->weights.count + 1;
        list_weights(reader, profile);
        if (is_numbered)
            map_add(&reader->arena, &reader->weights_by_number, number, first);
    }
    const uint32_t *weights = reader->weights.items + first;
    if (weights[-1] == successors->count)
        successors->weights =
            arena_copy(&reader->module->arena, weights, successors->count * sizeof *weights);
}

static HintChoice hint_of(const char *element)
{
    if (!element)
        return HINT_ABSENT;
    return integer_of(element) ||
                   begins(skip_blanks(element + strspn(element, "i0123456789")), "true")
               ? HINT_YES
               : HINT_NO;
}

static bool read_hint(Reader *reader, LoopHints *hints, const char *name)
{
    const char *value = next_element(reader, name);
    if (is_string(name, "!\"llvm.loop.vectorize.enable\""))
        hints->enable = hint_of(value);
    else if (is_string(name, "!\"llvm.loop.vectorize.scalable.enable\""))
        hints->scalable = hint_of(value);
    else if (is_string(name, "!\"llvm.loop.vectorize.predicate.enable\""))
        hints->predicate = hint_of(value);
    else if (is_string(name, "!\"llvm.loop.vectorize.width\""))
        hints->width = integer_of(value);
    else if (is_string(name, "!\"llvm.loop.interleave.count\""))
        hints->interleave = integer_of(value);
    else if (is_string(name, "!\"llvm.loop.isvectorized\""))
        hints->is_vectorised = hint_of(value) != HINT_NO;
    else
        return false;
    return true;
}

static void read_hints(Reader *reader, BlockList *successors, const char *loop)
{
    LoopHints hints = {0};
    bool has_any = false;
    for (const char *element = first_element(reader, loop); element;
         element = next_element(reader, element))
        has_any |= read_hint(reader, &hints, first_element(reader, element));
    if (has_any)
        successors->hints = arena_copy(&reader->module->arena, &hints, sizeof hints);
}

static Name leading_string(Reader *reader, const char *metadata)
{
    const char *string = is_string(metadata, "!\"") ? metadata : first_element(reader, metadata);
    if (!is_string(string, "!\""))
        return NO_NAME;
    return reader_intern(reader, literal_string(reader, LITERAL_STRING, string + 1));
}

static void note_flag_as_feature(Reader *reader, const char *key, Text *features)
{
    const char *value = next_element(reader, key);
    if (!is_string(key, "!\"") || !is_string(value, "i"))
        return;
    String name = literal_text(literal_string(reader, LITERAL_STRING, key + 1));
    if (!memchr(name.bytes, ',', name.length))
        text_format(features, ",+%.*s=%u", STRING_ARGUMENTS(name), integer_of(value));
}

void read_module_flags(Reader *reader)
{
    Text features = {.arena = &reader->arena};
    for (const char *flag = first_element(reader, reader->module_flags); flag;
         flag = next_element(reader, flag)) {
        const char *key = next_element(reader, first_element(reader, flag));
        note_flag_as_feature(reader, key, &features);
        if (is_string(key, "!\"PIC Level\""))
            reader->module->is_position_independent = integer_of(next_element(reader, key)) != 0;
        if (is_string(key, "!\"PIE Level\""))
            reader->module->is_executable = integer_of(next_element(reader, key)) != 0;
        if (is_string(key, "!\"stack-protector-guard-symbol\"") ||
            (is_string(key, "!\"stack-protector-guard\"") &&
             !is_string(next_element(reader, key), "!\"global\"")))
            reader->module->moves_stack_guard = true;
    }
    reader->module->flag_features = name_intern(&reader->module->names, text_string(&features));
    debug_info_keep(reader, first_element(reader, reader->debug_units));
}

void metadata_finish(Reader *reader)
{
    ARRAY_EACH(MetadataUse, use, &reader->metadata_uses) {
        if (use->is_of_loop)
            read_hints(reader, use->node->blocks, use->metadata.bytes);
        else if (use->node->op != OP_METADATA)
            read_weights(reader, use->node->blocks, use->metadata.bytes);
        else if (use->node->use_count)
            use->node->index = leading_string(reader, use->metadata.bytes);
    }
    reader->metadata_uses.count = 0;
}
