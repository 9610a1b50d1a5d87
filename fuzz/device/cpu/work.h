// The frame around each piece of work in a stream. Work runs to its end when it is issued.
#pragma once

#include "device/cpu/state.h"

struct work {
    uint32_t timeline, operation;
};

// False if there is no such stream. `launch` is NULL for other work.
bool work_begin(struct device *device, CUstream stream, const struct launch *launch, struct work *work);
// The executor's fault, if any, becomes the run's finding.
void work_end(struct device *device);
// Passes on those of the executor's warnings that are new.
void work_report_warnings(struct device *device);
// The host waits for all of it.
CUresult work_finish_all(struct device *device);

// A piece of work that the caller carries out itself, in place of a library, touches device memory. Returns
// where those bytes are. A race with it is a mere warning if `only_warns`.
void *work_access(struct device *device, const struct work *work, const char *call, enum access_kind access,
                  const void *start, size_t bytes, bool only_warns);
