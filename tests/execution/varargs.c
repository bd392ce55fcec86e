/* Variadic arguments of every class arrive in order, whether in registers or on the stack. */
#include "check.h"

typedef struct Pair {
    int first;
    int second;
} Pair;

typedef struct Large {
    int64_t words[5];
} Large;

static int64_t next_argument(char kind, va_list *arguments)
{
    switch (kind) {
    case 'i':
        return va_arg(*arguments, int);
    case 'l':
        return va_arg(*arguments, int64_t) >> 32;
    case 'd':
        return (int64_t)va_arg(*arguments, double);
    case 'p':
        return va_arg(*arguments, Pair).second;
    case 'b':
        return va_arg(*arguments, Large).words[4];
    default:
        return *va_arg(*arguments, const char *) - '0';
    }
}

/* The arguments are to be 1, 2, 3 and so on. */
NOINLINE bool counts_up(const char *kinds, va_list *arguments)
{
    for (int index = 0; kinds[index]; index++)
        if (next_argument(kinds[index], arguments) != index + 1)
            return false;
    return true;
}

NOINLINE bool read_twice(const char *kinds, ...)
{
    va_list arguments;
    va_list copy;
    va_start(arguments, kinds);
    va_copy(copy, arguments);
    bool right = counts_up(kinds, &arguments) && counts_up(kinds, &copy);
    va_end(copy);
    va_end(arguments);
    return right;
}

NOINLINE bool after_named(double real, int a, int64_t b, int c, int d, int e, int f, int g, int h,
                          const char *kinds, ...)
{
    va_list arguments;
    va_start(arguments, kinds);
    bool right = counts_up(kinds, &arguments);
    va_end(arguments);
    return right && real == 0.5 && a + b + c + d + e + f + g + h == 36;
}

#define WIDE(value) ((int64_t)(value) << 32)

int main(void)
{
    CHECK(read_twice(""));
    CHECK(!read_twice("ii", 1, 3));
    CHECK(read_twice("iiiiiiiiiiii", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
    CHECK(read_twice("dddddddddd", 1.0, 2.0, 3.0, 4.0, 5.0F, 6.0, 7.0, 8.0, 9.0, 10.0));
    CHECK(read_twice("lilidsl", WIDE(1), 2, WIDE(3), (char)4, 5.0, "6", WIDE(7)));
    CHECK(read_twice("ipbpid", 1, (Pair){0, 2}, (Large){.words[4] = 3}, (Pair){0, 4}, 5, 6.0));
    CHECK(after_named(0.5, 1, 2, 3, 4, 5, 6, 7, 8, "idl", 1, 2.0, WIDE(3)));
    return 0;
}
