/* Binds and weighs each rule that the decision trees offer for a node, and keeps the cheapest. */
#include "runtime/target/matcher.h"

#include "runtime/ir/module.h"
#include "runtime/support/bits.h"
#include "runtime/target/binding.h"
#include "runtime/target/candidates.h"
#include "runtime/target/expression.h"

#define NEVER (UINT64_MAX / 256)

enum {
    NESTING_MOST = 24,
    HEIGHT_MOST = 12,
    /* A goal is a nonterminal, or 0 for a register, with these. */
    GOAL_NONTERMINAL = UINT16_MAX,
    GOAL_FOLDED = 1 << 16,  /* for a user of the node, which has others to share with */
    GOAL_IN_LOOP = 1 << 17, /* that user is in a deeper loop */
    GOAL_NO_LOAD = 1 << 18, /* no load can move down to that user */
};

/* One rule being tried. */
typedef struct Trial {
    const RuleInfo *rule;
    const PatternStep *steps;
    uint8_t step_count;
    uint8_t height;
    bool loads;
    ValueRef values[PATTERN_SIZE_LIMIT]; /* by step */
    LabelRef labels[PATTERN_SIZE_LIMIT]; /* by step, for those that bind a variable */
} Trial;

/* The search for the best rule for one goal. */
typedef struct Search {
    ValueRef values[1 + OUTLINED_OPERANDS]; /* the node, and its first operands */
    uint32_t row;                           /* of the best rule */
    const Node *node;
    uint32_t goal;
    uint32_t loop_depth;
    Weight least;
    Trial *best; /* NULL, or one of `trials` */
    Trial *next; /* the other */
    Trial trials[2];
} Search;

static LabelRef find_nonterminal(Matcher *matcher, ValueRef value, uint32_t goal);

static void cover_new_nodes(Matcher *matcher)
{
    uint32_t count = matcher->function->node_count;
    ARRAY_RESERVE(matcher->arena, &matcher->facts, count);
    memset(matcher->facts.items + matcher->facts.count, 0,
           (count - matcher->facts.count) * sizeof(NodeFacts));
    matcher->facts.count = count;
}

Matcher matcher_create(Subtarget *subtarget, Function *function, bool optimise_size, Arena *arena)
{
    if (!subtarget->candidates)
        subtarget->candidates = ARENA_NEW(subtarget->arena, Candidates, 1);
    Matcher matcher = {.subtarget = subtarget,
                       .tables = subtarget->tables,
                       .function = function,
                       .arena = arena,
                       .optimise_size = optimise_size};
    ARRAY_RESERVE(arena, &matcher.facts, function->node_count + function->node_count / 4);
    for (LabelRef label = 0; label < FIRST_LABEL; label++)
        ARRAY_PUSH(arena, &matcher.labels, (Label){.weight = label ? 0 : NEVER});
    cover_new_nodes(&matcher);
    return matcher;
}

ValueRef action_constant(Function *function, const ActionInfo *action, uint64_t bits)
{
    ValueRef lane = constant_bits(function, type_lane(action->type), bits);
    return type_is_vector(action->type) ? constant_splat(function, action->type, lane) : lane;
}

static uint64_t variable_for(const Function *function, ValueRef value)
{
    const Node *node = node_at(function, value);
    return node->op != OP_SYMBOL ? node->bits : symbol_variable(function->module, node->address);
}

void matcher_variables(const Matcher *matcher, const RuleInfo *rule, const Bound *bound,
                       uint64_t variables[OPERAND_LIMIT])
{
    for (uint32_t i = 0; i < rule->variable_count; i++)
        variables[i] = variable_for(matcher->function, bound[i].value);
}

static Weight weight_of_rule(const Matcher *matcher, const RuleInfo *rule)
{
    return rule_weight(rule, matcher->optimise_size);
}

/* Whether the node's result will be there for a user at that depth, whatever the user does. */
static bool is_computed_anyway(const Matcher *matcher, ValueRef value, uint32_t loop_depth)
{
    const NodeFacts *facts = &matcher->facts.items[value];
    return facts->is_pinned || facts->loop_depth < loop_depth;
}

