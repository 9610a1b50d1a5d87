#include "device/memory.h"

#include "base/text.h"
#include "device/faults.h"
#include "device/graphs/capture.h"
#include "device/slots.h"

#include <stdlib.h>

static CUresult allocate(struct device *device, const char *call, void **pointer, size_t bytes,
                         enum memory_kind kind)
{
    if (!pointer)
        return CUDA_ERROR_INVALID_VALUE;
    *pointer = NULL;
    // No device has this much: the size is a negative number.
    if (bytes == 0 || bytes > PTRDIFF_MAX)
        return bytes ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
    const struct allocation wanted = {.kind = kind, .bytes = bytes, .maker = call}, *allocation;
    const CUresult status = slot_allocate(device, &wanted, &allocation);
    if (status == CUDA_SUCCESS)
        *pointer = allocation_start(allocation);
    return status;
}

CUresult device_allocate(struct device *device, const char *call, void **pointer, size_t bytes,
                         enum memory_kind kind)
{
    return UNLESS(capture_forbid(device, true, call), allocate(device, call, pointer, bytes, kind));
}

CUresult device_allocate_pitched(struct device *device, const char *call, void **pointer, size_t *pitch,
                                 size_t width, size_t rows, size_t slices)
{
    enum { PITCH_ALIGNMENT = 512 };
    if (!pitch)
        return CUDA_ERROR_INVALID_VALUE;
    // A negative width must not round up to 0.
    *pitch = MAX(align_up(width, PITCH_ALIGNMENT), width);
    size_t bytes;
    if (__builtin_mul_overflow(*pitch, rows, &bytes) || __builtin_mul_overflow(bytes, slices, &bytes))
        bytes = SIZE_MAX;
    return device_allocate(device, call, pointer, bytes, MEMORY_DEVICE);
}

static CUresult allocate_async(struct device *device, const char *call, void **pointer, size_t bytes,
                               CUstream stream)
{
    struct node_work work = {NODE_ALLOCATE, .memory = {call, .bytes = bytes}};
    CUresult status;
    if (pointer && bytes && capture_take(device, stream, &work, &status)) {
        *pointer = work.memory.pointer;
        return status;
    }
    // A graph of the driver's allocates anew each time that it is launched, where no slot can follow it.
    if (device->calls->is_capturing(device, stream)) {
        report_unchecked(&device->report, call, "memory from %s in a graph has no bounds checks", call);
        return device->calls->allocate_in_graph(device, pointer, bytes, stream);
    }
    status = allocate(device, call, pointer, bytes, MEMORY_DEVICE);
    if (status != CUDA_SUCCESS || !*pointer)
        return status;
    return device->calls->order_allocation(device, allocation_at(&device->allocations, *pointer),
                                           stream_in_use(device, stream));
}

CUresult device_allocate_async(struct device *device, const char *call, void **pointer, size_t bytes,
                               CUstream stream)
{
    return LOCKED(device, allocate_async(device, call, pointer, bytes, stream));
}

// Closed code has allocated it.
static bool is_unguarded(struct device *device, const void *pointer)
{
    return device->calls->free_unguarded && !allocation_at(&device->allocations, pointer) &&
           device->calls->unguarded_kind(device, pointer) != MEMORY_PAGEABLE;
}

// NULL, and the run has its finding, unless the pointer is one that the program may free.
static const struct allocation *allocation_to_free(struct device *device, const char *call,
                                                   const void *pointer)
{
    const struct allocation *allocation = allocation_at(&device->allocations, pointer);
    const char *problem;
    if (!allocation || allocation->state == ALLOCATION_UNUSED || allocation->kind == MEMORY_REGISTERED)
        problem = "a pointer that CUDA did not allocate";
    else if (allocation->state == ALLOCATION_FREED)
        problem = "memory that has been freed already";
    else if (allocation->whole)
        problem = "a piece from lf_carve, and not of the pointer that lf_uncarve gives back";
    else if (!allocation->maker)
        problem = allocation->type ? "a buffer that the harness owns and releases" : "a variable";
    else if (pointer != allocation_start(allocation))
        problem = "a pointer that is not the start of its allocation";
    else
        return allocation;
    device_refuse_call(device, KIND_USE_AFTER_FREE, call, "of %s", problem);
    return NULL;
}

