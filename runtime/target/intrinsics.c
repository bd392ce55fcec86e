/* Finds the description's account of an intrinsic, by its name and signature. */
#include "runtime/ir/module.h"
#include "runtime/target/expression.h"
#include "runtime/target/subtarget.h"

/* Whether the text starts as a mangled type does. A word such as `b32` or `s1` is part of a name.
 */
static bool starts_with_type(String text)
{
    static const char *const prefixes[] = {"i", "f", "bf", "p", "v", "nxv"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t length = strlen(prefixes[i]);
        if (text.length > length && string_starts_with(text, prefixes[i]) &&
            text.bytes[length] >= '0' && text.bytes[length] <= '9')
            return true;
    }
    return false;
}

/* Whether nothing follows `base` but types, or anything at all in place of its final `*`. */
static bool has_base_name(String name, const char *base)
{
    size_t at = strlen(base);
    if (at && base[at - 1] == '*')
        return name.length >= at - 1 && memcmp(name.bytes, base, at - 1) == 0;
    if (!string_starts_with(name, base) || (at < name.length && name.bytes[at] != '.'))
        return false;
    for (; at < name.length; at++) {
        String rest = {.bytes = name.bytes + at + 1, .length = name.length - at - 1};
        if (name.bytes[at] == '.' && !starts_with_type(rest))
            return false;
    }
    return true;
}

TypeRef intrinsic_result_type(const TargetTables *tables, const IntrinsicInfo *info, uint32_t index)
{
    return info->result_types.count ? list_item(tables, info->result_types, index) : info->type;
}

static bool yields(const TargetTables *tables, const IntrinsicInfo *info, const TypeTable *types,
                   TypeRef result)
{
    if (!type_is_aggregate(result))
        return info->result_count == 1 && info->type == result;
    bool same = info->result_count > 1 && type_member_count(types, result) == info->result_count;
    for (uint32_t i = 0; same && i < info->result_count; i++)
        same = type_member(types, result, i) == intrinsic_result_type(tables, info, i);
    return same;
}

static bool takes(const TargetTables *tables, const IntrinsicInfo *info, const Function *function,
                  const ValueRef *arguments, uint32_t count)
{
    bool same = info->operand_types.count == count;
    for (uint32_t i = 0; same && i < count; i++)
        same = list_item(tables, info->operand_types, i) ==
               value_type(function, value_resolve(function, arguments[i]));
    return same;
}

typedef struct NamedRows {
    String name;
    IndexArray rows;
} NamedRows;

struct IntrinsicIndex {
    ARRAY(NamedRows) names;
    Map by_hash; /* 1 + an index in `names` */
};

/* The enabled intrinsics that a call of that name may be. Each name is sought only once. */
static const IndexArray *rows_named(Subtarget *subtarget, String name)
{
    Arena *arena = subtarget->arena;
    if (!subtarget->intrinsics)
        subtarget->intrinsics = ARENA_NEW(arena, struct IntrinsicIndex, 1);
    struct IntrinsicIndex *index = subtarget->intrinsics;
    uint64_t hash = hash_bytes(name.bytes, name.length);
    MapSearch search = map_search(&index->by_hash, hash);
    for (uint32_t found; (found = map_next(&search));) {
        if (string_equals(index->names.items[found - 1].name, name))
            return &index->names.items[found - 1].rows;
    }
    const TargetTables *tables = subtarget->tables;
    NamedRows named = {.name = {arena_copy(arena, name.bytes, name.length), name.length}};
    for (uint32_t row = 1; row < tables->intrinsics.count; row++) {
        const IntrinsicInfo *info = &tables->intrinsics.items[row];
        if (subtarget_enables(subtarget, info->predicate) && has_base_name(name, info->name))
            ARRAY_PUSH(arena, &named.rows, row);
    }
    ARRAY_PUSH(arena, &index->names, named);
    map_add(arena, &index->by_hash, hash, index->names.count);
    return &ARRAY_LAST(&index->names).rows;
}

/* The longest name wins, and then an expansion that applies. */
static const IntrinsicInfo *find(Subtarget *subtarget, const Function *function, String name,
                                 TypeRef result, const ValueRef *arguments, uint32_t count)
{
    const TargetTables *tables = subtarget->tables;
    const IntrinsicInfo *best = NULL;
    const IndexArray *rows = rows_named(subtarget, name);
    ARRAY_EACH(const uint32_t, row, rows) {
        const IntrinsicInfo *info = &tables->intrinsics.items[*row];
        if (!yields(tables, info, &function->module->types, result) ||
            !takes(tables, info, function, arguments, count))
            continue;
        if (!best || strlen(info->name) + !!info->expression > strlen(best->name))
            best = info;
    }
    return best;
}

/* Recursion is as deep as a pattern is large. */
static bool has_enabled_rule(const Subtarget *subtarget, uint32_t decision)
{
    const TargetTables *tables = subtarget->tables;
    for (; decision; decision = tables->decisions.items[decision].otherwise) {
        const DecisionInfo *info = &tables->decisions.items[decision];
        for (uint32_t i = 0; i < info->rules.count; i++) {
            const RuleInfo *rule = &tables->rules.items[list_item(tables, info->rules, i)];
            if (subtarget_enables(subtarget, rule->predicate))
                return true;
        }
        EACH_RECORD(DecisionEdge, edge, tables->edges, info->edges) {
            if (has_enabled_rule(subtarget, edge->decision))
                return true;
        }
    }
    return false;
}

bool target_offers(const Subtarget *subtarget, const char *name)
{
    const TargetTables *tables = subtarget->tables;
    EACH_RECORD(IntrinsicInfo, info, tables->intrinsics, ALL_ROWS(tables->intrinsics)) {
        if (info->name[0] != name[0] || strcmp(info->name, name) != 0)
            continue;
        uint64_t key = root_key(0, OP_INTRINSIC, (TypeRef)(info - tables->intrinsics.items));
        if (info->expression ? subtarget_enables(subtarget, info->predicate)
                             : has_enabled_rule(subtarget, map_get(&subtarget->roots, key)))
            return true;
    }
    return false;
}

ValueRef target_build_intrinsic(Subtarget *subtarget, Builder *builder, String name, TypeRef result,
                                const ValueRef *arguments, uint32_t count)
{
    const TargetTables *tables = subtarget->tables;
    const IntrinsicInfo *info = find(subtarget, builder->function, name, result, arguments, count);
    if (!info)
        return NO_VALUE;
    if (!info->expression) {
        ValueRef value = build_node(builder, info->has_effect ? OP_INTRINSIC_EFFECT : OP_INTRINSIC,
                                    result, arguments, count);
        node_at(builder->function, value)->index = (uint32_t)(info - tables->intrinsics.items);
        return value;
    }
    Range range = tables->expressions.items[info->expression].steps;
    const ExpressionStep *steps = &tables->expression_steps.items[range.first];
    ValueRef values[EXPRESSION_SIZE_LIMIT];
    expression_build(builder, steps, range.count, arguments, NULL, values);
    for (uint32_t i = 0; i < range.count; i++) {
        if (steps[i].op == OP_INTRINSIC && tables->intrinsics.items[steps[i].value].has_effect)
            node_at(builder->function, values[i])->op = OP_INTRINSIC_EFFECT;
    }
    return values[range.count - 1];
}
