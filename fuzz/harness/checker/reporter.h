// Tells the lanefuzz command what this process has seen. Lock the device to pass its report.
#pragma once

#include "device/device.h"

// Each ends the process if it cannot do its job, as silence would read as a pass.
void reporter_read_request(struct request *request);
// Once the device has started. Unless `feedback` is NULL, it is for the search.
void reporter_begin(const struct platform *platform, const struct feedback *feedback);
// For the search: how many edges the kernels have, and their lines.
void reporter_describe_edges(struct device *device);
// Each signature is passed on once.
void reporter_warn(const struct finding *warning);
// Leaves the report without any.
void reporter_take_warnings(struct device_report *report);

// Before the kernels are unloaded.
void reporter_send_feedback(const struct device_report *report);
void reporter_conclude(struct device_report *report);
// These two end the process as well.
_Noreturn void reporter_stop(struct device_report *report);
_Noreturn void reporter_give_up(const struct error *error);
