/* Lists a description's instructions, forms and rules, and reports what became of each. */
#include "gen/exercise/subjects.h"

#include "runtime/support/bits.h"
#include "tdesc/term.h"

static uint32_t add_action(Description *description, RuleInfo *rule, ActionInfo action)
{
    ARRAY_PUSH(&description->arena, &description->rows.actions, action);
    return rule->actions.count++;
}

/* Emits the instruction on its own operands, and yields every result. */
static RuleInfo rule_for_instruction(Description *description, uint32_t row)
{
    const InstructionInfo *info = &description->rows.instructions.items[row];
    const OperandInfo *operands = &description->rows.operands.items[info->operands.first];
    RuleInfo rule = {.actions.first = description->rows.actions.count,
                     .predicate = info->predicate,
                     .condition = info->condition,
                     .nonterminal = info->form_of,
                     .variable_count = (uint8_t)info->operands.count};
    uint32_t arguments[OPERAND_LIMIT];
    uint32_t count = 0;
    for (uint32_t i = 0; i < info->operands.count; i++) {
        ActionKind kind = operands[i].kind == OPERAND_LABEL ? ACTION_LABEL : ACTION_VARIABLE;
        if (!operands[i].is_result)
            arguments[count++] =
                add_action(description, &rule, (ActionInfo){.kind = kind, .subject = i});
    }
    ActionInfo emit = {.kind = ACTION_EMIT,
                       .subject = row,
                       .arguments = description_add_list(description, arguments, count)};
    uint32_t results[RESULT_LIMIT] = {add_action(description, &rule, emit)};
    uint32_t result_count =
        info->form_of ? 1 : MINIMUM(info->operands.count - count, (uint32_t)RESULT_LIMIT);
    for (uint32_t i = 1; i < result_count; i++) {
        ActionInfo later = {.kind = ACTION_RESULT,
                            .subject = i,
                            .arguments = description_add_list(description, results, 1)};
        results[i] = add_action(description, &rule, later);
    }
    rule.results = description_add_list(description, results, result_count);
    return rule;
}

static void add_subject(Description *description, SubjectArray *subjects, Subject subject)
{
    subject.rule = description->rows.rules.count;
    ARRAY_PUSH(&description->arena, &description->rows.rules, subject.info);
    ARRAY_PUSH(&description->arena, subjects, subject);
}

SubjectArray collect_subjects(Description *description)
{
    Arena *arena = &description->arena;
    SubjectArray subjects = {0};
    Map declared = {0}; /* the places of instructions, whose own rules say nothing new */
    for (uint32_t row = 1; row < description->meanings.count; row++) {
        const Meaning *meaning = &description->meanings.items[row];
        map_set(arena, &declared, meaning->location, 1);
        add_subject(description, &subjects,
                    (Subject){.location = meaning->location,
                              .member = meaning->member,
                              .variables = meaning->operands,
                              .outcomes = meaning->outcomes.items,
                              .outcome_count = meaning->outcomes.count,
                              .instruction = row,
                              .info = rule_for_instruction(description, row)});
    }
    ARRAY_EACH(const Rule, rule, &description->rules) {
        if (map_get(&declared, rule->location))
            continue;
        const ExpressionStep *root = &rule->pattern[rule->pattern_size - 1];
        Outcome outcome = {.steps = rule->pattern,
                           .step_count = rule->pattern_size,
                           .result_count = root->type ? MAXIMUM(root->result_count, 1) : 0};
        add_subject(description, &subjects,
                    (Subject){.location = rule->location,
                              .member = rule->member,
                              .variables = rule->variables,
                              .outcomes = arena_copy(arena, &outcome, sizeof outcome),
                              .outcome_count = 1,
                              .info = rule->info,
                              .result_class = rule->result_class});
    }
    return subjects;
}

const char *subject_place(const Description *description, Location location, Arena *arena)
{
    SourcePosition position = diagnostics_position(description->arena.diagnostics, location);
    const char *root = description->files.count ? description->files.items[0] : "";
    const char *slash = strrchr(root, '/');
    size_t folder = slash ? (size_t)(slash + 1 - root) : 0;
    bool is_inside = strncmp(position.name, root, folder) == 0;
    return string_format(arena, "%s:%u", position.name + (is_inside ? folder : 0), position.line);
}

/* A text that ends in a digit names one line, and not those whose numbers begin like its own. */
static bool place_has(const char *place, const char *text)
{
    const char *found = strstr(place, text);
    return found && (!strchr(text, ':') || text[strlen(text) - 1] == ':' || !found[strlen(text)]);
}

