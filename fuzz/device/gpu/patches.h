// Checks machine code from inside. NVIDIA's Sanitizer API patches each module, whoever has loaded
// it, so that its accesses to global memory are held against the same bounds as those of instrumented PTX.
#pragma once

#include "base/memory.h"
#include "device/gpu/sanitizer_api.h"
#include "device/report.h"
#include "ptx/control.h"
#include "ptx/fault.h"

#include <pthread.h>
#include <stdatomic.h>

// The driver calls back on any thread, perhaps under its own locks, so this has a lock of its own.
struct patches {
    struct sanitizer_api api;
    void *subscriber;
    CUcontext context;
    atomic_bool is_on;
    const char *why_off;
    _Atomic pthread_t exempt_loader;
    atomic_uint launch_count; // since they were last reported

    pthread_mutex_t patching; // the API takes one module at a time

    pthread_mutex_t lock;
    void *modules;           // a tree of those that have been seen
    ARRAY(CUmodule) waiting; // those that were loaded before the patches
    ARRAY(char *) kernel_names;
    const char *unpatched; // the name of a kernel that has run without patches, until that is reported
    double seconds;        // that patching has taken, likewise
};

// Before the driver is opened, as the API has to see the context being made.
void patches_create(struct patches *patches);
void patches_release(struct patches *patches);
// Only the modules that it loads from now on can be patched.
void patches_watch_context(struct patches *patches, CUcontext context);

// These two go around the loading of a module that checks itself. It is NULL if that has failed.
void patches_expect_exempt(struct patches *patches);
void patches_exempt(struct patches *patches, CUmodule module);
// Before any machine code is launched. NULL, or why that will run without patches.
const char *patches_turn_on(struct patches *patches);

// Adds what has been launched since the last time.
void patches_report(struct patches *patches, struct device_report *report);
// For a record that a patch has claimed. The kernel's name is in `fault->actor.call`.
void patches_explain(struct patches *patches, const struct fault_record *record, struct fault *fault);
