/* Estimates a loop from what the tables charge for each of its operations, on as many registers as
 * legalisation would give it. */
#include "passes/ir/vectorise/plan.h"

enum {
    LOOP_COST = 2,      /* counting and branching */
    EXPANDED_COST = 4,  /* of an operation that takes a sequence */
    ROUTINE_COST = 16,  /* of one that takes a call */
    LANE_MOVE_COST = 2, /* between a lane and a scalar register */
    SPILL_COST = 2,
    WIDENING_LIMIT = 4,
};

/* The registers of a vector; `count` is 0 if each lane gets a scalar one. */
typedef struct Parts {
    TypeRef type;
    uint32_t count;
} Parts;

typedef struct Costing {
    const Candidate *loop;
    VectorLoop shape;
    const Node *node; /* being costed */
    Estimate estimate;
} Costing;

bool is_register_type(const Candidate *loop, TypeRef vector)
{
    Subtarget *subtarget = loop->subtarget;
    return target_holds(subtarget, vector) &&
           target_covers(subtarget, (Operation){OP_LOAD, vector, subtarget->address_type, vector});
}

static TypeRef held_lane(const Candidate *loop, TypeRef lane)
{
    lane = arithmetic_type(loop, lane);
    unsigned width = CHAR_BIT;
    while (width < type_width(lane))
        width *= 2;
    return type_is_integer(lane) ? type_integer(width) : lane;
}

static Parts parts_of(const Costing *costing, TypeRef lane)
{
    VectorLoop shape = costing->shape;
    lane = held_lane(costing->loop, lane);
    for (uint32_t lanes = shape.lanes; lanes > 1; lanes /= 2)
        if (is_register_type(costing->loop, type_vector(lane, lanes, shape.is_scalable)))
            return (Parts){type_vector(lane, lanes, shape.is_scalable), shape.lanes / lanes};
    for (uint32_t times = 2; times <= (shape.is_scalable ? CHAR_BIT : WIDENING_LIMIT); times *= 2) {
        TypeRef type = shape.is_scalable ? vector_of(shape, type_integer(type_width(lane) * times))
                                         : type_vector(lane, shape.lanes * times, false);
        if ((!shape.is_scalable || type_is_integer(lane)) && is_register_type(costing->loop, type))
            return (Parts){type, 1};
    }
    return (Parts){0};
}

static Cost cost_or(const Candidate *loop, Operation operation, Cost otherwise)
{
    Cost cost = target_cost(loop->subtarget, operation);
    return cost == COST_IMPOSSIBLE ? otherwise : cost;
}

static bool has_constant_right(const Candidate *loop, const Node *node)
{
    return node->operand_count == 2 && operand_node(loop->function, node, 1)->op == OP_CONSTANT;
}

static Cost scalar_operation_cost(const Candidate *loop, const Node *node)
{
    Opcode op = node->op;
    if (op == OP_PHI || op == OP_FREEZE || op == OP_TRUNC || op == OP_JUMP ||
        op == OP_ELEMENT_ADDRESS ||
        ((op == OP_ZEXT || op == OP_SEXT) && operand_node(loop->function, node, 0)->op == OP_LOAD))
        return 0;
    Shape shape = opcode_info[op].shape;
    TypeRef address = loop->subtarget->address_type;
    if (shape == SHAPE_FLOAT)
        return cost_or(
                   loop,
                   (Operation){op == OP_FMULADD ? OP_FMUL : op, node->type, node->type, TYPE_VOID},
                   ROUTINE_COST) +
               (op == OP_FMULADD);
    Cost words =
        type_is_integer(node->type) && type_width(node->type) > type_width(address) ? 2 : 1;
    if (opcode_has(op, PROPERTY_MAY_TRAP))
        return words * (has_constant_right(loop, node)
                            ? EXPANDED_COST
                            : cost_or(loop, (Operation){OP_UDIV, address, address, TYPE_VOID},
                                      ROUTINE_COST));
    return words * (shape == SHAPE_INTEGER
                        ? cost_or(loop, (Operation){op, address, address, TYPE_VOID}, 2)
                        : 1);
}

