"""Random IR must print the same when compiled and run under QEMU as isel-run makes it print."""

import argparse
import itertools
import tempfile
from pathlib import Path

import toolchain
from fuzz.random_ir.builder import VectorUnit
from fuzz.random_ir.floats import ROUNDINGS
from fuzz.random_ir.program import CASE_COUNT, Program
from toolchain import Failure

# The float types of each configuration, and the operations that have neither an instruction nor a
# routine in tests/rt. A half is computed as a float, which would round a fused result twice.
UNFUSED = {"float": {"fma"}, "double": {"fma"}}
FLOAT_TYPES = {
    "aarch64": {"half": {"fma"}, "float": set(), "double": set(),
                "fp128": {"fma", "frem", "sqrt", "minnum", "maxnum", "minimum", "maximum", *ROUNDINGS}},
    "arm": {"float": set(), "double": set()},
    "hexagon": {"float": set(), "double": {"fma"}},
}
FLOAT_TYPES.update({"sve": FLOAT_TYPES["aarch64"], "arm-noneon": FLOAT_TYPES["arm"], "hvx": FLOAT_TYPES["hexagon"]})
VECTOR_UNITS = {"sve": VectorUnit(scalable=True), "arm": VectorUnit(flushes=True), "hvx": VectorUnit(128),
                "hexagon": VectorUnit(8)}
SUBJECTS = ("scalars", "vectors")


def generate(config, seed, subject="scalars", **selection):
    unit = VECTOR_UNITS.get(config.name, VectorUnit()) if subject == "vectors" else None
    return Program(seed, FLOAT_TYPES.get(config.name, UNFUSED), unit, **selection)


def compare(scratch, config, program, level):
    source = scratch / "random.ll"
    source.write_text(program.text, encoding="utf-8")
    code = toolchain.isel_object(config, source, scratch / "program.o", level)
    linked = toolchain.link(config, [code], scratch / "program")
    for vscale in config.vscales if "vscale" in program.text else config.vscales[:1]:
        expected = toolchain.call(toolchain.BUILD / "isel-run", source, f"-vscale={vscale}").stdout.split()
        if len(expected) != len(program.lines):
            raise Failure(f"isel-run printed {len(expected)} lines, not {len(program.lines)}")
        found = toolchain.run(config, linked, vscale=vscale).stdout.split()
        for (_, meaning), right, printed in itertools.zip_longest(program.lines, expected, found):
            if printed != right:
                where = f" at vscale {vscale}" if len(config.vscales) > 1 else ""
                raise Failure(f"{meaning}{where}: {printed} should be {right}")


def shrink(config, seed, subject, level):
    """The failing program with one case, less every statement that it fails without."""
    def fails(**selection):
        with tempfile.TemporaryDirectory(prefix="isel-") as scratch:
            try:
                compare(Path(scratch), config, generate(config, seed, subject, **selection), level)
            except Failure as failure:
                return "isel-run" not in str(failure)
        return False

    cases = next(([case] for case in range(CASE_COUNT) if fails(cases=[case])), range(CASE_COUNT))
    count = generate(config, seed, subject, cases=cases).statement_count
    omitted, size = set(), count
    while size > 1:
        size = (size + 1) // 2
        for start in range(0, count, size):
            fewer = omitted | set(range(start, min(start + size, count)))
            if fewer != omitted and fails(cases=cases, omitted=fewer):
                omitted = fewer
    return generate(config, seed, subject, cases=cases, omitted=omitted)


def check_seed(scratch, config, seed, subject, level, options):
    program = generate(config, seed, subject)
    try:
        compare(scratch, config, program, level)
    except Failure:
        if options.keep:
            program = shrink(config, seed, subject, level) if options.shrink else program
            options.keep.mkdir(parents=True, exist_ok=True)
            kept = options.keep / f"{config.name}-{subject}-{seed}{level}.ll"
            kept.write_text(program.text, encoding="utf-8")
            compare(scratch, config, program, level)
        raise


def seed_range(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="?", type=seed_range, default="1-4", help="N or FIRST-LAST")
    parser.add_argument("--only", choices=SUBJECTS, help="make programs of one kind")
    parser.add_argument("--level", choices=("0", "2"), help="compile at one level")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="save the programs that fail")
    parser.add_argument("--shrink", action="store_true", help="first make each as small as it can be")
    options = parser.parse_args()
    if options.shrink and not options.keep:
        parser.error("--shrink needs --keep")
    toolchain.run_cases(
        (f"{subject}, seed {seed} on {config.name}, -O{level}", check_seed, config, seed, subject, f"-O{level}", options)
        for config in toolchain.available_configs() for seed in options.seeds
        for subject in ([options.only] if options.only else SUBJECTS) for level in options.level or "02")


if __name__ == "__main__":
    main()
