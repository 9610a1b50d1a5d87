#include "device/arguments.h"

#include <string.h>

bool arguments_read_extra(void *const *extra, struct packed_arguments *packed)
{
    *packed = (struct packed_arguments){0};
    for (; extra && (uintptr_t)extra[0] != CU_LAUNCH_PARAM_END_AS_INT; extra += 2) {
        if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) {
            packed->values = extra[1];
            packed->are_named = true;
        } else if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT && extra[1]) {
            packed->bytes = *(const size_t *)extra[1];
        } else {
            return false;
        }
    }
    return true;
}

bool arguments_next_parameter(struct device *device, const struct kernel *kernel, struct parameter *parameter)
{
    const size_t index = parameter->number++;
    if (!kernel->function)
        return device->calls->find_closed_parameter(device, kernel, index, &parameter->offset,
                                                    &parameter->bytes);
    if (index == kernel->function->parameter_count)
        return false;
    const struct ptx_variable *variable = kernel->function->parameters[index];
    parameter->offset = align_up(parameter->offset + parameter->bytes, MAX(variable->alignment, 1));
    parameter->bytes = variable->bytes;
    return true;
}

void **arguments_copy(struct device *device, const struct kernel *kernel, void **given, const char *packed)
{
    enum { ALIGNMENT = _Alignof(max_align_t) };
    size_t count = 0, total = 0;
    for (struct parameter each = {0}; arguments_next_parameter(device, kernel, &each); count++)
        total += align_up(each.bytes, ALIGNMENT);
    size_t offset = align_up((count + 1) * sizeof(void *), ALIGNMENT);
    void **arguments = memory_allocate(1, offset + total);
    for (struct parameter each = {0}; arguments_next_parameter(device, kernel, &each);) {
        const void *value = packed ? packed + each.offset : given[each.number - 1];
        arguments[each.number - 1] = memcpy((char *)arguments + offset, value, each.bytes);
        offset += align_up(each.bytes, ALIGNMENT);
    }
    return arguments;
}

bool arguments_are_packed(struct device *device, const struct kernel *kernel, const char *packed,
                          size_t bytes)
{
    for (struct parameter each = {0}; arguments_next_parameter(device, kernel, &each);)
        if (!packed || each.offset + each.bytes > bytes)
            return false;
    return true;
}
