/* Runs the allocated function symbolically, beside the original. A state is the facts "this place
 * holds that name": a place is a unit, a lane of a slot, or a constant, and a name is a lane of one
 * of the original's registers. States meet by intersection until they settle. */
#include "passes/machine/allocate/check.h"

#include "runtime/support/bits.h"

#include <stdlib.h>

enum { LANE_BITS = 4, LANE_MOST = 1 << LANE_BITS, SPACE_SHIFT = 30 };
enum { SLOT_PLACES = 1 << SPACE_SHIFT, CONSTANT_PLACES = 3 << (SPACE_SHIFT - 1) };

typedef struct Fact {
    uint32_t place;
    uint32_t name;
} Fact;

typedef ARRAY(Fact) State;

/* The places, or the names, of one operand, in step with its register's units. */
typedef struct Lanes {
    uint32_t items[LANE_MOST];
    uint32_t count;
} Lanes;

typedef struct OriginalInstruction {
    MachineInstruction instruction;
    const MachineOperand *identity;
} OriginalInstruction;

typedef ARRAY(OriginalInstruction) OriginalBlock;

struct Original {
    OriginalBlock *blocks;
    ClassRef *classes;
};

typedef struct Checker {
    const Original *original;
    MachineFunction *machine;
    const TargetTables *tables;
    State state;
    State added;
} Checker;

const Original *remember_original(MachineFunction *machine)
{
    Arena *arena = machine->arena;
    Original *original = ARENA_NEW(arena, Original, 1);
    original->blocks = ARENA_NEW(arena, OriginalBlock, machine->blocks.count);
    original->classes = ARENA_NEW(arena, ClassRef, machine->virtual_classes.count + 1);
    for (uint32_t i = 0; i < machine->virtual_classes.count; i++)
        original->classes[i] = machine->virtual_classes.items[i];
    ARRAY_EACH(BlockRef, block, &machine->order) {
        ARRAY_EACH(MachineInstruction, instruction, &machine_block(machine, *block)->instructions) {
            OriginalInstruction kept = {*instruction, instruction->operands};
            kept.instruction.operands =
                machine_instruction(machine, 0, instruction->operands, instruction->operand_count)
                    .operands;
            ARRAY_PUSH(arena, &original->blocks[*block], kept);
        }
    }
    return original;
}

static uint32_t lane(const Lanes *lanes, uint32_t index)
{
    return lanes->items[MINIMUM(index, lanes->count - 1)];
}

static bool has_lane(const Lanes *lanes, uint32_t item)
{
    for (uint32_t i = 0; i < lanes->count; i++) {
        if (lanes->items[i] == item)
            return true;
    }
    return false;
}

static Lanes units_of(const Checker *checker, Register reg)
{
    Range units = checker->tables->registers.items[reg].units;
    Lanes lanes = {.count = MINIMUM(units.count, (uint32_t)LANE_MOST)};
    for (uint32_t i = 0; i < lanes.count; i++)
        lanes.items[i] = list_item(checker->tables, units, i);
    return lanes;
}

static Lanes numbered_lanes(uint32_t space, uint32_t number, uint32_t count)
{
    Lanes lanes = {.count = count};
    for (uint32_t i = 0; i < count; i++)
        lanes.items[i] = space | number << LANE_BITS | i;
    return lanes;
}

/* A physical register's names are its units. A virtual one's follow its class's first register. */
static Lanes names_of(const Checker *checker, Register reg, PartRef part)
{
    const TargetTables *tables = checker->tables;
    if (!register_is_virtual(reg))
        return units_of(checker, reg);
    Register sample = list_item(
        tables,
        tables->classes.items[checker->original->classes[reg - FIRST_VIRTUAL_REGISTER]].registers,
        0);
    Lanes whole = units_of(checker, sample);
    Lanes wanted = units_of(checker, register_part(tables, sample, part));
    Lanes names = {0};
    for (uint32_t i = 0; i < whole.count; i++) {
        if (has_lane(&wanted, whole.items[i]))
            names.items[names.count++] = reg << LANE_BITS | i;
    }
    return names;
}

