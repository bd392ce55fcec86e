/* What the reader makes of each way of writing IR, as the printer then shows it. */
#include "tests/unit/reading.h"

typedef struct Example {
    const char *text;
    const char *printed; /* a part of it */
} Example;

static void print_module(Fixture *fixture, const char *text, Text *printed)
{
    if (!read_and_verify(fixture, string_of(text)))
        fail_msg("%s", diagnostics_text(&fixture->diagnostics));
    module_print(&fixture->module, printed, &fixture->arena);
}

/* What is printed must also be read back, and then print the same. */
static void check_examples(Fixture *fixture, const Example *examples, size_t count)
{
    for (const Example *example = examples; example < examples + count; example++) {
        Text first = {.arena = &fixture->arena};
        Text second = {.arena = &fixture->arena};
        print_module(fixture, example->text, &first);
        if (!strstr(text_string(&first).bytes, example->printed))
            fail_msg("expected \"%s\" in:\n%s", example->printed, first.bytes);
        print_module(fixture, first.bytes, &second);
        assert_string_equal(first.bytes, text_string(&second).bytes);
    }
}

static void constants_keep_their_values(void **state)
{
    static const Example examples[] = {
        {"@g = global i8 255", "i8 -1"},
        {"@g = global i64 18446744073709551615", "i64 -1"},
        {"@g = global i128 -170141183460469231731687303715884105728",
         "i128 -170141183460469231731687303715884105728"},
        {"@g = global i128 -2", "i128 -2"},
        {"@g = global [2 x i32] [i32 u0xFF, i32 s0xFE]", "[i32 255, i32 -2]"},
        {"@g = global double -1.25e+2", "0xC05F400000000000"},
        {"@g = global double 0.1", "0x3FB999999999999A"},
        {"@g = global float 0x7FF4000000000000", "float 0x7FF4000000000000"},
        {"@g = global float 0x36A0000000000000", "float 0x36A0000000000000"},
        {"@g = global half 1.5", "0xH3E00"},
        {"@g = global bfloat 0xR3F80", "0xR3F80"},
        {"@g = global fp128 0xL00000000000000013FFF000000000000",
         "0xL00000000000000013FFF000000000000"},
        {"@g = global [4 x i8] c\"a\\\\\\22\\00\"", "c\"a\\5C\\22\\00\""},
        {"@g = global <{i8, <2 x i1>}> <{i8 1, <2 x i1> splat (i1 true)}>",
         "<{ i8 1, <2 x i1> splat (i1 true) }>"},
        {"@g = global i64 sub (i64 ptrtoint (ptr @h to i64), i64 ptrtoint (ptr @g to i64))\n"
         "@h = external global i8",
         "sub (i64 ptrtoint (ptr @h to i64), i64 ptrtoint (ptr @g to i64))"},
        {"@g = global ptr getelementptr inbounds nuw inrange(-8, 8) (i8, ptr @g, i32 4)",
         "getelementptr inbounds nuw (i8, ptr @g, i32 4)"},
        {"@g = global ptr blockaddress(@f, %1)\ndefine void @f() { br label %1 ret void }",
         "blockaddress(@f, %.label2)"},
    };
    check_examples(*state, examples, COUNT_OF(examples));
}

