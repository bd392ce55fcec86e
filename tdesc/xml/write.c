/* Writes declarations as XML. Terms are graphs: one that is used twice is written once, with an id,
 * where it is large or where sharing has a meaning, which is on a rule's right side. */
#include "tdesc/defaults.h"
#include "tdesc/xml/xml.h"

#include <ctype.h>
#include <libxml/chvalid.h>
#include <libxml/parserInternals.h>
#include <libxml/xmlwriter.h>

enum { SMALL_DEPTH = 2, SMALL_COUNT = 8, LINE_DEPTH = 2, ELEMENT_LIMIT = 10000000 };

/* What `uses` holds for a term; once it has been written, FIRST_ID stands for the id 1. */
enum { USED_ONCE = 1, USED_AGAIN, FIRST_ID };

typedef struct Writer {
    Description *description;
    Arena *scratch;
    xmlBufferPtr buffer;
    xmlTextWriterPtr xml;
    Text *text;
    Location location; /* of the statement */
    uint32_t element_count;
    uint32_t depth;
    bool is_in_string;
    bool is_on_right_side;
    Map uses; /* within one argument */
    uint32_t id_count;
} Writer;

static void write_term(Writer *writer, const Term *term);

static void expect_written(Writer *writer, int status)
{
    if (status < 0)
        diagnostics_fail_out_of_memory(writer->scratch->diagnostics);
}

static const xmlChar *expect_characters(Writer *writer, const char *text)
{
    for (const xmlChar *next = (const xmlChar *)text; *next;) {
        int length = (int)strnlen((const char *)next, 4);
        int code = xmlGetUTF8Char(next, &length);
        xmlChar shortest[8];
        if (code < 0 || !xmlIsCharQ(code) || xmlCopyCharMultiByte(shortest, code) != length)
            diagnostics_fail(writer->scratch->diagnostics, writer->location,
                             "XML cannot hold '%s', which has a control character or is not UTF-8",
                             text);
        next += length;
    }
    return (const xmlChar *)text;
}

static void put(Writer *writer, const char *text)
{
    expect_written(writer, xmlTextWriterWriteString(writer->xml, expect_characters(writer, text)));
}

static void put_attribute(Writer *writer, const char *name, const char *value)
{
    expect_written(writer, xmlTextWriterWriteAttribute(writer->xml, (const xmlChar *)name,
                                                       expect_characters(writer, value)));
}

static void start_line(Writer *writer)
{
    if (!writer->is_in_string)
        put(writer, string_format(writer->scratch, "\n%*s", 2 * (int)writer->depth, ""));
}

static void open_tag(Writer *writer, const char *name)
{
    if (++writer->element_count > ELEMENT_LIMIT)
        diagnostics_fail(writer->scratch->diagnostics, writer->location,
                         "the XML would have more than %d elements", ELEMENT_LIMIT);
    expect_written(writer, xmlTextWriterStartElement(writer->xml, (const xmlChar *)name));
    writer->depth++;
}

static void close_tag(Writer *writer, bool on_own_line)
{
    writer->depth--;
    if (on_own_line)
        start_line(writer);
    expect_written(writer, xmlTextWriterEndElement(writer->xml));
}

static bool is_word(const Term *term)
{
    if (!term_is_text(term))
        return term->kind == TERM_NUMBER || term->kind == TERM_TRUTH;
    const char *text = term->text;
    return *text && *text != '-' && !isdigit((unsigned char)*text) && !strpbrk(text, XML_BLANKS) &&
           strcmp(text, "true") != 0 && strcmp(text, "false") != 0;
}

/* Returns whether they took lines of their own. */
static bool write_values(Writer *writer, const Term *const *values, uint32_t count)
{
    bool are_words = true;
    bool takes_lines = count > SMALL_COUNT;
    for (uint32_t i = 0; i < count; i++) {
        are_words &= is_word(values[i]);
        takes_lines |= values[i]->depth >= LINE_DEPTH;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (are_words) {
            put(writer, i ? " " : "");
            put(writer, term_spelling(writer->scratch, values[i]));
            continue;
        }
        if (takes_lines)
            start_line(writer);
        write_term(writer, values[i]);
    }
    return takes_lines && !are_words;
}

/* Mere blanks, or nothing between two holes, get an element, so that indenting the file is safe. */
static void write_literal(Writer *writer, const char *text, bool is_alone, bool is_between_holes)
{
    bool is_one_line = !strchr(text, '\n');
    for (;; text++) {
        String line = {.bytes = text, .length = strcspn(text, "\n")};
        bool is_blank = strspn(text, " \t") == line.length;
        bool is_wrapped =
            line.length ? is_blank && !(is_alone && is_one_line) : is_between_holes && is_one_line;
        if (is_wrapped)
            open_tag(writer, "string");
        if (line.length)
            put(writer, string_copy(writer->scratch, line));
        if (is_wrapped)
            close_tag(writer, false);
        text += line.length;
        if (!*text)
            return;
        open_tag(writer, "newline");
        close_tag(writer, false);
    }
}