static void forget(Checker *checker, const Lanes *places, const Lanes *names)
{
    uint32_t kept = 0;
    ARRAY_EACH(Fact, fact, &checker->state) {
        if (!(places && has_lane(places, fact->place)) && !(names && has_lane(names, fact->name)))
            checker->state.items[kept++] = *fact;
    }
    checker->state.count = kept;
}

static void learn_added(Checker *checker)
{
    ARRAY_EACH(Fact, fact, &checker->added)
        ARRAY_PUSH(checker->machine->arena, &checker->state, *fact);
    checker->added.count = 0;
}

static void move(Checker *checker, Lanes to, Lanes from)
{
    ARRAY_EACH(Fact, fact, &checker->state) {
        for (uint32_t i = 0; i < to.count; i++) {
            if (fact->place == lane(&from, i))
                ARRAY_PUSH(checker->machine->arena, &checker->added,
                           (Fact){to.items[i], fact->name});
        }
    }
    forget(checker, &to, NULL);
    learn_added(checker);
}

static Lanes names_lost(const Checker *checker, const MachineOperand *written)
{
    return names_of(checker, written->reg, written->access & ACCESS_KEEP ? written->part : NO_PART);
}

/* A name that is undefined is held by every place, so it is marked in a place of its own. */
static const uint32_t ANYWHERE = UINT32_MAX;

static bool is_reserved(const Checker *checker, Register reg)
{
    return !register_is_virtual(reg) &&
           units_touch_register(checker->tables, checker->machine->reserved_units, reg);
}

static void rename_copy(Checker *checker, const MachineOperand *to, const MachineOperand *from)
{
    Lanes sources = names_of(checker, from->reg, from->part);
    Lanes targets = names_of(checker, to->reg, to->part);
    for (uint32_t i = 0; i < targets.count; i++) {
        ARRAY_EACH(Fact, fact, &checker->state) {
            if (fact->name == lane(&sources, i))
                ARRAY_PUSH(checker->machine->arena, &checker->added,
                           (Fact){fact->place, targets.items[i]});
        }
    }
    Lanes lost = names_lost(checker, to);
    forget(checker, NULL, &lost);
    learn_added(checker);
}

static void define(Checker *checker, const MachineOperand *written, const Lanes *places)
{
    Lanes lost = names_lost(checker, written);
    Lanes names = names_of(checker, written->reg, written->part);
    forget(checker, NULL, &lost);
    for (uint32_t i = 0; i < MAXIMUM(places->count, names.count); i++)
        ARRAY_PUSH(checker->machine->arena, &checker->state,
                   (Fact){lane(places, i), lane(&names, i)});
}

static _Noreturn void fail(const Checker *checker, const MachineInstruction *instruction,
                           const char *what)
{
    diagnostics_fail(checker->machine->arena->diagnostics, instruction->location,
                     "internal error: the register allocator %s", what);
}

static bool holds(const Checker *checker, uint32_t place, uint32_t name)
{
    ARRAY_EACH(Fact, fact, &checker->state) {
        if (fact->name == name && (fact->place == place || fact->place == ANYWHERE))
            return true;
    }
    return false;
}

static void check_operand(const Checker *checker, const MachineInstruction *instruction,
                          const MachineOperand *before, Register reg)
{
    if (register_is_virtual(reg) || !reg ||
        (register_is_virtual(before->reg) ? is_reserved(checker, reg) : reg != before->reg))
        fail(checker, instruction, "gave an operand a register that it cannot have");
    if (register_is_virtual(before->reg) && !before->part &&
        !class_has(checker->machine->subtarget,
                   checker->original->classes[before->reg - FIRST_VIRTUAL_REGISTER], reg))
        fail(checker, instruction, "gave an operand a register of another class");
    if (!(before->access & ACCESS_READ) || is_reserved(checker, reg))
        return;
    Lanes places = units_of(checker, reg);
    Lanes names = names_of(checker, before->reg, before->part);
    for (uint32_t i = 0; i < places.count; i++) {
        if (!holds(checker, places.items[i], lane(&names, i)))
            fail(checker, instruction, "lost a value that this reads");
    }
}

