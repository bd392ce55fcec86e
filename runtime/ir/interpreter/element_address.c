/* getelementptr, and the ways in which `inbounds`, `nusw` and `nuw` make it poison. */
#include "runtime/ir/interpreter/encoding.h"
#include "runtime/ir/interpreter/evaluate.h"
#include "runtime/ir/interpreter/plan.h"
#include "runtime/ir/interpreter/scalar.h"

/* An address on its way through the indices. */
typedef struct Walk {
    Interpreter *interpreter;
    unsigned flags;
    TypeRef address_type;
    uint64_t base;
    uint64_t address;
    uint64_t offset; /* the sum so far */
    bool is_poison;
} Walk;

static uint64_t compute(const Walk *walk, Opcode op, uint64_t left, uint64_t right)
{
    TypeRef type = walk->address_type;
    Operation operation = {.op = op,
                           .type = opcode_info[op].shape == SHAPE_TEST ? TYPE_I1 : type,
                           .operand_type = type};
    return fold_integer(&operation, (uint64_t[]){left, right});
}

static void add_offset(Walk *walk, uint64_t index, uint64_t stride)
{
    stride &= low_mask(type_width(walk->address_type));
    uint64_t offset = compute(walk, OP_MUL, index, stride);
    uint64_t address = compute(walk, OP_ADD, walk->address, offset);
    if (walk->flags & FLAG_NSW)
        walk->is_poison |= compute(walk, OP_SMUL_OVERFLOWS, index, stride) ||
                           compute(walk, OP_SADD_OVERFLOWS, walk->offset, offset) ||
                           (address < walk->address) != compute(walk, OP_SLT, offset, 0);
    if (walk->flags & FLAG_NUW)
        walk->is_poison |=
            compute(walk, OP_UMUL_OVERFLOWS, index, stride) || address < walk->address;
    if (walk->flags & FLAG_INBOUNDS && offset) {
        /* A pointer to a dead or external object has bounds too, but they are not known. */
        const Object *object = object_find(walk->interpreter, walk->base);
        bool has_bounds = object && object->kind != OBJECT_EXTERNAL && object->kind != OBJECT_CODE;
        walk->is_poison |= has_bounds ? address - object->address > object->size : !walk->base;
    }
    walk->offset = compute(walk, OP_ADD, walk->offset, offset);
    walk->address = address;
}

/* Yields the index at the width of an address. */
static uint64_t resize_index(Walk *walk, const Cell *index, TypeRef type)
{
    unsigned width = type_width(type);
    unsigned address_width = type_width(walk->address_type);
    if (width <= address_width)
        return (uint64_t)sign_extend(index[CELL_BITS], width) & low_mask(address_width);
    ScalarStep step = {
        .operation = {.op = OP_TRUNC, .type = walk->address_type, .operand_type = type_lane(type)},
        .flags = walk->flags,
        .operands = {index},
        .widths = {width}};
    Cell narrow[WORD_CELL_COUNT];
    scalar_compute(walk->interpreter, &step, narrow);
    walk->is_poison |= narrow[CELL_POISON] != 0;
    return narrow[CELL_BITS];
}

static void walk_indices(Walk *walk, const Frame *frame, const Node *node, size_t lane)
{
    Interpreter *interpreter = walk->interpreter;
    const TypeTable *types = &interpreter->module->types;
    TypeRef type = node->detail_type;
    for (uint32_t i = 1; i < node->operand_count; i++) {
        uint64_t index = resize_index(walk, operand_lane(interpreter, frame, node, i, lane),
                                      frame_operand_type(frame, node, i));
        if (i > 1 && type_kind(type) == KIND_STRUCT) {
            add_offset(walk, 1, member_offset(interpreter, type, index));
            type = type_member(types, type, index);
            continue;
        }
        if (i > 1)
            type = type_is_aggregate(type) ? type_member(types, type, 0) : type_lane(type);
        if (index)
            add_offset(walk, index, allocated_size(interpreter, type));
    }
}

static void evaluate_lane(Interpreter *interpreter, const Frame *frame, const Node *node,
                          size_t lane, Cell *result)
{
    unsigned width = interpreter->layout->pointer_width;
    bool is_undefined = false;
    for (uint32_t i = 0; i < node->operand_count; i++) {
        const Cell *operand = operand_lane(interpreter, frame, node, i, lane);
        if (operand[CELL_POISON]) {
            scalar_set_poison(result, operand[CELL_POISON], width);
            return;
        }
        is_undefined |= scalar_has_undefined_bits(
            operand, scalar_width(interpreter, frame_operand_type(frame, node, i)));
    }
    uint64_t base = operand_lane(interpreter, frame, node, 0, lane)[CELL_BITS];
    Walk walk = {.interpreter = interpreter,
                 .flags = node->flags | (node->flags & FLAG_INBOUNDS ? FLAG_NSW : 0),
                 .address_type = layout_address_type(interpreter->layout),
                 .base = base,
                 .address = base};
    walk_indices(&walk, frame, node, lane);
    if (is_undefined)
        make_undefined(interpreter, result, width);
    else if (walk.is_poison)
        make_poison(interpreter, result, width);
    else
        scalar_set(result, walk.address, width);
}

void evaluate_element_address(Interpreter *interpreter, const Frame *frame, const Node *node,
                              Cell *result)
{
    for (size_t lane = 0; lane < lane_count(interpreter, node->type); lane++)
        evaluate_lane(interpreter, frame, node, lane, result + lane * WORD_CELL_COUNT);
}
