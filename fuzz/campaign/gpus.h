// Which GPUs a campaign uses. Workers learn of it from this process's environment.
#pragma once

#include "base/error.h"

#include <stddef.h>

enum { MOST_GPUS = 64 };

struct gpu_list {
    size_t count;
    char names[MOST_GPUS][48]; // as CUDA_VISIBLE_DEVICES takes them, with or without MPS
};

// Narrows CUDA_VISIBLE_DEVICES to a list such as "0,2", which counts among the GPUs that are visible now.
bool gpus_select(const char *numbers, struct error *error);
// The visible GPUs; none without a driver.
void gpus_list(struct gpu_list *gpus);
// Rewrites the numbers in CUDA_VISIBLE_DEVICES as the UUIDs of the same GPUs, which `gpus` lists.
void gpus_name_by_uuid(const struct gpu_list *gpus);
// Whether there is surely none. Where there is likely to be one, it does not start the driver.
bool gpus_are_absent(void);
bool gpus_have_device_file(void);
