/* The matcher: finds, by dynamic programming, the cheapest rule that yields a node's value in a
 * register or as a nonterminal. It is optimal on trees. A node with several users charges each its
 * share, so a user recomputes it only where that is cheaper than paying for it. */
#ifndef ISEL_TARGET_MATCHER_H
#define ISEL_TARGET_MATCHER_H

#include "runtime/target/subtarget.h"

/* Cost and size together, in fractions of a simple instruction. */
typedef uint64_t Weight;
enum { UNIT_WEIGHT = 1024 };

static inline Weight rule_weight(const RuleInfo *rule, bool optimise_size)
{
    enum { SIZE_OF_UNIT = 4, TIE_BREAKER = 8 };
    if (optimise_size)
        return (Weight)rule->size * (UNIT_WEIGHT / SIZE_OF_UNIT) + (Weight)rule->cost * TIE_BREAKER;
    return (Weight)rule->cost * UNIT_WEIGHT + (Weight)rule->size * TIE_BREAKER;
}

typedef uint32_t LabelRef;
enum {
    NO_LABEL,
    BOUND_AS_IT_IS,    /* a constant, symbol or slot that an operand takes directly */
    BOUND_IN_REGISTER, /* also the label of a node that needs no rule, such as a phi */
    FIRST_LABEL,
};

typedef struct Bound {
    ValueRef value;
    LabelRef label; /* one of the above, or how it becomes a nonterminal */
} Bound;

typedef struct Label {
    Weight weight;
    uint32_t rule;
    uint32_t bound; /* where its variables start in `bindings` */
    LabelRef next;  /* of the same node */
    uint32_t goal;
    uint8_t height; /* of the nonterminals within it */
    bool loads;
} Label;

/* All but the labels are for the caller to fill in before it asks; zero will do. */
typedef struct NodeFacts {
    LabelRef in_register;
    LabelRef nonterminals;
    uint32_t epoch; /* equal for two nodes with nothing between them that writes memory */
    uint16_t loop_depth;
    bool is_pinned; /* some user takes it in a register, whatever the others do */
    bool is_labelled;
} NodeFacts;

typedef struct Matcher {
    Subtarget *subtarget;
    const TargetTables *tables;
    Function *function;
    Arena *arena;
    bool optimise_size;
    uint32_t nesting;
    ARRAY(NodeFacts) facts;
    ARRAY(Label) labels;
    ARRAY(Bound) bindings;
} Matcher;

Matcher matcher_create(Subtarget *subtarget, Function *function, bool optimise_size, Arena *arena);

/* The best way to compute a value into a register, or to carry out an effect; NO_LABEL if there is
 * none. Ask about a node's operands before the node, or this recurses. */
LabelRef matcher_label(Matcher *matcher, ValueRef value);

/* How one rule fares on a node, whatever the features are. */
typedef struct RuleMatch {
    ValueRef values[PATTERN_SIZE_LIMIT]; /* by step */
    Bound bound[OPERAND_LIMIT];
    bool meets_condition;
    bool is_aligned;
    bool has_operands;
    Weight weight; /* with its operands', if it has them */
} RuleMatch;

/* For explanations. `goal` is a label's, or a nonterminal. False if the pattern has another shape.
 */
bool matcher_weigh_rule(Matcher *matcher, ValueRef value, uint32_t goal, const RuleInfo *rule,
                        RuleMatch *match);

/* What the expressions of a label's rule read. */
void matcher_variables(const Matcher *matcher, const RuleInfo *rule, const Bound *bound,
                       uint64_t variables[OPERAND_LIMIT]);

/* What an ACTION_CONSTANT puts in a register, given its expression's value. */
ValueRef action_constant(Function *function, const ActionInfo *action, uint64_t bits);

/* Whether it is a constant, a symbol, or a place in a stack slot, which can be made anywhere. */
static inline bool node_is_invariant(const Function *function, const Node *node)
{
    if (node->op == OP_ADD)
        return operand_node(function, node, 0)->op == OP_SLOT &&
               operand_node(function, node, 1)->op == OP_CONSTANT;
    return node->op == OP_CONSTANT || node->op == OP_SYMBOL || node->op == OP_SLOT ||
           (node->op == OP_SPLAT && !node->block);
}

#endif
