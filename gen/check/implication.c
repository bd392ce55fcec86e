/* Predicates are tried on every choice of the features that they mention. Conditions are taken a
 * conjunct at a time: one holds if the premise has the same, or if it only bounds a variable and
 * tests its low bits, and holds around every bound. */
#include "gen/check/implication.h"

#include "runtime/support/bits.h"

enum { MENTIONED_MOST = 12, PERIOD_MOST = 256, CONJUNCT_MOST = 32, BOUND_MOST = 96 };

static Range steps_of(const TargetTables *tables, uint32_t expression)
{
    return tables->expressions.items[expression == CONTRADICTION ? 0 : expression].steps;
}

static void enable(const Implications *implications, uint32_t feature)
{
    if (implications->features[feature])
        return;
    implications->features[feature] = 1;
    Range implied = implications->tables->features.items[feature].implies;
    for (uint32_t i = 0; i < implied.count; i++)
        enable(implications, list_item(implications->tables, implied, i));
}

static void clear_features(Implications *implications)
{
    uint32_t count = implications->tables->features.count;
    if (!implications->features)
        implications->features = ARENA_NEW(implications->arena, uint64_t, count);
    memset(implications->features, 0, count * sizeof *implications->features);
}

static bool holds_for_all_features(Implications *implications, uint32_t premise,
                                   uint32_t conclusion)
{
    const TargetTables *tables = implications->tables;
    uint32_t mentioned[MENTIONED_MOST];
    uint32_t count = 0;
    clear_features(implications);
    for (uint32_t side = 0; side < 2; side++) {
        Range range = steps_of(tables, side ? conclusion : premise);
        EACH_RECORD(ExpressionStep, step, tables->expression_steps, range) {
            if (step->op != OP_PARAMETER || implications->features[step->value])
                continue;
            if (count == MENTIONED_MOST)
                return false;
            implications->features[step->value] = 1;
            mentioned[count++] = (uint32_t)step->value;
        }
    }
    for (uint32_t choice = 0; choice < 1U << count; choice++) {
        clear_features(implications);
        for (uint32_t i = 0; i < count; i++) {
            if (choice >> i & 1)
                enable(implications, mentioned[i]);
        }
        if (expression_evaluate(tables, premise, implications->features) &&
            (conclusion == CONTRADICTION ||
             !expression_evaluate(tables, conclusion, implications->features)))
            return false;
    }
    return true;
}

bool predicate_implies(Implications *implications, uint32_t premise, uint32_t conclusion)
{
    if (!conclusion || premise == conclusion)
        return true;
    uint64_t key = (uint64_t)premise << 32 | conclusion;
    if (!map_get(&implications->known, key))
        map_set(implications->arena, &implications->known, key,
                1 + holds_for_all_features(implications, premise, conclusion));
    return map_get(&implications->known, key) == 2;
}

typedef struct Conjunction {
    const TargetTables *tables;
    const ExpressionStep *steps;
    uint32_t conjuncts[CONJUNCT_MOST];
    uint32_t count;
} Conjunction;

/* The values of one variable near which some conjuncts change. Between those they repeat. */
typedef struct Bounds {
    const ExpressionStep *variable;
    uint64_t values[BOUND_MOST];
    uint32_t count;
    uint64_t period;
} Bounds;

static Conjunction conjunction_of(const TargetTables *tables, uint32_t expression)
{
    Range range = steps_of(tables, expression);
    Conjunction all = {.tables = tables,
                       .steps = &tables->expression_steps.items[range.first],
                       .conjuncts = {range.count - 1},
                       .count = range.count != 0};
    for (uint32_t i = 0; i < all.count && all.count < CONJUNCT_MOST;) {
        const ExpressionStep *step = &all.steps[all.conjuncts[i]];
        if (step->op == OP_AND) {
            all.conjuncts[i] = step->operands[0];
            all.conjuncts[all.count++] = step->operands[1];
        } else {
            i++;
        }
    }
    return all;
}

