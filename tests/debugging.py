"""Unwind directives and line tables, as glibc's backtrace, libgcc and llvm-symbolizer read them."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import toolchain
from toolchain import BUILD, Failure, call, tool

FOLDER = toolchain.TESTS / "debugging"
FRAMES = FOLDER / "frames.c"
MARKS = [(found[1], number) for number, line in enumerate(FRAMES.read_text(encoding="utf-8").splitlines(), 1)
         if (found := re.search(r"/\* at (\w+) \*/", line))]


def llvm(name):
    return shutil.which(toolchain.beside_clang(f"llvm-{name}"))


def compile_frames(scratch, config, flags):
    ir = toolchain.emit_ir(config, FRAMES, scratch / "frames.ll", *flags.split())
    return toolchain.compile_ir(config, ir, scratch / "frames.s")


def run_with_glibc(scratch, config, *inputs):
    call(tool("clang"), f"--target={config.triple}", *config.clang_flags.split(), f"--ld-path={tool('lld')}",
         "-Wl,--threads=1", "-no-pie", "-funwind-tables", *inputs, "-o", scratch / "program")
    return toolchain.run(replace(config, qemu=f"{config.qemu} -L /usr/{config.libgcc}"), scratch / "program")


def resolve(program, addresses):
    """The function and line of each frame that is in frames.c, inlined ones too."""
    call(llvm("dwarfdump"), "--verify", program)
    text = call(llvm("symbolizer"), f"--obj={program}", *addresses).stdout
    return [(name, int(line)) for name, line in re.findall(rf"^(\w+)\n{re.escape(str(FRAMES))}:(\d+)", text, re.M)]


def backtrace_names_every_call(scratch, config, flags, by_gnu):
    assembly = compile_frames(scratch, config, f"-g -funwind-tables {flags}")
    objects = [toolchain.clang_object(config, assembly, scratch / "llvm.o"), scratch / "gnu.o"]
    call(f"{config.libgcc}-as", "--fatal-warnings", assembly, "-o", objects[1])
    addresses = run_with_glibc(scratch, config, FOLDER / "backtrace.c", objects[by_gnu]).stdout.split()
    frames = [frame for frame in resolve(scratch / "program", addresses) if frame[0] != "is_scalable"]
    if frames != MARKS:
        raise Failure(f"the backtrace is {frames}")


def every_instruction_unwinds(scratch, config, flags):
    assembly = compile_frames(scratch, config, f"-fasynchronous-unwind-tables {flags}")
    text = assembly.read_text(encoding="utf-8")
    assembly.write_text(re.sub(r"(?m)^(?=\t[a-z])", "\tudf #0\n", text.replace("movprfx", "mov")),
                        encoding="utf-8")
    run_with_glibc(scratch, config, FOLDER / "each_step.c", assembly)


def calls_resolve_without_running(scratch, config, call_pattern, frame_pattern):
    """For the targets that have no C library here."""
    code = toolchain.clang_object(config, compile_frames(scratch, config, "-O2 -g"), scratch / "frames.o")
    program = scratch / "program"
    stand_ins = [f"--defsym={name}=outermost" for name in ("reached", "escape", "one")]
    call(tool("lld"), "--threads=1", "--discard-locals", "-e", "outermost", code, *stand_ins, "-o", program)
    calls = re.findall(rf"^ *([0-9a-f]+):.*{call_pattern}", call(llvm("objdump"), "-d", program).stdout, re.M)
    frames = resolve(program, [f"0x{address}" for address in calls])
    if not set(MARKS) <= set(frames):
        raise Failure(f"the calls are at {frames}")
    table = call(llvm("dwarfdump"), "--debug-frame", program).stdout
    if not re.search(frame_pattern, table):
        raise Failure(f"no frame is like {frame_pattern}:\n{table}")


def compiled(scratch, triple, text):
    (scratch / "source.ll").write_text(text, encoding="utf-8")
    call(BUILD / "isel-llc", f"-mtriple={triple}", scratch / "source.ll", "-o", scratch / "source.s")
    call(tool("clang"), f"--target={triple}", "-c", scratch / "source.s", "-o", scratch / "source.o")
    return (scratch / "source.s").read_text(encoding="utf-8")


def has_directives(scratch, triple, text, wanted, unwanted):
    assembly = compiled(scratch, triple, text)
    if not re.search(wanted, assembly, re.S) or re.search(unwanted, assembly):
        raise Failure(assembly)


def caller(attributes):
    return f"declare void @g()\ndefine void @f() {attributes} {{\n  call void @g(), !dbg !3\n  ret void\n}}\n"


def metadata(kind="FullDebug", name="a.c", position="line: 7, column: 2, scope: !2"):
    return f"""!llvm.dbg.cu = !{{!0}}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: {kind})
