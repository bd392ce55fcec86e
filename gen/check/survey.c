/* Each probe goes through the stages that a program does, as far as real registers and a frame. So
 * what is reported here cannot disagree with isel-llc. */
#include "gen/check/survey.h"

#include "passes/pipeline/stages.h"
#include "runtime/ir/reader.h"
#include "runtime/ir/verifier.h"

const char *const treatment_names[TREATMENT_COUNT] = {
    [TREATMENT_NATIVE] = "native",           [TREATMENT_EXPANDED] = "expanded",
    [TREATMENT_SCALARISED] = "scalarised",   [TREATMENT_LIBRARY] = "library call",
    [TREATMENT_UNAVAILABLE] = "unavailable", [TREATMENT_GAP] = "gap"};

/* Must not move. Its diagnostics, module and arenas last for one probe. */
typedef struct Trial {
    Arena *arena;
    Findings *findings;
    Diagnostics diagnostics;
    Module module;
    Arena function_arena;
    Arena scratch;
    Text text;
    const Probe *probe;
    TypeRef type;
    Range work; /* locations */
    Finding finding;
} Trial;

static const char *layout_of(void *subtarget, Module *module)
{
    (void)module;
    return subtarget_setting(subtarget, SETTING_LAYOUT)->text;
}

static void add_routine(Trial *trial, const char *name)
{
    Findings *findings = trial->findings;
    uint32_t place = 0;
    while (place < findings->routines.count && strcmp(findings->routines.items[place], name) < 0)
        place++;
    if (place == findings->routines.count || strcmp(findings->routines.items[place], name) != 0) {
        ARRAY_PUSH(trial->arena, &findings->routines, NULL);
        const char **item = &findings->routines.items[place];
        memmove(item + 1, item, (findings->routines.count - 1 - place) * sizeof *item);
        *item = string_copy(trial->arena, string_of(name));
    }
    const char *earlier = trial->finding.detail;
    trial->finding =
        (Finding){TREATMENT_LIBRARY, earlier ? string_format(trial->arena, "%s, %s", earlier, name)
                                             : findings->routines.items[place]};
}

static bool costs_nothing(const Node *node)
{
    return node->op == OP_BITCAST || node->op == OP_ANYEXT || node->op == OP_EXTRACT_VALUE ||
           node->op == OP_KNOWN_ZEXT || node->op == OP_KNOWN_SEXT || node->op == OP_INCOMING;
}

/* By what legalisation has left in the operation's place. */
static Treatment classify(const Trial *trial, const Function *function)
{
    uint32_t all = 0;
    uint32_t scalars = 0;
    EACH_BLOCK(block, function) {
        EACH_NODE(value, function, block) {
            const Node *node = node_at(function, value);
            if (node->location - trial->work.first >= trial->work.count || costs_nothing(node))
                continue;
            Operation operation = operation_of(function, node);
            all++;
            scalars += !type_is_vector(operation.type ? operation.type : operation.operand_type);
        }
    }
    const Subtarget *subtarget = trial->findings->processor->subtarget;
    TypeRef type = trial->type;
    bool is_held =
        target_holds(subtarget, type) || (trial->probe->other && type_is_scalar_integer(type) &&
                                          target_holds(subtarget, trial->probe->other));
    if (is_held && all <= 1)
        return TREATMENT_NATIVE;
    bool has_lanes = type_is_vector(type) && !type_is_scalable(type);
    return has_lanes && scalars >= type_lanes(type) ? TREATMENT_SCALARISED : TREATMENT_EXPANDED;
}

static void compile_probe(void *argument)
{
    Trial *trial = argument;
    Module *module = &trial->module;
    const Processor *processor = trial->findings->processor;
    module_initialise(module, &trial->diagnostics);
    Source source = diagnostics_add_source(&trial->diagnostics, "", text_string(&trial->text));
    trial->work.first += source.start;
    module_read(module, source, layout_of, processor->subtarget);
    module->is_position_independent = processor->is_position_independent;
    module_verify(module, &trial->scratch);

    SymbolRef function = module_symbol(module, module_name(module, "f"));
    SymbolRef first_made = module->symbols.count;
    Options options = {0};
    FunctionJob job = {.function = symbol_at(module, function)->body,
                       .options = &options,
                       .scratch = &trial->scratch,
                       .subtarget = processor->subtarget};
    job.function->arena = &trial->function_arena;
    for (StageKey key = STAGE_INTERLEAVE; key <= STAGE_RANGES; key++) {
        if (key == STAGE_SELECT)
            trial->finding.treatment = classify(trial, job.function);
        arena_reset(&trial->scratch);
        stages[key].run(&job);
    }
    for (SymbolRef made = first_made; made < module->symbols.count; made++) {
        if (symbol_at(module, made)->kind == SYMBOL_FUNCTION)
            add_routine(trial, module_string(module, symbol_at(module, made)->name));
    }
}