/* With every variable at that value. The step reads no feature, but an earlier one may. */
static uint64_t value_at(const Conjunction *all, uint32_t index, uint64_t value)
{
    uint64_t variables[OPERAND_LIMIT];
    for (uint32_t i = 0; i < OPERAND_LIMIT; i++)
        variables[i] = value;
    TargetTables view = *all->tables;
    ExpressionInfo prefix = {
        .steps = {(uint32_t)(all->steps - view.expression_steps.items), index + 1}};
    view.expressions.items = &prefix;
    return expression_evaluate(&view, 0, variables);
}

/* Whether the step is the variable or its negation, plus a constant. */
static bool is_affine(const Conjunction *all, uint32_t index, Bounds *bounds)
{
    const ExpressionStep *step = &all->steps[index];
    if (step->op == OP_PARAMETER) {
        bounds->variable = bounds->variable ? bounds->variable : step;
        return bounds->variable->value == step->value && type_is_integer(step->type);
    }
    if (step->op != OP_ADD && step->op != OP_SUB)
        return false;
    bool is_left_constant = all->steps[step->operands[0]].op == OP_CONSTANT;
    return (is_left_constant || all->steps[step->operands[1]].op == OP_CONSTANT) &&
           is_affine(all, step->operands[is_left_constant], bounds);
}

static bool add_bounds_of_comparison(const Conjunction *all, const ExpressionStep *test,
                                     Bounds *bounds)
{
    bool is_left_constant = all->steps[test->operands[0]].op == OP_CONSTANT;
    const ExpressionStep *limit = &all->steps[test->operands[!is_left_constant]];
    uint32_t compared = test->operands[is_left_constant];
    const ExpressionStep *step = &all->steps[compared];
    if (limit->op != OP_CONSTANT || bounds->count + 3 > BOUND_MOST)
        return false;
    if ((step->op == OP_UREM || step->op == OP_AND) &&
        all->steps[step->operands[1]].op == OP_CONSTANT) {
        uint64_t period = all->steps[step->operands[1]].value + (step->op == OP_AND);
        if (!is_power_of_two(period) || period > PERIOD_MOST)
            return false;
        bounds->period = MAXIMUM(bounds->period, period);
        return is_affine(all, step->operands[0], bounds);
    }
    if (!is_affine(all, compared, bounds))
        return false;
    uint64_t offset = value_at(all, compared, 0);
    uint64_t direction = value_at(all, compared, 1) - offset;
    const uint64_t edges[] = {limit->value, 0, UINT64_C(1) << (type_width(step->type) - 1)};
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        bounds->values[bounds->count++] = (edges[i] - offset) * direction;
    return true;
}

/* `budget` bounds the walk, since steps are shared. */
static bool add_bounds(const Conjunction *all, uint32_t index, Bounds *bounds, uint32_t *budget)
{
    const ExpressionStep *step = &all->steps[index];
    if (!*budget || type_width(all->steps[step->operands[0]].type) > WORD_BITS)
        return false;
    --*budget;
    if (opcode_is_integer_comparison(step->op))
        return add_bounds_of_comparison(all, step, bounds);
    if (step->op == OP_AND || step->op == OP_OR || step->op == OP_XOR)
        return add_bounds(all, step->operands[0], bounds, budget) &&
               add_bounds(all, step->operands[1], bounds, budget);
    return step->op == OP_CONSTANT;
}

static bool find_bounds(const Conjunction *all, uint32_t index, Bounds *bounds)
{
    return add_bounds(all, index, bounds, &(uint32_t){BOUND_MOST}) && bounds->variable;
}

/* Whether the conclusion's conjunct holds for each value of the premise's variable that the premise
 * allows. With no conclusion, whether it allows none. */