static void symbols_keep_what_changes_the_code(void **state)
{
    static const Example examples[] = {
        {"$g = comdat any\n@g = weak_odr dso_local hidden thread_local(localexec) unnamed_addr "
         "constant i8 0, section \"s\", comdat, align 8, !dbg !1",
         "@g = weak_odr dso_local hidden thread_local(localexec) unnamed_addr constant i8 0, "
         "section \"s\", "
         "comdat($g), align 8"},
        {"@0 = private global i8 0\n@a = alias i8, i8* @0", "@a = alias i8, ptr @.unnamed.1"},
        {"@\"a b\\0A\" = external global %t\n%t = type opaque",
         "@\"a b\\0A\" = external global %t"},
        {"@gr\xC3\xBC\xC3\x9F = global i8 0", "@\"gr\\C3\\BC\\C3\\9F\""},
        {"module asm \"a\"\nmodule asm \"b\"", "module asm \"a\"\nmodule asm \"b\"\n"},
        {"declare fastcc noundef signext i8 @f(ptr nocapture byval(i32) align 4, ...) #0 #7\n"
         "attributes #0 = { nounwind memory(argmem: read) cold alignstack=16 \"k\"=\"v\" }",
         "declare fastcc signext i8 @f(ptr byval(i32) align 4, ...) cold nounwind alignstack(16) "
         "\"k\"=\"v\""},
        {"declare cc 10 void @f(ptr swiftself) align 32",
         "declare cc10 void @f(ptr \"isel-unsupported\"=\"swiftself\") align 32"},
        {"!llvm.module.flags = !{!0, !1}\n!0 = !{i32 1, !\"x\", !{}}\n"
         "!1 = !{i32 8, !\"PIC Level\", i32 1}",
         "PIC Level"},
        {"\xEF\xBB\xBF; one\r\n@g\t=\tglobal /* two */ i8 1\r\n@h = global i8 2",
         "@h = global i8 2"},
        {"; one\r@g = global i8 1 ; two\r@h = global i8 2\n", "@h = global i8 2"},
        {"@g = global [1 x i8] zeroinitializer\n; one\r@h = global [1 x i8] c\"\r\"", "c\"\\0D\""},
    };
    check_examples(*state, examples, COUNT_OF(examples));
}

static void typed_pointers_become_opaque(void **state)
{
    static const Example examples[] = {
        {"%t = type { %t*, void (i8 addrspace(1)*)*, i8 addrspace(2)* }",
         "%t = type { ptr, ptr, ptr addrspace(2) }"},
        {"define i32 @f(i8* %p) { %q = bitcast i8* %p to i32* %v = load i32, i32* %q ret i32 %v }",
         "%2 = load i32, ptr %0, align 4"},
        {"declare void @g(i8 zeroext)\n" IN_BODY(
             "call void bitcast (void (i8)* @g to void (i8)*)(i8 1)"),
         "call void @g(i8 zeroext 1)"},
    };
    check_examples(*state, examples, COUNT_OF(examples));
}

