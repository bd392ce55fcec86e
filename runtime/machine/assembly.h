/* The text of a piece of inline assembly, taken apart at its operands. */
#ifndef ISEL_MACHINE_ASSEMBLY_H
#define ISEL_MACHINE_ASSEMBLY_H

#include "runtime/ir/function.h"

typedef enum AssemblyHole {
    HOLE_NONE,
    HOLE_REGISTER,
    HOLE_SYMBOL,
    HOLE_UNIQUE_NUMBER, /* differs between the pieces of assembly in a file */
} AssemblyHole;

/* Text, then a hole. */
typedef struct AssemblyPiece {
    String text;
    AssemblyHole hole;
    uint32_t operand;     /* of the machine instruction, for a register */
    const char *modifier; /* how to spell it; "" for the usual way */
    SymbolAddress address;
} AssemblyPiece;

typedef struct AssemblyTemplate {
    ARRAY(AssemblyPiece) pieces;
    uint32_t size; /* a guess at the most bytes that it assembles to */
} AssemblyTemplate;

#endif
