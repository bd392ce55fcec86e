/* Turns a rule's right side into actions, and gathers the costs and conditions of its instructions.
 * Where several readings fit equally well, the rule is built once for each, like the turns of an
 * odometer, up to the first reading that adds no condition. */
#include "tdesc/reading.h"

#include "runtime/support/bits.h"

enum { VARIATION_LIMIT = 64 };

typedef struct Choice {
    uint32_t taken;
    bool has_more;
} Choice;

typedef struct Odometer {
    ARRAY(Choice) choices;
    uint32_t next;
} Odometer;

typedef struct Action {
    ActionInfo info;
    const Reading *reading;
    OperandInfo yield;
    uint32_t arguments[2 * OPERAND_LIMIT];
    StepRef value; /* in the rule's condition, of a constant or symbol */
} Action;

typedef struct Building {
    Checker *checker;
    Scope *scope;
    Readings *readings;
    Odometer *odometer;
    Rule rule;
    Conditions conditions;
    Action *actions;
    uint32_t action_count;
    Map built;                   /* by term: 1 + its action */
    uint32_t register_variables; /* those that are used where a slot would not do */
    bool is_conditional;         /* whether the instruction just added restricts the rule */
} Building;

/* A reading, or else a form to put the term in. */
typedef struct Candidate {
    const Reading *reading;
    uint32_t form;
} Candidate;

typedef struct Candidates {
    ARRAY(Candidate) best;
    Misfit misfit;
} Candidates;

static uint32_t build_argument(Building *building, const Term *term, const OperandInfo *wanted);

static uint32_t add_action(Building *building, Action action)
{
    if (building->action_count == ACTION_LIMIT)
        CHECK_FAIL(building->checker, &building->rule, "this takes more than %d steps",
                   ACTION_LIMIT);
    action.info.class_ref = operand_class(building->checker, &action.yield);
    building->actions[building->action_count] = action;
    return building->action_count++;
}

static StepRef add_step(Computation *computation, Opcode op, TypeRef type, StepRef first,
                        StepRef second)
{
    return computation_add(computation,
                           (ExpressionStep){.op = op, .type = type, .operands = {first, second}});
}

/* A narrower constant is sign-extended, and a wider one cut down. */
static StepRef compile_at(Computation *computation, const Term *term, TypeRef type)
{
    TypeRef natural = natural_type(computation->scope, term);
    StepRef value = compile_value(computation, term, natural ? natural : type);
    if (!natural || natural == type)
        return value;
    return add_step(computation, type_width(natural) < type_width(type) ? OP_SEXT : OP_TRUNC, type,
                    value, 0);
}

static uint32_t expression_for(Building *building, const Term *term, TypeRef type)
{
    Computation computation = {
        .scope = building->scope, .inputs = INPUTS_CONSTANTS, .location = term->location};
    return computation_finish(&computation, compile_at(&computation, term, type));
}

static uint32_t build_constant(Building *building, const Term *term, const OperandInfo *wanted)
{
    Computation *condition = &building->conditions.condition;
    TypeRef type = type_lane(wanted->type);
    Action action = {.yield = *wanted, .value = compile_at(condition, term, type)};
    TypeRef natural = natural_type(building->scope, term);
    if (type_width(natural) > type_width(type)) {
        StepRef restored = add_step(condition, OP_SEXT, natural, action.value, 0);
        computation_require(condition, add_step(condition, OP_EQ, TYPE_I1, restored,
                                                compile_value(condition, term, natural)));
    }
    const Variable *variable = scope_find(building->scope, term);
    if (wanted->kind == OPERAND_IMMEDIATE && variable && natural == wanted->type) {
        action.info = (ActionInfo){.kind = ACTION_VARIABLE,
                                   .subject = scope_number(building->scope, variable)};
    } else {
        action.info.kind = wanted->kind == OPERAND_IMMEDIATE ? ACTION_IMMEDIATE : ACTION_CONSTANT;
        action.info.subject = expression_for(building, term, type);
        action.info.type = wanted->type;
        building->rule.info.makes_constants |= action.info.kind == ACTION_CONSTANT;
    }
    return add_action(building, action);
}

static void use_as_register(Building *building, uint32_t argument)
{
    const ActionInfo *info = &building->actions[argument].info;
    building->register_variables |= info->kind == ACTION_VARIABLE ? 1U << info->subject : 0;
}

