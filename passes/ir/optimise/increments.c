/* A phi and its next value can share a register only if the phi is dead once the next value is
 * made. So each increment moves as late as its users allow, and what still reads the phi after it
 * reads the next value instead, less the step, where that is free. */
#include "passes/ir/access.h"
#include "passes/ir/optimise/loops.h"
#include "passes/ir/optimise/optimise.h"
#include "runtime/support/bits.h"
#include "runtime/target/addressing.h"

typedef struct Increment {
    ValueRef phi;
    ValueRef next;
    BlockRef latch;
    bool is_placed;
    bool is_constant;
    int64_t step;
    /* What dominates the latch and all its users in the loop. */
    BlockRef block;
} Increment;

typedef struct Placer {
    Function *function;
    const Cfg *cfg;
    Subtarget *subtarget;
    ARRAY(Increment) increments; /* entry 0 is unused */
    uint32_t *increment_of;      /* by value, for a phi and its next value */
    uint32_t value_count;
    bool *is_near;  /* by value: it is such a phi or its next value, or a sum with the phi */
    bool *has_work; /* by block */
} Placer;

static Increment *find_increment(const Placer *placer, ValueRef value)
{
    uint32_t index = value < placer->value_count ? placer->increment_of[value] : 0;
    return index ? &placer->increments.items[index] : NULL;
}

static void collect_increments(Placer *placer, LoopRef loop, Arena *scratch)
{
    Function *function = placer->function;
    const Cfg *cfg = placer->cfg;
    BlockRef latch = loop_latch(cfg, loop);
    ValueRef phi = block_at(function, cfg->loops.items[loop].header)->first;
    for (; latch && node_at(function, phi)->op == OP_PHI; phi = node_at(function, phi)->next) {
        ValueRef next = phi_value_from(function, node_at(function, phi), latch);
        ValueRef step = induction_step(function, cfg, phi, next);
        if (!step || cfg->blocks[node_at(function, next)->block].loop != loop)
            continue;
        uint64_t bits = 0;
        Increment increment = {.phi = phi, .next = next, .block = latch};
        increment.is_constant = value_is_constant(function, step, &bits);
        increment.step = sign_extend(bits, type_width(value_type(function, phi)));
        placer->increment_of[phi] = placer->increment_of[next] = placer->increments.count;
        placer->is_near[phi] = placer->is_near[next] = true;
        ARRAY_PUSH(scratch, &placer->increments, increment);
    }
}

static void require_before(const Placer *placer, Increment *increment, BlockRef user)
{
    const Cfg *cfg = placer->cfg;
    LoopRef loop = cfg->blocks[node_at(placer->function, increment->phi)->block].loop;
    while (!cfg_dominates(cfg, increment->block, user) ||
           cfg->blocks[increment->block].loop != loop)
        increment->block = cfg->blocks[increment->block].dominator;
}

static void note_users(const Placer *placer, BlockRef block)
{
    const Function *function = placer->function;
    EACH_NODE(value, function, block) {
        const Node *node = node_at(function, value);
        for (uint32_t i = 0; i < node->operand_count; i++) {
            ValueRef operand = node_operand(function, node, i);
            if (!placer->is_near[operand])
                continue;
            placer->has_work[block] = true;
            Increment *increment = find_increment(placer, operand);
            placer->is_near[value] |= increment && node->op == OP_ADD;
            if (increment && increment->next == operand)
                require_before(placer, increment,
                               node->op == OP_PHI ? node->blocks->items[i] : block);
        }
    }
}

static void move_before(Function *function, ValueRef value, ValueRef user)
{
    node_unlink(function, value);
    node_insert(function, value, node_at(function, user)->block, user);
}

