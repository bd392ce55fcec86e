/* Selects a function in three sweeps: forwards, the matcher labels every node; backwards, the
 * labels of the nodes that must run say which others are needed; and forwards again, those are
 * reduced. */
#include "passes/machine/select.h"

#include "passes/machine/select/selector.h"
#include "runtime/ir/module.h"
#include "runtime/support/bits.h"

void fail_to_select(const Selector *selector, const Node *node)
{
    const TargetTables *tables = selector->machine->tables;
    if (node->op == OP_INTRINSIC || node->op == OP_INTRINSIC_EFFECT)
        diagnostics_fail(selector->arena->diagnostics, node->location,
                         "'%s' needs a feature that is off, or other constants than these",
                         tables->intrinsics.items[node->index].name);
    Operation operation = operation_of(selector->function, node);
    TypeRef type = operation.type ? operation.type : operation.operand_type;
    const OpcodeInfo *info = &opcode_info[node->op];
    diagnostics_fail(
        selector->arena->diagnostics, node->location ? node->location : selector->reducer.location,
        "the target '%s' has no rule for %s%s%s", selector->machine->tables->name,
        *info->name               ? info->name
        : node->op == OP_CONSTANT ? "a constant"
        : node->op == OP_SYMBOL   ? "a symbol"
                                  : info->enumerator,
        type ? " of " : "",
        type && !type_is_aggregate(type) ? type_short_name(selector->arena, type) : "");
}

ClassRef class_for_value(const Selector *selector, const Node *node)
{
    ClassRef class_ref = subtarget_home_class(selector->machine->subtarget, node->type);
    if (!class_ref)
        fail_to_select(selector, node);
    return class_ref;
}

static bool is_plain_jump(const Node *node)
{
    return node->op == OP_JUMP ||
           (node->op == OP_BRANCH && node->blocks->items[0] == node->blocks->items[1]);
}

static void drop_annotations(Selector *selector)
{
    Function *function = selector->function;
    ARRAY_EACH(BlockRef, block, &selector->cfg->order) {
        EACH_NODE(value, function, *block) {
            const Node *node = node_at(function, value);
            if (node->op != OP_FREEZE && node->op != OP_KNOWN_ZEXT && node->op != OP_KNOWN_SEXT)
                continue;
            Opcode operand = operand_node(function, node, 0)->op;
            bool is_undefined = operand == OP_UNDEF || operand == OP_POISON;
            node_replace(function, value,
                         is_undefined ? constant_zero(function, node->type)
                                      : node_operand(function, node, 0));
        }
    }
}

static void note_users(Selector *selector, const Node *node)
{
    const Function *function = selector->function;
    NodeFacts *facts = selector->reducer.matcher.facts.items;
    for (uint32_t i = first_plain_operand(node); i < node->operand_count; i++) {
        ValueRef operand = node_operand(function, node, i);
        facts[operand].is_pinned = true;
        selector->is_needed[operand] |= node->op == OP_PHI;
    }
    if (node->op == OP_STORE && operand_node(function, node, 0)->use_count > 1)
        facts[node_operand(function, node, 0)].is_pinned = true;
}

static void gather_facts(Selector *selector)
{
    const Function *function = selector->function;
    NodeFacts *facts = selector->reducer.matcher.facts.items;
    uint32_t epoch = 0;
    ARRAY_EACH(BlockRef, block, &selector->cfg->order) {
        uint16_t depth = (uint16_t)MINIMUM(cfg_loop_depth(selector->cfg, *block), UINT16_MAX);
        epoch++;
        EACH_NODE(value, function, *block) {
            const Node *node = node_at(function, value);
            facts[value].epoch = epoch;
            facts[value].loop_depth = depth;
            note_users(selector, node);
            if (!opcode_has(node->op, PROPERTY_PURE))
                epoch += node_has_effect(node);
        }
    }
}

/* Most sums with a constant are only ever part of an address, so they are labelled on demand. */
static bool can_wait(const Selector *selector, const Node *node)
{
    const Function *function = selector->function;
    return node->op == OP_ADD && operand_node(function, node, 1)->op == OP_CONSTANT &&
           operand_node(function, node, 0)->op != OP_ADD;
}

static void label_nodes(Selector *selector)
{
    const Function *function = selector->function;
    ARRAY_EACH(BlockRef, block, &selector->cfg->order) {
        EACH_NODE(value, function, *block) {
            if (!is_plain_jump(node_at(function, value)) &&
                !can_wait(selector, node_at(function, value)))
                matcher_label(&selector->reducer.matcher, value);
        }
    }
}

