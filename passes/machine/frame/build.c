/* Writes the prologue that a plan describes, and its reverse before each return and tail call.
 * Nothing that the frame holds ever lies below the stack pointer. */
#include "passes/machine/frame/notes.h"

static void append(Writer *writer, MachineInstruction instruction)
{
    ARRAY_PUSH(writer->frame->machine->arena, &writer->out, instruction);
}

static bool try_instruction(Writer *writer, Range candidates, FrameOperands operands)
{
    MachineInstruction instruction;
    bool is_found = frame_instruction(writer->frame, candidates, operands, &instruction);
    if (is_found)
        append(writer, instruction);
    return is_found;
}

static void put_instruction(Writer *writer, Range candidates, FrameOperands operands,
                            const char *keyword)
{
    if (!try_instruction(writer, candidates, operands))
        FRAME_FAIL(writer->frame, "no '%s' instruction of the target suits this frame", keyword);
}

static Register scratch_register(const Frame *frame)
{
    if (!frame->scratch)
        FRAME_FAIL(frame, "this function needs a 'scratch', which the target's frame lacks");
    return frame->scratch;
}

static void put_sum(Writer *writer, Register to, Register from, int64_t constant)
{
    const Frame *frame = writer->frame;
    if (constant && to == frame->stack_pointer && from != to &&
        frame_setting(frame, SETTING_ONLY_STEPS_STACK)->number) {
        put_sum(writer, scratch_register(frame), from, constant);
        put_sum(writer, to, frame->scratch, 0);
    } else if (constant)
        expand_with_constant(writer->expander, &writer->out, OP_ADD, to, from, constant);
    else if (to != from)
        expand_copy(writer->expander, &writer->out, to, from);
}

static void move_stack(Writer *writer, int64_t from_depth, int64_t to_depth)
{
    Register stack_pointer = writer->frame->stack_pointer;
    put_sum(writer, stack_pointer, stack_pointer, from_depth - to_depth);
    if (from_depth != to_depth)
        note_step(writer, to_depth, (FrameNote){0});
}

/* A mask might need a second scratch register; shifts never do. */
static void realign(Writer *writer)
{
    const Frame *frame = writer->frame;
    Register scratch = scratch_register(frame);
    int64_t shift = trailing_zeros((uint64_t)frame->alignment);
    put_sum(writer, scratch, frame->stack_pointer, 0);
    expand_with_constant(writer->expander, &writer->out, OP_LSHR, scratch, scratch, shift);
    expand_with_constant(writer->expander, &writer->out, OP_SHL, scratch, scratch, shift);
    put_sum(writer, frame->stack_pointer, scratch, 0);
    if (frame->is_dynamic)
        put_sum(writer, frame->base_pointer, scratch, 0);
}

static SlotAddress save_address(const Frame *frame, const Save *save)
{
    if (frame->enters)
        return (SlotAddress){frame->frame_pointer, {.fixed = frame->pointer_depth - save->depth}};
    return (SlotAddress){frame->stack_pointer, {.fixed = frame->saved_depth - save->depth}};
}

/* How many saves are not the opener's to make. */
static uint32_t plain_save_count(const Frame *frame)
{
    return frame->saves.count - (frame->opener != NULL);
}

static void store_saves(Writer *writer)
{
    const Frame *frame = writer->frame;
    for (uint32_t i = plain_save_count(frame); i-- > 0;) {
        const Save *save = &frame->saves.items[i];
        SlotAddress address = save_address(frame, save);
        uint32_t first = writer->out.count;
        if (save->count == 2)
            expand_store_pair(writer->expander, &writer->out, save->class_ref, save->registers,
                              address);
        else
            expand_store(writer->expander, &writer->out, save->class_ref, save->registers[0],
                         address);
        note_transfer(writer, first, save_note(frame, save));
    }
}

static void load_saves(Writer *writer)
{
    const Frame *frame = writer->frame;
    for (uint32_t i = 0; i < plain_save_count(frame); i++) {
        const Save *save = &frame->saves.items[i];
        SlotAddress address = save_address(frame, save);
        uint32_t first = writer->out.count;
        if (save->count == 2)
            expand_load_pair(writer->expander, &writer->out, save->class_ref, save->registers,
                             address);
        else
            expand_load(writer->expander, &writer->out, save->class_ref, save->registers[0],
                        address);
        note_transfer(writer, first, save_note(frame, save));
    }
}

