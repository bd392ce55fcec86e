/* Checks the `assembler` block: the dialect, and inline assembly's constraints and modifiers. */
#include "runtime/support/bits.h"
#include "tdesc/checker.h"

static const char CONSTANT_NAME[] = "value";

/* A string with at most one hole. */
typedef struct Template {
    const char *before;
    const Term *hole;
    const char *after;
} Template;

static Template expect_template(Checker *checker, const Term *term)
{
    if (term->kind != TERM_TEMPLATE)
        return (Template){.before = expect_text(checker, term), .after = ""};

    Template template = {.before = "", .after = ""};
    for (uint32_t i = 0; i < term->count; i++) {
        const Term *item = term->items[i];
        const char **side = template.hole ? &template.after : &template.before;
        if (item->kind == TERM_STRING)
            *side = string_format(checker->arena, "%s%s", *side, item->text);
        else if (template.hole)
            CHECK_FAIL(checker, item, "this string may have only one hole");
        else
            template.hole = item;
    }
    return template;
}

static uint32_t check_constant_condition(Checker *checker, const Statement *statement)
{
    expect_arguments(checker, statement, 0, 1);
    if (!statement->arguments.count)
        return 0;
    const Term *condition = statement->arguments.items[0];
    if (condition->kind == TERM_RANGE)
        condition = term_is_within(
            checker->arena,
            term_text(checker->arena, TERM_NAME, condition->location, CONSTANT_NAME), condition);
    return check_expression_of(checker, condition, CONSTANT_NAME, TYPE_I64, TYPE_I1);
}

static void check_memory(Checker *checker, const Statement *statement, ConstraintInfo *constraint)
{
    Template syntax = expect_template(checker, expect_one_argument(checker, statement));
    if (!syntax.hole || syntax.hole->kind != TERM_BIND)
        CHECK_FAIL(checker, statement, "expected a hole for the address, as in \"[{base: R}]\"");
    uint32_t class_ref = expect_declared(checker, NAMES_OF_CLASSES, syntax.hole->items[1]);
    constraint->classes = description_add_list(checker->description, &class_ref, 1);
    constraint->before = syntax.before;
    constraint->after = syntax.after;
}

static void check_constraint_line(Checker *checker, const char *name, const Statement *statement)
{
    ConstraintInfo constraint = {.name = name, .predicate = check_predicate(checker, statement)};
    if (statement_is(statement, "class")) {
        constraint.kind = CONSTRAINT_REGISTER;
        constraint.classes = expect_declared_list(checker, NAMES_OF_CLASSES, statement);
    } else if (statement_is(statement, "constant")) {
        constraint.kind = CONSTRAINT_CONSTANT;
        constraint.condition = check_constant_condition(checker, statement);
    } else if (statement_is(statement, "symbol")) {
        constraint.kind = CONSTRAINT_SYMBOL;
        expect_arguments(checker, statement, 0, 0);
    } else if (statement_is(statement, "memory")) {
        constraint.kind = CONSTRAINT_MEMORY;
        check_memory(checker, statement, &constraint);
    } else {
        fail_unknown_statement(checker, statement, "a constraint");
    }
    ARRAY_PUSH(checker->arena, &checker->rows->constraints, constraint);
}

static void check_modifier_line(Checker *checker, const char *name, const Statement *statement)
{
    ModifierInfo modifier = {.name = name, .predicate = check_predicate(checker, statement)};
    if (statement_is(statement, "register")) {
        expect_arguments(checker, statement, 2, 2);
        const Term *const *arguments = statement->arguments.items;
        modifier.kind = MODIFIER_REGISTER;
        modifier.reg = (uint16_t)expect_declared(checker, NAMES_OF_REGISTERS, arguments[0]);
        modifier.text = expect_text(checker, arguments[1]);
    } else if (statement_is(statement, "constant")) {
        Template syntax = expect_template(checker, expect_one_argument(checker, statement));
        modifier.kind = MODIFIER_CONSTANT;
        modifier.text = syntax.before;
        modifier.after = syntax.after;
        if (syntax.hole)
            modifier.expression =
                check_expression_of(checker, syntax.hole, CONSTANT_NAME, TYPE_I64, TYPE_I64);
    } else if (statement_is(statement, "zero")) {
        modifier.kind = MODIFIER_ZERO;
        modifier.text = expect_text(checker, expect_one_argument(checker, statement));
    } else if (statement_is(statement, "word")) {
        modifier.kind = MODIFIER_WORD;
        modifier.word =
            (uint8_t)expect_number(checker, expect_one_argument(checker, statement), 0, 1);
    } else {
        fail_unknown_statement(checker, statement, "a modifier");
    }
    ARRAY_PUSH(checker->arena, &checker->rows->modifiers, modifier);
}

/* The block applies to each of the statement's names. */
static void check_named_block(Checker *checker, const Statement *statement,
                              void (*check_line)(Checker *, const char *, const Statement *))
{
    TermArray names = statement_items(checker, statement);
    if (!names.count || !statement->has_body)
        CHECK_FAIL(checker, statement, "'%s' needs a name and a block", statement->keyword);
    for (uint32_t i = 0; i < names.count; i++) {
        const char *name = expect_text(checker, names.items[i]);
        for (uint32_t line = 0; line < statement->body.count; line++)
            check_line(checker, name, statement->body.items[line]);
    }
}

static void check_alias(Checker *checker, const Statement *statement)
{
    expect_arguments(checker, statement, 2, 2);
    expect_no_conditions(checker, statement);
    const Term *const *arguments = statement->arguments.items;
    AliasInfo alias = {.name = expect_text(checker, arguments[0])};
    alias.reg = (uint16_t)expect_declared(checker, NAMES_OF_REGISTERS, arguments[1]);
    ARRAY_PUSH(checker->arena, &checker->rows->aliases, alias);
}

static void check_alignment(Checker *checker, const Statement *statement)
{
    const Term *bytes = expect_one_argument(checker, statement);
    if (!is_power_of_two((uint64_t)expect_number(checker, bytes, 1, INT32_MAX)))
        CHECK_FAIL(checker, bytes, "an alignment must be a power of two");
}

void check_assembler(Checker *checker, const Statement *statement)
{
    expect_arguments(checker, statement, 0, 0);
    for (uint32_t i = 0; i < statement->body.count; i++) {
        const Statement *line = statement->body.items[i];
        if (statement_is(line, "function_alignment"))
            check_alignment(checker, line);
        if ((statement_is(line, "system_register") || statement_is(line, "system_pair")) &&
            statement_items(checker, line).count != 3)
            CHECK_FAIL(checker, line, "'%s' needs a pattern, and the text to read and to write",
                       line->keyword);

        if (statement_is(line, "constraint"))
            check_named_block(checker, line, check_constraint_line);
        else if (statement_is(line, "modifier"))
            check_named_block(checker, line, check_modifier_line);
        else if (statement_is(line, "alias"))
            check_alias(checker, line);
        else if (!check_setting(checker, "assembler", line))
            fail_unknown_statement(checker, line, "an assembler block");
    }
}
