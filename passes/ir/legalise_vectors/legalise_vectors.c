/* Decides whether a node on vectors is legal, and if not, which rewrite takes it. */
#include "passes/ir/legalise_vectors/vectors.h"

static bool is_logic(Opcode op)
{
    return op == OP_AND || op == OP_OR || op == OP_XOR;
}

/* Whether it has a shape that only a rewrite gives a node, and that no rule must be asked about. */
static bool is_irregular(const Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    TypeRef from = legaliser->operation.operand_type;
    uint64_t first = 0;
    if (node->op == OP_CONCAT_VECTORS)
        return node->operand_count != 2 || type_lanes(node->type) != 2 * type_lanes(from);
    return node->op == OP_EXTRACT_VECTOR &&
           type_is_scalable(node->type) == type_is_scalable(from) &&
           value_is_constant(legaliser->function, root_operand(legaliser, 1), &first) &&
           (first + type_lanes(node->type) > type_lanes(from) || node->type == from);
}

/* Masks that were made in several predicates are combined in them. */
static bool combines_split_masks(const Legaliser *legaliser)
{
    bool is_split = false;
    if (!is_mask(legaliser->node->type) || !is_logic(legaliser->node->op))
        return false;
    for (uint32_t i = 0; i < 2; i++) {
        ValueRef operand = root_operand(legaliser, i);
        if (!has_form(legaliser, operand) && !is_constant_vector(legaliser, operand))
            return false;
        is_split |= has_form(legaliser, operand);
    }
    return is_split;
}

static bool is_legal_node(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    Operation operation = legaliser->operation;
    Shape shape = opcode_info[node->op].shape;
    if (operation.type && !is_legal_type(legaliser, operation.type))
        return false;
    for (uint32_t i = 0; i < node->operand_count; i++)
        if (!is_legal_type(legaliser, root_operand_type(legaliser, i)))
            return false;
    if (node->op == OP_PERMUTE || node->op == OP_FREEZE)
        return true;
    if (shape == SHAPE_SPECIAL || is_irregular(legaliser) || combines_split_masks(legaliser))
        return false;
    if ((shape == SHAPE_LOAD || shape == SHAPE_STORE) &&
        !target_allows_access(legaliser->subtarget, node->memory.type,
                              UINT64_C(1) << node->memory.alignment_log2))
        return false;
    return (shape != SHAPE_VECTOR && target_covers(legaliser->subtarget, operation)) ||
           target_covers_node(legaliser->subtarget, legaliser->function, legaliser->value);
}

static void legalise_vscale(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    ValueRef factor = root_operand(legaliser, 0);
    ValueRef one = index_constant(legaliser, 1);
    if (!covers_node(legaliser, OP_VSCALE, legaliser->address_type, &one, 1))
        diagnostics_fail(legaliser->function->module->diagnostics, legaliser->node->location,
                         "the target has no scalable vectors");
    TypeRef type = legaliser->node->type;
    ValueRef wide = compute_resize(builder, OP_SEXT, factor, legaliser->address_type);
    ValueRef product =
        type < legaliser->address_type
            ? build_if_covered(legaliser, OP_VSCALE, legaliser->address_type, &wide, 1)
            : NO_VALUE;
    ValueRef scale = compute_resize(builder, OP_ZEXT,
                                    product ? product : build_unary(builder, OP_VSCALE, one), type);
    replace_root(legaliser, product ? scale : compute(builder, OP_MUL, scale, factor));
}

static void legalise_freeze(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    if (is_mask(type))
        legalise_mask_logic(legaliser);
    else if (!move_promoted_lanes(legaliser))
        split_root(legaliser, type_lanes(part_type(legaliser, type)));
}

