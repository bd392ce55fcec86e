/* Puts an unrolled copy before a short, counted loop of one block. The original always runs the
 * last rounds, so it stays the only way out, and nothing after the loop changes. */
#include "passes/ir/optimise/loops.h"
#include "passes/ir/optimise/optimise.h"
#include "passes/ir/optimise/trip_count.h"
#include "runtime/support/bits.h"
#include "runtime/target/subtarget.h"

enum { UNROLLED_SIZE_MOST = 160, FACTOR_MOST = 16 };

typedef struct Unroller {
    Function *function;
    Arena *scratch;
    BlockRef header;
    BlockRef preheader;
    IndexArray phis;
    IndexArray body;
    Map copies; /* by value: what it is in the round being built */
} Unroller;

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
static void build_round(Unroller *unroller, Builder *builder, ValueRef *carried)
{
    Function *function = unroller->function;
    for (uint32_t i = 0; i < unroller->phis.count; i++)
        map_set(unroller->scratch, &unroller->copies, unroller->phis.items[i], carried[i]);
    ARRAY_EACH(ValueRef, value, &unroller->body) {
        const Node *node = node_at(function, *value);
        builder->location = node->location;
        ValueRef copy = build_node(builder, node->op, node->type, NULL, node->operand_count);
        Node *made = node_at(function, copy);
        made->flags = node->flags;
        made->bits = node->bits;
        for (uint32_t i = 0; i < node->operand_count; i++)
            node_set_operand(function, made, i, copy_of(unroller, node_operand(function, node, i)));
        map_set(unroller->scratch, &unroller->copies, *value, copy);
    }
    for (uint32_t i = 0; i < unroller->phis.count; i++)
        carried[i] =
            copy_of(unroller, phi_value_from(function, node_at(function, unroller->phis.items[i]),
                                             unroller->header));
}

/* The original loop now starts from `rest`, with what the unrolled one left if that ran. */
static void enter_original(Unroller *unroller, BlockRef unrolled, BlockRef rest,
                           const ValueRef *carried)
{
    Function *function = unroller->function;
    Builder builder = {.function = function, .block = rest};
    for (uint32_t i = 0; i < unroller->phis.count; i++) {
        Node *phi = node_at(function, unroller->phis.items[i]);
        uint32_t entry = phi->blocks->items[0] == unroller->header;
        const ValueRef values[] = {node_operand(function, phi, entry), carried[i]};
        node_set_operand(
            function, phi, entry,
            build_phi(&builder, phi->type, values, (BlockRef[]){unroller->preheader, unrolled}, 2));
    }
    build_jump(&builder, unroller->header);
    block_rename_predecessor(function, unroller->header, unroller->preheader, rest);
}

static void unroll(Unroller *unroller, ValueRef count, uint32_t factor)
{
    Function *function = unroller->function;
    BlockRef entry = block_create(function);
    BlockRef unrolled = block_create(function);
    BlockRef rest = block_create(function);
    ValueRef jump = block_at(function, unroller->preheader)->last;
    Builder builder = builder_before(function, jump);
    ValueRef rounds =
        build_with_constant(&builder, OP_LSHR, build_with_constant(&builder, OP_ADD, count, -1),
                            trailing_zeros(factor));
    build_branch(&builder, build_with_constant(&builder, OP_NE, rounds, 0), entry, rest);
    node_erase(function, jump);
    builder = (Builder){.function = function, .block = entry, .location = builder.location};
    build_jump(&builder, unrolled);

    builder.block = unrolled;
    const BlockRef sources[] = {entry, unrolled};
    uint32_t phi_count = unroller->phis.count;
    ValueRef *phis = ARENA_NEW(unroller->scratch, ValueRef, 2 * phi_count + 1);
    ValueRef *carried = phis + phi_count;
    for (uint32_t i = 0; i < phi_count; i++) {
        const Node *phi = node_at(function, unroller->phis.items[i]);
        ValueRef start = phi_value_from(function, phi, unroller->preheader);
        phis[i] = carried[i] =
            build_phi(&builder, phi->type, (ValueRef[]){start, start}, sources, 2);
    }
    ValueRef counter =
        build_phi(&builder, value_type(function, rounds), (ValueRef[]){rounds, rounds}, sources, 2);
    unroller->copies = (Map){0};
    for (uint32_t round = 0; round < factor; round++)
        build_round(unroller, &builder, carried);
    for (uint32_t i = 0; i < phi_count; i++)
        node_set_operand(function, node_at(function, phis[i]), 1, carried[i]);
    ValueRef left = build_with_constant(&builder, OP_ADD, counter, -1);
    node_set_operand(function, node_at(function, counter), 1, left);
    build_branch(&builder, build_with_constant(&builder, OP_NE, left, 0), unrolled, rest);
    enter_original(unroller, unrolled, rest, carried);
}

bool unroll_loops(Function *function, const Cfg *cfg, Subtarget *subtarget, Arena *scratch)
{
    uint64_t most =
        MINIMUM((uint64_t)subtarget_setting(subtarget, SETTING_UNROLL)->number, FACTOR_MOST);
    Unroller unroller = {.function = function, .scratch = scratch};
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
        uint64_t known = 0;
        if (!count || (value_is_constant(function, count, &known) && known <= 2 * factor))
            continue;
        unroll(&unroller, count, factor);
        has_changed = true;
    }
    return has_changed;
}