/* What one user pays. An invariant is made outside a loop, but then takes up a register. */
static inline Weight share(const Matcher *matcher, ValueRef value, uint32_t loop_depth,
                           Weight whole)
{
    const Node *node = node_at(matcher->function, value);
    if (whole >= NEVER || !whole)
        return whole;
    if (!node->block)
        return loop_depth ? whole / 8 + UNIT_WEIGHT / 4 : whole;
    if (is_computed_anyway(matcher, value, loop_depth))
        return 0;
    return node->use_count > 1 ? whole / node->use_count : whole;
}

static inline Weight weigh_in_register(Matcher *matcher, ValueRef value, uint32_t loop_depth)
{
    const NodeFacts *facts = &matcher->facts.items[value];
    LabelRef label = facts->is_labelled ? facts->in_register : matcher_label(matcher, value);
    if (label == BOUND_IN_REGISTER)
        return node_is_invariant(matcher->function, node_at(matcher->function, value)) ? UNIT_WEIGHT
                                                                                       : 0;
    return share(matcher, value, loop_depth, matcher->labels.items[label].weight);
}

/* A load may move down to its only user, past nothing that writes. */
static bool can_fold_load(const Matcher *matcher, ValueRef value, ValueRef user)
{
    const Node *node = node_at(matcher->function, value);
    bool is_plain = opcode_has(node->op, PROPERTY_PURE) ||
                    (!opcode_has(node->op, PROPERTY_WRITES) && !(node->flags & FLAG_VOLATILE) &&
                     !node->memory.ordering);
    return is_plain && node->use_count == 1 &&
           matcher->facts.items[value].epoch == matcher->facts.items[user].epoch;
}

/* The only user of a pure node pays for it all, as the node itself would: they share labels. */
static uint32_t goal_for_user(const Matcher *matcher, ValueRef value, uint32_t loop_depth)
{
    const Node *node = node_at(matcher->function, value);
    const NodeFacts *facts = &matcher->facts.items[value];
    if (facts->loop_depth < loop_depth)
        return GOAL_FOLDED | GOAL_IN_LOOP;
    bool is_own = facts->is_labelled && node->block && node->use_count == 1 && !facts->is_pinned &&
                  opcode_has(node->op, PROPERTY_PURE);
    return is_own ? 0 : GOAL_FOLDED;
}

static inline Weight weigh_nonterminal(Matcher *matcher, const Search *search, Trial *trial,
                                       uint32_t index)
{
    const PatternStep *step = &trial->steps[index];
    ValueRef value = trial->values[index];
    uint32_t goal = step->nonterminal | (search->goal & ~(uint32_t)GOAL_NONTERMINAL);
    if (index)
        goal = step->nonterminal | goal_for_user(matcher, value, search->loop_depth);
    LabelRef found = find_nonterminal(matcher, value, goal);
    if (matcher->labels.items[found].loads &&
        (search->goal & GOAL_NO_LOAD ||
         (index && !can_fold_load(matcher, value, search->values[0]))))
        found = find_nonterminal(matcher, value, goal | GOAL_NO_LOAD);
    trial->labels[index] = found;
    const Label *label = &matcher->labels.items[found];
    /* A nonterminal leaves room for the rule that is to take it. */
    if (label->height + (search->goal ? 1 : 0) >= HEIGHT_MOST)
        return NEVER;
    trial->height = MAXIMUM(trial->height, (uint8_t)(label->height + 1));
    trial->loads |= label->loads;
    return label->weight;
}

static inline Weight weigh_folded(const Matcher *matcher, const Search *search, Trial *trial,
                                  ValueRef value, Weight operands)
{
    const Node *node = node_at(matcher->function, value);
    if (!opcode_has(node->op, PROPERTY_PURE)) {
        if (search->goal & GOAL_NO_LOAD || !can_fold_load(matcher, value, search->values[0]))
            return NEVER;
        trial->loads = true;
    }
    /* Between equals, use what is there: its operands need not then stay alive. */
    bool is_repeated = is_computed_anyway(matcher, value, search->loop_depth) &&
                       !node_is_invariant(matcher->function, node);
    return share(matcher, value, search->loop_depth, operands) + is_repeated;
}

