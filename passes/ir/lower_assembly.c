/* Gives each operand of inline assembly its registers, and moves the values to and from them. */
#include "passes/ir/lower_assembly.h"

#include "passes/ir/assembly/statement.h"
#include "passes/ir/calls/transfer.h"

/* The lowered node, as it is collected. */
typedef struct Lowered {
    ARRAY(Place) results;
    ARRAY(TypeRef) result_types;
    ARRAY(Place) places;
    IndexArray values;
} Lowered;

static bool is_result(const AssemblyOperand *operand)
{
    return operand->is_output && operand->kind == CONSTRAINT_REGISTER;
}

static TypeRef pointee_type(const AssemblyStatement *statement, uint32_t argument)
{
    TypeRef type = signature_parameter(&statement->node->call->signature, argument)->pointee;
    if (type_is_pointer(type))
        return type_with_lane(type, statement->subtarget->address_type);
    return type_is_integer(type) || type_is_float(type) ? type : TYPE_VOID;
}

static void match_with_call(AssemblyStatement *statement)
{
    const Function *function = statement->function;
    const TypeTable *types = &function->module->types;
    const Node *node = statement->node;
    bool has_several = type_kind(node->type) == KIND_STRUCT;
    uint64_t result_count =
        has_several ? type_member_count(types, node->type) : node->type != TYPE_VOID;
    uint32_t results = 0;
    uint32_t arguments = 0;
    ARRAY_EACH(AssemblyOperand, operand, &statement->operands) {
        if (operand->is_label)
            continue;
        if (operand->is_output && !operand->is_indirect) {
            if (results++ < result_count)
                operand->type =
                    has_several ? type_member(types, node->type, results - 1) : node->type;
        } else if (arguments++ < node->operand_count) {
            operand->argument = node_operand(function, node, arguments - 1);
            operand->type = value_type(function, operand->argument);
        }
        if (operand->argument && operand->is_indirect) {
            if (operand->type != statement->subtarget->address_type)
                ASSEMBLY_FAIL(statement,
                              "an indirect operand of inline assembly must be a pointer");
            operand->type = pointee_type(statement, arguments - 1);
        } else if (operand->type && !type_is_integer(operand->type) &&
                   !type_is_float(operand->type)) {
            ASSEMBLY_FAIL(statement, "an operand of inline assembly must be a scalar or a vector");
        }
    }
    if (results != result_count || arguments != node->operand_count)
        ASSEMBLY_FAIL(
            statement,
            "the constraints are for %u results and %u arguments, which this call does not have",
            results, arguments);
}

static Place word_place(const AssemblyOperand *operand, uint32_t word)
{
    return operand->registers[0] ? (Place){.reg = operand->registers[word]}
                                 : (Place){.class_ref = operand->class_ref};
}

static void add_result(const AssemblyStatement *statement, Lowered *lowered,
                       AssemblyOperand *operand)
{
    operand->first = lowered->results.count;
    for (uint32_t word = 0; word < operand->word_count; word++) {
        Place place = word_place(operand, word);
        place.is_early = operand->is_early;
        ARRAY_PUSH(statement->arena, &lowered->results, place);
        ARRAY_PUSH(statement->arena, &lowered->result_types, operand->carrier);
    }
}

static void follow_output(const AssemblyStatement *statement, AssemblyOperand *input)
{
    const AssemblyOperand *output = &statement->operands.items[input->tied_to - 1];
    if (input->type == TYPE_VOID)
        ASSEMBLY_FAIL(statement, "only a scalar or a vector can be tied to an output");
    input->kind = CONSTRAINT_REGISTER;
    input->class_ref = output->class_ref;
    memcpy(input->registers, output->registers, sizeof input->registers);
    input->carrier = output->carrier;
    input->word_count = output->word_count;
}

/* What the operand's registers must hold: its value, or its address. */
static ValueRef input_value(Builder *builder, const AssemblyOperand *operand)
{
    bool wants_address = operand->kind == CONSTRAINT_MEMORY;
    if (wants_address == operand->is_indirect)
        return operand->argument;
    const DataLayout *layout = &builder->function->module->layout;
    uint32_t alignment = layout_alignment(layout, operand->type);
    if (operand->is_indirect)
        return build_load(builder, operand->type, operand->argument, alignment);
    Memory copy =
        new_local(builder->function, (uint64_t)layout_size(layout, operand->type).fixed, alignment);
    store_to(builder, operand->argument, copy);
    return copy.address;
}

