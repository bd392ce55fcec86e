/* A function's body: an SSA graph of nodes, most of them ordered in blocks.
 *
 * Constants, parameters and constant expressions belong to no block. There are no lists of users:
 * a replaced node forwards to its replacement, and node_operand follows it. Use counts are exact,
 * counting users that are dead but not yet erased. Nodes never move, so a Node pointer stays valid
 * as long as its function. */
#ifndef ISEL_IR_FUNCTION_H
#define ISEL_IR_FUNCTION_H

#include "runtime/ir/opcode.h"
#include "runtime/ir/type.h"

typedef uint32_t ValueRef;
typedef uint32_t BlockRef;
typedef uint32_t SymbolRef;
typedef uint32_t SlotRef;
enum { NO_VALUE = 0, NO_BLOCK = 0, NO_SYMBOL = 0, NO_SLOT = 0, ENTRY_BLOCK = 1 };

typedef struct Module Module;
typedef struct Call Call;

typedef enum NodeFlag {
    FLAG_NUW = 1 << 0,
    FLAG_NSW = 1 << 1, /* `nusw` on an element address */
    FLAG_EXACT = 1 << 2,
    FLAG_DISJOINT = 1 << 3,
    FLAG_NNEG = 1 << 4,
    FLAG_SAMESIGN = 1 << 5,
    FLAG_INBOUNDS = 1 << 6,
    FLAG_EDGE_IS_POISON = 1 << 7, /* counting the zeros of 0, or `abs` of the least integer */
    FLAG_VOLATILE = 1 << 8,
    FLAG_NNAN = 1 << 9,
    FLAG_NINF = 1 << 10,
    FLAG_NSZ = 1 << 11,
    FLAG_ARCP = 1 << 12,
    FLAG_CONTRACT = 1 << 13,
    FLAG_AFN = 1 << 14,
    FLAG_REASSOC = 1 << 15,
    /* On `load_fields` or `store_fields` of scalable vectors: print it as LLVM would spell it. */
    FLAG_PRINTS_AS_WIDE_ACCESS = FLAG_EXACT,
} NodeFlag;

typedef enum Ordering {
    ORDERING_NONE,
    ORDERING_UNORDERED,
    ORDERING_MONOTONIC,
    ORDERING_ACQUIRE,
    ORDERING_RELEASE,
    ORDERING_ACQ_REL,
    ORDERING_SEQ_CST,
} Ordering;

typedef enum AtomicOperation {
    ATOMIC_XCHG,
    ATOMIC_ADD,
    ATOMIC_SUB,
    ATOMIC_AND,
    ATOMIC_NAND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_MAX,
    ATOMIC_MIN,
    ATOMIC_UMAX,
    ATOMIC_UMIN,
    ATOMIC_UINC_WRAP,
    ATOMIC_UDEC_WRAP,
    ATOMIC_USUB_COND,
    ATOMIC_USUB_SAT,
    ATOMIC_FADD,
    ATOMIC_FSUB,
    ATOMIC_FMAX,
    ATOMIC_FMIN,
    ATOMIC_FMAXIMUM,
    ATOMIC_FMINIMUM,
} AtomicOperation;

typedef struct MemoryAccess {
    TypeRef type; /* the node's `detail_type` */
    uint8_t alignment_log2;
    uint8_t source_alignment_log2; /* of a copy */
    uint8_t ordering;
    union {
        uint8_t
            variant; /* an atomic update's operation, or a compare-and-swap's failure ordering */
        uint8_t
            object; /* of a load or store: a number for the parameter that it is based on, or 0 */
    };
} MemoryAccess;

enum { OBJECT_IS_EXCLUSIVE = 1 << 7 };

/* Whether no access based on the one touches a byte that a store based on the other writes. */
static inline bool objects_are_apart(unsigned first, unsigned second)
{
    return first && second && first != second && (first | second) & OBJECT_IS_EXCLUSIVE;
}

typedef struct SymbolAddress {
    SymbolRef symbol;
    int32_t offset;
} SymbolAddress;

