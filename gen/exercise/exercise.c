/* Makes the tests of each subject in turn, and compiles them, with their driver and their data, by
 * the description's own tables. A test that cannot be made is reported, and never an error. */
#include "gen/exercise/exercise.h"

#include "gen/exercise/driver.h"
#include "gen/exercise/test.h"
#include "gen/generate.h"
#include "passes/pipeline/stages.h"
#include "passes/pipeline/targeting.h"
#include "runtime/support/bits.h"

enum { SPARE_VARIANTS = 4 }; /* tried in place of those that come to nothing */

typedef struct Program {
    Description *description;
    const ExerciseOptions *options;
    Text *out;
    const TargetTables *candidates[2];
    SubjectArray subjects;
    Module module;
    Targeting targeting;
    Subtarget *subtarget;
    Planner planner;
    Emitter *emitter;
    const char *comment;
    Arena test_arena;
    Arena scratch;

    Text data;
    Map data_places; /* by the hash of some bytes: 1 + where they are in `data` */
    IndexArray rows; /* of the table of tests */
    uint32_t area_size;
    uint32_t function_count;

    Subject *subject;
    Test test;
} Program;

static SymbolRef symbol_named(Program *program, const char *name)
{
    return module_symbol(&program->module, module_name(&program->module, name));
}

/* With a test, nothing after selection may replace its instructions by others. */
static void compile_function(Program *program, Function *function, const Test *test)
{
    FunctionJob job = {.function = function,
                       .options = &program->options->target,
                       .scratch = &program->scratch,
                       .subtarget = program->subtarget,
                       .emitter = program->emitter};
    for (StageKey key = STAGE_INTERLEAVE; key < STAGE_COUNT; key++) {
        stages[key].run(&job);
        if (key == STAGE_SELECT && test)
            test_write_code(
                test, job.machine,
                symbol_named(program, test->unchecked ? "isel_test_elsewhere" : "isel_test_area"));
        arena_reset(&program->scratch);
    }
}

/* A function that returns its argument. */
static Function *create_stub(Program *program)
{
    Module *module = &program->module;
    SymbolRef ref = symbol_named(
        program, string_format(&program->test_arena, "isel_test_%u", ++program->function_count));
    Symbol *symbol = symbol_at(module, ref);
    symbol->kind = SYMBOL_FUNCTION;
    symbol->linkage = LINKAGE_INTERNAL;
    symbol->type = type_function(&module->types, TYPE_POINTER, (TypeRef[]){TYPE_POINTER}, 1, false);
    symbol->signature = (Signature){.type = symbol->type, .function.flags = ATTRIBUTE_OPTNONE};
    Function *function = symbol->body = function_create(module, &program->test_arena, ref);
    Builder builder = {.function = function, .block = block_create(function)};
    build_node(&builder, OP_RETURN, TYPE_VOID, function->parameters.items, 1);
    return function;
}

static uint32_t add_data(Program *program, String bytes)
{
    uint64_t hash = hash_bytes(bytes.bytes, bytes.length);
    size_t place = map_get(&program->data_places, hash);
    if (place-- && place + bytes.length <= program->data.length &&
        memcmp(program->data.bytes + place, bytes.bytes, bytes.length) == 0)
        return (uint32_t)place;
    place = program->data.length;
    map_set(&program->module.arena, &program->data_places, hash, (uint32_t)place + 1);
    text_append(&program->data, bytes);
    return (uint32_t)place;
}

static void add_row(Program *program, ValueRef function, const uint32_t fields[TEST_FIELD_COUNT])
{
    Module *module = &program->module;
    TypeRef types[1 + TEST_FIELD_COUNT] = {TYPE_POINTER};
    ValueRef values[1 + TEST_FIELD_COUNT] = {function};
    for (uint32_t i = 0; i < TEST_FIELD_COUNT; i++) {
        types[1 + i] = TYPE_I32;
        values[1 + i] = constant_bits(module->constants, TYPE_I32, fields[i]);
    }
    ARRAY_PUSH(&module->arena, &program->rows,
               node_create(module->constants, OP_COMPOSE,
                           type_struct(&module->types, types, COUNT_OF(types), false), values,
                           COUNT_OF(values)));
}

