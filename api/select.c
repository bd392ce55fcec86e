/* The selector alone. Parameters, calls and returns go through selection as inline assembly does:
 * as instructions that it knows nothing of, but for the classes of their registers. */
#include "api/function.h"
#include "api/walk.h"
#include "runtime/support/bits.h"

typedef struct Transfer {
    Placement placement; /* first, so that the instruction's placement leads here */
    int code;
    uint32_t parameter;
    SymbolAddress callee; /* of a direct call */
} Transfer;

static void make_transfer(const FunctionJob *job, Node *node, Transfer transfer)
{
    Function *body = job->function;
    Place *places = ARENA_NEW(body->arena, Place, node->operand_count + 1);
    for (uint32_t i = 0; i < node->operand_count; i++)
        places[i + 1].class_ref =
            subtarget_home_class(job->subtarget, operand_node(body, node, i)->type);
    places[0].class_ref = subtarget_home_class(job->subtarget, node->type);
    transfer.placement = (Placement){
        .operands = places + 1, .results = places, .result_count = node->type != TYPE_VOID};
    node->op = OP_INLINE_ASM;
    node->call = ARENA_NEW(body->arena, Call, 1);
    node->call->placement = arena_copy(body->arena, &transfer, sizeof transfer);
}

static void make_call(const FunctionJob *job, Node *node)
{
    Transfer transfer = {.code = ISEL_CALL};
    const Node *callee = operand_node(job->function, node, 0);
    if (callee->op == OP_SYMBOL) {
        transfer.callee = callee->address;
        uint32_t count = node->operand_count - 1;
        node_set_operands(job->function, node,
                          arena_copy(job->scratch, node->operands + 1, count * sizeof(ValueRef)),
                          count);
    }
    make_transfer(job, node, transfer);
}

static void make_transfers(const FunctionJob *job)
{
    Function *body = job->function;
    EACH_BLOCK(block, body) {
        EACH_NODE(value, body, block) {
            Node *node = node_at(body, value);
            if (node->op == OP_INCOMING && node->use_count) {
                make_transfer(job, node,
                              (Transfer){.code = ISEL_PARAMETER, .parameter = node->index});
            } else if (node->op == OP_CALL) {
                make_call(job, node);
            } else if (node->op == OP_RETURN) {
                make_transfer(job, node, (Transfer){.code = ISEL_RETURN});
                build_node(&(Builder){.function = body, .block = block}, OP_UNREACHABLE, TYPE_VOID,
                           NULL, 0);
            }
        }
    }
}

typedef struct Listing {
    isel_function *function;
    const MachineFunction *machine;
    Arena *arena;
    Map codes;         /* by row */
    Location location; /* of the instruction being listed */
    const isel_instruction *first;
    const isel_instruction **end;
} Listing;

/* The first row of that name, as in the header that isel-gen writes. */
static int code_of(Listing *listing, uint32_t row)
{
    const InstructionInfo *rows = listing->machine->tables->instructions.items;
    uint32_t code = rows[row].name ? map_get(&listing->codes, row) : row;
    if (code)
        return (int)code;
    code = 1;
    while (!rows[code].name || strcmp(rows[code].name, rows[row].name) != 0)
        code++;
    map_add(listing->arena, &listing->codes, row, code);
    return (int)code;
}

static isel_operand number_operand(isel_kind kind, int64_t value)
{
    return (isel_operand){.kind = kind, .value = value};
}

static isel_operand symbol_operand(const Listing *listing, SymbolAddress address)
{
    const Module *module = &listing->function->module;
    const Symbol *symbol = symbol_at(module, address.symbol);
    if (symbol->linkage != LINKAGE_EXTERNAL)
        diagnostics_fail(module->diagnostics, listing->location,
                         "this needs a table in memory, which the selector alone cannot make");
    return (isel_operand){.kind = ISEL_KIND_SYMBOL,
                          .value = address.offset,
                          .name = module_string(module, symbol->name)};
}

