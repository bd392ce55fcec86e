"""Random vector idioms, shuffles and interleaved accesses must write the same bytes after the passes
as before, in the interpreter and under QEMU. The arguments are the first and the last seed, and the
names of configurations."""

import itertools
import random
import sys

import toolchain

PASSES = ["interleaved-access", "interleaved-access,normalise"]
FUNCTIONS_OF_EACH_KIND = 8
# No function reads or writes further than this from its pointers, in bytes.
REACH = 2048
REGISTER_BYTES = {"aarch64": 16, "arm": 16, "sve": 16, "hvx": 128}


class Function:
    """`f(in, out)`. A vector's type is `shape` and a lane width."""

    def __init__(self, chance, config):
        self.chance, self.pick = chance, chance.choice
        self.register = REGISTER_BYTES[config.name]
        self.scale = "vscale x " if config.name == "sve" and chance.random() < 0.7 else ""
        self.names = itertools.count()
        self.lines = []
        self.lanes = 0

    def type(self, width, lanes=None):
        return f"<{self.scale}{lanes or self.lanes} x i{width}>"

    def value(self, text):
        name = f"%v{next(self.names)}"
        self.lines.append(f"  {name} = {text}")
        return name

    def address(self, base, offset):
        return self.value(f"getelementptr i8, ptr {base}, i32 {offset}")

    def load(self, kind):
        return self.value(f"load {kind}, ptr {self.address('%in', 8 * self.chance.randrange(64))}, align 8")

    def store(self, kind, value, offset=0):
        self.lines.append(f"  store {kind} {value}, ptr {self.address('%out', offset)}, align 8")

    def forget(self, mask, width):
        """Overwrites the stored lanes that are undefined."""
        for position in (position for position, lane in enumerate(mask) if lane is None):
            self.lines.append(f"  store i{width} 0, ptr {self.address('%out', position * width // 8)}")

    def shuffle(self, kind, left, right, mask):
        lanes = ", ".join(f"i32 {'poison' if lane is None else lane}" for lane in mask)
        return self.value(f"shufflevector {kind} {left}, {kind} {right}, <{len(mask)} x i32> <{lanes}>")

    def with_holes(self, mask):
        share = self.pick([0, 0, 0.1, 0.5])
        return [None if self.chance.random() < share else lane for lane in mask]


