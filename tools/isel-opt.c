/* isel-opt: runs passes over LLVM's text IR, and prints the result. */
#include "tools/compiler.h"
#include "tools/output.h"

typedef struct Arguments {
    const char *output;
    WordArray passes;
    bool writes_text;
    bool writes_nothing;
} Arguments;

static void transform(Command *command, const PipelineSettings *settings, void *argument)
{
    const Arguments *arguments = argument;
    IndexArray passes = compiler_stages(command, &arguments->passes, false);
    Source source = diagnostics_read_source(&command->diagnostics, command->input, NO_LOCATION);
    Text text = {.arena = &command->arena};
    pipeline_transform(settings, &passes, &command->diagnostics, source, &text);
    if (!arguments->writes_nothing)
        output_write(&command->arena, arguments->output, text_string(&text));
}

int main(int argc, char **argv)
{
    Arguments arguments = {.output = "-"};
    const CommandOption options[] = {
        {.name = "o",
         .value_name = "FILE",
         .help = "where to write; the default is standard output",
         .value = &arguments.output},
        {.name = "passes",
         .value_name = "A,B",
         .help = "the passes to run, in order; an unknown name lists them all",
         .values = &arguments.passes},
        {.name = "S", .help = "write text, as it always does", .flag = &arguments.writes_text},
        {.name = "disable-output", .help = "write nothing", .flag = &arguments.writes_nothing},
    };
    Command command = {.name = "isel-opt",
                       .summary = "Verifies LLVM's text IR, runs passes over it, and prints it.",
                       .examples =
                           "  isel-opt -passes=verify -disable-output program.ll\n"
                           "  isel-opt -passes=normalise,legalize -S program.ll -o out.ll\n",
                       .options = options,
                       .option_count = COUNT_OF(options)};
    return compiler_run(&command, argc, argv, transform, &arguments);
}