/* The increment of the phi that `value` is, or is a constant away from, if it has already run. */
static const Increment *find_passed(const Placer *placer, ValueRef value, BlockRef block,
                                    int64_t *offset)
{
    const Function *function = placer->function;
    const Node *node = node_at(function, value);
    uint64_t bits = 0;
    if (node->op == OP_ADD && !find_increment(placer, value) &&
        value_is_constant(function, node_operand(function, node, 1), &bits))
        value = node_operand(function, node, 0);
    const Increment *increment = find_increment(placer, value);
    if (!increment || increment->phi != value || !increment->is_constant || !increment->is_placed ||
        !cfg_dominates(placer->cfg, increment->block, block))
        return NULL;
    *offset = sign_extend(bits - (uint64_t)increment->step, type_width(node->type));
    return increment;
}

static void erase_if_unused(Function *function, ValueRef value)
{
    const Node *node = node_at(function, value);
    if (node->op == OP_ADD && !node->use_count)
        node_erase(function, value);
}

/* Makes an operand anew from the next value, just before its user. */
static void rebase_operand(const Placer *placer, ValueRef user, uint32_t index, bool is_address)
{
    Function *function = placer->function;
    Node *node = node_at(function, user);
    ValueRef operand = node_operand(function, node, index);
    int64_t offset = 0;
    const Increment *increment = find_passed(placer, operand, node->block, &offset);
    if (!increment || increment->next == user)
        return;
    const Node *old = node_at(function, operand);
    LoopRef loop = placer->cfg->blocks[increment->block].loop;
    bool is_free = !cfg_loop_contains(placer->cfg, loop, node->block) ||
                   (old->op == OP_ADD && old->use_count == 1 && old->block == node->block);
    if (is_address)
        is_free = target_folds_address(placer->subtarget, node, (AddressForm){.offset = offset});
    if (!is_free)
        return;
    Builder builder = builder_before(function, user);
    ValueRef rebased = build_offset(&builder, increment->next, offset);
    if (offset && !target_covers_node(placer->subtarget, function, rebased)) {
        node_erase(function, rebased);
        return;
    }
    node_set_operand(function, node, index, rebased);
    erase_if_unused(function, operand);
}

static void place_in_block(const Placer *placer, BlockRef block)
{
    Function *function = placer->function;
    EACH_NODE(value, function, block) {
        const Node *node = node_at(function, value);
        if (node->op == OP_PHI)
            continue;
        for (uint32_t i = 0; i < node->operand_count; i++) {
            ValueRef operand = node_operand(function, node, i);
            Increment *increment = find_increment(placer, operand);
            if (increment && increment->next == operand && !increment->is_placed &&
                increment->block == block) {
                move_before(function, operand, value);
                increment->is_placed = true;
            }
        }
        for (uint32_t i = 0; i < node->operand_count; i++) {
            ValueRef operand = node_operand(function, node, i);
            if (operand < placer->value_count && placer->is_near[operand])
                rebase_operand(placer, value, i,
                               opcode_is_single_access(node->op) && i == node->operand_count - 1);
        }
    }
}

void place_increments(Function *function, const Cfg *cfg, Subtarget *subtarget, Arena *scratch)
{
    if (cfg->loops.count == 1)
        return;
    Placer placer = {.function = function,
                     .cfg = cfg,
                     .subtarget = subtarget,
                     .increment_of = ARENA_NEW(scratch, uint32_t, function->node_count),
                     .value_count = function->node_count,
                     .is_near = ARENA_NEW(scratch, bool, function->node_count),
                     .has_work = ARENA_NEW(scratch, bool, function->blocks.count)};
    ARRAY_PUSH(scratch, &placer.increments, (Increment){0});
    for (LoopRef loop = NO_LOOP + 1; loop < cfg->loops.count; loop++)
        collect_increments(&placer, loop, scratch);
    if (placer.increments.count == 1)
        return;
    ARRAY_EACH(BlockRef, block, &cfg->order)
        note_users(&placer, *block);
    /* Each waits at the end of its block, until the walk meets a user there. */
    for (uint32_t i = 1; i < placer.increments.count; i++) {
        const Increment *increment = &placer.increments.items[i];
        move_before(function, increment->next, block_at(function, increment->block)->last);
        placer.has_work[increment->block] = true;
    }
    ARRAY_EACH(BlockRef, block, &cfg->order)
        if (placer.has_work[*block])
            place_in_block(&placer, *block);
}
