/* Counts a loop's iterations from its exit test, in the test's own width and signedness. Whatever
 * the count assumes, such as that the tested value does not wrap, is checked on the way in, and the
 * scalar loop runs if it is false. */
#include "passes/ir/vectorise/widener.h"

static bool is_signed(Opcode test)
{
    return test >= OP_SLT && test <= OP_SGE;
}

static bool is_rising(Opcode test)
{
    return test == OP_SLT || test == OP_SLE || test == OP_ULT || test == OP_ULE;
}

static bool is_inclusive(Opcode test)
{
    return test == OP_SLE || test == OP_SGE || test == OP_ULE || test == OP_UGE;
}

static bool cannot_wrap(const Candidate *loop, ValueRef tested, Opcode test)
{
    ARRAY_EACH(const Carried, carried, &loop->carried)
        if (carried->kind == CARRIED_INDUCTION &&
            (tested == carried->phi || tested == carried->next) &&
            type_is_integer(value_type(loop->function, tested)))
            return carried->flags & (is_signed(test) ? FLAG_NSW : FLAG_NUW);
    return false;
}

static bool read_test(const Candidate *loop, ExitTest *found)
{
    const Function *function = loop->function;
    const Node *branch = block_terminator(function, loop->exiting);
    if (branch->op != OP_BRANCH ||
        !opcode_is_integer_comparison(operand_node(function, branch, 0)->op))
        return false;
    const Node *test = operand_node(function, branch, 0);
    uint32_t side = is_invariant(loop, node_operand(function, test, 0));
    ValueRef tested = node_operand(function, test, side);
    found->test = branch->blocks->items[0] == loop->exit ? opcode_negated(test->op) : test->op;
    found->test = side ? opcode_swapped(found->test) : found->test;
    found->type = value_type(function, tested);
    found->cannot_wrap = cannot_wrap(loop, tested, found->test);
    if (!linear_of(loop, tested, &found->tested) ||
        !linear_of(loop, node_operand(function, test, !side), &found->limit))
        return false;
    int64_t step = found->tested.step;
    return step && step > INT32_MIN && step < INT32_MAX && !found->limit.step &&
           found->test != OP_EQ && (found->test == OP_NE || is_rising(found->test) == (step > 0));
}

bool find_exit_test(Candidate *loop)
{
    return read_test(loop, &loop->exit_test) ||
           DECLINE(loop, block_terminator(loop->function, loop->exiting),
                   "the number of iterations is not known on entry");
}

uint64_t constant_trip_count(const Candidate *loop)
{
    const ExitTest *exit = &loop->exit_test;
    Linear limit = exit->limit;
    limit.step = exit->tested.step;
    if (!linears_differ_by_constant(&exit->tested, &limit))
        return 0;
    uint64_t distance = (uint64_t)limit.offset - (uint64_t)exit->tested.offset;
    uint64_t step = (uint64_t)(limit.step < 0 ? -limit.step : limit.step);
    distance = (limit.step < 0 ? 0 - distance : distance) &
               low_mask(type_width(arithmetic_type(loop, exit->type)));
    return (distance + (is_inclusive(exit->test) ? step : step - 1)) / step + 1;
}

static ValueRef build_integer(Prologue *prologue, const Linear *linear)
{
    const Candidate *loop = prologue->loop;
    TypeRef type = loop->exit_test.type;
    ValueRef value = build_linear(prologue, &prologue->builder, linear, type, NO_VALUE);
    return build_conversion(&prologue->builder, OP_PTRTOINT, value, arithmetic_type(loop, type));
}

/* The value that fails the test lies at most a step past the limit, and must be representable. */
static void require_room(Prologue *prologue, ValueRef limit, int64_t step)
{
    const ExitTest *exit = &prologue->loop->exit_test;
    unsigned width = type_width(value_type(prologue->loop->function, limit));
    uint64_t overshoot = (uint64_t)step - !is_inclusive(exit->test);
    if (exit->cannot_wrap || !overshoot)
        return;
    uint64_t least = is_signed(exit->test) ? UINT64_C(1) << (width - 1) : 0;
    Opcode within = is_signed(exit->test) ? OP_SLE : OP_ULE;
    bool rises = is_rising(exit->test);
    require(prologue,
            compute_with(&prologue->builder, rises ? within : opcode_swapped(within), limit,
                         (int64_t)(rises ? least - 1 - overshoot : least + overshoot)));
}

static ValueRef build_quotient(Builder *builder, ValueRef dividend, int64_t divisor)
{
    return is_power_of_two((uint64_t)divisor)
               ? compute_with(builder, OP_LSHR, dividend, trailing_zeros((uint64_t)divisor))
               : compute_with(builder, OP_UDIV, dividend, divisor);
}

/* How often the test holds, in its own type. */
static ValueRef build_repeats(Prologue *prologue)
{
    Builder *builder = &prologue->builder;
    const ExitTest *exit = &prologue->loop->exit_test;
    ValueRef first = build_integer(prologue, &exit->tested);
    ValueRef limit = build_integer(prologue, &exit->limit);
    bool rises = exit->tested.step > 0;
    int64_t step = rises ? exit->tested.step : -exit->tested.step;
    ValueRef distance = compute(builder, OP_SUB, rises ? limit : first, rises ? first : limit);
    if (exit->test == OP_NE) {
        ValueRef repeats = build_quotient(builder, distance, step);
        if (step > 1)
            require(prologue, compute(builder, OP_EQ, compute_with(builder, OP_MUL, repeats, step),
                                      distance));
        return repeats;
    }
    require(prologue, compute(builder, exit->test, first, limit));
    require_room(prologue, limit, step);
    distance = compute_with(builder, OP_ADD, distance, is_inclusive(exit->test) ? 0 : -1);
    return compute_with(builder, OP_ADD, build_quotient(builder, distance, step), 1);
}

static bool assumes_nothing(const Candidate *loop, const Linear *address)
{
    for (uint32_t i = 0; i < address->term_count; i++)
        if (!is_invariant(loop, address->terms[i].value))
            return false;
    return true;
}

/* No object fills half the address space, so a loop that walks through one is shorter than that. */
static bool is_bounded_by_memory(const Candidate *loop)
{
    ARRAY_EACH(const Access, access, &loop->accesses)
        if (access->is_linear && access->address.step && !access->is_conditional &&
            assumes_nothing(loop, &access->address))
            return true;
    return false;
}

ValueRef build_count(Prologue *prologue)
{
    Builder *builder = &prologue->builder;
    TypeRef address = prologue->loop->subtarget->address_type;
    ValueRef repeats = build_repeats(prologue);
    if (type_width(value_type(builder->function, repeats)) >= type_width(address) &&
        !is_bounded_by_memory(prologue->loop))
        require(prologue,
                compute_with(builder, OP_ULT, repeats, (int64_t)low_mask(type_width(address) - 1)));
    return compute_with(builder, OP_ADD, compute_resize(builder, OP_ZEXT, repeats, address), 1);
}
