/* The commands that clang's driver would run, and running them. */
#ifndef ISEL_TOOLS_DRIVER_JOBS_H
#define ISEL_TOOLS_DRIVER_JOBS_H

#include "tools/command.h"

/* A program and its arguments. */
typedef WordArray Job;
typedef ARRAY(Job) JobArray;

/* Asks the driver that `invocation` runs, which is to keep its temporary files in `folder`.
 * `messages` gains its warnings and errors. Yields whether there was no error. */
bool jobs_ask(Arena *arena, Job invocation, const char *folder, JobArray *jobs, Text *messages);

/* Waits for it, and yields whether it succeeded. Fails if it cannot start. */
bool job_run(Arena *arena, Job job);

bool job_has(Job job, const char *word);

/* The word after the last `option`, or NULL. */
const char *job_value(Job job, const char *option);

#endif
