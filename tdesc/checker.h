/* What the parts of the checker share. Each declaration is checked under its own guard: an error
 * fails, abandons that declaration, and checking goes on with the next. */
#ifndef ISEL_TDESC_CHECKER_H
#define ISEL_TDESC_CHECKER_H

#include "tdesc/description.h"
#include "tdesc/term.h"

typedef enum Namespace {
    NAMES_OF_FEATURES,
    NAMES_OF_REGISTERS,
    NAMES_OF_PARTS,
    NAMES_OF_CLASSES,
    NAMES_OF_NONTERMINALS,
    NAMES_OF_INSTRUCTIONS, /* the first of that name */
    NAMES_OF_OPERATIONS,
    NAMES_OF_UNITS,
    NAMES_OF_RESOURCES,
} Namespace;

/* What the checker knows of an instruction or form beyond its row. */
typedef struct Instruction {
    const Variable *operands;
    uint32_t result_count;
    uint32_t next_of_name;
    const Term *opposite;

} Instruction;

typedef struct Checker {
    Description *description;
    TableRows *rows;
    Arena *arena;
    Arena *scratch; /* lasts for one declaration */
    Diagnostics *diagnostics;
    Map names;
    Map broken_names; /* of declarations that failed, whose users need no message of their own */
    Map permutations; /* by hash */
    Map intrinsics;   /* by name */
    Map expressions;  /* by hash, so that equal ones share a row */
    ARRAY(Instruction) instructions; /* parallel to the rows */
    IndexArray identity_forms;
    const Member *member; /* of the declaration being checked */
    Map default_units;    /* by the start of a file: 1 + the unit */
    uint32_t resource_count;
    TypeRef address_type;
    uint16_t instruction_size;
    bool is_predicable; /* the default for the instructions that follow */
} Checker;

#define CHECK_FAIL(checker, place, ...) \
    diagnostics_fail((checker)->diagnostics, (place)->location, __VA_ARGS__)

/* Adds a row, and yields its index. */
#define ADD_ROW(checker, table, ...)                                     \
    (ARRAY_PUSH((checker)->arena, &(checker)->rows->table, __VA_ARGS__), \
     (checker)->rows->table.count - 1)

/* The row that a term names, or 0. */
uint32_t checker_find(Checker *checker, Namespace space, const Term *name);
void checker_declare(Checker *checker, Namespace space, const Term *name, uint32_t row);

void checker_mark_broken(Checker *checker, const Term *name);
/* Abandons the declaration, with no message, if the name's own declaration failed. */
void checker_skip_if_broken(Checker *checker, const Term *name);

/* Each of these fails, saying what it wanted, unless the term or statement is that. */
uint32_t expect_declared(Checker *checker, Namespace space, const Term *name);
int64_t expect_number(Checker *checker, const Term *term, int64_t least, int64_t most);
const char *expect_text(Checker *checker, const Term *term); /* a string or a name */
TypeRef expect_type(Checker *checker, const Term *term);
void expect_arguments(Checker *checker, const Statement *statement, uint32_t least, uint32_t most);
const Term *expect_one_argument(Checker *checker, const Statement *statement);
void expect_no_conditions(Checker *checker, const Statement *statement);
void expect_same_conditions(Checker *checker, const Statement *statement, const Statement *block);
uint32_t expect_power_of_two(Checker *checker, const Statement *statement);
_Noreturn void fail_unknown_statement(Checker *checker, const Statement *statement,
                                      const char *where);

/* A statement's arguments, with lists spliced in. */
TermArray statement_items(Checker *checker, const Statement *statement);

/* Those items as a list in `indices`. */
Range expect_declared_list(Checker *checker, Namespace space, const Statement *statement);
Range expect_type_list(Checker *checker, const Statement *statement);
Range expect_instructions(Checker *checker, const Statement *statement); /* all of each name */

uint32_t checker_item(const Checker *checker, Range list, uint32_t index);
bool checker_list_has(const Checker *checker, Range list, uint32_t value);

/* The first class that has the register, or that holds the type; or NO_CLASS. */
ClassRef checker_class_of(const Checker *checker, Register reg);
ClassRef checker_home_class(const Checker *checker, TypeRef type);

/* Whether one class's registers are all in the other. */
bool checker_classes_meet(const Checker *checker, ClassRef first, ClassRef second);

/* The class of that part of a class's registers, or NO_CLASS. */
ClassRef checker_part_class(const Checker *checker, ClassRef class_ref, PartRef part);
Register checker_part(const Checker *checker, Register reg, PartRef part);

/* The predicate under which a statement applies: its own `when`s, and those of the block that it
 * is in. */
uint32_t check_predicate(Checker *checker, const Statement *statement);

/* Adds the rows of a statement of settings.def; false if `block` has no such keyword. */
bool check_setting(Checker *checker, const char *block, const Statement *statement);

/* An expression over one constant of `type`, called `variable`, as a row of `expressions`. */
uint32_t check_expression_of(Checker *checker, const Term *term, const char *variable, TypeRef type,
                             TypeRef result);

/* The declarations, in the order in which description.c checks them. */
void check_feature(Checker *checker, const Statement *statement);
void check_feature_implications(Checker *checker, const Statement *statement);
void check_cpu(Checker *checker, const Statement *statement);
void check_triple(Checker *checker, const Statement *statement);
void check_target(Checker *checker, const Statement *statement);
void check_reservation(Checker *checker, const Statement *statement);
void check_register(Checker *checker, const Statement *statement);
void check_class(Checker *checker, const Statement *statement);
void check_unit(Checker *checker, const Statement *statement);
void check_default_unit(Checker *checker, const Statement *statement);
void check_default_predicable(Checker *checker, const Statement *statement);
void check_nonterminal(Checker *checker, const Statement *statement);
void check_forms(Checker *checker, const Statement *statement);
void check_instruction(Checker *checker, const Statement *statement);
void check_rule(Checker *checker, const Statement *statement);
void check_expansion(Checker *checker, const Statement *statement);
void check_routine(Checker *checker, const Statement *statement);
void check_convention(Checker *checker, const Statement *statement);
void check_frame(Checker *checker, const Statement *statement);
void check_assembler(Checker *checker, const Statement *statement);

/* Once everything has been declared. */
void link_opposites(Checker *checker);
void assign_units(Checker *checker);

#endif
