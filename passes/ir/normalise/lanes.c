/* Lanes that are moved only to be moved again: shuffles, splats, insertions and extractions. */
#include "passes/ir/normalise/normaliser.h"
#include "passes/ir/shuffle.h"

enum { TRACE_LIMIT = 32, FEW_LANES = 16 };

/* A lane of a vector; or a scalar, or nothing if it is undefined, with ANY_LANE. */
typedef struct Origin {
    ValueRef value;
    int32_t lane;
} Origin;

static const Origin UNDEFINED = {NO_VALUE, ANY_LANE};

static Origin shuffled_from(const Function *function, const Node *shuffle, uint32_t position)
{
    int32_t lane = shuffle_mask_lane(function, shuffle, position);
    int32_t count = (int32_t)type_lanes(operand_node(function, shuffle, 0)->type);
    if (lane == ANY_LANE)
        return UNDEFINED;
    ValueRef source = node_operand(function, shuffle, lane >= count);
    return is_undefined(node_at(function, source)) ? UNDEFINED : (Origin){source, lane % count};
}

/* Where the operation that made a lane took it from; the same origin if that is unknown. */
static Origin step_back(const Normaliser *normaliser, Origin origin)
{
    const Function *function = normaliser->function;
    View view = view_of(normaliser, origin.value);
    uint64_t position = 0;
    switch (view.op) {
    case OP_UNDEF:
    case OP_POISON:
        return UNDEFINED;
    case OP_SPLAT:
        return (Origin){view.left, ANY_LANE};
    case OP_COMPOSE:
        return (Origin){node_operand(function, view.node, (uint32_t)origin.lane), ANY_LANE};
    case OP_SHUFFLE:
        return shuffled_from(function, view.node, (uint32_t)origin.lane);
    case OP_INSERT_LANE:
        if (!has_bits(normaliser, node_operand(function, view.node, 2), &position))
            return origin;
        return position == (uint64_t)origin.lane ? (Origin){view.right, ANY_LANE}
                                                 : (Origin){view.left, origin.lane};
    default:
        return origin;
    }
}

static Origin trace(const Normaliser *normaliser, Origin origin)
{
    for (unsigned step = 0; step < TRACE_LIMIT && origin.lane != ANY_LANE; step++) {
        Origin earlier = step_back(normaliser, origin);
        if (earlier.value == origin.value)
            break;
        origin = earlier;
    }
    return origin;
}

/* Before legalisation a scalar is its lane; afterwards it may be wider, with garbage above. */
static ValueRef as_scalar(Normaliser *normaliser, const View *root, ValueRef scalar)
{
    if (is_undefined(node_at(normaliser->function, scalar)))
        return constant_undef(normaliser->function, root->type);
    return make_resize(normaliser, OP_ZEXT, scalar, root->type);
}

static ValueRef extend_extracted(Normaliser *normaliser, const View *root, const View *extension)
{
    Recipe lane = {.op = OP_EXTRACT_LANE,
                   .type = type_lane(type_of(normaliser, extension->left)),
                   .operands = {extension->left, root->right}};
    return become_unary(normaliser, root, extension->op, make(normaliser, lane));
}

ValueRef simplify_extract_lane(Normaliser *normaliser, const View *root)
{
    View vector = view_of(normaliser, root->left);
    if (vector.op == OP_SPLAT)
        return as_scalar(normaliser, root, vector.left);
    if (vector.op == OP_INSERT_LANE &&
        node_operand(normaliser->function, vector.node, 2) == root->right)
        return as_scalar(normaliser, root, vector.right);
    if ((vector.op == OP_ZEXT || vector.op == OP_SEXT) && is_before_legalisation(normaliser) &&
        root->has_constant && is_subword_width(type_width(type_of(normaliser, vector.left))))
        return extend_extracted(normaliser, root, &vector);
    if (!root->has_constant)
        return extract_last_lane(normaliser, root);
    if (root->constant >= type_lanes(vector.type))
        return NO_VALUE;
    Origin origin = trace(normaliser, (Origin){root->left, (int32_t)root->constant});
    if (!origin.value)
        return constant_undef(normaliser->function, root->type);
    if (origin.lane == ANY_LANE)
        return as_scalar(normaliser, root, origin.value);
    if (origin.value == root->left)
        return NO_VALUE;
    return become_binary(
        normaliser, root, OP_EXTRACT_LANE, origin.value,
        make_integer(normaliser, type_of(normaliser, root->right), (uint64_t)origin.lane));
}

