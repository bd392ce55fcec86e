/* The public interface, through its headers alone. tests/installed.py runs the examples. */
#include "runtime/include/isel/gen.h"
#include "runtime/include/isel/select.h"
#include "tests/unit/unit.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { PATH_SIZE = 4096, LISTING_SIZE = 4096 };

static isel_description *load(const char *file)
{
    const char *source = getenv("ISEL_SOURCE");
    char path[PATH_SIZE];
    char prelude[PATH_SIZE];
    (void)snprintf(path, sizeof path, "%s/%s", source ? source : ".", file);
    (void)snprintf(prelude, sizeof prelude, "%s/tdesc/prelude", source ? source : ".");
    return isel_description_load(path, (const char *[]){prelude}, 1);
}

static isel_context *context_for(const char *name, const isel_description *description)
{
    isel_context *context = isel_context_create();
    if (description)
        isel_add_target(context, isel_description_target(description));
    isel_set_option(context, "march", name);
    isel_set_option(context, "verify-machineinstrs", "true");
    return context;
}

static isel_function *start(const char *target, const char *signature)
{
    isel_context *context = context_for(target, NULL);
    isel_function *function = isel_function_create(context, "f", signature);
    isel_context_destroy(context);
    return function;
}

static isel_value binary(isel_function *function, const char *operation, const char *type,
                         isel_value left, isel_value right)
{
    return isel_build(function, operation, type, (isel_value[]){left, right}, 2);
}

static void assert_contains(const char *text, const char *wanted)
{
    if (!strstr(text, wanted))
        fail_msg("no '%s' in:\n%s", wanted, text);
}

static const char loop_text[] = "define i32 @f(i32 %n) {\n"
                                "entry: br label %loop\n"
                                "loop: %i = phi i32 [%n, %entry], [%next, %loop]\n"
                                "  %next = call i32 @g(i32 %i)\n"
                                "  %more = icmp slt i32 %next, %n\n"
                                "  br i1 %more, label %loop, label %done\n"
                                "done: ret i32 %next\n"
                                "}\n"
                                "declare i32 @g(i32)\n";

static isel_function *build_loop(const isel_context *context, const char *name)
{
    isel_function *function = isel_function_create(context, name, "i32(i32)");
    isel_block loop = isel_block_create(function);
    isel_block done = isel_block_create(function);
    isel_value n = isel_parameter(function, 0);
    isel_build_jump(function, loop);
    isel_set_block(function, loop);
    isel_value i = isel_build_phi(function, "i32");
    isel_set_id(function, 7);
    isel_value next = isel_build_call(function, "i32(i32)", isel_symbol(function, "g"), &i, 1);
    isel_set_id(function, UINT32_MAX);
    isel_build_branch(function, binary(function, "slt", "i1", next, n), loop, done);
    isel_add_incoming(function, i, n, ISEL_ENTRY_BLOCK);
    isel_add_incoming(function, i, next, loop);
    isel_set_block(function, done);
    isel_set_id(function, 9);
    isel_build_return(function, next);
    return function;
}

static void built_functions_compile_as_their_text_does(void **state)
{
    (void)state;
    for (size_t index = 0; isel_target_name(index); index++) {
        isel_context *context = context_for(isel_target_name(index), NULL);
        isel_function *function = build_loop(context, "f");
        assert_int_equal(isel_function_compile(function), ISEL_OK);
        assert_int_equal(isel_compile(context, NULL, loop_text, strlen(loop_text)), ISEL_OK);

        char *built = strdup(isel_function_assembly(function, NULL));
        assert_contains(built, ".Lf.");
        for (char *tag; (tag = strstr(built, ".Lf."));)
            memmove(tag + 2, tag + 4, strlen(tag + 4) + 1);
        assert_string_equal(built, isel_assembly(context, NULL));
        free(built);
        isel_function_destroy(function);
        isel_context_destroy(context);
    }
}

