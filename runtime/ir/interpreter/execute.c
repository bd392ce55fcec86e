#include "runtime/ir/interpreter/execute.h"

#include "runtime/ir/interpreter/encoding.h"
#include "runtime/ir/interpreter/evaluate.h"
#include "runtime/ir/interpreter/globals.h"
#include "runtime/ir/interpreter/library.h"
#include "runtime/ir/interpreter/plan.h"
#include "runtime/ir/interpreter/value.h"

/* The phis of a block all read before any is written. */
static void enter_block(Interpreter *interpreter, Frame *frame, BlockRef from, BlockRef to)
{
    const Function *function = frame->plan->function;
    CellArray *saved = &interpreter->phi_values;
    ValueRef first = block_at(function, to)->first;
    ValueRef value = first;
    saved->count = 0;
    for (; node_at(function, value)->op == OP_PHI; value = node_at(function, value)->next) {
        uint32_t count = frame->plan->places[value].cell_count;
        ValueRef incoming = phi_value_from(function, node_at(function, value), from);
        ARRAY_RESERVE(interpreter->arena, saved, (size_t)saved->count + count + 1);
        cells_copy(saved->items + saved->count, frame_value(frame, incoming), count);
        saved->count += count;
    }
    frame->current = value;
    const Cell *next = saved->items;
    for (value = first; value != frame->current; value = node_at(function, value)->next) {
        uint32_t count = frame->plan->places[value].cell_count;
        cells_copy(frame_value(frame, value), next, count);
        apply_float_flags(interpreter, node_at(function, value), frame_value(frame, value));
        next += count;
    }
}

static BlockRef switch_target(Interpreter *interpreter, const Frame *frame, const Node *node)
{
    const Cell *value = frame_operand(frame, node, 0);
    unsigned width = scalar_width(interpreter, frame_operand_type(frame, node, 0));
    require_defined(interpreter, value, width, "the value of the switch");
    for (uint32_t i = 1; i < node->operand_count; i++)
        if (wide_compare_unsigned(value + CELL_BITS, frame_operand(frame, node, i) + CELL_BITS,
                                  width) == 0)
            return node->blocks->items[i];
    return node->blocks->items[0];
}

static BlockRef indirect_target(Interpreter *interpreter, const Frame *frame, const Node *node)
{
    uint64_t offset = defined_operand(interpreter, frame, node, 0, "the address") -
                      symbol_address(interpreter, frame->plan->function->symbol);
    for (uint32_t i = 0; i < node->blocks->count; i++)
        if (offset == (uint64_t)node->blocks->items[i] * BLOCK_SPACING)
            return node->blocks->items[i];
    STOP_UNDEFINED(interpreter, "the address is not one of the listed destinations");
}

static BlockRef branch_target(Interpreter *interpreter, const Frame *frame, const Node *node)
{
    switch (node->op) {
    case OP_JUMP:
        return node->blocks->items[0];
    case OP_BRANCH:
        return node->blocks
            ->items[!defined_operand(interpreter, frame, node, 0, "the condition of the branch")];
    case OP_SWITCH:
        return switch_target(interpreter, frame, node);
    case OP_JUMP_INDIRECT:
        return indirect_target(interpreter, frame, node);
    case OP_UNREACHABLE:
        STOP_UNDEFINED(interpreter, "'unreachable' is reached");
    default:
        refuse_node(interpreter, node);
    }
}

/* A pointer and an integer of its width pass for each other, as they do once lowered. */
static bool types_agree(Interpreter *interpreter, TypeRef left, TypeRef right)
{
    const TypeTable *types = &interpreter->module->types;
    if (left == right)
        return true;
    if (type_is_aggregate(left) && type_kind(left) == type_kind(right)) {
        uint64_t count = type_member_count(types, left);
        bool agree = count == type_member_count(types, right);
        for (uint64_t i = 0; agree && i < (type_kind(left) == KIND_ARRAY ? 1 : count); i++)
            agree =
                types_agree(interpreter, type_member(types, left, i), type_member(types, right, i));
        return agree;
    }
    return type_with_lane(left, scalar_type(interpreter, left)) ==
           type_with_lane(right, scalar_type(interpreter, right));
}

static void check_arguments(Interpreter *interpreter, const Function *callee,
                            const Argument *arguments, uint32_t count)
{
    const Module *module = interpreter->module;
    TypeRef type = symbol_at(module, callee->symbol)->signature.type;
    bool agree =
        count == callee->parameters.count ||
        (count > callee->parameters.count && type_composite(&module->types, type)->variadic);
    for (uint32_t i = 0; agree && i < callee->parameters.count; i++)
        agree = types_agree(interpreter, arguments[i].type,
                            value_type(callee, callee->parameters.items[i]));
    if (!agree)
        STOP_UNDEFINED(interpreter, "the arguments do not match the parameters of @%s",
                       symbol_name(interpreter, callee->symbol));
}