static Finding try_probe(Trial *trial, const Probe *probe, TypeRef type)
{
    trial->probe = probe;
    trial->type = type;
    trial->text.length = 0;
    trial->work = probe_write(&trial->text, probe, type);
    trial->finding = (Finding){0};
    if (!diagnostics_guard(&trial->diagnostics, compile_probe, trial)) {
        bool is_optional = probe_is_optional(probe, type);
        trial->finding = (Finding){is_optional ? TREATMENT_UNAVAILABLE : TREATMENT_GAP,
                                   take_first_error(&trial->diagnostics, trial->arena)};
    }
    arena_reset(&trial->function_arena);
    module_free(&trial->module);
    diagnostics_free(&trial->diagnostics);
    return trial->finding;
}

static bool try_essentials(Trial *trial, const ProbeArray *probes)
{
    Findings *findings = trial->findings;
    findings->essentials = ARENA_NEW(trial->arena, Finding, probes->count);
    for (uint32_t i = 0; i < probes->count; i++) {
        findings->essentials[i] =
            try_probe(trial, &probes->items[i], findings->processor->subtarget->address_type);
        findings->counts[TREATMENT_GAP] += findings->essentials[i].treatment == TREATMENT_GAP;
    }
    return !findings->counts[TREATMENT_GAP];
}

static void try_operations(Trial *trial, const ProbeArray *probes)
{
    Findings *findings = trial->findings;
    findings->types = probed_types(findings->processor->subtarget, trial->arena);
    findings->operations =
        ARENA_NEW(trial->arena, Finding, (size_t)probes->count * findings->types.count);
    for (uint32_t row = 0; row < probes->count; row++) {
        for (uint32_t column = 0; column < findings->types.count; column++) {
            if (!probe_applies(&probes->items[row], findings->types.items[column]))
                continue;
            Finding finding = try_probe(trial, &probes->items[row], findings->types.items[column]);
            *finding_at(findings, row, column) = finding;
            findings->counts[finding.treatment]++;
        }
    }
}

static const char *missing_statement(const Subtarget *subtarget)
{
    if (subtarget->tables->conventions.count <= 1)
        return "convention";
    return subtarget_setting(subtarget, SETTING_STACK_POINTER)->number ? NULL : "frame";
}

static void survey_processor(const Survey *survey, Findings *findings, Arena *arena)
{
    const Subtarget *subtarget = findings->processor->subtarget;
    findings->missing_statement = subtarget ? missing_statement(subtarget) : NULL;
    if (!subtarget || findings->missing_statement) {
        findings->counts[TREATMENT_GAP] = 1;
        return;
    }
    Trial trial = {.arena = arena,
                   .findings = findings,
                   .function_arena.diagnostics = &trial.diagnostics,
                   .scratch.diagnostics = &trial.diagnostics,
                   .text.arena = arena};
    diagnostics_initialise(&trial.diagnostics);
    if (try_essentials(&trial, &survey->essentials))
        try_operations(&trial, &survey->operations);
    arena_free(&trial.function_arena);
    arena_free(&trial.scratch);
}

Survey survey_target(const TargetTables *tables, Arena *arena)
{
    Survey survey = {.essentials = essential_probes(arena), .operations = operation_probes(arena)};
    ProcessorArray processors = list_processors(tables, arena);
    ARRAY_EACH(Processor, processor, &processors) {
        ARRAY_PUSH(arena, &survey.processors, (Findings){.processor = processor});
        survey_processor(&survey, &ARRAY_LAST(&survey.processors), arena);
    }
    return survey;
}
