/* Numbers terms and statements so that equal ones have equal numbers (hash-consing), and pairs the
 * declarations of the two sides by ever looser keys. The time is linear. */
#include "gen/difference.h"

#include "tdesc/defaults.h"

#include <stdlib.h>

typedef Name Identity;

/* Each pairs declarations that the earlier ones have left. */
typedef enum Key { KEY_WHOLE, KEY_HEADING_WHEN, KEY_HEADING, KEY_NAME, KEY_BODY, KEY_COUNT } Key;

/* A declaration, or one form of an operand. */
typedef struct Entry {
    const Statement *statement;
    const Term *owner;        /* the operand of a form */
    Identity keys[KEY_COUNT]; /* NO_NAME where one does not apply */
    Identity sharing;
    struct Entry *partner;
    const struct Entry *overtaken; /* one that it used to follow, where that matters */
} Entry;

typedef struct Side {
    Description *description;
    ARRAY(Entry) entries;
    Map operands; /* by identity; several blocks may declare one */
} Side;

typedef struct Comparison {
    Arena *arena;
    NameTable identities;
    Map by_term;
    Text *text;
    Side earlier;
    Side later;
} Comparison;

static Identity of_text(Comparison *comparison, const char *text)
{
    return name_intern(&comparison->identities, string_of(text));
}

/* The leading NUL keeps it apart from every text. */
static Identity of_pair(Comparison *comparison, uint64_t first, uint64_t second)
{
    uint64_t words[] = {0, first, second};
    return name_intern(&comparison->identities, (String){(const char *)words, sizeof words});
}

/* A name is the same as its string, except in a template, where it is a hole. */
static Identity of_term(Comparison *comparison, const Term *term)
{
    Identity identity = map_get(&comparison->by_term, (uintptr_t)term);
    if (identity)
        return identity;
    bool is_named = term_is_text(term) || term->kind == TERM_CALL || term->kind == TERM_MEMBER;
    bool is_number = term->kind == TERM_NUMBER || term->kind == TERM_TRUTH;
    uint64_t detail = is_number ? (uint64_t)term->number : 0;
    identity = of_pair(comparison, term_is_text(term) ? TERM_NAME : term->kind,
                       is_named ? of_text(comparison, term->text) : detail);
    for (uint32_t i = 0; i < term->count; i++) {
        uint64_t is_literal = term->kind == TERM_TEMPLATE && term->items[i]->kind == TERM_STRING;
        identity =
            of_pair(comparison, identity, is_literal << 32 | of_term(comparison, term->items[i]));
    }
    map_set(comparison->arena, &comparison->by_term, (uintptr_t)term, identity);
    return identity;
}

static Identity with_terms(Comparison *comparison, Identity identity, TermArray terms,
                           uint32_t first)
{
    for (uint32_t i = first; i < terms.count; i++)
        identity = of_pair(comparison, identity, of_term(comparison, terms.items[i]));
    return identity;
}

/* On a rule's right side, an instruction that is shared is emitted once. */
static Identity with_sharing(Comparison *comparison, Identity identity, const Term *term, Map *seen)
{
    if (term->kind != TERM_CALL && !term->count)
        return identity;
    uint32_t earlier_visit = map_get(seen, (uintptr_t)term);
    identity = of_pair(comparison, identity, earlier_visit);
    if (earlier_visit)
        return identity;
    map_set(comparison->arena, seen, (uintptr_t)term, seen->count + 1);
    for (uint32_t i = 0; i < term->count; i++)
        identity = with_sharing(comparison, identity, term->items[i], seen);
    return identity;
}

static Identity of_line(Comparison *comparison, const Statement *line);

typedef struct Line {
    uint64_t order;
    Identity identity;
} Line;

static int compare_lines(const void *first, const void *second)
{
    uint64_t left = ((const Line *)first)->order;
    uint64_t right = ((const Line *)second)->order;
    return (left > right) - (left < right);
}

/* Order counts among lines of one keyword, and among those of a meaning. */
static Identity of_body(Comparison *comparison, const Statement *statement)
{
    uint32_t count = statement_is(statement, "operand") ? 0 : statement->body.count;
    if (!count)
        return NO_NAME;
    Line *lines = ARENA_NEW(comparison->arena, Line, count);
    for (uint32_t i = 0; i < count; i++) {
        const Statement *line = statement->body.items[i];
        uint64_t kind = of_text(comparison, statement_is(line, "do") ? "=" : line->keyword);
        lines[i] = (Line){.order = kind << 32 | i, .identity = of_line(comparison, line)};
    }
    qsort(lines, count, sizeof *lines, compare_lines);
    Identity identity = NO_NAME;
    for (uint32_t i = 0; i < count; i++)
        identity = of_pair(comparison, identity, lines[i].identity);
    return identity;
}

static Identity of_heading(Comparison *comparison, const Statement *statement)
{
    return with_terms(comparison, of_text(comparison, statement->keyword), statement->arguments, 0);
}