static bool is_passed_by_value(const Argument *argument)
{
    return argument->attributes && argument->attributes->flags & ATTRIBUTE_BYVAL;
}

/* The type of what the callee receives. */
static TypeRef passed_type(const Argument *argument)
{
    return is_passed_by_value(argument) ? argument->attributes->pointee : argument->type;
}

static void write_argument(Interpreter *interpreter, uint64_t address, const Argument *argument)
{
    if (is_passed_by_value(argument))
        memory_copy(interpreter, address,
                    defined_bits(interpreter, argument->value, argument->type, "the address"),
                    allocated_size(interpreter, passed_type(argument)), (uint64_t[]){1, 1}, true);
    else
        value_store(interpreter, address, 1, argument->type, argument->value);
}

static void pass_argument(Interpreter *interpreter, Frame *frame, ValueRef parameter,
                          const Argument *argument)
{
    Cell *cells = frame_value(frame, parameter);
    if (!is_passed_by_value(argument)) {
        cells_copy(cells, argument->value, frame->plan->places[parameter].cell_count);
        return;
    }
    TypeRef type = passed_type(argument);
    uint64_t alignment =
        MAXIMUM(argument->attributes->alignment, layout_alignment(interpreter->layout, type));
    uint64_t copy =
        object_create(interpreter, REGION_STACK, allocated_size(interpreter, type), alignment)
            ->address;
    write_argument(interpreter, copy, argument);
    scalar_set(cells, copy, interpreter->layout->pointer_width);
}

/* Lays them out in one object, through which a va_list steps. */
static uint64_t pass_extra_arguments(Interpreter *interpreter, const Argument *arguments,
                                     uint32_t count)
{
    uint64_t size = 0;
    uint64_t alignment = interpreter->layout->pointer_alignment;
    for (uint32_t i = 0; i < count; i++) {
        TypeRef type = passed_type(&arguments[i]);
        size = extra_argument_start(interpreter, size, type) + allocated_size(interpreter, type);
        alignment = MAXIMUM(alignment, layout_alignment(interpreter->layout, type));
    }
    uint64_t start =
        object_create(interpreter, REGION_STACK, align_up(size, alignment), alignment)->address;
    uint64_t address = start;
    for (uint32_t i = 0; i < count; i++) {
        TypeRef type = passed_type(&arguments[i]);
        address = extra_argument_start(interpreter, address, type);
        write_argument(interpreter, address, &arguments[i]);
        address += allocated_size(interpreter, type);
    }
    return start;
}

static void create_slots(Interpreter *interpreter, const Frame *frame)
{
    const Function *function = frame->plan->function;
    const Region *stack = &interpreter->regions[REGION_STACK];
    uint32_t first = stack->objects.count;
    for (SlotRef slot = 1; slot < function->slots.count; slot++)
        object_create(interpreter, REGION_STACK,
                      size_in_bytes(interpreter, function->slots.items[slot].size),
                      function->slots.items[slot].alignment);
    ARRAY_EACH(const ValueRef, value, &frame->plan->slot_addresses)
        scalar_set(frame_value(frame, *value),
                   stack->objects.items[first + node_at(function, *value)->index - 1].address,
                   interpreter->layout->pointer_width);
}

static uint64_t frame_size(const Plan *plan)
{
    return plan->frame_cell_count * sizeof(Cell);
}

static void push_frame(Interpreter *interpreter, SymbolRef symbol, const Argument *arguments,
                       uint32_t count)
{
    const Function *function = symbol_at(interpreter->module, symbol)->body;
    SymbolState *state = &interpreter->symbols[symbol];
    check_arguments(interpreter, function, arguments, count);
    if (!state->plan)
        state->plan = plan_function(interpreter, function);
    stack_reserve(interpreter, frame_size(state->plan) + sizeof(Frame));
    Frame frame = {.plan = state->plan,
                   .cells = storage_take(interpreter, frame_size(state->plan)),
                   .current = block_at(function, ENTRY_BLOCK)->first,
                   .first_object = interpreter->regions[REGION_STACK].objects.count};
    uint32_t fixed = function->parameters.count;
    for (uint32_t i = 0; i < fixed; i++)
        pass_argument(interpreter, &frame, function->parameters.items[i], &arguments[i]);
    if (count > fixed)
        frame.extra_address = pass_extra_arguments(interpreter, arguments + fixed, count - fixed);
    create_slots(interpreter, &frame);
    ARRAY_PUSH(interpreter->arena, &interpreter->frames, frame);
}

static void pop_frame(Interpreter *interpreter)
{
    const Frame *frame = &ARRAY_POP(&interpreter->frames);
    stack_release(interpreter, frame->first_object);
    storage_give_back(interpreter, frame->cells, frame_size(frame->plan));
    interpreter->stack_size -= frame_size(frame->plan) + sizeof(Frame);
}

