/* Strength reduction of innermost loops. Accesses whose addresses are a constant apart form a
 * stream. A stream is reached by indexing, where the target does that for nothing, or else through
 * a pointer of its own. A counter that then only ends the loop is made to end at zero. */
#include "passes/ir/access.h"
#include "passes/ir/compute.h"
#include "passes/ir/dead_code.h"
#include "passes/ir/optimise/affine.h"
#include "passes/ir/optimise/loops.h"
#include "passes/ir/optimise/optimise.h"
#include "runtime/ir/module.h"
#include "runtime/support/bits.h"
#include "runtime/target/addressing.h"

enum {
    STREAM_LIMIT = 10,    /* each holds a register for the whole loop */
    STREAM_SPAN = 1024,   /* accesses further apart are unlikely to fold their distance */
    SMALL_OFFSET = 64,    /* not worth adding to a pointer before the loop */
    MOVED_BASE_LIMIT = 3, /* each costs an instruction before the loop */
};

typedef enum Reach {
    REACH_AS_BEFORE,
    REACH_BY_VARIABLE,     /* base + (variable << shift) */
    REACH_BY_SCALED_INDEX, /* base + index, with one index for all streams of that scale */
    REACH_BY_POINTER,
} Reach;

typedef struct Stream {
    Affine address; /* of its first access; once built, of `base` */
    int64_t least_distance;
    bool has_several_offsets;
    bool runs_every_iteration;
    bool folds_shifted_index;
    bool folds_index;
    Reach reach;
    uint32_t access_count;
    ValueRef base;
    ValueRef index; /* the scaled one */
} Stream;

typedef struct StreamAccess {
    ValueRef value;
    Stream *stream;
    uint64_t offset;
    uint64_t scalable_offset;
} StreamAccess;

typedef struct Reducer {
    AffineAnalysis analysis;
    Function *function;
    const Cfg *cfg;
    Subtarget *subtarget;
    BlockRef header;
    Builder preheader;
    Stream streams[STREAM_LIMIT];
    uint32_t stream_count;
    ARRAY(StreamAccess) accesses;
    IndexArray equalities;
    IndexArray old_addresses;
} Reducer;

#define EACH_STREAM(stream, reducer)          \
    for (Stream *stream = (reducer)->streams; \
         stream < (reducer)->streams + (reducer)->stream_count; stream++)

static int64_t distance_from(const Reducer *reducer, const Stream *stream, uint64_t offset)
{
    return sign_extend(offset - stream->address.offset, type_width(reducer->analysis.type));
}

static bool is_scaled_by_shift(const Affine *address)
{
    return !address->scale.value && is_power_of_two(address->scale.factor);
}

static Stream *find_stream(Reducer *reducer, const Affine *address)
{
    EACH_STREAM(stream, reducer) {
        int64_t distance = distance_from(reducer, stream, address->offset);
        if (distance > -STREAM_SPAN && distance < STREAM_SPAN &&
            affine_differ_by_constant(&stream->address, address))
            return stream;
    }
    if (reducer->stream_count == STREAM_LIMIT)
        return NULL;
    Stream *stream = &reducer->streams[reducer->stream_count++];
    *stream = (Stream){.address = *address,
                       .folds_shifted_index = is_scaled_by_shift(address),
                       .folds_index = true};
    return stream;
}

/* Removes the multiples of vscale from the terms, and yields their sum. */
static uint64_t take_scalable_offset(Function *function, Affine *address)
{
    uint64_t offset = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < address->term_count; i++) {
        const Node *term = node_at(function, address->terms[i].value);
        uint64_t factor = 0;
        if (term->op == OP_VSCALE &&
            value_is_constant(function, node_operand(function, term, 0), &factor))
            offset += factor * address->terms[i].factor;
        else
            address->terms[kept++] = address->terms[i];
    }
    address->term_count = kept;
    return offset;
}

