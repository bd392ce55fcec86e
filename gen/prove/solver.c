/* Every question gets a solver of its own, so that no answer depends on an earlier one. */
#include "gen/prove/solver.h"

#include "runtime/support/bits.h"

enum { FIRST_TRY = 30000, CASES_MOST = 70 };

static Z3_tactic kept(Z3_context z3, Z3_tactic tactic)
{
    Z3_tactic_inc_ref(z3, tactic);
    return tactic;
}

/* Gives up the two references. */
static Z3_tactic combined(Z3_context z3, Z3_tactic (*combine)(Z3_context, Z3_tactic, Z3_tactic),
                          Z3_tactic first, Z3_tactic second)
{
    Z3_tactic both = kept(z3, combine(z3, first, second));
    Z3_tactic_dec_ref(z3, first);
    Z3_tactic_dec_ref(z3, second);
    return both;
}

static Z3_tactic sequence(Z3_context z3, const char *const *names)
{
    Z3_tactic first = kept(z3, Z3_mk_tactic(z3, *names));
    return names[1] ? combined(z3, Z3_tactic_and_then, first, sequence(z3, names + 1)) : first;
}

void solver_open(Solver *solver, Arena *arena)
{
    static const char *const stages[] = {"simplify", "solve-eqs", "fpa2bv",
                                         "simplify", "smt",       NULL};
    Z3_config configuration = Z3_mk_config();
    Z3_context z3 = Z3_mk_context(configuration);
    Z3_del_config(configuration);
    *solver = (Solver){.z3 = z3, .arena = arena, .tactic = sequence(z3, stages)};
}

static void forget_model(Solver *solver)
{
    if (solver->model)
        Z3_model_dec_ref(solver->z3, solver->model);
    solver->model = NULL;
}

void solver_close(Solver *solver)
{
    forget_model(solver);
    Z3_tactic_dec_ref(solver->z3, solver->tactic);
    Z3_del_context(solver->z3);
}

/* Z3's own count, over the whole context, in 32 bits. */
static uint32_t resource_count(Z3_context z3, Z3_solver engine)
{
    Z3_stats statistics = Z3_solver_get_statistics(z3, engine);
    Z3_stats_inc_ref(z3, statistics);
    uint32_t count = 0;
    for (unsigned i = 0; i < Z3_stats_size(z3, statistics); i++) {
        if (strcmp(Z3_stats_get_key(z3, statistics, i), "rlimit count") == 0)
            count = Z3_stats_is_uint(z3, statistics, i)
                        ? Z3_stats_get_uint_value(z3, statistics, i)
                        : (uint32_t)(uint64_t)Z3_stats_get_double_value(z3, statistics, i);
    }
    Z3_stats_dec_ref(z3, statistics);
    return count;
}

static Z3_lbool check(Solver *solver, Z3_solver engine, uint64_t deadline)
{
    Z3_context z3 = solver->z3;
    if (solver->spent >= deadline)
        return Z3_L_UNDEF;
    Z3_params parameters = Z3_mk_params(z3);
    Z3_params_inc_ref(z3, parameters);
    Z3_params_set_uint(z3, parameters, Z3_mk_string_symbol(z3, "rlimit"),
                       (unsigned)MINIMUM(deadline - solver->spent, INT32_MAX));
    Z3_solver_set_params(z3, engine, parameters);
    Z3_params_dec_ref(z3, parameters);

    uint32_t before = resource_count(z3, engine);
    Z3_lbool answer = Z3_solver_check(z3, engine);
    solver->spent += resource_count(z3, engine) - before;
    if (answer == Z3_L_TRUE) {
        forget_model(solver);
        solver->model = Z3_solver_get_model(z3, engine);
        Z3_model_inc_ref(z3, solver->model);
    }
    return answer;
}

static Z3_lbool run(Solver *solver, Z3_solver engine, Formula condition, uint64_t deadline)
{
    Z3_solver_inc_ref(solver->z3, engine);
    Z3_solver_assert(solver->z3, engine, condition);
    Z3_lbool answer = check(solver, engine, deadline);
    Z3_solver_dec_ref(solver->z3, engine);
    return answer;
}

static Z3_lbool solve(Solver *solver, Formula condition, uint64_t deadline)
{
    Z3_context z3 = solver->z3;
    Formula simple = Z3_simplify(z3, condition);
    if (Z3_get_bool_value(z3, simple) == Z3_L_FALSE)
        return Z3_L_FALSE;
    return run(solver, Z3_mk_solver_from_tactic(z3, solver->tactic), simple, deadline);
}

/* In the order in which they first appear. */
static FormulaArray unknowns_of(Z3_context z3, Formula formula, Arena *scratch)
{
    FormulaArray pending = {0};
    FormulaArray unknowns = {0};
    Map seen = {0};
    ARRAY_PUSH(scratch, &pending, formula);
    while (pending.count) {
        Formula next = ARRAY_POP(&pending);
        if (map_get(&seen, (uintptr_t)next))
            continue;
        map_set(scratch, &seen, (uintptr_t)next, 1);
        Z3_app application = Z3_to_app(z3, next);
        unsigned count = Z3_get_app_num_args(z3, application);
        for (unsigned i = count; i--;)
            ARRAY_PUSH(scratch, &pending, Z3_get_app_arg(z3, application, i));
        if (!count && Z3_get_decl_kind(z3, Z3_get_app_decl(z3, application)) == Z3_OP_UNINTERPRETED)
            ARRAY_PUSH(scratch, &unknowns, next);
    }
    return unknowns;
}

