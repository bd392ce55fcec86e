"""The configurations that tests run on, and the tools that compile, link and run code for them.

ISEL_BUILD names the build folder (`make check` sets it; the default is the current one).
ISEL_CONFIGS=a,b narrows the configurations, and ISEL_JOBS sets how many cases run at once.
ISEL_LLC names another compiler to stand in for isel-llc, which is how to test a test.
"""

import configparser
import hashlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock

TESTS = Path(__file__).resolve().parent
SOURCE = TESTS.parent
RT = TESTS / "rt"
BUILD = Path(os.environ.get("ISEL_BUILD", ".")).resolve()
SKIPPED = 77


@dataclass(frozen=True)
class Config:
    name: str
    target: str  # its folder under targets/
    triple: str
    isel_flags: str
    clang_flags: str
    qemu: str
    libgcc: str = ""  # the triple that Debian files it under
    runtime_flags: str = ""  # for tests/rt, after clang_flags
    vscales: tuple = (1,)  # the lengths of scalable vectors to run at, in units of 128 bits


# QEMU emulates the lesser ARM processors too, so an instruction that one lacks is a fault.
CONFIGS = {config.name: config for config in [
    Config("aarch64", "aarch64", "aarch64-linux-gnu", "-mcpu=generic -mattr=+neon",
           "-march=armv8-a", "qemu-aarch64 -cpu cortex-a53", "aarch64-linux-gnu"),
    Config("sve", "aarch64", "aarch64-linux-gnu", "-mcpu=generic -mattr=+v8.2a,+sve", "-march=armv8.2-a+sve",
           "qemu-aarch64 -cpu max,sve-default-vector-length={vector_bytes}", "aarch64-linux-gnu",
           vscales=(2, 1, 16)),
    Config("arm", "arm", "armv7a-linux-gnueabihf", "-mcpu=cortex-a15 -mattr=+neon",
           "-marm -mcpu=cortex-a15", "qemu-arm -cpu cortex-a15", "arm-linux-gnueabihf"),
    Config("arm-noneon", "arm", "armv7a-linux-gnueabihf", "-mcpu=cortex-a15 -mattr=-neon",
           "-marm -mcpu=cortex-a15 -mfpu=vfpv4", "qemu-arm -cpu cortex-a15,neon=off", "arm-linux-gnueabihf"),
    Config("arm-softfp", "arm", "armv7a-linux-gnueabi",
           "-mcpu=cortex-a9 -mattr=-neon,-d32 -float-abi=soft",
           "-marm -mcpu=cortex-a9 -mfpu=vfpv3-d16 -mfloat-abi=softfp", "qemu-arm -cpu cortex-a9",
           "arm-linux-gnueabi"),
    Config("arm-nofpu", "arm", "armv7a-linux-gnueabi", "-mattr=+soft-float",
           "-marm -march=armv7-a -mfloat-abi=soft", "qemu-arm -cpu cortex-a9,vfp=off,neon=off",
           "arm-linux-gnueabi"),
    Config("thumb", "arm", "thumbv7a-linux-gnueabihf", "-mcpu=cortex-a15 -mattr=+neon",
           "-mthumb -mcpu=cortex-a15", "qemu-arm -cpu cortex-a15", "arm-linux-gnueabihf"),
    # QEMU's user mode has no M profile, so this runs on a processor with all of its instructions.
    Config("thumb-m4", "arm", "thumbv7em-none-eabihf", "-mcpu=cortex-m4", "-mcpu=cortex-m4",
           "qemu-arm -cpu cortex-a15", "arm-linux-gnueabihf"),
    Config("hexagon", "hexagon", "hexagon-linux-musl", "-mcpu=hexagonv67", "-mv67 -G0",
           "qemu-hexagon"),
    Config("hvx", "hexagon", "hexagon-linux-musl", "-mcpu=hexagonv67 -mattr=+hvxv67,+hvx-length128b",
           "-mv67 -G0 -mhvx -mhvx-length=128b", "qemu-hexagon"),
    Config("hexagon-v5", "hexagon", "hexagon-linux-musl", "-mcpu=hexagonv5", "-mv5 -G0",
           "qemu-hexagon", runtime_flags="-mv67"),
]}

# Targets that are not built in. Only some tests run them unless ISEL_CONFIGS asks.
EXAMPLE_CONFIGS = {config.name: config for config in [
    Config("riscv64", "riscv64", "riscv64-linux-gnu", f"-target-file={SOURCE}/examples/riscv64/riscv64.tdesc",
           "-march=rv64imafd", "qemu-riscv64", "riscv64-linux-gnu"),
]}


class Failure(Exception):
    """A step that did not succeed; the message says which and why."""


def call(*command, timeout=300, check=True):
    """The finished process, with its output as text."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              errors="replace", timeout=timeout)
    except subprocess.TimeoutExpired:
        raise Failure(f"no answer in {timeout} s: {shlex.join(words)}") from None
    except OSError as error:
        raise Failure(f"{words[0]}: {error.strerror}") from None
    if check and done.returncode:
        raise Failure(f"exit status {done.returncode}: {shlex.join(words)}\n"
                      f"{done.stdout[-1000:]}{done.stderr[:2000]}")
    return done


@lru_cache(maxsize=None)
def tool(name):
    """Where configure found clang, lld or a QEMU; empty if it did not."""
    found = configparser.ConfigParser(interpolation=None)
    if not found.read(BUILD / "tests/tools.ini", encoding="utf-8"):
        sys.exit(f"{BUILD} is not a configured build folder; set ISEL_BUILD")
    return found["tools"][name]


def beside_clang(name):
    """Another of LLVM's tools, of the same version."""
    return Path(tool("clang")).resolve().with_name(name)


