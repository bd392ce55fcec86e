"""isel-run runs what is defined, and stops, at the right line, at what is not."""

import toolchain
from toolchain import Failure

ISEL_RUN = toolchain.BUILD / "isel-run"

PRELUDE = """\
@constant = constant i32 7
@external = external global i32
@format = constant [17 x i8] c"%d %s %5.2f %llx\\00"
@bad_format = constant [3 x i8] c"%n\\00"
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @exit(i32)
declare void @abort()
declare i32 @printf(ptr, ...)
declare i64 @strlen(ptr)
declare void @elsewhere()
define ptr @dangling() {
  %local = alloca i32
  ret ptr %local
}
define i32 @main(i32 %argc, ptr %argv) {
  %word = alloca i32, align 8
"""

# The statements of main, and its exit status.
DEFINED = {
    "poison that is not chosen": ("%r = select i1 true, i32 3, i32 poison; ret i32 %r", 3),
    "frozen poison": ("%f = freeze i32 poison; %r = sub i32 %f, %f; ret i32 %r", 0),
    "a bit-field in uninitialised memory":
        ("%v = load i32, ptr %word; %s = or i32 %v, 12; %r = and i32 %s, 4; ret i32 %r", 4),
    "poison in one lane":
        ("%v = add <2 x i32> <i32 poison, i32 2>, <i32 1, i32 3>;"
         "%r = extractelement <2 x i32> %v, i32 1; ret i32 %r", 5),
    "reductions":
        ("%a = call i32 @llvm.vector.reduce.umin.v3i32(<3 x i32> <i32 9, i32 4, i32 -1>);"
         "%f = call float @llvm.vector.reduce.fadd.v2f32(float 8.0, <2 x float> <float 1.0, float 2.0>);"
         "%b = fptosi float %f to i32; %r = add i32 %a, %b; ret i32 %r", 15),
    "a wide division":
        ("%n = shl i256 91, 200; %d = shl i256 7, 200; %q = udiv i256 %n, %d;"
         "%r = trunc i256 %q to i32; ret i32 %r", 13),
    "atomics":
        ("store i32 5, ptr %word; atomicrmw add ptr %word, i32 4 seq_cst;"
         "cmpxchg ptr %word, i32 9, i32 11 seq_cst seq_cst; %r = load i32, ptr %word; ret i32 %r", 11),
    "the low byte of the result": ("ret i32 258", 2),
    "exit": ("call void @exit(i32 9); unreachable", 9),
}

BRANCH_ON_C = "br i1 %c, label %next, label %next; next: ret i32 0"

