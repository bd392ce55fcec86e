/* A pattern becomes a small function, goes through the normaliser that programs go through, and is
 * read back as a tree. */
#include "gen/pattern.h"

#include "passes/ir/normalise.h"
#include "runtime/support/bits.h"
#include "runtime/target/expression.h"

enum { SWAPPABLE_MOST = 6 };

typedef struct Reader {
    Pattern *pattern;
    const Rule *rule;
    Function *function;
    uint32_t bound_variables;
    const char *problem;
} Reader;

static bool is_constant_leaf(const PatternStep *step)
{
    return step->kind == PATTERN_CONSTANT || step->kind == PATTERN_IMMEDIATE;
}

static PatternStep variable_step(Reader *reader, uint32_t number)
{
    const OperandInfo *info = &reader->rule->variables[number].info;
    PatternStep step = {.kind = PATTERN_REGISTER, .variable = (uint8_t)number, .type = info->type};
    reader->bound_variables |= 1U << number;
    switch (info->kind) {
    case OPERAND_IMMEDIATE:
        step.kind = PATTERN_IMMEDIATE;
        step.op = OP_CONSTANT;
        break;
    case OPERAND_SYMBOL:
        step.kind = PATTERN_SYMBOL;
        step.op = OP_SYMBOL;
        break;
    case OPERAND_NONTERMINAL:
        step.kind = PATTERN_NONTERMINAL;
        step.nonterminal = info->source;
        break;
    case OPERAND_LABEL:
        reader->problem = "a label can only be jumped to";
        break;
    default:
        step.takes_slot = reader->rule->slot_variables >> number & 1;
    }
    return step;
}

static uint8_t read_value(Reader *reader, ValueRef value, uint32_t depth);

static void read_operands(Reader *reader, PatternNode *tree, const Node *node, uint32_t depth)
{
    bool has_unknown = !opcode_has(tree->step.op, PROPERTY_PURE) ||
                       opcode_info[tree->step.op].shape >= SHAPE_VECTOR;
    for (uint32_t i = 0; i < tree->step.arity; i++) {
        tree->operands[i] = read_value(reader, node_operand(reader->function, node, i), depth + 1);
        const PatternStep *operand = &reader->pattern->nodes[tree->operands[i]].step;
        has_unknown |= !is_constant_leaf(operand) && operand->kind != PATTERN_SYMBOL;
    }
    if (!has_unknown && !reader->problem)
        reader->problem = "it computes on constants alone, which a program never does";
}

static uint8_t read_value(Reader *reader, ValueRef value, uint32_t depth)
{
    Pattern *pattern = reader->pattern;
    if (pattern->count == PATTERN_SIZE_LIMIT || depth > PATTERN_DEPTH_LIMIT)
        reader->problem = "a pattern may have at most 64 nodes, and be at most 8 deep";
    if (reader->problem)
        return 0;
    uint8_t index = (uint8_t)pattern->count++;
    PatternNode *tree = &pattern->nodes[index];
    const Node *node = node_at(reader->function, value);
    if (node->op == OP_ZERO && type_is_vector(node->type))
        node = node_at(reader->function,
                       constant_splat(reader->function, node->type,
                                      constant_zero(reader->function, type_lane(node->type))));
    if (node->op == OP_PARAMETER) {
        tree->step = variable_step(reader, node->index);
    } else if (node->op == OP_CONSTANT && type_width(node->type) <= WORD_BITS) {
        tree->step = (PatternStep){
            .kind = PATTERN_CONSTANT, .op = OP_CONSTANT, .type = node->type, .value = node->bits};
    } else if (node->op == OP_UNDEF) {
        tree->step = (PatternStep){.kind = PATTERN_CONSTANT, .op = OP_UNDEF, .type = node->type};
    } else if (*opcode_info[node->op].name || node->op == OP_INTRINSIC) {
        Operation operation = operation_of(reader->function, node);
        tree->step = (PatternStep){.kind = PATTERN_OPERATION,
                                   .op = node->op,
                                   .arity = (uint8_t)node->operand_count,
                                   .type = operation.type,
                                   .detail_type = operation.detail_type};
        if (node->op == OP_PERMUTE || node->op == OP_INTRINSIC)
            tree->step.value = node->index;
        read_operands(reader, tree, node, depth);
    } else {
        reader->problem = "it holds something other than operations and constants of up to 64 bits";
    }
    return index;
}

static bool is_transfer(Opcode op)
{
    return opcode_info[op].shape >= SHAPE_JUMP && opcode_info[op].shape <= SHAPE_EFFECT;
}

/* The block ends by returning the pattern's value or, of a transfer of control, its operand. */
static Function *build_function(const Rule *rule, Module *module, Arena *scratch)
{
    Function *function = function_create(module, scratch, NO_SYMBOL);
    Builder builder = {.function = function, .block = block_create(function)};
    ValueRef variables[OPERAND_LIMIT];
    for (uint32_t i = 0; i < rule->info.variable_count; i++) {
        variables[i] = node_create(function, OP_PARAMETER, rule->variables[i].info.type, NULL, 0);
        node_at(function, variables[i])->index = i;
        ARRAY_PUSH(scratch, &function->parameters, variables[i]);
    }
    const ExpressionStep *root = &rule->pattern[rule->pattern_size - 1];
    ValueRef values[EXPRESSION_SIZE_LIMIT] = {0};
    expression_build(&builder, rule->pattern, rule->pattern_size - is_transfer(root->op), variables,
                     NULL, values);
    bool has_value =
        is_transfer(root->op) ? step_arity(root) : root->type || root->op == OP_INTRINSIC;
    build_node(&builder, OP_RETURN, TYPE_VOID,
               &values[is_transfer(root->op) ? root->operands[0] : rule->pattern_size - 1],
               has_value);
    return function;
}

