/* Builds the IR that says what a test should do, from the meanings and patterns as they were
 * written. Nothing normalises it, so that a fault there cannot hide one in the description. */
#include "gen/exercise/test.h"

#include "runtime/ir/module.h"
#include "runtime/support/bits.h"
#include "runtime/target/expression.h"

typedef struct UseValues {
    ValueRef variables[OPERAND_LIMIT];
    ValueRef results[RESULT_LIMIT];
    ValueRef taken;
} UseValues;

static ValueRef value_of_argument(const Test *test, const UseValues *uses, UseArgument argument,
                                  TypeRef type)
{
    switch (argument.kind) {
    case ARGUMENT_INPUT:
        return test->inputs.items[argument.index].value;
    case ARGUMENT_CONSTANT:
        return constant_bits(test->reference, type, argument.bits);
    case ARGUMENT_FORM:
    case ARGUMENT_FLAGS:
        return uses[argument.index].results[argument.bits];
    default:
        return constant_undef(test->reference, type ? type : TYPE_I1);
    }
}

static const char *why_unchecked(const Test *test, const Subject *subject)
{
    const InstructionInfo *info =
        &test->subtarget->tables->instructions.items[subject->instruction];
    bool says_something = false;
    for (uint32_t i = 0; i < subject->outcome_count; i++) {
        const Outcome *outcome = &subject->outcomes[i];
        if (!outcome->steps && (!outcome->result_count || info->reads_memory))
            return "it is opaque";
        says_something |= outcome->steps != NULL;
        for (uint32_t step = 0; outcome->steps && step < outcome->step_count; step++) {
            if (outcome->steps[step].op == OP_INTRINSIC)
                return "an intrinsic has no meaning but that of its instructions";
        }
    }
    if (info->uses.count)
        return "it reads registers that are not its operands";
    return says_something ? NULL : "it is opaque";
}

static void build_outcome(Builder *builder, const Outcome *outcome, UseValues *use)
{
    const ExpressionStep *root = &outcome->steps[outcome->step_count - 1];
    bool branches = opcode_info[root->op].shape == SHAPE_JUMP;
    ValueRef values[EXPRESSION_SIZE_LIMIT];
    expression_build(builder, outcome->steps, outcome->step_count - branches, use->variables, NULL,
                     values);
    if (branches)
        use->taken = root->op == OP_JUMP ? constant_bits(builder->function, TYPE_I1, 1)
                                         : values[root->operands[0]];
    for (uint32_t i = 0; i < outcome->result_count; i++) {
        ValueRef value = values[outcome->step_count - 1];
        use->results[outcome->first_result + i] =
            outcome->result_count > 1 ? build_extract_value(builder, value, i) : value;
    }
}

static void build_use(Test *test, Builder *builder, UseValues *uses, uint32_t index)
{
    const Use *use = &test->uses.items[index];
    const Subject *subject = use->subject;
    for (uint32_t i = 0; i < subject->info.variable_count; i++) {
        const OperandInfo *operand = &subject->variables[i].info;
        uses[index].variables[i] = value_of_argument(test, uses, use->arguments[i], operand->type);
        if (operand->is_result)
            uses[index].results[i] = uses[index].variables[i];
    }
    for (uint32_t i = 0; i < subject->outcome_count; i++) {
        if (subject->outcomes[i].steps)
            build_outcome(builder, &subject->outcomes[i], &uses[index]);
    }
    uint32_t guard = test->subtarget->tables->instructions.items[subject->instruction].guard;
    if (guard)
        test->guard = uses[index].variables[guard - 1];
}

static ValueRef value_of_output(Builder *builder, const Port *output, const UseValues *use)
{
    if (output->kind == OUTPUT_TAKEN)
        return build_resize(builder, OP_ZEXT, use->taken, output->type);
    if (output->kind == OUTPUT_STEPPED)
        return build_binary(builder, OP_ADD, use->variables[0],
                            build_resize(builder, OP_SEXT, use->variables[1], output->type));
    return use->results[output->result];
}

/* The interpreter knows no tables, so it needs the lanes spelt out. */
static void spell_out_permutation(const Test *test, Node *node)
{
    const TargetTables *tables = test->subtarget->tables;
    Function *function = test->reference;
    Range lanes = tables->permutations.items[node->index].lanes;
    ValueRef *indices = ARENA_NEW(test->arena, ValueRef, lanes.count);
    for (uint32_t i = 0; i < lanes.count; i++)
        indices[i] = constant_bits(function, TYPE_I32, list_item(tables, lanes, i));
    ValueRef operands[] = {
        node_operand(function, node, 0), node_operand(function, node, node->operand_count - 1),
        node_create(function, OP_COMPOSE, type_vector(TYPE_I32, lanes.count, false), indices,
                    lanes.count)};
    node->op = OP_SHUFFLE;
    node_set_operands(function, node, operands, COUNT_OF(operands));
}

