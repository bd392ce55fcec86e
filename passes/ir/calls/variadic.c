/* Unnamed arguments: the areas where a callee saves them, and the va_list that walks those. */
#include "passes/ir/calls/lowering.h"

/* Where an area lies among those that are not the home. */
typedef struct AreaShape {
    Range registers; /* none, if the area does not apply */
    TypeRef carrier;
    int64_t word_size;
    int64_t start;
    int64_t end;
} AreaShape;

/* A va_list in memory. */
typedef struct List {
    const Convention *convention;
    Builder *builder;
    Memory memory;
} List;

static const TargetTables *tables_of(const Convention *convention)
{
    return convention->subtarget->tables;
}

static AreaShape area_shape(const Convention *convention, const SaveArea *wanted)
{
    const TargetTables *tables = tables_of(convention);
    int64_t end = 0;
    AreaShape shape = {0};
    for (const SaveArea *area = &tables->save_areas.items[convention->variadic->areas.first];
         area <= wanted; area++) {
        shape = (AreaShape){.word_size = 1};
        if (subtarget_enables(convention->subtarget, area->predicate)) {
            shape.registers = area->registers;
            shape.carrier =
                register_carrier(convention, list_item(tables, area->registers, 0), TYPE_VOID);
            shape.word_size = (int64_t)bytes_in(shape.carrier);
        }
        shape.start = (int64_t)align_up((uint64_t)end, (uint64_t)shape.word_size);
        shape.end = shape.start + shape.word_size * shape.registers.count;
        if (!area->is_home)
            end = shape.end;
    }
    return shape;
}

static const SaveArea *area_of(const Convention *convention, const VaListField *field)
{
    return &tables_of(convention)->save_areas.items[field->area];
}

/* From the start of the save areas; for a home area, from the stack pointer at the call. */
static int64_t point_offset(const CallLowering *lowering, const SaveArea *area, ListPoint point)
{
    const Interface *own = &lowering->own;
    AreaShape shape = area_shape(&own->convention, area);
    uint32_t position = point == POINT_START ? 0 : shape.registers.count;
    if (point == POINT_NEXT)
        position = first_unused(&own->arguments, shape.registers);
    if (!area->is_home)
        return shape.start + shape.word_size * position;
    if (point == POINT_NEXT && position == shape.registers.count)
        return (int64_t)stack_end(&own->arguments);
    return own->convention.info->stack_start - shape.word_size * (shape.registers.count - position);
}

static Memory point_memory(CallLowering *lowering, Builder *builder, const SaveArea *area,
                           ListPoint point)
{
    if (point == POINT_STACK)
        return incoming_memory(lowering, builder, (int64_t)stack_end(&lowering->own.arguments));
    int64_t offset = point_offset(lowering, area, point);
    return area->is_home ? incoming_memory(lowering, builder, offset)
                         : memory_at(builder, lowering->save_areas, offset);
}

void save_unnamed_registers(CallLowering *lowering, Builder *builder)
{
    const Convention *convention = &lowering->own.convention;
    const TargetTables *tables = tables_of(convention);
    EACH_RECORD(SaveArea, area, tables->save_areas, convention->variadic->areas) {
        if (area->is_home)
            continue;
        if (!lowering->save_areas.address)
            lowering->save_areas = new_local(lowering->function, 0, lowering->stack_alignment);
        ARRAY_LAST(&lowering->function->slots).size.fixed = area_shape(convention, area).end;
    }
    EACH_RECORD(SaveArea, area, tables->save_areas, convention->variadic->areas) {
        AreaShape shape = area_shape(convention, area);
        uint32_t first = first_unused(&lowering->own.arguments, shape.registers);
        Memory next = point_memory(lowering, builder, area, POINT_NEXT);
        for (uint32_t i = first; i < shape.registers.count; i++) {
            Register reg = list_item(tables, shape.registers, i);
            store_to(builder, build_incoming(lowering, reg, shape.carrier),
                     memory_at(builder, next, shape.word_size * (i - first)));
        }
    }
}

void send_register_counts(Sender *sender)
{
    const Convention *convention = sender->assignment->convention;
    EACH_RECORD(SaveArea, area, tables_of(convention)->save_areas, convention->variadic->areas) {
        if (!area->count || !subtarget_enables(convention->subtarget, area->predicate))
            continue;
        ValueRef count = constant_bits(sender->builder->function,
                                       register_carrier(convention, area->count, TYPE_VOID),
                                       first_unused(sender->assignment, area->registers));
        send_in_register(sender, count, area->count);
    }
}

