/* Arithmetic that works lane by lane. It is done on parts if a rule or an expansion covers them,
 * then with other operations, then in wider lanes, and only then on scalars. */
#include "passes/ir/legalise_vectors/vectors.h"

static bool can_compute(Legaliser *legaliser, Operation operation)
{
    return target_covers(legaliser->subtarget, operation) ||
           target_expands(legaliser->subtarget, operation);
}

static bool can_compute_parts(Legaliser *legaliser, Opcode op, TypeRef type)
{
    if (!has_vector_parts(legaliser, type))
        return false;
    TypeRef part = part_type(legaliser, type);
    return can_compute(legaliser, (Operation){op, part, part, TYPE_VOID});
}

static bool expand_root(Legaliser *legaliser, TypeRef part)
{
    Operation operation = legaliser->operation;
    if (operation.operand_type == part && is_legal_type(legaliser, operation.type)) {
        ValueRef expansion =
            target_expand(legaliser->subtarget, &legaliser->builder, legaliser->node);
        if (expansion)
            replace_root(legaliser, expansion);
        return expansion != NO_VALUE;
    }
    TypeRef piece = with_lanes(operation.type, type_lanes(part));
    if (operation.operand_type == part ||
        !target_expands(legaliser->subtarget, (Operation){operation.op, piece, part, TYPE_VOID}))
        return false;
    split_root(legaliser, type_lanes(part));
    return true;
}

static bool is_high_product(Opcode op)
{
    return op == OP_SMUL_HIGH || op == OP_UMUL_HIGH || op == OP_SMUL_OVERFLOWS ||
           op == OP_UMUL_OVERFLOWS;
}

static bool compute_in_wider_lanes(Legaliser *legaliser)
{
    TypeRef type = legaliser->operation.operand_type;
    Opcode op = is_high_product(legaliser->node->op) ? OP_MUL : legaliser->node->op;
    for (unsigned width = 2 * type_width(type); width <= WIDEST_LANE; width *= 2)
        if (can_compute_parts(legaliser, op, with_width(type, width)))
            return promote_operation(legaliser, with_width(type, width));
    return false;
}

static bool swap_bytes_by_shuffle(Legaliser *legaliser)
{
    Function *function = legaliser->function;
    TypeRef type = legaliser->node->type;
    TypeRef bytes = viewed_as(type, TYPE_I8);
    if (type_is_scalable(type) || !bytes || !has_vector_parts(legaliser, bytes))
        return false;
    ValueRef *order = new_values(legaliser, type_lanes(bytes));
    for (uint32_t i = 0; i < type_lanes(bytes); i++)
        order[i] = constant_bits(function, TYPE_I32, i ^ (type_width(type) / CHAR_BIT - 1));
    ValueRef operands[] = {
        cast(legaliser, root_operand(legaliser, 0), bytes), constant_undef(function, bytes),
        constant_of_lanes(function, type_with_lane(bytes, TYPE_I32), order, type_lanes(bytes))};
    ValueRef swapped = build_node(&legaliser->builder, OP_SHUFFLE, bytes, operands, 3);
    replace_root(legaliser, cast(legaliser, swapped, type));
    return true;
}

static bool rewrite_integers(Legaliser *legaliser, TypeRef part)
{
    Opcode op = legaliser->node->op;
    if (op == OP_BSWAP && swap_bytes_by_shuffle(legaliser))
        return true;
    if (is_high_product(op))
        return compute_in_wider_lanes(legaliser) || expand_root(legaliser, part) ||
               (opcode_info[op].shape == SHAPE_TEST && derive_root(legaliser));
    return expand_root(legaliser, part) || derive_root(legaliser) ||
           compute_in_wider_lanes(legaliser);
}

