#include "cli/replay/suite.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "campaign/folder.h"
#include "reproduce/confirm.h"

#include <errno.h>
#include <fts.h>
#include <omp.h>
#include <stdlib.h>

// A GPU context takes as long to start as hundreds of cases take to run, and contexts take turns.
enum { CASES_A_GPU_JOB = 500, MOST_GPU_JOBS = 4, CASES_A_CPU_JOB = 2 };
enum { CPU_CONFIRMATIONS = 32, GPU_CONFIRMATIONS = 8 };

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_case_name(const FTSENT *entry)
{
    const char *suffix = strrchr(entry->fts_name, '.');
    return entry->fts_name[0] != '.' && suffix && strcasecmp(suffix, ".case") == 0;
}

// A campaign's assumptions fail on purpose, so they are replayed only when they are asked for by name.
static bool is_left_out(const FTSENT *folder)
{
    char *parent = text_format("%s/..", folder->fts_path);
    const bool holds_assumptions = text_equal(folder->fts_name, ASSUMPTIONS_FOLDER) &&
                                   folder_read_label(parent, &(struct folder_label){0}, &(struct error){0});
    free(parent);
    return holds_assumptions || folder->fts_name[0] == '.';
}

static bool add_folder(struct suite *suite, const char *path, struct error *error)
{
    FTS *tree = memory_require(fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name));
    bool ok = true;
    for (FTSENT *entry; ok && (entry = fts_read(tree));)
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            ok = error_set(error, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (entry->fts_info == FTS_D && entry->fts_level > 0 && is_left_out(entry))
            fts_set(tree, entry, FTS_SKIP);
        else if (is_case_name(entry) && !folder_exists(entry->fts_path))
            ARRAY_PUSH(suite->paths, text_format("%s", entry->fts_path));
    fts_close(tree);
    return ok;
}

bool suite_add(struct suite *suite, const char *path, struct error *error)
{
    const size_t before = suite->paths.count;
    if (!folder_exists(path)) {
        ARRAY_PUSH(suite->paths, text_format("%s", path));
        return file_exists(path) || error_set(error, "there is no case file or folder %s", path);
    }
    return add_folder(suite, path, error) &&
           (suite->paths.count > before || suite->may_be_empty ||
            error_set(
                error,
                "%s holds no *.case file, so nothing would be tested: add some with `lanefuzz corpus add`",
                path));
}

void suite_release(struct suite *suite)
{
    for (size_t i = 0; i < suite->paths.count; i++)
        free(suite->paths.items[i]);
    free((void *)suite->paths.items);
}

// One thread's verifier. It has only one, as each holds GPU contexts of a gigabyte or so.
struct bench {
    struct verifier *verifier;
    char target[sizeof((struct case_file *)0)->target]; // as its cases name it
    bool lacks_target;                                  // which is why there is no verifier
    ARRAY(uint64_t) confirmed; // signatures that a fresh process has shown, once for each time
    bool was_misled;           // a fresh process has overturned a verdict
};

static struct verifier *find_verifier(struct bench *bench, struct run_options *options, const char *target,
                                      struct error *error)
{
    target = options->verifier.target ? "" : target;
    if (bench->verifier && text_equal(bench->target, target))
        return bench->verifier;
    verifier_destroy(bench->verifier);
    TEXT_SET(bench->target, "%s", target);
    struct run_options own = *options;
    own.verifier.likely_target = *target ? bench->target : NULL;
    bench->verifier = run_options_open(&own, error);
    bench->lacks_target = own.verifier.lacks_likely_target;
    if (!options->backend_given && bench->verifier) {
        options->verifier.backend = own.verifier.backend;
        options->backend_given = true;
    }
    return bench->verifier;
}

static void clear_bench(struct bench *bench)
{
    verifier_destroy(bench->verifier);
    free(bench->confirmed.items);
}

static enum grade grade_of(const struct verdict *verdict, enum finding_kind expect)
{
    if (verdict->outcome == OUTCOME_PASS)
        return expect == KIND_NONE ? GRADE_PASS : GRADE_FIXED;
    if (verdict->outcome == OUTCOME_FINDING)
        return verdict->finding.kind == expect ? GRADE_KNOWN : GRADE_NEW;
    if (verdict->outcome == OUTCOME_STALE || verdict->outcome == OUTCOME_DISCARDED)
        return GRADE_STALE;
    return verdict->outcome == OUTCOME_UNSUPPORTED ? GRADE_UNSUPPORTED : GRADE_TROUBLE;
}

