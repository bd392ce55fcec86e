/* The probes. Those for plain arithmetic derive from opcode.def, so a new operation gets one. */
#include "gen/check/probes.h"

#define FUNCTION(result, parameters, body) "define " result " @f(" parameters ") {\n" body "}\n"
#define COMPUTE(result, parameters, value) \
    FUNCTION(result, parameters, "$(  %r = " value "\n$)  ret " result " %r\n")
#define PERFORM(parameters, effect) FUNCTION("void", parameters, "$(  " effect "\n$)  ret void\n")
#define BINARY(name) COMPUTE("$T", "$T %a, $T %b", name " $T %a, %b")
#define CALLEE "declare void @g(ptr)\n"

/* A mask is made and used as programs do, since how one is passed is another matter. */
#define WITH_MASK(result, parameters, work)       \
    FUNCTION(result, "$I %x, $I %y, " parameters, \
             "  %m = icmp ult $I %x, %y\n$(  %r = " work "\n$)  ret " result " %r\n")
#define UNDER_MASK(parameters, work)              \
    FUNCTION("void", "$I %x, $I %y, " parameters, \
             "  %m = icmp ult $I %x, %y\n$(  " work "\n$)  ret void\n")
#define TO_MASK(parameters, value) \
    FUNCTION("$I", parameters, "$(  %m = " value "\n$)  %r = sext $M %m to $I\n  ret $I %r\n")

#define ESSENTIAL(probe_name, probe_text, probe_advice)                                       \
    {                                                                                         \
        .name = probe_name, .domain = ON_INTEGERS, .text = probe_text, .advice = probe_advice \
    }
#define ARITHMETIC(name)          \
    ESSENTIAL(name, BINARY(name), \
              "instruction \"" name " {d: R}, {a: R}, {b: R}\" { d = " name "(a, b) }")
#define ROW(probe_name, probe_domain, probe_text)                      \
    {                                                                  \
        .name = probe_name, .domain = probe_domain, .text = probe_text \
    }

enum { ON_BYTES = ON_INTEGERS | ONLY_SCALARS | ONLY_WHOLE_BYTES };

