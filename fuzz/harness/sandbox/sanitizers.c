// Makes a finding of the report of a host sanitizer that the target was built with.
#include "base/text.h"
#include "harness/sandbox/sandbox.h"

#include <stdlib.h>

// Sanitizers print under a lock of their own.
static struct {
    char text[16 << 10];
    size_t start; // of the line that is not complete yet
} printed;

// Of each stack, the innermost frames are enough. Lines of "=" only frame the report.
static bool is_worth_keeping(const char *line)
{
    enum { FRAMES = 3 };
    line += strspn(line, " ");
    return *line == '#' ? strtol(line + 1, NULL, 10) < FRAMES && !strstr(line, "harness/sandbox/")
                        : line[strspn(line, "=")] != '\0';
}

static void keep_report(struct ending *ending)
{
    char *rest = printed.text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (!is_worth_keeping(line) || text_starts_with(line, "SUMMARY: "))
            continue;
        TEXT_APPEND(ending->notes, "%s%s", *ending->notes ? "\n" : "", line);
    }
}

// A report ends with "SUMMARY: AddressSanitizer: heap-buffer-overflow FILE:LINE in FUNCTION". One of
// UndefinedBehaviorSanitizer's is the line "FILE:LINE:COLUMN: runtime error: WHAT".
static bool ends_report(const char *line, struct ending *ending)
{
    static const char summary[] = "SUMMARY: ", undefined[] = "runtime error: ";
    const char *what = strstr(line, undefined), *tool_end = strstr(line, "Sanitizer: ");
    if (what) {
        what += strlen(undefined);
        TEXT_SET(ending->deed, "was stopped by UndefinedBehaviorSanitizer: %.*s", (int)strcspn(what, "\n"),
                 what);
    } else if (tool_end && text_starts_with(line, summary)) {
        line += strlen(summary);
        what = tool_end + strlen("Sanitizer: ");
        TEXT_SET(ending->deed, "was stopped by %.*s", (int)(what + strcspn(what, " \n") - line), line);
    } else {
        return false;
    }
    return true;
}

// Unless lanefuzz itself is sanitized, a sanitizer sees only how it passes the target's pointers on.
static bool is_own_fault(const char *caller)
{
#ifdef __SANITIZE_ADDRESS__
    struct ending probe = {0};
    call_stack_take(&probe.stack, caller, false);
    if (ending_culprit(&probe) == CODE_OF_LANEFUZZ)
        return true;
#endif
    (void)caller;
    return !sandbox_is_calling();
}

// Each sanitizer calls this with all that it prints.
__attribute__((visibility("default"), weak)) void __sanitizer_on_print(const char *text)
{
    if (strlen(printed.text) + strlen(text) >= sizeof printed.text)
        printed.text[printed.start = 0] = '\0';
    TEXT_APPEND(printed.text, "%s", text);
    for (const char *end; (end = strchr(printed.text + printed.start, '\n'));) {
        struct ending ending = {.kind = ENDED_BY_CHECK};
        const char *line = printed.text + printed.start;
        printed.start = end + 1 - printed.text;
        if (!ends_report(line, &ending))
            continue;
        keep_report(&ending);
        if (is_own_fault(__builtin_return_address(0)))
            ending.kind = ENDED_BY_OWN_FAULT;
        sandbox_end_process(&ending, __builtin_return_address(0));
        printed.text[printed.start = 0] = '\0';
    }
}
