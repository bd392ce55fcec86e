"""Statements on floats, whose results IEEE 754 fixes but for the bits of a NaN."""
from .integers import operands
from .values import float_zero, integer, intrinsic_suffix, power_of_two, width_of

PREDICATES = ("oeq", "one", "olt", "ole", "ogt", "oge", "ord",
              "ueq", "une", "ult", "ule", "ugt", "uge", "uno")
ROUNDINGS = ("floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint")


def float_type(build):
    return build.choice(*build.case.floats)


def operation_on(build, kind, *names):
    """One of those that the target's runtime can do."""
    return build.choice(*(name for name in names if name not in build.case.lacking[kind]))


def comparison(build):
    left, right = operands(build, float_type(build))
    right = build.choice(right, right, right, left, float_zero(left.type))
    return build.binary("fcmp " + build.choice(*PREDICATES), left, right)


def negated(build, value):
    return build.emit(value.type, f"fneg {value}")


def arithmetic(build):
    kind = float_type(build)
    operation = operation_on(build, kind, *("fadd", "fsub", "fmul", "fdiv") * 2, "frem")
    return build.binary(operation, *operands(build, kind))


def unary(build):
    value = build.variable(float_type(build))
    name = operation_on(build, value.type, "fneg", "fabs", "sqrt", *ROUNDINGS)
    return negated(build, value) if name == "fneg" else build.intrinsic(name, value)


def copy_sign(build):
    magnitude, sign = operands(build, float_type(build))
    return build.intrinsic("copysign", magnitude, build.without_nan(sign))


def extreme(build):
    left, right = operands(build, float_type(build))
    name = operation_on(build, left.type, "minnum", "maxnum", "minimum", "maximum", "select")
    if name == "select":
        return build.select(build.binary("fcmp " + build.choice(*PREDICATES), left, right), left, right)
    result = build.intrinsic(name, left, right)
    # Either zero may come of minnum and maxnum; adding zero makes it the positive one.
    return build.binary("fadd", result, float_zero(left.type)) if name.endswith("num") else result


def multiply_add(build):
    kind = float_type(build)
    form = operation_on(build, kind, "separate", "fmuladd", "fma")
    terms = [*operands(build, kind), build.operand(kind)]
    if form == "fmuladd":
        # The product is exact, so fusing changes nothing.
        terms[:2] = [build.convert("sitofp", build.variable("i5"), kind) for _ in range(2)]
    terms = [negated(build, term) if build.chance(0.25) else term for term in terms]
    if form == "separate":
        result = build.binary(build.choice("fadd", "fsub"), terms[2], build.binary("fmul", *terms[:2]))
    else:
        result = build.intrinsic(form, *terms)
    return negated(build, result) if build.chance(0.2) else result


def resize(build):
    value, kind = build.variable(float_type(build)), float_type(build)
    if kind != value.type:
        return build.convert("fpext" if width_of(kind) > width_of(value.type) else "fptrunc", value, kind)
    return negated(build, value)


def from_integer(build):
    return build.convert(build.choice("sitofp", "uitofp"), build.variable(build.integer_type()), float_type(build))


def to_integer(build):
    value, kind = build.variable(float_type(build)), build.integer_type()
    operation = build.choice("fptosi", "fptoui")
    if build.chance(0.5):
        return build.intrinsic(operation + ".sat", value, result=kind)
    magnitude = build.intrinsic("fabs", value)
    limit = power_of_two(value.type, width_of(kind) - (operation == "fptosi"))
    result = build.convert(operation, value if operation == "fptosi" else magnitude, kind)
    return build.select(build.binary("fcmp olt", magnitude, limit), result, build.operand(kind))


def reinterpret(build):
    kind = float_type(build)
    bits = f"i{width_of(kind)}"
    if build.chance(0.5):
        return build.convert("bitcast", build.without_nan(build.variable(kind)), bits)
    return build.without_nan(build.convert("bitcast", build.variable(bits), kind))


def classify(build):
    value = build.variable(float_type(build))
    mask = build.random.getrandbits(8) << 2 | build.choice(0, 3)
    return build.call_external("i1", "llvm.is.fpclass." + intrinsic_suffix(value.type), value, integer("i32", mask))


STATEMENTS = [
    (arithmetic, 10), (comparison, 3), (unary, 4), (copy_sign, 1), (extreme, 2), (multiply_add, 3),
    (resize, 2), (from_integer, 3), (to_integer, 4), (reinterpret, 2), (classify, 1),
]
