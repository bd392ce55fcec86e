"""Each vector operation, at lane counts and types that take each path of legalisation, must compute
under QEMU what isel-run says, and write no byte past its result."""

import argparse
import random
import re
from dataclasses import dataclass, replace

import toolchain
from toolchain import Failure

QUICK_TYPES = "3xi8,6xfloat,nx2xi16"
ALL_TYPES = QUICK_TYPES + (
    ",5xi32,8xi1,1xi32,1xi64,2xi8,4xi8,8xi8,16xi8,24xi8,64xi8,2xi16,4xi16,7xi16,16xi16,64xi16,2xi32,3xi32,4xi32,32xi32"
    ",2xi64,3xi64,8xi64,2xi128,4xi24,8xi3,2xi1,3xi1,32xi1,2xfloat,4xfloat,2xdouble,3xdouble,4xhalf"
    ",nx1xi32,nx2xi64,nx4xi8,nx16xi8,nx4xi32,nx6xi32,nx8xi64,nx32xi16,nx2xi1,nx16xi1,nx32xi1"
    ",nx1xdouble,nx2xfloat,nx8xfloat,nx4xdouble,nx4xhalf,nx8xhalf,4xbfloat,nx2xbfloat,nx4xbfloat,nx8xbfloat")
FLOAT_WIDTHS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
VSCALE = 2
INPUT_SIZE = 4096


@dataclass(frozen=True)
class Vector:
    count: int
    lane: str
    scalable: bool = False

    def __str__(self):
        return f"<{'vscale x ' * self.scalable}{self.count} x {self.lane}>"

    @property
    def width(self):
        return FLOAT_WIDTHS.get(self.lane) or int(self.lane[1:])

    @property
    def suffix(self):
        letters = "bf" if self.lane == "bfloat" else "f" if self.lane in FLOAT_WIDTHS else "i"
        return f"{'nx' * self.scalable}v{self.count}{letters}{self.width}"

    def of(self, lane):
        return replace(self, lane=lane)

    def times(self, factor):
        return replace(self, count=int(self.count * factor))


def call(result, name, *arguments):
    return f"call {result} @llvm.{name}({', '.join(arguments)})"


def make_input(name, vector, offset):
    """Floats are small whole numbers, so that no order of rounding changes a sum."""
    source = vector.of("i8") if vector.lane in FLOAT_WIDTHS or vector.width % 8 else vector
    lines = f"%{name}.at = getelementptr i8, ptr %in, i32 {offset}; %{name}.raw = load {source}, ptr %{name}.at, align 1; "
    if vector.lane in FLOAT_WIDTHS:
        return lines + (f"%{name}.small = ashr {source} %{name}.raw, splat (i8 3); "
                        f"%{name} = sitofp {source} %{name}.small to {vector}")
    return lines + f"%{name} = {'bitcast' if source == vector else 'trunc'} {source} %{name}.raw to {vector}"


def integer_cases(t):
    both, lane = f"{t} %a, {t} %b", t.lane
    amounts = f"%n = urem {t} %b, splat ({lane} {t.width})" if t.width > 1 else f"%n = xor {t} %b, %b"
    for op in ("add", "sub", "mul", "and", "xor"):
        yield t, f"%r = {op} {t} %a, %b"
    for op in ("shl", "lshr", "ashr"):
        yield t, f"{amounts}; %r = {op} {t} %a, %n"
        yield t, f"%r = {op} {t} %a, splat ({lane} {t.width // 2})"
    for op in ("sdiv", "urem") if t.width > 2 else ():
        yield t, f"%h = lshr {t} %b, splat ({lane} 1); %d = or {t} %h, splat ({lane} 1); %r = {op} {t} %a, %d"
        yield t, f"%r = {op} {t} %a, splat ({lane} 3)"
    for op in ("smin", "umax", "sadd.sat", "usub.sat"):
        yield t, "%r = " + call(t, f"{op}.{t.suffix}", both)
    for op in ("abs", "ctlz", "cttz"):
        yield t, "%r = " + call(t, f"{op}.{t.suffix}", f"{t} %a", "i1 false")
    for op in ("ctpop", "bitreverse", *["bswap"] * (t.width % 16 == 0)):
        yield t, "%r = " + call(t, f"{op}.{t.suffix}", f"{t} %a")
    yield t, "%r = " + call(t, f"fshl.{t.suffix}", both, f"{t} %b")
    for op in ("sadd", "umul"):
        pair = f"{{{t}, {t.of('i1')}}}"
        yield t.of("i1"), f"%p = {call(pair, f'{op}.with.overflow.{t.suffix}', both)}; %r = extractvalue {pair} %p, 1"
    for predicate in ("ne", "sle", "ugt"):
        yield t, f"%c = icmp {predicate} {t} %a, %b; %r = select {t.of('i1')} %c, {both}"
    for width in (8, 16, 32, 64):
        other = t.of(f"i{width}")
        for op in ("sext", "zext") if width > t.width else ("trunc",) if width < t.width else ():
            yield other, f"%r = {op} {t} %a to {other}"
        yield other, f"%c = icmp slt {t} %a, %b; %r = zext {t.of('i1')} %c to {other}"
    for op, floats in (("sitofp", "float"), ("uitofp", "double")) if t.width <= 64 else ():
        yield t.of(floats), f"%r = {op} {t} %a to {t.of(floats)}"
    for op in ("add", "and", "xor", "smax", "umin", *["mul"] * (not t.scalable)):
        yield lane, "%r = " + call(lane, f"vector.reduce.{op}.{t.suffix}", f"{t} %a")
    if t.width >= 8:
        yield t, "%r = " + call(t, f"stepvector.{t.suffix}")


