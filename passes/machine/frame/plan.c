/* Decides, after allocation, which registers a frame saves and where everything in it lies. */
#include "passes/machine/frame/plan.h"

#include <stdlib.h>

/* With no push to ask, a frame this small is made in one step: its offsets should all encode. */
enum { ONE_STEP_LIMIT = 256 };

static int64_t round_up(int64_t value, int64_t alignment)
{
    return (int64_t)align_up((uint64_t)value, (uint64_t)alignment);
}

static void note_written(const Frame *frame, Register reg)
{
    units_add_register(frame->machine->tables, frame->written_units, reg);
}

static void note_constant(const Frame *frame, ValueRef constant)
{
    const Function *source = frame->machine->source;
    const Node *node = node_at(source, value_resolve(source, constant));
    if (node->operand_count)
        node = operand_node(source, node, 0);
    if (node->op == OP_SLOT)
        frame->slot_is_used[node->index] = true;
}

static void note_call(const Frame *frame, uint32_t convention)
{
    const MachineFunction *machine = frame->machine;
    const uint64_t *preserved = machine->subtarget->preserved_units[convention];
    for (size_t i = 0; i < words_for_bits(machine->tables->unit_count); i++)
        frame->written_units[i] |= ~preserved[i];
}

/* Also finds whether its operands are plain, which spares the later passes a look at them. */
static void survey_instruction(const Frame *frame, MachineInstruction *instruction,
                               bool *is_written)
{
    const TargetTables *tables = frame->machine->tables;
    if (instruction->opcode == MACHINE_ENTRY)
        return;
    if (instruction->opcode == MACHINE_CONSTANT)
        note_constant(frame, instruction->constant);
    if (machine_effect(frame->machine, instruction) == OP_CALL && instruction->placement)
        note_call(frame, instruction->placement->convention);
    bool is_plain = true;
    EACH_OPERAND(operand, instruction) {
        is_written[operand->access & ACCESS_WRITE ? operand->reg : NO_REGISTER] = true;
        if (operand_is_plain(tables, operand))
            continue;
        is_plain = false;
        if (operand->kind == MACHINE_SLOT)
            frame->slot_is_used[operand->slot] = true;
    }
    instruction->has_plain_operands = is_plain;
}

static void survey_instructions(const Frame *frame)
{
    const MachineFunction *machine = frame->machine;
    uint32_t register_count = machine->tables->registers.count;
    bool *is_written = ARENA_NEW(machine->arena, bool, register_count);
    ARRAY_EACH(BlockRef, block, &machine->order) {
        ARRAY_EACH(MachineInstruction, instruction, &machine_block(machine, *block)->instructions)
            survey_instruction(frame, instruction, is_written);
    }
    const bool *end = is_written + register_count;
    for (const bool *next = is_written; (next = memchr(next, true, (size_t)(end - next))); next++)
        note_written(frame, (Register)(next - is_written));
}

static void survey_function(Frame *frame)
{
    MachineFunction *machine = frame->machine;
    Function *source = machine->source;
    frame->written_units =
        ARENA_NEW(machine->arena, uint64_t, words_for_bits(machine->tables->unit_count));
    frame->slot_is_used = ARENA_NEW(machine->arena, bool, source->slots.count);
    survey_instructions(frame);

    frame->alignment =
        MAXIMUM(frame->stack_alignment, frame->symbol->signature.function.stack_alignment);
    for (SlotRef ref = 1; ref < source->slots.count; ref++) {
        StackSlot *slot = &source->slots.items[ref];
        if (slot->kind == SLOT_SPILL && (!frame->may_realign || slot->size.scalable))
            slot->alignment = MINIMUM(slot->alignment, (uint32_t)frame->stack_alignment);
        if (slot->kind == SLOT_INCOMING ||
            (!frame->slot_is_used[ref] && slot->kind != SLOT_OUTGOING))
            continue;
        if (slot->size.scalable && slot->alignment > frame->stack_alignment)
            FRAME_FAIL(frame, "a slot of a scalable size cannot be more aligned than the stack");
        frame->alignment = MAXIMUM(frame->alignment, slot->alignment);
    }
    frame->has_record |= frame_realigns(frame);
    if (frame->is_dynamic && frame_realigns(frame))
        note_written(frame, frame->base_pointer);
    if (frame->has_record)
        note_written(frame, frame->frame_pointer);
    if (frame->return_address && (frame->has_record || frame->has_calls))
        note_written(frame, frame->return_address);
}

