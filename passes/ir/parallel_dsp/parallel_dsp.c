/* A tree of sums is flattened into its terms, which wrap in its own width and so may be regrouped.
 * Only a product that is exact at that width is paired: that of two halfwords always is. */
#include "passes/ir/parallel_dsp.h"

#include "passes/ir/dead_code.h"
#include "passes/ir/parallel_dsp/halves.h"
#include "runtime/ir/explanation.h"
#include "runtime/ir/module.h"
#include "runtime/support/bits.h"

#define PASS_NAME "parallel-dsp"

enum { TERM_MOST = 64, WORD_WIDTH = 32 };

typedef struct Addend {
    ValueRef value;
    bool is_negated;
    bool is_product; /* of two halfwords */
    Half factors[2];
    Opcode fused; /* what it has become, on `words`; or OP_NONE */
    ValueRef words[2];
    bool is_exchanged;   /* the halves of the second word change places */
    bool is_taken;       /* by an earlier addend */
    Hindrance hindrance; /* in its most promising pairing */
} Addend;

typedef struct Sum {
    Halves *halves;
    Function *function;
    TypeRef type;
    bool is_in_words; /* no register holds its type */
    Addend addends[TERM_MOST];
    uint32_t count;
    Builder builder;
} Sum;

static bool is_sum(const Node *node)
{
    return (node->op == OP_ADD || node->op == OP_SUB) &&
           (node->type == TYPE_I32 || node->type == TYPE_I64);
}

/* Marks the sums that it absorbs, so that none is the root of a tree of its own. */
static void flatten(Sum *sum, ValueRef root, bool *is_absorbed)
{
    const Function *function = sum->function;
    sum->addends[0] = (Addend){.value = root};
    sum->count = 1;
    for (uint32_t i = 0; i < sum->count && sum->count < TERM_MOST;) {
        Addend *addend = &sum->addends[i];
        const Node *node = node_at(function, addend->value);
        if (addend->value != root && (!is_sum(node) || node->use_count != 1 ||
                                      node->block != node_at(function, root)->block)) {
            i++;
            continue;
        }
        is_absorbed[addend->value] = true;
        sum->addends[sum->count++] =
            (Addend){.value = node_operand(function, node, 1),
                     .is_negated = addend->is_negated != (node->op == OP_SUB)};
        addend->value = node_operand(function, node, 0);
    }
}

/* The multiplication that an addend is, or is the exact extension of; or NULL. */
static const Node *product_in(const Function *function, ValueRef value)
{
    const Node *node = node_at(function, value);
    if (node->op != OP_SEXT && node->op != OP_ZEXT)
        return node->op == OP_MUL ? node : NULL;
    const Node *inner = operand_node(function, node, 0);
    if (inner->op != OP_MUL || inner->type != TYPE_I32)
        return NULL;
    bool is_square = node_operand(function, inner, 0) == node_operand(function, inner, 1);
    return node->op == OP_SEXT || is_square ? inner : NULL;
}

static bool covers(const Sum *sum, Opcode op)
{
    return target_covers(sum->halves->subtarget,
                         (Operation){.op = op,
                                     .type = sum->is_in_words ? TYPE_I32 : sum->type,
                                     .operand_type = TYPE_I32});
}

static Opcode dual_operation(const Sum *sum, bool subtracts)
{
    if (sum->is_in_words)
        return subtracts ? OP_DUAL_SUB_WIDE : OP_DUAL_ADD_WIDE;
    return subtracts ? OP_DUAL_SUB : OP_DUAL_ADD;
}

/* With `first`'s factor `own` as the low half of one word, and `second`'s factor `other` as its
 * high. */
