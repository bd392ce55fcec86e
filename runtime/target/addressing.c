/* Matches an imagined address against the rules of an access's address operand. */
#include "runtime/target/addressing.h"

#include "runtime/support/bits.h"
#include "runtime/target/subtarget.h"

struct Addressing {
    Map lists_by_access;     /* 1 + an index into `lists` */
    ARRAY(IndexArray) lists; /* of the nonterminals that an access takes as its address */
    /* By nonterminal, once asked for: the enabled rules that may yield an address. */
    IndexArray **rules;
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

/* Recursion is as deep as a pattern is large. */
static void collect_rules(const Subtarget *subtarget, uint32_t decision, IndexArray *rows)
{
    const TargetTables *tables = subtarget->tables;
    for (; decision; decision = tables->decisions.items[decision].otherwise) {
        const DecisionInfo *info = &tables->decisions.items[decision];
        for (uint32_t i = 0; i < info->rules.count; i++) {
            uint32_t row = list_item(tables, info->rules, i);
            if (subtarget_enables(subtarget, tables->rules.items[row].predicate))
                ARRAY_PUSH(subtarget->arena, rows, row);
        }
        EACH_RECORD(DecisionEdge, edge, tables->edges, info->edges)
            collect_rules(subtarget, edge->decision, rows);
    }
}

/* The trees that yield the nonterminal from the operation, at any type. Roots are sorted. */
static Range roots_of(const TargetTables *tables, uint32_t nonterminal, Opcode op)
{
    const RootInfo *roots = tables->roots.items;
    uint64_t key = root_key(nonterminal, op, TYPE_VOID);
    uint32_t low = 1;
    for (uint32_t high = tables->roots.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (root_key(roots[middle].nonterminal, roots[middle].op, TYPE_VOID) < key)
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t end = low;
    while (end < tables->roots.count && roots[end].nonterminal == nonterminal &&
           roots[end].op == op)
        end++;
    return (Range){.first = low, .count = end - low};
}

static const IndexArray *address_rules(const Subtarget *subtarget, uint32_t nonterminal)
{
    static const Opcode parts[] = {OP_NONE, OP_CONSTANT, OP_ADD, OP_SHL};
    IndexArray **rows = &subtarget->addressing->rules[nonterminal];
    if (*rows)
        return *rows;
    *rows = ARENA_NEW(subtarget->arena, IndexArray, 1);
    for (size_t i = 0; nonterminal && i < COUNT_OF(parts); i++) {
        Range roots = roots_of(subtarget->tables, nonterminal, parts[i]);
        EACH_RECORD(RootInfo, root, subtarget->tables->roots, roots)
            collect_rules(subtarget, root->decision, *rows);
    }
    return *rows;
}

/* The enabled rules for `op` that have the access's memory type and operands, and take a
 * nonterminal for the address. */
static IndexArray rules_like(const Subtarget *subtarget, const Node *access, Opcode op)
{
    const TargetTables *tables = subtarget->tables;
    IndexArray rows = {0};
    Range roots = roots_of(tables, 0, op);
    EACH_RECORD(RootInfo, root, tables->roots, roots) {
        if (type_lanes(root->type) == type_lanes(access->memory.type))
            collect_rules(subtarget, root->decision, &rows);
    }
    uint32_t kept = 0;
    ARRAY_EACH(const uint32_t, row, &rows) {
        Range pattern = tables->rules.items[*row].pattern;
        const PatternStep *steps = &tables->pattern_steps.items[pattern.first];
        if (pattern.count == 1 + access->operand_count &&
            steps->detail_type == access->memory.type &&
            steps[access->operand_count].kind == PATTERN_NONTERMINAL)
            rows.items[kept++] = *row;
    }
    rows.count = kept;
    return rows;
}

/* An access that is not legal yet will become another of the same direction and memory type. */
static IndexArray find_address_nonterminals(const Subtarget *subtarget, const Node *access)
{
    const TargetTables *tables = subtarget->tables;
    IndexArray found = rules_like(subtarget, access, access->op);
    uint32_t similar = UINT32_MAX;
    for (Opcode op = 0; !found.count && op < OPCODE_COUNT; op++) {
        if (opcode_info[op].shape != opcode_info[access->op].shape)
            continue;
        IndexArray rows = rules_like(subtarget, access, op);
        ARRAY_EACH(const uint32_t, row, &rows)
            similar = MINIMUM(similar, *row);
    }
    if (similar != UINT32_MAX)
        ARRAY_PUSH(subtarget->arena, &found, similar);
    ARRAY_EACH(uint32_t, item, &found)
        *item = tables->pattern_steps
                    .items[tables->rules.items[*item].pattern.first + access->operand_count]
                    .nonterminal;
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
    const IndexArray *rows = address_rules(subtarget, nonterminal);
    ARRAY_EACH(const uint32_t, row, rows) {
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
    if (!subtarget->addressing) {
        subtarget->addressing = ARENA_NEW(subtarget->arena, struct Addressing, 1);
        subtarget->addressing->rules =
            ARENA_NEW(subtarget->arena, IndexArray *, subtarget->tables->nonterminals.count);
    }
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
