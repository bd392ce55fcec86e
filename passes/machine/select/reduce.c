/* Runs a rule's actions in order. What each yields is a run of operands on the reducer's stack: one
 * for a register or constant, a form with its own, or an instruction's results. */
#include "passes/machine/select/reduce.h"

#include "runtime/support/bits.h"

typedef struct Yield {
    uint32_t first;
    uint16_t count;
    ClassRef class_ref; /* of the first, if it is a register */
} Yield;

typedef struct Reduction {
    const RuleInfo *rule;
    const ActionInfo *actions;
    const Bound *bound;
    uint64_t variables[OPERAND_LIMIT];
    bool has_variables;
    uint32_t first_instruction;
    Yield yields[ACTION_LIMIT];
} Reduction;

void emit_copy(Reducer *reducer, Home to, Home from)
{
    MachineOperand operands[] = {home_operand(to, ACCESS_WRITE), home_operand(from, ACCESS_READ)};
    emit(reducer, MACHINE_COPY, operands, COUNT_OF(operands));
}

static Home copy_into_class(Reducer *reducer, Home home, ClassRef class_ref)
{
    Home copy = home_create(reducer, class_ref);
    emit_copy(reducer, copy, home);
    return copy;
}

Home home_in_class(Reducer *reducer, Home home, ClassRef class_ref)
{
    const Subtarget *subtarget = reducer->machine->subtarget;
    if (home.class_ref == class_ref || !home.class_ref ||
        (register_is_virtual(home.reg) ? class_is_within(subtarget, home.class_ref, class_ref)
                                       : class_has(subtarget, class_ref, home.reg)))
        return home;
    return copy_into_class(reducer, home, class_ref);
}

static inline Yield yield_operand(Reducer *reducer, MachineOperand operand)
{
    ARRAY_PUSH(reducer->machine->arena, &reducer->stack, operand);
    return (Yield){.first = reducer->stack.count - 1, .count = 1};
}

static inline Yield yield_home(Reducer *reducer, Home home)
{
    Yield yield = yield_operand(reducer, home_operand(home, ACCESS_READ));
    yield.class_ref = home.class_ref;
    return yield;
}

static Yield yield_number(Reducer *reducer, uint64_t bits, TypeRef type)
{
    return yield_operand(reducer,
                         (MachineOperand){.kind = MACHINE_IMMEDIATE,
                                          .immediate = sign_extend(bits, type_width(type))});
}

static Yield yield_again(Reducer *reducer, Yield yield)
{
    ARRAY_RESERVE(reducer->machine->arena, &reducer->stack,
                  (size_t)reducer->stack.count + yield.count);
    uint32_t first = reducer->stack.count;
    for (uint32_t i = 0; i < yield.count; i++)
        reducer->stack.items[reducer->stack.count++] = reducer->stack.items[yield.first + i];
    yield.first = first;
    return yield;
}

static Home home_of_yield(const Reducer *reducer, Yield yield)
{
    const MachineOperand *operand = &reducer->stack.items[yield.first];
    return (Home){operand->reg, operand->part, yield.class_ref};
}

static Yield argument_of(const Reducer *reducer, const Reduction *reduction,
                         const ActionInfo *action, uint32_t index)
{
    return reduction->yields[list_item(reducer->matcher.tables, action->arguments, index)];
}

static void run_actions(Reducer *reducer, const RuleInfo *rule, const Bound *bound,
                        Yield results[RESULT_LIMIT]);

static inline Yield yield_variable(Reducer *reducer, Bound bound)
{
    const Matcher *matcher = &reducer->matcher;
    if (bound.label == BOUND_IN_REGISTER)
        return yield_home(reducer, reducer->home_of(reducer, bound.value));
    if (bound.label != BOUND_AS_IT_IS) {
        const Label *label = &matcher->labels.items[bound.label];
        Yield form[RESULT_LIMIT];
        form[0] = (Yield){0};
        run_actions(reducer, &matcher->tables->rules.items[label->rule],
                    &matcher->bindings.items[label->bound], form);
        return form[0];
    }
    const Node *node = node_at(matcher->function, bound.value);
    if (node->op == OP_CONSTANT)
        return yield_number(reducer, node->bits, node->type);
    if (node->op == OP_SYMBOL)
        return yield_operand(reducer,
                             (MachineOperand){.kind = MACHINE_SYMBOL, .address = node->address});
    return yield_operand(reducer, (MachineOperand){.kind = MACHINE_SLOT, .slot = node->index});
}

