"""isel-cc does what make and configure expect of a C compiler, with isel making the code."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import toolchain
from toolchain import BUILD, Failure, tool

TRIPLE = "aarch64-linux-gnu"
CC = [BUILD / "isel-cc", f"--target={TRIPLE}"]
LINK = [f"--ld-path={tool('lld')}", "-Wl,--threads=1"]
FILES = {
    "main.c": '#include <stdio.h>\n#include "both.h"\nint main(void) { printf("%d", twice(seven())); }\n',
    "twice.c": '#include "both.h"\nint factor = FACTOR;\nint twice(int n) { return factor * n; }\n',
    "both.h": "#define FACTOR 2\nint twice(int), seven(void);\n",
    "seven.S": '#define N 7\n.globl seven\nseven: mov w0, #N\nret\n.section .note.GNU-stack, ""\n',
}


def run(folder, *command, status=0, text=None):
    """In a small project. No temporary file may be left."""
    if not (folder / "tmp").exists():
        (folder / "tmp").mkdir()
        for name, contents in FILES.items():
            (folder / name).write_text(contents, encoding="utf-8")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "CONFIG_SITE"))}
    done = subprocess.run([str(word) for word in command], cwd=folder, input=text or "", capture_output=True,
                          text=True, timeout=300, env={**environment, "TMPDIR": str(folder / "tmp")})
    expect(done.returncode == status, f"exit status {done.returncode}: {command}\n{done.stdout}{done.stderr}")
    expect(not list((folder / "tmp").iterdir()), "a temporary file is left")
    return done


def expect(condition, complaint):
    if not condition:
        raise Failure(complaint)


def prints_fourteen(folder, program):
    output = run(folder, tool("qemu-aarch64"), "-L", f"/usr/{TRIPLE}", program).stdout
    expect(output == "14", output)


def compiles_and_links_at_once(folder):
    done = run(folder, *CC, *LINK, "-v", "-O2", "-g", "-flto", "main.c", "twice.c", "seven.S")
    expect(done.stderr.count("/isel-llc ") == 2, done.stderr)
    prints_fourteen(folder, "./a.out")


def serves_configure_and_make(folder):
    (folder / f"{TRIPLE}-isel-cc").symlink_to(BUILD / "isel-cc")
    (folder / "configure.ac").write_text(
        "AC_INIT([p], [1])\nAC_PROG_CC\nAC_CHECK_FUNC([printf], [], [AC_MSG_ERROR([lost])])\n"
        "AC_CHECK_FUNC([no_such], [AC_MSG_ERROR([found])])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n")
    (folder / "Makefile.in").write_text(
        "CC = @CC@\nCFLAGS = @CFLAGS@ -fPIC\nLDFLAGS = @LDFLAGS@ -Wl,-rpath,.\nmain: main.o seven.o twice.so\n"
        "twice.so: twice.o\n\t$(CC) $(LDFLAGS) -shared $^ -o $@\n")
    run(folder, "autoconf")
    run(folder, "./configure", f"--host={TRIPLE}", f"CC=./{TRIPLE}-isel-cc", f"LDFLAGS={' '.join(LINK)}")
    run(folder, "make")
    prints_fourteen(folder, "./main")


def dependencies_name_the_real_output(folder):
    output = 'a "b$.o'
    run(folder, *CC, "-MMD", "-c", "twice.c", "-o", output)
    found = (folder / output).with_suffix(".d").read_text(encoding="utf-8")
    expect((folder / output).exists() and found == 'a\\ "b$$.o: twice.c both.h\n', found)
    run(folder, *CC, "-MMD", "-MF", "own.d", "-MT", "own", "-c", "twice.c")
    expect((folder / "twice.o").exists() and (folder / "own.d").read_text().startswith("own: twice.c"), "-MF")


def flags_reach_the_back_end(folder):
    def assembly(*flags):
        return run(folder, *CC, *flags, "-S", "-xc", "-", "-o", "-", text=FILES["twice.c"]).stdout

    separate = assembly("-O2", "-fPIC", "-ffunction-sections", "-fdata-sections")
    expect(all(word in separate for word in (".text.twice", ".data.factor", ":got:")), separate)
    plain = assembly("-O2", "-fno-pic")
    expect(not any(word in plain for word in (".text.twice", ".data.factor", ":got:", ".ident")), plain)
    done = run(folder, *CC, "-Xisel=-time-passes", "-c", "twice.c")
    expect("total" in done.stderr, done.stderr)


def other_work_passes_through(folder):
    expect("factor = 2" in run(folder, *CC, "-E", "twice.c").stdout, "-E")
    expect(run(folder, *CC, "-dumpmachine").stdout.startswith("aarch64"), "-dumpmachine")
    expect("define " in run(folder, *CC, "-S", "-emit-llvm", "twice.c", "-o", "-").stdout, "-emit-llvm")


def faults_are_reported(folder):
    for flags, text, status, message in [
            ("-xc -", "int f(", 1, "error: expected"), ("absent.c", "", 1, "absent.c"),
            ("-fno-such-option twice.c", "", 1, "-fno-such-option"),
            ("-femulated-tls twice.c", "", 2, "'-femulated-tls' is not supported"),
            ("--target=x86_64-linux-gnu twice.c", "", 1, "no target accepts"),
            ("-xc -", 'void f(void) { __asm__("nonsense"); }', 1, "nonsense")]:
        done = run(folder, *CC, "-c", "-o", "out.o", *flags.split(), status=status, text=text)
        expect(message in done.stderr and not (folder / "out.o").exists(), f"{flags}: {done.stderr}")
    done = run(folder, "env", "ISEL_CLANG=./absent", *CC, "twice.c", status=1)
    expect("cannot run './absent'" in done.stderr, done.stderr)


if __name__ == "__main__":
    if toolchain.missing_tools(toolchain.CONFIGS["aarch64"]) or not shutil.which("autoconf") or \
            not Path(f"/usr/{TRIPLE}/include/stdio.h").exists():
        print(f"SKIP: needs clang, lld, QEMU, autoconf, and glibc for {TRIPLE}")
        sys.exit(toolchain.SKIPPED)
    toolchain.run_cases([(case.__name__, case) for case in [
        serves_configure_and_make, compiles_and_links_at_once, dependencies_name_the_real_output,
        flags_reach_the_back_end, other_work_passes_through, faults_are_reported]])
