// Reads the containers in which nvcc embeds device code.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What is neither is PTX text.
bool is_fatbin(const void *image);
bool is_cubin(const void *image);
size_t fatbin_bytes(const void *fatbin);

// The PTX for the newest architecture up to the one given, such as 90, to be freed; NULL if it has none.
char *fatbin_ptx(const void *fatbin, uint32_t last_architecture);
// How many registers ptxas gave each thread of the kernel; 0 if there is no machine code for it.
uint32_t fatbin_registers(const void *fatbin, const char *kernel);
