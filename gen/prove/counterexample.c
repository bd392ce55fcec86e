/* Says, in a rule's own names, for which values it is wrong and how. */
#include "gen/prove/claim.h"
#include "runtime/support/bits.h"

static void put_bits(Text *text, const Solver *solver, Formula bits)
{
    Z3_context z3 = solver->z3;
    unsigned words = (formula_width(z3, bits) + WORD_BITS - 1) / WORD_BITS;
    Formula padded = formula_resized(z3, bits, words * WORD_BITS, false);
    bool has_begun = false;
    text_put(text, "0x");
    while (words--) {
        uint64_t word = 0;
        Z3_get_numeral_uint64(
            z3, solver_value(solver, formula_field(z3, padded, words * WORD_BITS, WORD_BITS)),
            &word);
        if (has_begun || word || !words)
            text_format(text, has_begun ? "%016llx" : "%llx", (unsigned long long)word);
        has_begun |= word != 0;
    }
}

static bool holds(const Solver *solver, Formula condition)
{
    return Z3_get_bool_value(solver->z3, solver_value(solver, condition)) == Z3_L_TRUE;
}

static void put_value(Text *text, const Solver *solver, Symbolic value)
{
    text_put(text, type_is_vector(value.type) ? "<" : "");
    for (uint32_t i = 0; i < value.count; i++) {
        text_put(text, i ? ", " : "");
        put_bits(text, solver, value.lanes[i].bits);
    }
    text_put(text, type_is_vector(value.type) ? ">" : "");
}

static void put_inputs(Text *text, Execution *execution, const Solver *solver, const Rule *rule,
                       const Comparison *comparison)
{
    const char *separator = "with ";
    for (uint32_t i = 0; i < rule->info.variable_count; i++) {
        if (!comparison->variables[i].count || rule->variables[i].info.is_result)
            continue;
        text_format(text, "%s%s = ", separator, rule->variables[i].name);
        put_value(text, solver, comparison->variables[i]);
        separator = ", ";
    }
    if (execution->depends_on_vscale) {
        text_format(text, "%svscale = %u", separator, execution->vscale);
        separator = ", ";
    }
    for (uint32_t i = 0; i < comparison->reads.count; i++) {
        text_format(text, "%s%s", i ? " " : separator, i ? "" : "loaded bytes ");
        put_bits(text, solver,
                 memory_byte(execution, NULL, 0, comparison->reads.items[i].address).bits);
    }
    text_put(text, text->length ? ", " : "");
}

static void put_lane(Text *text, Execution *execution, Symbolic expected, uint32_t lane)
{
    uint32_t count = execution_lane_count(execution, expected.type);
    if (expected.count > count)
        text_format(text, " in result %u", lane / count);
    if (type_is_vector(expected.type))
        text_format(text, " in lane %u", lane % count);
}

static void put_fault(Text *text, const Solver *solver, const Fault *fault)
{
    static const char *const words[] = {
        [FAULT_VALUE] = "it gives ",
        [FAULT_POISON] = "it gives poison",
        [FAULT_READ] = "it reads a byte that the pattern does not",
        [FAULT_WRITE] = "it writes a byte that the pattern does not",
        [FAULT_STORED_BYTE] = "it leaves the byte ",
        [FAULT_TRANSFER] = "it transfers control on ",
        [FAULT_UNDEFINED] = "its behaviour is undefined",
    };
    bool is_other_effect = fault->kind == FAULT_TRANSFER && !fault->found;
    text_put(text, is_other_effect ? "it has another effect than the pattern" : words[fault->kind]);
    if (fault->found && fault->kind != FAULT_POISON)
        put_bits(text, solver, fault->found);
    if (fault->expected) {
        text_put(text, " instead of ");
        put_bits(text, solver, fault->expected);
    }
    if (fault->address) {
        text_put(text, ", at ");
        put_bits(text, solver, fault->address);
    }
}

const char *counterexample_text(Execution *execution, const Solver *solver, const Claim *claim,
                                const Comparison *comparison)
{
    Text text = {.arena = execution->arena};
    put_inputs(&text, execution, solver, claim->rule, comparison);
    const Fault *fault = comparison->faults.items;
    while (fault < &ARRAY_LAST(&comparison->faults) && !holds(solver, fault->condition))
        fault++;
    put_fault(&text, solver, fault);
    if (fault->kind == FAULT_VALUE || fault->kind == FAULT_POISON)
        put_lane(&text, execution, comparison->expected, fault->lane);
    return text_string(&text).bytes;
}
