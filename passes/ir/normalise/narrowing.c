/* Does vector arithmetic in the narrowest lanes that give the same bits, so that it takes fewer
 * registers. C widens everything to `int`, and averages and high products need a wider
 * intermediate to be spelt at all; this must happen before legalisation splits the wide vectors. */
#include "passes/ir/normalise/normaliser.h"

enum { DEPTH_LIMIT = 6, NARROWEST_WIDTH = 8 };

/* An operation which, on the low bits of these operands, yields the low bits of another. */
typedef struct Form {
    Opcode op; /* or OP_NONE */
    ValueRef left;
    ValueRef right;
} Form;

/* `op` or `signed_op`, if both operands fit the narrow type as that one reads them. */
static Form if_both_fit(const Normaliser *normaliser, TypeRef type, Form form, Opcode signed_op)
{
    for (unsigned is_signed = 0; is_signed < 2; is_signed++) {
        Opcode op = is_signed ? signed_op : form.op;
        Opcode extension = is_signed ? OP_SEXT : OP_ZEXT;
        if (op != OP_NONE && fits_in(normaliser, form.left, extension, type_width(type)) &&
            fits_in(normaliser, form.right, extension, type_width(type)) &&
            is_covered(normaliser, op, type))
            return (Form){op, form.left, form.right};
    }
    return (Form){.op = OP_NONE};
}

/* The operand is wide enough for the sum or product to be exact, and for the bits that the shift
 * fills in to be dropped. */
static Form shift_as_idiom(const Normaliser *normaliser, const View *shift, TypeRef type)
{
    unsigned width = type_width(type);
    bool rounds = shift->op == OP_LSHR_ROUND || shift->op == OP_ASHR_ROUND;
    ValueRef rounded = rounds ? shift->left : rounded_operand(normaliser, shift);
    View inner = view_of(normaliser, rounded ? rounded : shift->left);
    Form form = {.op = OP_NONE, .left = inner.left, .right = inner.right};
    if (shift->constant + width > type_width(shift->type))
        return form;
    bool is_sum = inner.op == OP_ADD && inner.is_spare;
    if (is_sum && shift->constant == 1) {
        form.op = rounded ? OP_UAVG_ROUND : OP_UAVG;
        form = if_both_fit(normaliser, type, form, rounded ? OP_SAVG_ROUND : OP_SAVG);
    } else if (inner.op == OP_MUL && inner.is_spare && !rounded && shift->constant == width) {
        form.op = OP_UMUL_HIGH;
        form = if_both_fit(normaliser, type, form, OP_SMUL_HIGH);
    }
    if (form.op != OP_NONE || !rounded || shift->constant >= width)
        return form;
    return if_both_fit(normaliser, type, (Form){OP_LSHR_ROUND, rounded, shift->right},
                       OP_ASHR_ROUND);
}

static Form narrow_shift(const Normaliser *normaliser, const View *shift, TypeRef type)
{
    Form form = {.op = OP_NONE};
    if (!is_shift_by_constant(shift, shift->op))
        return form;
    form = shift_as_idiom(normaliser, shift, type);
    if (form.op != OP_NONE || shift->constant >= type_width(type) ||
        (shift->op != OP_LSHR && shift->op != OP_ASHR))
        return form;
    form = (Form){OP_LSHR, shift->left, shift->right};
    if (fits_in(normaliser, shift->left, OP_ZEXT, type_width(type)))
        return form;
    bool keeps_sign =
        shift->op == OP_ASHR || shift->constant + type_width(type) <= type_width(shift->type);
    form.op = keeps_sign && fits_in(normaliser, shift->left, OP_SEXT, type_width(type)) ? OP_ASHR
                                                                                        : OP_NONE;
    return form;
}

