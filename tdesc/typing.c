/* Types terms from the root down. A term that has no type of its own, such as a number, takes the
 * one that its place needs; nothing converts by itself. */
#include "tdesc/computation.h"

#include "runtime/ir/verifier.h"
#include "runtime/support/bits.h"

#define FAIL(computation, place, ...) CHECK_FAIL((computation)->scope->checker, place, __VA_ARGS__)

static const char *name_of(const Computation *computation, TypeRef type)
{
    return type_short_name(computation->scope->checker->scratch, type);
}

static const char *spelling_of(const Computation *computation, const Term *term)
{
    return term_spelling(computation->scope->checker->scratch, term);
}

bool number_fits(int64_t number, TypeRef type)
{
    unsigned width = type_width(type);
    return type_is_float(type) || width >= WORD_BITS || (uint64_t)number <= low_mask(width) ||
           number == sign_extend((uint64_t)number, width);
}

static StepRef add_conversion(Computation *computation, Opcode op, StepRef operand, TypeRef type)
{
    return computation_add(computation,
                           (ExpressionStep){.op = op, .operands = {operand}, .type = type});
}

static StepRef compile_number(Computation *computation, const Term *term, TypeRef type)
{
    if (type_is_vector(type))
        return add_conversion(computation, OP_SPLAT,
                              compile_number(computation, term, type_lane(type)), type);
    if (!number_fits(term->number, type))
        FAIL(computation, term, "%lld does not fit in %s", (long long)term->number,
             name_of(computation, type));
    uint64_t bits = (uint64_t)term->number;
    if (type_width(type) > WORD_BITS)
        return add_conversion(computation, type_is_float(type) ? OP_SITOFP : OP_SEXT,
                              computation_constant(computation, TYPE_I64, bits), type);
    if (type_is_float(type)) {
        const uint64_t *operands[] = {(const uint64_t *)&term->number};
        fold_words(&(Operation){OP_SITOFP, type, .operand_type = TYPE_I64}, operands, &bits);
    }
    return computation_constant(computation, type, bits);
}

static StepRef add_parameter(Computation *computation, uint32_t number, TypeRef type)
{
    return computation_add(computation,
                           (ExpressionStep){.op = OP_PARAMETER, .type = type, .value = number});
}

static StepRef read_variable(Computation *computation, const Variable *variable)
{
    return add_parameter(computation, scope_number(computation->scope, variable),
                         variable->info.type);
}

static StepRef compile_name(Computation *computation, const Term *term, TypeRef type)
{
    Scope *scope = computation->scope;
    if (term_is_name(term, "undefined") && !scope_find(scope, term) &&
        computation->inputs == INPUTS_OPERANDS)
        return computation_add(computation, (ExpressionStep){.op = OP_UNDEF, .type = type});
    bool is_feature =
        !scope_find(scope, term) && checker_find(scope->checker, NAMES_OF_FEATURES, term);
    bool wants_feature = computation->inputs == INPUTS_FEATURES;
    if (is_feature && computation->inputs == INPUTS_CONSTANTS && type == TYPE_I1) {
        uint32_t feature = checker_find(scope->checker, NAMES_OF_FEATURES, term);
        return computation_add(
            computation,
            (ExpressionStep){.op = (Opcode)STEP_FEATURE, .type = type, .value = feature});
    }
    if (wants_feature ? scope_find(scope, term) != NULL : is_feature)
        FAIL(computation, term, "a feature can be only a truth value, in a condition");
    if (wants_feature)
        return add_parameter(computation, expect_declared(scope->checker, NAMES_OF_FEATURES, term),
                             type);

    Variable *variable = scope_expect(scope, term);
    if (variable->info.is_result)
        FAIL(computation, term,
             "'%s' is a result; to read its register, declare an operand and 'tie' them",
             variable->name);
    if (computation->inputs == INPUTS_CONSTANTS && variable->info.kind != OPERAND_IMMEDIATE)
        FAIL(computation, term, "'%s' is not a constant, so its value is not known when compiling",
             variable->name);
    if (!variable->info.type)
        scope_set_type(scope, variable, type, term);
    return read_variable(computation, variable);
}

/* The type of a conversion's operands where only its result's is known. */
static TypeRef implied_source(Opcode op, TypeRef result)
{
    if (op == OP_CONCAT || op == OP_FLOAT_OF_WORDS)
        return type_integer(type_width(result) / 2);
    return op == OP_BITCAST ? type_integer(type_width(result)) : TYPE_I64;
}

