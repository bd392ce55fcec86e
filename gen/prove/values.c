/* Symbolic values, and how they lie in registers. docs/proofs.md states that layout. */
#include "gen/prove/execution.h"
#include "runtime/support/bits.h"

Formula execution_unknown(Execution *execution, unsigned width)
{
    Z3_context z3 = execution->z3;
    Z3_sort sort = Z3_mk_bv_sort(z3, width);
    return Z3_mk_const(z3, Z3_mk_int_symbol(z3, (int)execution->unknown_count++), sort);
}

Formula execution_garbage(Execution *execution, unsigned width)
{
    Formula garbage = execution_unknown(execution, width);
    ARRAY_PUSH(execution->arena, &execution->garbage, garbage);
    return garbage;
}

uint32_t execution_lane_count(Execution *execution, TypeRef type)
{
    execution->depends_on_vscale |= type_is_scalable(type);
    if (!type_is_vector(type))
        return type != TYPE_VOID;
    return type_lanes(type) * (type_is_scalable(type) ? execution->vscale : 1);
}

Symbolic symbolic_create(Execution *execution, TypeRef type, uint32_t result_count)
{
    uint32_t count = execution_lane_count(execution, type) * MAXIMUM(result_count, 1);
    return (Symbolic){type, count, ARENA_NEW(execution->arena, Lane, MAXIMUM(count, 1))};
}

Symbolic symbolic_unknown(Execution *execution, TypeRef type, uint32_t result_count)
{
    Symbolic value = symbolic_create(execution, type, result_count);
    for (uint32_t i = 0; i < value.count; i++)
        value.lanes[i].bits = execution_unknown(execution, type_width(type));
    return value;
}

Symbolic symbolic_scalar(Execution *execution, TypeRef type, Formula bits)
{
    Symbolic value = symbolic_create(execution, type, 1);
    for (uint32_t i = 0; i < value.count; i++)
        value.lanes[i].bits = bits;
    return value;
}

Symbolic symbolic_result(Execution *execution, Symbolic results, uint32_t index)
{
    results.count = execution_lane_count(execution, results.type);
    results.lanes += index * results.count;
    return results;
}

Symbolic symbolic_opaque(Execution *execution, const ExpressionStep *step, const char *obstacle)
{
    execution->obstacle = execution->obstacle ? execution->obstacle : obstacle;
    return symbolic_unknown(execution, step->type, step->result_count);
}

Lane lane_undefined_if(Execution *execution, Lane lane, Formula condition)
{
    Z3_context z3 = execution->z3;
    if (!execution->is_total)
        lane.poison = formula_either(z3, lane.poison, condition);
    else if (condition)
        lane.bits = formula_choice(
            z3, condition, execution_garbage(execution, formula_width(z3, lane.bits)), lane.bits);
    return lane;
}

Lane lane_resized(Execution *execution, Lane lane, unsigned width)
{
    Z3_context z3 = execution->z3;
    unsigned own = formula_width(z3, lane.bits);
    lane.bits = width <= own
                    ? formula_field(z3, lane.bits, 0, width)
                    : Z3_mk_concat(z3, execution_garbage(execution, width - own), lane.bits);
    return lane;
}

Lane lane_choice(Z3_context z3, Formula condition, Lane chosen, Lane otherwise)
{
    Lane lane = {.bits = formula_choice(z3, condition, chosen.bits, otherwise.bits)};
    if (chosen.poison || otherwise.poison)
        lane.poison = formula_choice(z3, condition, chosen.poison ? chosen.poison : Z3_mk_false(z3),
                                     otherwise.poison ? otherwise.poison : Z3_mk_false(z3));
    return lane;
}

/* The lanes side by side, each at the bottom of `share` bits. */
static Formula flattened(Execution *execution, Symbolic value, unsigned share)
{
    Formula *pieces = ARENA_NEW(execution->arena, Formula, value.count);
    for (uint32_t i = 0; i < value.count; i++)
        pieces[i] = lane_resized(execution, value.lanes[i], share).bits;
    return formula_joined(execution->z3, pieces, value.count);
}