static void clobber_for_call(Checker *checker, const Placement *placement)
{
    const uint64_t *preserved = checker->machine->subtarget->preserved_units[placement->convention];
    uint32_t kept = 0;
    ARRAY_EACH(Fact, fact, &checker->state) {
        if (fact->place >= SLOT_PLACES || bitset_has(preserved, fact->place))
            checker->state.items[kept++] = *fact;
    }
    checker->state.count = kept;
}

static bool is_tied(const MachineInstruction *before, const MachineOperand *written)
{
    EACH_OPERAND(operand, before) {
        if (operand->kind == MACHINE_REGISTER && operand->access & ACCESS_READ &&
            operand->reg == written->reg)
            return true;
    }
    return false;
}

static void run_instruction(Checker *checker, const MachineInstruction *before,
                            const MachineInstruction *after)
{
    const MachineOperand *operands = before->operands;
    for (uint32_t i = 0; i < before->operand_count; i++) {
        if (operands[i].kind == MACHINE_REGISTER && operands[i].access & ACCESS_EARLY &&
            !is_tied(before, &operands[i])) {
            Lanes places = units_of(checker, after->operands[i].reg);
            forget(checker, &places, NULL);
        }
    }
    for (uint32_t i = 0; i < before->operand_count; i++) {
        if (operands[i].kind == MACHINE_REGISTER)
            check_operand(checker, after, &operands[i], after->operands[i].reg);
    }
    if (machine_effect(checker->machine, after) == OP_CALL)
        clobber_for_call(checker, after->placement);
    for (uint32_t i = 0; i < before->operand_count; i++) {
        if (operands[i].kind != MACHINE_REGISTER || !(operands[i].access & ACCESS_WRITE))
            continue;
        Lanes places = units_of(checker, after->operands[i].reg);
        forget(checker, &places, NULL);
        define(checker, &operands[i], &places);
    }
}

/* What the allocator may add, drop or keep as it likes. */
static bool is_move(const MachineInstruction *instruction)
{
    return instruction->opcode >= MACHINE_COPY;
}

/* The original's moves only give new names to values. */
static void run_original_move(Checker *checker, const MachineInstruction *instruction)
{
    const MachineOperand *to = instruction->operands;
    if (instruction->opcode == MACHINE_COPY && is_reserved(checker, to[1].reg)) {
        Lanes places = units_of(checker, to[1].reg);
        define(checker, to, &places);
    } else if (instruction->opcode == MACHINE_COPY) {
        rename_copy(checker, to, to + 1);
    } else if (instruction->opcode == MACHINE_UNDEFINED) {
        define(checker, to, &(Lanes){{ANYWHERE}, 1});
    } else {
        Lanes places = numbered_lanes(CONSTANT_PLACES, instruction->constant,
                                      names_of(checker, to->reg, to->part).count);
        define(checker, to, &places);
    }
}

/* The allocated function's moves only put values in new places. */
static void run_allocated_move(Checker *checker, const MachineInstruction *instruction)
{
    const MachineOperand *operands = instruction->operands;
    Lanes own = units_of(checker, operands->reg);
    if (instruction->opcode == MACHINE_COPY)
        move(checker, own, units_of(checker, operands[1].reg));
    else if (instruction->opcode == MACHINE_CONSTANT)
        move(checker, own, numbered_lanes(CONSTANT_PLACES, instruction->constant, own.count));
    else if (instruction->opcode == MACHINE_RELOAD)
        move(checker, own, numbered_lanes(SLOT_PLACES, operands[1].slot, own.count));
    else if (instruction->opcode == MACHINE_SPILL)
        move(checker,
             numbered_lanes(SLOT_PLACES, operands[1].slot,
                            MINIMUM(own.count + 1, (uint32_t)LANE_MOST)),
             own);
}

