/* Loads and stores: their widths, and values that a block has already read or written. No rewrite
 * moves an access, or touches a byte that the original did not. Memory is little-endian. */
#include "passes/ir/normalise/normaliser.h"

#include <limits.h>

/* Whether an access may change to another kind of type: from an integer to a float, say. */
static bool may_retype(const Normaliser *normaliser, const Node *access, TypeRef type)
{
    const Subtarget *subtarget = normaliser->options.subtarget;
    return subtarget && access_is_plain(access) && target_holds(subtarget, type) &&
           target_allows_access(subtarget, type, UINT64_C(1) << access->memory.alignment_log2);
}

static bool may_reshape(const Normaliser *normaliser, const Node *load, TypeRef memory_type)
{
    TypeRef old = load->memory.type;
    if (load->use_count != 1 || load->memory.ordering != ORDERING_NONE)
        return false;
    if (type_is_vector(old) && old != memory_type)
        return false;
    if (type_kind(old) != type_kind(memory_type))
        return may_retype(normaliser, load, memory_type);
    if (!is_subword_width(type_width(memory_type)) || type_width(old) % CHAR_BIT)
        return false;
    return old == memory_type ||
           (type_width(memory_type) < type_width(old) && access_is_plain(load));
}

ValueRef reshape_load(Normaliser *normaliser, ValueRef load, Opcode op, TypeRef type,
                      TypeRef memory_type)
{
    Node *node = node_at(normaliser->function, load);
    /* A nested rule cannot tell that the one use is the only one to come. */
    if (normaliser->nesting || !may_reshape(normaliser, node, memory_type))
        return NO_VALUE;
    Node before = *node;
    node->op = (uint16_t)op;
    node->type = type;
    node->memory.type = memory_type;
    if (!is_allowed(normaliser, load)) {
        *node = before;
        return NO_VALUE;
    }
    if (type_is_word(type))
        revise_facts(normaliser, load);
    return load;
}

/* Whether a vector access should resize its lanes. One that moves whole registers would become
 * several, which pays only for a scalable load: fixed vectors are widened as they are used. */
static bool prefers_resizing(const Normaliser *normaliser, Operation access, TypeRef data)
{
    if (!is_before_legalisation(normaliser))
        return true;
    bool pays = target_holds(normaliser->options.subtarget, data) ||
                !fills_registers(normaliser, access.detail_type) ||
                (type_is_scalable(data) && opcode_is_single_load(access.op));
    return pays && is_operation_covered(normaliser, access);
}

/* The load that sign-extends, or zero-extends, like `op` in other respects; or OP_NONE. */
static Opcode extending_load(Opcode op, bool is_signed)
{
    if (opcode_is_single_load(op))
        return is_signed ? OP_LOAD_SEXT : OP_LOAD_ZEXT;
    if (op == OP_MASKED_LOAD || op == OP_MASKED_LOAD_SEXT)
        return is_signed ? OP_MASKED_LOAD_SEXT : OP_MASKED_LOAD;
    if (op == OP_GATHER || op == OP_GATHER_SEXT)
        return is_signed ? OP_GATHER_SEXT : OP_GATHER;
    return OP_NONE;
}

ValueRef extend_vector_load(Normaliser *normaliser, ValueRef load, Opcode extension, TypeRef type)
{
    const Node *node = node_at(normaliser->function, load);
    bool was_signed = node->op == extending_load(node->op, true);
    bool has_extended = node->type != type && node->type != node->memory.type;
    Opcode op = extending_load(node->op, has_extended ? was_signed : extension == OP_SEXT);
    if (op == OP_NONE || (has_extended && was_signed && extension == OP_ZEXT))
        return NO_VALUE;
    Operation access = operation_of(normaliser->function, node);
    access.op = op;
    access.type = type;
    return prefers_resizing(normaliser, access, type)
               ? reshape_load(normaliser, load, op, type, node->memory.type)
               : NO_VALUE;
}

static inline bool is_tracked(const Node *node)
{
    return opcode_is_single_access(node->op) && access_is_plain(node) &&
           !type_is_scalable(node->memory.type) &&
           (type_is_integer(node->memory.type) || type_is_float(node->memory.type));
}

void track_memory(Normaliser *normaliser, ValueRef value)
{
    const Node *node = node_at(normaliser->function, value);
    if (!is_tracked(node)) {
        normaliser->access_count = 0;
        return;
    }
    Access access = access_of(normaliser->function, value);
    bool is_store = opcode_has(node->op, PROPERTY_WRITES);
    uint32_t count = normaliser->access_count;
    uint32_t first = count == REMEMBERED_ACCESS_LIMIT;
    uint32_t kept = is_store || first ? 0 : count;
    for (uint32_t i = kept + first; i < count; i++)
        if (!is_store ||
            !accesses_may_overlap(normaliser->function, &access, &normaliser->accesses[i]))
            normaliser->accesses[kept++] = normaliser->accesses[i];
    normaliser->accesses[kept] = access;
    normaliser->access_count = kept + 1;
}

