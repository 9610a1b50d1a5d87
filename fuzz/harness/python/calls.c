// The calls of a Python target that draw values and end the run.
#include "base/clock.h"
#include "base/text.h"
#include "case/items.h"
#include "device/state.h"
#include "harness/api/current.h"
#include "harness/api/values.h"
#include "harness/python/shield.h"
#include "intercept/intercept.h"

bool lf_python_must_return;

static bool is_in_reference;

int64_t lf_python_draw(int64_t (*draw)(const char *name, int64_t lo, int64_t hi), const char *name,
                       int64_t lo, int64_t hi)
{
    RETURN_SHIELDED(draw(name, lo, hi));
}

int64_t lf_python_multiple(const char *name, int64_t lo, int64_t hi, int64_t step)
{
    RETURN_SHIELDED(lf_multiple(name, lo, hi, step));
}

double lf_python_real(const char *name, double lo, double hi)
{
    RETURN_SHIELDED(lf_real(name, lo, hi));
}

size_t lf_python_choose(const char *name, const char *const *names, size_t count)
{
    RETURN_SHIELDED(values_choose(name, names, count));
}

static unsigned parse_items(const char *list)
{
    unsigned items = 0;
    struct error error;
    if (*list && !items_parse(list, &items, &error))
        current_stop(OUTCOME_ERROR, "%s", error.message);
    return items;
}

unsigned lf_python_items(const char *list)
{
    RETURN_SHIELDED(parse_items(list));
}

void lf_python_accept(unsigned items)
{
    current.plan.accepted |= items;
}

void lf_python_pass(void)
{
    current.has_checked = true;
}

_Noreturn static void stop(const char *kind, const char *headline, const char *notes, const char *subject,
                           const struct python_line *line)
{
    if (text_equal(kind, "error") || text_equal(kind, "unsupported"))
        current_stop(*kind == 'e' ? OUTCOME_ERROR : OUTCOME_UNSUPPORTED, "%s%s%s", headline,
                     *notes ? "\n" : "", notes);
    struct finding *finding = &current.verdict->finding;
    *finding = (struct finding){0};
    for (enum finding_kind known = 0; known < KIND_COUNT; known++)
        finding->kind = text_equal(kind, finding_kind_name(known)) ? known : finding->kind;
    if (finding->kind == KIND_NONE || (finding->kind == KIND_ASSERT && current.plan.request->exit_discards))
        current_stop(OUTCOME_DISCARDED, "%s", headline);
    TEXT_SET(finding->headline, "%s", headline);
    TEXT_SET(finding->notes, "%s", notes);
    TEXT_SET(finding->buffer, "%s", subject);
    if (line) {
        TEXT_SET(finding->place.function, "%s", line->function);
        TEXT_SET(finding->place.file, "%s", line->file);
        finding->place.line = line->line;
    }
    current.verdict->outcome = OUTCOME_FINDING;
    sandbox_leave();
}

void lf_python_stop(const char *kind, const char *headline, const char *notes, const char *subject,
                    const struct python_line *line)
{
    SHIELDED(stop(kind, headline, notes, subject, line));
}

void lf_python_begin_kernel(cudaStream_t stream)
{
    lf_python_keep_unseen_changes(stream);
    intercept_device()->settings.is_outside_test = false;
}

bool lf_python_begin_reference(bool could_be_precise)
{
    intercept_device()->settings.is_outside_test = true;
    SHIELDED(if (report_is_decided(device_report(intercept_device())) || current.plan.request->is_traced)
                 sandbox_leave());
    if (!is_in_reference)
        watchdog_pause(true);
    is_in_reference = true;
    current.lacks_precise_reference |= could_be_precise && !current.plan.has_precise_reference;
    return could_be_precise && current.plan.has_precise_reference;
}

void lf_python_end_sides(void)
{
    intercept_device()->settings.is_outside_test = true;
    if (is_in_reference)
        watchdog_pause(false);
    is_in_reference = false;
}

bool lf_python_moves_saved_tensors(void)
{
    return current.plan.perturbation.moves_saved_tensors;
}

void lf_python_perturb_as_input(enum lf_scalar id, void *data, size_t count, const char *name)
{
    perturb_input(&current.plan.perturbation, scalar_of(id), name, false, 0, data, count);
}

void lf_python_pause(bool is_paused, bool is_compiling)
{
    static int compilers;
    // As the stopwatch counts.
    const clockid_t clock =
        intercept_has_device() && intercept_has_gpu() ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID;
    watchdog_pause(is_paused);
    if (is_compiling && (is_paused ? compilers++ : --compilers) == 0)
        current.compile_seconds += (is_paused ? -1 : 1) * clock_seconds_of(clock);
}
