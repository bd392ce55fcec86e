/* The heap, sorting and formatting, and the programs' inputs and reports. */
#include "library.h"

#define STB_SPRINTF_IMPLEMENTATION
#define STB_SPRINTF_STATIC
#define STB_SPRINTF_NOUNALIGNED
#include <stb/stb_sprintf.h>

/* A bump allocator: each block is preceded by its size, and nothing is reused. */
enum { HEAP_SIZE = 256 << 20, BLOCK_ALIGN = 16 };
static _Alignas(BLOCK_ALIGN) char heap[HEAP_SIZE];
static size_t heap_used;

void *malloc(size_t size)
{
    size_t total = (size + 2 * BLOCK_ALIGN - 1) & -(size_t)BLOCK_ALIGN;
    if (total > HEAP_SIZE - heap_used)
        abort();
    char *block = heap + heap_used;
    heap_used += total;
    *(size_t *)block = size;
    return block + BLOCK_ALIGN;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}
void free(void *block)
{
    (void)block;
}

void *realloc(void *block, size_t size)
{
    size_t old_size = block ? *(size_t *)((char *)block - BLOCK_ALIGN) : 0;
    return size <= old_size ? block : memcpy(malloc(size), block, old_size);
}

int strncmp(const char *a, const char *b, size_t size)
{
    for (; size && *a && *a == *b; size--)
        a++, b++;
    return size ? (uint8_t)*a - (uint8_t)*b : 0;
}

int abs(int value)
{
    return value < 0 ? -value : value;
}

void qsort(void *base, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++)
        for (char *at = (char *)base + i * size; at != base && compare(at - size, at) > 0;
             at -= size)
            for (char *a = at - size, *b = at; a != at; a++, b++) {
                char byte = *a;
                *a = *b;
                *b = byte;
            }
}

int vsnprintf(char *to, size_t size, const char *format, va_list args)
{
    return stbsp_vsnprintf(to, (int)size, format, args);
}

#define FORMAT_INTO(to, size)                       \
    va_list args;                                   \
    va_start(args, format);                         \
    int length = vsnprintf(to, size, format, args); \
    va_end(args)

int snprintf(char *to, size_t size, const char *format, ...)
{
    FORMAT_INTO(to, size);
    return length;
}
int sprintf(char *to, const char *format, ...)
{
    FORMAT_INTO(to, INT32_MAX);
    return length;
}

uint32_t rt_random(void)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return state ^ state >> 15;
}

void rt_fill_random(void *to, size_t size)
{
    for (uint8_t *byte = to; size--;)
        *byte++ = (uint8_t)rt_random();
}

/* Gradients with a little noise: compressible, like a photograph. */
void rt_paint(uint8_t *pixels, int width, int height, int channels)
{
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            for (int c = 0; c < channels; c++)
                *pixels++ =
                    (uint8_t)(x * (c + 1) + y * (3 - c) + ((x ^ y) & 32) + (rt_random() & 3));
}

void rt_report(const char *name, const void *bytes, size_t size)
{
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 16777619;
    printf("%s %u %08x\n", name, (unsigned)size, (unsigned)hash);
}