Cost scalar_cost(const Candidate *loop)
{
    Cost cost = LOOP_COST;
    ARRAY_EACH(const Item, item, &loop->items)
        if (item->is_needed || item->node->op == OP_STORE ||
            (item->node->op == OP_BRANCH && item->node->block != loop->exiting))
            cost += scalar_operation_cost(loop, item->node);
    return cost;
}

/* Lane by lane, which a scalable vector cannot be. */
static Cost scalarised(Costing *costing, uint32_t moves)
{
    if (costing->shape.is_scalable && !costing->estimate.obstacle)
        costing->estimate.obstacle = costing->node;
    return costing->shape.lanes *
           (scalar_operation_cost(costing->loop, costing->node) + moves * LANE_MOVE_COST);
}

/* One instruction for each register. */
static Cost simple_cost(Costing *costing, TypeRef lane)
{
    Parts parts = parts_of(costing, lane);
    return parts.count ? parts.count : scalarised(costing, 1);
}

static Cost resize_cost(Costing *costing, TypeRef from, TypeRef to)
{
    unsigned first = type_width(held_lane(costing->loop, from));
    unsigned second = type_width(held_lane(costing->loop, to));
    Cost cost = 0;
    for (unsigned width = MAXIMUM(first, second); width > MINIMUM(first, second); width /= 2)
        cost += simple_cost(costing, type_integer(width));
    return cost;
}

/* The cost on one register, or COST_IMPOSSIBLE. */
static Cost part_cost(const Costing *costing, Opcode op, TypeRef type)
{
    const Candidate *loop = costing->loop;
    Operation operation = {op, type, type, TYPE_VOID};
    if (op == OP_FMULADD) {
        operation.op = OP_FMUL;
        Cost product = target_cost(loop->subtarget, operation);
        return product == COST_IMPOSSIBLE ? product : product + 1;
    }
    if (op >= OP_SDIV && op <= OP_UREM && has_constant_right(loop, costing->node)) {
        operation.op = op == OP_SDIV || op == OP_SREM ? OP_SMUL_HIGH : OP_UMUL_HIGH;
        if (target_covers(loop->subtarget, operation) || target_expands(loop->subtarget, operation))
            return cost_or(loop, operation, EXPANDED_COST) + EXPANDED_COST;
        operation.op = op;
    }
    if (op >= OP_SHL && op <= OP_ASHR && has_constant_right(loop, costing->node))
        return 1;
    return cost_or(loop, operation,
                   target_expands(loop->subtarget, operation) ? EXPANDED_COST : COST_IMPOSSIBLE);
}

static Cost arithmetic_cost(Costing *costing, Opcode op, TypeRef lane)
{
    Parts parts = parts_of(costing, lane);
    Cost each = parts.count ? part_cost(costing, op, parts.type) : COST_IMPOSSIBLE;
    return each == COST_IMPOSSIBLE ? scalarised(costing, costing->node->operand_count + 1)
                                   : each * parts.count;
}

static Cost comparison_cost(Costing *costing, Opcode op, TypeRef lane)
{
    Subtarget *subtarget = costing->loop->subtarget;
    Parts parts = parts_of(costing, lane);
    Opcode basic = type_is_float(lane) ? OP_FOGT : OP_SGT;
    if (!parts.count || !(target_compares(subtarget, basic, parts.type) ||
                          target_compares(subtarget, opcode_swapped(basic), parts.type)))
        return scalarised(costing, 3);
    bool is_direct = target_compares(subtarget, op, parts.type) ||
                     target_compares(subtarget, opcode_swapped(op), parts.type);
    return parts.count * (is_direct ? 1 : 2);
}