class Arithmetic(Function):
    """What C makes of narrow lanes: they are extended, combined and truncated."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.narrow, self.wide = self.pick([(8, 16), (8, 32), (8, 32), (16, 32), (32, 64)])
        self.lanes = self.register * 8 // self.narrow // self.pick([1, 1, 2])
        self.extension = self.pick(["zext", "sext"])
        width = self.pick([self.narrow, self.narrow, self.wide // 2, self.wide])
        result = self.term(3)
        if self.chance.random() < 0.3:
            result = self.clamp(result, min(width, self.wide // 2))
        if width < self.wide:
            result = self.value(f"trunc {self.type(self.wide)} {result} to {self.type(width)}")
        self.store(self.type(width), result)

    def number(self, number):
        return f"splat (i{self.wide} {number})"

    def binary(self, op, left, right):
        kind = self.type(self.wide)
        if op[1:] in ("min", "max"):
            return self.value(f"call {kind} @llvm.{op}({kind} {left}, {kind} {right})")
        return self.value(f"{op} {kind} {left}, {right}")

    def leaf(self):
        if self.chance.random() < 0.1:
            return self.load(self.type(self.wide))
        extension = self.extension if self.chance.random() < 0.9 else self.pick(["zext", "sext"])
        kind = self.type(self.narrow)
        if self.chance.random() < 0.15:
            kind = self.type(self.wide)
            lane = self.value(self.pick([f"{extension} i{self.narrow} {self.load(f'i{self.narrow}')} to i{self.wide}",
                                         f"extractelement {kind} {self.leaf()}, i32 1"]))
            first = self.value(f"insertelement {kind} poison, i{self.wide} {lane}, i32 0")
            return self.value(f"shufflevector {kind} {first}, {kind} poison, {self.type(32)} zeroinitializer")
        return self.value(f"{extension} {kind} {self.load(kind)} to {self.type(self.wide)}")

    def term(self, depth):
        if not depth or (depth < 3 and self.chance.random() < 0.6):
            return self.leaf()
        form = self.pick([self.plain, self.plain, self.by_constant, self.average, self.high_product,
                          self.rounding_shift, self.difference, self.choice])
        return form(self.term(depth - 1), self.term(depth - 1))

    def shift(self, value, amount):
        return self.binary(self.pick(["lshr", "ashr"]), value, self.number(amount))

    def plain(self, left, right):
        return self.binary(self.pick("add add sub sub mul and or xor smin smax umin umax".split()), left, right)

    def by_constant(self, left, _right):
        op = self.pick("add mul and xor shl lshr ashr udiv sdiv urem srem umin smax".split())
        return self.binary(op, left, self.number(self.pick([1, 2, 3, 7, self.narrow - 1, self.narrow])))

    def average(self, left, right):
        return self.shift(self.binary("add", self.binary("add", left, self.number(self.pick([0, 1, 1, 2]))), right), 1)

    def high_product(self, left, right):
        return self.shift(self.binary("mul", left, right), self.narrow + self.pick([0, 0, 0, -1, 1]))

    def rounding_shift(self, left, _right):
        amount = self.chance.randint(1, self.narrow + 1)
        return self.shift(self.binary("add", left, self.number(1 << amount - 1)), amount)

    def difference(self, left, right):
        kind, sign = self.type(self.wide), self.pick("su")
        if self.chance.random() < 0.3:
            return self.binary("sub", self.binary(f"{sign}max", left, right), self.binary(f"{sign}min", right, left))
        return self.value(f"call {kind} @llvm.abs({kind} {self.binary('sub', left, right)}, i1 false)")

    def choice(self, left, right):
        kind = self.type(self.wide)
        test = self.value(f"icmp {self.pick('eq ne slt sge ugt ule'.split())} {kind} {left}, {right}")
        if self.chance.random() < 0.3:
            return self.binary("add", left, self.value(f"{self.pick(['zext', 'sext'])} {self.type(1)} {test} to {kind}"))
        arms = self.pick([(left, right), (right, left), (left, self.number(0)), (self.number(-1), right),
                          (self.binary("sub", left, right), self.binary("sub", right, left))])
        return self.value(f"select {self.type(1)} {test}, {kind} {arms[0]}, {kind} {arms[1]}")

    def clamp(self, value, width):
        top = (1 << width) - 1
        steps = self.pick([[("smax", 0), ("smin", top)], [("smax", 0), ("umin", top)], [("umin", top)], [("smax", 0)],
                           [("smax", ~(top >> 1)), ("smin", top >> 1)], [("smax", 1), ("smin", top)],
                           [("smin", top)], [("smin", top >> 1)]])
        for op, bound in steps[::self.pick([1, -1])]:
            value = self.binary(op, value, self.number(bound))
        return value


class Shuffles(Function):
    """One shuffle or a few, each of them regular or random."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.scale, width = "", self.pick([8, 16, 32, 64])
        self.lanes = max(2, self.register * 8 // width * self.pick([1, 2, 2, 2, 4]) // 2)
        kind = self.type(width)
        left, right = self.load(kind), self.load(kind)
        for _ in range(self.pick([0, 0, 1, 2])):
            left, right = right, self.shuffle(kind, left, self.pick([left, right, self.load(kind)]), self.mask(self.lanes))
        mask = self.with_holes(self.mask(self.lanes * self.pick([1, 2, 2, 2, 4]) // 2))
        self.store(self.type(width, len(mask)), self.shuffle(kind, left, right, mask))
        self.forget(mask, width)

    def mask(self, count):
        reach = self.lanes * self.pick([1, 2])
        first, group = self.chance.randrange(reach), self.pick([2, 3, 4])
        order = self.chance.sample(range(reach), reach)
        lane = self.pick([lambda i: first + i, lambda i: first, lambda i: first % group + i * group,
                          lambda i: i ^ first, lambda i: i // 2 + i % 2 * self.lanes, lambda i: i // group,
                          lambda i: order[0] if i == first % count else i, lambda i: order[i % reach],
                          lambda i: i + self.pick([0, self.lanes]), lambda i: self.pick(order)])
        return [lane(i) % reach for i in range(count)]


class Fields(Function):
    """Deals a load into fields, and weaves some of them into a store."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.width, self.factor = self.pick([8, 16, 32, 64]), self.pick([2, 3, 4])
        self.lanes = max(2, self.register * 8 // self.width * self.pick([1, 2, 2, 4 if self.register < 64 else 2]) // 2)
        fields = self.deal_scalable() if self.scale else self.deal()
        self.factor = self.pick([2, 3, 4])
        fields = [self.value(f"add {self.type(self.width)} {self.pick(fields)}, splat (i{self.width} {number})")
                  for number in range(self.factor)]
        (self.weave_scalable if self.scale else self.weave)(fields)

    def whole(self):
        return self.type(self.width, self.factor * self.lanes)

    def deal(self):
        count = self.factor * self.lanes + self.pick([0, 0, 0, 1, -1, 1 - self.factor])
        kind = self.type(self.width, count)
        wide = self.load(kind)
        if self.chance.random() < 0.3:
            lane = self.value(f"extractelement {kind} {wide}, i32 {self.chance.randrange(count)}")
            self.store(f"i{self.width}", lane, REACH - 8)
        if self.chance.random() < 0.2:
            wide = self.value(f"xor {kind} {wide}, {self.load(kind)}")
        return [self.shuffle(kind, wide, "poison", range(first, self.factor * self.lanes, self.factor))
                for first in range(min(self.factor, count - self.factor * (self.lanes - 1)))]

    def weave(self, fields):
        kind, pair = self.type(self.width), range(2 * self.lanes)
        if self.factor > 2:
            fields = [self.shuffle(kind, fields[0], fields[1], pair), self.shuffle(kind, fields[2], fields[-1], pair)]
            kind = self.type(self.width, len(pair))
        mask = self.with_holes([i % self.factor * self.lanes + i // self.factor for i in range(self.factor * self.lanes)])
        self.store(self.whole(), self.shuffle(kind, *fields, mask))
        self.forget(mask, self.width)

    def deal_scalable(self):
        group = "{" + ", ".join([self.type(self.width)] * self.factor) + "}"
        dealt = self.value(f"call {group} @llvm.vector.deinterleave{self.factor}({self.whole()} {self.load(self.whole())})")
        return [self.value(f"extractvalue {group} {dealt}, {field}") for field in range(self.factor)]

    def weave_scalable(self, fields):
        arguments = ", ".join(f"{self.type(self.width)} {field}" for field in fields)
        self.store(self.whole(), self.value(f"call {self.whole()} @llvm.vector.interleave{self.factor}({arguments})"))


REPORT = f"""
@out = global [{REACH} x i8] zeroinitializer, align 128
@format = constant [4 x i8] c"%x\\0a\\00"
declare i32 @printf(ptr, ...)
define void @report() {{
entry:
  br label %loop
loop:
  %index = phi i32 [0, %entry], [%next, %loop]
  %hash = phi i32 [0, %entry], [%mixed, %loop]
  %address = getelementptr i32, ptr @out, i32 %index
  %word = load i32, ptr %address
  %turned = call i32 @llvm.fshl(i32 %hash, i32 %hash, i32 5)
  %scaled = mul i32 %turned, 1000003
  %mixed = add i32 %scaled, %word
  %next = add i32 %index, 1
  %more = icmp ult i32 %next, {REACH // 4}
  br i1 %more, label %loop, label %done
done:
  call i32 (ptr, ...) @printf(ptr @format, i32 %mixed)
  ret void
}}
"""


def program(seed, config):
    chance = random.Random(seed)
    extremes = [[0, 0], [255, 255], [255, 127], [0, 128], [127, 128], [1, 0]]
    contents = [byte for _ in range(REACH // 2)
                for byte in (chance.choice(extremes) if chance.random() < 0.5 else chance.randbytes(2))]
    text = "".join(f"\\{byte:02x}" for byte in contents)
    lines, calls = [f'@in = global [{REACH} x i8] c"{text}", align 128', REPORT], []
    for number, kind in enumerate([Arithmetic, Arithmetic, Shuffles, Fields] * FUNCTIONS_OF_EACH_KIND):
        lines += [f"define void @f{number}(ptr %in, ptr %out) {{", *kind(chance, config).lines, "  ret void", "}"]
        calls += [f"  call void @f{number}(ptr @in, ptr @out)", "  call void @report()"]
    return "\n".join([*lines, "define i32 @main() {", *calls, "  ret i32 0", "}", ""])


def transform(config, source, passes, out):
    toolchain.call(toolchain.BUILD / "isel-opt", f"-mtriple={config.triple}", *config.isel_flags.split(),
                   "-verify-machineinstrs", f"-passes={passes}", source, "-o", out)
    return out


def interpret(source):
    return toolchain.call(toolchain.BUILD / "isel-run", "-vscale=2", source).stdout.split()


def compare(expected, found, how):
    for number, (right, printed) in enumerate(itertools.zip_longest(expected, found)):
        if right != printed:
            raise toolchain.Failure(f"{how}, f{number} gives {printed}, not {right}")


def check_seed(scratch, config, seed):
    source = scratch / "vectors.ll"
    source.write_text(program(seed, config), encoding="utf-8")
    expected = interpret(transform(config, source, "verify", scratch / "passed.ll"))
    assert len(expected) == 4 * FUNCTIONS_OF_EACH_KIND
    for passes in PASSES:
        compare(expected, interpret(transform(config, source, passes, scratch / "passed.ll")), f"after {passes}")
    if not toolchain.missing_tools(config):
        compare(expected, toolchain.run_ir(config, source, scratch).stdout.split(), "when compiled")


def main(first="1", last="3", *names):
    toolchain.run_cases((f"seed {seed} on {config.name}", check_seed, config, seed)
                        for config in toolchain.CONFIGS.values() if config.name in (names or REGISTER_BYTES)
                        for seed in range(int(first), int(last) + 1))


if __name__ == "__main__":
    main(*sys.argv[1:])
