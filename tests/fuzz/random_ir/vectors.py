"""Statements on vectors that work lane by lane, with the idioms that instruction patterns look for."""
from . import floats, integers
from .values import Value, float_zero, integer, is_float, power_of_two, width_of


def integer_vector(build):
    return build.vector_type(lambda lane: not is_float(lane), "i16")


def float_vector(build):
    return build.vector_type(is_float, build.case.float_lanes[0])


def operands(build, kind=None):
    return integers.operands(build, kind or integer_vector(build))


def comparison(build, shape):
    kind = shape.of(build.choice(*build.case.lanes))
    left, right = operands(build, kind)
    right = Value(kind, "zeroinitializer") if build.chance(0.2) else right
    if is_float(kind.lane):
        return build.binary("fcmp " + build.choice(*floats.PREDICATES), left, right)
    return build.binary("icmp " + build.choice(*integers.PREDICATES), left, right)


def active_lanes(build, shape):
    kind = build.choice("i32", "i64")
    start = build.binary("lshr", build.variable(kind), 1)
    end = build.binary("add", start, build.binary("urem", build.variable(kind), 3 * shape.count))
    return build.call_intrinsic(shape.of("i1"), "get.active.lane.mask", start, end)


def mask(build, shape):
    form = build.random.randrange(10)
    if form < 2:
        return build.operand(shape.of("i1"))
    if form < 4:
        return build.binary(build.choice("and", "or", "xor"), mask(build, shape), mask(build, shape))
    return active_lanes(build, shape) if form == 4 else comparison(build, shape)


def new_mask(build):
    shape = build.vector_type()
    value = mask(build, shape)
    return build.binary("xor", value, -1) if build.chance(0.3) or value.name[0] != "%" else value


def select(build):
    kind = build.vector_type()
    return build.select(mask(build, kind), *operands(build, kind))


def arithmetic(build):
    left, right = operands(build)
    form = build.random.randrange(8)
    if form == 0:
        right = build.binary("mul", right, build.variable(left.type))
    elif form == 1:
        right = integers.shifted(build, left.type)
    elif form == 2:
        right = build.binary("xor", right, -1)
    result = build.binary(build.choice("add", "sub", "mul", "and", "or", "xor"), left, right)
    return build.select(mask(build, left.type), result, left) if build.chance(0.15) else result


def shift(build):
    return integers.shifted(build, integer_vector(build))


def division(build):
    dividend, divisor = operands(build)
    if width_of(dividend.type) < 4:
        return build.binary("and", dividend, divisor)
    divisor = build.choice(2, 3, 4, 7) if build.chance(0.5) else build.binary(
        "or", build.binary("and", divisor, -4), 2)
    return build.binary(build.choice("udiv", "urem", "sdiv", "srem"), dividend, divisor)


def intrinsic(build):
    left, right = operands(build)
    kind = left.type
    name = build.choice("smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat",
                        "abs", "ctlz", "cttz", "ctpop", "bitreverse", "bswap", "fshl", "fshr")
    if name in ("abs", "ctlz", "cttz"):
        return build.call_intrinsic(kind, name, left, integer("i1", 0))
    if name in ("ctpop", "bitreverse", "bswap"):
        return build.call_intrinsic(kind, "bitreverse" if name == "bswap" and width_of(kind) % 16 else name, left)
    if name.startswith("fsh"):
        return build.call_intrinsic(kind, name, left, build.choice(left, right), build.operand(kind))
    return build.call_intrinsic(kind, name, left, right)


def with_overflow(build):
    left, right = operands(build)
    name = build.choice("s", "u") + build.choice("add", "sub", "mul") + ".with.overflow"
    return build.call_for_members((left.type, left.type.of("i1")), name, left, right)


def resize(build):
    kind = integer_vector(build)
    value = mask(build, kind) if build.chance(0.25) else build.variable(kind)
    lanes = [lane for lane in ("i1", "i8", "i16", "i32", "i64") if lane != value.type.lane]
    return build.resize(value, kind.of(build.choice(*lanes)))


def widened(build):
    """Widening, halving, rounding and saturating arithmetic, as C spells it."""
    narrow = integer_vector(build)
    # No register holds a scalable vector of lanes wider than 64 bits.
    narrow = narrow.of("i32") if narrow.scalable and narrow.lane == "i64" else narrow
    (left, right), width = operands(build, narrow), width_of(narrow)
    wide = narrow.of(f"i{max(width * build.choice(2, 2, 2, 4 if width <= 16 else 2), 4)}")
    sign = build.choice("s", "z")
    left, right = (build.resize(value, wide, sign + "ext") for value in (left, right))
    right = build.variable(wide) if build.chance(0.2) else right
    result = build.binary(build.choice("add", "add", "sub", "mul"), left, right)
    if build.chance(0.15):
        result = build.call_intrinsic(wide, "abs", result, integer("i1", 0))
    if build.chance(0.35):
        return build.binary(build.choice("add", "sub"), build.operand(wide), result) if build.chance(0.5) else result
    if build.chance(0.7):
        amount = build.choice(1, 1, width, build.random.randint(1, width))
        result = build.binary("add", result, 1 << amount - 1) if build.chance(0.5) else result
        result = build.binary(build.choice("lshr", "ashr"), result, amount)
    clamps = build.choice([], [], [("umin", (1 << width) - 1)], [("smax", 0), ("smin", (1 << width) - 1)],
                          [("smin", (1 << width - 1) - 1), ("smax", -1 << width - 1)])
    for name, limit in clamps:
        result = build.call_intrinsic(wide, name, result, integer(wide, limit))
    return build.resize(result, narrow)


