/* Runs the statements of a description's files, collecting the declarations that they make. */
#include "tdesc/expand.h"

#include "tdesc/evaluate.h"
#include "tdesc/syntax.h"
#include "tdesc/xml/xml.h"

#include <sys/stat.h>

typedef struct Expansion {
    Description *description;
    Evaluator evaluator;
    IncludePath includes;
    ARRAY(struct stat) files_read;
    uint32_t include_depth;
    const Member *member; /* of the statement that is running, for an error's note */
} Expansion;

/* Where a run of statements stands. */
typedef struct Context {
    Environment environment;
    const Member *member;
    TermArray conditions;
    uint32_t inherited_conditions;
    StatementArray *output;
    bool is_evaluated; /* the statements come from XML, and have no families or definitions */
} Context;

static void expand_statement(Expansion *expansion, Context *context, const Statement *statement);
static void expand_file(Expansion *expansion, Context *context, const char *path, Location at);

static void expand_block(Expansion *expansion, Context context, StatementArray block)
{
    context.environment.is_global = false;
    for (uint32_t i = 0; i < block.count; i++)
        expand_statement(expansion, &context, block.items[i]);
}

static const Term *argument_value(Expansion *expansion, const Context *context,
                                  const Statement *statement, uint32_t index)
{
    const Term *argument = statement->arguments.items[index];
    return context->is_evaluated ? argument
                                 : evaluate(&expansion->evaluator, &context->environment, argument);
}

static const Member *add_member(Expansion *expansion, const Member *outer, const Term *variable,
                                const Term *value)
{
    Member member = {.outer = outer, .variable = variable, .value = value};
    return arena_copy(expansion->evaluator.arena, &member, sizeof member);
}

/* The arguments are pairs of a binder and a list; those from `first` on are still to be bound. */
static void expand_family(Expansion *expansion, Context context, const Statement *statement,
                          uint32_t first)
{
    Evaluator *evaluator = &expansion->evaluator;
    if (first == statement->arguments.count) {
        expand_block(expansion, context, statement->body);
        return;
    }
    const Term *binder = statement->arguments.items[first];
    const Term *values =
        evaluate_items(evaluator, argument_value(expansion, &context, statement, first + 1),
                       statement->arguments.items[first + 1]->location);
    context.environment.is_global = false;
    for (uint32_t i = 0; i < values->count; i++) {
        evaluator_enter(evaluator, statement->location);
        Context inner = context;
        environment_bind(evaluator, &inner.environment, binder, values->items[i]);
        expansion->member = inner.member =
            add_member(expansion, context.member, binder, values->items[i]);
        expand_family(expansion, inner, statement, first + 2);
        evaluator->depth--;
    }
}

static void expand_choice(Expansion *expansion, const Context *context, const Statement *statement)
{
    const Term *condition = argument_value(expansion, context, statement, 0);
    if (condition->kind != TERM_TRUTH)
        EVALUATE_FAIL(&expansion->evaluator, statement->arguments.items[0]->location,
                      "'%s' is not true or false while expanding; use 'when' for features, and "
                      "compare a name with a string",
                      term_spelling(expansion->evaluator.arena, condition));
    expand_block(expansion, *context, condition->number ? statement->body : statement->alternative);
}

static void expand_conditional(Expansion *expansion, const Context *context,
                               const Statement *statement)
{
    Context inner = *context;
    inner.conditions.capacity = inner.conditions.count; /* so that pushing copies */
    ARRAY_PUSH(expansion->evaluator.arena, &inner.conditions,
               argument_value(expansion, context, statement, 0));
    expand_block(expansion, inner, statement->body);
}

static void define(Expansion *expansion, Context *context, const Statement *statement)
{
    Arena *arena = expansion->evaluator.arena;
    Definition definition = {.statement = statement, .environment = context->environment};
    Term *value = term_create(arena, TERM_DEFINITION, statement->location, NULL, 0);
    value->definition = arena_copy(arena, &definition, sizeof definition);
    environment_bind(&expansion->evaluator, &context->environment, statement->arguments.items[0],
                     value);
}

