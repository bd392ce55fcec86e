/* Recognises intrinsics by name. Those that are exactly one operation come from opcode.def. */
#include "runtime/ir/intrinsic.h"

#define LLVM_PREFIX "llvm."
#define OWN_PREFIX "isel."

static const struct {
    const char *name;
    Intrinsic intrinsic;
} others[] = {
    {"llvm.sadd.with.overflow", {INTRINSIC_WITH_OVERFLOW, OP_ADD, OP_SADD_OVERFLOWS}},
    {"llvm.uadd.with.overflow", {INTRINSIC_WITH_OVERFLOW, OP_ADD, OP_UADD_OVERFLOWS}},
    {"llvm.ssub.with.overflow", {INTRINSIC_WITH_OVERFLOW, OP_SUB, OP_SSUB_OVERFLOWS}},
    {"llvm.usub.with.overflow", {INTRINSIC_WITH_OVERFLOW, OP_SUB, OP_ULT}},
    {"llvm.smul.with.overflow", {INTRINSIC_WITH_OVERFLOW, OP_MUL, OP_SMUL_OVERFLOWS}},
    {"llvm.umul.with.overflow", {INTRINSIC_WITH_OVERFLOW, OP_MUL, OP_UMUL_OVERFLOWS}},
    {"llvm.llround", {.kind = INTRINSIC_OPERATION, .op = OP_LROUND}},
    {"llvm.llrint", {.kind = INTRINSIC_OPERATION, .op = OP_LRINT}},
    {"llvm.memcpy.inline", {.kind = INTRINSIC_OPERATION, .op = OP_MEMCPY}},
    {"llvm.memset.inline", {.kind = INTRINSIC_OPERATION, .op = OP_MEMSET}},
    {"llvm.objectsize", {.kind = INTRINSIC_OBJECT_SIZE}},
    {"llvm.ptrmask", {.kind = INTRINSIC_POINTER_MASK}},
    {"llvm.is.constant", {.kind = INTRINSIC_FALSE}},
    {"llvm.allow.runtime.check", {.kind = INTRINSIC_TRUE}},
    {"llvm.allow.ubsan.check", {.kind = INTRINSIC_TRUE}},
    {"llvm.experimental.widenable.condition", {.kind = INTRINSIC_TRUE}},
    {"llvm.annotation", {.kind = INTRINSIC_IDENTITY}},
    {"llvm.arithmetic.fence", {.kind = INTRINSIC_IDENTITY}},
    {"llvm.expect", {.kind = INTRINSIC_IDENTITY}},
    {"llvm.expect.with.probability", {.kind = INTRINSIC_IDENTITY}},
    {"llvm.launder.invariant.group", {.kind = INTRINSIC_IDENTITY}},
    {"llvm.ptr.annotation", {.kind = INTRINSIC_IDENTITY}},
    {"llvm.ssa.copy", {.kind = INTRINSIC_IDENTITY}},
    {"llvm.strip.invariant.group", {.kind = INTRINSIC_IDENTITY}},
    {"llvm.threadlocal.address", {.kind = INTRINSIC_IDENTITY}},
    {"llvm.assume", {.kind = INTRINSIC_HINT}},
    {"llvm.codeview.annotation", {.kind = INTRINSIC_HINT}},
    {"llvm.dbg.addr", {.kind = INTRINSIC_HINT}},
    {"llvm.dbg.assign", {.kind = INTRINSIC_HINT}},
    {"llvm.dbg.declare", {.kind = INTRINSIC_HINT}},
    {"llvm.dbg.label", {.kind = INTRINSIC_HINT}},
    {"llvm.dbg.value", {.kind = INTRINSIC_HINT}},
    {"llvm.donothing", {.kind = INTRINSIC_HINT}},
    {"llvm.experimental.noalias.scope.decl", {.kind = INTRINSIC_HINT}},
    {"llvm.fake.use", {.kind = INTRINSIC_HINT}},
    {"llvm.invariant.end", {.kind = INTRINSIC_HINT}},
    {"llvm.invariant.start", {.kind = INTRINSIC_HINT}},
    {"llvm.lifetime.end", {.kind = INTRINSIC_HINT}},
    {"llvm.lifetime.start", {.kind = INTRINSIC_HINT}},
    {"llvm.prefetch", {.kind = INTRINSIC_HINT}},
    {"llvm.pseudoprobe", {.kind = INTRINSIC_HINT}},
    {"llvm.sideeffect", {.kind = INTRINSIC_HINT}},
    {"llvm.va_end", {.kind = INTRINSIC_HINT}},
    {"llvm.var.annotation", {.kind = INTRINSIC_HINT}},
};

