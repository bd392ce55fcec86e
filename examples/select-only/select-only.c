/* A compiler that takes only the selector from isel, as it might have from lburg. It has its own
 * trees, register allocator, frame and emitter. It lists the bytecode that it makes, and runs it.
 */
#include "tiny.h"

#include <isel/select.h>

#include <stdio.h>
#include <stdlib.h>

enum { REGISTER_COUNT = 8, CODE_LIMIT = 256, FIELD_LIMIT = 4, MEMORY_WORDS = 64, WORD = 4 };

static _Noreturn void fail(const char *message)
{
    (void)fprintf(stderr, "select-only: %s\n", message);
    exit(EXIT_FAILURE);
}

/* The front end: trees, whose ids are their indices. */

typedef enum Kind { NUMBER = 1, PARAMETER, VARIABLE, FETCH, OPERATOR, ASSIGN } Kind;

typedef struct Tree {
    Kind kind;
    const char *text; /* an operator's is its operation */
    unsigned left, right;
    long number;
} Tree;

/* i = 0; sum = 0; do { sum = sum + a[i] * b[i]; i = i + 1; } while (i < n); return sum; */
static const Tree trees[] = {
    [1] = {NUMBER, "0", .number = 0},
    [2] = {ASSIGN, "i =", .number = 0, .left = 1},
    [3] = {ASSIGN, "sum =", .number = 1, .left = 1},
    [4] = {VARIABLE, "i", .number = 0},
    [5] = {VARIABLE, "sum", .number = 1},
    [6] = {PARAMETER, "a", .number = 0},
    [7] = {PARAMETER, "b", .number = 1},
    [8] = {PARAMETER, "n", .number = 2},
    [9] = {NUMBER, "4", .number = WORD},
    [10] = {OPERATOR, "mul", .left = 4, .right = 9},
    [11] = {OPERATOR, "add", .left = 6, .right = 10},
    [12] = {OPERATOR, "add", .left = 7, .right = 10},
    [13] = {FETCH, "a[i]", .left = 11},
    [14] = {FETCH, "b[i]", .left = 12},
    [15] = {OPERATOR, "mul", .left = 13, .right = 14},
    [16] = {OPERATOR, "add", .left = 5, .right = 15},
    [17] = {ASSIGN, "sum =", .number = 1, .left = 16},
    [18] = {NUMBER, "1", .number = 1},
    [19] = {OPERATOR, "add", .left = 4, .right = 18},
    [20] = {ASSIGN, "i =", .number = 0, .left = 19},
    [21] = {OPERATOR, "slt", .left = 4, .right = 8},
};

static isel_value build_tree(isel_function *function, const isel_value *variables, unsigned id,
                             const char *type)
{
    const Tree *tree = &trees[id];
    isel_value operands[] = {tree->left ? build_tree(function, variables, tree->left, "i32") : 0,
                             tree->right ? build_tree(function, variables, tree->right, "i32") : 0};
    isel_set_id(function, id);
    switch (tree->kind) {
    case NUMBER:
        return isel_constant(function, type, tree->number);
    case PARAMETER:
        return isel_parameter(function, (size_t)tree->number);
    case VARIABLE:
        return isel_build_load(function, type, variables[tree->number], WORD, 0);
    case FETCH:
        return isel_build_load(function, type, operands[0], WORD, 0);
    case OPERATOR:
        return isel_build(function, tree->text, type, operands, 2);
    case ASSIGN:
        isel_build_store(function, operands[0], variables[tree->number], WORD, 0);
    }
    return 0;
}

static void build_program(isel_function *function)
{
    isel_value variables[2];
    for (size_t i = 0; i < 2; i++)
        variables[i] = isel_local(function, WORD, WORD);
    isel_block loop = isel_block_create(function);
    isel_block done = isel_block_create(function);
    build_tree(function, variables, 2, NULL);
    build_tree(function, variables, 3, NULL);
    isel_build_jump(function, loop);
    isel_set_block(function, loop);
    build_tree(function, variables, 17, NULL);
    build_tree(function, variables, 20, NULL);
    isel_build_branch(function, build_tree(function, variables, 21, "i1"), loop, done);
    isel_set_block(function, done);
    isel_build_return(function, build_tree(function, variables, 5, "i32"));
}

