// The seam between a device's calls and what carries them out: the executor, or a GPU.
//
// The device is locked, and has checked bounds and launch limits. A back end reports whatever else it sees.
#pragma once

#include "device/allocations.h"
#include "device/library_call.h"
#include "device/modules.h"
#include "device/settings.h"
#include "device/work.h"

struct device;

struct backend_calls {
    // Before the start, only modules may be added.
    void (*create)(struct device *device);
    bool (*start)(struct device *device, struct platform *platform, struct error *error);
    void (*destroy)(struct device *device);
    // As a thread takes the lock. May be NULL.
    void (*attach_thread)(struct device *device);
    const char *(*status_name)(struct device *device, CUresult status);

    // As their namesakes in device/device.h.
    void (*begin_run)(struct device *device);
    void (*write)(struct device *device, void *to, const void *from, size_t bytes);
    const void *(*read)(struct device *device, const void *from, size_t bytes);
    bool (*absorb_fault)(struct device *device, const void *address, const struct call_stack *stack);
    // Waits for all work, and brings in its faults, feedback and reads.
    void (*collect)(struct device *device);
    // As their namesakes too. NULL where a run's work is done by the time it ends.
    bool (*leave_in_flight)(struct device *device);
    void (*finish_oldest)(struct device *device);
    // Whether a fault awaits collecting. NULL if faults are reported as they happen.
    bool (*has_fault)(struct device *device);
    // Readies the device for code that has no PTX, and returns NULL or why its accesses will not be checked.
    // NULL if such code cannot run.
    const char *(*admit_closed_code)(struct device *device);

    bool (*add_module)(struct device *device, struct module *module, struct error *error);
    void (*remove_module)(struct device *device, struct module *module);
    // Its variables and its kernels' attributes become as they were when it was loaded. Only a GPU needs it.
    void (*reset_module)(struct device *device, struct module *module);
    // Fills in the kernel's limits, before its first use. False once it has stopped the run.
    bool (*load_kernel)(struct device *device, struct kernel *kernel);
    // Fills in its address and size.
    CUresult (*find_variable)(struct device *device, struct module *module, struct variable *variable);

    // Backs the allocation's slot with poisoned memory, or pins registered memory.
    CUresult (*allocate)(struct device *device, const struct allocation *allocation);
    // Lets a piece's slot reach its part of the whole. NULL if the back end cannot.
    void (*carve)(struct device *device, const struct allocation *piece);
    void (*release)(struct device *device, const struct allocation *allocation);
    // An allocation or a free takes its place in a stream.
    CUresult (*order_allocation)(struct device *device, const struct allocation *allocation, CUstream stream);
    CUresult (*order_free)(struct device *device, const char *call, const struct allocation *allocation,
                           CUstream stream);
    // Where kernels reach the start of registered memory.
    CUresult (*map_registered)(struct device *device, const struct allocation *allocation, void **pointer);

    // Memory outside the slots: variables, and what closed code or a graph has allocated.
    enum memory_kind (*unguarded_kind)(struct device *device, const void *pointer);
    // Only where closed code can run. The stream is NULL unless it is capturing a graph.
    CUresult (*allocate_in_graph)(struct device *device, void **pointer, size_t bytes, CUstream stream);
    CUresult (*free_unguarded)(struct device *device, void *pointer, CUstream stream);

    CUresult (*create_array)(struct device *device, CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape);
    CUresult (*describe_array)(struct device *device, CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray array);
    CUresult (*destroy_array)(struct device *device, CUarray array);
    CUresult (*create_mipmap)(struct device *device, CUmipmappedArray *mipmap,
                              const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned level_count);
    CUresult (*get_mipmap_level)(struct device *device, CUarray *array, CUmipmappedArray mipmap,
                                 unsigned level);
    CUresult (*destroy_mipmap)(struct device *device, CUmipmappedArray mipmap);
    // Without `sampling`, it is a surface object.
    CUresult (*create_texture)(struct device *device, CUtexObject *object, const CUDA_RESOURCE_DESC *resource,
                               const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *view);
    CUresult (*destroy_texture)(struct device *device, CUtexObject object, bool is_surface);

