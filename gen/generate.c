/* Compiles a description's rules into rows, and presents all its rows as tables. */
#include "gen/generate.h"

#include "gen/decisions.h"
#include "gen/pattern.h"
#include "tdesc/term.h"

typedef struct Generator {
    Description *description;
    Module module;
    IndexArray matchable; /* rows of `rules` */
    Map origins;          /* by location: the last row that came from there */
    Map failed_places;
} Generator;

static const char *origin_of(Generator *generator, Location location)
{
    Description *description = generator->description;
    uint32_t earlier = map_get(&generator->origins, location);
    if (earlier)
        return description->rows.rules.items[earlier].origin;
    map_set(&description->arena, &generator->origins, location, description->rows.rules.count);
    return description_origin(description, location);
}

/* A bitcast by an instruction also serves to copy between two classes. */
static void add_copy(Description *description, const Rule *rule, const PatternStep *source)
{
    const OperandInfo *from = &rule->variables[source->variable].info;
    if (source->kind != PATTERN_REGISTER || from->kind != OPERAND_CLASS || !rule->result_class ||
        !rule->info.size)
        return;
    CopyInfo copy = {
        .to = rule->result_class, .from = from->source, .rule = description->rows.rules.count - 1};
    ARRAY_PUSH(&description->arena, &description->rows.copies, copy);
}

/* With at most one result, which is no tuple, and with no register tied or fixed. */
static bool is_plain(const TableRows *rows, const InstructionInfo *info, uint32_t argument_count)
{
    EACH_RECORD(OperandInfo, operand, rows->operands, info->operands) {
        if (operand->kind == OPERAND_FIXED || operand->tied_to ||
            (operand->is_result && rows->classes.items[operand->source].tuple_of))
            return false;
    }
    return info->operands.count <= argument_count + !info->form_of;
}

static bool is_direct(const TableRows *rows, const RuleInfo *rule)
{
    if (!rule->actions.count)
        return false;
    uint32_t count = rule->actions.count - 1;
    const ActionInfo *actions = &rows->actions.items[rule->actions.first];
    if (actions[count].kind != ACTION_EMIT || actions[count].arguments.count != count ||
        rule->results.count > 1 ||
        (rule->results.count && rows->indices.items[rule->results.first].value != count))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (actions[i].kind >= ACTION_EMIT ||
            rows->indices.items[actions[count].arguments.first + i].value != i)
            return false;
    }
    return is_plain(rows, &rows->instructions.items[actions[count].subject], count);
}

static void add_forms(Generator *generator, const Rule *rule, const Pattern *pattern)
{
    Description *description = generator->description;
    const PatternStep *root = &pattern->nodes[0].step;
    bool is_copy = root->kind == PATTERN_REGISTER && !rule->info.nonterminal;
    RuleInfo info = rule->info;
    info.origin = origin_of(generator, rule->location);
    info.is_direct = is_direct(&description->rows, &info);
    uint64_t swapped = 0;
    do {
        info.pattern = pattern_add_form(pattern, swapped, description);
        if (!is_copy)
            ARRAY_PUSH(&description->arena, &generator->matchable, description->rows.rules.count);
        ARRAY_PUSH(&description->arena, &description->rows.rules, info);
        swapped = (swapped - pattern->swappable) & pattern->swappable;
    } while (swapped);
    if (is_copy || (root->op == OP_BITCAST && !type_is_vector(root->type) &&
                    !type_is_vector(pattern->nodes[1].step.type)))
        add_copy(description, rule, &pattern->nodes[!is_copy].step);
}

static void compile_rule(Generator *generator, const Rule *rule)
{
    Description *description = generator->description;
    arena_reset(&description->scratch);
    Pattern pattern;
    const char *problem =
        pattern_normalise(&pattern, rule, &generator->module, &description->scratch);
    if (!problem) {
        add_forms(generator, rule, &pattern);
    } else if (!rule->is_meaning && !map_get(&generator->failed_places, rule->location)) {
        map_set(&description->arena, &generator->failed_places, rule->location, 1);
        diagnostics_report(description->arena.diagnostics, SEVERITY_ERROR, rule->location,
                           "this pattern cannot be matched: %s", problem);
        member_note(description->arena.diagnostics, &description->arena, rule->member);
    }
}

const TargetTables *generate_tables(Description *description)
{
    Arena *arena = &description->arena;
    Generator generator = {.description = description,
                           .module = {.diagnostics = arena->diagnostics, .types.arena = arena}};
    ARRAY_EACH(Rule, rule, &description->rules)
        compile_rule(&generator, rule);
    if (generator.failed_places.count)
        diagnostics_unwind(arena->diagnostics);
    build_decisions(description, &generator.matchable);

    TargetTables *tables = ARENA_NEW(arena, TargetTables, 1);
    tables->layout_version = tables_layout_version();
    tables->name = description->name;
    tables->unit_count = description->unit_count;
#define RECORD(Type, table)                              \
    tables->table.items = description->rows.table.items; \
    tables->table.count = description->rows.table.count;
#define FIELD(kind, name)
#define END_RECORD(Type)
#include "runtime/target/tables.def"
    return tables;
}
