/* Each request becomes a few IR nodes whose leaves are physical registers, and goes through the
 * same matcher as the program did. So a description needs no special instructions for frames or
 * spills. A request that is like an earlier one follows its recipe instead. */
#include "passes/machine/select/expander.h"

#include "passes/machine/select/snippet.h"
#include "runtime/ir/module.h"
#include "runtime/support/bits.h"
#include "runtime/target/expression.h"

#include <stdlib.h>

_Noreturn void expander_fail(const Expander *expander, const char *what)
{
    diagnostics_fail(expander->machine->arena->diagnostics, expander->reducer.location,
                     "the target '%s' has no way to %s with only its scratch registers",
                     expander->machine->tables->name, what);
}

static Home home_of(Reducer *reducer, ValueRef value)
{
    const Node *node = node_at(reducer->matcher.function, value);
    if (node->op == OP_INCOMING)
        return (Home){.reg = node->index,
                      .class_ref = subtarget_class_of(reducer->machine->subtarget, node->index)};
    Home results[RESULT_LIMIT] = {{0}};
    reduce_label(reducer, matcher_label(&reducer->matcher, value), results);
    return results[0];
}

Expander *expander_create(MachineFunction *machine)
{
    Function *function = machine->source;
    Expander *expander = ARENA_NEW(machine->arena, Expander, 1);
    *expander =
        (Expander){.reducer = {.machine = machine,
                               .home_of = home_of,
                               .location = symbol_at(function->module, function->symbol)->location},
                   .recipes = recipes_of(machine->subtarget),
                   .machine = machine,
                   .function = function};
    return expander;
}

static void prepare_to_match(Expander *expander)
{
    MachineFunction *machine = expander->machine;
    if (!expander->reducer.matcher.function)
        expander->reducer.matcher = matcher_create(machine->subtarget, expander->function,
                                                   machine->optimise_size, machine->arena);
    expander->reducer.memory = (MemoryFacts){0};
}

/* If there is none, the expander is left ready to work the request out. */
static inline bool follow_recipe(Expander *expander, InstructionArray *out, const Request *request)
{
    if (recipes_follow(expander->recipes, expander->machine, request, expander->reducer.location,
                       out))
        return true;
    prepare_to_match(expander);
    return false;
}

static void record_recipe(const Expander *expander, const InstructionArray *out,
                          const Request *request, uint32_t first)
{
    recipes_record(expander->recipes, expander->machine, request, out, first);
}

static ValueRef leaf(Expander *expander, Register reg, TypeRef type)
{
    uint64_t key = (uint64_t)reg << 32 | type;
    ValueRef value = map_get(&expander->leaves, key);
    if (!value) {
        value = node_create(expander->function, OP_INCOMING, type, NULL, 0);
        node_at(expander->function, value)->index = reg;
        map_set(expander->machine->arena, &expander->leaves, key, value);
    }
    return value;
}

/* Returns false, with nothing added, if the rule needs too many registers. */
static bool apply_rule(Expander *expander, InstructionArray *out, const RuleInfo *rule,
                       const Bound *bound, const Register *destinations)
{
    MachineFunction *machine = expander->machine;
    Snippet snippet = {
        .machine = machine, .instructions = expander->spare, .result_count = rule->results.count};
    expander->spare = (InstructionArray){0};
    expander->reducer.out = &snippet.instructions;
    machine->virtual_classes.count = 0;
    reduce_rule(&expander->reducer, rule, bound, snippet.results);
    for (uint32_t i = 0; i < snippet.result_count; i++)
        snippet.destinations[i] = destinations[i];
    bool fits = snippet_assign(&snippet);
    for (uint32_t i = 0; fits && i < snippet.instructions.count; i++) {
        const MachineInstruction *made = &snippet.instructions.items[i];
        if (made->opcode == MACHINE_COPY)
            expand_copy(expander, out, made->operands[0].reg, made->operands[1].reg);
        else
            ARRAY_PUSH(machine->arena, out, *made);
    }
    expander->spare = snippet.instructions;
    expander->spare.count = 0;
    return fits;
}

