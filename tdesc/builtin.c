/* The operators and built-in functions, on values that are known while a description expands. */
#include "tdesc/evaluate.h"

#include "runtime/ir/fold.h"
#include "runtime/support/bits.h"

#include <ctype.h>
#include <stdlib.h>

static bool both_are(const Term *call, TermKind kind)
{
    return call->items[0]->kind == kind && call->items[1]->kind == kind;
}

static const Term *fold_numbers(Evaluator *evaluator, const Term *call)
{
    Opcode op = OP_ADD;
    while (strcmp(opcode_info[op].name, call->text) != 0)
        op++;
    uint64_t operands[] = {(uint64_t)call->items[0]->number, (uint64_t)call->items[1]->number};
    if (opcode_has(op, PROPERTY_MAY_TRAP) && !operands[1])
        EVALUATE_FAIL(evaluator, call->location, "division by zero");
    bool is_test = opcode_info[op].shape == SHAPE_TEST;
    Operation operation = {op, .type = is_test ? TYPE_I1 : TYPE_I64, .operand_type = TYPE_I64};
    uint64_t result = fold_integer(&operation, operands);
    if (is_test || call->items[0]->kind == TERM_TRUTH)
        return term_truth(evaluator->arena, call->location, result & 1);
    return term_number(evaluator->arena, call->location, (int64_t)result);
}

static const Term *make_range(Evaluator *evaluator, Location location, int64_t first, int64_t last,
                              int64_t step)
{
    Arena *arena = evaluator->arena;
    const Term *items[] = {term_number(arena, location, first), term_number(arena, location, last),
                           term_number(arena, location, step)};
    return term_create(arena, TERM_RANGE, location, items, COUNT_OF(items));
}

static const Term *scale_range(Evaluator *evaluator, const Term *call)
{
    const Term *factor = call->items[1];
    int64_t scaled[3];
    for (uint32_t i = 0; i < COUNT_OF(scaled); i++) {
        if (factor->kind != TERM_NUMBER || factor->number <= 0 ||
            __builtin_mul_overflow(call->items[0]->items[i]->number, factor->number, &scaled[i]))
            EVALUATE_FAIL(evaluator, call->location, "a range cannot be multiplied by '%s'",
                          term_spelling(evaluator->arena, factor));
    }
    return make_range(evaluator, call->location, scaled[0], scaled[1], scaled[2]);
}

static size_t length_before_digits(const char *name)
{
    size_t length = strlen(name);
    while (length && isdigit((unsigned char)name[length - 1]))
        length--;
    return length;
}

/* r4..r11, or r11..r4. */
static const Term *name_range(Evaluator *evaluator, const Term *call)
{
    Arena *arena = evaluator->arena;
    const char *from = term_spelling(arena, call->items[0]);
    const char *to = term_spelling(arena, call->items[1]);
    size_t stem = length_before_digits(from);
    if (!stem || !from[stem] || length_before_digits(to) != stem || !to[stem] ||
        strncmp(from, to, stem) != 0)
        EVALUATE_FAIL(evaluator, call->location,
                      "a range joins two numbers, or two names that differ only in a final number");
    int64_t first = strtoll(from + stem, NULL, 10);
    int64_t last = strtoll(to + stem, NULL, 10);
    int64_t sign = first <= last ? 1 : -1;
    const Term *numbers = evaluate_items(
        evaluator, make_range(evaluator, call->location, sign * first, sign * last, 1),
        call->location);
    TermArray names = {0};
    for (uint32_t i = 0; i < numbers->count; i++) {
        long long number = llabs(numbers->items[i]->number);
        const char *name = string_format(arena, "%.*s%lld", (int)stem, from, number);
        ARRAY_PUSH(arena, &names, term_text(arena, TERM_NAME, call->location, name));
    }
    return term_create(arena, TERM_LIST, call->location, names.items, names.count);
}

static const Term *join_lists(Evaluator *evaluator, const Term *call)
{
    TermArray items = {0};
    for (uint32_t side = 0; side < 2; side++) {
        for (uint32_t i = 0; i < call->items[side]->count; i++)
            ARRAY_PUSH(evaluator->arena, &items, call->items[side]->items[i]);
    }
    if (items.count > LIST_LIMIT)
        EVALUATE_FAIL(evaluator, call->location, "this has more than %d items", LIST_LIMIT);
    evaluator_spend(evaluator, items.count, call->location);
    return term_create(evaluator->arena, TERM_LIST, call->location, items.items, items.count);
}

static bool is_member(Evaluator *evaluator, const Term *call)
{
    const Term *list = evaluate_items(evaluator, call->items[1], call->location);
    evaluator_spend(evaluator, list->count, call->location);
    for (uint32_t i = 0; i < list->count; i++) {
        if (term_equals(call->items[0], list->items[i]))
            return true;
    }
    return false;
}

/* Whether comparing with it can only be meant for now, as it is never a value in a program. */
static bool is_static(const Term *term)
{
    return term->kind == TERM_STRING || term->kind == TERM_LIST || term_type(term);
}

/* `true && x` is x, and so on. */
static const Term *drop_truth(const Term *call)
{
    bool is_or = term_is_call(call, "or");
    if (!is_or && !term_is_call(call, "and"))
        return call;
    for (uint32_t side = 0; side < 2; side++) {
        if (call->items[side]->kind == TERM_TRUTH)
            return call->items[call->items[side]->number == is_or ? side : !side];
    }
    return call;
}

