/* Blocks and instructions. Lowered IR gets the casts and allocas that make it LLVM's again, as long
 * as its arguments have not been placed in registers. */
#include "runtime/ir/intrinsic.h"
#include "runtime/ir/printer/state.h"
#include "runtime/ir/spelling.h"

/* The number of a node that is printed as part of another. */
#define ABSORBED UINT32_MAX

static bool keeps_name(Printer *printer, Name name, Map *taken)
{
    if (!name || module_string(printer->module, name)[0] == '.' || map_get(taken, name))
        return false;
    map_add(printer->scratch, taken, name, 1);
    return true;
}

static void survey_block(Printer *printer, BlockRef block)
{
    const Function *function = printer->function;
    EACH_NODE(value, function, block) {
        const Node *node = node_at(function, value);
        if (overflow_intrinsic_of(function, node))
            for (uint32_t i = 0; i < node->operand_count; i++)
                printer->value_numbers[node_operand(function, node, i)] = ABSORBED;
    }
    if (block_at(function, block)->label)
        printer->is_addressed[block] = true;
    const BlockList *successors = block_successors(function, block);
    for (uint32_t i = 0; i < successors->count; i++) {
        if (successors->table)
            printer->is_addressed[successors->items[i]] = true;
        uint64_t key = edge_key(block, successors->items[i]);
        map_set(printer->scratch, &printer->edge_counts, key,
                map_get(&printer->edge_counts, key) + 1);
    }
}

void number_body(Printer *printer, const Function *function)
{
    printer->function = function;
    printer->value_numbers = ARENA_NEW(printer->scratch, uint32_t, function->node_count);
    printer->block_numbers = ARENA_NEW(printer->scratch, uint32_t, function->blocks.count);
    printer->is_addressed = ARENA_NEW(printer->scratch, bool, function->blocks.count);
    printer->edge_counts = (Map){0};
    printer->temporary_count = 0;
    EACH_BLOCK(block, function)
        survey_block(printer, block);

    TypeRef type = symbol_at(printer->module, function->symbol)->type;
    uint32_t next = type_composite(&printer->module->types, type)->member_count - 1;
    for (ValueRef value = 1; value < function->node_count; value++)
        if (node_at(function, value)->op == OP_PARAMETER)
            printer->value_numbers[value] = node_at(function, value)->index;
    Map taken = {0};
    EACH_BLOCK(block, function) {
        if (!printer->is_addressed[block] &&
            !keeps_name(printer, block_at(function, block)->name, &taken))
            printer->block_numbers[block] = ++next;
        EACH_NODE(value, function, block)
            if (value_type(function, value) != TYPE_VOID &&
                printer->value_numbers[value] != ABSORBED)
                printer->value_numbers[value] = next++;
    }
}

static void flush_line(Printer *printer)
{
    text_put(printer->out, "  ");
    text_append(printer->out, text_string(printer->line));
    text_put_char(printer->out, '\n');
    printer->line->length = 0;
}

static void print_label(Printer *printer, const char *before, BlockRef block)
{
    print_text(printer, before);
    print_text(printer, "label %");
    print_block_name(printer, block);
}

static void print_phi(Printer *printer, const Node *phi)
{
    const char *separator = " [ ";
    print_type(printer, phi->type);
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        BlockRef from = phi->blocks->items[i];
        for (uint32_t left = map_get(&printer->edge_counts, edge_key(from, phi->block)); left--;) {
            print_text(printer, separator);
            print_value(printer, phi->operands[i]);
            print_text(printer, ", %");
            print_block_name(printer, from);
            print_text(printer, " ]");
            separator = ", [ ";
        }
    }
}

static void print_hint(Printer *printer, const char *name, HintChoice hint)
{
    if (hint)
        text_format(&printer->declarations, ", !{!\"llvm.loop.vectorize.%s\", i1 %s}", name,
                    hint == HINT_YES ? "true" : "false");
}

static void print_numeric_hint(Printer *printer, const char *name, uint32_t number)
{
    if (number)
        text_format(&printer->declarations, ", !{!\"llvm.loop.%s\", i32 %u}", name, number);
}

