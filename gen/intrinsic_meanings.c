/* Follows an intrinsic's rule, and builds each instruction's meaning as IR in its place. A meaning
 * is total, so what IR leaves undefined (a long shift, a division by zero) is guarded. */
#include "gen/intrinsic_meanings.h"

#include "passes/ir/calls/carriers.h"
#include "runtime/ir/module.h"
#include "runtime/target/expression.h"
#include "runtime/target/matcher.h"

typedef struct Yield {
    ValueRef results[OPERAND_LIMIT];
} Yield;

typedef struct Replacement {
    const Description *description;
    Subtarget *subtarget;
    const TargetTables *tables;
    Function *function;
    const Node *intrinsic;
    Builder builder;
    ValueRef variables[OPERAND_LIMIT];
    uint64_t constants[OPERAND_LIMIT]; /* the bits of those variables that are constant */
    Yield yields[ACTION_LIMIT];
} Replacement;

static _Noreturn void refuse(const Replacement *replacement, const char *reason)
{
    const Node *intrinsic = replacement->intrinsic;
    diagnostics_fail(replacement->function->module->diagnostics, intrinsic->location,
                     "the interpreter cannot run '%s': %s",
                     replacement->tables->intrinsics.items[intrinsic->index].name, reason);
}

static bool bind_argument(Replacement *replacement, const Rule *rule, const ExpressionStep *step,
                          ValueRef argument)
{
    const Function *function = replacement->function;
    if (step->op == OP_SPLAT && node_at(function, argument)->op == OP_SPLAT) {
        step = &rule->pattern[step->operands[0]];
        argument = node_operand(function, node_at(function, argument), 0);
    }
    uint64_t bits = 0;
    bool is_constant = value_is_constant(function, argument, &bits);
    if (step->op != OP_PARAMETER)
        return step->op == OP_CONSTANT && is_constant && bits == step->value;
    ValueRef *variable = &replacement->variables[step->value];
    if (*variable && *variable != argument)
        return false;
    *variable = argument;
    replacement->constants[step->value] = bits;
    return is_constant || rule->variables[step->value].info.kind != OPERAND_IMMEDIATE;
}

static bool rule_applies(Replacement *replacement, const Rule *rule)
{
    const Node *intrinsic = replacement->intrinsic;
    const ExpressionStep *root = &rule->pattern[rule->pattern_size - 1];
    if (root->op != OP_INTRINSIC || root->value != intrinsic->index || rule->info.nonterminal ||
        !subtarget_enables(replacement->subtarget, rule->info.predicate))
        return false;
    memset(replacement->variables, 0, sizeof replacement->variables);
    for (uint32_t i = 0; i < intrinsic->operand_count; i++) {
        if (!bind_argument(replacement, rule, &rule->pattern[step_operand(root, i)],
                           node_operand(replacement->function, intrinsic, i)))
            return false;
    }
    return expression_evaluate(replacement->tables, rule->info.condition, replacement->constants);
}

/* A rule may take a register for another type of the same size. */
static ValueRef as_type(Replacement *replacement, ValueRef value, TypeRef type)
{
    TypeRef own = value_type(replacement->function, value);
    if (bits_in(own) != bits_in(type) || type_is_scalable(own) != type_is_scalable(type))
        refuse(replacement, "its rule takes a register for a value of another size");
    return build_conversion(&replacement->builder, OP_BITCAST, value, type);
}

static void build_outcome(Replacement *replacement, const Outcome *outcome,
                          const ValueRef *operands, Yield *yield)
{
    if (!outcome->steps)
        refuse(replacement, "its meaning is opaque");
    ValueRef values[EXPRESSION_SIZE_LIMIT];
    expression_build(&replacement->builder, outcome->steps, outcome->step_count, operands, NULL,
                     values);
    ValueRef value = values[outcome->step_count - 1];
    for (uint32_t i = 0; i < outcome->result_count; i++)
        yield->results[outcome->first_result + i] =
            outcome->result_count > 1 ? build_extract_value(&replacement->builder, value, i)
                                      : value;
}

static void build_meaning(Replacement *replacement, const ActionInfo *action, Yield *yield)
{
    const TargetTables *tables = replacement->tables;
    const Meaning *meaning = &replacement->description->meanings.items[action->subject];
    uint32_t first =
        tables->instructions.items[action->subject].operands.count - action->arguments.count;
    ValueRef operands[OPERAND_LIMIT] = {0};
    for (uint32_t i = 0; i < action->arguments.count; i++) {
        const Yield *argument = &replacement->yields[list_item(tables, action->arguments, i)];
        operands[first + i] =
            as_type(replacement, argument->results[0], meaning->operands[first + i].info.type);
    }
    if (!meaning->outcomes.count)
        refuse(replacement, "its instruction states no meaning");
    ARRAY_EACH(Outcome, outcome, &meaning->outcomes)
        build_outcome(replacement, outcome, operands, yield);
}

