/* Distances in laid-out code. Every size is the most that it could become, so every distance is
 * too, and one pass settles literals and another branches, with nothing to revisit. */
#ifndef ISEL_PASSES_RANGES_H
#define ISEL_PASSES_RANGES_H

#include "passes/machine/layout/branches.h"

/* The most that aligning a pool, and the code after it, can add. */
enum { POOL_PADDING = 2 * sizeof(uint64_t) };

typedef struct BlockSize {
    int64_t bytes;
    int64_t least_reach; /* of any of its jumps and branches, in either direction */
    uint32_t literal_count;
    bool is_known; /* whatever changes the block clears this */
} BlockSize;

typedef struct Ranges {
    MachineFunction *machine;
    Expander *expander;
    int64_t jump_size;
    uint16_t far_jump;      /* the instruction that every jump is, in a very large function */
    IndexArray order;       /* the new one, as a pass builds it */
    ARRAY(BlockSize) sizes; /* by block */
} Ranges;

/* An operand that names a block or a literal, and how far from its instruction that may be. */
typedef struct Reference {
    MachineOperand *operand;
    int64_t back; /* not positive */
    int64_t ahead;
} Reference;

/* Finds those of one kind, and yields how many. */
uint32_t find_references(const MachineFunction *machine, const MachineInstruction *instruction,
                         MachineOperandKind kind, Reference references[OPERAND_LIMIT]);

/* A branch counts with the jumps that lengthening it would add. */
int64_t worst_size_of_any(const Ranges *ranges, const MachineInstruction *instruction);

static inline int64_t worst_size(const Ranges *ranges, const MachineInstruction *instruction)
{
    const InstructionInfo *info =
        &ranges->machine->tables->instructions.items[instruction->instruction];
    bool is_simple =
        instruction->has_plain_operands && instruction->opcode == MACHINE_TARGET && !info->guard;
    return is_simple ? info->size : worst_size_of_any(ranges, instruction);
}

/* Valid until a block is added. */
BlockSize *measure_block(Ranges *ranges, BlockRef ref);

void put_jump(const Ranges *ranges, InstructionArray *out, BlockRef target);

/* Adds a block to the new order, which has the frequency of the one before it. */
BlockRef append_new_block(Ranges *ranges);
void adopt_new_order(Ranges *ranges);

void place_literals(Ranges *ranges);

#endif