/* Inserts the statements that a call stands for; false if it is not such a call. */
static bool expand_inserted(Expansion *expansion, const Context *context, const Term *application)
{
    Evaluator *evaluator = &expansion->evaluator;
    if (application->kind != TERM_APPLY)
        return false;
    const Term *callee = environment_find(evaluator, &context->environment, application->items[0]);
    if (!callee || callee->kind != TERM_DEFINITION || !callee->definition->statement->has_body)
        return false;
    TermArray values = {0};
    for (uint32_t i = 1; i < application->count; i++)
        ARRAY_PUSH(evaluator->arena, &values,
                   evaluate(evaluator, &context->environment, application->items[i]));
    Term *call =
        term_create(evaluator->arena, TERM_CALL, application->location, values.items, values.count);
    call->text = application->items[0]->text;

    Context inner = *context;
    inner.environment = environment_of_call(evaluator, callee->definition, call);
    inner.member = add_member(expansion, context->member, NULL, call);
    expand_block(expansion, inner, callee->definition->statement->body);
    return true;
}

static const char *find_include(Expansion *expansion, const char *includer, const Term *name)
{
    Arena *arena = expansion->evaluator.arena;
    const char *slash = strrchr(includer, '/');
    int folder_length = slash && *name->text != '/' ? (int)(slash + 1 - includer) : 0;
    const char *path = string_format(arena, "%.*s%s", folder_length, includer, name->text);
    struct stat status;
    for (uint32_t i = 0; stat(path, &status) != 0; i++) {
        if (i == expansion->includes.count)
            EVALUATE_FAIL(&expansion->evaluator, name->location,
                          "cannot find '%s' beside this file or in an -I folder", name->text);
        path = string_format(arena, "%s/%s", expansion->includes.folders[i], name->text);
    }
    if (!S_ISREG(status.st_mode))
        EVALUATE_FAIL(&expansion->evaluator, name->location, "'%s' is not a file", path);
    return path;
}

static void expand_include(Expansion *expansion, Context *context, const Statement *statement)
{
    Evaluator *evaluator = &expansion->evaluator;
    const Term *name = statement->arguments.count == 1 && !statement->has_body
                           ? argument_value(expansion, context, statement, 0)
                           : NULL;
    if (!name || name->kind != TERM_STRING)
        EVALUATE_FAIL(evaluator, statement->location, "'include' takes a file's name in quotes");
    if (expansion->include_depth > INCLUDE_DEPTH_LIMIT)
        EVALUATE_FAIL(evaluator, statement->location, "includes nest more than %d deep",
                      INCLUDE_DEPTH_LIMIT);
    const char *includer = expansion->description->files.items[context->environment.file];
    expand_file(expansion, context, find_include(expansion, includer, name), statement->location);
}

static void expand_declaration(Expansion *expansion, const Context *context,
                               const Statement *statement)
{
    Arena *arena = expansion->evaluator.arena;
    Statement *made = ARENA_NEW(arena, Statement, 1);
    *made = (Statement){.keyword = statement->keyword,
                        .location = statement->location,
                        .has_body = statement->has_body,
                        .conditions = context->conditions,
                        .inherited_conditions = context->inherited_conditions,
                        .member = context->member};
    for (uint32_t i = 0; i < statement->arguments.count; i++)
        ARRAY_PUSH(arena, &made->arguments, argument_value(expansion, context, statement, i));
    Context inner = *context;
    inner.output = &made->body;
    inner.inherited_conditions = context->conditions.count;
    expand_block(expansion, inner, statement->body);
    ARRAY_PUSH(arena, context->output, made);
}

/* Runs a family, choice, definition or insertion; false if the statement is none of those. */
static bool expand_abbreviation(Expansion *expansion, Context *context, const Statement *statement)
{
    if (statement_is(statement, "for"))
        expand_family(expansion, *context, statement, 0);
    else if (statement_is(statement, "if"))
        expand_choice(expansion, context, statement);
    else if (statement_is(statement, "let"))
        environment_bind(&expansion->evaluator, &context->environment,
                         statement->arguments.items[0],
                         argument_value(expansion, context, statement, 1));
    else if (statement_is(statement, "def"))
        define(expansion, context, statement);
    else
        return statement_is(statement, "do") &&
               expand_inserted(expansion, context, statement->arguments.items[0]);
    return true;
}

static void expand_statement(Expansion *expansion, Context *context, const Statement *statement)
{
    Evaluator *evaluator = &expansion->evaluator;
    expansion->member = context->member;
    evaluator_enter(evaluator, statement->location);
    if (statement_is(statement, "when") && statement->has_body)
        expand_conditional(expansion, context, statement);
    else if (statement_is(statement, "include"))
        expand_include(expansion, context, statement);
    else if (context->is_evaluated || !expand_abbreviation(expansion, context, statement))
        expand_declaration(expansion, context, statement);
    evaluator->depth--;
}

