/* Reads a constraint string, and chooses for each operand among what its constraint allows. */
#include "passes/ir/assembly/statement.h"

#define FLAG_PREFIX "{@cc"

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static String slice(String string, size_t start, size_t end)
{
    return (String){.bytes = string.bytes + start, .length = end - start};
}

/* The string's length if the character is not there. */
static size_t find_character(String string, size_t start, char character)
{
    while (start < string.length && string.bytes[start] != character)
        start++;
    return start;
}

static Register find_register(const AssemblyStatement *statement, String name)
{
    Register reg = register_named(statement->tables, name);
    if (!reg)
        ASSEMBLY_FAIL(statement, "the target has no register called '%.*s'",
                      STRING_ARGUMENTS(name));
    return reg;
}

static _Noreturn void fail_malformed(const AssemblyStatement *statement, String constraint)
{
    ASSEMBLY_FAIL(statement, "the constraint '%.*s' is malformed", STRING_ARGUMENTS(constraint));
}

static void parse_clobber(AssemblyStatement *statement, String text)
{
    if (!string_starts_with(text, "~{") || text.bytes[text.length - 1] != '}')
        fail_malformed(statement, text);
    String name = slice(text, 2, text.length - 1);
    if (assembly_name_is("memory", name))
        return;
    const SettingInfo *ignored = NULL;
    while ((ignored =
                subtarget_next_setting(statement->subtarget, SETTING_IGNORE_CLOBBERS, ignored))) {
        if (assembly_name_is(ignored->text, name))
            return;
    }
    ARRAY_PUSH(statement->arena, &statement->clobbers, find_register(statement, name));
}

/* Yields the end of the number. */
static size_t parse_tie(AssemblyStatement *statement, AssemblyOperand *operand, size_t position)
{
    String text = operand->constraint;
    uint32_t number = 0;
    while (position < text.length && is_digit(text.bytes[position]) &&
           number < ASSEMBLY_OPERAND_LIMIT)
        number = number * 10 + (uint32_t)(text.bytes[position++] - '0');
    AssemblyOperand *output =
        number < statement->operands.count ? &statement->operands.items[number] : NULL;
    if (operand->is_output || !output || !output->is_output ||
        (output->is_shared && operand->tied_to != number + 1))
        ASSEMBLY_FAIL(statement, "the constraint '%.*s' must tie one input to an earlier output",
                      STRING_ARGUMENTS(text));
    output->is_shared = true;
    operand->tied_to = number + 1;
    return position;
}

/* A code is one letter, two after ^, as many as a digit after @ says, or a name in braces. */
static size_t parse_code(AssemblyStatement *statement, AssemblyOperand *operand, size_t start)
{
    String text = operand->constraint;
    size_t end = start + 1;
    if (text.bytes[start] == '{') {
        end = find_character(text, start, '}') + 1;
    } else if (text.bytes[start] == '^') {
        end = ++start + 2;
    } else if (text.bytes[start] == '@' && end < text.length && is_digit(text.bytes[end])) {
        start += 2;
        end = start + (size_t)(text.bytes[end] - '0');
    }
    if (end > text.length || end == start)
        fail_malformed(statement, text);
    ARRAY_PUSH(statement->arena, &operand->codes, slice(text, start, end));
    return end;
}

/* The output goes in any register, which the text after the statement sets from the flags. */
static void parse_flag_output(const AssemblyStatement *statement, AssemblyOperand *operand)
{
    const Subtarget *subtarget = statement->subtarget;
    String *code = operand->codes.items;
    String name = slice(*code, strlen(FLAG_PREFIX), code->length - 1);
    const SettingInfo *known = NULL;
    while ((known = subtarget_next_setting(subtarget, SETTING_FLAG_CONDITIONS, known))) {
        if (assembly_name_is(known->text, name))
            operand->condition = known->text;
    }
    if (!operand->condition || !operand->is_output ||
        !subtarget_setting(subtarget, SETTING_FLAG_OUTPUT)->text)
        ASSEMBLY_FAIL(statement, "the target has no flag output '%.*s'", STRING_ARGUMENTS(name));
    *code = string_of("r");
    operand->codes.count = 1;
}

/* Of several alternatives, only the first is used. */
static void parse_operand(AssemblyStatement *statement, String text)
{
    AssemblyOperand operand = {.constraint = text};
    if (string_equals(text, string_of("!i"))) {
        operand.is_label = true;
        operand.constant = ++statement->label_count;
        ARRAY_PUSH(statement->arena, &statement->operands, operand);
        return;
    }
    for (size_t position = 0; position < text.length && text.bytes[position] != '|';) {
        char character = text.bytes[position];
        if (is_digit(character)) {
            position = parse_tie(statement, &operand, position);
        } else if (character && strchr("=&*%", character)) {
            operand.is_output |= character == '=';
            operand.is_early |= character == '&';
            operand.is_indirect |= character == '*';
            position++;
        } else {
            position = parse_code(statement, &operand, position);
        }
    }
    if (!operand.codes.count && !operand.tied_to)
        fail_malformed(statement, text);
    if (operand.codes.count && string_starts_with(operand.codes.items[0], FLAG_PREFIX))
        parse_flag_output(statement, &operand);
    ARRAY_PUSH(statement->arena, &statement->operands, operand);
}

