/* Puts an unrolled copy before a short, counted loop of one block. The original always runs the
 * last rounds, so it stays the only way out, and nothing after the loop changes. */
#include "passes/ir/compute.h"
#include "passes/ir/optimise/loops.h"
#include "passes/ir/optimise/optimise.h"
#include "passes/ir/optimise/trip_count.h"
#include "runtime/support/bits.h"
#include "runtime/target/subtarget.h"

enum { UNROLLED_SIZE_MOST = 160, FACTOR_MOST = 16, SUM_LENGTH_MOST = 32 };

typedef struct Unroller {
    Function *function;
    const Subtarget *subtarget;
    Arena *scratch;
    BlockRef header;
    BlockRef preheader;
    IndexArray phis;
    IndexArray body;
    Map copies; /* by value: what it is in the round being built */
    bool splits_sums;
} Unroller;

/* What one of the original's phis becomes. A running sum is split in two, which take turns, so that
 * each addition need not wait for the last. */
typedef struct Carried {
    ValueRef phi;
    ValueRef value;
    ValueRef other_phi;
    ValueRef other_value;
} Carried;

static bool can_be_copied(const Node *node)
{
    return opcode_has(node->op, PROPERTY_PURE)
               ? !opcode_has(node->op, PROPERTY_MAY_TRAP)
               : opcode_has(node->op, PROPERTY_DETAILED) && node->op != OP_ALLOCA;
}

static bool collect_body(Unroller *unroller)
{
    unroller->phis.count = unroller->body.count = 0;
    EACH_NODE(value, unroller->function, unroller->header) {
        const Node *node = node_at(unroller->function, value);
        if (node->op != OP_PHI && node->op != OP_BRANCH && !can_be_copied(node))
            return false;
        /* Splitting such a vector unrolls the loop enough. */
        if (type_is_vector(node->type) && !target_holds(unroller->subtarget, node->type))
            return false;
        if (node->op != OP_BRANCH)
            ARRAY_PUSH(unroller->scratch, node->op == OP_PHI ? &unroller->phis : &unroller->body,
                       value);
    }
    return true;
}

static ValueRef copy_of(const Unroller *unroller, ValueRef value)
{
    ValueRef copy = map_get(&unroller->copies, value);
    return copy ? copy : value;
}

/* `carried` has the phis' values, before the round and after it. */
static void build_round(Unroller *unroller, Builder *builder, Carried *carried)
{
    Function *function = unroller->function;
    for (uint32_t i = 0; i < unroller->phis.count; i++)
        map_set(unroller->scratch, &unroller->copies, unroller->phis.items[i], carried[i].value);
    ARRAY_EACH(ValueRef, value, &unroller->body) {
        const Node *node = node_at(function, *value);
        builder->location = node->location;
        ValueRef copy = build_node(builder, node->op, node->type, NULL, node->operand_count);
        Node *made = node_at(function, copy);
        made->flags = node->op == OP_ADD && unroller->splits_sums ? 0 : node->flags;
        made->bits = node->bits;
        for (uint32_t i = 0; i < node->operand_count; i++)
            node_set_operand(function, made, i, copy_of(unroller, node_operand(function, node, i)));
        map_set(unroller->scratch, &unroller->copies, *value, copy);
    }
    for (uint32_t i = 0; i < unroller->phis.count; i++) {
        const Node *phi = node_at(function, unroller->phis.items[i]);
        ValueRef next = copy_of(unroller, phi_value_from(function, phi, unroller->header));
        carried[i].value = carried[i].other_phi ? carried[i].other_value : next;
        carried[i].other_value = next;
    }
}

/* Whether `value` is the phi plus other things, by additions that serve nothing else. */
static bool adds_to(const Function *function, ValueRef value, ValueRef phi, unsigned length)
{
    const Node *sum = node_at(function, value);
    for (uint32_t i = 0; sum->op == OP_ADD && length < SUM_LENGTH_MOST && i < 2; i++) {
        ValueRef operand = node_operand(function, sum, i);
        if (node_at(function, operand)->use_count == 1 &&
            (operand == phi || adds_to(function, operand, phi, length + 1)))
            return true;
    }
    return false;
}

/* Whether the loop does nothing with the phi but add to it. */
static bool is_running_sum(const Unroller *unroller, ValueRef phi)
{
    const Function *function = unroller->function;
    ValueRef next = phi_value_from(function, node_at(function, phi), unroller->header);
    uint32_t uses = 0;
    EACH_NODE(value, function, unroller->header) {
        const Node *node = node_at(function, value);
        for (uint32_t i = 0; i < node->operand_count; i++)
            uses += node_operand(function, node, i) == next;
    }
    return uses == 1 && adds_to(function, next, phi, 0) &&
           operand_node(function, node_at(function, next), 1)->op != OP_CONSTANT;
}