static bool computes_floats(const Costing *costing, TypeRef lane)
{
    Parts parts = parts_of(costing, lane);
    return parts.count && target_covers(costing->loop->subtarget,
                                        (Operation){OP_FADD, parts.type, parts.type, TYPE_VOID});
}

/* Between an integer and a float, it is made at the float's width. */
static Cost conversion_cost(Costing *costing, Opcode op, TypeRef from, TypeRef to)
{
    if (op == OP_BITCAST || op == OP_PTRTOINT || op == OP_INTTOPTR)
        return resize_cost(costing, from, to);
    TypeRef real = type_is_float(from) ? from : to;
    bool is_plain = op == OP_FPEXT || op == OP_FPTRUNC || op == OP_FPTOSI || op == OP_FPTOUI ||
                    op == OP_SITOFP || op == OP_UITOFP;
    if (!is_plain || !computes_floats(costing, real) ||
        (type_is_float(to) && !computes_floats(costing, to)))
        return scalarised(costing, 2);
    return simple_cost(costing, real) + resize_cost(costing, from, to);
}

static bool covers_access(const Costing *costing, Opcode op, TypeRef type, TypeRef address)
{
    return type && target_covers(costing->loop->subtarget,
                                 opcode_is_store(op) ? (Operation){op, TYPE_VOID, type, type}
                                                     : (Operation){op, type, address, type});
}

static Cost whole_access_cost(Costing *costing, const Access *access, Parts parts)
{
    uint64_t alignment = UINT64_C(1) << access->node->memory.alignment_log2;
    if (!parts.count || (!costing->shape.is_scalable &&
                         !target_allows_access(costing->loop->subtarget, parts.type, alignment)))
        return scalarised(costing, 1);
    return type_lanes(parts.type) > costing->shape.lanes ? EXPANDED_COST : parts.count;
}

static Cost scattered_cost(Costing *costing, const Access *access)
{
    Parts addresses = parts_of(costing, TYPE_POINTER);
    if (covers_access(costing, access->is_store ? OP_SCATTER : OP_GATHER, addresses.type,
                      addresses.type))
        return costing->shape.lanes * (costing->shape.is_scalable ? 2 : 1) + addresses.count;
    costing->estimate.emulates_masks = true;
    return scalarised(costing, access->is_conditional ? 4 : 2);
}

static Cost consecutive_cost(Costing *costing, const Access *access)
{
    TypeRef lane = access->node->memory.type;
    Parts parts = parts_of(costing, lane);
    Cost cost = access->address.step < 0 ? 2 * simple_cost(costing, lane) : 0;
    if (!access->is_conditional && costing->shape.ending != ENDING_MASK)
        return cost + whole_access_cost(costing, access, parts);
    /* The question is of an aligned access, so a store counts only beside a load. */
    TypeRef address = costing->loop->subtarget->address_type;
    if (covers_access(costing, OP_MASKED_LOAD, parts.type, address) &&
        covers_access(costing, OP_MASKED_STORE, parts.type, address))
        return cost + parts.count;
    costing->estimate.emulates_masks = true;
    return cost + scalarised(costing, 3);
}

/* Each field pays its share of the group. */
static Cost field_cost(Costing *costing, const Access *access)
{
    const FieldGroup *group = access->group;
    uint32_t used = 0;
    for (uint32_t i = 0; i < group->factor; i++)
        used += group->fields[i] != NULL;
    Parts parts = parts_of(costing, type_integer((unsigned)access->size * CHAR_BIT));
    Cost cost = whole_access_cost(costing, access, parts) * group->factor / MAXIMUM(used, 1U);
    Opcode op = (access->is_store ? OP_STORE_FIELDS2 : OP_LOAD_FIELDS2) + group->factor - 2;
    bool is_whole = type_lanes(parts.type) <= costing->shape.lanes &&
                    type_width(parts.type) == access->size * CHAR_BIT;
    costing->estimate.emulates_masks = true;
    if (is_whole && covers_access(costing, op, parts.type, costing->loop->subtarget->address_type))
        return cost;
    if (costing->shape.is_scalable || !parts.count)
        return scalarised(costing, 1);
    return cost +
           parts.count * (is_power_of_two(group->factor) ? group->factor - 1 : 2 * group->factor);
}

