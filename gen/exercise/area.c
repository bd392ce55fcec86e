/* Decides how each of a test's registers lies in memory, and where in the area. */
#include "gen/exercise/test.h"

#include "runtime/ir/module.h"
#include "runtime/support/bits.h"

enum { BYTE = 8, MARGIN = 16, INDEX_REACH = 512 };

static uint32_t size_of(const Test *test, TypeRef type)
{
    return (type_width(type) * MAXIMUM(type_lanes(type), 1) + BYTE - 1) / BYTE *
           (type_is_scalable(type) ? test->vscale : 1);
}

static uint32_t alignment_for(uint32_t size)
{
    return MINIMUM(1U << (WORD_BITS - leading_zeros(MAXIMUM(size, 1) - 1)),
                   (uint32_t)AREA_ALIGNMENT);
}

/* Truth values that have registers of their own go by way of integers. */
static TypeRef carrier_of_truths(const Subtarget *subtarget, TypeRef type)
{
    for (unsigned width = BYTE; type_is_vector(type) && width <= WORD_BITS; width *= 2) {
        if (target_holds(subtarget, type_with_lane(type, type_integer(width))))
            return type_with_lane(type, type_integer(width));
    }
    return subtarget->address_type;
}

static void place_port(Test *test, Port *port)
{
    const TargetTables *tables = test->subtarget->tables;
    if (port->role == ROLE_SYMBOL)
        return;
    const ClassInfo *info = &tables->classes.items[port->class_ref];
    port->member_count =
        info->tuple_of
            ? tables->registers.items[list_item(tables, info->registers, 0)].own_part_count
            : 1;
    port->carrier = class_type(tables, info->tuple_of ? info->tuple_of : port->class_ref);
    /* A register may hold a narrow float in a form of its own, which only its load gives it. */
    if (type_is_float(port->type) && !type_is_vector(port->type))
        port->carrier = port->type;
    else if (type_lane(port->carrier) == TYPE_I1)
        port->carrier = carrier_of_truths(test->subtarget, port->type);
    port->size = port->member_count * size_of(test, port->carrier);
    port->offset = (uint32_t)align_up(test->area_size, alignment_for(size_of(test, port->carrier)));
    test->area_size = port->offset + port->size;
}

/* Returns whether anything is stored there. */
static bool place_window(Test *test)
{
    uint32_t size = 0;
    uint32_t margin = MARGIN;
    bool stores = false;
    EACH_NODE(value, test->reference, ENTRY_BLOCK) {
        const Node *node = node_at(test->reference, value);
        if (!opcode_has(node->op, PROPERTY_PURE))
            size = MAXIMUM(size, access_size(test, node));
        stores |= opcode_is_store(node->op);
    }
    ARRAY_EACH(const Port, input, &test->inputs) {
        if (input->role == ROLE_INDEX ||
            (input->role == ROLE_ADDRESS && type_is_vector(input->type)))
            margin = INDEX_REACH;
    }
    test->aim = (uint32_t)align_up(margin, alignment_for(size));
    test->area_size = test->window_size = size ? test->aim + size + margin : 0;
    return stores;
}

void test_lay_out(Test *test)
{
    bool stores = !test->unchecked && place_window(test);
    ARRAY_EACH(Port, output, &test->outputs)
        place_port(test, output);
    test->checked_start = stores || !test->outputs.count ? 0 : test->outputs.items->offset;
    test->checked_end = test->area_size;
    ARRAY_EACH(Port, input, &test->inputs)
        place_port(test, input);
}
