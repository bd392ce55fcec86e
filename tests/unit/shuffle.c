/* What the shuffle solver builds must put each byte where the mask says, on every legal type. Bytes
 * are followed by name: each of the sources has its own number. */
#include "passes/ir/shuffle.h"
#include "passes/pipeline/pipeline.h"
#include "runtime/support/bits.h"
#include "runtime/target/subtarget.h"
#include "tests/unit/fixture.h"

enum { BYTE_LIMIT = 256, SOURCE_LIMIT = 4, MASKS_FOR_EACH_TYPE = 60, UNKNOWN = -1 };

typedef struct Bytes {
    int32_t items[2 * BYTE_LIMIT];
} Bytes;

typedef struct Trial {
    Subtarget *subtarget;
    Function *function;
    uint64_t seed;
} Trial;

static uint32_t size_of(TypeRef type)
{
    return type_width(type) * MAXIMUM(type_lanes(type), 1) / 8;
}

static uint32_t number_at(const Function *function, const Node *node, uint32_t index)
{
    return (uint32_t)operand_node(function, node, index)->bits;
}

static void route(Bytes *bytes, uint32_t size, bool is_down, const Bytes *control)
{
    for (uint32_t step = 1; step < size; step *= 2) {
        uint32_t distance = is_down ? size / 2 / step : step;
        Bytes before = *bytes;
        for (uint32_t i = 0; i < size; i++)
            bytes->items[i] = before.items[i ^ ((uint32_t)control->items[i] & distance)];
    }
}

/* Which of its first two operands' bytes, laid end to end, a node puts at `position`. */
static uint32_t byte_taken(const Trial *trial, const Node *node, const Bytes *last,
                           uint32_t position)
{
    const TargetTables *tables = trial->subtarget->tables;
    const Function *function = trial->function;
    uint32_t lane_size = type_width(operand_node(function, node, 0)->type) / 8;
    switch (node->op) {
    case OP_PERMUTE:
        return list_item(tables, tables->permutations.items[node->index].lanes,
                         position / lane_size) *
                   lane_size +
               position % lane_size;
    case OP_EXTRACT_LANE:
        return number_at(function, node, 1) * lane_size + position % lane_size;
    case OP_EXTRACT_VECTOR:
        return number_at(function, node, 1) * lane_size + position;
    case OP_SPLAT:
        return position % (type_width(node->type) / 8);
    case OP_INSERT_LANE:
        return position / lane_size == number_at(function, node, 2)
                   ? size_of(node->type) + position % lane_size
                   : position;
    case OP_LOOK_UP:
    case OP_LOOK_UP_PAIR:
        return (uint32_t)last->items[position];
    default:
        assert_true(node->op == OP_BITCAST || node->op == OP_CONCAT_VECTORS ||
                    node->op == OP_ROUTE_DOWN || node->op == OP_ROUTE_UP);
        return position;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): a plan is shallow
static Bytes follow(const Trial *trial, ValueRef value)
{
    const Function *function = trial->function;
    const Node *node = node_at(function, value);
    uint32_t size = size_of(node->type);
    Bytes bytes;
    memset(&bytes, UNKNOWN, sizeof bytes);
    for (uint32_t i = 0; node->op == OP_PARAMETER && i < size; i++)
        bytes.items[i] = (int32_t)(node->index * size + i);
    for (uint32_t i = 0; node->op == OP_COMPOSE && i < node->operand_count; i++)
        bytes.items[i] = (int32_t)number_at(function, node, i);
    if (!node->block)
        return bytes;

    assert_true(target_holds(trial->subtarget, node->type));
    Bytes operands[3] = {0};
    for (uint32_t i = 0; i < node->operand_count; i++)
        operands[i] = follow(trial, node_operand(function, node, i));
    if (node->op == OP_SELECT || node->op == OP_BIT_SELECT) {
        for (uint32_t i = 0; i < size; i++)
            bytes.items[i] = operands[operands[0].items[i] ? 1 : 2].items[i];
        return bytes;
    }
    memcpy(operands[0].items + size_of(operand_node(function, node, 0)->type), operands[1].items,
           BYTE_LIMIT * sizeof *bytes.items);
    for (uint32_t i = 0; i < size; i++)
        bytes.items[i] =
            operands[0].items[byte_taken(trial, node, &operands[node->operand_count - 1], i)];
    if (node->op == OP_ROUTE_DOWN || node->op == OP_ROUTE_UP)
        route(&bytes, size, node->op == OP_ROUTE_DOWN, &operands[1]);
    return bytes;
}

static void draw_mask(Trial *trial, int32_t *lanes, uint32_t count, uint32_t source_lanes,
                      uint32_t sources)
{
    uint32_t reach = source_lanes * sources;
    uint32_t first = random_below(&trial->seed, reach);
    uint32_t odd = 2 * random_below(&trial->seed, reach) + 1;
    uint32_t style = random_below(&trial->seed, 8);
    bool has_holes = random_below(&trial->seed, 3) == 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t choices[] = {first + i,       first % sources + i * sources,
                                    i ^ first,       i / sources + i % sources * source_lanes,
                                    first + i * odd, i == odd % count ? first : i,
                                    first + i / 3,   random_below(&trial->seed, reach)};
        bool is_hole = has_holes && random_below(&trial->seed, 3) == 0;
        lanes[i] = is_hole ? ANY_LANE : (int32_t)(choices[style] % reach);
    }
}

