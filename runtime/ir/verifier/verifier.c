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

/* Leaves for later only those operands that it takes dominators to judge. */
static inline void visit_operands(Verifier *verifier, const Node *node)
{
    const Function *function = verifier->function;
    if (node->op == OP_PHI)
        ARRAY_PUSH(verifier->scratch, &verifier->distant_uses, (DistantUse){.user = node});
    for (uint32_t i = 0; i < node->operand_count; i++) {
        ValueRef operand = node_operand(function, node, i);
        const Node *definition = node_at(function, operand);
        if (verifier->is_seen[operand] &&
            (definition->block == node->block || definition->block <= verifier->ever_available))
            continue;
        if (!definition->block)
            verify_blockless(verifier, operand);
        else if (node->op != OP_PHI)
            ARRAY_PUSH(verifier->scratch, &verifier->distant_uses,
                       (DistantUse){.user = node, .definition = definition, .index = i});
    }
}

static void verify_shape_of_block(Verifier *verifier, BlockRef block)
{
    const Function *function = verifier->function;
    bool is_past_phis = false;
    for (ValueRef value = block_at(function, block)->first; value;) {
        const Node *node = node_at(function, value);
        point_at(verifier, node);
        if (node->block != block || opcode_has(node->op, PROPERTY_TERMINATOR) != !node->next)
            verifier_fail(verifier, "a block must end with its one terminator");
        if (node->op != OP_PHI)
            is_past_phis = true;
        else if (is_past_phis)
            verifier_fail(verifier, "a phi must be at the start of its block");
        visit_operands(verifier, node);
        verify_types(verifier, node);
        verifier->is_seen[value] = true;
        value = node->next;
    }
    const BlockList *successors = block_successors(function, block);
    for (uint32_t i = 0; i < successors->count; i++)
        if (successors->items[i] == ENTRY_BLOCK || !block_at(function, successors->items[i])->first)
            verifier_fail(verifier, "a branch cannot go to the entry block, or to a removed one");
}

/* An invoke's result exists only along its first edge. */
static inline bool is_available(const Verifier *verifier, const Node *node, BlockRef block,
                                bool is_at_end)
{
    if (!node->block)
        return true;
    if (node->block == block)
        return is_at_end;
    const Cfg *cfg = &verifier->cfg;
    return cfg->blocks[node->block].is_reachable && cfg_dominates(cfg, node->block, block) &&
           (node->op != OP_INVOKE || cfg_dominates(cfg, node->call->successors->items[0], block));
}

static _Noreturn void fail_unavailable(Verifier *verifier, const Node *user, uint32_t index)
{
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
        if (!is_available(verifier, operand_node(verifier->function, phi, i), predecessor, true))
            fail_unavailable(verifier, phi, i);
        named++;
    }
    if (named != info->predecessor_count)
        verifier_fail(verifier, "this phi has no value for one of its block's predecessors");
}

static void verify_dominance(Verifier *verifier, BlockRef block)
{
    const uint32_t *first = &verifier->first_distant_uses[block];
    for (uint32_t i = first[0]; i < first[1]; i++) {
        const DistantUse *use = &verifier->distant_uses.items[i];
        if (!use->definition)
            verify_phi(verifier, use->user);
        else if (!is_available(verifier, use->definition, block, false))
            fail_unavailable(verifier, use->user, use->index);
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
    verifier->first_distant_uses =
        ARENA_NEW(verifier->scratch, uint32_t, function->blocks.count + 1);
    ARRAY_RESERVE(verifier->scratch, &verifier->distant_uses, function->node_count / 2);
    for (BlockRef block = ENTRY_BLOCK; block < function->blocks.count; block++) {
        verify_shape_of_block(verifier, block);
        verifier->first_distant_uses[block + 1] = verifier->distant_uses.count;
        if (block == ENTRY_BLOCK && block_terminator(function, block)->op != OP_INVOKE)
            verifier->ever_available = block;
    }
    if (!verifier->distant_uses.count)
        return;

    verifier->cfg = *function_cfg(verifier->function, ANALYSIS_DOMINATORS);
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