Symbolic symbolic_bitcast(Execution *execution, Symbolic value, TypeRef type)
{
    Z3_context z3 = execution->z3;
    Symbolic result = symbolic_create(execution, type, 1);
    unsigned width = type_width(type);
    unsigned own = type_width(value.type);
    if (result.count == value.count) {
        for (uint32_t i = 0; i < result.count; i++)
            result.lanes[i] = lane_resized(execution, value.lanes[i], width);
        return result;
    }
    Formula bits = flattened(execution, value, own);
    for (uint32_t i = 0; i < result.count; i++) {
        Lane *lane = &result.lanes[i];
        lane->bits = formula_field(z3, bits, i * width, width);
        for (uint32_t from = i * width / own; from * own < (i + 1) * width; from++)
            lane->poison = formula_either(z3, lane->poison, value.lanes[from].poison);
    }
    return result;
}

static unsigned type_bits(Execution *execution, TypeRef type)
{
    return type_width(type) * execution_lane_count(execution, type);
}

static const RegisterInfo *first_register(const TargetTables *tables, ClassRef class_ref)
{
    return &tables->registers
                .items[list_item(tables, tables->classes.items[class_ref].registers, 0)];
}

static unsigned class_bits(Execution *execution, ClassRef class_ref)
{
    const TargetTables *tables = execution->tables;
    const ClassInfo *info = &tables->classes.items[class_ref];
    if (info->tuple_of)
        return first_register(tables, class_ref)->own_part_count *
               class_bits(execution, info->tuple_of);
    unsigned most = 0;
    for (uint32_t i = 0; i < info->types.count; i++)
        most = MAXIMUM(most, type_bits(execution, list_item(tables, info->types, i)));
    return most;
}

static bool is_mask(TypeRef type)
{
    return type_is_vector(type) && type_lane(type) == TYPE_I1;
}

static unsigned share_of_lane(Execution *execution, TypeRef type, unsigned register_bits)
{
    unsigned even_share = register_bits / execution_lane_count(execution, type);
    return type_is_scalable(type) || type_lane(type) == TYPE_I1
               ? MAXIMUM(even_share, type_width(type))
               : type_width(type);
}

/* What fills the share of a truth value; NULL where that is garbage. */
static Formula truth_in_share(Z3_context z3, TypeRef type, Formula bit, unsigned share)
{
    return type_lane(type) == TYPE_I1 && !type_is_scalable(type)
               ? formula_resized(z3, bit, share, is_mask(type))
               : NULL;
}

static Formula image_of(Execution *execution, Symbolic value, unsigned register_bits)
{
    unsigned share = share_of_lane(execution, value.type, register_bits);
    Symbolic filled = symbolic_create(execution, value.type, 1);
    for (uint32_t i = 0; i < filled.count; i++) {
        Formula truth = truth_in_share(execution->z3, value.type, value.lanes[i].bits, share);
        filled.lanes[i].bits = truth ? truth : value.lanes[i].bits;
    }
    Lane whole = {.bits = flattened(execution, filled, share)};
    return lane_resized(execution, whole, register_bits).bits;
}

/* A truth value that is not held as it should be is garbage. */
static Symbolic value_of(Execution *execution, Formula image, TypeRef type)
{
    Z3_context z3 = execution->z3;
    unsigned bits = MAXIMUM(formula_width(z3, image), type_bits(execution, type));
    image = lane_resized(execution, (Lane){.bits = image}, bits).bits;
    unsigned share = share_of_lane(execution, type, bits);
    Symbolic value = symbolic_create(execution, type, 1);
    for (uint32_t i = 0; i < value.count; i++) {
        Formula held = formula_field(z3, image, i * share, share);
        Formula lane = formula_field(z3, held, 0, type_width(type));
        Formula truth = truth_in_share(z3, type, lane, share);
        Formula is_malformed = truth ? formula_differs(z3, held, truth) : NULL;
        value.lanes[i].bits =
            is_malformed ? formula_choice(z3, is_malformed, execution_garbage(execution, 1), lane)
                         : lane;
    }
    return value;
}

static Symbolic sign_extended_view(Execution *execution, Symbolic value, TypeRef type)
{
    Z3_context z3 = execution->z3;
    Formula held = value.lanes->bits;
    Formula bits = formula_resized(z3, held, type_width(type), value.type != TYPE_I1);
    Formula is_malformed = NULL;
    if (type_width(type) < type_width(value.type))
        is_malformed = formula_differs(
            z3, held, formula_resized(z3, bits, type_width(value.type), type != TYPE_I1));
    return symbolic_scalar(execution, type,
                           lane_undefined_if(execution, (Lane){.bits = bits}, is_malformed).bits);
}