static const Probe essentials[] = {
    ESSENTIAL("returning", FUNCTION("void", "", "  ret void\n"),
              "instruction \"return\" { return() }"),
    ESSENTIAL("copying a register", FUNCTION("$T", "$T %a, $T %b", "  ret $T %b\n"),
              "instruction \"move {d: R}, {a: R}\" { d = a }"),
    ESSENTIAL("a small constant", FUNCTION("$T", "", "  ret $T 1\n"),
              "instruction \"set {d: R}, {n: imm}\" { d = n }"),
    ESSENTIAL("any constant", FUNCTION("$T", "", "  ret $T $C\n"),
              "rule n: imm[$T] => LOW(HIGH(n >> 16), n & 0xffff)"),
    ARITHMETIC("add"),
    ARITHMETIC("sub"),
    ARITHMETIC("and"),
    ARITHMETIC("or"),
    ARITHMETIC("xor"),
    ARITHMETIC("shl"),
    ARITHMETIC("lshr"),
    ARITHMETIC("ashr"),
    ESSENTIAL("loading a word", COMPUTE("$T", "ptr %p", "load $T, ptr %p"),
              "instruction \"load {d: R}, {p: R}\" { d = load(p, $T) }"),
    ESSENTIAL("storing a word", PERFORM("$T %a, ptr %p", "store $T %a, ptr %p"),
              "instruction \"store {a: R}, {p: R}\" { store(a, p) }"),
    ESSENTIAL("loading a byte", COMPUTE("i8", "ptr %p", "load i8, ptr %p"),
              "instruction \"loadb {d: R}, {p: R}\" { d = zext(load(p, i8)) }"),
    ESSENTIAL("storing a byte", PERFORM("i8 %a, ptr %p", "store i8 %a, ptr %p"),
              "instruction \"storeb {a: R}, {p: R}\" { store(trunc(a, i8), p) }"),
    ESSENTIAL("the address of a symbol",
              "@v = external global i8\n" FUNCTION("ptr", "", "  ret ptr @v\n"),
              "instruction \"set {d: R}, {s: symbol}\" { d = s }"),
    ESSENTIAL("the address of a local symbol",
              "@v = internal global [9 x i8] zeroinitializer\n" FUNCTION(
                  "ptr", "", "  ret ptr getelementptr (i8, ptr @v, i32 5)\n"),
              "instruction \"set {d: R}, {s: symbol}\" { d = s }"),
    ESSENTIAL("jumping", FUNCTION("void", "", "  br label %again\nagain:\n  br label %again\n"),
              "instruction \"jump {target: label}\" { jump(target) }"),
    ESSENTIAL("comparing and branching",
              FUNCTION("void", "$T %a, $T %b, ptr %p",
                       "  %c = icmp ult $T %a, %b\n  br i1 %c, label %yes, label %no\n"
                       "yes:\n  store volatile $T %a, ptr %p\n  br label %no\nno:\n  ret void\n"),
              "instruction \"below {d: R[i1]}, {a: R}, {b: R}\" { d = ult(a, b) }\n"
              "instruction \"branch {c: R[i1]}, {target: label}\" { branch(c, target) }"),
    ESSENTIAL("a truth value as a number",
              FUNCTION("$T", "$T %a, $T %b",
                       "  %c = icmp ult $T %a, %b\n  %r = zext i1 %c to $T\n  ret $T %r\n"),
              "instruction \"move {d: R}, {a: R[i1]}\" { d = zext(a) }"),
    ESSENTIAL("calling through a pointer", PERFORM("ptr %p", "call void %p()"),
              "instruction \"call {a: R}\" { call(a) }"),
    ESSENTIAL("keeping a value across a call",
              CALLEE FUNCTION("ptr", "ptr %p", "  call void @g(ptr %p)\n  ret ptr %p\n"),
              "frame { stack_pointer r15; alignment 8; return_address r14; scratch r12, r13 }"),
    ESSENTIAL("a large frame",
              CALLEE FUNCTION("void", "",
                              "  %a = alloca [15001 x i8]\n  %b = alloca [15001 x i8]\n"
                              "  call void @g(ptr %a)\n  call void @g(ptr %b)\n  ret void\n"),
              "frame { scratch r12, r13 }"),
    ESSENTIAL("a stack object that is more aligned than the stack",
              CALLEE FUNCTION("void", "",
                              "  %a = alloca i8, align 256\n  call void @g(ptr %a)\n  ret void\n"),
              "frame { frame_pointer r11 }"),
    ESSENTIAL("a loop",
              FUNCTION("void", "$T %n, ptr %p",
                       "entry:\n  br label %loop\nloop:\n"
                       "  %i = phi $T [ 0, %entry ], [ %next, %loop ]\n"
                       "  store volatile $T %i, ptr %p\n  %next = add $T %i, 1\n"
                       "  %c = icmp ne $T %next, %n\n  br i1 %c, label %loop, label %end\n"
                       "end:\n  ret void\n"),
              "instruction \"branch {c: R[i1]}, {target: label}\" { branch(c, target) }"),
    ESSENTIAL(
        "logic on truth values",
        FUNCTION("i1", "$T %x, $T %y, i1 %a, i1 %b",
                 "  %c = icmp uge $T %x, %y\n  %r = select i1 %c, i1 %a, i1 %b\n  ret i1 %r\n"),
        "instruction \"set {d: R[i1]}, {n: imm[i1]}\" { d = n }\n"
        "for op in [and, or, xor] {\n"
        "    instruction \"{op} {d: R[i1]}, {a: R[i1]}, {b: R[i1]}\" { d = op(a, b) }\n}"),
    ESSENTIAL("a switch",
              FUNCTION("$T", "$T %a",
                       "  switch $T %a, label %e [ $T 0, label %p  $T 1, label %q  $T 2, label %r\n"
                       "    $T 3, label %s  $T 4, label %t  $T 5, label %q  $T 6, label %p ]\n"
                       "p:\n  ret $T 7\nq:\n  ret $T 3\nr:\n  ret $T 9\ns:\n  ret $T 2\n"
                       "t:\n  ret $T 5\ne:\n  ret $T %a\n"),
              "instruction \"jump {a: R}\" { jump_indirect(a) }"),
    ESSENTIAL("a tail call", CALLEE PERFORM("ptr %p", "tail call void @g(ptr %p)"),
              "instruction \"jump {a: R}\" { tail_call(a) }"),
    ESSENTIAL("a trap", PERFORM("", "call void @llvm.trap()"), "instruction \"trap\" { trap() }"),
    ESSENTIAL("copying and filling memory",
              PERFORM("ptr %p, ptr %q, $T %n",
                      "call void @llvm.memcpy(ptr %p, ptr %q, $T %n, i1 false)\n"
                      "  call void @llvm.memmove(ptr %p, ptr %q, $T %n, i1 false)\n"
                      "  call void @llvm.memset(ptr %p, i8 0, $T %n, i1 false)"),
              "instruction \"call {a: R}\" { call(a) }"),
    ROW("computed jumps", ON_INTEGERS | OPTIONAL,
        FUNCTION("void", "ptr %p", "  indirectbr ptr %p, [label %end]\nend:\n  ret void\n")),
    ROW("variable-sized stack objects", ON_INTEGERS | OPTIONAL,
        CALLEE FUNCTION("void", "$T %n",
                        "  %p = alloca i8, $T %n\n  call void @g(ptr %p)\n  ret void\n")),
    ROW("thread-local variables", ON_INTEGERS | OPTIONAL,
        "@v = external thread_local global i8\n" COMPUTE(
            "ptr", "", "call ptr @llvm.threadlocal.address(ptr @v)")),
    ROW("fences", ON_INTEGERS, PERFORM("", "fence seq_cst")),
    ROW("variadic functions", ON_INTEGERS | OPTIONAL,
        FUNCTION("$T", "ptr %list, ...",
                 "  call void @llvm.va_start(ptr %list)\n  %r = va_arg ptr %list, $T\n"
                 "  ret $T %r\n")),
};

