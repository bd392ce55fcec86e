/* Building and editing a function's graph. */
#include "runtime/ir/builder.h"
#include "passes/ir/dead_code.h"
#include "tests/unit/fixture.h"

static Builder start_function(void **state)
{
    Fixture *fixture = *state;
    Function *function = function_create(&fixture->module, &fixture->arena, NO_SYMBOL);
    return (Builder){.function = function, .block = block_create(function)};
}

static ValueRef new_parameter(const Builder *builder)
{
    return node_create(builder->function, OP_PARAMETER, TYPE_I32, NULL, 0);
}

static uint32_t uses(const Builder *builder, ValueRef value)
{
    return node_at(builder->function, value)->use_count;
}

static void equal_constants_are_one_value(void **state)
{
    Function *function = start_function(state).function;
    ValueRef ones = constant_bits(function, TYPE_I8, 0x1ff);
    assert_int_equal(constant_signed(function, TYPE_I8, -1), ones);
    assert_int_not_equal(constant_bits(function, TYPE_I16, 0xff), ones);
    assert_int_equal(constant_zero(function, TYPE_I8), constant_bits(function, TYPE_I8, 0));
    assert_int_not_equal(constant_undef(function, TYPE_I8), constant_poison(function, TYPE_I8));

    const uint64_t words[] = {UINT64_MAX, UINT64_MAX};
    ValueRef wide = constant_words(function, type_integer(65), words);
    assert_int_equal(constant_signed(function, type_integer(65), -1), wide);
    assert_int_equal(constant_words_of(node_at(function, wide))[1], 1);
    uint64_t bits = 0;
    assert_false(value_is_constant(function, wide, &bits));
}

static void a_result_has_the_type_that_its_shape_gives(void **state)
{
    Builder builder = start_function(state);
    ValueRef x = new_parameter(&builder);
    assert_int_equal(value_type(builder.function, build_binary(&builder, OP_ADD, x, x)), TYPE_I32);
    assert_int_equal(value_type(builder.function, build_binary(&builder, OP_SLT, x, x)), TYPE_I1);
    assert_int_equal(build_resize(&builder, OP_SEXT, x, TYPE_I32), x);
    assert_int_equal(build_offset(&builder, x, 0), x);
    assert_int_equal(node_at(builder.function, build_resize(&builder, OP_SEXT, x, TYPE_I8))->op,
                     OP_TRUNC);
}

static void users_follow_a_chain_of_replacements(void **state)
{
    Builder builder = start_function(state);
    Function *function = builder.function;
    ValueRef x = new_parameter(&builder);
    ValueRef first = build_with_constant(&builder, OP_ADD, x, 0);
    ValueRef second = build_with_constant(&builder, OP_OR, first, 0);
    ValueRef user = build_binary(&builder, OP_MUL, second, second);
    node_replace(function, second, first);
    assert_int_equal(uses(&builder, first), 2);
    node_replace(function, first, x);
    assert_int_equal(node_operand(function, node_at(function, user), 1), x);
    assert_int_equal(uses(&builder, x), 2);
    assert_int_equal(block_at(function, ENTRY_BLOCK)->first, user);
    node_erase(function, user);
    assert_int_equal(uses(&builder, x), 0);
}

static void splitting_a_block_tells_the_phis_after_it(void **state)
{
    Builder builder = start_function(state);
    Function *function = builder.function;
    ValueRef sum = build_with_constant(&builder, OP_ADD, new_parameter(&builder), 1);
    ValueRef product = build_binary(&builder, OP_MUL, sum, sum);
    BlockRef head = builder.block;
    BlockRef join = block_create(function);
    build_jump(&builder, join);
    builder.block = join;
    const Node *phi = node_at(function, build_phi(&builder, TYPE_I32, &product, &head, 1));

    BlockRef tail = block_split(function, product);
    assert_int_equal(block_at(function, head)->last, sum);
    assert_int_equal(node_at(function, product)->block, tail);
    assert_int_equal(phi_value_from(function, phi, tail), product);
    assert_int_equal(phi_value_from(function, phi, head), NO_VALUE);
    block_remove_predecessor(function, join, tail);
    assert_int_equal(uses(&builder, product), 0);
}

static void dead_cycles_go_and_volatile_loads_stay(void **state)
{
    Builder builder = start_function(state);
    Function *function = builder.function;
    ValueRef x = new_parameter(&builder);
    const BlockRef sources[] = {ENTRY_BLOCK, block_create(function)};
    build_jump(&builder, sources[1]);
    builder.block = sources[1];
    ValueRef phi = build_phi(&builder, TYPE_I32, (ValueRef[]){x, x}, sources, 2);
    ValueRef next = build_binary(&builder, OP_ADD, phi, build_load(&builder, TYPE_I32, x, 4));
    node_set_operand(function, node_at(function, phi), 1, next);
    ValueRef kept = build_load(&builder, TYPE_I32, x, 4);
    node_at(function, kept)->flags |= FLAG_VOLATILE;
    ValueRef jump = build_jump(&builder, sources[1]);

    erase_dead_nodes(function, function->arena);
    assert_int_equal(block_at(function, sources[1])->first, kept);
    assert_int_equal(node_at(function, kept)->next, jump);
    assert_int_equal(uses(&builder, x), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(equal_constants_are_one_value),
        FIXTURE_TEST(a_result_has_the_type_that_its_shape_gives),
        FIXTURE_TEST(users_follow_a_chain_of_replacements),
        FIXTURE_TEST(splitting_a_block_tells_the_phis_after_it),
        FIXTURE_TEST(dead_cycles_go_and_volatile_loads_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
