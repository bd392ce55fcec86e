"""Vectorised loops must compute what the scalar ones do, in isel-run at several values of vscale and
under QEMU, and -explain must say what became of each. The arguments are the first and the last seed
of the random loops; ISEL_KEEP names a folder for the programs that fail."""

import os
import re
import shutil
import sys
from pathlib import Path

import random_loops
import toolchain
from toolchain import Failure

LOOPS_IN_A_PROGRAM = 10
# The bits of an address, and the most lanes that one time round is likely to have.
MACHINES = {"aarch64": (64, 32), "sve": (64, 64), "arm": (32, 32), "hvx": (32, 128)}
INTERPRETED_VSCALES = {"sve": (1, 2, 3, 16)}
CASES = toolchain.TESTS / "vectoriser.ll"
LLVM_OPT = shutil.which("opt-22")


def vectorise(config, source, out, *flags):
    """Returns the remarks."""
    done = toolchain.call(toolchain.BUILD / "isel-opt", f"-mtriple={config.triple}", *config.isel_flags.split(),
                          "-passes=loop-vectorize,verify", "-explain", *flags, source, "-o", out)
    if "@isel." in out.read_text():
        raise Failure("the output is not ordinary IR")
    if LLVM_OPT:
        toolchain.call(LLVM_OPT, "-passes=verify", "-disable-output", out)
    return done.stderr


def written(path, text):
    path.write_text(text)
    return path


def expect_same(expected, actual, where):
    wrong = [line.split()[0] for line in set(expected.splitlines()) - set(actual.splitlines())]
    if wrong:
        raise Failure(f"{where}: wrong results from loops {', '.join(sorted(wrong))}")


def compare_random_loops(scratch, config, seed):
    text = random_loops.program(f"{config.name} {seed}", LOOPS_IN_A_PROGRAM, *MACHINES[config.name])
    scalar = written(scratch / "scalar.ll", text + random_loops.INTERPRETED_ARRAYS)
    expected = toolchain.call(toolchain.BUILD / "isel-run", scalar).stdout
    if len(expected.splitlines()) != LOOPS_IN_A_PROGRAM or "vectorised: " not in vectorise(config, scalar, scratch / "vector.ll"):
        raise Failure("no loop was tested")
    for vscale in INTERPRETED_VSCALES.get(config.name, (1,)):
        done = toolchain.call(toolchain.BUILD / "isel-run", f"-vscale={vscale}", scratch / "vector.ll")
        expect_same(expected, done.stdout, f"isel-run at vscale {vscale}")

    native = written(scratch / "native.ll", text.split("\n", 1)[1] + random_loops.COMPILED_ARRAYS)
    objects = [toolchain.isel_object(config, native, scratch / "loops.o", "-vectorize-loops"),
               toolchain.clang_object(config, toolchain.TESTS / "guarded_arrays.c", scratch / "arrays.o", "-O1")]
    program = toolchain.link(config, objects, scratch / "program")
    for vscale in config.vscales:
        expect_same(expected, toolchain.run(config, program, vscale=vscale).stdout, f"QEMU at vscale {vscale}")


def check_random_loops(scratch, config, seed):
    try:
        compare_random_loops(scratch, config, seed)
    except Failure:
        if "ISEL_KEEP" in os.environ:
            shutil.copytree(scratch, Path(os.environ["ISEL_KEEP"], f"{config.name}-{seed}"), dirs_exist_ok=True)
        raise


def check_cases(scratch, config):
    """A comment `; CONFIGS KIND: PATTERN` above a function is of its remark, its IR or its assembly."""
    remarks = vectorise(config, CASES, scratch / "vector.ll")
    assembly = toolchain.compile_ir(config, scratch / "vector.ll", scratch / "vector.s")
    source, result = CASES.read_text(), (scratch / "vector.ll").read_text()
    unchanged = toolchain.call(toolchain.BUILD / "isel-opt", "-passes=verify", CASES).stdout
    for case in re.finditer(r"((?:^;.*\n)+)define .*?@(\w+)\((?:.*\n)+?}", source, re.M):
        first, last = (source.count("\n", 0, offset) + 1 for offset in case.span())
        said = "\n".join(line for line in remarks.splitlines() if first <= int(line.split(".ll:")[1].split(":")[0]) <= last)
        before, after = (re.sub(r"!llvm.loop !\d+", "", re.search(rf"@{case[2]}\(.*?^}}", text, re.M | re.S)[0])
                         for text in (unchanged, result))
        texts = {"says": said, "has": after, "selects": toolchain.function_text(assembly, case[2])}
        for configs, kind, pattern in re.findall(r"^; ([\w,]+) (says|has|selects): (.*)", case[1], re.M):
            if (configs == "all" or config.name in configs.split(",")) and not re.search(pattern, texts[kind]):
                raise Failure(f"{case[2]} does not match '{pattern}':\n{texts[kind]}")
        if "declined" in said and before != after:
            raise Failure(f"{case[2]} was declined, but changed")


def check_options(scratch, config):
    out = scratch / "vector.ll"
    for flags, wanted in [(["-force-vector-width=2"], "vectorised: 2 lanes, then 2 with overlap"),
                          (["-force-vector-width=2", "-force-vector-interleave=4"], "vectorised: 8 lanes, then 2"),
                          (["-force-vector-width=1"], "declined: the width is forced to 1")]:
        if wanted not in vectorise(config, CASES, out, "-explain=last_value", *flags):
            raise Failure(f"{flags} did not give '{wanted}'")
    vectorise(config, CASES, out)
    if "vectorised: " in vectorise(config, out, scratch / "again.ll"):
        raise Failure("a loop was vectorised twice")
    for flags, is_vectorised in [([], False), (["-vectorize-loops"], True), (["-vectorize-loops", "-O0"], False)]:
        assembly = toolchain.compile_ir(config, CASES, scratch / "out.s", *flags)
        if (".4s" in toolchain.function_text(assembly, "last_value")) != is_vectorised:
            raise Failure(f"isel-llc {flags} should {'' if is_vectorised else 'not '}vectorise")


def main(first=1, last=2):
    configs = [config for config in toolchain.available_configs() if config.name in MACHINES]
    if not configs:
        sys.exit(toolchain.SKIPPED)
    cases = [(f"{config.name} cases", check_cases, config) for config in configs]
    cases += [("options", check_options, config) for config in configs if config.name == "aarch64"]
    cases += [(f"{config.name} seed {seed}", check_random_loops, config, seed)
              for seed in range(int(first), int(last) + 1) for config in configs]
    toolchain.run_cases(cases)


if __name__ == "__main__":
    main(*sys.argv[1:])