void parse_constraints(AssemblyStatement *statement)
{
    String all = name_string(&statement->function->module->names,
                             statement->node->call->assembly.constraints);
    for (size_t start = 0; start < all.length;) {
        if (statement->operands.count + statement->clobbers.count == ASSEMBLY_OPERAND_LIMIT)
            ASSEMBLY_FAIL(statement, "inline assembly may have at most %d operands and clobbers",
                          ASSEMBLY_OPERAND_LIMIT);
        size_t end = find_character(all, start, ',');
        if (all.bytes[start] == '~')
            parse_clobber(statement, slice(all, start, end));
        else
            parse_operand(statement, slice(all, start, end));
        start = end + 1;
    }
}

static bool is_usable(const AssemblyStatement *statement, ClassRef class_ref)
{
    const ClassInfo *info = &statement->tables->classes.items[class_ref];
    return !info->uncopyable && subtarget_enables(statement->subtarget, info->predicate);
}

/* Lower is better: holding the type, then one register that is not much wider, then several. */
static uint64_t misfit(const AssemblyStatement *statement, ClassRef class_ref, TypeRef type)
{
    TypeRef carrier = carrier_type(statement->subtarget, class_ref, type);
    uint32_t words = words_in(type, carrier);
    if (!is_usable(statement, class_ref) || words > ASSEMBLY_WORD_LIMIT)
        return UINT64_MAX;
    return carrier == type ? 0 : (uint64_t)words << 32 | bits_in(carrier);
}

static void use_class(const AssemblyStatement *statement, AssemblyOperand *operand,
                      ClassRef class_ref, TypeRef type)
{
    operand->class_ref = class_ref;
    operand->carrier = carrier_type(statement->subtarget, class_ref, type);
    operand->word_count = words_in(type, operand->carrier);
}

static bool choose_class(const AssemblyStatement *statement, AssemblyOperand *operand,
                         Range classes, TypeRef type)
{
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < classes.count; i++) {
        ClassRef class_ref = (ClassRef)list_item(statement->tables, classes, i);
        if (misfit(statement, class_ref, type) < least) {
            least = misfit(statement, class_ref, type);
            use_class(statement, operand, class_ref, type);
        }
    }
    return least != UINT64_MAX;
}

/* Whether `inner` is `outer`, or its first part, or the first part of that, and so on. */
static bool is_low_part(const TargetTables *tables, Register inner, Register outer)
{
    while (outer != inner && tables->registers.items[outer].parts.count)
        outer = tables->parts.items[tables->registers.items[outer].parts.first].reg;
    return outer == inner;
}

/* A name stands for the view of that register which suits the type best. */
static bool choose_named(const AssemblyStatement *statement, AssemblyOperand *operand, String name)
{
    const TargetTables *tables = statement->tables;
    Register named = find_register(statement, name);
    uint64_t least = UINT64_MAX;
    for (Register reg = 1; reg < tables->registers.count; reg++) {
        if (!is_low_part(tables, reg, named) && !is_low_part(tables, named, reg))
            continue;
        ClassRef class_ref = subtarget_class_of(statement->subtarget, reg);
        if (!class_ref || misfit(statement, class_ref, operand->type) >= least)
            continue;
        bool has_next = reg + 1 < tables->registers.count &&
                        class_has(statement->subtarget, class_ref, reg + 1);
        if (!has_next && words_in(operand->type, class_type(tables, class_ref)) > 1)
            continue;
        least = misfit(statement, class_ref, operand->type);
        use_class(statement, operand, class_ref, operand->type);
        operand->registers[0] = reg;
        operand->registers[1] = reg + 1;
    }
    return least != UINT64_MAX;
}

static bool choose_constant(const AssemblyStatement *statement, AssemblyOperand *operand,
                            uint32_t condition)
{
    uint64_t bits;
    if (!value_is_constant(statement->function, operand->argument, &bits))
        return false;
    if (type_is_integer(operand->type) && operand->type != TYPE_I1)
        bits = (uint64_t)sign_extend(bits, type_width(operand->type));
    operand->constant = (int64_t)bits;
    return !condition || expression_evaluate(statement->tables, condition, &bits);
}

static bool choose_symbol(const AssemblyStatement *statement, AssemblyOperand *operand)
{
    const Function *function = statement->function;
    const Node *node = node_at(function, operand->argument);
    int64_t offset = 0;
    uint64_t bits;
    if (node->op == OP_ADD && value_is_constant(function, node_operand(function, node, 1), &bits)) {
        offset = sign_extend(bits, type_width(node->type));
        node = operand_node(function, node, 0);
    }
    if (node->op != OP_SYMBOL)
        return false;
    operand->address.symbol = node->address.symbol;
    return !__builtin_add_overflow(offset, node->address.offset, &operand->address.offset);
}

