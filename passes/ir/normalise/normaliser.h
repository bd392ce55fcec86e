/* What the normaliser's files share.
 *
 * A rule looks at one node, the root, whose operands are already normal. It returns NO_VALUE to
 * leave the root alone, another value to stand for it, or what `become` returns. Rules need not ask
 * what is legal: if anything that one makes is not, the whole rewrite is dropped.
 *
 * The rules for integers serve vectors too: a constant is then a splat, and a fact holds of every
 * lane. */
#ifndef ISEL_PASSES_NORMALISE_NORMALISER_H
#define ISEL_PASSES_NORMALISE_NORMALISER_H

#include "passes/ir/access.h"
#include "passes/ir/normalise.h"
#include "runtime/ir/module.h"
#include "runtime/support/bits.h"
#include "runtime/target/coverage.h"

/* What is true of an integer's bits. No fact rests on a flag such as `nsw`. */
typedef struct Facts {
    uint64_t zeros;
    uint64_t ones;
    uint32_t sign_bits; /* how many top bits are equal */
} Facts;

/* Most values share one entry of the normaliser's facts. */
enum { NOT_COMPUTED, NUMBER_OF_NOTHING_KNOWN };

enum { REMEMBERED_ACCESS_LIMIT = 8, VSCALE_LIMIT = 16 };

/* A hash table of pure nodes, by what they compute. */
typedef struct Numbering {
    struct NumberedValue *entries;
    uint32_t mask;
    uint32_t room; /* for more entries */
} Numbering;

typedef struct Normaliser {
    Function *function;
    const Cfg *cfg;
    NormaliseOptions options;
    Arena *scratch;
    BlockRef block;
    ValueRef position; /* new nodes go before it */
    unsigned nesting;  /* of rules that run on nodes which other rules make */
    bool is_refused;   /* the current rule made something illegal */
    bool has_dead_phi; /* or may have, in a cycle */
    bool has_changed_vectors;
    IndexArray fact_numbers; /* by value: an index into `facts`, or 0 until they are computed */
    ARRAY(Facts) facts;
    Numbering numbering;
    IndexArray released; /* values that may have lost their last use */
    IndexArray freezes;
    Access accesses[REMEMBERED_ACCESS_LIMIT]; /* that nothing has overwritten since */
    uint32_t access_count;
} Normaliser;

/* A node, taken apart. */
typedef struct View {
    ValueRef value;
    Node *node;
    Opcode op;
    TypeRef type;
    ValueRef left; /* the first two operands, or NO_VALUE */
    ValueRef right;
    bool has_constant; /* `right` is an integer of at most 64 bits */
    /* It is in the current block and has one use, so a rule that replaces it adds no work. */
    bool is_spare;
    uint64_t constant;
} View;

/* Whether it is an integer of at most 64 bits, or a vector of them. */
static inline bool type_is_word(TypeRef type)
{
    return type_is_integer(type) && type_lane(type) <= TYPE_I64;
}

static inline bool type_is_truth(TypeRef type)
{
    return type_lane(type) == TYPE_I1;
}

/* Of vectors, it may yield lanes of 0 or -1 that are as wide as its operands'. */
static inline bool opcode_is_comparison(Opcode op)
{
    return opcode_is_integer_comparison(op) || opcode_is_float_comparison(op);
}

/* Integers of that width, in the shape of `type`. */
static inline TypeRef type_resized(TypeRef type, unsigned width)
{
    return type_with_lane(type, type_integer(width));
}

/* The CONSTANT that a node is, or has in every lane; or NULL. */
static inline const Node *constant_lane(const Function *function, const Node *node)
{
    if (node->op == OP_SPLAT && !node->block)
        node = operand_node(function, node, 0);
    return node->op == OP_CONSTANT ? node : NULL;
}

static inline uint64_t type_mask(TypeRef type)
{
    return low_mask(type_width(type));
}

static inline uint64_t type_sign_bit(TypeRef type)
{
    return type_mask(type) ^ (type_mask(type) >> 1);
}

__attribute__((always_inline)) static inline View view_of(const Normaliser *normaliser,
                                                          ValueRef value)
{
    const Function *function = normaliser->function;
    Node *node = node_at(function, value);
    View view = {.value = value,
                 .node = node,
                 .op = node->op,
                 .type = node->type,
                 .is_spare = node->use_count == 1 && node->block == normaliser->block};
    if (node->operand_count > 0)
        view.left = node_operand(function, node, 0);
    if (node->operand_count > 1) {
        view.right = node_operand(function, node, 1);
        const Node *right = constant_lane(function, node_at(function, view.right));
        view.has_constant = right && type_is_word(right->type);
        view.constant = view.has_constant ? right->bits : 0;
    }
    return view;
}

