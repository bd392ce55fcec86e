/* Finds the fields of scalable vectors in what the reader makes of `interleaveN` and
 * `deinterleaveN`: trees of zips and unzips, or for three fields a trip through the stack. */
#include "passes/ir/interleave/fields.h"

enum { ODD_FACTOR = 3 };

/* Every `stride`th lane of a load, from lane `offset` of piece `piece`. A piece is as long as this
 * vector, which therefore spans `stride` of them. */
typedef struct Run {
    ValueRef load;
    uint32_t piece;
    uint32_t offset;
    uint32_t stride;
} Run;

// NOLINTNEXTLINE(misc-no-recursion): `longest` bounds it
static bool read_run(const Function *function, ValueRef value, uint32_t longest, Run *run)
{
    const Node *node = node_at(function, value);
    if (node->op == OP_EXTRACT_VECTOR && type_is_scalable(node->type)) {
        uint64_t first = operand_node(function, node, 1)->bits;
        *run = (Run){.load = node_operand(function, node, 0),
                     .piece = (uint32_t)(first / type_lanes(node->type)),
                     .stride = 1};
        return first % type_lanes(node->type) == 0 &&
               is_plain_access(node_at(function, run->load), OP_LOAD);
    }
    Run rest;
    if ((node->op != OP_UNZIP_EVEN && node->op != OP_UNZIP_ODD) || longest == 1 ||
        !read_run(function, node_operand(function, node, 0), longest / 2, run) ||
        !read_run(function, node_operand(function, node, 1), longest / 2, &rest) ||
        rest.load != run->load || rest.stride != run->stride || rest.offset != run->offset ||
        rest.piece != run->piece + run->stride)
        return false;
    run->offset += node->op == OP_UNZIP_ODD ? run->stride : 0;
    run->stride *= 2;
    return true;
}

static bool is_whole_group(const Interleaver *interleaver, const Group *group)
{
    return type_lanes(node_at(interleaver->function, group->access)->memory.type) ==
               group->factor * type_lanes(group->field_type) &&
           (group_is_covered(interleaver, group) || refuse_uncovered(interleaver, group));
}

/* Whether the nodes that end at `last` are an address and an access for each third of a temporary
 * which only one other node uses. Returns the temporary, or NO_VALUE. */
static ValueRef read_thirds(const Function *function, ValueRef last, Opcode op, TypeRef type,
                            ValueRef accesses[ODD_FACTOR])
{
    ValueRef room = NO_VALUE;
    for (uint32_t i = ODD_FACTOR; i--;) {
        const Node *access = node_at(function, last);
        if (!last || !is_plain_access(access, op) || access->memory.type != type ||
            node_operand(function, access, access->operand_count - 1) != access->previous)
            return NO_VALUE;
        const Node *address = node_at(function, access->previous);
        uint64_t index = 0;
        if (address->op != OP_ELEMENT_ADDRESS || address->operand_count != 2 ||
            address->detail_type != type || address->use_count != 1 ||
            !value_is_constant(function, node_operand(function, address, 1), &index) ||
            index != i || (room && room != node_operand(function, address, 0)))
            return NO_VALUE;
        room = node_operand(function, address, 0);
        accesses[i] = last;
        last = address->previous;
    }
    const Node *node = node_at(function, room);
    return node->op == OP_ALLOCA && node->use_count == ODD_FACTOR + 1 ? room : NO_VALUE;
}

static bool combine_three_loaded(const Interleaver *interleaver, ValueRef reload)
{
    Function *function = interleaver->function;
    const Node *node = node_at(function, reload);
    Group group = {.factor = ODD_FACTOR, .field_type = node->memory.type};
    ValueRef stores[ODD_FACTOR] = {0};
    if (read_thirds(function, node->previous, OP_STORE, group.field_type, stores) !=
        node_operand(function, node, 0))
        return false;
    for (uint32_t i = 0; i < ODD_FACTOR; i++) {
        Run run;
        if (!read_run(function, node_operand(function, node_at(function, stores[i]), 0), 1, &run) ||
            run.piece != i || (i && run.load != group.access))
            return false;
        group.access = run.load;
    }
    if (!is_whole_group(interleaver, &group))
        return false;
    group_load(interleaver, &group, 0);
    Builder builder = builder_before(function, reload);
    node_replace(function, reload,
                 build_node(&builder, OP_COMPOSE, node->type, group.fields, ODD_FACTOR));
    for (uint32_t i = 0; i < ODD_FACTOR; i++)
        node_erase(function, stores[i]);
    return true;
}

