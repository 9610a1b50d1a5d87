// PyTorch's device memory: its allocator, and its operators' way to the bytes.
#include "device/memory.h"

#include "device/host_access.h"
#include "device/streams.h"
#include "harness/python/shield.h"
#include "intercept/intercept.h"

// Under the device's lock.
static ARRAY(void *) shared_allocations;

void *lf_python_allocate(size_t bytes, int device, cudaStream_t stream)
{
    (void)device;
    void *pointer = NULL;
    device_allocate_async(intercept_device(), "PyTorch", &pointer, bytes, stream);
    return pointer;
}

static bool forget_sharing(const void *pointer)
{
    for (size_t i = 0; i < shared_allocations.count; i++)
        if (shared_allocations.items[i] == pointer) {
            shared_allocations.items[i] = shared_allocations.items[--shared_allocations.count];
            return true;
        }
    return false;
}

// As PyTorch's own allocator does, it hands the memory on in the order of the stream that allocated it.
void lf_python_free(void *pointer, size_t bytes, int device_number, cudaStream_t stream)
{
    (void)bytes, (void)device_number;
    struct device *device = intercept_device();
    if (LOCKED(device, forget_sharing(pointer)))
        device_free(device, "freeing a tensor", pointer, false);
    else
        device_free_async(device, "freeing a tensor", pointer, stream);
}

void lf_python_share(void *pointer)
{
    struct device *device = intercept_device();
    device_lock(device);
    forget_sharing(pointer);
    ARRAY_PUSH(shared_allocations, pointer);
    device_unlock(device);
}

void *lf_python_access(const char *call, cudaStream_t stream, bool is_write, const void *start, size_t bytes,
                       bool has_gaps)
{
    void *memory = device_access_from_host(
        intercept_device(),
        &(struct host_access){call, stream, is_write ? ACCESS_WRITE : ACCESS_READ, start, bytes, has_gaps});
    if (!memory && sandbox_is_calling())
        SHIELDED(sandbox_leave());
    return memory;
}

void lf_python_wait(cudaStream_t stream)
{
    device_wait_for_stream(intercept_device(), stream);
}