/* The tuple names itself, so it needs a number; 0 is the module's flag's. */
static void print_hints(Printer *printer, const LoopHints *hints)
{
    uint32_t number = ++printer->hinted_loop_count;
    text_format(printer->line, ", !llvm.loop !%u", number);
    text_format(&printer->declarations, "!%u = distinct !{!%u", number, number);
    print_hint(printer, "enable", hints->enable);
    print_hint(printer, "scalable.enable", hints->scalable);
    print_hint(printer, "predicate.enable", hints->predicate);
    print_numeric_hint(printer, "vectorize.width", hints->width);
    print_numeric_hint(printer, "interleave.count", hints->interleave);
    print_numeric_hint(printer, "isvectorized", hints->is_vectorised);
    text_put(&printer->declarations, "}\n");
}

static void print_branch(Printer *printer, const Node *node)
{
    const BlockList *blocks = node->blocks;
    if (node->operand_count) {
        (node->op == OP_JUMP_INDIRECT ? print_address : print_typed)(printer, node->operands[0]);
        print_text(printer, node->op == OP_JUMP_INDIRECT ? ", [" : ", ");
    }
    for (uint32_t i = 0; i < blocks->count; i++) {
        if (i && node->op == OP_SWITCH) {
            print_text(printer, "\n    ");
            print_typed(printer, node->operands[i]);
        }
        print_label(printer, i ? ", " : "", blocks->items[i]);
        if (!i && node->op == OP_SWITCH)
            print_text(printer, " [");
    }
    if (node->op == OP_SWITCH || node->op == OP_JUMP_INDIRECT)
        print_text(printer, node->op == OP_SWITCH ? "\n  ]" : "]");
    if (blocks->weights) {
        print_text(printer, ", !prof !{!\"branch_weights\"");
        for (uint32_t i = 0; i < blocks->count; i++)
            text_format(printer->line, ", i32 %u", blocks->weights[i]);
        print_text(printer, "}");
    }
    if (blocks->hints)
        print_hints(printer, blocks->hints);
}

static void print_access(Printer *printer, const Node *node)
{
    const MemoryAccess *memory = &node->memory;
    if (node->op == OP_ATOMIC_UPDATE)
        text_format(printer->line, "%s ", spelling_of(atomic_operation_spellings, memory->variant));
    if (node->op == OP_LOAD || node->op == OP_ALLOCA) {
        print_type(printer, memory->type);
        print_text(printer, ", ");
    }
    for (uint32_t i = 0; i < node->operand_count; i++) {
        bool is_address = node->op != OP_ALLOCA && i == (node->op == OP_STORE);
        print_text(printer, i ? ", " : "");
        (is_address ? print_address : print_typed)(printer, node->operands[i]);
    }
    if (memory->ordering)
        text_format(printer->line, " %s", spelling_of(ordering_spellings, memory->ordering));
    if (node->op == OP_COMPARE_SWAP)
        text_format(printer->line, " %s", spelling_of(ordering_spellings, memory->variant));
    text_format(printer->line, ", align %llu", 1ULL << memory->alignment_log2);
    if (node->op == OP_ALLOCA && type_is_pointer(node->type) && node->type != TYPE_POINTER)
        text_format(printer->line, ", addrspace(%u)", type_width(node->type));
}

static void print_landing_pad(Printer *printer, const Node *node)
{
    print_type(printer, node->type);
    print_text(printer, node->index ? " cleanup" : "");
    for (uint32_t i = 0; i < node->operand_count; i++) {
        TypeRef type = operand_node(printer->function, node, i)->type;
        print_text(printer, type_kind(type) == KIND_ARRAY ? " filter " : " catch ");
        print_typed(printer, node->operands[i]);
    }
}

/* A comparison's flags stand before its predicate. */
static void print_mnemonic(Printer *printer, const Node *node)
{
    const char *spelling = opcode_info[node->op].spelling;
    size_t first_word = strcspn(spelling, " ");
    text_append(printer->line, (String){.bytes = spelling, .length = first_word});
    if ((node->op == OP_LOAD || node->op == OP_STORE) && node->memory.ordering)
        print_text(printer, " atomic");
    print_flags(printer, node);
    print_text(printer, spelling + first_word);
    print_text(printer, node->op == OP_UNREACHABLE ? "" : " ");
}