Symbolic register_viewed(Execution *execution, Symbolic value, ClassRef source, ClassRef class_ref,
                         TypeRef type)
{
    if (value.type == type)
        return value;
    ClassRef narrower = type_width(type) < type_width(value.type) ? class_ref : source;
    if (execution->tables->classes.items[narrower].is_sign_extended && !type_is_vector(type) &&
        !type_is_vector(value.type))
        return sign_extended_view(execution, value, type);
    unsigned bits = MAXIMUM(class_bits(execution, class_ref), type_bits(execution, type));
    return value_of(execution,
                    image_of(execution, value, MAXIMUM(bits, type_bits(execution, value.type))),
                    type);
}

/* A register's own parts divide it equally, the first lowest. */
static unsigned part_offset(const TargetTables *tables, const RegisterInfo *whole, unsigned bits,
                            PartRef part)
{
    const PartInfo *own = &tables->parts.items[whole->parts.first];
    unsigned share = bits / MAXIMUM(whole->own_part_count, 1);
    for (uint32_t i = 0; i < whole->own_part_count; i++) {
        if (own[i].name == part)
            return i * share;
    }
    for (uint32_t i = 0; i < whole->own_part_count; i++) {
        if (register_part(tables, own[i].reg, part))
            return i * share +
                   part_offset(tables, &tables->registers.items[own[i].reg], share, part);
    }
    return 0;
}

/* Not every register of a class need have the part. */
static unsigned offset_in_class(Execution *execution, ClassRef class_ref, PartRef part)
{
    const TargetTables *tables = execution->tables;
    Range registers = tables->classes.items[class_ref].registers;
    for (uint32_t i = 0; i < registers.count; i++) {
        Register reg = list_item(tables, registers, i);
        if (register_part(tables, reg, part))
            return part_offset(tables, &tables->registers.items[reg],
                               class_bits(execution, class_ref), part);
    }
    return 0;
}

/* The bits as they are, whatever type is wanted of them next. */
static Symbolic whole_register(Execution *execution, Formula image)
{
    return symbolic_scalar(execution, type_integer(formula_width(execution->z3, image)), image);
}

/* Returns whether the part lies within the register, as it does unless the parts are unequal. */
static bool locate(Execution *execution, ClassRef class_ref, PartRef part, ClassRef part_class,
                   Range *field)
{
    *field =
        (Range){offset_in_class(execution, class_ref, part), class_bits(execution, part_class)};
    if (field->count && field->first + field->count <= class_bits(execution, class_ref))
        return true;
    execution->obstacle = "a part of a register whose place is unknown";
    return false;
}

Symbolic register_part_of(Execution *execution, Symbolic whole, ClassRef class_ref, PartRef part,
                          ClassRef part_class)
{
    Range field;
    if (!locate(execution, class_ref, part, part_class, &field))
        return whole;
    Formula image = image_of(execution, whole, class_bits(execution, class_ref));
    return whole_register(execution, formula_field(execution->z3, image, field.first, field.count));
}

Symbolic register_with_part(Execution *execution, Symbolic whole, ClassRef class_ref, PartRef part,
                            Symbolic value, ClassRef part_class)
{
    Z3_context z3 = execution->z3;
    Range field;
    if (!locate(execution, class_ref, part, part_class, &field))
        return whole;
    unsigned bits = class_bits(execution, class_ref);
    unsigned end = field.first + field.count;
    Formula image = image_of(execution, whole, bits);
    Formula pieces[3];
    uint32_t count = 0;
    if (field.first)
        pieces[count++] = formula_field(z3, image, 0, field.first);
    pieces[count++] = image_of(execution, value, field.count);
    if (end < bits)
        pieces[count++] = formula_field(z3, image, end, bits - end);
    return whole_register(execution, formula_joined(z3, pieces, count));
}

Symbolic register_garbage(Execution *execution, ClassRef class_ref)
{
    return whole_register(execution,
                          execution_garbage(execution, class_bits(execution, class_ref)));
}