static Identity of_line(Comparison *comparison, const Statement *line)
{
    Identity conditions =
        with_terms(comparison, NO_NAME, line->conditions, line->inherited_conditions);
    return of_pair(comparison, of_pair(comparison, of_heading(comparison, line), conditions),
                   of_body(comparison, line));
}

static void add_entry(Comparison *comparison, Side *side, const Statement *statement,
                      const Term *owner)
{
    Identity kind = of_pair(comparison, of_text(comparison, statement->keyword),
                            owner ? of_term(comparison, owner) : NO_NAME);
    Identity when = with_terms(comparison, kind, statement->conditions, 0);
    Identity heading = of_pair(comparison, kind, of_heading(comparison, statement));
    Identity body = of_body(comparison, statement);
    Entry entry = {.statement = statement, .owner = owner};
    if (statement_is(statement, "rule"))
        entry.sharing = with_sharing(comparison, NO_NAME, statement->arguments.items[1], &(Map){0});
    entry.keys[KEY_HEADING] = heading;
    entry.keys[KEY_HEADING_WHEN] = of_pair(comparison, heading, when);
    entry.keys[KEY_WHOLE] =
        of_pair(comparison, entry.keys[KEY_HEADING_WHEN], of_pair(comparison, body, entry.sharing));
    const TermArray *arguments = &statement->arguments;
    entry.keys[KEY_NAME] = of_pair(
        comparison, kind, arguments->count ? of_term(comparison, arguments->items[0]) : NO_NAME);
    if (owner || statement_is(statement, "instruction"))
        entry.keys[KEY_BODY] = of_pair(comparison, when, body);
    ARRAY_PUSH(comparison->arena, &side->entries, entry);
}

static void add_operand(Comparison *comparison, Side *side, const Statement *operand)
{
    const Term *heading = operand->arguments.items[0];
    if (!map_get(&side->operands, of_term(comparison, heading))) {
        map_set(comparison->arena, &side->operands, of_term(comparison, heading), 1);
        Statement *bare = arena_copy(comparison->arena, operand, sizeof *operand);
        bare->conditions = (TermArray){0}; /* they restrict only its forms */
        add_entry(comparison, side, bare, NULL);
    }
    ARRAY_EACH(Statement *, form, &operand->body)
        add_entry(comparison, side, *form, heading->items[0]);
}

static void list_entries(Comparison *comparison, Side *side)
{
    Arena *arena = comparison->arena;
    StatementArray declarations = state_default_predicable(
        arena, state_default_units(arena, side->description->declarations));
    ARRAY_EACH(Statement *, statement, &declarations) {
        if (statement_is(*statement, "operand"))
            add_operand(comparison, side, *statement);
        else
            add_entry(comparison, side, *statement, NULL);
    }
}

/* Entries with one key are paired in order. */
static void pair_by(Comparison *comparison, Key key)
{
    Entry *earlier = comparison->earlier.entries.items;
    uint32_t count = comparison->earlier.entries.count;
    uint32_t *next = ARENA_NEW(comparison->arena, uint32_t, count);
    uint32_t *first =
        ARENA_NEW(comparison->arena, uint32_t, comparison->identities.strings.count + 1);
    for (uint32_t i = count; i-- > 0;) {
        if (!earlier[i].partner && earlier[i].keys[key]) {
            next[i] = first[earlier[i].keys[key]];
            first[earlier[i].keys[key]] = i + 1;
        }
    }
    ARRAY_EACH(Entry, entry, &comparison->later.entries) {
        uint32_t found = entry->partner ? 0 : first[entry->keys[key]];
        if (!found)
            continue;
        first[entry->keys[key]] = next[found - 1];
        entry->partner = &earlier[found - 1];
        entry->partner->partner = entry;
    }
}

/* `latest` holds, for each thing competed for, 1 + the index of the last entry that did. */
static void compete(Comparison *comparison, Map *latest, Entry *entry, const Term *prize)
{
    if (prize->kind == TERM_LIST) {
        for (uint32_t i = 0; i < prize->count; i++)
            compete(comparison, latest, entry, prize->items[i]);
        return;
    }
    Entry *entries = comparison->later.entries.items;
    uint32_t rival = map_get(latest, of_term(comparison, prize));
    if (rival && entries[rival - 1].partner > entry->partner)
        entries[rival - 1].overtaken = entry;
    map_set(comparison->arena, latest, of_term(comparison, prize), (uint32_t)(entry - entries) + 1);
}

/* The first class of a type wins, and the last routine for an operation. */
static void find_overtaking(Comparison *comparison)
{
    Map latest = {0};
    ARRAY_EACH(Entry, entry, &comparison->later.entries) {
        const Statement *statement = entry->statement;
        if (entry->partner && statement_is(statement, "library"))
            compete(comparison, &latest, entry, statement->arguments.items[0]);
        if (!entry->partner || !statement_is(statement, "class"))
            continue;
        ARRAY_EACH(Statement *, line, &statement->body) {
            for (uint32_t i = 0; statement_is(*line, "types") && i < (*line)->arguments.count; i++)
                compete(comparison, &latest, entry, (*line)->arguments.items[i]);
        }
    }
}

