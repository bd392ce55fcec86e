/* An intrinsic may take or yield a vector that only a tuple of two registers holds. Such a vector
 * is joined just before the intrinsic and taken apart just after, by nodes that the sweep leaves.
 */
#include "passes/ir/legalise_vectors/vectors.h"

bool touches_tuple(const Legaliser *legaliser, ValueRef value)
{
    return map_get(&legaliser->vectors.tuples, value) != 0;
}

static ValueRef leave_whole(Legaliser *legaliser, ValueRef value)
{
    map_set(legaliser->scratch, &legaliser->vectors.tuples, value, true);
    return value;
}

static bool is_tuple(const Legaliser *legaliser, TypeRef type)
{
    return type_is_vector(type) && !is_legal_type(legaliser, type) &&
           2 * type_lanes(part_type(legaliser, type)) == type_lanes(type);
}

static ValueRef join_tuple(Legaliser *legaliser, ValueRef value)
{
    TypeRef type = type_of(legaliser, value);
    TypeRef part = part_type(legaliser, type);
    ValueRef halves[] = {piece_of(legaliser, value, part, 0), piece_of(legaliser, value, part, 1)};
    return leave_whole(legaliser, build_node(&legaliser->builder, OP_CONCAT_VECTORS, type, halves,
                                             COUNT_OF(halves)));
}

static void define_halves(Legaliser *legaliser, ValueRef tuple)
{
    TypeRef part = part_type(legaliser, legaliser->node->type);
    ValueRef halves[2];
    for (uint32_t i = 0; i < COUNT_OF(halves); i++) {
        ValueRef operands[] = {tuple, index_constant(legaliser, (int64_t)i * type_lanes(part))};
        halves[i] = leave_whole(legaliser, build_node(&legaliser->builder, OP_EXTRACT_VECTOR, part,
                                                      operands, COUNT_OF(operands)));
    }
    define_pieces(legaliser, halves);
}

bool visit_intrinsic(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    bool has_tuple = is_tuple(legaliser, node->type);
    for (uint32_t i = 0; i < node->operand_count; i++)
        has_tuple |= is_tuple(legaliser, root_operand_type(legaliser, i));
    if (!has_tuple || touches_tuple(legaliser, legaliser->value))
        return materialise_constants(legaliser);

    ValueRef *operands = new_values(legaliser, node->operand_count);
    for (uint32_t i = 0; i < node->operand_count; i++) {
        operands[i] = root_operand(legaliser, i);
        if (is_tuple(legaliser, root_operand_type(legaliser, i)))
            operands[i] = join_tuple(legaliser, operands[i]);
    }
    ValueRef made = leave_whole(legaliser, build_node(&legaliser->builder, node->op, node->type,
                                                      operands, node->operand_count));
    node_at(legaliser->function, made)->index = node->index;
    if (is_tuple(legaliser, node->type))
        define_halves(legaliser, made);
    else
        replace_root(legaliser, made);
    return true;
}
