#include "intercept/libraries/work.h"

#include "device/faults.h"
#include "device/graphs/capture.h"
#include "device/library.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

// On a GPU the library is asked, since code that lanefuzz does not see may have changed the handle.
static int read_context(struct library *library, void *handle, struct library_context *context)
{
    if (!intercept_has_gpu())
        return WITH_RECORD(const struct library_context, library, handle, *context = *record);
    int (*get_stream)(void *, CUstream *) = shared_object_function(&library->object, library->get_stream);
    int (*get_pointer_mode)(void *, int *) =
        shared_object_function(&library->object, library->get_pointer_mode);
    const int status = get_stream(handle, &context->stream);
    return status == LIBRARY_SUCCESS ? get_pointer_mode(handle, &context->pointer_mode) : status;
}

bool work_open(struct library_work *work, struct library *library, const char *name, void *handle)
{
    intercept_before_launch(NULL);
    device_lock(intercept_device());
    struct library_context context = {0};
    work->library = library;
    work->status = read_context(library, handle, &context);
    work->call = (struct library_call){library->name, library->stand_in, name, .stream = context.stream};
    work->has_numbers_on_device = context.pointer_mode;
    return work->status == LIBRARY_SUCCESS;
}

bool work_submit(struct library_work *work)
{
    struct device *device = intercept_device();
    if (work->status != LIBRARY_SUCCESS)
        return false;
    if (work->is_unknown) {
        const bool is_admitted = device_admit_closed_code(device, work->call.name);
        device_lend_captures(device);
        work->status = is_admitted ? LIBRARY_SUCCESS : work->library->not_supported;
        return is_admitted;
    }
    if (!work->call.compute)
        return false;
    const enum call_fate fate = library_begin_call(device, &work->call);
    if (fate == CALL_REFUSED)
        work->status = work->library->invalid_value;
    return work->has_reached_library = fate == CALL_GOES_TO_LIBRARY;
}

int work_close(struct library_work *work)
{
    struct device *device = intercept_device();
    if (work->has_reached_library)
        library_end_call(device, &work->call, !work->follows_indices);
    library_status(work->library, work->call.name, work->status);
    device_unlock(device);
    intercept_after_call();
    return work->status;
}

bool work_require(struct library_work *work, bool condition, const char *format, ...)
{
    if (!condition && work->status == LIBRARY_SUCCESS) {
        char reason[160];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(reason, sizeof reason, format, arguments);
        va_end(arguments);
        device_refuse_call(intercept_device(), KIND_LAUNCH_ERROR, work->call.name, "fails: %s", reason);
        work->status = work->library->invalid_value;
    }
    return work->status == LIBRARY_SUCCESS;
}

bool work_is_known(struct library_work *work, bool condition)
{
    work->is_unknown |= !condition;
    return condition;
}

void work_require_apart(struct library_work *work, const struct library_operand *output,
                        const struct library_operand *input)
{
    if (work->status != LIBRARY_SUCCESS || output->address != input->address || !output->address ||
        operand_element_count(output) < 2 || operand_element_count(input) < 2)
        return;
    device_refuse_call(intercept_device(), KIND_RACE, work->call.name,
                       "writes its %s over its %s, and cannot work in place", output->name, input->name);
    work->status = work->library->invalid_value;
}

struct number_type number_type_of(cudaDataType type)
{
    static const struct number_type types[] = {
        [CUDA_R_16F] = {PTX_F16, false},  [CUDA_C_16F] = {PTX_F16, true},  [CUDA_R_16BF] = {PTX_BF16, false},
        [CUDA_C_16BF] = {PTX_BF16, true}, [CUDA_R_32F] = {PTX_F32, false}, [CUDA_C_32F] = {PTX_F32, true},
        [CUDA_R_64F] = {PTX_F64, false},  [CUDA_C_64F] = {PTX_F64, true},  [CUDA_R_8I] = {PTX_S8, false},
        [CUDA_C_8I] = {PTX_S8, true},     [CUDA_R_32I] = {PTX_S32, false},
    };
    return (size_t)type < COUNT_OF(types) ? types[type] : (struct number_type){PTX_NO_TYPE, false};
}

static struct library_operand *add(struct library_work *work, const char *name, enum operand_use use,
                                   struct number_type type, const void *address)
{
    work_is_known(work, type.scalar != PTX_NO_TYPE);
    struct library_operand *operand = &work->call.operands[work->operand_count++];
    *operand = (struct library_operand){
        name, use, (void *)address, type.scalar, type.is_complex, .counts = {1, 1, 1, 1}};
    return operand;
}

struct library_operand *work_add_number(struct library_work *work, const char *name, enum operand_use use,
                                        struct number_type type, const void *address)
{
    struct library_operand *number = add(work, name, use, type, address);
    number->is_on_host = !work->has_numbers_on_device;
    return number;
}

struct library_operand *work_add_one(struct library_work *work)
{
    static const double one = 1;
    struct library_operand *number =
        add(work, "factor", OPERAND_READ, (struct number_type){PTX_F64, false}, &one);
    number->is_on_host = true;
    return number;
}

struct library_operand *work_add_vector(struct library_work *work, const char *name, enum operand_use use,
                                        struct number_type type, const void *address, int64_t count,
                                        int64_t step)
{
    struct library_operand *vector = add(work, name, use, type, address);
    vector->counts[ROW_AXIS] = MAX(count, 0);
    vector->steps[ROW_AXIS] = step;
    if (step < 0 && count > 0)
        vector->address =
            pointer_to((uintptr_t)address + (uint64_t)((1 - count) * step) * operand_element_bytes(vector));
    return vector;
}

struct library_operand *work_add_matrix(struct library_work *work, const char *name, enum operand_use use,
                                        struct number_type type, const void *address, int64_t rows,
                                        int64_t columns, int64_t leading_dimension)
{
    work_require(work, rows >= 0 && columns >= 0, "its %s has a negative size", name);
    work_require(work, leading_dimension >= rows || !rows || !columns,
                 "the leading dimension of its %s is %" PRId64 ", and must be at least %" PRId64, name,
                 leading_dimension, rows);
    struct library_operand *matrix = work_add_vector(work, name, use, type, address, rows, 1);
    matrix->counts[COLUMN_AXIS] = MAX(columns, 0);
    matrix->steps[COLUMN_AXIS] = leading_dimension;
    return matrix;
}
