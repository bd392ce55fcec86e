/* The state of a running program, which the parts of the interpreter share. */
#ifndef ISEL_IR_INTERPRETER_STATE_H
#define ISEL_IR_INTERPRETER_STATE_H

#include "runtime/ir/interpreter/interpreter.h"
#include "runtime/ir/wide.h"

enum { BYTE_BITS = 8, MIB = 1 << 20 };

/* A value is a row of cells; value.h says what they hold. */
typedef uint64_t Cell;
typedef ARRAY(Cell) CellArray;

typedef enum ObjectKind {
    OBJECT_VARIABLE,
    OBJECT_CONSTANT,
    OBJECT_CODE,     /* a function, with an address for each block */
    OBJECT_EXTERNAL, /* declared, and defined nowhere */
    OBJECT_FREED,
} ObjectKind;

typedef struct Object {
    uint64_t address;
    uint64_t size;
    uint8_t *storage;
    ObjectKind kind;
    SymbolRef symbol;
} Object;

typedef enum RegionKind { REGION_GLOBAL, REGION_STACK, REGION_HEAP, REGION_COUNT } RegionKind;

typedef struct Region {
    ARRAY(Object) objects; /* by address */
    uint64_t cursor;       /* where the next may go */
    uint32_t freed_count;
} Region;

/* Where a node's value is: with the function's constants, or else in each frame. */
typedef struct Place {
    Cell *constant;
    uint32_t offset;
    uint32_t cell_count;
} Place;

typedef struct Plan {
    const Function *function;
    Place *places; /* by ValueRef */
    uint64_t frame_cell_count;
    IndexArray slot_addresses; /* the SLOT nodes */
} Plan;

typedef struct Frame {
    const Plan *plan;
    Cell *cells;
    ValueRef current;       /* the node being run */
    uint32_t first_object;  /* of the stack's, which end with the call */
    uint64_t extra_address; /* of the variadic arguments */
} Frame;

typedef struct Argument {
    TypeRef type;
    const Cell *value;
    const Attributes *attributes;
} Argument;

typedef struct SymbolState {
    uint64_t address;
    bool has_address;
    Plan *plan;
    const struct LibraryFunction *library_function;
} SymbolState;

/* What becomes of an operation outside its domain. In the last two, garbage bits are undefined. */
typedef enum Semantics {
    SEMANTICS_PROGRAM, /* as the Language Reference says */
    SEMANTICS_PATTERN, /* the same, but a bad division is only poison */
    SEMANTICS_MEANING, /* shifts and divisions are total, as in a description */
} Semantics;

typedef struct Interpreter {
    Module *module;
    const DataLayout *layout;
    const Environment *environment;
    Arena *arena;
    Location location; /* of the node being run */
    unsigned vscale;
    Semantics semantics;
    uint64_t garbage; /* the state of the generator of arbitrary bits */

    SymbolState *symbols;    /* by SymbolRef */
    Plan *initialisers;      /* of the module's constants */
    unsigned alias_depth;    /* of the aliases being resolved */
    uint64_t **member_cells; /* for each structure type, where its members start */

    Region regions[REGION_COUNT];
    void *spare_storage[WORD_BITS]; /* free lists, by the logarithm of the size */
    uint64_t memory_size;
    uint64_t stack_size;

    ARRAY(Frame) frames;
    bool has_exited;
    int status;

    /* Scratch space, each for one purpose. */
    CellArray phi_values;
    CellArray tail_arguments;
    CellArray converted;
    ARRAY(Argument) arguments;
    IndexArray pending_constants;
    Text output;
    Text string;
} Interpreter;

/* Stops the program with an error at the node being run. */
#define STOP(interpreter, ...) \
    diagnostics_fail((interpreter)->module->diagnostics, (interpreter)->location, __VA_ARGS__)
#define STOP_UNDEFINED(interpreter, ...) STOP(interpreter, "undefined behaviour: " __VA_ARGS__)

static inline const char *symbol_name(const Interpreter *interpreter, SymbolRef symbol)
{
    return module_string(interpreter->module, symbol_at(interpreter->module, symbol)->name);
}

#endif
