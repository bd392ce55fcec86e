/* One compilation: takes a module's text through the stages, a function at a time. */
#ifndef ISEL_PASSES_PIPELINE_H
#define ISEL_PASSES_PIPELINE_H

#include "passes/pipeline/stages.h"
#include "passes/pipeline/targeting.h"

/* Zero but for `targets` is the defaults. */
typedef struct PipelineSettings {
    const TargetTables *const *targets; /* the candidates, then NULL */
    Options options;
    bool print_after[STAGE_COUNT];
    bool time_stages;
    const char *explained;       /* a function's name, "" for all, or NULL */
    void (*report)(String text); /* takes what those three ask for */
} PipelineSettings;

/* Each reads and verifies the source, and appends its result to `out`, or fails. */
void pipeline_compile(const PipelineSettings *settings, Diagnostics *diagnostics, Source source,
                      Text *out);

/* The result is IR. The stages are ON_ANY_IR or ON_LOWERED_IR. */
void pipeline_transform(const PipelineSettings *settings, const IndexArray *stage_keys,
                        Diagnostics *diagnostics, Source source, Text *out);

#endif
