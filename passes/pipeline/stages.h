/* The stages that a function goes through, each with the analyses that its pass needs. */
#ifndef ISEL_PASSES_STAGES_H
#define ISEL_PASSES_STAGES_H

#include "passes/machine/emit/emit.h"
#include "passes/machine/frame.h"
#include "passes/pipeline/options.h"
#include "runtime/ir/cfg.h"

typedef enum StageKey {
#define STAGE(key, name, kind, run) STAGE_##key,
#include "passes/pipeline/stages.def"
    STAGE_COUNT
} StageKey;

typedef enum StageKind {
    ON_MODULE,
    ON_ANY_IR,      /* needs no target */
    ON_TARGETED_IR, /* needs a target, but not STAGE_LOWER */
    ON_LOWERED_IR,  /* STAGE_LOWER, or needs that first */
    ON_MACHINE_CODE,
} StageKind;

/* A function on its way through. Stages fill the fields after `emitter`. */
typedef struct FunctionJob {
    Function *function;
    const Options *options;
    Arena *scratch; /* lasts for one stage */
    Subtarget *subtarget;
    Emitter *emitter;

    bool is_lowered;
    bool is_legal;
    bool is_flow_known; /* no stage has changed an edge since the function's Cfg was asked for */
    MachineFunction *machine; /* in the function's arena */
    Frame *frame;
    Expander *expander;
} FunctionJob;

typedef struct Stage {
    const char *name;
    StageKind kind;
    void (*run)(FunctionJob *);
} Stage;

extern const Stage stages[STAGE_COUNT];

/* STAGE_COUNT if there is none of that name. */
StageKey stage_named(String name);

#endif
