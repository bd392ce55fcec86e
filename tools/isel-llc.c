/* isel-llc: from LLVM's text IR to assembly. */
#include "tools/compiler.h"
#include "tools/output.h"

typedef struct Arguments {
    const char *output;
    const char *file_type;
} Arguments;

/* As llc names it. */
static const char *default_output(Command *command)
{
    if (strcmp(command->input, "-") == 0)
        return "-";
    const char *dot = strrchr(command->input, '.');
    size_t kept =
        dot && strcmp(dot, ".ll") == 0 ? (size_t)(dot - command->input) : strlen(command->input);
    return string_format(&command->arena, "%.*s.s", (int)kept, command->input);
}

static void compile(Command *command, const PipelineSettings *settings, void *argument)
{
    const Arguments *arguments = argument;
    if (arguments->file_type && strcmp(arguments->file_type, "asm") != 0)
        command_fail_usage(command, "-filetype takes only asm, not '%s'", arguments->file_type);

    Source source = diagnostics_read_source(&command->diagnostics, command->input, NO_LOCATION);
    Text assembly = {.arena = &command->arena};
    pipeline_compile(settings, &command->diagnostics, source, &assembly);
    output_write(&command->arena, arguments->output ? arguments->output : default_output(command),
                 text_string(&assembly));
}

int main(int argc, char **argv)
{
    Arguments arguments = {0};
    const CommandOption options[] = {
        {.name = "o",
         .value_name = "FILE",
         .help = "where to write, or -; for NAME.ll the default is NAME.s",
         .value = &arguments.output},
        {.name = "filetype",
         .value_name = "asm",
         .help = "the only kind of output",
         .value = &arguments.file_type},
    };
    Command command = {.name = "isel-llc",
                       .summary = "Compiles LLVM's text IR to assembly.",
                       .examples = "  isel-llc program.ll -o program.s\n"
                                   "  clang -O2 -S -emit-llvm program.c -o - | isel-llc -O0\n"
                                   "  isel-llc -target-file=mine.tdesc -print-after=select x.ll\n",
                       .options = options,
                       .option_count = COUNT_OF(options)};
    return compiler_run(&command, argc, argv, compile, &arguments);
}
