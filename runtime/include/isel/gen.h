/* libisel-gen makes a target from a description at run time, as `isel-llc -target-file` does.
 *
 *     isel_description *description = isel_description_load("toy.tdesc", NULL, 0);
 *     fputs(isel_description_diagnostics(description), stderr);
 *     if (isel_description_target(description))
 *         isel_add_target(context, isel_description_target(description));
 *
 * Like libisel, it has no global state, and never prints, exits or aborts. Link both with
 * `pkg-config --cflags --libs isel-gen`. */
#ifndef ISEL_GEN_H
#define ISEL_GEN_H

#include "../isel.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct isel_description isel_description;

/* Reads and checks the file. What it includes is looked for beside the includer, in `folders`, and
 * then among the installed prelude and targets. NULL only if there is no memory; the calls below
 * take that too. */
ISEL_PUBLIC isel_description *isel_description_load(const char *path, const char *const *folders,
                                                    size_t folder_count);

/* Its target must no longer be used by any context or function. */
ISEL_PUBLIC void isel_description_destroy(isel_description *description);

/* NULL if there was an error. Both results last as long as the description. */
ISEL_PUBLIC const isel_target *isel_description_target(const isel_description *description);
ISEL_PUBLIC const char *isel_description_diagnostics(const isel_description *description);

#ifdef __cplusplus
}
#endif

#endif
