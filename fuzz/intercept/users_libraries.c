// Sends the CUDA calls of the user's shared libraries where those of the target's own objects go.
#include "base/text.h"
#include "intercept/foreign.h"
#include "intercept/loaded_object.h"

#include <cuda_runtime_api.h>

struct users_library {
    struct loaded_object loaded;
    const struct lf_destination *destinations;
};

static void *find_destination(void *context, const char *name, const struct family *family, void *own)
{
    const struct users_library *library = context;
    if (own && text_equal(name, "cudaRuntimeGetVersion")) {
        int version = 0;
        ((__typeof__(cudaRuntimeGetVersion) *)own)(&version);
        if (version / 1000 != CUDART_VERSION / 1000)
            loaded_object_give_up(&library->loaded, "it has another major version of CUDA than the target");
        return NULL;
    }
    for (const struct lf_destination *destination = library->destinations; destination->name; destination++)
        if (text_equal(destination->name, name))
            return destination->function;
    if (!own && family->uses_device)
        loaded_object_give_up(&library->loaded, "it has changed; build the target again");
    return NULL;
}

void lf_intercept_library(const void *address, const char *const *names,
                          const struct lf_destination *destinations)
{
    struct users_library library = {.destinations = destinations};
    if (!loaded_object_at(address, &library.loaded))
        return;
    while (*names && !text_starts_with(basename(library.loaded.path), *names))
        names++;
    if (*names)
        loaded_object_redirect(&library.loaded, (struct redirection){find_destination, &library, NULL});
}
