/* Evaluates constant expressions over numbers and symbols. */
#include "passes/machine/emit/relocation.h"

#include "runtime/ir/builder.h"
#include "runtime/ir/fold.h"
#include "runtime/ir/wide.h"

enum { EXPRESSION_DEPTH_LIMIT = 1024, FOLDED_OPERAND_LIMIT = 4 };

typedef struct Evaluator {
    Module *module;
    const Function *constants;
    Location location;
    unsigned depth;
} Evaluator;

static Relocation evaluate(Evaluator *evaluator, ValueRef value);

void fail_not_relocatable(Module *module, Location location, const char *what)
{
    diagnostics_fail(module->diagnostics, location,
                     "this initialiser has %s, which no relocation can express", what);
}

unsigned scalar_width(const Module *module, TypeRef type)
{
    return type_is_pointer(type) ? module->layout.pointer_width : type_width(type);
}

static uint64_t *new_words(const Evaluator *evaluator, unsigned width)
{
    return ARENA_NEW(&evaluator->module->arena, uint64_t, words_for_bits(width));
}

static Relocation evaluate_operand(Evaluator *evaluator, const Node *node, uint32_t index)
{
    return evaluate(evaluator, node_operand(evaluator->constants, node, index));
}

static unsigned operand_width(const Evaluator *evaluator, const Node *node, uint32_t index)
{
    return scalar_width(evaluator->module, operand_node(evaluator->constants, node, index)->type);
}

static Relocation evaluate_resize(Evaluator *evaluator, const Node *node, unsigned width)
{
    Relocation result = evaluate_operand(evaluator, node, 0);
    uint64_t *words = new_words(evaluator, width);
    unsigned from = operand_width(evaluator, node, 0);
    wide_resize(words, width, result.words, from, node->op == OP_SEXT);
    result.words = words;
    if (width > from)
        result.rest_is_zero =
            result.exact_width == from ? node->op != OP_SEXT : result.rest_is_zero;
    result.exact_width = MINIMUM(result.exact_width, width);
    return result;
}

static SymbolRef only_symbol(const Evaluator *evaluator, SymbolRef first, SymbolRef second)
{
    if (first && second)
        fail_not_relocatable(evaluator->module, evaluator->location, "a sum of addresses");
    return first ? first : second;
}

static void cancel(SymbolRef *added, SymbolRef *subtracted)
{
    if (*added == *subtracted)
        *added = *subtracted = NO_SYMBOL;
}

static Relocation evaluate_sum(Evaluator *evaluator, const Node *node, unsigned width)
{
    Relocation left = evaluate_operand(evaluator, node, 0);
    Relocation right = evaluate_operand(evaluator, node, 1);
    unsigned exact_width = MINIMUM(relocation_is_absolute(&left) ? width : left.exact_width,
                                   relocation_is_absolute(&right) ? width : right.exact_width);
    uint64_t *words = new_words(evaluator, width);
    if (node->op == OP_SUB) {
        wide_subtract(words, left.words, right.words, width);
        right = (Relocation){.added = right.subtracted, .subtracted = right.added};
    } else {
        wide_add(words, left.words, right.words, width);
    }
    if (exact_width == width) {
        cancel(&left.added, &right.subtracted);
        cancel(&right.added, &left.subtracted);
    }
    return (Relocation){.added = only_symbol(evaluator, left.added, right.added),
                        .subtracted = only_symbol(evaluator, left.subtracted, right.subtracted),
                        .words = words,
                        .exact_width = exact_width};
}

static int64_t evaluate_index(Evaluator *evaluator, const Node *node, uint32_t number)
{
    Relocation index = evaluate_operand(evaluator, node, number);
    if (!relocation_is_absolute(&index))
        fail_not_relocatable(evaluator->module, evaluator->location, "an address as an index");
    return sign_extend(index.words[0],
                       MINIMUM(operand_width(evaluator, node, number), (unsigned)WORD_BITS));
}

