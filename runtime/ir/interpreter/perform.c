/* The operations that read or write memory. There is one thread, so atomics are plain accesses. */
#include "runtime/ir/interpreter/encoding.h"
#include "runtime/ir/interpreter/evaluate.h"
#include "runtime/ir/interpreter/plan.h"
#include "runtime/ir/interpreter/scalar.h"

static uint64_t address_operand(Interpreter *interpreter, const Frame *frame, const Node *node,
                                uint32_t index)
{
    return defined_operand(interpreter, frame, node, index, "the address");
}

static uint64_t alignment_of(const Node *node)
{
    return UINT64_C(1) << node->memory.alignment_log2;
}

static void set_address(const Interpreter *interpreter, Cell *result, uint64_t address)
{
    scalar_set(result, address, interpreter->layout->pointer_width);
}

static void allocate(Interpreter *interpreter, const Frame *frame, const Node *node, Cell *result)
{
    uint64_t count = defined_operand(interpreter, frame, node, 0, "the number of elements");
    uint64_t size = allocated_size(interpreter, node->memory.type);
    size = word_multiply_high(count, size) ? UINT64_MAX : count * size;
    set_address(interpreter, result,
                object_create(interpreter, REGION_STACK, size, alignment_of(node))->address);
}

/* Room for a value as memory holds it. */
static Cell *stored_form(Interpreter *interpreter, const Node *node)
{
    ARRAY_RESERVE(interpreter->arena, &interpreter->converted,
                  value_cell_count(interpreter, node->memory.type));
    return interpreter->converted.items;
}

static void resize_lanes(Interpreter *interpreter, Opcode op, TypeRef from, const Cell *value,
                         TypeRef to, Cell *result)
{
    for (unsigned lane = 0; lane < lane_count(interpreter, to); lane++) {
        scalar_apply(interpreter, op, to, from, &value, result);
        value += scalar_cell_count(scalar_width(interpreter, from));
        result += scalar_cell_count(scalar_width(interpreter, to));
    }
}

static void load(Interpreter *interpreter, const Frame *frame, const Node *node, Cell *result)
{
    uint64_t address = address_operand(interpreter, frame, node, 0);
    if (node->op == OP_LOAD) {
        value_load(interpreter, address, alignment_of(node), node->type, result);
    } else if (node->op == OP_LOAD_PAIR) {
        TypeRef type = type_member(&interpreter->module->types, node->type, 0);
        value_load(interpreter, address, alignment_of(node), type, result);
        value_load(interpreter, address + stored_size(interpreter, type), 1, type,
                   result + value_cell_count(interpreter, type));
    } else {
        Cell *narrow = stored_form(interpreter, node);
        value_load(interpreter, address, alignment_of(node), node->memory.type, narrow);
        resize_lanes(interpreter, node->op == OP_LOAD_SEXT ? OP_SEXT : OP_ZEXT, node->memory.type,
                     narrow, node->type, result);
    }
}

static void store(Interpreter *interpreter, const Frame *frame, const Node *node)
{
    uint64_t address = address_operand(interpreter, frame, node, node->operand_count - 1);
    TypeRef type = frame_operand_type(frame, node, 0);
    const Cell *value = frame_operand(frame, node, 0);
    if (node->op == OP_STORE_TRUNC) {
        Cell *narrow = stored_form(interpreter, node);
        resize_lanes(interpreter, OP_TRUNC, type, value, node->memory.type, narrow);
        type = node->memory.type;
        value = narrow;
    }
    value_store(interpreter, address, alignment_of(node), type, value);
    if (node->op == OP_STORE_PAIR)
        value_store(interpreter, address + stored_size(interpreter, type), 1, type,
                    frame_operand(frame, node, 1));
}

static void transfer(Interpreter *interpreter, const Frame *frame, const Node *node)
{
    uint64_t size = defined_operand(interpreter, frame, node, 2, "the length");
    if (!size)
        return;
    uint64_t destination = address_operand(interpreter, frame, node, 0);
    if (node->op == OP_MEMSET)
        span_fill(memory_access(interpreter, destination, size, alignment_of(node), INTENT_WRITE),
                  frame_operand(frame, node, 1), size);
    else
        memory_copy(
            interpreter, destination, address_operand(interpreter, frame, node, 1), size,
            (uint64_t[]){alignment_of(node), UINT64_C(1) << node->memory.source_alignment_log2},
            node->op == OP_MEMMOVE);
}

/* For those that are one operation; NAND is AND, then inverted. */
static Opcode atomic_opcode(AtomicOperation operation)
{
    static const Opcode opcodes[] = {
        [ATOMIC_ADD] = OP_ADD,
        [ATOMIC_SUB] = OP_SUB,
        [ATOMIC_AND] = OP_AND,
        [ATOMIC_NAND] = OP_AND,
        [ATOMIC_OR] = OP_OR,
        [ATOMIC_XOR] = OP_XOR,
        [ATOMIC_MAX] = OP_SMAX,
        [ATOMIC_MIN] = OP_SMIN,
        [ATOMIC_UMAX] = OP_UMAX,
        [ATOMIC_UMIN] = OP_UMIN,
        [ATOMIC_FADD] = OP_FADD,
        [ATOMIC_FSUB] = OP_FSUB,
        [ATOMIC_FMAX] = OP_MAXNUM,
        [ATOMIC_FMIN] = OP_MINNUM,
        [ATOMIC_FMAXIMUM] = OP_MAXIMUM,
        [ATOMIC_FMINIMUM] = OP_MINIMUM,
        [ATOMIC_USUB_SAT] = OP_USUB_SAT,
    };
    return operation < COUNT_OF(opcodes) ? opcodes[operation] : OP_NONE;
}

