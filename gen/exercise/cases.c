/* Draws a test's inputs, and has the interpreter say what should come of them. Whatever the IR
 * leaves open is marked as undefined, and is not compared. */
#include "gen/exercise/test.h"

#include "runtime/ir/interpreter/evaluate.h"
#include "runtime/ir/interpreter/memory.h"
#include "runtime/ir/interpreter/plan.h"
#include "runtime/ir/interpreter/value.h"
#include "runtime/ir/soft_float.h"

enum { CASES_MOST = 32, CASES_LEAST = 4, LANES_WANTED = 96, TRIES_FOR_EACH = 4, INDEX_STEP = 8 };

typedef struct Oracle {
    Test *test;
    Interpreter interpreter;
    Frame frame;
    Object area;
    Random random;
    FloatRange floats;
    uint32_t tries;
    uint8_t *start; /* of the area, in this case */
    uint8_t *expected;
    uint8_t *defined;
} Oracle;

static uint32_t lanes_of(const Oracle *oracle, TypeRef type)
{
    return lane_count(&oracle->interpreter, type);
}

static Cell *lane_of(const Oracle *oracle, ValueRef value, uint32_t lane)
{
    unsigned width = type_width(value_type(oracle->test->reference, value));
    return frame_value(&oracle->frame, value) + lane * scalar_cell_count(width);
}

/* A truth value fills its share of the register. Any other lane lies at the bottom of its own,
 * which is larger only in a scalable vector. */
static uint32_t lane_stride(const Oracle *oracle, const Port *port)
{
    bool is_spread = type_is_scalable(port->type) || type_width(port->type) == 1;
    return is_spread ? port->size / lanes_of(oracle, port->type)
                     : (type_width(port->type) + BYTE_BITS - 1) / BYTE_BITS;
}

static uint8_t byte_of(const uint64_t *words, unsigned width, uint32_t index)
{
    return index * BYTE_BITS < width
               ? (uint8_t)(words[index / sizeof *words] >> index % sizeof *words * BYTE_BITS)
               : 0;
}

/* `defined` may be NULL. */
static void encode_port(const Oracle *oracle, const Port *port, uint8_t *bytes, uint8_t *defined)
{
    unsigned width = type_width(port->type);
    uint32_t stride = lane_stride(oracle, port);
    uint32_t size = width == 1 ? stride : width / BYTE_BITS;
    for (uint32_t lane = 0; lane < lanes_of(oracle, port->type); lane++) {
        const Cell *cell = lane_of(oracle, port->value, lane);
        uint64_t relative = cell[CELL_BITS] - oracle->area.address;
        for (uint32_t i = 0; i < size && lane * stride + i < port->size; i++) {
            uint32_t at = port->offset + lane * stride + i;
            bytes[at] =
                byte_of(port->role == ROLE_ADDRESS ? &relative : cell + CELL_BITS, width, i);
            if (defined && !cell[CELL_POISON] && !(width == 1 && cell[undefined_cell(1)]))
                defined[at] = (uint8_t)~byte_of(cell + undefined_cell(width), width, i);
        }
    }
}

/* A constant of the test, or a neighbour of one: what a comparison with it turns on. */
static bool draw_near_constant(Oracle *oracle, uint64_t *bits)
{
    const Use *use =
        &oracle->test->uses.items[random_below(&oracle->random, oracle->test->uses.count)];
    uint32_t first = random_below(&oracle->random, OPERAND_LIMIT);
    for (uint32_t i = 0; i < OPERAND_LIMIT; i++) {
        const UseArgument *argument = &use->arguments[(first + i) % OPERAND_LIMIT];
        if (argument->kind == ARGUMENT_CONSTANT) {
            *bits = argument->bits + random_below(&oracle->random, 3) - 1;
            return true;
        }
    }
    return false;
}

/* The first variant starts with cases in which every lane of every integer is at one limit. */
static uint32_t corner_count(const Test *test)
{
    return test->variant || test->window_size ? 0 : CORNER_COUNT;
}

