"""Every scalar M2 intrinsic of Hexagon, and ARM's DSP intrinsics, computes what clang's code does.

Hexagon's are found in clang's header; each is called on values at the edges of its lanes.
"""

import re
from pathlib import Path

import toolchain

ARM = {
    "rr": "smulbb smulbt smultb smultt smulwb smulwt qadd qsub smuad smuadx smusd smusdx usad8 "
          "sxtab16 uxtab16 " + " ".join(prefix + name for prefix in "s q sh u uq uh".split()
                                        for name in "add8 sub8 add16 sub16 asx sax".split()),
    "rrr": "smlabb smlabt smlatb smlatt smlawb smlawt smlad smladx smlsd smlsdx usada8",
    "rrd": "smlald smlaldx smlsld smlsldx",
    "ri": "ssat usat ssat16 usat16",
    "r": "sxtb16 uxtb16",
}

PROGRAM = """#include "libc.h"
static const uint64_t edges[] = {0, 1, -1, 0x8000800080008000, 0x7fff7fff7fff7fff,
    0x8000000080000000, 0x7fffffff7fffffff, 0x123456789abcdef0, 0xfedc0003807f8001};
enum { COUNT = sizeof edges / sizeof *edges };
static void report(const char *name, uint64_t (*function)(uint64_t, uint64_t, uint64_t)) {
    uint64_t hash = 0;
    for (unsigned i = 0; i < COUNT * COUNT * COUNT; i++) {
        hash = hash * 31 + function(edges[i %% COUNT], edges[i / COUNT %% COUNT], edges[i / COUNT / COUNT]);
        hash ^= hash >> 29;
    }
    printf("%%s %%llx\\n", name, hash);
}
%s
int main(void) {
%s
    return 0;
}
"""


def call_of(builtin, kinds):
    arguments = ["7" if kind == "i" else name for kind, name in zip(kinds, "abc")]
    return f"{builtin}({', '.join(arguments)})"


def arm_calls():
    calls = {name: call_of(f"__builtin_arm_{name}", kinds)
             for kinds, names in ARM.items() for name in names.split()}
    calls["sel"] = "(__builtin_arm_usub8(a, c), __builtin_arm_sel(a, b))"
    return calls


def hexagon_calls():
    folder = toolchain.call(toolchain.tool("clang"), "-print-resource-dir").stdout.strip()
    header = Path(folder, "include/hexagon_protos.h").read_text(encoding="utf-8")
    found = re.findall(r"Prototype: \w+ \w+\(([^)]*)\)[^#]*#define \w+ (__builtin_HEXAGON_M2_\w+)", header)
    if len(found) < 250:
        raise toolchain.Failure(f"only {len(found)} intrinsics were found in {folder}")
    return {builtin.split("HEXAGON_")[1]:
            call_of(builtin, ["i" if " I" in parameter else "r" for parameter in parameters.split(",")])
            for parameters, builtin in found}


def compare(scratch, config):
    calls = arm_calls() if config.target == "arm" else hexagon_calls()
    source = scratch / "calls.c"
    source.write_text(PROGRAM % (
        "\n".join(f"uint64_t try_{name}(uint64_t a, uint64_t b, uint64_t c) {{ return {call}; }}"
                  for name, call in calls.items()),
        "\n".join(f'    report("{name}", try_{name});' for name in calls)))
    ir = toolchain.emit_ir(config, source, scratch / "calls.ll", "-O1", "-fno-inline")
    reference = toolchain.link(config, [toolchain.clang_object(config, ir, scratch / "clang.o")],
                               scratch / "reference")
    wanted = toolchain.run(config, reference).stdout.splitlines()
    got = toolchain.run_ir(config, ir, scratch).stdout.splitlines()
    if got != wanted or len(got) != len(calls):
        raise toolchain.Failure("these differ: " + " ".join(line.split()[0] for line in wanted if line not in got))


if __name__ == "__main__":
    toolchain.run_cases((config.name, compare, config) for config in toolchain.available_configs()
                        if config.name in ("arm", "thumb", "hexagon"))