static FrameOperands opener_operands(const Frame *frame, RegisterAccess access)
{
    const Save *save = &ARRAY_LAST(&frame->saves);
    return (FrameOperands){.registers = save->registers,
                           .count = save->count,
                           .access = access,
                           .constant = frame->saved_depth - frame->pushed_depth};
}

static FrameOperands list_operands(const ListSave *list, RegisterAccess access)
{
    return (FrameOperands){
        .registers = list->registers.items, .count = list->registers.count, .access = access};
}

static SlotAddress scalable_address(const Frame *frame, int64_t offset)
{
    return (SlotAddress){frame->stack_pointer, {.scalable = offset}};
}

static void open_scalable_area(Writer *writer)
{
    const Frame *frame = writer->frame;
    if (!frame->scalable_size)
        return;
    expand_address(writer->expander, &writer->out, frame->stack_pointer,
                   scalable_address(frame, -frame->scalable_size));
    writer->depth.scalable = frame->scalable_size;
    note_step(writer, frame->saved_depth, (FrameNote){0});
    ARRAY_EACH(ScalableSave, save, &frame->scalable_saves) {
        expand_store(writer->expander, &writer->out, save->class_ref, save->reg,
                     scalable_address(frame, save->offset));
        note_transfer(writer, writer->out.count - 1, scalable_note(frame, save));
    }
}

/* From anywhere in the body of the function, leaves the stack pointer at `saved_depth`. */
static void close_scalable_area(Writer *writer)
{
    const Frame *frame = writer->frame;
    if (frame->is_dynamic || frame_realigns(frame)) {
        /* In two steps, the stack pointer would stand for a moment above what has been saved. */
        SlotAddress area = {frame->frame_pointer,
                            {.fixed = frame->pointer_depth - frame->saved_depth,
                             .scalable = -frame->scalable_size}};
        expand_address(writer->expander, &writer->out, scratch_register(frame), area);
        put_sum(writer, frame->stack_pointer, frame->scratch, 0);
    } else {
        move_stack(writer, frame->depth, frame->saved_depth);
    }
    ARRAY_EACH(ScalableSave, save, &frame->scalable_saves) {
        expand_load(writer->expander, &writer->out, save->class_ref, save->reg,
                    scalable_address(frame, save->offset));
        note_transfer(writer, writer->out.count - 1, scalable_note(frame, save));
    }
    expand_address(writer->expander, &writer->out, frame->stack_pointer,
                   scalable_address(frame, frame->scalable_size));
    writer->depth.scalable = 0;
    note_step(writer, frame->saved_depth, (FrameNote){0});
}

/* This and the next yield the depth that they reach. */
static int64_t put_enter(Writer *writer)
{
    const Frame *frame = writer->frame;
    Range enter = frame_setting(frame, SETTING_ENTER)->list;
    int64_t depth = frame->scalable_size ? frame->saved_depth : frame->depth;
    bool is_whole =
        try_instruction(writer, enter, (FrameOperands){.constant = depth - frame->pushed_depth});
    if (!is_whole)
        put_instruction(writer, enter, (FrameOperands){.constant = 0}, "enter");
    note_frame_pointer(writer, record_note(frame));
    if (!is_whole)
        move_stack(writer, frame->pushed_depth, depth);
    store_saves(writer);
    return depth;
}

static int64_t put_pushes(Writer *writer)
{
    const Frame *frame = writer->frame;
    ARRAY_EACH(ListSave, list, &frame->lists) {
        put_instruction(writer, list->group->pushes, list_operands(list, ACCESS_READ), "push");
        note_step(writer, list->depth, list_note(list));
    }
    if (frame->opener) {
        put_instruction(writer, frame->opener->pushes, opener_operands(frame, ACCESS_READ), "push");
        note_step(writer, frame->saved_depth, save_note(frame, &ARRAY_LAST(&frame->saves)));
    } else {
        move_stack(writer, frame->pushed_depth, frame->saved_depth);
    }
    store_saves(writer);
    if (frame->has_record) {
        put_sum(writer, frame->frame_pointer, frame->stack_pointer,
                frame->saved_depth - frame->pointer_depth);
        note_frame_pointer(writer, (FrameNote){0});
    }
    return frame->saved_depth;
}

