/* Masked, gathered and interleaved accesses, lane by lane from lane 0 up. They touch no byte of a
 * lane that the mask leaves out. */
#include "runtime/ir/interpreter/encoding.h"
#include "runtime/ir/interpreter/evaluate.h"
#include "runtime/ir/interpreter/plan.h"
#include "runtime/ir/interpreter/scalar.h"

typedef struct Target {
    uint64_t address;
    uint64_t alignment;
} Target;

/* Of lane `lane` in memory, given by the operand at `index`. */
static Target locate(Interpreter *interpreter, const Frame *frame, const Node *node, uint32_t index,
                     uint64_t lane, TypeRef held)
{
    TypeRef type = frame_operand_type(frame, node, index);
    Target target = {.address = defined_bits(interpreter,
                                             operand_lane(interpreter, frame, node, index, lane),
                                             type, "the address"),
                     .alignment = UINT64_C(1) << node->memory.alignment_log2};
    if (type_is_vector(type) || !lane)
        return target;
    if (scalar_width(interpreter, held) % BYTE_BITS)
        STOP(interpreter,
             "the interpreter cannot access lanes that are not whole bytes one by one");
    uint64_t offset = lane * stored_size(interpreter, held);
    return (Target){.address = target.address + offset,
                    .alignment = UINT64_C(1) << trailing_zeros(target.alignment | offset)};
}

static void access_masked(Interpreter *interpreter, const Frame *frame, const Node *node,
                          Cell *result)
{
    bool is_store = opcode_is_store(node->op);
    bool is_signed = node->op == OP_MASKED_LOAD_SEXT || node->op == OP_GATHER_SEXT;
    TypeRef type = is_store ? frame_operand_type(frame, node, 0) : node->type;
    TypeRef held = type_lane(node->memory.type);
    uint32_t mask = node->operand_count - 1;
    if (!is_store)
        value_each_scalar(interpreter, type, result, make_zero);
    for (uint64_t lane = 0; lane < lane_count(interpreter, type); lane++) {
        if (!defined_bits(interpreter, operand_lane(interpreter, frame, node, mask, lane),
                          frame_operand_type(frame, node, mask), "the mask"))
            continue;
        Target target = locate(interpreter, frame, node, mask - 1, lane, held);
        Cell stored[SCALAR_CELL_LIMIT];
        if (is_store) {
            scalar_resize(interpreter, OP_ZEXT, type,
                          operand_lane(interpreter, frame, node, 0, lane), held, stored);
            value_store(interpreter, target.address, target.alignment, held, stored);
        } else {
            value_load(interpreter, target.address, target.alignment, held, stored);
            scalar_resize(interpreter, is_signed ? OP_SEXT : OP_ZEXT, held, stored, type,
                          result + lane * scalar_cell_count(scalar_width(interpreter, type)));
        }
    }
}

static void access_fields(Interpreter *interpreter, const Frame *frame, const Node *node,
                          Cell *result)
{
    bool is_store = opcode_is_store(node->op);
    uint32_t address = node->operand_count - 1;
    uint32_t factor = is_store ? address : opcode_result_count(node->op);
    TypeRef type = is_store ? frame_operand_type(frame, node, 0)
                            : type_member(&interpreter->module->types, node->type, 0);
    TypeRef held = type_lane(type);
    uint64_t lanes = lane_count(interpreter, type);
    for (uint64_t i = 0; i < lanes * factor; i++) {
        Target target = locate(interpreter, frame, node, address, i, held);
        uint32_t field = (uint32_t)(i % factor);
        if (is_store)
            value_store(interpreter, target.address, target.alignment, held,
                        operand_lane(interpreter, frame, node, field, i / factor));
        else
            value_load(interpreter, target.address, target.alignment, held,
                       result + (field * lanes + i / factor) * value_cell_count(interpreter, held));
    }
}

void perform_vector(Interpreter *interpreter, const Frame *frame, const Node *node, Cell *result)
{
    (node->op >= OP_LOAD_FIELDS2 ? access_fields : access_masked)(interpreter, frame, node, result);
}
