/* Turns the call of an intrinsic into the nodes that it stands for. */
#include "runtime/ir/reader/expansion.h"
#include "runtime/ir/spelling.h"
#include "runtime/support/bits.h"

void expansion_require(const Expansion *expansion, bool holds)
{
    if (!holds)
        reader_fail(expansion->reader, expansion->site->callee_location,
                    "%s does not have these arguments and this result",
                    reader_name_text(expansion->reader, expansion->site->callee));
}

TypeRef argument_type(const Expansion *expansion, uint32_t index)
{
    expansion_require(expansion, index < expansion->count);
    return reader_type_of(expansion->reader, expansion->arguments[index]);
}

TypeRef vector_argument_type(const Expansion *expansion, uint32_t index)
{
    expansion_require(expansion, type_is_vector(argument_type(expansion, index)));
    return argument_type(expansion, index);
}

uint64_t constant_argument(const Expansion *expansion, uint32_t index)
{
    uint64_t bits = 0;
    expansion_require(expansion, type_is_integer(argument_type(expansion, index)));
    if (!value_is_constant(expansion->reader->function, expansion->arguments[index], &bits))
        reader_fail(expansion->reader, expansion->site->callee_location,
                    "argument %u of %s must be a constant", index + 1,
                    reader_name_text(expansion->reader, expansion->site->callee));
    return bits;
}

static ValueRef add_node(const Expansion *expansion, Opcode op, TypeRef type,
                         const ValueRef *operands, uint32_t count)
{
    return append_node(expansion->reader, op, type, operands, count, expansion->site->location);
}

static uint8_t log2_of(uint64_t alignment)
{
    return alignment ? (uint8_t)trailing_zeros(alignment) : 0;
}

uint64_t stated_alignment(const Expansion *expansion, uint32_t index)
{
    const Reader *reader = expansion->reader;
    return index < reader->parameter_attributes.count
               ? reader->parameter_attributes.items[index].alignment
               : 0;
}

ValueRef with_call_flags(const Expansion *expansion, ValueRef value)
{
    Node *node = node_at(expansion->reader->function, value);
    node->flags = (uint16_t)(expansion->reader->header.flags & spelling_allowed_flags(node->op));
    return value;
}

ValueRef expansion_number(const Expansion *expansion, TypeRef type, int64_t number)
{
    Function *function = expansion->reader->function;
    ValueRef lane = constant_signed(function, type_lane(type), number);
    return type_is_vector(type) ? constant_splat(function, type, lane) : lane;
}

ValueRef expansion_access(const Expansion *expansion, Opcode op, TypeRef held,
                          const ValueRef *operands, uint64_t alignment)
{
    TypeRef type = opcode_is_store(op) ? TYPE_VOID : held;
    if (opcode_result_count(op) > 1)
        type = type_struct(&expansion->reader->module->types,
                           (TypeRef[RESULT_LIMIT]){held, held, held, held}, opcode_result_count(op),
                           false);
    ValueRef access = add_node(expansion, op, type, operands, opcode_info[op].arity);
    node_at(expansion->reader->function, access)->memory =
        (MemoryAccess){.type = held, .alignment_log2 = log2_of(alignment)};
    return access;
}

ValueRef expansion_element(const Expansion *expansion, TypeRef element, ValueRef base,
                           ValueRef index)
{
    Reader *reader = expansion->reader;
    TypeRef type =
        type_with_lane(reader_type_of(reader, index), type_lane(reader_type_of(reader, base)));
    ValueRef address = add_node(expansion, OP_ELEMENT_ADDRESS, type, (ValueRef[]){base, index}, 2);
    node_at(reader->function, address)->detail_type = element;
    return address;
}

ValueRef expansion_temporary(const Expansion *expansion, TypeRef type, uint32_t count)
{
    Function *function = expansion->reader->function;
    Builder entry = {.function = function,
                     .block = ENTRY_BLOCK,
                     .before = block_at(function, ENTRY_BLOCK)->first,
                     .location = expansion->site->location};
    ValueRef length = constant_bits(function, TYPE_I32, count);
    ValueRef room = build_node(&entry, OP_ALLOCA, TYPE_POINTER, &length, 1);
    node_at(function, room)->memory =
        (MemoryAccess){.type = type, .alignment_log2 = log2_of(TEMPORARY_ALIGNMENT)};
    return room;
}

/* Old IR has one alignment for both addresses, as the fourth of five arguments. */
static void read_block_access(const Expansion *expansion, Node *node)
{
    expansion_require(expansion, expansion->count == 4 || expansion->count == 5);
    uint64_t shared = expansion->count == 5 ? constant_argument(expansion, 3) : 0;
    node->memory.alignment_log2 = log2_of(shared ? shared : stated_alignment(expansion, 0));
    node->memory.source_alignment_log2 = log2_of(shared ? shared : stated_alignment(expansion, 1));
    if (constant_argument(expansion, expansion->count - 1))
        node->flags = FLAG_VOLATILE;
}

static void read_details(const Expansion *expansion, Node *node)
{
    uint32_t next = node->operand_count;
    if (opcode_has(node->op, PROPERTY_DETAILED))
        node->detail_type = argument_type(expansion, next++);
    if (opcode_has(node->op, PROPERTY_READS | PROPERTY_WRITES) &&
        opcode_has(node->op, PROPERTY_DETAILED)) {
        node->memory.alignment_log2 = log2_of(constant_argument(expansion, next++));
        node->flags = constant_argument(expansion, next++) ? FLAG_VOLATILE : 0;
    }
    expansion_require(expansion, expansion->count == next);
}

