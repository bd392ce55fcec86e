/* Whether the operations of docs/vectors.md have the types that `vector_signatures` gives them. */
#include "runtime/ir/verifier/state.h"

static TypeRef type_at(const Verifier *verifier, const Node *node, uint32_t index)
{
    return operand_node(verifier->function, node, index)->type;
}

/* Or an integer that is wider than one. */
static bool is_lane_of(TypeRef scalar, TypeRef vector)
{
    return type_is_vector(vector) && !type_is_vector(scalar) &&
           (scalar == type_lane(vector) || (type_is_integer(scalar) && type_is_integer(vector) &&
                                            type_width(scalar) > type_width(vector)));
}

static bool has_twice_the_lanes(TypeRef more, TypeRef fewer)
{
    return type_is_vector(fewer) && type_lanes(more) == 2 * type_lanes(fewer) &&
           type_is_scalable(more) == type_is_scalable(fewer);
}

static bool is_widening(Opcode op, TypeRef narrow, TypeRef wide)
{
    bool of_floats = op == OP_FPEXT_LOWER || op == OP_FPEXT_UPPER || op == OP_FPTRUNC_PAIR;
    bool (*has_kind)(TypeRef) = of_floats ? type_is_float : type_is_integer;
    bool are_masks = type_lane(narrow) == TYPE_I1 && type_lane(wide) == TYPE_I1;
    return has_twice_the_lanes(narrow, wide) && has_kind(narrow) && has_kind(wide) &&
           (are_masks || type_width(wide) == 2 * type_width(narrow));
}

/* `vector` is the operation's main one, and `result` the type of each of its results. */
static bool fits_letter(const Verifier *verifier, const Node *node, char letter, TypeRef type,
                        TypeRef vector, TypeRef result)
{
    switch (letter) {
    case 'r':
        return type == result;
    case 'o':
        return type == type_at(verifier, node, 0);
    case 'i':
        return !type_is_vector(type) &&
               (opcode_has(node->op, PROPERTY_PURE) ? type_is_integer(type)
                                                    : verifier_is_address(verifier, type));
    case 'l':
        return is_lane_of(type, vector);
    case 'm':
    case 'k':
        return type_is_integer(type) && have_same_lanes(type, letter == 'k' ? result : vector);
    case 'a':
        return (type_is_integer(type) || type_is_pointer(type)) && have_same_lanes(type, vector);
    case 'x':
        return type_is_vector(type) && type_lane(type) == type_lane(vector);
    case 'w':
        return is_widening(node->op, vector, type);
    case 'n':
        return is_widening(node->op, type, vector);
    case 'c':
        return has_twice_the_lanes(type, vector) && type_lane(type) == type_lane(vector);
    default:
        return type == TYPE_VOID;
    }
}

static bool has_constant(const Verifier *verifier, const Node *node, uint32_t index)
{
    const Node *operand = operand_node(verifier->function, node, index);
    return operand->op == OP_CONSTANT && type_width(operand->type) <= type_width(TYPE_I64);
}

/* The last operand says where `piece` lies in `whole`. */
static bool is_piece_of(const Verifier *verifier, const Node *node, TypeRef piece, TypeRef whole)
{
    uint32_t last = node->operand_count - 1;
    if (!type_is_vector(piece) || type_lane(piece) != type_lane(whole) ||
        !has_constant(verifier, node, last))
        return false;
    uint64_t first = operand_node(verifier->function, node, last)->bits;
    if (type_is_scalable(piece) != type_is_scalable(whole))
        return type_is_scalable(whole) && first <= INT32_MAX;
    return first < type_lanes(whole) && first + type_lanes(piece) <= type_lanes(whole);
}

static bool is_held_as(const Node *node, TypeRef vector)
{
    TypeRef held = node->memory.type;
    if (held == vector || node->op >= OP_LOAD_FIELDS2)
        return true;
    return have_same_lanes(held, vector) && type_is_integer(held) && type_is_integer(vector) &&
           type_width(held) < type_width(vector);
}

/* What the letters cannot say. */
static bool meets_conditions(const Verifier *verifier, const Node *node, TypeRef vector)
{
    Opcode op = node->op;
    TypeRef type = node->type;
    if (op >= OP_REDUCE_ADD && op <= OP_FMUL_IN_ORDER)
        return op <= OP_REDUCE_UMAX ? type_is_integer(vector) : type_is_float(vector);
    switch (op) {
    case OP_SPLAT:
        return node->block ? is_lane_of(type_at(verifier, node, 0), type)
                           : type_at(verifier, node, 0) == type_lane(type);
    case OP_EXTRACT_VECTOR:
        return is_piece_of(verifier, node, type, vector);
    case OP_INSERT_VECTOR:
        return is_piece_of(verifier, node, type_at(verifier, node, 1), type);
    case OP_SPLICE:
        return has_constant(verifier, node, 2);
    case OP_PERMUTE:
    case OP_LOOK_UP:
    case OP_LOOK_UP_PAIR:
        return type_is_vector(type) && type_lane(type) == type_lane(vector);
    case OP_ROUTE_DOWN:
    case OP_ROUTE_UP:
        return !(type_lanes(type) & (type_lanes(type) - 1));
    case OP_STEP_VECTOR:
        return type_is_integer(type);
    case OP_ACTIVE_LANES:
        return type_is_integer(type) && type_is_integer(type_at(verifier, node, 0)) &&
               !type_is_vector(type_at(verifier, node, 0));
    default:
        return !opcode_has(op, PROPERTY_DETAILED) || is_held_as(node, vector);
    }
}

/* TYPE_VOID unless it is a structure of that many of one type. */
static TypeRef repeated_member(const TypeTable *types, TypeRef type, uint32_t count)
{
    if (type_kind(type) != KIND_STRUCT || type_member_count(types, type) != count)
        return TYPE_VOID;
    for (uint32_t i = 1; i < count; i++)
        if (type_member(types, type, i) != type_member(types, type, 0))
            return TYPE_VOID;
    return type_member(types, type, 0);
}

bool is_valid_vector_operation(const Verifier *verifier, const Node *node)
{
    if (node->op == OP_VSCALE)
        return type_is_scalar_integer(node->type) && type_at(verifier, node, 0) == node->type;
    const char *letters = vector_signatures[node->op];
    uint32_t count = opcode_result_count(node->op);
    TypeRef result =
        count > 1 ? repeated_member(&verifier->module->types, node->type, count) : node->type;
    bool takes_vector = letters[1] == 'o' && node->op != OP_SPLAT && node->op != OP_ACTIVE_LANES;
    TypeRef vector = takes_vector ? type_at(verifier, node, 0) : result;
    if (!type_is_vector(vector))
        return false;
    for (uint32_t i = 0; letters[i]; i++)
        if (!fits_letter(verifier, node, letters[i], i ? type_at(verifier, node, i - 1) : result,
                         vector, result))
            return false;
    return meets_conditions(verifier, node, vector);
}
