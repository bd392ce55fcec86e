/* Builds formulas, with the few simplifications that keep equal computations identical. */
#include "gen/prove/formula.h"

Formula formula_either(Z3_context z3, Formula first, Formula second)
{
    if (!first || !second || first == second)
        return first ? first : second;
    return Z3_mk_or(z3, 2, (Formula[]){first, second});
}

Formula formula_both(Z3_context z3, Formula first, Formula second)
{
    return first && second ? Z3_mk_and(z3, 2, (Formula[]){first, second}) : NULL;
}

Formula formula_differs(Z3_context z3, Formula first, Formula second)
{
    return first == second ? NULL : Z3_mk_not(z3, Z3_mk_eq(z3, first, second));
}

Formula formula_choice(Z3_context z3, Formula condition, Formula chosen, Formula otherwise)
{
    Z3_lbool known = condition ? Z3_get_bool_value(z3, condition) : Z3_L_FALSE;
    if (known != Z3_L_UNDEF || chosen == otherwise)
        return known == Z3_L_TRUE ? chosen : otherwise;
    return Z3_mk_ite(z3, condition, chosen, otherwise);
}

Formula formula_mask(Z3_context z3, Formula condition, unsigned width)
{
    Formula zeros = formula_number(z3, 0, width);
    return formula_choice(z3, condition, formula_number_like(z3, -1, zeros), zeros);
}

Formula formula_bit(Z3_context z3, Formula bits, unsigned index)
{
    uint64_t number;
    if (index < 64 && Z3_is_numeral_ast(z3, bits) && Z3_get_numeral_uint64(z3, bits, &number))
        return number >> index & 1 ? Z3_mk_true(z3) : Z3_mk_false(z3);
    return formula_equals(z3, formula_field(z3, bits, index, 1), 1);
}

Formula formula_is_negative(Z3_context z3, Formula bits)
{
    return formula_bit(z3, bits, formula_width(z3, bits) - 1);
}

Formula formula_field(Z3_context z3, Formula bits, unsigned first, unsigned width)
{
    if (width == formula_width(z3, bits))
        return bits;
    Z3_app application = Z3_to_app(z3, bits);
    if (Z3_get_decl_kind(z3, Z3_get_app_decl(z3, application)) != Z3_OP_CONCAT ||
        Z3_get_app_num_args(z3, application) != 2)
        return Z3_mk_extract(z3, first + width - 1, first, bits);
    Formula high = Z3_get_app_arg(z3, application, 0);
    Formula low = Z3_get_app_arg(z3, application, 1);
    unsigned middle = formula_width(z3, low);
    if (first + width <= middle)
        return formula_field(z3, low, first, width);
    if (first >= middle)
        return formula_field(z3, high, first - middle, width);
    return Z3_mk_concat(z3, formula_field(z3, high, 0, first + width - middle),
                        formula_field(z3, low, first, middle - first));
}

Formula formula_resized(Z3_context z3, Formula bits, unsigned width, bool is_signed)
{
    unsigned own = formula_width(z3, bits);
    if (width <= own)
        return formula_field(z3, bits, 0, width);
    return is_signed ? Z3_mk_sign_ext(z3, width - own, bits)
                     : Z3_mk_concat(z3, formula_number(z3, 0, width - own), bits);
}

Formula formula_joined(Z3_context z3, const Formula *pieces, uint32_t count)
{
    if (count == 1)
        return *pieces;
    Formula low = formula_joined(z3, pieces, count / 2);
    return Z3_mk_concat(z3, formula_joined(z3, pieces + count / 2, count - count / 2), low);
}
