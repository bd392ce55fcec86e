/* The options of a compilation, under the names that the commands and the library both use. */
#ifndef ISEL_PASSES_OPTIONS_H
#define ISEL_PASSES_OPTIONS_H

#include "runtime/support/text.h"

typedef enum OptionKey {
    OPTION_TRIPLE,
    OPTION_ARCHITECTURE,
    OPTION_CPU,
    OPTION_FEATURES,
    OPTION_LEVEL,
    OPTION_RELOCATION_MODEL,
    OPTION_FLOAT_ABI,
    OPTION_FRAME_POINTER,
    OPTION_FUNCTION_SECTIONS,
    OPTION_DATA_SECTIONS,
    OPTION_VERIFY,
    OPTION_VECTORISE,
    OPTION_VECTOR_WIDTH,
    OPTION_VECTOR_INTERLEAVE,
    OPTION_COUNT
} OptionKey;

typedef struct OptionInfo {
    const char *name;
    const char *value_name; /* NULL for a flag, which is "true" or "false" */
    const char *help;
    const char *choices; /* separated by ", "; NULL if any text will do */
} OptionInfo;

extern const OptionInfo option_infos[OPTION_COUNT];

/* Zero is the defaults. */
typedef struct Options {
    const char *values[OPTION_COUNT]; /* NULL where not given */
} Options;

/* Returns what is wrong, or NULL once it has stored `value`, uncopied. NULL or "" is the default.
 */
const char *options_set(Options *options, const char *name, const char *value, Arena *arena);

bool option_is(const Options *options, OptionKey key, const char *value);

/* 0 if it is not given. */
uint32_t option_number(const Options *options, OptionKey key);

#endif
