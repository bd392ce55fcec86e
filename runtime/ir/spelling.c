/* The one list of each kind of word that both the reader and the printer know. */
#include "runtime/ir/spelling.h"

#include "runtime/ir/soft_float.h"

const Spelling linkage_spellings[] = {
    {"external", LINKAGE_EXTERNAL},
    {"private", LINKAGE_PRIVATE},
    {"internal", LINKAGE_INTERNAL},
    {"available_externally", LINKAGE_AVAILABLE_EXTERNALLY},
    {"linkonce", LINKAGE_LINKONCE},
    {"linkonce_odr", LINKAGE_LINKONCE_ODR},
    {"weak", LINKAGE_WEAK},
    {"weak_odr", LINKAGE_WEAK_ODR},
    {"common", LINKAGE_COMMON},
    {"appending", LINKAGE_APPENDING},
    {"extern_weak", LINKAGE_EXTERN_WEAK},
    {0},
};

const Spelling visibility_spellings[] = {
    {"default", VISIBILITY_DEFAULT},
    {"hidden", VISIBILITY_HIDDEN},
    {"protected", VISIBILITY_PROTECTED},
    {0},
};

const Spelling thread_model_spellings[] = {
    {"localdynamic", THREAD_LOCAL_DYNAMIC},
    {"initialexec", THREAD_INITIAL_EXEC},
    {"localexec", THREAD_LOCAL_EXEC},
    {0},
};

const Spelling ordering_spellings[] = {
    {"unordered", ORDERING_UNORDERED},
    {"monotonic", ORDERING_MONOTONIC},
    {"acquire", ORDERING_ACQUIRE},
    {"release", ORDERING_RELEASE},
    {"acq_rel", ORDERING_ACQ_REL},
    {"seq_cst", ORDERING_SEQ_CST},
    {0},
};

const Spelling atomic_operation_spellings[] = {
    {"xchg", ATOMIC_XCHG},
    {"add", ATOMIC_ADD},
    {"sub", ATOMIC_SUB},
    {"and", ATOMIC_AND},
    {"nand", ATOMIC_NAND},
    {"or", ATOMIC_OR},
    {"xor", ATOMIC_XOR},
    {"max", ATOMIC_MAX},
    {"min", ATOMIC_MIN},
    {"umax", ATOMIC_UMAX},
    {"umin", ATOMIC_UMIN},
    {"uinc_wrap", ATOMIC_UINC_WRAP},
    {"udec_wrap", ATOMIC_UDEC_WRAP},
    {"usub_cond", ATOMIC_USUB_COND},
    {"usub_sat", ATOMIC_USUB_SAT},
    {"fadd", ATOMIC_FADD},
    {"fsub", ATOMIC_FSUB},
    {"fmax", ATOMIC_FMAX},
    {"fmin", ATOMIC_FMIN},
    {"fmaximum", ATOMIC_FMAXIMUM},
    {"fminimum", ATOMIC_FMINIMUM},
    {0},
};

const Spelling tail_spellings[] = {
    {"tail", TAIL_ALLOWED},
    {"musttail", TAIL_REQUIRED},
    {"notail", TAIL_FORBIDDEN},
    {0},
};

const Spelling node_flag_spellings[] = {
    {"inbounds", FLAG_INBOUNDS}, {"nuw", FLAG_NUW},           {"nsw", FLAG_NSW},
    {"nusw", FLAG_NSW},          {"exact", FLAG_EXACT},       {"disjoint", FLAG_DISJOINT},
    {"nneg", FLAG_NNEG},         {"samesign", FLAG_SAMESIGN}, {"volatile", FLAG_VOLATILE},
    {"fast", FAST_MATH_FLAGS},   {"reassoc", FLAG_REASSOC},   {"nnan", FLAG_NNAN},
    {"ninf", FLAG_NINF},         {"nsz", FLAG_NSZ},           {"arcp", FLAG_ARCP},
    {"contract", FLAG_CONTRACT}, {"afn", FLAG_AFN},           {0},
};

