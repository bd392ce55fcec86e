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

/* The places, or the names, of an operand, lane by lane. A lane is one of the smallest pieces that
 * a register of the class can have; it may share its unit with others, or have a second one. */
typedef struct Lanes {
    uint32_t items[LANE_MOST];
    uint32_t seconds[LANE_MOST]; /* the item again, if there is no other */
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
    Register *samples; /* by class */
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
        if (lanes->items[i] == item || lanes->seconds[i] == item)
            return true;
    }
    return false;
}

static void add_lane(Lanes *lanes, uint32_t item, uint32_t second)
{
    if (lanes->count == LANE_MOST)
        return;
    lanes->items[lanes->count] = item;
    lanes->seconds[lanes->count++] = second;
}

static uint32_t count_pieces(const TargetTables *tables, Register reg)
{
    const RegisterInfo *info = &tables->registers.items[reg];
    uint32_t most = 1;
    for (uint32_t i = 0; i < info->own_part_count; i++)
        most = MAXIMUM(most, count_pieces(tables, tables->parts.items[info->parts.first + i].reg));
    return most * MAXIMUM(info->own_part_count, 1);
}

static void spread_units(const TargetTables *tables, Register reg, uint32_t count, Lanes *lanes)
{
    const RegisterInfo *info = &tables->registers.items[reg];
    if (info->own_part_count > 1 && count % info->own_part_count == 0) {
        for (uint32_t i = 0; i < info->own_part_count; i++)
            spread_units(tables, tables->parts.items[info->parts.first + i].reg,
                         count / info->own_part_count, lanes);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        add_lane(lanes, list_item(tables, info->units, 0),
                 list_item(tables, info->units, info->units.count - 1));
}

/* With a `count` of 0, in as many lanes as the register has pieces. */
static Lanes units_of(const Checker *checker, Register reg, uint32_t count)
{
    Lanes lanes = {0};
    spread_units(checker->tables, reg, count ? count : count_pieces(checker->tables, reg), &lanes);
    return lanes;
}

static Lanes numbered_lanes(uint32_t space, uint32_t number, uint32_t count)
{
    Lanes lanes = {0};
    for (uint32_t i = 0; i < count; i++)
        add_lane(&lanes, space | number << LANE_BITS | i, space | number << LANE_BITS | i);
    return lanes;
}

/* The register of the class that has most pieces. */
static Register sample_of(const Checker *checker, ClassRef class_ref)
{
    const TargetTables *tables = checker->tables;
    Range registers = tables->classes.items[class_ref].registers;
    Register *sample = &checker->samples[class_ref];
    for (uint32_t i = *sample ? registers.count : 0; i < registers.count; i++) {
        Register reg = list_item(tables, registers, i);
        if (!*sample || count_pieces(tables, reg) > count_pieces(tables, *sample))
            *sample = reg;
    }
    return *sample;
}

/* A physical register's names are its units. */
static Lanes names_of(const Checker *checker, Register reg, PartRef part)
{
    if (!register_is_virtual(reg)) {
        Lanes units = units_of(checker, reg, 0);
        memcpy(units.seconds, units.items, sizeof units.seconds);
        return units;
    }
    Register sample = sample_of(checker, checker->original->classes[reg - FIRST_VIRTUAL_REGISTER]);
    Lanes whole = units_of(checker, sample, 0);
    Lanes wanted = units_of(checker, register_part(checker->tables, sample, part), 0);
    Lanes names = {0};
    for (uint32_t i = 0; i < whole.count; i++) {
        if (has_lane(&wanted, whole.items[i]))
            add_lane(&names, reg << LANE_BITS | i, reg << LANE_BITS | i);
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

static void add_fact(Checker *checker, State *state, const Lanes *places, uint32_t index,
                     uint32_t name)
{
    index = MINIMUM(index, places->count - 1);
    ARRAY_PUSH(checker->machine->arena, state, (Fact){places->items[index], name});
    if (places->seconds[index] != places->items[index])
        ARRAY_PUSH(checker->machine->arena, state, (Fact){places->seconds[index], name});
}

/* A name that is undefined is held by every place, so it is marked in a place of its own. So is
 * one that was written through a narrower part, and has nothing in a lane's second unit. */
static const uint32_t ANYWHERE = UINT32_MAX;
static const uint32_t NARROW = UINT32_MAX - 1;

static bool holds(const Checker *checker, uint32_t place, uint32_t name)
{
    ARRAY_EACH(Fact, fact, &checker->state) {
        if (fact->name == name && (fact->place == place || fact->place == ANYWHERE))
            return true;
    }
    return false;
}

/* A lane's second unit is the one that may be lost alone, so it speaks for both. */
static void move(Checker *checker, Lanes to, Lanes from)
{
    ARRAY_EACH(Fact, fact, &checker->state) {
        for (uint32_t i = 0; i < to.count; i++) {
            if (fact->place == from.seconds[i] ||
                (fact->place == from.items[i] && holds(checker, NARROW, fact->name)))
                add_fact(checker, &checker->added, &to, i, fact->name);
        }
    }
    forget(checker, &to, NULL);
    learn_added(checker);
}

/* A write to a part leaves the rest undefined, unless it keeps it. */
static void forget_written(Checker *checker, const MachineOperand *written)
{
    Lanes own = names_of(checker, written->reg, written->part);
    Lanes lost = written->access & ACCESS_KEEP ? own : names_of(checker, written->reg, NO_PART);
    forget(checker, NULL, &lost);
    for (uint32_t i = 0; i < lost.count; i++) {
        if (!has_lane(&own, lost.items[i]))
            ARRAY_PUSH(checker->machine->arena, &checker->state, (Fact){ANYWHERE, lost.items[i]});
        else if (written->part && !(written->access & ACCESS_KEEP) && own.count == lost.count)
            ARRAY_PUSH(checker->machine->arena, &checker->state, (Fact){NARROW, lost.items[i]});
    }
}

static bool is_reserved(const Checker *checker, Register reg)
{
    return !register_is_virtual(reg) &&
           units_touch_register(checker->tables, checker->machine->reserved_units, reg);
}

static void rename_copy(Checker *checker, const MachineOperand *to, const MachineOperand *from)
{
    Lanes sources = names_of(checker, from->reg, from->part);
    Lanes targets = names_of(checker, to->reg, to->part);
    uint32_t count = MAXIMUM(sources.count, targets.count);
    for (uint32_t i = 0; i < count; i++) {
        ARRAY_EACH(Fact, fact, &checker->state) {
            if (fact->name == lane(&sources, i * sources.count / count))
                ARRAY_PUSH(checker->machine->arena, &checker->added,
                           (Fact){fact->place, lane(&targets, i * targets.count / count)});
        }
    }
    forget_written(checker, to);
    learn_added(checker);
}

static void define(Checker *checker, const MachineOperand *written, const Lanes *places)
{

    Lanes names = names_of(checker, written->reg, written->part);
    forget_written(checker, written);
    for (uint32_t i = 0; i < names.count; i++)
        add_fact(checker, &checker->state, places, i, names.items[i]);
}

static _Noreturn void fail(const Checker *checker, const MachineInstruction *instruction,
                           const char *what)
{
    diagnostics_fail(checker->machine->arena->diagnostics, instruction->location,
                     "internal error: the register allocator %s", what);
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
    Lanes names = names_of(checker, before->reg, before->part);
    Lanes places = units_of(checker, reg, names.count);
    for (uint32_t i = 0; i < places.count; i++) {
        if (!holds(checker, places.items[i], names.items[i]) ||
            !(holds(checker, places.seconds[i], names.items[i]) ||
              holds(checker, NARROW, names.items[i])))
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
            Lanes places = units_of(checker, after->operands[i].reg, 0);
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
        Lanes places = units_of(checker, after->operands[i].reg,
                                names_of(checker, operands[i].reg, operands[i].part).count);
        forget(checker, &places, NULL);
        define(checker, &operands[i], &places);
    }
}

/* What the allocator may add, drop or keep as it likes. */
static bool is_move(const Checker *checker, const MachineInstruction *instruction)
{
    const MachineOperand *operands = instruction->operands;
    if (instruction->opcode == MACHINE_COPY)
        return !is_reserved(checker, operands[0].reg) && !is_reserved(checker, operands[1].reg);
    return instruction->opcode > MACHINE_COPY;
}

/* The original's moves only give new names to values. */
static void run_original_move(Checker *checker, const MachineInstruction *instruction)
{
    const MachineOperand *to = instruction->operands;
    if (instruction->opcode == MACHINE_COPY) {
        rename_copy(checker, to, to + 1);
    } else if (instruction->opcode == MACHINE_UNDEFINED) {
        define(checker, to, &(Lanes){{ANYWHERE}, {ANYWHERE}, 1});
    } else {
        Lanes places = numbered_lanes(CONSTANT_PLACES, instruction->constant, 1);
        define(checker, to, &places);
    }
}

/* The allocated function's moves only put values in new places. */
static void run_allocated_move(Checker *checker, const MachineInstruction *instruction)
{
    const TargetTables *tables = checker->tables;
    const MachineOperand *operands = instruction->operands;
    if (instruction->opcode == MACHINE_COPY) {
        uint32_t count =
            MAXIMUM(count_pieces(tables, operands[0].reg), count_pieces(tables, operands[1].reg));
        move(checker, units_of(checker, operands[0].reg, count),
             units_of(checker, operands[1].reg, count));
    } else if (instruction->opcode == MACHINE_CONSTANT) {
        Lanes own = units_of(checker, operands->reg, 0);
        Lanes constant = {0};
        while (constant.count < own.count)
            add_lane(&constant, 0, CONSTANT_PLACES | instruction->constant << LANE_BITS);
        move(checker, own, constant);
    } else if (instruction->opcode != MACHINE_UNDEFINED) {
        Lanes own = units_of(checker, operands->reg,
                             count_pieces(tables, sample_of(checker, instruction->spilled_class)));
        Lanes slot = numbered_lanes(SLOT_PLACES, operands[1].slot, own.count);
        move(checker, instruction->opcode == MACHINE_SPILL ? slot : own,
             instruction->opcode == MACHINE_SPILL ? own : slot);
    }
}

static void run_block(Checker *checker, BlockRef block)
{
    const OriginalBlock *originals = &checker->original->blocks[block];
    const InstructionArray *allocated = &machine_block(checker->machine, block)->instructions;
    uint32_t old = 0;
    for (uint32_t new = 0;; old++, new ++) {
        for (; old < originals->count && is_move(checker, &originals->items[old].instruction);
             old++)
            run_original_move(checker, &originals->items[old].instruction);
        for (; new < allocated->count &&is_move(checker, &allocated->items[new]); new ++)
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
    Checker checker = {.original = original,
                       .machine = machine,
                       .tables = machine->tables,
                       .samples =
                           ARENA_NEW(machine->arena, Register, machine->tables->classes.count)};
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
