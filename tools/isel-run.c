/* isel-run: interprets a module's `main`, and exits with its result. */
#include "gen/generate.h"
#include "gen/intrinsic_meanings.h"
#include "passes/pipeline/targeting.h"
#include "runtime/ir/interpreter/interpreter.h"
#include "runtime/ir/reader.h"
#include "runtime/ir/verifier.h"
#include "tools/command.h"
#include "tools/folders.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Run {
    WordArray arguments;
    const char *vscale;
    const char *target_file;
    WordArray include_folders;
    Options options;
    Description description;
    Module module;
} Run;

/* Nothing is held back, so the output up to an error or an endless loop is seen. */
static void write_output(void *context, String output)
{
    Command *command = context;
    if (fwrite(output.bytes, 1, output.length, stdout) != output.length || fflush(stdout) != 0)
        diagnostics_fail(&command->diagnostics, NO_LOCATION, "cannot write the output: %s",
                         strerror(errno));
}

/* The description gives the default layout, and the meanings of its intrinsics. */
static void read_for_target(Command *command, Run *run, Source source)
{
    description_read(&run->description, &command->diagnostics, run->target_file,
                     include_path(&command->arena, &run->include_folders));
    const TargetTables *candidates[] = {generate_tables(&run->description), NULL};
    Module *module = &run->module;
    Targeting targeting = {.module = module, .options = &run->options, .candidates = candidates};
    targeting_read_module(&targeting, source);
    module_verify(module, &command->arena);
    for (SymbolRef ref = 1; ref < module->symbols.count; ref++) {
        const Symbol *symbol = symbol_at(module, ref);
        if (symbol->kind == SYMBOL_FUNCTION && symbol->body)
            replace_intrinsics_by_meanings(symbol->body, &run->description,
                                           targeting_for_function(&targeting, symbol));
    }
}

static void work(Command *command, void *settings)
{
    Run *run = settings;
    Module *module = &run->module;
    module_initialise(module, &command->diagnostics);
    unsigned vscale = command_number(command, "-vscale", run->vscale, INTERPRETER_VSCALE_LIMIT);
    Source source = diagnostics_read_source(&command->diagnostics, command->input, NO_LOCATION);
    if (run->target_file) {
        read_for_target(command, run, source);
    } else {
        module_read(module, source, NULL, NULL);
        module_verify(module, &command->arena);
    }

    WordArray arguments = {0};
    ARRAY_PUSH(&command->arena, &arguments, command->input);
    ARRAY_EACH(const char *, argument, &run->arguments)
        ARRAY_PUSH(&command->arena, &arguments, *argument);
    Environment environment = {.arguments = arguments.items,
                               .argument_count = arguments.count,
                               .vscale = vscale,
                               .write = write_output,
                               .context = command,
                               .start = source.start};
    command->status = module_interpret(module, &environment, &command->arena);
}

int main(int argc, char **argv)
{
    Run run = {.vscale = "1"};
    const CommandOption options[] = {
        {"arg", "WORD", "pass WORD to main; may be repeated", .values = &run.arguments},
        {"vscale", "N", "make scalable vectors N times their least length (default 1)",
         .value = &run.vscale},
        {"target-file", "FILE", "run the intrinsics of this description by their meanings",
         .value = &run.target_file},
        {"I", "FOLDER", "look here for the files that it includes", .values = &run.include_folders},
        {"mattr", "+A,-B", "turn its features on or off",
         .value = &run.options.values[OPTION_FEATURES]},
    };
    Command command = {
        .name = "isel-run",
        .summary =
            "Interprets LLVM IR, and exits with what main returns. Stops at undefined behaviour.",
        .examples = "  isel-run program.ll\n"
                    "  clang -O2 -S -emit-llvm program.c -o - | isel-run -arg first -arg second\n",
        .options = options,
        .option_count = COUNT_OF(options)};
    int status = command_run(&command, argc, argv, work, &run);
    module_free(&run.module);
    if (run.description.arena.diagnostics)
        description_free(&run.description);
    return status;
}