static void draw_lane(Oracle *oracle, const Port *port, bool is_backwards, Cell *cell)
{
    Random *random = &oracle->random;
    unsigned width = type_width(port->type);
    uint64_t index = (uint64_t)random_below(random, INDEX_STEP) * INDEX_STEP;
    uint64_t words[2] = {0};
    if (port->role == ROLE_SYMBOL || port->role == ROLE_ADDRESS) {
        words[0] =
            oracle->area.address + oracle->test->aim + (type_is_vector(port->type) ? index : 0);
    } else if (port->role == ROLE_INDEX) {
        words[0] = is_backwards ? 0 - index : index;
    } else if (type_is_float(port->type)) {
        boundary_float(random, type_lane(port->type), oracle->floats, words);
    } else if (width > 1 && oracle->tries < corner_count(oracle->test)) {
        words[0] = words[1] = corner_integer(oracle->tries, width);
    } else {
        words[1] = boundary_integer(random, width);
        if (type_is_vector(port->type) || random_below(random, 4) ||
            !draw_near_constant(oracle, words))
            words[0] = boundary_integer(random, width);
    }
    scalar_set(cell, words[0] & low_mask(width), width);
    if (width >= 2 * WORD_BITS)
        cell[CELL_BITS + 1] = words[1];
}

/* Some lanes repeat those of the input before, and some masks are all true or all false. */
static void draw_input(Oracle *oracle, const Port *port, const Port *before)
{
    bool may_repeat = before && before->type == port->type && !before->role && !port->role;
    bool is_backwards = random_below(&oracle->random, 2);
    bool is_uniform = type_width(port->type) == 1 && !random_below(&oracle->random, 4);
    size_t count = scalar_cell_count(type_width(port->type));
    for (uint32_t lane = 0; lane < lanes_of(oracle, port->type); lane++) {
        Cell *cell = lane_of(oracle, port->value, lane);
        if (is_uniform && lane)
            cells_copy(cell, cell - count, count);
        else if (may_repeat && !random_below(&oracle->random, 6))
            cells_copy(cell, lane_of(oracle, before->value, lane), count);
        else
            draw_lane(oracle, port, is_backwards, cell);
    }
}

static bool only_moves_bits(Opcode op)
{
    bool computes = (op >= OP_REDUCE_FMIN && op <= OP_FMUL_IN_ORDER) || op == OP_FPTRUNC ||
                    op == OP_FPEXT || op == OP_FPEXT_LOWER || op == OP_FPEXT_UPPER ||
                    op == OP_FPTRUNC_PAIR || opcode_info[op].shape == SHAPE_FLOAT ||
                    opcode_info[op].shape == SHAPE_SCALING;
    return !computes || op == OP_FNEG || op == OP_FABS || op == OP_COPYSIGN;
}

/* Open are the sign and payload of a NaN, which of two zeros is the lesser, and whether a vector
 * flushes a subnormal result to zero. */
static void loosen_floats(const Oracle *oracle, ValueRef value, const Node *node)
{
    TypeRef type = type_lane(node->type);
    unsigned width = type_width(type);
    unsigned fraction = float_fraction_width(type);
    bool picks_any_zero = node->op == OP_MINNUM || node->op == OP_MAXNUM ||
                          node->op == OP_REDUCE_FMIN || node->op == OP_REDUCE_FMAX;
    for (uint32_t lane = 0; lane < lanes_of(oracle, node->type); lane++) {
        Cell *cell = lane_of(oracle, value, lane);
        Cell *undefined = cell + undefined_cell(width);
        RealKind kind = real_unpack(type, cell + CELL_BITS).kind;
        uint64_t exponent = 0;
        wide_extract(&exponent, width - 1 - fraction, cell + CELL_BITS, width, fraction);
        bool is_flushable = !exponent && kind != REAL_ZERO && type_is_vector(node->type);
        if (scalar_is_uncertain(cell, width))
            continue;
        if (kind == REAL_NAN || is_flushable)
            wide_set_low_mask(undefined, fraction - !is_flushable, width);
        if (kind == REAL_NAN || (kind == REAL_ZERO && picks_any_zero))
            bitset_add(undefined, width - 1);
    }
}

