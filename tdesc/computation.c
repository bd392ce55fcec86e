/* Pools of steps, and the conjunctions that conditions and predicates are. */
#include "tdesc/computation.h"

#include "runtime/support/bits.h"

static bool steps_equal(const ExpressionStep *left, const ExpressionStep *right)
{
    return left->op == right->op && left->value == right->value && left->type == right->type &&
           left->detail_type == right->detail_type && left->arity == right->arity &&
           memcmp(left->operands, right->operands, sizeof left->operands) == 0;
}

static void renumber_operands(ExpressionStep *step, const StepRef *numbers)
{
    for (uint32_t i = 0; i < step->arity; i++)
        step->operands[i] = numbers[step->operands[i]];
}

static bool is_small_constant(const ExpressionStep *step)
{
    return step->op == OP_CONSTANT && type_width(step->type) <= WORD_BITS;
}

static void fold(const Computation *computation, ExpressionStep *step)
{
    if (!fold_integer_handles(step->op) || type_is_vector(step->type) ||
        type_width(step->type) > WORD_BITS)
        return;
    uint64_t values[STEP_OPERAND_LIMIT] = {0};
    for (uint32_t i = 0; i < step_arity(step); i++) {
        const ExpressionStep *operand = computation_step(computation, step_operand(step, i));
        if (!is_small_constant(operand))
            return;
        values[i] = operand->value;
    }
    Operation operation = {step->op, step->type,
                           computation_step(computation, step->operands[0])->type,
                           step->detail_type};
    *step = (ExpressionStep){
        .op = OP_CONSTANT, .type = step->type, .value = fold_integer(&operation, values)};
}

/* So that a condition that is partly known shows as true or false. */
static bool is_absorbed(const Computation *computation, const ExpressionStep *step, StepRef *result)
{
    if (step->op == OP_SELECT && computation->inputs == INPUTS_CONSTANTS &&
        step->operands[1] == step->operands[2]) {
        *result = step->operands[1];
        return true;
    }
    if ((step->op != OP_AND && step->op != OP_OR) || step->type != TYPE_I1)
        return false;
    for (uint32_t side = 0; side < 2; side++) {
        const ExpressionStep *known = computation_step(computation, step_operand(step, side));
        if (known->op == OP_CONSTANT) {
            *result = step_operand(step, known->value == (step->op == OP_OR) ? side : !side);
            return true;
        }
    }
    return false;
}

StepRef computation_add(Computation *computation, ExpressionStep step)
{
    Checker *checker = computation->scope->checker;
    if (step.op != OP_INTRINSIC && step.op != OP_COMPOSE) {
        step.arity = (uint8_t)pattern_arity(step.op);
        step.result_count =
            (uint8_t)(opcode_result_count(step.op) > 1 ? opcode_result_count(step.op) : 0);
    }
    StepRef existing;
    if (is_absorbed(computation, &step, &existing))
        return existing;
    fold(computation, &step);
    for (uint32_t earlier = 0; earlier < computation->steps.count; earlier++) {
        if (steps_equal(computation_step(computation, earlier), &step))
            return earlier;
    }
    if (computation->steps.count == EXPRESSION_SIZE_LIMIT)
        CHECK_FAIL(checker, computation, "this takes more than %d steps", EXPRESSION_SIZE_LIMIT);
    ARRAY_PUSH(checker->scratch, &computation->steps, step);
    return computation->steps.count - 1;
}

StepRef computation_constant(Computation *computation, TypeRef type, uint64_t bits)
{
    ExpressionStep step = {
        .op = OP_CONSTANT, .type = type, .value = bits & low_mask(type_width(type))};
    return computation_add(computation, step);
}

StepRef computation_inline(Computation *computation, uint32_t expression, const StepRef *arguments)
{
    const TableRows *rows = computation->scope->checker->rows;
    Range steps = rows->expressions.items[expression].steps;
    if (!steps.count)
        return computation_constant(computation, TYPE_I1, 1);
    StepRef numbers[EXPRESSION_SIZE_LIMIT];
    for (uint32_t i = 0; i < steps.count; i++) {
        ExpressionStep step = rows->expression_steps.items[steps.first + i];
        renumber_operands(&step, numbers);
        numbers[i] = step.op == OP_PARAMETER && arguments ? arguments[step.value]
                                                          : computation_add(computation, step);
    }
    return numbers[steps.count - 1];
}

