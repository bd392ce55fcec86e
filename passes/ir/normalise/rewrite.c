/* How rules change the function, and what keeps their changes legal. */
#include "passes/ir/normalise/normaliser.h"

enum {
    FAST_MATH_FLAGS =
        FLAG_NNAN | FLAG_NINF | FLAG_NSZ | FLAG_ARCP | FLAG_CONTRACT | FLAG_AFN | FLAG_REASSOC
};

enum { LANE_COUNT_LIMIT = 256 };

static TypeRef with_lane_count(TypeRef type, unsigned lanes)
{
    return type_is_vector(type) ? type_vector(type_lane(type), lanes, type_is_scalable(type))
                                : type;
}

Cost operation_cost(const Normaliser *normaliser, Operation operation)
{
    Subtarget *subtarget = normaliser->options.subtarget;
    Cost cost = target_cost(subtarget, operation);
    TypeRef data = type_is_vector(operation.operand_type) ? operation.operand_type : operation.type;
    if (!type_is_vector(data) || normaliser->options.keep_legal || target_holds(subtarget, data))
        return cost;
    for (unsigned lanes = LANE_COUNT_LIMIT; lanes > 1 && cost == COST_IMPOSSIBLE; lanes /= 2) {
        if (target_holds(subtarget, with_lane_count(data, lanes)))
            cost = target_cost(subtarget,
                               (Operation){operation.op, with_lane_count(operation.type, lanes),
                                           with_lane_count(operation.operand_type, lanes),
                                           with_lane_count(operation.detail_type, lanes)});
    }
    return cost;
}

bool is_operation_covered(const Normaliser *normaliser, Operation operation)
{
    return !normaliser->options.subtarget ||
           operation_cost(normaliser, operation) != COST_IMPOSSIBLE;
}

bool is_covered(const Normaliser *normaliser, Opcode op, TypeRef type)
{
    return is_operation_covered(normaliser,
                                (Operation){.op = op, .type = type, .operand_type = type});
}

bool fills_registers(const Normaliser *normaliser, TypeRef type)
{
    for (unsigned lanes = type_lanes(type); lanes > 1; lanes /= 2) {
        if (target_holds(normaliser->options.subtarget, with_lane_count(type, lanes)))
            return true;
    }
    return false;
}

static bool are_constants_covered(const Normaliser *normaliser, const Node *node)
{
    for (uint32_t i = 0; i < node->operand_count; i++) {
        ValueRef operand = node_operand(normaliser->function, node, i);
        if (is_constant(normaliser, operand) &&
            !target_covers_constant(normaliser->options.subtarget, normaliser->function, operand))
            return false;
    }
    return true;
}

bool is_allowed(Normaliser *normaliser, ValueRef value)
{
    if (!normaliser->options.keep_legal)
        return true;
    Subtarget *subtarget = normaliser->options.subtarget;
    Function *function = normaliser->function;
    const Node *node = node_at(function, value);
    if (!node->operand_count || is_constant(normaliser, value))
        return target_covers_constant(subtarget, function, value);
    if (target_covers(subtarget, operation_of(function, node)) &&
        are_constants_covered(normaliser, node))
        return true;
    return target_covers_node(subtarget, function, value);
}

void release_operands_later(Normaliser *normaliser, const Node *node)
{
    for (uint32_t i = 0; i < node->operand_count; i++)
        ARRAY_PUSH(normaliser->scratch, &normaliser->released, node->operands[i]);
}

/* Stops at phis, so that it never reaches a node that the sweep has yet to visit. */
void erase_released(Normaliser *normaliser)
{
    Function *function = normaliser->function;
    while (normaliser->released.count) {
        ValueRef value = value_resolve(function, ARRAY_POP(&normaliser->released));
        const Node *node = node_at(function, value);
        if (node->op == OP_PHI) {
            normaliser->has_dead_phi |= node->use_count <= 1;
        } else if (!node->use_count && node->block && node->op != OP_NONE &&
                   !node_has_effect(node)) {
            release_operands_later(normaliser, node);
            node_erase(function, value);
        }
    }
}

void substitute(Normaliser *normaliser, ValueRef value, ValueRef replacement)
{
    release_operands_later(normaliser, node_at(normaliser->function, value));
    node_replace(normaliser->function, value, replacement);
}

static uint32_t count_operands(const Recipe *recipe)
{
    uint32_t count = 0;
    while (count < RECIPE_OPERAND_LIMIT && recipe->operands[count])
        count++;
    return count;
}

