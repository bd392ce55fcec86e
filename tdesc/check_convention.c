/* Checks `convention` statements, which docs/calls.md describes. */
#include "runtime/support/bits.h"
#include "runtime/target/conventions.h"
#include "tdesc/checker.h"

enum { STACK_NUMBER_LIMIT = 1 << 16, FAMILY_BITS_LIMIT = INT32_MAX };

typedef struct Keyword {
    const char *spelling;
    unsigned meaning;
} Keyword;

static const Keyword families[] = {
    {"integer", FAMILY_INTEGER},   {"float", FAMILY_FLOAT}, {"vector", FAMILY_VECTOR},
    {"scalable", FAMILY_SCALABLE}, {"byval", FAMILY_BYVAL}, {"sret", FAMILY_SRET},
    {"nest", FAMILY_NEST},         {"inreg", FAMILY_INREG}, {NULL, 0},
};

static const Keyword options[] = {
    {"aligned", PASS_ALIGNED}, {"backfill", PASS_BACKFILL},
    {"split", PASS_SPLIT},     {"leave_rest", PASS_LEAVE_REST},
    {"arrays", PASS_ARRAYS},   {"by_reference", PASS_BY_REFERENCE},
    {"named", PASS_NAMED},     {"unnamed", PASS_UNNAMED},
    {"leading", PASS_LEADING}, {"shadow", PASS_SHADOW},
    {"pairs", PASS_PAIRS},     {NULL, 0},
};

static const Keyword area_points[] = {
    {"start", POINT_START}, {"next", POINT_NEXT}, {"end", POINT_END}, {NULL, 0}};

/* No keyword means 0. */
static unsigned find_keyword(const Keyword *keywords, const char *spelling)
{
    while (keywords->spelling && strcmp(keywords->spelling, spelling) != 0)
        keywords++;
    return keywords->meaning;
}

static void check_family_widths(Checker *checker, const Term *term, ValueFamily *family)
{
    if (term->count != 1 || family->kind >= FAMILY_BYVAL)
        CHECK_FAIL(checker, term, "only a family of types takes a width, or one range of widths");
    const Term *widths = term->items[0];
    bool is_range = widths->kind == TERM_RANGE;
    family->least_bits = (uint32_t)expect_number(checker, is_range ? widths->items[0] : widths, 1,
                                                 FAMILY_BITS_LIMIT);
    family->most_bits = (uint32_t)expect_number(checker, is_range ? widths->items[1] : widths,
                                                family->least_bits, FAMILY_BITS_LIMIT);
}

static void check_family(Checker *checker, const Term *term)
{
    ValueFamily family = {.type = term_type(term), .most_bits = FAMILY_BITS_LIMIT};
    if (!family.type) {
        if (term->kind == TERM_NAME || term->kind == TERM_CALL)
            family.kind = (uint8_t)find_keyword(families, term->text);
        if (family.kind == FAMILY_TYPE)
            CHECK_FAIL(checker, term,
                       "expected a type, or one of integer, float, vector, scalable, byval, sret, "
                       "nest and inreg, but found '%s'",
                       term_spelling(checker->arena, term));
        if (term->kind == TERM_CALL)
            check_family_widths(checker, term, &family);
    }
    (void)ADD_ROW(checker, value_families, family);
}

static void check_passing_option(Checker *checker, const Statement *statement, PassingRule *rule)
{
    unsigned option = find_keyword(options, statement->keyword);
    if (option) {
        expect_arguments(checker, statement, 0, 0);
        rule->options |= option;
    } else if (statement_is(statement, "arguments")) {
        rule->arguments = expect_declared_list(checker, NAMES_OF_REGISTERS, statement);
    } else if (statement_is(statement, "results")) {
        rule->results = expect_declared_list(checker, NAMES_OF_REGISTERS, statement);
    } else if (statement_is(statement, "homogeneous")) {
        rule->homogeneous = (uint16_t)expect_number(
            checker, expect_one_argument(checker, statement), 1, UINT16_MAX);
    } else if (statement_is(statement, "packed")) {
        rule->packed = (uint16_t)expect_number(checker, expect_one_argument(checker, statement), 1,
                                               UINT16_MAX);
    } else {
        fail_unknown_statement(checker, statement, "pass");
    }
}

