/* Surrounds a subject with what it needs to run: forms for its operands, an instruction to take it
 * if it is a form itself, and others to set and read the registers that cannot be copied. */
#include "gen/exercise/test.h"

#include "runtime/support/bits.h"

enum { NESTING_MOST = 4, READERS_MOST = 16, KEPT_FLAGS_STRIDE = 4 };

#define EACH_VARIABLE(variable, subject)                  \
    for (const Variable *variable = (subject)->variables; \
         variable && variable < (subject)->variables + (subject)->info.variable_count; variable++)

static const InstructionInfo *instruction_of(const Subtarget *subtarget, const Subject *subject)
{
    return &subtarget->tables->instructions.items[subject->instruction];
}

static ClassRef class_of_operand(const Subtarget *subtarget, const OperandInfo *operand)
{
    if (operand->kind == OPERAND_FIXED)
        return subtarget_class_of(subtarget, operand->source);
    return operand->kind == OPERAND_CLASS ? operand->source : NO_CLASS;
}

static bool is_flags(const Subtarget *subtarget, const OperandInfo *operand)
{
    return subtarget->tables->classes.items[class_of_operand(subtarget, operand)].uncopyable;
}

/* The first uncopyable operand that it writes, or that it reads. */
static const Variable *flags_of(const Subtarget *subtarget, const Subject *subject, bool written)
{
    EACH_VARIABLE(variable, subject)
    {
        if (variable->info.is_result == written && is_flags(subtarget, &variable->info))
            return variable;
    }
    return NULL;
}

static bool has_operand(const Subject *subject, OperandKind kind)
{
    EACH_VARIABLE(variable, subject)
    {
        if (variable->info.kind == kind)
            return true;
    }
    return false;
}

bool subject_varies(const Subject *subject)
{
    return has_operand(subject, OPERAND_IMMEDIATE) || has_operand(subject, OPERAND_NONTERMINAL);
}

static Opcode root_of(const Outcome *outcome)
{
    return outcome->steps ? outcome->steps[outcome->step_count - 1].op : OP_NONE;
}

static bool is_branch(const Outcome *outcome)
{
    return root_of(outcome) == OP_BRANCH || root_of(outcome) == OP_JUMP;
}

static const char *obstacle_in_outcome(const Outcome *outcome)
{
    for (uint32_t i = 0; i < outcome->step_count; i++) {
        Opcode op = outcome->steps[i].op;
        if (op >= OP_START_LOOP && op <= OP_SUM_IS_NONZERO)
            return "it belongs to a counted loop";
        if (opcode_info[op].shape == SHAPE_TRANSFER || opcode_info[op].shape == SHAPE_EFFECT)
            return "it leaves the function";
    }
    return NULL;
}

/* Why no test can hold it, or NULL. */
static const char *obstacle_in(const Subtarget *subtarget, const Subject *subject)
{
    bool branches = false;
    for (uint32_t i = 0; i < subject->outcome_count; i++) {
        if (obstacle_in_outcome(&subject->outcomes[i]))
            return obstacle_in_outcome(&subject->outcomes[i]);
        branches |= is_branch(&subject->outcomes[i]);
    }
    if (has_operand(subject, OPERAND_LITERAL) || has_operand(subject, OPERAND_LIST) ||
        has_operand(subject, OPERAND_LABEL) != branches)
        return "it takes a literal, a list of registers or a label that is no destination";
    EACH_VARIABLE(variable, subject)
    {
        if (variable->info.kind == OPERAND_FIXED &&
            (!class_of_operand(subtarget, &variable->info) ||
             units_touch_register(subtarget->tables, subtarget->reserved_units,
                                  variable->info.source)))
            return "it names a register that programs do not own";
        if (variable->info.is_result && variable - subject->variables >= RESULT_LIMIT)
            return "it has too many results";
    }
    return NULL;
}

/* The lower, the better it serves in the tests of others. */
static uint32_t complexity_of(const Subtarget *subtarget, const Subject *subject)
{
    enum { BAD = 1000 };
    const InstructionInfo *info = instruction_of(subtarget, subject);
    uint32_t complexity = subject->info.variable_count + info->clobbers.count;
    for (uint32_t i = 0; i < subject->outcome_count; i++) {
        const Outcome *outcome = &subject->outcomes[i];
        complexity += outcome->step_count + (outcome->result_count ? 0 : OPERAND_LIMIT);
        complexity += is_branch(outcome) ? BAD : 0;
        complexity += root_of(outcome) == OP_INTRINSIC ? 4 * BAD : 0;
    }
    return complexity + (info->is_opaque ? 4 * BAD : 0) + (info->guard ? BAD : 0) +
           (flags_of(subtarget, subject, true) ? BAD : 0) + (subject->instruction ? 0 : BAD / 2);
}