static bool is_first_reading(Expansion *expansion, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    ARRAY_EACH(struct stat, read, &expansion->files_read) {
        if (read->st_dev == status.st_dev && read->st_ino == status.st_ino)
            return false;
    }
    ARRAY_PUSH(expansion->evaluator.arena, &expansion->files_read, status);
    return true;
}

static void check_version(Expansion *expansion, Source source, StatementArray statements)
{
    const Statement *first = statements.count ? statements.items[0] : NULL;
    if (!first || !statement_is(first, "tdesc") || first->arguments.count != 1 ||
        first->arguments.items[0]->kind != TERM_NUMBER || first->has_body)
        EVALUATE_FAIL(&expansion->evaluator, first ? first->location : source.start,
                      "a description's file begins with its format version: 'tdesc %d'",
                      FORMAT_VERSION);
    const Term *version = first->arguments.items[0];
    if (version->number != FORMAT_VERSION)
        EVALUATE_FAIL(&expansion->evaluator, version->location,
                      "this is format version %lld, and this isel reads version %d",
                      (long long)version->number, FORMAT_VERSION);
}

/* The statements after the version. */
static StatementArray parse_text(Expansion *expansion, FileContents file)
{
    Description *description = expansion->description;
    Source source = diagnostics_add_file(description->arena.diagnostics, file);
    if (!source.text.length)
        EVALUATE_FAIL(&expansion->evaluator, source.start, "this file is empty");
    StatementArray statements = syntax_parse(&description->names, source);
    check_version(expansion, source, statements);
    return (StatementArray){.items = statements.items + 1, .count = statements.count - 1};
}

typedef struct Attempt {
    Expansion *expansion;
    Context *context;
    const Statement *statement;
} Attempt;

static void run_attempt(void *argument)
{
    Attempt *attempt = argument;
    expand_statement(attempt->expansion, attempt->context, attempt->statement);
}

/* What a failed include or definition would have provided is missed by all that follows. */
static bool can_go_on_after(const Expansion *expansion, const Statement *failed)
{
    const Diagnostics *diagnostics = expansion->evaluator.arena->diagnostics;
    return !statement_is(failed, "include") && !statement_is(failed, "let") &&
           !diagnostics->out_of_memory && diagnostics->error_count < DIAGNOSTIC_ERROR_LIMIT &&
           expansion->evaluator.steps <= EXPANSION_STEP_LIMIT;
}

static void expand_guarded(Expansion *expansion, Context *context, const Statement *statement)
{
    Diagnostics *diagnostics = expansion->evaluator.arena->diagnostics;
    uint32_t depth = expansion->evaluator.depth;
    Attempt attempt = {.expansion = expansion, .context = context, .statement = statement};
    if (diagnostics_guard(diagnostics, run_attempt, &attempt))
        return;
    member_note(diagnostics, expansion->evaluator.arena, expansion->member);
    expansion->member = NULL;
    expansion->evaluator.depth = depth;
    if (!can_go_on_after(expansion, statement))
        diagnostics_unwind(diagnostics);
}

static void expand_file(Expansion *expansion, Context *context, const char *path, Location at)
{
    Description *description = expansion->description;
    if (!is_first_reading(expansion, path))
        return;
    FileContents file = diagnostics_read_file(description->arena.diagnostics, path, at);
    bool is_xml = xml_is_recognised(text_string(&file.bytes));
    StatementArray statements = is_xml ? xml_read(description, file.name, text_string(&file.bytes))
                                       : parse_text(expansion, file);

    bool was_evaluated = context->is_evaluated;
    context->is_evaluated = is_xml;
    uint32_t includer = context->environment.file;
    context->environment.file = description->files.count;
    ARRAY_PUSH(&description->arena, &description->files, path);
    expansion->include_depth++;
    for (uint32_t i = 0; i < statements.count; i++)
        expand_guarded(expansion, context, statements.items[i]);
    expansion->include_depth--;
    context->environment.file = includer;
    context->is_evaluated = was_evaluated;
}

StatementArray description_expand(Description *description, const char *path, IncludePath includes)
{
    Diagnostics *diagnostics = description->arena.diagnostics;
    uint32_t earlier_errors = diagnostics->error_count;
    StatementArray declarations = {0};
    Expansion expansion = {
        .description = description, .evaluator.arena = &description->arena, .includes = includes};
    Context context = {.environment.is_global = true, .output = &declarations};
    expand_file(&expansion, &context, string_copy(&description->arena, string_of(path)),
                NO_LOCATION);
    if (diagnostics->error_count != earlier_errors)
        diagnostics_unwind(diagnostics);
    return declarations;
}
