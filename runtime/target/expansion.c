/* Chooses among the description's expansions. The costs of the operations that a question reaches
 * are lowered until they settle, as Bellman and Ford's are; since every expansion costs more than
 * each of its parts, the chosen ones form no cycle. */
#include "runtime/support/bits.h"
#include "runtime/target/answers.h"
#include "runtime/target/expression.h"

enum { ROUTINE_COST = 60, SPLIT_COST = 3, MASK_COST = 2, COST_MOST = 1 << 24 };

typedef struct Candidate {
    Answer *answer;
    uint32_t expansion;
} Candidate;

typedef ARRAY(Candidate) CandidateArray;

/* A mask that no register holds still costs little: it becomes lanes of 0 or -1. */
static bool is_usable(const Subtarget *subtarget, TypeRef type)
{
    return !type || type_lane(type) == TYPE_I1 || target_holds(subtarget, type);
}

static bool has_legal_types(const Subtarget *subtarget, Operation operation)
{
    return is_usable(subtarget, operation.type) && is_usable(subtarget, operation.operand_type);
}

bool target_compares(Subtarget *subtarget, Opcode op, TypeRef vector)
{
    TypeRef lanes = type_with_lane(vector, type_integer(type_width(vector)));
    return target_covers(subtarget,
                         (Operation){op, type_with_lane(vector, TYPE_I1), vector, TYPE_VOID}) ||
           target_covers(subtarget, (Operation){op, lanes, vector, TYPE_VOID});
}

/* The vector whose lanes a scalar's expansion is applied to; TYPE_VOID for any other expansion. */
static TypeRef shape_of(const TargetTables *tables, Candidate candidate)
{
    TypeRef type = candidate.answer->operation.type;
    return tables->expansions.items[candidate.expansion].type == type ? TYPE_VOID : type;
}

static Operation in_shape(Operation operation, TypeRef shape)
{
    operation.type = type_with_lane(shape, operation.type);
    if (operation.operand_type)
        operation.operand_type = type_with_lane(shape, operation.operand_type);
    return operation;
}

static bool is_comparison(Opcode op)
{
    return opcode_is_integer_comparison(op) || opcode_is_float_comparison(op);
}

/* Whether it makes, combines or uses masks in a way that the legaliser sees to. */
static bool is_mask_work(Subtarget *subtarget, Operation operation)
{
    Opcode op = operation.op;
    TypeRef from = operation.operand_type;
    if (!type_is_vector(from))
        return false;
    if (is_comparison(op))
        return target_compares(subtarget, op, from) ||
               target_compares(subtarget, opcode_swapped(op), from) ||
               target_compares(subtarget, opcode_negated(op), from);
    return type_lane(from) == TYPE_I1;
}

/* What the legaliser can do at any type without the description's help. */
static bool is_elementary(Opcode op)
{
    return (op >= OP_ADD && op <= OP_MUL) || (op >= OP_AND && op <= OP_ASHR) ||
           opcode_is_integer_comparison(op) || (op >= OP_TRUNC && op <= OP_ANYEXT) ||
           op == OP_SELECT || op == OP_BITCAST || op == OP_SEXT_LOW;
}

static bool is_free(const ExpressionStep *steps, const ExpressionStep *step)
{
    bool is_wide_constant = step_arity(step) == 1 && steps[step->operands[0]].op == OP_CONSTANT;
    return !*opcode_info[step->op].name || is_wide_constant;
}

static Cost cost_of_step(Subtarget *subtarget, Operation operation)
{
    const Answer *answer = coverage_answer(subtarget, operation);
    LibraryRoutine routine;
    if (answer->cost != COST_IMPOSSIBLE)
        return answer->cost;
    if (is_mask_work(subtarget, operation))
        return MASK_COST;
    if (is_elementary(operation.op) && !has_legal_types(subtarget, operation))
        return SPLIT_COST;
    if (answer->expansion || !target_library_routine(subtarget, operation, &routine))
        return answer->expanded_cost;
    return ROUTINE_COST;
}

static Range steps_of(const TargetTables *tables, uint32_t expansion)
{
    return tables->expressions.items[tables->expansions.items[expansion].expression].steps;
}

static Cost cost_of_expansion(Subtarget *subtarget, Candidate candidate)
{
    const TargetTables *tables = subtarget->tables;
    Range range = steps_of(tables, candidate.expansion);
    const ExpressionStep *steps = &tables->expression_steps.items[range.first];
    bool must_stay_legal = has_legal_types(subtarget, candidate.answer->operation);
    uint64_t total = 1;
    EACH_RECORD(ExpressionStep, step, tables->expression_steps, range) {
        if (is_free(steps, step))
            continue;
        Operation operation = in_shape(step_operation(steps, step), shape_of(tables, candidate));
        total += must_stay_legal && !has_legal_types(subtarget, operation)
                     ? COST_IMPOSSIBLE
                     : cost_of_step(subtarget, operation);
    }
    return total > COST_MOST ? COST_IMPOSSIBLE : (Cost)total;
}

