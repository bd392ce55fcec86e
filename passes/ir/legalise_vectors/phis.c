/* A phi of a vector that is not legal becomes a phi for each part, of it or of its proxy. Their
 * operands are set once the sweep has seen every definition. */
#include "passes/ir/legalise_vectors/vectors.h"

enum { PRODUCER_SEARCH_DEPTH = 3 };

/* The width of the lanes that were compared to make a mask, or 0 if none is found. */
static unsigned producer_width(const Legaliser *legaliser, ValueRef mask, unsigned depth)
{
    const Node *node = node_at(legaliser->function, mask);
    if (has_form(legaliser, mask))
        return mask_width_of(legaliser, mask);
    for (uint32_t i = 0; depth && i < MINIMUM(node->operand_count, OPERAND_LIMIT); i++) {
        ValueRef operand = node_operand(legaliser->function, node, i);
        TypeRef type = type_of(legaliser, operand);
        unsigned width = 0;
        if (is_mask(type))
            width = producer_width(legaliser, operand, depth - 1);
        else if (type_lanes(type) == type_lanes(node->type))
            width = type_width(type);
        if (width > 1)
            return width;
    }
    return 0;
}

static TypeRef carried_type(const Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    if (!is_mask(type) || has_vector_parts(legaliser, type))
        return promoted_type(legaliser, type);
    unsigned width = producer_width(legaliser, legaliser->value, PRODUCER_SEARCH_DEPTH);
    if (!width || !has_vector_parts(legaliser, with_width(type, width)))
        width = natural_mask_width(legaliser, type);
    return width ? with_width(type, width) : type;
}

void split_vector_phi(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    VectorPhi phi = {.whole = node, .carried = carried_type(legaliser)};
    TypeRef part = part_type(legaliser, phi.carried);
    phi.parts = new_values(legaliser, piece_count(phi.carried, part));
    for (uint32_t i = 0; i < piece_count(phi.carried, part); i++)
        phi.parts[i] = build_phi(builder, part, NULL, node->blocks->items, node->operand_count);
    phi.edges = build_phi(builder, TYPE_I1, NULL, node->blocks->items, node->operand_count);
    ARRAY_PUSH(legaliser->scratch, &legaliser->vectors.phis, phi);
    if (phi.carried == node->type)
        define_pieces(legaliser, phi.parts);
    else
        define_proxy(legaliser, value_of_parts(legaliser, phi.carried, phi.parts));
}

static void complete_input(Legaliser *legaliser, const VectorPhi *phi, uint32_t input)
{
    Function *function = legaliser->function;
    const Node *edges = node_at(function, phi->edges);
    TypeRef part = type_of(legaliser, phi->parts[0]);
    ValueRef last = move_to_edge(legaliser, edges, input);
    ValueRef value =
        compute_resize(&legaliser->builder, is_mask(phi->whole->type) ? OP_SEXT : OP_ANYEXT,
                       node_operand(function, phi->whole, input), phi->carried);
    for (uint32_t i = 0; i < piece_count(phi->carried, part); i++)
        node_set_operand(function, node_at(function, phi->parts[i]), input,
                         piece_of(legaliser, value, part, i));
    legalise_block_end(legaliser, edges->blocks->items[input], last);
}

void complete_vector_phis(Legaliser *legaliser)
{
    ARRAY_EACH(VectorPhi, phi, &legaliser->vectors.phis) {
        for (uint32_t input = 0; input < phi->whole->operand_count; input++)
            complete_input(legaliser, phi, input);
        node_erase(legaliser->function, phi->edges);
    }
}
