/* Settles a target's features, and everything in its tables that depends on them. */
#include "runtime/target/subtarget.h"

#include "runtime/ir/layout.h"
#include "runtime/support/bits.h"

#include <fnmatch.h>

enum { LONGEST_ARCHITECTURE = 64 };

bool tables_accept_triple(const TargetTables *tables, const char *triple)
{
    char architecture[LONGEST_ARCHITECTURE] = {0};
    size_t length = strcspn(triple, "-");
    if (length >= sizeof architecture)
        return false;
    memcpy(architecture, triple, length);
    EACH_RECORD(SettingInfo, setting, tables->settings, ALL_ROWS(tables->settings)) {
        if (setting->key == SETTING_TRIPLES && fnmatch(setting->text, architecture, 0) == 0)
            return true;
    }
    return false;
}

/* Turning a feature on turns on what it implies; turning it off turns off what implies it. */
static void set_feature(Subtarget *subtarget, uint32_t feature, bool is_on)
{
    const TargetTables *tables = subtarget->tables;
    subtarget->features[feature] = is_on;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t row = 1; row < tables->features.count; row++) {
            Range implies = tables->features.items[row].implies;
            for (uint32_t i = 0; i < implies.count && subtarget->features[row]; i++) {
                uint32_t implied = list_item(tables, implies, i);
                if (!subtarget->features[implied]) {
                    subtarget->features[is_on ? implied : row] = is_on;
                    changed = true;
                }
            }
        }
    }
}

static void enable_all(Subtarget *subtarget, Range features)
{
    for (uint32_t i = 0; i < features.count; i++)
        set_feature(subtarget, list_item(subtarget->tables, features, i), true);
}

static const CpuInfo *cpu_named(const TargetTables *tables, const char *name)
{
    EACH_RECORD(CpuInfo, cpu, tables->cpus, ALL_ROWS(tables->cpus)) {
        if (name && strcmp(cpu->name, name) == 0)
            return cpu;
    }
    return NULL;
}

static void apply_triple_and_cpu(Subtarget *subtarget, SubtargetRequest request)
{
    const TargetTables *tables = subtarget->tables;
    const char *fallback = "";
    EACH_RECORD(SettingInfo, setting, tables->settings, ALL_ROWS(tables->settings)) {
        if (setting->key == SETTING_DEFAULT_CPU)
            fallback = setting->text;
    }
    EACH_RECORD(TripleInfo, triple, tables->triples, ALL_ROWS(tables->triples)) {
        if (fnmatch(triple->pattern, request.triple, 0) != 0)
            continue;
        enable_all(subtarget, triple->implies);
        fallback = triple->cpu ? triple->cpu : fallback;
    }
    const CpuInfo *cpu = cpu_named(tables, request.cpu);
    cpu = cpu ? cpu : cpu_named(tables, fallback);
    subtarget->cpu = cpu ? cpu->name : fallback;
    if (cpu)
        enable_all(subtarget, cpu->implies);
}

static void apply_mention(Subtarget *subtarget, const char *mention, Location location)
{
    const TargetTables *tables = subtarget->tables;
    for (uint32_t row = 1; row < tables->features.count; row++) {
        if (strcmp(tables->features.items[row].name, mention + 1) == 0) {
            set_feature(subtarget, row, *mention == '+');
            return;
        }
    }
    EACH_RECORD(SettingInfo, setting, tables->settings, ALL_ROWS(tables->settings)) {
        if (setting->key == SETTING_REFUSE && fnmatch(setting->text, mention, 0) == 0)
            diagnostics_fail(subtarget->arena->diagnostics, location,
                             "the target '%s' does not support the feature '%s'", tables->name,
                             mention);
    }
}

static void apply_mentions(Subtarget *subtarget, SubtargetRequest request)
{
    Text mention = {.arena = subtarget->arena};
    for (const char *rest = request.features; rest && *rest; rest += *rest == ',') {
        String item = {.bytes = rest, .length = strcspn(rest, ",")};
        rest += item.length;
        mention.length = 0;
        if (*item.bytes != '+' && *item.bytes != '-')
            text_put_char(&mention, '+');
        text_append(&mention, item);
        apply_mention(subtarget, text_string(&mention).bytes, request.location);
    }
}

