/* Turns elements into statements and terms. It gives them the shapes that the grammar would, on
 * which the checker relies. */
#include "tdesc/xml/document.h"
#include "tdesc/xml/xml.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#define FAIL(reader, element, ...) \
    diagnostics_fail((reader)->arena->diagnostics, (element)->location, __VA_ARGS__)

typedef struct Reader {
    Description *description;
    Arena *arena;
    TermArray shared;
    Map shared_by_id; /* within one statement's arguments */
} Reader;

typedef const Term *ReadTerm(Reader *, Element *);

static const Term *read_term(Reader *reader, Element *element);

static bool is_called(const Element *element, const char *name)
{
    return element->name && strcmp(element->name, name) == 0;
}

static bool is_blank(const Element *element)
{
    return element->text && !element->text[strspn(element->text, XML_BLANKS)];
}

static Name intern(Reader *reader, const char *text)
{
    return name_intern(&reader->description->names, string_of(text));
}

/* The tree of elements does not outlast the reading. */
static const char *keep(Reader *reader, const char *text)
{
    return string_copy(reader->arena, string_of(text));
}

static const char *take(Element *element, const char *name)
{
    for (uint32_t i = 0; i < element->attribute_count; i++) {
        if (strcmp(element->attributes[i].name, name) == 0) {
            element->attributes[i].is_taken = true;
            return element->attributes[i].value;
        }
    }
    return NULL;
}

static const char *require(Reader *reader, Element *element, const char *name)
{
    const char *value = take(element, name);
    if (!value)
        FAIL(reader, element, "<%s> needs the attribute '%s'", element->name, name);
    return value;
}

static void expect_all_taken(Reader *reader, const Element *element)
{
    for (uint32_t i = 0; i < element->attribute_count; i++) {
        if (!element->attributes[i].is_taken)
            FAIL(reader, element, "<%s> has no attribute '%s'", element->name,
                 element->attributes[i].name);
    }
}

static void expect_empty(Reader *reader, const Element *element)
{
    for (Element *child = element->first_child; child; child = child->next) {
        if (!is_blank(child))
            FAIL(reader, child, "<%s> holds nothing", element->name);
    }
}

static void expect_count(Reader *reader, const Element *element, TermArray terms, uint32_t count)
{
    if (terms.count != count)
        FAIL(reader, element, "<%s> takes %u value%s, not %u", element->name, count,
             count == 1 ? "" : "s", terms.count);
}

static const Term *number_from(Reader *reader, const Element *place, const char *word)
{
    bool is_negative = *word == '-';
    const char *digits = word + is_negative;
    int base = 10;
    if (digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'b')) {
        base = digits[1] == 'x' ? 16 : 2;
        digits += 2;
    }
    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, base);
    if (!isxdigit((unsigned char)*digits) || *end)
        FAIL(reader, place, "'%s' is not a number", word);
    if (errno || (is_negative && magnitude > (uint64_t)INT64_MIN))
        FAIL(reader, place, "'%s' does not fit in 64 bits", word);
    return term_number(reader->arena, place->location,
                       (int64_t)(is_negative ? -magnitude : magnitude));
}

static const Term *name_from(Reader *reader, const Element *place, const char *text)
{
    return term_text(reader->arena, TERM_NAME, place->location, keep(reader, text));
}

/* The file's own bytes are followed beside the text, which has lost its CRs and references. */
static void add_words(Reader *reader, TermArray *terms, const Element *text)
{
    const Source *source = diagnostics_source_at(reader->arena->diagnostics, text->location);
    const char *raw = source->text.bytes + (text->location - source->start);
    const char *next = text->text;
    while (*(next += strspn(next, XML_BLANKS))) {
        String spelling = {.bytes = next, .length = strcspn(next, XML_BLANKS)};
        const char *word = string_copy(&reader->description->scratch, spelling);
        raw += strspn(raw, XML_BLANKS);
        Element place = {.location = source->start + (Location)(raw - source->text.bytes)};
        raw += strcspn(raw, XML_BLANKS "<");
        next += spelling.length;
        const Term *term;
        if (*word == '-' || isdigit((unsigned char)*word))
            term = number_from(reader, &place, word);
        else if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0)
            term = term_truth(reader->arena, place.location, *word == 't');
        else
            term = name_from(reader, &place, word);
        ARRAY_PUSH(reader->arena, terms, term);
    }
}

