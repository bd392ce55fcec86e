"""Runs what `isel-gen --emit=tests` writes for the shipped descriptions (docs/generated-tests.md).

ISEL_CONFIGS chooses the configurations. Exits with 1 if the processor disagrees with a description.
"""

import argparse
import os
import re
from dataclasses import replace
from pathlib import Path

import toolchain
from toolchain import BUILD, SOURCE, Failure

USUAL_CONFIGS = "sve,aarch64,arm,thumb,thumb-m4,hvx,hexagon-v5,riscv64"
SHOWN_MOST = 40

# These run with every feature that the emulator has, to leave as little as possible disabled.
MORE_FEATURES = {
    "sve": "+sve2,+rdm,+dotprod,+fp16fml,+i8mm,+bf16,+crc,+lse,+aes,+sha2,+sha3",
    "arm": "+armv8.2-a,+fullfp16,+dotprod,+crc,+aes,+sha2",
}
CONFIGS = {**toolchain.CONFIGS, **toolchain.EXAMPLE_CONFIGS,
           "arm": replace(toolchain.CONFIGS["arm"], qemu="qemu-arm -cpu max")}


def flags_of(config):
    return dict(flag.split("=", 1) for flag in config.isel_flags.split())


def generate(config, description, out, *flags):
    chosen = flags_of(config)
    features = [chosen.get("-mattr"), MORE_FEATURES.get(config.name)]
    toolchain.call(BUILD / "isel-gen", "--emit=tests", "--trace", f"-mtriple={config.triple}",
                   f"-mcpu={chosen.get('-mcpu', '')}", f"-mattr={','.join(filter(None, features))}",
                   f"--vscale={config.vscales[0]}", "-I", SOURCE / "tdesc/prelude", *flags,
                   description, "-o", out)
    return out


def first_of_each_line(failures):
    """A family fails together, so this keeps one message for each line of the description."""
    by_place = {}
    for failure in failures:
        by_place.setdefault(failure.split(": ")[0], []).append(failure)
    shown = [f"[{len(same)} failed] {same[0]}" for same in by_place.values()]
    return "\n".join([f"{len(shown)} lines of the description are wrong", *shown[:SHOWN_MOST]])


def assemble(config, assembly):
    """Blames each error on the test that it is in."""
    out = assembly.with_suffix(".o")
    done = toolchain.call(toolchain.tool("clang"), f"--target={config.triple}", "-w", "-c",
                          *config.clang_flags.split(), assembly, "-o", out, check=False)
    if not done.returncode:
        return out
    lines = assembly.read_text(encoding="utf-8").split("\n")
    failures = []
    for number, message in re.findall(r"\.s:(\d+):\d+: error: (.*)", done.stderr):
        headings = (re.match(r'\S+ test: "(.*)"', lines[i]) for i in range(int(number) - 1, 0, -1))
        test = next((found[1] for found in headings if found), "the driver")
        failures.append(f"{test}\n  {message}: {lines[int(number) - 1].strip()}")
    raise Failure(first_of_each_line(failures) if failures else done.stderr[:2000])


def run(config, assembly):
    program = toolchain.link(config, [assemble(config, assembly)], assembly.with_suffix(""))
    done = toolchain.run(config, program, check=False, timeout=300)
    failures = re.findall(r"^FAIL: (.*(?:\n  .*)*)", done.stdout, re.M)
    if done.returncode not in (0, 1):
        failures.append(f"{done.stdout.splitlines()[-1:]}\n  ended with status {done.returncode}")
    if done.returncode:
        raise Failure(first_of_each_line(failures))


def check(scratch, config, arguments):
    if arguments.mcpu and config.target == "hexagon":
        version = arguments.mcpu.removeprefix("hexagon")
        config = replace(config, clang_flags=f"{config.clang_flags} -m{version}", runtime_flags="-mv67")
    if arguments.vscale:
        config = replace(config, vscales=(arguments.vscale,))
    shipped = flags_of(config).get("-target-file", SOURCE / f"targets/{config.target}/{config.target}.tdesc")
    description = arguments.description or shipped
    flags = [f"--variants={arguments.variants}"]
    flags += [f"--only={arguments.only}"] if arguments.only else []
    flags += [f"-mcpu={arguments.mcpu}"] if arguments.mcpu else []
    flags += [f"-mattr={arguments.mattr}"] if arguments.mattr else []
    assembly = generate(config, description, (arguments.keep or scratch) / f"{config.name}.s", *flags)
    report = re.findall(r'^\S+ report: "?(.*?)"?$', assembly.read_text(encoding="utf-8"), re.M)
    shown = report if arguments.report else report[:2]
    print("".join(f"{config.name}: {line}\n" for line in shown), end="", flush=True)
    run(config, assembly)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", help="FILE or FILE:LINE within the description")
    parser.add_argument("--report", action="store_true", help="list what is not checked, and why")
    parser.add_argument("--variants", default=3, help="choices of constants and forms for each")
    parser.add_argument("--vscale", type=int, help="the length of scalable vectors")
    parser.add_argument("--mcpu", help="a processor, in place of the configuration's")
    parser.add_argument("--mattr", help="features, in place of the configuration's")
    parser.add_argument("--description", type=Path, help="in place of the shipped one")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the programs")
    arguments = parser.parse_args()
    os.environ.setdefault("ISEL_CONFIGS", USUAL_CONFIGS)
    toolchain.run_cases([(config.name, check, CONFIGS[config.name], arguments)
                         for config in toolchain.available_configs()])


if __name__ == "__main__":
    main()
