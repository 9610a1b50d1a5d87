// The runtime's calls that allocate and free.
#include "device/memory.h"
#include "intercept/runtime/call.h"
#include "intercept/runtime/registration.h"

DECLARE_REAL(cudaMallocFromPoolAsync);
DECLARE_REAL(cudaMallocManaged);
DECLARE_REAL(cudaMemPoolCreate);
DECLARE_REAL(cudaMemPoolDestroy);

RUNTIME_CALL(cudaMalloc, (void **pointer, size_t bytes),
             device_allocate(device, call, pointer, bytes, MEMORY_DEVICE))

// Managed memory with bounds stays on the host, and across the bus a GPU's atomics are not atomic with the
// host's. Only CUDA's own migrates.
static bool needs_migration(struct device *device)
{
    struct error ignored; // a launch reports what cannot be loaded
    return intercept_has_gpu() && LOCKED(device, (registration_load(device, &ignored),
                                                  modules_have_system_atomics(&device->modules)));
}

RUNTIME_CALL(cudaMallocManaged, (void **pointer, size_t bytes, unsigned flags),
             needs_migration(device)
                 ? PASSED_THROUGH(REAL(cudaMallocManaged)(pointer, bytes, flags))
                 : (cuda_status)device_allocate(device, call, pointer, bytes, MEMORY_MANAGED))

RUNTIME_CALL(cudaMallocHost, (void **pointer, size_t bytes),
             device_allocate(device, call, pointer, bytes, MEMORY_PINNED))

RUNTIME_CALL(cudaHostAlloc, (void **pointer, size_t bytes),
             device_allocate(device, call, pointer, bytes, MEMORY_PINNED))

STREAM_CALL(cudaMallocAsync, _ptsz, (void **pointer, size_t bytes, cudaStream_t stream),
            device_allocate_async(device, call, pointer, bytes, STREAM(stream)))

// The device's pools are all one here, since each allocation has a slot of its own. Those of the host and of
// other devices are left to NVIDIA's runtime.
static cuda_status give_pool(struct device *device, cudaMemPool_t *pool)
{
    if (pool)
        *pool = (cudaMemPool_t)device;
    return pool ? cudaSuccess : cudaErrorInvalidValue;
}

static bool is_nvidias(const struct device *device, cudaMemPool_t pool)
{
    return pool && (const void *)pool != device;
}

#define POOL_GETTER(name)                                                     \
    DECLARE_REAL(name);                                                       \
    RUNTIME_CALL(name, (cudaMemPool_t * pool, int number),                    \
                 peers_have(&device->peers, number) ? give_pool(device, pool) \
                                                    : PASSED_THROUGH(REAL(name)(pool, number)))

POOL_GETTER(cudaDeviceGetDefaultMemPool)

POOL_GETTER(cudaDeviceGetMemPool)

RUNTIME_CALL(cudaMemPoolCreate, (cudaMemPool_t * pool, const struct cudaMemPoolProps *properties),
             !properties ? cudaErrorInvalidValue
             : properties->location.type == cudaMemLocationTypeDevice
                 ? give_pool(device, pool)
                 : PASSED_THROUGH(REAL(cudaMemPoolCreate)(pool, properties)))

STREAM_CALL(cudaMallocFromPoolAsync, _ptsz,
            (void **pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream),
            is_nvidias(device, pool)
                ? PASSED_THROUGH(REAL(cudaMallocFromPoolAsync)(pointer, bytes, pool, STREAM(stream)))
            : pool ? (cuda_status)device_allocate_async(device, call, pointer, bytes, STREAM(stream))
                   : cudaErrorInvalidValue)

RUNTIME_CALL(cudaMemPoolDestroy, (cudaMemPool_t pool),
             is_nvidias(device, pool) ? PASSED_THROUGH(REAL(cudaMemPoolDestroy)(pool)) : cudaSuccess)

HINT(cudaDeviceSetMemPool)

HINT(cudaMemPoolSetAttribute)

HINT(cudaMemPoolTrimTo)

RUNTIME_CALL(cudaMallocPitch, (void **pointer, size_t *pitch, size_t width, size_t rows),
             device_allocate_pitched(device, call, pointer, pitch, width, rows, 1))

static cuda_status allocate_volume(struct device *device, const char *call, struct cudaPitchedPtr *volume,
                                   struct cudaExtent extent)
{
    if (!volume)
        return cudaErrorInvalidValue;
    *volume = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return device_allocate_pitched(device, call, &volume->ptr, &volume->pitch, extent.width, extent.height,
                                   extent.depth);
}

RUNTIME_CALL(cudaMalloc3D, (struct cudaPitchedPtr * volume, struct cudaExtent extent),
             allocate_volume(device, call, volume, extent))

RUNTIME_CALL(cudaFree, (void *pointer), device_free(device, call, pointer, false))

RUNTIME_CALL(cudaFreeHost, (void *pointer), device_free(device, call, pointer, true))

STREAM_CALL(cudaFreeAsync, _ptsz, (void *pointer, cudaStream_t stream),
            device_free_async(device, call, pointer, STREAM(stream)))

RUNTIME_CALL(cudaHostRegister, (void *host, size_t bytes), device_register(device, call, host, bytes))

RUNTIME_CALL(cudaHostUnregister, (void *host), device_unregister(device, host))

RUNTIME_CALL(cudaHostGetDevicePointer, (void **on_device, void *host, unsigned flags),
             flags ? CUDA_ERROR_INVALID_VALUE : device_map_host(device, on_device, host))

static cuda_status describe_pointer(struct device *device, struct cudaPointerAttributes *attributes,
                                    void *pointer)
{
    static const enum cudaMemoryType types[] = {
        [MEMORY_DEVICE] = cudaMemoryTypeDevice,         [MEMORY_MANAGED] = cudaMemoryTypeManaged,
        [MEMORY_PINNED] = cudaMemoryTypeHost,           [MEMORY_REGISTERED] = cudaMemoryTypeHost,
        [MEMORY_PAGEABLE] = cudaMemoryTypeUnregistered,
    };
    if (!attributes)
        return cudaErrorInvalidValue;
    const enum memory_kind kind = device_live_memory_kind(device, pointer);
    *attributes = (struct cudaPointerAttributes){
        .type = types[kind],
        .device = kind == MEMORY_PAGEABLE ? cudaInvalidDeviceId : (int)device_ordinal_of(device, pointer),
        .devicePointer = kind == MEMORY_PAGEABLE ? NULL : pointer,
        .hostPointer = kind == MEMORY_DEVICE ? NULL : pointer,
    };
    return kind == MEMORY_REGISTERED ? device_map_host(device, &attributes->devicePointer, pointer)
                                     : CUDA_SUCCESS;
}

RUNTIME_CALL(cudaPointerGetAttributes, (struct cudaPointerAttributes * attributes, void *pointer),
             describe_pointer(device, attributes, pointer))

RUNTIME_CALL(cudaMemGetInfo, (size_t * free_bytes, size_t *total_bytes),
             device_tell_memory(device, free_bytes, total_bytes))

// Managed memory never moves here.
HINT(cudaMemAdvise)

STREAM_CALL(cudaMemPrefetchAsync, _ptsz, (void), cudaSuccess)

STREAM_CALL(cudaStreamAttachMemAsync, _ptsz, (void), cudaSuccess)
