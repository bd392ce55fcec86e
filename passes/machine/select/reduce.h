/* Carries out the rules that the matcher chose, as instructions on new virtual registers. */
#ifndef ISEL_SELECT_REDUCE_H
#define ISEL_SELECT_REDUCE_H

#include "runtime/machine/machine.h"
#include "runtime/target/matcher.h"

/* Where a value is: a register, or a part of a virtual one, of that class. */
typedef struct Home {
    Register reg;
    PartRef part;
    ClassRef class_ref;
} Home;

typedef struct Reducer Reducer;

enum { SHARED_ARGUMENT_LIMIT = 3 };

/* An instruction that makes a tuple. Rules that each want one part of it share it. */
typedef struct SharedTuple {
    const InstructionArray *out;
    uint32_t row;
    uint64_t arguments[SHARED_ARGUMENT_LIMIT];
    Home result;
} SharedTuple;

struct Reducer {
    Matcher matcher;
    MachineFunction *machine;
    Home (*home_of)(Reducer *reducer, ValueRef value); /* may emit, and may reduce in turn */
    InstructionArray *out;
    Location location;
    BlockRef target;    /* of a jump or branch */
    MemoryFacts memory; /* of a load or store */
    ARRAY(MachineOperand) stack;
    bool shares_tuples;
    ARRAY(SharedTuple) tuples;
    Map tuples_by_hash; /* 1 + an index in `tuples` */
};

/* Fills one of `results` for each that the rule has. */
void reduce_label(Reducer *reducer, LabelRef label, Home results[RESULT_LIMIT]);
void reduce_rule(Reducer *reducer, const RuleInfo *rule, const Bound *bound,
                 Home results[RESULT_LIMIT]);

static inline MachineOperand home_operand(Home home, RegisterAccess access)
{
    return (MachineOperand){
        .kind = MACHINE_REGISTER, .access = (uint8_t)access, .part = home.part, .reg = home.reg};
}

static inline Home home_create(Reducer *reducer, ClassRef class_ref)
{
    return (Home){.reg = virtual_register_create(reducer->machine, class_ref),
                  .class_ref = class_ref};
}

static inline MachineInstruction *emit(Reducer *reducer, MachineOpcode opcode,
                                       const MachineOperand *operands, uint32_t count)
{
    InstructionArray *out = reducer->out;
    ARRAY_RESERVE(reducer->machine->arena, out, (size_t)out->count + 1);
    MachineOperand *own = machine_copy_operands(reducer->machine, operands, count);
    MachineInstruction *made = &out->items[out->count++];
    *made = (MachineInstruction){.opcode = (uint8_t)opcode,
                                 .operand_count = (uint16_t)count,
                                 .operands = own,
                                 .location = reducer->location};
    return made;
}

void emit_copy(Reducer *reducer, Home to, Home from);

/* The same value in a register of the class: where it is, if that will do. */
Home home_in_class(Reducer *reducer, Home home, ClassRef class_ref);

#endif
