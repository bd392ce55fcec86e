/* Value numbering. Blocks come in preorder of the dominator tree, so an entry that does not
 * dominate the current block will never be wanted again, and is overwritten. */
#include "passes/ir/normalise/normaliser.h"

void numbering_initialise(Normaliser *normaliser)
{
    map_reserve(normaliser->scratch, &normaliser->numbering, normaliser->function->node_count / 2);
}

static uint64_t hash_node(const Function *function, const Node *node)
{
    uint64_t hash = hash_combine((uint64_t)node->type << (WORD_BITS / 2) | node->index, node->op);
    uint32_t next = 0;
    if (opcode_has(node->op, PROPERTY_COMMUTATIVE)) {
        uint64_t left = node_operand(function, node, next++);
        uint64_t right = node_operand(function, node, next++);
        hash = hash_combine(hash, MINIMUM(left, right) << (WORD_BITS / 2) | MAXIMUM(left, right));
    }
    for (; next < node->operand_count; next++)
        hash = hash_combine(hash, node_operand(function, node, next));
    return hash;
}

/* `index` overlays a detail type, and is zero in a pure node that has neither. */
static bool computes_same(const Function *function, const Node *first, const Node *second)
{
    if (first->op != second->op || first->type != second->type || first->index != second->index ||
        first->operand_count != second->operand_count)
        return false;
    bool is_swapped = opcode_has(first->op, PROPERTY_COMMUTATIVE) &&
                      node_operand(function, first, 0) != node_operand(function, second, 0);
    for (uint32_t i = 0; i < first->operand_count; i++)
        if (node_operand(function, first, i) !=
            node_operand(function, second, is_swapped && i < 2 ? 1 - i : i))
            return false;
    return true;
}

static ValueRef find_dominating(const Normaliser *normaliser, const Node *node, uint64_t hash)
{
    ValueRef found = map_get(&normaliser->numbering, hash);
    if (!found)
        return NO_VALUE;
    const Node *candidate = node_at(normaliser->function, found);
    return computes_same(normaliser->function, candidate, node) &&
                   cfg_dominates(normaliser->cfg, candidate->block, normaliser->block)
               ? found
               : NO_VALUE;
}

ValueRef number_value(Normaliser *normaliser, ValueRef value)
{
    const Node *node = node_at(normaliser->function, value);
    uint64_t hash = hash_node(normaliser->function, node);
    ValueRef found = find_dominating(normaliser, node, hash);
    if (found) {
        node_at(normaliser->function, found)->flags &= node->flags;
        return found;
    }
    map_set(normaliser->scratch, &normaliser->numbering, hash, value);
    return value;
}

ValueRef find_binary(const Normaliser *normaliser, Opcode op, ValueRef left, ValueRef right)
{
    ValueRef operands[] = {left, right};
    Node wanted = {.op = (uint16_t)op,
                   .type = type_of(normaliser, left),
                   .operand_count = COUNT_OF(operands),
                   .operands = operands};
    return find_dominating(normaliser, &wanted, hash_node(normaliser->function, &wanted));
}
