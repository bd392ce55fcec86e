/* What the files that turn intrinsics into nodes share. They check only what they need in order to
 * build those nodes; the verifier does the rest. */
#ifndef ISEL_IR_READER_EXPANSION_H
#define ISEL_IR_READER_EXPANSION_H

#include "runtime/ir/reader/state.h"

typedef struct Expansion {
    Reader *reader;
    const CallSite *site;
    Builder *builder;
    const ValueRef *arguments;
    uint32_t count;
    TypeRef result;
    const Recipe *recipe;
} Expansion;

/* For an intrinsic that is not simply one operation. */
struct Recipe {
    const char *name; /* after "llvm." or "llvm.experimental." */
    /* NO_VALUE, having built nothing, if it has to stay a call. */
    ValueRef (*expand)(const Expansion *expansion);
    Opcode op;
    unsigned variant;
};

/* Each ends with a NULL name. */
extern const Recipe arithmetic_recipes[];
extern const Recipe mask_recipes[];
extern const Recipe permutation_recipes[];

/* intrinsics.c; all fail, naming the intrinsic, if it is not called as they expect. */
void expansion_require(const Expansion *expansion, bool holds);
TypeRef argument_type(const Expansion *expansion, uint32_t index);
TypeRef vector_argument_type(const Expansion *expansion, uint32_t index);
uint64_t constant_argument(const Expansion *expansion, uint32_t index);
/* From its `align` attribute; 0 if it has none. */
uint64_t stated_alignment(const Expansion *expansion, uint32_t index);

/* Gives a node those of the call's flags that it can have. */
ValueRef with_call_flags(const Expansion *expansion, ValueRef value);
/* A number of `type`, in every lane if that is a vector. */
ValueRef expansion_number(const Expansion *expansion, TypeRef type, int64_t number);
ValueRef expansion_access(const Expansion *expansion, Opcode op, TypeRef held,
                          const ValueRef *operands, uint64_t alignment);
/* The address of `index` elements on from `base`. */
ValueRef expansion_element(const Expansion *expansion, TypeRef element, ValueRef base,
                           ValueRef index);
/* Room on the stack for `count` of a type. */
enum { TEMPORARY_ALIGNMENT = 16 };
ValueRef expansion_temporary(const Expansion *expansion, TypeRef type, uint32_t count);

/* permutations.c */
/* 0, 1, 2 and so on. */
ValueRef expansion_steps(const Expansion *expansion, TypeRef type);
/* Of two fixed vectors laid end to end, `count` lanes from `first` on, `stride` apart. */
ValueRef expansion_stride(const Expansion *expansion, ValueRef left, ValueRef right, uint32_t count,
                          uint32_t first, uint32_t stride);
/* As extract_vector. */
ValueRef expansion_piece(const Expansion *expansion, ValueRef vector, TypeRef type, uint32_t first);

#endif