/* The type of the operands that share one. */
static TypeRef shared_type(Computation *computation, const Application *application, TypeRef result)
{
    Scope *scope = computation->scope;
    uint32_t count = application->operand_count;
    TypeRef found;
    switch ((Shape)opcode_info[application->op].shape) {
    case SHAPE_TEST:
    case SHAPE_FLOAT_TEST:
    case SHAPE_CONVERSION:
    case SHAPE_SPLIT:
        found = common_type(scope, application->operands, count);
        return found ? found : implied_source(application->op, result);
    case SHAPE_STORE:
        found = common_type(scope, application->operands, count - 1);
        return found ? found : scope->checker->address_type;
    default:
        return result;
    }
}

static TypeRef operand_type(const Computation *computation, const Application *application,
                            uint32_t index, TypeRef shared)
{
    switch ((Shape)opcode_info[application->op].shape) {
    case SHAPE_SCALING:
        return index ? type_with_lane(shared, TYPE_I32) : shared;
    case SHAPE_SELECT:
        return index ? shared : type_with_lane(shared, TYPE_I1);
    case SHAPE_JUMP:
        return application->op == OP_START_LOOP ? computation->scope->checker->address_type
                                                : TYPE_I1;
    case SHAPE_LOAD:
    case SHAPE_STORE:
    case SHAPE_TRANSFER:
        return index + 1 == application->operand_count ? computation->scope->checker->address_type
                                                       : shared;
    default:
        return shared;
    }
}

static void check_types(Computation *computation, const Term *call, const ExpressionStep *step,
                        TypeRef shared)
{
    Shape shape = opcode_info[step->op].shape;
    bool wants_float = shape == SHAPE_FLOAT || shape == SHAPE_FLOAT_TEST ||
                       shape == SHAPE_SCALING || shape == SHAPE_SPLIT;
    bool wants_integer =
        shape == SHAPE_INTEGER || shape == SHAPE_TEST || shape == SHAPE_PAIR || step->detail_type;
    if ((wants_float && !type_is_float(shared)) || (wants_integer && !type_is_integer(shared)))
        FAIL(computation, call, "'%s' works on %s, not on %s", call->text,
             wants_float ? "floats" : "integers", name_of(computation, shared));
    if (shape == SHAPE_CONVERSION && !conversion_is_valid(step->op, shared, step->type))
        FAIL(computation, call, "'%s' cannot make %s from %s", call->text,
             name_of(computation, step->type), name_of(computation, shared));
    if (step->detail_type && (!type_is_integer(step->detail_type) ||
                              type_width(step->detail_type) >= type_width(shared)))
        FAIL(computation, call, "'%s' needs an integer type narrower than %s", call->text,
             name_of(computation, shared));
    if (computation->inputs != INPUTS_OPERANDS &&
        (!opcode_has(step->op, PROPERTY_PURE) || opcode_result_count(step->op) > 1 ||
         MAXIMUM(type_width(shared), type_width(step->type)) > WORD_BITS || type_is_vector(shared)))
        FAIL(computation, call, "only arithmetic on at most 64 bits can be done when compiling");
}

static StepRef compile_symbol_fact(Computation *computation, const Term *call, ExpressionStep step)
{
    const Variable *symbol = scope_find(computation->scope, call->items[0]);
    if (computation->inputs != INPUTS_CONSTANTS || !symbol || symbol->info.kind != OPERAND_SYMBOL)
        FAIL(computation, call, "'%s' takes a symbol, in a condition", call->text);
    step.operands[0] = read_variable(computation, symbol);
    return computation_add(computation, step);
}

static void take_label(Computation *computation, const Term *term)
{
    const Variable *label = scope_expect(computation->scope, term);
    if (label->info.kind != OPERAND_LABEL)
        FAIL(computation, term, "'%s' is not a label", label->name);
}

static bool changes_nothing(const Application *application, TypeRef shared, TypeRef result)
{
    Opcode op = application->op;
    if (op == OP_SEXT_LOW)
        return application->detail_type == result;
    return shared == result && ((op >= OP_TRUNC && op <= OP_FPEXT) || op == OP_BITCAST);
}

/* Where no class holds a mask, a comparison yields lanes of all ones or zeros by itself. */
static bool extends_comparison(Computation *computation, const Application *application,
                               TypeRef mask, TypeRef result)
{
    Scope *scope = computation->scope;
    if (application->op != OP_SEXT || !type_is_vector(mask) ||
        checker_home_class(scope->checker, mask) || application->operands[0]->kind != TERM_CALL)
        return false;
    const Term *operand = application->operands[0];
    Shape shape = opcode_info[checker_find(scope->checker, NAMES_OF_OPERATIONS, operand)].shape;
    return (shape == SHAPE_TEST || shape == SHAPE_FLOAT_TEST) &&
           type_width(common_type(scope, operand->items, operand->count)) == type_width(result);
}

