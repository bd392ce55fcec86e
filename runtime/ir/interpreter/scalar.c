/* The Language Reference's rules for when an operation yields poison or is undefined. */
#include "runtime/ir/interpreter/scalar.h"

#include "runtime/ir/soft_float.h"

static bool fold(const Operation *operation, const uint64_t *const *operands, uint64_t *result)
{
    if (type_width(operation->type) > WORD_BITS ||
        type_width(operation->operand_type) > WORD_BITS || !fold_integer_handles(operation->op))
        return fold_words(operation, operands, result);
    uint64_t words[SCALAR_OPERAND_LIMIT];
    for (unsigned i = 0; i < opcode_info[operation->op].arity; i++)
        words[i] = operands[i][0];
    *result = fold_integer(operation, words);
    return true;
}

static bool holds(Opcode test, TypeRef type, const uint64_t *const *operands)
{
    uint64_t result = 0;
    fold(&(Operation){.op = test, .type = TYPE_I1, .operand_type = type}, operands, &result);
    return result;
}

/* Whether shifting the result back fails to restore the operand. */
static bool shift_loses_bits(Opcode back, TypeRef type, const uint64_t *const *operands,
                             const uint64_t *result)
{
    uint64_t restored[WIDE_WORD_LIMIT];
    fold(&(Operation){.op = back, .type = type, .operand_type = type},
         (const uint64_t *[]){result, operands[1]}, restored);
    return wide_compare_unsigned(restored, operands[0], type_width(type)) != 0;
}

static bool yields_zero(Opcode op, TypeRef type, const uint64_t *const *operands)
{
    uint64_t result[WIDE_WORD_LIMIT];
    fold(&(Operation){.op = op, .type = type, .operand_type = type}, operands, result);
    return wide_is_zero(result, type_width(type));
}

static bool fits(const uint64_t *value, unsigned width, unsigned narrow_width, bool is_signed)
{
    uint64_t restored[WIDE_WORD_LIMIT];
    wide_resize(restored, narrow_width, value, width, false);
    wide_resize(restored, width, restored, narrow_width, is_signed);
    return wide_compare_unsigned(restored, value, width) == 0;
}

static bool is_least(const uint64_t *value, unsigned width)
{
    return wide_trailing_zeros(value, width) == width - 1;
}

static bool wraps(const Operation *operation, const uint64_t *const *operands,
                  const uint64_t *result, bool is_signed)
{
    TypeRef type = operation->operand_type;
    switch (operation->op) {
    case OP_ADD:
        return holds(is_signed ? OP_SADD_OVERFLOWS : OP_UADD_OVERFLOWS, type, operands);
    case OP_SUB:
        return holds(is_signed ? OP_SSUB_OVERFLOWS : OP_ULT, type, operands);
    case OP_MUL:
        return holds(is_signed ? OP_SMUL_OVERFLOWS : OP_UMUL_OVERFLOWS, type, operands);
    case OP_SHL:
        return shift_loses_bits(is_signed ? OP_ASHR : OP_LSHR, type, operands, result);
    case OP_TRUNC:
        return !fits(operands[0], type_width(type), type_width(operation->type), is_signed);
    default:
        return false;
    }
}

static bool is_inexact(const Operation *operation, const uint64_t *const *operands,
                       const uint64_t *result)
{
    if (operation->op == OP_SDIV || operation->op == OP_UDIV)
        return !yields_zero(operation->op == OP_SDIV ? OP_SREM : OP_UREM, operation->type,
                            operands);
    return shift_loses_bits(OP_SHL, operation->type, operands, result);
}

bool float_is_excluded(unsigned flags, TypeRef type, const uint64_t *bits)
{
    if (!(flags & (FLAG_NNAN | FLAG_NINF)) || !type_is_float(type))
        return false;
    RealKind kind = real_unpack(type, bits).kind;
    return (kind == REAL_NAN && flags & FLAG_NNAN) || (kind == REAL_INFINITE && flags & FLAG_NINF);
}

static bool breaks_float_flags(const ScalarStep *step, const uint64_t *const *operands,
                               const uint64_t *result)
{
    const Operation *operation = &step->operation;
    const OpcodeInfo *info = &opcode_info[operation->op];
    unsigned count =
        info->shape == SHAPE_FLOAT || info->shape == SHAPE_FLOAT_TEST ? info->arity : 1;
    for (unsigned i = 0; i < count; i++)
        if (float_is_excluded(step->flags, operation->operand_type, operands[i]))
            return true;
    return float_is_excluded(step->flags, operation->type, result);
}

static bool breaks_flags(const ScalarStep *step, const uint64_t *const *operands,
                         const uint64_t *result)
{
    const Operation *operation = &step->operation;
    unsigned flags = step->flags;
    unsigned width = step->widths[0];
    if (flags & FLAG_EDGE_IS_POISON)
        return (operation->op == OP_ABS ? is_least : wide_is_zero)(operands[0], width);
    return (flags & FLAG_NSW && wraps(operation, operands, result, true)) ||
           (flags & FLAG_NUW && wraps(operation, operands, result, false)) ||
           (flags & FLAG_EXACT && is_inexact(operation, operands, result)) ||
           (flags & FLAG_DISJOINT && !yields_zero(OP_AND, operation->type, operands)) ||
           (flags & FLAG_NNEG && wide_is_negative(operands[0], width)) ||
           (flags & FLAG_SAMESIGN &&
            wide_is_negative(operands[0], width) != wide_is_negative(operands[1], width)) ||
           breaks_float_flags(step, operands, result);
}

