"""Plants right and wrong rules in a small description, and checks what isel-gen --prove says.

Each counterexample is checked here, by arithmetic of this file's own.
"""

import re
import sys

import toolchain
from toolchain import Failure

HEADING = """tdesc 1
target toy { triples "toy"; layout "e-p:32:32"; cpu "toy"; instruction_size 4 }
cpu "toy" {}
for n in 0..3 { register "r{n}"; register "z{n}" }
for n in 0..1 { register "d{n}" { part lo: "r{2 * n}", hi: "r{2 * n + 1}" } }
class R { types i32, i1, f32; registers r0..r3 }
class D { types i64, v4i16, v2i32; registers d0..d1 }
class Z { types nxv4i32; registers z0..z3 }
operand byte: i32 { form "{r: R}.b" { value = r & 0xff } }
operand test: i1 { form YES "{c: R[i1]}" { value = c } }
for op in [add, sub, and, mul] { instruction upper(op) "{op} {d: R}, {a: R}, {b: R}" { d = op(a, b) } }
instruction ADDI "addi {d: R}, {a: R}, {n: -128..127}" { d = a + n }
instruction SHL "shl {d: R}, {a: R}, {n: R}" { d = a << (n & 31) }
instruction LESS "less {d: R[i1]}, {a: R}, {b: R}" { d = a < b }
instruction FLESS "fless {d: R[i1]}, {a: R[f32]}, {b: R[f32]}" { d = folt(a, b) }
instruction NOT "not {d: R[i1]}, {a: R[i1]}" { d = !a }
instruction HALF "half {d: R}, {a: byte}" { d = a >> 1 }
instruction MAGIC "magic {d: R}, {a: R}" { d = opaque(a) }
instruction DADD "dadd {d: D}, {a: D}, {b: D}" { d = a + b }
instruction VADD "vadd {d: D[v2i32]}, {a: D[v2i32]}, {b: D[v2i32]}" { d = a + b }
instruction ZGET "zget {d: R}, {a: Z}, {i: 0..3}" { d = extract_lane(a, i) }
instruction ZFLIP "zflip {d: Z}, {a: Z}" { d = reverse(a) }
instruction LOAD "load {d: R}, {p: R}" { d = load(p, i32) }
instruction STORE "store {a: R}, {p: R}" { store(a, p) }
instruction BRANCH "branch {c: test}, {to: label}" { branch(c, to) }
instruction "twice {d: R}, {a: R}" { d = a + a; intrinsic "llvm.toy.twice" }
"""
LINE = HEADING.count("\n") + 1
WORD = 0xffffffff


def signed(word):
    return word - (word >> 31 << 32)


def is_nan(word):
    return word & 0x7fffffff > 0x7f800000


RIGHT = [
    "rule shl(a: R, n: R) => SHL(a, n)",
    "rule (a: R) - (n: imm) => ADDI(a, -n)",
    "rule (a: R) * (n: imm) when ctpop(n) == 1 => SHL(a, cttz(n))",
    "rule sgt(a: R, b: R) => LESS(b, a)",
    "rule lshr(a: byte, 1) => HALF(a)",
    "rule trunc(lshr(a: D, 32), i32) => a.hi",
    "rule anyext(a: R, i64) => join(D, lo: a)",
    "rule anyext(a: R, i64) + (b: D) => DADD(join(D, lo: a), b)",
    "rule (a: D[v2i32]) << 1 => VADD(a, a)",
    "rule extract_lane(a: D[v4i16], 2) => a.hi",
    "rule extract_lane(reverse(a: Z), 0) => ZGET(ZFLIP(a), 0)",
    "rule load(p: R, i64) => join(D, lo: LOAD(p), hi: LOAD(ADDI(p, 4)))",
    "rule store(a: D, p: R) => (STORE(a.hi, ADDI(p, 4)), STORE(a.lo, p))",
    "rule branch((a: R) > (b: R), to: label) => BRANCH(YES(LESS(b, a)), to)",
    'rule "llvm.toy.twice"(a: R, i32) - a => a',
    "expand umin(a: i16, b: i16) => a - usub_sat(a, b)",
]

