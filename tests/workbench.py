"""Plants faults in descriptions for isel-gen --check to catch, and reads what --emit=html and
isel-llc -explain say. Arguments narrow the cases to those whose names hold one of them."""

import os
import re
import sys
import textwrap
from html.parser import HTMLParser

import toolchain
from toolchain import BUILD, SOURCE, Failure

PRELUDE = SOURCE / "tdesc/prelude"
MINIMAL = (toolchain.TESTS / "minimal.tdesc").read_text(encoding="utf-8").replace(
    'include "prelude.tdesc"', 'include "prelude.tdesc"\nlet Word = i32')
FIRST_ADDED_LINE = MINIMAL.count("\n") + 1
BINARY = '"{d: R}, {a: R}, {b: R}"'


def expect(text, *patterns, absent=()):
    for pattern in patterns:
        if not re.search(pattern, text, re.M):
            raise Failure(f"no match for {pattern!r} in\n{text[-1500:]}")
    for pattern in absent:
        if re.search(pattern, text, re.M):
            raise Failure(f"a match for {pattern!r} in\n{text[-3000:]}")


def generate(path, *flags, status=0):
    done = toolchain.call(BUILD / "isel-gen", "-I", PRELUDE, *flags, path, check=False)
    if done.returncode != status:
        raise Failure(f"exit status {done.returncode}\n{done.stdout[-3000:]}{done.stderr}")
    return done


def write(scratch, name, text):
    (scratch / name).write_text(text, encoding="utf-8")
    return scratch / name


def compile_ir(scratch, ir, *flags, description=None):
    if description:
        for path in PRELUDE.iterdir():
            write(scratch, path.name, path.read_text(encoding="utf-8"))
        flags = (f"-target-file={write(scratch, 'toy.tdesc', description)}", *flags)
    return toolchain.call(BUILD / "isel-llc", *flags, write(scratch, "in.ll", ir), "-o", "-", check=False)


def is_complete(_scratch, path):
    done = generate(path, "--check")
    expect(done.stdout, r": no gap\n\Z", r"\bmemcpy\b", r"\bsinf\b")
    expect(done.stderr, absent=["."])


def lists_routines_by_cpu(scratch):
    text = MINIMAL + f'''feature divider
        cpu "big", "bigger" {{ implies divider }}
        when divider {{ instruction {BINARY} {{ d = sdiv(a, b) }} }}'''
    done = generate(write(scratch, "toy.tdesc", text), "--check")
    small, big, common = re.split(r"-mcpu=big\n|Library routines", done.stdout)
    expect(small, "also calls:.*__divsi3", "unavailable: computed jumps")
    expect(big, "CPUs: big, bigger", absent=["__divsi3"])
    expect(common, "__addsf3", absent=["__divsi3"])
    expect(done.stderr, absent=["."])


def finds_gap(scratch, old, new, *patterns):
    """The example must fail in isel-llc too, with the same words, and compile without the fault."""
    text = MINIMAL.replace(old, new, 1)
    report = generate(write(scratch, "toy.tdesc", text), "--check", status=1).stdout
    expect(report, *patterns)
    subject, flags, example = re.search(r"^gap 1: (.*)\n  With (.*), this .*\n((?:    .*\n)+)", report,
                                        re.M).groups()
    refused = compile_ir(scratch, example, *flags.split(), description=text)
    expect(refused.stderr, re.escape(subject.split(": ", 1)[1]))
    if refused.returncode != 1 or compile_ir(scratch, example, description=MINIMAL).returncode:
        raise Failure(f"this is no example of the gap:\n{example}")


def leads_from_nothing(scratch):
    """Following the advice, and nothing else, gives a complete target."""
    text = 'tdesc 1\ninclude "prelude.tdesc"\ntarget toy { triples "toy"; layout "e-p:32:32"; instruction_size 4 }\n'
    subjects = []
    while len(subjects) < 40:
        done = toolchain.call(BUILD / "isel-gen", "-I", PRELUDE, "--check", write(scratch, "toy.tdesc", text),
                              check=False)
        if not done.returncode:
            expect(" / ".join(subjects), "^registers / calls / calls / returning / copying.* add .*branching")
            return
        found = re.search(r"^gap 1: (.*?):.*\n(?:  .*\n)*?  Write something like:\n((?:    .*\n)+)",
                          done.stdout, re.M)
        if not found or textwrap.dedent(found[2]) in text:
            raise Failure(f"no new advice after\n{text}{done.stdout[-2000:]}{done.stderr}")
        subjects.append(found[1])
        text += textwrap.dedent(found[2])
    raise Failure("the advice does not end")


