"""Each vector operation and intrinsic yields the lanes that its definition gives, before and after
isel-opt has printed it; one that is misused is refused at its line."""

import re

import toolchain
from toolchain import Failure

PRELUDE = """\
@bytes = global [12 x i8] c"\\00\\01\\02\\03\\04\\05\\06\\07\\08\\09\\0A\\FF"
@format = constant [4 x i8] c"%d \\00"
declare i32 @printf(ptr, ...)
define i32 @main() {
  %steps = call S4 @llvm.experimental.stepvector.nxv4i8()
  %low = call S2 @llvm.stepvector()
  %middle = add S2 %low, splat (i8 10)
  %high = add S2 %low, splat (i8 20)
  %three = call <vscale x 4 x i1> @llvm.get.active.lane.mask(i32 5, i32 8)
  %end = getelementptr i8, ptr @bytes, i32 10
  %each = getelementptr i8, ptr @bytes, <4 x i32> <i32 3, i32 99, i32 3, i32 11>
"""
PRINTER = """
  br label %lane
lane:
  %index = phi i32 [ 0, %0 ], [ %next, %lane ]
  %narrow = extractelement {kind} %r, i32 %index
  %wide = sext {lane} %narrow to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %wide)
  %next = add i32 %index, 1
  %more = icmp ult i32 %next, {count}
  br i1 %more, label %lane, label %done
done:
  ret i32 0
}}
"""
VSCALE = 2
A, B = "V4 <i8 1, i8 2, i8 3, i8 -4>", "V4 <i8 5, i8 6, i8 7, i8 8>"
MASK = "<4 x i1> <i1 1, i1 0, i1 1, i1 0>"
WORDS = "<2 x i16> <i16 300, i16 -2>"
MEMORY = "; %r = load V12, ptr @bytes, align 1"


def scalar(statements, kind="i8"):
    return f"{statements}; %r = bitcast {kind} %s to <1 x {kind}>"


def field(count, index, call):
    structure = "{ " + ", ".join(["S2"] * count) + " }"
    return f"%s = call {structure} {call}; %r = extractvalue {structure} %s, {index}"