static Form narrow_form(const Normaliser *normaliser, const View *view, TypeRef type)
{
    Form form = {view->op, view->left, view->right};
    switch (view->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return form;
    case OP_MUL:
        form.op = is_covered(normaliser, OP_MUL, type) ? OP_MUL : OP_NONE;
        return form;
    case OP_SHL:
        form.op = view->has_constant && view->constant < type_width(type) ? OP_SHL : OP_NONE;
        return form;
    case OP_LSHR:
    case OP_ASHR:
    case OP_LSHR_ROUND:
    case OP_ASHR_ROUND:
        return narrow_shift(normaliser, view, type);
    case OP_SMIN:
    case OP_UMIN:
        form.op = OP_UMIN;
        return if_both_fit(normaliser, type, form, view->op);
    case OP_SMAX:
    case OP_UMAX:
        form.op = OP_UMAX;
        return if_both_fit(normaliser, type, form, view->op);
    case OP_SABD:
    case OP_UABD:
        form.op = OP_UABD;
        return if_both_fit(normaliser, type, form, view->op == OP_SABD ? OP_SABD : OP_NONE);
    case OP_UAVG:
    case OP_UAVG_ROUND:
        return if_both_fit(normaliser, type, form, OP_NONE);
    case OP_ABS:
        form.op = fits_in(normaliser, view->left, OP_SEXT, type_width(type)) ? OP_ABS : OP_NONE;
        return form;
    default:
        return (Form){.op = OP_NONE};
    }
}

typedef struct Lanes {
    TypeRef type;
    /* A right shift is to be truncated anyway, which an instruction can do on the way. */
    bool absorbs_shifts;
} Lanes;

/* Whether truncating it takes no more than it took to make. */
static bool truncates_freely(const View *view)
{
    return view->op == OP_ZEXT || view->op == OP_SEXT || view->op == OP_SPLAT ||
           (view->op == OP_COMPOSE && !view->node->block);
}

/* How many truncations it takes to have the value in `type`: at most one, of the value itself. */
// NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds it
static unsigned count_truncations(const Normaliser *normaliser, ValueRef value, Lanes lanes,
                                  unsigned depth, Form *form)
{
    View view = view_of(normaliser, value);
    TypeRef type = lanes.type;
    *form = (Form){.op = OP_NONE};
    if (truncates_freely(&view))
        return view.op != OP_SPLAT && view.op != OP_COMPOSE &&
               type_width(type_of(normaliser, view.left)) > type_width(type);
    if (depth == DEPTH_LIMIT || (depth && !view.is_spare))
        return 1;
    Form found = narrow_form(normaliser, &view, type);
    if (found.op == OP_NONE)
        return !(lanes.absorbs_shifts && has_form(&view, OP_LSHR) &&
                 view.constant <= type_width(type) &&
                 type_width(view.type) == 2 * type_width(type));
    unsigned count = count_truncations(normaliser, found.left, lanes, depth + 1, form);
    if (found.right)
        count += count_truncations(normaliser, found.right, lanes, depth + 1, form);
    *form = count > 1 ? (Form){.op = OP_NONE} : found;
    return MINIMUM(count, 1U);
}

// NOLINTNEXTLINE(misc-no-recursion)
static ValueRef make_narrow(Normaliser *normaliser, ValueRef value, Lanes lanes, unsigned depth)
{
    Form form;
    count_truncations(normaliser, value, lanes, depth, &form);
    View view = view_of(normaliser, value);
    TypeRef type = lanes.type;
    if (view.op == OP_SPLAT)
        return make_unary(normaliser, OP_SPLAT, type,
                          make_resize(normaliser, OP_ZEXT, view.left, type_lane(type)));
    if (form.op == OP_NONE)
        return make_resize(normaliser, OP_ZEXT, value, type);
    ValueRef left = make_narrow(normaliser, form.left, lanes, depth + 1);
    ValueRef right = form.right ? make_narrow(normaliser, form.right, lanes, depth + 1) : NO_VALUE;
    return make(normaliser, (Recipe){.op = form.op, .type = type, .operands = {left, right}});
}

/* In lanes that legalisation would widen again, nothing is gained. */
static bool is_worth_reaching(const Normaliser *normaliser, TypeRef type)
{
    return is_before_legalisation(normaliser) && type_width(type) >= NARROWEST_WIDTH &&
           fills_registers(normaliser, type);
}

static bool is_plain_arithmetic(Opcode op)
{
    return op >= OP_ADD && op <= OP_ASHR;
}

