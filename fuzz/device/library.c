#include "device/library.h"

#include "base/text.h"
#include "device/faults.h"
#include "device/graphs/capture.h"
#include "device/memory.h"
#include "device/transfer.h"

#include <stdlib.h>

struct extent {
    const char *start;
    size_t bytes; // SIZE_MAX if that overflows
};

static struct extent extent_of(const struct library_operand *operand, const void *first)
{
    const int64_t element_bytes = (int64_t)operand_element_bytes(operand);
    int64_t low = 0, high = element_bytes;
    for (int axis = operand->is_indirect; axis < OPERAND_AXES; axis++) {
        int64_t reach, *end = operand->steps[axis] < 0 ? &low : &high;
        if (__builtin_mul_overflow(operand->counts[axis] - 1, operand->steps[axis], &reach) ||
            __builtin_mul_overflow(reach, element_bytes, &reach) || __builtin_add_overflow(*end, reach, end))
            return (struct extent){first, SIZE_MAX};
    }
    return (struct extent){pointer_to((uintptr_t)first + (uint64_t)low), (uint64_t)high - (uint64_t)low};
}

// The executor reaches registered memory only by its device pointer.
static bool is_reachable(struct device *device, const void *pointer)
{
    const enum memory_kind kind = device_memory_kind(device, pointer);
    return kind != MEMORY_PAGEABLE && (kind != MEMORY_REGISTERED || device->backend != BACKEND_CPU);
}

static bool check_extent(struct device *device, const struct library_call *call, const char *name,
                         enum access_kind access, struct extent extent, uint32_t alignment)
{
    if (!device_check_range(device, call->name, access, extent.start, extent.bytes))
        return false;
    if (!is_reachable(device, extent.start) ||
        !is_reachable(device, pointer_to((uintptr_t)extent.start + extent.bytes - 1))) {
        device_refuse_call(device, KIND_LAUNCH_ERROR, call->name, "fails: its %s is not device memory", name);
        return false;
    }
    const struct allocation *allocation = allocation_at(&device->allocations, extent.start);
    if (allocation && !peers_reach(&device->peers, allocation)) {
        device_refuse_call(device, KIND_OUT_OF_BOUNDS, call->name,
                           "has its %s on device %u, to which device %u has no peer access", name,
                           allocation->ordinal, peers_current(&device->peers));
        return false;
    }
    if ((uintptr_t)extent.start % alignment == 0)
        return true;
    struct fault fault = {.kind = FAULT_MISALIGNED,
                          .actor = {.call = call->name, .access = access},
                          .address = (uintptr_t)extent.start,
                          .width = alignment};
    TEXT_SET(fault.detail, "but %s needs its data aligned to %u bytes", call->library, alignment);
    struct finding finding;
    fault_to_finding(device, &fault, NULL, &finding);
    device_refuse(device, &finding);
    return false;
}

static bool check_array(struct device *device, const struct library_call *call,
                        const struct library_operand *operand, const void *first)
{
    return check_extent(device, call, operand->name,
                        operand->use == OPERAND_READ ? ACCESS_READ : ACCESS_WRITE, extent_of(operand, first),
                        operand->alignment ? operand->alignment : (uint32_t)operand_element_bytes(operand));
}

// Where the driver captures the stream, nothing may wait for what the device holds.
static bool can_peek(struct device *device, const struct library_call *call)
{
    return !device->calls->is_capturing(device, call->stream);
}

static bool check_operand(struct device *device, const struct library_call *call,
                          const struct library_operand *operand)
{
    if (operand->is_on_host || operand->use == OPERAND_UNUSED || !operand_element_count(operand))
        return true;
    if (!operand->is_indirect)
        return check_array(device, call, operand, operand->address);
    const size_t count = (size_t)operand->counts[0];
    bool ok = check_extent(device, call, operand->name, ACCESS_READ,
                           (struct extent){operand->address, count * sizeof(void *)}, sizeof(void *));
    if (!ok || !can_peek(device, call))
        return ok;
    void **pointers = memory_allocate(count, sizeof *pointers);
    device->calls->peek(device, pointers, operand->address, count * sizeof *pointers);
    for (size_t i = 0; ok && i < count; i++)
        ok = check_array(device, call, operand, pointers[i]);
    free(pointers);
    return ok;
}

static void load_value(struct library_operand *number, const char *memory)
{
    for (size_t i = 0; i < operand_width(number); i++)
        number->value[i] = operand_load(number, memory + i * ptx_type_bytes(number->scalar));
}

