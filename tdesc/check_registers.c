/* Checks registers and classes, and works out which registers overlap. */
#include "runtime/support/bits.h"
#include "tdesc/checker.h"

enum { PART_LIMIT = 256, NESTED_PARTS_MOST = 4 };

typedef ARRAY(PartInfo) PartArray;

static uint32_t count_named(const PartArray *parts, PartRef name)
{
    uint32_t count = 0;
    ARRAY_EACH(PartInfo, part, parts)
        count += part->name == name;
    return count;
}

static PartRef part_named(Checker *checker, const Term *name)
{
    if (!checker_find(checker, NAMES_OF_PARTS, name)) {
        PartNameInfo row = {.name = expect_text(checker, name)};
        checker_declare(checker, NAMES_OF_PARTS, name, ADD_ROW(checker, part_names, row));
    }
    return (PartRef)checker_find(checker, NAMES_OF_PARTS, name);
}

static void check_part(Checker *checker, const Term *term, PartArray *parts)
{
    if (term->kind != TERM_BIND)
        CHECK_FAIL(checker, term, "a part is written 'NAME: REGISTER'");
    const Term *name = term->items[0];
    PartInfo part = {.name = part_named(checker, name),
                     .reg = (uint16_t)expect_declared(checker, NAMES_OF_REGISTERS, term->items[1])};
    if (count_named(parts, part.name))
        CHECK_FAIL(checker, name, "the register already has a part '%s'", name->text);
    if (parts->count == PART_LIMIT)
        CHECK_FAIL(checker, name, "a register may have at most %d parts", PART_LIMIT);
    ARRAY_PUSH(checker->scratch, parts, part);
}

/* Names the halves of a part that has two, so that a machine operand can refer to it. */
static void add_nested_parts(Checker *checker, const PartInfo *outer, Location location)
{
    const TableRows *rows = checker->rows;
    const RegisterInfo *reg = &rows->registers.items[outer->reg];
    for (uint32_t i = 0; reg->own_part_count == 2 && i < 2; i++) {
        PartInfo nested = rows->parts.items[reg->parts.first + i];
        const char *name =
            string_format(checker->arena, "%s.%s", rows->part_names.items[outer->name].name,
                          rows->part_names.items[nested.name].name);
        nested.name = part_named(checker, term_text(checker->arena, TERM_NAME, location, name));
        (void)ADD_ROW(checker, parts, nested);
    }
}

static Range add_parts(Checker *checker, const PartArray *own, Location location)
{
    TableRows *rows = checker->rows;
    Range range = {.first = rows->parts.count};
    PartArray inherited = {0};
    ARRAY_EACH(PartInfo, part, own) {
        (void)ADD_ROW(checker, parts, *part);
        EACH_RECORD(PartInfo, inner, rows->parts, rows->registers.items[part->reg].parts) {
            if (inherited.count < PART_LIMIT)
                ARRAY_PUSH(checker->scratch, &inherited, *inner);
        }
    }
    ARRAY_EACH(PartInfo, part, &inherited) {
        if (count_named(&inherited, part->name) == 1 && !count_named(own, part->name))
            (void)ADD_ROW(checker, parts, *part);
    }
    ARRAY_EACH(PartInfo, part, own) {
        if (own->count <= NESTED_PARTS_MOST)
            add_nested_parts(checker, part, location);
    }
    range.count = rows->parts.count - range.first;
    return range;
}

void check_register(Checker *checker, const Statement *statement)
{
    expect_arguments(checker, statement, 1, 2);
    expect_no_conditions(checker, statement);
    PartArray parts = {0};
    ARRAY_EACH(Statement *, inner, &statement->body) {
        if (!statement_is(*inner, "part"))
            fail_unknown_statement(checker, *inner, "register");
        expect_no_conditions(checker, *inner);
        TermArray items = statement_items(checker, *inner);
        for (uint32_t i = 0; i < items.count; i++)
            check_part(checker, items.items[i], &parts);
    }

    RegisterInfo reg = {.name = expect_text(checker, ARRAY_LAST(&statement->arguments)),
                        .parts = add_parts(checker, &parts, statement->location),
                        .own_part_count = (uint16_t)parts.count};
    checker_declare(checker, NAMES_OF_REGISTERS, statement->arguments.items[0],
                    ADD_ROW(checker, registers, reg));
}

/* Only the first type, as which the class is spilled, must be there whenever the class is. */
static void check_class_types(Checker *checker, const Statement *statement, ClassInfo *info)
{
    IndexArray types = {0};
    IndexArray predicates = {0};
    ARRAY_EACH(Statement *, inner, &statement->body) {
        if (!statement_is(*inner, "types"))
            continue;
        if (!types.count)
            expect_same_conditions(checker, *inner, statement);
        uint32_t predicate = check_predicate(checker, *inner);
        TermArray items = statement_items(checker, *inner);
        for (uint32_t i = 0; i < items.count; i++) {
            ARRAY_PUSH(checker->scratch, &types, expect_type(checker, items.items[i]));
            ARRAY_PUSH(checker->scratch, &predicates, predicate);
        }
    }
    info->types = description_add_list(checker->description, types.items, types.count);
    info->type_predicates =
        description_add_list(checker->description, predicates.items, predicates.count);
}

