"""Compares isel-llc with llc -O2 and -O0, and prints the tables of docs/performance.md.

ISEL_CONFIGS chooses the configurations. What LLVM makes is kept in tests/bench-cache.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import chart
import growth
import toolchain
from toolchain import BUILD, Failure, call

HERE = Path(__file__).resolve().parent
PROGRAMS = sorted((HERE / "programs").glob("*.c"))
STANDARD_HEADERS = "alloca assert ctype inttypes malloc math setjmp stdio stdlib string time sys/types"
# Linked one by one, because the host's own libc headers stand beside them.
PACKAGE_HEADERS = ["/usr/include/stb", "/usr/include/xxhash.h", "/usr/share/duktape"]
USUAL_CONFIGS = "aarch64,sve,arm,thumb,dsp,hexagon,hvx,riscv64"
CONFIGS = {**toolchain.CONFIGS, **toolchain.EXAMPLE_CONFIGS,
           "dsp": replace(toolchain.CONFIGS["thumb"], name="dsp", isel_flags="-mcpu=cortex-a15 -mattr=-neon,-d32",
                          clang_flags="-mthumb -mcpu=cortex-a15 -mfpu=vfpv4-d16")}


def cached(name, make):
    sources = [*sorted(HERE.rglob("*.[ch]")), *sorted(toolchain.RT.iterdir())]
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources)) + toolchain.tool("clang").encode())
    path = BUILD / "tests/bench-cache" / digest.hexdigest()[:12] / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f"new-{path.name}")
        make(unfinished)
        unfinished.rename(path)
    return path


def make_headers(folder):
    for header in STANDARD_HEADERS.split():
        (folder / header).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{header}.h").write_text("#include <library.h>\n")
    for header in map(Path, PACKAGE_HEADERS):
        if not header.exists():
            sys.exit(f"{header} is missing; `./setup.sh bench` installs it")
        (folder / header.name).symlink_to(header)


def c_flags():
    return ["-O2", f"-I{HERE}", f"-isystem{cached('include', make_headers)}"]


def front_end_flags(config):
    vectorisers = ["-fvectorize"] * (config.name != "hexagon") + ["-fslp-vectorize"]
    return [*c_flags(), *vectorisers]


def ir_of(config, source):
    return cached(f"{config.name}/{source.stem}.ll",
                  lambda out: toolchain.emit_ir(config, source, out, *front_end_flags(config)))


def compilers(config):
    flags = [f"-mtriple={config.triple}", *config.isel_flags.split()]
    llc = [toolchain.beside_clang("llc"), *(flag for flag in flags if not flag.startswith("-target-file"))]
    llc += {"hexagon": ["-hexagon-small-data-threshold=0"], "riscv64": ["-mattr=+m,+a,+f,+d"]}.get(config.target, [])
    llc += ["-hexagon-autohvx"] * (config.name == "hvx")
    return {"isel": [BUILD / "isel-llc", *flags], "llc -O2": [*llc, "-O2"], "llc -O0": [*llc, "-O0"]}


def cost(*command):
    """Processor seconds and peak bytes of one whole process. `time` keeps Python's pages out of it."""
    with tempfile.NamedTemporaryFile("r") as peak:
        process = subprocess.Popen(["time", "-f%M", "-o", peak.name, *command])
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise Failure(f"{command[0]} failed")
        return usage.ru_utime + usage.ru_stime, 1024 * int(peak.read())


def section_bytes(code, *prefixes):
    rows = (line.split() for line in call(toolchain.beside_clang("llvm-size"), "-A", code).stdout.splitlines())
    return sum(int(row[1]) for row in rows if row and row[0].startswith(prefixes))


def execute(config, assembly):
    """The program's output, the instructions that it executes and the bytes of its code."""
    counter = cached("count.so", lambda out: call("cc", "-O2", "-shared", "-fPIC", HERE / "count.c", "-o", out))
    library = [cached(f"{config.name}/{name}.o",
                      lambda out, name=name: toolchain.clang_object(config, HERE / f"{name}.c", out, *c_flags(),
                                                                    "-ffreestanding"))
               for name in ("library", "maths")]
    code = toolchain.clang_object(config, assembly, assembly.with_suffix(".o"))
    program = toolchain.link(config, [code, *library], assembly.with_suffix(""))
    done = toolchain.run(replace(config, qemu=f"{config.qemu} -plugin {counter}"), program, timeout=300)
    return [done.stdout, int(done.stderr.split()[-1]), section_bytes(code, ".text")]


@dataclass
class Result:
    seconds: float
    memory: int
    output: str
    executed: int
    size: int


