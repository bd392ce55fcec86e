/* The registers that the allocator may give to each class, in the order that it tries them. */
#ifndef ISEL_ALLOCATE_CHOICES_H
#define ISEL_ALLOCATE_CHOICES_H

#include "runtime/machine/machine.h"

typedef struct Choice {
    uint16_t reg;
    uint16_t first_unit;
} Choice;

typedef struct Choices {
    Choice *items; /* those that the function need not save come first */
    uint32_t count;
    uint32_t free_count;
} Choices;

/* Shared by the functions that preserve and reserve the same registers. */
typedef struct ClassChoices {
    struct ClassChoices *next;
    const uint64_t *preserved_units;
    const uint64_t *reserved_units;
    Choices by_class[];
} ClassChoices;

ClassChoices *class_choices_for(const MachineFunction *machine);
const Choices *choices_find(const Subtarget *subtarget, ClassChoices *known, ClassRef class_ref);

#endif
