/* Each function is read, compiled and freed before the next, so memory peaks at the text, the
 * module's symbols and data, and the work on its largest function. */
#include "passes/pipeline/pipeline.h"

#include "runtime/ir/printer.h"
#include "runtime/ir/verifier.h"

#include <stdlib.h>
#include <time.h>

typedef struct Definition {
    Location location;
    SymbolRef symbol;
} Definition;

typedef struct Pipeline {
    const PipelineSettings *settings;
    Source source;
    const IndexArray *stage_keys; /* when transforming */
    Text *out;

    Module module;
    Reader *reader;
    Targeting targeting;
    ARRAY(Definition) functions;
    Arena function_arena;
    Arena scratch;
    Text explanation; /* since it was last reported */
    bool has_explained;
    double seconds[STAGE_COUNT];
    double last_reading;
} Pipeline;

/* Charges the stage with the processor time since the last call. */
static void charge_time(Pipeline *pipeline, StageKey key)
{
    struct timespec now;
    if (!pipeline->settings->time_stages || clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) != 0)
        return;
    double reading = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    if (pipeline->last_reading > 0)
        pipeline->seconds[key] += reading - pipeline->last_reading;
    pipeline->last_reading = reading;
}

static void report_times(Pipeline *pipeline)
{
    if (!pipeline->settings->time_stages)
        return;
    double total = 0;
    for (StageKey key = 0; key < STAGE_COUNT; key++)
        total += pipeline->seconds[key];
    Text text = {.arena = &pipeline->scratch};
    for (StageKey key = 0; key < STAGE_COUNT; key++)
        if (pipeline->seconds[key] > 0)
            text_format(&text, "%10.3f ms %5.1f%%  %s\n", 1e3 * pipeline->seconds[key],
                        100 * pipeline->seconds[key] / total, stages[key].name);
    text_format(&text, "%10.3f ms 100.0%%  total\n", 1e3 * total);
    pipeline->settings->report(text_string(&text));
}

static void print_after(Pipeline *pipeline, StageKey key, const FunctionJob *job)
{
    if (!pipeline->settings->print_after[key])
        return;
    Text text = {.arena = &pipeline->scratch};
    text_format(&text, "; after %s\n", stages[key].name);
    if (!job)
        module_print(&pipeline->module, &text, &pipeline->scratch);
    else if (job->machine)
        machine_print(job->machine, &text);
    else
        function_print(job->function, &text, &pipeline->scratch);
    pipeline->settings->report(text_string(&text));
}

static void report_explanation(Pipeline *pipeline)
{
    if (pipeline->explanation.length)
        pipeline->settings->report(text_string(&pipeline->explanation));
    pipeline->explanation.length = 0;
}

static void finish_stage(Pipeline *pipeline, StageKey key, const FunctionJob *job)
{
    print_after(pipeline, key, job);
    report_explanation(pipeline);
    arena_reset(&pipeline->scratch);
    charge_time(pipeline, key);
}

static void run_stage(Pipeline *pipeline, StageKey key, FunctionJob *job)
{
    stages[key].run(job);
    finish_stage(pipeline, key, job);
    if (key != STAGE_VERIFY && !job->machine && option_is(job->options, OPTION_VERIFY, "true")) {
        function_verify(job->function, &pipeline->scratch);
        charge_time(pipeline, STAGE_VERIFY);
    }
}

static int compare_locations(const void *left, const void *right)
{
    Location first = ((const Definition *)left)->location;
    Location second = ((const Definition *)right)->location;
    return (first > second) - (first < second);
}

/* In the order of their definitions; symbols are in the order of their first mentions. */
static void list_functions(Pipeline *pipeline)
{
    Module *module = &pipeline->module;
    for (SymbolRef ref = 1; ref < module->symbols.count; ref++) {
        const Symbol *symbol = symbol_at(module, ref);
        if (symbol->kind == SYMBOL_FUNCTION && symbol->body)
            ARRAY_PUSH(&module->arena, &pipeline->functions, (Definition){symbol->location, ref});
    }
    if (pipeline->functions.count)
        qsort(pipeline->functions.items, pipeline->functions.count, sizeof(Definition),
              compare_locations);
}

