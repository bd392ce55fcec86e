/* Takes a value apart from the top down. An extension moves inwards only past arithmetic whose
 * flags say that it does not wrap. */
#include "passes/ir/vectorise/candidate.h"

enum { VISIT_LIMIT = 64 };

typedef struct Summation {
    const Candidate *loop;
    unsigned width; /* of the sum */
    unsigned visits;
    bool may_assume;
    Linear sum;
} Summation;

/* What operand `position` of an element address adds for each unit; a member adds to `offset`.
 * `type` is what the operand before it selected. Returns false for a scalable size. */
static bool step_into(const Function *function, const Node *address, uint32_t position,
                      TypeRef *type, Size *stride, uint64_t *offset)
{
    const DataLayout *layout = &function->module->layout;
    const Node *index = operand_node(function, address, position);
    if (type_is_vector(index->type) || type_width(index->type) > WORD_BITS)
        return false;
    *stride = (Size){0};
    if (position > 1 && type_kind(*type) == KIND_STRUCT) {
        Size place = layout_member_offset(layout, *type, index->bits);
        *offset += (uint64_t)place.fixed;
        *type = type_member(layout->types, *type, index->bits);
        return !place.scalable;
    }
    if (position > 1)
        *type = type_is_vector(*type) ? type_lane(*type) : type_member(layout->types, *type, 0);
    *stride = layout_size(layout, *type);
    if (stride->scalable)
        return false;
    if (index->op == OP_CONSTANT) {
        *offset +=
            (uint64_t)stride->fixed * (uint64_t)sign_extend(index->bits, type_width(index->type));
        stride->fixed = 0;
    }
    return true;
}

bool element_offset(const Function *function, const Node *address, int64_t *offset, ValueRef *index,
                    int64_t *factor)
{
    TypeRef type = address->detail_type;
    uint64_t sum = 0;
    *index = NO_VALUE;
    for (uint32_t i = 1; i < address->operand_count; i++) {
        Size stride;
        if (!step_into(function, address, i, &type, &stride, &sum) || (stride.fixed && *index))
            return false;
        if (stride.fixed) {
            *index = node_operand(function, address, i);
            *factor = stride.fixed;
        }
    }
    *offset = (int64_t)sum;
    return true;
}

static void accumulate(int64_t *sum, uint64_t addend)
{
    *sum = (int64_t)((uint64_t)*sum + addend);
}

static bool add_term(Linear *sum, LinearTerm term)
{
    uint32_t place = 0;
    while (place < sum->term_count && sum->terms[place].value < term.value)
        place++;
    if (place < sum->term_count && sum->terms[place].value == term.value &&
        sum->terms[place].extension == term.extension) {
        sum->terms[place].factor += term.factor;
        return true;
    }
    if (sum->term_count == LINEAR_TERM_LIMIT)
        return false;
    for (uint32_t i = sum->term_count++; i > place; i--)
        sum->terms[i] = sum->terms[i - 1];
    sum->terms[place] = term;
    return true;
}

static uint64_t extended(const Node *constant, Opcode extension)
{
    return extension == OP_ZEXT ? constant->bits
                                : (uint64_t)sign_extend(constant->bits, type_width(constant->type));
}

/* Whether arithmetic with these flags gives the same on extended operands. */
static bool commutes(Opcode extension, unsigned flags)
{
    return extension == OP_NONE || flags & (extension == OP_SEXT ? FLAG_NSW : FLAG_NUW);
}

static bool add_value(Summation *summation, LinearTerm term);

