/* The life of a built function: its making, the guard around each call, and its compilation. */
#include "api/function.h"

#include "api/spelling.h"
#include "runtime/ir/verifier.h"

#include <stdlib.h>

typedef struct Request {
    isel_function *function;
    void (*work)(isel_function *, void *);
    void *argument;
} Request;

static void do_work(void *argument)
{
    const Request *request = argument;
    isel_function *function = request->function;
    if (function->is_built) {
        function->failure = ISEL_BAD_USAGE;
        FUNCTION_FAIL(function, "the function has been compiled or selected already");
    }
    request->work(function, request->argument);
}

static void collect_messages(void *argument)
{
    isel_function *function = argument;
    function->messages = diagnostics_text(&function->diagnostics);
}

isel_status function_serve(isel_function *function, void (*work)(isel_function *, void *),
                           void *argument)
{
    if (!function)
        return ISEL_OUT_OF_MEMORY;
    Diagnostics *diagnostics = &function->diagnostics;
    Request request = {.function = function, .work = work, .argument = argument};
    if (function->status || diagnostics_guard(diagnostics, do_work, &request))
        return function->status;
    if (!diagnostics_guard(diagnostics, collect_messages, function))
        function->messages = OUT_OF_MEMORY_TEXT;
    return function->status = diagnostics->out_of_memory ? ISEL_OUT_OF_MEMORY : function->failure;
}

typedef struct Creation {
    const PipelineSettings *settings;
    const char *name;
    const char *signature;
} Creation;

static void take_settings(isel_function *function, const PipelineSettings *settings)
{
    Arena *arena = &function->module.arena;
    for (OptionKey key = 0; key < OPTION_COUNT; key++) {
        const char *value = settings->options.values[key];
        function->options.values[key] = value ? string_copy(arena, string_of(value)) : NULL;
    }
    function->targeting = (Targeting){
        .module = &function->module,
        .options = &function->options,
        .candidates = arena_copy(arena, settings->targets, target_list_size(settings->targets))};
    targeting_start_module(&function->targeting);
}

static void create(isel_function *function, void *argument)
{
    const Creation *creation = argument;
    Module *module = &function->module;
    module_initialise(module, &function->diagnostics);
    if (!creation->name || !*creation->name)
        FUNCTION_FAIL(function, "a function needs a name");
    Name name = module_name(module, creation->name);
    function->diagnostics.built_name = module_string(module, name);
    take_settings(function, creation->settings);

    SymbolRef ref = module_symbol(module, name);
    Symbol *symbol = symbol_at(module, ref);
    symbol->kind = SYMBOL_FUNCTION;
    symbol->signature = signature_spelt(function, creation->signature, 0);
    symbol->type = symbol->signature.type;
    symbol->body = function_create(module, &module->arena, ref);
    function->builder = (Builder){.function = symbol->body, .block = block_create(symbol->body)};
}

isel_function *isel_function_create(const isel_context *context, const char *name,
                                    const char *signature)
{
    isel_function *function = context ? malloc(sizeof *function) : NULL;
    if (!function)
        return NULL;
    *function = (isel_function){.failure = ISEL_BAD_USAGE,
                                .messages = "",
                                .scratch.diagnostics = &function->diagnostics,
                                .assembly = string_of("")};
    diagnostics_initialise(&function->diagnostics);
    function_serve(function, create, &(Creation){&context->settings, name, signature});
    return function;
}

void isel_function_destroy(isel_function *function)
{
    if (!function)
        return;
    arena_free(&function->scratch);
    module_free(&function->module);
    diagnostics_free(&function->diagnostics);
    free(function);
}

/* Until now a phi's `index` has counted its entries. */
static void complete_phi(Function *body, Node *phi)
{
    uint32_t count = phi->index;
    node_set_operands(body, phi, NULL, count);
    phi->blocks = block_list_create(body, ARENA_NEW(body->arena, BlockRef, count), count);
    phi->blocks->count = 0;
}

