/* Expressions share steps and their text cannot, so each is cut off at a fixed length. */
#include "runtime/target/wording.h"

#include "runtime/support/bits.h"

enum { EXPRESSION_LENGTH_MOST = 400, DECIMAL_MOST = 1 << 16 };

typedef struct Writer {
    Text *text;
    const TargetTables *tables;
    const ExpressionStep *steps;
    const OperandInfo *operands;
    size_t end;
} Writer;

static void put_step(const Writer *writer, uint32_t index, Opcode outer);

static void put_constant(Text *text, const ExpressionStep *step)
{
    int64_t value = sign_extend(step->value, MINIMUM(type_width(step->type), (unsigned)WORD_BITS));
    if (step->type == TYPE_I1) {
        text_put(text, value ? "true" : "false");
    } else if (value >= -DECIMAL_MOST && value <= DECIMAL_MOST) {
        text_put_signed(text, value);
    } else {
        text_put(text, "0x");
        text_put_hexadecimal(text, step->value);
    }
}

static bool is_negation(const ExpressionStep *steps, const ExpressionStep *step)
{
    const ExpressionStep *right = &steps[step->operands[1]];
    return step->op == OP_XOR && step->type == TYPE_I1 && right->op == OP_CONSTANT && right->value;
}

static void put_logic(const Writer *writer, const ExpressionStep *step, Opcode outer)
{
    bool is_bracketed = outer && outer != step->op;
    text_put(writer->text, is_bracketed ? "(" : "");
    put_step(writer, step->operands[0], step->op);
    text_put(writer->text, step->op == OP_AND ? " && " : " || ");
    put_step(writer, step->operands[1], step->op);
    text_put(writer->text, is_bracketed ? ")" : "");
}

static void put_call(const Writer *writer, const ExpressionStep *step)
{
    Text *text = writer->text;
    const OpcodeInfo *info = &opcode_info[step->op];
    text_put(text, step->op == OP_INTRINSIC ? writer->tables->intrinsics.items[step->value].name
                   : *info->name            ? info->name
                                            : info->spelling);
    text_put_char(text, '(');
    for (uint32_t i = 0; i < step_arity(step); i++) {
        text_put(text, i ? ", " : "");
        put_step(writer, step_operand(step, i), OP_NONE);
    }
    if (step->op == OP_PERMUTE) {
        Range lanes = writer->tables->permutations.items[step->value].lanes;
        for (uint32_t i = 0; i < lanes.count && text->length < writer->end; i++)
            text_format(text, "%s%u", i ? ", " : ", [", list_item(writer->tables, lanes, i));
        text_put(text, text->length < writer->end ? "]" : ", ...]");
    } else if (step->detail_type || info->shape == SHAPE_CONVERSION) {
        text_put(text, ", ");
        type_put_short_name(text, step->detail_type ? step->detail_type : step->type);
    }
    text_put_char(text, ')');
}

static void put_step(const Writer *writer, uint32_t index, Opcode outer)
{
    Text *text = writer->text;
    const ExpressionStep *step = &writer->steps[index];
    if (text->length >= writer->end) {
        text_put(text, "...");
    } else if (step->op == OP_CONSTANT) {
        put_constant(text, step);
    } else if (step->op == OP_UNDEF) {
        text_put(text, "undefined");
    } else if (step->op == OP_PARAMETER && writer->operands) {
        const char *name = writer->operands[step->value].name;
        text_put(text, name ? name : "_");
    } else if (step->op == OP_PARAMETER || step->op == STEP_FEATURE) {
        text_put(text, writer->tables->features.items[step->value].name);
    } else if (is_negation(writer->steps, step)) {
        text_put_char(text, '!');
        put_step(writer, step->operands[0], OP_XOR);
    } else if (step->type == TYPE_I1 && (step->op == OP_AND || step->op == OP_OR)) {
        put_logic(writer, step, outer);
    } else {
        put_call(writer, step);
    }
}

void put_steps(Text *text, const TargetTables *tables, const ExpressionStep *steps, uint32_t count,
               const OperandInfo *operands)
{
    Writer writer = {text, tables, steps, operands, text->length + EXPRESSION_LENGTH_MOST};
    if (count)
        put_step(&writer, count - 1, OP_NONE);
}