static CUresult free_now(struct device *device, const char *call, void *pointer, bool is_pinned)
{
    const CUresult waited = device->calls->wait(device);
    if (is_unguarded(device, pointer))
        return device->calls->free_unguarded(device, pointer, NULL);
    const struct allocation *allocation = allocation_to_free(device, call, pointer);
    if (!allocation || is_pinned != (allocation->kind == MEMORY_PINNED))
        return CUDA_ERROR_INVALID_VALUE;
    slot_release(device, allocation, ALLOCATION_FREED);
    return waited;
}

CUresult device_free(struct device *device, const char *call, void *pointer, bool is_pinned)
{
    return pointer ? UNLESS(capture_forbid(device, true, call), free_now(device, call, pointer, is_pinned))
                   : CUDA_SUCCESS;
}

void device_set_owner(struct device *device, const void *pointer, unsigned owner)
{
    device_lock(device);
    struct allocation *allocation = (struct allocation *)allocation_at(&device->allocations, pointer);
    if (allocation)
        allocation->owner = owner;
    device_unlock(device);
}

CUresult device_free_all(struct device *device, unsigned owner)
{
    device_lock(device);
    const CUresult waited = device->calls->wait(device);
    for (struct allocation *allocation = TAILQ_FIRST(&device->allocations.live), *next; allocation;
         allocation = next) {
        next = TAILQ_NEXT(allocation, among_live);
        if (allocation->maker && !allocation->is_of_graph && allocation->owner == owner &&
            (owner || allocation->ordinal == peers_current(&device->peers)))
            slot_release(device, allocation, ALLOCATION_FREED);
    }
    if (!owner)
        peers_reset(&device->peers);
    device_unlock(device);
    return waited;
}

static CUresult free_async(struct device *device, const char *call, void *pointer, CUstream stream)
{
    CUresult status;
    if (capture_take(device, stream, &(struct node_work){NODE_FREE, .memory = {call, pointer}}, &status))
        return status;
    if (device->calls->is_capturing(device, stream))
        return device->calls->free_unguarded(device, pointer, stream);
    if (is_unguarded(device, pointer)) // a pool's host memory can be freed only on a stream
        return device->calls->unguarded_kind(device, pointer) == MEMORY_PINNED
                   ? device->calls->free_unguarded(device, pointer, stream ? stream : CU_STREAM_LEGACY)
                   : free_now(device, call, pointer, false);
    const struct allocation *allocation = allocation_to_free(device, call, pointer);
    if (!allocation)
        return CUDA_ERROR_INVALID_VALUE;
    status = device->calls->order_free(device, call, allocation, stream_in_use(device, stream));
    // Another thread may have freed it during that wait.
    if (allocation_to_free(device, call, pointer))
        slot_release(device, allocation, ALLOCATION_FREED);
    return status;
}

CUresult device_free_async(struct device *device, const char *call, void *pointer, CUstream stream)
{
    return pointer ? LOCKED(device, free_async(device, call, pointer, stream)) : CUDA_SUCCESS;
}

static CUresult register_range(struct device *device, const char *call, void *host, size_t bytes)
{
    if (!host || !bytes || bytes > PTRDIFF_MAX || allocation_at(&device->allocations, host))
        return CUDA_ERROR_INVALID_VALUE;
    if (allocation_on_host(&device->allocations, host, bytes))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    const struct allocation wanted = {.kind = MEMORY_REGISTERED, .bytes = bytes, .host = host, .maker = call};
    const struct allocation *allocation;
    return slot_allocate(device, &wanted, &allocation);
}

CUresult device_register(struct device *device, const char *call, void *host, size_t bytes)
{
    return LOCKED(device, register_range(device, call, host, bytes));
}

static CUresult unregister_range(struct device *device, void *host)
{
    const CUresult waited = device->calls->wait(device);
    const struct allocation *allocation = allocation_on_host(&device->allocations, host, 1);
    if (!allocation || allocation->kind != MEMORY_REGISTERED || allocation->host != host)
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    slot_release(device, allocation, ALLOCATION_FREED);
    return waited;
}

CUresult device_unregister(struct device *device, void *host)
{
    return LOCKED(device, unregister_range(device, host));
}

