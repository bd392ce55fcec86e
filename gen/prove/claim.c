/* A right side refines its pattern if, wherever the conditions hold, it yields each lane that is
 * not poison, reads no other byte, leaves the same memory, and goes to the same place. */
#include "gen/prove/claim.h"

#include "runtime/support/bits.h"

static void add_fault(Execution *execution, Comparison *comparison, Fault fault)
{
    if (fault.condition)
        ARRAY_PUSH(execution->arena, &comparison->faults, fault);
}

static Formula unless(Z3_context z3, Formula exception, Formula condition)
{
    return exception ? formula_both(z3, Z3_mk_not(z3, exception), condition) : condition;
}

/* Above them is garbage. */
static unsigned meaningful_bits(const Claim *claim, TypeRef type)
{
    if (claim->kind == CLAIM_OPPOSITE)
        return type_width(type);
    const ExpressionStep *root = &claim->rule->pattern[claim->rule->pattern_size - 1];
    TypeRef source = claim->rule->pattern[root->operands[0]].type;
    const char *signature = vector_signatures[root->op];
    bool widens = root->op == OP_ANYEXT || (signature && *signature == 'l') ||
                  (root->op == OP_BITCAST && type_lanes(source) == type_lanes(type));
    return widens ? MINIMUM(type_width(source), type_width(type)) : type_width(type);
}

static void compare_values(Execution *execution, const Claim *claim, Comparison *comparison,
                           Symbolic found, bool any_nan_serves)
{
    Z3_context z3 = execution->z3;
    TypeRef type = type_lane(found.type);
    unsigned width = meaningful_bits(claim, found.type);
    for (uint32_t i = 0; i < comparison->expected.count; i++) {
        Lane expected = comparison->expected.lanes[i];
        Fault fault = {.kind = FAULT_POISON, .lane = i, .excuse = expected.poison};
        fault.expected = formula_field(z3, expected.bits, 0, width);
        fault.found = formula_field(z3, found.lanes[i].bits, 0, width);
        if (found.lanes[i].poison != expected.poison)
            fault.condition = unless(z3, expected.poison, found.lanes[i].poison);
        add_fault(execution, comparison, fault);

        fault.kind = FAULT_VALUE;
        fault.condition = formula_differs(z3, fault.expected, fault.found);
        if (fault.condition && any_nan_serves && type_is_float(type) && width == type_width(type)) {
            Formula is_nan = float_is_nan(z3, fault.expected, type);
            fault.condition = unless(
                z3, formula_both(z3, is_nan, float_is_nan(z3, fault.found, type)), fault.condition);
        }
        fault.condition = unless(z3, expected.poison, fault.condition);
        add_fault(execution, comparison, fault);
    }
}

static Formula is_among(Z3_context z3, const ByteArray *bytes, Formula address)
{
    Formula among = Z3_mk_false(z3);
    ARRAY_EACH(AccessedByte, byte, bytes)
        among = formula_either(z3, among,
                               formula_both(z3, byte->guard, Z3_mk_eq(z3, byte->address, address)));
    return among;
}

static bool is_listed(const ByteArray *bytes, const AccessedByte *sought, uint32_t likely)
{
    for (uint32_t i = 0; i < bytes->count; i++) {
        const AccessedByte *byte = &bytes->items[(likely + i) % bytes->count];
        if (byte->address == sought->address && byte->guard == sought->guard)
            return true;
    }
    return false;
}

static void require_within(Execution *execution, Comparison *comparison, FaultKind kind,
                           const ByteArray *bytes, const ByteArray *allowed)
{
    for (uint32_t i = 0; i < bytes->count; i++) {
        const AccessedByte *byte = &bytes->items[i];
        if (is_listed(allowed, byte, i))
            continue;
        Formula is_allowed = is_among(execution->z3, allowed, byte->address);
        add_fault(execution, comparison,
                  (Fault){kind, unless(execution->z3, is_allowed, byte->guard),
                          .address = byte->address});
    }
}

static bool go_to_same_places(const ByteArray *first, const ByteArray *second)
{
    bool same = first->count == second->count;
    for (uint32_t i = 0; same && i < first->count; i++)
        same = first->items[i].address == second->items[i].address &&
               first->items[i].guard == second->items[i].guard;
    return same;
}

static void compare_writes(Execution *execution, Comparison *comparison, const ByteArray *expected,
                           const ByteArray *found)
{
    Z3_context z3 = execution->z3;
    require_within(execution, comparison, FAULT_WRITE, found, expected);
    bool are_paired = go_to_same_places(expected, found);
    for (uint32_t i = 0; i < expected->count; i++) {
        const AccessedByte *write = &expected->items[i];
        Lane wanted = are_paired
                          ? write->value
                          : memory_byte(execution, expected, expected->count, write->address);
        Lane left = are_paired ? found->items[i].value
                               : memory_byte(execution, found, found->count, write->address);
        Formula differs =
            formula_either(z3, formula_differs(z3, wanted.bits, left.bits), left.poison);
        add_fault(execution, comparison,
                  (Fault){FAULT_STORED_BYTE,
                          formula_both(z3, write->guard, unless(z3, wanted.poison, differs)),
                          .address = write->address, .expected = wanted.bits, .found = left.bits});
    }
}

