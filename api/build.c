/* The calls that add to a function. Each checks its arguments, so that a mistake fails at the call
 * that made it, and nothing later meets a reference that is out of range. */
#include "api/function.h"
#include "api/spelling.h"
#include "runtime/ir/printer.h"
#include "runtime/ir/verifier.h"
#include "runtime/support/bits.h"

enum { ALIGNMENT_LIMIT = 1 << 16, ARGUMENT_LIMIT = 1 << 15 };

/* The arguments of any call. */
typedef struct Step {
    uint32_t (*work)(isel_function *, const struct Step *);
    const char *name;
    const char *type;
    ValueRef values[2];
    BlockRef blocks[2];
    const isel_value *operands;
    size_t count;
    size_t alignment;
    unsigned flags;
    int64_t bits;
    uint32_t result;
} Step;

static void do_step(isel_function *function, void *argument)
{
    Step *step = argument;
    step->result = step->work(function, step);
    arena_reset(&function->scratch);
}

static uint32_t perform(isel_function *function, Step step)
{
    function_serve(function, do_step, &step);
    return step.result;
}

static const Node *expect_value(isel_function *function, ValueRef value)
{
    const Function *body = function->builder.function;
    if (value >= body->node_count || node_at(body, value)->type == TYPE_VOID)
        FUNCTION_FAIL(function, "%u is not one of this function's values", value);
    return node_at(body, value);
}

static void expect_operands(isel_function *function, const Step *step)
{
    if (step->count > ARGUMENT_LIMIT)
        FUNCTION_FAIL(function, "there may be at most %d operands", ARGUMENT_LIMIT);
    if (step->count && !step->operands)
        FUNCTION_FAIL(function, "the operands are NULL");
    for (size_t i = 0; i < step->count; i++)
        expect_value(function, step->operands[i]);
}

static void expect_type(isel_function *function, ValueRef value, TypeRef type, const char *role)
{
    TypeRef given = expect_value(function, value)->type;
    if (given != type)
        FUNCTION_FAIL(function, "%s has type %s, not %s", role,
                      type_text(&function->module, given, &function->scratch),
                      type_text(&function->module, type, &function->scratch));
}

static BlockRef expect_block(isel_function *function, BlockRef block)
{
    if (!block || block >= function->builder.function->blocks.count)
        FUNCTION_FAIL(function, "%u is not one of this function's blocks", block);
    return block;
}

static BlockRef expect_successor(isel_function *function, BlockRef block)
{
    if (block == ENTRY_BLOCK)
        FUNCTION_FAIL(function, "nothing may lead to the entry block");
    return expect_block(function, block);
}

static uint32_t expect_alignment(isel_function *function, size_t alignment)
{
    if (!is_power_of_two(alignment) || alignment > ALIGNMENT_LIMIT)
        FUNCTION_FAIL(function, "an alignment must be a power of two up to %d, not %zu",
                      ALIGNMENT_LIMIT, alignment);
    return (uint32_t)alignment;
}

static Builder *open_builder(isel_function *function)
{
    Builder *builder = &function->builder;
    if (opcode_has(block_terminator(builder->function, builder->block)->op, PROPERTY_TERMINATOR))
        FUNCTION_FAIL(function, "block %u has ended already", builder->block);
    return builder;
}

static ValueRef verified(isel_function *function, ValueRef value)
{
    node_verify(function->builder.function, value, &function->scratch);
    return value;
}

void isel_set_id(isel_function *function, uint32_t id)
{
    if (function)
        function->builder.location = id;
}

static uint32_t create_block(isel_function *function, const Step *step)
{
    (void)step;
    return block_create(function->builder.function);
}

isel_block isel_block_create(isel_function *function)
{
    return perform(function, (Step){.work = create_block});
}

static uint32_t set_block(isel_function *function, const Step *step)
{
    return function->builder.block = expect_block(function, step->blocks[0]);
}

void isel_set_block(isel_function *function, isel_block block)
{
    perform(function, (Step){.work = set_block, .blocks = {block}});
}

static uint32_t find_parameter(isel_function *function, const Step *step)
{
    const Function *body = function->builder.function;
    if (step->count >= body->parameters.count)
        FUNCTION_FAIL(function, "there is no parameter %zu", step->count);
    return body->parameters.items[step->count];
}

isel_value isel_parameter(isel_function *function, size_t index)
{
    return perform(function, (Step){.work = find_parameter, .count = index});
}

static uint32_t make_constant(isel_function *function, const Step *step)
{
    TypeRef type = type_spelt(function, step->type);
    if (type_is_float(type) && type_width(type) > WORD_BITS)
        FUNCTION_FAIL(function, "a constant of %s has too many bits; make it with 'fpext'",
                      step->type);
    uint64_t kept = type == TYPE_POINTER ? low_mask(function->module.layout.pointer_width) : ~0ULL;
    return constant_signed(function->builder.function, type, (int64_t)(step->bits & kept));
}

