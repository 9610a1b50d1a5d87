// What the user is told while a campaign runs.
#pragma once

#include "campaign/folder.h"
#include "campaign/progress.h"
#include "case/case_file.h"

struct campaign_observer {
    // Many times a second. `seconds_left` is infinite without a limit.
    void (*on_progress)(void *context, const struct progress *progress, size_t findings, double seconds_left);
    void (*on_finding)(void *context, const struct case_file *file, const char *path, enum standing standing);
    // What has become of a finding from an earlier session. `reason` may be NULL.
    void (*on_old_finding)(void *context, const char *path, enum standing standing, const char *reason);
    void (*on_warning)(void *context, const struct finding *warning); // once each
    void (*on_note)(void *context, const char *note);
    void *context;
};

struct reporter {
    struct campaign_observer observer;
    ARRAY(struct finding) warnings; // given so far
};

__attribute__((format(printf, 2, 3))) void reporter_note(const struct reporter *reporter, const char *format,
                                                         ...);
// Does nothing if the warning has been given.
void reporter_warn(struct reporter *reporter, const struct finding *warning);
