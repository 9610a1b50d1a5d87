// The macros of the C file that `lanefuzz build` generates for each target.
#pragma once

// Nothing is included, since a CUDA header would declare the foreign functions with their real types.
void *lf_before_foreign_call(const char *name);
_Bool lf_passes_through(const char *name);
void lf_add_ptx(const char *text);
int lf_get_nvrtc_cubin(const void *nvrtc, void *program, char *cubin);
void *lf_refuse_library_call(const char *name);
void lf_add_unchecked_library(const char *library, const char *reason);
struct lf_destination {
    const char *name;
    void (*function)(void);
};
void lf_intercept_library(const void *address, const char *const *names,
                          const struct lf_destination *destinations);
int setenv(const char *name, const char *value, int replaces);
void *dlopen(const char *path, int mode);
void *dlsym(void *library, const char *name);

#define MODULE(text)                                          \
    __attribute__((constructor)) static void add_##text(void) \
    {                                                         \
        lf_add_ptx(text);                                     \
    }

// The driver opens eight queues to the GPU for streams to share, and that is most of its time to start.
#define ONE_STREAM                                                   \
    __attribute__((constructor)) static void ask_for_one_queue(void) \
    {                                                                \
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);               \
    }

// Announces the call, and returns where lf_foreign_NAME is to go on to.
#define ANNOUNCED(name, address)                             \
    __attribute__((used)) static void *announce_##name(void) \
    {                                                        \
        void *refusal = lf_before_foreign_call(#name);       \
        return refusal ? refusal : (address);                \
    }

#define FOREIGN(name) \
    void name(void);  \
    ANNOUNCED(name, (void *)name)

// The driver is loaded on demand, so that the target starts on a machine without one. 2 is RTLD_NOW.
#define FOREIGN_IN_DRIVER(name) ANNOUNCED(name, dlsym(dlopen("libcuda.so.1", 2), #name))

#define FOREIGN_ON_GPU(name)                                                    \
    void name(void), __real_##name(void);                                       \
    __attribute__((used)) static void *announce_##name(void)                    \
    {                                                                           \
        return lf_passes_through(#name) ? (void *)__real_##name : (void *)name; \
    }

// The executor is told the PTX of the cubin.
#define PAIRING_CUBIN(name)                                                                           \
    void name(void), nvrtcGetCUBINSize(void), nvrtcGetPTX(void), nvrtcGetPTXSize(void);               \
    static int get_cubin(void *program, char *cubin)                                                  \
    {                                                                                                 \
        static void (*const nvrtc[])(void) = {name, nvrtcGetCUBINSize, nvrtcGetPTX, nvrtcGetPTXSize}; \
        return lf_get_nvrtc_cubin(nvrtc, program, cubin);                                             \
    }                                                                                                 \
    __attribute__((used)) static void *announce_##name(void)                                          \
    {                                                                                                 \
        return (void *)get_cubin;                                                                     \
    }

#define REFUSED(name)                                        \
    __attribute__((used)) static void *announce_##name(void) \
    {                                                        \
        return lf_refuse_library_call(#name);                \
    }

#define UNCHECKED_LIBRARY(name, reason)                       \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        lf_add_unchecked_library(name, reason);               \
    }

// The hook of gprof. Each library calls it just before its constructors, which is where kernels are
// registered.
#define INTERCEPT_LIBRARIES(names, destinations)                                \
    void __gmon_start__(void)                                                   \
    {                                                                           \
        lf_intercept_library(__builtin_return_address(0), names, destinations); \
    }
