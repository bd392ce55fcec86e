/* A target's tables under one choice of features. */
#ifndef ISEL_TARGET_SUBTARGET_H
#define ISEL_TARGET_SUBTARGET_H

#include "runtime/target/coverage.h"
#include "runtime/target/tables.h"

/* A row of `registers`; machine.h adds virtual ones. */
typedef uint32_t Register;
typedef uint32_t RegUnit;
typedef uint16_t ClassRef;
typedef uint16_t PartRef;
enum { NO_REGISTER = 0, NO_CLASS = 0, NO_PART = 0 };

typedef struct SubtargetRequest {
    const char *triple;
    const char *cpu;      /* NULL or "" for the default */
    const char *features; /* as -mattr lists them, or NULL; the last mention of each wins */
    Location location;    /* for errors */
} SubtargetRequest;

static inline uint64_t root_key(uint32_t nonterminal, Opcode op, TypeRef type)
{
    return (uint64_t)nonterminal << 48 | (uint64_t)op << 32 | type;
}

/* The features that options set, as the prelude names them. */
#define FEATURE_PIC "pic"
#define FEATURE_HARD_FLOAT_ABI "hard-float-abi"
#define FEATURE_SOFT_FLOAT "soft-float"
#define FEATURE_POINTER64 "pointer64" /* the data layout sets this one */

struct Subtarget {
    const TargetTables *tables;
    Arena *arena;
    const char *cpu;
    uint64_t *features;                         /* 0 or 1 for each */
    bool *predicates;                           /* by expression, for those that are predicates */
    const SettingInfo *settings[SETTING_COUNT]; /* the last that applies, or an empty record */
    uint64_t *reserved_units;
    uint64_t **class_members;   /* a set of registers for each class */
    uint64_t **preserved_units; /* a set of units for each convention */
    TypeRef address_type;
    Map home_classes; /* by type */
    Map roots;        /* decision trees, by root_key */
    struct Candidates *candidates;
    struct ClassChoices *choices;
    struct Coverage *coverage;
    struct Addressing *addressing;
    struct IntrinsicIndex *intrinsics;
    struct ShuffleMemory *shuffles;
    struct Recipes *recipes;
    struct Spellings *spellings;
    Map packet_states; /* the scheduler's, by a state and a unit */
    Map twin_misfits;  /* the shortener's, by the hash of an instruction */
};

/* Whether the target accepts the triple's architecture. */
bool tables_accept_triple(const TargetTables *tables, const char *triple);

/* Fails if the request is one that the target refuses. It lives as long as `arena`. */
Subtarget *subtarget_create(const TargetTables *tables, SubtargetRequest request, Arena *arena);

static inline bool subtarget_enables(const Subtarget *subtarget, uint32_t predicate)
{
    return subtarget->predicates[predicate];
}

static inline const SettingInfo *subtarget_setting(const Subtarget *subtarget, SettingKey key)
{
    return subtarget->settings[key];
}

/* The next setting of that key that applies, after `previous` or from the start; or NULL. */
const SettingInfo *subtarget_next_setting(const Subtarget *subtarget, SettingKey key,
                                          const SettingInfo *previous);

/* Where values of a type live; NO_CLASS if it is not legal. */
static inline ClassRef subtarget_home_class(const Subtarget *subtarget, TypeRef type)
{
    return (ClassRef)map_get(&subtarget->home_classes, type);
}

/* The first enabled class that has the register, or NO_CLASS. */
ClassRef subtarget_class_of(const Subtarget *subtarget, Register reg);

bool class_has(const Subtarget *subtarget, ClassRef class_ref, Register reg);
bool class_is_within(const Subtarget *subtarget, ClassRef inner, ClassRef outer);
TypeRef class_type(const TargetTables *tables, ClassRef class_ref);

/* What memory holds for a register of the class. */
TypeRef class_spill_type(const TargetTables *tables, ClassRef class_ref);

/* The register itself for NO_PART; NO_REGISTER if it has no such part. */
Register register_part(const TargetTables *tables, Register reg, PartRef part);

bool registers_overlap(const TargetTables *tables, Register first, Register second);

/* On a set of units. */
void units_add_register(const TargetTables *tables, uint64_t *units, Register reg);
bool units_touch_register(const TargetTables *tables, const uint64_t *units, Register reg);
bool units_cover_register(const TargetTables *tables, const uint64_t *units, Register reg);

TypeRef intrinsic_result_type(const TargetTables *tables, const IntrinsicInfo *info,
                              uint32_t index);

#endif
