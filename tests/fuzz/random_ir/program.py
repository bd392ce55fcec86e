"""A whole program: `main` calls each case with several sets of arguments, and prints @results."""
import re
from collections import Counter

from . import control, floats, integers, lanes, memory, vector_memory, vectors
from .builder import SLOT_SIZE, Case
from .values import random_constant

CASE_COUNT = 4
CALLS_PER_CASE = 3

# Prints each word of @results as a line of hexadecimal, with no more than any target can do.
PRINTER = """
declare i32 @putchar(i32)

@digits = internal constant [16 x i8] c"0123456789abcdef"

define internal void @print_results(i32 %size) nounwind {
entry:
  br label %byte
byte:
  %index = phi i32 [ 0, %entry ], [ %next, %end ]
  %position = xor i32 %index, 7
  %address = getelementptr i8, ptr @results, i32 %position
  %narrow = load i8, ptr %address
  store i8 0, ptr %address
  %value = zext i8 %narrow to i32
  %high = lshr i32 %value, 4
  %low = and i32 %value, 15
  call void @print_digit(i32 %high)
  call void @print_digit(i32 %low)
  %next = add i32 %index, 1
  %column = and i32 %next, 7
  %line_ends = icmp eq i32 %column, 0
  br i1 %line_ends, label %newline, label %end
newline:
  call i32 @putchar(i32 10)
  br label %end
end:
  %more = icmp ult i32 %next, %size
  br i1 %more, label %byte, label %done
done:
  ret void
}

define internal void @print_digit(i32 %value) nounwind {
  %address = getelementptr i8, ptr @digits, i32 %value
  %narrow = load i8, ptr %address
  %digit = zext i8 %narrow to i32
  call i32 @putchar(i32 %digit)
  ret void
}
"""

# Fowler, Noll and Vo's hash, a word at a time, with a shift so that high bits count too.
DIGEST = """
define internal void @digest(ptr %buffer, i32 %size, ptr %slot) nounwind {
entry:
  br label %word
word:
  %index = phi i32 [ 0, %entry ], [ %next, %word ]
  %so_far = phi i32 [ 0, %entry ], [ %hash, %word ]
  %address = getelementptr i8, ptr %buffer, i32 %index
  %value = load i32, ptr %address
  %mixed = xor i32 %so_far, %value
  %product = mul i32 %mixed, 16777619
  %high = lshr i32 %product, 15
  %hash = xor i32 %product, %high
  %next = add i32 %index, 4
  %more = icmp ult i32 %next, %size
  br i1 %more, label %word, label %done
done:
  store i32 %hash, ptr %slot
  ret void
}"""

NAME = re.compile(r"[%@][\w.]+")
REMOVABLE_LINE = re.compile(r"  (%v\d+) = (?!(tail )?call .*[ ](%v|@case)|load volatile).*")
DEFINED_NAME = re.compile(r"@[\w.]+")


def without_unused(definitions, roots):
    """Drops the instructions, functions and variables that nothing names."""
    while True:
        counts = Counter(NAME.findall("\n".join(definitions + roots)))

        def is_live(line):
            match = REMOVABLE_LINE.fullmatch(line)
            return not match or counts[match[1]] > 1

        def is_named(text):
            name = DEFINED_NAME.search(text)[0]
            return counts[name] > NAME.findall(text).count(name)

        kept = ["\n".join(filter(is_live, text.split("\n"))) for text in definitions if is_named(text)]
        if kept == definitions:
            return kept
        definitions = kept


class Program:
    """`float_types` maps those to use to the operations to avoid on them. With a VectorUnit, it
    is mostly about vectors. `lines[i]` is the case that prints line i of the output, and what the line means."""

    def __init__(self, seed, float_types, unit=None, cases=range(CASE_COUNT), omitted=frozenset()):
        self.lines = []
        self.statement_count = 0
        definitions, declarations, calls, most_slots = [], set(), [], 1
        for number in cases:
            case = Case(f"case{number}", seed, float_types, omitted, unit)
            calls += self.add_case(number, case)
            definitions += case.definitions
            declarations |= case.declarations
            most_slots = max(most_slots, len(case.slots))
            self.statement_count = max(self.statement_count, case.statement_count)
        self.text = "\n".join([
            f"@results = global [{most_slots} x i64] zeroinitializer, align {SLOT_SIZE}",
            *without_unused(definitions + sorted(declarations) + [DIGEST], calls), PRINTER,
            "define i32 @main() nounwind {", *calls, "  ret i32 0", "}", ""])

    def add_case(self, number, case):
        random = case.random
        weights = integers.STATEMENTS + memory.STATEMENTS + control.STATEMENTS
        weights += floats.STATEMENTS if case.floats else []
        if case.unit:
            weights = [(kind, weight / 20) for kind, weight in weights] + control.STATEMENTS
            weights += vectors.STATEMENTS + lanes.STATEMENTS + vector_memory.STATEMENTS
            weights += vectors.FLOAT_STATEMENTS if case.float_lanes else []
        # Each case favours some statements, which then meet each other more often.
        case.statement_kinds = [(kind, weight * random.choice((0.3, 1, 1, 3))) for kind, weight in weights]
        kinds = [random.choice(case.integers + case.floats) for _ in range(random.randint(2, 8))]
        name = control.define_function(case, kinds, "void", random.choice((6, 12, 24) if case.unit else (8, 20, 40)))
        uses = Counter(NAME.findall("\n".join(case.definitions)))
        digests = [f"  call void @digest({buffer}, i32 {size}, {slot})"
                   for buffer, size, slot in case.digests if uses[buffer.name] > 1]
        calls = []
        for call in range(CALLS_PER_CASE):
            arguments = ", ".join(str(random_constant(random, kind)) for kind in kinds)
            calls += [f"  call void {name}({arguments})", *digests,
                      f"  call void @print_results(i32 {len(case.slots) * SLOT_SIZE})"]
            self.lines += [(number, f"{slot}, after call {call + 1} of {name}") for slot in case.slots]
        return calls