static void add_attribute(Reader *reader, TermArray *terms, Element *element, const char *name)
{
    const char *value = take(element, name);
    if (value)
        ARRAY_PUSH(reader->arena, terms, name_from(reader, element, value));
}

static void add_values(Reader *reader, TermArray *terms, Element *child)
{
    if (child->name)
        ARRAY_PUSH(reader->arena, terms, read_term(reader, child));
    else if (!is_blank(child))
        add_words(reader, terms, child);
}

static TermArray values_in(Reader *reader, const Element *element)
{
    TermArray terms = {0};
    for (Element *child = element->first_child; child; child = child->next)
        add_values(reader, &terms, child);
    return terms;
}

static const Term *sole_value_in(Reader *reader, const Element *element)
{
    TermArray terms = values_in(reader, element);
    expect_count(reader, element, terms, 1);
    return terms.items[0];
}

static Term *compose(Reader *reader, const Element *element, TermKind kind, TermArray items)
{
    return term_create(reader->arena, kind, element->location, items.items, items.count);
}

static const Term *read_word(Reader *reader, Element *element)
{
    const Term *word = sole_value_in(reader, element);
    TermKind kind = is_called(element, "number") ? TERM_NUMBER : TERM_TRUTH;
    if (is_called(element, "name"))
        kind = TERM_NAME;
    if (word->kind != kind)
        FAIL(reader, element, "<%s> cannot hold '%s'", element->name,
             term_spelling(reader->arena, word));
    return word;
}

typedef struct Pieces {
    TermArray items;
    Text literal;
} Pieces;

static void finish_literal(Reader *reader, Pieces *pieces, const Element *place)
{
    const char *text = keep(reader, text_string(&pieces->literal).bytes);
    ARRAY_PUSH(reader->arena, &pieces->items,
               term_text(reader->arena, TERM_STRING, place->location, text));
    pieces->literal.length = 0;
}

static bool is_hole(const Element *element)
{
    return element && element->name && !is_called(element, "string") &&
           !is_called(element, "newline");
}

/* Indenting a file adds line breaks between its tags, but may also put one in place of a space. */
static bool is_indentation(const Element *previous, const Element *text)
{
    return is_blank(text) && (previous || text->next) &&
           !(is_hole(previous) && is_hole(text->next));
}

static void add_pieces(Reader *reader, Pieces *pieces, const Element *element)
{
    const Element *previous = NULL;
    for (Element *child = element->first_child; child; child = child->next) {
        if (is_hole(child)) {
            finish_literal(reader, pieces, element);
            ARRAY_PUSH(reader->arena, &pieces->items, read_term(reader, child));
        } else if (is_called(child, "string")) {
            add_pieces(reader, pieces, child);
        } else if (child->name) {
            expect_empty(reader, child);
            text_put_char(&pieces->literal, '\n');
        } else if (!strpbrk(child->text, "\r\n")) {
            text_put(&pieces->literal, child->text);
        } else if (!is_indentation(previous, child)) {
            FAIL(reader, child,
                 "this line break may be text or layout; write <newline/>, or take it out");
        }
        expect_all_taken(reader, child);
        previous = child;
    }
}

static const Term *read_string(Reader *reader, Element *element)
{
    Pieces pieces = {.literal.arena = &reader->description->scratch};
    add_pieces(reader, &pieces, element);
    finish_literal(reader, &pieces, element);
    return pieces.items.count == 1 ? pieces.items.items[0]
                                   : compose(reader, element, TERM_TEMPLATE, pieces.items);
}

static const Term *read_range(Reader *reader, Element *element)
{
    const char *step = take(element, "step");
    const Term *items[] = {number_from(reader, element, require(reader, element, "from")),
                           number_from(reader, element, require(reader, element, "to")),
                           number_from(reader, element, step ? step : "1")};
    if (items[2]->number < 1)
        FAIL(reader, element, "a range's step is at least 1");
    expect_empty(reader, element);
    return term_create(reader->arena, TERM_RANGE, element->location, items, COUNT_OF(items));
}