SymbolRef function_at(Interpreter *interpreter, uint64_t address)
{
    const Object *object = object_find(interpreter, address);
    if (!object || object->kind != OBJECT_CODE || object->address != address)
        STOP_UNDEFINED(interpreter, "the callee is not a function");
    return object->symbol;
}

/* Moves on from the frame's call, whose result is in place. */
static void finish_call(Interpreter *interpreter, Frame *frame)
{
    const Node *call = node_at(frame->plan->function, frame->current);
    apply_float_flags(interpreter, call, frame_value(frame, frame->current));
    if (call->op == OP_INVOKE)
        enter_block(interpreter, frame, call->block, call->call->successors->items[0]);
    else
        frame->current = call->next;
}

/* Ends the caller's frame ahead of a `musttail` call, so that a chain of them takes no room. The
 * frame stays if an argument is still to be copied out of it. */
static void leave_for_tail_call(Interpreter *interpreter)
{
    CellArray *saved = &interpreter->tail_arguments;
    size_t total = 1;
    ARRAY_EACH(const Argument, argument, &interpreter->arguments) {
        if (is_passed_by_value(argument))
            return;
        total += value_cell_count(interpreter, argument->type);
    }
    ARRAY_RESERVE(interpreter->arena, saved, total);
    Cell *next = saved->items;
    ARRAY_EACH(Argument, argument, &interpreter->arguments) {
        uint32_t count = value_cell_count(interpreter, argument->type);
        cells_copy(next, argument->value, count);
        argument->value = next;
        next += count;
    }
    pop_frame(interpreter);
}

static void start_call(Interpreter *interpreter, Frame *frame, const Node *call)
{
    const Module *module = interpreter->module;
    if (call->call->placement)
        refuse_node(interpreter, call);
    SymbolRef callee =
        function_at(interpreter, defined_operand(interpreter, frame, call, 0, "the callee"));
    interpreter->arguments.count = 0;
    for (uint32_t i = 1; i < call->operand_count; i++)
        ARRAY_PUSH(interpreter->arena, &interpreter->arguments,
                   (Argument){.type = frame_operand_type(frame, call, i),
                              .value = frame_operand(frame, call, i),
                              .attributes = signature_parameter(&call->call->signature, i - 1)});
    const Argument *arguments = interpreter->arguments.items;
    const Symbol *symbol = symbol_at(module, callee);
    if (!symbol->body) {
        library_call(interpreter, &(LibraryCall){.symbol = callee,
                                                 .arguments = arguments,
                                                 .count = interpreter->arguments.count,
                                                 .result_type = call->type,
                                                 .result = frame_value(frame, frame->current)});
        finish_call(interpreter, frame);
        return;
    }
    TypeRef result = type_composite(&module->types, symbol->signature.type)->members[0];
    if (call->type != TYPE_VOID && !types_agree(interpreter, call->type, result))
        STOP_UNDEFINED(interpreter, "the call's type is not what @%s returns",
                       symbol_name(interpreter, callee));
    if (call->call->tail == TAIL_REQUIRED &&
        symbol->type == symbol_at(module, frame->plan->function->symbol)->type)
        leave_for_tail_call(interpreter);
    push_frame(interpreter, callee, arguments, interpreter->arguments.count);
}

static void return_to_caller(Interpreter *interpreter, const Frame *frame, const Node *node)
{
    Frame *caller = &interpreter->frames.items[interpreter->frames.count - 2];
    if (node->operand_count)
        cells_copy(frame_value(caller, caller->current), frame_operand(frame, node, 0),
                   caller->plan->places[caller->current].cell_count);
    pop_frame(interpreter);
    finish_call(interpreter, caller);
}

void execute_function(Interpreter *interpreter, SymbolRef symbol, const Argument *arguments,
                      uint32_t count, bool gives_status)
{
    push_frame(interpreter, symbol, arguments, count);
    while (!interpreter->has_exited) {
        Frame *frame = &ARRAY_LAST(&interpreter->frames);
        const Node *node = node_at(frame->plan->function, frame->current);
        if (node->location)
            interpreter->location = node->location;
        if (node->op == OP_CALL || node->op == OP_INVOKE) {
            start_call(interpreter, frame, node);
        } else if (!opcode_has(node->op, PROPERTY_TERMINATOR)) {
            (opcode_has(node->op, PROPERTY_PURE) ? evaluate_node : perform)(
                interpreter, frame, node, frame_value(frame, frame->current));
            frame->current = node->next;
        } else if (node->op != OP_RETURN) {
            enter_block(interpreter, frame, node->block, branch_target(interpreter, frame, node));
        } else if (interpreter->frames.count > 1) {
            return_to_caller(interpreter, frame, node);
        } else {
            if (gives_status && node->operand_count)
                interpreter->status =
                    (uint8_t)defined_operand(interpreter, frame, node, 0, "the result of main");
            break;
        }
    }
    while (interpreter->frames.count)
        pop_frame(interpreter);
}
