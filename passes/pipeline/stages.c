/* Adapts each pass to the one shape that the pipeline runs. */
#include "passes/pipeline/stages.h"

#include "passes/ir/dead_code.h"
#include "passes/ir/legalise/legalise.h"
#include "passes/ir/lower/lower.h"
#include "passes/ir/normalise.h"
#include "passes/machine/allocate.h"
#include "passes/machine/layout/layout.h"
#include "passes/machine/select.h"
#include "runtime/ir/verifier.h"

static bool has_attribute(const FunctionJob *job, AttributeFlag flag)
{
    return symbol_at(job->function->module, job->function->symbol)->signature.function.flags & flag;
}

static bool optimises(const FunctionJob *job)
{
    return !option_is(job->options, OPTION_LEVEL, "0") && !has_attribute(job, ATTRIBUTE_OPTNONE);
}

static Cfg keep_reachable_blocks(Function *function, Arena *arena)
{
    Cfg cfg = {0};
    cfg_compute_order(&cfg, function, arena);
    remove_unreachable_blocks(function, &cfg);
    return cfg;
}

static void run_verify(FunctionJob *job)
{
    function_verify(job->function, job->scratch);
}

static void run_dce(FunctionJob *job)
{
    keep_reachable_blocks(job->function, job->scratch);
    erase_dead_nodes(job->function, job->scratch);
}

static void run_lower(FunctionJob *job)
{
    if (!job->is_lowered)
        lower_function(job->function, job->subtarget, job->scratch);
    job->is_lowered = true;
}

static void run_normalise(FunctionJob *job)
{
    Cfg cfg = keep_reachable_blocks(job->function, job->scratch);
    cfg_compute_dominators(&cfg, job->function, job->scratch);
    NormaliseOptions options = {.subtarget = job->subtarget, .keep_legal = job->is_legal};
    normalise_function(job->function, &cfg, options, job->scratch);
}

static void run_legalize(FunctionJob *job)
{
    if (!job->is_legal)
        legalise_function(job->function, job->subtarget, optimises(job), job->scratch);
    job->is_legal = true;
}

static void run_select(FunctionJob *job)
{
    Function *function = job->function;
    Cfg cfg = keep_reachable_blocks(function, function->arena);
    cfg_compute_dominators(&cfg, function, function->arena);
    cfg_compute_loops(&cfg, function, function->arena);
    cfg_compute_frequencies(&cfg, function, function->arena);
    SelectOptions options = {.optimise = optimises(job),
                             .optimise_size = has_attribute(job, ATTRIBUTE_OPTSIZE)};
    job->machine = select_instructions(function, &cfg, job->subtarget, options, function->arena);
}

static FramePointerPolicy frame_pointer_policy(const Options *options)
{
    if (option_is(options, OPTION_FRAME_POINTER, "all"))
        return FRAME_POINTER_ALL;
    return option_is(options, OPTION_FRAME_POINTER, "non-leaf") ? FRAME_POINTER_NON_LEAF
                                                                : FRAME_POINTER_NONE;
}

static void run_allocate(FunctionJob *job)
{
    job->frame = frame_reserve_registers(job->machine, frame_pointer_policy(job->options));
    allocate_registers(job->machine, option_is(job->options, OPTION_VERIFY, "true"));
}

static void run_frame(FunctionJob *job)
{
    job->expander = expander_create(job->machine);
    frame_build(job->frame, job->expander);
}

static void run_expand(FunctionJob *job)
{
    expand_pseudo_instructions(job->expander);
}

static void run_layout(FunctionJob *job)
{
    lay_out_blocks(job->machine, job->expander);
}

static void run_ranges(FunctionJob *job)
{
    settle_ranges(job->machine, job->expander);
}

static void run_emit(FunctionJob *job)
{
    emit_function(job->emitter, job->machine);
}

const Stage stages[STAGE_COUNT] = {
#define STAGE(key, stage_name, stage_kind, function) \
    [STAGE_##key] = {.name = stage_name, .kind = stage_kind, .run = function},
#include "passes/pipeline/stages.def"
};

StageKey stage_named(String name)
{
    StageKey key = 0;
    while (key < STAGE_COUNT && !string_equals(name, string_of(stages[key].name)))
        key++;
    return key;
}
