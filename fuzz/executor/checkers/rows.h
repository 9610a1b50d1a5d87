// A shortcut with AVX-512 for loads and stores whose order with all earlier accesses is plain. It leaves
// the same stamps and marks as the general code, and hands that every lane about which there is a doubt.
#pragma once

#include "executor/checkers/cells.h"
#include "executor/checkers/written.h"
#include "executor/gather.h"

// Takes the shortcut where there is one, and ends with checkers_finish_access if any lane is left.
void rows_check_access(const struct access *access);

#ifdef __x86_64__
// For a slot that is no piece, a variable or the block's own shared memory. Both return the lanes that they
// have recorded. `changed` is as in struct access, and gains the lanes that wrote a byte for the first time.
uint32_t rows_check_load(const struct warp *warp, const struct step *step, uint32_t lanes,
                         const struct located *located, uint32_t width);
uint32_t rows_check_store(const struct warp *warp, const struct step *step, uint32_t lanes,
                          const struct located *located, uint32_t width, uint32_t *changed);

AVX512 INLINE __mmask16 unsettled(const struct block_order *block, __mmask16 cells, words intervals)
{
    return differ(differ(cells, intervals, every(block->interval)), intervals,
                  every(block->checkers->launch_interval));
}

// True only if a load of these words can neither be at fault nor teach anything.
AVX512 INLINE bool rows_are_settled(const struct warp *warp, struct object *object,
                                    const struct window *windows, uint32_t lanes)
{
    const struct block_order *block = warp->block->order;
    const struct checkers *checkers = block->checkers;
    struct history *history = &object->shadow.history;
    if (!has_stamps(history, EARLIER_READ, checkers->first_thread) || !history_is_current(warp, object) ||
        history->cell_bits != __builtin_ctz(WORD) || checkers->concurrent_transfers.count)
        return false;
    warp->executor->footprint.accesses++;
    const uint32_t *settled = word_of((struct cell){history, 0}, SETTLED_PLANE);
    if (unsettled(block, lanes, look_through(&windows[0], settled)) |
        unsettled(block, lanes >> HALF, look_through(&windows[1], settled)))
        return false;
    // Having been read, it has its map.
    const void *map = object->shadow.written.map.memory;
    return !is_tracked(checkers, object) ||
           !(differ(lanes, look_through(&windows[0], map), every(UINT32_MAX)) |
             differ(lanes >> HALF, look_through(&windows[1], map), every(UINT32_MAX)));
}
#endif
