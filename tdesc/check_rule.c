/* Checks rules, expansions and library routines. */
#include "runtime/support/bits.h"
#include "runtime/target/expression.h"
#include "tdesc/reading.h"

enum { EXTRA_COST_LIMIT = 1000, ROUTINE_RESULT_LIMIT = 4 };

Rule rule_with_pattern(const Computation *pattern, StepRef root, const Statement *statement)
{
    const Scope *scope = pattern->scope;
    StepArray steps = computation_extract(pattern, root);
    Rule rule = {.location = statement->location,
                 .member = statement->member,
                 .pattern = steps.items,
                 .pattern_size = steps.count,
                 .variables = arena_copy(scope->checker->arena, scope->variables,
                                         scope->count * sizeof(Variable)),
                 .info.variable_count = (uint8_t)scope->count};
    for (uint32_t i = 0; i < scope->count; i++) {
        const OperandInfo *info = &scope->variables[i].info;
        rule.used_variables |= info->is_result || info->kind == OPERAND_LABEL ? 0 : 1U << i;
    }
    return rule;
}

ClassRef operand_class(const Checker *checker, const OperandInfo *operand)
{
    if (operand->kind != OPERAND_FIXED)
        return operand->kind == OPERAND_CLASS ? operand->source : NO_CLASS;
    ClassRef class_ref = checker_class_of(checker, operand->source);
    return checker->rows->classes.items[class_ref].uncopyable ? NO_CLASS : class_ref;
}

static void expect_two_sides(Checker *checker, const Statement *statement)
{
    if (statement->arguments.count != 2)
        CHECK_FAIL(checker, statement, "this is written '%s LEFT => RIGHT'", statement->keyword);
}

static void check_pattern_variables(const Scope *scope)
{
    for (const Variable *variable = scope->variables; variable < scope->variables + scope->count;
         variable++) {
        OperandKind kind = variable->info.kind;
        if (kind == OPERAND_FIXED || kind == OPERAND_LITERAL || kind == OPERAND_LIST)
            CHECK_FAIL(scope->checker, variable, "'%s' is not something that a pattern can match",
                       variable->name);
    }
}

/* For a pattern that does not say: what the best reading of the right side yields. */
static TypeRef type_from_right_side(Scope *scope, const Term *right)
{
    if (right->kind == TERM_LIST && right->count)
        right = right->items[0];
    if (term_is_constant(scope, right))
        return natural_type(scope, right);
    Readings readings = {.scope = scope};
    ReadingArray all = readings_of(&readings, right);
    const Reading *best = all.items;
    ARRAY_EACH(Reading, reading, &all)
        best = reading->misfit < best->misfit ? reading : best;
    /* What a store yields, such as its next address, is not the pattern's value. */
    bool is_effect = best->action == ACTION_EMIT &&
                     scope->checker->rows->instructions.items[best->subject].effect;
    return is_effect ? TYPE_VOID : best->yield.type;
}

/* Empty, unless the list has scalars of different widths. */
static Range mixed_result_types(Scope *scope, const Term *list, TypeRef first)
{
    TypeRef types[RESULT_LIMIT] = {first};
    bool is_mixed = false;
    for (uint32_t i = 1; i < list->count; i++) {
        TypeRef own = type_from_right_side(scope, list->items[i]);
        bool differs = own && !type_is_vector(own) && !type_is_vector(first) &&
                       type_width(own) != type_width(first);
        types[i] = differs ? own : first;
        is_mixed |= differs;
    }
    return description_add_list(scope->checker->description, types, is_mixed ? list->count : 0);
}

/* An intrinsic has as many results as its right side lists. */
static StepRef compile_left_side(Computation *pattern, const Term *left, const Term *right,
                                 TypeRef wanted)
{
    if (!term_is_intrinsic(left))
        return compile_root(pattern, left, wanted);
    TypeRef stated = natural_type(pattern->scope, left);
    TypeRef type = stated ? stated : wanted;
    uint32_t count = type && right->kind == TERM_LIST ? right->count : 1;
    if (count < 1 || count > RESULT_LIMIT)
        CHECK_FAIL(pattern->scope->checker, right, "an intrinsic has at most %d results",
                   RESULT_LIMIT);
    Range types =
        count > 1 && !stated ? mixed_result_types(pattern->scope, right, type) : (Range){0};
    return compile_mixed_intrinsic(pattern, left, type, count, types);
}