bool combine_scalable_loads(const Interleaver *interleaver, const IndexArray *deals)
{
    Function *function = interleaver->function;
    Group *groups = ARENA_NEW(interleaver->scratch, Group, deals->count);
    uint32_t count = 0;
    Map known = {0};
    bool changed = false;
    ARRAY_EACH(const ValueRef, deal, deals) {
        Run run;
        if (node_at(function, *deal)->op == OP_LOAD_FIELDS3)
            changed |= combine_three_loaded(interleaver, *deal);
        if (!read_run(function, *deal, GREATEST_FACTOR, &run) || run.piece)
            continue;
        Group group = {run.load, run.stride, value_type(function, *deal), {0}};
        if (!is_whole_group(interleaver, &group))
            continue;
        uint64_t key = (uint64_t)run.load * (GREATEST_FACTOR + 1) + run.stride;
        if (!map_get(&known, key)) {
            group_load(interleaver, &group, 0);
            groups[count++] = group;
            map_set(interleaver->scratch, &known, key, count);
        }
        node_replace(function, *deal, groups[map_get(&known, key) - 1].fields[run.offset]);
    }
    return changed || count;
}

/* Turns the successive pieces of an interleaving into its fields. */
// NOLINTNEXTLINE(misc-no-recursion): the factor halves
static bool undo_zips(const Function *function, ValueRef *vectors, uint32_t factor)
{
    if (factor == 1)
        return true;
    ValueRef sides[2][GREATEST_FACTOR / 2] = {0};
    for (uint32_t i = 0; i < factor; i++) {
        const Node *zip = node_at(function, vectors[i]);
        if (zip->op != (i % 2 ? OP_ZIP_UPPER : OP_ZIP_LOWER))
            return false;
        for (uint32_t side = 0; side < 2; side++) {
            if (i % 2 && sides[side][i / 2] != node_operand(function, zip, side))
                return false;
            sides[side][i / 2] = node_operand(function, zip, side);
        }
    }
    if (!undo_zips(function, sides[0], factor / 2) || !undo_zips(function, sides[1], factor / 2))
        return false;
    for (uint32_t i = 0; i < factor; i++)
        vectors[i] = sides[i % 2][i / 2];
    return true;
}

/* Replaces each piece with its halves, if all are concatenations. */
static bool halve_pieces(const Function *function, Group *group)
{
    for (uint32_t i = 0; i < group->factor; i++) {
        if (node_at(function, group->fields[i])->op != OP_CONCAT_VECTORS)
            return false;
    }
    group->factor *= 2;
    for (uint32_t i = group->factor; i--;)
        group->fields[i] = node_operand(function, node_at(function, group->fields[i / 2]), i % 2);
    group->field_type = value_type(function, group->fields[0]);
    return true;
}

static bool combine_three_stored(const Interleaver *interleaver, ValueRef store)
{
    Function *function = interleaver->function;
    const Node *whole = operand_node(function, node_at(function, store), 0);
    Group group = {store, ODD_FACTOR, operand_node(function, whole, 1)->type, {0}};
    ValueRef loads[ODD_FACTOR] = {0};
    ValueRef room =
        read_thirds(function, node_operand(function, whole, 1), OP_LOAD, group.field_type, loads);
    if (!room || !is_whole_group(interleaver, &group))
        return false;
    for (uint32_t i = ODD_FACTOR; i--; whole = operand_node(function, whole, 0)) {
        if (whole->op != OP_INSERT_VECTOR || whole->use_count != 1 ||
            node_operand(function, whole, 1) != loads[i] ||
            node_at(function, loads[i])->use_count != 1 ||
            operand_node(function, whole, 2)->bits != (uint64_t)i * type_lanes(group.field_type))
            return false;
    }
    ValueRef weave = node_at(function, node_at(function, loads[0])->previous)->previous;
    const Node *node = node_at(function, weave);
    if (!weave || node->op != OP_STORE_FIELDS3 || node->memory.type != group.field_type ||
        node_operand(function, node, ODD_FACTOR) != room)
        return false;
    for (uint32_t i = 0; i < ODD_FACTOR; i++)
        group.fields[i] = node_operand(function, node, i);
    group_store(interleaver, &group);
    node_erase(function, weave);
    return true;
}

bool combine_scalable_store(const Interleaver *interleaver, ValueRef store)
{
    const Function *function = interleaver->function;
    ValueRef whole = node_operand(function, node_at(function, store), 0);
    if (node_at(function, whole)->op == OP_INSERT_VECTOR)
        return combine_three_stored(interleaver, store);
    Group pieces = {.access = store, .factor = 1, .fields = {whole}};
    while (pieces.factor < GREATEST_FACTOR && halve_pieces(function, &pieces)) {
        Group group = pieces;
        if (undo_zips(function, group.fields, group.factor) &&
            (group_is_covered(interleaver, &group) || refuse_uncovered(interleaver, &group))) {
            group_store(interleaver, &group);
            return true;
        }
    }
    return false;
}
