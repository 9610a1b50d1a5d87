#include "device/tensor_maps.h"

#include "base/text.h"
#include "device/faults.h"
#include "device/tensor_layout.h"

static void warn(struct device *device, const char *call, struct finding *warning)
{
    struct call_stack stack;
    TEXT_SET(warning->place.function, "%s", call);
    call_stack_of_caller(&stack, NULL);
    place_at_stack(device, &stack, &warning->place);
    report_warning(&device->report, warning);
}

// Only a warning, as a kernel may stay within the buffer, or replace the address. The executor checks each
// copy.
static void check_against_buffer(struct device *device, const char *call, const struct tensor_layout *layout)
{
    const struct allocation *allocation = allocation_at(&device->allocations, layout->address);
    if (!allocation || allocation->state != ALLOCATION_LIVE)
        return;
    const uint32_t element_bytes = ptx_type_bytes(tensor_element_type(tensor_layout_encode(layout).element));
    __int128 end = (__int128)((char *)layout->address - allocation_start(allocation)) +
                   layout->extents[0] * element_bytes;
    for (uint32_t axis = 1; axis < layout->rank; axis++)
        end += (__int128)(layout->extents[axis] - 1) * layout->strides[axis - 1];
    if (end <= allocation->bytes)
        return;
    struct finding warning = {.kind = KIND_OUT_OF_BOUNDS};
    TEXT_SET(warning.headline, "%s describes a tensor that ends %.0f bytes past the end of %s (%zu bytes)",
             call, (double)(end - allocation->bytes), allocation_phrase(allocation).text, allocation->bytes);
    warn(device, call, &warning);
}

static CUresult encode(struct device *device, const char *call, CUtensorMap *map,
                       const struct tensor_layout *layout)
{
    const CUresult status = device->calls->encode_tensor_map(device, map, layout);
    if (report_is_decided(&device->report))
        return status;
    const bool is_known = tensor_layout_is_supported(layout);
    struct error reason = {"see the rules in cuda.h"};
    if (is_known && tensor_layout_is_valid(map, layout, &reason) && status == CUDA_SUCCESS)
        check_against_buffer(device, call, layout);
    if (status != CUDA_SUCCESS) {
        struct finding warning = {.kind = KIND_FAILED_CALL};
        TEXT_SET(warning.headline, "%s failed with %s: %s", call, device->calls->status_name(device, status),
                 reason.message);
        warn(device, call, &warning);
    }
    return status;
}

CUresult device_encode_tensor_map(struct device *device, const char *call, CUtensorMap *map,
                                  const struct tensor_layout *layout)
{
    return LOCKED(device, encode(device, call, map, layout));
}

CUresult device_move_tensor_map(struct device *device, CUtensorMap *map, void *address)
{
    return LOCKED(device, device->calls->move_tensor_map(device, map, address));
}
