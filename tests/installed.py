"""Checks an installed isel as an outside project would use it: installed.py PREFIX.

It reads nothing of the source tree, so a copy of this file works after that has been deleted. It
honours CC, CFLAGS and LDFLAGS.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDERS = {"bindir": "bin", "pkgconfigdir": "lib/pkgconfig", "docdir": "share/doc/isel",
           "mandir": "share/man", "aclocaldir": "share/aclocal"}
CC = shlex.split(os.environ.get("CC", "cc"))
CFLAGS = shlex.split(os.environ.get("CFLAGS", "")) + ["-std=c11", "-Wall", "-Wextra", "-Werror"]
LDFLAGS = shlex.split(os.environ.get("LDFLAGS", ""))
MISTAKE = "mistake: node 42: error: 'add' cannot take (i32, float) and yield i32\n"


class Unavailable(Exception):
    """A check needs what this machine or this installation was not given."""


def run(*command, status=0, **options):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            timeout=600, check=False, **options)
    assert result.returncode == status, \
        f"{command} exited with {result.returncode}:\n{result.stdout}{result.stderr}"
    return result


def pkg_config(*arguments):
    return run("pkg-config", *arguments).stdout.strip()


def library(name):
    path = Path(pkg_config("--variable=libdir", "isel")) / name
    if not path.exists():
        raise Unavailable(f"no {name}")
    return path


def tool(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        raise Unavailable(f"no {names[0]}")
    return found


def make_example(places, name, *settings):
    folder = Path(name)
    if not folder.exists():
        shutil.copytree(places.docdir / "examples" / name, folder)
    static = not list(Path(pkg_config("--variable=libdir", "isel")).glob("libisel.so*"))
    run("make", "-C", folder, f"CC={shlex.join(CC)}", f"CFLAGS={shlex.join(CFLAGS)}",
        f"LDFLAGS={shlex.join(LDFLAGS)}", "PKG_CONFIG=pkg-config" + " --static" * static, *settings)
    return (folder / name).resolve()


def shipped_descriptions():
    folders = sorted((Path(pkg_config("--variable=pkgdatadir", "isel")) / "targets").iterdir())
    assert folders
    return {folder.name: folder / f"{folder.name}.tdesc" for folder in folders}


def embed_gets_assembly_and_diagnostics(places):
    embed = make_example(places, "embed")
    result = run(embed)
    for wanted in ["sum_of_squares:", "muladd", "norm:", "call sum_of_squares"]:
        assert wanted in result.stdout, f"no '{wanted}' in:\n{result.stdout}"
    assert result.stderr == MISTAKE, result.stderr
    assert run(embed, "toy", "embed/toy.tdesc").stdout == result.stdout
    assert "cannot read 'absent.tdesc'" in run(embed, "toy", "absent.tdesc", status=1).stderr


def installed_descriptions_give_what_the_built_in_tables_do(places):
    embed = make_example(places, "embed")
    for name, path in shipped_descriptions().items():
        assert run(embed, name, path).stdout == run(embed, name).stdout != ""


def built_functions_run(places):
    clang = tool("clang", *(f"clang-{version}" for version in range(26, 13, -1)))
    linker = tool("ld.lld", *(f"ld.lld-{version}" for version in range(26, 13, -1)))
    qemu = tool("qemu-aarch64", "qemu-aarch64-static")
    start = ".text\n.globl _start\n_start: mov w0, #5; mov w1, #-7; bl norm; mov w8, #93; svc #0\n"
    Path("joined.s").write_text(run(make_example(places, "embed"), "aarch64").stdout + start)
    run(clang, "--target=aarch64-linux-gnu", "-c", "joined.s")
    run(linker, "joined.o", "-o", "joined")
    run(qemu, "./joined", status=5 * 5 + 7 * 7)


def select_only_runs_what_it_selected(places):
    listing = run(make_example(places, "select-only")).stdout
    for wanted in [r"MULADD .*; node 16: add", r"LOAD.indexed .*; node 13: a\[i\]",
                   r"IF_LESS .*; node 21", r"\(4, 5, 6\) = 32\n$"]:
        assert re.search(wanted, listing), f"no '{wanted}' in:\n{listing}"


def an_outside_target_compiles_as_its_description_does(places):
    compiler = make_example(places, "riscv64")
    source = ('target triple = "riscv64-linux-gnu"\ndefine double @f(double %a, i32 %b) {\n'
              "  %c = sitofp i32 %b to double\n  %d = fadd double %a, %c\n  ret double %d\n}\n")
    assembly = run(compiler, input=source).stdout
    assert "fcvt.d.w" in assembly, assembly
    assert assembly == run(places.bindir / "isel-llc", "-target-file=riscv64/riscv64.tdesc", input=source).stdout
    assert "<stdin>:1:" in run(compiler, input="nonsense", status=1).stderr


def tables_of_another_layout_are_refused(places):
    make_example(places, "embed")
    shutil.copytree("embed", "stale")
    tables = Path("stale/toy.c")
    tables.write_text(re.sub(r"layout_version = \w+", "layout_version = 1", tables.read_text()))
    run(*CC, *CFLAGS, *LDFLAGS, "stale/embed.c", tables, "-o", "stale/embed",
        *shlex.split(pkg_config("--static", "--cflags", "--libs", "isel-gen")))
    assert "generate them again" in run("stale/embed", status=1).stderr


def static_libraries_link(places):
    expected = run(make_example(places, "embed")).stdout
    others = [word for word in shlex.split(pkg_config("--static", "--libs", "isel-gen"))
              if not word.startswith("-lisel")]
    run(*CC, *CFLAGS, *LDFLAGS, *shlex.split(pkg_config("--cflags", "isel")), "embed/embed.c",
        "embed/toy.c", library("libisel-gen.a"), library("libisel.a"), *others, "-o", "static")
    assert run("./static", "toy", "embed/toy.tdesc").stdout == expected


def check_exports(suffix, *flags):
    include = Path(pkg_config("--variable=includedir", "isel"))
    for name, headers in [("libisel", ["isel.h", "isel/build.h", "isel/select.h"]),
                          ("libisel-gen", ["isel/gen.h"])]:
        text = "".join((include / header).read_text() for header in headers)
        declared = set(re.findall(r"^ISEL_PUBLIC [^(]*?(isel_\w+)\(", text, re.M))
        symbols = run("nm", "--defined-only", *flags, library(name + suffix)).stdout
        defined = set(re.findall(r"^\w+ \w (\S+)$", symbols, re.M))
        assert declared and defined == declared, f"{name}: {sorted(defined ^ declared)}"


def shared_libraries_export_what_the_headers_declare(_):
    check_exports(".so", "--dynamic")
    needed = re.findall(r"NEEDED\s+(\S+?)\.so", run("objdump", "-p", library("libisel.so")).stdout)
    assert "libc" in needed and all(re.fullmatch(r"libc|libm|ld-.*|lib\w*san", name)
                                    for name in needed), needed


def static_libraries_export_what_the_headers_declare(_):
    check_exports(".a", "--extern-only")


def headers_stand_alone_in_c99_and_cxx(places):
    make_example(places, "select-only")
    flags = [*shlex.split(pkg_config("--cflags", "isel")), "-Iselect-only", "-fsyntax-only",
             "-pedantic", "-Wall", "-Wextra", "-Werror"]
    for language in [[*CC, "-xc", "-std=c99"], [tool("c++"), "-xc++"]]:
        for header in ["isel.h", "isel/build.h", "isel/select.h", "isel/gen.h", "tiny.h"]:
            run(*language, *flags, "-", input=f"#include <{header}>\n")


def commands_find_the_prelude_and_the_targets(places):
    name = next(iter(shipped_descriptions()))
    Path("mine.tdesc").write_text(f'tdesc 1\ninclude "{name}/{name}.tdesc"\ntarget mine {{}}\n')
    assert "isel_tables_mine" in run(places.bindir / "isel-gen", "mine.tdesc").stdout
    result = run(places.bindir / "isel-llc", f"-march={name}", input="define void @f() { ret void }")
    assert "f:" in result.stdout


def manual_pages_have_every_option(places):
    commands = sorted(places.bindir.glob("isel-*"))
    assert len(commands) >= 4
    for command in commands:
        page = places.mandir / "man1" / f"{command.name}.1"
        result = run(tool("groff"), "-man", "-ww", "-Tascii", "-P-cbou", page)
        assert not result.stderr, result.stderr
        options = re.findall(r"^  (-[\w-]+)", run(command, "--help").stdout, re.M)
        assert options
        for option in options:
            assert re.search(rf"^ +{option}\b", result.stdout, re.M), f"{page} lacks {option}"


def autoconf_macro_finds_it(places):
    Path("project").mkdir()
    Path("project/configure.ac").write_text(
        "AC_INIT([project], [1])\nISEL_CHECK([999], [new=yes], [new=no])\nISEL_CHECK([0.1])\n"
        "AC_SUBST([new])\nAC_CONFIG_FILES([found])\nAC_OUTPUT\n")
    Path("project/found.in").write_text("@new@\n@ISEL_GEN@\n")
    run(tool("aclocal"), "-I", places.aclocaldir, cwd="project")
    run(tool("autoconf"), cwd="project")
    run("./configure", cwd="project")
    new, generator = Path("project/found").read_text().splitlines()
    assert new == "no" and Path(generator).samefile(places.bindir / "isel-gen"), generator


CHECKS = [embed_gets_assembly_and_diagnostics,
          installed_descriptions_give_what_the_built_in_tables_do, built_functions_run,
          select_only_runs_what_it_selected, tables_of_another_layout_are_refused,
          an_outside_target_compiles_as_its_description_does,
          static_libraries_link, shared_libraries_export_what_the_headers_declare,
          static_libraries_export_what_the_headers_declare, headers_stand_alone_in_c99_and_cxx,
          commands_find_the_prelude_and_the_targets, manual_pages_have_every_option,
          autoconf_macro_finds_it]


def read_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("--strict", action="store_true", help="count a skipped check as failed")
    for name, default in FOLDERS.items():
        parser.add_argument(f"--{name}", type=Path, help=f"the default is PREFIX/{default}")
    places = parser.parse_args()
    for name, default in FOLDERS.items():
        setattr(places, name, (getattr(places, name) or places.prefix / default).resolve())
    if not (places.pkgconfigdir / "isel.pc").exists():
        parser.error(f"{places.pkgconfigdir} has no isel.pc")
    return places


def prepend(variable, folder):
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


def main():
    places = read_arguments()
    for variable in ["MAKEFLAGS", "ISEL_GEN"]:
        os.environ.pop(variable, None)
    prepend("PKG_CONFIG_PATH", places.pkgconfigdir)
    prepend("LD_LIBRARY_PATH", pkg_config("--variable=libdir", "isel"))
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for check in CHECKS:
            name = check.__name__.replace("_", " ")
            try:
                check(places)
                print(f"PASS: {name}", flush=True)
            except Unavailable as reason:
                failures += places.strict
                print(f"SKIP: {name}: {reason}", flush=True)
            except (AssertionError, OSError) as fault:
                failures += 1
                print(f"FAIL: {name}: {fault!r}".replace("\\n", "\n"), flush=True)
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
