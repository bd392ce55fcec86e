/* The names of a description, and the shapes that its statements are expected to have. */
#include "tdesc/checker.h"

#include "runtime/support/bits.h"

enum { ALIGNMENT_LIMIT = 1 << 16 };

static const char *const nouns[] = {
    [NAMES_OF_FEATURES] = "feature",     [NAMES_OF_REGISTERS] = "register",
    [NAMES_OF_PARTS] = "part",           [NAMES_OF_CLASSES] = "class",
    [NAMES_OF_NONTERMINALS] = "operand", [NAMES_OF_INSTRUCTIONS] = "instruction",
    [NAMES_OF_OPERATIONS] = "operation", [NAMES_OF_UNITS] = "unit",
    [NAMES_OF_RESOURCES] = "resource",
};

/* An operand's name includes its arguments; elsewhere a call goes by what it calls. */
static uint64_t key_of(Checker *checker, Namespace space, const Term *name)
{
    bool is_callee =
        name->kind == TERM_CALL && (space == NAMES_OF_INSTRUCTIONS || space == NAMES_OF_OPERATIONS);
    const char *spelling = is_callee ? name->text : term_spelling(checker->scratch, name);
    return (uint64_t)space << 32 | name_intern(&checker->description->names, string_of(spelling));
}

uint32_t checker_find(Checker *checker, Namespace space, const Term *name)
{
    if (!term_is_text(name) && name->kind != TERM_CALL)
        return 0;
    return map_get(&checker->names, key_of(checker, space, name));
}

void checker_declare(Checker *checker, Namespace space, const Term *name, uint32_t row)
{
    if (space != NAMES_OF_NONTERMINALS || name->kind != TERM_CALL)
        expect_text(checker, name);
    if (checker_find(checker, space, name))
        CHECK_FAIL(checker, name, "the %s '%s' is already declared", nouns[space],
                   term_spelling(checker->scratch, name));
    if (row > UINT16_MAX)
        CHECK_FAIL(checker, name, "a description may declare at most %d of these", UINT16_MAX);
    map_set(checker->arena, &checker->names, key_of(checker, space, name), row);
}

void checker_mark_broken(Checker *checker, const Term *name)
{
    if (name->kind == TERM_BIND)
        name = name->items[0];
    map_set(checker->arena, &checker->broken_names,
            (uint32_t)key_of(checker, NAMES_OF_NONTERMINALS, name), 1);
}

void checker_skip_if_broken(Checker *checker, const Term *name)
{
    if (map_get(&checker->broken_names, (uint32_t)key_of(checker, NAMES_OF_NONTERMINALS, name)) ||
        map_get(&checker->broken_names, (uint32_t)key_of(checker, NAMES_OF_INSTRUCTIONS, name)))
        diagnostics_unwind(checker->diagnostics);
}

uint32_t expect_declared(Checker *checker, Namespace space, const Term *name)
{
    uint32_t row = checker_find(checker, space, name);
    if (row)
        return row;
    checker_skip_if_broken(checker, name);
    bool is_callee = name->kind == TERM_CALL && space != NAMES_OF_NONTERMINALS;
    CHECK_FAIL(checker, name, "there is no %s '%s'", nouns[space],
               is_callee ? name->text : term_spelling(checker->scratch, name));
}

int64_t expect_number(Checker *checker, const Term *term, int64_t least, int64_t most)
{
    if (term->kind != TERM_NUMBER || term->number < least || term->number > most)
        CHECK_FAIL(checker, term, "expected a number from %lld to %lld, but found '%s'",
                   (long long)least, (long long)most, term_spelling(checker->scratch, term));
    return term->number;
}

const char *expect_text(Checker *checker, const Term *term)
{
    if (!term_is_text(term))
        CHECK_FAIL(checker, term, "expected a name or a string, but found '%s'",
                   term_spelling(checker->scratch, term));
    return term->text;
}

TypeRef expect_type(Checker *checker, const Term *term)
{
    TypeRef type = term_type(term);
    if (!type_is_integer(type) && !type_is_float(type))
        CHECK_FAIL(checker, term, "expected a type, such as i32 or f64, but found '%s'",
                   term_spelling(checker->scratch, term));
    return type;
}

