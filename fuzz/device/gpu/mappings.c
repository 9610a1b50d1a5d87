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
    // All of it keeps strangers out of the slots, but `ulimit -v` and some drivers do not allow 36 TiB.
    mappings->is_reserved = reserve(driver, SLOTS_BASE, ALL_SLOTS_BYTES);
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

static void release_mapping(void *mappings, void *mapping)
{
    unmap(mappings, mapping);
}

void mappings_release(struct mappings *mappings)
{
    sparse_release(&mappings->slots, sizeof(struct gpu_mapping), release_mapping, mappings);
    for (size_t i = 0; i < SLOT_CLASSES; i++)
        unmap(mappings, &mappings->class_tables[i]);
    if (mappings->is_reserved)
        mappings->batch->driver->cuMemAddressFree(SLOTS_BASE, ALL_SLOTS_BYTES);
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

static CUresult replace(struct mappings *mappings, struct gpu_mapping *mapping, struct gpu_mapping wanted)
{
    unmap(mappings, mapping);
    const CUresult status = reserve_and_map(mappings, &wanted);
    if (status == CUDA_SUCCESS)
        *mapping = wanted;
    return status;
}

static struct gpu_mapping *mapping_of(struct mappings *mappings, uint32_t slot)
{
    return sparse_make(&mappings->slots, slot, sizeof(struct gpu_mapping));
}

// The driver maps whole granules, so slots that are about as small are mapped whole, and share them.
static CUresult provide_whole(struct mappings *mappings, uint32_t slot, bool is_on_host)
{
    const size_t bytes = MAX(slot_size(slot), mappings->granule);
    const CUdeviceptr start = slot_start(slot) / bytes * bytes;
    struct gpu_mapping *mapping = mapping_of(mappings, slot_of(start));
    return mapping->bytes ? CUDA_SUCCESS
                          : replace(mappings, mapping, (struct gpu_mapping){start, bytes, is_on_host});
}

CUresult mappings_provide(struct mappings *mappings, uint32_t slot, size_t bytes, bool is_on_host)
{
    if (slot_size(slot) / 4 < mappings->granule)
        return provide_whole(mappings, slot, is_on_host);
    struct gpu_mapping *mapping = mapping_of(mappings, slot);
    const size_t before = mappings->has_room_before ? mappings->granule : 0;
    if (mapping->bytes >= before + bytes + redzone_bytes(slot) && mapping->is_on_host == is_on_host)
        return CUDA_SUCCESS;
    const size_t room_to_grow = slot_is_small(slot) ? 0 : MIN(bytes / 2, LARGEST_KEPT_MAPPING / 4);
    return replace(
        mappings, mapping,
        (struct gpu_mapping){slot_start(slot) - before,
                             align_up(before + bytes + room_to_grow + redzone_bytes(slot), mappings->granule),
                             is_on_host});
}

CUresult mappings_provide_table(struct mappings *mappings, uint32_t slot_class, CUdeviceptr start,
                                size_t bytes)
{
    return replace(mappings, &mappings->class_tables[slot_class],
                   (struct gpu_mapping){start, .bytes = bytes});
}

void mappings_retire(struct mappings *mappings, uint32_t slot)
{
    if (mapping_of(mappings, slot)->bytes > LARGEST_KEPT_MAPPING)
        unmap(mappings, mapping_of(mappings, slot));
}
