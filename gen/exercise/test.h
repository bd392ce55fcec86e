/* One test: a few subjects applied to one another, with their constants chosen.
 *
 * It becomes a function that takes the address of an area of memory. The area holds a window for
 * loads and stores, then the outputs, then the inputs. Addresses in it count from its start. */
#ifndef ISEL_GEN_EXERCISE_TEST_H
#define ISEL_GEN_EXERCISE_TEST_H

#include "gen/exercise/values.h"
#include "runtime/ir/function.h"

enum {
    AREA_ALIGNMENT = 1024,
    /* It takes unusual registers, and checks that the inputs and the flags are left as they were.
     */
    DEMANDING_VARIANT = 1,
};

typedef enum ArgumentKind {
    ARGUMENT_NONE,     /* a result, or a label */
    ARGUMENT_INPUT,    /* `index` is the input */
    ARGUMENT_CONSTANT, /* `bits` */
    ARGUMENT_FORM,     /* `index` is the use that yields it */
    ARGUMENT_FLAGS,    /* `index` is the use, and `bits` the number of its uncopyable result */
} ArgumentKind;

typedef struct UseArgument {
    ArgumentKind kind;
    uint32_t index;
    uint64_t bits;
} UseArgument;

/* A subject with its arguments. It follows the uses that it takes. */
typedef struct Use {
    Subject *subject;
    UseArgument arguments[OPERAND_LIMIT];
} Use;

typedef enum Role {
    ROLE_PLAIN,
    ROLE_ADDRESS, /* within the area */
    ROLE_INDEX,   /* small, so that the address that it adds to stays in the window */
    ROLE_SYMBOL,  /* the place in the window at which accesses aim; it takes no room */
} Role;

typedef enum OutputKind { OUTPUT_RESULT, OUTPUT_TAKEN, OUTPUT_STEPPED, OUTPUT_KEPT } OutputKind;

/* A register that is filled from the area, or written to it. */
typedef struct Port {
    TypeRef type;
    ClassRef class_ref;
    Role role;
    OutputKind kind;
    uint32_t use;
    uint32_t result; /* or the input that is kept */

    TypeRef carrier; /* what is loaded or stored: of a tuple, for each member */
    uint32_t member_count;
    uint32_t offset;
    uint32_t size;
    ValueRef value; /* in the reference */
} Port;

typedef ARRAY(Port) PortArray;

typedef struct Test {
    Subtarget *subtarget;
    Arena *arena;
    unsigned vscale;
    uint32_t variant;
    ARRAY(Use) uses;
    PortArray inputs;
    PortArray outputs;
    const char *unchecked; /* why it cannot be run, if it can only be assembled */

    Function *reference; /* computes what it should do */
    ValueRef guard;      /* there: only the cases in which this holds are of use */
    uint32_t aim;        /* where accesses go */
    uint32_t window_size;
    uint32_t checked_start;
    uint32_t checked_end;
    uint32_t area_size;

    uint32_t case_count;
    Text areas;    /* for each case, what the area starts as; */
    Text expected; /* what its checked part becomes; */
    Text defined;  /* and which bits of that count */
} Test;

typedef ARRAY(Subject *) SubjectList;

/* The enabled subjects, by how tests can use them. */
typedef struct Planner {
    Subtarget *subtarget;
    SubjectList *forms;   /* by nonterminal */
    Subject **hosts;      /* by nonterminal: the simplest that takes it */
    Subject **producers;  /* by uncopyable class */
    SubjectList *readers; /* by uncopyable class: forms */
    bool *is_prefix;      /* by instruction */
} Planner;

/* plan.c */
Planner planner_create(Subtarget *subtarget, SubjectArray *subjects, Arena *arena);
/* Whether tests of it can differ, in their constants or forms. */
bool subject_varies(const Subject *subject);
/* Chooses the uses and ports, or returns why there are none. */
const char *test_plan(Test *test, const Planner *planner, Subject *subject);

/* reference.c. Also sets the ports' roles, or `unchecked`. */
void test_build_reference(Test *test, Module *module);
uint32_t access_address_operand(const Node *access);
uint32_t access_size(const Test *test, const Node *access);

/* area.c */
void test_lay_out(Test *test);

/* cases.c. It may find none. */
void test_find_cases(Test *test);

/* code.c. Puts the test into a selected function that returns its one argument. */
struct MachineFunction;
void test_write_code(const Test *test, struct MachineFunction *machine, SymbolRef area);

#endif
