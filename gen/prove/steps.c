/* Executes straight-line steps on symbolic values. */
#include "gen/prove/execution.h"
#include "runtime/support/bits.h"
#include "runtime/target/expression.h"

static bool is_float_operation(Opcode op)
{
    return (op >= OP_FADD && op <= OP_FUNO) || op == OP_FPTRUNC || op == OP_FPEXT ||
           (op >= OP_FPTOSI && op <= OP_UITOFP);
}

static Lane execute_on_floats(Execution *execution, const Operation *operation, const Formula *bits)
{
    Opcode op = operation->op;
    Lane lane = {.bits = float_formula(execution->z3, operation, bits)};
    execution->computes_floats |=
        type_is_float(operation->type) && op != OP_FNEG && op != OP_FABS && op != OP_COPYSIGN;
    if (op == OP_FMULADD && !execution->is_total)
        execution->latitude = opcode_info[op].name;
    return lane_undefined_if(execution, lane, float_poison(execution->z3, operation, bits[0]));
}

/* Folding constants at once lets a constant control pick lanes, with no work for the solver. */
static Formula folded(Z3_context z3, const Operation *operation, const Formula *operands)
{
    unsigned width = type_width(operation->type);
    if (!fold_integer_handles(operation->op) || width > WORD_BITS ||
        type_width(operation->operand_type) > WORD_BITS ||
        (opcode_info[operation->op].shape == SHAPE_TEST && width > 1))
        return NULL;
    uint64_t numbers[STEP_OPERAND_LIMIT] = {0};
    for (uint32_t i = 0; i < opcode_info[operation->op].arity; i++) {
        if (!Z3_is_numeral_ast(z3, operands[i]) ||
            !Z3_get_numeral_uint64(z3, operands[i], &numbers[i]))
            return NULL;
    }
    return formula_number(z3, fold_integer(operation, numbers), width);
}

Lane execute_on_lane(Execution *execution, Operation operation, const Lane *operands)
{
    Z3_context z3 = execution->z3;
    Opcode op = operation.op;
    operation.type = type_lane(operation.type);
    operation.operand_type = type_lane(operation.operand_type);
    if (op == OP_ANYEXT)
        return lane_resized(execution, operands[0], type_width(operation.type));
    Lane lane;
    if (op == OP_SELECT) {
        lane = lane_choice(z3, formula_bit(z3, operands[0].bits, 0), operands[1], operands[2]);
        lane.poison = formula_either(z3, operands[0].poison, lane.poison);
        return lane;
    }
    Formula bits[STEP_OPERAND_LIMIT] = {0};
    Formula poison = NULL;
    for (uint32_t i = 0; i < opcode_info[op].arity; i++) {
        bits[i] = operands[i].bits;
        poison = formula_either(z3, poison, operands[i].poison);
    }
    if (is_float_operation(op)) {
        lane = execute_on_floats(execution, &operation, bits);
    } else {
        lane.bits = folded(z3, &operation, bits);
        lane.bits = lane.bits ? lane.bits : integer_formula(z3, &operation, bits);
        lane.poison = execution->is_total ? NULL : integer_poison(z3, op, bits);
    }
    lane.poison = formula_either(z3, poison, lane.poison);
    return lane;
}

static Symbolic execute_by_lane(Execution *execution, const ExpressionStep *step,
                                Operation operation, const Symbolic *operands)
{
    Symbolic result = symbolic_create(execution, step->type, step->result_count);
    uint32_t count = execution_lane_count(execution, step->type);
    unsigned width = type_width(step->type);
    for (uint32_t i = 0; i < count; i++) {
        Lane lanes[STEP_OPERAND_LIMIT] = {0};
        for (uint32_t operand = 0; operand < step->arity; operand++)
            lanes[operand] = operands[operand].lanes[i];
        Lane lane = execute_on_lane(execution, operation, lanes);
        if (!lane.bits)
            return symbolic_opaque(execution, step, opcode_info[step->op].name);
        for (uint32_t k = 0; k * count < result.count; k++)
            result.lanes[k * count + i] =
                (Lane){formula_field(execution->z3, lane.bits, k * width, width), lane.poison};
    }
    return result;
}

/* The same unknown each time that it is asked for. */
static Formula named_unknown(Execution *execution, const char *kind, uint64_t number,
                             unsigned width)
{
    Z3_context z3 = execution->z3;
    const char *name = string_format(execution->arena, "%s %u", kind, (unsigned)number);
    Z3_sort sort = Z3_mk_bv_sort(z3, width);
    return Z3_mk_const(z3, Z3_mk_string_symbol(z3, name), sort);
}

static Symbolic symbol_fact(Execution *execution, const ExpressionStep *step, Formula address)
{
    Z3_context z3 = execution->z3;
    Formula fact = named_unknown(execution, opcode_info[step->op].name, Z3_get_ast_id(z3, address),
                                 type_width(step->type));
    if (step->op == OP_ALIGNMENT_OF) {
        Formula below = Z3_mk_bvadd(z3, fact, formula_number_like(z3, -1, fact));
        Formula aligned =
            Z3_mk_bvor(z3, fact, formula_resized(z3, address, type_width(step->type), false));
        ARRAY_PUSH(execution->arena, &execution->assumptions,
                   formula_equals(z3, Z3_mk_bvand(z3, aligned, below), 0));
    }
    return symbolic_scalar(execution, step->type, fact);
}

