/* Each `receive_` function undoes the `send_` of the same name. Memory is little-endian. */
#include "passes/ir/calls/transfer.h"
#include "passes/ir/compute.h"

Memory memory_at(Builder *builder, Memory memory, int64_t offset)
{
    uint64_t both = memory.alignment | (uint64_t)offset;
    return (Memory){.address = build_offset(builder, memory.address, offset),
                    .alignment = both & -both};
}

Memory new_local(Function *function, uint64_t size, uint64_t alignment)
{
    StackSlot slot = {
        .kind = SLOT_LOCAL, .alignment = (uint32_t)alignment, .size = {.fixed = (int64_t)size}};
    TypeRef address_type = layout_address_type(&function->module->layout);
    return (Memory){.address = constant_slot(function, address_type, slot_create(function, slot)),
                    .alignment = alignment};
}

Memory new_local_for(const Convention *convention, Function *function, TypeRef type, uint32_t count)
{
    Size size = layout_size(&function->module->layout, type);
    Memory local = new_local(function, (uint64_t)size.fixed * count,
                             size.scalable ? argument_alignment(convention, type)
                                           : layout_alignment(&function->module->layout, type));
    ARRAY_LAST(&function->slots).size.scalable = size.scalable * count;
    return local;
}

ValueRef load_from(Builder *builder, TypeRef type, Memory memory)
{
    return build_load(builder, type, memory.address, memory.alignment);
}

void store_to(Builder *builder, ValueRef value, Memory memory)
{
    build_store(builder, value, memory.address, memory.alignment);
}

/* With room for the registers and one more: the callee, or a result's address. */
void sender_start(Sender *sender, Builder *builder, const Assignment *assignment)
{
    uint32_t room = assignment->registers.count + 1;
    *sender =
        (Sender){.builder = builder,
                 .assignment = assignment,
                 .operands = {.items = arena_allocate(assignment->convention->arena,
                                                      room * sizeof(ValueRef)),
                              .capacity = room},
                 .places = {.items = arena_allocate(builder->function->arena, room * sizeof(Place)),
                            .capacity = room}};
}

void send_in_register(Sender *sender, ValueRef value, Register reg)
{
    ARRAY_PUSH(sender->assignment->convention->arena, &sender->operands, value);
    ARRAY_PUSH(sender->builder->function->arena, &sender->places, (Place){.reg = reg});
}

ValueRef build_placed(Sender *sender, Opcode op, TypeRef type, const Call *call,
                      Placement placement)
{
    Function *function = sender->builder->function;
    ValueRef value =
        build_node(sender->builder, op, type, sender->operands.items, sender->operands.count);
    placement.operands = sender->places.items;
    placement.convention = sender->assignment->convention->index;
    Placement *kept = arena_allocate(function->arena, sizeof *kept);
    *kept = placement;
    Call *placed = node_at(function, value)->call = arena_allocate(function->arena, sizeof *placed);
    *placed = *call;
    placed->placement = kept;
    placed->signature.parameters = NULL;
    return value;
}

static Memory word_on_stack(Builder *builder, Memory stack, const Piece *piece, uint32_t word)
{
    uint64_t distance = (word - piece->registers.count) * bytes_in(piece->carrier);
    return memory_at(builder, stack, (int64_t)(piece->stack_offset + distance));
}

static ValueRef *new_words(const Assignment *assignment, const Piece *piece)
{
    return arena_allocate(assignment->convention->arena, piece->word_count * sizeof(ValueRef));
}

static void send_piece(Sender *sender, const Piece *piece, ValueRef value, Opcode extension)
{
    Builder *builder = sender->builder;
    const Assignment *assignment = sender->assignment;
    if (extension == OP_ANYEXT && is_kept_sign_extended(assignment->convention, piece->type))
        extension = OP_SEXT;
    if (!piece->registers.count) {
        TypeRef type = value_type(builder->function, value);
        if (type == TYPE_I1 || (extension != OP_ANYEXT && type_is_scalar_integer(type))) {
            TypeRef filled = type_integer((unsigned)piece->stack_size * CHAR_BIT);
            split_into_words(builder, value, extension, filled, &value, 1);
        }
        store_to(builder, value, memory_at(builder, sender->stack, (int64_t)piece->stack_offset));
        return;
    }
    ValueRef *words = new_words(assignment, piece);
    split_into_words(builder, value, extension, piece->carrier, words, piece->word_count);
    for (uint32_t i = 0; i < piece->word_count; i++) {
        if (i < piece->registers.count)
            send_in_register(sender, words[i],
                             assignment->registers.items[piece->registers.first + i]);
        else
            store_to(builder, words[i], word_on_stack(builder, sender->stack, piece, i));
    }
}

