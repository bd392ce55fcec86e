/* Random straight-line functions must compute the same once normalised. Operations and constants
 * are drawn so that the rules' patterns arise often, and a flag is set wherever it holds. */
#include "passes/ir/normalise.h"
#include "passes/pipeline/pipeline.h"
#include "runtime/ir/printer.h"
#include "runtime/ir/verifier.h"
#include "runtime/support/bits.h"
#include "runtime/target/subtarget.h"
#include "tests/unit/fixture.h"

#include <stdio.h>

enum {
    FUNCTION_COUNT = 20000,
    STEP_LIMIT = 9,
    INPUT_COUNT = 6,
    PARAMETER_COUNT = 4,
    MEMORY_SIZE = 16,
    VALUE_LIMIT = 4096,
};

typedef struct Machine {
    uint64_t parameters[PARAMETER_COUNT];
    uint8_t memory[MEMORY_SIZE];
    uint64_t values[VALUE_LIMIT];
    uint64_t result;
} Machine;

typedef struct Trial {
    Fixture *fixture;
    uint64_t seed;
    Builder builder;
    NormaliseOptions options;
    TypeRef type; /* of most values */
    IndexArray values;
    Machine machines[INPUT_COUNT];
} Trial;

static const TypeRef TYPES[] = {TYPE_I8, TYPE_I16, TYPE_I32, TYPE_I64, TYPE_I32, TYPE_I64};

static const Opcode BINARY_OPS[] = {OP_ADD,  OP_ADD,  OP_ADD,  OP_SUB,  OP_SUB,  OP_MUL,  OP_AND,
                                    OP_AND,  OP_AND,  OP_OR,   OP_OR,   OP_XOR,  OP_XOR,  OP_SHL,
                                    OP_SHL,  OP_LSHR, OP_LSHR, OP_ASHR, OP_ASHR, OP_SDIV, OP_UDIV,
                                    OP_SREM, OP_UREM, OP_ROTR, OP_SMIN, OP_SMAX, OP_UMIN, OP_UMAX};
static const Opcode UNARY_OPS[] = {OP_CTLZ, OP_CTTZ, OP_CTPOP, OP_ABS, OP_FREEZE};

#define PICK(trial, choices) ((choices)[random_below(&(trial)->seed, COUNT_OF(choices))])

static uint64_t value_in(const Function *function, const Machine *machine, ValueRef value)
{
    const Node *node = node_at(function, value);
    if (node->op == OP_PARAMETER)
        return machine->parameters[node->index] & low_mask(type_width(node->type));
    return node->op == OP_CONSTANT ? node->bits : machine->values[value];
}

/* The flags that are true of a computation. */
static unsigned true_flags(Operation operation, const uint64_t *operands, uint64_t result)
{
    Opcode op = operation.op;
    unsigned width = type_width(operation.operand_type);
    if (op == OP_OR)
        return operands[0] & operands[1] ? 0 : FLAG_DISJOINT;
    if (op == OP_ZEXT)
        return sign_extend(operands[0], width) < 0 ? 0 : FLAG_NNEG;
    if (op == OP_LSHR || op == OP_ASHR)
        return operands[0] & low_mask((unsigned)operands[1]) ? 0 : FLAG_EXACT;
    if (op == OP_SDIV || op == OP_UDIV)
        return (result * operands[1] - operands[0]) & low_mask(width) ? 0 : FLAG_EXACT;
    if (op == OP_SHL)
        return (result >> operands[1] == operands[0] ? FLAG_NUW : 0) |
               (sign_extend(result, width) >> operands[1] == sign_extend(operands[0], width)
                    ? FLAG_NSW
                    : 0);
    if (op != OP_ADD && op != OP_SUB)
        return 0;
    operation.op = op == OP_ADD ? OP_SADD_OVERFLOWS : OP_SSUB_OVERFLOWS;
    operation.type = TYPE_I1;
    bool wraps = op == OP_ADD ? result < operands[0] : operands[0] < operands[1];
    return (wraps ? 0 : FLAG_NUW) | (fold_integer(&operation, operands) ? 0 : FLAG_NSW);
}