static void *compile_everywhere(void *description)
{
    char *all = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&all, &size);
    isel_description *own = load("examples/embed/toy.tdesc");
    isel_context *context = context_for("toy", description ? description : own);
    for (unsigned round = 0; round < 8; round++) {
        const char *name = isel_target_name(round % 4);
        isel_set_option(context, "march", name ? name : "toy");
        isel_compile(context, NULL, loop_text, strlen(loop_text));
        isel_function *function = build_loop(context, "a name");
        isel_function_compile(function);
        (void)fprintf(stream, "%s%s%s%s", isel_assembly(context, NULL), isel_diagnostics(context),
                      isel_function_assembly(function, NULL), isel_function_diagnostics(function));
        isel_function_destroy(function);
    }
    isel_context_destroy(context);
    isel_description_destroy(own);
    (void)fclose(stream);
    return all;
}

static void two_threads_give_what_one_does(void **state)
{
    (void)state;
    char *expected = compile_everywhere(NULL);
    assert_contains(expected, "call g");
    assert_null(strstr(expected, "error"));
    isel_description *shared = load("examples/embed/toy.tdesc");
    pthread_t threads[2];
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, compile_everywhere, shared), 0);
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *result = NULL;
        assert_int_equal(pthread_join(threads[i], &result), 0);
        assert_string_equal(result, expected);
        free(result);
    }
    isel_description_destroy(shared);
    free(expected);
}

static void assert_refused(isel_function *function, isel_status status, const char *message)
{
    assert_int_equal(isel_function_compile(function), status);
    assert_contains(isel_function_diagnostics(function), message);
    assert_string_equal(isel_function_assembly(function, NULL), "");
    assert_int_equal(isel_constant(function, "i32", 1), 0);
    isel_function_destroy(function);
}

/* In the calls, `f` is an i32(i32, ptr), and `x` and `p` are its parameters. */
#define REFUSES(status, message, ...)                                    \
    f = start("aarch64", "i32(i32, ptr)");                               \
    assert_true(isel_parameter(f, 0) == x && isel_parameter(f, 1) == p); \
    __VA_ARGS__;                                                         \
    assert_refused(f, status, message)