isel_value isel_constant(isel_function *function, const char *type, int64_t bits)
{
    return perform(function, (Step){.work = make_constant, .type = type, .bits = bits});
}

/* Until it is called, a symbol is taken for a variable of which nothing is known. */
static uint32_t make_symbol(isel_function *function, const Step *step)
{
    Module *module = &function->module;
    if (!step->name || !*step->name)
        FUNCTION_FAIL(function, "a symbol needs a name");
    SymbolRef ref = module_symbol(module, module_name(module, step->name));
    Symbol *symbol = symbol_at(module, ref);
    if (symbol->kind == SYMBOL_UNDECLARED) {
        symbol->kind = SYMBOL_VARIABLE;
        symbol->type = TYPE_I8;
        symbol->alignment = 1;
    }
    return constant_symbol(function->builder.function, TYPE_POINTER, (SymbolAddress){ref, 0});
}

isel_value isel_symbol(isel_function *function, const char *name)
{
    return perform(function, (Step){.work = make_symbol, .name = name});
}

static uint32_t make_local(isel_function *function, const Step *step)
{
    Function *body = function->builder.function;
    if (step->count > low_mask(MINIMUM(function->module.layout.pointer_width, 32) - 1))
        FUNCTION_FAIL(function, "a local of %zu bytes is too large for the stack", step->count);
    StackSlot slot = {.kind = SLOT_LOCAL,
                      .alignment = expect_alignment(function, step->alignment),
                      .size.fixed = (int64_t)MAXIMUM(step->count, 1)};
    return constant_slot(body, TYPE_POINTER, slot_create(body, slot));
}

isel_value isel_local(isel_function *function, size_t size, size_t alignment)
{
    return perform(function, (Step){.work = make_local, .count = size, .alignment = alignment});
}

static uint32_t make_operation(isel_function *function, const Step *step)
{
    Opcode op = operation_spelt(function, step->name);
    TypeRef type = type_spelt(function, step->type);
    uint32_t arity = op == OP_ELEMENT_ADDRESS ? 2 : opcode_info[op].arity;
    if (step->count != arity)
        FUNCTION_FAIL(function, "'%s' takes %u operand%s, not %zu", step->name, arity,
                      arity == 1 ? "" : "s", step->count);
    expect_operands(function, step);
    Builder *builder = open_builder(function);
    ValueRef value = build_node(builder, op, type, step->operands, arity);
    Node *node = node_at(builder->function, value);
    if (op == OP_ELEMENT_ADDRESS) {
        expect_type(function, step->operands[0], TYPE_POINTER, "the base of 'offset'");
        expect_type(function, value, TYPE_POINTER, "the result of 'offset'");
        node->detail_type = TYPE_I8;
    }
    /* The verifier also allows the wider masks that legalisation makes. */
    if (opcode_is_integer_comparison(op) || opcode_is_float_comparison(op))
        expect_type(function, value, type_with_lane(type, TYPE_I1), "a comparison");
    return verified(function, value);
}

isel_value isel_build(isel_function *function, const char *operation, const char *type,
                      const isel_value *operands, size_t count)
{
    return perform(function, (Step){.work = make_operation,
                                    .name = operation,
                                    .type = type,
                                    .operands = operands,
                                    .count = count});
}

static ValueRef finish_access(isel_function *function, const Step *step, ValueRef access)
{
    if (step->flags & ~(unsigned)ISEL_VOLATILE)
        FUNCTION_FAIL(function, "0x%x has flags that an access does not take", step->flags);
    node_at(function->builder.function, access)->flags = step->flags ? FLAG_VOLATILE : 0;
    return verified(function, access);
}

static uint32_t make_load(isel_function *function, const Step *step)
{
    TypeRef type = type_spelt(function, step->type);
    expect_value(function, step->values[0]);
    uint32_t alignment = expect_alignment(function, step->alignment);
    return finish_access(function, step,
                         build_load(open_builder(function), type, step->values[0], alignment));
}

isel_value isel_build_load(isel_function *function, const char *type, isel_value address,
                           size_t alignment, unsigned flags)
{
    return perform(function, (Step){.work = make_load,
                                    .type = type,
                                    .values = {address},
                                    .alignment = alignment,
                                    .flags = flags});
}

static uint32_t make_store(isel_function *function, const Step *step)
{
    expect_value(function, step->values[0]);
    expect_value(function, step->values[1]);
    uint32_t alignment = expect_alignment(function, step->alignment);
    return finish_access(
        function, step,
        build_store(open_builder(function), step->values[0], step->values[1], alignment));
}

void isel_build_store(isel_function *function, isel_value value, isel_value address,
                      size_t alignment, unsigned flags)
{
    perform(function, (Step){.work = make_store,
                             .values = {value, address},
                             .alignment = alignment,
                             .flags = flags});
}