static void build_instruction(Building *building, const Term *const *arguments, Action *action)
{
    const Instruction *known = &building->checker->instructions.items[action->info.subject];
    const InstructionInfo *info =
        &building->checker->rows->instructions.items[action->info.subject];
    StepRef values[OPERAND_LIMIT] = {0};
    for (uint32_t i = known->result_count; i < info->operands.count; i++) {
        const OperandInfo *operand = &known->operands[i].info;
        uint32_t argument = build_argument(building, arguments[i - known->result_count], operand);
        action->arguments[action->info.arguments.count++] = argument;
        values[i] = building->actions[argument].value;
        if (!operand->offset)
            use_as_register(building, argument);
    }
    Computation *predicate = &building->conditions.predicate;
    Computation *condition = &building->conditions.condition;
    building->is_conditional =
        computation_require(predicate, computation_inline(predicate, info->predicate, NULL));
    building->is_conditional |=
        computation_require(condition, computation_inline(condition, info->condition, values));
    building->rule.info.cost = (uint16_t)MINIMUM(building->rule.info.cost + info->cost, UINT16_MAX);
    building->rule.info.size = (uint16_t)MINIMUM(building->rule.info.size + info->size, UINT16_MAX);
}

static void build_join(Building *building, const Term *call, Action *action)
{
    for (uint32_t i = 1; i < call->count; i++) {
        PartRef part;
        OperandInfo wanted =
            part_operand(building->checker, action->yield.source, call->items[i]->items[0], &part);
        uint32_t argument = build_argument(building, call->items[i]->items[1], &wanted);
        use_as_register(building, argument);
        action->arguments[action->info.arguments.count++] = part;
        action->arguments[action->info.arguments.count++] = argument;
    }
}

static uint32_t build_reading(Building *building, const Term *term, const Reading *reading)
{
    uint32_t known = map_get(&building->built, (uintptr_t)term);
    if (known)
        return known - 1;
    Action action = {.info = {.kind = (uint8_t)reading->action, .subject = reading->subject},
                     .reading = reading,
                     .yield = reading->yield};
    if (reading->inner) {
        action.arguments[action.info.arguments.count++] =
            build_reading(building, term->items[0], reading->inner);
        use_as_register(building, action.arguments[0]);
    } else if (reading->action == ACTION_EMIT) {
        build_instruction(building, term->items, &action);
    } else if (reading->action == ACTION_JOIN) {
        build_join(building, term, &action);
    } else if (reading->action == ACTION_LITERAL) {
        TypeRef type = natural_type(building->scope, term->items[0]);
        action.info.subject = expression_for(building, term->items[0], type ? type : TYPE_I64);
    } else if (reading->yield.kind == OPERAND_SYMBOL) {
        ExpressionStep symbol = {
            .op = OP_PARAMETER, .type = reading->yield.type, .value = reading->subject};
        action.value = computation_add(&building->conditions.condition, symbol);
    }
    /* A variable, label or register is one action, however often it is named. */
    bool is_named = reading->action == ACTION_VARIABLE || reading->action == ACTION_LABEL ||
                    reading->action == ACTION_REGISTER;
    for (uint32_t i = 0; is_named && i < building->action_count; i++) {
        if (building->actions[i].info.kind == reading->action &&
            building->actions[i].info.subject == reading->subject)
            return i;
    }
    uint32_t index = add_action(building, action);
    map_set(building->checker->scratch, &building->built, (uintptr_t)term, index + 1);
    return index;
}

/* A term that `let` shares has one reading. */
static bool is_available(const Building *building, const Term *term, const Reading *reading)
{
    uint32_t known = map_get(&building->built, (uintptr_t)term);
    if (known)
        return building->actions[known - 1].reading == reading;
    return !reading->inner || is_available(building, term->items[0], reading->inner);
}

static void consider(Building *building, Candidates *candidates, Candidate candidate, Misfit misfit)
{
    if (misfit >= MISFIT_NEVER || (candidates->best.count && misfit > candidates->misfit))
        return;
    if (misfit < candidates->misfit)
        candidates->best.count = 0;
    candidates->misfit = misfit;
    ARRAY_PUSH(building->checker->scratch, &candidates->best, candidate);
}