static void write_string(Writer *writer, const char *element, const Term *term)
{
    bool was_in_string = writer->is_in_string;
    writer->is_in_string = true;
    open_tag(writer, element);
    if (term_is_text(term))
        write_literal(writer, term->text, true, false);
    for (uint32_t i = 0; i < term->count; i++) {
        if (term->items[i]->kind == TERM_STRING)
            write_literal(writer, term->items[i]->text, false, i && i + 1 < term->count);
        else
            write_term(writer, term->items[i]);
    }
    close_tag(writer, false);
    writer->is_in_string = was_in_string;
}

static void write_word(Writer *writer, const Term *term)
{
    const char *element = term->kind == TERM_NUMBER ? "number" : "truth";
    open_tag(writer, term_is_text(term) ? "name" : element);
    put(writer, term_spelling(writer->scratch, term));
    close_tag(writer, false);
}

static void write_range(Writer *writer, const Term *range)
{
    open_tag(writer, "range");
    put_attribute(writer, "from", term_spelling(writer->scratch, range->items[0]));
    put_attribute(writer, "to", term_spelling(writer->scratch, range->items[1]));
    if (range->items[2]->number != 1)
        put_attribute(writer, "step", term_spelling(writer->scratch, range->items[2]));
    close_tag(writer, false);
}

static bool write_binding(Writer *writer, const Term *binding)
{
    if (!term_is_text(binding->items[0]))
        return write_values(writer, binding->items, binding->count);
    put_attribute(writer, "name", binding->items[0]->text);
    const Term *kind = binding->items[1];
    bool has_type = kind->kind == TERM_INDEX && term_is_text(kind->items[1]);
    const Term *base = has_type ? kind->items[0] : kind;
    if (term_is_text(base))
        put_attribute(writer, "kind", base->text);
    if (has_type)
        put_attribute(writer, "type", kind->items[1]->text);
    return !term_is_text(base) && write_values(writer, &base, 1);
}

static const char *element_of(const Term *term)
{
    static const char *const elements[TERM_DEFINITION + 1] = {[TERM_LIST] = "list",
                                                              [TERM_CALL] = "call",
                                                              [TERM_BIND] = "bind",
                                                              [TERM_INDEX] = "index",
                                                              [TERM_MEMBER] = "member"};
    return elements[term->kind];
}

static void count_uses(Writer *writer, const Term *term)
{
    bool is_large = term->depth > SMALL_DEPTH || term->count > SMALL_COUNT;
    if (element_of(term) && (is_large || writer->is_on_right_side)) {
        bool is_known = map_get(&writer->uses, (uintptr_t)term);
        map_set(writer->scratch, &writer->uses, (uintptr_t)term, is_known ? USED_AGAIN : USED_ONCE);
        if (is_known)
            return;
    }
    for (uint32_t i = 0; i < term->count; i++)
        count_uses(writer, term->items[i]);
}

static void write_compound(Writer *writer, const Term *term)
{
    uint32_t use = map_get(&writer->uses, (uintptr_t)term);
    if (use >= FIRST_ID) {
        open_tag(writer, "same");
        put_attribute(writer, "as", string_format(writer->scratch, "v%u", use - FIRST_ID + 1));
        close_tag(writer, false);
        return;
    }
    open_tag(writer, element_of(term));
    if (term->kind == TERM_CALL || term->kind == TERM_MEMBER)
        put_attribute(writer, "name", term->text);
    if (use == USED_AGAIN) {
        map_set(writer->scratch, &writer->uses, (uintptr_t)term, FIRST_ID + writer->id_count++);
        put_attribute(writer, "id", string_format(writer->scratch, "v%u", writer->id_count));
    }
    close_tag(writer, term->kind == TERM_BIND ? write_binding(writer, term)
                                              : write_values(writer, term->items, term->count));
}

static void write_term(Writer *writer, const Term *term)
{
    if (is_word(term))
        write_word(writer, term);
    else if (term_is_text(term) || term->kind == TERM_TEMPLATE)
        write_string(writer, "string", term);
    else if (term->kind == TERM_RANGE)
        write_range(writer, term);
    else if (element_of(term))
        write_compound(writer, term);
    else
        diagnostics_fail(writer->scratch->diagnostics, writer->location,
                         "XML cannot hold a definition, and one stands here as a value");
}

static void find_sharing(Writer *writer, const Term *const *values, uint32_t count,
                         bool is_on_right_side)
{
    writer->uses = (Map){0};
    writer->is_on_right_side = is_on_right_side;
    for (uint32_t i = 0; i < count; i++)
        count_uses(writer, values[i]);
}

static void write_wrapped(Writer *writer, const char *element, const Term *value,
                          bool is_on_right_side)
{
    find_sharing(writer, &value, 1, is_on_right_side);
    start_line(writer);
    open_tag(writer, element);
    close_tag(writer, write_values(writer, &value, 1));
}

static bool has_syntax(const Statement *statement)
{
    return statement_is(statement, "instruction") || statement_is(statement, "form");
}

