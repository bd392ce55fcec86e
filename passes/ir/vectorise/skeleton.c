/* The control flow around the vector loops. The scalar loop stays, as the last resort:
 *
 *     prologue ──▶ widest loop ──▶ narrower loop ──▶ scalar loop ──▶ merge ──▶ exit
 *
 * A failed check goes straight to the scalar loop, a loop is skipped if too few iterations are
 * left, and one that has run the last iteration goes straight to the merge. */
#include "passes/ir/vectorise/widener.h"

/* The ways into a block, and what each brings for its phis. */
typedef struct Junction {
    BlockRef block;
    IndexArray sources;
    ARRAY(const ValueRef *) values;
} Junction;

/* A state has a value for each row of `carried`, and then the number of the next iteration. That
 * stands for the inductions, which keep their first values. */
typedef struct Skeleton {
    const Candidate *loop;
    Prologue prologue;
    IndexArray live_outs;
    Junction scalar; /* of states */
    Junction merge;  /* of live-outs */
} Skeleton;

static void arrive(const Skeleton *skeleton, Junction *junction, BlockRef source,
                   const ValueRef *values)
{
    ARRAY_PUSH(skeleton->loop->scratch, &junction->sources, source);
    ARRAY_PUSH(skeleton->loop->scratch, &junction->values, values);
}

static ValueRef join(const Skeleton *skeleton, Builder *builder, const Junction *junction,
                     uint32_t column)
{
    uint32_t count = junction->sources.count;
    ValueRef *values = ARENA_NEW(skeleton->loop->scratch, ValueRef, count);
    bool are_same = true;
    for (uint32_t i = 0; i < count; i++) {
        values[i] = junction->values.items[i][column];
        are_same &= values[i] == values[0];
    }
    return are_same ? values[0]
                    : build_phi(builder, value_type(builder->function, values[0]), values,
                                junction->sources.items, count);
}

static ValueRef *new_state(const Skeleton *skeleton)
{
    return ARENA_NEW(skeleton->loop->scratch, ValueRef, skeleton->loop->carried.count + 1);
}

static Builder builder_in(const Skeleton *skeleton, BlockRef block)
{
    return (Builder){.function = skeleton->loop->function,
                     .block = block,
                     .location = skeleton->loop->branch->location};
}

static void mark_vectorised(Function *function, BlockRef latch)
{
    static const LoopHints done = {.is_vectorised = true};
    block_terminator(function, latch)->blocks->hints = &done;
}

/* Sets `first`, and the lanes that are off or repeated. Returns the limit of the index. */
static ValueRef start_counting(Widener *widener, ValueRef index)
{
    Builder *before = &widener->before;
    ValueRef count = widener->prologue->count;
    widener->first = index;
    if (widener->shape.ending == ENDING_MASK) {
        widener->active =
            build_node(&widener->body, OP_ACTIVE_LANES, vector_of(widener->shape, TYPE_I1),
                       (ValueRef[]){index, count}, 2);
    } else if (widener->shape.ending == ENDING_OVERLAP) {
        widener->first =
            compute(&widener->body, OP_UMIN, index, compute(before, OP_SUB, count, widener->lanes));
        widener->repeated = compute(&widener->body, OP_SUB, index, widener->first);
    } else if (widener->shape.is_scalable) {
        return compute(before, OP_SUB, count, widener->lanes);
    } else {
        return compute_with(before, OP_AND, count, -(int64_t)widener->shape.lanes);
    }
    return count;
}

/* Each loop starts at a multiple of its own lanes, since those of the one before are one. */
static void build_vector_loop(Widener *widener, ValueRef *state)
{
    Builder *body = &widener->body;
    widener->lanes =
        build_lane_count(&widener->before, widener->shape, widener->loop->subtarget->address_type);
    ValueRef index = build_loop_phi(widener, widener->start);
    ValueRef limit = start_counting(widener, index);
    start_carried(widener, state);
    widen_body(widener);
    ValueRef next = compute(body, OP_ADD, index, widener->lanes);
    node_at(body->function, next)->flags = FLAG_NUW;
    set_next(widener, index, next);
    bool stops = widener->shape.ending == ENDING_STOP;
    widener->end = stops && widener->shape.is_scalable ? next : limit;
    finish_carried(widener, state);
    state[widener->loop->carried.count] = widener->end;
    store_invariants(widener);
    Opcode test = !stops ? OP_ULT : widener->shape.is_scalable ? OP_ULE : OP_NE;
    widener->goes_on = build_binary(body, test, next, limit);
}

