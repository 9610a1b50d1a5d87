// Warns of the memory that a program has not freed by its exit, once for each line that made some.
#pragma once

#include "device/state.h"

void leaks_report(struct device *device);