static void need_leaves(Selector *selector, LabelRef ref)
{
    const Matcher *matcher = &selector->reducer.matcher;
    const Label *label = &matcher->labels.items[ref];
    const Bound *bound = &matcher->bindings.items[label->bound];
    const Bound *end = bound + matcher->tables->rules.items[label->rule].variable_count;
    for (bool *is_needed = selector->is_needed; bound < end; bound++) {
        if (bound->label >= FIRST_LABEL)
            need_leaves(selector, bound->label);
        else if (bound->label == BOUND_IN_REGISTER)
            is_needed[bound->value] = true;
    }
}

/* A node has no label if an operand has none, so the first such operand is the one to blame. */
static _Noreturn void fail_at_cause(Selector *selector, const Node *node)
{
    selector->reducer.location = node->location;
    for (uint32_t i = 0; i < node->operand_count; i++) {
        ValueRef operand = node_operand(selector->function, node, i);
        if (!matcher_label(&selector->reducer.matcher, operand)) {
            node = node_at(selector->function, operand);
            i = UINT32_MAX;
        }
    }
    fail_to_select(selector, node);
}

static void find_needed(Selector *selector)
{
    const Function *function = selector->function;
    for (uint32_t position = selector->cfg->order.count; position--;) {
        ValueRef value = block_at(function, selector->cfg->order.items[position])->last;
        for (const Node *node; value; value = node->previous) {
            node = node_at(function, value);
            if (!selector->is_needed[value] && !node_has_effect(node))
                continue;
            selector->is_needed[value] = true;
            LabelRef label = is_plain_jump(node) ? BOUND_IN_REGISTER
                                                 : matcher_label(&selector->reducer.matcher, value);
            if (label >= FIRST_LABEL)
                need_leaves(selector, label);
            else if (!label)
                fail_at_cause(selector, node);
            for (uint32_t i = first_plain_operand(node); i < node->operand_count; i++)
                selector->is_needed[node_operand(function, node, i)] = true;
        }
    }
}

static MemoryFacts memory_facts(const Node *node)
{
    Shape shape = opcode_info[node->op].shape;
    if ((shape != SHAPE_LOAD && shape != SHAPE_STORE) || type_is_scalable(node->memory.type))
        return (MemoryFacts){0};
    uint32_t count = (node->op == OP_LOAD_PAIR || node->op == OP_STORE_PAIR ? 2 : 1) *
                     MAXIMUM(type_lanes(node->memory.type), 1);
    return (MemoryFacts){.size = (uint16_t)((count * type_width(node->memory.type) + 7) / 8),
                         .object = node->memory.object,
                         .alignment_log2 = node->memory.alignment_log2,
                         .is_volatile = node->flags & FLAG_VOLATILE || node->memory.ordering};
}

static void note_increment(const Selector *selector, const Node *sum,
                           MachineInstruction *instruction)
{
    const Function *function = selector->function;
    Home source = selector->homes[node_operand(function, sum, 0)];
    if (sum->type != selector->machine->subtarget->address_type ||
        operand_node(function, sum, 1)->op != OP_CONSTANT ||
        instruction->opcode != MACHINE_TARGET || !source.reg)
        return;
    uint32_t reads = 0;
    EACH_OPERAND(operand, instruction) {
        if (operand->kind == MACHINE_REGISTER && operand->access & ACCESS_READ)
            reads += operand->reg == source.reg ? 1 : 2;
    }
    instruction->adds_constant = reads == 1;
    instruction->constant = node_operand(function, sum, 1);
}

static void select_by_rule(Selector *selector, ValueRef value, const Node *node)
{
    Reducer *reducer = &selector->reducer;
    reducer->memory = memory_facts(node);
    Home results[RESULT_LIMIT] = {{0}};
    uint32_t start = reducer->out->count;
    LabelRef label = reducer->matcher.facts.items[value].in_register;
    reduce_label(reducer, label, results);
    if (node->op == OP_ADD && reducer->out->count == start + 1)
        note_increment(selector, node, &reducer->out->items[start]);
    if (type_is_aggregate(node->type)) {
        selector->homes[value].reg = selector->results.count;
        for (uint32_t i = 0; i < type_member_count(&selector->function->module->types, node->type);
             i++)
            ARRAY_PUSH(selector->arena, &selector->results, results[i]);
    } else if (node->type && !register_is_virtual(results[0].reg)) {
        selector->homes[value] = home_create(reducer, class_for_value(selector, node));
        emit_copy(reducer, selector->homes[value], results[0]);
    } else {
        selector->homes[value] = results[0];
    }
}

static void select_branch(Selector *selector, ValueRef value, const Node *node)
{
    Reducer *reducer = &selector->reducer;
    if (!is_plain_jump(node)) {
        reducer->target = node->blocks->items[0];
        select_by_rule(selector, value, node);
        if (operand_node(selector->function, node, 0)->op == OP_LOOP_CONTINUES)
            ARRAY_LAST(reducer->out).loop = node_operand(selector->function, node, 0);
    }
    ARRAY_PUSH(selector->machine->arena, reducer->out,
               machine_jump(selector->machine, node->blocks->items[node->blocks->count - 1]));
    ARRAY_LAST(reducer->out).location = node->location;
}

