// Translates a call that computes into the device's description of it, one operand after another.
#pragma once

#include "device/library_call.h"
#include "intercept/libraries/library.h"

#include <library_types.h>

struct number_type {
    enum ptx_type scalar; // PTX_NO_TYPE if lanefuzz has no such numbers
    bool is_complex;
};

struct library_work {
    struct library *library;
    struct library_call call; // without `compute` if there is nothing to do
    size_t operand_count;
    bool has_numbers_on_device;
    bool follows_indices; // which only the executor checks
    bool is_unknown, has_reached_library;
    int status;
};

// The call's first parameter is `handle`. `description` sees `work`.
#define LIBRARY_WORK(library, name, parameters, arguments, description) \
    int WRAPPED(name) parameters                                        \
    {                                                                   \
        struct library_work *const work = &(struct library_work){0};    \
        if (work_open(work, &(library), #name, handle))                 \
            description;                                                \
        if (work_submit(work))                                          \
            work->status = REAL_FUNCTION(library, name) arguments;      \
        return work_close(work);                                        \
    }

// The device is locked from the first of these to the last.
bool work_open(struct library_work *work, struct library *library, const char *name, void *handle);
// True if the real library has to be called.
bool work_submit(struct library_work *work);
int work_close(struct library_work *work);

// Unless the condition holds, the call fails, and the run has its finding. Returns whether the call can still
// succeed.
__attribute__((format(printf, 3, 4))) bool work_require(struct library_work *work, bool condition,
                                                        const char *format, ...);
// Unless the condition holds, lanefuzz does not model this form of the call. Returns the condition.
bool work_is_known(struct library_work *work, bool condition);
// The two must not begin at the same address.
void work_require_apart(struct library_work *work, const struct library_operand *output,
                        const struct library_operand *input);

struct number_type number_type_of(cudaDataType type);

// Each returns the operand that it has added. A number lies where the handle's pointer mode says.
struct library_operand *work_add_number(struct library_work *work, const char *name, enum operand_use use,
                                        struct number_type type, const void *address);
struct library_operand *work_add_one(struct library_work *work);
// With a negative step, it is taken from its far end.
struct library_operand *work_add_vector(struct library_work *work, const char *name, enum operand_use use,
                                        struct number_type type, const void *address, int64_t count,
                                        int64_t step);
// Column by column.
struct library_operand *work_add_matrix(struct library_work *work, const char *name, enum operand_use use,
                                        struct number_type type, const void *address, int64_t rows,
                                        int64_t columns, int64_t leading_dimension);