static bool try_factors(Sum *sum, Addend *first, Addend *second, uint32_t own, uint32_t other)
{
    Half low = first->factors[own];
    Half high = second->factors[other];
    Half left = first->factors[!own];
    Half right = second->factors[!other];
    bool is_exchanged = left.offset > right.offset;
    Half rest[] = {is_exchanged ? right : left, is_exchanged ? left : right};
    Opcode op = dual_operation(sum, first->is_negated != second->is_negated);
    Hindrance hindrance = halves_hindrance(sum->halves, low, high);
    if (hindrance == HINDRANCE_APART)
        return false;
    Hindrance of_rest = halves_hindrance(sum->halves, rest[0], rest[1]);
    hindrance = MINIMUM(hindrance, of_rest);
    first->hindrance = MAXIMUM(first->hindrance, hindrance);
    second->hindrance = MAXIMUM(second->hindrance, hindrance);
    if (hindrance != HINDRANCE_NONE || (sum->is_in_words && first->is_negated) || !covers(sum, op))
        return false;
    first->fused = op;
    first->is_exchanged = is_exchanged;
    first->words[0] = halves_word(sum->halves, low, high);
    first->words[1] = halves_word(sum->halves, rest[0], rest[1]);
    second->is_taken = true;
    return true;
}

static bool is_unpaired(const Addend *addend)
{
    return addend->is_product && !addend->fused && !addend->is_taken;
}

static int64_t lowest_offset(const Addend *addend)
{
    return addend->factors[0].offset < addend->factors[1].offset ? addend->factors[0].offset
                                                                 : addend->factors[1].offset;
}

/* From the lowest address up, so that a run of products leaves none stranded in its middle. */
static bool pair_products(Sum *sum)
{
    uint8_t order[TERM_MOST];
    uint32_t count = 0;
    for (uint32_t i = 0; i < sum->count; i++) {
        if (!sum->addends[i].is_product)
            continue;
        uint32_t place = count++;
        for (; place &&
               lowest_offset(&sum->addends[order[place - 1]]) > lowest_offset(&sum->addends[i]);
             place--)
            order[place] = order[place - 1];
        order[place] = (uint8_t)i;
    }
    bool has_paired = false;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = i + 1; j < count; j++) {
            Addend *pair[] = {&sum->addends[order[i]], &sum->addends[order[j]]};
            for (uint32_t way = 0; way < 8 && is_unpaired(pair[0]) && is_unpaired(pair[1]); way++)
                has_paired |=
                    try_factors(sum, pair[way >> 2], pair[!(way >> 2)], way & 1, way >> 1 & 1);
        }
    }
    return has_paired;
}

/* The word of which a factor is that extension, or NO_VALUE. */
static ValueRef narrow_factor(Sum *sum, ValueRef factor, Opcode extension)
{
    const Node *node = node_at(sum->function, factor);
    bool is_load = node->op == (extension == OP_SEXT ? OP_LOAD_SEXT : OP_LOAD_ZEXT) &&
                   node->memory.type <= TYPE_I32;
    bool is_extension =
        node->op == extension && operand_node(sum->function, node, 0)->type <= TYPE_I32;
    return is_load || is_extension ? factor : NO_VALUE;
}

/* A product of two words, added to a 64-bit sum. */
static bool fuse_long_product(Sum *sum, Addend *addend)
{
    const Node *product = product_in(sum->function, addend->value);
    if (!product || (addend->is_negated && sum->is_in_words) || addend->fused || addend->is_taken ||
        product->use_count != 1 || node_at(sum->function, addend->value)->use_count != 1 ||
        (product->type == TYPE_I32 && !addend->is_product && !(product->flags & FLAG_NSW)))
        return false;
    static const Opcode extensions[] = {OP_SEXT, OP_ZEXT};
    for (size_t i = 0; i < (sum->is_in_words ? COUNT_OF(extensions) : 1); i++) {
        Opcode op = !sum->is_in_words ? OP_SMUL_LONG : i ? OP_UMUL_ADD_WIDE : OP_SMUL_ADD_WIDE;
        for (uint32_t side = 0; side < 2; side++) {
            ValueRef factor = node_operand(sum->function, product, side);
            addend->words[side] = (addend->is_product || product->type == TYPE_I32) && !i
                                      ? factor
                                      : narrow_factor(sum, factor, extensions[i]);
        }
        if (addend->words[0] && addend->words[1] && covers(sum, op)) {
            addend->fused = op;
            return true;
        }
    }
    return false;
}

static ValueRef add_to(Sum *sum, ValueRef total, ValueRef value, bool is_negated)
{
    if (!total && !is_negated)
        return value;
    return build_binary(&sum->builder, is_negated ? OP_SUB : OP_ADD,
                        total ? total : constant_zero(sum->function, sum->type), value);
}