/* Gives the class a type of its size, unless it has one. That is never a legal type. */
static void check_tuple(Checker *checker, const Statement *statement, ClassInfo *info)
{
    const TableRows *rows = checker->rows;
    const ClassInfo *member = &rows->classes.items[info->tuple_of];
    uint32_t count =
        rows->registers.items[checker_item(checker, info->registers, 0)].own_part_count;
    bool is_regular = count > 1;
    for (uint32_t i = 0; i < info->registers.count; i++) {
        const RegisterInfo *reg = &rows->registers.items[checker_item(checker, info->registers, i)];
        is_regular &= reg->own_part_count == count;
        for (uint32_t part = 0; is_regular && part < count; part++)
            is_regular = checker_list_has(checker, member->registers,
                                          rows->parts.items[reg->parts.first + part].reg);
    }
    TypeRef held = checker_item(checker, member->types, 0);
    uint32_t bytes = count * ((type_width(held) * MAXIMUM(type_lanes(held), 1) + 7) / 8);
    if (!is_regular || bytes > TYPE_LANE_LIMIT)
        CHECK_FAIL(checker, statement, "each register of a tuple is as many of '%s'", member->name);
    for (uint32_t i = 0; i < info->types.count; i++) {
        TypeRef stated = checker_item(checker, info->types, i);
        if (type_width(stated) * type_lanes(stated) != 8 * bytes)
            CHECK_FAIL(checker, statement, "a tuple's type is a vector that fills it");
    }
    if (info->types.count)
        return;
    TypeRef type = type_vector(TYPE_I8, bytes, type_is_scalable(held));
    info->types = description_add_list(checker->description, &type, 1);
}

void check_class(Checker *checker, const Statement *statement)
{
    const Term *name = expect_one_argument(checker, statement);
    ClassInfo info = {.name = expect_text(checker, name),
                      .predicate = check_predicate(checker, statement)};
    check_class_types(checker, statement, &info);
    ARRAY_EACH(Statement *, item, &statement->body) {
        const Statement *inner = *item;
        if (statement_is(inner, "types"))
            continue;
        expect_same_conditions(checker, inner, statement);
        if (statement_is(inner, "registers")) {
            info.registers = expect_declared_list(checker, NAMES_OF_REGISTERS, inner);
        } else if (statement_is(inner, "tuple_of")) {
            info.tuple_of = (ClassRef)expect_declared(checker, NAMES_OF_CLASSES,
                                                      expect_one_argument(checker, inner));
        } else if (statement_is(inner, "uncopyable")) {
            expect_arguments(checker, inner, 0, 0);
            info.uncopyable = true;
        } else if (statement_is(inner, "aligned")) {
            expect_arguments(checker, inner, 0, 0);
            info.is_aligned = true;
        } else if (statement_is(inner, "sign_extended")) {
            expect_arguments(checker, inner, 0, 0);
            info.is_sign_extended = true;
        } else if (statement_is(inner, "spill_as")) {
            info.spill_type = expect_type(checker, expect_one_argument(checker, inner));
        } else {
            fail_unknown_statement(checker, inner, "class");
        }
    }
    if (info.tuple_of && info.registers.count)
        check_tuple(checker, statement, &info);
    if (!info.types.count || !info.registers.count)
        CHECK_FAIL(checker, statement, "a class needs 'types' and 'registers'");
    if (info.spill_type &&
        type_with_lane(info.spill_type, TYPE_I1) != checker_item(checker, info.types, 0))
        CHECK_FAIL(checker, statement, "'spill_as' needs a first type that is its mask");
    if (info.uncopyable && info.registers.count != 1)
        CHECK_FAIL(checker, statement, "an uncopyable class has one register");
    checker_declare(checker, NAMES_OF_CLASSES, name, ADD_ROW(checker, classes, info));
}

ClassRef checker_class_of(const Checker *checker, Register reg)
{
    for (uint32_t row = 1; row < checker->rows->classes.count; row++) {
        if (checker_list_has(checker, checker->rows->classes.items[row].registers, reg))
            return (ClassRef)row;
    }
    return NO_CLASS;
}

ClassRef checker_home_class(const Checker *checker, TypeRef type)
{
    for (uint32_t row = 1; row < checker->rows->classes.count; row++) {
        const ClassInfo *info = &checker->rows->classes.items[row];
        if (!info->uncopyable && !info->tuple_of && checker_list_has(checker, info->types, type))
            return (ClassRef)row;
    }
    return NO_CLASS;
}

