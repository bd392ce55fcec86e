/* isel-gen --emit=tests, and the options that are its own. */
#ifndef ISEL_TOOLS_EMIT_TESTS_H
#define ISEL_TOOLS_EMIT_TESTS_H

#include "gen/exercise/exercise.h"
#include "tools/command.h"

typedef struct TestArguments {
    ExerciseOptions options;
    const char *vscale;
    const char *variants;
} TestArguments;

// clang-format off
#define TEST_OPTIONS(arguments)                                                                   \
    {"mtriple", "TRIPLE", "tests: the target triple",                                             \
     .value = &(arguments).options.target.values[OPTION_TRIPLE]},                                 \
    {"mcpu", "NAME", "tests: the processor",                                                      \
     .value = &(arguments).options.target.values[OPTION_CPU]},                                    \
    {"mattr", "+A,-B", "tests: turn features on or off",                                          \
     .value = &(arguments).options.target.values[OPTION_FEATURES]},                               \
    {"vscale", "N", "tests: scalable vectors will be N times their least length (default 1)",     \
     .value = &(arguments).vscale},                                                               \
    {"only", "FILE[:LINE]", "tests: only what is declared there",                                 \
     .value = &(arguments).options.only},                                                         \
    {"variants", "N", "tests: how many choices of constants and forms for each (default 3)",      \
     .value = &(arguments).variants},                                                             \
    {"trace", NULL, "tests: print each test's name before it runs",                               \
     .flag = &(arguments).options.traces}
// clang-format on

void emit_tests(Command *command, Text *text, Description *description,
                const TestArguments *arguments);

#endif
