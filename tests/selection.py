"""Table regressions: each tests/selection/NAME.ll must select, for each instruction set, what
tests/selection/CONFIG/NAME.txt says. With --refresh, writes those files instead. A first line such as
`; targets: aarch64` narrows an input's targets."""

import difflib
import re
import sys

import toolchain
from execution import is_for

FOLDER = toolchain.TESTS / "selection"


def select(config, source):
    """The machine code before allocation, so that only a change in selection shows."""
    printed = toolchain.call(toolchain.BUILD / "isel-llc", f"-mtriple={config.triple}",
                             *config.isel_flags.split(), "-verify-machineinstrs", "-print-after=select",
                             source, "-o", "-").stderr
    return re.sub(r"; after select\n|  ; frequency.*", "", printed)


def expected_path(config, source):
    return FOLDER / config.name / f"{source.stem}.txt"


def compare(_scratch, config, source):
    path = expected_path(config, source)
    expected = path.read_text(encoding="utf-8") if path.exists() else ""
    found = select(config, source)
    if found != expected:
        changes = difflib.unified_diff(expected.splitlines(True), found.splitlines(True), str(path),
                                       "selected")
        raise toolchain.Failure(f"if this is intended, run `make refresh-selection`\n{''.join(changes)}")


def refresh(_scratch, config, source):
    path = expected_path(config, source)
    path.parent.mkdir(exist_ok=True)
    path.write_text(select(config, source), encoding="utf-8")


def main(arguments):
    if arguments not in ([], ["--refresh"]):
        sys.exit(__doc__)
    toolchain.run_cases((f"{source.name} on {config.name}", refresh if arguments else compare, config, source)
                        for config in toolchain.CONFIGS.values() if config.name in (config.target, "thumb")
                        for source in sorted(FOLDER.glob("*.ll")) if is_for(source, config))


if __name__ == "__main__":
    main(sys.argv[1:])