static ValueRef address_of(const Oracle *oracle, const Node *access)
{
    return node_operand(oracle->test->reference, access, access_address_operand(access));
}

static bool stays_in_window(const Oracle *oracle, const Node *access)
{
    ValueRef address = address_of(oracle, access);
    TypeRef type = value_type(oracle->test->reference, address);
    uint32_t size = access_size(oracle->test, access);
    uint32_t alignment =
        type_is_vector(type) || !is_power_of_two(size) ? 1 : MINIMUM(size, INDEX_STEP);
    for (uint32_t lane = 0; lane < lanes_of(oracle, type); lane++) {
        const Cell *cell = lane_of(oracle, address, lane);
        uint64_t offset = cell[CELL_BITS] - oracle->area.address;
        if (scalar_is_uncertain(cell, type_width(type)) || offset % alignment ||
            offset > oracle->test->window_size - size)
            return false;
    }
    return true;
}

/* Runs the nodes up to the first access that `stops` or that strays, and returns that one. */
static const Node *run_reference(Oracle *oracle, bool stops)
{
    const Function *function = oracle->test->reference;
    EACH_NODE(value, function, ENTRY_BLOCK) {
        const Node *node = node_at(function, value);
        bool is_pure = opcode_has(node->op, PROPERTY_PURE);
        if (!is_pure && (stops || !stays_in_window(oracle, node)))
            return node;
        (is_pure ? evaluate_node : perform)(&oracle->interpreter, &oracle->frame, node,
                                            frame_value(&oracle->frame, value));
        if (type_is_float(node->type) && !only_moves_bits(node->op))
            loosen_floats(oracle, value, node);
    }
    return NULL;
}

/* Moves the base so that the first access goes where it should. */
static void take_aim(Oracle *oracle)
{
    const Test *test = oracle->test;
    const Node *access = run_reference(oracle, true);
    uint64_t miss = oracle->area.address + test->aim -
                    lane_of(oracle, address_of(oracle, access), 0)[CELL_BITS];
    ARRAY_EACH(const Port, input, &test->inputs) {
        for (uint32_t i = 0; input->role == ROLE_ADDRESS && i < lanes_of(oracle, input->type);
             i++) {
            Cell *cell = lane_of(oracle, input->value, i);
            cell[CELL_BITS] = (cell[CELL_BITS] + miss) & low_mask(type_width(input->type));
        }
    }
}

static bool guard_holds(const Oracle *oracle)
{
    const Cell *guard = oracle->test->guard ? lane_of(oracle, oracle->test->guard, 0) : NULL;
    return !guard || (guard[CELL_BITS] && !scalar_is_uncertain(guard, 1));
}

static void start_case(Oracle *oracle)
{
    const Test *test = oracle->test;
    /* The filler is the same for every test, so that those with like inputs can share them. */
    Random filler = {test->case_count};
    for (uint32_t i = 0; i < test->area_size; i++)
        oracle->start[i] = (uint8_t)random_word(&filler);
    Span window = object_span(&oracle->area, 0);
    span_zero(window, test->window_size);
    memcpy(window.planes[PLANE_BITS], oracle->start, test->window_size);
    ARRAY_EACH(const Port, input, &test->inputs)
        draw_input(oracle, input, input == test->inputs.items ? NULL : input - 1);
    if (test->window_size)
        take_aim(oracle);
}

