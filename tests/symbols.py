"""Symbols with odd names must reach the object file through either assembler, and add nothing to it."""

import re
import shutil

import toolchain
from toolchain import BUILD, Failure, call

NAMES = ["two words", 'say "hi"', "back\\slash", "tab\there", "größe", "r0", "x0", "a;b#c//d", "1st", "\x02",
         'line\n.error "injected"\n', '":\n.globl injected\ninjected:\r"']

# The first symbol's name, the second's, and the message.
REFUSALS = [("a\nb", "a\\nb", "once its line breaks are escaped"), (".text", "other", "means something else")]


def quoted(name):
    return '@"' + "".join(f"\\{byte:02X}" for byte in name.encode()) + '"'


def program():
    """Each name is a variable's and, with a suffix, that of a function which yields its address."""
    lines = []
    for name in NAMES:
        lines += [f"{quoted(name)} = global i32 1", f"define ptr {quoted(name + 'f')}() {{",
                  f"  ret ptr {quoted(name)}", "}"]
    lines += ["define i32 @main() {", f"  %s0 = add i32 0, {len(NAMES)}"]
    for i, name in enumerate(NAMES):
        lines += [f"  %p{i} = call ptr {quoted(name + 'f')}()", f"  %v{i} = load i32, ptr %p{i}",
                  f"  %s{i + 1} = sub i32 %s{i}, %v{i}"]
    return "\n".join([*lines, f"  ret i32 %s{len(NAMES)}", "}", ""])


def check_names(code):
    listed = call(toolchain.beside_clang("llvm-nm"), "--extern-only", "--defined-only", "--just-symbol-name", code)
    names = {name.replace("\n", "\\n").replace("\r", "\\r") + suffix for name in NAMES for suffix in ("", "f")}
    difference = set(listed.stdout.split("\n")[:-1]) ^ names ^ {"main"}
    if difference:
        raise Failure(f"{code.name} differs in {sorted(difference)}")


def names_arrive(scratch, config):
    source = scratch / "names.ll"
    source.write_text(program(), encoding="utf-8")
    assembly = toolchain.compile_ir(config, source, scratch / "names.s")
    toolchain.clang_object(config, assembly, scratch / "llvm.o")
    check_names(scratch / "llvm.o")
    if config.libgcc and shutil.which(f"{config.libgcc}-as"):
        call(f"{config.libgcc}-as", "--fatal-warnings", assembly, "-o", scratch / "gnu.o")
        check_names(scratch / "gnu.o")
    toolchain.run_ir(config, source, scratch)


def is_refused(scratch, first, second, message):
    source = scratch / "names.ll"
    source.write_text(f"{quoted(first)} = global i8 1\n{quoted(second)} = global i8 2\n", encoding="utf-8")
    done = call(BUILD / "isel-llc", "-mtriple=aarch64-linux-gnu", source, "-o", "-", check=False)
    if done.returncode != 1 or not re.search(f":1:1: error: .*{message}", done.stderr):
        raise Failure(f"exit status {done.returncode}: {done.stderr}")


def cases():
    for config in toolchain.available_configs():
        yield f"odd names on {config.name}", names_arrive, config
    for refusal in REFUSALS:
        yield f"refusal: {refusal[-1]}", is_refused, *refusal


if __name__ == "__main__":
    toolchain.run_cases(cases())
