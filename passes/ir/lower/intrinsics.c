/* The intrinsics that have no operation of their own. A call of any other is refused, unless the
 * description declares it. */
#include "passes/ir/lower/lowering.h"

#include "runtime/machine/assembly.h"

#include <limits.h>

typedef struct IntrinsicCall {
    Lowering *lowering;
    Builder builder;
    ValueRef value;
    const Node *node;
} IntrinsicCall;

static ValueRef argument(const IntrinsicCall *call, uint32_t index)
{
    return node_operand(call->lowering->function, call->node, index + 1);
}

static TypeRef argument_type(const IntrinsicCall *call, uint32_t index)
{
    return value_type(call->lowering->function, argument(call, index));
}

/* TYPE_VOID unless the call yields a float like its argument and one more value. */
static TypeRef second_result_type(const IntrinsicCall *call)
{
    const TypeTable *types = &call->lowering->module->types;
    TypeRef type = call->node->type;
    bool is_pair = type_kind(type) == KIND_STRUCT && type_member_count(types, type) == 2;
    if (!is_pair || !type_is_float(argument_type(call, 0)) ||
        type_member(types, type, 0) != argument_type(call, 0))
        return TYPE_VOID;
    return type_member(types, type, 1);
}

static bool yield_pair(IntrinsicCall *call, ValueRef first, ValueRef second)
{
    ValueRef pair =
        build_node(&call->builder, OP_COMPOSE, call->node->type, (ValueRef[]){first, second}, 2);
    node_replace(call->lowering->function, call->value, pair);
    lower_aggregate_node(call->lowering, pair);
    return true;
}

/* What the C library computes in: it has nothing narrower than `float`. */
static TypeRef library_type(TypeRef type)
{
    return type_width(type) < type_width(TYPE_F32) ? TYPE_F32 : type;
}

/* Calls `name(x, &second)`, from a list for float, double and fp128, and makes `results` what it
 * returns and `second`, which is a C `int` or a float like `x`. */
static void call_with_output(IntrinsicCall *call, const char *const *names, ValueRef operand,
                             ValueRef *results)
{
    Lowering *lowering = call->lowering;
    Builder *builder = &call->builder;
    TypeRef first = type_lane(argument_type(call, 0));
    TypeRef second = type_lane(second_result_type(call));
    TypeRef type = library_type(first);
    TypeRef output_type = type_is_float(second) ? type : c_int_type(lowering->address_type);
    uint32_t size = type_width(output_type) / CHAR_BIT;
    StackSlot slot = {.kind = SLOT_LOCAL, .alignment = size, .size = {.fixed = size}};
    ValueRef arguments[] = {build_conversion(builder, OP_FPEXT, operand, type),
                            constant_slot(lowering->function, lowering->address_type,
                                          slot_create(lowering->function, slot))};
    const char *name = names[type == TYPE_F32 ? 0 : 1 + (type == TYPE_F128)];
    ValueRef result = build_call_by_name(builder, name, lowering->address_type, type, arguments, 2);
    ValueRef output = build_load(builder, output_type, arguments[1], size);
    results[0] = build_conversion(builder, OP_FPTRUNC, result, first);
    results[1] = type_is_float(second) ? build_conversion(builder, OP_FPTRUNC, output, second)
                                       : compute_resize(builder, OP_SEXT, output, second);
}

static bool call_for_each_lane(IntrinsicCall *call, const char *const *names)
{
    Lowering *lowering = call->lowering;
    Builder *builder = &call->builder;
    TypeRef type = argument_type(call, 0);
    TypeRef second = second_result_type(call);
    uint32_t count = type_lanes(type);
    ValueRef results[2];
    if (type_is_scalable(type) || second != type_with_lane(type, type_lane(second)))
        return false;
    if (!count) {
        call_with_output(call, names, argument(call, 0), results);
        return yield_pair(call, results[0], results[1]);
    }
    ValueRef *lanes = ARENA_NEW(lowering->scratch, ValueRef, 2 * (size_t)count);
    for (uint32_t i = 0; i < count; i++) {
        ValueRef operands[] = {argument(call, 0),
                               constant_bits(lowering->function, lowering->address_type, i)};
        call_with_output(call, names,
                         build_node(builder, OP_EXTRACT_LANE, type_lane(type), operands, 2),
                         results);
        lanes[i] = results[0];
        lanes[count + i] = results[1];
    }
    results[0] = build_node(builder, OP_COMPOSE, type, lanes, count);
    return yield_pair(call, results[0],
                      build_node(builder, OP_COMPOSE, second, lanes + count, count));
}

