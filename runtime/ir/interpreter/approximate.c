/* The maths functions whose last bits no standard fixes. */
#include "runtime/ir/interpreter/scalar.h"
#include "runtime/ir/soft_float.h"

#include <math.h>

static double power_of_ten(double exponent)
{
    enum { TEN = 10 };
    return pow(TEN, exponent);
}

static double (*const unary_functions[OPCODE_COUNT])(double) = {
    [OP_SIN] = sin,   [OP_COS] = cos,   [OP_TAN] = tan,     [OP_ASIN] = asin,
    [OP_ACOS] = acos, [OP_ATAN] = atan, [OP_SINH] = sinh,   [OP_COSH] = cosh,
    [OP_TANH] = tanh, [OP_EXP] = exp,   [OP_EXP2] = exp2,   [OP_EXP10] = power_of_ten,
    [OP_LOG] = log,   [OP_LOG2] = log2, [OP_LOG10] = log10,
};

double float_to_double(TypeRef type, const uint64_t *bits)
{
    uint64_t converted = 0;
    double value = 0;
    real_pack(real_unpack(type, bits), TYPE_F64, &converted);
    memcpy(&value, &converted, sizeof value);
    return value;
}

bool scalar_approximate(const Operation *operation, const uint64_t *const *operands,
                        uint64_t *result)
{
    Opcode op = operation->op;
    TypeRef type = operation->type;
    if (!type_is_float(type))
        return false;
    double value = float_to_double(type, operands[0]);
    if (unary_functions[op])
        value = unary_functions[op](value);
    else if (op == OP_POWI)
        value = pow(value, (int32_t)operands[1][0]);
    else if (op == OP_POW || op == OP_ATAN2)
        value = (op == OP_POW ? pow : atan2)(value, float_to_double(type, operands[1]));
    else
        return false;
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    real_pack(real_unpack(TYPE_F64, &bits), type, result);
    return true;
}
