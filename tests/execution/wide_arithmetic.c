/* 64-bit operations agree with the same worked out in smaller pieces. */
#include "check.h"

static uint32_t piece(uint64_t value, int index)
{
    return HIDDEN(uint16_t, (uint16_t)(value >> 16 * index));
}

static void check_sum_and_product(uint64_t a, uint64_t b)
{
    uint32_t carry = 0;
    uint32_t product[5] = {0};
    for (int i = 0; i < 4; i++) {
        carry = (carry >> 16) + piece(a, i) + piece(b, i);
        CHECK(piece(a + b, i) == (carry & 0xffff));
        for (int j = 0; i + j < 4; j++) {
            uint32_t part = piece(a, i) * piece(b, j);
            product[i + j] += part & 0xffff;
            product[i + j + 1] += part >> 16;
        }
    }
    for (int i = 0; i < 4; i++) {
        CHECK(piece(a * b, i) == (product[i] & 0xffff));
        product[i + 1] += product[i] >> 16;
    }
    CHECK(HIDDEN(uint64_t, a - b) + b == a && HIDDEN(uint64_t, -a) + a == 0);
    CHECK((int64_t)(int32_t)a * (int32_t)b == HIDDEN(int64_t, (int32_t)a) * (int32_t)b);
    CHECK((uint64_t)(uint32_t)a * (uint32_t)b == HIDDEN(uint64_t, (uint32_t)a) * (uint32_t)b);
}

static void check_order(uint64_t a, uint64_t b)
{
    int order = 0;
    for (int i = 3; i >= 0 && !order; i--)
        order = (int)piece(a, i) - (int)piece(b, i);
    CHECK((a < b) == (order < 0) && (a <= b) == (order <= 0) && (a == b) == !order);
    if ((piece(a, 3) ^ piece(b, 3)) >> 15)
        order = -order;
    CHECK(((int64_t)a > (int64_t)b) == (order > 0) && ((int64_t)a >= (int64_t)b) == (order >= 0));
}

static void check_shifts(uint64_t value)
{
    uint64_t left = value;
    uint64_t right = value;
    int64_t arithmetic = (int64_t)value;
    for (int amount = HIDDEN(int, 0); amount < 64; amount++) {
        CHECK(value << amount == left && value >> amount == right);
        CHECK((int64_t)value >> amount == arithmetic);
        left = HIDDEN(uint64_t, left + left);
        right = HIDDEN(uint64_t, right >> 1);
        arithmetic = HIDDEN(int64_t, arithmetic >> 1);
    }
}

static void check_division(uint64_t a, uint64_t b)
{
    if (!b || b == UINT64_MAX)
        return;
    CHECK(HIDDEN(uint64_t, a / b) * b + HIDDEN(uint64_t, a) % b == a && a % b < b);
    int64_t quotient = HIDDEN(int64_t, (int64_t)a / (int64_t)b);
    int64_t rest = HIDDEN(int64_t, (int64_t)a) % (int64_t)b;
    CHECK(quotient * b + rest == a && (!rest || (rest < 0) == ((int64_t)a < 0)));
}

int main(void)
{
    uint64_t state = HIDDEN(uint64_t, 1);
    for (int round = 0; round < 400; round++) {
        uint64_t a = next_operand(&state);
        uint64_t b = next_operand(&state);
        check_sum_and_product(a, b);
        check_order(a, b);
        check_order(a, HIDDEN(uint64_t, a ^ (uint32_t)b));
        check_shifts(a);
        check_division(a, b);
    }
    return 0;
}
