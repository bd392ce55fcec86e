"""Builds one function, a random statement at a time.

Every value that nothing uses is stored in @results, which `main` prints. A statement can be left
out without changing any random choice: loads stand in for its values. That is how failures shrink.
"""
import contextlib
import random as random_module
from collections import namedtuple

from .values import (Aggregate, Value, Vector, float_zero, integer, intrinsic_suffix, is_float, is_integer, lane_of,
                     power_of_two, random_constant, random_lane, width_of, with_lane)

COMMON_WIDTHS = (8, 16, 32, 32, 32, 64, 64)
OTHER_WIDTHS = (1, 2, 3, 7, 9, 13, 17, 24, 31, 33, 40, 48, 63, 65, 72, 96, 127, 128, 128, 128, 129,
                192, 256)
SLOT_SIZE = 8
LONGEST_PRINTED_VECTOR = 64  # bytes; of a longer one, only a digest is printed

# What a target's vectors are like: the bytes in a register, whether they may be scalable, and
# whether their arithmetic takes subnormal floats for zero.
VectorUnit = namedtuple("VectorUnit", "size scalable flushes", defaults=(16, False, False))


def stored_lanes(kind):
    """The vector with lanes that an array could have."""
    return kind if is_float(kind.lane) else kind.of(f"i{max(8, 1 << (width_of(kind) - 1).bit_length())}")


