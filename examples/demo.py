"""`make demo`: for each target, clang turns checksum.c into IR, isel-llc compiles that, and QEMU
runs the result. The files are left in demo/ of the build folder."""

import os
import sys
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent
sys.path.insert(0, str(EXAMPLES.parent / "tests"))

import toolchain


def demonstrate(config: toolchain.Config) -> None:
    folder = Path(os.path.relpath(toolchain.BUILD / "demo" / config.name))
    folder.mkdir(parents=True, exist_ok=True)
    ir = toolchain.emit_ir(config, EXAMPLES / "checksum.c", folder / "checksum.ll", "-Os")
    code = toolchain.isel_object(config, ir, folder / "checksum.o")
    assembly = code.with_suffix(".s")
    print(f"\n== {config.target}: {assembly.resolve()}")
    print(toolchain.function_text(assembly, "adler32"))
    program = toolchain.link(config, [code], folder / "checksum")
    print(f"$ {config.qemu} {program.name}\n{toolchain.run(config, program).stdout}", end="")


def main() -> None:
    configs = [config for config in toolchain.CONFIGS.values() if config.name == config.target]
    missing = {name for config in configs for name in toolchain.missing_tools(config)}
    if missing:
        sys.exit(f"the demonstration needs {', '.join(sorted(missing))}; then configure again")
    try:
        for config in configs:
            demonstrate(config)
    except toolchain.Failure as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
