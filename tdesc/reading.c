/* Resolves the names on a rule's right side, from the leaves up. */
#include "tdesc/reading.h"

#include "runtime/support/bits.h"

enum {
    MISFIT_FORM = 1,
    MISFIT_TYPE = 2,
    MISFIT_WIDENED = 2,
    MISFIT_NARROWED = 3,
    MISFIT_CLASS = 4,
    MISFIT_MADE_CONSTANT = 16,
};

static bool is_negation(const Term *term)
{
    return term_is_call(term, "xor") && term->count == 2 && term->items[1]->kind == TERM_TRUTH;
}

bool term_is_constant(Scope *scope, const Term *term)
{
    const Variable *variable = scope_find(scope, term);
    if (variable)
        return variable->info.kind == OPERAND_IMMEDIATE;
    if (is_negation(term))
        return term_is_constant(scope, term->items[0]);
    if (term->kind != TERM_CALL)
        return term->kind == TERM_NUMBER || term->kind == TERM_TRUTH;
    return !checker_find(scope->checker, NAMES_OF_INSTRUCTIONS, term) &&
           (checker_find(scope->checker, NAMES_OF_OPERATIONS, term) ||
            type_from_short_name(string_of(term->text)));
}

static bool class_holds(const Checker *checker, ClassRef class_ref, TypeRef type)
{
    return checker_list_has(checker, checker->rows->classes.items[class_ref].types, type);
}

static Misfit fixed_misfit(const Checker *checker, Register reg, const OperandInfo *wanted)
{
    if (wanted->kind == OPERAND_FIXED)
        return reg == wanted->source ? 0 : MISFIT_NEVER;
    if (checker_list_has(checker, checker->rows->classes.items[wanted->source].registers, reg))
        return 0;
    return checker_class_of(checker, reg) ? MISFIT_NEVER : MISFIT_CLASS;
}

Misfit yield_misfit(const Checker *checker, const OperandInfo *yield, const OperandInfo *wanted)
{
    if (!yield->type)
        return MISFIT_NEVER;
    if (wanted->kind != OPERAND_CLASS && wanted->kind != OPERAND_FIXED)
        return yield->kind == wanted->kind && yield->source == wanted->source ? 0 : MISFIT_NEVER;
    if (yield->kind == OPERAND_FIXED)
        return fixed_misfit(checker, yield->source, wanted);
    ClassRef class_ref = operand_class(checker, wanted);
    if (yield->kind != OPERAND_CLASS || !class_ref)
        return MISFIT_NEVER;
    if (yield->source == class_ref)
        return yield->type == wanted->type ? 0 : MISFIT_TYPE;
    if (checker_classes_meet(checker, yield->source, class_ref))
        return yield->type == wanted->type ? MISFIT_FORM : MISFIT_TYPE + MISFIT_FORM;
    return class_holds(checker, class_ref, yield->type) ? MISFIT_CLASS : MISFIT_NEVER;
}

static Misfit constant_misfit(Scope *scope, const Term *term, const OperandInfo *wanted)
{
    ClassRef class_ref = operand_class(scope->checker, wanted);
    if (wanted->kind != OPERAND_IMMEDIATE && !class_ref)
        return MISFIT_NEVER;
    Misfit base = class_ref ? MISFIT_MADE_CONSTANT : 0;
    TypeRef type = natural_type(scope, term);
    if (term->kind == TERM_NUMBER && !number_fits(term->number, wanted->type))
        return MISFIT_NEVER;
    if (!type || type == type_lane(wanted->type))
        return base;
    if (!type_is_integer(type) || !type_is_integer(wanted->type))
        return MISFIT_NEVER;
    return base + (type_width(type) < type_width(wanted->type) ? MISFIT_WIDENED : MISFIT_NARROWED);
}

Misfit direct_misfit(Readings *readings, const Term *term, const OperandInfo *wanted)
{
    if (term_is_constant(readings->scope, term))
        return constant_misfit(readings->scope, term, wanted);
    Misfit least = MISFIT_NEVER;
    ReadingArray all = readings_of(readings, term);
    ARRAY_EACH(Reading, reading, &all) {
        Misfit misfit =
            reading->misfit + yield_misfit(readings->scope->checker, &reading->yield, wanted);
        least = MINIMUM(least, misfit);
    }
    return least;
}