static void add_to_table(Program *program, SymbolRef function, String name)
{
    Test *test = &program->test;
    uint32_t fields[TEST_FIELD_COUNT] = {[TEST_CASE_COUNT] = test->case_count,
                                         [TEST_AREA_SIZE] = test->area_size,
                                         [TEST_CHECKED_START] = test->checked_start,
                                         [TEST_CHECKED_SIZE] =
                                             test->checked_end - test->checked_start};
    fields[TEST_NAME] = add_data(program, (String){name.bytes, name.length + 1});
    fields[TEST_AREAS] = add_data(program, text_string(&test->areas));
    fields[TEST_EXPECTED] = add_data(program, text_string(&test->expected));
    fields[TEST_DEFINED] = add_data(program, text_string(&test->defined));
    add_row(program,
            constant_symbol(program->module.constants, TYPE_POINTER, (SymbolAddress){function, 0}),
            fields);
    program->area_size = MAXIMUM(program->area_size, test->area_size);
}

static String name_test(Program *program)
{
    Text name = {.arena = &program->test_arena};
    subject_describe(program->description, program->subject, &name);
    text_format(&name, " (isel_test_%u)", program->function_count);
    return text_string(&name);
}

/* The linker leaves out the section, so it may name any routine, and use any relocation. */
static void compile_for_assembler_alone(Program *program, Function *function)
{
    const char *prefix = subtarget_setting(program->subtarget, SETTING_TYPE_PREFIX)->text;
    text_format(program->out, "\n\t.pushsection\t.unlinked,\"axe\",%sprogbits",
                prefix ? prefix : "@");
    compile_function(program, function, &program->test);
    text_put(program->out, "\t.popsection\n");
}

static void write_test(void *argument)
{
    Program *program = argument;
    Test *test = &program->test;
    test_build_reference(test, &program->module);
    test_lay_out(test);
    if (!test->unchecked)
        test_find_cases(test);
    if (!test->unchecked && !test->case_count)
        test->unchecked = "no inputs were found on which it is defined";
    Function *function = create_stub(program);
    String name = name_test(program);
    text_format(program->out, "\n%s test: ", program->comment);
    text_put_quoted(program->out, name);
    if (test->unchecked) {
        compile_for_assembler_alone(program, function);
        return;
    }
    compile_function(program, function, test);
    add_to_table(program, function->symbol, name);
}

/* Returns the error that it failed with, if any, which is then as if it had not been. */
static const char *try_to_write_test(Program *program)
{
    Diagnostics *diagnostics = program->module.diagnostics;
    size_t said = diagnostics->messages.length;
    size_t written = program->out->length;
    if (diagnostics_guard(diagnostics, write_test, program))
        return NULL;
    if (diagnostics->out_of_memory)
        diagnostics_unwind(diagnostics);
    const char *message = text_string(&diagnostics->messages).bytes + said;
    const char *start = strstr(message, "error: ");
    start = start ? start + strlen("error: ") : message;
    const char *reason = string_copy(&program->module.arena, (String){start, strcspn(start, "\n")});
    diagnostics->messages.length = said;
    diagnostics->error_count = 0;
    program->out->length = written;
    return reason;
}

static Verdict try_variant(Program *program, uint32_t variant)
{
    arena_reset(&program->test_arena);
    Test *test = &program->test;
    *test = (Test){.subtarget = program->subtarget,
                   .arena = &program->test_arena,
                   .vscale = program->options->vscale,
                   .variant = variant};
    const char *problem = test_plan(test, &program->planner, program->subject);
    problem = problem ? problem : try_to_write_test(program);
    Verdict verdict = test->unchecked ? VERDICT_ASSEMBLED : VERDICT_CHECKED;
    verdict = problem ? VERDICT_UNTESTED : verdict;
    subject_judge(program->subject, verdict, problem ? problem : test->unchecked);
    return verdict;
}

static void exercise_subject(Program *program, Subject *subject)
{
    program->subject = subject;
    uint32_t wanted = program->options->variants;
    uint32_t limit = subject_varies(subject) ? wanted + SPARE_VARIANTS : MINIMUM(wanted, 2U);
    for (uint32_t variant = 0; variant < limit && wanted; variant++) {
        Verdict verdict = try_variant(program, variant);
        bool is_opaque = verdict == VERDICT_ASSEMBLED && !program->test.reference;
        wanted -= verdict == VERDICT_CHECKED || is_opaque;
    }
}

