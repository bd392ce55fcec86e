/* What the sweep needs of the legalisation of vectors. */
#ifndef ISEL_PASSES_LEGALISE_VECTORS_H
#define ISEL_PASSES_LEGALISE_VECTORS_H

#include "runtime/ir/cfg.h"

typedef struct Legaliser Legaliser;

typedef struct VectorPhi {
    const Node *whole;
    TypeRef carried; /* its own type, or its proxy's */
    ValueRef *parts; /* phis that have no operands yet */
    ValueRef edges;  /* an empty phi, whose list of blocks follows their splitting */
} VectorPhi;

typedef struct VectorState {
    Map forms;         /* by value */
    Map copies;        /* the slot that holds a vector, by block and value */
    Map pool;          /* symbols, by a hash of their lanes */
    Map hoisted_loads; /* by block and symbol */
    Map tuples;        /* the nodes that make or take one */
    ARRAY(VectorPhi) phis;
    Cfg cfg; /* computed when first needed */
    uint32_t analysed_blocks;
} VectorState;

/* For a root that makes or takes a vector, or a VSCALE. Yields whether it changed anything. */
bool visit_vector_node(Legaliser *legaliser);

bool visit_intrinsic(Legaliser *legaliser);

void split_vector_phi(Legaliser *legaliser);
void complete_vector_phis(Legaliser *legaliser);

/* Whether the operand is a vector constant that no rule puts in a register. */
bool vector_needs_materialising(const Legaliser *legaliser, ValueRef operand);
ValueRef materialise_vector(Legaliser *legaliser, ValueRef value);

#endif
