/* isel-cc: a C compiler with clang in front and isel-llc behind. Clang's driver reads the options
 * and plans the work. Only its steps that would generate code are replaced. */
#include "tools/driver_jobs.h"
#include "tools/folders.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { OPEN_FOLDERS_MOST = 4 };

static const char NAME[] = "isel-cc";
static const char BACK_END_OPTION[] = "-Xisel=";

typedef struct Driver {
    int argc;
    char **argv;
    Arena *arena;
    Job clang;
    WordArray back_end_flags;
    char *folder; /* for temporary files */
} Driver;

#define ADD(driver, job, ...) \
    add_words(driver, job, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

static void add_words(const Driver *driver, Job *job, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(driver->arena, job, words[i]);
}

static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static void read_arguments(Driver *driver)
{
    ADD(driver, &driver->clang, variable_or("ISEL_CLANG", *ISEL_CLANG ? ISEL_CLANG : "clang"));
    const char *own_name = base_name(driver->argv[0]);
    const char *suffix = strstr(own_name, NAME);
    if (suffix && suffix > own_name)
        ADD(driver, &driver->clang,
            string_format(driver->arena, "--target=%.*s", (int)(suffix - own_name - 1), own_name));
    for (int i = 1; i < driver->argc; i++) {
        const char *word = driver->argv[i];
        if (string_starts_with(string_of(word), BACK_END_OPTION))
            ADD(driver, &driver->back_end_flags, word + strlen(BACK_END_OPTION));
        else
            ADD(driver, &driver->clang, word);
    }
    /* LLVM would generate that code, in the linker. */
    ARRAY_EACH(const char *, word, &driver->clang) {
        if (string_starts_with(string_of(*word), "-flto"))
            *word = "-fno-lto";
    }
}

static bool generates_code(Job job)
{
    return job_has(job, "-cc1") && (job_has(job, "-emit-obj") || job_has(job, "-S")) &&
           !job_has(job, "-emit-llvm");
}

/* These change the code without leaving a mark in the IR. */
static void refuse_options(Command *command, Job job)
{
    static const char *const refused[] = {"-flto", "-femulated-tls", "-fno-use-init-array"};
    ARRAY_EACH(const char *, word, &job) {
        for (size_t i = 0; i < COUNT_OF(refused); i++) {
            if (string_starts_with(string_of(*word), refused[i]) &&
                (generates_code(job) || job_has(job, "-emit-llvm-bc")))
                command_fail_usage(command, "'%s' is not supported", *word);
        }
    }
}

static bool run(const Driver *driver, Job job)
{
    if (job_has(driver->clang, "-v")) {
        ARRAY_EACH(const char *, word, &job)
            (void)fprintf(stderr, " %s", *word);
        (void)fputc('\n', stderr);
    }
    return job_run(driver->arena, job);
}

static Job front_end_job(const Driver *driver, Job planned, const char *ir)
{
    Job job = {0};
    for (uint32_t i = 0; i < planned.count; i++) {
        const char *word = planned.items[i];
        if (strcmp(word, "-emit-obj") == 0 || strcmp(word, "-S") == 0)
            word = "-emit-llvm";
        ADD(driver, &job, i && strcmp(planned.items[i - 1], "-o") == 0 ? ir : word);
    }
    return job;
}

/* The IR itself names the triple, and each function's features. */
static Job back_end_job(const Driver *driver, Job planned, const char *ir, const char *assembly)
{
    static const char *const valued[][2] = {{"-target-cpu", "-mcpu"},
                                            {"-mrelocation-model", "-relocation-model"},
                                            {"-mfloat-abi", "-float-abi"}};
    Job job = {0};
    const char *beside = programs_folder(driver->arena);
    ADD(driver, &job, beside ? string_format(driver->arena, "%s/isel-llc", beside) : "isel-llc");
    for (size_t i = 0; i < COUNT_OF(valued); i++) {
        if (job_value(planned, valued[i][0]))
            ADD(driver, &job, valued[i][1], job_value(planned, valued[i][0]));
    }
    const char *level = "-O0";
    ARRAY_EACH(const char *, word, &planned) {
        if (string_starts_with(string_of(*word), "-O"))
            level = strcmp(*word, "-O0") == 0 ? "-O0" : "-O2";
        if (strcmp(*word, "-ffunction-sections") == 0 || strcmp(*word, "-fdata-sections") == 0)
            ADD(driver, &job, string_format(driver->arena, "-%s", *word + strlen("-f")));
    }
    ADD(driver, &job, level);
    add_words(driver, &job, driver->back_end_flags.items, driver->back_end_flags.count);
    ADD(driver, &job, ir, "-o", assembly);
    return job;
}

static Job assembler_job(const Driver *driver, Job planned, const char *assembly)
{
    static const char *const shared[] = {
        "-triple", "-target-cpu", "-target-feature", "-target-abi", "-mrelocation-model", "-mllvm",
        "-I",      "-o"};
    Job job = {0};
    ADD(driver, &job, *planned.items, "-cc1as", "-filetype", "obj", assembly);
    for (uint32_t i = 1; i < planned.count; i++) {
        for (size_t option = 0; option < COUNT_OF(shared); option++) {
            if (strcmp(planned.items[i - 1], shared[option]) == 0)
                ADD(driver, &job, shared[option], planned.items[i]);
        }
    }
    return job;
}

static bool generate_code(const Driver *driver, Job planned)
{
    const char *source = job_value(planned, "-main-file-name");
    const char *stem =
        string_format(driver->arena, "%s/%s", driver->folder, source ? base_name(source) : "input");
    const char *ir = string_format(driver->arena, "%s.ll", stem);
    const char *output = job_value(planned, "-o");
    bool assembles = job_has(planned, "-emit-obj");
    const char *assembly =
        assembles || !output ? string_format(driver->arena, "%s.s", stem) : output;
    return run(driver, front_end_job(driver, planned, ir)) &&
           run(driver, back_end_job(driver, planned, ir, assembly)) &&
           (!assembles || run(driver, assembler_job(driver, planned, assembly)));
}

static bool compile(Command *command, Driver *driver)
{
    JobArray jobs = {0};
    Text messages = {.arena = driver->arena};
    bool succeeded = jobs_ask(driver->arena, driver->clang, driver->folder, &jobs, &messages);
    bool needs_isel = false;
    ARRAY_EACH(Job, job, &jobs) {
        refuse_options(command, *job);
        needs_isel |= generates_code(*job);
    }
    if (!needs_isel || job_has(driver->clang, "-###"))
        return job_run(driver->arena, driver->clang);
    (void)fputs(text_string(&messages).bytes, stderr);
    ARRAY_EACH(Job, job, &jobs)
        succeeded = succeeded && (generates_code(*job) ? generate_code : run)(driver, *job);
    return succeeded;
}

static void work(Command *command, void *argument)
{
    Driver *driver = argument;
    driver->arena = &command->arena;
    read_arguments(driver);
    char *folder =
        string_format(driver->arena, "%s/%s-XXXXXX", variable_or("TMPDIR", "/tmp"), NAME);
    if (!mkdtemp(folder))
        diagnostics_fail(&command->diagnostics, NO_LOCATION, "cannot make '%s': %s", folder,
                         strerror(errno));
    driver->folder = strdup(folder);
    if (!driver->folder)
        diagnostics_fail_out_of_memory(&command->diagnostics);
    if (!compile(command, driver))
        command->status = STATUS_BAD_INPUT;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

/* Every other option is clang's to read. */
static bool asks_about_command(int argc, char **argv)
{
    return argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "--version") == 0 ||
                         strcmp(argv[1], "--man-page") == 0);
}