static inline bool has_form(const View *view, Opcode op)
{
    return view->op == op && view->has_constant;
}

static inline bool is_shift_by_constant(const View *view, Opcode op)
{
    return has_form(view, op) && view->constant < type_width(view->type);
}

static inline bool is_complement(const View *view)
{
    return has_form(view, OP_XOR) && view->constant == type_mask(view->type);
}

static inline bool is_constant(const Normaliser *normaliser, ValueRef value)
{
    return constant_lane(normaliser->function, node_at(normaliser->function, value));
}

/* Whether it is a constant of at most 64 bits, which are then stored. */
static inline bool has_bits(const Normaliser *normaliser, ValueRef value, uint64_t *bits)
{
    const Node *lane = constant_lane(normaliser->function, node_at(normaliser->function, value));
    if (!lane || type_width(lane->type) > WORD_BITS)
        return false;
    *bits = lane->bits;
    return true;
}

/* Whether it is that integer, once `bits` is cut to its width. */
static inline bool is_integer(const Normaliser *normaliser, ValueRef value, uint64_t bits)
{
    const Node *lane = constant_lane(normaliser->function, node_at(normaliser->function, value));
    return lane && type_is_word(lane->type) && lane->bits == (bits & type_mask(lane->type));
}

static inline bool is_negation(const Normaliser *normaliser, const View *view)
{
    return view->op == OP_SUB && is_integer(normaliser, view->left, 0);
}

static inline bool is_undefined(const Node *node)
{
    return node->op == OP_UNDEF || node->op == OP_POISON;
}

static inline TypeRef type_of(const Normaliser *normaliser, ValueRef value)
{
    return value_type(normaliser->function, value);
}

/* sweep.c: applies the rules to a node, and returns what stands for it. */
ValueRef settle(Normaliser *normaliser, ValueRef value);

/* numbering.c */
void numbering_initialise(Normaliser *normaliser);
/* A dominating node that computes the same; or else the node itself, which is remembered. */
ValueRef number_value(Normaliser *normaliser, const View *view);
ValueRef find_binary(const Normaliser *normaliser, Opcode op, ValueRef left, ValueRef right);

/* rewrite.c. A Recipe describes a node; operands that it lacks are NO_VALUE. */
enum { RECIPE_OPERAND_LIMIT = 3 };

typedef struct Recipe {
    Opcode op;
    TypeRef type;
    ValueRef operands[RECIPE_OPERAND_LIMIT];
    TypeRef detail_type;
} Recipe;

/* These return a normal value, which need not be new. */
ValueRef make(Normaliser *normaliser, Recipe recipe);
ValueRef make_binary(Normaliser *normaliser, Opcode op, ValueRef left, ValueRef right);
ValueRef make_with_constant(Normaliser *normaliser, Opcode op, ValueRef left, uint64_t right);
ValueRef make_unary(Normaliser *normaliser, Opcode op, TypeRef type, ValueRef operand);
ValueRef make_negation(Normaliser *normaliser, ValueRef value);
ValueRef make_complement(Normaliser *normaliser, ValueRef value);
ValueRef make_resize(Normaliser *normaliser, Opcode extension, ValueRef value, TypeRef type);
ValueRef make_integer(Normaliser *normaliser, TypeRef type, uint64_t bits);

/* These change the root in place, keeping its type and only its fast-math flags. */
ValueRef become(Normaliser *normaliser, const View *root, Recipe recipe);
ValueRef become_binary(Normaliser *normaliser, const View *root, Opcode op, ValueRef left,
                       ValueRef right);
ValueRef become_unary(Normaliser *normaliser, const View *root, Opcode op, ValueRef operand);
ValueRef become_with_constant(Normaliser *normaliser, const View *root, Opcode op, ValueRef left,
                              uint64_t right);

/* Gives the node's users to `replacement`. */
void substitute(Normaliser *normaliser, ValueRef value, ValueRef replacement);
void release_operands_later(Normaliser *normaliser, const Node *node);
void erase_released(Normaliser *normaliser);

/* Whether the node or constant may be left in the function. */
bool is_allowed(Normaliser *normaliser, ValueRef value);
/* Whether the target has the operation on one type throughout. A pattern has them all. */
bool is_covered(const Normaliser *normaliser, Opcode op, TypeRef type);
/* Of vectors that are not legal, whether it has the operation on as many lanes as are. */
bool is_operation_covered(const Normaliser *normaliser, Operation operation);
/* What it costs there. Needs a target. */
Cost operation_cost(const Normaliser *normaliser, Operation operation);
/* Whether a vector is one legal vector or several, with no lane to spare. */
bool fills_registers(const Normaliser *normaliser, TypeRef type);

