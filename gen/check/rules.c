/* A rule can never win if others always cover its pattern for less, by cost and by size. It is
 * ambiguous if another always matches too, at the same cost and size, with other instructions.
 * A family may well have a member that is of no use, so it is dead only if all of them are. */
#include "gen/check/cover.h"
#include "gen/check/warnings.h"
#include "runtime/support/bits.h"
#include "runtime/target/wording.h"
#include "tdesc/term.h"

typedef enum Fault {
    FAULT_NONE,
    FAULT_TIED,
    FAULT_BEATEN,
    FAULT_NO_FEATURES,
    FAULT_NO_CONSTANT
} Fault;

typedef struct Verdict {
    Fault fault;
    const Rule *rival;
} Verdict;

typedef struct Review {
    Description *description;
    const TargetTables *tables;
    CoverFinder finder;
    Map rules_by_action; /* an index in the description's, by its first action */
    uint32_t *uses;      /* by instruction */
    Map reported;        /* by the locations of a rule and its rival */
    Map useful;          /* the locations of the statements that have a member of use */
} Review;

static void count_listed(Review *review, Range instructions)
{
    for (uint32_t i = 0; i < instructions.count; i++)
        review->uses[list_item(review->tables, instructions, i)]++;
}

static void count_uses(Review *review)
{
    const TargetTables *tables = review->tables;
    EACH_RECORD(ActionInfo, action, tables->actions, ALL_ROWS(tables->actions))
        review->uses[action->kind == ACTION_EMIT ? action->subject : 0]++;
    EACH_RECORD(TwinInfo, twin, tables->twins, ALL_ROWS(tables->twins))
        review->uses[twin->instruction]++;
    EACH_RECORD(InstructionInfo, info, tables->instructions, ALL_ROWS(tables->instructions)) {
        review->uses[info->opposite]++;
        review->uses[info->prefix]++;
        review->uses[info - tables->instructions.items] += info->stepping != STEPPING_NONE;
    }
    EACH_RECORD(SaveGroup, group, tables->save_groups, ALL_ROWS(tables->save_groups)) {
        count_listed(review, group->pushes);
        count_listed(review, group->pops);
        count_listed(review, group->returns);
    }
    EACH_RECORD(SettingInfo, setting, tables->settings, ALL_ROWS(tables->settings)) {
        if (setting->key == SETTING_ENTER || setting->key == SETTING_LEAVE)
            count_listed(review, setting->list);
    }
}

/* An instruction's meaning must be stated, even if only a rule or an intrinsic ever reaches it. */
static bool serves_otherwise(const Review *review, const Rule *rule)
{
    EACH_RECORD(ActionInfo, action, review->tables->actions, rule->info.actions) {
        if (rule->is_meaning && action->kind == ACTION_EMIT && review->uses[action->subject] > 1)
            return true;
    }
    return false;
}

static bool is_copy(const TargetTables *tables, uint32_t row)
{
    const RuleInfo *rule = &tables->rules.items[row];
    EACH_RECORD(CopyInfo, copy, tables->copies, ALL_ROWS(tables->copies)) {
        if (copy->rule == row)
            return true;
    }
    return tables->pattern_steps.items[rule->pattern.first].kind == PATTERN_REGISTER &&
           !rule->nonterminal;
}

/* How far ahead the rule's jump or branch can go, or 0 if it has none. */
static uint64_t reach_of(const TargetTables *tables, uint32_t row)
{
    uint64_t reach = 0;
    EACH_RECORD(ActionInfo, action, tables->actions, tables->rules.items[row].actions) {
        uint32_t instruction = action->kind == ACTION_EMIT ? action->subject : 0;
        EACH_RECORD(OperandInfo, operand, tables->operands,
                    tables->instructions.items[instruction].operands) {
            if (operand->kind == OPERAND_LABEL)
                reach = operand->reach_ahead ? (uint64_t)operand->reach_ahead : UINT64_MAX;
        }
    }
    return reach;
}

static const Rule *rule_of(const Review *review, uint32_t row)
{
    uint32_t action = review->tables->rules.items[row].actions.first;
    return &review->description->rules.items[map_get(&review->rules_by_action, action) - 1];
}

static const char *result_of(const Review *review, const Rule *rule)
{
    Text text = {.arena = &review->description->scratch};
    put_rule_result(&text, review->tables, &rule->info);
    return text_string(&text).bytes;
}

/* Differs if one pattern has more operations, or writes a comparison the other way round: a target
 * that has both `a > b` and `b < a` is not ambiguous in any way that matters. */
static uint64_t operations_of(const Review *review, uint32_t row)
{
    const Rule *rule = rule_of(review, row);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < rule->pattern_size; i++) {
        Opcode op = rule->pattern[i].op;
        sum += opcode_swapped(op) && opcode_swapped(op) != op ? hash_combine(0, op) : 0;
    }
    EACH_RECORD(PatternStep, step, review->tables->pattern_steps,
                review->tables->rules.items[row].pattern)
        sum += step->kind == PATTERN_OPERATION;
    return sum;
}

