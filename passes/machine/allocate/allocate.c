/* The register allocator's outline. */
#include "passes/machine/allocate.h"

#include "passes/machine/allocate/allocator.h"
#include "passes/machine/allocate/check.h"

void allocate_registers(MachineFunction *machine, bool check, Arena *scratch)
{
    const Original *original = check ? remember_original(machine) : NULL;
    Allocator allocator = {.machine = machine, .tables = machine->tables, .arena = scratch};
    ARRAY_RESERVE(scratch, &allocator.intervals, 2 * (size_t)machine->virtual_classes.count);
    for (IntervalRef ref = 0; ref < machine->virtual_classes.count; ref++)
        ARRAY_PUSH(scratch, &allocator.intervals, (Interval){.whole = ref});

    number_instructions(&allocator);
    collect_references(&allocator);
    compute_segments(&allocator);
    /* A second return comes by an edge that liveness cannot see, so no slot may hold two values. */
    if (!machine->source->frame.calls_returns_twice)
        coalesce_copies(&allocator);
    assign_registers(&allocator);
    rewrite_with_registers(&allocator);
    if (original)
        check_allocation(original, machine);
}
