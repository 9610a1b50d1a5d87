// The cpu back end's entries of struct backend_calls, by the file that has them.
#pragma once

#include "device/cpu/state.h"

#define CPU_CALL(name) __typeof__(*cpu_backend.name) cpu_##name

// kernels.c
CPU_CALL(add_module);
CPU_CALL(remove_module);
CPU_CALL(find_variable);
CPU_CALL(launch);

// tensor_maps.c
CPU_CALL(encode_tensor_map);
CPU_CALL(move_tensor_map);

// memory.c
void cpu_release_slots(struct device *device);
CPU_CALL(allocate);
CPU_CALL(carve);
CPU_CALL(release);
CPU_CALL(order_allocation);
CPU_CALL(order_free);
CPU_CALL(map_registered);
CPU_CALL(unguarded_kind);
CPU_CALL(write);
CPU_CALL(read);
CPU_CALL(transfer);

// model.c
// That of the newest code that is loaded, unless the user has chosen one.
bool cpu_choose_architecture(struct device *device, struct error *error);
CPU_CALL(identify);
CPU_CALL(get_attribute);
CPU_CALL(get_limit);
CPU_CALL(set_limit);
CPU_CALL(load_kernel);
CPU_CALL(get_kernel_attribute);
CPU_CALL(set_kernel_attribute);
CPU_CALL(count_resident_blocks);

// stand_in.c
CPU_CALL(stand_in);
CPU_CALL(peek);

// streams.c
CPU_CALL(wait_for_ordinal);
CPU_CALL(create_stream);
CPU_CALL(describe_stream);
CPU_CALL(destroy_stream);
CPU_CALL(wait_for_stream);
CPU_CALL(query_stream);
CPU_CALL(follow_event);
CPU_CALL(launch_host_function);
CPU_CALL(create_event);
CPU_CALL(destroy_event);
CPU_CALL(record_event);
CPU_CALL(wait_for_event);
CPU_CALL(query_event);
CPU_CALL(is_recorded);
CPU_CALL(time_events);

// textures.c
CPU_CALL(create_array);
CPU_CALL(describe_array);
CPU_CALL(destroy_array);
CPU_CALL(create_mipmap);
CPU_CALL(get_mipmap_level);
CPU_CALL(destroy_mipmap);
CPU_CALL(create_texture);
CPU_CALL(destroy_texture);
