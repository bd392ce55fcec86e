"""Statements that choose, branch, loop and call. Every loop counts down, so every program ends."""
from . import floats, integers, memory
from .builder import Builder
from .values import Value, integer, is_integer, random_number, width_of

DEPTH_LIMIT = 3


def condition(build):
    form = build.random.randrange(10)
    if form == 0:
        return build.variable("i1")
    if form == 1:
        return build.binary(build.choice("and", "or", "xor"), condition(build), condition(build))
    if form == 2:
        arms = [condition(build), integer("i1", build.chance(0.5))]
        build.random.shuffle(arms)
        return build.select(condition(build), *arms)
    return (floats if form < 5 and build.case.floats else integers).comparison(build)


def select(build):
    shared = condition(build)
    kinds = [build.any_type() for _ in range(build.choice(1, 1, 2, 3))]
    return [build.select(shared, build.operand(kind), build.operand(kind)) for kind in kinds]


def freeze(build):
    value = build.variable(build.any_type())
    return build.emit(value.type, f"freeze {value}")


def body(build, size):
    if build.depth < DEPTH_LIMIT:
        build.statements(build.random.randint(0, size))


def phi_line(value, incoming):
    sources = ", ".join(f"[ {source.name}, %{block} ]" for source, block in incoming)
    return f"  {value.name} = phi {value.type} {sources}"


def phis(build, edges):
    """Each edge is its values and the block that it leaves."""
    results = [build.new_value(value.type) for value in edges[0][0]]
    for index, result in enumerate(results):
        build.lines.append(phi_line(result, [(values[index], block) for values, block in edges]))
    return results


def some_types(build, most):
    return [build.any_type() for _ in range(build.random.randint(1, most))]


def arms(build, labels, join, kinds, size):
    edges = []
    for label in labels:
        build.start_block(label)
        with build.scope():
            body(build, size)
            values = [build.operand(kind) for kind in kinds]
        edges.append((values, build.block))
        build.line(f"br label %{join}")
    return edges


def diamond(build):
    kinds = some_types(build, 3)
    first, second, join = (build.new_name("b") for _ in range(3))
    test, is_triangle = condition(build), build.chance(0.4)
    edges = [([build.operand(kind) for kind in kinds], build.block)] if is_triangle else []
    build.line(f"br {test}, label %{first}, label %{join if is_triangle else second}")
    edges += arms(build, [first] if is_triangle else [first, second], join, kinds, 3)
    build.start_block(join)
    return phis(build, edges)


def switch_cases(build, kind):
    """Dense, clustered or sparse; and a value that often hits one."""
    width, count = width_of(kind), build.choice(2, 4, 7, 12, 30)
    starts = [build.choice(0, random_number(build.random, width))
              for _ in range(build.choice(1, 1, 2, count))]
    spread = 2 * count // len(starts)
    cases = {(build.choice(*starts) + build.random.randrange(spread)) % (1 << width) for _ in range(count)}
    near = build.binary("and", build.variable(kind), (1 << spread.bit_length()) - 1)
    value = build.binary("add", near, build.choice(*starts) - build.choice(0, 1))
    return sorted(cases), value if build.chance(0.85) else build.variable(kind)


def switch(build):
    kind, kinds, join = build.integer_type(), some_types(build, 2), build.new_name("b")
    cases, value = switch_cases(build, kind)
    build.random.shuffle(cases)
    labels = [build.new_name("b") for _ in range(build.random.randint(1, min(len(cases), 6)))]
    targets = labels + [build.choice(join, *labels) for _ in range(len(cases) + 1 - len(labels))]
    direct = [([build.operand(each) for each in kinds], build.block)] * targets.count(join)
    table = " ".join(f"{integer(kind, case)}, label %{target}" for case, target in zip(cases, targets))
    build.line(f"switch {value}, label %{targets[-1]} [ {table} ]")
    edges = arms(build, labels, join, kinds, 1)
    build.start_block(join)
    return phis(build, edges + direct)


def computed_jump(build):
    kinds = some_types(build, 2)
    first, second, join = (build.new_name("b") for _ in range(3))
    addresses = [Value("ptr", f"blockaddress({build.name}, %{label})") for label in (first, second)]
    build.line(f"indirectbr {build.select(condition(build), *addresses)}, [label %{first}, label %{second}]")
    edges = arms(build, [first, second], join, kinds, 1)
    build.start_block(join)
    return phis(build, edges)


