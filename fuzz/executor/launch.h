// Decodes kernels when they are first needed, and runs a launch with all its children.
#pragma once

#include "executor/machine.h"

// A kernel is decoded again for runs with noise and for traced ones, so that the others pay nothing for them.
enum decoding { DECODING_ORDINARY, DECODING_PERTURBED, DECODING_TRACED, DECODING_COUNT };

// As executor_decode and executor_launch.
void launch_decode(struct executor *executor, const struct ptx_function *kernel);
bool launch_run(struct executor *executor, const struct executor_launch *launch, struct error *error);
