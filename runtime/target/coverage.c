/* Answers what a target covers by asking the matcher itself, so the two cannot disagree. */
#include "runtime/support/bits.h"
#include "runtime/target/answers.h"
#include "runtime/target/expression.h"

static Coverage *coverage_of(Subtarget *subtarget)
{
    if (subtarget->coverage)
        return subtarget->coverage;
    Arena *arena = subtarget->arena;
    Coverage *coverage = ARENA_NEW(arena, Coverage, 1);
    coverage->module.types.arena = arena;
    coverage->module.diagnostics = arena->diagnostics;
    coverage->matcher = matcher_create(
        subtarget, function_create(&coverage->module, arena, NO_SYMBOL), false, arena);
    return subtarget->coverage = coverage;
}

TypeRef operation_result_type(const Function *function, const Node *node)
{
    bool has_several = opcode_result_count(node->op) > 1 || opcode_has_row(node->op);
    return has_several ? type_member(&function->module->types, node->type, 0) : node->type;
}

bool target_holds(const Subtarget *subtarget, TypeRef type)
{
    return subtarget_home_class(subtarget, type) != NO_CLASS;
}

static ValueRef register_stand_in(Coverage *coverage, TypeRef type, uint32_t position)
{
    Function *function = coverage->matcher.function;
    uint64_t key = (uint64_t)position << 32 | type;
    ValueRef value = map_get(&coverage->operands, key);
    if (!value) {
        value = node_create(function, OP_PARAMETER, type, NULL, 0);
        map_set(function->arena, &coverage->operands, key, value);
    }
    return value;
}

static TypeRef scalar_for_lane(const Subtarget *subtarget, TypeRef vector)
{
    for (unsigned width = type_width(vector); type_is_integer(vector) && width <= WORD_BITS;
         width *= 2) {
        if (target_holds(subtarget, type_integer(width)))
            return type_integer(width);
    }
    return type_lane(vector);
}

/* An inserted vector is taken to be half of the whole. */
static TypeRef type_of_vector_operand(const Subtarget *subtarget, Operation operation,
                                      uint32_t index)
{
    TypeRef data = type_is_vector(operation.type) ? operation.type : operation.operand_type;
    switch (vector_signatures[operation.op][index + 1]) {
    case 'r':
        return operation.type;
    case 'i':
        return subtarget->address_type;
    case 'l':
        return scalar_for_lane(subtarget, data);
    case 'm':
        return type_with_lane(data, TYPE_I1);
    case 'a':
        return type_with_lane(data, subtarget->address_type);
    case 'k':
        return type_with_lane(data, type_integer(type_width(data)));
    case 'x':
        return type_vector(type_lane(data), type_lanes(data) / 2, type_is_scalable(data));
    default:
        return operation.operand_type;
    }
}

static TypeRef type_of_operand(const Subtarget *subtarget, Operation operation, uint32_t index)
{
    switch (opcode_info[operation.op].shape) {
    case SHAPE_VECTOR:
        return type_of_vector_operand(subtarget, operation, index);
    case SHAPE_SELECT:
        return index ? operation.type : operation.operand_type;
    case SHAPE_SCALING:
        return index ? type_with_lane(operation.type, TYPE_I32) : operation.operand_type;
    case SHAPE_STORE:
        return index + 1 == pattern_arity(operation.op) ? subtarget->address_type
                                                        : operation.operand_type;
    default:
        return operation.operand_type;
    }
}

static Cost probe(Subtarget *subtarget, Operation operation, const ValueRef *operands,
                  bool is_aligned)
{
    Matcher *matcher = &coverage_of(subtarget)->matcher;
    TypeRef type = operation_node_type(matcher->function, operation.op, operation.type);
    ValueRef value =
        node_create(matcher->function, operation.op, type, operands, pattern_arity(operation.op));
    node_at(matcher->function, value)->detail_type = operation.detail_type;
    if (is_aligned)
        node_at(matcher->function, value)->memory.alignment_log2 = WORD_BITS / 2;
    LabelRef label = matcher_label(matcher, value);
    return label >= FIRST_LABEL ? (Cost)(matcher->labels.items[label].weight / UNIT_WEIGHT)
                                : COST_IMPOSSIBLE;
}

