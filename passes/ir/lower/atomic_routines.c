/* Calls libatomic, by the interface that GCC and LLVM share. */
#include "passes/ir/lower/atomic.h"

static ValueRef ordering_argument(const Atomic *atomic, Ordering ordering)
{
    static const uint8_t c11_numbers[] = {[ORDERING_ACQUIRE] = 2,
                                          [ORDERING_RELEASE] = 3,
                                          [ORDERING_ACQ_REL] = 4,
                                          [ORDERING_SEQ_CST] = 5};
    return constant_bits(atomic->lowering->function, c_int_type(atomic->lowering->address_type),
                         c11_numbers[ordering]);
}

bool atomic_has_sized_routines(const Atomic *atomic)
{
    return atomic->alignment >= atomic_size(atomic) &&
           type_width(atomic->type) <= MOST_WORDS * type_width(atomic->lowering->address_type);
}

static uint32_t temporary_alignment(const Atomic *atomic)
{
    return layout_alignment(&atomic->lowering->module->layout, atomic->type);
}

static ValueRef new_temporary(Atomic *atomic, ValueRef contents)
{
    Function *function = atomic->lowering->function;
    StackSlot slot = {.kind = SLOT_LOCAL,
                      .alignment = temporary_alignment(atomic),
                      .size = {.fixed = atomic_size(atomic)}};
    ValueRef address =
        constant_slot(function, atomic->lowering->address_type, slot_create(function, slot));
    if (contents)
        build_store(&atomic->builder, contents, address, slot.alignment);
    return address;
}

ValueRef atomic_call_routine(Atomic *atomic, const char *operation, ValueRef expected,
                             ValueRef operand)
{
    enum { MOST_ARGUMENTS = 6 };
    Lowering *lowering = atomic->lowering;
    bool is_sized = atomic_has_sized_routines(atomic);
    bool reads = strcmp(operation, "store") != 0;
    ValueRef arguments[MOST_ARGUMENTS];
    uint32_t count = 0;
    ValueRef held = NO_VALUE;
    if (!is_sized)
        arguments[count++] =
            constant_bits(lowering->function, lowering->address_type, atomic_size(atomic));
    arguments[count++] = atomic->address;
    if (expected)
        arguments[count++] = held = new_temporary(atomic, expected);
    if (operand)
        arguments[count++] = is_sized ? operand : new_temporary(atomic, operand);
    if (reads && !is_sized && !expected)
        arguments[count++] = held = new_temporary(atomic, NO_VALUE);
    arguments[count++] = ordering_argument(atomic, atomic->ordering);
    if (expected)
        arguments[count++] = ordering_argument(atomic, atomic->failure);

    const char *name = string_format(lowering->scratch, "__atomic_%s", operation);
    if (is_sized)
        name = string_format(lowering->scratch, "%s_%u", name, atomic_size(atomic));
    ValueRef call = build_call_by_name(&atomic->builder, name, lowering->address_type,
                                       reads && !held ? atomic->type : TYPE_VOID, arguments, count);
    return held ? build_load(&atomic->builder, atomic->type, held, temporary_alignment(atomic))
                : call;
}
