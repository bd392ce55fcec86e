/* Block order, predecessors, dominators (Lengauer and Tarjan's algorithm, with path compression)
 * and natural loops. Nothing here recurses, and a cycle with two entries is simply not a loop. */
#include "runtime/ir/cfg.h"

#include "runtime/support/bits.h"

static uint32_t *allocate_indices(Arena *arena, size_t count)
{
    return arena_allocate(arena, count * sizeof(uint32_t));
}

struct Visit {
    BlockRef block;
    uint32_t parent; /* the visit from which it was found */
};

typedef struct SearchFrame {
    const BlockRef *first; /* of the block's successors */
    const BlockRef *end;   /* of those yet to be taken */
    BlockRef block;
} SearchFrame;

/* Takes successors last first, so that reverse postorder has them first first. Leaves the number
 * of edges into each block as its count of predecessors, and returns their total. */
static size_t search_depth_first(Cfg *cfg, const Function *function, Arena *arena)
{
    CfgBlock *blocks = cfg->blocks;
    uint32_t limit = cfg->block_count;
    BlockRef *finished = allocate_indices(arena, limit) + limit;
    Visit *visits = arena_allocate(arena, limit * sizeof *visits);
    SearchFrame *stack = arena_allocate(arena, limit * sizeof *stack);
    const BlockRef entry = ENTRY_BLOCK;
    SearchFrame top = {.first = &entry, .end = &entry + (limit > ENTRY_BLOCK)};
    uint32_t count = 0;
    size_t edge_count = 0;
    while (top.end != top.first || top.block) {
        if (top.end == top.first) {
            *--finished = top.block;
            top = *--stack;
            continue;
        }
        BlockRef found = *--top.end;
        blocks[found].predecessor_count += top.block != NO_BLOCK;
        if (blocks[found].visit)
            continue;
        blocks[found].visit = ++count;
        visits[count] = (Visit){.block = found, .parent = blocks[top.block].visit};
        const BlockList *successors = block_successors(function, found);
        edge_count += successors->count;
        *stack++ = top;
        top = (SearchFrame){successors->items, successors->items + successors->count, found};
    }
    cfg->visits = visits;
    cfg->order.items = finished;
    cfg->order.count = cfg->order.capacity = count;
    return edge_count;
}

/* Each list of predecessors comes out in reverse postorder. */
static void collect_edges(Cfg *cfg, const Function *function, size_t edge_count, Arena *arena)
{
    CfgBlock *blocks = cfg->blocks;
    const BlockRef *order = cfg->order.items;
    uint32_t count = cfg->order.count;
    BlockRef *lists = allocate_indices(arena, edge_count);
    for (uint32_t position = 0; position < count; position++) {
        CfgBlock *info = &blocks[order[position]];
        info->position = position;
        info->is_reachable = true;
        info->predecessors = lists;
        lists += info->predecessor_count;
        info->predecessor_count = 0;
    }
    uint32_t *record = allocate_indices(arena, edge_count + count);
    cfg->edges = record;
    for (uint32_t position = 0; position < count; position++) {
        BlockRef block = order[position];
        const BlockList *successors = block_successors(function, block);
        uint32_t successor_count = *record++ = successors->count;
        for (uint32_t i = 0; i < successor_count; i++) {
            *record++ = successors->items[i];
            CfgBlock *info = &blocks[successors->items[i]];
            uint32_t known = info->predecessor_count;
            if (known && info->predecessors[known - 1] == block)
                continue;
            info->predecessors[known] = block;
            info->predecessor_count = known + 1;
        }
    }
}

void cfg_compute_order(Cfg *cfg, const Function *function, Arena *arena)
{
    *cfg = (Cfg){.blocks = ARENA_NEW(arena, CfgBlock, function->blocks.count),
                 .block_count = function->blocks.count};
    collect_edges(cfg, function, search_depth_first(cfg, function, arena), arena);
}

static bool has_same_edges(const Cfg *cfg, const Function *function)
{
    if (cfg->block_count != function->blocks.count)
        return false;
    const uint32_t *record = cfg->edges;
    for (uint32_t position = 0; position < cfg->order.count; position++) {
        const BlockList *successors = block_successors(function, cfg->order.items[position]);
        if (*record++ != successors->count)
            return false;
        for (uint32_t i = 0; i < successors->count; i++)
            if (*record++ != successors->items[i])
                return false;
    }
    return true;
}