static uint32_t build_best(Building *building, const Term *term, const Candidates *candidates,
                           bool wants_all)
{
    Odometer *odometer = building->odometer;
    uint32_t place = odometer->next++;
    if (place == odometer->choices.count)
        ARRAY_PUSH(building->checker->scratch, &odometer->choices, (Choice){0});
    uint32_t taken = odometer->choices.items[place].taken;
    Candidate candidate = candidates->best.items[taken];
    building->is_conditional = false;
    uint32_t index;
    if (candidate.reading) {
        index = build_reading(building, term, candidate.reading);
    } else {
        Action form = {.info = {.kind = ACTION_EMIT, .subject = candidate.form},
                       .yield.kind = OPERAND_NONTERMINAL};
        build_instruction(building, &term, &form);
        index = add_action(building, form);
    }
    odometer->choices.items[place].has_more =
        taken + 1 < candidates->best.count && (building->is_conditional || wants_all);
    return index;
}

static uint32_t build_argument(Building *building, const Term *term, const OperandInfo *wanted)
{
    Checker *checker = building->checker;
    bool is_constant = term_is_constant(building->scope, term);
    if (is_constant && direct_misfit(building->readings, term, wanted) < MISFIT_NEVER)
        return build_constant(building, term, wanted);
    Candidates candidates = {0};
    ReadingArray readings = is_constant ? (ReadingArray){0} : readings_of(building->readings, term);
    ARRAY_EACH(Reading, reading, &readings) {
        if (is_available(building, term, reading))
            consider(building, &candidates, (Candidate){.reading = reading},
                     reading->misfit + yield_misfit(checker, &reading->yield, wanted));
    }
    ARRAY_EACH(uint32_t, form, &checker->identity_forms)
        consider(building, &candidates, (Candidate){.form = *form},
                 wrapped_misfit(building->readings, term, *form, wanted));
    if (!candidates.best.count)
        CHECK_FAIL(checker, term, "'%s' does not fit here", term_spelling(checker->scratch, term));
    return build_best(building, term, &candidates, false);
}

static Misfit goal_misfit(const Checker *checker, const Reading *reading, Goal goal)
{
    const OperandInfo *yield = &reading->yield;
    bool is_form = yield->kind == OPERAND_NONTERMINAL && yield->source;
    if (!goal.type)
        return reading->action == ACTION_EMIT && !is_form ? 0 : MISFIT_NEVER;
    if (goal.result_count > 1 &&
        (reading->action != ACTION_EMIT ||
         checker->instructions.items[reading->subject].result_count < goal.result_count))
        return MISFIT_NEVER;
    if (is_form)
        return yield->type == goal.type && (!goal.nonterminal || yield->source == goal.nonterminal)
                   ? 0
                   : MISFIT_NEVER;
    Range types = checker->rows->classes.items[operand_class(checker, yield)].types;
    ClassRef home = checker_home_class(checker, goal.type);
    if (goal.nonterminal || !types.count ||
        (!checker_list_has(checker, types, goal.type) &&
         !checker_classes_meet(checker, operand_class(checker, yield), home)))
        return MISFIT_NEVER;
    return yield->type != goal.type;
}

static uint32_t build_goal(Building *building, const Term *term, Goal goal)
{
    Checker *checker = building->checker;
    OperandInfo wanted = {
        .kind = OPERAND_CLASS, .type = goal.type, .source = checker_home_class(checker, goal.type)};
    if (wanted.source && goal.result_count <= 1 && !goal.nonterminal &&
        term_is_constant(building->scope, term))
        return build_argument(building, term, &wanted);
    Candidates candidates = {0};
    ReadingArray readings = readings_of(building->readings, term);
    ARRAY_EACH(Reading, reading, &readings) {
        if (is_available(building, term, reading))
            consider(building, &candidates, (Candidate){.reading = reading},
                     reading->misfit + goal_misfit(checker, reading, goal));
    }
    if (!candidates.best.count)
        CHECK_FAIL(checker, term, "'%s' does not yield %s%s, as the pattern does",
                   term_spelling(checker->scratch, term),
                   goal.result_count > 1 ? "several of " : "",
                   goal.type ? type_short_name(checker->scratch, goal.type) : "an effect");
    bool yields_form = candidates.best.items[0].reading->yield.kind == OPERAND_NONTERMINAL;
    uint32_t index =
        build_best(building, term, &candidates, goal.type && yields_form && !goal.nonterminal);
    use_as_register(building, index);
    return index;
}

