#include "campaign/assumptions.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "case/items.h"
#include "reproduce/items.h"
#include "reproduce/minimize.h"
#include "search/items.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_BASES = 1024, MOST_FAILURES = 8 };

// What each item gets: a share of the search's time, which is topped up once the jobs have stopped.
static const double SHARE = 0.01, FINISH_SHARE = 0.05, LEAST_SECONDS = 0.05, MOST_TOP_UP_SECONDS = 0.3;
// For one run, for minimizing, and for all that is done once the jobs have stopped.
static const double RUN_SECONDS = 3, MINIMIZE_SECONDS = 1, FINISH_SECONDS = 2;

// An input that passes.
struct base {
    struct packed_input packed;
    unsigned items;             // that suit it, and that the target does not accept
    double seconds[ITEM_COUNT]; // spent on it, so that cheap ones get the most trials
    enum backend backend;
};

struct failure {
    uint64_t signature;
    char buffer[VALUE_NAME_SIZE]; // that had the item; empty for all
};

struct assumptions {
    struct checker *checker;
    struct supervisor *supervisor;
    struct random random;
    struct verifier *verifiers[BACKEND_GPU + 1]; // NULL until needed
    ARRAY(struct base) bases;
    unsigned accepted, applicable; // by any input that was offered
    bool has_reviewed;             // those of earlier sessions
    double finish_deadline;        // 0 during the search

    struct item_trials {
        double seconds;
        bool is_over;
        size_t failure_count;
        struct failure failures[MOST_FAILURES];
    } items[ITEM_COUNT];

    struct case_file file;
    struct confirmation latest;
};

struct assumptions *assumptions_create(struct checker *checker)
{
    struct assumptions *assumptions = memory_allocate(1, sizeof *assumptions);
    assumptions->checker = checker;
    assumptions->supervisor = checker->supervisor;
    assumptions->random.state = checker->supervisor->settings->seed + checker->supervisor->stats.earlier.runs;
    return assumptions;
}

void assumptions_destroy(struct assumptions *assumptions)
{
    if (!assumptions)
        return;
    for (size_t i = 0; i < COUNT_OF(assumptions->verifiers); i++)
        verifier_destroy(assumptions->verifiers[i]);
    free(assumptions->bases.items);
    free(assumptions);
}

void assumptions_offer(struct assumptions *assumptions, const struct verdict *verdict, double seconds)
{
    assumptions->accepted |= verdict->accepted;
    assumptions->applicable |= verdict->applicable;
    struct base base = {.items = verdict->applicable & ~verdict->accepted};
    if (!base.items || assumptions->bases.count == MOST_BASES)
        return;
    base.packed.size = input_pack(&verdict->drawn, base.packed.bytes);
    for (enum item item = 0; item < ITEM_COUNT; item++)
        base.seconds[item] = seconds;
    ARRAY_PUSH(assumptions->bases, base);
}

// ---- Running ----

static bool keep_waiting(void *context)
{
    struct assumptions *assumptions = context;
    const struct supervisor *supervisor = assumptions->supervisor;
    checker_tick(assumptions->checker);
    return !*supervisor->settings->interrupts && !supervisor->shared->failed &&
           (assumptions->finish_deadline ? clock_seconds() < assumptions->finish_deadline
                                         : supervisor_overtime(supervisor) < FINISH_SECONDS);
}

// NULL if it cannot start.
static struct verifier *verifier_on(struct assumptions *assumptions, enum backend backend)
{
    struct verifier **verifier = &assumptions->verifiers[backend];
    struct verifier_settings settings = assumptions->supervisor->settings->verifier;
    settings.backend = backend;
    settings.quick_compare = true;
    if (!*verifier && (*verifier = verifier_create(&settings, &(struct error){0})))
        verifier_watch(*verifier, keep_waiting, assumptions);
    return *verifier;
}

// Only the full checks see a race between streams.
static struct stage stage_for(enum item item, enum backend backend)
{
    return (struct stage){.backend = backend, .fast_checks = item != ITEM_SIDE_STREAM};
}

// Into `latest`.
static enum outcome run(struct assumptions *assumptions, struct stage stage, const struct input *input)
{
    struct verifier *verifier = verifier_on(assumptions, stage.backend);
    if (!verifier)
        return assumptions->latest.verdict.outcome = OUTCOME_UNSUPPORTED;
    verifier_set_deadline(verifier, clock_seconds() + RUN_SECONDS +
                                        SHARE * stats_seconds(&assumptions->supervisor->stats));
    confirm(verifier, &assumptions->file, &(struct confirm_settings){.input = input, .stage = &stage},
            &assumptions->latest);
    verifier_set_deadline(verifier, INFINITY);
    return assumptions->latest.verdict.outcome;
}