static Relocation evaluate_element_address(Evaluator *evaluator, const Node *node, unsigned width)
{
    const Module *module = evaluator->module;
    Relocation result = evaluate_operand(evaluator, node, 0);
    uint64_t address = result.words[0];
    TypeRef type = node->detail_type;
    for (uint32_t i = 1; i < node->operand_count; i++) {
        uint64_t index = (uint64_t)evaluate_index(evaluator, node, i);
        if (i > 1 && type_kind(type) == KIND_STRUCT) {
            address += (uint64_t)layout_member_offset(&module->layout, type, index).fixed;
            type = type_member(&module->types, type, index);
            continue;
        }
        if (i > 1)
            type = type_is_vector(type) ? type_lane(type) : type_member(&module->types, type, 0);
        Size stride = layout_size(&module->layout, type);
        if (stride.scalable && index)
            fail_not_relocatable(evaluator->module, evaluator->location, "a scalable offset");
        address += index * (uint64_t)stride.fixed;
    }
    uint64_t *words = new_words(evaluator, width);
    wide_set(words, address, width);
    result.words = words;
    result.rest_is_zero = false;
    return result;
}

static TypeRef folded_type(const Evaluator *evaluator, TypeRef type)
{
    return type_is_pointer(type) ? layout_address_type(&evaluator->module->layout) : type;
}

static Relocation evaluate_on_numbers(Evaluator *evaluator, const Node *node, unsigned width)
{
    const uint64_t *operands[FOLDED_OPERAND_LIMIT];
    bool can_fold = node->operand_count && node->operand_count <= FOLDED_OPERAND_LIMIT;
    for (uint32_t i = 0; can_fold && i < node->operand_count; i++) {
        Relocation operand = evaluate_operand(evaluator, node, i);
        can_fold = relocation_is_absolute(&operand);
        operands[i] = operand.words;
    }
    uint64_t *words = new_words(evaluator, width);
    if (can_fold) {
        TypeRef operand_type = operand_node(evaluator->constants, node, 0)->type;
        Operation operation = {.op = node->op,
                               .type = folded_type(evaluator, node->type),
                               .operand_type = folded_type(evaluator, operand_type)};
        can_fold = fold_words(&operation, operands, words);
    }
    if (!can_fold)
        fail_not_relocatable(
            evaluator->module, evaluator->location,
            string_format(&evaluator->module->arena, "a '%s'", opcode_info[node->op].spelling));
    return (Relocation){.words = words};
}

static Relocation evaluate_node(Evaluator *evaluator, const Node *node)
{
    unsigned width = scalar_width(evaluator->module, node->type);
    switch (node->op) {
    case OP_CONSTANT:
        return (Relocation){.words = constant_words_of(node)};
    case OP_UNDEF:
    case OP_POISON:
    case OP_ZERO:
        return (Relocation){.words = new_words(evaluator, width)};
    case OP_SYMBOL: {
        uint64_t *words = new_words(evaluator, width);
        wide_set_signed(words, node->address.offset, width);
        return (Relocation){.added = node->address.symbol, .words = words, .exact_width = width};
    }
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT:
    case OP_BITCAST:
    case OP_PTRTOINT:
    case OP_INTTOPTR:
    case OP_ADDRSPACECAST:
        return evaluate_resize(evaluator, node, width);
    case OP_ADD:
    case OP_SUB:
        return evaluate_sum(evaluator, node, width);
    case OP_ELEMENT_ADDRESS:
        return evaluate_element_address(evaluator, node, width);
    default:
        return evaluate_on_numbers(evaluator, node, width);
    }
}

static Relocation evaluate(Evaluator *evaluator, ValueRef value)
{
    const Node *node = node_at(evaluator->constants, value);
    if (type_is_vector(node->type) || type_is_aggregate(node->type))
        fail_not_relocatable(evaluator->module, evaluator->location,
                             "an expression on vectors or aggregates");
    if (++evaluator->depth > EXPRESSION_DEPTH_LIMIT)
        diagnostics_fail(evaluator->module->diagnostics, evaluator->location,
                         "this initialiser nests more than %d expressions", EXPRESSION_DEPTH_LIMIT);
    Relocation result = evaluate_node(evaluator, node);
    evaluator->depth--;
    return result;
}

Relocation relocation_of(Module *module, ValueRef value, Location location)
{
    Evaluator evaluator = {.module = module, .constants = module->constants, .location = location};
    return evaluate(&evaluator, value);
}
