/* Walks the decision trees once for each outline, making the tests that the outline answers. */
#include "runtime/target/candidates.h"

#include "runtime/target/matcher.h"

Candidate candidate_for_rule(const TargetTables *tables, uint32_t row)
{
    const RuleInfo *rule = &tables->rules.items[row];
    const PatternStep *steps = &tables->pattern_steps.items[rule->pattern.first];
    return (Candidate){
        .rule = rule,
        .steps = steps,
        .weights = {(uint32_t)rule_weight(rule, false), (uint32_t)rule_weight(rule, true)},
        .row = row,
        .step_count = (uint8_t)rule->pattern.count,
        .is_flat = rule->pattern.count == 1U + steps->arity,
        .needs_check = rule->is_aligned || rule->condition || rule->makes_constants};
}

/* The trees have tested the operations, which leaves the types of the leaves. */
static void offer_rule(const Subtarget *subtarget, const Outline *outline, uint32_t row)
{
    if (!subtarget_enables(subtarget, subtarget->tables->rules.items[row].predicate))
        return;
    Candidate candidate = candidate_for_rule(subtarget->tables, row);
    const PatternStep *root = candidate.steps;
    if (root->kind == PATTERN_OPERATION && root->detail_type && !opcode_has_row(root->op) &&
        opcode_has(root->op, PROPERTY_DETAILED) && root->detail_type != outline->detail)
        return;
    candidate.fits = root->kind != PATTERN_CONSTANT && root->arity <= OUTLINED_OPERANDS &&
                     (!root->detail_type || opcode_has(root->op, PROPERTY_DETAILED));
    for (uint32_t i = 0; i < root->arity && i < OUTLINED_OPERANDS; i++) {
        const PatternStep *step = &root[1 + i];
        candidate.fits &= step_binds_variable(step);
        if (step->kind == PATTERN_OPERATION)
            break;
        if (step->kind != PATTERN_REPEAT && step->type != outline->operand_types[i])
            return;
    }
    ARRAY_PUSH(subtarget->arena, &subtarget->candidates->found, candidate);
}

static void walk_decisions(const Subtarget *subtarget, const Outline *outline, uint32_t row)
{
    const TargetTables *tables = subtarget->tables;
    for (const DecisionInfo *decision; row; row = decision->otherwise) {
        decision = &tables->decisions.items[row];
        for (uint32_t i = 0; i < decision->rules.count; i++)
            offer_rule(subtarget, outline, list_item(tables, decision->rules, i));
        if (decision->path > OUTLINED_OPERANDS) {
            ARRAY_PUSH(subtarget->arena, &subtarget->candidates->found,
                       (Candidate){.decision = decision});
            continue;
        }
        for (uint32_t i = decision->edges.count; i--;) {
            const DecisionEdge *edge = &tables->edges.items[decision->edges.first + i];
            if (edge_takes(edge, outline->operand_ops[decision->path - 1]))
                walk_decisions(subtarget, outline, edge->decision);
        }
    }
}

static void walk_tree(const Subtarget *subtarget, const Outline *outline, Opcode op, TypeRef type)
{
    walk_decisions(subtarget, outline,
                   map_get(&subtarget->roots, root_key(outline->nonterminal, op, type)));
}

/* Returns the type under which the tree stands. */
static TypeRef walk_own_trees(const Subtarget *subtarget, const Outline *outline, Opcode op)
{
    TypeRef type = opcode_is_store(op)                       ? outline->operand_types[0]
                   : opcode_info[op].shape == SHAPE_TRANSFER ? TYPE_VOID
                                                             : outline->type;
    if (opcode_has_row(op))
        walk_tree(subtarget, outline, op == OP_PERMUTE ? OP_PERMUTE : OP_INTRINSIC,
                  outline->detail);
    else
        walk_tree(subtarget, outline, op, type);
    if (outline->op == TESTED_DISJOINT_OR)
        walk_tree(subtarget, outline, OP_ADD, type);
    return type;
}

/* All else in a candidate follows from its rule or decision. */
static bool holds_what_was_found(const CandidateList *list, const Candidates *known,
                                 uint32_t own_count)
{
    bool same =
        list->chains == list->items + own_count && list->end == list->items + known->found.count;
    for (uint32_t i = 0; same && i < known->found.count; i++)
        same = list->items[i].rule == known->found.items[i].rule &&
               list->items[i].fits == known->found.items[i].fits;
    return same;
}

static const CandidateList *share_list(const Subtarget *subtarget, uint32_t own_count)
{
    Candidates *known = subtarget->candidates;
    uint64_t hash = own_count;
    ARRAY_EACH(const Candidate, candidate, &known->found)
        hash = hash_combine(hash, (uintptr_t)candidate->rule);
    MapSearch search = map_search(&known->lists_by_hash, hash);
    for (uint32_t found; (found = map_next(&search));) {
        if (holds_what_was_found(known->lists.items[found - 1], known, own_count))
            return known->lists.items[found - 1];
    }
    size_t size = known->found.count * sizeof(Candidate);
    CandidateList *list = arena_allocate(subtarget->arena, sizeof *list + size);
    *list =
        (CandidateList){.chains = list->items + own_count, .end = list->items + known->found.count};
    if (size)
        memcpy(list->items, known->found.items, size);
    ARRAY_PUSH(subtarget->arena, &known->lists, list);
    map_add(subtarget->arena, &known->lists_by_hash, hash, known->lists.count);
    return list;
}

static const CandidateList *list_candidates(const Subtarget *subtarget, const Outline *outline)
{
    Candidates *known = subtarget->candidates;
    known->found.count = 0;
    Opcode op = outline->op == TESTED_DISJOINT_OR ? OP_OR : outline->op & ~TESTED_HAS_SEVERAL;
    TypeRef type = walk_own_trees(subtarget, outline, op);
    uint32_t own_count = known->found.count;
    if (!(outline->op & TESTED_HAS_SEVERAL) &&
        (outline->nonterminal || (type && type == outline->type)))
        walk_tree(subtarget, outline, OP_NONE, outline->type);
    return share_list(subtarget, own_count);
}

const CandidateList *candidates_find_list(const Subtarget *subtarget, Outline outline,
                                          uint64_t hash)
{
    Candidates *known = subtarget->candidates;
    OutlineKey key = outline_key(outline);
    MapSearch search = map_search(&known->outlines_by_hash, hash);
    for (uint32_t found; (found = map_next(&search));) {
        if (outlines_are_equal(known->outlines.items[found - 1].key, key))
            return known->outlines.items[found - 1].list;
    }
    const CandidateList *list = list_candidates(subtarget, &outline);
    ARRAY_PUSH(subtarget->arena, &known->outlines, (KnownOutline){key, list});
    map_add(subtarget->arena, &known->outlines_by_hash, hash, known->outlines.count);
    return list;
}
