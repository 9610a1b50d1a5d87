// Copies cases into a corpus, once each, and never over another file.
#include "cli/corpus/corpus.h"

#include "base/files.h"
#include "base/quote.h"
#include "base/random.h"
#include "base/text.h"
#include "campaign/summary.h"
#include "case/input_text.h"
#include "reproduce/confirm.h"

#include <stdlib.h>

struct adding {
    const struct corpus *corpus;
    ARRAY(uint64_t) held; // the key of each case in the corpus
    size_t added, repeated;
    struct case_file file;
    struct error *error;
    bool failed;

    struct verifier *verifier; // of the campaign whose inputs are being tried
    uint64_t covered[VERDICT_COVERAGE_WORDS];
};

// The order of the values makes no difference.
static uint64_t input_key(const struct input *input)
{
    uint64_t key = hash_text(conditions_describe(&input->conditions).text);
    for (size_t i = 0; i < input->count; i++)
        key += hash_mix(hash_mix(hash_text(input->values[i].name)) +
                        hash_text(value_text(&input->values[i]).text));
    return hash_mix(key);
}

// A case that records a failure is no repeat of one that does not: only it is safe from pruning.
static uint64_t case_key(const struct case_file *file)
{
    uint64_t key = hash_text(file->target) + input_key(&file->input) + file->finding.kind;
    for (size_t i = 0; i < file->earlier_count; i++)
        key = hash_mix(key) + input_key(&file->earlier[i]);
    return hash_mix(key);
}

// A copy keeps the comments.
static bool copy_file(const char *from, const char *to, struct error *error)
{
    size_t size;
    char *text = file_read(from, CASE_MAX_BYTES, &size, error);
    const bool ok = text && file_write(to, text, size, error);
    free(text);
    return ok;
}

// Stores adding->file, as a copy of `source` unless that is NULL.
static bool store(struct adding *adding, const char *name, const char *source)
{
    const struct corpus *corpus = adding->corpus;
    const uint64_t key = case_key(&adding->file);
    for (size_t i = 0; i < adding->held.count; i++)
        if (adding->held.items[i] == key) {
            adding->repeated++;
            return true;
        }

    const int stem = (int)(strlen(name) - (text_ends_with(name, ".case") ? strlen(".case") : 0));
    char *path = text_format("%s/%.*s.case", corpus->path, stem, name);
    for (unsigned number = 2; file_exists(path); number++) {
        free(path);
        path = text_format("%s/%.*s-%u.case", corpus->path, stem, name, number);
    }
    const bool ok = corpus->dry_run || (folder_create(corpus->path, adding->error) &&
                                        (source ? copy_file(source, path, adding->error)
                                                : case_file_write(path, &adding->file, adding->error)));
    if (ok) {
        print_harmless(stdout, "%s %s\n", corpus->dry_run ? "would add" : "added", path);
        ARRAY_PUSH(adding->held, key);
        adding->added++;
    }
    free(path);
    return ok;
}

// With `expect`, a case that records a failure is marked as a known bug.
static bool add_case(struct adding *adding, const char *path, bool expect)
{
    struct case_file *file = &adding->file;
    if (!case_file_read(path, file, adding->error))
        return false;
    const bool marks = expect && file->finding.kind != KIND_NONE;
    if (marks)
        file->expect = file->finding.kind;
    return store(adding, basename(path) + strspn(basename(path), "."), marks ? NULL : path);
}

static bool add_file(struct adding *adding, const char *path)
{
    return add_case(adding, path, adding->corpus->expect);
}

static bool note_held(struct adding *adding, const char *path)
{
    if (!case_file_read(path, &adding->file, adding->error))
        return false;
    ARRAY_PUSH(adding->held, case_key(&adding->file));
    return true;
}

// Adds the verdict's edges to those covered, and is true if any was new. A run that fails is cut short, and
// proves nothing of the code that it reached.
static bool covers_more(struct adding *adding, const struct verdict *verdict)
{
    uint64_t news = 0;
    for (size_t i = 0; verdict->outcome == OUTCOME_PASS && i < VERDICT_COVERAGE_WORDS; i++) {
        news |= verdict->coverage[i] & ~adding->covered[i];
        adding->covered[i] |= verdict->coverage[i];
    }
    return news != 0;
}