static const Probe movements[] = {
    ROW("copy", ON_ALL, FUNCTION("$T", "$T %a, $T %b", "  ret $T %b\n")),
    ROW("spill", ON_ALL,
        "declare $T @g($T)\n" FUNCTION("$T", "$T %a, ptr %p",
                                       "  %r = call $T @g($T %a)\n  %s = call $T @g($T %a)\n"
                                       "  %t = call $T @g($T %r)\n  ret $T %s\n")),
    ROW("zero", ON_ALL, FUNCTION("$T", "", "$(  ret $T zeroinitializer\n$)")),
    ROW("constant", ON_ALL, FUNCTION("$T", "", "$(  ret $T $C\n$)")),
    ROW("load", ON_NUMBERS, COMPUTE("$T", "ptr %p", "load $T, ptr %p")),
    ROW("store", ON_NUMBERS, PERFORM("$T %a, ptr %p", "store $T %a, ptr %p")),
    ROW("misaligned load", ON_NUMBERS, COMPUTE("$T", "ptr %p", "load $T, ptr %p, align 1")),
    ROW("misaligned store", ON_NUMBERS, PERFORM("$T %a, ptr %p", "store $T %a, ptr %p, align 1")),
    ROW("select", ON_NUMBERS, WITH_MASK("$T", "$T %a, $T %b", "select $M %m, $T %a, $T %b")),
    ROW("select of whole vectors", ON_ALL | ONLY_VECTORS,
        COMPUTE("$T", "i1 %c, $T %a, $T %b", "select i1 %c, $T %a, $T %b")),
    ROW("bitcast to integers", ON_FLOATS, COMPUTE("$I", "$T %a", "bitcast $T %a to $I")),
    ROW("bitcast from integers", ON_FLOATS, COMPUTE("$T", "$I %a", "bitcast $I %a to $T")),
    ROW("is_fpclass", ON_FLOATS, TO_MASK("$T %a", "call $M @llvm.is.fpclass($T %a, i32 264)")),
    ROW("atomic load", ON_BYTES,
        COMPUTE("$T", "ptr %p", "load atomic $T, ptr %p seq_cst, align 16")),
    ROW("atomic store", ON_BYTES,
        PERFORM("$T %a, ptr %p", "store atomic $T %a, ptr %p seq_cst, align 16")),
    ROW("atomic add", ON_BYTES,
        COMPUTE("$T", "$T %a, ptr %p", "atomicrmw add ptr %p, $T %a seq_cst")),
    ROW("compare and swap", ON_BYTES,
        COMPUTE("{$T, i1}", "$T %a, $T %b, ptr %p",
                "cmpxchg ptr %p, $T %a, $T %b seq_cst seq_cst")),
    ROW("sdiv by a constant", ON_INTEGERS, COMPUTE("$T", "$T %a", "sdiv $T %a, $C")),
    ROW("udiv by a constant", ON_INTEGERS, COMPUTE("$T", "$T %a", "udiv $T %a, $C")),
};