ValueRef narrow_truncated(Normaliser *normaliser, const View *root)
{
    if (root->op != OP_TRUNC || !type_is_word(type_of(normaliser, root->left)) ||
        normaliser->options.keep_legal)
        return NO_VALUE;
    Lanes lanes = {.type = root->type, .absorbs_shifts = true};
    View wide = view_of(normaliser, root->left);
    Form form;
    count_truncations(normaliser, root->left, lanes, 0, &form);
    if (form.op == OP_NONE || !wide.is_spare)
        return NO_VALUE;
    bool is_idiom = form.op != wide.op && !is_plain_arithmetic(form.op);
    if (normaliser->options.subtarget ? !is_worth_reaching(normaliser, root->type) : !is_idiom)
        return NO_VALUE;
    return make_narrow(normaliser, root->left, lanes, 0);
}

/* What fits in half its lanes' width is computed there and extended, so extensions move outwards.
 */
ValueRef narrow_extended(Normaliser *normaliser, const View *root)
{
    unsigned width = type_width(root->type) / 2;
    TypeRef half = type_resized(root->type, width);
    if (opcode_info[root->op].shape != SHAPE_INTEGER || !is_worth_reaching(normaliser, half))
        return NO_VALUE;
    Form form;
    if (count_truncations(normaliser, root->value, (Lanes){.type = half}, 0, &form))
        return NO_VALUE;
    revise_facts(normaliser, root->value);
    bool is_unsigned = form.op == OP_SABD || form.op == OP_UAVG || form.op == OP_UAVG_ROUND ||
                       fits_in(normaliser, root->value, OP_ZEXT, width);
    bool is_average = form.op == OP_SAVG || form.op == OP_SAVG_ROUND;
    if (!is_unsigned && !fits_in(normaliser, root->value, OP_SEXT, width) &&
        !(is_average && (root->op == OP_ASHR || root->op == OP_ASHR_ROUND)))
        return NO_VALUE;
    return become_unary(normaliser, root, is_unsigned ? OP_ZEXT : OP_SEXT,
                        make_narrow(normaliser, root->value, (Lanes){.type = half}, 0));
}

ValueRef narrow_comparison(Normaliser *normaliser, const View *root)
{
    TypeRef type = type_of(normaliser, root->left);
    if (!opcode_is_integer_comparison(root->op) || !type_is_word(type) ||
        !type_is_truth(root->type))
        return NO_VALUE;
    unsigned width = type_width(type) / 2;
    TypeRef half = type_resized(type, width);
    Form form;
    if (!is_worth_reaching(normaliser, half) ||
        count_truncations(normaliser, root->left, (Lanes){.type = half}, 1, &form) ||
        count_truncations(normaliser, root->right, (Lanes){.type = half}, 1, &form))
        return NO_VALUE;
    Opcode op = root->op;
    if (fits_in(normaliser, root->left, OP_ZEXT, width) &&
        fits_in(normaliser, root->right, OP_ZEXT, width))
        op = op >= OP_SLT && op <= OP_SGE ? op + (OP_ULT - OP_SLT) : op;
    else if (!fits_in(normaliser, root->left, OP_SEXT, width) ||
             !fits_in(normaliser, root->right, OP_SEXT, width))
        return NO_VALUE;
    ValueRef left = make_narrow(normaliser, root->left, (Lanes){.type = half}, 1);
    return become_binary(normaliser, root, op, left,
                         make_narrow(normaliser, root->right, (Lanes){.type = half}, 1));
}

/* The high halves of several registers are picked out at once, and then shifted in half as many. */
ValueRef split_high_shift(Normaliser *normaliser, const View *root)
{
    if (root->op != OP_TRUNC || !is_worth_reaching(normaliser, root->type))
        return NO_VALUE;
    View shift = view_of(normaliser, root->left);
    unsigned width = type_width(shift.type) / 2;
    TypeRef half = type_resized(shift.type, width);
    if ((!is_shift_by_constant(&shift, OP_LSHR) && !is_shift_by_constant(&shift, OP_ASHR)) ||
        !shift.is_spare || shift.constant <= width || type_width(root->type) > width ||
        !is_subword_width(width) || target_holds(normaliser->options.subtarget, shift.type))
        return NO_VALUE;
    ValueRef high = make_resize(normaliser, OP_ZEXT,
                                make_with_constant(normaliser, OP_LSHR, shift.left, width), half);
    return make_resize(normaliser, OP_ZEXT,
                       make_with_constant(normaliser, shift.op, high, shift.constant - width),
                       root->type);
}
