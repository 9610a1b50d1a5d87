#include "intercept/families.h"

#include "base/memory.h"
#include "base/text.h"

#include <fnmatch.h>

// The first row that fits counts.
static const struct family families[] = {
    {"cudaGetErrorString", "cudart", false},
    {"cudaGetErrorName", "cudart", false},
    {"cudaCreateChannelDesc", "cudart", false},
    {"cudaRuntimeGetVersion", "cudart", false},
    {"__cuda[A-Z]*", "cudart", false},
    {"cuda[A-Z]*", "cudart", true},
    {"cu[A-Z]*", "cuda", true},
    {"cublasLt[A-Z]*", "cublasLt", true},
    {"cublasGetStatus*", "cublas", false},
    {"cublas[A-Z]*", "cublas", true},
    {"cufft[A-Z]*", "cufft", true},
    {"curand[A-Z]*", "curand", true},
    {"cusolver[A-Z]*", "cusolver", true},
    {"cusparseGetError*", "cusparse", false},
    {"cusparse[A-Z]*", "cusparse", true},
    {"cudnnGet*Version", "cudnn", false},
    {"cudnn[A-Z]*", "cudnn", true},
    {"nccl[A-Z]*", "nccl", true},
    {"nvrtc[A-Z]*", "nvrtc", false},
};

const struct family *family_of(const char *function)
{
    for (const struct family *family = families; family < families + COUNT_OF(families); family++)
        if (*family->pattern == *function && fnmatch(family->pattern, function, 0) == 0)
            return family;
    return NULL;
}

bool family_has_library(const char *name, bool is_whole_name)
{
    for (const struct family *family = families; family < families + COUNT_OF(families); family++)
        if (is_whole_name ? text_equal(name, family->library) : text_starts_with(name, family->library))
            return true;
    return false;
}

enum own_handles family_own_handles(const char *function)
{
    static const char *const patterns[] = {
        [HANDLES_OF_GRAPHS] = "cu?(da)@(Graph[A-Z]*|Device*GraphMem*|*Captur*|UserObject*|dnn*CudaGraph)",
        [HANDLES_OF_POOLS] = "cu?(da)*Pool*",
    };
    // Matching takes longer than a launch does.
    if (!strstr(function, "Graph") && !strstr(function, "Captur") && !strstr(function, "UserObject") &&
        !strstr(function, "Pool"))
        return HANDLES_NONE;
    enum own_handles handles = 0;
    while (handles < HANDLES_NONE && fnmatch(patterns[handles], function, FNM_EXTMATCH) != 0)
        handles++;
    return handles;
}

bool family_feeds_graphs(const char *function)
{
    return fnmatch("cu?(da)@(?(Library)GetKernel|?(Module|Kernel)GetFunction|GetFuncBySymbol|"
                   "ImportExternalSemaphore)",
                   function, FNM_EXTMATCH) == 0;
}