static void mistakes_get_diagnostics(void **state)
{
    (void)state;
    isel_function *f = start("aarch64", "i32(i32, ptr)");
    const isel_value x = isel_parameter(f, 0);
    const isel_value p = isel_parameter(f, 1);
    isel_function_destroy(f);
    const isel_status usage = ISEL_BAD_USAGE;
    REFUSES(usage, "f: error: there is no parameter 2", isel_parameter(f, 2), isel_set_block(f, 0));
    REFUSES(usage, "f: node 5: error: there is no operation 'plus'", isel_set_id(f, 5),
            binary(f, "plus", "i32", x, x));
    REFUSES(usage, "no operation 'dual_add'", binary(f, "dual_add", "i32", x, x));
    REFUSES(usage, "no operation ''", binary(f, NULL, "i32", x, x));
    REFUSES(usage, "'int' is not the type", isel_constant(f, "int", 0));
    REFUSES(usage, "'void' is not the type", isel_build_load(f, "void", p, 1, 0));
    REFUSES(usage, "too many bits", isel_constant(f, "f128", 0));
    REFUSES(usage, "takes 2 operands, not 1", isel_build(f, "add", "i32", &x, 1));
    REFUSES(usage, "operands are NULL", isel_build(f, "add", "i32", NULL, 2));
    REFUSES(usage, "0 is not one of this function's values", binary(f, "add", "i32", x, 0));
    REFUSES(usage, "999 is not one of this function's values", isel_build_store(f, 999, p, 4, 0));
    REFUSES(usage, "'add' cannot take (i32, ptr)", binary(f, "add", "i32", x, p));
    REFUSES(usage, "a comparison has type i32", binary(f, "eq", "i32", x, x));
    REFUSES(usage, "base of 'offset'", binary(f, "offset", "ptr", x, x));
    REFUSES(usage, "'load' cannot take (i32)", isel_build_load(f, "i8", x, 1, 0));
    REFUSES(usage, "power of two", isel_build_load(f, "i8", p, 0, 0));
    REFUSES(usage, "flags", isel_build_load(f, "i8", p, 1, 2));
    REFUSES(usage, "too large", isel_local(f, SIZE_MAX, 1));
    REFUSES(usage, "needs a name", isel_symbol(f, NULL));
    REFUSES(usage, "cannot have 1 arguments", isel_build_call(f, "void()", p, &x, 1));
    REFUSES(usage, "argument 0 has type i32, not ptr", isel_build_call(f, "void(ptr)", p, &x, 1));
    REFUSES(usage, "at most", isel_build_call(f, "void(...)", p, &x, SIZE_MAX));
    REFUSES(usage, "2 is not one of this function's blocks", isel_build_jump(f, 2));
    REFUSES(usage, "lead to the entry", isel_build_jump(f, ISEL_ENTRY_BLOCK));
    REFUSES(usage, "condition has type i32", isel_build_branch(f, x, 2, 2));
    REFUSES(usage, "returned value has type ptr", isel_build_return(f, p));
    REFUSES(usage, "block 1 has ended", isel_build_return(f, x), isel_build_return(f, x));
    REFUSES(usage, "entry block cannot have a phi", isel_build_phi(f, "i32"));
    REFUSES(usage, "is not a phi", isel_add_incoming(f, x, x, ISEL_ENTRY_BLOCK));
    REFUSES(ISEL_BAD_INPUT, "block 1 does not end", (void)f);
    REFUSES(ISEL_BAD_INPUT, "block 2, which is empty", isel_build_jump(f, isel_block_create(f)));
    REFUSES(ISEL_BAD_INPUT, "phi has no values", isel_set_block(f, isel_block_create(f)),
            isel_build_phi(f, "i32"));
    REFUSES(ISEL_BAD_INPUT, "not defined on every path", isel_set_block(f, isel_block_create(f));
            isel_value late = binary(f, "add", "i32", x, x); isel_build_return(f, x);
            isel_set_block(f, ISEL_ENTRY_BLOCK); isel_build_return(f, late));
}

static void a_function_needs_a_target_a_name_and_a_signature(void **state)
{
    (void)state;
    const char *const signatures[] = {"i32", "i32(i32", "i32() x", "i32(..., i8)", "f32 signext()"};
    for (size_t i = 0; i < COUNT(signatures); i++)
        assert_refused(start("arm", signatures[i]), ISEL_BAD_USAGE, "is not a signature");
    assert_refused(start("arm", "i32(void)"), ISEL_BAD_USAGE, "'void' is not the type");
    assert_refused(start("arm", NULL), ISEL_BAD_USAGE, "'' is not the type");
    assert_refused(start("pdp11", "void()"), ISEL_BAD_USAGE, "no target accepts");
    assert_refused(start(NULL, "void()"), ISEL_BAD_USAGE, "-march");
    isel_context *context = context_for("arm", NULL);
    assert_refused(isel_function_create(context, NULL, "void()"), ISEL_BAD_USAGE, "needs a name");
    isel_context_destroy(context);
}

static void a_signature_extends_narrow_integers(void **state)
{
    (void)state;
    isel_function *function = start("arm", " i8 signext ( i8 zeroext , ... ) ");
    isel_build_return(function, isel_parameter(function, 0));
    assert_int_equal(isel_function_compile(function), ISEL_OK);
    assert_int_equal(isel_function_select(function), ISEL_BAD_USAGE);
    assert_contains(isel_function_diagnostics(function), "already");
    assert_contains(isel_function_assembly(function, NULL), "sxtb");
    isel_function_destroy(function);
}

