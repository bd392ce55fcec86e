"""Every scalar operation at many types, as IR functions with seeded inputs that are never poison.

A case reads its operands from @in and writes its result to @out. A driver runs each case on its
inputs, and prints a hash of the results.
"""

import random
from dataclasses import dataclass
from functools import lru_cache

SLOT_BITS = 256
ROWS = 48
WIDTHS = [1, 7, 8, 16, 24, 32, 33, 48, 64, 65, 96, 128, 160, 256]
# The width, and the bits of the fraction.
FLOATS = {"half": (16, 10), "bfloat": (16, 7), "float": (32, 23), "double": (64, 52),
          "fp128": (128, 112)}
SUFFIXES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64", "fp128": "f128"}


@dataclass(frozen=True)
class Case:
    name: str
    operands: tuple  # (type, domain) for %a, %b and %c
    result: str  # the type of %r
    body: str


def width_of(type_):
    return FLOATS[type_][0] if type_ in FLOATS else int(type_[1:])


def some_integer(rng, width):
    shift = rng.choice([0, width - 1, rng.randrange(width), rng.randrange(width) & ~31])
    value = rng.choice([0, 1 << shift, (1 << shift) - 1, (1 << shift) + 1, rng.getrandbits(width),
                        rng.getrandbits(width), rng.getrandbits(shift + 1),
                        rng.getrandbits(width) << shift])
    return rng.choice([value, value, -value, ~value]) % (1 << width)


def some_float(rng, type_, domain):
    """A domain of (limit, is_signed) keeps the magnitude below 2 ** limit."""
    width, fraction = FLOATS[type_]
    top = (1 << width - 1 - fraction) - 1
    bias, bits, sign = top // 2, some_integer(rng, fraction), rng.getrandbits(1)
    if isinstance(domain, tuple):
        limit = min(domain[0], bias + 1)
        exponent = bias + rng.choice([limit - 1, rng.randrange(-3, limit)])
        sign &= domain[1]
    else:
        near = rng.choice([-149, -127, -25, -24, -15, -14, 0, 0, 7, 8, 15, 16, 31, 32, 63, 64, 127])
        exponent = min(max(bias + near + rng.randrange(-1, 2), 0), top - 1)
        if rng.random() < 0.3:
            exponent, bits = rng.choice([(0, 0), (0, 0), (0, bits), (top, 0), (top, bits | 1)])
            if exponent == top and bits:
                bits |= 1 << fraction - 1
        if domain == "nonzero" and not exponent:
            bits |= 1
    return sign << width - 1 | exponent << fraction | bits


def some_value(rng, type_, domain):
    if type_ in FLOATS:
        return some_float(rng, type_, domain)
    width = width_of(type_)
    if domain == "amount":
        return rng.choice([rng.randrange(width), rng.randrange(width), rng.randrange(width) & ~31])
    value = some_integer(rng, width)
    while domain == "divisor" and value in (0, (1 << width) - 1):
        value = some_integer(rng, width)
    return value