static bool is_ambiguous(const Review *review, uint32_t row, uint32_t rival_row)
{
    const RuleInfo *rule = &review->tables->rules.items[row];
    const RuleInfo *rival = &review->tables->rules.items[rival_row];
    return rival->cost == rule->cost && rival->size == rule->size && !rule->makes_constants &&
           operations_of(review, row) == operations_of(review, rival_row) &&
           strcmp(result_of(review, rule_of(review, row)),
                  result_of(review, rule_of(review, rival_row))) != 0;
}

static Verdict judge_form(Review *review, uint32_t row)
{
    const RuleInfo *rule = &review->tables->rules.items[row];
    Implications *implications = &review->finder.implications;
    Arena *scratch = &review->description->scratch;
    if (predicate_implies(implications, rule->predicate, CONTRADICTION))
        return (Verdict){.fault = FAULT_NO_FEATURES};
    if (condition_implies(implications, rule->condition, CONTRADICTION, NULL))
        return (Verdict){.fault = FAULT_NO_CONSTANT};
    Cover fast = find_rival_cover(&review->finder, row, false, scratch);
    if (fast.weight > rule_weight(rule, false) || is_copy(review->tables, row) ||
        reach_of(review->tables, row) > reach_of(review->tables, fast.rule))
        return (Verdict){0};
    if (fast.weight < rule_weight(rule, false)) {
        Cover small = find_rival_cover(&review->finder, row, true, scratch);
        return (Verdict){small.weight < rule_weight(rule, true) ? FAULT_BEATEN : FAULT_NONE,
                         rule_of(review, fast.rule)};
    }
    return (Verdict){is_ambiguous(review, row, fast.rule) ? FAULT_TIED : FAULT_NONE,
                     rule_of(review, fast.rule)};
}

/* Once for a family, and once for two rules that tie with each other. */
static bool is_new(Review *review, const Rule *rule, Verdict verdict)
{
    Location other = verdict.fault == FAULT_TIED ? verdict.rival->location : NO_LOCATION;
    uint64_t key = (uint64_t)MINIMUM(rule->location, other) << 32 | MAXIMUM(rule->location, other);
    if (map_get(&review->reported, key))
        return false;
    map_set(&review->description->arena, &review->reported, key, 1);
    return true;
}

static void report(Review *review, const Rule *rule, Verdict verdict)
{
    static const char *const messages[] = {
        [FAULT_TIED] = "is ambiguous: another has the same cost and size wherever it matches",
        [FAULT_BEATEN] = "can never win: there is always a cheaper way",
        [FAULT_NO_FEATURES] = "can never win: no choice of features enables it",
        [FAULT_NO_CONSTANT] = "can never win: no constant meets its conditions"};
    Arena *arena = &review->description->scratch;
    if (!verdict.fault ||
        (verdict.fault != FAULT_TIED && map_get(&review->useful, rule->location)) ||
        !is_new(review, rule, verdict))
        return;
    diagnostics_report(arena->diagnostics, SEVERITY_WARNING, rule->location, "this %s %s",
                       !rule->is_meaning        ? "rule"
                       : rule->info.nonterminal ? "form"
                                                : "instruction",
                       messages[verdict.fault]);
    member_note(arena->diagnostics, arena, rule->member);
    if (verdict.rival)
        diagnostics_report(arena->diagnostics, SEVERITY_NOTE, verdict.rival->location,
                           "%s gives %s, not %s",
                           verdict.fault == FAULT_TIED ? "the other" : "the cheaper way",
                           result_of(review, verdict.rival), result_of(review, rule));
}

void warn_of_useless_rules(Description *description, const TargetTables *tables)
{
    Arena *arena = &description->arena;
    Review review = {.description = description,
                     .tables = tables,
                     .finder = cover_finder_create(tables, arena),
                     .uses = ARENA_NEW(arena, uint32_t, tables->instructions.count)};
    for (uint32_t i = 0; i < description->rules.count; i++)
        map_set(arena, &review.rules_by_action, description->rules.items[i].info.actions.first,
                i + 1);
    count_uses(&review);
    Verdict *verdicts = ARENA_NEW(arena, Verdict, description->rules.count + 1);
    /* A rule's commuted forms are in consecutive rows, and it is as good as the best of them. */
    for (uint32_t row = 1; row < tables->rules.count;) {
        arena_reset(&description->scratch);
        const Rule *rule = rule_of(&review, row);
        Verdict verdict = judge_form(&review, row);
        for (row++; row < tables->rules.count && rule_of(&review, row) == rule; row++) {
            Verdict next = verdict.fault ? judge_form(&review, row) : verdict;
            verdict = next.fault < verdict.fault ? next : verdict;
        }
        verdict.fault = serves_otherwise(&review, rule) ? FAULT_NONE : verdict.fault;
        verdicts[rule - description->rules.items] = verdict;
        if (verdict.fault <= FAULT_TIED)
            map_set(arena, &review.useful, rule->location, 1);
    }
    for (uint32_t i = 0; i < description->rules.count; i++)
        report(&review, &description->rules.items[i], verdicts[i]);
}