/* Requirements form a chain of ANDs that leans left. */
static bool is_required(const Computation *computation, StepRef condition)
{
    for (StepRef link = (StepRef)(computation->requirements - 1); link != condition;) {
        const ExpressionStep *step = computation_step(computation, link);
        if (step->op != OP_AND)
            return false;
        link = step->operands[1] == condition ? condition : step->operands[0];
    }
    return true;
}

bool computation_require(Computation *computation, StepRef condition)
{
    ExpressionStep step = *computation_step(computation, condition);
    if ((step.op == OP_CONSTANT && step.value) ||
        (computation->requirements && is_required(computation, condition)))
        return false;
    if (step.op == OP_AND && computation->inputs == INPUTS_FEATURES) {
        bool is_new = computation_require(computation, step.operands[0]);
        return computation_require(computation, step.operands[1]) || is_new;
    }
    if (computation->requirements) {
        ExpressionStep both = {.op = OP_AND,
                               .type = TYPE_I1,
                               .operands = {(StepRef)(computation->requirements - 1), condition}};
        condition = computation_add(computation, both);
    }
    computation->requirements = condition + 1U;
    return true;
}

bool computation_is_impossible(const Computation *computation)
{
    return computation->requirements &&
           computation_step(computation, (StepRef)(computation->requirements - 1))->op ==
               OP_CONSTANT;
}

static StepArray needed_steps(const Computation *computation, StepRef root, Arena *arena)
{
    bool is_needed[EXPRESSION_SIZE_LIMIT] = {false};
    is_needed[root] = true;
    for (uint32_t i = root; i > 0; i--) {
        const ExpressionStep *step = computation_step(computation, (StepRef)i);
        for (uint32_t operand = 0; is_needed[i] && operand < step_arity(step); operand++)
            is_needed[step_operand(step, operand)] = true;
    }
    StepRef numbers[EXPRESSION_SIZE_LIMIT];
    StepArray steps = {0};
    for (StepRef i = 0; i <= root; i++) {
        if (!is_needed[i])
            continue;
        numbers[i] = (StepRef)steps.count;
        ARRAY_PUSH(arena, &steps, *computation_step(computation, i));
        renumber_operands(&ARRAY_LAST(&steps), numbers);
    }
    return steps;
}

StepArray computation_extract(const Computation *computation, StepRef root)
{
    return needed_steps(computation, root, computation->scope->checker->arena);
}

static bool row_equals(const TableRows *rows, uint32_t row, const StepArray *steps)
{
    Range range = rows->expressions.items[row].steps;
    for (uint32_t i = 0; i < range.count && range.count == steps->count; i++) {
        if (!steps_equal(&rows->expression_steps.items[range.first + i], &steps->items[i]))
            return false;
    }
    return range.count == steps->count;
}

uint32_t computation_finish(Computation *computation, StepRef root)
{
    Checker *checker = computation->scope->checker;
    StepArray steps = needed_steps(computation, root, checker->scratch);
    ExpressionInfo info = {.steps = {checker->rows->expression_steps.count, steps.count},
                           .is_predicate = computation->inputs == INPUTS_FEATURES};
    uint64_t hash = 0;
    ARRAY_EACH(ExpressionStep, step, &steps)
        hash = hash_combine(hash_combine(hash, step->value), (uint64_t)step->type << 16 | step->op);
    hash = hash << 1 | info.is_predicate;
    MapSearch search = map_search(&checker->expressions, hash);
    for (uint32_t row = map_next(&search); row; row = map_next(&search)) {
        if (row_equals(checker->rows, row, &steps))
            return row;
    }
    ARRAY_EACH(ExpressionStep, step, &steps)
        (void)ADD_ROW(checker, expression_steps, *step);
    uint32_t row = ADD_ROW(checker, expressions, info);
    map_add(checker->arena, &checker->expressions, hash, row);
    return row;
}

