/* Writes a program that checks a description against the processor (docs/generated-tests.md). */
#ifndef ISEL_GEN_EXERCISE_H
#define ISEL_GEN_EXERCISE_H

#include "passes/pipeline/options.h"
#include "tdesc/description.h"

typedef struct ExerciseOptions {
    Options target;   /* the triple, the processor and its features */
    const char *only; /* part of the `file:line` of what to test; NULL for everything */
    bool traces;      /* the program names each test before it runs it */
    unsigned vscale;
    unsigned variants; /* how many choices of constants and forms to test of each */
} ExerciseOptions;

/* Writes assembly. It generates the tables, so nothing else may have. */
void write_exercises(Text *text, Description *description, const ExerciseOptions *options);

#endif
