#include "search/search.h"

#include "base/memory.h"
#include "search/items.h"
#include "search/ladder.h"
#include "search/mutate.h"
#include "search/runners.h"
#include "search/scheduler.h"
#include "search/solver.h"

#include <stdlib.h>

enum { MUTANT_BATCHES = 3, SOLVER_RUNS = 16, PROMISING_INPUTS = 64, CONSTANTS = 256 };

static const double BATCH_SECONDS = 5e-3; // long enough to hide the round trip
static const double SOLVER_SECONDS = 0.03,
                    SOLVER_SHARE = 0.005; // one solving gets both: a share of all so far
static const double CHEAP_SEQUEL_SECONDS = 50e-6;
static const double PROMISING_SECONDS = 2e-3; // an input this cheap with a new path need not wait its turn

enum phase {
    PHASE_TRACE,
    PHASE_TRACE_MUTANT, // a mutant then takes the base's place, so that solving starts from many points
    PHASE_SOLVE,
    PHASE_MUTATE,
    PHASE_OVER,
};

struct search {
    struct shared_memory *shared;
    struct job_memory *job;
    struct random random;
    struct solver solver;
    struct runners runners;
    // An input costs one amount on a GPU and another on the executor.
    struct scheduler schedulers[RUNNER_COUNT];
    struct ladder ladders[RUNNER_COUNT];

    // Of the stage.
    enum runner runner;
    struct scheduler *scheduler;
    enum phase phase;
    bool is_promising;
    unsigned batches_left;
    double solver_deadline; // on the scheduler's total
    struct trial base;
    struct input other;
    size_t constant_count;
    int64_t constants[CONSTANTS];

    // The batch that is out. The scheduler may hold back some of the solver's inputs.
    size_t proposed, ordered;
    bool is_ordered[BATCH_INPUTS];
    struct input inputs[BATCH_INPUTS];
    uint8_t bytes[BATCH_INPUTS * PACKED_MAX_BYTES];

    // Trials of the last batch, from this index on, that may still have to be submitted alone.
    size_t next_nominee, nominee_end;
    const struct trial *submitted;

    // A mutant that led the target to draw further values. It got their simplest, and if that showed nothing
    // new it is not queued, so the next batch tries others.
    struct input branch;
    uint64_t further_values; // their positions

    // Inputs with new paths; the newest has come furthest, and is solved first.
    size_t promising_end, promising_count;
    struct input promising[PROMISING_INPUTS];
};

struct search *search_create(struct shared_memory *shared, struct job_memory *job, uint64_t seed)
{
    struct search *search = memory_allocate(1, sizeof *search);
    search->shared = shared;
    search->job = job;
    search->random.state = seed;
    search->scheduler = search->schedulers;
    search->phase = PHASE_OVER;
    return search;
}

void search_destroy(struct search *search)
{
    free(search);
}

static bool one_in(struct search *search, uint64_t count)
{
    return random_below(&search->random, count) == 0;
}

static bool admit(struct search *search, const struct input *input)
{
    return search->shared->unguided ||
           scheduler_admit(search->scheduler, input, scheduler_estimate(search->scheduler, input));
}

static void adopt_base(struct search *search, const struct trial *trial)
{
    trial_copy(&search->base, trial);
    search->constant_count = 0;
    for (size_t i = 0; i < 2 * trial->comparison_count; i++) {
        const int64_t operand = i % 2 ? trial->comparisons[i / 2].left : trial->comparisons[i / 2].right;
        const bool is_address = operand >= 1LL << 40;
        if ((operand < -1 || operand > 2) && !is_address && search->constant_count < CONSTANTS)
            search->constants[search->constant_count++] = operand;
    }
}

static void begin_solving(struct search *search)
{
    const double seconds = SOLVER_SECONDS + SOLVER_SHARE * search->scheduler->total_seconds;
    search->solver_deadline = search->scheduler->total_seconds + seconds;
    search->phase = search->base.seconds * SOLVER_RUNS < seconds ? PHASE_SOLVE : PHASE_MUTATE;
    solver_begin(&search->solver, &search->base, search->shared, &search->random);
}

static void after_trace(struct search *search, const struct trial *trial)
{
    const bool may_choose = search->phase == PHASE_TRACE && !search->is_promising;
    adopt_base(search, trial);
    if (search->shared->unguided || (may_choose && !one_in(search, 3)))
        search->phase = PHASE_MUTATE;
    else if (may_choose && one_in(search, 2))
        search->phase = PHASE_TRACE_MUTANT;
    else
        begin_solving(search);
}

