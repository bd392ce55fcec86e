/* Sets the switches of butterfly networks: of one, or of two back to back, which are a Benes
 * network and can make any permutation. */
#include "passes/ir/shuffle/solver.h"

/* Each byte has only one path through a butterfly; two paths may meet only if they carry the same.
 */
bool route_butterfly(const Goal *goal, Opcode op, uint8_t *control)
{
    memset(control, 0, goal->size);
    for (uint32_t distance = 1; distance < goal->size; distance *= 2) {
        uint32_t crossed = op == OP_ROUTE_DOWN ? ~(distance - 1) : 2 * distance - 1;
        Goal stage;
        goal_clear(&stage, goal->size);
        for (uint32_t to = 0; to < goal->size; to++) {
            if (goal->bytes[to] == ANY_BYTE)
                continue;
            uint32_t from = (uint32_t)goal->bytes[to];
            uint32_t position = (to & crossed) | (from & ~crossed);
            if (!goal_require(&stage, position, goal->bytes[to]))
                return false;
            control[position] |= (uint8_t)((to ^ from) & distance);
        }
    }
    return true;
}

/* Sets of bytes, each of which knows whether it takes the same half of the network as its parent.
 */
typedef struct Halves {
    uint32_t parent[VECTOR_BYTE_LIMIT];
    bool differs[VECTOR_BYTE_LIMIT];
} Halves;

static uint32_t find_root(const Halves *halves, uint32_t byte, bool *differs)
{
    for (; halves->parent[byte] != byte; byte = halves->parent[byte])
        *differs ^= halves->differs[byte];
    return byte;
}

static bool keep_apart(Halves *halves, uint32_t first, uint32_t second)
{
    bool differs = false;
    first = find_root(halves, first, &differs);
    second = find_root(halves, second, &differs);
    if (first == second)
        return differs;
    halves->parent[second] = first;
    halves->differs[second] = !differs;
    return true;
}

/* Two bytes that share a switch, on the way in or out, must go through different halves. */
static bool choose_halves(const Goal *goal, uint32_t distance, Halves *halves)
{
    bool is_used[VECTOR_BYTE_LIMIT] = {false};
    *halves = (Halves){.differs = {false}};
    for (uint32_t i = 0; i < goal->size; i++) {
        halves->parent[i] = i;
        if (goal->bytes[i] != ANY_BYTE)
            is_used[goal->bytes[i]] = true;
    }
    for (uint32_t i = 0; i < goal->size; i++) {
        int32_t own = goal->bytes[i];
        int32_t other = goal->bytes[i ^ distance];
        if (is_used[i] && is_used[i ^ distance] && !keep_apart(halves, i, i ^ distance))
            return false;
        if (own != ANY_BYTE && other != ANY_BYTE && own != other &&
            !keep_apart(halves, (uint32_t)own, (uint32_t)other))
            return false;
    }
    return true;
}

/* The looping algorithm, a level at a time. It can fail only where a byte is wanted twice. */
bool route_benes(const Goal *goal, uint8_t *down, uint8_t *up)
{
    memset(down, 0, goal->size);
    memset(up, 0, goal->size);
    Goal outer = *goal;
    for (uint32_t distance = goal->size / 2; distance; distance /= 2) {
        Halves halves;
        if (!choose_halves(&outer, distance, &halves))
            return false;
        Goal inner;
        goal_clear(&inner, goal->size);
        for (uint32_t to = 0; to < goal->size; to++) {
            if (outer.bytes[to] == ANY_BYTE)
                continue;
            uint32_t from = (uint32_t)outer.bytes[to];
            bool differs = false;
            uint32_t half = (find_root(&halves, from, &differs) & distance) ^ differs * distance;
            uint32_t entry = (from & ~distance) | half;
            uint32_t exit = (to & ~distance) | half;
            down[entry] |= (uint8_t)(from ^ entry);
            up[to] |= (uint8_t)(to ^ exit);
            inner.bytes[exit] = (int32_t)entry;
        }
        outer = inner;
    }
    return true;
}
