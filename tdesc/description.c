/* Reads a description: expands it, then checks its declarations kind by kind, so that their order
 * in the files does not matter. */
#include "tdesc/checker.h"
#include "tdesc/expand.h"

typedef struct Pass {
    const char *keyword;
    void (*check)(Checker *, const Statement *);
    bool joins_next; /* it and the next kind are checked together, in the order written */
} Pass;

static const Pass passes[] = {
    {"feature", check_feature, false},
    {"feature", check_feature_implications, false},
    {"cpu", check_cpu, false},
    {"triple", check_triple, false},
    {"target", check_target, false},
    {"register", check_register, false},
    {"class", check_class, false},
    {"reserve", check_reservation, false},
    {"unit", check_unit, false},
    {"operand", check_nonterminal, false},
    {"operand", check_forms, false},
    {"issue_as", check_default_unit, true},
    {"predicable", check_default_predicable, true},
    {"instruction", check_instruction, false},
    {"rule", check_rule, false},
    {"expand", check_expansion, false},
    {"library", check_routine, false},
    {"convention", check_convention, false},
    {"frame", check_frame, false},
    {"assembler", check_assembler, false},
};

typedef struct Attempt {
    Checker *checker;
    const Statement *statement;
    void (*check)(Checker *, const Statement *);
    Map failed_places; /* one message is enough for a whole family */
} Attempt;

static void run_attempt(void *argument)
{
    Attempt *attempt = argument;
    attempt->check(attempt->checker, attempt->statement);
}

static void mark_names_broken(Checker *checker, const Statement *statement)
{
    if (statement->arguments.count)
        checker_mark_broken(checker, statement->arguments.items[0]);
    ARRAY_EACH(Statement *, inner, &statement->body) {
        if (statement_is(*inner, "form") && (*inner)->arguments.count)
            checker_mark_broken(checker, (*inner)->arguments.items[0]);
    }
}

static void check_guarded(Attempt *attempt)
{
    Checker *checker = attempt->checker;
    Diagnostics *diagnostics = checker->diagnostics;
    const Statement *statement = attempt->statement;
    uint32_t earlier_errors = diagnostics->error_count;
    arena_reset(checker->scratch);
    checker->member = statement->member;
    if (!map_get(&attempt->failed_places, statement->location) &&
        diagnostics_guard(diagnostics, run_attempt, attempt))
        return;
    if (diagnostics->out_of_memory || diagnostics->error_count >= DIAGNOSTIC_ERROR_LIMIT)
        diagnostics_unwind(diagnostics);
    if (diagnostics->error_count != earlier_errors)
        member_note(diagnostics, checker->arena, checker->member);
    map_set(checker->arena, &attempt->failed_places, statement->location, 1);
    mark_names_broken(checker, statement);
}

static void check_keyword(Checker *checker, const Statement *statement)
{
    for (size_t i = 0; i < COUNT_OF(passes); i++) {
        if (statement_is(statement, passes[i].keyword))
            return;
    }
    fail_unknown_statement(checker, statement, "a description");
}

static void check_declarations(Checker *checker, StatementArray declarations)
{
    Attempt attempt = {.checker = checker, .check = check_keyword};
    ARRAY_EACH(Statement *, statement, &declarations) {
        attempt.statement = *statement;
        check_guarded(&attempt);
    }
    for (const Pass *first = passes; first < passes + COUNT_OF(passes); first++) {
        if (first > passes && first[-1].joins_next)
            continue;
        ARRAY_EACH(Statement *, statement, &declarations) {
            const Pass *pass = first;
            while (pass->joins_next && !statement_is(*statement, pass->keyword))
                pass++;
            attempt.statement = *statement;
            attempt.check = pass->check;
            if (statement_is(*statement, pass->keyword))
                check_guarded(&attempt);
        }
    }
}

static void start_checker(Checker *checker)
{
#define RECORD(Type, table) (void)ADD_ROW(checker, table, (Type){0});
#define FIELD(kind, name)
#define END_RECORD(Type)
#include "runtime/target/tables.def"
    ARRAY_PUSH(checker->arena, &checker->instructions, (Instruction){0});
    ARRAY_PUSH(checker->arena, &checker->description->meanings, (Meaning){0});
    for (Opcode op = 0; op < OPCODE_COUNT; op++) {
        if (*opcode_info[op].name)
            checker_declare(checker, NAMES_OF_OPERATIONS,
                            term_text(checker->arena, TERM_NAME, NO_LOCATION, opcode_info[op].name),
                            op);
    }
}

void description_read(Description *description, Diagnostics *diagnostics, const char *path,
                      IncludePath includes)
{
    *description = (Description){.arena.diagnostics = diagnostics,
                                 .scratch.diagnostics = diagnostics,
                                 .names.arena = &description->arena};
    uint32_t earlier_errors = diagnostics->error_count;
    uint32_t root = diagnostics->sources.count;
    description->declarations = description_expand(description, path, includes);
    Checker checker = {.description = description,
                       .rows = &description->rows,
                       .arena = &description->arena,
                       .scratch = &description->scratch,
                       .diagnostics = diagnostics,
                       .address_type = TYPE_I64};
    start_checker(&checker);
    check_declarations(&checker, description->declarations);
    if (diagnostics->error_count != earlier_errors)
        diagnostics_unwind(diagnostics);
    if (!description->name)
        diagnostics_fail(diagnostics, diagnostics->sources.items[root].start,
                         "a description needs a 'target'");
    link_opposites(&checker);
    assign_units(&checker);
}

void description_free(Description *description)
{
    arena_free(&description->scratch);
    arena_free(&description->arena);
}

const char *description_origin(Description *description, Location location)
{
    Name stated = map_get(&description->stated_origins, location);
    if (stated)
        return name_string(&description->names, stated).bytes;
    SourcePosition position = diagnostics_position(description->arena.diagnostics, location);
    const char *slash = strrchr(position.name, '/');
    return string_format(&description->arena, "%s:%u", slash ? slash + 1 : position.name,
                         position.line);
}

Range description_add_list(Description *description, const uint32_t *values, uint32_t count)
{
    Range list = {.first = count ? description->rows.indices.count : 0, .count = count};
    for (uint32_t i = 0; i < count; i++)
        ARRAY_PUSH(&description->arena, &description->rows.indices, (IndexInfo){values[i]});
    return list;
}
