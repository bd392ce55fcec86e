/* IEEE 754 arithmetic in any binary format up to 128 bits, whatever the host's floats do.
 *
 * Values are unpacked, computed exactly or with a sticky last bit, and rounded once, to nearest
 * with ties to even, when they are packed. Operands must be unpacked values or exact results. */
#ifndef ISEL_IR_SOFT_FLOAT_H
#define ISEL_IR_SOFT_FLOAT_H

#include "runtime/ir/wide.h"

typedef enum RealKind { REAL_ZERO, REAL_FINITE, REAL_INFINITE, REAL_NAN } RealKind;

/* Room for the exact product of two of the widest significands, and guard bits. */
enum { REAL_BITS = 256 };

/* A finite one is significand * 2^exponent. A NaN's significand is its payload, at the top. */
typedef struct Real {
    RealKind kind;
    bool is_negative;
    int64_t exponent;
    uint64_t significand[REAL_BITS / WORD_BITS];
} Real;

typedef enum Rounding {
    ROUNDING_NEAREST_EVEN,
    ROUNDING_NEAREST_AWAY,
    ROUNDING_TO_ZERO,
    ROUNDING_UP,
    ROUNDING_DOWN,
} Rounding;

/* The bits of the significand that a float type stores. */
unsigned float_fraction_width(TypeRef type);

Real real_unpack(TypeRef type, const uint64_t *bits);
/* A NaN becomes quiet. */
void real_pack(Real value, TypeRef type, uint64_t *bits);

Real real_from_integer(const uint64_t *value, unsigned width, bool is_signed);
/* Yields whether the rounded value fits. If not, the result saturates, or is 0 for a NaN. */
bool real_to_integer(Real value, Rounding rounding, bool is_signed, unsigned width,
                     uint64_t *result);

Real real_add(Real left, Real right);
Real real_multiply(Real left, Real right); /* exact */
Real real_divide(Real left, Real right);
Real real_remainder(Real left, Real right); /* as C's fmod */
Real real_square_root(Real value);
Real real_round_to_integral(Real value, Rounding rounding);

/* -1, 0 or 1; neither may be a NaN. The two zeros are equal. */
int real_compare(Real left, Real right);

#endif
