/* Names, calls, strings and lists while a description expands. A definition sees only what
 * precedes it, and every step is counted, so expansion ends. */
#include "tdesc/evaluate.h"

void evaluator_spend(Evaluator *evaluator, uint32_t steps, Location location)
{
    evaluator->steps += steps;
    if (evaluator->steps > EXPANSION_STEP_LIMIT)
        EVALUATE_FAIL(evaluator, location, "the description takes more than %d steps to expand",
                      EXPANSION_STEP_LIMIT);
}

void evaluator_enter(Evaluator *evaluator, Location location)
{
    evaluator_spend(evaluator, 1, location);
    if (++evaluator->depth > NESTING_LIMIT)
        EVALUATE_FAIL(evaluator, location, "this nests more than %d deep", NESTING_LIMIT);
}

static const Binding *latest_global(const Evaluator *evaluator, const char *name)
{
    uint32_t order = map_get(&evaluator->globals_by_name, (uintptr_t)name);
    return order ? evaluator->globals.items[order - 1] : NULL;
}

const Term *environment_find(const Evaluator *evaluator, const Environment *environment,
                             const Term *name)
{
    if (name->kind != TERM_NAME)
        return NULL;
    for (const Binding *local = environment->locals; local; local = local->previous) {
        if (local->name == name->text)
            return local->value;
    }
    const Binding *global = latest_global(evaluator, name->text);
    while (global && global->order > environment->global_count)
        global = global->previous;
    return global ? global->value : NULL;
}

void environment_bind(Evaluator *evaluator, Environment *environment, const Term *binder,
                      const Term *value)
{
    if (binder->kind == TERM_LIST) {
        if (value->kind != TERM_LIST || value->count != binder->count)
            EVALUATE_FAIL(evaluator, binder->location, "'%s' is not a list of %u values",
                          term_spelling(evaluator->arena, value), binder->count);
        for (uint32_t i = 0; i < binder->count; i++)
            environment_bind(evaluator, environment, binder->items[i], value->items[i]);
        return;
    }
    Binding *binding = ARENA_NEW(evaluator->arena, Binding, 1);
    *binding = (Binding){.previous = environment->locals, .name = binder->text, .value = value};
    if (!environment->is_global) {
        environment->locals = binding;
        return;
    }
    binding->previous = latest_global(evaluator, binder->text);
    ARRAY_PUSH(evaluator->arena, &evaluator->globals, binding);
    binding->order = environment->global_count = evaluator->globals.count;
    map_set(evaluator->arena, &evaluator->globals_by_name, (uintptr_t)binder->text, binding->order);
}

Environment environment_of_call(Evaluator *evaluator, const Definition *definition,
                                const Term *call)
{
    const Term *name = definition->statement->arguments.items[0];
    const Term *parameters = definition->statement->arguments.items[1];
    if (parameters->count != call->count)
        EVALUATE_FAIL(evaluator, call->location, "'%s' takes %u argument%s, not %u", name->text,
                      parameters->count, parameters->count == 1 ? "" : "s", call->count);
    Environment environment = definition->environment;
    environment.is_global = false;
    for (uint32_t i = 0; i < call->count; i++)
        environment_bind(evaluator, &environment, parameters->items[i], call->items[i]);
    return environment;
}

const Term *evaluate_items(Evaluator *evaluator, const Term *value, Location location)
{
    if (value->kind == TERM_LIST)
        return value;
    if (value->kind != TERM_RANGE)
        EVALUATE_FAIL(evaluator, location, "'%s' is not a list or a range",
                      term_spelling(evaluator->arena, value));
    uint64_t first = (uint64_t)value->items[0]->number;
    uint64_t step = (uint64_t)value->items[2]->number;
    uint64_t last_index = ((uint64_t)value->items[1]->number - first) / step;
    TermArray items = {0};
    if (value->items[0]->number <= value->items[1]->number) {
        if (last_index >= LIST_LIMIT)
            EVALUATE_FAIL(evaluator, location, "this has more than %d items", LIST_LIMIT);
        for (uint64_t i = 0; i <= last_index; i++)
            ARRAY_PUSH(evaluator->arena, &items,
                       term_number(evaluator->arena, location, (int64_t)(first + i * step)));
    }
    evaluator_spend(evaluator, items.count, location);
    return term_create(evaluator->arena, TERM_LIST, location, items.items, items.count);
}