static ValueRef receive_piece(Builder *builder, const Assignment *assignment, const Piece *piece,
                              Opcode extension, const ValueRef *held, Memory stack)
{
    TypeRef type =
        piece->referent_count ? assignment->convention->subtarget->address_type : piece->type;
    if (!piece->registers.count) {
        Memory memory = memory_at(builder, stack, (int64_t)piece->stack_offset);
        bool is_whole = bits_in(type) % CHAR_BIT == 0;
        TypeRef stored = is_whole ? type : type_integer((unsigned)bytes_in(type) * CHAR_BIT);
        ValueRef loaded = load_from(builder, stored, memory);
        return join_words(builder, type, OP_ANYEXT, &loaded, 1);
    }
    ValueRef *words = new_words(assignment, piece);
    for (uint32_t i = 0; i < piece->word_count; i++) {
        words[i] = i < piece->registers.count ? held[piece->registers.first + i]
                                              : load_from(builder, piece->carrier,
                                                          word_on_stack(builder, stack, piece, i));
    }
    return join_words(builder, type, extension, words, piece->word_count);
}

static Memory memory_after(Builder *builder, Memory memory, Size offset)
{
    memory = memory_at(builder, memory, offset.fixed);
    if (!offset.scalable)
        return memory;
    TypeRef type = value_type(builder->function, memory.address);
    uint64_t both = memory.alignment | (uint64_t)offset.scalable;
    return (Memory){.address = build_binary(builder, OP_ADD, memory.address,
                                            compute_scaled(builder, type, offset.scalable)),
                    .alignment = both & -both};
}

/* A scalable mask lies in memory as its whole register, with its lanes spread evenly over it. */
static TypeRef referent_type(const Convention *convention, TypeRef type)
{
    ClassRef home = subtarget_home_class(convention->subtarget, type);
    if (!home || !type_is_scalable(type) || type_lane(type) != TYPE_I1)
        return type;
    return MAXIMUM(type, class_type(convention->subtarget->tables, home));
}

static ValueRef spread_lanes(Builder *builder, ValueRef value, TypeRef wanted)
{
    for (TypeRef type = value_type(builder->function, value);
         type_lanes(type) < type_lanes(wanted);) {
        ValueRef halves[] = {build_binary(builder, OP_ZIP_LOWER, value, value),
                             build_binary(builder, OP_ZIP_UPPER, value, value)};
        type = type_vector(type_lane(type), 2 * type_lanes(type), true);
        value = build_node(builder, OP_CONCAT_VECTORS, type, halves, COUNT_OF(halves));
    }
    return value;
}

static ValueRef gather_lanes(Builder *builder, ValueRef value, TypeRef wanted)
{
    Function *function = builder->function;
    TypeRef index_type = layout_address_type(&function->module->layout);
    for (TypeRef type = value_type(function, value); type_lanes(type) > type_lanes(wanted);) {
        type = type_vector(type_lane(type), type_lanes(type) / 2, true);
        ValueRef halves[2];
        for (uint64_t i = 0; i < COUNT_OF(halves); i++) {
            ValueRef operands[] = {value,
                                   constant_bits(function, index_type, i * type_lanes(type))};
            halves[i] = build_node(builder, OP_EXTRACT_VECTOR, type, operands, COUNT_OF(operands));
        }
        value = build_binary(builder, OP_UNZIP_EVEN, halves[0], halves[1]);
    }
    return value;
}

static Memory referent_at(Builder *builder, Memory copy, TypeRef type, uint32_t member)
{
    Size stride = layout_size(&builder->function->module->layout, type);
    return memory_after(builder, copy, (Size){stride.fixed * member, stride.scalable * member});
}

