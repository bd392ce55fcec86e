/* What isel-llc and isel-opt share: the pipeline's options, and the choice of its targets. */
#ifndef ISEL_TOOLS_COMPILER_H
#define ISEL_TOOLS_COMPILER_H

#include "passes/pipeline/pipeline.h"
#include "tools/command.h"

/* Adds the shared options to the command's own and runs it, as command_run does. `work` gets the
 * settings that they make, and `argument`. */
int compiler_run(Command *command, int argc, char **argv,
                 void (*work)(Command *, const PipelineSettings *, void *), void *argument);

/* The stages that the comma-separated lists name. Unless `with_all_kinds`, only those from IR to
 * IR are known. Any other name is bad usage. */
IndexArray compiler_stages(Command *command, const WordArray *lists, bool with_all_kinds);

#endif
