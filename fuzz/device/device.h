// A device: guarded memory and checked kernels, on a GPU or on the PTX executor.
//
// This header has its life, its code and its runs. CUDA's own calls are in memory.h, transfer.h, launch.h,
// streams.h, textures.h, queries.h, library.h and graphs/. Any thread may make any call, and every call
// returns: what goes wrong is in its status, and in the run's report. Slots have fixed addresses, so a
// process starts one device at a time.
#pragma once

#include "device/allocations.h"
#include "device/report.h"
#include "device/settings.h"
#include "ptx/feedback.h"
#include "ptx/module.h"

struct device;
struct module;

// It starts neither CUDA nor a thread, and nor does loading modules, so the process may still fork.
struct device *device_create(enum backend backend);
// Opens the GPU, begins a run with default settings, and fills in the platform's back end, device, driver and
// toolkit. It may be called again.
bool device_start(struct device *device, struct platform *platform, struct error *error);
void device_destroy(struct device *device);
enum backend device_backend(const struct device *device);
// Whether any thread is inside one of the device's calls. Safe in a signal handler.
bool device_is_busy(const struct device *device);

// `image` is a fatbin, a cubin or PTX text, borrowed until it is unloaded. If it has been linked, `parts`
// lists the images that went into it, up to a NULL; else `parts` is NULL.
struct module *device_load_module(struct device *device, const void *image, const void *const *parts,
                                  struct error *error);
// Waits for all work first.
void device_unload_module(struct device *device, struct module *module);

// The PTX of all that is loaded, file by file with its numbering, and the arrays that each run fills afresh.
size_t device_module_count(struct device *device);
const struct ptx_module *device_module(struct device *device, size_t index, struct numbering *numbering);
const struct feedback *device_feedback(const struct device *device);

void device_begin_run(struct device *device, const struct device_settings *settings);
// It is complete after device_synchronize.
const struct device_report *device_report(const struct device *device);
// Waits for all work on all streams, and for the reads asked for.
void device_synchronize(struct device *device);
// Releases the run's buffers. What the launcher has allocated lives on.
void device_end_run(struct device *device);

// Takes the place of device_synchronize, and does not wait. False if the run is not simple enough, or too
// many are in flight.
bool device_leave_in_flight(struct device *device);
// Between runs. Waits for the oldest in flight, whose report, feedback and reads then are the latest.
void device_finish_oldest(struct device *device);

// Frees all that the user's code has allocated, and gives the modules their first state again.
void device_reset(struct device *device);

// For the handler of SIGSEGV. True if the device had closed the memory to watch the host, and the access can
// be tried again.
bool device_absorb_fault(struct device *device, const void *address, const struct call_stack *stack);

// A guarded buffer that is unwritten, and holds the run's poison. NULL past the memory limit.
void *device_buffer_create(struct device *device, const struct buffer_label *label, size_t bytes);
// Takes a copy of `from` at once. The write comes before all later work, on any stream.
void device_write(struct device *device, void *to, const void *from, size_t bytes);
// Where the range's contents will be after the next device_synchronize, until the next call that uses the
// device. NULL if the run must stop.
const void *device_read(struct device *device, const void *from, size_t bytes);

// Launches on the default stream. A name that fits no kernel, or several, fails the run.
void device_launch_by_name(struct device *device, const char *name, const struct geometry *geometry,
                           void **arguments);

// Comes before a call of CUDA's that the device does not model. False if the back end cannot run such code.
bool device_admit_closed_code(struct device *device, const char *call);
