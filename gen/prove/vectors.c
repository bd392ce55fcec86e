/* The pure operations of docs/vectors.md, on symbolic lanes. */
#include "gen/prove/execution.h"
#include "runtime/support/bits.h"

enum { INDEX_BITS = 64 };

static Formula index_of(Execution *execution, Lane lane, bool is_signed)
{
    return formula_resized(execution->z3, lane.bits, INDEX_BITS, is_signed);
}

static Formula exceeds(Z3_context z3, Formula index, uint64_t most)
{
    uint64_t number;
    if (Z3_is_numeral_ast(z3, index) && Z3_get_numeral_uint64(z3, index, &number))
        return number > most ? Z3_mk_true(z3) : NULL;
    return Z3_mk_bvugt(z3, index, formula_number(z3, most, INDEX_BITS));
}

static Symbolic end_to_end(Execution *execution, Symbolic first, Symbolic second)
{
    Symbolic both = symbolic_create(execution, first.type, 2);
    memcpy(both.lanes, first.lanes, first.count * sizeof(Lane));
    memcpy(both.lanes + first.count, second.lanes, first.count * sizeof(Lane));
    return both;
}

/* Takes `count` lanes from `start` on, through a barrel shifter. */
static void take_window(Execution *execution, Symbolic source, Formula start, Formula start_poison,
                        Lane *taken, uint32_t count)
{
    Z3_context z3 = execution->z3;
    Lane *lanes = arena_copy(execution->arena, source.lanes, source.count * sizeof(Lane));
    for (unsigned bit = WORD_BITS - leading_zeros(source.count); bit--;) {
        uint32_t distance = 1U << bit;
        Formula moves = formula_bit(z3, start, bit);
        for (uint32_t i = 0; i + distance < source.count && i + 1 < count + distance; i++)
            lanes[i] = lane_choice(z3, moves, lanes[i + distance], lanes[i]);
    }
    for (uint32_t i = 0; i < count; i++) {
        Formula is_outside =
            i < source.count ? exceeds(z3, start, source.count - 1 - i) : Z3_mk_true(z3);
        taken[i] = lane_undefined_if(execution, lanes[i < source.count ? i : 0], is_outside);
        taken[i].poison = formula_either(z3, taken[i].poison, start_poison);
    }
}

static Formula piece_start(Execution *execution, Lane index, TypeRef piece)
{
    Z3_context z3 = execution->z3;
    Formula start = index_of(execution, index, false);
    if (type_is_scalable(piece))
        start = Z3_mk_bvmul(z3, start, formula_number(z3, execution->vscale, INDEX_BITS));
    return Z3_simplify(z3, start);
}

static void insert(Execution *execution, const Symbolic *operands, Symbolic result)
{
    Z3_context z3 = execution->z3;
    Symbolic piece = operands[1];
    Formula start = piece_start(execution, *operands[2].lanes, piece.type);
    Formula is_outside = piece.count <= result.count
                             ? exceeds(z3, start, result.count - piece.count)
                             : Z3_mk_true(z3);
    for (uint32_t i = 0; i < result.count; i++) {
        Lane lane = operands[0].lanes[i];
        for (uint32_t from = 0; from < piece.count && from <= i; from++)
            lane = lane_choice(z3, formula_equals(z3, start, i - from),
                               lane_resized(execution, piece.lanes[from], type_width(result.type)),
                               lane);
        lane.poison = formula_either(z3, lane.poison, operands[2].lanes->poison);
        result.lanes[i] = lane_undefined_if(execution, lane, is_outside);
    }
}

static void splice(Execution *execution, const Symbolic *operands, Symbolic result)
{
    Z3_context z3 = execution->z3;
    Formula offset = index_of(execution, *operands[2].lanes, true);
    Formula from_end = Z3_mk_bvadd(z3, offset, formula_number(z3, result.count, INDEX_BITS));
    Formula start =
        Z3_simplify(z3, formula_choice(z3, formula_is_negative(z3, offset), from_end, offset));
    take_window(execution, end_to_end(execution, operands[0], operands[1]), start,
                operands[2].lanes->poison, result.lanes, result.count);
    for (uint32_t i = 0; i < result.count; i++)
        result.lanes[i] =
            lane_undefined_if(execution, result.lanes[i], exceeds(z3, start, result.count));
}