static void add_input(const AssemblyStatement *statement, Builder *builder, Lowered *lowered,
                      AssemblyOperand *operand)
{
    if (operand->tied_to)
        follow_output(statement, operand);
    if (operand->kind == CONSTRAINT_CONSTANT || operand->kind == CONSTRAINT_SYMBOL)
        return;
    ValueRef words[ASSEMBLY_WORD_LIMIT];
    split_into_words(builder, input_value(builder, operand), OP_ZEXT, operand->carrier, words,
                     operand->word_count);
    operand->first = lowered->results.count + lowered->places.count;
    for (uint32_t word = 0; word < operand->word_count; word++) {
        Place place = word_place(operand, word);
        if (operand->tied_to)
            place.tied_to =
                (uint16_t)(1 + statement->operands.items[operand->tied_to - 1].first + word);
        ARRAY_PUSH(statement->arena, &lowered->places, place);
        ARRAY_PUSH(statement->arena, &lowered->values, words[word]);
    }
}

static ValueRef build_lowered(const AssemblyStatement *statement, Builder *builder,
                              const Lowered *lowered)
{
    Function *function = statement->function;
    Placement placement = {.operands = lowered->places.items,
                           .results = lowered->results.items,
                           .result_count = lowered->results.count,
                           .clobbers = statement->clobbers.items,
                           .clobber_count = statement->clobbers.count,
                           .assembly = parse_template(statement)};
    Call call = *statement->node->call;
    call.signature.parameters = NULL;
    call.placement = arena_copy(function->arena, &placement, sizeof placement);
    TypeRef type =
        type_of_results(function->module, lowered->result_types.items, lowered->results.count);
    ValueRef value =
        build_node(builder, OP_INLINE_ASM, type, lowered->values.items, lowered->values.count);
    node_at(function, value)->call = arena_copy(function->arena, &call, sizeof call);
    return value;
}

/* Stores the outputs that are indirect, and yields the others as the call's result. */
static ValueRef collect_outputs(const AssemblyStatement *statement, Builder *builder,
                                const ValueRef *held)
{
    const DataLayout *layout = &statement->function->module->layout;
    IndexArray outputs = {0};
    ARRAY_EACH(AssemblyOperand, operand, &statement->operands) {
        if (!is_result(operand))
            continue;
        ValueRef output = join_words(builder, operand->type, OP_ANYEXT, held + operand->first,
                                     operand->word_count);
        if (operand->is_indirect)
            build_store(builder, output, operand->argument,
                        layout_alignment(layout, operand->type));
        else
            ARRAY_PUSH(statement->arena, &outputs, output);
    }
    if (statement->node->type == TYPE_VOID)
        return NO_VALUE;
    return put_together(builder, statement->node->type, &(const ValueRef *){outputs.items});
}

/* Two values cannot be in one register at once. */
static void check_fixed_registers(const AssemblyStatement *statement, const Place *places,
                                  uint32_t count)
{
    const TargetTables *tables = statement->tables;
    uint64_t *taken = ARENA_NEW(statement->arena, uint64_t, words_for_bits(tables->unit_count));
    for (uint32_t i = 0; i < count; i++) {
        if (!places[i].reg)
            continue;
        if (units_touch_register(tables, taken, places[i].reg))
            ASSEMBLY_FAIL(statement, "two operands of inline assembly are both in %s",
                          tables->registers.items[places[i].reg].name);
        units_add_register(tables, taken, places[i].reg);
    }
}

void lower_inline_assembly(Function *function, Subtarget *subtarget, ValueRef value)
{
    AssemblyStatement statement = {.function = function,
                                   .subtarget = subtarget,
                                   .tables = subtarget->tables,
                                   .arena = function->arena,
                                   .node = node_at(function, value)};
    parse_constraints(&statement);
    match_with_call(&statement);

    Builder builder = builder_before(function, value);
    Lowered lowered = {0};
    ARRAY_EACH(AssemblyOperand, operand, &statement.operands) {
        if (!operand->tied_to && !operand->is_label)
            choose_operand(&statement, operand);
    }
    choose_pairs(&statement);
    ARRAY_EACH(AssemblyOperand, operand, &statement.operands) {
        if (is_result(operand))
            add_result(&statement, &lowered, operand);
    }
    ARRAY_EACH(AssemblyOperand, operand, &statement.operands) {
        if (!is_result(operand) && !operand->is_label)
            add_input(&statement, &builder, &lowered, operand);
    }
    check_fixed_registers(&statement, lowered.results.items, lowered.results.count);
    check_fixed_registers(&statement, lowered.places.items, lowered.places.count);

    ValueRef *held = ARENA_NEW(function->arena, ValueRef, lowered.results.count);
    extract_results(&builder, build_lowered(&statement, &builder, &lowered), held,
                    lowered.results.count);
    ValueRef result = collect_outputs(&statement, &builder, held);
    if (result)
        node_replace(function, value, result);
    else
        node_erase(function, value);
}
