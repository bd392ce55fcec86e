/* Attributes, calls, and the operations that are written as calls. */
#include "runtime/ir/intrinsic.h"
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

/* As its type and value, with attributes between. */
static void print_argument(Printer *printer, ValueRef value, bool is_address,
                           const Attributes *attributes)
{
    Text *line = printer->line;
    Text typed = {.arena = printer->scratch};
    printer->line = &typed;
    (is_address ? print_address : print_typed)(printer, value);
    printer->line = line;

    TypeRef type = value_type(printer->function, value);
    const char *spelt = type_text(printer->module, type, printer->scratch);
    if (is_address && type_is_integer(type) && !type_is_vector(type))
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

const char *overflow_intrinsic_of(const Function *function, const Node *node)
{
    if (node->op != OP_COMPOSE || node->operand_count != 2 ||
        type_kind(node->type) != KIND_STRUCT ||
        type_composite(&function->module->types, node->type)->name)
        return NULL;
    const Node *result = operand_node(function, node, 0);
    const Node *flag = operand_node(function, node, 1);
    const char *name = intrinsic_with_overflow(result->op, flag->op);
    if (!name || result->use_count != 1 || flag->use_count != 1 || !flag->block || !result->block)
        return NULL;
    for (uint32_t i = 0; i < 2; i++)
        if (node_operand(function, result, i) != node_operand(function, flag, i))
            return NULL;
    return name;
}

/* A call in the making, with what its declaration needs. */
typedef struct IntrinsicCall {
    Printer *printer;
    Text name;
    Text arguments;
    Text parameters;
} IntrinsicCall;

static void add_suffix(IntrinsicCall *call, TypeRef type)
{
    text_put_char(&call->name, '.');
    type_put_short_name(&call->name, type);
}

static void add_parameter(IntrinsicCall *call, TypeRef type)
{
    const char *separator = call->parameters.length ? ", " : "";
    text_put(&call->arguments, separator);
    text_put(&call->parameters, separator);
    type_print(call->printer->module, type, &call->parameters);
}

static void add_literal(IntrinsicCall *call, TypeRef type, const char *spelling)
{
    add_parameter(call, type);
    type_print(call->printer->module, type, &call->arguments);
    text_format(&call->arguments, " %s", spelling);
}

static void add_truth(IntrinsicCall *call, bool truth)
{
    add_literal(call, TYPE_I1, truth ? "true" : "false");
}

/* Returns the type that it is passed as. */
static TypeRef add_operand(IntrinsicCall *call, const Node *node, uint32_t index, bool is_address,
                           uint32_t alignment)
{
    Printer *printer = call->printer;
    ValueRef value = node_operand(printer->function, node, index);
    TypeRef type = value_type(printer->function, value);
    if (is_address && !type_is_pointer(type))
        type = TYPE_POINTER;
    add_parameter(call, type);
    Text *line = printer->line;
    printer->line = &call->arguments;
    print_argument(printer, value, is_address, &(Attributes){.alignment = alignment});
    printer->line = line;
    return type;
}

static void describe_block_access(IntrinsicCall *call, const Node *node)
{
    const MemoryAccess *memory = &node->memory;
    add_suffix(call, add_operand(call, node, 0, true, 1U << memory->alignment_log2));
    if (node->op == OP_MEMSET)
        add_operand(call, node, 1, false, 0);
    else
        add_suffix(call, add_operand(call, node, 1, true, 1U << memory->source_alignment_log2));
    add_suffix(call, add_operand(call, node, 2, false, 0));
    add_truth(call, node->flags & FLAG_VOLATILE);
}

static void describe_llvm_operation(IntrinsicCall *call, const Node *node, TypeRef result)
{
    Opcode op = node->op;
    Shape shape = opcode_info[op].shape;
    bool takes_addresses = op == OP_VA_START || op == OP_VA_COPY || op == OP_STACK_RESTORE;
    if (result != TYPE_VOID && op != OP_IS_FPCLASS)
        add_suffix(call, result);
    for (uint32_t i = 0; i < node->operand_count; i++) {
        TypeRef type = add_operand(call, node, i, takes_addresses, 0);
        if (i ? shape == SHAPE_SCALING : shape == SHAPE_CONVERSION || shape >= SHAPE_VECTOR)
            add_suffix(call, type);
    }
    if (op == OP_ABS || op == OP_CTLZ || op == OP_CTTZ)
        add_truth(call, node->flags & FLAG_EDGE_IS_POISON);
}

static void describe_own_operation(IntrinsicCall *call, const Node *node)
{
    Arena *scratch = call->printer->scratch;
    Shape shape = opcode_info[node->op].shape;
    intrinsic_put_own_name(&call->name, node->op);
    add_suffix(call, node->type);
    for (uint32_t i = 0; i < node->operand_count; i++)
        add_suffix(call, add_operand(call, node, i, false, 0));
    if (opcode_has(node->op, PROPERTY_DETAILED)) {
        add_suffix(call, node->detail_type);
        add_literal(call, node->detail_type, "poison");
    }
    if (shape == SHAPE_LOAD || shape == SHAPE_STORE) {
        add_literal(call, TYPE_I64,
                    string_format(scratch, "%llu", 1ULL << node->memory.alignment_log2));
        add_truth(call, node->flags & FLAG_VOLATILE);
    }
    if (node->op == OP_INCOMING || node->op == OP_GET_REGISTER || node->op == OP_SET_REGISTER)
        add_literal(call, TYPE_I32, string_format(scratch, "%u", node->index));
}

static void declare_once(IntrinsicCall *call, TypeRef result)
{
    Printer *printer = call->printer;
    uint32_t known = printer->declared.strings.count;
    if (name_intern(&printer->declared, text_string(&call->name)) > known)
        text_format(&printer->declarations, "declare %s @%s(%s)\n",
                    type_text(printer->module, result, printer->scratch), call->name.bytes,
                    text_string(&call->parameters).bytes);
}

void print_intrinsic(Printer *printer, const Node *node)
{
    IntrinsicCall call = {.printer = printer,
                          .name.arena = printer->scratch,
                          .arguments.arena = printer->scratch,
                          .parameters.arena = printer->scratch};
    TypeRef result = node->type;
    if (node->op == OP_STACK_SAVE && !type_is_pointer(result))
        result = TYPE_POINTER;
    text_put(&call.name, opcode_info[node->op].spelling);
    if (node->op == OP_COMPOSE) {
        const Node *operation = operand_node(printer->function, node, 0);
        text_put(&call.name, overflow_intrinsic_of(printer->function, node));
        add_operand(&call, operation, 0, false, 0);
        add_suffix(&call, add_operand(&call, operation, 1, false, 0));
    } else if (node->op == OP_MEMCPY || node->op == OP_MEMMOVE || node->op == OP_MEMSET) {
        describe_block_access(&call, node);
    } else if (call.name.length) {
        describe_llvm_operation(&call, node, result);
    } else {
        describe_own_operation(&call, node);
    }
    declare_once(&call, result);
    print_text(printer, "call");
    print_flags(printer, node);
    text_format(printer->line, " %s @%s(%s)", type_text(printer->module, result, printer->scratch),
                call.name.bytes, text_string(&call.arguments).bytes);
}
