/* Schoolbook arithmetic on arrays of words. */
#include "runtime/ir/wide.h"

enum { HALF_WORD_BITS = WORD_BITS / 2 };

static void clear_excess(uint64_t *value, unsigned width)
{
    if (width % WORD_BITS)
        value[width / WORD_BITS] &= low_mask(width % WORD_BITS);
}

uint64_t word_multiply_high(uint64_t left, uint64_t right)
{
    uint64_t left_low = (uint32_t)left;
    uint64_t left_high = left >> HALF_WORD_BITS;
    uint64_t right_low = (uint32_t)right;
    uint64_t right_high = right >> HALF_WORD_BITS;
    uint64_t first = left_high * right_low + (left_low * right_low >> HALF_WORD_BITS);
    uint64_t second = left_low * right_high + (uint32_t)first;
    return left_high * right_high + (first >> HALF_WORD_BITS) + (second >> HALF_WORD_BITS);
}

void wide_set(uint64_t *result, uint64_t bits, unsigned width)
{
    wide_resize(result, width, &bits, WORD_BITS, false);
}

void wide_set_signed(uint64_t *result, int64_t value, unsigned width)
{
    uint64_t bits = (uint64_t)value;
    wide_resize(result, width, &bits, WORD_BITS, true);
}

void wide_set_low_mask(uint64_t *result, unsigned count, unsigned width)
{
    count = MINIMUM(count, width);
    for (unsigned bit = 0; bit < width; bit += WORD_BITS)
        result[bit / WORD_BITS] = count > bit ? low_mask(count - bit) : 0;
}

void wide_set_limit(uint64_t *result, bool greatest, bool is_signed, unsigned width)
{
    wide_set_low_mask(result, width - is_signed, width);
    if (!greatest)
        wide_not(result, result, width);
}

void wide_copy(uint64_t *result, const uint64_t *value, unsigned width)
{
    memmove(result, value, words_for_bits(width) * sizeof *value);
}

void wide_resize(uint64_t *result, unsigned result_width, const uint64_t *value, unsigned width,
                 bool is_signed)
{
    uint64_t fill = is_signed && wide_is_negative(value, width) ? UINT64_MAX : 0;
    for (unsigned bit = 0; bit < result_width; bit += WORD_BITS)
        result[bit / WORD_BITS] =
            bit < width ? value[bit / WORD_BITS] | (fill & ~low_mask(width - bit)) : fill;
    clear_excess(result, result_width);
}

/* The 64 bits from `start` up. */
static uint64_t word_from(const uint64_t *value, unsigned width, size_t start)
{
    size_t count = words_for_bits(width);
    size_t index = start / WORD_BITS;
    size_t shift = start % WORD_BITS;
    uint64_t low = index < count ? value[index] >> shift : 0;
    return shift && index + 1 < count ? low | value[index + 1] << (WORD_BITS - shift) : low;
}

void wide_extract(uint64_t *result, unsigned result_width, const uint64_t *value, unsigned width,
                  unsigned start)
{
    for (size_t bit = 0; bit < result_width; bit += WORD_BITS)
        result[bit / WORD_BITS] = word_from(value, width, start + bit);
    clear_excess(result, result_width);
}

void wide_insert(uint64_t *value, unsigned start, const uint64_t *field, unsigned field_width)
{
    for (unsigned done = 0; done < field_width;) {
        unsigned shift = (start + done) % WORD_BITS;
        unsigned count = MINIMUM(WORD_BITS - shift, field_width - done);
        uint64_t *word = &value[(start + done) / WORD_BITS];
        *word = (*word & ~(low_mask(count) << shift)) | word_from(field, field_width, done)
                                                            << shift;
        done += count;
    }
}

bool wide_is_zero(const uint64_t *value, unsigned width)
{
    return wide_bit_length(value, width) == 0;
}

