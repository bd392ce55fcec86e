/* Recursion here is as deep as a type, which TYPE_NESTING_LIMIT bounds. */
#include "passes/ir/calls/carriers.h"

TypeRef carrier_type(const Subtarget *subtarget, ClassRef class_ref, TypeRef type)
{
    const TargetTables *tables = subtarget->tables;
    Range types = tables->classes.items[class_ref].types;
    TypeRef first = list_item(tables, types, 0);
    /* A type may need a feature that its class does not. No type of a tuple is legal. */
    bool is_disabled = !target_holds(subtarget, type) && target_holds(subtarget, first);
    return type != TYPE_I1 && list_contains(tables, types, type) && !is_disabled ? type : first;
}

Opcode extension_of(const Attributes *attributes)
{
    if (attributes->flags & ATTRIBUTE_SIGNEXT)
        return OP_SEXT;
    return attributes->flags & ATTRIBUTE_ZEROEXT ? OP_ZEXT : OP_ANYEXT;
}

static TypeRef same_bits(TypeRef type)
{
    return type_integer((unsigned)bits_in(type));
}

static ValueRef as_integer(Builder *builder, ValueRef value)
{
    return build_conversion(builder, OP_BITCAST, value,
                            same_bits(value_type(builder->function, value)));
}

void split_into_words(Builder *builder, ValueRef value, Opcode extension, TypeRef carrier,
                      ValueRef *words, uint32_t count)
{
    TypeRef type = value_type(builder->function, value);
    if (type == carrier && count == 1) {
        words[0] = value;
        return;
    }
    if (type == TYPE_I1 && extension == OP_ANYEXT)
        extension = OP_ZEXT;
    unsigned width = (unsigned)bits_in(carrier);
    ValueRef whole =
        build_resize(builder, extension, as_integer(builder, value), type_integer(width * count));
    for (uint32_t i = 0; i < count; i++) {
        ValueRef word =
            i ? build_with_constant(builder, OP_LSHR, whole, (int64_t)i * width) : whole;
        word = build_conversion(builder, OP_TRUNC, word, same_bits(carrier));
        words[i] = build_conversion(builder, OP_BITCAST, word, carrier);
    }
}

ValueRef join_words(Builder *builder, TypeRef type, Opcode extension, const ValueRef *words,
                    uint32_t count)
{
    TypeRef carrier = value_type(builder->function, words[0]);
    if (type == carrier)
        return words[0];
    unsigned width = (unsigned)bits_in(carrier);
    TypeRef whole_type = type_integer(width * count);
    ValueRef whole = build_conversion(builder, OP_ZEXT, as_integer(builder, words[0]), whole_type);
    for (uint32_t i = 1; i < count; i++) {
        ValueRef word =
            build_conversion(builder, OP_ZEXT, as_integer(builder, words[i]), whole_type);
        word = build_with_constant(builder, OP_SHL, word, (int64_t)i * width);
        whole = build_binary(builder, OP_OR, whole, word);
    }
    if (extension != OP_ANYEXT && count == 1 && type == same_bits(type) && type != whole_type)
        whole = build_detailed(builder, extension == OP_ZEXT ? OP_KNOWN_ZEXT : OP_KNOWN_SEXT, whole,
                               type);
    whole = build_conversion(builder, OP_TRUNC, whole, same_bits(type));
    return build_conversion(builder, OP_BITCAST, whole, type);
}

bool is_empty_aggregate(const Module *module, TypeRef type)
{
    Size size = layout_size(&module->layout, type);
    return !size.fixed && !size.scalable;
}

void take_apart(Builder *builder, ValueRef value, IndexArray *scalars, Arena *arena)
{
    Function *function = builder->function;
    const Node *node = node_at(function, value);
    if (!type_is_aggregate(node->type)) {
        ARRAY_PUSH(arena, scalars, value);
        return;
    }
    if (is_empty_aggregate(function->module, node->type))
        return;
    uint64_t count = type_member_count(&function->module->types, node->type);
    for (uint32_t i = 0; i < count; i++) {
        ValueRef member = node->op == OP_COMPOSE ? node_operand(function, node, i)
                                                 : build_extract_value(builder, value, i);
        take_apart(builder, member, scalars, arena);
    }
}

ValueRef put_together(Builder *builder, TypeRef type, const ValueRef **scalars)
{
    Function *function = builder->function;
    if (!type_is_aggregate(type))
        return *(*scalars)++;
    if (is_empty_aggregate(function->module, type))
        return constant_undef(function, type);
    const TypeTable *types = &function->module->types;
    uint32_t count = (uint32_t)type_member_count(types, type);
    ValueRef *members = ARENA_NEW(function->arena, ValueRef, count);
    for (uint32_t i = 0; i < count; i++)
        members[i] = put_together(builder, type_member(types, type, i), scalars);
    return build_node(builder, OP_COMPOSE, type, members, count);
}

TypeRef type_of_results(Module *module, const TypeRef *types, uint32_t count)
{
    if (count > 1)
        return type_struct(&module->types, types, count, false);
    return count ? types[0] : TYPE_VOID;
}

void extract_results(Builder *builder, ValueRef node, ValueRef *results, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        results[i] = count == 1 ? node : build_extract_value(builder, node, i);
}
