/* For libFuzzer: any description, as text or XML, is refused or gives tables that the compiler can
 * use. ISEL_PRELUDE names the folder of the prelude. */
#define _GNU_SOURCE /* NOLINT: for memfd_create */
#include "runtime/include/isel/gen.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const char program[] = "define i32 @f(ptr %p, i32 %n) {\n"
                              "entry: br label %loop\n"
                              "loop: %i = phi i32 [%n, %entry], [%next, %loop]\n"
                              "  store i32 %i, ptr %p\n"
                              "  %sum = add i32 %i, 5\n"
                              "  %next = call i32 @f(ptr %p, i32 %sum)\n"
                              "  %more = icmp slt i32 %next, %n\n"
                              "  br i1 %more, label %loop, label %done\n"
                              "done: ret i32 %i\n"
                              "}\n";

static void compile_with(const isel_target *target)
{
    isel_context *context = isel_context_create();
    isel_add_target(context, target);
    isel_set_option(context, "march", "toy");
    isel_compile(context, NULL, program, sizeof program - 1);
    isel_context_destroy(context);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    int file = memfd_create("description", 0);
    if (file < 0 || write(file, bytes, size) != (ssize_t)size)
        abort();
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    const char *prelude = getenv("ISEL_PRELUDE");
    isel_description *description = isel_description_load(path, &prelude, prelude ? 1 : 0);
    if (isel_description_target(description))
        compile_with(isel_description_target(description));
    else if (!*isel_description_diagnostics(description))
        abort();
    isel_description_destroy(description);
    (void)close(file);
    return 0;
}