static void offer(const Subtarget *subtarget, Subject **best, Subject *subject)
{
    if (!*best || complexity_of(subtarget, subject) < complexity_of(subtarget, *best))
        *best = subject;
}

static void enrol(Planner *planner, Subject *subject, Arena *arena)
{
    const Subtarget *subtarget = planner->subtarget;
    const InstructionInfo *info = instruction_of(subtarget, subject);
    const Variable *read = flags_of(subtarget, subject, false);
    const Variable *written = flags_of(subtarget, subject, true);
    if (info->form_of && !info->stepping && !has_operand(subject, OPERAND_SYMBOL))
        ARRAY_PUSH(arena, &planner->forms[info->form_of], subject);
    EACH_VARIABLE(variable, subject)
    {
        if (variable->info.kind == OPERAND_NONTERMINAL &&
            variable->info.source != subject->info.nonterminal)
            offer(subtarget, &planner->hosts[variable->info.source], subject);
    }
    if (!subject->instruction || info->is_opaque || info->effect || info->clobbers.count)
        return;
    if (read && !written && info->form_of)
        ARRAY_PUSH(arena, &planner->readers[class_of_operand(subtarget, &read->info)], subject);
    /* The first that does nothing else is the comparison that the others were written around. */
    Subject **producer =
        &planner->producers[written ? class_of_operand(subtarget, &written->info) : 0];
    if (written && !read && (!*producer || (*producer)->outcome_count > subject->outcome_count))
        *producer = subject;
}

Planner planner_create(Subtarget *subtarget, SubjectArray *subjects, Arena *arena)
{
    const TargetTables *tables = subtarget->tables;
    Planner planner = {.subtarget = subtarget,
                       .forms = ARENA_NEW(arena, SubjectList, tables->nonterminals.count),
                       .hosts = ARENA_NEW(arena, Subject *, tables->nonterminals.count),
                       .producers = ARENA_NEW(arena, Subject *, tables->classes.count),
                       .readers = ARENA_NEW(arena, SubjectList, tables->classes.count)};
    planner.is_prefix = ARENA_NEW(arena, bool, tables->instructions.count);
    ARRAY_EACH(Subject, subject, subjects) {
        planner.is_prefix[instruction_of(subtarget, subject)->prefix] = true;
        if (subtarget_enables(subtarget, subject->info.predicate) &&
            !obstacle_in(subtarget, subject))
            enrol(&planner, subject, arena);
    }
    return planner;
}

typedef struct Draft {
    Test *test;
    const Planner *planner;
    Random random;
    Extreme extreme;
    uint32_t turn;     /* which of an operand's forms to take */
    UseArgument flags; /* the last that were made for a reader, and their class */
    ClassRef flags_class;
    const char *problem;
} Draft;

static uint32_t add_use(Draft *draft, Subject *subject, UseArgument given, uint32_t depth);

static UseArgument add_input(Draft *draft, Port port)
{
    ARRAY_PUSH(draft->test->arena, &draft->test->inputs, port);
    return (UseArgument){.kind = ARGUMENT_INPUT, .index = draft->test->inputs.count - 1};
}

/* Only the subject of the test has its forms varied; those around it take their first. */
static UseArgument add_form(Draft *draft, uint32_t nonterminal, uint32_t depth)
{
    const SubjectList *forms = &draft->planner->forms[nonterminal];
    if (!forms->count || depth >= NESTING_MOST) {
        draft->problem = "one of its operands has no form that a test can make";
        return (UseArgument){0};
    }
    Subject *form = forms->items[depth ? 0 : draft->turn % forms->count];
    return (UseArgument){.kind = ARGUMENT_FORM,
                         .index = add_use(draft, form, (UseArgument){0}, depth + 1)};
}

static UseArgument flags_made_by(const Draft *draft, uint32_t use)
{
    const Subject *subject = draft->test->uses.items[use].subject;
    const Variable *flags = flags_of(draft->planner->subtarget, subject, true);
    return (UseArgument){
        .kind = ARGUMENT_FLAGS, .index = use, .bits = (uint64_t)(flags - subject->variables)};
}

