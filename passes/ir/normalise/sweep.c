/* Visits each node once, operands before users, in preorder of the dominator tree. */
#include "passes/ir/dead_code.h"
#include "passes/ir/normalise/normaliser.h"

/* These bound the work on one node, whatever the rules do. */
enum { SWEEP_LIMIT = 4, ROUND_LIMIT = 8, NESTING_LIMIT = 6 };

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
        return type_is_vector(root->type) ? make_integer(normaliser, root->type, 0)
                                          : constant_zero(normaliser->function, root->type);
    if (is_constant(normaliser, root->left) || operand->op == OP_FREEZE)
        return root->left;
    if (normaliser->options.confine_poison)
        return NO_VALUE;
    if (operand->op == OP_PARAMETER || operand->op == OP_CALL || opcode_is_comparison(operand->op))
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
    [OP_BIT_SELECT] = simplify_bit_select,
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
    [OP_SHUFFLE] = simplify_shuffle,
    [OP_SPLAT] = simplify_splat,
    [OP_EXTRACT_LANE] = simplify_extract_lane,
    [OP_INSERT_LANE] = simplify_insert_lane,
    [OP_EXTRACT_VECTOR] = simplify_piece,
    [OP_CONCAT_VECTORS] = simplify_piece,
    [OP_REVERSE] = simplify_reverse,
};

/* For a vector of words on which the rules above have nothing to do. */
static ValueRef apply_vector_rules(Normaliser *normaliser, const View *root)
{
    static Rule *const rules[] = {match_difference, match_saturation,  narrow_truncated,
                                  narrow_extended,  narrow_comparison, match_rounding,
                                  match_widening,   split_high_shift};
    ValueRef result = NO_VALUE;
    for (size_t i = 0; i < COUNT_OF(rules) && !result; i++) {
        normaliser->is_refused = false;
        result = rules[i](normaliser, root);
    }
    return result;
}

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

/* The rules for a root whose first operand is a constant, or that has a multiple of vscale. */
static ValueRef apply_constant_rules(Normaliser *normaliser, const View *root)
{
    const Node *left = node_at(normaliser->function, root->left);
    ValueRef result = NO_VALUE;
    if (left->op == OP_VSCALE ||
        (root->op == OP_SUB && node_at(normaliser->function, root->right)->op == OP_VSCALE))
        result = absorb_into_vscale(normaliser, root);
    else if (!left->block && left->op != OP_PARAMETER)
        result = fold_constants(normaliser, root);
    if (!result && root->right && is_constant(normaliser, root->left))
        result = move_constant_right(normaliser, root);
    return result;
}

static inline ValueRef apply_rules(Normaliser *normaliser, const View *root)
{
    if (!root->left)
        return NO_VALUE;
    const Node *left = node_at(normaliser->function, root->left);
    ValueRef result = NO_VALUE;
    if ((!left->block && left->op != OP_PARAMETER) || left->op == OP_VSCALE || root->op == OP_SUB)
        result = apply_constant_rules(normaliser, root);
    if (result)
        return result;
    Rule *rule = type_is_word(left->type) ? word_rules[root->op] : NULL;
    if (!rule)
        rule = general_rules[root->op];
    result = rule ? rule(normaliser, root) : NO_VALUE;
    if (result || !type_is_vector(root->type) || !type_is_word(root->type))
        return result;
    return apply_vector_rules(normaliser, root);
}

/* Leaves `root` a true view of the node, if it returns that. */
static inline ValueRef simplify(Normaliser *normaliser, View *root, ValueRef value)
{
    for (unsigned rounds_left = normaliser->nesting < NESTING_LIMIT ? ROUND_LIMIT : 0;;) {
        *root = view_of(normaliser, value);
        if (!rounds_left--)
            return value;
        ValueRef result = apply_rules(normaliser, root);
        bool is_refused = normaliser->is_refused;
        normaliser->is_refused = false;
        if (!result)
            return value;
        if (is_refused) {
            rounds_left = 0;
            continue;
        }
        normaliser->has_changed_vectors |= type_is_vector(type_of(normaliser, value));
        if (result != value) {
            if (!is_constant(normaliser, result) || is_allowed(normaliser, result))
                return result;
            rounds_left = 0;
        } else if (!normaliser->nesting) {
            /* An enclosing rule may still want values that nothing uses yet. */
            erase_released(normaliser);
        }
    }
}

ValueRef settle(Normaliser *normaliser, ValueRef value)
{
    View root;
    ValueRef result = simplify(normaliser, &root, value);
    if (result != value)
        return result;
    const Facts *facts = type_is_word(root.type) ? record_facts(normaliser, &root) : NULL;
    if (!opcode_has(root.op, PROPERTY_PURE))
        return value;
    if (facts && (facts->zeros | facts->ones) &&
        (facts->zeros | facts->ones) == type_mask(root.type)) {
        ValueRef known = make_integer(normaliser, root.type, facts->ones);
        if (is_allowed(normaliser, known))
            return known;
    }
    return number_value(normaliser, &root);
}

/* Whether no rule can change the node, and nothing can be known of it. */
static bool is_inert(const Node *node)
{
    return node->op == OP_JUMP || (node->op == OP_CALL && !type_is_vector(node->type));
}

static void sweep_block(Normaliser *normaliser, BlockRef block)
{
    normaliser->block = block;
    normaliser->access_count = 0;
    EACH_NODE(value, normaliser->function, block) {
        const Node *node = node_at(normaliser->function, value);
        if (is_inert(node)) {
            normaliser->access_count = 0;
            record_nothing_known(normaliser, value);
            continue;
        }
        normaliser->position = value;
        ValueRef result = settle(normaliser, value);
        if (result != value)
            substitute(normaliser, value, result);
        else if (opcode_has(node->op, PROPERTY_READS | PROPERTY_WRITES))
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

/* Returns whether it changed a vector. */
static bool sweep(Function *function, const Cfg *cfg, NormaliseOptions options, Arena *scratch)
{
    Normaliser normaliser = {
        .function = function, .cfg = cfg, .options = options, .scratch = scratch};
    /* Dead users would make values seem shared. */
    erase_dead_nodes(function, scratch);
    numbering_initialise(&normaliser);
    facts_initialise(&normaliser);

    BlockRef *preorder = arena_allocate(scratch, cfg->order.count * sizeof *preorder);
    ARRAY_EACH(BlockRef, block, &cfg->order)
        preorder[cfg->blocks[*block].tree_entry - 1] = *block;
    for (uint32_t i = 0; i < cfg->order.count; i++)
        sweep_block(&normaliser, preorder[i]);

    if (options.keep_legal || !options.subtarget)
        remove_freezes(&normaliser);
    if (normaliser.has_dead_phi)
        erase_dead_nodes(function, scratch);
    return normaliser.has_changed_vectors;
}

/* A value seems shared while a rule replaces its user. What that hides from a scalar is found after
 * legalisation, but a vector may have been split by then. */
void normalise_function(Function *function, const Cfg *cfg, NormaliseOptions options,
                        Arena *scratch)
{
    unsigned remaining = options.keep_legal ? 1 : SWEEP_LIMIT;
    while (remaining && sweep(function, cfg, options, scratch))
        remaining--;
}
