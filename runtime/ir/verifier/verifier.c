/* Checks the structure of the IR: blocks, phis, and that each definition dominates its uses. */
#include "runtime/ir/verifier.h"

#include "runtime/ir/verifier/state.h"

void verifier_fail(Verifier *verifier, const char *format, ...)
{
    Text message = {.arena = verifier->scratch};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    diagnostics_fail(verifier->module->diagnostics, verifier->location, "%s",
                     text_string(&message).bytes);
}

const char *verifier_operation_name(Opcode op)
{
    const OpcodeInfo *info = &opcode_info[op];
    if (*info->spelling)
        return info->spelling;
    return *info->name ? info->name : info->enumerator;
}

static void point_at(Verifier *verifier, const Node *node)
{
    if (node->location)
        verifier->location = node->location;
}

/* Recurses no deeper than the text nests. */
static void verify_blockless(Verifier *verifier, ValueRef value)
{
    const Node *node = node_at(verifier->function, value);
    if (verifier->is_seen[value])
        return;
    verifier->is_seen[value] = true;
    if (node->op == OP_NONE || !opcode_has(node->op, PROPERTY_PURE))
        verifier_fail(verifier, "an operand is missing, or has been removed from its block");
    Location user = verifier->location;
    point_at(verifier, node);
    for (uint32_t i = 0; i < node->operand_count; i++) {
        ValueRef operand = node_operand(verifier->function, node, i);
        if (node_at(verifier->function, operand)->block)
            verifier_fail(verifier, "a constant can only be made of constants");
        verify_blockless(verifier, operand);
    }
    verify_types(verifier, node);
    verifier->location = user;
}

static void verify_shape_of_block(Verifier *verifier, BlockRef block)
{
    const Function *function = verifier->function;
    const Node *previous = NULL;
    EACH_NODE(value, function, block) {
        const Node *node = node_at(function, value);
        point_at(verifier, node);
        if (node->block != block || opcode_has(node->op, PROPERTY_TERMINATOR) != !node->next)
            verifier_fail(verifier, "a block must end with its one terminator");
        if (node->op == OP_PHI && previous && previous->op != OP_PHI)
            verifier_fail(verifier, "a phi must be at the start of its block");
        for (uint32_t i = 0; i < node->operand_count; i++) {
            ValueRef operand = node_operand(function, node, i);
            if (!verifier->is_seen[operand] && !node_at(function, operand)->block)
                verify_blockless(verifier, operand);
        }
        verify_types(verifier, node);
        previous = node;
    }
    const BlockList *successors = block_successors(function, block);
    for (uint32_t i = 0; i < successors->count; i++)
        if (successors->items[i] == ENTRY_BLOCK || !block_at(function, successors->items[i])->first)
            verifier_fail(verifier, "a branch cannot go to the entry block, or to a removed one");
}

/* An invoke's result exists only along its first edge. */
static bool is_available(const Verifier *verifier, ValueRef value, BlockRef block, bool is_at_end)
{
    const Node *node = node_at(verifier->function, value);
    if (!node->block)
        return true;
    if (node->block == block)
        return is_at_end || verifier->is_seen[value];
    BlockRef start = node->op == OP_INVOKE ? node->call->successors->items[0] : node->block;
    return verifier->cfg.blocks[node->block].is_reachable &&
           cfg_dominates(&verifier->cfg, node->block, block) &&
           cfg_dominates(&verifier->cfg, start, block);
}

static void require_available(Verifier *verifier, const Node *user, uint32_t index, BlockRef block)
{
    ValueRef operand = node_operand(verifier->function, user, index);
    if (is_available(verifier, operand, block, user->op == OP_PHI))
        return;
    point_at(verifier, user);
    verifier_fail(verifier, "operand %u of '%s' is not defined on every path to it", index + 1,
                  verifier_operation_name(user->op));
}

/* What it says of unreachable blocks does not matter. */
static void verify_phi(Verifier *verifier, const Node *phi)
{
    const CfgBlock *info = &verifier->cfg.blocks[phi->block];
    uint32_t mark = ++verifier->last_mark;
    for (uint32_t i = 0; i < info->predecessor_count; i++)
        verifier->block_marks[info->predecessors[i]] = mark;
    point_at(verifier, phi);
    uint32_t named = 0;
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        BlockRef predecessor = phi->blocks->items[i];
        if (!verifier->cfg.blocks[predecessor].is_reachable)
            continue;
        if (verifier->block_marks[predecessor] != mark)
            verifier_fail(verifier, "entry %u of this phi is not for a predecessor", i + 1);
        verifier->block_marks[predecessor] = 0;
        require_available(verifier, phi, i, predecessor);
        named++;
    }
    if (named != info->predecessor_count)
        verifier_fail(verifier, "this phi has no value for one of its block's predecessors");
}

