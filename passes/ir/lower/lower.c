/* The walk over a function, which sees each definition before its users, phis apart. It also
 * turns pointers into integers and constant expressions into nodes, and makes the refusals. */
#include "passes/ir/lower/lowering.h"

#include "passes/ir/dead_code.h"

static _Noreturn void refuse(const Lowering *lowering, Location location, const char *what)
{
    diagnostics_fail(lowering->module->diagnostics, location, "%s not supported", what);
}

TypeRef integer_holding(const Subtarget *subtarget, unsigned width)
{
    for (unsigned wider = type_width(TYPE_I8); wider <= type_width(TYPE_I128); wider *= 2)
        if (wider >= width && target_holds(subtarget, type_integer(wider)))
            return type_integer(wider);
    return type_integer(width);
}

bool function_prefers_size(const Function *function)
{
    const Symbol *symbol = symbol_at(function->module, function->symbol);
    return symbol->signature.function.flags & ATTRIBUTE_OPTSIZE;
}

static TypeRef lower_type(Lowering *lowering, TypeRef type, Location location)
{
    if (type_is_aggregate(type))
        return lower_aggregate_type(lowering, type, location);
    return without_pointer(lowering, type);
}

static void lower_node(Lowering *lowering, ValueRef value);

/* Recursion is as deep as the expression, which the reader limits. */
static ValueRef materialise(Lowering *lowering, Builder *builder, const Node *expression)
{
    ValueRef value = build_node(builder, expression->op, expression->type, expression->operands,
                                expression->operand_count);
    Node *node = node_at(lowering->function, value);
    node->flags = expression->flags;
    node->bits = expression->bits;
    lower_node(lowering, value);
    return value;
}

static ValueRef lower_leaf(Lowering *lowering, const Node *leaf, Location location)
{
    Function *function = lowering->function;
    TypeRef type = lower_type(lowering, leaf->type, location);
    switch (leaf->op) {
    case OP_SYMBOL:
        return constant_symbol(function, type, leaf->address);
    case OP_SLOT:
        return constant_slot(function, type, leaf->index);
    case OP_CONSTANT:
        return constant_bits(function, type, leaf->bits);
    case OP_ZERO:
        return constant_bits(function, type, 0);
    case OP_POISON:
        return constant_poison(function, type);
    default:
        return constant_undef(function, type);
    }
}

/* Where an operand is computed: before its user, or for a phi at the end of the predecessor. */
static Builder builder_for_operand(Function *function, ValueRef user, uint32_t index)
{
    const Node *node = node_at(function, user);
    if (node->op != OP_PHI)
        return builder_before(function, user);
    Builder builder =
        builder_before(function, block_at(function, node->blocks->items[index])->last);
    builder.location = node->location;
    return builder;
}

static bool is_thread_address(const Lowering *lowering, const Node *constant)
{
    return constant->op == OP_SYMBOL && type_is_pointer(constant->type) &&
           symbol_at(lowering->module, constant->address.symbol)->thread_model;
}

static void lower_constant_operands(Lowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    Node *node = node_at(function, value);
    for (uint32_t i = 0; i < node->operand_count; i++) {
        ValueRef operand = node_operand(function, node, i);
        const Node *constant = node_at(function, operand);
        if (constant->block || constant->op == OP_PARAMETER || (node->op == OP_SHUFFLE && i == 2))
            continue;
        ValueRef vector = type_is_vector(constant->type)
                              ? lower_vector_constant(lowering, constant,
                                                      without_pointer(lowering, constant->type))
                              : NO_VALUE;
        if (vector) {
            node_set_operand(function, node, i, vector);
        } else if (constant->operand_count) {
            if (map_get(&lowering->aggregates.scalars_by_value, operand))
                continue;
            Builder builder = builder_for_operand(function, value, i);
            node_set_operand(function, node, i, materialise(lowering, &builder, constant));
        } else if (is_thread_address(lowering, constant)) {
            Builder builder = builder_for_operand(function, value, i);
            node_set_operand(function, node, i,
                             lower_thread_local(lowering, &builder, constant->address));
        } else if (type_is_pointer(constant->type) || type_is_vector(constant->type)) {
            node_set_operand(function, node, i, lower_leaf(lowering, constant, node->location));
        }
    }
}

static void lower_pointer_cast(Lowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const Node *node = node_at(function, value);
    Builder builder = builder_before(function, value);
    ValueRef operand = node_operand(function, node, 0);
    node_replace(function, value, compute_resize(&builder, OP_ZEXT, operand, node->type));
}

static void lower_whole_operands(Lowering *lowering, ValueRef value)
{
    const Node *node = node_at(lowering->function, value);
    for (uint32_t i = 0; i < node->operand_count; i++)
        if (type_is_aggregate(operand_node(lowering->function, node, i)->type))
            lower_aggregate_operand(lowering, value, i);
}

