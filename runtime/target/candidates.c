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

static const CandidateList *add_list(const Subtarget *subtarget, const Outline *outline,
                                     uint64_t hash)
{
    Candidates *known = subtarget->candidates;
    known->found.count = 0;
    Opcode op = outline->op == TESTED_DISJOINT_OR ? OP_OR : outline->op & ~TESTED_HAS_SEVERAL;
    TypeRef type = walk_own_trees(subtarget, outline, op);
    uint32_t own_count = known->found.count;
    if (!(outline->op & TESTED_HAS_SEVERAL) &&
        (outline->nonterminal || (type && type == outline->type)))
        walk_tree(subtarget, outline, OP_NONE, outline->type);

    size_t size = known->found.count * sizeof(Candidate);
    CandidateList *list = arena_allocate(subtarget->arena, sizeof *list + size);
    *list = (CandidateList){.key = outline_key(*outline),
                            .chains = list->items + own_count,
                            .end = list->items + known->found.count};
    if (size)
        memcpy(list->items, known->found.items, size);
    ARRAY_PUSH(subtarget->arena, &known->lists, list);
    map_add(subtarget->arena, &known->by_hash, hash, known->lists.count);
    return list;
}

const CandidateList *candidates_find_list(const Subtarget *subtarget, Outline outline,
                                          uint64_t hash)
{
    const Candidates *known = subtarget->candidates;
    MapSearch search = map_search(&known->by_hash, hash);
    for (uint32_t found; (found = map_next(&search));) {
        if (list_has_key(known->lists.items[found - 1], outline_key(outline)))
            return known->lists.items[found - 1];
    }
    return add_list(subtarget, &outline, hash);
}
