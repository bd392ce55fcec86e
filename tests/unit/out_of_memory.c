/* Whichever allocation fails, the library says so and gives back all that it took. The linker
 * sends its calls of the allocator here. */
#include "runtime/include/isel/gen.h"
#include "tests/unit/unit.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_SIZE = 4096 };

static long allowed = -1; /* how many more allocations succeed; all, if negative */
static long live;
static bool has_refused;

static bool may_allocate(void)
{
    bool may = allowed != 0;
    has_refused |= !may;
    allowed -= allowed > 0;
    live += may;
    return may;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__real_malloc(size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void __real_free(void *memory);
char *__real_strdup(const char *text);

void *__wrap_malloc(size_t size)
{
    return may_allocate() ? __real_malloc(size) : NULL;
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return may_allocate() ? __real_aligned_alloc(alignment, size) : NULL;
}

char *__wrap_strdup(const char *text)
{
    return may_allocate() ? __real_strdup(text) : NULL;
}

void __wrap_free(void *memory)
{
    live -= memory != NULL;
    __real_free(memory);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* Fails each of the first allocations in turn, and then ever fewer of the later ones. */
static void fail_allocations(bool (*attempt)(void))
{
    long count = 0;
    do {
        allowed = count;
        has_refused = false;
        bool has_succeeded = attempt();
        assert_int_equal(has_succeeded, !has_refused);
        assert_int_equal(live, 0);
        count += 1 + count / 16;
    } while (has_refused);
    assert_true(count > 3);
    allowed = -1;
}

static bool compile(void)
{
    static const char text[] = "@table = constant [2 x i32] [i32 1, i32 2]\n"
                               "define <8 x i32> @f(ptr %p, i64 %n) {\n"
                               "entry: br label %loop\n"
                               "loop: %i = phi i64 [%n, %entry], [%next, %loop]\n"
                               "  %next = call i64 @g(i64 %i, ptr @table)\n"
                               "  %more = icmp slt i64 %next, %n\n"
                               "  br i1 %more, label %loop, label %done\n"
                               "done: %v = load <8 x i32>, ptr %p\n"
                               "  ret <8 x i32> %v\n"
                               "}\n"
                               "declare i64 @g(i64, ptr)\n";
    isel_context *context = isel_context_create();
    isel_status status = isel_set_option(context, "march", isel_target_name(0));
    if (status == ISEL_OK)
        status = isel_compile(context, NULL, text, strlen(text));
    if (status != ISEL_OK) {
        assert_int_equal(status, ISEL_OUT_OF_MEMORY);
        assert_non_null(strstr(isel_diagnostics(context), "out of memory"));
    }
    isel_context_destroy(context);
    return status == ISEL_OK;
}

static bool load(void)
{
    const char *source = getenv("ISEL_SOURCE");
    char path[PATH_SIZE];
    char prelude[PATH_SIZE];
    (void)snprintf(path, sizeof path, "%s/examples/embed/toy.tdesc", source ? source : ".");
    (void)snprintf(prelude, sizeof prelude, "%s/tdesc/prelude", source ? source : ".");
    isel_description *description = isel_description_load(path, (const char *[]){prelude}, 1);
    bool is_loaded = isel_description_target(description);
    if (!is_loaded)
        assert_non_null(strstr(isel_description_diagnostics(description), "out of memory"));
    isel_description_destroy(description);
    return is_loaded;
}

static void compiling_survives_any_failed_allocation(void **state)
{
    (void)state;
    fail_allocations(compile);
}

static void loading_survives_any_failed_allocation(void **state)
{
    (void)state;
    fail_allocations(load);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compiling_survives_any_failed_allocation),
        cmocka_unit_test(loading_survives_any_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