void check_rule(Checker *checker, const Statement *statement)
{
    expect_two_sides(checker, statement);
    Goal goal = {0};
    uint16_t cost = 0;
    ARRAY_EACH(Statement *, item, &statement->body) {
        const Statement *line = *item;
        expect_same_conditions(checker, line, statement);
        if (statement_is(line, "cost"))
            cost = (uint16_t)expect_number(checker, expect_one_argument(checker, line), 0,
                                           EXTRA_COST_LIMIT);
        else if (statement_is(line, "gives"))
            goal.nonterminal =
                expect_declared(checker, NAMES_OF_NONTERMINALS, expect_one_argument(checker, line));
        else if (!statement_is(line, "when"))
            fail_unknown_statement(checker, line, "rule");
    }
    const Term *left = statement->arguments.items[0];
    Scope scope = {.checker = checker};
    scope_declare_all(&scope, left);
    check_pattern_variables(&scope);
    TypeRef wanted = checker->rows->nonterminals.items[goal.nonterminal].type;
    const Term *right = statement->arguments.items[1];
    Opcode op =
        left->kind == TERM_CALL ? checker_find(checker, NAMES_OF_OPERATIONS, left) : OP_NONE;
    if (!wanted && !natural_type(&scope, left) &&
        !opcode_has(op, PROPERTY_WRITES | PROPERTY_TERMINATOR))
        wanted = type_from_right_side(&scope, right);

    Computation pattern = {.scope = &scope, .location = statement->location};
    StepRef root = compile_left_side(&pattern, left, right, wanted);
    const ExpressionStep *step = computation_step(&pattern, root);
    goal.type = step->type;
    goal.result_count = step->result_count;
    if (step->op == OP_INTRINSIC)
        goal.result_types = checker->rows->intrinsics.items[step->value].result_types;
    Rule rule = rule_with_pattern(&pattern, root, statement);
    rule.info.cost = cost;
    add_rule_with_right_side(&scope, statement, rule, goal);
}

static uint32_t check_line_predicate(Scope *scope, const Statement *statement)
{
    Conditions conditions = check_conditions(scope, statement);
    return computation_finish_requirements(&conditions.predicate);
}

static StepRef compile_replacement(Computation *computation, const Term *right, TypeRef type,
                                   uint32_t count, bool may_mix_types)
{
    if (term_is_intrinsic(right) && (count > 1 || !type))
        return compile_intrinsic(computation, right, type, count);
    if (count <= 1)
        return type ? compile_value(computation, right, type)
                    : compile_root(computation, right, type);
    if (term_result_count(computation->scope, right) == count)
        return compile_root(computation, right, type);
    if (right->kind != TERM_LIST || right->count != count)
        CHECK_FAIL(computation->scope->checker, right, "expected two results, as '(low, high)'");
    ExpressionStep all = {
        .op = OP_COMPOSE, .type = type, .arity = (uint8_t)count, .result_count = (uint8_t)count};
    for (uint32_t i = 0; i < count; i++) {
        TypeRef own = may_mix_types ? natural_type(computation->scope, right->items[i]) : TYPE_VOID;
        all.operands[i] = compile_value(computation, right->items[i], own ? own : type);
    }
    return computation_add(computation, all);
}

/* Empty, unless the result is a list. */
static Range composed_types(Computation *computation, StepRef result)
{
    const ExpressionStep *list = computation_step(computation, result);
    TypeRef types[STEP_OPERAND_LIMIT];
    uint32_t count = list->op == OP_COMPOSE ? list->arity : 0;
    for (uint32_t i = 0; i < count; i++)
        types[i] = computation_step(computation, list->operands[i])->type;
    return description_add_list(computation->scope->checker->description, types, count);
}

static void add_intrinsic_expansion(Scope *scope, const Statement *statement)
{
    Checker *checker = scope->checker;
    const Term *left = statement->arguments.items[0];
    const Term *right = statement->arguments.items[1];
    Application application = expect_application(scope, left);
    TypeRef operand_types[STEP_OPERAND_LIMIT];
    for (uint32_t i = 0; i < application.operand_count; i++) {
        if (scope_find(scope, left->items[i]) != &scope->variables[i])
            CHECK_FAIL(checker, left,
                       "an expansion stands for one operation, on distinct operands");
        operand_types[i] = scope->variables[i].info.type;
    }
    bool is_list = right->kind == TERM_LIST && right->count > 1 && right->count <= RESULT_LIMIT;
    IntrinsicInfo info = {.name = left->text,
                          .type = application.stated_type,
                          .result_count =
                              (uint8_t)(is_list ? right->count : term_result_count(scope, right))};
    if (!info.type)
        info.type =
            is_list ? common_type(scope, right->items, right->count) : natural_type(scope, right);
    Computation computation = {.scope = scope, .location = statement->location};
    StepRef result = term_is_intrinsic(right) ? compile_intrinsic(&computation, right, info.type, 0)
                                              : compile_replacement(&computation, right, info.type,
                                                                    info.result_count, true);
    info.type = computation_step(&computation, result)->type;
    info.result_count = MAXIMUM(computation_step(&computation, result)->result_count, 1);
    info.result_types = composed_types(&computation, result);
    info.operand_types =
        description_add_list(checker->description, operand_types, application.operand_count);
    info.predicate = check_line_predicate(scope, statement);
    info.expression = computation_finish(&computation, result);
    (void)ADD_ROW(checker, intrinsics, info);
}

