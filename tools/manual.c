/* Writes with the man macros. Text is escaped, so that roff reads none of it as a request. */
#include "tools/manual.h"

#include "tools/output.h"

static void put_escaped(Text *text, const char *plain)
{
    for (; *plain; plain++) {
        bool starts_line = text->bytes[text->length - 1] == '\n';
        if (*plain == '.' && starts_line)
            text_put(text, "\\&");
        if (*plain == '\\')
            text_put(text, "\\e");
        else if (*plain == '-')
            text_put(text, "\\-");
        else if (*plain == '\'')
            text_put(text, "\\(aq");
        else
            text_put_char(text, *plain);
    }
}

static void put_option(Text *text, const CommandOption *option)
{
    text_put(text, ".TP\n\\fB\\-");
    put_escaped(text, option->name);
    text_put(text, "\\fR");
    if (option->value_name) {
        text_format(text, "%s%s\\fI", option->is_value_optional ? "[" : "",
                    option->name[1] ? "=" : " ");
        put_escaped(text, option->value_name);
        text_put(text, option->is_value_optional ? "\\fR]" : "\\fR");
    }
    text_put(text, "\n");
    put_escaped(text, option->help);
    if (option->choices)
        put_escaped(text, string_format(text->arena, " (%s)", option->choices));
    text_put(text, "\n");
}

void write_manual(Command *command)
{
    Text text = {.arena = &command->arena};
    text_format(&text, ".TH %s 1 \"\" \"isel %s\" \"User Commands\"\n.SH NAME\n", command->name,
                PACKAGE_VERSION);
    put_escaped(&text, string_format(text.arena, "%s - %s", command->name, command->summary));
    text_put(&text, "\n.SH SYNOPSIS\n.B ");
    put_escaped(&text, command->name);
    text_put(&text, "\n[\\fIOPTION\\fR]... [\\fIFILE\\fR]\n.SH OPTIONS\n"
                    "With no \\fIFILE\\fR, or \\-, reads standard input. "
                    "Options take one dash or two.\n");
    for (size_t index = 0; index < command->option_count; index++)
        put_option(&text, &command->options[index]);
    put_option(&text, &(CommandOption){.name = "help", .help = "show the options"});
    put_option(&text, &(CommandOption){.name = "version", .help = "show the version"});
    put_option(&text, &(CommandOption){.name = "man-page", .help = "write this page"});
    text_put(&text,
             ".SH EXIT STATUS\n1 for bad input, and 2 for bad usage. "
             "Errors read \\fIfile\\fR:\\fIline\\fR:\\fIcolumn\\fR: error: \\fImessage\\fR.\n"
             ".SH EXAMPLES\n.nf\n");
    put_escaped(&text, command->examples);
    text_put(&text, ".fi\n.SH SEE ALSO\nThe manual, which is installed in share/doc/isel.\n");
    output_write(&command->arena, "-", text_string(&text));
}
