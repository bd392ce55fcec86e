/* A subtarget keeps each list, which is made when first needed. */
#include "passes/machine/allocate/choices.h"

#include "runtime/support/bits.h"

ClassChoices *class_choices_for(const MachineFunction *machine)
{
    Subtarget *subtarget = machine->subtarget;
    const uint64_t *preserved = subtarget->preserved_units[machine->source->frame.convention];
    size_t size = words_for_bits(machine->tables->unit_count) * sizeof *preserved;
    ClassChoices *known = subtarget->choices;
    for (; known; known = known->next) {
        if (known->preserved_units == preserved &&
            memcmp(known->reserved_units, machine->reserved_units, size) == 0)
            return known;
    }
    known = arena_allocate_zeroed(subtarget->arena, 1,
                                  sizeof *known + machine->tables->classes.count * sizeof(Choices));
    known->next = subtarget->choices;
    known->preserved_units = preserved;
    known->reserved_units = arena_copy(subtarget->arena, machine->reserved_units, size);
    return subtarget->choices = known;
}

const Choices *choices_find(const Subtarget *subtarget, ClassChoices *known, ClassRef class_ref)
{
    const TargetTables *tables = subtarget->tables;
    Choices *choices = &known->by_class[class_ref];
    Range registers = tables->classes.items[class_ref].registers;
    choices->items = ARENA_NEW(subtarget->arena, Choice, registers.count);
    for (uint32_t round = 0; round < 2; round++) {
        choices->free_count = choices->count;
        for (uint32_t i = 0; i < registers.count; i++) {
            Register reg = list_item(tables, registers, i);
            if (units_touch_register(tables, known->preserved_units, reg) == round &&
                !units_touch_register(tables, known->reserved_units, reg))
                choices->items[choices->count++] =
                    (Choice){(uint16_t)reg,
                             (uint16_t)list_item(tables, tables->registers.items[reg].units, 0)};
        }
    }
    return choices;
}
