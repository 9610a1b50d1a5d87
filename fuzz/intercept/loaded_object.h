// Sends the CUDA calls of a program or a shared library elsewhere, once it has been relocated and before its
// constructors run.
//
// A call of a shared library goes through the caller's table of imports, which is rewritten. The static CUDA
// runtime is found by its symbols, and each of its functions is overwritten with a jump.
#pragma once

#include "intercept/families.h"

#include <stddef.h>

struct loaded_object {
    const char *path;
    char *base; // what the file's addresses are counted from
    bool is_main;
};

struct redirection {
    // Where calls of a function with a name like NVIDIA's are to go, or NULL to leave them. `own` is the
    // object's own definition, and NULL for an import.
    void *(*destination)(void *context, const char *name, const struct family *family, void *own);
    void *context;
    void *(*dlsym)(void *library, const char *name); // takes the place of the C library's, unless it is NULL
};

// False if the address lies in none.
bool loaded_object_at(const void *address, struct loaded_object *object);
// Returns whether the object has device code that is to be registered with a CUDA runtime.
bool loaded_object_redirect(const struct loaded_object *object, struct redirection redirection);

// These end the process if they fail.
void loaded_object_make_writable(const struct loaded_object *object, void *start, size_t bytes, bool is_code);
_Noreturn void loaded_object_give_up(const struct loaded_object *object, const char *reason);
