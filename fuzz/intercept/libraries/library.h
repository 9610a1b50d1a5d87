// What cuBLAS and cuSPARSE have in common: handles with a stream and a pointer mode, and calls that give a
// status. On a GPU each call reaches the real library, so those that lanefuzz does not model work beside
// them.
#pragma once

#include "device/state.h"
#include "intercept/libraries/shared_object.h"
#include "intercept/process.h"
#include "intercept/wrap.h"

enum { LIBRARY_SUCCESS, LIBRARY_NOT_INITIALIZED };

struct library {
    const char *name, *stand_in;
    struct shared_object object;
    const char *get_stream, *get_pointer_mode; // the names of those two calls
    const char *status_names[17];
    int out_of_memory, invalid_value, not_supported, wrong_architecture; // its statuses
    size_t handle_count;
};

// What a handle holds on the executor.
struct library_context {
    CUstream stream;
    int pointer_mode, math_mode;
};

// NVIDIA's function, with the type of the one that wraps it. The extra step lets a _v2 suffix apply.
#define REAL_FUNCTION(library, name) \
    ((__typeof__(PASTE(__wrap_, name)) *)shared_object_function(&(library).object, TEXT_OF(name)))

#define LIBRARY_CALL(library, name, text, parameters, body)                                    \
    int WRAPPED(name) parameters                                                               \
    {                                                                                          \
        const char *const call = text;                                                         \
        const int status = LOCKED(intercept_device(), library_status(&(library), call, body)); \
        intercept_after_call();                                                                \
        return status;                                                                         \
    }

// The real call on a GPU, and else `stand_in`, which gives the status.
#define STAND_IN_CALL(library, name, parameters, arguments, stand_in) \
    LIBRARY_CALL(library, name, #name, parameters,                    \
                 intercept_has_gpu() ? REAL_FUNCTION(library, name) arguments : (stand_in))

// The same, but on a GPU `note` follows the real call too, to keep a record.
#define NOTED_CALL(library, name, parameters, arguments, note)                                           \
    LIBRARY_CALL(library, name, #name, parameters, __extension__({                                       \
                     const int real =                                                                    \
                         intercept_has_gpu() ? REAL_FUNCTION(library, name) arguments : LIBRARY_SUCCESS; \
                     const int noted = real == LIBRARY_SUCCESS ? (note) : real;                          \
                     intercept_has_gpu() ? real : noted;                                                 \
                 }))

// The calls that each such library has for its handles.
#define HANDLE_CALLS(library)                                       \
    NOTED_CALL(library, library##Create, (void **handle), (handle), \
               library_create_handle(&(library), handle))           \
    NOTED_CALL(library, library##Destroy, (void *handle), (handle), \
               library_destroy_handle(&(library), handle))          \
    CONTEXT_CALLS(library, Stream, CUstream, stream)                \
    CONTEXT_CALLS(library, PointerMode, int, pointer_mode)

#define CONTEXT_CALLS(library, setting, type, member)                                                      \
    STAND_IN_CALL(library, library##Set##setting, (void *handle, type value), (handle, value),             \
                  WITH_RECORD(struct library_context, &(library), handle, record->member = value))         \
    STAND_IN_CALL(library, library##Get##setting, (void *handle, type *value), (handle, value),            \
                  value ? WITH_RECORD(struct library_context, &(library), handle, *value = record->member) \
                        : (library).invalid_value)

// Gives a status. `deed` sees the handle's `record`.
#define WITH_RECORD(type, kind, handle, deed)                               \
    __extension__({                                                         \
        type *const record = record_find(kind, handle);                     \
        record ? ((void)(deed), LIBRARY_SUCCESS) : LIBRARY_NOT_INITIALIZED; \
    })

// Passes on a call's status. A failure becomes the run's finding.
int library_status(const struct library *library, const char *call, int status);
int library_create_handle(struct library *library, void **handle);
int library_destroy_handle(struct library *library, void *handle);

// What lanefuzz knows of a handle or a descriptor. `kind` is any address that tells one kind from the others.
// On the executor, record_create also chooses the handle.
int record_create(const void *kind, void **handle, const void *contents, size_t bytes);
// NULL if there is none.
void *record_find(const void *kind, const void *handle);
int record_destroy(const void *kind, const void *handle);
