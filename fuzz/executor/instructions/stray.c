// Carries out a lane's bad access that the user has suppressed. The bytes that lie within the object are read
// and written as usual, as a vector load past the end of a row needs them. The others read as zeros, and are
// not written.
//
// The instruction works on a copy in a round of its own. A write stays pending, so that the next round can
// take its bytes to the object.
#include "executor/instructions/bounds.h"
#include "executor/report.h"

static void move_bytes_within(const struct access *access, uint32_t lane, enum access_kind kind)
{
    if (!access->object || !access->object->memory || !access_is_allowed(access))
        return;
    const uint64_t address = access_address(access, lane), offset = address - access->variable->start;
    const uint32_t chunk =
        1U << __builtin_ctzll(offset | access->width | access->variable->bytes | WIDEST_ROW);
    for (uint32_t done = 0; done < access->width; done += chunk)
        if (offset + done < access->variable->bytes)
            access_one(access->warp, access->step, lane, kind, address + done,
                       access->warp->executor->stray.bytes + done, chunk);
}

static void begin_round(struct access *access, uint32_t lane)
{
    struct stray *stray = &access->warp->executor->stray;
    memset(stray->bytes, 0, sizeof stray->bytes);
    if (access->kind != ACCESS_WRITE)
        move_bytes_within(access, lane, ACCESS_READ);
    stray->awaits_writing = access->kind != ACCESS_READ;
    // The checkers pass over parameters.
    stray->object = (struct object){.memory = stray->bytes, .bytes = access->width, .space = PTX_PARAM};
    access->variable = access->object = &stray->object;
    access->offsets[lane] = 0;
    access->is_contiguous = false;
    access->lanes = 1U << lane;
    access->pending &= stray->awaits_writing ? ALL_LANES : ~access->lanes;
    access->changed = 0;
}

bool access_strays(struct access *access, uint32_t lane)
{
    struct executor *executor = access->warp->executor;
    if (executor->stray.awaits_writing) {
        executor->stray.awaits_writing = false;
        move_bytes_within(access, lane, ACCESS_WRITE);
        access->pending &= ~(1U << lane);
        return access_next(access);
    }
    access_report(access, lane);
    // Others wait for asynchronous work, which cannot be left half done.
    if (access->async || access->width > sizeof executor->stray.bytes || !suppress_fault(executor))
        return false;
    begin_round(access, lane);
    return true;
}