static bool works_by_lane(const TargetTables *tables, uint32_t expansion)
{
    Range range = steps_of(tables, expansion);
    EACH_RECORD(ExpressionStep, step, tables->expression_steps, range) {
        Shape shape = opcode_info[step->op].shape;
        bool is_lanewise = shape <= SHAPE_FLOAT_TEST || shape == SHAPE_SELECT ||
                           (shape == SHAPE_CONVERSION && step_arity(step) == 1);
        if (type_is_vector(step->type) ||
            (!is_lanewise && step->op != OP_CONSTANT && step->op != OP_PARAMETER))
            return false;
    }
    return true;
}

/* Comparisons and conversions of vectors have better ways than a scalar's. */
static bool serves(const TargetTables *tables, uint32_t expansion, Operation operation)
{
    const ExpansionInfo *info = &tables->expansions.items[expansion];
    if (info->op != operation.op || info->detail_type != operation.detail_type)
        return false;
    if (info->type == operation.type && info->operand_type == operation.operand_type)
        return true;
    return opcode_info[info->op].shape <= SHAPE_FLOAT_TEST && !is_comparison(info->op) &&
           info->type == type_lane(operation.type) &&
           info->operand_type == type_lane(operation.operand_type) &&
           works_by_lane(tables, expansion);
}

static void add_candidates(Subtarget *subtarget, Answer *answer, CandidateArray *candidates)
{
    const TargetTables *tables = subtarget->tables;
    if (answer->has_expansion_been_sought)
        return;
    answer->has_expansion_been_sought = true;
    Operation operation = answer->operation;
    for (uint32_t row = 1; row < tables->expansions.count; row++) {
        if (serves(tables, row, operation) &&
            subtarget_enables(subtarget, tables->expansions.items[row].predicate))
            ARRAY_PUSH(subtarget->arena, candidates, (Candidate){answer, row});
    }
}

static void settle(Subtarget *subtarget, Answer *answer)
{
    const TargetTables *tables = subtarget->tables;
    CandidateArray candidates = {0};
    add_candidates(subtarget, answer, &candidates);
    for (uint32_t i = 0; i < candidates.count; i++) {
        Range range = steps_of(tables, candidates.items[i].expansion);
        const ExpressionStep *steps = &tables->expression_steps.items[range.first];
        EACH_RECORD(ExpressionStep, step, tables->expression_steps, range) {
            if (is_free(steps, step))
                continue;
            Operation operation =
                in_shape(step_operation(steps, step), shape_of(tables, candidates.items[i]));
            if (!target_covers(subtarget, operation))
                add_candidates(subtarget, coverage_answer(subtarget, operation), &candidates);
        }
    }
    for (bool changed = true; changed;) {
        changed = false;
        ARRAY_EACH(Candidate, candidate, &candidates) {
            Cost cost = cost_of_expansion(subtarget, *candidate);
            if (cost < candidate->answer->expanded_cost) {
                candidate->answer->expanded_cost = cost;
                candidate->answer->expansion = candidate->expansion;
                changed = true;
            }
        }
    }
}

bool target_expands(Subtarget *subtarget, Operation operation)
{
    Answer *answer = coverage_answer(subtarget, operation);
    settle(subtarget, answer);
    return answer->expansion != 0;
}

ValueRef target_expand(Subtarget *subtarget, Builder *builder, const Node *node)
{
    Function *function = builder->function;
    Answer *answer = coverage_answer(subtarget, operation_of(function, node));
    settle(subtarget, answer);
    if (!answer->expansion)
        return NO_VALUE;
    ValueRef operands[STEP_OPERAND_LIMIT];
    for (uint32_t i = 0; i < pattern_arity(node->op); i++)
        operands[i] = node_operand(function, node, i);
    Range range = steps_of(subtarget->tables, answer->expansion);
    ValueRef values[EXPRESSION_SIZE_LIMIT];
    const ExpressionStep *steps = &subtarget->tables->expression_steps.items[range.first];
    TypeRef shape = shape_of(subtarget->tables, (Candidate){answer, answer->expansion});
    if (shape) {
        ExpressionStep *shaped = arena_copy(function->arena, steps, range.count * sizeof *steps);
        for (uint32_t i = 0; i < range.count; i++)
            shaped[i].type = type_with_lane(shape, shaped[i].type);
        steps = shaped;
    }
    expression_build(builder, steps, range.count, operands, node, values);
    return values[range.count - 1];
}