static void print_plain_instruction(Printer *printer, const Node *node)
{
    print_mnemonic(printer, node);
    switch (node->op) {
    case OP_PHI:
        print_phi(printer, node);
        break;
    case OP_JUMP:
    case OP_BRANCH:
    case OP_SWITCH:
    case OP_JUMP_INDIRECT:
        print_branch(printer, node);
        break;
    case OP_LOAD:
    case OP_STORE:
    case OP_ALLOCA:
    case OP_ATOMIC_UPDATE:
    case OP_COMPARE_SWAP:
        print_access(printer, node);
        break;
    case OP_FENCE:
        print_text(printer, spelling_of(ordering_spellings, node->memory.ordering));
        break;
    case OP_VA_ARG:
        print_address(printer, node->operands[0]);
        print_text(printer, ", ");
        print_type(printer, node->type);
        break;
    case OP_LANDING_PAD:
        print_landing_pad(printer, node);
        break;
    case OP_RETURN:
        if (!node->operand_count)
            print_text(printer, "void");
        else if (node->operand_count == 1 && type_is_pointer(declared_type(printer, 0)))
            print_address(printer, node->operands[0]);
        else
            print_operands(printer, node, true);
        break;
    default:
        print_operands(printer, node, false);
    }
}

static void print_result(Printer *printer, ValueRef value)
{
    print_value(printer, value);
    print_text(printer, " = ");
}

/* Member by member, through temporaries. */
static void print_insertions(Printer *printer, ValueRef value)
{
    const Node *node = node_at(printer->function, value);
    const char *type = type_text(printer->module, node->type, printer->scratch);
    bool is_vector = type_is_vector(node->type);
    const char *so_far = "poison";
    for (uint32_t i = 0; i < node->operand_count; i++) {
        const char *name = string_format(printer->scratch, "%%.t%u", ++printer->temporary_count);
        text_format(printer->line, "%s = insert%s %s %s, ", name, is_vector ? "element" : "value",
                    type, so_far);
        print_typed(printer, node->operands[i]);
        text_format(printer->line, ", %s%u", is_vector ? "i32 " : "", i);
        flush_line(printer);
        so_far = name;
    }
    print_result(printer, value);
    if (node->op == OP_SPLAT)
        text_format(
            printer->line, "shufflevector %s %s, %s poison, %s zeroinitializer", type, so_far, type,
            type_text(printer->module, type_with_lane(node->type, TYPE_I32), printer->scratch));
    else
        text_format(printer->line, "select i1 true, %s %s, %s poison", type, so_far, type);
}

/* Interleaved fields as one long vector, which an intrinsic takes apart or puts together. */
static void print_wide_access(Printer *printer, ValueRef value)
{
    const Node *node = node_at(printer->function, value);
    bool is_store = opcode_is_store(node->op);
    uint32_t factor = is_store ? node->operand_count - 1 : opcode_result_count(node->op);
    TypeRef field = node->memory.type;
    TypeRef whole =
        type_vector(type_lane(field), factor * type_lanes(field), type_is_scalable(field));
    const char *type = type_text(printer->module, whole, printer->scratch);
    const char *name = string_format(printer->scratch, "%%.t%u", ++printer->temporary_count);
    text_format(printer->line, "%s = ", name);
    if (is_store) {
        print_interleaving(printer, node, whole, NULL);
        flush_line(printer);
        text_format(printer->line, "store %s %s, ", type, name);
    } else {
        text_format(printer->line, "load %s, ", type);
    }
    print_address(printer, node->operands[node->operand_count - 1]);
    text_format(printer->line, ", align %u", 1U << node->memory.alignment_log2);
    if (is_store)
        return;
    flush_line(printer);
    print_result(printer, value);
    print_interleaving(printer, node, whole, name);
}

static void print_operation(Printer *printer, const Node *node)
{
    String spelling = string_of(opcode_info[node->op].spelling);
    if (node->op == OP_CALL || node->op == OP_INLINE_ASM || node->op == OP_INVOKE)
        print_call(printer, node);
    else if (!spelling.length || intrinsic_name_is_reserved(spelling) ||
             needs_own_spelling(printer->function, node))
        print_intrinsic(printer, node);
    else
        print_plain_instruction(printer, node);
    if (node->op == OP_INVOKE) {
        print_label(printer, " to ", node->call->successors->items[0]);
        print_label(printer, " unwind ", node->call->successors->items[1]);
    }
    if (node->op == OP_TAIL_CALL)
        print_text(printer, "\n  unreachable");
}

