/* What there is to test. Instructions, forms and rules look alike here: each has variables, a
 * meaning over them, and a row of `rules` that emits it. */
#ifndef ISEL_GEN_EXERCISE_SUBJECTS_H
#define ISEL_GEN_EXERCISE_SUBJECTS_H

#include "tdesc/description.h"

/* From worst to best. */
typedef enum Verdict {
    VERDICT_LEFT_OUT,
    VERDICT_DISABLED,
    VERDICT_UNTESTED,
    VERDICT_ASSEMBLED,
    VERDICT_IN_RULES,
    VERDICT_CHECKED,
    VERDICT_COUNT
} Verdict;

typedef struct Subject {
    Location location;
    const struct Member *member;
    const Variable *variables; /* an instruction's results come first */
    const Outcome *outcomes;   /* a rule has one, its pattern */
    uint32_t outcome_count;
    uint32_t instruction;  /* its row; 0 for a rule */
    uint32_t rule;         /* the row that emits it */
    RuleInfo info;         /* of that row */
    ClassRef result_class; /* of a rule */
    Verdict verdict;
    const char *reason; /* why the verdict is no better */
} Subject;

typedef ARRAY(Subject) SubjectArray;

/* Adds rows that no decision tree offers, so it must precede generate_tables. */
SubjectArray collect_subjects(Description *description);

/* "file:line", with the file as seen from the description's own folder. */
const char *subject_place(const Description *description, Location location, Arena *arena);

/* Whether the text is in its place, or in that of a definition's call that made it. */
bool subject_is_at(const Description *description, const Subject *subject, const char *text,
                   Arena *arena);

/* Its place, and which member of its family it is. */
void subject_describe(const Description *description, const Subject *subject, Text *text);

/* Keeps the best verdict, and the first reason for it. */
void subject_judge(Subject *subject, Verdict verdict, const char *reason);

/* Raises the verdict on each instruction that a checked rule emits. */
void credit_instructions(const Description *description, SubjectArray *subjects);

/* Lines that count the verdicts, and list the places of what is not checked. */
void report_subjects(const Description *description, const SubjectArray *subjects,
                     const char *comment, Text *text);

#endif