!1 = !DIFile(filename: "{name}", directory: "/d")
!2 = distinct !DISubprogram(name: "f, line: 9", file: !1, line: 5, unit: !0)
!3 = !DILocation({position})
"""


DEBUGGED = caller("nounwind !dbg !2")
DIRECTIVES = {
    "nounwind": ("aarch64", caller("nounwind"), "bl g", r"\.cfi|\.loc"),
    "may unwind": ("aarch64", caller(""), r"\.cfi_offset 30, -16", r"\.cfi_restore"),
    "uwtable": ("aarch64", caller("nounwind uwtable(sync)"), r"\.cfi_restore 30", "debug_frame"),
    "nounwind on ARM": ("armv7a", caller("nounwind"), r"\.fnstart.*\.cantunwind.*\.fnend", r"\.save|\.cfi"),
    "may unwind on ARM": ("armv7a", caller(""), r"\.save \{r4, lr\}", r"\.cantunwind|\.cfi"),
    "only for a debugger": ("aarch64", DEBUGGED + metadata(),
                            r'debug_frame.*"/d/a.c".*\.loc\t1 5 0.*\.loc\t1 7 2 prologue_end\n\tbl g', r"\t1 9 "),
    "NoDebug": ("aarch64", DEBUGGED + metadata(kind="NoDebug"), "bl g", r"\.cfi|\.loc"),
    "CRLF": ("aarch64", (DEBUGGED + metadata()).replace("\n", "\r\n"), r"\.loc\t1 7 2", r"\r"),
    "a name stays text": ("aarch64", DEBUGGED + metadata(name=r"é\22\0A.error"), r"\.loc", r"\n\.error"),
    "cycles": ("aarch64", DEBUGGED + metadata(position="line: 7, scope: !3, inlinedAt: !3"), r"\.loc", "error"),
    "undefined nodes": ("aarch64", DEBUGGED + metadata(position="line: -1, scope: !9"), r"\.loc\t2 0 0", "4294"),
}

CALLS = {"hexagon": (r"\bcall\b", r"CFA=R30\+8: R16=\[CFA-\d+\], R17=\[CFA-\d+\].*R30=\[CFA-8\], R31=\[CFA-4\]"),
         "riscv64": (r"\bjalr?\b", r"CFA=X8: X1=\[CFA-8\], X8=\[CFA-16\]")}


def cases():
    for name, case in DIRECTIVES.items():
        yield name, has_directives, *case
    if not all(map(llvm, ("symbolizer", "dwarfdump", "objdump"))):
        print("SKIP: the rest need llvm-symbolizer, llvm-dwarfdump and llvm-objdump")
        return
    for config in toolchain.available_configs(with_examples=True):
        if config.name in CALLS:
            yield f"{config.name} calls", calls_resolve_without_running, config, *CALLS[config.name]
        if config.name not in ("aarch64", "sve", "arm", "thumb"):
            continue
        if not Path(f"/usr/{config.libgcc}/include/execinfo.h").exists() or not shutil.which(f"{config.libgcc}-as"):
            print(f"SKIP: {config.name} needs glibc and binutils for {config.libgcc}")
            continue
        for flags, by_gnu in [("-O0", config.name == "thumb"), ("-O2 -fomit-frame-pointer", config.name != "thumb")]:
            yield f"{config.name} backtrace {flags}", backtrace_names_every_call, config, flags, by_gnu
            if config.target == "aarch64":
                yield f"{config.name} each step {flags}", every_instruction_unwinds, config, flags


if __name__ == "__main__":
    toolchain.available_configs()
    toolchain.run_cases(list(cases()))
