/* Start-up, memory, strings and printing. */
#include "libc.h"

typedef void Initialiser(void);
extern Initialiser *const __init_array_start[];
extern Initialiser *const __init_array_end[];

int main(int argc, char **argv);

void rt_main(void)
{
    for (Initialiser *const *next = __init_array_start; next < __init_array_end; next++)
        (*next)();
    exit(main(1, (char *[]){"program", NULL}));
}

static char pending[4096];
static long pending_count;

static void flush(void)
{
    rt_syscall(1, (long)pending, pending_count, SYS_WRITE);
    pending_count = 0;
}

void exit(int status)
{
    flush();
    for (;;)
        rt_syscall(status, 0, 0, SYS_EXIT);
}

/* libgcc calls it on a division by zero. */
int raise(int signal)
{
    exit(128 + signal);
}

void abort(void)
{
    exit(134);
}

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    return memmove(to, from, size);
}

void *memmove(void *to, const void *from, size_t size)
{
    bool backwards = (uintptr_t)to - (uintptr_t)from < size;
    for (size_t done = 0; done < size; done++) {
        size_t index = backwards ? size - 1 - done : done;
        ((char *)to)[index] = ((const char *)from)[index];
    }
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    while (size--)
        ((char *)to)[size] = (char)byte;
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    for (size_t index = 0; index < size; index++) {
        int difference = ((const uint8_t *)left)[index] - ((const uint8_t *)right)[index];
        if (difference)
            return difference;
    }
    return 0;
}

int bcmp(const void *left, const void *right, size_t size)
{
    return memcmp(left, right, size);
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

int strcmp(const char *left, const char *right)
{
    return memcmp(left, right, strlen(left) + 1);
}

int putchar(int character)
{
    pending[pending_count++] = (char)character;
    if (character == '\n' || pending_count == sizeof pending)
        flush();
    return character;
}

static int put_padded(const char *text, int width, char padding)
{
    int length = (int)strlen(text);
    for (; length < width; length++)
        putchar(padding);
    while (*text)
        putchar(*text++);
    return length;
}

int puts(const char *text)
{
    put_padded(text, 0, ' ');
    return putchar('\n');
}

static int put_number(uint64_t value, char conversion, int width, char padding)
{
    bool is_negative = conversion == 'd' && (int64_t)value < 0;
    unsigned base = conversion == 'x' ? 16 : 10;
    char digits[24] = "";
    char *first = &digits[sizeof digits - 1];
    value = is_negative ? -value : value;
    do {
        *--first = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    if (is_negative)
        *--first = '-';
    return put_padded(first, width, padding);
}

static uint64_t next_integer(va_list *arguments, char conversion, int longs)
{
    if (longs == 2 || (longs && sizeof(long) == 8))
        return va_arg(*arguments, uint64_t);
    int value = va_arg(*arguments, int);
    return conversion == 'd' ? (uint64_t)(int64_t)value : (unsigned)value;
}

/* `*format` moves from the percent sign to the conversion's letter. */
static int put_conversion(const char **format, va_list *arguments)
{
    const char *next = *format + 1;
    char padding = *next == '0' ? '0' : ' ';
    int width = 0;
    int longs = 0;
    for (; *next >= '0' && *next <= '9'; next++)
        width = width * 10 + *next - '0';
    for (; *next == 'l' || *next == 'z'; next++)
        longs++;
    *format = next;
    switch (*next) {
    case '%':
        return put_padded("%", 0, ' ');
    case 'c':
        putchar(va_arg(*arguments, int));
        return 1;
    case 's':
        return put_padded(va_arg(*arguments, const char *), width, ' ');
    case 'd':
    case 'u':
    case 'x':
        return put_number(next_integer(arguments, *next, longs), *next, width, padding);
    default:
        abort();
    }
}

int printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = 0;
    for (; *format; format++)
        length += *format == '%' ? put_conversion(&format, &arguments) : (putchar(*format), 1);
    va_end(arguments);
    return length;
}
