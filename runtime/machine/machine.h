/* Machine IR: a function as the target's instructions, on virtual and then physical registers.
 *
 * It is not in SSA form: phis have become copies. Every block ends in instructions that leave it,
 * at most a conditional branch and then a MACHINE_JUMP, or else has no successors; nothing falls
 * through until the blocks have been laid out. */
#ifndef ISEL_MACHINE_MACHINE_H
#define ISEL_MACHINE_MACHINE_H

#include "runtime/ir/cfg.h"
#include "runtime/machine/placement.h"

enum { FIRST_VIRTUAL_REGISTER = 1 << 16 };

static inline bool register_is_virtual(Register reg)
{
    return reg >= FIRST_VIRTUAL_REGISTER;
}

typedef enum MachineOperandKind {
    MACHINE_REGISTER,
    MACHINE_IMMEDIATE,
    MACHINE_SYMBOL,
    MACHINE_BLOCK,
    MACHINE_SLOT,    /* stands for a base register until the frame is laid out */
    MACHINE_LITERAL, /* an index into the function's `literals` */
    MACHINE_FORM,    /* the next `span` operands are those of `form`; with none, a register list */
} MachineOperandKind;

typedef enum RegisterAccess {
    ACCESS_READ = 1 << 0,
    ACCESS_WRITE = 1 << 1,     /* of a part, it makes the rest of the virtual register garbage */
    ACCESS_KEEP = 1 << 2,      /* unless this is given too */
    ACCESS_EARLY = 1 << 3,     /* written before the others have been read */
    ACCESS_FORWARDED = 1 << 4, /* read as its own packet leaves it */
} RegisterAccess;

typedef struct MachineOperand {
    uint8_t kind;
    uint8_t access;
    PartRef part;  /* of a virtual register */
    uint32_t span; /* of a form; otherwise 0 */
    union {
        Register reg;
        int64_t immediate; /* sign-extended from its type */
        SymbolAddress address;
        BlockRef block;
        SlotRef slot;
        uint32_t literal;
        uint32_t form;
    };
} MachineOperand;

typedef enum MachineOpcode {
    /* The operands of `instruction` in order, each form followed by its own; then the registers
     * that it reads and writes besides. */
    MACHINE_TARGET,
    /* Its results, operands and clobbers, in the order of its placement. */
    MACHINE_INLINE_ASM,
    /* (block). Layout expands it, unless it can fall through. */
    MACHINE_JUMP,
    /* (literal): its bytes, in a block that holds nothing else, the largest first. */
    MACHINE_POOL_ENTRY,
    /* The rest are gone once expand_pseudo_instructions has run. */
    MACHINE_ENTRY,     /* (registers...): writes those that hold the arguments */
    MACHINE_COPY,      /* (to, from) */
    MACHINE_UNDEFINED, /* (to) */
    MACHINE_CONSTANT,  /* (to): puts `constant` there, and may be repeated anywhere */
    MACHINE_SPILL,     /* (from, slot) */
    MACHINE_RELOAD,    /* (to, slot) */
} MachineOpcode;

/* What is known about an instruction's access to memory; a size of 0 for nothing. */
typedef struct MemoryFacts {
    uint16_t size;
    uint8_t object; /* as in a MemoryAccess */
    uint8_t alignment_log2 : 7;
    bool is_volatile : 1;
} MemoryFacts;

typedef struct MachineInstruction {
    uint8_t opcode;
    bool joins_packet : 1;  /* issues with the instruction before it */
    bool adds_constant : 1; /* all that it does is add `constant` to an address */
    bool has_frame_note : 1;
    bool has_plain_operands : 1; /* is known to: see operand_is_plain */
    uint16_t instruction;
    uint16_t operand_count;
    uint16_t guard; /* 1 + the index of a guard that was added to a predicable instruction */
    MachineOperand *operands;
    union {
        const Placement *placement; /* of a call, return or inline assembly */
        ValueRef constant;          /* a CONSTANT, SYMBOL or SLOT, or a slot plus a constant */
        const struct FrameNote *frame_note;
        ClassRef spilled_class;
        uint32_t loop; /* pairs the start of a hardware loop with the branch that ends it */
    };
    MemoryFacts memory;
    Location location;
} MachineInstruction;

typedef ARRAY(MachineInstruction) InstructionArray;

typedef struct MachineEdge {
    BlockRef block;
    float probability;
} MachineEdge;

/* A block keeps the reference of the IR block that it came from. */
typedef struct MachineBlock {
    InstructionArray instructions;
    ARRAY(MachineEdge) successors; /* each once */
    IndexArray predecessors;       /* each once */
    float frequency;
    LoopRef loop;
    SymbolRef label;      /* to define at its start, if its address is taken */
    BlockList *table;     /* the jump table through which it leaves, if it does */
    bool has_fixed_edges; /* it jumps to addresses that the program computed */
} MachineBlock;

typedef struct Literal {
    uint64_t bits;
    uint32_t size;
} Literal;

/* Where the frame has put a slot. */
typedef struct SlotAddress {
    Register base;
    Size offset;
} SlotAddress;

