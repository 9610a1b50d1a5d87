#include "intercept/libraries/library.h"

#include "base/text.h"
#include "device/faults.h"

#include <stdlib.h>

// A run that ends at a finding leaves its own behind. On a GPU, each handle holds a workspace of megabytes.
enum { MOST_HANDLES_ON_GPU = 32, MOST_RECORDS = 1024 };

struct record {
    const void *kind, *handle;
    void *contents;
};

// The newest last.
static ARRAY(struct record) records;

int record_create(const void *kind, void **handle, const void *contents, size_t bytes)
{
    static uintptr_t latest;
    if (!handle)
        return LIBRARY_NOT_INITIALIZED;
    if (!intercept_has_gpu())
        *handle = pointer_to(++latest);
    ARRAY_PUSH(records, (struct record){kind, *handle, memcpy(memory_allocate(1, bytes), contents, bytes)});
    intercept_device()->report.spent |= records.count > MOST_RECORDS;
    return LIBRARY_SUCCESS;
}

static struct record *find(const void *kind, const void *handle)
{
    for (size_t i = records.count; i-- > 0;)
        if (records.items[i].handle == handle && records.items[i].kind == kind)
            return &records.items[i];
    return NULL;
}

void *record_find(const void *kind, const void *handle)
{
    const struct record *record = find(kind, handle);
    return record ? record->contents : NULL;
}

int record_destroy(const void *kind, const void *handle)
{
    struct record *record = find(kind, handle);
    if (!record)
        return LIBRARY_NOT_INITIALIZED;
    free(record->contents);
    memmove(record, record + 1, (size_t)(records.items + --records.count - record) * sizeof *record);
    return LIBRARY_SUCCESS;
}

int library_create_handle(struct library *library, void **handle)
{
    intercept_device()->report.spent |= intercept_has_gpu() && ++library->handle_count > MOST_HANDLES_ON_GPU;
    return record_create(library, handle, &(struct library_context){0}, sizeof(struct library_context));
}

int library_destroy_handle(struct library *library, void *handle)
{
    const int status = record_destroy(library, handle);
    library->handle_count -= intercept_has_gpu() && status == LIBRARY_SUCCESS;
    return status;
}

int library_status(const struct library *library, const char *call, int status)
{
    struct device *device = intercept_device();
    if (status == LIBRARY_SUCCESS || report_explains_failure(&device->report))
        return status;
    struct finding finding = {.kind = KIND_LAUNCH_ERROR};
    TEXT_SET(finding.place.function, "%s", call);
    if ((size_t)status < COUNT_OF(library->status_names) && library->status_names[status])
        TEXT_SET(finding.headline, "%s failed with %s", call, library->status_names[status]);
    else
        TEXT_SET(finding.headline, "%s failed with status %d", call, status);
    if (status == library->out_of_memory) {
        report_stop(&device->report, STOP_TOO_LARGE, "the device has no room for what %s needs", call);
    } else if (status == library->not_supported || status == library->wrong_architecture) {
        // Programs try one algorithm after another.
        finding.kind = KIND_FAILED_CALL;
        report_warning(&device->report, &finding);
    } else {
        device_refuse(device, &finding);
    }
    return status;
}
