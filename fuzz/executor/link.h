// The loaded modules: which definition each name stands for, and where variables and functions lie.
#pragma once

#include "base/memory.h"
#include "executor/object.h"
#include "executor/placer.h"
#include "executor/table.h"
#include "ptx/feedback.h"

struct unit {
    const struct ptx_module *module;
    struct numbering numbering;
    const struct ptx_module *first_linked; // the first of the modules that were loaded together with it
    uint64_t first_function;
};

// All zero is empty.
struct link {
    ARRAY(struct unit) units;
    ARRAY(struct object) variables;               // by cell; one without memory is free
    ARRAY(const struct ptx_function *) functions; // by cell; NULL once unloaded
    struct table definitions;                     // by first linked module and name
    struct table addresses;                       // by variable
    struct placer placer;
    // With several devices, so many cells follow that of each variable, one for each device's copy. The code
    // knows only the first cell, which is a piece of one of them.
    uint32_t copy_count;
};

bool link_load(struct link *link, const struct ptx_module *const *modules, const struct numbering *numberings,
               size_t count, struct error *error);
// With the modules that were loaded together with it.
void link_unload(struct link *link, const struct ptx_module *module);
void link_release(struct link *link);

// NULL if the module is not loaded.
const struct unit *link_unit(const struct link *link, const struct ptx_module *module);
// Both give the definition, or their argument if no module has one.
const struct ptx_function *link_function(const struct link *link, const struct ptx_function *function);
const struct ptx_variable *link_variable(const struct link *link, const struct ptx_module *module,
                                         const struct ptx_variable *variable);

// Of a global or constant variable; 0 if no module defines it.
uint64_t link_variable_address(const struct link *link, const struct ptx_module *module,
                               const struct ptx_variable *variable);
// Of that device's copy of the variable, if it has copies.
uint64_t link_address_on_device(const struct link *link, uint64_t address, uint32_t ordinal);
// Between these two, the code reaches that device's copies, and no module may be loaded.
void link_point_at_copies(struct link *link, uint32_t ordinal);
void link_point_at_nothing(struct link *link);
uint64_t link_function_address(const struct link *link, const struct ptx_function *function);
// NULL if the address is not that of a function.
const struct ptx_function *link_function_at(const struct link *link, uint64_t address);
// By cell: whether the modules linked with this one take the function's address. Free the result.
bool *link_taken_addresses(const struct link *link, const struct ptx_module *module);
