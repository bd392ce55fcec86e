/* isel-gen: compiles a description of a processor into C tables. */
#include "gen/check/check.h"
#include "gen/difference.h"
#include "gen/generate.h"
#include "gen/prove/prove.h"
#include "tdesc/term.h"
#include "tdesc/xml/xml.h"
#include "tools/emit_tests.h"
#include "tools/folders.h"
#include "tools/output.h"

#include <stdio.h>

typedef struct Arguments {
    const char *output;
    const char *dependencies;
    const char *format;
    const char *baseline_path;
    const char *proof_effort;
    bool checks;
    WordArray folders;
    Description description;
    Description baseline;
    TestArguments tests;
} Arguments;

static void write_c(Text *text, Description *description)
{
    write_tables(text, generate_tables(description));
}

/* What --emit can write from a checked description. */
typedef struct Format {
    const char *name;
    void (*write)(Text *, Description *);
} Format;

static const Format formats[] = {
    {"c", write_c},  {"xml", xml_write},   {"header", write_header},
    {"tests", NULL}, {"html", write_html},
};

enum { FORMAT_NAMES_SIZE = 80 };

static const char *format_names(void)
{
    static char names[FORMAT_NAMES_SIZE];
    size_t length = 0;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", i ? ", " : "",
                                   formats[i].name);
    return names;
}

static const Format *find_format(Command *command, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    }
    command_fail_usage(command, "cannot emit '%s' (formats: %s)", name, format_names());
}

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

static void compare(Command *command, Arguments *arguments, Text *text)
{
    description_read(&arguments->baseline, &command->diagnostics, arguments->baseline_path,
                     include_path(&command->arena, &arguments->folders));
    if (write_difference(text, &arguments->baseline, &arguments->description))
        command->status = STATUS_BAD_INPUT;
}

/* The counts go out first, since nothing is written after an error. */
static void prove(Command *command, Arguments *arguments)
{
    Text report = {.arena = &command->arena};
    RefutationArray refutations =
        prove_description(&report, &arguments->description, arguments->proof_effort);
    output_write(&command->arena, arguments->output, text_string(&report));
    ARRAY_EACH(Refutation, refutation, &refutations) {
        diagnostics_report(&command->diagnostics, SEVERITY_ERROR, refutation->location, "%s",
                           refutation->message);
        member_note(&command->diagnostics, &command->arena, refutation->member);
    }
}

static void generate(Command *command, void *argument)
{
    Arguments *arguments = argument;
    const Format *format = find_format(command, arguments->format);
    if (arguments->baseline_path && (format != formats || arguments->dependencies))
        command_fail_usage(command, "-diff writes a report, and goes with neither -emit nor -MF");
    if (arguments->checks &&
        (format != formats || arguments->baseline_path || arguments->proof_effort))
        command_fail_usage(command, "-check writes a report, and goes with no other output");
    if (arguments->proof_effort &&
        (format != formats || arguments->dependencies || arguments->baseline_path))
        command_fail_usage(command, "-prove writes a report, and goes with no other output");
    description_read(&arguments->description, &command->diagnostics, command->input,
                     include_path(&command->arena, &arguments->folders));
    if (arguments->proof_effort) {
        prove(command, arguments);
        return;
    }
    Text text = {.arena = &command->arena};
    if (arguments->baseline_path)
        compare(command, arguments, &text);
    else if (arguments->checks)
        command->status =
            check_description(&text, &arguments->description) ? STATUS_SUCCESS : STATUS_BAD_INPUT;
    else if (format->write)
        format->write(&text, &arguments->description);
    else
        emit_tests(command, &text, &arguments->description, &arguments->tests);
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
        {.name = "prove",
         .value_name = "EFFORT",
         .help = "prove the rules and expansions, or print counterexamples",
         .is_value_optional = true,
         .value = &arguments.proof_effort},
        {.name = "emit",
         .value_name = "FORMAT",
         .help = "what to write",
         .choices = format_names(),
         .value = &arguments.format},
        {.name = "diff",
         .value_name = "OLD",
         .help = "name what differs from that description; exit with 1 if anything does",
         .value = &arguments.baseline_path},
        TEST_OPTIONS(arguments.tests),
        {.name = "check",
         .help = "report what the target cannot compile, and rules that are of no use",
         .flag = &arguments.checks},
    };
    Command command = {.name = "isel-gen",
                       .summary =
                           "Compiles a description of a processor into C tables for libisel.",
                       .examples = "  isel-gen toy.tdesc -o toy.c\n"
                                   "  isel-gen --emit=xml toy.tdesc -o baseline.xml\n"
                                   "  isel-gen --diff baseline.xml toy.tdesc\n"
                                   "  isel-gen -I shared toy.tdesc -o toy.c -MF toy.d\n",
                       .options = options,
                       .option_count = COUNT_OF(options)};
    int status = command_run(&command, argc, argv, generate, &arguments);
    description_free(&arguments.description);
    description_free(&arguments.baseline);
    return status;
}
