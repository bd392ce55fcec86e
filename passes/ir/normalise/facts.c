/* Known bits and sign bits. A node's facts come from its operands' alone, so they cost no search.
 */
#include "passes/ir/normalise/normaliser.h"

/* A phi with more inputs than this is not worth examining. */
enum { PHI_INPUT_LIMIT = 16 };

static const Facts NOTHING_KNOWN = {.sign_bits = 1};

static unsigned leading_ones(uint64_t bits, unsigned width)
{
    return width - (WORD_BITS - leading_zeros(~bits & low_mask(width)));
}

static uint64_t high_mask(unsigned count, unsigned width)
{
    return count >= width ? low_mask(width) : low_mask(width) & ~low_mask(width - count);
}

/* Cuts the facts to the width, and lets known bits and sign bits each add to the other. */
static inline Facts complete(Facts facts, unsigned width)
{
    facts.zeros &= low_mask(width);
    facts.ones &= low_mask(width);
    facts.sign_bits = MINIMUM(MAXIMUM(facts.sign_bits, 1U), width);
    uint64_t sign = high_mask(1, width);
    if ((facts.zeros | facts.ones) & sign) {
        uint64_t *known = facts.zeros & sign ? &facts.zeros : &facts.ones;
        *known |= high_mask(facts.sign_bits, width);
        facts.sign_bits = leading_ones(*known, width);
    }
    return facts;
}

static Facts at_most(uint64_t greatest)
{
    return (Facts){.zeros = ~low_mask(WORD_BITS - leading_zeros(greatest))};
}

static Facts either(Facts first, Facts second)
{
    return (Facts){.zeros = first.zeros & second.zeros,
                   .ones = first.ones & second.ones,
                   .sign_bits = MINIMUM(first.sign_bits, second.sign_bits)};
}

static inline Facts facts_of_constant(const Node *node)
{
    unsigned width = type_width(node->type);
    unsigned copies = (unsigned)__builtin_clrsbll(sign_extend(node->bits, width));
    return (Facts){.zeros = ~node->bits & low_mask(width),
                   .ones = node->bits,
                   .sign_bits = copies + 1 - (WORD_BITS - width)};
}

static Facts facts_of_lanes(const Function *function, const Node *node)
{
    Facts facts = {.zeros = UINT64_MAX, .ones = UINT64_MAX, .sign_bits = WORD_BITS};
    for (uint32_t i = 0; i < node->operand_count; i++) {
        const Node *lane = operand_node(function, node, i);
        if (lane->op != OP_CONSTANT)
            return NOTHING_KNOWN;
        facts = either(facts, facts_of_constant(lane));
    }
    return facts;
}

static Facts facts_of_leaf(const Normaliser *normaliser, const Node *node)
{
    const Function *function = normaliser->function;
    uint64_t alignment = 1;
    if ((node->op == OP_SPLAT || node->op == OP_COMPOSE) && !node->block)
        return facts_of_lanes(function, node);
    if (node->op == OP_SYMBOL)
        alignment = symbol_address_alignment(function->module, node->address);
    else if (node->op == OP_SLOT && function->slots.items[node->index].kind == SLOT_LOCAL)
        alignment = function->slots.items[node->index].alignment;
    return complete((Facts){.zeros = alignment ? alignment - 1 : 0}, type_width(node->type));
}

static inline uint32_t fact_number(const Normaliser *normaliser, ValueRef value)
{
    return value < normaliser->fact_numbers.count ? normaliser->fact_numbers.items[value]
                                                  : NOT_COMPUTED;
}

static bool is_nothing_known_of(const Normaliser *normaliser, ValueRef value)
{
    return fact_number(normaliser, value) == NUMBER_OF_NOTHING_KNOWN;
}

Facts facts_of(const Normaliser *normaliser, ValueRef value)
{
    uint32_t number = fact_number(normaliser, value);
    if (number)
        return normaliser->facts.items[number];
    const Node *node = node_at(normaliser->function, value);
    if (!type_is_word(node->type))
        return NOTHING_KNOWN;
    return node->op == OP_CONSTANT ? facts_of_constant(node) : facts_of_leaf(normaliser, node);
}

uint64_t possible_bits(const Normaliser *normaliser, ValueRef value)
{
    return ~facts_of(normaliser, value).zeros & type_mask(type_of(normaliser, value));
}

