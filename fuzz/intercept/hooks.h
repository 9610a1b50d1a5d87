// What the harness has done around the user's CUDA calls.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct kernel;

struct intercept_hooks {
    // Called on the thread that makes the CUDA call, with nothing locked and none of NVIDIA's code running.
    // So both may use the device, or leave the user's code for good.
    void (*before_launch)(const struct kernel *kernel); // NULL for a graph or a library's call
    void (*after_call)(void);
    // As in struct device_settings.
    bool (*host_block)(const void *address, uintptr_t *begin, size_t *bytes);
    bool owns_device; // all on it is the user's, so cudaDeviceReset may free it
};