/* Removes the register, and yields whether it was there. */
static bool take_register(RegisterArray *registers, Register reg)
{
    uint32_t kept = 0;
    ARRAY_EACH(Register, other, registers) {
        if (*other != reg)
            registers->items[kept++] = *other;
    }
    bool was_there = kept != registers->count;
    registers->count = kept;
    return was_there;
}

static RegisterArray registers_to_save(const Frame *frame)
{
    const MachineFunction *machine = frame->machine;
    const TargetTables *tables = machine->tables;
    Range preserved = tables->conventions.items[machine->source->frame.convention].preserved;
    RegisterArray registers = {0};
    if (frame->return_address &&
        units_touch_register(tables, frame->written_units, frame->return_address))
        ARRAY_PUSH(machine->arena, &registers, frame->return_address);
    if (frame->has_record)
        ARRAY_PUSH(machine->arena, &registers, frame->frame_pointer);
    for (uint32_t i = 0; i < preserved.count; i++) {
        Register reg = list_item(tables, preserved, i);
        bool is_listed =
            reg == frame->return_address || (frame->has_record && reg == frame->frame_pointer);
        /* What the program puts in a register that it has reserved is meant to stay there. */
        bool is_global = reg != frame->frame_pointer && reg != frame->base_pointer &&
                         units_cover_register(tables, machine->subtarget->reserved_units, reg);
        if (!is_listed && !is_global && reg != frame->stack_pointer &&
            units_touch_register(tables, frame->written_units, reg))
            ARRAY_PUSH(machine->arena, &registers, reg);
    }
    return registers;
}

static ClassRef class_of(const Frame *frame, Register reg)
{
    ClassRef class_ref = subtarget_class_of(frame->machine->subtarget, reg);
    if (!class_ref)
        FRAME_FAIL(frame, "the frame cannot save %s, which is in no class",
                   frame->machine->tables->registers.items[reg].name);
    return class_ref;
}

static int64_t record_offset(const Frame *frame)
{
    return frame_setting(frame, SETTING_RECORD_OFFSET)->number;
}

/* Pushing one more register is cheaper than moving the stack pointer twice to align it. */
static void pad_list(const Frame *frame, Range registers, bool *is_listed)
{
    const MachineFunction *machine = frame->machine;
    const uint64_t *preserved =
        machine->subtarget->preserved_units[machine->source->frame.convention];
    for (uint32_t i = 0; i < registers.count; i++) {
        Register reg = list_item(machine->tables, registers, i);
        if (!is_listed[i] && units_cover_register(machine->tables, preserved, reg) &&
            !units_touch_register(machine->tables, machine->reserved_units, reg)) {
            is_listed[i] = true;
            return;
        }
    }
}