static const Probe lane_movements[] = {
    ROW("splat", ON_ALL | ONLY_VECTORS,
        FUNCTION("$T", "$L %x",
                 "$(  %v = insertelement $T poison, $L %x, i32 0\n"
                 "  %r = shufflevector $T %v, $T poison, $X zeroinitializer\n$)  ret $T %r\n")),
    ROW("extract_lane", ON_ALL | ONLY_VECTORS,
        COMPUTE("$L", "$T %a", "extractelement $T %a, i32 0")),
    ROW("insert_lane", ON_ALL | ONLY_VECTORS,
        COMPUTE("$T", "$T %a, $L %x", "insertelement $T %a, $L %x, i32 0")),
    ROW("extract_lane, variable", ON_ALL | ONLY_VECTORS,
        COMPUTE("$L", "$T %a, i32 %i", "extractelement $T %a, i32 %i")),
    ROW("insert_lane, variable", ON_ALL | ONLY_VECTORS,
        COMPUTE("$T", "$T %a, $L %x, i32 %i", "insertelement $T %a, $L %x, i32 %i")),
    ROW("shuffle", ON_NUMBERS | ONLY_VECTORS | ONLY_FIXED,
        COMPUTE("$T", "$T %a, $T %b", "shufflevector $T %a, $T %b, $X $R")),
    ROW("reverse", ON_ALL | ONLY_VECTORS,
        COMPUTE("$T", "$T %a", "call $T @llvm.vector.reverse($T %a)")),
    ROW("splice", ON_NUMBERS | ONLY_VECTORS,
        COMPUTE("$T", "$T %a, $T %b", "call $T @llvm.vector.splice($T %a, $T %b, i32 -1)")),
    ROW("step_vector", ON_INTEGERS | ONLY_SCALABLE,
        COMPUTE("$T", "", "call $T @llvm.stepvector()")),
    ROW("active_lanes", ON_INTEGERS | ONLY_VECTORS,
        TO_MASK("i32 %i, i32 %n", "call $M @llvm.get.active.lane.mask(i32 %i, i32 %n)")),
    ROW("masked_load", ON_NUMBERS | ONLY_VECTORS,
        WITH_MASK("$T", "ptr %p", "call $T @llvm.masked.load(ptr %p, i32 8, $M %m, $T poison)")),
    ROW("masked_store", ON_NUMBERS | ONLY_VECTORS,
        UNDER_MASK("$T %a, ptr %p", "call void @llvm.masked.store($T %a, ptr %p, i32 8, $M %m)")),
    ROW("gather", ON_NUMBERS | ONLY_VECTORS,
        WITH_MASK("$T", "$P %p", "call $T @llvm.masked.gather($P %p, i32 8, $M %m, $T poison)")),
    ROW("scatter", ON_NUMBERS | ONLY_VECTORS,
        UNDER_MASK("$T %a, $P %p", "call void @llvm.masked.scatter($T %a, $P %p, i32 8, $M %m)")),
    ROW("fadd_in_order", ON_FLOATS | ONLY_VECTORS | OPTIONAL_IF_SCALABLE_BFLOATS,
        COMPUTE("$L", "$L %x, $T %a", "call $L @llvm.vector.reduce.fadd($L %x, $T %a)")),
    ROW("fmul_in_order", ON_FLOATS | ONLY_VECTORS | OPTIONAL_IF_SCALABLE,
        COMPUTE("$L", "$L %x, $T %a", "call $L @llvm.vector.reduce.fmul($L %x, $T %a)")),
    ROW("reduce_fadd", ON_FLOATS | ONLY_VECTORS,
        COMPUTE("$L", "$T %a", "call reassoc $L @llvm.vector.reduce.fadd($L -0.0, $T %a)")),
};

