// The inside of a device, and the lock that lets several host threads use it.
#pragma once

#include "base/lock.h"
#include "device/backend.h"
#include "device/graphs/state.h"
#include "device/peers.h"
#include "device/report.h"

#include <pthread.h>
#include <stdatomic.h>

struct device {
    enum backend backend;
    const struct backend_calls *calls;
    struct cpu *cpu; // one of these two
    struct gpu *gpu;
    bool is_started;

    struct lock lock;
    atomic_int unlocked_callers; // who are inside a call, and wait without the lock

    struct device_settings settings;
    struct device_report report;
    struct allocations allocations;
    struct modules modules;
    const struct feedback *adopted_feedback; // of a run that a device in another process has made
    atomic_bool has_foreign_calls;           // which may change a thread's current context
    struct graphs graphs;
    struct peers peers;
};

static inline void device_lock(struct device *device)
{
    lock_take(&device->lock);
    if (device->is_started && device->calls->attach_thread)
        device->calls->attach_thread(device);
    if (device->graphs.take_back)
        device->graphs.take_back(device);
}

static inline void device_unlock(struct device *device)
{
    lock_release(&device->lock);
}

#define LOCKED(device, work)          \
    __extension__({                   \
        device_lock(device);          \
        __auto_type locked_ = (work); \
        device_unlock(device);        \
        locked_;                      \
    })

// For a wait: the work that it waits for may need another host thread to go on.
#define UNLOCKED(device, wait)          \
    __extension__({                     \
        (device)->unlocked_callers++;   \
        lock_release(&(device)->lock);  \
        __auto_type unlocked_ = (wait); \
        lock_take(&(device)->lock);     \
        (device)->unlocked_callers--;   \
        unlocked_;                      \
    })

// The byte that fresh memory holds in this run.
static inline uint8_t device_poison(const struct device *device)
{
    return poison_byte(device->settings.conditions.poison);
}

// The stream that work for `stream` goes to under the run's conditions. Several devices have no stream in
// common.
static inline CUstream stream_in_use(struct device *device, CUstream stream)
{
    return device->settings.conditions.serial_streams && device->peers.count == 1 &&
                   !device->calls->is_capturing(device, stream)
               ? NULL
               : stream;
}
