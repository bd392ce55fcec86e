"""Builds tests/firmware/ with isel-cc, and runs it on QEMU's Cortex-M3 and M4 boards."""

import re
import shutil
import sys

import toolchain
from toolchain import BUILD, Failure, call, tool

FOLDER = toolchain.TESTS / "firmware"
FLAGS = "-ffreestanding -w -mno-unaligned-access -mlong-calls -ffixed-r9 -fshort-enums -fshort-wchar".split()
BOARDS = {"mps2-an385": ["--target=thumbv7m-none-eabi", "-mcpu=cortex-m3"],
          "mps2-an386": ["--target=thumbv7em-none-eabihf", "-mcpu=cortex-m4"]}


def firmware_runs(scratch, board, flags):
    code, image = scratch / "firmware.o", scratch / "firmware.elf"
    call(BUILD / "isel-cc", *BOARDS[board], *FLAGS, *flags.split(), "-Xisel=-verify-machineinstrs", "-c",
         FOLDER / "firmware.c", "-o", code)
    call(tool("lld"), "--threads=1", "--gc-sections", "-T", FOLDER / "firmware.ld", code, "-o", image)
    if b"Thunk" in image.read_bytes():
        raise Failure("the linker had to lengthen a call")
    done = call("qemu-system-arm", "-M", board, "-display", "none", "-monitor", "none", "-serial", "none",
                "-nic", "none", "-semihosting", "-kernel", image, timeout=60, check=False)
    if done.returncode:
        raise Failure(f"stopped at line {done.returncode} of firmware.c: {done.stderr}")


def attributes_record_the_options(scratch):
    """As GNU's assembler and readelf understand them."""
    call(BUILD / "isel-cc", *BOARDS["mps2-an386"], *FLAGS, "-O1", "-S", FOLDER / "firmware.c",
         "-o", scratch / "firmware.s")
    call("arm-linux-gnueabihf-as", "--fatal-warnings", scratch / "firmware.s", "-o", scratch / "firmware.o")
    found = call("arm-linux-gnueabihf-readelf", "-A", scratch / "firmware.o").stdout
    for wanted in ["CPU_arch: v7E-M", "profile: Microcontroller", "FP_arch: VFPv4-D16", "R9_use: Unused",
                   "wchar_t: 2", "enum_size: small", "HardFP_use: SP only", "VFP_args: VFP registers",
                   "align_needed: 8-byte"]:
        if wanted not in found:
            raise Failure(f"no {wanted}:\n{found}")
    if re.search("unaligned_access: v6", found):
        raise Failure(found)


if __name__ == "__main__":
    missing = [name for name in ("qemu-system-arm", "arm-linux-gnueabihf-as") if not shutil.which(name)]
    missing += [name for name in ("clang", "lld") if not tool(name)]
    if missing:
        print(f"SKIP: needs {', '.join(missing)}")
        sys.exit(toolchain.SKIPPED)
    toolchain.run_cases([("attributes", attributes_record_the_options)] + [
        (f"{board} {flags}", firmware_runs, board, flags) for board in BOARDS
        for flags in ["-O0 -g", "-O2", "-Os -g -ffunction-sections -fdata-sections"]])
