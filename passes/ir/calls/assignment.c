/* Runs a convention's rules, as docs/calls.md states them. */
#include "passes/ir/calls/assignment.h"

enum { PIECE_LIMIT = 65000 };

const Attributes hidden_result_attributes = {.flags = ATTRIBUTE_SRET};

typedef enum Role { ROLE_NAMED, ROLE_UNNAMED, ROLE_RESULT } Role;

/* What goes to one place together: a piece, or the pieces of a block. */
typedef struct Request {
    Range pieces;
    TypeRef type;
    uint32_t flags; /* AttributeFlag bits */
    Role role;
    uint64_t size; /* of each piece */
    uint64_t alignment;
    uint64_t stack_alignment;
} Request;

static bool family_matches(const ValueFamily *family, const Request *request)
{
    TypeRef type = request->type;
    if (type == TYPE_VOID)
        return family->kind == FAMILY_BYVAL;
    bool has_width = bits_in(type) >= family->least_bits && bits_in(type) <= family->most_bits;
    switch ((FamilyKind)family->kind) {
    case FAMILY_TYPE:
        return type == family->type;
    case FAMILY_INTEGER:
        return has_width && type_is_scalar_integer(type);
    case FAMILY_FLOAT:
        return has_width && type_is_float(type) && !type_is_vector(type);
    case FAMILY_VECTOR:
        return has_width && type_is_vector(type) && !type_is_scalable(type);
    case FAMILY_SCALABLE:
        return has_width && type_is_scalable(type);
    case FAMILY_SRET:
        return request->flags & ATTRIBUTE_SRET;
    case FAMILY_NEST:
        return request->flags & ATTRIBUTE_NEST;
    case FAMILY_INREG:
        return request->flags & ATTRIBUTE_INREG;
    default:
        return false;
    }
}

/* The next rule that matches, after `previous` or from the start; or NULL. */
static const PassingRule *next_rule(const Convention *convention, const Request *request,
                                    const PassingRule *previous)
{
    static const unsigned excluded[] = {
        [ROLE_NAMED] = PASS_UNNAMED, [ROLE_UNNAMED] = PASS_NAMED, [ROLE_RESULT] = 0};
    const TargetTables *tables = convention->subtarget->tables;
    const PassingRule *first = tables->passing_rules.items + convention->info->rules.first;
    for (const PassingRule *rule = previous ? previous + 1 : first;
         rule < first + convention->info->rules.count; rule++) {
        if (!subtarget_enables(convention->subtarget, rule->predicate) ||
            rule->options & excluded[request->role])
            continue;
        EACH_RECORD(ValueFamily, family, tables->value_families, rule->families) {
            if (family_matches(family, request))
                return rule;
        }
    }
    return NULL;
}

static const PassingRule *first_rule(const Convention *convention, const Request *request)
{
    const PassingRule *rule = next_rule(convention, request, NULL);
    if (!rule && request->type != TYPE_VOID)
        CONVENTION_FAIL(convention, "the calling convention cannot pass a value of type %s",
                        type_short_name(convention->arena, request->type));
    return rule;
}

bool convention_passes(const Convention *convention, TypeRef type)
{
    return next_rule(convention, &(Request){.type = type, .role = ROLE_NAMED}, NULL) != NULL;
}

const PassingRule *rule_for_unnamed(const Convention *convention, TypeRef type)
{
    return first_rule(convention, &(Request){.type = type, .role = ROLE_UNNAMED});
}

Register result_address_register(const Convention *convention)
{
    const TargetTables *tables = convention->subtarget->tables;
    EACH_RECORD(PassingRule, rule, tables->passing_rules, convention->info->rules) {
        EACH_RECORD(ValueFamily, family, tables->value_families, rule->families) {
            if (family->kind == FAMILY_SRET && rule->results.count &&
                subtarget_enables(convention->subtarget, rule->predicate))
                return list_item(tables, rule->results, 0);
        }
    }
    return NO_REGISTER;
}

TypeRef register_carrier(const Convention *convention, Register reg, TypeRef type)
{
    const TargetTables *tables = convention->subtarget->tables;
    ClassRef class_ref = subtarget_class_of(convention->subtarget, reg);
    if (!class_ref)
        CONVENTION_FAIL(convention, "the calling convention uses %s, which is in no class",
                        tables->registers.items[reg].name);
    return carrier_type(convention->subtarget, class_ref, type);
}

bool is_kept_sign_extended(const Convention *convention, TypeRef type)
{
    const Subtarget *subtarget = convention->subtarget;
    return type != TYPE_I1 &&
           subtarget->tables->classes.items[subtarget_home_class(subtarget, type)].is_sign_extended;
}