static void after_solver_round(struct search *search, const struct batch *batch)
{
    for (size_t i = 0, next = 0; i < search->proposed; i++) {
        const bool ran = search->is_ordered[i] && next < batch->done;
        solver_observe(&search->solver, i, ran ? &batch->trials[next++] : NULL);
    }
    if (search->scheduler->total_seconds > search->solver_deadline)
        search->phase = PHASE_MUTATE;
}

static void learn_from(struct search *search, const struct trial *trial)
{
    scheduler_learn(search->scheduler, &trial->drawn, trial->seconds, trial->outcome);
    if (trial->novelty == NOVELTY_PATH && trial->seconds < PROMISING_SECONDS && !search->shared->unguided) {
        input_copy(&search->promising[search->promising_end++ % PROMISING_INPUTS], &trial->drawn);
        search->promising_count = MIN(search->promising_count + 1, PROMISING_INPUTS);
    }
}

static void note_branch(struct search *search, size_t index)
{
    const struct input *drawn = &search->job->batch.trials[index].drawn;
    uint64_t further = 0;
    for (size_t i = 0; i < drawn->count; i++)
        further |= (uint64_t)!input_find(&search->inputs[index], drawn->values[i].name) << i;
    if (further) {
        input_copy(&search->branch, drawn);
        search->further_values = further;
    }
}

static void take_results(struct search *search)
{
    const struct batch *batch = &search->job->batch;
    if (!search->ordered)
        return;
    search->ordered = 0;
    scheduler_settle(search->scheduler);
    scheduler_wait(search->scheduler, batch->queued_seconds);
    runners_learn(&search->runners, batch);
    ladder_learn(&search->ladders[search->runner], batch->done ? batch->trials[0].seconds : 0);
    for (size_t i = 0; i < batch->done; i++)
        learn_from(search, &batch->trials[i]);
    search->next_nominee = 0;
    search->nominee_end = batch->done;
    if (!batch->done) {
        search->phase = PHASE_OVER;
        return;
    }
    const struct trial *sample = &batch->trials[random_below(&search->random, batch->done)];
    if ((sample->outcome == OUTCOME_PASS || sample->outcome == OUTCOME_FINDING) && !sample->had_full_checks)
        ring_push(&search->job->samples, &sample->drawn, sample->seconds);
    if (search->phase == PHASE_MUTATE) {
        note_branch(search, (size_t)(sample - batch->trials));
        note_branch(search, 0); // the last branch, which may lead on
    }
    if (search->phase == PHASE_SOLVE)
        after_solver_round(search, batch);
    else if (search->phase != PHASE_MUTATE)
        after_trace(search, &batch->trials[0]);
    // A stage on a busy GPU can take seconds.
    if (search->runner == RUNNER_WORKER && runners_choose(&search->runners) != RUNNER_WORKER &&
        search->phase == PHASE_MUTATE)
        search->batches_left = MIN(search->batches_left, 1);
}

// A parent that is too dear for now gives way to a smaller relative.
static void make_affordable(struct search *search, struct input *input)
{
    enum { MOST_HALVINGS = 64 };
    for (int i = 0; i < MOST_HALVINGS && input->count && !admit(search, input); i++) {
        struct value *value = &input->values[random_below(&search->random, input->count)];
        if (value->range.kind != VALUE_REAL && value->range.kind != VALUE_CHOICE)
            value->number.integer /= 2;
    }
}

void search_begin_stage(struct search *search, const uint8_t *parent, size_t size)
{
    take_results(search);
    search->runner = runners_choose(&search->runners);
    search->scheduler = &search->schedulers[search->runner];
    search->phase = PHASE_TRACE;
    search->batches_left = MUTANT_BATCHES;
    search->is_promising = search->promising_count && !one_in(search, 3);
    if (search->is_promising) {
        search->promising_count--;
        input_copy(&search->base.drawn, &search->promising[--search->promising_end % PROMISING_INPUTS]);
    } else {
        input_unpack(parent, size, &search->base.drawn);
        make_affordable(search, &search->base.drawn);
    }
}

static void make_mutant(struct search *search, struct input *input)
{
    input_copy(input, &search->base.drawn);
    const unsigned accepted = search->shared->ever_accepted;
    if (accepted && (search->shared->unguided || one_in(search, 2)))
        items_draw(accepted, input, &search->random);
    if (search->shared->unguided) {
        input_draw_uniformly(input, &search->random);
        return;
    }
    input_mutate(input, &(struct mutation_sources){&search->random, search->constants, search->constant_count,
                                                   &search->other});
}

