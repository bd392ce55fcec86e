/* Makes nodes, exactly as asked: simplifying them is the normaliser's job. */
#ifndef ISEL_IR_BUILDER_H
#define ISEL_IR_BUILDER_H

#include "runtime/ir/function.h"
#include "runtime/support/bits.h"

/* These belong to no block, and are interned: equal ones are the same value. A constant's bits are
 * cut to its type's width (a pointer's are kept whole). At a vector type it is a splat. */
ValueRef constant_bits(Function *function, TypeRef type, uint64_t bits);   /* zero-extended */
ValueRef constant_signed(Function *function, TypeRef type, int64_t value); /* sign-extended */
ValueRef constant_words(Function *function, TypeRef type, const uint64_t *words);
ValueRef constant_zero(Function *function, TypeRef type); /* of any type */
ValueRef constant_undef(Function *function, TypeRef type);
ValueRef constant_poison(Function *function, TypeRef type);
ValueRef constant_symbol(Function *function, TypeRef type, SymbolAddress address);
ValueRef constant_slot(Function *function, TypeRef type, SlotRef slot);

/* A vector with `lane`, a CONSTANT of its lane type, in every lane. */
ValueRef constant_splat(Function *function, TypeRef type, ValueRef lane);

/* A CONSTANT's words, whatever its width. */
const uint64_t *constant_words_of(const Node *constant);

static inline bool constants_are_wide(TypeRef type)
{
    return !type_is_pointer(type) && type_width(type) > WORD_BITS;
}

/* Whether `value` is a CONSTANT of at most 64 bits; if so, they are stored in `bits`. */
static inline bool value_is_constant(const Function *function, ValueRef value, uint64_t *bits)
{
    const Node *node = node_at(function, value_resolve(function, value));
    if (node->op != OP_CONSTANT || constants_are_wide(node->type))
        return false;
    *bits = node->bits;
    return true;
}

/* New nodes go before `before`, or at the end of `block` if that is NO_VALUE. */
typedef struct Builder {
    Function *function;
    BlockRef block;
    ValueRef before;
    Location location;
} Builder;

/* Builds before a node, with its location. */
static inline Builder builder_before(Function *function, ValueRef value)
{
    const Node *node = node_at(function, value);
    return (Builder){
        .function = function, .block = node->block, .before = value, .location = node->location};
}

ValueRef build_node(Builder *builder, Opcode op, TypeRef type, const ValueRef *operands,
                    uint32_t operand_count);

/* The result's type follows from the operation's shape. */
ValueRef build_unary(Builder *builder, Opcode op, ValueRef operand);
ValueRef build_binary(Builder *builder, Opcode op, ValueRef left, ValueRef right);
ValueRef build_with_constant(Builder *builder, Opcode op, ValueRef left, int64_t right);
ValueRef build_select(Builder *builder, ValueRef condition, ValueRef if_true, ValueRef if_false);
ValueRef build_extract_value(Builder *builder, ValueRef aggregate, uint32_t index);

/* For SEXT_LOW, KNOWN_ZEXT and KNOWN_SEXT. */
ValueRef build_detailed(Builder *builder, Opcode op, ValueRef operand, TypeRef detail_type);

/* Both yield the operand itself if it has that type. A resize truncates, or uses `extension`. */
ValueRef build_conversion(Builder *builder, Opcode op, ValueRef operand, TypeRef type);
ValueRef build_resize(Builder *builder, Opcode extension, ValueRef operand, TypeRef type);

/* For an address that is already an integer; yields the address itself for no offset. */
ValueRef build_offset(Builder *builder, ValueRef address, int64_t offset);

ValueRef build_load(Builder *builder, TypeRef type, ValueRef address, uint64_t alignment);
ValueRef build_store(Builder *builder, ValueRef value, ValueRef address, uint64_t alignment);

ValueRef build_phi(Builder *builder, TypeRef type, const ValueRef *values, const BlockRef *blocks,
                   uint32_t count);
ValueRef build_jump(Builder *builder, BlockRef target);
ValueRef build_branch(Builder *builder, ValueRef condition, BlockRef if_true, BlockRef if_false);

/* Calls the external function `name`, declaring it if need be. Its Call has no attributes. */
ValueRef build_call_by_name(Builder *builder, const char *name, TypeRef address_type,
                            TypeRef result, const ValueRef *arguments, uint32_t count);

#endif
