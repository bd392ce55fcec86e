/* What a subtarget has been asked about operations, shared by coverage.c and expansion.c. */
#ifndef ISEL_TARGET_ANSWERS_H
#define ISEL_TARGET_ANSWERS_H

#include "runtime/ir/module.h"
#include "runtime/target/matcher.h"

typedef struct Answer {
    Operation operation;
    Cost cost;          /* of its own rule */
    Cost expanded_cost; /* of `expansion` */
    uint32_t expansion; /* the cheapest that can be carried out */
    uint32_t routine;
    bool has_routine_been_sought;
    bool has_expansion_been_sought;
    bool has_aligned_rule_been_sought;
    bool has_aligned_rule;
} Answer;

enum { RECENT_ANSWER_BITS = 9 };

/* Questions are put to the matcher as nodes of a function of its own. */
typedef struct Coverage {
    Module module;
    Matcher matcher;
    ARRAY(Answer *) answers;
    uint64_t *permutation_costs; /* 1 + each, once known */
    Map answers_by_hash;
    Answer *recent[1 << RECENT_ANSWER_BITS]; /* the last that was asked for, by a hash */
    Map operands;                            /* a stand-in for a register, by type and position */
} Coverage;

Answer *coverage_answer(Subtarget *subtarget, Operation operation);

#endif
