/* The sweep. It visits blocks in reverse postorder, so each definition before its users, phis
 * apart. After a rewrite it goes back to the first node that the rewrite made, so a rewrite need
 * take only one step towards what is legal. */
#include "passes/ir/legalise/legaliser.h"

#include "passes/ir/access.h"
#include "passes/ir/dead_code.h"

static _Noreturn void refuse(const Legaliser *legaliser, Operation operation)
{
    const OpcodeInfo *info = &opcode_info[operation.op];
    TypeRef from = operation.operand_type ? operation.operand_type : operation.type;
    const char *type = type_short_name(
        legaliser->scratch,
        info->shape == SHAPE_LOAD || info->shape == SHAPE_SELECT ? operation.type : from);
    bool converts = info->shape == SHAPE_CONVERSION;
    diagnostics_fail(legaliser->function->module->diagnostics, legaliser->node->location,
                     "the target has no instruction, expansion or library routine for '%s' on "
                     "%s%s%s",
                     *info->name ? info->name : info->spelling, type, converts ? " to " : "",
                     converts ? type_short_name(legaliser->scratch, operation.type) : "");
}

void refuse_root(const Legaliser *legaliser)
{
    refuse(legaliser, legaliser->operation);
}

bool needs_materialising(const Legaliser *legaliser, ValueRef operand)
{
    const Node *node = node_at(legaliser->function, operand);
    if (type_is_vector(node->type))
        return vector_needs_materialising(legaliser, operand);
    return node->op == OP_CONSTANT && type_is_float(node->type) &&
           !target_covers_constant(legaliser->subtarget, legaliser->function, operand);
}

ValueRef materialise_constant(Legaliser *legaliser, ValueRef constant)
{
    Builder *builder = &legaliser->builder;
    if (type_is_vector(type_of(legaliser, constant)))
        return materialise_vector(legaliser, constant);
    return build_conversion(builder, OP_BITCAST, compute_bits(builder, constant),
                            value_type(builder->function, constant));
}

/* Most nodes have only scalar integers for operands, of which no constant needs materialising. */
static inline bool has_only_integer_operands(const Function *function, const Node *node)
{
    for (uint32_t i = 0; i < node->operand_count; i++) {
        if (!type_is_scalar_integer(operand_node(function, node, i)->type))
            return false;
    }
    return true;
}

bool materialise_constants(Legaliser *legaliser)
{
    if (has_only_integer_operands(legaliser->function, legaliser->node))
        return false;
    bool has_changed = false;
    for (uint32_t i = 0; i < legaliser->node->operand_count; i++) {
        ValueRef operand = root_operand(legaliser, i);
        if (!needs_materialising(legaliser, operand))
            continue;
        node_set_operand(legaliser->function, legaliser->node, i,
                         materialise_constant(legaliser, operand));
        has_changed = true;
    }
    return has_changed;
}

static bool visit_phi(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    if (!is_legal_type(legaliser, type)) {
        (type_is_vector(type) ? split_vector_phi : split_phi)(legaliser);
        return true;
    }
    if (type_is_float(type) || type_is_vector(type))
        ARRAY_PUSH(legaliser->scratch, &legaliser->constant_phis, legaliser->value);
    return false;
}

static bool visit_extract_value(Legaliser *legaliser)
{
    Function *function = legaliser->function;
    const Node *node = legaliser->node;
    const Node *whole = operand_node(function, node, 0);
    if (whole->op == OP_COMPOSE)
        replace_root(legaliser, node_operand(function, whole, node->index));
    else if (whole->op == OP_ZERO)
        replace_root(legaliser, constant_zero(function, node->type));
    else if (whole->op == OP_UNDEF || whole->op == OP_POISON)
        replace_root(legaliser, constant_undef(function, node->type));
    else
        return false;
    return true;
}

static bool is_covered_as_it_stands(Legaliser *legaliser)
{
    Operation operation = legaliser->operation;
    Shape shape = opcode_info[operation.op].shape;
    if (shape == SHAPE_LOAD || shape == SHAPE_STORE)
        return target_covers(legaliser->subtarget, operation) &&
               access_is_aligned(legaliser, legaliser->node);
    if (target_covers(legaliser->subtarget, operation))
        return true;
    return is_legal_type(legaliser, operation.type) &&
           is_legal_type(legaliser, operation.operand_type) &&
           target_covers_node(legaliser->subtarget, legaliser->function, legaliser->value);
}

