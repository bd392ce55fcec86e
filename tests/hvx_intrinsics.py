"""Each function of <hvx_hexagon_protos.h> must compute, through isel-llc, what it does through clang.

With no argument, one function in four is tried. An argument is a pattern for names; `.` tries all.
The accesses under a scalar predicate, which only IR can ask for, are always tried.
"""

import random
import re
import sys
import zlib

import header_functions
import toolchain
from header_functions import Constant
from neon_intrinsics import RANDOM_VALUES, compare_with_clang, is_chosen

HEADER = "hvx_hexagon_protos.h"
SAMPLE = 4
CALLS_IN_A_CROWD = 4

# A test finds its arguments in `in`, and may write to all of `out`, which starts as random bytes.
DECLARATIONS = """
enum { ARGUMENTS = 5, SIZE = 256, OUTPUT = 4 * SIZE };
typedef void Test(char *out, const char in[ARGUMENTS][SIZE]);
"""

DRIVER = RANDOM_VALUES + """
enum { ROUNDS = 24 };
static _Alignas(SIZE) struct { char in[ARGUMENTS][SIZE], out[OUTPUT]; } rounds[ROUNDS], now;

int main(void)
{
    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < sizeof now; i++)
            ((char *)&rounds[round])[i] = some_byte(round);
    for (size_t test = 0; test < sizeof tests / sizeof *tests; test++) {
        uint32_t hash = 0;
        for (int round = 0; round < ROUNDS; round++) {
            now = rounds[round];
            tests[test](now.out, now.in);
            for (int i = 0; i < OUTPUT / 4; i++) {
                hash = (hash ^ ((uint32_t *)now.out)[i]) * 16777619;
                hash ^= hash >> 15;
            }
        }
        printf("%x\\n", hash);
    }
}
"""


def argument(function, index):
    """A gather or scatter gets a region within `out`, and offsets of which some lie beyond it."""
    kind = function.parameters[index]
    value = f"*(const {kind} *)in[{index}]"
    if isinstance(kind, Constant):
        return str(zlib.crc32(function.name.encode()) // SAMPLE % (8 if "vlut" in function.name else 2))
    if kind.endswith("*"):
        return "(void *)(out + SIZE)"
    if re.search("vgather|vscatter", function.name):
        base = function.parameters.index("int")
        offsets = 0x1fe01fe if "RMVh" in function.name else 0x1fc
        return {base: "(int)out + 2 * SIZE", base + 1: "SIZE - 1", base + 2: f"{value} & {offsets}"}.get(index, value)
    return value


def call_of(function):
    arguments = (f"({argument(function, index)})" for index in range(len(function.parameters)))
    return f"{function.name}({', '.join(arguments)})"


def definition(name, functions):
    """All the results are computed before any is stored."""
    calls = [f"{call_of(each)};" if each.result == "void" else f"{each.result} r{index} = {call_of(each)};"
             for index, each in enumerate(functions)]
    stores = [f"*({each.result} *)(out + {index} * SIZE) = r{index};"
              for index, each in enumerate(functions) if each.result != "void"]
    return f"void {name}(char *out, const char in[ARGUMENTS][SIZE]) {{ {' '.join(calls + stores)} }}\n"


def compare_ir(scratch, config, ir, names):
    driver = scratch / "driver.c"
    driver.write_text(f"{DECLARATIONS}Test {', '.join(names)};\n"
                      f"Test *const tests[] = {{{', '.join(names)}}};\n{DRIVER}", encoding="utf-8")
    compare_with_clang(scratch, config, ir, driver, names)
    print(f"{len(names)} tests agree", flush=True)


def compare_functions(scratch, config, tests):
    source = scratch / "tests.c"
    source.write_text(f"{header_functions.HEADERS[HEADER][1]}\n#include <{HEADER}>\n{DECLARATIONS}" +
                      "".join(definition(*test) for test in tests.items()), encoding="utf-8")
    ir = toolchain.emit_ir(config, source, scratch / "tests.ll", "-O1", "-fno-strict-aliasing")
    compare_ir(scratch, config, ir, list(tests))


def crowds(functions):
    """Independent calls share packets, which the assembler refuses if a `unit` is wrong."""
    pure = [function for function in functions if function.result != "void"]
    chance = random.Random(1)
    for function in pure:
        crowd = [function, *chance.choices(pure, k=CALLS_IN_A_CROWD - 1)]
        yield "_".join(["crowd", *(each.name for each in crowd)]), crowd


def conditional_access(name, access, mode):
    """A load that is not made leaves garbage, so its result is dropped."""
    vector, is_load, steps = "<32 x i32>", access.startswith("vL"), mode != "ai"
    result = (f"{{{vector}, ptr}}" if steps else vector) if is_load else "ptr" if steps else "void"
    callee = f"{result} @llvm.hexagon.V6.{access}.{mode}.128B"
    lines = ["%word = load i32, ptr %in", "%c = trunc i32 %word to i1", f"%v = load {vector}, ptr %in",
             "%step = and i32 %word, 384", f"%p = getelementptr i8, ptr %out, i32 {515 if 'Ub' in access else 512}",
             f"{'%r = ' * (result != 'void')}call {callee}(i1 %c, ptr %p, i32 "
             f"{'%step' if mode == 'ppu' else -128}{f', {vector} %v' * (not is_load)})"]
    if is_load:
        if steps:
            lines += [f"%loaded = extractvalue {result} %r, 0", f"%next = extractvalue {result} %r, 1"]
        choices = [f"{vector} {'%loaded' if steps else '%r'}", f"{vector} %v"]
        lines += [f"%kept = select i1 %c, {', '.join(choices[::-1] if 'npred' in access else choices)}",
                  f"store {vector} %kept, ptr %out"]
    if steps:
        lines.append(f"store i32 0, ptr {'%next' if is_load else '%r'}, align 1")
    return "\n  ".join([f"declare {callee}(i1, ptr, i32{f', {vector}' * (not is_load)})\n"
                        f"define void @{name}(ptr %out, ptr %in) {{", *lines, "ret void\n}\n"])


def compare_conditional_accesses(scratch, config):
    tests = {f"{access}_{sense}_{mode}".replace(".", "_"): (f"{access}.{sense}", mode)
             for access in ("vL32b", "vL32b.nt", "vS32b", "vS32b.nt", "vS32Ub")
             for sense in ("pred", "npred") for mode in ("ai", "pi", "ppu")}
    ir = scratch / "tests.ll"
    ir.write_text("".join(conditional_access(name, *test) for name, test in tests.items()), encoding="utf-8")
    compare_ir(scratch, config, ir, list(tests))


def cases(config, patterns):
    chosen = [function for name, function in sorted(header_functions.listed(config, HEADER).items())
              if is_chosen(name, patterns, SAMPLE)]
    yield "each function", compare_functions, config, {f"test_{each.name}": [each] for each in chosen}
    if tests := dict(crowds(chosen)):
        yield "functions that share packets", compare_functions, config, tests
    yield "accesses under a scalar predicate", compare_conditional_accesses, config


def main(patterns):
    toolchain.run_cases(cases(toolchain.only_config("hvx"), patterns))


if __name__ == "__main__":
    main(sys.argv[1:])