static void complete_phis(isel_function *function)
{
    Function *body = function->builder.function;
    for (ValueRef value = 1; value < body->node_count; value++) {
        Node *node = node_at(body, value);
        if (node->op == OP_PHI && !node->index)
            diagnostics_fail(&function->diagnostics, node->location, "this phi has no values");
        if (node->op == OP_PHI)
            complete_phi(body, node);
    }
    ARRAY_EACH(const Incoming, incoming, &function->incoming) {
        Node *phi = node_at(body, incoming->phi);
        node_set_operand(body, phi, phi->blocks->count, incoming->value);
        phi->blocks->items[phi->blocks->count++] = incoming->block;
    }
}

/* A block that was never begun is as good as removed, unless something leads to it. */
static void require_terminators(isel_function *function)
{
    const Function *body = function->builder.function;
    for (BlockRef block = ENTRY_BLOCK; block < body->blocks.count; block++) {
        if (block != ENTRY_BLOCK && !block_at(body, block)->first)
            continue;
        const Node *last = block_terminator(body, block);
        if (!opcode_has(last->op, PROPERTY_TERMINATOR))
            diagnostics_fail(&function->diagnostics, last->location,
                             "block %u does not end with a jump, branch or return", block);
        const BlockList *successors = block_successors(body, block);
        for (uint32_t i = 0; i < successors->count; i++)
            if (!block_at(body, successors->items[i])->first)
                diagnostics_fail(&function->diagnostics, last->location,
                                 "this leads to block %u, which is empty", successors->items[i]);
    }
}

FunctionJob function_finish(isel_function *function)
{
    function->is_built = true;
    function->failure = ISEL_BAD_INPUT;
    function->builder.location = NO_LOCATION;
    complete_phis(function);
    require_terminators(function);
    module_verify(&function->module, &function->scratch);
    return (FunctionJob){.function = function->builder.function,
                         .options = &function->options,
                         .scratch = &function->scratch,
                         .subtarget = targeting_for_module(&function->targeting)};
}

void function_run_stage(isel_function *function, StageKey key, FunctionJob *job)
{
    stages[key].run(job);
    if (!job->machine && option_is(job->options, OPTION_VERIFY, "true"))
        function_verify(job->function, job->scratch);
    arena_reset(&function->scratch);
}

/* The function's name if a label can hold it, and otherwise its hash. */
static const char *label_tag(isel_function *function)
{
    static const char plain[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const char *name = function->diagnostics.built_name;
    if (!name[strspn(name, plain)])
        return string_format(&function->module.arena, "%s.", name);
    return string_format(&function->module.arena, ".%llx.",
                         (unsigned long long)hash_bytes(name, strlen(name)));
}

static void compile(isel_function *function, void *argument)
{
    (void)argument;
    FunctionJob job = function_finish(function);
    EmitOptions options = {.function_sections =
                               option_is(job.options, OPTION_FUNCTION_SECTIONS, "true"),
                           .data_sections = option_is(job.options, OPTION_DATA_SECTIONS, "true"),
                           .label_tag = label_tag(function)};
    Text assembly = {.arena = &function->module.arena};
    job.emitter = emit_file_start(&function->module, job.subtarget, options, &assembly);
    for (StageKey key = STAGE_DCE + 1; key < STAGE_COUNT; key++)
        function_run_stage(function, key, &job);
    emit_file_end(job.emitter);
    function->assembly = text_string(&assembly);
}

isel_status isel_function_compile(isel_function *function)
{
    return function_serve(function, compile, NULL);
}

const char *isel_function_assembly(const isel_function *function, size_t *length)
{
    String assembly = function ? function->assembly : string_of("");
    if (length)
        *length = assembly.length;
    return assembly.bytes;
}

const char *isel_function_diagnostics(const isel_function *function)
{
    return function ? function->messages : OUT_OF_MEMORY_TEXT;
}
