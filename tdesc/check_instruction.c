/* Checks instructions and the forms of operands, and makes a rule of each meaning that is one. */
#include "runtime/support/bits.h"
#include "tdesc/rule.h"

enum { COST_LIMIT = 1000, SIZE_LIMIT = 32768 };

typedef struct Declaration {
    Scope scope;
    const Statement *statement;
    InstructionInfo info;
    Instruction known;
    Computation meaning;
    StepRef root;        /* of the last statement of the meaning */
    uint32_t root_count; /* how many statements that has */
    bool is_only_in_rules;
    bool is_aligned;
    TermArray intrinsics;
    Meaning kept;
} Declaration;

static bool is_opaque(const Term *term)
{
    return term_is_call(term, "opaque");
}

/* Results come first, in the order in which they are assigned. */
static void take_result(Declaration *declaration, const Term *name)
{
    Scope *scope = &declaration->scope;
    Variable *variable = scope_expect(scope, name);
    if (variable->info.is_result)
        CHECK_FAIL(scope->checker, name, "'%s' is assigned twice", variable->name);
    if (variable->info.kind != OPERAND_CLASS && variable->info.kind != OPERAND_FIXED)
        CHECK_FAIL(scope->checker, name, "'%s' is not a register, so it cannot be a result",
                   variable->name);
    Variable result = *variable;
    result.info.is_result = true;
    Variable *place = &scope->variables[declaration->known.result_count++];
    memmove(place + 1, place, (size_t)(variable - place) * sizeof *place);
    *place = result;
}

static void declare_operands(Declaration *declaration)
{
    const Statement *statement = declaration->statement;
    Scope *scope = &declaration->scope;
    scope_declare_all(scope, ARRAY_LAST(&statement->arguments));
    ARRAY_EACH(Statement *, inner, &statement->body) {
        expect_same_conditions(scope->checker, *inner, statement);
        for (uint32_t i = 0; i < (*inner)->arguments.count; i++)
            scope_declare_all(scope, (*inner)->arguments.items[i]);
    }
    ARRAY_EACH(Statement *, inner, &statement->body) {
        if (!statement_is(*inner, "=") || declaration->info.form_of)
            continue;
        const Term *target = (*inner)->arguments.items[0];
        for (uint32_t i = 0; i < (target->kind == TERM_LIST ? target->count : 1); i++)
            take_result(declaration, target->kind == TERM_LIST ? target->items[i] : target);
    }
}

static void check_opaque(Declaration *declaration, const Term *call)
{
    declaration->info.is_opaque = true;
    for (uint32_t i = 0; i < call->count; i++) {
        if (!scope_find(&declaration->scope, call->items[i]))
            compile_value(&declaration->meaning, call->items[i], TYPE_VOID);
    }
}

static TypeRef type_of_target(Declaration *declaration, const Term *target, const Term *value)
{
    Scope *scope = &declaration->scope;
    Checker *checker = scope->checker;
    if (declaration->info.form_of) {
        if (!term_is_name(target, "value") || declaration->root_count)
            CHECK_FAIL(checker, target, "a form assigns only 'value', and only once");
        return checker->rows->nonterminals.items[declaration->info.form_of].type;
    }
    if (target->kind != TERM_LIST)
        return scope_expect(scope, target)->info.type;
    bool agrees = target->count > 1 && target->count == term_result_count(scope, value);
    TypeRef type = target->count ? scope_expect(scope, target->items[0])->info.type : TYPE_VOID;
    for (uint32_t i = 1; i < target->count; i++)
        agrees &= type == scope_expect(scope, target->items[i])->info.type;
    if (!agrees && !is_opaque(value))
        CHECK_FAIL(checker, target,
                   "only an operation with two results is assigned to two registers, of one type");
    return type;
}

static void keep_outcome(Declaration *declaration, const Term *value, uint32_t result_count)
{
    Meaning *kept = &declaration->kept;
    Outcome outcome = {.result_count = (uint8_t)result_count};
    ARRAY_EACH(Outcome, earlier, &kept->outcomes)
        outcome.first_result += earlier->result_count;
    if (!is_opaque(value)) {
        StepArray steps = computation_extract(&declaration->meaning, declaration->root);
        outcome.steps = steps.items;
        outcome.step_count = steps.count;
    }
    ARRAY_PUSH(declaration->scope.checker->arena, &kept->outcomes, outcome);
}