def measure(config, source, scratch, rounds):
    """The compilers take turns, so that a busy moment harms them alike. Each keeps its best time."""
    ir, commands = ir_of(config, source), compilers(config)
    costs = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            costs[name].append(cost(*command, ir, "-o", scratch / f"{name}.s"))
    results = {"isel": Result(*min(costs["isel"]), *execute(config, scratch / "isel.s"))}
    for name in ("llc -O2", "llc -O0"):
        ran = cached(f"{config.name}/{source.stem} {name}.json",
                     lambda out, name=name: out.write_text(json.dumps(execute(config, scratch / f"{name}.s"))))
        results[name] = Result(*min(costs[name]), *json.loads(ran.read_text()))
    if results["isel"].output != results["llc -O2"].output:
        raise Failure(f"{source.name} prints something else on {config.name}")
    return results


def summarise(programs, name):
    """One compiler's figures over all the programs, as ratios to llc -O2's."""
    pairs = [(results[name], results["llc -O2"]) for results in programs]
    executed = [own.executed / best.executed for own, best in pairs]
    return {"seconds": sum(own.seconds for own, _ in pairs),
            "faster": sum(best.seconds for _, best in pairs) / sum(own.seconds for own, _ in pairs),
            "memory": max(own.memory for own, _ in pairs) / max(best.memory for _, best in pairs),
            "executed": geometric_mean(executed), "worst": max(executed),
            "size": geometric_mean(own.size / best.size for own, best in pairs)}


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def compare(configs, scratch, arguments):
    heading("Configuration", "Compiler", "Seconds", "Faster by", "Memory", "Executed", "Worst", "Size")
    points = {}
    for config in configs:
        programs = [measure(config, source, scratch, arguments.rounds) for source in PROGRAMS]
        for name in programs[0]:
            figures = summarise(programs, name)
            points.setdefault(name, []).append((figures["faster"], figures["executed"]))
            if name != "llc -O2":
                row(config.name, name, *(f"{value:.{1 if key == 'faster' else 2}f}" for key, value in figures.items()))
    arguments.chart.write_text(chart.draw(points), encoding="utf-8")


def whole_build(configs, scratch, _):
    config = configs[0]
    commands = compilers(config)
    heading(f"Back end, on {config.name}", "Clang's seconds", "Its own", "Its share of the build")
    before = os.times()
    for source in PROGRAMS:
        toolchain.emit_ir(config, source, scratch / "front.ll", *front_end_flags(config))
    front = sum(os.times()[2:4]) - sum(before[2:4])
    for name in ("isel", "llc -O2"):
        back = sum(cost(*commands[name], ir_of(config, source), "-o", scratch / "back.s")[0] for source in PROGRAMS)
        row(name, f"{front:.1f}", f"{back:.2f}", f"{back / (front + back):.0%}")


def tables(configs, *_):
    heading("Target", "Lines of description", "Tables, KiB")
    for target in dict.fromkeys(config.target for config in configs if config.name in toolchain.CONFIGS):
        lines = sum(path.read_text(encoding="utf-8").count("\n")
                    for path in (toolchain.SOURCE / "targets" / target).rglob("*.tdesc"))
        code = next(BUILD.glob(f"targets/**/*{target}.o"))
        row(target, f"{lines:,}", f"{section_bytes(code, '.rodata', '.data') // 1024:,}")


def large_inputs(configs, scratch, arguments):
    heading("One function of", "Configuration", "Seconds", "MiB", "Time, to a tenth's", "Memory, to a tenth's")
    for make, count in growth.LARGEST.items():
        for size in (count // 10, count):
            (scratch / f"{size}.ll").write_text(make(size))
        for config in configs:
            small, large = (min(cost(*compilers(config)["isel"], scratch / f"{size}.ll", "-o", scratch / "large.s")
                                for _ in range(arguments.rounds)) for size in (count // 10, count))
            row(f"{count:,} {make.__name__}", config.name, f"{large[0]:.2f}", f"{large[1] >> 20}",
                f"{large[0] / small[0]:.1f}", f"{large[1] / small[1]:.1f}")


PARTS = {"compare": compare, "build": whole_build, "tables": tables, "growth": large_inputs}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--rounds", type=int, default=3, help="how many times to compile everything")
    parser.add_argument("--chart", type=Path, default=BUILD / "performance.svg", help="where to draw it")
    parser.add_argument("--headers", action="store_true", help="only name the folder of the programs' headers")
    arguments = parser.parse_args()
    if arguments.headers:
        return print(cached("include", make_headers))
    names = os.environ.get("ISEL_CONFIGS", USUAL_CONFIGS).split(",")
    if unknown := [name for name in names if name not in CONFIGS] + [p for p in arguments.parts if p not in PARTS]:
        parser.error(f"nothing is called '{unknown[0]}'")
    with tempfile.TemporaryDirectory(prefix="isel-") as scratch:
        try:
            for part in arguments.parts or PARTS:
                PARTS[part]([CONFIGS[name] for name in names], Path(scratch), arguments)
        except Failure as failure:
            sys.exit(f"bench: {failure}")


if __name__ == "__main__":
    main()
