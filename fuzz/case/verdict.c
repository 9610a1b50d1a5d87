#include "case/verdict.h"

#include "base/text.h"
#include "case/fields.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdlib.h>

static const char *const backend_names[] = {"cpu", "gpu", "plain", NULL};

const struct field platform_fields[] = {
    {FIELD(platform, backend, "backend", CHOICE), .choices = backend_names, .always = true},
    {FIELD(platform, device, "device", TEXT)},
    {FIELD(platform, driver, "driver", TEXT)},
    {FIELD(platform, toolkit, "toolkit", TEXT)},
    {FIELD(platform, flags, "flags", TEXT)},
    {FIELD(platform, variant, "variant", TEXT)},
    {0},
};

const char *backend_name(enum backend backend)
{
    return backend_names[backend];
}

bool backend_parse(const char *name, enum backend *backend)
{
    for (*backend = 0; backend_names[*backend]; ++*backend)
        if (text_equal(name, backend_names[*backend]))
            return true;
    return false;
}

void verdict_warn(struct verdict *verdict, const struct finding *warning)
{
    for (size_t i = 0; i < verdict->warning_count; i++)
        if (findings_match(&verdict->warnings[i], warning))
            return;
    if (verdict->warning_count < VERDICT_MAX_WARNINGS)
        verdict->warnings[verdict->warning_count++] = *warning;
    else if (warning->kind == KIND_UNCHECKED) // which must never go unsaid
        verdict->warnings[VERDICT_MAX_WARNINGS - 1] = *warning;
}

static const struct suppression *count_if_suppressed(struct verdict *verdict,
                                                     const struct suppressions *suppressions,
                                                     const struct finding *finding)
{
    const struct suppression *suppression = suppressions_match(suppressions, finding);
    if (suppression)
        suppressed_count(&verdict->suppressed, (size_t)(suppression - suppressions->list.items), 1);
    return suppression;
}

void verdict_suppress(struct verdict *verdict, const struct suppressions *suppressions, enum backend backend)
{
    if (!suppressions)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < verdict->warning_count; i++)
        if (!count_if_suppressed(verdict, suppressions, &verdict->warnings[i]))
            memmove(&verdict->warnings[kept++], &verdict->warnings[i], sizeof *verdict->warnings);
    verdict->warning_count = kept;

    const struct finding *finding = &verdict->finding;
    const struct suppression *suppression =
        verdict->outcome == OUTCOME_FINDING ? count_if_suppressed(verdict, suppressions, finding) : NULL;
    if (!suppression)
        return;
    const bool executor_could = backend != BACKEND_CPU && finding->kind <= KIND_USE_AFTER_FREE;
    error_set(&verdict->error, "the %s%s%s is suppressed by %s, but %s, so the rest was not checked",
              finding_kind_name(finding->kind), *finding->place.function ? " in " : "",
              finding->place.function, suppression->text,
              executor_could ? "only --backend cpu can go on behind it" : "no check can go on behind it");
    verdict->outcome = OUTCOME_UNSUPPORTED;
    verdict->finding.kind = KIND_NONE;
}

void verdict_cover(struct verdict *verdict, uint32_t edge)
{
    verdict->coverage[edge / 64 % VERDICT_COVERAGE_WORDS] |= (uint64_t)1 << edge % 64;
}

bool verdict_is_checked(const struct verdict *verdict)
{
    return verdict->outcome == OUTCOME_PASS || verdict->outcome == OUTCOME_FINDING;
}

bool verdict_shows(const struct verdict *verdict, uint64_t signature)
{
    return verdict->outcome == OUTCOME_FINDING && finding_signature(&verdict->finding) == signature;
}

bool architecture_parse(const char *name, unsigned *architecture)
{
    name += text_starts_with(name, "sm_")        ? strlen("sm_")
            : text_starts_with(name, "compute_") ? strlen("compute_")
                                                 : 0;
    char *end;
    unsigned long number = isdigit((unsigned char)*name) ? strtoul(name, &end, 10) : 0;
    if (number == 0 || number > 999)
        return false;
    if (end[0] == '.' && isdigit((unsigned char)end[1])) {
        number = 10 * number + (unsigned long)(end[1] - '0');
        end += 2;
    }
    *architecture = (unsigned)number;
    return number >= 50 && number <= 999 && (!*end || text_equal(end, "a") || text_equal(end, "f"));
}

uint32_t chosen_device_count(void)
{
    static atomic_int known = -1;
    if (known < 0) {
        const char *text = getenv(DEVICE_COUNT_VARIABLE);
        known = text ? (int)MIN(strtoul(text, NULL, 10), MOST_DEVICES) : 0;
    }
    return (uint32_t)known;
}