static isel_operand local_operand(const Listing *listing, SlotRef ref)
{
    const StackSlot *slot = &listing->machine->source->slots.items[ref];
    if (slot->size.scalable)
        diagnostics_fail(&listing->function->diagnostics, listing->location,
                         "this needs scalable stack space, which the selector alone cannot make");
    return (isel_operand){.kind = ISEL_KIND_LOCAL,
                          .value = ref - 1,
                          .size = (size_t)slot->size.fixed,
                          .alignment = slot->alignment};
}

static isel_operand public_register(const Listing *listing, const MachineOperand *operand)
{
    const MachineFunction *machine = listing->machine;
    unsigned access = (operand->access & (ACCESS_READ | ACCESS_KEEP) ? ISEL_READ : 0) |
                      (operand->access & ACCESS_WRITE ? ISEL_WRITTEN : 0) |
                      (operand->access & ACCESS_EARLY ? ISEL_EARLY : 0);
    if (register_is_virtual(operand->reg))
        return (isel_operand){.kind = ISEL_KIND_VIRTUAL,
                              .value = operand->reg - FIRST_VIRTUAL_REGISTER,
                              .access = access,
                              .class_ref = virtual_class(machine, operand->reg),
                              .part = operand->part};
    Register reg = register_part(machine->tables, operand->reg, operand->part);
    return (isel_operand){.kind = ISEL_KIND_REGISTER,
                          .value = reg,
                          .access = access,
                          .name = machine->tables->registers.items[reg].name};
}

static void add_operands(Listing *listing, PublicOperands *list, const MachineOperand *operands,
                         uint32_t count);

static isel_operand public_operand(Listing *listing, const MachineOperand *operand)
{
    const MachineFunction *machine = listing->machine;
    switch ((MachineOperandKind)operand->kind) {
    case MACHINE_REGISTER:
        return public_register(listing, operand);
    case MACHINE_IMMEDIATE:
        return number_operand(ISEL_KIND_IMMEDIATE, operand->immediate);
    case MACHINE_SYMBOL:
        return symbol_operand(listing, operand->address);
    case MACHINE_BLOCK:
        return number_operand(ISEL_KIND_BLOCK, operand->block);
    case MACHINE_SLOT:
        return local_operand(listing, operand->slot);
    case MACHINE_LITERAL: {
        Literal literal = machine->literals.items[operand->literal];
        return (isel_operand){.kind = ISEL_KIND_LITERAL,
                              .value = (int64_t)literal.bits,
                              .size = literal.size,
                              .alignment = literal.size};
    }
    case MACHINE_FORM:
        break;
    }
    isel_operand form = {.kind = ISEL_KIND_FORM,
                         .value = code_of(listing, operand->form),
                         .name = machine->tables->instructions.items[operand->form].name};
    add_operands(listing, &form.operands, operand + 1, operand->span);
    return form;
}

static void add_operands(Listing *listing, PublicOperands *list, const MachineOperand *operands,
                         uint32_t count)
{
    for (uint32_t i = 0; i < count; i += 1 + operands[i].span)
        ARRAY_PUSH(listing->arena, list, public_operand(listing, &operands[i]));
}

static isel_instruction *add_instruction(Listing *listing, int code)
{
    static const char *const names[] = {
        [-ISEL_LABEL] = "label",         [-ISEL_JUMP] = "jump",       [-ISEL_COPY] = "copy",
        [-ISEL_UNDEFINED] = "undefined", [-ISEL_ADDRESS] = "address", [-ISEL_CALL] = "call",
        [-ISEL_PARAMETER] = "parameter", [-ISEL_RETURN] = "return"};
    isel_instruction *added = ARENA_NEW(listing->arena, isel_instruction, 1);
    added->code = code;
    added->id = listing->location;
    added->name = code < 0 ? names[-code] : listing->machine->tables->instructions.items[code].name;
    *listing->end = added;
    listing->end = &added->next;
    return added;
}

