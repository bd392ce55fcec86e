"""Switches, memory intrinsics and aggregates must mean the same once compiled, and what
isel cannot lower must be refused at its place.
"""

import random
import re

import toolchain
from toolchain import BUILD, SOURCE, TESTS, Failure, call

PRINTING = '''declare i32 @printf(ptr, ...)
@format = constant [4 x i8] c"%x\\0A\\00"

define void @show(i32 %value) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  ret void
}
'''


def program(functions, body):
    return f"{PRINTING}{functions}\ndefine i32 @main() {{\n{body}  ret i32 0\n}}\n"


def case_values(rng, width):
    """A few clumps, dense or sparse, some of them across the ends of the type's range."""
    values = set()
    for _ in range(rng.randint(1, 4)):
        start = rng.choice([0, -3, (1 << width - 1) - 3, rng.randrange(70), rng.getrandbits(width)])
        count = rng.choice([1, 2, 4, 9, 20])
        values |= {(start + rng.randrange(count * rng.choice([1, 3, 30]))) % (1 << width)
                   for _ in range(count)}
    return sorted(values)


def switch_function(rng, name, width, values, has_default):
    type_, targets = f"i{width}", [rng.randrange(rng.choice([1, 3, 12])) for _ in values]
    labels = [f"%to{target}" if target else "%end" for target in targets]
    cases = " ".join(f"{type_} {value}, label {label}" for value, label in zip(values, labels))
    used = sorted(set(targets) - {0})
    inputs = ["[77, %entry]"] * labels.count("%end") + [f"[{each}, %to{each}]" for each in used]
    weights = ", ".join(f"i32 {rng.choice([0, 1, 1000])}" for _ in range(len(values) + 1))
    profile = rng.choice(["", f', !prof !{{!"branch_weights", {weights}}}'])
    return (f"define i32 @{name}({type_} %x) {{\nentry:\n"
            f"  switch {type_} %x, label %default [{cases}]{profile}\n" +
            "".join(f"to{each}:\n  br label %end\n" for each in used) +
            f"default:\n  {'br label %end' if has_default else 'unreachable'}\nend:\n"
            f"  %r = phi i32 {', '.join(inputs + ['[99, %default]'] * has_default)}\n"
            "  ret i32 %r\n}\n")