@lru_cache(maxsize=None)
def input_rows(operands):
    """The bytes of @in for each run. What lies above an operand's width is noise."""
    rng = random.Random(repr(operands))
    data = b""
    for _ in range(ROWS):
        values = [some_value(rng, *operand) for operand in operands]
        if len(operands) > 1 and operands[0] == operands[1] and rng.random() < 0.25:
            values[1] = values[0] ^ rng.choice([0, 1 << width_of(operands[0][0]) - 1] +
                                               [1] * (operands[0][0] not in FLOATS))
        values = [value | rng.getrandbits(SLOT_BITS) << width_of(type_)
                  for value, (type_, _) in zip(values, operands)] + [0, 0]
        data += b"".join((value % (1 << SLOT_BITS)).to_bytes(SLOT_BITS // 8, "little")
                         for value in values[:3])
    return data


def plain(op, type_, *domains, result=None):
    names = ", ".join(["%a", "%b"][:len(domains)])
    return Case(f"{op} {type_}", tuple((type_, domain) for domain in domains), result or type_,
                f"%r = {op} {type_} {names}")


def intrinsic(name, type_, *domains, extra="", result=None):
    suffixes = ".".join(SUFFIXES.get(each, each) for each in [result, type_] if each)
    arguments = ", ".join(f"{type_} %{letter}" for letter in "abc"[:len(domains)])
    return Case(f"{name} {suffixes}{extra}", tuple((type_, domain) for domain in domains),
                result or type_,
                f"%r = call {result or type_} @llvm.{name}.{suffixes}({arguments}{extra})")


def conversion(op, source, result, domain="any"):
    return Case(f"{op} {source} to {result}", ((source, domain),), result,
                f"%r = {op} {source} %a to {result}")


def sequence(name, type_, body, count=2, result=None):
    return Case(f"{name} {type_}", ((type_, "any"),) * count, result or type_,
                body.replace("T", type_).replace("; ", "\n  "))


def flow_cases(type_):
    yield sequence("select", type_, "%c = load i8, ptr @in; %t = icmp slt i8 %c, 9; "
                   "%r = select i1 %t, T %a, T %b")
    yield sequence("phi", type_, "%c = load i8, ptr @in; %t = icmp slt i8 %c, 9; "
                   "br i1 %t, label %yes, label %end; yes:; br label %end; end:; "
                   "%p = phi T [%a, %yes], [%b, %entry]; "
                   "%z = phi T [%a, %yes], [zeroinitializer, %entry]; "
                   "%u = icmp slt i8 %c, 0; %s = select i1 %u, T %p, T %z; %r = freeze T %s")
    size = (width_of(type_) + 7) // 8
    for alignment in (1, 2, 4):
        place = f"ptr getelementptr (i8, ptr @spare, i32 {alignment}), align {alignment}"
        yield sequence(f"access aligned to {alignment}", type_,
                       f"store volatile T %a, {place}; %r = load volatile T, {place}", 1)
        yield sequence(f"bytes around a store aligned to {alignment}", type_,
                       "store i256 -1, ptr @spare; "
                       "store i256 -1, ptr getelementptr (i8, ptr @spare, i32 32); "
                       f"store volatile T %a, {place}; %r = load volatile i64, "
                       f"ptr getelementptr (i8, ptr @spare, i32 {alignment + size}), align 1",
                       1, "i64")


def integer_cases(width):
    type_ = f"i{width}"
    yield from flow_cases(type_)
    for op in "add sub mul and or xor".split():
        yield plain(op, type_, "any", "any")
    for predicate in "eq ne slt sle sgt sge ult ule ugt uge".split():
        yield plain(f"icmp {predicate}", type_, "any", "any", result="i1")
        for constant in (0, -1):
            yield sequence(f"icmp {predicate} {constant}", type_,
                           f"%r = icmp {predicate} T %a, {constant}", 1, "i1")
    amounts = sorted({1 % width, 32 % width, width // 2, width - 1})
    for op in "shl lshr ashr".split():
        yield plain(op, type_, "any", "amount")
        for amount in amounts:
            yield sequence(f"{op} by {amount}", type_, f"%r = {op} T %a, {amount}", 1)
    for name in ("fshl", "fshr"):
        yield intrinsic(name, type_, "any", "any", "any")
        yield sequence(f"rotate by {name}", type_, f"%r = call T @llvm.{name}.T(T %a, T %a, T %b)")
        for amount in amounts:
            yield intrinsic(name, type_, "any", "any", extra=f", {type_} {amount}")
    for sign in "su":
        for name in "min max add.sat sub.sat".split():
            yield intrinsic(sign + name, type_, "any", "any")
        yield intrinsic(f"{sign}shl.sat", type_, "any", "amount")
        yield intrinsic(f"{sign}cmp", type_, "any", "any", result="i8")
        for op in "add sub mul".split():
            yield sequence(f"{sign}{op}.with.overflow", type_,
                           f"%p = call {{T, i1}} @llvm.{sign}{op}.with.overflow.T(T %a, T %b); "
                           "%r = extractvalue {T, i1} %p, 1", result="i1")
    for name in "abs ctlz cttz".split():
        yield intrinsic(name, type_, "any", extra=", i1 false")
    for name in ["ctpop", "bitreverse"] + ["bswap"] * (width % 16 == 0):
        yield intrinsic(name, type_, "any")
    if width > 1:
        for name in ("ctlz", "cttz"):
            yield intrinsic(name, type_, "divisor", extra=", i1 true")
        for op in "sdiv udiv srem urem".split():
            yield plain(op, type_, "any", "divisor")
            yield sequence(f"{op} by 7", type_, f"%r = {op} T %a, 7", 1)
        yield sequence("loop", type_, "br label %loop; loop:; %p = phi T [1, %entry], [%q, %loop]; "
                       "%q = phi T [0, %entry], [%s, %loop]; %i = phi i8 [0, %entry], [%j, %loop]; "
                       "%s = add T %q, %a; %j = add i8 %i, 1; %t = icmp ult i8 %j, 4; "
                       "br i1 %t, label %loop, label %end; end:; %r = lshr T %p, 1", 1)
    for other in (f"i{other}" for other in WIDTHS if other > width):
        yield conversion("trunc", other, type_)
        for op in ("zext", "sext"):
            yield conversion(op, type_, other)
            yield sequence(f"load and {op} to {other}", type_,
                           f"store volatile T %a, ptr @spare; %v = load volatile T, ptr @spare; "
                           f"%r = {op} T %v to {other}", 1, other)
    for op in ("zext", "sext") if width <= SLOT_BITS // 2 else ():
        wide = f"i{2 * width}"
        product = f"%x = {op} T %a to {wide}; %y = {op} T %b to {wide}; %p = mul {wide} %x, %y; "
        yield sequence(f"product of {op}", type_, f"{product}%r = freeze {wide} %p", result=wide)
        yield sequence(f"high product of {op}", type_,
                       f"{product}%h = lshr {wide} %p, {width}; %r = trunc {wide} %h to T")


def float_bit_cases(type_):
    """Those that need no arithmetic on floats."""
    yield from flow_cases(type_)
    yield plain("fneg", type_, "any")
    yield intrinsic("fabs", type_, "any")
    yield intrinsic("copysign", type_, "any", "any")
    for mask in [1 << bit for bit in range(10)] + [3, 96, 504, 519, 448, 60, 0, 1023]:
        yield sequence(f"class {mask}", type_,
                       f"%r = call i1 @llvm.is.fpclass.{SUFFIXES[type_]}(T %a, i32 {mask})", 1, "i1")
    for width in (160, 256):
        yield conversion("sitofp", f"i{width}", type_)
        yield conversion("uitofp", f"i{width}", type_)
        yield conversion("fptosi", type_, f"i{width}", (width - 1, True))
        yield conversion("fptoui", type_, f"i{width}", (width, False))


def float_cases(type_, others):
    for op in "fadd fsub fmul".split():
        yield plain(op, type_, "any", "any")
    for predicate in "oeq one olt ole ogt oge ord ueq une ult ule ugt uge uno".split():
        yield plain(f"fcmp {predicate}", type_, "any", "any", result="i1")
    for name in "minimum maximum minimumnum maximumnum".split():
        yield intrinsic(name, type_, "any", "any")
    for name in ("minnum", "maxnum"):
        yield intrinsic(name, type_, "any", "nonzero")
    for width in (1, 8, 24, 32, 48, 64, 96, 128):
        integer = f"i{width}"
        for sign in "su":
            yield conversion(f"{sign}itofp", integer, type_)
            yield conversion(f"fpto{sign}i", type_, integer, (width - (sign == "s"), sign == "s"))
            yield intrinsic(f"fpto{sign}i.sat", type_, "any", result=integer)
    for other in others:
        if width_of(other) > width_of(type_):
            yield conversion("fpext", type_, other)
            yield conversion("fptrunc", other, type_)


def read_operand(letter, index, type_):
    """Volatile and too wide, so that the bits above a narrow value really are noise."""
    width = width_of(type_)
    loaded = f"i{next(whole for whole in (32, 64, 128, SLOT_BITS) if whole >= width)}"
    return [f"%{letter}.all = load volatile {loaded}, "
            f"ptr getelementptr (i8, ptr @in, i32 {index * SLOT_BITS // 8})",
            f"%{letter}.bits = {'bitcast' if loaded == f'i{width}' else 'trunc'} {loaded} "
            f"%{letter}.all to i{width}",
            f"%{letter} = bitcast i{width} %{letter}.bits to {type_}"]


def write_result(type_):
    """Every NaN is written as the same one."""
    integer = f"i{width_of(type_)}"
    lines = [f"%r.bits = bitcast {type_} %r to {integer}"]
    is_nan = "false"
    if type_ in FLOATS:
        lines += [f"%r.nan = call i1 @llvm.is.fpclass.{SUFFIXES[type_]}({type_} %r, i32 3)"]
        is_nan = "%r.nan"
    op = "bitcast" if width_of(type_) == SLOT_BITS else "zext"
    return lines + [f"%r.same = select i1 {is_nan}, {integer} -1, {integer} %r.bits",
                    f"%r.all = {op} {integer} %r.same to i{SLOT_BITS}",
                    f"store i{SLOT_BITS} %r.all, ptr @out", "ret void"]


def functions_text(cases):
    text = "".join(f"@{name} = global [96 x i8] zeroinitializer, align 32\n"
                   for name in ("in", "out", "spare"))
    for number, case in enumerate(cases):
        lines = [line for index, (type_, _) in enumerate(case.operands)
                 for line in read_operand("abc"[index], index, type_)]
        body = "\n  ".join(lines + [case.body] + write_result(case.result))
        text += f"\n; {case.name}\ndefine void @case{number}() {{\nentry:\n  {body}\n}}\n"
    return text


DRIVER = f"""
declare i32 @printf(ptr, ...)
@format = constant [4 x i8] c"%x\\0A\\00"

define void @run(ptr %case, ptr %rows) {{
entry:
  br label %row
row:
  %i = phi i32 [0, %entry], [%next_i, %done]
  %hash_before = phi i32 [0, %entry], [%hash, %done]
  %inputs = getelementptr [96 x i8], ptr %rows, i32 %i
  call void @llvm.memcpy.p0.p0.i32(ptr @in, ptr %inputs, i32 96, i1 false)
  call void %case()
  br label %word
word:
  %j = phi i32 [0, %row], [%next_j, %word]
  %so_far = phi i32 [%hash_before, %row], [%hash, %word]
  %place = getelementptr i32, ptr @out, i32 %j
  %bits = load i32, ptr %place
  %mixed = xor i32 %so_far, %bits
  %spread = mul i32 %mixed, 1664525
  %top = lshr i32 %spread, 15
  %hash = add i32 %spread, %top
  %next_j = add i32 %j, 1
  %has_words = icmp ult i32 %next_j, {SLOT_BITS // 32}
  br i1 %has_words, label %word, label %done
done:
  %next_i = add i32 %i, 1
  %has_rows = icmp ult i32 %next_i, {ROWS}
  br i1 %has_rows, label %row, label %end
end:
  call i32 (ptr, ...) @printf(ptr @format, i32 %hash)
  ret void
}}
"""


def driver_text(cases, numbers=None):
    """Runs the cases with those numbers, or all of them."""
    tables = {operands: f"@rows{number}"
              for number, operands in enumerate(dict.fromkeys(case.operands for case in cases))}
    text = DRIVER
    for operands, name in tables.items():
        data = input_rows(operands)
        escaped = "".join(f"\\{byte:02X}" for byte in data)
        text += f'{name} = constant [{len(data)} x i8] c"{escaped}"\n'
    calls = "".join(f"  call void @run(ptr @case{number}, ptr {tables[case.operands]})\n"
                    for number, case in enumerate(cases) if numbers is None or number in numbers)
    return f"{text}\ndefine i32 @main() {{\n{calls}  ret i32 0\n}}\n"