static void plan_list(Frame *frame, const SaveGroup *group, RegisterArray *unsaved, bool has_locals)
{
    MachineFunction *machine = frame->machine;
    Range registers = group->registers;
    bool *is_listed = ARENA_NEW(machine->arena, bool, registers.count);
    uint32_t first = 0;
    uint32_t last = 0;
    int64_t count = 0;
    for (uint32_t i = 0; i < registers.count; i++) {
        is_listed[i] = take_register(unsaved, list_item(machine->tables, registers, i));
        if (is_listed[i]) {
            first = count++ ? first : i;
            last = i;
        }
    }
    if (!count)
        return;
    int64_t size = class_size(frame, class_of(frame, list_item(machine->tables, registers, first)));
    bool is_one_short = size < frame->stack_alignment &&
                        (frame->pushed_depth + (count + 1) * size) % frame->stack_alignment == 0;
    if (is_one_short && !group->is_consecutive && (!has_locals || count == 1))
        pad_list(frame, registers, is_listed);

    ListSave list = {.group = group, .register_size = size};
    for (uint32_t i = 0; i < registers.count; i++) {
        if (is_listed[i] || (group->is_consecutive && first < i && i < last))
            ARRAY_PUSH(machine->arena, &list.registers, list_item(machine->tables, registers, i));
    }
    list.depth = frame->pushed_depth += size * list.registers.count;
    for (uint32_t i = 0; i < list.registers.count; i++) {
        if (list.registers.items[i] == frame->frame_pointer)
            frame->pointer_depth = frame->pushed_depth - size * i - record_offset(frame);
    }
    ARRAY_PUSH(machine->arena, &frame->lists, list);
}

static void plan_pushes(Frame *frame, RegisterArray *unsaved, bool has_locals)
{
    const MachineFunction *machine = frame->machine;
    const TargetTables *tables = machine->tables;
    frame->pushed_depth = frame->home_depth;
    frame->enters =
        frame_setting(frame, SETTING_ENTER)->list.count && (unsaved->count || has_locals);
    if (frame->enters) {
        take_register(unsaved, frame->frame_pointer);
        take_register(unsaved, frame->return_address);
        frame->pushed_depth += frame->word_size * (frame->return_address ? 2 : 1);
        frame->pointer_depth = frame->pushed_depth - record_offset(frame);
        return;
    }
    EACH_RECORD(SaveGroup, group, tables->save_groups, ALL_ROWS(tables->save_groups)) {
        if (unsaved->count && group->takes_lists &&
            subtarget_enables(machine->subtarget, group->predicate))
            plan_list(frame, group, unsaved, has_locals);
    }
}

/* Yields the depth of the last. The record comes first, next to an address that a call pushed. */
static int64_t plan_saves(Frame *frame, RegisterArray *unsaved)
{
    Arena *arena = frame->machine->arena;
    int64_t depth = frame->pushed_depth;
    if (frame->has_record && take_register(unsaved, frame->frame_pointer)) {
        Save record = {.registers = {frame->frame_pointer, frame->return_address},
                       .count = 1 + take_register(unsaved, frame->return_address),
                       .class_ref = class_of(frame, frame->frame_pointer)};
        record.depth = depth += frame->word_size * record.count;
        frame->pointer_depth = depth - record_offset(frame);
        ARRAY_PUSH(arena, &frame->saves, record);
    }
    for (uint32_t i = 0; i < unsaved->count;) {
        Save save = {.registers = {unsaved->items[i++]}, .count = 1};
        save.class_ref = class_of(frame, save.registers[0]);
        if (i < unsaved->count && class_of(frame, unsaved->items[i]) == save.class_ref)
            save.registers[save.count++] = unsaved->items[i++];
        int64_t size = class_size(frame, save.class_ref);
        save.depth = depth =
            round_up(depth + size * save.count, MINIMUM(size, frame->stack_alignment));
        ARRAY_PUSH(arena, &frame->saves, save);
    }
    return depth;
}

/* A group whose push and pop can move the stack to `depth` along with the deepest save. */
static const SaveGroup *find_opener(const Frame *frame, int64_t depth)
{
    const TargetTables *tables = frame->machine->tables;
    const Save *save = &ARRAY_LAST(&frame->saves);
    FrameOperands operands = {.registers = save->registers,
                              .count = save->count,
                              .constant = depth - frame->pushed_depth};
    MachineInstruction unused;
    EACH_RECORD(SaveGroup, group, tables->save_groups, ALL_ROWS(tables->save_groups)) {
        if (!group->takes_lists && subtarget_enables(frame->machine->subtarget, group->predicate) &&
            list_contains(tables, group->registers, save->registers[0]) &&
            list_contains(tables, group->registers, save->registers[save->count - 1]) &&
            frame_instruction(frame, group->pushes, operands, &unused) &&
            frame_instruction(frame, group->pops, operands, &unused))
            return group;
    }
    return NULL;
}