static void try_case(Oracle *oracle)
{
    Test *test = oracle->test;
    start_case(oracle);
    if (run_reference(oracle, false) || !guard_holds(oracle))
        return;
    ARRAY_EACH(const Port, input, &test->inputs)
        encode_port(oracle, input, oracle->start, NULL);
    memset(oracle->defined, 0, test->area_size);
    Span window = object_span(&oracle->area, 0);
    for (uint32_t i = 0; i < test->window_size; i++) {
        oracle->expected[i] = window.planes[PLANE_BITS][i];
        oracle->defined[i] =
            window.planes[PLANE_POISON][i] ? 0 : (uint8_t)~window.planes[PLANE_UNDEFINED][i];
    }
    uint32_t own_end = test->checked_end; /* of what the subjects compute */
    ARRAY_EACH(const Port, output, &test->outputs) {
        encode_port(oracle, output, oracle->expected, oracle->defined);
        own_end = output->kind == OUTPUT_KEPT ? MINIMUM(own_end, output->offset) : own_end;
    }
    unsigned any_defined = 0;
    for (uint32_t i = test->checked_start; i < test->checked_end; i++) {
        oracle->expected[i] &= oracle->defined[i];
        any_defined |= i < own_end && oracle->defined[i];
    }
    if (!any_defined)
        return;
    size_t size = test->checked_end - test->checked_start;
    text_append(&test->areas, (String){(char *)oracle->start, test->area_size});
    text_append(&test->expected, (String){(char *)oracle->expected + test->checked_start, size});
    text_append(&test->defined, (String){(char *)oracle->defined + test->checked_start, size});
    test->case_count++;
}

/* A rule need not heed what its pattern leaves undefined, but a meaning is total. */
static Semantics semantics_of(const Test *test)
{
    ARRAY_EACH(const Use, use, &test->uses) {
        if (!use->subject->instruction)
            return SEMANTICS_PATTERN;
    }
    return SEMANTICS_MEANING;
}

static Frame create_frame(Oracle *oracle)
{
    const Test *test = oracle->test;
    Plan *plan = plan_function(&oracle->interpreter, test->reference);
    for (ValueRef value = 1; value < test->reference->node_count; value++) {
        const Node *node = node_at(test->reference, value);
        if (!node->block && node->op != OP_PARAMETER)
            plan_constant(&oracle->interpreter, plan, value);
        if (node->op == OP_FMULADD || node->op == OP_REDUCE_FADD || node->op == OP_REDUCE_FMUL)
            oracle->floats = FLOATS_EXACT;
        else if (type_is_float(node->type) && type_is_vector(node->type) && !oracle->floats)
            oracle->floats = FLOATS_NORMAL;
    }
    return (Frame){.plan = plan, .cells = ARENA_NEW(test->arena, Cell, plan->frame_cell_count + 1)};
}

static uint32_t cases_wanted(const Oracle *oracle)
{
    const Test *test = oracle->test;
    uint32_t lanes = 1;
    ARRAY_EACH(const Port, output, &test->outputs)
        lanes = MAXIMUM(lanes, lanes_of(oracle, output->type));
    if (!test->inputs.count)
        return 1;
    uint32_t wanted = test->window_size ? 0 : LANES_WANTED / lanes;
    return corner_count(test) +
           MINIMUM(MAXIMUM(wanted, (uint32_t)CASES_LEAST), (uint32_t)CASES_MOST);
}

void test_find_cases(Test *test)
{
    Module *module = test->reference->module;
    Arena *arena = test->arena;
    Oracle oracle = {.test = test,
                     .random = {hash_combine(0, test->variant)},
                     .interpreter = {.module = module,
                                     .layout = &module->layout,
                                     .arena = arena,
                                     .vscale = test->vscale,
                                     .semantics = semantics_of(test),
                                     .member_cells = ARENA_NEW(arena, uint64_t *,
                                                               module->types.composites.count + 1)},
                     .start = ARENA_NEW(arena, uint8_t, test->area_size + 1),
                     .expected = ARENA_NEW(arena, uint8_t, test->area_size + 1),
                     .defined = ARENA_NEW(arena, uint8_t, test->area_size + 1)};
    oracle.area =
        *object_create(&oracle.interpreter, REGION_GLOBAL, test->window_size, AREA_ALIGNMENT);
    oracle.frame = create_frame(&oracle);
    test->areas.arena = test->expected.arena = test->defined.arena = arena;
    uint32_t wanted = cases_wanted(&oracle);
    for (; oracle.tries < wanted * TRIES_FOR_EACH && test->case_count < wanted; oracle.tries++)
        try_case(&oracle);
}
