/* Making, comparing and spelling terms. */
#include "tdesc/term.h"

#include "runtime/support/bits.h"

#include <ctype.h>

enum { SPELLING_LIMIT = 120, SOURCE_LIMIT = 2000 };

Term *term_create(Arena *arena, TermKind kind, Location location, const Term *const *items,
                  uint32_t count)
{
    Term *term = ARENA_NEW(arena, Term, 1);
    *term = (Term){.kind = kind, .location = location, .count = count};
    if (count)
        term->items = arena_copy(arena, items, count * sizeof(const Term *));
    for (uint32_t i = 0; i < count; i++)
        term->depth = MAXIMUM(term->depth, items[i]->depth + 1);
    if (term->depth > NESTING_LIMIT)
        diagnostics_fail(arena->diagnostics, location, "this nests more than %d deep",
                         NESTING_LIMIT);
    return term;
}

const Term *term_number(Arena *arena, Location location, int64_t number)
{
    Term *term = term_create(arena, TERM_NUMBER, location, NULL, 0);
    term->number = number;
    return term;
}

const Term *term_truth(Arena *arena, Location location, bool truth)
{
    Term *term = term_create(arena, TERM_TRUTH, location, NULL, 0);
    term->number = truth;
    return term;
}

const Term *term_text(Arena *arena, TermKind kind, Location location, const char *text)
{
    Term *term = term_create(arena, kind, location, NULL, 0);
    term->text = text;
    return term;
}

static const Term *call_of(Arena *arena, const char *name, const Term *left, const Term *right)
{
    const Term *items[] = {left, right};
    Term *call = term_create(arena, TERM_CALL, left->location, items, COUNT_OF(items));
    call->text = name;
    return call;
}

const Term *term_is_within(Arena *arena, const Term *value, const Term *range)
{
    const Term *first = range->items[0];
    const Term *step = range->items[2];
    if (first->number > range->items[1]->number)
        return term_truth(arena, range->location, false);
    uint64_t span = (uint64_t)range->items[1]->number - (uint64_t)first->number;
    const Term *distance = first->number ? call_of(arena, "sub", value, first) : value;
    const Term *bounded =
        call_of(arena, "ule", distance, term_number(arena, range->location, (int64_t)span));
    if (step->number == 1)
        return bounded;
    const Term *excess = call_of(arena, "urem", distance, step);
    return call_of(arena, "and", bounded,
                   call_of(arena, "eq", excess, term_number(arena, range->location, 0)));
}

bool term_is_name(const Term *term, const char *name)
{
    return term->kind == TERM_NAME && strcmp(term->text, name) == 0;
}

bool term_is_call(const Term *term, const char *name)
{
    return term->kind == TERM_CALL && strcmp(term->text, name) == 0;
}

bool term_is_text(const Term *term)
{
    return term->kind == TERM_NAME || term->kind == TERM_STRING;
}

bool term_equals(const Term *first, const Term *second)
{
    if (first == second)
        return true;
    if (term_is_text(first) && term_is_text(second))
        return strcmp(first->text, second->text) == 0;
    if (first->kind != second->kind || first->count != second->count)
        return false;
    if (first->kind == TERM_NUMBER || first->kind == TERM_TRUTH)
        return first->number == second->number;
    /* Only flat terms are compared item by item: a deep one may be a large shared graph. */
    if (first->depth != 1 || (first->text && strcmp(first->text, second->text) != 0))
        return false;
    for (uint32_t i = 0; i < first->count; i++) {
        if (!term_equals(first->items[i], second->items[i]))
            return false;
    }
    return true;
}

TypeRef term_type(const Term *term)
{
    return term_is_text(term) ? type_from_short_name(string_of(term->text)) : TYPE_VOID;
}

bool statement_is(const Statement *statement, const char *keyword)
{
    return strcmp(statement->keyword, keyword) == 0;
}

bool statement_has_sides(const Statement *statement)
{
    return statement->arguments.count == 2 &&
           (statement_is(statement, "rule") || statement_is(statement, "expand") ||
            statement_is(statement, "library"));
}

typedef struct Spelling {
    Text *text;
    size_t limit; /* on the text's length */
    bool is_source;
} Spelling;

