/* What the parts of the selector share. */
#ifndef ISEL_SELECT_SELECTOR_H
#define ISEL_SELECT_SELECTOR_H

#include "passes/machine/select/reduce.h"

typedef struct SelectedBlock {
    InstructionArray hoisted; /* constants for the loops that it dominates */
    uint32_t exit_start;      /* where its terminator's instructions begin */
} SelectedBlock;

typedef struct Selector {
    Reducer reducer; /* first, so that `home_of` can find the selector */
    Function *function;
    const Cfg *cfg;
    MachineFunction *machine;
    Arena *arena;                  /* scratch */
    InstructionArray instructions; /* of the block being selected */
    BlockRef block;
    bool *is_needed; /* by value: whether some instruction takes it in a register */
    Home *homes;     /* by value; for one with several results, `reg` indexes `results` */
    ARRAY(Home) results;
    SelectedBlock *blocks;
    Map invariants; /* by block and value: 1 + an index into `results` */
    struct Explainer *explainer;
} Selector;

_Noreturn void fail_to_select(const Selector *selector, const Node *node);
ClassRef class_for_value(const Selector *selector, const Node *node);

/* Operands from this one on are taken in registers, and not through a pattern. */
static inline uint32_t first_plain_operand(const Node *node)
{
    switch (node->op) {
    case OP_CALL:
    case OP_TAIL_CALL:
        return 1;
    case OP_RETURN:
    case OP_INLINE_ASM:
    case OP_PHI:
    case OP_SET_REGISTER:
    case OP_EXTRACT_VALUE:
        return 0;
    default:
        return node->operand_count;
    }
}

/* explain.c: for a node that has just become the block's instructions from that one on. */
void explain_selected(Selector *selector, ValueRef value, uint32_t first_instruction);

/* invariants.c */
Home selector_home_of(Reducer *reducer, ValueRef value);
void emit_value_into(Selector *selector, Home to, ValueRef value);
void place_hoisted(Selector *selector);

/* Inserts `added` before the block's instruction `index`. */
void insert_instructions(Selector *selector, BlockRef block, uint32_t index,
                         const InstructionArray *added);

/* placed.c: the nodes that have a placement, and the function's entry. */
void select_entry(Selector *selector);
void select_transfer(Selector *selector, ValueRef value);
void select_inline_assembly(Selector *selector, ValueRef value);

/* counters.c */
void use_counters(Selector *selector);

/* edges.c */
void create_blocks(Selector *selector);
void create_phi_homes(Selector *selector);
void replace_phis(Selector *selector);

#endif
