// What a patch leaves in the words of the fault record.
#pragma once

#include "ptx/control.h"

enum patch_access { PATCH_READ = 1, PATCH_WRITE = 2, PATCH_ATOMIC = PATCH_READ | PATCH_WRITE };

struct patch_fault {
    uint64_t address;
    uint32_t kernel; // the low half of its callback data
    uint32_t width, access, is_misaligned;
    uint32_t thread[3], block[3];
};
