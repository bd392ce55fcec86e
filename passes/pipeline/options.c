/* The list of options. Their names and values are llc's. */
#include "passes/pipeline/options.h"

#include <stdlib.h>

#define FLAG_CHOICES "true, false"

const OptionInfo option_infos[OPTION_COUNT] = {
    [OPTION_TRIPLE] = {.name = "mtriple",
                       .value_name = "TRIPLE",
                       .help = "the target, instead of the module's"},
    [OPTION_ARCHITECTURE] = {.name = "march",
                             .value_name = "NAME",
                             .help = "the architecture, instead of the triple's"},
    [OPTION_CPU] = {.name = "mcpu",
                    .value_name = "CPU",
                    .help = "the processor, for functions that name none"},
    [OPTION_FEATURES] = {.name = "mattr",
                         .value_name = "+A,-B",
                         .help = "features to turn on and off"},
    [OPTION_LEVEL] = {.name = "O",
                      .value_name = "LEVEL",
                      .help = "how much to optimise; the default is 2",
                      .choices = "0, 1, 2, 3"},
    [OPTION_RELOCATION_MODEL] = {.name = "relocation-model",
                                 .value_name = "MODEL",
                                 .help = "instead of the module's",
                                 .choices = "static, pic, dynamic-no-pic"},
    [OPTION_FLOAT_ABI] = {.name = "float-abi",
                          .value_name = "ABI",
                          .help = "how floats are passed, instead of the triple's way",
                          .choices = "default, soft, hard"},
    [OPTION_FRAME_POINTER] = {.name = "frame-pointer",
                              .value_name = "WHEN",
                              .help = "which functions keep one, if they do not say",
                              .choices = "none, non-leaf, all"},
    [OPTION_FUNCTION_SECTIONS] = {.name = "function-sections",
                                  .help = "put each function in its own section",
                                  .choices = FLAG_CHOICES},
    [OPTION_DATA_SECTIONS] = {.name = "data-sections",
                              .help = "put each variable in its own section",
                              .choices = FLAG_CHOICES},
    [OPTION_VERIFY] = {.name = "verify-machineinstrs",
                       .help = "check each pass's IR, and the register allocation",
                       .choices = FLAG_CHOICES},
    [OPTION_VECTORISE] = {.name = "vectorize-loops",
                          .help = "run the loop vectoriser before compiling",
                          .choices = FLAG_CHOICES},
    [OPTION_VECTOR_WIDTH] = {.name = "force-vector-width",
                             .value_name = "N",
                             .help = "the vectoriser's lanes, whatever they cost",
                             .choices = "0, 1, 2, 4, 8, 16, 32, 64, 128, 256"},
    [OPTION_VECTOR_INTERLEAVE] = {.name = "force-vector-interleave",
                                  .value_name = "N",
                                  .help = "how many such vectors a loop handles at once",
                                  .choices = "0, 1, 2, 4, 8, 16"},
};

static bool is_among(const char *choices, const char *value)
{
    while (*choices) {
        String choice = {.bytes = choices, .length = strcspn(choices, ",")};
        if (string_equals(choice, string_of(value)))
            return true;
        choices += choice.length;
        choices += strspn(choices, ", ");
    }
    return false;
}

const char *options_set(Options *options, const char *name, const char *value, Arena *arena)
{
    if (value && !*value)
        value = NULL;
    for (OptionKey key = 0; key < OPTION_COUNT; key++) {
        const OptionInfo *info = &option_infos[key];
        if (strcmp(info->name, name) != 0)
            continue;
        if (value && info->choices && !is_among(info->choices, value))
            return string_format(arena, "-%s takes one of %s, not '%s'", name, info->choices,
                                 value);
        options->values[key] = value;
        return NULL;
    }
    return string_format(arena, "unknown option '%s'", name);
}

bool option_is(const Options *options, OptionKey key, const char *value)
{
    return options->values[key] && strcmp(options->values[key], value) == 0;
}

uint32_t option_number(const Options *options, OptionKey key)
{
    return options->values[key] ? (uint32_t)strtoul(options->values[key], NULL, 10) : 0;
}
