/* Atomic operations become the description's `isel.atomic_*` instructions, loops around its
 * compare-and-swap, or calls to libatomic; docs/hosted.md has the rules.
 *
 * A load-exclusive and its store are inside one instruction, so nothing can come between them.
 * Whether an access takes a lock depends only on its size and alignment. */
#include "passes/ir/lower/atomic.h"

#include "runtime/ir/spelling.h"
#include "runtime/support/bits.h"

#include <limits.h>

/* What is to become of the value in memory. */
typedef struct Change {
    AtomicOperation operation;
    TypeRef type; /* as the program sees it */
    ValueRef operand;
    ValueRef expected; /* if given, the change is only to that value */
} Change;

enum { MOST_VALUES = 2 };

static bool acquires(Ordering ordering)
{
    return ordering == ORDERING_ACQUIRE || ordering >= ORDERING_ACQ_REL;
}

static bool releases(Ordering ordering)
{
    return ordering >= ORDERING_RELEASE;
}

static bool is_as_strong(Ordering ordering, Ordering wanted)
{
    return ordering >= wanted && acquires(ordering) >= acquires(wanted);
}

static const char *service_name(const Lowering *lowering, const char *what, Ordering ordering)
{
    return string_format(lowering->scratch, "isel.%s.%s", what,
                         spelling_of(ordering_spellings, ordering));
}

static void build_fence(Lowering *lowering, Builder *builder, Ordering wanted)
{
    for (Ordering ordering = wanted; ordering <= ORDERING_SEQ_CST; ordering++)
        if (is_as_strong(ordering, wanted) &&
            build_service(lowering, builder, service_name(lowering, "fence", ordering), TYPE_VOID,
                          NULL, 0))
            return;
    build_call_by_name(builder, "__sync_synchronize", lowering->address_type, TYPE_VOID, NULL, 0);
}

/* Orders an access that orders nothing itself. */
static void surround_with_fences(Atomic *atomic, ValueRef access, bool reads, bool writes)
{
    Function *function = atomic->lowering->function;
    bool is_sequential = atomic->ordering == ORDERING_SEQ_CST;
    Builder before = builder_before(function, access);
    Builder after = builder_before(function, node_at(function, access)->next);
    if (writes && releases(atomic->ordering))
        build_fence(atomic->lowering, &before, is_sequential ? ORDERING_SEQ_CST : ORDERING_RELEASE);
    if (is_sequential || (reads && acquires(atomic->ordering)))
        build_fence(atomic->lowering, &after, is_sequential ? ORDERING_SEQ_CST : ORDERING_ACQUIRE);
}

/* An instruction's operands: the address, then each value as a register or two. */
typedef struct Words {
    TypeRef carrier;
    uint32_t per_value;
    ValueRef items[1 + MOST_VALUES * MOST_WORDS];
    uint32_t count;
} Words;

static Words words_for(const Atomic *atomic)
{
    const Lowering *lowering = atomic->lowering;
    Words words = {.carrier = integer_holding(lowering->subtarget, type_width(atomic->type)),
                   .per_value = 1,
                   .items = {atomic->address},
                   .count = 1};
    if (!target_holds(lowering->subtarget, words.carrier)) {
        words.carrier = type_integer(type_width(atomic->type) / MOST_WORDS);
        words.per_value = MOST_WORDS;
    }
    return words;
}

static void add_words(Atomic *atomic, Words *words, ValueRef value)
{
    for (uint32_t i = 0; i < words->per_value; i++) {
        ValueRef word =
            compute_with(&atomic->builder, OP_LSHR, value, (int64_t)i * type_width(words->carrier));
        words->items[words->count++] =
            compute_resize(&atomic->builder, OP_ZEXT, word, words->carrier);
    }
}

static TypeRef type_of_words(const Atomic *atomic, const Words *words)
{
    if (words->per_value == 1)
        return words->carrier;
    return type_pair(&atomic->lowering->module->types, words->carrier, words->carrier);
}

