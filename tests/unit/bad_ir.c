/* Provokes each diagnostic of the reader and the verifier. A backtick marks where it must point. */
#include "runtime/ir/builder.h"
#include "tests/unit/reading.h"

typedef struct Fault {
    const char *text;
    const char *message;
} Fault;

static void check_fault(Fixture *fixture, const char *marked, const char *message)
{
    Text text = {.arena = &fixture->arena};
    const char *place = "";
    unsigned line = 1;
    unsigned column = 1;
    for (const char *at = marked; *at; at++) {
        if (*at == '`') {
            place = string_format(&fixture->arena, "in.ll:%u:%u: ", line, column);
            continue;
        }
        text_put_char(&text, *at);
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + 1;
    }
    if (read_and_verify(fixture, text_string(&text)))
        fail_msg("accepted: %s", marked);
    const char *expected = string_format(&fixture->arena, "%serror: %s", place, message);
    if (!strstr(diagnostics_text(&fixture->diagnostics), expected))
        fail_msg("expected \"%s\" in: %s", expected, diagnostics_text(&fixture->diagnostics));
    assert_string_equal(ARRAY_LAST(&fixture->diagnostics.sources).text.bytes, text.bytes);
}

static void check_faults(Fixture *fixture, const Fault *faults, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check_fault(fixture, faults[i].text, faults[i].message);
}

static void bad_syntax_is_located(void **state)
{
    static const Fault faults[] = {
        {"BC\xC0\xDE", "in.ll is LLVM bitcode, not text; run llvm-dis"},
        {"target `= \"x\"", "unexpected '='; expected 'datalayout' or 'triple'"},
        {"define void @f() {\nret void\n`", "unexpected end of file"},
        {"`\xE2\x80\x9C", "unexpected byte 0xE2"},
        {"`#include <stdio.h>", "unexpected '#include'"},
        {"`int main()", "unknown word 'int'"},
        {"@g = global `x86_fp80 0", "'x86_fp80' is not supported"},
        {"@g = global `target(\"x\") undef", "target extension types are not supported"},
        {"`/* no end", "this comment never ends"},
        {"source_filename = `\"a", "this string never ends"},
        {"!0 = !{!`\"a}", "this string never ends"},
        {"!0 = !`{i32 1", "this bracket is never closed"},
        {"!0 = `5", "unexpected '5'; expected metadata"},
        {"!0 = !DIFile `5", "unexpected '5'; expected metadata"},
        {"@g = global i8 0, !dbg `5", "unexpected '5'; expected a metadata attachment"},
        {"@`4294967296 = global i8 0", "this number is too large"},
        {"@`\"a\\00\" = global i8 0", "a name cannot hold a NUL"},
        {"declare cc `-1 void @f()", "a convention must be from 0 to 65535"},
        {"@g = global i8 0`, align 3", "an alignment must be a power of two"},
    };
    check_faults(*state, faults, COUNT_OF(faults));
}

static void bad_types_are_located(void **state)
{
    static const Fault faults[] = {
        {"@g = global `i16385 0", "an integer must have 1 to 16384 bits"},
        {"%t = type <`0 x i8>", "a vector must have 1 to 4096 lanes"},
        {"%t = type <`2 x <2 x i8>>", "a lane cannot have type <2 x i8>"},
        {"%t = type [`2 x token]", "an element cannot have type token"},
        {"%t = type `{void ()}", "a field cannot have type void ()"},
        {"%t = type `void () ()", "a result cannot have type void ()"},
        {"%t = type `void (void ())", "a parameter cannot have type void ()"},
        {"%t = type [`-1 x i8]", "a length must be from 0 to"},
        {"%t = type i8 `addrspace(1)", "only a pointer has an address space"},
        {"%t = type {}\n`%t = type {}", "type %t is defined twice"},
        {"`%\"\" = type {}", "a type's name cannot be empty"},
        {"%s = type {`%t}\n%t = type i8", "type %t is no structure, so it must be defined before"},
        {"@g = external global `%t", "type %t is never defined"},
        {"%t = type opaque\n`@g = global %t undef", "type %t has no size"},
        {"%t = type {%t}\n`@g = global %t undef", "type %t "},
        {"`@g = global [4611686018427387904 x i64] undef",
         "type [4611686018427387904 x i64] is too large"},
        {"%t = type opaque\ndefine void `@f(ptr byval(%t) %p) { ret void }", "type %t has no size"},
    };
    check_faults(*state, faults, COUNT_OF(faults));
}

