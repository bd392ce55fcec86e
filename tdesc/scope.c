/* Declares variables, and infers types from the leaves up. Terms are graphs with much sharing, so
 * every walk remembers where it has been. */
#include "tdesc/scope.h"

#include "runtime/support/bits.h"

static void take_class(Checker *checker, ClassRef class_ref, const Term *type, OperandInfo *info)
{
    const ClassInfo *row = &checker->rows->classes.items[class_ref];
    info->type = type ? expect_type(checker, type) : checker_item(checker, row->types, 0);
    if (type && !checker_list_has(checker, row->types, info->type))
        CHECK_FAIL(checker, type, "the class '%s' does not hold %s", row->name, type->text);
    info->kind = row->uncopyable ? OPERAND_FIXED : OPERAND_CLASS;
    info->source = row->uncopyable ? (uint16_t)checker_item(checker, row->registers, 0) : class_ref;
}

static void take_register(Checker *checker, Register reg, OperandInfo *info)
{
    ClassRef class_ref = checker_class_of(checker, reg);
    info->type = checker->address_type;
    if (class_ref)
        take_class(checker, class_ref, NULL, info);
    info->kind = OPERAND_FIXED;
    info->source = (uint16_t)reg;
}

static void take_reach(Checker *checker, const Term *kind, OperandInfo *info)
{
    info->kind = strcmp(kind->text, "label") == 0 ? OPERAND_LABEL : OPERAND_LITERAL;
    info->type = checker->address_type;
    if (kind->kind != TERM_CALL)
        return;
    if (kind->count != 1 || kind->items[0]->kind != TERM_RANGE)
        CHECK_FAIL(checker, kind, "'%s' takes a range of distances in bytes", kind->text);
    info->reach_back = expect_number(checker, kind->items[0]->items[0], INT64_MIN, 0);
    info->reach_ahead = expect_number(checker, kind->items[0]->items[1], 1, INT64_MAX);
}

static bool is_word(const Term *term, const char *word)
{
    return term_is_text(term) && strcmp(term->text, word) == 0;
}

static void take_declared_kind(Checker *checker, const Term *kind, OperandInfo *info)
{
    uint32_t class_ref = checker_find(checker, NAMES_OF_CLASSES, kind);
    uint32_t nonterminal = checker_find(checker, NAMES_OF_NONTERMINALS, kind);
    uint32_t reg = checker_find(checker, NAMES_OF_REGISTERS, kind);
    if (class_ref) {
        take_class(checker, (ClassRef)class_ref, NULL, info);
    } else if (nonterminal) {
        info->kind = OPERAND_NONTERMINAL;
        info->source = (uint16_t)nonterminal;
        info->type = checker->rows->nonterminals.items[nonterminal].type;
    } else if (reg) {
        take_register(checker, reg, info);
    } else {
        checker_skip_if_broken(checker, kind);
        CHECK_FAIL(checker, kind, "'%s' is not a class, a register, an operand or a range",
                   term_spelling(checker->scratch, kind));
    }
}

static void take_kind(Scope *scope, const Term *kind, Variable *variable)
{
    Checker *checker = scope->checker;
    OperandInfo *info = &variable->info;
    const Term *base = kind->kind == TERM_INDEX ? kind->items[0] : kind;
    const Term *type = kind->kind == TERM_INDEX ? kind->items[1] : NULL;
    if (scope->kinds_are_types) {
        info->type = expect_type(checker, kind);
    } else if (is_word(base, "imm") || base->kind == TERM_RANGE) {
        info->kind = OPERAND_IMMEDIATE;
        variable->range = base->kind == TERM_RANGE ? base : NULL;
        if (type)
            scope_set_type(scope, variable, expect_type(checker, type), type);
    } else if (type) {
        take_class(checker, (ClassRef)expect_declared(checker, NAMES_OF_CLASSES, base), type, info);
    } else if (is_word(kind, "symbol") || is_word(kind, "registers")) {
        info->kind = is_word(kind, "symbol") ? OPERAND_SYMBOL : OPERAND_LIST;
        info->type = checker->address_type;
    } else if (is_word(kind, "label") || is_word(kind, "literal") || term_is_call(kind, "label") ||
               term_is_call(kind, "literal")) {
        take_reach(checker, kind, info);
    } else {
        take_declared_kind(checker, kind, info);
    }
}

