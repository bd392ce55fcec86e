"""Provokes isel-gen's diagnostics, and checks the place and the words of each.

A file tests/descriptions/*.cases holds cases, with a blank line between them. Each is added to the
sound description toy.tdesc. A line `^ error: ...` is no part of a case: it says what must be
reported at the place above the caret. Nothing else may be reported. The cases that need files of
their own are here. Arguments narrow the cases to those whose names hold one of them.
"""

import re
import shutil
import sys

import toolchain
from toolchain import Failure

CASES = toolchain.TESTS / "descriptions"
HEADING = 'tdesc 1\ninclude "toy.tdesc"\n'
EARLIER_OUTPUT = "/* from an earlier run */\n"
BYTE_ORDER_MARK = "\ufeff"

# Ways in which people save a file. None may change a result.
SAVINGS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "a byte-order mark": lambda text: BYTE_ORDER_MARK + text,
    "tabs": lambda text: re.sub(r"(?m)^(\w+) ", "\\1\t", text),
    "no final newline": lambda text: text.rstrip("\n"),
}


def generate(scratch, name):
    """Runs isel-gen over an existing output file."""
    (scratch / "out.c").write_text(EARLIER_OUTPUT)
    return toolchain.call(toolchain.BUILD / "isel-gen", "-I", toolchain.SOURCE / "tdesc/prelude",
                          scratch / name, "-o", scratch / "out.c", check=False, timeout=60)


def tables_of(scratch, text, name="case.tdesc"):
    (scratch / name).write_bytes(text.encode())
    done = generate(scratch, name)
    tables = (scratch / "out.c").read_text(encoding="utf-8")
    if done.returncode or done.stderr or "isel_tables_toy" not in tables:
        raise Failure(f"exit status {done.returncode} for a sound description\n{done.stderr}")
    return tables