typedef enum HintChoice { HINT_ABSENT, HINT_NO, HINT_YES } HintChoice;

/* What !llvm.loop says to the vectoriser. A number is 0 if it is not given. */
typedef struct LoopHints {
    HintChoice enable;
    HintChoice scalable;
    HintChoice predicate;
    uint32_t width;
    uint32_t interleave;
    bool is_vectorised;
} LoopHints;

/* A terminator's successors, or the block that each operand of a phi comes from. A phi names each
 * predecessor once, however many edges come from it. */
typedef struct BlockList {
    uint32_t count;
    /* Of an indirect jump: the jump table whose entries these are, which may therefore be
     * redirected. They are addresses, or 32-bit distances from the table. */
    SymbolRef table;
    bool table_is_relative;
    uint32_t last_found;    /* of a phi: where to start the next search */
    uint32_t *weights;      /* from !prof, one a successor; or NULL */
    const LoopHints *hints; /* of a latch; or NULL */
    BlockRef items[];
} BlockList;

typedef struct Node {
    uint16_t op;
    uint16_t flags;
    TypeRef type;
    uint32_t operand_count;
    uint32_t use_count;
    ValueRef *operands; /* read with node_operand, written with node_set_operand */
    union {
        uint64_t bits;         /* a CONSTANT of up to 64 bits, zero-extended */
        const uint64_t *words; /* a wider one, least significant first */
        const char *bytes;     /* BYTES, as many as its type has elements */
        SymbolAddress address; /* SYMBOL */
        uint32_t index;        /* of a parameter, member, slot or physical register */
        TypeRef detail_type;
        MemoryAccess memory;
        BlockList *blocks;
        Call *call; /* calls, inline assembly, and returns once lowered */
    };
    BlockRef block;
    ValueRef previous;
    ValueRef next;
    Location location;
} Node;

/* Phis come first and a terminator last. A block with no nodes has been removed. */
typedef struct Block {
    ValueRef first;
    ValueRef last;
    Name name;
    SymbolRef label; /* what `blockaddress` of it refers to, if anything does */
} Block;

typedef enum SlotKind {
    SLOT_LOCAL,
    SLOT_SPILL,
    SLOT_INCOMING, /* at `offset` from the stack pointer on entry; below it, in the home area */
    SLOT_OUTGOING, /* at `offset` from the stack pointer at a call */
} SlotKind;

/* Under the stack protector, a local lies above those of a lower rank. */
typedef enum SlotRank { RANK_ORDINARY, RANK_EXPOSED, RANK_BUFFER, RANK_GUARD } SlotRank;

typedef struct StackSlot {
    SlotKind kind;
    SlotRank rank;
    uint32_t alignment;
    Size size;
    Size offset;
} StackSlot;

/* What lowering finds that the frame must allow for. */
typedef struct FrameNeeds {
    uint32_t convention;    /* the function's own, an index into the tables */
    uint64_t outgoing_size; /* the most that any call passes on the stack */
    uint32_t home_size;     /* kept just below the incoming arguments, for those in registers */
    bool has_dynamic_allocation;
    bool takes_frame_address;
    bool calls_returns_twice;
} FrameNeeds;

/* Entry 0 of the nodes, blocks and slots is unused. */
typedef struct Function {
    Module *module;
    Arena *arena;
    SymbolRef symbol;
    Node **nodes;
    uint32_t node_count;
    uint32_t node_capacity;
    ARRAY(Block) blocks;
    ARRAY(ValueRef) parameters;
    ARRAY(StackSlot) slots;
    FrameNeeds frame;
    Map constants;
    struct Cfg *cfg; /* see function_cfg */
    /* For the selector alone: calls and returns are not lowered, and no constant is left for the
     * allocator to make. */
    bool has_no_convention;
    Text *explanation; /* NULL unless -explain asks about this function */
} Function;

/* With no blocks. If `symbol` is given, with a PARAMETER for each that its type has. */
Function *function_create(Module *module, Arena *arena, SymbolRef symbol);

static inline Node *node_at(const Function *function, ValueRef value)
{
    return function->nodes[value];
}

