/* isel-run: interprets a module's `main`, and exits with its result. */
#include "runtime/ir/interpreter/interpreter.h"
#include "runtime/ir/reader.h"
#include "runtime/ir/verifier.h"
#include "tools/command.h"

#include <errno.h>
#include <stdio.h>

typedef struct Run {
    WordArray arguments;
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

static void work(Command *command, void *settings)
{
    Run *run = settings;
    Module *module = &run->module;
    module_initialise(module, &command->diagnostics);
    Source source = diagnostics_read_source(&command->diagnostics, command->input, NO_LOCATION);
    module_read(module, source, NULL, NULL);
    module_verify(module, &command->arena);

    WordArray arguments = {0};
    ARRAY_PUSH(&command->arena, &arguments, command->input);
    ARRAY_EACH(const char *, argument, &run->arguments)
        ARRAY_PUSH(&command->arena, &arguments, *argument);
    Environment environment = {.arguments = arguments.items,
                               .argument_count = arguments.count,
                               .write = write_output,
                               .context = command,
                               .start = source.start};
    command->status = module_interpret(module, &environment, &command->arena);
}

int main(int argc, char **argv)
{
    Run run = {0};
    const CommandOption options[] = {
        {"arg", "WORD", "pass WORD to main; may be repeated", .values = &run.arguments},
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
    return status;
}