static void put_conditions(Text *text, const Statement *statement, uint32_t first)
{
    for (uint32_t i = first; i < statement->conditions.count; i++) {
        text_put(text, i == first ? " when " : " && ");
        term_put_source(text, statement->conditions.items[i]);
    }
}

static void put_heading(Text *text, const Statement *statement)
{
    const char *separator = ", ";
    if (statement_is(statement, "="))
        separator = " = ";
    else if (statement_has_sides(statement))
        separator = " => ";
    else if (statement_is(statement, "instruction") || statement_is(statement, "form"))
        separator = " ";
    if (!statement_is(statement, "=") && !statement_is(statement, "do"))
        text_format(text, "%s%s", statement->keyword, statement->arguments.count ? " " : "");
    for (uint32_t i = 0; i < statement->arguments.count; i++) {
        text_put(text, i ? separator : "");
        term_put_source(text, statement->arguments.items[i]);
    }
}

static void put_title(Text *text, const Entry *entry)
{
    put_heading(text, entry->statement);
    if (entry->owner) {
        text_put(text, " of ");
        term_put_source(text, entry->owner);
    }
    put_conditions(text, entry->statement, 0);
}

static void put_line(Text *text, const Statement *line)
{
    put_heading(text, line);
    for (uint32_t i = 0; i < line->body.count; i++) {
        text_put(text, i ? "; " : " { ");
        put_line(text, line->body.items[i]);
    }
    text_put(text, line->body.count ? " }" : "");
    put_conditions(text, line, line->inherited_conditions);
}

/* The lines of `statement` that `other` lacks. */
static void put_lines_lacking(Comparison *comparison, const char *mark, const Statement *statement,
                              const Statement *other)
{
    Map unmatched = {0}; /* 1 + how many */
    ARRAY_EACH(Statement *, line, &other->body) {
        Identity identity = of_line(comparison, *line);
        uint32_t count = map_get(&unmatched, identity);
        map_set(comparison->arena, &unmatched, identity, count ? count + 1 : 2);
    }
    ARRAY_EACH(Statement *, line, &statement->body) {
        Identity identity = of_line(comparison, *line);
        uint32_t count = map_get(&unmatched, identity);
        if (count > 1) {
            map_set(comparison->arena, &unmatched, identity, count - 1);
            continue;
        }
        text_put(comparison->text, mark);
        put_line(comparison->text, *line);
        text_put(comparison->text, "\n");
    }
}

static void put_verdict(Text *text, const Side *side, const Entry *entry, const char *verdict)
{
    text_format(text, "%s: %s: ", description_origin(side->description, entry->statement->location),
                verdict);
    put_title(text, entry);
    text_put(text, "\n");
}

static void put_related(Text *text, const char *relation, const Entry *entry)
{
    text_put(text, relation);
    put_title(text, entry);
    text_put(text, "\n");
}

static void put_change(Comparison *comparison, const Entry *entry)
{
    Text *text = comparison->text;
    const Entry *earlier = entry->partner;
    put_verdict(text, &comparison->later, entry, "changed");
    if (earlier->keys[KEY_HEADING] == entry->keys[KEY_HEADING] &&
        earlier->sharing != entry->sharing)
        text_put(text, "    it shares other instructions\n");
    if (earlier->keys[KEY_HEADING_WHEN] != entry->keys[KEY_HEADING_WHEN])
        put_related(text, "    was ", earlier);
    if (entry->overtaken)
        put_related(text, "    now comes before ", entry->overtaken);
    if (of_body(comparison, earlier->statement) == of_body(comparison, entry->statement))
        return;
    size_t length = text->length;
    put_lines_lacking(comparison, "    - ", earlier->statement, entry->statement);
    put_lines_lacking(comparison, "    + ", entry->statement, earlier->statement);
    if (text->length == length)
        text_put(text, "    its lines are in another order\n");
}

bool write_difference(Text *text, Description *earlier, Description *later)
{
    Comparison comparison = {.arena = &later->arena,
                             .identities.arena = &later->arena,
                             .text = text,
                             .earlier.description = earlier,
                             .later.description = later};
    list_entries(&comparison, &comparison.earlier);
    list_entries(&comparison, &comparison.later);
    for (Key key = 0; key < KEY_COUNT; key++)
        pair_by(&comparison, key);
    find_overtaking(&comparison);

    size_t length = text->length;
    ARRAY_EACH(Entry, entry, &comparison.earlier.entries) {
        if (!entry->partner)
            put_verdict(text, &comparison.earlier, entry, "removed");
    }
    ARRAY_EACH(Entry, entry, &comparison.later.entries) {
        if (!entry->partner)
            put_verdict(text, &comparison.later, entry, "added");
        else if (entry->overtaken || entry->partner->keys[KEY_WHOLE] != entry->keys[KEY_WHOLE])
            put_change(&comparison, entry);
    }
    return text->length > length;
}