static ValueRef join_result(Atomic *atomic, const Words *words, ValueRef result)
{
    Builder *builder = &atomic->builder;
    if (words->per_value == 1)
        return compute_resize(builder, OP_ZEXT, result, atomic->type);
    ValueRef halves[MOST_WORDS];
    for (uint32_t i = 0; i < MOST_WORDS; i++)
        halves[i] =
            compute_resize(builder, OP_ZEXT, build_extract_value(builder, result, i), atomic->type);
    return compute(builder, OP_OR, halves[0],
                   compute_with(builder, OP_SHL, halves[1], type_width(words->carrier)));
}

/* The name of the weakest instruction that is ordered as `wanted`, or NULL. */
static const char *find_instruction(const Atomic *atomic, const char *operation, Ordering wanted)
{
    const Lowering *lowering = atomic->lowering;
    const char *what =
        string_format(lowering->scratch, "atomic_%s.%u", operation, type_width(atomic->type));
    for (Ordering ordering = wanted; ordering <= ORDERING_SEQ_CST; ordering++) {
        const char *name = service_name(lowering, what, ordering);
        if (is_as_strong(ordering, wanted) && target_offers(lowering->subtarget, name))
            return name;
    }
    return NULL;
}

/* Yields NO_VALUE if there is none; else what memory held, or the instruction if it only stores. */
static ValueRef try_instruction(Atomic *atomic, const char *operation, const ValueRef *values,
                                uint32_t count)
{
    const char *ordered = find_instruction(atomic, operation, atomic->ordering);
    const char *name = ordered ? ordered : find_instruction(atomic, operation, ORDERING_MONOTONIC);
    if (!name)
        return NO_VALUE;
    bool reads = strcmp(operation, "store") != 0;
    Words words = words_for(atomic);
    for (uint32_t i = 0; i < count; i++)
        add_words(atomic, &words, values[i]);
    ValueRef access =
        build_service(atomic->lowering, &atomic->builder, name,
                      reads ? type_of_words(atomic, &words) : TYPE_VOID, words.items, words.count);
    if (!ordered)
        surround_with_fences(atomic, access, reads, count > 0);
    return reads ? join_result(atomic, &words, access) : access;
}

static bool has_compare_swap(const Atomic *atomic)
{
    return find_instruction(atomic, "cmpxchg", ORDERING_MONOTONIC);
}

/* The narrowest type of a compare-and-swap that covers the access, or TYPE_VOID. */
static TypeRef covering_type(Atomic atomic)
{
    unsigned widest = type_width(atomic.lowering->address_type);
    if (atomic.alignment < atomic_size(&atomic))
        return TYPE_VOID;
    for (; !has_compare_swap(&atomic); atomic.type = type_integer(2 * type_width(atomic.type)))
        if (type_width(atomic.type) >= widest)
            return TYPE_VOID;
    return atomic.type;
}

/* Loops */

static ValueRef apply_wrapping(Builder *builder, AtomicOperation operation, ValueRef old,
                               ValueRef operand)
{
    ValueRef zero = constant_zero(builder->function, value_type(builder->function, old));
    ValueRef is_below = compute(builder, OP_ULT, old, operand);
    if (operation == ATOMIC_USUB_COND)
        return compute_select(builder, is_below, old, compute(builder, OP_SUB, old, operand));
    if (operation == ATOMIC_UINC_WRAP)
        return compute_select(builder, is_below, compute_with(builder, OP_ADD, old, 1), zero);
    return compute(builder, OP_UMIN, compute_with(builder, OP_ADD, old, -1), operand);
}

