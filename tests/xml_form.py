"""The XML form of descriptions, and --diff. Arguments narrow the cases to those whose names hold one
of them."""

import os
import re
import shutil
import sys
from xml.etree import ElementTree

import toolchain
from toolchain import Failure

TOY = (toolchain.TESTS / "descriptions/toy.tdesc").read_text(encoding="utf-8")
STORED = toolchain.TESTS / "stored"
SCHEMA = toolchain.SOURCE / "tdesc/xml/tdesc.rng"
MANUAL = (toolchain.SOURCE / "docs/xml.md").read_text(encoding="utf-8")

# Whatever is awkward to write as XML.
AWKWARD = TOY + r'''
feature odd "<a b='&amp;'>\"é😀]]>"
cpu "7", "true", "-x", "" { }
unit slow { takes port }
issue_as slow
instruction "a&b<c" " <{d: R}>{a: R}{b: R} {c: R}\n\t{hex(n)} & \{é\} \\ \"\n" {
    d = a + b * c ^ (n: -9..9); when i64(0x8000000000000000) != 0x7fffffffffffffff
}
instruction " " { trap() }
instruction "{d: R}" { d = opaque() }
when fpu { when !odd { instruction "neg {d: R}, {a: R}" { d = -a; unit alone } } }
let twice = ADD(a, a)
rule (a: R) * 4 => ADD(twice, twice)
rule (a: R) * 8 => ADD(ADD(ADD(a, a), ADD(a, a)), ADD(twice, twice))
for zero in [r0] { rule (a: R) * 16 => ADD(a, ADD(zero, zero)) }
let x0 = n
''' + "".join(f"let x{n + 1} = x{n} * x{n} + 1\n" for n in range(40)) + '''
instruction "vast {d: R}, {n: imm[i32]}" { d = opaque(n); when x40 == 1 }
'''


def generate(*arguments, check=True):
    return toolchain.call(toolchain.BUILD / "isel-gen", *arguments, check=check, timeout=120)


def write(path, contents):
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return path


def expect(found, wanted):
    if found != wanted:
        raise Failure(f"expected\n{str(wanted)[:1000]}\nbut got\n{str(found)[:1000]}")


def xml_of(scratch, source):
    generate("--emit=xml", source, "-o", scratch / "out.xml")
    return scratch / "out.xml"


def same_tables(first, second):
    if generate(first).stdout != generate(second).stdout:
        raise Failure(f"{first.name} and {second.name} give different tables")


def validate(path, check=True):
    return toolchain.call(toolchain.tool("xmllint"), "--noout", "--nonet", "--stream", "--relaxng", SCHEMA,
                          path, check=check)


def difference(old, new):
    done = generate("--diff", old, new, check=False)
    expect((done.returncode, done.stderr), (1 if done.stdout else 0, ""))
    return done.stdout


def manual_block(language):
    return re.search(rf"(?s)```{language}\n(.*?)```", MANUAL)[1]


def in_toy(scratch, xml):
    write(scratch / "toy.tdesc", TOY)
    write(scratch / "a.xml", xml)
    return write(scratch / "root.tdesc", 'tdesc 1\ninclude "toy.tdesc"\ninclude "a.xml"\n')


def target_round_trips(scratch, source):
    xml = xml_of(scratch, source)
    validate(xml)
    same_tables(source, xml)
    expect(difference(xml, source), "")


def awkward_text_round_trips(scratch):
    source = write(scratch / "é & <.tdesc", AWKWARD)
    xml = xml_of(scratch, source)
    validate(xml)
    same_tables(source, xml)
    same_tables(source, write(scratch / "root.tdesc", 'tdesc 1\nlet a = 1\ninclude "out.xml"\n'))
    expect(generate("--emit=xml", xml).stdout, xml.read_text(encoding="utf-8"))
    expect(difference(xml, source), "")


