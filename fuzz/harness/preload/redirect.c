#include "harness/preload/redirect.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "harness/checker/exports.h"
#include "harness/preload/loader.h"
#include "harness/preload/nvrtc.h"
#include "intercept/families.h"
#include "intercept/foreign.h"
#include "intercept/loaded_object.h"
#include "protocol/program_folder.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>

enum { MAX_FOREIGN_FUNCTIONS = 4096 };

struct object {
    struct loaded_object loaded;
    void *handle; // NULL until it is needed
    bool registers_kernels;
};

// A function of NVIDIA's that lanefuzz does not model.
struct foreign_function {
    struct host_detour_record detour;
    char *name;
    void *address;
};

static _Alignas(1 << 16) struct foreign_function foreign_functions[MAX_FOREIGN_FUNCTIONS];
static size_t foreign_count;

static void *announce(void *context)
{
    const struct foreign_function *function = context;
    void *instead = lf_before_foreign_call(function->name);
    return instead ? instead : function->address;
}

static void *find_or_add(const struct object *object, const char *name, void *address)
{
    struct foreign_function *function = foreign_functions;
    while (function < foreign_functions + foreign_count && function->address != address)
        function++;
    if (function < foreign_functions + foreign_count)
        return function->detour.code;
    if (foreign_count == MAX_FOREIGN_FUNCTIONS)
        loaded_object_give_up(&object->loaded, "the process uses too many of CUDA's functions");
    if (foreign_count++ == 0)
        loaded_object_make_writable(&object->loaded, foreign_functions, sizeof foreign_functions, true);
    function->name = text_format("%s", name);
    function->address = address;
    return host_make_detour(&function->detour, announce, function);
}

static void *announced(const struct object *object, const char *name, void *address)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    void *function = find_or_add(object, name, address);
    pthread_mutex_unlock(&lock);
    return function;
}

// Where calls of one of NVIDIA's functions are to go.
static void *destination(struct object *object, const char *name, const struct family *family, void *address)
{
    object->registers_kernels |= text_equal(name, "__cudaRegisterFatBinary");
    void *interceptor = checker_function("__wrap_", name);
    return interceptor ? interceptor : family->uses_device ? announced(object, name, address) : address;
}

// "libcufft.so.12" is "cufft".
static bool is_library_of_family(const char *path)
{
    char name[64];
    const char *file = basename(path);
    TEXT_SET(name, "%.*s", (int)strcspn(file, ".-"), file);
    return text_starts_with(name, "lib") && family_has_library(name + strlen("lib"), true);
}

// NULL if a library of the user's defines the function, under a name like NVIDIA's.
static void *find_import(struct object *object, const char *name, const struct family *family)
{
    if (!object->handle)
        object->handle = dlopen(object->loaded.is_main ? NULL : object->loaded.path, RTLD_LAZY | RTLD_NOLOAD);
    void *address = object->handle ? dlsym(object->handle, name) : NULL;
    if (!address)
        address = dlsym(RTLD_DEFAULT, name);
    if (nvrtc_is_replacement(address))
        return address;
    Dl_info owner;
    if (!address || !dladdr(address, &owner) || !is_library_of_family(owner.dli_fname))
        return NULL;
    if (text_equal(family->library, "cudart"))
        CHECKER(lf_note_runtime)(object->loaded.path, dlsym(object->handle, "cudaRuntimeGetVersion"));
    return address;
}

// What lanefuzz does not model of a static runtime goes to the shared one, which has heard of the kernels.
static void *redirect(void *context, const char *name, const struct family *family, void *own)
{
    struct object *object = context;
    void *address = own ? checker_function("", name) : find_import(object, name, family);
    if (address && own && text_equal(name, "cudaRuntimeGetVersion")) {
        CHECKER(lf_note_runtime)(object->loaded.path, own);
        return NULL;
    }
    return address ? destination(object, name, family, address) : NULL;
}

static bool is_part_of_cuda(const char *path)
{
    return is_library_of_family(path) || text_starts_with(basename(path), "libnvidia-") ||
           text_starts_with(basename(path), "libnvJitLink") ||
           text_starts_with(basename(path), "libsanitizer-");
}

// NULL unless it is a function of NVIDIA's driver. Its stand-in needs no help.
__attribute__((noinline)) static void *find_in_driver(void *library, const char *name)
{
    const struct family *family = name ? family_of(name) : NULL;
    void *address = family && text_equal(family->library, "cuda") ? dlsym(library, name) : NULL;
    Dl_info owner;
    if (!address || !dladdr(address, &owner) || !text_starts_with(basename(owner.dli_fname), "libcuda.so") ||
        dlsym(library, "lf_is_stand_in_driver"))
        return NULL;
    void *function = destination(&(struct object){.loaded.path = owner.dli_fname}, name, family, address);
    dlerror(); // the caller would take a failed search of ours for its own
    return function;
}

// Triton, CuPy and a stripped static runtime all open the driver by themselves. What dlsym finds depends on
// who calls it, so this must end in a tail call.
static void *find_symbol(void *library, const char *name)
{
    void *function = find_in_driver(library, name);
    return function ? function : dlsym(library, name);
}

// Parts of NVIDIA's libraries go by many names. They get the driver itself, and their kernels get patches.
static bool may_be_nvidias(const struct loaded_object *object)
{
    return !object->is_main &&
           fnmatch("lib@(cu@(blas|dnn|fft|file|pti|rand|solver|sparse|tensor)|nccl|npp|nv)*",
                   basename(object->path), FNM_EXTMATCH) == 0;
}

void redirect_object_at(const void *address)
{
    struct object object = {0};
    struct loaded_object own;
    if (!loaded_object_at(address, &object.loaded) ||
        (loaded_object_at((void *)find_symbol, &own) && own.base == object.loaded.base))
        return;
    if (!object.loaded.is_main && is_part_of_cuda(object.loaded.path)) {
        nvrtc_intercept(&object.loaded);
        return;
    }
    const bool is_seen_in_driver = !program_is_on_executor() && !may_be_nvidias(&object.loaded);
    const bool needs_runtime = loaded_object_redirect(
        &object.loaded, (struct redirection){redirect, &object, is_seen_in_driver ? find_symbol : NULL});
    if (needs_runtime && !object.registers_kernels && !is_seen_in_driver)
        CHECKER(lf_note_hidden_code)(object.loaded.path);
    if (object.handle)
        dlclose(object.handle);
}

// The hook of gprof. Every program and library calls it just before its constructors, which is where kernels
// are registered.
__attribute__((visibility("default"))) void __gmon_start__(void)
{
    if (!checker_is_being_opened())
        redirect_object_at(__builtin_return_address(0));
}