static inline Weight weigh_leaf(Matcher *matcher, const Search *search, Trial *trial,
                                uint32_t index)
{
    const PatternStep *step = &trial->steps[index];
    ValueRef value = trial->values[index];
    if (step->kind == PATTERN_NONTERMINAL)
        return weigh_nonterminal(matcher, search, trial, index);
    if (step->kind != PATTERN_REGISTER ||
        (step->takes_slot && node_at(matcher->function, value)->op == OP_SLOT)) {
        trial->labels[index] = BOUND_AS_IT_IS;
        return 0;
    }
    trial->labels[index] = BOUND_IN_REGISTER;
    return weigh_in_register(matcher, value, search->loop_depth);
}

/* Steps are in preorder, so going backwards meets each operation after its operands. */
static Weight weigh_operands(Matcher *matcher, const Search *search, Trial *trial)
{
    Weight stack[PATTERN_SIZE_LIMIT];
    uint32_t count = 0;
    Weight weight = 0;
    for (uint32_t i = trial->step_count; i--;) {
        const PatternStep *step = &trial->steps[i];
        if (step->kind == PATTERN_OPERATION) {
            weight = 0;
            for (uint32_t operand = step->arity; operand-- && count;)
                weight += stack[--count];
            if (i || search->goal & GOAL_FOLDED)
                weight = weigh_folded(matcher, search, trial, trial->values[i], weight);
        } else {
            weight = weigh_leaf(matcher, search, trial, i);
        }
        if (weight >= NEVER)
            return NEVER;
        stack[count++] = weight;
    }
    return weight;
}

/* Most patterns are a leaf, or one operation on leaves. This gives up once they weigh `enough`. */
static inline Weight weigh_leaves(Matcher *matcher, const Search *search, Trial *trial,
                                  Weight enough)
{
    uint32_t first = trial->steps->kind == PATTERN_OPERATION;
    bool is_folded = first && search->goal & GOAL_FOLDED;
    Weight weight = 0;
    for (uint32_t i = trial->step_count; i-- > first;) {
        weight += weigh_leaf(matcher, search, trial, i);
        if (weight >= (is_folded ? NEVER : enough))
            return NEVER;
    }
    return is_folded ? weigh_folded(matcher, search, trial, search->values[0], weight) : weight;
}

static Weight weigh_constants(Matcher *matcher, const Search *search, const RuleInfo *rule,
                              const uint64_t *variables)
{
    const TargetTables *tables = matcher->tables;
    Weight weight = 0;
    EACH_RECORD(ActionInfo, action, tables->actions, rule->actions) {
        if (action->kind != ACTION_CONSTANT)
            continue;
        ValueRef constant = action_constant(
            matcher->function, action, expression_evaluate(tables, action->subject, variables));
        cover_new_nodes(matcher);
        weight += matcher->nesting < NESTING_MOST
                      ? weigh_in_register(matcher, constant, search->loop_depth)
                      : NEVER;
    }
    return weight;
}

/* Fills in the variables that expressions can read. */
static inline bool meets_condition(const Matcher *matcher, const Trial *trial,
                                   uint64_t variables[OPERAND_LIMIT])
{
    uint32_t count = 0;
    uint64_t last = 0;
    for (uint32_t i = 0; i < trial->step_count; i++) {
        const PatternStep *step = &trial->steps[i];
        if (step->kind == PATTERN_IMMEDIATE || step->kind == PATTERN_SYMBOL) {
            last = variables[step->variable] = variable_for(matcher->function, trial->values[i]);
            count++;
        }
    }
    uint32_t condition = trial->rule->condition;
    if (!condition)
        return true;
    return count == 1 ? condition_holds_of(matcher->subtarget, condition, last, variables)
                      : expression_evaluate(matcher->tables, condition, variables);
}