static void rewrite_by_shape(Legaliser *legaliser)
{
    Opcode op = legaliser->node->op;
    if (opcode_is_integer_comparison(op) || opcode_is_float_comparison(op))
        legalise_vector_comparison(legaliser);
    else if (is_logic(op) && is_mask(legaliser->node->type))
        legalise_mask_logic(legaliser);
    else if (op >= OP_REDUCE_ADD && op <= OP_REDUCE_FMUL)
        legalise_reduction(legaliser);
    else if (op >= OP_SEXT_LOWER && op <= OP_FPTRUNC_PAIR)
        legalise_half_conversion(legaliser);
    else if (op >= OP_MASKED_LOAD && op <= OP_SCATTER)
        legalise_masked_access(legaliser);
    else if (op >= OP_LOAD_FIELDS2 && op <= OP_STORE_FIELDS4)
        (opcode_is_store(op) ? legalise_store_fields : legalise_load_fields)(legaliser);
    else if (op == OP_SHUFFLE || (op >= OP_REVERSE && op <= OP_UNZIP_ODD))
        (type_is_scalable(legaliser->node->type) ? legalise_scalable_permutation
                                                 : legalise_fixed_permutation)(legaliser);
    else if (opcode_info[op].shape == SHAPE_CONVERSION)
        legalise_vector_conversion(legaliser);
    else if (opcode_info[op].shape <= SHAPE_FLOAT_TEST)
        legalise_lanewise(legaliser);
    else
        refuse_root(legaliser);
}

static void (*const rewrites[OPCODE_COUNT])(Legaliser *) = {
    [OP_BITCAST] = legalise_vector_cast,
    [OP_SELECT] = legalise_vector_select,
    [OP_FREEZE] = legalise_freeze,
    [OP_COMPOSE] = legalise_compose,
    [OP_SPLAT] = legalise_splat,
    [OP_EXTRACT_LANE] = legalise_extract_lane,
    [OP_INSERT_LANE] = legalise_insert_lane,
    [OP_EXTRACT_VECTOR] = legalise_subvector,
    [OP_INSERT_VECTOR] = legalise_subvector,
    [OP_CONCAT_VECTORS] = legalise_subvector,
    [OP_COMPRESS] = legalise_compress,
    [OP_VSCALE] = legalise_vscale,
    [OP_STEP_VECTOR] = legalise_step_vector,
    [OP_ACTIVE_LANES] = legalise_active_lanes,
    [OP_LAST_ACTIVE] = legalise_last_active,
    [OP_FADD_IN_ORDER] = legalise_ordered_reduction,
    [OP_FMUL_IN_ORDER] = legalise_ordered_reduction,
    [OP_LOAD] = legalise_vector_load,
    [OP_LOAD_ZEXT] = legalise_vector_load,
    [OP_LOAD_SEXT] = legalise_vector_load,
    [OP_STORE] = legalise_vector_store,
    [OP_STORE_TRUNC] = legalise_vector_store,
};

/* The description's own expansion of an operation that has no scalar form. */
static bool expand_whole(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    if (opcode_info[node->op].shape != SHAPE_VECTOR || is_irregular(legaliser))
        return false;
    for (uint32_t i = 0; i < node->operand_count; i++)
        if (!is_legal_type(legaliser, root_operand_type(legaliser, i)))
            return false;
    ValueRef expansion = target_expand(legaliser->subtarget, &legaliser->builder, node);
    if (expansion)
        replace_root(legaliser, expansion);
    return expansion != NO_VALUE;
}

bool visit_vector_node(Legaliser *legaliser)
{
    Function *function = legaliser->function;
    const Node *node = legaliser->node;
    if (node->op == OP_SPLAT && operand_node(function, node, 0)->op == OP_CONSTANT) {
        ValueRef lane = compute_resize(&legaliser->builder, OP_ANYEXT, root_operand(legaliser, 0),
                                       type_lane(node->type));
        replace_root(legaliser, constant_splat(function, node->type, lane));
        return true;
    }
    if (touches_tuple(legaliser, legaliser->value) || is_legal_node(legaliser))
        return materialise_constants(legaliser);
    if (function->explanation)
        explain_disabled_rule(legaliser);
    if (!expand_whole(legaliser))
        (rewrites[node->op] ? rewrites[node->op] : rewrite_by_shape)(legaliser);
    return true;
}
