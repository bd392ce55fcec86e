"""What the commands promise: their exit statuses, their errors, and output whole or not at all."""

import re
import resource
import subprocess

import toolchain
from toolchain import Failure

GOOD_IR = 'target triple = "aarch64-linux-gnu"\ndefine i32 @main() {\n  ret i32 0\n}\n'
BAD_IR = "define i32 @main() {\n  ret i32 %missing\n}\n"
GOOD_DESCRIPTION = 'tdesc 1\ninclude "hexagon/hexagon.tdesc"\n'
BAD_DESCRIPTION = "tdesc 1\n) nonsense\n"
# Each command's good input, and one with a fault on its second line.
INPUTS = {"isel-gen": (GOOD_DESCRIPTION, BAD_DESCRIPTION), "isel-llc": (GOOD_IR, BAD_IR),
          "isel-opt": (GOOD_IR, BAD_IR), "isel-run": (GOOD_IR, BAD_IR)}
WRITERS = ["isel-gen", "isel-llc", "isel-opt"]


def expect(condition, complaint):
    if not condition:
        raise Failure(complaint)


def run(scratch, command, status, *arguments, text="", **options):
    options.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run([toolchain.BUILD / command, *arguments], cwd=scratch, input=text,
                          stderr=subprocess.PIPE, encoding="utf-8", timeout=120, **options)
    expect(done.returncode == status,
           f"exit status {done.returncode}, not {status}, for {arguments}: {done.stderr}")
    expect(not status or "error: " in done.stderr, f"no error message for {arguments}")
    return done


def files(scratch):
    return {path.name: path.read_bytes() for path in scratch.iterdir()}


def help_and_version_succeed(scratch, command):
    expect("Examples:" in run(scratch, command, 0, "--help").stdout, "the help has no examples")
    expect(re.fullmatch(rf"{command} \d+\.\d+\.\d+\n", run(scratch, command, 0, "-version").stdout),
           "no version")


def bad_usage_exits_with_2(scratch, command):
    for arguments in (["--no-such-option"], ["one", "two"], ["-o"]):
        expect(not run(scratch, command, 2, *arguments).stdout, "wrote to standard output")


def a_missing_input_is_named(scratch, command):
    expect("absent" in run(scratch, command, 1, "absent").stderr, "the file is not named")


def bad_input_gets_a_location_and_a_caret(scratch, command):
    (scratch / "entrée").write_text(INPUTS[command][1], encoding="utf-8")
    done = run(scratch, command, 1, "entrée")
    expect(re.match(r"entrée:2:\d+: error: .*\n.*\n *\^\n", done.stderr), done.stderr)
    expect(not done.stdout and list(files(scratch)) == ["entrée"], "wrote something")


def bad_input_leaves_the_output_as_it_was(scratch, command):
    (scratch / "out").write_text("precious")
    run(scratch, command, 1, "-o", "out", text=INPUTS[command][1])
    expect(files(scratch) == {"out": b"precious"}, f"left {list(files(scratch))}")


def a_failed_write_leaves_the_output_as_it_was(scratch, command):
    (scratch / "out").write_text("precious")
    run(scratch, command, 1, "-o", "out", text=INPUTS[command][0],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16)))
    expect(files(scratch) == {"out": b"precious"}, f"left {list(files(scratch))}")
    run(scratch, command, 1, "-o", "no/such/folder", text=INPUTS[command][0])
    with open("/dev/full", "wb") as full:
        run(scratch, command, 1, "-o", "-", text=INPUTS[command][0], stdout=full)


def output_is_the_same_every_time_and_way(scratch, command):
    text = INPUTS[command][0]
    (scratch / "link").symlink_to("out")
    run(scratch, command, 0, "-o", "link", text=text)
    written = (scratch / "out").read_text(encoding="utf-8")
    expect(written and (scratch / "link").is_symlink(), "did not write through the link")
    expect(run(scratch, command, 0, "-", text=text).stdout == written, "standard output differs")
    saved_on_windows = "\ufeff" + text.rstrip().replace("\n", "\r\n")
    expect(run(scratch, command, 0, text=saved_on_windows).stdout == written, "CRLF differs")
    from_a_web_page = re.sub(r'"[^"]*"| ', lambda found: found[0] if found[0] != " " else "\u00a0", text)
    expect(run(scratch, command, 0, text=from_a_web_page).stdout == written, "no-break spaces differ")


def an_error_in_a_later_function_writes_nothing(scratch, command):
    unwinding = ("declare i32 @personality(...)\ndefine void @f() personality ptr @personality {\n"
                 "  invoke void @f() to label %done unwind label %pad\n"
                 "pad:\n  %caught = landingpad { ptr, i32 } cleanup\n  ret void\ndone:\n  ret void\n}\n")
    done = run(scratch, command, 1, text=GOOD_IR + unwinding)
    expect(done.stderr.startswith("<stdin>:7:") and not done.stdout, done.stderr + done.stdout)


def the_output_is_named_after_the_input(scratch, command):
    (scratch / "in.ll").write_text(GOOD_IR)
    run(scratch, command, 0, "in.ll")
    expect(b"main:" in files(scratch).get("in.s", b""), f"left {list(files(scratch))}")


def other_object_formats_are_refused(scratch, command):
    for triple in ("arm64-apple-macos", "aarch64-pc-windows-msvc"):
        message = run(scratch, command, 1, f"-mtriple={triple}", text=GOOD_IR).stderr
        expect("writes only ELF" in message, message)


def a_bad_option_value_exits_with_2(scratch, command):
    for option in ("-O9", "-float-abi=firm", "-print-after=nothing"):
        run(scratch, command, 2, option, text=GOOD_IR)


def cases():
    for checks, commands in [
        ([help_and_version_succeed, bad_usage_exits_with_2, a_missing_input_is_named,
          bad_input_gets_a_location_and_a_caret], INPUTS),
        ([bad_input_leaves_the_output_as_it_was, a_failed_write_leaves_the_output_as_it_was,
          output_is_the_same_every_time_and_way], WRITERS),
        ([an_error_in_a_later_function_writes_nothing, the_output_is_named_after_the_input,
          other_object_formats_are_refused, a_bad_option_value_exits_with_2], ["isel-llc"]),
    ]:
        for check in checks:
            for command in commands:
                yield f"{command}: {check.__name__}", check, command


if __name__ == "__main__":
    toolchain.run_cases(cases())
