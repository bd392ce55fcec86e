/* Executes the actions of a rule's right side, by the meanings of its instructions. */
#include "gen/prove/execution.h"

typedef struct Yield {
    Symbolic value;
    const Symbolic *results; /* of an instruction */
} Yield;

typedef struct RightSide {
    Execution *execution;
    const Symbolic *variables;
    const ActionInfo *actions;
    Yield *yields;
} RightSide;

Symbolic execute_instruction(Execution *execution, uint32_t row, Symbolic *operands)
{
    const Meaning *meaning = &execution->description->meanings.items[row];
    bool is_form = execution->tables->instructions.items[row].form_of;
    if (meaning->is_aligned)
        execution->obstacle = "a meaning that holds only at aligned addresses";
    execution->effects.visible_writes = execution->effects.writes.count;
    ARRAY_EACH(Outcome, outcome, &meaning->outcomes) {
        if (!outcome->steps) {
            execution->obstacle = "an opaque meaning";
            return (Symbolic){0};
        }
        Symbolic value = execute_steps(execution, outcome->steps, outcome->step_count, operands);
        if (is_form)
            return value;
        for (uint32_t i = 0; i < outcome->result_count; i++)
            operands[outcome->first_result + i] = symbolic_result(execution, value, i);
    }
    return operands[0];
}

static uint32_t argument_of(const RightSide *side, const ActionInfo *action, uint32_t index)
{
    return list_item(side->execution->tables, action->arguments, index);
}

/* What an action yields, as a value of that type in a register of that class. */
static Symbolic passed(const RightSide *side, uint32_t action, ClassRef class_ref, TypeRef type)
{
    ClassRef source = side->actions[action].class_ref;
    return register_viewed(side->execution, side->yields[action].value, source,
                           class_ref ? class_ref : source, type);
}

/* A result must keep the promise of a sign-extended class, if its type lives in one. */
static ClassRef result_class(const TargetTables *tables, TypeRef type)
{
    for (ClassRef row = 1; row < tables->classes.count; row++) {
        if (list_contains(tables, tables->classes.items[row].types, type))
            return tables->classes.items[row].is_sign_extended ? row : NO_CLASS;
    }
    return NO_CLASS;
}

static Symbolic address_in_pool(Execution *execution, Symbolic constant, TypeRef address_type)
{
    Symbolic address = symbolic_unknown(execution, address_type, 1);
    ARRAY_PUSH(execution->arena, &execution->literals,
               (Literal){address.lanes->bits, constant.lanes->bits});
    return address;
}

static Yield emit(const RightSide *side, const ActionInfo *action)
{
    Execution *execution = side->execution;
    const TargetTables *tables = execution->tables;
    Range wanted = tables->instructions.items[action->subject].operands;
    Symbolic *operands = ARENA_NEW(execution->arena, Symbolic, OPERAND_LIMIT);
    uint32_t result_count = wanted.count - action->arguments.count;
    for (uint32_t i = result_count; i < wanted.count; i++) {
        const OperandInfo *operand = &tables->operands.items[wanted.first + i];
        uint32_t argument = argument_of(side, action, i - result_count);
        ClassRef class_ref = operand->kind == OPERAND_CLASS ? operand->source : NO_CLASS;
        if (operand->kind == OPERAND_LITERAL)
            operands[i] = address_in_pool(execution, side->yields[argument].value, operand->type);
        else if (operand->kind != OPERAND_LABEL)
            operands[i] = passed(side, argument, class_ref, operand->type);
    }
    return (Yield){execute_instruction(execution, action->subject, operands), operands};
}

static Symbolic join(const RightSide *side, const ActionInfo *action)
{
    Symbolic whole = register_garbage(side->execution, action->class_ref);
    for (uint32_t i = 0; i < action->arguments.count; i += 2) {
        uint32_t piece = argument_of(side, action, i + 1);
        whole = register_with_part(side->execution, whole, action->class_ref,
                                   (PartRef)argument_of(side, action, i), side->yields[piece].value,
                                   side->actions[piece].class_ref);
    }
    return whole;
}

