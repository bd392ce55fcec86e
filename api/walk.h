/* The selected instructions as isel/select.h shows them. They are copied out of the machine IR, so
 * that reading them needs no context and changes nothing. */
#ifndef ISEL_API_WALK_H
#define ISEL_API_WALK_H

#include "runtime/include/isel/select.h"
#include "runtime/support/array.h"

typedef ARRAY(isel_operand) PublicOperands;

struct isel_operand {
    isel_kind kind;
    unsigned access;
    int class_ref;
    int part;
    int64_t value;
    const char *name;
    size_t size;
    size_t alignment;
    PublicOperands operands;
};

struct isel_instruction {
    int code;
    uint32_t id;
    const char *name;
    PublicOperands operands;
    const isel_instruction *next;
};

#endif
