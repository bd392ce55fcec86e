/* Writes the passes' remarks. */
#include "runtime/ir/explanation.h"

#include "runtime/ir/module.h"

static void remark(const Function *function, const char *pass, Location location,
                   const char *verdict, const char *format, va_list arguments)
{
    Text *text = function->explanation;
    if (location) {
        SourcePosition position = diagnostics_position(function->module->diagnostics, location);
        text_format(text, "%s:%u:%u: ", position.name, position.line, position.column);
    }
    text_format(text, "%s: %s", pass, verdict);
    text_format_list(text, format, arguments);
    text_put_char(text, '\n');
}

bool explain_refusal(const Function *function, const char *pass, Location location,
                     const char *format, ...)
{
    if (!function->explanation)
        return false;
    va_list arguments;
    va_start(arguments, format);
    remark(function, pass, location, "declined: ", format, arguments);
    va_end(arguments);
    return false;
}

void explain_change(const Function *function, const char *pass, Location location,
                    const char *format, ...)
{
    if (!function->explanation)
        return;
    va_list arguments;
    va_start(arguments, format);
    remark(function, pass, location, "", format, arguments);
    va_end(arguments);
}
