// What memory remembers of the accesses to it, and the plain cases of their order.
#pragma once

#include "executor/checkers/conflicts.h"
#include "executor/checkers/holdings.h"
#include "executor/report.h"

struct stamp {
    uint32_t thread, time;
    struct site site;
};

// Each word of a cell lies in a plane of its own. So the lanes of a warp find theirs side by side, and an
// array that is only read, or only written, touches few planes.
enum { THREAD_PLANE, TIME_PLANE, SITE_PLANE, STAMP_PLANES };
// The last plane has the interval in which further reads can teach nothing.
enum { SETTLED_PLANE = STAMP_KINDS * STAMP_PLANES, PLANE_COUNT };

struct cell {
    struct history *history;
    ptrdiff_t index;
};

// Which stamps come before a warp's access for a plain reason, beside those of each thread itself.
struct plain_order {
    uint32_t low, span; // only these threads can be unordered with it
    const struct warp_order *warp;
    const struct block_order *block;
    const struct checkers *checkers;
    bool is_shared;
};

INLINE uint32_t *word_of(struct cell cell, uint32_t plane)
{
    return (uint32_t *)cell.history->planes.memory + plane * cell.history->plane_words + cell.index;
}

// Whether any cell may have a stamp of this kind by a thread from `low` on.
INLINE bool has_stamps(const struct history *history, enum stamp_kind kind, uint32_t low)
{
    return history->thread_ends[kind] > low;
}

// That of a thread below `low` may come back as zeros.
INLINE struct stamp stamp_of(struct cell cell, enum stamp_kind kind, uint32_t low)
{
    if (!has_stamps(cell.history, kind, low))
        return (struct stamp){0};
    return (struct stamp){*word_of(cell, kind * STAMP_PLANES + THREAD_PLANE),
                          *word_of(cell, kind * STAMP_PLANES + TIME_PLANE),
                          site_of_word(*word_of(cell, kind * STAMP_PLANES + SITE_PLANE))};
}

INLINE void set_stamp(const struct plain_order *plain, struct cell cell, enum stamp_kind kind,
                      struct stamp stamp)
{
    cell.history->thread_ends[kind] = plain->checkers->next_thread;
    *word_of(cell, kind * STAMP_PLANES + THREAD_PLANE) = stamp.thread;
    *word_of(cell, kind * STAMP_PLANES + TIME_PLANE) = stamp.time;
    *word_of(cell, kind * STAMP_PLANES + SITE_PLANE) = word_of_site(stamp.site);
}

INLINE bool history_is_current(const struct warp *warp, const struct object *object)
{
    return object->shadow.history.launch == warp->launch->number;
}

void history_prepare(const struct warp *warp, struct object *object, uint32_t cell_bits);

// Cells are as wide as the narrowest access that may still matter.
INLINE struct history *history_for(const struct warp *warp, struct object *object, uint32_t width)
{
    const uint32_t cell_bits = (uint32_t)__builtin_ctz(width | WIDEST_ROW);
    if (!history_is_current(warp, object) || object->shadow.history.cell_bits > cell_bits)
        history_prepare(warp, object, cell_bits);
    return &object->shadow.history;
}

INLINE struct plain_order plain_order_of(const struct warp *warp, const struct object *object)
{
    const struct block_order *block = warp->block->order;
    const struct checkers *checkers = block->checkers;
    const bool is_shared = object->space == PTX_SHARED;
    const uint32_t low =
        is_shared ? block->first_of_cluster : MAX(checkers->horizon, object->shadow.history.first_thread);
    const uint32_t span = is_shared ? block->cluster_threads : checkers->next_thread - low;
    return (struct plain_order){low, span, warp->order, block, checkers, is_shared};
}

// Only the toolkit's own code uses reserved shared memory.
INLINE struct site site_of(const struct warp *warp, const struct step *step, uint32_t lanes,
                           enum access_kind kind, const struct object *object)
{
    struct site site = site_of_word(step->site);
    if (warp->launch->program->has_calls)
        site.step = (uint32_t)(blamed_step(warp, step, first_lane(lanes)) - warp->steps);
    if (kind != ACCESS_READ) {
        site.stores = true;
        site.is_stored = false;
    }
    if (object->start == cell_start(SHARED_REGION, SHARED_RESERVED))
        site.is_library = true;
    return site;
}

// Of neighbouring lanes that read one cell, only the first and the last need be remembered. `repeats` are the
// lanes with the same offset as the lane before.
INLINE uint32_t without_inner_repeats(uint32_t lanes, uint32_t repeats)
{
    repeats &= lanes & lanes << 1;
    return lanes & ~(repeats & repeats >> 1);
}

static inline struct actor actor_of(const struct checkers *checkers, struct stamp stamp)
{
    const struct past_launch *past = launch_of(checkers, stamp.thread);
    const struct step *step = &past->launch.program->steps.items[stamp.site.step];
    struct actor actor = thread_actor(&past->launch, stamp.thread - past->first_thread, step);
    actor.access = stamp.site.semantics >= ATOMIC ? ACCESS_ATOMIC
                   : stamp.site.stores            ? ACCESS_WRITE
                                                  : ACCESS_READ;
    return actor;
}

static inline struct fault *describe(struct fault *fault, const struct access *access, uint32_t lane)
{
    fault->actor.access = access->kind;
    report_place(fault, access->variable, access_address(access, lane), access->width);
    return fault;
}
