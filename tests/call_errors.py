"""What isel-llc cannot do with a call, a frame or inline assembly is an error at the right line."""

import toolchain
from toolchain import Failure


def assembly(call, message, target="aarch64"):
    return target, f"define void @f(i32 %a, ptr %p) {{\n  {call} ; here\n  ret void\n}}", message


CASES = [
    ("aarch64", "define ghccc void @f() { ; here\n  ret void\n}", "convention 'ghccc' is not"),
    ("arm", "define void @f(ptr swiftself %a) { ; here\n  ret void\n}", "'swiftself' is not"),
    ("arm", 'define void @f() "interrupt"="IRQ" { ; here\n  ret void\n}', '"interrupt" is not'),
    ("hexagon", "define void @f(ptr byval([1500000000 x i8]) %a, "
     "ptr byval([1500000000 x i8]) %b) { ; here\n  ret void\n}", "too large for the stack"),
    ("aarch64", f"define void @f({', '.join(['[4000 x i8]'] * 17)}) {{ ; here\n  ret void\n}}",
     "at most 65000 scalars"),
    ("arm", """declare void @g(ptr, ptr)
     define void @f() { ; here
       %a = alloca [1500000000 x i8]
       %b = alloca [1500000000 x i8]
       call void @g(ptr %a, ptr %b)
       ret void
     }""", "frame is too large"),
    ("arm", """declare void @g(ptr)
     define void @f() naked { ; here
       %a = alloca i32
       call void @g(ptr %a)
       ret void
     }""", "naked function cannot use the stack"),
    ("arm", """declare void @g(ptr, ptr)
     define void @f(ptr nest %chain) { ; here
       %a = alloca i32, align 64
       call void @g(ptr %a, ptr %chain)
       ret void
     }""", "needs r12, which holds an argument"),
    ("aarch64", """declare void @g(i32, ...)
     define void @f(i32 %a, ...) {
       musttail call void (i32, ...) @g(i32 %a) ; here
       ret void
     }""", "forwards variadic arguments"),
    ("hexagon", """define void @f() { ; here
       br label %loop
     loop:
       call void asm sideeffect ".space 9000000", ""()
       br label %loop
     }""", "too large for the target's jumps"),
    assembly("call void @llvm.va_start.p0(ptr %p)", "only for a variadic function"),
    assembly("va_arg ptr %p, {i32, i32}", "va_arg can read only a scalar"),
    assembly("call ptr @llvm.frameaddress.p0(i32 5000)", "constant level of at most 1000"),
    assembly('call void asm "", "~{r99}"()', "no register called 'r99'"),
    assembly('call void asm "", "{x0"(i32 %a)', "'{x0' is malformed"),
    assembly('call void asm "", "q"(i32 %a)', "no constraint 'q'"),
    assembly('call void asm "", "i"(i32 %a)', "operand 0 does not meet its constraint 'i'"),
    assembly('call void asm "", "I"(i32 257)', "does not meet its constraint 'I'", "arm"),
    assembly('call void asm "", "r,0"(i32 %a, i32 %a)', "must tie one input to an earlier output"),
    assembly('call void asm "", "r,r"(i32 %a)', "are for 0 results and 2 arguments"),
    assembly('call void asm "", "*m"(i32 %a)', "must be a pointer"),
    assembly('call void asm "", "r"({i32} zeroinitializer)', "must be a scalar or a vector"),
    assembly('call void asm "", "{x0},{w0}"(i32 %a, i32 1)', "are both in w0"),
    assembly(f'call void asm "", "{",".join(["~{x0}"] * 1001)}"()', "at most 1000 operands"),
    assembly('call void asm "$1", "r"(i32 %a)', "has no operand 1"),
    assembly('call void asm "${0", "r"(i32 %a)', "expected an operand after '$'"),
    assembly('call void asm "${:date}", ""()', "has no '${:date}'"),
    assembly('call void asm "${0:d}", "i"(i32 1)', "modifier 'd' does not apply to operand 0"),
    assembly('call void asm "${0:d}", "r"(i32 %a)', "modifier 'd' does not apply to register"),
    assembly('call void asm "${0:R}", "r"(i32 %a)', "modifier 'R' does not apply", "arm"),
]


def is_refused(scratch, target, text, message):
    source = scratch / "input.ll"
    source.write_text(text + "\n")
    line = text[:text.index("; here")].count("\n") + 1
    triple = toolchain.CONFIGS[target].triple
    done = toolchain.call(toolchain.BUILD / "isel-llc", f"-mtriple={triple}", source, check=False)
    first = done.stderr.partition("\n")[0]
    if done.returncode != 1 or not first.startswith(f"{source}:{line}:") or message not in first:
        raise Failure(f"exit status {done.returncode}, and: {first}")


if __name__ == "__main__":
    toolchain.run_cases([(case[2], is_refused, *case) for case in CASES])
