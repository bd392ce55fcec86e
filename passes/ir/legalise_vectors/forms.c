/* Chooses the form of a vector whose type is not legal, and converts to and from it. A form is kept
 * as a node in no block whose operands are the parts or the proxy, so that they count as used. */
#include "passes/ir/legalise_vectors/vectors.h"

/* A fixed vector is widened to at most this many times its size. */
enum { WIDENING_LIMIT = 4 };

static unsigned most_lanes(TypeRef type)
{
    unsigned lanes = type_lanes(type);
    if (type_is_scalable(type))
        return TYPE_LANE_LIMIT;
    return lanes == 1
               ? 0
               : MINIMUM(is_mask(type) ? 2 * lanes - 1 : lanes * WIDENING_LIMIT, TYPE_LANE_LIMIT);
}

/* A type that cannot even be loaded, such as a pair of registers, is one only if nothing else is.
 */
static bool makes_good_part(const Legaliser *legaliser, TypeRef type)
{
    return is_mask(type) ||
           target_covers(legaliser->subtarget,
                         (Operation){OP_LOAD, type, legaliser->address_type, type});
}

static TypeRef find_part(const Legaliser *legaliser, TypeRef type)
{
    if (is_legal_type(legaliser, type))
        return type;
    TypeRef part = type_lane(type);
    for (unsigned count = 1; count <= most_lanes(type); count *= 2) {
        TypeRef candidate = with_lanes(type, count);
        if (!is_legal_type(legaliser, candidate) ||
            (type_is_vector(part) && !makes_good_part(legaliser, candidate)))
            continue;
        part = candidate;
        if (count >= type_lanes(type))
            break;
    }
    return part;
}

TypeRef part_type(const Legaliser *legaliser, TypeRef type)
{
    TypeRef part = find_part(legaliser, type);
    if (type_is_scalable(type) && !type_is_vector(part))
        diagnostics_fail(legaliser->function->module->diagnostics, legaliser->node->location,
                         "the target has no register for the scalable vector %s",
                         type_short_name(legaliser->scratch, type));
    return part;
}

bool has_vector_parts(const Legaliser *legaliser, TypeRef type)
{
    return type_is_vector(find_part(legaliser, type));
}

TypeRef promoted_type(const Legaliser *legaliser, TypeRef type)
{
    if (!type_is_scalable(type) || !type_is_integer(type) || is_mask(type))
        return type;
    TypeRef best = type;
    for (unsigned width = NARROWEST_LANE; width <= WIDEST_LANE; width *= 2) {
        TypeRef part = find_part(legaliser, with_width(type, width));
        if (width < type_width(type) || !type_is_vector(part))
            continue;
        best = with_width(type, width);
        if (type_lanes(part) < 2 * type_lanes(type))
            break;
    }
    return best;
}

bool is_promoted(const Legaliser *legaliser, TypeRef type)
{
    return promoted_type(legaliser, type) != type;
}

static const Node *form_of(const Legaliser *legaliser, ValueRef value)
{
    ValueRef form = map_get(&legaliser->vectors.forms, value_resolve(legaliser->function, value));
    return form ? node_at(legaliser->function, form) : NULL;
}

bool has_form(const Legaliser *legaliser, ValueRef value)
{
    return form_of(legaliser, value) != NULL;
}

ValueRef proxy_of(const Legaliser *legaliser, ValueRef value)
{
    const Node *form = form_of(legaliser, value);
    ValueRef first = form ? node_operand(legaliser->function, form, 0) : NO_VALUE;
    return first && type_width(type_of(legaliser, first)) != type_width(form->type) ? first
                                                                                    : NO_VALUE;
}

TypeRef part_type_of(const Legaliser *legaliser, ValueRef value)
{
    const Node *form = form_of(legaliser, value);
    return form ? operand_node(legaliser->function, form, 0)->type
                : part_type(legaliser, type_of(legaliser, value));
}

/* An earlier vector that has the same in that lane. */
static ValueRef skip_other_insertions(const Function *function, ValueRef value, uint32_t index)
{
    enum { SKIPPED_MOST = 32 };
    for (unsigned skipped = 0; skipped < SKIPPED_MOST; skipped++) {
        const Node *node = node_at(function, value_resolve(function, value));
        uint64_t inserted = 0;
        if (node->op != OP_INSERT_LANE ||
            !value_is_constant(function, node->operands[2], &inserted) || inserted == index)
            break;
        value = node_operand(function, node, 0);
    }
    return value;
}

ValueRef known_lane(Legaliser *legaliser, ValueRef value, uint32_t index)
{
    Function *function = legaliser->function;
    value = skip_other_insertions(function, value, index);
    const Node *node = node_at(function, value_resolve(function, value));
    const Node *form = form_of(legaliser, value);
    uint64_t inserted = 0;
    if (is_constant_vector(legaliser, value))
        return constant_lane(legaliser, node, index);
    if (form && !type_is_vector(operand_node(function, form, 0)->type))
        return node_operand(function, form, index);
    if (node->op == OP_COMPOSE)
        return node_operand(function, node, index);
    bool is_inserted = node->op == OP_INSERT_LANE &&
                       value_is_constant(function, node->operands[2], &inserted) &&
                       inserted == index;
    if (node->op != OP_SPLAT && !is_inserted)
        return NO_VALUE;
    return compute_resize(&legaliser->builder, OP_ANYEXT, node_operand(function, node, is_inserted),
                          type_lane(node->type));
}

