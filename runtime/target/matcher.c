/* Walks the decision trees to the rules that may match a node, then binds and weighs each. */
#include "runtime/target/matcher.h"

#include "runtime/ir/module.h"
#include "runtime/support/bits.h"
#include "runtime/target/expression.h"

#define NEVER (UINT64_MAX / 256)

enum {
    NESTING_MOST = 24,
    HEIGHT_MOST = 12,
    PENDING_MOST = 4 * PATTERN_SIZE_LIMIT,
    /* A goal is a nonterminal, or 0 for a register, with these. */
    GOAL_NONTERMINAL = UINT16_MAX,
    GOAL_FOLDED = 1 << 16,  /* for a user of the node, which has others to share with */
    GOAL_IN_LOOP = 1 << 17, /* that user is in a deeper loop */
    GOAL_NO_LOAD = 1 << 18, /* no load can move down to that user */
};

/* The best rule so far for one goal. */
typedef struct Search {
    ValueRef value;
    uint32_t goal;
    uint32_t loop_depth;
    Label best;
    Weight own_weight; /* of the best rule, without its operands */
    Bound bound[OPERAND_LIMIT];
} Search;

/* One rule being tried. */
typedef struct Trial {
    const RuleInfo *rule;
    const PatternStep *steps;
    ValueRef values[PATTERN_SIZE_LIMIT]; /* by step */
    Bound bound[OPERAND_LIMIT];
    uint64_t variables[OPERAND_LIMIT];
    uint8_t height;
    bool loads;
} Trial;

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

bool node_is_invariant(const Function *function, const Node *node)
{
    if (node->op == OP_ADD)
        return operand_node(function, node, 0)->op == OP_SLOT &&
               operand_node(function, node, 1)->op == OP_CONSTANT;
    return node->op == OP_CONSTANT || node->op == OP_SYMBOL || node->op == OP_SLOT ||
           (node->op == OP_SPLAT && !node->block);
}

ValueRef action_constant(Function *function, const ActionInfo *action, uint64_t bits)
{
    ValueRef lane = constant_bits(function, type_lane(action->type), bits);
    return type_is_vector(action->type) ? constant_splat(function, action->type, lane) : lane;
}

static bool is_disjoint_or(const Node *node)
{
    return node->op == OP_OR && node->flags & FLAG_DISJOINT;
}

/* The type by which patterns know a node. */
static TypeRef pattern_type(const Function *function, const Node *node)
{
    if (opcode_info[node->op].shape == SHAPE_TRANSFER)
        return TYPE_VOID;
    return type_is_aggregate(node->type) ? type_member(&function->module->types, node->type, 0)
                                         : node->type;
}

static bool has_operation(const Function *function, const Node *node, const PatternStep *step)
{
    if (opcode_has_row(step->op))
        return opcode_has_row(node->op) && node->index == step->value &&
               (node->op == OP_PERMUTE) == (step->op == OP_PERMUTE);
    if (node->op != step->op && (step->op != OP_ADD || !is_disjoint_or(node)))
        return false;
    return (node->type == step->type || pattern_type(function, node) == step->type) &&
           (!step->detail_type || node->detail_type == step->detail_type);
}

static bool matches_leaf(const Node *node, const PatternStep *step)
{
    if (node->type != step->type)
        return false;
    switch (step->kind) {
    case PATTERN_CONSTANT:
        return step->op == OP_UNDEF ? node->op == OP_UNDEF || node->op == OP_POISON
                                    : node->op == OP_CONSTANT && node->bits == step->value;
    case PATTERN_IMMEDIATE:
        return node->op == OP_CONSTANT;
    case PATTERN_SYMBOL:
        return node->op == OP_SYMBOL;
    default:
        return true;
    }
}

