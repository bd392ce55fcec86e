/* The helpers of the ARM run-time ABI that libgcc leaves to the C library. */
#include "libc.h"

#ifdef __arm__
#define ALIAS(name, original) __typeof__(original) name __attribute__((alias(#original)))

void __aeabi_memcpy(void *to, const void *from, size_t size)
{
    memmove(to, from, size);
}

void __aeabi_memset(void *to, size_t size, int byte)
{
    memset(to, byte, size);
}

void __aeabi_memclr(void *to, size_t size)
{
    memset(to, 0, size);
}

/* Unwinding tables name it, but no test unwinds. */
void __aeabi_unwind_cpp_pr0(void)
{
    abort();
}

ALIAS(__aeabi_memcpy4, __aeabi_memcpy);
ALIAS(__aeabi_memcpy8, __aeabi_memcpy);
ALIAS(__aeabi_memmove, __aeabi_memcpy);
ALIAS(__aeabi_memmove4, __aeabi_memcpy);
ALIAS(__aeabi_memmove8, __aeabi_memcpy);
ALIAS(__aeabi_memset4, __aeabi_memset);
ALIAS(__aeabi_memset8, __aeabi_memset);
ALIAS(__aeabi_memclr4, __aeabi_memclr);
ALIAS(__aeabi_memclr8, __aeabi_memclr);
ALIAS(__aeabi_unwind_cpp_pr1, __aeabi_unwind_cpp_pr0);
#endif