void put_expression(Text *text, const TargetTables *tables, uint32_t expression,
                    const OperandInfo *operands)
{
    Range range = tables->expressions.items[expression].steps;
    put_steps(text, tables, &tables->expression_steps.items[range.first], range.count, operands);
}

void put_instruction_syntax(Text *text, const TargetTables *tables, const InstructionInfo *info)
{
    const OperandInfo *operands = &tables->operands.items[info->operands.first];
    EACH_RECORD(SyntaxPiece, piece, tables->syntax, info->syntax) {
        for (const char *rest = piece->text; rest && *rest; rest++)
            text_append(text, *rest == '\n' ? string_of("; ") : (String){rest, 1});
        if (piece->format == FORMAT_NONE)
            continue;
        text_put_char(text, '{');
        if (piece->expression)
            put_expression(text, tables, piece->expression, operands);
        else if (operands[piece->operand].name)
            text_put(text, operands[piece->operand].name);
        if (piece->part)
            text_format(text, ".%s", tables->part_names.items[piece->part].name);
        if (piece->inner_part)
            text_format(text, ".%s", tables->part_names.items[piece->inner_part].name);
        text_put_char(text, '}');
    }
}

void put_rule_result(Text *text, const TargetTables *tables, const RuleInfo *rule)
{
    size_t start = text->length;
    EACH_RECORD(ActionInfo, action, tables->actions, rule->actions) {
        if (action->kind != ACTION_EMIT)
            continue;
        const InstructionInfo *info = &tables->instructions.items[action->subject];
        if (info->form_of && !rule->nonterminal)
            continue;
        text_put(text, text->length > start ? ", \"" : "\"");
        put_instruction_syntax(text, tables, info);
        text_put_char(text, '"');
    }
    if (text->length == start)
        text_put(text, "no instruction");
}

void put_operation(Text *text, Operation operation)
{
    const OpcodeInfo *info = &opcode_info[operation.op];
    bool names_result = info->shape == SHAPE_LOAD || info->shape == SHAPE_SELECT ||
                        !operation.operand_type || operation.op == OP_SPLAT;
    TypeRef type = names_result ? operation.type : operation.operand_type;
    text_put(text, *info->name ? info->name : info->spelling);
    if (!type || type_is_aggregate(type) || info->shape == SHAPE_TRANSFER ||
        info->shape == SHAPE_EFFECT)
        return;
    text_put(text, " on ");
    type_put_short_name(text, type);
    if (info->shape == SHAPE_CONVERSION) {
        text_put(text, " to ");
        type_put_short_name(text, operation.type);
    }
}

/* Of the few operations that predicates are mostly made of; any other counts as unmet. */
static bool step_holds(const Subtarget *subtarget, const ExpressionStep *step, const bool *holds)
{
    bool left = holds[step->operands[0]];
    bool right = holds[step->operands[1]];
    switch (step->op) {
    case OP_CONSTANT:
        return step->value;
    case OP_PARAMETER:
        return subtarget->features[step->value];
    case OP_AND:
        return left && right;
    case OP_OR:
        return left || right;
    default:
        return step->op == OP_XOR && left != right;
    }
}

void put_unmet_features(Text *text, const Subtarget *subtarget, uint32_t predicate)
{
    const TargetTables *tables = subtarget->tables;
    Range range = tables->expressions.items[predicate].steps;
    const ExpressionStep *steps = &tables->expression_steps.items[range.first];
    bool holds[EXPRESSION_SIZE_LIMIT] = {false};
    bool is_required[EXPRESSION_SIZE_LIMIT] = {false};
    for (uint32_t i = 0; i < range.count; i++)
        holds[i] = step_holds(subtarget, &steps[i], holds);
    for (uint32_t i = range.count; i--;) {
        is_required[i] |= i + 1 == range.count;
        if (is_required[i] && steps[i].op == OP_AND)
            is_required[steps[i].operands[0]] = is_required[steps[i].operands[1]] = true;
    }
    size_t start = text->length;
    Writer writer = {text, tables, steps, NULL, start + EXPRESSION_LENGTH_MOST};
    for (uint32_t i = 0; i < range.count; i++) {
        if (!is_required[i] || holds[i] || steps[i].op == OP_AND)
            continue;
        text_put(text, text->length > start ? " && " : "");
        put_step(&writer, i, i + 1 == range.count ? OP_NONE : OP_AND);
    }
}