static Symbolic feature(Execution *execution, uint64_t row)
{
    execution->reads_features = true;
    return symbolic_scalar(execution, TYPE_I1, named_unknown(execution, "feature", row, 1));
}

static Symbolic undefined_value(Execution *execution, TypeRef type)
{
    Symbolic value = symbolic_unknown(execution, type, 1);
    for (uint32_t i = 0; i < value.count; i++)
        value.lanes[i] = lane_undefined_if(execution, value.lanes[i], Z3_mk_true(execution->z3));
    return value;
}

static Symbolic composed(Execution *execution, const ExpressionStep *step, const Symbolic *operands)
{
    Symbolic result = symbolic_create(execution, step->type, step->arity);
    for (uint32_t i = 0; i < step->arity; i++)
        memcpy(symbolic_result(execution, result, i).lanes, operands[i].lanes,
               operands[i].count * sizeof(Lane));
    return result;
}

static Symbolic transfer(Execution *execution, const ExpressionStep *step, const Symbolic *operands)
{
    Effects *effects = &execution->effects;
    if (effects->transfer)
        return symbolic_opaque(execution, step, "several transfers of control");
    effects->transfer = step->op;
    if (step->arity) {
        effects->transferred = operands->lanes->bits;
        effects->is_undefined =
            formula_either(execution->z3, effects->is_undefined, operands->lanes->poison);
    }
    return (Symbolic){0};
}

static Symbolic execute_operation(Execution *execution, const ExpressionStep *step,
                                  Operation operation, const Symbolic *operands)
{
    Shape shape = opcode_info[step->op].shape;
    if (shape >= SHAPE_JUMP && shape <= SHAPE_EFFECT)
        return transfer(execution, step, operands);
    if (opcode_has(step->op, PROPERTY_READS | PROPERTY_WRITES))
        return opcode_has(step->op, PROPERTY_DETAILED)
                   ? execute_access(execution, step, operands)
                   : symbolic_opaque(execution, step, opcode_info[step->op].name);
    return shape == SHAPE_VECTOR ? execute_vector_step(execution, step, operands)
                                 : execute_by_lane(execution, step, operation, operands);
}

static Symbolic execute_step(Execution *execution, const ExpressionStep *steps,
                             const ExpressionStep *step, const Symbolic *operands)
{
    switch (step->op) {
    case OP_CONSTANT:
        return symbolic_scalar(execution, step->type,
                               formula_number(execution->z3, step->value, type_width(step->type)));
    case STEP_FEATURE:
        return feature(execution, step->value);
    case OP_UNDEF:
        return undefined_value(execution, step->type);
    case OP_ALIGNMENT_OF:
    case OP_IS_LOCAL:
        return symbol_fact(execution, step, operands->lanes->bits);
    case OP_COMPOSE:
        return composed(execution, step, operands);
    case OP_EXTRACT_VALUE:
        return symbolic_result(execution, operands[0], (uint32_t)step->value);
    case OP_BITCAST:
        return symbolic_bitcast(execution, operands[0], step->type);
    case OP_INTRINSIC:
        return execute_intrinsic(execution, step, operands);
    default:
        return execute_operation(execution, step, step_operation(steps, step), operands);
    }
}

/* With no `variables`, the steps are a predicate, and read features. */
Symbolic execute_steps(Execution *execution, const ExpressionStep *steps, uint32_t count,
                       const Symbolic *variables)
{
    Symbolic *values = ARENA_NEW(execution->arena, Symbolic, count);
    for (uint32_t i = 0; i < count; i++) {
        const ExpressionStep *step = &steps[i];
        Symbolic operands[STEP_OPERAND_LIMIT] = {0};
        for (uint32_t operand = 0; operand < step->arity; operand++)
            operands[operand] = values[step->operands[operand]];
        if (step->op == OP_PARAMETER)
            values[i] = variables ? variables[step->value] : feature(execution, step->value);
        else
            values[i] = execute_step(execution, steps, step, operands);
    }
    return values[count - 1];
}

Symbolic execute_expression(Execution *execution, uint32_t expression, const Symbolic *variables)
{
    Range steps = execution->tables->expressions.items[expression].steps;
    return execute_steps(execution, &execution->tables->expression_steps.items[steps.first],
                         steps.count, variables);
}

Formula execute_condition(Execution *execution, uint32_t expression, const Symbolic *variables)
{
    if (!expression)
        return Z3_mk_true(execution->z3);
    bool was_total = execution->is_total;
    execution->is_total = true;
    Symbolic holds = execute_expression(execution, expression, variables);
    execution->is_total = was_total;
    return formula_bit(execution->z3, holds.lanes->bits, 0);
}
