"""Seeded programs of random loops, for the vectoriser. Each loop runs at many trip counts, on arrays
that are exactly as long as it needs, and the program prints a checksum of what each loop did."""

import itertools
import random

ROOM = 12288  # bytes; no array is longer
MOST_ITERATIONS = 300
FLOATS = {"float": 32, "double": 64}

# isel-run stops at the first byte outside an allocation. tests/guarded_arrays.c does for QEMU.
INTERPRETED_ARRAYS = """
declare ptr @malloc(i32)
declare void @free(ptr)
define ptr @take(i32 %slot, i32 %size, i32 %backwards) {
  %array = call ptr @malloc(i32 %size)
  ret ptr %array
}
define void @give_back(ptr %array) {
  call void @free(ptr %array)
  ret void
}
"""
COMPILED_ARRAYS = """
declare ptr @take(i32, i32, i32)
declare void @give_back(ptr)
"""
SUPPORT = """
@format = constant [9 x i8] c"%d %08x\\0A\\00"
declare i32 @printf(ptr, ...)
define ptr @filled(i32 %slot, i32 %size, i32 %backwards) noinline {
  %array = call ptr @take(i32 %slot, i32 %size, i32 %backwards)
  %skip = mul i32 %slot, 37
  %from = getelementptr i8, ptr @noise, i32 %skip
  call void @llvm.memcpy.p0.p0.i32(ptr %array, ptr %from, i32 %size, i1 false)
  ret ptr %array
}
define i32 @digest(i32 %start, ptr %array, i32 %size) noinline {
entry:
  br label %test
test:
  %left = phi i32 [ %size, %entry ], [ %fewer, %word ], [ %less, %byte ]
  %sum = phi i32 [ %start, %entry ], [ %with_word, %word ], [ %with_byte, %byte ]
  %stirred = mul i32 %sum, 16777619
  %is_long = icmp uge i32 %left, 8
  br i1 %is_long, label %word, label %short
word:
  %fewer = sub i32 %left, 8
  %at = getelementptr i8, ptr %array, i32 %fewer
  %both = load i64, ptr %at, align 1
  %rest = urem i64 %both, 4294967291
  %folded = trunc i64 %rest to i32
  %with_word = add i32 %stirred, %folded
  br label %test
short:
  %is_done = icmp eq i32 %left, 0
  br i1 %is_done, label %done, label %byte
byte:
  %less = sub i32 %left, 1
  %place = getelementptr i8, ptr %array, i32 %less
  %narrow = load i8, ptr %place
  %wide = zext i8 %narrow to i32
  %with_byte = add i32 %stirred, %wide
  br label %test
done:
  ret i32 %sum
}
"""


class Array:
    """Iteration i reaches the elements stride * i + offset, or their mirror images."""

    def __init__(self, number, chance, widths):
        self.number, self.width = number, chance.choice(widths)
        self.stride = chance.choice([1] * 9 + [0, 2, 2, 3, 4, 5])
        self.is_backwards = chance.random() < 0.2
        self.is_walked = chance.random() < 0.25  # by a pointer of its own
        self.offsets = set()
        self.is_written = False
        self.shares = None  # another array, and how many elements into it this one starts

    def length(self):
        """Of the first iteration's elements."""
        return max(self.offsets, default=0) + 1