static void instructions_are_read_whole(void **state)
{
    static const Example examples[] = {
        {IN_BODY("add nuw nsw i32 %a, 1\n%9 = mul i32 %1, %1"), "%5 = mul i32 %4, %4"},
        {IN_BODY("%c = icmp samesign ult i32 %a, 1"), "icmp samesign ult i32 %0, 1"},
        {IN_BODY("%c = fcmp fast ult float %x, 0.0"), "fcmp fast ult float %2, 0.0"},
        {IN_BODY("%c = fcmp true float %x, %x\nstore i1 %c, ptr %p"), "store i1 true, ptr %1"},
        {"target datalayout = \"e-i64:32\"\n" IN_BODY("store volatile i64 0, ptr %p"),
         "store volatile i64 0, ptr %1, align 4"},
        {IN_BODY("%m = alloca i16, i32 %a, align 8, addrspace(1)"),
         "alloca i16, i32 %0, align 8, addrspace(1)"},
        {IN_BODY("%v = load atomic i32, ptr %p syncscope(\"one\") acquire, align 4, "
                 "!tbaa !3"),
         "load atomic i32, ptr %1 acquire, align 4"},
        {IN_BODY("%v = cmpxchg weak volatile ptr %p, i32 1, i32 2 acq_rel monotonic"),
         "cmpxchg volatile ptr %1, i32 1, i32 2 acq_rel monotonic, align 4"},
        {IN_BODY("%v = atomicrmw xor ptr %p, i32 1 seq_cst\nfence release"),
         "atomicrmw xor ptr %1, i32 1 seq_cst, align 4\n  fence release"},
        {IN_BODY("%v = insertvalue {i8, [2 x i32]} undef, i32 %a, 1, 0"),
         "%6 = insertvalue { i8, [2 x i32] } undef, [2 x i32] %5, 1"},
        {IN_BODY("%v = shufflevector <vscale x 2 x i8> undef, <vscale x 2 x i8> poison, "
                 "<vscale x 4 x i32> zeroinitializer\n"
                 "%w = freeze <vscale x 4 x i8> %v"),
         "freeze <vscale x 4 x i8> %4"},
        {IN_BODY("%v = getelementptr i8, ptr %p, <2x i32> zeroinitializer\n"
                 "%w = extractelement <2 x ptr> %v, i8 1"),
         "extractelement <2 x ptr> %4, i8 1"},
        {IN_BODY("%v = call i32 asm sideeffect \"nop\", \"=r,*m\"(ptr elementtype(i8) %p), "
                 "!srcloc !{i32 1}"),
         "call i32 asm sideeffect \"nop\", \"=r,*m\"(ptr elementtype(i8) %1)"},
        {IN_BODY("%v = tail call i8 (i32, ...) %p(i32 1, float %x) [ \"deopt\"(i32 %a) ]"),
         "tail call i8 (i32, ...) %1(i32 1, float %2) \"isel-unsupported\"=\"deopt\""},
        {IN_BODY("br label %l\nl: %i = phi i32 [0, %0], [%n, %l], [%n, %l]\n%n = add "
                 "i32 %i, 1\n"
                 "switch i32 %n, label %l [i32 1, label %l i32 2, label %e], !prof "
                 "!0\ne:") "!0 = !{!\"branch_weights\", !\"expected\", i32 5, i32 6, "
                           "i32 7}",
         "], !prof !{!\"branch_weights\", i32 5, i32 6, i32 7}"},
        {"define i8 @f() personality ptr @f { %v = invoke i8 @f() to label %a unwind "
         "label %b\n"
         "a: ret i8 %v\nb: %e = landingpad i32 cleanup catch ptr null filter [0 x ptr] "
         "undef\n"
         "resume i32 %e }",
         "landingpad i32 cleanup catch ptr null filter [0 x ptr] undef"},
    };
    check_examples(*state, examples, COUNT_OF(examples));
}

static void intrinsics_need_no_declaration(void **state)
{
    static const Example examples[] = {
        {IN_BODY("%v = call i32 @llvm.ctlz(i32 %a, i1 true)"), "@llvm.ctlz.i32(i32 %0, i1 true)"},
        {IN_BODY("%v = call {i32, i1} @llvm.usub.with.overflow.i32(i32 %a, i32 1)"),
         "%4 = call { i32, i1 } @llvm.usub.with.overflow.i32(i32 %0, i32 1)"},
        {IN_BODY("call void @llvm.memcpy.p0i8.p0i8.i32(i8* %p, i8* %p, i32 %a, i32 4, i1 true)"),
         "@llvm.memcpy.p0.p0.i32(ptr align 4 %1, ptr align 4 %1, i32 %0, i1 true)"},
        {IN_BODY("%v = call i32 @llvm.expect.i32(i32 %a, i32 1)\n"
                 "call void @llvm.assume(i1 true) [ \"align\"(ptr %p, i32 8) ]\n"
                 "call void @llvm.dbg.value(metadata i32 %v, metadata !1, metadata !DIExpression())"
                 "\n#dbg_value(i32 %v, !1, !DIExpression(DW_OP_deref), !2)\nstore i32 %v, ptr %p"),
         "3:\n  store i32 %0, ptr %1"},
        {IN_BODY("%v = call i32 @llvm.objectsize.i32.p0(ptr %p, i1 false)\nstore i32 %v, ptr %p"),
         "store i32 -1"},
        {IN_BODY("%v = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -8)"), "and i64 %4, -8"},
        {IN_BODY("%v = call i32 @llvm.read_register.i32(metadata !0)") "!0 = !{!\"sp\"}",
         "(metadata !{!\"sp\"})"},
        {IN_BODY("%v = call i32 @isel.load_sext(ptr %p, i8 poison, i64 2, i1 true)"),
         "@isel.load_sext.i32.p0.i8(ptr %1, i8 poison, i64 2, i1 true)"},
    };
    check_examples(*state, examples, COUNT_OF(examples));
}