/* Selects a node into the destinations; false, with nothing added, if that cannot be done. */
static bool try_node(Expander *expander, InstructionArray *out, ValueRef value,
                     const Register *destinations)
{
    Matcher *matcher = &expander->reducer.matcher;
    LabelRef ref = matcher_label(matcher, value);
    const Label *label = &matcher->labels.items[ref];
    return ref >= FIRST_LABEL &&
           apply_rule(expander, out, &matcher->tables->rules.items[label->rule],
                      &matcher->bindings.items[label->bound], destinations);
}

/* A register in no class, as a stack pointer may be, is copied like any address. */
static bool can_hold(const Subtarget *subtarget, ClassRef class_ref, Register reg)
{
    return class_has(subtarget, class_ref, reg) ||
           (class_ref == subtarget_home_class(subtarget, subtarget->address_type) &&
            !subtarget_class_of(subtarget, reg));
}

static const RuleInfo *copy_rule(const Subtarget *subtarget, Register to, Register from)
{
    const TargetTables *tables = subtarget->tables;
    const RuleInfo *best = NULL;
    EACH_RECORD(CopyInfo, copy, tables->copies, ALL_ROWS(tables->copies)) {
        const RuleInfo *rule = &tables->rules.items[copy->rule];
        if ((!best || rule->cost < best->cost) && subtarget_enables(subtarget, rule->predicate) &&
            can_hold(subtarget, copy->to, to) && can_hold(subtarget, copy->from, from))
            best = rule;
    }
    return best;
}

/* By the parts that make up the registers, in an order that overwrites none before it is read. */
static bool copy_by_parts(Expander *expander, InstructionArray *out, Register to, Register from)
{
    const TargetTables *tables = expander->machine->tables;
    const PartInfo *items = &tables->parts.items[tables->registers.items[to].parts.first];
    uint32_t count = tables->registers.items[to].own_part_count;
    for (uint32_t i = 0; i < count; i++) {
        if (count < 2 || !register_part(tables, from, items[i].name))
            return false;
    }
    if (!count)
        return false;
    bool backwards = registers_overlap(tables, items->reg, from);
    for (uint32_t i = 0; i < count; i++) {
        const PartInfo *part = &items[backwards ? count - 1 - i : i];
        expand_copy(expander, out, part->reg, register_part(tables, from, part->name));
    }
    return true;
}

void expand_copy(Expander *expander, InstructionArray *out, Register to, Register from)
{
    const TargetTables *tables = expander->machine->tables;
    Request request = {.registers = {to, from}};
    uint32_t first = out->count;
    if (to == from || follow_recipe(expander, out, &request))
        return;
    const RuleInfo *rule = copy_rule(expander->machine->subtarget, to, from);
    Bound bound[OPERAND_LIMIT] = {{0}};
    if (rule) {
        const PatternStep *source =
            &tables->pattern_steps.items[rule->pattern.first + rule->pattern.count - 1];
        bound[source->variable] = (Bound){leaf(expander, from, source->type), BOUND_IN_REGISTER};
    }
    if (rule ? !apply_rule(expander, out, rule, bound, &to)
             : !copy_by_parts(expander, out, to, from))
        expander_fail(expander, string_format(expander->machine->arena, "copy %s to %s",
                                              tables->registers.items[from].name,
                                              tables->registers.items[to].name));
    record_recipe(expander, out, &request, first);
}

void expand_jump(Expander *expander, InstructionArray *out, BlockRef target)
{
    Request request = {.op = OP_JUMP, .named = {.kind = MACHINE_BLOCK, .block = target}};
    uint32_t first = out->count;
    if (follow_recipe(expander, out, &request))
        return;
    expander->reducer.target = target;
    if (!try_node(expander, out, node_create(expander->function, OP_JUMP, TYPE_VOID, NULL, 0),
                  request.registers))
        expander_fail(expander, "jump");
    record_recipe(expander, out, &request, first);
}

