/* As in llc, an option overrides the module, a function's own processor overrides -mcpu, and
 * -mattr is applied after a function's own features. */
#include "passes/pipeline/targeting.h"

#include "runtime/ir/printer.h"
#include "runtime/ir/reader.h"

static const TargetTables *candidate_accepting(const Targeting *targeting, const char *triple)
{
    const TargetTables *const *candidate = targeting->candidates;
    while (*candidate && !tables_accept_triple(*candidate, triple))
        candidate++;
    return *candidate;
}

/* The target's first architecture, less any wildcard. */
static const char *usual_architecture(const TargetTables *tables, Arena *arena)
{
    EACH_RECORD(SettingInfo, setting, tables->settings, ALL_ROWS(tables->settings))
        if (setting->key == SETTING_TRIPLES)
            return string_copy(arena, (String){setting->text, strcspn(setting->text, "*")});
    return tables->name;
}

/* -march may name a target, which leaves a triple of that target as it is. */
static const char *apply_architecture(const Targeting *targeting, const char *triple,
                                      const char *architecture)
{
    Arena *arena = &targeting->module->arena;
    for (const TargetTables *const *candidate = targeting->candidates; *candidate; candidate++) {
        if (strcmp((*candidate)->name, architecture) != 0)
            continue;
        if (tables_accept_triple(*candidate, triple))
            return triple;
        architecture = usual_architecture(*candidate, arena);
        break;
    }
    return string_format(arena, "%s%s", architecture, triple + strcspn(triple, "-"));
}

static void choose_target(Targeting *targeting)
{
    Module *module = targeting->module;
    const char *triple = targeting->options->values[OPTION_TRIPLE];
    const char *architecture = targeting->options->values[OPTION_ARCHITECTURE];
    if (!triple)
        triple = module_string(module, module->triple);
    if (!*triple && !architecture && targeting->candidates[0] && !targeting->candidates[1])
        architecture = targeting->candidates[0]->name;
    targeting->triple = architecture ? apply_architecture(targeting, triple, architecture) : triple;
    targeting->tables = candidate_accepting(targeting, targeting->triple);
}

static Location triple_location(const Targeting *targeting)
{
    const Options *options = targeting->options;
    bool is_overridden = options->values[OPTION_TRIPLE] || options->values[OPTION_ARCHITECTURE];
    return is_overridden ? NO_LOCATION : targeting->module->triple_location;
}

static _Noreturn void fail_without_target(const Targeting *targeting)
{
    Module *module = targeting->module;
    Text names = {.arena = &module->arena};
    for (const TargetTables *const *candidate = targeting->candidates; *candidate; candidate++)
        text_format(&names, "%s%s", names.length ? ", " : "", (*candidate)->name);
    if (!*targeting->triple)
        diagnostics_fail(module->diagnostics, NO_LOCATION,
                         "the module has no target triple; give -mtriple or -march (targets: %s)",
                         text_string(&names).bytes);
    diagnostics_fail(module->diagnostics, triple_location(targeting),
                     "no target accepts the triple '%s' (targets: %s)", targeting->triple,
                     text_string(&names).bytes);
}

static void require_target(const Targeting *targeting)
{
    static const char *const other_formats[] = {"-apple", "-darwin", "-macho", "-windows",
                                                "-win32", "-mingw",  "-coff",  "-uefi"};
    if (!targeting->tables)
        fail_without_target(targeting);
    for (size_t i = 0; i < COUNT_OF(other_formats); i++) {
        if (strstr(targeting->triple, other_formats[i]))
            diagnostics_fail(targeting->module->diagnostics, triple_location(targeting),
                             "the triple '%s' needs Mach-O or COFF, and isel writes only ELF",
                             targeting->triple);
    }
}

/* What the options say, to follow a function's own features. */
static void put_option_features(const Targeting *targeting, Text *features)
{
    const Options *options = targeting->options;
    text_put(features, module_string(targeting->module, targeting->module->flag_features));
    if (targeting->module->is_position_independent)
        text_put(features, ",+" FEATURE_PIC);
    if (option_is(options, OPTION_FLOAT_ABI, "hard"))
        text_put(features, ",+" FEATURE_HARD_FLOAT_ABI);
    if (option_is(options, OPTION_FLOAT_ABI, "soft"))
        text_put(features, ",-" FEATURE_HARD_FLOAT_ABI);
    if (options->values[OPTION_FEATURES])
        text_format(features, ",%s", options->values[OPTION_FEATURES]);
}

static Subtarget *create_subtarget(Targeting *targeting, SubtargetRequest request,
                                   bool uses_soft_float)
{
    Arena *arena = &targeting->module->arena;
    Text features = {.arena = arena};
    text_put(&features, request.features ? request.features : "");
    if (uses_soft_float)
        text_put(&features, ",+" FEATURE_SOFT_FLOAT);
    put_option_features(targeting, &features);

    request.triple = targeting->triple;
    request.features = text_string(&features).bytes;
    request.features += strspn(request.features, ",");
    if (!request.cpu || !*request.cpu)
        request.cpu = targeting->options->values[OPTION_CPU];
    return subtarget_create(targeting->tables, request, arena);
}