    CUresult (*encode_tensor_map)(struct device *device, CUtensorMap *map,
                                  const struct tensor_layout *layout);
    CUresult (*move_tensor_map)(struct device *device, CUtensorMap *map, void *address);

    CUresult (*launch)(struct device *device, const struct launch *launch);
    CUresult (*launch_host_function)(struct device *device, CUstream stream, CUhostFn function, void *data);
    CUresult (*transfer)(struct device *device, const struct transfer *transfer, enum transfer_wait wait);

    CUresult (*wait)(struct device *device);
    // The same for the work of one among several devices. NULL where there cannot be several.
    CUresult (*wait_for_ordinal)(struct device *device, uint32_t ordinal);
    CUresult (*create_stream)(struct device *device, CUstream *stream, unsigned flags, int priority);
    CUresult (*describe_stream)(struct device *device, CUstream stream, struct stream_facts *facts);
    CUresult (*destroy_stream)(struct device *device, CUstream stream);
    CUresult (*wait_for_stream)(struct device *device, CUstream stream);
    CUresult (*query_stream)(struct device *device, CUstream stream);
    CUresult (*follow_event)(struct device *device, CUstream stream, CUevent event, unsigned flags);
    CUresult (*create_event)(struct device *device, CUevent *event, unsigned flags);
    CUresult (*destroy_event)(struct device *device, CUevent event);
    CUresult (*record_event)(struct device *device, CUevent event, CUstream stream, unsigned flags);
    CUresult (*wait_for_event)(struct device *device, CUevent event);
    CUresult (*query_event)(struct device *device, CUevent event);
    // False may also mean that it cannot be told.
    bool (*is_recorded)(struct device *device, CUevent event);
    CUresult (*time_events)(struct device *device, float *milliseconds, CUevent start, CUevent end);
    // Whether the driver itself records the stream's work into a graph.
    bool (*is_capturing)(struct device *device, CUstream stream);

    // Closed code in the device's graphs; NULL if such code cannot run. An empty capture gives no executable.
    CUresult (*begin_closed_capture)(struct device *device, CUstream stream);
    CUresult (*end_closed_capture)(struct device *device, CUstream stream, CUgraphExec *executable);
    CUresult (*launch_closed_graph)(struct device *device, CUgraphExec executable, CUstream stream);
    void (*destroy_closed_graph)(struct device *device, CUgraphExec executable);
    // Of a loaded kernel that has no PTX. False behind its last parameter.
    bool (*find_closed_parameter)(struct device *device, const struct kernel *kernel, size_t index,
                                  size_t *offset, size_t *bytes);

    // Carries out a library's call, whose operands have been checked. NULL where the library itself runs.
    bool (*stand_in)(struct device *device, const struct library_call *call);
    // Reads what the work so far leaves in device memory, unseen by the checks.
    void (*peek)(struct device *device, void *to, const void *from, size_t bytes);

    // These answer for the user's own kernels, never for the instrumented ones.
    void (*identify)(struct device *device, struct device_identity *identity);
    CUresult (*get_attribute)(struct device *device, int *value, CUdevice_attribute attribute);
    CUresult (*get_limit)(struct device *device, size_t *value, CUlimit limit);
    CUresult (*set_limit)(struct device *device, CUlimit limit, size_t value);
    CUresult (*get_kernel_attribute)(struct device *device, int *value, CUfunction_attribute attribute,
                                     struct kernel *kernel);
    CUresult (*set_kernel_attribute)(struct device *device, struct kernel *kernel,
                                     CUfunction_attribute attribute, int value);
    CUresult (*count_resident_blocks)(struct device *device, int *blocks, struct kernel *kernel, int threads,
                                      size_t shared_bytes);
};

extern const struct backend_calls cpu_backend, gpu_backend;