/* The module as printed, or else the message without its excerpt. */
static const char *outcome_of(Fixture *fixture, const char *text)
{
    Text outcome = {.arena = &fixture->arena};
    if (read_and_verify(fixture, string_of(text))) {
        module_print(&fixture->module, &outcome, &fixture->arena);
    } else {
        const char *message = diagnostics_text(&fixture->diagnostics);
        text_append(&outcome, (String){.bytes = message, .length = strcspn(message, "\n")});
    }
    return text_string(&outcome).bytes;
}

/* A blank at the end of a line is enough to leave it to the grammar. */
static void whole_lines_read_as_their_words_do(void **state)
{
    static const char *const lines[] = {
        "%1 = load <4 x i32>, ptr %p, align 16, !tbaa !0",
        "%1 = load i32, ptr %p, align 3",
        "%1 = load i0, ptr %p, align 4",
        "%1 = load i32, ptr %a, align 4",
        "store i128 -99999999999999999999, ptr @f, align 8",
        "store float 1, ptr null, align 4",
        "%v =\nstore i1 true, ptr %p, align 1",
        "%1 = getelementptr inbounds nuw [4 x %s], ptr %p, i64 0, i32 %a",
        "%1 = getelementptr [4 x i8], ptr %p, i64 0\n, i32 %a",
        "%1 = add nuw nsw i32 %a, -1",
        "%1 = add exact i32 %a, 1",
        "%0 = add i32 %a, %99999999999",
        "%1 = shl <2 x i8> %1, splat (i8 3)",
        "%1 = fmul float %x, %x",
        "%1 = icmp samesign ult i32 %a, 7",
        "%1 = zext nneg i32 %a to i64",
        "%1 = bitcast ptr %p to ptr",
        "%1 = inttoptr i32 %a to ptr\naddrspace(1)",
        "%1 = select i1 false, ptr %p, ptr null",
        "%1 = select i1 false, ptr %p",
        "br label %1\n1: ; preds = %0 }\n%2 = phi i32 [ 5, %0 ], [ %2, %1 ]\nbr label %1\nend:",
        "br i1 true, label %1, label %end, !prof !0\n1:\nunreachable\nend:",
        "br label %a",
        "%1 = tail call fastcc noundef zeroext i8 @f(i8 signext 1, ptr nonnull align 8 null) #0",
        "call void %p(ptr dereferenceable(4) %p, i32 range(i32 0, 2) %a)\nnoreturn",
        "call void @f(ptr align 3 %p)",
        "notail\ncall void @f()",
        "call i32 @g()",
        "call void @f(i8 signext 1, ptr align 8 undef) nounwind\ncall void @f(i8 1, ptr null)",
        "%1 = fcmp nnan olt float %x, poison",
        "%1 = icmp olt i32 %a, 0",
        "%1 = extractelement <2 x i8> zeroinitializer, i32 1",
        "%1 = add <2 x i8> splat (i8 1), splat (i8 %a)",
        "store i8* null, ptr %p, align 8",
        "ret i32 %a",
        "unreachable\nlater: ; none\nunreachable",
    };
    static const char start[] =
        "%s = type {i8}\n!0 = !{!\"branch_weights\", i32 1, i32 9}\n"
        "attributes #0 = {cold}\ndefine void @f(i32 %a, ptr %p, float %x) {\n";
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        const char *whole = string_format(&fixture->arena, "%s%s\nret void\n}\n", start, lines[i]);
        Text padded = {.arena = &fixture->arena};
        for (const char *at = whole; *at; at++) {
            text_put(&padded, *at == '\n' ? " " : "");
            text_put_char(&padded, *at);
        }
        assert_string_equal(outcome_of(fixture, whole),
                            outcome_of(fixture, text_string(&padded).bytes));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(constants_keep_their_values),
        FIXTURE_TEST(symbols_keep_what_changes_the_code),
        FIXTURE_TEST(typed_pointers_become_opaque),
        FIXTURE_TEST(instructions_are_read_whole),
        FIXTURE_TEST(whole_lines_read_as_their_words_do),
        FIXTURE_TEST(intrinsics_need_no_declaration),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
