/* Where the commands look for the files that a description includes. */
#ifndef ISEL_TOOLS_FOLDERS_H
#define ISEL_TOOLS_FOLDERS_H

#include "tdesc/description.h"
#include "tools/command.h"

/* The user's folders, then the prelude and the shipped descriptions. */
IncludePath include_path(Arena *arena, const WordArray *user_folders);

/* Where the running program is; NULL if the system does not say. */
const char *programs_folder(Arena *arena);

#endif
