// The gpu back end's entries of struct backend_calls, by the file that has them.
#pragma once

#include "device/gpu/state.h"

#define GPU_CALL(name) __typeof__(*gpu_backend.name) gpu_##name

// closed_graphs.c
GPU_CALL(begin_closed_capture);
GPU_CALL(end_closed_capture);
GPU_CALL(launch_closed_graph);
GPU_CALL(destroy_closed_graph);
GPU_CALL(find_closed_parameter);

// in_flight.c
GPU_CALL(leave_in_flight);
GPU_CALL(finish_oldest);
void gpu_release_runs_in_flight(struct gpu *gpu);

// kernels.c
GPU_CALL(add_module);
GPU_CALL(remove_module);
GPU_CALL(reset_module);
GPU_CALL(load_kernel);
GPU_CALL(find_variable);
GPU_CALL(launch);
// Code is loaded at its first launch, but for code that MPS may refuse: a campaign must learn that at once.
bool gpu_load_early(struct device *device, struct error *error);

// memory.c
GPU_CALL(allocate);
GPU_CALL(release);
GPU_CALL(order_allocation);
GPU_CALL(order_free);
GPU_CALL(map_registered);
GPU_CALL(unguarded_kind);
GPU_CALL(allocate_in_graph);
GPU_CALL(free_unguarded);
GPU_CALL(write);
GPU_CALL(read);
GPU_CALL(peek);
GPU_CALL(transfer);
