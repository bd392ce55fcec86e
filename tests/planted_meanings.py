"""Checks that generated tests blame exactly the lines of a description that are wrong."""

import re

import generated
import toolchain
from toolchain import BUILD, SOURCE, Failure

HEADING = 'tdesc 1\ninclude "arm/arm.tdesc"\n'

# Each is a right line, then what to replace in it to make it wrong.
PLANTED = [
    ('instruction "sub {d: R}, {a: R}, {b: R}" { d = a - b }', "a - b", "b - a"),
    ('instruction "qadd {d: R}, {a: R}, {b: R}" { d = sadd_sat(a, b) }', "sadd_sat", "add"),
    ('instruction "lsl {d: R}, {a: R}, {b: R}" { d = a << (b & 255) }', "255", "31"),
    ('instruction "ldrsb {d: R}, [{p: R}, #{n: 0..255}]" { d = sext(load(p + n, i8)) }', "sext", "zext"),
    ('instruction "strh {a: R}, [{p: R}]" { store(trunc(a, i16), p) }', "i16", "i8"),
    ('instruction "cmn {a: R}, {b: R}" { flags: APSR = flags_of_sum(a, b) }', "sum(a, b", "difference(a, -b"),
    ('instruction "b{c: condition} {to: label}" { branch(c, to); only_in_rules }', "branch(c", "branch(!c"),
    ('instruction "vsub.f64 {d: D}, {a: D}, {b: D}" { d = fsub(a, b) }', "{a: D}, {b: D}", "{b: D}, {a: D}"),
    ('instruction "vrhadd.u8 {d: Q[v16i8]}, {a: Q[v16i8]}, {b: Q[v16i8]}" { d = uavg_round(a, b) }', "_round", ""),
    ('operand flexible: i32 { form "{a: R}, lsr #{n: 1..31}" { value = lshr(a, n) } }', "lshr", "ashr"),
    ('instruction "subs {d: R}, {a: R}, {b: R}" { d = a - b; clobbers apsr }', "; clobbers apsr", ""),
    ('instruction "ldr {d: R}, [{p: R}, #4]" { d = load(p + 4, i32); early d; only_in_rules }', "#4]", "#4]!"),
    ("rule (a: R) * 3 + (b: R) => ADD(ADD(a, a), ADD(a, b))", "* 3", "* 5"),
]
FIRST_LINE = HEADING.count("\n") + 1


def generate(scratch, config, lines):
    description = scratch / "extra.tdesc"
    description.write_text(HEADING + "\n".join(lines) + "\n", encoding="utf-8")
    return generated.generate(config, description, scratch / "extra.s", "-I", SOURCE / "targets",
                              "--only=extra.tdesc")


def blamed_lines(config, assembly):
    try:
        generated.run(config, assembly)
    except Failure as failure:
        return sorted(int(line) for line in re.findall(r"failed\] extra\.tdesc:(\d+)", str(failure))), str(failure)
    return [], ""


def blames(scratch, config, lines, count):
    blamed, message = blamed_lines(config, generate(scratch, config, lines))
    if blamed != list(range(FIRST_LINE, FIRST_LINE + count)) or bool(message) != bool(count):
        raise Failure(f"the first {count} lines are wrong, but it blamed {blamed}\n{message}")


def reports_what_it_cannot_check(scratch, config):
    lines = ['instruction "rbit {d: R}, {a: R}" { d = opaque(a) }',
             'instruction "bx {a: R}" { jump_indirect(a) }',
             'instruction "mov {d: R}, #{n: imm}" { d = n; when n * n == 2 }',
             'instruction "nop" { opaque(); when thumb }']
    text = generate(scratch, config, lines).read_text(encoding="utf-8")
    for line, verdict in enumerate(["only assembled: it is opaque", "untested: it leaves",
                                    "untested: no constants", "disabled"], FIRST_LINE):
        if f"extra.tdesc:{line}: 1 {verdict}" not in text:
            raise Failure(f"line {line} is not reported as '{verdict}'\n{text[-1000:]}")


def refuses(_scratch, flag, status, message):
    done = toolchain.call(BUILD / "isel-gen", "--emit=tests", flag, "-I", SOURCE / "tdesc/prelude",
                          SOURCE / "examples/riscv64/riscv64.tdesc", check=False)
    if done.returncode != status or message not in done.stderr or done.stdout:
        raise Failure(f"status {done.returncode}: {done.stderr}")


def main():
    cases = [("no such line", refuses, "--only=riscv64.tdesc:1", 1, "no instruction or rule is at"),
             ("another triple", refuses, "-mtriple=toy", 1, "no target accepts"),
             ("no variants", refuses, "--variants=0", 2, "must be a number")]
    config = generated.CONFIGS["arm"]
    if not toolchain.missing_tools(config):
        right = [line for line, _, _ in PLANTED]
        wrong = [line.replace(old, new) for line, old, new in PLANTED]
        too_wide = 'instruction "lsl {d: R}, {a: R}, #{n: 0..32}" { d = a << n }'
        cases += [("right lines pass", blames, config, right, 0),
                  ("wrong meanings, syntax and rules are blamed", blames, config, wrong, len(wrong)),
                  ("a range that the assembler refuses is blamed", blames, config, [too_wide, *right], 1),
                  ("the report", reports_what_it_cannot_check, config)]
    toolchain.run_cases(cases)


if __name__ == "__main__":
    main()