void check_expansion(Checker *checker, const Statement *statement)
{
    expect_two_sides(checker, statement);
    ARRAY_EACH(Statement *, line, &statement->body) {
        if (!statement_is(*line, "when"))
            fail_unknown_statement(checker, *line, "expand");
    }
    const Term *left = statement->arguments.items[0];
    Scope scope = {.checker = checker, .kinds_are_types = true};
    scope_declare_all(&scope, left);
    if (term_is_intrinsic(left)) {
        add_intrinsic_expansion(&scope, statement);
        return;
    }
    Computation pattern = {.scope = &scope, .location = statement->location};
    StepRef root = compile_root(&pattern, left, TYPE_VOID);
    const ExpressionStep *step = computation_step(&pattern, root);
    if (step->op == OP_PARAMETER || step_arity(step) != scope.count || root != scope.count)
        CHECK_FAIL(checker, left, "an expansion stands for one operation, on distinct operands");

    Operation operation = step_operation(pattern.steps.items, step);
    Computation right = {.scope = &scope, .location = statement->location};
    StepRef result = compile_replacement(&right, statement->arguments.items[1], operation.type,
                                         step->result_count, false);
    ExpansionInfo info = {.op = (uint16_t)operation.op,
                          .type = operation.type,
                          .operand_type = operation.operand_type,
                          .detail_type = operation.detail_type,
                          .predicate = check_line_predicate(&scope, statement),
                          .expression = computation_finish(&right, result)};
    (void)ADD_ROW(checker, expansions, info);
    Rule rule = rule_with_pattern(&pattern, root, statement);
    ARRAY_PUSH(checker->arena, &checker->description->expansions, rule);
}

static void check_routine_line(Checker *checker, const Statement *line, RoutineInfo *info)
{
    if (statement_is(line, "test")) {
        const Term *test = expect_one_argument(checker, line);
        info->result_test = (uint16_t)expect_declared(checker, NAMES_OF_OPERATIONS, test);
        if (!opcode_is_integer_comparison(info->result_test))
            CHECK_FAIL(checker, test, "'test' takes a comparison of integers, such as 'slt'");
    } else if (statement_is(line, "result")) {
        expect_arguments(checker, line, 2, 2);
        const Term *const *numbers = line->arguments.items;
        info->result_count = (uint8_t)expect_number(checker, numbers[1], 1, ROUTINE_RESULT_LIMIT);
        info->result_index = (uint8_t)expect_number(checker, numbers[0], 0, info->result_count - 1);
    } else if (statement_is(line, "convention")) {
        info->convention = expect_text(checker, expect_one_argument(checker, line));
    } else if (!statement_is(line, "when")) {
        fail_unknown_statement(checker, line, "library");
    }
}

void check_routine(Checker *checker, const Statement *statement)
{
    expect_two_sides(checker, statement);
    const Term *left = statement->arguments.items[0];
    if (left->kind != TERM_CALL || left->count < 1 || left->count > 2)
        CHECK_FAIL(checker, left, "expected an operation and its types, as in 'sdiv(i32)'");
    Scope scope = {.checker = checker};
    RoutineInfo info = {.op = (uint16_t)expect_declared(checker, NAMES_OF_OPERATIONS, left),
                        .operand_type = expect_type(checker, left->items[0]),
                        .type = expect_type(checker, left->items[left->count - 1]),
                        .name = expect_text(checker, statement->arguments.items[1]),
                        .predicate = check_line_predicate(&scope, statement),
                        .result_count = 1};
    if (opcode_info[info.op].shape == SHAPE_TEST || opcode_info[info.op].shape == SHAPE_FLOAT_TEST)
        info.type = TYPE_I1;
    ARRAY_EACH(Statement *, line, &statement->body) {
        expect_same_conditions(checker, *line, statement);
        check_routine_line(checker, *line, &info);
    }
    (void)ADD_ROW(checker, routines, info);
}