// A bug that fails hundreds of cases need not cost a process for each.
static bool is_beyond_doubt(const struct bench *bench, const struct verdict *verdict)
{
    size_t count = 0;
    for (size_t i = 0; i < bench->confirmed.count; i++)
        count += verdict_shows(verdict, bench->confirmed.items[i]);
    return !bench->was_misled &&
           count >= (verifier_platform(bench->verifier)->backend == BACKEND_CPU ? CPU_CONFIRMATIONS
                                                                                : GPU_CONFIRMATIONS);
}

// Cases share a process, for speed. So a surprise is tried again in a fresh one, where nothing that another
// case left behind can cause it.
static enum grade run_case(const struct suite *suite, struct bench *bench, const struct case_file *file,
                           struct confirmation *run)
{
    struct confirm_settings settings = {.is_edited = suite->edits_values,
                                        .fresh = suite->isolate || verifier_is_fresh(bench->verifier)};
    confirm(bench->verifier, file, &settings, run);
    enum grade grade = grade_of(&run->verdict, file->expect);
    if (grade <= GRADE_KNOWN || is_beyond_doubt(bench, &run->verdict))
        return grade;
    if (!settings.fresh) {
        settings.fresh = true;
        confirm(bench->verifier, file, &settings, run);
        grade = grade_of(&run->verdict, file->expect);
        bench->was_misled = bench->was_misled || grade <= GRADE_KNOWN;
    }
    if (grade == GRADE_NEW)
        ARRAY_PUSH(bench->confirmed, finding_signature(&run->verdict.finding));
    return grade;
}

static bool load_case(const struct suite *suite, const char *path, struct case_file *file,
                      struct error *error)
{
    if (!path)
        memset(file, 0, sizeof *file);
    return (!path || case_file_read(path, file, error)) &&
           (!suite->adjust || suite->adjust(suite->context, file, error));
}

// Passing says nothing about a failure that needs what is missing here, so it fixes no known bug.
static void skip(struct result *result)
{
    result->grade = GRADE_SKIPPED;
    verdict_warn(&result->verdict,
                 &(struct finding){.kind = KIND_UNCHECKED,
                                   .headline =
                                       "a case's failure needs a GPU, a target built with --variants, or the "
                                       "executor's full checks, so it was not looked for"});
}

static void record_verdict(const struct verifier *verifier, struct result *result)
{
    struct case_file *file = &result->file;
    struct verdict *verdict = &result->verdict;
    const bool same_failure = verdict_shows(verdict, finding_signature(&file->finding));
    result->had_failed = file->finding.kind != KIND_NONE || file->expect != KIND_NONE;
    file->finding = verdict->outcome == OUTCOME_FINDING ? verdict->finding : (struct finding){0};
    file->has_platform = true;
    if (!same_failure)
        file->original.count = 0;
    if (verdict_is_checked(verdict))
        file->input = verdict->drawn;
    TEXT_SET(result->target, "%s", verifier_target_name(verifier));
    if (verdict->outcome == OUTCOME_DISCARDED)
        error_prefix(&verdict->error, "nothing was tested, since the target discards this input");
    if (verdict->outcome == OUTCOME_SLOW)
        error_prefix(&verdict->error, "too slow to check; try smaller values, or a larger --budget");
}

