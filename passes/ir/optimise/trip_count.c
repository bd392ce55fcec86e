/* A count follows the latch's own comparison, in its signedness. One that could wrap to 0 is used
 * only where a branch on the way into the loop rules that out, or where the loop could not run
 * through the whole range. */
#include "passes/ir/optimise/trip_count.h"

#include "passes/ir/access.h"
#include "passes/ir/compute.h"
#include "passes/ir/optimise/loops.h"
#include "runtime/support/bits.h"
#include "runtime/target/subtarget.h"

enum { GUARD_DISTANCE_MOST = 6, SPAN_MOST = 64, ADDRESS_DEPTH_MOST = 4, STRIDE_MOST = 1 << 10 };

typedef struct Counter {
    Function *function;
    const Cfg *cfg;
    LoopRef loop;
    Builder builder;
    Opcode test; /* of the next value against the limit, under which the loop goes on */
    uint16_t flags;
    ValueRef start;
    ValueRef limit;
    int64_t step;
} Counter;

static bool find_counter(Counter *counter, LoopRef loop, TypeRef type)
{
    Function *function = counter->function;
    BlockRef header = counter->cfg->loops.items[loop].header;
    BlockRef latch = loop_latch(counter->cfg, loop);
    const Node *branch = block_terminator(function, latch);
    if (branch->op != OP_BRANCH ||
        !opcode_is_integer_comparison(operand_node(function, branch, 0)->op) ||
        cfg_loop_contains(counter->cfg, loop,
                          branch->blocks->items[branch->blocks->items[0] == header]))
        return false;
    const Node *test = operand_node(function, branch, 0);
    counter->test = branch->blocks->items[0] == header ? test->op : opcode_negated(test->op);
    uint32_t side = loop_defines(counter->cfg, loop, operand_node(function, test, 1));
    counter->test = side ? opcode_swapped(counter->test) : counter->test;
    counter->limit = node_operand(function, test, !side);
    const Node *next = operand_node(function, test, side);
    uint64_t step = 0;
    if (next->op != OP_ADD || next->type != type ||
        !value_is_constant(function, node_operand(function, next, 1), &step) ||
        loop_defines(counter->cfg, loop, node_at(function, counter->limit)))
        return false;
    const Node *phi = operand_node(function, next, 0);
    if (phi->op != OP_PHI || phi->block != header ||
        phi_value_from(function, phi, latch) != node_operand(function, test, side))
        return false;
    counter->start = phi_value_from(function, phi, counter->builder.block);
    counter->step = sign_extend(step, type_width(type));
    counter->flags = next->flags;
    return is_power_of_two(counter->step < 0 ? 0 - (uint64_t)counter->step
                                             : (uint64_t)counter->step);
}

static bool is_zero(const Function *function, ValueRef value)
{
    uint64_t bits = 1;
    return value_is_constant(function, value, &bits) && !bits;
}

static bool test_separates(const Function *function, Opcode holds, const Node *test, ValueRef first,
                           ValueRef second)
{
    ValueRef left = node_operand(function, test, 0);
    ValueRef right = node_operand(function, test, 1);
    bool is_strict =
        holds == OP_NE || holds == OP_SLT || holds == OP_SGT || holds == OP_ULT || holds == OP_UGT;
    if (is_strict && ((left == first && right == second) || (left == second && right == first)))
        return true;
    /* Against constants: the other value must fail a test that this one passed. */
    uint64_t bits[2];
    ValueRef other = left == first ? second : first;
    if ((left != first && left != second) || !value_is_constant(function, other, &bits[0]) ||
        !value_is_constant(function, right, &bits[1]))
        return false;
    return !fold_integer(&(Operation){holds, TYPE_I1, .operand_type = value_type(function, left)},
                         bits);
}