/* The emitter: each operand becomes a field of a bytecode, a form's own included. */

typedef struct Bytecode {
    int code;
    int form;
    unsigned field_count;
    int fields[FIELD_LIMIT];
    isel_kind kinds[FIELD_LIMIT];
    const isel_instruction *source;
} Bytecode;

typedef struct Program {
    Bytecode codes[CODE_LIMIT];
    int count;
    int labels[CODE_LIMIT]; /* by block */
} Program;

static void add_operand(Bytecode *bytecode, const isel_operand *operand)
{
    if (isel_operand_kind(operand) == ISEL_KIND_FORM) {
        bytecode->form = (int)isel_operand_value(operand);
        for (size_t i = 0; isel_form_operand(operand, i); i++)
            add_operand(bytecode, isel_form_operand(operand, i));
        return;
    }
    bytecode->kinds[bytecode->field_count] = isel_operand_kind(operand);
    bytecode->fields[bytecode->field_count++] = (int)isel_operand_value(operand);
}

static void emit(Program *program, const isel_function *function)
{
    for (const isel_instruction *each = isel_first_instruction(function); each;
         each = isel_next_instruction(each)) {
        if (program->count == CODE_LIMIT)
            fail("the program is too long");
        Bytecode bytecode = {.code = isel_instruction_code(each), .source = each};
        for (size_t i = 0; isel_instruction_operand(each, i); i++)
            add_operand(&bytecode, isel_instruction_operand(each, i));
        if (bytecode.code == ISEL_LABEL)
            program->labels[bytecode.fields[0]] = program->count;
        program->codes[program->count++] = bytecode;
    }
}

/* The allocator: a linear scan, in which a value that enters a loop lasts to the end of it. */

typedef struct Interval {
    int start, end; /* `end` is 0 until it is met */
    int reg;
} Interval;

static void find_intervals(const Program *program, Interval *intervals, size_t count)
{
    for (int at = 0; at < program->count; at++) {
        const Bytecode *bytecode = &program->codes[at];
        for (unsigned i = 0; i < bytecode->field_count; i++) {
            int field = bytecode->fields[i];
            if (bytecode->kinds[i] == ISEL_KIND_VIRTUAL)
                intervals[field] =
                    (Interval){intervals[field].end ? intervals[field].start : at, at, -1};
            for (size_t each = 0; bytecode->kinds[i] == ISEL_KIND_BLOCK && each < count; each++)
                if (intervals[each].start < program->labels[field] &&
                    intervals[each].end > program->labels[field])
                    intervals[each].end = at;
        }
    }
}

static void allocate(Program *program, size_t virtual_count)
{
    Interval *intervals = calloc(virtual_count + 1, sizeof *intervals);
    if (!intervals)
        fail("out of memory");
    find_intervals(program, intervals, virtual_count);
    int busy_until[REGISTER_COUNT] = {0};
    for (int at = 0; at < program->count; at++) {
        Bytecode *bytecode = &program->codes[at];
        for (unsigned i = 0; i < bytecode->field_count; i++) {
            if (bytecode->kinds[i] != ISEL_KIND_VIRTUAL)
                continue;
            Interval *interval = &intervals[bytecode->fields[i]];
            for (int reg = 0; interval->reg < 0; reg++) {
                if (reg == REGISTER_COUNT)
                    fail("this allocator cannot spill");
                if (busy_until[reg] <= at)
                    interval->reg = reg;
            }
            busy_until[interval->reg] = interval->end;
            bytecode->fields[i] = interval->reg;
        }
    }
    free(intervals);
}

