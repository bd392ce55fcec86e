"""Statements on integers: each operation, and the idioms that instruction patterns look for."""
from .values import Aggregate, integer, random_number, width_of

PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
SHIFTS = ("shl", "lshr", "ashr")


def operands(build, kind=None):
    kind = kind or build.integer_type()
    pair = [build.variable(kind), build.operand(kind)]
    return pair[::-1] if build.chance(0.2) else pair


def comparison(build):
    left, right = operands(build)
    if build.chance(0.25):
        left = build.binary(build.choice("and", "add", "sub", "xor"), left, right)
        right = integer(left.type, build.choice(0, 0, -1, 1))
    return build.binary("icmp " + build.choice(*PREDICATES), left, right)


def shift_amount(build, kind):
    width = width_of(kind)
    if build.chance(0.55):
        return integer(kind, build.choice(build.random.randrange(width), width - 1, width // 2, 1 % width))
    if width & (width - 1):
        return build.binary("urem", build.variable(kind), width)
    return build.binary("and", build.variable(kind), width - 1)


def shifted(build, kind):
    return build.binary(build.choice(*SHIFTS), build.variable(kind), shift_amount(build, kind))


def extended(build, kind, extension=None):
    width = width_of(kind)
    narrow = f"i{min(width, build.choice(1, 8, 16, 32, max(width // 2, 1), max(width // 2, 1)))}"
    value = build.resize(build.variable(build.choice(kind, build.integer_type())), narrow)
    return build.resize(value, kind, extension)


def arithmetic(build):
    return build.binary(build.choice("add", "sub", "mul", "and", "or", "xor"), *operands(build))


def shift(build):
    return shifted(build, build.integer_type())


def guarded_shift(build):
    """The shift may be poison, which the select discards."""
    value, amount = operands(build)
    amount = build.binary("and", amount, (2 << width_of(value.type).bit_length() - 1) - 1)
    result = build.binary(build.choice(*SHIFTS), value, amount)
    in_range = build.binary("icmp ule", amount, width_of(value.type) - 1)
    return build.select(in_range, result, build.operand(value.type))


def division(build):
    operation = build.choice("udiv", "urem", "sdiv", "srem")
    kind = build.integer_type()
    kind = "i32" if width_of(kind) < 2 else kind
    dividend, width = build.variable(kind), width_of(kind)
    if build.chance(0.6):
        number = build.choice(random_number(build.random, width), 3, 7, 10, -7, 1000) % (1 << width)
        is_unsafe = number == 0 or (operation[0] == "s" and number == (1 << width) - 1)
        divisor = integer(kind, 2 if is_unsafe else number)
    else:
        divisor = build.variable(kind)
        is_unsafe = build.binary("icmp ult", build.binary("add", divisor, 1), 2)
        divisor = build.select(is_unsafe, integer(kind, 1), divisor)
    results = [build.binary(operation, dividend, divisor)]
    if build.chance(0.25):
        other = operation[0] + ("rem" if operation.endswith("div") else "div")
        results.append(build.binary(other, dividend, divisor))
    return results


def resize(build):
    return build.resize(build.variable(build.integer_type()), build.integer_type())


def binary_intrinsic(build):
    name = build.choice("smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat")
    return build.intrinsic(name, *operands(build))


def saturating_shift(build):
    kind = build.integer_type()
    return build.intrinsic(build.choice("sshl.sat", "ushl.sat"), build.variable(kind), shift_amount(build, kind))


def with_overflow(build):
    left, right = operands(build)
    name = build.choice("sadd", "uadd", "ssub", "usub", "smul", "umul") + ".with.overflow"
    pair = build.intrinsic(name, left, right, result=Aggregate((left.type, "i1"), False))
    return [build.member(pair, index) for index in build.choice((0, 1), (0, 1), (1,))]


def bit_counting(build):
    value = build.variable(build.integer_type())
    name = build.choice("ctlz", "cttz", "abs", "ctpop", "bitreverse", "bswap")
    if name in ("ctlz", "cttz", "abs"):
        edge_is_poison = build.chance(0.3) and width_of(value.type) > 1
        if edge_is_poison:
            bit = build.random.randrange(width_of(value.type) - 1)
            value = build.binary("or", value, 1 << bit)
        return build.intrinsic(name, value, integer("i1", edge_is_poison))
    return build.intrinsic("ctpop" if name == "bswap" and width_of(value.type) % 16 else name, value)


def funnel_shift(build):
    high, low = operands(build)
    return build.intrinsic(build.choice("fshl", "fshr"), high, build.choice(high, low), build.operand(high.type))


def three_way_comparison(build):
    kind = build.integer_type()
    return build.intrinsic(build.choice("scmp", "ucmp"), *operands(build), result="i8" if kind == "i1" else kind)


def combined_operand(build):
    """An operation whose operand an instruction may take shifted, extended or inverted."""
    kind = build.integer_type()
    inner = build.choice(shifted, extended)(build, kind)
    if build.chance(0.25):
        inner = build.binary("shl", inner, build.random.randint(0, 4) % width_of(kind))
    if build.chance(0.25):
        inner = build.choice(lambda: build.binary("xor", inner, -1),
                             lambda: build.binary("sub", integer(kind, 0), inner))()
    pair = [build.operand(kind), inner]
    build.random.shuffle(pair)
    operation = build.choice("add", "sub", "and", "or", "xor", "icmp " + build.choice(*PREDICATES))
    return build.binary(operation, *pair)


def bit_field(build):
    kind = build.integer_type()
    width = width_of(kind)
    start = build.random.randrange(width)
    length = build.random.randint(1, width - start)
    mask, value = (1 << length) - 1, build.variable(kind)
    form = build.random.randrange(4)
    if form == 0:
        return build.binary("and", build.binary(build.choice(*SHIFTS), value, start), mask)
    if form == 1:
        return build.binary(build.choice("lshr", "ashr"), build.binary("shl", value, start), width - length)
    field = build.binary(build.choice("shl", "shl nuw"), build.binary("and", value, mask), start)
    if form == 2:
        return field
    rest = build.binary("and", build.variable(kind), ~(mask << start))
    return build.binary(build.choice("or", "or disjoint", "add nuw nsw"), rest, field)


def rotation(build):
    value = build.variable(build.integer_type())
    width = width_of(value.type)
    amount = build.random.randrange(width)
    other = build.choice(value, value, build.variable(value.type))
    return build.binary("or", build.binary("shl", value, amount), build.binary("lshr", other, -amount % width))


def multiply_add(build):
    kind = build.integer_type()
    extension = build.choice("zext", "sext", None)
    factors = [extended(build, kind, extension) for _ in range(2)] if extension else operands(build, kind)
    return build.binary(build.choice("add", "sub"), build.operand(kind), build.binary("mul", *factors))


def wide_intermediate(build):
    """High products, averages and clamps, as C writes them."""
    left, right = operands(build)
    width, extension = width_of(left.type), build.choice("zext", "sext")
    wide = [build.resize(value, f"i{2 * width}", extension) for value in (left, right)]
    operation = build.choice("mul", "mul", "add", "sub")
    keeps_sign = extension == "sext" and width > 1
    exact = build.binary(operation + (" nsw" if keeps_sign else ""), *wide)
    if build.chance(0.35):
        least = -(1 << width - 1) if extension == "sext" else 0
        exact = build.intrinsic("smax", exact, integer(exact.type, least))
        exact = build.intrinsic("smin", exact, integer(exact.type, least + (1 << width) - 1))
    else:
        amount = build.choice(width, width, width - 1) if operation == "mul" else 1
        exact = build.binary(build.choice("lshr", "ashr"), exact, amount)
    return build.resize(exact, left.type)


def exact_quotient(build):
    kind = build.choice("i32", "i64")
    factor = build.choice(2, 3, 8, 12, 24, 56, 100)
    is_signed = build.chance(0.5)
    small = build.binary("ashr" if is_signed else "lshr", build.variable(kind), 8)
    product = build.new_global(integer(kind, 0))
    build.line(f"store volatile {build.binary('mul nsw', small, factor)}, {product}")
    product = build.emit(kind, f"load volatile {kind}, {product}")
    return build.binary("sdiv exact" if is_signed else "udiv exact", product, factor)


def compare_and_select(build):
    left, right = operands(build)
    condition = build.binary("icmp " + build.choice(*PREDICATES), left, right)
    changed = build.choice(lambda: right, lambda: right, lambda: build.binary("add", left, 1),
                           lambda: build.binary("xor", left, -1), lambda: build.binary("sub", left, right),
                           lambda: build.binary("sub", integer(left.type, 0), left),
                           lambda: integer(left.type, build.choice(0, 1, -1)))()
    arms = [build.choice(left, left, integer(left.type, 0)), changed]
    build.random.shuffle(arms)
    return build.select(condition, *arms)


def carry_in(build):
    kind = build.integer_type()
    return build.binary(build.choice("add", "sub", "and", "or"), build.operand(kind), build.resize(comparison(build), kind))


STATEMENTS = [
    (arithmetic, 14), (comparison, 3), (shift, 5), (guarded_shift, 1), (division, 5), (resize, 3),
    (binary_intrinsic, 4), (saturating_shift, 1), (with_overflow, 3), (bit_counting, 4),
    (funnel_shift, 2), (three_way_comparison, 1), (combined_operand, 7), (bit_field, 4),
    (rotation, 1), (multiply_add, 3), (wide_intermediate, 3), (exact_quotient, 0.5),
    (compare_and_select, 4), (carry_in, 2),
]
