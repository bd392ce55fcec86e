"""Counts the functions of each intrinsics header that get through clang, isel-llc and the assembler.

A function that needs another processor is not counted. Failures are listed by cause.
"""

import argparse
import dataclasses
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import header_functions
import toolchain


def with_half_and_dot(name, flags):
    """The features reach isel-llc as attributes of the functions."""
    return dataclasses.replace(toolchain.CONFIGS[name], name=f"{name}-v8.2", isel_flags="",
                               clang_flags=f"-march=armv8.2-a+fp16+dotprod {flags}")


CONFIGS = {**toolchain.CONFIGS, **{config.name: config for config in [
    with_half_and_dot("aarch64", ""),
    with_half_and_dot("arm", "-marm -mfpu=neon-fp-armv8"),
    with_half_and_dot("thumb", "-mthumb -mfpu=neon-fp-armv8"),
]}}
WITH_NEON = ["aarch64", "aarch64-v8.2", "arm", "arm-v8.2", "thumb", "thumb-v8.2"]
MEASURED = {"arm_neon.h": WITH_NEON, "arm_acle.h": WITH_NEON + ["thumb-m4"], "arm_sve.h": ["sve"],
            "hexagon_protos.h": ["hexagon"], "hvx_hexagon_protos.h": ["hvx"]}
FIRST_BATCH = 8
INTRINSIC = re.compile(r"llvm\.[\w.]*\w")


class Module:
    """Clang's IR, cut up so that any of its wrappers can be compiled without the others."""

    def __init__(self, text):
        self.bodies = {found[1]: found[0].replace("define internal", "define", 1) for found in
                       re.finditer(r"^define [^\n]*@call_(\w+)\(.*?^}\n", text, re.M | re.S)}
        self.declarations = {found[1]: found[0] for found in re.finditer(r"^declare .*?@([\w.]+)\(.*\n", text, re.M)}
        self.head = "".join(re.findall(r"^(?:target|%|@(?!all )).*\n", text, re.M))
        self.tail = "".join(re.findall(r"^(?:attributes|!).*\n", text, re.M))

    def callees(self, name):
        return set(re.findall(r"@([\w.]+)\(", self.bodies[name])) & self.declarations.keys()

    def text(self, names):
        callees = sorted(set().union(*map(self.callees, names)))
        return "".join([self.head, *(self.bodies[name] for name in names),
                        *(self.declarations[callee] for callee in callees), self.tail])


def wrapper_at(lines, number):
    """The function that a line of IR or assembly is in."""
    for line in reversed(lines[:number]):
        if found := re.match(r"(?:define .*@)?call_(\w+)[(:]", line):
            return found[1]
    return None


def compile_some(config, module, names, scratch):
    """None, or the message of isel-llc and the function that it points at, if any."""
    text, ir = module.text(names), scratch / "wrappers.ll"
    ir.write_text(text, encoding="utf-8")
    try:
        toolchain.compile_ir(config, ir, scratch / "wrappers.s")
    except toolchain.Failure as failure:
        error = re.search(r"(?::(\d+):\d+: )?error: (.*)", str(failure))
        culprit = wrapper_at(text.splitlines(), int(error[1])) if error and error[1] else None
        return error[2] if error else str(failure).split(":")[0], names[0] if len(names) == 1 else culprit
    return None


def compiler_failures(config, module, names, scratch):
    """Batches grow while they compile. An intrinsic that is missing is tried only once."""
    failures, missing, pending, size = {}, {}, list(names), len(names)
    while pending:
        batch, pending = pending[:size], pending[size:]
        for name in batch:
            for callee in module.callees(name) & missing.keys():
                failures[name] = missing[callee]
        batch = [name for name in batch if name not in failures]
        message, culprit = batch and compile_some(config, module, batch, scratch) or (None, None)
        if not message:
            size *= 2
            continue
        if culprit:
            failures[culprit] = message
            missing.update(dict.fromkeys(INTRINSIC.findall(message), message))
        pending[:0] = batch
        size = FIRST_BATCH if culprit else max(1, len(batch) // 2)
    return failures


def assembler_failures(config, scratch):
    assembly = scratch / "wrappers.s"
    done = toolchain.call(toolchain.tool("clang"), f"--target={config.triple}", *config.clang_flags.split(),
                          "-w", "-c", assembly, "-o", scratch / "wrappers.o", check=False)
    lines = assembly.read_text(encoding="utf-8").splitlines()
    failures = {wrapper_at(lines, int(number)): f"assembler: {message}: {' '.join(lines[int(number) - 1].split()[:1])}"
                for number, message in re.findall(r"\.s:(\d+):\d+: error: (.*)", done.stderr)}
    if done.returncode and (not failures or None in failures):
        raise toolchain.Failure(done.stderr[:2000])
    return failures


def failures_of(config, module, names, scratch):
    failures = compiler_failures(config, module, names, scratch)
    if failures and (failure := compile_some(config, module, [n for n in names if n not in failures], scratch)):
        raise toolchain.Failure(f"functions that compile apart do not compile together: {failure[0]}")
    return {**failures, **assembler_failures(config, scratch)}


def print_causes(failures, examples):
    """The members of a family share a cause, so types are left out of it."""
    causes = defaultdict(list)
    for name, message in failures.items():
        causes[re.sub(r"\.(nx)?(v\d+)?(i|f|bf|p)\d+\b|call_\w+", "", message)].append(name)
    for cause, names in sorted(causes.items(), key=lambda item: (-len(item[1]), item[0])):
        print(f"  {len(names):4} {cause}: {' '.join(names[:examples])}{' ...' * (len(names) > examples)}")


def measure(config, header, options):
    text, refused = header_functions.wrappers(config, header)
    module = Module(text)
    names = [name for name in module.bodies if re.search(options.only, name)]
    with tempfile.TemporaryDirectory(prefix="isel-") as scratch:
        failures = failures_of(config, module, names, Path(scratch)) if names else {}
    print(f"{header} on {config.name}: {len(names) - len(failures)} of {len(names)}")
    print_causes(failures, options.examples)
    print_causes({name: f"not counted, as clang refuses it: {message}" for name, message in refused.items()},
                 options.examples)
    sys.stdout.flush()
    return not failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headers", nargs="*", metavar="HEADER", help=f"default: {', '.join(MEASURED)}")
    parser.add_argument("--config", action="append", choices=CONFIGS, help="instead of each header's usual ones")
    parser.add_argument("--only", default="", metavar="PATTERN", help="only the functions whose names match")
    parser.add_argument("--examples", type=int, default=3, metavar="N", help="how many to name for each cause")
    options = parser.parse_args()
    if unknown := set(options.headers) - MEASURED.keys():
        parser.error(f"no header is called {', '.join(unknown)}")
    try:
        complete = [measure(CONFIGS[name], header, options)
                    for header in options.headers or MEASURED for name in options.config or MEASURED[header]]
    except toolchain.Failure as failure:
        sys.exit(f"FAIL: {failure}")
    sys.exit(0 if all(complete) else 1)


if __name__ == "__main__":
    main()
