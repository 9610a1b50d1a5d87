#include "intercept/libraries/shared_object.h"

#include "device/state.h"
#include "intercept/process.h"

#include <dlfcn.h>

bool shared_object_open(struct shared_object *object, struct error *error)
{
    if (!object->handle)
        object->handle = dlopen(object->file, RTLD_LAZY);
    return object->handle || error_set(error, "%s; %s", dlerror(), object->remedy);
}

bool shared_object_require(struct shared_object *object)
{
    struct error error;
    return shared_object_open(object, &error) ||
           report_stop(&intercept_device()->report, STOP_FAILED, "%s", error.message);
}

static int missing_function(void)
{
    return 1;
}

void *shared_object_function(struct shared_object *object, const char *name)
{
    void *function = shared_object_require(object) ? dlsym(object->handle, name) : NULL;
    if (!function)
        report_stop(&intercept_device()->report, STOP_FAILED, "%s lacks %s; install a newer version",
                    object->file, name);
    return function ? function : (void *)missing_function;
}
