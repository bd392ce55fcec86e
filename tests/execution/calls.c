/* Arguments and results of every class survive direct, indirect and tail calls. */
#include "check.h"

typedef struct Bytes {
    uint8_t items[3];
} Bytes;

typedef struct Floats {
    float x, y, z;
} Floats;

typedef struct Mixed {
    int16_t tag;
    double real;
} Mixed;

typedef struct Large {
    int items[41];
} Large;

NOINLINE Bytes rotate_bytes(Bytes bytes)
{
    return (Bytes){{bytes.items[1], bytes.items[2], bytes.items[0]}};
}

NOINLINE Floats add_floats(Floats a, double scale, Floats b, Floats c, float last)
{
    return (Floats){a.x + b.y + c.z, (float)(a.y * scale), c.x + last};
}

NOINLINE Mixed split_across_the_stack(int a, int b, int c, Mixed mixed, Bytes bytes)
{
    return (Mixed){(int16_t)(mixed.tag + a + b + c), mixed.real + bytes.items[2]};
}

NOINLINE Large change_own_copy(int index, Large large)
{
    large.items[index] += 5;
    escape(&large);
    return large;
}

NOINLINE int8_t narrow(int8_t a, uint8_t b, int16_t c, uint16_t d, bool e, int8_t f, uint8_t g,
                       int16_t h, int8_t i, uint16_t j)
{
    return (int8_t)(a < 0 && b > 127 && c < 0 && d > 32767 && e && f < 0 && g > 127 && h < 0 &&
                            i < 0 && j > 32767
                        ? a + b + 100
                        : 0);
}

NOINLINE int digits(int a, int b, int c, int d, int e, int f, int g, int h, int i)
{
    return a | b << 3 | c << 6 | d << 9 | e << 12 | f << 15 | g << 18 | h << 21 | i << 24;
}

/* Its arguments form cycles through the registers and the stack. */
NOINLINE int reversed(int a, int b, int c, int d, int e, int f, int g, int h, int i)
{
    return digits(i, h, g, f, e, d, c, b, a);
}

NOINLINE int needs_more_stack(int a)
{
    return digits(a, a, a, a, a, a, a, a, a);
}

typedef int Nine(int, int, int, int, int, int, int, int, int);
Nine *volatile chosen = reversed;

NOINLINE int through_pointer(int a, int b, int c, int d, int e, int f, int g, int h, int i)
{
    return chosen(b, a, c, d, e, f, g, i, h);
}

NOINLINE int read_through(const int *address)
{
    volatile int overwrites[8] = {0};
    return *address + overwrites[3];
}

NOINLINE int lends_a_local(int value)
{
    return read_through(&value);
}

int main(void)
{
    Bytes bytes = rotate_bytes((Bytes){{HIDDEN(uint8_t, 1), 2, 255}});
    CHECK(bytes.items[0] == 2 && bytes.items[1] == 255 && bytes.items[2] == 1);

    Floats floats = add_floats((Floats){1, 2, 3}, HIDDEN(double, 2.5), (Floats){4, 5, 6},
                               (Floats){7, 8, 9}, 0.25F);
    CHECK(floats.x == 15 && floats.y == 5 && floats.z == 7.25F);

    Mixed mixed = split_across_the_stack(HIDDEN(int, 1), 2, 3, (Mixed){-10, 0.5}, bytes);
    CHECK(mixed.tag == -4 && mixed.real == 1.5);

    Large large = {.items = {[0] = 1, [40] = 2}};
    Large changed = change_own_copy(HIDDEN(int, 40), large);
    CHECK(changed.items[0] == 1 && changed.items[40] == 7 && large.items[40] == 2);

    int ones = HIDDEN(int, -1);
    CHECK(narrow(ones, ones, ones, ones, ones, ones, ones, ones, ones, ones) == 98);
    CHECK(reversed(HIDDEN(int, 1), 2, 3, 4, 5, 6, 7, 0, 1) == 0123456701);
    CHECK(through_pointer(1, 2, 3, 4, 5, 6, 7, 0, 1) == 0213456710);
    CHECK(needs_more_stack(HIDDEN(int, 3)) == 0333333333);
    CHECK(lends_a_local(HIDDEN(int, 42)) == 42);
    return 0;
}
