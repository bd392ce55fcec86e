/* The table that opcode.def lists, and how the comparisons relate to each other. */
#include "runtime/ir/opcode.h"

enum {
    PURE = PROPERTY_PURE,
    MAY_TRAP = PROPERTY_MAY_TRAP,
    COMMUTATIVE = PROPERTY_COMMUTATIVE,
    READS = PROPERTY_READS,
    WRITES = PROPERTY_WRITES,
    TERMINATOR = PROPERTY_TERMINATOR,
    DETAILED = PROPERTY_DETAILED,
    MANY = ARITY_MANY,
};

const OpcodeInfo opcode_info[OPCODE_COUNT] = {
#define OPCODE(enumerator, name, spelling, arity, shape, properties) \
    {"OP_" #enumerator, name, spelling, arity, SHAPE_##shape, properties},
#include "runtime/ir/opcode.def"
};

#define EACH_OTHER(first, second) [OP_##first] = OP_##second, [OP_##second] = OP_##first

const char *const vector_signatures[OPCODE_COUNT] = {
    [OP_SPLAT] = "ro",
    [OP_EXTRACT_LANE] = "loi",
    [OP_INSERT_LANE] = "rrli",
    [OP_EXTRACT_VECTOR] = "roi",
    [OP_INSERT_VECTOR] = "rrxi",
    [OP_CONCAT_VECTORS] = "coo",
    [OP_SEXT_LOWER] = "wo",
    [OP_SEXT_UPPER] = "wo",
    [OP_ZEXT_LOWER] = "wo",
    [OP_ZEXT_UPPER] = "wo",
    [OP_FPEXT_LOWER] = "wo",
    [OP_FPEXT_UPPER] = "wo",
    [OP_TRUNC_PAIR] = "noo",
    [OP_FPTRUNC_PAIR] = "noo",
    [OP_REVERSE] = "rr",
    [OP_SPLICE] = "rrri",
    [OP_ZIP_LOWER] = "rrr",
    [OP_ZIP_UPPER] = "rrr",
    [OP_UNZIP_EVEN] = "rrr",
    [OP_UNZIP_ODD] = "rrr",
    [OP_PERMUTE] = "roo",
    [OP_LOOK_UP] = "rok",
    [OP_LOOK_UP_PAIR] = "rook",
    [OP_ROUTE_DOWN] = "rrk",
    [OP_ROUTE_UP] = "rrk",
    [OP_COMPRESS] = "rrm",
    [OP_VSCALE] = "rr",
    [OP_STEP_VECTOR] = "r",
    [OP_ACTIVE_LANES] = "roo",
    [OP_LAST_ACTIVE] = "lom",
    [OP_REDUCE_ADD] = "lo",
    [OP_REDUCE_MUL] = "lo",
    [OP_REDUCE_AND] = "lo",
    [OP_REDUCE_OR] = "lo",
    [OP_REDUCE_XOR] = "lo",
    [OP_REDUCE_SMIN] = "lo",
    [OP_REDUCE_SMAX] = "lo",
    [OP_REDUCE_UMIN] = "lo",
    [OP_REDUCE_UMAX] = "lo",
    [OP_REDUCE_FMIN] = "lo",
    [OP_REDUCE_FMAX] = "lo",
    [OP_REDUCE_FMINIMUM] = "lo",
    [OP_REDUCE_FMAXIMUM] = "lo",
    [OP_REDUCE_FADD] = "lo",
    [OP_REDUCE_FMUL] = "lo",
    [OP_FADD_IN_ORDER] = "lor",
    [OP_FMUL_IN_ORDER] = "lor",
    [OP_MASKED_LOAD] = "rim",
    [OP_MASKED_LOAD_SEXT] = "rim",
    [OP_MASKED_STORE] = "-oim",
    [OP_GATHER] = "ram",
    [OP_GATHER_SEXT] = "ram",
    [OP_SCATTER] = "-oam",
    [OP_LOAD_FIELDS2] = "ri",
    [OP_LOAD_FIELDS3] = "ri",
    [OP_LOAD_FIELDS4] = "ri",
    [OP_STORE_FIELDS2] = "-ooi",
    [OP_STORE_FIELDS3] = "-oooi",
    [OP_STORE_FIELDS4] = "-ooooi",
};

Opcode opcode_swapped(Opcode op)
{
    static const uint16_t swapped[OPCODE_COUNT] = {
        EACH_OTHER(SLT, SGT),   EACH_OTHER(SLE, SGE),   EACH_OTHER(ULT, UGT),
        EACH_OTHER(ULE, UGE),   EACH_OTHER(FOLT, FOGT), EACH_OTHER(FOLE, FOGE),
        EACH_OTHER(FULT, FUGT), EACH_OTHER(FULE, FUGE),
    };
    return opcode_has(op, PROPERTY_COMMUTATIVE) ? op : (Opcode)swapped[op];
}

Opcode opcode_negated(Opcode op)
{
    static const uint16_t negated[OPCODE_COUNT] = {
        EACH_OTHER(EQ, NE),     EACH_OTHER(SLT, SGE),   EACH_OTHER(SLE, SGT),
        EACH_OTHER(ULT, UGE),   EACH_OTHER(ULE, UGT),   EACH_OTHER(FOEQ, FUNE),
        EACH_OTHER(FONE, FUEQ), EACH_OTHER(FOLT, FUGE), EACH_OTHER(FOLE, FUGT),
        EACH_OTHER(FOGT, FULE), EACH_OTHER(FOGE, FULT), EACH_OTHER(FORD, FUNO),
    };
    return (Opcode)negated[op];
}

Opcode opcode_of_reduction(Opcode op)
{
    static const uint16_t operations[OPCODE_COUNT] = {
        [OP_REDUCE_ADD] = OP_ADD,          [OP_REDUCE_MUL] = OP_MUL,
        [OP_REDUCE_AND] = OP_AND,          [OP_REDUCE_OR] = OP_OR,
        [OP_REDUCE_XOR] = OP_XOR,          [OP_REDUCE_SMIN] = OP_SMIN,
        [OP_REDUCE_SMAX] = OP_SMAX,        [OP_REDUCE_UMIN] = OP_UMIN,
        [OP_REDUCE_UMAX] = OP_UMAX,        [OP_REDUCE_FMIN] = OP_MINNUM,
        [OP_REDUCE_FMAX] = OP_MAXNUM,      [OP_REDUCE_FMINIMUM] = OP_MINIMUM,
        [OP_REDUCE_FMAXIMUM] = OP_MAXIMUM, [OP_REDUCE_FADD] = OP_FADD,
        [OP_REDUCE_FMUL] = OP_FMUL,        [OP_FADD_IN_ORDER] = OP_FADD,
        [OP_FMUL_IN_ORDER] = OP_FMUL,
    };
    return (Opcode)operations[op];
}

Opcode opcode_extreme(Opcode comparison)
{
    switch (comparison) {
    case OP_SLT:
    case OP_SLE:
        return OP_SMIN;
    case OP_SGT:
    case OP_SGE:
        return OP_SMAX;
    case OP_ULT:
    case OP_ULE:
        return OP_UMIN;
    case OP_UGT:
    case OP_UGE:
        return OP_UMAX;
    default:
        return OP_NONE;
    }
}
