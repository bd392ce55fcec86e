/* Says why the selector chose what it did. It weighs every rule that has a node's shape, with a
 * copy of the matcher, so that asking cannot change the code. */
#include "passes/machine/select/selector.h"

#include "runtime/ir/explanation.h"
#include "runtime/ir/module.h"
#include "runtime/support/bits.h"
#include "runtime/target/wording.h"

#include <stdlib.h>

enum { SHOWN_MOST = 4, INDENT = 4, OPERAND_DEPTH_MOST = 2 };

typedef struct Explainer {
    Matcher matcher;
    Function *function;
    const TargetTables *tables;
    Text *text;
    uint32_t first_rules[OPCODE_COUNT]; /* by the operation at their root */
    uint32_t *next_rules;
    Map explained_constants;
} Explainer;

typedef struct Rival {
    const RuleInfo *rule;
    Weight weight;
    const char *obstacle; /* NULL if it matches */
    bool is_off;
} Rival;

typedef ARRAY(Rival) RivalArray;

static RivalArray find_rivals(Explainer *explainer, ValueRef value, uint32_t goal, uint32_t depth);

#define OWN_COPY(arena, array)                                                                \
    ((array).items = arena_copy(arena, (array).items, (array).count * sizeof *(array).items), \
     (array).capacity = (array).count)

static Explainer *create_explainer(Selector *selector)
{
    Arena *arena = selector->arena;
    const TargetTables *tables = selector->machine->tables;
    Explainer *explainer = ARENA_NEW(arena, Explainer, 1);
    *explainer = (Explainer){.matcher = selector->reducer.matcher,
                             .function = selector->function,
                             .tables = tables,
                             .text = selector->function->explanation,
                             .next_rules = ARENA_NEW(arena, uint32_t, tables->rules.count)};
    OWN_COPY(arena, explainer->matcher.facts);
    OWN_COPY(arena, explainer->matcher.labels);
    OWN_COPY(arena, explainer->matcher.bindings);
    for (uint32_t row = tables->rules.count - 1; row; row--) {
        const RuleInfo *rule = &tables->rules.items[row];
        const PatternStep *root = &tables->pattern_steps.items[rule->pattern.first];
        if (root->kind == PATTERN_REGISTER && !rule->nonterminal)
            continue;
        explainer->next_rules[row] = explainer->first_rules[root->op];
        explainer->first_rules[root->op] = row;
    }
    return explainer;
}

static void put_value(Text *text, const Function *function, const Node *node)
{
    const Module *module = function->module;
    if (node->op == OP_SPLAT && !node->block) {
        text_put(text, "a splat of ");
        node = operand_node(function, node, 0);
    }
    if (node->op == OP_SYMBOL) {
        text_format(text, "the address of @%s",
                    module_string(module, symbol_at(module, node->address.symbol)->name));
    } else if (node->op != OP_CONSTANT) {
        put_operation(text, operation_of(function, node));
    } else if (type_is_integer(node->type) && type_width(node->type) <= WORD_BITS) {
        text_put(text, "the constant ");
        text_put_signed(text, sign_extend(node->bits, MAXIMUM(type_width(node->type), 2U)));
    } else {
        text_put(text, "the constant 0x");
        text_put_hexadecimal(text, constant_words_of(node)[0]);
    }
}

static void put_unmet_condition(Text *text, const Explainer *explainer, const RuleInfo *rule,
                                const RuleMatch *match)
{
    const TargetTables *tables = explainer->tables;
    uint32_t read = 0;
    Range steps = tables->expressions.items[rule->condition].steps;
    EACH_RECORD(ExpressionStep, step, tables->expression_steps, steps)
        read |= step->op == OP_PARAMETER ? 1U << step->value : 0;
    bool has_symbol = false;
    for (uint32_t rest = read; rest; rest &= rest - 1) {
        const Node *node = node_at(explainer->function, match->bound[trailing_zeros(rest)].value);
        text_put(text, rest == read ? "" : " or ");
        put_value(text, explainer->function, node);
        has_symbol |= node->op == OP_SYMBOL;
    }
    text_put(text, !read        ? "its condition does not hold"
                   : has_symbol ? " does not meet its condition"
                                : " is out of range");
}

/* What keeps the load from moving down to its user, if anything does. */
static void put_unfolded_load(Text *text, const Explainer *explainer, ValueRef load, ValueRef user)
{
    const Function *function = explainer->function;
    const Node *node = node_at(function, load);
    ValueRef between = node->next;
    while (between && between != user && !node_has_effect(node_at(function, between)))
        between = node_at(function, between)->next;
    if (node_has_effect(node)) {
        text_put(text, "the load is volatile or atomic");
    } else if (node->use_count != 1) {
        text_put(text, "the load has other users");
    } else if (node->block != node_at(function, user)->block) {
        text_put(text, "the load is in another block");
    } else if (between != user) {
        const Node *obstacle = node_at(function, between);
        text_format(text, "a %s on line %u is in the way of the load",
                    opcode_is_store(obstacle->op) ? "store"
                    : obstacle->op == OP_CALL     ? "call"
                                                  : "side effect",
                    diagnostics_position(function->module->diagnostics, obstacle->location).line);
    }
}

