/* Checks features, CPUs, triples, the `target` block, and the settings of every block. */
#include "runtime/ir/layout.h"
#include "tdesc/checker.h"

static const struct {
    const char *block;
    const char *keyword;
    SettingKind kind;
} settings[SETTING_COUNT] = {
#define SETTING(key, block, keyword, kind) [SETTING_##key] = {block, keyword, SETTING_KIND_##kind},
#include "runtime/target/settings.def"
};

static void add_texts(Checker *checker, const Statement *statement, SettingInfo setting)
{
    TermArray items = statement_items(checker, statement);
    for (uint32_t i = 0; i < items.count; i++) {
        setting.text = expect_text(checker, items.items[i]);
        (void)ADD_ROW(checker, settings, setting);
    }
}

static void take_numbered_registers(Checker *checker, const Statement *statement,
                                    SettingInfo *setting)
{
    expect_arguments(checker, statement, 2, UINT32_MAX);
    setting->number = expect_number(checker, statement->arguments.items[0], 0, UINT16_MAX);
    Statement rest = *statement;
    rest.arguments.items++;
    rest.arguments.count--;
    setting->list = expect_declared_list(checker, NAMES_OF_REGISTERS, &rest);
}

static void add_setting(Checker *checker, const Statement *statement, SettingKey key)
{
    SettingInfo setting = {.key = (uint16_t)key, .predicate = check_predicate(checker, statement)};
    switch (settings[key].kind) {
    case SETTING_KIND_FLAG:
        expect_arguments(checker, statement, 0, 0);
        setting.number = 1;
        break;
    case SETTING_KIND_NUMBER:
        setting.number =
            expect_number(checker, expect_one_argument(checker, statement), 0, INT32_MAX);
        break;
    case SETTING_KIND_REGISTER:
        setting.number =
            expect_declared(checker, NAMES_OF_REGISTERS, expect_one_argument(checker, statement));
        break;
    case SETTING_KIND_CLASS:
        setting.number =
            expect_declared(checker, NAMES_OF_CLASSES, expect_one_argument(checker, statement));
        break;
    case SETTING_KIND_TEXT:
        setting.text = expect_text(checker, expect_one_argument(checker, statement));
        break;
    case SETTING_KIND_TEXTS:
        add_texts(checker, statement, setting);
        return;
    case SETTING_KIND_REGISTERS:
        setting.list = expect_declared_list(checker, NAMES_OF_REGISTERS, statement);
        break;
    case SETTING_KIND_NUMBERED:
        take_numbered_registers(checker, statement, &setting);
        break;
    case SETTING_KIND_TYPES:
        setting.list = expect_type_list(checker, statement);
        break;
    case SETTING_KIND_INSTRUCTIONS:
        setting.list = expect_instructions(checker, statement);
        break;
    }
    (void)ADD_ROW(checker, settings, setting);
}

bool check_setting(Checker *checker, const char *block, const Statement *statement)
{
    for (SettingKey key = 0; key < SETTING_COUNT; key++) {
        if (strcmp(settings[key].block, block) != 0 ||
            !statement_is(statement, settings[key].keyword))
            continue;
        if (statement->has_body)
            CHECK_FAIL(checker, statement, "'%s' takes no block", statement->keyword);
        add_setting(checker, statement, key);
        return true;
    }
    return false;
}

void check_reservation(Checker *checker, const Statement *statement)
{
    check_setting(checker, "", statement);
}

void check_feature(Checker *checker, const Statement *statement)
{
    expect_arguments(checker, statement, 1, 2);
    expect_no_conditions(checker, statement);
    FeatureInfo feature = {.name = expect_text(checker, ARRAY_LAST(&statement->arguments))};
    checker_declare(checker, NAMES_OF_FEATURES, statement->arguments.items[0],
                    ADD_ROW(checker, features, feature));
}

