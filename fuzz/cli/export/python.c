// fuzz/python/lanefuzz/_recording.py records each run, and _tools/export.py makes the script of the records.
#include "cli/export/python.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/python_tool.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

// The path is absolute, as the target may change its working folder.
bool export_python_prepare(const char *folder, struct error *error)
{
    char *here = *folder == '/' ? text_format("%s", "") : getcwd(NULL, 0);
    char *data = here ? text_format("%s/%s/data", here, folder) : NULL;
    const bool ok = (data && setenv("LANEFUZZ_RECORD", data, true) == 0) ||
                    error_set(error, "cannot export into %s: %s", folder, strerror(errno));
    free(data);
    free(here);
    return ok;
}

// The worker records one run for each empty folder that it finds, though a verdict may take several runs.
static bool record(struct arena *arena, struct verifier *verifier, const struct case_file *file,
                   const char *data, struct error *error)
{
    for (size_t i = 0; i <= file->earlier_count; i++) {
        struct verdict verdict;
        if (!folder_create(arena_format(arena, "%s/%zu", data, i + 1), error))
            return false;
        verify_input(verifier, i < file->earlier_count ? &file->earlier[i] : &file->input, true, &verdict,
                     &(struct platform){0});
        if (i == file->earlier_count && !verdict_is_checked(&verdict))
            return error_set(error, "%s", verdict.error.message);
    }
    return true;
}

bool export_python_case(const struct verifier_settings *settings, const struct case_file *file,
                        const char *folder, struct error *error)
{
    struct arena arena = {0};
    const char *data = arena_format(&arena, "%s/data", folder);
    struct verifier_settings own = *settings;
    struct verifier *verifier = verifier_create(&own, error);
    bool ok = verifier && record(&arena, verifier, file, data, error);
    const char *target = ok ? arena_format(&arena, "%s", verifier_target_name(verifier)) : NULL;
    verifier_destroy(verifier);

    const struct finding *finding = &file->finding;
    const char *place = finding->place.line ? arena_format(&arena, "%s:%u", basename(finding->place.file),
                                                           finding->place.line)
                                            : "";
    ok = ok && PYTHON_TOOL(&arena, error, "export", folder, settings->path, target,
                           finding_kind_name(finding->kind), finding->headline, place);
    if (!ok)
        folder_remove(data, &(struct error){0});
    arena_release(&arena);
    return ok;
}