static const Term *read_list(Reader *reader, Element *element)
{
    return compose(reader, element, TERM_LIST, values_in(reader, element));
}

static const Term *read_call(Reader *reader, Element *element)
{
    const char *name = require(reader, element, "name");
    Term *call = compose(reader, element, TERM_CALL, values_in(reader, element));
    call->text = keep(reader, name);
    return call;
}

static const Term *read_member(Reader *reader, Element *element)
{
    const Term *whole = sole_value_in(reader, element);
    Term *member = term_create(reader->arena, TERM_MEMBER, element->location, &whole, 1);
    member->text = keep(reader, require(reader, element, "name"));
    return member;
}

static const Term *read_index(Reader *reader, Element *element)
{
    TermArray items = values_in(reader, element);
    expect_count(reader, element, items, 2);
    return compose(reader, element, TERM_INDEX, items);
}

static const Term *read_bind(Reader *reader, Element *element)
{
    TermArray items = {0};
    add_attribute(reader, &items, element, "name");
    add_attribute(reader, &items, element, "kind");
    for (Element *child = element->first_child; child; child = child->next)
        add_values(reader, &items, child);
    const char *type = take(element, "type");
    if (items.count != 2)
        FAIL(reader, element, "<bind> takes a name and a kind");
    if (type) {
        const Term *typed[] = {items.items[1], name_from(reader, element, type)};
        items.items[1] = term_create(reader->arena, TERM_INDEX, element->location, typed, 2);
    }
    return compose(reader, element, TERM_BIND, items);
}

static const Term *read_same(Reader *reader, Element *element)
{
    const char *id = require(reader, element, "as");
    uint32_t known = map_get(&reader->shared_by_id, intern(reader, id));
    if (!known)
        FAIL(reader, element, "no earlier value of this statement has the id '%s'", id);
    expect_empty(reader, element);
    return reader->shared.items[known - 1];
}

static void remember(Reader *reader, const Element *element, const char *id, const Term *term)
{
    if (map_get(&reader->shared_by_id, intern(reader, id)))
        FAIL(reader, element, "another value of this statement has the id '%s'", id);
    ARRAY_PUSH(reader->arena, &reader->shared, term);
    map_set(&reader->description->scratch, &reader->shared_by_id, intern(reader, id),
            reader->shared.count);
}

static ReadTerm *reader_of_term(const char *name)
{
    static const struct {
        const char *name;
        ReadTerm *read;
    } readers[] = {
        {"name", read_word},   {"number", read_word}, {"truth", read_word}, {"string", read_string},
        {"range", read_range}, {"list", read_list},   {"call", read_call},  {"member", read_member},
        {"index", read_index}, {"bind", read_bind},   {"same", read_same},
    };
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (strcmp(readers[i].name, name) == 0)
            return readers[i].read;
    }
    return NULL;
}

static const Term *read_term(Reader *reader, Element *element)
{
    ReadTerm *read = reader_of_term(element->name);
    if (!read)
        FAIL(reader, element, "expected a value, such as <call> or <name>, but found <%s>",
             element->name);
    const Term *term = read(reader, element);
    const char *id = read == read_string ? NULL : take(element, "id");
    if (id)
        remember(reader, element, id, term);
    expect_all_taken(reader, element);
    return term;
}

static bool is_argument(const char *name)
{
    return reader_of_term(name) || strcmp(name, "syntax") == 0 || strcmp(name, "pattern") == 0 ||
           strcmp(name, "yields") == 0;
}

bool xml_is_reserved(const char *name)
{
    return is_argument(name) || strcmp(name, "set") == 0 || strcmp(name, "group") == 0 ||
           strcmp(name, "statement") == 0;
}

static void add_argument(Reader *reader, TermArray *arguments, Element *child)
{
    if (is_called(child, "syntax")) {
        ARRAY_PUSH(reader->arena, arguments, read_string(reader, child));
    } else if (is_called(child, "pattern") || is_called(child, "yields")) {
        if (arguments->count != is_called(child, "yields"))
            FAIL(reader, child, "expected a <pattern>, and then what it <yields>");
        ARRAY_PUSH(reader->arena, arguments, sole_value_in(reader, child));
    } else {
        add_values(reader, arguments, child);
    }
    expect_all_taken(reader, child);
}

