"""Each function of <arm_sve.h> must compute, through isel-llc, what it does through clang.

With no argument, a sample is tried. An argument is a pattern for names; `.` tries all.
"""

import random
import re
import sys

import header_functions
import toolchain
from header_functions import Constant
from neon_intrinsics import RANDOM_VALUES, compare_with_clang, is_chosen

HEADER = "arm_sve.h"
SAMPLE = 16
FUNCTIONS_IN_A_PROGRAM = 1500  # most need SVE2, and are dropped

# For the functions whose names match, an argument that is a constant, and its values.
PATTERNS = [*range(14), 29, 30, 31]
CONSTANTS = [
    (r"sv(mul|ml[as]|dot)_lane|svtmad", -1, [0, 1, *range(8)]),
    (r"sv[gs]et\d", 1, range(4)),
    (r"svext_|svasrd", -1, [1, 2, 3, 7, 15, 31, 64, 255]),
    (r"svprf", -1, [*range(6), *range(8, 14)]),
    (r"svcadd", -1, [90, 270]),
    (r"svcmla", -1, [0, 90, 180, 270]),
    (r"svcmla_lane", -2, range(4)),
    (r"svq(inc|dec)[bhwd]", -1, range(1, 17)),
    (r"svq(inc|dec)._pat", -2, PATTERNS),
    (r"sv(ptrue|cnt.)_pat", 0, PATTERNS),
]

# Memory is aligned to a page, since a load that may not fault is free to stop at the end of one.
DRIVER = RANDOM_VALUES + """
#include <arm_sve.h>
enum { ROUNDS = 18, ARGUMENTS = 4, VECTOR = 256, TUPLE = 4 * VECTOR, MEMORY = 4096 };

typedef struct Values {
    uint8_t int8[TUPLE], predicate[VECTOR / 8];
    uint16_t int16[TUPLE / 2];
    uint32_t int32[TUPLE / 4], base32[VECTOR / 4], index32[VECTOR / 4];
    uint64_t int64[TUPLE / 8], base64[VECTOR / 8], index64[VECTOR / 8];
    __fp16 float16[TUPLE / 2];
    float float32[TUPLE / 4];
    double float64[TUPLE / 8];
} Values;
typedef void Caller(void *function, const Values *in, void *out);

static Values inputs[ROUNDS][ARGUMENTS];
static _Alignas(MEMORY) uint8_t memory[MEMORY], first_memory[MEMORY];
#define MIDDLE (memory + MEMORY / 2)
#define AS(Type, place) (*(const Type *)(place))

static uint64_t some_integer(int round)
{
    uint64_t value = 0;
    for (int i = 0; i < 8; i++)
        value = value << 8 | some_byte(round);
    return round % 3 < 2 ? value : round % 2 ? next() % 19 - 9ull : next() % 70;
}

static double some_number(int round)
{
    return round % 6 == 5 && next() % 4 == 0 ? (next() % 2 ? 1 : -1) * __builtin_inf() : some_float(round);
}

static void fill(Values *values, int round)
{
    for (int i = 0; i < TUPLE; i++) {
        values->int8[i] = some_integer(round);
        values->int16[i / 2] = some_integer(round);
        values->int32[i / 4] = some_integer(round);
        values->int64[i / 8] = some_integer(round);
        values->float16[i / 2] = some_number(round);
        values->float32[i / 4] = some_number(round);
        values->float64[i / 8] = some_number(round);
    }
    for (int i = 0; i < VECTOR; i++) {
        values->index64[i / 8] = values->index32[i / 4] = next() % 100;
        values->base64[i / 8] = values->base32[i / 4] = (uintptr_t)MIDDLE + next() % 100;
    }
    for (int i = 0, kind = next() % 8; i < VECTOR / 8; i++)
        values->predicate[i] = kind == 0 ? 0 : kind == 1 ? 0xff : kind == 2 ? next() & next() & next() : next();
}

static uint64_t hashed(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size / 8; i++) {
        hash = (hash ^ ((const uint64_t *)bytes)[i]) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash;
}

static void try(Caller *caller, void *function, bool stores)
{
    uint64_t hash = 0;
    for (int round = 0; round < ROUNDS; round++) {
        static uint64_t out[TUPLE / 8];
        for (int i = 0; i < 4; i++)
            svst1_vnum(svptrue_b8(), out, i, svdup_u64(0));
        svwrffr(svwhilelt_b8(0, round % 4 ? VECTOR : round));
        caller(function, inputs[round], out);
        uint64_t reached = svcntp_b8(svptrue_b8(), svrdffr());
        hash = hashed(hash + reached, out, 4 * svcntb());
    }
    if (stores) {
        hash = hashed(hash, memory, MEMORY);
        memcpy(memory, first_memory, MEMORY);
    }
    printf("%llx\\n", (unsigned long long)hash);
}

static void prepare(void)
{
    for (int i = 0; i < MEMORY; i++)
        memory[i] = first_memory[i] = next();
    for (int round = 0; round < ROUNDS; round++)
        for (int argument = 0; argument < ARGUMENTS; argument++)
            fill(&inputs[round][argument], round);
}

extern void *all[];
"""


