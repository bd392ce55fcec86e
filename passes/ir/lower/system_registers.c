/* Turns an access to a named system register into the inline assembly that the description gives
 * for it. Only letters, digits, '_' and ':' of the name can reach the assembler. */
#include "passes/ir/lower/lowering.h"

#include "runtime/target/subtarget.h"

#include <fnmatch.h>

#define DIGITS "0123456789"

typedef struct SystemSyntax {
    const char *read;
    const char *write;
} SystemSyntax;

/* NULL if it could not be a register's name. */
static const char *in_lower_case(Arena *arena, String name)
{
    char *lower = string_copy(arena, name);
    for (size_t i = 0; i < name.length; i++)
        if (lower[i] >= 'A' && lower[i] <= 'Z')
            lower[i] += 'a' - 'A';
    return strspn(lower, "abcdefghijklmnopqrstuvwxyz_:" DIGITS) == name.length ? lower : NULL;
}

/* A statement is three settings in a row. The last that matches wins. */
static SystemSyntax find_syntax(const Subtarget *subtarget, SettingKey key, const char *name)
{
    SystemSyntax syntax = {0};
    for (const SettingInfo *row = subtarget_next_setting(subtarget, key, NULL); row;
         row = subtarget_next_setting(subtarget, key, row + 2)) {
        if (fnmatch(row->text, name, 0) == 0)
            syntax = (SystemSyntax){.read = row[1].text, .write = row[2].text};
    }
    return syntax;
}

/* They count from 1, and number 0 is the whole name. */
static String number_in(const char *name, int index)
{
    String number = {.bytes = name, .length = index ? 0 : strlen(name)};
    for (; index > 0; index--) {
        number.bytes += number.length;
        number.bytes += strcspn(number.bytes, DIGITS);
        number.length = strspn(number.bytes, DIGITS);
    }
    return number;
}

static Name fill_in(Lowering *lowering, const char *template, const char *name)
{
    Text text = {.arena = lowering->scratch};
    for (const char *next = template; *next; next++) {
        if (next[0] == '%' && next[1] >= '0' && next[1] <= '9')
            text_append(&text, number_in(name, *++next - '0'));
        else
            text_put_char(&text, *next);
    }
    return name_intern(&lowering->module->names, text_string(&text));
}

ValueRef access_system_register(Lowering *lowering, Builder *builder, String name, TypeRef type,
                                ValueRef written)
{
    uint32_t word = type_width(lowering->address_type);
    bool is_pair = type == type_integer(2 * word);
    const char *lower = in_lower_case(lowering->scratch, name);
    if (!lower || (!is_pair && type != lowering->address_type))
        return NO_VALUE;
    SystemSyntax syntax = find_syntax(
        lowering->subtarget, is_pair ? SETTING_SYSTEM_PAIR : SETTING_SYSTEM_REGISTER, lower);
    if (!syntax.read)
        return NO_VALUE;

    Module *module = lowering->module;
    uint32_t count = written ? 1 : 0;
    TypeRef result = written ? TYPE_VOID : type;
    Call *call = ARENA_NEW(lowering->function->arena, Call, 1);
    call->signature.type = type_function(&module->types, result, &type, count, false);
    call->assembly =
        (InlineAssembly){.text = fill_in(lowering, written ? syntax.write : syntax.read, lower),
                         .constraints = module_name(module, written ? "r,~{cc}" : "=r"),
                         .has_side_effects = true};
    ValueRef value = build_node(builder, OP_INLINE_ASM, result, &written, count);
    node_at(lowering->function, value)->call = call;
    return value;
}
