/* Emits a test's instructions by carrying out its subjects' own rules, with no matching. Only the
 * loads and stores around them are selected in the usual way. */
#include "gen/exercise/test.h"

#include "passes/machine/select/reduce.h"
#include "runtime/ir/module.h"
#include "runtime/support/bits.h"

typedef struct Coder {
    Reducer reducer; /* first, so that it leads back to the coder */
    const Test *test;
    Function *function;
    ARRAY(Home) leaves;
    ValueRef area; /* the function's argument */
    SymbolRef area_symbol;
    ValueRef *inputs;
    Home (*results)[RESULT_LIMIT]; /* by use */
    Home taken;
    InstructionArray code;
} Coder;

/* A value that is in that register. */
static ValueRef leaf(Coder *coder, Home home, TypeRef type)
{
    ValueRef value = node_create(coder->function, OP_INCOMING, type, NULL, 0);
    node_at(coder->function, value)->index = coder->leaves.count;
    ARRAY_PUSH(coder->function->arena, &coder->leaves, home);
    return value;
}

static Home home_of(Reducer *reducer, ValueRef value)
{
    const Coder *coder = (const Coder *)reducer;
    const Node *node = node_at(coder->function, value);
    if (node->op == OP_INCOMING)
        return coder->leaves.items[node->index];
    LabelRef label = matcher_label(&reducer->matcher, value);
    if (label < FIRST_LABEL)
        diagnostics_fail(coder->function->arena->diagnostics, NO_LOCATION,
                         "the test needs a rule for %s of %s", opcode_info[node->op].enumerator,
                         type_short_name(coder->function->arena, node->type));
    Home results[RESULT_LIMIT] = {{0}};
    reduce_label(reducer, label, results);
    return results[0];
}

static ValueRef binary(Coder *coder, Opcode op, TypeRef type, ValueRef left, ValueRef right)
{
    return node_create(coder->function, op, type, (ValueRef[]){left, right}, 2);
}

static ValueRef number(Coder *coder, TypeRef type, uint64_t bits)
{
    return action_constant(coder->function, &(ActionInfo){.type = type}, bits);
}

/* A load, or with a value a store, of one member of the port. */
static ValueRef access_port(Coder *coder, const Port *port, uint32_t member, ValueRef value)
{
    TypeRef word = coder->test->subtarget->address_type;
    uint32_t size = port->size / port->member_count;
    uint32_t offset = port->offset + member * size;
    ValueRef address = offset
                           ? binary(coder, OP_ADD, word, coder->area, number(coder, word, offset))
                           : coder->area;
    ValueRef access = value ? binary(coder, OP_STORE, TYPE_VOID, value, address)
                            : node_create(coder->function, OP_LOAD, port->carrier, &address, 1);
    node_at(coder->function, access)->memory =
        (MemoryAccess){.type = port->carrier, .alignment_log2 = (uint8_t)trailing_zeros(size)};
    return access;
}

/* Between a whole address and its distance from the area. */
static Home relocate(Coder *coder, Opcode op, Home home, TypeRef type)
{
    ValueRef area = type_is_vector(type)
                        ? node_create(coder->function, OP_SPLAT, type, &coder->area, 1)
                        : coder->area;
    return home_of(&coder->reducer, binary(coder, op, type, leaf(coder, home, type), area));
}

static ValueRef first_selectable(Coder *coder, const ValueRef *ways, uint32_t count)
{
    while (count > 1 && matcher_label(&coder->reducer.matcher, *ways) < FIRST_LABEL) {
        ways++;
        count--;
    }
    return *ways;
}

static bool holds_truths(const Coder *coder, const Port *port)
{
    const TargetTables *tables = coder->test->subtarget->tables;
    return !tables->classes.items[port->class_ref].tuple_of &&
           type_lane(class_type(tables, port->class_ref)) == TYPE_I1;
}

static Home to_truths(Coder *coder, const Port *port, Home home)
{
    ValueRef value = leaf(coder, home, port->carrier);
    ValueRef ways[] = {binary(coder, OP_EQ, port->type, value, number(coder, port->carrier, 1)),
                       binary(coder, OP_NE, port->type, value, number(coder, port->carrier, 0)),
                       node_create(coder->function, OP_TRUNC, port->type, &value, 1)};
    return home_of(&coder->reducer, first_selectable(coder, ways, COUNT_OF(ways)));
}

static Home from_truths(Coder *coder, const Port *port, Home home)
{
    ValueRef operands[] = {leaf(coder, home, port->type), number(coder, port->carrier, 1),
                           number(coder, port->carrier, 0)};
    ValueRef ways[] = {node_create(coder->function, OP_SELECT, port->carrier, operands, 3),
                       node_create(coder->function, OP_ZEXT, port->carrier, operands, 1)};
    return home_of(&coder->reducer, first_selectable(coder, ways, COUNT_OF(ways)));
}

static Home member_of(const Coder *coder, Home whole, uint32_t member)
{
    const TargetTables *tables = coder->test->subtarget->tables;
    const ClassInfo *info = &tables->classes.items[whole.class_ref];
    if (!info->tuple_of)
        return whole;
    Range parts = tables->registers.items[list_item(tables, info->registers, 0)].parts;
    return (Home){whole.reg, tables->parts.items[parts.first + member].name, info->tuple_of};
}

