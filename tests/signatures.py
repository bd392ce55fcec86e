"""Calls functions of random signatures from isel's code into clang's, and the other way round.

Arguments are the first and last seed. Each callee checks every scalar that it receives, and each
caller checks the result and the values that it kept across the call.
"""

import random
import sys
from dataclasses import dataclass

import toolchain

FUNCTIONS = 24
INTEGERS = {"_Bool": 1, "signed char": 8, "unsigned char": 8, "short": 16, "unsigned short": 16,
            "int": 32, "unsigned": 32, "long long": 64, "char *": 32}
FLOATS = ["float", "double", "long double"]
PROMOTED = ["int", "long long", "char *", "double", "long double"]


@dataclass
class Type:
    name: str
    scalars: list  # the path from a value of the type to each, and that one's type
    is_aligned_to_8: bool = False


def scalar(name):
    return Type(name, [("", name)])


class Generator:
    def __init__(self, seed, target):
        self.random = random.Random(seed)
        self.target = target
        self.wide = ["__int128"] if target in ("aarch64", "riscv64") else []
        self.declarations = ['#include "libc.h"', "void fail(int number);"]

    def scalar_name(self):
        return self.random.choice([*INTEGERS, *FLOATS * 2, *self.wide])

    def structure(self, depth=0):
        choose = self.random
        kind = choose.choice([None, None, choose.choice(FLOATS), choose.choice(list(INTEGERS))])
        fields, scalars = [], []
        for index in range(choose.randint(1, 4)):
            is_nested = not kind and not depth and choose.random() < 0.2
            member = self.structure(depth + 1) if is_nested else scalar(kind or self.scalar_name())
            length = choose.choice([0, 0, 0, 0, 1, 2, 3] + ([] if is_nested else [5, 19]))
            fields.append(f"{member.name} m{index}{f'[{length}]' if length else ''};")
            for element in [f"[{i}]" for i in range(length)] or [""]:
                scalars += [(f".m{index}{element}{path}", name) for path, name in member.scalars]
        name = f"S{len(self.declarations)}"
        aligned = "__attribute__((aligned(16))) " if not depth and choose.random() < 0.08 else ""
        self.declarations.append(f"typedef struct {aligned}{{ {' '.join(fields)} }} {name};")
        has_wide = any(member in ("long long", "double", "long double") for _, member in scalars)
        return Type(name, scalars, has_wide and not aligned)

    def named_type(self, share_of_structures):
        is_structure = self.random.random() < share_of_structures
        return self.structure() if is_structure else scalar(self.scalar_name())

    def unnamed_type(self):
        chosen = self.structure() if self.random.random() < 0.25 else None
        # Clang's own callers and callees disagree on where other structures lie on Hexagon.
        if chosen and (self.target != "hexagon" or chosen.is_aligned_to_8):
            return chosen
        return scalar(self.random.choice(PROMOTED + self.wide))

    def constant(self, name):
        if name in FLOATS:
            return f"({name}){self.random.randint(-1 << 52, 1 << 52)}.0L / 1024"
        if name == "__int128":
            return f"(__int128){self.random.getrandbits(63)} << 64 | {self.random.getrandbits(63)}"
        return f"({name}){self.random.getrandbits(INTEGERS[name])}ULL"

    def value(self, of):
        """An expression of the type, and a function that makes the test for its being that."""
        constants = [(path, f"({name})({self.constant(name)})") for path, name in of.scalars]
        items = ", ".join(f"{path} = {constant}" for path, constant in constants)
        expression = f"({of.name}){{{items}}}" if constants[0][0] else constants[0][1]
        return expression, lambda name: " && ".join(f"{name}{path} == {constant}"
                                                    for path, constant in constants)

    def parameter_types(self):
        """The named ones, and the unnamed ones or None."""
        choose = self.random
        share = choose.choice([0, 0.3, 0.7])
        if choose.random() < 0.75:
            return [self.named_type(share) for _ in range(choose.randint(0, 20))], None
        # On Hexagon, clang's va_start is wrong once a named argument is on the stack.
        share, most = (0, 1) if self.target == "hexagon" else (share, 10)
        named = [self.named_type(share) for _ in range(choose.randint(0, most))]
        return named + [scalar("int")], [self.unnamed_type() for _ in range(choose.randint(0, 14))]

    def function(self, number):
        """The text of a callee, and of its caller."""
        named, unnamed = self.parameter_types()
        result = self.named_type(0.5)
        values = [self.value(of) for of in named + (unnamed or [])]
        returned, is_returned = self.value(result)
        parameters = [f"{of.name} a{i}" for i, of in enumerate(named)]
        parameters = ", ".join(parameters + ["..."] * (unnamed is not None)) or "void"
        self.declarations.append(f"{result.name} f{number}({parameters});")

        callee = [f"{result.name} f{number}({parameters}) {{"]
        if unnamed is not None:
            callee.append(f"va_list list; va_start(list, a{len(named) - 1});")
            callee += [f"{of.name} a{i} = va_arg(list, {of.name});"
                       for i, of in enumerate(unnamed, len(named))]
        callee += [f"if (!({holds(f'a{i}')})) fail({100 * number + i});"
                   for i, (_, holds) in enumerate(values)]
        callee += ["crowd(idle);" if self.random.random() < 0.3 else "", f"return {returned}; }}"]

        caller, target = [], f"f{number}"
        if unnamed is None and self.random.random() < 0.4:
            passed = ", ".join(f"a{i}" for i in range(len(named)))
            caller.append(f"__attribute__((noinline)) {result.name} relay{number}({parameters}) "
                          f"{{ return (*(__typeof__(&f{number}) volatile *)&(void *){{f{number}}})"
                          f"({passed}); }}")
            target = f"relay{number}"
        is_dynamic = self.random.random() < 0.2
        caller += [f"__attribute__((noinline)) void call{number}(void) {{",
                   "volatile char *room = __builtin_alloca(words[3]); *room = 7;" * is_dynamic,
                   f"{result.name} r = {target}({', '.join(text for text, _ in values)});",
                   f"if (!({is_returned('r')}{' && *room == 7' * is_dynamic})) "
                   f"fail({100 * number + 99}); }}"]
        return "\n".join(callee), "\n".join(caller)


