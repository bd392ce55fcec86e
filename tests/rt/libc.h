/* The part of the C library that test programs use. Debian has no libc for Hexagon, so every
 * target gets this one. */
#ifndef RT_LIBC_H
#define RT_LIBC_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

_Noreturn void exit(int status);
_Noreturn void abort(void);

void *memcpy(void *restrict to, const void *restrict from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);
size_t strlen(const char *text);
int strcmp(const char *left, const char *right);

int putchar(int character);
int puts(const char *text);
/* Knows %c, %s, %d, %u and %x, with a width, a 0 flag, and the sizes l, ll and z. */
int printf(const char *format, ...);

typedef uint64_t jmp_buf[32];
__attribute__((returns_twice)) int setjmp(jmp_buf saved);
_Noreturn void longjmp(jmp_buf saved, int value);

#ifdef __arm__
enum { SYS_WRITE = 4, SYS_EXIT = 1 };
#else
enum { SYS_WRITE = 64, SYS_EXIT = 93 };
#endif
long rt_syscall(long first, long second, long third, long number);

#endif
