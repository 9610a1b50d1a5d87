#include "campaign/reporter.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_WARNINGS = 100 };

void reporter_note(const struct reporter *reporter, const char *format, ...)
{
    char note[sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    reporter->observer.on_note(reporter->observer.context, note);
}

void reporter_warn(struct reporter *reporter, const struct finding *warning)
{
    if (reporter->warnings.count == MOST_WARNINGS)
        return;
    for (size_t i = 0; i < reporter->warnings.count; i++)
        if (findings_match(&reporter->warnings.items[i], warning))
            return;
    ARRAY_PUSH(reporter->warnings, *warning);
    reporter->observer.on_warning(reporter->observer.context, warning);
    if (reporter->warnings.count == MOST_WARNINGS)
        reporter_note(reporter, "that makes %d warnings; any others are not listed", MOST_WARNINGS);
}
