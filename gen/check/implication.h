/* Whether one rule applies wherever another does. "Yes" is always right; "no" may mean unknown. */
#ifndef ISEL_GEN_CHECK_IMPLICATION_H
#define ISEL_GEN_CHECK_IMPLICATION_H

#include "runtime/support/map.h"
#include "runtime/target/tables.h"

/* Zero but for the first two fields is ready. */
typedef struct Implications {
    const TargetTables *tables;
    Arena *arena;
    Map known;
    uint64_t *features;
} Implications;

/* In place of a conclusion: one that never holds, so that only an impossible premise implies it. */
#define CONTRADICTION UINT32_MAX

bool predicate_implies(Implications *implications, uint32_t premise, uint32_t conclusion);

/* `bound` has, for each variable of the conclusion, the leaf of the premise's pattern that it is.
 */
bool condition_implies(Implications *implications, uint32_t premise, uint32_t conclusion,
                       const PatternStep *const *bound);

#endif
