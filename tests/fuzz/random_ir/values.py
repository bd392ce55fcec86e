"""Types, values, and the constants at which code goes wrong."""
from collections import namedtuple

# The width, and the bits of the fraction.
FLOAT_FORMATS = {"half": (16, 10), "float": (32, 23), "double": (64, 52), "fp128": (128, 112)}
VSCALE_LIMIT = 16


class Value(namedtuple("Value", "type name")):
    def __str__(self):
        return f"{self.type} {self.name}"


class Aggregate(namedtuple("Aggregate", "members is_array")):
    def __str__(self):
        if self.is_array:
            return f"[{len(self.members)} x {self.members[0]}]"
        return "{ " + ", ".join(map(str, self.members)) + " }"


class Vector(namedtuple("Vector", "count lane scalable")):
    def __str__(self):
        return f"<{'vscale x ' * self.scalable}{self.count} x {self.lane}>"

    def of(self, lane):
        return self._replace(lane=lane)

    def most_lanes(self):
        return self.count * (VSCALE_LIMIT if self.scalable else 1)

    def suffix(self):
        return f"{'nx' * self.scalable}v{self.count}{intrinsic_suffix(self.lane)}"


def lane_of(kind):
    return kind.lane if isinstance(kind, Vector) else kind


def with_lane(kind, lane):
    return kind.of(lane) if isinstance(kind, Vector) else lane


def repeated(kind, lane):
    return Value(kind, f"splat ({lane})")


def listed(kind, names):
    return Value(kind, "<" + ", ".join(f"{kind.lane} {name}" for name in names) + ">")


def is_float(kind):
    return kind in FLOAT_FORMATS


def is_integer(kind):
    return isinstance(kind, str) and kind.startswith("i")


def width_of(kind):
    """Of a scalar, or of a vector's lanes."""
    kind = lane_of(kind)
    return FLOAT_FORMATS[kind][0] if is_float(kind) else int(kind[1:])


def intrinsic_suffix(kind):
    return f"f{width_of(kind)}" if is_float(kind) else kind


def integer(kind, number):
    if isinstance(kind, Vector):
        return repeated(kind, integer(kind.lane, number))
    width = width_of(kind)
    number %= 1 << width
    if width == 1:
        return Value(kind, "true" if number else "false")
    return Value(kind, str(number - (number >> (width - 1) << width)))


def random_number(random, width):
    position = random.randrange(width)
    word_edge = random.choice((7, 8, 12, 15, 16, 31, 32, 63, 64, width - 1))
    number = random.choice((
        random.randint(0, 4),
        random.randint(0, 300),
        (1 << position) + random.randint(-1, 1),
        (1 << word_edge) + random.randint(-2, 1),
        ((1 << random.randint(1, width)) - 1) << position,
        random.getrandbits(random.choice((8, 12, 16))) << position,
        random.getrandbits(8) * int("01" * width, 16),
        random.getrandbits(position + 1),
        random.getrandbits(width),
        random.getrandbits(width),
    ))
    return (-number if random.random() < 0.3 else number) % (1 << width)


def float_from_fields(kind, negative, exponent, fraction):
    """The exponent is unbiased, and is clamped to those of the subnormals and the infinities."""
    width, fraction_width = FLOAT_FORMATS[kind]
    bias = (1 << (width - fraction_width - 2)) - 1
    stored = max(0, min(exponent + bias, 2 * bias + 1))
    if kind == "float":
        # LLVM writes a float as the double of the same value.
        if stored == 2 * bias + 1 or (stored, fraction) == (0, 0):
            return float_from_fields("double", negative, 9999 if stored else -9999,
                                     fraction << 29)._replace(type=kind)
        shift = 0 if stored else 24 - fraction.bit_length()
        return float_from_fields("double", negative, max(stored, 1) - bias - shift,
                                 (fraction << shift) % (1 << 23) << 29)._replace(type=kind)
    bits = negative << (width - 1) | stored << fraction_width | fraction
    if kind == "fp128":
        return Value(kind, f"0xL{bits % (1 << 64):016X}{bits >> 64:016X}")
    return Value(kind, f"0xH{bits:04X}" if kind == "half" else f"0x{bits:016X}")


def power_of_two(kind, exponent):
    if isinstance(kind, Vector):
        return repeated(kind, power_of_two(kind.lane, exponent))
    return float_from_fields(kind, False, exponent, 0)


def float_zero(kind):
    return power_of_two(kind, -99999)


def random_float(random, kind):
    """Never a signalling NaN."""
    width, fraction_width = FLOAT_FORMATS[kind]
    bias = (1 << (width - fraction_width - 2)) - 1
    fraction = random.choice((random_number(random, fraction_width),
                              random.getrandbits(4) << (fraction_width - 4)))
    exponent = random.choice((random.randint(-3, 6),) * 4 + (
        random.choice((7, 8, 15, 16, 31, 32, 63, 64, fraction_width)) - random.randint(0, 1),
        random.randint(-bias, bias), random.choice((-bias, 1 - bias, bias, bias + 1))))
    if exponent > bias:
        fraction = random.getrandbits(1) << (fraction_width - 1)
    elif random.random() < 0.06:
        exponent, fraction = -bias, 0
    return float_from_fields(kind, random.random() < 0.4, exponent, fraction)


def random_lane(random, kind):
    """No float is subnormal, or so small that a sum could be."""
    if not is_float(kind):
        return random_constant(random, kind)
    fraction_width = FLOAT_FORMATS[kind][1]
    if random.random() < 0.1:
        exponent, fraction = random.choice(((-99999, 0), (-99999, 0), (99999, 0), (99999, 1 << fraction_width - 1)))
    else:
        exponent = random.choice((random.randint(-3, 6), random.randint(-3, 15)))
        fraction = random.choice((random.getrandbits(fraction_width), random.getrandbits(4) << fraction_width - 4))
    return float_from_fields(kind, random.random() < 0.4, exponent, fraction)


def random_constant(random, kind):
    if isinstance(kind, Vector):
        if kind.scalable or random.random() < 0.6:
            return repeated(kind, random_lane(random, kind.lane))
        return listed(kind, [random_lane(random, kind.lane).name for _ in range(kind.count)])
    if isinstance(kind, Aggregate):
        members = ", ".join(str(random_constant(random, member)) for member in kind.members)
        return Value(kind, f"[{members}]" if kind.is_array else f"{{ {members} }}")
    if is_float(kind):
        return random_float(random, kind)
    return integer(kind, random_number(random, width_of(kind)))
