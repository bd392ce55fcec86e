/* Puts constants, symbols and the addresses of slots in registers. They belong to no block: each is
 * made once in the block that uses it, or before the loops around that block. Most stay a single
 * MACHINE_CONSTANT, which the allocator may repeat where it would otherwise spill. */
#include "passes/machine/select/selector.h"

static bool is_undefined(const Node *node)
{
    return node->op == OP_UNDEF || node->op == OP_POISON;
}

static const RuleInfo *rule_for(Selector *selector, ValueRef value)
{
    Matcher *matcher = &selector->reducer.matcher;
    LabelRef label = matcher_label(matcher, value);
    if (!label)
        fail_to_select(selector, node_at(selector->function, value));
    return label >= FIRST_LABEL ? &matcher->tables->rules.items[matcher->labels.items[label].rule]
                                : NULL;
}

/* The class in which a MACHINE_CONSTANT can make the value with no other register's help. */
static ClassRef self_sufficient_class(Selector *selector, ValueRef value)
{
    const TargetTables *tables = selector->machine->tables;
    const RuleInfo *rule = rule_for(selector, value);
    if (!rule)
        return class_for_value(selector, node_at(selector->function, value));
    if (selector->function->has_no_convention)
        return NO_CLASS;
    const ActionInfo *actions = &tables->actions.items[rule->actions.first];
    const ActionInfo *result = &actions[list_item(tables, rule->results, 0)];
    EACH_RECORD(PatternStep, step, tables->pattern_steps, rule->pattern) {
        if (step->kind == PATTERN_REGISTER ||
            (step->kind == PATTERN_NONTERMINAL && rule->pattern.count > 1))
            return NO_CLASS;
    }
    uint32_t chain = 0;
    EACH_RECORD(ActionInfo, action, tables->actions, rule->actions) {
        if (action->kind == ACTION_CONSTANT ||
            (action->kind == ACTION_EMIT &&
             tables->instructions.items[action->subject].clobbers.count))
            return NO_CLASS;
        if (action->kind != ACTION_EMIT || !action->class_ref || result->kind == ACTION_JOIN)
            continue;
        if (action->class_ref != result->class_ref ||
            (chain && !list_contains(tables, action->arguments, chain - 1)))
            return NO_CLASS;
        chain = (uint32_t)(action - actions) + 1;
    }
    return result->class_ref;
}

static void emit_constant(Selector *selector, Home to, ValueRef value)
{
    MachineOperand operand = home_operand(to, ACCESS_WRITE);
    emit(&selector->reducer, MACHINE_CONSTANT, &operand, 1)->constant = value;
}

static Home make_here(Selector *selector, ValueRef value)
{
    Reducer *reducer = &selector->reducer;
    ClassRef class_ref = self_sufficient_class(selector, value);
    Home results[RESULT_LIMIT] = {{0}};
    if (class_ref)
        emit_constant(selector, results[0] = home_create(reducer, class_ref), value);
    else
        reduce_label(reducer, matcher_label(&reducer->matcher, value), results);
    return results[0];
}

/* The least frequent of the block and those that lead into the loops around it. */
static BlockRef cheapest_place(const Selector *selector)
{
    const float gain = 1.5F;
    const Cfg *cfg = selector->cfg;
    BlockRef best = selector->block;
    if (!selector->machine->optimise)
        return best;
    for (LoopRef loop = cfg->blocks[best].loop; loop; loop = cfg->loops.items[loop].parent) {
        BlockRef before = cfg->blocks[cfg->loops.items[loop].header].dominator;
        if (before && cfg->blocks[before].frequency * gain < cfg->blocks[best].frequency)
            best = before;
    }
    return best;
}

static Home make_in(Selector *selector, BlockRef place, ValueRef value)
{
    if (place == selector->block)
        return make_here(selector, value);
    InstructionArray *out = selector->reducer.out;
    BlockRef block = selector->block;
    selector->reducer.out = &selector->blocks[place].hoisted;
    selector->block = NO_BLOCK;
    Home home = make_here(selector, value);
    selector->reducer.out = out;
    selector->block = block;
    return home;
}

Home selector_home_of(Reducer *reducer, ValueRef value)
{
    Selector *selector = (Selector *)reducer;
    const Node *node = node_at(selector->function, value);
    if (is_undefined(node)) {
        Home home = home_create(reducer, class_for_value(selector, node));
        emit_value_into(selector, home, value);
        return home;
    }
    if (!node_is_invariant(selector->function, node)) {
        if (!node->block)
            fail_to_select(selector, node);
        return selector->homes[value];
    }
    if (!selector->block)
        return make_here(selector, value);
    /* What is hoisted goes after the block's own uses, so the two are not shared. */
    BlockRef place = cheapest_place(selector);
    uint64_t key = ((uint64_t)place << 1 | (place != selector->block)) << 32 | value;
    uint32_t known = map_get(&selector->invariants, key);
    if (known)
        return selector->results.items[known - 1];
    Home home = make_in(selector, place, value);
    ARRAY_PUSH(selector->arena, &selector->results, home);
    map_set(selector->arena, &selector->invariants, key, selector->results.count);
    return home;
}

void emit_value_into(Selector *selector, Home to, ValueRef value)
{
    Reducer *reducer = &selector->reducer;
    const Node *node = node_at(selector->function, value);
    if (is_undefined(node)) {
        MachineOperand operand = home_operand(to, ACCESS_WRITE);
        emit(reducer, MACHINE_UNDEFINED, &operand, 1);
        return;
    }
    ClassRef class_ref = node_is_invariant(selector->function, node)
                             ? self_sufficient_class(selector, value)
                             : NO_CLASS;
    if (class_ref &&
        (register_is_virtual(to.reg) ? to.class_ref == class_ref
                                     : class_has(selector->machine->subtarget, class_ref, to.reg)))
        emit_constant(selector, to, value);
    else
        emit_copy(reducer, to, selector_home_of(reducer, value));
}

void insert_instructions(Selector *selector, BlockRef block, uint32_t index,
                         const InstructionArray *added)
{
    InstructionArray *instructions = &machine_block(selector->machine, block)->instructions;
    if (!added->count)
        return;
    ARRAY_RESERVE(selector->machine->arena, instructions,
                  (size_t)instructions->count + added->count);
    MachineInstruction *place = instructions->items + index;
    memmove(place + added->count, place, (instructions->count - index) * sizeof *place);
    memcpy(place, added->items, added->count * sizeof *place);
    instructions->count += added->count;
}

void place_hoisted(Selector *selector)
{
    ARRAY_EACH(BlockRef, block, &selector->cfg->order)
        insert_instructions(selector, *block, selector->blocks[*block].exit_start,
                            &selector->blocks[*block].hoisted);
}