def float_cases(t):
    both, lane = f"{t} %a, {t} %b", t.lane
    for op in ("fadd", "fmul"):
        yield t, f"%r = {op} {t} %a, %b"
    yield t, f"%r = fneg {t} %a"
    yield t, f"%r = fdiv {t} %a, splat ({lane} 3.0)"
    for op in ("copysign", "minnum", "maximum"):
        yield t, "%r = " + call(t, f"{op}.{t.suffix}", both)
    yield t, "%r = " + call(t, f"fmuladd.{t.suffix}", both, f"{t} %a")
    for predicate in ("olt", "one", "uge", "uno", "ueq"):
        yield t, f"%c = fcmp {predicate} {t} %a, %b; %r = select {t.of('i1')} %c, {both}"
    for other, width in FLOAT_WIDTHS.items():
        if width != t.width:
            yield t.of(other), f"%r = {'fpext' if width > t.width else 'fptrunc'} {t} %a to {t.of(other)}"
    for other in map(t.of, ("i8", "i32", "i64")):
        yield other, f"%r = fptosi {t} %a to {other}"
        yield other, "%r = " + call(other, f"fptoui.sat.{other.suffix}.{t.suffix}", f"{t} %a")
    yield t.of(f"i{t.width}"), f"%r = bitcast {t} %a to {t.of(f'i{t.width}')}"
    yield t.of("i1"), "%r = " + call(t.of("i1"), f"is.fpclass.{t.suffix}", f"{t} %a", "i32 264")
    yield lane, "%r = " + call(lane, f"vector.reduce.fmax.{t.suffix}", f"{t} %a")
    # A sum in order, of lanes that cannot be counted, needs an instruction.
    for flags in ("reassoc ",) if t.scalable and lane == "bfloat" else ("", "reassoc "):
        yield lane, "%r = " + call(f"{flags}{lane}", f"vector.reduce.fadd.{t.suffix}", f"{lane} 1.0", f"{t} %a")


