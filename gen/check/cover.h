/* Selects instructions for a rule's own pattern, without that rule. */
#ifndef ISEL_GEN_CHECK_COVER_H
#define ISEL_GEN_CHECK_COVER_H

#include "gen/check/implication.h"
#include "runtime/target/matcher.h"

#define NO_COVER (UINT64_MAX / 256)

typedef struct Cover {
    Weight weight; /* NO_COVER if there is none */
    uint32_t rule; /* at the root */
} Cover;

typedef struct CoverFinder {
    Implications implications;
    Map first_rules;      /* by root_key */
    uint32_t *next_rules; /* of the same key */
} CoverFinder;

CoverFinder cover_finder_create(const TargetTables *tables, Arena *arena);

/* The cheapest way that is sure to be open wherever the rule in that row applies. */
Cover find_rival_cover(CoverFinder *finder, uint32_t row, bool optimise_size, Arena *scratch);

#endif