static bool are_unequal(const Counter *counter, ValueRef first, ValueRef second, bool looks_inside)
{
    const Function *function = counter->function;
    if (is_zero(function, first) && !is_zero(function, second))
        return are_unequal(counter, second, first, looks_inside);
    const Node *node = node_at(function, first);
    if (node->op == OP_CONSTANT && node_at(function, second)->op == OP_CONSTANT)
        return first != second;
    uint64_t least = 0;
    if (is_zero(function, second) && node->op == OP_SUB && looks_inside &&
        are_unequal(counter, node_operand(function, node, 0), node_operand(function, node, 1),
                    false))
        return true;
    if (is_zero(function, second) &&
        (node->op == OP_SMAX || node->op == OP_UMAX ||
         (node->op == OP_ADD && node->flags & FLAG_NUW)) &&
        value_is_constant(function, node_operand(function, node, 1), &least) &&
        sign_extend(least, type_width(node->type)) > 0)
        return true;
    BlockRef block = counter->builder.block;
    for (uint32_t distance = 0; block != ENTRY_BLOCK && distance < GUARD_DISTANCE_MOST;
         distance++) {
        const CfgBlock *shape = &counter->cfg->blocks[block];
        const Node *branch = block_terminator(function, shape->dominator);
        if (shape->predecessor_count == 1 && branch->op == OP_BRANCH &&
            branch->blocks->items[0] != branch->blocks->items[1]) {
            const Node *test = operand_node(function, branch, 0);
            if (opcode_is_integer_comparison(test->op) &&
                test_separates(function,
                               branch->blocks->items[0] == block ? test->op
                                                                 : opcode_negated(test->op),
                               test, first, second))
                return true;
        }
        block = shape->dominator;
    }
    return false;
}

/* Its blocks lie between the header and the latch, in the order; or this gives up. */
static bool only_latch_leaves(const Counter *counter)
{
    const Cfg *cfg = counter->cfg;
    uint32_t first = cfg->blocks[cfg->loops.items[counter->loop].header].position;
    uint32_t last = cfg->blocks[loop_latch(cfg, counter->loop)].position;
    if (last - first > SPAN_MOST)
        return false;
    for (uint32_t position = first; position <= last; position++) {
        BlockRef block = cfg->order.items[position];
        if (!cfg_loop_contains(cfg, counter->loop, block))
            continue;
        const BlockList *successors = block_successors(counter->function, block);
        for (uint32_t i = 0; position < last && i < successors->count; i++) {
            if (!cfg_loop_contains(cfg, counter->loop, successors->items[i]) ||
                cfg->blocks[successors->items[i]].position > last)
                return false;
        }
    }
    return true;
}

/* Adds what the value gains each time round, times `factor`. False unless that is a constant. */
// NOLINTNEXTLINE(misc-no-recursion): ADDRESS_DEPTH_MOST bounds it
static bool add_stride(const Counter *counter, ValueRef value, uint64_t factor, unsigned depth,
                       uint64_t *stride)
{
    const Function *function = counter->function;
    const Cfg *cfg = counter->cfg;
    const Node *node = node_at(function, value);
    uint64_t bits = 0;
    if (!loop_defines(cfg, counter->loop, node))
        return true;
    if (node->op == OP_PHI && node->block == cfg->loops.items[counter->loop].header) {
        ValueRef next = phi_value_from(function, node, loop_latch(cfg, counter->loop));
        bool is_constant =
            value_is_constant(function, induction_step(function, cfg, value, next), &bits);
        *stride += factor * bits;
        return is_constant;
    }
    if (depth == ADDRESS_DEPTH_MOST || (node->op != OP_ADD && node->op != OP_SHL))
        return false;
    ValueRef left = node_operand(function, node, 0);
    ValueRef right = node_operand(function, node, 1);
    if (node->op == OP_ADD)
        return add_stride(counter, left, factor, depth + 1, stride) &&
               add_stride(counter, right, factor, depth + 1, stride);
    return value_is_constant(function, right, &bits) && bits < WORD_BITS &&
           add_stride(counter, left, factor << bits, depth + 1, stride);
}

/* Whether each round makes an access a little further on. No object fills the address space. */
static bool walks_memory(const Counter *counter)
{
    const Function *function = counter->function;
    const Cfg *cfg = counter->cfg;
    for (BlockRef block = loop_latch(cfg, counter->loop);
         cfg_loop_contains(cfg, counter->loop, block); block = cfg->blocks[block].dominator) {
        EACH_NODE(value, function, block) {
            const Node *node = node_at(function, value);
            if (!opcode_is_single_access(node->op) || !access_is_plain(node))
                continue;
            ValueRef address = node_operand(function, node, node->operand_count - 1);
            uint64_t bits = 0;
            bool is_steady = add_stride(counter, address, 1, 0, &bits);
            int64_t stride = sign_extend(bits, type_width(value_type(function, address)));
            if (is_steady && stride && -STRIDE_MOST <= stride && stride <= STRIDE_MOST)
                return true;
        }
    }
    return false;
}

