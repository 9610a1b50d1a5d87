// Lets the executor's user choose where a __managed__ variable lies, so that the host can share its address.
#pragma once

#include "ptx/module.h"

struct placer {
    // Returns memory in a slot that has been set, which the host reaches at the slot's own address. NULL if
    // there is no room.
    void *(*place)(void *context, const struct ptx_variable *variable);
    void *context;
};
