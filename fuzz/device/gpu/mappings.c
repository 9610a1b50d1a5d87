#include "device/gpu/mappings.h"

#define LARGEST_KEPT_MAPPING ((size_t)64 << 20)

// cuda.h names these two only from 12.2 on. The driver may be newer than the toolkit.
enum { ATTRIBUTE_HOST_NUMA_ID = 134, LOCATION_HOST_NUMA = 3 };

static CUmemAllocationProp properties_of(const struct driver *driver, bool is_on_host)
{
    CUmemLocation location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = driver->device};
    if (is_on_host) {
        int node = 0;
        driver->cuDeviceGetAttribute(&node, (CUdevice_attribute)ATTRIBUTE_HOST_NUMA_ID, driver->device);
        location = (CUmemLocation){.type = (CUmemLocationType)LOCATION_HOST_NUMA, .id = MAX(node, 0)};
    }
    return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location};
}

// The driver takes the address as a hint.
static bool reserve(const struct driver *driver, CUdeviceptr start, size_t bytes)
{
    CUdeviceptr given;
    if (driver->cuMemAddressReserve(&given, bytes, 0, start, 0) != CUDA_SUCCESS)
        return false;
    if (given != start)
        driver->cuMemAddressFree(given, bytes);
    return given == start;
}

bool mappings_start(struct mappings *mappings, struct batch *batch, bool has_room_before, struct error *error)
{
    const struct driver *driver = batch->driver;
    const CUmemAllocationProp properties = properties_of(driver, false);
    mappings->batch = batch;
    mappings->has_room_before = has_room_before;
    // All of it keeps strangers out of the slots, but `ulimit -v` and some drivers do not allow 32 TiB.
    mappings->is_reserved = reserve(driver, SLOTS_BASE, SLOT_COUNT * SLOT_BYTES);
    return driver_ok(driver,
                     driver->cuMemGetAllocationGranularity(&mappings->granule, &properties,
                                                           CU_MEM_ALLOC_GRANULARITY_MINIMUM),
                     "use the GPU's virtual memory", error);
}

// Whole gibibytes, as the driver takes small reservations from pools of its own.
static struct gpu_mapping reservation_for(const struct gpu_mapping *mapping)
{
    const size_t step = (size_t)1 << 30;
    const CUdeviceptr start = mapping->start & ~(step - 1);
    return (struct gpu_mapping){start, .bytes = align_up(mapping->start + mapping->bytes - start, step)};
}

static void unreserve(struct mappings *mappings, const struct gpu_mapping *mapping)
{
    const struct gpu_mapping reservation = reservation_for(mapping);
    if (!mappings->is_reserved)
        mappings->batch->driver->cuMemAddressFree(reservation.start, reservation.bytes);
}

static void unmap(struct mappings *mappings, struct gpu_mapping *mapping)
{
    if (!mapping->bytes)
        return;
    struct driver *driver = mappings->batch->driver;
    batch_send(mappings->batch);
    driver_watch(driver, TIMED(driver, driver->cuCtxSynchronize()));
    driver->cuMemUnmap(mapping->start, mapping->bytes);
    unreserve(mappings, mapping);
    *mapping = (struct gpu_mapping){0};
}

void mappings_release(struct mappings *mappings)
{
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++)
        unmap(mappings, &mappings->slots[slot]);
    if (mappings->is_reserved)
        mappings->batch->driver->cuMemAddressFree(SLOTS_BASE, SLOT_COUNT * SLOT_BYTES);
}

static CUresult map(const struct driver *driver, const struct gpu_mapping *mapping)
{
    const CUmemAllocationProp properties = properties_of(driver, mapping->is_on_host);
    const CUmemAccessDesc users[] = {
        {.location = properties_of(driver, false).location, .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
        {.location = properties.location, .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
    };
    CUmemGenericAllocationHandle memory;
    CUresult status = driver->cuMemCreate(&memory, mapping->bytes, &properties, 0);
    if (status != CUDA_SUCCESS)
        return status;
    status = driver->cuMemMap(mapping->start, mapping->bytes, 0, memory, 0);
    if (status == CUDA_SUCCESS) {
        status = driver->cuMemSetAccess(mapping->start, mapping->bytes, users, mapping->is_on_host ? 2 : 1);
        if (status != CUDA_SUCCESS)
            driver->cuMemUnmap(mapping->start, mapping->bytes);
    }
    // The mapping keeps the memory alive.
    driver->cuMemRelease(memory);
    return status;
}

static CUresult reserve_and_map(struct mappings *mappings, const struct gpu_mapping *mapping)
{
    struct driver *driver = mappings->batch->driver;
    const struct gpu_mapping reservation = reservation_for(mapping);
    if (!mappings->is_reserved && !reserve(driver, reservation.start, reservation.bytes)) {
        report_stop(
            driver->report, STOP_FAILED,
            "the driver refuses the guarded addresses at 0x%llx; raise `ulimit -v`, or use --backend cpu",
            reservation.start);
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    const CUresult status = driver_watch(driver, map(driver, mapping));
    if (status == CUDA_SUCCESS)
        return status;
    unreserve(mappings, mapping);
    if (status != CUDA_ERROR_OUT_OF_MEMORY && mapping->is_on_host)
        report_stop(
            driver->report, STOP_UNSUPPORTED,
            "this driver cannot map pinned or managed memory at a guarded address (%s), as under WSL2 "
            "and before CUDA 12.2; use --backend cpu",
            driver_status_name(driver, status));
    else if (status != CUDA_ERROR_OUT_OF_MEMORY)
        driver_require(driver, status, "map memory on the GPU");
    return status;
}

CUresult mappings_provide(struct mappings *mappings, uint32_t slot, size_t bytes, bool is_on_host)
{
    struct gpu_mapping *mapping = &mappings->slots[slot];
    const size_t before = mappings->has_room_before ? mappings->granule : 0;
    if (mapping->bytes >= before + bytes + REDZONE_BYTES && mapping->is_on_host == is_on_host)
        return CUDA_SUCCESS;

    unmap(mappings, mapping);
    const size_t room_to_grow = MIN(bytes / 2, LARGEST_KEPT_MAPPING / 4);
    const struct gpu_mapping wanted = {
        slot_start(slot) - before, align_up(before + bytes + room_to_grow + REDZONE_BYTES, mappings->granule),
        is_on_host};
    const CUresult status = reserve_and_map(mappings, &wanted);
    if (status == CUDA_SUCCESS)
        *mapping = wanted;
    return status;
}

void mappings_retire(struct mappings *mappings, uint32_t slot)
{
    if (mappings->slots[slot].bytes > LARGEST_KEPT_MAPPING)
        unmap(mappings, &mappings->slots[slot]);
}
