/* Follows the checker's own treatment of defaults. The statements given are not changed. */
#include "tdesc/defaults.h"

typedef struct Default {
    const char *keyword;
    const char *line;  /* what says the same in an instruction */
    const char *usual; /* the value that goes without saying */
    bool is_per_file;
} Default;

static Statement *with_line(Arena *arena, Statement *instruction, const Default *kind,
                            const Statement *setting)
{
    if (strcmp(term_spelling(arena, setting->arguments.items[0]), kind->usual) == 0)
        return instruction;
    ARRAY_EACH(Statement *, line, &instruction->body) {
        if (statement_is(*line, kind->line))
            return instruction;
    }
    Statement line = {.keyword = kind->line,
                      .location = setting->location,
                      .arguments = setting->arguments,
                      .conditions = instruction->conditions,
                      .inherited_conditions = instruction->conditions.count};
    Statement *longer = arena_copy(arena, instruction, sizeof *instruction);
    longer->body.capacity = longer->body.count; /* so that pushing copies */
    ARRAY_PUSH(arena, &longer->body, arena_copy(arena, &line, sizeof line));
    return longer;
}

static StatementArray state_default(Arena *arena, StatementArray declarations, const Default *kind)
{
    StatementArray stated = {0};
    Map settings = {0}; /* by the start of their reach: 1 + an index into `declarations` */
    for (uint32_t i = 0; i < declarations.count; i++) {
        Statement *statement = declarations.items[i];
        Location reach = kind->is_per_file
                             ? diagnostics_source_at(arena->diagnostics, statement->location)->start
                             : NO_LOCATION;
        if (statement_is(statement, kind->keyword)) {
            map_set(arena, &settings, reach, i + 1);
            continue;
        }
        uint32_t setting = map_get(&settings, reach);
        if (setting && statement_is(statement, "instruction"))
            statement = with_line(arena, statement, kind, declarations.items[setting - 1]);
        ARRAY_PUSH(arena, &stated, statement);
    }
    return stated;
}

StatementArray state_default_units(Arena *arena, StatementArray declarations)
{
    static const Default kind = {
        .keyword = "issue_as", .line = "unit", .usual = "alone", .is_per_file = true};
    return state_default(arena, declarations, &kind);
}

StatementArray state_default_predicable(Arena *arena, StatementArray declarations)
{
    static const Default kind = {.keyword = "predicable", .line = "predicable", .usual = "false"};
    return state_default(arena, declarations, &kind);
}