/* False if the constant is too wide for a request to hold. */
static bool describe_constant(const Function *function, const Node *node, Request *request)
{
    if (node->op == OP_SYMBOL) {
        request->number.fixed = (int64_t)symbol_variable(function->module, node->address);
        request->named = (MachineOperand){.kind = MACHINE_SYMBOL, .address = node->address};
        return true;
    }
    const Node *lane = node->op == OP_SPLAT ? operand_node(function, node, 0) : node;
    request->number.fixed = (int64_t)lane->bits;
    return lane->op == OP_CONSTANT && type_width(lane->type) <= WORD_BITS;
}

void expand_constant(Expander *expander, InstructionArray *out, Register to, ValueRef value)
{
    const Node *node = node_at(expander->function, value);
    Request request = {.op = node->op, .type = node->type, .registers = {to}};
    uint32_t first = out->count;
    bool is_described = describe_constant(expander->function, node, &request);
    if (is_described && follow_recipe(expander, out, &request))
        return;
    prepare_to_match(expander);
    if (!try_node(expander, out, value, &to))
        expander_fail(expander, "make a constant");
    if (is_described)
        record_recipe(expander, out, &request, first);
}

static ValueRef with_constant(Expander *expander, Opcode op, Register from, int64_t constant)
{
    TypeRef type = expander->machine->subtarget->address_type;
    ValueRef operands[] = {leaf(expander, from, type),
                           constant_signed(expander->function, type, constant)};
    return node_create(expander->function, op, type, operands, COUNT_OF(operands));
}

void expand_with_constant(Expander *expander, InstructionArray *out, Opcode op, Register to,
                          Register from, int64_t constant)
{
    if (op == OP_SUB) {
        op = OP_ADD;
        constant = (int64_t)(0 - (uint64_t)constant);
    }
    if (op == OP_ADD && !constant) {
        expand_copy(expander, out, to, from);
        return;
    }
    Request request = {.op = op, .registers = {to}, .base = from, .number.fixed = constant};
    uint32_t first = out->count;
    if (follow_recipe(expander, out, &request))
        return;
    if (!try_node(expander, out, with_constant(expander, op, from, constant), &to))
        expander_fail(expander, "compute an address");
    record_recipe(expander, out, &request, first);
}

static ValueRef add_offset(Expander *expander, ValueRef base, int64_t offset, bool is_scalable)
{
    if (!offset)
        return base;
    TypeRef type = expander->machine->subtarget->address_type;
    ValueRef operands[] = {base, constant_signed(expander->function, type, offset)};
    if (is_scalable)
        operands[1] = node_create(expander->function, OP_VSCALE, type, &operands[1], 1);
    return node_create(expander->function, OP_ADD, type, operands, COUNT_OF(operands));
}

/* What takes too many registers is added in parts, each as aligned as the whole or a half of it. */
static void add_scalable(Expander *expander, InstructionArray *out, Register to, Register from,
                         int64_t offset)
{
    ValueRef base = leaf(expander, from, expander->machine->subtarget->address_type);
    if (try_node(expander, out, add_offset(expander, base, offset, true), &to))
        return;
    int64_t part = 1;
    while (part * 2 < llabs(offset))
        part *= 2;
    if (part == 1)
        expander_fail(expander, "compute a scalable address");
    part = offset < 0 ? -part : part;
    add_scalable(expander, out, to, from, part);
    add_scalable(expander, out, to, to, offset - part);
}

