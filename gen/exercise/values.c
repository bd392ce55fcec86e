/* Draws boundary values, and finds constants for a condition by trying likely ones. */
#include "gen/exercise/values.h"

#include "runtime/ir/fold.h"
#include "runtime/support/bits.h"

enum { GUESS_LIMIT = 20000, BYTE = 8 };

uint64_t random_word(Random *random)
{
    uint64_t count = ++random->state;
    return hash_combine(hash_combine(count, count >> 1), 0);
}

static uint64_t nudged(Random *random, uint64_t value)
{
    value += (uint64_t)random_below(random, 3) - 1;
    return random_below(random, 3) ? value : 0 - value;
}

static uint64_t boundary_lane(Random *random, unsigned width)
{
    uint64_t sign = UINT64_C(1) << (width - 1);
    const uint64_t limits[] = {0, 1, UINT64_MAX, sign, sign - 1, sign, UINT64_MAX, sign + 1};
    switch (random_below(random, 8)) {
    case 0:
    case 1:
        return limits[random_below(random, COUNT_OF(limits))];
    case 2:
        return nudged(random, UINT64_C(1) << random_below(random, width));
    case 3:
        return nudged(random, random_below(random, width + 1));
    case 4:
        return (uint64_t)sign_extend(random_word(random), 1 + random_below(random, width));
    default:
        return random_word(random);
    }
}

/* A word may be lanes to the instruction that reads it, so each of those may be a boundary. */
uint64_t boundary_integer(Random *random, unsigned width)
{
    width = MINIMUM(width, (unsigned)WORD_BITS);
    unsigned lane = random_below(random, 4) ? width : (unsigned)BYTE << random_below(random, 3);
    lane = MINIMUM(lane, width);
    uint64_t bits = 0;
    for (unsigned start = 0; start < width; start += lane)
        bits |= (boundary_lane(random, lane) & low_mask(lane)) << start;
    return bits & low_mask(width);
}

uint64_t corner_integer(uint32_t corner, unsigned width)
{
    uint64_t greatest = low_mask(MINIMUM(width, (unsigned)WORD_BITS) - 1);
    const uint64_t corners[CORNER_COUNT] = {UINT64_MAX,
                                            greatest,
                                            greatest + 1,
                                            UINT64_C(0x8080808080808080),
                                            UINT64_C(0x8000800080008000),
                                            UINT64_C(0x8000000080000000)};
    return corners[corner];
}

static uint64_t bits_of_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void convert_double(uint64_t bits, TypeRef type, uint64_t words[2])
{
    Operation operation = {.op = type_width(type) > WORD_BITS ? OP_FPEXT : OP_FPTRUNC,
                           .type = type,
                           .operand_type = TYPE_F64};
    words[0] = bits;
    words[1] = 0;
    if (type != TYPE_F64)
        fold_words(&operation, (const uint64_t *[]){&bits}, words);
}

void boundary_float(Random *random, TypeRef type, FloatRange range, uint64_t words[2])
{
    static const double plain[] = {0,     0,     1,      0.5,    1.5,    2.5,    0.1,    127.5,
                                   255.5, 32768, 0x1p31, 0x1p32, 0x1p63, 0x1p64, 0x1p127};
    const uint64_t infinity = UINT64_C(0x7ff) << 52;
    const uint64_t fraction = random_word(random) & low_mask(52);
    uint64_t sign = random_word(random) << (WORD_BITS - 1);
    uint32_t kind = random_below(random, 12);
    uint64_t bits = bits_of_double(plain[random_below(random, COUNT_OF(plain))]);
    if (range == FLOATS_EXACT)
        bits = bits_of_double(1 + random_below(random, 4));
    else if (kind < 2)
        bits = infinity | (uint64_t)kind << 51;
    else if (kind < 8)
        bits = bits_of_double(1 << random_below(random, 12)) - (UINT64_C(3) << 52) + fraction;
    convert_double(sign | bits, type, words);
    if (range == FLOATS_ANY && !random_below(random, 16)) {
        words[0] = 1 + random_below(random, 64);
        words[1] = 0;
    }
}

typedef struct Search {
    const TargetTables *tables;
    const Subject *subject;
    Random *random;
    uint64_t *values;
    uint32_t constants[OPERAND_LIMIT];
    uint32_t constant_count;
} Search;

static uint64_t rotated(uint64_t bits, unsigned amount, unsigned width)
{
    bits &= low_mask(width);
    return amount ? bits << amount | bits >> (width - amount) : bits;
}