/* A block in the dominator algorithm. Every field is the number of a visit. */
typedef struct Vertex {
    uint32_t semidominator;
    uint32_t ancestor;
    uint32_t least; /* the one with the least semidominator on the way to `ancestor` */
    uint32_t dominator;
    uint32_t bucket; /* the first of those whose semidominator this is */
    uint32_t next_in_bucket;
} Vertex;

static uint32_t least_on_path(Vertex *vertices, uint32_t start, uint32_t *path)
{
    uint32_t length = 0;
    for (uint32_t at = start; vertices[vertices[at].ancestor].ancestor; at = vertices[at].ancestor)
        path[length++] = at;
    while (length) {
        Vertex *vertex = &vertices[path[--length]];
        const Vertex *above = &vertices[vertex->ancestor];
        if (vertices[above->least].semidominator < vertices[vertex->least].semidominator)
            vertex->least = above->least;
        vertex->ancestor = above->ancestor;
    }
    return vertices[start].least;
}

static void find_immediate_dominators(Cfg *cfg, Arena *arena)
{
    CfgBlock *blocks = cfg->blocks;
    const Visit *visits = cfg->visits;
    uint32_t count = cfg->order.count;
    Vertex *vertices = ARENA_NEW(arena, Vertex, count + 1);
    uint32_t *path = allocate_indices(arena, count);
    for (uint32_t number = count; number > 1; number--) {
        const CfgBlock *info = &blocks[visits[number].block];
        uint32_t parent = visits[number].parent;
        uint32_t semidominator = parent;
        for (uint32_t i = 0; i < info->predecessor_count; i++) {
            uint32_t other = blocks[info->predecessors[i]].visit;
            if (other > number)
                other = vertices[least_on_path(vertices, other, path)].semidominator;
            semidominator = MINIMUM(semidominator, other);
        }
        Vertex *vertex = &vertices[number];
        vertex->semidominator = semidominator;
        vertex->least = number;
        vertex->ancestor = vertex->dominator = parent;
        if (semidominator != parent) {
            vertex->next_in_bucket = vertices[semidominator].bucket;
            vertices[semidominator].bucket = number;
        }
        for (uint32_t at = vertices[parent].bucket; at; at = vertices[at].next_in_bucket) {
            uint32_t least = least_on_path(vertices, at, path);
            bool is_deferred = vertices[least].semidominator < vertices[at].semidominator;
            vertices[at].dominator = is_deferred ? least : parent;
        }
        vertices[parent].bucket = 0;
    }
    for (uint32_t number = 2; number <= count; number++) {
        Vertex *vertex = &vertices[number];
        if (vertex->dominator != vertex->semidominator)
            vertex->dominator = vertices[vertex->dominator].dominator;
        blocks[visits[number].block].dominator = visits[vertex->dominator].block;
    }
}

/* A dominator precedes what it dominates, so two sweeps over the order number the tree. The first
 * leaves a subtree's size in `tree_exit`, which then grows with each child until it is the end. */
static void number_dominator_tree(Cfg *cfg)
{
    CfgBlock *blocks = cfg->blocks;
    const BlockRef *order = cfg->order.items;
    uint32_t count = cfg->order.count;
    if (!count)
        return;
    for (uint32_t position = count - 1; position > 0; position--) {
        CfgBlock *info = &blocks[order[position]];
        blocks[info->dominator].tree_exit += ++info->tree_exit;
    }
    blocks[ENTRY_BLOCK].tree_entry = 1;
    blocks[ENTRY_BLOCK].tree_exit = 2;
    for (uint32_t position = 1; position < count; position++) {
        CfgBlock *info = &blocks[order[position]];
        CfgBlock *above = &blocks[info->dominator];
        uint32_t entry = above->tree_exit;
        above->tree_exit += info->tree_exit;
        info->dominator_depth = above->dominator_depth + 1;
        info->tree_entry = entry;
        info->tree_exit = entry + 1;
    }
}

void cfg_compute_dominators(Cfg *cfg, const Function *function, Arena *arena)
{
    (void)function;
    find_immediate_dominators(cfg, arena);
    number_dominator_tree(cfg);
}

