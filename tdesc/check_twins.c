/* Checks what is chosen after allocation: guards, and the instructions that replace others. */
#include "tdesc/rule.h"

typedef struct Twin {
    Scope *scope;
    uint32_t bound; /* a bit for each of its operands that has been given */
    bool takes_two; /* it replaces the instruction before, too */
} Twin;

static bool expect_truth(Checker *checker, const Statement *statement)
{
    const Term *truth = expect_one_argument(checker, statement);
    if (truth->kind != TERM_TRUTH)
        CHECK_FAIL(checker, truth, "'%s' takes true or false", statement->keyword);
    return truth->number;
}

void check_default_predicable(Checker *checker, const Statement *statement)
{
    checker->is_predicable = expect_truth(checker, statement);
}

bool check_guard_line(Scope *scope, const Statement *line, InstructionInfo *info)
{
    Checker *checker = scope->checker;
    if (statement_is(line, "predicable")) {
        info->is_predicable = expect_truth(checker, line);
        return true;
    }
    if (!statement_is(line, "guard"))
        return false;
    const Term *name = expect_one_argument(checker, line);
    const Variable *guard = scope_expect(scope, name);
    if (guard->info.kind != OPERAND_NONTERMINAL || guard->info.type != TYPE_I1)
        CHECK_FAIL(checker, name, "a guard is an 'operand' of type i1");
    info->guard = (uint8_t)(1 + scope_number(scope, guard));
    return true;
}

static bool takes_arguments(const Checker *checker, uint32_t row, const Term *call)
{
    return checker->rows->instructions.items[row].operands.count ==
           checker->instructions.items[row].result_count + call->count;
}

static bool can_stand_at(const Checker *checker, uint32_t row, const OperandInfo *place)
{
    uint32_t form_of = checker->rows->instructions.items[row].form_of;
    if (place->kind == OPERAND_NONTERMINAL)
        return form_of == place->source;
    return !form_of && checker->instructions.items[row].result_count == 1 &&
           place->kind == OPERAND_FIXED &&
           checker->rows->classes.items[checker_class_of(checker, place->source)].uncopyable;
}

static void add_arguments(Twin *twin, uint32_t row, const Term *call);

static void add_inner_call(Twin *twin, const OperandInfo *place, const Term *call)
{
    Checker *checker = twin->scope->checker;
    uint32_t row = expect_declared(checker, NAMES_OF_INSTRUCTIONS, call);
    while (row && !(takes_arguments(checker, row, call) && can_stand_at(checker, row, place)))
        row = checker->instructions.items[row].next_of_name;
    bool is_form = place->kind == OPERAND_NONTERMINAL;
    if (!row || (!is_form && twin->takes_two))
        CHECK_FAIL(checker, call,
                   "only a form of this operand, or one instruction with an uncopyable result, "
                   "can stand here");
    twin->takes_two |= !is_form;
    (void)ADD_ROW(
        checker, twin_steps,
        (TwinStep){.kind = is_form ? TWIN_FORM : TWIN_INSTRUCTION, .subject = (uint16_t)row});
    add_arguments(twin, row, call);
}

static void add_variable(Twin *twin, const Term *name)
{
    Checker *checker = twin->scope->checker;
    const Variable *variable = scope_expect(twin->scope, name);
    uint32_t number = scope_number(twin->scope, variable);
    OperandKind kind = variable->info.kind;
    if (twin->bound >> number & 1)
        CHECK_FAIL(checker, name, "'%s' already has a value", variable->name);
    if (kind != OPERAND_CLASS && kind != OPERAND_FIXED && kind != OPERAND_IMMEDIATE &&
        kind != OPERAND_LABEL)
        CHECK_FAIL(checker, name, "'%s' must be a register, a constant or a label", variable->name);
    twin->bound |= 1U << number;
    (void)ADD_ROW(checker, twin_steps,
                  (TwinStep){.kind = TWIN_VARIABLE, .subject = (uint16_t)number});
}

static void add_arguments(Twin *twin, uint32_t row, const Term *call)
{
    Checker *checker = twin->scope->checker;
    const Instruction *known = &checker->instructions.items[row];
    for (uint32_t i = 0; i < call->count; i++) {
        const Term *argument = call->items[i];
        if (argument->kind == TERM_CALL)
            add_inner_call(twin, &known->operands[known->result_count + i].info, argument);
        else if (argument->kind == TERM_NUMBER)
            (void)ADD_ROW(checker, twin_steps,
                          (TwinStep){.kind = TWIN_CONSTANT, .value = argument->number});
        else
            add_variable(twin, argument);
    }
}

/* Of the twins of one instruction, the first declared is tried first. */
static void add_twin(Scope *scope, uint32_t row, uint32_t original, const Term *call)
{
    Checker *checker = scope->checker;
    TableRows *rows = checker->rows;
    uint32_t guard = rows->instructions.items[row].guard;
    Twin twin = {.scope = scope,
                 .bound = ((1U << checker->instructions.items[row].result_count) - 1) |
                          (1U << guard) >> 1};
    TwinInfo info = {.instruction = (uint16_t)row, .steps.first = rows->twin_steps.count};
    add_arguments(&twin, original, call);
    info.steps.count = rows->twin_steps.count - info.steps.first;
    for (uint32_t i = 0; i < scope->count; i++) {
        if (!(twin.bound >> i & 1))
            CHECK_FAIL(checker, call, "this gives no value to '%s'", scope->variables[i].name);
    }
    uint32_t added = ADD_ROW(checker, twins, info);
    uint32_t *link = &rows->instructions.items[original].twins;
    while (*link)
        link = &rows->twins.items[*link].next;
    *link = added;
}

static void check_clobbers(Checker *checker, const InstructionInfo *info, const Statement *line)
{
    for (uint32_t i = 0; i < info->clobbers.count; i++) {
        ClassRef class_ref = checker_class_of(checker, checker_item(checker, info->clobbers, i));
        if (info->guard || !checker->rows->classes.items[class_ref].uncopyable)
            CHECK_FAIL(checker, line,
                       "a twin may clobber only uncopyable registers, and none if it has a guard");
    }
}

void check_twin(Scope *scope, uint32_t row, const Statement *line)
{
    Checker *checker = scope->checker;
    const InstructionInfo *info = &checker->rows->instructions.items[row];
    const Term *call = expect_one_argument(checker, line);
    if (call->kind != TERM_CALL)
        CHECK_FAIL(checker, call, "'replaces' takes an instruction and its arguments");
    check_clobbers(checker, info, line);
    bool is_found = false;
    for (uint32_t original = expect_declared(checker, NAMES_OF_INSTRUCTIONS, call); original;
         original = checker->instructions.items[original].next_of_name) {
        const InstructionInfo *other = &checker->rows->instructions.items[original];
        if (original == row || other->form_of || other->effect != info->effect ||
            !takes_arguments(checker, original, call) ||
            checker->instructions.items[original].result_count !=
                checker->instructions.items[row].result_count)
            continue;
        add_twin(scope, row, original, call);
        is_found = true;
    }
    if (!is_found)
        CHECK_FAIL(checker, call, "no '%s' has these arguments, and the results and effect of this",
                   call->text);
}