class Case:
    """What a function that `main` calls shares with its helpers."""

    def __init__(self, name, seed, floats, omitted, unit=None):
        self.name = name
        self.random = random_module.Random(f"{seed} {name}")
        self.statement_kinds = []  # each with its weight
        self.omitted = omitted
        self.lacking = floats
        self.statement_count = 0
        self.name_count = 0
        self.slots = []  # what each word of @results holds
        self.global_buffers = []  # which the helpers use
        self.definitions = []
        self.declarations = set()
        pick = self.random
        self.integers = [f"i{pick.choice(COMMON_WIDTHS)}" for _ in range(2)]
        self.integers += [f"i{pick.choice(OTHER_WIDTHS)}" for _ in range(pick.randint(0, 2))]
        self.floats = pick.sample(sorted(floats), min(len(floats), pick.choice((0, 1, 2, 2))))
        self.unit = unit
        self.digests = []  # a buffer, its size, and the slot for its digest
        self.shared_size = 0
        if unit:
            self.choose_vectors()

    def choose_vectors(self):
        pick = self.random
        self.float_lanes = [kind for kind in self.floats if kind != "fp128"]
        self.lanes = [f"i{pick.choice((8, 16, 32, 32, 64))}" for _ in range(2)] + self.float_lanes
        scalable = self.unit.scalable and pick.random() < 0.8
        if pick.random() < 0.15:
            self.lanes.append(pick.choice(("i1",) if scalable else ("i1", "i4", "i7", "i24", "i128")))
        counts = [self.unit.size // size for size in (1, 2, 2, 4, 4, 8)]
        odd = (1, 32) if scalable else (1, 2, 3, 3, 4, 5, 6, 7, 8, 12, 17, 32, 3 * self.unit.size // 8)
        self.shapes = [Vector(pick.choice(odd if pick.random() < (0.08 if scalable else 0.35) else counts), "i1",
                              scalable) for _ in range(pick.choice((1, 2)))]

    def shared_buffer(self, size):
        self.shared_size = max(self.shared_size, -(-size // SLOT_SIZE) * SLOT_SIZE)
        return Value("ptr", f"@{self.name}.shared")


class Builder:
    def __init__(self, case, parameter_types, depth=0):
        self.case = case
        self.random = case.random
        self.depth = depth
        self.name = f"@{case.name}.{self.new_name('f')}"
        self.parameters = [Value(kind, "%" + self.new_name("p")) for kind in parameter_types]
        self.pool = list(self.parameters)
        self.used = set()
        self.prologue = []
        self.lines = []
        self.block = "entry"
        self.buffers = case.global_buffers

    def new_name(self, prefix):
        self.case.name_count += 1
        return f"{prefix}{self.case.name_count}"

    def chance(self, probability):
        return self.random.random() < probability

    def choice(self, *options):
        return self.random.choice(options)

    # Instructions

    def line(self, text):
        self.lines.append("  " + text)

    def new_value(self, kind):
        return Value(kind, "%" + self.new_name("v"))

    def emit(self, kind, text):
        value = self.new_value(kind)
        self.line(f"{value.name} = {text}")
        return value

    def start_block(self, label):
        self.lines.append(label + ":")
        self.block = label

    def binary(self, operation, left, right):
        right = integer(left.type, right) if isinstance(right, int) else right
        kind = with_lane(left.type, "i1") if "cmp" in operation else left.type
        return self.emit(kind, f"{operation} {left}, {right.name}")

    def select(self, condition, if_true, if_false):
        return self.emit(if_true.type, f"select {condition}, {if_true}, {if_false}")

    def convert(self, operation, value, kind):
        return value if value.type == kind else self.emit(kind, f"{operation} {value} to {kind}")

    def resize(self, value, kind, extension=None):
        extension = extension or self.choice("zext", "sext")
        narrows = width_of(kind) < width_of(value.type)
        return self.convert("trunc" if narrows else extension, value, kind)

    def call_external(self, kind, name, *arguments):
        types = ", ".join(argument.type for argument in arguments)
        self.case.declarations.add(f"declare {kind} @{name}({types})")
        text = f"call {kind} @{name}({', '.join(map(str, arguments))})"
        return self.line(text) if kind == "void" else self.emit(kind, text)

    def intrinsic(self, name, *arguments, result=None):
        """Overloaded on the first argument's type, and also on a scalar `result` if one is given."""
        kind = arguments[0].type
        overloads = [result, kind] if isinstance(result, str) else [kind]
        full_name = ".".join(["llvm", name, *map(intrinsic_suffix, overloads)])
        return self.call_external(result or kind, full_name, *arguments)

    def call_intrinsic(self, kind, name, *arguments):
        """With no declaration, and no types in its name."""
        text = f"call {kind} @llvm.{name}({', '.join(map(str, arguments))})"
        return self.line(text) if kind == "void" else self.emit(kind, text)

    def call_for_members(self, kinds, name, *arguments):
        result = self.call_intrinsic(Aggregate(kinds, False), name, *arguments)
        return [self.member(result, index) for index in range(len(kinds))]

    def member(self, value, index):
        return self.emit(value.type.members[index], f"extractvalue {value}, {index}")

    def new_global(self, initialiser, suffix=""):
        name = f"@{self.case.name}.{self.new_name('g')}"
        self.case.definitions.append(f"{name} = global {initialiser}{suffix}")
        return Value("ptr", name)

    def new_local(self, kind, suffix=""):
        value = self.new_value("ptr")
        self.prologue.append(f"  {value.name} = alloca {kind}{suffix}")
        return value

    def without_nan(self, value):
        """A NaN's sign and payload differ between machines, so no bit of one may be seen."""
        if not is_float(lane_of(value.type)):
            return value
        return self.select(self.binary("fcmp uno", value, float_zero(value.type)),
                           power_of_two(value.type, 9), value)

    def tame(self, value):
        """Without NaNs, and without floats so small that a vector unit might take them for zero."""
        if not is_float(lane_of(value.type)):
            return value
        magnitude = self.call_intrinsic(value.type, "fabs", value)
        return self.select(self.binary("fcmp oge", magnitude, power_of_two(value.type, -10)), value,
                           power_of_two(value.type, 1))

    # Choosing types and operands

    def integer_type(self):
        return self.random.choice(self.case.integers)

    def scalar_type(self):
        return self.random.choice(self.case.integers + self.case.floats)

    def aggregate_type(self, depth=0):
        members = [self.aggregate_type(1) if not depth and self.chance(0.2) else self.scalar_type()
                   for _ in range(self.random.randint(1, 3))]
        if self.chance(0.3):
            return Aggregate((members[0],) * len(members), True)
        return Aggregate(tuple(members), False)

    def vector_type(self, is_wanted=lambda lane: True, fallback=None):
        most = max(shape.count for shape in self.case.shapes)
        seen = [value.type for value in self.pool if isinstance(value.type, Vector) and value.type.count <= most
                and value.type.lane != "i1" and width_of(value.type) <= 64 and is_wanted(value.type.lane)]
        if seen and self.chance(0.4):
            return self.random.choice(seen[-4:])
        lanes = list(filter(is_wanted, self.case.lanes)) or [fallback]
        return self.random.choice(self.case.shapes).of(self.random.choice(lanes))

    def any_type(self):
        if self.case.unit and self.chance(0.6):
            kind = self.vector_type()
            return kind.of("i1") if self.chance(0.15) else kind
        return self.aggregate_type() if self.chance(0.08) else self.scalar_type()

    def constant(self, kind):
        return random_constant(self.random, kind)

    def loading(self, value):
        """The lines that define a value as one that the compiler cannot know."""
        if not isinstance(value.type, Vector):
            return [f"  {value.name} = load {value.type}, {self.new_global(self.constant(value.type))}"]
        stored = stored_lanes(value.type)
        # A long vector repeats, with a period that no power of two divides.
        period = [str(random_lane(self.random, stored.lane)) for _ in range(min(stored.most_lanes(), 67))]
        lanes = [period[lane % len(period)] for lane in range(stored.most_lanes())]
        alignment = f", align {self.choice(width_of(stored) // 8, self.case.unit.size)}"
        address = self.new_global(f"[{len(lanes)} x {stored.lane}] [{', '.join(lanes)}]", alignment)
        loaded = value if stored == value.type else self.new_value(stored)
        return [f"  {loaded.name} = load {stored}, {address}{alignment}",
                *([f"  {value.name} = trunc {loaded} to {value.type}"] if loaded != value else [])]

    def unknown(self, kind):
        value = self.new_value(kind)
        self.lines += self.loading(value)
        return value

    def variable(self, kind):
        candidates = [value for value in self.pool if value.type == kind]
        if is_integer(kind) and self.chance(0.15):
            candidates = [value for value in self.pool if is_integer(value.type)]
        # Fresh values keep the results from sinking to zero.
        if not candidates or self.chance(0.2):
            return self.unknown(kind)
        value = self.random.choice(candidates[-3:] if self.chance(0.5) else candidates)
        self.used.add(value)
        return value if value.type == kind else self.resize(value, kind)

    def operand(self, kind):
        return self.constant(kind) if self.chance(0.3) else self.variable(kind)

    # Statements

    @contextlib.contextmanager
    def omissible(self):
        """Yields a list for the values that the code inside defines."""
        number = self.case.statement_count
        self.case.statement_count += 1
        line_count, block, values = len(self.lines), self.block, []
        yield values
        stand_ins = [self.loading(value) for value in values]
        if number in self.case.omitted:
            defined = {line.split()[0] for line in self.lines[line_count:] if line}
            self.lines[line_count:] = [line for value, lines in zip(values, stand_ins) if value.name in defined
                                       for line in lines]
            self.block = block
        self.pool += values

    def statements(self, count):
        kinds, weights = zip(*self.case.statement_kinds)
        for _ in range(count):
            with self.omissible() as values:
                result = self.random.choices(kinds, weights)[0](self) or []
                values += [result] if isinstance(result, Value) else result

    @contextlib.contextmanager
    def scope(self):
        """Values made inside are not available afterwards."""
        size = len(self.pool)
        self.depth += 1
        yield
        self.depth -= 1
        self.observe_unused(size)
        del self.pool[size:]

    def observe_unused(self, start):
        for value in self.pool[start:]:
            if value not in self.used or self.chance(0.15):
                with self.omissible():
                    self.observe(value)

    def new_slots(self, size, description):
        offset = len(self.case.slots) * SLOT_SIZE
        count = -(-size // SLOT_SIZE)
        self.case.slots += [description + (f", word {i}" if count > 1 else "") for i in range(count)]
        return Value("ptr", f"getelementptr (i8, ptr @results, i32 {offset})")

    def observe_vector(self, value, description):
        kind = stored_lanes(value.type)
        value = self.without_nan(self.resize(value, kind))
        size = kind.most_lanes() * width_of(kind) // 8
        if kind.scalable or size > LONGEST_PRINTED_VECTOR:
            size += -size % SLOT_SIZE
            slot = self.new_global(f"[{size} x i8] zeroinitializer", f", align {SLOT_SIZE}")
            self.case.digests.append((slot, size, self.new_slots(SLOT_SIZE, description)))
        else:
            slot = self.new_slots(size, description)
        self.line(f"store {value}, {slot}, align {SLOT_SIZE}")

    def observe(self, value, description=None):
        description = description or str(value)
        if isinstance(value.type, Aggregate):
            for index in range(len(value.type.members)):
                self.observe(self.member(value, index), f"{description}, member {index}")
            return
        if isinstance(value.type, Vector):
            self.observe_vector(value, description)
            return
        width = width_of(value.type)
        if width % 8:
            width += self.choice(-width % 8, -width % 32)
            value = self.resize(value, f"i{width}")
        slot = self.new_slots(width // 8, description)
        self.line(f"store {self.without_nan(value)}, {slot}, align {SLOT_SIZE}")

    def define(self, result_type, linkage):
        parameters = ", ".join(map(str, self.parameters))
        self.case.definitions.append("\n".join([
            f"define {linkage}{result_type} {self.name}({parameters}) nounwind {{", "entry:",
            *self.prologue, *self.lines, "}"]))