static void bad_constants_and_symbols_are_located(void **state)
{
    static const Fault faults[] = {
        {"@g = global float `1", "this is not a constant of type float"},
        {"@g = global float `0xH0", "this is not a constant of type float"},
        {"@g = global [1 x i8] `c\"ab\"", "this is not a constant of type [1 x i8]"},
        {"@g = global <{i8}> `{i8 1}", "this is not a constant of type <{ i8 }>"},
        {"@g = global float `0.1", "type float cannot hold this constant exactly"},
        {"@g = global double `0x10000000000000000", "this constant has more than 64 bits"},
        {"@g = global [2 x i8] `[i8 1]", "a value of type [2 x i8] cannot be made of (i8)"},
        {"@g = global i8 `%v", "%v is not a constant"},
        {IN_BODY("store <1 x i32> `<i32 %a>, ptr %p"), "a constant can only be made of constants"},
        {"@g = global i8 0\n`@g = global i8 0", "@g is declared twice"},
        {"`@g = global i8", "@g needs either an initialiser or 'external'"},
        {"@g = global ptr `@h", "@h is never declared"},
        {"@g = global ptr `@7", "this global is never declared"},
        {"declare internal void `@f()", "a function without a body cannot have this linkage"},
        {"@g = global ptr blockaddress(`@f, %0)\n" IN_BODY(""), "the entry block's address"},
        {"@g = global ptr blockaddress(`@f, %b)\n" IN_BODY(""), "this function has no such block"},
    };
    check_faults(*state, faults, COUNT_OF(faults));
}

static void bad_names_and_blocks_are_located(void **state)
{
    static const Fault faults[] = {
        {"define void @f() {`}", "a body needs at least one block"},
        {IN_BODY("fence acquire\n`b:"), "the block before this must end with a terminator"},
        {IN_BODY("store i8 `%a, ptr %p"), "%a has type i32, not i8"},
        {IN_BODY("store i8 `%v, ptr %p\n%v = freeze i32 1"), "%v has type i32, not i8"},
        {IN_BODY("store i8 `%v, ptr %p"), "%v is never defined"},
        {IN_BODY("b: store i8 `%b, ptr %p"), "%b is a block, not a value"},
        {IN_BODY("br label `%a"), "%a is a value, not a block"},
        {IN_BODY("br label `%v\n%v = freeze i8 0"), "%v is a value, not a block"},
        {IN_BODY("`%a = freeze i8 0"), "%a is defined twice"},
        {IN_BODY("`%0 = freeze i8 0"), "%0 is taken; the next number is 1"},
        {IN_BODY("`%v = store i8 0, ptr %p"), "this instruction has no result to name"},
        {IN_BODY("e: `br label %e"), "a branch cannot go to the entry block"},
        {IN_BODY("%v = `add i32 %v, 1"), "operand 1 of 'add' is not defined on every path"},
        {IN_BODY("br i1 true, label %l, label %r\nl: %v = freeze i8 0\nbr label %r\n"
                 "r: `store i8 %v, ptr %p"),
         "operand 1 of 'store' is not defined on every path"},
        {IN_BODY("fence acquire\n%v = `phi i8"), "a phi must be at the start of its block"},
        {IN_BODY("br label %b\nb: %v = `phi i8"), "this phi has no value for one of"},
        {IN_BODY("br label %b\nb: %v = `phi i8 [0, %0], [0, %b]"),
         "entry 2 of this phi is not for a predecessor"},
        {IN_BODY("br label %b\nb: %v = phi i8 [0, %0], [1, `%0]"),
         "this phi has two different values for %0"},
        {IN_BODY("`switch i8 0, label %b [i8 1, label %b i8 1, label %b]\nb:"),
         "the cases of a switch must be different constants"},
    };
    check_faults(*state, faults, COUNT_OF(faults));
}