static void lower_saves(Frame *frame, int64_t distance)
{
    ARRAY_EACH(Save, save, &frame->saves) {
        save->depth += distance;
        if (frame->has_record && save->registers[0] == frame->frame_pointer)
            frame->pointer_depth += distance;
    }
}

typedef struct Local {
    SlotRef slot;
    int rank; /* the lowest comes first in the order of sizes */
    int64_t size;
    int64_t alignment;
    int64_t offset; /* from the lowest address of the locals */
} Local;

typedef struct Locals {
    ARRAY(Local) slots;
    int64_t size; /* with the arguments of calls, which are lowest */
} Locals;

static int compare_sizes(const void *left, const void *right)
{
    const Local *first = left;
    const Local *second = right;
    if (first->rank != second->rank)
        return first->rank < second->rank ? -1 : 1;
    if (first->size != second->size)
        return first->size < second->size ? -1 : 1;
    return first->slot < second->slot ? -1 : 1;
}

static void check_size(const Frame *frame, int64_t size)
{
    /* Two bits spare, so that adding to a size that passed cannot overflow. */
    unsigned width =
        MINIMUM(type_width(frame->machine->subtarget->address_type) - 1, WORD_BITS - 3U);
    if ((uint64_t)size > low_mask(width))
        FRAME_FAIL(frame, "this function's frame is too large for the stack");
}

static Locals arrange_locals(const Frame *frame)
{
    const MachineFunction *machine = frame->machine;
    const Function *source = machine->source;
    Locals locals = {.size = (int64_t)source->frame.outgoing_size};
    check_size(frame, locals.size);
    bool is_addressed_from_above = frame->is_dynamic && !frame_realigns(frame);
    for (SlotRef ref = 1; ref < source->slots.count; ref++) {
        const StackSlot *slot = &source->slots.items[ref];
        if (frame->slot_is_used[ref] && !slot->size.scalable &&
            (slot->kind == SLOT_LOCAL || slot->kind == SLOT_SPILL))
            ARRAY_PUSH(machine->arena, &locals.slots,
                       (Local){.slot = ref,
                               .rank = is_addressed_from_above ? -(int)slot->rank : (int)slot->rank,
                               .size = slot->size.fixed,
                               .alignment = MAXIMUM(slot->alignment, 1U)});
    }
    uint32_t count = locals.slots.count;
    if (count > 1)
        qsort(locals.slots.items, count, sizeof(Local), compare_sizes);
    for (uint32_t i = 0; i < count; i++) {
        Local *local = &locals.slots.items[is_addressed_from_above ? count - 1 - i : i];
        check_size(frame, local->size);
        local->offset = round_up(locals.size, local->alignment);
        locals.size = local->offset + local->size;
        check_size(frame, locals.size);
    }
    return locals;
}

/* Lets a push take the stack to `depth`, with the saves lowered to lie at the bottom. */
static bool open_with_push(Frame *frame, int64_t depth)
{
    frame->opener = find_opener(frame, depth);
    if (!frame->opener)
        return false;
    lower_saves(frame, depth - ARRAY_LAST(&frame->saves).depth);
    frame->saved_depth = frame->depth = depth;
    return true;
}

