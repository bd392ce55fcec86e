/* A phi of a type that is not legal becomes a phi for each word. Their operands are set once the
 * sweep has seen every definition. */
#include "passes/ir/legalise/legaliser.h"

/* For an input that the sweep has yet to see this is a guess, and a wrong one costs a mask. */
static bool comes_zero_extended(Legaliser *legaliser, ValueRef input, unsigned width)
{
    const Node *node = node_at(legaliser->function, input);
    if (node->block || !input)
        return node->op == OP_LOAD || node->op == OP_LOAD_ZEXT || node->op == OP_ZEXT ||
               node->op == OP_LSHR || node->op == OP_AND || node->op == OP_PHI;
    return !map_get(&legaliser->words_by_value, input) ||
           word_is_extended(legaliser, words_of(legaliser, input).items[0], width, OP_ZEXT);
}

static bool is_worth_keeping_extended(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    unsigned width = type_width(type);
    if (!type_is_integer(type) || width >= type_width(word_type_of(legaliser, type)))
        return false;
    for (uint32_t i = 0; i < legaliser->node->operand_count; i++)
        if (!comes_zero_extended(legaliser, root_operand(legaliser, i), width))
            return false;
    return true;
}

static ValueRef promise_extension(Legaliser *legaliser, ValueRef word)
{
    Function *function = legaliser->function;
    if (!legaliser->after_phis)
        legaliser->after_phis = legaliser->value;
    while (node_at(function, legaliser->after_phis)->op == OP_PHI)
        legaliser->after_phis = node_at(function, legaliser->after_phis)->next;
    Builder builder = builder_before(function, legaliser->after_phis);
    return build_detailed(&builder, OP_KNOWN_ZEXT, word, legaliser->node->type);
}

void split_phi(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    WordPhi phi = {.whole = node,
                   .words = new_words(legaliser, word_count_of(legaliser, node->type)),
                   .is_zero_extended = is_worth_keeping_extended(legaliser)};
    for (uint32_t i = 0; i < phi.words.count; i++)
        phi.words.items[i] = build_phi(&legaliser->builder, word_type_of(legaliser, node->type),
                                       NULL, node->blocks->items, node->operand_count);
    ARRAY_PUSH(legaliser->scratch, &legaliser->word_phis, phi);
    define_words(legaliser,
                 phi.is_zero_extended
                     ? words_of(legaliser, promise_extension(legaliser, phi.words.items[0]))
                     : phi.words);
}

ValueRef move_to_edge(Legaliser *legaliser, const Node *phi, uint32_t input)
{
    Function *function = legaliser->function;
    ValueRef terminator = block_at(function, phi->blocks->items[input])->last;
    legaliser->builder = builder_before(function, terminator);
    legaliser->builder.location = phi->location;
    return node_at(function, terminator)->previous;
}

static void complete_input(Legaliser *legaliser, const WordPhi *phi, uint32_t input)
{
    Function *function = legaliser->function;
    Words words = words_of(legaliser, node_operand(function, phi->whole, input));
    /* The whole phi's list of blocks has not followed their splitting. */
    Node *first = node_at(function, phi->words.items[0]);
    for (uint32_t i = 0; i < words.count; i++)
        node_set_operand(function, node_at(function, phi->words.items[i]), input, words.items[i]);
    unsigned width = type_width(phi->whole->type);
    if (!phi->is_zero_extended || word_is_extended(legaliser, words.items[0], width, OP_ZEXT))
        return;
    ValueRef last = move_to_edge(legaliser, first, input);
    node_set_operand(function, first, input,
                     extend_word(legaliser, words.items[0], width, OP_ZEXT));
    legalise_block_end(legaliser, first->blocks->items[input], last);
}

static void materialise_inputs(Legaliser *legaliser, Node *phi)
{
    Function *function = legaliser->function;
    for (uint32_t input = 0; input < phi->operand_count; input++) {
        ValueRef operand = node_operand(function, phi, input);
        if (!needs_materialising(legaliser, operand))
            continue;
        ValueRef last = move_to_edge(legaliser, phi, input);
        node_set_operand(function, phi, input, materialise_constant(legaliser, operand));
        legalise_block_end(legaliser, phi->blocks->items[input], last);
    }
}

void complete_phis(Legaliser *legaliser)
{
    ARRAY_EACH(WordPhi, phi, &legaliser->word_phis)
        for (uint32_t input = 0; input < phi->whole->operand_count; input++)
            complete_input(legaliser, phi, input);
    ARRAY_EACH(ValueRef, phi, &legaliser->constant_phis)
        materialise_inputs(legaliser, node_at(legaliser->function, *phi));
}
