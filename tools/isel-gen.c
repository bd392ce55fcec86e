/* isel-gen: compiles a description of a processor into C tables. */
#include "gen/generate.h"
#include "tools/folders.h"
#include "tools/output.h"

typedef struct Arguments {
    const char *output;
    const char *dependencies;
    const char *format;
    WordArray folders;
    Description description;
} Arguments;

static void put_make_word(Text *text, const char *word)
{
    for (; *word; word++) {
        if (strchr(" \t#:", *word))
            text_put_char(text, '\\');
        if (*word == '$')
            text_put_char(text, '$');
        text_put_char(text, *word);
    }
}

static void write_dependencies(Command *command, const Arguments *arguments)
{
    Text text = {.arena = &command->arena};
    put_make_word(&text, arguments->output);
    text_put(&text, ":");
    ARRAY_EACH(const char *, file, &arguments->description.files) {
        text_put(&text, " \\\n  ");
        put_make_word(&text, *file);
    }
    text_put(&text, "\n");
    output_write(&command->arena, arguments->dependencies, text_string(&text));
}

static void generate(Command *command, void *argument)
{
    Arguments *arguments = argument;
    if (strcmp(arguments->format, "c") != 0)
        command_fail_usage(command, "cannot emit '%s' (formats: c)", arguments->format);
    description_read(&arguments->description, &command->diagnostics, command->input,
                     include_path(&command->arena, &arguments->folders));
    Text text = {.arena = &command->arena};
    write_tables(&text, generate_tables(&arguments->description));
    if (arguments->dependencies)
        write_dependencies(command, arguments);
    output_write(&command->arena, arguments->output, text_string(&text));
}

int main(int argc, char **argv)
{
    Arguments arguments = {.output = "-", .format = "c"};
    const CommandOption options[] = {
        {.name = "o",
         .value_name = "FILE",
         .help = "where to write; the default is standard output",
         .value = &arguments.output},
        {.name = "I",
         .value_name = "FOLDER",
         .help = "look there for included files",
         .values = &arguments.folders},
        {.name = "MF",
         .value_name = "FILE",
         .help = "also write a make rule that lists the files read",
         .value = &arguments.dependencies},
        {.name = "emit",
         .value_name = "FORMAT",
         .help = "what to write",
         .choices = "c",
         .value = &arguments.format},
    };
    Command command = {.name = "isel-gen",
                       .summary =
                           "Compiles a description of a processor into C tables for libisel.",
                       .examples = "  isel-gen toy.tdesc -o toy.c\n"
                                   "  isel-gen -I shared toy.tdesc -o toy.c -MF toy.d\n",
                       .options = options,
                       .option_count = COUNT_OF(options)};
    int status = command_run(&command, argc, argv, generate, &arguments);
    description_free(&arguments.description);
    return status;
}
