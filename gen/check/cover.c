/* The matcher's dynamic programme, run on a pattern in place of a program. The pattern's variables
 * stand for anything, so a rival may only take them as they are. */
#include "gen/check/cover.h"

#include "runtime/support/bits.h"

typedef struct Covering {
    CoverFinder *finder;
    const TargetTables *tables;
    const RuleInfo *rule;
    const PatternStep *steps;
    bool optimise_size;
    Arena *scratch;
    uint8_t ends[PATTERN_SIZE_LIMIT]; /* of each step's subtree */
    ARRAY(Cover) covers;
    Map covers_by_goal; /* 1 + an index */
} Covering;

/* A rival, with the step of the pattern that each of its own stands at. */
typedef struct Placing {
    const RuleInfo *rule;
    const PatternStep *steps;
    uint8_t places[PATTERN_SIZE_LIMIT];
    const PatternStep *bound[OPERAND_LIMIT];
} Placing;

static Cover cover_step(Covering *covering, uint32_t place, uint32_t nonterminal);

static uint64_t key_of(const PatternStep *root, uint32_t nonterminal)
{
    return root_key(nonterminal, root->op,
                    opcode_has_row(root->op) ? (TypeRef)root->value
                                             : root[opcode_is_store(root->op)].type);
}

CoverFinder cover_finder_create(const TargetTables *tables, Arena *arena)
{
    CoverFinder finder = {.implications = {.tables = tables, .arena = arena},
                          .next_rules = ARENA_NEW(arena, uint32_t, tables->rules.count)};
    for (uint32_t row = tables->rules.count - 1; row; row--) {
        const RuleInfo *rule = &tables->rules.items[row];
        const PatternStep *root = &tables->pattern_steps.items[rule->pattern.first];
        if (rule->makes_constants || (root->kind == PATTERN_REGISTER && !rule->nonterminal))
            continue;
        uint64_t key = key_of(root, rule->nonterminal);
        finder.next_rules[row] = map_get(&finder.first_rules, key);
        map_set(arena, &finder.first_rules, key, row);
    }
    return finder;
}

static bool fits(const Placing *placing, const PatternStep *own, const PatternStep *given)
{
    if (own->kind == PATTERN_REPEAT) {
        const PatternStep *first = placing->bound[own->variable];
        return given->kind == PATTERN_REPEAT && first->kind > PATTERN_CONSTANT &&
               first->variable == given->variable;
    }
    if (given->kind == PATTERN_REPEAT || given->type != own->type)
        return false;
    switch (own->kind) {
    case PATTERN_REGISTER:
        return own->takes_slot || !given->takes_slot;
    case PATTERN_NONTERMINAL:
        return true;
    case PATTERN_IMMEDIATE:
        return given->op == OP_CONSTANT;
    default:
        return given->kind == own->kind && given->op == own->op && given->arity == own->arity &&
               given->value == own->value &&
               (!own->detail_type || given->detail_type == own->detail_type);
    }
}

static bool place_rival(const Covering *covering, Placing *placing, uint32_t place)
{
    for (uint32_t i = 0; i < placing->rule->pattern.count; i++) {
        const PatternStep *own = &placing->steps[i];
        if (!fits(placing, own, &covering->steps[place]))
            return false;
        if (own->kind > PATTERN_CONSTANT && own->kind != PATTERN_REPEAT)
            placing->bound[own->variable] = &covering->steps[place];
        placing->places[i] = (uint8_t)place;
        place = own->kind == PATTERN_OPERATION ? place + 1 : covering->ends[place];
    }
    return true;
}

static Weight weigh_rival(Covering *covering, const RuleInfo *rival, uint32_t place)
{
    Implications *implications = &covering->finder->implications;
    const RuleInfo *rule = covering->rule;
    Placing placing = {.rule = rival,
                       .steps = &covering->tables->pattern_steps.items[rival->pattern.first]};
    if (rival->actions.first == rule->actions.first || (rival->is_aligned && !rule->is_aligned) ||
        !place_rival(covering, &placing, place) ||
        !predicate_implies(implications, rule->predicate, rival->predicate) ||
        !condition_implies(implications, rule->condition, rival->condition, placing.bound))
        return NO_COVER;
    Weight weight = rule_weight(rival, covering->optimise_size);
    for (uint32_t i = 0; i < rival->pattern.count && weight < NO_COVER; i++) {
        const PatternStep *own = &placing.steps[i];
        const PatternStep *given = &covering->steps[placing.places[i]];
        bool is_as_given = given->kind == own->kind && given->nonterminal == own->nonterminal;
        if ((own->kind == PATTERN_REGISTER || own->kind == PATTERN_NONTERMINAL) && !is_as_given)
            weight += cover_step(covering, placing.places[i], own->nonterminal).weight;
    }
    return MINIMUM(weight, NO_COVER);
}

static void try_rivals(Covering *covering, uint64_t key, uint32_t place, Cover *best)
{
    const CoverFinder *finder = covering->finder;
    for (uint32_t row = map_get(&finder->first_rules, key); row; row = finder->next_rules[row]) {
        const RuleInfo *rival = &covering->tables->rules.items[row];
        Weight own = rule_weight(rival, covering->optimise_size);
        if (own >= best->weight || own > rule_weight(covering->rule, covering->optimise_size))
            continue;
        Weight weight = weigh_rival(covering, rival, place);
        if (weight < best->weight)
            *best = (Cover){weight, row};
    }
}

/* Its entry meanwhile says that there is none, which cuts any cycle of rules. */
static Cover cover_step(Covering *covering, uint32_t place, uint32_t nonterminal)
{
    uint64_t goal = (uint64_t)nonterminal << 32 | place;
    uint32_t known = map_get(&covering->covers_by_goal, goal);
    if (known)
        return covering->covers.items[known - 1];
    Cover best = {.weight = NO_COVER};
    uint32_t index = covering->covers.count;
    ARRAY_PUSH(covering->scratch, &covering->covers, best);
    map_set(covering->scratch, &covering->covers_by_goal, goal, index + 1);
    const PatternStep *step = &covering->steps[place];
    try_rivals(covering, key_of(step, nonterminal), place, &best);
    if (step->op && step->type && opcode_result_count(step->op) == 1)
        try_rivals(covering, root_key(nonterminal, OP_NONE, step->type), place, &best);
    return covering->covers.items[index] = best;
}

Cover find_rival_cover(CoverFinder *finder, uint32_t row, bool optimise_size, Arena *scratch)
{
    const TargetTables *tables = finder->implications.tables;
    const RuleInfo *rule = &tables->rules.items[row];
    Covering covering = {.finder = finder,
                         .tables = tables,
                         .rule = rule,
                         .steps = &tables->pattern_steps.items[rule->pattern.first],
                         .optimise_size = optimise_size,
                         .scratch = scratch};
    for (uint32_t i = rule->pattern.count; i--;) {
        uint8_t end = (uint8_t)(i + 1);
        for (uint32_t operand = 0; operand < covering.steps[i].arity; operand++)
            end = covering.ends[end];
        covering.ends[i] = end;
    }
    return cover_step(&covering, 0, rule->nonterminal);
}
