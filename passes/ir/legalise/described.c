/* Applies the description's `expand` and `library` declarations. */
#include "passes/ir/legalise/legaliser.h"

#include "runtime/ir/explanation.h"
#include "runtime/target/wording.h"

enum { ROUTINE_OPERAND_LIMIT = 4, ROUTINE_RESULT_LIMIT = UINT8_MAX };

bool has_routine(const Legaliser *legaliser, Operation operation)
{
    LibraryRoutine routine;
    return target_library_routine(legaliser->subtarget, operation, &routine);
}

bool is_available(const Legaliser *legaliser, Opcode op, TypeRef type, TypeRef operand_type)
{
    return covers(legaliser, op, type, operand_type) ||
           has_routine(legaliser, (Operation){op, type, operand_type, TYPE_VOID});
}

/* Routines take and return these as unsigned integers. */
static bool is_soft_half(const Legaliser *legaliser, TypeRef type)
{
    return type_is_float(type) && type_width(type) == type_width(TYPE_F16) &&
           !is_legal_type(legaliser, type);
}

/* An exponent that no `int` holds scales as far as the nearest that one does. */
static ValueRef exponent_as_int(Legaliser *legaliser, ValueRef exponent)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = c_int_type(legaliser->address_type);
    if (type_of(legaliser, exponent) > type) {
        int64_t greatest = (int64_t)low_mask(type_width(type) - 1);
        exponent = compute_with(builder, OP_SMIN, exponent, greatest);
        exponent = compute_with(builder, OP_SMAX, exponent, -greatest - 1);
    }
    return compute_resize(builder, OP_SEXT, exponent, type);
}

static ValueRef routine_argument(Legaliser *legaliser, uint32_t index)
{
    Builder *builder = &legaliser->builder;
    ValueRef operand = root_operand(legaliser, index);
    if (index && opcode_info[legaliser->node->op].shape == SHAPE_SCALING)
        return exponent_as_int(legaliser, operand);
    if (is_soft_half(legaliser, type_of(legaliser, operand)))
        return compute_resize(builder, OP_ZEXT, compute_bits(builder, operand),
                              c_int_type(legaliser->address_type));
    return operand;
}

static TypeRef routine_result_type(Legaliser *legaliser, const LibraryRoutine *routine)
{
    TypeRef type = legaliser->node->type;
    if (routine->result_test != OP_NONE)
        return c_int_type(legaliser->address_type);
    if (routine->result_count <= 1)
        return is_soft_half(legaliser, type) ? TYPE_I16 : type;
    TypeRef members[ROUTINE_RESULT_LIMIT];
    for (uint32_t i = 0; i < routine->result_count; i++)
        members[i] = type;
    return type_struct(&legaliser->function->module->types, members, routine->result_count, false);
}

static void call_routine(Legaliser *legaliser, const LibraryRoutine *routine)
{
    Builder *builder = &legaliser->builder;
    Function *function = legaliser->function;
    ValueRef arguments[ROUTINE_OPERAND_LIMIT];
    uint32_t count = legaliser->node->operand_count;
    for (uint32_t i = 0; i < count; i++)
        arguments[i] = routine_argument(legaliser, i);
    ValueRef result = build_call_by_name(builder, routine->name, legaliser->address_type,
                                         routine_result_type(legaliser, routine), arguments, count);
    explain_change(function, "legalize", builder->location, "%s is a call to %s",
                   opcode_info[legaliser->node->op].name, routine->name);
    Call *call = node_at(function, result)->call;
    call->tail = TAIL_ALLOWED;
    if (routine->convention)
        call->signature.convention = module_name(function->module, routine->convention);

    if (routine->result_test != OP_NONE)
        result = build_with_constant(builder, routine->result_test, result, 0);
    else if (routine->result_count > 1)
        result = build_extract_value(builder, result, routine->result_index);
    replace_root(legaliser, build_conversion(builder, OP_BITCAST, result, legaliser->node->type));
}

/* Whether any node between `last` and the root would become a call. */
static bool expansion_calls(Legaliser *legaliser, ValueRef last)
{
    const Function *function = legaliser->function;
    for (ValueRef value = legaliser->node->previous; value != last;
         value = node_at(function, value)->previous) {
        Operation operation = operation_of(function, node_at(function, value));
        if (!target_covers(legaliser->subtarget, operation) && has_routine(legaliser, operation))
            return true;
    }
    return false;
}

/* An expansion wins over a routine, unless it would only call another. */
bool apply_description(Legaliser *legaliser)
{
    Operation operation = legaliser->operation;
    LibraryRoutine routine;
    bool is_routine = target_library_routine(legaliser->subtarget, operation, &routine);
    ValueRef last = legaliser->node->previous;
    ValueRef expansion = NO_VALUE;
    if (is_legal_type(legaliser, operation.type) &&
        is_legal_type(legaliser, operation.operand_type))
        expansion = target_expand(legaliser->subtarget, &legaliser->builder, legaliser->node);
    if (expansion && !(is_routine && expansion_calls(legaliser, last))) {
        replace_root(legaliser, expansion);
        return true;
    }
    while (legaliser->node->previous != last)
        node_erase(legaliser->function, legaliser->node->previous);
    if (is_routine)
        call_routine(legaliser, &routine);
    return is_routine;
}

static bool is_operation_alone(const PatternStep *root, uint32_t count, Operation operation)
{
    return root->op == operation.op && root->type == operation.type && root->arity &&
           count == root->arity + 1U && root->detail_type == operation.detail_type &&
           root[1].type == operation.operand_type && root[count - 1].kind != PATTERN_CONSTANT &&
           root[count - 1].kind != PATTERN_IMMEDIATE;
}

void explain_disabled_rule(const Legaliser *legaliser)
{
    const Subtarget *subtarget = legaliser->subtarget;
    const TargetTables *tables = subtarget->tables;
    EACH_RECORD(RuleInfo, rule, tables->rules, ALL_ROWS(tables->rules)) {
        if (rule->nonterminal || subtarget_enables(subtarget, rule->predicate) ||
            !is_operation_alone(&tables->pattern_steps.items[rule->pattern.first],
                                rule->pattern.count, legaliser->operation))
            continue;
        Text text = {.arena = legaliser->scratch};
        put_operation(&text, legaliser->operation);
        text_format(&text, " is rewritten\n    missed %s ", rule->origin);
        put_rule_result(&text, tables, rule);
        text_put(&text, ": a feature is off: it needs ");
        put_unmet_features(&text, subtarget, rule->predicate);
        explain_change(legaliser->function, "legalize", legaliser->node->location, "%s",
                       text_string(&text).bytes);
        return;
    }
}
