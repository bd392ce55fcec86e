/* Visits each node once, operands before users, in preorder of the dominator tree. */
#include "passes/ir/dead_code.h"
#include "passes/ir/normalise/normaliser.h"

/* These bound the work on one node, whatever the rules do. */
enum { ROUND_LIMIT = 8, NESTING_LIMIT = 6 };

enum { FOLD_OPERAND_LIMIT = 4, FOLD_WORD_LIMIT = 2 };

static bool is_foldable_type(TypeRef type)
{
    return (type_is_integer(type) || type_is_float(type)) && !type_is_vector(type) &&
           type_width(type) <= FOLD_WORD_LIMIT * WORD_BITS;
}

static ValueRef fold_constants(Normaliser *normaliser, const View *root)
{
    Function *function = normaliser->function;
    const Node *node = root->node;
    if (node->operand_count > FOLD_OPERAND_LIMIT || !is_foldable_type(root->type) ||
        !opcode_has(root->op, PROPERTY_PURE) || opcode_info[root->op].shape >= SHAPE_VECTOR)
        return NO_VALUE;
    const uint64_t *operands[FOLD_OPERAND_LIMIT] = {0};
    for (uint32_t i = 0; i < node->operand_count; i++) {
        const Node *operand = operand_node(function, node, i);
        if (operand->op != OP_CONSTANT || !is_foldable_type(operand->type))
            return NO_VALUE;
        operands[i] = constant_words_of(operand);
    }
    Operation operation = {
        .op = root->op,
        .type = root->type,
        .operand_type = type_of(normaliser, root->left),
        .detail_type = opcode_has(root->op, PROPERTY_DETAILED) ? node->detail_type : TYPE_VOID};
    uint64_t result[FOLD_WORD_LIMIT] = {0};
    if (!fold_words(&operation, operands, result))
        return NO_VALUE;
    ValueRef folded = constant_words(function, root->type, result);
    return is_allowed(normaliser, folded) ? folded : NO_VALUE;
}

static ValueRef simplify_phi(Normaliser *normaliser, const View *root)
{
    ValueRef only = NO_VALUE;
    for (uint32_t i = 0; i < root->node->operand_count; i++) {
        ValueRef input = node_operand(normaliser->function, root->node, i);
        if (input == root->value || input == only)
            continue;
        if (only)
            return NO_VALUE;
        only = input;
    }
    return only;
}

/* A freeze stays while a rule might look through it and trust a flag or a fact. */
static ValueRef simplify_freeze(Normaliser *normaliser, const View *root)
{
    const Node *operand = node_at(normaliser->function, root->left);
    if (is_undefined(operand))
        return constant_zero(normaliser->function, root->type);
    if (operand->op == OP_CONSTANT || operand->op == OP_FREEZE)
        return root->left;
    if (normaliser->options.confine_poison)
        return NO_VALUE;
    if (operand->op == OP_PARAMETER || operand->op == OP_CALL ||
        opcode_is_integer_comparison(operand->op) || opcode_is_float_comparison(operand->op))
        return root->left;
    ARRAY_PUSH(normaliser->scratch, &normaliser->freezes, root->value);
    return NO_VALUE;
}

static ValueRef simplify_extreme(Normaliser *normaliser, const View *root)
{
    (void)normaliser;
    return root->left == root->right ? root->left : NO_VALUE;
}

/* For roots whose first operand is a word. */
static Rule *const word_rules[OPCODE_COUNT] = {
    [OP_ADD] = simplify_add,
    [OP_SUB] = simplify_sub,
    [OP_MUL] = simplify_mul,
    [OP_SDIV] = simplify_division,
    [OP_UDIV] = simplify_division,
    [OP_SREM] = simplify_remainder,
    [OP_UREM] = simplify_remainder,
    [OP_AND] = simplify_and,
    [OP_OR] = simplify_or,
    [OP_XOR] = simplify_xor,
    [OP_SHL] = simplify_shift,
    [OP_LSHR] = simplify_shift,
    [OP_ASHR] = simplify_shift,
    [OP_ROTR] = simplify_rotation,
    [OP_FSHL] = simplify_funnel_shift,
    [OP_FSHR] = simplify_funnel_shift,
    [OP_SMIN] = simplify_extreme,
    [OP_SMAX] = simplify_extreme,
    [OP_UMIN] = simplify_extreme,
    [OP_UMAX] = simplify_extreme,
    [OP_SEXT_LOW] = simplify_sext_low,
    [OP_SLT_WIDE] = simplify_wide_comparison,
    [OP_ULT_WIDE] = simplify_wide_comparison,
    [OP_EQ] = simplify_comparison,
    [OP_NE] = simplify_comparison,
    [OP_SLT] = simplify_comparison,
    [OP_SLE] = simplify_comparison,
    [OP_SGT] = simplify_comparison,
    [OP_SGE] = simplify_comparison,
    [OP_ULT] = simplify_comparison,
    [OP_ULE] = simplify_comparison,
    [OP_UGT] = simplify_comparison,
    [OP_UGE] = simplify_comparison,
    [OP_ZEXT] = simplify_extension,
    [OP_SEXT] = simplify_extension,
    [OP_ANYEXT] = simplify_extension,
    [OP_SELECT] = simplify_select,
    [OP_BRANCH] = simplify_branch,
};