static StepRef compile_operation(Computation *computation, const Term *call, TypeRef type)
{
    Application application = expect_application(computation->scope, call);
    ExpressionStep step = {
        .op = application.op, .type = type, .detail_type = application.detail_type};
    if (step.op == OP_ALIGNMENT_OF || step.op == OP_IS_LOCAL)
        return compile_symbol_fact(computation, call, step);
    if (step.op == OP_INTRINSIC)
        return compile_intrinsic(computation, call, type, 0);
    if (opcode_info[step.op].shape == SHAPE_VECTOR)
        return compile_vector_operation(computation, call, &application, type);
    TypeRef shared = shared_type(computation, &application, type);
    if (changes_nothing(&application, shared, type))
        return compile_value(computation, call->items[0], type);
    check_types(computation, call, &step, shared);
    if (extends_comparison(computation, &application, shared, type))
        return compile_operation(computation, call->items[0], type);
    if (opcode_has(step.op, PROPERTY_DETAILED) && !step.detail_type)
        step.detail_type = shared;
    if (opcode_info[step.op].shape == SHAPE_JUMP)
        take_label(computation, call->items[call->count - 1]);

    for (uint32_t i = 0; i < pattern_arity(step.op); i++)
        step.operands[i] = compile_value(computation, call->items[i],
                                         operand_type(computation, &application, i, shared));
    return computation_add(computation, step);
}

static StepRef compile_member(Computation *computation, const Term *term, TypeRef type)
{
    uint32_t count = term_result_count(computation->scope, term->items[0]);
    if (count == 1)
        FAIL(computation, term, "'%s' is not a list or a pair",
             spelling_of(computation, term->items[0]));
    ExpressionStep step = {.op = OP_EXTRACT_VALUE, .type = type};
    step.value = (uint64_t)expect_number(computation->scope->checker, term->items[1], 0, count - 1);
    step.operands[0] = compile_root(computation, term->items[0], type);
    return computation_add(computation, step);
}

static StepRef compile_by_kind(Computation *computation, const Term *term, TypeRef type)
{
    switch (term->kind) {
    case TERM_NUMBER:
    case TERM_TRUTH:
        return compile_number(computation, term, type);
    case TERM_NAME:
    case TERM_STRING:
    case TERM_BIND:
        return compile_name(computation, term, type);
    case TERM_INDEX:
        return compile_member(computation, term, type);
    case TERM_CALL:
        if (!type_from_short_name(string_of(term->text)))
            return compile_operation(computation, term, type);
        if (term->count != 1)
            FAIL(computation, term, "'%s' takes one value", term->text);
        return compile_value(computation, term->items[0], type);
    default:
        FAIL(computation, term, "'%s' is not a value", spelling_of(computation, term));
    }
}

static Opcode operation_called(Computation *computation, const Term *term)
{
    return term->kind == TERM_CALL
               ? checker_find(computation->scope->checker, NAMES_OF_OPERATIONS, term)
               : OP_NONE;
}

static bool is_effect(Opcode op)
{
    return opcode_is_store(op) ||
           (opcode_info[op].shape >= SHAPE_STORE && opcode_info[op].shape <= SHAPE_EFFECT);
}

static TypeRef settle_type(Computation *computation, const Term *term, TypeRef wanted)
{
    Opcode op = operation_called(computation, term);
    if (is_effect(op))
        return TYPE_VOID;
    if (term->kind == TERM_TRUTH && type_lane(wanted) == TYPE_I1)
        return wanted;
    TypeRef natural = natural_type(computation->scope, term);
    if (natural && wanted && natural != wanted)
        FAIL(computation, term, "'%s' is %s, where %s is needed", spelling_of(computation, term),
             name_of(computation, natural), name_of(computation, wanted));
    if (natural || wanted || term_is_intrinsic(term))
        return natural ? natural : wanted;
    Shape shape = opcode_info[op].shape;
    if (shape == SHAPE_VECTOR && expect_application(computation->scope, term).detail_type)
        return expect_application(computation->scope, term).detail_type;
    if (shape == SHAPE_CONVERSION || shape == SHAPE_LOAD ||
        (shape == SHAPE_VECTOR && op != OP_VSCALE))
        FAIL(computation, term, "nothing says which type '%s' yields; name it last", term->text);
    return TYPE_I64;
}

StepRef compile_root(Computation *computation, const Term *term, TypeRef wanted)
{
    TypeRef type = settle_type(computation, term, wanted);
    uint64_t key = scope_key(computation->scope, term, type);
    uint32_t known = map_get(&computation->compiled, key);
    if (!known) {
        known = 1U + compile_by_kind(computation, term, type);
        map_set(computation->scope->checker->scratch, &computation->compiled, key, known);
    }
    return (StepRef)(known - 1);
}

StepRef compile_value(Computation *computation, const Term *term, TypeRef wanted)
{
    if (is_effect(operation_called(computation, term)) ||
        term_result_count(computation->scope, term) > 1)
        FAIL(computation, term, "'%s' does not yield one value", term->text);
    return compile_root(computation, term, wanted);
}
