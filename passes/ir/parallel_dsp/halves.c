/* Two loads become one at the place of the earlier. It reads just their bytes, and the later load
 * moves up only past what cannot write them, and cannot stop it from running. */
#include "passes/ir/parallel_dsp/halves.h"

#include "runtime/ir/module.h"
#include "runtime/support/bits.h"

enum { DISTANCE_MOST = 128, WORD_BYTES = 2 * HALF_BYTES };

/* Splits an address into a base and a constant. */
static Half place_of(Function *function, ValueRef address)
{
    const Node *node = node_at(function, address);
    uint64_t bits = 0;
    if (node->op == OP_ADD && value_is_constant(function, node_operand(function, node, 1), &bits))
        return (Half){.source = node_operand(function, node, 0),
                      .offset = sign_extend(bits, type_width(node->type))};
    if (node->op != OP_SYMBOL)
        return (Half){.source = address};
    ValueRef start =
        constant_symbol(function, node->type, (SymbolAddress){.symbol = node->address.symbol});
    return (Half){.source = start, .offset = node->address.offset};
}

static bool is_plain(const Node *access)
{
    return !(access->flags & FLAG_VOLATILE) && !access->memory.ordering;
}

bool half_of(Function *function, ValueRef value, Half *half)
{
    const Node *node = node_at(function, value);
    if (node->op == OP_SEXT) {
        value = node_operand(function, node, 0);
        node = node_at(function, value);
    }
    uint64_t amount = 0;
    if ((node->op == OP_LOAD_SEXT || (node->op == OP_LOAD && node->type == TYPE_I16)) &&
        node->memory.type == TYPE_I16 && is_plain(node)) {
        *half = place_of(function, node_operand(function, node, 0));
        half->load = value;
        return true;
    }
    bool is_high = node->op == OP_ASHR &&
                   value_is_constant(function, node_operand(function, node, 1), &amount) &&
                   amount == HALF_BITS;
    if (node->type != TYPE_I32 ||
        !(is_high || (node->op == OP_SEXT_LOW && node->detail_type == TYPE_I16)))
        return false;
    *half = (Half){.source = node_operand(function, node, 0), .offset = is_high ? HALF_BYTES : 0};
    return true;
}

static bool leaves_alone(Function *function, const Node *node, Half low)
{
    if (!node_has_effect(node))
        return true;
    if ((node->op != OP_STORE && node->op != OP_STORE_TRUNC) || !is_plain(node) ||
        type_is_scalable(node->memory.type))
        return false;
    Half written = place_of(function, node_operand(function, node, 1));
    int64_t size = layout_store_size(&function->module->layout, node->memory.type).fixed;
    return written.source == low.source &&
           (written.offset >= low.offset + WORD_BYTES || written.offset + size <= low.offset);
}

static bool reaches(Function *function, ValueRef from, ValueRef to, Half low)
{
    for (uint32_t distance = 0; from && distance < DISTANCE_MOST; distance++) {
        const Node *node = node_at(function, from);
        if (from == to || !leaves_alone(function, node, low))
            break;
        from = node->next;
    }
    return from == to;
}

static uint64_t alignment_of(const Halves *halves, Half low)
{
    Function *function = halves->function;
    const Node *base = node_at(function, low.source);
    uint64_t stated = UINT64_C(1) << node_at(function, low.load)->memory.alignment_log2;
    uint64_t known = base->op == OP_SYMBOL
                         ? symbol_address_alignment(function->module, base->address)
                     : base->op == OP_SLOT ? function->slots.items[base->index].alignment
                                           : 1;
    return known >= WORD_BYTES && low.offset % WORD_BYTES == 0
               ? MAXIMUM(stated, (uint64_t)WORD_BYTES)
               : stated;
}

Hindrance halves_hindrance(const Halves *halves, Half low, Half high)
{
    if (low.source != high.source || (uint64_t)high.offset - (uint64_t)low.offset != HALF_BYTES ||
        !low.load != !high.load)
        return HINDRANCE_APART;
    if (!low.load)
        return HINDRANCE_NONE;
    if (!target_allows_access(halves->subtarget, TYPE_I32, alignment_of(halves, low)))
        return HINDRANCE_MISALIGNED;
    return reaches(halves->function, low.load, high.load, low) ||
                   reaches(halves->function, high.load, low.load, low)
               ? HINDRANCE_NONE
               : HINDRANCE_IN_THE_WAY;
}

static void note_merge(Halves *halves, Merge merge)
{
    if (map_get(&halves->merged, merge.load))
        return;
    map_set(halves->scratch, &halves->merged, merge.load, 1);
    ARRAY_PUSH(halves->scratch, &halves->merges, merge);
}

ValueRef halves_word(Halves *halves, Half low, Half high)
{
    uint64_t key = (uint64_t)low.load << 32 | high.load;
    ValueRef word = low.load ? map_get(&halves->words, key) : low.source;
    if (word)
        return word;
    Builder builder =
        builder_before(halves->function,
                       reaches(halves->function, low.load, high.load, low) ? low.load : high.load);
    word = build_load(&builder, TYPE_I32, build_offset(&builder, low.source, low.offset),
                      alignment_of(halves, low));
    map_set(halves->scratch, &halves->words, key, word);
    note_merge(halves, (Merge){low.load, word, false});
    note_merge(halves, (Merge){high.load, word, true});
    return word;
}

void halves_retire_loads(Halves *halves)
{
    Function *function = halves->function;
    ARRAY_EACH(Merge, merge, &halves->merges) {
        Builder builder = builder_before(function, merge->load);
        ValueRef half = merge->is_high
                            ? build_with_constant(&builder, OP_ASHR, merge->word, HALF_BITS)
                            : build_detailed(&builder, OP_SEXT_LOW, merge->word, TYPE_I16);
        node_replace(function, merge->load,
                     build_resize(&builder, OP_SEXT, half, value_type(function, merge->load)));
    }
}
