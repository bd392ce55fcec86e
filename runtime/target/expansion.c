/* Chooses among the description's expansions. The costs of the operations that a question reaches
 * are lowered until they settle, as Bellman and Ford's are; since every expansion costs more than
 * each of its parts, the chosen ones form no cycle. */
#include "runtime/support/bits.h"
#include "runtime/target/answers.h"
#include "runtime/target/expression.h"

enum { ROUTINE_COST = 60, SPLIT_COST = 3, COST_MOST = 1 << 24 };

typedef struct Candidate {
    Answer *answer;
    uint32_t expansion;
} Candidate;

typedef ARRAY(Candidate) CandidateArray;

static bool has_legal_types(const Subtarget *subtarget, Operation operation)
{
    return (!operation.type || target_holds(subtarget, operation.type)) &&
           (!operation.operand_type || target_holds(subtarget, operation.operand_type));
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
        Operation operation = step_operation(steps, step);
        total += must_stay_legal && !has_legal_types(subtarget, operation)
                     ? COST_IMPOSSIBLE
                     : cost_of_step(subtarget, operation);
    }
    return total > COST_MOST ? COST_IMPOSSIBLE : (Cost)total;
}

static void add_candidates(Subtarget *subtarget, Answer *answer, CandidateArray *candidates)
{
    const TargetTables *tables = subtarget->tables;
    if (answer->has_expansion_been_sought)
        return;
    answer->has_expansion_been_sought = true;
    Operation operation = answer->operation;
    for (uint32_t row = 1; row < tables->expansions.count; row++) {
        const ExpansionInfo *info = &tables->expansions.items[row];
        if (info->op == operation.op && info->type == operation.type &&
            info->operand_type == operation.operand_type &&
            info->detail_type == operation.detail_type &&
            subtarget_enables(subtarget, info->predicate))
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
            if (!is_free(steps, step) && !target_covers(subtarget, step_operation(steps, step)))
                add_candidates(subtarget, coverage_answer(subtarget, step_operation(steps, step)),
                               &candidates);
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
    expression_build(builder, &subtarget->tables->expression_steps.items[range.first], range.count,
                     operands, node, values);
    return values[range.count - 1];
}