def indented(text):
    tree = ElementTree.fromstring(text)
    ElementTree.indent(tree, "\t")
    return ElementTree.tostring(tree, encoding="unicode")


def declared_as(encoding, text):
    return text.replace('encoding="UTF-8"', f'encoding="{encoding}"')


SAVINGS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "a byte-order mark": lambda text: "\ufeff" + text,
    "UTF-16": lambda text: ("\ufeff" + declared_as("UTF-16", text)).encode("utf-16-le"),
    "big-endian UTF-16": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "Windows-1252": lambda text: declared_as("windows-1252", text).encode("cp1252", "xmlcharrefreplace"),
    "a DTD that is not there": lambda text: text.replace("?>", '?><!DOCTYPE description SYSTEM "no.dtd">'),
    "comments and CDATA": lambda text: text.replace("<syntax>add", "<syntax>a<!-- < --><![CDATA[dd]]>"),
    "foreign attributes": lambda text: text.replace("<rule ", '<rule xmlns:v="urn:v" v:page="7" '),
}


def saving_changes_nothing(scratch, save):
    source = write(scratch / "toy.tdesc", AWKWARD)
    text = generate("--emit=xml", source).stdout
    same_tables(source, write(scratch / "saved.xml", save(text)))


def errors_keep_their_place(scratch, save):
    text = '<?xml version="1.0" encoding="UTF-8"?>\n<description version="1">\n\n  <reserve>é</reserve>\n'
    done = generate(in_toy(scratch, save(text + "</description>\n")), check=False)
    expect(done.stderr, f"{scratch}/a.xml:4:12: error: there is no register 'é'\n"
                        "  <reserve>é</reserve>\n           ^\n")


def is_refused(scratch, text, expected):
    write(scratch / "secret.txt", "r0")
    write(scratch / "secret.dtd", '<!ENTITY secret "r0">')
    text = text if isinstance(text, bytes) else text.replace("SCRATCH", str(scratch))
    done = generate(in_toy(scratch, text), check=False)
    message = done.stderr.replace(f"{scratch}/a.xml:", "").partition("\n")[0]
    expect((done.returncode, done.stdout), (1, ""))
    if not re.fullmatch(".*".join(map(re.escape, expected.split("..."))), message):
        raise Failure(f"expected {expected}, but got\n{done.stderr}")


def document(contents):
    return f'<description version="1">\n{contents}\n</description>\n'