bool fits_in(const Normaliser *normaliser, ValueRef value, Opcode extension, unsigned width)
{
    if (extension == OP_ZEXT)
        return possible_bits(normaliser, value) <= low_mask(width);
    return facts_of(normaliser, value).sign_bits + width > type_width(type_of(normaliser, value));
}

/* A bit of the sum is known where both addends' are and the least and greatest sums carry alike. */
static Facts sum(Facts left, Facts right, bool carry)
{
    uint64_t greatest = ~left.zeros + ~right.zeros + carry;
    uint64_t least = left.ones + right.ones + carry;
    uint64_t carry_known =
        ~(greatest ^ left.zeros ^ right.zeros) | (least ^ left.ones ^ right.ones);
    uint64_t known = (left.zeros | left.ones) & (right.zeros | right.ones) & carry_known;
    return (Facts){.zeros = ~greatest & known,
                   .ones = least & known,
                   .sign_bits = MINIMUM(left.sign_bits, right.sign_bits) - 1};
}

static Facts product(Facts left, Facts right, unsigned width)
{
    Facts facts = {0};
    uint64_t greatest = 0;
    if (!__builtin_mul_overflow(~left.zeros & low_mask(width), ~right.zeros & low_mask(width),
                                &greatest))
        facts = at_most(greatest);
    facts.zeros |= low_mask(trailing_zeros(~left.zeros) + trailing_zeros(~right.zeros));
    if (left.sign_bits + right.sign_bits > width + 1)
        facts.sign_bits = left.sign_bits + right.sign_bits - width - 1;
    return facts;
}

static Facts sign_extended(Facts facts, unsigned from, unsigned to)
{
    return (Facts){.zeros = (uint64_t)sign_extend(facts.zeros, from),
                   .ones = (uint64_t)sign_extend(facts.ones, from),
                   .sign_bits = to - from + 1};
}

static Facts shifted(const View *view, Facts left, unsigned width)
{
    if (!is_shift_by_constant(view, view->op)) {
        if (view->op == OP_SHL)
            return (Facts){.zeros = low_mask(trailing_zeros(~left.zeros))};
        Facts facts = at_most(~left.zeros & low_mask(width));
        facts.sign_bits = view->op == OP_ASHR ? left.sign_bits : 0;
        return facts;
    }
    unsigned amount = (unsigned)view->constant;
    if (view->op == OP_SHL)
        return (Facts){.zeros = left.zeros << amount | low_mask(amount),
                       .ones = left.ones << amount,
                       .sign_bits = left.sign_bits > amount ? left.sign_bits - amount : 0};
    if (view->op == OP_LSHR)
        return (Facts){.zeros = left.zeros >> amount | high_mask(amount, width),
                       .ones = left.ones >> amount};
    return (Facts){.zeros = (uint64_t)(sign_extend(left.zeros, width) >> amount),
                   .ones = (uint64_t)(sign_extend(left.ones, width) >> amount),
                   .sign_bits = left.sign_bits + amount};
}

static Facts facts_of_binary(const Normaliser *normaliser, const View *view)
{
    unsigned width = type_width(view->type);
    Facts left = facts_of(normaliser, view->left);
    Facts right = facts_of(normaliser, view->right);
    uint64_t left_limit = ~left.zeros & low_mask(width);
    uint64_t right_limit = ~right.zeros & low_mask(width);
    Facts facts = either(left, right);
    switch (view->op) {
    case OP_ADD:
        return sum(left, right, false);
    case OP_SUB:
        return sum(left, (Facts){right.ones, right.zeros, right.sign_bits}, true);
    case OP_MUL:
        return product(left, right, width);
    case OP_UDIV:
        return at_most(left_limit / MAXIMUM(right.ones, 1U));
    case OP_UREM:
        return at_most(right.ones ? MINIMUM(left_limit, right_limit) : left_limit);
    case OP_UMUL_HIGH:
        return (Facts){
            .zeros = high_mask(leading_ones(left.zeros, width) + leading_ones(right.zeros, width),
                               width)};
    case OP_AND:
        facts.zeros = left.zeros | right.zeros;
        return facts;
    case OP_OR:
        facts.ones = left.ones | right.ones;
        return facts;
    case OP_XOR:
        facts.zeros |= facts.ones;
        facts.ones = (left.zeros & right.ones) | (left.ones & right.zeros);
        return facts;
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
        return shifted(view, left, width);
    case OP_LSHR_ROUND:
        if (!is_shift_by_constant(view, view->op))
            return at_most(left_limit);
        return at_most(view->constant ? (left_limit >> view->constant) +
                                            (left_limit >> (view->constant - 1) & 1)
                                      : left_limit);
    case OP_ASHR_ROUND:
        return (Facts){.sign_bits =
                           left.sign_bits + (is_shift_by_constant(view, view->op) && view->constant
                                                 ? (unsigned)view->constant - 1
                                                 : 0)};
    case OP_UAVG:
    case OP_UAVG_ROUND:
    case OP_UABD:
        return at_most(left_limit | right_limit);
    case OP_UMIN:
        facts.zeros |= at_most(MINIMUM(left_limit, right_limit)).zeros;
        return facts;
    case OP_SMAX:
        facts.zeros |= (left.zeros | right.zeros) & type_sign_bit(view->type);
        return facts;
    case OP_SMIN:
    case OP_UMAX:
        return facts;
    default:
        return NOTHING_KNOWN;
    }
}