static ValueRef load_input(Coder *coder, const Port *port)
{
    if (port->role == ROLE_SYMBOL)
        return constant_symbol(coder->function, port->type,
                               (SymbolAddress){coder->area_symbol, (int32_t)coder->test->aim});
    Home whole = home_create(&coder->reducer, port->class_ref);
    for (uint32_t i = 0; i < port->member_count; i++) {
        Home loaded = home_of(&coder->reducer, access_port(coder, port, i, NO_VALUE));
        if (port->role == ROLE_ADDRESS)
            loaded = relocate(coder, OP_ADD, loaded, port->type);
        if (holds_truths(coder, port))
            loaded = to_truths(coder, port, loaded);
        emit_copy(&coder->reducer, member_of(coder, whole, i), loaded);
        ARRAY_LAST(coder->reducer.out).operands->access |= i ? ACCESS_KEEP : 0;
    }
    return leaf(coder, whole, port->type);
}

static void store_output(Coder *coder, const Port *port, Home result)
{
    Home whole = home_create(&coder->reducer, port->class_ref);
    emit_copy(&coder->reducer, whole, result);
    for (uint32_t i = 0; i < port->member_count; i++) {
        Home home = member_of(coder, whole, i);
        if (port->role == ROLE_ADDRESS)
            home = relocate(coder, OP_SUB, home, port->type);
        if (holds_truths(coder, port))
            home = from_truths(coder, port, home);
        home_of(&coder->reducer, access_port(coder, port, i, leaf(coder, home, port->carrier)));
    }
}

static LabelRef label_form(Coder *coder, const Use *use);

static void bind(Coder *coder, const Use *use, Bound bound[OPERAND_LIMIT])
{
    for (uint32_t i = 0; i < use->subject->info.variable_count; i++) {
        const OperandInfo *operand = &use->subject->variables[i].info;
        UseArgument argument = use->arguments[i];
        bound[i] =
            (Bound){.label = operand->kind == OPERAND_IMMEDIATE || operand->kind == OPERAND_SYMBOL
                                 ? BOUND_AS_IT_IS
                                 : BOUND_IN_REGISTER};
        if (argument.kind == ARGUMENT_INPUT)
            bound[i].value = coder->inputs[argument.index];
        else if (argument.kind == ARGUMENT_CONSTANT)
            bound[i].value = constant_bits(coder->function, operand->type, argument.bits);
        else if (argument.kind == ARGUMENT_FLAGS)
            bound[i].value =
                leaf(coder, coder->results[argument.index][argument.bits], operand->type);
        else if (argument.kind == ARGUMENT_FORM)
            bound[i].label = label_form(coder, &coder->test->uses.items[argument.index]);
    }
}

/* What the matcher would have made, had it chosen this. */
static LabelRef label_form(Coder *coder, const Use *use)
{
    Matcher *matcher = &coder->reducer.matcher;
    Bound bound[OPERAND_LIMIT];
    bind(coder, use, bound);
    ARRAY_PUSH(matcher->arena, &matcher->labels,
               (Label){.rule = use->subject->rule, .bound = matcher->bindings.count});
    for (uint32_t i = 0; i < use->subject->info.variable_count; i++)
        ARRAY_PUSH(matcher->arena, &matcher->bindings, bound[i]);
    return matcher->labels.count - 1;
}

/* Says that a form which steps writes its register, and returns that. */
static Home take_stepped_register(const Coder *coder, const Port *port)
{
    uint32_t form = coder->test->uses.items[port->use].subject->instruction;
    ARRAY_EACH(MachineInstruction, instruction, &coder->code) {
        EACH_OPERAND(operand, instruction) {
            if (operand->kind != MACHINE_FORM || operand->form != form)
                continue;
            operand[1].access |= ACCESS_WRITE;
            return (Home){.reg = operand[1].reg, .class_ref = port->class_ref};
        }
    }
    return (Home){0};
}

static BlockRef add_block(MachineFunction *machine)
{
    BlockRef block = machine_block_create(machine);
    machine_block(machine, block)->frequency = 1;
    ARRAY_PUSH(machine->arena, &machine->order, block);
    return block;
}

static void add_edge(MachineFunction *machine, BlockRef from, BlockRef to, float probability)
{
    ARRAY_PUSH(machine->arena, &machine_block(machine, from)->successors,
               (MachineEdge){to, probability});
    ARRAY_PUSH(machine->arena, &machine_block(machine, to)->predecessors, from);
}

static void end_block(Coder *coder, BlockRef block, BlockRef next, float probability)
{
    MachineFunction *machine = coder->reducer.machine;
    ARRAY_PUSH(machine->arena, &coder->code, machine_jump(machine, next));
    machine_block(machine, block)->instructions = coder->code;
    coder->code = (InstructionArray){0};
    add_edge(machine, block, next, probability);
}