static void look_up(Execution *execution, Symbolic table, Symbolic indices, Symbolic result)
{
    for (uint32_t i = 0; i < result.count; i++)
        take_window(execution, table, index_of(execution, indices.lanes[i], false),
                    indices.lanes[i].poison, &result.lanes[i], 1);
}

static Symbolic route(Execution *execution, Opcode op, Symbolic value, Symbolic controls)
{
    Z3_context z3 = execution->z3;
    for (uint32_t stage = 1; stage < value.count; stage *= 2) {
        uint32_t distance = op == OP_ROUTE_UP ? stage : value.count / 2 / stage;
        Symbolic next = symbolic_create(execution, value.type, 1);
        for (uint32_t i = 0; i < value.count; i++) {
            Formula control = index_of(execution, controls.lanes[i], false);
            next.lanes[i] = lane_choice(z3, formula_bit(z3, control, trailing_zeros(distance)),
                                        value.lanes[(i ^ distance) % value.count], value.lanes[i]);
        }
        value = next;
    }
    return value;
}

/* Integers may be combined in any order. This is the one that most targets use, and Z3 is slow to
 * see that another gives the same. */
static Lane reduce_by_halves(Execution *execution, Operation operation, Symbolic value)
{
    Lane *lanes = arena_copy(execution->arena, value.lanes, value.count * sizeof(Lane));
    for (uint32_t count = value.count; count > 1;) {
        uint32_t kept = (count + 1) / 2;
        for (uint32_t i = 0; i + kept < count; i++)
            lanes[i] = execute_on_lane(execution, operation, (Lane[]){lanes[i], lanes[i + kept]});
        count = kept;
    }
    return *lanes;
}

static Lane reduce(Execution *execution, const ExpressionStep *step, const Symbolic *operands)
{
    TypeRef type = type_lane(operands->type);
    Operation operation = {opcode_of_reduction(step->op), type, type, TYPE_VOID};
    if (type_is_integer(type))
        return reduce_by_halves(execution, operation, *operands);
    bool has_start = step->arity > 1;
    if (step->op == OP_REDUCE_FADD || step->op == OP_REDUCE_FMUL)
        execution->latitude = opcode_info[step->op].name;
    Lane so_far = lane_resized(execution, *operands[has_start].lanes, type_width(type));
    for (uint32_t i = !has_start; i < operands->count; i++)
        so_far = execute_on_lane(execution, operation, (Lane[]){so_far, operands->lanes[i]});
    return so_far;
}

static Lane last_active(Z3_context z3, Symbolic value, Symbolic mask)
{
    Lane last = value.lanes[value.count - 1];
    for (uint32_t i = 0; i < value.count; i++)
        last = lane_choice(z3, formula_bit(z3, mask.lanes[i].bits, 0), value.lanes[i], last);
    return last;
}

/* From the last lane down, each that is selected pushes the others up. */
static void compress(Z3_context z3, Symbolic value, Symbolic mask, Symbolic result)
{
    for (uint32_t i = 0; i < result.count; i++)
        result.lanes[i] = (Lane){formula_number(z3, 0, type_width(result.type)), NULL};
    for (uint32_t from = value.count; from-- > 0;) {
        Formula is_selected = formula_bit(z3, mask.lanes[from].bits, 0);
        for (uint32_t i = result.count - from; i-- > 0;)
            result.lanes[i] = lane_choice(
                z3, is_selected, i ? result.lanes[i - 1] : value.lanes[from], result.lanes[i]);
    }
}

static void mark_active_lanes(Execution *execution, const Symbolic *operands, Symbolic result)
{
    Z3_context z3 = execution->z3;
    Operation difference = {OP_USUB_SAT, operands->type, operands->type, TYPE_VOID};
    Lane count =
        execute_on_lane(execution, difference, (Lane[]){*operands[1].lanes, *operands[0].lanes});
    for (uint32_t i = 0; i < result.count; i++) {
        Formula is_active = exceeds(z3, index_of(execution, count, false), i);
        result.lanes[i] =
            (Lane){formula_mask(z3, is_active, type_width(result.type)), count.poison};
    }
}