static bool try_line(const AssemblyStatement *statement, AssemblyOperand *operand,
                     const ConstraintInfo *line)
{
    bool is_value = !operand->is_output && !operand->is_indirect;
    switch ((ConstraintKind)line->kind) {
    case CONSTRAINT_CONSTANT:
        return is_value && choose_constant(statement, operand, line->condition);
    case CONSTRAINT_SYMBOL:
        return is_value && choose_symbol(statement, operand);
    case CONSTRAINT_REGISTER:
        return operand->type != TYPE_VOID &&
               choose_class(statement, operand, line->classes, operand->type);
    default:
        operand->memory = line;
        return (is_value || operand->is_indirect) && !operand->is_shared &&
               choose_class(statement, operand, line->classes, statement->subtarget->address_type);
    }
}

static bool try_code(const AssemblyStatement *statement, AssemblyOperand *operand, String code)
{
    const TargetTables *tables = statement->tables;
    if (code.bytes[0] == '{')
        return operand->kind == CONSTRAINT_REGISTER && operand->type != TYPE_VOID &&
               choose_named(statement, operand, slice(code, 1, code.length - 1));

    /* The lines for registers compete, so that each width may have its own. */
    AssemblyOperand best = {0};
    EACH_RECORD(ConstraintInfo, line, tables->constraints, ALL_ROWS(tables->constraints)) {
        if (line->kind != operand->kind || !string_equals(code, string_of(line->name)) ||
            !subtarget_enables(statement->subtarget, line->predicate) ||
            !try_line(statement, operand, line))
            continue;
        if (operand->kind != CONSTRAINT_REGISTER)
            return true;
        if (!best.class_ref || misfit(statement, operand->class_ref, operand->type) <
                                   misfit(statement, best.class_ref, operand->type))
            best = *operand;
    }
    if (best.class_ref)
        *operand = best;
    return best.class_ref;
}

static bool is_known(const AssemblyStatement *statement, String code)
{
    const TargetTables *tables = statement->tables;
    EACH_RECORD(ConstraintInfo, line, tables->constraints, ALL_ROWS(tables->constraints)) {
        if (string_equals(code, string_of(line->name)))
            return true;
    }
    return code.bytes[0] == '{';
}

void choose_operand(AssemblyStatement *statement, AssemblyOperand *operand)
{
    static const ConstraintKind for_values[] = {CONSTRAINT_CONSTANT, CONSTRAINT_SYMBOL,
                                                CONSTRAINT_REGISTER, CONSTRAINT_MEMORY};
    static const ConstraintKind for_addresses[] = {CONSTRAINT_MEMORY, CONSTRAINT_REGISTER};
    const ConstraintKind *kinds = operand->is_indirect ? for_addresses : for_values;
    size_t count = operand->is_indirect ? COUNT_OF(for_addresses) : COUNT_OF(for_values);
    for (size_t i = 0; i < count; i++) {
        operand->kind = kinds[i];
        for (uint32_t code = 0; code < operand->codes.count; code++) {
            if (try_code(statement, operand, operand->codes.items[code]))
                return;
        }
    }
    ARRAY_EACH(String, code, &operand->codes) {
        if (!is_known(statement, *code))
            ASSEMBLY_FAIL(statement, "the target has no constraint '%.*s'",
                          STRING_ARGUMENTS(*code));
    }
    ASSEMBLY_FAIL(statement, "operand %u does not meet its constraint '%.*s'",
                  (unsigned)(operand - statement->operands.items),
                  STRING_ARGUMENTS(operand->constraint));
}

static uint64_t *units_in_use(const AssemblyStatement *statement)
{
    const TargetTables *tables = statement->tables;
    uint64_t *units = arena_copy(statement->arena, statement->subtarget->reserved_units,
                                 words_for_bits(tables->unit_count) * sizeof *units);
    ARRAY_EACH(Register, reg, &statement->clobbers)
        units_add_register(tables, units, *reg);
    ARRAY_EACH(AssemblyOperand, operand, &statement->operands) {
        for (uint32_t word = 0; operand->registers[0] && word < operand->word_count; word++)
            units_add_register(tables, units, operand->registers[word]);
    }
    return units;
}

void choose_pairs(AssemblyStatement *statement)
{
    const TargetTables *tables = statement->tables;
    Range pairs = subtarget_setting(statement->subtarget, SETTING_REGISTER_PAIRS)->list;
    ARRAY_EACH(AssemblyOperand, operand, &statement->operands) {
        if (operand->word_count != ASSEMBLY_WORD_LIMIT)
            continue;
        const uint64_t *taken = units_in_use(statement);
        for (uint32_t i = 0; i < pairs.count && !operand->registers[0]; i++) {
            Register low = list_item(tables, pairs, i);
            bool is_free = low + 1 < tables->registers.count;
            for (Register reg = low; is_free && reg <= low + 1; reg++)
                is_free = class_has(statement->subtarget, operand->class_ref, reg) &&
                          !units_touch_register(tables, taken, reg);
            if (is_free) {
                operand->registers[0] = low;
                operand->registers[1] = low + 1;
            }
        }
    }
}
