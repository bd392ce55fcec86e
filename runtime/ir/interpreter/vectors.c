/* The pure operations of docs/vectors.md, and shuffles. Each lane keeps its own poison. */
#include "runtime/ir/interpreter/evaluate.h"
#include "runtime/ir/interpreter/plan.h"
#include "runtime/ir/interpreter/scalar.h"

#define NO_LANE UINT64_MAX

typedef struct Step {
    Interpreter *interpreter;
    const Frame *frame;
    const Node *node;
    TypeRef source;        /* the first operand's type */
    uint64_t source_lanes; /* and how many lanes it has at this vscale */
} Step;

static TypeRef type_at(const Step *step, uint32_t index)
{
    return frame_operand_type(step->frame, step->node, index);
}

static const Cell *lane_at(const Step *step, uint32_t index, uint64_t lane)
{
    return operand_lane(step->interpreter, step->frame, step->node, index, lane);
}

/* NO_LANE for one that is not defined. */
static uint64_t index_at(const Step *step, uint32_t index, uint64_t lane)
{
    const Cell *value = lane_at(step, index, lane);
    unsigned width = type_width(type_at(step, index));
    if (scalar_is_uncertain(value, width))
        return NO_LANE;
    return wide_clamp(value + CELL_BITS, width, NO_LANE);
}

static uint64_t piece_start(const Step *step, TypeRef piece)
{
    return index_at(step, step->node->operand_count - 1, 0) *
           (type_is_scalable(piece) ? step->interpreter->vscale : 1);
}

/* Follows a lane of the result back through the stages of the network. */
static uint64_t routed_lane(const Step *step, uint64_t lane)
{
    for (uint64_t stage = 1; stage < step->source_lanes; stage *= 2) {
        uint64_t distance =
            step->node->op == OP_ROUTE_DOWN ? stage : step->source_lanes / 2 / stage;
        uint64_t control = index_at(step, 1, lane);
        if (control == NO_LANE)
            return NO_LANE;
        lane ^= control & distance;
    }
    return lane;
}

static uint64_t spliced_lane(const Step *step, uint64_t lane)
{
    int64_t count = (int64_t)step->source_lanes;
    int64_t offset = sign_extend(lane_at(step, 2, 0)[CELL_BITS], type_width(type_at(step, 2)));
    if (offset < -count || offset > count)
        return NO_LANE;
    return (uint64_t)(offset < 0 ? count + offset : offset) + lane;
}

static uint64_t inserted_lane(const Step *step, uint64_t lane)
{
    TypeRef piece = type_at(step, 1);
    uint64_t start = piece_start(step, piece);
    uint64_t count = lane_count(step->interpreter, piece);
    if (start >= step->source_lanes || start + count > step->source_lanes)
        return NO_LANE;
    return lane - start < count ? step->source_lanes + lane - start : lane;
}

static uint64_t below(uint64_t lane, uint64_t limit)
{
    return lane < limit ? lane : NO_LANE;
}

/* Where a lane of the result comes from, counting on from the first operand into the second. */
static uint64_t source_lane(const Step *step, uint64_t lane)
{
    Opcode op = step->node->op;
    uint64_t count = step->source_lanes;
    switch (op) {
    case OP_SHUFFLE:
    case OP_LOOK_UP_PAIR:
        return below(index_at(step, 2, lane), 2 * count);
    case OP_LOOK_UP:
    case OP_EXTRACT_LANE:
        return below(index_at(step, 1, lane), count);
    case OP_EXTRACT_VECTOR:
        return below(piece_start(step, step->node->type) + lane, count);
    case OP_INSERT_LANE:
    case OP_INSERT_VECTOR:
        return inserted_lane(step, lane);
    case OP_SPLAT:
        return 0;
    case OP_SEXT_UPPER:
    case OP_ZEXT_UPPER:
    case OP_FPEXT_UPPER:
        return count / 2 + lane;
    case OP_REVERSE:
        return count - 1 - lane;
    case OP_SPLICE:
        return spliced_lane(step, lane);
    case OP_ZIP_LOWER:
    case OP_ZIP_UPPER:
        lane += op == OP_ZIP_UPPER ? count : 0;
        return lane % 2 * count + lane / 2;
    case OP_UNZIP_EVEN:
    case OP_UNZIP_ODD:
        return 2 * lane + (op == OP_UNZIP_ODD);
    case OP_ROUTE_DOWN:
    case OP_ROUTE_UP:
        return routed_lane(step, lane);
    default:
        return lane;
    }
}

static Opcode extension_of(Opcode op)
{
    if (op == OP_SEXT_LOWER || op == OP_SEXT_UPPER)
        return OP_SEXT;
    return op == OP_ZEXT_LOWER || op == OP_ZEXT_UPPER ? OP_ZEXT : OP_ANYEXT;
}

static void move_lanes(const Step *step, Cell *result)
{
    Interpreter *interpreter = step->interpreter;
    TypeRef type = step->node->type;
    unsigned width = scalar_width(interpreter, type);
    for (uint64_t lane = 0; lane < lane_count(interpreter, type); lane++) {
        uint64_t from = source_lane(step, lane);
        uint32_t operand = from >= step->source_lanes;
        if (from == NO_LANE)
            make_poison(interpreter, result, width);
        else
            scalar_resize(interpreter, extension_of(step->node->op), type_at(step, operand),
                          lane_at(step, operand, from - operand * step->source_lanes), type,
                          result);
        result += scalar_cell_count(width);
    }
}