static void update(Interpreter *interpreter, const Frame *frame, const Node *node, Cell *result)
{
    uint64_t address = address_operand(interpreter, frame, node, 0);
    const Cell *value = frame_operand(frame, node, 1);
    Cell computed[SCALAR_CELL_LIMIT];
    value_load(interpreter, address, alignment_of(node), node->type, result);
    if (node->memory.variant != ATOMIC_XCHG) {
        Opcode op = atomic_opcode(node->memory.variant);
        if (op == OP_NONE || type_is_vector(node->type))
            STOP(interpreter, "the interpreter cannot run this kind of 'atomicrmw'");
        scalar_apply(interpreter, op, node->type, node->type, (const Cell *[]){result, value},
                     computed);
        if (node->memory.variant == ATOMIC_NAND)
            wide_not(computed + CELL_BITS, computed + CELL_BITS, type_width(node->type));
        value = computed;
    }
    value_store(interpreter, address, 1, node->type, value);
}

static void compare_and_swap(Interpreter *interpreter, const Frame *frame, const Node *node,
                             Cell *result)
{
    uint64_t address = address_operand(interpreter, frame, node, 0);
    TypeRef type = frame_operand_type(frame, node, 1);
    Cell *succeeded = result + value_cell_count(interpreter, type);
    value_load(interpreter, address, alignment_of(node), type, result);
    scalar_apply(interpreter, OP_EQ, TYPE_I1, type,
                 (const Cell *[]){result, frame_operand(frame, node, 1)}, succeeded);
    if (defined_bits(interpreter, succeeded, TYPE_I1, "the comparison"))
        value_store(interpreter, address, 1, type, frame_operand(frame, node, 2));
}

uint64_t extra_argument_start(const Interpreter *interpreter, uint64_t address, TypeRef type)
{
    const DataLayout *layout = interpreter->layout;
    return align_up(address, MAXIMUM(layout->pointer_alignment, layout_alignment(layout, type)));
}

/* A va_list starts with the address of the next argument. */
static void set_list(Interpreter *interpreter, const Frame *frame, const Node *node, uint64_t next)
{
    value_store(interpreter, address_operand(interpreter, frame, node, 0), 1, TYPE_POINTER,
                (Cell[WORD_CELL_COUNT]){[CELL_BITS] = next});
}

static uint64_t get_list(Interpreter *interpreter, const Frame *frame, const Node *node,
                         uint32_t index)
{
    Cell next[WORD_CELL_COUNT];
    value_load(interpreter, address_operand(interpreter, frame, node, index), 1, TYPE_POINTER,
               next);
    return defined_bits(interpreter, next, TYPE_POINTER, "the va_list");
}

static void take_argument(Interpreter *interpreter, const Frame *frame, const Node *node,
                          Cell *result)
{
    uint64_t address =
        extra_argument_start(interpreter, get_list(interpreter, frame, node, 0), node->type);
    const Object *arguments = object_find(interpreter, address);
    uint64_t end = address + allocated_size(interpreter, node->type);
    if (!arguments || end > arguments->address + arguments->size)
        STOP_UNDEFINED(interpreter, "va_arg finds no further argument");
    value_load(interpreter, address, 1, node->type, result);
    set_list(interpreter, frame, node, end);
}

/* What stacksave yields is the number of objects on the stack, plus one. */
static void restore_stack(Interpreter *interpreter, const Frame *frame, const Node *node)
{
    uint64_t count = address_operand(interpreter, frame, node, 0) - 1;
    if (count < frame->first_object || count > interpreter->regions[REGION_STACK].objects.count)
        STOP_UNDEFINED(interpreter, "this is not a stack pointer that can be restored");
    stack_release(interpreter, (uint32_t)count);
}

void perform(Interpreter *interpreter, const Frame *frame, const Node *node, Cell *result)
{
    switch (node->op) {
    case OP_ALLOCA:
        allocate(interpreter, frame, node, result);
        break;
    case OP_LOAD:
    case OP_LOAD_ZEXT:
    case OP_LOAD_SEXT:
    case OP_LOAD_PAIR:
        load(interpreter, frame, node, result);
        break;
    case OP_STORE:
    case OP_STORE_TRUNC:
    case OP_STORE_PAIR:
        store(interpreter, frame, node);
        break;
    case OP_MEMCPY:
    case OP_MEMMOVE:
    case OP_MEMSET:
        transfer(interpreter, frame, node);
        break;
    case OP_ATOMIC_UPDATE:
        update(interpreter, frame, node, result);
        break;
    case OP_COMPARE_SWAP:
        compare_and_swap(interpreter, frame, node, result);
        break;
    case OP_FENCE:
        break;
    case OP_VA_START:
        set_list(interpreter, frame, node, frame->extra_address);
        break;
    case OP_VA_COPY:
        set_list(interpreter, frame, node, get_list(interpreter, frame, node, 1));
        break;
    case OP_VA_ARG:
        take_argument(interpreter, frame, node, result);
        break;
    case OP_STACK_SAVE:
        set_address(interpreter, result, interpreter->regions[REGION_STACK].objects.count + 1);
        break;
    case OP_STACK_RESTORE:
        restore_stack(interpreter, frame, node);
        break;
    case OP_TRAP:
    case OP_DEBUG_TRAP:
        STOP(interpreter, "the program trapped");
    default:
        if (opcode_info[node->op].shape != SHAPE_VECTOR)
            refuse_node(interpreter, node);
        perform_vector(interpreter, frame, node, result);
    }
}
