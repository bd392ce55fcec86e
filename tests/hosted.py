"""Compiles each program of tests/hosted/, links it against glibc, and runs it; each must exit with 0.

NAME.library.c is a shared library for NAME.c, and `flags:` in a first line adds to clang's.
Arguments narrow the programs by name. Hexagon has no C library here: it runs the atomics and
thread-local storage on tests/rt, and its shared libraries are only linked.
"""

import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import toolchain
from toolchain import BUILD, Failure, call, tool

FOLDER = toolchain.TESTS / "hosted"
WITH_GLIBC = ("aarch64", "arm", "thumb", "riscv64")
FOR_RISCV = ("atomics", "threads")

# Clang's flags, the linker's, and whether to link what GNU's assembler makes.
VARIANTS = [("-O0 -fno-pic", "-no-pie", False), ("-O2 -fPIE", "-pie", False), ("-Os -fPIC", "-pie", True)]


def driver(config, *arguments):
    call(tool("clang"), f"--target={config.triple}", *config.clang_flags.split(), "-w", *arguments)


def build_object(scratch, config, source, flags, by_gnu):
    """Both assemblers must accept it."""
    ir = source
    if source.suffix == ".c":
        ir = scratch / f"{source.stem}.ll"
        own = re.match(r".*flags:(.*)", source.read_text(encoding="utf-8"))
        driver(config, *flags.split(), *(own[1].split() if own else []), "-S", "-emit-llvm", source, "-o", ir)
    model = "static" if "-fno-pic" in flags else "pic"
    assembly = toolchain.compile_ir(config, ir, scratch / f"{source.stem}.s", f"-relocation-model={model}")
    objects = [scratch / f"{source.stem}.{maker}.o" for maker in ("llvm", "gnu")]
    toolchain.clang_object(config, assembly, objects[0])
    call(f"{config.libgcc}-as", "--fatal-warnings", assembly, "-o", objects[1])
    return objects[by_gnu]


def link(config, *arguments):
    driver(config, f"--ld-path={tool('lld')}", "-Wl,--threads=1,-z,text,--fatal-warnings", *arguments)


def runs_with_glibc(scratch, config, source, flags, link_flag, by_gnu):
    inputs = [build_object(scratch, config, source, flags, by_gnu)]
    library = source.with_suffix(".library.c")
    if library.exists():
        inputs.append(scratch / "library.so")
        library_flags = flags.split()[0] + " -fPIC"
        link(config, "-shared", build_object(scratch, config, library, library_flags, by_gnu), "-o", inputs[1])
    link(config, link_flag, *inputs, "-lm", "-latomic", "-o", scratch / "program")
    toolchain.run(replace(config, qemu=f"{config.qemu} -L /usr/{config.libgcc}"), scratch / "program")


def runs_alone(scratch, config, name, *flags):
    ir = toolchain.emit_ir(config, FOLDER / name, scratch / "source.ll", "-O1", "-ffreestanding", *flags)
    toolchain.run_ir(config, ir, scratch)


def library_links(scratch, config, source):
    """With no relocation left in its code."""
    ir = toolchain.emit_ir(config, source, scratch / "library.ll", "-O2", "-fPIC", "-ffreestanding")
    code = toolchain.isel_object(config, ir, scratch / "library.o")
    call(tool("lld"), "-shared", "-z", "text", code, "-o", scratch / "library.so")


REFUSED_ATTRIBUTES = ["safestack", "shadowcallstack", "speculative_load_hardening", "sanitize_memtag",
                      '"zero-call-used-regs"="all"', '"patchable-function-entry"="2"', '"split-stack"',
                      '"instrument-function-entry-inlined"="mcount"']
REFUSALS = [(attribute, "", "", "the attribute '" + attribute.split("=")[0].strip('"') + "' is not supported")
            for attribute in REFUSED_ATTRIBUTES] + [
    ("sspreq", "", '!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"stack-protector-guard", !"sysreg"}',
     "a 'stack-protector-guard' other than"),
    ("", "load atomic i24, ptr %p acquire, align 4", "", "size in bytes is a power of two"),
    ("", "atomicrmw fadd ptr %p, i32 1 monotonic", "", "does not apply to that type"),
    ("", 'call i64 @llvm.read_register.i64(metadata !0)', '!0 = !{!"x3"}', "'x3' is not a reserved register"),
    ("", 'call i32 asm "", "={@ccxx}"()', "", "no flag output 'xx'"),
    ("", 'call void asm "", "!i"()', "", "only 'callbr' may have labels"),
    ("", 'callbr void asm "", "i"(i32 0) to label %a [label %a]\na:', "", "a '!i' constraint for each"),
]


