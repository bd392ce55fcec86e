/* A shared library's thread-local variables, of each model that it can have. */
#include "hosted.h"

_Thread_local int exported = 10;
_Thread_local int fixed __attribute__((tls_model("initial-exec"))) = 20;
static _Thread_local int hidden __attribute__((tls_model("local-dynamic")));

int *library_exported(void)
{
    return &exported;
}

int library_count(int step)
{
    fixed++;
    return hidden += step;
}