const Term *apply_operator(Evaluator *evaluator, const Term *call)
{
    const Term *left = call->items[0];
    const Term *right = call->items[1];
    if (call->count != 2)
        return call;
    if (term_is_call(call, "in"))
        return term_truth(evaluator->arena, call->location, is_member(evaluator, call));
    if (term_is_call(call, "..") && both_are(call, TERM_NUMBER))
        return make_range(evaluator, call->location, left->number, right->number, 1);
    if (term_is_call(call, ".."))
        return name_range(evaluator, call);
    if (both_are(call, TERM_NUMBER) || both_are(call, TERM_TRUTH))
        return fold_numbers(evaluator, call);
    if (term_is_call(call, "add") && both_are(call, TERM_LIST))
        return join_lists(evaluator, call);
    if (term_is_call(call, "mul") && left->kind == TERM_RANGE)
        return scale_range(evaluator, call);
    bool is_equal = term_is_call(call, "eq");
    if ((is_equal || term_is_call(call, "ne")) && (is_static(left) || is_static(right)))
        return term_truth(evaluator->arena, call->location, term_equals(left, right) == is_equal);
    return drop_truth(call);
}

static _Noreturn void fail_argument(Evaluator *evaluator, const Term *call, const char *wanted)
{
    EVALUATE_FAIL(evaluator, call->location, "'%s' takes %s, not '%s'", call->text, wanted,
                  term_spelling(evaluator->arena, call->items[0]));
}

static const Term *size_of_type(Evaluator *evaluator, const Term *call)
{
    TypeRef type = term_type(call->items[0]);
    if (!type)
        fail_argument(evaluator, call, "a type");
    int64_t bits = (int64_t)type_width(type) * MAXIMUM(type_lanes(type), 1);
    int64_t size = term_is_call(call, "bytes") ? (bits + 7) / 8 : bits;
    return term_number(evaluator->arena, call->location, size);
}

static const Term *lanes_of_type(Evaluator *evaluator, const Term *call)
{
    TypeRef type = term_type(call->items[0]);
    if (!type)
        fail_argument(evaluator, call, "a type");
    if (term_is_call(call, "lane_count"))
        return term_number(evaluator->arena, call->location, MAXIMUM(type_lanes(type), 1));
    const char *name = type_short_name(evaluator->arena, type_lane(type));
    return term_text(evaluator->arena, TERM_NAME, call->location, name);
}

static const Term *integer_type(Evaluator *evaluator, const Term *call)
{
    const Term *bits = call->items[0];
    if (bits->kind != TERM_NUMBER || bits->number < 1 || bits->number > TYPE_INTEGER_WIDTH_LIMIT)
        fail_argument(evaluator, call, "a number of bits");
    const char *name = type_short_name(evaluator->arena, type_integer((unsigned)bits->number));
    return term_text(evaluator->arena, TERM_NAME, call->location, name);
}

static const Term *logarithm(Evaluator *evaluator, const Term *call)
{
    const Term *value = call->items[0];
    if (value->kind != TERM_NUMBER) /* the floating-point operation of the same name */
        return call;
    if (!is_power_of_two((uint64_t)value->number))
        fail_argument(evaluator, call, "a power of two");
    return term_number(evaluator->arena, call->location, trailing_zeros((uint64_t)value->number));
}

static const Term *change_case(Evaluator *evaluator, const Term *call)
{
    const Term *name = call->items[0];
    if (name->kind != TERM_NAME && name->kind != TERM_STRING)
        fail_argument(evaluator, call, "a name or a string");
    char *text = string_copy(evaluator->arena, string_of(name->text));
    bool to_upper = term_is_call(call, "upper");
    for (char *c = text; *c; c++)
        *c = (char)(to_upper ? toupper((unsigned char)*c) : tolower((unsigned char)*c));
    return term_text(evaluator->arena, TERM_STRING, call->location, text);
}

/* A balanced tree, so that a long list does not nest deeply. */
static const Term *combine(Evaluator *evaluator, const Term *call, const Term *const *items,
                           uint32_t count)
{
    bool is_all = term_is_call(call, "all");
    if (count <= 1)
        return count ? items[0] : term_truth(evaluator->arena, call->location, is_all);
    evaluator_spend(evaluator, 1, call->location);
    const Term *halves[] = {combine(evaluator, call, items, count / 2),
                            combine(evaluator, call, items + count / 2, count - count / 2)};
    Term *both = term_create(evaluator->arena, TERM_CALL, call->location, halves, 2);
    both->text = is_all ? "and" : "or";
    return apply_operator(evaluator, both);
}

static const Term *any_or_all(Evaluator *evaluator, const Term *call)
{
    const Term *list = evaluate_items(evaluator, call->items[0], call->location);
    return combine(evaluator, call, list->items, list->count);
}

const Term *apply_builtin(Evaluator *evaluator, const Term *call)
{
    static const struct {
        const char *name;
        const Term *(*apply)(Evaluator *, const Term *);
    } builtins[] = {
        {"bits", size_of_type},       {"bytes", size_of_type}, {"int", integer_type},
        {"log2", logarithm},          {"lower", change_case},  {"upper", change_case},
        {"any", any_or_all},          {"all", any_or_all},     {"lane_count", lanes_of_type},
        {"lane_type", lanes_of_type},
    };
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (!term_is_call(call, builtins[i].name))
            continue;
        if (call->count != 1)
            EVALUATE_FAIL(evaluator, call->location, "'%s' takes one argument", call->text);
        return builtins[i].apply(evaluator, call);
    }
    return call;
}
