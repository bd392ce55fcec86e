/* What a frame is known to need before registers are allocated. */
#include "passes/machine/frame/plan.h"

#include <fnmatch.h>
#include <limits.h>

int64_t class_size(const Frame *frame, ClassRef class_ref)
{
    TypeRef type = class_spill_type(frame->machine->tables, class_ref);
    return (type_width(type) * MAXIMUM(type_lanes(type), 1U) + CHAR_BIT - 1) / CHAR_BIT;
}

/* Most keys are told from a pattern by their first letters. */
static bool key_matches(const char *pattern, const char *key)
{
    return (*pattern == *key || *pattern < 'a' || *pattern > 'z') && fnmatch(pattern, key, 0) == 0;
}

static void refuse_attributes(const Frame *frame)
{
    const Module *module = frame->machine->source->module;
    const Attributes *attributes = &frame->symbol->signature.function;
    const SettingInfo *refused = NULL;
    while (attributes->string_count &&
           (refused = subtarget_next_setting(frame->machine->subtarget, SETTING_REFUSE_ATTRIBUTE,
                                             refused))) {
        for (uint32_t i = 0; i < attributes->string_count; i++) {
            const char *key = module_string(module, attributes->strings[i].key);
            if (!key_matches(refused->text, key))
                continue;
            const char *value = module_string(module, attributes->strings[i].value);
            if (strcmp(value, "none") != 0 && strcmp(value, "false") != 0)
                FRAME_FAIL(frame, "the attribute \"%s\" is not supported", key);
        }
    }
}

static bool has_calls(const MachineFunction *machine)
{
    ARRAY_EACH(BlockRef, block, &machine->order) {
        ARRAY_EACH(MachineInstruction, instruction, &machine_block(machine, *block)->instructions) {
            if (machine_effect(machine, instruction) == OP_CALL)
                return true;
        }
    }
    return false;
}

static bool spill_needs_realignment(const Frame *frame, ClassRef class_ref)
{
    const MachineFunction *machine = frame->machine;
    const ClassInfo *info = &machine->tables->classes.items[class_ref];
    ClassRef stored = info->tuple_of ? info->tuple_of : class_ref;
    if (class_size(frame, stored) <= frame->stack_alignment ||
        type_is_scalable(class_type(machine->tables, stored)) ||
        (!machine->tables->classes.items[stored].is_aligned &&
         target_allows_access(machine->subtarget, class_spill_type(machine->tables, stored),
                              (uint64_t)frame->stack_alignment)))
        return false;
    ARRAY_EACH(ClassRef, used, &machine->virtual_classes) {
        if (*used == class_ref)
            return true;
    }
    return false;
}

static bool may_realign(const Frame *frame)
{
    ARRAY_EACH(StackSlot, slot, &frame->machine->source->slots) {
        if (slot->kind != SLOT_INCOMING && slot->alignment > frame->stack_alignment)
            return true;
    }
    for (ClassRef class_ref = 1; class_ref < frame->machine->tables->classes.count; class_ref++) {
        if (spill_needs_realignment(frame, class_ref))
            return true;
    }
    return frame->symbol->signature.function.stack_alignment;
}

static void reserve(const Frame *frame, Register reg, const char *keyword)
{
    if (!reg)
        FRAME_FAIL(frame, "this function needs a '%s', which the target's frame lacks", keyword);
    units_add_register(frame->machine->tables, frame->machine->reserved_units, reg);
}

static void choose_frame_pointer(Frame *frame, FramePointerPolicy policy)
{
    static const char *const spellings[] = {[FRAME_POINTER_NONE] = "none",
                                            [FRAME_POINTER_NON_LEAF] = "non-leaf",
                                            [FRAME_POINTER_ALL] = "all"};
    const Function *source = frame->machine->source;
    const char *wish =
        attributes_find(source->module, &frame->symbol->signature.function, "frame-pointer");
    if (!wish)
        wish = spellings[policy];
    bool is_always = strcmp(wish, "all") == 0;
    bool is_non_leaf = string_starts_with(string_of(wish), "non-leaf");
    bool is_wished = frame->has_calls
                         ? is_always || is_non_leaf
                         : is_always && !frame_setting(frame, SETTING_FRAMELESS_LEAVES)->number;
    frame->has_record = frame->is_dynamic || source->frame.takes_frame_address ||
                        (is_wished && frame->frame_pointer);

    /* A leaf that makes no record still leaves its caller's chain of them readable. */
    bool stays_valid = strcmp(wish, "none") != 0 && strcmp(wish, "non-leaf-no-reserve") != 0;
    bool enter_sets_it = frame_setting(frame, SETTING_ENTER)->list.count;
    if (frame->has_record || frame->may_realign || enter_sets_it ||
        (stays_valid && frame->frame_pointer))
        reserve(frame, frame->frame_pointer, "frame_pointer");
}

Frame *frame_reserve_registers(MachineFunction *machine, FramePointerPolicy policy)
{
    const Function *source = machine->source;
    Frame *frame = ARENA_NEW(machine->arena, Frame, 1);
    frame->machine = machine;
    frame->symbol = symbol_at(source->module, source->symbol);
    frame->stack_pointer = (Register)frame_setting(frame, SETTING_STACK_POINTER)->number;
    frame->frame_pointer = (Register)frame_setting(frame, SETTING_FRAME_POINTER)->number;
    frame->base_pointer = (Register)frame_setting(frame, SETTING_BASE_POINTER)->number;
    frame->return_address = (Register)frame_setting(frame, SETTING_RETURN_ADDRESS)->number;
    Range scratch = frame_setting(frame, SETTING_SCRATCH)->list;
    frame->scratch = scratch.count ? list_item(machine->tables, scratch, 0) : NO_REGISTER;
    frame->word_size = type_width(machine->subtarget->address_type) / CHAR_BIT;
    frame->stack_alignment = MAXIMUM(frame_setting(frame, SETTING_STACK_ALIGNMENT)->number, 1);

    refuse_attributes(frame);
    frame->has_calls = has_calls(machine);
    frame->is_dynamic = source->frame.has_dynamic_allocation;
    frame->may_realign = may_realign(frame);
    choose_frame_pointer(frame, policy);
    if (frame->is_dynamic && frame->may_realign)
        reserve(frame, frame->base_pointer, "base_pointer");
    return frame;
}
