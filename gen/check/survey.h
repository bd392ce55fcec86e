/* How each processor compiles each probe, found by compiling it. */
#ifndef ISEL_GEN_CHECK_SURVEY_H
#define ISEL_GEN_CHECK_SURVEY_H

#include "gen/check/probes.h"
#include "gen/check/processors.h"

typedef enum Treatment {
    TREATMENT_NONE, /* the operation does not exist at that type, or was not tried */
    TREATMENT_NATIVE,
    TREATMENT_EXPANDED,
    TREATMENT_SCALARISED,
    TREATMENT_LIBRARY,
    TREATMENT_UNAVAILABLE, /* it does not compile, and need not */
    TREATMENT_GAP,
    TREATMENT_COUNT
} Treatment;

extern const char *const treatment_names[TREATMENT_COUNT];

typedef struct Finding {
    Treatment treatment;
    const char *detail; /* the error, or the routines called; or NULL */
} Finding;

typedef struct Findings {
    const Processor *processor;
    const char *missing_statement; /* without which nothing can be tried */
    Finding *essentials;           /* NULL if nothing was tried */
    TypeArray types;               /* none if an essential probe has a gap */
    Finding *operations;           /* by probe, then by type */
    ARRAY(const char *) routines;  /* sorted */
    uint32_t counts[TREATMENT_COUNT];
} Findings;

typedef struct Survey {
    ProbeArray essentials;
    ProbeArray operations;
    ARRAY(Findings) processors;
} Survey;

Survey survey_target(const TargetTables *tables, Arena *arena);

static inline Finding *finding_at(const Findings *findings, uint32_t probe, uint32_t type)
{
    return &findings->operations[(size_t)probe * findings->types.count + type];
}

#endif