static TypeRef field_type(const List *list, const VaListField *field)
{
    return field->origin ? TYPE_I32 : list->convention->subtarget->address_type;
}

static Memory field_memory(const List *list, const VaListField *wanted)
{
    const TargetTables *tables = tables_of(list->convention);
    uint64_t offset = 0;
    EACH_RECORD(VaListField, field, tables->va_list_fields, list->convention->variadic->fields) {
        uint64_t size = bytes_in(field_type(list, field));
        offset = align_up(offset, size);
        if (field == wanted)
            break;
        offset += size;
    }
    return memory_at(list->builder, list->memory, (int64_t)offset);
}

static ValueRef load_field(const List *list, const VaListField *field)
{
    return load_from(list->builder, field_type(list, field), field_memory(list, field));
}

#define EACH_FIELD(field, convention)                                      \
    EACH_RECORD(VaListField, field, tables_of(convention)->va_list_fields, \
                (convention)->variadic->fields)

static List list_operand(const Convention *convention, Builder *builder, uint32_t index)
{
    const Node *node = node_at(builder->function, builder->before);
    Memory memory = {.address = node_operand(builder->function, node, index),
                     .alignment = convention->module->layout.pointer_alignment};
    return (List){.convention = convention, .builder = builder, .memory = memory};
}

/* Any function may read a list that it was given, as if it were itself variadic. */
static Convention list_convention(const CallLowering *lowering, Location location)
{
    Module *module = lowering->function->module;
    Signature signature = {.type = type_function(&module->types, TYPE_VOID, NULL, 0, true),
                           .convention = lowering->own.signature->convention};
    return convention_for(module, lowering->subtarget, &signature, location, lowering->scratch);
}

void lower_va_start(CallLowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const Convention *convention = &lowering->own.convention;
    Builder builder = builder_before(function, value);
    if (!convention->variadic)
        diagnostics_fail(function->module->diagnostics, builder.location,
                         "va_start is only for a variadic function");
    List list = list_operand(convention, &builder, 0);
    EACH_FIELD(field, convention) {
        const SaveArea *area = area_of(convention, field);
        const VaListField *origin = &tables_of(convention)->va_list_fields.items[field->origin];
        ValueRef content;
        if (field->origin) {
            int64_t distance = point_offset(lowering, area, field->point) -
                               point_offset(lowering, area_of(convention, origin), origin->point);
            content = constant_signed(function, TYPE_I32, distance);
        } else {
            content = point_memory(lowering, &builder, area, field->point).address;
        }
        store_to(&builder, content, field_memory(&list, field));
    }
    node_erase(function, value);
}

void lower_va_copy(CallLowering *lowering, ValueRef value)
{
    Builder builder = builder_before(lowering->function, value);
    Convention convention = list_convention(lowering, builder.location);
    List to = list_operand(&convention, &builder, 0);
    List from = list_operand(&convention, &builder, 1);
    EACH_FIELD(field, &convention) {
        ValueRef content = load_field(&from, field);
        store_to(&builder, content, field_memory(&to, field));
    }
    node_erase(lowering->function, value);
}

static bool moves_along_stack(const Convention *convention, const VaListField *field)
{
    return field->point == POINT_STACK ||
           (field->point == POINT_NEXT && area_of(convention, field)->is_home);
}

/* The field that moves along the area where a rule's registers are saved, or NULL. */
static const VaListField *register_cursor(const Convention *convention, const PassingRule *rule)
{
    const TargetTables *tables = tables_of(convention);
    if (!rule->arguments.count || convention->variadic->on_stack)
        return NULL;
    EACH_FIELD(field, convention) {
        if (field->point != POINT_NEXT || moves_along_stack(convention, field))
            continue;
        Range saved = area_shape(convention, area_of(convention, field)).registers;
        if (saved.count && registers_overlap(tables, list_item(tables, saved, 0),
                                             list_item(tables, rule->arguments, 0)))
            return field;
    }
    return NULL;
}

