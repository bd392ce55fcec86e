#include "runtime/ir/interpreter/globals.h"

#include "runtime/ir/interpreter/encoding.h"
#include "runtime/ir/interpreter/plan.h"
#include "runtime/ir/interpreter/value.h"

enum { ALIAS_DEPTH_LIMIT = 256, DEFAULT_ALIGNMENT = 16 };

static Object *create_global(Interpreter *interpreter, SymbolRef reference, ObjectKind kind,
                             uint64_t size, uint64_t alignment)
{
    Object *object = object_create(interpreter, REGION_GLOBAL, size, alignment);
    object->kind = kind;
    object->symbol = reference;
    interpreter->symbols[reference].address = object->address;
    interpreter->symbols[reference].has_address = true;
    return object;
}

static void place_symbol(Interpreter *interpreter, SymbolRef reference)
{
    const Symbol *symbol = symbol_at(interpreter->module, reference);
    uint64_t alignment = symbol->alignment ? symbol->alignment : DEFAULT_ALIGNMENT;
    if (symbol->kind == SYMBOL_ALIAS || symbol->kind == SYMBOL_LABEL ||
        symbol->linkage == LINKAGE_EXTERN_WEAK)
        return;
    if (symbol->kind == SYMBOL_FUNCTION) {
        uint64_t size = symbol->body ? (uint64_t)symbol->body->blocks.count * BLOCK_SPACING : 0;
        create_global(interpreter, reference, OBJECT_CODE, size, MAXIMUM(alignment, BLOCK_SPACING));
    } else if (!symbol->initialiser) {
        create_global(interpreter, reference, OBJECT_EXTERNAL, 0, alignment);
    } else {
        if (!symbol->alignment)
            alignment = MAXIMUM(alignment, layout_alignment(interpreter->layout, symbol->type));
        create_global(interpreter, reference,
                      symbol->is_constant ? OBJECT_CONSTANT : OBJECT_VARIABLE,
                      allocated_size(interpreter, symbol->type), alignment);
    }
}

static uint64_t block_address(Interpreter *interpreter, const Function *function, BlockRef block)
{
    return symbol_address(interpreter, function->symbol) + (uint64_t)block * BLOCK_SPACING;
}

static void create_jump_table(Interpreter *interpreter, const Function *function,
                              const BlockList *targets)
{
    TypeRef type = targets->table_is_relative ? TYPE_I32 : layout_address_type(interpreter->layout);
    uint64_t size = stored_size(interpreter, type);
    const Object *table =
        create_global(interpreter, targets->table, OBJECT_CONSTANT, size * targets->count, size);
    uint64_t origin = targets->table_is_relative ? table->address : 0;
    for (uint32_t i = 0; i < targets->count; i++) {
        Cell entry[WORD_CELL_COUNT];
        scalar_set(entry, block_address(interpreter, function, targets->items[i]) - origin,
                   type_width(type));
        value_encode(interpreter, object_span(table, i * size), type, entry);
    }
}

static void create_jump_tables(Interpreter *interpreter, const Function *function)
{
    EACH_BLOCK(block, function) {
        const BlockList *targets = block_successors(function, block);
        if (targets->table)
            create_jump_table(interpreter, function, targets);
    }
}

uint64_t symbol_address(Interpreter *interpreter, SymbolRef reference)
{
    SymbolState *state = &interpreter->symbols[reference];
    const Symbol *symbol = symbol_at(interpreter->module, reference);
    if (state->has_address)
        return state->address;
    if (symbol->kind == SYMBOL_LABEL && symbol->body) {
        state->address = block_address(interpreter, symbol->body, symbol->block);
    } else if (symbol->kind == SYMBOL_ALIAS) {
        if (++interpreter->alias_depth > ALIAS_DEPTH_LIMIT)
            STOP(interpreter, "aliases of aliases go more than %d deep", ALIAS_DEPTH_LIMIT);
        state->address =
            plan_constant(interpreter, interpreter->initialisers, symbol->initialiser)[CELL_BITS];
        interpreter->alias_depth--;
    }
    state->has_address = true;
    return state->address;
}

/* Aggregates go member by member, as a large one would take far more room as a value. */
static void write_initialiser(Interpreter *interpreter, Span span, ValueRef value)
{
    const Function *constants = interpreter->module->constants;
    const Node *node = node_at(constants, value);
    uint64_t size = stored_size(interpreter, node->type);
    if (node->op == OP_ZERO)
        return;
    if (node->op == OP_UNDEF) {
        span_undefine(span, size);
    } else if (node->op == OP_POISON) {
        span_fill(span, (Cell[WORD_CELL_COUNT]){[CELL_POISON] = true}, size);
    } else if (node->op == OP_BYTES) {
        if (size)
            memcpy(span.planes[PLANE_BITS], node->bytes, size);
    } else if (node->op == OP_COMPOSE && type_is_aggregate(node->type)) {
        for (uint32_t i = 0; i < node->operand_count; i++)
            write_initialiser(interpreter,
                              span_advance(span, member_offset(interpreter, node->type, i)),
                              node_operand(constants, node, i));
    } else {
        value_encode(interpreter, span, node->type,
                     plan_constant(interpreter, interpreter->initialisers, value));
    }
}

void globals_create(Interpreter *interpreter)
{
    const Module *module = interpreter->module;
    interpreter->initialisers = plan_function(interpreter, module->constants);
    for (SymbolRef reference = 1; reference < module->symbols.count; reference++) {
        const Symbol *symbol = symbol_at(module, reference);
        interpreter->location = symbol->location;
        place_symbol(interpreter, reference);
        if (symbol->kind == SYMBOL_FUNCTION && symbol->body)
            create_jump_tables(interpreter, symbol->body);
    }
    for (SymbolRef reference = 1; reference < module->symbols.count; reference++) {
        const Symbol *symbol = symbol_at(module, reference);
        if (symbol->kind != SYMBOL_VARIABLE || !symbol->initialiser)
            continue;
        interpreter->location = symbol->location;
        const Object *object = object_find(interpreter, symbol_address(interpreter, reference));
        span_zero(object_span(object, 0), object->size);
        write_initialiser(interpreter, object_span(object, 0),
                          value_resolve(module->constants, symbol->initialiser));
    }
}