static PublicOperands *add_plain(Listing *listing, int code, const MachineInstruction *instruction)
{
    PublicOperands *list = &add_instruction(listing, code)->operands;
    add_operands(listing, list, instruction->operands, instruction->operand_count);
    return list;
}

static void add_transfer(Listing *listing, const MachineInstruction *instruction)
{
    const Transfer *transfer = (const Transfer *)instruction->placement;
    PublicOperands *list = &add_instruction(listing, transfer->code)->operands;
    uint32_t results = transfer->placement.result_count;
    add_operands(listing, list, instruction->operands, results);
    if (transfer->code == ISEL_PARAMETER)
        ARRAY_PUSH(listing->arena, list, number_operand(ISEL_KIND_IMMEDIATE, transfer->parameter));
    if (transfer->callee.symbol)
        ARRAY_PUSH(listing->arena, list, symbol_operand(listing, transfer->callee));
    add_operands(listing, list, instruction->operands + results,
                 instruction->operand_count - results);
}

/* Only a slot, or a slot plus a constant, is left for the frame to make. */
static void add_address(Listing *listing, const MachineInstruction *instruction)
{
    const Function *body = listing->machine->source;
    const Node *node = node_at(body, instruction->constant);
    int64_t offset = 0;
    if (node->op == OP_ADD) {
        offset = sign_extend(operand_node(body, node, 1)->bits, type_width(node->type));
        node = operand_node(body, node, 0);
    }
    PublicOperands *list = add_plain(listing, ISEL_ADDRESS, instruction);
    ARRAY_PUSH(listing->arena, list, local_operand(listing, node->index));
    ARRAY_PUSH(listing->arena, list, number_operand(ISEL_KIND_IMMEDIATE, offset));
}

static void list_instruction(Listing *listing, const MachineInstruction *instruction)
{
    listing->location = instruction->location;
    switch (instruction->opcode) {
    case MACHINE_TARGET:
        add_plain(listing, code_of(listing, instruction->instruction), instruction);
        break;
    case MACHINE_INLINE_ASM:
        add_transfer(listing, instruction);
        break;
    case MACHINE_JUMP:
        add_plain(listing, ISEL_JUMP, instruction);
        break;
    case MACHINE_COPY:
        add_plain(listing, ISEL_COPY, instruction);
        break;
    case MACHINE_UNDEFINED:
        add_plain(listing, ISEL_UNDEFINED, instruction);
        break;
    case MACHINE_CONSTANT:
        add_address(listing, instruction);
        break;
    default: /* the entry, which has no registers */
        break;
    }
}

static void list_blocks(isel_function *function, const MachineFunction *machine)
{
    Listing listing = {
        .function = function, .machine = machine, .arena = machine->arena, .end = &listing.first};
    ARRAY_EACH(const BlockRef, block, &machine->order) {
        listing.location = NO_LOCATION;
        isel_instruction *label = add_instruction(&listing, ISEL_LABEL);
        ARRAY_PUSH(listing.arena, &label->operands, number_operand(ISEL_KIND_BLOCK, *block));
        ARRAY_EACH(const MachineInstruction, each, &machine_block(machine, *block)->instructions)
            list_instruction(&listing, each);
    }
    function->first_instruction = listing.first;
    function->virtual_count = machine->virtual_classes.count;
}

static void select_alone(isel_function *function, void *argument)
{
    static const StageKey preparation[] = {STAGE_LOWER, STAGE_NORMALISE, STAGE_LEGALIZE,
                                           STAGE_RENORMALISE};
    (void)argument;
    FunctionJob job = function_finish(function);
    job.function->has_no_convention = true;
    function->options.values[OPTION_LEVEL] = "0";
    for (size_t i = 0; i < COUNT_OF(preparation); i++)
        function_run_stage(function, preparation[i], &job);
    make_transfers(&job);
    function_run_stage(function, STAGE_SELECT, &job);
    list_blocks(function, job.machine);
}

isel_status isel_function_select(isel_function *function)
{
    return function_serve(function, select_alone, NULL);
}
