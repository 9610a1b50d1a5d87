// Finds the program's own line in a call stack.
#pragma once

#include "device/settings.h"

// As `locate` in struct device_settings.
void own_code_locate(const struct call_stack *stack, struct place *place);
