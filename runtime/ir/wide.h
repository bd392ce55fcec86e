/* Integers of any width, as arrays of words_for_bits(width) words, least significant first.
 *
 * The bits of the last word above the width are always zero. A result may be one of the operands,
 * and wraps to the width. */
#ifndef ISEL_IR_WIDE_H
#define ISEL_IR_WIDE_H

#include "runtime/ir/type.h"
#include "runtime/support/bits.h"

/* Enough for the product of the widest integers. */
enum { WIDE_WORD_LIMIT = 2 * TYPE_INTEGER_WIDTH_LIMIT / WORD_BITS };

/* The upper word of the unsigned product. */
uint64_t word_multiply_high(uint64_t left, uint64_t right);

void wide_set(uint64_t *result, uint64_t bits, unsigned width);
void wide_set_signed(uint64_t *result, int64_t value, unsigned width);
/* The lowest `count` bits set, and no other. */
void wide_set_low_mask(uint64_t *result, unsigned count, unsigned width);
/* The greatest or least integer of the width. */
void wide_set_limit(uint64_t *result, bool greatest, bool is_signed, unsigned width);
void wide_copy(uint64_t *result, const uint64_t *value, unsigned width);

/* Truncates or extends. */
void wide_resize(uint64_t *result, unsigned result_width, const uint64_t *value, unsigned width,
                 bool is_signed);

/* The `result_width` bits from bit `start` up; those past `width` are zero. */
void wide_extract(uint64_t *result, unsigned result_width, const uint64_t *value, unsigned width,
                  unsigned start);
/* Overwrites the bits of `value` from `start` up with `field`, which must fit and not overlap. */
void wide_insert(uint64_t *value, unsigned start, const uint64_t *field, unsigned field_width);

static inline bool wide_is_negative(const uint64_t *value, unsigned width)
{
    return bitset_has(value, width - 1);
}

bool wide_is_zero(const uint64_t *value, unsigned width);
/* Both yield -1, 0 or 1. */
int wide_compare_unsigned(const uint64_t *left, const uint64_t *right, unsigned width);
int wide_compare_signed(const uint64_t *left, const uint64_t *right, unsigned width);

/* The position of the highest set bit, plus one; 0 for zero. */
unsigned wide_bit_length(const uint64_t *value, unsigned width);
unsigned wide_trailing_zeros(const uint64_t *value, unsigned width);
unsigned wide_population_count(const uint64_t *value, unsigned width);
/* The lesser of the unsigned value and `limit`. */
uint64_t wide_clamp(const uint64_t *value, unsigned width, uint64_t limit);

void wide_not(uint64_t *result, const uint64_t *value, unsigned width);
void wide_negate(uint64_t *result, const uint64_t *value, unsigned width);
void wide_add(uint64_t *result, const uint64_t *left, const uint64_t *right, unsigned width);
void wide_subtract(uint64_t *result, const uint64_t *left, const uint64_t *right, unsigned width);
void wide_multiply(uint64_t *result, const uint64_t *left, const uint64_t *right, unsigned width);

/* Either result may be NULL. Division by zero gives 0, and leaves the dividend as the remainder. */
void wide_divide_unsigned(uint64_t *quotient, uint64_t *remainder, const uint64_t *dividend,
                          const uint64_t *divisor, unsigned width);
void wide_divide_signed(uint64_t *quotient, uint64_t *remainder, const uint64_t *dividend,
                        const uint64_t *divisor, unsigned width);

/* Steps of conversion from and to digits, both in place. The second yields the remainder. */
void wide_multiply_add_small(uint64_t *value, uint32_t factor, uint32_t addend, unsigned width);
uint32_t wide_divide_small(uint64_t *value, uint32_t divisor, unsigned width);

/* An amount of the width or more shifts every bit out. */
void wide_shift_left(uint64_t *result, const uint64_t *value, unsigned amount, unsigned width);
void wide_shift_right(uint64_t *result, const uint64_t *value, unsigned amount, unsigned width);
void wide_shift_right_signed(uint64_t *result, const uint64_t *value, unsigned amount,
                             unsigned width);

#endif