void expect_arguments(Checker *checker, const Statement *statement, uint32_t least, uint32_t most)
{
    uint32_t count = statement->arguments.count;
    if (count >= least && count <= most)
        return;
    uint32_t bound = count < least ? least : most;
    const char *qualifier = count < least ? "at least " : "at most ";
    CHECK_FAIL(checker, statement, "'%s' takes %s%u argument%s, not %u", statement->keyword,
               least == most ? "" : qualifier, bound, bound == 1 ? "" : "s", count);
}

const Term *expect_one_argument(Checker *checker, const Statement *statement)
{
    expect_arguments(checker, statement, 1, 1);
    return statement->arguments.items[0];
}

void expect_no_conditions(Checker *checker, const Statement *statement)
{
    if (statement->conditions.count > statement->inherited_conditions)
        CHECK_FAIL(checker, statement, "'%s' cannot stand under 'when'", statement->keyword);
}

void expect_same_conditions(Checker *checker, const Statement *statement, const Statement *block)
{
    if (statement->conditions.count != block->conditions.count)
        CHECK_FAIL(checker, statement,
                   "'%s' cannot have a condition of its own; put it on the '%s'",
                   statement->keyword, block->keyword);
}

uint32_t expect_power_of_two(Checker *checker, const Statement *statement)
{
    const Term *term = expect_one_argument(checker, statement);
    int64_t number = expect_number(checker, term, 1, ALIGNMENT_LIMIT);
    if (!is_power_of_two((uint64_t)number))
        CHECK_FAIL(checker, term, "'%s' must be a power of two", statement->keyword);
    return (uint32_t)number;
}

void fail_unknown_statement(Checker *checker, const Statement *statement, const char *where)
{
    if (statement_is(statement, "do"))
        CHECK_FAIL(checker, statement, "'%s' is not a statement of %s",
                   term_spelling(checker->scratch, statement->arguments.items[0]), where);
    CHECK_FAIL(checker, statement, "'%s' is not a statement of %s", statement->keyword, where);
}

static void splice(Checker *checker, TermArray *items, const Term *term)
{
    if (term->kind != TERM_LIST)
        ARRAY_PUSH(checker->scratch, items, term);
    else
        for (uint32_t i = 0; i < term->count; i++)
            splice(checker, items, term->items[i]);
    if (items->count > UINT16_MAX)
        CHECK_FAIL(checker, term, "this has more than %d items", UINT16_MAX);
}

TermArray statement_items(Checker *checker, const Statement *statement)
{
    TermArray items = {0};
    for (uint32_t i = 0; i < statement->arguments.count; i++)
        splice(checker, &items, statement->arguments.items[i]);
    return items;
}

Range expect_declared_list(Checker *checker, Namespace space, const Statement *statement)
{
    TermArray items = statement_items(checker, statement);
    uint32_t *rows = ARENA_NEW(checker->scratch, uint32_t, items.count);
    for (uint32_t i = 0; i < items.count; i++)
        rows[i] = expect_declared(checker, space, items.items[i]);
    return description_add_list(checker->description, rows, items.count);
}

Range expect_type_list(Checker *checker, const Statement *statement)
{
    TermArray items = statement_items(checker, statement);
    TypeRef *types = ARENA_NEW(checker->scratch, TypeRef, items.count);
    for (uint32_t i = 0; i < items.count; i++)
        types[i] = expect_type(checker, items.items[i]);
    return description_add_list(checker->description, types, items.count);
}

Range expect_instructions(Checker *checker, const Statement *statement)
{
    expect_arguments(checker, statement, 1, UINT32_MAX);
    TermArray names = statement_items(checker, statement);
    IndexArray found = {0};
    for (uint32_t i = 0; i < names.count; i++) {
        for (uint32_t row = expect_declared(checker, NAMES_OF_INSTRUCTIONS, names.items[i]); row;
             row = checker->instructions.items[row].next_of_name)
            ARRAY_PUSH(checker->scratch, &found, row);
    }
    return description_add_list(checker->description, found.items, found.count);
}

uint32_t checker_item(const Checker *checker, Range list, uint32_t index)
{
    return checker->rows->indices.items[list.first + index].value;
}

bool checker_list_has(const Checker *checker, Range list, uint32_t value)
{
    for (uint32_t i = 0; i < list.count; i++) {
        if (checker_item(checker, list, i) == value)
            return true;
    }
    return false;
}