typedef struct MachineFunction {
    Function *source; /* has the symbol, the stack slots and the frame's needs */
    Subtarget *subtarget;
    const TargetTables *tables;
    Arena *arena;
    bool optimise;
    bool optimise_size;
    bool has_hardware_loops;
    ARRAY(MachineBlock) blocks;
    ARRAY(BlockRef) order; /* the blocks that exist, the entry first */
    ARRAY(Loop) loops;
    ARRAY(ClassRef) virtual_classes;
    ARRAY(Literal) literals;
    uint64_t *reserved_units; /* the subtarget's, and any that this frame needs */
    SlotAddress *slot_addresses;
    const struct FrameNote *prologue; /* the first of its notes, if it needs any */
} MachineFunction;

static inline MachineBlock *machine_block(const MachineFunction *machine, BlockRef block)
{
    return &machine->blocks.items[block];
}

static inline ClassRef virtual_class(const MachineFunction *machine, Register reg)
{
    return machine->virtual_classes.items[reg - FIRST_VIRTUAL_REGISTER];
}

static inline Register virtual_register_create(MachineFunction *machine, ClassRef class_ref)
{
    ARRAY_PUSH(machine->arena, &machine->virtual_classes, class_ref);
    return FIRST_VIRTUAL_REGISTER + machine->virtual_classes.count - 1;
}

static inline MachineOperand register_operand(Register reg, RegisterAccess access)
{
    return (MachineOperand){.kind = MACHINE_REGISTER, .access = (uint8_t)access, .reg = reg};
}

/* Whether it is no block, slot or literal, and adds nothing to its instruction's size. */
static inline bool operand_is_plain(const TargetTables *tables, const MachineOperand *operand)
{
    return operand->kind <= MACHINE_SYMBOL ||
           (operand->kind == MACHINE_FORM && !tables->instructions.items[operand->form].size);
}

static inline MachineOperand *machine_copy_operands(MachineFunction *machine,
                                                    const MachineOperand *operands, uint32_t count)
{
    /* Even with none, an instruction gets an address of its own, by which it is recognised. */
    MachineOperand *own = arena_allocate(machine->arena, (count ? count : 1) * sizeof *own);
    for (uint32_t i = 0; i < count; i++)
        own[i] = operands[i];
    return own;
}

static inline MachineInstruction machine_instruction(MachineFunction *machine, MachineOpcode opcode,
                                                     const MachineOperand *operands, uint32_t count)
{
    return (MachineInstruction){.opcode = (uint8_t)opcode,
                                .operand_count = (uint16_t)count,
                                .operands = machine_copy_operands(machine, operands, count)};
}

MachineInstruction machine_jump(MachineFunction *machine, BlockRef target);

/* The operand of that number, among those that start at `operands`, stepping over forms' own. */
MachineOperand *machine_operand(MachineOperand *operands, uint32_t number);

/* The variables for an expression of an instruction or form whose operands start at `operands`. */
void machine_operand_values(const MachineFunction *machine, const InstructionInfo *info,
                            MachineOperand *operands, uint64_t values[OPERAND_LIMIT]);

/* OP_CALL, OP_RETURN, OP_TAIL_CALL, OP_BRANCH, OP_STORE and so on; or OP_NONE. */
static inline Opcode machine_effect(const MachineFunction *machine,
                                    const MachineInstruction *instruction)
{
    if (instruction->opcode == MACHINE_TARGET)
        return machine->tables->instructions.items[instruction->instruction].effect;
    return instruction->opcode == MACHINE_JUMP ? OP_JUMP : OP_NONE;
}

/* The form without which the instruction has no effect, or NULL. */
static inline MachineOperand *machine_guard(const MachineFunction *machine,
                                            const MachineInstruction *instruction)
{
    if (instruction->opcode != MACHINE_TARGET)
        return NULL;
    if (instruction->guard)
        return &instruction->operands[instruction->guard - 1];
    uint32_t own = machine->tables->instructions.items[instruction->instruction].guard;
    return own ? machine_operand(instruction->operands, own - 1) : NULL;
}

/* Whether it writes or clobbers any of the register, leaving aside what a call does. */
bool machine_writes(const MachineFunction *machine, const MachineInstruction *instruction,
                    Register reg);

/* The index of the first of the instructions that leave the block. */
uint32_t machine_first_exit(const MachineFunction *machine, const MachineBlock *block);

/* Whether `inner` is `outer`, or lies within it. */
bool machine_loop_contains(const MachineFunction *machine, LoopRef outer, LoopRef inner);

/* A new block, which is not yet in `order`. Blocks move. */
BlockRef machine_block_create(MachineFunction *machine);

/* Puts a new block on each edge for which `wanted` holds, last in `order`. None may leave a block
 * with fixed edges. `wanted` is told the new block's reference in advance. */
void machine_split_edges(MachineFunction *machine,
                         bool (*wanted)(void *, BlockRef from, BlockRef to, BlockRef between),
                         void *argument);

/* For -print-after and -explain. */
void machine_print_instruction(const MachineFunction *machine,
                               const MachineInstruction *instruction, Text *text);
void machine_print(const MachineFunction *machine, Text *text);

#define EACH_OPERAND(operand, instruction)                  \
    for (MachineOperand *operand = (instruction)->operands; \
         operand < (instruction)->operands + (instruction)->operand_count; operand++)

#endif
