// The code that a device has loaded, with its kernels and variables.
#pragma once

#include "base/memory.h"
#include "case/finding.h"
#include "protocol/numbering_table.h"
#include "ptx/feedback.h"
#include "ptx/module.h"

// The device code of one source file.
struct module_unit {
    const void *fatbin;     // NULL if it was given as PTX
    struct ptx_module *ptx; // NULL if there is none to read: the unit is then closed code
    char *why_closed;
    uint64_t hash; // of its PTX, if the numbering is shared
    struct numbering numbering;
    const char *instrumented;
};

struct kernel {
    struct module *module;
    char *name; // as in the PTX
    char short_name[128];
    const struct ptx_function *function; // NULL in closed code
    struct geometry last_launch;
    uint64_t launch_count;
    uint32_t cluster[3]; // as its attributes have been set; else zeros
    bool allows_large_clusters;

    // The back end fills these in.
    bool is_loaded;
    void *handle, *unmodified_handle;
    uint32_t max_threads, registers; // of the unmodified kernel; 0 registers if that is unknown
    uint32_t static_shared_bytes, max_dynamic_shared_bytes;
    char *unchecked; // what the back end cannot check in it, or NULL
};

struct variable {
    char *name; // as in the PTX
    char *address;
    size_t bytes;
    uint32_t ordinal; // of the device whose copy it is
};

// What is loaded as a whole: one unit, or those that -rdc has linked.
struct module {
    const void *image; // the unmodified code: a fatbin, or PTX text
    bool is_linked;
    bool has_attributes_set; // for some kernel
    bool has_system_atomics;
    ARRAY(struct module_unit) units;
    ARRAY(struct kernel *) kernels;
    ARRAY(struct variable *) variables; // those that have been asked for

    // The back end's.
    void *handle, *unmodified_handle;
    ARRAY(void *) parts;
};

struct modules {
    ARRAY(struct module *) loaded;
    struct feedback feedback;                 // its arrays never move
    struct numbering_table *shared_numbering; // NULL numbers the units in the order of loading
    uint32_t last_architecture;               // whose PTX the device can run
};

void modules_create(struct modules *modules);
void modules_release(struct modules *modules);

// For the modules that are loaded from now on. Every process that shares the table must have the same ones so
// far.
void modules_share_numbering(struct modules *modules, struct numbering_table *table);
// Reads and numbers the image's PTX. `parts` is as for device_load_module.
struct module *modules_add(struct modules *modules, const void *image, const void *const *parts,
                           struct error *error);
void modules_remove(struct modules *modules, struct module *module);
bool modules_have_system_atomics(const struct modules *modules);

// Any but shared ones, and so a state that outlasts a launch.
bool module_has_variables(const struct module *module);
// Its kernels and variables are then as if they had never been asked for.
void module_forget_state(struct module *module);

// Nothing lists the kernels of closed code, so there any name is taken on trust. Else NULL if there is none.
struct kernel *module_kernel(struct module *module, const char *name);
// Why a kernel or a variable of the module may have no PTX.
const char *module_why_closed(const struct module *module);
// NULL for a function that is no kernel.
const struct kernel *modules_kernel_of(const struct modules *modules, const struct ptx_function *function);
// By its name in the PTX or in the source.
struct kernel *modules_kernel_named(const struct modules *modules, const char *name, struct error *error);
// Among those that have been asked for; NULL if none holds the address.
const struct variable *modules_variable_at(const struct modules *modules, const void *address);
