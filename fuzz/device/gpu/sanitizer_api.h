// What lanefuzz uses of NVIDIA's Sanitizer API, whose headers many toolkits come without. Each call returns 0
// for success.
#pragma once

#include <cuda.h>
#include <stdint.h>

enum sanitizer_domain { SANITIZER_RESOURCES = 3, SANITIZER_LAUNCHES = 5 };

enum sanitizer_event {
    SANITIZER_LAUNCH_BEGINS = 1,
    SANITIZER_MODULE_LOADED = 9,
    SANITIZER_MODULE_UNLOADS = 10
};

enum sanitizer_instruction {
    SANITIZER_GLOBAL_ACCESS = 3,
    SANITIZER_ASYNC_COPY = 14,
    SANITIZER_BARRIER_ATTEMPT = 39
};

// These two are only the beginnings of NVIDIA's.
struct sanitizer_launch {
    CUcontext context;
    CUstream stream;
    void *stream_handle;
    CUmodule module;
    CUfunction function;
    const char *name;
};

struct sanitizer_module {
    CUcontext context;
    CUmodule module;
};

typedef void sanitizer_callback(void *context, enum sanitizer_domain domain, enum sanitizer_event event,
                                const void *data);

// clang-format off
#define SANITIZER_FUNCTIONS(X) \
    X(sanitizerSubscribe, (void **subscriber, sanitizer_callback *callback, void *context)) \
    X(sanitizerUnsubscribe, (void *subscriber)) \
    X(sanitizerEnableCallback, (uint32_t is_on, void *subscriber, enum sanitizer_domain, enum sanitizer_event)) \
    X(sanitizerAddPatches, (const void *image, CUcontext context)) \
    X(sanitizerPatchInstructions, (enum sanitizer_instruction, CUmodule module, const char *patch)) \
    X(sanitizerPatchModule, (CUmodule module)) \
    X(sanitizerSetCallbackData, (CUfunction function, const void *data))
// clang-format on

struct sanitizer_api {
#define X(name, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
    SANITIZER_FUNCTIONS(X)
#undef X
};
