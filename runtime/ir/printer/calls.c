/* Attributes and calls. */
#include "runtime/ir/printer/state.h"
#include "runtime/ir/spelling.h"

static void print_string_attribute(Printer *printer, String key, Name value)
{
    print_text(printer, " ");
    print_quoted(printer->line, key);
    if (value) {
        print_text(printer, "=");
        print_quoted(printer->line, name_string(&printer->module->names, value));
    }
}

void print_attributes(Printer *printer, const Attributes *attributes)
{
    const uint32_t typed = ATTRIBUTE_BYVAL | ATTRIBUTE_SRET;
    for (uint32_t flag = 1; flag && flag <= attributes->flags; flag <<= 1)
        if (attributes->flags & flag & ~typed)
            text_format(printer->line, " %s", spelling_of(attribute_spellings, flag));
    if (attributes->flags & ATTRIBUTE_OPTNONE)
        print_text(printer, " noinline");
    if (attributes->pointee && (attributes->flags & typed || !attributes->unsupported)) {
        const char *word = spelling_of(attribute_spellings, attributes->flags & typed);
        text_format(printer->line, " %s(", word ? word : "elementtype");
        print_type(printer, attributes->pointee);
        print_text(printer, ")");
    }
    if (attributes->alignment)
        text_format(printer->line, " align %u", attributes->alignment);
    if (attributes->stack_alignment)
        text_format(printer->line, " alignstack(%u)", attributes->stack_alignment);
    if (attributes->unsupported)
        print_string_attribute(printer, string_of(UNSUPPORTED_ATTRIBUTE_KEY),
                               attributes->unsupported);
    for (uint32_t i = 0; i < attributes->string_count; i++)
        print_string_attribute(printer,
                               name_string(&printer->module->names, attributes->strings[i].key),
                               attributes->strings[i].value);
}

void print_convention_and_result(Printer *printer, const Signature *signature, TypeRef result)
{
    const CompositeType *type = type_composite(&printer->module->types, signature->type);
    if (signature->convention)
        text_format(printer->line, " %s", module_string(printer->module, signature->convention));
    if (result == type->members[0])
        print_attributes(printer, &signature->result);
    print_text(printer, " ");
    print_type(printer, result);
}

void print_argument(Printer *printer, ValueRef value, bool is_address, const Attributes *attributes)
{
    Text *line = printer->line;
    Text typed = {.arena = printer->scratch};
    printer->line = &typed;
    (is_address ? print_address : print_typed)(printer, value);
    printer->line = line;

    TypeRef type = value_type(printer->function, value);
    const char *spelt = type_text(printer->module, type, printer->scratch);
    if (is_address && type_is_scalar_integer(type))
        spelt = "ptr";
    if (attributes) {
        print_text(printer, spelt);
        print_attributes(printer, attributes);
    }
    print_text(printer, text_string(&typed).bytes + strlen(spelt));
}

static void print_callee(Printer *printer, const Node *node)
{
    if (node->op != OP_INLINE_ASM) {
        print_argument(printer, node_operand(printer->function, node, 0), true, NULL);
        return;
    }
    const InlineAssembly *assembly = &node->call->assembly;
    print_text(printer, assembly->has_side_effects ? " asm sideeffect " : " asm ");
    print_quoted(printer->line, name_string(&printer->module->names, assembly->text));
    print_text(printer, ", ");
    print_quoted(printer->line, name_string(&printer->module->names, assembly->constraints));
}

/* Those intrinsics want their string in a tuple. */
static bool names_register(const Printer *printer, const Node *call)
{
    const Node *callee = operand_node(printer->function, call, 0);
    if (callee->op != OP_SYMBOL)
        return false;
    Name name = symbol_at(printer->module, callee->address.symbol)->name;
    return strstr(module_string(printer->module, name), "_register") != NULL;
}

/* Once a call is placed, its operands are no longer its arguments. */
static void print_arguments(Printer *printer, const Node *node)
{
    static const Attributes none = {0};
    const Call *call = node->call;
    const CompositeType *type = type_composite(&printer->module->types, call->signature.type);
    uint32_t first = node->op != OP_INLINE_ASM;
    for (uint32_t i = 0; first + i < node->operand_count; i++) {
        ValueRef value = node_operand(printer->function, node, first + i);
        const Attributes *attributes =
            call->placement ? &none : signature_parameter(&call->signature, i);
        bool is_address = !call->placement && i + 1 < type->member_count
                              ? type_is_pointer(type->members[i + 1])
                              : attributes->pointee || attributes->alignment;
        print_text(printer, i ? ", " : "");
        if (value_type(printer->function, value) == TYPE_METADATA &&
            names_register(printer, node)) {
            print_text(printer, "metadata !{");
            print_value(printer, value);
            print_text(printer, "}");
        } else {
            print_argument(printer, value, is_address, attributes);
        }
    }
    if (call->tail == TAIL_REQUIRED && type->variadic)
        print_text(printer, node->operand_count > first ? ", ..." : "...");
}

void print_call(Printer *printer, const Node *node)
{
    const Call *call = node->call;
    TypeTable *types = &printer->module->types;
    const CompositeType *type = type_composite(types, call->signature.type);
    if (call->tail)
        text_format(printer->line, "%s ", spelling_of(tail_spellings, call->tail));
    print_text(printer, node->op == OP_INVOKE ? "invoke" : "call");
    print_flags(printer, node);
    print_convention_and_result(printer, &call->signature, node->type);
    if (type->variadic && !call->placement) {
        print_text(printer, " (");
        for (uint32_t i = 1; i < type->member_count; i++) {
            print_type(printer, type->members[i]);
            print_text(printer, ", ");
        }
        print_text(printer, "...)");
    }
    print_callee(printer, node);
    print_text(printer, "(");
    print_arguments(printer, node);
    print_text(printer, ")");
    print_attributes(printer, &call->signature.function);
}
