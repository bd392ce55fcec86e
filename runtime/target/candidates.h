/* Which rules are worth trying on a node, and whether their conditions hold. A subtarget works each
 * answer out when it is first asked, and remembers it. */
#ifndef ISEL_TARGET_CANDIDATES_H
#define ISEL_TARGET_CANDIDATES_H

#include "runtime/target/binding.h"
#include "runtime/target/subtarget.h"

/* An operation as a decision tree sees it: an Opcode, or this, which is also a sum. */
typedef uint16_t TestedOp;
enum { TESTED_DISJOINT_OR = OPCODE_COUNT, TESTED_HAS_SEVERAL = 1 << 15 };

static inline TestedOp tested_op(const Node *node)
{
    return node->op == OP_OR && node->flags & FLAG_DISJOINT ? TESTED_DISJOINT_OR : node->op;
}

static inline bool edge_takes(const DecisionEdge *edge, TestedOp op)
{
    if (op == TESTED_DISJOINT_OR)
        return edge->op == OP_OR || edge->op == OP_ADD;
    return edge->op == op || (op == OP_POISON && edge->op == OP_UNDEF);
}

enum { OUTLINED_OPERANDS = 2 };

/* A goal, and as much of a node and its first operands as most patterns look at. */
typedef struct Outline {
    uint16_t nonterminal;
    TestedOp op; /* with TESTED_HAS_SEVERAL, for several results */
    TestedOp operand_ops[OUTLINED_OPERANDS];
    TypeRef operand_types[OUTLINED_OPERANDS];
    TypeRef type;    /* of each result, if there are several */
    uint32_t detail; /* its `detail_type` or row, if it has one */
} Outline;

/* An enabled rule; or a decision whose edges test what lies beyond the outline. */
typedef struct Candidate {
    union {
        const RuleInfo *rule;
        const DecisionInfo *decision;
    };
    const PatternStep *steps; /* NULL for a decision */
    uint32_t weights[2];      /* for speed, and for size */
    uint32_t row;
    bool fits;        /* the outline shows that the pattern matches, with a leaf for each operand */
    bool is_flat;     /* the pattern is a leaf, or one operation on leaves */
    bool needs_check; /* for its alignment or condition; or it makes constants */
} Candidate;

/* In the order of a walk of the trees. */
typedef struct CandidateList {
    Outline outline;
    const Candidate *chains; /* where the rules that take the whole node as a leaf begin */
    const Candidate *end;
    Candidate items[];
} CandidateList;

enum { VERDICT_COUNT = 512 };

typedef struct Verdict {
    uint64_t constant;
    uint32_t condition;
    bool holds;
} Verdict;

typedef struct Candidates {
    Map by_hash; /* 1 + an index in `lists` */
    ARRAY(const CandidateList *) lists;
    ARRAY(Candidate) found;
    Verdict verdicts[VERDICT_COUNT]; /* the latest, by hash */
} Candidates;

static inline bool outlines_are_equal(const Outline *first, const Outline *second)
{
    return memcmp(first, second, sizeof *first) == 0;
}

Candidate candidate_for_rule(const TargetTables *tables, uint32_t row);
const CandidateList *candidates_add_list(const Subtarget *subtarget, const Outline *outline,
                                         uint64_t hash);

static inline const CandidateList *candidates_for(const Subtarget *subtarget,
                                                  const Outline *outline)
{
    const Candidates *known = subtarget->candidates;
    uint64_t hash = outline->op ^ (uint64_t)outline->operand_ops[0] << 9 ^
                    (uint64_t)outline->operand_ops[1] << 18 ^ (uint64_t)outline->nonterminal << 27;
    hash = hash_combine(hash, (uint64_t)(outline->type + 31 * outline->detail) << 32) +
           outline->operand_types[0];
    MapSearch search = map_search(&known->by_hash, hash);
    for (uint32_t found; (found = map_next(&search));) {
        const CandidateList *list = known->lists.items[found - 1];
        if (outlines_are_equal(&list->outline, outline))
            return list;
    }
    return candidates_add_list(subtarget, outline, hash);
}

/* For a condition that can read no variable but the one that is `constant`. */
static inline bool condition_holds_of(const Subtarget *subtarget, uint32_t condition,
                                      uint64_t constant, const uint64_t *variables)
{
    Verdict *verdict =
        &subtarget->candidates
             ->verdicts[hash_combine((uint64_t)condition << 16, constant) % VERDICT_COUNT];
    if (verdict->condition != condition || verdict->constant != constant)
        *verdict = (Verdict){constant, condition,
                             expression_evaluate(subtarget->tables, condition, variables)};
    return verdict->holds;
}

#endif