// Moves to the GPU what the executor cannot run.
static enum outcome run_anywhere(struct assumptions *assumptions, enum item item, enum backend *backend,
                                 const struct input *input)
{
    if (run(assumptions, stage_for(item, *backend), input) != OUTCOME_UNSUPPORTED ||
        *backend == BACKEND_GPU || verifier_platform(assumptions->checker->verifier)->backend != BACKEND_GPU)
        return assumptions->latest.verdict.outcome;
    *backend = BACKEND_GPU;
    return run(assumptions, stage_for(item, *backend), input);
}

// ---- Failures ----

// False if the item has failed so before, in that buffer or in a narrower way.
static bool note_failure(struct assumptions *assumptions, enum item item, const struct case_file *file)
{
    struct item_trials *trials = &assumptions->items[item];
    struct failure failure = {finding_signature(&file->finding), ""};
    TEXT_SET(failure.buffer, "%s", file->input.conditions.items[item].buffer);
    for (const struct failure *known = trials->failures; known < trials->failures + trials->failure_count;
         known++)
        if (known->signature == failure.signature &&
            (!failure.buffer[0] || text_equal(known->buffer, failure.buffer)))
            return false;
    if (trials->failure_count < MOST_FAILURES)
        trials->failures[trials->failure_count++] = failure;
    trials->is_over |= trials->failure_count == MOST_FAILURES;
    return true;
}

static void store(struct assumptions *assumptions, enum item item, uint64_t alignment)
{
    struct case_file *file = &assumptions->file;
    const struct item_use *use = &file->input.conditions.items[item];
    TEXT_SET(file->target, "%s", assumptions->supervisor->label.target);
    TEXT_SET(file->assumption, "%s", item_assumption(item, use, alignment).text);
    char name[64];
    TEXT_SET(name, "%s-%04x", item_name(item),
             (unsigned)(hash_mix(finding_signature(&file->finding) + hash_text(use->buffer)) >> 48));
    supervisor_store(assumptions->supervisor, ASSUMPTIONS_FOLDER, name, file);
}

// `latest` has failed. True if that is a new assumption.
static bool examine(struct assumptions *assumptions, enum item item)
{
    struct case_file *file = &assumptions->file;
    const struct stage stage = assumptions->latest.stage;
    // On a GPU, such a failure would cost a context each time, and under MPS those of the jobs too.
    const bool has_cost_context = stage.backend == BACKEND_GPU && assumptions->latest.verdict.worker_spent;
    assumptions->items[item].is_over |= has_cost_context;
    confirmation_record(&assumptions->latest, file);
    const struct confirmation failed = assumptions->latest;
    struct input without = file->input;
    without.conditions.items[item].amount = 0;
    if (!file->input.conditions.items[item].amount ||
        crashes_find(&assumptions->supervisor->crashes, finding_signature(&file->finding)) ||
        !note_failure(assumptions, item, file))
        return false;
    struct verifier *verifier = assumptions->verifiers[stage.backend];
    verifier_restart_stage(verifier, stage);
    if (run(assumptions, stage, &without) != OUTCOME_PASS) {
        assumptions->items[item].failure_count--;
        return false;
    }
    const bool is_cheap = stage.backend == BACKEND_CPU && file->finding.kind != KIND_HANG;
    const struct minimize_settings settings = {.seconds = MINIMIZE_SECONDS, .confirmed = &failed};
    if ((is_cheap && !minimize_case(verifier, file, &settings, &(struct error){0})) ||
        !file->input.conditions.items[item].amount)
        return false;
    note_failure(assumptions, item, file);
    store(assumptions, item, is_cheap ? items_find_alignment(verifier, stage, file) : 0);
    return true;
}

// One from an earlier session goes once it passes, or the target accepts its item.
static void review(struct assumptions *assumptions, const char *path)
{
    struct case_file *file = &assumptions->file;
    if (!case_file_read(path, file, &(struct error){0}))
        return;
    for (enum item item = 0; item < ITEM_COUNT; item++) {
        if (!text_starts_with(basename(path), item_name(item)))
            continue;
        enum backend backend = BACKEND_CPU;
        const enum outcome outcome = run_anywhere(assumptions, item, &backend, &file->input);
        const struct verdict *verdict = &assumptions->latest.verdict;
        if (outcome == OUTCOME_PASS || outcome == OUTCOME_DISCARDED ||
            (outcome == OUTCOME_FINDING && verdict->accepted & ITEM_BIT(item)))
            unlink(path);
        else
            note_failure(assumptions, item, file);
        assumptions->items[item].is_over |= backend == BACKEND_GPU && verdict->worker_spent;
    }
}

