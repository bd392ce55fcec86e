/* Gives a literal its meaning, once its type is known. */
#include "runtime/ir/reader/state.h"

static bool is_scalar_of(TypeRef type, TypeKind kind)
{
    return type_kind(type) == kind && !type_is_vector(type);
}

static void require_constant(Reader *reader, ValueRef value, Location location)
{
    const Node *node = node_at(reader->function, value_resolve(reader->function, value));
    if (node->block || node->op == OP_PARAMETER || node->op == OP_NONE)
        reader_fail(reader, location, "a constant can only be made of constants");
}

Literal read_expression(Reader *reader, ValueRef value, Location location)
{
    require_constant(reader, value, location);
    const Node *node = node_at(reader->function, value);
    for (uint32_t i = 0; i < node->operand_count; i++)
        require_constant(reader, node->operands[i], location);
    return (Literal){.kind = LITERAL_EXPRESSION, .node = value};
}

Literal read_aggregate(Reader *reader, LiteralKind kind, uint32_t count, Location location)
{
    ValueRef value = make_node(reader, kind == LITERAL_SPLAT ? OP_SPLAT : OP_COMPOSE, 0, TYPE_VOID,
                               reader_pop(&reader->values, count), count, location);
    return (Literal){.kind = kind, .node = read_expression(reader, value, location).node};
}

ValueRef boolean_constant(Reader *reader, TypeRef type, bool truth)
{
    if (!truth)
        return constant_zero(reader->function, type);
    ValueRef one = constant_bits(reader->function, TYPE_I1, 1);
    return type_is_vector(type) ? node_create(reader->function, OP_SPLAT, type, &one, 1) : one;
}

static bool has_shape_of(Reader *reader, TypeRef type, LiteralKind kind)
{
    if (kind == LITERAL_SPLAT || kind == LITERAL_VECTOR)
        return type_is_vector(type) && (kind == LITERAL_SPLAT || !type_is_scalable(type));
    if (kind == LITERAL_ARRAY)
        return type_kind(type) == KIND_ARRAY;
    return type_kind(type) == KIND_STRUCT &&
           type_composite(&reader->module->types, type)->packed == (kind == LITERAL_PACKED_STRUCT);
}

static ValueRef read_bytes(Reader *reader, TypeRef type, Literal literal)
{
    if (type != type_array(&reader->module->types, TYPE_I8, literal.length))
        return NO_VALUE;
    Function *function = reader->function;
    ValueRef value = node_create(function, OP_BYTES, type, NULL, 0);
    node_at(function, value)->bytes = arena_copy(function->arena, literal.bytes, literal.length);
    return value;
}

/* NO_VALUE if the literal cannot have the type. The verifier checks an aggregate's members. */
static ValueRef constant_of(Reader *reader, TypeRef type, Literal literal, Location location)
{
    Function *function = reader->function;
    switch (literal.kind) {
    case LITERAL_INTEGER:
        return is_scalar_of(type, KIND_INTEGER)
                   ? constant_signed(function, type, (int64_t)literal.bits)
                   : NO_VALUE;
    case LITERAL_LONG_INTEGER:
        return is_scalar_of(type, KIND_INTEGER)
                   ? literal_long_integer(reader, type, literal_text(literal))
                   : NO_VALUE;
    case LITERAL_BOOLEAN:
        return type == TYPE_I1 ? constant_bits(function, type, literal.bits) : NO_VALUE;
    case LITERAL_FLOAT:
        return type_is_float(type) && !type_is_vector(type)
                   ? literal_float(reader, type, literal_text(literal), location)
                   : NO_VALUE;
    case LITERAL_GLOBAL_NAME:
    case LITERAL_GLOBAL_NUMBER: {
        SymbolAddress address = {.symbol = read_symbol(reader, literal, location)};
        return is_scalar_of(type, KIND_POINTER) ? constant_symbol(function, type, address)
                                                : NO_VALUE;
    }
    case LITERAL_STRING:
        return read_bytes(reader, type, literal);
    case LITERAL_NULL:
        return is_scalar_of(type, KIND_POINTER) ? constant_zero(function, type) : NO_VALUE;
    case LITERAL_NONE:
        return type == TYPE_TOKEN ? constant_zero(function, type) : NO_VALUE;
    case LITERAL_ZERO:
        return constant_zero(function, type);
    case LITERAL_UNDEF:
        return constant_undef(function, type);
    case LITERAL_POISON:
        return constant_poison(function, type);
    case LITERAL_EXPRESSION:
        return value_type(function, literal.node) == type ? literal.node : NO_VALUE;
    default:
        if (!has_shape_of(reader, type, literal.kind))
            return NO_VALUE;
        node_at(function, literal.node)->type = type;
        return literal.node;
    }
}

ValueRef read_value(Reader *reader, TypeRef type, Literal literal, Location location)
{
    if (literal.kind == LITERAL_LOCAL_NUMBER || literal.kind == LITERAL_LOCAL_NAME)
        return read_local(reader, type, literal, location);
    ValueRef value =
        type_kind(type) == KIND_FUNCTION ? NO_VALUE : constant_of(reader, type, literal, location);
    if (!value)
        reader_fail(reader, location, "this is not a constant of type %s",
                    reader_type_text(reader, type));
    return value;
}
