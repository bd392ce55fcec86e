/* The caller's side of a convention.
 *
 * Stack arguments go in an area at the bottom of the frame. Where the stack pointer moves, each
 * call makes an area of its own instead, and no slot is ever addressed from the stack pointer. */
#include "passes/ir/calls/lowering.h"
#include "passes/ir/lower/lower.h"

typedef struct CallSite {
    CallLowering *lowering;
    const Node *node;
    Builder builder;
    const Interface *callee;
    Sender sender;
    ValueRef *arguments; /* one for each of the assignment's */
    bool is_tail;
    ValueRef stack_before; /* if the call has an area of its own */
} CallSite;

/* Whether a call to memcpy would overwrite the stack arguments of another call. */
static bool library_uses_stack(const CallSite *site)
{
    const CallLowering *lowering = site->lowering;
    Module *module = lowering->function->module;
    Signature signature = {.type = type_function(&module->types, TYPE_VOID, NULL, 0, false)};
    Interface library;
    interface_start(lowering, &library, &signature, site->node->location);
    for (uint32_t i = 0; i < opcode_info[OP_MEMCPY].arity; i++)
        assign_argument(&library.arguments, lowering->address_type, &(Attributes){0}, true);
    return library.arguments.stack_size > site->callee->convention.info->stack_start;
}

static void copy_bytes(CallSite *site, Memory to, Memory from, uint64_t size)
{
    CallLowering *lowering = site->lowering;
    Builder *builder = &site->builder;
    if (library_uses_stack(site)) {
        uint64_t word_size = bytes_in(lowering->address_type);
        for (uint64_t done = 0; done < size;) {
            TypeRef type = size - done >= word_size ? lowering->address_type : TYPE_I8;
            ValueRef word = load_from(builder, type, memory_at(builder, from, (int64_t)done));
            store_to(builder, word, memory_at(builder, to, (int64_t)done));
            done += bytes_in(type);
        }
        return;
    }
    ValueRef operands[] = {to.address, from.address, address_constant(lowering, (int64_t)size)};
    ValueRef copy = build_node(builder, OP_MEMCPY, TYPE_VOID, operands, COUNT_OF(operands));
    MemoryAccess *access = &node_at(lowering->function, copy)->memory;
    access->alignment_log2 = (uint8_t)trailing_zeros(to.alignment);
    access->source_alignment_log2 = (uint8_t)trailing_zeros(from.alignment);
    lower_memory_intrinsic(lowering->function, lowering->subtarget, copy);
}

static bool is_byval(const CallSite *site, uint32_t index)
{
    return site->callee->arguments.arguments.items[index].attributes->flags & ATTRIBUTE_BYVAL;
}

static Memory bytes_of(const CallSite *site, uint32_t index, uint64_t *size)
{
    const Attributes *attributes = site->callee->arguments.arguments.items[index].attributes;
    *size = byval_size(&site->callee->convention, attributes);
    return (Memory){site->arguments[index], byval_alignment(&site->callee->convention, attributes)};
}

/* A tail call overwrites the caller's own arguments, which its byval arguments may be. */
static void set_bytes_aside(CallSite *site, uint32_t index)
{
    uint64_t size;
    Memory source = bytes_of(site, index, &size);
    Memory copy = new_local(site->lowering->function, size, source.alignment);
    copy_bytes(site, copy, source, size);
    site->arguments[index] = copy.address;
}

static const Piece *first_piece(const CallSite *site, uint32_t index)
{
    const Assignment *assignment = &site->callee->arguments;
    return &assignment->pieces.items[assignment->arguments.items[index].pieces.first];
}

static void copy_bytes_to_stack(CallSite *site, uint32_t index)
{
    Builder *builder = &site->builder;
    const Piece *piece = first_piece(site, index);
    uint64_t size;
    Memory source = bytes_of(site, index, &size);
    uint64_t in_registers = piece->registers.count * bytes_in(piece->carrier);
    if (size > in_registers)
        copy_bytes(site, memory_at(builder, site->sender.stack, (int64_t)piece->stack_offset),
                   memory_at(builder, source, (int64_t)in_registers), size - in_registers);
}

static void load_bytes_to_registers(CallSite *site, uint32_t index)
{
    Builder *builder = &site->builder;
    const Piece *piece = first_piece(site, index);
    uint64_t size;
    Memory source = bytes_of(site, index, &size);
    uint64_t word_size = bytes_in(piece->carrier);
    for (uint32_t i = 0; i < piece->registers.count; i++) {
        uint64_t offset = i * word_size;
        TypeRef type = type_integer((unsigned)MINIMUM(word_size, size - offset) * CHAR_BIT);
        ValueRef word = load_from(builder, type, memory_at(builder, source, (int64_t)offset));
        split_into_words(builder, word, OP_ANYEXT, piece->carrier, &word, 1);
        send_in_register(&site->sender, word,
                         site->callee->arguments.registers.items[piece->registers.first + i]);
    }
}