# Statements that define %r, and its lanes. VN is <N x i8>, and SN is <vscale x N x i8>.
YIELDS = [
    (f"%r = call V4 @llvm.experimental.vector.reverse.v4i8({A})", "-4 3 2 1"),
    ("%r = call S4 @llvm.vector.reverse(S4 %steps)", "7 6 5 4 3 2 1 0"),
    (f"%r = call V4 @llvm.vector.splice({A}, {B}, i32 -1)", "-4 5 6 7"),
    (f"%r = call V4 @llvm.vector.splice.right({A}, {B}, i32 0)", "5 6 7 8"),
    ("%r = call S2 @llvm.vector.splice(S2 %low, S2 %high, i32 -1)", "3 20 21 22"),
    ("%r = call S2 @llvm.vector.splice.left(S2 %low, S2 %high, i32 1)", "1 2 3 20"),
    (f"%r = call V2 @llvm.vector.extract({A}, i64 2)", "3 -4"),
    ("%r = call V2 @llvm.vector.extract(S4 %steps, i64 2)", "2 3"),
    ("%r = call S2 @llvm.vector.extract(S4 %steps, i64 2)", "4 5 6 7"),
    (f"%r = call V4 @llvm.vector.insert({A}, V2 zeroinitializer, i64 2)", "1 2 0 0"),
    ("%r = call S4 @llvm.vector.insert(S4 %steps, S2 %high, i64 2)", "0 1 2 3 20 21 22 23"),
    (f"%r = call V12 @llvm.vector.interleave3({A}, {B}, V4 splat (i8 9))", "1 5 9 2 6 9 3 7 9 -4 8 9"),
    ("%r = call S4 @llvm.vector.interleave2(S2 %low, S2 %high)", "0 20 1 21 2 22 3 23"),
    ("%r = call S6 @llvm.vector.interleave3(S2 %low, S2 %middle, S2 %high)", "0 10 20 1 11 21 2 12 22 3 13 23"),
    ("%r = call S8 @llvm.vector.interleave4(S2 %low, S2 %middle, S2 %high, S2 splat (i8 9))",
     "0 10 20 9 1 11 21 9 2 12 22 9 3 13 23 9"),
    ("%r = call S10 @llvm.vector.interleave5(S2 %low, S2 %middle, S2 %high, S2 %low, S2 splat (i8 9))",
     "0 10 20 0 9 1 11 21 1 9 2 12 22 2 9 3 13 23 3 9"),
    *((f"%w = call S{2 * factor} @llvm.stepvector();"
       + field(factor, factor - 2, f"@llvm.vector.deinterleave{factor}(S{2 * factor} %w)"),
       " ".join(str(factor * lane + factor - 2) for lane in range(4))) for factor in range(2, 9)),
    ("%r = sext <vscale x 4 x i1> %three to S4", "-1 -1 -1 0 0 0 0 0"),
    (scalar("%s = call i8 @llvm.vscale()"), "2"),
    (scalar("%s = call i8 @llvm.vector.reduce.add(S4 %steps)"), "28"),
    (scalar(f"%s = call i8 @llvm.vector.reduce.smin({A})"), "-4"),
    (scalar("%f = call float @llvm.vector.reduce.fadd(float 0x4170000000000000, "
            "<3 x float> <float 1.0, float 1.0, float 0xC170000000000000>); %s = fptosi float %f to i8"), "0"),
    (scalar("%f = call reassoc half @llvm.vector.reduce.fmul(half 2.0, <2 x half> <half 3.0, half 4.0>);"
            "%s = fptosi half %f to i8"), "24"),
    (scalar(f"%p = call V2 @llvm.experimental.vector.partial.reduce.add(V2 splat (i8 1), {B});"
            "%s = call i8 @llvm.vector.reduce.add(V2 %p)"), "28"),
    (scalar("%s = call i8 @llvm.experimental.cttz.elts(V4 <i8 0, i8 0, i8 4, i8 1>, i1 true)"), "2"),
    (scalar("%s = call i8 @llvm.experimental.cttz.elts(<vscale x 4 x i1> zeroinitializer, i1 false)"), "8"),
    (scalar(f"%s = call i8 @llvm.experimental.vector.extract.last.active({B}, {MASK}, i8 0)"), "7"),
    (scalar("%s = call i8 @llvm.experimental.vector.extract.last.active(S4 %steps, <vscale x 4 x i1> %three, i8 9)"),
     "2"),
    (scalar("%n = call i32 @llvm.experimental.get.vector.length(i64 100, i32 4, i1 true); %s = trunc i32 %n to i8"),
     "8"),
    (f"%m = call <4 x i1> @llvm.experimental.vector.match({B}, V2 <i8 7, i8 6>, {MASK}); %r = zext <4 x i1> %m to V4",
     "0 0 1 0"),
    (f"%r = call V4 @llvm.experimental.vector.compress({A}, {MASK}, {B})", "1 3 7 8"),
    ("%m = trunc S4 %steps to <vscale x 4 x i1>;"
     "%r = call S4 @llvm.experimental.vector.compress(S4 %steps, <vscale x 4 x i1> %m, S4 splat (i8 9))",
     "1 3 5 7 9 9 9 9"),
    ("%m = trunc S4 %steps to <vscale x 4 x i1>;"
     f"call void @llvm.masked.compressstore(S4 %steps, ptr @bytes, <vscale x 4 x i1> %m){MEMORY}",
     "1 3 5 7 4 5 6 7 8 9 10 -1"),
    (f"%r = call V4 @llvm.masked.load.v4i8.p0(ptr %end, i32 1, <4 x i1> <i1 0, i1 1, i1 0, i1 0>, {B})", "5 -1 7 8"),
    ("%r = call S4 @llvm.masked.load(ptr align 1 @bytes, <vscale x 4 x i1> %three, S4 zeroinitializer)",
     "0 1 2 0 0 0 0 0"),
    (f"%r = call V4 @llvm.masked.gather(<4 x ptr> %each, {MASK}, {B})", "3 6 3 8"),
    (f"%r = call V4 @llvm.masked.expandload(ptr %end, {MASK}, {B})", "10 6 -1 8"),
    (f"call void @llvm.masked.store({B}, ptr @bytes, i32 1, {MASK}){MEMORY}", "5 1 7 3 4 5 6 7 8 9 10 -1"),
    (f"call void @llvm.masked.scatter({B}, <4 x ptr> %each, {MASK}){MEMORY}", "0 1 2 7 4 5 6 7 8 9 10 -1"),
    (f"call void @llvm.masked.compressstore({B}, ptr %end, {MASK}){MEMORY}", "0 1 2 3 4 5 6 7 8 9 5 7"),
    ("%r = call V2 @llvm.smul.fix(V2 <i8 3, i8 -3>, V2 <i8 2, i8 1>, i32 1)", "3 -2"),
    ("%r = call V2 @llvm.smul.fix.sat(V2 <i8 100, i8 -100>, V2 splat (i8 8), i32 2)", "127 -128"),
    ("%r = call V2 @llvm.sdiv.fix(V2 <i8 6, i8 -3>, V2 <i8 4, i8 4>, i32 1)", "3 -2"),
    (scalar("%s = call i8 @llvm.udiv.fix.sat(i8 200, i8 1, i32 4)"), "-1"),
    # What legalisation leaves.
    (f"%r = call V4 @isel.slt({A}, V4 splat (i8 2))", "-1 0 0 -1"),
    ("%r = call V2 @isel.splat(i32 259)", "3 3"),
    (f"%r = call V4 @isel.insert_lane({A}, i32 265, i64 1)", "1 9 3 -4"),
    (scalar(f"%w = call i32 @isel.extract_lane({A}, i64 3); %s = trunc i32 %w to i8"), "-4"),
    (f"%r = call <2 x i16> @isel.sext_upper({A})", "3 -4"),
    (f"%r = call <2 x i16> @isel.zext_upper({A})", "3 252"),
    (f"%r = call V4 @isel.trunc_pair({WORDS}, <2 x i16> splat (i16 7))", "44 -2 7 7"),
    (f"%r = call V2 @isel.trunc_susat({WORDS})", "-1 0"),
    (f"%r = call V4 @isel.bit_select(V4 <i8 -1, i8 0, i8 1, i8 0>, {A}, {B})", "1 6 7 8"),
    (f"%r = call V2 @isel.look_up_pair({A}, {B}, V2 <i8 7, i8 1>)", "8 2"),
    (f"%r = call V4 @isel.route_down({B}, V4 <i8 1, i8 2, i8 0, i8 0>)", "8 8 7 8"),
    (f"%r = call V4 @isel.route_up({B}, V4 <i8 1, i8 2, i8 0, i8 0>)", "6 8 7 8"),
    ("%r = call <2 x i16> @isel.masked_load_sext(ptr %end, <2 x i1> splat (i1 1), V2 poison, i64 1, i1 false)",
     "10 -1"),
    (field(3, 1, "@isel.load_fields3(ptr @bytes, S2 poison, i64 1, i1 false)"), "1 4 7 10"),
]