static void replace_trap(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    if (legaliser->node->op == OP_DEBUG_TRAP)
        build_node(builder, OP_TRAP, TYPE_VOID, NULL, 0);
    else
        build_call_by_name(builder, "abort", legaliser->address_type, TYPE_VOID, NULL, 0);
    node_erase(legaliser->function, legaliser->value);
}

static void rewrite_by_shape(Legaliser *legaliser)
{
    Operation operation = legaliser->operation;
    switch (opcode_info[operation.op].shape) {
    case SHAPE_INTEGER:
    case SHAPE_TEST:
        legalise_integer_operation(legaliser);
        break;
    case SHAPE_FLOAT:
    case SHAPE_FLOAT_TEST:
    case SHAPE_SCALING:
        if (!apply_description(legaliser))
            legalise_float_operation(legaliser);
        break;
    case SHAPE_CONVERSION:
        if (!apply_description(legaliser))
            legalise_conversion(legaliser);
        break;
    default:
        refuse_root(legaliser);
    }
}

static void rewrite_operation(Legaliser *legaliser)
{
    switch (legaliser->node->op) {
    case OP_LOAD:
    case OP_LOAD_ZEXT:
    case OP_LOAD_SEXT:
        legalise_load(legaliser);
        break;
    case OP_STORE:
    case OP_STORE_TRUNC:
        legalise_store(legaliser);
        break;
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT:
    case OP_ANYEXT:
        legalise_resize(legaliser);
        break;
    case OP_CONCAT:
        legalise_concat(legaliser);
        break;
    case OP_BITCAST:
        legalise_bitcast(legaliser);
        break;
    case OP_FLOAT_OF_WORDS:
    case OP_WORDS_OF_FLOAT:
        legalise_float_words(legaliser);
        break;
    case OP_SELECT:
        legalise_select(legaliser);
        break;
    case OP_SCMP:
    case OP_UCMP:
    case OP_TRUNC_SSAT:
    case OP_TRUNC_USAT:
    case OP_TRUNC_SUSAT:
        legalise_integer_operation(legaliser);
        break;
    case OP_TRAP:
    case OP_DEBUG_TRAP:
        replace_trap(legaliser);
        break;
    default:
        rewrite_by_shape(legaliser);
    }
}

static bool visit_transfer(Legaliser *legaliser)
{
    if (!legaliser->calls)
        require_transfer_in_registers(legaliser->function, legaliser->subtarget, legaliser->node);
    if (!legaliser->calls || !needs_call_lowering(legaliser->node))
        return materialise_constants(legaliser);
    lower_call_node(legaliser->calls, legaliser->value);
    return true;
}

static bool visit_operation(Legaliser *legaliser)
{
    Operation operation = legaliser->operation = operation_of(legaliser->function, legaliser->node);
    if (type_is_vector(operation.type) || type_is_vector(operation.operand_type) ||
        operation.op == OP_VSCALE)
        return visit_vector_node(legaliser);
    if (is_covered_as_it_stands(legaliser))
        return materialise_constants(legaliser);
    if (legaliser->function->explanation)
        explain_disabled_rule(legaliser);
    rewrite_operation(legaliser);
    return true;
}

/* Yields whether it changed anything. */
static bool visit(Legaliser *legaliser)
{
    Node *node = legaliser->node;
    legaliser->operation = (Operation){.op = node->op, .type = node->type};
    switch (node->op) {
    case OP_JUMP_INDIRECT:
    case OP_UNREACHABLE:
    case OP_INCOMING:
    case OP_GET_REGISTER:
        return false;
    case OP_PHI:
        return visit_phi(legaliser);
    case OP_INTRINSIC:
    case OP_INTRINSIC_EFFECT:
        return visit_intrinsic(legaliser);
    case OP_COMPOSE:
        if (type_is_vector(node->type))
            return visit_operation(legaliser);
        retire_root(legaliser);
        return true;
    case OP_EXTRACT_VALUE:
        return visit_extract_value(legaliser);
    case OP_FREEZE:
        if (is_legal_type(legaliser, node->type))
            return materialise_constants(legaliser);
        if (type_is_vector(node->type))
            return visit_operation(legaliser);
        split_freeze(legaliser);
        return true;
    case OP_KNOWN_ZEXT:
    case OP_KNOWN_SEXT:
        if (is_legal_type(legaliser, node->type))
            return false;
        replace_root(legaliser, root_operand(legaliser, 0));
        return true;
    case OP_MEMCPY:
    case OP_MEMMOVE:
    case OP_MEMSET:
        lower_memory_intrinsic(legaliser->function, legaliser->subtarget, legaliser->value);
        return true;
    case OP_CALL:
    case OP_TAIL_CALL:
    case OP_RETURN:
    case OP_INLINE_ASM:
    case OP_SET_REGISTER:
    case OP_VA_START:
    case OP_VA_COPY:
    case OP_VA_ARG:
    case OP_STACK_SAVE:
    case OP_STACK_RESTORE:
    case OP_ALLOCA:
        return visit_transfer(legaliser);
    default:
        return visit_operation(legaliser);
    }
}

