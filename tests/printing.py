"""What isel-opt prints, before and after lowering, is IR that isel-run runs to the same result."""

import toolchain
from fuzz_ir import SUBJECTS, generate
from toolchain import Failure

# Random IR is full of poison that a select discards, which the normaliser may let through.
EXACT_PASSES = ["verify", "lower"]
PASSES = [*EXACT_PASSES, "lower,normalise,tidy,loops"]
PROGRAMS = ["calls.c", "dynamic_alloca.c", "global_data.c", "switches.c", "varargs.c"]

# The interpreter's va_list is a pointer, as this target's is.
CONFIG = toolchain.CONFIGS["arm"]


def survives(scratch, source, passes):
    printed = scratch / "printed.ll"
    toolchain.call(toolchain.BUILD / "isel-opt", source, f"-mtriple={CONFIG.triple}",
                   f"-passes={passes}", "-S", "-o", printed)
    before, after = (toolchain.call(toolchain.BUILD / "isel-run", each).stdout for each in (source, printed))
    if before != after:
        raise Failure(f"it printed\n{after}instead of\n{before}")


def program_survives(scratch, name, flags, passes):
    source = toolchain.emit_ir(CONFIG, toolchain.TESTS / "execution" / name, scratch / "source.ll", *flags)
    survives(scratch, source, passes)


def random_ir_survives(scratch, seed, subject, passes):
    source = scratch / "source.ll"
    source.write_text(generate(CONFIG, seed, subject).text, encoding="utf-8")
    survives(scratch, source, passes)


def cases():
    for passes in PASSES:
        for seed in range(1, 9) if passes in EXACT_PASSES else []:
            for subject in SUBJECTS:
                yield f"{subject}, seed {seed} after {passes}", random_ir_survives, seed, subject, passes
        for name in PROGRAMS if toolchain.tool("clang") else []:
            for flags in (["-O2"], ["-O1", "-g", "-fPIC"]):
                yield f"{name} {' '.join(flags)} after {passes}", program_survives, name, flags, passes


if __name__ == "__main__":
    toolchain.run_cases(cases())
