/* Turns a survey into advice. Many probes fail for one cause, so each cause is shown once, with the
 * first probe that met it; and probes are in the order in which a target is best written. */
#include "gen/check/check.h"

#include "gen/check/survey.h"
#include "gen/check/warnings.h"
#include "gen/generate.h"
#include "runtime/ir/layout.h"

enum { SHOWN_GAP_MOST = 12, LINE_LENGTH = 100 };

static const char registers_advice[] = "for n in 0..15 { register \"r{n}\" }\n"
                                       "class R { types $T, i1; registers r0..r15 }";
static const char convention_advice[] =
    "convention \"ccc\" {\n    preserved r8..r11\n"
    "    pass integer, float { arguments r0..r7; results r0..r7; split }\n}";
static const char frame_advice[] =
    "reserve r12..r15\n"
    "frame { stack_pointer r15; alignment 8; return_address r14; scratch r12, r13 }";

typedef struct Report {
    Text *text;
    const Survey *survey;
    Arena *arena;
    TypeRef word;
    NameTable causes;
    uint32_t cause_count;
} Report;

static void put_indented(Report *report, const Probe *probe, TypeRef type)
{
    Text lines = {.arena = report->arena};
    probe_write(&lines, probe, type);
    for (const char *rest = text_string(&lines).bytes; *rest; rest += *rest == '\n') {
        String line = {rest, strcspn(rest, "\n")};
        text_format(report->text, "    %.*s\n", STRING_ARGUMENTS(line));
        rest += line.length;
    }
}

/* Returns whether the gap is one to say more about. */
static bool start_gap(Report *report, const char *subject, const char *cause)
{
    uint32_t known = report->causes.strings.count;
    name_intern(&report->causes, string_of(cause));
    if (report->causes.strings.count == known || ++report->cause_count > SHOWN_GAP_MOST)
        return false;
    text_format(report->text, "\ngap %u: %s: %s\n", report->cause_count, subject, cause);
    return true;
}

static void put_advice(Report *report, const char *advice)
{
    text_put(report->text, "  Write something like:\n");
    put_indented(report, &(Probe){.text = advice}, report->word);
}

static void put_probe_gap(Report *report, const Findings *findings, const Probe *probe,
                          TypeRef type, const Finding *finding)
{
    if (finding->treatment != TREATMENT_GAP)
        return;
    const char *subject = probe->advice ? probe->name
                                        : string_format(report->arena, "%s, on %s", probe->name,
                                                        type_short_name(report->arena, type));
    if (!start_gap(report, subject, finding->detail))
        return;
    text_format(report->text, "  With %s, this does not compile:\n", findings->processor->flags);
    put_indented(report, probe, type);
    if (probe->advice)
        put_advice(report, probe->advice);
}

static void put_foundation_gap(Report *report, const Findings *findings)
{
    const char *missing = findings->missing_statement;
    const char *cause = missing ? string_format(report->arena, "there is no '%s'", missing)
                                : findings->processor->problem;
    if (!start_gap(report, missing ? "calls" : "registers", cause))
        return;
    text_format(report->text, "  With %s, nothing compiles.\n", findings->processor->flags);
    if (missing)
        put_advice(report, strcmp(missing, "frame") == 0 ? frame_advice : convention_advice);
    else
        put_advice(report, registers_advice);
}

static void put_gaps(Report *report, const Findings *findings)
{
    const Survey *survey = report->survey;
    if (!findings->essentials) {
        put_foundation_gap(report, findings);
        return;
    }
    for (uint32_t i = 0; i < survey->essentials.count; i++)
        put_probe_gap(report, findings, &survey->essentials.items[i], report->word,
                      &findings->essentials[i]);
    for (uint32_t row = 0; row < survey->operations.count; row++) {
        for (uint32_t column = 0; column < findings->types.count; column++)
            put_probe_gap(report, findings, &survey->operations.items[row],
                          findings->types.items[column], finding_at(findings, row, column));
    }
}

typedef ARRAY(const char *) Words;

static void put_words(Report *report, const char *heading, const char *const *words, uint32_t count)
{
    Text *text = report->text;
    if (!count)
        return;
    size_t line_start = text->length;
    text_put(text, heading);
    for (uint32_t i = 0; i < count; i++) {
        if (text->length - line_start + strlen(words[i]) + 2 > LINE_LENGTH) {
            text_put(text, "\n   ");
            line_start = text->length - 3;
        }
        text_format(text, " %s%s", words[i], i + 1 < count ? "," : "\n");
    }
}

