"""Statements that load and store vectors. They share one buffer, so that their accesses overlap."""
from . import lanes
from .memory import offset_by, small_index
from .values import Value, integer, width_of
from .vectors import mask

SLACK = 16  # lanes by which an access may start beyond the buffer's own start


def stored_type(build):
    kind = build.vector_type()
    return kind if width_of(kind) in (8, 16, 32, 64) else kind.of(build.choice("i8", "i16", "i32"))


def address(build, kind):
    """A pointer to room for the vector, and an alignment that it is sure to have."""
    size = width_of(kind) // 8
    pointer = build.case.shared_buffer((2 * kind.most_lanes() + SLACK) * size)
    form = build.random.randrange(5)
    if form == 0:
        return pointer, build.choice(16, 128)
    if form == 1 and kind.count & (kind.count - 1) == 0:
        return offset_by(build, kind, pointer, integer("i64", 1)), size
    if form == 2:
        return offset_by(build, "i8", pointer, integer("i32", build.random.randrange(SLACK))), 1
    if form == 3:
        pointer = offset_by(build, kind.lane, pointer, small_index(build, False))
    return offset_by(build, kind.lane, pointer, integer("i32", build.random.randrange(SLACK - 3))), size


def aligned(pointer, alignment):
    return Value(f"{pointer.type} align {alignment}", pointer.name)


def addresses(build, kind):
    """One for each lane; some coincide."""
    size, spread = width_of(kind) // 8, build.choice(3, 63, 127)
    base = offset_by(build, kind.lane, build.case.shared_buffer(256 * size), integer("i32", 64))
    indices = build.binary("and", build.variable(kind.of(build.choice("i8", "i32", "i64"))), spread)
    indices = build.binary("sub", indices, 60) if build.chance(0.5) else indices
    if build.chance(0.3):
        indices = build.resize(indices, kind.of("i64"), "sext")
    return build.emit(kind.of("ptr"), f"getelementptr {kind.lane}, {base}, {indices}"), size


def load_whole(build, kind):
    pointer, alignment = address(build, kind)
    return build.emit(kind, f"load {kind}, {pointer}, align {alignment}")


def store_whole(build, value):
    pointer, alignment = address(build, value.type)
    build.line(f"store {value}, {pointer}, align {alignment}")


def load(build):
    kind, form = stored_type(build), build.choice("", "", "", "load", "load", "gather")
    if form:
        pointer = aligned(*(address if form == "load" else addresses)(build, kind))
        other = build.choice(Value(kind, "zeroinitializer"), build.operand(kind))
        value = build.call_intrinsic(kind, "masked." + form, pointer, mask(build, kind), other)
    else:
        value = load_whole(build, kind)
    if kind.lane[0] == "i" and build.chance(0.3):
        return build.resize(value, kind.of(build.choice("i16", "i32", "i64")))
    return build.tame(value)


def store(build):
    kind, form = stored_type(build), build.choice("", "", "", "store", "store", "scatter")
    value = build.without_nan(build.operand(kind))
    if kind.lane[0] == "i" and build.chance(0.3):
        value = build.resize(value, kind.of(build.choice("i8", "i16", "i32")))
    if form:
        pointer = aligned(*(address if form == "store" else addresses)(build, value.type))
        build.call_intrinsic("void", "masked." + form, value, pointer, mask(build, kind))
    else:
        store_whole(build, value)


def load_group(build):
    kind, factor = stored_type(build), lanes.some_factor(build)
    whole = load_whole(build, kind._replace(count=factor * kind.count))
    if build.chance(0.2):
        store(build)
    values = lanes.deinterleaved(build, whole, factor)
    if build.chance(0.2):
        values.append(build.emit(kind.lane, f"extractelement {whole}, i32 {build.random.randrange(whole.type.count)}"))
    return [build.tame(value) for value in values]


def store_group(build):
    kind = stored_type(build)
    fields = [build.without_nan(build.operand(kind)) for _ in range(lanes.some_factor(build))]
    store_whole(build, lanes.interleaved(build, fields))


def pack(build):
    kind = stored_type(build)._replace(scalable=False)
    kind = kind._replace(count=min(kind.count, 16))
    value, form = build.without_nan(build.variable(kind)), build.random.randrange(3)
    if form == 0:
        return build.call_intrinsic(kind, "experimental.vector.compress", value, mask(build, kind), build.operand(kind))
    pointer, _ = address(build, kind)
    if form == 1:
        return build.call_intrinsic("void", "masked.compressstore", value, pointer, mask(build, kind))
    return build.tame(build.call_intrinsic(kind, "masked.expandload", pointer, mask(build, kind), value))


def through_variable(build):
    kind = build.vector_type()
    pointer, volatility = build.new_local(kind), build.choice("", "volatile ")
    build.line(f"store {volatility}{build.operand(kind)}, {pointer}")
    return build.emit(kind, f"load {volatility}{kind}, {pointer}")


STATEMENTS = [(load, 6), (store, 6), (load_group, 3), (store_group, 3), (pack, 0.3), (through_variable, 1)]
