/* The legaliser never loops, because it passes over an expansion that does not end. Cycles are
 * usual (eq by ne, ne by eq), so one is reported only where a processor has no way out of it. */
#include "gen/check/warnings.h"
#include "runtime/target/expression.h"
#include "runtime/target/wording.h"

/* An expansion that was reached, from the one at that place in the search. */
typedef struct Visit {
    uint32_t expansion;
    uint32_t from;
} Visit;

typedef struct Search {
    const TargetTables *tables;
    Subtarget *subtarget; /* NULL to follow no other expansion */
    Arena *arena;
    ARRAY(Visit) visits;
    bool *is_visited;
} Search;

static Operation operation_expanded(const ExpansionInfo *info)
{
    return (Operation){info->op, info->type, info->operand_type, info->detail_type};
}

static bool expands(const ExpansionInfo *info, Operation operation)
{
    return info->op == operation.op && info->type == operation.type &&
           info->operand_type == operation.operand_type &&
           info->detail_type == operation.detail_type;
}

static bool is_stuck(Subtarget *subtarget, Operation operation)
{
    return target_holds(subtarget, operation.operand_type) &&
           !target_covers(subtarget, operation) &&
           !target_library_routine(subtarget, operation, &(LibraryRoutine){0}) &&
           !target_expands(subtarget, operation);
}

static void add_visits(Search *search, Operation operation, uint32_t from)
{
    const TargetTables *tables = search->tables;
    for (uint32_t row = 1; row < tables->expansions.count; row++) {
        const ExpansionInfo *info = &tables->expansions.items[row];
        if (search->is_visited[row] || !expands(info, operation) ||
            !subtarget_enables(search->subtarget, info->predicate))
            continue;
        search->is_visited[row] = true;
        ARRAY_PUSH(search->arena, &search->visits, (Visit){row, from});
    }
}

/* Returns 1 + the visit that needs the expansion's own operation again, or 0. */
static uint32_t find_cycle(Search *search, uint32_t expansion)
{
    const TargetTables *tables = search->tables;
    const ExpansionInfo *start = &tables->expansions.items[expansion];
    ARRAY_PUSH(search->arena, &search->visits, (Visit){.expansion = expansion});
    for (uint32_t i = 0; i < search->visits.count; i++) {
        const ExpansionInfo *info = &tables->expansions.items[search->visits.items[i].expansion];
        Range range = tables->expressions.items[info->expression].steps;
        EACH_RECORD(ExpressionStep, step, tables->expression_steps, range) {
            Operation operation =
                step_operation(&tables->expression_steps.items[range.first], step);
            if (expands(start, operation))
                return i + 1;
            if (search->subtarget && is_stuck(search->subtarget, operation))
                add_visits(search, operation, i);
        }
    }
    return 0;
}

static void put_path(Text *text, const Search *search, uint32_t visit)
{
    if (visit)
        put_path(text, search, search->visits.items[visit].from);
    put_operation(text,
                  operation_expanded(
                      &search->tables->expansions.items[search->visits.items[visit].expansion]));
    text_put(text, " needs ");
}

static bool warn_of_cycle(Description *description, const TargetTables *tables,
                          const Processor *processor, uint32_t row)
{
    Arena *scratch = &description->scratch;
    arena_reset(scratch);
    Search search = {.tables = tables,
                     .subtarget = processor ? processor->subtarget : NULL,
                     .arena = scratch,
                     .is_visited = ARENA_NEW(scratch, bool, tables->expansions.count)};
    uint32_t last = find_cycle(&search, row);
    if (!last)
        return false;
    Text path = {.arena = scratch};
    put_path(&path, &search, last - 1);
    put_operation(&path, operation_expanded(&tables->expansions.items[row]));
    diagnostics_report(scratch->diagnostics, SEVERITY_WARNING,
                       description->expansions.items[row - 1].location,
                       "this expansion does not terminate%s%s: %s", processor ? " with " : "",
                       processor ? processor->flags : "", text_string(&path).bytes);
    return true;
}

static bool warn_if_endless(Description *description, const TargetTables *tables,
                            const Survey *survey, uint32_t row)
{
    const ExpansionInfo *info = &tables->expansions.items[row];
    if (warn_of_cycle(description, tables, NULL, row))
        return true;
    ARRAY_EACH(const Findings, findings, &survey->processors) {
        Subtarget *subtarget = findings->processor->subtarget;
        if (findings->types.count && subtarget_enables(subtarget, info->predicate) &&
            is_stuck(subtarget, operation_expanded(info)) &&
            warn_of_cycle(description, tables, findings->processor, row))
            return true;
    }
    return false;
}

void warn_of_endless_expansions(Description *description, const TargetTables *tables,
                                const Survey *survey)
{
    Map reported = {0};
    for (uint32_t row = 1; row < tables->expansions.count; row++) {
        Location location = description->expansions.items[row - 1].location;
        if (!map_get(&reported, location) && warn_if_endless(description, tables, survey, row))
            map_set(&description->arena, &reported, location, 1);
    }
}