static uint64_t access_memory(Machine *machine, const Node *node, const uint64_t *operands)
{
    unsigned width = type_width(node->memory.type);
    uint64_t address = operands[node->operand_count - 1];
    assert_in_range(address, 0, MEMORY_SIZE - width / 8);
    uint64_t bits = 0;
    for (unsigned byte = 0; byte < width / 8; byte++) {
        if (node->operand_count == 2)
            machine->memory[address + byte] = (uint8_t)(operands[0] >> 8 * byte);
        bits |= (uint64_t)machine->memory[address + byte] << 8 * byte;
    }
    return node->op == OP_LOAD_SEXT ? (uint64_t)sign_extend(bits, width) : bits;
}

/* Returns the flags that hold. */
static unsigned execute(const Function *function, Machine *machine, ValueRef value)
{
    const Node *node = node_at(function, value);
    uint64_t operands[3] = {0};
    for (uint32_t i = 0; i < node->operand_count; i++)
        operands[i] = value_in(function, machine, node_operand(function, node, i));
    Operation operation = {.op = node->op,
                           .type = node->type,
                           .operand_type = operand_node(function, node, 0)->type,
                           .detail_type = node->detail_type};
    uint64_t result = operands[0];
    if (opcode_has(node->op, PROPERTY_READS | PROPERTY_WRITES))
        result = access_memory(machine, node, operands);
    else if (node->op == OP_ANYEXT)
        result |= UINT64_C(0xa5a5a5a5a5a5a5a5) << type_width(operation.operand_type);
    else if (node->op == OP_RETURN)
        machine->result = result;
    else if (node->op != OP_FREEZE)
        result = fold_integer(&operation, operands);
    assert_in_range(value, 0, VALUE_LIMIT - 1);
    machine->values[value] = result & low_mask(type_width(node->type));
    return true_flags(operation, operands, machine->values[value]);
}

static uint64_t interesting_bits(Trial *trial, unsigned width)
{
    uint64_t bits = random_bits(&trial->seed);
    unsigned place = random_below(&trial->seed, width);
    uint64_t sign = UINT64_C(1) << (width - 1);
    const uint64_t choices[] = {0,
                                1,
                                UINT64_MAX,
                                bits % 16,
                                -(bits % 16),
                                bits % 256,
                                bits,
                                bits >> place,
                                sign,
                                sign - 1,
                                UINT64_C(1) << place,
                                -(UINT64_C(1) << place),
                                low_mask(place),
                                low_mask(8U << bits % 3)};
    return PICK(trial, choices);
}

/* Runs what has just been built, and gives it some of the flags that held on every input. */
static ValueRef ran(Trial *trial, ValueRef value)
{
    unsigned flags = random_below(&trial->seed, 2) ? UINT16_MAX : 0;
    for (unsigned i = 0; i < INPUT_COUNT; i++)
        flags &= execute(trial->builder.function, &trial->machines[i], value);
    node_at(trial->builder.function, value)->flags = (uint16_t)flags;
    ARRAY_PUSH(&trial->fixture->arena, &trial->values, value);
    return value;
}

static ValueRef resized(Trial *trial, Opcode extension, ValueRef value, TypeRef type)
{
    ValueRef result = build_resize(&trial->builder, extension, value, type);
    return result == value ? value : ran(trial, result);
}

/* Most often the latest value, so that chains form. */
static ValueRef any_value(Trial *trial, TypeRef type)
{
    uint32_t count = trial->values.count;
    uint32_t back = random_below(&trial->seed, 1 + random_below(&trial->seed, count));
    ValueRef value = trial->values.items[count - 1 - (random_below(&trial->seed, 2) ? 0 : back)];
    return resized(trial, random_below(&trial->seed, 2) ? OP_ZEXT : OP_SEXT, value, type);
}

static ValueRef any_operand(Trial *trial, TypeRef type, unsigned constants_in_eight)
{
    if (random_below(&trial->seed, 8) >= constants_in_eight)
        return any_value(trial, type);
    return constant_bits(trial->builder.function, type, interesting_bits(trial, type_width(type)));
}

static ValueRef shift_amount(Trial *trial, TypeRef type)
{
    unsigned width = type_width(type);
    const unsigned amounts[] = {1,         2,         width - 1,
                                width / 2, width - 8, random_below(&trial->seed, width)};
    if (random_below(&trial->seed, 6))
        return constant_bits(trial->builder.function, type, PICK(trial, amounts));
    return ran(trial,
               build_with_constant(&trial->builder, OP_AND, any_value(trial, type), width - 1));
}

