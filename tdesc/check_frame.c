/* Checks `frame` statements, which docs/calls.md describes. The frame fills in its instructions'
 * operands by their kinds, so each must have a shape that it knows. */
#include "tdesc/checker.h"

enum { FRAME_NUMBER_LIMIT = 1 << 16 };

typedef struct OperandCounts {
    uint32_t registers;
    uint32_t constants;
    uint32_t lists;
    uint32_t others;
} OperandCounts;

static const InstructionInfo *listed_instruction(const Checker *checker, Range list, uint32_t index)
{
    const TableRows *rows = checker->rows;
    return &rows->instructions.items[rows->indices.items[list.first + index].value];
}

static OperandCounts count_operands(const Checker *checker, const InstructionInfo *instruction)
{
    OperandCounts counts = {0};
    EACH_RECORD(OperandInfo, operand, checker->rows->operands, instruction->operands) {
        if (operand->kind == OPERAND_CLASS)
            counts.registers++;
        else if (operand->kind == OPERAND_IMMEDIATE)
            counts.constants++;
        else if (operand->kind == OPERAND_LIST)
            counts.lists++;
        else if (operand->kind != OPERAND_FIXED)
            counts.others++;
    }
    return counts;
}

static bool takes_only(OperandCounts counts, uint32_t constants, uint32_t lists)
{
    return counts.constants == constants && counts.lists == lists && !counts.others;
}

static void check_transfer(Checker *checker, const Statement *statement, SaveGroup *group,
                           Range *instructions)
{
    bool is_first = !group->pushes.count && !group->pops.count && !group->returns.count;
    *instructions = expect_instructions(checker, statement);
    for (uint32_t i = 0; i < instructions->count; i++) {
        const InstructionInfo *instruction = listed_instruction(checker, *instructions, i);
        OperandCounts counts = count_operands(checker, instruction);
        bool takes_list = takes_only(counts, 0, 1) && !counts.registers;
        if (!takes_list && !(takes_only(counts, 1, 0) && counts.registers - 1 < 2))
            CHECK_FAIL(checker, statement,
                       "%s must take a list of registers, or one or two registers and a constant",
                       instruction->name);
        if (is_first && i == 0)
            group->takes_lists = takes_list;
        if (takes_list != group->takes_lists)
            CHECK_FAIL(checker, statement, "all the instructions of a 'save' take lists, or none");
        if (instructions == &group->returns && (!takes_list || instruction->effect != OP_RETURN))
            CHECK_FAIL(checker, statement, "%s must take a list of registers and return",
                       instruction->name);
    }
}

static void check_save_group(Checker *checker, const Statement *statement)
{
    SaveGroup group = {
        .predicate = check_predicate(checker, statement),
        .registers = expect_declared_list(checker, NAMES_OF_REGISTERS, statement),
    };
    ARRAY_EACH(Statement *, item, &statement->body) {
        const Statement *inner = *item;
        expect_same_conditions(checker, inner, statement);
        if (statement_is(inner, "push")) {
            check_transfer(checker, inner, &group, &group.pushes);
        } else if (statement_is(inner, "pop")) {
            check_transfer(checker, inner, &group, &group.pops);
        } else if (statement_is(inner, "pop_and_return")) {
            check_transfer(checker, inner, &group, &group.returns);
        } else if (statement_is(inner, "unwind")) {
            group.unwind = expect_text(checker, expect_one_argument(checker, inner));
        } else if (statement_is(inner, "consecutive")) {
            expect_arguments(checker, inner, 0, 0);
            group.is_consecutive = true;
        } else {
            fail_unknown_statement(checker, inner, "save");
        }
    }
    if (!group.pushes.count || !group.pops.count)
        CHECK_FAIL(checker, statement, "'save' needs both 'push' and 'pop'");
    (void)ADD_ROW(checker, save_groups, group);
}

static void check_constants_alone(Checker *checker, const Statement *statement, uint32_t constants)
{
    Range instructions = expect_instructions(checker, statement);
    for (uint32_t i = 0; i < instructions.count; i++) {
        const InstructionInfo *instruction = listed_instruction(checker, instructions, i);
        OperandCounts counts = count_operands(checker, instruction);
        if (counts.registers || !takes_only(counts, constants, 0))
            CHECK_FAIL(checker, statement, "%s must take %s", instruction->name,
                       constants ? "one constant and nothing else" : "no operand");
    }
}

/* What check_setting, which knows only the kind of each argument, would let through. */
static void check_value(Checker *checker, const Statement *statement)
{
    if (statement_is(statement, "alignment"))
        expect_power_of_two(checker, statement);
    else if (statement_is(statement, "call_pushes") || statement_is(statement, "record_offset"))
        expect_number(checker, expect_one_argument(checker, statement), 0, FRAME_NUMBER_LIMIT);
    else if (statement_is(statement, "enter"))
        check_constants_alone(checker, statement, 1);
    else if (statement_is(statement, "leave"))
        check_constants_alone(checker, statement, 0);
}

void check_frame(Checker *checker, const Statement *statement)
{
    expect_arguments(checker, statement, 0, 0);
    ARRAY_EACH(Statement *, item, &statement->body) {
        const Statement *inner = *item;
        check_value(checker, inner);
        if (statement_is(inner, "save"))
            check_save_group(checker, inner);
        else if (!check_setting(checker, "frame", inner))
            fail_unknown_statement(checker, inner, "frame");
    }
}