/* Whether exchanging the two subtrees could never match anything new. */
static bool are_alike(const Pattern *pattern, uint32_t first, uint32_t second, const uint8_t *uses)
{
    const PatternNode *left = &pattern->nodes[first];
    const PatternNode *right = &pattern->nodes[second];
    if (left->step.kind != right->step.kind || left->step.op != right->step.op ||
        left->step.type != right->step.type || left->step.detail_type != right->step.detail_type ||
        left->step.value != right->step.value ||
        left->step.nonterminal != right->step.nonterminal || left->step.kind == PATTERN_IMMEDIATE ||
        left->step.kind == PATTERN_SYMBOL)
        return false;
    if (left->step.kind == PATTERN_REGISTER || left->step.kind == PATTERN_NONTERMINAL)
        return uses[left->step.variable] == 1 && uses[right->step.variable] == 1;
    for (uint32_t i = 0; i < left->step.arity; i++) {
        if (!are_alike(pattern, left->operands[i], right->operands[i], uses))
            return false;
    }
    return true;
}

static void swap_operands(PatternNode *node)
{
    uint8_t first = node->operands[0];
    node->operands[0] = node->operands[1];
    node->operands[1] = first;
    node->step.op = (uint16_t)opcode_swapped(node->step.op);
}

static bool is_variable(const PatternStep *step)
{
    return step->kind != PATTERN_OPERATION && step->kind != PATTERN_CONSTANT;
}

static bool is_constant_operand(const Pattern *pattern, const PatternNode *node, uint32_t index)
{
    const PatternNode *operand = &pattern->nodes[node->operands[index]];
    return is_constant_leaf(
        operand->step.op == OP_SPLAT ? &pattern->nodes[operand->operands[0]].step : &operand->step);
}

/* A program has its constants on the right, so only that order is tried for them. */
static void find_swappable(Pattern *pattern)
{
    uint8_t uses[OPERAND_LIMIT] = {0};
    for (uint32_t i = 0; i < pattern->count; i++)
        uses[pattern->nodes[i].step.variable] += is_variable(&pattern->nodes[i].step);
    for (uint32_t i = 0; i < pattern->count; i++) {
        PatternNode *node = &pattern->nodes[i];
        if (node->step.kind != PATTERN_OPERATION || !opcode_swapped(node->step.op))
            continue;
        if (is_constant_operand(pattern, node, 0))
            swap_operands(node);
        bool is_symmetric = opcode_swapped(node->step.op) == node->step.op &&
                            are_alike(pattern, node->operands[0], node->operands[1], uses);
        if (!is_symmetric && !is_constant_operand(pattern, node, 1) &&
            population_count(pattern->swappable) < SWAPPABLE_MOST)
            pattern->swappable |= UINT64_C(1) << i;
    }
}

const char *pattern_normalise(Pattern *pattern, const Rule *rule, Module *module, Arena *scratch)
{
    Function *function = build_function(rule, module, scratch);
    const Cfg *cfg = function_cfg(function, ANALYSIS_DOMINATORS);
    normalise_function(function, cfg, (NormaliseOptions){0}, scratch);

    *pattern = (Pattern){0};
    Reader reader = {.pattern = pattern, .rule = rule, .function = function};
    const Node *end = block_terminator(function, ENTRY_BLOCK);
    Opcode op = rule->pattern[rule->pattern_size - 1].op;
    if (is_transfer(op)) {
        pattern->nodes[pattern->count++].step = (PatternStep){
            .kind = PATTERN_OPERATION, .op = (uint16_t)op, .arity = (uint8_t)end->operand_count};
        read_operands(&reader, pattern->nodes, end, 1);
    } else {
        read_value(&reader, end->operand_count ? node_operand(function, end, 0) : end->previous, 1);
    }
    if (!reader.problem && rule->used_variables & ~reader.bound_variables)
        reader.problem = string_format(
            scratch, "its value does not depend on '%s'",
            rule->variables[trailing_zeros(rule->used_variables & ~reader.bound_variables)].name);
    if (!reader.problem)
        find_swappable(pattern);
    return reader.problem;
}

Range pattern_add_form(const Pattern *pattern, uint64_t swapped, Description *description)
{
    Range steps = {.first = description->rows.pattern_steps.count, .count = pattern->count};
    uint8_t pending[PATTERN_SIZE_LIMIT] = {0};
    uint32_t bound = 0;
    for (uint32_t count = 1; count;) {
        uint8_t index = pending[--count];
        PatternNode node = pattern->nodes[index];
        if (swapped >> index & 1)
            swap_operands(&node);
        for (uint32_t i = node.step.arity; i--;)
            pending[count++] = node.operands[i];
        if (is_variable(&node.step)) {
            if (bound >> node.step.variable & 1)
                node.step = (PatternStep){.kind = PATTERN_REPEAT, .variable = node.step.variable};
            bound |= 1U << node.step.variable;
        }
        ARRAY_PUSH(&description->arena, &description->rows.pattern_steps, node.step);
    }
    return steps;
}