static uint64_t limit_alignment(const Convention *convention, uint64_t alignment)
{
    uint32_t limit = convention->info->alignment_limit;
    return limit ? MINIMUM(alignment, limit) : alignment;
}

uint64_t argument_alignment(const Convention *convention, TypeRef type)
{
    return limit_alignment(convention, layout_alignment(&convention->module->layout, type));
}

uint64_t byval_size(const Convention *convention, const Attributes *attributes)
{
    const DataLayout *layout = &convention->module->layout;
    const char *problem = layout_problem(layout, attributes->pointee);
    if (problem)
        CONVENTION_FAIL(convention, "the type of a byval argument %s", problem);
    Size size = layout_size(layout, attributes->pointee);
    if (size.scalable)
        CONVENTION_FAIL(convention, "a byval argument cannot have a scalable size");
    return (uint64_t)size.fixed;
}

uint64_t byval_alignment(const Convention *convention, const Attributes *attributes)
{
    return attributes->alignment
               ? attributes->alignment
               : layout_alignment(&convention->module->layout, attributes->pointee);
}

Assignment assignment_start(const Convention *convention)
{
    size_t words = words_for_bits(convention->subtarget->tables->unit_count);
    return (Assignment){.convention = convention,
                        .used_units = ARENA_NEW(convention->arena, uint64_t, words),
                        .stack_size = convention->info->stack_start,
                        .stack_alignment = 1};
}

static bool is_free(const Assignment *assignment, Range list, uint32_t position)
{
    const TargetTables *tables = assignment->convention->subtarget->tables;
    return !units_touch_register(tables, assignment->used_units, list_item(tables, list, position));
}

uint32_t first_unused(const Assignment *assignment, Range registers)
{
    uint32_t position = registers.count;
    while (position && is_free(assignment, registers, position - 1))
        position--;
    return position;
}

static void use_up(Assignment *assignment, Range list, uint32_t first, uint32_t end)
{
    const TargetTables *tables = assignment->convention->subtarget->tables;
    for (uint32_t i = first; i < end; i++)
        units_add_register(tables, assignment->used_units, list_item(tables, list, i));
}

/* Where the first run of `wanted` free registers starts; with `may_end_early`, a shorter one at
 * the end of the list will do. The list's length if there is none. */
static uint32_t find_run(const Assignment *assignment, Range list, uint64_t wanted, uint64_t step,
                         bool may_end_early)
{
    for (uint64_t start = 0; start < list.count; start += step) {
        uint32_t end = (uint32_t)start;
        while (end < list.count && end - start < wanted && is_free(assignment, list, end))
            end++;
        if (end - start == wanted || (may_end_early && end == list.count))
            return (uint32_t)start;
    }
    return list.count;
}

static void grow_stack(Assignment *assignment, uint64_t size)
{
    const Convention *convention = assignment->convention;
    uint64_t limit = low_mask(type_width(convention->subtarget->address_type) - 1);
    if (size > limit || assignment->stack_size + size > limit)
        CONVENTION_FAIL(convention, "these arguments are too large for the stack");
    assignment->stack_size += size;
}

/* Deals the registers of `list` from `position` on, and then the stack, to the pieces. */
static void deal_registers(Assignment *assignment, const Request *request, TypeRef carrier,
                           Range list, uint32_t position)
{
    const Convention *convention = assignment->convention;
    uint64_t word_size = bytes_in(carrier);
    uint64_t words = (request->size + word_size - 1) / word_size;
    for (uint32_t i = 0; i < request->pieces.count; i++) {
        Piece *piece = &assignment->pieces.items[request->pieces.first + i];
        uint32_t count = (uint32_t)MINIMUM(words, list.count - position);
        piece->carrier = carrier;
        piece->word_count = (uint32_t)words;
        piece->registers = (Range){.first = assignment->registers.count, .count = count};
        for (uint32_t word = 0; word < count; word++)
            ARRAY_PUSH(convention->arena, &assignment->registers,
                       list_item(convention->subtarget->tables, list, position++));
        piece->stack_offset = assignment->stack_size;
        piece->stack_size = (words - count) * word_size;
        grow_stack(assignment, piece->stack_size);
    }
}

