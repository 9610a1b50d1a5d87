#include "campaign/sequences.h"

#include "base/clock.h"
#include "protocol/unconfirmed.h"
#include "reproduce/wrap.h"
#include "search/mutate.h"

// As many as a history keeps whole.
enum { CALLS = HISTORY_RECENT, MOST_DRAWS = 16 };

static const double SHARE = 0.02, SHARE_WITH_STATE = 0.3; // of the search's time
static const double SLOW_CALL_SECONDS = 0.05;             // ends a sequence
static const double FIND_SECONDS = 1.5;
// A relative may be so many times as large, or of the least bulk.
static const double MOST_GROWTH = 16, LEAST_BULK = 1 << 14;

// Mostly with one value changed, since a cache goes wrong by the value that its key leaves out.
static void make_relative(const struct input *input, struct random *random, struct input *relative)
{
    const double most_bulk = MAX(MOST_GROWTH * input_bulk(input), LEAST_BULK);
    input_copy(relative, input);
    for (int draw = 0; input->count && draw < MOST_DRAWS; draw++) {
        struct input mutant;
        input_copy(&mutant, input);
        input_mutate(&mutant, &(struct mutation_sources){.random = random});
        const size_t index = random_below(random, input->count);
        const bool takes_all = random_below(random, 4) == 0;
        for (size_t i = 0; i < input->count; i++)
            relative->values[i] = takes_all || i == index ? mutant.values[i] : input->values[i];
        if (relative->values[index].number.integer != input->values[index].number.integer &&
            input_bulk(relative) <= most_bulk)
            break;
        input_copy(relative, input);
    }
}

// It often comes back to a call from before the last. Its data differs, so that a stale result shows.
static void make_call(const struct input *calls, size_t count, struct random *random, struct input *call)
{
    if (random_below(random, 3) == 0)
        input_copy(call, &calls[random_below(random, MAX(count - 1, 1))]);
    else
        make_relative(&calls[random_below(random, count)], random, call);
    call->conditions.seed = random_below(random, 1 << 16);
}

// A fresh process on the executor costs a hundredth of one on a GPU.
static struct stage stage_for(const struct sequences *sequences)
{
    return (struct stage){.backend = sequences->needs_gpu ? BACKEND_GPU : BACKEND_CPU, .fast_checks = true};
}

static void note_call(struct sequences *sequences, const struct verdict *verdict)
{
    sequences->has_seen_state |= verdict->holds_memory;
    sequences->needs_gpu |= verdict->outcome == OUTCOME_UNSUPPORTED &&
                            verifier_platform(sequences->checker->verifier)->backend == BACKEND_GPU;
}

// False if the sequence should end.
static bool call(struct sequences *sequences, struct stage stage, struct input *input)
{
    struct checker *checker = sequences->checker;
    const struct verdict *verdict = &checker->latest.verdict;
    const double start = clock_seconds();
    history_add(&sequences->history, input);
    if (checker_explore(checker, stage, input))
        checker_save_failure(checker, &sequences->history, verdict, &checker->latest.platform);
    note_call(sequences, verdict);
    const bool is_slow = clock_seconds() > start + SLOW_CALL_SECONDS;
    sequences->latest.count = 0;
    if (verdict->outcome == OUTCOME_PASS)
        input_copy(input, &verdict->drawn);
    if (verdict->outcome == OUTCOME_PASS && !is_slow)
        input_copy(&sequences->latest, input);
    const bool is_first = sequences->history.count == 1;
    return !verdict->worker_spent && !checker_is_wanted_elsewhere(checker) &&
           (is_first ? verdict->outcome == OUTCOME_PASS : !is_slow);
}

bool sequences_next(struct sequences *sequences)
{
    struct checker *checker = sequences->checker;
    const struct supervisor *supervisor = checker->supervisor;
    const double share = sequences->has_seen_state ? SHARE_WITH_STATE : SHARE, start = clock_seconds();
    struct input calls[CALLS];
    sequences->needs_gpu &= verifier_platform(checker->verifier)->backend == BACKEND_GPU;
    if (sequences->seconds >= share * stats_seconds(&supervisor->stats) || supervisor->settings->unguided ||
        !queue_pick(&supervisor->queue, &sequences->random, calls))
        return false;
    if (sequences->latest.count && random_below(&sequences->random, 2) == 0)
        make_relative(&sequences->latest, &sequences->random, calls);
    const struct stage stage = stage_for(sequences);
    const double outer_seconds = verifier_set_large_seconds(checker->verifier, SLOW_CALL_SECONDS);
    verifier_restart_stage(checker->verifier, stage);
    history_clear(&sequences->history);
    for (size_t count = 1; call(sequences, stage, &calls[count - 1]) && count < CALLS; count++)
        make_call(calls, count, &sequences->random, &calls[count]);
    verifier_restart_stage(checker->verifier, stage);
    verifier_set_large_seconds(checker->verifier, outer_seconds);
    sequences->seconds += clock_seconds() - start;
    return true;
}

bool sequences_find_earlier(struct sequences *sequences, struct case_file *file)
{
    struct checker *checker = sequences->checker;
    struct confirmation *latest = &checker->latest;
    struct case_file trial = *file;
    // A stored value does not know its range, which a run tells.
    trial.earlier_count = 0;
    checker_explore(checker, stage_for(sequences), &file->input);
    note_call(sequences, &latest->verdict);
    const struct stage stage = stage_for(sequences);
    if (confirm(checker->verifier, &trial, &(struct confirm_settings){.stage = &stage}, latest) ||
        latest->verdict.outcome != OUTCOME_PASS)
        return false;
    const struct input drawn = latest->verdict.drawn;
    sequences->has_seen_state = true;
    const double deadline = clock_seconds() + FIND_SECONDS;
    for (unsigned tries = 0; (tries < 4 || clock_seconds() < deadline) && !checker->gave_up; tries++) {
        trial.earlier_count = 1 + random_below(&sequences->random, CALLS - 1);
        for (size_t i = 0; i < trial.earlier_count; i++)
            make_call(&drawn, 1, &sequences->random, &trial.earlier[i]);
        if (confirm(checker->verifier, &trial,
                    &(struct confirm_settings){.stage = &stage, .tries = TRIES_ONE}, latest)) {
            confirmation_record_earlier(latest, file);
            return true;
        }
    }
    return false;
}