static Location place_of(const Environment *environment, const Term *term)
{
    return environment->call_site ? environment->call_site : term->location;
}

/* A term of `kind` that holds the values of the items from `first` on. */
static Term *evaluate_each(Evaluator *evaluator, const Environment *environment, const Term *term,
                           TermKind kind, uint32_t first)
{
    TermArray values = {0};
    ARRAY_RESERVE(evaluator->arena, &values, term->count - first);
    for (uint32_t i = first; i < term->count; i++)
        ARRAY_PUSH(evaluator->arena, &values, evaluate(evaluator, environment, term->items[i]));
    Term *result = term_create(evaluator->arena, kind, place_of(environment, term), values.items,
                               values.count);
    result->text = term->text;
    return result;
}

typedef struct Template {
    TermArray items;
    Text literal;
    Location location;
} Template;

static void flush_literal(Evaluator *evaluator, Template *template)
{
    const char *text = string_copy(evaluator->arena, text_string(&template->literal));
    ARRAY_PUSH(evaluator->arena, &template->items,
               term_text(evaluator->arena, TERM_STRING, template->location, text));
    template->literal.length = 0;
}

static void add_to_template(Evaluator *evaluator, Template *template, const Term *value,
                            bool is_text)
{
    if (value->kind == TERM_TEMPLATE) {
        for (uint32_t i = 0; i < value->count; i++)
            add_to_template(evaluator, template, value->items[i], false);
    } else if (is_text || value->kind == TERM_STRING || value->kind == TERM_NUMBER) {
        const char *text = term_spelling(evaluator->arena, value);
        evaluator_spend(evaluator, (uint32_t)strlen(text) / 16, template->location);
        text_put(&template->literal, text);
    } else {
        flush_literal(evaluator, template);
        ARRAY_PUSH(evaluator->arena, &template->items, value);
    }
    if (template->literal.length + template->items.count > STRING_LIMIT)
        EVALUATE_FAIL(evaluator, template->location, "this string is longer than %d bytes",
                      STRING_LIMIT);
}

/* A name that a family or definition gave is text; one that stands for itself is an operand. */
static const Term *evaluate_template(Evaluator *evaluator, const Environment *environment,
                                     const Term *term)
{
    Template template = {.literal.arena = evaluator->arena,
                         .location = place_of(environment, term)};
    for (uint32_t i = 0; i < term->count; i++) {
        const Term *value = evaluate(evaluator, environment, term->items[i]);
        bool is_text =
            value->kind == TERM_NAME && environment_find(evaluator, environment, term->items[i]);
        add_to_template(evaluator, &template, value, is_text);
    }
    flush_literal(evaluator, &template);
    if (template.items.count == 1)
        return template.items.items[0];
    return term_create(evaluator->arena, TERM_TEMPLATE, template.location, template.items.items,
                       template.items.count);
}

static const Term *call_definition(Evaluator *evaluator, const Environment *caller,
                                   const Definition *definition, const Term *call)
{
    if (definition->statement->has_body)
        EVALUATE_FAIL(evaluator, call->location, "this defines statements, and has no value");
    Environment environment = environment_of_call(evaluator, definition, call);
    if (caller->call_site || caller->file != environment.file)
        environment.call_site = call->location;
    return evaluate(evaluator, &environment, definition->statement->arguments.items[2]);
}

