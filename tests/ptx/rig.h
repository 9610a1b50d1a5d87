// Plays the device layer's part for instrumented PTX: loads it, fills in the control block, and reads it
// back.
#pragma once

#include "runner.h"

#include "ptx/instrument.h"

enum { RIG_MODULES = 2 };

struct rig {
    struct control control; // what the next run gets
    struct instrumenter *instrumenter;
    struct ptx_module *modules[RIG_MODULES];
    const char *instrumented[RIG_MODULES];
    size_t count;
    bool is_linked;

    // Of the last run.
    struct fault_record record;
    struct fault fault;
    double seconds;
};

// Aborts on failure, as all of the rig does. Release the result with free().
char *rig_read_file(const char *path);
// Instruments the texts, and loads them.
struct rig *rig_create(const char *const *texts, size_t count, bool is_linked);
void rig_destroy(struct rig *rig);
// Loads `instrumented` again.
void rig_load(const struct rig *rig);
enum fault_kind rig_run(struct rig *rig, const struct launch *launch);

extern const struct device_reader RIG_READER;