bool checker_classes_meet(const Checker *checker, ClassRef first, ClassRef second)
{
    Range few = checker->rows->classes.items[first].registers;
    Range many = checker->rows->classes.items[second].registers;
    if (few.count > many.count)
        return checker_classes_meet(checker, second, first);
    for (uint32_t i = 0; i < few.count; i++) {
        if (!checker_list_has(checker, many, checker_item(checker, few, i)))
            return false;
    }
    return few.count;
}

Register checker_part(const Checker *checker, Register reg, PartRef part)
{
    const TableRows *rows = checker->rows;
    EACH_RECORD(PartInfo, candidate, rows->parts, rows->registers.items[reg].parts) {
        if (candidate->name == part)
            return candidate->reg;
    }
    return NO_REGISTER;
}

static bool holds_every_part(const Checker *checker, const ClassInfo *holder,
                             const ClassInfo *outer, PartRef part)
{
    for (uint32_t i = 0; i < outer->registers.count; i++) {
        Register inner = checker_part(checker, checker_item(checker, outer->registers, i), part);
        if (!checker_list_has(checker, holder->registers, inner))
            return false;
    }
    return true;
}

/* The parts of a restricted class are restricted too, and so may have parts that others lack. */
static ClassRef narrowed_for_parts(const Checker *checker, ClassRef found, const ClassInfo *outer,
                                   PartRef part)
{
    const ClassInfo *classes = checker->rows->classes.items;
    for (uint32_t row = found + 1U; row < checker->rows->classes.count; row++) {
        if (classes[row].predicate == outer->predicate &&
            classes[row].registers.count < classes[found].registers.count &&
            holds_every_part(checker, &classes[row], outer, part))
            found = (ClassRef)row;
    }
    return found;
}

ClassRef checker_part_class(const Checker *checker, ClassRef class_ref, PartRef part)
{
    Register first = checker_item(checker, checker->rows->classes.items[class_ref].registers, 0);
    Register inner = checker_part(checker, first, part);
    ClassRef member = checker->rows->classes.items[class_ref].tuple_of;
    if (checker_list_has(checker, checker->rows->classes.items[member].registers, inner))
        return member;
    if (!inner)
        return NO_CLASS;
    return narrowed_for_parts(checker, checker_class_of(checker, inner),
                              &checker->rows->classes.items[class_ref], part);
}

/* Marks the registers of which some convention preserves only the one part. */
static void find_half_preserved(Checker *checker, const ConventionInfo *convention, bool *marks)
{
    const TableRows *rows = checker->rows;
    bool *preserved = ARENA_NEW(checker->scratch, bool, rows->registers.count);
    for (uint32_t i = 0; i < convention->preserved.count; i++)
        preserved[checker_item(checker, convention->preserved, i)] = true;
    for (Register reg = rows->registers.count - 1; reg; reg--) {
        EACH_RECORD(PartInfo, part, rows->parts, rows->registers.items[reg].parts)
            preserved[part->reg] |= preserved[reg];
    }
    for (Register reg = 1; reg < rows->registers.count; reg++) {
        const RegisterInfo *info = &rows->registers.items[reg];
        if (info->own_part_count == 1 && !preserved[reg])
            marks[reg] |= preserved[rows->parts.items[info->parts.first].reg];
    }
}

/* A register is the units of its parts. It needs one of its own only if it has no part, or if what
 * lies beyond its part can be lost while the part is kept. */
void assign_units(Checker *checker)
{
    TableRows *rows = checker->rows;
    bool *is_half_preserved = ARENA_NEW(checker->scratch, bool, rows->registers.count);
    ARRAY_EACH(ConventionInfo, convention, &rows->conventions)
        find_half_preserved(checker, convention, is_half_preserved);

    Register *last_owner = ARENA_NEW(checker->scratch, Register, rows->registers.count);
    for (Register reg = 1; reg < rows->registers.count; reg++) {
        RegisterInfo *info = &rows->registers.items[reg];
        Range own_parts = {.first = info->parts.first, .count = info->own_part_count};
        IndexArray units = {0};
        EACH_RECORD(PartInfo, part, rows->parts, own_parts) {
            Range inner = rows->registers.items[part->reg].units;
            for (uint32_t i = 0; i < inner.count; i++) {
                RegUnit unit = checker_item(checker, inner, i);
                if (last_owner[unit] != reg)
                    ARRAY_PUSH(checker->scratch, &units, unit);
                last_owner[unit] = reg;
            }
        }
        if (!own_parts.count || is_half_preserved[reg])
            ARRAY_PUSH(checker->scratch, &units, checker->description->unit_count++);
        info->units = description_add_list(checker->description, units.items, units.count);
    }
}
