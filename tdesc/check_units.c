/* Checks the resource model: units, and what an instruction says of how it issues. */
#include "tdesc/rule.h"

enum { RESOURCE_LIMIT = 32, WAY_LIMIT = 256 };

/* A resource is declared by its first mention. */
static uint32_t resources_named(Checker *checker, const Term *term)
{
    uint32_t set = 0;
    for (uint32_t i = 0; term->kind == TERM_LIST && i < term->count; i++)
        set |= resources_named(checker, term->items[i]);
    if (term->kind == TERM_LIST)
        return set;
    if (!checker_find(checker, NAMES_OF_RESOURCES, term)) {
        if (checker->resource_count == RESOURCE_LIMIT)
            CHECK_FAIL(checker, term, "there may be at most %d resources", RESOURCE_LIMIT);
        checker_declare(checker, NAMES_OF_RESOURCES, term, ++checker->resource_count);
    }
    return 1U << (checker_find(checker, NAMES_OF_RESOURCES, term) - 1);
}

/* Each argument is a choice, and a way to issue makes all of them. */
static Range check_ways(Checker *checker, const Statement *statement)
{
    IndexArray ways = {0};
    ARRAY_PUSH(checker->scratch, &ways, 0);
    for (uint32_t i = 0; i < statement->arguments.count; i++) {
        const Term *choice = statement->arguments.items[i];
        bool is_list = choice->kind == TERM_LIST;
        IndexArray longer = {0};
        for (uint32_t option = 0; option < (is_list ? choice->count : 1); option++) {
            uint32_t set = resources_named(checker, is_list ? choice->items[option] : choice);
            ARRAY_EACH(uint32_t, way, &ways)
                ARRAY_PUSH(checker->scratch, &longer, *way | set);
            if (longer.count > WAY_LIMIT)
                CHECK_FAIL(checker, choice, "a unit may have at most %d ways to issue", WAY_LIMIT);
        }
        ways = longer;
    }
    return description_add_list(checker->description, ways.items, ways.count);
}

void check_unit(Checker *checker, const Statement *statement)
{
    const Term *name = expect_one_argument(checker, statement);
    UnitInfo info = {.name = expect_text(checker, name)};
    ARRAY_EACH(Statement *, item, &statement->body) {
        const Statement *line = *item;
        expect_same_conditions(checker, line, statement);
        if (statement_is(line, "takes"))
            info.ways = check_ways(checker, line);
        else if (statement_is(line, "feeds"))
            info.feeds = expect_declared_list(checker, NAMES_OF_CLASSES, line);
        else
            fail_unknown_statement(checker, line, "unit");
    }
    if (!info.ways.count)
        CHECK_FAIL(checker, statement, "a unit needs 'takes'");
    checker_declare(checker, NAMES_OF_UNITS, name, ADD_ROW(checker, issue_units, info));
}

static uint16_t expect_unit(Checker *checker, const Term *name)
{
    return term_is_name(name, "alone") ? 0
                                       : (uint16_t)expect_declared(checker, NAMES_OF_UNITS, name);
}

static Location start_of_file(const Checker *checker, Location location)
{
    return diagnostics_source_at(checker->diagnostics, location)->start;
}

void check_default_unit(Checker *checker, const Statement *statement)
{
    uint16_t unit = expect_unit(checker, expect_one_argument(checker, statement));
    map_set(checker->arena, &checker->default_units, start_of_file(checker, statement->location),
            unit + 1U);
}

uint16_t default_unit(const Checker *checker, const Statement *instruction)
{
    uint32_t known =
        map_get(&checker->default_units, start_of_file(checker, instruction->location));
    return known ? (uint16_t)(known - 1) : 0;
}

bool check_issue_line(Scope *scope, const Statement *line, InstructionInfo *info)
{
    Checker *checker = scope->checker;
    const Term *const *arguments = line->arguments.items;
    if (statement_is(line, "unit")) {
        info->unit = expect_unit(checker, expect_one_argument(checker, line));
    } else if (statement_is(line, "hidden_state")) {
        expect_arguments(checker, line, 0, 0);
        info->has_hidden_state = true;
    } else if (statement_is(line, "packet_suffix")) {
        info->packet_suffix = expect_text(checker, expect_one_argument(checker, line));
    } else if (statement_is(line, "uses")) {
        info->uses = expect_declared_list(checker, NAMES_OF_REGISTERS, line);
    } else if (statement_is(line, "forwards")) {
        expect_arguments(checker, line, 2, 3);
        info->forwarded = (uint8_t)(1 + scope_number(scope, scope_expect(scope, arguments[0])));
        info->forwarded_suffix = expect_text(checker, arguments[1]);
        info->forwarded_unit = line->arguments.count == 3 ? expect_unit(checker, arguments[2]) : 0;
    } else {
        return false;
    }
    return true;
}
