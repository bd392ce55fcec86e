/* A side of a short branch has its effect only when it is taken, however it has been guarded. */
#include "check.h"

NOINLINE void store_if(int value, int *place)
{
    if (value > 3)
        *place = value;
}

NOINLINE int load_or(const short *place, int otherwise)
{
    return place ? place[2] : otherwise;
}

NOINLINE int store_either(unsigned value, char *bytes, int *words)
{
    if (value < 10)
        bytes[1] = (char)value;
    else
        words[1] = (int)value;
    return bytes[1] + words[1];
}

NOINLINE int first_positive(const int *first, const int *second)
{
    if (*first > 0)
        return *first;
    return *second > 0 ? *second : second[1];
}

NOINLINE int keep_greater(int *to, const int *from, int count)
{
    int total = 0;
    for (int i = 0; i < count; i++) {
        if (from[i] > to[i])
            to[i] = from[i];
        total += to[i];
    }
    return total;
}

NOINLINE void scale_unless_less(float value, float bound, float *place)
{
    if (!(value < bound))
        *place = value * bound; // NOLINT: NULL does not get here
}

int main(void)
{
    int words[] = {1, 2, -3, 4};
    char bytes[] = {0, 1};
    const short halves[] = {0, 0, -7};
    float scaled = 1;

    store_if(HIDDEN(int, 3), NULL);
    store_if(HIDDEN(int, 4), words);
    CHECK(words[0] == 4);
    CHECK(load_or(NULL, 9) == 9 && load_or(halves, 9) == -7);
    CHECK(store_either(9, bytes, words) == 11 && store_either(10, bytes, words) == 19);
    CHECK(first_positive(words, NULL) == 4);
    CHECK(first_positive(words + 2, words + 1) == 10 && first_positive(words + 2, words + 2) == 4);
    CHECK(keep_greater(words, (const int[]){5, 9, -2, 4}, 4) == 17);
    scale_unless_less(1, 2, NULL);
    scale_unless_less(3, 2, &scaled);
    CHECK(scaled == 6);
    return 0;
}
