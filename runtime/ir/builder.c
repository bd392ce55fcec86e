/* Interns the values that belong to no block, and builds the nodes that do. */
#include "runtime/ir/builder.h"

#include "runtime/ir/module.h"
#include "runtime/support/bits.h"

enum { WIDEST_WORD_COUNT = TYPE_INTEGER_WIDTH_LIMIT / WORD_BITS };

static uint64_t leaf_hash(Opcode op, TypeRef type, uint64_t payload)
{
    return hash_combine(0, (uint64_t)type << 32 | op) + payload;
}

static OUT_OF_LINE ValueRef create_leaf(Function *function, Opcode op, TypeRef type,
                                        uint64_t payload)
{
    ValueRef value = node_create(function, op, type, NULL, 0);
    node_at(function, value)->bits = payload;
    map_add(function->arena, &function->constants, leaf_hash(op, type, payload), value);
    return value;
}

/* `payload` is the whole of the node's union. */
static inline ValueRef intern_leaf(Function *function, Opcode op, TypeRef type, uint64_t payload)
{
    MapSearch search = map_search(&function->constants, leaf_hash(op, type, payload));
    for (ValueRef value = map_next(&search); value; value = map_next(&search)) {
        const Node *node = node_at(function, value);
        if (node->op == op && node->type == type && node->bits == payload)
            return value;
    }
    return create_leaf(function, op, type, payload);
}

/* Cuts `words` to the type's width, in place. */
static ValueRef intern_wide(Function *function, TypeRef type, uint64_t *words)
{
    size_t count = words_for_bits(type_width(type));
    size_t size = count * sizeof *words;
    words[count - 1] &= low_mask(type_width(type) - (unsigned)(count - 1) * WORD_BITS);

    uint64_t hash = leaf_hash(OP_CONSTANT, type, hash_bytes(words, size));
    MapSearch search = map_search(&function->constants, hash);
    for (ValueRef value = map_next(&search); value; value = map_next(&search)) {
        const Node *node = node_at(function, value);
        if (node->op == OP_CONSTANT && node->type == type && memcmp(node->words, words, size) == 0)
            return value;
    }
    ValueRef value = node_create(function, OP_CONSTANT, type, NULL, 0);
    node_at(function, value)->words = arena_copy(function->arena, words, size);
    map_add(function->arena, &function->constants, hash, value);
    return value;
}

static OUT_OF_LINE ValueRef intern_extended(Function *function, TypeRef type, uint64_t low,
                                            bool is_negative)
{
    uint64_t words[WIDEST_WORD_COUNT];
    memset(words, is_negative ? UINT8_MAX : 0, words_for_bits(type_width(type)) * sizeof *words);
    words[0] = low;
    return intern_wide(function, type, words);
}

ValueRef constant_bits(Function *function, TypeRef type, uint64_t bits)
{
    if (type_is_vector(type))
        return constant_splat(function, type, constant_bits(function, type_lane(type), bits));
    if (constants_are_wide(type))
        return intern_extended(function, type, bits, false);
    return intern_leaf(function, OP_CONSTANT, type,
                       type_is_pointer(type) ? bits : bits & low_mask(type_width(type)));
}

ValueRef constant_signed(Function *function, TypeRef type, int64_t value)
{
    if (type_is_vector(type))
        return constant_splat(function, type, constant_signed(function, type_lane(type), value));
    return constants_are_wide(type) ? intern_extended(function, type, (uint64_t)value, value < 0)
                                    : constant_bits(function, type, (uint64_t)value);
}

ValueRef constant_words(Function *function, TypeRef type, const uint64_t *words)
{
    if (type_is_vector(type))
        return constant_splat(function, type, constant_words(function, type_lane(type), words));
    if (!constants_are_wide(type))
        return constant_bits(function, type, words[0]);
    uint64_t copy[WIDEST_WORD_COUNT];
    memcpy(copy, words, words_for_bits(type_width(type)) * sizeof *words);
    return intern_wide(function, type, copy);
}