static void check_assignment(Declaration *declaration, const Term *target, const Term *value)
{
    TypeRef type = type_of_target(declaration, target, value);
    if (is_opaque(value))
        check_opaque(declaration, value);
    else if (target->kind == TERM_LIST)
        declaration->root = compile_root(&declaration->meaning, value, type);
    else
        declaration->root = compile_value(&declaration->meaning, value, type);
    declaration->root_count++;
    keep_outcome(declaration, value, target->kind == TERM_LIST ? target->count : 1);
}

static void check_effect(Declaration *declaration, const Statement *statement)
{
    Checker *checker = declaration->scope.checker;
    const Term *effect = statement->arguments.items[0];
    if (declaration->info.form_of || effect->kind != TERM_CALL)
        fail_unknown_statement(checker, statement, declaration->statement->keyword);
    declaration->root_count++;
    if (is_opaque(effect)) {
        check_opaque(declaration, effect);
        keep_outcome(declaration, effect, 0);
        return;
    }
    declaration->root = compile_root(&declaration->meaning, effect, TYPE_VOID);
    const ExpressionStep *root = computation_step(&declaration->meaning, declaration->root);
    if (root->type)
        CHECK_FAIL(checker, effect, "this has no effect; assign it to a result");
    declaration->info.effect = root->op;
    keep_outcome(declaration, effect, 0);
}

static Variable *expect_result(Scope *scope, const Term *name)
{
    Variable *result = scope_expect(scope, name);
    if (!result->info.is_result)
        CHECK_FAIL(scope->checker, name, "'%s' is not a result", result->name);
    return result;
}

static void check_tie(Scope *scope, const Statement *statement)
{
    expect_arguments(scope->checker, statement, 2, 2);
    const Variable *result = expect_result(scope, statement->arguments.items[0]);
    Variable *operand = scope_expect(scope, statement->arguments.items[1]);
    if (operand->info.is_result || operand->info.kind != OPERAND_CLASS ||
        result->info.kind != OPERAND_CLASS || operand->info.source != result->info.source)
        CHECK_FAIL(scope->checker, statement->arguments.items[1],
                   "'%s' can be tied only to an operand of its own class", result->name);
    operand->info.tied_to = (uint8_t)(1 + scope_number(scope, result));
}

static uint16_t check_prefix(Checker *checker, const Statement *statement)
{
    const Term *name = expect_one_argument(checker, statement);
    uint32_t row = expect_declared(checker, NAMES_OF_INSTRUCTIONS, name);
    const Instruction *known = &checker->instructions.items[row];
    if (known->result_count != 1 || checker->rows->instructions.items[row].operands.count != 2 ||
        known->operands[0].info.kind != OPERAND_CLASS ||
        known->operands[1].info.kind != OPERAND_CLASS)
        CHECK_FAIL(checker, name, "a prefix copies one register to another");
    return (uint16_t)row;
}