static Carried start_carrying(const Unroller *unroller, Builder *builder, ValueRef original,
                              const BlockRef sources[2])
{
    Function *function = unroller->function;
    const Node *phi = node_at(function, original);
    ValueRef start = phi_value_from(function, phi, unroller->preheader);
    Carried carried = {.phi =
                           build_phi(builder, phi->type, (ValueRef[]){start, start}, sources, 2)};
    if (unroller->splits_sums && is_running_sum(unroller, original)) {
        ValueRef zero = constant_zero(function, phi->type);
        carried.other_phi = build_phi(builder, phi->type, (ValueRef[]){zero, zero}, sources, 2);
    }
    carried.value = carried.phi;
    carried.other_value = carried.other_phi;
    return carried;
}

/* The original loop now starts from `rest`, with what the unrolled one left if that ran. */
static void enter_original(Unroller *unroller, BlockRef done, BlockRef rest, const Carried *carried)
{
    Function *function = unroller->function;
    Builder after = {.function = function, .block = done};
    Builder builder = {.function = function, .block = rest};
    for (uint32_t i = 0; i < unroller->phis.count; i++) {
        Node *phi = node_at(function, unroller->phis.items[i]);
        uint32_t entry = phi->blocks->items[0] == unroller->header;
        ValueRef values[] = {node_operand(function, phi, entry), carried[i].value};
        if (carried[i].other_phi)
            values[1] = build_binary(&after, OP_ADD, values[1], carried[i].other_value);
        node_set_operand(
            function, phi, entry,
            build_phi(&builder, phi->type, values, (BlockRef[]){unroller->preheader, done}, 2));
    }
    build_jump(&after, rest);
    build_jump(&builder, unroller->header);
    block_rename_predecessor(function, unroller->header, unroller->preheader, rest);
}

static void unroll(Unroller *unroller, ValueRef count, uint32_t factor)
{
    Function *function = unroller->function;
    BlockRef entry = block_create(function);
    BlockRef unrolled = block_create(function);
    BlockRef done = block_create(function);
    BlockRef rest = block_create(function);
    ValueRef jump = block_at(function, unroller->preheader)->last;
    Builder builder = builder_before(function, jump);
    ValueRef rounds = compute_with(&builder, OP_LSHR, compute_with(&builder, OP_ADD, count, -1),
                                   trailing_zeros(factor));
    build_branch(&builder, build_with_constant(&builder, OP_NE, rounds, 0), entry, rest);
    node_erase(function, jump);
    builder = (Builder){.function = function, .block = entry, .location = builder.location};
    build_jump(&builder, unrolled);

    builder.block = unrolled;
    const BlockRef sources[] = {entry, unrolled};
    uint32_t phi_count = unroller->phis.count;
    Carried *carried = ARENA_NEW(unroller->scratch, Carried, phi_count + 1);
    for (uint32_t i = 0; i < phi_count; i++)
        carried[i] = start_carrying(unroller, &builder, unroller->phis.items[i], sources);
    ValueRef counter =
        build_phi(&builder, value_type(function, rounds), (ValueRef[]){rounds, rounds}, sources, 2);
    unroller->copies = (Map){0};
    for (uint32_t round = 0; round < factor; round++)
        build_round(unroller, &builder, carried);
    for (const Carried *each = carried; each < carried + phi_count; each++) {
        node_set_operand(function, node_at(function, each->phi), 1, each->value);
        if (each->other_phi)
            node_set_operand(function, node_at(function, each->other_phi), 1, each->other_value);
    }
    ValueRef left = build_with_constant(&builder, OP_ADD, counter, -1);
    node_set_operand(function, node_at(function, counter), 1, left);
    build_branch(&builder, build_with_constant(&builder, OP_NE, left, 0), unrolled, done);
    enter_original(unroller, done, rest, carried);
}

/* A masked count is what is left over from a loop that was unrolled before. */
static uint64_t greatest_count(const Function *function, ValueRef count)
{
    const Node *node = node_at(function, count);
    uint64_t greatest = UINT64_MAX;
    if (node->op == OP_AND)
        count = node_operand(function, node, 1);
    return value_is_constant(function, count, &greatest) ? greatest : UINT64_MAX;
}

bool unroll_loops(Function *function, const Cfg *cfg, Subtarget *subtarget, Arena *scratch)
{
    uint64_t most =
        MINIMUM((uint64_t)subtarget_setting(subtarget, SETTING_UNROLL)->number, FACTOR_MOST);
    Unroller unroller = {.function = function,
                         .subtarget = subtarget,
                         .scratch = scratch,
                         .splits_sums =
                             subtarget_setting(subtarget, SETTING_PACKET_SIZE)->number > 1};
    bool has_changed = false;
    for (LoopRef loop = NO_LOOP + 1; most > 1 && loop < cfg->loops.count; loop++) {
        unroller.header = cfg->loops.items[loop].header;
        unroller.preheader = loop_preheader(function, cfg, loop);
        if (!unroller.preheader || loop_latch(cfg, loop) != unroller.header ||
            !collect_body(&unroller))
            continue;
        uint32_t factor = 1;
        while (2 * factor <= most && 2 * factor * unroller.body.count <= UNROLLED_SIZE_MOST)
            factor *= 2;
        ValueRef count = factor > 1 ? build_trip_count(function, cfg, subtarget, loop) : NO_VALUE;
        if (!count || greatest_count(function, count) <= 2 * (uint64_t)factor)
            continue;
        unroll(&unroller, count, factor);
        has_changed = true;
    }
    return has_changed;
}
