/* The program that `make demo` compiles and runs. Adler-32 of "Wikipedia" is 11e60398. */
#include <stddef.h>
#include <stdint.h>

int printf(const char *format, ...);

enum { MODULUS = 65521 };

__attribute__((noinline)) uint32_t adler32(const unsigned char *bytes, size_t count)
{
    uint32_t low = 1;
    uint32_t high = 0;
    for (size_t index = 0; index < count; index++) {
        low = (low + bytes[index]) % MODULUS;
        high = (high + low) % MODULUS;
    }
    return high << 16 | low;
}

int main(void)
{
    static const unsigned char text[] = "Wikipedia";
    uint32_t sum = adler32(text, sizeof text - 1);
    printf("adler32(\"%s\") = %x\n", (const char *)text, (unsigned)sum);
    return sum != 0x11e60398;
}
