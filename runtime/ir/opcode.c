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
