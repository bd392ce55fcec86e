/* Joins two loads, or two stores, of neighbouring values in a block. The later load moves up to the
 * earlier, and the earlier store down to the later, past nothing that may touch their bytes. */
#include "passes/ir/access.h"
#include "passes/ir/optimise/loops.h"
#include "passes/ir/optimise/optimise.h"

#include "runtime/target/addressing.h"
#include "runtime/target/expression.h"
#include "runtime/target/subtarget.h"

#include <stdlib.h>

/* How many accesses back a partner is sought. Moving further would hold a register too long. */
enum { WINDOW_SIZE = 6 };

/* The window slides through this many, and then goes back to their start. */
enum { HISTORY_SIZE = 64 };

typedef struct Recent {
    Access access;
    bool is_store;
    bool is_single; /* it has no partner yet, and could have one */
} Recent;

typedef struct Pairer {
    Function *function;
    Subtarget *subtarget;
    Recent *history;
    Recent *window; /* the latest last */
    uint32_t count;
} Pairer;

static inline void remember(Pairer *pairer, Recent recent)
{
    if (pairer->window + pairer->count == pairer->history + HISTORY_SIZE)
        pairer->window = memcpy(pairer->history, pairer->window, pairer->count * sizeof recent);
    pairer->window[pairer->count] = recent;
    if (pairer->count == WINDOW_SIZE)
        pairer->window++;
    else
        pairer->count++;
}

static bool is_pairable(const Pairer *pairer, const Node *node, const Access *lower)
{
    const Node *low = node_at(pairer->function, lower->node);
    TypeRef type = node->memory.type;
    TypeRef address = pairer->subtarget->address_type;
    Operation pair = {OP_LOAD_PAIR, type, address, type};
    if (node->op == OP_STORE)
        pair = (Operation){OP_STORE_PAIR, TYPE_VOID, type, type};
    Node shape = {
        .op = (uint16_t)pair.op, .operand_count = node->operand_count, .memory = low->memory};
    shape.operand_count += node->op == OP_STORE;
    bool is_aligned = INT64_C(1) << low->memory.alignment_log2 >= lower->size;
    return (is_aligned ? target_covers_if_aligned : target_covers)(pairer->subtarget, pair) &&
           target_folds_address(pairer->subtarget, &shape, (AddressForm){.offset = lower->offset});
}

/* Whether the access that would have to move may touch what one between the two does. */
static bool is_blocked(const Pairer *pairer, const Recent *earlier, const Recent *later)
{
    const Access *moving = later->is_store ? &earlier->access : &later->access;
    for (const Recent *between = earlier + 1; between < pairer->window + pairer->count; between++) {
        if ((between->is_store || later->is_store) &&
            accesses_may_overlap(pairer->function, moving, &between->access))
            return true;
    }
    return false;
}

static Recent *find_partner(Pairer *pairer, const Recent *later)
{
    const Node *node = node_at(pairer->function, later->access.node);
    for (Recent *earlier = pairer->window; earlier < pairer->window + pairer->count; earlier++) {
        int32_t distance = later->access.offset - earlier->access.offset;
        if (abs(distance) != later->access.size || earlier->access.base != later->access.base ||
            !earlier->is_single || earlier->is_store != later->is_store)
            continue;
        if (node_at(pairer->function, earlier->access.node)->memory.type == node->memory.type &&
            !is_blocked(pairer, earlier, later) &&
            is_pairable(pairer, node, distance > 0 ? &earlier->access : &later->access))
            return earlier;
    }
    return NULL;
}

static void retire(Function *function, ValueRef access, ValueRef replacement)
{
    const Node *node = node_at(function, access);
    ValueRef address = node_operand(function, node, node->operand_count - 1);
    if (replacement)
        node_replace(function, access, replacement);
    else
        node_erase(function, access);
    if (node_at(function, address)->op == OP_ADD && !node_at(function, address)->use_count)
        node_erase(function, address);
}

/* Yields what the pair reaches. */
static Access join(Function *function, Access earlier, Access later)
{
    Access lower = earlier.offset < later.offset ? earlier : later;
    Access upper = earlier.offset < later.offset ? later : earlier;
    const Node *low = node_at(function, lower.node);
    const Node *high = node_at(function, upper.node);
    bool is_store = low->op == OP_STORE;
    Builder builder = builder_before(function, is_store ? later.node : earlier.node);
    ValueRef operands[] = {node_operand(function, low, 0), node_operand(function, high, 0),
                           build_offset(&builder, lower.base, lower.offset)};
    ValueRef pair =
        is_store
            ? build_node(&builder, OP_STORE_PAIR, TYPE_VOID, operands, COUNT_OF(operands))
            : build_node(&builder, OP_LOAD_PAIR,
                         operation_node_type(function, OP_LOAD_PAIR, low->type), &operands[2], 1);
    MemoryAccess *memory = &node_at(function, pair)->memory;
    *memory = low->memory;
    memory->object = low->memory.object == high->memory.object ? low->memory.object : 0;
    ValueRef first = is_store ? NO_VALUE : build_extract_value(&builder, pair, 0);
    ValueRef second = is_store ? NO_VALUE : build_extract_value(&builder, pair, 1);
    retire(function, lower.node, first);
    retire(function, upper.node, second);
    return (Access){pair, lower.base, lower.offset, 2 * lower.size};
}

static void visit_access(Pairer *pairer, ValueRef value, const Node *node)
{
    Recent recent = {.access = access_of(pairer->function, value),
                     .is_store = opcode_is_store(node->op),
                     .is_single = node->op == OP_LOAD || node->op == OP_STORE};
    Recent *partner = recent.is_single ? find_partner(pairer, &recent) : NULL;
    if (partner) {
        recent.access = join(pairer->function, partner->access, recent.access);
        recent.is_single = partner->is_single = false;
    }
    remember(pairer, recent);
}

void pair_accesses(Function *function, const Cfg *cfg, Subtarget *subtarget)
{
    TypeRef word = subtarget->address_type;
    if (!target_covers_if_aligned(subtarget, (Operation){OP_LOAD_PAIR, word, word, word}))
        return;
    Recent history[HISTORY_SIZE];
    Pairer pairer = {
        .function = function, .subtarget = subtarget, .history = history, .window = history};
    ARRAY_EACH(BlockRef, block, &cfg->order) {
        pairer.count = 0;
        EACH_NODE(value, function, *block) {
            const Node *node = node_at(function, value);
            if (opcode_has(node->op, PROPERTY_PURE))
                continue;
            if (opcode_is_single_access(node->op) && access_is_plain(node) &&
                !type_is_scalable(node->memory.type))
                visit_access(&pairer, value, node);
            else
                pairer.count = 0;
        }
    }
}
