#include "harness/checker/runtimes.h"

#include "base/memory.h"
#include "base/text.h"
#include "harness/checker/exports.h"

#include <cuda_runtime_api.h>

struct runtime {
    char *path;
    cudaError_t (*get_version)(int *version);
};

static ARRAY(struct runtime) runtimes;
static size_t checked_count;

void lf_note_runtime(const char *path, void *get_version)
{
    for (size_t i = 0; i < runtimes.count; i++)
        if (runtimes.items[i].get_version == get_version)
            return;
    if (get_version)
        ARRAY_PUSH(runtimes, (struct runtime){text_format("%s", path), get_version});
}

bool runtimes_check(struct error *error)
{
    for (; checked_count < runtimes.count; checked_count++) {
        int version = 0;
        const struct runtime *runtime = &runtimes.items[checked_count];
        if (runtime->get_version(&version) == cudaSuccess && version / 1000 != CUDART_VERSION / 1000)
            return error_set(error,
                             "%s uses CUDA %d, but lanefuzz was built for CUDA %d; have both for one version",
                             runtime->path, version / 1000, CUDART_VERSION / 1000);
    }
    return true;
}
