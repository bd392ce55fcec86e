/* The operations that are written as calls: to LLVM's intrinsic if there is one, or else
 * @isel.NAME. */
#include "runtime/ir/builder.h"
#include "runtime/ir/intrinsic.h"
#include "runtime/ir/printer/state.h"
#include "runtime/ir/spelling.h"
#include "runtime/support/bits.h"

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

static TypeRef type_at(const Function *function, const Node *node, uint32_t index)
{
    return operand_node(function, node, index)->type;
}

static bool needs_own_vector_spelling(const Function *function, const Node *node)
{
    TypeRef first = node->operand_count ? type_at(function, node, 0) : TYPE_VOID;
    uint64_t bits = 0;
    switch (node->op) {
    case OP_SPLAT:
        return first != type_lane(node->type);
    case OP_INSERT_LANE:
        return type_at(function, node, 1) != type_lane(node->type);
    case OP_VSCALE:
        return !value_is_constant(function, node->operands[0], &bits) || bits != 1;
    case OP_ACTIVE_LANES:
        return type_lane(node->type) != TYPE_I1;
    case OP_MASKED_LOAD:
    case OP_MASKED_STORE:
    case OP_GATHER:
    case OP_SCATTER: {
        TypeRef address = type_at(function, node, node->operand_count - 2);
        return node->memory.type != (opcode_is_store(node->op) ? first : node->type) ||
               (type_is_vector(address) && !type_is_pointer(address)) ||
               type_lane(type_at(function, node, node->operand_count - 1)) != TYPE_I1;
    }
    case OP_LAST_ACTIVE:
        return !type_is_scalable(first) || node->type != type_lane(first);
    case OP_REDUCE_FADD:
    case OP_REDUCE_FMUL:
        return type_width(first) > WORD_BITS;
    case OP_SPLICE:
    case OP_FADD_IN_ORDER:
    case OP_FMUL_IN_ORDER:
        return false;
    default:
        return !*opcode_info[node->op].spelling ||
               (vector_signatures[node->op][0] == 'l' && node->type != type_lane(first));
    }
}

bool needs_own_spelling(const Function *function, const Node *node)
{
    if (opcode_info[node->op].shape == SHAPE_VECTOR)
        return needs_own_vector_spelling(function, node);
    if (opcode_is_integer_comparison(node->op) || opcode_is_float_comparison(node->op))
        return type_lane(node->type) != TYPE_I1;
    return !*opcode_info[node->op].spelling;
}