MALFORMED = "error: this is not well-formed XML: ..."
LINE_BREAK = "error: this line break may be text or layout; write <newline/>, or take it out"
BAD_FILES = [
    ("<target/>", '1:1: error: expected <description version="1">, but found <target>'),
    ("<description/>", "1:1: error: <description> needs the attribute 'version'"),
    ('<description version="2"/>', "1:1: error: this is format version 2, and this isel reads version 1"),
    ('<description xmlns="urn:x" version="1"/>', "1:1: error: <description> is in the namespace 'urn:x'..."),
    ('<description version="1">\n<cpu>', f"2:...{MALFORMED}"),
    (document("") + "<more/>", f"4:...{MALFORMED}"),
    (document("") + "\0<more/>", "4:1: error: XML cannot hold a NUL..."),
    (document("<cpu>é</cpu>").encode("latin-1"), f"2:...{MALFORMED}"),
    (document("<cpu>\ud800</cpu>").encode("utf-16", "surrogatepass"), "2:6: error: this cannot be read as UTF-16..."),
    ('<!DOCTYPE d [\n<!ENTITY secret SYSTEM "SCRATCH/secret.txt">]>' + document("<reserve>&secret;</reserve>"),
     "2:1: error: a description may not declare an entity"),
    ('<!DOCTYPE d [\n<!ENTITY % more SYSTEM "SCRATCH/secret.dtd"> %more;]>' + document(""),
     "2:1: error: a description may not declare an entity"),
    ('<!DOCTYPE d [\n<!ENTITY a "r0"><!ENTITY b "&a; &a;">]>' + document("<reserve>&b;</reserve>"),
     "2:1: error: a description may not declare an entity"),
    ('<!DOCTYPE d [\n<!ATTLIST cpu name (a|b) "a">]>' + document(""),
     "2:1: error: a description may not declare an attribute's default"),
    ('<!DOCTYPE d SYSTEM "SCRATCH/secret.dtd">' + document("<reserve>&secret;</reserve>"), f"2:...{MALFORMED}"),
]
BAD_CONTENTS = [
    ("<cpu></rule>", f"2:...{MALFORMED}"),
    ("<a>" * 100_000, "2:1498: error: elements nest more than 500 deep"),
    ("<a>" * 300 + "</a>" * 300, "2:598: error: this nests more than 200 deep"),
    ("<a>" + "<list>" * 300 + "</list>" * 300 + "</a>", "2:592: error: this nests more than 200 deep"),
    ("<for/>", "2:1: error: 'for' is not a statement of a description"),
    ("<cpu/>word", "2:7: error: expected a statement, but found a value"),
    ("<a><b/><list/></a>", "2:8: error: expected a statement, but found a value"),
    ('<cpu nmae="a"/>', "2:1: error: <cpu> has no attribute 'nmae'"),
    ("<a><call/></a>", "2:4: error: <call> needs the attribute 'name'"),
    ("<do><cal/></do>", "2:5: error: expected a value, such as <call> or <name>, but found <cal>"),
    ("<do/>", "2:1: error: <do> takes 1 value, not 0"),
    ('<statement keyword="=">a</statement>', "2:1: error: <statement> takes 2 values, not 1"),
    ("<a><index>a</index></a>", "2:4: error: <index> takes 2 values, not 1"),
    ('<a><bind name="a"/></a>', "2:4: error: <bind> takes a name and a kind"),
    ("<a>1.5</a>", "2:4: error: '1.5' is not a number"),
    ("<a>r0\n  -</a>", "3:3: error: '-' is not a number"),
    ("<a>18446744073709551616</a>", "2:4: error: '18446744073709551616' does not fit in 64 bits"),
    ("<a><number>r0</number></a>", "2:4: error: <number> cannot hold 'r0'"),
    ('<a><range from="0" to="9" step="0"/></a>', "2:4: error: a range's step is at least 1"),
    ('<a><range from="0" to="9">1</range></a>', "2:27: error: <range> holds nothing"),
    ('<a><list id="x"><same as="x"/></list></a>', "2:17: error: no earlier value of this statement has the id 'x'"),
    ('<a><list id="x"/><list id="x"/></a>', "2:18: error: another value of this statement has the id 'x'"),
    ("<a><string>a\nb</string></a>", f"2:12: {LINE_BREAK}"),
    ("<a><string><name>a</name>\n<name>b</name></string></a>", f"2:26: {LINE_BREAK}"),
    ("<rule><yields>a</yields></rule>", "2:7: error: expected a <pattern>, and then what it <yields>"),
    ("<group><cpu/></group>", "2:1: error: a <group> begins with <when>"),
    ('<include file="no.xml"/>', "2:1: error: cannot find 'no.xml' beside this file or in an -I folder"),
    ('<rule origin="b.tdesc:9"><pattern><bind name="a" kind="Q"/></pattern><yields>a</yields></rule>',
     "2:35: error: 'Q' is not a class, a register, an operand or a range"),
]


def schema_refuses_wrong_shapes(scratch):
    for contents in ("<instruction><cost>1</cost></instruction>", "<a><call/></a>", '<cpu nmae="a"/>',
                     "<rule><yields>a</yields></rule>", "<a><number>r0</number></a>"):
        if not validate(write(scratch / "a.xml", document(contents)), check=False).returncode:
            raise Failure(f"{contents} validates")


