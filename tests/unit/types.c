/* Types and their layout in memory. */
#include "tests/unit/fixture.h"

static Module *module_with_layout(void *fixture, const char *layout)
{
    Module *module = &((Fixture *)fixture)->module;
    layout_parse(&module->layout, &module->types, string_of(layout), NO_LOCATION);
    return module;
}

static void a_vector_keeps_its_parts_at_the_limits(void **state)
{
    (void)state;
    TypeRef lane = type_integer(TYPE_INTEGER_WIDTH_LIMIT);
    TypeRef vector = type_vector(lane, TYPE_LANE_LIMIT, true);
    assert_int_equal(type_lane(vector), lane);
    assert_int_equal(type_width(vector), TYPE_INTEGER_WIDTH_LIMIT);
    assert_int_equal(type_lanes(vector), TYPE_LANE_LIMIT);
    assert_true(type_is_scalable(vector));
    assert_int_equal(type_with_lane(vector, TYPE_I1), type_vector(TYPE_I1, TYPE_LANE_LIMIT, true));
    assert_false(type_is_vector(lane));
}

static void short_names_read_back(void **state)
{
    const char *const names[] = {"i1", "i129", "f16", "bf16", "f128", "p0", "v4i32", "nxv2f64"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        TypeRef type = type_from_short_name(string_of(names[i]));
        assert_string_equal(type_short_name(&((Fixture *)*state)->arena, type), names[i]);
    }
    const char *const others[] = {"", "i", "i0", "i99999999999", "f33", "v0i8", "v4", "i32x"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(type_from_short_name(string_of(others[i])), TYPE_VOID);
}

static void composite_types_are_equal_by_structure_unless_identified(void **state)
{
    Module *module = &((Fixture *)*state)->module;
    TypeTable *types = &module->types;
    const TypeRef fields[] = {TYPE_I8, TYPE_F64};
    TypeRef pair = type_pair(types, TYPE_I8, TYPE_F64);
    assert_int_equal(type_struct(types, fields, 2, false), pair);
    assert_int_not_equal(type_struct(types, fields, 2, true), pair);
    assert_int_equal(type_array(types, pair, 3), type_array(types, pair, 3));
    assert_int_not_equal(type_array(types, pair, 3), type_array(types, pair, 4));
    assert_int_not_equal(type_function(types, TYPE_VOID, fields, 2, false),
                         type_function(types, TYPE_VOID, fields, 2, true));

    TypeRef named = type_identified_struct(types, module_name(module, "named"));
    type_set_body(types, named, fields, 2, false);
    assert_int_not_equal(named, pair);
    assert_int_equal(type_member(types, named, 1), TYPE_F64);
    assert_int_equal(type_member_count(types, type_array(types, pair, 3)), 3);
}

static void members_are_padded_as_the_layout_says(void **state)
{
    TypeTable *types = &((Fixture *)*state)->module.types;
    const TypeRef fields[] = {TYPE_I8, TYPE_I64, TYPE_POINTER, TYPE_I8};
    TypeRef padded = type_struct(types, fields, 4, false);
    const DataLayout *layout = &module_with_layout(*state, "e-i64:64")->layout;
    assert_int_equal(layout_member_offset(layout, padded, 1).fixed, 8);
    assert_int_equal(layout_size(layout, padded).fixed, 32);
    assert_int_equal(layout_size(layout, type_struct(types, fields, 4, true)).fixed, 18);

    module_with_layout(*state, "e-p:32:32");
    assert_int_equal(layout_address_type(layout), TYPE_I32);
    assert_int_equal(layout_member_offset(layout, padded, 1).fixed, 4);
    assert_int_equal(layout_member_offset(layout, type_array(types, padded, 3), 2).fixed, 40);
}

static void an_odd_integer_takes_the_next_alignment_or_the_largest(void **state)
{
    const DataLayout *layout = &module_with_layout(*state, "e-i64:64")->layout;
    assert_int_equal(layout_store_size(layout, type_integer(17)).fixed, 3);
    assert_int_equal(layout_size(layout, type_integer(17)).fixed, 4);
    assert_int_equal(layout_alignment(layout, type_integer(129)), 8);
    assert_int_equal(layout_size(layout, type_integer(129)).fixed, 24);
}

static void vectors_pack_their_lanes_and_may_scale(void **state)
{
    const DataLayout *layout = &module_with_layout(*state, "e")->layout;
    assert_int_equal(layout_store_size(layout, type_vector(TYPE_I1, 12, false)).fixed, 2);
    assert_int_equal(layout_size(layout, type_vector(TYPE_I32, 3, false)).fixed, 16);
    Size scalable = layout_size(layout, type_vector(TYPE_I32, 4, true));
    assert_int_equal(scalable.fixed, 0);
    assert_int_equal(scalable.scalable, 16);
}

static void memory_holds_no_opaque_recursive_or_huge_type(void **state)
{
    Module *module = module_with_layout(*state, "e");
    TypeTable *types = &module->types;
    TypeRef recursive = type_identified_struct(types, module_name(module, "recursive"));
    type_set_body(types, recursive, &recursive, 1, false);
    const TypeRef refused[] = {TYPE_VOID, recursive,
                               type_identified_struct(types, module_name(module, "opaque")),
                               type_array(types, TYPE_I64, UINT64_C(1) << 61)};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_non_null(layout_problem(&module->layout, refused[i]));
    assert_null(layout_problem(&module->layout, type_array(types, TYPE_I64, 0)));
}

static void parse_bad_alignment(void *fixture)
{
    module_with_layout(fixture, "e-i64:24");
}

static void a_malformed_layout_is_refused(void **state)
{
    assert_fails(*state, parse_bad_alignment, "layout");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_vector_keeps_its_parts_at_the_limits),
        FIXTURE_TEST(short_names_read_back),
        FIXTURE_TEST(composite_types_are_equal_by_structure_unless_identified),
        FIXTURE_TEST(members_are_padded_as_the_layout_says),
        FIXTURE_TEST(an_odd_integer_takes_the_next_alignment_or_the_largest),
        FIXTURE_TEST(vectors_pack_their_lanes_and_may_scale),
        FIXTURE_TEST(memory_holds_no_opaque_recursive_or_huge_type),
        FIXTURE_TEST(a_malformed_layout_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