static bool holds_within_bounds(const Conjunction *premise, ExpressionStep variable,
                                const Conjunction *conclusion, uint32_t conjunct, Bounds bounds)
{
    uint32_t relevant[CONJUNCT_MOST];
    uint32_t count = 0;
    bounds.variable = &variable;
    for (uint32_t i = 0; i < premise->count; i++) {
        Bounds more = bounds;
        if (find_bounds(premise, premise->conjuncts[i], &more)) {
            bounds = more;
            relevant[count++] = premise->conjuncts[i];
        }
    }
    for (uint32_t i = 0; i < bounds.count; i++) {
        for (uint64_t step = 0; step <= 2 * bounds.period; step++) {
            uint64_t value =
                (bounds.values[i] + step - bounds.period) & low_mask(type_width(variable.type));
            uint32_t passed = 0;
            while (passed < count && value_at(premise, relevant[passed], value))
                passed++;
            if (passed == count && (!conclusion || !value_at(conclusion, conjunct, value)))
                return false;
        }
    }
    return true;
}

typedef struct Comparison {
    const Conjunction *premise;
    const Conjunction *conclusion;
    const PatternStep *const *bound;
    uint32_t budget;
} Comparison;

static bool are_same(Comparison *comparison, uint32_t given, uint32_t wanted)
{
    const ExpressionStep *left = &comparison->premise->steps[given];
    const ExpressionStep *right = &comparison->conclusion->steps[wanted];
    if (!comparison->budget || left->op != right->op || left->type != right->type ||
        left->detail_type != right->detail_type)
        return false;
    comparison->budget--;
    if (right->op == OP_PARAMETER) {
        const PatternStep *leaf = comparison->bound[right->value];
        return leaf && leaf->kind != PATTERN_CONSTANT && leaf->variable == left->value;
    }
    for (uint32_t i = 0; i < step_arity(left); i++) {
        if (!are_same(comparison, step_operand(left, i), step_operand(right, i)))
            return false;
    }
    return left->value == right->value;
}

static bool implies_conjunct(Comparison *comparison, uint32_t conjunct)
{
    const Conjunction *premise = comparison->premise;
    for (uint32_t i = 0; i < premise->count; i++) {
        comparison->budget = 4 * EXPRESSION_SIZE_LIMIT;
        if (are_same(comparison, premise->conjuncts[i], conjunct))
            return true;
    }
    Bounds bounds = {.count = 1, .period = 1};
    if (!find_bounds(comparison->conclusion, conjunct, &bounds))
        return false;
    const PatternStep *leaf = comparison->bound[bounds.variable->value];
    if (leaf && leaf->kind == PATTERN_CONSTANT)
        return value_at(comparison->conclusion, conjunct, leaf->value);
    return leaf && leaf->kind == PATTERN_IMMEDIATE &&
           holds_within_bounds(premise,
                               (ExpressionStep){.type = leaf->type, .value = leaf->variable},
                               comparison->conclusion, conjunct, bounds);
}

static bool is_contradictory(const Conjunction *premise)
{
    for (uint32_t i = 0; i < premise->count; i++) {
        Bounds bounds = {.count = 1, .period = 1};
        if (find_bounds(premise, premise->conjuncts[i], &bounds) &&
            holds_within_bounds(premise, *bounds.variable, NULL, 0, bounds))
            return true;
    }
    return false;
}

bool condition_implies(Implications *implications, uint32_t premise, uint32_t conclusion,
                       const PatternStep *const *bound)
{
    if (!conclusion)
        return true;
    clear_features(implications);
    TargetTables tables = *implications->tables;
    tables.enabled_features = implications->features;
    Conjunction given = conjunction_of(&tables, premise);
    if (conclusion == CONTRADICTION)
        return is_contradictory(&given);
    Conjunction wanted = conjunction_of(&tables, conclusion);
    Comparison comparison = {.premise = &given, .conclusion = &wanted, .bound = bound};
    for (uint32_t i = 0; i < wanted.count; i++) {
        if (!implies_conjunct(&comparison, wanted.conjuncts[i]))
            return false;
    }
    return true;
}