static inline TypeRef value_type(const Function *function, ValueRef value)
{
    return node_at(function, value)->type;
}

ValueRef value_follow_forwarding(const Function *function, ValueRef value);

/* What stands for a value now that it may have been replaced. */
static inline ValueRef value_resolve(const Function *function, ValueRef value)
{
    return __builtin_expect(node_at(function, value)->op == OP_FORWARD, 0)
               ? value_follow_forwarding(function, value)
               : value;
}

static inline ValueRef node_operand(const Function *function, const Node *node, uint32_t index)
{
    return value_resolve(function, node->operands[index]);
}

static inline Node *operand_node(const Function *function, const Node *node, uint32_t index)
{
    return node_at(function, node_operand(function, node, index));
}

/* A node in no block. Operands may be NO_VALUE until set; so are all if `operands` is NULL. */
ValueRef node_create(Function *function, Opcode op, TypeRef type, const ValueRef *operands,
                     uint32_t operand_count);
void node_set_operand(Function *function, Node *node, uint32_t index, ValueRef operand);
void node_set_operands(Function *function, Node *node, const ValueRef *operands, uint32_t count);

/* Puts a node that is in no block before `before`, or at the block's end if that is NO_VALUE. */
void node_insert(Function *function, ValueRef value, BlockRef block, ValueRef before);
void node_unlink(Function *function, ValueRef value);

/* Unlinks an unused node and releases its operands. It becomes OP_NONE. */
void node_erase(Function *function, ValueRef value);

/* Erases a node, and gives its users to `replacement`, which must not be one of them. */
void node_replace(Function *function, ValueRef value, ValueRef replacement);

/* Whether it must stay even when unused. */
static inline bool node_has_effect(const Node *node)
{
    if (opcode_has(node->op, PROPERTY_WRITES | PROPERTY_TERMINATOR))
        return true;
    return opcode_info[node->op].shape == SHAPE_LOAD &&
           (node->flags & FLAG_VOLATILE || node->memory.ordering > ORDERING_UNORDERED);
}

BlockRef block_create(Function *function);
BlockList *block_list_create(Function *function, const BlockRef *blocks, uint32_t count);

static inline Block *block_at(const Function *function, BlockRef block)
{
    return &function->blocks.items[block];
}

static inline Node *block_terminator(const Function *function, BlockRef block)
{
    return node_at(function, block_at(function, block)->last);
}

const BlockList *invoke_successors(const Node *invoke);

/* Never NULL; a block appears once for each edge to it. */
static inline const BlockList *block_successors(const Function *function, BlockRef block)
{
    static const BlockList none = {0};
    const Node *terminator = block_terminator(function, block);
    if (terminator->op == OP_JUMP || terminator->op == OP_BRANCH || terminator->op == OP_SWITCH ||
        terminator->op == OP_JUMP_INDIRECT)
        return terminator->blocks;
    return terminator->op == OP_INVOKE ? invoke_successors(terminator) : &none;
}

/* Moves `first` and the nodes after it to a new block, which takes this one's place in the phis of
 * its successors. The old block is left without a terminator. */
BlockRef block_split(Function *function, ValueRef first);

/* Tell the phis of `block` that a predecessor has changed or gone. */
void block_rename_predecessor(Function *function, BlockRef block, BlockRef from, BlockRef to);
void block_remove_predecessor(Function *function, BlockRef block, BlockRef predecessor);

ValueRef phi_value_from(const Function *function, const Node *phi, BlockRef predecessor);

SlotRef slot_create(Function *function, StackSlot slot);

#define EACH_BLOCK(block, function)                                               \
    for (BlockRef block = ENTRY_BLOCK; block < (function)->blocks.count; block++) \
        if (block_at(function, block)->first)

/* The body may erase or replace `value`, and insert before it, but not remove the next node. */
#define EACH_NODE(value, function, block)                                 \
    for (ValueRef value = block_at(function, block)->first, value##_next; \
         value && (value##_next = node_at(function, value)->next, true); value = value##_next)

#endif
