"""Random loops must print the same after the optimising passes as before, in the interpreter and
under QEMU. The arguments are the first and the last seed."""

import itertools
import random
import sys

import toolchain

PASSES = ["normalise", "normalise,tidy", "normalise,tidy,loops", "normalise,tidy,loops,normalise,place"]
FUNCTION_COUNT = 12
# No index is further than this from the middle of the memory, in bytes.
REACH = 8192


class Function:
    """`f(base, start, count, stride)`, with 0 <= start < 4, 0 < count < 7 and |stride| < 6. It keeps a
    running `sum` of what it loads. `word` is as wide as an address."""

    def __init__(self, name, word, chance):
        self.word, self.chance = word, chance
        self.names = itertools.count()
        self.block, self.sum = "entry", "0"
        self.lines = [f"define i32 @{name}(ptr %base, {word} %start, {word} %count, {word} %stride) {{", "entry:"]
        self.statements([], depth=0, kinds=[self.loop])
        self.statements([], depth=0)
        self.lines += [f"  ret i32 {self.sum}", "}"]

    def name(self, prefix):
        return f"{prefix}{next(self.names)}"

    def value(self, text):
        name = self.name("%v")
        self.lines.append(f"  {name} = {text}")
        return name

    def enter(self, terminator, block):
        self.lines += [f"  {terminator}", f"{block}:"]
        self.block = block

    def arithmetic(self, op, left, right):
        return self.value(f"{op} {self.word} {left}, {right}")

    def absorb(self, value, kind):
        if kind != "i32":
            value = self.value(f"{'trunc' if kind == 'i64' else 'sext'} {kind} {value} to i32")
        self.sum = self.value(f"xor i32 {self.value(f'mul i32 {self.sum}, 31')}, {value}")

    def index(self, variables):
        pick = self.chance.choice
        index = pick(variables[-2:] or ["%start"])
        steps = [("add", pick([1, 2, -3])), pick([("mul", "%stride"), ("mul", 3), ("shl", 1), ("mul", -1)]),
                 (pick(["add", "sub"]), pick(["%start", "%count", *variables])), ("add", pick([1, 5, 300]))]
        for op, operand in steps:
            if self.chance.random() < 0.3:
                index = self.arithmetic(op, index, operand)
        return index

    def access(self, variables, _depth):
        kind = self.chance.choice(["i8", "i16", "i32", "i64"])
        first = self.value(f"getelementptr {kind}, ptr %base, {self.word} {self.index(variables)}")
        for offset in self.chance.choice([[0], [0], [0], [1, -1], [0, 2, 1]]):
            address = self.value(f"getelementptr {kind}, ptr {first}, i32 {offset}")
            loaded = self.value(f"load {kind}, ptr {address}")
            if self.chance.random() < 0.4:
                self.lines.append(f"  store {kind} {self.value(f'add {kind} {loaded}, 77')}, ptr {address}")
            self.absorb(loaded, kind)

    def use_index(self, variables, _depth):
        self.absorb(self.index(variables), self.word)

    def condition(self, depth=0):
        if depth < 2 and self.chance.random() < 0.4:
            return self.value(f"{self.chance.choice(['and', 'or', 'xor'])} i1 {self.condition(depth + 1)}, "
                              f"{self.chance.choice([self.condition(depth + 1)] * 6 + ['true'])}")
        masked = self.value(f"and i32 {self.sum}, {3 << self.chance.randrange(6)}")
        return self.value(f"icmp {self.chance.choice(['eq', 'ne'])} i32 {masked}, 0")

    def join(self, sums):
        self.sum = self.value("phi i32 " + ", ".join(f"[{total}, %{block}]" for total, block in sums))

    def choice(self, variables, depth):
        """What is computed before the branch and used only after it can sink."""
        before = (self.sum, self.block)
        self.access(variables, depth)
        early, self.sum = self.sum, before[0]
        if self.chance.random() < 0.5:
            self.access(variables, depth)
        skipping = (self.sum, self.block)
        then, after = self.name("then"), self.name("after")
        self.enter(f"br i1 {self.condition()}, label %{then}, label %{after}", then)
        self.absorb(early, "i32")
        self.statements(variables, depth + 1)
        taken = (self.sum, self.block)
        self.enter(f"br label %{after}", after)
        self.join([skipping, taken])

    def loop(self, variables, depth):
        pick = self.chance.choice
        start, step = pick([0, 0, 2, "%start"]), pick([1, 1, 1, -1, 2, 3])
        limit = self.arithmetic("add", start, self.arithmetic("mul", pick(["%count", "%count", 5]), step))
        header, latch, done = self.name("header"), self.name("latch"), self.name("done")
        counter, other, total = self.name("%i"), self.name("%j"), self.name("%sum")
        entry = self.block
        self.enter(f"br label %{header}", header)
        for phi, kind, first in [(counter, self.word, start), (other, self.word, 1), (total, "i32", self.sum)]:
            self.lines.append(f"  {phi} = phi {kind} [{first}, %{entry}], [{phi}.next, %{latch}]")
        self.sum = total
        increments = [f"  {counter}.next = add nsw {self.word} {counter}, {step}",
                      f"  {other}.next = add {self.word} {other}, {pick([2, -1, '%stride'])}"]
        inner = variables + [counter] + pick([[], [], [other]])
        if self.chance.random() < 0.3:
            self.lines += increments
            inner, increments = inner + [f"{counter}.next"], []
        self.statements(inner, depth + 1)
        exits = [(self.sum, self.block)] if self.chance.random() < 0.3 else []
        self.enter(f"br i1 {self.condition()}, label %{done}, label %{latch}" if exits else f"br label %{latch}", latch)
        self.lines += [*increments, f"  {total}.next = add i32 {self.sum}, 1"]
        op = pick(["ne", "ne", "eq", "slt" if step > 0 else "sgt"])
        operands = [f"{counter}.next", limit][::pick([1, -1]) if op in ("eq", "ne") else 1]
        targets = [header, done][::-1 if op == "eq" else 1]
        test = self.arithmetic(f"icmp {op}", *operands)
        self.enter(f"br i1 {test}, label %{targets[0]}, label %{targets[1]}", done)
        self.join(exits + [(f"{total}.next", latch)])
        if self.chance.random() < 0.25:
            pick([self.use_index, self.access])([pick([counter, other])], depth)

    def statements(self, variables, depth, kinds=None):
        nested = [self.choice, self.loop] if depth < 3 else []
        for _ in range(self.chance.randint(1, 3)):
            self.chance.choice(kinds or [self.access] * 6 + [self.use_index] + nested)(variables, depth)