static void compare_effects(Execution *execution, Comparison *comparison, const Effects *expected)
{
    Z3_context z3 = execution->z3;
    const Effects *found = &execution->effects;
    require_within(execution, comparison, FAULT_READ, &found->reads, &expected->reads);
    compare_writes(execution, comparison, &expected->writes, &found->writes);
    Fault transfer = {FAULT_TRANSFER, Z3_mk_true(z3), .lane = 0};
    if (expected->transfer == found->transfer) {
        transfer.expected = expected->transferred;
        transfer.found = found->transferred;
        transfer.condition = formula_differs(z3, transfer.expected, transfer.found);
    }
    add_fault(execution, comparison, transfer);
    add_fault(execution, comparison, (Fault){FAULT_UNDEFINED, found->is_undefined, .lane = 0});
}

/* NULL if the form's values cannot be stated. */
static Formula form_gives(Execution *execution, uint32_t row, Symbolic value)
{
    Z3_context z3 = execution->z3;
    const InstructionInfo *info = &execution->tables->instructions.items[row];
    if (info->is_opaque || info->reads_memory)
        return NULL;
    Symbolic operands[OPERAND_LIMIT] = {0};
    for (uint32_t i = 0; i < info->operands.count; i++)
        operands[i] = symbolic_unknown(
            execution, execution->tables->operands.items[info->operands.first + i].type, 1);
    Formula gives = execute_condition(execution, info->condition, operands);
    Symbolic own = execute_instruction(execution, row, operands);
    for (uint32_t i = 0; i < value.count; i++)
        gives = formula_both(z3, gives, Z3_mk_eq(z3, own.lanes[i].bits, value.lanes[i].bits));
    return gives;
}

static void assume_some_form(Execution *execution, uint32_t nonterminal, Symbolic value)
{
    Formula some = Z3_mk_false(execution->z3);
    for (uint32_t row = 1; row < execution->tables->instructions.count; row++) {
        if (execution->tables->instructions.items[row].form_of != nonterminal)
            continue;
        Formula gives = form_gives(execution, row, value);
        if (!gives)
            return;
        some = formula_either(execution->z3, some, gives);
    }
    ARRAY_PUSH(execution->arena, &execution->assumptions, some);
}

static void bind_variables(Execution *execution, const Rule *rule, bool heeds_forms,
                           Symbolic *variables)
{
    execution->is_total = true;
    for (uint32_t i = 0; i < rule->info.variable_count; i++) {
        const OperandInfo *info = &rule->variables[i].info;
        if (info->is_result || info->kind == OPERAND_LABEL)
            continue;
        variables[i] = symbolic_unknown(execution, info->type, 1);
        if (heeds_forms && info->kind == OPERAND_NONTERMINAL)
            assume_some_form(execution, info->source, variables[i]);
    }
    execution->garbage.count = 0;
}

static Symbolic execute_pattern(Execution *execution, const Claim *claim, Symbolic *variables)
{
    Z3_context z3 = execution->z3;
    execution->is_total = claim->kind == CLAIM_OPPOSITE;
    if (claim->kind != CLAIM_OPPOSITE)
        return execute_steps(execution, claim->rule->pattern, claim->rule->pattern_size, variables);
    Symbolic value = execute_instruction(execution, claim->row, variables);
    Effects *effects = &execution->effects;
    if (effects->transferred)
        effects->transferred = Z3_mk_bvnot(z3, effects->transferred);
    if (execution->obstacle || !execution->tables->instructions.items[claim->row].form_of)
        return (Symbolic){0};
    return symbolic_scalar(execution, value.type, Z3_mk_bvnot(z3, value.lanes->bits));
}

static Symbolic execute_replacement(Execution *execution, const Claim *claim, Symbolic *variables)
{
    const TargetTables *tables = execution->tables;
    if (claim->kind == CLAIM_RULE)
        return execute_right_side(execution, claim->rule, variables);
    if (claim->kind == CLAIM_EXPANSION)
        return execute_expression(execution, tables->expansions.items[claim->row].expression,
                                  variables);
    return execute_instruction(execution, tables->instructions.items[claim->row].opposite,
                               variables);
}

void claim_compare(Execution *execution, const Claim *claim, bool heeds_forms,
                   Comparison *comparison)
{
    Z3_context z3 = execution->z3;
    const RuleInfo *info = &claim->rule->info;
    *comparison = (Comparison){0};
    bind_variables(execution, claim->rule, heeds_forms, comparison->variables);
    comparison->premise = execute_condition(execution, info->condition, comparison->variables);
    if (execution->reads_features)
        comparison->premise = formula_both(z3, comparison->premise,
                                           execute_condition(execution, info->predicate, NULL));

    comparison->expected = execute_pattern(execution, claim, comparison->variables);
    comparison->choices = execution->garbage;
    Effects effects = execution->effects;
    comparison->reads = effects.reads;
    bool any_nan_serves = execution->computes_floats;
    execution->garbage = (FormulaArray){0};
    execution->effects = (Effects){0};
    Symbolic found = execute_replacement(execution, claim, comparison->variables);
    if (execution->obstacle)
        return;

    ARRAY_EACH(Formula, assumption, &execution->assumptions)
        comparison->premise = formula_both(z3, comparison->premise, *assumption);
    comparison->premise = unless(z3, effects.is_undefined, comparison->premise);
    compare_values(execution, claim, comparison, found, any_nan_serves);
    compare_effects(execution, comparison, &effects);
}