def switches():
    rng = random.Random(1)
    functions, body = "", ""
    for number in range(80):
        width, has_default = rng.choice([1, 3, 8, 16, 32, 32, 40, 64, 128]), rng.random() < 0.8
        values = case_values(rng, width)
        functions += switch_function(rng, f"switch{number}", width, values, has_default)
        steps = (-1, 0, 1, 1 << width // 2) if has_default else (0,)
        for probe in sorted({(value + step) % (1 << width) for value in values for step in steps}):
            result = f"%r{number}.{probe}"
            body += (f"  {result} = call i32 @switch{number}(i{width} {probe})\n"
                     f"  call void @show(i32 {result})\n")
    return program(functions, body)


MEMORY = '''@bytes = global [256 x i8] zeroinitializer, align 16

; Shows a hash of the bytes, and gives each a value of its own again.
define void @renew() {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %before = phi i32 [0, %entry], [%hash, %loop]
  %place = getelementptr i8, ptr @bytes, i32 %i
  %byte = load i8, ptr %place
  %word = zext i8 %byte to i32
  %spread = mul i32 %before, 31
  %hash = add i32 %spread, %word
  %fresh = trunc i32 %i to i8
  store i8 %fresh, ptr %place
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 256
  br i1 %more, label %loop, label %end
end:
  call void @show(i32 %hash)
  ret void
}
'''


def memory_intrinsics():
    body = "  %fill = load i8, ptr getelementptr (i8, ptr @bytes, i32 0)\n  %byte = xor i8 %fill, -91\n"
    for length in [*range(19), 23, 24, 31, 32, 33, 64, 65]:
        for alignment in (1, 2, 4, 8, 16):
            def at(offset):
                return (f"ptr align {alignment} "
                        f"getelementptr (i8, ptr @bytes, i32 {alignment + offset})")
            for name, operands in [("memcpy.p0.p0", f"{at(0)}, {at(128)}"),
                                   ("memmove.p0.p0", f"{at(0)}, {at(alignment)}"),
                                   ("memmove.p0.p0", f"{at(alignment)}, {at(0)}"),
                                   ("memset.p0", f"{at(0)}, i8 %byte"),
                                   ("memset.p0", f"{at(0)}, i8 -2")]:
                body += (f"  call void @llvm.{name}.i32({operands}, i32 {length}, i1 false)\n"
                         "  call void @renew()\n")
    return program(MEMORY, body)


def long_conditions():
    """Branches on chains of tests, of each length around the most that the selector nests."""
    functions = body = ""
    for length in range(8, 28):
        functions += f"define i32 @all{length}(i32 %x) noinline {{\n  %all0 = icmp ne i32 %x, 0\n"
        for i in range(1, length):
            functions += (f"  %y{i} = udiv i32 %x, {i + 1}\n  %is{i} = icmp slt i32 %y{i}, {90 // i}\n"
                          f"  %all{i} = and i1 %all{i - 1}, %is{i}\n")
        functions += (f"  %r = zext i1 %all{length - 1} to i32\n  call void @show(i32 %r)\n"
                      f"  %s = select i1 %all{length - 1}, i32 %x, i32 7\n  ret i32 %s\n}}\n")
        for x in (0, 50, 200):
            body += f"  %r{length}.{x} = call i32 @all{length}(i32 {x})\n  call void @show(i32 %r{length}.{x})\n"
    return program(functions, body)


def aggregates():
    return program('''%inner = type <{ i8, i64 }>
%outer = type { i16, [2 x %inner], {}, ptr }
@word = global i32 4660
@first = global %outer { i16 1, [2 x %inner] [%inner <{ i8 2, i64 3 }>, %inner <{ i8 4, i64 -5 }>],
                         {} {}, ptr @word }
@second = global %outer zeroinitializer
@many = global [40 x i32] zeroinitializer

define %outer @count_up(%outer %start, i32 %times) {
entry:
  br label %loop
loop:
  %value = phi %outer [%start, %entry], [%changed, %loop]
  %older = phi %outer [zeroinitializer, %entry], [%value, %loop]
  %i = phi i32 [0, %entry], [%next, %loop]
  %member = extractvalue %outer %value, 1, 1, 1
  %greater = add i64 %member, 4294967297
  %changed = insertvalue %outer %value, i64 %greater, 1, 1, 1
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %times
  br i1 %more, label %loop, label %end
end:
  %is_odd = trunc i32 %times to i1
  %chosen = select i1 %is_odd, %outer %changed, %outer %older
  %frozen = freeze %outer %chosen
  ret %outer %frozen
}

define void @check(i32 %times) {
  %loaded = load %outer, ptr @first
  %result = call %outer @count_up(%outer %loaded, i32 %times)
  store %outer %result, ptr @second
  %member = load i64, ptr getelementptr (%outer, ptr @second, i32 0, i32 1, i32 1, i32 1), align 1
  %upper = lshr i64 %member, 16
  %middle = trunc i64 %upper to i32
  call void @show(i32 %middle)
  %pointer = extractvalue %outer %result, 3
  %pointee = load i32, ptr %pointer
  call void @show(i32 %pointee)
  ret void
}
''', '''  call void @check(i32 3)
  call void @check(i32 4)
  store i32 9, ptr getelementptr (i32, ptr @many, i32 39)
  store [40 x i32] zeroinitializer, ptr @many
  store [4 x i8] c"isel", ptr @many
  %text = load i32, ptr @many
  call void @show(i32 %text)
  %last = load i32, ptr getelementptr (i32, ptr @many, i32 39)
  call void @show(i32 %last)
''')


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def keeps_its_meaning(scratch, config, make, *flags):
    source = write(scratch / "source.ll", make())
    expected = call(BUILD / "isel-run", source).stdout
    if not expected or toolchain.run_ir(config, source, scratch, *flags).stdout != expected:
        raise Failure("the compiled program prints something else")


REFUSALS = [
    ("store i32 0, ptr @local", "this thread-local storage is not supported by the target"),
    ("%r = load [5000 x i8], ptr %p", "an aggregate value may have at most 4096 scalars"),
    ("%r = alloca i64, i32 -1", "this allocation is too large for the stack"),
    ("%r = call i64 @llvm.readcyclecounter()", "the intrinsic 'llvm.readcyclecounter' is not"),
    ("%r = sub i32 1, %x", "the target has no instruction, expansion or library routine for 'sub' "
     "on i32", "sub"),
]


def is_refused(scratch, statement, message, without=""):
    """`without` names an operation to take out of the least target's description."""
    text = (TESTS / "minimal.tdesc").read_text(encoding="utf-8")
    text = text.replace("tdesc 1", "tdesc 1\nlet Word = i32").replace(f"{without}, ", "", bool(without))
    source = write(scratch / "source.ll", "@local = thread_local global i32 0\n"
                   f"define void @f(ptr %p, i32 %x) {{\n  {statement}\n  ret void\n}}\n")
    done = call(BUILD / "isel-opt", f"-target-file={write(scratch / 'target.tdesc', text)}",
                "-I", SOURCE / "tdesc/prelude", "-mtriple=minimal", "-passes=legalize", source,
                check=False)
    if done.returncode != 1 or not re.search(rf":3:\d+: error: {re.escape(message)}", done.stderr):
        raise Failure(f"exit status {done.returncode}: {done.stderr}")


def main():
    cases = [(f"refusal of {refusal[0]}", is_refused, *refusal) for refusal in REFUSALS]
    for config in toolchain.available_configs():
        cases += [(f"{make.__name__} on {config.name}", keeps_its_meaning, config, make)
                  for make in (switches, memory_intrinsics, aggregates, long_conditions)]
        cases += [(f"position-independent switches on {config.name}", keeps_its_meaning, config,
                   switches, "-relocation-model=pic")]
    toolchain.run_cases(cases)


if __name__ == "__main__":
    main()