uint32_t access_address_operand(const Node *access)
{
    if (access->op == OP_MASKED_STORE || access->op == OP_SCATTER)
        return 1;
    return opcode_is_store(access->op) ? access->operand_count - 1 : 0;
}

/* From each of its addresses. */
uint32_t access_size(const Test *test, const Node *access)
{
    TypeRef type = access->memory.type;
    uint32_t address = access_address_operand(access);
    if (type_is_vector(operand_node(test->reference, access, address)->type))
        type = type_lane(type);
    uint32_t count = opcode_is_store(access->op) ? address : opcode_result_count(access->op);
    Size size = layout_store_size(&test->reference->module->layout, type);
    return count * (uint32_t)(size.fixed + size.scalable * test->vscale);
}

static Port *input_of(const Test *test, ValueRef value)
{
    const Node *node = node_at(test->reference, value);
    return node->op == OP_PARAMETER ? &test->inputs.items[node->index] : NULL;
}

/* The input to which the rest of an address is added; a symbol, if there is one. */
static Port *base_of(const Test *test, ValueRef value)
{
    const Function *function = test->reference;
    const Node *node = node_at(function, value);
    if (node->op != OP_ADD && node->op != OP_SUB && node->op != OP_SPLAT)
        return input_of(test, value);
    Port *first = base_of(test, node_operand(function, node, 0));
    Port *second = node->op == OP_ADD ? base_of(test, node_operand(function, node, 1)) : NULL;
    return !first || (second && second->role == ROLE_SYMBOL) ? second : first;
}

/* The base is chosen to make up for any scalar, unless it is a symbol. */
static void mark_indices(const Test *test, ValueRef value, bool scalars_too)
{
    const Node *node = node_at(test->reference, value);
    Port *input = input_of(test, value);
    if (input && input->role == ROLE_PLAIN && (scalars_too || type_is_vector(input->type)))
        input->role = ROLE_INDEX;
    for (uint32_t i = 0; i < node->operand_count; i++)
        mark_indices(test, node_operand(test->reference, node, i), scalars_too);
}

static void give_roles(const Test *test, const Node *access)
{
    ValueRef address = node_operand(test->reference, access, access_address_operand(access));
    Port *base = base_of(test, address);
    if (!base)
        return;
    base->role = base->role == ROLE_SYMBOL ? ROLE_SYMBOL : ROLE_ADDRESS;
    mark_indices(test, address, base->role == ROLE_SYMBOL);
}

/* Where the area lies is not known, so nothing may depend on that but by addition. */
static bool follow_addresses(Test *test)
{
    const Function *function = test->reference;
    bool *is_address = ARENA_NEW(test->arena, bool, function->node_count);
    ARRAY_EACH(const Port, input, &test->inputs)
        is_address[input->value] = input->role == ROLE_ADDRESS || input->role == ROLE_SYMBOL;
    EACH_NODE(value, function, ENTRY_BLOCK) {
        const Node *node = node_at(function, value);
        uint32_t addresses = 0;
        for (uint32_t i = 0; i < node->operand_count; i++)
            addresses |= (uint32_t)is_address[node_operand(function, node, i)] << i;
        bool is_access = !opcode_has(node->op, PROPERTY_PURE);
        is_address[value] = ((node->op == OP_SUB || node->op == OP_SPLAT) && addresses == 1) ||
                            (node->op == OP_ADD && population_count(addresses) == 1);
        if (is_access ? addresses != 1U << access_address_operand(node)
                      : addresses && !is_address[value])
            return false;
    }
    ARRAY_EACH(Port, output, &test->outputs)
        output->role = is_address[output->value] ? ROLE_ADDRESS : ROLE_PLAIN;
    return true;
}

void test_build_reference(Test *test, Module *module)
{
    ARRAY_EACH(const Use, use, &test->uses)
        test->unchecked = test->unchecked ? test->unchecked : why_unchecked(test, use->subject);
    if (test->unchecked)
        return;
    Function *function = test->reference = function_create(module, test->arena, NO_SYMBOL);
    Builder builder = {.function = function, .block = block_create(function)};
    ARRAY_EACH(Port, input, &test->inputs) {
        input->value = node_create(function, OP_PARAMETER, input->type, NULL, 0);
        node_at(function, input->value)->index = (uint32_t)(input - test->inputs.items);
    }
    UseValues *uses = ARENA_NEW(test->arena, UseValues, test->uses.count);
    for (uint32_t i = 0; i < test->uses.count; i++)
        build_use(test, &builder, uses, i);
    ARRAY_EACH(Port, output, &test->outputs)
        output->value = output->kind == OUTPUT_KEPT
                            ? test->inputs.items[output->result].value
                            : value_of_output(&builder, output, &uses[output->use]);
    EACH_NODE(value, function, ENTRY_BLOCK) {
        Node *node = node_at(function, value);
        if (node->op == OP_PERMUTE)
            spell_out_permutation(test, node);
        else if (!opcode_has(node->op, PROPERTY_PURE))
            give_roles(test, node);
    }
    if (!follow_addresses(test))
        test->unchecked = "it depends on where in memory something is";
}