static Yield yield_computed(Reducer *reducer, Reduction *reduction, const ActionInfo *action)
{
    MachineFunction *machine = reducer->machine;
    if (!reduction->has_variables)
        matcher_variables(&reducer->matcher, reduction->rule, reduction->bound,
                          reduction->variables);
    reduction->has_variables = true;
    uint64_t bits = expression_evaluate(machine->tables, action->subject, reduction->variables);
    TypeRef type = expression_type(machine->tables, action->subject);
    if (action->kind == ACTION_IMMEDIATE)
        return yield_number(reducer, bits, type);
    if (action->kind == ACTION_CONSTANT)
        return yield_home(
            reducer, reducer->home_of(reducer, action_constant(machine->source, action, bits)));
    ARRAY_PUSH(machine->arena, &machine->literals, (Literal){bits, (type_width(type) + 7) / 8});
    return yield_operand(
        reducer, (MachineOperand){.kind = MACHINE_LITERAL, .literal = machine->literals.count - 1});
}

/* Puts an argument where its operand needs it. `start` is where the instruction's operands do. */
static void push_argument(Reducer *reducer, const OperandInfo *info, Yield argument, uint32_t start)
{
    if (reducer->stack.items[argument.first].kind != MACHINE_REGISTER) {
        yield_again(reducer, argument);
        return;
    }
    Home home = home_of_yield(reducer, argument);
    if (info->tied_to || info->kind == OPERAND_FIXED) {
        Home place = {.reg = info->tied_to ? reducer->stack.items[start + info->tied_to - 1].reg
                                           : info->source};
        if (place.reg != home.reg)
            emit_copy(reducer, place, home);
        home = place;
    } else {
        home = home_in_class(reducer, home, info->source);
    }
    yield_home(reducer, home);
}

static ClassRef class_of_result(const Reducer *reducer, const OperandInfo *info)
{
    if (info->kind == OPERAND_CLASS)
        return info->source;
    ClassRef class_ref = subtarget_class_of(reducer->machine->subtarget, info->source);
    return reducer->matcher.tables->classes.items[class_ref].uncopyable ? NO_CLASS : class_ref;
}

static inline Yield finish_instruction(Reducer *reducer, uint32_t row, uint32_t start,
                                       uint32_t result_count)
{
    const TargetTables *tables = reducer->matcher.tables;
    const InstructionInfo *info = &tables->instructions.items[row];
    for (uint32_t i = 0; i < info->clobbers.count; i++)
        yield_operand(reducer,
                      register_operand(list_item(tables, info->clobbers, i), ACCESS_WRITE));
    MachineInstruction *made =
        emit(reducer, MACHINE_TARGET, reducer->stack.items + start, reducer->stack.count - start);
    made->instruction = (uint16_t)row;
    if (info->reads_memory || opcode_is_store(info->effect))
        made->memory = reducer->memory;

    Yield results = {.first = start, .count = result_count};
    for (uint32_t i = result_count; i--;) {
        const OperandInfo *result = &tables->operands.items[info->operands.first + i];
        results.class_ref = class_of_result(reducer, result);
        if (result->kind == OPERAND_FIXED && results.class_ref)
            reducer->stack.items[start + i].reg =
                copy_into_class(reducer, (Home){.reg = result->source}, results.class_ref).reg;
    }
    return results;
}

static Yield yield_instruction(Reducer *reducer, const Reduction *reduction,
                               const ActionInfo *action)
{
    const TargetTables *tables = reducer->matcher.tables;
    const InstructionInfo *info = &tables->instructions.items[action->subject];
    const OperandInfo *operands = &tables->operands.items[info->operands.first];
    uint32_t start = reducer->stack.count;
    uint32_t result_count = info->operands.count - action->arguments.count;
    if (info->form_of)
        yield_operand(reducer, (MachineOperand){.kind = MACHINE_FORM, .form = action->subject});
    for (uint32_t i = 0; i < result_count; i++) {
        Register reg = operands[i].kind == OPERAND_FIXED
                           ? operands[i].source
                           : home_create(reducer, operands[i].source).reg;
        yield_operand(reducer, register_operand(
                                   reg, ACCESS_WRITE | (operands[i].is_early ? ACCESS_EARLY : 0)));
    }
    for (uint32_t i = result_count; i < info->operands.count; i++)
        push_argument(reducer, &operands[i],
                      argument_of(reducer, reduction, action, i - result_count), start);
    if (!info->form_of)
        return finish_instruction(reducer, action->subject, start, result_count);
    reducer->stack.items[start].span = reducer->stack.count - start - 1;
    return (Yield){.first = start, .count = reducer->stack.count - start};
}