def refusal_of(scratch, files):
    """The messages about the first of `files`, which maps names to their text or bytes."""
    shutil.copy(CASES / "toy.tdesc", scratch)
    for name, text in files.items():
        (scratch / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    done = generate(scratch, next(iter(files)))
    if done.returncode != 1 or done.stdout:
        raise Failure(f"exit status {done.returncode}\n{done.stdout}{done.stderr}")
    if (scratch / "out.c").read_text() != EARLIER_OUTPUT:
        raise Failure("the existing output file was changed")
    if {path.name for path in scratch.iterdir()} != {*files, "toy.tdesc", "out.c"}:
        raise Failure("a file was left behind")
    return done.stderr.replace(f"{scratch}/", "")


def is_refused(scratch, files, expected):
    output = refusal_of(scratch, files)
    messages = re.findall(r"(?m)^(?:.+:\d+:\d+: |isel-gen: )?(?:error|warning|note): .*", output)
    if sorted(messages) != sorted(expected):
        raise Failure("expected\n{}\nbut got\n{}".format("\n".join(expected), output))


def split_case(case):
    """Its description, and the messages that it expects."""
    lines, expected = HEADING.splitlines(), []
    for line in case.splitlines():
        if caret := re.match(r"( *)\^ (.*)", line):
            expected.append(f"case.tdesc:{len(lines)}:{len(caret[1]) + 1}: {caret[2]}")
        else:
            lines.append(line)
    return "\n".join(lines) + "\n", expected


def listed_cases():
    for path in sorted(CASES.glob("*.cases")):
        line = 1
        for case in path.read_text(encoding="utf-8").split("\n\n"):
            text, expected = split_case(case)
            yield f"{path.name}:{line}", is_refused, {"case.tdesc": text}, expected
            line += case.count("\n") + 2


def whole_file_cases():
    def case(name, text, *expected):
        return name, is_refused, {"a.tdesc": text}, [f"a.tdesc:{message}" for message in expected]

    no_version = "1:1: error: a description's file begins with its format version: 'tdesc 1'"
    yield case("an empty file", "", "1:1: error: this file is empty")
    yield case("colours", "\x1b[32mtdesc 1\n",
               "1:1: error: this is a terminal's escape code; save the text without its colours")
    yield case("a comment that ends in a lone CR", HEADING + "# note\rreserve r9\n",
               "3:16: error: there is no register 'r9'")
    yield case("no version", "feature fpu\n", no_version)
    yield case("a later version", "tdesc 2\n",
               "1:7: error: this is format version 2, and this isel reads version 1")
    yield case("no target", "tdesc 1\n", "1:1: error: a description needs a 'target'")
    yield case("no triples", "tdesc 1\ntarget t { }\n", "2:1: error: a target needs 'triples'")
    yield case("no layout", 'tdesc 1\ntarget t { triples "t" }\n',
               "2:1: error: a target needs 'layout'")
    yield case("UTF-16", HEADING.encode("utf-16"),
               "1:1: error: this file is UTF-16; save it as UTF-8")
    yield case("UTF-16 with no mark", HEADING.encode("utf-16-le"),
               "1:2: error: a description cannot hold a NUL byte; "
               "is this file UTF-16, or not text?")
    yield case("a file that ends in a string", 'tdesc 1\nlet s = "ab',
               "2:10: error: this string is not closed")
    yield case("deep brackets", "tdesc 1\nlet n = " + "(" * 100_000,
               "2:209: error: this nests more than 200 deep")
    yield case("a long sum", "tdesc 1\nlet n = a" + "+a" * 100_000,
               "2:410: error: this nests more than 200 deep")
    yield case("many negations", "tdesc 1\nlet n = " + "-" * 100_000,
               "2:10002: error: this nests too deeply")

    for name, save in SAVINGS.items():
        yield case(f"places in a file with {name}", save(HEADING + "reserve r8\n\nreserve r9\n"),
                   "3:9: error: there is no register 'r8'", "5:9: error: there is no register 'r9'")

    yield ("too many errors", is_refused,
           {"a.tdesc": HEADING + "".join(f"reserve x{line}\n" for line in range(3, 50))},
           [f"a.tdesc:{line}:9: error: there is no register 'x{line}'" for line in range(3, 23)] +
           ["note: too many errors; stopping"])
    yield ("a fault in an included file", is_refused,
           {"a.tdesc": HEADING + 'include "é.tdesc"\n', "é.tdesc": "tdesc 1\nreserve r9\n"},
           ["é.tdesc:2:9: error: there is no register 'r9'"])
    yield ("a fault in another file's definition is shown where it is used", is_refused,
           {"a.tdesc": HEADING + 'include "b.tdesc"\nlet n = share(0)\n',
            "b.tdesc": "tdesc 1\ndef share(n) = 8 / n\n"},
           ["a.tdesc:4:9: error: division by zero"])
    yield ("deep includes", is_refused,
           {f"{n}.tdesc": f'tdesc 1\ninclude "{n + 1}.tdesc"\n' for n in range(40)},
           ["32.tdesc:2:1: error: includes nest more than 32 deep"])


def shows_the_line_and_a_caret(scratch):
    output = refusal_of(scratch, {"a.tdesc": HEADING + "\treserve r9\r\n"})
    if output != "a.tdesc:3:10: error: there is no register 'r9'\n\treserve r9\n\t        ^\n":
        raise Failure(output)


def names_a_missing_file(scratch):
    done = generate(scratch, "absent.tdesc")
    if done.returncode != 1 or not re.search("error: cannot read '.*absent.tdesc'", done.stderr):
        raise Failure(f"exit status {done.returncode}\n{done.stderr}")


def gives_the_same_tables(scratch, save):
    text = (CASES / "toy.tdesc").read_text(encoding="utf-8")
    if tables_of(scratch, save(text)) != tables_of(scratch, text):
        raise Failure("the tables differ")


def reads_a_file_once(scratch):
    shutil.copy(CASES / "toy.tdesc", scratch)
    tables_of(scratch, HEADING + 'include "./toy.tdesc"\ninclude "case.tdesc"\n')


def cases():
    yield from listed_cases()
    yield from whole_file_cases()
    for name, save in SAVINGS.items():
        yield f"a sound file with {name}", gives_the_same_tables, save
    for function in (shows_the_line_and_a_caret, names_a_missing_file, reads_a_file_once):
        yield function.__name__, function


if __name__ == "__main__":
    toolchain.run_cases(case for case in cases()
                        if any(word in case[0] for word in sys.argv[1:] or [""]))