static Formula with_unknowns_in_order(Z3_context z3, Formula formula, Arena *scratch)
{
    FormulaArray unknowns = unknowns_of(z3, formula, scratch);
    Formula *renamed = ARENA_NEW(scratch, Formula, unknowns.count + 1);
    for (uint32_t i = 0; i < unknowns.count; i++)
        renamed[i] =
            Z3_mk_const(z3, Z3_mk_int_symbol(z3, (int)i), Z3_get_sort(z3, unknowns.items[i]));
    return Z3_substitute(z3, formula, unknowns.count, unknowns.items, renamed);
}

/* The values of some unknowns that a premise allows, one set after another. */
typedef struct Cases {
    FormulaArray unknowns;
    FormulaArray values;
    uint32_t count;
} Cases;

static Formula case_applies(Z3_context z3, const Cases *cases, uint32_t index)
{
    const Formula *values = cases->values.items + index * cases->unknowns.count;
    Formula applies = Z3_mk_true(z3);
    for (uint32_t i = 0; i < cases->unknowns.count; i++)
        applies = formula_both(z3, applies, Z3_mk_eq(z3, cases->unknowns.items[i], values[i]));
    return applies;
}

/* Returns whether those are all. */
static bool list_cases(Solver *solver, Formula premise, uint64_t deadline, Cases *cases,
                       Arena *scratch)
{
    Z3_context z3 = solver->z3;
    *cases = (Cases){.unknowns = unknowns_of(z3, premise, scratch)};
    if (!cases->unknowns.count)
        return false;
    Z3_solver engine = Z3_mk_simple_solver(z3);
    Z3_solver_inc_ref(z3, engine);
    Z3_solver_assert(z3, engine, premise);
    Z3_lbool has_more;
    while ((has_more = check(solver, engine, deadline)) == Z3_L_TRUE && cases->count < CASES_MOST) {
        ARRAY_EACH(Formula, unknown, &cases->unknowns)
            ARRAY_PUSH(scratch, &cases->values, solver_value(solver, *unknown));
        Z3_solver_assert(z3, engine, Z3_mk_not(z3, case_applies(z3, cases, cases->count++)));
    }
    Z3_solver_dec_ref(z3, engine);
    return has_more == Z3_L_FALSE;
}

/* A shift by an unknown amount is hard, and each shift by a constant is next to nothing. */
static Z3_lbool solve_by_cases(Solver *solver, Formula premise, Formula condition,
                               uint64_t deadline, Arena *scratch)
{
    Z3_context z3 = solver->z3;
    Cases cases;
    if (!list_cases(solver, premise, solver->spent + (deadline - solver->spent) / 4, &cases,
                    scratch))
        return solve(solver, condition, deadline);
    for (uint32_t i = 0; i < cases.count; i++) {
        Formula special = Z3_substitute(z3, condition, cases.unknowns.count, cases.unknowns.items,
                                        cases.values.items + i * cases.unknowns.count);
        Z3_lbool answer = solve(solver, special, deadline);
        if (answer == Z3_L_TRUE)
            answer =
                solve(solver, formula_both(z3, special, case_applies(z3, &cases, i)), UINT64_MAX);
        if (answer != Z3_L_FALSE)
            return answer;
    }
    return Z3_L_FALSE;
}

Z3_lbool solver_can_hold(Solver *solver, Formula premise, Formula condition, uint64_t deadline,
                         Arena *scratch)
{
    condition = formula_both(solver->z3, premise, condition);
    Formula general = with_unknowns_in_order(solver->z3, condition, scratch);
    uint32_t known = map_get(&solver->answers, (uintptr_t)general);
    if (known)
        return (Z3_lbool)((int)known - 2);
    Z3_lbool answer = solve(solver, condition, MINIMUM(deadline, solver->spent + FIRST_TRY));
    if (answer == Z3_L_UNDEF && solver->spent < deadline)
        answer = solve_by_cases(solver, premise, condition, deadline, scratch);
    if (answer != Z3_L_TRUE)
        map_set(solver->arena, &solver->answers, (uintptr_t)general, (uint32_t)(answer + 2));
    return answer;
}

Z3_lbool solver_can_hold_for_all(Solver *solver, Formula condition, const FormulaArray *unknowns,
                                 uint64_t deadline, Arena *scratch)
{
    Z3_context z3 = solver->z3;
    Z3_app *bound = ARENA_NEW(scratch, Z3_app, unknowns->count);
    for (uint32_t i = 0; i < unknowns->count; i++)
        bound[i] = Z3_to_app(z3, unknowns->items[i]);
    Formula always = Z3_mk_forall_const(z3, 0, unknowns->count, bound, 0, NULL, condition);
    return run(solver, Z3_mk_solver(z3), always, deadline);
}

Formula solver_value(const Solver *solver, Formula formula)
{
    Formula value = formula;
    Z3_model_eval(solver->z3, solver->model, formula, true, &value);
    return value;
}