static inline bool passes_checks(const Matcher *matcher, const Trial *trial,
                                 uint64_t variables[OPERAND_LIMIT])
{
    return (!trial->rule->is_aligned || accesses_are_aligned(matcher->function, trial->steps,
                                                             trial->step_count, trial->values)) &&
           meets_condition(matcher, trial, variables);
}

static inline void try_rule(Matcher *matcher, Search *search, const Candidate *candidate)
{
    Weight weight = candidate->weights[matcher->optimise_size];
    if (weight >= search->least)
        return;
    const RuleInfo *rule = candidate->rule;
    Trial *trial = search->next;
    trial->rule = rule;
    trial->steps = candidate->steps;
    trial->step_count = candidate->step_count;
    if (candidate->fits)
        memcpy(trial->values, search->values, sizeof search->values);
    else if (!bind_pattern(matcher->function, trial->steps, search->values[0], trial->values))
        return;
    uint64_t variables[OPERAND_LIMIT];
    if (candidate->needs_check && !passes_checks(matcher, trial, variables))
        return;
    trial->height = 0;
    trial->loads = false;
    weight += candidate->is_flat ? weigh_leaves(matcher, search, trial, search->least - weight)
                                 : weigh_operands(matcher, search, trial);
    if (weight < search->least && candidate->needs_check && rule->makes_constants)
        weight += weigh_constants(matcher, search, rule, variables);
    if (weight >= search->least)
        return;
    search->least = weight;
    search->row = candidate->row;
    search->best = trial;
    search->next = trial == search->trials ? trial + 1 : search->trials;
}

/* NULL if there is no such operand: a tree does not tell one inner intrinsic from another. */
static const Node *follow_path(const Function *function, const Node *node, uint64_t path)
{
    for (; path; path >>= DECISION_PATH_BITS) {
        uint32_t index = (uint32_t)(path & low_mask(DECISION_PATH_BITS)) - 1;
        if (index >= node->operand_count)
            return NULL;
        node = operand_node(function, node, index);
    }
    return node;
}

static void try_candidates(Matcher *matcher, Search *search, const Candidate *candidate,
                           const Candidate *end);

static void follow_edges(Matcher *matcher, Search *search, const DecisionInfo *decision)
{
    const TargetTables *tables = matcher->tables;
    const Node *node = follow_path(matcher->function, search->node, decision->path);
    if (!node)
        return;
    TestedOp op = tested_op(node);
    for (uint32_t edge = decision->edges.first + decision->edges.count;
         edge-- > decision->edges.first;) {
        if (!edge_takes(&tables->edges.items[edge], op))
            continue;
        const DecisionInfo *next;
        for (uint32_t row = tables->edges.items[edge].decision; row; row = next->otherwise) {
            next = &tables->decisions.items[row];
            for (uint32_t i = 0; i < next->rules.count; i++) {
                uint32_t rule = list_item(tables, next->rules, i);
                if (!subtarget_enables(matcher->subtarget, tables->rules.items[rule].predicate))
                    continue;
                Candidate candidate = candidate_for_rule(tables, rule);
                try_candidates(matcher, search, &candidate, &candidate + 1);
            }
            if (next->edges.count)
                follow_edges(matcher, search, next);
        }
    }
}

static void try_candidates(Matcher *matcher, Search *search, const Candidate *candidate,
                           const Candidate *end)
{
    for (; candidate < end; candidate++) {
        if (candidate->steps)
            try_rule(matcher, search, candidate);
        else
            follow_edges(matcher, search, candidate->decision);
    }
}

