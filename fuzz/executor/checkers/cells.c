// Makes room for the cells of an object, and says once what each step leaves in them.
#include "executor/checkers/cells.h"

#include "base/lazy.h"

enum { LINE_WORDS = 16, PAGE_CELLS = 1024, LEAST_HUGE_CELLS = 1 << 19 };

static size_t cell_count(const struct object *object, uint32_t cell_bits)
{
    return (object->bytes >> cell_bits) + 1;
}

// Planes stay where they are for as long as they are large enough, so that an old stamp remains a stamp. They
// are an odd number of cache lines apart, so that the words of one cell do not compete for one set. Returns
// the memory of those that they replace.
static struct zeros reserve_cells(const struct launch *launch, struct object *object)
{
    struct history *history = &object->shadow.history;
    const struct zeros old = history->planes;
    const size_t count = cell_count(object, history->cell_bits);
    if (count + LINE_WORDS <= history->plane_words)
        return (struct zeros){0};
    history->plane_words = ((count / LINE_WORDS + 2) | 1) * LINE_WORDS;
    history->planes = (struct zeros){0};
    zeros_reserve(&history->planes, PLANE_COUNT * history->plane_words * sizeof(uint32_t));
    // With a thread for each page of a plane, even small pages might all be touched.
    zeros_advise(&history->planes, count >= LEAST_HUGE_CELLS && count / PAGE_CELLS <= launch->thread_count &&
                                       !lazy_holds(object->memory, object->bytes));
    return old;
}

// Keeps the stamps of the threads from `low` on. It goes backwards, since the planes may stay in place.
static void split_cells(const struct launch *launch, struct object *object, uint32_t cell_bits, uint32_t low)
{
    struct history *history = &object->shadow.history, coarse = *history;
    history->cell_bits = cell_bits;
    struct zeros old = reserve_cells(launch, object);
    const size_t count = cell_count(object, cell_bits);
    for (enum stamp_kind kind = 0; kind < STAMP_KINDS; kind++)
        for (ptrdiff_t i = has_stamps(history, kind, low) ? (ptrdiff_t)count : 0; i-- > 0;) {
            const struct cell from = {&coarse, i >> (coarse.cell_bits - cell_bits)}, to = {history, i};
            const uint32_t threads = kind * STAMP_PLANES + THREAD_PLANE;
            if (*word_of(from, threads) < low && (old.memory || *word_of(to, threads) < low))
                continue;
            for (uint32_t plane = threads; plane < threads + STAMP_PLANES; plane++)
                *word_of(to, plane) = *word_of(from, plane);
            if (kind == EARLIER_READ)
                *word_of(to, SETTLED_PLANE) = 0;
        }
    zeros_release(&old);
}

// The barrier of a cooperative grid is new in each launch. Other blocks of the heap come and go unseen.
static void add_to_footprint(const struct warp *warp, const struct object *object)
{
    struct footprint *footprint = &warp->executor->footprint;
    if (object->start == warp->launch->grid_workspace)
        return;
    if (object->is_shared_with_host || heap_object_at(&warp->executor->heap, object->start))
        footprint->is_incomplete = true;
    else
        ARRAY_PUSH(footprint->starts, object->start);
}

static bool has_any_stamps(const struct history *history, uint32_t low)
{
    return has_stamps(history, LAST_WRITE, low) || has_stamps(history, LATEST_READ, low) ||
           has_stamps(history, EARLIER_READ, low);
}

// Cells start afresh once the host has waited for all the launches that have touched them.
void history_prepare(const struct warp *warp, struct object *object, uint32_t cell_bits)
{
    const struct checkers *checkers = warp->executor->checkers;
    const struct launch *launch = warp->launch;
    const uint64_t period = object->space == PTX_SHARED ? launch->number : checkers->period;
    const uint32_t low = checkers->launches.items[checkers->finished_launches].first_thread;
    struct history *history = &object->shadow.history;
    if (history->numbering != checkers->numbering) {
        zeros_release(&history->planes);
        *history = (struct history){.numbering = checkers->numbering};
    }
    if (history->period != period || (!history_is_current(warp, object) && !has_any_stamps(history, low))) {
        history->period = period;
        history->cell_bits = cell_bits;
        struct zeros old = reserve_cells(launch, object);
        zeros_release(&old);
    } else if (history->cell_bits > cell_bits) {
        split_cells(launch, object, cell_bits, low);
    }
    if (!history_is_current(warp, object) && object->space != PTX_SHARED)
        add_to_footprint(warp, object);
    history->launch = launch->number;
}

struct use checkers_use_of(const struct checkers *checkers, const struct object *object)
{
    const struct history *history = &object->shadow.history;
    return (struct use){.was_read = has_stamps(history, LATEST_READ, checkers->first_thread) ||
                                    history->atomic_launch == history->launch,
                        .was_changed = has_stamps(history, LAST_WRITE, checkers->first_thread)};
}

void checkers_prepare_program(struct program *program)
{
    for (uint32_t i = 0; i < program->steps.count; i++) {
        struct step *step = &program->steps.items[i];
        step->site = word_of_site((struct site){.step = i,
                                                .semantics = step->semantics,
                                                .has_block_scope = step->scope == SCOPE_BLOCK,
                                                .has_cluster_scope = step->scope == SCOPE_CLUSTER,
                                                .size_bits = (uint32_t)__builtin_ctz(step->element_bytes | 8),
                                                .decides = (step->uses & USE_DECIDES) != 0,
                                                .is_stored = (step->uses & USE_STORED) != 0,
                                                .is_library = step->is_library});
    }
}
