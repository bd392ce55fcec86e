/* Block order, predecessors, dominators (Lengauer and Tarjan's algorithm, with path compression)
 * and natural loops. Nothing here recurses, and a cycle with two entries is simply not a loop. */
#include "runtime/ir/cfg.h"

static uint32_t *allocate_indices(Arena *arena, size_t count)
{
    return arena_allocate(arena, count * sizeof(uint32_t));
}

/* A depth-first search from the entry. Preorder numbers start at 1; 0 is "not reached". */
typedef struct Search {
    uint32_t count;
    uint32_t *number;    /* by block */
    BlockRef *preorder;  /* by number */
    uint32_t *parent;    /* by number */
    BlockRef *postorder; /* from 0 */
} Search;

typedef struct SearchFrame {
    const BlockList *successors;
    uint32_t remaining;
    BlockRef block;
} SearchFrame;

/* Takes successors last first, so that reverse postorder has them first first. */
static Search search_depth_first(const Function *function, Arena *arena)
{
    uint32_t limit = function->blocks.count;
    Search search = {.number = ARENA_NEW(arena, uint32_t, limit),
                     .preorder = allocate_indices(arena, limit),
                     .parent = allocate_indices(arena, limit),
                     .postorder = allocate_indices(arena, limit)};
    SearchFrame *stack = arena_allocate(arena, limit * sizeof *stack);
    uint32_t depth = 0;
    uint32_t finished = 0;
    BlockRef found = limit > ENTRY_BLOCK ? ENTRY_BLOCK : NO_BLOCK;
    while (found || depth) {
        if (found && !search.number[found]) {
            search.number[found] = ++search.count;
            search.preorder[search.count] = found;
            search.parent[search.count] = depth ? search.number[stack[depth - 1].block] : 0;
            const BlockList *successors = block_successors(function, found);
            stack[depth++] = (SearchFrame){
                .successors = successors, .remaining = successors->count, .block = found};
        }
        if (!depth)
            break;
        SearchFrame *top = &stack[depth - 1];
        found = top->remaining ? top->successors->items[--top->remaining] : NO_BLOCK;
        if (!found) {
            search.postorder[finished++] = top->block;
            depth--;
        }
    }
    return search;
}

/* Each list comes out in reverse postorder. */
static void collect_predecessors(Cfg *cfg, const Function *function, Arena *arena)
{
    uint32_t *next = ARENA_NEW(arena, uint32_t, function->blocks.count);
    size_t edge_count = 0;
    ARRAY_EACH(BlockRef, block, &cfg->order) {
        const BlockList *successors = block_successors(function, *block);
        edge_count += successors->count;
        for (uint32_t i = 0; i < successors->count; i++)
            next[successors->items[i]]++;
    }
    BlockRef *lists = allocate_indices(arena, edge_count);
    uint32_t start = 0;
    ARRAY_EACH(BlockRef, block, &cfg->order) {
        uint32_t count = next[*block];
        cfg->blocks[*block].predecessors = lists + start;
        next[*block] = start;
        start += count;
    }
    ARRAY_EACH(BlockRef, block, &cfg->order) {
        const BlockList *successors = block_successors(function, *block);
        for (uint32_t i = 0; i < successors->count; i++) {
            BlockRef successor = successors->items[i];
            CfgBlock *info = &cfg->blocks[successor];
            if (info->predecessor_count && lists[next[successor] - 1] == *block)
                continue;
            lists[next[successor]++] = *block;
            info->predecessor_count++;
        }
    }
}

void cfg_compute_order(Cfg *cfg, const Function *function, Arena *arena)
{
    Search search = search_depth_first(function, arena);
    *cfg = (Cfg){.blocks = ARENA_NEW(arena, CfgBlock, function->blocks.count)};
    ARRAY_RESERVE(arena, &cfg->order, search.count);
    cfg->order.count = search.count;
    for (uint32_t position = 0; position < search.count; position++) {
        BlockRef block = search.postorder[search.count - 1 - position];
        cfg->order.items[position] = block;
        cfg->blocks[block].position = position;
        cfg->blocks[block].is_reachable = true;
    }
    collect_predecessors(cfg, function, arena);
}