/* A long vector that is filled lane by lane, in order, becomes one node, which the legaliser is
 * free to build in memory. */
static ValueRef compose_insertions(Normaliser *normaliser, const View *root)
{
    Function *function = normaliser->function;
    uint32_t count = type_lanes(root->type);
    uint64_t position = 0;
    if (count <= FEW_LANES || type_is_scalable(root->type) || !is_before_legalisation(normaliser) ||
        !has_bits(normaliser, node_operand(function, root->node, 2), &position) ||
        position != count - 1)
        return NO_VALUE;
    ValueRef *lanes = arena_allocate(normaliser->scratch, count * sizeof *lanes);
    const Node *node = root->node;
    for (uint32_t lane = count; lane--; node = operand_node(function, node, 0)) {
        if (node->op != OP_INSERT_LANE || (node != root->node && node->use_count != 1) ||
            !has_bits(normaliser, node_operand(function, node, 2), &position) || position != lane ||
            operand_node(function, node, 1)->type != type_lane(root->type))
            return NO_VALUE;
        lanes[lane] = node_operand(function, node, 1);
    }
    release_operands_later(normaliser, root->node);
    root->node->op = OP_COMPOSE;
    node_set_operands(function, root->node, lanes, count);
    return root->value;
}

ValueRef simplify_insert_lane(Normaliser *normaliser, const View *root)
{
    ValueRef position = node_operand(normaliser->function, root->node, 2);
    View vector = view_of(normaliser, root->left);
    View scalar = view_of(normaliser, root->right);
    if (scalar.op == OP_POISON || (vector.op == OP_SPLAT && vector.left == scalar.value) ||
        (scalar.op == OP_EXTRACT_LANE && scalar.left == vector.value && scalar.right == position))
        return root->left;
    ValueRef narrowed = type_is_word(scalar.type)
                            ? narrow(normaliser, scalar.value, type_mask(root->type))
                            : scalar.value;
    if (narrowed == scalar.value)
        return compose_insertions(normaliser, root);
    return become(normaliser, root,
                  (Recipe){.op = OP_INSERT_LANE, .operands = {root->left, narrowed, position}});
}

ValueRef simplify_splat(Normaliser *normaliser, const View *root)
{
    const Node *scalar = node_at(normaliser->function, root->left);
    if (is_undefined(scalar))
        return constant_undef(normaliser->function, root->type);
    if (scalar->op == OP_CONSTANT && scalar->type == type_lane(root->type))
        return constant_splat(normaliser->function, root->type, root->left);
    return type_is_word(scalar->type) ? narrow_left(normaliser, root, type_mask(root->type))
                                      : NO_VALUE;
}

/* The root as a splat, if every lane that it defines has one origin. */
static ValueRef shuffle_as_splat(Normaliser *normaliser, const View *root)
{
    Origin common = UNDEFINED;
    for (uint32_t i = 0; i < type_lanes(root->type); i++) {
        Origin origin = trace(normaliser, (Origin){root->value, (int32_t)i});
        if (common.value && origin.value &&
            (origin.value != common.value || origin.lane != common.lane))
            return NO_VALUE;
        common = origin.value ? origin : common;
    }
    if (!common.value)
        return constant_undef(normaliser->function, root->type);
    if (common.lane != ANY_LANE) {
        TypeRef index_type = layout_address_type(&normaliser->function->module->layout);
        ValueRef lane = make_integer(normaliser, index_type, (uint64_t)common.lane);
        common.value = make(normaliser, (Recipe){.op = OP_EXTRACT_LANE,
                                                 .type = type_lane(root->type),
                                                 .operands = {common.value, lane}});
    }
    return become_unary(normaliser, root, OP_SPLAT, common.value);
}

/* Whether the root is the only user of a shuffle that is its operand. */
static bool is_own_shuffle(const Normaliser *normaliser, const View *root, ValueRef value)
{
    const Node *node = node_at(normaliser->function, value);
    return node->op == OP_SHUFFLE && node->block == normaliser->block &&
           node->use_count == 1U + (root->left == root->right);
}