static Facts facts_of_unary(const Normaliser *normaliser, const View *view)
{
    unsigned width = type_width(view->type);
    TypeRef source = type_of(normaliser, view->left);
    if (!type_is_word(source))
        return NOTHING_KNOWN;
    unsigned from = type_width(source);
    unsigned detail = type_width(view->node->detail_type);
    Facts operand = facts_of(normaliser, view->left);
    Facts facts = {.zeros = operand.zeros, .ones = operand.ones};
    switch (view->op) {
    case OP_TRUNC:
    case OP_SPLAT:
        if (operand.sign_bits > from - width)
            facts.sign_bits = operand.sign_bits - (from - width);
        return facts;
    case OP_ANYEXT:
        return facts;
    case OP_ZEXT:
    case OP_ZEXT_LOWER:
    case OP_ZEXT_UPPER:
        facts.zeros |= ~low_mask(from);
        return facts;
    case OP_SEXT:
    case OP_SEXT_LOWER:
    case OP_SEXT_UPPER:
        facts = sign_extended(operand, from, width);
        facts.sign_bits += operand.sign_bits - 1;
        return facts;
    case OP_SEXT_LOW:
    case OP_KNOWN_SEXT:
        return sign_extended(operand, detail, width);
    case OP_KNOWN_ZEXT:
        return (Facts){.zeros = facts.zeros | ~low_mask(detail),
                       .ones = facts.ones & low_mask(detail)};
    case OP_LOAD_ZEXT:
        return at_most(low_mask(detail));
    case OP_LOAD_SEXT:
        return sign_extended(NOTHING_KNOWN, detail, width);
    case OP_CTLZ:
    case OP_CTTZ:
        return view->node->flags & FLAG_EDGE_IS_POISON ? NOTHING_KNOWN : at_most(width);
    case OP_CTPOP:
        return at_most(width);
    case OP_ABS:
        return operand.sign_bits > 1 ? at_most(low_mask(width - operand.sign_bits + 1))
                                     : NOTHING_KNOWN;
    case OP_VSCALE:
        if (operand.ones <= low_mask(width) / VSCALE_LIMIT && is_constant(normaliser, view->left))
            facts = at_most(operand.ones * VSCALE_LIMIT);
        else
            facts = NOTHING_KNOWN;
        facts.zeros |= low_mask(trailing_zeros(~operand.zeros));
        return facts;
    default:
        return NOTHING_KNOWN;
    }
}

static Facts facts_of_vector_operation(const Normaliser *normaliser, const View *view)
{
    unsigned detail = type_width(view->node->detail_type);
    switch (view->op) {
    case OP_MASKED_LOAD:
    case OP_GATHER:
        return at_most(low_mask(detail));
    case OP_MASKED_LOAD_SEXT:
    case OP_GATHER_SEXT:
        return sign_extended(NOTHING_KNOWN, detail, type_width(view->type));
    case OP_EXTRACT_VECTOR:
        return facts_of(normaliser, view->left);
    case OP_TRUNC_PAIR:
        if (fits_in(normaliser, view->left, OP_SEXT, 1) &&
            fits_in(normaliser, view->right, OP_SEXT, 1))
            return (Facts){.sign_bits = type_width(view->type)};
        return NOTHING_KNOWN;
    case OP_CONCAT_VECTORS:
        return either(facts_of(normaliser, view->left), facts_of(normaliser, view->right));
    default:
        return NOTHING_KNOWN;
    }
}