def movement_cases(t):
    both, lane, mask, double = f"{t} %a, {t} %b", t.lane, t.of("i1"), t.times(2)
    for index in (t.count - 1, "%i"):
        yield lane, f"%r = extractelement {t} %a, i32 {index}"
        yield t, f"%x = extractelement {t} %b, i32 0; %r = insertelement {t} %a, {lane} %x, i32 {index}"
    yield t, f"%r = shufflevector {t} %a, {t} poison, {t.of('i32')} zeroinitializer"
    yield t, f"%r = select {mask} %m, {both}"
    yield t, f"%c = icmp ult i32 %i, 2; %r = select i1 %c, {both}"
    yield t, "%r = " + call(t, f"vector.reverse.{t.suffix}", f"{t} %a")
    if t.scalable:
        yield t, "%r = " + call(t, f"experimental.vector.compress.{t.suffix}", f"{t} %a", f"{mask} %m", f"{t} %b")
    yield t, "%r = " + call(t, f"vector.splice.{t.suffix}", both, "i32 -1")
    zipped = call(double, f"vector.interleave2.{double.suffix}", both)
    yield double, f"%r = {zipped}"
    yield t, f"%z = {zipped}; %r = " + call(t, f"vector.extract.{t.suffix}.{double.suffix}", f"{double} %z", f"i64 {t.count}")
    yield double, f"%z = {zipped}; %r = " + call(double, f"vector.insert.{double.suffix}.{t.suffix}", f"{double} %z", f"{t} %a", "i64 0")
    yield t, (f"{make_input('w', double, 5)}; %p = {call(f'{{{t}, {t}}}', f'vector.deinterleave2.{double.suffix}', f'{double} %w')}"
              f"; %r = extractvalue {{{t}, {t}}} %p, 1")
    yield t, f"%r = call {t} @second({t} %a, i32 %i, {t} %b)"
    yield t, (f"br label %loop; loop:; %v = phi {t} [zeroinitializer, %entry], [%r, %loop]"
              f"; %k = phi i32 [0, %entry], [%next, %loop]; %s = {call(t, f'vector.reverse.{t.suffix}', f'{t} %v')}"
              f"; %r = select {mask} %m, {t} %a, {t} %s; %next = add i32 %k, 1; %more = icmp ult i32 %k, %i"
              "; br i1 %more, label %loop, label %done; done:")
    yield mask, "%r = " + call(mask, f"get.active.lane.mask.{mask.suffix}.i32", "i32 1", "i32 %i")
    if t.scalable:
        return
    generator = random.Random(t.count)
    for count in (t.count, t.count // 2 + 1):
        order = ", ".join(f"i32 {generator.randrange(2 * t.count)}" for _ in range(count))
        yield replace(t, count=count), f"%r = shufflevector {both}, <{count} x i32> <{order}>"
    bits = t.count * t.width
    yield f"i{bits}", f"%r = bitcast {t} %a to i{bits}"
    yield t, f"%x = load i{-(-bits // 8) * 8 + 8}, ptr %in, align 1; %y = trunc i{-(-bits // 8) * 8 + 8} %x to i{bits}; %r = bitcast i{bits} %y to {t}"
    if bits % 16 == 0:
        yield Vector(bits // 16, "i16"), f"%r = bitcast {t} %a to {Vector(bits // 16, 'i16')}"


def masked_cases(t):
    mask, pointers, indices = f"{t.of('i1')} %m", t.of("ptr"), t.of("i32")
    names = f"{t.suffix}.{'nx' * t.scalable}v{t.count}p0"
    steps = f"%s = {call(indices, f'stepvector.{indices.suffix}')}; %k = xor {indices} %s, splat (i32 1)"
    store = f"store {t} %b, ptr %out, align 1"
    yield t, "%r = " + call(t, f"masked.load.{t.suffix}.p0", "ptr align 8 %in", mask, f"{t} %b")
    yield t, (f"{steps}; %p = getelementptr {t.lane}, ptr %in, {indices} %k; %r = "
              + call(t, f"masked.gather.{names}", f"{pointers} align {min(t.width // 8, 8)} %p", mask, f"{t} %b"))
    yield None, f"{store}; " + call("void", f"masked.store.{t.suffix}.p0", f"{t} %a", "ptr align 8 %out", mask)
    yield None, (f"{store}; {steps}; %p = getelementptr {t.lane}, ptr %out, {indices} %k; "
                 + call("void", f"masked.scatter.{names}", f"{t} %a", f"{pointers} align {min(t.width // 8, 8)} %p", mask))


def cases_of(t):
    yield from float_cases(t) if t.lane in FLOAT_WIDTHS else integer_cases(t)
    yield from movement_cases(t)
    if t.width in (8, 16, 32, 64):
        yield from masked_cases(t)


def store_result(result):
    """Lanes that are not whole bytes are extended, as memory need not keep the bits between."""
    if result is None:
        return ""
    lane = result.lane if isinstance(result, Vector) else result
    if lane in FLOAT_WIDTHS or int(lane[1:]) % 8 == 0:
        return f"store {result} %r, ptr %out, align 1"
    wide = f"i{-(-int(lane[1:]) // 8) * 8}"
    wide = result.of(wide) if isinstance(result, Vector) else wide
    return f"%wide = sext {result} %r to {wide}; store {wide} %wide, ptr %out, align 1"


def program(t, cases):
    """Prints a checksum of the output after each case, in letters."""
    generator = random.Random(1)
    data = "".join(f"\\{generator.choice([0, 127, 128, 255, *generator.sample(range(256), 8)]):02X}" for _ in range(INPUT_SIZE))
    size = t.count * (VSCALE if t.scalable else 1) * max(2 * t.width // 8, 8) + 16
    inputs = "; ".join((make_input("a", t, 0), make_input("b", t, 1024), make_input("m", t.of("i1"), 2048)))
    functions = "".join(
        f"define void @case{number}(ptr %in, ptr %out, i32 %i) {{; entry:; {inputs}; {body}; {store_result(result)}; ret void; }};"
        for number, (result, body) in enumerate(cases))
    calls = "".join(f"call void @case{number}(ptr @in, ptr @out, i32 {t.count // 2}); call void @print();"
                    for number in range(len(cases)))
    return f"""@in = global [{INPUT_SIZE} x i8] c"{data}", align 128
        @out = global [{size} x i8] zeroinitializer, align 128
        declare i32 @putchar(i32)
        define void @print() {{; entry:; br label %sum
        sum:; %k = phi i32 [0, %entry], [%next, %sum]; %old = phi i32 [0, %entry], [%new, %sum]
          %p = getelementptr i8, ptr @out, i32 %k; %byte = load i8, ptr %p; store i8 85, ptr %p
          %word = zext i8 %byte to i32; %scaled = mul i32 %old, 1000003; %new = add i32 %scaled, %word
          %next = add i32 %k, 1; %more = icmp ult i32 %next, {size}; br i1 %more, label %sum, label %letter
        letter:; %shift = phi i32 [0, %sum], [%further, %letter]; %high = lshr i32 %new, %shift
          %digit = and i32 %high, 15; %code = add i32 %digit, 97; call i32 @putchar(i32 %code)
          %further = add i32 %shift, 4; %again = icmp ult i32 %further, 32; br i1 %again, label %letter, label %end
        end:; call i32 @putchar(i32 10); ret void; }}
        define {t} @second({t} %a, i32 %i, {t} %b) {{; ret {t} %b; }}
        {functions}
        define i32 @main() {{; {calls} ret i32 0; }}
        """.replace(";", "\n")


def check_type(scratch, config, t, level):
    cases, faults = list(cases_of(t)), []
    source = scratch / "cases.ll"
    while True:
        source.write_text(program(t, cases), encoding="utf-8")
        try:
            code = toolchain.isel_object(config, source, scratch / "cases.o", level)
            break
        except Failure as failure:
            place = re.search(r"cases\.ll:(\d+):\d+: (.*)", str(failure))
            before = source.read_text(encoding="utf-8").splitlines()[:int(place[1])] if place else []
            numbers = re.findall(r"define void @case(\d+)", "\n".join(before))
            if not numbers or len(faults) == 5:
                raise Failure("\n  ".join([*faults, str(failure)])) from None
            faults.append(f"{cases.pop(int(numbers[-1]))[1]}: {place[2]}")
    expected = toolchain.call(toolchain.BUILD / "isel-run", source, f"-vscale={VSCALE}").stdout.split()
    found = toolchain.run(config, toolchain.link(config, [code], scratch / "cases"), vscale=VSCALE).stdout.split()
    if len(expected) != len(cases) or len(found) != len(cases):
        raise Failure(f"{len(cases)} cases printed {len(expected)} lines in isel-run, and {len(found)} in QEMU")
    faults += [f"{body}: wrong" for (_, body), right, printed in zip(cases, expected, found) if right != printed]
    if faults:
        raise Failure("\n  ".join(["", *faults]))


def vector_named(name):
    *scalable, count, lane = name.split("x")
    return Vector(int(count), lane, bool(scalable))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("types", nargs="?", default=QUICK_TYPES, help="'all', or a list such as 3xi8,nx2xfloat")
    parser.add_argument("--level", choices=("0", "2"), default="2")
    options = parser.parse_args()
    types = [vector_named(name) for name in (ALL_TYPES if options.types == "all" else options.types).split(",")]
    toolchain.run_cases((f"{t} on {config.name}", check_type, config, t, f"-O{options.level}")
                        for config in toolchain.available_configs() for t in types
                        if not t.scalable or VSCALE in config.vscales)


if __name__ == "__main__":
    main()