static void list(const Program *program)
{
    static const char *const prefixes[] = {[ISEL_KIND_VIRTUAL] = "r",
                                           [ISEL_KIND_IMMEDIATE] = "#",
                                           [ISEL_KIND_BLOCK] = "block",
                                           [ISEL_KIND_LOCAL] = "local"};
    for (const Bytecode *each = program->codes; each < program->codes + program->count; each++) {
        int width = printf("%s%s%s", each->code == ISEL_LABEL ? "" : "    ",
                           isel_instruction_name(each->source),
                           each->form == TINY_INDEXED ? ".indexed" : "");
        for (unsigned i = 0; i < each->field_count; i++)
            width += printf(" %s%d", prefixes[each->kinds[i]], each->fields[i]);
        uint32_t id = isel_instruction_id(each->source);
        if (id)
            printf("%*s; node %u: %s", 32 - width, "", id, trees[id].text);
        putchar('\n');
    }
}

/* The machine. Its frame is the first words of memory, one for each local. */

static int run(const Program *program, int *memory, const int *arguments)
{
    int registers[REGISTER_COUNT] = {0};
    for (int at = 0;; at++) {
        const Bytecode *bytecode = &program->codes[at];
        int in[FIELD_LIMIT] = {0};
        for (unsigned i = 0; i < bytecode->field_count; i++) {
            in[i] = bytecode->fields[i];
            if (bytecode->kinds[i] == ISEL_KIND_VIRTUAL)
                in[i] = registers[in[i]];
            else if (bytecode->kinds[i] == ISEL_KIND_LOCAL)
                in[i] *= WORD;
            else if (bytecode->kinds[i] == ISEL_KIND_BLOCK)
                in[i] = program->labels[in[i]];
        }
        int word = bytecode->form == TINY_INDEXED ? in[1] / WORD + in[2] : (in[1] + in[2]) / WORD;
        int *out = &registers[bytecode->kinds[0] == ISEL_KIND_VIRTUAL ? bytecode->fields[0] : 0];
        // clang-format off
        switch (bytecode->code) {
        case ISEL_LABEL: case ISEL_UNDEFINED:               break;
        case ISEL_PARAMETER:                                *out = arguments[in[1]]; break;
        case ISEL_COPY: case TINY_SET:                      *out = in[1]; break;
        case ISEL_ADDRESS: case TINY_ADD: case TINY_ADDI:   *out = in[1] + in[2]; break;
        case TINY_MUL: case TINY_MULADD:                    *out = in[1] * in[2] + in[3]; break;
        case TINY_SHL:                                      *out = in[1] << in[2]; break;
        case TINY_LESS:                                     *out = in[1] < in[2]; break;
        case TINY_LOAD:                                     *out = memory[word]; break;
        case TINY_STORE:                                    memory[word] = in[0]; break;
        case TINY_IF:                                       at = in[0] ? in[1] : at; break;
        case TINY_IF_LESS:                                  at = in[0] < in[1] ? in[2] : at; break;
        case ISEL_JUMP:                                     at = in[0]; break;
        case ISEL_RETURN:                                   return in[0];
        default:                                            fail("the machine has no calls");
        }
        // clang-format on
    }
}

int main(void)
{
    isel_context *context = isel_context_create();
    if (isel_add_target(context, &isel_tables_tiny) || isel_set_option(context, "march", "tiny"))
        fail(isel_diagnostics(context));
    isel_function *function = isel_function_create(context, "dot", "i32(i32, i32, i32)");
    isel_context_destroy(context);
    build_program(function);
    if (isel_function_select(function) != ISEL_OK)
        fail(isel_function_diagnostics(function));

    static Program program;
    emit(&program, function);
    allocate(&program, isel_virtual_count(function));
    list(&program);
    isel_function_destroy(function);

    int memory[MEMORY_WORDS] = {[16] = 1, 2, 3, [32] = 4, 5, 6};
    printf("(1, 2, 3) . (4, 5, 6) = %d\n", run(&program, memory, (int[]){16 * WORD, 32 * WORD, 3}));
    return EXIT_SUCCESS;
}