def trip_count(build):
    kind = build.choice("i8", "i32", "i32", "i64")
    if build.chance(0.4):
        return integer(kind, build.random.randint(1, 5))
    return build.binary("add", build.binary("and", build.variable(kind), 3), 1)


def next_values(build, carried):
    """Some phis take each other's values, which makes cycles of copies."""
    values = []
    for value in carried:
        form = build.random.randrange(3)
        if form == 0:
            values.append(build.choice(*(other for other in carried if other.type == value.type)))
        elif form == 1 and is_integer(value.type):
            values.append(build.binary(build.choice("add", "xor", "sub"), value, build.operand(value.type)))
        else:
            values.append(build.operand(value.type))
    return values


class Header:
    """A block whose phis are a counter and then the carried values, and whose edges come later."""

    def __init__(self, build, kinds):
        self.label = build.new_name("b")
        self.values = [build.new_value(kind) for kind in kinds]
        self.edges = []
        self.position = None

    def fill(self, build, onward, exit_label):
        """Ends in a branch to `onward` or the exit; yields the edge to the exit."""
        build.start_block(self.label)
        self.position = len(build.lines)
        build.lines += [""] * len(self.values)
        with build.scope():
            build.pool += self.values[1:]
            body(build, 5)
            counter = build.binary("add nsw", self.values[0], -1)
            values = next_values(build, self.values[1:])
            goes_on = build.binary(build.choice("icmp ne", "icmp sgt"), counter, 0)
            if build.chance(0.2):
                goes_on = build.binary("and", goes_on, condition(build))
        build.line(f"br {goes_on}, label %{onward.label}, label %{exit_label}")
        onward.edges.append(([counter] + values, build.block))
        # Leaving with a phi's old value keeps it live beside its new one.
        return [build.choice(*pair) for pair in zip(values, self.values[1:])], build.block

    def finish(self, build):
        for index, value in enumerate(self.values):
            incoming = [(values[index], block) for values, block in self.edges]
            build.lines[self.position + index] = phi_line(value, incoming)


def loop(build):
    """With two headers, either of which may be entered first, the loop is irreducible."""
    start = [trip_count(build)] + [build.operand(kind) for kind in some_types(build, build.choice(3, 3, 8, 36))]
    headers = [Header(build, [value.type for value in start]) for _ in range(build.choice(1, 1, 1, 2))]
    labels = ", ".join(f"label %{header.label}" for header in headers)
    build.line(f"br {condition(build)}, {labels}" if len(headers) > 1 else f"br {labels}")
    exit_label = build.new_name("b")
    for header in headers:
        header.edges.append((start, build.block))
    exits = [header.fill(build, onward, exit_label) for header, onward in zip(headers, reversed(headers))]
    for header in headers:
        header.finish(build)
    build.start_block(exit_label)
    return phis(build, exits)


def call_text(build, result_type, callee, kinds):
    arguments = ", ".join(str(build.operand(kind)) for kind in kinds)
    if build.chance(0.25):
        callee = build.emit("ptr", f"load ptr, {build.new_global(Value('ptr', callee))}").name
    return f"call {result_type} {callee}({arguments})"


def define_function(case, kinds, result_type, size, depth=0):
    """Yields its name."""
    build = Builder(case, kinds, depth)
    if not depth:
        memory.create_buffers(build)
    build.statements(size)
    ends_in_call = depth < DEPTH_LIMIT and result_type != "void" and build.chance(0.3)
    result = "void" if result_type == "void" or ends_in_call else build.operand(result_type)
    build.observe_unused(0)
    if not depth:
        memory.observe_buffers(build)
    if ends_in_call:
        result = call(build, result_type, "tail ")
    build.line(f"ret {result}")
    build.define(result_type, build.choice("", "internal "))
    return build.name


def call(build, result_type=None, prefix=""):
    kinds = some_types(build, build.choice(3, 3, 8, 20))
    result_type = result_type or build.any_type()
    size = build.random.randint(0, 4) if build.depth < DEPTH_LIMIT else 0
    callee = define_function(build.case, kinds, result_type, size, build.depth + 1)
    return build.emit(result_type, prefix + call_text(build, result_type, callee, kinds))


STATEMENTS = [
    (select, 4), (freeze, 0.5), (diamond, 4), (switch, 2), (computed_jump, 0.3), (loop, 3.5), (call, 2.5),
]