static inline const CandidateList *find_candidates(const Matcher *matcher, Search *search)
{
    const Function *function = matcher->function;
    const Node *node = search->node;
    Outline outline = {.nonterminal = (uint16_t)(search->goal & GOAL_NONTERMINAL),
                       .op = tested_op(node),
                       .type = node->type};
    if (opcode_has(node->op, PROPERTY_DETAILED) || opcode_has_row(node->op))
        outline.detail = node->index;
    if (type_is_aggregate(node->type)) {
        outline.op |= TESTED_HAS_SEVERAL;
        outline.type = pattern_type(function, node);
    }
#pragma GCC unroll 2
    for (uint32_t i = 0; i < OUTLINED_OPERANDS; i++) {
        search->values[1 + i] =
            i < node->operand_count ? node_operand(function, node, i) : NO_VALUE;
        const Node *operand = node_at(function, search->values[1 + i]);
        outline.operand_ops[i] = tested_op(operand);
        outline.operand_types[i] = operand->type;
    }
    return candidates_for(matcher->subtarget, outline);
}

static inline void start_search(const Matcher *matcher, Search *search, ValueRef value,
                                uint32_t goal)
{
    search->values[0] = value;
    search->node = node_at(matcher->function, value);
    search->goal = goal;
    search->loop_depth = matcher->facts.items[value].loop_depth + (goal & GOAL_IN_LOOP ? 1U : 0U);
    search->least = NEVER;
    search->best = NULL;
    search->next = search->trials;
}

static inline void bind_variables(const Trial *trial, Bound bound[OPERAND_LIMIT])
{
    enum { FEW = 4 };
    memset(bound, 0, FEW * sizeof *bound);
    if (trial->rule->variable_count > FEW)
        memset(bound, 0, OPERAND_LIMIT * sizeof *bound);
    for (uint32_t i = 0; i < trial->step_count; i++) {
        if (step_binds_variable(&trial->steps[i]))
            bound[trial->steps[i].variable] = (Bound){trial->values[i], trial->labels[i]};
    }
}

static inline void search_candidates(Matcher *matcher, Search *search)
{
    const CandidateList *list = find_candidates(matcher, search);
    if ((matcher->nesting++ < NESTING_MOST || !search->goal) && list->items < list->chains)
        try_candidates(matcher, search, list->items, list->chains);
    /* A form that takes the node for nothing leaves no reason to put it in a register first. */
    if (list->chains < list->end &&
        (!search->goal || !search->best || weight_of_rule(matcher, search->best->rule) ||
         is_computed_anyway(matcher, search->values[0], search->loop_depth)))
        try_candidates(matcher, search, list->chains, list->end);
    matcher->nesting--;
}

/* Constants have many rules with long conditions, and the same few recur in every function. */
static void search_for_constant(Matcher *matcher, Search *search)
{
    uint32_t row = winner_for(matcher->subtarget, search->node)->rows[matcher->optimise_size];
    if (row) {
        Candidate candidate = candidate_for_rule(matcher->tables, row);
        matcher->nesting++;
        try_candidates(matcher, search, &candidate, &candidate + 1);
        matcher->nesting--;
    }
    if (search->best)
        return;
    search_candidates(matcher, search);
    if (search->best)
        winner_for(matcher->subtarget, search->node)->rows[matcher->optimise_size] = search->row;
}

/* Fills in a label, which meanwhile stands for "never" and so cuts any cycle of rules. */
static void search_rules(Matcher *matcher, ValueRef value, uint32_t goal, LabelRef ref)
{
    Search search;
    start_search(matcher, &search, value, goal);
    if (!goal && search.node->op == OP_CONSTANT && type_width(search.node->type) <= WORD_BITS)
        search_for_constant(matcher, &search);
    else
        search_candidates(matcher, &search);
    if (!search.best)
        return;

    Label *label = &matcher->labels.items[ref];
    label->weight = search.least;
    label->rule = search.row;
    label->bound = matcher->bindings.count;
    label->height = search.best->height;
    label->loads = search.best->loads;
    ARRAY_RESERVE(matcher->arena, &matcher->bindings, (size_t)label->bound + OPERAND_LIMIT);
    bind_variables(search.best, matcher->bindings.items + label->bound);
    matcher->bindings.count += search.best->rule->variable_count;
}

