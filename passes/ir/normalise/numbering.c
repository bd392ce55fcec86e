/* Value numbering. Blocks come in preorder of the dominator tree, so an entry that does not
 * dominate the current block will never be wanted again, and is overwritten. */
#include "passes/ir/normalise/normaliser.h"

typedef struct NumberedValue {
    uint32_t hash;
    ValueRef value;
} NumberedValue;

/* At least half of the entries stay empty. */
static Numbering create_table(Arena *arena, uint32_t wanted)
{
    uint32_t half = UINT32_C(1) << (WORD_BITS - leading_zeros(wanted));
    return (Numbering){.entries = ARENA_NEW(arena, NumberedValue, 2 * (size_t)half),
                       .mask = 2 * half - 1,
                       .room = half};
}

void numbering_initialise(Normaliser *normaliser)
{
    normaliser->numbering = create_table(normaliser->scratch, normaliser->function->node_count / 4);
}

static void grow_table(Normaliser *normaliser)
{
    Numbering old = normaliser->numbering;
    Numbering grown = create_table(normaliser->scratch, old.mask);
    for (const NumberedValue *entry = old.entries; entry <= old.entries + old.mask; entry++) {
        if (!entry->value)
            continue;
        uint32_t slot = entry->hash;
        while (grown.entries[slot & grown.mask].value)
            slot++;
        grown.entries[slot & grown.mask] = *entry;
        grown.room--;
    }
    normaliser->numbering = grown;
}

static inline uint32_t hash_view(const Function *function, const View *view)
{
    const Node *node = view->node;
    uint64_t left = view->left;
    uint64_t right = view->right;
    uint64_t operands = opcode_has(view->op, PROPERTY_COMMUTATIVE) && left > right
                            ? right << (WORD_BITS / 2) | left
                            : left << (WORD_BITS / 2) | right;
    uint64_t kind =
        ((uint64_t)view->type << (WORD_BITS / 2) | node->index) * OPCODE_COUNT + view->op;
    uint64_t hash = hash_combine(hash_combine(0, kind), operands);
    for (uint32_t i = 2; i < node->operand_count; i++)
        hash = hash_combine(hash, node_operand(function, node, i));
    return (uint32_t)hash;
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

/* The entry for what the node computes, which may be empty or hold a node that has been erased. */
static inline NumberedValue *find_entry(const Normaliser *normaliser, const Node *node,
                                        uint32_t hash)
{
    const Function *function = normaliser->function;
    for (uint32_t slot = hash;; slot++) {
        NumberedValue *entry = &normaliser->numbering.entries[slot & normaliser->numbering.mask];
        if (!entry->value)
            return entry;
        if (entry->hash != hash)
            continue;
        const Node *other = node_at(function, entry->value);
        if (!other->block || computes_same(function, other, node))
            return entry;
    }
}

static bool is_available(const Normaliser *normaliser, ValueRef value)
{
    BlockRef block = node_at(normaliser->function, value)->block;
    return block && cfg_dominates(normaliser->cfg, block, normaliser->block);
}

ValueRef number_value(Normaliser *normaliser, const View *view)
{
    uint32_t hash = hash_view(normaliser->function, view);
    NumberedValue *entry = find_entry(normaliser, view->node, hash);
    ValueRef found = entry->value;
    if (found && is_available(normaliser, found)) {
        node_at(normaliser->function, found)->flags &= view->node->flags;
        return found;
    }
    *entry = (NumberedValue){.hash = hash, .value = view->value};
    if (!found && !--normaliser->numbering.room)
        grow_table(normaliser);
    return view->value;
}

ValueRef find_binary(const Normaliser *normaliser, Opcode op, ValueRef left, ValueRef right)
{
    const Function *function = normaliser->function;
    ValueRef operands[] = {left, right};
    Node wanted = {.op = (uint16_t)op,
                   .type = type_of(normaliser, left),
                   .operand_count = COUNT_OF(operands),
                   .operands = operands};
    View view = {.node = &wanted,
                 .op = op,
                 .type = wanted.type,
                 .left = value_resolve(function, left),
                 .right = value_resolve(function, right)};
    ValueRef found = find_entry(normaliser, &wanted, hash_view(function, &view))->value;
    return is_available(normaliser, found) ? found : NO_VALUE;
}