/* Always from lane 0 up. */
static void reduce(const Step *step, Cell *result)
{
    Interpreter *interpreter = step->interpreter;
    TypeRef type = type_lane(step->source);
    uint32_t has_start = step->node->operand_count - 1;
    Cell so_far[SCALAR_CELL_LIMIT];
    Cell combined[SCALAR_CELL_LIMIT];
    size_t count = scalar_cell_count(type_width(type));
    cells_copy(so_far, lane_at(step, has_start, 0), count);
    for (uint64_t lane = !has_start; lane < step->source_lanes; lane++) {
        ScalarStep combination = {.operation = {.op = opcode_of_reduction(step->node->op),
                                                .type = type,
                                                .operand_type = type},
                                  .flags = step->node->flags,
                                  .operands = {so_far, lane_at(step, 0, lane)},
                                  .widths = {type_width(type), type_width(type)}};
        scalar_compute(interpreter, &combination, combined);
        cells_copy(so_far, combined, count);
    }
    scalar_resize(interpreter, OP_ANYEXT, type, so_far, step->node->type, result);
}

static void take_last_active(const Step *step, Cell *result)
{
    Interpreter *interpreter = step->interpreter;
    uint64_t end = step->source_lanes;
    while (end && !index_at(step, 1, end - 1))
        end--;
    if (end && scalar_is_uncertain(lane_at(step, 1, end - 1), type_width(type_at(step, 1))))
        make_poison(interpreter, result, scalar_width(interpreter, step->node->type));
    else
        scalar_resize(interpreter, OP_ANYEXT, step->source,
                      lane_at(step, 0, (end ? end : step->source_lanes) - 1), step->node->type,
                      result);
}

/* From a lane of the mask that is not defined, the rest of the result is poison. */
static void compress_lanes(const Step *step, Cell *result)
{
    unsigned width = scalar_width(step->interpreter, step->source);
    size_t size = scalar_cell_count(width);
    const Cell *end = result + step->source_lanes * size;
    bool is_known = true;
    for (uint64_t lane = 0; is_known && lane < step->source_lanes; lane++) {
        is_known = !scalar_is_uncertain(lane_at(step, 1, lane), type_width(type_at(step, 1)));
        if (is_known && index_at(step, 1, lane)) {
            cells_copy(result, lane_at(step, 0, lane), size);
            result += size;
        }
    }
    for (; result < end; result += size) {
        if (is_known)
            scalar_set(result, 0, width);
        else
            make_poison(step->interpreter, result, width);
    }
}

/* Lane `i` holds if `i` is less than the saturated difference. */
static void mark_active_lanes(const Step *step, Cell *result)
{
    Interpreter *interpreter = step->interpreter;
    unsigned width = type_width(step->node->type);
    unsigned source_width = type_width(step->source);
    Cell left[SCALAR_CELL_LIMIT];
    scalar_apply(interpreter, OP_USUB_SAT, step->source, step->source,
                 (const Cell *[]){lane_at(step, 1, 0), lane_at(step, 0, 0)}, left);
    uint64_t count = wide_clamp(left + CELL_BITS, source_width, UINT64_MAX);
    for (uint64_t lane = 0; lane < lane_count(interpreter, step->node->type); lane++) {
        scalar_set_poison(result, left[CELL_POISON], width);
        if (scalar_has_undefined_bits(left, source_width))
            make_undefined(interpreter, result, width);
        else if (lane < count)
            wide_set_signed(result + CELL_BITS, -1, width);
        result += scalar_cell_count(width);
    }
}

static void count_lanes(Interpreter *interpreter, TypeRef type, Cell *result)
{
    unsigned width = type_width(type);
    for (uint64_t lane = 0; lane < lane_count(interpreter, type); lane++)
        scalar_set(result + lane * scalar_cell_count(width), lane, width);
}

static void scale(const Step *step, Cell *result)
{
    Cell vscale[SCALAR_CELL_LIMIT];
    scalar_set(vscale, step->interpreter->vscale, type_width(step->source));
    scalar_apply(step->interpreter, OP_MUL, step->source, step->source,
                 (const Cell *[]){lane_at(step, 0, 0), vscale}, result);
}

void evaluate_vector(Interpreter *interpreter, const Frame *frame, const Node *node, Cell *result)
{
    if (node->op == OP_STEP_VECTOR) {
        count_lanes(interpreter, node->type, result);
        return;
    }
    Step step = {.interpreter = interpreter, .frame = frame, .node = node};
    step.source = type_at(&step, 0);
    step.source_lanes = lane_count(interpreter, step.source);
    if (node->op == OP_PERMUTE)
        refuse_node(interpreter, node);
    else if (node->op == OP_VSCALE)
        scale(&step, result);
    else if (node->op == OP_ACTIVE_LANES)
        mark_active_lanes(&step, result);
    else if (node->op == OP_LAST_ACTIVE)
        take_last_active(&step, result);
    else if (node->op == OP_COMPRESS)
        compress_lanes(&step, result);
    else if (opcode_of_reduction(node->op))
        reduce(&step, result);
    else
        move_lanes(&step, result);
}