/* A block in the dominator algorithm. Every field is a preorder number. */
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

static void find_immediate_dominators(Cfg *cfg, const Search *search, Arena *arena)
{
    Vertex *vertices = ARENA_NEW(arena, Vertex, search->count + 1);
    uint32_t *path = allocate_indices(arena, search->count);
    for (uint32_t number = 1; number <= search->count; number++)
        vertices[number].semidominator = vertices[number].least = number;

    for (uint32_t number = search->count; number > 1; number--) {
        Vertex *vertex = &vertices[number];
        const CfgBlock *info = &cfg->blocks[search->preorder[number]];
        for (uint32_t i = 0; i < info->predecessor_count; i++) {
            uint32_t least = least_on_path(vertices, search->number[info->predecessors[i]], path);
            if (vertices[least].semidominator < vertex->semidominator)
                vertex->semidominator = vertices[least].semidominator;
        }
        vertex->next_in_bucket = vertices[vertex->semidominator].bucket;
        vertices[vertex->semidominator].bucket = number;

        uint32_t parent = vertex->ancestor = search->parent[number];
        for (uint32_t at = vertices[parent].bucket; at; at = vertices[at].next_in_bucket) {
            uint32_t least = least_on_path(vertices, at, path);
            bool is_deferred = vertices[least].semidominator < vertices[at].semidominator;
            vertices[at].dominator = is_deferred ? least : parent;
        }
        vertices[parent].bucket = 0;
    }
    for (uint32_t number = 2; number <= search->count; number++) {
        Vertex *vertex = &vertices[number];
        if (vertex->dominator != vertex->semidominator)
            vertex->dominator = vertices[vertex->dominator].dominator;
        cfg->blocks[search->preorder[number]].dominator = search->preorder[vertex->dominator];
    }
}

/* A dominator precedes what it dominates, so two sweeps over the order number the tree. */
static void number_dominator_tree(Cfg *cfg, const Function *function, Arena *arena)
{
    uint32_t *size = ARENA_NEW(arena, uint32_t, function->blocks.count);
    for (uint32_t position = cfg->order.count; position-- > 0;) {
        BlockRef block = cfg->order.items[position];
        size[cfg->blocks[block].dominator] += ++size[block];
    }
    uint32_t *next_entry = ARENA_NEW(arena, uint32_t, function->blocks.count);
    next_entry[NO_BLOCK] = 1;
    ARRAY_EACH(BlockRef, block, &cfg->order) {
        CfgBlock *info = &cfg->blocks[*block];
        info->dominator_depth =
            info->dominator ? cfg->blocks[info->dominator].dominator_depth + 1 : 0;
        info->tree_entry = next_entry[info->dominator];
        info->tree_exit = info->tree_entry + size[*block];
        next_entry[info->dominator] = info->tree_exit;
        next_entry[*block] = info->tree_entry + 1;
    }
}

void cfg_compute_dominators(Cfg *cfg, const Function *function, Arena *arena)
{
    Search search = search_depth_first(function, arena);
    find_immediate_dominators(cfg, &search, arena);
    number_dominator_tree(cfg, function, arena);
}

static bool is_loop_header(const Cfg *cfg, BlockRef block)
{
    const CfgBlock *info = &cfg->blocks[block];
    for (uint32_t i = 0; i < info->predecessor_count; i++)
        if (cfg_dominates(cfg, block, info->predecessors[i]))
            return true;
    return false;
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
    ARRAY_EACH(BlockRef, block, &cfg->order) {
        cfg->blocks[*block].loop = NO_LOOP;
        if (is_loop_header(cfg, *block))
            ARRAY_PUSH(arena, &cfg->loops, (Loop){.header = *block});
    }
    LoopRef *enclosing = allocate_indices(arena, cfg->loops.count);
    BlockRef *pending = allocate_indices(arena, function->blocks.count);
    for (LoopRef loop = cfg->loops.count - 1; loop > NO_LOOP; loop--)
        collect_loop_body(cfg, loop, enclosing, pending);
    number_loop_tree(cfg, arena);
}
