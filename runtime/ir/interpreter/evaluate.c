/* The pure operations: those that arrange members here, arithmetic lane by lane. */
#include "runtime/ir/interpreter/evaluate.h"

#include "runtime/ir/builder.h"
#include "runtime/ir/interpreter/encoding.h"
#include "runtime/ir/interpreter/globals.h"
#include "runtime/ir/interpreter/plan.h"
#include "runtime/ir/interpreter/scalar.h"

void refuse_node(Interpreter *interpreter, const Node *node)
{
    const OpcodeInfo *info = &opcode_info[node->op];
    STOP(interpreter, "the interpreter cannot run '%s'",
         *info->spelling ? info->spelling : info->enumerator);
}

uint64_t defined_operand(Interpreter *interpreter, const Frame *frame, const Node *node,
                         uint32_t index, const char *role)
{
    return defined_bits(interpreter, frame_operand(frame, node, index),
                        frame_operand_type(frame, node, index), role);
}

static size_t lane_cell_count(const Interpreter *interpreter, TypeRef type)
{
    return scalar_cell_count(scalar_width(interpreter, type));
}

const Cell *operand_lane(const Interpreter *interpreter, const Frame *frame, const Node *node,
                         uint32_t index, size_t lane)
{
    TypeRef type = frame_operand_type(frame, node, index);
    const Cell *value = frame_operand(frame, node, index);
    return type_is_vector(type) ? value + lane * lane_cell_count(interpreter, type) : value;
}

void apply_float_flags(Interpreter *interpreter, const Node *node, Cell *value)
{
    if (!node->flags || !type_is_float(node->type))
        return;
    unsigned width = type_width(node->type);
    for (unsigned lane = lane_count(interpreter, node->type); lane--;
         value += scalar_cell_count(width))
        if (float_is_excluded(node->flags, type_lane(node->type), value + CELL_BITS))
            make_poison(interpreter, value, width);
}

static ScalarStep describe_step(const Interpreter *interpreter, const Frame *frame,
                                const Node *node, TypeRef type)
{
    bool is_address_cast =
        node->op == OP_PTRTOINT || node->op == OP_INTTOPTR || node->op == OP_ADDRSPACECAST;
    ScalarStep step = {
        .operation = {.op = is_address_cast ? OP_ZEXT : node->op,
                      .type = scalar_type(interpreter, type),
                      .operand_type = scalar_type(interpreter, frame_operand_type(frame, node, 0))},
        .flags = node->flags};
    if (opcode_has(node->op, PROPERTY_DETAILED))
        step.operation.detail_type = type_lane(node->detail_type);
    for (uint32_t i = 0; i < node->operand_count; i++) {
        step.operands[i] = frame_operand(frame, node, i);
        step.widths[i] = scalar_width(interpreter, frame_operand_type(frame, node, i));
    }
    return step;
}

static void move_to_lane(const Interpreter *interpreter, const Frame *frame, const Node *node,
                         size_t lane, ScalarStep *step)
{
    for (uint32_t i = 0; lane && i < node->operand_count; i++)
        step->operands[i] = operand_lane(interpreter, frame, node, i, lane);
}

static void compute_lanes(Interpreter *interpreter, const Frame *frame, const Node *node,
                          Cell *result)
{
    ScalarStep step = describe_step(interpreter, frame, node, node->type);
    for (size_t lane = 0; lane < lane_count(interpreter, node->type); lane++) {
        move_to_lane(interpreter, frame, node, lane, &step);
        scalar_compute(interpreter, &step,
                       result + lane * lane_cell_count(interpreter, node->type));
    }
}

static void compare_to_integers(Interpreter *interpreter, const Frame *frame, const Node *node,
                                Cell *result)
{
    ScalarStep step = describe_step(interpreter, frame, node, TYPE_I1);
    for (size_t lane = 0; lane < lane_count(interpreter, node->type); lane++) {
        Cell truth[WORD_CELL_COUNT];
        move_to_lane(interpreter, frame, node, lane, &step);
        scalar_compute(interpreter, &step, truth);
        scalar_resize(interpreter, OP_SEXT, TYPE_I1, truth, node->type,
                      result + lane * lane_cell_count(interpreter, node->type));
    }
}

static void compute_pairs(Interpreter *interpreter, const Frame *frame, const Node *node,
                          Cell *result)
{
    TypeRef type = type_member(&interpreter->module->types, node->type, 0);
    unsigned width = type_width(type);
    unsigned lanes = lane_count(interpreter, type);
    ScalarStep step = describe_step(interpreter, frame, node, type);
    Cell both[2 * SCALAR_CELL_LIMIT];
    for (size_t lane = 0; lane < lanes; lane++) {
        move_to_lane(interpreter, frame, node, lane, &step);
        scalar_compute(interpreter, &step, both);
        for (unsigned i = 0; i < 2; i++) {
            Cell *half = result + ((size_t)i * lanes + lane) * scalar_cell_count(width);
            half[CELL_POISON] = both[CELL_POISON];
            wide_extract(half + CELL_BITS, width, both + CELL_BITS, 2 * width, i * width);
            wide_extract(half + undefined_cell(width), width, both + undefined_cell(2 * width),
                         2 * width, i * width);
        }
    }
}