static Rule *const general_rules[OPCODE_COUNT] = {
    [OP_TRUNC] = simplify_trunc,
    [OP_BITCAST] = simplify_bitcast,
    [OP_FLOAT_OF_WORDS] = simplify_bitcast,
    [OP_EXTRACT_VALUE] = simplify_extract_value,
    [OP_FADD] = simplify_float,
    [OP_FSUB] = simplify_float,
    [OP_FMUL] = simplify_float,
    [OP_FDIV] = simplify_float,
    [OP_FNEG] = simplify_float,
    [OP_FABS] = simplify_float,
    [OP_FMULADD] = simplify_float,
    [OP_LOAD] = simplify_load,
    [OP_LOAD_ZEXT] = simplify_load,
    [OP_LOAD_SEXT] = simplify_load,
    [OP_STORE] = simplify_store,
    [OP_STORE_TRUNC] = simplify_store,
    [OP_PHI] = simplify_phi,
    [OP_FREEZE] = simplify_freeze,
};

static ValueRef move_constant_right(Normaliser *normaliser, const View *root)
{
    Opcode swapped = opcode_swapped(root->op);
    if (swapped == OP_NONE || is_constant(normaliser, root->right) ||
        root->node->operand_count > RECIPE_OPERAND_LIMIT)
        return NO_VALUE;
    Recipe recipe = {.op = swapped, .operands = {root->right, root->left}};
    if (root->node->operand_count > 2)
        recipe.operands[2] = node_operand(normaliser->function, root->node, 2);
    uint16_t flags = root->node->flags;
    ValueRef result = become(normaliser, root, recipe);
    root->node->flags = flags;
    return result;
}

static ValueRef apply_rules(Normaliser *normaliser, ValueRef value)
{
    View root = view_of(normaliser, value);
    if (!root.left)
        return NO_VALUE;
    const Node *left = node_at(normaliser->function, root.left);
    if (left->op == OP_CONSTANT) {
        ValueRef result = fold_constants(normaliser, &root);
        if (!result && root.right)
            result = move_constant_right(normaliser, &root);
        if (result)
            return result;
    }
    Rule *rule = type_is_word(left->type) ? word_rules[root.op] : NULL;
    if (!rule)
        rule = general_rules[root.op];
    return rule ? rule(normaliser, &root) : NO_VALUE;
}

static ValueRef simplify(Normaliser *normaliser, ValueRef value)
{
    for (unsigned round = 0; round < ROUND_LIMIT && normaliser->nesting < NESTING_LIMIT; round++) {
        ValueRef result = apply_rules(normaliser, value);
        bool is_refused = normaliser->is_refused;
        normaliser->is_refused = false;
        if (!result || is_refused)
            break;
        if (result != value)
            return is_constant(normaliser, result) && !is_allowed(normaliser, result) ? value
                                                                                      : result;
        /* An enclosing rule may still want values that nothing uses yet. */
        if (!normaliser->nesting)
            erase_released(normaliser);
    }
    return value;
}

ValueRef settle(Normaliser *normaliser, ValueRef value)
{
    ValueRef result = simplify(normaliser, value);
    if (result != value)
        return result;
    const Node *node = node_at(normaliser->function, value);
    bool is_pure = opcode_has(node->op, PROPERTY_PURE);
    if (type_is_word(node->type)) {
        Facts facts = record_facts(normaliser, value);
        if ((facts.zeros | facts.ones) == type_mask(node->type) && is_pure) {
            ValueRef known = make_integer(normaliser, node->type, facts.ones);
            if (is_allowed(normaliser, known))
                return known;
        }
    }
    return is_pure ? number_value(normaliser, value) : value;
}

static void sweep_block(Normaliser *normaliser, BlockRef block)
{
    normaliser->block = block;
    normaliser->access_count = 0;
    EACH_NODE(value, normaliser->function, block) {
        normaliser->position = value;
        ValueRef result = settle(normaliser, value);
        if (result != value)
            substitute(normaliser, value, result);
        else if (opcode_has(node_at(normaliser->function, value)->op,
                            PROPERTY_READS | PROPERTY_WRITES))
            track_memory(normaliser, value);
        if (normaliser->released.count)
            erase_released(normaliser);
    }
}

static void remove_freezes(Normaliser *normaliser)
{
    Function *function = normaliser->function;
    ARRAY_EACH(ValueRef, freeze, &normaliser->freezes) {
        const Node *node = node_at(function, *freeze);
        if (node->op != OP_FREEZE)
            continue;
        ValueRef operand = node_operand(function, node, 0);
        if (is_undefined(node_at(function, operand)))
            continue;
        node_at(function, operand)->flags &= FLAG_VOLATILE;
        node_replace(function, *freeze, operand);
    }
}

void normalise_function(Function *function, const Cfg *cfg, NormaliseOptions options,
                        Arena *scratch)
{
    Normaliser normaliser = {
        .function = function, .cfg = cfg, .options = options, .scratch = scratch};
    /* Dead users would make values seem shared. */
    erase_dead_nodes(function, scratch);
    numbering_initialise(&normaliser);

    BlockRef *preorder = ARENA_NEW(scratch, BlockRef, cfg->order.count);
    ARRAY_EACH(BlockRef, block, &cfg->order)
        preorder[cfg->blocks[*block].tree_entry - 1] = *block;
    for (uint32_t i = 0; i < cfg->order.count; i++)
        sweep_block(&normaliser, preorder[i]);

    if (options.keep_legal || !options.subtarget)
        remove_freezes(&normaliser);
    if (normaliser.has_dead_phi)
        erase_dead_nodes(function, scratch);
}
