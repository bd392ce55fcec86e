/* The shipped files are found from the running program, so that an installation can be moved, and
 * a program in its build folder uses the sources that it was built from. */
#include "tools/folders.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

const char *programs_folder(Arena *arena)
{
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return NULL;
    return string_copy(arena, (String){program, (size_t)(strrchr(program, '/') - program)});
}

static const char *shipped_folder(Arena *arena)
{
    const char *program = programs_folder(arena);
    if (!program)
        return ISEL_DATA_FOLDER;
    const char *in_build = string_format(arena, "%s/descriptions", program);
    if (access(string_format(arena, "%s/prelude", in_build), F_OK) == 0)
        return in_build;
    return string_format(arena, "%s/%s", program, ISEL_DATA_FROM_PROGRAMS);
}

IncludePath include_path(Arena *arena, const WordArray *user_folders)
{
    WordArray folders = {0};
    ARRAY_EACH(const char *, folder, user_folders)
        ARRAY_PUSH(arena, &folders, *folder);
    const char *shipped = shipped_folder(arena);
    ARRAY_PUSH(arena, &folders, string_format(arena, "%s/prelude", shipped));
    ARRAY_PUSH(arena, &folders, string_format(arena, "%s/targets", shipped));
    return (IncludePath){.folders = folders.items, .count = folders.count};
}