int main(int argc, char **argv)
{
    const char *unused = NULL;
    const CommandOption options[] = {
        {.name = "target",
         .value_name = "TRIPLE",
         .help = "with two dashes; a link called TRIPLE-isel-cc implies it",
         .value = &unused},
        {.name = "Xisel", .value_name = "FLAG", .help = "give this to isel-llc", .value = &unused},
    };
    Command command = {.name = NAME,
                       .summary = "Compiles C with clang and isel-llc. It takes clang's options "
                                  "and files; ISEL_CLANG names another clang.",
                       .examples = "  isel-cc --target=TRIPLE -O2 -g program.c -o program\n"
                                   "  make CC='isel-cc --target=TRIPLE'\n",
                       .options = options,
                       .option_count = COUNT_OF(options)};

    /* A signal stops the running step, and takes effect here once the folder has gone. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    Driver driver = {.argc = argc, .argv = argv};
    int status =
        command_run(&command, asks_about_command(argc, argv) ? argc : 1, argv, work, &driver);
    if (driver.folder)
        nftw(driver.folder, remove_entry, OPEN_FOLDERS_MOST, FTW_DEPTH | FTW_PHYS);
    free(driver.folder);
    sigprocmask(SIG_UNBLOCK, &stops, NULL);
    return status;
}