/* Each way out of the branch that has just been emitted says that it was the one. */
static BlockRef follow_branch(Coder *coder, BlockRef block)
{
    MachineFunction *machine = coder->reducer.machine;
    BlockRef ways[] = {add_block(machine), coder->reducer.target};
    ARRAY_PUSH(machine->arena, &machine->order, coder->reducer.target);
    BlockRef last = add_block(machine);
    add_edge(machine, block, ways[1], 0.25F);
    end_block(coder, block, ways[0], 0.75F);
    for (uint32_t i = 0; i < COUNT_OF(ways); i++) {
        emit_copy(&coder->reducer, coder->taken,
                  home_of(&coder->reducer, number(coder, machine->subtarget->address_type, i)));
        machine_block(machine, ways[i])->frequency = 1;
        end_block(coder, ways[i], last, 1);
    }
    return last;
}

/* Returns the block in which the code goes on. */
static BlockRef emit_uses(Coder *coder, BlockRef block)
{
    const Test *test = coder->test;
    const Port *taken = NULL;
    ARRAY_EACH(const Port, output, &test->outputs)
        taken = output->kind == OUTPUT_TAKEN ? output : taken;
    if (taken)
        coder->reducer.target = machine_block_create(coder->reducer.machine);
    for (uint32_t i = 0; i < test->uses.count; i++) {
        const Use *use = &test->uses.items[i];
        Bound bound[OPERAND_LIMIT];
        if (use->subject->info.nonterminal)
            continue;
        bind(coder, use, bound);
        reduce_rule(&coder->reducer, &use->subject->info, bound, coder->results[i]);
    }
    ARRAY_EACH(const Port, output, &test->outputs) {
        if (output->kind == OUTPUT_STEPPED)
            coder->results[output->use][0] = take_stepped_register(coder, output);
    }
    if (!taken)
        return block;
    coder->taken = home_create(&coder->reducer, taken->class_ref);
    return follow_branch(coder, block);
}

static Home home_of_output(Coder *coder, const Port *output)
{
    if (output->kind == OUTPUT_KEPT)
        return home_of(&coder->reducer, coder->inputs[output->result]);
    return output->kind == OUTPUT_TAKEN ? coder->taken
                                        : coder->results[output->use][output->result];
}

/* The copy that puts the argument where it is returned. */
static uint32_t find_returned_copy(const MachineFunction *machine, const InstructionArray *code)
{
    for (uint32_t i = code->count; i--;) {
        const MachineInstruction *copy = &code->items[i];
        if (copy->opcode == MACHINE_COPY && !register_is_virtual(copy->operands[0].reg) &&
            register_is_virtual(copy->operands[1].reg))
            return i;
    }
    diagnostics_fail(machine->arena->diagnostics, NO_LOCATION,
                     "tests need a convention that returns an address in a register");
}

/* An encoding may have no room for some registers of a class, so this turns the allocator from its
 * usual ones to the others. */
static void reserve_early_registers(const Test *test, MachineFunction *machine)
{
    enum { SMALLEST_CLASS = 16 };
    const TargetTables *tables = machine->tables;
    ARRAY_EACH(const Port, input, &test->inputs) {
        Range registers = tables->classes.items[input->class_ref].registers;
        bool is_home = input->class_ref == subtarget_home_class(test->subtarget, input->type);
        for (uint32_t i = 0;
             is_home && registers.count >= SMALLEST_CLASS && i < registers.count / 2; i++)
            units_add_register(tables, machine->reserved_units, list_item(tables, registers, i));
    }
}

void test_write_code(const Test *test, MachineFunction *machine, SymbolRef area)
{
    Arena *arena = machine->arena;
    Coder coder = {
        .reducer = {.matcher = matcher_create(test->subtarget, machine->source, false, arena),
                    .machine = machine,
                    .home_of = home_of,
                    .out = &coder.code},
        .test = test,
        .function = machine->source,
        .area_symbol = area,
        .inputs = ARENA_NEW(arena, ValueRef, test->inputs.count + 1),
        .results = arena_allocate_zeroed(arena, test->uses.count, sizeof *coder.results)};
    if (test->variant == DEMANDING_VARIANT)
        reserve_early_registers(test, machine);
    BlockRef block = machine->order.items[0];
    InstructionArray stub = machine_block(machine, block)->instructions;
    uint32_t split = find_returned_copy(machine, &stub);
    Register argument = stub.items[split].operands[1].reg;
    coder.area = leaf(&coder, (Home){argument, NO_PART, virtual_class(machine, argument)},
                      test->subtarget->address_type);
    for (uint32_t i = 0; i < split; i++)
        ARRAY_PUSH(arena, &coder.code, stub.items[i]);
    for (uint32_t i = 0; i < test->inputs.count; i++)
        coder.inputs[i] = load_input(&coder, &test->inputs.items[i]);
    block = emit_uses(&coder, block);
    ARRAY_EACH(const Port, output, &test->outputs)
        store_output(&coder, output, home_of_output(&coder, output));
    for (uint32_t i = split; i < stub.count; i++)
        ARRAY_PUSH(arena, &coder.code, stub.items[i]);
    machine_block(machine, block)->instructions = coder.code;
}