int wide_compare_unsigned(const uint64_t *left, const uint64_t *right, unsigned width)
{
    for (size_t i = words_for_bits(width); i--;)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

int wide_compare_signed(const uint64_t *left, const uint64_t *right, unsigned width)
{
    int by_sign = wide_is_negative(right, width) - wide_is_negative(left, width);
    return by_sign ? by_sign : wide_compare_unsigned(left, right, width);
}

unsigned wide_bit_length(const uint64_t *value, unsigned width)
{
    for (size_t i = words_for_bits(width); i--;)
        if (value[i])
            return (unsigned)(i + 1) * WORD_BITS - leading_zeros(value[i]);
    return 0;
}

unsigned wide_trailing_zeros(const uint64_t *value, unsigned width)
{
    for (unsigned bit = 0; bit < width; bit += WORD_BITS)
        if (value[bit / WORD_BITS])
            return bit + trailing_zeros(value[bit / WORD_BITS]);
    return width;
}

unsigned wide_population_count(const uint64_t *value, unsigned width)
{
    unsigned count = 0;
    for (size_t i = 0; i < words_for_bits(width); i++)
        count += population_count(value[i]);
    return count;
}

uint64_t wide_clamp(const uint64_t *value, unsigned width, uint64_t limit)
{
    return wide_bit_length(value, width) > WORD_BITS ? limit : MINIMUM(value[0], limit);
}

void wide_not(uint64_t *result, const uint64_t *value, unsigned width)
{
    for (size_t i = 0; i < words_for_bits(width); i++)
        result[i] = ~value[i];
    clear_excess(result, width);
}

void wide_negate(uint64_t *result, const uint64_t *value, unsigned width)
{
    bool borrow = false;
    for (size_t i = 0; i < words_for_bits(width); i++) {
        uint64_t word = value[i];
        result[i] = 0 - word - borrow;
        borrow = borrow || word;
    }
    clear_excess(result, width);
}

void wide_add(uint64_t *result, const uint64_t *left, const uint64_t *right, unsigned width)
{
    bool carry = false;
    for (size_t i = 0; i < words_for_bits(width); i++) {
        uint64_t sum = left[i] + right[i] + carry;
        carry = carry ? sum <= left[i] : sum < left[i];
        result[i] = sum;
    }
    clear_excess(result, width);
}

void wide_subtract(uint64_t *result, const uint64_t *left, const uint64_t *right, unsigned width)
{
    bool borrow = false;
    for (size_t i = 0; i < words_for_bits(width); i++) {
        uint64_t difference = left[i] - right[i] - borrow;
        borrow = borrow ? left[i] <= right[i] : left[i] < right[i];
        result[i] = difference;
    }
    clear_excess(result, width);
}

void wide_multiply(uint64_t *result, const uint64_t *left, const uint64_t *right, unsigned width)
{
    size_t count = words_for_bits(width);
    uint64_t product[WIDE_WORD_LIMIT];
    memset(product, 0, count * sizeof *product);
    for (size_t i = 0; i < count; i++) {
        uint64_t carry = 0;
        for (size_t j = 0; left[i] && i + j < count; j++) {
            uint64_t low = left[i] * right[j] + carry;
            carry = word_multiply_high(left[i], right[j]) + (low < carry);
            product[i + j] += low;
            carry += product[i + j] < low;
        }
    }
    wide_resize(result, width, product, (unsigned)count * WORD_BITS, false);
}

void wide_divide_unsigned(uint64_t *quotient, uint64_t *remainder, const uint64_t *dividend,
                          const uint64_t *divisor, unsigned width)
{
    uint64_t rest[WIDE_WORD_LIMIT];
    uint64_t step[WIDE_WORD_LIMIT];
    unsigned length = wide_bit_length(dividend, width);
    unsigned divisor_length = wide_bit_length(divisor, width);
    unsigned digits = divisor_length && divisor_length <= length ? length - divisor_length + 1 : 0;
    wide_copy(rest, dividend, width);
    wide_shift_left(step, divisor, digits ? digits - 1 : 0, width);
    if (quotient)
        wide_set(quotient, 0, width);
    while (digits--) {
        if (wide_compare_unsigned(rest, step, length) >= 0) {
            wide_subtract(rest, rest, step, length);
            if (quotient)
                bitset_add(quotient, digits);
        }
        wide_shift_right(step, step, 1, length);
    }
    if (remainder)
        wide_copy(remainder, rest, width);
}

/* Yields whether the value is negative. */
static bool take_magnitude(uint64_t *magnitude, const uint64_t *value, unsigned width)
{
    bool is_negative = wide_is_negative(value, width);
    (is_negative ? wide_negate : wide_copy)(magnitude, value, width);
    return is_negative;
}

void wide_divide_signed(uint64_t *quotient, uint64_t *remainder, const uint64_t *dividend,
                        const uint64_t *divisor, unsigned width)
{
    uint64_t left[WIDE_WORD_LIMIT];
    uint64_t right[WIDE_WORD_LIMIT];
    bool left_is_negative = take_magnitude(left, dividend, width);
    bool right_is_negative = take_magnitude(right, divisor, width);
    wide_divide_unsigned(quotient, remainder, left, right, width);
    if (quotient && left_is_negative != right_is_negative)
        wide_negate(quotient, quotient, width);
    if (remainder && left_is_negative)
        wide_negate(remainder, remainder, width);
}

void wide_multiply_add_small(uint64_t *value, uint32_t factor, uint32_t addend, unsigned width)
{
    uint64_t carry = addend;
    for (size_t i = 0; i < words_for_bits(width); i++) {
        uint64_t low = value[i] * factor + carry;
        carry = word_multiply_high(value[i], factor) + (low < carry);
        value[i] = low;
    }
    clear_excess(value, width);
}

uint32_t wide_divide_small(uint64_t *value, uint32_t divisor, unsigned width)
{
    uint64_t rest = 0;
    for (size_t i = words_for_bits(width); i--;) {
        uint64_t high = rest << HALF_WORD_BITS | value[i] >> HALF_WORD_BITS;
        uint64_t low = high % divisor << HALF_WORD_BITS | (uint32_t)value[i];
        value[i] = high / divisor << HALF_WORD_BITS | low / divisor;
        rest = low % divisor;
    }
    return (uint32_t)rest;
}

void wide_shift_left(uint64_t *result, const uint64_t *value, unsigned amount, unsigned width)
{
    size_t skipped = amount / WORD_BITS;
    size_t shift = amount % WORD_BITS;
    for (size_t i = words_for_bits(width); i--;) {
        uint64_t high = i >= skipped ? value[i - skipped] << shift : 0;
        result[i] =
            shift && i > skipped ? high | value[i - skipped - 1] >> (WORD_BITS - shift) : high;
    }
    clear_excess(result, width);
}

void wide_shift_right(uint64_t *result, const uint64_t *value, unsigned amount, unsigned width)
{
    wide_extract(result, width, value, width, amount);
}

void wide_shift_right_signed(uint64_t *result, const uint64_t *value, unsigned amount,
                             unsigned width)
{
    amount = MINIMUM(amount, width - 1);
    wide_shift_right(result, value, amount, width);
    wide_resize(result, width, result, width - amount, true);
}
