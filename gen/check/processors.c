/* Tries each choice as isel-llc would make it, and keeps those that differ. */
#include "gen/check/processors.h"

#include <fnmatch.h>

typedef struct Listing {
    const TargetTables *tables;
    Arena *arena;
    const char *usual_triple;
    IndexArray tested_features; /* by conditions on constants, which are not predicates */
    ProcessorArray processors;
} Listing;

typedef struct Creation {
    const Listing *listing;
    SubtargetRequest request;
    Subtarget *subtarget;
} Creation;

const char *take_first_error(Diagnostics *diagnostics, Arena *arena)
{
    static const char label[] = "error: ";
    const char *text = diagnostics_text(diagnostics);
    const char *start = strstr(text, label);
    start = start ? start + strlen(label) : text;
    const char *message = string_copy(arena, (String){start, strcspn(start, "\n")});
    diagnostics_free(diagnostics);
    return message;
}

/* A name that the pattern may match, with `filler` for its first star and nothing for the rest. */
static const char *instance_of(Arena *arena, const char *pattern, const char *filler)
{
    Text name = {.arena = arena};
    for (; *pattern; pattern++) {
        const char *end = *pattern == '[' ? strchr(pattern, ']') : NULL;
        if (*pattern == '*') {
            text_put(&name, filler);
            filler = "";
        } else if (end) {
            text_put_char(&name, pattern[1] == '!' ? 'a' : pattern[1]);
            pattern = end;
        } else {
            text_put_char(&name, *pattern == '?' ? 'a' : *pattern);
        }
    }
    if (name.length && name.bytes[name.length - 1] == '-')
        text_put(&name, "none");
    return text_string(&name).bytes;
}

static void create(void *argument)
{
    Creation *creation = argument;
    creation->subtarget =
        subtarget_create(creation->listing->tables, creation->request, creation->listing->arena);
}

static Processor create_processor(const Listing *listing, SubtargetRequest request)
{
    Arena *arena = listing->arena;
    Diagnostics *outer = arena->diagnostics;
    Diagnostics own;
    diagnostics_initialise(&own);
    Creation creation = {.listing = listing, .request = request};
    arena->diagnostics = &own;
    bool is_usable = diagnostics_guard(&own, create, &creation);
    arena->diagnostics = outer;
    return (Processor){.subtarget = creation.subtarget,
                       .problem = is_usable ? NULL : take_first_error(&own, arena)};
}

static bool is_declared_unsupported(const TargetTables *tables, const char *problem)
{
    EACH_RECORD(SettingInfo, setting, tables->settings, ALL_ROWS(tables->settings)) {
        if (setting->key == SETTING_UNSUPPORTED &&
            string_starts_with(string_of(setting->text), problem))
            return true;
    }
    return false;
}

static bool are_alike(const Listing *listing, const Processor *first, const Processor *second)
{
    if (!first->subtarget || !second->subtarget)
        return first->problem && second->problem && strcmp(first->problem, second->problem) == 0;
    ARRAY_EACH(const uint32_t, feature, &listing->tested_features) {
        if (first->subtarget->features[*feature] != second->subtarget->features[*feature])
            return false;
    }
    return memcmp(first->subtarget->predicates, second->subtarget->predicates,
                  listing->tables->expressions.count * sizeof(bool)) == 0;
}

static void consider(Listing *listing, SubtargetRequest request)
{
    Arena *arena = listing->arena;
    Processor processor = create_processor(listing, request);
    if (processor.problem && is_declared_unsupported(listing->tables, processor.problem))
        return;
    uint32_t index = 0;
    while (index < listing->processors.count &&
           !are_alike(listing, &listing->processors.items[index], &processor))
        index++;
    if (index == listing->processors.count) {
        Text flags = {.arena = arena};
        text_format(&flags, "-mtriple=%s", request.triple);
        if (request.cpu)
            text_format(&flags, " -mcpu=%s", request.cpu);
        processor.is_position_independent =
            request.features && strcmp(request.features, "+" FEATURE_PIC) == 0;
        if (processor.is_position_independent)
            text_put(&flags, " -relocation-model=pic");
        else if (request.features)
            text_format(&flags, " -mattr=%s", request.features);
        processor.flags = text_string(&flags).bytes;
        ARRAY_PUSH(arena, &listing->processors, processor);
    }
    if (request.cpu)
        ARRAY_PUSH(arena, &listing->processors.items[index].cpus, request.cpu);
}

static void consider_triple(Listing *listing, const char *pattern)
{
    const char *fillers[] = {"", "-", listing->usual_triple,
                             string_format(listing->arena, "%s-", listing->usual_triple)};
    for (size_t i = 0; i < COUNT_OF(fillers); i++) {
        const char *triple = instance_of(listing->arena, pattern, fillers[i]);
        if (fnmatch(pattern, triple, 0) == 0 && tables_accept_triple(listing->tables, triple)) {
            consider(listing, (SubtargetRequest){.triple = triple});
            return;
        }
    }
}

static void consider_feature(Listing *listing, uint32_t feature)
{
    const char *name = listing->tables->features.items[feature].name;
    bool is_seen[2] = {false, false};
    ARRAY_EACH(Processor, processor, &listing->processors) {
        if (processor->subtarget)
            is_seen[processor->subtarget->features[feature]] = true;
    }
    if (is_seen[false] != is_seen[true] && strcmp(name, FEATURE_POINTER64) != 0)
        consider(listing,
                 (SubtargetRequest){.triple = listing->usual_triple,
                                    .features = string_format(listing->arena, "%c%s",
                                                              is_seen[true] ? '-' : '+', name)});
}

ProcessorArray list_processors(const TargetTables *tables, Arena *arena)
{
    Listing listing = {.tables = tables, .arena = arena};
    EACH_RECORD(SettingInfo, setting, tables->settings, ALL_ROWS(tables->settings)) {
        if (setting->key == SETTING_TRIPLES && !listing.usual_triple)
            listing.usual_triple = instance_of(arena, setting->text, "");
    }
    EACH_RECORD(ExpressionStep, step, tables->expression_steps,
                ALL_ROWS(tables->expression_steps)) {
        if (step->op == STEP_FEATURE)
            ARRAY_PUSH(arena, &listing.tested_features, (uint32_t)step->value);
    }
    consider(&listing, (SubtargetRequest){.triple = listing.usual_triple});
    EACH_RECORD(CpuInfo, cpu, tables->cpus, ALL_ROWS(tables->cpus))
        consider(&listing, (SubtargetRequest){.triple = listing.usual_triple, .cpu = cpu->name});
    EACH_RECORD(TripleInfo, triple, tables->triples, ALL_ROWS(tables->triples))
        consider_triple(&listing, triple->pattern);
    /* Later features tend to imply earlier ones, which then need no turn of their own. */
    for (uint32_t feature = tables->features.count - 1; feature; feature--)
        consider_feature(&listing, feature);
    return listing.processors;
}