static void verify_dominance(Verifier *verifier, BlockRef block)
{
    EACH_NODE(value, verifier->function, block) {
        const Node *node = node_at(verifier->function, value);
        if (node->op == OP_PHI)
            verify_phi(verifier, node);
        else
            for (uint32_t i = 0; i < node->operand_count; i++)
                require_available(verifier, node, i, block);
        verifier->is_seen[value] = true;
    }
}

static Verifier verifier_for(Function *function, Arena *scratch)
{
    return (Verifier){.function = function,
                      .module = function->module,
                      .scratch = scratch,
                      .location = symbol_at(function->module, function->symbol)->location,
                      .is_seen = ARENA_NEW(scratch, bool, function->node_count),
                      .block_marks = ARENA_NEW(scratch, uint32_t, function->blocks.count)};
}

static void verify_body(Verifier *verifier)
{
    Function *function = verifier->function;
    ARRAY_EACH(const ValueRef, parameter, &function->parameters)
        if (node_at(function, *parameter)->op == OP_PARAMETER)
            verify_blockless(verifier, *parameter);
    EACH_BLOCK(block, function)
        verify_shape_of_block(verifier, block);
    cfg_compute_order(&verifier->cfg, function, verifier->scratch);
    cfg_compute_dominators(&verifier->cfg, function, verifier->scratch);
    ARRAY_EACH(const BlockRef, block, &verifier->cfg.order)
        verify_dominance(verifier, *block);
}

static void verify_use_counts(Verifier *verifier)
{
    const Function *function = verifier->function;
    uint32_t *counts = ARENA_NEW(verifier->scratch, uint32_t, function->node_count);
    for (ValueRef value = 1; value < function->node_count; value++) {
        const Node *node = node_at(function, value);
        for (uint32_t i = 0; i < node->operand_count; i++)
            counts[node_operand(function, node, i)]++;
    }
    for (ValueRef value = 1; value < function->node_count; value++) {
        const Node *node = node_at(function, value);
        point_at(verifier, node);
        if (node->use_count != counts[value])
            verifier_fail(verifier, "'%s' has %u uses, but counts %u",
                          verifier_operation_name(node->op), counts[value], node->use_count);
    }
}

void function_verify_as_read(Function *function, Arena *scratch)
{
    Verifier verifier = verifier_for(function, scratch);
    verify_body(&verifier);
}

void function_verify(Function *function, Arena *scratch)
{
    Verifier verifier = verifier_for(function, scratch);
    verify_body(&verifier);
    verify_use_counts(&verifier);
}

void node_verify(Function *function, ValueRef value, Arena *scratch)
{
    const Node *node = node_at(function, value);
    Verifier verifier = {.function = function,
                         .module = function->module,
                         .scratch = scratch,
                         .location = node->location};
    verify_types(&verifier, node);
}

static void verify_symbol(Verifier *verifier, const Symbol *symbol)
{
    verifier->location = symbol->location;
    if (symbol->kind == SYMBOL_VARIABLE &&
        (symbol->initialiser || type_kind(symbol->type) == KIND_FUNCTION))
        verify_sized(verifier, symbol->type);
    if (symbol->initialiser)
        verify_blockless(verifier, value_resolve(verifier->function, symbol->initialiser));
    if (symbol->personality)
        verify_blockless(verifier, symbol->personality);
    if (symbol->kind == SYMBOL_FUNCTION && symbol->body) {
        const CompositeType *type = type_composite(&verifier->module->types, symbol->type);
        if (type_is_aggregate(type->members[0]))
            verify_sized(verifier, type->members[0]);
        verify_signature(verifier, &symbol->signature, type->member_count - 1);
    }
}

typedef struct Bodies {
    Module *module;
    Arena arena; /* reset for each, so that memory does not grow with the module */
} Bodies;

static void verify_bodies(void *argument)
{
    Bodies *bodies = argument;
    ARRAY_EACH(Symbol *, symbol, &bodies->module->symbols) {
        if ((*symbol)->kind != SYMBOL_FUNCTION || !(*symbol)->body || !(*symbol)->body->node_count)
            continue;
        arena_reset(&bodies->arena);
        Verifier verifier = verifier_for((*symbol)->body, &bodies->arena);
        verify_body(&verifier);
    }
}

void module_verify(Module *module, Arena *scratch)
{
    Verifier constants = verifier_for(module->constants, scratch);
    ARRAY_EACH(Symbol *, symbol, &module->symbols)
        verify_symbol(&constants, *symbol);

    Bodies bodies = {.module = module, .arena.diagnostics = module->diagnostics};
    bool succeeded = diagnostics_guard(module->diagnostics, verify_bodies, &bodies);
    arena_free(&bodies.arena);
    if (!succeeded)
        diagnostics_unwind(module->diagnostics);
}