static bool lower_frexp(IntrinsicCall *call)
{
    static const char *const names[] = {"frexpf", "frexp", "frexpf128"};
    return type_is_integer(second_result_type(call)) && call_for_each_lane(call, names);
}

static bool lower_modf(IntrinsicCall *call)
{
    static const char *const names[] = {"modff", "modf", "modff128"};
    return second_result_type(call) == argument_type(call, 0) && call_for_each_lane(call, names);
}

static bool lower_sincos(IntrinsicCall *call)
{
    if (second_result_type(call) != argument_type(call, 0))
        return false;
    ValueRef sine = build_unary(&call->builder, OP_SIN, argument(call, 0));
    return yield_pair(call, sine, build_unary(&call->builder, OP_COS, argument(call, 0)));
}

static bool yield(IntrinsicCall *call, ValueRef result)
{
    node_replace(call->lowering->function, call->value, result);
    return true;
}

static bool lower_from_half(IntrinsicCall *call)
{
    if (argument_type(call, 0) != TYPE_I16 || type_kind(call->node->type) != KIND_FLOAT)
        return false;
    ValueRef half = build_conversion(&call->builder, OP_BITCAST, argument(call, 0), TYPE_F16);
    return yield(call, build_conversion(&call->builder, OP_FPEXT, half, call->node->type));
}

static bool lower_to_half(IntrinsicCall *call)
{
    if (type_kind(argument_type(call, 0)) != KIND_FLOAT || call->node->type != TYPE_I16)
        return false;
    ValueRef half = build_conversion(&call->builder, OP_FPTRUNC, argument(call, 0), TYPE_F16);
    return yield(call, compute_bits(&call->builder, half));
}

static bool lower_trap(IntrinsicCall *call)
{
    return call->node->type == TYPE_VOID &&
           yield(call, build_node(&call->builder, OP_TRAP, TYPE_VOID, NULL, 0));
}

static bool lower_clear_cache(IntrinsicCall *call)
{
    ValueRef range[] = {argument(call, 0), argument(call, 1)};
    return call->node->type == TYPE_VOID &&
           yield(call, build_call_by_name(&call->builder, "__clear_cache",
                                          call->lowering->address_type, TYPE_VOID, range, 2));
}

/* An entry of a table of addresses is their distance from the table's start. */
static bool lower_load_relative(IntrinsicCall *call)
{
    Builder *builder = &call->builder;
    TypeRef address = call->lowering->address_type;
    if (call->node->type != address || argument_type(call, 0) != address ||
        type_kind(argument_type(call, 1)) != KIND_INTEGER)
        return false;
    ValueRef table = argument(call, 0);
    ValueRef entry =
        compute(builder, OP_ADD, table, build_resize(builder, OP_SEXT, argument(call, 1), address));
    ValueRef distance = build_load(builder, TYPE_I32, entry, sizeof(int32_t));
    return yield(
        call, compute(builder, OP_ADD, table, build_resize(builder, OP_SEXT, distance, address)));
}

/* One that is not reserved may hold something else from one instruction to the next. */
static bool access_register(IntrinsicCall *call, Opcode op, ValueRef operand)
{
    Lowering *lowering = call->lowering;
    const Subtarget *subtarget = lowering->subtarget;
    const Node *metadata = node_at(lowering->function, argument(call, 0));
    TypeRef type = operand ? value_type(lowering->function, operand) : call->node->type;
    if (metadata->op != OP_METADATA)
        return false;
    String name = string_of(module_string(lowering->module, metadata->index)); /* to any NUL */
    Register reg = register_named(subtarget->tables, name);
    ClassRef class_ref = reg ? subtarget_class_of(subtarget, reg) : NO_CLASS;
    bool is_general = reg && !subtarget->tables->classes.items[class_ref].uncopyable;
    ValueRef system = is_general
                          ? NO_VALUE
                          : access_system_register(lowering, &call->builder, name, type, operand);
    if (system)
        return yield(call, system);
    if (type != lowering->address_type)
        return false;
    if (!reg || !units_cover_register(subtarget->tables, subtarget->reserved_units, reg))
        diagnostics_fail(lowering->module->diagnostics, call->node->location,
                         "'%.*s' is not a reserved register", STRING_ARGUMENTS(name));
    ValueRef access = build_node(&call->builder, op, call->node->type, &operand, operand ? 1 : 0);
    node_at(lowering->function, access)->index = reg;
    return yield(call, access);
}