/* Returns whether it was solved. */
static bool check_mask(Fixture *fixture, Trial *trial, TypeRef source_type)
{
    trial->function = function_create(&fixture->module, &fixture->arena, NO_SYMBOL);
    Builder builder = {.function = trial->function, .block = block_create(trial->function)};
    ValueRef sources[SOURCE_LIMIT];
    int32_t lanes[2 * BYTE_LIMIT] = {0};
    uint32_t count = type_lanes(source_type) << random_below(&trial->seed, 3) >> 1;
    Shuffle shuffle = {.type = type_vector(type_lane(source_type), count, false),
                       .sources = sources,
                       .source_count = 1 + random_below(&trial->seed, SOURCE_LIMIT),
                       .lanes = lanes};
    if (!target_holds(trial->subtarget, shuffle.type))
        shuffle.type = source_type;
    for (uint32_t i = 0; i < shuffle.source_count; i++) {
        sources[i] = node_create(trial->function, OP_PARAMETER, source_type, NULL, 0);
        node_at(trial->function, sources[i])->index = i;
    }
    draw_mask(trial, lanes, type_lanes(shuffle.type), type_lanes(source_type),
              shuffle.source_count);
    ValueRef result = build_shuffle(trial->subtarget, &builder, &shuffle, &fixture->arena);
    if (!result)
        return false;
    assert_int_equal(value_type(trial->function, result), shuffle.type);
    Bytes bytes = follow(trial, result);
    int32_t lane_size = (int32_t)type_width(source_type) / 8;
    for (int32_t i = 0; i < (int32_t)size_of(shuffle.type); i++) {
        if (lanes[i / lane_size] != ANY_LANE)
            assert_int_equal(bytes.items[i], lanes[i / lane_size] * lane_size + i % lane_size);
    }
    return true;
}

static void every_mask_is_solved_rightly(void **state)
{
    Fixture *fixture = *state;
    static const TypeRef lane_types[] = {TYPE_I8, TYPE_I16, TYPE_I32, TYPE_F32, TYPE_I64};
    static const SubtargetRequest requests[] = {
        {.triple = "aarch64", .features = "+neon"},
        {.triple = "arm", .features = "+neon"},
        {.triple = "hexagon", .cpu = "hexagonv67", .features = "+hvxv67,+hvx-length128b"},
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        const TargetTables *const *tables = isel_builtin_targets;
        while (*tables && !tables_accept_triple(*tables, requests[i].triple))
            tables++;
        if (!*tables)
            continue;
        Trial trial = {.subtarget = subtarget_create(*tables, requests[i], &fixture->module.arena)};
        uint32_t solved = 0;
        for (size_t lane = 0; lane < COUNT_OF(lane_types); lane++) {
            for (uint32_t count = 2; count * size_of(lane_types[lane]) <= BYTE_LIMIT; count *= 2) {
                TypeRef type = type_vector(lane_types[lane], count, false);
                for (int round = 0;
                     round < MASKS_FOR_EACH_TYPE && target_holds(trial.subtarget, type); round++) {
                    bool is_solved = check_mask(fixture, &trial, type);
                    /* Only vectors in core registers may have no table or network. */
                    assert_true(is_solved || size_of(type) <= size_of(TYPE_I64));
                    solved += is_solved;
                    arena_reset(&fixture->arena);
                }
            }
        }
        assert_true(solved > MASKS_FOR_EACH_TYPE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(every_mask_is_solved_rightly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
