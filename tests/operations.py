"""Every scalar operation, at every kind of type, must compute what isel-run says that it does.

Each runs as compiled code on every configuration. It is also legalised for a target with very few
instructions, and interpreted. Arguments narrow the types: `i24 half`. An empty ISEL_CONFIGS leaves
out the compiled runs.
"""

import os
import re
import sys

import operation_cases
import toolchain
from operation_cases import FLOATS, WIDTHS
from toolchain import BUILD, SOURCE, TESTS, Failure, call


def cases_of(type_, floats):
    """`floats` lists the types that the runtime can do arithmetic on."""
    if type_ not in FLOATS:
        return list(operation_cases.integer_cases(int(type_[1:])))
    cases = list(operation_cases.float_bit_cases(type_))
    return cases + list(operation_cases.float_cases(type_, floats)) if type_ in floats else cases


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def compare(cases, program, output):
    expected = call(BUILD / "isel-run", program).stdout.split()
    if not len(expected) == len(output.split()) == len(cases):
        raise Failure("not every case ran")
    wrong = [case.name for case, *hashes in zip(cases, expected, output.split())
             if len(set(hashes)) > 1]
    if wrong:
        raise Failure(f"wrong results from {', '.join(wrong)}")


def run_compiled(scratch, config, type_):
    floats = [each for each in FLOATS if each != "fp128" or config.target in ("aarch64", "riscv64")]
    cases = cases_of(type_, floats)
    program = write(scratch / "program.ll",
                    operation_cases.functions_text(cases) + operation_cases.driver_text(cases))
    compare(cases, program, toolchain.run_ir(config, program, scratch).stdout)


def run_legalised(scratch, word, type_):
    description = write(scratch / "target.tdesc",
                        f'tdesc 1\nlet Word = {word}\ninclude "minimal.tdesc"\n')
    cases = cases_of(type_, list(FLOATS))
    functions = (f'target datalayout = "e-p:{word[1:]}:{word[1:]}"\n' +
                 operation_cases.functions_text(cases))
    legal = call(BUILD / "isel-opt", f"-target-file={description}", "-I", TESTS,
                 "-I", SOURCE / "tdesc/prelude", "-mtriple=minimal",
                 "-passes=legalize,verify,renormalise,verify",
                 write(scratch / "functions.ll", functions)).stdout
    # The interpreter has no runtime, so leave out what calls it.
    bodies = re.findall(r"^define.*?^}", legal, re.M | re.S)
    numbers = [number for number, body in enumerate(bodies) if "@__" not in body]
    for body in bodies:
        illegal = set(re.findall(r"= (?!load|call|alloca|zext i8|trunc)[a-z ]+? (i\d+) ", body))
        if illegal - {word, "i1"}:
            raise Failure(f"types that no register holds remain:\n{body[:2000]}")
    driver = operation_cases.driver_text(cases, numbers)
    output = call(BUILD / "isel-run", write(scratch / "legal.ll", legal + driver)).stdout
    compare([cases[number] for number in numbers],
            write(scratch / "program.ll", functions + driver), output)


def main(names):
    types = names or [f"i{width}" for width in WIDTHS] + list(FLOATS)
    tests = [(f"{type_} legalised for {word} registers", run_legalised, word, type_)
             for word in ("i32", "i64") for type_ in types]
    if os.environ.get("ISEL_CONFIGS") != "":
        tests += [(f"{type_} on {config.name}", run_compiled, config, type_)
                  for config in toolchain.available_configs() for type_ in types]
    toolchain.run_cases(tests)


if __name__ == "__main__":
    main(sys.argv[1:])