def choose_constants(function):
    """Clang's errors then lower each that is too great."""
    generator = random.Random(function.name)
    for pattern, index, values in CONSTANTS:
        if re.match(pattern, function.name):
            function.parameters[index] = Constant(generator.choice(values))


def argument(function, index):
    name, kind = function.name, function.parameters[index]
    values = f"in[{index % 4}]"
    width = re.search(r"\d+|$", kind)[0]
    # What follows a gather's predicate says where it reads. A scatter's data come last.
    is_address = re.search("gather|scatter", name) and not (
        "scatter" in name and index == len(function.parameters) - 1)
    if kind == "svbool_t":
        # The lanes that are not active are undefined after a function that ends in `_x`.
        return "svptrue_b8()" if name.endswith("_x") else f"AS({kind}, {values}.predicate)"
    if kind == "bool":
        return f"{values}.int8[{index}] & 1"
    if "*" in kind:
        return "(void *)MIDDLE"
    if kind == "int64_t" and (is_address or "_vnum" in name):
        return f"(int64_t)({values}.index64[0] % 3) - 1"
    if is_address and index == 1:
        return f"AS({kind}, {values}.base{width})"
    if is_address:
        return f"svsub_x(svptrue_b8(), AS({kind}, {values}.index{width}), {50 * kind.startswith('svint')})"
    pool = "float" if re.match("(sv)?float", kind) else "int"
    return f"AS({kind}, {values}.{pool}{width} + {index // 4})"


def caller_body(function):
    passed = [index for index, kind in enumerate(function.parameters) if not isinstance(kind, Constant)]
    kinds = ", ".join(function.parameters[index] for index in passed) or "void"
    call = f"(({function.result} (*)({kinds}))function)({', '.join(argument(function, i) for i in passed)})"
    return call if function.result == "void" else f"*({function.result} *)out = {call}"


def driver_for(functions):
    """Functions that take the same arguments share a caller."""
    callers, tests = {}, []
    for function in functions:
        caller = callers.setdefault(caller_body(function), f"caller{len(callers)}")
        tests.append(f"{{{caller}, {int(function.result == 'void')}}},\n")
    return "".join([
        DRIVER,
        *(f"static void {name}(void *function, const Values *in, void *out) {{ {body}; }}\n"
          for body, name in callers.items()),
        "static const struct { Caller *caller; bool stores; } tests[] = {\n", *tests, "};\n",
        f"int main(void) {{ prepare(); for (int i = 0; i < {len(tests)}; i++)"
        " try(tests[i].caller, all[i], tests[i].stores); }\n"])


def compare(scratch, config, functions):
    ir, driver = scratch / "tests.ll", scratch / "driver.c"
    if refused := header_functions.compile_wrappers(config, HEADER, functions, scratch / "tests.c", ir):
        raise toolchain.Failure(f"clang refuses these: {refused}")
    if functions:
        driver.write_text(driver_for(functions.values()), encoding="utf-8")
        compare_with_clang(scratch, config, ir, driver, list(functions))
    print(f"{len(functions)} functions agree", flush=True)


def cases(config, patterns):
    chosen = [function for name, function in sorted(header_functions.listed(config, HEADER).items())
              if is_chosen(name, patterns, SAMPLE) and not name.startswith("svundef")]
    for function in chosen:
        choose_constants(function)
    for at in range(0, len(chosen), FUNCTIONS_IN_A_PROGRAM):
        group = chosen[at:at + FUNCTIONS_IN_A_PROGRAM]
        yield f"{group[0].name} to {group[-1].name}", compare, config, {each.name: each for each in group}


def main(patterns):
    toolchain.run_cases(cases(toolchain.only_config("sve"), patterns))


if __name__ == "__main__":
    main(sys.argv[1:])