static void bad_instructions_are_located(void **state)
{
    static const Fault faults[] = {
        {IN_BODY("`add exact i32 %a, 1"), "'add' cannot be 'exact'"},
        {IN_BODY("`add float %x, %x"), "'add' cannot take (float, float) and yield float"},
        {IN_BODY("`zext i32 %a to i8"), "'zext' cannot take (i32) and yield i8"},
        {IN_BODY("`bitcast ptr %p to i64"), "'bitcast' cannot take (ptr) and yield i64"},
        {IN_BODY("`br i32 %a, label %b, label %b\nb:"), "'br' cannot take (i32)"},
        {IN_BODY("icmp `oeq i32 %a, 1"), "this predicate belongs to the other kind"},
        {IN_BODY("`icmp eq {} undef, undef"), "expected a scalar or a vector, not {"},
        {IN_BODY("load i8, `i64 0"), "expected a pointer, not i64"},
        {IN_BODY("`getelementptr i8, i64 0"), "expected a pointer, not i64"},
        {IN_BODY("`getelementptr i8, ptr %p, i8 0, i8 0"), "type i8 cannot be indexed"},
        {IN_BODY("`getelementptr {i8}, ptr %p, i8 0, i32 %a"), "an index into { i8 } must be"},
        {IN_BODY("`extractelement i32 %a, i8 0"), "expected a vector, not i32"},
        {IN_BODY("`select i1 true, i32 %a"), "'select' takes 3 operands"},
        {IN_BODY("`extractvalue {i8} undef, 1"), "type { i8 } has no member 1"},
        {IN_BODY("`shufflevector <1 x i8> undef, <1 x i8> undef, <1 x i32> <i32 2>"),
         "a mask must be a constant whose lanes are below 2"},
        {IN_BODY("`load atomic i8, ptr %p"), "an atomic access, and no other, needs its ordering"},
        {IN_BODY("atomicrmw `mul ptr %p, i8 0 seq_cst"), "'mul' cannot be atomic"},
        {IN_BODY("cmpxchg `private ptr %p"), "expected 'weak' or an address"},
        {IN_BODY("`ret i32 %a"), "this function returns void, not i32"},
        {IN_BODY("call void (i8) `%p()"), "a call of type void (i8) cannot have 0 arguments"},
        {IN_BODY("call void (i8) `%p(i32 %a)"), "argument 1 has type i32, not i8"},
        {IN_BODY("`invoke void asm \"\", \"\"() to label %b unwind label %b\nb:"),
         "invoking inline assembly is not supported"},
        {IN_BODY("call i32 `@llvm.smax.i32(i32 %a)"), "@llvm.smax.i32 does not have these"},
        {IN_BODY("call i32 `@llvm.abs.i32(i32 %a, i1 undef)"),
         "argument 2 of @llvm.abs.i32 must be a constant"},
    };
    check_faults(*state, faults, COUNT_OF(faults));
}

static const char *repeated(Fixture *fixture, const char *start, const char *part, const char *end)
{
    Text text = {.arena = &fixture->arena};
    text_put(&text, start);
    for (unsigned i = 0; i <= TYPE_NESTING_LIMIT; i++)
        text_put(&text, part);
    text_put(&text, end);
    return text_string(&text).bytes;
}

static void deep_nesting_is_refused(void **state)
{
    Fixture *fixture = *state;
    check_fault(fixture, repeated(fixture, "%t = type ", "{", ""),
                "brackets are nested more than 256 deep");
    check_fault(fixture, repeated(fixture, "@g = global i8 `extractvalue ({} undef", ", 0", ")"),
                "there are more than 256 indices");
    check_fault(fixture, repeated(fixture, "`%t = type [1 x {", "{}, ", "i8}]"),
                "type %t has more than 256 nested parts");
}

static Function *sample_body(Fixture *fixture)
{
    assert_true(read_and_verify(fixture, string_of(IN_BODY("%v = add i32 %a, 1\n"
                                                           "store i32 %v, ptr %p"))));
    return symbol_at(&fixture->module, 1)->body;
}

static void verify_sample(void *argument)
{
    Fixture *fixture = argument;
    function_verify(symbol_at(&fixture->module, 1)->body, &fixture->arena);
}

static void faults_that_only_a_pass_can_make_are_found(void **state)
{
    Fixture *fixture = *state;
    Function *body = sample_body(fixture);
    node_erase(body, block_at(body, ENTRY_BLOCK)->last);
    assert_fails(fixture, verify_sample, "a block must end with its one terminator");

    body = sample_body(fixture);
    node_erase(body, block_at(body, ENTRY_BLOCK)->first);
    assert_fails(fixture, verify_sample, "an operand is missing");

    body = sample_body(fixture);
    node_at(body, block_at(body, ENTRY_BLOCK)->first)->use_count++;
    assert_fails(fixture, verify_sample, "'add' has 1 uses, but counts 2");

    body = sample_body(fixture);
    ValueRef sum = block_at(body, ENTRY_BLOCK)->first;
    node_set_operand(body, node_at(body, node_at(body, sum)->next), 0,
                     node_create(body, OP_FREEZE, TYPE_I32, &sum, 1));
    assert_fails(fixture, verify_sample, "a constant can only be made of constants");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(bad_syntax_is_located),
        FIXTURE_TEST(bad_types_are_located),
        FIXTURE_TEST(bad_constants_and_symbols_are_located),
        FIXTURE_TEST(bad_names_and_blocks_are_located),
        FIXTURE_TEST(bad_instructions_are_located),
        FIXTURE_TEST(deep_nesting_is_refused),
        FIXTURE_TEST(faults_that_only_a_pass_can_make_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
