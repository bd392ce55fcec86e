"""Statements on memory and on aggregates."""
from .integers import comparison
from .values import Aggregate, Value, integer, width_of

BUFFER_SIZE = 192
BUFFER_ALIGNMENT = 16


def create_buffers(build):
    """Arrays of defined bytes. The function uses a global and a local one, its helpers two globals."""
    kind, suffix = f"[{BUFFER_SIZE} x i8]", f", align {BUFFER_ALIGNMENT}"
    for _ in range(2):
        contents = "".join(f"\\{build.random.getrandbits(8):02X}" for _ in range(BUFFER_SIZE))
        build.case.global_buffers.append(build.new_global(f'{kind} c"{contents}"', suffix))
    outer, other = build.case.global_buffers
    if build.chance(0.15):
        # So large a frame puts its slots beyond the reach of a short offset.
        padding = build.new_local(f"[{build.choice(600, 5000, 70000)} x i8]")
        build.line(f"store volatile i8 1, {padding}")
    if build.chance(0.1):
        size = build.binary("add", build.binary("and", build.unknown("i32"), 63), BUFFER_SIZE)
        local = build.emit("ptr", f"alloca i8, {size}{suffix}")
    else:
        local = build.new_local(kind, suffix)
    transfer(build, "memcpy", local, other, integer("i32", BUFFER_SIZE))
    build.buffers = [outer, local]


def observe_buffers(build):
    case = build.case
    if case.shared_size:
        buffer = case.shared_buffer(0)
        contents = "".join(f"\\{build.random.getrandbits(8):02X}" for _ in range(case.shared_size))
        case.definitions.append(f'{buffer.name} = global [{case.shared_size} x i8] c"{contents}", align 128')
        case.digests.append((buffer, case.shared_size, build.new_slots(8, f"the memory at {buffer.name}")))
    for buffer in build.buffers + build.case.global_buffers[1:]:
        with build.omissible():
            slots = build.new_slots(BUFFER_SIZE, f"the memory at {buffer.name}")
            transfer(build, "memcpy", slots, buffer, integer("i32", BUFFER_SIZE))


def transfer(build, name, destination, source, length, alignments=(1, 1)):
    spaces = "p0" if name == "memset" else "p0.p0"
    function = f"@llvm.{name}.{spaces}.{length.type}"
    build.case.declarations.add(f"declare void {function}(ptr, {source.type}, {length.type}, i1)")
    source = source if name == "memset" else f"ptr align {alignments[1]} {source.name}"
    build.line(f"call void {function}(ptr align {alignments[0]} {destination.name}, {source}, {length}, i1 false)")


def offset_by(build, element, base, *indices):
    flags = build.choice("", "inbounds ")
    return build.emit("ptr", f"getelementptr {flags}{element}, {base}, {', '.join(map(str, indices))}")


def small_index(build, is_signed):
    """From -4 to 3, or from 0 to 3."""
    kind = build.choice("i8", "i16", "i32", "i32", "i64")
    value = build.variable(kind)
    index = build.binary("ashr", value, width_of(kind) - 3) if is_signed else build.binary("and", value, 3)
    return build.resize(index, build.choice(kind, "i64"), "sext" if is_signed else None)


def address(build, size, base=None):
    """A pointer to `size` bytes of a buffer, and an alignment that it is sure to have."""
    if not base:
        base = build.choice(*build.buffers)
        if build.chance(0.15):
            base = build.select(comparison(build), *build.buffers)
    step = build.choice(1, 2, 4, 8, 16, min(size & -size or 1, 16), min(size & -size or 1, 16))
    scale = build.choice(0, step, step, 3 * step)
    scale = scale if 8 * scale + size <= BUFFER_SIZE else 0
    offset = build.random.randrange(4 * scale, BUFFER_SIZE - size - 3 * scale + 1, step)
    is_signed = build.chance(0.4)
    if scale and not is_signed and build.chance(0.5):
        base = offset_by(build, f"[{scale} x i8]", base, small_index(build, False))
        scale = 0
    pointer = offset_by(build, "i8", base, integer("i32", offset))
    if scale:
        pointer = offset_by(build, f"[{scale} x i8]", pointer, small_index(build, is_signed))
    return pointer, build.choice(step, step, step, 1)