static bool is_intrinsic(const char *spelling)
{
    return string_starts_with(string_of(spelling), "llvm.") ||
           string_starts_with(string_of(spelling), "isel.");
}

static const char *arithmetic_text(Opcode op, bool is_call)
{
    static const char *const calls[] = {
        [1] = COMPUTE("$T", "$T %a", "call $T @$O($T %a)"),
        [2] = COMPUTE("$T", "$T %a, $T %b", "call $T @$O($T %a, $T %b)"),
        [3] = COMPUTE("$T", "$T %a, $T %b, $T %c", "call $T @$O($T %a, $T %b, $T %c)")};
    if (op == OP_ABS || op == OP_CTLZ || op == OP_CTTZ)
        return COMPUTE("$T", "$T %a", "call $T @$O($T %a, i1 false)");
    if (is_call)
        return calls[opcode_info[op].arity];
    return opcode_info[op].arity == 1 ? COMPUTE("$T", "$T %a", "$O $T %a") : BINARY("$O");
}

static void add_conversions(Arena *arena, ProbeArray *probes, Probe probe, Opcode op)
{
    static const TypeRef results[] = {TYPE_I1,  TYPE_I8,   TYPE_I16, TYPE_I32, TYPE_I64, TYPE_I128,
                                      TYPE_F16, TYPE_BF16, TYPE_F32, TYPE_F64, TYPE_F128};
    bool is_saturating = op >= OP_TRUNC_SSAT && op <= OP_TRUNC_SUSAT;
    bool from_float = op == OP_FPTRUNC || op == OP_FPEXT || (op >= OP_FPTOSI && op <= OP_LRINT);
    bool to_float = op == OP_FPTRUNC || op == OP_FPEXT || op == OP_SITOFP || op == OP_UITOFP;
    probe.domain = from_float ? ON_FLOATS : ON_INTEGERS;
    if (op == OP_ZEXT || op == OP_SEXT || op == OP_FPEXT)
        probe.domain |= ONLY_WIDENING | (from_float ? 0 : ON_MASKS);
    if (op == OP_TRUNC || op == OP_FPTRUNC || is_saturating)
        probe.domain |= ONLY_NARROWING;
    probe.text = is_intrinsic(probe.spelling) ? COMPUTE("$U", "$T %a", "call $U @$O($T %a)")
                                              : COMPUTE("$U", "$T %a", "$O $T %a to $U");
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        bool is_of_c = results[i] == TYPE_I32 || results[i] == TYPE_I64;
        if (type_is_float(results[i]) != to_float || (results[i] == TYPE_I1 && op != OP_TRUNC) ||
            ((op == OP_LROUND || op == OP_LRINT) && !is_of_c))
            continue;
        probe.other = results[i];
        probe.name = string_format(arena, "%s to %s", opcode_info[op].name,
                                   type_short_name(arena, probe.other));
        ARRAY_PUSH(arena, probes, probe);
    }
}