static bool may_divide_by(const Trial *trial, ValueRef divisor)
{
    for (unsigned i = 0; i < INPUT_COUNT; i++) {
        uint64_t bits = value_in(trial->builder.function, &trial->machines[i], divisor);
        if (!bits || bits == low_mask(type_width(trial->type)))
            return false;
    }
    return true;
}

static void add_binary(Trial *trial)
{
    Opcode op = PICK(trial, BINARY_OPS);
    ValueRef left = any_operand(trial, trial->type, 1);
    bool is_shift = op == OP_SHL || op == OP_LSHR || op == OP_ASHR;
    ValueRef right =
        is_shift ? shift_amount(trial, trial->type) : any_operand(trial, trial->type, 5);
    if (!opcode_has(op, PROPERTY_MAY_TRAP) || may_divide_by(trial, right))
        ran(trial, build_binary(&trial->builder, op, left, right));
}

static void add_comparison(Trial *trial)
{
    Opcode op =
        OP_EQ + random_below(&trial->seed, random_below(&trial->seed, 2) ? 2 : OP_UGE - OP_EQ + 1);
    ValueRef left = any_value(trial, trial->type);
    ValueRef right = any_operand(trial, trial->type, 5);
    ValueRef condition = ran(trial, build_binary(&trial->builder, op, left, right));
    if (!random_below(&trial->seed, 4))
        condition = ran(trial, build_with_constant(&trial->builder, OP_XOR, condition, 1));
    if (random_below(&trial->seed, 3) == 0)
        return;
    ValueRef arms[] = {left, right, any_operand(trial, trial->type, 6),
                       any_operand(trial, trial->type, 6)};
    ValueRef if_true = PICK(trial, arms);
    ran(trial, build_select(&trial->builder, condition, if_true, PICK(trial, arms)));
}

static void add_access(Trial *trial)
{
    Builder *builder = &trial->builder;
    TypeRef type = PICK(trial, TYPES);
    ValueRef base = builder->function->parameters.items[0];
    ValueRef address =
        build_with_constant(builder, OP_ADD, base, random_below(&trial->seed, 3) * 2);
    ran(trial, address);
    trial->values.count--;
    if (random_below(&trial->seed, 2)) {
        ValueRef load = build_load(builder, type, address, 1);
        if (type_width(type) < type_width(trial->type) && random_below(&trial->seed, 2)) {
            Node *node = node_at(builder->function, load);
            node->op = random_below(&trial->seed, 2) ? OP_LOAD_ZEXT : OP_LOAD_SEXT;
            node->type = trial->type;
        }
        ran(trial, load);
    } else {
        ran(trial, build_store(builder, any_value(trial, type), address, 1));
        trial->values.count--;
    }
}

static void add_funnel_shift(Trial *trial)
{
    ValueRef operands[3];
    for (unsigned i = 0; i < COUNT_OF(operands); i++)
        operands[i] = any_operand(trial, trial->type, i == 2 ? 5 : 1);
    Opcode op = random_below(&trial->seed, 2) ? OP_FSHL : OP_FSHR;
    ran(trial, build_node(&trial->builder, op, trial->type, operands, COUNT_OF(operands)));
}

static void add_truth_operation(Trial *trial)
{
    static const Opcode ops[] = {OP_ADD, OP_SUB, OP_MUL, OP_AND, OP_OR,
                                 OP_XOR, OP_EQ,  OP_NE,  OP_SLT, OP_ULE};
    ValueRef first = any_value(trial, TYPE_I1);
    ValueRef second = any_operand(trial, TYPE_I1, 4);
    ValueRef third = any_operand(trial, TYPE_I1, 4);
    ran(trial, random_below(&trial->seed, 2)
                   ? build_select(&trial->builder, first, second, third)
                   : build_binary(&trial->builder, PICK(trial, ops), first, second));
}

