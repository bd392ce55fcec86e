/* A target's tables: constant data, whether isel-gen wrote it as C or built it in memory. */
#ifndef ISEL_TARGET_TABLES_H
#define ISEL_TARGET_TABLES_H

#include "runtime/ir/opcode.h"
#include "runtime/ir/type.h"

enum {
    TABLE_LAYOUT_VERSION = 1, /* raise it when a number in the tables changes its meaning */
    OPERAND_LIMIT = 16,       /* of an instruction; and the variables of a rule */
    PATTERN_SIZE_LIMIT = 64,
    PATTERN_DEPTH_LIMIT = 8,
    EXPRESSION_SIZE_LIMIT = 1024,
    ACTION_LIMIT = 128,
    STEP_OPERAND_LIMIT = 8,
    DECISION_PATH_BITS = 4,
};

typedef struct Range {
    uint32_t first;
    uint32_t count;
} Range;

typedef enum OperandKind {
    OPERAND_CLASS,
    OPERAND_FIXED,
    OPERAND_IMMEDIATE,
    OPERAND_SYMBOL,
    OPERAND_LABEL,
    OPERAND_LITERAL,
    OPERAND_LIST,
    OPERAND_NONTERMINAL,
} OperandKind;

typedef enum HoleFormat {
    FORMAT_NONE,
    FORMAT_PLAIN, /* a number is signed decimal */
    FORMAT_UNSIGNED,
    FORMAT_HEXADECIMAL, /* with 0x */
    FORMAT_FLOAT,
} HoleFormat;

/* When a form adds its constant to its register, if it does: before or after yielding that. */
typedef enum Stepping { STEPPING_NONE, STEPPING_BEFORE, STEPPING_AFTER } Stepping;

/* A step that reads the feature in its `value`, within a condition on constants. */
enum { STEP_FEATURE = OP_INCOMING };

typedef enum TwinStepKind {
    TWIN_VARIABLE,    /* gives the twin's operand of that number */
    TWIN_CONSTANT,    /* is `value` */
    TWIN_FORM,        /* is that form, whose operands follow */
    TWIN_INSTRUCTION, /* is the result of that instruction, just before, whose operands follow */
} TwinStepKind;

typedef enum PatternKind {
    PATTERN_OPERATION, /* its operands follow */
    PATTERN_CONSTANT,
    PATTERN_REGISTER, /* this and the next three bind `variable` */
    PATTERN_IMMEDIATE,
    PATTERN_SYMBOL,
    PATTERN_NONTERMINAL,
    PATTERN_REPEAT, /* the value that `variable` already has */
} PatternKind;

typedef enum ActionKind {
    ACTION_VARIABLE,  /* what the pattern bound to that variable */
    ACTION_LABEL,     /* the block that the matched jump or branch goes to */
    ACTION_REGISTER,  /* that physical register */
    ACTION_IMMEDIATE, /* that expression's value */
    ACTION_CONSTANT,  /* the same, in a register */
    ACTION_LITERAL,   /* the same, in a pool */
    ACTION_EMIT,      /* that instruction or form, on the arguments; yields its first result */
    ACTION_RESULT,    /* that result of the argument, which is an ACTION_EMIT */
    ACTION_OPPOSITE,  /* the argument, which is a form, with the opposite condition */
    ACTION_PART,      /* that part of the argument */
    ACTION_JOIN,      /* a new register; the arguments are pairs of a part's name and an action */
} ActionKind;

typedef enum ConstraintKind {
    CONSTRAINT_REGISTER,
    CONSTRAINT_CONSTANT,
    CONSTRAINT_SYMBOL,
    CONSTRAINT_MEMORY,
} ConstraintKind;

typedef enum ModifierKind {
    MODIFIER_REGISTER,
    MODIFIER_CONSTANT,
    MODIFIER_ZERO,
    MODIFIER_WORD
} ModifierKind;

typedef enum SettingKey {
#define SETTING(key, block, keyword, kind) SETTING_##key,
#include "runtime/target/settings.def"
    SETTING_COUNT
} SettingKey;