/* The features of every `implies` in the block; with `cpu`, the block may also name a CPU. */
static Range check_implications(Checker *checker, const Statement *statement, const char **cpu)
{
    expect_no_conditions(checker, statement);
    IndexArray features = {0};
    ARRAY_EACH(Statement *, item, &statement->body) {
        const Statement *inner = *item;
        expect_no_conditions(checker, inner);
        if (cpu && statement_is(inner, "cpu")) {
            *cpu = expect_text(checker, expect_one_argument(checker, inner));
            continue;
        }
        if (!statement_is(inner, "implies"))
            fail_unknown_statement(checker, inner, statement->keyword);
        TermArray names = statement_items(checker, inner);
        for (uint32_t i = 0; i < names.count; i++)
            ARRAY_PUSH(checker->scratch, &features,
                       expect_declared(checker, NAMES_OF_FEATURES, names.items[i]));
    }
    return description_add_list(checker->description, features.items, features.count);
}

void check_feature_implications(Checker *checker, const Statement *statement)
{
    uint32_t row = expect_declared(checker, NAMES_OF_FEATURES, statement->arguments.items[0]);
    checker->rows->features.items[row].implies = check_implications(checker, statement, NULL);
}

void check_cpu(Checker *checker, const Statement *statement)
{
    expect_arguments(checker, statement, 1, UINT32_MAX);
    CpuInfo cpu = {.implies = check_implications(checker, statement, NULL)};
    TermArray names = statement_items(checker, statement);
    for (uint32_t i = 0; i < names.count; i++) {
        cpu.name = expect_text(checker, names.items[i]);
        (void)ADD_ROW(checker, cpus, cpu);
    }
}

void check_triple(Checker *checker, const Statement *statement)
{
    expect_arguments(checker, statement, 1, UINT32_MAX);
    TripleInfo triple = {0};
    triple.implies = check_implications(checker, statement, &triple.cpu);
    TermArray patterns = statement_items(checker, statement);
    for (uint32_t i = 0; i < patterns.count; i++) {
        triple.pattern = expect_text(checker, patterns.items[i]);
        (void)ADD_ROW(checker, triples, triple);
    }
}

static void take_layout(Checker *checker, const Statement *statement)
{
    const Term *text = statement->arguments.items[0];
    TypeTable types = {.arena = checker->scratch};
    DataLayout layout = {0};
    layout_parse(&layout, &types, string_of(text->text), text->location);
    checker->address_type = layout_address_type(&layout);

    const Term *name = term_text(checker->scratch, TERM_NAME, text->location, FEATURE_POINTER64);
    uint32_t feature = checker_find(checker, NAMES_OF_FEATURES, name);
    if (feature && checker->address_type == TYPE_I64) {
        TripleInfo every = {.pattern = "*",
                            .implies = description_add_list(checker->description, &feature, 1)};
        (void)ADD_ROW(checker, triples, every);
    }
}

static void expect_setting(Checker *checker, const Statement *target, SettingKey key)
{
    ARRAY_EACH(SettingInfo, setting, &checker->rows->settings) {
        if (setting->key == key && setting->text && !setting->predicate)
            return;
    }
    CHECK_FAIL(checker, target, "a target needs '%s'", settings[key].keyword);
}

static bool is_identifier(const char *name)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return *name && !name[strspn(name, letters)];
}

/* A later `target` renames it and adds to it, so one description can extend another. */
void check_target(Checker *checker, const Statement *statement)
{
    const Term *name = expect_one_argument(checker, statement);
    checker->description->name = expect_text(checker, name);
    if (!is_identifier(name->text))
        CHECK_FAIL(checker, name, "a target's name is made of letters, digits and '_'");
    expect_no_conditions(checker, statement);
    ARRAY_EACH(Statement *, item, &statement->body) {
        const Statement *inner = *item;
        if (!check_setting(checker, "target", inner))
            fail_unknown_statement(checker, inner, "target");
        if (statement_is(inner, "layout")) {
            expect_no_conditions(checker, inner);
            take_layout(checker, inner);
        } else if (statement_is(inner, "instruction_size")) {
            expect_no_conditions(checker, inner);
            checker->instruction_size =
                (uint16_t)expect_number(checker, inner->arguments.items[0], 1, UINT8_MAX);
        }
    }
    expect_setting(checker, statement, SETTING_TRIPLES);
    expect_setting(checker, statement, SETTING_LAYOUT);
}
