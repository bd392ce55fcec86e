"""Statements that move the lanes of vectors."""
from .values import Value, Vector, integer, listed
from .vectors import integer_vector, operands


def lane_count(build, kind, index_type):
    if not kind.scalable:
        return integer(index_type, kind.count)
    return build.binary("mul", build.call_intrinsic(index_type, "vscale"), kind.count)


def lane_index(build, kind):
    index_type, form = build.choice("i32", "i64"), build.random.randrange(5)
    if form == 0:
        return build.binary("urem", build.variable(index_type), lane_count(build, kind, index_type))
    if form == 1 and kind.scalable:
        return build.binary("sub", lane_count(build, kind, index_type), build.choice(1, min(2, kind.count)))
    return integer(index_type, build.random.randrange(kind.count))


def extract(build):
    value = build.variable(build.vector_type())
    return build.emit(value.type.lane, f"extractelement {value}, {lane_index(build, value.type)}")


def insert_at(build, vector, index):
    lane = build.operand(vector.type.lane)
    lane = build.tame(lane) if build.case.unit.flushes else lane
    return build.emit(vector.type, f"insertelement {vector}, {lane}, {index}")


def insert(build):
    kind = build.vector_type()
    if not kind.scalable and kind.count <= 16 and build.chance(0.3):
        vector = Value(kind, "poison")
        for index in range(kind.count):
            vector = insert_at(build, vector, integer("i32", index))
        return vector
    return insert_at(build, build.operand(kind), lane_index(build, kind))


def splat(build):
    kind = build.vector_type()
    first = insert_at(build, Value(kind, "poison"), integer("i64", 0))
    return build.emit(kind, f"shufflevector {first}, {kind} poison, {kind.of('i32')} zeroinitializer")


def steps(build):
    kind = integer_vector(build).of(build.choice("i8", "i16", "i32", "i64"))
    # Steps beyond what a lane holds are not specified.
    kind = kind.of("i16") if kind.lane == "i8" and kind.most_lanes() > 256 else kind
    result = build.binary("mul", build.call_intrinsic(kind, "stepvector"), build.choice(1, 2, -3, 100))
    return build.binary("add", result, build.operand(kind))


def shuffled(build, left, right, lanes):
    """None stands for a lane that is poison."""
    selector = listed(Vector(len(lanes), "i32", False), ["poison" if lane is None else lane for lane in lanes])
    return build.emit(left.type._replace(count=len(lanes)),
                      f"shufflevector {left}, {right or Value(left.type, 'poison')}, {selector}")


def permutation(build, count, length):
    """Most are what some instruction does, perhaps to groups of lanes, and perhaps spoilt."""
    pick = build.random.randrange
    group = build.choice(1, 1, 1, 2, 4)
    offset, odd, block = pick(2 * count), pick(2), build.choice(2, 4, 8)
    rule = build.choice(
        lambda i: pick(2 * count), lambda i: pick(count), lambda i: offset, lambda i: i + offset,
        lambda i: (i + offset) % count, lambda i: i + odd * length, lambda i: i ^ block - 1, lambda i: count - 1 - i,
        lambda i: 2 * i + odd, lambda i: i // 2 + (i % 2 * count + odd * count // 2) // group,
        lambda i: (i & -2) + odd + i % 2 * count // group, lambda i: i + pick(2) * count // group,
        lambda i: i // 2, lambda i: 3 * i + odd, lambda i: i)
    groups = [rule(i) for i in range(length)]
    lanes = [groups[i // group] * group + i % group for i in range(length)]
    if build.chance(0.2):
        lanes[pick(length)] = pick(2 * count)
    swap = count if build.chance(0.2) else 0
    return [(lane + swap) % (2 * count) for lane in lanes]


def shuffle(build):
    kind = build.vector_type()._replace(scalable=False)
    count = kind.count
    length = build.choice(count, count, count, 2 * count, (count + 1) // 2, build.vector_type().count)
    lanes = permutation(build, count, length)
    left, right = operands(build, kind)
    right = left if build.chance(0.15) else right
    if build.chance(0.7):
        return shuffled(build, left, right, lanes)
    # The compiler cannot know that the select discards the poison.
    kept = [build.chance(0.7) for _ in lanes]
    result = shuffled(build, left, right, [lane if keep else None for lane, keep in zip(lanes, kept)])
    flags = result.type.of("i8")
    loaded = build.emit(flags, f"load {flags}, {build.new_global(listed(flags, map(int, kept)))}")
    return build.select(build.binary("icmp ne", loaded, 0), result, build.operand(result.type))


def reverse_or_splice(build):
    kind = build.vector_type()
    if build.chance(0.4):
        return build.call_intrinsic(kind, "vector.reverse", build.variable(kind))
    offset = integer("i32", build.random.randrange(-kind.count, kind.count))
    build.case.declarations.add(f"declare {kind} @llvm.vector.splice.{kind.suffix()}({kind}, {kind}, i32)")
    return build.call_intrinsic(kind, "vector.splice." + kind.suffix(), *operands(build, kind), offset)


def piece(build):
    kind = build.vector_type()
    count = build.choice(*(kind.count // parts for parts in (1, 2, 2, 4, kind.count) if kind.count % parts == 0))
    part = kind._replace(count=count, scalable=kind.scalable and build.chance(0.6))
    index = integer("i64", build.random.randrange(0, kind.count, count))
    if build.chance(0.5):
        return build.call_intrinsic(part, "vector.extract", build.variable(kind), index)
    return build.call_intrinsic(kind, "vector.insert", build.operand(kind), build.variable(part), index)


def interleaved(build, fields):
    kind, factor = fields[0].type, len(fields)
    if kind.scalable or factor > 4 or build.chance(0.3):
        return build.call_intrinsic(kind._replace(count=factor * kind.count), f"vector.interleave{factor}", *fields)
    if factor > 2:
        both = range(2 * kind.count)
        fields = [shuffled(build, *fields[:2], both), shuffled(build, *(fields[2:] + [None])[:2], both)]
    return shuffled(build, *fields, [i % factor * kind.count + i // factor for i in range(factor * kind.count)])


def deinterleaved(build, whole, factor):
    """Some of the fields."""
    kind = whole.type._replace(count=whole.type.count // factor)
    wanted = sorted(build.random.sample(range(factor), build.choice(factor, build.random.randint(1, factor))))
    if kind.scalable or build.chance(0.3):
        fields = build.call_for_members((kind,) * factor, f"vector.deinterleave{factor}", whole)
        return [fields[field] for field in wanted]
    return [shuffled(build, whole, None, range(field, whole.type.count, factor)) for field in wanted]


def some_factor(build):
    return build.choice(2, 2, 3, 3, 4, 4, 2, 3, 4, build.random.randint(5, 8))


def interleave(build):
    kind, factor = build.vector_type(), some_factor(build)
    if build.chance(0.5):
        return interleaved(build, [build.operand(kind) for _ in range(factor)])
    return deinterleaved(build, build.variable(kind._replace(count=factor * kind.count)), factor)


STATEMENTS = [
    (extract, 4), (insert, 4), (splat, 3), (steps, 1), (shuffle, 10), (reverse_or_splice, 2), (piece, 2),
    (interleave, 1),
]