/* Returns false unless the instruction makes a tuple from its arguments alone. */
static bool describe_tuple(const Reducer *reducer, const Reduction *reduction,
                           const ActionInfo *action, SharedTuple *tuple)
{
    const TargetTables *tables = reducer->matcher.tables;
    const InstructionInfo *info = &tables->instructions.items[action->subject];
    const OperandInfo *result = &tables->operands.items[info->operands.first];
    if (info->form_of || info->reads_memory || info->effect ||
        action->arguments.count > SHARED_ARGUMENT_LIMIT ||
        info->operands.count != action->arguments.count + 1 || result->kind != OPERAND_CLASS ||
        !tables->classes.items[result->source].tuple_of)
        return false;
    *tuple = (SharedTuple){.out = reducer->out, .row = action->subject};
    for (uint32_t i = 0; i < action->arguments.count; i++) {
        const MachineOperand *argument =
            &reducer->stack.items[argument_of(reducer, reduction, action, i).first];
        if (argument->kind == MACHINE_IMMEDIATE)
            tuple->arguments[i] = (uint64_t)argument->immediate;
        else if (argument->kind == MACHINE_REGISTER && register_is_virtual(argument->reg))
            tuple->arguments[i] = (uint64_t)argument->part << 32 | argument->reg;
        else
            return false;
    }
    return true;
}

static Yield yield_shared_instruction(Reducer *reducer, const Reduction *reduction,
                                      const ActionInfo *action)
{
    SharedTuple wanted;
    if (!reducer->shares_tuples || !describe_tuple(reducer, reduction, action, &wanted))
        return yield_instruction(reducer, reduction, action);
    uint64_t hash = wanted.row;
    for (uint32_t i = 0; i < SHARED_ARGUMENT_LIMIT; i++)
        hash = hash_combine(hash, wanted.arguments[i]);
    uint32_t found = map_get(&reducer->tuples_by_hash, hash);
    const SharedTuple *known = found ? &reducer->tuples.items[found - 1] : NULL;
    if (known && known->out == wanted.out && known->row == wanted.row &&
        memcmp(known->arguments, wanted.arguments, sizeof wanted.arguments) == 0)
        return yield_home(reducer, known->result);
    Yield made = yield_instruction(reducer, reduction, action);
    wanted.result = home_of_yield(reducer, made);
    ARRAY_PUSH(reducer->machine->arena, &reducer->tuples, wanted);
    map_set(reducer->machine->arena, &reducer->tuples_by_hash, hash, reducer->tuples.count);
    return made;
}

/* The name that every register of the whole's class has for that part of its part, if any. */
static PartRef nested_part(const Reducer *reducer, Home whole, PartRef inner)
{
    const TargetTables *tables = reducer->matcher.tables;
    Range registers = tables->classes.items[virtual_class(reducer->machine, whole.reg)].registers;
    PartRef name = NO_PART;
    for (uint32_t i = 0; i < registers.count; i++) {
        Register reg = list_item(tables, registers, i);
        Register wanted = register_part(tables, register_part(tables, reg, whole.part), inner);
        EACH_RECORD(PartInfo, part, tables->parts, tables->registers.items[reg].parts)
            name = !name && part->reg == wanted ? part->name : name;
        if (!name || register_part(tables, reg, name) != wanted)
            return NO_PART;
    }
    return name;
}

static Yield yield_part(Reducer *reducer, const Reduction *reduction, const ActionInfo *action)
{
    const TargetTables *tables = reducer->matcher.tables;
    uint32_t argument = list_item(tables, action->arguments, 0);
    Home whole = home_in_class(reducer, home_of_yield(reducer, reduction->yields[argument]),
                               reduction->actions[argument].class_ref);
    PartRef nested = whole.part ? nested_part(reducer, whole, (PartRef)action->subject) : NO_PART;
    if (nested)
        return yield_home(reducer, (Home){whole.reg, nested, action->class_ref});
    if (whole.part)
        whole = copy_into_class(reducer, whole, whole.class_ref);
    if (!register_is_virtual(whole.reg))
        return yield_home(reducer,
                          (Home){register_part(tables, whole.reg, (PartRef)action->subject),
                                 NO_PART, action->class_ref});
    return yield_home(reducer, (Home){whole.reg, (PartRef)action->subject, action->class_ref});
}