static void spell(const Spelling *spelling, const Term *term);

static void put_escaped(Text *text, const char *string)
{
    for (; *string; string++) {
        if (strchr("\"\\{}", *string))
            text_put_char(text, '\\');
        if (*string == '\n' || *string == '\t')
            text_put(text, *string == '\n' ? "\\n" : "\\t");
        else
            text_put_char(text, iscntrl((unsigned char)*string) ? '?' : *string);
    }
}

static void spell_string(const Spelling *spelling, const Term *term)
{
    Text *text = spelling->text;
    text_put_char(text, '"');
    put_escaped(text, term->kind == TERM_STRING ? term->text : "");
    for (uint32_t i = 0; i < term->count && text->length <= spelling->limit; i++) {
        if (term->items[i]->kind == TERM_STRING) {
            put_escaped(text, term->items[i]->text);
            continue;
        }
        text_put_char(text, '{');
        spell(spelling, term->items[i]);
        text_put_char(text, '}');
    }
    text_put_char(text, '"');
}

static void spell_items(const Spelling *spelling, const Term *term, const char *open,
                        const char *separator, const char *close)
{
    Text *text = spelling->text;
    text_put(text, open);
    for (uint32_t i = 0; i < term->count && text->length <= spelling->limit; i++) {
        text_put(text, i ? separator : "");
        spell(spelling, term->items[i]);
    }
    text_put(text, text->length > spelling->limit ? "..." : close);
}

static void spell(const Spelling *spelling, const Term *term)
{
    Text *text = spelling->text;
    if (spelling->is_source && (term->kind == TERM_STRING || term->kind == TERM_TEMPLATE)) {
        spell_string(spelling, term);
        return;
    }
    switch (term->kind) {
    case TERM_NUMBER:
        text_put_signed(text, term->number);
        break;
    case TERM_TRUTH:
        text_put(text, term->number ? "true" : "false");
        break;
    case TERM_STRING:
    case TERM_NAME:
        text_put(text, term->text);
        break;
    case TERM_TEMPLATE:
        spell_items(spelling, term, "\"", "", "\"");
        break;
    case TERM_LIST:
        spell_items(spelling, term, "(", ", ", ")");
        break;
    case TERM_RANGE:
        spell(spelling, term->items[0]);
        text_put(text, "..");
        spell(spelling, term->items[1]);
        if (spelling->is_source && term->items[2]->number != 1)
            text_format(text, " by %lld", (long long)term->items[2]->number);
        break;
    case TERM_CALL:
        text_put(text, term->text);
        spell_items(spelling, term, "(", ", ", ")");
        break;
    case TERM_BIND:
        spell_items(spelling, term, "", ": ", "");
        break;
    case TERM_INDEX:
        spell_items(spelling, term, "", "[", "]");
        break;
    case TERM_MEMBER:
        spell_items(spelling, term, "", "", ".");
        text_put(text, term->text);
        break;
    default:
        text_put(text, "a definition");
    }
}

void term_put_source(Text *text, const Term *term)
{
    spell(&(Spelling){.text = text, .limit = text->length + SOURCE_LIMIT, .is_source = true}, term);
}

const char *term_spelling(Arena *arena, const Term *term)
{
    if (term_is_text(term))
        return term->text;
    Text text = {.arena = arena};
    spell(&(Spelling){.text = &text, .limit = SPELLING_LIMIT}, term);
    return text_string(&text).bytes;
}

void member_note(Diagnostics *diagnostics, Arena *arena, const Member *member)
{
    while (member) {
        if (!member->variable) {
            diagnostics_report(diagnostics, SEVERITY_NOTE, member->value->location,
                               "in the statements of %s", term_spelling(arena, member->value));
            member = member->outer;
            continue;
        }
        const char *values = "";
        Location location = NO_LOCATION;
        for (; member && member->variable; member = member->outer) {
            values =
                string_format(arena, "%s = %s%s%s", term_spelling(arena, member->variable),
                              term_spelling(arena, member->value), *values ? ", " : "", values);
            location = member->variable->location;
        }
        diagnostics_report(diagnostics, SEVERITY_NOTE, location, "in the member where %s", values);
    }
}