class Loop:
    """`i64 @NAME(arrays, i32 n, i32 k)`, and `i32 @try_NAME(i32 n)` to run it."""

    def __init__(self, name, chance, address_width):
        self.name, self.chance, self.pick = name, chance, chance.choice
        self.names = itertools.count()
        self.index = f"i{self.pick([address_width, address_width, 32, 64])}"
        self.promise = self.pick(["nsw", "nsw", ""])
        self.widths = self.pick([[8], [16], [32], [32], [8, 16], [8, 32], [16, 32], [8, 16, 32, 64]])
        self.arrays = [Array(number, chance, self.widths) for number in range(chance.randint(1, 4))]
        self.is_restricted = chance.random() < 0.5
        self.before, self.phis, self.lines, self.results = [], [], [], []
        self.block = "%loop"
        self.values = []  # (name, width)
        self.closers = []  # each ends a carried value, once the body is complete
        self.build_body()

    def value(self, text, lines=None):
        name = f"%v{next(self.names)}"
        (self.lines if lines is None else lines).append(f"  {name} = {text}")
        return name

    def resize(self, name, width, wanted, lines=None):
        op = "trunc" if wanted < width else self.pick(["zext", "sext"])
        return name if width == wanted else self.value(f"{op} i{width} {name} to i{wanted}", lines)

    def operand(self, width):
        roll = self.chance.random()
        if roll < 0.1:
            return self.resize("%k", 32, width, self.before)
        if roll < 0.15:
            return self.resize("%i", int(self.index[1:]), width)
        if roll < 0.45 or not self.values:
            return self.resize(*self.load(), width)
        return self.resize(*self.pick(self.values[-4:]), width)

    def number(self):
        return self.chance.randint(-100, 100)

    def address(self, array, offset):
        array.offsets.add(offset)
        sign = -1 if array.is_backwards else 1
        base = f"%walk{array.number}" if array.is_walked else f"%first{array.number}"
        index = sign * offset
        if not array.is_walked and array.stride:
            index = self.value(f"mul {self.promise} {self.index} %i, {sign * array.stride}")
            index = self.value(f"add {self.promise} {self.index} {index}, {sign * offset}")
        return self.value(f"getelementptr inbounds i{array.width}, ptr {base}, {self.index} {index}")

    def offset(self, array):
        return self.pick([0] * 6 + [1, 4, 9]) if array.stride < 2 else self.chance.randrange(array.stride)

    def wrapping_address(self, width):
        """Its index is a byte, which only the shorter runs keep from wrapping."""
        index = self.value(f"mul i8 {self.resize('%i', int(self.index[1:]), 8)}, {self.pick([1, 1, -1, 2])}")
        index = self.resize(self.value(f"add i8 {index}, {self.pick([127 - 16, -16, -128 + 16, 16, self.number()])}"), 8, 32)
        return self.value(f"getelementptr i{width}, ptr getelementptr (i8, ptr @noise, i32 1024), i32 {index}")

    def load(self):
        unwritten = [array for array in self.arrays if not array.is_written]
        array = self.pick(unwritten if unwritten and self.chance.random() < 0.8 else self.arrays)
        address = self.address(array, self.offset(array))
        if self.chance.random() < 0.04 and self.values:
            lane = self.value(f"and i32 {self.resize(*self.pick(self.values), 32)}, 7")
            address = self.value(f"getelementptr i{array.width}, ptr @noise, i32 {lane}")
        elif self.chance.random() < 0.06:
            address = self.wrapping_address(array.width)
        self.values.append((self.value(f"load i{array.width}, ptr {address}"), array.width))
        return self.values[-1]

    def store(self):
        array = self.arrays[0] if self.chance.random() < 0.7 else self.pick(self.arrays)
        array.is_written = True
        offsets = [self.offset(array)]
        if 2 <= array.stride <= 4 and self.chance.random() < 0.8:
            offsets = self.chance.sample(range(array.stride), array.stride)
        for offset in offsets:
            value = self.operand(array.width)
            self.lines.append(f"  store i{array.width} {value}, ptr {self.address(array, offset)}")

    def condition(self):
        width = self.pick(self.widths)
        test = self.pick(["slt", "sge", "ult", "ugt", "ne"])
        if self.chance.random() < 0.2:
            return self.value(f"icmp eq i{width} {self.value(f'and i{width} {self.operand(width)}, 31')}, 3")
        return self.value(f"icmp {test} i{width} {self.operand(width)}, {self.pick([self.number(), self.operand(width)])}")

    def binary(self, op, kind, left, right, flags=""):
        if op[1:] in ("min", "max") or "." in op or op.endswith(("num", "mum")):
            return self.value(f"call {flags} {kind} @llvm.{op}({kind} {left}, {kind} {right})")
        return self.value(f"{op} {flags} {kind} {left}, {right}")

    def arithmetic(self):
        width = self.pick(self.widths + [32])
        op = self.pick(["add", "sub", "mul", "and", "or", "xor", "smin", "umax", "sadd.sat", "shl", "lshr",
                        "ashr", "select", "udiv", "srem"])
        kind, left = f"i{width}", self.operand(width)
        if op == "select":
            result = self.value(f"select i1 {self.condition()}, {kind} {left}, {kind} {self.operand(width)}")
        elif op in ("shl", "lshr", "ashr"):
            result = self.binary(op, kind, left, self.chance.randrange(width))
        elif op in ("udiv", "srem"):
            result = self.binary(op, kind, left, self.chance.randint(2, 100))
        else:
            result = self.binary(op, kind, left, self.pick([self.number(), self.operand(width), self.operand(width)]))
        self.values.append((result, width))

    def real(self, kind):
        """A small whole number, so that sums of them are exact in any order."""
        return self.value(f"sitofp i8 {self.operand(8)} to {kind}")

    def float_arithmetic(self):
        kind = self.pick(list(FLOATS))
        result = self.binary(self.pick(["fadd", "fmul", "fsub"]), kind, self.real(kind), self.real(kind), "afn")
        self.values.append((self.value(f"fptosi {kind} {result} to i32"), 32))

    def branch(self):
        """One arm divides by what its condition shows not to be 0."""
        number, width = next(self.names), self.pick(self.widths)
        kind, otherwise = f"i{width}", self.operand(width)
        divisor = self.value(f"and {kind} {self.operand(width)}, 3")
        if self.chance.random() < 0.2:
            self.lines.append(f"  switch {kind} {divisor}, label %then{number} "
                              f"[ {kind} 0, label %join{number} {kind} 2, label %then{number} ]")
        else:
            self.lines.append(f"  br i1 {self.value(f'icmp eq {kind} {divisor}, 0')}, label %join{number}, label %then{number}")
        outer, known = self.block, list(self.values)
        self.start_block(f"then{number}")
        self.pick([self.store, self.store, self.arithmetic, self.load, self.branch])()
        inner = self.operand(width)
        if self.chance.random() < 0.3:
            inner = self.binary("udiv", kind, inner, divisor)
        self.lines.append(f"  br label %join{number}")
        arm = self.block
        self.start_block(f"join{number}")
        self.values = known + [(self.value(f"phi {kind} [ {otherwise}, {outer} ], [ {inner}, {arm} ]"), width)]

    def start_block(self, name):
        self.lines.append(f"{name}:")
        self.block = f"%{name}"

    def carry(self, kind, start, step):
        """`step` makes the next value from the phi."""
        phi = f"%carried{next(self.names)}"

        def close():
            following = step(phi)
            self.phis.append(f"  {phi} = phi {kind} [ {start}, %ahead ], [ {following}, %latch ]")
            self.results.append((following if self.chance.random() < 0.85 else phi, kind))
        self.closers.append(close)
        return phi

    def reduction(self):
        width = self.pick(self.widths + [32, 64])
        kind, op = f"i{width}", self.pick(["add", "add", "sub", "mul", "and", "or", "xor", "smin", "umax", "slt", "ugt"])

        def step(phi):
            other = self.operand(width)
            if op in ("slt", "ugt"):
                arms = self.chance.sample([phi, other], 2)
                return self.value(f"select i1 {self.value(f'icmp {op} {kind} {phi}, {other}')}, {kind} {arms[0]}, {kind} {arms[1]}")
            result = self.binary(op, kind, phi, other)
            if self.chance.random() < 0.3:
                result = self.binary(op, kind, result, self.operand(width))
            if self.chance.random() < 0.3:
                result = self.value(f"select i1 {self.condition()}, {kind} {result}, {kind} {phi}")
            return result
        self.carry(kind, self.number(), step)

    def float_reduction(self):
        kind = self.pick(list(FLOATS))
        op, flags = self.pick([("fadd", "reassoc afn"), ("fadd", "afn"), ("fsub", "afn"), ("maxnum", "nnan afn"), ("minimum", "afn")])

        def step(phi):
            other = self.real(kind)
            if op[0] == "f" and "reassoc" not in flags:
                other = self.binary("fmul", kind, other, "0x3FD5555560000000", "afn")
            return self.binary(op, kind, phi, other, flags)
        self.carry(kind, "1.0", step)

    def last_match(self):
        width = self.pick(self.widths)

        def step(phi):
            arms = self.chance.sample([phi, self.operand(width)], 2)
            return self.value(f"select i1 {self.condition()}, i{width} {arms[0]}, i{width} {arms[1]}")
        self.carry(f"i{width}", self.number(), step)

    def recurrence(self):
        width = self.pick(self.widths)
        phi = self.carry(f"i{width}", self.number(),
                         lambda _: self.resize(*self.load(), width) if self.chance.random() < 0.7 else self.operand(width))
        self.values.append((phi, width))

    def induction(self):
        width = self.pick(self.widths)
        step = self.pick([self.number(), self.resize("%k", 32, width, self.before)])
        op = self.pick(["add", "sub"])
        self.values.append((self.carry(f"i{width}", self.number(), lambda phi: self.binary(op, f"i{width}", phi, step)), width))

    def build_body(self):
        kinds = [self.reduction, self.reduction, self.float_reduction, self.last_match, self.recurrence, self.induction]
        for kind in self.chance.sample(kinds, self.pick([0, 0, 1, 1, 2])):
            kind()
        for _ in range(self.chance.randint(1, 4)):
            self.pick([self.arithmetic] * 8 + [self.store, self.store, self.branch, self.branch, self.float_arithmetic])()
        if not self.closers or self.chance.random() < 0.6:
            self.store()
        for close in self.closers:
            close()
        if self.values and self.chance.random() < 0.5:
            name, width = self.pick(self.values)
            self.results.append((name, f"i{width}"))
        if self.chance.random() < 0.2:
            self.results.append((self.pick(["%i", "%next"]), self.index))
        if not self.is_restricted and len(self.arrays) > 1 and self.chance.random() < 0.5:
            self.arrays[1].shares = self.pick([0, 0, 1, 2, 3, 7, 8, 16, 33, 64, 200]) * 8, self.chance.random() < 0.5

    def exit_test(self):
        """Counts %i up to %count, or another variable by some other step. Yields whether to go on."""
        if self.chance.random() < 0.6:
            return self.value(f"icmp {self.pick(['ne', 'slt', 'ult'])} {self.index} %next, %count")
        step, start = self.pick([-1, -2, -3, 1, 2, 5]), self.pick([2000, 30000])
        test = self.pick(["ne", "sgt", "ugt", "sge"] if step < 0 else ["ne", "slt", "ult", "ule"])
        kind = self.pick(["i16", "i32", "i64"])
        travel = self.value(f"mul {kind} {self.resize('%n', 32, int(kind[1:]), self.before)}, {step}", self.before)
        slack = 0 if test == "ne" else self.chance.randrange(abs(step)) + (test[-1] == "e")
        limit = self.value(f"add {kind} {travel}, {start + (slack if step < 0 else -slack)}", self.before)
        following = self.value(f"add {kind} %counter, {step}")
        self.phis.append(f"  %counter = phi {kind} [ {start}, %ahead ], [ {following}, %latch ]")
        return self.value(f"icmp {test} {kind} {following}, {limit}")

    def hints(self):
        choices = [f'"llvm.loop.vectorize.width", i32 {self.pick([2, 4, 8, 16])}', '"llvm.loop.vectorize.enable", i1 true',
                   '"llvm.loop.vectorize.enable", i1 true', '"llvm.loop.vectorize.scalable.enable", i1 true',
                   f'"llvm.loop.interleave.count", i32 {self.pick([1, 2])}']
        return "".join(f", !{{!{hint}}}" for hint in choices if self.chance.random() < 0.3)

    def walk_arrays(self):
        for array in self.arrays:
            kind, sign = f"i{array.width}", -1 if array.is_backwards else 1
            last = self.value(f"add i32 {self.value(f'mul i32 %last, {array.stride}', self.before)}, {array.length() - 1}", self.before)
            self.before.append(f"  %first{array.number} = getelementptr {kind}, ptr %a{array.number}, i32 {last if array.is_backwards else 0}")
            if array.is_walked:
                following = self.value(f"getelementptr {kind}, ptr %walk{array.number}, i32 {sign * array.stride}")
                self.phis.append(f"  %walk{array.number} = phi ptr [ %first{array.number}, %ahead ], [ {following}, %latch ]")

    def definition(self, number):
        self.walk_arrays()
        self.lines.append(f"  %next = add nuw nsw {self.index} %i, 1")
        goes_on = self.exit_test()
        back = f", !llvm.loop !{number}"
        if self.chance.random() < 0.1:
            self.lines += [f"  br i1 {goes_on}, label %latch, label %done", "latch:", f"  br label %loop{back}"]
        else:
            self.lines += ["  br label %latch", "latch:", f"  br i1 {goes_on}, label %loop, label %done{back}"]
        self.lines.append("done:")
        total = "0"
        for name, kind in self.results:
            width = FLOATS.get(kind) or int(kind[1:])
            bits = self.value(f"bitcast {kind} {name} to i{width}")
            total = self.value(f"add i64 {self.value(f'mul i64 {total}, 1000003')}, {self.resize(bits, width, 64)}")
        count = self.resize("%n", 32, int(self.index[1:]), self.before)
        parameters = "".join(f"ptr {'noalias ' * self.is_restricted}%a{array.number}, " for array in self.arrays)
        return "\n".join([f"define i64 @{self.name}({parameters}i32 %n, i32 %k) noinline {{", "ahead:", "  %last = sub i32 %n, 1",
                          *self.before, f"  %count = add {self.index} {count}, 0", "  br label %loop", "loop:",
                          f"  %i = phi {self.index} [ 0, %ahead ], [ %next, %latch ]", *self.phis, *self.lines,
                          f"  ret i64 {total}", "}", f"!{number} = distinct !{{!{number}{self.hints()}}}"])

    def trial(self):
        """Two arrays that overlap lie in one allocation, either one first."""
        self.lines = ["  %last = sub i32 %n, 1"]
        sizes = [self.value(f"add i32 {self.value(f'mul i32 %last, {array.stride * array.width // 8}')}, "
                            f"{array.length() * array.width // 8}") for array in self.arrays]
        shares = len(self.arrays) > 1 and self.arrays[1].shares
        if shares:
            sizes[0] = self.value(f"add i32 {self.binary('umax', 'i32', sizes[0], sizes[1])}, {shares[0]}")
        owned = [self.value(f"call ptr @filled(i32 {array.number}, i32 {size}, i32 {int(array.is_backwards)})")
                 for array, size in zip(self.arrays, sizes)]
        passed = list(owned)
        if shares:
            passed[shares[1]], passed[not shares[1]] = self.value(f"getelementptr i8, ptr {owned[0]}, i32 {shares[0]}"), owned[0]
        result = self.value(f"call i64 @{self.name}({''.join(f'ptr {name}, ' for name in passed)}i32 %n, i32 {self.number()})")
        total = self.value(f"trunc i64 {self.value(f'urem i64 {result}, 4294967291')} to i32")
        for array, name, size in zip(self.arrays, owned, sizes):
            if array.is_written or shares:
                total = self.value(f"call i32 @digest(i32 {total}, ptr {name}, i32 {size})")
            self.lines.append(f"  call void @give_back(ptr {name})")
        return "\n".join([f"define i32 @try_{self.name}(i32 %n) noinline {{", *self.lines, f"  ret i32 {total}", "}"])