Misfit wrapped_misfit(Readings *readings, const Term *term, uint32_t form,
                      const OperandInfo *wanted)
{
    const Checker *checker = readings->scope->checker;
    const Instruction *known = &checker->instructions.items[form];
    if (!checker->rows->instructions.items[form].is_identity ||
        wanted->kind != OPERAND_NONTERMINAL ||
        checker->rows->instructions.items[form].form_of != wanted->source)
        return MISFIT_NEVER;
    return direct_misfit(readings, term, &known->operands[0].info) + MISFIT_FORM;
}

static Misfit argument_misfit(Readings *readings, const Term *term, const OperandInfo *wanted)
{
    const IndexArray *forms = &readings->scope->checker->identity_forms;
    Misfit least = direct_misfit(readings, term, wanted);
    ARRAY_EACH(uint32_t, form, forms) {
        Misfit misfit = wrapped_misfit(readings, term, *form, wanted);
        least = MINIMUM(least, misfit);
    }
    return least;
}

static OperandInfo class_operand(const Checker *checker, ClassRef class_ref)
{
    return (OperandInfo){
        .kind = OPERAND_CLASS,
        .source = class_ref,
        .type = checker_item(checker, checker->rows->classes.items[class_ref].types, 0)};
}

static OperandInfo yield_of_instruction(const Checker *checker, uint32_t row)
{
    const Instruction *known = &checker->instructions.items[row];
    uint16_t form_of = checker->rows->instructions.items[row].form_of;
    if (known->result_count)
        return known->operands[0].info;
    return (OperandInfo){.kind = OPERAND_NONTERMINAL,
                         .source = form_of,
                         .type = checker->rows->nonterminals.items[form_of].type};
}

static void read_instruction(Readings *readings, const Term *call, ReadingArray *found)
{
    Checker *checker = readings->scope->checker;
    uint32_t first = expect_declared(checker, NAMES_OF_INSTRUCTIONS, call);
    const Term *culprit = NULL;
    const char *operand_name = NULL;
    for (uint32_t row = first; row; row = checker->instructions.items[row].next_of_name) {
        const Instruction *known = &checker->instructions.items[row];
        if (checker->rows->instructions.items[row].operands.count - known->result_count !=
            call->count)
            continue;
        Reading reading = {ACTION_EMIT, row, .yield = yield_of_instruction(checker, row)};
        for (uint32_t i = 0; i < call->count && reading.misfit < MISFIT_NEVER; i++) {
            const Variable *operand = &known->operands[known->result_count + i];
            reading.misfit += argument_misfit(readings, call->items[i], &operand->info);
            culprit = call->items[i];
            operand_name = operand->name;
        }
        if (reading.misfit < MISFIT_NEVER)
            ARRAY_PUSH(checker->scratch, found, reading);
    }
    if (found->count)
        return;
    checker_skip_if_broken(checker, call);
    if (!culprit)
        CHECK_FAIL(checker, call, "no '%s' takes %u argument%s", call->text, call->count,
                   call->count == 1 ? "" : "s");
    CHECK_FAIL(checker, call, "'%s' does not fit the operand '%s' of '%s'",
               term_spelling(checker->scratch, culprit), operand_name, call->text);
}

static bool take_result(const Checker *checker, const char *name, Reading *reading)
{
    if (reading->inner->action != ACTION_EMIT)
        return false;
    const Instruction *known = &checker->instructions.items[reading->inner->subject];
    for (uint32_t i = 0; i < known->result_count; i++) {
        if (strcmp(known->operands[i].name, name) == 0) {
            reading->action = ACTION_RESULT;
            reading->subject = i;
            reading->yield = known->operands[i].info;
            return true;
        }
    }
    return false;
}

static bool take_part(const Checker *checker, PartRef part, Reading *reading)
{
    const OperandInfo *whole = &reading->inner->yield;
    ClassRef class_ref =
        whole->kind == OPERAND_CLASS ? checker_part_class(checker, whole->source, part) : NO_CLASS;
    if (!class_ref)
        return false;
    reading->action = ACTION_PART;
    reading->subject = part;
    reading->yield = class_operand(checker, class_ref);
    return true;
}

static void read_member(Readings *readings, const Term *term, ReadingArray *found)
{
    Checker *checker = readings->scope->checker;
    const Term *name = term_text(checker->scratch, TERM_NAME, term->location, term->text);
    PartRef part = (PartRef)checker_find(checker, NAMES_OF_PARTS, name);
    ReadingArray wholes = readings_of(readings, term->items[0]);
    ARRAY_EACH(Reading, whole, &wholes) {
        Reading reading = {.inner = whole, .misfit = whole->misfit};
        if (take_result(checker, term->text, &reading) || take_part(checker, part, &reading))
            ARRAY_PUSH(checker->scratch, found, reading);
    }
    if (!found->count)
        CHECK_FAIL(checker, term, "'%s' has no result or part '%s'",
                   term_spelling(checker->scratch, term->items[0]), term->text);
}