def libgcc(config):
    """A list of the newest one, or of none."""
    found = Path("/usr/lib").glob(f"gcc*/{config.libgcc}/*/libgcc.a") if config.libgcc else []
    return sorted(found, key=lambda path: (len(path.parent.name), path.parent.name))[-1:]


def missing_tools(config):
    missing = [name for name in ("clang", "lld", config.qemu.split()[0]) if not tool(name)]
    if config.libgcc and not libgcc(config):
        missing.append(f"libgcc for {config.libgcc}")
    return missing


def available_configs(with_examples=False):
    """Those that can run here. Says what it leaves out, and skips the test if that is all."""
    available = []
    known = {**CONFIGS, **EXAMPLE_CONFIGS}
    for name in os.environ.get("ISEL_CONFIGS", ",".join(known if with_examples else CONFIGS)).split(","):
        if name not in known:
            sys.exit(f"no configuration is called '{name}'; there are {', '.join(known)}")
        missing = missing_tools(known[name])
        if missing:
            print(f"SKIP: {name} needs {', '.join(missing)}")
        else:
            available.append(known[name])
    if not available:
        sys.exit(SKIPPED)
    return available


def only_config(name):
    """For a test of one configuration, which is skipped if that is not available."""
    if CONFIGS[name] not in available_configs():
        sys.exit(SKIPPED)
    return CONFIGS[name]


def clang(config, *arguments):
    call(tool("clang"), f"--target={config.triple}", *config.clang_flags.split(), "-w",
         "-nostdlibinc", f"-I{RT}", "-ffp-contract=off", "-fno-math-errno", "-fno-pic",
         "-fno-stack-protector", "-fno-vectorize", "-fno-slp-vectorize", *arguments)


def emit_ir(config, source, out, *flags):
    """C to IR, by clang."""
    clang(config, *flags, "-S", "-emit-llvm", source, "-o", out)
    return out


def clang_object(config, source, out, *flags):
    """C, IR or assembly to an object, by clang."""
    clang(config, *flags, "-c", source, "-o", out)
    return out


def compile_ir(config, ir, out, *flags):
    """IR to assembly, by isel-llc, with its checks on."""
    compiler = shlex.split(os.environ.get("ISEL_LLC", "")) or [BUILD / "isel-llc"]
    call(*compiler, f"-mtriple={config.triple}", *config.isel_flags.split(),
         "-verify-machineinstrs", *flags, ir, "-o", out)
    return out


def function_text(assembly, name):
    """A function's label and the lines after it, less the assembler's directives."""
    text = Path(assembly).read_text(encoding="utf-8")
    found = re.search(rf"^{re.escape(name)}:.*?(?=^\s*\.size\s)", text, re.M | re.S)
    if not found:
        raise Failure(f"{assembly} does not define {name}")
    return "\n".join(line for line in found[0].splitlines() if not re.match(r"\s+\.|\s*$", line))


def isel_object(config, ir, out, *flags):
    """IR to an object, by isel-llc and clang's assembler. The assembly is left beside it."""
    return clang_object(config, compile_ir(config, ir, Path(out).with_suffix(".s"), *flags), out)


RUNTIME_LOCK = Lock()


def runtime(config):
    """The objects of tests/rt, which are kept in the build folder until a source changes."""
    inputs = [Path(__file__), *sorted(RT.glob("*.[chS]"))]
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, inputs)) + tool("clang").encode())
    folder = BUILD / "tests/rt-cache" / f"{config.name}-{digest.hexdigest()[:12]}"
    objects = {source: folder / f"{source.name}.o" for source in sorted(RT.glob("*.[cS]"))}
    with RUNTIME_LOCK:
        folder.mkdir(parents=True, exist_ok=True)
        for source, out in objects.items():
            if not out.exists():
                clang_object(config, source, f"{out}.{os.getpid()}", "-O2", "-ffreestanding",
                             *config.runtime_flags.split())
                os.replace(f"{out}.{os.getpid()}", out)
    return list(objects.values())


def link(config, objects, out):
    """A static program. What libgcc defines takes precedence over tests/rt."""
    call(tool("lld"), "-static", "--threads=1", *objects, *libgcc(config), "--start-lib",
         *runtime(config), "--end-lib", "-o", out)
    return out


def run(config, program, check=True, timeout=60, vscale=None):
    """The finished process; with `check`, any exit status but 0 is a Failure."""
    qemu, *flags = config.qemu.format(vector_bytes=16 * (vscale or config.vscales[0])).split()
    return call(tool(qemu), *flags, program, check=check, timeout=timeout)


def run_ir(config, ir, scratch, *flags, check=True):
    """Compiles a whole program with isel-llc in the folder `scratch`, and runs it."""
    code = isel_object(config, ir, scratch / "program.o", *flags)
    return run(config, link(config, [code], scratch / "program"), check=check)


def run_cases(cases):
    """Runs each `(name, function, *arguments)` as `function(scratch, *arguments)`, where `scratch`
    is a new folder. A case fails by raising Failure. Exits with the verdict."""
    def attempt(case):
        name, function, *arguments = case
        with tempfile.TemporaryDirectory(prefix="isel-") as scratch:
            try:
                function(Path(scratch), *arguments)
            except Failure as failure:
                print(f"FAIL: {name}: {failure}", flush=True)
                return False
        return True

    with ThreadPoolExecutor(int(os.environ.get("ISEL_JOBS", os.cpu_count() or 1))) as pool:
        verdicts = list(pool.map(attempt, cases))
    print(f"{verdicts.count(True)} cases passed, {verdicts.count(False)} failed")
    sys.exit(0 if verdicts and all(verdicts) else 1)
