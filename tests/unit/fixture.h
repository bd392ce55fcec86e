/* An empty module for each test, and a way to expect a failure. */
#ifndef ISEL_TESTS_FIXTURE_H
#define ISEL_TESTS_FIXTURE_H

#include "runtime/ir/module.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

typedef struct Fixture {
    Diagnostics diagnostics;
    Module module;
    Arena arena;
} Fixture;

static inline int fixture_create(void **state)
{
    Fixture *fixture = calloc(1, sizeof *fixture);
    if (!fixture)
        return -1;
    diagnostics_initialise(&fixture->diagnostics);
    module_initialise(&fixture->module, &fixture->diagnostics);
    fixture->arena.diagnostics = &fixture->diagnostics;
    *state = fixture;
    return 0;
}

static inline int fixture_destroy(void **state)
{
    Fixture *fixture = *state;
    arena_free(&fixture->arena);
    module_free(&fixture->module);
    diagnostics_free(&fixture->diagnostics);
    free(fixture);
    return 0;
}

#define FIXTURE_TEST(name) cmocka_unit_test_setup_teardown(name, fixture_create, fixture_destroy)

/* `work` is given the fixture, and must fail with a message that contains `expected`. */
static inline void assert_fails(Fixture *fixture, void (*work)(void *), const char *expected)
{
    fixture->diagnostics.messages.length = 0;
    assert_false(diagnostics_guard(&fixture->diagnostics, work, fixture));
    const char *messages = diagnostics_text(&fixture->diagnostics);
    if (!strstr(messages, expected))
        fail_msg("expected \"%s\" in: %s", expected, messages);
}

/* A seeded source of bits (Vigna's SplitMix64). */
static inline uint64_t random_bits(uint64_t *seed)
{
    uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

static inline uint32_t random_below(uint64_t *seed, size_t limit)
{
    return (uint32_t)(random_bits(seed) % limit);
}

#endif