static char lower_case(char character)
{
    return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

/* Whether nothing follows `base` but types, which always hold a digit. That tells llvm.memcpy.p0
 * from llvm.memcpy.element. */
static bool has_base_name(String name, const char *base)
{
    if (!string_starts_with(name, base))
        return false;
    size_t at = strlen(base);
    if (at == name.length)
        return true;
    if (name.bytes[at] != '.')
        return false;
    while (++at < name.length && name.bytes[at] != '.')
        if (name.bytes[at] >= '0' && name.bytes[at] <= '9')
            return true;
    return false;
}

static String after_prefix(String name, const char *prefix)
{
    size_t length = string_starts_with(name, prefix) ? strlen(prefix) : 0;
    return (String){.bytes = name.bytes + length, .length = name.length - length};
}

bool intrinsic_is_named(String name, const char *base)
{
    return string_starts_with(name, LLVM_PREFIX) &&
           has_base_name(after_prefix(after_prefix(name, LLVM_PREFIX), "experimental."), base);
}

static const char *own_name_in_capitals(Opcode op)
{
    return opcode_info[op].enumerator + strlen("OP_");
}

static bool has_own_name(String name, Opcode op)
{
    size_t at = strlen(OWN_PREFIX);
    for (const char *letter = own_name_in_capitals(op); *letter; letter++, at++)
        if (at == name.length || name.bytes[at] != lower_case(*letter))
            return false;
    return at == name.length || name.bytes[at] == '.';
}

static Intrinsic find_in_llvm(String name)
{
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (has_base_name(name, others[i].name))
            return others[i].intrinsic;
    for (Opcode op = OP_NONE; op < OPCODE_COUNT; op++)
        if (string_starts_with(string_of(opcode_info[op].spelling), LLVM_PREFIX) &&
            intrinsic_is_named(name, opcode_info[op].spelling + strlen(LLVM_PREFIX)))
            return (Intrinsic){.kind = INTRINSIC_OPERATION, .op = op};
    return (Intrinsic){.kind = INTRINSIC_NONE};
}

bool intrinsic_can_be_own(Opcode op)
{
    const OpcodeInfo *info = &opcode_info[op];
    if (info->shape == SHAPE_VECTOR)
        return op != OP_PERMUTE;
    if (opcode_is_integer_comparison(op) || opcode_is_float_comparison(op))
        return true;
    return !*info->spelling && info->shape < SHAPE_VECTOR && info->shape != SHAPE_TRANSFER &&
           (op < OP_START_LOOP || op > OP_SUM_IS_NONZERO) && op != OP_ALIGNMENT_OF &&
           op != OP_IS_LOCAL;
}

Intrinsic intrinsic_find(String name)
{
    if (string_starts_with(name, LLVM_PREFIX))
        return find_in_llvm(name);
    if (string_starts_with(name, OWN_PREFIX))
        for (Opcode op = OP_NONE; op < OPCODE_COUNT; op++)
            if (intrinsic_can_be_own(op) && has_own_name(name, op))
                return (Intrinsic){.kind = INTRINSIC_OWN_OPERATION, .op = op};
    return (Intrinsic){.kind = INTRINSIC_NONE};
}

const char *intrinsic_with_overflow(Opcode op, Opcode flag)
{
    for (size_t i = 0; others[i].intrinsic.kind == INTRINSIC_WITH_OVERFLOW; i++)
        if (others[i].intrinsic.op == op && others[i].intrinsic.flag == flag)
            return others[i].name;
    return NULL;
}

void intrinsic_put_own_name(Text *text, Opcode op)
{
    text_put(text, OWN_PREFIX);
    for (const char *letter = own_name_in_capitals(op); *letter; letter++)
        text_put_char(text, lower_case(*letter));
}

bool intrinsic_name_is_reserved(String name)
{
    return string_starts_with(name, LLVM_PREFIX) || string_starts_with(name, OWN_PREFIX);
}