static ValueRef add_fused(Sum *sum, ValueRef total, const Addend *addend)
{
    Builder *builder = &sum->builder;
    ValueRef first = build_resize(builder, OP_SEXT, addend->words[0], TYPE_I32);
    ValueRef second = build_resize(builder, OP_SEXT, addend->words[1], TYPE_I32);
    if (addend->is_exchanged)
        second = build_with_constant(builder, OP_ROTR, second, HALF_BITS);
    if (!sum->is_in_words)
        return add_to(sum, total,
                      build_node(builder, addend->fused, sum->type, (ValueRef[]){first, second}, 2),
                      addend->is_negated);
    total = total ? total : constant_zero(sum->function, sum->type);
    ValueRef low = build_conversion(builder, OP_TRUNC, total, TYPE_I32);
    ValueRef high = build_conversion(
        builder, OP_TRUNC, build_with_constant(builder, OP_LSHR, total, WORD_WIDTH), TYPE_I32);
    ValueRef pair = build_node(builder, addend->fused,
                               type_pair(&sum->function->module->types, TYPE_I32, TYPE_I32),
                               (ValueRef[]){low, high, first, second}, 4);
    low = build_extract_value(builder, pair, 0);
    high = build_extract_value(builder, pair, 1);
    return build_node(builder, OP_CONCAT, sum->type, (ValueRef[]){low, high}, 2);
}

/* What is not a product comes first, so that every product has something to accumulate into. */
static ValueRef rebuild(Sum *sum)
{
    ValueRef total = NO_VALUE;
    for (uint32_t round = 0; round < 3; round++) {
        for (const Addend *addend = sum->addends; addend < sum->addends + sum->count; addend++) {
            uint32_t own_round = addend->fused                             ? 1
                                 : addend->is_product && !sum->is_in_words ? 2
                                                                           : 0;
            if (addend->is_taken || own_round != round)
                continue;
            total = addend->fused ? add_fused(sum, total, addend)
                                  : add_to(sum, total, addend->value, addend->is_negated);
        }
    }
    return total;
}

static void explain_addend(const Sum *sum, const Addend *addend)
{
    static const char *const reasons[] = {
        [HINDRANCE_APART] = "no other product in the sum has the neighbouring halfwords",
        [HINDRANCE_MISALIGNED] = "the target cannot load two of these halfwords at their alignment",
        [HINDRANCE_IN_THE_WAY] = "a store, a call or a branch may lie between the halfwords' loads",
        [HINDRANCE_NONE] = "no dual multiply is left for it with this width and these signs"};
    const Function *function = sum->function;
    const Node *product = product_in(function, addend->value);
    if (!product || addend->is_taken)
        return;
    bool is_dual = addend->fused && addend->fused != OP_SMUL_LONG &&
                   addend->fused != OP_SMUL_ADD_WIDE && addend->fused != OP_UMUL_ADD_WIDE;
    if (!is_dual)
        explain_refusal(
            function, PASS_NAME, product->location, "%s",
            addend->is_product
                ? reasons[addend->hindrance]
                : "the factors are not both signed halfwords, from a word or a plain load");
    if (addend->fused)
        explain_change(function, PASS_NAME, product->location, "made %s",
                       opcode_info[addend->fused].name);
}

static bool rewrite_sum(Sum *sum, ValueRef root)
{
    Function *function = sum->function;
    for (Addend *addend = sum->addends; addend < sum->addends + sum->count; addend++) {
        const Node *product = product_in(function, addend->value);
        addend->is_product =
            product && half_of(function, node_operand(function, product, 0), &addend->factors[0]) &&
            half_of(function, node_operand(function, product, 1), &addend->factors[1]);
    }
    sum->type = value_type(function, root);
    sum->is_in_words = !target_holds(sum->halves->subtarget, sum->type);
    if (sum->is_in_words && sum->type != TYPE_I64)
        return false;
    bool has_changed = pair_products(sum);
    for (uint32_t i = 0; sum->type == TYPE_I64 && i < sum->count; i++)
        has_changed |= fuse_long_product(sum, &sum->addends[i]);
    for (uint32_t i = 0; function->explanation && i < sum->count; i++)
        explain_addend(sum, &sum->addends[i]);
    if (has_changed) {
        sum->builder = builder_before(function, root);
        node_replace(function, root, rebuild(sum));
    }
    return has_changed;
}