def program(seed, word):
    chance = random.Random(seed)
    contents = "".join(f"\\{chance.randrange(256):02x}" for _ in range(2 * REACH))
    lines = [f'@memory = global [{2 * REACH} x i8] c"{contents}", align 8',
             '@format = constant [4 x i8] c"%x\\0a\\00"', "declare i32 @printf(ptr, ...)"]
    calls = []
    for number in range(FUNCTION_COUNT):
        lines += Function(f"f{number}", word, chance).lines
        for attempt in range(3):
            result = f"%r{number}.{attempt}"
            calls += [f"  {result} = call i32 @f{number}(ptr %middle, {word} {chance.randrange(4)}, "
                      f"{word} {chance.randrange(1, 7)}, {word} {chance.randrange(-5, 6)})",
                      f"  call i32 (ptr, ...) @printf(ptr @format, i32 {result})"]
    return "\n".join([*lines, "define i32 @main() {", f"  %middle = getelementptr i8, ptr @memory, i32 {REACH}",
                      *calls, "  ret i32 0", "}", ""])


def interpret(scratch, config, source, passes):
    toolchain.call(toolchain.BUILD / "isel-opt", f"-mtriple={config.triple}", "-verify-machineinstrs",
                   f"-passes={passes}", source, "-o", scratch / "passed.ll")
    return toolchain.call(toolchain.BUILD / "isel-run", scratch / "passed.ll").stdout.split()


def compare(expected, found, how):
    for number, (right, printed) in enumerate(itertools.zip_longest(expected, found)):
        if right != printed:
            raise toolchain.Failure(f"{how}, f{number // 3} gives {printed}, not {right}")


def check_seed(scratch, config, seed):
    source = scratch / "loops.ll"
    source.write_text(program(seed, "i64" if config.target == "aarch64" else "i32"), encoding="utf-8")
    expected = interpret(scratch, config, source, "verify")
    assert len(expected) == 3 * FUNCTION_COUNT
    for passes in PASSES:
        compare(expected, interpret(scratch, config, source, passes), f"after {passes}")
    if not toolchain.missing_tools(config):
        compare(expected, toolchain.run_ir(config, source, scratch).stdout.split(), "when compiled")


def main(first=1, last=6):
    toolchain.run_cases((f"seed {seed} on {config.name}", check_seed, config, seed)
                        for config in toolchain.CONFIGS.values() if config.name == config.target
                        for seed in range(first, last + 1))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