static void note_access(Reducer *reducer, ValueRef value)
{
    const Node *node = node_at(reducer->function, value);
    Affine address;
    if (!affine_of(&reducer->analysis,
                   node_operand(reducer->function, node, node->operand_count - 1), &address) ||
        !address.variable)
        return;
    uint64_t scalable_offset =
        type_is_scalable(node->memory.type) ? take_scalable_offset(reducer->function, &address) : 0;
    Stream *stream = address.term_count ? find_stream(reducer, &address) : NULL;
    if (!stream)
        return;
    int64_t distance = distance_from(reducer, stream, address.offset);
    stream->least_distance = MINIMUM(stream->least_distance, distance);
    stream->access_count++;
    stream->has_several_offsets |= distance || scalable_offset;
    stream->runs_every_iteration |=
        cfg_dominates(reducer->cfg, node->block, reducer->analysis.latch);
    AddressForm shifted = {.is_indexed = true, .shift = trailing_zeros(address.scale.factor)};
    stream->folds_shifted_index = stream->folds_shifted_index && !stream->has_several_offsets &&
                                  target_folds_address(reducer->subtarget, node, shifted);
    stream->folds_index =
        stream->folds_index && !stream->has_several_offsets &&
        target_folds_address(reducer->subtarget, node, (AddressForm){.is_indexed = true});
    ARRAY_PUSH(reducer->analysis.scratch, &reducer->accesses,
               (StreamAccess){.value = value,
                              .stream = stream,
                              .offset = address.offset,
                              .scalable_offset = scalable_offset});
}

static void analyse_block(Reducer *reducer, BlockRef block)
{
    EACH_NODE(value, reducer->function, block) {
        const Node *node = node_at(reducer->function, value);
        if (opcode_is_single_access(node->op) ||
            (node->op >= OP_LOAD_FIELDS2 && node->op <= OP_STORE_FIELDS4))
            note_access(reducer, value);
        else if (node->op == OP_EQ || node->op == OP_NE)
            ARRAY_PUSH(reducer->analysis.scratch, &reducer->equalities, value);
        else
            affine_visit(&reducer->analysis, value);
    }
}

static bool may_share_index(const Stream *first, const Stream *second)
{
    return first != second && first->folds_index && second->folds_index &&
           !second->folds_shifted_index &&
           affine_have_same_scale(&first->address, &second->address);
}

/* A new variable is stepped on every iteration, whether or not the stream is used. */
static Reach choose_reach(Reducer *reducer, const Stream *stream)
{
    if (stream->folds_shifted_index)
        return REACH_BY_VARIABLE;
    EACH_STREAM(other, reducer)
        if (may_share_index(stream, other) &&
            (stream->runs_every_iteration || other->runs_every_iteration))
            return REACH_BY_SCALED_INDEX;
    return stream->runs_every_iteration ? REACH_BY_POINTER : REACH_AS_BEFORE;
}

static ValueRef build_before_loop(Reducer *reducer, const Affine *affine, ValueRef variable)
{
    return affine_build(&reducer->preheader, reducer->analysis.type, affine, variable);
}

static Affine scaled_part(const Affine *affine)
{
    return (Affine){.variable = affine->variable, .scale = affine->scale};
}

static ValueRef build_induction_variable(Reducer *reducer, const Affine *affine)
{
    Function *function = reducer->function;
    const Node *old = node_at(function, affine->variable);
    const BlockRef sources[] = {reducer->preheader.block, reducer->analysis.latch};
    Affine scaled = scaled_part(affine);
    ValueRef old_step = induction_step(function, reducer->cfg, affine->variable,
                                       phi_value_from(function, old, sources[1]));
    ValueRef step = build_before_loop(reducer, &scaled, old_step);
    ValueRef start = build_before_loop(reducer, affine, phi_value_from(function, old, sources[0]));

    Builder builder = builder_before(function, affine->variable);
    ValueRef phi = build_phi(&builder, old->type, (ValueRef[]){start, start}, sources, 2);
    builder = builder_before(function, block_at(function, sources[1])->last);
    node_set_operand(function, node_at(function, phi), 1,
                     build_binary(&builder, OP_ADD, phi, step));
    return phi;
}

