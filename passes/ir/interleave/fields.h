/* What the parts of the interleaved-access pass share. */
#ifndef ISEL_PASSES_INTERLEAVE_FIELDS_H
#define ISEL_PASSES_INTERLEAVE_FIELDS_H

#include "passes/ir/interleave/interleave.h"
#include "runtime/ir/explanation.h"
#include "runtime/ir/module.h"

#define PASS_NAME "interleaved-access"

enum { LEAST_FACTOR = 2, GREATEST_FACTOR = 4 };

typedef struct Interleaver {
    Function *function;
    Subtarget *subtarget;
    Arena *scratch;
} Interleaver;

/* A wide LOAD or STORE, seen as `factor` fields. */
typedef struct Group {
    ValueRef access;
    uint32_t factor;
    TypeRef field_type;
    ValueRef fields[GREATEST_FACTOR];
} Group;

/* fields.c */
bool is_plain_access(const Node *node, Opcode op);
bool group_is_covered(const Interleaver *interleaver, const Group *group);
/* Says that the target does not cover the group, and returns false. */
bool refuse_uncovered(const Interleaver *interleaver, const Group *group);
/* Fills in the fields, from that lane of the wide load on, which is left to die. */
void group_load(const Interleaver *interleaver, Group *group, uint32_t first_lane);
/* Takes the place of the wide store. */
void group_store(const Interleaver *interleaver, const Group *group);

/* fixed.c, where shuffles do the dealing, and scalable.c. Each says whether it changed anything. */
bool combine_fixed_loads(const Interleaver *interleaver, const IndexArray *users);
bool combine_fixed_store(const Interleaver *interleaver, ValueRef store);
bool combine_scalable_loads(const Interleaver *interleaver, const IndexArray *deals);
bool combine_scalable_store(const Interleaver *interleaver, ValueRef store);

#endif