static void check_line(Declaration *declaration, const Statement *line)
{
    Scope *scope = &declaration->scope;
    Checker *checker = scope->checker;
    InstructionInfo *info = &declaration->info;
    if (statement_is(line, "="))
        check_assignment(declaration, line->arguments.items[0], line->arguments.items[1]);
    else if (statement_is(line, "do"))
        check_effect(declaration, line);
    else if (statement_is(line, "cost"))
        info->cost =
            (uint16_t)expect_number(checker, expect_one_argument(checker, line), 0, COST_LIMIT);
    else if (statement_is(line, "size"))
        info->size =
            (uint16_t)expect_number(checker, expect_one_argument(checker, line), 0, SIZE_LIMIT);
    else if (statement_is(line, "tie"))
        check_tie(scope, line);
    else if (statement_is(line, "prefix"))
        info->prefix = check_prefix(checker, line);
    else if (statement_is(line, "early"))
        expect_result(scope, expect_one_argument(checker, line))->info.is_early = true;
    else if (statement_is(line, "clobbers") && !info->form_of)
        info->clobbers = expect_declared_list(checker, NAMES_OF_REGISTERS, line);
    else if (statement_is(line, "opposite"))
        declaration->known.opposite = expect_one_argument(checker, line);
    else if (statement_is(line, "intrinsic") && !info->form_of)
        ARRAY_PUSH(checker->scratch, &declaration->intrinsics, expect_one_argument(checker, line));
    else if (statement_is(line, "steps") && info->form_of)
        info->stepping = STEPPING_AFTER;
    else if (statement_is(line, "only_in_rules") ||
             (statement_is(line, "replaces") && !info->form_of))
        declaration->is_only_in_rules = true;
    else if (statement_is(line, "aligned") && !info->form_of)
        declaration->is_aligned = true;
    else if (!statement_is(line, "when") &&
             (info->form_of ||
              !(check_issue_line(scope, line, info) || check_guard_line(scope, line, info))))
        fail_unknown_statement(checker, line, declaration->statement->keyword);
}

static uint32_t count_users(const StepArray *steps, StepRef used)
{
    uint32_t count = 0;
    ARRAY_EACH(ExpressionStep, step, steps) {
        for (uint32_t i = 0; i < step_arity(step); i++)
            count += step_operand(step, i) == used;
    }
    return count;
}

static Variable *sole_use_of(Declaration *declaration, StepRef operand, OperandKind kind)
{
    const ExpressionStep *step = computation_step(&declaration->meaning, operand);
    if (step->op != OP_PARAMETER || count_users(&declaration->meaning.steps, operand) != 1)
        return NULL;
    Variable *variable = &declaration->scope.variables[step->value];
    return variable->info.kind == kind && !variable->info.tied_to ? variable : NULL;
}

/* Finds loads, and registers that are only ever added to a constant, for which a slot may stand. */
static void study_meaning(Declaration *declaration)
{
    Scope *scope = &declaration->scope;
    ARRAY_EACH(ExpressionStep, step, &declaration->meaning.steps) {
        declaration->info.reads_memory |=
            opcode_has(step->op, PROPERTY_READS) && opcode_has(step->op, PROPERTY_DETAILED);
        if (step->op != OP_ADD || step->type != scope->checker->address_type)
            continue;
        Variable *base = sole_use_of(declaration, step->operands[0], OPERAND_CLASS);
        const Variable *offset = sole_use_of(declaration, step->operands[1], OPERAND_IMMEDIATE);
        if (base && offset)
            base->info.offset = (uint8_t)(1 + scope_number(scope, offset));
    }
    declaration->info.is_identity =
        declaration->info.form_of && !declaration->info.is_opaque && scope->count == 1 &&
        computation_step(&declaration->meaning, declaration->root)->op == OP_PARAMETER;
}

static void check_stepping(Declaration *declaration)
{
    const Scope *scope = &declaration->scope;
    Checker *checker = scope->checker;
    const ExpressionStep *root = computation_step(&declaration->meaning, declaration->root);
    bool is_sum = scope->count == 2 && scope->variables[0].info.offset &&
                  declaration->meaning.steps.count == 3;
    if (scope->count != 2 || scope->variables[0].info.kind != OPERAND_CLASS ||
        scope->variables[1].info.kind != OPERAND_IMMEDIATE || declaration->info.is_opaque ||
        !(is_sum || (root->op == OP_PARAMETER && root->value == 0)))
        CHECK_FAIL(checker, declaration->statement,
                   "a form that steps has a register and a constant, and its value is the register "
                   "or their sum");
    if (!scope->variables[1].info.type)
        scope_set_type(&declaration->scope, &declaration->scope.variables[1], checker->address_type,
                       ARRAY_LAST(&declaration->statement->arguments));
    NonterminalInfo *owner = &checker->rows->nonterminals.items[declaration->info.form_of];
    declaration->info.stepping = is_sum ? STEPPING_BEFORE : STEPPING_AFTER;
    declaration->info.next_stepping_form = owner->stepping_forms;
    declaration->is_only_in_rules = true;
    owner->stepping_forms = (uint16_t)checker->rows->instructions.count;
}

