/* stb_sprintf: variadic calls, switches, division by constants, doubles. */
#define STB_SPRINTF_IMPLEMENTATION
#define STB_SPRINTF_NOUNALIGNED
#include <library.h>
#include <stb/stb_sprintf.h>

int main(void)
{
    static char text[1 << 20];
    char *end = text;
    for (int i = 0; i < 2000; i++) {
        int n = (int)rt_random();
        long long wide = (long long)n * (int)rt_random();
        double real = n * 0x1p-12;
        end += stbsp_sprintf(end, "%d %'12lld %#llx %-8s|%c %.3f %e %g %a %o %+05hd\n", n, wide,
                             wide, "formats" + i % 7, 'a' + i % 26, real, real * real, real * 1e-9,
                             real, n, (short)n);
    }
    rt_report("text", text, end - text);
    return 0;
}