static bool division_overflows(const ScalarStep *step)
{
    const Cell *dividend = step->operands[0];
    unsigned width = step->widths[0];
    return (step->operation.op == OP_SDIV || step->operation.op == OP_SREM) &&
           wide_population_count(step->operands[1] + CELL_BITS, width) == width &&
           (dividend[CELL_POISON] || is_least(dividend + CELL_BITS, width));
}

/* Whether the operands are, or with undefined bits may be, outside the operation's domain. */
static bool is_out_of_domain(const ScalarStep *step, Semantics semantics)
{
    const Operation *operation = &step->operation;
    unsigned width = step->widths[0];
    switch (operation->op) {
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
    case OP_SSHL_SAT:
    case OP_USHL_SAT:
        return (wide_clamp(step->operands[1] + CELL_BITS, width, width) |
                wide_clamp(step->operands[1] + undefined_cell(width), width, width)) >= width;
    case OP_ASHR_ROUND:
    case OP_LSHR_ROUND:
        return semantics == SEMANTICS_PATTERN &&
               wide_clamp(step->operands[1] + CELL_BITS, width, width + 1) > width;
    case OP_KNOWN_ZEXT:
    case OP_KNOWN_SEXT:
        return !fits(step->operands[0] + CELL_BITS, width, type_width(operation->detail_type),
                     operation->op == OP_KNOWN_SEXT);
    case OP_SDIV:
    case OP_SREM:
    case OP_UDIV:
    case OP_UREM:
        return wide_is_zero(step->operands[1] + CELL_BITS, width) || division_overflows(step);
    default:
        return false;
    }
}

static void check_division(Interpreter *interpreter, const ScalarStep *step)
{
    const Cell *divisor = step->operands[1];
    unsigned width = step->widths[0];
    require_defined(interpreter, divisor, width, "the divisor");
    if (wide_is_zero(divisor + CELL_BITS, width))
        STOP_UNDEFINED(interpreter, "division by zero");
    if (division_overflows(step))
        STOP_UNDEFINED(interpreter, "signed division overflows");
}

void scalar_compute(Interpreter *interpreter, const ScalarStep *step, Cell *result)
{
    const Operation *operation = &step->operation;
    const OpcodeInfo *info = &opcode_info[operation->op];
    bool is_pair = info->shape == SHAPE_PAIR || info->shape == SHAPE_SPLIT;
    unsigned width = type_width(operation->type) << is_pair;
    if (info->properties & PROPERTY_MAY_TRAP && interpreter->semantics == SEMANTICS_PROGRAM)
        check_division(interpreter, step);

    const uint64_t *operands[SCALAR_OPERAND_LIMIT] = {0};
    bool has_undefined_bits = false;
    for (unsigned i = 0; i < info->arity; i++) {
        if (step->operands[i][CELL_POISON]) {
            scalar_set_poison(result, step->operands[i][CELL_POISON], width);
            return;
        }
        operands[i] = step->operands[i] + CELL_BITS;
        has_undefined_bits |= scalar_has_undefined_bits(step->operands[i], step->widths[i]);
    }

    scalar_set(result, 0, width);
    uint64_t *bits = result + CELL_BITS;
    bool is_known =
        fold(operation, operands, bits) || scalar_approximate(operation, operands, bits);
    bool is_poison = interpreter->semantics != SEMANTICS_MEANING &&
                     is_out_of_domain(step, interpreter->semantics);
    if (has_undefined_bits)
        scalar_spread_undefined(step, width, result + undefined_cell(width));
    else if (is_known)
        is_poison |= step->flags && breaks_flags(step, operands, bits);
    else if (operation->op == OP_LROUND || operation->op == OP_LRINT)
        scalar_scramble(interpreter, result, 0, width);
    else
        is_poison = true;
    if (operation->op == OP_ANYEXT || operation->op == OP_BITCAST)
        scalar_scramble(interpreter, result, step->widths[0], width);
    if (is_poison)
        make_poison(interpreter, result, width);
}

void scalar_apply(Interpreter *interpreter, Opcode op, TypeRef type, TypeRef operand_type,
                  const Cell *const *operands, Cell *result)
{
    ScalarStep step = {.operation = {.op = op,
                                     .type = scalar_type(interpreter, type),
                                     .operand_type = scalar_type(interpreter, operand_type)}};
    for (unsigned i = 0; i < opcode_info[op].arity; i++) {
        step.operands[i] = operands[i];
        step.widths[i] = scalar_width(interpreter, operand_type);
    }
    scalar_compute(interpreter, &step, result);
}

void scalar_resize(Interpreter *interpreter, Opcode extension, TypeRef from, const Cell *value,
                   TypeRef to, Cell *result)
{
    unsigned width = scalar_width(interpreter, to);
    bool narrows = width < scalar_width(interpreter, from);
    if (width == scalar_width(interpreter, from))
        memcpy(result, value, scalar_cell_count(width) * sizeof *value);
    else if (type_is_float(to))
        scalar_apply(interpreter, narrows ? OP_FPTRUNC : OP_FPEXT, to, from, &value, result);
    else
        scalar_apply(interpreter, narrows ? OP_TRUNC : extension, to, from, &value, result);
}