static bool is_same_kind(const Variable *first, const Variable *second)
{
    bool same_range = first->range && second->range ? term_equals(first->range, second->range)
                                                    : first->range == second->range;
    return same_range && first->info.kind == second->info.kind &&
           first->info.source == second->info.source && first->info.type == second->info.type;
}

static void declare(Scope *scope, const Term *binding)
{
    Checker *checker = scope->checker;
    Variable variable = {.name = expect_text(checker, binding->items[0]),
                         .location = binding->location};
    variable.info.name = variable.name;
    take_kind(scope, binding->items[1], &variable);
    const Variable *earlier = scope_find(scope, binding);
    if (earlier && !is_same_kind(earlier, &variable))
        CHECK_FAIL(checker, binding, "'%s' is already declared as something else", variable.name);
    if (earlier)
        return;
    if (scope->count == OPERAND_LIMIT)
        CHECK_FAIL(checker, binding, "there may be at most %d operands", OPERAND_LIMIT);
    scope->variables[scope->count++] = variable;
}

void scope_declare_all(Scope *scope, const Term *term)
{
    if (!term->count || map_get(&scope->searched, (uintptr_t)term))
        return;
    map_set(scope->checker->scratch, &scope->searched, (uintptr_t)term, 1);
    if (term->kind == TERM_BIND)
        declare(scope, term);
    else
        for (uint32_t i = 0; i < term->count; i++)
            scope_declare_all(scope, term->items[i]);
}

Variable *scope_find(Scope *scope, const Term *term)
{
    if (term->kind == TERM_BIND)
        term = term->items[0];
    for (uint32_t i = 0; i < scope->count; i++) {
        if (is_word(term, scope->variables[i].name))
            return &scope->variables[i];
    }
    return NULL;
}

Variable *scope_expect(Scope *scope, const Term *term)
{
    Variable *variable = scope_find(scope, term);
    if (!variable)
        CHECK_FAIL(scope->checker, term, "'%s' is not an operand; declare one as 'NAME: KIND'",
                   term_spelling(scope->checker->scratch, term));
    return variable;
}

uint64_t scope_key(Scope *scope, const Term *term, uint32_t detail)
{
    uint32_t number = map_get(&scope->term_numbers, (uintptr_t)term);
    if (!number) {
        number = scope->term_numbers.count + 1;
        map_set(scope->checker->scratch, &scope->term_numbers, (uintptr_t)term, number);
    }
    return (uint64_t)number << 32 | detail;
}

void scope_set_type(Scope *scope, Variable *variable, TypeRef type, const Term *place)
{
    if (type_width(type) > WORD_BITS || type_is_vector(type))
        CHECK_FAIL(scope->checker, place, "a constant operand is a scalar of at most 64 bits");
    variable->info.type = type;
    scope->natural_types = (Map){0};
}

static void take_stated_types(Scope *scope, const Term *call, Application *application)
{
    Checker *checker = scope->checker;
    Opcode op = application->op;
    Shape shape = opcode_info[op].shape;
    bool is_plain_access = op == OP_LOAD || op == OP_LOAD_PAIR || op == OP_STORE ||
                           op == OP_STORE_PAIR || (op >= OP_LOAD_FIELDS2 && op <= OP_STORE_FIELDS4);
    bool needs_detail = opcode_has(op, PROPERTY_DETAILED) && !is_plain_access;
    bool may_state = shape == SHAPE_CONVERSION || shape == SHAPE_LOAD ||
                     (shape == SHAPE_VECTOR && !opcode_is_store(op));
    uint32_t next = application->operand_count;
    if (call->count < next + needs_detail || call->count > next + needs_detail + may_state)
        CHECK_FAIL(checker, call, "'%s' takes %u operand%s%s", call->text, next,
                   next == 1 ? "" : "s", needs_detail || may_state ? " and a type" : "");
    if (needs_detail)
        application->detail_type = expect_type(checker, call->items[next++]);
    if (next < call->count)
        application->stated_type = expect_type(checker, call->items[next]);
}

bool term_is_intrinsic(const Term *term)
{
    return term->kind == TERM_CALL && (string_starts_with(string_of(term->text), "llvm.") ||
                                       string_starts_with(string_of(term->text), "isel."));
}