static LabelRef find_nonterminal(Matcher *matcher, ValueRef value, uint32_t goal)
{
    LabelRef first = matcher->facts.items[value].nonterminals;
    for (LabelRef label = first; label; label = matcher->labels.items[label].next) {
        if (matcher->labels.items[label].goal == goal)
            return label;
    }
    LabelRef label = matcher->facts.items[value].nonterminals = matcher->labels.count;
    ARRAY_PUSH(matcher->arena, &matcher->labels,
               (Label){.weight = NEVER, .goal = goal, .next = first});
    search_rules(matcher, value, goal, label);
    return label;
}

static bool needs_no_rule(const Function *function, const Node *node)
{
    switch (node->op) {
    case OP_PARAMETER:
    case OP_UNDEF:
    case OP_POISON:
    case OP_SLOT:
    case OP_PHI:
    case OP_INCOMING:
    case OP_GET_REGISTER:
    case OP_SET_REGISTER:
    case OP_EXTRACT_VALUE:
    case OP_INLINE_ASM:
    case OP_UNREACHABLE:
        return true;
    default:
        return node->op == OP_ADD && node_is_invariant(function, node);
    }
}

/* A nonterminal that was sought on the way to a register could not itself come by way of one, so it
 * may not be the best for a user. It is, if the register is made from it. */
static void forget_provisional_labels(Matcher *matcher, ValueRef value, LabelRef in_register)
{
    Label *labels = matcher->labels.items;
    const Label *made = &labels[in_register];
    for (LabelRef label = matcher->facts.items[value].nonterminals; label > in_register;
         label = labels[label].next) {
        bool is_source = false;
        for (uint32_t i = 0; i < matcher->tables->rules.items[made->rule].variable_count; i++)
            is_source |= matcher->bindings.items[made->bound + i].label == label;
        if (!is_source)
            labels[label].goal = UINT32_MAX;
    }
}

LabelRef matcher_label(Matcher *matcher, ValueRef value)
{
    if (matcher->facts.count < matcher->function->node_count)
        cover_new_nodes(matcher);
    NodeFacts *facts = &matcher->facts.items[value];
    if (facts->is_labelled)
        return facts->in_register;
    facts->is_labelled = true;
    if (needs_no_rule(matcher->function, node_at(matcher->function, value)))
        return facts->in_register = BOUND_IN_REGISTER;

    LabelRef label = matcher->labels.count;
    ARRAY_PUSH(matcher->arena, &matcher->labels, (Label){.weight = NEVER});
    search_rules(matcher, value, 0, label);
    forget_provisional_labels(matcher, value, label);
    return matcher->facts.items[value].in_register =
               matcher->labels.items[label].rule ? label : NO_LABEL;
}

bool matcher_weigh_rule(Matcher *matcher, ValueRef value, uint32_t goal, const RuleInfo *rule,
                        RuleMatch *match)
{
    const Function *function = matcher->function;
    Search search;
    start_search(matcher, &search, value, goal);
    Trial trial = {.rule = rule,
                   .steps = &matcher->tables->pattern_steps.items[rule->pattern.first],
                   .step_count = (uint8_t)rule->pattern.count};
    if (!bind_pattern(function, trial.steps, value, trial.values))
        return false;
    uint64_t variables[OPERAND_LIMIT];
    *match = (RuleMatch){.meets_condition = meets_condition(matcher, &trial, variables),
                         .is_aligned = !rule->is_aligned ||
                                       accesses_are_aligned(function, trial.steps,
                                                            rule->pattern.count, trial.values)};
    Weight operands = weigh_operands(matcher, &search, &trial);
    if (match->meets_condition && subtarget_enables(matcher->subtarget, rule->predicate))
        operands += weigh_constants(matcher, &search, rule, variables);
    match->has_operands = operands < NEVER;
    match->weight = weight_of_rule(matcher, rule) + (match->has_operands ? operands : 0);
    memcpy(match->values, trial.values, sizeof match->values);
    bind_variables(&trial, match->bound);
    return true;
}
