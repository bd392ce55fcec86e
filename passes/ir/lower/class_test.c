/* IS_FPCLASS becomes tests on the float's bits, in which each class is one range of magnitudes. */
#include "passes/ir/lower/lowering.h"

#include "runtime/ir/soft_float.h"

/* In order of magnitude. */
enum { ZEROS, SUBNORMALS, NORMALS, INFINITIES, SIGNALLING_NANS, QUIET_NANS, CLASS_COUNT };

/* The bit of LLVM's mask that asks for each. */
static const uint8_t positive_bits[CLASS_COUNT] = {6, 7, 8, 9, 0, 1};
static const uint8_t negative_bits[CLASS_COUNT] = {5, 4, 3, 2, 0, 1};

static unsigned classes_in(uint64_t mask, const uint8_t *bits)
{
    unsigned classes = 0;
    for (unsigned i = 0; i < CLASS_COUNT; i++)
        classes |= (unsigned)(mask >> bits[i] & 1) << i;
    return classes;
}

/* The least magnitude of each class, and then the sign bit. */
static void find_bounds(Builder *builder, TypeRef float_type, ValueRef *bounds)
{
    Function *function = builder->function;
    TypeRef type = type_with_lane(float_type, type_integer(type_width(float_type)));
    unsigned fraction = float_fraction_width(type_lane(float_type));
    bounds[ZEROS] = constant_bits(function, type, 0);
    bounds[SUBNORMALS] = constant_bits(function, type, 1);
    bounds[NORMALS] = constant_shifted(function, type, 1, fraction);
    bounds[CLASS_COUNT] = constant_shifted(function, type, 1, type_width(type) - 1);
    bounds[INFINITIES] = compute(builder, OP_SUB, bounds[CLASS_COUNT], bounds[NORMALS]);
    bounds[SIGNALLING_NANS] = compute_with(builder, OP_ADD, bounds[INFINITIES], 1);
    bounds[QUIET_NANS] = compute(builder, OP_ADD, bounds[INFINITIES],
                                 constant_shifted(function, type, 1, fraction - 1));
}

/* One comparison for each run of classes. */
static ValueRef test_classes(Builder *builder, ValueRef magnitude, unsigned classes,
                             const ValueRef *bounds)
{
    ValueRef result = constant_bits(
        builder->function, type_with_lane(value_type(builder->function, magnitude), TYPE_I1), 0);
    while (classes) {
        unsigned first = trailing_zeros(classes);
        unsigned end = first + trailing_zeros(~(classes >> first));
        ValueRef distance = compute(builder, OP_SUB, magnitude, bounds[first]);
        ValueRef span = compute(builder, OP_SUB, bounds[end], bounds[first]);
        result = compute(builder, OP_OR, result, compute(builder, OP_ULT, distance, span));
        classes = classes >> end << end;
    }
    return result;
}

void lower_class_test(Lowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const Node *node = node_at(function, value);
    uint64_t mask = 0;
    if (!value_is_constant(function, node_operand(function, node, 1), &mask))
        diagnostics_fail(lowering->module->diagnostics, node->location,
                         "the classes that llvm.is.fpclass tests must be a constant");
    Builder builder = builder_before(function, value);
    ValueRef bounds[CLASS_COUNT + 1];
    find_bounds(&builder, operand_node(function, node, 0)->type, bounds);
    ValueRef bits = compute_bits(&builder, node_operand(function, node, 0));
    unsigned positive = classes_in(mask, positive_bits);
    unsigned negative = classes_in(mask, negative_bits);

    ValueRef result = test_classes(&builder, bits, positive & ~negative, bounds);
    if (negative & ~positive) {
        ValueRef negated = compute(&builder, OP_XOR, bits, bounds[CLASS_COUNT]);
        result = compute(&builder, OP_OR, result,
                         test_classes(&builder, negated, negative & ~positive, bounds));
    }
    if (positive & negative) {
        ValueRef magnitude =
            compute(&builder, OP_AND, bits, compute_with(&builder, OP_SUB, bounds[CLASS_COUNT], 1));
        result = compute(&builder, OP_OR, result,
                         test_classes(&builder, magnitude, positive & negative, bounds));
    }
    node_replace(function, value, result);
}
