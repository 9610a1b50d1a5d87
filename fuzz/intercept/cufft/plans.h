// The plans that the user's code holds. On a GPU their handles are cuFFT's own, so that the calls which
// lanefuzz does not model still work.
#pragma once

#include "intercept/cufft/libraries.h"
#include "intercept/cufft/transform.h"
#include "intercept/wrap.h"

struct plan {
    cufftHandle handle;
    bool is_made;     // it has its transform
    bool is_reusable; // one call made it, and nothing but its stream has changed since
    bool is_idle;     // destroyed, as far as the user knows
    struct transform transform;
    cudaStream_t stream;
    void *work_area; // the user's own, or NULL
    size_t work_bytes;
    bool has_no_own_work_area; // cufftSetAutoAllocation has turned that off
    void *stand_in_work_area;  // one byte on the executor, which stands for the plan's own
};

// Defines one of cuFFT's calls. `body` gives the status, with the device locked, which guards the plans too.
#define CUFFT_CALL(name, parameters, body)                           \
    cufftResult WRAPPED(name) parameters                             \
    {                                                                \
        const char *const call = #name;                              \
        const cufftResult status = LOCKED(intercept_device(), body); \
        intercept_after_call();                                      \
        return status;                                               \
    }

// Makes or destroys the plan that the run's condition plan_first asks for.
void plans_begin_run(struct device *device);

// The result is valid until a plan is added or destroyed. NULL if the user holds no such plan.
struct plan *plan_find(cufftHandle handle);
struct plan *plan_add(cufftHandle handle);
// Takes back an idle plan of the transform, if there is one.
bool plan_reuse(const struct transform *transform, cufftHandle *handle);
// Keeps a small reusable plan idle, as planning takes far longer than a run.
cufftResult plan_destroy(struct plan *plan);

// False once a call that lanefuzz does not model may have changed a plan, as by giving it callbacks.
bool plans_are_understood(void);

// Passes on a call's status. A failure becomes the run's finding. `transform` may be NULL.
cufftResult plan_status(const char *call, const struct transform *transform, cufftResult status);