static void run_block(Checker *checker, BlockRef block)
{
    const OriginalBlock *originals = &checker->original->blocks[block];
    const InstructionArray *allocated = &machine_block(checker->machine, block)->instructions;
    uint32_t old = 0;
    for (uint32_t new = 0;; old++, new ++) {
        for (; old < originals->count && is_move(&originals->items[old].instruction); old++)
            run_original_move(checker, &originals->items[old].instruction);
        for (; new < allocated->count &&is_move(&allocated->items[new]); new ++)
            run_allocated_move(checker, &allocated->items[new]);
        if (old == originals->count && new == allocated->count)
            return;
        if (old == originals->count || new == allocated->count ||
            originals->items[old].identity != allocated->items[new].operands)
            fail(checker,
                 old < originals->count ? &originals->items[old].instruction
                                        : &allocated->items[new],
                 "added or removed an instruction");
        run_instruction(checker, &originals->items[old].instruction, &allocated->items[new]);
    }
}

static int compare_facts(const void *first, const void *second)
{
    const Fact *left = first;
    const Fact *right = second;
    if (left->name != right->name)
        return left->name < right->name ? -1 : 1;
    return left->place < right->place ? -1 : left->place > right->place;
}

/* The facts about one name, in a sorted state. */
static State facts_of(const State *state, uint32_t *next, uint32_t name)
{
    while (*next < state->count && state->items[*next].name < name)
        ++*next;
    State run = {.items = state->items + *next};
    while (*next + run.count < state->count && run.items[run.count].name == name)
        run.count++;
    return run;
}

/* Keeps in `entry` what the current state also knows; returns whether that changed it. */
static bool meet(Checker *checker, State *entry)
{
    Arena *arena = checker->machine->arena;
    State *met = &checker->added;
    for (uint32_t own = 0, other = 0; own < entry->count;) {
        State known = facts_of(entry, &own, entry->items[own].name);
        State offered = facts_of(&checker->state, &other, known.items->name);
        own += known.count;
        bool was_undefined = ARRAY_LAST(&known).place == ANYWHERE;
        bool is_undefined = offered.count && ARRAY_LAST(&offered).place == ANYWHERE;
        ARRAY_EACH(Fact, fact, was_undefined && !is_undefined ? &offered : &known) {
            bool is_new = !met->count || compare_facts(&ARRAY_LAST(met), fact);
            if (is_new && (was_undefined || is_undefined ||
                           (offered.count && bsearch(fact, offered.items, offered.count,
                                                     sizeof *fact, compare_facts))))
                ARRAY_PUSH(arena, met, *fact);
        }
    }
    bool changed = met->count != entry->count ||
                   (met->count && memcmp(met->items, entry->items, met->count * sizeof(Fact)) != 0);
    entry->count = 0;
    ARRAY_EACH(Fact, fact, met)
        ARRAY_PUSH(arena, entry, *fact);
    met->count = 0;
    return changed;
}

void check_allocation(const Original *original, MachineFunction *machine)
{
    Checker checker = {.original = original, .machine = machine, .tables = machine->tables};
    State *entries = ARENA_NEW(machine->arena, State, machine->blocks.count);
    bool *is_reached = ARENA_NEW(machine->arena, bool, machine->blocks.count);
    bool *is_pending = ARENA_NEW(machine->arena, bool, machine->blocks.count);
    is_reached[ENTRY_BLOCK] = is_pending[ENTRY_BLOCK] = true;
    for (bool is_busy = true; is_busy;) {
        is_busy = false;
        ARRAY_EACH(BlockRef, block, &machine->order) {
            if (!is_pending[*block])
                continue;
            is_pending[*block] = false;
            is_busy = true;
            checker.state.count = 0;
            ARRAY_EACH(Fact, fact, &entries[*block])
                ARRAY_PUSH(machine->arena, &checker.state, *fact);
            run_block(&checker, *block);
            if (checker.state.count)
                qsort(checker.state.items, checker.state.count, sizeof(Fact), compare_facts);
            ARRAY_EACH(MachineEdge, edge, &machine_block(machine, *block)->successors) {
                State *entry = &entries[edge->block];
                for (uint32_t i = 0; !is_reached[edge->block] && i < checker.state.count; i++)
                    ARRAY_PUSH(machine->arena, entry, checker.state.items[i]);
                is_pending[edge->block] |= !is_reached[edge->block] || meet(&checker, entry);
                is_reached[edge->block] = true;
            }
        }
    }
}