ValueRef lane_of(Legaliser *legaliser, ValueRef value, uint32_t index)
{
    ValueRef known = known_lane(legaliser, value, index);
    if (known)
        return known;
    ValueRef operands[] = {value, index_constant(legaliser, index)};
    return build_node(&legaliser->builder, OP_EXTRACT_LANE, type_lane(type_of(legaliser, value)),
                      operands, COUNT_OF(operands));
}

static ValueRef slice_constant(Legaliser *legaliser, const Node *constant, TypeRef type,
                               uint32_t first)
{
    uint32_t count = constant->op == OP_COMPOSE ? type_lanes(type) : 1;
    ValueRef *lanes = new_values(legaliser, count);
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = constant_lane(legaliser, constant, first + i);
    return constant_of_lanes(legaliser->function, type, lanes, count);
}

ValueRef lanes_from(Legaliser *legaliser, ValueRef value, TypeRef type, uint32_t first)
{
    Function *function = legaliser->function;
    value = value_resolve(function, value);
    const Node *node = node_at(function, value);
    if (type_is_scalable(type) == type_is_scalable(node->type) && first >= type_lanes(node->type))
        return constant_undef(function, type);
    if (!type_is_vector(type))
        return lane_of(legaliser, value, first);
    if (node->type == type && !first)
        return value;
    if (is_constant_vector(legaliser, value))
        return slice_constant(legaliser, node, type, first);
    const Node *form = form_of(legaliser, value);
    if (form && operand_node(function, form, 0)->type == type && first % type_lanes(type) == 0)
        return node_operand(function, form, first / type_lanes(type));
    ValueRef operands[] = {value, index_constant(legaliser, first)};
    return build_node(&legaliser->builder, OP_EXTRACT_VECTOR, type, operands, COUNT_OF(operands));
}

ValueRef piece_of(Legaliser *legaliser, ValueRef value, TypeRef piece, uint32_t index)
{
    return lanes_from(legaliser, value, piece, index * lanes_in(piece));
}

ValueRef join_pieces(Legaliser *legaliser, TypeRef type, const ValueRef *pieces)
{
    TypeRef piece = type_of(legaliser, pieces[0]);
    if (piece == type)
        return pieces[0];
    if (type_lanes(piece) > type_lanes(type))
        return lanes_from(legaliser, pieces[0], type, 0);
    return build_node(&legaliser->builder, type_is_vector(piece) ? OP_CONCAT_VECTORS : OP_COMPOSE,
                      type, pieces, piece_count(type, piece));
}

static ValueRef new_form(Legaliser *legaliser, TypeRef type, const ValueRef *items)
{
    TypeRef item = type_of(legaliser, items[0]);
    ValueRef form =
        node_create(legaliser->function, OP_CONCAT_VECTORS, type, items, piece_count(type, item));
    ARRAY_PUSH(legaliser->scratch, &legaliser->retired, form);
    return form;
}

static void set_form(Legaliser *legaliser, ValueRef value, ValueRef form)
{
    map_set(legaliser->scratch, &legaliser->vectors.forms, value, form);
}

ValueRef value_of_parts(Legaliser *legaliser, TypeRef type, const ValueRef *parts)
{
    if (type_of(legaliser, parts[0]) == type)
        return parts[0];
    ValueRef form = new_form(legaliser, type, parts);
    set_form(legaliser, form, form);
    return form;
}

/* A legal mask that was made in several predicates remembers them, as its users are likely to want
 * the same. The FREEZE gives it a name that outlasts the legalisation of the join. */
static ValueRef join_predicates(Legaliser *legaliser, const ValueRef *predicates)
{
    TypeRef type = legaliser->node->type;
    ValueRef whole =
        build_unary(&legaliser->builder, OP_FREEZE, join_pieces(legaliser, type, predicates));
    set_form(legaliser, whole, new_form(legaliser, type, predicates));
    return whole;
}

void define_pieces(Legaliser *legaliser, const ValueRef *pieces)
{
    TypeRef type = legaliser->node->type;
    TypeRef piece = type_of(legaliser, pieces[0]);
    bool are_predicates = is_mask(piece) && is_legal_type(legaliser, piece);
    if (is_legal_type(legaliser, type)) {
        replace_root(legaliser, are_predicates && type_lanes(piece) < type_lanes(type)
                                    ? join_predicates(legaliser, pieces)
                                    : join_pieces(legaliser, type, pieces));
    } else if (are_predicates || piece == TYPE_I1 ||
               (!is_promoted(legaliser, type) && piece == part_type(legaliser, type))) {
        set_form(legaliser, legaliser->value, new_form(legaliser, type, pieces));
        retire_root(legaliser);
    } else {
        replace_root(legaliser, join_pieces(legaliser, type, pieces));
    }
}

void define_proxy(Legaliser *legaliser, ValueRef proxy)
{
    set_form(legaliser, legaliser->value, new_form(legaliser, legaliser->node->type, &proxy));
    retire_root(legaliser);
}

ValueRef fill_padding(Legaliser *legaliser, ValueRef piece, unsigned used, ValueRef filler)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = type_of(legaliser, piece);
    if (used >= lanes_in(type))
        return piece;
    if (used + 1 == type_lanes(type) && !type_is_scalable(type) && !is_mask(type))
        return build_node(builder, OP_INSERT_LANE, type,
                          (ValueRef[]){piece, filler, index_constant(legaliser, used)}, 3);
    ValueRef is_used = first_lanes(legaliser, type, used);
    return build_select(builder, is_used, piece, compute_splat(builder, filler, type));
}

ValueRef count_lanes(Legaliser *legaliser, TypeRef type, TypeRef count_type)
{
    return type_is_scalable(type)
               ? compute_scaled(&legaliser->builder, count_type, type_lanes(type))
               : constant_bits(legaliser->function, count_type, type_lanes(type));
}
