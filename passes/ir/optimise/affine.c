/* Sums and multiples of an induction variable and of what its loop does not change. */
#include "passes/ir/optimise/affine.h"

#include "passes/ir/optimise/loops.h"
#include "runtime/support/bits.h"

bool affine_of(const AffineAnalysis *analysis, ValueRef value, Affine *affine)
{
    const Node *node = node_at(analysis->function, value);
    if (loop_defines(analysis->cfg, analysis->loop, node)) {
        uint32_t row = map_get(&analysis->rows, value);
        if (row)
            *affine = analysis->found.items[row - 1];
        return row;
    }
    if (node->op == OP_CONSTANT)
        *affine = (Affine){.offset = node->bits};
    else
        *affine = (Affine){.terms = {{.value = value, .factor = 1}}, .term_count = 1};
    return node->op != OP_UNDEF && node->op != OP_POISON;
}

static bool add_term(Affine *sum, Term term)
{
    uint32_t place = 0;
    while (place < sum->term_count && sum->terms[place].value < term.value)
        place++;
    if (place < sum->term_count && sum->terms[place].value == term.value) {
        sum->terms[place].factor += term.factor;
        return true;
    }
    if (sum->term_count == TERM_LIMIT)
        return false;
    for (uint32_t i = sum->term_count++; i > place; i--)
        sum->terms[i] = sum->terms[i - 1];
    sum->terms[place] = term;
    return true;
}

static bool add(Affine *sum, const Affine *other)
{
    if (!sum->variable) {
        sum->variable = other->variable;
        sum->scale = other->scale;
    } else if (other->variable) {
        if (other->variable != sum->variable || other->scale.value != sum->scale.value)
            return false;
        sum->scale.factor += other->scale.factor;
    }
    sum->offset += other->offset;
    for (uint32_t i = 0; i < other->term_count; i++)
        if (!add_term(sum, other->terms[i]))
            return false;
    return true;
}

static void multiply_by_constant(Affine *affine, uint64_t factor)
{
    affine->scale.factor *= factor;
    affine->offset *= factor;
    for (uint32_t i = 0; i < affine->term_count; i++)
        affine->terms[i].factor *= factor;
}

static bool multiply(Affine *product, const Affine *other)
{
    if (other->variable)
        return false;
    if (!other->term_count) {
        multiply_by_constant(product, other->offset);
        return true;
    }
    if (other->term_count > 1 || other->offset || product->term_count || product->scale.value ||
        !product->variable)
        return false;
    Term stride = other->terms[0];
    multiply_by_constant(product, stride.factor);
    product->scale.value = stride.value;
    stride.factor = product->offset;
    product->offset = 0;
    return !stride.factor || add_term(product, stride);
}

static bool analyse_arithmetic(const AffineAnalysis *analysis, const Node *node, Affine *result)
{
    Affine right;
    if (!affine_of(analysis, node_operand(analysis->function, node, 0), result) ||
        !affine_of(analysis, node_operand(analysis->function, node, 1), &right))
        return false;
    if (node->op == OP_SHL) {
        if (operand_node(analysis->function, node, 1)->op != OP_CONSTANT ||
            right.offset >= type_width(node->type))
            return false;
        multiply_by_constant(result, UINT64_C(1) << right.offset);
        return true;
    }
    if (node->op == OP_MUL && right.variable) {
        Affine left = *result;
        *result = right;
        right = left;
    }
    if (node->op == OP_SUB)
        multiply_by_constant(&right, UINT64_MAX);
    return node->op == OP_MUL ? multiply(result, &right) : add(result, &right);
}

static bool analyse(const AffineAnalysis *analysis, ValueRef value, Affine *result)
{
    const Node *node = node_at(analysis->function, value);
    switch (node->op) {
    case OP_PHI:
        *result = (Affine){.variable = value, .scale.factor = 1};
        return node->block == analysis->cfg->loops.items[analysis->loop].header &&
               induction_step(analysis->function, analysis->cfg, value,
                              phi_value_from(analysis->function, node, analysis->latch));
    case OP_OR:
        return (node->flags & FLAG_DISJOINT) && analyse_arithmetic(analysis, node, result);
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SHL:
        return analyse_arithmetic(analysis, node, result);
    default:
        return false;
    }
}

void affine_visit(AffineAnalysis *analysis, ValueRef value)
{
    Affine affine;
    if (value_type(analysis->function, value) != analysis->type ||
        !analyse(analysis, value, &affine))
        return;
    uint64_t mask = low_mask(type_width(analysis->type));
    affine.scale.factor &= mask;
    for (uint32_t i = 0; i < affine.term_count; i++)
        affine.terms[i].factor &= mask;
    ARRAY_PUSH(analysis->scratch, &analysis->found, affine);
    map_set(analysis->scratch, &analysis->rows, value, analysis->found.count);
}

static bool terms_are_equal(Term first, Term second)
{
    return first.value == second.value && first.factor == second.factor;
}

bool affine_have_same_scale(const Affine *first, const Affine *second)
{
    return first->variable == second->variable && terms_are_equal(first->scale, second->scale);
}

bool affine_differ_by_constant(const Affine *first, const Affine *second)
{
    if (!affine_have_same_scale(first, second) || first->term_count != second->term_count)
        return false;
    for (uint32_t i = 0; i < first->term_count; i++)
        if (!terms_are_equal(first->terms[i], second->terms[i]))
            return false;
    return true;
}

typedef struct Sum {
    Builder *builder;
    ValueRef value; /* NO_VALUE until there is a term */
    uint64_t offset;
} Sum;

static void build_term(Sum *sum, Term term)
{
    uint64_t bits = 1;
    if (!term.factor || !term.value ||
        value_is_constant(sum->builder->function, term.value, &bits)) {
        sum->offset += bits * term.factor;
        return;
    }
    ValueRef product = term.value;
    if (!is_power_of_two(term.factor))
        product = build_with_constant(sum->builder, OP_MUL, product, (int64_t)term.factor);
    else if (term.factor != 1)
        product = build_with_constant(sum->builder, OP_SHL, product, trailing_zeros(term.factor));
    sum->value = sum->value ? build_binary(sum->builder, OP_ADD, sum->value, product) : product;
}

static Term build_scaled(Builder *builder, Term scale, ValueRef variable)
{
    uint64_t bits = 0;
    if (!variable || value_is_constant(builder->function, variable, &bits))
        return (Term){.value = scale.value, .factor = scale.factor * bits};
    scale.value = scale.value ? build_binary(builder, OP_MUL, variable, scale.value) : variable;
    return scale;
}

ValueRef affine_build(Builder *builder, TypeRef type, const Affine *affine, ValueRef variable)
{
    Sum sum = {.builder = builder, .offset = affine->offset};
    for (uint32_t i = 0; i < affine->term_count; i++)
        build_term(&sum, affine->terms[i]);
    build_term(&sum, build_scaled(builder, affine->scale, variable));
    int64_t offset = sign_extend(sum.offset, type_width(type));
    return sum.value ? build_offset(builder, sum.value, offset)
                     : constant_signed(builder->function, type, offset);
}