/* Has the rule's own instructions work on `to`, and not on `from`, which nothing else knows. */
static void rename_register(Reducer *reducer, const Reduction *reduction, Register from, Home to)
{
    for (uint32_t i = reduction->first_instruction; i < reducer->out->count; i++) {
        EACH_OPERAND(operand, &reducer->out->items[i]) {
            if (operand->kind == MACHINE_REGISTER && operand->reg == from)
                *operand = home_operand(to, operand->access);
        }
    }
}

/* All but the first write to a register that is built in parts must keep the others. */
static void keep_other_parts(Reducer *reducer, const Reduction *reduction, Register reg)
{
    bool is_started = false;
    for (uint32_t i = reduction->first_instruction; i < reducer->out->count; i++) {
        bool was_started = is_started;
        EACH_OPERAND(operand, &reducer->out->items[i]) {
            if (operand->kind != MACHINE_REGISTER || operand->reg != reg ||
                !(operand->access & ACCESS_WRITE))
                continue;
            operand->access |= was_started ? ACCESS_KEEP : 0;
            is_started = true;
        }
    }
}

static bool is_made_only_for_join(const Reducer *reducer, const Reduction *reduction,
                                  uint32_t argument)
{
    const TargetTables *tables = reducer->matcher.tables;
    uint32_t uses = list_contains(tables, reduction->rule->results, argument);
    EACH_RECORD(ActionInfo, action, tables->actions, reduction->rule->actions) {
        uint32_t step = action->kind == ACTION_JOIN ? 2 : 1;
        for (uint32_t i = step - 1; i < action->arguments.count; i += step)
            uses += list_item(tables, action->arguments, i) == argument;
    }
    return uses == 1 && reduction->actions[argument].kind == ACTION_EMIT &&
           !tables->classes.items[reduction->yields[argument].class_ref].tuple_of;
}

static Yield yield_join(Reducer *reducer, const Reduction *reduction, const ActionInfo *action)
{
    const TargetTables *tables = reducer->matcher.tables;
    Home whole = home_create(reducer, action->class_ref);
    Register sample = list_item(tables, tables->classes.items[action->class_ref].registers, 0);
    for (uint32_t i = 0; i < action->arguments.count; i += 2) {
        Home part = {.reg = whole.reg, .part = (PartRef)list_item(tables, action->arguments, i)};
        uint32_t argument = list_item(tables, action->arguments, i + 1);
        Home value = home_of_yield(reducer, reduction->yields[argument]);
        if (is_made_only_for_join(reducer, reduction, argument) &&
            value.class_ref == subtarget_class_of(reducer->machine->subtarget,
                                                  register_part(tables, sample, part.part)))
            rename_register(reducer, reduction, value.reg, part);
        else
            emit_copy(reducer, part, value);
    }
    keep_other_parts(reducer, reduction, whole.reg);
    return yield_home(reducer, whole);
}

/* An action that takes no arguments. */
static inline Yield yield_leaf(Reducer *reducer, Reduction *reduction, const ActionInfo *action)
{
    if (action->kind == ACTION_VARIABLE)
        return yield_variable(reducer, reduction->bound[action->subject]);
    if (action->kind == ACTION_LABEL)
        return yield_operand(reducer,
                             (MachineOperand){.kind = MACHINE_BLOCK, .block = reducer->target});
    if (action->kind == ACTION_REGISTER)
        return yield_home(reducer, (Home){.reg = action->subject});
    return yield_computed(reducer, reduction, action);
}