static void put_missing_form(Text *text, Explainer *explainer, ValueRef value, uint32_t nonterminal,
                             uint32_t depth)
{
    RivalArray forms = find_rivals(explainer, value, nonterminal, depth + 1);
    const char *name = explainer->tables->nonterminals.items[nonterminal].name;
    ARRAY_EACH(const Rival, form, &forms) {
        if (!form->obstacle)
            return;
    }
    if (forms.count)
        text_format(text, "no form of '%s' fits: at %s, %s", name, forms.items->rule->origin,
                    forms.items->obstacle);
}

static void put_unfit_operand(Text *text, Explainer *explainer, const RuleInfo *rule,
                              const RuleMatch *match, uint32_t depth)
{
    const PatternStep *steps = &explainer->tables->pattern_steps.items[rule->pattern.first];
    for (uint32_t i = 0; i < rule->pattern.count && !text->length; i++) {
        const Node *node = node_at(explainer->function, match->values[i]);
        bool is_folded = steps[i].kind == PATTERN_OPERATION;
        if (steps[i].kind == PATTERN_NONTERMINAL) {
            const Label *form =
                &explainer->matcher.labels.items[match->bound[steps[i].variable].label];
            is_folded = form->loads;
            if (!form->rule && depth < OPERAND_DEPTH_MOST)
                put_missing_form(text, explainer, match->values[i], steps[i].nonterminal, depth);
        }
        if (i && is_folded && opcode_has(node->op, PROPERTY_READS) &&
            opcode_has(node->op, PROPERTY_DETAILED))
            put_unfolded_load(text, explainer, match->values[i], match->values[0]);
    }
}

/* A rule that has the node's shape is a near miss if just one thing is wrong. */
static void consider(Explainer *explainer, RivalArray *rivals, ValueRef value, uint32_t goal,
                     const RuleInfo *rule, uint32_t depth)
{
    Matcher *matcher = &explainer->matcher;
    RuleMatch match;
    if (rule->nonterminal != (uint16_t)goal ||
        !matcher_weigh_rule(matcher, value, goal, rule, &match))
        return;
    bool is_off = !subtarget_enables(matcher->subtarget, rule->predicate);
    if (is_off + !match.meets_condition + !match.is_aligned + !match.has_operands > 1)
        return;
    Text obstacle = {.arena = matcher->arena};
    if (is_off) {
        text_put(&obstacle, "a feature is off: it needs ");
        put_unmet_features(&obstacle, matcher->subtarget, rule->predicate);
    } else if (!match.meets_condition) {
        put_unmet_condition(&obstacle, explainer, rule, &match);
    } else if (!match.is_aligned) {
        text_put(&obstacle, "the access is not aligned to its size");
    } else if (!match.has_operands) {
        put_unfit_operand(&obstacle, explainer, rule, &match, depth);
    }
    if (obstacle.length || match.has_operands)
        ARRAY_PUSH(matcher->arena, rivals,
                   (Rival){rule, match.weight,
                           obstacle.length ? text_string(&obstacle).bytes : NULL, is_off});
}

/* Rules for this processor come before those for others, and then the cheapest first. */
static int compare_rivals(const void *left, const void *right)
{
    const Rival *first = left;
    const Rival *second = right;
    if (first->is_off != second->is_off)
        return first->is_off ? 1 : -1;
    if (first->weight != second->weight)
        return first->weight < second->weight ? -1 : 1;
    return (first->rule > second->rule) - (first->rule < second->rule);
}

static RivalArray find_rivals(Explainer *explainer, ValueRef value, uint32_t goal, uint32_t depth)
{
    const Node *node = node_at(explainer->function, value);
    Opcode roots[] = {node->op == OP_INTRINSIC_EFFECT ? OP_INTRINSIC : node->op, OP_NONE, OP_ADD};
    RivalArray rivals = {0};
    for (size_t i = 0; i < COUNT_OF(roots) - (node->op != OP_OR); i++) {
        for (uint32_t row = explainer->first_rules[roots[i]]; row; row = explainer->next_rules[row])
            consider(explainer, &rivals, value, goal, &explainer->tables->rules.items[row], depth);
    }
    if (rivals.count)
        qsort(rivals.items, rivals.count, sizeof *rivals.items, compare_rivals);
    return rivals;
}

static void start_line(const Explainer *explainer, uint32_t depth, const char *verdict,
                       const RuleInfo *rule)
{
    text_format(explainer->text, "%*s%s %s ", (int)(INDENT * depth), "", verdict, rule->origin);
    put_rule_result(explainer->text, explainer->tables, rule);
}

static void put_costs(const Explainer *explainer, const RuleInfo *rule, Weight weight)
{
    text_format(explainer->text, ": cost %u, size %u, weight %.2f\n", rule->cost, rule->size,
                (double)weight / UNIT_WEIGHT);
}