def refuses_what_xml_cannot_hold(scratch):
    for text in (b"\x01", b"\xe9", b"\xc0\xaf"):
        source = write(scratch / "toy.tdesc", TOY.encode() + b'cpu "' + text + b'"\n')
        done = generate("--emit=xml", source, check=False)
        expect((done.returncode, done.stdout, "error: XML cannot hold" in done.stderr), (1, "", True))


def edited(*edits, text=TOY):
    for old, new in zip(edits[::2], edits[1::2]):
        assert old in text, old
        text = text.replace(old, new, 1)
    return text


ADD = 'instruction ADD "add {d: R}, {a: R}, {b: R}"'
UNITS = TOY + "unit slow { takes port }\n"
NOP = 'instruction "nop" { opaque() }\n'
ROUTINES = ['library sdiv(i32) => "one"\n', 'library sdiv(i32) => "two"\n']
CLASS = "class E { types i64; registers d0 }\n"
DIFFERENCES = {
    "moved lines": (TOY, edited(f"{ADD} {{ d = a + b }}\n", "") + f"# last\n{ADD} {{ d = add(a, b) }}\n", ""),
    "a family": (TOY + "feature a\nfeature b\n", TOY + 'for f in ["b", "a"] { feature f }\n', ""),
    "lines of two keywords": (edited("d = a + b", "cost 2; d = a + b"), edited("d = a + b", "d = a + b; cost 2"), ""),
    "an added rule": (TOY, TOY + "rule (a: R) * 2 => ADD(a, a)\n", "added: rule mul(a: R, 2) => ADD(a, a)\n"),
    "a lost twin": (TOY + NOP + NOP, TOY + NOP, 'removed: instruction "nop"\n'),
    "a meaning": (TOY, edited("d = a + b", "d = a - b; cost 2"),
                  f"changed: {ADD}\n    - d = add(a, b)\n    + d = sub(a, b)\n    + cost 2\n"),
    "a range": (TOY, edited("{n: 0..255}]", "{n: (0..63) * 4}]"),
                'changed: form OFFSET "[{base: R}, {n: 0..252 by 4}]" of address\n'
                '    was form OFFSET "[{base: R}, {n: 0..255}]" of address\n'),
    "a syntax": (TOY + NOP, TOY + NOP.replace("nop", r"no\n\{p"),
                 'changed: instruction "no\\n\\{p"\n    was instruction "nop"\n'),
    "a condition": (TOY + NOP, TOY + f"when fpu {{ {NOP} }}\n",
                    'changed: instruction "nop" when fpu\n    was instruction "nop"\n'),
    "sharing": (TOY + "rule (a: R) * 4 => ADD(ADD(a, a), ADD(a, a))\n",
                TOY + "let t = ADD(a, a)\nrule (a: R) * 4 => ADD(t, t)\n",
                "changed: rule mul(a: R, 4) => ADD(ADD(a, a), ADD(a, a))\n"
                "    it shares other instructions\n"),
    "a default unit": (UNITS + NOP + "issue_as slow\n", UNITS + "issue_as slow\n" + NOP,
                       'changed: instruction "nop"\n    + unit slow\n'),
    "a default for predicable": (TOY + "predicable true\n" + NOP, TOY + NOP + "predicable true\n",
                                 'changed: instruction "nop"\n    - predicable true\n'),
    "the order of routines": (TOY + "".join(ROUTINES), TOY + "".join(reversed(ROUTINES)),
                              'changed: library sdiv(i32) => "two"\n'
                              '    now comes before library sdiv(i32) => "one"\n'),
    "the order of classes": (TOY + CLASS, edited("class D", CLASS + "class D"),
                             "changed: class E\n    now comes before class D\n"),
    "the order of lines": (TOY + "cpu c { implies fpu; implies pic }\n", TOY + "cpu c { implies pic; implies fpu }\n",
                           "changed: cpu c\n    its lines are in another order\n"),
}