static Cost access_cost(Costing *costing, const Access *access)
{
    switch (access->kind) {
    case ACCESS_INVARIANT:
        return 1 + simple_cost(costing, access->node->memory.type);
    case ACCESS_CONSECUTIVE:
        return consecutive_cost(costing, access);
    case ACCESS_FIELD:
        return field_cost(costing, access);
    default:
        return scattered_cost(costing, access);
    }
}

static Cost ordered_sum_cost(Costing *costing, const Item *item)
{
    TypeRef lane = item->lane;
    costing->node = node_at(costing->loop->function, item->carried->next);
    Parts parts = parts_of(costing, lane);
    if (!parts.count || !target_covers(costing->loop->subtarget,
                                       (Operation){OP_FADD_IN_ORDER, lane, parts.type, TYPE_VOID}))
        return scalarised(costing, 1);
    return costing->shape.lanes;
}

static Cost carried_cost(Costing *costing, const Item *item)
{
    switch (item->carried->kind) {
    case CARRIED_INDUCTION:
    case CARRIED_RECURRENCE:
        return simple_cost(costing, item->lane);
    case CARRIED_ORDERED:
        return ordered_sum_cost(costing, item);
    case CARRIED_LAST_MATCH:
        return 2 * simple_cost(costing, TYPE_POINTER);
    default:
        if (costing->shape.is_scalable &&
            (item->carried->op == OP_MUL || item->carried->op == OP_FMUL))
            return scalarised(costing, 1);
        return 0;
    }
}

static TypeRef operand_lane(const Candidate *loop, const Node *node, uint32_t index)
{
    ValueRef operand = node_operand(loop->function, node, index);
    return is_invariant(loop, operand) ? value_type(loop->function, operand)
                                       : item_of(loop, operand)->lane;
}

static bool fits_half(const Candidate *loop, const Node *node, unsigned width)
{
    if (node->op == OP_CONSTANT)
        return sign_extend(node->bits, width / 2) == sign_extend(node->bits, width);
    return (node->op == OP_SEXT || node->op == OP_ZEXT) &&
           type_width(operand_node(loop->function, node, 0)->type) <= width / 2;
}

/* The normaliser multiplies the halves, where that is cheaper. */
static Cost product_cost(Costing *costing, const Item *item)
{
    const Candidate *loop = costing->loop;
    unsigned width = type_width(item->lane);
    if (width <= CHAR_BIT || !parts_of(costing, item->lane).count ||
        !fits_half(loop, operand_node(loop->function, item->node, 0), width) ||
        !fits_half(loop, operand_node(loop->function, item->node, 1), width))
        return arithmetic_cost(costing, OP_MUL, item->lane);
    Cost by_halves = 2 * arithmetic_cost(costing, OP_MUL, type_integer(width / 2));
    Cost whole = arithmetic_cost(costing, OP_MUL, item->lane);
    return MINIMUM(by_halves, whole);
}

