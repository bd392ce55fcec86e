/* The Duktape JavaScript engine, 100,000 lines of C: branches, calls, jump tables, setjmp. */
#undef linux
#undef unix
#undef __linux
#undef __linux__
#undef __unix
#undef __unix__
#include <library.h>

/* Declared for the engine's generic platform; the script below reaches none of them. */
typedef long time_t;
struct tm {
    int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
};
#define UNREACHED(type, name, ...)                                \
    static __attribute__((noinline, used)) type name(__VA_ARGS__) \
    {                                                             \
        abort();                                                  \
    }
UNREACHED(struct tm *, gmtime, const time_t *t);
UNREACHED(struct tm *, localtime, const time_t *t);
UNREACHED(time_t, mktime, struct tm *t);
UNREACHED(double, difftime, time_t a, time_t b);
UNREACHED(int, sscanf, const char *text, const char *format, ...);
UNREACHED(double, tan, double x);
UNREACHED(double, asin, double x);
UNREACHED(double, atan, double x);
UNREACHED(double, atan2, double y, double x);
UNREACHED(double, cbrt, double x);
UNREACHED(double, log2, double x);
UNREACHED(double, log10, double x);

static time_t time(time_t *t)
{
    return 0;
}

#include <duktape/duktape.c>

static const char script[] =
    "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
    "var seed = 7, items = [], counts = {}, caught = 0;"
    "for (var i = 0; i < 400; i++) { seed = (seed * 1103 + 12345) & 0xffff; items.push({id: i, "
    "key: seed}); }"
    "items.sort(function (a, b) { return a.key - b.key || a.id - b.id; });"
    "var text = JSON.stringify(items), copy = JSON.parse(text);"
    "text.replace(/\"key\":(\\d)/g, function (all, digit) { counts[digit] = (counts[digit] | 0) + "
    "1; });"
    "for (var j = 0; j < 30; j++) try { null.field; } catch (e) { caught += e.name.length; }"
    "[fib(17), text.length, copy[200].key, JSON.stringify(counts), caught, 0.1 + 0.2, 1 / "
    "3].join(' ')";

int main(void)
{
    duk_context *context = duk_create_heap_default();
    int failed = duk_peval_string(context, script);
    printf("%s\n", duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed;
}
