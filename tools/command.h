/* What the commands share: options, help, exit statuses, and running the library for a user. */
#ifndef ISEL_TOOLS_COMMAND_H
#define ISEL_TOOLS_COMMAND_H

#include "runtime/support/diagnostic.h"

typedef enum ExitStatus { STATUS_SUCCESS, STATUS_BAD_INPUT, STATUS_BAD_USAGE } ExitStatus;

typedef ARRAY(const char *) WordArray;

/* Written with one dash or two. A value follows `=` or is the next word; that of a single capital
 * may also be joined to it, as in -Idir. Exactly one of the last three fields is set. */
typedef struct CommandOption {
    const char *name;
    const char *value_name; /* for the help; NULL for a flag */
    const char *help;
    const char *choices;    /* for the help, or NULL */
    bool is_value_optional; /* it is then "" unless it follows `=` */
    bool *flag;
    const char **value; /* the last one given */
    WordArray *values;  /* every one given */
} CommandOption;

/* Zero but for the first five fields is ready for command_run. */
typedef struct Command {
    const char *name;
    const char *summary;
    const char *examples; /* whole lines */
    const CommandOption *options;
    size_t option_count;

    const char *input; /* "-" if none is named */
    Diagnostics diagnostics;
    Arena arena;
    void (*work)(struct Command *, void *);
    void *argument;
    int status; /* to exit with if there is no error; `work` may set it */
} Command;

/* Reads the arguments, answers --help and --version, and otherwise runs `work` under a guard. Then
 * prints the diagnostics, frees the arena, and returns the exit status. */
int command_run(Command *command, int argc, char **argv, void (*work)(Command *, void *),
                void *argument);

/* An option's value, which must be from 1 to `most`. */
unsigned command_number(Command *command, const char *option, const char *text, unsigned most);

/* Ends the work with STATUS_BAD_USAGE. */
_Noreturn void command_fail_usage(Command *command, const char *format, ...) PRINTF_LIKE(2);

#endif