// A number that cannot be seen counts as 0, so that nothing is checked in error.
static bool is_zero(struct device *device, const struct library_call *call, struct library_operand number)
{
    char bytes[sizeof number.value] = {0};
    if (!number.is_on_host && can_peek(device, call)) {
        device->calls->peek(device, bytes, number.address, operand_element_bytes(&number));
        load_value(&number, bytes);
    }
    return number.value[0] == 0 && number.value[1] == 0;
}

static enum call_fate check_and_stand_in(struct device *device, struct library_call call)
{
    for (struct library_operand *operand = call.operands; operand < call.operands + MAX_LIBRARY_OPERANDS;
         operand++) {
        if (operand->factor && is_zero(device, &call, call.operands[operand->factor - 1]))
            operand->use = operand->use == OPERAND_UPDATED ? OPERAND_WRITTEN : OPERAND_UNUSED;
        if (!check_operand(device, &call, operand))
            return CALL_REFUSED;
    }
    if (!device->calls->stand_in)
        return CALL_GOES_TO_LIBRARY;
    call.stream = stream_in_use(device, call.stream);
    return device->calls->stand_in(device, &call) ? CALL_IS_OVER : CALL_REFUSED;
}

static bool take_host_number(struct device *device, const struct library_call *call,
                             struct library_operand *number)
{
    const bool is_read = number->use == OPERAND_READ;
    const char *problem = NULL;
    if (!number->address)
        problem = "is a null pointer";
    else if (device_memory_kind(device, number->address) == MEMORY_DEVICE)
        problem = "lies in device memory, but the handle's pointer mode is the host's";
    else if (!is_read && capture_forbid_in_stream(device, call->stream, call->name) != CUDA_SUCCESS)
        problem = "goes to the host, and a capture allows no such wait";
    if (problem)
        device_refuse_call(device, KIND_LAUNCH_ERROR, call->name, "fails: its %s %s", number->name, problem);
    else if (is_read)
        load_value(number, number->address);
    return !problem;
}

// The GPU is idle before and after, so that whatever goes wrong in between is the library's doing.
static void drain_gpu(struct device *device, const struct library_call *call)
{
    if (!device->calls->stand_in && !report_is_decided(&device->report) && can_peek(device, call))
        device->calls->collect(device);
}

static enum call_fate begin_captured(struct device *device, CUresult status)
{
    if (status != CUDA_SUCCESS || device->calls->stand_in)
        return status == CUDA_SUCCESS ? CALL_IS_OVER : CALL_REFUSED;
    device->calls->admit_closed_code(device);
    captures_lend(device);
    return CALL_GOES_TO_LIBRARY;
}

enum call_fate library_begin_call(struct device *device, struct library_call *call)
{
    for (size_t i = 0; i < MAX_LIBRARY_OPERANDS; i++)
        if (call->operands[i].is_on_host && !take_host_number(device, call, &call->operands[i]))
            return CALL_REFUSED;
    CUresult status;
    if (capture_take(device, call->stream, &(struct node_work){NODE_LIBRARY_CALL, .library_call = call},
                     &status))
        return begin_captured(device, status);
    drain_gpu(device, call);
    if (report_skips_work(&device->report))
        return CALL_IS_OVER;
    const enum call_fate fate = check_and_stand_in(device, *call);
    if (fate == CALL_GOES_TO_LIBRARY)
        device->calls->admit_closed_code(device);
    return fate;
}

void library_end_call(struct device *device, const struct library_call *call, bool was_checked)
{
    if (device_describe_capture(device, call->stream).status != CU_STREAM_CAPTURE_STATUS_NONE)
        return;
    drain_gpu(device, call);
    struct finding *finding = &device->report.finding;
    if (finding->kind == KIND_NONE)
        return;
    char note[sizeof finding->place.function + 32];
    TEXT_SET(note, "its kernel is %s", finding->place.function);
    if (finding->place.has_thread)
        finding_add_note(finding, note);
    TEXT_SET(finding->place.function, "%s", call->name);
    TEXT_SET(note, "the call's arguments are sound, so the fault lies inside %s", call->library);
    if (was_checked)
        finding_add_note(finding, note);
}

void library_replay_call(struct device *device, const struct library_call *call, CUstream stream)
{
    struct library_call issued = *call;
    issued.stream = stream;
    if (!report_skips_work(&device->report))
        check_and_stand_in(device, issued);
}
