// How much memory the machine has, within the limits of this process's control groups. Safe in a signal
// handler.
#pragma once

#include <stdint.h>

struct machine_memory {
    uint64_t total_bytes;
    uint64_t spare_bytes; // that could be had now, without swapping
};

// `root` goes before the paths in /proc and /sys, and is empty for this machine.
struct machine_memory machine_memory(const char *root);
// That this process has for itself alone; 0 if it cannot be read.
uint64_t machine_private_bytes(void);
