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

static bool replaces_addresses(const struct ptx_module *module)
{
    for (size_t f = 0; module && f < module->function_count; f++)
        for (size_t i = 0; i < module->functions[f]->instruction_count; i++) {
            const struct ptx_instruction *instruction = &module->functions[f]->instructions[i];
            if (instruction->opcode == PTX_OP_TENSORMAP && ptx_has(instruction, "global_address"))
                return true;
        }
    return false;
}

// CUTLASS's grouped products start from maps of any address that is at hand.
static bool may_be_placeholder(const struct modules *modules)
{
    for (size_t m = 0; m < modules->loaded.count; m++)
        for (size_t u = 0; u < modules->loaded.items[m]->units.count; u++)
            if (replaces_addresses(modules->loaded.items[m]->units.items[u].ptx))
                return true;
    return false;
}

// Only a warning, as a kernel may stay within the buffer. The executor checks each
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
    if (end <= allocation->bytes || may_be_placeholder(&device->modules))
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