static ValueRef apply(Builder *builder, const Change *change, ValueRef old)
{
    static const Opcode opcodes[] = {
        [ATOMIC_ADD] = OP_ADD,          [ATOMIC_SUB] = OP_SUB,
        [ATOMIC_AND] = OP_AND,          [ATOMIC_OR] = OP_OR,
        [ATOMIC_XOR] = OP_XOR,          [ATOMIC_MAX] = OP_SMAX,
        [ATOMIC_MIN] = OP_SMIN,         [ATOMIC_UMAX] = OP_UMAX,
        [ATOMIC_UMIN] = OP_UMIN,        [ATOMIC_USUB_SAT] = OP_USUB_SAT,
        [ATOMIC_FADD] = OP_FADD,        [ATOMIC_FSUB] = OP_FSUB,
        [ATOMIC_FMAX] = OP_MAXNUM,      [ATOMIC_FMIN] = OP_MINNUM,
        [ATOMIC_FMAXIMUM] = OP_MAXIMUM, [ATOMIC_FMINIMUM] = OP_MINIMUM};
    if (change->expected)
        return compute_select(builder, compute(builder, OP_EQ, old, change->expected),
                              change->operand, old);
    if (change->operation == ATOMIC_XCHG)
        return change->operand;
    if (change->operation == ATOMIC_NAND)
        return compute_with(builder, OP_XOR, compute(builder, OP_AND, old, change->operand), -1);
    if (!opcodes[change->operation])
        return apply_wrapping(builder, change->operation, old, change->operand);
    ValueRef left = build_conversion(builder, OP_BITCAST, old, change->type);
    ValueRef right = build_conversion(builder, OP_BITCAST, change->operand, change->type);
    return build_conversion(builder, OP_BITCAST,
                            build_binary(builder, opcodes[change->operation], left, right),
                            value_type(builder->function, old));
}

/* Moves the access to the aligned word that holds it, and yields how far up its bits then lie. */
static ValueRef widen_to_word(Atomic *atomic, TypeRef word)
{
    Builder *builder = &atomic->builder;
    int64_t size = type_width(word) / CHAR_BIT;
    bool is_at_start = atomic->alignment >= (uint64_t)size;
    atomic->type = word;
    atomic->alignment = (uint64_t)size;
    if (is_at_start)
        return constant_zero(builder->function, word);
    ValueRef byte = compute_with(builder, OP_AND, atomic->address, size - 1);
    atomic->address = compute_with(builder, OP_AND, atomic->address, -size);
    return compute_with(builder, OP_SHL, compute_resize(builder, OP_ZEXT, byte, word),
                        trailing_zeros(CHAR_BIT));
}

static ValueRef swap_if_equal(Atomic *atomic, ValueRef expected, ValueRef replacement)
{
    if (!atomic->is_native)
        return atomic_call_routine(atomic, "compare_exchange", expected, replacement);
    return try_instruction(atomic, "cmpxchg", (ValueRef[]){expected, replacement}, MOST_VALUES);
}

/* The first load is only a guess, so it need not be atomic. Leaves the builder after the loop. */
static ValueRef change_in_loop(Atomic *atomic, const Change *change)
{
    Function *function = atomic->lowering->function;
    Atomic word = *atomic;
    Builder *builder = &word.builder;
    ValueRef shift = word.is_native ? widen_to_word(&word, covering_type(word))
                                    : constant_zero(function, word.type);
    ValueRef guess = build_load(builder, word.type, word.address, word.alignment);

    BlockRef head = builder->block;
    BlockRef rest = block_split(function, builder->before);
    BlockRef loop = block_create(function);
    builder->before = NO_VALUE;
    build_jump(builder, loop);
    builder->block = loop;
    ValueRef whole =
        build_phi(builder, word.type, (ValueRef[]){guess, NO_VALUE}, (BlockRef[]){head, loop}, 2);
    ValueRef retry =
        build_branch(builder, constant_zero(function, TYPE_I1), /* if_true */ rest, loop);
    builder->before = retry;

    ValueRef old =
        compute_resize(builder, OP_ZEXT, compute(builder, OP_LSHR, whole, shift), atomic->type);
    ValueRef changed = apply(builder, change, old);
    if (word.type != atomic->type) {
        ValueRef flipped =
            compute_resize(builder, OP_ZEXT, compute(builder, OP_XOR, old, changed), word.type);
        changed = compute(builder, OP_XOR, whole, compute(builder, OP_SHL, flipped, shift));
    }
    ValueRef found = swap_if_equal(&word, whole, changed);
    node_set_operand(function, node_at(function, whole), 1, found);
    node_set_operand(function, node_at(function, retry), 0, compute(builder, OP_EQ, found, whole));
    atomic->builder.block = rest;
    return old;
}