static UseArgument add_producer(Draft *draft, ClassRef class_ref, uint32_t depth)
{
    Subject *producer = draft->planner->producers[class_ref];
    if (!producer || depth >= NESTING_MOST) {
        draft->problem = "no instruction sets the flags that it reads";
        return (UseArgument){0};
    }
    if (draft->flags_class != class_ref)
        draft->flags = flags_made_by(draft, add_use(draft, producer, (UseArgument){0}, depth + 1));
    draft->flags_class = class_ref;
    return draft->flags;
}

static bool fits(const Draft *draft, const OperandInfo *operand, UseArgument given)
{
    if (given.kind == ARGUMENT_FLAGS)
        return is_flags(draft->planner->subtarget, operand);
    return given.kind == ARGUMENT_FORM && operand->kind == OPERAND_NONTERMINAL &&
           operand->source == draft->test->uses.items[given.index].subject->info.nonterminal;
}

static UseArgument add_argument(Draft *draft, const OperandInfo *operand, uint64_t constant,
                                uint32_t depth)
{
    const Subtarget *subtarget = draft->planner->subtarget;
    ClassRef class_ref = class_of_operand(subtarget, operand);
    switch (operand->kind) {
    case OPERAND_IMMEDIATE:
        return (UseArgument){.kind = ARGUMENT_CONSTANT, .bits = constant};
    case OPERAND_SYMBOL:
        return add_input(draft, (Port){.type = subtarget->address_type, .role = ROLE_SYMBOL});
    case OPERAND_NONTERMINAL:
        return add_form(draft, operand->source, depth);
    case OPERAND_LABEL:
        return (UseArgument){0};
    default:
        return is_flags(subtarget, operand)
                   ? add_producer(draft, class_ref, depth)
                   : add_input(draft, (Port){.type = operand->type, .class_ref = class_ref});
    }
}

static Port port_for_result(const Subtarget *subtarget, const Subject *subject, uint32_t result)
{
    if (subject->instruction) {
        const OperandInfo *operand = &subject->variables[result].info;
        return (Port){.type = operand->type, .class_ref = class_of_operand(subtarget, operand)};
    }
    TypeRef type = subject->outcomes->steps[subject->outcomes->step_count - 1].type;
    ClassRef home = subtarget_home_class(subtarget, type);
    return (Port){.type = type, .class_ref = home ? home : subject->result_class};
}

static void add_outputs(Draft *draft, uint32_t use)
{
    Test *test = draft->test;
    const Subtarget *subtarget = test->subtarget;
    const Subject *subject = test->uses.items[use].subject;
    Port word = {.type = subtarget->address_type,
                 .class_ref = subtarget_home_class(subtarget, subtarget->address_type),
                 .kind =
                     instruction_of(subtarget, subject)->stepping ? OUTPUT_STEPPED : OUTPUT_TAKEN,
                 .use = use};
    if (word.kind == OUTPUT_STEPPED || has_operand(subject, OPERAND_LABEL))
        ARRAY_PUSH(test->arena, &test->outputs, word);
    for (uint32_t i = 0; !subject->info.nonterminal && i < subject->info.results.count; i++) {
        Port port = port_for_result(subtarget, subject, i);
        port.use = use;
        port.result = i;
        if (port.class_ref && !subtarget->tables->classes.items[port.class_ref].uncopyable)
            ARRAY_PUSH(test->arena, &test->outputs, port);
    }
}

/* `given` is for the first operand that it fits. */
static uint32_t add_use(Draft *draft, Subject *subject, UseArgument given, uint32_t depth)
{
    Test *test = draft->test;
    Use use = {.subject = subject};
    uint64_t constants[OPERAND_LIMIT];
    if (!choose_constants(test->subtarget->tables, subject, draft->extreme, &draft->random,
                          constants))
        draft->problem = "no constants were found that meet its condition";
    for (uint32_t i = 0; !draft->problem && i < subject->info.variable_count; i++) {
        const OperandInfo *operand = &subject->variables[i].info;
        if (operand->is_result)
            continue;
        bool is_given = fits(draft, operand, given);
        use.arguments[i] = is_given ? given : add_argument(draft, operand, constants[i], depth);
        given.kind = is_given ? ARGUMENT_NONE : given.kind;
    }
    ARRAY_PUSH(test->arena, &test->uses, use);
    add_outputs(draft, test->uses.count - 1);
    return test->uses.count - 1;
}

