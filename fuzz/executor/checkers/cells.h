// What memory remembers of the accesses to it.
#pragma once

#include "executor/checkers/conflicts.h"
#include "executor/report.h"

struct stamp {
    uint32_t thread, time;
    struct site site;
};

struct cell {
    struct stamp write, latest, earlier;
};

// Which stamps come before a warp's access for a plain reason, beside those of each thread itself.
struct plain_order {
    uint32_t low, span; // only these threads can be unordered with it
    uint32_t block_first, block_threads, barrier_time;
};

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