/* A rotation, a funnel shift or a magnitude, spelt out. */
static void add_idiom(Trial *trial)
{
    Builder *builder = &trial->builder;
    unsigned width = type_width(trial->type);
    ValueRef first = any_value(trial, trial->type);
    ValueRef second = any_value(trial, trial->type);
    if (random_below(&trial->seed, 2)) {
        unsigned amount = 1 + random_below(&trial->seed, width - 1);
        ValueRef high = ran(trial, build_with_constant(builder, OP_SHL, first, width - amount));
        ValueRef low = ran(trial, build_with_constant(builder, OP_LSHR, second, amount));
        ran(trial, build_binary(builder, OP_OR, high, low));
        return;
    }
    Opcode op = OP_SLT + random_below(&trial->seed, 4);
    ValueRef test =
        ran(trial, build_with_constant(builder, op, first, (int)random_below(&trial->seed, 5) - 2));
    ValueRef arms[] = {
        first, ran(trial, build_binary(builder, OP_SUB,
                                       constant_zero(builder->function, trial->type), first))};
    unsigned chosen = random_below(&trial->seed, 2);
    ran(trial, build_select(builder, test, arms[chosen], arms[!chosen]));
}

static void add_step(Trial *trial)
{
    unsigned kind = random_below(&trial->seed, 27);
    if (kind < 3) {
        any_value(trial, PICK(trial, TYPES));
    } else if (kind < 5) {
        trial->type = kind == 3 || random_below(&trial->seed, 2) ? PICK(trial, TYPES) : trial->type;
    } else if (kind < 9) {
        add_comparison(trial);
    } else if (kind < 12) {
        add_access(trial);
    } else if (kind == 12) {
        ValueRef operand = any_value(trial, trial->type);
        ran(trial, build_unary(&trial->builder, PICK(trial, UNARY_OPS), operand));
    } else if (kind == 13) {
        add_funnel_shift(trial);
    } else if (kind == 14) {
        add_truth_operation(trial);
    } else if (kind == 15) {
        add_idiom(trial);
    } else {
        add_binary(trial);
    }
}

static void start_function(Trial *trial)
{
    Module *module = &trial->fixture->module;
    trial->type = PICK(trial, TYPES);
    const TypeRef parameters[PARAMETER_COUNT] = {layout_address_type(&module->layout),
                                                 PICK(trial, TYPES), trial->type, trial->type};
    SymbolRef symbol = module_symbol(module, module_name(module, "f"));
    Symbol *defined = symbol_at(module, symbol);
    defined->kind = SYMBOL_FUNCTION;
    defined->type = defined->signature.type =
        type_function(&module->types, TYPE_I64, parameters, PARAMETER_COUNT, false);
    defined->body = function_create(module, &trial->fixture->arena, symbol);
    trial->builder = (Builder){.function = defined->body, .block = block_create(defined->body)};
    trial->values = (IndexArray){0};
    for (unsigned parameter = 1; parameter < PARAMETER_COUNT; parameter++) {
        ARRAY_PUSH(&trial->fixture->arena, &trial->values,
                   defined->body->parameters.items[parameter]);
        for (unsigned i = 0; i < INPUT_COUNT; i++)
            trial->machines[i].parameters[parameter] =
                interesting_bits(trial, type_width(parameters[parameter]));
    }
}

static void fill_memory(Machine *machine, uint64_t seed)
{
    for (unsigned byte = 0; byte < MEMORY_SIZE; byte++)
        machine->memory[byte] = (uint8_t)random_bits(&seed);
}

static void add_steps(Trial *trial)
{
    for (unsigned steps = 2 + random_below(&trial->seed, STEP_LIMIT); steps; steps--)
        add_step(trial);
}

/* A reciprocal that is slightly wrong first shows beside the multiples furthest from zero. */
static void add_hard_division(Trial *trial)
{
    Function *function = trial->builder.function;
    unsigned width = type_width(trial->type);
    uint64_t divisor =
        (random_bits(&trial->seed) & low_mask(1 + random_below(&trial->seed, width - 1))) | 2;
    Opcode op = OP_SDIV + random_below(&trial->seed, 4);
    bool is_signed = op == OP_SDIV || op == OP_SREM;
    uint64_t greatest = low_mask(width - is_signed);
    uint64_t multiple = greatest - greatest % divisor;
    const uint64_t dividends[INPUT_COUNT] = {multiple,  multiple - 1, greatest,
                                             -multiple, 1 - multiple, ~greatest};
    for (unsigned i = 0; i < INPUT_COUNT; i++)
        trial->machines[i].parameters[PARAMETER_COUNT - 1] = dividends[i];
    if (random_below(&trial->seed, 4) == 0)
        divisor = -divisor;
    ran(trial, build_with_constant(&trial->builder, op, ARRAY_LAST(&function->parameters),
                                   (int64_t)divisor));
}