/* Returns how many results there are. */
static uint32_t build_results(Building *building, const Term *right, Goal goal,
                              uint32_t results[RESULT_LIMIT])
{
    if (!goal.type) {
        for (uint32_t i = 0; i < (right->kind == TERM_LIST ? right->count : 1); i++)
            build_goal(building, right->kind == TERM_LIST ? right->items[i] : right, goal);
        return 0;
    }
    if (goal.result_count > 1 && right->kind == TERM_LIST && right->count == goal.result_count) {
        for (uint32_t i = 0; i < goal.result_count; i++) {
            TypeRef type = goal.result_types.count
                               ? checker_item(building->checker, goal.result_types, i)
                               : goal.type;
            results[i] = build_goal(building, right->items[i], (Goal){.type = type});
        }
        return goal.result_count;
    }
    results[0] = build_goal(building, right, goal);
    for (uint32_t i = 1; i < goal.result_count; i++) {
        Action later = {.info = {.kind = ACTION_RESULT, .subject = i, .arguments.count = 1},
                        .arguments = {results[0]}};
        results[i] = add_action(building, later);
    }
    return MAXIMUM(goal.result_count, 1);
}

static void add_built_rule(Building *building, const uint32_t *results, uint32_t result_count)
{
    Checker *checker = building->checker;
    Rule rule = building->rule;
    rule.info.actions = (Range){checker->rows->actions.count, building->action_count};
    for (Action *action = building->actions; action < building->actions + building->action_count;
         action++) {
        action->info.arguments = description_add_list(checker->description, action->arguments,
                                                      action->info.arguments.count);
        (void)ADD_ROW(checker, actions, action->info);
        if (action->info.kind == ACTION_VARIABLE && action->info.class_ref)
            rule.slot_variables |= 1U << action->info.subject & ~building->register_variables;
    }
    rule.info.results = description_add_list(checker->description, results, result_count);
    rule.info.predicate = computation_finish_requirements(&building->conditions.predicate);
    rule.info.condition = computation_finish_requirements(&building->conditions.condition);
    if (result_count) {
        const Action *first = &building->actions[results[0]];
        rule.result_class = first->info.class_ref;
        rule.info.nonterminal = first->yield.kind == OPERAND_NONTERMINAL ? first->yield.source : 0;
    }
    note_intrinsic_effects(checker, &rule);
    ARRAY_PUSH(checker->arena, &checker->description->rules, rule);
}

static bool advance(Odometer *odometer)
{
    while (odometer->choices.count && !ARRAY_LAST(&odometer->choices).has_more)
        odometer->choices.count--;
    odometer->next = 0;
    if (odometer->choices.count)
        ARRAY_LAST(&odometer->choices).taken++;
    return odometer->choices.count;
}

void add_rule_with_right_side(Scope *scope, const Statement *statement, Rule rule, Goal goal)
{
    Checker *checker = scope->checker;
    const Term *right = statement->arguments.items[1];
    Readings readings = {.scope = scope};
    Odometer odometer = {0};
    Action *actions = arena_allocate(checker->scratch, ACTION_LIMIT * sizeof *actions);
    uint32_t earlier_rules = checker->description->rules.count;
    for (uint32_t variations = 1;; variations++) {
        Building building = {.checker = checker,
                             .scope = scope,
                             .readings = &readings,
                             .odometer = &odometer,
                             .rule = rule,
                             .conditions = check_conditions(scope, statement),
                             .actions = actions};
        bool is_ruled_out = computation_is_impossible(&building.conditions.condition);
        uint32_t results[RESULT_LIMIT] = {0};
        uint32_t result_count = build_results(&building, right, goal, results);
        if (is_ruled_out)
            return;
        if (!computation_is_impossible(&building.conditions.condition))
            add_built_rule(&building, results, result_count);
        if (!advance(&odometer))
            break;
        if (variations == VARIATION_LIMIT)
            CHECK_FAIL(
                checker, right,
                "this can be read in more than %d ways; give its instructions distinct names",
                VARIATION_LIMIT);
    }
    if (checker->description->rules.count == earlier_rules)
        CHECK_FAIL(checker, right, "a constant here is one that its instruction does not take");
}