/* Bits 16 to 47 of a word times a halfword are the high word of it times the halfword shifted up.
 */
static bool narrow_word_by_half(Sum *sum, ValueRef value)
{
    Function *function = sum->function;
    const Node *node = node_at(function, value);
    uint64_t amount = 0;
    if (node->op != OP_TRUNC || node->type != TYPE_I32)
        return false;
    const Node *shift = operand_node(function, node, 0);
    if ((shift->op != OP_LSHR && shift->op != OP_ASHR) || shift->type != TYPE_I64 ||
        shift->use_count != 1 ||
        !value_is_constant(function, node_operand(function, shift, 1), &amount) ||
        amount != HALF_BITS)
        return false;
    const Node *product = operand_node(function, shift, 0);
    for (uint32_t side = 0; product->op == OP_MUL && product->use_count == 1 && side < 2; side++) {
        ValueRef word = narrow_factor(sum, node_operand(function, product, side), OP_SEXT);
        ValueRef half = node_operand(function, product, !side);
        const Node *extended = node_at(function, half);
        if (!word ||
            !(half_of(function, half, &(Half){0}) ||
              (extended->op == OP_SEXT && operand_node(function, extended, 0)->type == TYPE_I16)))
            continue;
        Builder builder = builder_before(function, value);
        ValueRef raised = build_with_constant(
            &builder, OP_SHL, build_conversion(&builder, OP_TRUNC, half, TYPE_I32), HALF_BITS);
        word = build_conversion(&builder, OP_TRUNC, word, TYPE_I32);
        node_replace(function, value, build_binary(&builder, OP_SMUL_HIGH, word, raised));
        return true;
    }
    return false;
}

static const Node *first_product(const Function *function, BlockRef block)
{
    EACH_NODE(value, function, block) {
        if (node_at(function, value)->op == OP_MUL)
            return node_at(function, value);
    }
    return NULL;
}

static void explain_lack_of_rules(const Function *function)
{
    EACH_BLOCK(block, function) {
        const Node *product = first_product(function, block);
        if (product) {
            explain_refusal(function, PASS_NAME, product->location,
                            "no enabled rule covers dual_add or smul_add_wide on i32");
            return;
        }
    }
}

void form_parallel_dsp(Function *function, Subtarget *subtarget, Arena *scratch)
{
    Halves halves = {.function = function, .subtarget = subtarget, .scratch = scratch};
    Sum *sum = arena_allocate(scratch, sizeof *sum);
    sum->halves = &halves;
    sum->function = function;
    if (!target_covers(subtarget, (Operation){OP_DUAL_ADD, TYPE_I32, .operand_type = TYPE_I32}) &&
        !target_covers(subtarget,
                       (Operation){OP_SMUL_ADD_WIDE, TYPE_I32, .operand_type = TYPE_I32})) {
        if (function->explanation)
            explain_lack_of_rules(function);
        return;
    }
    bool narrows_products =
        !target_holds(subtarget, TYPE_I64) &&
        target_covers(subtarget, (Operation){OP_SMUL_HIGH, TYPE_I32, .operand_type = TYPE_I32});
    bool has_changed = false;
    ARRAY(bool) absorbed = {0};
    EACH_BLOCK(block, function) {
        if (!first_product(function, block))
            continue;
        while (absorbed.count < function->node_count)
            ARRAY_PUSH(scratch, &absorbed, false);
        for (ValueRef value = block_at(function, block)->last, previous; value; value = previous) {
            previous = node_at(function, value)->previous;
            has_changed |= narrows_products && narrow_word_by_half(sum, value);
            if (value >= absorbed.count || absorbed.items[value] ||
                !is_sum(node_at(function, value)))
                continue;
            flatten(sum, value, absorbed.items);
            has_changed |= rewrite_sum(sum, value);
        }
    }
    halves_retire_loads(&halves);
    if (has_changed)
        erase_dead_nodes(function, scratch);
}