/* Operations */

static ValueRef compare_swap(Atomic *atomic, ValueRef expected, ValueRef replacement)
{
    if (!atomic->is_native || has_compare_swap(atomic))
        return swap_if_equal(atomic, expected, replacement);
    return change_in_loop(atomic, &(Change){.operand = replacement, .expected = expected});
}

static ValueRef update(Atomic *atomic, Change change)
{
    const char *name = spelling_of(atomic_operation_spellings, change.operation);
    ValueRef old = NO_VALUE;
    if (atomic->is_native) {
        old = try_instruction(atomic, name, &change.operand, 1);
        if (!old && change.operation == ATOMIC_SUB) {
            ValueRef negated = compute_negation(&atomic->builder, change.operand);
            old = try_instruction(atomic, "add", &negated, 1);
        }
    } else if (change.operation == ATOMIC_XCHG) {
        old = atomic_call_routine(atomic, "exchange", NO_VALUE, change.operand);
    } else if (change.operation <= ATOMIC_XOR && atomic_has_sized_routines(atomic)) {
        old =
            atomic_call_routine(atomic, string_format(atomic->lowering->scratch, "fetch_%s", name),
                                NO_VALUE, change.operand);
    }
    return old ? old : change_in_loop(atomic, &change);
}

/* An aligned access of one register is indivisible as it is. */
static bool suits_plain_access(const Atomic *atomic)
{
    return words_for(atomic).per_value == 1;
}

static bool needs_instruction(const Atomic *atomic)
{
    return atomic->ordering != ORDERING_MONOTONIC || !suits_plain_access(atomic);
}

static ValueRef order_plain_access(Atomic *atomic, ValueRef access)
{
    Node *node = node_at(atomic->lowering->function, access);
    node->flags |= FLAG_VOLATILE;
    surround_with_fences(atomic, access, node->op == OP_LOAD, node->op == OP_STORE);
    return access;
}

static ValueRef load(Atomic *atomic)
{
    if (!atomic->is_native)
        return atomic_call_routine(atomic, "load", NO_VALUE, NO_VALUE);
    ValueRef held = needs_instruction(atomic) ? try_instruction(atomic, "load", NULL, 0) : NO_VALUE;
    if (held)
        return held;
    if (suits_plain_access(atomic))
        return order_plain_access(
            atomic, build_load(&atomic->builder, atomic->type, atomic->address, atomic->alignment));
    ValueRef zero = constant_zero(atomic->lowering->function, atomic->type);
    return compare_swap(atomic, zero, zero);
}

static void store(Atomic *atomic, ValueRef value)
{
    if (!atomic->is_native)
        atomic_call_routine(atomic, "store", NO_VALUE, value);
    else if (needs_instruction(atomic) && try_instruction(atomic, "store", &value, 1))
        return;
    else if (suits_plain_access(atomic))
        order_plain_access(
            atomic, build_store(&atomic->builder, value, atomic->address, atomic->alignment));
    else
        update(atomic, (Change){.operation = ATOMIC_XCHG, .operand = value});
}

static TypeRef integer_for(const Lowering *lowering, const Node *node)
{
    TypeRef type = node->memory.type;
    bool is_number = (type_is_integer(type) || type_is_float(type)) && !type_is_scalable(type);
    uint64_t width = is_number ? (uint64_t)type_width(type) * MAXIMUM(type_lanes(type), 1) : 0;
    if (width < CHAR_BIT || !is_power_of_two(width) || width > TYPE_INTEGER_WIDTH_LIMIT)
        diagnostics_fail(lowering->module->diagnostics, node->location,
                         "an atomic operation needs a number or pointer whose size in bytes is a "
                         "power of two");
    if (node->op == OP_ATOMIC_UPDATE && node->memory.variant != ATOMIC_XCHG &&
        type_is_float(type) != (node->memory.variant >= ATOMIC_FADD))
        diagnostics_fail(lowering->module->diagnostics, node->location,
                         "this atomic operation does not apply to that type");
    return type_integer((unsigned)width);
}