/* For code that runs while the `access`ed operands of `holder` hold arguments. */
static void check_scratch(const Writer *writer, uint32_t first, const MachineInstruction *holder,
                          RegisterAccess access)
{
    const Frame *frame = writer->frame;
    const TargetTables *tables = frame->machine->tables;
    if (!frame->scratch || !instruction_touches(holder, tables, frame->scratch, access))
        return;
    for (uint32_t i = first; i < writer->out.count; i++) {
        if (instruction_touches(&writer->out.items[i], tables, frame->scratch, ACCESS_WRITE))
            FRAME_FAIL(frame, "this frame needs %s, which holds an argument",
                       tables->registers.items[frame->scratch].name);
    }
}

static void insert_prologue(const Frame *frame, Expander *expander)
{
    MachineFunction *machine = frame->machine;
    Writer writer = {.frame = frame,
                     .expander = expander,
                     .takes_notes = machine->source->module->debug_info ||
                                    function_may_be_unwound(frame->symbol),
                     .depth.fixed = frame->entry_depth};
    move_stack(&writer, frame->entry_depth, frame->home_depth);
    int64_t depth = frame->enters ? put_enter(&writer) : put_pushes(&writer);
    open_scalable_area(&writer);
    move_stack(&writer, depth, frame->depth);
    if (frame_realigns(frame))
        realign(&writer);

    MachineBlock *entry = machine_block(machine, machine->order.items[0]);
    if (entry->instructions.count && entry->instructions.items->opcode == MACHINE_ENTRY)
        check_scratch(&writer, 0, entry->instructions.items, ACCESS_WRITE);
    ARRAY_RESERVE(machine->arena, &writer.out,
                  (size_t)writer.out.count + entry->instructions.count);
    ARRAY_EACH(MachineInstruction, instruction, &entry->instructions)
        append(&writer, *instruction);
    entry->instructions = writer.out;
}

static bool is_restored(const Frame *frame, Register reg)
{
    const MachineFunction *machine = frame->machine;
    const uint64_t *preserved =
        machine->subtarget->preserved_units[machine->source->frame.convention];
    return units_touch_register(machine->tables, preserved, reg) ||
           (frame->return_address &&
            registers_overlap(machine->tables, reg, frame->return_address));
}

static void keep_tail_target(Writer *writer, MachineInstruction *exit)
{
    const Frame *frame = writer->frame;
    EACH_OPERAND(operand, exit) {
        if (operand->kind == MACHINE_REGISTER && operand->access == ACCESS_READ &&
            operand->reg != frame->stack_pointer && is_restored(frame, operand->reg)) {
            put_sum(writer, scratch_register(frame), operand->reg, 0);
            operand->reg = frame->scratch;
            return;
        }
    }
}

/* Puts one of the candidates in the place of the return `exit`, whose results it still reads. */
static bool try_return(Writer *writer, Range candidates, FrameOperands operands,
                       const MachineInstruction *exit)
{
    const Frame *frame = writer->frame;
    MachineFunction *machine = frame->machine;
    MachineInstruction fused;
    operands.effect = OP_RETURN;
    if (machine_effect(machine, exit) != OP_RETURN || frame->home_depth != frame->entry_depth ||
        !frame_instruction(frame, candidates, operands, &fused))
        return false;
    MachineOperand *all = ARENA_NEW(machine->arena, MachineOperand,
                                    (size_t)fused.operand_count + exit->operand_count);
    memcpy(all, fused.operands, fused.operand_count * sizeof *all);
    EACH_OPERAND(operand, exit) {
        if (operand->kind == MACHINE_REGISTER)
            all[fused.operand_count++] = *operand;
    }
    fused.operands = all;
    fused.placement = exit->placement;
    fused.location = exit->location;
    append(writer, fused);
    return true;
}

/* This and the next yield whether they have also returned. */
static bool put_leave(Writer *writer, const MachineInstruction *exit)
{
    Range leave = frame_setting(writer->frame, SETTING_LEAVE)->list;
    if (try_return(writer, leave, (FrameOperands){0}, exit))
        return true;
    put_instruction(writer, leave, (FrameOperands){0}, "leave");
    note_step(writer, writer->frame->home_depth, record_note(writer->frame));
    return false;
}

