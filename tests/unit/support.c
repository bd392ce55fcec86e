/* Arenas, arrays, maps, names, text and bits. */
#include "runtime/support/bits.h"
#include "tests/unit/fixture.h"

static Arena *arena_of(void **state)
{
    return &((Fixture *)*state)->arena;
}

static void allocations_are_aligned_and_do_not_overlap(void **state)
{
    enum { COUNT = 300 };
    unsigned char *blocks[COUNT];
    size_t sizes[COUNT];
    uint64_t seed = 1;
    for (unsigned i = 0; i < COUNT; i++) {
        sizes[i] = random_below(&seed, i % 50 ? 100 : 500000);
        blocks[i] = arena_allocate(arena_of(state), sizes[i]);
        assert_non_null(blocks[i]);
        assert_int_equal((uintptr_t)blocks[i] % ARENA_ALIGNMENT, 0);
        memset(blocks[i], (int)i, sizes[i]);
    }
    for (unsigned i = 0; i < COUNT; i++)
        for (size_t byte = 0; byte < sizes[i]; byte++)
            assert_int_equal(blocks[i][byte], (unsigned char)i);
}

static void new_objects_are_zero_after_a_reset(void **state)
{
    memset(arena_allocate(arena_of(state), 800), 0xff, 800);
    arena_reset(arena_of(state));
    const uint64_t *words = ARENA_NEW(arena_of(state), uint64_t, 100);
    for (unsigned i = 0; i < 100; i++)
        assert_int_equal(words[i], 0);
}

static void allocate_more_than_size_t_counts(void *fixture)
{
    ARENA_NEW(&((Fixture *)fixture)->arena, uint64_t, SIZE_MAX / 4);
}

static void an_impossible_size_is_out_of_memory(void **state)
{
    assert_fails(*state, allocate_more_than_size_t_counts, "out of memory");
}

static void an_array_keeps_its_items_as_it_grows(void **state)
{
    IndexArray array = {0};
    ARRAY_EACH(uint32_t, item, &array)
        fail();
    for (uint32_t i = 0; i < 10000; i++)
        ARRAY_PUSH(arena_of(state), &array, i * 3);
    uint32_t expected = 0;
    ARRAY_EACH(uint32_t, item, &array)
        assert_int_equal(*item, 3 * expected++);
    assert_int_equal(expected, 10000);
    assert_int_equal(ARRAY_POP(&array), 29997);
    assert_int_equal(ARRAY_LAST(&array), 29994);
}

static void a_map_holds_the_last_value_of_each_key(void **state)
{
    Map map = {0};
    assert_int_equal(map_get(&map, 0), 0);
    for (uint32_t round = 1; round <= 2; round++)
        for (uint64_t key = 0; key < 5000; key++)
            map_set(arena_of(state), &map, key << 40, (uint32_t)key + round);
    assert_int_equal(map.count, 5000);
    for (uint64_t key = 0; key < 5000; key++) {
        assert_int_equal(map_get(&map, key << 40), key + 2);
        assert_int_equal(map_get(&map, (key << 40) + 1), 0);
    }
}

static void a_search_yields_every_value_added_under_a_key(void **state)
{
    Map map = {0};
    for (uint32_t value = 1; value < 64; value++)
        map_add(arena_of(state), &map, value % 2, value);
    uint64_t found = 0;
    MapSearch search = map_search(&map, 1);
    for (uint32_t value = map_next(&search); value; value = map_next(&search))
        found ^= UINT64_C(1) << value;
    assert_int_equal(found, UINT64_C(0xaaaaaaaaaaaaaaaa));
}

static void names_are_equal_exactly_when_their_bytes_are(void **state)
{
    NameTable names = {.arena = arena_of(state)};
    assert_int_equal(name_intern(&names, string_of("")), NO_NAME);
    assert_string_equal(name_string(&names, NO_NAME).bytes, "");
    Name with_nul = name_intern(&names, (String){"a\0b", 3});
    assert_int_not_equal(with_nul, name_intern(&names, (String){"a\0c", 3}));
    assert_int_not_equal(with_nul, name_intern(&names, string_of("a")));
    for (unsigned i = 0; i < 2000; i++) {
        const char *spelling = string_format(arena_of(state), "name%u", i);
        Name name = name_intern(&names, string_of(spelling));
        assert_string_equal(name_string(&names, name).bytes, spelling);
    }
    assert_int_equal(with_nul, name_intern(&names, (String){"a\0b", 3}));
}

static void numbers_are_written_at_their_extremes(void **state)
{
    Text text = {.arena = arena_of(state)};
    assert_string_equal(text_string(&text).bytes, "");
    text_put_signed(&text, INT64_MIN);
    text_put_char(&text, ' ');
    text_put_unsigned(&text, UINT64_MAX);
    text_put_char(&text, ' ');
    text_put_signed(&text, 0);
    text_put_char(&text, ' ');
    text_put_hexadecimal(&text, UINT64_C(0xfedcba9876543210));
    assert_string_equal(text_string(&text).bytes,
                        "-9223372036854775808 18446744073709551615 0 fedcba9876543210");
}

static void quoted_text_cannot_end_its_string_or_line(void **state)
{
    Text text = {.arena = arena_of(state)};
    text_put_quoted(&text, (String){"a\"\\\0007\xff", 6});
    assert_string_equal(text_string(&text).bytes, "\"a\\\"\\\\\\0007\\377\"");
    text.length = 0;
    text_put_quoted(&text, string_of("\r\n"));
    assert_null(strpbrk(text_string(&text).bytes, "\r\n"));
}

static void formatted_text_may_be_of_any_length(void **state)
{
    Text text = {.arena = arena_of(state)};
    size_t length = 0;
    for (int width = 1; width < 600; length += (size_t)width++)
        text_format(&text, "%*d", width, 7);
    assert_int_equal(strlen(text_string(&text).bytes), length);
    assert_int_equal(text.bytes[length - 1], '7');
}

static void bit_operations_hold_at_the_ends_of_a_word(void **state)
{
    (void)state;
    assert_int_equal(low_mask(0), 0);
    assert_int_equal(low_mask(64), UINT64_MAX);
    assert_int_equal(sign_extend(1, 1), -1);
    assert_int_equal(sign_extend(0x17f, 8), 127);
    assert_int_equal(sign_extend(UINT64_C(1) << 63, 64), INT64_MIN);
    assert_int_equal(trailing_zeros(0), 64);
    assert_int_equal(leading_zeros(1), 63);
    assert_false(is_power_of_two(0));
    assert_int_equal(align_up(17, 16), 32);

    uint64_t set[2] = {0};
    bitset_add(set, 63);
    bitset_add(set, 64);
    bitset_remove(set, 63);
    assert_false(bitset_has(set, 63));
    assert_true(bitset_has(set, 64));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(allocations_are_aligned_and_do_not_overlap),
        FIXTURE_TEST(new_objects_are_zero_after_a_reset),
        FIXTURE_TEST(an_impossible_size_is_out_of_memory),
        FIXTURE_TEST(an_array_keeps_its_items_as_it_grows),
        FIXTURE_TEST(a_map_holds_the_last_value_of_each_key),
        FIXTURE_TEST(a_search_yields_every_value_added_under_a_key),
        FIXTURE_TEST(names_are_equal_exactly_when_their_bytes_are),
        FIXTURE_TEST(numbers_are_written_at_their_extremes),
        FIXTURE_TEST(quoted_text_cannot_end_its_string_or_line),
        FIXTURE_TEST(formatted_text_may_be_of_any_length),
        FIXTURE_TEST(bit_operations_hold_at_the_ends_of_a_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