static bool bind(const Matcher *matcher, Trial *trial, ValueRef root)
{
    const Function *function = matcher->function;
    ValueRef pending[PATTERN_SIZE_LIMIT + STEP_OPERAND_LIMIT];
    uint32_t count = 0;
    pending[count++] = root;
    for (uint32_t i = 0; count; i++) {
        const PatternStep *step = &trial->steps[i];
        ValueRef value = trial->values[i] = pending[--count];
        const Node *node = node_at(function, value);
        if (step->kind == PATTERN_OPERATION) {
            if (!has_operation(function, node, step))
                return false;
            for (uint32_t operand = step->arity; operand--;)
                pending[count++] = node_operand(function, node, operand);
        } else if (step->kind == PATTERN_REPEAT) {
            if (trial->bound[step->variable].value != value)
                return false;
        } else if (!matches_leaf(node, step)) {
            return false;
        } else if (step->kind != PATTERN_CONSTANT) {
            trial->bound[step->variable] = (Bound){value, BOUND_AS_IT_IS};
        }
    }
    return true;
}

void matcher_variables(const Matcher *matcher, const RuleInfo *rule, const Bound *bound,
                       uint64_t variables[OPERAND_LIMIT])
{
    Module *module = matcher->function->module;
    for (uint32_t i = 0; i < rule->variable_count; i++) {
        const Node *node = node_at(matcher->function, bound[i].value);
        variables[i] = node->op != OP_SYMBOL ? node->bits : symbol_variable(module, node->address);
    }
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
static Weight share(const Matcher *matcher, ValueRef value, uint32_t loop_depth, Weight whole)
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

static Weight weigh_in_register(Matcher *matcher, ValueRef value, uint32_t loop_depth)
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

static Weight weigh_nonterminal(Matcher *matcher, const Search *search, Trial *trial,
                                uint32_t index)
{
    const PatternStep *step = &trial->steps[index];
    ValueRef value = trial->values[index];
    uint32_t goal = step->nonterminal | (search->goal & ~(uint32_t)GOAL_NONTERMINAL);
    if (index)
        goal = step->nonterminal | goal_for_user(matcher, value, search->loop_depth);
    LabelRef found = find_nonterminal(matcher, value, goal);
    if (matcher->labels.items[found].loads &&
        (search->goal & GOAL_NO_LOAD || (index && !can_fold_load(matcher, value, search->value))))
        found = find_nonterminal(matcher, value, goal | GOAL_NO_LOAD);
    trial->bound[step->variable].label = found;
    const Label *label = &matcher->labels.items[found];
    /* A nonterminal leaves room for the rule that is to take it. */
    if (label->height + (search->goal ? 1 : 0) >= HEIGHT_MOST)
        return NEVER;
    trial->height = MAXIMUM(trial->height, (uint8_t)(label->height + 1));
    trial->loads |= label->loads;
    return label->weight;
}

static Weight weigh_folded(const Matcher *matcher, const Search *search, Trial *trial,
                           ValueRef value, Weight operands)
{
    const Node *node = node_at(matcher->function, value);
    if (!opcode_has(node->op, PROPERTY_PURE)) {
        if (search->goal & GOAL_NO_LOAD || !can_fold_load(matcher, value, search->value))
            return NEVER;
        trial->loads = true;
    }
    /* Between equals, use what is there: its operands need not then stay alive. */
    bool is_repeated = is_computed_anyway(matcher, value, search->loop_depth) &&
                       !node_is_invariant(matcher->function, node);
    return share(matcher, value, search->loop_depth, operands) + is_repeated;
}

/* Steps are in preorder, so going backwards meets each operation after its operands. */
static Weight weigh_operands(Matcher *matcher, const Search *search, Trial *trial)
{
    Weight stack[PATTERN_SIZE_LIMIT];
    uint32_t count = 0;
    Weight weight = 0;
    for (uint32_t i = trial->rule->pattern.count; i--;) {
        const PatternStep *step = &trial->steps[i];
        ValueRef value = trial->values[i];
        weight = 0;
        if (step->kind == PATTERN_OPERATION) {
            for (uint32_t operand = step->arity; operand-- && count;)
                weight += stack[--count];
            if (i || search->goal & GOAL_FOLDED)
                weight = weigh_folded(matcher, search, trial, value, weight);
        } else if (step->kind == PATTERN_NONTERMINAL) {
            weight = weigh_nonterminal(matcher, search, trial, i);
        } else if (step->kind == PATTERN_REGISTER &&
                   !(step->takes_slot && node_at(matcher->function, value)->op == OP_SLOT)) {
            trial->bound[step->variable].label = BOUND_IN_REGISTER;
            weight = weigh_in_register(matcher, value, search->loop_depth);
        }
        if (weight >= NEVER)
            return NEVER;
        stack[count++] = weight;
    }
    return weight;
}

static Weight weigh_constants(Matcher *matcher, const Search *search, const Trial *trial)
{
    const TargetTables *tables = matcher->tables;
    Weight weight = 0;
    EACH_RECORD(ActionInfo, action, tables->actions, trial->rule->actions) {
        if (action->kind != ACTION_CONSTANT)
            continue;
        ValueRef constant =
            action_constant(matcher->function, action,
                            expression_evaluate(tables, action->subject, trial->variables));
        cover_new_nodes(matcher);
        weight += matcher->nesting < NESTING_MOST
                      ? weigh_in_register(matcher, constant, search->loop_depth)
                      : NEVER;
    }
    return weight;
}

static bool accesses_are_aligned(const Function *function, const Trial *trial)
{
    for (uint32_t i = 0; i < trial->rule->pattern.count; i++) {
        const Node *node = node_at(function, trial->values[i]);
        if (trial->steps[i].kind == PATTERN_OPERATION && !opcode_has(node->op, PROPERTY_PURE) &&
            INT64_C(1) << node->memory.alignment_log2 <
                layout_store_size(&function->module->layout, node->memory.type).fixed)
            return false;
    }
    return true;
}

static void try_rule(Matcher *matcher, Search *search, uint32_t row)
{
    const TargetTables *tables = matcher->tables;
    const RuleInfo *rule = &tables->rules.items[row];
    Weight weight = weight_of_rule(matcher, rule);
    if (weight >= search->best.weight || !subtarget_enables(matcher->subtarget, rule->predicate))
        return;
    Trial trial;
    trial.rule = rule;
    trial.steps = &tables->pattern_steps.items[rule->pattern.first];
    trial.height = 0;
    trial.loads = false;
    for (uint32_t i = 0; i < rule->variable_count; i++)
        trial.bound[i] = (Bound){0};
    if (!bind(matcher, &trial, search->value))
        return;
    if (rule->is_aligned && !accesses_are_aligned(matcher->function, &trial))
        return;
    if (rule->condition || rule->makes_constants)
        matcher_variables(matcher, rule, trial.bound, trial.variables);
    if (rule->condition && !expression_evaluate(tables, rule->condition, trial.variables))
        return;
    weight += weigh_operands(matcher, search, &trial);
    if (rule->makes_constants && weight < search->best.weight)
        weight += weigh_constants(matcher, search, &trial);
    if (weight >= search->best.weight)
        return;
    search->best =
        (Label){.weight = weight, .rule = row, .height = trial.height, .loads = trial.loads};
    search->own_weight = weight_of_rule(matcher, rule);
    for (uint32_t i = 0; i < rule->variable_count; i++)
        search->bound[i] = trial.bound[i];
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

static void walk_tree(Matcher *matcher, Search *search, Opcode op, TypeRef type)
{
    const TargetTables *tables = matcher->tables;
    const Node *root = node_at(matcher->function, search->value);
    uint32_t pending[PENDING_MOST];
    uint32_t count = 0;
    pending[count] =
        map_get(&matcher->subtarget->roots, root_key(search->goal & GOAL_NONTERMINAL, op, type));
    count += pending[count] != 0;
    while (count) {
        const DecisionInfo *decision = &tables->decisions.items[pending[--count]];
        for (uint32_t i = 0; i < decision->rules.count; i++)
            try_rule(matcher, search, list_item(tables, decision->rules, i));
        if (decision->otherwise)
            pending[count++] = decision->otherwise;
        const Node *node =
            decision->edges.count ? follow_path(matcher->function, root, decision->path) : NULL;
        if (!node)
            continue;
        Opcode alias = is_disjoint_or(node) ? OP_ADD : node->op == OP_POISON ? OP_UNDEF : node->op;
        EACH_RECORD(DecisionEdge, edge, tables->edges, decision->edges) {
            if (edge->op == node->op || edge->op == alias)
                pending[count++] = edge->decision;
        }
    }
}

/* Fills in a label, which meanwhile stands for "never" and so cuts any cycle of rules. */
static void search_rules(Matcher *matcher, ValueRef value, LabelRef label)
{
    const Node *node = node_at(matcher->function, value);
    uint32_t goal = matcher->labels.items[label].goal;
    Search search;
    search.value = value;
    search.goal = goal;
    search.loop_depth = matcher->facts.items[value].loop_depth + (goal & GOAL_IN_LOOP ? 1U : 0U);
    search.best = (Label){.weight = NEVER};
    search.own_weight = 0;
    bool is_store = opcode_is_store(node->op);
    TypeRef type = is_store ? operand_node(matcher->function, node, 0)->type
                            : pattern_type(matcher->function, node);
    if (matcher->nesting++ < NESTING_MOST || !goal) {
        if (opcode_has_row(node->op))
            walk_tree(matcher, &search, node->op == OP_PERMUTE ? OP_PERMUTE : OP_INTRINSIC,
                      node->index);
        else
            walk_tree(matcher, &search, node->op, type);
        if (is_disjoint_or(node))
            walk_tree(matcher, &search, OP_ADD, type);
    }
    /* A form that takes the node for nothing leaves no reason to put it in a register first. */
    bool is_settled = goal && search.best.rule && !search.own_weight &&
                      !is_computed_anyway(matcher, value, search.loop_depth);
    if (!is_settled && (goal || (type && type == node->type)))
        walk_tree(matcher, &search, OP_NONE, node->type);
    matcher->nesting--;
    if (!search.best.rule)
        return;

    search.best.goal = goal;
    search.best.next = matcher->labels.items[label].next;
    search.best.bound = matcher->bindings.count;
    matcher->labels.items[label] = search.best;
    uint32_t count = matcher->tables->rules.items[search.best.rule].variable_count;
    ARRAY_RESERVE(matcher->arena, &matcher->bindings,
                  (size_t)matcher->bindings.count + OPERAND_LIMIT);
    for (uint32_t i = 0; i < count; i++)
        matcher->bindings.items[matcher->bindings.count++] = search.bound[i];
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
    search_rules(matcher, value, label);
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
    LabelRef source = labels[in_register].rule &&
                              matcher->tables->rules.items[labels[in_register].rule].variable_count
                          ? matcher->bindings.items[labels[in_register].bound].label
                          : NO_LABEL;
    for (LabelRef label = matcher->facts.items[value].nonterminals; label > in_register;
         label = labels[label].next) {
        if (label != source)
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
    search_rules(matcher, value, label);
    forget_provisional_labels(matcher, value, label);
    return matcher->facts.items[value].in_register =
               matcher->labels.items[label].rule ? label : NO_LABEL;
}

bool matcher_weigh_rule(Matcher *matcher, ValueRef value, uint32_t goal, const RuleInfo *rule,
                        RuleMatch *match)
{
    const TargetTables *tables = matcher->tables;
    Search search = {.value = value,
                     .goal = goal,
                     .loop_depth =
                         matcher->facts.items[value].loop_depth + (goal & GOAL_IN_LOOP ? 1U : 0U)};
    Trial trial = {.rule = rule, .steps = &tables->pattern_steps.items[rule->pattern.first]};
    if (!bind(matcher, &trial, value))
        return false;
    matcher_variables(matcher, rule, trial.bound, trial.variables);
    Weight operands = weigh_operands(matcher, &search, &trial);
    *match = (RuleMatch){
        .meets_condition = expression_evaluate(tables, rule->condition, trial.variables),
        .is_aligned = !rule->is_aligned || accesses_are_aligned(matcher->function, &trial)};
    if (match->meets_condition && subtarget_enables(matcher->subtarget, rule->predicate))
        operands += weigh_constants(matcher, &search, &trial);
    match->has_operands = operands < NEVER;
    match->weight = weight_of_rule(matcher, rule) + (match->has_operands ? operands : 0);
    memcpy(match->values, trial.values, sizeof match->values);
    memcpy(match->bound, trial.bound, sizeof match->bound);
    return true;
}