/* What a setting's arguments are, and which field of its record holds them. */
typedef enum SettingKind {
    SETTING_KIND_FLAG,         /* none: `number` is 1 */
    SETTING_KIND_NUMBER,       /* `number` */
    SETTING_KIND_REGISTER,     /* `number` */
    SETTING_KIND_CLASS,        /* `number` */
    SETTING_KIND_TEXT,         /* `text` */
    SETTING_KIND_TEXTS,        /* a record for each, with its `text` */
    SETTING_KIND_REGISTERS,    /* `list` */
    SETTING_KIND_NUMBERED,     /* `list` has registers, numbered from `number` */
    SETTING_KIND_TYPES,        /* `list` */
    SETTING_KIND_INSTRUCTIONS, /* `list`: every instruction of each name */
} SettingKind;

#define FIELD_KINDS                  \
    FIELD_KIND(BOOL, bool)           \
    FIELD_KIND(U8, uint8_t)          \
    FIELD_KIND(U16, uint16_t)        \
    FIELD_KIND(U32, uint32_t)        \
    FIELD_KIND(I64, int64_t)         \
    FIELD_KIND(BITS, uint64_t)       \
    FIELD_KIND(OPCODE, uint16_t)     \
    FIELD_KIND(TYPE, uint32_t)       \
    FIELD_KIND(STRING, const char *) \
    FIELD_KIND(RANGE, Range)         \
    FIELD_KIND(LIST, Range)

#define FIELD_KIND(kind, type) typedef type Field_##kind;
FIELD_KINDS
#undef FIELD_KIND
typedef uint16_t Field_STEPS[STEP_OPERAND_LIMIT];

#define RECORD(Type, table) typedef struct Type {
#define FIELD(kind, name) Field_##kind name;
#define END_RECORD(Type) \
    }                    \
    Type;
#include "runtime/target/tables.def"

/* gen/write_c.c spells this too. The first field is the same in every release. */
typedef struct isel_target {
    uint64_t layout_version;
    const char *name;
    uint32_t unit_count;
    const uint64_t *enabled_features; /* 0 or 1 for each, in a subtarget's copy of this */
#define RECORD(Type, table) \
    struct {                \
        const Type *items;  \
        uint32_t count;     \
    } table;
#define FIELD(kind, name)
#define END_RECORD(Type)
#include "runtime/target/tables.def"
} TargetTables;

/* A hash of the lists of records, operations and settings, and of TABLE_LAYOUT_VERSION. */
uint64_t tables_layout_version(void);

/* Fails unless the tables have that version. Nothing else of them may be read before this. */
void tables_check_layout(const TargetTables *tables, Diagnostics *diagnostics);

static inline uint32_t list_item(const TargetTables *tables, Range list, uint32_t index)
{
    return tables->indices.items[list.first + index].value;
}

static inline bool list_contains(const TargetTables *tables, Range list, uint32_t value)
{
    for (uint32_t i = 0; i < list.count; i++) {
        if (list_item(tables, list, i) == value)
            return true;
    }
    return false;
}

/* Points `record` at each row of a table that is in `range`. */
#define EACH_RECORD(Type, record, table, range)              \
    for (const Type *record = (table).items + (range).first; \
         record < (table).items + (range).first + (range).count; record++)

/* Every row but the unused first. */
#define ALL_ROWS(table) ((Range){.first = 1, .count = (table).count - 1})

/* How many operands an operation has in a pattern or expression. */
static inline uint32_t pattern_arity(Opcode op)
{
    uint32_t arity = opcode_info[op].arity;
    return arity == ARITY_MANY ? opcode_info[op].shape == SHAPE_TRANSFER : arity;
}

static inline uint32_t step_arity(const ExpressionStep *step)
{
    return step->arity;
}

static inline uint16_t step_operand(const ExpressionStep *step, uint32_t index)
{
    return step->operands[index];
}

/* The value of an expression on integers of at most 64 bits, zero-extended like its variables. */
uint64_t expression_evaluate(const TargetTables *tables, uint32_t expression,
                             const uint64_t *variables);
TypeRef expression_type(const TargetTables *tables, uint32_t expression);

/* What a symbol's variable holds, for `alignment_of` and `is_local`. */
static inline uint64_t symbol_facts(uint64_t alignment, bool is_local)
{
    return alignment << 1 | is_local;
}

#endif