# The statements of main, the number of the one that stops it, and part of the message.
STOPPED = [
    *((f"%r = {operation}; ret i32 %r", 2, "poison") for operation in (
        "add nsw i32 2147483647, 1", "sub nuw i32 0, 1", "mul nsw i32 65536, 32768", "shl i32 1, 32",
        "shl nuw i32 -1, 1", "lshr exact i32 3, 1", "sdiv exact i32 7, 2", "or disjoint i32 3, 1",
        "zext nneg i8 -1 to i32", "trunc nuw i64 4294967296 to i32", "fptosi double 1.0e10 to i32",
        "call i32 @llvm.ctlz.i32(i32 0, i1 true)", "extractelement <2 x i32> zeroinitializer, i32 2")),
    (f"%c = fcmp nnan oeq double 0x7FF8000000000000, 0.0; {BRANCH_ON_C}", 2, "poison"),
    ("store i32 poison, ptr %word; %r = load i32, ptr %word; ret i32 %r", 3, "poison"),
    ("%p = getelementptr inbounds i8, ptr %word, i64 5; %q = getelementptr i8, ptr %p, i64 -5;"
     "store i8 0, ptr %q; ret i32 0", 3, "poison"),
    (f"%v = load i32, ptr %word; %c = icmp eq i32 %v, 1; {BRANCH_ON_C}", 3, "uninitialised"),
    ("%r = udiv i32 1, 0; ret i32 0", 1, "division by zero"),
    ("%r = srem i32 -2147483648, -1; ret i32 0", 1, "overflows"),
    ("unreachable", 1, "'unreachable' is reached"),
    ("%r = load i32, ptr null; ret i32 0", 1, "null pointer"),
    ("%r = load i64, ptr %word; ret i32 0", 1, "undefined behaviour"),
    ("%p = getelementptr i8, ptr %word, i64 1; %r = load i16, ptr %p; ret i32 0", 2, "multiple of 2"),
    ("store i32 0, ptr @constant; ret i32 0", 1, "the constant @constant"),
    ("%r = load i32, ptr @external; ret i32 0", 1, "@external is not defined"),
    ("%p = call ptr @dangling(); store i32 0, ptr %p; ret i32 0", 2, "no live object"),
    ("%p = call ptr @malloc(i64 4); call void @free(ptr %p); store i8 0, ptr %p; ret i32 0", 3, "undefined behaviour"),
    ("call void @free(ptr %word); ret i32 0", 1, "did not come from malloc"),
    ("call void @llvm.memcpy.p0.p0.i64(ptr %word, ptr @format, i64 4, i1 false);"
     "%p = getelementptr i8, ptr %word, i64 1;"
     "call void @llvm.memcpy.p0.p0.i64(ptr %word, ptr %p, i64 2, i1 false); ret i32 0", 3, "overlap"),
    ("call i64 @strlen(ptr %word); ret i32 0", 1, "uninitialised"),
    ("call void %word(); ret i32 0", 1, "not a function"),
    ("call ptr @dangling(i32 1); ret i32 0", 1, "do not match"),
    ("call double @dangling(); ret i32 0", 1, "not what @dangling returns"),
    ("indirectbr ptr %word, [label %next]; next: ret i32 0", 1, "listed destinations"),
    ("call void @llvm.stackrestore.p0(ptr null); ret i32 0", 1, "can be restored"),
    ("call void @elsewhere(); ret i32 0", 1, "@elsewhere is not defined"),
    ("call i32 (ptr, ...) @printf(ptr @bad_format, ptr %word); ret i32 0", 1, "no conversion '%n'"),
    ('call void asm "nop", ""(); ret i32 0', 1, "cannot run"),
    ("call void @abort(); unreachable", 1, "aborted"),
    ("call void @llvm.trap(); unreachable", 1, "trapped"),
    ("%p = alloca i8, i64 1000000000; ret i32 0", 1, "limit"),
]


def interpret(scratch, statements, *arguments):
    source = scratch / "program.ll"
    source.write_text(PRELUDE + statements.replace(";", "\n") + "\n}\n", encoding="utf-8")
    return toolchain.call(ISEL_RUN, source, *arguments, check=False)


def exits_with(scratch, statements, status):
    done = interpret(scratch, statements)
    if done.returncode != status or done.stderr:
        raise Failure(f"exit status {done.returncode}, not {status}\n{done.stderr}")


def stops(scratch, statements, number, message):
    done = interpret(scratch, statements)
    first_line = done.stderr.partition("\n")[0]
    line = PRELUDE.count("\n") + number
    if done.returncode != 1 or f"program.ll:{line}:" not in first_line or message not in first_line:
        raise Failure(f"expected \"{message}\" at line {line}; exit status {done.returncode}\n{done.stderr}")


def prints_its_argument(scratch):
    done = interpret(scratch, "%p = getelementptr ptr, ptr %argv, i32 1; %s = load ptr, ptr %p;"
                     "call i32 (ptr, ...) @printf(ptr @format, i32 %argc, ptr %s, double 1.5, i64 -2); ret i32 0",
                     "-arg", "word")
    if done.stdout != "2 word  1.50 fffffffffffffffe":
        raise Failure(f"it printed {done.stdout!r}\n{done.stderr}")


def passes(_scratch, source):
    toolchain.call(ISEL_RUN, source)


def cases():
    for name, (statements, status) in DEFINED.items():
        yield name, exits_with, statements, status
    for statements, number, message in STOPPED:
        yield statements, stops, statements, number, message
    yield "printf and main's arguments", prints_its_argument
    for source in sorted((toolchain.TESTS / "execution").glob("*.ll")):
        yield source.name, passes, source


if __name__ == "__main__":
    toolchain.run_cases(cases())