static void print_instruction(Printer *printer, ValueRef value)
{
    const Node *node = node_at(printer->function, value);
    if ((node->op == OP_SPLAT && !needs_own_spelling(printer->function, node)) ||
        (node->op == OP_COMPOSE && !overflow_intrinsic_of(printer->function, node))) {
        print_insertions(printer, value);
    } else if (node->op >= OP_LOAD_FIELDS2 && node->op <= OP_STORE_FIELDS4 &&
               node->flags & FLAG_PRINTS_AS_WIDE_ACCESS) {
        print_wide_access(printer, value);
    } else if ((node->op == OP_ALLOCA || node->op == OP_STACK_SAVE) &&
               type_is_integer(node->type)) {
        uint32_t pointer = ++printer->temporary_count;
        text_format(printer->line, "%%.t%u = ", pointer);
        print_operation(printer, node);
        flush_line(printer);
        print_result(printer, value);
        text_format(printer->line, "ptrtoint ptr %%.t%u to i%u", pointer, type_width(node->type));
    } else {
        if (node->type != TYPE_VOID)
            print_result(printer, value);
        print_operation(printer, node);
    }
    flush_line(printer);
}

/* Defines what lowering has made of pointer parameters and allocas. */
static void print_lowered_values(Printer *printer)
{
    const Function *function = printer->function;
    unsigned width = printer->module->layout.pointer_width;
    ARRAY_EACH(const ValueRef, parameter, &function->parameters) {
        const Node *node = node_at(function, *parameter);
        if (node->op == OP_PARAMETER && node->type != declared_type(printer, node->index + 1))
            text_format(printer->out, "  %%.parameter%u = ptrtoint %s %%%u to %s\n", node->index,
                        type_text(printer->module, declared_type(printer, node->index + 1),
                                  printer->scratch),
                        node->index, type_text(printer->module, node->type, printer->scratch));
    }
    for (SlotRef slot = 1; slot < function->slots.count; slot++) {
        const StackSlot *room = &function->slots.items[slot];
        text_format(printer->out, "  %%.slot%u = alloca %s, i64 %lld, align %u\n", slot,
                    room->size.scalable ? "<vscale x 1 x i8>" : "i8",
                    (long long)room->size.fixed + room->size.scalable,
                    room->alignment ? room->alignment : 1);
        text_format(printer->out, "  %%.slot%u.address = ptrtoint ptr %%.slot%u to i%u\n", slot,
                    slot, width);
    }
}

void print_body(Printer *printer, const Function *function)
{
    Text line = {.arena = printer->scratch};
    EACH_BLOCK(block, function) {
        printer->line = printer->out;
        print_text(printer, block == ENTRY_BLOCK ? "" : "\n");
        print_block_name(printer, block);
        print_text(printer, ":\n");
        if (block == ENTRY_BLOCK)
            print_lowered_values(printer);
        printer->line = &line;
        EACH_NODE(value, function, block)
            if (printer->value_numbers[value] != ABSORBED)
                print_instruction(printer, value);
    }
    printer->line = printer->out;
}

static void print_table_entry(Printer *printer, const BlockList *entries, uint32_t index)
{
    print_text(printer, entries->table_is_relative ? "i32 sub (i32 ptrtoint (ptr " : "ptr ");
    print_text(printer, "blockaddress(");
    print_symbol(printer, printer->function->symbol);
    print_text(printer, ", %");
    print_block_name(printer, entries->items[index]);
    print_text(printer, ")");
    if (entries->table_is_relative) {
        print_text(printer, " to i32), i32 ptrtoint (ptr ");
        print_symbol(printer, entries->table);
        print_text(printer, " to i32))");
    }
}

void print_jump_tables(Printer *printer, const Function *function)
{
    EACH_BLOCK(block, function) {
        const BlockList *entries = block_successors(function, block);
        if (!entries->table)
            continue;
        print_symbol(printer, entries->table);
        text_format(printer->line, " = private constant [%u x %s] [", entries->count,
                    entries->table_is_relative ? "i32" : "ptr");
        for (uint32_t i = 0; i < entries->count; i++) {
            print_text(printer, i ? ", " : "");
            print_table_entry(printer, entries, i);
        }
        print_text(printer, "]\n");
    }
}