def is_refused(scratch, attribute, statement, rest, message):
    source = scratch / "source.ll"
    source.write_text(f"define void @f(ptr %p) {attribute} {{\n{statement}\nret void\n}}\n{rest}\n", encoding="utf-8")
    done = call(BUILD / "isel-llc", "-mtriple=aarch64-linux-gnu", source, "-o", "-", check=False)
    if done.returncode != 1 or not re.search(rf":\d+:\d+: error: .*{re.escape(message)}", done.stderr):
        raise Failure(f"exit status {done.returncode}: {done.stderr}")


# What QEMU cannot show: a function's attributes, its body, and a pattern for its code.
SEQUENCES = {
    "aarch64": [
        ("", "load atomic i8, ptr %p seq_cst, align 1\nstore atomic i16 1, ptr %p release, align 2", "ldarb.*stlrh"),
        ("", "atomicrmw or ptr %p, i32 1 acquire", r"ldaxr.*\bstxr"),
        ("", "cmpxchg ptr %p, i64 1, i64 2 release acquire", "ldaxr.*stlxr"),
        ("", "store i8 1, ptr %p\nfence release\nstore i8 2, ptr %p", r"strb.*dmb ish\n.*strb"),
        ("ssp", "%a = alloca [8 x i8]\nstore ptr %a, ptr %p", "__stack_chk_fail"),
        ("ssp", "%a = alloca [7 x i8]\nstore ptr %a, ptr %p", "^(?!.*__stack_chk)"),
        ("sspstrong", "%a = alloca i32\nstore volatile i32 0, ptr %a", "^(?!.*__stack_chk)"),
        ("sspreq", "", "__stack_chk_fail")],
    "arm": [
        ("", "load atomic i32, ptr %p acquire, align 4", "^(?!.*dmb.*ldr).*ldr.*dmb ish"),
        ("", "store atomic i32 1, ptr %p release, align 4", "dmb ish.*str(?!.*dmb)"),
        ("", "atomicrmw add ptr %p, i32 1 seq_cst", "dmb ish.*ldrex.*strex.*dmb ish")],
    "riscv64": [
        ("", "load atomic i32, ptr %p seq_cst, align 4", "fence rw, rw.*lw.*fence r, rw"),
        ("", "store atomic i32 1, ptr %p seq_cst, align 4", "fence rw, r?w.*sw.*fence rw, rw"),
        ("", "cmpxchg ptr %p, i64 1, i64 2 seq_cst acquire", r"lr\.d\.aqrl .*sc\.d\.rl ")],
    "thumb-m4": [("", "atomicrmw add ptr %p, i64 1 seq_cst", "__atomic_fetch_add_8")],
}


def has_sequence(scratch, config, attribute, body, pattern):
    source = scratch / "source.ll"
    source.write_text(f"define void @f(ptr %p) {attribute} {{\n{body}\nret void\n}}\n", encoding="utf-8")
    text = toolchain.function_text(toolchain.compile_ir(config, source, scratch / "source.s"), "f")
    if not re.search(pattern, text, re.S):
        raise Failure(f"expected {pattern} in\n{text}")


def has_glibc(config):
    found = Path(f"/usr/{config.libgcc}/lib/libc.so").exists() and shutil.which(f"{config.libgcc}-as")
    if not found:
        print(f"SKIP: {config.name} needs the C library and GNU's assembler for {config.libgcc}")
    return found


def cases(names, configs):
    sources = [path for path in sorted(FOLDER.iterdir())
               if path.suffixes in ([".c"], [".ll"]) and (not names or path.stem in names)]
    for config in configs:
        if config.name in WITH_GLIBC and has_glibc(config):
            for source in sources:
                if config.name == "riscv64" and source.stem not in (names or FOR_RISCV):
                    continue
                for variant in VARIANTS if source.suffix == ".c" else VARIANTS[-1:]:
                    yield f"{source.name} on {config.name}, {variant[0]}", runs_with_glibc, config, source, *variant
        if names:
            continue
        if config.name in ("hexagon", "sve"):  # the second has the atomic instructions of Armv8.1
            yield f"atomics on {config.name}", runs_alone, config, "atomics.c"
        if config.name == "hexagon":
            yield f"thread-local storage on {config.name}", runs_alone, config, "thread_models.hexagon.c", "-fPIC"
            for source in sorted(FOLDER.glob("*.library.c")):
                yield f"{source.name} on {config.name}", library_links, config, source
        for sequence in SEQUENCES.get(config.name, []):
            yield f"{sequence[:2]} on {config.name}", has_sequence, config, *sequence
    for refusal in [] if names else REFUSALS:
        yield f"refusal: {refusal[-1]}", is_refused, *refusal


if __name__ == "__main__":
    toolchain.run_cases(cases(set(sys.argv[1:]), toolchain.available_configs(with_examples=True)))
