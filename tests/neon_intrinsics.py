"""Each function of <arm_neon.h> must compute, through isel-llc, what it does through clang.

With no argument, one function in eight is tried. An argument is a pattern for names; `.` tries all.
"""

import dataclasses
import re
import sys
import zlib

import toolchain

SAMPLE = 8
FUNCTIONS_IN_A_PROGRAM = 600

# The processors that have most of what each description covers.
PROCESSORS = {
    "aarch64": {"clang_flags": "-march=armv8.2-a+fp16+dotprod", "qemu": "qemu-aarch64 -cpu max"},
    "arm": {"clang_flags": "-marm -mcpu=cortex-a53", "isel_flags": "-mcpu=cortex-a53",
            "qemu": "qemu-arm -cpu max"},
}

# The extensions that the descriptions leave out.
ABSENT = re.compile(r"bf|mf8|fpm|p64|p128|^v(aes|sha|sm[34]|eor3|bcax|rax1|xar|cadd|cmla|fml[as]l|"
                    r"u?s?mmla|u?s?ummla|usdot|sudot|rnd(32|64)|luti|ldap1|stl1|amax|amin|scale)")
# Those that only AArch64 has, and the loads for which clang itself has no instruction.
ABSENT_ON_ARM = re.compile(r"^(?!vcvt_f16_f32|vcvt_f32_f16).*f16|dot|qrdml|vld[234]q_dup_[su]64")
FUNCTION = re.compile(r"^static .*\)\)\) (\w+) (v\w+)\((.*)\) \{", re.M)
MACRO = re.compile(r"^#define (v\w+)\((.*?)\) (.*)", re.M)
VECTOR = re.compile(r"[a-z]+\d+x(\d+)")

DECLARATIONS = """
#include <stddef.h>
#include <stdint.h>
enum { ARGUMENTS = 4, SIZE = 64 };
typedef struct Inputs {
    _Alignas(16) uint8_t integer[ARGUMENTS][SIZE];
    __fp16 float16[ARGUMENTS][SIZE / 2];
    float float32[ARGUMENTS][SIZE / 4];
    double float64[ARGUMENTS][SIZE / 8];
} Inputs;
typedef void Test(void *out, const Inputs *in);
"""

# Floats are never NaN, since which of two NaNs survives is the compiler's choice.
RANDOM_VALUES = """
#include "libc.h"

static uint32_t next(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 33;
}

static uint8_t some_byte(int round)
{
    static const uint8_t edges[] = {0, 0, 0xff, 0xff, 0x80, 0x7f, 1};
    return round % 3 == 0 ? next() : round % 3 == 1 ? edges[next() % sizeof edges] : next() % 19 - 9;
}

static double some_float(int round)
{
    return round % 2 ? ((int)(next() % 17) - 8) / 2.0 : ((int)(next() % 2000001) - 1000000) / 777.0;
}
"""

DRIVER = RANDOM_VALUES + """
enum { ROUNDS = 48 };
static Inputs inputs[ROUNDS];

int main(void)
{
    for (int round = 0; round < ROUNDS; round++)
        for (int argument = 0; argument < ARGUMENTS; argument++)
            for (int i = 0; i < SIZE; i++) {
                inputs[round].integer[argument][i] = some_byte(round);
                inputs[round].float16[argument][i / 2] = some_float(round);
                inputs[round].float32[argument][i / 4] = some_float(round);
                inputs[round].float64[argument][i / 8] = some_float(round);
            }
    for (size_t test = 0; test < sizeof tests / sizeof *tests; test++) {
        uint32_t hash = 0;
        for (int round = 0; round < ROUNDS; round++) {
            _Alignas(16) uint8_t out[SIZE] = {0};
            tests[test](out, &inputs[round]);
            for (int i = 0; i < SIZE; i++)
                hash = (hash ^ out[i]) * 16777619;
        }
        printf("%x\\n", hash);
    }
}
"""