static Cost cost_on_registers(Subtarget *subtarget, Operation operation, bool is_aligned)
{
    if (!*opcode_info[operation.op].name || opcode_has_row(operation.op) ||
        type_is_aggregate(operation.type) || type_is_aggregate(operation.operand_type))
        return COST_IMPOSSIBLE;
    ValueRef operands[STEP_OPERAND_LIMIT];
    for (uint32_t i = 0; i < pattern_arity(operation.op); i++)
        operands[i] =
            register_stand_in(coverage_of(subtarget), type_of_operand(subtarget, operation, i), i);
    return probe(subtarget, operation, operands, is_aligned);
}

static inline bool is_about(const Answer *answer, Operation operation)
{
    return answer->operation.op == operation.op && answer->operation.type == operation.type &&
           answer->operation.operand_type == operation.operand_type &&
           answer->operation.detail_type == operation.detail_type;
}

static OUT_OF_LINE Answer *find_answer(Subtarget *subtarget, Operation operation)
{
    Coverage *coverage = coverage_of(subtarget);
    uint64_t hash = hash_combine((uint64_t)operation.type << 32 | operation.operand_type, 0) ^
                    ((uint64_t)operation.detail_type << 16 | operation.op);
    MapSearch search = map_search(&coverage->answers_by_hash, hash);
    for (uint32_t index = map_next(&search); index; index = map_next(&search)) {
        Answer *answer = coverage->answers.items[index - 1];
        if (is_about(answer, operation))
            return answer;
    }
    Answer *answer = ARENA_NEW(subtarget->arena, Answer, 1);
    *answer = (Answer){.operation = operation,
                       .cost = cost_on_registers(subtarget, operation, false),
                       .expanded_cost = COST_IMPOSSIBLE};
    ARRAY_PUSH(subtarget->arena, &coverage->answers, answer);
    map_add(subtarget->arena, &coverage->answers_by_hash, hash, coverage->answers.count);
    return answer;
}

Answer *coverage_answer(Subtarget *subtarget, Operation operation)
{
    uint64_t hash =
        hash_combine((uint64_t)operation.type << 32 | operation.op,
                     ((uint64_t)operation.detail_type << 32 | operation.operand_type) << 12);
    size_t slot = hash >> (WORD_BITS - RECENT_ANSWER_BITS);
    Answer *answer = subtarget->coverage ? subtarget->coverage->recent[slot] : NULL;
    if (answer && is_about(answer, operation))
        return answer;
    answer = find_answer(subtarget, operation);
    return subtarget->coverage->recent[slot] = answer;
}

Cost target_cost(Subtarget *subtarget, Operation operation)
{
    return coverage_answer(subtarget, operation)->cost;
}

bool target_covers_if_aligned(Subtarget *subtarget, Operation access)
{
    Answer *answer = coverage_answer(subtarget, access);
    if (!answer->has_aligned_rule_been_sought)
        answer->has_aligned_rule = cost_on_registers(subtarget, access, true) != COST_IMPOSSIBLE;
    answer->has_aligned_rule_been_sought = true;
    return answer->has_aligned_rule;
}

static bool is_small_constant(const Node *node)
{
    return node->op == OP_CONSTANT && type_width(node->type) <= WORD_BITS;
}

/* The same constant, or constant splat, in the function that questions are put in; or NO_VALUE. */
static ValueRef same_constant(Coverage *coverage, const Function *function, const Node *node)
{
    Function *own = coverage->matcher.function;
    const Node *lane = node->op == OP_SPLAT ? operand_node(function, node, 0) : node;
    if (!is_small_constant(lane) || lane->type != type_lane(node->type))
        return NO_VALUE;
    ValueRef scalar = constant_bits(own, lane->type, lane->bits);
    return lane == node ? scalar : constant_splat(own, node->type, scalar);
}

bool target_covers_node(Subtarget *subtarget, Function *function, ValueRef value)
{
    const Node *node = node_at(function, value);
    if (opcode_has_row(node->op))
        return node->op != OP_PERMUTE ||
               target_permutation_cost(subtarget, node->index) != COST_IMPOSSIBLE;
    Coverage *coverage = coverage_of(subtarget);
    Operation operation = operation_of(function, node);
    if (!*opcode_info[node->op].name || type_is_aggregate(operation.type) ||
        type_is_aggregate(operation.operand_type))
        return false;
    ValueRef operands[STEP_OPERAND_LIMIT];
    bool is_plain = true;
    for (uint32_t i = 0; i < pattern_arity(node->op); i++) {
        const Node *operand = operand_node(function, node, i);
        operands[i] = same_constant(coverage, function, operand);
        is_plain &= !operands[i] && operand->type == type_of_operand(subtarget, operation, i);
        if (!operands[i])
            operands[i] = register_stand_in(coverage, operand->type, i);
    }
    if (is_plain)
        return target_covers(subtarget, operation);
    return probe(subtarget, operation, operands, false) != COST_IMPOSSIBLE;
}

