"""The random modules of llvm-stress compile and assemble. Arguments are the first and last seed."""

import sys

import toolchain


def compiles(scratch, config, seed):
    source = scratch / "stress.ll"
    toolchain.call(toolchain.beside_clang("llvm-stress"), f"-seed={seed}", "-size=300", "-o", source)
    toolchain.isel_object(config, source, scratch / "stress.o", "-O2" if seed % 3 else "-O0")


def main(first=1, last=3):
    configs = toolchain.available_configs(with_examples=True)
    if not toolchain.beside_clang("llvm-stress").exists():
        print("SKIP: needs llvm-stress")
        sys.exit(toolchain.SKIPPED)
    toolchain.run_cases([(f"seed {seed} on {config.name}", compiles, config, seed)
                         for config in configs for seed in range(first, last + 1)])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
