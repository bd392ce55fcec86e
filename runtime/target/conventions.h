/* The enumerations that the records of conventions.def hold. */
#ifndef ISEL_TARGET_CONVENTIONS_H
#define ISEL_TARGET_CONVENTIONS_H

typedef enum FamilyKind {
    FAMILY_TYPE, /* that one type */
    FAMILY_INTEGER,
    FAMILY_FLOAT,
    FAMILY_VECTOR,
    FAMILY_SCALABLE,
    FAMILY_BYVAL, /* this and the rest are arguments with that attribute */
    FAMILY_SRET,
    FAMILY_NEST,
    FAMILY_INREG,
} FamilyKind;

typedef enum PassingOption {
    PASS_ALIGNED = 1 << 0,
    PASS_BACKFILL = 1 << 1,
    PASS_SPLIT = 1 << 2,
    PASS_LEAVE_REST = 1 << 3,
    PASS_ARRAYS = 1 << 4,
    PASS_BY_REFERENCE = 1 << 5,
    PASS_NAMED = 1 << 6,
    PASS_UNNAMED = 1 << 7,
    PASS_LEADING = 1 << 8,
    PASS_SHADOW = 1 << 9,
    PASS_PAIRS = 1 << 10,
} PassingOption;

typedef enum ListPoint {
    POINT_STACK, /* the next argument on the stack */
    POINT_START, /* this and the rest are in a save area */
    POINT_NEXT,
    POINT_END,
} ListPoint;

#endif