static bool note_coverage(struct adding *adding, const char *path)
{
    struct confirmation result;
    if (!case_file_read(path, &adding->file, adding->error))
        return false;
    if (!adding->file.target[0] || text_equal(adding->file.target, verifier_target_name(adding->verifier))) {
        confirm(adding->verifier, &adding->file, &(struct confirm_settings){0}, &result);
        covers_more(adding, &result.verdict);
    }
    return true;
}

static bool visit_cases(struct adding *adding, const char *path, bool may_be_empty,
                        bool (*visit)(struct adding *, const char *))
{
    struct suite suite = {.may_be_empty = may_be_empty};
    bool ok = (may_be_empty && !folder_exists(path)) || suite_add(&suite, path, adding->error);
    for (size_t i = 0; ok && i < suite.paths.count; i++)
        ok = visit(adding, suite.paths.items[i]);
    suite_release(&suite);
    return ok;
}

static bool add_if_covering(void *context, const struct input *input)
{
    struct adding *adding = context;
    struct confirmation result;
    adding->file = (struct case_file){.input = *input};
    confirm(adding->verifier, &adding->file, &(struct confirm_settings){.fit = true}, &result);
    if (!covers_more(adding, &result.verdict))
        return true;
    adding->file.input = result.verdict.drawn;
    TEXT_SET(adding->file.target, "%s", verifier_target_name(adding->verifier));
    char name[32];
    TEXT_SET(name, "covering-%08x", (unsigned)case_key(&adding->file));
    adding->failed = !store(adding, name, NULL);
    return !adding->failed;
}

static bool add_covering(struct adding *adding, const struct summary *summary)
{
    struct run_options options = adding->corpus->run;
    options.verifier.path = summary->label.program;
    options.verifier.target = summary->label.target;
    adding->verifier = run_options_open(&options, adding->error);
    memset(adding->covered, 0, sizeof adding->covered);
    const bool ok = adding->verifier && visit_cases(adding, adding->corpus->path, true, note_coverage);
    if (ok)
        summary_visit_queue(summary, add_if_covering, adding);
    verifier_destroy(adding->verifier);
    return ok && !adding->failed;
}

// A fixed finding is just what a regression corpus is for.
static bool add_campaign(struct adding *adding, const char *path)
{
    struct summary summary;
    bool ok = summary_read(path, &summary, adding->error);
    for (size_t i = 0; ok && i < summary.findings.count; i++) {
        const struct stored_finding *finding = &summary.findings.items[i];
        const bool expect = adding->corpus->expect && finding->standing == STANDING_CONFIRMED;
        ok = finding->standing == STANDING_UNCONFIRMED || finding->standing == STANDING_STALE ||
             add_case(adding, finding->path, expect);
    }
    ok = ok && (!adding->corpus->covering || add_covering(adding, &summary));
    summary_release(&summary);
    return ok;
}

static bool add_source(struct adding *adding, const char *path)
{
    struct folder_label label;
    if (folder_read_label(path, &label, &(struct error){0}))
        return add_campaign(adding, path);
    if (adding->corpus->covering)
        return error_set(adding->error, "--covering needs a campaign's folder, and %s is none", path);
    return visit_cases(adding, path, false, add_file);
}

bool corpus_add(const struct corpus *corpus, const char *const *sources, size_t count, struct error *error)
{
    if (file_exists(corpus->path))
        return error_set(error, "%s is a file: name the corpus folder first, and then what to add",
                         corpus->path);
    struct adding *adding = memory_allocate(1, sizeof *adding);
    adding->corpus = corpus;
    adding->error = error;
    bool ok = visit_cases(adding, corpus->path, true, note_held);
    for (size_t i = 0; ok && i < count; i++)
        ok = add_source(adding, sources[i]);
    if (ok)
        printf("%zu new case%s; %zu there already\n", adding->added, text_plural(adding->added),
               adding->repeated);
    free(adding->held.items);
    free(adding);
    return ok;
}