# A claim, and what must hold of its counterexample's values. `gives` is the wrong result.
WRONG = [
    ("rule (a: R) | (b: R) => ADD(a, b)",
     lambda a, b, gives, instead: (gives, instead) == (a + b & WORD, a | b)),
    ("rule ult(a: R, b: R) => LESS(a, b)",
     lambda a, b, gives, instead: (gives, instead) == (signed(a) < signed(b), a < b)),
    ("rule (a: R) <= (n: imm) => LESS(a, n + 1)",
     lambda a, n, gives, instead: (n, gives, instead) == (0x7fffffff, 0, 1)),
    ("rule (a: R) * (n: imm) when ctpop(n) <= 1 => SHL(a, cttz(n))",
     lambda a, n, gives, instead: (n, gives, instead) == (0, a, 0)),
    ("rule zext(a: R, i64) => join(D, lo: a)",
     lambda a, gives, instead: instead == a == gives & WORD),
    ("rule trunc(a: D, i32) => a.hi",
     lambda a, gives, instead: (gives, instead) == (a >> 32, a & WORD)),
    ("rule trunc(a: R, i1) => a", lambda a, gives, instead: a > 1 and instead == a & 1),
    ("rule (a: byte) & 0x7f => HALF(a)",
     lambda a, gives, instead: a < 256 and (gives, instead) == (a >> 1, a & 0x7f)),
    ("rule (a: D[v4i16]) + (b: D[v4i16]) => VADD(a, b)",
     lambda a, b, gives, instead, lane: a[lane - 1] + b[lane - 1] > 0xffff and
     (gives, instead) == (a[lane] + b[lane] + 1 & 0xffff, a[lane] + b[lane] & 0xffff)),
    ("rule extract_lane(reverse(a: Z), 0) => ZGET(a, 3)",
     lambda a, vscale, gives, instead: vscale > 1 and (gives, instead) == (a[3], a[-1])),
    ("rule foge(a: R[f32], b: R[f32]) => NOT(FLESS(a, b))",
     lambda a, b, gives, instead: (is_nan(a) or is_nan(b)) and (gives, instead) == (1, 0)),
    ("rule zext(load(p: R, i8), i32) => AND(LOAD(p), 255)", lambda p, at: 0 < at - p & WORD < 4),
    ("rule store(trunc(a: R, i16), p: R) => STORE(a, p)", lambda a, p, at: at - p & WORD in (2, 3)),
    ("rule store(a: D, p: R) => (STORE(a.hi, p), STORE(a.lo, ADDI(p, 4)))",
     lambda a, p, byte, instead, at: instead == a >> 8 * (at - p & WORD) & 0xff != byte),
    ("rule branch((a: R) >= (b: R), to: label) => BRANCH(YES(LESS(b, a)), to)",
     lambda a, b, on, instead: (a, on, instead) == (b, 0, 1)),
    ('rule "llvm.toy.twice"(a: R, i32) + a => a',
     lambda a, gives, instead: (gives, instead) == (a, 3 * a & WORD)),
    ("expand uavg(a: i32, b: i32) => lshr(a + b, 1)",
     lambda a, b, gives, instead: (gives, instead) == ((a + b & WORD) >> 1, a + b >> 1)),
    ("expand rotr(a: i32, n: i32) => lshr(a, n & 31) | a << 32 - (n & 31)",
     lambda a, n, instead: n % 32 == 0 and instead == a),
    ('operand odd: i1 { form ODD "{r: R}" { value = trunc(r); opposite EVEN }; '
     'form EVEN "{r: R}" { value = r == 0 } }',
     lambda r, gives, instead: r and r % 2 == 0 and (gives, instead) == (0, 1)),
]


def prove(scratch, lines, option="--prove"):
    (scratch / "case.tdesc").write_text(HEADING + "".join(f"{line}\n" for line in lines))
    return toolchain.call(toolchain.BUILD / "isel-gen", option, scratch / "case.tdesc",
                          check=False)


def expect(done, status, *lines):
    output = re.sub(r" +", " ", done.stdout)
    if done.returncode != status or not all(f"{line}\n" in output for line in lines):
        raise Failure(f"expected status {status} and {lines}, but got {done.returncode}\n"
                      f"{done.stdout}{done.stderr}")


def values_in(message):
    values = {name: [int(lane, 16) for lane in lanes.split(", ")]
              for name, lanes in re.findall(r"(\w+) = <(.*?)>", message)}
    for name, number in re.findall(r"(\w+) = (\w+)", message) + re.findall(
            r"\b(gives|instead|at|byte|on|lane)(?: of)? (\d\w*)", message):
        values[name] = int(number, 0)
    return values


def right_rules_are_proved(scratch):
    expect(prove(scratch, RIGHT), 0,
           f"all rules: {len(RIGHT)} proved, 0 refuted, 0 timed out, 0 opaque")


def wrong_rules_get_true_counterexamples(scratch):
    done = prove(scratch, [claim for claim, _ in WRONG])
    expect(done, 1, f"integer rules: 0 proved, {len(WRONG) - 1} refuted, 0 timed out, 0 opaque",
           f"all rules: 0 proved, {len(WRONG)} refuted, 0 timed out, 0 opaque")
    messages = dict(re.findall(r"case\.tdesc:(\d+):\d+: error: .* is wrong: (.*)", done.stderr))
    for line, (claim, holds) in enumerate(WRONG, LINE):
        values = values_in(messages[str(line)])
        if values.get("gives", -1) == values.get("instead") or not holds(**values):
            raise Failure(f"{claim}\nis not refuted by: {messages[str(line)]}")


def unproved_rules_are_listed_and_are_no_error(scratch):
    lines = ["rule abs(a: R) => MAGIC(a)",
             "expand umul_high(a: i32, b: i32) => smul_high(a, b) + (a >> 31 & b) + (b >> 31 & a)"]
    expect(prove(scratch, lines, "--prove=0.02"), 0,
           f"case.tdesc:{LINE}: 1 opaque (an opaque meaning)", f"case.tdesc:{LINE + 1}: 1 timed out",
           "all rules: 0 proved, 0 refuted, 1 timed out, 1 opaque")


def a_bad_effort_is_refused(scratch):
    for effort in ("0", "much", "nan", "1e9"):
        done = prove(scratch, [], f"--prove={effort}")
        if not done.returncode or f"not '{effort}'" not in done.stderr:
            raise Failure(f"--prove={effort}: status {done.returncode}\n{done.stderr}")


def main():
    probe = toolchain.call(toolchain.BUILD / "isel-gen", "--prove=0",
                           toolchain.TESTS / "descriptions/toy.tdesc", check=False)
    if "configured without it" in probe.stderr:
        return toolchain.SKIPPED
    return toolchain.run_cases([(case.__name__, case) for case in (
        right_rules_are_proved, wrong_rules_get_true_counterexamples,
        unproved_rules_are_listed_and_are_no_error, a_bad_effort_is_refused)])


if __name__ == "__main__":
    sys.exit(main())