static ValueRef scaled_index(Reducer *reducer, const Stream *stream)
{
    EACH_STREAM(other, reducer)
        if (other->reach == REACH_BY_SCALED_INDEX && other->index && may_share_index(stream, other))
            return other->index;
    Affine scaled = scaled_part(&stream->address);
    return build_induction_variable(reducer, &scaled);
}

static void build_pointer(Reducer *reducer, Stream *stream)
{
    stream->address.offset += (uint64_t)stream->least_distance;
    if (stream->address.offset < SMALL_OFFSET)
        stream->address.offset = 0;
    stream->base = build_induction_variable(reducer, &stream->address);
}

static void build_base(Reducer *reducer, Stream *stream)
{
    stream->base = build_before_loop(reducer, &stream->address, NO_VALUE);
    if (stream->reach == REACH_BY_SCALED_INDEX)
        stream->index = scaled_index(reducer, stream);
}

/* Each access gets an address of its own, beside it, so that it is sure to be folded. */
static ValueRef build_address(Reducer *reducer, const StreamAccess *access)
{
    Stream *stream = access->stream;
    Builder builder = builder_before(reducer->function, access->value);
    if (stream->reach == REACH_BY_POINTER) {
        ValueRef address =
            build_offset(&builder, stream->base, distance_from(reducer, stream, access->offset));
        if (!access->scalable_offset)
            return address;
        return build_binary(
            &builder, OP_ADD, address,
            compute_scaled(&builder, reducer->analysis.type, (int64_t)access->scalable_offset));
    }
    ValueRef index = stream->index;
    if (stream->reach == REACH_BY_VARIABLE) {
        Affine scaled = scaled_part(&stream->address);
        index = affine_build(&builder, reducer->analysis.type, &scaled, scaled.variable);
    }
    return build_binary(&builder, OP_ADD, stream->base, index);
}

static void redirect_access(Reducer *reducer, const StreamAccess *access)
{
    Function *function = reducer->function;
    Node *node = node_at(function, access->value);
    ARRAY_PUSH(reducer->analysis.scratch, &reducer->old_addresses,
               node_operand(function, node, node->operand_count - 1));
    node_set_operand(function, node, node->operand_count - 1, build_address(reducer, access));
}

static bool is_indexed_by(const Stream *stream, ValueRef variable)
{
    return stream->reach == REACH_BY_VARIABLE && stream->address.variable == variable;
}

/* Whether `uses` of the variable are all that it has beside indexing a few streams. */
static bool only_indexes(Reducer *reducer, ValueRef variable, uint32_t uses)
{
    uint32_t stream_count = 0;
    EACH_STREAM(stream, reducer)
        if (is_indexed_by(stream, variable)) {
            stream_count++;
            uses += stream->access_count;
        }
    return node_at(reducer->function, variable)->use_count == uses &&
           stream_count <= MOVED_BASE_LIMIT;
}

static ValueRef build_difference(Builder *builder, ValueRef left, ValueRef right)
{
    uint64_t bits = 0;
    if (value_is_constant(builder->function, right, &bits) && !bits)
        return left;
    return build_binary(builder, OP_SUB, left, right);
}

/* Makes up for the variable's becoming `variable - limit`. */
static void move_bases(Reducer *reducer, ValueRef variable, ValueRef limit)
{
    Function *function = reducer->function;
    EACH_STREAM(stream, reducer)
        if (is_indexed_by(stream, variable)) {
            Affine moved = scaled_part(&stream->address);
            moved.terms[moved.term_count++] = (Term){.value = stream->base, .factor = 1};
            stream->base = build_before_loop(reducer, &moved, limit);
        }
    ARRAY_EACH(StreamAccess, access, &reducer->accesses)
        if (is_indexed_by(access->stream, variable)) {
            const Node *node = node_at(function, access->value);
            node_set_operand(function, operand_node(function, node, node->operand_count - 1), 0,
                             access->stream->base);
        }
}

