/* For libFuzzer: any text either compiles, with the allocator's checker on, or is refused. */
#include "runtime/include/isel.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *triple;
    const char *features;
} machines[] = {
    {"aarch64-linux-gnu", "+neon"},
    {"aarch64-linux-gnu", "+sve"},
    {"armv7a-linux-gnueabihf", "+neon"},
    {"thumbv7em-none-eabi", ""},
    {"hexagon", ""},
    {"hexagon", "+hvxv67,+hvx-length128b"},
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    /* The size chooses the options, so that every input is a plain file of IR. */
    size_t count = sizeof machines / sizeof *machines;
    size_t mode = size / count % 4;
    isel_context *context = isel_context_create();
    isel_set_option(context, "mtriple", machines[size % count].triple);
    isel_set_option(context, "mattr", machines[size % count].features);
    isel_set_option(context, "O", mode == 0 ? "0" : "2");
    isel_set_option(context, "vectorize-loops", mode == 1 ? "true" : "false");
    isel_set_option(context, "verify-machineinstrs", "true");
    isel_status status = isel_compile(context, NULL, (const char *)bytes, size);
    const char *message = isel_diagnostics(context);
    const char *blame = strstr(message, ": error: internal error");
    if ((blame && !memchr(message, '\n', (size_t)(blame - message))) ||
        (status != ISEL_OK && !*message)) {
        (void)fputs(message, stderr);
        abort();
    }
    isel_context_destroy(context);
    return 0;
}
