// The driver's calls that allocate, free and describe memory.
#include "device/memory.h"
#include "intercept/driver/call.h"
#include "intercept/driver/contexts.h"

// Unlike the runtime, the driver allocates no empty block. What it does allocate goes with the context.
#define ALLOCATED(pointer, bytes, allocation) \
    ((bytes) ? given_to_context(device, (void **)(pointer), allocation) : CUDA_ERROR_INVALID_VALUE)

static CUresult given_to_context(struct device *device, void **pointer, CUresult status)
{
    if (status == CUDA_SUCCESS)
        device_set_owner(device, *pointer, context_owner());
    return status;
}

DRIVER_CALL(cuMemAlloc, V2, (void **pointer, size_t bytes),
            ALLOCATED(pointer, bytes, device_allocate(device, call, pointer, bytes, MEMORY_DEVICE)))

DRIVER_CALL(cuMemAllocManaged, V1, (void **pointer, size_t bytes, unsigned flags),
            flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST
                ? ALLOCATED(pointer, bytes, device_allocate(device, call, pointer, bytes, MEMORY_MANAGED))
                : CUDA_ERROR_INVALID_VALUE)

DRIVER_CALL(cuMemAllocPitch, V2,
            (void **pointer, size_t *pitch, size_t width, size_t rows, unsigned element_bytes),
            element_bytes == 4 || element_bytes == 8 || element_bytes == 16
                ? ALLOCATED(pointer, width != 0 && rows != 0,
                            device_allocate_pitched(device, call, pointer, pitch, width, rows, 1))
                : CUDA_ERROR_INVALID_VALUE)

DRIVER_CALL(cuMemAllocHost, V2, (void **pointer, size_t bytes),
            given_to_context(device, pointer, device_allocate(device, call, pointer, bytes, MEMORY_PINNED)))

DRIVER_CALL(cuMemHostAlloc, V1, (void **pointer, size_t bytes),
            given_to_context(device, pointer, device_allocate(device, call, pointer, bytes, MEMORY_PINNED)))

DRIVER_CALL(cuMemFree, V2, (void *pointer), device_free(device, call, pointer, false))

DRIVER_CALL(cuMemFreeHost, V1, (void *pointer), device_free(device, call, pointer, true))

DRIVER_STREAM_CALL(cuMemAllocAsync, V1, (void **pointer, size_t bytes, CUstream stream),
                   device_allocate_async(device, call, pointer, bytes, STREAM(stream)))

DRIVER_STREAM_CALL(cuMemFreeAsync, V1, (void *pointer, CUstream stream),
                   device_free_async(device, call, pointer, STREAM(stream)))

// As for the runtime, the device's pools are all one, whose handle is the device.
DRIVER_CALL(cuDeviceGetDefaultMemPool, V1, (void **pool, CUdevice number),
            ON_DEVICE(number, ANSWER(pool, device)))

DRIVER_CALL(cuDeviceGetMemPool, V1, (void **pool, CUdevice number), ON_DEVICE(number, ANSWER(pool, device)))

DRIVER_CALL(cuMemPoolCreate, V1, (void **pool, const CUmemPoolProps *properties),
            !properties ? CUDA_ERROR_INVALID_VALUE
            : properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE
                ? ANSWER(pool, device)
                : driver_call_unsupported(device, call, "for memory of the host"))

DRIVER_STREAM_CALL(cuMemAllocFromPoolAsync, V1, (void **pointer, size_t bytes, void *pool, CUstream stream),
                   pool == device ? device_allocate_async(device, call, pointer, bytes, STREAM(stream))
                                  : CUDA_ERROR_INVALID_VALUE)

DRIVER_HINT(cuDeviceSetMemPool, V1)

DRIVER_HINT(cuMemPoolDestroy, V1)

DRIVER_HINT(cuMemPoolSetAttribute, V1)

DRIVER_HINT(cuMemPoolTrimTo, V1)

DRIVER_CALL(cuMemHostRegister, V1 | V2, (void *host, size_t bytes),
            device_register(device, call, host, bytes))

