// Runs a library's stand-in. It sees each operand packed into doubles, and so none of the layouts or
// precisions.
#include "base/host.h"
#include "device/cpu/calls.h"
#include "device/cpu/host_races.h"
#include "device/cpu/work.h"
#include "device/faults.h"
#include "executor/arithmetic/noise.h"
#include "executor/arithmetic/real.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct walk {
    struct device *device;
    const struct library_call *call;
    struct work work;

    const struct library_operand *operand;
    enum access_kind access;
    double *packed;
};

static void *touch(const struct walk *walk, enum access_kind access, uint64_t address, size_t bytes)
{
    return work_access(walk->device, &walk->work, walk->call->name, access, pointer_to(address), bytes,
                       false);
}

// As operand_load and operand_store, for a run of the commonest types. False for any other.
static bool convert_run(enum ptx_type type, enum access_kind access, char *scalars, double *values,
                        size_t count)
{
    typedef float loose_float __attribute__((aligned(1), may_alias));
    typedef int32_t loose_int __attribute__((aligned(1), may_alias));
    const bool reads = access == ACCESS_READ;
    if (type == PTX_F64)
        memcpy(reads ? (void *)values : scalars, reads ? (void *)scalars : values, count * sizeof *values);
    else if (type == PTX_F32 && reads)
        for (size_t i = 0; i < count; i++)
            values[i] = ((const loose_float *)scalars)[i];
    else if (type == PTX_F32)
        for (size_t i = 0; i < count; i++)
            ((loose_float *)scalars)[i] =
                isnan(values[i]) ? REINTERPRET(float, int32_t, INT32_MAX) : (float)values[i];
    else if (type == PTX_S32 && reads)
        for (size_t i = 0; i < count; i++)
            values[i] = ((const loose_int *)scalars)[i];
    else
        return false;
    return true;
}

// `position` is that of the first of these elements among the packed ones.
static void visit_run(const struct walk *walk, uint64_t address, size_t position, size_t count)
{
    const struct library_operand *operand = walk->operand;
    struct noise *noise = walk->device->settings.noise;
    char *scalar = touch(walk, walk->access, address, count * operand_element_bytes(operand));
    double *values = walk->packed + position * operand_width(operand);
    if (!scalar || (!noise && convert_run(operand->scalar, walk->access, scalar, values,
                                          count * operand_width(operand))))
        return;
    for (size_t i = 0; i < count * operand_width(operand); i++, scalar += ptx_type_bytes(operand->scalar)) {
        if (walk->access == ACCESS_READ)
            values[i] = operand_load(operand, scalar);
        else
            operand_store(operand, scalar, values[i]);
        if (noise && !isnan(values[i]))
            noise->inexact |= operand_load(operand, scalar) != values[i];
    }
}

// How many elements lie along the axes from this one on, if they leave no gaps; else 0.
static size_t dense_count(const struct library_operand *operand, int axis)
{
    int64_t count = 1;
    for (int i = ROW_AXIS; i >= axis; count *= operand->counts[i--])
        if (operand->counts[i] > 1 && operand->steps[i] != count)
            return 0;
    return operand->triangle == WHOLE_MATRIX && !(axis == BATCH_AXIS && operand->is_indirect) ? (size_t)count
                                                                                              : 0;
}

// Visits the elements alone: what lies between them may be another stream's.
static void visit_from_axis(const struct walk *walk, int axis, uint64_t address, size_t position)
{
    const struct library_operand *operand = walk->operand;
    const size_t dense = dense_count(operand, axis);
    if (dense) {
        visit_run(walk, address, position * dense, dense);
        return;
    }
    const bool is_last = axis == ROW_AXIS;
    const uint64_t step = (uint64_t)operand->steps[axis] * operand_element_bytes(operand);
    const size_t count = (size_t)operand->counts[axis],
                 column = position % (size_t)operand->counts[COLUMN_AXIS];
    const size_t first = is_last && operand->triangle == LOWER_TRIANGLE ? column : 0,
                 end = is_last && operand->triangle == UPPER_TRIANGLE ? column + 1 : count;
    if (is_last && operand->steps[axis] == 1) {
        visit_run(walk, address + first * step, position * count + first, end - first);
        return;
    }
    for (size_t i = first; i < end; i++) {
        uint64_t next = address + i * step;
        if (axis == BATCH_AXIS && operand->is_indirect)
            memcpy(&next, touch(walk, ACCESS_READ, address + i * sizeof next, sizeof next), sizeof next);
        if (is_last)
            visit_run(walk, next, position * count + i, 1);
        else
            visit_from_axis(walk, axis + 1, next, position * count + i);
    }
}