def reinterpret(build):
    value = build.variable(build.vector_type())
    kind = value.type
    bits = kind.count * width_of(kind)
    others = [kind._replace(count=bits // width, lane=f"i{width}") for width in (8, 16, 32, 64) if bits % width == 0]
    if kind.scalable and kind.lane == "i1":
        others = []
    elif not kind.scalable and bits <= 256:
        others.append(f"i{bits}")
    if not others:
        return None
    other = build.choice(*others)
    if build.chance(0.6):
        return build.emit(other, f"bitcast {build.without_nan(value)} to {other}")
    return build.tame(build.emit(kind, f"bitcast {build.variable(other)} to {kind}"))


def float_arithmetic(build):
    kind = float_vector(build)
    name = floats.operation_on(build, kind.lane, *("fadd", "fsub", "fmul") * 3, "fdiv", "fneg", "fabs", "sqrt",
                               "fma", "copysign", "minnum", "maxnum", "minimum", "maximum",
                               build.choice(*floats.ROUNDINGS))
    left, right = operands(build, kind)
    if name in ("fadd", "fsub", "fmul", "fdiv"):
        result = build.binary(name, left, right)
    elif name == "fneg":
        result = floats.negated(build, left)
    elif name == "fma":
        result = build.call_intrinsic(kind, name, left, right, build.operand(kind))
    elif name == "copysign" or name.startswith("m"):
        result = build.call_intrinsic(kind, name, left, build.without_nan(right) if name == "copysign" else right)
    else:
        result = build.call_intrinsic(kind, name, left)
    if name.endswith("num"):
        return build.binary("fadd", result, float_zero(kind))
    return build.tame(result) if build.case.unit.flushes and name in ("fmul", "fdiv", "fma") else result


def float_conversion(build):
    kind = float_vector(build)
    whole = kind.of(build.choice("i8", "i16", "i32", "i32", "i64"))
    form, sign = build.random.randrange(4), build.choice("s", "u")
    if form == 0:
        return build.convert(sign + "itofp", build.variable(whole), kind)
    value = build.variable(kind)
    other = kind.of(build.choice(*build.case.float_lanes))
    if form == 1 and other != kind:
        return build.convert("fpext" if width_of(other) > width_of(kind) else "fptrunc", value, other)
    if form == 2:
        return build.call_intrinsic(whole, f"fpto{sign}i.sat", value)
    magnitude = build.call_intrinsic(kind, "fabs", value)
    fits = build.binary("fcmp olt", magnitude, power_of_two(kind, width_of(whole) - (sign == "s")))
    return build.select(fits, build.convert(f"fpto{sign}i", value if sign == "s" else magnitude, whole),
                        build.operand(whole))


def reduction(build):
    kind = integer_vector(build)
    value = mask(build, kind) if build.chance(0.2) else build.variable(kind)
    if build.chance(0.25) and width_of(value.type) < 32:
        value = build.resize(value, kind.of(build.choice("i32", "i64")))
    name = build.choice("add", "add", "and", "or", "xor", "smin", "smax", "umin", "umax",
                        "add" if kind.scalable else "mul")
    return build.call_intrinsic(value.type.lane, "vector.reduce." + name, value)


def partial_reduction(build):
    """Only the total is specified."""
    kind = integer_vector(build)
    wide = kind._replace(count=kind.count * build.choice(2, 4))
    terms = build.resize(build.variable(wide.of("i8")), wide)
    sums = build.call_intrinsic(kind, "vector.partial.reduce.add", build.operand(kind), terms)
    return build.call_intrinsic(kind.lane, "vector.reduce.add", sums)


def float_reduction(build):
    kind = float_vector(build)
    name = floats.operation_on(build, kind.lane, "fadd", "any order", "minnum", "maxnum", "minimum", "maximum",
                               "fadd" if kind.scalable else "fmul")
    if name == "any order":
        # Sums of small integers are exact.
        terms = build.convert("sitofp", build.binary("and", build.variable(kind.of("i16")), 1), kind)
        return build.emit(kind.lane, f"call reassoc {kind.lane} @llvm.vector.reduce.fadd("
                          f"{power_of_two(kind.lane, build.choice(0, 3))}, {terms})")
    if name.startswith("f"):
        return build.call_intrinsic(kind.lane, "vector.reduce." + name, build.operand(kind.lane), build.variable(kind))
    result = build.call_intrinsic(kind.lane, "vector.reduce.f" + name.replace("num", ""), build.variable(kind))
    return build.binary("fadd", result, float_zero(kind.lane))


def search(build):
    kind = build.vector_type()
    if build.chance(0.5):
        return build.call_intrinsic(build.choice("i32", "i64"), "experimental.cttz.elts", mask(build, kind),
                                    integer("i1", 0))
    return build.call_intrinsic(kind.lane, "experimental.vector.extract.last.active", build.variable(kind),
                                mask(build, kind), build.operand(kind.lane))


STATEMENTS = [
    (new_mask, 3), (select, 5), (arithmetic, 10), (shift, 4), (division, 1), (intrinsic, 6), (with_overflow, 0.5),
    (resize, 6), (widened, 7), (reinterpret, 3), (reduction, 4), (partial_reduction, 0.5), (search, 0.7),
]
FLOAT_STATEMENTS = [(float_arithmetic, 8), (float_conversion, 4), (float_reduction, 2)]
