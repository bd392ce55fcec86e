/* What isel.h declares. Each call runs under a guard, so no failure unwinds into the caller. */
#include "api/context.h"

#include <stdlib.h>

typedef struct Request {
    isel_context *context;
    const char *name;
    String text;
    const isel_target *target;
    void (*work)(struct Request *);
} Request;

const char *isel_version(void)
{
    return PACKAGE_VERSION;
}

const char *isel_target_name(size_t index)
{
    for (const TargetTables *const *target = isel_builtin_targets; *target; target++)
        if (!index--)
            return (*target)->name;
    return NULL;
}

isel_context *isel_context_create(void)
{
    isel_context *context = malloc(sizeof *context);
    if (!context)
        return NULL;
    *context = (isel_context){
        .settings.targets = isel_builtin_targets, .assembly = string_of(""), .messages = ""};
    diagnostics_initialise(&context->diagnostics);
    return context;
}

void isel_context_destroy(isel_context *context)
{
    if (!context)
        return;
    for (OptionKey key = 0; key < OPTION_COUNT; key++)
        free((char *)context->settings.options.values[key]);
    free(context->targets);
    diagnostics_free(&context->diagnostics);
    free(context);
}

static void do_work(void *argument)
{
    Request *request = argument;
    request->work(request);
}

static void collect_messages(void *argument)
{
    isel_context *context = argument;
    context->messages = diagnostics_text(&context->diagnostics);
}

static isel_status serve(Request request, isel_status failure)
{
    isel_context *context = request.context;
    if (!context)
        return ISEL_OUT_OF_MEMORY;
    context->assembly = string_of("");
    Diagnostics *diagnostics = &context->diagnostics;
    /* The request may point into the previous results, so those go last. */
    Arena previous = diagnostics->arena;
    diagnostics_initialise(diagnostics);
    bool succeeded = diagnostics_guard(diagnostics, do_work, &request);
    arena_free(&previous);

    if (!diagnostics_guard(diagnostics, collect_messages, context))
        collect_messages(context);
    if (succeeded && !diagnostics->out_of_memory)
        return ISEL_OK;
    context->assembly = string_of("");
    return diagnostics->out_of_memory ? ISEL_OUT_OF_MEMORY : failure;
}

static void add_target(Request *request)
{
    isel_context *context = request->context;
    if (!request->target)
        diagnostics_fail(&context->diagnostics, NO_LOCATION, "the target to add is NULL");
    tables_check_layout(request->target, &context->diagnostics);

    size_t size = target_list_size(context->settings.targets);
    const TargetTables **targets = malloc(sizeof *targets + size);
    if (!targets)
        diagnostics_fail_out_of_memory(&context->diagnostics);
    targets[0] = request->target;
    memcpy(targets + 1, context->settings.targets, size);
    free(context->targets);
    context->settings.targets = context->targets = targets;
}

isel_status isel_add_target(isel_context *context, const isel_target *target)
{
    return serve((Request){.context = context, .target = target, .work = add_target},
                 ISEL_BAD_USAGE);
}

static void set_option(Request *request)
{
    isel_context *context = request->context;
    Diagnostics *diagnostics = &context->diagnostics;
    Options *options = &context->settings.options;
    Options changed = *options;
    const char *problem =
        options_set(&changed, request->name, request->text.bytes, &diagnostics->arena);
    if (problem)
        diagnostics_fail(diagnostics, NO_LOCATION, "%s", problem);

    for (OptionKey key = 0; key < OPTION_COUNT; key++) {
        if (changed.values[key] == options->values[key])
            continue;
        char *copy = changed.values[key] ? strdup(changed.values[key]) : NULL;
        if (changed.values[key] && !copy)
            diagnostics_fail_out_of_memory(diagnostics);
        free((char *)options->values[key]);
        options->values[key] = copy;
    }
}

isel_status isel_set_option(isel_context *context, const char *name, const char *value)
{
    Request request = {.context = context,
                       .name = name ? name : "",
                       .text = string_of(value ? value : ""),
                       .work = set_option};
    return serve(request, ISEL_BAD_USAGE);
}

static void compile(Request *request)
{
    isel_context *context = request->context;
    Diagnostics *diagnostics = &context->diagnostics;
    if (!request->text.bytes && request->text.length)
        diagnostics_fail(diagnostics, NO_LOCATION, "the text to compile is NULL");
    Source source = diagnostics_add_source(diagnostics, request->name, request->text);
    Text assembly = {.arena = &diagnostics->arena};
    pipeline_compile(&context->settings, diagnostics, source, &assembly);
    context->assembly = text_string(&assembly);
}

isel_status isel_compile(isel_context *context, const char *name, const char *text, size_t length)
{
    Request request = {.context = context,
                       .name = name ? name : "<input>",
                       .text = {.bytes = text, .length = length},
                       .work = compile};
    return serve(request, text ? ISEL_BAD_INPUT : ISEL_BAD_USAGE);
}

const char *isel_assembly(const isel_context *context, size_t *length)
{
    String assembly = context ? context->assembly : string_of("");
    if (length)
        *length = assembly.length;
    return assembly.bytes;
}

const char *isel_diagnostics(const isel_context *context)
{
    return context ? context->messages : OUT_OF_MEMORY_TEXT;
}