static void null_handles_stand_for_no_memory(void **state)
{
    (void)state;
    assert_int_equal(isel_set_option(NULL, "O", "0"), ISEL_OUT_OF_MEMORY);
    assert_int_equal(isel_compile(NULL, NULL, "", 0), ISEL_OUT_OF_MEMORY);
    assert_string_equal(isel_assembly(NULL, NULL), "");
    assert_contains(isel_diagnostics(NULL), "out of memory");
    assert_refused(build_loop(NULL, "f"), ISEL_OUT_OF_MEMORY, "out of memory");
    assert_null(isel_first_instruction(NULL));
    assert_int_equal(isel_operand_kind(isel_instruction_operand(NULL, 0)), ISEL_KIND_NONE);
    assert_null(isel_description_target(NULL));
}

static void a_context_refuses_what_it_cannot_use(void **state)
{
    (void)state;
    isel_context *context = context_for("arm", NULL);
    static const uint64_t stale_tables[] = {1};
    assert_int_equal(isel_add_target(context, (const isel_target *)stale_tables), ISEL_BAD_USAGE);
    assert_contains(isel_diagnostics(context), "layout version 0x1,");
    assert_int_equal(isel_add_target(context, NULL), ISEL_BAD_USAGE);
    assert_int_equal(isel_compile(context, NULL, NULL, 1), ISEL_BAD_USAGE);
    assert_int_equal(isel_compile(context, "x.ll", "define", 6), ISEL_BAD_INPUT);
    assert_contains(isel_diagnostics(context), "x.ll:1:7: error");
    assert_int_equal(isel_compile(context, NULL, loop_text, strlen(loop_text)), ISEL_OK);
    isel_context_destroy(context);
}

static void a_bad_description_has_diagnostics_and_no_target(void **state)
{
    (void)state;
    isel_description *bad[] = {load("absent.tdesc"), load("tests/minimal.tdesc"),
                               isel_description_load(NULL, NULL, 0),
                               isel_description_load("x", NULL, 1)};
    const char *const messages[] = {"cannot read", "minimal.tdesc:", "path is NULL", "folder 0"};
    for (size_t i = 0; i < COUNT(bad); i++) {
        assert_null(isel_description_target(bad[i]));
        assert_contains(isel_description_diagnostics(bad[i]), messages[i]);
        isel_description_destroy(bad[i]);
    }
}

/* Virtual registers go unnumbered, as "=v" if written and "v" if not. */
static void put_operand(FILE *stream, const isel_operand *operand)
{
    isel_kind kind = isel_operand_kind(operand);
    if (kind == ISEL_KIND_VIRTUAL)
        (void)fputs(isel_operand_access(operand) & ISEL_WRITTEN ? " =v" : " v", stream);
    else if (kind == ISEL_KIND_LOCAL)
        (void)fprintf(stream, " local%d:%zu:%zu", (int)isel_operand_value(operand),
                      isel_operand_size(operand), isel_operand_alignment(operand));
    else if (isel_operand_name(operand))
        (void)fprintf(stream, " %s", isel_operand_name(operand));
    else
        (void)fprintf(stream, " %d", (int)isel_operand_value(operand));
    for (size_t i = 0; isel_form_operand(operand, i); i++)
        put_operand(stream, isel_form_operand(operand, i));
}

static void select_and_list(isel_function *function, char listing[LISTING_SIZE])
{
    isel_function_select(function);
    FILE *stream = fmemopen(listing, LISTING_SIZE, "w");
    (void)fputs(isel_function_diagnostics(function), stream);
    for (const isel_instruction *each = isel_first_instruction(function); each;
         each = isel_next_instruction(each)) {
        const char *name = isel_instruction_name(each);
        (void)fprintf(stream, "%u %s", isel_instruction_id(each), name ? name : "?");
        for (size_t i = 0; isel_instruction_operand(each, i); i++)
            put_operand(stream, isel_instruction_operand(each, i));
        (void)fputc('\n', stream);
    }
    (void)fclose(stream);
    isel_function_destroy(function);
}