uint32_t computation_finish_requirements(Computation *computation)
{
    if (!computation->requirements)
        return 0;
    return computation_finish(computation, (StepRef)(computation->requirements - 1));
}

static void require_term(Computation *computation, const Term *term)
{
    computation_require(computation, compile_value(computation, term, TYPE_I1));
}

static Computation enclosing_predicate(Scope *scope, const Statement *statement)
{
    Computation predicate = {
        .scope = scope, .inputs = INPUTS_FEATURES, .location = statement->location};
    for (uint32_t i = 0; i < statement->conditions.count; i++)
        require_term(&predicate, statement->conditions.items[i]);
    return predicate;
}

uint32_t check_predicate(Checker *checker, const Statement *statement)
{
    Scope scope = {.checker = checker};
    Computation predicate = enclosing_predicate(&scope, statement);
    return computation_finish_requirements(&predicate);
}

uint32_t check_expression_of(Checker *checker, const Term *term, const char *variable, TypeRef type,
                             TypeRef result)
{
    Scope scope = {.checker = checker, .count = 1};
    scope.variables[0] =
        (Variable){.name = variable, .info = {.kind = OPERAND_IMMEDIATE, .type = type}};
    Computation computation = {
        .scope = &scope, .inputs = INPUTS_CONSTANTS, .location = term->location};
    return computation_finish(&computation, compile_value(&computation, term, result));
}

/* Terms are shared, so `passed` has those in which no operand was found. */
static bool reads_operand(Scope *scope, const Term *term, Map *passed)
{
    if (term_is_text(term))
        return scope_find(scope, term);
    if (map_get(passed, (uintptr_t)term))
        return false;
    map_set(scope->checker->scratch, passed, (uintptr_t)term, 1);
    for (uint32_t i = 0; i < term->count; i++) {
        if (reads_operand(scope, term->items[i], passed))
            return true;
    }
    return false;
}

static bool tests_features(Scope *scope, const Term *term)
{
    const Term *leftmost = term;
    while (leftmost->kind == TERM_CALL && leftmost->count)
        leftmost = leftmost->items[0];
    return term_is_text(leftmost) && !reads_operand(scope, term, &(Map){0});
}

static void take_condition(Conditions *conditions, const Term *term, Map *seen)
{
    Scope *scope = conditions->condition.scope;
    if (map_get(seen, (uintptr_t)term))
        return;
    map_set(scope->checker->scratch, seen, (uintptr_t)term, 1);
    if (term_is_call(term, "and") && term->count == 2) {
        take_condition(conditions, term->items[0], seen);
        take_condition(conditions, term->items[1], seen);
    } else {
        require_term(tests_features(scope, term) ? &conditions->predicate : &conditions->condition,
                     term);
    }
}

Conditions check_conditions(Scope *scope, const Statement *statement)
{
    Checker *checker = scope->checker;
    Conditions conditions = {
        .predicate = enclosing_predicate(scope, statement),
        .condition = {.scope = scope, .inputs = INPUTS_CONSTANTS, .location = statement->location}};
    for (const Variable *variable = scope->variables; variable < scope->variables + scope->count;
         variable++) {
        if (variable->range) {
            const Term *name =
                term_text(checker->scratch, TERM_NAME, variable->location, variable->name);
            require_term(&conditions.condition,
                         term_is_within(checker->scratch, name, variable->range));
        }
        if (variable->info.kind == OPERAND_CLASS) {
            uint32_t needed = checker->rows->classes.items[variable->info.source].predicate;
            computation_require(&conditions.predicate,
                                computation_inline(&conditions.predicate, needed, NULL));
        }
    }
    Map seen = {0};
    ARRAY_EACH(Statement *, inner, &statement->body) {
        if (statement_is(*inner, "when"))
            take_condition(&conditions, (*inner)->arguments.items[0], &seen);
    }
    return conditions;
}