DRIVER_CALL(cuMemHostUnregister, V1, (void *host), device_unregister(device, host))

DRIVER_CALL(cuMemHostGetDevicePointer, V2, (void **on_device, void *host, unsigned flags),
            flags ? CUDA_ERROR_INVALID_VALUE : device_map_host(device, on_device, host))

DRIVER_CALL(cuMemGetInfo, V2, (size_t * free_bytes, size_t *total_bytes),
            device_tell_memory(device, free_bytes, total_bytes))

static CUresult tell_range(struct device *device, void **start, size_t *bytes, const void *pointer)
{
    const struct memory_range range = device_find_range(device, pointer);
    if (!range.start)
        return CUDA_ERROR_NOT_FOUND;
    if (start)
        *start = range.start;
    if (bytes)
        *bytes = range.bytes;
    return CUDA_SUCCESS;
}

DRIVER_CALL(cuMemGetAddressRange, V2, (void **start, size_t *bytes, const void *pointer),
            tell_range(device, start, bytes, pointer))

// Memory that CUDA knows nothing of has zeros for all attributes.
static CUresult describe_pointer(struct device *device, const char *call, void *value,
                                 CUpointer_attribute attribute, void *pointer)
{
    const enum memory_kind kind = device_live_memory_kind(device, pointer);
    const bool is_known = kind != MEMORY_PAGEABLE;
    const bool is_on_host = kind == MEMORY_PINNED || kind == MEMORY_REGISTERED;
    if (!value)
        return CUDA_ERROR_INVALID_VALUE;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return ANSWER((CUcontext *)value, is_known ? context_current() : NULL);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return ANSWER((unsigned *)value, is_on_host ? CU_MEMORYTYPE_HOST
                                         : is_known ? CU_MEMORYTYPE_DEVICE
                                                    : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return kind == MEMORY_REGISTERED ? device_map_host(device, value, pointer)
                                         : ANSWER((void **)value, is_known ? pointer : NULL);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return ANSWER((void **)value, is_on_host || kind == MEMORY_MANAGED ? pointer : NULL);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return ANSWER((unsigned *)value, kind == MEMORY_MANAGED);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return ANSWER((int *)value, 0);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return ANSWER((void **)value, device_find_range(device, pointer).start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return ANSWER((size_t *)value, device_find_range(device, pointer).bytes);
    default:
        return intercept_has_gpu()
                   ? IN_DRIVER(cuPointerGetAttributes)(1, &attribute, &value, (uintptr_t)pointer)
                   : driver_call_unsupported(device, call, "for this attribute");
    }
}

static CUresult describe_known_pointer(struct device *device, const char *call, void *value,
                                       CUpointer_attribute attribute, void *pointer)
{
    const enum memory_kind kind = device_live_memory_kind(device, pointer);
    return kind == MEMORY_PAGEABLE ||
                   (kind == MEMORY_DEVICE && attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER)
               ? CUDA_ERROR_INVALID_VALUE
               : describe_pointer(device, call, value, attribute, pointer);
}

DRIVER_CALL(cuPointerGetAttribute, V1, (void *value, CUpointer_attribute attribute, void *pointer),
            describe_known_pointer(device, call, value, attribute, pointer))

static CUresult describe_fully(struct device *device, const char *call, unsigned count,
                               const CUpointer_attribute *attributes, void **values, void *pointer)
{
    CUresult status = attributes && values ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    for (unsigned i = 0; status == CUDA_SUCCESS && i < count; i++)
        status = describe_pointer(device, call, values[i], attributes[i], pointer);
    return status;
}

DRIVER_CALL(cuPointerGetAttributes, V1,
            (unsigned count, const CUpointer_attribute *attributes, void **values, void *pointer),
            describe_fully(device, call, count, attributes, values, pointer))

// Managed memory never moves here.
DRIVER_HINT(cuMemAdvise, V1 | V2)

DRIVER_STREAM_CALL(cuMemPrefetchAsync, V1 | V2, (void), CUDA_SUCCESS)

DRIVER_STREAM_CALL(cuStreamAttachMemAsync, V1, (void), CUDA_SUCCESS)
