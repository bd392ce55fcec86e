/* Takes each innermost loop through the analyses, and then, if all agree, builds its vector loops.
 * Loops go in reverse postorder, so each sees the values of those before it in their final form. */
#include "passes/ir/vectorise/vectorise.h"

#include "passes/ir/dead_code.h"
#include "passes/ir/optimise/optimise.h"
#include "passes/ir/vectorise/plan.h"

/* What one walk over the function finds for each loop. */
typedef struct Survey {
    IndexArray blocks;
    EscapeArray escapes;
} Survey;

static bool is_entered_twice(const Cfg *cfg)
{
    for (LoopRef loop = NO_LOOP + 1; loop < cfg->loops.count; loop++)
        if (loop_is_innermost(cfg, loop) && loop_latch(cfg, loop) &&
            cfg->blocks[cfg->loops.items[loop].header].predecessor_count > 2)
            return true;
    return false;
}

static Survey *survey_loops(const Function *function, const Cfg *cfg, Arena *scratch)
{
    Survey *surveys = ARENA_NEW(scratch, Survey, cfg->loops.count);
    ARRAY_EACH(const BlockRef, block, &cfg->order) {
        LoopRef loop = cfg->blocks[*block].loop;
        ARRAY_PUSH(scratch, &surveys[loop].blocks, *block);
        EACH_NODE(user, function, *block) {
            const Node *node = node_at(function, user);
            for (uint32_t i = 0; i < node->operand_count; i++) {
                ValueRef value = node_operand(function, node, i);
                BlockRef home = node_at(function, value)->block;
                if (home && cfg->blocks[home].loop && cfg->blocks[home].loop != loop)
                    ARRAY_PUSH(scratch, &surveys[cfg->blocks[home].loop].escapes,
                               (Escape){user, i, value});
            }
        }
    }
    return surveys;
}

static bool read_hints(Candidate *loop, VectoriseOptions options)
{
    const Function *function = loop->function;
    LoopHints *hints = &loop->hints;
    if ((loop->branch->op == OP_BRANCH || loop->branch->op == OP_JUMP) &&
        loop->branch->blocks->hints)
        *hints = *loop->branch->blocks->hints;
    if (hints->is_vectorised)
        return DECLINE(loop, loop->branch, "the loop has been vectorised already");
    if (hints->enable == HINT_NO || (hints->width == 1 && hints->scalable != HINT_YES))
        return DECLINE(loop, loop->branch, "the loop's hints forbid it");
    if (options.width == 1)
        return DECLINE(loop, loop->branch, "the width is forced to 1");
    hints->width = options.width ? options.width : hints->width;
    hints->interleave = options.interleave ? options.interleave : hints->interleave;
    if (symbol_at(function->module, function->symbol)->signature.function.flags &
            ATTRIBUTE_OPTSIZE &&
        hints->enable != HINT_YES && !hints->width)
        return DECLINE(loop, loop->branch, "the function is optimised for size");
    return true;
}

static void explain_plan(const Candidate *loop, const Plan *plan)
{
    static const char *const endings[] = {
        [ENDING_STOP] = "", [ENDING_MASK] = " under a mask", [ENDING_OVERLAP] = " with overlap"};
    Text text = {.arena = loop->scratch};
    for (const VectorLoop *shape = plan->loops; shape < plan->loops + plan->count; shape++)
        text_format(&text, "%s%s%u%s%s", text.length ? ", then " : "",
                    shape->is_scalable ? "vscale x " : "", shape->lanes,
                    text.length ? "" : " lanes", endings[shape->ending]);
    if (loop->checks.count)
        text_format(&text, "; overlap checks: %u", loop->checks.count);
    explain_change(loop->function, PASS_NAME, loop->branch->location, "vectorised: %s",
                   text_string(&text).bytes);
}

static bool vectorise_loop(Candidate *loop, LoopRef reference, const Survey *survey,
                           VectoriseOptions options)
{
    loop->blocks = survey->blocks;
    loop->header = loop->cfg->loops.items[reference].header;
    loop->latch = loop_latch(loop->cfg, reference);
    loop->branch = block_terminator(loop->function, loop->latch ? loop->latch : loop->header);
    if (!loop->latch)
        return DECLINE(loop, loop->branch, "the loop goes back to its start from several places");
    if (!read_hints(loop, options) || !find_shape(loop, reference) || !collect_items(loop))
        return false;
    ARRAY_EACH(const Escape, escape, &survey->escapes)
        item_of(loop, escape->value)->is_live_out = true;
    if (!classify_carried(loop) || !find_exit_test(loop) || !schedule_items(loop))
        return false;
    classify_accesses(loop);
    if (!test_dependences(loop))
        return false;
    find_demands(loop);
    Plan plan = {0};
    if (!make_plan(loop, &plan))
        return false;
    explain_plan(loop, &plan);
    build_plan(loop, &plan, &survey->escapes);
    return true;
}

void vectorise_loops(Function *function, Subtarget *subtarget, VectoriseOptions options,
                     Arena *scratch)
{
    Cfg cfg = *function_cfg(function, ANALYSIS_LOOPS);
    if (cfg.loops.count <= NO_LOOP + 1)
        return;
    if (is_entered_twice(&cfg) && insert_preheaders(function, &cfg, scratch))
        cfg = *function_cfg(function, ANALYSIS_LOOPS);
    mark_objects(function, scratch);
    const Survey *surveys = survey_loops(function, &cfg, scratch);
    bool has_changed = false;
    ARRAY_EACH(BlockRef, block, &cfg.order) {
        LoopRef reference = cfg.blocks[*block].loop;
        if (!reference || cfg.loops.items[reference].header != *block ||
            !loop_is_innermost(&cfg, reference))
            continue;
        Candidate loop = {
            .function = function, .subtarget = subtarget, .cfg = &cfg, .scratch = scratch};
        has_changed |= vectorise_loop(&loop, reference, &surveys[reference], options);
    }
    if (!has_changed)
        return;
    keep_reachable_blocks(function);
    erase_dead_nodes(function, scratch);
}
