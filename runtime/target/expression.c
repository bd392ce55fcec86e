/* Evaluates the tables' expressions, or builds them as IR. */
#include "runtime/target/expression.h"

#include "runtime/ir/module.h"
#include "runtime/support/bits.h"

static uint64_t evaluate_rare_step(const ExpressionStep *steps, const ExpressionStep *step,
                                   const uint64_t *values)
{
    const uint64_t operands[] = {values[step->operands[0]], values[step->operands[1]],
                                 values[step->operands[2]], values[step->operands[3]]};
    Operation operation = step_operation(steps, step);
    if (fold_integer_handles(step->op))
        return fold_integer(&operation, operands);
    const uint64_t *words[] = {operands, operands + 1, operands + 2, operands + 3};
    uint64_t result = 0;
    return fold_words(&operation, words, &result) ? result : 0;
}

/* Nearly every condition is made of the few operations that are spelt out here. */
static inline uint64_t evaluate_step(const ExpressionStep *steps, const ExpressionStep *step,
                                     const uint64_t *values)
{
    uint64_t left = values[step->operands[0]];
    uint64_t right = values[step->operands[1]];
    switch (step->op) {
    case OP_AND:
        return left & right;
    case OP_OR:
        return left | right;
    case OP_XOR:
        return left ^ right;
    case OP_EQ:
        return left == right;
    case OP_NE:
        return left != right;
    case OP_ULE:
        return left <= right;
    case OP_ULT:
        return left < right;
    case OP_ADD:
        return (left + right) & low_mask(type_width(step->type));
    case OP_SUB:
        return (left - right) & low_mask(type_width(step->type));
    case OP_ALIGNMENT_OF:
        return left >> 1;
    case OP_IS_LOCAL:
        return left & 1;
    default:
        return evaluate_rare_step(steps, step, values);
    }
}

uint64_t expression_evaluate(const TargetTables *tables, uint32_t expression,
                             const uint64_t *variables)
{
    Range range = tables->expressions.items[expression].steps;
    const ExpressionStep *steps = tables->expression_steps.items + range.first;
    uint64_t values[EXPRESSION_SIZE_LIMIT];
    uint64_t value = values[0] = 1;
    for (uint32_t i = 0; i < range.count; i++) {
        const ExpressionStep *step = &steps[i];
        if (step->op == OP_CONSTANT)
            value = step->value;
        else if (step->op == OP_PARAMETER)
            value = variables[step->value];
        else if (step->op == STEP_FEATURE)
            value = tables->enabled_features[step->value];
        else
            value = evaluate_step(steps, step, values);
        values[i] = value;
    }
    return value;
}

uint64_t symbol_variable(Module *module, SymbolAddress address)
{
    const Symbol *symbol = symbol_at(module, address.symbol);
    bool may_be_function = symbol->kind == SYMBOL_FUNCTION || symbol->kind == SYMBOL_ALIAS;
    return symbol_facts(may_be_function ? 0 : symbol_address_alignment(module, address),
                        symbol_is_local(module, symbol));
}

TypeRef expression_type(const TargetTables *tables, uint32_t expression)
{
    Range range = tables->expressions.items[expression].steps;
    return tables->expression_steps.items[range.first + range.count - 1].type;
}

static TypeRef type_of_results(Function *function, TypeRef type, uint32_t count)
{
    const TypeRef members[RESULT_LIMIT] = {type, type, type, type};
    return count > 1 ? type_struct(&function->module->types, members, count, false) : type;
}

static TypeRef type_of_members(Function *function, const ValueRef *values, uint32_t count)
{
    TypeRef members[RESULT_LIMIT];
    for (uint32_t i = 0; i < count; i++)
        members[i] = value_type(function, values[i]);
    return type_struct(&function->module->types, members, count, false);
}

TypeRef operation_node_type(Function *function, Opcode op, TypeRef type)
{
    return type_of_results(function, type, opcode_result_count(op));
}

/* A step holds 64 bits, so a wider constant is a conversion of one. */
static ValueRef widened_constant(Function *function, const ExpressionStep *steps,
                                 const ExpressionStep *step)
{
    enum { WIDEST = TYPE_INTEGER_WIDTH_LIMIT / WORD_BITS };
    if (opcode_info[step->op].shape != SHAPE_CONVERSION || step_arity(step) != 1 ||
        steps[step->operands[0]].op != OP_CONSTANT || type_is_vector(step->type))
        return NO_VALUE;
    uint64_t words[WIDEST];
    const uint64_t *operands[] = {&steps[step->operands[0]].value};
    Operation operation = step_operation(steps, step);
    return fold_words(&operation, operands, words) ? constant_words(function, step->type, words)
                                                   : NO_VALUE;
}

static ValueRef build_step(Builder *builder, const ExpressionStep *step, const ValueRef *values,
                           const Node *original)
{
    ValueRef operands[STEP_OPERAND_LIMIT] = {0};
    for (uint32_t i = 0; i < step_arity(step); i++)
        operands[i] = values[step_operand(step, i)];
    if (step->op == OP_EXTRACT_VALUE)
        return build_extract_value(builder, operands[0], (uint32_t)step->value);
    if (step->op == OP_SPLAT && node_at(builder->function, operands[0])->op == OP_CONSTANT &&
        value_type(builder->function, operands[0]) == type_lane(step->type))
        return constant_splat(builder->function, step->type, operands[0]);
    TypeRef type = step->op == OP_COMPOSE
                       ? type_of_members(builder->function, operands, step_arity(step))
                       : type_of_results(builder->function, step->type, step->result_count);
    ValueRef value = build_node(builder, step->op, type, operands, step_arity(step));
    Node *node = node_at(builder->function, value);
    if (opcode_has_row(step->op))
        node->index = (uint32_t)step->value;
    else
        node->detail_type = step->detail_type;
    if (original && step->detail_type && !opcode_has(step->op, PROPERTY_PURE) &&
        !opcode_has(original->op, PROPERTY_PURE)) {
        unsigned natural = trailing_zeros(
            (type_width(step->detail_type) * MAXIMUM(type_lanes(step->detail_type), 1) + 7) / 8);
        node->flags = original->flags;
        node->memory.ordering = original->memory.ordering;
        node->memory.alignment_log2 = (uint8_t)MINIMUM(original->memory.alignment_log2, natural);
    }
    return value;
}

void expression_build(Builder *builder, const ExpressionStep *steps, uint32_t count,
                      const ValueRef *variables, const Node *original, ValueRef *values)
{
    for (uint32_t i = 0; i < count; i++) {
        const ExpressionStep *step = &steps[i];
        if (step->op == OP_PARAMETER)
            values[i] = variables[step->value];
        else if (step->op == OP_CONSTANT)
            values[i] = constant_bits(builder->function, step->type, step->value);
        else if (step->op == OP_UNDEF)
            values[i] = constant_undef(builder->function, step->type);
        else if (!(values[i] = widened_constant(builder->function, steps, step)))
            values[i] = build_step(builder, step, values, original);
    }
}