/* The commuted forms of a rule, and the members of a family, are shown once. */
static bool is_repeated(const RivalArray *rivals, const Rival *rival, const RuleInfo *chosen)
{
    for (const Rival *earlier = rivals->items; earlier < rival; earlier++) {
        if (strcmp(earlier->rule->origin, rival->rule->origin) == 0)
            return true;
    }
    return strcmp(chosen->origin, rival->rule->origin) == 0 &&
           (rival->obstacle || chosen->actions.first == rival->rule->actions.first);
}

static void put_rivals(const Explainer *explainer, const RivalArray *rivals, const RuleInfo *chosen,
                       bool are_misses, uint32_t depth)
{
    const char *verdict = are_misses ? "missed" : "lost  ";
    uint32_t count = 0;
    ARRAY_EACH(const Rival, rival, rivals) {
        if ((rival->obstacle != NULL) != are_misses || is_repeated(rivals, rival, chosen) ||
            ++count > SHOWN_MOST)
            continue;
        start_line(explainer, depth, verdict, rival->rule);
        if (are_misses)
            text_format(explainer->text, ": %s\n", rival->obstacle);
        else
            put_costs(explainer, rival->rule, rival->weight);
    }
    if (count > SHOWN_MOST)
        text_format(explainer->text, "%*s%s %u more\n", (int)(INDENT * depth), "", verdict,
                    count - SHOWN_MOST);
}

/* Adds to `constants` those that it takes in registers. */
static void explain_label(Explainer *explainer, ValueRef value, LabelRef ref, uint32_t depth,
                          IndexArray *constants)
{
    Matcher *matcher = &explainer->matcher;
    Label label = matcher->labels.items[ref];
    const RuleInfo *rule = &explainer->tables->rules.items[label.rule];
    start_line(explainer, depth, "chosen", rule);
    put_costs(explainer, rule, label.weight);
    RivalArray rivals = find_rivals(explainer, value, label.goal, 0);
    put_rivals(explainer, &rivals, rule, false, depth);
    put_rivals(explainer, &rivals, rule, true, depth);
    for (uint32_t i = 0; i < rule->variable_count; i++) {
        Bound bound = matcher->bindings.items[label.bound + i];
        if (bound.label == BOUND_IN_REGISTER)
            ARRAY_PUSH(matcher->arena, constants, bound.value);
        if (bound.label < FIRST_LABEL)
            continue;
        uint16_t nonterminal = (uint16_t)matcher->labels.items[bound.label].goal;
        text_format(explainer->text, "%*soperand %s\n", (int)(INDENT * depth), "",
                    explainer->tables->nonterminals.items[nonterminal].name);
        explain_label(explainer, bound.value, bound.label, depth + 1, constants);
    }
    uint64_t variables[OPERAND_LIMIT];
    matcher_variables(matcher, rule, &matcher->bindings.items[label.bound], variables);
    EACH_RECORD(ActionInfo, action, explainer->tables->actions, rule->actions) {
        if (action->kind != ACTION_CONSTANT)
            continue;
        uint64_t bits = expression_evaluate(explainer->tables, action->subject, variables);
        ARRAY_PUSH(matcher->arena, constants, action_constant(explainer->function, action, bits));
    }
}

static void put_heading(const Explainer *explainer, const Node *node, Location location)
{
    Text subject = {.arena = explainer->matcher.arena};
    if (node->op == OP_INTRINSIC || node->op == OP_INTRINSIC_EFFECT)
        text_put(&subject, explainer->tables->intrinsics.items[node->index].name);
    else
        put_value(&subject, explainer->function, node);
    explain_change(explainer->function, "select", location, "%s", text_string(&subject).bytes);
}

static void explain_constants(Explainer *explainer, IndexArray *values, Location location)
{
    Matcher *matcher = &explainer->matcher;
    for (uint32_t i = 0; i < values->count; i++) {
        ValueRef value = values->items[i];
        const Node *node = node_at(explainer->function, value);
        if (!node_is_invariant(explainer->function, node) ||
            map_get(&explainer->explained_constants, value))
            continue;
        map_set(matcher->arena, &explainer->explained_constants, value, 1);
        LabelRef label = matcher_label(matcher, value);
        if (label < FIRST_LABEL)
            continue;
        put_heading(explainer, node, location);
        explain_label(explainer, value, label, 1, values);
    }
}

void explain_selected(Selector *selector, ValueRef value, uint32_t first_instruction)
{
    if (!selector->explainer)
        selector->explainer = create_explainer(selector);
    Explainer *explainer = selector->explainer;
    const Reducer *reducer = &selector->reducer;
    const Node *node = node_at(selector->function, value);
    LabelRef label = explainer->matcher.facts.items[value].in_register;
    IndexArray constants = {0};
    if (label >= FIRST_LABEL) {
        put_heading(explainer, node, reducer->location);
        for (uint32_t i = first_instruction; i < reducer->out->count; i++)
            machine_print_instruction(selector->machine, &reducer->out->items[i], explainer->text);
        explain_label(explainer, value, label, 1, &constants);
    }
    for (uint32_t i = first_plain_operand(node); i < node->operand_count; i++)
        ARRAY_PUSH(selector->arena, &constants, node_operand(selector->function, node, i));
    explain_constants(explainer, &constants, reducer->location);
}