static const Term *evaluate_application(Evaluator *evaluator, const Environment *environment,
                                        const Term *term)
{
    const Term *callee = evaluate(evaluator, environment, term->items[0]);
    Term *call = evaluate_each(evaluator, environment, term, TERM_CALL, 1);
    if (callee->kind == TERM_DEFINITION)
        return call_definition(evaluator, environment, callee->definition, call);
    if (callee->kind != TERM_NAME && callee->kind != TERM_STRING)
        EVALUATE_FAIL(evaluator, call->location, "'%s' cannot be called",
                      term_spelling(evaluator->arena, callee));
    call->text = callee->text;
    return apply_builtin(evaluator, call);
}

static const Term *evaluate_operator(Evaluator *evaluator, const Environment *environment,
                                     const Term *term)
{
    const Term *operands[3] = {evaluate(evaluator, environment, term->items[0])};
    if (term->count == 3 && operands[0]->kind == TERM_TRUTH)
        return evaluate(evaluator, environment, term->items[operands[0]->number ? 1 : 2]);
    for (uint32_t i = 1; i < term->count; i++)
        operands[i] = evaluate(evaluator, environment, term->items[i]);
    Term *call = term_create(evaluator->arena, TERM_CALL, place_of(environment, term), operands,
                             term->count);
    call->text = term->text;
    return apply_operator(evaluator, call);
}

static const Term *evaluate_index(Evaluator *evaluator, const Environment *environment,
                                  const Term *term)
{
    const Term *result = evaluate_each(evaluator, environment, term, TERM_INDEX, 0);
    const Term *list = result->items[0];
    const Term *index = result->items[1];
    if (list->kind != TERM_LIST)
        return result;
    if (index->kind != TERM_NUMBER || (uint64_t)index->number >= list->count)
        EVALUATE_FAIL(evaluator, result->location, "'%s' is not an index into a list of %u",
                      term_spelling(evaluator->arena, index), list->count);
    return list->items[index->number];
}

static const Term *evaluate_mapping(Evaluator *evaluator, const Environment *environment,
                                    const Term *term)
{
    Location location = place_of(environment, term);
    const Term *list =
        evaluate_items(evaluator, evaluate(evaluator, environment, term->items[2]), location);
    TermArray values = {0};
    for (uint32_t i = 0; i < list->count; i++) {
        Environment inner = *environment;
        inner.is_global = false;
        environment_bind(evaluator, &inner, term->items[1], list->items[i]);
        ARRAY_PUSH(evaluator->arena, &values, evaluate(evaluator, &inner, term->items[0]));
    }
    return term_create(evaluator->arena, TERM_LIST, location, values.items, values.count);
}

static const Term *evaluate_leaf(Evaluator *evaluator, const Environment *environment,
                                 const Term *term)
{
    const Term *value = environment_find(evaluator, environment, term);
    if (value || !environment->call_site)
        return value ? value : term;
    Term *moved = arena_copy(evaluator->arena, term, sizeof *term);
    moved->location = environment->call_site;
    return moved;
}

static const Term *evaluate_by_kind(Evaluator *evaluator, const Environment *environment,
                                    const Term *term)
{
    switch (term->kind) {
    case TERM_TEMPLATE:
        return evaluate_template(evaluator, environment, term);
    case TERM_APPLY:
        return evaluate_application(evaluator, environment, term);
    case TERM_OPERATOR:
        return evaluate_operator(evaluator, environment, term);
    case TERM_INDEX:
        return evaluate_index(evaluator, environment, term);
    case TERM_MAPPING:
        return evaluate_mapping(evaluator, environment, term);
    case TERM_LIST:
    case TERM_BIND:
    case TERM_MEMBER:
        return evaluate_each(evaluator, environment, term, term->kind, 0);
    default:
        return evaluate_leaf(evaluator, environment, term);
    }
}

const Term *evaluate(Evaluator *evaluator, const Environment *environment, const Term *term)
{
    evaluator_enter(evaluator, place_of(environment, term));
    const Term *value = evaluate_by_kind(evaluator, environment, term);
    evaluator->depth--;
    return value;
}
