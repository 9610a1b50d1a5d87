// What the harness does around the target's use of the device.
#pragma once

#include "intercept/intercept.h"

extern const struct intercept_hooks launch_hooks;