static void add_to_name(Checker *checker, const Term *name, uint32_t row)
{
    uint32_t last = checker_find(checker, NAMES_OF_INSTRUCTIONS, name);
    if (!last) {
        checker_declare(checker, NAMES_OF_INSTRUCTIONS, name, row);
        return;
    }
    while (checker->instructions.items[last].next_of_name)
        last = checker->instructions.items[last].next_of_name;
    checker->instructions.items[last].next_of_name = row;
}

static uint32_t add_instruction(Declaration *declaration)
{
    Scope *scope = &declaration->scope;
    Checker *checker = scope->checker;
    const Statement *statement = declaration->statement;
    if (checker->rows->instructions.count > UINT16_MAX)
        CHECK_FAIL(checker, statement, "a description may declare at most %d of these", UINT16_MAX);
    declaration->info.operands = (Range){checker->rows->operands.count, scope->count};
    for (uint32_t i = 0; i < scope->count; i++) {
        if (!scope->variables[i].info.type)
            scope->variables[i].info.type = TYPE_I64;
        (void)ADD_ROW(checker, operands, scope->variables[i].info);
    }
    declaration->known.operands =
        arena_copy(checker->arena, scope->variables, scope->count * sizeof(Variable));
    ARRAY_PUSH(checker->arena, &checker->instructions, declaration->known);
    declaration->kept.location = statement->location;
    declaration->kept.member = statement->member;
    declaration->kept.operands = declaration->known.operands;
    declaration->kept.is_aligned = declaration->is_aligned;
    ARRAY_PUSH(checker->arena, &checker->description->meanings, declaration->kept);
    uint32_t row = ADD_ROW(checker, instructions, declaration->info);
    if (declaration->info.is_identity)
        ARRAY_PUSH(checker->arena, &checker->identity_forms, row);
    if (declaration->info.name)
        add_to_name(checker, statement->arguments.items[0], row);
    return row;
}

static bool is_reserved(const Checker *checker, Register reg)
{
    ARRAY_EACH(SettingInfo, setting, &checker->rows->settings) {
        if (setting->key == SETTING_RESERVE && checker_list_has(checker, setting->list, reg))
            return true;
    }
    return false;
}

static bool is_pattern(const Declaration *declaration)
{
    const Scope *scope = &declaration->scope;
    for (uint32_t i = 0; i < scope->count; i++) {
        const OperandInfo *operand = &scope->variables[i].info;
        if (operand->kind == OPERAND_LITERAL || operand->kind == OPERAND_LIST ||
            (operand->kind == OPERAND_FIXED && (!operand_class(scope->checker, operand) ||
                                                is_reserved(scope->checker, operand->source))))
            return false;
    }
    return declaration->root_count == 1 && !declaration->info.is_opaque &&
           !declaration->is_only_in_rules;
}

/* Adds the actions that emit the instruction on its own operands, and yield its first results. */
static void add_own_actions(Declaration *declaration, uint32_t row, uint32_t result_count,
                            Rule *rule)
{
    Scope *scope = &declaration->scope;
    Checker *checker = scope->checker;
    rule->info.actions.first = checker->rows->actions.count;
    uint32_t numbers[OPERAND_LIMIT];
    uint32_t count = 0;
    for (uint32_t i = declaration->known.result_count; i < scope->count; i++, count++) {
        const OperandInfo *operand = &scope->variables[i].info;
        ActionInfo action = {.kind =
                                 operand->kind == OPERAND_LABEL ? ACTION_LABEL : ACTION_VARIABLE,
                             .subject = i,
                             .class_ref = operand_class(checker, operand)};
        (void)ADD_ROW(checker, actions, action);
        rule->slot_variables |= operand->offset ? 1U << i : 0;
        numbers[count] = count;
    }
    ActionInfo emit = {.kind = ACTION_EMIT,
                       .subject = row,
                       .class_ref = rule->result_class,
                       .arguments = description_add_list(checker->description, numbers, count)};
    (void)ADD_ROW(checker, actions, emit);
    uint32_t results[RESULT_LIMIT] = {count};
    for (uint32_t i = 1; i < result_count; i++) {
        ActionInfo later = {.kind = ACTION_RESULT,
                            .subject = i,
                            .arguments = description_add_list(checker->description, results, 1)};
        (void)ADD_ROW(checker, actions, later);
        results[i] = count + i;
    }
    rule->info.actions.count = checker->rows->actions.count - rule->info.actions.first;
    rule->info.results = description_add_list(checker->description, results, result_count);
}