/* If operand `side` of the test is a counter's limit. Both forms wrap alike, so this is exact. */
static void end_at_zero(Reducer *reducer, Node *test, uint32_t side)
{
    Function *function = reducer->function;
    ValueRef limit = node_operand(function, test, side);
    ValueRef next = node_operand(function, test, !side);
    Node *sum = node_at(function, next);
    uint64_t step = 0;
    if (sum->op != OP_ADD || sum->use_count != 2 ||
        !value_is_constant(function, node_operand(function, sum, 1), &step) ||
        loop_defines(reducer->cfg, reducer->analysis.loop, node_at(function, limit)))
        return;
    ValueRef variable = node_operand(function, sum, 0);
    Node *phi = node_at(function, variable);
    ValueRef zero = constant_zero(function, sum->type);
    if (phi->op != OP_PHI || phi->block != reducer->header || limit == zero ||
        phi_value_from(function, phi, reducer->analysis.latch) != next ||
        !only_indexes(reducer, variable, 1))
        return;

    uint32_t entry = phi->blocks->items[0] == reducer->analysis.latch;
    ValueRef start = node_operand(function, phi, entry);
    if (phi->use_count > 1) {
        move_bases(reducer, variable, limit);
        start = build_difference(&reducer->preheader, start, limit);
    } else {
        start = build_difference(&reducer->preheader, limit, start);
        node_set_operand(function, sum, 1, constant_bits(function, sum->type, -step));
    }
    sum->flags = 0;
    node_set_operand(function, phi, entry, start);
    node_set_operands(function, test, (ValueRef[]){next, zero}, 2);
}

static void reduce_loop(Reducer *reducer)
{
    EACH_STREAM(stream, reducer) {
        stream->reach = choose_reach(reducer, stream);
        if (stream->reach == REACH_BY_POINTER)
            build_pointer(reducer, stream);
        else if (stream->reach != REACH_AS_BEFORE)
            build_base(reducer, stream);
    }
    ARRAY_EACH(StreamAccess, access, &reducer->accesses)
        if (access->stream->reach != REACH_AS_BEFORE)
            redirect_access(reducer, access);
    erase_unused_operations(reducer->function, &reducer->old_addresses, reducer->analysis.scratch);
    ARRAY_EACH(ValueRef, test, &reducer->equalities)
        for (uint32_t side = 0; side < 2 && node_at(reducer->function, *test)->op != OP_NONE;
             side++)
            end_at_zero(reducer, node_at(reducer->function, *test), side);
}

static bool enter_loop(Reducer *reducer, LoopRef loop)
{
    BlockRef preheader = loop_preheader(reducer->function, reducer->cfg, loop);
    reducer->analysis.loop = loop;
    reducer->analysis.latch = loop_latch(reducer->cfg, loop);
    reducer->header = reducer->cfg->loops.items[loop].header;
    reducer->stream_count = reducer->accesses.count = reducer->equalities.count = 0;
    if (!preheader || !reducer->analysis.latch)
        return false;
    reducer->preheader =
        builder_before(reducer->function, block_at(reducer->function, preheader)->last);
    return true;
}

void reduce_strength(Function *function, const Cfg *cfg, Subtarget *subtarget, Arena *scratch)
{
    if (cfg->loops.count == 1)
        return;
    IndexArray *bodies = ARENA_NEW(scratch, IndexArray, cfg->loops.count);
    ARRAY_EACH(BlockRef, block, &cfg->order)
        if (loop_is_innermost(cfg, cfg->blocks[*block].loop))
            ARRAY_PUSH(scratch, &bodies[cfg->blocks[*block].loop], *block);

    Reducer reducer = {.analysis = {.function = function,
                                    .cfg = cfg,
                                    .scratch = scratch,
                                    .type = layout_address_type(&function->module->layout)},
                       .function = function,
                       .cfg = cfg,
                       .subtarget = subtarget};
    for (LoopRef loop = NO_LOOP + 1; loop < cfg->loops.count; loop++) {
        if (!bodies[loop].count || !enter_loop(&reducer, loop))
            continue;
        ARRAY_EACH(BlockRef, block, &bodies[loop])
            analyse_block(&reducer, *block);
        reduce_loop(&reducer);
    }
}
