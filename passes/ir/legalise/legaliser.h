/* What the legaliser's files share.
 *
 * A rewrite looks at one node, the root, whose operands have been legalised. It builds before the
 * root, in any types, and the sweep then visits what it built. So a rewrite may ask for the words
 * of an operand, but not of a node that it has just made. */
#ifndef ISEL_PASSES_LEGALISER_H
#define ISEL_PASSES_LEGALISER_H

#include "passes/ir/compute.h"
#include "passes/ir/legalise/float_format.h"
#include "passes/ir/legalise/legalise.h"
#include "passes/ir/legalise_vectors/legalise_vectors.h"
#include "passes/ir/lower/lower.h"
#include "passes/ir/lower_calls.h"
#include "runtime/ir/module.h"
#include "runtime/support/bits.h"

/* The bits of a scalar in legal integers of one type, least significant first. Those of the last
 * word that lie past the scalar's width are garbage. */
typedef struct Words {
    ValueRef *items;
    uint32_t count;
} Words;

typedef struct WordPhi {
    const Node *whole;
    Words words; /* phis that have no operands yet */
    bool is_zero_extended;
} WordPhi;

/* How deeply rewrites may rest on rewrites. Only one that leads back to itself gets this far. */
enum { REWRITE_DEPTH_LIMIT = 64 };

struct Legaliser {
    Function *function;
    Subtarget *subtarget;
    CallLowering *calls;
    Arena *scratch;
    TypeRef address_type;
    TypeRef widest_integer;

    ValueRef value; /* the root */
    Node *node;
    Operation operation;
    Builder builder; /* builds before the root */

    Map words_by_value; /* a node in no block whose operands they are, so that they count as used */
    IndexArray retired; /* out of their blocks, but still named by nodes yet to be visited */
    ARRAY(WordPhi) word_phis;
    IndexArray constant_phis;  /* whose constants may need materialising */
    IndexArray pending_blocks; /* the next is last */
    ValueRef after_phis;       /* in the current block */
    VectorState vectors;

    /* For each rewrite whose nodes the sweep is still among: the first that it made. */
    ValueRef first_made[REWRITE_DEPTH_LIMIT];
    unsigned depth;
    Operation outermost;
};

static inline ValueRef root_operand(const Legaliser *legaliser, uint32_t index)
{
    return node_operand(legaliser->function, legaliser->node, index);
}

static inline TypeRef type_of(const Legaliser *legaliser, ValueRef value)
{
    return value_type(legaliser->function, value);
}

static inline void replace_root(Legaliser *legaliser, ValueRef replacement)
{
    node_replace(legaliser->function, legaliser->value, replacement);
}

static inline bool is_legal_type(const Legaliser *legaliser, TypeRef type)
{
    return target_holds(legaliser->subtarget, type);
}

static inline bool covers(const Legaliser *legaliser, Opcode op, TypeRef type, TypeRef operand_type)
{
    return target_covers(legaliser->subtarget, (Operation){op, type, operand_type, TYPE_VOID});
}

/* legalise.c */
_Noreturn void refuse_root(const Legaliser *legaliser);
/* Legalises what has been built before the block's terminator since `last` stood there. */
void legalise_block_end(Legaliser *legaliser, BlockRef block, ValueRef last);
/* Whether the operand is a float or vector constant that no rule puts in a register. */
bool needs_materialising(const Legaliser *legaliser, ValueRef operand);
ValueRef materialise_constant(Legaliser *legaliser, ValueRef constant);
/* For a root that is otherwise legal. Yields whether it changed anything. */
bool materialise_constants(Legaliser *legaliser);

/* described.c: for -explain, names a rule that would cover the root but for a feature. */
void explain_disabled_rule(const Legaliser *legaliser);

/* words.c. An extension is named by its opcode: ZEXT, SEXT or ANYEXT. */
TypeRef word_type_of(const Legaliser *legaliser, TypeRef type);
uint32_t word_count_of(const Legaliser *legaliser, TypeRef type);
Words new_words(Legaliser *legaliser, uint32_t count);
/* Of an integer, or of a float whose type is not legal. They must not be changed. */
Words words_of(Legaliser *legaliser, ValueRef value);
void retire_root(Legaliser *legaliser);
void define_words(Legaliser *legaliser, Words words);
/* Whether the word is known to be the extension of its low `width` bits. */
bool word_is_extended(const Legaliser *legaliser, ValueRef word, unsigned width, Opcode extension);
ValueRef extend_word(Legaliser *legaliser, ValueRef word, unsigned width, Opcode extension);
/* A legalised integer in a type that is at least as wide. */
ValueRef extend_value(Legaliser *legaliser, ValueRef value, Opcode extension, TypeRef type);
/* Makes the root the low bits of an integer. */
void define_truncated(Legaliser *legaliser, ValueRef wide);

/* transfer.c: operations that only move bits. */
void legalise_resize(Legaliser *legaliser);
void legalise_concat(Legaliser *legaliser);
void legalise_bitcast(Legaliser *legaliser);
void legalise_float_words(Legaliser *legaliser);
void legalise_select(Legaliser *legaliser);
void split_freeze(Legaliser *legaliser);

/* phis.c */
void split_phi(Legaliser *legaliser);
/* Makes the builder build at the end of a predecessor, and yields the node that it follows. */
ValueRef move_to_edge(Legaliser *legaliser, const Node *phi, uint32_t input);
void complete_phis(Legaliser *legaliser);

/* memory.c */
bool access_is_aligned(const Legaliser *legaliser, const Node *access);
void legalise_load(Legaliser *legaliser);
void legalise_store(Legaliser *legaliser);

/* integers.c: any other operation on integers alone. */
void legalise_integer_operation(Legaliser *legaliser);

/* promote.c: computes the root in a wider type. False if it knows no way. */
bool promote_operation(Legaliser *legaliser, TypeRef wide);

/* multiword.c and shifts.c, for a type that is several whole words. */
bool split_operation(Legaliser *legaliser);
void split_shift(Legaliser *legaliser);
void split_funnel_shift(Legaliser *legaliser);

/* derived.c: NO_VALUE if it is a basic operation. A unary one ignores `right`. */
ValueRef derive_operation(Builder *builder, Opcode op, ValueRef left, ValueRef right);
/* Replaces the root, unless it is a basic operation. */
bool derive_root(Legaliser *legaliser);

/* division.c: for a division or remainder that has no instruction and no routine. */
void legalise_division(Legaliser *legaliser);

/* floats.c and conversions.c, for what the description does not say how to do. */
void legalise_float_operation(Legaliser *legaliser);
/* FNEG, FABS or COPYSIGN, on the bits. */
ValueRef change_sign(Legaliser *legaliser);
/* An FMA of bfloats, or of vectors of them. */
ValueRef fuse_brain_floats(Legaliser *legaliser);
void legalise_conversion(Legaliser *legaliser);

/* described.c: the description's own expansions and library routines. */
bool has_routine(const Legaliser *legaliser, Operation operation);
/* Whether a rule or a routine does it. */
bool is_available(const Legaliser *legaliser, Opcode op, TypeRef type, TypeRef operand_type);
bool apply_description(Legaliser *legaliser);

#endif