def names_the_difference(scratch, old, new, expected):
    baseline = xml_of(scratch, write(scratch / "old.tdesc", old))
    report = difference(baseline, write(scratch / "new.tdesc", new))
    expect(re.sub(r"(?m)^(old|new)\.tdesc:\d+: ", "", report), expected)


def manual_example_is_its_translation(scratch):
    root = in_toy(scratch, manual_block("xml"))
    validate(scratch / "a.xml")
    expect(difference(root, write(scratch / "text.tdesc", TOY + manual_block("tdesc"))), "")
    if '"vendor.csv:17"' not in generate(root).stdout:
        raise Failure("the tables lack the stated origin")


def manual_makefile_catches_changes(scratch):
    def make(goal):
        return toolchain.call("env", "MAKEFLAGS=", f"PATH={toolchain.BUILD}{os.pathsep}{os.environ['PATH']}",
                              "make", "-s", "-C", scratch, goal, check=False)

    text = (STORED / "version1.tdesc").read_text(encoding="utf-8")
    write(scratch / "Makefile", manual_block("make"))
    write(scratch / "toy.tdesc", text)
    (scratch / "tests").mkdir()
    shutil.copy(STORED / "version1.ll", scratch / "tests")
    expect((make("accept").returncode, make("check").returncode), (0, 0))
    write(scratch / "toy.tdesc", edited("cost 2", "cost 9", text=text))
    expect(("+ cost 9" in make("check").stdout, make("check").returncode), (True, 2))
    generate("--emit=xml", scratch / "toy.tdesc", "-o", scratch / "tests/baseline.xml")
    expect((bool(re.search(r"(?m)^-.*mac", make("check").stdout)), make("check").returncode), (True, 2))


def stored_file_compiles(_scratch, name):
    """The files of tests/stored are as users of version 1 have them, and are never written again."""
    assembly = toolchain.call(toolchain.BUILD / "isel-llc", f"-target-file={STORED / name}",
                              STORED / "version1.ll", "-o", "-").stdout
    for line in (r"mac r\d+, r\d+, #5", r"load r\d+, \[r0, 8\]", "return"):
        if not re.search(line, assembly):
            raise Failure(f"no '{line}' in\n{assembly}")


def stored_files_agree(_scratch):
    validate(STORED / "version1.xml")
    same_tables(STORED / "version1.tdesc", STORED / "version1.xml")
    expect(difference(STORED / "version1.xml", STORED / "version1.tdesc"), "")


def cases():
    for folder in ("targets", "examples"):
        for source in sorted((toolchain.SOURCE / folder).glob("*/*.tdesc")):
            if source.stem == source.parent.name:
                yield f"round trip of {source.name}", target_round_trips, source
    for name, save in SAVINGS.items():
        yield f"saved with {name}", saving_changes_nothing, save
        yield f"an error's place with {name}", errors_keep_their_place, save
    yield "saved with other indentation", saving_changes_nothing, indented
    for text, expected in BAD_FILES + [(document(text), expected) for text, expected in BAD_CONTENTS]:
        yield f"refusal of {text[:70]!r}", is_refused, text, expected
    for name, arguments in DIFFERENCES.items():
        yield (f"difference in {name}", names_the_difference, *arguments)
    for name in ("version1.tdesc", "version1.xml"):
        yield f"stored {name}", stored_file_compiles, name
    for function in (awkward_text_round_trips, schema_refuses_wrong_shapes, refuses_what_xml_cannot_hold,
                     manual_example_is_its_translation, manual_makefile_catches_changes, stored_files_agree):
        yield function.__name__, function


if __name__ == "__main__":
    if not toolchain.tool("xmllint"):
        print("SKIP: needs xmllint")
        sys.exit(toolchain.SKIPPED)
    toolchain.run_cases(case for case in cases() if any(word in case[0] for word in sys.argv[1:] or [""]))
