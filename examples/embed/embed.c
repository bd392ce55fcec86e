/* Builds functions through libisel's calls, and compiles each to assembly in memory.
 *
 *     ./embed              for toy.tdesc, whose tables are compiled in
 *     ./embed NAME         for one of libisel's own targets
 *     ./embed NAME FILE    for the target of a description, which is loaded now */
#include <isel/build.h>
#include <isel/gen.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

extern const isel_target isel_tables_toy;

static isel_value binary(isel_function *function, const char *operation, const char *type,
                         isel_value left, isel_value right)
{
    return isel_build(function, operation, type, (isel_value[]){left, right}, 2);
}

/* The sum of the squares of `count` words, of which there is at least one. */
static isel_function *build_sum_of_squares(const isel_context *context)
{
    isel_function *function = isel_function_create(context, "sum_of_squares", "i32(ptr, i32)");
    isel_value zero = isel_constant(function, "i32", 0);
    isel_block loop = isel_block_create(function);
    isel_block done = isel_block_create(function);
    isel_build_jump(function, loop);

    isel_set_block(function, loop);
    isel_value place = isel_build_phi(function, "ptr");
    isel_value count = isel_build_phi(function, "i32");
    isel_value sum = isel_build_phi(function, "i32");
    isel_value word = isel_build_load(function, "i32", place, 4, 0);
    isel_value square = binary(function, "mul", "i32", word, word);
    isel_value next_sum = binary(function, "add", "i32", sum, square);
    isel_value next = binary(function, "offset", "ptr", place, isel_constant(function, "i32", 4));
    isel_value left = binary(function, "sub", "i32", count, isel_constant(function, "i32", 1));
    isel_build_branch(function, binary(function, "ne", "i1", left, zero), loop, done);

    isel_add_incoming(function, place, isel_parameter(function, 0), ISEL_ENTRY_BLOCK);
    isel_add_incoming(function, place, next, loop);
    isel_add_incoming(function, count, isel_parameter(function, 1), ISEL_ENTRY_BLOCK);
    isel_add_incoming(function, count, left, loop);
    isel_add_incoming(function, sum, zero, ISEL_ENTRY_BLOCK);
    isel_add_incoming(function, sum, next_sum, loop);

    isel_set_block(function, done);
    isel_build_return(function, next_sum);
    return function;
}

/* x * x + y * y, by way of an array on the stack and the function above; or 1 if that is 0. */
static isel_function *build_norm(const isel_context *context)
{
    isel_function *function = isel_function_create(context, "norm", "i32(i32, i32)");
    isel_value pair = isel_local(function, 8, 4);
    isel_value second = binary(function, "offset", "ptr", pair, isel_constant(function, "i32", 4));
    isel_build_store(function, isel_parameter(function, 0), pair, 4, 0);
    isel_build_store(function, isel_parameter(function, 1), second, 4, 0);
    isel_value arguments[] = {pair, isel_constant(function, "i32", 2)};
    isel_value sum = isel_build_call(function, "i32(ptr, i32)",
                                     isel_symbol(function, "sum_of_squares"), arguments, 2);
    isel_build_return(function,
                      binary(function, "umax", "i32", sum, isel_constant(function, "i32", 1)));
    return function;
}

/* A front end's fault: it forgot to convert the float. */
static isel_function *build_mistake(const isel_context *context)
{
    isel_function *function = isel_function_create(context, "mistake", "i32(i32, f32)");
    isel_set_id(function, 42);
    isel_build_return(function, binary(function, "add", "i32", isel_parameter(function, 0),
                                       isel_parameter(function, 1)));
    return function;
}

static bool compile(isel_function *function)
{
    bool succeeded = isel_function_compile(function) == ISEL_OK;
    (void)fputs(isel_function_assembly(function, NULL), stdout);
    (void)fputs(isel_function_diagnostics(function), stderr);
    isel_function_destroy(function);
    return succeeded;
}

int main(int argc, char **argv)
{
    isel_description *description = NULL;
    const isel_target *target = &isel_tables_toy;
    if (argc > 2) {
        description = isel_description_load(argv[2], NULL, 0);
        (void)fputs(isel_description_diagnostics(description), stderr);
        target = isel_description_target(description);
    }

    isel_context *context = isel_context_create();
    bool succeeded = target && isel_add_target(context, target) == ISEL_OK &&
                     isel_set_option(context, "march", argc > 1 ? argv[1] : "toy") == ISEL_OK;
    (void)fputs(isel_diagnostics(context), stderr);
    succeeded = succeeded && compile(build_sum_of_squares(context)) &&
                !compile(build_mistake(context)) && compile(build_norm(context));

    isel_context_destroy(context);
    isel_description_destroy(description);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
