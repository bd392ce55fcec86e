/* Gathers the nodes that may be part of an interleaved access, in one walk. */
#include "passes/ir/dead_code.h"
#include "passes/ir/interleave/fields.h"

typedef struct Candidates {
    IndexArray load_users; /* of fixed vectors */
    IndexArray deals;      /* of scalable ones */
    IndexArray stores;
} Candidates;

/* Returns false, and says so if only its being volatile or atomic rules the access out. */
static bool refuse_ordered(const Function *function, const Node *access, Opcode op, Opcode partner)
{
    return access->op == op && partner == OP_SHUFFLE &&
           explain_refusal(function, PASS_NAME, access->location, "the %s is volatile or atomic",
                           opcode_info[op].name);
}

static IndexArray *list_for(Candidates *candidates, const Function *function, const Node *node)
{
    switch (node->op) {
    case OP_SHUFFLE:
    case OP_EXTRACT_LANE: {
        const Node *source = operand_node(function, node, 0);
        bool is_plain =
            is_plain_access(source, OP_LOAD) || refuse_ordered(function, source, OP_LOAD, node->op);
        return is_plain && !type_is_scalable(source->type) ? &candidates->load_users : NULL;
    }
    case OP_UNZIP_EVEN:
    case OP_UNZIP_ODD:
    case OP_LOAD_FIELDS3:
        return &candidates->deals;
    case OP_STORE:
        return is_plain_access(node, OP_STORE) ||
                       refuse_ordered(function, node, OP_STORE, operand_node(function, node, 0)->op)
                   ? &candidates->stores
                   : NULL;
    default:
        return NULL;
    }
}

void combine_interleaved_accesses(Function *function, Subtarget *subtarget, Arena *scratch)
{
    Candidates candidates = {0};
    EACH_BLOCK(block, function) {
        EACH_NODE(value, function, block) {
            IndexArray *list = list_for(&candidates, function, node_at(function, value));
            if (list)
                ARRAY_PUSH(scratch, list, value);
        }
    }
    Interleaver interleaver = {.function = function, .subtarget = subtarget, .scratch = scratch};
    bool changed =
        candidates.load_users.count && combine_fixed_loads(&interleaver, &candidates.load_users);
    changed |= candidates.deals.count && combine_scalable_loads(&interleaver, &candidates.deals);
    ARRAY_EACH(ValueRef, store, &candidates.stores) {
        const Node *node = node_at(function, *store);
        if (node->op == OP_STORE)
            changed |= type_is_scalable(node->memory.type)
                           ? combine_scalable_store(&interleaver, *store)
                           : combine_fixed_store(&interleaver, *store);
    }
    if (changed)
        erase_dead_nodes(function, scratch);
}