static bool put_pops(Writer *writer, const MachineInstruction *exit)
{
    const Frame *frame = writer->frame;
    if (frame->opener) {
        put_instruction(writer, frame->opener->pops, opener_operands(frame, ACCESS_WRITE), "pop");
        note_step(writer, frame->pushed_depth, save_note(frame, &ARRAY_LAST(&frame->saves)));
    } else {
        move_stack(writer, frame->saved_depth, frame->pushed_depth);
    }
    for (uint32_t i = frame->lists.count; i-- > 0;) {
        const ListSave *list = &frame->lists.items[i];
        FrameOperands rest = list_operands(list, ACCESS_WRITE);
        rest.count--;
        if (i == 0 && rest.count && ARRAY_LAST(&list->registers) == frame->return_address &&
            try_return(writer, list->group->returns, rest, exit))
            return true;
        put_instruction(writer, list->group->pops, list_operands(list, ACCESS_WRITE), "pop");
        note_step(writer, list->depth - list->register_size * list->registers.count,
                  list_note(list));
    }
    return false;
}

/* The one step that may need a scratch register comes before a tail call's target moves there. */
static void insert_epilogue(const Frame *frame, Expander *expander, MachineBlock *block)
{
    const MachineFunction *machine = frame->machine;
    MachineInstruction exit = ARRAY_POP(&block->instructions);
    /* Exceptions pass only through calls; a table that was asked for serves every instruction. */
    Writer writer = {.frame = frame,
                     .expander = expander,
                     .out = block->instructions,
                     .takes_notes = machine->source->module->debug_info ||
                                    frame->symbol->signature.function.flags & ATTRIBUTE_UWTABLE,
                     .is_in_epilogue = true,
                     .depth = {.fixed = frame->saved_depth, .scalable = frame->scalable_size},
                     .uses_frame_pointer = frame->has_record || frame->enters};
    if (frame->scalable_size)
        close_scalable_area(&writer);
    else if (!frame->enters && (frame->is_dynamic || frame_realigns(frame)))
        put_sum(&writer, frame->stack_pointer, frame->frame_pointer,
                frame->pointer_depth - frame->saved_depth);
    else if (!frame->enters)
        move_stack(&writer, frame->depth, frame->saved_depth);
    if (machine_effect(machine, &exit) == OP_TAIL_CALL) {
        MachineInstruction before =
            machine_instruction(frame->machine, MACHINE_TARGET, exit.operands, exit.operand_count);
        keep_tail_target(&writer, &exit);
        check_scratch(&writer, block->instructions.count, &before, ACCESS_READ);
    }
    load_saves(&writer);
    if (!(frame->enters ? put_leave(&writer, &exit) : put_pops(&writer, &exit))) {
        move_stack(&writer, frame->home_depth, frame->entry_depth);
        append(&writer, exit);
    }
    for (uint32_t i = block->instructions.count; i < writer.out.count; i++)
        writer.out.items[i].location = exit.location;
    block->instructions = writer.out;
}

static void check_naked(const Frame *frame)
{
    for (SlotRef slot = 1; slot < frame->machine->source->slots.count; slot++) {
        if (frame->slot_is_used[slot])
            FRAME_FAIL(frame, "a naked function cannot use the stack");
    }
}

void frame_build(Frame *frame, Expander *expander)
{
    MachineFunction *machine = frame->machine;
    frame_plan(frame);
    if (frame->symbol->signature.function.flags & ATTRIBUTE_NAKED) {
        check_naked(frame);
        return;
    }
    if (frame->depth == frame->entry_depth && !frame->scalable_size)
        return;
    insert_prologue(frame, expander);
    ARRAY_EACH(BlockRef, ref, &machine->order) {
        MachineBlock *block = machine_block(machine, *ref);
        if (!block->instructions.count)
            continue;
        Opcode effect = machine_effect(machine, &ARRAY_LAST(&block->instructions));
        if (effect == OP_RETURN || effect == OP_TAIL_CALL)
            insert_epilogue(frame, expander, block);
    }
}