/* Where a lane comes from, counting on from the first operand, of `count`, into the second. */
static uint32_t source_lane(const TargetTables *tables, const ExpressionStep *step, uint32_t count,
                            uint32_t lane)
{
    switch (step->op) {
    case OP_SPLAT:
        return 0;
    case OP_PERMUTE:
        return list_item(tables, tables->permutations.items[step->value].lanes, lane);
    case OP_SEXT_UPPER:
    case OP_ZEXT_UPPER:
    case OP_FPEXT_UPPER:
        return count / 2 + lane;
    case OP_REVERSE:
        return count - 1 - lane;
    case OP_ZIP_LOWER:
    case OP_ZIP_UPPER:
        lane += step->op == OP_ZIP_UPPER ? count : 0;
        return lane % 2 * count + lane / 2;
    case OP_UNZIP_EVEN:
    case OP_UNZIP_ODD:
        return 2 * lane + (step->op == OP_UNZIP_ODD);
    default:
        return lane;
    }
}

static void move_lanes(Execution *execution, const ExpressionStep *step, const Symbolic *operands,
                       Symbolic result)
{
    static const uint16_t conversions[OPCODE_COUNT] = {
        [OP_SEXT_LOWER] = OP_SEXT,     [OP_SEXT_UPPER] = OP_SEXT,   [OP_ZEXT_LOWER] = OP_ZEXT,
        [OP_ZEXT_UPPER] = OP_ZEXT,     [OP_FPEXT_LOWER] = OP_FPEXT, [OP_FPEXT_UPPER] = OP_FPEXT,
        [OP_FPTRUNC_PAIR] = OP_FPTRUNC};
    Operation conversion = {conversions[step->op] ? conversions[step->op] : OP_ANYEXT, step->type,
                            operands->type, TYPE_VOID};
    uint32_t count = operands->count;
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t from = source_lane(execution->tables, step, count, i);
        result.lanes[i] =
            execute_on_lane(execution, conversion, &operands[from / count].lanes[from % count]);
    }
}

static Lane scalar_result(Execution *execution, const ExpressionStep *step,
                          const Symbolic *operands)
{
    Lane lane;
    if (step->op == OP_LAST_ACTIVE)
        return last_active(execution->z3, operands[0], operands[1]);
    if (step->op != OP_EXTRACT_LANE)
        return reduce(execution, step, operands);
    take_window(execution, operands[0], piece_start(execution, *operands[1].lanes, step->type),
                operands[1].lanes->poison, &lane, 1);
    return lane;
}

Symbolic execute_vector_step(Execution *execution, const ExpressionStep *step,
                             const Symbolic *operands)
{
    Z3_context z3 = execution->z3;
    unsigned width = type_width(step->type);
    Symbolic result = symbolic_create(execution, step->type, 1);
    switch (step->op) {
    case OP_EXTRACT_VECTOR:
        take_window(execution, operands[0], piece_start(execution, *operands[1].lanes, step->type),
                    operands[1].lanes->poison, result.lanes, result.count);
        break;
    case OP_INSERT_LANE:
    case OP_INSERT_VECTOR:
        insert(execution, operands, result);
        break;
    case OP_SPLICE:
        splice(execution, operands, result);
        break;
    case OP_LOOK_UP:
        look_up(execution, operands[0], operands[1], result);
        break;
    case OP_LOOK_UP_PAIR:
        look_up(execution, end_to_end(execution, operands[0], operands[1]), operands[2], result);
        break;
    case OP_ROUTE_DOWN:
    case OP_ROUTE_UP:
        return route(execution, step->op, operands[0], operands[1]);
    case OP_COMPRESS:
        compress(z3, operands[0], operands[1], result);
        break;
    case OP_VSCALE:
        execution->depends_on_vscale = true;
        *result.lanes = *operands->lanes;
        result.lanes->bits =
            Z3_mk_bvmul(z3, result.lanes->bits, formula_number(z3, execution->vscale, width));
        break;
    case OP_STEP_VECTOR:
        for (uint32_t i = 0; i < result.count; i++)
            result.lanes[i].bits = formula_number(z3, i, width);
        break;
    case OP_ACTIVE_LANES:
        mark_active_lanes(execution, operands, result);
        break;
    default:
        if (type_is_vector(step->type))
            move_lanes(execution, step, operands, result);
        else
            *result.lanes =
                lane_resized(execution, scalar_result(execution, step, operands), width);
    }
    return result;
}
