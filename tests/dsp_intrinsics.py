"""Hexagon's scalar intrinsics, and ARM's DSP intrinsics, compute what clang's code does.

Hexagon's are found in clang's header. Each is called on values at the edges of its lanes, and with
the least, the greatest and a middling value of its constants.
"""

import dataclasses
import re

import header_functions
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

FLOATS = {"Float32": "float", "Float64": "double"}

PROGRAM = """#include "libc.h"
static const uint64_t edges[] = {0, 1, -1, 0x8000800080008000, 0x7fff7fff7fff7fff,
    0x8000000080000000, 0x7fffffff7fffffff, 0x123456789abcdef0, 0xfedc0003807f8001,
    0x0000000d00000005, 0x400c00003fc00079, 0xc00400004020009e};
enum { COUNT = sizeof edges / sizeof *edges };
static inline __attribute__((always_inline)) uint64_t mix(uint64_t hash, uint64_t value) {
    hash = hash * 31 + value;
    return hash ^ hash >> 29;
}
static void report(const char *name, uint64_t (*function)(uint64_t, uint64_t, uint64_t)) {
    uint64_t hash = 0;
    for (unsigned i = 0; i < COUNT; i++)
        for (unsigned j = 0; j < COUNT; j++)
            for (unsigned k = 0; k < COUNT; k++)
                hash = mix(hash, function(edges[i], edges[j], edges[k]));
    printf("%%s %%llx\\n", name, hash);
}
%s
int main(void) {
%s
    return 0;
}
"""

FOR_HEXAGON = """#define AS(type, bits) ((union { uint64_t from; type to; }){bits}.to)
#define BITS(type, value) ((union { uint64_t to; type from; }){.from = value}.to)
static union { uint8_t bytes[64]; uint64_t words[8]; } memory __attribute__((aligned(1 << 16)));
/* Accesses are made from a pointer `p` into the memory, all of which is then compared. */
uint8_t *fill(uint64_t seed) {
    for (unsigned i = 0; i < 8; i++)
        memory.words[i] = seed = mix(seed, 0x8899aabbccddeeff);
    return memory.bytes;
}
uint64_t digest(uint64_t hash, void *p) {
    for (unsigned i = 0; i < 8; i++)
        hash = mix(hash, memory.words[i]);
    return mix(hash, (uint8_t *)p - memory.bytes);
}
int load_word(void *) __asm__("llvm.hexagon.L2.loadw.locked");
int store_word(void *, int) __asm__("llvm.hexagon.S2.storew.locked");
int64_t load_pair(void *) __asm__("llvm.hexagon.L4.loadd.locked");
int store_pair(void *, int64_t) __asm__("llvm.hexagon.S4.stored.locked");
"""


def call_of(builtin, kinds):
    arguments = ["7" if kind == "i" else name for kind, name in zip(kinds, "abc")]
    return f"{builtin}({', '.join(arguments)})"


def arm_calls():
    calls = {name: call_of(f"__builtin_arm_{name}", kinds)
             for kinds, names in ARM.items() for name in names.split()}
    calls["sel"] = "(__builtin_arm_usub8(a, c), __builtin_arm_sel(a, b))"
    return calls


def constants(field):
    """Three values for a field of the header's, such as `Is8` or `Iu6_2`."""
    sign, width, scale = re.fullmatch(r"I([suSUm])(\d+)(?:_(\d))?", field).groups()
    count = 1 << int(width)
    least = {"s": -count // 2, "m": 1 - count}.get(sign.lower(), 0)
    greatest = count // 2 - 1 if sign in "sS" else count - 1
    return [value << int(scale or 0) for value in (least, greatest // 3, greatest)]


def arithmetic(builtin, result, parameters):
    calls = []
    for choice in range(3 if any(name.startswith("I") for _, name in parameters) else 1):
        inputs = iter(["a", "b", "c", "(a ^ c)"])
        arguments = [str(constants(name)[choice]) if name.startswith("I") else
                     f"AS({FLOATS[kind]}, {next(inputs)})" if kind in FLOATS else next(inputs)
                     for kind, name in parameters]
        call = f"{builtin}({', '.join(arguments)})"
        calls.append(f"(uint{result[-2:]}_t)BITS({FLOATS[result]}, {call})" if result in FLOATS else call)
    return calls[0] if len(calls) == 1 else f"mix(mix({calls[0]}, {calls[1]}), {calls[2]})"


def accesses(call):
    """Three in a row, so that the pointer wraps."""
    return (f"({{ void *start = fill(a), *p = start + (b & 24); uint64_t v = 0, hash = 0; "
            f"for (volatile int i = 0; i < 3; i++) {{ {call}; hash = mix(hash, v); }} digest(hash, p); }})")


def circular(builtin, result, parameters):
    """The buffer has 32 bytes. A step that is not a constant is in the modifier, from bit 17."""
    arguments = {"Rx": "&p", "Mu": "32 | (c & 3) << 17", "Rt": "c", "Rtt": "c", "BaseAddress": "start"}
    call = ", ".join(arguments.get(name) or str(-3 << int(name[-1])) for _, name in parameters)
    return accesses(f"{'' if result == 'void' else 'v = '}{builtin}({call})")


def older_accesses():
    """What the header leaves out. Bit 11 of a reversed address is bit 4 of the real one."""
    for size, width in {"b": 1, "ub": 1, "h": 2, "uh": 2, "hhi": 2, "w": 4, "d": 8}.items():
        for kind, operand in [("ld", "(void *)(start + 40)")] * (size != "hhi") + [("st", "c")] * ("u" not in size):
            yield f"circ_{kind}{size}", accesses(
                f"p = __builtin_circ_{kind}{size}(p, {operand}, 4 << 24 | 32, {3 * width})")
            yield f"brev_{kind}{size}", accesses(
                f"p = __builtin_brev_{kind}{size}(hash ? p : start, {operand}, 1 << 11)")


def hexagon_calls():
    header = header_functions.header_text("hexagon_protos.h")
    calls = dict(older_accesses())
    for result, parameters, name in re.findall(
            r"Prototype: (\w+) \w+\(([^)]*)\)[^#]*#define \w+ __builtin_HEXAGON_(?!Y)(\w+)", header):
        write = circular if re.search("_pc[ir]$", name) else arithmetic
        calls[name] = write(f"__builtin_HEXAGON_{name}", result, [part.split() for part in parameters.split(",")])
    if len(calls) < 900:
        raise toolchain.Failure(f"only {len(calls)} intrinsics were found in clang's header")
    calls["dczeroa"] = accesses("__builtin_HEXAGON_Y2_dczeroa(p)")
    calls["modifier_in_assembly"] = accesses(
        '__asm__ volatile("memd(%0++%1) = %2" : "+r"(p) : "a"((int)c & 8), "r"(c) : "memory")')
    for name in ("word", "pair"):
        calls[f"locked_{name}"] = accesses(f"v = store_{name}(p, c + load_{name}(p))")
    return calls


def compare(scratch, config):
    if config.target == "hexagon":  # this core also has the audio instructions
        config = dataclasses.replace(config, isel_flags="-mcpu=hexagonv67t", clang_flags="-mv67t -G0")
    calls = arm_calls() if config.target == "arm" else hexagon_calls()
    source = scratch / "calls.c"
    source.write_text(PROGRAM % (
        FOR_HEXAGON * (config.target == "hexagon") +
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
