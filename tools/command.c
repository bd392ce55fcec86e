/* Parses options with getopt_long_only, but takes no abbreviations: a later release's new option
 * could make one ambiguous. */
#include "tools/command.h"

#include "tools/manual.h"
#include "tools/output.h"

#include <ctype.h>
#include <getopt.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

/* What getopt returns; an option's code is FIRST_OPTION_CODE plus its index. */
enum { OPERAND_CODE = 1, HELP_CODE = 256, VERSION_CODE, MANUAL_CODE, FIRST_OPTION_CODE };

enum { HELP_COLUMN = 28 };

typedef struct Invocation {
    Command *command;
    int argc;
    char **argv;
} Invocation;

void command_fail_usage(Command *command, const char *format, ...)
{
    Text message = {.arena = &command->arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    command->status = STATUS_BAD_USAGE;
    diagnostics_fail(&command->diagnostics, NO_LOCATION, "%s; try '%s --help'", message.bytes,
                     command->name);
}

static bool takes_joined_value(const CommandOption *option)
{
    return option->value_name && isupper((unsigned char)option->name[0]) && !option->name[1];
}

static void put_option_help(Text *text, const CommandOption *option)
{
    size_t start = text->length;
    text_format(text, "  -%s", option->name);
    if (option->value_name)
        text_format(text, option->is_value_optional ? "[%s%s]" : "%s%s",
                    option->name[1] ? "=" : " ", option->value_name);
    do
        text_put_char(text, ' ');
    while (text->length - start < HELP_COLUMN);
    text_format(text, "%s\n", option->help);
    if (option->choices)
        text_format(text, "%*s(%s)\n", HELP_COLUMN, "", option->choices);
}

static void write_help(Command *command)
{
    Text text = {.arena = &command->arena};
    text_format(&text, "Usage: %s [OPTION]... [FILE]\n%s\n\n", command->name, command->summary);
    text_put(&text, "With no FILE, or -, reads standard input. Options take one dash or two.\n");
    for (size_t index = 0; index < command->option_count; index++)
        put_option_help(&text, &command->options[index]);
    put_option_help(&text, &(CommandOption){.name = "help", .help = "show this text"});
    put_option_help(&text, &(CommandOption){.name = "version", .help = "show the version"});
    put_option_help(&text, &(CommandOption){.name = "man-page", .help = "write the manual page"});
    text_format(&text, "\nExamples:\n%s", command->examples);
    output_write(&command->arena, "-", text_string(&text));
}

static void write_version(Command *command)
{
    char *line = string_format(&command->arena, "%s %s\n", command->name, PACKAGE_VERSION);
    output_write(&command->arena, "-", string_of(line));
}

static struct option *list_long_options(Command *command)
{
    struct option *list = ARENA_NEW(&command->arena, struct option, command->option_count + 5);
    struct option *next = list;
    *next++ = (struct option){.name = "help", .val = HELP_CODE};
    *next++ = (struct option){.name = "h", .val = HELP_CODE};
    *next++ = (struct option){.name = "version", .val = VERSION_CODE};
    *next++ = (struct option){.name = "man-page", .val = MANUAL_CODE};
    for (size_t index = 0; index < command->option_count; index++) {
        const CommandOption *option = &command->options[index];
        *next++ = (struct option){.name = option->name,
                                  .has_arg = option->flag || option->is_value_optional
                                                 ? optional_argument
                                                 : required_argument,
                                  .val = FIRST_OPTION_CODE + (int)index};
    }
    return list;
}

static const char *list_short_options(Command *command)
{
    Text text = {.arena = &command->arena};
    text_put(&text, "-:");
    for (size_t index = 0; index < command->option_count; index++)
        if (takes_joined_value(&command->options[index]))
            text_format(&text, "%s:", command->options[index].name);
    return text_string(&text).bytes;
}

/* The option that getopt took `word` for, unless that needed an abbreviation. */
static const CommandOption *option_named(const Command *command, int code, const char *word)
{
    word += strspn(word, "-");
    for (size_t index = 0; index < command->option_count; index++) {
        const CommandOption *option = &command->options[index];
        if (takes_joined_value(option) && code == option->name[0])
            return option;
        if (code == FIRST_OPTION_CODE + (int)index)
            return strcspn(word, "=") == strlen(option->name) ? option : NULL;
    }
    return NULL;
}

static void store_option(Command *command, const CommandOption *option, const char *value)
{
    if (option->values) {
        ARRAY_PUSH(&command->arena, option->values, value);
    } else if (option->value) {
        *option->value = value ? value : "";
    } else {
        *option->flag = !value || strcmp(value, "true") == 0 || strcmp(value, "1") == 0;
        if (!*option->flag && strcmp(value, "false") != 0 && strcmp(value, "0") != 0)
            command_fail_usage(command, "-%s takes true or false, not '%s'", option->name, value);
    }
}

static void store_input(Command *command, const char *path)
{
    if (command->input)
        command_fail_usage(command, "one input file at a time: '%s' follows '%s'", path,
                           command->input);
    command->input = path;
}

/* Whether there is work left to do. */
static bool parse_arguments(Command *command, int argc, char **argv)
{
    const struct option *long_options = list_long_options(command);
    const char *short_options = list_short_options(command);
    for (;;) {
        const char *word = argv[optind];
        int code = getopt_long_only(argc, argv, short_options, long_options, NULL);
        if (code == -1)
            break;
        if (code == HELP_CODE || code == VERSION_CODE) {
            (code == HELP_CODE ? write_help : write_version)(command);
            return false;
        }
        if (code == MANUAL_CODE && strcmp(word + strspn(word, "-"), "man-page") == 0) {
            write_manual(command);
            return false;
        }
        const CommandOption *option = option_named(command, code, word);
        if (option)
            store_option(command, option, optarg);
        else if (code == OPERAND_CODE)
            store_input(command, optarg);
        else
            command_fail_usage(command, code == ':' ? "'%s' needs a value" : "unknown option '%s'",
                               word);
    }
    while (optind < argc)
        store_input(command, argv[optind++]);
    if (!command->input)
        command->input = "-";
    return true;
}

static void parse_and_work(void *argument)
{
    const Invocation *invocation = argument;
    Command *command = invocation->command;
    if (parse_arguments(command, invocation->argc, invocation->argv))
        command->work(command, command->argument);
}

static void print_diagnostics(Command *command)
{
    const char *text = diagnostics_text(&command->diagnostics);
    if (string_starts_with(string_of(text), "error: "))
        (void)fprintf(stderr, "%s: ", command->name);
    (void)fputs(text, stderr);
}

/* A command is soon over, and a page that is given back costs more to get again than to keep. */
static void keep_freed_memory(void)
{
#ifdef M_TRIM_THRESHOLD
    enum { LARGEST_KEPT = 32 << 20 };
    (void)mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT);
    (void)mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_KEPT);
#endif
}

int command_run(Command *command, int argc, char **argv, void (*work)(Command *, void *),
                void *argument)
{
    /* A limit on file size is then a write error, which leaves no temporary file behind. */
    (void)signal(SIGXFSZ, SIG_IGN);
    keep_freed_memory();
    diagnostics_initialise(&command->diagnostics);
    command->arena.diagnostics = &command->diagnostics;
    command->work = work;
    command->argument = argument;

    Invocation invocation = {.command = command, .argc = argc, .argv = argv};
    bool succeeded = diagnostics_guard(&command->diagnostics, parse_and_work, &invocation);
    print_diagnostics(command);
    arena_free(&command->arena);
    diagnostics_free(&command->diagnostics);
    return succeeded || command->status == STATUS_BAD_USAGE ? command->status : STATUS_BAD_INPUT;
}

unsigned command_number(Command *command, const char *option, const char *text, unsigned most)
{
    char *end = NULL;
    unsigned long number = strtoul(text, &end, 10);
    if (*end || number < 1 || number > most)
        command_fail_usage(command, "%s must be a number from 1 to %u, not '%s'", option, most,
                           text);
    return (unsigned)number;
}
