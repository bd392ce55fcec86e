"""-target-file compiles as a built-in target's tables do, and lets a short file extend that target."""

import toolchain
from execution import is_for
from toolchain import BUILD, SOURCE, TESTS, Failure, call

# For each target, the class of a word and the syntax of an instruction that it does not have.
NEW_INSTRUCTIONS = {"aarch64": ("W", "mix {d}, {a}, {b}"), "arm": ("R", "mix {d}, {a}, {b}"),
                    "hexagon": ("R", "{d} = mix({a},{b})")}
EXTENSION = """tdesc 1
include "TARGET/TARGET.tdesc"

feature mix
when mix {
    instruction "SYNTAX" {
        d: CLASS = ((a: CLASS) ^ (b: CLASS)) + (a & b)
        intrinsic "llvm.mine.mix"
    }
}
"""
USES = """declare i32 @llvm.mine.mix(i32, i32)
define i32 @plain(i32 %a, i32 %b) {
  %either = xor i32 %b, %a
  %both = and i32 %a, %b
  %sum = add i32 %both, %either
  ret i32 %sum
}
"""
CALL = """define i32 @main() {
  %result = call i32 @llvm.mine.mix(i32 12, i32 10)
  ret i32 %result
}
"""


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def compile_with(config, command, *arguments):
    return call(BUILD / command, f"-mtriple={config.triple}", *config.isel_flags.split(), *arguments,
                "-o", "-").stdout


def output_is_that_of_the_tables(_scratch, config, command, source):
    flags = ["-passes=normalise,parallel-dsp,legalize"] * (command == "isel-opt")
    description = SOURCE / "targets" / config.target / f"{config.target}.tdesc"
    built_in = compile_with(config, command, source, *flags)
    if not built_in or built_in != compile_with(config, command, source, *flags, f"-target-file={description}"):
        raise Failure("the outputs differ")


def write_extension(scratch, target):
    word_class, syntax = NEW_INSTRUCTIONS[target]
    text = EXTENSION.replace("TARGET", target).replace("CLASS", word_class).replace("SYNTAX", syntax)
    return f"-target-file={write(scratch / 'mine.tdesc', text)}"


def a_short_file_adds_an_instruction(scratch, config):
    extension = write_extension(scratch, config.target)
    assembly = write(scratch / "uses.s", compile_with(config, "isel-llc", extension, "-mattr=+mix",
                                                      write(scratch / "uses.ll", USES + CALL)))
    for function in ("plain", "main"):
        if "mix" not in toolchain.function_text(assembly, function):
            raise Failure(f"{function} does not use it:\n{assembly.read_text(encoding='utf-8')}")
    source = write(scratch / "plain.ll", USES)
    if compile_with(config, "isel-llc", extension, source) != compile_with(config, "isel-llc", source):
        raise Failure("with its feature off, the target is not as it was")


def the_interpreter_runs_its_meaning(scratch, config):
    done = call(BUILD / "isel-run", write_extension(scratch, config.target), "-mattr=+mix",
                write(scratch / "uses.ll", USES + CALL), check=False)
    if done.returncode != (12 ^ 10) + (12 & 10):
        raise Failure(f"exit status {done.returncode}: {done.stderr}")


def meanings_are_total(scratch, meaning, arguments, status, complaint=""):
    description = write(scratch / "mine.tdesc", f"""tdesc 1
include "arm/arm.tdesc"
instruction "mine {{d: R}}, {{a: R}}, {{b: R}}" {{ d = {meaning}; intrinsic "llvm.mine.mix" }}
""")
    program = USES + CALL.replace("i32 12, i32 10", "i32 {}, i32 {}".format(*arguments))
    done = call(BUILD / "isel-run", f"-target-file={description}", write(scratch / "uses.ll", program),
                check=False)
    if done.returncode != status or complaint not in done.stderr:
        raise Failure(f"exit status {done.returncode}: {done.stderr}")


def cases():
    for meaning, *rest in [("(a << b) + 7", (1, 32), 7), ("(a << b) + 7", (1, 3), 15), ("a >> b", (-8, 40), 255),
                           ("udiv(a, b) + 7", (9, 0), 7),
                           ("opaque(a, b)", (1, 2), 1, "uses.ll:9:13: error: the interpreter cannot run "
                                                       "'llvm.mine.mix': its meaning is opaque")]:
        yield f"interpreting {meaning}", meanings_are_total, meaning, *rest
    for name, inputs in [("aarch64", ["conditions", "vectors"]), ("sve", ["scalable"]),
                         ("arm", ["floats", "vectors"]), ("thumb", ["dsp", "loops"]),
                         ("hexagon", ["dsp", "loops"]), ("hvx", ["hvx"])]:
        config = toolchain.CONFIGS[name]
        sources = [TESTS / "selection" / f"{stem}.ll" for stem in inputs]
        runs = [("isel-llc", source) for source in sources] + [("isel-opt", sources[0])]
        for command, source in runs:
            assert is_for(source, config)
            yield f"{command} {source.name} on {name}", output_is_that_of_the_tables, config, command, source
    for target in NEW_INSTRUCTIONS:
        yield f"extending {target}", a_short_file_adds_an_instruction, toolchain.CONFIGS[target]
        yield f"interpreting for {target}", the_interpreter_runs_its_meaning, toolchain.CONFIGS[target]


if __name__ == "__main__":
    toolchain.run_cases(cases())