/* A shadow only uses the registers up. */
static bool take_registers(Assignment *assignment, const Request *request, const PassingRule *rule,
                           bool is_shadow)
{
    const Convention *convention = assignment->convention;
    bool is_result = request->role == ROLE_RESULT;
    Range list = is_result ? rule->results : rule->arguments;
    unsigned options = rule->options & (is_result ? PASS_BACKFILL : UINT_MAX);
    if (!list.count || (options & PASS_LEADING && assignment->is_past_leading))
        return false;

    Register first = list_item(convention->subtarget->tables, list, 0);
    TypeRef carrier = register_carrier(convention, first, request->type);
    if (request->flags & ATTRIBUTE_SIGNEXT && is_kept_sign_extended(convention, request->type) &&
        type_is_integer(carrier) && bytes_in(carrier) > request->size)
        carrier = request->type;
    uint64_t word_size = bytes_in(carrier);
    uint64_t wanted = (request->size + word_size - 1) / word_size * request->pieces.count;
    uint64_t step = options & PASS_ALIGNED ? MAXIMUM(request->alignment / word_size, 1U) : 1;
    if (options & PASS_PAIRS)
        step = request->pieces.count;
    bool may_split =
        options & PASS_SPLIT && assignment->stack_size == convention->info->stack_start;
    uint32_t start = find_run(assignment, list, wanted, step, may_split);
    if (start == list.count) {
        if (!(options & PASS_LEAVE_REST))
            use_up(assignment, list, 0, list.count);
        return false;
    }
    use_up(assignment, list, options & PASS_BACKFILL ? start : 0,
           (uint32_t)MINIMUM(start + wanted, list.count));
    if (!is_shadow)
        deal_registers(assignment, request, carrier, list, start);
    return true;
}

/* The members of a block are as far apart as the registers that they would have had. */
static uint64_t member_stride(const Convention *convention, const Request *request,
                              const PassingRule *rule)
{
    if (!rule->arguments.count)
        return align_up(request->size, convention->stack_slot);
    Register first = list_item(convention->subtarget->tables, rule->arguments, 0);
    return align_up(request->size, bytes_in(register_carrier(convention, first, request->type)));
}

static void take_stack(Assignment *assignment, const Request *request)
{
    const Convention *convention = assignment->convention;
    if (type_is_scalable(request->type))
        CONVENTION_FAIL(convention, "a scalable vector cannot be passed on the stack");
    const PassingRule *rule = first_rule(convention, request);
    uint64_t least_size = rule ? rule->packed : 0;
    uint64_t slot = least_size ? 1 : convention->stack_slot;
    uint64_t stride = rule && request->pieces.count > 1
                          ? member_stride(convention, request, rule)
                          : align_up(MAXIMUM(request->size, least_size), slot);
    assignment->stack_size =
        align_up(assignment->stack_size, MAXIMUM(request->stack_alignment, slot));
    assignment->stack_alignment = MAXIMUM(assignment->stack_alignment, request->stack_alignment);
    for (uint32_t i = 0; i < request->pieces.count; i++) {
        Piece *piece = &assignment->pieces.items[request->pieces.first + i];
        piece->stack_offset = assignment->stack_size;
        piece->stack_size = stride;
        grow_stack(assignment, stride);
    }
}

static Request request_for(const Convention *convention, TypeRef type, Range pieces, Role role)
{
    uint64_t alignment = argument_alignment(convention, type);
    return (Request){.pieces = pieces,
                     .type = type,
                     .role = role,
                     .size = bytes_in(type),
                     .alignment = alignment,
                     .stack_alignment = alignment};
}

/* False for a result that does not fit. */
static bool place(Assignment *assignment, const Request *request)
{
    const Convention *convention = assignment->convention;
    bool is_argument = request->role != ROLE_RESULT;
    bool has_registers =
        !is_argument || request->role == ROLE_NAMED || !convention->variadic->on_stack;
    for (const PassingRule *rule = first_rule(convention, request); rule;
         rule = next_rule(convention, request, rule)) {
        if (has_registers && request->size && take_registers(assignment, request, rule, false)) {
            const PassingRule *shadowed = is_argument && rule->options & PASS_SHADOW
                                              ? next_rule(convention, request, rule)
                                              : NULL;
            if (shadowed)
                take_registers(assignment, request, shadowed, true);
            assignment->is_past_leading |= !(rule->options & PASS_LEADING);
            return true;
        }
        TypeRef address_type = convention->subtarget->address_type;
        if (is_argument && rule->options & PASS_BY_REFERENCE && request->type != address_type &&
            request->type != TYPE_VOID) {
            Range first = {.first = request->pieces.first, .count = 1};
            assignment->pieces.items[first.first].referent_count = request->pieces.count;
            assignment->has_references = true;
            Request address = request_for(convention, address_type, first, request->role);
            return place(assignment, &address);
        }
    }
    assignment->is_past_leading = true;
    if (is_argument)
        take_stack(assignment, request);
    return is_argument;
}

