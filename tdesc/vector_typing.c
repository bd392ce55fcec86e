/* Types the operations that take vectors apart or put them together, by their signatures. */
#include "runtime/support/bits.h"
#include "tdesc/computation.h"

static TypeRef reshaped(TypeRef vector, unsigned lanes, unsigned width)
{
    if (!lanes || lanes > TYPE_LANE_LIMIT || !width)
        return TYPE_VOID;
    bool is_mask = type_lane(vector) == TYPE_I1;
    return type_vector(is_mask ? TYPE_I1 : SCALAR_TYPE(type_kind(vector), width), lanes,
                       type_is_scalable(vector));
}

/* What a lane travels as: itself, or the narrowest integer around it that a class holds. */
static TypeRef scalar_for(const Checker *checker, TypeRef vector)
{
    TypeRef lane = type_lane(vector);
    for (unsigned width = type_width(lane); type_is_integer(lane) && width <= WORD_BITS;
         width *= 2) {
        if (checker_home_class(checker, type_integer(width)))
            return type_integer(width);
    }
    return lane;
}

TypeRef vector_result_type(Scope *scope, const Application *application)
{
    const char *signature = vector_signatures[application->op];
    TypeRef first =
        application->operand_count ? natural_type(scope, application->operands[0]) : TYPE_VOID;
    unsigned lanes = type_lanes(first);
    if (application->op == OP_PERMUTE)
        return reshaped(first, lanes ? application->lanes->count : 0, type_width(first));
    switch (*signature) {
    case 'l':
        return lanes ? scalar_for(scope->checker, first) : TYPE_VOID;
    case 'w':
        return reshaped(first, lanes / 2, 2 * type_width(first));
    case 'n':
        return reshaped(first, 2 * lanes, MAXIMUM(type_width(first) / 2, 1));
    case 'c':
        return reshaped(first, 2 * lanes, type_width(first));
    default:
        break;
    }
    for (uint32_t i = 0; *signature == 'r' && i < application->operand_count; i++) {
        if (signature[i + 1] == 'r' && natural_type(scope, application->operands[i]))
            return natural_type(scope, application->operands[i]);
    }
    return TYPE_VOID;
}

static TypeRef first_operand_type(Scope *scope, const Application *application, TypeRef result)
{
    TypeRef first =
        application->operand_count ? natural_type(scope, application->operands[0]) : TYPE_VOID;
    if (first || application->op == OP_SPLAT)
        return first ? first : type_lane(result);
    return application->op == OP_ACTIVE_LANES ? scope->checker->address_type : result;
}

static TypeRef type_for_letter(Scope *scope, char letter, const Term *operand, TypeRef first,
                               TypeRef result)
{
    TypeRef data = type_is_vector(result) ? result : first;
    TypeRef own = natural_type(scope, operand);
    switch (letter) {
    case 'r':
        return result;
    case 'o':
        return first;
    case 'i':
        return scope->checker->address_type;
    case 'l':
        return own ? own : scalar_for(scope->checker, data);
    case 'm':
        return type_with_lane(data, TYPE_I1);
    case 'a':
        return type_with_lane(data, scope->checker->address_type);
    case 'k':
        return type_with_lane(data, type_integer(type_width(data)));
    default:
        return own;
    }
}

static bool carries_lane(TypeRef scalar, TypeRef vector)
{
    TypeRef lane = type_lane(vector);
    return type_is_vector(vector) && !type_is_vector(scalar) &&
           (scalar == lane || (type_is_integer(scalar) && type_is_integer(lane) && scalar > lane));
}

static bool types_agree(Scope *scope, const Application *application, TypeRef first, TypeRef result)
{
    switch (application->op) {
    case OP_SPLAT:
        return carries_lane(first, result);
    case OP_VSCALE:
        return type_is_scalar_integer(result);
    case OP_ACTIVE_LANES:
        return type_is_vector(result) && type_is_scalar_integer(first);
    case OP_INSERT_LANE:
        return carries_lane(type_for_letter(scope, 'l', application->operands[1], first, result),
                            result);
    case OP_EXTRACT_VECTOR:
        return type_is_vector(result) && type_is_vector(first) &&
               type_lane(result) == type_lane(first);
    default:
        break;
    }
    char letter = *vector_signatures[application->op];
    if (letter == 'l')
        return carries_lane(result, first);
    if (letter == 'r' || letter == '-')
        return type_is_vector(letter == 'r' ? result : first);
    return result == vector_result_type(scope, application);
}

static uint32_t permutation_row(Checker *checker, const Application *application, TypeRef first,
                                TypeRef result)
{
    const Term *list = application->lanes;
    if (type_is_scalable(first) || result != reshaped(first, list->count, type_width(first)))
        CHECK_FAIL(checker, list, "a shuffle lists each lane of its result, a fixed vector");
    uint32_t *lanes = ARENA_NEW(checker->scratch, uint32_t, list->count);
    uint64_t hash = hash_combine(first, result);
    for (uint32_t i = 0; i < list->count; i++) {
        lanes[i] =
            (uint32_t)expect_number(checker, list->items[i], 0,
                                    (int64_t)application->operand_count * type_lanes(first) - 1);
        hash = hash_combine(hash, lanes[i]);
    }
    MapSearch search = map_search(&checker->permutations, hash);
    for (uint32_t row = map_next(&search); row; row = map_next(&search)) {
        const PermutationInfo *info = &checker->rows->permutations.items[row];
        if (info->type == result && info->operand_type == first &&
            memcmp(&checker->rows->indices.items[info->lanes.first], lanes,
                   list->count * sizeof *lanes) == 0)
            return row;
    }
    PermutationInfo info = {result, first,
                            description_add_list(checker->description, lanes, list->count)};
    uint32_t row = ADD_ROW(checker, permutations, info);
    map_add(checker->arena, &checker->permutations, hash, row);
    return row;
}

StepRef compile_vector_operation(Computation *computation, const Term *call,
                                 const Application *application, TypeRef type)
{
    Scope *scope = computation->scope;
    Checker *checker = scope->checker;
    TypeRef first = first_operand_type(scope, application, type);
    if (computation->inputs != INPUTS_OPERANDS)
        CHECK_FAIL(checker, call, "only arithmetic on at most 64 bits can be done when compiling");
    if (!types_agree(scope, application, first, type))
        CHECK_FAIL(checker, call, "'%s' cannot make %s from %s", call->text,
                   type ? type_short_name(checker->scratch, type) : "an effect",
                   first ? type_short_name(checker->scratch, first) : "nothing");
    ExpressionStep step = {
        .op = application->op, .type = type, .detail_type = application->detail_type};
    if (opcode_has(step.op, PROPERTY_DETAILED) && !step.detail_type)
        step.detail_type = type ? type : first;
    const char *letters = vector_signatures[step.op] + 1;
    for (uint32_t i = 0; i < application->operand_count; i++)
        step.operands[i] = compile_value(
            computation, application->operands[i],
            type_for_letter(scope, letters[i], application->operands[i], first, type));
    if (step.op == OP_PERMUTE) {
        step.operands[1] = step.operands[application->operand_count - 1];
        step.value = permutation_row(checker, application, first, type);
    }
    return computation_add(computation, step);
}