def warns(scratch, added, *expected):
    """Each of `expected` is a line of what is added, from 0, and the words for it."""
    done = generate(write(scratch, "toy.tdesc", MINIMAL + added), "--check")
    found = re.findall(r":(\d+):\d+: warning: (.*)", done.stderr)
    if len(found) != len(expected) or not all(
            int(line) == FIRST_ADDED_LINE + wanted and words in message
            for (line, message), (wanted, words) in zip(found, expected)):
        raise Failure(f"expected {expected}, from line {FIRST_ADDED_LINE}, in\n{done.stderr}")


def immediate(kind, more=""):
    return f'instruction "addi{len(kind)} {{d: R}}, {{a: R}}, {{n: {kind}}}" {{ d = a + n; {more} }}\n'


CHEAPER = "can never win: there is always a cheaper way"
MADD = 'instruction "madd {d: R}, {a: R}, {b: R}, {c: R}" { d = a * b + c; '
WARNINGS = {
    "a dearer instruction": (f"instruction {BINARY} {{ d = a + b; cost 2 }}", (0, CHEAPER)),
    "one that is dearer than its parts": (MADD + "cost 3; size 12 }", (0, CHEAPER)),
    "one that is dearer but smaller": (MADD + "cost 3 }",),
    "a dearer rule": (f"instruction NAND {BINARY} {{ d = ~(a & b) }}\n"
                      "rule (a: R) & (b: R) => NAND(NAND(a, b), NAND(a, b))", (1, CHEAPER)),
    "a range within a cheaper one": (immediate("-8..100") + immediate("(0..25) * 4", "size 5"), (1, CHEAPER)),
    "a range that sticks out": (immediate("-8..99") + immediate("(0..25) * 4", "size 5"),),
    "an empty range": (immediate("0..7", "when n > 9"), (0, "no constant meets")),
    "contradictory features": ("feature old\nfeature new { implies old }\n"
                               f"when new && !old {{ instruction {BINARY} {{ d = smin(a, b) }} }}",
                               (2, "no choice of features")),
    "a cheaper one that needs a feature": (f"feature new\ninstruction {BINARY} {{ d = smin(a, b); cost 2 }}\n"
                                           f"when new {{ instruction {BINARY} {{ d = smin(a, b) }} }}",),
    "an ambiguity": (f'instruction "min {BINARY[1:]} {{ d = smin(a, b) }}\n'
                     f'instruction "least {BINARY[1:]} {{ d = smin(b, a) }}', (0, "is ambiguous")),
    "an expansion by itself": ("expand smin(a: i32, b: i32) => smin(b, a)", (0, "does not terminate")),
    "two expansions by each other": ("expand savg(a: i32, b: i32) => uavg(a, b) + 1\n"
                                     "expand uavg(a: i32, b: i32) => savg(a, b) - 1",
                                     (0, "savg on i32 needs uavg on i32 needs savg on i32"),
                                     (1, "does not terminate")),
    "a cycle with a way out": ("expand smin(a: i32, b: i32) => ~smax(~a, ~b)\n"
                               "expand smax(a: i32, b: i32) => ~smin(~a, ~b)",),
}

GAPS = {
    "xor": ("and, or, xor, shl", "and, or, shl", "gap 1: xor: ", r"\{ d = xor\(a, b\) \}"),
    "a store": ('instruction "storeb', '# "', "gap 1: storing a byte"),
    "a call on one CPU": ('instruction "call {a: R}" { call(a) }',
                          'feature small\ncpu "tiny" { implies small }\n'
                          'when !small { instruction "call {a: R}" { call(a) } }',
                          "With -mtriple=minimal -mcpu=tiny, this"),
    "a float register with no load": ("reserve r12..r15",
                                      'reserve r12..r15\nregister f0\nclass F { types f32; registers f0 }',
                                      "gap 1: .*, on f32"),
}


class Page(HTMLParser):
    """The rows of its tables, as lists of their cells' text."""

    def __init__(self, text):
        super().__init__()
        self.rows, self.tags, self.links, self.in_table = [], [], [], False
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href") or name.startswith("on")]
        if tag == "tr":
            self.in_table = True
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self.in_table &= tag != "table"

    def handle_data(self, data):
        if self.in_table:
            self.rows[-1][-1] += data.strip("\n")