/* Sets the last two steps, and yields the depth of the locals. */
static int64_t plan_depths(Frame *frame, int64_t saves_depth, const Locals *locals)
{
    int64_t alignment = frame->stack_alignment;
    /* A record cannot move away from a return address that the call pushed. */
    bool may_sink = !frame->has_record || !frame->entry_depth;
    if (frame->scalable_size) {
        frame->saved_depth = round_up(saves_depth, alignment);
        if (may_sink && frame->saves.count && !frame->enters)
            open_with_push(frame, frame->saved_depth);
        return frame->depth = frame->saved_depth + round_up(locals->size, alignment);
    }
    bool moves = saves_depth > frame->entry_depth || locals->size || frame->has_calls;
    frame->depth = moves ? round_up(saves_depth + locals->size, alignment) : saves_depth;
    frame->saved_depth = frame->pushed_depth;
    if (!frame->saves.count || frame->enters)
        return frame->depth;

    int64_t saves_size = saves_depth - frame->pushed_depth;
    int64_t locals_size = round_up(locals->size, alignment);
    int64_t whole =
        round_up(frame->pushed_depth + locals->size + round_up(saves_size, alignment), alignment);
    if (may_sink && !frame->machine->source->frame.outgoing_size && !frame_realigns(frame) &&
        open_with_push(frame, whole))
        return whole - round_up(saves_size, alignment);
    if (may_sink && open_with_push(frame, round_up(saves_depth, alignment)))
        frame->depth = frame->saved_depth + locals_size;
    else if (frame->depth <= ONE_STEP_LIMIT)
        frame->saved_depth = frame->depth;
    else
        frame->saved_depth = round_up(saves_depth, alignment);
    return frame->depth;
}

static void address_slots(const Frame *frame, const Locals *locals, int64_t locals_depth)
{
    MachineFunction *machine = frame->machine;
    const Function *source = machine->source;
    SlotAddress from_top = {.base = frame->stack_pointer,
                            .offset = {.fixed = frame->depth, .scalable = frame->scalable_size}};
    if (frame->is_dynamic || frame_realigns(frame))
        from_top =
            (SlotAddress){.base = frame->frame_pointer, .offset = {.fixed = frame->pointer_depth}};
    SlotAddress from_locals = from_top;
    from_locals.offset.scalable -= frame->scalable_size;
    SlotAddress from_scalable = from_locals;
    from_scalable.offset.fixed -= frame->saved_depth;
    from_locals.offset.fixed -= locals_depth;
    if (frame_realigns(frame))
        from_locals =
            (SlotAddress){.base = frame->is_dynamic ? frame->base_pointer : frame->stack_pointer};

    for (SlotRef ref = 1; ref < source->slots.count; ref++) {
        const StackSlot *slot = &source->slots.items[ref];
        SlotAddress *address = &machine->slot_addresses[ref];
        if (slot->size.scalable) {
            address->base = from_scalable.base;
            address->offset.fixed = from_scalable.offset.fixed;
            address->offset.scalable += from_scalable.offset.scalable;
            continue;
        }
        *address =
            slot->kind == SLOT_INCOMING ? from_top : (SlotAddress){.base = frame->stack_pointer};
        address->offset.fixed += slot->offset.fixed;
    }
    ARRAY_EACH(Local, local, &locals->slots) {
        machine->slot_addresses[local->slot] = from_locals;
        machine->slot_addresses[local->slot].offset.fixed += local->offset;
    }
}

void frame_plan(Frame *frame)
{
    survey_function(frame);
    Locals locals = arrange_locals(frame);
    RegisterArray unsaved = registers_to_save(frame);
    MachineFunction *machine = frame->machine;
    machine->slot_addresses = ARENA_NEW(machine->arena, SlotAddress, machine->source->slots.count);
    plan_scalable_area(frame, &unsaved);

    int64_t home_size = machine->source->frame.home_size;
    frame->entry_depth = frame_setting(frame, SETTING_CALL_PUSHES)->number;
    if (home_size && frame->entry_depth)
        FRAME_FAIL(frame, "a home area cannot lie where the call has pushed its return address");
    frame->home_depth = frame->entry_depth + round_up(home_size, frame->stack_alignment);
    plan_pushes(frame, &unsaved, locals.size || frame->scalable_size);
    int64_t locals_depth = plan_depths(frame, plan_saves(frame, &unsaved), &locals);
    check_size(frame, frame->depth + frame->alignment);
    address_slots(frame, &locals, locals_depth);
}
