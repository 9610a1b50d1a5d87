#include "device/gpu/patches.h"

#include "base/clock.h"
#include "base/text.h"
#include "device/allocations.h"
#include "device/gpu/patch_fault.h"
#include "device/names.h"

#include <dlfcn.h>
#include <search.h>
#include <stdlib.h>

#define LIBRARY "libsanitizer-public.so"

// A kernel without a number has 0. And 1 is also a patch's answer to end the warp: with that in the low half
// of the callback data, the API ends warps of some kernels at accesses that no patch has objected to.
enum { FIRST_KERNEL_NUMBER = 2 };

// patches.cu, compiled for every architecture.
__asm__(".pushsection .rodata; .balign 16; patches_image: .incbin \"" LANEFUZZ_PATCHES "\"; .popsection");
extern const char patches_image[] __attribute__((visibility("hidden")));

struct seen_module {
    CUmodule handle;
    enum { MODULE_UNPATCHED, MODULE_PATCHED, MODULE_EXEMPT } state;
    ARRAY(CUfunction) launched;
};

static int order_by_handle(const void *a, const void *b)
{
    const uintptr_t left = (uintptr_t)((const struct seen_module *)a)->handle,
                    right = (uintptr_t)((const struct seen_module *)b)->handle;
    return (left > right) - (left < right);
}

static struct seen_module *find(const struct patches *patches, CUmodule handle)
{
    struct seen_module **node =
        tfind(&(struct seen_module){.handle = handle}, &patches->modules, order_by_handle);
    return node ? *node : NULL;
}

static struct seen_module *find_or_add(struct patches *patches, CUmodule handle)
{
    struct seen_module *module = find(patches, handle);
    if (module)
        return module;
    module = memory_allocate(1, sizeof *module);
    module->handle = handle;
    memory_require(tsearch(module, &patches->modules, order_by_handle));
    return module;
}

static void destroy_module(void *module)
{
    free((void *)((struct seen_module *)module)->launched.items);
    free(module);
}

// The driver gives its handle to a later module.
static void forget(struct patches *patches, CUmodule handle)
{
    for (size_t i = patches->waiting.count; i-- > 0;)
        if (patches->waiting.items[i] == handle)
            patches->waiting.items[i] = patches->waiting.items[--patches->waiting.count];
    struct seen_module *module = find(patches, handle);
    if (!module)
        return;
    tdelete(module, &patches->modules, order_by_handle);
    destroy_module(module);
}

// It needs a lock of the driver's that a launch on a stream holds. So it must not run within a launch's
// callback, nor hold a lock that such a callback waits for.
static void patch(struct patches *patches, CUmodule module)
{
    const struct sanitizer_api *api = &patches->api;
    const double start = clock_seconds();
    pthread_mutex_lock(&patches->patching);
    // An older API knows no such instruction, and nor do the GPUs that it is for.
    api->sanitizerPatchInstructions(SANITIZER_BARRIER_ATTEMPT, module, "lf_check_barrier_wait");
    const bool ok = !api->sanitizerPatchInstructions(SANITIZER_GLOBAL_ACCESS, module, "lf_check_access") &&
                    !api->sanitizerPatchInstructions(SANITIZER_ASYNC_COPY, module, "lf_check_async_copy") &&
                    !api->sanitizerPatchModule(module);
    pthread_mutex_unlock(&patches->patching);
    pthread_mutex_lock(&patches->lock);
    find_or_add(patches, module)->state = ok ? MODULE_PATCHED : MODULE_UNPATCHED;
    patches->seconds += clock_seconds() - start;
    pthread_mutex_unlock(&patches->lock);
}

static void patch_waiting_modules(struct patches *patches)
{
    for (;;) {
        pthread_mutex_lock(&patches->lock);
        CUmodule module = patches->waiting.count ? patches->waiting.items[--patches->waiting.count] : NULL;
        pthread_mutex_unlock(&patches->lock);
        if (!module)
            return;
        patch(patches, module);
    }
}

// The patches are given the kernel's number where they could be given a pointer.
static void introduce(struct patches *patches, struct seen_module *module,
                      const struct sanitizer_launch *launch)
{
    for (size_t i = 0; i < module->launched.count; i++)
        if (module->launched.items[i] == launch->function)
            return;
    char name[sizeof((struct place *)0)->function];
    name_as_written(name, sizeof name, launch->name ? launch->name : "");
    ARRAY_PUSH(module->launched, launch->function);
    ARRAY_PUSH(patches->kernel_names, text_format("%s", name));
    const size_t index = patches->kernel_names.count - 1;
    if (module->state == MODULE_UNPATCHED)
        patches->unpatched = patches->kernel_names.items[index];
    else
        patches->api.sanitizerSetCallbackData(
            launch->function, pointer_to(slot_start(CONTROL_SLOT) + FIRST_KERNEL_NUMBER + index));
}

static void before_launch(struct patches *patches, const struct sanitizer_launch *launch)
{
    struct seen_module *module = find_or_add(patches, launch->module);
    if (module->state != MODULE_EXEMPT)
        introduce(patches, module, launch);
    patches->launch_count += module->state == MODULE_PATCHED;
}

// Whether it is to be patched now. Another context could not reach the control block.
static bool after_load(struct patches *patches, const struct sanitizer_module *loaded)
{
    if (loaded->context != patches->context || pthread_equal(patches->exempt_loader, pthread_self()) ||
        find(patches, loaded->module))
        return false;
    find_or_add(patches, loaded->module);
    if (!patches->is_on)
        ARRAY_PUSH(patches->waiting, loaded->module);
    return patches->is_on;
}

