/* How LLVM's text spells the IR's enumerations and flags, for the reader and the printer. */
#ifndef ISEL_IR_SPELLING_H
#define ISEL_IR_SPELLING_H

#include "runtime/ir/module.h"

typedef struct Spelling {
    const char *word;
    uint32_t value;
} Spelling;

/* Each list ends with a NULL word. */
extern const Spelling linkage_spellings[];
extern const Spelling visibility_spellings[];
extern const Spelling thread_model_spellings[];
extern const Spelling ordering_spellings[];
extern const Spelling atomic_operation_spellings[];
extern const Spelling tail_spellings[];
extern const Spelling node_flag_spellings[];
extern const Spelling attribute_spellings[];
extern const Spelling named_type_spellings[];

/* The first word for a value, or NULL. */
const char *spelling_of(const Spelling *spellings, uint32_t value);

enum {
    FAST_MATH_FLAGS =
        FLAG_NNAN | FLAG_NINF | FLAG_NSZ | FLAG_ARCP | FLAG_CONTRACT | FLAG_AFN | FLAG_REASSOC,
};

/* The flags that the text may give to an instruction. */
unsigned spelling_allowed_flags(Opcode op);

/* The bits of 1.0 as a `float`. */
enum { SINGLE_ONE = 0x3F800000 };

/* A float of at most 64 bits in another format, rounded. Unlike a conversion in a program, it keeps
 * a signalling NaN: the text spells every such float as a double. */
uint64_t spelling_convert_float(TypeRef from, TypeRef to, uint64_t bits);

/* The string attribute that carries `unsupported`, for which LLVM has no word. */
#define UNSUPPORTED_ATTRIBUTE_KEY "isel-unsupported"

#endif