ValueRef make(Normaliser *normaliser, Recipe recipe)
{
    Function *function = normaliser->function;
    if (normaliser->is_refused)
        return constant_undef(function, recipe.type);
    Builder builder = builder_before(function, normaliser->position);
    ValueRef value =
        build_node(&builder, recipe.op, recipe.type, recipe.operands, count_operands(&recipe));
    node_at(function, value)->detail_type = recipe.detail_type;

    ValueRef outer_position = normaliser->position;
    normaliser->position = value;
    normaliser->nesting++;
    ValueRef result = settle(normaliser, value);
    normaliser->nesting--;
    normaliser->position = outer_position;
    if (result == value && is_allowed(normaliser, value)) {
        /* In case the rule ends without using it. */
        ARRAY_PUSH(normaliser->scratch, &normaliser->released, value);
        return value;
    }
    release_operands_later(normaliser, node_at(function, value));
    node_erase(function, value);
    normaliser->is_refused = result == value;
    return normaliser->is_refused ? constant_undef(function, recipe.type) : result;
}

ValueRef make_integer(Normaliser *normaliser, TypeRef type, uint64_t bits)
{
    return constant_bits(normaliser->function, type, bits);
}

ValueRef make_unary(Normaliser *normaliser, Opcode op, TypeRef type, ValueRef operand)
{
    return make(normaliser, (Recipe){.op = op, .type = type, .operands = {operand}});
}

ValueRef make_binary(Normaliser *normaliser, Opcode op, ValueRef left, ValueRef right)
{
    Shape shape = opcode_info[op].shape;
    bool is_test = shape == SHAPE_TEST || shape == SHAPE_FLOAT_TEST;
    TypeRef type = type_of(normaliser, left);
    return make(normaliser, (Recipe){.op = op,
                                     .type = is_test ? type_resized(type, 1) : type,
                                     .operands = {left, right}});
}

ValueRef make_with_constant(Normaliser *normaliser, Opcode op, ValueRef left, uint64_t right)
{
    bool is_shift = op == OP_SHL || op == OP_LSHR || op == OP_ASHR;
    if (is_shift && !right)
        return left;
    return make_binary(normaliser, op, left,
                       make_integer(normaliser, type_of(normaliser, left), right));
}

ValueRef make_negation(Normaliser *normaliser, ValueRef value)
{
    return make_binary(normaliser, OP_SUB, make_integer(normaliser, type_of(normaliser, value), 0),
                       value);
}

ValueRef make_complement(Normaliser *normaliser, ValueRef value)
{
    return make_with_constant(normaliser, OP_XOR, value, UINT64_MAX);
}

ValueRef make_resize(Normaliser *normaliser, Opcode extension, ValueRef value, TypeRef type)
{
    TypeRef from = type_of(normaliser, value);
    if (from == type)
        return value;
    Opcode op = type_width(from) > type_width(type) ? OP_TRUNC : extension;
    return make_unary(normaliser, op, type, value);
}

static void assign(Function *function, Node *node, const Recipe *recipe)
{
    uint32_t count = count_operands(recipe);
    node->op = (uint16_t)recipe->op;
    node->detail_type = recipe->detail_type;
    if (count != node->operand_count) {
        node_set_operands(function, node, recipe->operands, count);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        node_set_operand(function, node, i, recipe->operands[i]);
}

ValueRef become(Normaliser *normaliser, const View *root, Recipe recipe)
{
    if (normaliser->is_refused)
        return NO_VALUE;
    Function *function = normaliser->function;
    Node *node = root->node;
    Recipe before = {.op = node->op, .detail_type = node->detail_type};
    for (uint32_t i = 0; i < node->operand_count; i++)
        before.operands[i] = node_operand(function, node, i);
    release_operands_later(normaliser, node);
    assign(function, node, &recipe);
    if (!is_allowed(normaliser, root->value)) {
        assign(function, node, &before);
        return NO_VALUE;
    }
    node->flags &= FAST_MATH_FLAGS | FLAG_VOLATILE;
    return root->value;
}

ValueRef become_binary(Normaliser *normaliser, const View *root, Opcode op, ValueRef left,
                       ValueRef right)
{
    return become(normaliser, root, (Recipe){.op = op, .operands = {left, right}});
}

ValueRef become_unary(Normaliser *normaliser, const View *root, Opcode op, ValueRef operand)
{
    return become(normaliser, root, (Recipe){.op = op, .operands = {operand}});
}

ValueRef become_with_constant(Normaliser *normaliser, const View *root, Opcode op, ValueRef left,
                              uint64_t right)
{
    return become_binary(normaliser, root, op, left,
                         make_integer(normaliser, type_of(normaliser, left), right));
}