def signatures(config):
    """By name: whether there is a result, and the parameters' types. A macro says nothing of its
    pointers and constants, whose type is None."""
    text = toolchain.call(toolchain.tool("clang"), f"--target={config.triple}", "-nostdlibinc",
                          *config.clang_flags.split(), "-E", "-dD", "-include", "arm_neon.h",
                          "-x", "c", "/dev/null").stdout
    found = {name: (result != "void", [parameter.split()[0] for parameter in parameters.split(",")])
             for result, name, parameters in FUNCTION.findall(text)}
    for name, parameters, body in MACRO.findall(text):
        copies = {parameter: kind for kind, parameter in re.findall(r"(\w+) __\w+ = (__p\w+);", body)}
        found[name] = ("__ret" in body, [copies.get(part.strip()) for part in parameters.split(",")])
    return {name: signature for name, signature in found.items()
            if not ABSENT.search(name) and not (config.name == "arm" and ABSENT_ON_ARM.search(name))}


def input_at(kind, index):
    pool = re.match(r"float\d+|", kind)[0] or "integer"
    return f"in->{pool}[{index % 4}]"


def constant_for(name, previous):
    """A lane of the vector before it, or else a shift."""
    vector = VECTOR.match(previous)
    if not vector or not re.search(r"lane|^vext", name):
        return 1 + len(name) % 7
    lanes = int(vector[1]) // (4 if "dot" in name else 1)
    return zlib.crc32(name.encode()) // SAMPLE % lanes


def wrapper(name, has_result, kinds):
    arguments = []
    for index, kind in enumerate(kinds):
        if kind:
            arguments.append(f"*(const {kind} *){input_at(kind, index)}")
        elif index:
            arguments.append(str(constant_for(name, kinds[index - 1] or "")))
        else:
            arguments.append("(const void *)in->integer[3]" if has_result else "out")
    call = f"{name}({', '.join(arguments)})"
    body = f"__auto_type r = {call}; __builtin_memcpy(out, &r, sizeof r);" if has_result else f"{call};"
    return f"void test_{name}(void *out, const Inputs *in) {{ {body} }}\n"


def compare_with_clang(scratch, config, ir, driver, names):
    """The driver prints a word for each name."""
    main_object = toolchain.clang_object(config, driver, scratch / "driver.o", "-O1", "-fno-strict-aliasing")
    programs = [toolchain.link(config, [main_object, code], code.with_suffix(""))
                for code in (toolchain.clang_object(config, ir, scratch / "clang.o", "-O1"),
                             toolchain.isel_object(config, ir, scratch / "isel.o"))]
    for vscale in config.vscales:
        expected, found = (toolchain.run(config, program, vscale=vscale).stdout.split() for program in programs)
        if wrong := [name for name, right, ours in zip(names, expected, found, strict=True) if right != ours]:
            raise toolchain.Failure(f"these differ from clang's, at a vscale of {vscale}: {' '.join(wrong)}")


def is_chosen(name, patterns, sample=SAMPLE):
    if patterns:
        return any(re.search(pattern, name) for pattern in patterns)
    return zlib.crc32(name.encode()) % sample == 0


def compare(scratch, config, functions):
    source, driver = scratch / "tests.c", scratch / "driver.c"
    source.write_text("#include <arm_neon.h>\n" + DECLARATIONS +
                      "".join(wrapper(name, *signature) for name, signature in functions))
    names = ", ".join(f"test_{name}" for name, _ in functions)
    driver.write_text(f"{DECLARATIONS}Test {names};\nTest *const tests[] = {{{names}}};\n{DRIVER}")

    ir = toolchain.emit_ir(config, source, scratch / "tests.ll", "-O1", "-fno-strict-aliasing")
    compare_with_clang(scratch, config, ir, driver, [name for name, _ in functions])


def cases(config, patterns):
    chosen = [(name, signature) for name, signature in sorted(signatures(config).items())
              if is_chosen(name, patterns)]
    for at in range(0, len(chosen), FUNCTIONS_IN_A_PROGRAM):
        group = chosen[at:at + FUNCTIONS_IN_A_PROGRAM]
        yield f"{group[0][0]} to {group[-1][0]} on {config.name}", compare, config, group


def main(patterns):
    targets = {config.target for config in toolchain.available_configs()}
    configs = [dataclasses.replace(toolchain.CONFIGS[name], **processor)
               for name, processor in PROCESSORS.items() if name in targets]
    if not configs:
        sys.exit(toolchain.SKIPPED)
    toolchain.run_cases(case for config in configs for case in cases(config, patterns))


if __name__ == "__main__":
    main(sys.argv[1:])
