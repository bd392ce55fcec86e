/* What isel/gen.h declares. */
#include "gen/generate.h"
#include "runtime/include/isel/gen.h"

#include <stdlib.h>

struct isel_description {
    Diagnostics diagnostics;
    Description description;
    const TargetTables *tables;
    const char *messages;
};

typedef struct Loading {
    isel_description *result;
    const char *path;
    const char *const *folders;
    size_t folder_count;
} Loading;

static void load(void *argument)
{
    const Loading *loading = argument;
    isel_description *result = loading->result;
    Diagnostics *diagnostics = &result->diagnostics;
    if (!loading->path)
        diagnostics_fail(diagnostics, NO_LOCATION, "the description's path is NULL");
    ARRAY(const char *) folders = {0};
    for (size_t i = 0; i < loading->folder_count; i++) {
        if (!loading->folders || !loading->folders[i])
            diagnostics_fail(diagnostics, NO_LOCATION, "folder %zu is NULL", i);
        ARRAY_PUSH(&diagnostics->arena, &folders, loading->folders[i]);
    }
    ARRAY_PUSH(&diagnostics->arena, &folders, ISEL_DATA_FOLDER "/prelude");
    ARRAY_PUSH(&diagnostics->arena, &folders, ISEL_DATA_FOLDER "/targets");
    /* To a command, "-" is standard input; here it is a file like any other. */
    const char *path = strcmp(loading->path, "-") == 0 ? "./-" : loading->path;
    description_read(&result->description, diagnostics, path,
                     (IncludePath){.folders = folders.items, .count = folders.count});
    result->tables = generate_tables(&result->description);
}

static void collect_messages(void *argument)
{
    isel_description *description = argument;
    description->messages = diagnostics_text(&description->diagnostics);
}

isel_description *isel_description_load(const char *path, const char *const *folders,
                                        size_t folder_count)
{
    isel_description *description = malloc(sizeof *description);
    if (!description)
        return NULL;
    *description = (isel_description){.messages = OUT_OF_MEMORY_TEXT};
    Diagnostics *diagnostics = &description->diagnostics;
    diagnostics_initialise(diagnostics);
    bool succeeded =
        diagnostics_guard(diagnostics, load, &(Loading){description, path, folders, folder_count});
    if (!diagnostics_guard(diagnostics, collect_messages, description) || !succeeded)
        description->tables = NULL;
    return description;
}

void isel_description_destroy(isel_description *description)
{
    if (!description)
        return;
    description_free(&description->description);
    diagnostics_free(&description->diagnostics);
    free(description);
}

const isel_target *isel_description_target(const isel_description *description)
{
    return description ? description->tables : NULL;
}

const char *isel_description_diagnostics(const isel_description *description)
{
    return description ? description->messages : OUT_OF_MEMORY_TEXT;
}