static Facts facts_of_operation(const Normaliser *normaliser, const View *view)
{
    Facts facts = NOTHING_KNOWN;
    if (view->op == OP_SELECT)
        facts = either(facts_of(normaliser, view->right),
                       facts_of(normaliser, node_operand(normaliser->function, view->node, 2)));
    else if (opcode_is_comparison(view->op))
        facts.sign_bits = type_width(view->type);
    else if (view->node->operand_count == 1)
        facts = facts_of_unary(normaliser, view);
    else if (view->node->operand_count == 2 && opcode_info[view->op].shape == SHAPE_INTEGER)
        facts = facts_of_binary(normaliser, view);
    else if (opcode_info[view->op].shape == SHAPE_VECTOR)
        facts = facts_of_vector_operation(normaliser, view);
    return complete(facts, type_width(view->type));
}

/* Whether it is clear at a glance, as it is of most values, that nothing can be known. */
static inline bool is_opaque(const Normaliser *normaliser, const View *view)
{
    if (view->op == OP_ADD || view->op == OP_SUB)
        return is_nothing_known_of(normaliser, view->left) ||
               is_nothing_known_of(normaliser, view->right) ||
               node_at(normaliser->function, view->left)->op == OP_PARAMETER;
    return view->op == OP_LOAD || view->op == OP_CALL ||
           (type_is_truth(view->type) && opcode_is_comparison(view->op));
}

static bool says_nothing(Facts facts)
{
    return !(facts.zeros | facts.ones) && facts.sign_bits == 1;
}

/* An input from a back edge has not been visited, but its own operation may say something. */
static Facts facts_of_phi(const Normaliser *normaliser, const Node *phi)
{
    if (phi->operand_count > PHI_INPUT_LIMIT || !phi->operand_count)
        return NOTHING_KNOWN;
    Facts facts = {.zeros = UINT64_MAX, .ones = UINT64_MAX, .sign_bits = WORD_BITS};
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        ValueRef input = node_operand(normaliser->function, phi, i);
        if (node_at(normaliser->function, input)->block && !fact_number(normaliser, input)) {
            View ahead = view_of(normaliser, input);
            facts = either(facts, facts_of_operation(normaliser, &ahead));
        } else {
            facts = either(facts, facts_of(normaliser, input));
        }
        if (says_nothing(facts))
            break;
    }
    return facts;
}

static void cover_new_values(Normaliser *normaliser)
{
    IndexArray *numbers = &normaliser->fact_numbers;
    uint32_t wanted = normaliser->function->node_count;
    ARRAY_RESERVE(normaliser->scratch, numbers, wanted + wanted / 4);
    memset(numbers->items + numbers->count, 0,
           (numbers->capacity - numbers->count) * sizeof *numbers->items);
    numbers->count = numbers->capacity;
}

void facts_initialise(Normaliser *normaliser)
{
    ARRAY_RESERVE(normaliser->scratch, &normaliser->facts,
                  normaliser->function->node_count / 4 + NUMBER_OF_NOTHING_KNOWN + 1);
    normaliser->facts.items[NUMBER_OF_NOTHING_KNOWN] = NOTHING_KNOWN;
    normaliser->facts.count = NUMBER_OF_NOTHING_KNOWN + 1;
    cover_new_values(normaliser);
}

static OUT_OF_LINE const Facts *derive_facts(Normaliser *normaliser, const View *view)
{
    Facts facts = view->op == OP_PHI ? facts_of_phi(normaliser, view->node)
                                     : facts_of_operation(normaliser, view);
    uint32_t number = NUMBER_OF_NOTHING_KNOWN;
    if (!says_nothing(facts)) {
        number = normaliser->facts.count;
        ARRAY_PUSH(normaliser->scratch, &normaliser->facts, facts);
    }
    if (view->value >= normaliser->fact_numbers.count)
        cover_new_values(normaliser);
    normaliser->fact_numbers.items[view->value] = number;
    return &normaliser->facts.items[number];
}

const Facts *record_facts(Normaliser *normaliser, const View *view)
{
    if (view->value >= normaliser->fact_numbers.count || !is_opaque(normaliser, view))
        return derive_facts(normaliser, view);
    record_nothing_known(normaliser, view->value);
    return &NOTHING_KNOWN;
}

void revise_facts(Normaliser *normaliser, ValueRef value)
{
    View view = view_of(normaliser, value);
    record_facts(normaliser, &view);
}