static void replay_case(const struct suite *suite, struct bench *bench, const char *path,
                        struct result *result)
{
    const double start = clock_seconds();
    struct error *error = &result->verdict.error;
    result->path = path;
    result->verdict = (struct verdict){.outcome = OUTCOME_ERROR};
    result->grade = GRADE_TROUBLE;
    if (load_case(suite, path, &result->file, error)) {
        if (find_verifier(bench, suite->options, result->file.target, error)) {
            struct confirmation run;
            result->grade = run_case(suite, bench, &result->file, &run);
            result->verdict = run.verdict;
            result->file.platform = run.platform;
            if (run.lacks_checks)
                skip(result);
            record_verdict(bench->verifier, result);
        } else if (bench->lacks_target) {
            result->verdict.outcome = OUTCOME_STALE;
            result->grade = GRADE_STALE;
        }
        if (result->grade == GRADE_STALE && path)
            error_prefix(error, "stale case");
        if (result->grade <= GRADE_KNOWN && result->verdict.warning_count > 0 &&
            suite->options->warnings_as_errors)
            result->grade = GRADE_WARNED;
        if (result->grade >= GRADE_STALE && path)
            error_prefix(error, "%s", path);
    }
    result->seconds = clock_seconds() - start;
}

static int count_jobs(const struct suite *suite)
{
    const bool on_gpu = suite->options->verifier.backend == BACKEND_GPU;
    const size_t useful = on_gpu ? MIN(suite->paths.count / CASES_A_GPU_JOB, MOST_GPU_JOBS)
                                 : suite->paths.count / CASES_A_CPU_JOB;
    const size_t jobs =
        suite->jobs ? MIN(suite->jobs, suite->paths.count) : MIN(useful, (size_t)omp_get_max_threads());
    return (int)MAX(jobs, 1);
}

struct listed_case {
    char *path, *target;
    size_t position;
};

static int by_target(const void *left, const void *right)
{
    const struct listed_case *a = left, *b = right;
    const int order = strcmp(a->target, b->target);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

// So that a thread seldom has to change its verifier.
static void group_by_target(struct suite *suite)
{
    struct listed_case *cases = memory_allocate(suite->paths.count, sizeof *cases);
    struct case_file *file = memory_allocate(1, sizeof *file);
    for (size_t i = 0; i < suite->paths.count; i++) {
        const bool is_named = !suite->options->verifier.target &&
                              load_case(suite, suite->paths.items[i], file, &(struct error){0});
        cases[i] =
            (struct listed_case){suite->paths.items[i], text_format("%s", is_named ? file->target : ""), i};
    }
    qsort(cases, suite->paths.count, sizeof *cases, by_target);
    for (size_t i = 0; i < suite->paths.count; i++) {
        suite->paths.items[i] = cases[i].path;
        free(cases[i].target);
    }
    free(file);
    free(cases);
}

// Settles the back end, and turns a missing GPU or a wrong path into one message instead of one for each
// case.
static bool open_first_verifier(struct suite *suite, struct bench *bench, struct error *error)
{
    struct case_file *file = memory_allocate(1, sizeof *file);
    bool ok = true;
    for (size_t i = 0; ok && !bench->verifier && i < suite->paths.count; i++)
        ok = !load_case(suite, suite->paths.items[i], file, error) ||
             find_verifier(bench, suite->options, file->target, error) || bench->lacks_target;
    free(file);
    return ok;
}

// Results wait here until those before them are out, so that a slow case holds up no thread.
struct queue {
    struct result **waiting;
    size_t next;
};

static void deliver(const struct suite *suite, struct queue *queue, size_t index, struct result *result)
{
    queue->waiting[index] = result;
    for (; queue->next < suite->paths.count && queue->waiting[queue->next]; queue->next++) {
        suite->on_result(suite->context, queue->waiting[queue->next]);
        free(queue->waiting[queue->next]);
    }
}

bool suite_run(struct suite *suite, struct error *error)
{
    group_by_target(suite);
    struct bench first = {0};
    if (!open_first_verifier(suite, &first, error)) {
        clear_bench(&first);
        return false;
    }
    struct queue queue = {.waiting = memory_allocate(suite->paths.count, sizeof *queue.waiting)};
#pragma omp parallel num_threads(count_jobs(suite))
    {
        struct bench own = {0}, *bench = omp_get_thread_num() == 0 ? &first : &own;
#pragma omp for schedule(dynamic) nowait
        for (size_t i = 0; i < suite->paths.count; i++) {
            struct result *result = memory_allocate(1, sizeof *result);
            replay_case(suite, bench, suite->paths.items[i], result);
#pragma omp critical
            deliver(suite, &queue, i, result);
        }
        clear_bench(bench);
    }
    free((void *)queue.waiting);
    return true;
}