/* Runs of ones, shifted bytes and repeated fields are what encodings hold. */
static uint64_t guess_pattern(Random *random, unsigned width)
{
    unsigned field = random_below(random, 2) ? width : 2U << random_below(random, 5);
    field = MINIMUM(field, width);
    uint64_t bits = random_word(random);
    uint32_t kind = random_below(random, 5);
    if (kind == 4) {
        for (unsigned start = 0; start < WORD_BITS; start += BYTE)
            bits = (bits & ~(low_mask(BYTE) << start)) | (bits >> start & 1) * UINT8_MAX << start;
        return bits;
    }
    bits =
        kind < 2 ? low_mask(1 + random_below(random, field)) : bits & low_mask(kind % 2 ? 16 : 8);
    unsigned amount = random_below(random, 3) ? random_below(random, field) : 0;
    bits = rotated(bits, kind < 2 || random_below(random, 2) ? amount : amount & ~7U, field) &
           low_mask(field);
    for (; field < width; field *= 2)
        bits |= bits << field;
    return random_below(random, 4) ? bits : ~bits;
}

static uint64_t guess_relative(Random *random, uint64_t other, unsigned width)
{
    unsigned amount = other % WORD_BITS;
    const uint64_t guesses[] = {other,
                                nudged(random, other),
                                ~other,
                                width - other,
                                low_mask(amount),
                                ~low_mask(amount),
                                UINT64_C(1) << amount >> random_below(random, 2),
                                low_mask(random_below(random, width)) << amount,
                                trailing_zeros(other),
                                population_count(other)};
    return guesses[random_below(random, COUNT_OF(guesses))];
}

static uint64_t mentioned_number(const Search *search)
{
    Range steps = search->tables->expressions.items[search->subject->info.condition].steps;
    for (uint32_t i = 0; i < steps.count; i++) {
        const ExpressionStep *step =
            &search->tables->expression_steps
                 .items[steps.first + random_below(search->random, steps.count)];
        if (step->op == OP_CONSTANT)
            return step->value;
    }
    return 0;
}

static uint64_t guess(const Search *search, TypeRef type)
{
    Random *random = search->random;
    unsigned width = MINIMUM(type_width(type), (unsigned)WORD_BITS);
    uint64_t words[2];
    uint32_t kind = random_below(random, 9);
    if (type_is_float(type) && kind < 6) {
        boundary_float(random, type, kind % 2 ? FLOATS_EXACT : FLOATS_NORMAL, words);
        return words[0];
    }
    switch (kind) {
    case 0:
        return random_below(random, 4);
    case 1:
        return random_below(random, width + 1);
    case 2:
        return nudged(random, random_below(random, 16)) << random_below(random, BYTE);
    case 3:
        return random_below(random, 2) ? mentioned_number(search)
                                       : nudged(random, mentioned_number(search));
    case 4:
        return guess_relative(
            random, search->values[search->constants[random_below(random, search->constant_count)]],
            width);
    case 5:
        return boundary_integer(random, width);
    default:
        return guess_pattern(random, width);
    }
}

static bool holds(const Search *search)
{
    return expression_evaluate(search->tables, search->subject->info.condition, search->values);
}

/* Moves a constant by ever smaller steps, as far as the condition allows. */
static void push_to_extreme(const Search *search, uint32_t variable, Extreme extreme)
{
    TypeRef type = search->subject->variables[variable].info.type;
    unsigned width = MINIMUM(type_width(type), (unsigned)WORD_BITS);
    uint64_t *value = &search->values[variable];
    for (unsigned bit = width - 1; type_is_integer(type) && bit--;) {
        uint64_t before = *value;
        uint64_t step = UINT64_C(1) << bit;
        *value = (extreme == EXTREME_GREATEST ? before + step : before - step) & low_mask(width);
        bool has_risen = sign_extend(*value, width) > sign_extend(before, width);
        if (has_risen != (extreme == EXTREME_GREATEST) || !holds(search))
            *value = before;
    }
}

bool choose_constants(const TargetTables *tables, const Subject *subject, Extreme extreme,
                      Random *random, uint64_t values[OPERAND_LIMIT])
{
    Search search = {.tables = tables, .subject = subject, .random = random, .values = values};
    for (uint32_t i = 0; i < subject->info.variable_count; i++) {
        OperandKind kind = subject->variables[i].info.kind;
        values[i] = kind == OPERAND_SYMBOL ? symbol_facts(SYMBOL_ALIGNMENT, true) : 0;
        if (kind == OPERAND_IMMEDIATE)
            search.constants[search.constant_count++] = i;
    }
    bool is_found = !search.constant_count && holds(&search);
    for (uint32_t tries = 0; search.constant_count && !is_found && tries < GUESS_LIMIT; tries++) {
        for (uint32_t i = 0; i < search.constant_count; i++) {
            TypeRef type = subject->variables[search.constants[i]].info.type;
            values[search.constants[i]] = guess(&search, type) & low_mask(type_width(type));
        }
        is_found = holds(&search);
    }
    for (uint32_t i = 0; is_found && extreme != EXTREME_NONE && i < search.constant_count; i++)
        push_to_extreme(&search, search.constants[i], extreme);
    return is_found;
}