static Memory open_argument_area(CallSite *site)
{
    CallLowering *lowering = site->lowering;
    Function *function = lowering->function;
    const Assignment *assignment = &site->callee->arguments;
    if (site->is_tail)
        return incoming_memory(lowering, &site->builder, 0);

    uint64_t size = align_up(assignment->stack_size, lowering->stack_alignment);
    Memory area = {.alignment = MAXIMUM(assignment->stack_alignment, lowering->stack_alignment)};
    if (function->frame.has_dynamic_allocation) {
        site->stack_before = get_stack_pointer(lowering, &site->builder);
        area.address =
            lower_stack_pointer(lowering, &site->builder, site->stack_before,
                                address_constant(lowering, (int64_t)size), area.alignment);
        return area;
    }
    if (!lowering->outgoing)
        lowering->outgoing = slot_create(function, (StackSlot){.kind = SLOT_OUTGOING});
    function->frame.outgoing_size = MAXIMUM(function->frame.outgoing_size, size);
    StackSlot *slot = &function->slots.items[lowering->outgoing];
    slot->size.fixed = (int64_t)function->frame.outgoing_size;
    slot->alignment = MAXIMUM(slot->alignment, (uint32_t)area.alignment);
    area.address = constant_slot(function, lowering->address_type, lowering->outgoing);
    return area;
}

/* Copies come first, since they may be calls that nothing else should have to live across. */
static void send_arguments(CallSite *site)
{
    const Assignment *assignment = &site->callee->arguments;
    uint32_t count = assignment->arguments.count;
    for (uint32_t i = 0; assignment->has_bytes && i < count; i++) {
        if (site->is_tail && is_byval(site, i))
            set_bytes_aside(site, i);
    }
    if (assignment->stack_size)
        site->sender.stack = open_argument_area(site);
    for (uint32_t i = 0; assignment->has_bytes && i < count; i++) {
        if (is_byval(site, i))
            copy_bytes_to_stack(site, i);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (is_byval(site, i))
            load_bytes_to_registers(site, i);
        else
            send_argument(&site->sender, &assignment->arguments.items[i], site->arguments[i]);
    }
    if (site->callee->convention.variadic)
        send_register_counts(&site->sender);
}

/* Yields what each register of the result holds, if `wants_result`. */
static const ValueRef *build_call(CallSite *site, bool wants_result)
{
    Function *function = site->lowering->function;
    const Assignment *result = &site->callee->result;
    uint32_t count = wants_result ? result->registers.count : 0;
    Place *places = arena_allocate(function->arena, count * sizeof *places);
    TypeRef *types = arena_allocate(site->lowering->scratch, count * sizeof *types);
    ValueRef *held = arena_allocate(site->lowering->scratch, count * sizeof *held);
    for (uint32_t i = 0, piece = 0; i < count; piece++) {
        for (uint32_t word = 0; word < result->pieces.items[piece].word_count; word++, i++) {
            places[i] = (Place){.reg = result->registers.items[i]};
            types[i] = result->pieces.items[piece].carrier;
        }
    }
    Placement placement = {.results = places, .result_count = count};
    TypeRef type = type_of_results(function->module, types, count);
    ValueRef call = build_placed(&site->sender, OP_CALL, type, site->node->call, placement);
    extract_results(&site->builder, call, held, count);
    if (site->stack_before)
        set_stack_pointer(site->lowering, &site->builder, site->stack_before);
    return held;
}

/* With room first for the result's address, if that is passed. */
static ValueRef *list_arguments(const CallLowering *lowering, const Node *node,
                                const Interface *callee)
{
    ValueRef *arguments =
        arena_allocate(lowering->scratch, node->operand_count * sizeof *arguments);
    for (uint32_t i = 1; i < node->operand_count; i++)
        arguments[callee->returns_in_memory + i - 1] = node_operand(lowering->function, node, i);
    return arguments;
}

static Memory result_memory(const CallSite *site)
{
    Function *function = site->lowering->function;
    if (site->is_tail)
        return (Memory){.address = value_resolve(function, site->lowering->result_address)};
    return new_local_for(&site->callee->convention, function, site->node->type, 1);
}

void lower_call(CallLowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const Node *node = node_at(function, value);
    Interface interface;
    const Interface *callee = &interface;
    interface_assign(lowering, &interface, &node->call->signature, node->location,
                     node->operands + 1, node->operand_count - 1);
    CallSite site = {.lowering = lowering,
                     .node = node,
                     .builder = builder_before(function, value),
                     .callee = callee,
                     .arguments = list_arguments(lowering, node, callee),
                     .is_tail = becomes_tail_call(lowering, value, callee)};
    Memory memory = callee->returns_in_memory ? result_memory(&site) : (Memory){0};
    if (memory.address)
        site.arguments[0] = memory.address;

    sender_start(&site.sender, &site.builder, &callee->arguments);
    send_in_register(&site.sender, node_operand(function, node, 0), NO_REGISTER);
    send_arguments(&site);
    if (site.is_tail) {
        build_placed(&site.sender, OP_TAIL_CALL, TYPE_VOID, node->call, (Placement){0});
        node_erase(function, node->next);
        node_erase(function, value);
        return;
    }

    const ValueRef *held = build_call(&site, node->use_count && !memory.address);
    if (!node->use_count)
        node_erase(function, value);
    else if (memory.address)
        node_replace(function, value,
                     load_result(&site.builder, &callee->result, node->type, memory));
    else
        node_replace(function, value,
                     receive_argument(&site.builder, &callee->result,
                                      callee->result.arguments.items, node->type, held,
                                      (Memory){0}));
}
