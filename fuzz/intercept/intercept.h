// The user's CUDA calls carry no context, so they all reach one device, which holds the code that the process
// has registered.
#pragma once

#include "device/device.h"
#include "intercept/process.h"

// Creates the device and reads the kernels, unless there is one. It starts neither CUDA nor a thread, so the
// process may still fork.
bool intercept_prepare(enum backend backend, struct error *error);
// Starts the device, and fills in the platform's back end, device, driver and toolkit.
bool intercept_start(struct platform *platform, struct error *error);

// Begins a run on the device, with no error left for cudaGetLastError. The hooks are borrowed for good.
void intercept_begin_run(const struct device_settings *settings, const struct intercept_hooks *hooks);