static void check_passing_rule(Checker *checker, const Statement *statement)
{
    expect_arguments(checker, statement, 1, UINT32_MAX);
    TermArray items = statement_items(checker, statement);
    PassingRule rule = {
        .predicate = check_predicate(checker, statement),
        .families = {.first = checker->rows->value_families.count, .count = items.count},
    };
    for (uint32_t i = 0; i < items.count; i++)
        check_family(checker, items.items[i]);
    ARRAY_EACH(Statement *, inner, &statement->body) {
        expect_same_conditions(checker, *inner, statement);
        check_passing_option(checker, *inner, &rule);
    }
    (void)ADD_ROW(checker, passing_rules, rule);
}

static void check_save_area(Checker *checker, const Statement *statement)
{
    SaveArea area = {
        .name = expect_text(checker, expect_one_argument(checker, statement)),
        .predicate = check_predicate(checker, statement),
    };
    ARRAY_EACH(Statement *, item, &statement->body) {
        const Statement *inner = *item;
        expect_same_conditions(checker, inner, statement);
        if (statement_is(inner, "registers")) {
            area.registers = expect_declared_list(checker, NAMES_OF_REGISTERS, inner);
        } else if (statement_is(inner, "home")) {
            expect_arguments(checker, inner, 0, 0);
            area.is_home = true;
        } else if (statement_is(inner, "count")) {
            area.count = (uint16_t)expect_declared(checker, NAMES_OF_REGISTERS,
                                                   expect_one_argument(checker, inner));
        } else {
            fail_unknown_statement(checker, inner, "save");
        }
    }
    if (!area.registers.count)
        CHECK_FAIL(checker, statement, "the area '%s' needs 'registers'", area.name);
    (void)ADD_ROW(checker, save_areas, area);
}

static VaListField check_point(Checker *checker, const Term *term, Range areas)
{
    if (term_is_name(term, "stack"))
        return (VaListField){.point = POINT_STACK};
    bool is_call = term->kind == TERM_CALL && term->count == 1;
    unsigned point = is_call ? find_keyword(area_points, term->text) : 0;
    if (!point)
        CHECK_FAIL(checker, term,
                   "expected stack, start(AREA), next(AREA) or end(AREA), but found '%s'",
                   term_spelling(checker->arena, term));
    const char *name = expect_text(checker, term->items[0]);
    for (uint32_t area = areas.first; area < areas.first + areas.count; area++) {
        if (strcmp(checker->rows->save_areas.items[area].name, name) == 0)
            return (VaListField){.point = (uint8_t)point, .area = area};
    }
    CHECK_FAIL(checker, term->items[0], "no 'save' before this declares the area '%s'", name);
}

static bool is_movable(const Checker *checker, VaListField field)
{
    return field.point == POINT_STACK || checker->rows->save_areas.items[field.area].is_home;
}

/* `next(AREA) - POINT`: va_arg finds the address again by adding the field that holds POINT. */
static VaListField check_distance(Checker *checker, const Term *term, TermArray fields,
                                  const VariadicInfo *variadic)
{
    VaListField field = check_point(checker, term->items[0], variadic->areas);
    VaListField origin = check_point(checker, term->items[1], variadic->areas);
    for (uint32_t i = 0; i < fields.count; i++) {
        if (term_equals(fields.items[i], term->items[1]))
            field.origin = variadic->fields.first + i;
    }
    if (!field.origin || field.point != POINT_NEXT || origin.point == POINT_NEXT ||
        is_movable(checker, field) || is_movable(checker, origin))
        CHECK_FAIL(checker, term,
                   "a distance is next(AREA) less a start or an end that is also a field, "
                   "and neither area may be a home");
    return field;
}

/* What va_arg needs: a field that moves along the stack, and the bounds of every other area. */
static void check_list_can_be_read(Checker *checker, const Statement *statement,
                                   const VariadicInfo *variadic)
{
    bool reaches_stack = false;
    EACH_RECORD(VaListField, field, checker->rows->va_list_fields, variadic->fields) {
        bool is_cursor = field->point == POINT_STACK || field->point == POINT_NEXT;
        bool has_bound = field->origin || is_movable(checker, *field);
        reaches_stack |= is_cursor && is_movable(checker, *field);
        EACH_RECORD(VaListField, other, checker->rows->va_list_fields, variadic->fields)
            has_bound |= other->point == POINT_END && other->area == field->area;
        if (is_cursor && !has_bound)
            CHECK_FAIL(checker, statement, "the list needs end(%s), to tell when it is used up",
                       checker->rows->save_areas.items[field->area].name);
    }
    if (!reaches_stack)
        CHECK_FAIL(checker, statement, "the list needs 'stack', or next(AREA) of a home area");
}