static void add_own_rule(Declaration *declaration, uint32_t row, StepRef root, bool is_meaning)
{
    Scope *scope = &declaration->scope;
    Checker *checker = scope->checker;
    const InstructionInfo *info = &declaration->info;
    const ExpressionStep *step = computation_step(&declaration->meaning, root);
    Rule rule = rule_with_pattern(&declaration->meaning, root, declaration->statement);
    rule.is_meaning = is_meaning;
    rule.result_class = declaration->known.result_count
                            ? operand_class(checker, &scope->variables[0].info)
                            : NO_CLASS;
    add_own_actions(declaration, row, step->type ? MAXIMUM(step->result_count, 1) : 0, &rule);
    rule.info.predicate = info->predicate;
    rule.info.condition = info->condition;
    rule.info.nonterminal = info->form_of;
    rule.info.cost = info->cost;
    rule.info.size = info->size;
    rule.info.is_aligned = declaration->is_aligned && is_meaning;
    note_intrinsic_effects(checker, &rule);
    ARRAY_PUSH(checker->arena, &checker->description->rules, rule);
}

/* A name alone takes the operands in order. It yields the leading results that share a type. */
static void add_intrinsic_rule(Declaration *declaration, uint32_t row, const Term *written)
{
    Scope *scope = &declaration->scope;
    Checker *checker = scope->checker;
    const Term *call = written;
    if (written->kind != TERM_CALL) {
        TermArray names = {0};
        for (uint32_t i = declaration->known.result_count; i < scope->count; i++)
            ARRAY_PUSH(checker->scratch, &names,
                       term_text(checker->scratch, TERM_NAME, written->location,
                                 scope->variables[i].name));
        Term *made =
            term_create(checker->scratch, TERM_CALL, written->location, names.items, names.count);
        made->text = expect_text(checker, written);
        call = made;
    }
    if (!term_is_intrinsic(call))
        CHECK_FAIL(checker, written, "an intrinsic is named as in \"llvm.toy.add\"");
    uint32_t count = 0;
    while (count < MINIMUM(declaration->known.result_count, (uint32_t)RESULT_LIMIT) &&
           scope->variables[count].info.type == scope->variables[0].info.type &&
           operand_class(checker, &scope->variables[count].info))
        count++;
    TypeRef type = count ? scope->variables[0].info.type : TYPE_VOID;
    add_own_rule(declaration, row,
                 compile_intrinsic(&declaration->meaning, call, type, MAXIMUM(count, 1)), false);
}

static bool is_one_line(const Checker *checker, Range syntax)
{
    EACH_RECORD(SyntaxPiece, piece, checker->rows->syntax, syntax) {
        if (piece->text && strchr(piece->text, '\n'))
            return false;
    }
    return syntax.count > 0;
}

