/* Initialisers, linkage, sections and alignment reach the program as they were written. */
#include "check.h"

typedef struct Padded {
    char tag;
    int64_t wide;
    int16_t half;
    const char *text;
    float real;
} Padded;

typedef struct __attribute__((packed)) Packed {
    char tag;
    uint32_t word;
    uint64_t wide;
} Packed;

Padded padded[] = {{'a', -0x123456789a, -2, "one", 1.5F}, {0}, {'c', 1, 2, "three" + 2, -0.0F}};
Packed packed = {1, 0x02030405, 0x060708090a0b0c0d};
char escapes[] = "\"\\\n\t\0001\377;#@//*{}";
double reals[] = {0.1, 0x1p-1074, -__builtin_inf()};
int zeros[100000];
int mostly_zeros[5000] = {[1] = 1, [4998] = 2};
int *inside = &mostly_zeros[4998];
const void *const itself = &itself;
_Alignas(256) char aligned = 5;
__attribute__((section(".data.custom"))) int placed = 6;
__attribute__((common)) int merged;
__attribute__((weak)) int replaceable = 7;
__attribute__((visibility("hidden"))) int unexported = 8;
extern int other_name __attribute__((alias("placed")));
extern int absent __attribute__((weak));
void absent_function(void) __attribute__((weak));

static volatile int constructed;

__attribute__((constructor)) static void construct(void)
{
    constructed = 9;
}

NOINLINE int count_calls(void)
{
    static int calls = 10;
    return calls++;
}

int (*function_pointer)(void) = count_calls;

int main(void)
{
    CHECK(padded[0].tag == 'a' && padded[0].wide == -0x123456789a && padded[0].half == -2);
    CHECK(strcmp(padded[2].text, "ree") == 0 && !padded[1].text);
    CHECK(padded[0].real == 1.5F && __builtin_signbit(padded[2].real));
    CHECK(packed.word == 0x02030405 && packed.wide == 0x060708090a0b0c0d);
    CHECK(escapes[0] == 34 && escapes[1] == 92 && escapes[2] == 10 && escapes[4] == 0);
    CHECK(escapes[5] == '1' && (uint8_t)escapes[6] == 255 && escapes[14] == '}');
    CHECK(reals[0] == 0.1 && reals[1] > 0 && reals[2] < -1e308);
    CHECK(zeros[0] == 0 && zeros[99999] == 0 && mostly_zeros[1] == 1 && *inside == 2);
    CHECK(*HIDDEN(const void *const *, &itself) == &itself);
    CHECK(HIDDEN(uintptr_t, (uintptr_t)&aligned) % 256 == 0 && aligned == 5);
    CHECK(other_name == 6 && merged == 0 && replaceable == 7 && unexported == 8);
    CHECK(!&absent && !absent_function);
    CHECK(constructed == 9);
    CHECK(count_calls() == 10 && function_pointer() == 11);
    return 0;
}