static Words unavailable_probes(Report *report, const Findings *findings)
{
    const Survey *survey = report->survey;
    Words names = {0};
    for (uint32_t i = 0; findings->types.count && i < survey->essentials.count; i++) {
        if (findings->essentials[i].treatment == TREATMENT_UNAVAILABLE)
            ARRAY_PUSH(report->arena, &names, survey->essentials.items[i].name);
    }
    for (uint32_t row = 0; row < survey->operations.count; row++) {
        bool is_unavailable = false;
        for (uint32_t column = 0; column < findings->types.count; column++)
            is_unavailable |= finding_at(findings, row, column)->treatment == TREATMENT_UNAVAILABLE;
        if (is_unavailable)
            ARRAY_PUSH(
                report->arena, &names,
                string_format(report->arena, "scalable %s", survey->operations.items[row].name));
    }
    return names;
}

static bool calls(const Findings *findings, const char *name)
{
    ARRAY_EACH(const char *const, routine, &findings->routines) {
        if (strcmp(*routine, name) == 0)
            return true;
    }
    return false;
}

/* Those of its routines that all the other processors call too, or those that they do not. */
static Words routines_of(Report *report, const Findings *findings, bool are_common)
{
    Words names = {0};
    ARRAY_EACH(const char *const, routine, &findings->routines) {
        bool is_common = true;
        ARRAY_EACH(const Findings, other, &report->survey->processors)
            is_common &= !other->types.count || calls(other, *routine);
        if (is_common == are_common)
            ARRAY_PUSH(report->arena, &names, *routine);
    }
    return names;
}

static void put_processor(Report *report, const Findings *findings)
{
    const Processor *processor = findings->processor;
    text_format(report->text, "%s\n", processor->flags);
    put_words(report, "  CPUs:", processor->cpus.items, processor->cpus.count);
    if (!findings->types.count) {
        text_put(report->text, "  lacks something that every program needs\n");
        return;
    }
    for (Treatment treatment = TREATMENT_NATIVE; treatment < TREATMENT_COUNT; treatment++)
        text_format(report->text, "%s %s %u", treatment == TREATMENT_NATIVE ? " " : ",",
                    treatment_names[treatment], findings->counts[treatment]);
    text_put_char(report->text, '\n');
    Words unavailable = unavailable_probes(report, findings);
    put_words(report, "  unavailable:", unavailable.items, unavailable.count);
    Words routines = routines_of(report, findings, false);
    put_words(report, "  also calls:", routines.items, routines.count);
}

static void put_common_routines(Report *report)
{
    ARRAY_EACH(const Findings, findings, &report->survey->processors) {
        if (!findings->types.count)
            continue;
        Words routines = routines_of(report, findings, true);
        put_words(report, "\nLibrary routines that every processor calls:", routines.items,
                  routines.count);
        return;
    }
}

static TypeRef address_type_of(const TargetTables *tables, Arena *arena)
{
    TypeTable types = {.arena = arena};
    DataLayout layout = {0};
    EACH_RECORD(SettingInfo, setting, tables->settings, ALL_ROWS(tables->settings)) {
        if (setting->key == SETTING_LAYOUT)
            layout_parse(&layout, &types, string_of(setting->text), NO_LOCATION);
    }
    return layout_address_type(&layout);
}

bool check_description(Text *text, Description *description)
{
    Arena *arena = &description->arena;
    const TargetTables *tables = generate_tables(description);
    Survey survey = survey_target(tables, arena);
    warn_of_useless_rules(description, tables);
    warn_of_endless_expansions(description, tables, &survey);

    Report report = {.text = text,
                     .survey = &survey,
                     .arena = arena,
                     .word = address_type_of(tables, arena),
                     .causes.arena = arena};
    ARRAY_EACH(const Findings, findings, &survey.processors)
        put_processor(&report, findings);
    put_common_routines(&report);
    ARRAY_EACH(const Findings, findings, &survey.processors)
        put_gaps(&report, findings);
    text_format(text, "\n%s: ", tables->name);
    if (!survey.processors.count)
        text_put(text, "every processor is unsupported\n");
    else if (!report.cause_count)
        text_put(text, "no gap\n");
    else
        text_format(text, "%u %s%s; start with gap 1\n", report.cause_count,
                    report.cause_count == 1 ? "gap" : "gaps",
                    report.cause_count > SHOWN_GAP_MOST ? ", not all shown" : "");
    return survey.processors.count && !report.cause_count;
}