static Atomic atomic_of(Lowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const Node *node = node_at(function, value);
    Atomic atomic = {.lowering = lowering,
                     .builder = builder_before(function, value),
                     .address = node_operand(function, node, node->op == OP_STORE),
                     .type = integer_for(lowering, node),
                     .alignment = UINT64_C(1) << node->memory.alignment_log2,
                     .ordering = MAXIMUM(node->memory.ordering, ORDERING_MONOTONIC)};
    if (node->op == OP_COMPARE_SWAP) {
        atomic.failure = MAXIMUM(node->memory.variant, ORDERING_MONOTONIC);
        while (!is_as_strong(atomic.ordering, node->memory.ordering) ||
               !is_as_strong(atomic.ordering, atomic.failure))
            atomic.ordering++;
    }
    atomic.is_native = covering_type(atomic) != TYPE_VOID;
    return atomic;
}

static ValueRef operand_bits(Atomic *atomic, const Node *node, uint32_t index)
{
    return build_conversion(&atomic->builder, OP_BITCAST,
                            node_operand(atomic->lowering->function, node, index), atomic->type);
}

static void lower_atomic(Lowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const Node *node = node_at(function, value);
    Atomic atomic = atomic_of(lowering, value);
    ValueRef old;
    if (node->op == OP_STORE) {
        store(&atomic, operand_bits(&atomic, node, 0));
        node_erase(function, value);
        return;
    }
    if (node->op == OP_LOAD) {
        old = load(&atomic);
    } else {
        ValueRef operand = operand_bits(&atomic, node, 1);
        old = node->op == OP_COMPARE_SWAP
                  ? compare_swap(&atomic, operand, operand_bits(&atomic, node, 2))
                  : update(&atomic, (Change){node->memory.variant, node->type, operand, NO_VALUE});
    }
    node_replace(function, value, build_conversion(&atomic.builder, OP_BITCAST, old, node->type));
}

/* It never fails spuriously, so it succeeded if it found what was expected. */
static void split_compare_swap(Lowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    const Node *node = node_at(function, value);
    Builder builder = builder_before(function, value);
    TypeRef bits = integer_for(lowering, node);
    ValueRef old =
        build_node(&builder, node->op, node->memory.type, node->operands, node->operand_count);
    node_at(function, old)->memory = node->memory;
    ValueRef expected =
        build_conversion(&builder, OP_BITCAST, node_operand(function, node, 1), bits);
    ValueRef found = build_conversion(&builder, OP_BITCAST, old, bits);
    ValueRef members[] = {old, build_binary(&builder, OP_EQ, found, expected)};
    ValueRef pair = build_node(&builder, OP_COMPOSE, node->type, members, COUNT_OF(members));
    node_replace(function, value, pair);
    lower_aggregate_node(lowering, pair);
    ARRAY_PUSH(lowering->scratch, &lowering->atomics, old);
}

void note_atomic(Lowering *lowering, ValueRef value)
{
    Node *node = node_at(lowering->function, value);
    if (node->op == OP_FENCE) {
        Builder builder = builder_before(lowering->function, value);
        build_fence(lowering, &builder, node->memory.ordering);
        node_erase(lowering->function, value);
        return;
    }
    node->memory.type = without_pointer(lowering, node->memory.type);
    (void)integer_for(lowering, node);
    if (node->op == OP_COMPARE_SWAP)
        split_compare_swap(lowering, value);
    else
        ARRAY_PUSH(lowering->scratch, &lowering->atomics, value);
}

/* From the last, so that splitting a block moves no node twice. */
void lower_atomics(Lowering *lowering)
{
    for (uint32_t i = lowering->atomics.count; i--;)
        lower_atomic(lowering, lowering->atomics.items[i]);
}
