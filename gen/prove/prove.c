/* Takes each claim of a description to a verdict, and reports them. */
#include "gen/prove/prove.h"

#include "gen/generate.h"
#include "gen/prove/claim.h"
#include "runtime/support/bits.h"

#include <stdlib.h>

enum { RESOURCES_FOR_A_RULE = 1000000, EFFORT_MOST = 1000, VSCALE_MOST = 2 };

typedef enum Verdict { PROVED, REFUTED, TIMED_OUT, OPAQUE, VERDICT_COUNT } Verdict;

typedef struct Finding {
    Verdict verdict;
    const char *reason; /* the counterexample, or what is opaque */
} Finding;

/* The rules of one line that have one verdict. */
typedef struct Unproved {
    Location location;
    Finding finding;
    uint32_t count;
} Unproved;

typedef struct Prover {
    Description *description;
    const TargetTables *tables;
    const Rule **definitions;
    Solver solver;
    uint64_t allowance;
    uint32_t counts[2][VERDICT_COUNT]; /* for integers, then with floats */
    uint32_t meaning_count;
    uint32_t definition_count;
    RefutationArray refutations;
    ARRAY(Unproved) unproved;
    Map unproved_places; /* by location and verdict: 1 + an index of `unproved` */
} Prover;

static const ExpressionStep *root_of(const Rule *rule)
{
    return &rule->pattern[rule->pattern_size - 1];
}

/* Whether it selects an intrinsic on any operands. */
static bool is_general_call(const Rule *rule)
{
    const ExpressionStep *root = root_of(rule);
    bool is_general =
        root->op == OP_INTRINSIC && !rule->info.condition && rule->pattern_size == root->arity + 1U;
    for (uint32_t i = 0; is_general && i < root->arity; i++)
        is_general = rule->pattern[i].op == OP_PARAMETER;
    return is_general;
}

static void find_definitions(Prover *prover)
{
    Description *description = prover->description;
    prover->definitions =
        ARENA_NEW(&description->arena, const Rule *, prover->tables->intrinsics.count);
    ARRAY_EACH(Rule, rule, &description->rules) {
        if (is_general_call(rule) && !prover->definitions[root_of(rule)->value])
            prover->definitions[root_of(rule)->value] = rule;
    }
}

/* Nothing else says what the intrinsic does on these operands. */
static bool is_definition(const Prover *prover, const Rule *rule)
{
    if (root_of(rule)->op != OP_INTRINSIC)
        return false;
    const Rule *definition = prover->definitions[root_of(rule)->value];
    return !definition || definition == rule;
}

/* A fault is real only if it occurs however the pattern's garbage is chosen. */
static Z3_lbool confirm(Prover *prover, const Comparison *comparison, uint64_t deadline)
{
    Z3_context z3 = prover->solver.z3;
    if (!comparison->choices.count)
        return Z3_L_TRUE;
    Formula any = NULL;
    ARRAY_EACH(Fault, fault, &comparison->faults)
        any = formula_either(z3, any, fault->condition);
    return solver_can_hold_for_all(&prover->solver, formula_both(z3, comparison->premise, any),
                                   &comparison->choices, deadline, &prover->description->scratch);
}

static Z3_lbool find_fault(Prover *prover, const Comparison *comparison)
{
    Solver *solver = &prover->solver;
    uint64_t deadline = solver->spent + prover->allowance;
    ARRAY_EACH(Fault, fault, &comparison->faults) {
        Formula premise = comparison->premise;
        if (fault->excuse)
            premise = formula_both(solver->z3, premise, Z3_mk_not(solver->z3, fault->excuse));
        Z3_lbool answer = solver_can_hold(solver, premise, fault->condition, deadline,
                                          &prover->description->scratch);
        if (answer != Z3_L_FALSE)
            return answer == Z3_L_TRUE ? confirm(prover, comparison, deadline) : answer;
    }
    return Z3_L_FALSE;
}

static bool has_nonterminal(const Rule *rule)
{
    for (uint32_t i = 0; i < rule->info.variable_count; i++) {
        if (rule->variables[i].info.kind == OPERAND_NONTERMINAL)
            return true;
    }
    return false;
}

static Finding attempt(Prover *prover, const Claim *claim, uint32_t vscale, bool heeds_forms)
{
    Description *description = prover->description;
    arena_reset(&description->scratch);
    Execution execution = {.z3 = prover->solver.z3,
                           .description = description,
                           .tables = prover->tables,
                           .definitions = prover->definitions,
                           .arena = &description->scratch,
                           .vscale = vscale};
    Comparison comparison;
    claim_compare(&execution, claim, heeds_forms, &comparison);
    if (execution.obstacle)
        return (Finding){OPAQUE, execution.obstacle};
    Z3_lbool answer = find_fault(prover, &comparison);
    if (answer == Z3_L_FALSE)
        return execution.depends_on_vscale && vscale < VSCALE_MOST
                   ? attempt(prover, claim, 2 * vscale, heeds_forms)
                   : (Finding){.verdict = PROVED};
    if (answer == Z3_L_UNDEF)
        return (Finding){.verdict = TIMED_OUT};
    if (!heeds_forms && has_nonterminal(claim->rule))
        return attempt(prover, claim, vscale, true);
    if (execution.latitude)
        return (Finding){OPAQUE, execution.latitude};
    return (Finding){REFUTED, counterexample_text(&execution, &prover->solver, claim, &comparison)};
}