/* Whether only the compiler makes it, and only where a rule covers it. */
static bool is_internal(Opcode op)
{
    return !*opcode_info[op].name || !opcode_has(op, PROPERTY_PURE) || op == OP_SEXT_LOW ||
           (op >= OP_ADD_WIDE && op <= OP_CONCAT) || op == OP_ANYEXT || op == OP_BITCAST ||
           op == OP_FLOAT_OF_WORDS || op == OP_ALIGNMENT_OF || op == OP_IS_LOCAL;
}

static void add_operation(Arena *arena, ProbeArray *probes, Opcode op)
{
    const OpcodeInfo *info = &opcode_info[op];
    Probe probe = {.name = info->name,
                   .domain = info->shape == SHAPE_INTEGER || info->shape == SHAPE_TEST ? ON_INTEGERS
                                                                                       : ON_FLOATS,
                   .spelling = *info->spelling ? info->spelling
                                               : string_format(arena, "isel.%s", info->name)};
    bool is_call = is_intrinsic(probe.spelling);
    if (info->shape == SHAPE_INTEGER || info->shape == SHAPE_FLOAT) {
        probe.text = arithmetic_text(op, is_call);
    } else if (info->shape == SHAPE_SCALING) {
        probe.text = op == OP_POWI ? COMPUTE("$T", "$T %a, i32 %n", "call $T @$O($T %a, i32 %n)")
                                   : COMPUTE("$T", "$T %a, $X %n", "call $T @$O($T %a, $X %n)");
    } else if (info->shape == SHAPE_TEST || info->shape == SHAPE_FLOAT_TEST) {
        probe.text = is_call ? TO_MASK("$T %a, $T %b", "call $M @$O($T %a, $T %b)")
                             : TO_MASK("$T %a, $T %b", "$O $T %a, %b");
    } else if (op == OP_SCMP || op == OP_UCMP) {
        probe.domain = ON_INTEGERS;
        probe.text = COMPUTE("$X", "$T %a, $T %b", "call $X @$O($T %a, $T %b)");
    } else if (op >= OP_REDUCE_ADD && op <= OP_REDUCE_FMAXIMUM) {
        probe.domain = ONLY_VECTORS | (op <= OP_REDUCE_UMAX ? ON_INTEGERS : ON_FLOATS);
        probe.text = COMPUTE("$L", "$T %a", "call $L @$O($T %a)");
    } else if (info->shape == SHAPE_CONVERSION) {
        add_conversions(arena, probes, probe, op);
    }
    if ((op >= OP_AND && op <= OP_XOR) || (op >= OP_REDUCE_AND && op <= OP_REDUCE_XOR))
        probe.domain |= ON_MASKS;
    if (op == OP_BSWAP)
        probe.domain |= ONLY_WHOLE_HALFWORDS;
    if (op == OP_FREM || (op >= OP_SIN && op <= OP_LDEXP) || op == OP_REDUCE_MUL)
        probe.domain |= OPTIONAL_IF_SCALABLE;
    if (probe.text)
        ARRAY_PUSH(arena, probes, probe);
}

static void add_all(Arena *arena, ProbeArray *probes, const Probe *listed, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(arena, probes, listed[i]);
}

ProbeArray essential_probes(Arena *arena)
{
    ProbeArray probes = {0};
    add_all(arena, &probes, essentials, COUNT_OF(essentials));
    return probes;
}

ProbeArray operation_probes(Arena *arena)
{
    ProbeArray probes = {0};
    add_all(arena, &probes, movements, COUNT_OF(movements));
    for (Opcode op = OP_NONE; op < OPCODE_COUNT; op++) {
        if (!is_internal(op))
            add_operation(arena, &probes, op);
    }
    add_all(arena, &probes, lane_movements, COUNT_OF(lane_movements));
    return probes;
}
