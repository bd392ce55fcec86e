"""Runs each program of tests/scalable/ at three vector lengths; each must exit with 0.

A C program is compiled twice, with and without CALLER defined. Clang and isel each take both parts,
so that they must agree on the convention. Arguments narrow the programs by name.
"""

import dataclasses
import sys

import toolchain

SVE = dataclasses.replace(toolchain.CONFIGS["aarch64"], isel_flags="-mattr=+sve",
                          clang_flags="-march=armv8.2-a+sve")
VECTOR_BYTES = [16, 64, 256]

# Who compiles the callers, who the rest, and at what level.
MIXTURES = [("isel", "clang", "-O2"), ("clang", "isel", "-O2"), ("isel", "isel", "-O0")]


def run_everywhere(objects, scratch):
    program = toolchain.link(toolchain.CONFIGS["aarch64"], objects, scratch / "program")
    for size in VECTOR_BYTES:
        qemu = f"qemu-aarch64 -cpu max,sve-default-vector-length={size}"
        toolchain.run(dataclasses.replace(SVE, qemu=qemu), program)


def compile_part(compiler, source, out, *flags):
    if compiler == "clang":
        return toolchain.clang_object(SVE, source, out, *flags)
    return toolchain.isel_object(SVE, toolchain.emit_ir(SVE, source, out.with_suffix(".ll"), *flags), out)


def run_c(scratch, source, caller, callee, level):
    run_everywhere([compile_part(caller, source, scratch / "caller.o", level, "-DCALLER"),
                    compile_part(callee, source, scratch / "callee.o", level)], scratch)


def run_ir(scratch, source, level):
    run_everywhere([toolchain.isel_object(SVE, source, scratch / "program.o", level)], scratch)


def cases(sources):
    for source in sources:
        if source.suffix == ".c":
            for mixture in MIXTURES:
                yield "{}, {} calls {}, {}".format(source.name, *mixture), run_c, source, *mixture
        else:
            for level in ["-O0", "-O2"]:
                yield f"{source.name}, {level}", run_ir, source, level


def main(names):
    if toolchain.CONFIGS["aarch64"] not in toolchain.available_configs():
        sys.exit(toolchain.SKIPPED)
    toolchain.run_cases(cases(path for path in sorted((toolchain.TESTS / "scalable").iterdir())
                              if not names or path.stem in names))


if __name__ == "__main__":
    main(set(sys.argv[1:]))