static bool lower_read_register(IntrinsicCall *call)
{
    return access_register(call, OP_GET_REGISTER, NO_VALUE);
}

static bool lower_write_register(IntrinsicCall *call)
{
    return call->node->type == TYPE_VOID &&
           access_register(call, OP_SET_REGISTER, argument(call, 1));
}

static const struct {
    const char *prefix;
    uint32_t argument_count;
    bool (*lower)(IntrinsicCall *call); /* false if the types are not the intrinsic's */
} intrinsics[] = {
    {"llvm.frexp.", 1, lower_frexp},
    {"llvm.modf.", 1, lower_modf},
    {"llvm.sincos.", 1, lower_sincos},
    {"llvm.convert.from.fp16", 1, lower_from_half},
    {"llvm.convert.to.fp16", 1, lower_to_half},
    {"llvm.ubsantrap", 1, lower_trap},
    {"llvm.clear_cache", 2, lower_clear_cache},
    {"llvm.load.relative", 2, lower_load_relative},
    {"llvm.read_register", 1, lower_read_register},
    {"llvm.read_volatile_register", 1, lower_read_register},
    {"llvm.write_register", 2, lower_write_register},
};

/* The size of an `elementtype` is one more argument. */
static bool lower_described(IntrinsicCall *call, String name)
{
    Lowering *lowering = call->lowering;
    uint32_t count = call->node->operand_count - 1;
    ValueRef *arguments = ARENA_NEW(lowering->scratch, ValueRef, count + 1);
    TypeRef element = TYPE_VOID;
    for (uint32_t i = 0; i < count; i++) {
        arguments[i] = argument(call, i);
        TypeRef pointee = signature_parameter(&call->node->call->signature, i)->pointee;
        element = pointee ? pointee : element;
    }
    if (element) {
        Size size = layout_store_size(&lowering->module->layout, element);
        arguments[count++] = constant_bits(lowering->function, TYPE_I32, size.fixed);
    }
    ValueRef result = target_build_intrinsic(lowering->subtarget, &call->builder, name,
                                             call->node->type, arguments, count);
    if (!result)
        return false;
    yield(call, result);
    const Node *node = node_at(lowering->function, result);
    if (node->op == OP_COMPOSE && type_is_aggregate(node->type))
        lower_aggregate_node(lowering, result);
    return true;
}

ValueRef build_service(Lowering *lowering, Builder *builder, const char *name, TypeRef result,
                       const ValueRef *arguments, uint32_t count)
{
    if (!target_offers(lowering->subtarget, name))
        return NO_VALUE;
    ValueRef value = target_build_intrinsic(lowering->subtarget, builder, string_of(name), result,
                                            arguments, count);
    if (!value)
        diagnostics_fail(lowering->module->diagnostics, builder->location,
                         "the description gives '%s' the wrong operands or results", name);
    return value;
}

void lower_intrinsic_call(Lowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const Node *node = node_at(function, value);
    const Node *callee = operand_node(function, node, 0);
    if (callee->op != OP_SYMBOL)
        return;
    Name symbol_name = symbol_at(lowering->module, callee->address.symbol)->name;
    if (!symbol_name)
        return;
    String name = string_of(module_string(lowering->module, symbol_name));
    /* These two are the frame's business. */
    if (!string_starts_with(name, "llvm.") || string_starts_with(name, "llvm.frameaddress") ||
        string_starts_with(name, "llvm.returnaddress"))
        return;
    IntrinsicCall call = {lowering, builder_before(function, value), value, node};
    for (size_t i = 0; i < COUNT_OF(intrinsics); i++)
        if (string_starts_with(name, intrinsics[i].prefix) &&
            node->operand_count == intrinsics[i].argument_count + 1 && intrinsics[i].lower(&call))
            return;
    if (!lower_described(&call, name))
        diagnostics_fail(lowering->module->diagnostics, node->location,
                         "the intrinsic '%s' is not supported", name.bytes);
}
