/* Spells machine instructions as their description does, for assembly and for dumps. */
#ifndef ISEL_MACHINE_SYNTAX_H
#define ISEL_MACHINE_SYNTAX_H

#include "runtime/machine/machine.h"
#include "runtime/machine/spellings.h"

typedef struct SyntaxWriter {
    Text *text;
    const MachineFunction *machine;
    Spellings *spellings; /* of its subtarget */
    String label_prefix;  /* of the function's blocks and literals */
    String line_break;    /* between the lines of one instruction */
    void (*put_symbol)(void *owner, Text *text, SymbolRef symbol);
    void *owner;
} SyntaxWriter;

/* A MACHINE_TARGET instruction. */
void syntax_put_instruction(const SyntaxWriter *writer, const MachineInstruction *instruction);
void syntax_put_operand(const SyntaxWriter *writer, MachineOperand *operand);
void syntax_put_block(const SyntaxWriter *writer, BlockRef block);

/* What follows a symbol: "+4", "-4" or nothing. */
void syntax_put_offset(Text *text, int64_t offset);

#endif
