/* Selects and branches: what depends on an i1. */
#include "passes/ir/normalise/normaliser.h"

/* Whether `value` is the comparison's bound, or was before the comparison was made strict. */
static bool is_bound(const Normaliser *normaliser, const View *test, ValueRef value)
{
    if (value == test->right)
        return true;
    if (!test->has_constant)
        return false;
    TypeRef type = type_of(normaliser, value);
    uint64_t least = test->op == OP_SLT || test->op == OP_SGT ? type_sign_bit(type) : 0;
    if (test->op == OP_SLT || test->op == OP_ULT)
        return test->constant != least && is_integer(normaliser, value, test->constant - 1);
    return (test->op == OP_SGT || test->op == OP_UGT) &&
           test->constant != ((least - 1) & type_mask(type)) &&
           is_integer(normaliser, value, test->constant + 1);
}

static ValueRef match_extreme(Normaliser *normaliser, const View *root, const View *test,
                              ValueRef if_false)
{
    bool picks_left = root->right == test->left;
    if (!picks_left && if_false != test->left)
        return NO_VALUE;
    ValueRef other = picks_left ? if_false : root->right;
    Opcode op = opcode_extreme(picks_left ? test->op : opcode_negated(test->op));
    if (op != OP_NONE && is_bound(normaliser, test, other) &&
        is_covered(normaliser, op, root->type))
        return become_binary(normaliser, root, op, test->left, other);

    View negation = view_of(normaliser, other);
    if (op == OP_SMAX && is_negation(normaliser, &negation) && negation.right == test->left &&
        is_bound(normaliser, test, negation.left) && is_covered(normaliser, OP_ABS, root->type))
        return become_unary(normaliser, root, OP_ABS, test->left);
    return NO_VALUE;
}

/* An arm that is not chosen may be poison, which AND and OR would pass on. */
static ValueRef make_harmless(Normaliser *normaliser, ValueRef arm)
{
    if (!normaliser->options.confine_poison)
        return arm;
    return make_unary(normaliser, OP_FREEZE, type_of(normaliser, arm), arm);
}

static ValueRef select_truth(Normaliser *normaliser, const View *root, ValueRef if_false)
{
    ValueRef condition = root->left;
    ValueRef if_true = root->right;
    bool is_true_fixed = is_constant(normaliser, if_true);
    if (!is_true_fixed && !is_constant(normaliser, if_false))
        return NO_VALUE;
    bool fixed = is_integer(normaliser, is_true_fixed ? if_true : if_false, 1);
    if (fixed != is_true_fixed)
        condition = make_complement(normaliser, condition);
    return become_binary(normaliser, root, fixed ? OP_OR : OP_AND, condition,
                         make_harmless(normaliser, is_true_fixed ? if_false : if_true));
}

static ValueRef select_as_extension(Normaliser *normaliser, const View *root, const View *test,
                                    ValueRef if_false)
{
    bool is_inverted = is_integer(normaliser, root->right, 0);
    ValueRef set = is_inverted ? if_false : root->right;
    if (is_inverted ? !test->is_spare || opcode_negated(test->op) == OP_NONE
                    : !is_integer(normaliser, if_false, 0))
        return NO_VALUE;
    if (!is_integer(normaliser, set, 1) && !is_integer(normaliser, set, UINT64_MAX))
        return NO_VALUE;
    return become_unary(normaliser, root, is_integer(normaliser, set, 1) ? OP_ZEXT : OP_SEXT,
                        is_inverted ? make_complement(normaliser, test->value) : test->value);
}

ValueRef simplify_select(Normaliser *normaliser, const View *root)
{
    const Function *function = normaliser->function;
    ValueRef if_true = root->right;
    ValueRef if_false = node_operand(function, root->node, 2);
    View test = view_of(normaliser, root->left);
    if (is_constant(normaliser, test.value))
        return is_integer(normaliser, test.value, 1) ? if_true : if_false;
    if (if_true == if_false || node_at(function, if_false)->op == OP_POISON)
        return if_true;
    if (node_at(function, if_true)->op == OP_POISON)
        return if_false;
    if (is_complement(&test))
        return become(normaliser, root,
                      (Recipe){.op = OP_SELECT, .operands = {test.left, if_false, if_true}});
    if (!type_is_word(root->type) || type_lanes(test.type) != type_lanes(root->type))
        return NO_VALUE;
    if (type_is_truth(root->type))
        return select_truth(normaliser, root, if_false);
    ValueRef result = select_as_extension(normaliser, root, &test, if_false);
    if (!result && opcode_is_integer_comparison(test.op))
        result = match_extreme(normaliser, root, &test, if_false);
    return result;
}

ValueRef simplify_bit_select(Normaliser *normaliser, const View *root)
{
    ValueRef if_set = root->right;
    ValueRef if_clear = node_operand(normaliser->function, root->node, 2);
    View mask = view_of(normaliser, root->left);
    if (if_set == if_clear || is_integer(normaliser, mask.value, UINT64_MAX))
        return if_set;
    if (is_integer(normaliser, mask.value, 0))
        return if_clear;
    if (is_complement(&mask))
        return become(normaliser, root,
                      (Recipe){.op = OP_BIT_SELECT, .operands = {mask.left, if_clear, if_set}});
    if (is_integer(normaliser, if_clear, 0))
        return become_binary(normaliser, root, OP_AND, mask.value, if_set);
    if (is_integer(normaliser, if_set, UINT64_MAX))
        return become_binary(normaliser, root, OP_OR, mask.value, if_clear);
    if (is_integer(normaliser, if_set, 0))
        return become_binary(normaliser, root, OP_AND, if_clear,
                             make_complement(normaliser, mask.value));
    return NO_VALUE;
}

ValueRef simplify_branch(Normaliser *normaliser, const View *root)
{
    View test = view_of(normaliser, root->left);
    const BlockList *targets = root->node->blocks;
    if (!is_complement(&test) || !targets || targets->count != 2)
        return NO_VALUE;
    Function *function = normaliser->function;
    BlockList *swapped =
        block_list_create(function, (const BlockRef[]){targets->items[1], targets->items[0]}, 2);
    if (targets->weights) {
        const uint32_t weights[] = {targets->weights[1], targets->weights[0]};
        swapped->weights = arena_copy(function->arena, weights, sizeof weights);
    }
    root->node->blocks = swapped;
    release_operands_later(normaliser, root->node);
    node_set_operand(function, root->node, 0, test.left);
    return root->value;
}