static bool has_opposites(const Checker *checker, const OperandInfo *yield)
{
    for (uint32_t row = 1; row < checker->instructions.count; row++) {
        if (checker->rows->instructions.items[row].form_of == yield->source &&
            !checker->instructions.items[row].opposite)
            return false;
    }
    return yield->kind == OPERAND_NONTERMINAL;
}

static void read_negation(Readings *readings, const Term *term, ReadingArray *found)
{
    Checker *checker = readings->scope->checker;
    ReadingArray forms = readings_of(readings, term->items[0]);
    ARRAY_EACH(Reading, form, &forms) {
        if (has_opposites(checker, &form->yield))
            ARRAY_PUSH(checker->scratch, found,
                       (Reading){ACTION_OPPOSITE, 0, form, form->yield, form->misfit});
    }
    if (!found->count)
        CHECK_FAIL(checker, term,
                   "only an operand whose every form has an 'opposite' can be negated");
}

OperandInfo part_operand(Checker *checker, ClassRef class_ref, const Term *name, PartRef *part)
{
    *part = (PartRef)expect_declared(checker, NAMES_OF_PARTS, name);
    ClassRef inner = checker_part_class(checker, class_ref, *part);
    if (!inner)
        CHECK_FAIL(checker, name, "no class holds the part '%s' of a %s", name->text,
                   checker->rows->classes.items[class_ref].name);
    return class_operand(checker, inner);
}

static Reading read_join(Checker *checker, const Term *call)
{
    bool is_well_formed = call->count >= 2;
    for (uint32_t i = 1; i < call->count; i++)
        is_well_formed &= call->items[i]->kind == TERM_BIND;
    if (!is_well_formed || call->count > OPERAND_LIMIT)
        CHECK_FAIL(checker, call, "this is written 'join(CLASS, PART: VALUE, ...)'");
    ClassRef class_ref = (ClassRef)expect_declared(checker, NAMES_OF_CLASSES, call->items[0]);
    return (Reading){ACTION_JOIN, .yield = class_operand(checker, class_ref)};
}

static Reading read_name(Scope *scope, const Term *term)
{
    Checker *checker = scope->checker;
    Register reg = checker_find(checker, NAMES_OF_REGISTERS, term);
    if (reg && !scope_find(scope, term))
        return (Reading){ACTION_REGISTER, reg,
                         .yield = {.kind = OPERAND_FIXED,
                                   .source = (uint16_t)reg,
                                   .type = checker->address_type}};
    const Variable *variable = scope_expect(scope, term);
    return (Reading){variable->info.kind == OPERAND_LABEL ? ACTION_LABEL : ACTION_VARIABLE,
                     scope_number(scope, variable), .yield = variable->info};
}

static ReadingArray find_readings(Readings *readings, const Term *term)
{
    Checker *checker = readings->scope->checker;
    ReadingArray found = {0};
    if (term_is_constant(readings->scope, term))
        CHECK_FAIL(checker, term, "expected an instruction or a register, but found a constant");
    else if (term->kind == TERM_MEMBER)
        read_member(readings, term, &found);
    else if (is_negation(term))
        read_negation(readings, term, &found);
    else if (term_is_call(term, "join"))
        ARRAY_PUSH(checker->scratch, &found, read_join(checker, term));
    else if (term_is_call(term, "literal") && term->count == 1)
        ARRAY_PUSH(checker->scratch, &found,
                   (Reading){ACTION_LITERAL,
                             .yield = {.kind = OPERAND_LITERAL, .type = checker->address_type}});
    else if (term->kind == TERM_CALL)
        read_instruction(readings, term, &found);
    else
        ARRAY_PUSH(checker->scratch, &found, read_name(readings->scope, term));
    return found;
}

ReadingArray readings_of(Readings *readings, const Term *term)
{
    uint32_t known = map_get(&readings->by_term, (uintptr_t)term);
    if (known)
        return readings->lists.items[known - 1];
    Arena *scratch = readings->scope->checker->scratch;
    ReadingArray found = find_readings(readings, term);
    ARRAY_PUSH(scratch, &readings->lists, found);
    map_set(scratch, &readings->by_term, (uintptr_t)term, readings->lists.count);
    return found;
}
