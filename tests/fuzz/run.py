"""Builds the library for libFuzzer, under ASan and UBSan, and fuzzes each of its readers.

Everything goes in the build folder's fuzz/: the inputs, which later runs go on from, and any that fails.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import toolchain
from toolchain import BUILD, SOURCE, TESTS, call

FOLDER = BUILD / "fuzz"
PRELUDE = SOURCE / "tdesc/prelude"
CFLAGS = "-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all"
MEMORY_LIMIT = 8192  # MiB: under ASan, a description takes gigabytes to reach the limit on its steps
HARNESSES = {"ir": "ir", "tdesc": "description", "xml": "description"}
DESCRIPTIONS = [SOURCE / "examples/embed/toy.tdesc", SOURCE / "examples/select-only/tiny.tdesc",
                TESTS / "stored/version1.tdesc"]


def build():
    clang = toolchain.tool("clang")
    FOLDER.mkdir(exist_ok=True)
    if not (FOLDER / "Makefile").exists():
        subprocess.run([SOURCE / "configure", "--quiet", "--disable-shared", f"CC={clang}",
                        f"ISEL_GEN={BUILD / 'isel-gen'}", f"CFLAGS={CFLAGS} -fsanitize=fuzzer-no-link"],
                       cwd=FOLDER, check=True)
    call("make", "-C", FOLDER, "-j", os.cpu_count(), "libisel.la", "api/libisel-gen.la", timeout=3600)
    for harness in set(HARNESSES.values()):
        call(clang, *CFLAGS.split(), "-fsanitize=fuzzer", f"-I{SOURCE}", TESTS / f"fuzz/{harness}.c",
             FOLDER / "api/.libs/libisel-gen.a", FOLDER / ".libs/libisel.a", "-lm", "-o", FOLDER / f"fuzz-{harness}")


def seeds(reader):
    if reader == "ir":
        for path in TESTS.rglob("*.ll"):
            text = path.read_text(encoding="utf-8")
            yield text
            yield from (f"define {function}" for function in text.split("\ndefine ")[1:])
    elif reader == "tdesc":
        yield from (path.read_text(encoding="utf-8") for path in DESCRIPTIONS)
        for path in (TESTS / "descriptions").glob("*.cases"):
            for case in path.read_text(encoding="utf-8").split("\n\n"):
                lines = [line for line in case.splitlines() if not line.lstrip().startswith("^")]
                yield "\n".join([DESCRIPTIONS[0].read_text(encoding="utf-8"), *lines])
    else:
        yield (TESTS / "stored/version1.xml").read_text(encoding="utf-8")


def fuzz(reader, seconds):
    inputs = FOLDER / f"{reader}-inputs"
    inputs.mkdir(exist_ok=True)
    for number, text in enumerate(seeds(reader)):
        (inputs / f"seed-{number}").write_text(text, encoding="utf-8")
    return subprocess.run([FOLDER / f"fuzz-{HARNESSES[reader]}", f"-max_total_time={seconds}", "-max_len=8192",
                           "-timeout=60", f"-rss_limit_mb={MEMORY_LIMIT}", "-verbosity=0", "-print_final_stats=1",
                           f"-artifact_prefix={FOLDER / reader}-", inputs],
                          env={**os.environ, "ISEL_PRELUDE": str(PRELUDE)}).returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", metavar="READER", help=f"of {', '.join(HARNESSES)}; by default, all")
    parser.add_argument("--seconds", type=int, default=600, help="for each")
    arguments = parser.parse_args()
    if set(arguments.readers) - set(HARNESSES):
        parser.error(f"the readers are {', '.join(HARNESSES)}")
    build()
    sys.exit(any([fuzz(reader, arguments.seconds) for reader in arguments.readers or HARNESSES]))


if __name__ == "__main__":
    main()
