/* Which rules are worth trying on a node, and whether their conditions hold. A subtarget works each
 * answer out when it is first asked, and remembers it. */
#ifndef ISEL_TARGET_CANDIDATES_H
#define ISEL_TARGET_CANDIDATES_H

#include "runtime/support/bits.h"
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

/* The same in whole words, which can be made and compared without passing through memory. */
typedef struct OutlineKey {
    uint64_t operations;
    uint64_t operand_types;
    uint64_t types;
} OutlineKey;

/* An enabled rule; or a decision whose edges test what lies beyond the outline. */
typedef struct Candidate {
    union {
        const RuleInfo *rule;
        const DecisionInfo *decision;
    };
    const PatternStep *steps; /* NULL for a decision */
    uint32_t weights[2];      /* for speed, and for size */
    uint32_t row;
    uint8_t step_count;
    bool fits;        /* the outline shows that the pattern matches, with a leaf for each operand */
    bool is_flat;     /* the pattern is a leaf, or one operation on leaves */
    bool needs_check; /* for its alignment or condition; or it makes constants */
} Candidate;

/* In the order of a walk of the trees. Outlines that have the same candidates share a list. */
typedef struct CandidateList {
    const Candidate *chains; /* where the rules that take the whole node as a leaf begin */
    const Candidate *end;
    Candidate items[];
} CandidateList;

typedef struct KnownOutline {
    OutlineKey key;
    const CandidateList *list;
} KnownOutline;

enum { RECENT_OUTLINE_BITS = 11, VERDICT_BITS = 10, WINNER_BITS = 9 };

typedef struct Verdict {
    uint64_t constant;
    uint32_t condition;
    bool holds;
} Verdict;

/* The rule that was best for putting a constant in a register. */
typedef struct Winner {
    uint64_t constant;
    TypeRef type;
    uint32_t rows[2]; /* for speed, and for size; or 0 */
} Winner;

typedef struct Candidates {
    ARRAY(KnownOutline) outlines;
    Map outlines_by_hash; /* 1 + an index, in each of these */
    ARRAY(const CandidateList *) lists;
    Map lists_by_hash;
    ARRAY(Candidate) found;
    /* Each of these holds the latest to be asked for, by hash. */
    KnownOutline recent[1 << RECENT_OUTLINE_BITS];
    Verdict verdicts[1 << VERDICT_BITS];
    Winner winners[1 << WINNER_BITS];
} Candidates;

static inline OutlineKey outline_key(Outline outline)
{
    return (OutlineKey){
        .operations = outline.op | (uint64_t)outline.operand_ops[0] << 16 |
                      (uint64_t)outline.operand_ops[1] << 32 | (uint64_t)outline.nonterminal << 48,
        .operand_types = (uint64_t)outline.operand_types[1] << 32 | outline.operand_types[0],
        .types = (uint64_t)outline.detail << 32 | outline.type};
}

static inline bool outlines_are_equal(OutlineKey first, OutlineKey second)
{
    return !((first.operations ^ second.operations) | (first.operand_types ^ second.operand_types) |
             (first.types ^ second.types));
}

Candidate candidate_for_rule(const TargetTables *tables, uint32_t row);
const CandidateList *candidates_find_list(const Subtarget *subtarget, Outline outline,
                                          uint64_t hash);

static inline const CandidateList *candidates_for(const Subtarget *subtarget, Outline outline)
{
    OutlineKey key = outline_key(outline);
    uint64_t hash = hash_spread(hash_spread(key.types + 3 * key.operand_types) ^ key.operations);
    KnownOutline *recent =
        &subtarget->candidates->recent[hash >> (WORD_BITS - RECENT_OUTLINE_BITS)];
    if (!outlines_are_equal(recent->key, key) || !recent->list)
        *recent = (KnownOutline){key, candidates_find_list(subtarget, outline, hash)};
    return recent->list;
}

static inline Winner *winner_for(const Subtarget *subtarget, const Node *constant)
{
    Winner *winner =
        &subtarget->candidates
             ->winners[hash_spread(constant->bits + constant->type) >> (WORD_BITS - WINNER_BITS)];
    if (winner->constant != constant->bits || winner->type != constant->type)
        *winner = (Winner){.constant = constant->bits, .type = constant->type};
    return winner;
}

/* For a condition that can read no variable but the one that is `constant`. */
static inline bool condition_holds_of(const Subtarget *subtarget, uint32_t condition,
                                      uint64_t constant, const uint64_t *variables)
{
    Verdict *verdict =
        &subtarget->candidates->verdicts[hash_spread((uint64_t)condition << 24 ^ constant) >>
                                         (WORD_BITS - VERDICT_BITS)];
    if (verdict->condition != condition || verdict->constant != constant)
        *verdict = (Verdict){constant, condition,
                             expression_evaluate(subtarget->tables, condition, variables)};
    return verdict->holds;
}

#endif