static void apply_predicates(Subtarget *subtarget)
{
    const TargetTables *tables = subtarget->tables;
    subtarget->predicates = ARENA_NEW(subtarget->arena, bool, tables->expressions.count);
    for (uint32_t row = 0; row < tables->expressions.count; row++) {
        if (!row || tables->expressions.items[row].is_predicate)
            subtarget->predicates[row] = expression_evaluate(tables, row, subtarget->features);
    }
    for (SettingKey key = 0; key < SETTING_COUNT; key++)
        subtarget->settings[key] = tables->settings.items;
    EACH_RECORD(SettingInfo, setting, tables->settings, ALL_ROWS(tables->settings)) {
        if (subtarget_enables(subtarget, setting->predicate))
            subtarget->settings[setting->key] = setting;
    }
}

static uint64_t *new_set(Subtarget *subtarget, uint32_t size)
{
    return ARENA_NEW(subtarget->arena, uint64_t, words_for_bits(size));
}

static void add_registers(const TargetTables *tables, uint64_t *units, Range registers)
{
    for (uint32_t i = 0; i < registers.count; i++)
        units_add_register(tables, units, list_item(tables, registers, i));
}

static void index_classes(Subtarget *subtarget)
{
    const TargetTables *tables = subtarget->tables;
    subtarget->class_members = ARENA_NEW(subtarget->arena, uint64_t *, tables->classes.count);
    for (uint32_t row = 0; row < tables->classes.count; row++) {
        const ClassInfo *info = &tables->classes.items[row];
        subtarget->class_members[row] = new_set(subtarget, tables->registers.count);
        for (uint32_t i = 0; i < info->registers.count; i++)
            bitset_add(subtarget->class_members[row], list_item(tables, info->registers, i));
        if (info->uncopyable || info->tuple_of || !subtarget_enables(subtarget, info->predicate))
            continue;
        for (uint32_t i = 0; i < info->types.count; i++) {
            TypeRef type = list_item(tables, info->types, i);
            if (!subtarget_home_class(subtarget, type) &&
                subtarget_enables(subtarget, list_item(tables, info->type_predicates, i)))
                map_set(subtarget->arena, &subtarget->home_classes, type, row);
        }
    }
}

static void index_registers(Subtarget *subtarget)
{
    const TargetTables *tables = subtarget->tables;
    subtarget->reserved_units = new_set(subtarget, tables->unit_count);
    for (const SettingInfo *setting = subtarget_next_setting(subtarget, SETTING_RESERVE, NULL);
         setting; setting = subtarget_next_setting(subtarget, SETTING_RESERVE, setting))
        add_registers(tables, subtarget->reserved_units, setting->list);
    subtarget->preserved_units = ARENA_NEW(subtarget->arena, uint64_t *, tables->conventions.count);
    for (uint32_t row = 0; row < tables->conventions.count; row++) {
        subtarget->preserved_units[row] = new_set(subtarget, tables->unit_count);
        add_registers(tables, subtarget->preserved_units[row],
                      tables->conventions.items[row].preserved);
    }
}

static void check_usable(Subtarget *subtarget, Location location)
{
    Diagnostics *diagnostics = subtarget->arena->diagnostics;
    const char *refusal = subtarget_setting(subtarget, SETTING_UNSUPPORTED)->text;
    if (refusal)
        diagnostics_fail(diagnostics, location, "%s", refusal);
    const TypeRef needed[] = {TYPE_I1, subtarget->address_type};
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        if (!subtarget_home_class(subtarget, needed[i]))
            diagnostics_fail(diagnostics, location, "no register class of the target '%s' holds %s",
                             subtarget->tables->name, type_short_name(subtarget->arena, needed[i]));
    }
}