/* Recursion is as deep as the type. */
static void list_pieces(Assignment *assignment, TypeRef type, Size offset)
{
    const Convention *convention = assignment->convention;
    const Module *module = convention->module;
    if (type_is_aggregate(type)) {
        uint64_t count =
            is_empty_aggregate(module, type) ? 0 : type_member_count(&module->types, type);
        for (uint64_t i = 0; i < count; i++) {
            Size own = layout_member_offset(&module->layout, type, i);
            list_pieces(assignment, type_member(&module->types, type, i),
                        (Size){offset.fixed + own.fixed, offset.scalable + own.scalable});
        }
        return;
    }
    if (type_kind(type) == KIND_MARKER)
        CONVENTION_FAIL(convention, "a value of type %s cannot be passed",
                        type_short_name(convention->arena, type));
    if (assignment->pieces.count >= PIECE_LIMIT)
        CONVENTION_FAIL(convention, "a call may pass or return at most %d scalars", PIECE_LIMIT);
    if (type_is_pointer(type))
        type = type_with_lane(type, convention->subtarget->address_type);
    TypeRef piece = type_is_vector(type) ? vector_piece_type(convention, type) : type;
    for (uint32_t i = 0; i < vector_piece_count(type, piece); i++)
        ARRAY_PUSH(convention->arena, &assignment->pieces,
                   (Piece){.type = piece, .whole = type, .offset = offset});
}

static bool forms_block(const Assignment *assignment, TypeRef type, Range pieces, Role role)
{
    if (type_is_scalable(type))
        return true;
    if (!type_is_aggregate(type) || !pieces.count || role == ROLE_RESULT)
        return false;
    Request member = {.type = assignment->pieces.items[pieces.first].type, .role = role};
    EACH_RECORD(Piece, piece, assignment->pieces, pieces) {
        if (piece->type != member.type)
            return false;
    }
    const PassingRule *rule = first_rule(assignment->convention, &member);
    return pieces.count <= rule->homogeneous ||
           (rule->options & PASS_ARRAYS && type_kind(type) == KIND_ARRAY);
}

static bool forms_pairs(const Assignment *assignment, TypeRef type, Range pieces, Role role)
{
    if (!type_is_vector(type) || pieces.count % 2)
        return false;
    Request piece = {.type = assignment->pieces.items[pieces.first].type, .role = role};
    return first_rule(assignment->convention, &piece)->options & PASS_PAIRS;
}

static bool assign_value(Assignment *assignment, TypeRef type, const Attributes *attributes,
                         Role role)
{
    const Convention *convention = assignment->convention;
    Range pieces = {.first = assignment->pieces.count};
    if (type != TYPE_VOID)
        list_pieces(assignment, type, (Size){0});
    pieces.count = assignment->pieces.count - pieces.first;
    ARRAY_PUSH(convention->arena, &assignment->arguments, (Argument){attributes, pieces});

    uint32_t together = forms_block(assignment, type, pieces, role)   ? pieces.count
                        : forms_pairs(assignment, type, pieces, role) ? 2
                                                                      : 1;
    for (uint32_t i = pieces.first; i < pieces.first + pieces.count; i += together) {
        Request request = request_for(convention, assignment->pieces.items[i].type,
                                      (Range){.first = i, .count = together}, role);
        request.flags = attributes->flags;
        if (attributes->stack_alignment && i == pieces.first)
            request.stack_alignment = limit_alignment(convention, attributes->stack_alignment);
        if (!place(assignment, &request))
            return false;
    }
    return true;
}

static void assign_bytes(Assignment *assignment, const Attributes *attributes, Role role)
{
    const Convention *convention = assignment->convention;
    Request request = {.pieces = {.first = assignment->pieces.count, .count = 1},
                       .role = role,
                       .size = byval_size(convention, attributes)};
    request.alignment = request.stack_alignment = byval_alignment(convention, attributes);
    ARRAY_PUSH(convention->arena, &assignment->pieces, (Piece){.type = TYPE_VOID});
    ARRAY_PUSH(convention->arena, &assignment->arguments, (Argument){attributes, request.pieces});
    assignment->has_bytes = true;
    place(assignment, &request);
}

static void refuse_unsupported(const Convention *convention, const Attributes *attributes)
{
    if (attributes->unsupported)
        CONVENTION_FAIL(convention, "the attribute '%s' is not supported",
                        module_string(convention->module, attributes->unsupported));
}

void assign_argument(Assignment *assignment, TypeRef type, const Attributes *attributes,
                     bool is_named)
{
    Role role = is_named || !assignment->convention->variadic ? ROLE_NAMED : ROLE_UNNAMED;
    refuse_unsupported(assignment->convention, attributes);
    if (attributes->flags & ATTRIBUTE_BYVAL)
        assign_bytes(assignment, attributes, role);
    else
        assign_value(assignment, type, attributes, role);
}

bool assign_result(Assignment *assignment, TypeRef type, const Attributes *attributes)
{
    refuse_unsupported(assignment->convention, attributes);
    return assign_value(assignment, type, attributes, ROLE_RESULT);
}
