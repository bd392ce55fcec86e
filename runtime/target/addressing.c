/* Matches an imagined address against the rules of an access's address operand. */
#include "runtime/target/addressing.h"

#include "runtime/support/bits.h"
#include "runtime/target/subtarget.h"

struct Addressing {
    Map lists_by_access;     /* 1 + an index into `lists` */
    ARRAY(IndexArray) lists; /* of the nonterminals that an access takes as its address */
    IndexArray *rules;       /* by nonterminal: the enabled ones that yield it */
};

/* The imagined address is a tree of these. */
typedef struct Part {
    Opcode op; /* OP_PARAMETER for a register */
    uint64_t bits;
    const struct Part *left;
    const struct Part *right;
} Part;

typedef struct Match {
    const Subtarget *subtarget;
    const PatternStep *step;
    unsigned depth;
    uint64_t variables[OPERAND_LIMIT];
} Match;

enum { NONTERMINAL_DEPTH_LIMIT = 3 };

static bool is_enabled(const Subtarget *subtarget, const RuleInfo *rule)
{
    return rule->pattern.count && subtarget_enables(subtarget, rule->predicate);
}

static struct Addressing *index_rules(const Subtarget *subtarget)
{
    const TargetTables *tables = subtarget->tables;
    struct Addressing *addressing = ARENA_NEW(subtarget->arena, struct Addressing, 1);
    addressing->rules = ARENA_NEW(subtarget->arena, IndexArray, tables->nonterminals.count);
    EACH_RECORD(RuleInfo, rule, tables->rules, ALL_ROWS(tables->rules))
        if (rule->nonterminal && is_enabled(subtarget, rule))
            ARRAY_PUSH(subtarget->arena, &addressing->rules[rule->nonterminal],
                       (uint32_t)(rule - tables->rules.items));
    return addressing;
}

/* An access that is not legal yet will become another of the same direction and memory type. */
static IndexArray find_address_nonterminals(const Subtarget *subtarget, const Node *access)
{
    const TargetTables *tables = subtarget->tables;
    IndexArray found = {0};
    uint32_t similar = 0;
    EACH_RECORD(RuleInfo, rule, tables->rules, ALL_ROWS(tables->rules)) {
        if (rule->pattern.count != 1 + access->operand_count || !is_enabled(subtarget, rule))
            continue;
        const PatternStep *steps = &tables->pattern_steps.items[rule->pattern.first];
        const PatternStep *address = &steps[access->operand_count];
        if (steps->detail_type != access->memory.type || address->kind != PATTERN_NONTERMINAL ||
            opcode_info[steps->op].shape != opcode_info[access->op].shape)
            continue;
        if (steps->op == access->op)
            ARRAY_PUSH(subtarget->arena, &found, address->nonterminal);
        if (!similar)
            similar = address->nonterminal;
    }
    if (!found.count)
        ARRAY_PUSH(subtarget->arena, &found, similar);
    return found;
}

static bool derives(const Subtarget *subtarget, uint32_t nonterminal, const Part *part,
                    unsigned depth);

static bool matches(Match *match, const Part *part)
{
    const PatternStep *step = match->step++;
    if (step->kind == PATTERN_NONTERMINAL)
        return derives(match->subtarget, step->nonterminal, part, match->depth + 1);
    if (step->type != match->subtarget->address_type)
        return false;
    switch (step->kind) {
    case PATTERN_OPERATION:
        return step->op == part->op && part->left && matches(match, part->left) &&
               matches(match, part->right);
    case PATTERN_CONSTANT:
        return part->op == OP_CONSTANT && step->value == part->bits;
    case PATTERN_IMMEDIATE:
        match->variables[step->variable] = part->bits;
        return part->op == OP_CONSTANT;
    default:
        return step->kind == PATTERN_REGISTER && part->op == OP_PARAMETER;
    }
}

static bool derives(const Subtarget *subtarget, uint32_t nonterminal, const Part *part,
                    unsigned depth)
{
    if (depth == NONTERMINAL_DEPTH_LIMIT)
        return false;
    const TargetTables *tables = subtarget->tables;
    ARRAY_EACH(const uint32_t, row, &subtarget->addressing->rules[nonterminal]) {
        const RuleInfo *rule = &tables->rules.items[*row];
        Match match = {.subtarget = subtarget,
                       .step = &tables->pattern_steps.items[rule->pattern.first],
                       .depth = depth};
        if (matches(&match, part) &&
            (!rule->condition || expression_evaluate(tables, rule->condition, match.variables)))
            return true;
    }
    return false;
}

static const IndexArray *address_nonterminals(Subtarget *subtarget, const Node *access)
{
    if (!subtarget->addressing)
        subtarget->addressing = index_rules(subtarget);
    struct Addressing *addressing = subtarget->addressing;
    Map *known = &addressing->lists_by_access;
    uint64_t key = (uint64_t)access->memory.type * OPCODE_COUNT + access->op;
    if (!map_get(known, key)) {
        ARRAY_PUSH(subtarget->arena, &addressing->lists,
                   find_address_nonterminals(subtarget, access));
        map_set(subtarget->arena, known, key, addressing->lists.count);
    }
    return &addressing->lists.items[map_get(known, key) - 1];
}

bool target_folds_address(Subtarget *subtarget, const Node *access, AddressForm form)
{
    if (!form.is_indexed && !form.offset)
        return true;
    const Part reg = {.op = OP_PARAMETER};
    const Part amount = {.op = OP_CONSTANT, .bits = form.shift};
    const Part shifted = {.op = OP_SHL, .left = &reg, .right = &amount};
    const Part offset = {.op = OP_CONSTANT,
                         .bits =
                             (uint64_t)form.offset & low_mask(type_width(subtarget->address_type))};
    Part sum = {.op = OP_ADD, .left = &reg, .right = &offset};
    if (form.is_indexed)
        sum.right = form.shift ? &shifted : &reg;
    const IndexArray *nonterminals = address_nonterminals(subtarget, access);
    ARRAY_EACH(const uint32_t, nonterminal, nonterminals) {
        if (derives(subtarget, *nonterminal, &sum, 0))
            return true;
    }
    return false;
}
