/* The text of a piece of inline assembly, taken apart at its operands. */
#ifndef ISEL_MACHINE_ASSEMBLY_H
#define ISEL_MACHINE_ASSEMBLY_H

#include "runtime/target/subtarget.h"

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

/* As an assembler compares them, ignoring case. `name` may be NULL. */
bool assembly_name_is(const char *name, String spelling);

/* By its own name or an alias; or NO_REGISTER. */
Register register_named(const TargetTables *tables, String name);

/* Whether every unit of `inner` is one of `outer`. */
bool register_is_within(const TargetTables *tables, Register inner, Register outer);

/* The first line of the modifier that is of that kind, and covers `reg` if it is for registers. */
const ModifierInfo *modifier_find(const Subtarget *subtarget, const char *name, ModifierKind kind,
                                  Register reg);

/* NULL if the modifier does not apply to the register. */
const char *modifier_spell_register(const Subtarget *subtarget, const char *name, Register reg);

#endif