static void review_all(struct assumptions *assumptions)
{
    char *folder = text_format("%s/%s", assumptions->supervisor->folder.path, ASSUMPTIONS_FOLDER);
    name_list names = folder_list(folder, ".case");
    for (size_t i = 0; i < names.count; i++) {
        char *path = text_format("%s/%s", folder, names.items[i]);
        review(assumptions, path);
        free(path);
    }
    name_list_free(&names);
    free(folder);
    assumptions->has_reviewed = true;
}

// ---- Trials ----

static struct base *cheapest_base(struct assumptions *assumptions, enum item item)
{
    struct base *cheapest = NULL;
    for (size_t i = 0; i < assumptions->bases.count; i++) {
        struct base *base = &assumptions->bases.items[i];
        if (base->items & ITEM_BIT(item) && (!cheapest || base->seconds[item] < cheapest->seconds[item]))
            cheapest = base;
    }
    return cheapest;
}

static void try_item(struct assumptions *assumptions, enum item item, struct base *base)
{
    struct input input;
    input_unpack(base->packed.bytes, base->packed.size, &input);
    input.conditions = (struct conditions){
        .seed = random_below(&assumptions->random, 1 << 16),
        .pattern = random_below(&assumptions->random, PATTERN_COUNT),
        .schedule = base->backend == BACKEND_GPU ? random_below(&assumptions->random, 3) : 0};
    item_draw(item, &input, &assumptions->random);
    memset(&assumptions->file, 0, offsetof(struct case_file, earlier));
    verifier_on(assumptions, base->backend); // so that no item is charged for the start
    const double start = clock_seconds();
    const enum outcome outcome = run_anywhere(assumptions, item, &base->backend, &input);
    base->seconds[item] += clock_seconds() - start;
    // On the executor, the order of streams is the same under all data.
    if (outcome == OUTCOME_UNSUPPORTED || outcome == OUTCOME_ERROR ||
        (item == ITEM_SIDE_STREAM && base->backend == BACKEND_CPU))
        base->items &= ~ITEM_BIT(item);
    // New assumptions are few, and minimizing one should not use up the time for finding the next.
    if (outcome != OUTCOME_FINDING || !examine(assumptions, item))
        assumptions->items[item].seconds += clock_seconds() - start;
}

bool assumptions_try(struct assumptions *assumptions)
{
    if (!assumptions->has_reviewed)
        review_all(assumptions);
    const double seconds = stats_seconds(&assumptions->supervisor->stats);
    const double earned = assumptions->finish_deadline
                              ? MIN(MAX(FINISH_SHARE * seconds, LEAST_SECONDS), MOST_TOP_UP_SECONDS)
                              : SHARE * seconds;
    bool has_tried = false;
    for (enum item item = 0; item < ITEM_COUNT; item++) {
        const struct item_trials *trials = &assumptions->items[item];
        struct base *base =
            trials->is_over || trials->seconds >= earned ? NULL : cheapest_base(assumptions, item);
        if (base)
            try_item(assumptions, item, base);
        has_tried |= base != NULL;
    }
    return has_tried;
}

void assumptions_finish(struct assumptions *assumptions)
{
    static const char *const lacks[ITEM_COUNT] = {
        [ITEM_SPECIAL_VALUES] = "no floating-point input keeps its default range",
        [ITEM_LARGE_VALUES] = "no input of numbers keeps its default range",
        [ITEM_OFFSET_VIEWS] = "the target makes no input or output",
        [ITEM_SIDE_STREAM] = "the target never calls lf_stream()",
        [ITEM_STRIDED_VIEWS] = "the target makes no tensor with a dimension",
    };
    assumptions->finish_deadline = clock_seconds() + FINISH_SECONDS;
    while (keep_waiting(assumptions) && assumptions_try(assumptions))
        continue;
    for (enum item item = 0; item < ITEM_COUNT; item++)
        if (assumptions->accepted & ~assumptions->applicable & ITEM_BIT(item))
            reporter_note(&assumptions->supervisor->reporter, "%s is accepted, but could not be tried: %s",
                          item_name(item), lacks[item]);
}