/* What a load yields, given the value whose low bits were stored there. */
static ValueRef reload(Normaliser *normaliser, const View *load, ValueRef stored)
{
    TypeRef memory_type = load->node->memory.type;
    if (load->op == OP_LOAD)
        return make_resize(normaliser, OP_ZEXT, stored, load->type);
    if (type_of(normaliser, stored) != load->type || !type_is_word(load->type) ||
        type_is_vector(load->type))
        return NO_VALUE;
    if (load->op == OP_LOAD_ZEXT)
        return make_with_constant(normaliser, OP_AND, stored, type_mask(memory_type));
    return make(normaliser, (Recipe){.op = OP_SEXT_LOW,
                                     .type = load->type,
                                     .operands = {stored},
                                     .detail_type = memory_type});
}

ValueRef simplify_load(Normaliser *normaliser, const View *root)
{
    if (!normaliser->access_count || !is_tracked(root->node))
        return NO_VALUE;
    Access wanted = access_of(normaliser->function, root->value);
    for (uint32_t i = normaliser->access_count; i-- > 0;) {
        const Access *access = &normaliser->accesses[i];
        if (access->base != wanted.base || access->offset != wanted.offset)
            continue;
        View earlier = view_of(normaliser, access->node);
        if (!is_tracked(earlier.node) || earlier.node->memory.type != root->node->memory.type)
            continue;
        if (opcode_has(earlier.op, PROPERTY_WRITES))
            return reload(normaliser, root, earlier.left);
        if (earlier.op == root->op && earlier.type == root->type)
            return earlier.value;
    }
    return NO_VALUE;
}

static ValueRef become_store(Normaliser *normaliser, const View *root, ValueRef value,
                             TypeRef memory_type)
{
    Opcode op = type_of(normaliser, value) == memory_type ? OP_STORE : OP_STORE_TRUNC;
    return become(normaliser, root,
                  (Recipe){.op = op, .operands = {value, root->right}, .detail_type = memory_type});
}

static ValueRef simplify_vector_store(Normaliser *normaliser, const View *root, const View *value)
{
    TypeRef memory_type = root->node->memory.type;
    if (!type_is_word(value->type) || !is_subword_width(type_width(memory_type)))
        return NO_VALUE;
    if (value->op == OP_TRUNC) {
        TypeRef wide = type_of(normaliser, value->left);
        Operation access = {.op = OP_STORE_TRUNC, .operand_type = wide, .detail_type = memory_type};
        if (type_is_word(wide) && prefers_resizing(normaliser, access, wide))
            return become_store(normaliser, root, value->left, memory_type);
    }
    return narrow_left(normaliser, root, type_mask(memory_type));
}

ValueRef simplify_store(Normaliser *normaliser, const View *root)
{
    TypeRef memory_type = root->node->memory.type;
    View value = view_of(normaliser, root->left);
    if (root->node->memory.ordering != ORDERING_NONE)
        return NO_VALUE;
    if (type_is_vector(memory_type))
        return simplify_vector_store(normaliser, root, &value);
    if (value.op == OP_BITCAST && !type_is_vector(type_of(normaliser, value.left)) &&
        root->op == OP_STORE && may_retype(normaliser, root->node, type_of(normaliser, value.left)))
        return become_store(normaliser, root, value.left, type_of(normaliser, value.left));
    TypeRef bits_type = type_integer(type_width(memory_type));
    if (value.op == OP_CONSTANT && type_is_float(memory_type) && type_is_word(bits_type) &&
        may_retype(normaliser, root->node, bits_type))
        return become_store(normaliser, root, make_integer(normaliser, bits_type, value.node->bits),
                            bits_type);
    if (!type_is_word(value.type) || !is_subword_width(type_width(memory_type)))
        return NO_VALUE;
    bool is_resize =
        value.op == OP_TRUNC || value.op == OP_ZEXT || value.op == OP_SEXT || value.op == OP_ANYEXT;
    if (is_resize && type_is_word(type_of(normaliser, value.left)) &&
        type_width(type_of(normaliser, value.left)) >= type_width(memory_type))
        return become_store(normaliser, root, value.left, memory_type);
    return narrow_left(normaliser, root, type_mask(memory_type));
}