static Cost item_cost(Costing *costing, const Item *item)
{
    const Node *node = item->node;
    if (item->access)
        return access_cost(costing, item->access);
    if (is_header_phi(costing->loop, node))
        return carried_cost(costing, item);
    TypeRef first = operand_lane(costing->loop, node, 0);
    switch (node->op) {
    case OP_FREEZE:
        return 0;
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT:
        return first == TYPE_I1 || item->lane == TYPE_I1
                   ? simple_cost(costing, MAXIMUM(first, item->lane))
                   : resize_cost(costing, first, item->lane);
    case OP_PHI:
    case OP_ELEMENT_ADDRESS:
        return node->operand_count * simple_cost(costing, item->lane);
    case OP_SELECT:
        return simple_cost(costing, item->lane);
    case OP_MUL:
        return product_cost(costing, item);
    default:
        break;
    }
    if (opcode_info[node->op].shape == SHAPE_CONVERSION)
        return conversion_cost(costing, node->op, first, item->lane);
    if (opcode_is_integer_comparison(node->op) || opcode_is_float_comparison(node->op))
        return comparison_cost(costing, node->op, first);
    return arithmetic_cost(costing, node->op, item->lane);
}

static uint32_t vector_register_count(const Costing *costing, TypeRef type)
{
    const Subtarget *subtarget = costing->loop->subtarget;
    const uint64_t *members = subtarget->class_members[subtarget_home_class(subtarget, type)];
    uint32_t count = 0;
    for (size_t i = 0; i < words_for_bits(subtarget->tables->registers.count); i++)
        count += population_count(members[i]);
    return count;
}

/* An extension is taken to be made by its users, from its operand. */
static Parts registers_of(const Costing *costing, const Item *item)
{
    Opcode op = item->node->op;
    TypeRef lane =
        op == OP_ZEXT || op == OP_SEXT ? operand_lane(costing->loop, item->node, 0) : item->lane;
    return lane == TYPE_VOID ? (Parts){0} : parts_of(costing, lane);
}

/* Sweeps back through the schedule, counting the registers that are live. */
static Cost spill_cost(const Costing *costing)
{
    const Candidate *loop = costing->loop;
    Map live = {0};
    uint32_t invariants = 0;
    int64_t current = 0;
    int64_t most = 0;
    uint32_t available = UINT16_MAX;
    ARRAY_EACH(const Carried, carried, &loop->carried) {
        if (carried->kind == CARRIED_INDUCTION || is_invariant(loop, carried->next) ||
            map_get(&live, carried->next))
            continue;
        map_set(loop->scratch, &live, carried->next, 1);
        current += registers_of(costing, item_of(loop, carried->next)).count;
    }
    for (uint32_t position = loop->schedule.count; position--;) {
        const Item *item = loop->schedule.items[position];
        if (!item->is_needed || is_header_phi(loop, item->node))
            continue;
        Parts parts = registers_of(costing, item);
        if (parts.count)
            available = MINIMUM(available, vector_register_count(costing, parts.type));
        current -= map_get(&live, item->value) ? parts.count : 0;
        for (uint32_t i = 0; i < item->node->operand_count; i++) {
            ValueRef operand = node_operand(loop->function, item->node, i);
            const Item *source = item_of(loop, operand);
            if (map_get(&live, operand) || (item->access && i == item->access->is_store))
                continue;
            map_set(loop->scratch, &live, operand, 1);
            if (source && source->is_needed)
                current += registers_of(costing, source).count;
            else
                invariants += item->node->op < OP_SHL || item->node->op > OP_ASHR;
        }
        most = MAXIMUM(most, current);
    }
    return SPILL_COST * (Cost)MAXIMUM(most + invariants - available, 0);
}

Estimate vector_cost(const Candidate *loop, VectorLoop shape)
{
    Costing costing = {.loop = loop, .shape = shape, .node = loop->branch};
    Cost cost = LOOP_COST + (shape.ending != ENDING_STOP);
    ARRAY_EACH(const Item, item, &loop->items) {
        costing.node = item->node;
        if (!item->is_needed)
            continue;
        cost += item_cost(&costing, item);
        if (shape.is_scalable && item->lane != TYPE_VOID && !parts_of(&costing, item->lane).count)
            scalarised(&costing, 0);
    }
    costing.estimate.spill_cost = spill_cost(&costing);
    costing.estimate.cost = cost + costing.estimate.spill_cost;
    return costing.estimate;
}