static void load_module(Pipeline *pipeline, bool may_postpone)
{
    charge_time(pipeline, STAGE_READ);
    module_initialise(&pipeline->module, pipeline->scratch.diagnostics);
    pipeline->targeting = (Targeting){.module = &pipeline->module,
                                      .options = &pipeline->settings->options,
                                      .candidates = pipeline->settings->targets};
    pipeline->reader = reader_create(&pipeline->module, pipeline->source);
    targeting_read_outline(&pipeline->targeting, pipeline->reader, may_postpone);
    list_functions(pipeline);
    finish_stage(pipeline, STAGE_READ, NULL);
    module_verify(&pipeline->module, &pipeline->scratch);
    finish_stage(pipeline, STAGE_VERIFY, NULL);
}

static bool is_explained(const Pipeline *pipeline, const Symbol *symbol)
{
    const char *wanted = pipeline->settings->explained;
    return wanted && (!*wanted || !strcmp(wanted, module_string(&pipeline->module, symbol->name)));
}

static void check_explained_name(Pipeline *pipeline)
{
    const char *wanted = pipeline->settings->explained;
    if (wanted && *wanted && !pipeline->has_explained)
        diagnostics_fail(pipeline->module.diagnostics, pipeline->source.start,
                         "there is no function '%s' to explain", wanted);
}

static FunctionJob start_job(Pipeline *pipeline, const Symbol *symbol)
{
    if (is_explained(pipeline, symbol)) {
        pipeline->has_explained = true;
        pipeline->explanation.arena = &pipeline->module.arena;
        symbol->body->explanation = &pipeline->explanation;
    }
    return (FunctionJob){.function = symbol->body,
                         .options = &pipeline->settings->options,
                         .scratch = &pipeline->scratch};
}

static void load_body(Pipeline *pipeline, SymbolRef ref)
{
    const Symbol *symbol = symbol_at(&pipeline->module, ref);
    if (symbol->body->node_count)
        return;
    reader_read_body(pipeline->reader, ref, &pipeline->function_arena);
    charge_time(pipeline, STAGE_READ);
    function_verify_as_read(symbol->body, &pipeline->scratch);
    finish_stage(pipeline, STAGE_VERIFY, NULL);
}

/* The body is left pointing at freed memory; later, only that there was one matters. */
static void compile_function(Pipeline *pipeline, const Symbol *symbol, Emitter *emitter)
{
    FunctionJob job = start_job(pipeline, symbol);
    job.subtarget = targeting_for_function(&pipeline->targeting, symbol);
    job.emitter = emitter;
    job.function->arena = &pipeline->function_arena;
    if (option_is(job.options, OPTION_VECTORISE, "true"))
        run_stage(pipeline, STAGE_VECTORISE, &job);
    for (StageKey key = STAGE_INTERLEAVE; key < STAGE_COUNT; key++)
        run_stage(pipeline, key, &job);
}

/* The file's own directives speak for all its code: they follow the functions if those agree. */
static const Subtarget *file_subtarget(Pipeline *pipeline)
{
    const Subtarget *own = targeting_for_module(&pipeline->targeting);
    const Subtarget *common = NULL;
    const StringAttribute *last_seen = NULL;
    if (pipeline->module.assembly)
        return own;
    ARRAY_EACH(Definition, definition, &pipeline->functions) {
        const Symbol *symbol = symbol_at(&pipeline->module, definition->symbol);
        if (symbol->linkage == LINKAGE_AVAILABLE_EXTERNALLY ||
            (common && symbol->signature.function.strings == last_seen))
            continue;
        last_seen = symbol->signature.function.strings;
        const Subtarget *subtarget = targeting_for_function(&pipeline->targeting, symbol);
        if (common && subtarget != common)
            return own;
        common = subtarget;
    }
    return common ? common : own;
}