bool subject_is_at(const Description *description, const Subject *subject, const char *text,
                   Arena *arena)
{
    for (const Member *member = subject->member; member; member = member->outer) {
        if (!member->variable &&
            place_has(subject_place(description, member->value->location, arena), text))
            return true;
    }
    return place_has(subject_place(description, subject->location, arena), text);
}

static void put_member(Text *text, const Member *member)
{
    enum { LONGEST_VALUE = 32 };
    const char *value = term_spelling(text->arena, member->value);
    text_format(text, ", %s = %.*s%s", term_spelling(text->arena, member->variable), LONGEST_VALUE,
                value, strlen(value) > LONGEST_VALUE ? "..." : "");
}

void subject_describe(const Description *description, const Subject *subject, Text *text)
{
    const char *kind = subject->info.nonterminal ? "form" : "instruction";
    text_format(text, "%s: %s", subject_place(description, subject->location, text->arena),
                subject->instruction ? kind : "rule");
    for (const Member *member = subject->member; member; member = member->outer) {
        if (member->variable)
            put_member(text, member);
        else
            text_format(text, ", from %s",
                        subject_place(description, member->value->location, text->arena));
    }
}

void subject_judge(Subject *subject, Verdict verdict, const char *reason)
{
    if (verdict <= subject->verdict)
        return;
    subject->verdict = verdict;
    subject->reason = reason;
}

void credit_instructions(const Description *description, SubjectArray *subjects)
{
    ARRAY_EACH(const Subject, rule, subjects) {
        if (rule->instruction || rule->verdict != VERDICT_CHECKED)
            continue;
        EACH_RECORD(ActionInfo, action, description->rows.actions, rule->info.actions) {
            Subject *emitted =
                action->kind == ACTION_EMIT ? &subjects->items[action->subject - 1] : NULL;
            if (emitted && emitted->verdict > VERDICT_DISABLED)
                subject_judge(emitted, VERDICT_IN_RULES, emitted->reason);
        }
    }
}

static const char *const verdict_names[VERDICT_COUNT] = {[VERDICT_DISABLED] = "disabled",
                                                         [VERDICT_UNTESTED] = "untested",
                                                         [VERDICT_ASSEMBLED] = "only assembled",
                                                         [VERDICT_IN_RULES] =
                                                             "checked only in rules",
                                                         [VERDICT_CHECKED] = "checked"};

static void count_verdicts(const SubjectArray *subjects, bool of_rules, const char *comment,
                           Text *text)
{
    uint32_t counts[VERDICT_COUNT] = {0};
    ARRAY_EACH(const Subject, subject, subjects)
        counts[subject->verdict] += of_rules == !subject->instruction;
    text_format(text, "%s report: %s", comment, of_rules ? "rules" : "instructions and forms");
    for (Verdict verdict = VERDICT_CHECKED; verdict > VERDICT_LEFT_OUT; verdict--)
        if (counts[verdict] || verdict == VERDICT_CHECKED)
            text_format(text, "%s %u %s", verdict == VERDICT_CHECKED ? ":" : ",", counts[verdict],
                        verdict_names[verdict]);
    text_put_char(text, '\n');
}

static uint64_t place_key(const Subject *subject)
{
    return (uint64_t)subject->location * VERDICT_COUNT + subject->verdict;
}

void report_subjects(const Description *description, const SubjectArray *subjects,
                     const char *comment, Text *text)
{
    count_verdicts(subjects, false, comment, text);
    count_verdicts(subjects, true, comment, text);
    Map counts = {0};
    Map listed = {0};
    ARRAY_EACH(const Subject, subject, subjects)
        map_set(text->arena, &counts, place_key(subject), map_get(&counts, place_key(subject)) + 1);
    ARRAY_EACH(const Subject, subject, subjects) {
        if (subject->verdict == VERDICT_LEFT_OUT || subject->verdict == VERDICT_CHECKED ||
            map_get(&listed, place_key(subject)))
            continue;
        map_set(text->arena, &listed, place_key(subject), 1);
        text_format(text, "%s report: ", comment);
        text_put_quoted(text, string_of(string_format(
                                  text->arena, "%s: %u %s: %s",
                                  subject_place(description, subject->location, text->arena),
                                  map_get(&counts, place_key(subject)),
                                  verdict_names[subject->verdict], subject->reason)));
        text_put_char(text, '\n');
    }
}
