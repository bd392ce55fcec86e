/* Turns a command line into the pipeline's settings. */
#include "tools/compiler.h"

#include "gen/generate.h"
#include "tools/folders.h"

#include <stdio.h>

enum { COMMAND_OPTION_LIMIT = 32 };

typedef struct Compiler {
    void (*work)(Command *, const PipelineSettings *, void *);
    void *argument;
    CommandOption options[COMMAND_OPTION_LIMIT];
    size_t option_count;

    WordArray values[OPTION_COUNT];
    bool flags[OPTION_COUNT];
    WordArray print_after;
    bool print_after_all;
    const char *target_file;
    WordArray include_folders;

    PipelineSettings settings;
    Description description;
    const TargetTables *described_targets[2];
} Compiler;

static bool is_known(StageKey key, bool with_all_kinds)
{
    return key < STAGE_COUNT && (with_all_kinds || (stages[key].kind != ON_MODULE &&
                                                    stages[key].kind != ON_MACHINE_CODE));
}

static _Noreturn void fail_unknown_stage(Command *command, String name, bool with_all_kinds)
{
    Text known = {.arena = &command->arena};
    for (StageKey key = 0; key < STAGE_COUNT; key++)
        if (is_known(key, with_all_kinds))
            text_format(&known, "%s%s", known.length ? ", " : "", stages[key].name);
    command_fail_usage(command, "unknown pass '%.*s' (passes: %s)", STRING_ARGUMENTS(name),
                       text_string(&known).bytes);
}

IndexArray compiler_stages(Command *command, const WordArray *lists, bool with_all_kinds)
{
    IndexArray keys = {0};
    ARRAY_EACH(const char *, list, lists) {
        for (const char *rest = *list; *rest; rest += *rest == ',') {
            String name = {.bytes = rest, .length = strcspn(rest, ",")};
            StageKey key = stage_named(name);
            if (!is_known(key, with_all_kinds))
                fail_unknown_stage(command, name, with_all_kinds);
            ARRAY_PUSH(&command->arena, &keys, key);
            rest += name.length;
        }
    }
    return keys;
}

/* Features add up; of any other option, the last holds. */
static const char *given_value(const Compiler *compiler, OptionKey key, Arena *arena)
{
    const WordArray *values = &compiler->values[key];
    if (!values->count)
        return compiler->flags[key] ? "true" : NULL;
    if (key != OPTION_FEATURES)
        return ARRAY_LAST(values);
    Text joined = {.arena = arena};
    ARRAY_EACH(const char *, value, values)
        text_format(&joined, "%s%s", joined.length ? "," : "", *value);
    return text_string(&joined).bytes;
}

static void report(String text)
{
    (void)fwrite(text.bytes, 1, text.length, stderr);
}

static void load_target_file(Command *command, Compiler *compiler)
{
    description_read(&compiler->description, &command->diagnostics, compiler->target_file,
                     include_path(&command->arena, &compiler->include_folders));
    compiler->described_targets[0] = generate_tables(&compiler->description);
    compiler->settings.targets = compiler->described_targets;
}

static void settle_and_work(Command *command, void *argument)
{
    Compiler *compiler = argument;
    PipelineSettings *settings = &compiler->settings;
    for (OptionKey key = 0; key < OPTION_COUNT; key++) {
        const char *value = given_value(compiler, key, &command->arena);
        const char *problem =
            options_set(&settings->options, option_infos[key].name, value, &command->arena);
        if (problem)
            command_fail_usage(command, "%s", problem);
    }

    IndexArray printed = compiler_stages(command, &compiler->print_after, true);
    ARRAY_EACH(uint32_t, key, &printed)
        settings->print_after[*key] = true;
    for (StageKey key = 0; key < STAGE_COUNT; key++)
        settings->print_after[key] |= compiler->print_after_all;

    if (compiler->target_file)
        load_target_file(command, compiler);
    compiler->work(command, settings, compiler->argument);
}

static void add_options(Compiler *compiler, const CommandOption *options, size_t count)
{
    for (size_t index = 0; index < count; index++)
        compiler->options[compiler->option_count++] = options[index];
}

static void add_shared_options(Compiler *compiler)
{
    for (OptionKey key = 0; key < OPTION_COUNT; key++) {
        const OptionInfo *info = &option_infos[key];
        CommandOption option = {.name = info->name, .help = info->help};
        if (info->value_name) {
            option.value_name = info->value_name;
            option.choices = info->choices;
            option.values = &compiler->values[key];
        } else {
            option.flag = &compiler->flags[key];
        }
        add_options(compiler, &option, 1);
    }

    const CommandOption others[] = {
        {.name = "target-file",
         .value_name = "FILE",
         .help = "use this description instead of the built-in targets",
         .value = &compiler->target_file},
        {.name = "I",
         .value_name = "FOLDER",
         .help = "look here for the files that it includes",
         .values = &compiler->include_folders},
        {.name = "print-after",
         .value_name = "A,B",
         .help = "show each function after these passes",
         .values = &compiler->print_after},
        {.name = "print-after-all",
         .help = "the same, after every pass",
         .flag = &compiler->print_after_all},
        {.name = "explain",
         .value_name = "FUNCTION",
         .help = "say why each instruction was chosen, and why a pass declined",
         .is_value_optional = true,
         .value = &compiler->settings.explained},
        {.name = "time-passes",
         .help = "show the processor time of each pass",
         .flag = &compiler->settings.time_stages},
    };
    add_options(compiler, others, COUNT_OF(others));
}

int compiler_run(Command *command, int argc, char **argv,
                 void (*work)(Command *, const PipelineSettings *, void *), void *argument)
{
    Compiler compiler = {.work = work,
                         .argument = argument,
                         .settings = {.targets = isel_builtin_targets, .report = report}};
    add_options(&compiler, command->options, command->option_count);
    add_shared_options(&compiler);
    Command extended = *command;
    extended.options = compiler.options;
    extended.option_count = compiler.option_count;
    int status = command_run(&extended, argc, argv, settle_and_work, &compiler);
    if (compiler.description.arena.diagnostics)
        description_free(&compiler.description);
    return status;
}
