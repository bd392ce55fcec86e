/* Types calls of intrinsics, and keeps a row for each name and signature. */
#include "tdesc/computation.h"

static bool same_list(const Checker *checker, Range left, Range right)
{
    bool same = left.count == right.count;
    for (uint32_t i = 0; same && i < left.count; i++)
        same = checker_item(checker, left, i) == checker_item(checker, right, i);
    return same;
}

static bool has_signature(const Checker *checker, const IntrinsicInfo *row,
                          const IntrinsicInfo *wanted, const TypeRef *operand_types)
{
    bool same = row->type == wanted->type &&
                row->operand_types.count == wanted->operand_types.count &&
                (!wanted->result_count || row->result_count == wanted->result_count) &&
                !row->expression && same_list(checker, row->result_types, wanted->result_types);
    for (uint32_t i = 0; same && i < row->operand_types.count; i++)
        same = checker_item(checker, row->operand_types, i) == operand_types[i];
    return same;
}

static uint32_t intrinsic_row(Checker *checker, IntrinsicInfo wanted, const TypeRef *operand_types)
{
    Name name = name_intern(&checker->description->names, string_of(wanted.name));
    MapSearch search = map_search(&checker->intrinsics, name);
    for (uint32_t row = map_next(&search); row; row = map_next(&search)) {
        if (has_signature(checker, &checker->rows->intrinsics.items[row], &wanted, operand_types))
            return row;
    }
    wanted.operand_types =
        description_add_list(checker->description, operand_types, wanted.operand_types.count);
    wanted.result_count = wanted.result_count ? wanted.result_count : 1;
    wanted.has_effect = !wanted.type;
    uint32_t row = ADD_ROW(checker, intrinsics, wanted);
    map_add(checker->arena, &checker->intrinsics, name, row);
    return row;
}

StepRef compile_intrinsic(Computation *computation, const Term *call, TypeRef type,
                          uint32_t result_count)
{
    return compile_mixed_intrinsic(computation, call, type, result_count, (Range){0});
}

StepRef compile_mixed_intrinsic(Computation *computation, const Term *call, TypeRef type,
                                uint32_t result_count, Range result_types)
{
    Scope *scope = computation->scope;
    Checker *checker = scope->checker;
    Application application = expect_application(scope, call);
    if (computation->inputs != INPUTS_OPERANDS)
        CHECK_FAIL(checker, call, "only arithmetic on at most 64 bits can be done when compiling");
    ExpressionStep step = {
        .op = OP_INTRINSIC, .type = type, .arity = (uint8_t)application.operand_count};
    TypeRef operand_types[STEP_OPERAND_LIMIT] = {0};
    for (uint32_t i = 0; i < step.arity; i++) {
        TypeRef own = natural_type(scope, call->items[i]);
        operand_types[i] = own ? own : TYPE_I32;
        step.operands[i] = compile_value(computation, call->items[i], operand_types[i]);
    }
    IntrinsicInfo wanted = {.name = call->text,
                            .type = type,
                            .result_types = result_types,
                            .operand_types.count = step.arity,
                            .result_count = (uint8_t)result_count};
    step.value = intrinsic_row(checker, wanted, operand_types);
    step.result_count = checker->rows->intrinsics.items[step.value].result_count;
    return computation_add(computation, step);
}

void note_intrinsic_effects(Checker *checker, const Rule *rule)
{
    const ExpressionStep *root = &rule->pattern[rule->pattern_size - 1];
    if (root->op != OP_INTRINSIC)
        return;
    EACH_RECORD(ActionInfo, action, checker->rows->actions, rule->info.actions) {
        const InstructionInfo *info =
            &checker->rows->instructions.items[action->kind == ACTION_EMIT ? action->subject : 0];
        checker->rows->intrinsics.items[root->value].has_effect |=
            info->reads_memory || info->effect || info->has_hidden_state;
    }
}
