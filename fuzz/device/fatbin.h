// Reads the containers in which nvcc embeds device code.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Tells a fatbin from PTX text.
bool is_fatbin(const void *image);
size_t fatbin_bytes(const void *fatbin);

// The uncompressed PTX for the newest architecture, borrowed from the fatbin; NULL if it has none.
const char *fatbin_ptx(const void *fatbin, size_t *length);
// How many registers ptxas gave each thread of the kernel; 0 if there is no uncompressed machine code for it.
uint32_t fatbin_registers(const void *fatbin, const char *kernel);