/* Adds uses until one is an instruction, and returns that. */
static uint32_t add_hosts(Draft *draft, uint32_t use)
{
    for (uint32_t depth = 0; !draft->problem; depth++) {
        uint32_t nonterminal = draft->test->uses.items[use].subject->info.nonterminal;
        Subject *host = draft->planner->hosts[nonterminal];
        if (!nonterminal)
            break;
        if (!host || depth == NESTING_MOST)
            draft->problem = "no instruction that can be tested takes it";
        else
            use = add_use(draft, host, (UseArgument){.kind = ARGUMENT_FORM, .index = use}, 1);
    }
    return use;
}

/* Adds every `stride`th form that reads the flags. A test has room for only one branch or guard, so
 * where those are all that take the forms, the variants take turns. */
static void add_readers(Draft *draft, UseArgument flags, ClassRef class_ref, uint32_t stride)
{
    const Subtarget *subtarget = draft->planner->subtarget;
    const SubjectList *readers = &draft->planner->readers[class_ref];
    for (uint32_t i = 0; i < MINIMUM(readers->count, (uint32_t)READERS_MOST); i += stride) {
        Subject *reader = readers->items[(draft->turn + i) % readers->count];
        uint32_t host = add_hosts(draft, add_use(draft, reader, flags, 1));
        const Subject *last = draft->test->uses.items[host].subject;
        if (has_operand(last, OPERAND_LABEL) || instruction_of(subtarget, last)->guard ||
            flags_of(subtarget, last, true))
            break;
    }
}

/* Whether it is an instruction that says that it leaves the flags alone. */
static bool claims_to_keep_flags(const Subtarget *subtarget, const Subject *subject)
{
    const InstructionInfo *info = instruction_of(subtarget, subject);
    return subject->instruction && !info->form_of && !info->clobbers.count && !info->guard &&
           !flags_of(subtarget, subject, true) && !has_operand(subject, OPERAND_LABEL);
}

static void set_flags_beforehand(Draft *draft)
{
    const Planner *planner = draft->planner;
    for (ClassRef ref = 1; ref < planner->subtarget->tables->classes.count; ref++) {
        if (planner->producers[ref] && planner->readers[ref].count) {
            add_producer(draft, ref, 0);
            return;
        }
    }
}

/* This also keeps them alive, so that a tie needs its copy or prefix. */
static void check_that_inputs_are_kept(Test *test)
{
    ARRAY_EACH(const Port, output, &test->outputs) {
        if (output->kind == OUTPUT_STEPPED)
            return;
    }
    for (uint32_t i = 0; i < test->inputs.count; i++) {
        Port port = test->inputs.items[i];
        port.kind = OUTPUT_KEPT;
        port.result = i;
        if (port.role != ROLE_SYMBOL)
            ARRAY_PUSH(test->arena, &test->outputs, port);
    }
}

const char *test_plan(Test *test, const Planner *planner, Subject *subject)
{
    const Subtarget *subtarget = planner->subtarget;
    uint32_t variant = test->variant;
    Draft draft = {.test = test,
                   .planner = planner,
                   .random = {hash_combine(subject->rule, variant)},
                   .extreme = variant < EXTREME_NONE ? (Extreme)variant : EXTREME_NONE,
                   .turn = variant ? subject->rule + variant : 0,
                   .problem = obstacle_in(subtarget, subject)};
    if (subject->instruction && planner->is_prefix[subject->instruction])
        return "it may stand only before another instruction";
    if (draft.problem)
        return draft.problem;
    if (variant == DEMANDING_VARIANT && claims_to_keep_flags(subtarget, subject))
        set_flags_beforehand(&draft);
    ClassRef kept = draft.flags_class;
    uint32_t last = add_hosts(&draft, add_use(&draft, subject, (UseArgument){0}, 0));
    const Variable *written = flags_of(subtarget, test->uses.items[last].subject, true);
    if (written && !draft.problem)
        add_readers(&draft, flags_made_by(&draft, last),
                    class_of_operand(subtarget, &written->info), 1);
    else if (kept && !draft.problem)
        add_readers(&draft, draft.flags, kept, KEPT_FLAGS_STRIDE);
    if (variant == DEMANDING_VARIANT)
        check_that_inputs_are_kept(test);
    return draft.problem;
}