# Statements whose last is refused or stopped, and part of the message.
REFUSED = [
    (f"call V2 @llvm.vector.extract({A}, i64 3)", "does not have these arguments"),
    (f"call S2 @llvm.vector.extract({A}, i64 0)", "does not have these arguments"),
    (f"call V4 @llvm.vector.splice({A}, {B}, i32 5)", "does not have these arguments"),
    (f"call V4 @llvm.vector.interleave2({A}, {B})", "does not have these arguments"),
    (f"call i32 @llvm.vector.reduce.add({A})", "does not have these arguments"),
    ("call float @llvm.vector.reduce.add(<2 x float> poison)", "cannot take"),
    (f"call V2 @llvm.masked.load(ptr %end, {MASK}, V2 poison)", "does not have these arguments"),
    (f"call V4 @llvm.masked.gather(ptr %end, {MASK}, V4 poison)", "cannot take"),
    ("bitcast <vscale x 2 x half> poison to <vscale x 2 x i64>", "of the same size"),
    (f"insertelement {A}, i32 1, i32 0", "expected i8"),
    (f"call V4 @isel.sext_lower({A})", "cannot take"),
    (f"call V4 @llvm.masked.load(ptr %end, {MASK}, V4 poison)", "undefined behaviour"),
    (f"call void @llvm.masked.store({A}, ptr @bytes, <4 x i1> poison)", "the mask is poison"),
    ("%v = call V4 @llvm.vector.extract(S4 %steps, i64 8); %s = call i8 @llvm.vector.reduce.or(V4 %v); udiv i8 1, %s",
     "poison"),
]


def spelt_out(text):
    text = re.sub(r"\bV(\d+)", r"<\1 x i8>", text.replace(";", "\n"))
    return re.sub(r"\bS(\d+)", r"<vscale x \1 x i8>", text)


def result_type(text):
    last = text.splitlines()[-1]
    return re.findall(r"<[^<>,]* x (?:i\d+)>", last)[-1 if " to " in last else 0]


def interpret(source):
    return toolchain.call(toolchain.BUILD / "isel-run", source, f"-vscale={VSCALE}", check=False)


def yields(scratch, statements, lanes):
    source, printed = scratch / "source.ll", scratch / "printed.ll"
    kind = result_type(spelt_out(statements))
    printer = PRINTER.format(kind=kind, lane=kind.split()[-1][:-1], count=len(lanes.split()))
    source.write_text(spelt_out(PRELUDE + statements) + printer, encoding="utf-8")
    toolchain.call(toolchain.BUILD / "isel-opt", source, "-o", printed)
    for each in (source, printed):
        done = interpret(each)
        if done.stdout.split() != lanes.split():
            raise Failure(f"{each.name} yields {done.stdout}, not {lanes}\n{done.stderr}")


def is_refused(scratch, statements, message):
    source, text = scratch / "source.ll", spelt_out(PRELUDE + statements)
    source.write_text(text + "\nret i32 0\n}\n", encoding="utf-8")
    done = interpret(source)
    first_line = done.stderr.partition("\n")[0]
    if done.returncode != 1 or f"source.ll:{len(text.splitlines())}:" not in first_line or message not in first_line:
        raise Failure(f"expected \"{message}\"; exit status {done.returncode}\n{done.stderr}")


if __name__ == "__main__":
    toolchain.run_cases([*((case[0], yields, *case) for case in YIELDS),
                         *((case[0], is_refused, *case) for case in REFUSED)])