// A sum in the library's own precision is as wrong as if each of its terms were off by the root of their
// number, in units in the last place.
static void perturb(const struct walk *walk)
{
    enum { LONGEST_SERIAL_SUM = 1 << 16, AMPLITUDE = 2 };
    const struct library_operand *operand = walk->operand;
    struct noise *noise = walk->device->settings.noise;
    const enum ptx_type type = operand->scalar == PTX_F64 ? PTX_F64 : PTX_F32;
    if (!noise || !walk->call->terms || ptx_type_class(operand->scalar) != PTX_FLOATING)
        return;
    const double reach = AMPLITUDE * sqrt((double)MIN(walk->call->terms, LONGEST_SERIAL_SUM));
    for (size_t i = 0; i < operand_element_count(operand) * operand_width(operand); i++) {
        const double error = isfinite(walk->packed[i]) ? noise_of_operand(noise, type, walk->packed[i]) : 0;
        noise->inexact |= error != 0;
        if (real_digits(type) >= noise->least_digits)
            walk->packed[i] += reach * error;
    }
}

static void gather(const struct walk *walk)
{
    const struct library_operand *operand = walk->operand;
    // A workspace of no size is one that the library often leaves untouched.
    if (operand->use == OPERAND_WORKSPACE && operand->address)
        work_access(walk->device, &walk->work, walk->call->name, ACCESS_WRITE, operand->address, 1,
                    !operand_element_count(operand));
    if ((operand->use != OPERAND_READ && operand->use != OPERAND_UPDATED) || !operand_element_count(operand))
        return;
    if (operand->is_on_host) {
        memcpy(walk->packed, operand->value, operand_width(operand) * sizeof(double));
        return;
    }
    visit_from_axis(walk, 0, (uintptr_t)operand->address, 0);
    perturb(walk);
}

static void scatter(const struct walk *walk)
{
    const struct library_operand *operand = walk->operand;
    if ((operand->use != OPERAND_WRITTEN && operand->use != OPERAND_UPDATED) ||
        !operand_element_count(operand))
        return;
    perturb(walk);
    if (!operand->is_on_host) {
        visit_from_axis(walk, 0, (uintptr_t)operand->address, 0);
        return;
    }
    executor_wait(walk->device->cpu->executor, HOST_TIMELINE, walk->work.timeline);
    for (size_t i = 0; i < operand_width(operand); i++)
        operand_store(operand, (char *)operand->address + i * ptx_type_bytes(operand->scalar),
                      walk->packed[i]);
}

static void visit_all(struct walk walk, enum access_kind access, double *const values[])
{
    walk.access = access;
    for (size_t i = 0; i < MAX_LIBRARY_OPERANDS; i++) {
        walk.operand = &walk.call->operands[i];
        walk.packed = values[i];
        (access == ACCESS_READ ? gather : scatter)(&walk);
    }
}

static bool allocate_values(struct device *device, const struct library_call *call, double *values[])
{
    const size_t most = (size_t)4096 * MEBIBYTE / sizeof(double);
    for (size_t i = 0; i < MAX_LIBRARY_OPERANDS; i++) {
        const struct library_operand *operand = &call->operands[i];
        const size_t count = operand->use == OPERAND_WORKSPACE ? 0 : operand_element_count(operand);
        if (count > most / operand_width(operand)) {
            report_stop(&device->report, STOP_TOO_LARGE, "the %s of %s is too large for the cpu back end",
                        operand->name, call->name);
            return false;
        }
        values[i] = memory_allocate(count * operand_width(operand) + 1, sizeof(double));
    }
    return true;
}

bool cpu_stand_in(struct device *device, const struct library_call *call)
{
    struct walk walk = {.device = device, .call = call};
    if (!work_begin(device, call->stream, NULL, &walk.work)) {
        device_refuse_call(device, KIND_LAUNCH_ERROR, call->name, "fails: its stream does not exist");
        return false;
    }
    report_stand_in(&device->report, call->library, call->stand_in);
    const uint32_t callers_rounding = host_begin_rounding(FE_TONEAREST);
    double *values[MAX_LIBRARY_OPERANDS] = {0};
    bool ok = allocate_values(device, call, values);
    if (ok)
        visit_all(walk, ACCESS_READ, values);
    // After a race, the values tell nothing.
    ok = ok && (executor_fault(device->cpu->executor) || call->compute(device, call, values));
    if (ok)
        visit_all(walk, ACCESS_WRITE, values);
    for (size_t i = 0; i < MAX_LIBRARY_OPERANDS; i++)
        free(values[i]);
    host_end_rounding(callers_rounding);
    work_end(device);
    return ok;
}

void cpu_peek(struct device *device, void *to, const void *from, size_t bytes)
{
    host_races_settle(device, false);
    const void *memory = executor_resolve(device->cpu->executor, (uintptr_t)from, bytes);
    if (memory)
        memcpy(to, memory, bytes);
    host_races_watch(device);
}