// NOLINTNEXTLINE(misc-no-recursion): VISIT_LIMIT bounds it, and those below
static bool add_operand(Summation *summation, const Node *node, uint32_t index, Opcode extension,
                        uint64_t factor)
{
    ValueRef operand = node_operand(summation->loop->function, node, index);
    return add_value(summation, (LinearTerm){operand, extension, factor});
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool add_element_address(Summation *summation, const Node *node)
{
    TypeRef type = node->detail_type;
    uint64_t offset = 0;
    for (uint32_t i = 1; i < node->operand_count; i++) {
        Size stride;
        if (!step_into(summation->loop->function, node, i, &type, &stride, &offset) ||
            (stride.fixed && !add_operand(summation, node, i, OP_SEXT, (uint64_t)stride.fixed)))
            return false;
    }
    accumulate(&summation->sum.offset, offset);
    return add_operand(summation, node, 0, OP_NONE, 1);
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool add_induction(Summation *summation, const Carried *carried, LinearTerm term)
{
    if (!carried || carried->kind != CARRIED_INDUCTION || carried->stride ||
        !commutes(term.extension, carried->flags) ||
        (term.extension == OP_ZEXT && carried->step < 0))
        return false;
    accumulate(&summation->sum.step, term.factor * (uint64_t)carried->step);
    term.value = carried->start;
    return add_value(summation, term);
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool add_arithmetic(Summation *summation, const Node *node, Opcode extension,
                           uint64_t factor)
{
    const Node *right = operand_node(summation->loop->function, node, 1);
    if (node->op == OP_OR ? !(node->flags & FLAG_DISJOINT) : !commutes(extension, node->flags))
        return false;
    if (node->op != OP_MUL && node->op != OP_SHL)
        return add_operand(summation, node, 0, extension, factor) &&
               add_operand(summation, node, 1, extension, node->op == OP_SUB ? 0 - factor : factor);
    if (right->op != OP_CONSTANT || (node->op == OP_SHL && right->bits >= type_width(node->type)))
        return false;
    factor = node->op == OP_SHL ? factor << right->bits : factor * extended(right, extension);
    return add_operand(summation, node, 0, extension, factor);
}

/* An extension that is known not to meet a negative number is either kind. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool add_zero_extension(Summation *summation, const Node *node, uint64_t factor)
{
    Linear before = summation->sum;
    if (add_operand(summation, node, 0, OP_ZEXT, factor))
        return true;
    summation->sum = before;
    return node->flags & FLAG_NNEG && add_operand(summation, node, 0, OP_SEXT, factor);
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool add_parts(Summation *summation, const Node *node, LinearTerm term)
{
    switch (node->op) {
    case OP_PHI:
        return is_header_phi(summation->loop, node) &&
               add_induction(summation, item_of(summation->loop, term.value)->carried, term);
    case OP_ELEMENT_ADDRESS:
        return add_element_address(summation, node);
    case OP_ADD:
    case OP_SUB:
    case OP_OR:
    case OP_MUL:
    case OP_SHL:
        return add_arithmetic(summation, node, term.extension, term.factor);
    case OP_XOR:
        accumulate(&summation->sum.offset, 0 - term.factor);
        return term.extension != OP_ZEXT &&
               operand_node(summation->loop->function, node, 1)->op == OP_CONSTANT &&
               operand_node(summation->loop->function, node, 1)->bits ==
                   low_mask(type_width(node->type)) &&
               add_operand(summation, node, 0, term.extension, 0 - term.factor);
    case OP_TRUNC:
        return commutes(term.extension, node->flags) &&
               add_operand(summation, node, 0, term.extension, term.factor);
    case OP_SEXT:
        return term.extension != OP_ZEXT && add_operand(summation, node, 0, OP_SEXT, term.factor);
    case OP_ZEXT:
        return add_zero_extension(summation, node, term.factor);
    default:
        return false;
    }
}

/* Of an invariant value, only a constant is split off: the rest has been computed already. */
static bool adds_constant(const Function *function, const Node *node)
{
    int64_t offset = 0;
    ValueRef index = NO_VALUE;
    if (node->op == OP_ELEMENT_ADDRESS)
        return element_offset(function, node, &offset, &index, &offset) && !index;
    return (node->op == OP_ADD || node->op == OP_OR) &&
           operand_node(function, node, 1)->op == OP_CONSTANT;
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool add_variable(Summation *summation, const Node *node, LinearTerm term)
{
    Linear before = summation->sum;
    if (add_parts(summation, node, term))
        return true;
    summation->sum = before;
    Linear narrow;
    if (!summation->may_assume || term.extension == OP_NONE ||
        !linear_of(summation->loop, term.value, &narrow))
        return false;
    accumulate(&summation->sum.step, term.factor * (uint64_t)narrow.step);
    return add_term(&summation->sum, term);
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool add_value(Summation *summation, LinearTerm term)
{
    const Candidate *loop = summation->loop;
    const Node *node = node_at(loop->function, term.value);
    unsigned width = type_width(arithmetic_type(loop, node->type));
    if (++summation->visits > VISIT_LIMIT || width > WORD_BITS || node->op == OP_UNDEF ||
        node->op == OP_POISON)
        return false;
    if (width >= summation->width)
        term.extension = OP_NONE;
    if (node->op == OP_CONSTANT && !type_is_pointer(node->type)) {
        accumulate(&summation->sum.offset, term.factor * extended(node, term.extension));
        return true;
    }
    if (!is_invariant(loop, term.value))
        return add_variable(summation, node, term);
    Linear before = summation->sum;
    if (adds_constant(loop->function, node) && add_parts(summation, node, term))
        return true;
    summation->sum = before;
    if (!type_is_pointer(node->type))
        return add_term(&summation->sum, term);
    summation->sum.base = term.value;
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): an assumed term makes no assumption of its own
static bool analyse(const Candidate *loop, ValueRef value, bool may_assume, Linear *linear)
{
    TypeRef type = arithmetic_type(loop, value_type(loop->function, value));
    Summation summation = {.loop = loop, .width = type_width(type), .may_assume = may_assume};
    if (!type_is_integer(type) || !add_value(&summation, (LinearTerm){value, OP_NONE, 1}))
        return false;
    *linear = summation.sum;
    linear->offset = sign_extend((uint64_t)linear->offset, summation.width);
    linear->step = sign_extend((uint64_t)linear->step, summation.width);
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion)
bool linear_of(const Candidate *loop, ValueRef value, Linear *linear)
{
    return analyse(loop, value, false, linear);
}

bool linear_of_address(const Candidate *loop, ValueRef value, Linear *linear)
{
    return analyse(loop, value, false, linear) || analyse(loop, value, true, linear);
}

bool linears_differ_by_constant(const Linear *first, const Linear *second)
{
    if (first->base != second->base || first->step != second->step ||
        first->term_count != second->term_count)
        return false;
    for (uint32_t i = 0; i < first->term_count; i++) {
        const LinearTerm *one = &first->terms[i];
        const LinearTerm *other = &second->terms[i];
        if (one->value != other->value || one->extension != other->extension ||
            one->factor != other->factor)
            return false;
    }
    return true;
}