static Application intrinsic_application(Scope *scope, const Term *call)
{
    Application application = {
        .op = OP_INTRINSIC, .operands = call->items, .operand_count = call->count};
    if (call->count && !scope_find(scope, call->items[call->count - 1]))
        application.stated_type = term_type(call->items[call->count - 1]);
    application.operand_count -= application.stated_type != TYPE_VOID;
    if (application.operand_count > STEP_OPERAND_LIMIT)
        CHECK_FAIL(scope->checker, call, "an intrinsic may have at most %d operands",
                   STEP_OPERAND_LIMIT);
    return application;
}

static Application shuffle_application(Scope *scope, const Term *call)
{
    const Term *lanes = call->count == 2 || call->count == 3 ? call->items[call->count - 1] : NULL;
    if (!lanes || lanes->kind != TERM_LIST)
        CHECK_FAIL(scope->checker, call, "'shuffle' takes one or two vectors, and a list of lanes");
    return (Application){.op = OP_PERMUTE,
                         .operands = call->items,
                         .operand_count = call->count - 1,
                         .lanes = lanes};
}

Application expect_application(Scope *scope, const Term *call)
{
    if (term_is_intrinsic(call))
        return intrinsic_application(scope, call);
    if (term_is_call(call, "shuffle"))
        return shuffle_application(scope, call);
    Application application = {.op = expect_declared(scope->checker, NAMES_OF_OPERATIONS, call),
                               .operands = call->items};
    application.operand_count =
        pattern_arity(application.op) + (opcode_info[application.op].shape == SHAPE_JUMP);
    take_stated_types(scope, call, &application);
    return application;
}

uint32_t term_result_count(Scope *scope, const Term *term)
{
    return opcode_result_count(term->kind == TERM_CALL
                                   ? checker_find(scope->checker, NAMES_OF_OPERATIONS, term)
                                   : OP_NONE);
}

TypeRef common_type(Scope *scope, const Term *const *terms, uint32_t count)
{
    TypeRef type = TYPE_VOID;
    for (uint32_t i = 0; i < count && !type; i++)
        type = natural_type(scope, terms[i]);
    return type;
}

static TypeRef type_of_call(Scope *scope, const Term *call)
{
    TypeRef named = type_from_short_name(string_of(call->text));
    if (named)
        return named;
    Application application = expect_application(scope, call);
    if (application.stated_type || application.op == OP_INTRINSIC)
        return application.stated_type;
    if (opcode_info[application.op].shape == SHAPE_VECTOR)
        return vector_result_type(scope, &application);
    uint32_t skipped = application.op == OP_SELECT;
    uint32_t count =
        opcode_info[application.op].shape == SHAPE_SCALING ? 1 : application.operand_count;
    TypeRef shared = common_type(scope, application.operands + skipped, count - skipped);
    switch ((Shape)opcode_info[application.op].shape) {
    case SHAPE_INTEGER:
    case SHAPE_FLOAT:
    case SHAPE_SCALING:
    case SHAPE_PAIR:
    case SHAPE_SELECT:
        return shared;
    case SHAPE_TEST:
    case SHAPE_FLOAT_TEST:
        return type_with_lane(shared, TYPE_I1);
    case SHAPE_SPLIT:
        return shared ? type_integer(type_width(shared) / 2) : TYPE_VOID;
    default:
        return application.op == OP_CONCAT && shared ? type_integer(2 * type_width(shared))
                                                     : TYPE_VOID;
    }
}

TypeRef natural_type(Scope *scope, const Term *term)
{
    if (term->kind == TERM_TRUTH)
        return TYPE_I1;
    if (term->kind == TERM_INDEX)
        return natural_type(scope, term->items[0]);
    if (term->kind != TERM_CALL) {
        const Variable *variable = scope_find(scope, term);
        return variable ? variable->info.type : TYPE_VOID;
    }
    uint32_t known = map_get(&scope->natural_types, (uintptr_t)term);
    if (!known) {
        known = 1 + type_of_call(scope, term);
        map_set(scope->checker->scratch, &scope->natural_types, (uintptr_t)term, known);
    }
    return known - 1;
}