static Subtarget *create_module_subtarget(Targeting *targeting)
{
    return create_subtarget(targeting, (SubtargetRequest){.location = triple_location(targeting)},
                            false);
}

/* The module then states it, so that what isel-opt prints means the same to every reader. */
static const char *default_layout(void *argument, Module *module)
{
    Targeting *targeting = argument;
    choose_target(targeting);
    if (!targeting->tables)
        return NULL;
    const char *text = subtarget_setting(create_module_subtarget(targeting), SETTING_LAYOUT)->text;
    module->layout_text = module_name(module, text ? text : "");
    return text;
}

static void apply_relocation_model(Targeting *targeting)
{
    if (targeting->options->values[OPTION_RELOCATION_MODEL])
        targeting->module->is_position_independent =
            option_is(targeting->options, OPTION_RELOCATION_MODEL, "pic");
}

void targeting_read_module(Targeting *targeting, Source source)
{
    module_read(targeting->module, source, default_layout, targeting);
    choose_target(targeting);
    apply_relocation_model(targeting);
}

void targeting_read_outline(Targeting *targeting, Reader *reader, bool may_postpone)
{
    reader_read_module(reader, may_postpone, default_layout, targeting);
    choose_target(targeting);
    apply_relocation_model(targeting);
}

void targeting_start_module(Targeting *targeting)
{
    Module *module = targeting->module;
    choose_target(targeting);
    require_target(targeting);
    apply_relocation_model(targeting);
    targeting->module_subtarget = create_module_subtarget(targeting);
    const char *layout = subtarget_setting(targeting->module_subtarget, SETTING_LAYOUT)->text;
    layout_parse(&module->layout, &module->types, string_of(layout ? layout : ""), NO_LOCATION);
}

/* Only those that shape C's structures: clang's versions disagree on i128, for one. */
static void check_alignments(const Targeting *targeting, const DataLayout *expected)
{
    static const TypeRef types[] = {TYPE_I8,  TYPE_I16, TYPE_I32,    TYPE_I64,
                                    TYPE_F32, TYPE_F64, TYPE_POINTER};
    Module *module = targeting->module;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        uint32_t stated = layout_alignment(&module->layout, types[i]);
        if (stated != layout_alignment(expected, types[i]))
            diagnostics_fail(module->diagnostics, module->layout_location,
                             "this data layout aligns %s to %u bytes, but %s aligns it to %u",
                             type_text(module, types[i], &module->arena), stated, targeting->triple,
                             layout_alignment(expected, types[i]));
    }
}

static void check_layout(const Targeting *targeting, const Subtarget *subtarget)
{
    Module *module = targeting->module;
    const char *text = subtarget_setting(subtarget, SETTING_LAYOUT)->text;
    TypeTable types = {.arena = &module->arena};
    DataLayout expected;
    layout_parse(&expected, &types, string_of(text ? text : ""), NO_LOCATION);
    if (module->layout.pointer_width != expected.pointer_width)
        diagnostics_fail(module->diagnostics, module->layout_location,
                         "this data layout has %u-bit pointers, but %s has %u-bit ones",
                         module->layout.pointer_width, targeting->triple, expected.pointer_width);
    if (module->layout.is_big_endian != expected.is_big_endian)
        diagnostics_fail(module->diagnostics, module->layout_location,
                         "this data layout is %s-endian, but %s is not",
                         module->layout.is_big_endian ? "big" : "little", targeting->triple);
    check_alignments(targeting, &expected);
}

Subtarget *targeting_for_module(Targeting *targeting)
{
    if (targeting->module_subtarget)
        return targeting->module_subtarget;
    require_target(targeting);
    targeting->module_subtarget = create_module_subtarget(targeting);
    check_layout(targeting, targeting->module_subtarget);
    return targeting->module_subtarget;
}

Subtarget *targeting_for_function(Targeting *targeting, const Symbol *function)
{
    Module *module = targeting->module;
    const Attributes *attributes = &function->signature.function;
    SubtargetRequest request = {.cpu = attributes_find(module, attributes, "target-cpu"),
                                .features = attributes_find(module, attributes, "target-features"),
                                .location = function->location};
    const char *soft_float = attributes_find(module, attributes, "use-soft-float");
    bool uses_soft_float = soft_float && strcmp(soft_float, "true") == 0;

    uint64_t key = (uint64_t)module_name(module, request.cpu ? request.cpu : "") << 33 |
                   (uint64_t)module_name(module, request.features ? request.features : "") << 1 |
                   uses_soft_float;
    Subtarget *module_subtarget = targeting_for_module(targeting);
    if (!key)
        return module_subtarget;
    if (!map_get(&targeting->subtargets_by_request, key)) {
        ARRAY_PUSH(&module->arena, &targeting->subtargets,
                   create_subtarget(targeting, request, uses_soft_float));
        map_add(&module->arena, &targeting->subtargets_by_request, key,
                targeting->subtargets.count);
    }
    return targeting->subtargets.items[map_get(&targeting->subtargets_by_request, key) - 1];
}
