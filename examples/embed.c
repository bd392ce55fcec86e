/* Compiles a function in memory for every target that the installed libisel has.
 *
 *     cc embed.c $(pkg-config --cflags --libs isel) -o embed && ./embed */
#include <isel.h>

#include <stdio.h>
#include <stdlib.h>

static const char module[] = "define i32 @scale_and_add(i32 %a, i32 %b) {\n"
                             "  %scaled = shl i32 %b, 3\n"
                             "  %sum = add i32 %a, %scaled\n"
                             "  ret i32 %sum\n"
                             "}\n";

static isel_status compile_for(isel_context *context, const char *target)
{
    isel_status status = isel_set_option(context, "march", target);
    if (status == ISEL_OK)
        status = isel_compile(context, "scale.ll", module, sizeof module - 1);
    if (status == ISEL_OK)
        printf("== %s\n%s\n", target, isel_assembly(context, NULL));
    (void)fputs(isel_diagnostics(context), stderr);
    return status;
}

int main(void)
{
    isel_context *context = isel_context_create();
    isel_status status = context ? ISEL_OK : ISEL_OUT_OF_MEMORY;
    for (size_t index = 0; status == ISEL_OK && isel_target_name(index); index++)
        status = compile_for(context, isel_target_name(index));
    isel_context_destroy(context);
    return status == ISEL_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