/* Whether the program has yet to be legalised. */
static inline bool is_before_legalisation(const Normaliser *normaliser)
{
    return normaliser->options.subtarget && !normaliser->options.keep_legal;
}

/* facts.c, for values whose type is a word. */
Facts facts_of(const Normaliser *normaliser, ValueRef value);
void facts_initialise(Normaliser *normaliser);
/* What it returns lasts until the next call. */
const Facts *record_facts(Normaliser *normaliser, const View *view);

/* For a value that `fact_numbers` covers, as it does all that are older than the sweep. */
static inline void record_nothing_known(Normaliser *normaliser, ValueRef value)
{
    normaliser->fact_numbers.items[value] = NUMBER_OF_NOTHING_KNOWN;
}

/* For a node that has been changed where it stands. */
void revise_facts(Normaliser *normaliser, ValueRef value);
/* The bits that may be set. */
uint64_t possible_bits(const Normaliser *normaliser, ValueRef value);

static inline bool is_non_negative(const Normaliser *normaliser, ValueRef value)
{
    return !(possible_bits(normaliser, value) & type_sign_bit(type_of(normaliser, value)));
}

/* Whether the value is the extension (ZEXT or SEXT) of its low `width` bits. */
bool fits_in(const Normaliser *normaliser, ValueRef value, Opcode extension, unsigned width);

/* constants.c: the constant that the root's constant operands make, or NO_VALUE. */
ValueRef fold_constants(Normaliser *normaliser, const View *root);

/* demanded.c: a value, simpler if possible, that agrees with `value` in the demanded bits. */
ValueRef narrow(Normaliser *normaliser, ValueRef value, uint64_t demanded);
/* The rule that narrows the root's first operand. */
ValueRef narrow_left(Normaliser *normaliser, const View *root, uint64_t demanded);

/* memory.c: makes a load with one use into another that reads no more, or returns NO_VALUE. */
ValueRef reshape_load(Normaliser *normaliser, ValueRef load, Opcode op, TypeRef type,
                      TypeRef memory_type);
/* The same for a vector load of any kind, whose lanes are to be extended further, to `type`. */
ValueRef extend_vector_load(Normaliser *normaliser, ValueRef load, Opcode extension, TypeRef type);
/* Takes account of a node that reads or writes memory. */
void track_memory(Normaliser *normaliser, ValueRef value);

/* The widths that extending loads, truncating stores and SEXT_LOW come in. */
static inline bool is_subword_width(unsigned width)
{
    return width == type_width(TYPE_I8) || width == type_width(TYPE_I16) ||
           width == type_width(TYPE_I32);
}

/* idioms.c: `x`, if this is a right shift of a spare `x + half`; or NO_VALUE. */
ValueRef rounded_operand(const Normaliser *normaliser, const View *shift);

/* resize.c: whether to make a SEXT_LOW. Vectors keep their two shifts unless it is covered. */
bool may_extend_in_place(const Normaliser *normaliser, TypeRef type, unsigned width);

/* The rules, by the root's operation. */
typedef ValueRef Rule(Normaliser *normaliser, const View *root);

Rule simplify_add, simplify_sub, simplify_mul;                           /* arithmetic.c */
Rule simplify_division, simplify_remainder;                              /* division.c */
Rule simplify_and, simplify_or, simplify_xor;                            /* logic.c */
Rule simplify_shift, simplify_funnel_shift, simplify_rotation;           /* shifts.c */
Rule simplify_trunc, simplify_extension, simplify_sext_low;              /* resize.c */
Rule simplify_comparison;                                                /* comparisons.c */
Rule simplify_select, simplify_branch;                                   /* select.c */
Rule simplify_extract_value, simplify_wide_comparison, simplify_bitcast; /* pairs.c */
Rule simplify_float;                                                     /* floats.c */
Rule simplify_load, simplify_store;                                      /* memory.c */
Rule simplify_shuffle, simplify_splat, simplify_extract_lane, simplify_insert_lane, /* lanes.c */
    simplify_piece, simplify_reverse;
Rule simplify_bit_select;                                  /* select.c */
Rule simplify_vector_cast;                                 /* constants.c */
Rule absorb_into_vscale;                                   /* scalable.c */
Rule extract_last_lane;                                    /* scalable.c */
Rule truncate_wide_lanes;                                  /* wide_lanes.c */
Rule narrow_truncated, narrow_extended, narrow_comparison; /* narrowing.c */
Rule match_saturation, match_difference, match_rounding, match_widening,
    split_high_shift; /* idioms.c */

#endif
