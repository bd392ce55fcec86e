/* A load that reaches an address with no memory stops there, and the first-fault register says so.
 */
#include "libc.h"

#include <arm_sve.h>

extern const int8_t bytes[];
bool words_stop_at(uint32_t missing);
uint64_t doublewords_reached(svint64_t offsets);
uint64_t halfwords_reached(const int8_t *start);

#ifndef CALLER
const int8_t bytes[] = {-3, 5, -7, 9};

static uint64_t lanes_reached(svbool_t lanes)
{
    return svcntp_b8(lanes, svrdffr_z(lanes));
}

/* Lane `missing` has the null pointer, and the others have that of a byte. */
bool words_stop_at(uint32_t missing)
{
    svbool_t all = svptrue_b32();
    svbool_t is_there = svcmpne(all, svindex_u32(0, 1), missing);
    svuint32_t addresses = svdup_u32_z(is_there, (uint32_t)(uintptr_t)bytes);
    svsetffr();
    svint32_t loaded = svldff1sb_gather_offset_s32(all, addresses, 2);
    return lanes_reached(all) == missing && svaddv(svrdffr(), loaded) == -7 * (int64_t)missing;
}

/* The load is kept for its effect on the register, though nothing uses what it yields. */
uint64_t doublewords_reached(svint64_t offsets)
{
    svsetffr();
    svldff1sb_gather_offset_s64(svptrue_b64(), bytes, offsets);
    return lanes_reached(svptrue_b64());
}

uint64_t halfwords_reached(const int8_t *start)
{
    svsetffr();
    svldnf1sb_s16(svptrue_b16(), start);
    return lanes_reached(svptrue_b16());
}

#else
int main(void)
{
    if (!words_stop_at(1) || !words_stop_at(3))
        return 1;
    if (doublewords_reached(svindex_s64(0, -(int64_t)(uintptr_t)bytes)) != 1)
        return 2;
    return halfwords_reached(NULL) == 0 && halfwords_reached(bytes) > 0 ? 0 : 3;
}
#endif