static void exercise_subjects(Program *program)
{
    const char *only = program->options->only;
    bool has_any = false;
    ARRAY_EACH(Subject, subject, &program->subjects) {
        arena_reset(&program->scratch);
        if (only && !subject_is_at(program->description, subject, only, &program->scratch))
            continue;
        has_any = true;
        if (subtarget_enables(program->subtarget, subject->info.predicate))
            exercise_subject(program, subject);
        else
            subject_judge(subject, VERDICT_DISABLED, "it needs other features");
    }
    if (only && !has_any)
        diagnostics_fail(program->module.diagnostics, NO_LOCATION,
                         "no instruction or rule is at '%s'", only);
}

static void define_variable(Program *program, const char *name, ValueRef value)
{
    Symbol *symbol = symbol_at(&program->module, symbol_named(program, name));
    symbol->linkage = LINKAGE_INTERNAL;
    symbol->type = value_type(program->module.constants, value);
    symbol->initialiser = value;
}

static void define_data(Program *program)
{
    TypeTable *types = &program->module.types;
    Function *constants = program->module.constants;
    add_row(program, constant_zero(constants, TYPE_POINTER), (uint32_t[TEST_FIELD_COUNT]){0});
    TypeRef table =
        type_array(types, value_type(constants, *program->rows.items), program->rows.count);
    define_variable(
        program, "isel_tests",
        node_create(constants, OP_COMPOSE, table, program->rows.items, program->rows.count));
    String data = text_string(&program->data);
    ValueRef bytes =
        node_create(constants, OP_BYTES, type_array(types, TYPE_I8, data.length + 1), NULL, 0);
    node_at(constants, bytes)->bytes = data.bytes;
    define_variable(program, "isel_test_data", bytes);
    define_variable(program, "isel_test_area",
                    constant_zero(constants, type_array(types, TYPE_I8, program->area_size + 1)));
}

static void start_program(Program *program)
{
    Module *module = &program->module;
    Text driver = {.arena = &module->arena};
    write_driver(&driver, program->options->traces);
    program->targeting = (Targeting){
        .module = module, .options = &program->options->target, .candidates = program->candidates};
    targeting_read_module(
        &program->targeting,
        diagnostics_add_source(module->diagnostics, "<the tests' driver>", text_string(&driver)));
    program->subtarget = targeting_for_module(&program->targeting);
    if (module->layout.is_big_endian)
        diagnostics_fail(module->diagnostics, NO_LOCATION, "tests need a little-endian target");
    const char *comment = subtarget_setting(program->subtarget, SETTING_COMMENT)->text;
    program->comment = comment ? comment : "#";
    program->data.arena = &module->arena;
    program->planner = planner_create(program->subtarget, &program->subjects, &module->arena);
    program->emitter = emit_file_start(module, program->subtarget, (EmitOptions){0}, program->out);
    for (SymbolRef ref = 1; ref < module->symbols.count; ref++) {
        if (symbol_at(module, ref)->kind == SYMBOL_FUNCTION && symbol_at(module, ref)->body)
            compile_function(program, symbol_at(module, ref)->body, NULL);
    }
}

static void write_program(void *argument)
{
    Program *program = argument;
    start_program(program);
    exercise_subjects(program);
    credit_instructions(program->description, &program->subjects);
    define_data(program);
    emit_file_end(program->emitter);
    text_put_char(program->out, '\n');
    report_subjects(program->description, &program->subjects, program->comment, program->out);
}

void write_exercises(Text *text, Description *description, const ExerciseOptions *options)
{
    Diagnostics *diagnostics = description->arena.diagnostics;
    Program program = {.description = description,
                       .options = options,
                       .out = text,
                       .subjects = collect_subjects(description),
                       .test_arena.diagnostics = diagnostics,
                       .scratch.diagnostics = diagnostics};
    program.candidates[0] = generate_tables(description);
    module_initialise(&program.module, diagnostics);
    bool succeeded = diagnostics_guard(diagnostics, write_program, &program);
    arena_free(&program.scratch);
    arena_free(&program.test_arena);
    module_free(&program.module);
    if (!succeeded)
        diagnostics_unwind(diagnostics);
}