static void lower_access(Lowering *lowering, ValueRef value)
{
    Node *node = node_at(lowering->function, value);
    if (node->memory.ordering != ORDERING_NONE)
        note_atomic(lowering, value);
    else if (type_is_aggregate(node->memory.type))
        lower_aggregate_node(lowering, value);
    else
        node->memory.type = without_pointer(lowering, node->memory.type);
}

static void lower_node(Lowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    Node *node = node_at(function, value);
    node->type = lower_type(lowering, node->type, node->location);
    lower_constant_operands(lowering, value);
    switch (node->op) {
    case OP_BITCAST:
        if (operand_node(function, node, 0)->type == node->type)
            lower_pointer_cast(lowering, value);
        break;
    case OP_PTRTOINT:
    case OP_INTTOPTR:
    case OP_ADDRSPACECAST:
        lower_pointer_cast(lowering, value);
        break;
    case OP_ELEMENT_ADDRESS:
        lower_element_address(lowering, value);
        break;
    case OP_ALLOCA:
        lower_alloca(lowering, value);
        break;
    case OP_LOAD:
    case OP_STORE:
        lower_access(lowering, value);
        break;
    case OP_EXTRACT_LANE:
    case OP_INSERT_LANE:
    case OP_EXTRACT_VECTOR:
    case OP_INSERT_VECTOR:
    case OP_SPLICE:
        lower_lane_index(lowering, value);
        break;
    case OP_COMPOSE:
    case OP_PHI:
    case OP_SELECT:
    case OP_FREEZE:
        if (type_is_aggregate(node->type))
            lower_aggregate_node(lowering, value);
        break;
    case OP_INSERT_VALUE:
    case OP_EXTRACT_VALUE:
        lower_aggregate_node(lowering, value);
        break;
    case OP_CALL:
        lower_whole_operands(lowering, value);
        lower_intrinsic_call(lowering, value);
        break;
    case OP_INLINE_ASM:
    case OP_RETURN:
        lower_whole_operands(lowering, value);
        break;
    case OP_MEMCPY:
    case OP_MEMMOVE:
    case OP_MEMSET:
        lower_memory_intrinsic(function, lowering->subtarget, value);
        break;
    case OP_IS_FPCLASS:
        lower_class_test(lowering, value);
        break;
    case OP_ATOMIC_UPDATE:
    case OP_COMPARE_SWAP:
    case OP_FENCE:
        note_atomic(lowering, value);
        break;
    case OP_INVOKE:
        refuse(lowering, node->location, "exception handling ('invoke') is");
    case OP_LANDING_PAD:
    case OP_RESUME:
        refuse(lowering, node->location, "exception handling is");
    default:
        if (opcode_has(node->op, PROPERTY_DETAILED))
            node->detail_type = without_pointer(lowering, node->detail_type);
        break;
    }
}

/* These ask for hardening or instrumentation that isel does not add. */
static void refuse_string_attributes(const Lowering *lowering, const Symbol *symbol)
{
    static const struct {
        const char *key;
        const char *harmless;
    } refused[] = {{"zero-call-used-regs", "skip"},
                   {"patchable-function-entry", "0"},
                   {"patchable-function-prefix", "0"},
                   {"instrument-function-entry-inlined", ""},
                   {"instrument-function-exit-inlined", ""},
                   {"function-instrument", "xray-never"},
                   {"split-stack", "false"}};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        const char *value =
            attributes_find(lowering->module, &symbol->signature.function, refused[i].key);
        if (value && strcmp(value, refused[i].harmless) != 0)
            refuse(lowering, symbol->location,
                   string_format(lowering->scratch, "the attribute '%s' is", refused[i].key));
    }
}

void lower_function(Function *function, Subtarget *subtarget, Arena *scratch)
{
    Lowering lowering = {.function = function,
                         .module = function->module,
                         .subtarget = subtarget,
                         .scratch = scratch,
                         .address_type = layout_address_type(&function->module->layout)};
    const Cfg *cfg = keep_reachable_blocks(function);
    refuse_string_attributes(&lowering, symbol_at(function->module, function->symbol));

    Location location = symbol_at(function->module, function->symbol)->location;
    ARRAY_EACH(ValueRef, parameter, &function->parameters) {
        Node *node = node_at(function, *parameter);
        node->type = lower_type(&lowering, node->type, location);
    }
    IndexArray switches = {0};
    ARRAY_EACH(BlockRef, block, &cfg->order) {
        EACH_NODE(value, function, *block) {
            lowering.is_at_phi = node_at(function, value)->op == OP_PHI;
            lower_node(&lowering, value);
        }
        if (block_terminator(function, *block)->op == OP_SWITCH)
            ARRAY_PUSH(scratch, &switches, block_at(function, *block)->last);
    }
    finish_aggregates(&lowering);
    lower_atomics(&lowering);
    protect_stack(&lowering);
    if (switches.count) {
        lower_switches(&lowering, &switches);
        keep_reachable_blocks(function);
    }
}
