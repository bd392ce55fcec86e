/* What the verifier's files share. */
#ifndef ISEL_IR_VERIFIER_STATE_H
#define ISEL_IR_VERIFIER_STATE_H

#include "runtime/ir/cfg.h"
#include "runtime/ir/module.h"

/* An operand that its own block does not define before it; or a phi, for all its operands. */
typedef struct DistantUse {
    const Node *user;
    const Node *definition;
    uint32_t index;
} DistantUse;

typedef struct Verifier {
    Function *function;
    Module *module;
    Arena *scratch;
    Location location; /* of the latest node or symbol that has one */
    Cfg cfg;
    bool *is_seen;         /* by ValueRef */
    uint32_t *block_marks; /* by BlockRef */
    uint32_t last_mark;
    BlockRef ever_available; /* the entry block, unless it ends in an invoke */
    ARRAY(DistantUse) distant_uses;
    uint32_t *first_distant_uses; /* by BlockRef, and one more */
} Verifier;

_Noreturn void verifier_fail(Verifier *verifier, const char *format, ...) PRINTF_LIKE(2);
const char *verifier_operation_name(Opcode op);

static inline bool have_same_lanes(TypeRef left, TypeRef right)
{
    return type_lanes(left) == type_lanes(right) &&
           type_is_scalable(left) == type_is_scalable(right);
}

/* vectors.c */
bool is_valid_vector_operation(const Verifier *verifier, const Node *node);

/* types.c */
bool verifier_is_address(const Verifier *verifier, TypeRef type);
void verify_sized(Verifier *verifier, TypeRef type);
void verify_signature(Verifier *verifier, const Signature *signature, uint32_t parameter_count);
void verify_types(Verifier *verifier, const Node *node);

#endif