/* For a step of 1 that is tested with `ne`. If the start were the limit, only another exit could
 * keep the counter from going through its whole range. */
static bool is_never_zero(const Counter *counter)
{
    if (are_unequal(counter, counter->limit, counter->start, true))
        return true;
    return only_latch_leaves(counter) &&
           (counter->flags & (FLAG_NSW | (counter->step > 0 ? FLAG_NUW : 0)) ||
            walks_memory(counter));
}

static unsigned known_low_zeros(const Function *function, ValueRef value)
{
    const Node *node = node_at(function, value);
    if (node->op == OP_SUB && is_zero(function, node_operand(function, node, 0)))
        node = operand_node(function, node, 1);
    uint64_t bits = 0;
    if (node->op == OP_CONSTANT)
        return trailing_zeros(node->bits);
    if (node->operand_count != 2 ||
        !value_is_constant(function, node_operand(function, node, 1), &bits))
        return 0;
    if (node->op == OP_SHL)
        return (unsigned)MINIMUM(bits, WORD_BITS);
    return node->op == OP_AND || node->op == OP_MUL ? trailing_zeros(bits) : 0;
}

static ValueRef build_distance(Counter *counter, ValueRef to, ValueRef from)
{
    const Function *function = counter->function;
    const Node *node = node_at(function, from);
    uint64_t bits = 0;
    if (is_zero(function, from))
        return to;
    if (is_zero(function, to) && node->op == OP_SUB)
        return is_zero(function, node_operand(function, node, 0))
                   ? node_operand(function, node, 1)
                   : build_binary(&counter->builder, OP_SUB, node_operand(function, node, 1),
                                  node_operand(function, node, 0));
    if (node->op == OP_CONSTANT && value_is_constant(function, to, &bits))
        return constant_bits(counter->function, node->type, bits - node->bits);
    return build_binary(&counter->builder, OP_SUB, to, from);
}

/* The steps that it takes to cover a distance of 1 or more, where 0 stands for the whole range. */
static ValueRef build_steps(Counter *counter, ValueRef distance, unsigned shift)
{
    Builder *builder = &counter->builder;
    if (!shift)
        return distance;
    ValueRef less = compute_with(builder, OP_ADD, distance, -1);
    return compute_with(builder, OP_ADD, compute_with(builder, OP_LSHR, less, shift), 1);
}

ValueRef build_trip_count(Function *function, const Cfg *cfg, Subtarget *subtarget, LoopRef loop)
{
    TypeRef type = subtarget->address_type;
    Counter counter = {
        .function = function,
        .cfg = cfg,
        .loop = loop,
        .builder = builder_before(function,
                                  block_at(function, loop_preheader(function, cfg, loop))->last)};
    if (!find_counter(&counter, loop, type))
        return NO_VALUE;
    unsigned shift = trailing_zeros((uint64_t)counter.step);
    if (counter.test == OP_NE) {
        bool is_exact = shift ? known_low_zeros(function, counter.start) >= shift &&
                                    known_low_zeros(function, counter.limit) >= shift
                              : is_never_zero(&counter);
        if (!is_exact)
            return NO_VALUE;
        return build_steps(&counter,
                           counter.step > 0
                               ? build_distance(&counter, counter.limit, counter.start)
                               : build_distance(&counter, counter.start, counter.limit),
                           shift);
    }
    Opcode greater = counter.test == OP_SLT ? OP_SMAX : OP_UMAX;
    bool cannot_wrap = (counter.test == OP_SLT && counter.flags & FLAG_NSW) ||
                       (counter.test == OP_ULT && counter.flags & FLAG_NUW);
    if (!cannot_wrap || counter.step < 0 ||
        !target_covers(subtarget, (Operation){greater, type, .operand_type = type}))
        return NO_VALUE;
    ValueRef second = build_with_constant(&counter.builder, OP_ADD, counter.start, counter.step);
    ValueRef end = build_binary(&counter.builder, greater, counter.limit, second);
    return build_steps(&counter, build_distance(&counter, end, counter.start), shift);
}