Cost target_permutation_cost(Subtarget *subtarget, uint32_t permutation)
{
    const TargetTables *tables = subtarget->tables;
    Coverage *coverage = coverage_of(subtarget);
    if (!coverage->permutation_costs)
        coverage->permutation_costs =
            ARENA_NEW(subtarget->arena, uint64_t, tables->permutations.count);
    uint64_t *known = &coverage->permutation_costs[permutation];
    if (!*known) {
        const PermutationInfo *info = &tables->permutations.items[permutation];
        bool takes_second = false;
        for (uint32_t i = 0; i < info->lanes.count; i++)
            takes_second |= list_item(tables, info->lanes, i) >= type_lanes(info->operand_type);
        const ValueRef operands[] = {register_stand_in(coverage, info->operand_type, 0),
                                     register_stand_in(coverage, info->operand_type, takes_second)};
        /* The row stands where a detail type would. */
        *known =
            UINT64_C(1) +
            probe(subtarget, (Operation){OP_PERMUTE, info->type, info->operand_type, permutation},
                  operands, false);
    }
    return (Cost)(*known - 1);
}

/* Rules see only a symbol's alignment and whether it is local, so one of each kind will do. */
static bool covers_symbol(Subtarget *subtarget, Function *function, const Node *node)
{
    Coverage *coverage = coverage_of(subtarget);
    Module *module = function->module;
    uint64_t alignment = symbol_address_alignment(module, node->address);
    bool is_local = symbol_is_local(module, symbol_at(module, node->address.symbol));
    uint64_t key = (symbol_facts(trailing_zeros(alignment), is_local) << 32 | node->type) +
                   (UINT64_C(1) << 48);
    uint32_t known = map_get(&coverage->operands, key);
    if (!known) {
        Function *probing = function_create(module, subtarget->arena, NO_SYMBOL);
        Matcher matcher = matcher_create(subtarget, probing, false, subtarget->arena);
        known = 1 + (matcher_label(&matcher, constant_symbol(probing, node->type, node->address)) !=
                     NO_LABEL);
        map_set(subtarget->arena, &coverage->operands, key, known);
    }
    return known == 2;
}

bool target_covers_constant(Subtarget *subtarget, Function *function, ValueRef constant)
{
    const Node *node = node_at(function, constant);
    if (node->op == OP_SYMBOL)
        return covers_symbol(subtarget, function, node);
    Coverage *coverage = coverage_of(subtarget);
    ValueRef same = same_constant(coverage, function, node);
    return same && matcher_label(&coverage->matcher, same) != NO_LABEL;
}

static uint32_t last_routine(const Subtarget *subtarget, Operation operation)
{
    uint32_t row = subtarget->tables->routines.count;
    while (--row) {
        const RoutineInfo *info = &subtarget->tables->routines.items[row];
        if (info->op == operation.op && info->type == operation.type &&
            info->operand_type == operation.operand_type &&
            subtarget_enables(subtarget, info->predicate))
            break;
    }
    return row;
}

bool target_library_routine(Subtarget *subtarget, Operation operation, LibraryRoutine *routine)
{
    Answer *answer = coverage_answer(subtarget, operation);
    if (!answer->has_routine_been_sought)
        answer->routine = last_routine(subtarget, operation);
    answer->has_routine_been_sought = true;
    const RoutineInfo *info = &subtarget->tables->routines.items[answer->routine];
    *routine = (LibraryRoutine){info->name, info->convention, info->result_test, info->result_count,
                                info->result_index};
    return answer->routine != 0;
}

bool target_allows_access(const Subtarget *subtarget, TypeRef type, uint64_t alignment)
{
    uint64_t needed = ((uint64_t)type_width(type) * MAXIMUM(type_lanes(type), 1) + 7) / 8;
    uint64_t most = (uint64_t)subtarget_setting(subtarget, SETTING_ACCESS_ALIGNMENT)->number;
    if (alignment >= needed || (most && alignment >= most))
        return true;
    for (const SettingInfo *setting = subtarget_next_setting(subtarget, SETTING_MISALIGNED, NULL);
         setting; setting = subtarget_next_setting(subtarget, SETTING_MISALIGNED, setting)) {
        if (list_contains(subtarget->tables, setting->list, type))
            return true;
    }
    return false;
}
