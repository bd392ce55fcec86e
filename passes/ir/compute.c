#include "passes/ir/compute.h"

#include "runtime/ir/fold.h"
#include "runtime/ir/wide.h"

static const Node *resolved_node(const Function *function, ValueRef value)
{
    return node_at(function, value_resolve(function, value));
}

/* The lane of a constant splat; any other node is itself. */
static const Node *uniform_node(const Function *function, const Node *node)
{
    return node->op == OP_SPLAT && !node->block ? operand_node(function, node, 0) : node;
}

bool value_equals(Function *function, ValueRef value, int64_t constant)
{
    const Node *node = uniform_node(function, resolved_node(function, value));
    if (node->op != OP_CONSTANT)
        return false;
    if (type_width(node->type) <= WORD_BITS)
        return node->bits == ((uint64_t)constant & low_mask(type_width(node->type)));
    return node == node_at(function, constant_signed(function, node->type, constant));
}

ValueRef constant_low_mask(Function *function, TypeRef type, unsigned count)
{
    uint64_t words[WIDE_WORD_LIMIT];
    wide_set_low_mask(words, count, type_width(type));
    return constant_words(function, type, words);
}

ValueRef constant_shifted(Function *function, TypeRef type, int64_t value, unsigned shift)
{
    uint64_t words[WIDE_WORD_LIMIT];
    wide_set_signed(words, value, type_width(type));
    wide_shift_left(words, words, shift, type_width(type));
    return constant_words(function, type, words);
}

ValueRef constant_of_lanes(Function *function, TypeRef type, const ValueRef *lanes, uint32_t count)
{
    ValueRef common = NO_VALUE;
    for (uint32_t i = 0; i < count; i++) {
        if (node_at(function, lanes[i])->op != OP_CONSTANT)
            continue;
        if (common && common != lanes[i])
            return node_create(function, OP_COMPOSE, type, lanes, count);
        common = lanes[i];
    }
    return common ? constant_splat(function, type, common) : constant_undef(function, type);
}

ValueRef compute_splat(Builder *builder, ValueRef lane, TypeRef type)
{
    lane = value_resolve(builder->function, lane);
    if (!type_is_vector(type))
        return lane;
    if (node_at(builder->function, lane)->op == OP_CONSTANT)
        return constant_splat(builder->function, type, lane);
    return build_node(builder, OP_SPLAT, type, &lane, 1);
}

ValueRef compute_scaled(Builder *builder, TypeRef type, int64_t factor)
{
    ValueRef constant = constant_signed(builder->function, type, factor);
    return factor ? build_unary(builder, OP_VSCALE, constant) : constant;
}

/* NO_VALUE unless both operands are constants. A unary operation has its one operand twice. */
static ValueRef fold(Function *function, Opcode op, TypeRef type, const Node *left,
                     const Node *right)
{
    left = uniform_node(function, left);
    right = uniform_node(function, right);
    if (left->op != OP_CONSTANT || right->op != OP_CONSTANT)
        return NO_VALUE;
    Operation operation = {.op = op, .type = type_lane(type), .operand_type = left->type};
    const uint64_t *operands[] = {constant_words_of(left), constant_words_of(right)};
    uint64_t result[WIDE_WORD_LIMIT];
    return fold_words(&operation, operands, result) ? constant_words(function, type, result)
                                                    : NO_VALUE;
}

static ValueRef simplify_with_zero(Opcode op, ValueRef left, ValueRef zero)
{
    switch (op) {
    case OP_ADD:
    case OP_SUB:
    case OP_OR:
    case OP_XOR:
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
        return left;
    case OP_AND:
    case OP_MUL:
    case OP_UMUL_HIGH:
    case OP_SMUL_HIGH:
        return zero;
    default:
        return NO_VALUE;
    }
}

static ValueRef simplify(Function *function, Opcode op, ValueRef left, ValueRef right)
{
    bool is_zero = value_equals(function, right, 0);
    if (op == OP_ULT && (is_zero || left == right))
        return constant_bits(function, type_with_lane(resolved_node(function, left)->type, TYPE_I1),
                             0);
    if (is_zero)
        return simplify_with_zero(op, left, right);
    if ((op == OP_SHL || op == OP_LSHR || op == OP_ASHR) && value_equals(function, left, 0))
        return left;
    if (op == OP_AND && value_equals(function, right, -1))
        return left;
    if (op == OP_MUL && value_equals(function, right, 1))
        return left;
    return NO_VALUE;
}

ValueRef compute(Builder *builder, Opcode op, ValueRef left, ValueRef right)
{
    Function *function = builder->function;
    const Node *first = resolved_node(function, left);
    const Node *second = resolved_node(function, right);
    TypeRef type =
        opcode_info[op].shape == SHAPE_TEST ? type_with_lane(first->type, TYPE_I1) : first->type;
    ValueRef result = fold(function, op, type, first, second);
    if (result)
        return result;
    if (uniform_node(function, first)->op == OP_CONSTANT && opcode_swapped(op) != OP_NONE) {
        ValueRef constant = left;
        left = right;
        right = constant;
        op = opcode_swapped(op);
    }
    result = simplify(function, op, left, right);
    return result ? result : build_binary(builder, op, left, right);
}

ValueRef compute_with(Builder *builder, Opcode op, ValueRef left, int64_t right)
{
    TypeRef type = resolved_node(builder->function, left)->type;
    return compute(builder, op, left, constant_signed(builder->function, type, right));
}

static ValueRef compute_conversion(Builder *builder, Opcode op, ValueRef operand, TypeRef type)
{
    const Node *node = resolved_node(builder->function, operand);
    ValueRef result = fold(builder->function, op, type, node, node);
    return result ? result : build_node(builder, op, type, &operand, 1);
}

ValueRef compute_unary(Builder *builder, Opcode op, ValueRef operand)
{
    return compute_conversion(builder, op, operand,
                              resolved_node(builder->function, operand)->type);
}

ValueRef compute_negation(Builder *builder, ValueRef operand)
{
    TypeRef type = resolved_node(builder->function, operand)->type;
    return compute(builder, OP_SUB, constant_bits(builder->function, type, 0), operand);
}

ValueRef compute_resize(Builder *builder, Opcode extension, ValueRef operand, TypeRef type)
{
    const Node *node = resolved_node(builder->function, operand);
    if (node->type == type)
        return operand;
    if (uniform_node(builder->function, node)->op == OP_CONSTANT && extension == OP_ANYEXT)
        extension = OP_ZEXT;
    bool narrows = type_width(type) < type_width(node->type);
    return compute_conversion(builder, narrows ? OP_TRUNC : extension, operand, type);
}

ValueRef compute_select(Builder *builder, ValueRef condition, ValueRef if_true, ValueRef if_false)
{
    uint64_t holds = 0;
    if (value_is_constant(builder->function, condition, &holds))
        return holds ? if_true : if_false;
    return if_true == if_false ? if_true : build_select(builder, condition, if_true, if_false);
}

ValueRef compute_sign(Builder *builder, ValueRef operand)
{
    unsigned width = type_width(resolved_node(builder->function, operand)->type);
    return compute_with(builder, OP_ASHR, operand, width - 1);
}

ValueRef compute_bits(Builder *builder, ValueRef operand)
{
    TypeRef type = resolved_node(builder->function, operand)->type;
    return compute_conversion(builder, OP_BITCAST, operand,
                              type_with_lane(type, type_integer(type_width(type))));
}

ValueRef compute_negation_if(Builder *builder, ValueRef sign, ValueRef operand)
{
    return compute(builder, OP_SUB, compute(builder, OP_XOR, operand, sign), sign);
}