static size_t propose_branch(struct search *search)
{
    enum { MOST_TRIES = 8 };
    const uint64_t further = search->further_values;
    search->further_values = 0;
    for (int i = 0; further && i < MOST_TRIES; i++) {
        input_copy(search->inputs, &search->branch);
        input_vary(search->inputs, further, &search->random);
        if (admit(search, search->inputs))
            return 1;
    }
    return 0;
}

static size_t propose_mutants(struct search *search, size_t most)
{
    size_t count = search->phase == PHASE_MUTATE && !search->shared->unguided ? propose_branch(search) : 0;
    double seconds = 0;
    for (size_t tries = 0; count < most && seconds < BATCH_SECONDS && tries < 4 * most; tries++) {
        make_mutant(search, &search->inputs[count]);
        if (search->shared->unguided) {
            count++;
            continue;
        }
        const double estimate = scheduler_estimate(search->scheduler, &search->inputs[count]);
        if (scheduler_admit(search->scheduler, &search->inputs[count], estimate)) {
            seconds += estimate;
            count++;
        }
    }
    return count;
}

static size_t propose_rung(struct search *search)
{
    input_copy(search->inputs, &search->base.drawn);
    return !search->shared->unguided &&
           ladder_climb(&search->ladders[search->runner], search->scheduler->total_seconds, search->inputs);
}

static size_t propose_solutions(struct search *search)
{
    struct solver *solver = &search->solver;
    const size_t count = solver_propose(solver, search->inputs);
    if (count || !solver->sequel_count || one_in(search, 4) ||
        solver->sequel.seconds > 2 * search->base.seconds + CHEAP_SEQUEL_SECONDS)
        return count;
    adopt_base(search, &solver->sequel);
    solver_begin(solver, &search->base, search->shared, &search->random);
    return solver_propose(solver, search->inputs);
}

// Fills `inputs` for the phase, or moves on to the next one and returns 0.
static size_t propose(struct search *search)
{
    size_t count = 0;
    if (search->phase == PHASE_TRACE) {
        input_copy(&search->inputs[count++], &search->base.drawn);
    } else if (search->phase == PHASE_TRACE_MUTANT) {
        count = propose_mutants(search, 1);
    } else if (search->phase == PHASE_SOLVE) {
        count = propose_solutions(search);
    } else if (search->batches_left) {
        count = --search->batches_left ? 0 : propose_rung(search);
        count = count ? count : propose_mutants(search, BATCH_INPUTS);
    }
    if (!count)
        search->phase = search->phase == PHASE_MUTATE ? PHASE_OVER : PHASE_MUTATE;
    return count;
}

// The solver may run up a debt with inputs not much dearer than its base.
static bool may_order(struct search *search, const struct input *input)
{
    if (search->phase != PHASE_SOLVE)
        return true;
    const double estimate = scheduler_estimate(search->scheduler, input);
    const double allowance = 2 * search->base.seconds + (search->is_promising ? PROMISING_SECONDS : 0);
    return estimate < allowance || scheduler_admit(search->scheduler, input, estimate);
}

static size_t order_batch(struct search *search)
{
    struct batch *batch = &search->job->batch;
    size_t size = 0;
    search->proposed = propose(search);
    for (size_t i = 0; i < search->proposed; i++) {
        search->is_ordered[i] = may_order(search, &search->inputs[i]);
        if (search->is_ordered[i]) {
            size += input_pack(&search->inputs[i], search->bytes + size);
            search->ordered++;
        }
    }
    if (search->proposed && !search->ordered)
        search->phase = PHASE_MUTATE;
    batch->done = 0;
    batch->seconds = batch->queued_seconds = 0;
    batch->runner = search->runner;
    batch->large_seconds = scheduler_most_seconds(search->scheduler);
    batch->traced = search->phase != PHASE_MUTATE;
    batch->ordered = search->ordered;
    return size;
}

static const struct trial *next_nominee(struct search *search)
{
    while (search->next_nominee < search->nominee_end) {
        const struct trial *trial = &search->job->batch.trials[search->next_nominee++];
        if (trial->novelty)
            return trial;
    }
    return NULL;
}

const uint8_t *search_next(struct search *search, const uint8_t *other, size_t other_size, size_t *size)
{
    take_results(search);
    search->submitted = next_nominee(search);
    *size = search->submitted ? input_pack(&search->submitted->drawn, search->bytes) : 0;
    if (other && search->phase != PHASE_OVER)
        input_unpack(other, other_size, &search->other);
    while (!*size && search->phase != PHASE_OVER)
        *size = order_batch(search);
    return search->bytes;
}

void search_note_queued(struct search *search)
{
    if (search->submitted)
        ring_push(&search->job->queued, &search->submitted->drawn, search->submitted->seconds);
    search->submitted = NULL;
}