static void compile_module(void *argument)
{
    Pipeline *pipeline = argument;
    const bool *is_printed = pipeline->settings->print_after;
    load_module(pipeline, !is_printed[STAGE_READ] && !is_printed[STAGE_VERIFY]);
    /* A fault in the text is more worth reporting than that it names no target. */
    for (uint32_t i = 0; !pipeline->targeting.tables && i < pipeline->functions.count; i++)
        load_body(pipeline, pipeline->functions.items[i].symbol);
    const Options *options = &pipeline->settings->options;
    EmitOptions emit_options = {.function_sections =
                                    option_is(options, OPTION_FUNCTION_SECTIONS, "true"),
                                .data_sections = option_is(options, OPTION_DATA_SECTIONS, "true")};
    /* Assembly is shorter than its source, and room that is not used costs nothing. */
    text_grow(pipeline->out, pipeline->source.text.length);
    Emitter *emitter =
        emit_file_start(&pipeline->module, file_subtarget(pipeline), emit_options, pipeline->out);
    charge_time(pipeline, STAGE_EMIT);
    ARRAY_EACH(Definition, definition, &pipeline->functions) {
        const Symbol *symbol = symbol_at(&pipeline->module, definition->symbol);
        load_body(pipeline, definition->symbol);
        if (symbol->linkage != LINKAGE_AVAILABLE_EXTERNALLY)
            compile_function(pipeline, symbol, emitter);
        arena_reset(&pipeline->function_arena);
    }
    check_explained_name(pipeline);
    emit_file_end(emitter);
    charge_time(pipeline, STAGE_EMIT);
    report_times(pipeline);
}

static void transform_function(Pipeline *pipeline, const Symbol *symbol)
{
    FunctionJob job = start_job(pipeline, symbol);
    ARRAY_EACH(const uint32_t, key, pipeline->stage_keys) {
        if (stages[*key].kind != ON_ANY_IR && !job.subtarget)
            job.subtarget = targeting_for_function(&pipeline->targeting, symbol);
        if (stages[*key].kind == ON_LOWERED_IR && !job.is_lowered && *key != STAGE_LOWER)
            run_stage(pipeline, STAGE_LOWER, &job);
        run_stage(pipeline, *key, &job);
    }
}

static void transform_module(void *argument)
{
    Pipeline *pipeline = argument;
    Module *module = &pipeline->module;
    load_module(pipeline, false);
    const Options *options = &pipeline->settings->options;
    if (options->values[OPTION_TRIPLE] || options->values[OPTION_ARCHITECTURE]) {
        targeting_for_module(&pipeline->targeting);
        module->triple = module_name(module, pipeline->targeting.triple);
    }
    ARRAY_EACH(Definition, definition, &pipeline->functions)
        transform_function(pipeline, symbol_at(module, definition->symbol));
    check_explained_name(pipeline);
    module_print(module, pipeline->out, &pipeline->scratch);
    charge_time(pipeline, STAGE_EMIT);
    report_times(pipeline);
}

static void run_and_release(Pipeline *pipeline, Diagnostics *diagnostics, void (*work)(void *))
{
    pipeline->function_arena.diagnostics = diagnostics;
    pipeline->scratch.diagnostics = diagnostics;
    bool succeeded = diagnostics_guard(diagnostics, work, pipeline);
    arena_free(&pipeline->scratch);
    arena_free(&pipeline->function_arena);
    if (pipeline->reader)
        reader_free(pipeline->reader);
    module_free(&pipeline->module);
    if (!succeeded)
        diagnostics_unwind(diagnostics);
}

void pipeline_compile(const PipelineSettings *settings, Diagnostics *diagnostics, Source source,
                      Text *out)
{
    Pipeline pipeline = {.settings = settings, .source = source, .out = out};
    run_and_release(&pipeline, diagnostics, compile_module);
}

void pipeline_transform(const PipelineSettings *settings, const IndexArray *stage_keys,
                        Diagnostics *diagnostics, Source source, Text *out)
{
    Pipeline pipeline = {
        .settings = settings, .source = source, .stage_keys = stage_keys, .out = out};
    run_and_release(&pipeline, diagnostics, transform_module);
}