static Statement *read_statement(Reader *reader, Element *element);

static StatementArray read_block(Reader *reader, Element *first)
{
    StatementArray block = {0};
    for (Element *child = first; child; child = child->next) {
        if (is_blank(child))
            continue;
        if (child->text || is_argument(child->name))
            FAIL(reader, child, "expected a statement, but found a value");
        if (is_called(child, "group") && !child->first_child)
            expect_all_taken(reader, child);
        else
            ARRAY_PUSH(reader->arena, &block, read_statement(reader, child));
    }
    return block;
}

static Statement *read_group(Reader *reader, const Element *element)
{
    Element *first = element->first_child;
    if (is_blank(first))
        first = first->next;
    if (!first || !is_called(first, "when"))
        FAIL(reader, element, "a <group> begins with <when>");
    expect_all_taken(reader, element);
    Statement *group = read_statement(reader, first);
    group->has_body = true;
    group->body = read_block(reader, first->next);
    return group;
}

static const char *keyword_of(Reader *reader, Element *element)
{
    if (is_called(element, "statement"))
        return keep(reader, require(reader, element, "keyword"));
    return is_called(element, "set") ? "=" : keep(reader, element->name);
}

/* How many arguments the grammar gives a statement that has no block; 0 for any other. */
static uint32_t fixed_count(const Statement *statement)
{
    if (statement_is(statement, "="))
        return 2;
    return statement_is(statement, "do") || statement_is(statement, "when");
}

static void read_contents(Reader *reader, Element *element, Statement *statement)
{
    uint32_t count = fixed_count(statement);
    reader->shared_by_id = (Map){0};
    add_attribute(reader, &statement->arguments, element, count == 2 ? "result" : "name");
    Element *child = element->first_child;
    for (; child && (count || child->text || is_argument(child->name)); child = child->next)
        add_argument(reader, &statement->arguments, child);
    if (count)
        expect_count(reader, element, statement->arguments, count);
    statement->has_body = child;
    statement->body = read_block(reader, child);
}

static Statement *read_statement(Reader *reader, Element *element)
{
    if (is_called(element, "group"))
        return read_group(reader, element);
    Statement *statement = ARENA_NEW(reader->arena, Statement, 1);
    *statement = (Statement){.keyword = keyword_of(reader, element), .location = element->location};
    if (statement_is(statement, "include")) {
        const char *file = keep(reader, require(reader, element, "file"));
        ARRAY_PUSH(reader->arena, &statement->arguments,
                   term_text(reader->arena, TERM_STRING, element->location, file));
        expect_empty(reader, element);
    } else {
        read_contents(reader, element, statement);
    }
    const char *origin = take(element, "origin");
    if (origin && *origin)
        map_set(reader->arena, &reader->description->stated_origins, element->location,
                intern(reader, origin));
    expect_all_taken(reader, element);
    return statement;
}

bool xml_is_recognised(String bytes)
{
    size_t first = 0;
    while (first < bytes.length && strchr(XML_BLANKS "\xef\xbb\xbf\xfe\xff", bytes.bytes[first]))
        first++; /* past NULs too */
    return first < bytes.length && bytes.bytes[first] == '<';
}

StatementArray xml_read(Description *description, const char *name, String bytes)
{
    Reader reader = {.description = description, .arena = &description->arena};
    Element *root = document_parse(&description->scratch, name, bytes);
    if (!is_called(root, "description"))
        FAIL(&reader, root, "expected <description version=\"%d\">, but found <%s>",
             XML_FORMAT_VERSION, root->name);
    const char *version = require(&reader, root, "version");
    if (strcmp(version, string_format(reader.arena, "%d", XML_FORMAT_VERSION)) != 0)
        FAIL(&reader, root, "this is format version %s, and this isel reads version %d", version,
             XML_FORMAT_VERSION);
    expect_all_taken(&reader, root);
    StatementArray statements = read_block(&reader, root->first_child);
    arena_reset(&description->scratch);
    return statements;
}