static Symbolic constant(const RightSide *side, const ActionInfo *action)
{
    Execution *execution = side->execution;
    Symbolic value = execute_expression(execution, action->subject, side->variables);
    return action->kind == ACTION_LITERAL
               ? value
               : symbolic_scalar(execution, action->type, value.lanes->bits);
}

/* It holds anything, but the same throughout the rule. */
static Symbolic fixed_register(const RightSide *side, const ActionInfo *action)
{
    for (const ActionInfo *earlier = side->actions; earlier < action; earlier++) {
        if (earlier->kind == ACTION_REGISTER && earlier->subject == action->subject)
            return side->yields[earlier - side->actions].value;
    }
    side->execution->latitude = side->execution->tables->registers.items[action->subject].name;
    return action->class_ref ? register_garbage(side->execution, action->class_ref)
                             : symbolic_unknown(side->execution, TYPE_I64, 1);
}

static Symbolic derive(const RightSide *side, const ActionInfo *action)
{
    Execution *execution = side->execution;
    uint32_t argument = argument_of(side, action, 0);
    Yield source = side->yields[argument];
    if (action->kind == ACTION_RESULT)
        return source.results[action->subject];
    if (action->kind == ACTION_PART)
        return register_part_of(execution, source.value, side->actions[argument].class_ref,
                                (PartRef)action->subject, action->class_ref);
    return symbolic_scalar(execution, source.value.type,
                           Z3_mk_bvnot(execution->z3, source.value.lanes->bits));
}

static Yield perform(const RightSide *side, const ActionInfo *action)
{
    switch ((ActionKind)action->kind) {
    case ACTION_VARIABLE:
        return (Yield){.value = side->variables[action->subject]};
    case ACTION_LABEL:
        return (Yield){0};
    case ACTION_REGISTER:
        return (Yield){.value = fixed_register(side, action)};
    case ACTION_IMMEDIATE:
    case ACTION_CONSTANT:
    case ACTION_LITERAL:
        return (Yield){.value = constant(side, action)};
    case ACTION_EMIT:
        return emit(side, action);
    case ACTION_JOIN:
        return (Yield){.value = join(side, action)};
    default:
        return (Yield){.value = derive(side, action)};
    }
}

Symbolic execute_right_side(Execution *execution, const Rule *rule, const Symbolic *variables)
{
    const TargetTables *tables = execution->tables;
    const RuleInfo *info = &rule->info;
    RightSide side = {execution, variables, &tables->actions.items[info->actions.first],
                      ARENA_NEW(execution->arena, Yield, info->actions.count)};
    bool was_total = execution->is_total;
    execution->is_total = true;
    for (uint32_t i = 0; i < info->actions.count && !execution->obstacle; i++)
        side.yields[i] = perform(&side, &side.actions[i]);
    execution->is_total = was_total;

    const ExpressionStep *root = &rule->pattern[rule->pattern_size - 1];
    if (execution->obstacle)
        return symbolic_opaque(execution, root, execution->obstacle);
    Symbolic all = symbolic_create(execution, root->type, info->results.count);
    for (uint32_t i = 0; i < info->results.count; i++) {
        uint32_t action = list_item(tables, info->results, i);
        Symbolic value = passed(&side, action, result_class(tables, root->type), root->type);
        memcpy(symbolic_result(execution, all, i).lanes, value.lanes, value.count * sizeof(Lane));
    }
    return all;
}

Symbolic execute_intrinsic(Execution *execution, const ExpressionStep *step,
                           const Symbolic *operands)
{
    enum { DEPTH_MOST = 8 };
    const Rule *rule = execution->definitions[step->value];
    if (!rule || execution->intrinsic_depth == DEPTH_MOST)
        return symbolic_opaque(execution, step, "an intrinsic with no general rule");
    const ExpressionStep *call = &rule->pattern[rule->pattern_size - 1];
    Symbolic variables[OPERAND_LIMIT] = {0};
    for (uint32_t i = 0; i < call->arity; i++)
        variables[rule->pattern[call->operands[i]].value] = operands[i];
    execution->intrinsic_depth++;
    Symbolic value = execute_right_side(execution, rule, variables);
    execution->intrinsic_depth--;
    return value;
}