/* The fixed part comes first: a large one needs `to` for itself. */
void expand_address(Expander *expander, InstructionArray *out, Register to, SlotAddress address)
{
    if (address.offset.fixed || !address.offset.scalable) {
        expand_with_constant(expander, out, OP_ADD, to, address.base, address.offset.fixed);
        address.base = to;
    }
    if (address.offset.scalable) {
        prepare_to_match(expander);
        add_scalable(expander, out, to, address.base, address.offset.scalable);
    }
}

/* The outer sum is the one that an access of that type is likely to fold. */
static ValueRef address_for(Expander *expander, TypeRef type, SlotAddress address)
{
    ValueRef base = leaf(expander, address.base, expander->machine->subtarget->address_type);
    Size offset = address.offset;
    if (type_is_scalable(type))
        return add_offset(expander, add_offset(expander, base, offset.fixed, false),
                          offset.scalable, true);
    return add_offset(expander, add_offset(expander, base, offset.scalable, true), offset.fixed,
                      false);
}

/* Loads into the registers, or stores them; there are two for a paired access. */
static bool try_access(Expander *expander, InstructionArray *out, Opcode op, ClassRef class_ref,
                       const Register *registers, SlotAddress address)
{
    const TargetTables *tables = expander->machine->tables;
    TypeRef type = class_type(tables, class_ref);
    ValueRef operands[STEP_OPERAND_LIMIT];
    uint32_t count = 0;
    for (; count + 1 < pattern_arity(op); count++)
        operands[count] = leaf(expander, registers[count], type);
    operands[count] = address_for(expander, type, address);
    ValueRef value = node_create(
        expander->function, op,
        count ? TYPE_VOID : operation_node_type(expander->function, op, type), operands, count + 1);
    node_at(expander->function, value)->memory.type = type;
    Size size = layout_store_size(&expander->function->module->layout, type);
    expander->reducer.memory.size = (uint16_t)(op == OP_LOAD || op == OP_STORE ? size.fixed : 0);
    if (tables->classes.items[class_ref].is_aligned)
        node_at(expander->function, value)->memory.alignment_log2 =
            (uint8_t)trailing_zeros(layout_alignment(&expander->function->module->layout, type));
    return try_node(expander, out, value, registers);
}

static bool try_access_from_scratch(Expander *expander, InstructionArray *out, Opcode op,
                                    ClassRef class_ref, Register reg, SlotAddress address)
{
    Range scratch = subtarget_setting(expander->machine->subtarget, SETTING_SCRATCH)->list;
    if (!scratch.count)
        return false;
    SlotAddress near = {.base = list_item(expander->machine->tables, scratch, 0)};
    expand_address(expander, out, near.base, address);
    return try_access(expander, out, op, class_ref, &reg, near);
}

static void access_one(Expander *expander, InstructionArray *out, Opcode op, ClassRef class_ref,
                       Register reg, SlotAddress address);

static bool try_conversion(Expander *expander, InstructionArray *out, Opcode op, TypeRef type,
                           Register to, ValueRef from)
{
    return try_node(expander, out, node_create(expander->function, op, type, &from, 1), &to);
}

/* A mask goes by way of a scratch register, as the vector that its class names. */
static bool try_mask_access(Expander *expander, InstructionArray *out, Opcode op,
                            ClassRef class_ref, Register reg, SlotAddress address)
{
    const Subtarget *subtarget = expander->machine->subtarget;
    TypeRef mask = class_type(subtarget->tables, class_ref);
    TypeRef vector = class_spill_type(subtarget->tables, class_ref);
    ClassRef holder = subtarget_home_class(subtarget, vector);
    Range scratch = subtarget_setting(subtarget, SETTING_SCRATCH)->list;
    for (uint32_t i = 0; i < scratch.count; i++) {
        Register spare = list_item(subtarget->tables, scratch, i);
        if (!class_has(subtarget, holder, spare))
            continue;
        if (op == OP_STORE &&
            !try_conversion(expander, out, OP_SEXT, vector, spare, leaf(expander, reg, mask)))
            return false;
        access_one(expander, out, op, holder, spare, address);
        return op == OP_STORE ||
               try_conversion(expander, out, OP_TRUNC, mask, reg, leaf(expander, spare, vector));
    }
    return false;
}