/* The one piece of an argument that needs no taking apart, as most do not; or NULL. */
static const Piece *sole_piece(const Assignment *assignment, const Argument *argument, TypeRef type)
{
    if (argument->pieces.count != 1)
        return NULL;
    const Piece *piece = &assignment->pieces.items[argument->pieces.first];
    return piece->type == type && !piece->referent_count ? piece : NULL;
}

static bool is_its_own_carrier(const Piece *piece)
{
    return piece->carrier == piece->type && piece->word_count == 1 && piece->registers.count == 1;
}

static void send_pieces(Sender *sender, const Argument *argument, ValueRef value)
{
    Builder *builder = sender->builder;
    const Assignment *assignment = sender->assignment;
    const Convention *convention = assignment->convention;
    const ValueRef *scalars = cut_into_pieces(builder, assignment, argument->pieces, value);
    for (uint32_t i = 0; i < argument->pieces.count;) {
        const Piece *piece = &assignment->pieces.items[argument->pieces.first + i];
        if (!piece->referent_count) {
            send_piece(sender, piece, scalars[i++], extension_of(argument->attributes));
            continue;
        }
        TypeRef stored = referent_type(convention, piece->type);
        Memory copy = new_local_for(convention, builder->function, stored, piece->referent_count);
        for (uint32_t member = 0; member < piece->referent_count; member++)
            store_to(builder, spread_lanes(builder, scalars[i++], stored),
                     referent_at(builder, copy, stored, member));
        send_piece(sender, piece, copy.address, OP_ANYEXT);
    }
}

void send_argument(Sender *sender, const Argument *argument, ValueRef value)
{
    const Assignment *assignment = sender->assignment;
    const Piece *piece =
        sole_piece(assignment, argument, value_type(sender->builder->function, value));
    if (!piece)
        send_pieces(sender, argument, value);
    else if (is_its_own_carrier(piece))
        send_in_register(sender, value, assignment->registers.items[piece->registers.first]);
    else
        send_piece(sender, piece, value, extension_of(argument->attributes));
}

ValueRef receive_argument(Builder *builder, const Assignment *assignment, const Argument *argument,
                          TypeRef type, const ValueRef *held, Memory stack)
{
    const Convention *convention = assignment->convention;
    const Piece *sole = sole_piece(assignment, argument, type);
    if (sole)
        return receive_piece(builder, assignment, sole, extension_of(argument->attributes), held,
                             stack);
    ValueRef *scalars = ARENA_NEW(convention->arena, ValueRef, argument->pieces.count);
    for (uint32_t i = 0; i < argument->pieces.count;) {
        const Piece *piece = &assignment->pieces.items[argument->pieces.first + i];
        ValueRef value = receive_piece(builder, assignment, piece,
                                       extension_of(argument->attributes), held, stack);
        if (!piece->referent_count) {
            scalars[i++] = value;
            continue;
        }
        TypeRef stored = referent_type(convention, piece->type);
        Memory copy = {.address = value, .alignment = argument_alignment(convention, stored)};
        for (uint32_t member = 0; member < piece->referent_count; member++)
            scalars[i++] = gather_lanes(
                builder, load_from(builder, stored, referent_at(builder, copy, stored, member)),
                piece->type);
    }
    return join_from_pieces(builder, assignment, argument->pieces, type, scalars);
}

void store_result(Builder *builder, const Assignment *assignment, ValueRef value, Memory memory)
{
    IndexArray scalars = {0};
    take_apart(builder, value, &scalars, assignment->convention->arena);
    const Piece *piece = assignment->pieces.items;
    ARRAY_EACH(ValueRef, scalar, &scalars) {
        store_to(builder, *scalar, memory_after(builder, memory, piece->offset));
        piece += vector_piece_count(piece->whole, piece->type);
    }
}

ValueRef load_result(Builder *builder, const Assignment *assignment, TypeRef type, Memory memory)
{
    uint32_t count = assignment->pieces.count;
    ValueRef *scalars = ARENA_NEW(assignment->convention->arena, ValueRef, count);
    for (uint32_t i = 0, member = 0; i < count; member++) {
        const Piece *piece = &assignment->pieces.items[i];
        scalars[member] =
            load_from(builder, piece->whole, memory_after(builder, memory, piece->offset));
        i += vector_piece_count(piece->whole, piece->type);
    }
    return put_together(builder, type, &(const ValueRef *){scalars});
}