static void check_declaration(Checker *checker, const Statement *statement, InstructionInfo info)
{
    expect_arguments(checker, statement, 1, 2);
    if (statement->arguments.count == 2)
        info.name = expect_text(checker, statement->arguments.items[0]);
    Declaration declaration = {.scope.checker = checker, .statement = statement, .info = info};
    Scope *scope = &declaration.scope;
    declaration.meaning = (Computation){.scope = scope, .location = statement->location};
    declare_operands(&declaration);
    ARRAY_EACH(Statement *, line, &statement->body)
        check_line(&declaration, *line);
    if (!declaration.root_count)
        CHECK_FAIL(checker, statement, "this needs a meaning: %s",
                   info.form_of ? "assign 'value'" : "a result, an effect or 'opaque()'");
    study_meaning(&declaration);
    if (declaration.info.stepping)
        check_stepping(&declaration);
    if (declaration.is_aligned && !declaration.info.reads_memory &&
        !opcode_has(declaration.info.effect, PROPERTY_DETAILED))
        CHECK_FAIL(checker, statement, "only a load or a store can be 'aligned'");
    for (uint32_t i = 0; declaration.intrinsics.count && i < scope->count; i++) {
        if (!scope->variables[i].info.type)
            scope_set_type(scope, &scope->variables[i], TYPE_I32, declaration.intrinsics.items[0]);
    }

    Conditions conditions = check_conditions(scope, statement);
    declaration.info.predicate = computation_finish_requirements(&conditions.predicate);
    declaration.info.condition = computation_finish_requirements(&conditions.condition);
    declaration.info.syntax = check_syntax(scope, ARRAY_LAST(&statement->arguments));
    declaration.info.is_predicable &=
        !declaration.info.guard && is_one_line(checker, declaration.info.syntax);
    uint32_t row = add_instruction(&declaration);
    ARRAY_EACH(Statement *, line, &statement->body) {
        if (statement_is(*line, "replaces"))
            check_twin(scope, row, *line);
    }
    if (is_pattern(&declaration))
        add_own_rule(&declaration, row, declaration.root, true);
    for (uint32_t i = 0; i < declaration.intrinsics.count; i++)
        add_intrinsic_rule(&declaration, row, declaration.intrinsics.items[i]);
}

void check_instruction(Checker *checker, const Statement *statement)
{
    check_declaration(checker, statement,
                      (InstructionInfo){.cost = 1,
                                        .size = checker->instruction_size,
                                        .is_predicable = checker->is_predicable,
                                        .unit = default_unit(checker, statement)});
}

void check_nonterminal(Checker *checker, const Statement *statement)
{
    const Term *heading = expect_one_argument(checker, statement);
    if (heading->kind != TERM_BIND)
        CHECK_FAIL(checker, heading, "an operand is declared as 'NAME: TYPE'");
    const Term *name = heading->items[0];
    NonterminalInfo info = {.name = term_spelling(checker->arena, name),
                            .type = expect_type(checker, heading->items[1])};
    uint32_t earlier = checker_find(checker, NAMES_OF_NONTERMINALS, name);
    if (!earlier || checker->rows->nonterminals.items[earlier].type != info.type)
        checker_declare(checker, NAMES_OF_NONTERMINALS, name, ADD_ROW(checker, nonterminals, info));
}

void check_forms(Checker *checker, const Statement *statement)
{
    const Term *name = statement->arguments.items[0]->items[0];
    InstructionInfo info = {.form_of =
                                (uint16_t)expect_declared(checker, NAMES_OF_NONTERMINALS, name)};
    ARRAY_EACH(Statement *, form, &statement->body) {
        checker->member = (*form)->member;
        if (!statement_is(*form, "form"))
            fail_unknown_statement(checker, *form, "operand");
        check_declaration(checker, *form, info);
    }
}

static bool have_same_operands(const TableRows *rows, uint32_t first, uint32_t second)
{
    const InstructionInfo *left = &rows->instructions.items[first];
    const InstructionInfo *right = &rows->instructions.items[second];
    bool same = left->operands.count == right->operands.count && left->form_of == right->form_of;
    for (uint32_t i = 0; same && i < left->operands.count; i++) {
        const OperandInfo *one = &rows->operands.items[left->operands.first + i];
        const OperandInfo *other = &rows->operands.items[right->operands.first + i];
        same = one->kind == other->kind && one->source == other->source && one->type == other->type;
    }
    return same;
}

void link_opposites(Checker *checker)
{
    for (uint32_t row = 1; row < checker->instructions.count; row++) {
        const Term *name = checker->instructions.items[row].opposite;
        if (!name)
            continue;
        uint32_t other = expect_declared(checker, NAMES_OF_INSTRUCTIONS, name);
        while (other && !have_same_operands(checker->rows, row, other))
            other = checker->instructions.items[other].next_of_name;
        if (!other)
            CHECK_FAIL(checker, name, "no '%s' has the same operands as this", name->text);
        checker->rows->instructions.items[row].opposite = (uint16_t)other;
    }
}
