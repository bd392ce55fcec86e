/* Puts a rule's pattern into the normal form, and derives its commuted forms. */
#ifndef ISEL_GEN_PATTERN_H
#define ISEL_GEN_PATTERN_H

#include "runtime/ir/module.h"
#include "tdesc/description.h"

typedef struct PatternNode {
    PatternStep step;
    uint8_t operands[STEP_OPERAND_LIMIT];
} PatternNode;

/* A tree, whose root is node 0. */
typedef struct Pattern {
    PatternNode nodes[PATTERN_SIZE_LIMIT];
    uint32_t count;
    uint64_t swappable; /* a bit for each node whose operands are worth trying in either order */
} Pattern;

/* Returns why the rule cannot be matched, or NULL. */
const char *pattern_normalise(Pattern *pattern, const Rule *rule, Module *module, Arena *scratch);

/* Adds the rows of the form in which the `swapped` nodes have their operands exchanged. */
Range pattern_add_form(const Pattern *pattern, uint64_t swapped, Description *description);

#endif