/* A field that holds a fixed point, from which the end of the cursor's area follows. */
static const VaListField *bound_of(const Convention *convention, const VaListField *cursor)
{
    const VaListField *bound = &tables_of(convention)->va_list_fields.items[cursor->origin];
    EACH_FIELD(field, convention) {
        if (!cursor->origin && field->point == POINT_END && field->area == cursor->area)
            bound = field;
    }
    return bound;
}

static ValueRef round_up(Builder *builder, ValueRef address, uint64_t alignment, uint64_t known)
{
    if (alignment <= known)
        return address;
    return build_with_constant(builder, OP_AND,
                               build_offset(builder, address, (int64_t)alignment - 1),
                               -(int64_t)alignment);
}

/* Yields where the argument is in its area, and sets `fits` to whether it is there at all. */
static ValueRef step_in_area(const List *list, const VaListField *cursor, const PassingRule *rule,
                             TypeRef type, ValueRef *fits)
{
    const Convention *convention = list->convention;
    Builder *builder = list->builder;
    AreaShape shape = area_shape(convention, area_of(convention, cursor));
    const VaListField *bound = bound_of(convention, cursor);
    AreaShape bound_shape = area_shape(convention, area_of(convention, bound));
    ValueRef origin = load_field(list, bound);
    ValueRef end =
        build_offset(builder, origin,
                     shape.end - (bound->point == POINT_END ? bound_shape.end : bound_shape.start));
    ValueRef next = load_field(list, cursor);
    if (cursor->origin)
        next =
            build_binary(builder, OP_ADD, origin,
                         build_resize(builder, OP_SEXT, next, convention->subtarget->address_type));

    TypeRef carrier =
        register_carrier(convention, list_item(tables_of(convention), rule->arguments, 0), type);
    uint64_t step = MAXIMUM(bytes_in(carrier), (uint64_t)shape.word_size);
    uint64_t alignment = rule->options & PASS_ALIGNED ? argument_alignment(convention, type) : 1;
    ValueRef address = round_up(builder, next, MAXIMUM(alignment, step), (uint64_t)shape.word_size);
    ValueRef after = build_offset(builder, address, (int64_t)(step * words_in(type, carrier)));
    *fits = build_binary(builder, OP_ULE, after, end);
    next = build_select(builder, *fits, after, end);
    if (cursor->origin)
        next =
            build_resize(builder, OP_SEXT, build_binary(builder, OP_SUB, next, origin), TYPE_I32);
    store_to(builder, next, field_memory(list, cursor));
    return address;
}

static ValueRef read_argument(const List *list, TypeRef type)
{
    const Convention *convention = list->convention;
    Builder *builder = list->builder;
    TypeRef address_type = convention->subtarget->address_type;
    const PassingRule *rule = rule_for_unnamed(convention, type);
    uint64_t alignment = argument_alignment(convention, type);
    if (rule->options & PASS_BY_REFERENCE && !rule->arguments.count && type != address_type)
        return load_from(builder, type, (Memory){read_argument(list, address_type), alignment});

    const VaListField *stack = NULL;
    EACH_FIELD(field, convention) {
        if (moves_along_stack(convention, field))
            stack = field;
    }
    ValueRef next = load_field(list, stack);
    ValueRef address = round_up(builder, next, alignment, convention->stack_slot);
    ValueRef after =
        build_offset(builder, address, (int64_t)align_up(bytes_in(type), convention->stack_slot));
    const VaListField *cursor = register_cursor(convention, rule);
    if (cursor) {
        ValueRef fits;
        ValueRef in_area = step_in_area(list, cursor, rule, type, &fits);
        address = build_select(builder, fits, in_area, address);
        after = build_select(builder, fits, next, after);
        alignment = MINIMUM(alignment, convention->stack_slot);
    }
    store_to(builder, after, field_memory(list, stack));
    return load_from(builder, type, (Memory){address, alignment});
}

void lower_va_arg(CallLowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    TypeRef type = value_type(function, value);
    Builder builder = builder_before(function, value);
    if (type_is_aggregate(type) || type_is_scalable(type))
        diagnostics_fail(function->module->diagnostics, builder.location,
                         "va_arg can read only a scalar or a fixed vector");
    Convention convention = list_convention(lowering, builder.location);
    List list = list_operand(&convention, &builder, 0);
    node_replace(function, value, read_argument(&list, type));
}