static void follow_action(Replacement *replacement, const ActionInfo *action, Yield *yield)
{
    const TargetTables *tables = replacement->tables;
    switch ((ActionKind)action->kind) {
    case ACTION_VARIABLE:
        yield->results[0] = replacement->variables[action->subject];
        break;
    case ACTION_IMMEDIATE:
    case ACTION_CONSTANT:
        yield->results[0] =
            action_constant(replacement->function, action,
                            expression_evaluate(tables, action->subject, replacement->constants));
        break;
    case ACTION_EMIT:
        build_meaning(replacement, action, yield);
        break;
    case ACTION_RESULT:
        yield->results[0] =
            replacement->yields[list_item(tables, action->arguments, 0)].results[action->subject];
        break;
    default:
        refuse(replacement, "its rule works on registers and not only on their values");
    }
}

/* Yields what stands for the intrinsic's result, if it has one. */
static ValueRef follow_rule(Replacement *replacement, const Rule *rule)
{
    const TargetTables *tables = replacement->tables;
    Yield *yield = replacement->yields;
    EACH_RECORD(ActionInfo, action, tables->actions, rule->info.actions)
        follow_action(replacement, action, yield++);

    uint32_t count = rule->info.results.count;
    ValueRef results[RESULT_LIMIT] = {0};
    for (uint32_t i = 0; i < count; i++)
        results[i] = as_type(
            replacement, replacement->yields[list_item(tables, rule->info.results, i)].results[0],
            intrinsic_result_type(tables, &tables->intrinsics.items[replacement->intrinsic->index],
                                  i));
    if (count <= 1)
        return results[0];
    return build_node(&replacement->builder, OP_COMPOSE, replacement->intrinsic->type, results,
                      count);
}

static void replace_node(Function *function, ValueRef value, ValueRef result)
{
    if (value_type(function, value) == TYPE_VOID)
        node_erase(function, value);
    else
        node_replace(function, value, result);
}

static void replace_intrinsic(Replacement *replacement, ValueRef value)
{
    replacement->intrinsic = node_at(replacement->function, value);
    replacement->builder = builder_before(replacement->function, value);
    ARRAY_EACH(Rule, rule, &replacement->description->rules) {
        if (rule_applies(replacement, rule)) {
            replace_node(replacement->function, value, follow_rule(replacement, rule));
            return;
        }
    }
    refuse(replacement, "it needs a feature that is off, or other constants than these");
}

static void make_total(Function *function, ValueRef value)
{
    Node *node = node_at(function, value);
    bool is_shift = node->op == OP_SHL || node->op == OP_LSHR || node->op == OP_ASHR;
    if (!is_shift && !opcode_has(node->op, PROPERTY_MAY_TRAP))
        return;
    Builder builder = builder_before(function, value);
    ValueRef left = node_operand(function, node, 0);
    ValueRef right = node_operand(function, node, 1);
    int64_t last_bit = type_width(node->type) - 1;
    ValueRef is_defined = is_shift ? build_with_constant(&builder, OP_ULE, right, last_bit)
                                   : build_with_constant(&builder, OP_NE, right, 0);
    if (node->op != OP_ASHR)
        left = build_select(&builder, is_defined, left, constant_bits(function, node->type, 0));
    right = build_select(&builder, is_defined, right,
                         constant_signed(function, node->type, is_shift ? last_bit : 1));
    node_set_operand(function, node, 0, left);
    node_set_operand(function, node, 1, right);
}

/* Makes a call into the description's nodes, for which a pointer is an integer. */
static void describe_call(Function *function, Subtarget *subtarget, ValueRef value)
{
    const Module *module = function->module;
    const Node *call = node_at(function, value);
    const Node *callee = operand_node(function, call, 0);
    uint32_t count = call->operand_count - 1;
    if (callee->op != OP_SYMBOL || count > OPERAND_LIMIT)
        return;
    String name = string_of(module_string(module, symbol_at(module, callee->address.symbol)->name));
    if (!string_starts_with(name, "llvm."))
        return;
    Builder builder = builder_before(function, value);
    ValueRef arguments[OPERAND_LIMIT];
    for (uint32_t i = 0; i < count; i++) {
        arguments[i] = node_operand(function, call, i + 1);
        if (value_type(function, arguments[i]) == TYPE_POINTER)
            arguments[i] =
                build_conversion(&builder, OP_PTRTOINT, arguments[i], subtarget->address_type);
    }
    ValueRef result =
        target_build_intrinsic(subtarget, &builder, name, call->type, arguments, count);
    if (result)
        replace_node(function, value, result);
}

void replace_intrinsics_by_meanings(Function *function, const Description *description,
                                    Subtarget *subtarget)
{
    ValueRef first_made = function->node_count;
    for (ValueRef value = 1; value < first_made; value++) {
        if (node_at(function, value)->op == OP_CALL)
            describe_call(function, subtarget, value);
    }
    Replacement replacement = {.description = description,
                               .subtarget = subtarget,
                               .tables = subtarget->tables,
                               .function = function};
    for (ValueRef value = first_made; value < function->node_count; value++) {
        Opcode op = node_at(function, value)->op;
        if (op == OP_INTRINSIC || op == OP_INTRINSIC_EFFECT)
            replace_intrinsic(&replacement, value);
        else
            make_total(function, value);
    }
}