ValueRef constant_zero(Function *function, TypeRef type)
{
    if (type_is_aggregate(type) || type_is_vector(type) || type_kind(type) == KIND_MARKER)
        return intern_leaf(function, OP_ZERO, type, 0);
    return constant_bits(function, type, 0);
}

ValueRef constant_splat(Function *function, TypeRef type, ValueRef lane)
{
    ValueRef value = intern_leaf(function, OP_SPLAT, type, lane);
    if (!node_at(function, value)->operand_count)
        node_set_operands(function, node_at(function, value), &lane, 1);
    return value;
}

ValueRef constant_undef(Function *function, TypeRef type)
{
    return intern_leaf(function, OP_UNDEF, type, 0);
}

ValueRef constant_poison(Function *function, TypeRef type)
{
    return intern_leaf(function, OP_POISON, type, 0);
}

ValueRef constant_symbol(Function *function, TypeRef type, SymbolAddress address)
{
    Node leaf = {.address = address};
    return intern_leaf(function, OP_SYMBOL, type, leaf.bits);
}

ValueRef constant_slot(Function *function, TypeRef type, SlotRef slot)
{
    Node leaf = {.bits = 0};
    leaf.index = slot;
    return intern_leaf(function, OP_SLOT, type, leaf.bits);
}

const uint64_t *constant_words_of(const Node *constant)
{
    return constants_are_wide(constant->type) ? constant->words : &constant->bits;
}

ValueRef build_node(Builder *builder, Opcode op, TypeRef type, const ValueRef *operands,
                    uint32_t operand_count)
{
    ValueRef value = node_create(builder->function, op, type, operands, operand_count);
    node_at(builder->function, value)->location = builder->location;
    if (builder->block)
        node_insert(builder->function, value, builder->block, builder->before);
    return value;
}

static TypeRef operand_type(const Builder *builder, ValueRef operand)
{
    return value_type(builder->function, value_resolve(builder->function, operand));
}

static TypeRef result_type(const Builder *builder, Opcode op, ValueRef first_operand)
{
    TypeTable *types = &builder->function->module->types;
    TypeRef type = operand_type(builder, first_operand);
    switch (opcode_info[op].shape) {
    case SHAPE_TEST:
    case SHAPE_FLOAT_TEST:
        return type_with_lane(type, TYPE_I1);
    case SHAPE_PAIR:
        return type_pair(types, type, type);
    case SHAPE_SPLIT: {
        TypeRef half = type_integer(type_width(type) / 2);
        return type_pair(types, half, half);
    }
    default:
        return op == OP_CONCAT ? type_integer(2 * type_width(type)) : type;
    }
}

ValueRef build_unary(Builder *builder, Opcode op, ValueRef operand)
{
    return build_node(builder, op, result_type(builder, op, operand), &operand, 1);
}

ValueRef build_binary(Builder *builder, Opcode op, ValueRef left, ValueRef right)
{
    return build_node(builder, op, result_type(builder, op, left), (ValueRef[]){left, right}, 2);
}

ValueRef build_with_constant(Builder *builder, Opcode op, ValueRef left, int64_t right)
{
    return build_binary(builder, op, left,
                        constant_signed(builder->function, operand_type(builder, left), right));
}

ValueRef build_select(Builder *builder, ValueRef condition, ValueRef if_true, ValueRef if_false)
{
    return build_node(builder, OP_SELECT, operand_type(builder, if_true),
                      (ValueRef[]){condition, if_true, if_false}, 3);
}

ValueRef build_extract_value(Builder *builder, ValueRef aggregate, uint32_t index)
{
    TypeRef type =
        type_member(&builder->function->module->types, operand_type(builder, aggregate), index);
    ValueRef value = build_node(builder, OP_EXTRACT_VALUE, type, &aggregate, 1);
    node_at(builder->function, value)->index = index;
    return value;
}

