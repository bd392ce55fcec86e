/* Arithmetic on the bits of a 64-bit word, and sets of bits of any size. */
#ifndef ISEL_SUPPORT_BITS_H
#define ISEL_SUPPORT_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WORD_BITS = 64 };

#define MINIMUM(a, b) ((a) < (b) ? (a) : (b))
#define MAXIMUM(a, b) ((a) > (b) ? (a) : (b))

static inline uint64_t low_mask(unsigned width)
{
    return width >= WORD_BITS ? UINT64_MAX : (UINT64_C(1) << width) - 1;
}

/* `width` is 1 to 64. */
static inline int64_t sign_extend(uint64_t bits, unsigned width)
{
    unsigned unused = (WORD_BITS - width) % WORD_BITS;
    return (int64_t)(bits << unused) >> unused;
}

static inline unsigned trailing_zeros(uint64_t bits)
{
    return bits ? (unsigned)__builtin_ctzll(bits) : WORD_BITS;
}

static inline unsigned leading_zeros(uint64_t bits)
{
    return bits ? (unsigned)__builtin_clzll(bits) : WORD_BITS;
}

static inline unsigned population_count(uint64_t bits)
{
    return (unsigned)__builtin_popcountll(bits);
}

static inline bool is_power_of_two(uint64_t value)
{
    return value && !(value & (value - 1));
}

/* `alignment` is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline size_t words_for_bits(size_t bits)
{
    return (bits + WORD_BITS - 1) / WORD_BITS;
}

static inline bool bitset_has(const uint64_t *set, size_t bit)
{
    return set[bit / WORD_BITS] >> (bit % WORD_BITS) & 1;
}

static inline void bitset_add(uint64_t *set, size_t bit)
{
    set[bit / WORD_BITS] |= UINT64_C(1) << (bit % WORD_BITS);
}

static inline void bitset_remove(uint64_t *set, size_t bit)
{
    set[bit / WORD_BITS] &= ~(UINT64_C(1) << (bit % WORD_BITS));
}

#endif