/* The first predecessor comes before the block, unless that is the entry. */
static bool is_loop_header(const Cfg *cfg, BlockRef block)
{
    const CfgBlock *info = &cfg->blocks[block];
    for (uint32_t i = 1; i < info->predecessor_count; i++)
        if (cfg_dominates(cfg, block, info->predecessors[i]))
            return true;
    return block == ENTRY_BLOCK && info->predecessor_count;
}

/* The outermost loop found so far around `loop`, by union-find with path halving. */
static LoopRef outermost_so_far(LoopRef *enclosing, LoopRef loop)
{
    while (enclosing[loop] != loop)
        loop = enclosing[loop] = enclosing[enclosing[loop]];
    return loop;
}

/* Walks back from the latches, stepping over each inner loop by way of its header. */
static void collect_loop_body(Cfg *cfg, LoopRef loop, LoopRef *enclosing, BlockRef *pending)
{
    BlockRef header = cfg->loops.items[loop].header;
    cfg->blocks[header].loop = enclosing[loop] = loop;
    uint32_t count = 0;
    pending[count++] = header;
    while (count) {
        const CfgBlock *info = &cfg->blocks[pending[--count]];
        for (uint32_t i = 0; i < info->predecessor_count; i++) {
            BlockRef block = info->predecessors[i];
            if (!cfg_dominates(cfg, header, block))
                continue;
            if (!cfg->blocks[block].loop) {
                cfg->blocks[block].loop = loop;
                pending[count++] = block;
                continue;
            }
            LoopRef inner = outermost_so_far(enclosing, cfg->blocks[block].loop);
            if (inner != loop) {
                cfg->loops.items[inner].parent = enclosing[inner] = loop;
                pending[count++] = cfg->loops.items[inner].header;
            }
        }
    }
}

static void number_loop_tree(Cfg *cfg, Arena *arena)
{
    Loop *loops = cfg->loops.items;
    uint32_t *size = ARENA_NEW(arena, uint32_t, cfg->loops.count);
    for (LoopRef loop = cfg->loops.count - 1; loop > NO_LOOP; loop--)
        size[loops[loop].parent] += ++size[loop];
    uint32_t *next_entry = allocate_indices(arena, cfg->loops.count);
    next_entry[NO_LOOP] = 1;
    loops[NO_LOOP].tree_exit = cfg->loops.count;
    for (LoopRef loop = NO_LOOP + 1; loop < cfg->loops.count; loop++) {
        LoopRef parent = loops[loop].parent;
        loops[loop].depth = loops[parent].depth + 1;
        loops[loop].tree_entry = next_entry[parent];
        loops[loop].tree_exit = next_entry[parent] += size[loop];
        next_entry[loop] = loops[loop].tree_entry + 1;
    }
}

void cfg_compute_loops(Cfg *cfg, const Function *function, Arena *arena)
{
    cfg->loops.count = 0;
    ARRAY_PUSH(arena, &cfg->loops, (Loop){.header = ENTRY_BLOCK});
    ARRAY_EACH(BlockRef, block, &cfg->order)
        if (is_loop_header(cfg, *block))
            ARRAY_PUSH(arena, &cfg->loops, (Loop){.header = *block});
    LoopRef *enclosing = allocate_indices(arena, cfg->loops.count);
    BlockRef *pending = allocate_indices(arena, function->blocks.count);
    for (LoopRef loop = cfg->loops.count - 1; loop > NO_LOOP; loop--)
        collect_loop_body(cfg, loop, enclosing, pending);
    number_loop_tree(cfg, arena);
}

Cfg *function_known_cfg(Function *function, Analysis wanted)
{
    static void (*const steps[])(Cfg *, const Function *,
                                 Arena *) = {[ANALYSIS_ORDER] = cfg_compute_order,
                                             [ANALYSIS_DOMINATORS] = cfg_compute_dominators,
                                             [ANALYSIS_LOOPS] = cfg_compute_loops,
                                             [ANALYSIS_FREQUENCIES] = cfg_compute_frequencies};
    Cfg *cfg = function->cfg;
    for (Analysis next = cfg->known + 1; next <= wanted; next++) {
        steps[next](cfg, function, function->arena);
        cfg->known = next;
    }
    return cfg;
}

Cfg *function_cfg(Function *function, Analysis wanted)
{
    if (!function->cfg || !has_same_edges(function->cfg, function))
        function->cfg = ARENA_NEW(function->arena, Cfg, 1);
    return function_known_cfg(function, wanted);
}
