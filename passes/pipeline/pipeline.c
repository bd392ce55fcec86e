/* Whatever compiling a function allocates, its new nodes included, is freed before the next one
 * starts, so memory peaks at the module as read plus the work on its largest function. */
#include "passes/pipeline/pipeline.h"

#include "runtime/ir/printer.h"
#include "runtime/ir/verifier.h"

#include <stdlib.h>
#include <time.h>

typedef struct Pipeline {
    const PipelineSettings *settings;
    Source source;
    const IndexArray *stage_keys; /* when transforming */
    Text *out;

    Module module;
    Targeting targeting;
    ARRAY(Symbol *) functions;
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
    Location first = (*(Symbol *const *)left)->location;
    Location second = (*(Symbol *const *)right)->location;
    return (first > second) - (first < second);
}

/* In the order of their definitions; symbols are in the order of their first mentions. */
static void list_functions(Pipeline *pipeline)
{
    Module *module = &pipeline->module;
    ARRAY_EACH(Symbol *, symbol, &module->symbols)
        if ((*symbol)->kind == SYMBOL_FUNCTION && (*symbol)->body)
            ARRAY_PUSH(&module->arena, &pipeline->functions, *symbol);
    if (pipeline->functions.count)
        qsort(pipeline->functions.items, pipeline->functions.count, sizeof(Symbol *),
              compare_locations);
}

static void load_module(Pipeline *pipeline)
{
    charge_time(pipeline, STAGE_READ);
    module_initialise(&pipeline->module, pipeline->scratch.diagnostics);
    pipeline->targeting = (Targeting){.module = &pipeline->module,
                                      .options = &pipeline->settings->options,
                                      .candidates = pipeline->settings->targets};
    targeting_read_module(&pipeline->targeting, pipeline->source);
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

/* The body is left pointing at freed memory; later, only that there was one matters. */
static void compile_function(Pipeline *pipeline, const Symbol *symbol, Emitter *emitter)
{
    FunctionJob job = start_job(pipeline, symbol);
    job.subtarget = targeting_for_function(&pipeline->targeting, symbol);
    job.emitter = emitter;
    job.function->arena = &pipeline->function_arena;
    for (StageKey key = STAGE_INTERLEAVE; key < STAGE_COUNT; key++)
        run_stage(pipeline, key, &job);
    arena_reset(&pipeline->function_arena);
}

static void compile_module(void *argument)
{
    Pipeline *pipeline = argument;
    load_module(pipeline);
    const Options *options = &pipeline->settings->options;
    EmitOptions emit_options = {.function_sections =
                                    option_is(options, OPTION_FUNCTION_SECTIONS, "true"),
                                .data_sections = option_is(options, OPTION_DATA_SECTIONS, "true")};
    Emitter *emitter = emit_file_start(
        &pipeline->module, targeting_for_module(&pipeline->targeting), emit_options, pipeline->out);
    charge_time(pipeline, STAGE_EMIT);
    ARRAY_EACH(Symbol *, symbol, &pipeline->functions)
        if ((*symbol)->linkage != LINKAGE_AVAILABLE_EXTERNALLY)
            compile_function(pipeline, *symbol, emitter);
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
    load_module(pipeline);
    const Options *options = &pipeline->settings->options;
    if (options->values[OPTION_TRIPLE] || options->values[OPTION_ARCHITECTURE]) {
        targeting_for_module(&pipeline->targeting);
        module->triple = module_name(module, pipeline->targeting.triple);
    }
    ARRAY_EACH(Symbol *, symbol, &pipeline->functions)
        transform_function(pipeline, *symbol);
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
