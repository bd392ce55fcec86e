/* Turns the call of an intrinsic into the nodes that it stands for. */
#include "runtime/ir/reader/state.h"
#include "runtime/ir/spelling.h"
#include "runtime/support/bits.h"

typedef struct Expansion {
    Reader *reader;
    const CallSite *site;
    const ValueRef *arguments;
    uint32_t count;
    TypeRef result;
} Expansion;

static void require(const Expansion *expansion, bool holds)
{
    if (!holds)
        reader_fail(expansion->reader, expansion->site->callee_location,
                    "%s does not have these arguments and this result",
                    reader_name_text(expansion->reader, expansion->site->callee));
}

static TypeRef argument_type(const Expansion *expansion, uint32_t index)
{
    require(expansion, index < expansion->count);
    return reader_type_of(expansion->reader, expansion->arguments[index]);
}

static uint64_t constant_argument(const Expansion *expansion, uint32_t index)
{
    uint64_t bits = 0;
    require(expansion, type_is_integer(argument_type(expansion, index)));
    if (!value_is_constant(expansion->reader->function, expansion->arguments[index], &bits))
        reader_fail(expansion->reader, expansion->site->callee_location,
                    "argument %u of %s must be a constant", index + 1,
                    reader_name_text(expansion->reader, expansion->site->callee));
    return bits;
}

static ValueRef add_node(const Expansion *expansion, Opcode op, TypeRef type,
                         const ValueRef *operands, uint32_t count)
{
    return append_node(expansion->reader, op, type, operands, count, expansion->site->location);
}

static uint8_t log2_of(uint64_t alignment)
{
    return alignment ? (uint8_t)trailing_zeros(alignment) : 0;
}

static uint64_t stated_alignment(const Expansion *expansion, uint32_t index)
{
    const Reader *reader = expansion->reader;
    return index < reader->parameter_attributes.count
               ? reader->parameter_attributes.items[index].alignment
               : 1;
}

/* Old IR has one alignment for both addresses, as the fourth of five arguments. */
static void read_block_access(const Expansion *expansion, Node *node)
{
    require(expansion, expansion->count == 4 || expansion->count == 5);
    uint64_t shared = expansion->count == 5 ? constant_argument(expansion, 3) : 0;
    node->memory.alignment_log2 = log2_of(shared ? shared : stated_alignment(expansion, 0));
    node->memory.source_alignment_log2 = log2_of(shared ? shared : stated_alignment(expansion, 1));
    if (constant_argument(expansion, expansion->count - 1))
        node->flags = FLAG_VOLATILE;
}

static void read_details(const Expansion *expansion, Node *node)
{
    uint32_t next = node->operand_count;
    Shape shape = opcode_info[node->op].shape;
    if (opcode_has(node->op, PROPERTY_DETAILED))
        node->detail_type = argument_type(expansion, next++);
    if (shape == SHAPE_LOAD || shape == SHAPE_STORE) {
        node->memory.alignment_log2 = log2_of(constant_argument(expansion, next++));
        node->flags = constant_argument(expansion, next++) ? FLAG_VOLATILE : 0;
    }
    require(expansion, expansion->count == next);
}

static ValueRef expand_operation(const Expansion *expansion, Opcode op)
{
    uint32_t arity = opcode_info[op].arity;
    require(expansion, expansion->count >= arity);
    ValueRef value = add_node(expansion, op, expansion->result, expansion->arguments, arity);
    Node *node = node_at(expansion->reader->function, value);
    node->flags = (uint16_t)(expansion->reader->header.flags & spelling_allowed_flags(op));
    if (op == OP_MEMCPY || op == OP_MEMMOVE || op == OP_MEMSET)
        read_block_access(expansion, node);
    else if ((op == OP_ABS || op == OP_CTLZ || op == OP_CTTZ) && expansion->count == 2)
        node->flags = constant_argument(expansion, 1) ? FLAG_EDGE_IS_POISON : 0;
    else
        read_details(expansion, node);
    return value;
}

static ValueRef expand_with_overflow(const Expansion *expansion, Intrinsic intrinsic)
{
    TypeRef type = argument_type(expansion, 0);
    require(expansion, expansion->count == 2 && type_is_integer(type));
    ValueRef results[2];
    results[0] = add_node(expansion, intrinsic.op, type, expansion->arguments, 2);
    results[1] =
        add_node(expansion, intrinsic.flag, type_with_lane(type, TYPE_I1), expansion->arguments, 2);
    return add_node(expansion, OP_COMPOSE, expansion->result, results, 2);
}

static ValueRef expand_pointer_mask(const Expansion *expansion)
{
    TypeRef type = argument_type(expansion, 1);
    ValueRef bits = add_node(expansion, OP_PTRTOINT, type, expansion->arguments, 1);
    bits = add_node(expansion, OP_AND, type, (ValueRef[]){bits, expansion->arguments[1]}, 2);
    return add_node(expansion, OP_INTTOPTR, expansion->result, &bits, 1);
}

static ValueRef expand(const Expansion *expansion, Intrinsic intrinsic)
{
    Function *function = expansion->reader->function;
    TypeRef result = expansion->result;
    switch (intrinsic.kind) {
    case INTRINSIC_WITH_OVERFLOW:
        return expand_with_overflow(expansion, intrinsic);
    case INTRINSIC_HINT:
        return result == TYPE_VOID ? NO_VALUE : constant_undef(function, result);
    case INTRINSIC_IDENTITY:
        require(expansion, argument_type(expansion, 0) == result);
        return expansion->arguments[0];
    case INTRINSIC_FALSE:
    case INTRINSIC_TRUE:
        require(expansion, result == TYPE_I1);
        return constant_bits(function, result, intrinsic.kind == INTRINSIC_TRUE);
    case INTRINSIC_OBJECT_SIZE:
        require(expansion, type_is_integer(result) && !type_is_vector(result));
        return constant_signed(function, result, constant_argument(expansion, 1) ? 0 : -1);
    case INTRINSIC_POINTER_MASK:
        return expand_pointer_mask(expansion);
    default:
        return expand_operation(expansion, intrinsic.op);
    }
}

bool expand_intrinsic(Reader *reader, const CallSite *site, Intrinsic intrinsic, TypeRef result,
                      ValueRef *value)
{
    if (intrinsic.kind == INTRINSIC_NONE)
        return false;
    Expansion expansion = {.reader = reader,
                           .site = site,
                           .arguments = reader->values.items + 1,
                           .count = reader->values.count - 1,
                           .result = result};
    if (opcode_info[intrinsic.op].shape == SHAPE_SCALING &&
        type_lane(argument_type(&expansion, 1)) != TYPE_I32)
        return false;
    *value = expand(&expansion, intrinsic);
    return true;
}