static void build_function(Trial *trial, uint64_t seed)
{
    trial->seed = seed;
    start_function(trial);
    for (unsigned i = 0; i < INPUT_COUNT; i++)
        fill_memory(&trial->machines[i], i);
    (seed % 8 ? add_steps : add_hard_division)(trial);
    ValueRef result = resized(trial, OP_ZEXT, ARRAY_LAST(&trial->values), TYPE_I64);
    ran(trial, build_node(&trial->builder, OP_RETURN, TYPE_VOID, &result, 1));
}

static void check_input(Trial *trial, unsigned input)
{
    Diagnostics *diagnostics = &trial->fixture->diagnostics;
    const Function *function = trial->builder.function;
    Machine *machine = &trial->machines[input];
    uint64_t result = machine->result;
    uint8_t memory[MEMORY_SIZE];
    memcpy(memory, machine->memory, MEMORY_SIZE);
    fill_memory(machine, input);
    EACH_NODE(value, function, ENTRY_BLOCK)
        if (node_at(function, value)->flags & ~execute(function, machine, value))
            diagnostics_fail(diagnostics, NO_LOCATION, "a flag does not hold");
    if (machine->result != result)
        diagnostics_fail(diagnostics, NO_LOCATION, "the result differs");
    if (memcmp(memory, machine->memory, MEMORY_SIZE) != 0)
        diagnostics_fail(diagnostics, NO_LOCATION, "memory differs");
}

static const char *printed(Trial *trial)
{
    Text text = {.arena = &trial->fixture->arena};
    function_print(trial->builder.function, &text, text.arena);
    return text_string(&text).bytes;
}

static void normalise_and_check(void *argument)
{
    Trial *trial = argument;
    Function *function = trial->builder.function;
    Arena *arena = function->arena;
    Cfg cfg;
    cfg_compute_order(&cfg, function, arena);
    cfg_compute_dominators(&cfg, function, arena);
    normalise_function(function, &cfg, trial->options, arena);
    function_verify(function, arena);
    for (unsigned input = 0; input < INPUT_COUNT; input++)
        check_input(trial, input);
}

static void check_with(Fixture *fixture, NormaliseOptions options)
{
    Trial *trial = ARENA_NEW(&fixture->module.arena, Trial, 1);
    trial->fixture = fixture;
    trial->options = options;
    for (unsigned seed = 0; seed < FUNCTION_COUNT; seed++) {
        arena_reset(&fixture->arena);
        build_function(trial, seed);
        if (diagnostics_guard(&fixture->diagnostics, normalise_and_check, trial))
            continue;
        const char *after = printed(trial);
        build_function(trial, seed);
        (void)fprintf(stderr, "%sbecame\n%s", printed(trial), after);
        fail_msg("seed %u: %s", seed, diagnostics_text(&fixture->diagnostics));
    }
}

static void a_pattern_keeps_its_meaning(void **state)
{
    check_with(*state, (NormaliseOptions){0});
}

static void a_program_keeps_its_meaning_on_each_target(void **state)
{
    Fixture *fixture = *state;
    Module *module = &fixture->module;
    assert_non_null(isel_builtin_targets[0]);
    for (const TargetTables *const *tables = isel_builtin_targets; *tables; tables++) {
        Subtarget *subtarget = subtarget_create(
            *tables, (SubtargetRequest){.triple = (*tables)->name}, &module->arena);
        layout_parse(&module->layout, &module->types,
                     string_of(subtarget_setting(subtarget, SETTING_LAYOUT)->text), NO_LOCATION);
        check_with(fixture, (NormaliseOptions){.subtarget = subtarget});
        check_with(fixture, (NormaliseOptions){.subtarget = subtarget, .keep_legal = true});
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_pattern_keeps_its_meaning),
        FIXTURE_TEST(a_program_keeps_its_meaning_on_each_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
