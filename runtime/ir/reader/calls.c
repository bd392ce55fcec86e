/* Calls, invokes and inline assembly. */
#include "runtime/ir/reader/state.h"

static void check_arguments(Reader *reader, const CallSite *site)
{
    const CompositeType *type = type_composite(&reader->module->types, site->type);
    uint32_t count = reader->values.count;
    if (count < type->member_count || (count > type->member_count && !type->variadic))
        reader_fail(reader, site->callee_location, "a call of type %s cannot have %u arguments",
                    reader_type_text(reader, site->type), count - 1);
    for (uint32_t i = 1; i < type->member_count; i++) {
        TypeRef given = reader_type_of(reader, reader->values.items[i]);
        if (given != type->members[i])
            reader_fail(reader, site->callee_location, "argument %u has type %s, not %s", i,
                        reader_type_text(reader, given),
                        reader_type_text(reader, type->members[i]));
    }
}

static TypeRef function_type_of(Reader *reader, const CallSite *site)
{
    if (type_kind(site->type) == KIND_FUNCTION) {
        check_arguments(reader, site);
        return site->type;
    }
    for (uint32_t i = 1; i < reader->values.count; i++)
        reader_push(reader, &reader->types, reader_type_of(reader, reader->values.items[i]));
    return read_function_type(reader, site->type, reader->values.count - 1, false, site->location);
}

/* A function that needs no declaration has the type of its first call. */
static SymbolRef named_callee(Reader *reader, const CallSite *site, TypeRef type)
{
    if (site->callee.kind != LITERAL_GLOBAL_NAME && site->callee.kind != LITERAL_GLOBAL_NUMBER)
        return NO_SYMBOL;
    SymbolRef callee = read_symbol(reader, site->callee, site->callee_location);
    if (!symbol_at(reader->module, callee)->type)
        symbol_at(reader->module, callee)->type = type;
    return callee;
}

static Call *take_call(Reader *reader, const CallSite *site, TypeRef type)
{
    const Header *header = &reader->header;
    Call *call = arena_allocate(reader->function->arena, sizeof *call);
    *call = (Call){
        .signature = header->symbol.signature, .tail = site->tail, .assembly = header->assembly};
    call->signature.type = type;
    call->signature.parameters = attributes_take_parameters(reader, reader->values.count - 1);
    attributes_take_with_groups(reader, &call->signature.function);
    if (site->is_invoke)
        call->successors = take_block_list(reader);
    return call;
}

static ValueRef append_plain_call(Reader *reader, const CallSite *site, TypeRef type,
                                  SymbolRef callee)
{
    Function *function = reader->function;
    TypeRef pointer = SCALAR_TYPE(KIND_POINTER, reader->header.symbol.address_space);
    ValueRef *operands = reader->values.items;
    uint32_t count = reader->values.count;
    Opcode op = site->is_invoke ? OP_INVOKE : OP_CALL;
    Call *call = take_call(reader, site, type);
    if (site->callee.kind == LITERAL_ASSEMBLY) {
        if (site->is_invoke)
            reader_fail(reader, site->location, "invoking inline assembly is not supported");
        op = OP_INLINE_ASM;
        operands++;
        count--;
    } else {
        operands[0] = callee ? constant_symbol(function, pointer, (SymbolAddress){.symbol = callee})
                             : read_value(reader, pointer, site->callee, site->callee_location);
        const Node *target = node_at(function, operands[0]);
        if (target->op == OP_SYMBOL)
            ARRAY_PUSH(&reader->arena, &reader->direct_calls,
                       (DirectCall){.call = call,
                                    .callee = target->address.symbol,
                                    .argument_count = count - 1});
    }
    TypeRef result = type_composite(&reader->module->types, type)->members[0];
    ValueRef value =
        make_node(reader, op, reader->header.flags, result, operands, count, site->location);
    node_at(function, value)->call = call;
    return append(reader, value);
}

void forget_call(Reader *reader)
{
    reader->header = (Header){0};
    reader->attributes = (Attributes){0};
    reader->values.count = reader->groups.count = reader->strings.count = 0;
    reader->parameter_attributes.count = 0;
}

ValueRef append_call(Reader *reader, const CallSite *site)
{
    open_block(reader, site->location);
    TypeRef type = function_type_of(reader, site);
    TypeRef result = type_composite(&reader->module->types, type)->members[0];
    SymbolRef callee = named_callee(reader, site, type);
    ValueRef value = NO_VALUE;
    if (!callee || site->is_invoke || !expand_intrinsic(reader, site, callee, result, &value))
        value = append_plain_call(reader, site, type, callee);
    forget_call(reader);
    return value;
}