/* The arguments of a direct rule are yielded where its instruction wants them. */
static inline Yield yield_directly(Reducer *reducer, Reduction *reduction)
{
    const TargetTables *tables = reducer->matcher.tables;
    uint32_t count = reduction->rule->actions.count - 1;
    uint32_t row = reduction->actions[count].subject;
    const InstructionInfo *info = &tables->instructions.items[row];
    const OperandInfo *operands = &tables->operands.items[info->operands.first];
    uint32_t result_count = info->operands.count - count;
    uint32_t start = reducer->stack.count;
    if (info->form_of || result_count)
        yield_operand(reducer, (MachineOperand){.kind = MACHINE_FORM, .form = row});
    bool needs_copies = false;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = reducer->stack.count;
        Yield yield = yield_leaf(reducer, reduction, &reduction->actions[i]);
        if (yield.first != place || reducer->stack.count != place + yield.count) {
            memmove(&reducer->stack.items[place], &reducer->stack.items[yield.first],
                    yield.count * sizeof(MachineOperand));
            reducer->stack.count = place + yield.count;
        }
        reduction->yields[i] = (Yield){place, yield.count, yield.class_ref};
        needs_copies |= yield.class_ref && yield.class_ref != operands[result_count + i].source;
    }
    if (result_count)
        reducer->stack.items[start] =
            register_operand(home_create(reducer, operands->source).reg,
                             ACCESS_WRITE | (operands->is_early ? ACCESS_EARLY : 0));
    for (uint32_t i = 0; needs_copies && i < count; i++) {
        Yield yield = reduction->yields[i];
        if (!yield.class_ref)
            continue;
        Home home = home_in_class(reducer, home_of_yield(reducer, yield),
                                  operands[result_count + i].source);
        reducer->stack.items[yield.first] = home_operand(home, ACCESS_READ);
    }
    if (!info->form_of)
        return finish_instruction(reducer, row, start, result_count);
    reducer->stack.items[start].span = reducer->stack.count - start - 1;
    return (Yield){.first = start, .count = reducer->stack.count - start};
}

static Yield run_action(Reducer *reducer, Reduction *reduction, const ActionInfo *action)
{
    Yield yield = {0};
    switch ((ActionKind)action->kind) {
    default:
        return yield_leaf(reducer, reduction, action);
    case ACTION_EMIT:
        return yield_shared_instruction(reducer, reduction, action);
    case ACTION_PART:
        return yield_part(reducer, reduction, action);
    case ACTION_JOIN:
        return yield_join(reducer, reduction, action);
    case ACTION_RESULT:
        yield = (Yield){.first = argument_of(reducer, reduction, action, 0).first + action->subject,
                        .count = 1};
        if (register_is_virtual(reducer->stack.items[yield.first].reg))
            yield.class_ref =
                virtual_class(reducer->machine, reducer->stack.items[yield.first].reg);
        break;
    case ACTION_OPPOSITE:
        yield = yield_again(reducer, argument_of(reducer, reduction, action, 0));
        reducer->stack.items[yield.first].form =
            reducer->matcher.tables->instructions.items[reducer->stack.items[yield.first].form]
                .opposite;
        break;
    }
    return yield;
}

static void run_actions(Reducer *reducer, const RuleInfo *rule, const Bound *bound,
                        Yield results[RESULT_LIMIT])
{
    const TargetTables *tables = reducer->matcher.tables;
    Reduction reduction;
    reduction.rule = rule;
    reduction.actions = &tables->actions.items[rule->actions.first];
    reduction.has_variables = false;
    reduction.bound = bound;
    if (rule->is_direct) {
        results[0] = yield_directly(reducer, &reduction);
        return;
    }
    reduction.first_instruction = reducer->out->count;
    for (uint32_t i = 0; i < rule->actions.count; i++)
        reduction.yields[i] = run_action(reducer, &reduction, &reduction.actions[i]);
    for (uint32_t i = 0; i < rule->results.count; i++)
        results[i] = reduction.yields[list_item(tables, rule->results, i)];
}

void reduce_rule(Reducer *reducer, const RuleInfo *rule, const Bound *bound,
                 Home results[RESULT_LIMIT])
{
    uint32_t depth = reducer->stack.count;
    Yield yields[RESULT_LIMIT] = {{0}};
    run_actions(reducer, rule, bound, yields);
    for (uint32_t i = 0; i < rule->results.count; i++)
        results[i] = home_of_yield(reducer, yields[i]);
    reducer->stack.count = depth;
}

void reduce_label(Reducer *reducer, LabelRef label, Home results[RESULT_LIMIT])
{
    const Matcher *matcher = &reducer->matcher;
    const Label *chosen = &matcher->labels.items[label];
    reduce_rule(reducer, &matcher->tables->rules.items[chosen->rule],
                &matcher->bindings.items[chosen->bound], results);
}