/* A call in the making, with what its declaration needs. */
typedef struct IntrinsicCall {
    Printer *printer;
    Text name;
    Text arguments;
    Text parameters;
    uint16_t flags;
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

static void add_number(IntrinsicCall *call, TypeRef type, int64_t number)
{
    add_literal(call, type, string_format(call->printer->scratch, "%lld", (long long)number));
}

static void add_constant(IntrinsicCall *call, TypeRef type, const Node *node)
{
    const Node *last = operand_node(call->printer->function, node, node->operand_count - 1);
    add_number(call, type, sign_extend(last->bits, type_width(last->type)));
}

static void describe_masked_access(IntrinsicCall *call, const Node *node)
{
    bool is_store = opcode_is_store(node->op);
    const char *name = opcode_info[node->op].name;
    text_format(&call->name, "llvm.masked.%s", strchr(name, '_') ? strchr(name, '_') + 1 : name);
    add_suffix(call, node->memory.type);
    if (is_store)
        add_operand(call, node, 0, false, 0);
    add_suffix(call, add_operand(call, node, is_store, true, 1U << node->memory.alignment_log2));
    add_operand(call, node, is_store + 1U, false, 0);
    if (!is_store)
        add_literal(call, node->type, "zeroinitializer");
}

/* The flag `reassoc` is what tells the two orders apart. */
static void describe_float_reduction(IntrinsicCall *call, const Node *node)
{
    bool adds = node->op == OP_REDUCE_FADD || node->op == OP_FADD_IN_ORDER;
    text_put(&call->name, adds ? "llvm.vector.reduce.fadd" : "llvm.vector.reduce.fmul");
    if (node->operand_count == 2) {
        call->flags &= (uint16_t)~FLAG_REASSOC;
        add_operand(call, node, 1, false, 0);
    } else {
        call->flags |= FLAG_REASSOC;
        add_literal(call, node->type, adds ? "-0.0" : "1.0");
    }
    add_suffix(call, add_operand(call, node, 0, false, 0));
}

static void describe_vector_operation(IntrinsicCall *call, const Node *node)
{
    switch (node->op) {
    case OP_VSCALE:
        text_put(&call->name, "llvm.vscale");
        add_suffix(call, node->type);
        break;
    case OP_SPLICE:
        text_put(&call->name, "llvm.vector.splice");
        add_operand(call, node, 0, false, 0);
        add_suffix(call, add_operand(call, node, 1, false, 0));
        add_constant(call, TYPE_I32, node);
        break;
    case OP_EXTRACT_VECTOR:
    case OP_INSERT_VECTOR:
        add_suffix(call, node->type);
        if (node->op == OP_INSERT_VECTOR)
            add_operand(call, node, 0, false, 0);
        add_suffix(call, add_operand(call, node, node->operand_count - 2, false, 0));
        add_constant(call, TYPE_I64, node);
        break;
    case OP_LAST_ACTIVE:
        text_put(&call->name, "llvm.experimental.vector.extract.last.active");
        add_suffix(call, add_operand(call, node, 0, false, 0));
        add_operand(call, node, 1, false, 0);
        add_literal(call, node->type, "poison");
        break;
    case OP_STEP_VECTOR:
        add_suffix(call, node->type);
        break;
    case OP_ACTIVE_LANES:
        add_suffix(call, node->type);
        add_operand(call, node, 0, false, 0);
        add_suffix(call, add_operand(call, node, 1, false, 0));
        break;
    default:
        add_suffix(call, add_operand(call, node, 0, false, 0));
    }
}

static bool has_index(Opcode op)
{
    return op == OP_INCOMING || op == OP_GET_REGISTER || op == OP_SET_REGISTER ||
           op == OP_PERMUTE || op == OP_INTRINSIC || op == OP_INTRINSIC_EFFECT;
}

static void describe_own_operation(IntrinsicCall *call, const Node *node)
{
    call->name.length = 0;
    intrinsic_put_own_name(&call->name, node->op);
    add_suffix(call, node->type);
    for (uint32_t i = 0; i < node->operand_count; i++)
        add_suffix(call, add_operand(call, node, i, false, 0));
    if (opcode_has(node->op, PROPERTY_DETAILED)) {
        add_suffix(call, node->detail_type);
        add_literal(call, node->detail_type, "poison");
    }
    if (opcode_has(node->op, PROPERTY_DETAILED) && !opcode_has(node->op, PROPERTY_PURE)) {
        add_number(call, TYPE_I64, INT64_C(1) << node->memory.alignment_log2);
        add_truth(call, node->flags & FLAG_VOLATILE);
    }
    if (has_index(node->op))
        add_number(call, TYPE_I32, node->index);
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

static IntrinsicCall start_call(Printer *printer, uint16_t flags)
{
    return (IntrinsicCall){.printer = printer,
                           .name.arena = printer->scratch,
                           .arguments.arena = printer->scratch,
                           .parameters.arena = printer->scratch,
                           .flags = flags};
}

void print_interleaving(Printer *printer, const Node *access, TypeRef whole, const char *loaded)
{
    IntrinsicCall call = start_call(printer, 0);
    uint32_t factor = type_lanes(whole) / type_lanes(access->memory.type);
    text_format(&call.name, "llvm.vector.%sinterleave%u", loaded ? "de" : "", factor);
    add_suffix(&call, whole);
    if (loaded)
        add_literal(&call, whole, loaded);
    for (uint32_t i = 0; i + 1 < access->operand_count; i++)
        add_operand(&call, access, i, false, 0);
    TypeRef result = loaded ? access->type : whole;
    declare_once(&call, result);
    text_format(printer->line, "call %s @%s(%s)",
                type_text(printer->module, result, printer->scratch), call.name.bytes,
                text_string(&call.arguments).bytes);
}

void print_intrinsic(Printer *printer, const Node *node)
{
    IntrinsicCall call = start_call(printer, node->flags);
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
    } else if (needs_own_spelling(printer->function, node)) {
        describe_own_operation(&call, node);
    } else if (node->op >= OP_MASKED_LOAD && node->op <= OP_SCATTER) {
        describe_masked_access(&call, node);
    } else if (node->op >= OP_REDUCE_FADD && node->op <= OP_FMUL_IN_ORDER) {
        describe_float_reduction(&call, node);
    } else if (opcode_info[node->op].shape == SHAPE_VECTOR) {
        describe_vector_operation(&call, node);
    } else {
        describe_llvm_operation(&call, node, result);
    }
    declare_once(&call, result);
    print_text(printer, "call");
    print_flags(printer, &(Node){.op = node->op,
                                 .type = result,
                                 .flags = call.flags & (type_is_float(result) ? UINT16_MAX : 0)});
    text_format(printer->line, " %s @%s(%s)", type_text(printer->module, result, printer->scratch),
                call.name.bytes, text_string(&call.arguments).bytes);
}