static bool has_floats(const Rule *rule)
{
    for (uint32_t i = 0; i < rule->pattern_size; i++) {
        if (type_is_float(rule->pattern[i].type))
            return true;
    }
    return false;
}

static void note_refutation(Prover *prover, const Claim *claim, const char *counterexample)
{
    static const char *const subjects[] = {[CLAIM_RULE] = "this rule",
                                           [CLAIM_EXPANSION] = "this expansion",
                                           [CLAIM_OPPOSITE] = "the 'opposite' of this"};
    Arena *arena = &prover->description->arena;
    ARRAY_PUSH(arena, &prover->refutations,
               (Refutation){
                   claim->rule->location, claim->rule->member,
                   string_format(arena, "%s is wrong: %s", subjects[claim->kind], counterexample)});
}

static void judge(Prover *prover, Claim claim)
{
    Arena *arena = &prover->description->arena;
    Finding finding = attempt(prover, &claim, 1, false);
    prover->counts[has_floats(claim.rule)][finding.verdict]++;
    if (finding.verdict == PROVED)
        return;
    uint64_t key = (uint64_t)claim.rule->location * VERDICT_COUNT + finding.verdict;
    if (!map_get(&prover->unproved_places, key)) {
        if (finding.verdict == REFUTED)
            note_refutation(prover, &claim, finding.reason);
        ARRAY_PUSH(arena, &prover->unproved, (Unproved){claim.rule->location, finding, 0});
        map_set(arena, &prover->unproved_places, key, prover->unproved.count);
    }
    prover->unproved.items[map_get(&prover->unproved_places, key) - 1].count++;
}

static void judge_opposite(Prover *prover, uint32_t row)
{
    const Meaning *meaning = &prover->description->meanings.items[row];
    const InstructionInfo *info = &prover->tables->instructions.items[row];
    Rule place = {.location = meaning->location,
                  .member = meaning->member,
                  .variables = meaning->operands,
                  .info = {.variable_count = (uint8_t)info->operands.count,
                           .predicate = info->predicate,
                           .condition = info->condition}};
    judge(prover, (Claim){CLAIM_OPPOSITE, &place, row});
}

static void judge_all(void *argument)
{
    Prover *prover = argument;
    const Description *description = prover->description;
    find_definitions(prover);
    ARRAY_EACH(Rule, rule, &description->rules) {
        if (rule->is_meaning)
            prover->meaning_count++;
        else if (is_definition(prover, rule))
            prover->definition_count++;
        else
            judge(prover, (Claim){.kind = CLAIM_RULE, .rule = rule});
    }
    for (uint32_t i = 0; i < description->expansions.count; i++)
        judge(prover, (Claim){CLAIM_EXPANSION, &description->expansions.items[i], i + 1});
    for (uint32_t row = 1; row < prover->tables->instructions.count; row++) {
        if (prover->tables->instructions.items[row].opposite)
            judge_opposite(prover, row);
    }
    EACH_RECORD(IntrinsicInfo, intrinsic, prover->tables->intrinsics,
                ALL_ROWS(prover->tables->intrinsics))
        prover->definition_count += intrinsic->expression != 0;
}

static const char *const verdict_names[VERDICT_COUNT] = {"proved", "refuted", "timed out",
                                                         "opaque"};

static void write_counts(Text *report, const char *heading, const uint32_t *counts)
{
    text_format(report, "%-15s", heading);
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        text_format(report, "%s %u %s", verdict ? "," : "", counts[verdict],
                    verdict_names[verdict]);
    text_put(report, "\n");
}

static void write_report(Text *report, const Prover *prover)
{
    ARRAY_EACH(Unproved, line, &prover->unproved) {
        SourcePosition position =
            diagnostics_position(prover->description->arena.diagnostics, line->location);
        text_format(report, "%s:%u: %u %s", position.name, position.line, line->count,
                    verdict_names[line->finding.verdict]);
        if (line->finding.verdict == OPAQUE)
            text_format(report, " (%s)", line->finding.reason);
        text_put(report, "\n");
    }
    uint32_t all[VERDICT_COUNT];
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        all[verdict] = prover->counts[0][verdict] + prover->counts[1][verdict];
    write_counts(report, "integer rules:", prover->counts[0]);
    write_counts(report, "all rules:", all);
    text_format(report, "%-15s %u meanings as patterns, %u definitions of intrinsics\n",
                "taken as given:", prover->meaning_count, prover->definition_count);
}

RefutationArray prove_description(Text *report, Description *description, const char *effort)
{
    Diagnostics *diagnostics = description->arena.diagnostics;
    char *end = NULL;
    double factor = *effort ? strtod(effort, &end) : 1;
    if ((end && *end) || !(factor > 0 && factor <= EFFORT_MOST))
        diagnostics_fail(diagnostics, NO_LOCATION,
                         "the effort is a number above 0 and at most %d, not '%s'", EFFORT_MOST,
                         effort);
    Prover prover = {.description = description,
                     .tables = generate_tables(description),
                     .allowance = (uint64_t)(factor * RESOURCES_FOR_A_RULE)};
    solver_open(&prover.solver, &description->arena);
    bool has_finished = diagnostics_guard(diagnostics, judge_all, &prover);
    solver_close(&prover.solver);
    if (!has_finished)
        diagnostics_unwind(diagnostics);
    write_report(report, &prover);
    return prover.refutations;
}
