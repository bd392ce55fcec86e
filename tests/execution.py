"""Compiles and runs each program of tests/execution/ on every configuration; each must exit with 0.

Arguments narrow the programs by name. A first line such as `; targets: arm aarch64` narrows a
program's targets.
"""

import re
import sys

import toolchain

# Clang's flags, and isel-llc's.
C_VARIANTS = [("-O0", "-O0"), ("-O0", "-O2"), ("-O2", "-O2"), ("-Os -fPIC", "-O2")]
IR_VARIANTS = ["-O0", "-O2"]


def run_c(scratch, config, source, clang_flags, isel_flags):
    ir = toolchain.emit_ir(config, source, scratch / f"{source.stem}.ll", *clang_flags.split(),
                           "-Xclang", "-disable-O0-optnone")
    toolchain.run_ir(config, ir, scratch, *isel_flags.split())


def run_ir(scratch, config, source, isel_flags):
    toolchain.run_ir(config, source, scratch, *isel_flags.split())


def is_for(source, config):
    named = re.match(r".*targets:(.*)", source.read_text(encoding="utf-8"))
    return not named or config.target in named.group(1).split()


def cases(sources, configs):
    for config in configs:
        for source in (source for source in sources if is_for(source, config)):
            name = f"{source.name} on {config.name}"
            if source.suffix == ".c":
                for flags in C_VARIANTS:
                    yield f"{name}, clang {flags[0]}, isel {flags[1]}", run_c, config, source, *flags
            else:
                for flags in IR_VARIANTS:
                    yield f"{name}, isel {flags}", run_ir, config, source, flags


def main(names):
    sources = [path for path in sorted((toolchain.TESTS / "execution").iterdir())
               if path.suffix in (".c", ".ll") and (not names or {path.stem, path.name} & names)]
    toolchain.run_cases(cases(sources, toolchain.available_configs(with_examples=True)))


if __name__ == "__main__":
    main(set(sys.argv[1:]))
