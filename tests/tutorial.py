"""Follows docs/tutorial.md, step by step.

A block after "Put this in `NAME`:" or "Add to `NAME`:" goes into that file. Each `$` line of a
`console` block runs in the shell, and must print the lines that follow it, in order, among any
others; `…` stands for any text. It may fail only if one of those lines is an error.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import toolchain
from toolchain import BUILD, SOURCE, Failure

BLOCK = re.compile(r"(?:(Put this in|Add to) `([\w.]+)`:\n\n)?^```(\w+)\n(.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)


def shell_preamble():
    """Makes the tutorial's commands the ones that were built, and that configure found."""
    quoted = {name: shlex.quote(toolchain.tool(name)) for name in ("clang", "lld", "qemu-riscv64")}
    return [f'PATH={shlex.quote(str(BUILD))}:"$PATH"',
            f'clang() {{ {quoted["clang"]} -Qunused-arguments --ld-path={quoted["lld"]} "$@"; }}',
            f'qemu-riscv64() {{ {quoted["qemu-riscv64"]} "$@"; }}']


def run_command(scratch, preamble, command, expected):
    done = subprocess.run(["bash", "-c", "\n".join([*preamble, command])], cwd=scratch, timeout=300,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
    if done.returncode not in ((0, 1) if "error: " in expected else (0,)):
        raise Failure(f"exit status {done.returncode}: {command}\n{done.stdout}")
    printed = (" ".join(line.split()) for line in done.stdout.splitlines())
    for line in expected.splitlines():
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("…")))
        if not any(re.fullmatch(pattern, each) for each in printed):
            raise Failure(f"'{command}' does not print '{line}' but:\n{done.stdout}")


def follow(scratch, document):
    shutil.copy(SOURCE / "examples/riscv64/riscv64.tdesc", scratch)
    preamble = shell_preamble()
    blocks = BLOCK.findall(document.read_text(encoding="utf-8"))
    if not blocks:
        raise Failure("there are no steps")
    for verb, name, language, text in blocks:
        if name:
            with open(scratch / name, "a" if verb == "Add to" else "x", encoding="utf-8") as file:
                file.write(text)
            continue
        if language != "console":
            raise Failure(f"this block is neither a file nor commands:\n{text}")
        for command, expected in COMMAND.findall(text):
            if re.match(r"\w+=", command):
                preamble.append(command)
            else:
                run_command(scratch, preamble, command, expected)


def main(document=SOURCE / "docs/tutorial.md"):
    missing = toolchain.missing_tools(toolchain.EXAMPLE_CONFIGS["riscv64"])
    if missing:
        print(f"SKIP: the tutorial needs {', '.join(missing)}")
        sys.exit(toolchain.SKIPPED)
    toolchain.run_cases([("the tutorial", follow, Path(document))])


if __name__ == "__main__":
    main(*sys.argv[1:])
