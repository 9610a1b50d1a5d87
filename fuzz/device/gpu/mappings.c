#include "device/gpu/mappings.h"

#include "device/backend.h"
#include "device/gpu/courier.h"
#include "device/gpu/driver.h"
#include "device/report.h"

#include <inttypes.h>

#define LARGEST_KEPT_MAPPING (64 * MEBIBYTE)

static struct mapping {
    CUdeviceptr start;
    size_t bytes;
    bool host_visible;
} mappings[SLOT_COUNT];

static size_t granule;

static CUmemLocation location_of(bool host_visible)
{
    if (!host_visible)
        return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = driver.device};
    int node = 0;
    driver.cuDeviceGetAttribute(&node, CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID, driver.device);
    return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST_NUMA, .id = MAX(node, 0)};
}

static CUmemAllocationProp properties_of(bool host_visible)
{
    return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = location_of(host_visible)};
}

bool mappings_start(struct error *error)
{
    const CUmemAllocationProp properties = properties_of(false);
    CUdeviceptr base = 0;
    if (!driver_ok(
            driver.cuMemGetAllocationGranularity(&granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
            "use the GPU's virtual memory", error) ||
        !driver_ok(driver.cuMemAddressReserve(&base, SLOT_COUNT * SLOT_BYTES, 0, SLOTS_BASE, 0),
                   "reserve the guarded address space (see ulimit -v)", error))
        return false;
    return base == SLOTS_BASE ||
           error_set(error, "the guarded address space at 0x%" PRIx64 " is taken", SLOTS_BASE);
}

static void unmap(struct mapping *mapping)
{
    if (mapping->bytes) {
        courier_send();
        driver_watch(driver.cuCtxSynchronize());
        driver.cuMemUnmap(mapping->start, mapping->bytes);
    }
    *mapping = (struct mapping){0};
}

static bool map(const struct mapping *mapping)
{
    const CUmemAllocationProp properties = properties_of(mapping->host_visible);
    const CUmemAccessDesc users[] = {
        {.location = location_of(false), .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
        {.location = properties.location, .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
    };
    CUmemGenericAllocationHandle memory;
    if (driver.cuMemCreate(&memory, mapping->bytes, &properties, 0) != CUDA_SUCCESS)
        return false;
    bool ok = driver.cuMemMap(mapping->start, mapping->bytes, 0, memory, 0) == CUDA_SUCCESS;
    if (ok && driver.cuMemSetAccess(mapping->start, mapping->bytes, users, mapping->host_visible ? 2 : 1) !=
                  CUDA_SUCCESS) {
        driver.cuMemUnmap(mapping->start, mapping->bytes);
        ok = false;
    }
    // The mapping keeps the memory alive.
    driver.cuMemRelease(memory);
    return ok;
}

bool mappings_provide(uint32_t slot, size_t bytes, bool host_visible)
{
    struct mapping *mapping = &mappings[slot];
    const size_t before = backend_chosen() == BACKEND_UNMODIFIED ? granule : 0;
    if (mapping->bytes >= before + bytes + MARGIN_BYTES && mapping->host_visible == host_visible)
        return true;

    run_add_busy(1);
    unmap(mapping);
    const size_t room_to_grow = MIN(bytes / 2, LARGEST_KEPT_MAPPING / 4);
    const struct mapping wanted = {slot_start(slot) - before,
                                   align_up(before + bytes + room_to_grow + MARGIN_BYTES, granule),
                                   host_visible};
    if (map(&wanted))
        *mapping = wanted;
    run_add_busy(-1);
    return mapping->bytes != 0;
}

void mappings_retire(uint32_t slot)
{
    if (mappings[slot].bytes > LARGEST_KEPT_MAPPING)
        unmap(&mappings[slot]);
}