bool compute_in_single_precision(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    TypeRef type = legaliser->operation.operand_type;
    TypeRef wide = type_with_lane(type, TYPE_F32);
    if (type_width(type) >= type_width(TYPE_F32) || !has_vector_parts(legaliser, wide))
        return false;
    ValueRef operands[OPERAND_LIMIT];
    for (uint32_t i = 0; i < node->operand_count; i++)
        operands[i] = build_conversion(builder, OP_FPEXT, root_operand(legaliser, i), wide);
    ValueRef result = build_node(builder, node->op, node->type == type ? wide : node->type,
                                 operands, node->operand_count);
    replace_root(legaliser, build_conversion(builder, OP_FPTRUNC, result, node->type));
    return true;
}

static ValueRef multiply_and_add(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    ValueRef operands[] = {root_operand(legaliser, 0), root_operand(legaliser, 1),
                           root_operand(legaliser, 2)};
    if (can_compute_parts(legaliser, OP_FMA, legaliser->node->type))
        return build_node(builder, OP_FMA, legaliser->node->type, operands, COUNT_OF(operands));
    ValueRef product = build_binary(builder, OP_FMUL, operands[0], operands[1]);
    return build_binary(builder, OP_FADD, product, operands[2]);
}

static bool rewrite_floats(Legaliser *legaliser, TypeRef part)
{
    Opcode op = legaliser->node->op;
    TypeRef type = legaliser->node->type;
    if (expand_root(legaliser, part))
        return true;
    switch (op) {
    case OP_FMULADD:
        replace_root(legaliser, multiply_and_add(legaliser));
        return true;
    case OP_FMA:
        /* Single precision is too little to round a fused sum twice. */
        if (type_lane(type) != TYPE_BF16)
            return false;
        replace_root(legaliser, fuse_brain_floats(legaliser));
        return true;
    case OP_FNEG:
    case OP_FABS:
    case OP_COPYSIGN:
        if (!has_vector_parts(legaliser, as_integers(type)))
            return false;
        replace_root(legaliser, change_sign(legaliser));
        return true;
    default:
        return opcode_info[op].shape == SHAPE_FLOAT &&
               can_compute_parts(legaliser, op, type_with_lane(type, TYPE_F32)) &&
               compute_in_single_precision(legaliser);
    }
}

static void compute_on_masks(Legaliser *legaliser)
{
    Opcode op = legaliser->node->op;
    TypeRef type = legaliser->node->type;
    unsigned width = natural_mask_width(legaliser, type);
    if (op == OP_ADD || op == OP_SUB || op == OP_MUL)
        replace_root(legaliser,
                     build_binary(&legaliser->builder, op == OP_MUL ? OP_AND : OP_XOR,
                                  root_operand(legaliser, 0), root_operand(legaliser, 1)));
    else if (!width || !promote_operation(legaliser, with_width(type, width)))
        scalarise_root(legaliser);
}

static void extend_low_bits(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    unsigned unused = type_width(node->type) - type_width(node->detail_type);
    ValueRef raised = compute_with(builder, OP_SHL, root_operand(legaliser, 0), unused);
    replace_root(legaliser, compute_with(builder, OP_ASHR, raised, unused));
}

void legalise_lanewise(Legaliser *legaliser)
{
    TypeRef type = legaliser->operation.operand_type;
    if (legaliser->node->op == OP_SEXT_LOW) {
        extend_low_bits(legaliser);
        return;
    }
    if (is_mask(type)) {
        compute_on_masks(legaliser);
        return;
    }
    if (is_promoted(legaliser, type)) {
        if (!promote_operation(legaliser, promoted_type(legaliser, type)))
            refuse_root(legaliser);
        return;
    }
    TypeRef part = part_type(legaliser, type);
    unsigned lanes = covered_lanes(legaliser, legaliser->node->type, type_lanes(part));
    if (lanes)
        split_root(legaliser, lanes);
    else if (!type_is_vector(part) ||
             !(type_is_float(type) ? rewrite_floats : rewrite_integers)(legaliser, part))
        scalarise_root(legaliser);
}