static void select_node(Selector *selector, ValueRef value, const Node *node)
{
    Reducer *reducer = &selector->reducer;
    switch (node->op) {
    case OP_PHI:
    case OP_INCOMING:
    case OP_UNREACHABLE:
        break;
    case OP_GET_REGISTER:
        selector->homes[value] = home_create(reducer, class_for_value(selector, node));
        emit_copy(reducer, selector->homes[value], (Home){.reg = node->index});
        break;
    case OP_SET_REGISTER:
        emit_copy(reducer, (Home){.reg = node->index},
                  selector_home_of(reducer, node_operand(selector->function, node, 0)));
        break;
    case OP_EXTRACT_VALUE:
        selector->homes[value] =
            selector->results.items[selector->homes[node_operand(selector->function, node, 0)].reg +
                                    node->index];
        break;
    case OP_CALL:
    case OP_TAIL_CALL:
    case OP_RETURN:
        select_transfer(selector, value);
        break;
    case OP_START_LOOP:
        reducer->target = selector->block;
        select_by_rule(selector, value, node);
        ARRAY_LAST(reducer->out).loop = node->index;
        selector->machine->has_hardware_loops = true;
        break;
    case OP_INLINE_ASM:
        select_inline_assembly(selector, value);
        break;
    case OP_JUMP:
    case OP_BRANCH:
        select_branch(selector, value, node);
        break;
    default:
        if (!node_is_invariant(selector->function, node))
            select_by_rule(selector, value, node);
    }
}

static void select_block(Selector *selector, BlockRef block)
{
    const Function *function = selector->function;
    Reducer *reducer = &selector->reducer;
    selector->block = block;
    reducer->out = &selector->instructions;
    selector->instructions.count = 0;
    if (block == ENTRY_BLOCK)
        select_entry(selector);
    EACH_NODE(value, function, block) {
        const Node *node = node_at(function, value);
        if (!selector->is_needed[value])
            continue;
        selector->blocks[block].exit_start = reducer->out->count;
        reducer->location = node->location ? node->location : reducer->location;
        select_node(selector, value, node);
        if (function->explanation)
            explain_selected(selector, value, selector->blocks[block].exit_start);
    }
    insert_instructions(selector, block, 0, &selector->instructions);
}

static MachineFunction *create_machine(Function *function, const Cfg *cfg, Subtarget *subtarget,
                                       SelectOptions options, Arena *arena)
{
    MachineFunction *machine = ARENA_NEW(arena, MachineFunction, 1);
    *machine =
        (MachineFunction){.source = function,
                          .subtarget = subtarget,
                          .tables = subtarget->tables,
                          .arena = arena,
                          .optimise = options.optimise,
                          .optimise_size = options.optimise_size,
                          .loops = {cfg->loops.items, cfg->loops.count, cfg->loops.count},
                          .reserved_units = arena_copy(
                              arena, subtarget->reserved_units,
                              words_for_bits(subtarget->tables->unit_count) * sizeof(uint64_t))};
    return machine;
}

MachineFunction *select_instructions(Function *function, const Cfg *cfg, Subtarget *subtarget,
                                     SelectOptions options, Arena *scratch)
{
    Selector selector = {.function = function,
                         .cfg = cfg,
                         .arena = scratch,
                         .machine =
                             create_machine(function, cfg, subtarget, options, function->arena)};
    drop_annotations(&selector);
    create_blocks(&selector);
    use_counters(&selector);
    selector.reducer =
        (Reducer){.matcher = matcher_create(subtarget, function, options.optimise_size, scratch),
                  .machine = selector.machine,
                  .home_of = selector_home_of,
                  .shares_tuples = options.optimise,
                  .location = symbol_at(function->module, function->symbol)->location};
    selector.is_needed = ARENA_NEW(scratch, bool, function->node_count);
    selector.homes = ARENA_NEW(scratch, Home, function->node_count);
    selector.blocks = ARENA_NEW(scratch, SelectedBlock, function->blocks.count);
    ARRAY_RESERVE(scratch, &selector.reducer.matcher.labels, 2 * (size_t)function->node_count);
    ARRAY_RESERVE(scratch, &selector.reducer.matcher.bindings, 4 * (size_t)function->node_count);
    ARRAY_RESERVE(function->arena, &selector.machine->virtual_classes, function->node_count);
    gather_facts(&selector);
    label_nodes(&selector);
    find_needed(&selector);

    create_phi_homes(&selector);
    ARRAY_EACH(BlockRef, block, &cfg->order)
        select_block(&selector, *block);
    place_hoisted(&selector);
    replace_phis(&selector);
    return selector.machine;
}