/* The attribute that takes the first argument, if any does. */
static const char *leading_attribute(const Statement *statement)
{
    if (!statement->arguments.count || !term_is_text(statement->arguments.items[0]))
        return NULL;
    if (statement_is(statement, "="))
        return "result";
    if (has_syntax(statement))
        return statement->arguments.count == 2 ? "name" : NULL;
    bool is_named = statement_is(statement, "feature") || statement_is(statement, "register") ||
                    (statement->body.count && statement->arguments.count == 1);
    return is_named ? "name" : NULL;
}

/* Returns whether they took lines of their own. */
static bool write_arguments(Writer *writer, const Statement *statement)
{
    const Term *const *values = statement->arguments.items;
    uint32_t count = statement->arguments.count;
    const char *attribute = leading_attribute(statement);
    if (attribute) {
        put_attribute(writer, attribute, (*values++)->text);
        count--;
    }
    if (has_syntax(statement) || statement_is(statement, "rule"))
        put_attribute(writer, "origin",
                      description_origin(writer->description, statement->location));
    writer->id_count = 0;
    if (statement_has_sides(statement)) {
        write_wrapped(writer, "pattern", values[0], false);
        write_wrapped(writer, "yields", values[1], statement_is(statement, "rule"));
        return true;
    }
    find_sharing(writer, values, count, false);
    if (has_syntax(statement) && count == 1) {
        start_line(writer);
        write_string(writer, "syntax", values[0]);
        return true;
    }
    if (!statement->body.count)
        return write_values(writer, values, count);
    for (uint32_t i = 0; i < count; i++) {
        start_line(writer);
        write_term(writer, values[i]);
    }
    return true;
}

static void write_block(Writer *writer, StatementArray block, bool is_outermost);

static void write_statement(Writer *writer, const Statement *statement, bool is_outermost)
{
    start_line(writer);
    if (xml_is_reserved(statement->keyword)) {
        open_tag(writer, "statement");
        put_attribute(writer, "keyword", statement->keyword);
    } else {
        open_tag(writer, statement_is(statement, "=") ? "set" : statement->keyword);
    }
    bool takes_lines = write_arguments(writer, statement);
    write_block(writer, statement->body, false);
    /* Only an inner statement may need a block even though that is empty. */
    if (statement->has_body && !statement->body.count && !is_outermost) {
        open_tag(writer, "group");
        close_tag(writer, false);
    }
    close_tag(writer, takes_lines || statement->body.count);
}

/* Neighbours that stood under one `when` share a group. */
static void write_block(Writer *writer, StatementArray block, bool is_outermost)
{
    const Term *const *open = NULL;
    uint32_t open_count = 0;
    ARRAY_EACH(Statement *, item, &block) {
        const Statement *statement = *item;
        uint32_t count = statement->conditions.count - statement->inherited_conditions;
        const Term *const *conditions =
            count ? statement->conditions.items + statement->inherited_conditions : NULL;
        uint32_t kept = 0;
        while (kept < open_count && kept < count && open[kept] == conditions[kept])
            kept++;
        if (is_outermost)
            arena_reset(writer->scratch);
        writer->location = statement->location;
        for (; open_count > kept; open_count--)
            close_tag(writer, true);
        for (open = conditions; open_count < count; open_count++) {
            start_line(writer);
            open_tag(writer, "group");
            writer->id_count = 0;
            write_wrapped(writer, "when", conditions[open_count], false);
        }
        write_statement(writer, statement, is_outermost);
    }
    for (; open_count; open_count--)
        close_tag(writer, true);
}

static void write_document(void *argument)
{
    Writer *writer = argument;
    Description *description = writer->description;
    expect_written(writer,
                   writer->xml ? xmlTextWriterStartDocument(writer->xml, NULL, "UTF-8", NULL) : -1);
    open_tag(writer, "description");
    put_attribute(writer, "version", string_format(writer->scratch, "%d", XML_FORMAT_VERSION));
    write_block(writer, state_default_units(&description->arena, description->declarations), true);
    close_tag(writer, true);
    expect_written(writer, xmlTextWriterEndDocument(writer->xml));
    text_append(writer->text, (String){.bytes = (const char *)xmlBufferContent(writer->buffer),
                                       .length = (size_t)xmlBufferLength(writer->buffer)});
}

void xml_write(Text *text, Description *description)
{
    Diagnostics *diagnostics = description->arena.diagnostics;
    Writer writer = {.description = description,
                     .scratch = &description->scratch,
                     .buffer = xmlBufferCreate(),
                     .text = text};
    xmlBufferSetAllocationScheme(writer.buffer, XML_BUFFER_ALLOC_DOUBLEIT);
    writer.xml = writer.buffer ? xmlNewTextWriterMemory(writer.buffer, 0) : NULL;
    bool is_written = diagnostics_guard(diagnostics, write_document, &writer);
    xmlFreeTextWriter(writer.xml);
    xmlBufferFree(writer.buffer);
    if (!is_written)
        diagnostics_unwind(diagnostics);
}
