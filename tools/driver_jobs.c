/* With -###, clang prints each command as quoted words, on a line that starts with a space. */
#include "tools/driver_jobs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

bool job_has(Job job, const char *word)
{
    ARRAY_EACH(const char *, each, &job) {
        if (strcmp(*each, word) == 0)
            return true;
    }
    return false;
}

const char *job_value(Job job, const char *option)
{
    for (uint32_t i = job.count; i-- > 1;) {
        if (strcmp(job.items[i - 1], option) == 0)
            return job.items[i];
    }
    return NULL;
}

/* With a `log`, its messages go there, and its output nowhere. */
static bool run_logged(Arena *arena, Job job, char **environment, const char *log)
{
    ARRAY_PUSH(arena, &job, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    if (log) {
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT,
                                         S_IRUSR | S_IWUSR);
    }
    pid_t child;
    int problem =
        posix_spawnp(&child, *job.items, &actions, &attributes, (char **)job.items, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);

    int status = 0;
    if (problem || waitpid(child, &status, 0) < 0)
        diagnostics_fail(arena->diagnostics, NO_LOCATION, "cannot run '%s': %s", *job.items,
                         strerror(problem ? problem : errno));
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGINT)
        diagnostics_fail(arena->diagnostics, NO_LOCATION, "'%s' was stopped: %s", *job.items,
                         strsignal(WTERMSIG(status)));
    return status == 0;
}

bool job_run(Arena *arena, Job job)
{
    return run_logged(arena, job, environ, NULL);
}

static char **environment_with_folder(Arena *arena, const char *folder)
{
    WordArray variables = {0};
    ARRAY_PUSH(arena, &variables, string_format(arena, "TMPDIR=%s", folder));
    for (char **variable = environ; *variable; variable++) {
        if (!string_starts_with(string_of(*variable), "TMPDIR="))
            ARRAY_PUSH(arena, &variables, *variable);
    }
    ARRAY_PUSH(arena, &variables, NULL);
    return (char **)variables.items;
}

/* Yields the end of its last word. */
static const char *read_job(Arena *arena, const char *at, Job *job)
{
    while (at[0] == ' ' && at[1] == '"') {
        Text word = {.arena = arena};
        for (at += 2; *at && *at != '"'; at++)
            text_put_char(&word, *at == '\\' && at[1] ? *++at : *at);
        at += *at == '"';
        ARRAY_PUSH(arena, job, text_string(&word).bytes);
    }
    return at;
}

bool jobs_ask(Arena *arena, Job invocation, const char *folder, JobArray *jobs, Text *messages)
{
    const char *log = string_format(arena, "%s/jobs", folder);
    ARRAY_PUSH(arena, &invocation, "-###");
    bool succeeded = run_logged(arena, invocation, environment_with_folder(arena, folder), log);
    FileContents contents = diagnostics_read_file(arena->diagnostics, log, NO_LOCATION);
    for (const char *at = text_string(&contents.bytes).bytes; *at; at += *at == '\n') {
        Job job = {0};
        at = read_job(arena, at, &job);
        if (job.count)
            ARRAY_PUSH(arena, jobs, job);
        const char *line = string_copy(arena, (String){at, strcspn(at, "\n")});
        at += strlen(line);
        succeeded &= !strstr(line, "error: ");
        if (strstr(line, "error: ") || strstr(line, "warning: ") || strstr(line, "note: "))
            text_format(messages, "%s\n", line);
    }
    return succeeded;
}
