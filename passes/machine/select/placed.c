/* Selects what has its registers chosen by a convention or a constraint. A physical register is
 * live only from a copy to the instruction that wants it, or from that instruction to a copy. */
#include "passes/machine/select/selector.h"
#include "runtime/ir/module.h"

typedef ARRAY(MachineOperand) OperandArray;

void select_entry(Selector *selector)
{
    const Function *function = selector->function;
    Reducer *reducer = &selector->reducer;
    OperandArray registers = {0};
    IndexArray values = {0};
    EACH_NODE(value, function, ENTRY_BLOCK) {
        const Node *node = node_at(function, value);
        if (node->op == OP_INCOMING && selector->is_needed[value]) {
            ARRAY_PUSH(selector->arena, &registers, register_operand(node->index, ACCESS_WRITE));
            ARRAY_PUSH(selector->arena, &values, value);
        }
    }
    emit(reducer, MACHINE_ENTRY, registers.items, registers.count);
    ARRAY_EACH(ValueRef, value, &values) {
        const Node *node = node_at(function, *value);
        selector->homes[*value] = home_create(reducer, class_for_value(selector, node));
        emit_copy(reducer, selector->homes[*value], (Home){.reg = node->index});
    }
}

static TypeRef result_type(const Selector *selector, const Node *node, uint32_t index)
{
    return type_is_aggregate(node->type)
               ? type_member(&selector->function->module->types, node->type, index)
               : node->type;
}

/* `made` has the registers that the instruction leaves its results in. */
static void take_results(Selector *selector, ValueRef value, const MachineOperand *made)
{
    Reducer *reducer = &selector->reducer;
    const Node *node = node_at(selector->function, value);
    const Placement *placement = node->call->placement;
    selector->homes[value].reg = selector->results.count;
    for (uint32_t i = 0; i < placement->result_count && node->use_count; i++) {
        Home home = {.reg = made[i].reg, .class_ref = placement->results[i].class_ref};
        if (!register_is_virtual(home.reg)) {
            home = home_create(reducer, subtarget_home_class(selector->machine->subtarget,
                                                             result_type(selector, node, i)));
            emit_copy(reducer, home, (Home){.reg = made[i].reg});
        }
        if (type_is_aggregate(node->type))
            ARRAY_PUSH(selector->arena, &selector->results, home);
        else
            selector->homes[value] = home;
    }
}

/* Registers are copied first, which frees them for whatever the constants need. */
static void fill_fixed_places(Selector *selector, const Node *node, uint32_t first)
{
    const Function *function = selector->function;
    const Place *places = node->call->placement->operands;
    for (uint32_t round = 0; round < 2; round++) {
        for (uint32_t i = first; i < node->operand_count; i++) {
            if (places[i].reg &&
                node_is_invariant(function, operand_node(function, node, i)) == round)
                emit_value_into(selector, (Home){.reg = places[i].reg},
                                node_operand(function, node, i));
        }
    }
}

void select_transfer(Selector *selector, ValueRef value)
{
    Reducer *reducer = &selector->reducer;
    const Node *node = node_at(selector->function, value);
    const Placement *placement = node->call->placement;
    uint32_t first = node->op != OP_RETURN;
    fill_fixed_places(selector, node, first);
    reducer->memory = (MemoryFacts){0};
    reduce_label(reducer, reducer->matcher.facts.items[value].in_register,
                 (Home[RESULT_LIMIT]){{0}});

    uint32_t index = reducer->out->count - 1;
    while (index && machine_effect(selector->machine, &reducer->out->items[index]) != node->op)
        index--;
    MachineInstruction *transfer = &reducer->out->items[index];
    MachineOperand *operands =
        ARENA_NEW(selector->machine->arena, MachineOperand,
                  transfer->operand_count + node->operand_count + placement->result_count +
                      placement->clobber_count + 1);
    uint32_t count = transfer->operand_count;
    memcpy(operands, transfer->operands, count * sizeof *operands);
    for (uint32_t i = first; i < node->operand_count; i++) {
        if (placement->operands[i].reg)
            operands[count++] = register_operand(placement->operands[i].reg, ACCESS_READ);
    }
    const MachineOperand *results = operands + count;
    for (uint32_t i = 0; i < placement->result_count; i++)
        operands[count++] = register_operand(placement->results[i].reg, ACCESS_WRITE);
    for (uint32_t i = 0; i < placement->clobber_count; i++)
        operands[count++] = register_operand(placement->clobbers[i], ACCESS_WRITE);
    transfer->operands = operands;
    transfer->operand_count = (uint16_t)count;
    transfer->placement = placement;
    take_results(selector, value, results);
}

static MachineOperand assembly_input(Selector *selector, Place place, ValueRef value,
                                     const MachineOperand *results)
{
    Reducer *reducer = &selector->reducer;
    if (place.tied_to) {
        Home shared = {.reg = results[place.tied_to - 1].reg};
        if (register_is_virtual(shared.reg))
            shared.class_ref = virtual_class(selector->machine, shared.reg);
        emit_value_into(selector, shared, value);
        return home_operand(shared, ACCESS_READ);
    }
    if (place.reg)
        return register_operand(place.reg, ACCESS_READ);
    return home_operand(home_in_class(reducer, selector_home_of(reducer, value), place.class_ref),
                        ACCESS_READ);
}

void select_inline_assembly(Selector *selector, ValueRef value)
{
    Reducer *reducer = &selector->reducer;
    const Node *node = node_at(selector->function, value);
    const Placement *placement = node->call->placement;
    MachineOperand *operands =
        ARENA_NEW(selector->arena, MachineOperand,
                  placement->result_count + node->operand_count + placement->clobber_count + 1);
    uint32_t count = 0;
    for (const Place *result = placement->results; count < placement->result_count; result++) {
        Register reg = result->reg ? result->reg : home_create(reducer, result->class_ref).reg;
        operands[count++] =
            register_operand(reg, ACCESS_WRITE | (result->is_early ? ACCESS_EARLY : 0));
    }
    for (uint32_t i = 0; i < node->operand_count; i++)
        operands[count++] = assembly_input(selector, placement->operands[i],
                                           node_operand(selector->function, node, i), operands);
    fill_fixed_places(selector, node, 0);
    for (uint32_t i = 0; i < placement->clobber_count; i++)
        operands[count++] = register_operand(placement->clobbers[i], ACCESS_WRITE | ACCESS_EARLY);
    emit(reducer, MACHINE_INLINE_ASM, operands, count)->placement = placement;
    take_results(selector, value, operands);
}