static void on_event(void *context, enum sanitizer_domain domain, enum sanitizer_event event,
                     const void *data)
{
    struct patches *patches = context;
    const struct sanitizer_module *module = data;
    bool is_due = false;
    pthread_mutex_lock(&patches->lock);
    if (domain == SANITIZER_LAUNCHES)
        before_launch(patches, data);
    else if (event == SANITIZER_MODULE_UNLOADS)
        forget(patches, module->module);
    else
        is_due = after_load(patches, module);
    pthread_mutex_unlock(&patches->lock);
    if (is_due)
        patch(patches, module->module);
}

// It is compute-sanitizer's, whose folder the loader does not search.
static const char *subscribe(struct patches *patches)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library && !(library = dlopen(LANEFUZZ_SANITIZER_FOLDER "/" LIBRARY, RTLD_NOW)))
        return "compute-sanitizer's " LIBRARY " is missing; put its folder on LD_LIBRARY_PATH";
#define X(name, parameters)                           \
    if (!(patches->api.name = dlsym(library, #name))) \
        return LIBRARY " lacks " #name;
    SANITIZER_FUNCTIONS(X)
#undef X
    if (patches->api.sanitizerSubscribe(&patches->subscriber, on_event, patches))
        return "another tool, such as a profiler, is using NVIDIA's Sanitizer API";
    patches->api.sanitizerEnableCallback(true, patches->subscriber, SANITIZER_RESOURCES,
                                         SANITIZER_MODULE_LOADED);
    patches->api.sanitizerEnableCallback(true, patches->subscriber, SANITIZER_RESOURCES,
                                         SANITIZER_MODULE_UNLOADS);
    return NULL;
}

void patches_create(struct patches *patches)
{
    // Patching a module may load and unload others.
    patches->lock = patches->patching = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    patches->why_off = subscribe(patches);
}

void patches_release(struct patches *patches)
{
    if (patches->subscriber)
        patches->api.sanitizerUnsubscribe(patches->subscriber);
    tdestroy(patches->modules, destroy_module);
    for (size_t i = 0; i < patches->kernel_names.count; i++)
        free(patches->kernel_names.items[i]);
    free((void *)patches->kernel_names.items);
    free((void *)patches->waiting.items);
}

void patches_watch_context(struct patches *patches, CUcontext context)
{
    patches->context = context;
}

void patches_expect_exempt(struct patches *patches)
{
    patches->exempt_loader = pthread_self();
}

void patches_exempt(struct patches *patches, CUmodule module)
{
    patches->exempt_loader = 0;
    if (!patches->subscriber || !module)
        return;
    pthread_mutex_lock(&patches->lock);
    forget(patches, module);
    find_or_add(patches, module)->state = MODULE_EXEMPT;
    pthread_mutex_unlock(&patches->lock);
}

// Until now, launches have not been called back.
const char *patches_turn_on(struct patches *patches)
{
    if (patches->is_on || !patches->subscriber || patches->why_off)
        return patches->why_off;
    patches_expect_exempt(patches);
    const bool has_patches = !patches->api.sanitizerAddPatches(patches_image, patches->context);
    patches_exempt(patches, NULL);
    if (!has_patches || patches->api.sanitizerEnableCallback(true, patches->subscriber, SANITIZER_LAUNCHES,
                                                             SANITIZER_LAUNCH_BEGINS))
        return patches->why_off =
                   "NVIDIA's Sanitizer API takes no patches here, as when CUDA has started before lanefuzz";
    patches->is_on = true;
    patch_waiting_modules(patches);
    return NULL;
}

void patches_report(struct patches *patches, struct device_report *report)
{
    if (!patches->is_on)
        return;
    report->patched_launch_count += atomic_exchange(&patches->launch_count, 0);
    pthread_mutex_lock(&patches->lock);
    if (patches->unpatched)
        report_unchecked(report, patches->unpatched,
                         "it runs without checks, as its machine code cannot be patched");
    patches->unpatched = NULL;
    report->loading_seconds += patches->seconds;
    patches->seconds = 0;
    pthread_mutex_unlock(&patches->lock);
}

void patches_explain(struct patches *patches, const struct fault_record *record, struct fault *fault)
{
    struct patch_fault words;
    _Static_assert(sizeof words <= sizeof record->words, "it lies in them");
    memcpy(&words, record->words, sizeof words);
    *fault = (struct fault){
        .kind = words.is_misaligned ? FAULT_MISALIGNED : FAULT_OUT_OF_BOUNDS,
        .actor.access = words.access == PATCH_READ    ? ACCESS_READ
                        : words.access == PATCH_WRITE ? ACCESS_WRITE
                                                      : ACCESS_ATOMIC,
        .space = PTX_GLOBAL,
        .address = words.address,
        .width = words.width,
    };
    memcpy(fault->actor.thread, words.thread, sizeof words.thread);
    memcpy(fault->actor.block, words.block, sizeof words.block);
    pthread_mutex_lock(&patches->lock);
    const uint32_t index = words.kernel - FIRST_KERNEL_NUMBER;
    fault->actor.call = index < patches->kernel_names.count ? patches->kernel_names.items[index] : "a kernel";
    pthread_mutex_unlock(&patches->lock);
}
