"""No C outside tests/ names a target, and targets/ holds nothing but descriptions."""

import re
import sys

from toolchain import SOURCE

C_FOLDERS = ["runtime", "passes", "api", "tdesc", "gen", "tools", "examples"]
C_SUFFIXES = {".c", ".h", ".def", ".l", ".y"}
# What else gives a target away, beside its folder's name.
OTHER_NAMES = r"arm64|armv\d\w*|thumb\w*|neon|sve|hvx|vfp\w*|aapcs\w*|a?eabi\w*|cortex|risc-?v\w*"
# Words are split at underscores too. As a plain word in lower case, "arm" is one of a branch.
ENGLISH = re.compile(r"\barm\b(?![\"'])")


def target_words(text, targets):
    text = re.sub(r"([a-z])([A-Z])", r"\1 \2", ENGLISH.sub("", text))
    return re.findall(rf"(?<![a-z0-9])(?:{'|'.join(targets)}|{OTHER_NAMES})(?![a-z0-9])", text, re.I)


def main():
    targets = [path.name for path in (SOURCE / "targets").iterdir() if path.is_dir()]
    for sample in ['strcmp(name, "arm")', "#ifdef __aarch64__", "is_hexagon", "HasNeon", "ARM's"]:
        assert target_words(sample, targets), sample

    faults = [f"{path}: not a description" for target in targets
              for path in (SOURCE / "targets" / target).rglob("*")
              if path.is_file() and path.suffix != ".tdesc"]
    sources = [path for folder in C_FOLDERS for path in (SOURCE / folder).rglob("*")
               if path.suffix in C_SUFFIXES]
    for path in sorted(sources):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            faults += [f"{path}:{number}: names '{word}'" for word in target_words(line, targets)]
    print(*faults, f"{len(sources)} files, {len(faults)} faults", sep="\n")
    sys.exit(1 if faults or not sources else 0)


if __name__ == "__main__":
    main()