def crowd():
    """A function that keeps more values across a call than there are registers to preserve."""
    kept = [(f"{kind} {array}{i}", f"{array}{i}", f"{array}[{i}]")
            for kind, array in (("long", "words"), ("double", "reals")) for i in range(13)]
    return "\n".join([
        f"static volatile long words[] = {{{', '.join(str(i + 1) for i in range(13))}}};",
        f"static volatile double reals[] = {{{', '.join(f'{i}.1' for i in range(13))}}};",
        "static void idle(void) { (void)words[0]; }",
        "static __attribute__((noinline)) void crowd(void (*volatile during)(void)) {",
        *(f"{declaration} = {source};" for declaration, _, source in kept), "during();",
        *(f"if ({name} != {source}) fail(-1);" for _, name, source in kept), "}"])


def write_sources(scratch, seed, target):
    generator = Generator(seed, target)
    callees, callers = zip(*(generator.function(number) for number in range(FUNCTIONS)))
    main = ['void fail(int number) { printf("function %d, argument %d\\n", number / 100, '
            "number % 100); exit(1); }", "int main(void) {",
            *(f"crowd(call{number});" for number in range(FUNCTIONS)), "return 0; }"]
    for name, body in (("callee", callees), ("caller", [*callers, *main])):
        (scratch / f"{name}.c").write_text("\n".join([*generator.declarations, crowd(), *body, ""]))


def link_both_ways(scratch, config, seed):
    write_sources(scratch, seed, config.target)
    level = "-O2" if seed % 3 else "-O0"
    ours, theirs = {}, {}
    for side in ("caller", "callee"):
        ir = toolchain.emit_ir(config, scratch / f"{side}.c", scratch / f"{side}.ll", level)
        ours[side] = toolchain.isel_object(config, ir, scratch / f"{side}-isel.o", level)
        theirs[side] = toolchain.clang_object(config, ir, scratch / f"{side}-clang.o", level)
    for side, other in (("caller", "callee"), ("callee", "caller")):
        toolchain.run(config, toolchain.link(config, [ours[side], theirs[other]],
                                             scratch / f"isel-is-{side}"))


def main(first=1, last=3):
    toolchain.run_cases([(f"seed {seed} on {config.name}", link_both_ways, config, seed)
                         for config in toolchain.available_configs(with_examples=True)
                         for seed in range(first, last + 1)])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
