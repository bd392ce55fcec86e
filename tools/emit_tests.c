#include "tools/emit_tests.h"

#include "runtime/ir/interpreter/interpreter.h"

enum { USUAL_VARIANTS = 3, VARIANT_LIMIT = 1000 };

void emit_tests(Command *command, Text *text, Description *description,
                const TestArguments *arguments)
{
    ExerciseOptions options = arguments->options;
    options.vscale = command_number(
        command, "--vscale", arguments->vscale ? arguments->vscale : "1", INTERPRETER_VSCALE_LIMIT);
    options.variants = arguments->variants ? command_number(command, "--variants",
                                                            arguments->variants, VARIANT_LIMIT)
                                           : USUAL_VARIANTS;
    write_exercises(text, description, &options);
}