def byte_sized_type(build):
    """The spare bits of the others are unspecified in memory."""
    kind = build.scalar_type()
    return kind if width_of(kind) % 8 == 0 and build.chance(0.7) else build.choice("i8", "i16", "i32")


def volatility(build):
    return "volatile " if build.chance(0.1) else ""


def load_from(build, kind, pointer, alignment):
    value = build.emit(kind, f"load {volatility(build)}{kind}, {pointer}, align {alignment}")
    return build.without_nan(value)


def store_to(build, value, pointer, alignment):
    build.line(f"store {volatility(build)}{build.without_nan(value)}, {pointer}, align {alignment}")


def load(build):
    kind = byte_sized_type(build)
    value = load_from(build, kind, *address(build, width_of(kind) // 8))
    return build.resize(value, build.integer_type()) if kind[0] == "i" and build.chance(0.5) else value


def store(build):
    kind = byte_sized_type(build)
    store_to(build, build.operand(kind), *address(build, width_of(kind) // 8))


def neighbours(build):
    """Accesses side by side, which may be paired, with others between that may overlap them."""
    kind, values = byte_sized_type(build), []
    size = width_of(kind) // 8
    base, alignment = address(build, 3 * size)
    for _ in range(build.random.randint(2, 5)):
        pointer = offset_by(build, "i8", base, integer("i32", size * build.random.randrange(3)))
        access = (pointer, min(alignment, size & -size))
        if build.chance(0.5):
            values.append(load_from(build, kind, *access))
        else:
            store_to(build, build.choice(build.operand(kind), *values), *access)
        if build.chance(0.2):
            store(build)
    return values


def memory_intrinsic(build):
    name = build.choice("memcpy", "memmove", "memset")
    size = build.choice(build.random.randint(0, 17), build.random.randint(0, 90), 8, 16, 32)
    length = integer(build.choice("i32", "i64"), size)
    if build.chance(0.25):
        length = build.binary("and", build.variable(length.type), size)
    buffers = build.random.sample(build.buffers, 2)
    destination, alignment = address(build, size, buffers[0])
    source, source_alignment = (build.operand("i8"), 1) if name == "memset" else address(
        build, size, buffers[name == "memcpy"])
    transfer(build, name, destination, source, length, (alignment, source_alignment))


def pointer_difference(build):
    base, kind = build.choice(*build.buffers), build.choice("i16", "i32", "i64")
    pointers = [address(build, 1, base)[0] for _ in range(2)]
    return [build.binary("sub", *(build.convert("ptrtoint", pointer, kind) for pointer in pointers)),
            build.binary("icmp " + build.choice("eq", "ult", "uge"), *pointers)]


def through_variable(build):
    """A value of any type, stored and loaded as that type."""
    kind = build.choice(build.scalar_type(), build.aggregate_type())
    pointer = build.new_local(kind) if build.chance(0.5) else build.new_global(build.constant(kind))
    build.line(f"store {volatility(build)}{build.operand(kind)}, {pointer}")
    if not isinstance(kind, str) and build.chance(0.5):
        index = build.random.randrange(len(kind.members))
        pointer = offset_by(build, kind, pointer, integer("i32", 0), integer("i32", index))
        kind = kind.members[index]
    return build.emit(kind, f"load {volatility(build)}{kind}, {pointer}")


def compose(build):
    kind = build.aggregate_type()
    indices = list(range(len(kind.members)))
    build.random.shuffle(indices)
    value = Value(kind, build.choice("poison", "undef"))
    if build.chance(0.4):
        value, indices = build.choice(build.operand(kind), Value(kind, "zeroinitializer")), indices[:1]
    for index in indices:
        value = build.emit(kind, f"insertvalue {value}, {build.operand(kind.members[index])}, {index}")
    return value


def take_apart(build):
    kinds = [value.type for value in build.pool if isinstance(value.type, Aggregate)]
    value = build.variable(build.choice(*kinds) if kinds else build.aggregate_type())
    return build.member(value, build.random.randrange(len(value.type.members)))


STATEMENTS = [
    (load, 6), (store, 6), (neighbours, 2), (memory_intrinsic, 2), (pointer_difference, 0.5),
    (through_variable, 2), (compose, 1.5), (take_apart, 1.5),
]