def writes_page(scratch):
    markup = "</td><script>'&amp;\\\" onclick=x é"
    text = MINIMAL + f'''instruction "{markup} {BINARY[1:]} {{ d = smin(a, b); cost 2 }}
        library udiv(i32) => "{markup}"
        cpu "{markup}"'''
    page = Page(generate(write(scratch, "toy.tdesc", text), "--emit=html").stdout)
    rows = {row[0]: row for row in page.rows}
    types = rows["Operation"]
    found = [rows[name][types.index(column)] for name, column in
             [("add", "i32"), ("smin", "i32"), ("smax", "i32"), ("add", "v3i16"), ("sdiv", "i32"), ("add", "f32")]]
    if found != ["N", "N", "E", "S", "L", ""]:
        raise Failure(f"the matrix has {found}")
    row = rows.get(markup.replace("\\", "") + " {d}, {a}, {b}")
    if not row or row[1:6] != ["d: R, a: R, b: R", "d = smin(a, b)", "", "2", "4"]:
        raise Failure(f"the instruction is {row}")
    if page.tags.count("script") != 1 or any(not link.startswith("#") for link in page.links):
        raise Failure(f"text became markup, or the page needs another file: {page.links}")


def explains(scratch, flags, description, ir, *patterns):
    plain = compile_ir(scratch, ir, *flags.split(), description=description)
    explained = compile_ir(scratch, ir, "-explain", *flags.split(), description=description)
    if plain.returncode or plain.stderr or explained.stdout != plain.stdout:
        raise Failure(f"explaining changed the result\n{plain.stderr}{explained.stderr}")
    expect(explained.stderr, *patterns)


def function(parameters, *lines):
    return "\n".join([f"define void @f({parameters}) {{", *lines, "ret void", "}\n"])


def explains_one_function(scratch):
    ir = function("") + function("i32 %a, ptr %p", "store i32 %a, ptr %p").replace("@f", "@g")
    expect(compile_ir(scratch, ir, "-explain=f", description=MINIMAL).stderr, "return", absent=["store"])
    expect(compile_ir(scratch, ir, "-explain=g", description=MINIMAL).stderr, "select: store on i32")
    expect(compile_ir(scratch, ir, "-explain=h", description=MINIMAL).stderr, "error: there is no function 'h'")


RICHER = MINIMAL + immediate("0..255") + MADD + '''when fused }
instruction "addm {d: R}, {a: R}, {p: R}" { d = a + load(p, i32) }
instruction "div {d: R}, {a: R}, {b: R}" { d = sdiv(a, b); when fused }
operand small: i32 { form "{n: 0..7}" { value = n } }
instruction "andi {d: R}, {a: R}, {n: small}" { d = a & n }
feature fused
'''
WORDS = "i32 %a, i32 %b, ptr %p, ptr %q"
KEEP = "store i32 %r, ptr %q"


def at(line):
    return rf"toy\.tdesc:{FIRST_ADDED_LINE + line} "


def selection(*lines):
    return "", RICHER, function(WORDS, *lines, KEEP)


def products(between="", distance=2):
    lines = [f"%p1 = getelementptr i8, ptr %p, i32 {distance}", "%q1 = getelementptr i8, ptr %q, i32 2"]
    for n in ("", "1"):
        for x in "pq":
            lines += [f"%l{x}{n} = load i16, ptr %{x}{n}", f"%s{x}{n} = sext i16 %l{x}{n} to i32"]
        lines += [f"%m{n} = mul i32 %sp{n}, %sq{n}", "" if n else between]
    return function("ptr %p, ptr %q, ptr %o", *lines, "%r = add i32 %m, %m1", "store i32 %r, ptr %o")


def deal(lanes="i32 0, i32 2, i32 4, i32 6", volatile="", more=""):
    return function("ptr %p, ptr %q", f"%v = load {volatile} <8 x i32>, ptr %p", more,
                    f"%r = shufflevector <8 x i32> %v, <8 x i32> poison, <4 x i32> <{lanes}>",
                    "store <4 x i32> %r, ptr %q")


def weave(lanes):
    return function("<2 x i32> %a, <2 x i32> %b, ptr %q",
                    f"%r = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <{lanes}>",
                    "store <4 x i32> %r, ptr %q")


