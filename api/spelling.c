/* Reads the names of types and operations, and signatures. */
#include "api/spelling.h"

static TypeRef type_named(isel_function *function, String name, bool may_be_void)
{
    if (string_equals(name, string_of("ptr")))
        return TYPE_POINTER;
    if (may_be_void && string_equals(name, string_of("void")))
        return TYPE_VOID;
    TypeRef type = type_from_short_name(name);
    if (!type_is_integer(type) && !type_is_float(type))
        FUNCTION_FAIL(function, "'%.*s' is not the type of a value", STRING_ARGUMENTS(name));
    return type;
}

TypeRef type_spelt(isel_function *function, const char *text)
{
    return type_named(function, string_of(text ? text : ""), false);
}

static bool take(const char **text, const char *token)
{
    *text += strspn(*text, " ");
    bool is_there = strncmp(*text, token, strlen(token)) == 0;
    *text += is_there ? strlen(token) : 0;
    return is_there;
}

static TypeRef take_type(isel_function *function, const char **text, Attributes *attributes,
                         bool may_be_void)
{
    *text += strspn(*text, " ");
    String name = {.bytes = *text, .length = strcspn(*text, " (,)")};
    *text += name.length;
    TypeRef type = type_named(function, name, may_be_void);
    if (!type_is_integer(type) || type_is_vector(type))
        return type;
    if (take(text, "signext"))
        attributes->flags = ATTRIBUTE_SIGNEXT;
    else if (take(text, "zeroext"))
        attributes->flags = ATTRIBUTE_ZEROEXT;
    return type;
}

Signature signature_spelt(isel_function *function, const char *text, uint32_t argument_count)
{
    Arena *arena = &function->module.arena;
    const char *rest = text = text ? text : "";
    Signature signature = {0};
    TypeRef result = take_type(function, &rest, &signature.result, true);
    IndexArray types = {0};
    ARRAY(Attributes) attributes = {0};
    bool is_variadic = false;
    bool is_valid = take(&rest, "(");
    if (is_valid && !take(&rest, ")")) {
        do {
            is_variadic = take(&rest, "...");
            if (is_variadic)
                break;
            ARRAY_PUSH(arena, &attributes, (Attributes){0});
            TypeRef type = take_type(function, &rest, &ARRAY_LAST(&attributes), false);
            ARRAY_PUSH(&function->scratch, &types, type);
        } while (take(&rest, ","));
        is_valid = take(&rest, ")");
    }
    if (!is_valid || rest[strspn(rest, " ")])
        FUNCTION_FAIL(function, "'%s' is not a signature, such as 'i32(ptr, i8 signext)'", text);
    while (attributes.count < argument_count)
        ARRAY_PUSH(arena, &attributes, (Attributes){0});
    signature.parameters = attributes.items;
    signature.type =
        type_function(&function->module.types, result, types.items, types.count, is_variadic);
    return signature;
}

/* Only what LLVM also has is offered, since isel's own operations may change. NULL for the rest. */
static const char *public_name(Opcode op)
{
    const OpcodeInfo *info = &opcode_info[op];
    if (op == OP_ELEMENT_ADDRESS)
        return "offset";
    if (op == OP_PTRTOINT || op == OP_INTTOPTR || op == OP_FREEZE)
        return info->spelling;
    bool is_offered = *info->name && *info->spelling && opcode_has(op, PROPERTY_PURE) &&
                      !opcode_has(op, PROPERTY_DETAILED) && info->shape != SHAPE_SPECIAL &&
                      opcode_result_count(op) == 1;
    return is_offered || op == OP_SPLAT ? info->name : NULL;
}

Opcode operation_spelt(isel_function *function, const char *text)
{
    text = text ? text : "";
    Name name = module_name(&function->module, text);
    Opcode op = map_get(&function->operations, name);
    if (op)
        return op;
    for (op = OP_NONE; op < OPCODE_COUNT; op++) {
        if (public_name(op) && strcmp(public_name(op), text) == 0) {
            map_add(&function->module.arena, &function->operations, name, op);
            return op;
        }
    }
    FUNCTION_FAIL(function, "there is no operation '%s'", text);
}