Subtarget *subtarget_create(const TargetTables *tables, SubtargetRequest request, Arena *arena)
{
    Subtarget *subtarget = ARENA_NEW(arena, Subtarget, 1);
    TargetTables *own = arena_copy(arena, tables, sizeof *tables);
    *subtarget = (Subtarget){.tables = own,
                             .arena = arena,
                             .features = ARENA_NEW(arena, uint64_t, tables->features.count)};
    own->enabled_features = subtarget->features;
    apply_triple_and_cpu(subtarget, request);
    apply_mentions(subtarget, request);
    apply_predicates(subtarget);
    index_classes(subtarget);
    index_registers(subtarget);

    TypeTable types = {.arena = arena};
    DataLayout layout = {0};
    layout_parse(&layout, &types, string_of(subtarget_setting(subtarget, SETTING_LAYOUT)->text),
                 request.location);
    subtarget->address_type = layout_address_type(&layout);
    check_usable(subtarget, request.location);

    map_reserve(arena, &subtarget->roots, tables->roots.count);
    EACH_RECORD(RootInfo, root, tables->roots, ALL_ROWS(tables->roots))
        map_add(arena, &subtarget->roots, root_key(root->nonterminal, root->op, root->type),
                root->decision);
    return subtarget;
}

const SettingInfo *subtarget_next_setting(const Subtarget *subtarget, SettingKey key,
                                          const SettingInfo *previous)
{
    const SettingInfo *setting = previous ? previous : subtarget->tables->settings.items;
    while (setting < subtarget->settings[key]) {
        setting++;
        if (setting->key == key && subtarget_enables(subtarget, setting->predicate))
            return setting;
    }
    return NULL;
}

ClassRef subtarget_class_of(const Subtarget *subtarget, Register reg)
{
    const TargetTables *tables = subtarget->tables;
    for (uint32_t row = 1; row < tables->classes.count; row++) {
        if (class_has(subtarget, (ClassRef)row, reg) &&
            subtarget_enables(subtarget, tables->classes.items[row].predicate))
            return (ClassRef)row;
    }
    return NO_CLASS;
}

bool class_has(const Subtarget *subtarget, ClassRef class_ref, Register reg)
{
    return bitset_has(subtarget->class_members[class_ref], reg);
}

bool class_is_within(const Subtarget *subtarget, ClassRef inner, ClassRef outer)
{
    for (size_t i = 0; inner != outer && i < words_for_bits(subtarget->tables->registers.count);
         i++) {
        if (subtarget->class_members[inner][i] & ~subtarget->class_members[outer][i])
            return false;
    }
    return true;
}

TypeRef class_spill_type(const TargetTables *tables, ClassRef class_ref)
{
    TypeRef type = tables->classes.items[class_ref].spill_type;
    return type ? type : class_type(tables, class_ref);
}

TypeRef class_type(const TargetTables *tables, ClassRef class_ref)
{
    return list_item(tables, tables->classes.items[class_ref].types, 0);
}

Register register_part(const TargetTables *tables, Register reg, PartRef part)
{
    if (!part)
        return reg;
    EACH_RECORD(PartInfo, candidate, tables->parts, tables->registers.items[reg].parts) {
        if (candidate->name == part)
            return candidate->reg;
    }
    return NO_REGISTER;
}

bool registers_overlap(const TargetTables *tables, Register first, Register second)
{
    Range units = tables->registers.items[first].units;
    for (uint32_t i = 0; i < units.count; i++) {
        if (list_contains(tables, tables->registers.items[second].units,
                          list_item(tables, units, i)))
            return true;
    }
    return false;
}

void units_add_register(const TargetTables *tables, uint64_t *units, Register reg)
{
    Range own = tables->registers.items[reg].units;
    for (uint32_t i = 0; i < own.count; i++)
        bitset_add(units, list_item(tables, own, i));
}

static uint32_t count_units_in(const TargetTables *tables, const uint64_t *units, Register reg)
{
    Range own = tables->registers.items[reg].units;
    uint32_t count = 0;
    for (uint32_t i = 0; i < own.count; i++)
        count += bitset_has(units, list_item(tables, own, i));
    return count;
}

bool units_touch_register(const TargetTables *tables, const uint64_t *units, Register reg)
{
    return count_units_in(tables, units, reg) != 0;
}

bool units_cover_register(const TargetTables *tables, const uint64_t *units, Register reg)
{
    return count_units_in(tables, units, reg) == tables->registers.items[reg].units.count;
}