static const ValueRef *find_live_outs(const Skeleton *skeleton, Widener *widener)
{
    ValueRef *values = ARENA_NEW(skeleton->loop->scratch, ValueRef, skeleton->live_outs.count + 1);
    for (uint32_t i = 0; i < skeleton->live_outs.count; i++)
        values[i] = last_value(widener, skeleton->live_outs.items[i]);
    return values;
}

static void leave_vector_loop(Skeleton *skeleton, Widener *widener, const ValueRef *state,
                              Junction *next)
{
    Builder *after = &widener->after;
    ValueRef count = skeleton->prologue.count;
    Junction *finish = skeleton->loop->held_back ? &skeleton->scalar : &skeleton->merge;
    arrive(skeleton, finish, after->block,
           finish == &skeleton->merge ? find_live_outs(skeleton, widener) : state);
    if (widener->end == count || finish == next) {
        build_jump(after, finish->block);
        return;
    }
    arrive(skeleton, next, after->block, state);
    build_branch(after, compute(after, OP_EQ, widener->end, count), finish->block, next->block);
}

/* The prologue has made sure of enough iterations for the narrowest loop. */
static void add_vector_loop(Skeleton *skeleton, VectorLoop shape, bool is_only,
                            const Junction *entry, Junction *next)
{
    const Candidate *loop = skeleton->loop;
    Function *function = loop->function;
    Builder builder = builder_in(skeleton, entry->block);
    ValueRef *state = new_state(skeleton);
    for (uint32_t i = 0; i <= loop->carried.count; i++)
        state[i] = join(skeleton, &builder, entry, i);
    Widener widener = {.loop = loop,
                       .prologue = &skeleton->prologue,
                       .shape = shape,
                       .start = state[loop->carried.count]};
    widener.before = builder_in(skeleton, block_create(function));
    widener.body = builder_in(skeleton, block_create(function));
    widener.after = builder_in(skeleton, block_create(function));
    if (shape.ending == ENDING_STOP && !is_only) {
        ValueRef left = compute(&builder, OP_SUB, skeleton->prologue.count, widener.start);
        ValueRef lanes = build_lane_count(&builder, shape, loop->subtarget->address_type);
        build_branch(&builder, compute(&builder, OP_UGE, left, lanes), widener.before.block,
                     next->block);
        arrive(skeleton, next, builder.block,
               arena_copy(loop->scratch, state, (loop->carried.count + 1) * sizeof *state));
    } else {
        build_jump(&builder, widener.before.block);
    }
    build_vector_loop(&widener, state);
    leave_vector_loop(skeleton, &widener, state, next);
    build_jump(&widener.before, widener.body.block);
    build_branch(&widener.body, widener.goes_on, widener.body.block, widener.after.block);
    mark_vectorised(function, widener.body.block);
}

static void build_prologue(Skeleton *skeleton, const Plan *plan)
{
    const Candidate *loop = skeleton->loop;
    Prologue *prologue = &skeleton->prologue;
    Builder *builder = &prologue->builder;
    TypeRef address = loop->subtarget->address_type;
    hoist_invariants_of(prologue);
    prologue->count =
        compute_with(builder, OP_ADD, build_count(prologue), -(int64_t)loop->held_back);
    VectorLoop narrowest = plan->loops[plan->count - 1];
    if (narrowest.ending != ENDING_MASK)
        require(prologue, compute(builder, OP_SGE, prologue->count,
                                  build_lane_count(builder, narrowest, address)));
    else if (loop->held_back)
        require(prologue, compute_with(builder, OP_SGT, prologue->count, 0));
    check_wrapping(prologue);
    check_overlaps(prologue, build_lane_count(builder, plan->loops[0], address));
}

