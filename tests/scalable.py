"""Runs each program of tests/scalable/ at three vector lengths; each must exit with 0.

A C program is compiled twice, with and without CALLER defined. Clang and isel each take both parts,
so that they must agree on the convention. Arguments narrow the programs by name.
"""

import sys

import toolchain

SVE = toolchain.CONFIGS["sve"]

# Who compiles the callers, who the rest, and at what level.
MIXTURES = [("isel", "clang", "-O2"), ("clang", "isel", "-O2"), ("isel", "isel", "-O0")]


def run_everywhere(objects, scratch):
    program = toolchain.link(SVE, objects, scratch / "program")
    for vscale in SVE.vscales:
        toolchain.run(SVE, program, vscale=vscale)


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
    toolchain.only_config(SVE.name)
    toolchain.run_cases(cases(path for path in sorted((toolchain.TESTS / "scalable").iterdir())
                              if path.suffix in (".c", ".ll") and (not names or path.stem in names)))


if __name__ == "__main__":
    main(set(sys.argv[1:]))