/* Goes through memory, which is how the Language Reference defines it. */
static void reinterpret(Interpreter *interpreter, TypeRef from, const Cell *value, TypeRef to,
                        Cell *result)
{
    Object object = {.size = stored_size(interpreter, from)};
    object.storage = storage_take(interpreter, object.size * PLANE_COUNT);
    value_encode(interpreter, object_span(&object, 0), from, value);
    value_decode(interpreter, object_span(&object, 0), to, result);
    storage_give_back(interpreter, object.storage, object.size * PLANE_COUNT);
}

static void choose(Interpreter *interpreter, const Frame *frame, const Node *node, Cell *result)
{
    TypeRef condition_type = frame_operand_type(frame, node, 0);
    TypeRef type = type_is_vector(condition_type) ? type_lane(node->type) : node->type;
    size_t count = value_cell_count(interpreter, type);
    for (size_t lane = 0; lane < lane_count(interpreter, condition_type); lane++) {
        const Cell *condition = operand_lane(interpreter, frame, node, 0, lane);
        const Cell *if_true = frame_operand(frame, node, 1) + lane * count;
        const Cell *if_false = frame_operand(frame, node, 2) + lane * count;
        Cell *chosen = result + lane * count;
        cells_copy(chosen, condition[CELL_BITS] ? if_true : if_false, count);
        if (condition[CELL_POISON])
            value_each_scalar(interpreter, type, chosen, make_poison);
        else if (scalar_has_undefined_bits(condition, 1) &&
                 memcmp(if_true, if_false, count * sizeof(Cell)) != 0)
            value_each_scalar(interpreter, type, chosen, make_undefined);
    }
    apply_float_flags(interpreter, node, result);
}

/* Puts an operand at the start of `result`, and yields where it ends. */
static Cell *put_operand(const Frame *frame, const Node *node, uint32_t index, Cell *result)
{
    ValueRef operand = node_operand(frame->plan->function, node, index);
    uint32_t count = frame->plan->places[operand].cell_count;
    cells_copy(result, frame_value(frame, operand), count);
    return result + count;
}

static void evaluate_leaf(Interpreter *interpreter, const Node *node, Cell *result)
{
    unsigned width = scalar_width(interpreter, node->type);
    switch (node->op) {
    case OP_CONSTANT:
        scalar_set(result, constant_words_of(node)[0], width);
        if (width > WORD_BITS)
            wide_copy(result + CELL_BITS, constant_words_of(node), width);
        break;
    case OP_UNDEF:
        value_each_scalar(interpreter, node->type, result, make_undefined);
        break;
    case OP_POISON:
        value_each_scalar(interpreter, node->type, result, make_poison);
        break;
    case OP_ZERO:
        value_each_scalar(interpreter, node->type, result, make_zero);
        break;
    case OP_BYTES:
        for (uint64_t i = type_member_count(&interpreter->module->types, node->type); i--;)
            scalar_set(result + i * WORD_CELL_COUNT, (uint8_t)node->bytes[i], BYTE_BITS);
        break;
    case OP_SYMBOL:
        scalar_set(result,
                   symbol_address(interpreter, node->address.symbol) +
                       (uint64_t)node->address.offset,
                   width);
        break;
    default:
        refuse_node(interpreter, node);
    }
}

static void evaluate_special(Interpreter *interpreter, const Frame *frame, const Node *node,
                             Cell *result)
{
    switch (node->op) {
    case OP_COMPOSE:
        for (uint32_t i = 0; i < node->operand_count; i++)
            result = put_operand(frame, node, i, result);
        break;
    case OP_FREEZE:
        put_operand(frame, node, 0, result);
        value_each_scalar(interpreter, node->type, result, make_frozen);
        break;
    case OP_EXTRACT_VALUE:
        cells_copy(
            result,
            frame_operand(frame, node, 0) +
                value_member_cell(interpreter, frame_operand_type(frame, node, 0), node->index),
            value_cell_count(interpreter, node->type));
        break;
    case OP_INSERT_VALUE:
        put_operand(frame, node, 0, result);
        put_operand(frame, node, 1,
                    result + value_member_cell(interpreter, node->type, node->index));
        break;
    case OP_ELEMENT_ADDRESS:
        evaluate_element_address(interpreter, frame, node, result);
        break;
    case OP_IS_FPCLASS:
        compute_lanes(interpreter, frame, node, result);
        break;
    default:
        evaluate_leaf(interpreter, node, result);
    }
}

void evaluate_node(Interpreter *interpreter, const Frame *frame, const Node *node, Cell *result)
{
    Shape shape = opcode_info[node->op].shape;
    if (shape == SHAPE_VECTOR || node->op == OP_SHUFFLE)
        evaluate_vector(interpreter, frame, node, result);
    else if (shape == SHAPE_SPECIAL)
        evaluate_special(interpreter, frame, node, result);
    else if ((shape == SHAPE_TEST || shape == SHAPE_FLOAT_TEST) && type_lane(node->type) != TYPE_I1)
        compare_to_integers(interpreter, frame, node, result);
    else if (shape == SHAPE_SELECT)
        choose(interpreter, frame, node, result);
    else if (shape == SHAPE_PAIR || shape == SHAPE_SPLIT)
        compute_pairs(interpreter, frame, node, result);
    else if (node->op == OP_BITCAST &&
             lane_count(interpreter, node->type) !=
                 lane_count(interpreter, frame_operand_type(frame, node, 0)))
        reinterpret(interpreter, frame_operand_type(frame, node, 0), frame_operand(frame, node, 0),
                    node->type, result);
    else if (node->op == OP_ALIGNMENT_OF || node->op == OP_IS_LOCAL)
        refuse_node(interpreter, node);
    else
        compute_lanes(interpreter, frame, node, result);
}