static void enter_scalar_loop(Skeleton *skeleton)
{
    const Candidate *loop = skeleton->loop;
    Builder builder = builder_in(skeleton, skeleton->scalar.block);
    ValueRef *state = new_state(skeleton);
    for (uint32_t i = 0; i <= loop->carried.count && skeleton->scalar.sources.count; i++)
        state[i] = join(skeleton, &builder, &skeleton->scalar, i);
    for (uint32_t i = 0; i < loop->carried.count && skeleton->scalar.sources.count; i++) {
        const Carried *carried = &loop->carried.items[i];
        if (carried->kind == CARRIED_INDUCTION)
            state[i] =
                build_induction(&skeleton->prologue, &builder, carried, state[loop->carried.count]);
        Node *phi = node_at(loop->function, carried->phi);
        node_set_operand(loop->function, phi, phi->blocks->items[0] == loop->latch, state[i]);
    }
    build_jump(&builder, loop->header);
    block_rename_predecessor(loop->function, loop->header, loop->entry, builder.block);
    mark_vectorised(loop->function, loop->latch);
}

static void redirect(Function *function, BlockRef block, BlockRef from, BlockRef to)
{
    BlockList *targets = block_terminator(function, block)->blocks;
    for (uint32_t i = 0; i < targets->count; i++)
        if (targets->items[i] == from)
            targets->items[i] = to;
}

static void merge_results(Skeleton *skeleton, const EscapeArray *escapes)
{
    const Candidate *loop = skeleton->loop;
    Function *function = loop->function;
    Builder builder = builder_in(skeleton, skeleton->merge.block);
    arrive(skeleton, &skeleton->merge, loop->exiting, skeleton->live_outs.items);
    Map merged = {0};
    for (uint32_t i = 0; i < skeleton->live_outs.count; i++)
        map_set(loop->scratch, &merged, skeleton->live_outs.items[i],
                join(skeleton, &builder, &skeleton->merge, i));
    build_jump(&builder, loop->exit);
    redirect(function, loop->exiting, loop->exit, builder.block);
    block_rename_predecessor(function, loop->exit, loop->exiting, builder.block);
    ARRAY_EACH(const Escape, escape, escapes)
        node_set_operand(function, node_at(function, escape->user), escape->operand,
                         map_get(&merged, escape->value));
}

void build_plan(const Candidate *loop, const Plan *plan, const EscapeArray *escapes)
{
    Function *function = loop->function;
    Skeleton skeleton = {.loop = loop, .prologue.loop = loop};
    ARRAY_EACH(const Item, item, &loop->items)
        if (item->is_live_out)
            ARRAY_PUSH(loop->scratch, &skeleton.live_outs, item->value);
    Prologue *prologue = &skeleton.prologue;
    prologue->builder = builder_in(&skeleton, block_create(function));
    redirect(function, loop->entry, loop->header, prologue->builder.block);
    prologue->scalar = skeleton.scalar.block = block_create(function);
    skeleton.merge.block = block_create(function);
    build_prologue(&skeleton, plan);

    ValueRef *initial = new_state(&skeleton);
    for (uint32_t i = 0; i < loop->carried.count; i++)
        initial[i] = loop->carried.items[i].start;
    initial[loop->carried.count] = constant_bits(function, loop->subtarget->address_type, 0);
    ARRAY_EACH(BlockRef, refusal, &prologue->refusals)
        arrive(&skeleton, &skeleton.scalar, *refusal, initial);

    Junction entry = {.block = prologue->builder.block};
    arrive(&skeleton, &entry, NO_BLOCK, initial);
    for (uint32_t i = 0; i < plan->count && entry.sources.count; i++) {
        bool is_last = i + 1 == plan->count;
        Junction next = {.block = is_last ? NO_BLOCK : block_create(function)};
        add_vector_loop(&skeleton, plan->loops[i], plan->count == 1, &entry,
                        is_last ? &skeleton.scalar : &next);
        entry = next;
    }
    enter_scalar_loop(&skeleton);
    merge_results(&skeleton, escapes);
}