static void check_va_list(Checker *checker, const Statement *statement, VariadicInfo *variadic)
{
    TermArray items = statement_items(checker, statement);
    variadic->fields = (Range){.first = checker->rows->va_list_fields.count, .count = items.count};
    for (uint32_t i = 0; i < items.count; i++) {
        const Term *term = items.items[i];
        VaListField field = term_is_call(term, "sub") && term->count == 2
                                ? check_distance(checker, term, items, variadic)
                                : check_point(checker, term, variadic->areas);
        (void)ADD_ROW(checker, va_list_fields, field);
    }
    check_list_can_be_read(checker, statement, variadic);
}

static void check_variadic(Checker *checker, const Statement *statement)
{
    expect_arguments(checker, statement, 0, 0);
    VariadicInfo variadic = {
        .predicate = check_predicate(checker, statement),
        .areas = {.first = checker->rows->save_areas.count},
    };
    ARRAY_EACH(Statement *, item, &statement->body) {
        const Statement *inner = *item;
        if (statement_is(inner, "save")) {
            check_save_area(checker, inner);
            variadic.areas.count++;
            continue;
        }
        expect_same_conditions(checker, inner, statement);
        if (statement_is(inner, "like")) {
            variadic.like = expect_text(checker, expect_one_argument(checker, inner));
        } else if (statement_is(inner, "on_stack")) {
            expect_arguments(checker, inner, 0, 0);
            variadic.on_stack = true;
        } else if (statement_is(inner, "va_list")) {
            check_va_list(checker, inner, &variadic);
        } else {
            fail_unknown_statement(checker, inner, "variadic");
        }
    }
    if (!variadic.like == !variadic.fields.count)
        CHECK_FAIL(checker, statement, "'variadic' needs either 'va_list' or 'like'");
    (void)ADD_ROW(checker, variadics, variadic);
}

static void add_names(Checker *checker, const Statement *statement, uint32_t convention)
{
    expect_arguments(checker, statement, 1, UINT32_MAX);
    TermArray names = statement_items(checker, statement);
    for (uint32_t i = 0; i < names.count; i++) {
        ConventionName name = {
            .name = expect_text(checker, names.items[i]),
            .predicate = check_predicate(checker, statement),
            .convention = convention,
        };
        (void)ADD_ROW(checker, convention_names, name);
    }
}

static void check_property(Checker *checker, const Statement *statement, ConventionInfo *convention)
{
    if (statement_is(statement, "preserved"))
        convention->preserved = expect_declared_list(checker, NAMES_OF_REGISTERS, statement);
    else if (statement_is(statement, "if_scalable"))
        convention->if_scalable = expect_text(checker, expect_one_argument(checker, statement));
    else if (statement_is(statement, "directive"))
        convention->directive = expect_text(checker, expect_one_argument(checker, statement));
    else if (statement_is(statement, "stack_slot"))
        convention->stack_slot = expect_power_of_two(checker, statement);
    else if (statement_is(statement, "alignment_limit"))
        convention->alignment_limit = expect_power_of_two(checker, statement);
    else if (statement_is(statement, "stack_start"))
        convention->stack_start = (uint32_t)expect_number(
            checker, expect_one_argument(checker, statement), 0, STACK_NUMBER_LIMIT);
    else
        fail_unknown_statement(checker, statement, "convention");
}

void check_convention(Checker *checker, const Statement *statement)
{
    TableRows *rows = checker->rows;
    ConventionInfo convention = {
        .predicate = check_predicate(checker, statement),
        .rules = {.first = rows->passing_rules.count},
        .variadic = {.first = rows->variadics.count},
    };
    add_names(checker, statement, rows->conventions.count);
    ARRAY_EACH(Statement *, item, &statement->body) {
        const Statement *inner = *item;
        if (statement_is(inner, "also")) {
            add_names(checker, inner, rows->conventions.count);
        } else if (statement_is(inner, "pass")) {
            check_passing_rule(checker, inner);
            convention.rules.count++;
        } else if (statement_is(inner, "variadic")) {
            check_variadic(checker, inner);
            convention.variadic.count++;
        } else {
            check_property(checker, inner, &convention);
            expect_same_conditions(checker, inner, statement);
        }
    }
    (void)ADD_ROW(checker, conventions, convention);
}
