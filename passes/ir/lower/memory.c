/* Small copies and fills of a constant length become loads and stores, and the others calls.
 * No access reaches outside the range, though the last may overlap the one before it. */
#include "passes/ir/lower/lowering.h"

#include "passes/ir/place.h"
#include "runtime/support/bits.h"

#include <limits.h>

enum { PIECE_LIMIT = 16, COPY_PIECE_LIMIT = 8, SMALL_CODE_PIECE_LIMIT = 4 };

typedef struct Piece {
    TypeRef type;
    uint64_t offset;
} Piece;

typedef struct Plan {
    Subtarget *subtarget;
    TypeRef address_type;
    uint64_t alignment;
    bool may_overlap;
    bool may_use_floats;
    Piece pieces[PIECE_LIMIT];
    uint32_t count;
} Plan;

static bool moves_whole(const Plan *plan, TypeRef type)
{
    return target_holds(plan->subtarget, type) &&
           target_covers(plan->subtarget, (Operation){OP_LOAD, type, plan->address_type, type}) &&
           target_covers(plan->subtarget, (Operation){OP_STORE, TYPE_VOID, type, type});
}

/* What moves `size` bytes at once, or TYPE_VOID. A float register may be the widest there is. */
static TypeRef piece_type(const Plan *plan, unsigned size, uint64_t offset)
{
    unsigned width = size * CHAR_BIT;
    TypeRef type = type_integer(width);
    if (!target_holds(plan->subtarget, integer_holding(plan->subtarget, width))) {
        type = SCALAR_TYPE(KIND_FLOAT, width);
        if (!plan->may_use_floats || !moves_whole(plan, type))
            return TYPE_VOID;
    }
    uint64_t alignment = alignment_at(plan->alignment, offset);
    return size == 1 || target_allows_access(plan->subtarget, type, alignment) ? type : TYPE_VOID;
}

static Piece next_piece(const Plan *plan, uint64_t offset, uint64_t length)
{
    uint64_t rest = length - offset;
    for (unsigned size = type_width(TYPE_F128) / CHAR_BIT;; size /= 2) {
        bool overlaps = size > rest;
        if (overlaps && (!plan->may_overlap || size > length || size / 2 >= rest))
            continue;
        uint64_t start = overlaps ? length - size : offset;
        TypeRef type = piece_type(plan, size, start);
        if (type != TYPE_VOID)
            return (Piece){type, start};
    }
}

static bool plan_pieces(Plan *plan, uint64_t length, uint32_t limit)
{
    for (uint64_t offset = 0; offset < length;) {
        if (plan->count == limit)
            return false;
        Piece piece = next_piece(plan, offset, length);
        plan->pieces[plan->count++] = piece;
        offset = piece.offset + type_width(piece.type) / CHAR_BIT;
    }
    return true;
}

static MemoryPlace operand_place(const Function *function, const Node *node, uint32_t index)
{
    unsigned log2 = index ? node->memory.source_alignment_log2 : node->memory.alignment_log2;
    return (MemoryPlace){.address = node_operand(function, node, index),
                         .alignment = UINT64_C(1) << log2,
                         .is_volatile = node->flags & FLAG_VOLATILE};
}

/* A move loads everything before it stores; a copy needs only two registers at a time. */
static void copy_pieces(Builder *builder, const Node *node, const Plan *plan)
{
    MemoryPlace to = operand_place(builder->function, node, 0);
    MemoryPlace from = operand_place(builder->function, node, 1);
    uint32_t batch = node->op == OP_MEMMOVE ? plan->count : 2;
    ValueRef values[PIECE_LIMIT];
    for (uint32_t first = 0; first < plan->count; first += batch) {
        uint32_t end = MINIMUM(first + batch, plan->count);
        for (uint32_t i = first; i < end; i++) {
            Piece piece = plan->pieces[i];
            values[i] = place_load(builder, place_at(builder, from, piece.offset), OP_LOAD,
                                   piece.type, piece.type);
        }
        for (uint32_t i = first; i < end; i++)
            place_store(builder, place_at(builder, to, plan->pieces[i].offset), values[i],
                        plan->pieces[i].type);
    }
}

static void fill_pieces(Builder *builder, const Node *node, const Plan *plan)
{
    Function *function = builder->function;
    MemoryPlace to = operand_place(function, node, 0);
    TypeRef widest = TYPE_I8;
    for (uint32_t i = 0; i < plan->count; i++)
        widest = MAXIMUM(widest, plan->pieces[i].type);
    const uint64_t ones[] = {UINT64_MAX / UINT8_MAX, UINT64_MAX / UINT8_MAX};
    ValueRef byte = compute_resize(builder, OP_ZEXT, node_operand(function, node, 1), widest);
    ValueRef pattern = compute(builder, OP_MUL, byte, constant_words(function, widest, ones));
    for (uint32_t i = 0; i < plan->count; i++) {
        Piece piece = plan->pieces[i];
        place_store(builder, place_at(builder, to, piece.offset),
                    compute_resize(builder, OP_ZEXT, pattern, piece.type), piece.type);
    }
}

static void call_library(Builder *builder, const Node *node, TypeRef address_type)
{
    Function *function = builder->function;
    ValueRef arguments[] = {
        node_operand(function, node, 0), node_operand(function, node, 1),
        compute_resize(builder, OP_ZEXT, node_operand(function, node, 2), address_type)};
    const char *name = node->op == OP_MEMCPY ? "memcpy" : "memmove";
    if (node->op == OP_MEMSET) {
        name = "memset";
        arguments[1] = compute_resize(builder, OP_ZEXT, arguments[1], c_int_type(address_type));
    }
    build_call_by_name(builder, name, address_type, TYPE_VOID, arguments, COUNT_OF(arguments));
}

void lower_memory_intrinsic(Function *function, Subtarget *subtarget, ValueRef value)
{
    const Node *node = node_at(function, value);
    bool fills = node->op == OP_MEMSET;
    Plan plan = {.subtarget = subtarget,
                 .address_type = layout_address_type(&function->module->layout),
                 .alignment = operand_place(function, node, 0).alignment,
                 .may_overlap = !(node->flags & FLAG_VOLATILE),
                 .may_use_floats = !fills};
    if (!fills)
        plan.alignment = MINIMUM(plan.alignment, operand_place(function, node, 1).alignment);
    uint32_t limit = fills ? PIECE_LIMIT : COPY_PIECE_LIMIT;
    if (function_prefers_size(function))
        limit = SMALL_CODE_PIECE_LIMIT;

    Builder builder = builder_before(function, value);
    uint64_t length = 0;
    if (!value_is_constant(function, node_operand(function, node, 2), &length) ||
        !plan_pieces(&plan, length, limit))
        call_library(&builder, node, plan.address_type);
    else if (fills)
        fill_pieces(&builder, node, &plan);
    else
        copy_pieces(&builder, node, &plan);
    node_erase(function, value);
}