static void note_rewrite(Legaliser *legaliser, ValueRef first_made)
{
    while (legaliser->depth && legaliser->value < legaliser->first_made[legaliser->depth - 1])
        legaliser->depth--;
    if (!legaliser->depth)
        legaliser->outermost = legaliser->operation;
    if (legaliser->depth == REWRITE_DEPTH_LIMIT)
        refuse(legaliser, legaliser->outermost);
    legaliser->first_made[legaliser->depth++] = first_made;
}

/* Whether it is a branch, or one of the common operations on integers that the target has as it
 * stands. These are most nodes, and need no visit. */
static inline bool is_plainly_legal(const Legaliser *legaliser, const Node *node)
{
    const Function *function = legaliser->function;
    Opcode op = node->op;
    if (op == OP_JUMP || op == OP_BRANCH)
        return true;
    bool is_access = opcode_is_single_access(op);
    Shape shape = opcode_info[op].shape;
    if (!is_access && shape != SHAPE_INTEGER && shape != SHAPE_TEST)
        return false;
    if (is_access
            ? !type_is_scalar_integer(node->memory.type) ||
                  (uint64_t)CHAR_BIT << node->memory.alignment_log2 < type_width(node->memory.type)
            : !type_is_scalar_integer(node->type) || op == OP_VSCALE)
        return false;
    return target_covers(legaliser->subtarget, operation_of(function, node));
}

/* Visits the nodes after `last`, or the whole block if that is NO_VALUE. */
void legalise_block_end(Legaliser *legaliser, BlockRef block, ValueRef last)
{
    Function *function = legaliser->function;
    legaliser->depth = 0;
    for (;;) {
        ValueRef value = last ? node_at(function, last)->next : block_at(function, block)->first;
        if (!value)
            return;
        Node *node = node_at(function, value);
        if (is_plainly_legal(legaliser, node)) {
            last = value;
            continue;
        }
        legaliser->value = value;
        legaliser->node = node;
        legaliser->builder = (Builder){function, block, value, node->location};
        ValueRef first_made = function->node_count;
        if (visit(legaliser))
            note_rewrite(legaliser, first_made);
        else
            last = value;
    }
}

static TypeRef find_widest_integer(const Subtarget *subtarget, TypeRef address_type)
{
    return target_holds(subtarget, TYPE_I64)
               ? TYPE_I64
               : MAXIMUM(address_type, target_holds(subtarget, TYPE_I32) ? TYPE_I32 : TYPE_I16);
}

void legalise_function(Function *function, Subtarget *subtarget, bool optimise, Arena *scratch)
{
    TypeRef address_type = layout_address_type(&function->module->layout);
    Legaliser legaliser = {.function = function,
                           .subtarget = subtarget,
                           .calls = lower_parameters(function, subtarget, optimise, scratch),
                           .scratch = scratch,
                           .address_type = address_type,
                           .widest_integer = find_widest_integer(subtarget, address_type)};
    const Cfg *cfg = keep_reachable_blocks(function);
    ARRAY_RESERVE(scratch, &legaliser.pending_blocks, cfg->order.count);
    for (uint32_t i = cfg->order.count; i-- > 0;)
        ARRAY_PUSH(scratch, &legaliser.pending_blocks, cfg->order.items[i]);

    while (legaliser.pending_blocks.count) {
        legaliser.after_phis = NO_VALUE;
        legalise_block_end(&legaliser, ARRAY_POP(&legaliser.pending_blocks), NO_VALUE);
    }
    complete_vector_phis(&legaliser);
    complete_phis(&legaliser);

    ARRAY_EACH(ValueRef, value, &legaliser.retired)
        node_erase(function, *value);
    if (legaliser.retired.count)
        erase_dead_nodes(function, scratch);
}