static void note_callee(Module *module, const Node *callee, const Signature *signature)
{
    if (callee->op != OP_SYMBOL)
        return;
    Symbol *symbol = symbol_at(module, callee->address.symbol);
    if (symbol->kind == SYMBOL_VARIABLE)
        *symbol = (Symbol){.name = symbol->name,
                           .kind = SYMBOL_FUNCTION,
                           .type = signature->type,
                           .signature = *signature};
}

static uint32_t make_call(isel_function *function, const Step *step)
{
    expect_operands(function, step);
    uint32_t count = (uint32_t)step->count;
    Call call = {.signature = signature_spelt(function, step->type, count)};
    const CompositeType *type = type_composite(&function->module.types, call.signature.type);
    uint32_t named = type->member_count - 1;
    if (count < named || (count > named && !type->variadic))
        FUNCTION_FAIL(function, "a call of '%s' cannot have %u arguments", step->type, count);
    for (uint32_t i = 0; i < named; i++)
        expect_type(function, step->operands[i], type->members[i + 1],
                    string_format(&function->scratch, "argument %u", i));
    note_callee(&function->module, expect_value(function, step->values[0]), &call.signature);

    Function *body = function->builder.function;
    ValueRef value = build_node(open_builder(function), OP_CALL, type->members[0], NULL, count + 1);
    Node *node = node_at(body, value);
    for (uint32_t i = 0; i <= count; i++)
        node_set_operand(body, node, i, i ? step->operands[i - 1] : step->values[0]);
    node->call = arena_copy(body->arena, &call, sizeof call);
    verified(function, value);
    return node->type == TYPE_VOID ? NO_VALUE : value;
}

isel_value isel_build_call(isel_function *function, const char *signature, isel_value callee,
                           const isel_value *arguments, size_t count)
{
    return perform(function, (Step){.work = make_call,
                                    .type = signature,
                                    .values = {callee},
                                    .operands = arguments,
                                    .count = count});
}

static uint32_t make_phi(isel_function *function, const Step *step)
{
    Builder builder = function->builder;
    if (builder.block == ENTRY_BLOCK)
        FUNCTION_FAIL(function, "the entry block cannot have a phi");
    builder.before = block_at(builder.function, builder.block)->first;
    return build_node(&builder, OP_PHI, type_spelt(function, step->type), NULL, 0);
}

isel_value isel_build_phi(isel_function *function, const char *type)
{
    return perform(function, (Step){.work = make_phi, .type = type});
}

static uint32_t add_incoming(isel_function *function, const Step *step)
{
    Incoming incoming = {.phi = step->values[0],
                         .value = step->values[1],
                         .block = expect_block(function, step->blocks[0])};
    const Node *phi = expect_value(function, incoming.phi);
    if (phi->op != OP_PHI)
        FUNCTION_FAIL(function, "value %u is not a phi", incoming.phi);
    expect_type(function, incoming.value, phi->type, "the incoming value");
    ARRAY_PUSH(&function->module.arena, &function->incoming, incoming);
    return node_at(function->builder.function, incoming.phi)->index++;
}

void isel_add_incoming(isel_function *function, isel_value phi, isel_value value,
                       isel_block predecessor)
{
    perform(function,
            (Step){.work = add_incoming, .values = {phi, value}, .blocks = {predecessor}});
}

static uint32_t make_jump(isel_function *function, const Step *step)
{
    BlockRef target = expect_successor(function, step->blocks[0]);
    return build_jump(open_builder(function), target);
}

void isel_build_jump(isel_function *function, isel_block target)
{
    perform(function, (Step){.work = make_jump, .blocks = {target}});
}

static uint32_t make_branch(isel_function *function, const Step *step)
{
    expect_type(function, step->values[0], TYPE_I1, "the condition");
    expect_successor(function, step->blocks[0]);
    expect_successor(function, step->blocks[1]);
    return build_branch(open_builder(function), step->values[0], step->blocks[0], step->blocks[1]);
}

void isel_build_branch(isel_function *function, isel_value condition, isel_block if_true,
                       isel_block if_false)
{
    perform(function,
            (Step){.work = make_branch, .values = {condition}, .blocks = {if_true, if_false}});
}

static uint32_t make_return(isel_function *function, const Step *step)
{
    Module *module = &function->module;
    const Symbol *symbol = symbol_at(module, function->builder.function->symbol);
    TypeRef type = type_composite(&module->types, symbol->type)->members[0];
    if (type != TYPE_VOID || step->values[0])
        expect_type(function, step->values[0], type, "the returned value");
    return build_node(open_builder(function), OP_RETURN, TYPE_VOID, step->values,
                      type != TYPE_VOID);
}

void isel_build_return(isel_function *function, isel_value value)
{
    perform(function, (Step){.work = make_return, .values = {value}});
}