static void the_selector_alone_needs_no_convention(void **state)
{
    (void)state;
    char listing[LISTING_SIZE];
    isel_description *tiny = load("examples/select-only/tiny.tdesc");
    isel_context *context = context_for("tiny", tiny);
    select_and_list(build_loop(context, "f"), listing);
    assert_contains(listing, "0 label 1\n0 parameter =v 0\n");
    assert_contains(listing, "7 call =v g v\n4294967295 IF_LESS v v ");
    assert_contains(listing, " copy =v v\n");
    assert_contains(listing, "9 return v\n");

    isel_function *f = isel_function_create(context, "f", "void(i8, ptr)");
    isel_local(f, 1, 1);
    isel_value field =
        binary(f, "offset", "ptr", isel_local(f, 24, 8), isel_constant(f, "i32", 12));
    isel_set_id(f, 3);
    isel_build_store(f, isel_constant(f, "i32", -70000), field, 4, ISEL_VOLATILE);
    isel_build_call(f, "void(ptr)", isel_parameter(f, 1), &field, 1);
    isel_build_return(f, 0);
    select_and_list(f, listing);
    assert_string_equal(listing, "0 label 1\n0 parameter =v 1\n3 SET =v -70000\n"
                                 "3 STORE v OFFSET local1:24:8 12\n3 address =v local1:24:8 12\n"
                                 "3 call v v\n3 return\n");

    f = isel_function_create(context, "f", "i64(i64)");
    isel_build_return(f, isel_parameter(f, 0));
    select_and_list(f, listing);
    assert_contains(listing, "f: error: no register class holds i64");
    assert_refused(build_loop(context, "f"), ISEL_BAD_INPUT, "convention");
    isel_context_destroy(context);
    isel_description_destroy(tiny);
}

/* The manual's table gives each a sample of its types. */
static void every_documented_operation_compiles(void **state)
{
    (void)state;
    const char *source = getenv("ISEL_SOURCE");
    char line[PATH_SIZE];
    (void)snprintf(line, sizeof line, "%s/docs/library.md", source ? source : ".");
    FILE *manual = fopen(line, "r");
    assert_non_null(manual);
    while (fgets(line, sizeof line, manual) && strcmp(line, "### Operations\n") != 0)
        continue;
    isel_context *context = context_for("aarch64", NULL);
    unsigned checked = 0;
    while (fgets(line, sizeof line, manual) && line[0] != '#') {
        char shape[4][8] = {{0}};
        int count = sscanf(line, "| %7[a-z0-9] ← %7[a-z0-9], %7[a-z0-9], %7[a-z0-9]", shape[0],
                           shape[1], shape[2], shape[3]);
        char *names = count > 1 ? strchr(line + 1, '|') : NULL;
        for (char *name; count > 1 && (name = strtok(names, "|`, \n")); names = NULL, checked++) {
            char signature[64];
            (void)snprintf(signature, sizeof signature, "%s(%s, %s, %s)", shape[0], shape[1],
                           count > 2 ? shape[2] : "i8", count > 3 ? shape[3] : "i8");
            isel_function *f = isel_function_create(context, name, signature);
            isel_value operands[] = {isel_parameter(f, 0), isel_parameter(f, 1),
                                     isel_parameter(f, 2)};
            isel_build_return(f, isel_build(f, name, shape[0], operands, (size_t)count - 1));
            isel_function_compile(f);
            assert_string_equal(isel_function_diagnostics(f), "");
            isel_function_destroy(f);
        }
    }
    assert_true(checked > 100);
    isel_context_destroy(context);
    (void)fclose(manual);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(built_functions_compile_as_their_text_does),
        cmocka_unit_test(two_threads_give_what_one_does),
        cmocka_unit_test(mistakes_get_diagnostics),
        cmocka_unit_test(a_function_needs_a_target_a_name_and_a_signature),
        cmocka_unit_test(a_signature_extends_narrow_integers),
        cmocka_unit_test(null_handles_stand_for_no_memory),
        cmocka_unit_test(a_context_refuses_what_it_cannot_use),
        cmocka_unit_test(a_bad_description_has_diagnostics_and_no_target),
        cmocka_unit_test(the_selector_alone_needs_no_convention),
        cmocka_unit_test(every_documented_operation_compiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