def trip_counts(chance, most_lanes):
    """Those next to each power of two, and to some other multiples of one."""
    powers = [1 << shift for shift in range(1, 9) if 1 << shift <= 2 * most_lanes]
    centres = powers + [chance.choice(powers) * chance.choice([3, 5, 6]) for _ in range(2)]
    return sorted({centre + step for centre in centres for step in (-1, 0, 1) if centre < MOST_ITERATIONS})


def program(seed, loop_count, address_width, most_lanes):
    """The text, less the functions that allocate arrays."""
    chance = random.Random(seed)
    noise = "".join(f"\\{chance.randrange(256):02X}" for _ in range(ROOM + 2048))
    parts = [f'target datalayout = "e-p:{address_width}:{address_width}-i64:64"',
             f'@noise = constant [{ROOM + 2048} x i8] c"{noise}", align 8', SUPPORT]
    main = ["define i32 @main() {"]
    for number in range(loop_count):
        loop = Loop(f"loop{number}", chance, address_width)
        parts += [loop.definition(number), loop.trial()]
        total = "0"
        for count in trip_counts(chance, most_lanes):
            main += [f"  %r{number}.{count} = call i32 @try_loop{number}(i32 {count})",
                     f"  %m{number}.{count} = mul i32 {total}, 31",
                     f"  %t{number}.{count} = add i32 %m{number}.{count}, %r{number}.{count}"]
            total = f"%t{number}.{count}"
        main.append(f"  call i32 (ptr, ...) @printf(ptr @format, i32 {number}, i32 {total})")
    return "\n".join(parts + main + ["  ret i32 0", "}", ""])