/* Finds up to two sources of one type, looking through the operands that `opened` has bits for. */
static bool compose_mask(const Normaliser *normaliser, const View *root, unsigned opened,
                         ValueRef sources[2], int32_t *lanes)
{
    sources[0] = sources[1] = NO_VALUE;
    for (uint32_t i = 0; i < type_lanes(root->type); i++) {
        Origin origin = shuffled_from(normaliser->function, root->node, i);
        if (origin.value && opened >> (origin.value != root->left) & 1)
            origin = step_back(normaliser, origin);
        lanes[i] = origin.lane;
        if (!origin.value)
            continue;
        bool is_second = sources[0] && sources[0] != origin.value;
        if (sources[is_second] && sources[is_second] != origin.value)
            return false;
        sources[is_second] = origin.value;
        lanes[i] += is_second ? (int32_t)type_lanes(type_of(normaliser, origin.value)) : 0;
    }
    return sources[0] &&
           (!sources[1] || type_of(normaliser, sources[0]) == type_of(normaliser, sources[1]));
}

static bool is_identity(const int32_t *lanes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (lanes[i] != ANY_LANE && lanes[i] != (int32_t)i)
            return false;
    }
    return true;
}

static ValueRef become_shuffle(Normaliser *normaliser, const View *root, const ValueRef sources[2],
                               const int32_t *lanes)
{
    Function *function = normaliser->function;
    ValueRef second =
        sources[1] ? sources[1] : constant_poison(function, type_of(normaliser, sources[0]));
    ValueRef mask = shuffle_mask_create(function, lanes, type_lanes(root->type));
    return become(normaliser, root,
                  (Recipe){.op = OP_SHUFFLE, .operands = {sources[0], second, mask}});
}

ValueRef simplify_shuffle(Normaliser *normaliser, const View *root)
{
    if (type_is_scalable(root->type))
        return shuffle_as_splat(normaliser, root);
    uint32_t count = type_lanes(root->type);
    int32_t *lanes = ARENA_NEW(normaliser->scratch, int32_t, count);
    ValueRef sources[2];
    unsigned shuffles = (node_at(normaliser->function, root->left)->op == OP_SHUFFLE) |
                        (unsigned)(node_at(normaliser->function, root->right)->op == OP_SHUFFLE)
                            << 1;
    if (compose_mask(normaliser, root, shuffles, sources, lanes) &&
        type_of(normaliser, sources[0]) == root->type && is_identity(lanes, count))
        return sources[0];
    ValueRef result = shuffle_as_splat(normaliser, root);
    unsigned own = is_own_shuffle(normaliser, root, root->left) |
                   (unsigned)is_own_shuffle(normaliser, root, root->right) << 1;
    for (unsigned opened = own; opened && !result; opened = (opened - 1) & own) {
        if (compose_mask(normaliser, root, opened, sources, lanes))
            result = become_shuffle(normaliser, root, sources, lanes);
    }
    return result;
}

static ValueRef extract_piece(Normaliser *normaliser, const View *root, const View *whole)
{
    if (!root->has_constant)
        return NO_VALUE;
    if (whole->type == root->type && !root->constant)
        return whole->value;
    if (is_undefined(whole->node))
        return constant_undef(normaliser->function, root->type);
    if (whole->op == OP_SPLAT)
        return become_unary(normaliser, root, OP_SPLAT, whole->left);
    if (!whole->right || type_of(normaliser, whole->right) != root->type)
        return NO_VALUE;
    if (whole->op == OP_CONCAT_VECTORS && root->constant % type_lanes(root->type) == 0)
        return root->constant ? whole->right : whole->left;
    if (whole->op == OP_INSERT_VECTOR &&
        node_operand(normaliser->function, whole->node, 2) == root->right)
        return whole->right;
    return NO_VALUE;
}

ValueRef simplify_piece(Normaliser *normaliser, const View *root)
{
    View left = view_of(normaliser, root->left);
    if (root->op == OP_EXTRACT_VECTOR)
        return extract_piece(normaliser, root, &left);
    View right = view_of(normaliser, root->right);
    if (left.op == OP_SPLAT && root->left == root->right)
        return become_unary(normaliser, root, OP_SPLAT, left.left);
    if (!has_form(&left, OP_EXTRACT_VECTOR) || left.constant ||
        type_of(normaliser, left.left) != root->type)
        return NO_VALUE;
    bool is_rest = has_form(&right, OP_EXTRACT_VECTOR) && right.left == left.left &&
                   right.constant == type_lanes(right.type);
    return is_rest || is_undefined(right.node) ? left.left : NO_VALUE;
}

ValueRef simplify_reverse(Normaliser *normaliser, const View *root)
{
    View inner = view_of(normaliser, root->left);
    if (inner.op == OP_REVERSE)
        return inner.left;
    return inner.op == OP_SPLAT ? root->left : NO_VALUE;
}