const Spelling attribute_spellings[] = {
    {"zeroext", ATTRIBUTE_ZEROEXT},
    {"signext", ATTRIBUTE_SIGNEXT},
    {"inreg", ATTRIBUTE_INREG},
    {"byval", ATTRIBUTE_BYVAL},
    {"sret", ATTRIBUTE_SRET},
    {"nest", ATTRIBUTE_NEST},
    {"noalias", ATTRIBUTE_NOALIAS},
    {"returned", ATTRIBUTE_RETURNED},
    {"noreturn", ATTRIBUTE_NORETURN},
    {"returns_twice", ATTRIBUTE_RETURNS_TWICE},
    {"optsize", ATTRIBUTE_OPTSIZE},
    {"minsize", ATTRIBUTE_OPTSIZE},
    {"optnone", ATTRIBUTE_OPTNONE},
    {"cold", ATTRIBUTE_COLD},
    {"naked", ATTRIBUTE_NAKED},
    {"nounwind", ATTRIBUTE_NOUNWIND},
    {"uwtable", ATTRIBUTE_UWTABLE},
    {"ssp", ATTRIBUTE_SSP},
    {"sspstrong", ATTRIBUTE_SSPSTRONG},
    {"sspreq", ATTRIBUTE_SSPREQ},
    {0},
};

const Spelling named_type_spellings[] = {
    {"void", TYPE_VOID},
    {"label", TYPE_LABEL},
    {"metadata", TYPE_METADATA},
    {"token", TYPE_TOKEN},
    {"half", TYPE_F16},
    {"bfloat", TYPE_BF16},
    {"float", TYPE_F32},
    {"double", TYPE_F64},
    {"fp128", TYPE_F128},
    {"ptr", TYPE_POINTER},
    {0},
};

const char *spelling_of(const Spelling *spellings, uint32_t value)
{
    while (spellings->word && spellings->value != value)
        spellings++;
    return spellings->word;
}

unsigned spelling_allowed_flags(Opcode op)
{
    switch (op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SHL:
    case OP_TRUNC:
        return FLAG_NUW | FLAG_NSW;
    case OP_SDIV:
    case OP_UDIV:
    case OP_LSHR:
    case OP_ASHR:
        return FLAG_EXACT;
    case OP_OR:
        return FLAG_DISJOINT;
    case OP_ZEXT:
    case OP_UITOFP:
        return FLAG_NNEG;
    case OP_ELEMENT_ADDRESS:
        return FLAG_INBOUNDS | FLAG_NUW | FLAG_NSW;
    case OP_LOAD:
    case OP_STORE:
    case OP_ATOMIC_UPDATE:
    case OP_COMPARE_SWAP:
        return FLAG_VOLATILE;
    case OP_FPTRUNC:
    case OP_FPEXT:
    case OP_SELECT:
    case OP_PHI:
    case OP_CALL:
    case OP_INLINE_ASM:
        return FAST_MATH_FLAGS;
    default:
        break;
    }
    if (opcode_is_integer_comparison(op))
        return FLAG_SAMESIGN;
    Shape shape = opcode_info[op].shape;
    bool is_float = shape == SHAPE_FLOAT || shape == SHAPE_FLOAT_TEST || shape == SHAPE_SCALING;
    is_float |= op >= OP_REDUCE_FMIN && op <= OP_FMUL_IN_ORDER;
    return is_float ? FAST_MATH_FLAGS : 0;
}

static uint64_t quiet_bit(TypeRef type)
{
    return UINT64_C(1) << (float_fraction_width(type) - 1);
}

uint64_t spelling_convert_float(TypeRef from, TypeRef to, uint64_t bits)
{
    if (from == to)
        return bits;
    Real value = real_unpack(from, &bits);
    uint64_t converted = 0;
    real_pack(value, to, &converted);
    if (value.kind == REAL_NAN && !(bits & quiet_bit(from)) && converted & (quiet_bit(to) - 1))
        converted &= ~quiet_bit(to);
    return converted;
}