static ValueRef expand_operation(const Expansion *expansion, Opcode op)
{
    uint32_t arity = opcode_info[op].arity;
    expansion_require(expansion, expansion->count >= arity);
    ValueRef value = add_node(expansion, op, expansion->result, expansion->arguments, arity);
    Node *node = node_at(expansion->reader->function, with_call_flags(expansion, value));
    if (op == OP_MEMCPY || op == OP_MEMMOVE || op == OP_MEMSET)
        read_block_access(expansion, node);
    else if ((op == OP_ABS || op == OP_CTLZ || op == OP_CTTZ) && expansion->count == 2)
        node->flags = constant_argument(expansion, 1) ? FLAG_EDGE_IS_POISON : 0;
    else
        read_details(expansion, node);
    return value;
}

static ValueRef expand_with_overflow(const Expansion *expansion, Intrinsic intrinsic)
{
    TypeRef type = argument_type(expansion, 0);
    expansion_require(expansion, expansion->count == 2 && type_is_integer(type));
    ValueRef results[2];
    results[0] = add_node(expansion, intrinsic.op, type, expansion->arguments, 2);
    results[1] =
        add_node(expansion, intrinsic.flag, type_with_lane(type, TYPE_I1), expansion->arguments, 2);
    return add_node(expansion, OP_COMPOSE, expansion->result, results, 2);
}

static ValueRef expand_pointer_mask(const Expansion *expansion)
{
    TypeRef type = argument_type(expansion, 1);
    ValueRef bits = add_node(expansion, OP_PTRTOINT, type, expansion->arguments, 1);
    bits = add_node(expansion, OP_AND, type, (ValueRef[]){bits, expansion->arguments[1]}, 2);
    return add_node(expansion, OP_INTTOPTR, expansion->result, &bits, 1);
}

static ValueRef expand(const Expansion *expansion, Intrinsic intrinsic)
{
    Function *function = expansion->reader->function;
    TypeRef result = expansion->result;
    switch (intrinsic.kind) {
    case INTRINSIC_WITH_OVERFLOW:
        return expand_with_overflow(expansion, intrinsic);
    case INTRINSIC_HINT:
        return result == TYPE_VOID ? NO_VALUE : constant_undef(function, result);
    case INTRINSIC_IDENTITY:
        expansion_require(expansion, argument_type(expansion, 0) == result);
        return expansion->arguments[0];
    case INTRINSIC_FALSE:
    case INTRINSIC_TRUE:
        expansion_require(expansion, result == TYPE_I1);
        return constant_bits(function, result, intrinsic.kind == INTRINSIC_TRUE);
    case INTRINSIC_OBJECT_SIZE:
        expansion_require(expansion, type_is_scalar_integer(result));
        return constant_signed(function, result, constant_argument(expansion, 1) ? 0 : -1);
    case INTRINSIC_POINTER_MASK:
        return expand_pointer_mask(expansion);
    default:
        if (intrinsic.kind == INTRINSIC_OPERATION &&
            opcode_info[intrinsic.op].shape == SHAPE_VECTOR)
            expansion_require(expansion,
                              type_lane(result) == (intrinsic.op == OP_ACTIVE_LANES
                                                        ? TYPE_I1
                                                        : type_lane(argument_type(expansion, 0))));
        return expand_operation(expansion, intrinsic.op);
    }
}

static const Recipe *find_recipe(String name)
{
    static const Recipe *const lists[] = {arithmetic_recipes, mask_recipes, permutation_recipes};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const Recipe *recipe = lists[i]; recipe->name; recipe++)
            if (intrinsic_is_named(name, recipe->name))
                return recipe;
    return NULL;
}

static const SymbolFacts *classify(Reader *reader, SymbolRef callee)
{
    SymbolFacts *facts = symbol_facts(reader, callee);
    if (facts->is_classified)
        return facts;
    facts->is_classified = true;
    String name = name_string(&reader->module->names, symbol_at(reader->module, callee)->name);
    if (intrinsic_name_is_reserved(name)) {
        facts->recipe = find_recipe(name);
        facts->intrinsic = intrinsic_find(name);
    }
    return facts;
}

bool expand_intrinsic(Reader *reader, const CallSite *site, SymbolRef callee, TypeRef result,
                      ValueRef *value)
{
    const SymbolFacts *facts = classify(reader, callee);
    if (!facts->recipe && facts->intrinsic.kind == INTRINSIC_NONE)
        return false;
    Builder builder = {
        .function = reader->function, .block = reader->block, .location = site->location};
    Expansion expansion = {.reader = reader,
                           .site = site,
                           .builder = &builder,
                           .arguments = reader->values.items + 1,
                           .count = reader->values.count - 1,
                           .result = result,
                           .recipe = facts->recipe};
    if (facts->recipe) {
        *value = facts->recipe->expand(&expansion);
        expansion_require(&expansion, !*value || reader_type_of(reader, *value) == result);
        return *value != NO_VALUE;
    }
    if (opcode_info[facts->intrinsic.op].shape == SHAPE_SCALING &&
        type_lane(argument_type(&expansion, 1)) != TYPE_I32)
        return false;
    *value = expand(&expansion, facts->intrinsic);
    return true;
}