static CUresult map_host(struct device *device, void **on_device, char *host)
{
    const enum memory_kind kind = device_live_memory_kind(device, host);
    if (!on_device || kind == MEMORY_DEVICE || kind == MEMORY_PAGEABLE)
        return CUDA_ERROR_INVALID_VALUE;
    *on_device = host;
    const struct allocation *allocation = allocation_on_host(&device->allocations, host, 1);
    if (!allocation || allocation->kind != MEMORY_REGISTERED)
        return CUDA_SUCCESS;
    const CUresult status = device->calls->map_registered(device, allocation, on_device);
    *on_device = (char *)*on_device + (host - allocation->host);
    return status;
}

CUresult device_map_host(struct device *device, void **on_device, void *host)
{
    return LOCKED(device, map_host(device, on_device, host));
}

static enum memory_kind kind_of(struct device *device, const void *pointer, bool must_live)
{
    const struct allocation *allocation = allocation_at(&device->allocations, pointer);
    if (allocation && allocation->state != ALLOCATION_LIVE && must_live)
        return MEMORY_PAGEABLE;
    if (allocation)
        return allocation->kind == MEMORY_REGISTERED ? MEMORY_DEVICE : allocation->kind;
    return allocation_on_host(&device->allocations, pointer, 1)
               ? MEMORY_REGISTERED
               : device->calls->unguarded_kind(device, pointer);
}

enum memory_kind device_memory_kind(struct device *device, const void *pointer)
{
    return LOCKED(device, kind_of(device, pointer, false));
}

uint32_t device_ordinal_of(struct device *device, const void *pointer)
{
    const struct allocation *allocation = LOCKED(device, allocation_at(&device->allocations, pointer));
    return allocation ? allocation->ordinal : 0;
}

enum memory_kind device_live_memory_kind(struct device *device, const void *pointer)
{
    return LOCKED(device, kind_of(device, pointer, true));
}

static struct memory_range find_range(struct device *device, const void *pointer)
{
    const struct allocation *allocation = allocation_at(&device->allocations, pointer);
    char *start = allocation ? allocation_start(allocation) : NULL;
    if (!allocation && (allocation = allocation_on_host(&device->allocations, pointer, 1)))
        start = allocation->host;
    if (allocation && allocation->state == ALLOCATION_LIVE &&
        (uintptr_t)pointer - (uintptr_t)start < allocation->bytes)
        return (struct memory_range){start, allocation->bytes};
    const struct variable *variable = modules_variable_at(&device->modules, pointer);
    return variable ? (struct memory_range){variable->address, variable->bytes} : (struct memory_range){0};
}

struct memory_range device_find_range(struct device *device, const void *pointer)
{
    return LOCKED(device, find_range(device, pointer));
}

CUresult device_tell_memory(struct device *device, size_t *free_bytes, size_t *total_bytes)
{
    if (free_bytes)
        *free_bytes =
            LOCKED(device, NOMINAL_MEMORY_BYTES - MIN(device->allocations.live_bytes, NOMINAL_MEMORY_BYTES));
    if (total_bytes)
        *total_bytes = NOMINAL_MEMORY_BYTES;
    return CUDA_SUCCESS;
}

size_t device_graph_bytes(struct device *device)
{
    return LOCKED(device, device->allocations.graph_bytes);
}

static CUresult get_variable(struct device *device, const struct variable **variable, struct module *module,
                             const char *name)
{
    const uint32_t ordinal = peers_current(&device->peers);
    for (size_t i = 0; i < module->variables.count; i++) {
        *variable = module->variables.items[i];
        if (text_equal((*variable)->name, name) && (*variable)->ordinal == ordinal)
            return CUDA_SUCCESS;
    }
    struct variable found = {.name = text_format("%s", name), .ordinal = ordinal};
    const CUresult status = device->calls->find_variable(device, module, &found);
    if (status != CUDA_SUCCESS) {
        free(found.name);
        return status;
    }
    struct variable *kept = memcpy(memory_allocate(1, sizeof found), &found, sizeof found);
    ARRAY_PUSH(module->variables, kept);
    *variable = kept;
    return CUDA_SUCCESS;
}

CUresult device_get_variable(struct device *device, const struct variable **variable, struct module *module,
                             const char *name)
{
    return LOCKED(device, get_variable(device, variable, module, name));
}