static void access_one(Expander *expander, InstructionArray *out, Opcode op, ClassRef class_ref,
                       Register reg, SlotAddress address)
{
    const TargetTables *tables = expander->machine->tables;
    if (tables->classes.items[class_ref].spill_type) {
        if (!try_mask_access(expander, out, op, class_ref, reg, address))
            expander_fail(expander, "keep a mask on the stack");
        return;
    }
    ClassRef member = tables->classes.items[class_ref].tuple_of;
    const RegisterInfo *info = &tables->registers.items[reg];
    for (uint32_t i = 0; member && i < info->own_part_count; i++) {
        access_one(expander, out, op, member, tables->parts.items[info->parts.first + i].reg,
                   address);
        Size size =
            layout_store_size(&expander->function->module->layout, class_type(tables, member));
        address.offset.fixed += size.fixed;
        address.offset.scalable += size.scalable;
    }
    if (!member && !try_access(expander, out, op, class_ref, &reg, address) &&
        !try_access_from_scratch(expander, out, op, class_ref, reg, address))
        expander_fail(expander,
                      string_format(expander->machine->arena, "%s %s on the stack",
                                    opcode_info[op].name,
                                    expander->machine->tables->registers.items[reg].name));
}

static void access_two(Expander *expander, InstructionArray *out, Opcode op, ClassRef class_ref,
                       const Register registers[2], SlotAddress address)
{
    uint32_t start = out->count;
    if (try_access(expander, out, op == OP_LOAD ? OP_LOAD_PAIR : OP_STORE_PAIR, class_ref,
                   registers, address) &&
        out->count == start + 1)
        return;
    out->count = start;
    int64_t size = layout_size(&expander->function->module->layout,
                               class_type(expander->machine->tables, class_ref))
                       .fixed;
    uint32_t first =
        op == OP_LOAD && registers_overlap(expander->machine->tables, registers[0], address.base);
    for (uint32_t i = 0; i < 2; i++) {
        SlotAddress own = address;
        own.offset.fixed += (i ^ first) * size;
        access_one(expander, out, op, class_ref, registers[i ^ first], own);
    }
}

/* `second` is NO_REGISTER unless there are two. */
static void access_memory(Expander *expander, InstructionArray *out, Opcode op, ClassRef class_ref,
                          Register first, Register second, SlotAddress address)
{
    Request request = {.op = op,
                       .type = class_ref,
                       .registers = {first, second},
                       .base = address.base,
                       .number = address.offset};
    uint32_t start = out->count;
    if (follow_recipe(expander, out, &request))
        return;
    if (second)
        access_two(expander, out, op, class_ref, request.registers, address);
    else
        access_one(expander, out, op, class_ref, first, address);
    record_recipe(expander, out, &request, start);
}

void expand_store(Expander *expander, InstructionArray *out, ClassRef class_ref, Register from,
                  SlotAddress address)
{
    access_memory(expander, out, OP_STORE, class_ref, from, NO_REGISTER, address);
}

void expand_load(Expander *expander, InstructionArray *out, ClassRef class_ref, Register to,
                 SlotAddress address)
{
    access_memory(expander, out, OP_LOAD, class_ref, to, NO_REGISTER, address);
}

void expand_store_pair(Expander *expander, InstructionArray *out, ClassRef class_ref,
                       const Register from[2], SlotAddress address)
{
    access_memory(expander, out, OP_STORE, class_ref, from[0], from[1], address);
}

void expand_load_pair(Expander *expander, InstructionArray *out, ClassRef class_ref,
                      const Register to[2], SlotAddress address)
{
    access_memory(expander, out, OP_LOAD, class_ref, to[0], to[1], address);
}