ValueRef build_detailed(Builder *builder, Opcode op, ValueRef operand, TypeRef detail_type)
{
    ValueRef value = build_unary(builder, op, operand);
    node_at(builder->function, value)->detail_type = detail_type;
    return value;
}

ValueRef build_conversion(Builder *builder, Opcode op, ValueRef operand, TypeRef type)
{
    return operand_type(builder, operand) == type ? operand
                                                  : build_node(builder, op, type, &operand, 1);
}

ValueRef build_resize(Builder *builder, Opcode extension, ValueRef operand, TypeRef type)
{
    bool narrows = type_width(type) < type_width(operand_type(builder, operand));
    return build_conversion(builder, narrows ? OP_TRUNC : extension, operand, type);
}

ValueRef build_offset(Builder *builder, ValueRef address, int64_t offset)
{
    return offset ? build_with_constant(builder, OP_ADD, address, offset) : address;
}

static MemoryAccess plain_access(TypeRef type, uint64_t alignment)
{
    return (MemoryAccess){.type = type,
                          .alignment_log2 = alignment ? (uint8_t)trailing_zeros(alignment) : 0};
}

ValueRef build_load(Builder *builder, TypeRef type, ValueRef address, uint64_t alignment)
{
    ValueRef load = build_node(builder, OP_LOAD, type, &address, 1);
    node_at(builder->function, load)->memory = plain_access(type, alignment);
    return load;
}

ValueRef build_store(Builder *builder, ValueRef value, ValueRef address, uint64_t alignment)
{
    ValueRef store = build_node(builder, OP_STORE, TYPE_VOID, (ValueRef[]){value, address}, 2);
    node_at(builder->function, store)->memory =
        plain_access(operand_type(builder, value), alignment);
    return store;
}

static ValueRef with_blocks(Builder *builder, ValueRef value, const BlockRef *blocks,
                            uint32_t count)
{
    node_at(builder->function, value)->blocks = block_list_create(builder->function, blocks, count);
    return value;
}

ValueRef build_phi(Builder *builder, TypeRef type, const ValueRef *values, const BlockRef *blocks,
                   uint32_t count)
{
    return with_blocks(builder, build_node(builder, OP_PHI, type, values, count), blocks, count);
}

ValueRef build_jump(Builder *builder, BlockRef target)
{
    return with_blocks(builder, build_node(builder, OP_JUMP, TYPE_VOID, NULL, 0), &target, 1);
}

ValueRef build_branch(Builder *builder, ValueRef condition, BlockRef if_true, BlockRef if_false)
{
    return with_blocks(builder, build_node(builder, OP_BRANCH, TYPE_VOID, &condition, 1),
                       (BlockRef[]){if_true, if_false}, 2);
}

static SymbolRef declare_function(Module *module, const char *name, TypeRef type)
{
    SymbolRef declared = module_symbol(module, module_name(module, name));
    Symbol *symbol = symbol_at(module, declared);
    if (symbol->kind == SYMBOL_UNDECLARED) {
        symbol->kind = SYMBOL_FUNCTION;
        symbol->type = symbol->signature.type = type;
    }
    return declared;
}

ValueRef build_call_by_name(Builder *builder, const char *name, TypeRef address_type,
                            TypeRef result, const ValueRef *arguments, uint32_t count)
{
    Function *function = builder->function;
    ValueRef value = build_node(builder, OP_CALL, result, NULL, count + 1);
    Node *node = node_at(function, value);
    TypeRef *parameters = ARENA_NEW(function->arena, TypeRef, count);
    for (uint32_t index = 0; index < count; index++) {
        parameters[index] = operand_type(builder, arguments[index]);
        node_set_operand(function, node, index + 1, arguments[index]);
    }

    TypeRef type = type_function(&function->module->types, result, parameters, count, false);
    SymbolAddress callee = {.symbol = declare_function(function->module, name, type)};
    node_set_operand(function, node, 0, constant_symbol(function, address_type, callee));
    node->call = ARENA_NEW(function->arena, Call, 1);
    node->call->signature.type = type;
    return value;
}
