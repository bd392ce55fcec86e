/* Adapts each pass to the one shape that the pipeline runs. */
#include "passes/pipeline/stages.h"

#include "passes/ir/dead_code.h"
#include "passes/ir/interleave/interleave.h"
#include "passes/ir/legalise/legalise.h"
#include "passes/ir/lower/lower.h"
#include "passes/ir/normalise.h"
#include "passes/ir/optimise/optimise.h"
#include "passes/ir/parallel_dsp.h"
#include "passes/ir/vectorise/vectorise.h"
#include "passes/machine/allocate.h"
#include "passes/machine/layout/layout.h"
#include "passes/machine/predication.h"
#include "passes/machine/schedule.h"
#include "passes/machine/select.h"
#include "passes/machine/stepping.h"
#include "passes/machine/twins.h"
#include "runtime/ir/verifier.h"

static bool has_attribute(const FunctionJob *job, AttributeFlag flag)
{
    return symbol_at(job->function->module, job->function->symbol)->signature.function.flags & flag;
}

static bool optimises(const FunctionJob *job)
{
    return !option_is(job->options, OPTION_LEVEL, "0") && !has_attribute(job, ATTRIBUTE_OPTNONE);
}

/* Also removes the blocks that cannot be reached. */
static Cfg *analyse(FunctionJob *job, Analysis wanted)
{
    if (!job->is_flow_known)
        keep_reachable_blocks(job->function);
    job->is_flow_known = true;
    return function_known_cfg(job->function, wanted);
}

static void run_verify(FunctionJob *job)
{
    function_verify(job->function, job->scratch);
}

static void run_dce(FunctionJob *job)
{
    analyse(job, ANALYSIS_ORDER);
    erase_dead_nodes(job->function, job->scratch);
}

static void run_vectorise(FunctionJob *job)
{
    if (!optimises(job) || job->is_lowered)
        return;
    VectoriseOptions options = {.width = option_number(job->options, OPTION_VECTOR_WIDTH),
                                .interleave =
                                    option_number(job->options, OPTION_VECTOR_INTERLEAVE)};
    analyse(job, ANALYSIS_ORDER);
    vectorise_loops(job->function, job->subtarget, options, job->scratch);
    job->is_flow_known = false;
}

static void run_interleave(FunctionJob *job)
{
    if (optimises(job) && !job->is_legal)
        combine_interleaved_accesses(job->function, job->subtarget, job->scratch);
}

static void run_lower(FunctionJob *job)
{
    if (!job->is_lowered && optimises(job) &&
        subtarget_setting(job->subtarget, SETTING_PACKET_SIZE)->number)
        mark_objects(job->function, job->scratch);
    if (!job->is_lowered)
        lower_function(job->function, job->subtarget, job->scratch);
    if (!job->is_lowered && optimises(job))
        widen_phis(job->function, job->subtarget, job->scratch);
    job->is_lowered = true;
    job->is_flow_known = false;
}

static void run_normalise(FunctionJob *job)
{
    NormaliseOptions options = {.subtarget = job->subtarget, .keep_legal = job->is_legal};
    normalise_function(job->function, analyse(job, ANALYSIS_DOMINATORS), options, job->scratch);
}

static void run_parallel_dsp(FunctionJob *job)
{
    if (optimises(job) && !job->is_legal)
        form_parallel_dsp(job->function, job->subtarget, job->scratch);
}

static void run_tidy(FunctionJob *job)
{
    if (!optimises(job) || job->is_legal)
        return;
    split_branches(job->function);
    tidy_control_flow(job->function, job->scratch);
    job->is_flow_known = true;
}

static void run_loops(FunctionJob *job)
{
    if (!optimises(job) || job->is_legal)
        return;
    const Cfg *cfg = analyse(job, ANALYSIS_LOOPS);
    hoist_invariants(job->function, cfg, job->scratch);
    if (has_attribute(job, ATTRIBUTE_OPTSIZE))
        return;
    if (unroll_loops(job->function, cfg, job->subtarget, job->scratch)) {
        job->is_flow_known = false;
        run_normalise(job);
        tidy_control_flow(job->function, job->scratch);
    }
    reduce_strength(job->function, analyse(job, ANALYSIS_LOOPS), job->subtarget, job->scratch);
}

static void run_legalize(FunctionJob *job)
{
    if (!job->is_legal)
        legalise_function(job->function, job->subtarget, optimises(job), job->scratch);
    job->is_legal = true;
    job->is_flow_known = false;
}

static void run_place(FunctionJob *job)
{
    if (!optimises(job))
        return;
    const Cfg *cfg = analyse(job, ANALYSIS_FREQUENCIES);
    sink_values(job->function, cfg, job->scratch);
    place_increments(job->function, cfg, job->subtarget, job->scratch);
    pair_accesses(job->function, cfg, job->subtarget);
}

static void run_select(FunctionJob *job)
{
    Function *function = job->function;
    Cfg *cfg = analyse(job, ANALYSIS_FREQUENCIES);
    SelectOptions options = {.optimise = optimises(job),
                             .optimise_size = has_attribute(job, ATTRIBUTE_OPTSIZE)};
    job->machine = select_instructions(function, cfg, job->subtarget, options, job->scratch);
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
    allocate_registers(job->machine, option_is(job->options, OPTION_VERIFY, "true"), job->scratch);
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

static void run_step(FunctionJob *job)
{
    if (job->machine->optimise)
        fold_increments(job->machine);
}

static void run_if_convert(FunctionJob *job)
{
    if (job->machine->optimise)
        convert_ifs(job->machine, job->scratch);
}

static void run_layout(FunctionJob *job)
{
    lay_out_blocks(job->machine, job->expander);
}

static void run_ranges(FunctionJob *job)
{
    settle_ranges(job->machine, job->expander);
    aim_loop_starts(job->machine);
}

static void run_shorten(FunctionJob *job)
{
    if (job->machine->optimise)
        shorten_instructions(job->machine, job->scratch);
}

static void run_schedule(FunctionJob *job)
{
    schedule_instructions(job->machine, job->scratch);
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