ARM = "-mtriple=armv7a-linux-gnueabihf"
EXPLANATIONS = {
    "the winner and a loser": (*selection("%r = add i32 %a, 255"),
                               rf'in\.ll:2:6: select: add on i32\n    addi6 .*, 255\n    chosen {at(0)}"addi6 .*: cost 1,',
                               r'lost   toy\.tdesc:\d+ "add \{d\}.*weight 2'),
    "an immediate": (*selection("%r = add i32 %a, 256"), f"missed {at(0)}.*: the constant 256 is out of range",
                     r'select: the constant 256\n    chosen .*"set '),
    "a form": (*selection("%r = and i32 %a, 9"), f"missed {at(5)}.*no form of 'small' fits.*9 is out of range"),
    "a feature": (*selection("%m = mul i32 %a, %b", "%r = add i32 %m, %a"), f"missed {at(1)}.*it needs fused$"),
    "a feature, in the legaliser": (*selection("%r = sdiv i32 %a, %b"), f"missed {at(3)}.*it needs fused$",
                                    "sdiv is a call to __divsi3"),
    "a store in the way": (*selection("%v = load i32, ptr %p", "store volatile i32 %b, ptr %q", "%r = add i32 %a, %v"),
                           f"missed {at(2)}.*: a store on line 3 is in the way"),
    "a volatile load": (*selection("%v = load volatile i32, ptr %p", "%r = add i32 %a, %v"),
                        f"missed {at(2)}.*: the load is volatile"),
    "a dual multiply": (ARM, None, products(), "parallel-dsp: made dual_add"),
    "halfwords apart": (ARM, None, products(distance=4), "parallel-dsp: declined: no other product"),
    "a store between halfwords": (ARM, None, products("store volatile i32 0, ptr %o"),
                                  "parallel-dsp: declined: a store"),
    "misaligned halfwords": (f"{ARM} -mattr=+strict-align", None, products(), "declined: .*their alignment"),
    "no dual multiply": ("", MINIMAL, products(), "parallel-dsp: declined: no enabled rule covers dual_add"),
    "an interleaved load": (ARM, None, deal(), r"in\.ll:2:6: interleaved-access: made load_fields2 on v4i32"),
    "no interleaved load": (f"{ARM} -mattr=-neon", None, deal(), "declined: no enabled rule covers load_fields2"),
    "irregular lanes": (ARM, None, deal("i32 0, i32 2, i32 5, i32 6"), "declined: the load's users do not"),
    "a volatile wide load": (ARM, None, deal(volatile="volatile"), "declined: the load is volatile"),
    "a whole user": (ARM, None, deal(more="store volatile <8 x i32> %v, ptr %q"), "declined: .*needs it whole"),
    "an interleaved store": (ARM, None, weave("i32 0, i32 2, i32 1, i32 3"), "made store_fields2 on v2i32"),
    "an irregular store": (ARM, None, weave("i32 1, i32 2, i32 0, i32 3"), "declined: .*weave|covers store_fields4"),
}


def matches_module(scratch, heading, refusal):
    done = compile_ir(scratch, f"{heading}\n{function('')}", description=MINIMAL)
    if done.returncode != bool(refusal):
        raise Failure(f"exit status {done.returncode}\n{done.stderr}")
    expect(done.stderr, rf"in\.ll:1:\d+: error: .*{refusal}" if refusal else r"\A\Z")


HEADINGS = {
    'target triple = "other-none-elf"': "no target accepts the triple",
    'target datalayout = "e-p:64:64"': "64-bit pointers",
    'target datalayout = "E-p:32:32"': "big-endian",
    'target datalayout = "e-p:32:32-i64:64"': "aligns i64 to 8 bytes",
    'target datalayout = "e-m:e-p:32:32-i8:8:32-i128:128-n32-S64-Fn32"': None,
}


def main(words):
    complete = [SOURCE / "examples/riscv64"]
    # A narrowed run leaves out the built-in targets, which take minutes under the sanitizers.
    if "ISEL_CONFIGS" not in os.environ:
        complete += SOURCE.glob("targets/*/")
    cases = [(f"{path.name} is complete", is_complete, path / f"{path.name}.tdesc")
             for path in sorted(complete) if path.is_dir()]
    cases += [(case.__name__, case) for case in (lists_routines_by_cpu, leads_from_nothing, writes_page,
                                                 explains_one_function)]
    cases += [(f"gap: {name}", finds_gap, *case) for name, case in GAPS.items()]
    cases += [(f"warning: {name}", warns, *case) for name, case in WARNINGS.items()]
    cases += [(f"explain: {name}", explains, *case) for name, case in EXPLANATIONS.items()]
    cases += [(heading, matches_module, heading, refusal) for heading, refusal in HEADINGS.items()]
    toolchain.run_cases(case for case in cases if not words or any(word in case[0] for word in words))


if __name__ == "__main__":
    main(sys.argv[1:])
